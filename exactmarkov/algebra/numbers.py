"""Python, NumPy and SymPy numbers as the exact numbers that their writers meant."""

import math
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from numbers import Rational as AnyRational
from numbers import Real
from typing import SupportsFloat

import mpmath
from flint import fmpq
from sympy import Expr, Float, Rational, S

from exactmarkov import limits
from exactmarkov.errors import InvalidModelError

# The fractions with denominators up to Q have density 3Q²/π² (Farey). So a number that is no such
# fraction lies within δ of one with a chance of about 0.6·Q²δ, which the bounds below keep small.
_TYPED_DIGITS = 12  # a float with no more digits is that decimal
_FLOAT_DIGITS = 15  # the most that every float keeps
_QUOTIENT = 10**6  # a/b with a and b up to this is known within _ROUNDING; chance under 2e-4
_SIMPLE = 10**10  # a/b with a·b up to this is known through rounding errors; chance under 1e-5
_ROUNDING = Fraction(3, 10**16)  # of a few operations, on numbers of size 1
_SINGLE_DIGITS = 6  # as _TYPED_DIGITS, for float32
_SINGLE_SIMPLE = 10**4  # as _SIMPLE, for the very float32; chance 2e-4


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

    A float is its shortest decimal, unless that is long and a simple fraction explains it.

    Examples
    --------
    >>> exact_number(1 - 2/3), exact_number(100/3), exact_number(0.33), exact_number(1e-7)
    (1/3, 100/3, 33/100, 1/10000000)
    """
    if isinstance(value, bool):
        return None
    if isinstance(value, AnyRational):
        top, bottom = int(value.numerator), int(value.denominator)
        require_bits(max(top.bit_length(), bottom.bit_length()))
        return Rational.from_coprime_ints(top, bottom)
    if isinstance(value, Float):
        value = _from_sympy(value)
    if not isinstance(value, Real | Decimal):
        return None
    written = Decimal(str(value))
    if written.is_nan():
        raise InvalidModelError("NaN is not a number; is a value missing?")
    if written.is_infinite():
        return S.Infinity if written > 0 else S.NegativeInfinity
    if isinstance(value, Decimal) or not 0 < abs(float(value)) < math.inf:
        return decimal(written)
    if type(value).__name__ == "float32":
        meant = _meant_by_single(value, written)
    elif type(value).__name__ == "float16":
        meant = None
    else:
        meant = _meant_by_float(float(value))
        written = Decimal(repr(float(value))) if float(value) == value else written
    return decimal(written) if meant is None else Rational(meant.numerator, meant.denominator)


def _from_sympy(number: Float) -> float | Decimal:
    """Return a SymPy Float as the float, or else the decimal, that it was made from."""
    require_bits(abs(mpmath.mag(number)) if number else 0)
    fits = 0 < abs(float(number)) < math.inf and number == Float(float(number))  # in precision too
    return float(number) if fits else Decimal(str(number))


def _digits(value: Decimal) -> int:
    """Count the digits from the first to the last that is not 0."""
    return len("".join(map(str, value.as_tuple().digits)).strip("0"))


def is_long(value: Decimal) -> bool:
    """Say whether a decimal has all the digits that a float keeps."""
    return _digits(value) >= _FLOAT_DIGITS


def _simple_fractions(value: Decimal, bound: int) -> Iterator[Fraction]:
    """Yield the nearest a/b with a·b and b² within a bound; then the same times a power of ten."""
    exact = Fraction(value)
    for scale in Fraction(1), Fraction(10) ** (value.adjusted() + 1):
        if largest := math.isqrt(bound // max(Fraction(1), abs(exact / scale))):
            yield (exact / scale).limit_denominator(largest) * scale


def _simple_fraction(value: Decimal, bound: int, slack: Fraction) -> Fraction | None:
    near = (x for x in _simple_fractions(value, bound) if abs(x - Fraction(value)) <= slack)
    return next(near, None)


def _meant_by_float(value: float) -> Fraction | None:
    """Return the short decimal or the simple fraction that a float stands for, if there is one."""
    shortest, binary = Decimal(repr(value)), Fraction(value)
    digits = _digits(shortest)
    if digits <= _TYPED_DIGITS or (value.is_integer() and abs(value) < 2**53):
        return Fraction(shortest)
    near = binary.limit_denominator(_QUOTIENT)
    close = digits >= _FLOAT_DIGITS and abs(near - binary) <= _ROUNDING
    rounds_to_it = value in (float(near), 1 - float(1 - near))
    if 0 < abs(near.numerator) <= _QUOTIENT and (close or rounds_to_it):
        return near
    if 0 < abs(mean := round(1 / binary)) <= _SIMPLE and 1 / mean == value:  # a rate, as 1/mean
        return Fraction(1, mean)
    # A difference such as 1 - 0.7 - 0.29 has the error of its terms, so only the fractions that
    # are simple without a power of ten get an absolute tolerance.
    nine_digits = round(binary, 9 - max(0, shortest.adjusted() + 1))
    for near in nine_digits, *_simple_fractions(Decimal(value), _SIMPLE):
        size = max(abs(binary), 1 if near == nine_digits or near.denominator**2 <= _SIMPLE else 0)
        slack = _ROUNDING * size if digits >= _FLOAT_DIGITS else Fraction(math.ulp(value)) / 2
        if near and abs(near - binary) <= slack:
            return near
    return binary if value.is_integer() and digits > _FLOAT_DIGITS else None


def _meant_by_single(value: SupportsFloat, shortest: Decimal) -> Fraction | None:
    """Return the simple fraction that rounds to a float32, unless a short decimal does."""
    if _digits(shortest) <= _SINGLE_DIGITS or shortest == int(shortest):
        return None
    half_ulp = Fraction(math.ulp(float(value))) * 2**28  # 29 bits fewer than a float
    return _simple_fraction(Decimal(float(value)), _SINGLE_SIMPLE, half_ulp)


def printed_float(written: Decimal) -> float | None:
    """Return the float that a program wrote as these digits, or None if they mean themselves.

    Examples
    --------
    >>> [printed_float(Decimal(x)) for x in ("0.1000000000000000056", "0.1000000000000000001")]
    [0.1, None]
    """
    value = float(written)
    if not math.isfinite(value):
        return None
    if Decimal(repr(value)) == written:
        return value
    in_full = Decimal(f"{value:.{len(written.as_tuple().digits) - 1}e}") == written
    return value if in_full and _meant_by_float(value) is not None else None


def rounded_fraction(written: Decimal) -> Fraction | None:
    """Return the simple fraction that rounds to 15, 16 or 17 digits, as in a spreadsheet."""
    digits = _digits(written)
    if not _FLOAT_DIGITS <= digits <= _FLOAT_DIGITS + 2 or written == int(written):
        return None
    half = Fraction(10) ** (written.adjusted() + 1 - digits) / 2
    return _simple_fraction(written, _SIMPLE, half)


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
