"""Where a model is a simple walk, read from the moves of a general state."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import ANY, NONNEGATIVE
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.countable import Countable
from exactmarkov.model.parametric import Parametric
from exactmarkov.model.states import Place, as_point
from exactmarkov.solve.birth_death.discounting import nearest
from exactmarkov.solve.walks.free import Walk
from exactmarkov.solve.walks.walls import Folded, Free, Held, OneWall, Stopped, Stretch, TwoWalls

OnLine = BirthDeath | Countable


def on_a_line(model: Parametric) -> OnLine | None:
    """Return a model whose states are an interval of the integers, with few moves from each."""
    if isinstance(model, Countable):
        rules = model.rules
        has_ranges = any(move.spread for move in rules.moves)
        return model if len(rules.coordinates) == 1 and rules.is_box and not has_ranges else None
    return model if isinstance(model, BirthDeath) else None


def position(place: Place) -> Expr:
    """Return the number that a place on a line is."""
    return sp.sympify(as_point(place)[0])


def ends(model: OnLine) -> tuple[Expr, Expr]:
    """Return the lowest and the highest state."""
    return (model.lowest, model.capacity) if isinstance(model, BirthDeath) else model.rules.box[0]


def constant_steps(
    model: OnLine, first: Expr, last: Expr, region: Region
) -> dict[Expr, Expr] | None:
    """Return the weights by the step, if all the states from `first` to `last` have the same."""
    x = sp.Dummy("x")
    bounds = [(x - first, NONNEGATIVE)] if not first.is_infinite else []
    bounds += [(last - x, NONNEGATIVE)] if not last.is_infinite else []
    if (states := region.declare([x], ANY, integer=True).meet_all(bounds)) is None:
        return None

    def steps(part: Region) -> dict[Expr, Expr]:
        place = model.reduced(x if isinstance(model, BirthDeath) else (x,), part)
        moves = model.moves(place, part).items()
        return {sp.expand(part.reduce(position(end) - x)): weight for end, weight in moves}

    cases = states.cases(steps)
    general = min(cases, key=lambda case: len(case.region.solved)).value
    if not general.keys() <= {1, -1} or sp.Tuple(*general.values()).has(x):
        return None
    for part, own in cases:
        if own.keys() != general.keys():
            return None
        if not all(part.is_always_zero(own[step] - general[step]) for step in own):
            return None
    return general


def walk_on(model: OnLine, first: Expr, last: Expr, region: Region) -> Walk | None:
    """Return the walk whose steps are the moves of every state from `first` to `last`."""
    if not (steps := constant_steps(model, first, last, region)):
        return None
    up, down = (tidy(steps.get(S(step), S.Zero), region) for step in (1, -1))
    return Walk(up, down, model.discrete)


def _absorbs(model: OnLine, end: Expr, region: Region) -> bool:
    return not end.is_infinite and constant_steps(model, end, end, region) == {}


def stopped_at(model: OnLine, stops: Sequence[Expr], state: Expr, region: Region) -> Stopped | None:
    """Return the stretch round a state that is no stop, if it is a simple walk up to its walls.

    Those are the nearest stops, or else the ends of the model, if they absorb.
    """
    low, high = ends(model)
    below, above = nearest(stops, state, region) or (None, None)
    below = low if below is None and _absorbs(model, low, region) else below
    above = high if above is None and _absorbs(model, high, region) else above
    first, last = low if below is None else below + 1, high if above is None else above - 1
    if (walk := walk_on(model, first, last, region)) is None:
        return None
    # A wall that the walk never steps towards plays no part.
    if below is not None and (above is None or walk.up == 0):
        return OneWall(walk, below)
    if above is not None and (below is None or walk.down == 0):
        return OneWall(walk.mirrored(), above, -1)
    return None if below is None or above is None else TwoWalls(walk, below, width=above - below)


def whole_stretch(model: OnLine) -> Stretch | None:
    """Return all the states as one stretch, if the model is a simple walk between its ends."""
    (low, high), region = ends(model), model.domain
    if (walk := walk_on(model, low + 1, high - 1, region)) is None:
        return None
    at_ends = [
        constant_steps(model, end, end, region) for end in (low, high) if not end.is_infinite
    ]
    if not at_ends:
        return Free(walk)
    if len(at_ends) == 2:
        is_ruin = at_ends == [{}, {}] and walk.up * walk.down != 0
        return TwoWalls(walk, low, width=high - low) if is_ruin else None
    wall, side, walk = (high, -1, walk.mirrored()) if low.is_infinite else (low, 1, walk)
    if (leaving := at_ends[0]) is None:
        return None
    kind = _kind_of_wall(walk, leaving.get(S(side), S.Zero), region)
    return None if kind is None else kind(walk, wall, side)


def _kind_of_wall(walk: Walk, leaving: Expr, region: Region) -> type[Stretch] | None:
    """Tell what a wall does from the weight of the step that leaves it."""
    if walk.down == 0:
        return None
    if leaving == 0:
        return OneWall
    if region.is_always_zero(leaving - walk.up):
        return Held
    is_folded = walk.is_symmetric(region) and region.is_always_zero(leaving - 2 * walk.up)
    return Folded if is_folded else None
