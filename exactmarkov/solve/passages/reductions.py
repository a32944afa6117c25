"""Hitting, rewards, returns and absorption in any model, as first-step problems."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, cast

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.printing import mentioned
from exactmarkov.algebra.regions.conditions import assuming
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.piecewise import answer, simplified
from exactmarkov.errors import NoClosedFormError, UndecidedError, UndefinedError
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.countable import Countable
from exactmarkov.model.description import Description, StartLaw
from exactmarkov.model.finite import Finite
from exactmarkov.model.functions import StateFunction
from exactmarkov.model.levels import NoLevelsError
from exactmarkov.model.states import Place
from exactmarkov.results.classification import POSITIVE_RECURRENT
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.generated import Generated
from exactmarkov.results.listed import Listed
from exactmarkov.results.mapping import StateMap
from exactmarkov.results.reasons import Reason
from exactmarkov.solve.classes.view import AnyClasses, classes_of
from exactmarkov.solve.engine import ask, solve
from exactmarkov.solve.equations import FirstStep
from exactmarkov.solve.general import GENERAL
from exactmarkov.solve.obstacles import no_method
from exactmarkov.solve.passages import reasons as why
from exactmarkov.solve.questions.hitting import (
    AbsorptionProbabilities,
    ByStart,
    ClosedClasses,
    ConditionalTime,
    DiscountedReward,
    ExpectedTimeIn,
    ExpectedVisits,
    FirstStepSolution,
    HittingProbability,
    MeanAbsorptionTime,
    MeanExplosionTime,
    MeanHittingTime,
    MeanReturnTime,
    ReturnProbability,
    TotalReward,
)
from exactmarkov.solve.questions.longrun import Stationary, StationaryDistributions
from exactmarkov.solve.questions.structure import Classify, HoldingRate, IsIrreducible
from exactmarkov.solve.solver import Solution

_WORKED = 3  # for display: the closed classes whose probabilities are worked out
_Hit = HittingProbability | MeanHittingTime


@GENERAL.answers(HittingProbability, MeanHittingTime)
def _hitting(model: Description, question: _Hit) -> Solution[ByStart]:
    if (problem := question.equations(model)) is None:
        return _given_a_hit(model, question)
    is_time, start = isinstance(question, MeanHittingTime), question.start
    asked = FirstStepSolution(question.region, problem, start, "m" if is_time else "h")
    meaning = partial(why.Unknowns, is_time=is_time, target=question.target, avoid=question.avoid)
    return _derived(model, asked, meaning)


def _derived(
    model: Description, asked: FirstStepSolution, meaning: Callable[[StateMap], Reason]
) -> Solution[ByStart]:
    """Solve a first-step problem. Its reasons begin with the `meaning` of the unknowns."""
    solution, start = solve(model, asked), asked.start

    def reasons() -> Iterator[Reason]:
        try:
            each = solution if start is None else solve(model, replace(asked, start=None))
        except NoClosedFormError:
            raise NoClosedFormError(
                "there is no worked derivation of this answer: its equations need the value from "
                "every state, and there is no method for that"
            ) from None
        yield meaning(each.value)
        yield from list(solution.reasons()) or each.reasons()
        if start is not None:
            yield why.FromStart(each.value, start, solution.value)

    return replace(solution, reasons=reasons)


def _given_a_hit(model: Description, question: _Hit) -> Solution[ByStart]:
    region, start = question.region, question.start
    hit = HittingProbability(region, question.target, None, question.avoid)
    result = ask(model, ConditionalTime(region, hit.equations(model), start, "m"))

    def reasons() -> Iterator[Reason]:
        chances = solve(model, hit)
        yield from chances.reasons()
        yield why.TimeOnHits()
        if isinstance(model, Finite):
            reward = dict[Place, Expr](enumerate(chances.value.values()))
            stops = [*question.target, *(i for i, chance in reward.items() if chance == 0)]
            problem = FirstStep(dict.fromkeys(stops, S.Zero), StateFunction(reward))
            yield from solve(model, FirstStepSolution(region, problem, start, "g")).reasons()
        yield why.GivenAHit(result, len(start or ()) > 1)

    return Solution(result, reasons)


@GENERAL.answers(TotalReward)
def _total(model: Description, question: TotalReward) -> Solution[ByStart]:
    problem = question.equations(model)
    return solve(model, FirstStepSolution(question.region, problem, question.start, "v"))


@GENERAL.answers(MeanExplosionTime)
def _lifetime(model: Description, question: MeanExplosionTime) -> Solution[ByStart]:
    asked = FirstStepSolution(question.region, question.equations(model), question.start, "m")
    return _derived(model, asked, why.Lifetimes)


@GENERAL.answers(DiscountedReward)
def _discounted_reward(model: Description, question: DiscountedReward) -> Solution[ByStart] | None:
    if (problem := question.equations(model)) is None:  # only the reward at the start counts
        if not (places := question.start or question.reward.table):
            return None
        problem = FirstStep({place: question.reward.at(place) for place in places})
    return solve(model, FirstStepSolution(question.region, problem, question.start, "v"))


@GENERAL.answers(ExpectedTimeIn)
def _expected_time_in(model: Description, question: ExpectedTimeIn) -> ByStart:
    being_there, region = model.function({model.state(question.state): 1}, question.region)
    return ask(model, TotalReward(region, being_there, [], question.start))


@GENERAL.answers(ExpectedVisits)
def _expected_visits(model: Description, question: ExpectedVisits) -> ByStart:
    """A process is entered ν times for each unit of time there; if ν = 0, once at most."""
    domain, state, start = question.region, question.state, question.start
    if model.discrete:
        return ask(model, ExpectedTimeIn(domain, state, start))
    if (rate := ask(model, HoldingRate(domain, state))) == 0:
        return ask(model, HittingProbability(domain, [state], start))
    time = ask(model, ExpectedTimeIn(domain, state, start))

    def compute(region: Region) -> Expr:
        if (nu := region.resolve(rate)) == 0:
            return ask(model, HittingProbability(region, [state], start))
        return nu * region.resolve(time)

    return answer(domain, compute)


def _way_back(model: Description, state: Place, region: Region, kind: type[_Hit]) -> Expr:
    """Ask about hitting a state from where it is left for; 0 if it is never left."""
    here = model.reduced(state, region)
    moves, outflow = model.moves(here, region), model.outflow(here, region)
    start = {end: weight / outflow for end, weight in moves.items()}
    return region.resolve(ask(model, kind(region, [here], start))) if moves else S.Zero


@GENERAL.answers(ReturnProbability)
def _return_probability(model: Description, question: ReturnProbability) -> Expr:
    def compute(region: Region) -> Expr:
        back = _way_back(model, question.state, region, HittingProbability)
        outflow = model.outflow(question.state, region)
        return 1 - outflow * (1 - back) if model.discrete or outflow == 0 else back

    return answer(question.region, compute)


@GENERAL.answers(MeanReturnTime)
def _mean_return_time(model: Description, question: MeanReturnTime) -> Solution[Expr]:
    """Use Kac's formula, or else a first step, which in a finite model is quicker."""
    place, state, shares = question.state, model.state(question.state), None
    may_hide_zeros = False  # a formula for all the levels need not show where it is 0
    if not isinstance(model, Finite):
        with suppress(NoClosedFormError, UndecidedError):
            laws = ask(model, StationaryDistributions(model.domain))
            shares = [(law.condition, _share(model, law, question)) for law in laws]
            may_hide_zeros = any(isinstance(law.entries, Generated) for law in laws)

    def compute(region: Region) -> Expr:
        share = sp.Add(*(region.resolve(p) for when, p in shares or () if region.decide(when)))
        if may_hide_zeros and share != 0 and _is_left_for_good(model, place, share, region):
            return S.Infinity
        rate = S.One if model.discrete else model.outflow(model.reduced(place, region), region)
        if region.vanishes(rate):
            raise UndefinedError(
                f"state {mentioned(state)} is absorbing: it is never left, so it is never entered "
                "again"
            )
        if shares is not None:
            return S.Infinity if share == 0 else 1 / (share * rate)
        back = _way_back(model, place, region, MeanHittingTime)
        return back if back.is_infinite else (1 + model.outflow(place, region) * back) / rate

    result = answer(question.region, compute)
    return Solution(result, partial(_why_return_time, model, question, result))


def _is_left_for_good(model: Description, place: Place, share: Expr, region: Region) -> bool:
    """Say whether a place lies in a class that is not closed, given its share of the time."""
    if region.known_sign(share) == 1 or (view := classes_of(model)) is None:
        return False
    if model.is_concrete(place):
        return not view.part_of(place, region).closed
    states = view.states([part for part in view.parts(region) if not part.closed])
    if not isinstance(states, list):
        raise NoClosedFormError("infinitely many states are transient; name one by its numbers")
    return any(model.same(place, other, region) for other in model.places(states, region)[0])


def _share(model: Description, law: Distribution, question: MeanReturnTime) -> Expr:
    """Look a state up in a law; its symbols have the ranges that the question gave them."""
    if model.is_concrete(question.state):
        return law.entries.get(model.state(question.state))
    region = assuming(question.region, law.condition)
    return S.Zero if region is None else law.entries.at(question.state, region)


def _why_return_time(
    model: Description, question: MeanReturnTime, result: Expr
) -> Iterator[Reason]:
    region, state = question.region, model.state(question.state)
    verdict = solve(model, Classify(region, question.state))
    branches = {value for value, _ in result.args} if result.is_Piecewise else {result}
    if branches == {S.Infinity}:
        yield from verdict.reasons()
        yield why.NoQuickReturn(state, result)
        return
    laws = ask(model, StationaryDistributions(model.domain))
    if len(laws) == 1:
        yield from solve(model, Stationary(model.domain)).reasons()
    own = [law for law in laws if _share(model, law, question) != 0]
    share = sp.Add(*(_share(model, law, question) for law in own))
    rate = ask(model, HoldingRate(region, question.state))
    when = verdict.value.where(recurrence=POSITIVE_RECURRENT)
    finite = result if when is S.true else simplified(result, assuming(region, when) or region)
    yield why.Kac(state, result, when, own if len(laws) > 1 else [], share, rate, finite)


def closed(model: Description, region: Region) -> list[Any]:
    """Return the closed classes as the model's structure has them, in the most general case."""
    view = _view(model)
    cases = region.cases(lambda r: [c for part in view.closed(r) for c in view.singled_out(part)])
    return min(cases, key=lambda case: len(case.region.solved)).value


def _view(model: Description) -> AnyClasses:
    if (view := classes_of(model)) is None:
        raise no_method("absorption")
    return view


@GENERAL.answers(ClosedClasses)
def _closed_classes(model: Description, question: ClosedClasses) -> dict[Hashable, list[Place]]:
    view, region = _view(model), question.region
    if (own := view.entrances(question.complete, region)) is not None:
        return own
    parts, found = closed(model, region), dict[Hashable, list[Place]]()
    for part in parts:
        if part.infinite and not isinstance(model, BirthDeath):
            may_miss = len(parts) > 1 or any(ways for _, ways in region.cases(view.ways_off))
            if question.complete or may_miss:
                raise NoLevelsError(
                    "its infinite class is closed; ask for the hitting probability or time of one "
                    "of its states"
                )
            found[cast(sp.Set, view.states([part]))] = []
        elif isinstance(states := view.states([part]), sp.Set):  # on a line, entered at an end
            if not isinstance(model, BirthDeath):
                raise no_method("absorption")
            found[states] = [part.first] if part.infinite else [part.first, part.last]
        else:
            label = states[0] if len(states) == 1 else frozenset(states)
            found[label] = model.places(states, region)[0]
    return found


def _introduced(model: Description, classes: Mapping[Hashable, list[Place]]) -> Reason:
    """Return the first step of a derivation about absorption."""
    with suppress(NoClosedFormError, UndecidedError):
        if classes and ask(model, IsIrreducible(model.domain)) is True:
            return why.NoWayOut()
    return why.Absorption(list(classes), isinstance(model, Countable) and all(classes.values()))


@GENERAL.answers(AbsorptionProbabilities)
def absorption_probabilities(
    model: Description, question: AbsorptionProbabilities, chances: Iterable[Expr] | None = None
) -> Solution[StateMap]:
    """Hit each of the `ClosedClasses`, unless a solver has its own way to their `chances`."""
    region, classes = question.region, ask(model, ClosedClasses(question.region))
    hits = {c: HittingProbability(region, ends, question.start) for c, ends in classes.items()}
    values = chances or (ask(model, hit) if hit.target else S.One for hit in hits.values())
    result = StateMap(Listed(tuple(classes), tuple(values), region), region, "h")

    def reasons() -> Iterator[Reason]:
        yield (opening := _introduced(model, classes))
        # Where absorption is certain, the last chance follows from the others.
        is_certain = isinstance(model, Finite) or not all(classes.values())
        if isinstance(opening, why.Absorption):
            for label in list(classes)[: min(_WORKED, len(classes) - is_certain)]:
                start = None if isinstance(label, sp.Range) else question.start
                yield from solve(model, replace(hits[label], start=start)).reasons()
        if classes:
            yield why.AbsorptionChances(result, is_certain)

    return Solution(result, reasons)


@GENERAL.answers(MeanAbsorptionTime)
def mean_absorption_time(
    model: Description, question: MeanAbsorptionTime, known: ByStart | None = None
) -> Solution[ByStart]:
    """Take the mean time to the `ClosedClasses`, unless a solver has its own way to it."""
    asked = ClosedClasses(question.region, complete=True)

    def to_classes(start: StartLaw | None) -> Solution[ByStart]:
        target = [place for entrances in ask(model, asked).values() for place in entrances]
        return solve(model, MeanHittingTime(question.region, target, start))

    def reasons() -> Iterator[Reason]:
        yield (opening := _introduced(model, classes := ask(model, asked)))
        if not classes or isinstance(opening, why.NoWayOut):
            yield why.AbsorptionTime(result, from_ends=False)
        elif any(isinstance(label, sp.Range) for label in classes):
            yield from to_classes(None).reasons()
            yield why.AbsorptionTime(result, from_ends=True)
        else:
            yield from to_classes(question.start).reasons()

    result = to_classes(question.start).value if known is None else known
    return Solution(result, reasons)
