"""Merged conditions, and merged branches, hold exactly on their cases."""

from itertools import permutations, product

import sympy as sp
from hypothesis import given
from hypothesis import strategies as st

from exactmarkov.algebra.regions.conditions import where
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import NONNEGATIVE, NONZERO, POSITIVE
from exactmarkov.algebra.spelling.piecewise import answer

a, i, j = sp.symbols("a i j")
REGION = Region().declare([a]).declare([i, j], NONNEGATIVE, integer=True)
POINTS = [
    dict(zip((a, i, j), map(sp.S, values), strict=True))
    for values in product(["1/2", 1, "3/2", 2, 3], range(4), range(4))
]
deciding = st.lists(
    st.sampled_from([a - 1, a - 2, i, j - 1, i - j, i - j + 1]), min_size=2, max_size=3, unique=True
)


def tables(values):
    """Choose a value for each pattern of up to three signs."""
    return st.lists(st.sampled_from(values), min_size=27, max_size=27)


def row(signs):
    return sum((int(sign) + 1) * 3**place for place, sign in enumerate(signs))


def row_at(exprs, point):
    return row(sp.sign(expr.xreplace(point)) for expr in exprs)


@given(deciding, tables([True, False]))
def test_a_condition_holds_exactly_on_its_cases(exprs, table):
    condition = where(REGION, REGION.cases(lambda part: table[row(map(part.sign, exprs))]))
    for point in POINTS:
        assert bool(condition.xreplace(point)) == table[row_at(exprs, point)]


@given(deciding, tables([sp.S.Zero, a, i * j]))
def test_branches_keep_the_value_of_each_case(exprs, table):
    merged = answer(REGION, lambda part: table[row(map(part.sign, exprs[:2]))])
    for point in POINTS:
        assert merged.xreplace(point) == table[row_at(exprs[:2], point)].xreplace(point)


def test_neighbouring_cases_become_one_inequality():
    cases = REGION.cases(lambda part: part.at_most(i + 1, j) or part.vanishes(i - j))
    assert where(REGION, cases).canonical == (i <= j).canonical


def test_an_integer_between_two_bounds_may_be_left_no_value():
    region = Region().declare([i], NONNEGATIVE, integer=True)
    facts = [(i - 2, NONZERO), (i - 3, NONZERO), (i - 1, POSITIVE), (4 - i, POSITIVE)]
    assert all(region.meet_all(order) is None for order in permutations(facts))
