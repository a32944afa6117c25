"""Steps of one on all the integers, from the two half-lines that meet at one state.

A path cannot pass a state without a visit to it. So it is made of excursions from that state, each
on one side, and they are those of the half-line that reflects there.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.conditions import assuming
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.spelling.piecewise import in_cases
from exactmarkov.algebra.unspecified import sequences_among
from exactmarkov.errors import NotUniqueError, UndecidedError, UndefinedError
from exactmarkov.model.countable import Countable
from exactmarkov.model.levels import Layout
from exactmarkov.model.parametric import Parametric
from exactmarkov.model.states import Place
from exactmarkov.results.classification import (
    NULL_RECURRENT,
    POSITIVE_RECURRENT,
    TRANSIENT,
    Classification,
    ClassificationCase,
    Ground,
    Nature,
    nature_on,
)
from exactmarkov.results.distribution import Distribution, Measure
from exactmarkov.results.entries import Entries
from exactmarkov.results.form import Form
from exactmarkov.results.generated import Generated
from exactmarkov.results.reasons import Reason
from exactmarkov.solve import one_class
from exactmarkov.solve.birth_death.passage import powers_of
from exactmarkov.solve.classes import reasons
from exactmarkov.solve.classes.structure import why_no_steady_state, why_positive
from exactmarkov.solve.engine import ask
from exactmarkov.solve.levels.examples import examples
from exactmarkov.solve.levels.hitting import on_levels
from exactmarkov.solve.passages.starts import each_power
from exactmarkov.solve.question import Question
from exactmarkov.solve.questions.hitting import (
    FIRST_STEP_QUESTIONS,
    ByStart,
    FirstStepSolution,
    TimeVariance,
)
from exactmarkov.solve.questions.longrun import (
    InvariantMeasure,
    Stationary,
    StationaryDistributions,
    TransitionRate,
)
from exactmarkov.solve.questions.structure import (
    Class,
    Classify,
    IsIrreducible,
    IsReversible,
    SomeStates,
)
from exactmarkov.solve.relabelled import carried
from exactmarkov.solve.relations import balance
from exactmarkov.solve.solver import Solution, Solver, Witness


def _half(model: Countable, end: Expr, side: int, region: Region) -> Countable:
    """Return the states from an end upwards (side 1) or downwards (side -1)."""
    (k,) = model.coordinates
    return model.derived(
        rules=model.rules.within(k >= end if side > 0 else k <= end), domain=region
    )


def _layout(model: Countable) -> Layout:
    """Return the integers as two phases, from 0 upwards and from −1 downwards."""
    return Layout(model.coordinates, ((K,), (-K - 1,)))


def _on_the_integers(model: Parametric) -> Countable | None:
    if not isinstance(model, Countable) or model.rules.where is not S.true:
        return None
    shifts = {model.rules.shift(move) for move in model.rules.moves}
    return model if shifts <= {(1,), (0,), (-1,)} and not model.rules.origin else None


HALF_LINES = Solver("steps of one on the integers", _on_the_integers)


def _halves(model: Countable) -> list[Countable]:
    """Return the half-lines from 0, if each is one class, so that the whole line is one too."""
    halves = [_half(model, S.Zero, side, model.domain) for side in (1, -1)]
    return halves if all(ask(h, IsIrreducible(model.domain)) is True for h in halves) else []


@HALF_LINES.answers(*FIRST_STEP_QUESTIONS)
def _first_steps(model: Countable, question: FirstStepSolution) -> Solution[ByStart] | None:
    """Paths stay on their side of the lowest state of the boundary."""
    if not question.problem.boundary:
        return None
    if isinstance(question, TimeVariance) and len(question.start or ()) == 1:
        region = question.region
        return Solution(in_cases(region, region.cases(partial(_variance, model, question))))
    return on_levels(model, _layout(model), question, lambda _, r: _powers(model, question, r))


def _sides(
    model: Countable, question: FirstStepSolution, region: Region
) -> Callable[[Place, Region], tuple[Countable, FirstStepSolution]]:
    """Return the function that gives the half-line of a place, and the question about that."""
    problem, end = question.problem, -region.largest(-S(x) for (x,) in question.problem.boundary)
    at_the_end = {(x,): v for (x,), v in problem.boundary.items() if region.vanishes(x - end)}
    whole = replace(question, region=region)
    ending = replace(whole, problem=problem._replace(boundary=at_the_end))
    upper, lower = (_half(model, end, 1, region), whole), (_half(model, end, -1, region), ending)
    return lambda place, part: upper if part.at_most(end, S(place[0])) else lower


def _variance(model: Countable, question: FirstStepSolution, region: Region) -> Expr:
    """A half-line has a plainer formula for it than E[T²] − E[T]²."""
    (start,) = question.start or {}
    return ask(*_sides(model, question, region)(start, region))


def _powers(model: Countable, question: FirstStepSolution, region: Region) -> list[Witness]:
    side_of = _sides(model, replace(question, start=None), region)

    def value(power: int, place: Place, part: Region) -> Expr:
        half, asked = side_of(place, part)
        assert half.line is not None  # its steps are those of the whole line
        line, states = half.line
        powers = powers_of(line, carried(asked, states.layout.level, states.by_level))
        return powers[power](states.layout.level(place), part)

    return each_power(question, value)


@HALF_LINES.answers(Classify)
def _classify(model: Countable, question: Classify) -> Solution[Classification] | None:
    if not (halves := _halves(model)):
        return None
    verdicts = [ask(half, Classify(model.domain)) for half in halves]

    def sides(region: Region) -> list[ClassificationCase]:
        return [next(c for c in each.cases if region.decide(c.condition)) for each in verdicts]

    def grounds(nature: Nature, region: Region) -> list[Ground]:
        found = []
        for half, side in zip(halves, region.cases(sides)[0].value, strict=True):
            found += [Ground(f"where {text(half.rules.where)}, it is {side.recurrence}")]
            found += side.grounds
        return found

    def nature(region: Region) -> Nature:
        return _joint([nature_on(each, region) for each in verdicts], region)

    result = Classification(model.domain, model.domain.cases(nature), grounds)
    return Solution(result, lambda: [reasons.Verdicts([(case, None) for case in result.cases])])


def _joint(sides: list[Nature], region: Region) -> Nature:
    """An excursion may not end, or takes a mean time of ∞, if that is so on either side."""
    worst = [POSITIVE_RECURRENT, NULL_RECURRENT, TRANSIENT].index
    recurrence = max((side.recurrence for side in sides), key=worst)
    jumps = max((side.embedded_recurrence for side in sides), key=worst)
    # A transient path ends up on a transient side. A recurrent one spends almost all its time on
    # the null recurrent sides, and makes almost all its jumps where their chain is null recurrent.
    slow = {side.zero_rate for side in sides if side.recurrence == recurrence}
    others = {side.embedded_recurrence for side in sides if side.recurrence != recurrence}
    irregular = any(side.irregular for side in sides)
    is_mixed = (
        recurrence == NULL_RECURRENT
        and True in slow
        and (False in slow or NULL_RECURRENT in others)
    )
    if None in slow or (is_mixed and sequences_among(region.symbols)):
        return Nature(recurrence, jumps, irregular, None)
    if is_mixed:
        raise UndecidedError("cannot tell the rate of transitions, which is 0 on one side only")
    return Nature(recurrence, jumps, irregular, True in slow)


@HALF_LINES.answers(Stationary)
def _stationary(model: Countable, question: Stationary) -> Solution[Distribution] | None:
    """By detailed balance, π is in proportion to the law of each half-line on it."""
    if not (halves := _halves(model)):
        return None
    region = None
    with suppress(UndefinedError):
        upper, lower = (ask(half, question) for half in halves)
        region = assuming(upper.entries.region, lower.condition)
    if region is None:
        raise UndefinedError(
            "there is no stationary distribution: one side of 0 is not positive recurrent",
            reasons=partial(why_no_steady_state, model),
        )
    at_zero = 1 / (1 / upper.entries.get(0) + 1 / lower.entries.get(0) - 1)
    entries = _on_both_sides(model, upper.entries, lower.entries, at_zero, region)
    law = Distribution(entries, model.domain, model.law_name)
    return Solution(law, partial(_why_stationary, model, law))


def _on_both_sides(
    model: Countable, upper: Entries, lower: Entries, at_zero: Expr, region: Region
) -> Generated:
    """Join the values on the two half-lines, scaled to have a given value at 0."""
    j, above, below = sp.Dummy("j"), upper.get, lower.get
    terms = (above(j) / above(0), below(j).xreplace({j: -j - 1}) / below(0))
    form = Form(None, tuple(at_zero * term.xreplace({j: K}) for term in terms))
    return Generated(region, model.rules, _layout(model), [Case(region, form)], at_zero != 1)


def _why_stationary(model: Countable, law: Distribution) -> Iterator[Reason]:
    yield reasons.BalanceExamples(law, examples(model, model.domain, partial(balance, model)))
    yield why_positive(model, None)
    yield reasons.LawInPhases(law, [reasons.INDEX])


@HALF_LINES.answers(IsIrreducible, IsReversible)
def _is_one_reversible_class(model: Countable, question: Question[object]) -> bool | None:
    """A line has no cycles, so Kolmogorov's criterion holds."""
    return True if _halves(model) else None


@HALF_LINES.answers(*one_class.LISTS)
def _states(model: Countable, question: Question[object]) -> list[Class] | SomeStates | None:
    return one_class.states(model, question) if _halves(model) else None


@HALF_LINES.answers(StationaryDistributions)
def _laws(model: Countable, question: StationaryDistributions) -> list[Distribution] | None:
    return one_class.stationary_laws(model) if _halves(model) else None


@HALF_LINES.answers(TransitionRate)
def _transition_rate(model: Countable, question: TransitionRate) -> Solution[Expr] | None:
    return one_class.transition_rate(model) if _halves(model) else None


@HALF_LINES.answers(InvariantMeasure)
def _invariant_measure(model: Countable, question: InvariantMeasure) -> Measure | None:
    """Return the solution of detailed balance, where the model is recurrent.

    If a side is transient, a constant flux towards it gives a second positive solution.
    """
    if not (halves := _halves(model)):
        return None
    transient = ask(model, Classify(model.domain)).where(recurrence=TRANSIENT)
    if (region := assuming(model.domain, ~transient)) is None:
        raise NotUniqueError(
            "the model is transient, and has one invariant measure with detailed balance, and "
            "others with a constant flux through each cut"
        )
    upper, lower = (ask(half, question).entries for half in halves)
    return Measure(_on_both_sides(model, upper, lower, S.One, region), model.domain, "w")
