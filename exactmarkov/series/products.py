"""Products of positive terms in closed form: powers, factorials and their kin."""

from itertools import product

import sympy as sp
from sympy import Expr, S

from exactmarkov import limits
from exactmarkov.algebra import names
from exactmarkov.algebra.field import Field, cancel
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import NEGATIVE, POSITIVE
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.algebra.unspecified import is_unspecified
from exactmarkov.series.sums import summed_up_to
from exactmarkov.series.terms import along, at, fresh_index, line

_LONGEST_TELESCOPE = 3  # the largest h for which f(K + h)/f(K) is looked for
_FARTHEST_SHIFT = limits.DEGREE // 2  # past this the factorials are too long, and a Product stays
_FARTHEST_IN_A_POWER = 200  # the same, for factorials that are raised to a power


def product_below(term: Expr, first: Expr, last: Expr, region: Region) -> Expr:
    """Return term(first)·…·term(K - 1), for K from `first` to `last` + 1.

    Examples
    --------
    >>> tidy(product_below(2/(K + 1), S.Zero, S.Infinity, Region()), along(Region()))
    2**_k/factorial(_k)
    """
    indexed = region.between(K, first, last)
    if indexed is None:  # the range is empty
        return S.One
    field = Field([term], indexed)
    constant, factors = field.factors(field.normal(field(term)))
    closed, rest = S.One, {}
    by_exponent: dict[Expr, Expr] = {}
    for poly, power in factors:
        factor = field.polynomial(poly)
        base, exponent = factor.as_base_exp()
        if not factor.has(K):
            constant *= factor**power
        elif not base.has(K):
            total = summed_up_to(exponent, first, last, region)
            if total.has(sp.Sum) or not exponent.is_rational_function(K):
                rest[factor] = power
            else:
                closed *= base ** (power * total)
        elif exponent != 1 and not exponent.has(K) and _has_short_product(base, indexed):
            share, shape = (exponent * power).as_coeff_Mul()
            key = shape / share.q
            by_exponent[key] = by_exponent.get(key, S.One) * base**share.p
        elif (linear := _linear(factor, first, indexed)) is not None:
            constant *= linear[0] ** power
            closed *= linear[1] ** power
        else:
            rest[factor] = power
    for exponent, base in by_exponent.items():
        inner = product_below(base, first, last, region)
        closed *= tidy(inner, along(region, first, last + 1)) ** exponent
    scale, telescoped = _telescoped(rest, first)
    if is_unspecified(left := sp.Mul(*(factor**power for factor, power in rest.items()))):
        body = tidy(constant * scale * left, indexed)
        index = names.index(names.unused("imlr", [body]).name)  # k is kept for the sums over it
        return closed * telescoped * sp.Product(at(body, index), (index, first, K - 1))
    if any(rest.values()):
        body = tidy(term, indexed)
        index = fresh_index(body, K)
        return sp.Product(body.xreplace({K: index}), (index, first, K - 1))
    return closed * telescoped * cancel(constant * scale) ** (K - first)


def _has_short_product(base: Expr, indexed: Region) -> bool:
    """Say whether a base is positive, with factorials that are short enough to take powers of."""
    return indexed.known_sign(base) == 1 and abs(base.as_coeff_Add()[0]) <= _FARTHEST_IN_A_POWER


def _linear(factor: Expr, first: Expr, indexed: Region) -> tuple[Expr, Expr] | None:
    """Return the constant and the quotient of gamma functions that a linear factor gives."""
    if (parts := line(factor)) is None or not indexed.known_sign(parts[1]):
        return None
    shift = cancel(parts[0] / parts[1])
    if any(abs(x.as_coeff_Add()[0]) > _FARTHEST_SHIFT for x in (shift, shift + first)):
        return None
    sign = indexed.known_sign(K + shift)
    if sign is None:
        sign = next((min(s) for s in (POSITIVE, NEGATIVE) if indexed.always(K + shift, s)), None)
    if sign == -1:
        return -parts[1], sp.gamma(1 - shift - first) / sp.gamma(1 - shift - K)
    if sign == 1 or (shift.is_number and shift.is_integer is False):
        return parts[1], sp.gamma(K + shift) / sp.gamma(first + shift)
    return None


def _telescoped(factors: dict[Expr, int], first: Expr) -> tuple[Expr, Expr]:
    """Take out the pairs f(K + h)/f(K); return the constant that they leave, and their product."""
    scale, closed = S.One, S.One
    for low, high, step in product(factors, factors, range(1, _LONGEST_TELESCOPE + 1)):
        opposed = factors[low] * factors[high] < 0
        if opposed and not (multiple := cancel(high / at(low, K + step))).has(K):
            power = min(factors[high], -factors[low], key=abs)
            factors[high] -= power
            factors[low] += power
            scale *= multiple**power
            closed *= sp.Mul(*(at(low, K + n) / at(low, first + n) for n in range(step))) ** power
    return scale, closed
