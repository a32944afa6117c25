"""Answers that follow from other answers, in the same way for every chain and process."""

from typing import Any

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import POSITIVE
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.errors import InvalidModelError, ParameterDependentError
from exactmarkov.model.description import Description, require
from exactmarkov.model.domain import Premises, read_premises
from exactmarkov.model.events import Among, entrances, is_list, is_set
from exactmarkov.model.finite import Finite
from exactmarkov.model.functions import as_table, is_listing, refuse_as_constants, state_names
from exactmarkov.model.states import Place
from exactmarkov.solve.engine import ask
from exactmarkov.solve.questions.derived import Sampled, Uniformized
from exactmarkov.solve.questions.evolution import PathProbability
from exactmarkov.solve.questions.longrun import AverageReward, TimeAverage
from exactmarkov.solve.questions.structure import HoldingRate, MaxHoldingRate
from exactmarkov.solve.sets import BY_SETS
from exactmarkov.solve.solver import Solver, described_as
from exactmarkov.syntax.reader import Reader
from exactmarkov.syntax.subscripts import sequences_in

GENERAL = Solver("other answers", described_as(Description))  # type: ignore[type-abstract]


@GENERAL.answers(HoldingRate)
def _holding_rate(model: Description, question: HoldingRate) -> Expr:
    return answer(question.region, lambda part: model.outflow(question.state, part))


@BY_SETS.answers(PathProbability)
@GENERAL.answers(PathProbability)
def _path_probability(model: Description, question: PathProbability) -> Expr:
    """Follow the steps, or a process's jumps, that end in the state or set which comes next."""
    first, *later = (step if is_set(step) else Among(frozenset([step])) for step in question.path)

    def chances(place: Place, part: Region) -> dict[Place, Expr]:
        if model.discrete:
            return model.steps(place, part)
        moves, total = model.moves(place, part), model.outflow(place, part)
        return {end: weight / total for end, weight in moves.items()} or {place: S.One}

    def product(part: Region) -> Expr:
        is_listed = isinstance(model, Finite) or is_list(first)
        if len(starts := entrances(model, first, part) if is_listed else []) != 1:
            raise InvalidModelError("a path begins at one state; its later steps may be sets")
        weights = {starts[0]: S.One}
        for step in later:
            before, weights = weights, {}
            for place, weight in before.items():
                for end, chance in chances(model.reduced(place, part), part).items():
                    if step.contains(model, end, part):
                        weights[end] = weights.get(end, S.Zero) + weight * chance
        return sp.Add(*weights.values())

    return answer(question.region, product)


@GENERAL.answers(AverageReward)
def _average_reward(model: Description, question: AverageReward) -> Expr | None:
    if question.start is None:
        return None
    return ask(model, TimeAverage(question.region, question.start)).expect(question.reward)


def with_holding_rates(model: Description, rates: Any, assume: object) -> Description:
    """Return the process that holds in each state at a rate, and then moves as a chain does."""
    given = list(rates if is_listing(rates) else as_table(rates).values())
    letters = state_names(model.coordinates, model.domain.symbols)
    if not isinstance(model, Finite) or model.coordinates:
        model = model.derived(domain=model.domain.declare(sequences_in(given, letters)))
    reader = Reader(model.domain.symbols, [*given, assume])
    for rate in given:
        reader.formula(rate)
    return model.scaled(
        rates, False, read_premises(reader, assume, Premises.inherited(model.domain))
    )


def _number(model: Description, given: object) -> Expr:
    return Reader(model.domain.symbols, [given]).formula(given)


@GENERAL.answers(Sampled)
def _sampled(model: Description, question: Sampled) -> Description:
    step = _number(model, question.delta)
    refuse_as_constants(step.free_symbols, model.coordinates)
    region = model.domain.declare(step.free_symbols)
    require(region, step, POSITIVE, f"the time step {text(step)} is not positive")
    try:  # the step is among the parameters, so that the n of 1/n is not taken for the state
        return model.derived(domain=region).scaled(
            {...: step}, True, Premises.inherited(model.domain)
        )
    except InvalidModelError:
        top = ask(model, MaxHoldingRate(model.domain))
    if top is S.Infinity:
        raise InvalidModelError(
            "the holding rates are unbounded, so no time step δ has δ·ν ≤ 1 at every state; "
            "truncated(m) bounds them"
        )
    raise InvalidModelError(
        f"the time step {text(step)} is too large: δ must be at most {text(1 / top)}, "
        "one over the largest holding rate"
    )


@GENERAL.answers(Uniformized)
def _uniformized(model: Description, question: Uniformized) -> Description:
    rate = question.rate
    speed = ask(model, MaxHoldingRate(model.domain)) if rate is None else _number(model, rate)
    if rate is None and speed.has(sp.Max, sp.Piecewise):
        raise ParameterDependentError(
            f"the largest holding rate is {text(speed)}, so which states have a self-loop "
            "depends on the parameters; give a rate that is at least as large, or order them "
            "with assuming"
        )
    if rate is not None and speed.is_number and not speed.is_positive:
        raise InvalidModelError(f"the rate {text(speed)} is not positive")
    if speed is S.Infinity:
        raise InvalidModelError(
            "the holding rates are unbounded, so no rate is at least all of them; "
            "truncated(m) bounds them"
        )
    return ask(model, Sampled(model.domain, 1 / speed if speed != 0 else S.One))
