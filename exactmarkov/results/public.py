"""The edge between the library and its user.

The solvers, `explain` and `check` work with plain SymPy values. An answer is `published` as it
leaves a model's method, and only from then on are its scalars `Formula`s.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self, cast

from sympy import Expr, S
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.regions.region import Region
from exactmarkov.document.shown import Shown
from exactmarkov.errors import InvalidModelError
from exactmarkov.results.formula import Formula, Scalar, scalar


@dataclass(frozen=True, eq=False, repr=False)
class Result(Shown):
    """A law, a map or a series, whose members return their values through `_scalar`."""

    _stated: Boolean | None = field(default=None, kw_only=True)  # None until it is published

    def _scalar(self, value: Expr, region: Region, condition: Boolean = S.true) -> Scalar:
        """Return a value that holds on a region; `condition` is the part of that to be printed."""
        return value if self._stated is None else scalar(value, region, self._stated & condition)


@dataclass(frozen=True, eq=False, repr=False)
class Reasoned(Shown):
    """An answer that is more than its formulas, and so takes values by being found again."""

    #: It takes the arguments of a model's `subs`, and puts the question to the new model.
    _again: Callable[..., object] | None = field(default=None, kw_only=True)

    def subs(self, values: Mapping[Any, object] | None = None, /, **named: object) -> Self:
        """Return the answer to the same question, of the model with these values.

        Examples
        --------
        >>> verdicts = MarkovProcess.birth_death("λ_k", "μ_k").classify()
        >>> verdicts.subs({"λ_k": "k + 1", "μ_k": "k"}).recurrence
        'null recurrent'
        """
        if self._again is None:
            raise InvalidModelError("this is a part of an answer; use subs on the whole answer")
        return cast(Self, self._again(values, **named))


def published(answer: Any, region: Region, stated: Boolean = S.true) -> Any:
    """Return an answer as a user gets it; `stated` is the part of `region` that it prints."""
    if isinstance(answer, Result):
        return replace(answer, _stated=stated)
    if isinstance(answer, list):
        return [published(x, region, stated) if isinstance(x, Result) else x for x in answer]
    if isinstance(answer, dict):  # the eigenvalues
        return {published(key, region, stated): value for key, value in answer.items()}
    is_scalar = isinstance(answer, Expr) and not answer.is_Matrix
    return scalar(answer, region, stated) if is_scalar else answer


def plain(given: Any) -> Any:
    """Undo `published`, also inside lists, tuples, sets and dicts."""
    if isinstance(given, Formula):
        return given.expr
    if isinstance(given, Result):
        return replace(given, _stated=None)
    if type(given) is dict:
        return {plain(key): plain(value) for key, value in given.items()}
    return type(given)(map(plain, given)) if type(given) in (list, tuple, set) else given
