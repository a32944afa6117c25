"""Finite sums of sums, against Python's own loops."""

import math

import pytest
import sympy as sp
from sympy.abc import k, m, n

from exactmarkov.algebra.certified.nested import outside_in
from exactmarkov.algebra.substitution import written_out

NESTED = sp.Sum(k * sp.Sum(sp.binomial(2, m), (m, k, 2)), (k, 0, n))


@pytest.mark.parametrize("last", [0, 1, 2])
def test_the_outer_sum_is_taken_first(last):
    expected = sum(i * math.comb(2, j) for i in range(last + 1) for j in range(i, 3))
    assert written_out(NESTED.subs(n, last)) == expected
    assert outside_in(NESTED).subs(n, last).doit() == expected


def test_a_range_that_runs_backwards():
    backwards = sp.Sum(sp.Sum(m, (m, 0, k)), (k, 5, 2))
    assert written_out(backwards) == 0
    assert written_out(backwards, range(10)) == backwards
    assert outside_in(backwards).doit() == -(sum(range(4)) + sum(range(5)))  # SymPy's meaning


def test_a_term_without_a_branch_leaves_the_sum_without_a_value():
    assert written_out(sp.Sum(sp.Piecewise((1 / k, k > 0)), (k, 0, 2))) is sp.nan
