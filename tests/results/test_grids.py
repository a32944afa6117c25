"""`numeric` and `function`, against exact fractions and mpmath."""

from fractions import Fraction
from math import factorial, nan

import mpmath
import numpy as np
import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st

from exactmarkov import MarkovChain, MarkovProcess, numeric, queue

a, x = sp.symbols("a x")


def twelve_digits(values):
    return pytest.approx(list(map(float, values)), rel=5e-13, abs=0, nan_ok=True)


@pytest.mark.parametrize("width", [0.5, 1e-4, 1e-9, 1e-15])
@pytest.mark.parametrize("capacity", [1, 10, 2000])
def test_beside_a_load_of_one(width, capacity):
    def mean(load):
        with mpmath.workdps(40):
            weights = [mpmath.mpf(load) ** n for n in range(capacity + 1)]
            return mpmath.fdot(weights, range(capacity + 1)) / mpmath.fsum(weights)

    loads = np.linspace(1 - width, 1 + width, 11)
    found = numeric(queue("M/M/1/K").mean_number())(K=capacity, λ=loads, μ=1)
    assert found == twelve_digits(map(mean, loads))


def test_many_steps():
    chances = np.geomspace(1e-12, 5e-5, 9)
    found = numeric(MarkovChain({(0, 1): "a"}).probability(0, 0, "n"))(a=chances, n=1e7)
    with mpmath.workdps(40):
        assert found == twelve_digits((1 - mpmath.mpf(p)) ** 10**7 for p in chances)


@pytest.mark.parametrize("servers", [[3], [100], [400], [1, 2, 50, 300]])
def test_erlangs_loss_formula(servers):
    def blocked(c, load):
        terms = [Fraction(load) ** n / factorial(n) for n in range(c + 1)]
        return terms[-1] / sum(terms)

    loads = [[40.5], [250.0], [900.0]]
    found = numeric(queue("M/M/c/c").blocking_probability())(c=servers, λ=loads, μ=1)
    assert found.ravel() == twelve_digits(blocked(c, load) for (load,) in loads for c in servers)


def test_sums_over_roots_at_short_times():
    model = MarkovProcess({(0, 1): 1, (1, 2): 2, (2, 3): 3, (3, 0): 1, (2, 0): 5})
    times = [0, 1e-30, 1e-5, 0.3, 2, 40]
    with mpmath.workdps(150):
        generator = mpmath.matrix(model.matrix.tolist())
        expected = [mpmath.expm(generator * t)[0, 3] for t in times]
    assert numeric(model.probability(0, 3, "t"))(times) == twelve_digits(expected)


FORMULAS = st.recursive(
    st.sampled_from([a, x, sp.S.One, sp.Rational(1, 3), sp.sqrt(2)]),
    lambda parts: st.one_of(
        st.builds(lambda p, q: p - q, parts, parts),
        st.builds(lambda p, q: p * q, parts, parts),
        st.builds(lambda p, q: p / (q**2 + a), parts, parts),
        st.builds(lambda p: sp.exp(-(p**2)), parts),
        st.builds(lambda p: sp.log(1 + p**2), parts),
        st.builds(lambda p: (1 + p**2) ** x, parts),
        st.builds(sp.cos, parts),
    ),
    max_leaves=7,
)


@given(FORMULAS)
def test_random_formulas(formula):
    points = [(1e-9, 1.0), (1 + 2**-40, 1.0), (1 / 3, 1e-12), (2**0.5, 3.0), (7.0, 7 + 1e-10)]
    found = numeric(formula, "a", "x")(*np.transpose(points))
    with mpmath.workdps(500):
        function = sp.lambdify([a, x], formula, "mpmath")
        expected = [function(*map(mpmath.mpf, point)) for point in points]
    assert found == twelve_digits(expected)


def test_singularities():
    assert numeric((1 - sp.exp(-x)) / x)([0, 1e-300]) == twelve_digits([1, 1])
    assert numeric((1 - x**a) / (1 - x))(5, 1) == 5
    assert np.isnan([numeric(1 / x)(0), numeric(a / (a + x))(0, 0), numeric(sp.sqrt(x))(-1)]).all()
    assert np.isnan(numeric(1 / (3 * sp.sqrt(x) - 6))(4))


def test_a_boundary_is_met_as_it_is_written():
    law = MarkovProcess.birth_death("λ", "3*μ").stationary().function("λ", "μ")
    assert law(0, [0.3, 0.15], 0.1) == twelve_digits([nan, 0.5])


def test_an_assumed_equation_need_only_hold_up_to_rounding():
    ruin = MarkovChain.birth_death("p", "q", capacity=2, assume="p + q = 1")
    function, p = ruin.hitting_probability(2, avoid=0).function("p", "q"), np.linspace(0.1, 0.9, 50)
    assert function(p, 1 - p)[1] == twelve_digits(p)
    assert np.isnan(function(0.3, 0.6)).all()


NO_STATES = [-1, 0.5, nan, np.inf]


@pytest.mark.parametrize(
    "law",
    [
        lambda: MarkovProcess.birth_death("λ", 2).stationary(),
        lambda: MarkovProcess.birth_death("λ", "k").stationary(),
        lambda: MarkovProcess.from_rules({"k -> k + 2": "λ", "k -> k - 1": 5}).stationary(),
    ],
)
def test_what_is_no_state(law):
    law = law()
    expected = [nan] * 4 + [law.subs(λ=1)[3]]
    assert law.function()([*NO_STATES, 3], 1) == twelve_digits(expected)
    assert np.isnan(law.function()(3, -1))


def test_what_is_no_count():
    law = queue("M/M/1/K").stationary().function("K", "λ", "μ")
    assert law([3, 4], 3, 1, 2) == twelve_digits([1 / 15, nan])
    assert np.isnan(law(0, NO_STATES, 1, 2)).all()
    steps = MarkovChain({(0, 1): "1/4"}).distribution("n", 0)
    for function in (steps.function(), numeric(steps)):
        assert function([*NO_STATES, 2])[0] == twelve_digits([nan] * 4 + [9 / 16])


def test_a_state_with_two_coordinates():
    rules = {"(a, b) -> (a + 1, b)": 1, "(a, b) -> (a - 1, b + 1)": 2, "(a, b) -> (a, b - 1)": 3}
    law = MarkovProcess.from_rules(rules).stationary().function()
    assert law([1, -1], 2) == twelve_digits([1 / 4 * 2 / 27, nan])
