"""The two lectures, against their derivations by hand."""

import pickle

import pytest
import sympy as sp
from sympy import Rational as R

from exactmarkov import InvalidModelError, MarkovChain, MarkovProcess, UndefinedError, read

lam, mu, rho, j, delta = sp.symbols("lamda mu rho j delta")


def test_the_weather_chain():
    weather = read("examples/weather.toml")
    P = sp.Matrix([[R(4, 5), R(1, 5)], [R(2, 5), R(3, 5)]])
    assert weather.matrix == P
    assert weather.distribution(3, {"sunny": 0.5, "rainy": 0.5}).vector == sp.ones(1, 2) / 2 * P**3
    assert dict(weather.stationary()) == {"sunny": R(2, 3), "rainy": R(1, 3)}
    assert weather.mean_hitting_time("rainy", "sunny") == 5


def test_mm1_and_its_two_chains():
    queue = read("examples/mm1.toml")
    law = queue.stationary().in_terms_of(rho="λ/μ")
    assert (law[j], law.condition) == ((1 - rho) * rho**j, rho < 1)
    assert queue.sampled(delta).stationary().in_terms_of(rho="λ/μ")[j] == (1 - rho) * rho**j
    jumps = queue.embedded().stationary().in_terms_of(rho="λ/μ")
    assert (jumps[0], sp.expand(jumps[1])) == ((1 - rho) / 2, (1 - rho**2) / 2)


def test_the_rattled_server_has_zero_rate():
    rattled = read("examples/rattled.toml")
    assert rattled.classify().zero_rate
    assert rattled.holding_time_series().term(2) == R(5, 12) * R(4, 3) ** 2
    with pytest.raises(UndefinedError, match="diverges"):
        rattled.stationary()


def test_the_hyperactive_process_has_no_steady_state():
    hyperactive = read("examples/hyperactive.toml")
    assert hyperactive.invariant_measure().normalized()[2] == R(1, 4) * R(3, 4) ** 2
    with pytest.raises(UndefinedError, match="irregular"):
        hyperactive.stationary()
    with pytest.raises(InvalidModelError, match="unbounded"):
        hyperactive.sampled(0.001)


@pytest.mark.parametrize(
    "model", [MarkovChain({(0, 1): "a", (1, 0): "b"}), MarkovProcess.birth_death("λ", "μ")]
)
def test_models_and_results_pickle(model):
    law, verdict = model.stationary(), model.classify()
    model_again, law_again, verdict_again = pickle.loads(pickle.dumps((model, law, verdict)))
    assert model_again.stationary() == law == law_again
    assert repr(verdict_again) == repr(verdict)
