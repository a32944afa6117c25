"""The leading term of an expression as k → ∞, on a region of the parameters.

Expansions carry their error terms, so a leading term is returned only when it is proved to
dominate them. Each comparison of exponents, and each coefficient that may vanish, splits the
region.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import reduce
from typing import NamedTuple

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.atoms import GAMMAS, split_gamma
from exactmarkov.algebra.field import cancel, factored
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.roots.polynomials import coefficients_on
from exactmarkov.algebra.unspecified import is_unspecified
from exactmarkov.errors import UndecidedError
from exactmarkov.series.growth import CONSTANT, Growth, from_the_top
from exactmarkov.series.terms import along, at, described, line

_DEPTHS = (1, 2, 3, 5)  # terms of each series; if the last is too few, the answer is a refusal
_DEEPEST = 30  # terms, before giving up on a tail that cancels against a polynomial


class Lead(NamedTuple):
    """A function is asymptotic to coefficient·growth."""

    coefficient: Expr
    growth: Growth


class _Expansion(NamedTuple):
    """Σ coefficient·growth + Σ O(error)."""

    terms: dict[Growth, Expr]
    errors: frozenset[Growth] = frozenset()

    @property
    def orders(self) -> set[Growth]:
        return {*self.terms, *self.errors}


def _order(growths: Iterable[Growth]) -> _Expansion:
    """Return O(the largest of some orders of growth)."""
    return _Expansion({}, frozenset(growths))


class _TooShallowError(Exception):
    """The terms kept so far cancel."""


def leading(expr: Expr, region: Region) -> Lead | None:
    """Return the leading term, or None if the expression is eventually zero.

    Examples
    --------
    >>> lead = leading(sp.sqrt(K + 1) - sp.sqrt(K), Region())
    >>> lead.coefficient, lead.growth.expr()
    (1/2, 1/sqrt(_k))
    """
    coefficient, factors = factored(region.reduce(expr))
    growth = CONSTANT
    if any(map(is_unspecified, factors)):
        raise UndecidedError(
            f"how {described(expr)} behaves for large k is not known while its terms are "
            "unspecified; give the model their formulas with subs"
        )
    for factor, power in factors.items():
        if (lead := _of_factor(factor, region)) is None:
            return None
        coefficient, growth = coefficient * lead.coefficient**power, growth * lead.growth**power
    return Lead(coefficient, growth) if coefficient != 0 else None


def limit(expr: Expr, region: Region) -> Expr:
    """Return the limit as k → ∞."""
    lead = leading(expr, region)
    if lead is None or (trend := lead.growth.trend(region.sign)) < 0:
        return S.Zero
    return lead.coefficient if trend == 0 else S.Infinity * region.sign(lead.coefficient)


def eventual_sign(expr: Expr, region: Region) -> int:
    """Return the sign for all large k."""
    if is_unspecified(expr) and (sign := along(region).known_sign(expr)) is not None:
        return sign
    lead = leading(expr, region)
    return 0 if lead is None else region.sign(lead.coefficient)


def _of_factor(factor: Expr, region: Region) -> Lead | None:
    if factor.is_polynomial(K):
        parts = coefficients_on(factor, K, region)
        return Lead(parts[-1], Growth.powers(len(parts) - 1)) if parts else None
    if (slope := _slope_in_logarithms(factor)) != 1:
        lead = _expanded(at(factor, K / slope), region)
        if lead is None or lead.growth.is_of_powers():
            return lead and Lead(lead.coefficient * slope ** lead.growth.as_scale()[0], lead.growth)
    return _expanded(factor, region)


def _slope_in_logarithms(expr: Expr) -> Expr:
    """Return c if the logarithms are all of cK + d, whose series in 1/log K would never cancel."""
    arguments = (line(log.args[0]) for log in expr.atoms(sp.log) - {sp.log(K)})
    slopes = {parts[1] for parts in arguments if parts}
    slope = slopes.pop() if len(slopes) == 1 else S.One
    return slope if slope.is_positive else S.One


def _expanded(factor: Expr, region: Region) -> Lead | None:
    # Beside a polynomial of degree d, a tail such as ζ(2) - H(k, 2) may cancel to d more orders.
    powers = (int(p.exp) for p in factor.atoms(sp.Pow) if p.base == K and p.exp.is_Integer)
    degree = max(powers, default=0)
    deeper = [degree + 2] if _DEPTHS[-1] < degree + 2 <= _DEEPEST else []
    for depth in (*_DEPTHS, *deeper):
        expander = _Expander(region, depth)
        try:
            return expander.lead(expander.expand(factor))
        except _TooShallowError:
            continue
    raise unknown_growth(factor)


def unknown_growth(term: Expr) -> UndecidedError:
    """Return the refusal for a term whose order of growth is not found."""
    advice = "; narrow the parameters with assume=" if term.free_symbols - {K} else ""
    return UndecidedError(f"cannot tell how {described(term)} behaves for large k{advice}")


class _Expander:
    """Expands to a fixed number of terms in each series."""

    def __init__(self, region: Region, depth: int) -> None:
        self.region, self.depth = region, depth

    def lead(self, x: _Expansion) -> Lead | None:
        terms, sign = [(g, x.terms[g]) for g in _sorted(x.terms)], self.region.sign
        for top, total in from_the_top(terms, lambda one, other: (one / other).trend(sign)):
            if not self.region.vanishes(total):
                if any((error / top).trend(sign) >= 0 for error in _sorted(x.errors)):
                    raise _TooShallowError
                return Lead(total, top)
        if x.errors:
            raise _TooShallowError
        return None

    def expand(self, expr: Expr) -> _Expansion:
        if not expr.has(K):
            return _constant(expr)
        if expr == K:
            return _Expansion({Growth.powers(1): S.One})
        if expr.is_Add:
            return self.add(map(self.expand, expr.args))
        if expr.is_Mul:
            return reduce(self.times, map(self.expand, expr.args))
        if isinstance(expr, sp.exp):
            return self.exp(self.expand(expr.exp))
        if expr.is_Pow and expr.exp.has(K):
            return self.exponential(*expr.args)
        if expr.is_Pow:
            return self.power(self.expand(expr.base), expr.exp)
        return self.function(expr, expr.args[0])

    def function(self, expr: Expr, x: Expr) -> _Expansion:
        if isinstance(expr, sp.log):
            return self.log(self.expand(x))
        if isinstance(expr, sp.sinh | sp.cosh | sp.tanh):
            return self.expand(expr.rewrite(sp.exp))
        if isinstance(expr, sp.sin | sp.cos):
            return _order([CONSTANT])
        if isinstance(expr, sp.floor | sp.ceiling):
            return self.add([self.expand(x), _order([CONSTANT])])
        if isinstance(expr, GAMMAS):
            logs = (self.times(_constant(S(n)), self.log_gamma(z)) for z, n in split_gamma(expr))
            return self.exp(self.add(logs))
        if isinstance(expr, sp.harmonic):
            return self.harmonic(*expr.args)
        if isinstance(expr, sp.zeta) and not x.has(K):
            return self.expand(sp.zeta(x) - sp.harmonic(expr.args[1] - 1, x))
        raise unknown_growth(expr)

    def add(self, parts: Iterable[_Expansion]) -> _Expansion:
        sums: dict[Growth, list[Expr]] = {}
        errors: set[Growth] = set()
        for part in parts:
            errors |= part.errors
            for growth, coefficient in part.terms.items():
                sums.setdefault(growth, []).append(coefficient)
        for error in _sorted(errors):
            if any(self.negligible(error, other) for other in errors - {error}):
                errors.remove(error)
        kept = (
            (growth, cs[0] if len(cs) == 1 else cancel(sp.Add(*cs)))
            for growth, cs in sums.items()
            if not any(self.negligible(growth, error) for error in errors)
        )
        return _Expansion({growth: c for growth, c in kept if c != 0}, frozenset(errors))

    def negligible(self, growth: Growth, error: Growth) -> bool:
        """Say whether one order is plainly within another. It saves work, and never splits."""

        def plain(expr: Expr) -> int:
            if (sign := self.region.known_sign(expr)) is None:
                raise _TooShallowError
            return sign

        try:
            return (growth / error).trend(plain) <= 0
        except _TooShallowError:
            return False

    def times(self, x: _Expansion, y: _Expansion) -> _Expansion:
        errors = [e * g for a, b in ((x, y), (y, x)) for e in a.errors for g in b.orders]
        rows = (_Expansion({g * h: c * d for h, d in y.terms.items()}) for g, c in x.terms.items())
        return self.add([*rows, _order(errors)])

    def series(self, small: _Expansion, coefficient: Callable[[int], Expr]) -> _Expansion:
        """Put something that tends to 0 into a power series."""
        power, parts = _constant(S.One), []
        for n in range(self.depth):
            parts.append(self.times(_constant(coefficient(n)), power))
            power = self.times(power, small)
        return self.add([*parts, _order(power.orders)])

    def split(self, x: _Expansion) -> tuple[Lead, _Expansion]:
        """Write x as lead·(1 + small)."""
        if (lead := self.lead(x)) is None:
            raise _without_value()
        scaled = self.times(x, _Expansion({CONSTANT / lead.growth: 1 / lead.coefficient}))
        small = {g: c for g, c in scaled.terms.items() if g.trend(self.region.sign) < 0}
        return lead, _Expansion(small, scaled.errors)

    def power(self, x: _Expansion, exponent: Expr) -> _Expansion:
        if exponent.is_Integer and 0 < exponent < 5:
            return reduce(self.times, [x] * int(exponent))
        lead, small = self.split(x)
        if not exponent.is_Integer and self.region.sign(lead.coefficient) < 0:
            raise _without_value()
        head = _Expansion({lead.growth**exponent: lead.coefficient**exponent})
        tail = self.series(small, lambda n: sp.Mul(*((exponent - i) / (i + 1) for i in range(n))))
        return self.times(head, tail)

    def exponential(self, base: Expr, exponent: Expr) -> _Expansion:
        """Expand a power whose exponent varies. One that alternates is only bounded by its size."""
        sign = eventual_sign(base, self.region)
        if sign == 0:
            if eventual_sign(exponent, self.region) <= 0:
                raise _without_value()
            return _constant(S.Zero)
        size = self.exp(self.times(self.expand(exponent), self.log(self.expand(sign * base))))
        return size if sign > 0 else _order(size.orders)

    def log(self, x: _Expansion) -> _Expansion:
        lead, small = self.split(x)
        if self.region.sign(lead.coefficient) < 0:
            raise _without_value()
        head = _Expansion({Growth.powers(*scale): c for scale, c in lead.growth.parts})
        tail = self.series(small, lambda n: sp.Rational((-1) ** (n + 1), n) if n else S.Zero)
        return self.add([head, _constant(self.log_of_constant(lead.coefficient)), tail])

    def log_of_constant(self, value: Expr) -> Expr:
        """Split a logarithm by factors, so that log 4 and 2·log 2 cancel."""
        constant, factors = factored(value)
        logs = [n * sp.log(p) for p, n in sp.factorrat(abs(constant), limit=1000).items()]
        for factor, n in factors.items():
            base, exponent = factor.as_base_exp()
            logs.append(n * exponent * sp.log(base * self.region.sign(base)))
        return sp.Add(*logs)

    def exp(self, x: _Expansion) -> _Expansion:
        if any(error.trend(self.region.sign) >= 0 for error in _sorted(x.errors)):
            raise _TooShallowError
        trends = {growth: growth.trend(self.region.sign) for growth in _sorted(x.terms)}
        large = Growth.of({g.as_scale(): c for g, c in x.terms.items() if trends[g] > 0})
        constant = sp.Add(*(c for g, c in x.terms.items() if trends[g] == 0))
        small = _Expansion({g: c for g, c in x.terms.items() if trends[g] < 0}, x.errors)
        head = _Expansion({large: sp.exp(sp.expand(constant, log=False))})
        return self.times(head, self.series(small, lambda n: 1 / sp.factorial(n)))

    def large(self, x: Expr, main: Expr, error: Expr) -> _Expansion:
        """Expand a formula that holds for large x, with an error of the order of x^error."""
        lead = leading(x, self.region)
        sign = self.region.sign
        if lead is None or lead.growth.trend(sign) <= 0 or sign(lead.coefficient) < 0:
            raise unknown_growth(x)
        return self.add([self.expand(main), _order([lead.growth**error])])

    def log_gamma(self, x: Expr) -> _Expansion:
        """Use Stirling's series."""
        if not x.has(K):
            return _constant(sp.log(sp.gamma(x)))
        main = (x - S.Half) * sp.log(x) - x + sp.log(2 * sp.pi) / 2
        steps = range(2, 2 * self.depth, 2)
        main += sp.Add(*(sp.bernoulli(n) / (n * (n - 1)) / x ** (n - 1) for n in steps))
        return self.large(x, main, sp.Integer(1 - 2 * self.depth))

    def harmonic(self, x: Expr, s: Expr = S.One) -> _Expansion:
        """Use the Euler-Maclaurin formula."""
        at_one = self.region.vanishes(s - 1)
        main = sp.log(x) + S.EulerGamma if at_one else sp.zeta(s) + x ** (1 - s) / (1 - s)
        main += x**-s / 2
        for n in range(2, 2 * self.depth, 2):
            main -= sp.bernoulli(n) / sp.factorial(n) * sp.rf(s, n - 1) * x ** (1 - s - n)
        return self.large(x, main, 1 - s - 2 * self.depth)


def _without_value() -> UndecidedError:
    return UndecidedError(
        "a formula has no real value at large states; narrow its parameters with assume="
    )


def _constant(value: Expr) -> _Expansion:
    return _Expansion({CONSTANT: value} if value != 0 else {})


def _sorted(growths: Iterable[Growth]) -> list[Growth]:
    return sorted(growths, key=Growth.key)
