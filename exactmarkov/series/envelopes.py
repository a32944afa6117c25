"""Expansions as k → ∞ whose error has a numerical bound, for all k from some start on.

These are Taylor models (Berz and Makino) in u = k^(-1/root), times an order of growth.
Where the start is too early for a bound, ImpreciseError is raised.
"""

from bisect import bisect_left
from collections.abc import Callable
from functools import lru_cache, reduce
from typing import NamedTuple

import sympy as sp
from flint import acb, acb_poly, arb, fmpq
from sympy import Expr, S

from exactmarkov.algebra.atoms import GAMMAS, split_gamma
from exactmarkov.algebra.certified.balls import ImpreciseError, ball
from exactmarkov.algebra.certified.enclosure import sign_of_number
from exactmarkov.algebra.names import K
from exactmarkov.errors import UndecidedError
from exactmarkov.series.asymptotics import leading
from exactmarkov.series.growth import CONSTANT, Growth
from exactmarkov.series.terms import NO_PARAMETERS

_UNIT = acb(arb(0, 1), arb(0, 1))  # holds the unit disc


class Envelope(NamedTuple):
    """A function that equals growth(k)·poly(u), for some coefficients in the balls of `poly`.

    Those below the degree `order` are constants; the last, of that degree, may vary with k.
    """

    growth: Growth
    poly: acb_poly
    order: int


def within(size: arb | acb) -> acb:
    """Return the real ball of all numbers that are no larger in size than another ball."""
    return acb(arb(0, abs(size).upper()))


def at_most(size: arb | acb, growth: Growth = CONSTANT) -> Envelope:
    """Return the envelope of the real functions that are no larger than size·growth."""
    return Envelope(growth, acb_poly([within(size)]), 0)


@lru_cache(maxsize=5_000)
def trend(growth: Growth) -> int:
    """Return 1 if an order of growth tends to ∞, -1 if it tends to 0, and else 0."""
    return growth.trend(sign_of_number)


class Beyond:
    """Envelopes for k ≥ start ≥ 16. With a height, for k + iy with |y| up to that.

    There they also prove a function analytic, since powers and logarithms are only taken of what
    has a positive real part. Exponentials and factorials need a height of 0.
    """

    def __init__(self, start: int, root: int = 1, order: int = 2, height: int = 0) -> None:
        self.start, self.root, self.order, self.height = start, root, order, height
        self.first_u = 1 / arb(start).root(root)
        self.every_u = acb(self.first_u.union(0))
        self.known: dict[Expr, Envelope] = {}

    def u_to(self, power: int) -> Growth:
        """Return a power of u."""
        return Growth.powers(sp.Rational(-power, self.root))

    def constant(self, value: acb | int) -> Envelope:
        """Return the envelope of a constant."""
        return Envelope(CONSTANT, acb_poly([value]), self.order)

    def cut(self, growth: Growth, poly: acb_poly, order: int) -> Envelope:
        """Gather the terms from some degree on into one."""
        last = acb_poly([poly.right_shift(order)(self.every_u)])
        return Envelope(growth, poly.truncate(order) + last.left_shift(order), order)

    def at_start(self, x: Envelope) -> acb:
        """Return the value at the start."""
        return ball(x.growth.expr(), {K: fmpq(self.start)}) * x.poly(acb(self.first_u))

    def spread(self, x: Envelope) -> acb:
        """Return a ball that holds the function divided by its order of growth."""
        if not (values := x.poly(self.every_u)).is_finite():
            raise ImpreciseError
        return values

    def bounded(self, x: Envelope) -> Envelope:
        """Write a bounded function without an order of growth."""
        if trend(x.growth) > 0:
            raise ImpreciseError
        return self.add(self.constant(0), x)

    def times(self, x: Envelope, y: Envelope) -> Envelope:
        """Multiply."""
        return self.cut(x.growth * y.growth, x.poly * y.poly, min(x.order, y.order))

    def add(self, x: Envelope, y: Envelope) -> Envelope:
        """Add, writing the smaller order of growth as a power of u, or bounding it by one."""
        if not y.poly.length():  # exactly 0
            return x
        if trend(y.growth / x.growth) > 0:
            x, y = y, x
        share = y.growth / x.growth
        shift = bisect_left(range(1, x.order + 1), 1, key=lambda n: trend(share / self.u_to(n)))
        rest = share / self.u_to(shift)
        if trend(rest):
            y = Envelope(CONSTANT, acb_poly([self.spread(y) * self._falling(rest)]), 0)
        return self.cut(x.growth, x.poly + y.poly.left_shift(shift), min(x.order, y.order + shift))

    def _falling(self, growth: Growth) -> arb:
        """Return the range of an order of growth that tends to 0, if its slope stays negative."""
        plain = Beyond(self.start, order=0)
        slopes = (factor.diff(K) / factor for factor in sp.Mul.make_args(growth.expr()))
        if not plain.spread(plain.of(sp.expand_mul(sp.Add(*slopes)))).real < 0:
            raise ImpreciseError
        return ball(growth.expr(), {K: fmpq(self.start)}).real.union(0)

    def _composed(self, x: Envelope, taylor: Callable[[acb, int], acb]) -> Envelope:
        """Put `poly` into a function given by its Taylor series, with Lagrange's remainder."""
        centre, result = x.poly[0], acb_poly([taylor(self.spread(x), x.order)])
        step = x.poly.right_shift(1).left_shift(1)
        for n in reversed(range(x.order)):  # n more factors u follow
            result = self.cut(CONSTANT, result * step + taylor(centre, n), x.order - n).poly
        return self.cut(CONSTANT, result, x.order)

    def _require_positive(self, x: Envelope) -> None:
        if not self.spread(x).real > 0:
            raise ImpreciseError

    def power(self, x: Envelope, exponent: Expr) -> Envelope:
        """Raise to a constant power."""
        if exponent.is_Integer and exponent > 0:
            return self.cut(x.growth**exponent, x.poly ** int(exponent), x.order)
        if not exponent.is_Integer:
            self._require_positive(x)
        a = ball(exponent)
        unit = self._composed(x, lambda c, n: (a - n + 1).rising(n) / arb.fac_ui(n) * c ** (a - n))
        return unit._replace(growth=x.growth**exponent)

    def _log(self, x: Envelope) -> Envelope:
        self._require_positive(x)
        unit = self._composed(x, lambda c, n: -((-c) ** -n) / n if n else c.log())
        parts = (
            self.constant(ball(c))._replace(growth=Growth.powers(*scale))
            for scale, c in x.growth.parts
        )
        return reduce(self.add, [*parts, unit])

    def _exp(self, exponent: Expr) -> Envelope:
        """Move the terms that tend to ±∞ into the order of growth."""
        growth = CONSTANT
        while trend((x := self.of(exponent)).growth) > 0:
            if (lead := leading(exponent, NO_PARAMETERS)) is None or trend(lead.growth) <= 0:
                raise ImpreciseError
            growth *= Growth.of({lead.growth.as_scale(): lead.coefficient})
            exponent -= lead.coefficient * lead.growth.expr()
        unit = self._composed(self.bounded(x), lambda c, n: c.exp() / arb.fac_ui(n))
        return unit._replace(growth=growth)

    def _exponential(self, base: Expr, exponent: Expr) -> Envelope:
        """Take the logarithms of k out of log(base), so that they cancel exactly in `_exp`."""
        if base.is_negative and not base.has(K):
            size = self.of((-base) ** exponent)
            return self.cut(size.growth, acb_poly([self.spread(size) * _UNIT]), 0)
        growth = self.of(base).growth
        logs = [c * Growth.powers(*scale).expr() for scale, c in growth.parts]
        unit = sp.log(base / growth.expr())
        return reduce(self.times, (self._exp(sp.expand_mul(exponent * x)) for x in (*logs, unit)))

    def _remainder(self, z: Expr) -> Envelope:
        """Return what is at most 1/|z|, having made sure that |z| > 1 and |arg z| < π/4."""
        inverse = self.of(1 / z)
        direction = self.spread(inverse)
        small = abs(self.spread(self.bounded(inverse))) < 1
        if not (small and direction.real > abs(direction.imag)):
            raise ImpreciseError
        return Envelope(inverse.growth, acb_poly([direction * _UNIT]), 0)

    def _gamma(self, z: Expr) -> Envelope:
        """Stirling's formula is off by a factor between 1 and e^(1/12z)."""
        if not z.has(K):
            return self.of(sp.gamma(z))
        factors = (self._exponential(z, z - S.Half), self.of(sp.sqrt(2 * sp.pi) * sp.exp(-z)))
        return reduce(self.times, factors, self.add(self.constant(1), self._remainder(z)))

    def _stripped(self, x: Envelope, expr: Expr) -> Envelope:
        """Drop the first constants as far as the exact leading term shows them to be 0."""
        while x.order and x.poly[0].contains(0):
            if not x.poly[0].is_zero():
                lead = leading(expr, NO_PARAMETERS)
                if lead and trend(lead.growth / x.growth) >= 0:
                    break
            x = Envelope(x.growth * self.u_to(1), x.poly.right_shift(1), x.order - 1)
        return x

    def of(self, expr: Expr) -> Envelope:
        """Return an envelope of an expression in K."""
        if expr not in self.known:
            self.known[expr] = self._of(expr) if expr.has(K) else self.constant(ball(expr))
        return self.known[expr]

    def _of(self, expr: Expr) -> Envelope:
        if expr == K:
            aside = acb_poly([acb(0, arb(0, self.height))]).left_shift(self.root)
            order = self.root if self.height else self.order
            return self.cut(Growth.powers(1), aside + 1, order)
        if expr.is_Add:
            return self._stripped(reduce(self.add, map(self.of, expr.args)), expr)
        if expr.is_Mul:
            return reduce(self.times, map(self.of, expr.args))
        if expr.is_Pow and not expr.exp.has(K):
            return self.power(self.of(expr.base), expr.exp)
        if expr.is_Pow or isinstance(expr, sp.exp):
            return self._exponential(*expr.as_base_exp())
        return self._of_function(expr, expr.args[0])

    def _of_function(self, expr: Expr, z: Expr) -> Envelope:
        if isinstance(expr, sp.log):
            return self._stripped(self._log(self.of(z)), expr)
        if isinstance(expr, GAMMAS):
            return reduce(
                self.times, (self.power(self._gamma(x), S(n)) for x, n in split_gamma(expr))
            )
        if isinstance(expr, sp.harmonic) and len(expr.args) == 1:  # by Binet's formula for ψ
            return self.add(self.of(sp.log(z) + sp.EulerGamma), self._remainder(z))
        if isinstance(expr, sp.harmonic) and not (s := expr.args[1]).has(K) and s.is_positive:
            error = self.times(self.of(z ** (1 - s)), self._remainder(z))  # as the terms fall
            return self.add(self.of(sp.zeta(s) + z ** (1 - s) / (1 - s)), error)
        if isinstance(expr, sp.sinh | sp.cosh | sp.tanh):
            return self.of(expr.rewrite(sp.exp))
        if isinstance(expr, sp.floor | sp.ceiling):
            return self.add(self.of(z), at_most(arb(1)))
        if isinstance(expr, sp.sin | sp.cos):
            return at_most(arb(1))
        raise UndecidedError(f"no bound is known on the function {type(expr).__name__}")
