"""The places that some others lead to, found by following the moves one by one.

A search that ends has seen them all. One that runs out of budget shows nothing: it is a refusal,
and what it has seen is at most a source of conjectures.
"""

import heapq
import math
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

from sympy import Expr, S

from exactmarkov import limits
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.description import Description
from exactmarkov.model.states import Place

P = TypeVar("P")


@dataclass
class Search(Generic[P]):
    """What a search has seen, and if that is not all, what stood in its way."""

    before: dict[P, P | None]  # each place, in the order found, with one that leads to it
    rows: dict[P, dict[P, Expr]]  # the weights from those that were left
    obstacle: NoClosedFormError | None = None


def search(
    moves: Callable[[P], dict[P, Expr]],
    starts: Iterable[P],
    budget: float,
    steps: int | None = None,
    most_moves: float = math.inf,
    rank: Callable[[P], int] | None = None,
) -> Search[P]:
    """Follow the moves from at most `budget` places, breadth first or else by least `rank`."""
    found: Search[P] = Search(dict.fromkeys(starts), {})
    waiting = sorted((rank(p) if rank else 0, n, 0, p) for n, p in enumerate(found.before))
    while waiting:
        _, _, depth, place = heapq.heappop(waiting)
        if depth == steps:
            continue
        try:
            if len(found.rows) >= budget or most_moves < 0:
                raise NoClosedFormError("too many states can be reached to follow them one by one")
            found.rows[place] = row = moves(place)
        except NoClosedFormError as obstacle:
            found.obstacle = obstacle
            break
        most_moves -= len(row)
        for end in row:
            if end not in found.before:
                entry = (rank(end) if rank else 0, len(found.before), depth + 1, end)
                heapq.heappush(waiting, entry)
                found.before[end] = place
    return found


def explore(
    model: Description,
    starts: Iterable[Place],
    region: Region,
    stops: Collection[Place] = (),
    steps: int | None = None,
    budget: float = math.inf,
) -> list[Place]:
    """Return the places that paths from the starts visit, the nearest first.

    A path ends at a stop, which counts as visited, or after some `steps`.

    Raises
    ------
    NoClosedFormError
        If there are more than `budget` places, or they cannot be listed.
    TooLargeError
        If there are too many for a matrix.
    """

    def moves(place: Place) -> dict[Place, Expr]:
        return {} if place in stops else whole_moves(model, concrete(place), region)

    def concrete(place: Place) -> Place:
        if not model.is_concrete(place):
            raise NoClosedFormError("paths cannot be followed one by one through a symbolic state")
        return place

    found = search(moves, starts, min(budget, limits.MATRIX_STATES), steps)
    if budget > limits.MATRIX_STATES:
        require_few(len(found.before))
    if found.obstacle:
        raise found.obstacle
    return list(map(concrete, found.before))


def whole_moves(model: Description, place: Place, region: Region) -> dict[Place, Expr]:
    """Return the weights from a place, each as one expression for the whole region."""
    cases = region.cases(partial(model.moves, place))
    if len(cases) == 1:
        return cases[0].value
    ends = dict.fromkeys(end for _, found in cases for end in found)

    def weight(end: Place, part: Region) -> Expr:
        return model.moves(place, part).get(end, S.Zero)

    return {end: answer(region, partial(weight, end)) for end in ends}


def ceiling(model: Description, places: Collection[Place]) -> list[Place]:
    """Return a state above some others from which no path comes down, if a line has one."""
    if not isinstance(model, BirthDeath) or not all(map(model.is_concrete, places)):
        return []
    tails = [tail for _, tail in model.domain.cases(lambda r: model.rates(r).down.pieces[-1])]
    if all(t.terms == (0,) and t.first.is_Integer and t.last is S.Infinity for t in tails):
        return [max(*places, *(tail.first for tail in tails)) + 1]
    return []


def require_few(reached: int) -> None:
    """Refuse to follow paths through so many states of a model that cannot be listed."""
    limits.require(reached, limits.MATRIX_STATES, "the number of states that can be reached")
