"""Hitting, rewards, returns and absorption in any model, as first-step problems."""

from contextlib import suppress

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.printing import mentioned
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.errors import NoClosedFormError, UndecidedError, UndefinedError
from exactmarkov.model.description import Description
from exactmarkov.model.finite import Finite
from exactmarkov.model.states import Place
from exactmarkov.results.entries import Listed
from exactmarkov.results.mapping import StateMap
from exactmarkov.solve.engine import ask, solve
from exactmarkov.solve.equations import FirstStep
from exactmarkov.solve.general import GENERAL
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
    time_until,
)
from exactmarkov.solve.questions.longrun import StationaryDistributions
from exactmarkov.solve.questions.structure import HoldingRate
from exactmarkov.solve.solver import Solution


@GENERAL.answers(HittingProbability)
def _hitting_probability(model: Description, question: HittingProbability) -> Solution[ByStart]:
    problem = question.equations(model)
    return solve(model, FirstStepSolution(question.region, problem, question.start, "h"))


@GENERAL.answers(MeanHittingTime)
def _mean_hitting_time(model: Description, question: MeanHittingTime) -> Solution[ByStart]:
    region, target, avoid = question.region, question.target, question.avoid
    if question.conditional:
        hit = HittingProbability(region, target, None, avoid)
        return solve(model, ConditionalTime(region, hit.equations(model), question.start, "m"))
    return solve(model, FirstStepSolution(region, time_until(target, avoid), question.start, "m"))


@GENERAL.answers(TotalReward, MeanExplosionTime)
def _total(model: Description, question: TotalReward | MeanExplosionTime) -> Solution[ByStart]:
    problem, letter = question.equations(model), "v" if isinstance(question, TotalReward) else "m"
    return solve(model, FirstStepSolution(question.region, problem, question.start, letter))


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


def _way_back(
    model: Description,
    state: Place,
    region: Region,
    kind: type[HittingProbability | MeanHittingTime],
) -> Expr:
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
def _mean_return_time(model: Description, question: MeanReturnTime) -> Expr:
    """Use Kac's formula, or else a first step, which in a finite model is quicker."""
    state, laws = question.state, None
    if not isinstance(model, Finite):
        with suppress(NoClosedFormError, UndecidedError):
            found = ask(model, StationaryDistributions(model.domain))
            laws = [(law.condition, law[model.state(state)]) for law in found]

    def compute(region: Region) -> Expr:
        rate = S.One if model.discrete else model.outflow(model.reduced(state, region), region)
        if region.vanishes(rate):
            raise UndefinedError(
                f"state {mentioned(model.state(state))} is absorbing: it is never left, so it is "
                "never entered again"
            )
        if laws is not None:
            share = sp.Add(*(region.resolve(p) for when, p in laws if region.decide(when)))
            return S.Infinity if share == 0 else 1 / (share * rate)
        back = _way_back(model, state, region, MeanHittingTime)
        return back if back.is_infinite else (1 + model.outflow(state, region) * back) / rate

    return answer(question.region, compute)


@GENERAL.answers(AbsorptionProbabilities)
def _absorption_probabilities(model: Description, question: AbsorptionProbabilities) -> StateMap:
    region, classes = question.region, ask(model, ClosedClasses(question.region))
    chances = [
        ask(model, HittingProbability(region, ends, question.start)) for ends in classes.values()
    ]
    return by_class(model, question, chances)


def by_class(
    model: Description, question: AbsorptionProbabilities, chances: list[Expr]
) -> StateMap:
    """Return the probabilities of absorption, given in the order of the `ClosedClasses`."""
    region, classes = question.region, ask(model, ClosedClasses(question.region))
    return StateMap(Listed(tuple(classes), tuple(chances), region), region, "h")


@GENERAL.answers(MeanAbsorptionTime)
def _mean_absorption_time(model: Description, question: MeanAbsorptionTime) -> ByStart:
    classes = ask(model, ClosedClasses(question.region, complete=True))
    target = [place for entrances in classes.values() for place in entrances]
    return ask(model, MeanHittingTime(question.region, target, question.start))
