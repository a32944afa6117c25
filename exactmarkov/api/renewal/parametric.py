"""What the models that are built on top of chains and processes share: their parameters."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, Self

from sympy import Symbol
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.regions.region import Region
from exactmarkov.document.shown import Shown
from exactmarkov.model import domain
from exactmarkov.model.domain import Premises, Values
from exactmarkov.syntax.reader import Reader
from exactmarkov.teach.check.checker import Checker


def reader_for(values: Iterable[object], assume: object, known: Iterable[Symbol] = ()) -> Reader:
    """Return the reader for a constructor's arguments."""
    return Reader(known, [*values, assume])


class Parametric(Shown):
    """An immutable model that is valid on all of `_region`."""

    _region: Region
    _premises: Premises

    @abstractmethod
    def _substituted(self, values: Values, premises: Premises) -> Self:
        """Return the model with values in the place of parameters, validated afresh."""

    def _state_names(self) -> list[str]:
        """Return the letters that the constructor reads as the state."""
        return ["k"]

    def _keep(self, **fields: object) -> Self:
        self.__dict__.update(fields)
        return self

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("a model is immutable; subs and assuming give new ones")

    @property
    def parameters(self) -> tuple[Symbol, ...]:
        """The symbols of the model, in order of name.

        Examples
        --------
        >>> queue("M/M/1").parameters
        (lamda, mu)
        """
        return domain.parameters(self._region)

    @property
    def domain(self) -> Boolean:
        """The condition on the parameters under which answers hold.

        Examples
        --------
        >>> queue("M/M/1").domain
        (lamda > 0) & (mu > 0) & (lamda < mu)
        """
        return domain.whole_domain(self._region)

    def subs(self, values: Mapping[Any, object] | None = None, /, **named: object) -> Self:
        """Put values in the place of parameters; any that give a valid model will do.

        Examples
        --------
        >>> queue("M/M/c").subs(c=2, λ=3, μ=2).mean_number()
        24/7
        """
        given = domain.read_values(self._region, values, named, self._state_names())
        return self._substituted(given, self._premises.after(given))

    def assuming(self, condition: object) -> Self:
        """Narrow the domain, so that the cases which it rules out go from the answers.

        Examples
        --------
        >>> queue("M/M/1/K").assuming("λ = μ").mean_number()
        K/2
        """
        premises = domain.narrower_premises(self._region, condition, self._premises)
        return self._substituted({}, premises)

    @property
    def check(self) -> Checker:
        """Checks of answers: `model.check.<question>(answer, ...)` returns a `Verdict`.

        Examples
        --------
        >>> bool(queue("M/M/1").check.mean_number("ρ/(1 - ρ)", rho="λ/μ"))
        True
        """
        return Checker(self, None, self._region)

    def _beyond_positive(self) -> Boolean:
        """Return what the domain says beyond the signs that its symbols have anyway."""
        return domain.unusual(self._region)
