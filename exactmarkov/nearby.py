"""Finite windows on a countable model, for questions that only finitely many states bear on."""

from sympy import Expr, S

from exactmarkov import limits, questions
from exactmarkov.algebra.piecewise import answer
from exactmarkov.algebra.region import Region
from exactmarkov.model.description import Description, Place, Start
from exactmarkov.model.domain import Premises
from exactmarkov.model.finite import Finite
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.entries import Listed

_SEARCH = 300  # states to explore before giving up on a finite reachable set


def moves(model: Description, place: Place, region: Region) -> dict[Place, Expr]:
    """Return the weights from a place, each as one expression for the whole region."""
    cases = region.cases(lambda part: model.moves(place, part))
    if len(cases) == 1:
        return cases[0].value
    ends = dict.fromkeys(end for _, found in cases for end in found)
    return {
        end: answer(region, lambda part, e=end: model.moves(place, part).get(e, S.Zero))
        for end in ends
    }  # type: ignore[misc]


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


def nearby_distribution(model: Description, time: Expr, start: Start) -> Distribution:
    """Return the law after a given number of steps, or at any time if few states can be reached."""
    steps = int(time) if model.discrete and time.is_Integer else None
    seen, frontier = dict.fromkeys(start.weights), list(start.weights)
    if not all(model.is_concrete(place) for place in seen):
        raise questions.no_method("the distribution from a symbolic start")
    while frontier and steps != 0:
        ends = (end for place in frontier for end in moves(model, place, start.region))
        frontier = [end for end in dict.fromkeys(ends) if end not in seen]
        seen |= dict.fromkeys(frontier)
        steps = None if steps is None else steps - 1
        if steps is None and (len(seen) > _SEARCH or start.region.integers - time.free_symbols):
            raise questions.no_method("the distribution at a general time")
        limits.require(len(seen), limits.MATRIX_STATES, "the number of states that can be reached")
    places = sorted(seen)
    finite = window(model, places, start.region)
    law = questions.distribution(
        finite, time, Start({places.index(p): w for p, w in start.weights.items()}, start.region)
    )
    return Distribution(
        Listed(finite.states, tuple(law.values()), start.region, model.coordinates, model),
        start.region,
        model.law_name,
    )
