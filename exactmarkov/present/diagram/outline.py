"""Which states and moves of a model are drawn. Each kind of description registers its own."""

from collections.abc import Hashable, Sequence
from functools import singledispatch
from typing import NamedTuple

from sympy import Add, Expr, count_ops

from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.errors import TooLargeError
from exactmarkov.model.description import Description
from exactmarkov.model.finite import Finite
from exactmarkov.solve.finite.graph import graph
from exactmarkov.solve.obstacles import no_method

MOST_STATES = 64
MOST_MOVES = 240


class Spot(NamedTuple):
    """A state that is drawn or, with the state `...`, some states that are left out.

    `outflow` is the total weight to the other states, and `region` is where its symbols lie.
    Spots with the same `group` communicate; it is None for a transient class of one state.
    """

    state: Hashable
    outflow: Expr
    region: Region
    group: Hashable = None
    closed: bool = False


class Transition(NamedTuple):
    """A move between two spots, by their numbers, and the outflow of the state that it leaves.

    The weight is printed as it stands, and so it may hold unevaluated parts.
    """

    source: int
    target: int
    weight: Expr
    outflow: Expr
    region: Region


class Outline(NamedTuple):
    """What to draw. `cells` gives each spot a column and a row, if the states form a lattice."""

    spots: Sequence[Spot]
    moves: Sequence[Transition]
    cells: Sequence[tuple[int, int]] | None = None


def require_small(states: int, moves: int) -> None:
    """Refuse a diagram that no page could hold."""
    for count, limit, what in ((states, MOST_STATES, "states"), (moves, MOST_MOVES, "transitions")):
        if count > limit:
            raise TooLargeError(
                f"a diagram holds at most {limit} {what}, and this one needs {count:,}; "
                "draw a part of the model, such as truncated(m), or a lumped or censored one"
            )


def plainest(expr: Expr, region: Region) -> Expr:
    """Return an expression in textbook form, unless it is shorter as it stands."""
    return min(tidy(expr, region), expr, key=count_ops)


@singledispatch
def outline(model: Description) -> Outline:
    """Return the states and moves that stand for a model."""
    raise no_method("a diagram")


@outline.register
def _finite(model: Finite) -> Outline:
    require_small(len(model.states), sum(map(len, model.weights)))
    classes = graph(model)
    spots = []
    for i, row in enumerate(model.weights):
        members = classes.class_of(i)
        closed = members in classes.closed
        group = members[0] if closed or len(members) > 1 else None
        spots.append(Spot(model.states[i], Add(*row.values()), model.domain, group, closed))
    moves = [
        Transition(i, j, tidy(weight, model.domain), spots[i].outflow, model.domain)
        for i, row in enumerate(model.weights)
        for j, weight in row.items()
    ]
    return Outline(spots, moves, _lattice(model.states))


def _lattice(states: Sequence[Hashable]) -> list[tuple[int, int]] | None:
    """Return the column and the row of each state, if the states are pairs."""
    pairs = [state for state in states if isinstance(state, tuple) and len(state) == 2]
    if len(pairs) < len(states):
        return None
    columns, rows = (
        sorted(set(side)) if all(isinstance(x, int) for x in side) else list(dict.fromkeys(side))
        for side in zip(*pairs, strict=True)
    )
    return [(columns.index(x), rows.index(y)) for x, y in pairs]
