"""Verdicts on recurrence, regularity and rate, for every value of the parameters."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from sympy import S
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.printing import mentioned
from exactmarkov.algebra.regions.conditions import (
    as_condition,
    cubes_where,
    describe,
    path,
    plain,
    where,
)
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.document.sentence import Sentence, parts
from exactmarkov.document.shown import Shown, Style
from exactmarkov.errors import InvalidModelError, UndecidedError
from exactmarkov.results.indexed import Indexed
from exactmarkov.results.plots import plot_regions
from exactmarkov.results.public import Reasoned
from exactmarkov.results.reasons import Reason
from exactmarkov.results.series import WEIGHTS, Series, indexed

POSITIVE_RECURRENT, NULL_RECURRENT, TRANSIENT = "positive recurrent", "null recurrent", "transient"
_RECURRENCES = (POSITIVE_RECURRENT, NULL_RECURRENT, TRANSIENT)


class Nature(NamedTuple):
    """The four verdicts on a state."""

    recurrence: str
    embedded_recurrence: str
    irregular: bool = False
    zero_rate: bool | None = False  # None if it is left open, as for unspecified rates

    @property
    def has_slow_jumps(self) -> bool:
        """Whether the rate is 0 although the embedded chain is positive recurrent."""
        return bool(self.zero_rate) and self.embedded_recurrence == POSITIVE_RECURRENT

    def headline(self) -> str:
        """Name the verdicts that are worth a mention."""
        flags = {"irregular": self.irregular, "zero rate": self.zero_rate}
        return ", ".join([self.recurrence, *(word for word, holds in flags.items() if holds)])


class Ground(Reason):
    """One step of the argument for a verdict: a statement, and the series that shows it."""

    statement: str
    series: Series | None = None


class WorkedSeries(Ground):
    """A criterion for a class on a line, whose terms are a formula in the state.

    The series of holding times comes with the law of the embedded chain that it is made from.
    """

    series: Series
    jumps: Callable[[], Indexed] | None = None


@dataclass(frozen=True, repr=False)
class ClassificationCase(Shown):
    """The verdicts on one part of the domain, with the series that prove them."""

    condition: Boolean
    recurrence: str
    embedded_recurrence: str
    irregular: bool
    zero_rate: bool | None
    grounds: Sequence[Ground]

    @property
    def nature(self) -> Nature:
        """The four verdicts together."""
        return Nature(self.recurrence, self.embedded_recurrence, self.irregular, self.zero_rate)

    @property
    def evidence(self) -> list[Series]:
        """The series behind the verdicts."""
        return [replace(g.series, _stated=self.condition) for g in self.grounds if g.series]

    def rows(self, style: Style) -> list[str]:
        """Write the verdict, and its grounds beneath it."""
        rows = [style.words(self.nature.headline())]
        if self.condition is not S.true:
            rows[0] += style.words(" if ") + style.formula(self.condition)
        for ground in self.grounds:
            words = Sentence(*parts(ground.statement), ":" if ground.series else "")
            rows.append(style.pick("  ", r"\quad ") + words.written(style))
            if ground.series and style.is_latex:
                rows.append(r"\qquad " + ground.series.written(style))
            elif ground.series:
                rows[-1] += " " + ground.series.written(style)
        return rows

    def written(self, style: Style) -> str:
        """Write the verdict and its grounds."""
        return style.lines(self.rows(style))


@dataclass(frozen=True, eq=False, repr=False)
class Classification(Reasoned):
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

    def _require_settled(self, field: str) -> None:
        if any(nature._asdict()[field] is None for _, nature in self._natures):
            raise UndecidedError(
                "no series in the unspecified rates decides the rate of transitions of a path that "
                "stays far out; give the model their formulas with subs"
            )

    def _plain(self, field: str) -> Any:
        self._require_settled(field)
        cases = [Case(region, nature._asdict()[field]) for region, nature in self._natures]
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

        def rank(nature: Nature) -> tuple[int, ...]:
            rate = (False, None, True).index(nature.zero_rate)
            return *map(_RECURRENCES.index, nature[:2]), nature.irregular, rate

        natures = sorted({nature for _, nature in self._natures}, key=rank)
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
            self._require_settled(field)

        def fits(nature: Nature) -> bool:
            found = ((nature._asdict()[field], value) for field, value in wanted.items())
            return all(a == b or (b == "recurrent" and a != TRANSIENT) for a, b in found)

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
        if any(s.criterion.needs_weights for case in self.cases for s in case.evidence):
            source = style.words(", from the weights up (λ) and down (μ) in the class")
            rows.append(style.words("with ") + indexed(WEIGHTS).written(style) + source)
        return style.lines(rows)


def nature_on(verdicts: Classification, region: Region) -> Nature:
    """Return the verdicts on a part of their domain, without their grounds. It may be split."""
    return next(
        nature
        for part, nature in verdicts._natures
        if all(region.holds(*fact) for fact in path(verdicts._domain, part))
    )


def with_note(verdicts: Classification, note: Ground) -> Classification:
    """Return a classification whose grounds all begin with a note."""
    return replace(verdicts, _grounds=lambda *case: [note, *verdicts._grounds(*case)])
