"""Whether a branching process shrinks, holds or grows on average."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from sympy import Expr, S
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra import names
from exactmarkov.algebra.regions.conditions import plain, where
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.substitution import has_infinite_value
from exactmarkov.document.shown import Shown, Style
from exactmarkov.errors import InvalidModelError

_KINDS = ("subcritical", "critical", "supercritical")


class CriticalityCase(NamedTuple):
    """The verdict on one part of the domain."""

    condition: Boolean
    criticality: str


@dataclass(frozen=True, eq=False, repr=False)
class Criticality(Shown):
    """Subcritical, critical or supercritical, as the `mean` offspring is below, at or above 1.

    Examples
    --------
    >>> BranchingProcess({0: "1/2", 2: "1/2"}).classify().criticality
    'critical'
    """

    _domain: Region
    mean: Expr

    @cached_property
    def _kinds(self) -> list[Case[str]]:
        def kind(region: Region) -> str:
            mean = region.resolve(self.mean)
            return _KINDS[2 if has_infinite_value(mean) else 1 + region.sign(mean - 1)]

        return self._domain.cases(kind)

    @property
    def criticality(self) -> str:
        """The one verdict; `ParameterDependentError` if it varies over the domain.

        Examples
        --------
        >>> BranchingProcess({0: "1/4", 2: "3/4"}).classify().criticality
        'supercritical'
        """
        return plain(self._domain, self._kinds, "criticality")

    @property
    def cases(self) -> list[CriticalityCase]:
        """The parts of the domain with different verdicts.

        Examples
        --------
        >>> len(BranchingProcess({0: "1 - p", 2: "p"}).classify().cases)
        3
        """
        found = {kind for _, kind in self._kinds}
        return [CriticalityCase(self.where(kind), kind) for kind in _KINDS if kind in found]

    def where(self, criticality: str) -> Boolean:
        """Return the condition for one verdict.

        Examples
        --------
        >>> BranchingProcess({0: "1 - p", 2: "p"}).classify().where("critical")
        Eq(p, 1/2)
        """
        if criticality not in _KINDS:
            raise InvalidModelError(
                f"criticality is one of {', '.join(map(repr, _KINDS))}, not {criticality!r}"
            )
        return where(self._domain, [Case(r, kind == criticality) for r, kind in self._kinds])

    def __eq__(self, other: object) -> bool:
        if isinstance(other, str):
            return self.criticality == other
        return isinstance(other, Criticality) and self.cases == other.cases

    __hash__ = None  # type: ignore[assignment]

    def written(self, style: Style) -> str:
        """Write each case, and the mean."""
        rows = [
            style.words(kind)
            + ("" if when is S.true else style.words(" if ") + style.formula(when))
            for when, kind in self.cases
        ]
        letter = names.unused("mMa", self.mean.free_symbols)
        mean = f"{style.formula(letter)} = {style.formula(self.mean)}"
        return style.lines(
            [*rows, style.words("with ") + mean + style.words(" children on average")]
        )
