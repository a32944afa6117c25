"""A float is the number that its writer meant, at any size; a typed decimal is itself."""

import math
import random
from fractions import Fraction

import numpy as np
import pytest
import sympy as sp
from sympy import Rational as R

from exactmarkov.algebra.numbers import exact_number


@pytest.mark.parametrize("power", [-30, -9, -7, -3, 0, 1, 2, 6, 9, 12, 14, 20, 30])
@pytest.mark.parametrize("fraction", [R(1, 3), R(-25, 3), R(2, 7), R(100, 11), R(13, 365)])
def test_a_simple_fraction_of_any_size(fraction, power):
    meant = fraction * R(10) ** power
    assert exact_number(meant.p / meant.q) == meant


@pytest.mark.parametrize(
    ("value", "meant"),
    [
        (1e6 / 3, R(10**6, 3)),
        (1e-7 / 3, R(1, 3 * 10**7)),
        (1234567 / 3, R(1234567, 3)),
        (1 / (365 * 24 * 3600), R(1, 365 * 24 * 3600)),
        (4.1 + 8.2, R(123, 10)),
        (12345.678 * 3, R(37037034, 1000)),
        (1 - 0.999999, R(1, 10**6)),
        (1 - 0.7 - 0.299, R(1, 1000)),
        (0.3 * (1 - 0.99999), R(3, 10**6)),
        (1 - 12345 / 987653, 1 - R(12345, 987653)),
        (1.234567e25, 1234567 * 10**19),
        (2.0**60, 2**60),
        (333333333333333.0, 333333333333333),
        (0.0003333333333333, R(3333333333333, 10**16)),
        (0.333333333333333, R(333333333333333, 10**15)),
        (5e-324, R(5, 10**324)),
        (np.float32(1 / 3), R(1, 3)),
        (np.float32(100 / 7), R(100, 7)),
        (np.float32(0.123457), R(123457, 10**6)),
        (np.float32(0.1234567), R(1234567, 10**7)),
        (np.float16(0.1), R(1, 10)),
        (np.longdouble(0.1), R(1, 10)),
        (np.longdouble(100) / 3, R(100, 3)),
        (sp.Float(100) / 3, R(100, 3)),
        (sp.Float(0.1, 5), R(1, 10)),
        (sp.Float("0.12345678901234567890123"), R("0.12345678901234567890123")),
    ],
)
def test_what_a_float_stands_for(value, meant):
    assert exact_number(value) == meant


def test_a_decimal_of_up_to_twelve_digits_is_itself():
    rng = random.Random(1)
    for _ in range(3000):
        near_a_fraction = rng.randint(1, 10**6) / rng.randint(1, 10**6) * 10 ** rng.randint(-20, 20)
        typed = f"{near_a_fraction:.{rng.randint(0, 11)}e}"
        assert exact_number(float(typed)) == Fraction(typed)


def test_an_irrational_float_is_not_taken_for_a_fraction():
    for power in range(-20, 13):
        for value in (x * 10.0**power for x in (math.pi, math.e, 2**0.5, math.log(2))):
            assert exact_number(value) == Fraction(repr(value))


def test_a_sum_of_reciprocals_and_the_reciprocal_of_a_large_mean():
    means = [19, 23, 29, 31]
    exact = sum(sp.Rational(1, mean) for mean in means)
    assert exact_number(sum(1 / mean for mean in means)) == exact
    assert exact_number(1 - 1 / 19 - 1 / 23 - 1 / 29 - 1 / 31) == 1 - exact
    for mean in 1234567, 87654321, 2**30:
        assert exact_number(1 / mean) == sp.Rational(1, mean)
