"""Verdicts on recurrence, regularity and rate, for every value of the parameters."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from sympy import S
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.printing import mentioned
from exactmarkov.algebra.regions.conditions import as_condition, cubes_where, describe, plain, where
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.document.sentence import Sentence, parts
from exactmarkov.document.shown import Shown, Style
from exactmarkov.errors import InvalidModelError
from exactmarkov.results.plots import plot_regions
from exactmarkov.results.series import Series

POSITIVE_RECURRENT, NULL_RECURRENT, TRANSIENT = "positive recurrent", "null recurrent", "transient"
_RECURRENCES = (POSITIVE_RECURRENT, NULL_RECURRENT, TRANSIENT)


class Nature(NamedTuple):
    """The four verdicts on a state."""

    recurrence: str
    embedded_recurrence: str
    irregular: bool = False
    zero_rate: bool = False

    def headline(self) -> str:
        """Name the verdicts that are worth a mention."""
        flags = ["irregular"] * self.irregular + ["zero rate"] * self.zero_rate
        return ", ".join([self.recurrence, *flags])


class Ground(NamedTuple):
    """One step of the argument for a verdict: a statement, and the series that shows it."""

    statement: str
    series: Series | None = None


@dataclass(frozen=True, repr=False)
class ClassificationCase(Shown):
    """The verdicts on one part of the domain, with the series that prove them."""

    condition: Boolean
    recurrence: str
    embedded_recurrence: str
    irregular: bool
    zero_rate: bool
    grounds: Sequence[Ground]

    @property
    def evidence(self) -> list[Series]:
        """The series behind the verdicts."""
        return [ground.series for ground in self.grounds if ground.series is not None]

    def rows(self, style: Style) -> list[str]:
        """Write the verdict, and its grounds beneath it."""
        nature = Nature(self.recurrence, self.embedded_recurrence, self.irregular, self.zero_rate)
        when = (
            "" if self.condition is S.true else style.words(" if ") + style.formula(self.condition)
        )
        rows = [style.words(nature.headline()) + when]
        for statement, series in self.grounds:
            rows.append(
                style.pick("  ", r"\quad ")
                + Sentence(*parts(statement), ":" * bool(series)).written(style)
            )
            if series is not None and style.is_latex:
                rows.append(r"\qquad " + series.written(style))
            elif series is not None:
                rows[-1] += " " + series.written(style)
        return rows

    def written(self, style: Style) -> str:
        """Write the verdict and its grounds."""
        return style.lines(self.rows(style))


@dataclass(frozen=True, eq=False, repr=False)
class Classification(Shown):
    """Whether a model is recurrent, irregular or of zero rate, for every value of its parameters.

    `recurrence`, `embedded_recurrence`, `irregular` and `zero_rate` are plain values, and raise
    `ParameterDependentError` if they vary over the domain; `cases` and `where` then tell how.

    Examples
    --------
    >>> verdict = MarkovProcess.birth_death(up="λ*2^k", down="μ*2^k").classify()
    >>> verdict.where(irregular=True), verdict.zero_rate
    (lamda > mu, False)
    """

    _domain: Region
    _natures: Sequence[Case[Nature]]
    _grounds: Callable[[Nature, Region], Sequence[Ground]]

    def _plain(self, field: str) -> Any:
        cases = [Case(region, getattr(nature, field)) for region, nature in self._natures]
        return plain(self._domain, cases, field.replace("_", " "))

    @property
    def recurrence(self) -> str:
        """One of "positive recurrent", "null recurrent" and "transient".

        Examples
        --------
        >>> MarkovProcess.birth_death(1, 1).classify().recurrence
        'null recurrent'
        """
        return str(self._plain("recurrence"))

    @property
    def embedded_recurrence(self) -> str:
        """The same for the chain of a process's jumps; for a chain, its own.

        Examples
        --------
        >>> MarkovProcess.birth_death(2, 1).classify().embedded_recurrence
        'transient'
        """
        return str(self._plain("embedded_recurrence"))

    @property
    def irregular(self) -> bool:
        """Whether infinitely many transitions can happen in a finite time.

        Examples
        --------
        >>> MarkovProcess.birth_death("(k + 1)^2", 0).classify().irregular
        True
        """
        return bool(self._plain("irregular"))

    @property
    def zero_rate(self) -> bool:
        """Whether transitions can go on for ever while their number per unit time tends to 0.

        Examples
        --------
        >>> MarkovProcess.birth_death("λ", "μ").classify().zero_rate
        False
        """
        return bool(self._plain("zero_rate"))

    @cached_property
    def cases(self) -> list[ClassificationCase]:
        """The parts of the domain with different verdicts.

        Examples
        --------
        >>> len(MarkovProcess.birth_death("λ", "μ").classify().cases)
        3
        """
        natures = sorted(
            {n for _, n in self._natures}, key=lambda n: (*map(_RECURRENCES.index, n[:2]), *n[2:])
        )
        cases = []
        for nature in natures:
            cubes = cubes_where(
                self._domain, [Case(r, other == nature) for r, other in self._natures]
            )
            region = self._domain.either(cubes) or self._domain
            cases.append(
                ClassificationCase(
                    as_condition(cubes, region), *nature, self._grounds(nature, region)
                )
            )
        return cases

    def where(self, **wanted: str | bool) -> Boolean:
        """Return the condition under which the verdicts are the given ones, boundaries included.

        Beside the three kinds, `recurrence="recurrent"` asks for positive or null.

        Examples
        --------
        >>> MarkovProcess.birth_death("λ", "μ").classify().where(recurrence="null recurrent")
        Eq(lamda, mu)
        """
        for field, value in wanted.items():
            if field not in Nature._fields:
                raise InvalidModelError(f"{field} is not one of {', '.join(Nature._fields)}")
            choices = (
                (*_RECURRENCES, "recurrent") if field.endswith("recurrence") else (True, False)
            )
            if not isinstance(value, str | bool) or value not in choices:
                raise InvalidModelError(
                    f"{field} is one of {', '.join(map(repr, choices))}, not {mentioned(value)}"
                )

        def fits(nature: Nature) -> bool:
            found = ((getattr(nature, field), value) for field, value in wanted.items())
            return all(
                have == value or (value == "recurrent" and have != TRANSIENT)
                for have, value in found
            )

        return where(self._domain, [Case(region, fits(nature)) for region, nature in self._natures])

    def plot(self, axes: Any = None, **ranges: Any) -> Any:
        """Draw the cases over one or two parameters; a range is (low, high); a number fixes one.

        Examples
        --------
        >>> axes = MarkovProcess.birth_death("λ", "μ").classify().plot(λ=(0, 2), μ=(0, 2))
        """
        return plot_regions(self.cases, ranges, axes, describe(self._domain))

    def written(self, style: Style) -> str:
        """Write each case with its grounds."""
        rows = [row for case in self.cases for row in case.rows(style)]
        if any("w_j" in series.name for case in self.cases for series in case.evidence):
            formula = style.pick(
                "w_j = λ_0⋯λ_{j−1}/(μ_1⋯μ_j)",
                r"w_j = \frac{\lambda_0 \cdots \lambda_{j-1}}{\mu_1 \cdots \mu_j}",
            )
            rows.append(
                style.words("with ")
                + formula
                + style.words(", from the weights up (λ) and down (μ) in the class")
            )
        return style.lines(rows)
