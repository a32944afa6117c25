"""A series, as evidence for a verdict."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from sympy import Expr, S
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.regions.conditions import describe
from exactmarkov.algebra.regions.region import Region
from exactmarkov.document.shown import Shown, Style
from exactmarkov.results.entries import Entries, converging

HOLDING_TIMES = ("Σ π_j/ν_j", r"\sum_j \pi_j/\nu_j")


@dataclass(frozen=True, eq=False, repr=False)
class Series(Shown):
    """A series with its terms, where it converges, its value and the test that settled it.

    Examples
    --------
    >>> rattled = MarkovProcess.birth_death(up={0: 1, ...: "0.4 * 2^-k"}, down="0.6 * 2^-k")
    >>> series = rattled.holding_time_series()
    >>> series
    Σ π_j/ν_j = 1/6 + Σ_{j≥1} (5/12)·(4/3)^j diverges (geometric series)
    >>> series.term(1), series.converges, series.value
    (5/9, False, oo)
    """

    name: str
    _latex_name: str
    _build: Callable[[], Entries]
    _domain: Region

    @cached_property
    def entries(self) -> Entries:
        """The terms, worked out when they are first needed."""
        return self._build()

    def term(self, index: object) -> Expr:
        """Return the term at a state, or at a symbol.

        Examples
        --------
        >>> MarkovProcess.birth_death(1, 2).holding_time_series().term(0)
        1/4
        """
        return self.entries.get(index)

    @cached_property
    def condition(self) -> Boolean:
        """The part of the domain on which the series is defined; the rest is relative to it.

        Examples
        --------
        >>> MarkovProcess.birth_death(1, 2).holding_time_series().condition
        True
        """
        return describe(self.entries.region, within=self._domain)

    @cached_property
    def converges(self) -> Boolean:
        """The condition under which the series converges.

        Examples
        --------
        >>> MarkovProcess.birth_death(1, 2).holding_time_series().converges
        True
        """
        return converging(self.entries)

    @cached_property
    def value(self) -> Expr:
        """The sum, `oo` where it diverges.

        Examples
        --------
        >>> MarkovProcess.birth_death(1, 2).holding_time_series().value
        1/2
        """
        return self.entries.sums([1], lambda total: total)

    @cached_property
    def test(self) -> str:
        """The name of the test that settled convergence, or of each where there are cases.

        Examples
        --------
        >>> MarkovProcess.birth_death(1, 2).holding_time_series().test
        'geometric series'
        """
        return ", ".join(dict.fromkeys(test.name for _, test in self.entries.tests()))

    def written(self, style: Style) -> str:
        """Write the series and its verdict."""
        if self.converges in (S.true, S.false):
            verdict = style.words(" converges" if self.converges else " diverges")
        else:
            verdict = style.words(" converges exactly if ") + style.formula(self.converges)
        defined = (
            ""
            if self.condition is S.true
            else style.words(", given ") + style.formula(self.condition)
        )
        head = f"{style.pick(self.name, self._latex_name)} = {self.entries.as_sum(style)}"
        return head + verdict + style.words(f" ({self.test})") + defined
