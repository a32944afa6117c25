"""Answers with several surds, and with surds whose expansions cancel."""

import math

import mpmath
import pytest
import sympy as sp

from exactmarkov import MarkovProcess, queue


@pytest.mark.parametrize(
    ("rate", "function"),
    [
        ("sqrt(k)", math.sqrt),
        ("k^(1/3)", lambda k: k ** (1 / 3)),
        ("sqrt(k + sqrt(2))", lambda k: math.sqrt(k + math.sqrt(2))),
        ("sqrt(1009)*k + sqrt(1013*k)", lambda k: math.sqrt(1009) * k + math.sqrt(1013 * k)),
    ],
)
def test_a_law_with_several_roots(rate, function):
    law = MarkovProcess.birth_death(1, rate, capacity=5).stationary()
    weights = [1 / math.prod(map(function, range(1, k + 1))) for k in range(6)]
    for state, weight in enumerate(weights):
        assert float(law[state]) == pytest.approx(weight / sum(weights), rel=1e-12)


def assert_compares_as(answer, value):
    assert float(answer) == pytest.approx(value, rel=1e-12)
    assert answer > value * 0.999999 and answer < value * 1.000001


@pytest.mark.parametrize("service", ["5/2 + sqrt(255)/6", "3*sqrt(2) + sqrt(3)", "4 + 2^(1/3)"])
@pytest.mark.parametrize("level", [12, 300])
def test_a_high_power_of_a_surd_compares_rightly_with_floats(service, level):
    law = queue("M/M/1", 5, service).stationary()
    with mpmath.workdps(30):
        load = 5 / mpmath.mpf(sp.sympify(service).evalf(30))
        assert_compares_as(law.probability(f"k <= {level}"), float(1 - load ** (level + 1)))
        assert_compares_as(law[level], float((1 - load) * load**level))


def test_the_power_stays_whole():
    law = queue("M/M/1", 5, "5/2 + sqrt(255)/6").stationary()
    assert law.probability("k <= 12") == 1 - (sp.sqrt(255) - 15) ** 13


@pytest.mark.parametrize("down", ["1 + sqrt(2)", "sqrt(2) + sqrt(3)"])
def test_a_finite_law_in_surds_compares_rightly_with_floats(down):
    law = MarkovProcess.birth_death(1, down, capacity=30).stationary()
    weights = [float(sp.sympify(down)) ** -k for k in range(31)]
    for state in (0, 1, 15, 30):
        assert_compares_as(law[state], weights[state] / sum(weights))
