"""Proved enclosures of the tail of a series.

A term is a sum of parts w(k)·f(k). The kernel w holds the products and factorials, and is known by
its ratio r(k) = w(k + 1)/w(k). The rest, f, is known by an envelope. A tail of one part is again
such a part, so sums inside sums need nothing more.
"""

import math
from functools import partial, reduce
from itertools import product
from typing import NamedTuple

import sympy as sp
from flint import acb, acb_poly, arb, ctx, fmpq
from sympy import Expr, S

from exactmarkov.algebra.atoms import GAMMAS
from exactmarkov.algebra.certified.balls import ImpreciseError, ball, formula
from exactmarkov.algebra.certified.enclosure import sign_of_number
from exactmarkov.algebra.field import cancel
from exactmarkov.algebra.names import K
from exactmarkov.errors import UndecidedError
from exactmarkov.series.envelopes import Beyond, Envelope, at_most, trend, within
from exactmarkov.series.growth import CONSTANT, Growth
from exactmarkov.series.terms import NO_PARAMETERS, at, is_bessel, leading_bessel, ratio, unbound

_FARTHEST = 32  # times the precision: the bits of the last point tried for an integral's tail


class _Part(NamedTuple):
    kernel: Expr
    rest: Envelope


def tail(term: Expr, beyond: Beyond) -> acb:
    """Return a ball around Σ term from the start on."""
    parts = (_summed(part, beyond) for part in _parts(term, beyond))
    return sum((ball(w, {K: fmpq(beyond.start)}) * beyond.at_start(f) for w, f in parts), acb(0))


def _is_kernel(expr: Expr) -> bool:
    if isinstance(expr, sp.Product):
        _, first, last = expr.limits[-1]
        return not (expr.function.has(K) or first.has(K)) and _slope(last) is not None
    return isinstance(expr, GAMMAS) or (expr.is_Pow and expr.base.is_negative and expr.exp.has(K))


def _slope(end: Expr) -> int | None:
    slope = end.diff(K)
    return int(slope) if slope.is_Integer and slope > 0 else None


def _needs_parts(term: Expr) -> bool:
    nodes = (node for node in sp.preorder_traversal(term) if node.has(K))
    return any(_is_kernel(x) or isinstance(x, sp.Sum | sp.zeta) or is_bessel(x) for x in nodes)


def _parts(term: Expr, beyond: Beyond) -> list[_Part]:
    if not _needs_parts(term):
        return [_Part(S.One, beyond.of(term))]
    if _is_kernel(term):
        return [_Part(term, beyond.constant(1))]
    if is_bessel(term):
        return _of_bessel(term, beyond)
    if isinstance(term, sp.Sum):
        return _of_sum(term, beyond)
    if isinstance(term, sp.zeta) and not term.args[0].has(K) and _slope(term.args[1]) == 1:
        return [_summed(_Part(S.One, beyond.of(term.args[1] ** -term.args[0])), beyond)]
    if term.is_Add:
        return [part for summand in term.args for part in _parts(summand, beyond)]
    return _of_product(term, beyond)


def _of_bessel(term: Expr, beyond: Beyond) -> list[_Part]:
    """For ν > 0, I_ν(x) is at most exp(x²/(4ν + 4)) times its first term, as its series shows."""
    order = ball(term.order, {K: fmpq(beyond.start)})
    if not order.real > 0:
        raise ImpreciseError
    factor = (ball(term.argument) ** 2 / (4 * order + 4)).exp()
    return [] if term.argument == 0 else [_Part(leading_bessel(term), at_most(factor))]


def _of_product(term: Expr, beyond: Beyond) -> list[_Part]:
    """Multiply out a product or a power."""
    if term.is_Mul or (term.is_Pow and term.exp.is_Integer and term.exp > 0):
        factors = term.args if term.is_Mul else [term.base] * int(term.exp)
        return [
            _Part(sp.Mul(*(w for w, _ in chosen)), reduce(beyond.times, (f for _, f in chosen)))
            for chosen in product(*(_parts(factor, beyond) for factor in factors))
        ]
    if term.is_Pow and not term.exp.has(K) and len(inner := _parts(term.base, beyond)) == 1:
        return [_Part(inner[0].kernel ** term.exp, beyond.power(inner[0].rest, term.exp))]
    return [_Part(S.One, beyond.of(term))]


def _of_sum(total: Expr, beyond: Beyond) -> list[_Part]:
    """Take a tail or a partial sum apart, in blocks if its end moves by more than 1 with k."""
    body, first, last = unbound(total)
    end, other, way = (first, last, 1) if last is S.Infinity else (last, first, -1)
    if total.function.has(K) or other.has(K) or (slope := _slope(end)) is None:
        raise UndecidedError("no bound is known on a sum whose terms or both ends move with k")
    parts = _parts(sp.Add(*(at(body, end + way * n) for n in range(slope))), beyond)
    if last is S.Infinity:
        return [_summed(part, beyond) for part in parts]
    so_far = beyond.constant(ball(total, {K: fmpq(beyond.start)}))
    return [_Part(S.One, so_far), *(_accumulated(part, beyond) for part in parts)]


def _normal(part: _Part, beyond: Beyond) -> tuple[Expr, Expr, Envelope]:
    """Move the order of growth into the kernel. Return that, its ratio and the bounded rest."""
    quotient = ratio(part.kernel, NO_PARAMETERS, sp.Integer(beyond.start))
    for factor in sp.Mul.make_args(part.rest.growth.expr()):
        base, exponent = factor.as_base_exp()
        later = at(exponent, K + 1).xreplace({sp.log(K + 1): sp.log(K) + sp.log(1 + 1 / K)})
        quotient *= (at(base, K + 1) / base) ** later * base ** sp.expand_mul(later - exponent)
    return part.kernel * part.rest.growth.expr(), quotient, part.rest._replace(growth=CONSTANT)


def _summed(part: _Part, beyond: Beyond) -> _Part:
    """Return the sum from k on."""
    _, quotient, rest = _normal(part, beyond)
    factor = _tail_factor(quotient, rest, beyond)
    return _Part(part.kernel, factor._replace(growth=factor.growth * part.rest.growth))


def _accumulated(part: _Part, beyond: Beyond) -> _Part:
    """Bound the sum from the start to k by k times the larger of its first and last terms."""
    kernel, quotient, rest = _normal(part, beyond)
    size, k = beyond.spread(rest), Growth.powers(1)
    rise = beyond.spread(beyond.of(cancel(quotient**2 - 1))).real
    if rise >= 0:
        return _Part(part.kernel, at_most(size, part.rest.growth * k))
    if not rise < 0:
        raise ImpreciseError
    return _Part(S.One, at_most(size * ball(kernel, {K: fmpq(beyond.start)}), k))


def _rough_factor(quotient: Expr, beyond: Beyond) -> Envelope:
    """Bound Σ_{l≥k} |w(l)| / |w(k)|, and so prove that the series converges.

    If |r| ≤ q < 1, the bound is 1/(1 - q). If r > 0 and l - (l + 1)·r(l) ≥ d > 0, it is k/d,
    since l·w(l) then falls by d·w(l) at each step (Kummer).
    """
    ratios = beyond.spread(beyond.bounded(beyond.of(quotient)))
    if (largest := abs(ratios).upper()) < 1:
        return at_most(1 / (1 - largest))
    scaled = beyond.times(beyond.of(cancel(1 - quotient)), beyond.of(K + 1))
    fall = beyond.add(scaled, beyond.constant(-1))
    if not (ratios.real > 0 and beyond.spread(fall).real > 0):
        raise ImpreciseError
    slowest = beyond.spread(beyond.bounded(beyond.power(fall, S.NegativeOne)))
    return at_most(slowest, Growth.powers(1))


def _tail_factor(quotient: Expr, rest: Envelope, beyond: Beyond) -> Envelope:
    """Return Σ_{l≥k} w(l)·f(l) / w(k), for a bounded f, by Kummer's transformation.

    Let 1 - r be of the order of u^s. A y = u^-s·(y₀ + y₁u + …) is found term by term such that
    y(k) - r(k)·y(k + 1) = f(k) - e(k), with e of a high order in u. Then Σ w·(f - e) telescopes
    to w(k)·y(k), and Σ w·e has the rough bound.
    """
    rough, root = _rough_factor(quotient, beyond), beyond.root
    r, gap = beyond.bounded(beyond.of(quotient)), beyond.of(cancel(1 - quotient))
    s = next((s for s in range(root + 1) if not trend(gap.growth / beyond.u_to(s))), None)
    if s is None or gap.poly[0].contains(0) or (order := min(rest.order, r.order - s)) <= 0:
        return beyond.times(rough, rest)
    step = beyond.power(beyond.of(1 + 1 / K), sp.Rational(-1, root))  # u at k + 1, over u
    shifted = beyond.times(r, beyond.power(step, sp.Integer(-s)))
    residual, ys = rest.poly, []
    for left in range(order, 0, -1):
        image = beyond.cut(CONSTANT, (1 - shifted.poly).right_shift(s), left).poly
        ys.append(residual[0] / image[0])
        residual = (residual - image * ys[-1]).right_shift(1)
        shifted = beyond.cut(CONSTANT, shifted.poly * step.poly, left + s - 1)
    error = Envelope(beyond.u_to(order), acb_poly([residual(beyond.every_u)]), 0)
    main = Envelope(beyond.u_to(-s), acb_poly(ys), beyond.order)
    return beyond.add(main, beyond.times(rough, error))


def is_of_logarithms(term: Expr) -> bool:
    """Say whether a term holds nothing but constant powers, logarithms and harmonic numbers."""
    return all(
        not node.has(K)
        or node == K
        or isinstance(node, sp.Add | sp.Mul | sp.log)
        or (isinstance(node, sp.harmonic) and len(node.args) == 1)
        or (node.is_Pow and not node.exp.has(K))
        for node in sp.preorder_traversal(term)
    )


def integrated_tail(term: Expr, start: int) -> acb:
    """Return Σ term from `start` on by the Abel–Plana formula, if it `is_of_logarithms`.

    With a = start - 1/2, the sum is ∫_a^∞ f + 2·Im ∫_0^h f(a + it)/(e^(2πt) + 1) dt. What the
    contour has on its sides at the height ±h is at most 2·∫_a^∞ |f(x + ih)| dx/(e^(2πh) - 1).
    """
    height, a = ctx.prec // 8, arb(start) - 0.5
    strip = Beyond(start - 1, height=height)
    size = strip.of(term)
    sides = 2 * strip.spread(size) * _integral(size.growth, a) / (2 * arb.pi() * height).expm1()
    value, cuts = formula(term), list(map(formula, _branching(term)))

    def f(z: acb, analytic: bool) -> acb:
        if analytic and not all(cut({K: z}).real > 0 for cut in cuts):
            return acb(math.nan)
        return acb(value({K: z}))

    def across(t: acb, analytic: bool) -> acb:
        return f(a + 1j * t, analytic) / ((2 * arb.pi() * t).exp() + 1)

    scale = abs(f(acb(a), False)).upper() * arb(2) ** -ctx.prec
    for bits in (n * ctx.prec for n in (1, 4, _FARTHEST)):
        far = Beyond(2**bits)
        rest = far.spread(far.of(term)) * _integral(far.of(term).growth, arb(far.start))
        if rest.rad() < scale * 2**16:
            break
    integral = partial(acb.integral, abs_tol=scale, eval_limit=4_000 * ctx.prec)
    ends = a.log(), arb(far.start).log()
    along = integral(lambda t, analytic: f(t.exp(), analytic) * t.exp(), *ends)
    return along + rest + 2 * integral(across, 0, height).imag + within(sides)


def _branching(term: Expr) -> list[Expr]:
    """Return the arguments of the logarithms and fractional powers."""
    nodes = (n for n in term.atoms(sp.log, sp.Pow) if not (n.is_Pow and n.exp.is_Integer))
    return [node.args[0] for node in nodes if node.has(K)]


def _integral(growth: Growth, start: arb) -> arb:
    """Return ∫ x^a·(log x)^b·(log log x)^c dx from a start to ∞, by putting t = log x."""
    a, b, c, _ = growth.as_scale()
    if (side := sign_of_number(a + 1)) == 0:
        return _integral(Growth.powers(b, c), start.log())
    if side > 0 or c != 0:
        raise ImpreciseError
    rate, shape = ball(-a - 1).real, ball(b + 1).real
    return (rate * start.log()).gamma_upper(shape) / rate**shape
