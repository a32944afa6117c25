"""Questions that follow from others in the same way for every kind of model."""

from collections.abc import Callable, Hashable, Sequence
from functools import singledispatch
from itertools import pairwise
from typing import Any

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.printing import mentioned, text
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import POSITIVE
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.errors import InvalidModelError, ParameterDependentError, UndefinedError
from exactmarkov.model.description import Description, Place, require
from exactmarkov.model.domain import Premises, read_premises
from exactmarkov.model.functions import as_table, is_listing, refuse_as_constants
from exactmarkov.solve import questions
from exactmarkov.solve.questions import Passage
from exactmarkov.syntax.reader import Reader, collected, is_collection


def passage(
    model: Description, target: object = (), start: object = None, avoid: object = None
) -> Passage:
    """Read the arguments of a question about hitting."""
    nothing = isinstance(target, tuple) and not target and not model.is_state(target)
    ends, region = model.places([] if nothing else target, model.domain)
    stops, region = model.places([] if avoid is None else avoid, region)
    if both := [place for place in stops if place in ends]:
        raise InvalidModelError(
            f"state {mentioned(model.state(both[0]))} is both a target and to be avoided"
        )
    weights, region = (None, region) if start is None else model.start(start, region)
    return Passage(ends, stops, weights, region)


def holding_rate(model: Description, state: Hashable) -> Expr:
    """Return ν at a state."""
    place, region = model.locate(state, model.domain)
    return answer(region, lambda part: model.outflow(place, part))


def path_probability(model: Description, path: Sequence[Hashable]) -> Expr:
    """Multiply the probabilities of the steps, or of a process's jumps."""
    if not (is_collection(path) or isinstance(path, tuple)) or not (path := collected(path)):
        raise InvalidModelError("give the path as a list of states")
    places, region = [], model.domain
    for state in path:
        place, region = model.locate(state, region)
        places.append(place)

    def step(a: Place, b: Place, part: Region) -> Expr:
        a, b = model.reduced(a, part), model.reduced(b, part)
        moves, total = model.moves(a, part), model.outflow(a, part)
        if model.same(a, b, part):
            return 1 - total if model.discrete else sp.Integer(total == 0)
        weight = next((w for end, w in moves.items() if model.same(end, b, part)), S.Zero)
        return weight if model.discrete or weight == 0 else weight / total

    return answer(region, lambda part: sp.Mul(*(step(a, b, part) for a, b in pairwise(places))))


def _after_leaving(
    model: Description,
    state: Hashable,
    ask: Callable[[Passage], Expr],
    finish: Callable[[Expr, Expr], Expr],
) -> Expr:
    """Ask about the way back from where a state is left for, and combine that with its outflow."""
    place, domain = model.locate(state, model.domain)

    def compute(region: Region) -> Expr:
        here = model.reduced(place, region)
        moves, total = model.moves(here, region), model.outflow(here, region)
        start = {end: weight / total for end, weight in moves.items()}
        return finish(
            region.resolve(ask(Passage([here], [], start, region))) if moves else S.Zero, total
        )

    return answer(domain, compute)


@singledispatch
def return_probability(model: Description, state: Hashable) -> Expr:
    """Return the probability of ever coming back; an absorbing state counts as returned to."""

    def finish(back: Expr, total: Expr) -> Expr:
        return 1 - total * (1 - back) if model.discrete or total == 0 else back

    return _after_leaving(
        model, state, lambda way: questions.hitting_probability(model, way), finish
    )


def never_entered_again(state: Hashable) -> UndefinedError:
    """Return the error for the return time of a process's absorbing state."""
    return UndefinedError(
        f"state {mentioned(state)} is absorbing: it is never left, so it is never entered again"
    )


@singledispatch
def mean_return_time(model: Description, state: Hashable) -> Expr:
    """Return the mean time to come back; for a process, from one entry to the next."""

    def finish(back: Expr, total: Expr) -> Expr:
        if not model.discrete and total == 0:
            raise never_entered_again(state)
        if back.is_infinite:
            return back
        return 1 + total * back if model.discrete else 1 / total + back

    return _after_leaving(
        model, state, lambda way: questions.mean_hitting_time(model, way, False), finish
    )


@singledispatch
def expected_time_in(model: Description, state: Hashable, start: object) -> Expr:
    """Return the mean time, or number of steps, that is ever spent in a state."""
    way = passage(model, start=start)
    region = model.locate(state, way.region)[1]
    return questions.total_reward(model, way._replace(region=region), {state: 1})


def expected_visits(model: Description, state: Hashable, start: object) -> Expr:
    """Return the mean number of visits; a process visits a state once for each entry."""
    if model.discrete:
        return expected_time_in(model, state, start)
    way, rate = passage(model, [state], start), holding_rate(model, state)
    if rate == 0:
        return questions.hitting_probability(model, way)
    time = expected_time_in(model, state, start)

    def compute(region: Region) -> Expr:
        if (nu := region.resolve(rate)) == 0:
            return questions.hitting_probability(model, way._replace(region=region))
        return nu * region.resolve(time)

    return answer(way.region, compute)


def with_holding_rates(model: Description, rates: Any, assume: object) -> Description:
    """Return the process that holds in each state at a rate, and then moves as a chain does."""
    given = list(rates if is_listing(rates) else as_table(rates).values())
    reader = Reader(model.domain.symbols, [*given, assume])
    for rate in given:
        reader.formula(rate)
    return model.scaled(
        rates, False, read_premises(reader, assume, Premises.inherited(model.domain))
    )


def sampled(model: Description, delta: object) -> Description:
    """Return the chain I + δQ."""
    step = Reader(model.domain.symbols, [delta]).formula(delta)
    refuse_as_constants(step.free_symbols, model.coordinates)
    region = model.domain.declare(step.free_symbols)
    require(region, step, POSITIVE, f"the time step {text(step)} is not positive")
    try:  # the step is among the parameters, so that the n of 1/n is not taken for the state
        return model.derived(domain=region).scaled(
            {...: step}, True, Premises.inherited(model.domain)
        )
    except InvalidModelError:
        top = questions.max_holding_rate(model)
    if top is S.Infinity:
        raise InvalidModelError(
            "the holding rates are unbounded, so no time step δ has δ·ν ≤ 1 at every state; "
            "truncated(m) bounds them"
        )
    raise InvalidModelError(
        f"the time step {text(step)} is too large: δ must be at most {text(1 / top)}, "
        "one over the largest holding rate"
    )


def uniformized(model: Description, rate: object) -> Description:
    """Return the chain I + Q/rate."""
    speed = (
        questions.max_holding_rate(model)
        if rate is None
        else Reader(model.domain.symbols, [rate]).formula(rate)
    )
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
    return sampled(model, 1 / speed if speed != 0 else S.One)
