"""What is left of a sequence or a function in the long run, from its rational transform."""

from __future__ import annotations

from itertools import zip_longest

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.field import Field, cancel, coefficients_in, factored
from exactmarkov.algebra.fraction import RationalFunction
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.roots.counting import count_inside
from exactmarkov.algebra.roots.polynomials import Polynomials
from exactmarkov.algebra.signs import POSITIVE
from exactmarkov.transforms.inversion import FREQUENCY, inverse, original_at


def persistent(transform: Expr, time: Expr, period: int, discrete: bool, region: Region) -> Expr:
    """Return the polynomial in the time that the poles at 0, or at roots of unity, contribute.

    If all other poles are stable, the original differs from it by what fades exponentially. The
    orders of the roots divide the period, and the time must have a fixed remainder by that.

    Examples
    --------
    >>> from sympy.abc import t
    >>> persistent(1/(FREQUENCY**2*(FREQUENCY + 1)), t, 1, False, Region())
    t - 1
    """
    ring = Polynomials(field := Field([transform, FREQUENCY]), FREQUENCY)
    element = field(transform)
    steady = (ring.x**period - 1 if discrete else ring.x).p
    poles, rest, order = steady**0, element.q, 0
    while not (common := rest.gcd(steady)).is_constant():
        poles, rest, order = poles * common, rest / common, order + 1
    if not order:
        return S.Zero
    below = RationalFunction.of(poles)
    part = field.expr(ring.reduced(element * below, below) / below)
    if not discrete:
        return inverse(part, time, discrete, region)
    whole = (x for x in sp.Add.make_args(sp.expand(time)) if x.as_coeff_Mul()[0] % period == 0)
    first = region.remainder(sp.expand(time) - sp.Add(*whole), period)
    steps = [sp.Integer(first + n * period) for n in range(order)]
    points = [(n, original_at(part, n, discrete, region)) for n in steps]
    return sp.interpolate(points, x := sp.Dummy()).xreplace({x: time})


def final_value(transform: Expr, discrete: bool, region: Region) -> Expr | None:
    """Return the limit of the original by the final value theorem, or None if a pole forbids it.

    Examples
    --------
    >>> final_value(1/(FREQUENCY*(FREQUENCY + 3)), False, Region())
    1/3
    """
    rest = S(int(discrete))
    scaled = cancel(region.reduce(transform) * (FREQUENCY - rest))
    for factor, power in factored(scaled)[1].items():
        if power < 0 and factor.has(FREQUENCY):
            parts = coefficients_in(factor, FREQUENCY) or []
            if not (
                count_inside(parts, region) == len(parts) - 1
                if discrete
                else _is_stable(parts, region)
            ):
                return None
    return scaled.xreplace({FREQUENCY: rest})


def _is_stable(parts: list[Expr], region: Region) -> bool:
    """Say whether all roots have negative real parts: Routh's first column must keep its sign."""
    upper, lower, side = parts[::-1][::2], parts[::-1][1::2], region.sign(parts[-1])
    while lower:
        if not region.holds(side * lower[0], POSITIVE):
            return False
        pairs = zip_longest(upper[1:], lower[1:], fillvalue=S.Zero)
        upper, lower = lower, [cancel(a - b * upper[0] / lower[0]) for a, b in pairs]
    return True
