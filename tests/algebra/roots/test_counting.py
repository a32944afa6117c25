"""The number of roots inside the unit circle."""

import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from exactmarkov import MarkovProcess
from exactmarkov.algebra.regions.points import contains
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.roots.counting import count_inside

a, x = sp.symbols("a x")
factors = st.lists(st.integers(-3, 3), min_size=2, max_size=5).filter(lambda parts: parts[0])


def _by_floats(poly):
    return sum(
        power * int(sum(abs(np.roots(np.array(f.all_coeffs(), dtype=float))) < 1 - 1e-7))
        for f, power in poly.factor_list()[1]
    )


@settings(max_examples=200)
@given(st.lists(factors, min_size=1, max_size=3))
def test_products_with_repeated_and_reciprocal_roots(parts):
    poly = sp.prod(sp.Poly(part, x) for part in parts)
    assert count_inside(poly.all_coeffs()[::-1], Region()) == _by_floats(poly)


def test_complex_roots_that_cross_the_circle_split_the_region():
    poly = sp.Poly(x**3 + x**2 / 2 + a * x + sp.Rational(1, 5), x)
    cases = Region().declare([a]).cases(lambda part: count_inside(poly.all_coeffs()[::-1], part))
    for value in map(sp.Rational, ("1/10", "1", "53/50", "11/10", "7")):
        counts = [count for part, count in cases if contains(part, {a: value})]
        assert counts == [_by_floats(sp.Poly(poly.as_expr().subs(a, value), x))]


@pytest.mark.parametrize("jump", [2, 3, 5])
@pytest.mark.parametrize("digits", [35, 400])
def test_a_walk_that_is_only_just_stable(jump, digits):
    down = jump + sp.Rational(1, 10**digits)
    law = MarkovProcess.from_rules({f"k -> k + {jump}": 1, "k -> k - 1": down}).stationary()
    assert law[0] == 1 - jump / down


def test_a_root_that_is_only_just_inside():
    rules = {"k -> k + 1": "3 - 10^-60", "k -> max(k - 3, 0)": 1}
    empty = MarkovProcess.from_rules(rules).stationary().evalf(20)[0]
    assert abs(empty * 6 * 10**60 - 1) < 1e-18  # r + r² + r³ = λ has the slope 6 at r = 1
