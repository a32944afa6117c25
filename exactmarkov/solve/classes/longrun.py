"""Stationary laws, invariant measures and transition rates, from a view of the classes."""

from collections.abc import Callable, Hashable
from functools import cache, partial

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.conditions import cubes_where, narrowed
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.spelling.piecewise import answer, simplified
from exactmarkov.errors import MarkovError, NotUniqueError, UndefinedError
from exactmarkov.model.description import Description
from exactmarkov.results.classification import POSITIVE_RECURRENT, ClassificationCase
from exactmarkov.results.distribution import Distribution, Measure
from exactmarkov.results.entries import Entries
from exactmarkov.results.indexed import Indexed
from exactmarkov.results.listed import Listed
from exactmarkov.results.reasons import Reason
from exactmarkov.results.series import Criterion, Series
from exactmarkov.series.cases import SeqInCases
from exactmarkov.solve.classes.reasons import INDEX, HoldingTimes, MeanRate, RateWithoutLaw
from exactmarkov.solve.classes.structure import is_one_class, why_no_steady_state
from exactmarkov.solve.classes.view import BY_CLASSES, AnyClasses, ClassOrRun
from exactmarkov.solve.engine import ask, solve
from exactmarkov.solve.obstacles import where_it_holds
from exactmarkov.solve.questions.longrun import (
    AverageReward,
    HoldingTimeSeries,
    InvariantMeasure,
    Stationary,
    StationaryDistributions,
    TransitionRate,
)
from exactmarkov.solve.questions.structure import Classify, HoldingRate
from exactmarkov.solve.solver import Solution

_EACH_ITS_OWN = (
    ", each with a stationary law of its own; "
    "ask for stationary_distributions(), or for limit(start)"
)


def where_defined(
    view: AnyClasses, domain: Region, compute: Callable[[Region], object], is_law: bool = True
) -> Entries | None:
    """Return values on the part of a domain where a computation gives some, and not None.

    If that is nowhere, the computation's own error is raised, if it has one.
    """
    errors: dict[Region, MarkovError] = {}

    def attempt(region: Region) -> object:
        try:
            return compute(region)
        except (UndefinedError, NotUniqueError) as error:
            errors[region] = error
            return None

    cases = domain.cases(attempt)
    if not (good := [case for case in cases if case.value is not None]):
        if not errors:
            return None
        raise where_it_holds(domain, [Case(part, errors.get(part)) for part, _ in cases])
    if len(good) < len(cases):
        cubes = cubes_where(domain, [Case(part, value is not None) for part, value in cases])
        domain = domain.either(cubes) or domain
    return view.entries(domain, good, is_law)


def _law(view: AnyClasses, choose: Callable[[Region], ClassOrRun | None]) -> Distribution | None:
    """Return the stationary law of a chosen class, where there is one to choose."""

    def compute(region: Region) -> object:
        return None if (part := choose(region)) is None else view.law(part, region)

    model = view.model
    entries = where_defined(view, model.domain, compute)
    return None if entries is None else Distribution(entries, model.domain, model.law_name)


@BY_CLASSES.answers(Stationary)
def _stationary(view: AnyClasses, question: Stationary) -> Solution[Distribution]:
    """Return the law of the positive recurrent class, where there is exactly one."""

    def choose(region: Region) -> ClassOrRun | None:
        found = view.settled(region)
        return view.only(found, "positive recurrent", _EACH_ITS_OWN) if found else None

    try:
        law = _law(view, choose)
    except NotUniqueError as error:
        laws = partial(ask, view.model, StationaryDistributions(question.region))
        error.reasons = partial(view.why_not_unique, laws)
        raise
    if law is None:
        raise _no_steady_state(view.model)
    return Solution(law, partial(view.why_stationary, law))


def _no_steady_state(model: Description) -> UndefinedError:
    """Say why a model has no stationary distribution, from its classification."""
    try:
        cases = ask(model, Classify(model.domain)).cases
    except NotUniqueError:
        return UndefinedError(
            "there is no stationary distribution: none of the closed classes is positive "
            "recurrent; see classify(state)"
        )
    kinds = " or ".join(dict.fromkeys(case.nature.headline() for case in cases))
    if len(cases) == 1:
        why = f", since {_decisive(cases[0])}"
    else:
        why = " (" + "; ".join(f"if {text(c.condition)}, {_decisive(c)}" for c in cases) + ")"
    if any(case.irregular for case in cases):
        why += ". Even if invariant_measure() can be normalised, it is no steady state"
    kind = "chain" if model.discrete else "process"
    return UndefinedError(
        f"there is no stationary distribution: the {kind} is {kinds}{why}",
        reasons=partial(why_no_steady_state, model),
    )


def _decisive(case: ClassificationCase) -> str:
    """Return the last series that speaks against a steady state, or else all the grounds."""
    against = [s for s in case.evidence if case.irregular or not s.criterion.is_of_explosion]
    return str(against[-1]) if against else "; ".join(ground.statement for ground in case.grounds)


@BY_CLASSES.answers(StationaryDistributions)
def _stationary_distributions(
    view: AnyClasses, question: StationaryDistributions
) -> list[Distribution]:
    """Return the first, second, … positive recurrent class's law, each where there are so many."""

    @cache
    def classes(region: Region) -> list[ClassOrRun]:
        return [one for part in view.settled(region) for one in view.singled_out(part)]

    def numbered(number: int, region: Region) -> ClassOrRun | None:
        return classes(region)[number] if number < len(classes(region)) else None

    most = max(len(found) for _, found in question.region.cases(classes))
    return list(filter(None, (_law(view, partial(numbered, n)) for n in range(most))))


@BY_CLASSES.answers(InvariantMeasure)
def _invariant_measure(view: AnyClasses, question: InvariantMeasure) -> Measure:
    """Return the invariant measure of the closed class, where there is exactly one."""

    def compute(region: Region) -> object:
        if not (closed := view.closed(region)):
            return None
        advice = ", each with an invariant measure of its own; ask for stationary_distributions()"
        return view.measure(view.only(closed, "closed", advice), region)

    if (entries := where_defined(view, question.region, compute, is_law=False)) is None:
        raise view.no_measure()
    return Measure(entries, question.region, "w")


def steady_mean(model: Description, reward: object) -> Expr:
    """Return a mean under the stationary law, with the condition under which that exists."""
    law = ask(model, Stationary(model.domain))
    mean = law.expect(reward)
    if law.condition is S.true:
        return mean
    return sp.piecewise_fold(sp.Piecewise((mean, law.condition)))


@BY_CLASSES.answers(AverageReward)
def _average_reward(view: AnyClasses, question: AverageReward) -> Expr | None:
    """Without a start, the stationary law gives the long run only if all paths end in its class."""
    if question.start is not None:
        return None
    view.model.domain.cases(view.end)
    return steady_mean(view.model, question.reward)


def _transitions(view: AnyClasses, region: Region) -> Expr:
    """Return the number of transitions per unit time, which is 0 if every path is absorbed."""
    if all(view.is_single(p, region) for p in view.closed(region)) and not view.ways_off(region):
        return S.Zero
    verdict = view.nature(end := view.end(region), region)
    if verdict.irregular or verdict.zero_rate:
        return S.Infinity if verdict.irregular else S.Zero
    if verdict.zero_rate is None:  # it is left open, and so is this case of the answer
        return S.NaN
    if verdict.recurrence != POSITIVE_RECURRENT:
        return view.far_rate(region)
    if verdict.embedded_recurrence != POSITIVE_RECURRENT:  # which is to say that Σ w_j·ν_j = ∞
        return S.Infinity
    return view.mean_outflow(end, region)


@BY_CLASSES.answers(TransitionRate)
def _transition_rate(view: AnyClasses, question: TransitionRate) -> Solution[Expr]:
    """Average the holding rate over the steady state, or else follow the path far out."""
    rate = answer(question.region, partial(_transitions, view))
    return Solution(rate, lambda: why_rate(view.model, rate, is_one_class(view)))


def why_rate(model: Description, rate: Expr, is_irreducible: bool) -> list[Reason]:
    """Derive a transition rate from the stationary law, or from there being none."""
    try:
        solution = solve(model, Stationary(model.domain))
    except NotUniqueError:
        return [RateWithoutLaw(rate, has_several=True)]
    except UndefinedError:
        verdicts = solve(model, Classify(model.domain)).reasons()
        return [*verdicts, RateWithoutLaw(rate, has_several=False)]

    def outflow(state: Hashable) -> Expr:
        return ask(model, HoldingRate.read(model, state))

    law, entries = solution.value, solution.value.entries
    holding: list[tuple[Expr, Expr]] | Indexed | None = None
    if isinstance(entries, Indexed):
        ends = entries.formula.first, entries.formula.last
        holding = Indexed(SeqInCases.of(outflow(INDEX).xreplace({INDEX: K}), *ends, model.domain))
    if isinstance(entries, Listed):
        holding = [(p, outflow(state)) for state, p in entries.finite_items() if p != 0]
    steady = rate if law.condition is S.true else simplified(rate, entries.region)
    return [*solution.reasons(), MeanRate(rate, law, steady, holding, is_irreducible)]


@BY_CLASSES.answers(HoldingTimeSeries)
def _holding_time_series(view: AnyClasses, question: HoldingTimeSeries) -> Solution[Series]:
    """Return Σ π_j/ν_j, where the embedded chain is positive recurrent on the main class."""

    def has_law(region: Region) -> bool:
        parts = view.meant(None, region)
        if not parts[0].closed:
            return False
        part = view.only(parts, "closed", _EACH_ITS_OWN)
        if view.is_single(part, region):
            raise UndefinedError(
                f"the process ends in the absorbing class {view.name(part)}, where ν is 0"
            )
        return view.recurrence(part, region, of_jumps=True) == POSITIVE_RECURRENT

    if (region := narrowed(question.region, has_law)) is None:
        raise UndefinedError(
            "Σ π_j/ν_j needs a stationary law π, and the embedded chain is not positive "
            "recurrent; see classify()"
        )
    series = Series(Criterion.HOLDING_TIMES, partial(view.holding_terms, region), question.region)
    return Solution(series, lambda: [HoldingTimes(series, view.jump_law(region))])
