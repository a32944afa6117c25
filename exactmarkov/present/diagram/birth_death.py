"""The outline of a birth-death model: its first states, those where a rate changes, a general one.

Sizes such as c and N are taken to lie far apart, as they do in a textbook's picture.
"""

import math
from collections.abc import Hashable
from itertools import pairwise
from typing import Any, NamedTuple

from sympy import Expr, Piecewise, Pow, Product, S, Sum, UnevaluatedExpr, default_sort_key

from exactmarkov.algebra import names
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import NONNEGATIVE
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.present.diagram.outline import (
    Outline,
    Spot,
    Transition,
    outline,
    plainest,
    require_small,
)
from exactmarkov.series.sequence import Piece
from exactmarkov.series.terms import at
from exactmarkov.solve.birth_death.line import block_at

_FAR = 12  # for display: the least gap between two sizes, which leaves room for a general state


class _Stop(NamedTuple):
    """The states from `first` to `last`: one that is drawn, or some that are left out."""

    first: Expr
    last: Expr
    region: Region
    drawn: bool = True


@outline.register
def _birth_death(model: BirthDeath) -> Outline:
    stops = _stops(model)
    require_small(len(stops), 0)

    def outflow(place: Expr, region: Region) -> Expr:
        return (_weight(model, 0, place, region) + _weight(model, 1, place, region)).doit()

    spots = [
        Spot(
            model.state(stop.first) if stop.drawn else ...,
            outflow(stop.first, stop.region) if stop.drawn else S.Zero,
            stop.region,
            *_class(model, stop),
        )
        for stop in stops
    ]
    moves = []
    for i, (left, right) in enumerate(pairwise(stops)):
        region = (left if left.drawn else right).region
        for side, place in enumerate((left.last, right.first)):
            if (weight := _weight(model, side, place, region)) != 0:
                moves.append(
                    Transition(i + side, i + 1 - side, weight, outflow(place, region), region)
                )
    return Outline(spots, moves, [(i, 0) for i in range(len(spots))])


def _weight(model: BirthDeath, side: int, place: Expr, region: Region) -> Expr:
    """Return the weight up (side 0) or down (side 1) from a state, in the user's form if it can."""
    cases = region.cases(lambda r: model.rates(r)[side].piece_at(place, r).term(place))
    term, *others = {case.value for case in cases}
    if others or term.has(Piecewise, Sum, Product) or region.solved:
        return answer(region, lambda r: model.rates(r)[side].at(place, r))
    if place.is_Integer or not place.free_symbols - set(model.domain.symbols):
        return plainest(at(term, place), region)
    held = place if place.is_Symbol else UnevaluatedExpr(place)  # (1/2)^(k + 1) stays as it is
    powers = {p: p.xreplace({K: held}) for p in term.atoms(Pow) if p.exp == -K and p.base.is_number}
    return term.xreplace(powers | {K: place})


def _class(model: BirthDeath, stop: _Stop) -> tuple[Hashable, bool]:
    block = stop.region.cases(lambda r: block_at(model, stop.first, r))[0].value
    if block.is_class and (block.closed or block.first != block.last):
        return block.first, block.closed
    return (stop.first if block.closed else None), block.closed


def _pieces(model: BirthDeath, region: Region) -> list[Piece]:
    """Return the pieces of both rates, in the case that has the most."""
    cases = region.cases(lambda r: [piece for seq in model.rates(r) for piece in seq.pieces])
    return max(cases, key=lambda case: (-len(case.region.solved), len(case.value))).value


def _sizes_apart(model: BirthDeath) -> tuple[list[Expr], Region]:
    """Return the symbols at which a rate changes, in order, and where they lie far apart."""
    region = model.domain
    cases = region.cases(lambda r: [p.first for seq in model.rates(r) for p in seq.pieces])
    marks = {mark for case in cases if not case.region.solved for mark in case.value}
    marks |= {piece.first for piece in _pieces(model, region)}
    top = region.reduce(model.capacity).as_coeff_Add()[1]
    sizes = sorted(
        {mark.as_coeff_Add()[1] for mark in marks} - {S.Zero},
        key=lambda size: (size == top, default_sort_key(size)),
    )
    highest = max(mark for mark in marks if mark.is_Integer)
    for lower, upper in pairwise([highest, *sizes]):
        region = region.meet(upper - lower - _FAR, NONNEGATIVE) or region
    return sizes, region


def _landmarks(model: BirthDeath) -> tuple[list[Expr], Region]:
    """Return the particular states to draw, in order, and the region where they lie far apart."""
    sizes, region = _sizes_apart(model)
    top = model.domain.reduce(model.capacity).as_coeff_Add()[1]
    pieces = _pieces(model, region)
    opening = range(3 if model.capacity is S.Infinity or len(sizes) > 1 else 2)
    marks = {*(model.lowest + n for n in opening), *(piece.first for piece in pieces)}
    marks |= {size for size in sizes if size != top and size + 1 in marks}
    marks |= {mark + 1 for mark in marks if mark.is_Integer and mark + 2 in marks}

    def order(mark: Expr) -> Any:
        offset, size = mark.as_coeff_Add()
        return (sizes.index(size) if size in sizes else -1 if size == 0 else len(sizes)), offset

    return sorted(marks, key=order), region


def _stops(model: BirthDeath) -> list[_Stop]:
    marks, region = _landmarks(model)
    period = math.lcm(*(len(piece.terms) for piece in _pieces(model, region)))
    ends = [*marks, S.Infinity] if model.capacity is S.Infinity else marks
    gaps = {a: b for a, b in pairwise(ends) if b - a != 1}
    long = [a for a, b in gaps.items() if not (b - a).is_Integer]
    stops = []
    for mark in marks:
        stops.append(_Stop(mark, mark, region))
        if mark in gaps:
            first, last = mark + 1, gaps[mark] - 1
            general = _general(model, first, last, period, region) if [mark] == long[-1:] else []
            if general:
                stops += [_Stop(first, general[0].first - 1, region, drawn=False), *general]
                first = general[-1].first + 1
            stops.append(_Stop(first, last, general[0].region if general else region, drawn=False))
    return stops


def _general(
    model: BirthDeath, first: Expr, last: Expr, period: int, region: Region
) -> list[_Stop]:
    """Return the general state well inside a range; with periodic rates, one of each remainder."""
    letters = [*(symbol.name for symbol in model.coordinates), "k", "j", "i", "n"]
    k = names.unused(letters, region.symbols, integer=True)
    inside: Region | None = region.declare([k], NONNEGATIVE, integer=True)
    for gap in (period * k - first - 1, last - period * (k + 1)):
        if inside is not None and not gap.has(S.Infinity):
            inside = inside.meet(gap, NONNEGATIVE)
    if inside is None:
        return []
    return [_Stop(period * k + r, period * k + r, inside) for r in range(period)]
