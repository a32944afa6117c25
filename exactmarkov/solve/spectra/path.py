"""A simple walk on a path, each of whose ends holds it, pushes it back or absorbs it.

Inside, (q/p)^(x/2)·sin(θx + φ) has the eigenvalue r + 2√(pq)·cos θ. It must vanish on an end that
absorbs. If p = q, it must be even about an end that pushes back, and about the point half a step
beyond one that holds. If p ≠ q and both ends are alike, the differences of an eigenvector vanish
beyond ends that hold, and (q/p)^(x/2)·cos(θx + φ) fits ends that push; so the angles are the same,
but for 0 and π (Feller, *An Introduction to Probability Theory*, I, chapter XVI).
"""

from __future__ import annotations

from enum import Enum, auto
from functools import partial

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import NONNEGATIVE, POSITIVE
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.solve.spectra.modes import Modes, Segment
from exactmarkov.solve.walks.free import Walk
from exactmarkov.solve.walks.recognition import constant_steps, on_a_line, walk_on


class End(Enum):
    """What an end does with the step that would pass it."""

    HOLDS = auto()
    PUSHES = auto()
    ABSORBS = auto()


def _end(segment: Segment, inwards: Walk, end: Expr, region: Region) -> End | None:
    if (steps := constant_steps(segment.model, end, end, region)) is None:
        return None
    weights = {End.ABSORBS: S.Zero, End.HOLDS: inwards.up, End.PUSHES: inwards.up + inwards.down}
    leaving = sp.Add(*steps.values())
    return next((kind for kind, w in weights.items() if region.is_always_zero(leaving - w)), None)


def on_a_path(segment: Segment) -> Modes | None:
    """Return the modes of such a walk."""
    model, low, high = segment.model, segment.low, segment.high
    if not on_a_line(model) or (region := model.domain.meet(segment.length, POSITIVE)) is None:
        return None
    if (walk := walk_on(model, low + 1, high - 1, region)) is None or walk.up * walk.down == 0:
        return None
    ends = [_end(segment, walk, low, region), _end(segment, walk.mirrored(), high, region)]
    if None in ends or not (walk.is_symmetric(region) or ends[0] == ends[1]):
        return None
    apart = _without_an_angle(walk, ends, region)
    width = segment.length + S.Half * ends.count(End.HOLDS)
    angle = sp.pi * sp.factor((K - S.Half * (ends.count(End.ABSORBS) % 2)) / width)
    first = S.One if apart else S.Zero
    last = first + segment.length - len(apart)
    gap = partial(_gap, walk, ends, angle, segment.length)
    needs_two_states = len(apart) == 2 or ends == [End.PUSHES] * 2
    return Modes(walk.mode(angle, region), first, last, apart, gap, needs_two_states)


def _without_an_angle(walk: Walk, ends: list[End | None], region: Region) -> tuple[Expr, ...]:
    """Return the eigenvalues of the ends that absorb, or those that a bias moves off 0 and π."""
    trivial = sp.Integer(walk.discrete)
    if End.ABSORBS in ends or walk.is_symmetric(region):
        return (trivial,) * ends.count(End.ABSORBS)
    if End.HOLDS in ends:
        return (trivial,)
    return trivial, tidy(trivial - 2 * (walk.up + walk.down), region)


def _gap(walk: Walk, ends: list[End | None], angle: Expr, length: Expr, region: Region) -> Expr:
    """The eigenvalues fall as the angle grows. Only an end that pushes can make the last larger."""
    if ends == [End.ABSORBS] * 2:
        return S.Zero
    moving = walk.up + walk.down
    if ends == [End.PUSHES] * 2:
        if walk.is_periodic(region):
            return S.Zero
        last = 1 - 2 * moving
        if not walk.is_symmetric(region) and region.at_most(length, S.One):
            return 1 - sp.Abs(last) if walk.discrete else 2 * moving
    else:
        last = walk.mode(sp.pi - sp.pi / (2 * length + 1), region)
    first = int(walk.discrete) - walk.mode(angle.xreplace({K: S.One}), region)
    may_alternate = walk.discrete and End.PUSHES in ends and End.ABSORBS not in ends
    if not may_alternate or region.always(1 - 2 * moving, NONNEGATIVE):
        return first
    return 1 + last if walk.is_periodic(region) else sp.Min(first, 1 + last, evaluate=False)
