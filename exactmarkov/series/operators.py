"""Recurrence operators Σ c_s(K)·Eˢ, where E·f(K) = f(K + 1), and their factors of order 1."""

import itertools
from collections.abc import Iterator

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.field import Field, cancel, coefficients_in, factored
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.roots.quadratic import Quadratic, simple_root
from exactmarkov.series.terms import along, at

#: The coefficient of each power of E. None of them is 0.
Operator = dict[int, Expr]

_ROOT = sp.Dummy("z")
_MOST_FACTORS = 6  # for giving up: of a coefficient whose divisors are all tried
_MOST_WORK = 400  # for giving up: the pairs of divisors, each times the cube of the order


def order(operator: Operator) -> int:
    """Return the distance from the lowest shift to the highest."""
    return max(operator) - min(operator)


def plus(a: Operator, b: Operator, region: Region) -> Operator:
    """Add two operators."""
    sums = {s: cancel(a.get(s, S.Zero) + b.get(s, S.Zero), along(region)) for s in a | b}
    return {shift: entry for shift, entry in sums.items() if entry != 0}


def after(factor: Expr, shift: int, operator: Operator) -> Operator:
    """Return factor·E^shift·operator."""
    return {s + shift: factor * at(entry, K + shift) for s, entry in operator.items()}


def applied(operator: Operator, term: Expr) -> Expr:
    """Apply an operator to a formula in K."""
    return sp.Add(*(entry * at(term, K + shift) for shift, entry in operator.items()))


def adjoint(operator: Operator) -> Operator:
    """Return Σ E⁻ˢ·c_s, which takes a product to the product of the adjoints, reversed."""
    return {-shift: at(entry, K - shift) for shift, entry in operator.items()}


def right_factor(operator: Operator, region: Region) -> tuple[Operator, Expr] | None:
    """Return M and r such that the operator is M·(E − r), if such a ratio r is found.

    Then Π r solves the homogeneous recurrence.
    """
    low = min(operator)
    for ratio in _likely_ratios(after(S.One, -low, operator), region):
        quotient, rest = {}, operator
        while rest and (top := max(rest)) > low:
            quotient[top - 1] = rest[top]
            rest = plus(rest, after(-rest[top], top - 1, {1: S.One, 0: -ratio}), region)
        if not rest:
            # The same coefficient as a quotient, in which a surd shows its sign.
            return quotient | {low: -operator[low] / at(ratio, K + low)}, ratio
    return None


def _likely_ratios(operator: Operator, region: Region) -> Iterator[Expr]:
    """Yield ratios to try, for an operator whose lowest shift is 0.

    With polynomial coefficients the ratio of a hypergeometric solution is z·A(K)/B(K), up to that
    of a polynomial, where A divides the lowest coefficient and B(K + n − 1) the highest, and z is
    read from the terms of the highest degree (Petkovšek's theorem).
    """
    n = max(operator)
    if n == 1:
        yield cancel(-operator[0] / operator[1], along(region))
        return
    yield S.One
    scale = _common_scale(list(operator.values()))
    plain = {shift: cancel(entry / scale, along(region)) for shift, entry in operator.items()}
    pairs = itertools.product(_divisors(plain[0]), _divisors(at(plain[n], K - n + 1)))
    for a, b in itertools.islice(pairs, max(_MOST_WORK // n**3, 1)):
        terms = {
            shift: entry * sp.Mul(*(at(a if m < shift else b, K + m) for m in range(n)))
            for shift, entry in plain.items()
        }
        yield from (z * a / b for z in _roots(_leading_part(terms), region))


def _common_scale(entries: list[Expr]) -> Expr:
    """Return the factors in K that leave some formulas without a denominator or a common one."""
    powers = [factored(entry)[1] for entry in entries]
    moving = {factor for each in powers for factor in each if factor.has(K)}
    return sp.Mul(*(f ** min(each.get(f, 0) for each in powers) for f in moving))


def _divisors(entry: Expr) -> list[Expr]:
    factors = [f for f, n in factored(entry)[1].items() for _ in range(n) if f.has(K)]
    if len(factors) > _MOST_FACTORS:
        return [S.One, sp.Mul(*factors)]
    choices = (itertools.combinations(factors, count) for count in range(len(factors) + 1))
    return list(dict.fromkeys(sp.Mul(*choice) for choice in itertools.chain(*choices)))


def _leading_part(terms: dict[int, Expr]) -> Expr:
    """Return the coefficient of the highest power of K in Σ term·z^shift."""
    total = sp.Add(*(term * _ROOT**shift for shift, term in terms.items()))
    if parts := coefficients_in(total, K):
        return parts[-1]
    field = Field([total])  # with powers such as 2^K, any one coefficient must vanish
    moving = [g for g in field.generators if g.has(K)]
    top = sp.Poly(field.polynomial(field(total).p), *moving)
    return top.LC()


def _roots(poly: Expr, region: Region) -> Iterator[Expr]:
    """Yield the real roots, other than 0, of the linear and then the quadratic factors."""
    factors = (coefficients_in(f, _ROOT) or [] for f, n in factored(poly)[1].items() if n > 0)
    for parts in sorted(factors, key=len):
        if len(parts) == 2 and parts[0] != 0:
            yield cancel(-parts[0] / parts[1])
        elif len(parts) == 3 and Quadratic(*parts).discriminant.is_positive:
            # The root of the greater size, in which nothing cancels.
            yield simple_root(parts, -region.sign(parts[1]) or 1, region)
