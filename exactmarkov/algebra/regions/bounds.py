"""What can be said of the size of an atom that is not a symbol: exp(a), q^k, log(k), √2."""

import math
from collections.abc import Callable

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.certified.enclosure import interval
from exactmarkov.algebra.field import Field, factored, is_zero
from exactmarkov.algebra.regions.chart import Bounds
from exactmarkov.algebra.signs import (
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    POSITIVE,
    Signs,
    product,
)
from exactmarkov.errors import UndecidedError

_TAYLOR_TERMS = 9
_BITS = 100  # of the bounds on a constant
_SHARP_UP_TO, _ROUGH_UP_TO = 12, 300  # powers of an exponential, to which its bound is raised


def bounds(atom: Expr, signs: Callable[[Expr], Signs]) -> Bounds | None:
    """Return bounds on an atom, given a way to tell the signs of its arguments."""
    if atom.is_number and (near := _of_constant(atom)):
        return near
    if atom.is_Atom:
        return None
    if atom.is_Pow or isinstance(atom, sp.exp):
        base, exponent = atom.as_base_exp()
        return _of_power(base, exponent, signs)
    x = atom.args[0]
    if isinstance(atom, sp.gamma):
        return Bounds(S.Zero) if signs(x) == POSITIVE else None
    if isinstance(atom, sp.log):
        return _around(S.Zero, signs(x - 1), None)
    if isinstance(atom, sp.harmonic | sp.sinh | sp.tanh):
        return Bounds(S.Zero, attained=True) if signs(x) <= NONNEGATIVE else None
    if isinstance(atom, sp.floor | sp.ceiling):
        if isinstance(atom, sp.ceiling):
            return Bounds(S.One if signs(x) == POSITIVE else x, attained=True)
        return Bounds(S.Zero, attained=True) if signs(x) <= NONNEGATIVE else Bounds(x, x - 1, True)
    if isinstance(atom, sp.Mod):
        return Bounds(S.Zero, atom.args[1], True) if signs(atom.args[1]) == POSITIVE else None
    if isinstance(atom, sp.sin | sp.cos):
        return Bounds(S.NegativeOne, 1 + S.Half**_BITS, attained=True)
    if isinstance(atom, sp.Sum | sp.Product):
        return Bounds(S.Zero, attained=True) if signs(atom.function) == POSITIVE else None
    parts = _positive_if(atom)
    return Bounds(S.Zero) if parts and all(signs(part) == POSITIVE for part in parts) else None


def _of_constant(atom: Expr) -> Bounds | None:
    try:
        ends = interval(atom, _BITS)
    except UndecidedError:
        return None
    return None if ends is None else Bounds(*ends)


def bounds_in_power(atom: Expr, degree: int, signs: Callable[[Expr], Signs]) -> Bounds | None:
    """Return bounds that stay short when raised to a degree, as eᵗ's must in e^(1000t) + eᵗ."""
    if degree <= _SHARP_UP_TO or atom.as_base_exp()[0] is not S.Exp1:
        return bounds(atom, signs)
    rough = degree <= _ROUGH_UP_TO and _around(S.One, signs(atom.as_base_exp()[1]), S.Zero)
    return rough or Bounds(S.Zero)


def _positive_if(atom: Expr) -> tuple[Expr, ...]:
    """Return what must be positive for a special function to be a series of positive terms."""
    if isinstance(atom, sp.hyper):
        return *atom.ap, *atom.bq, atom.argument
    if isinstance(atom, sp.besseli):
        return atom.order + 1, atom.argument
    if isinstance(atom, sp.zeta):
        return atom.args[0] - 1, *atom.args[1:]
    if isinstance(atom, sp.polylog):
        return atom.args[1:]
    return atom.args[::2] if isinstance(atom, sp.lerchphi) else ()


def _of_power(base: Expr, exponent: Expr, signs: Callable[[Expr], Signs]) -> Bounds | None:
    if base is S.Exp1:
        side = signs(exponent)
        if side <= NONNEGATIVE and exponent.is_rational_function():
            taylor = sp.Add(*(exponent**n / sp.factorial(n) for n in range(_TAYLOR_TERMS)))
            return Bounds(taylor, attained=0 in side)
    elif (sign := signs(base)) == POSITIVE:
        side = product([(signs(base - 1), 1), (signs(exponent), 1)])
    else:
        return Bounds(S.Zero, attained=True) if sign <= NONNEGATIVE else None
    return _around(S.One, side, S.Zero) or Bounds(S.Zero)


def _around(level: Expr, side: Signs, floor: Expr | None) -> Bounds | None:
    if side <= NONNEGATIVE:
        return Bounds(level, attained=0 in side)
    if side == NEGATIVE:
        return Bounds(floor, level)
    if side == NONPOSITIVE:
        return Bounds(None, level, True) if floor is None else Bounds(level, floor, True)
    return None


def same_sign(factor: Expr, signs: Callable[[Expr], Signs]) -> Expr | None:
    """Return a simpler expression with the sign of `factor`, by monotonicity.

    log(r) - log(2) has the sign of r - 2, 3^k - 2^k that of k, and √a - b that of a - b².
    """
    if factor.is_Pow and signs(factor.exp) == POSITIVE and signs(factor.base) <= NONNEGATIVE:
        return factor.base
    terms = [term.as_coeff_Mul() for term in sp.Add.make_args(factor)]
    if all(isinstance(term, sp.log) for _, term in terms):
        if sum(abs(c) for c, _ in terms) < 50:
            return sp.Mul(*(term.args[0] ** c for c, term in terms)) - 1
        return None
    if len(terms) != 2 or terms[0][0] * terms[1][0] > 0 or factor.is_number:
        return None
    (a, above), (b, below) = sorted(terms, key=lambda term: -term[0])
    if signs(above) != POSITIVE or signs(below) != POSITIVE:
        return None
    constant, atoms = factored(-a * above / (b * below))
    powers: list[tuple[Expr, ...]] = [(*atom.as_base_exp(), n) for atom, n in atoms.items()]
    if any(signs(base) != POSITIVE for base, _, _ in powers):
        return None
    fixed = [
        (base, exponent * n)
        for base, exponent, n in powers
        if exponent.is_Rational and base is not S.Exp1
    ]
    moving = [
        (base, *(e * n).as_coeff_Mul()) for base, e, n in powers if (base, e * n) not in fixed
    ]
    rest = sp.Mul(constant, *(base**exponent for base, exponent in fixed))
    if not moving:
        scale = math.lcm(*(exponent.q for _, exponent in fixed))
        return (
            sp.Mul(constant**scale, *(b ** (e * scale) for b, e in fixed)) - 1
            if 1 < scale <= 12
            else None
        )
    if all(base is S.Exp1 for base, _, _ in moving):
        return sp.Add(*(c * shape for _, c, shape in moving)) if rest == 1 else None
    if len({shape for _, _, shape in moving}) > 1 or any(base is S.Exp1 for base, _, _ in moving):
        return None
    unit = abs(moving[0][1])
    base = sp.Mul(*(base ** (c / unit) for base, c, _ in moving))
    shift = next((n for n in sorted(range(-6, 7), key=abs) if is_zero(base**n - rest)), None)
    return None if shift is None else (base - 1) * (unit * moving[0][2] + shift)


def atoms_of(expr: Expr) -> tuple[Field, list[Expr]]:
    """Return the field of an expression, and its generators that are not symbols."""
    field = Field([expr])
    return field, [generator for generator in field.generators if not generator.is_Symbol]
