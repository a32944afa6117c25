"""Textbook form: it never changes a value, and it is the form that a book prints."""

import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st

from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import NONNEGATIVE
from exactmarkov.algebra.spelling.textbook import tidy

a, b, t, m, n = sp.symbols("a b t m n")
k = sp.Symbol("k", integer=True)
REGION = Region().declare([a, b]).declare([t], NONNEGATIVE).declare([m, n], NONNEGATIVE, True)


def partial_sum(first, last):
    return sp.Sum(a**k / sp.factorial(k), (k, first, last))


POSITIVE = [a, b, a + b, (a / b) ** n, 2**m, sp.factorial(n), sp.exp(-a * t), partial_sum(0, n)]
OTHERS = [t, n, a - b, (a * t) ** n, (a * t) ** m, 1 - sp.exp(-b * t), partial_sum(1, n + 1)]
expressions = st.recursive(
    st.sampled_from(POSITIVE + OTHERS),
    lambda inner: st.one_of(
        st.builds(lambda x, y: x + y, inner, inner),
        st.builds(lambda x, y: 1 - x * y, inner, inner),
        st.builds(lambda x, y: x / y, inner, st.sampled_from(POSITIVE)),
    ),
    max_leaves=6,
)


@given(expressions, st.tuples(*[st.integers(1, 3)] * 2, *[st.integers(0, 2)] * 3))
def test_the_value_is_kept(expr, values):
    point = dict(zip((a, b, t, m, n), values, strict=True))
    found, expected = (float(e.subs(point).doit()) for e in (tidy(expr, REGION), expr))
    assert found == pytest.approx(expected)


@pytest.mark.parametrize(
    ("given_form", "book"),
    [
        (1 / (1 + a / b), b / (a + b)),
        ((b - a) * a**n / b ** (n + 1), (1 - a / b) * (a / b) ** n),
        (sp.gamma(n + 1) * a, a * sp.factorial(n)),
        (sp.exp(-a * t) ** n, sp.exp(-a * n * t)),
        (partial_sum(0, n) - partial_sum(1, n), 1),
    ],
)
def test_forms(given_form, book):
    assert tidy(given_form, REGION) == book


def test_a_power_of_zero_is_left_alone():
    assert tidy(sp.Pow(0, n) / sp.factorial(n), REGION).subs(n, 0) == 1
