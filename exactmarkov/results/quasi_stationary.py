"""The law of a model in the long run, given that it is still among its transient states."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from typing import Self

from sympy import Expr, Symbol

from exactmarkov.algebra import names
from exactmarkov.algebra.roots.implicit import AtRoot
from exactmarkov.document.shown import Style
from exactmarkov.model.domain import Values
from exactmarkov.results.conditional import put
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.formula import Scalar

DECAY_LETTERS = ("theta", "gamma", "kappa", "delta")


@dataclass(frozen=True, eq=False, repr=False)
class QuasiStationary(Distribution):
    """A distribution that keeps its shape while its mass leaves the transient states.

    Examples
    --------
    >>> MarkovProcess({(1, 0): 3, (1, 2): 1, (2, 1): 3, (2, 0): 3}).quasi_stationary()
    q = (1: 3/4, 0: 0, 2: 1/4)
    with the decay rate θ = 3
    """

    _rate: Expr = field(kw_only=True)

    @property
    def decay_rate(self) -> Scalar:
        """The share of the mass that leaves in a step, or the rate at which it does.

        Examples
        --------
        >>> MarkovChain({("on", "off"): "p"}).quasi_stationary().decay_rate
        p
        """
        return self._value(self._rate)

    def _rows(self, style: Style, show: Callable[[Expr], str]) -> list[str]:
        """Write the values and the decay rate; one without a formula is a letter in them."""
        letter = names.unused(DECAY_LETTERS, self._region.symbols)

        def lettered(value: Expr) -> str:
            is_lettered = isinstance(value, AtRoot) and self._digits is None
            return show(value.args[0](letter) if is_lettered else value)

        rate = f"{style.formula(letter)} = {show(self._rate)}"
        return [*super()._rows(style, lettered), style.words("with the decay rate ") + rate]

    def _rebound(self, values: Values, signed: Collection[Symbol] = ()) -> Self:
        law = super()._rebound(values, signed)
        return replace(law, _rate=put(self._rate, values, law._region))
