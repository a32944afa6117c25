"""A threshold that is a symbol changes the graph, and the law of a time follows it."""

import pytest
import sympy as sp

from exactmarkov import MarkovProcess

c, t = sp.symbols("c t")


@pytest.mark.parametrize("wall", [1, 2, 3, 4])
def test_a_wall_under_the_target_stops_every_path(wall):
    law = MarkovProcess.birth_death({"c": 0, ...: 1}, 0).hitting_time(3, 0)
    arrives = wall >= 3  # and then after three stages of mean 1
    assert law.probability().subs(c, wall) == int(arrives)
    assert law.variance().subs(c, wall) == (3 if arrives else sp.oo)
    assert law.pdf("t").subs({c: wall, t: 2}) == (2 / sp.E**2 if arrives else 0)


def test_equal_rates_for_some_values_of_a_threshold():
    births = MarkovProcess.birth_death("min(k + 1, c)", 0)
    chance = births.probability(0, 2, "t")
    assert float(chance.subs({c: 1, t: 2})) == pytest.approx(float(2 / sp.E**2))  # Poisson
    yule = (1 - sp.exp(-2)) ** 2 * sp.exp(-2)
    assert float(chance.subs({c: 3, t: 2})) == pytest.approx(float(yule))
