"""Points of regions, tested by SymPy's own substitution into the conditions."""

import pickle

import pytest
import sympy as sp
from sympy.abc import a, b, c, i, n

from exactmarkov.algebra.regions.conditions import assuming
from exactmarkov.algebra.regions.points import generic_point, points
from exactmarkov.algebra.regions.region import Region

BASE = Region().declare([a, b, c]).declare([i, n], integer=True)
QUICK = [
    sp.true,
    a < b,
    a + b + c < 1,
    sp.Eq(a + b, 1) & (a < b),
    (a < n * b) & (i < n),
    (i <= n) & (n <= 5),
    sp.Eq(n, 2) & sp.Ne(a, b),
    a**2 + b**2 < 1,
    sp.exp(a) < b,
    (a < 1) | (b > 20),
]
NARROW = [sp.Eq(a**2, 2), (a**2 > 2) & (a**2 < sp.Rational(201, 100))]


@pytest.mark.parametrize("condition", QUICK, ids=str)
def test_a_generic_point_satisfies_the_condition(condition):
    point = generic_point(assuming(BASE, condition))
    assert condition.subs(point)
    assert all(x.is_Rational and x > 0 for x in point.values())
    assert point[i].is_Integer
    assert point[n].is_Integer
    assert len({point[a], point[b], point[c]}) == 3


@pytest.mark.parametrize("condition", QUICK + NARROW, ids=str)
def test_the_search_finds_points_even_in_narrow_regions(condition):
    found = list(points(assuming(BASE, condition)))
    assert len(found) > 1
    assert all(condition.subs(point) for point in found)


def test_a_region_without_rational_points_has_no_generic_one():
    assert generic_point(assuming(BASE, NARROW[0])) is None


def test_what_is_always_zero():
    region = assuming(BASE, sp.Eq(a + b, 1))
    zeros = [a + b - 1, sp.sin(c) ** 2 + sp.cos(c) ** 2 - 1, 0**c, b * 0**c]
    assert all(map(region.is_always_zero, zeros))
    assert not any(map(region.is_always_zero, [a - b, sp.nan, 1 / (a + b - 1), 0 ** (n - 1)]))


def test_a_pickled_region_forgets_its_results():
    region = assuming(BASE, a < b)
    region.remember("key", lambda: lambda: None)
    assert pickle.loads(pickle.dumps(region)).remember("key", lambda: 1) == 1
