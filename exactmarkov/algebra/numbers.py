"""Python, NumPy and SymPy numbers as the exact numbers that their writers meant."""

import math
from decimal import Decimal
from fractions import Fraction
from numbers import Rational as AnyRational
from numbers import Real

from flint import fmpq
from sympy import Expr, Rational, S

from exactmarkov import limits
from exactmarkov.errors import InvalidModelError

_LARGEST_DENOMINATOR = 10**6
_FLOAT_TOLERANCE = Fraction(3, 10**16)


def rational(value: fmpq) -> Rational:
    """Convert from FLINT without a second gcd."""
    return Rational.from_coprime_ints(int(value.p), int(value.q))


def require_bits(size: float) -> None:
    """Refuse a number of too many bits."""
    limits.require(size, limits.NUMBER_BITS, "the size of a number in bits")


def bits(value: Rational) -> int:
    """Return the whole part of log₂ of the larger of a numerator and its denominator."""
    return int(max(abs(value.p), value.q).bit_length()) - 1


def read_decimal(digits: str) -> Decimal:
    """Read digits with a point or an exponent."""
    limits.require(len(digits.lower().partition("e")[2]), 9, "the length of an exponent")
    return Decimal(digits)


def decimal(value: Decimal) -> Rational:
    """Return a finite decimal as a fraction."""
    require_bits(max(abs(value.adjusted()), len(value.as_tuple().digits)) * math.log2(10))
    return Rational.from_coprime_ints(*value.as_integer_ratio())


def exact_number(value: object) -> Expr | None:
    """Return the number that `value` stands for, or None if it is no real number.

    A float is the non-zero fraction with a denominator up to a million that lies
    within 3e-16 of it, or else its shortest decimal.

    Examples
    --------
    >>> exact_number(1 - 2/3), exact_number(0.33), exact_number(1e-7)
    (1/3, 33/100, 1/10000000)
    """
    if isinstance(value, bool):
        return None
    if isinstance(value, AnyRational):
        top, bottom = int(value.numerator), int(value.denominator)
        require_bits(max(top.bit_length(), bottom.bit_length()))
        return Rational.from_coprime_ints(top, bottom)
    if not isinstance(value, Real | Decimal):
        return None
    shortest = Decimal(str(value))
    if shortest.is_nan():
        raise InvalidModelError("NaN is not a number; is a value missing?")
    if shortest.is_infinite():
        return S.Infinity if shortest > 0 else S.NegativeInfinity
    if isinstance(value, Decimal) or len(shortest.as_tuple().digits) < 6:
        return decimal(shortest)
    binary = Fraction(float(value))
    near = binary.limit_denominator(_LARGEST_DENOMINATOR)
    if near and abs(near - binary) <= _FLOAT_TOLERANCE:
        return Rational(near.numerator, near.denominator)
    return decimal(shortest)


def unrounded(value: Rational) -> Rational:
    """Return the simple fraction of which a decimal looks like a rounding, or the value itself.

    Examples
    --------
    >>> unrounded(Rational(33, 100)), unrounded(Rational(167, 1000)), unrounded(Rational(3, 10))
    (1/3, 1/6, 3/10)
    """
    places = next((n for n in range(18) if 10**n % value.q == 0), 0)
    if places < 2:
        return value
    for denominator in range(3, 10 if places == 2 else 16):
        near = Rational(math.floor(value * denominator + S.Half), denominator)
        slack = 1 if places > 2 or denominator == 3 else S.Half  # thirds are often cut, not rounded
        if 0 < near < 1 and 10**places % near.q and abs(near - value) * 10**places <= slack:
            return near
    return value
