"""The proof that every state leads to a goal: from any other, some move lowers a rank.

Ranks are tuples in lexicographic order, and the caller must know that they cannot fall for ever.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import sympy as sp
from sympy import Expr, Symbol

from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.substitution import substitute
from exactmarkov.model.jumps import Jump, jumps
from exactmarkov.model.rules import Rules
from exactmarkov.model.states import Coordinates, plain_point

#: Whether a state is a goal. It may split the region.
IsGoal = Callable[[Coordinates, Region], bool]


def descends(
    rules: Sequence[Rules],
    point: Sequence[Symbol],
    states: Region,
    rank: Sequence[Expr],
    is_goal: IsGoal,
) -> bool:
    """Prove that each state is a goal, or has a move to one or to a lower rank, by some rules.

    The `point` ranges over the `states`, and the rank is written in it.
    """

    def change(source: Coordinates, target: Coordinates) -> Iterator[Expr]:
        ends = (dict(zip(point, map(sp.sympify, x), strict=True)) for x in (source, target))
        before, after = (substitute(sp.Tuple(*rank), end) for end in ends)
        return (sp.expand(y - x) for x, y in zip(before, after, strict=True))

    def rises(one: Rules) -> bool:
        (move,) = one.moves
        first = next(filter(None, change(one.coordinates, move.target)), sp.S.One)
        return bool(first.is_positive)

    singly = [replace(each, moves=(move,)) for each in rules for move in each.moves]
    singly.sort(key=rises)  # for speed, since each rule that is tried may bring cases

    def is_progress(here: Coordinates, move: Jump, part: Region) -> bool:
        signs = map(part.sign, change(here, move.target))
        is_nearer = next(filter(None, signs), 0) < 0 or is_goal(move.target, part)
        return is_nearer and not part.vanishes(move.weight)

    def holds(part: Region) -> bool:
        here = plain_point(part.reduce(sp.Tuple(*point)))
        ranges = (jump for one in singly for jump in jumps(one, here, part))
        moves = (jump.at(end) for jump in ranges for end in dict.fromkeys((jump.first, jump.last)))
        return is_goal(here, part) or any(is_progress(here, move, part) for move in moves)

    return states.everywhere(holds)
