"""Finite windows on a countable model, for questions that only finitely many states bear on."""

from functools import partial

from sympy import Expr, Piecewise, S

from exactmarkov import limits
from exactmarkov.algebra.field import cancel
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.spelling.piecewise import answer, simplified
from exactmarkov.model.description import Description, Place, Start
from exactmarkov.model.domain import Premises
from exactmarkov.model.finite import Finite
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.entries import Listed
from exactmarkov.results.hitting_time import HittingTime
from exactmarkov.results.time_in_cases import TimeInCases
from exactmarkov.solve.engine import ask
from exactmarkov.solve.obstacles import no_method
from exactmarkov.solve.questions.evolution import LawAt
from exactmarkov.solve.questions.hitting import HittingLaw, Passage

_SEARCH = 300  # states to explore before giving up on a finite reachable set
_SEARCH_IN_CASES = 20  # the same where a threshold is a symbol, so that each state has cases


def moves(model: Description, place: Place, region: Region) -> dict[Place, Expr]:
    """Return the weights from a place, each as one expression for the whole region."""
    cases = region.cases(lambda part: model.moves(place, part))
    if len(cases) == 1:
        return cases[0].value
    ends = dict.fromkeys(end for _, found in cases for end in found)

    def weight(end: Place, part: Region) -> Expr:
        return model.moves(place, part).get(end, S.Zero)

    return {end: answer(region, partial(weight, end)) for end in ends}


def after_steps(
    model: Description, steps: int, start: dict[Place, Expr], region: Region
) -> dict[Place, Expr]:
    """Follow every path of a chain for some steps, from places that may be symbols."""
    law = start
    for _ in range(steps):
        following: dict[Place, Expr] = {}
        for place, chance in law.items():
            here = model.reduced(place, region)
            weights = model.moves(here, region)
            for end, weight in (weights | {here: 1 - sum(weights.values())}).items():
                following[end] = following.get(end, S.Zero) + chance * weight
        tidied = {place: cancel(chance, region) for place, chance in following.items()}
        law = {place: chance for place, chance in tidied.items() if chance != 0}
    return law


def window(model: Description, places: list[Place], region: Region) -> Finite:
    """Return the finite model on some places, without the moves that leave them."""
    index = {place: i for i, place in enumerate(places)}
    weights = [
        {index[end]: w for end, w in moves(model, p, region).items() if end in index}
        for p in places
    ]
    return Finite(
        states=tuple(map(model.state, places)),
        weights=weights,
        discrete=model.discrete,
        domain=region,
        premises=Premises(),
        coordinates=model.coordinates,
    )


def windows(model: Description, places: list[Place], region: Region) -> list[Case[Finite]]:
    """Return a window for each part of a region on which a threshold gives the same weights."""

    def on_part(part: Region) -> Finite:
        for place in places:
            model.moves(place, part)  # splits the region where the weights have cases
        return window(model, places, part)

    return region.cases(on_part)


def nearby_distribution(model: Description, time: Expr, start: Start) -> Distribution:
    """Return the law after a given number of steps, or at any time if few states can be reached."""
    steps = int(time) if time == 0 or (model.discrete and time.is_Integer) else None
    seen, frontier = dict.fromkeys(start.weights), list(start.weights)
    if not all(model.is_concrete(place) for place in seen):
        raise no_method("the distribution from a symbolic start")
    while frontier and steps != 0:
        ends = (end for place in frontier for end in moves(model, place, start.region))
        frontier = [end for end in dict.fromkeys(ends) if end not in seen]
        if not all(map(model.is_concrete, frontier)):
            raise no_method("the distribution after a jump that is a symbol")
        seen |= dict.fromkeys(frontier)
        steps = None if steps is None else steps - 1
        if steps is None and (len(seen) > _SEARCH or start.region.integers - time.free_symbols):
            raise no_method("the distribution at a general time")
        limits.require(len(seen), limits.MATRIX_STATES, "the number of states that can be reached")
    places = sorted(seen)
    finite = window(model, places, start.region)
    law = ask(
        finite, LawAt(start.region, time, {places.index(p): w for p, w in start.weights.items()})
    )
    values = (simplified(v, start.region) if v.has(Piecewise) else v for v in law.values())
    reached = {state: p for state, p in zip(finite.states, values, strict=True) if p != 0}
    return Distribution(
        Listed(tuple(reached), tuple(reached.values()), start.region, model.coordinates, model),
        start.region,
        model.law_name,
    )


def stopped_reach(
    model: Description, passage: Passage, steps: int | None = None
) -> list[Place] | None:
    """Return the target, and the places before it within some steps; None if there are many."""
    search = _SEARCH_IN_CASES if model.domain.integers else _SEARCH
    seen = dict.fromkeys([*passage.target, *(passage.start or ())])
    frontier = [place for place in seen if place not in passage.target]
    for _ in range(search if steps is None else steps):
        ends = (end for place in frontier for end in moves(model, place, passage.region))
        frontier = [end for end in dict.fromkeys(ends) if end not in seen]
        seen |= dict.fromkeys(frontier)
        if not frontier:
            break
        if not all(map(model.is_concrete, frontier)):
            raise no_method("the law of a time with a jump that is a symbol")
        limits.require(len(seen), limits.MATRIX_STATES, "the number of states that can be reached")
    return None if frontier and steps is None else list(seen)


def hitting_time_among(model: Description, passage: Passage, places: list[Place]) -> HittingTime:
    """Return the law of a hitting time in the window on some places."""
    index = {place: n for n, place in enumerate(places)}
    start = {index[place]: weight for place, weight in (passage.start or {}).items()}
    target = [index[place] for place in passage.target]

    cases = [
        Case(part, ask(finite, HittingLaw(part, target, start)))
        for part, finite in windows(model, places, passage.region)
    ]
    return cases[0].value if len(cases) == 1 else TimeInCases.of(passage.region, cases)


def hitting_time_within(model: Description, passage: Passage, steps: int) -> HittingTime:
    """Return a law that agrees with that of a chain's hitting time for some steps."""
    return hitting_time_among(model, passage, stopped_reach(model, passage, steps) or [])
