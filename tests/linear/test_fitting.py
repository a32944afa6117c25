"""A fit finds the formula behind a table, and finds none behind noise."""

import random

import pytest
import sympy as sp
from sympy.abc import k, n

from exactmarkov.linear.fitting import fit

POINTS = [(i, size) for size in range(3, 16) for i in range(size + 1)]


@pytest.mark.parametrize(
    "formula",
    [k * (n - k), (k + 1) ** 2 / ((n + 1) * (n + k + 2)), n * sp.harmonic(k) - k / (n + 1)],
)
def test_the_formula_behind_a_table(formula):
    table = {(i, size): formula.subs({k: i, n: size}) for i, size in POINTS}
    found = fit([k, n], table, table.get, [sp.harmonic(k), sp.harmonic(n)])
    assert sp.simplify(found - formula) == 0


def test_noise_and_a_hypergeometric_term_have_no_rational_fit():
    draw = random.Random(1)
    for value in (lambda *_: sp.Integer(draw.randrange(99)), lambda i, m: 2**i * sp.binomial(m, i)):
        table = {point: value(*point) for point in POINTS}
        assert fit([k, n], table, table.get) is None
