"""Signs, floats and decimals of constants, each read from balls at rising precision.

A ball around 0 proves nothing, so an exact test is tried. If neither settles the matter before the
precision runs out, the answer is an `UndecidedError`.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import TypeVar

import sympy as sp
from flint import acb, arb, ctx
from mpmath import libmp
from sympy import Expr, S

from exactmarkov.algebra.certified import balls
from exactmarkov.algebra.certified.balls import (
    Enclosable,
    ImpreciseError,
    Valuation,
    ball,
    precision,
)
from exactmarkov.algebra.field import is_zero
from exactmarkov.algebra.numbers import require_bits
from exactmarkov.errors import MarkovError, TooLargeError, UndecidedError, UndefinedError

T = TypeVar("T")

_GUARD_BITS = 24  # for speed: these beyond what is asked for make the first attempt suffice
_SIGN_BITS = 40  # for speed: the first attempt at a sign
_FLOAT_BITS = 56  # the 53 of a float, and three to round by
_GLANCE_BITS = 36  # SymPy asks for fewer only when it looks for a sign
_TIE_BITS = 200  # for display: a value so near to half-way between two decimals rounds either way
_SUSPECT_FROM = 250  # for speed: a ball that holds 0 at these bits is worth an exact test
# For giving up:
_LAST_RESORT, _FEW_PARTS = 4_000, 300  # bits, and the size of a formula, for SymPy's `simplify`
_WIDEST_GAP = 2**15  # bits, of Liouville's bound
_MOST_BITS, _MOST_BITS_IF_SLOW = 2**19, 2**13  # beyond those that are asked for
_QUICK = (sp.exp, sp.log, sp.sin, sp.cos, sp.sinh, sp.cosh, sp.Piecewise, sp.factorial, sp.Abs)


def refined(attempt: Callable[[], T | None], bits: int = 40, most: int = _MOST_BITS_IF_SLOW) -> T:
    """Return what a computation with balls gives at the first precision that suffices.

    It returns None, or raises ImpreciseError, to ask for more; `most` further bits are allowed.
    """
    working = bits + _GUARD_BITS
    while True:
        with precision(working), suppress(ImpreciseError):
            if (result := attempt()) is not None:
                return result
        if working >= bits + most:
            raise UndecidedError(
                "a number in this answer cannot be told from 0, or from a pole, "
                f"even with {int(working * math.log10(2)):,} digits"
            )
        working = min(2 * working, bits + most)


def _settled(expr: Expr, point: Valuation, read: Callable[[acb], T | None], bits: int) -> T:
    """Read a ball around a value, or 0 if the value is proved to be that."""

    def attempt() -> T | None:
        value = ball(expr, point)
        if not value.is_finite():
            return None
        with suppress(ImpreciseError):
            if (result := read(value)) is not None:
                return result
        suspect = not point and ctx.prec >= _SUSPECT_FROM and value.contains(0)
        return read(acb(0)) if suspect and _vanishes(expr, ctx.prec >= _LAST_RESORT) else None

    with suppress(UndecidedError):
        return refined(attempt, bits, _GUARD_BITS)
    slow = expr.has(sp.Sum, sp.Product, sp.RootSum, sp.CRootOf) or not all(
        isinstance(call, _QUICK) for call in expr.atoms(sp.Function)
    )
    return refined(attempt, 2 * bits, _MOST_BITS_IF_SLOW if slow else _MOST_BITS)


def sign_of_number(number: Expr) -> int:
    """Return the sign of a real constant.

    Examples
    --------
    >>> sign_of_number(sp.exp(sp.Rational(1, 10**300)) - 1), sign_of_number(sp.log(9, 3) - 2)
    (1, 0)
    """
    if number.is_Rational:
        return int(number.p > 0) - int(number.p < 0)
    if number.is_Number and number is not S.NaN:
        return int(sp.sign(number))
    return _sign(number)


@lru_cache(maxsize=5_000)
def _sign(number: Expr) -> int:
    def read(value: acb) -> int:
        if not value.imag.contains(0):
            raise UndecidedError("a number that is not real has no sign")
        return balls.sign(value)

    try:
        return _settled(number, {}, read, _SIGN_BITS)
    except ZeroDivisionError:
        raise UndecidedError("a formula without a value has no sign") from None


@lru_cache(maxsize=1_000)
def _vanishes(number: Expr, last_resort: bool) -> bool:
    """Return True only if a constant is proved to be 0."""
    if number.is_Mul or (number.is_Pow and number.exp.is_positive):
        return any(_vanishes(factor, last_resort) for factor in number.args)
    if last_resort:
        parts = list(sp.preorder_traversal(number))
        opaque = any(isinstance(part, Enclosable | sp.RootSum | sp.Sum) for part in parts)
        return not opaque and len(parts) <= _FEW_PARTS and sp.simplify(number) == 0
    with suppress(TooLargeError):
        by_exp = number.rewrite((sp.sinh, sp.cosh, sp.tanh), sp.exp)
        if is_zero(number) or is_zero(sp.expand_log(by_exp, factor=True)):
            return True
    if (gap := _gap_from_zero(number)) is not None and gap < _WIDEST_GAP:
        with precision(2 * gap + _SUSPECT_FROM), suppress(ImpreciseError):
            return bool(abs(ball(number)) < arb(2) ** -gap)
    return False


def _gap_from_zero(number: Expr) -> int | None:
    """Return g such that an algebraic number is 0, or else at least 2^-g in size.

    Liouville's inequality gives g = degree·height, for the logarithmic Weil height h. It has
    h(xy) ≤ h(x) + h(y), h(x + y) ≤ h(x) + h(y) + 1 and h(x^r) = |r|·h(x), in bits. That of a root
    of an integer polynomial is at most log₂ Σ|coefficients|, and that of a root of unity is 0.
    """
    degrees: dict[Expr, int] = {}

    def height(x: Expr) -> float:
        if x.is_Rational:
            return max(abs(x.p), x.q).bit_length()
        if x.is_Add or x.is_Mul:
            return sum(map(height, x.args)) + len(x.args)
        if x.is_Pow and x.exp.is_Rational:
            degrees[sp.Pow(x.base, sp.Rational(1, x.exp.q), evaluate=False)] = x.exp.q
            return math.ceil(abs(x.exp)) * height(x.base)
        if isinstance(x, sp.CRootOf):
            degrees[x] = x.poly.degree()
            return int(x.poly.clear_denoms()[1].l1_norm()).bit_length()
        if isinstance(x, sp.cos | sp.sin) and (turn := x.args[0] / sp.pi).is_Rational:
            degrees[sp.pi / turn.q] = 2 * turn.q  # in the field of the 4q-th roots of unity
            return 2
        degrees[x] = 2
        return 0 if x is sp.I else math.inf

    gap = height(number)
    return None if gap == math.inf else int(gap) * math.prod(degrees.values()) + 1


def interval(number: Expr, bits: int) -> tuple[Expr, Expr] | None:
    """Return short fractions strictly below and above a constant, which agree to some bits.

    The result is None for 0, and for what is not a real number.
    """

    def read(value: acb) -> arb | None:
        if not value.imag.contains(0):
            return arb(0)
        return value.real if value.rel_accuracy_bits() >= bits + 2 else None

    try:
        value = _settled(number, {}, read, bits)
    except ZeroDivisionError:
        return None
    if value.contains(0):
        return None
    mantissa, exponent = map(int, value.mid().man_exp())
    require_bits(abs(exponent))
    unit = sp.Integer(2) ** (exponent + mantissa.bit_length() - bits)
    below = sp.floor(mantissa * sp.Integer(2) ** exponent / unit)
    return (below - 1) * unit, (below + 2) * unit


def to_float(expr: Expr, point: Valuation | None = None) -> float:
    """Return a real constant, or a formula at a point, as a float; NaN if it has no real value.

    Examples
    --------
    >>> to_float((sp.exp(sp.Rational(1, 10**200)) - 1) * 10**200)
    1.0
    """

    def read(value: acb) -> float | None:
        if not value.imag.contains(0):
            return math.nan
        if float(value.abs_upper()) == 0:
            return 0.0
        return float(value.real) if value.rel_accuracy_bits() >= _FLOAT_BITS else None

    if expr in (S.Infinity, S.NegativeInfinity):
        return float(expr)
    if expr.is_Rational:
        with suppress(OverflowError):
            return expr.p / expr.q
    try:
        return _settled(expr, point or {}, read, _FLOAT_BITS)
    except ZeroDivisionError:
        return math.nan


def to_decimal(expr: Expr, digits: int = 15) -> Expr:
    """Return a formula with its constants rounded to some digits, as `evalf` is meant to.

    Examples
    --------
    >>> to_decimal(sp.Symbol("a") + 1 - sp.exp(-sp.Rational(1, 3 * 10**200)), 4)
    a + 3.333e-201
    """
    if isinstance(expr, sp.Piecewise):
        return sp.Piecewise(*((to_decimal(value, digits), when) for value, when in expr.args))
    if not (symbols := expr.free_symbols):
        infinite = expr.is_Atom and not expr.is_finite
        return expr if infinite else _rounded(expr, libmp.dps_to_prec(digits))
    if expr.is_Add or expr.is_Mul:
        constant, rest = expr.as_independent(*symbols, as_Add=expr.is_Add)
        parts = [to_decimal(part, digits) for part in expr.func.make_args(rest)]
        plain = constant == 0 or (expr.is_Mul and constant in (1, -1))
        return expr.func(constant if plain else to_decimal(constant, digits), *parts)
    if expr.is_Pow:
        return to_decimal(expr.base, digits) ** expr.exp
    return expr


def _rounded(number: Expr, bits: int) -> Expr:
    """Round each part. One that is 0 as far as the digits of the other can show is left out."""

    def read(value: acb) -> Expr | None:
        if value.rel_accuracy_bits() < bits:
            return None
        real, imaginary = (_float(part, bits) for part in (value.real, value.imag))
        if real is None or imaginary is None:
            return None
        return real + sp.I * imaginary

    try:
        return _settled(number, {}, read, bits + 4)
    except ZeroDivisionError:
        raise UndefinedError("this formula has no finite value") from None


def _float(value: arb, bits: int) -> Expr | None:
    """Take the neighbour that prints as the value does; the nearest may have another last digit."""
    if value.contains(0):
        return S.Zero
    low, high = (libmp.from_man_exp(*map(int, x.man_exp())) for x in (value.lower(), value.upper()))
    digits = libmp.prec_to_dps(bits)
    written, accuracy = libmp.to_str(high, digits), value.rel_accuracy_bits() - bits
    if accuracy < 0 or (accuracy < _TIE_BITS and libmp.to_str(low, digits) != written):
        return None
    neighbours = [libmp.mpf_pos(high, bits, side) for side in "nfc"]
    alike = (x for x in neighbours if libmp.to_str(x, digits) == written)
    return sp.Float(next(alike, neighbours[0]), precision=bits)


class ProvedDigits:
    """A base for SymPy classes whose `evalf` and `float` are to come from balls."""

    def _eval_evalf(self: Expr, prec: int) -> Expr | None:
        try:
            return None if self.free_symbols else _rounded(self, prec)
        except MarkovError:
            if prec < _GLANCE_BITS:  # SymPy can do without
                return None
            raise
