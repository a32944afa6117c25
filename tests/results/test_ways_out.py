"""Numeric functions, sample paths and pickles."""

import itertools
import pickle

import numpy as np
import pytest
import scipy.linalg
from oracles.matrices import random_matrix
from sympy import Rational
from sympy.abc import a, b

from exactmarkov import InvalidModelError, MarkovChain, MarkovProcess, numeric

WEATHER = MarkovChain({("S", "R"): a, ("R", "S"): b})


def test_numeric_laws_and_matrices():
    law = numeric(WEATHER.stationary())
    assert law(0.2, b=[0.2, 0.6]) == pytest.approx(np.array([[0.5, 0.75], [0.5, 0.25]]))
    power = numeric(WEATHER.transition_matrix("n"), "n", "a", "b")
    assert power(3, 0.2, 0.4) == pytest.approx(np.linalg.matrix_power([[0.8, 0.2], [0.4, 0.6]], 3))


def test_numeric_sums_over_roots():
    matrix, times = random_matrix(0, 6, False, "dense"), np.linspace(0, 2, 9)
    expected = [scipy.linalg.expm(np.array(matrix, dtype=float) * t)[0, 1] for t in times]
    assert numeric(MarkovProcess(matrix).probability(0, 1, "t"))(times) == pytest.approx(expected)


def test_numeric_survives_cancellation():
    done = numeric(MarkovProcess({(0, 1): a, (1, 2): b}).probability(0, 2, "t"))
    assert done(1, [1, 1 + 1e-13], 1) == pytest.approx(1 - 2 / np.e, rel=1e-9)
    assert done(1, 2, 1e-15) == pytest.approx(1e-30, rel=1e-9, abs=0)


@pytest.mark.parametrize("values", [(1,), ("x", 1), ([1, 2], [1, 2, 3])])
def test_numeric_refuses_bad_values(values):
    with pytest.raises(InvalidModelError):
        numeric(WEATHER.stationary())(*values)


def test_a_path_follows_its_seed_and_its_probabilities():
    chain = WEATHER.subs(a=0.2, b=0.4)
    path = chain.sample_path(20_000, "S", seed=1)
    assert path.states == chain.sample_path(20_000, "S", seed=np.int64(1)).states
    after_sun = [then for now, then in itertools.pairwise(path) if now == "S"]
    assert after_sun.count("R") / len(after_sun) == pytest.approx(0.2, abs=0.02)


def test_a_process_holds_at_its_rates():
    path = MarkovProcess({(0, 1): "sqrt(2)", (1, 0): 4}).sample_path(5_000, 0, seed=2)
    stays = np.diff(path.times)
    assert [stays[::2].mean(), stays[1::2].mean()] == pytest.approx([2**-0.5, 0.25], rel=0.05)
    assert path.at(path.times[3]) == 1


def test_bad_paths():
    chain = WEATHER.subs(a=0.2, b=0.4)
    with pytest.raises(InvalidModelError, match="needs numbers"):
        WEATHER.sample_path(3, "S")
    with pytest.raises(InvalidModelError, match="seed"):
        chain.sample_path(3, "S", seed=[1])
    for time in (4, "soon"):
        with pytest.raises(InvalidModelError, match="does not reach"):
            chain.sample_path(3, "S").at(time)


def test_pickles_after_solving():
    model, law, wait = pickle.loads(
        pickle.dumps((WEATHER, WEATHER.stationary(), WEATHER.hitting_time("R", "S")))
    )
    assert model.stationary()["S"] == law["S"] == b / (a + b)
    assert wait.mean() == 1 / a


def test_a_set_of_many_states_of_a_product_form():
    moves = {"(i, j) -> (i + 1, j)": 1, "(i, j) -> (i - 1, j + 1)": 2, "(i, j) -> (i, j - 1)": 3}
    law = MarkovProcess.from_rules(moves).stationary()
    square = {(i, j) for i in range(6) for j in range(6)}
    assert law.probability(square) == (1 - Rational(1, 2) ** 6) * (1 - Rational(1, 3) ** 6)
