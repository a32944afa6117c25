"""The outline of countable rules: the first few levels, and dots for all that lies beyond."""

import itertools

import sympy as sp
from sympy import Expr, S

from exactmarkov import questions
from exactmarkov.algebra.piecewise import answer
from exactmarkov.model.countable import Countable, total
from exactmarkov.model.levels import REACH, NoLevelsError
from exactmarkov.render.diagram.outline import Move, Outline, Spot, outline, plainest, require_small

_Point = tuple[int, ...]
_CORNER = 3  # values of each unbounded coordinate that are drawn, if there are several


def _rows(model: Countable) -> tuple[dict[_Point, dict[_Point, Expr]], dict[_Point, Expr]]:
    """Return the moves and the outflow of the states that are drawn."""
    region = model.domain
    try:
        levels = model.levels
    except NoLevelsError:
        if model.rules.sizes or any(low.is_infinite for low, _ in model.rules.box):
            raise questions.no_method("a diagram") from None
        box = (range(low, min(high + 1, low + _CORNER)) for low, high in model.rules.box)
        rows = {
            p: model.moves(p, region) for p in filter(model.rules.inside, itertools.product(*box))
        }
        return rows, {point: sp.Add(*row.values()) for point, row in rows.items()}
    height = max(levels.top + levels.span + 1, 4 if len(levels.tails) == 1 else 3)
    rows, outflows = {}, {}
    for node in levels.nodes(height):
        point, steps = levels.layout.point(*node), levels.row(node)
        outflows[point] = answer(region, lambda r, s=steps: sp.Add(*(total(step, r) for step in s)))  # type: ignore[misc]
        row = rows[point] = {}
        for step, n in (
            (s, n) for s in steps for n in range(max(height - s.amount, 1) if s.fan else 1)
        ):
            end = levels.layout.point(step.amount + n, step.phase)
            row[end] = row.get(end, S.Zero) + step.weight.xreplace({REACH: sp.Integer(n)})
    return rows, outflows


@outline.register
def _countable(model: Countable) -> Outline:
    """Draw the moves between the states shown; those just beyond them are dots."""
    rows, outflows = _rows(model)
    region, points = model.domain, sorted(rows)

    def is_next(end: _Point) -> bool:
        return any(
            sum(abs(a - b) for a, b in zip(end, point, strict=True)) == 1 for point in points
        )

    beyond = sorted(
        {end for row in rows.values() for end in row if end not in rows and is_next(end)}
    )
    every = sorted(points + beyond)
    index = {point: n for n, point in enumerate(every)}
    spots = [
        Spot(model.state(p), outflows[p], region) if p in rows else Spot(..., S.Zero, region)
        for p in every
    ]
    moves = [
        Move(index[point], index[end], plainest(weight, region), outflows[point], region)
        for point, row in rows.items()
        for end, weight in row.items()
        if end in index
    ]
    require_small(len(spots), len(moves))
    if len(model.coordinates) > 2:
        return Outline(spots, moves)
    lows = [min(side) for side in zip(*every, strict=True)]
    return Outline(
        spots, moves, [(p[0] - lows[0], p[-1] - lows[-1] if len(p) > 1 else 0) for p in every]
    )
