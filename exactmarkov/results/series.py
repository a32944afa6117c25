"""A series, as evidence for a verdict."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property

from sympy import S
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.regions.conditions import describe
from exactmarkov.algebra.regions.region import Region
from exactmarkov.document.equations import Math
from exactmarkov.document.shown import Style
from exactmarkov.results.entries import Entries, converging
from exactmarkov.results.formula import Scalar
from exactmarkov.results.public import Reasoned, Result
from exactmarkov.series.convergence import NO_TEST


class Criterion(Enum):
    """The series that decide a verdict, in text and in LaTeX, with # for the index.

    λ, μ and ν are the weights up, down and in all; w is the invariant measure of a class on a
    line, and π the stationary law of the embedded chain.
    """

    RESISTANCES = "Σ 1/(λ_# w_#)", r"\sum_# 1/(\lambda_# w_#)"
    MASSES = "Σ w_#", r"\sum_# w_#"
    FLOWS = "Σ w_# ν_#", r"\sum_# w_# \nu_#"
    HOLDING_TIMES = "Σ π_#/ν_#", r"\sum_# \pi_#/\nu_#"
    BIRTH_TIMES = "Σ 1/λ_#", r"\sum_# 1/\lambda_#"
    REUTER = "Σ w_# Σ_{k≥#} 1/(λ_k w_k)", r"\sum_# w_# \sum_{k \geq #} 1/(\lambda_k w_k)"

    @property
    def is_of_explosion(self) -> bool:
        """Whether it decides regularity, and not recurrence."""
        return self in (Criterion.BIRTH_TIMES, Criterion.REUTER)

    @property
    def needs_weights(self) -> bool:
        """Whether it is written with w."""
        return self not in (Criterion.BIRTH_TIMES, Criterion.HOLDING_TIMES)


#: What w is, in the same form.
WEIGHTS = (
    "w_# = λ_0⋯λ_{#−1}/(μ_1⋯μ_#)",
    r"w_# = \frac{\lambda_0 \cdots \lambda_{#-1}}{\mu_1 \cdots \mu_#}",
)
_J = Math("j", "j")


def indexed(forms: tuple[str, str], index: Math = _J) -> Math:
    """Write a formula with a letter in the place of #."""
    typeset = index.latex if len(index.latex) == 1 else f"{{{index.latex}}}"
    return Math(forms[0].replace("#", index.text), forms[1].replace("#", typeset))


@dataclass(frozen=True, eq=False, repr=False)
class Series(Result, Reasoned):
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

    criterion: Criterion
    _build: Callable[[], Entries]
    _domain: Region

    @property
    def name(self) -> str:
        """The series in letters.

        Examples
        --------
        >>> MarkovProcess.birth_death(1, 2).holding_time_series().name
        'Σ π_j/ν_j'
        """
        return indexed(self.criterion.value).text

    @cached_property
    def entries(self) -> Entries:
        """The terms, worked out when they are first needed."""
        return self._build()

    def term(self, index: object) -> Scalar:
        """Return the term at a state, or at a symbol.

        Examples
        --------
        >>> MarkovProcess.birth_death(1, 2).holding_time_series().term(0)
        1/4
        """
        return self._scalar(self.entries.get(index), self.entries.region, self.condition)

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
    def value(self) -> Scalar:
        """The sum, `oo` where it diverges.

        Examples
        --------
        >>> MarkovProcess.birth_death(1, 2).holding_time_series().value
        1/2
        """
        total = self.entries.sums([1], lambda total: total)
        return self._scalar(total, self.entries.region, self.condition)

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
        head = f"{indexed(self.criterion.value).written(style)} = {self.entries.as_sum(style)}"
        how = "" if self.test == NO_TEST else style.words(f" ({self.test})")
        return head + verdict + how + defined


def with_terms(series: Series, change: Callable[[Entries], Entries]) -> Series:
    """Return a series with other terms, which are worked out when they are needed."""
    return replace(series, _build=lambda: change(series.entries))
