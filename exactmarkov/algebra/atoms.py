"""Powers and gamma functions taken apart, so that related ones share a generator.

exp(-2a) and exp(a/2) are powers of one generator, (λ/μ)^(k+1) is λ·λ^k/(μ·μ^k), and k! is
(k+1)!/(k+1). What cannot be taken apart is a generator by itself.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple, Protocol

import sympy as sp
from sympy import Expr, Rational, S, Symbol
from sympy.concrete.expr_with_limits import ExprWithLimits

from exactmarkov import limits
from exactmarkov.algebra.names import K
from exactmarkov.algebra.numbers import bits

GAMMAS = (sp.factorial, sp.gamma, sp.binomial, sp.RisingFactorial, sp.FallingFactorial)
#: Expressions with a variable of their own.
BINDING = (ExprWithLimits, sp.Lambda, sp.Subs, sp.ConditionSet)
Factoriser = Callable[[Expr], tuple[Rational, dict[Expr, int]]]


class Facts(Protocol):
    """What is known of the symbols; a `Region` is one."""

    def known_sign(self, expr: Expr) -> int | None:
        """Return the sign, if it is plain that it never changes."""

    def is_integer(self, expr: Expr) -> bool:
        """Say whether the value is always an integer."""


class Power(NamedTuple):
    """A family of powers: base^(c·exponent) for rational c."""

    base: Expr
    exponent: Expr

    @property
    def is_root(self) -> bool:
        """Whether the members are roots of the base, such as √2, and so algebraic over it."""
        return self.exponent == 1 and self.base is not S.Exp1


def split_power(
    power: Expr, facts: Facts | None, factored: Factoriser
) -> tuple[Expr, list[tuple[Power, Rational]]]:
    """Write a power as a plain cofactor times members of families."""
    base, exponent = (S.Exp1, power.exp) if isinstance(power, sp.exp) else power.args
    constant, rest = sp.expand(exponent, power_exp=False, log=False).as_coeff_Add()
    # 1/√(k!) is kept as it is, where 1/√2 becomes √2/2.
    rounded = constant if base.has(K, *GAMMAS) else sp.floor(constant)
    whole = 0 if base is S.Exp1 else int(rounded)
    pieces = [
        term.as_coeff_Mul() for term in (constant - whole, *sp.Add.make_args(rest)) if term != 0
    ]
    divides = whole < 0 or any(c < 0 for c, _ in pieces)
    if divides and rest != 0 and (base == 0 or (facts and not facts.known_sign(base))):
        return S.One, [(Power(base, exponent), S.One)]  # 0^(n - 1) is not 0^n/0
    integral = facts is not None and all(c.q == 1 and facts.is_integer(m) for c, m in pieces)
    members = [
        (Power(prime, monomial), coefficient * multiplicity)
        for prime, multiplicity in _primes(base, facts, integral, factored).items()
        for coefficient, monomial in pieces
    ]
    return base**whole, members


def _primes(
    base: Expr, facts: Facts | None, integral: bool, factored: Factoriser
) -> dict[Expr, int]:
    """Factor a base as far as (ab)^x = a^x·b^x is sure to hold."""
    constant, factors = base, {}
    if not base.is_Rational:
        if facts is None:
            return {base: 1}
        if not is_rational_function(base):
            return _positive_factors(base, facts, factored)
        constant, unsigned = factored(base)
        for factor, multiplicity in unsigned.items():
            sign = facts.known_sign(factor)
            if not sign:
                return {base: 1}
            factors[factor * sign] = multiplicity
            constant *= sign ** abs(multiplicity)
    if constant == 0 or (constant < 0 and not integral):
        return {base: 1}
    is_long = bits(constant) > limits.ROOT_BITS
    primes = _small_primes(constant) if is_long else sp.factorrat(constant, limit=1000)
    return factors | {sp.Integer(prime): int(count) for prime, count in primes.items()}


def _small_primes(number: sp.Rational) -> dict[int, int]:
    """Take out the primes below 1,000, without the slow test of whether the rest is prime."""
    primes = {-1: 1} if number < 0 else {}
    for rest, side in ((abs(number.p), 1), (number.q, -1)):
        for prime in sp.primerange(1000):
            if count := int(sp.multiplicity(prime, rest)):
                primes[prime], rest = side * count, rest // prime**count
        limits.require(rest.bit_length(), limits.BASE_BITS, "the size in bits of a power's base")
        if rest > 1:
            primes[rest] = side
    return primes


def _positive_factors(base: Expr, facts: Facts, factored: Factoriser) -> dict[Expr, int]:
    """Take apart a product with other atoms in it, if each of its factors is positive."""
    powers = [f.args if f.is_Pow and f.exp.is_Integer else (f, 1) for f in sp.Mul.make_args(base)]
    if powers == [(base, 1)] or any(facts.known_sign(factor) != 1 for factor, _ in powers):
        return {base: 1}
    result: dict[Expr, int] = {}
    for factor, power in powers:
        for prime, count in _primes(factor, facts, False, factored).items():
            result[prime] = result.get(prime, 0) + count * int(power)
    return result


def has_no_value(expr: Expr) -> bool:
    """Say whether an expression holds 0/0, 1/0 or the like."""
    return bool(expr.has(S.NaN, S.ComplexInfinity))


def outermost(node: Expr) -> tuple[Symbol, Expr, Expr, Expr]:
    """Return the index, the two ends and the term of a Sum or Product, which may have several."""
    *inner, (index, first, last) = node.limits
    return index, first, last, node.func(node.function, *inner) if inner else node.function


def is_rational_function(expr: Expr) -> bool:
    """Say whether only symbols, rationals and the four operations occur."""
    if expr.is_Add or expr.is_Mul:
        return all(map(is_rational_function, expr.args))
    if expr.is_Pow:
        return bool(expr.exp.is_Integer and is_rational_function(expr.base))
    return bool(expr.is_Symbol or expr.is_Rational)


def split_gamma(call: Expr) -> list[tuple[Expr, int]]:
    """Write a factorial or its kin as a product of Γ(argument)^±1."""
    x, *others = call.args
    if isinstance(call, sp.gamma):
        return [(x, 1)]
    if isinstance(call, sp.factorial):
        return [(x + 1, 1)]
    (n,) = others
    if isinstance(call, sp.RisingFactorial):
        return [(x + n, 1), (x, -1)]
    falling = [(x + 1, 1), (x - n + 1, -1)]
    return [*falling, (n + 1, -1)] if isinstance(call, sp.binomial) else falling


def gamma_family(argument: Expr) -> tuple[Expr, int]:
    """Split an argument of Γ into a whole number and the rest."""
    expanded = sp.expand(argument)
    if is_rational_function(expanded) and any(p.base.is_Add for p in expanded.atoms(sp.Pow)):
        expanded = _divided(expanded)
    constant, rest = expanded.as_coeff_Add()
    whole = int(sp.floor(constant))
    return rest + constant - whole, whole


@lru_cache(maxsize=1000)
def _divided(fraction: Expr) -> Expr:
    """Write as quotient plus remainder, which shows that (2λ + μ)/(λ + μ) is λ/(λ + μ) + 1."""
    top, bottom = sp.fraction(sp.cancel(fraction))
    if not bottom.is_Add:
        return sp.expand(top / bottom)
    backwards = list(sp.ordered(fraction.free_symbols))[::-1]
    (quotient,), remainder = sp.reduced(top, [bottom], *backwards)
    return quotient + remainder / bottom
