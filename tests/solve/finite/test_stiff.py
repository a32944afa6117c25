"""Rates of very different sizes, as in reliability models."""

import pytest
import sympy as sp

from exactmarkov import MarkovChain, MarkovProcess

t = sp.Symbol("t")


@pytest.mark.parametrize("fast", [50, 200, 1000, 5000, 10**7])
def test_sums_over_two_stages_are_sums_of_exponentials(fast):
    law = MarkovProcess({(0, 1): fast, (1, 2): 1}).distribution("t", 0)
    first = sp.exp(-fast * t)
    second = fast * (sp.exp(-t) - first) / (fast - 1)  # the convolution of the two stages
    assert sp.expand(law.mean() - (2 - 2 * first - second)) == 0
    assert sp.expand(law.probability([0, 1]) - first - second) == 0
    if fast > 100:
        assert law.probability([0, 1]).atoms(sp.exp) == {first, sp.exp(-t)}


def test_the_distance_from_an_absorbing_state_is_the_chance_of_not_being_there():
    process = MarkovProcess({(0, 1): 0.001, (1, 2): 2})
    survival = (2000 * sp.exp(-t / 1000) - sp.exp(-2 * t)) / 1999
    assert sp.expand(process.distance_to_stationary("t", 0) - survival) == 0


@pytest.mark.parametrize("slow", [sp.Rational(1, 1000), t / 500, t / 20])
def test_no_geometric_sum_comes_from_cancelling(slow):
    fast = 2 * t if slow.has(t) else 2
    a, b = 1 - sp.exp(-slow), 1 - sp.exp(-fast)
    assert MarkovChain({(0, 1): a, (1, 0): b}).stationary()[0] == b / (a + b)
