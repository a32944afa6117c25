"""Constant steps round a ring of N states.

The character x ↦ e^(iθx) with θ = 2πj/N has the eigenvalue Σ w_s·(e^(iθs) − 1) under the generator.
"""

from __future__ import annotations

from functools import partial

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import NONNEGATIVE
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.errors import NoClosedFormError
from exactmarkov.solve.spectra.modes import Modes, Segment
from exactmarkov.solve.walks.free import Walk


def _modulo(size: Expr, step: Expr, region: Region) -> Expr:
    """Take the multiples of the number of states out of a step."""
    size = sp.expand(region.reduce(size))
    if size.is_Integer:
        return step % size if step.is_Integer else step
    symbol = min(size.free_symbols, key=sp.default_sort_key)
    turns = step.diff(symbol) / size.diff(symbol)
    return sp.expand(step - sp.floor(turns) * size) if turns.is_Rational else step


def on_a_ring(segment: Segment) -> Modes | None:
    """Return the modes, if the steps are the same from every state modulo their number."""
    size, region = segment.length + 1, segment.model.domain
    if not segment.moves_alike(key := partial(_modulo, size)):
        return None
    general, moves = segment.cases[0]
    weights = segment.by_step(moves, key, general)
    if sp.Tuple(*weights, *weights.values()).has(segment.state):
        return None
    if segment.model.rules.origin and weights.keys().isdisjoint({1, -1}):
        return None  # the start may lead to only some of the states
    family = tidy(segment.trivial - sp.Add(*weights.values()), region)
    for step in {-s if s.could_extract_minus_sign() else s for s in weights}:
        forwards, backwards = (weights.get(s, S.Zero) for s in (step, -step))
        angle = 2 * sp.pi * K * step / size
        family += tidy(forwards + backwards, region) * sp.cos(angle)
        family += sp.I * tidy(forwards - backwards, region) * sp.sin(angle)
    return Modes(family, S.Zero, segment.length, (), partial(_gap, segment, weights))


def _gap(segment: Segment, weights: dict[Expr, Expr], region: Region) -> Expr:
    if not weights.keys() <= {1, -1}:
        raise NoClosedFormError(
            "on a ring with steps beyond the neighbours, the slowest mode depends on the size; "
            "see eigenvalues(), or give the size with subs"
        )
    up, down = (weights.get(S(step), S.Zero) for step in (1, -1))
    size = segment.length + 1
    if not segment.model.discrete:
        return (up + down) * (1 - sp.cos(2 * sp.pi / size))
    return _of_chain(Walk(up, down, True), size, region)


def _of_chain(walk: Walk, size: Expr, region: Region) -> Expr:
    """|λ|² is convex in c = cos θ, so it is largest at the angle nearest to 0 or to π.

    The first exceeds the second by (c₁ − c₂)·(4pq·(c₁ + c₂) + 2r·(p + q)), where r is the chance
    to stay, and −1 ≤ c₁ + c₂ ≤ 0 unless c₁ = c₂.
    """
    moving, product = walk.up + walk.down, walk.up * walk.down
    stay, bias = tidy(1 - moving, region), tidy(walk.up - walk.down, region)

    def gap(angle: Expr) -> Expr:
        real = stay + tidy(moving, region) * sp.cos(angle)
        return 1 - sp.sqrt(real**2 + (bias * sp.sin(angle)) ** 2)

    near = 2 * sp.pi / size
    if walk.is_periodic(region) and product != 0:
        if not region.remainder(size, 2):
            return S.Zero
        square = 1 - tidy(4 * product, region) * sp.sin(sp.pi / size) ** 2
        return 1 - (sp.cos(sp.pi / size) if bias == 0 else sp.sqrt(square))
    if stay == 0:  # it goes round for ever
        return S.Zero
    # Without a bias the eigenvalues are real, and the first and the last are the extreme ones.
    first = moving * (1 - sp.cos(near)) if bias == 0 else gap(near)
    if region.always(stay * moving - 2 * product, NONNEGATIVE):
        may_be_negative = bias == 0 and not region.always(stay - moving, NONNEGATIVE)
        if may_be_negative and region.at_most(size, S(2)):  # its one angle is π
            return 1 - sp.Abs(stay - moving)
        return first
    if region.remainder(size, 2):
        last = 1 + stay - moving * sp.cos(sp.pi / size) if bias == 0 else gap(sp.pi - sp.pi / size)
    else:
        last = 2 * stay if bias == 0 else 1 - sp.Abs(stay - moving)
    return sp.Min(first, last, evaluate=False)
