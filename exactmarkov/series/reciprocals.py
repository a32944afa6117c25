"""Sums of z^k times a rational function or a power: geometric, harmonic, zeta and logarithmic."""

from collections.abc import Callable

import sympy as sp
from flint import fmpq
from sympy import Expr, S

from exactmarkov import limits
from exactmarkov.algebra.field import Field, cancel, coefficients_in, factored, is_zero
from exactmarkov.algebra.names import K
from exactmarkov.algebra.numbers import rational
from exactmarkov.algebra.regions.region import Region
from exactmarkov.series.telescoping import telescoped
from exactmarkov.series.terms import LONGEST_PREFIX, along, at, geometric_part, line

_LONGEST_HARMONIC = 200_000  # terms, for speed; its numerator has 87,000 digits
#: A polynomial in K, and each (c, a, s) of further terms c/(K + a)^s.
_Fractions = tuple[Expr, list[tuple[Expr, Expr, Expr]]]


def sum_of_fractions(
    term: Expr, first: Expr, last: Expr, region: Region, leftover: Callable[[Expr], Expr]
) -> Expr | None:
    """Sum z^K times a rational function, or times a polynomial over any power of K + a."""
    powers, z, rest = geometric_part(cancel(term, along(region)), region)
    if z.has(K):
        return None
    if region.vanishes(z - 1):
        z = S.One
    is_rational = rest.is_rational_function(K)
    if (split := _partial_fractions(rest) if is_rational else _in_powers(rest, region)) is None:
        return _hyperbolic(term, first) if powers == 1 and last is S.Infinity else None
    total, _ = telescoped(split[0], powers, (z, S.One), first, last, region)
    for coefficient, shift, order in split[1]:
        if (part := _reciprocals(z, shift, order, first, last, region)) is not None:
            total += coefficient * at(powers, first) * part
        elif not is_rational or (last is S.Infinity and z == 1):  # the parts may diverge
            return None
        else:
            total += leftover(coefficient * powers / (K + shift) ** order)
    return total


def _in_powers(expr: Expr, region: Region) -> _Fractions | None:
    """Expand (a + bK)^s times a polynomial in powers of K + a/b."""
    roots = {p.base for p in expr.atoms(sp.Pow) if p.base.has(K) and not p.exp.is_Integer}
    parts = line(root := roots.pop()) if len(roots) == 1 else None
    if parts is None or region.known_sign(parts[1]) != 1:
        return None
    factors = [factor.as_base_exp() for factor in sp.Mul.make_args(expr)]
    exponent, shift = sp.Add(*(e for base, e in factors if base == root)), parts[0] / parts[1]
    others = sp.Mul(*(base**e for base, e in factors if base != root))
    if (poly := coefficients_in(at(others, K - shift), K)) is None:
        return None
    scale = parts[1] ** exponent
    return S.Zero, [(c * scale, shift, -exponent - n) for n, c in enumerate(poly) if c != 0]


def _hyperbolic(term: Expr, first: Expr) -> Expr | None:
    """Sum c/((K + a)² + b²) from `first` on, where b is a number and 2a a whole one."""
    parts = coefficients_in(cancel(1 / term), K)
    if parts is None or len(parts) != 3:
        return None
    shift = cancel(parts[1] / parts[2] / 2)
    square, low = cancel(parts[0] / parts[2] - shift**2), first + shift
    if (
        not (square.is_Rational and square > 0 and (2 * low).is_Integer)
        or abs(low) > LONGEST_PREFIX
    ):
        return None
    b = sp.sqrt(square)
    if low.is_Integer:
        start, whole = S.Zero, (1 / square + sp.pi * sp.coth(sp.pi * b) / b) / 2
    else:
        start, whole = S.Half, sp.pi * sp.tanh(sp.pi * b) / (2 * b)
    between = (1 / ((min(start, low) + n) ** 2 + square) for n in range(abs(low - start)))
    return (whole + sp.sign(start - low) * sp.Add(*between)) / parts[2]


def _partial_fractions(expr: Expr) -> _Fractions | None:
    """Expand a rational function, if all its poles are rational."""
    fractions = []
    for factor, power in factored(expr)[1].items():
        if power < 0 and factor.has(K):
            if (parts := line(factor)) is None:
                return None
            shift = cancel(parts[0] / parts[1])
            field = Field([expr, shift, K])
            slot, pole = field.slot(K), -field(shift)
            regular = field(expr) * (field(K) - pole) ** -power
            for n in range(-power):
                fractions.append(
                    (field.expr(regular.at(slot, pole)), shift, sp.Integer(-power - n))
                )
                regular = regular.derivative(slot) / (n + 1)
    fractions = [fraction for fraction in fractions if fraction[0] != 0]
    return cancel(expr - sp.Add(*(c / (K + a) ** s for c, a, s in fractions))), fractions


def _reciprocals(
    z: Expr, shift: Expr, s: Expr, first: Expr, last: Expr, region: Region
) -> Expr | None:
    """Return Σ z^(K - first)/(K + shift)^s. For z = s = 1, drop the part that grows as log k."""
    low, high = sp.expand(first + shift), sp.expand(last + shift)
    sign = along(region, first, last).known_sign(K + shift)
    if z == 1 and sign == -1 and s.is_Integer:
        return (-1) ** s * (_harmonic(-low, s) - _harmonic(-high - 1, s))
    if sign != 1:
        return None
    if z != 1:
        return _lerch(z, s, low) if last is S.Infinity and first.is_number else None
    if last is not S.Infinity:
        if not (s.is_number or region.is_integer(low)):
            return None  # the formula holds ζ(s), which has a pole at s = 1
        return _harmonic(high, s) - _harmonic(low - 1, s)
    if s == 1:
        return -_harmonic(low - 1, s)
    if low.is_Rational or region.is_integer(low):
        return sp.zeta(s) - _harmonic(low - 1, s)
    return sp.zeta(s, low)


def _lerch(z: Expr, s: Expr, low: Expr) -> Expr:
    """Return Σ zⁿ/(low + n)^s over n ≥ 0, by logarithms where it can be."""
    if not (low.is_Rational and low < LONGEST_PREFIX and (low.q == 1 or (low.q == 2 and s == 1))):
        return sp.lerchphi(z, s, low)
    if low.q == 2:
        whole = 2 * sp.atanh(sp.sqrt(z)) / sp.sqrt(z)
    elif s == 1:
        whole = -sp.log(cancel(1 - z)) / z
    else:
        whole = sp.polylog(s, z, evaluate=z.is_number and s == 2) / z
    start = sp.Rational(1, low.q)
    prefix = sp.Add(*(z**n / (start + n) ** s for n in range(low - start)))
    return (whole - prefix) / z ** (low - start)


def _harmonic(x: Expr, s: Expr) -> Expr:
    """Return 1 + 1/2^s + … + 1/x^s, continued to fractions."""
    if x.is_Integer and s == 1 and 0 <= x <= _LONGEST_HARMONIC:
        return rational(fmpq.harmonic(int(x)))
    if x.is_Integer:  # SymPy adds them one by one
        limits.require(x, limits.DEGREE, "the number of terms of a harmonic sum")
    if not x.is_Rational or x > LONGEST_PREFIX:
        return sp.harmonic(x) if is_zero(s - 1) else sp.harmonic(x, s)
    start = x - sp.ceiling(x)  # in (-1, 0]
    steps = sp.Add(*((start + n + 1) ** -s for n in range(x - start)))
    if start == 0:
        return steps
    if s == 1:
        head = sp.harmonic(start + 1)
        return steps + (sp.expand_func(head).doit() if start.q <= 6 else head) - 1 / (start + 1)
    return steps + sp.zeta(s) - ((2**s - 1) * sp.zeta(s) if start.q == 2 else sp.zeta(s, start + 1))
