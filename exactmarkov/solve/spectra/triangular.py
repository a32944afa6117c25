"""Generators that are triangular, on the polynomials or on the states.

If the generator raises the degree of no polynomial, the coefficient of xʲ in its image of xʲ is an
eigenvalue; on M + 1 states, the powers up to M are a basis, so these are all. If every move goes
one way, the eigenvalues are the diagonal of the matrix itself.
"""

from __future__ import annotations

from functools import partial

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.atoms import has_no_value
from exactmarkov.algebra.field import cancel, coefficients_in, is_zero
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.constraints import BRANCHING
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.signs import NONNEGATIVE, NONZERO, POSITIVE
from exactmarkov.algebra.spelling.piecewise import joined
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.jumps import Jump
from exactmarkov.series.terms import along, at, ratio
from exactmarkov.solve.spectra.modes import Modes, Segment
from exactmarkov.solve.walks.recognition import position


def on_polynomials(segment: Segment) -> Modes | None:
    """Return the modes, if each move is a constant step, or a linear map with a constant weight.

    By Taylor's formula, the steps s give Σ_m f^(m)(x)/m!·Σ w_s(x)·s^m. If the inner sum has a
    degree of at most m, with c_m at x^m, they add Σ_m C(j, m)·c_m to the eigenvalue. A move to
    ax + b adds w·(aʲ − 1).
    """
    if not segment.moves_alike(lambda step, _: step):
        return None
    x, (general, moves) = segment.state, segment.cases[0]
    weights = segment.by_step(moves, lambda step, _: step, general)
    steps = {step: weight for step, weight in weights.items() if not step.has(x)}
    if (change := _of_steps(steps, x)) is None:
        return None
    resets = False
    for step in weights.keys() - steps.keys():
        slope = step.diff(x) + 1
        if slope.has(x) or weights[step].has(x):
            return None
        change += weights[step] * ((slope**K if slope != 0 else S.Zero) - 1)
        resets |= slope == 0
    return _real_modes(segment, change, resets)


def _of_steps(weights: dict[Expr, Expr], x: Expr) -> Expr | None:
    polynomials = [coefficients_in(weight, x) for weight in weights.values()]
    if None in polynomials:
        return None
    change = S.Zero
    for order in range(1, max((len(parts or ()) for parts in polynomials), default=0)):
        moment = sp.Add(*(weight * step**order for step, weight in weights.items()))
        top, *higher = (coefficients_in(moment, x) or [])[order:] or [S.Zero]
        if higher:
            return None
        change += top * sp.expand_func(sp.binomial(K, order))
    return change


def by_sampling(segment: Segment) -> Modes | None:
    """Return the modes, if the next state is binomial with N trials and a chance linear in x.

    Its factorial moments are N·(N − 1)⋯(N − j + 1)·p(x)ʲ, as in the Wright–Fisher model.
    """
    rules, size, x = segment.model.rules, segment.high, segment.state
    general, moves = segment.cases[0]
    if len(rules.moves) != 1 or len(moves) != 1 or rules.moves[0].guard is not S.true:
        return None
    (target,), weight, *span = moves[0]
    if (segment.low, target, *span) != (0, K, 0, size) or rules.moves[0].weight.has(*BRANCHING):
        return None
    odds = cancel(ratio(weight, general) * (K + 1) / (size - K), general)
    chance = cancel(odds / (1 + odds), general)
    if chance.has(K) or (parts := coefficients_in(chance, x)) is None or len(parts) != 2:
        return None
    binomial = sp.binomial(size, K) * chance**K * (1 - chance) ** (size - K)
    if not is_zero(weight - binomial, along(general, S.Zero, size)):
        return None
    moment = sp.factorial(size) / sp.factorial(size - K) * tidy(parts[1], general) ** K
    return _real_modes(segment, moment - 1, False)


def to_all_alike(segment: Segment) -> Modes | None:
    """Return the modes of a complete graph of weight w, where Lf = w·Σ_y f(y) − w·(M + 1)·f."""
    end, found = sp.Dummy("y"), list[Case[Expr]]()

    def weight(moves: list[Jump], region: Region) -> Expr:
        return sp.Add(*(jump.to((region.reduce(end),), region) for jump in moves))

    for region, moves in segment.cases:
        ends = region.between(end, segment.low, segment.high)
        if others := ends and ends.meet(end - segment.state, NONZERO):
            found += others.cases(partial(weight, moves))
    if not found or (common := min(found, key=lambda case: len(case.region.solved)).value) == 0:
        return None
    if common.has(end, segment.state) or not all(r.is_always_zero(w - common) for r, w in found):
        return None
    return _real_modes(segment, -common * (segment.length + 1), True)


def on_the_states(segment: Segment) -> Modes | None:
    """Return the modes, if all the moves go towards one end, and ν has one formula off that end."""
    for side, end in ((1, segment.low), (-1, segment.high)):
        moves = ((region, jump) for region, found in segment.cases for jump in found)
        if all(_goes(jump, segment.state, -side, region) for region, jump in moves):
            rate = _outflow(segment, side * (segment.state - end))
            change = -rate.xreplace({segment.state: end + side * K})
            return None if rate.has(sp.Piecewise) else _real_modes(segment, change, True)
    return None


def _goes(jump: Jump, state: Expr, side: int, region: Region) -> bool:
    each = along(region, jump.first, jump.last) if jump.is_range else region
    return each.always(side * (position(jump.target) - state), NONNEGATIVE)


def _outflow(segment: Segment, height: Expr) -> Expr:
    """Return ν at the states with a positive height."""

    def leaving(moves: list[Jump], region: Region) -> Expr:
        return sp.Add(*(jump.leaving((region.reduce(segment.state),), region) for jump in moves))

    cases: list[Case[Expr]] = []
    for region, moves in segment.cases:
        if part := region.meet(height, POSITIVE):
            cases += part.cases(partial(leaving, moves))
    return joined(segment.states.meet(height, POSITIVE) or segment.states, cases)


def _real_modes(segment: Segment, change: Expr, from_one: bool) -> Modes:
    """Return the modes for eigenvalues of the generator; the formula may hold only `from_one`."""
    region, trivial = segment.model.domain, segment.trivial
    indexed = along(region, S.Zero, segment.length)
    family = tidy(trivial + change, indexed)
    if change.is_polynomial(K) and not from_one:  # a book has 1 − 2j/N
        family = trivial + tidy(change, indexed)
    at_zero = at(family, 0) - trivial
    from_one = from_one and (has_no_value(at_zero) or not region.is_always_zero(at_zero))
    from_one = from_one or not family.has(K)
    gap = partial(_gap, segment, family)
    return Modes(family, S(int(from_one)), segment.length, (trivial,) * from_one, gap)


def _gap(segment: Segment, family: Expr, region: Region) -> Expr:
    """Find the extreme eigenvalues, where they are monotonic in j or fall in size."""
    first, last = (at(family, index) for index in (S.One, segment.length))
    is_chain, later = segment.model.discrete, at(family, K + 1)
    if (indexed := region.between(K, S.One, segment.length - 1)) is None:
        last = first
    elif is_chain and family.has(sp.factorial):
        factor = cancel(later / family, indexed)
        if not indexed.always(1 - factor**2, NONNEGATIVE):
            raise _out_of_order()
        last = first
    elif indexed.always(later - family, NONNEGATIVE):
        first, last = last, first
    elif not indexed.always(family - later, NONNEGATIVE):
        raise _out_of_order()
    return 1 - region.largest([first, -last]) if is_chain else -first


def _out_of_order() -> NoClosedFormError:
    return NoClosedFormError(
        "cannot tell which eigenvalue is the slowest, as they are not in order; see eigenvalues(), "
        "or give the size with subs"
    )
