"""The crossing to FLINT and back changes no value, and regions know their signs."""

import sympy as sp
from hypothesis import given
from hypothesis import strategies as st

from exactmarkov.algebra.field import Field
from exactmarkov.algebra.regions.conditions import assuming
from exactmarkov.algebra.regions.region import Region

a, b, c = sp.symbols("a b c")
powers = st.integers(0, 3)
polynomials = st.lists(st.tuples(st.integers(-3, 3), powers, powers, powers), max_size=12).map(
    lambda terms: sp.Add(*(n * a**i * b**j * c**k for n, i, j, k in terms))
)


@given(polynomials)
def test_a_polynomial_comes_back_as_the_expression_that_sympy_builds(poly):
    field = Field([a, b, c])
    assert field.expr(field(poly)) == poly


@given(polynomials, st.lists(st.fractions(0, 3, max_denominator=3), min_size=3, max_size=3))
def test_each_point_lies_in_one_case_which_has_its_sign(poly, values):
    point = {s: sp.Rational(v) + sp.Rational(1, 3) for s, v in zip((a, b, c), values, strict=True)}
    region = assuming(Region().declare([a, b, c]), a < 5 * b + 4)
    homes = [
        sign
        for part, sign in region.cases(lambda part: part.sign(poly))
        if all(sp.sign(expr.subs(point)) in signs for expr, signs in part.facts)
    ]
    assert homes == [sp.sign(poly.subs(point))]
