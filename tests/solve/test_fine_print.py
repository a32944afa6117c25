"""Relative gains, variances, quasi-stationary laws, mixing and Metropolis, against NumPy."""

import random

import numpy as np
import pytest
import sympy as sp
from marks import slowly
from oracles.derivations import false_equations
from scipy.linalg import expm, null_space
from scipy.optimize import brentq
from sympy import Rational as R

from exactmarkov import (
    InvalidModelError,
    MarkovChain,
    MarkovProcess,
    NoClosedFormError,
    NotUniqueError,
    ParameterDependentError,
    UndefinedError,
)

TRIANGLE = [(0, 1), (1, 2), (2, 0)]


def random_model(seed, leaks=False):
    """Return a chain or a process round a cycle with chords, and Q or P − I in floats."""
    rng = random.Random(seed)
    size = rng.randint(2, 7)
    pairs = [(i, (i + 1) % size) for i in range(size)]
    pairs += [tuple(rng.sample(range(size), 2)) for _ in range(size)] + [(0, size)] * leaks
    edges = {pair: R(rng.randint(1, 999), rng.choice([8000, 10**6])) for pair in pairs}
    generator = np.zeros((size + leaks, size + leaks))
    for (i, j), weight in edges.items():
        generator[i, j] = float(weight)
    generator -= np.diag(generator.sum(axis=1))
    return (MarkovChain if seed % 2 else MarkovProcess)(edges, range(size + leaks)), generator


def steady(generator):
    law = null_space(generator.T)[:, 0]
    return law / law.sum()


def poisson(generator, reward, discrete):
    """Return the relative gain, and the variance of the martingale that it makes."""
    law = steady(generator)
    limit = np.tile(law, (len(law), 1))
    gain = (np.linalg.inv(limit - generator) - limit) @ reward
    if not discrete:
        return gain, law @ (generator * (gain[None] - gain[:, None]) ** 2).sum(axis=1)
    step = generator + np.eye(len(law))
    return gain, law @ (step @ gain**2 - (step @ gain) ** 2)


@pytest.mark.parametrize("seed", range(6))
def test_poissons_equation_on_finite_models(seed):
    model, generator = random_model(seed)
    reward = [(3 * i + seed) % 5 - 2 for i in model.states]
    gain, variance = poisson(generator, np.array(reward), seed % 2)
    assert model.relative_gain(reward).to_numpy() == pytest.approx(gain)
    assert float(model.asymptotic_variance(reward)) == pytest.approx(variance)


@pytest.mark.parametrize(
    ("model", "values"),
    [
        (lambda: MarkovProcess.birth_death("λ", "k*μ"), {"λ": 3, "μ": 2}),
        (lambda: MarkovChain.birth_death("p", "1 - p"), {"p": R(1, 4)}),
        slowly(lambda: MarkovChain.birth_death("1 - k/N", "k/N", "N"), {"N": 5}),
        slowly(lambda: MarkovProcess.birth_death("λ", "min(k, 2)"), {"λ": 1}),
        slowly(lambda: MarkovProcess.from_rules({"k -> k + 2": "λ", "k -> k - 1": 5}), {"λ": 1}),
    ],
)
def test_poissons_equation_against_a_truncation(model, values):
    model = model()
    numbered = model.subs(values)
    finite = numbered if isinstance(numbered.states, tuple) else numbered.truncated(70)
    discrete, states = isinstance(model, MarkovChain), np.array(finite.states)
    generator = np.array(finite.matrix, dtype=float) - discrete * np.eye(len(states))
    gain, variance = poisson(generator, states, discrete)
    found = model.relative_gain("k").subs(values)
    assert [float(found[j]) for j in range(4)] == pytest.approx(list(gain[:4]))
    assert float(model.asymptotic_variance("k").subs(values)) == pytest.approx(variance)


def test_a_periodic_chain_with_a_transient_state():
    chain = MarkovChain({("in", "a"): 1, ("a", "b"): 1, ("b", "a"): 1})
    assert dict(chain.relative_gain({"a": 1})) == {"in": R(-1, 4), "a": R(1, 4), "b": R(-1, 4)}
    assert chain.asymptotic_variance({"a": 1}) == 0


def test_what_has_no_finite_mean_is_refused():
    line = MarkovProcess.birth_death(1, 2)
    with pytest.raises(UndefinedError, match="no finite mean"):
        line.relative_gain("2^k")
    with pytest.raises(NotUniqueError):
        MarkovProcess.birth_death({0: 0, ...: 1}, {1: 0, ...: 3}).relative_gain("k")
    assert line.asymptotic_variance("(3/2)^k") == sp.oo
    with pytest.raises(NoClosedFormError, match="reward on moves"):
        line.asymptotic_variance({"k -> k - 1": 1})


@pytest.mark.parametrize("seed", range(6))
def test_the_quasi_stationary_law_is_the_perron_vector(seed):
    model, generator = random_model(seed, leaks=True)
    values, vectors = np.linalg.eig(generator[:-1, :-1].T)
    top = vectors[:, values.real.argmax()].real
    law = model.quasi_stationary()
    assert law.to_numpy() == pytest.approx([*top / top.sum(), 0], abs=1e-9)
    assert float(law.decay_rate) == pytest.approx(-values.real.max())


def test_a_decay_rate_without_a_formula_takes_values():
    law = MarkovProcess.birth_death("λ*k*(3 - k)", "k*μ", 3).quasi_stationary()
    expected = -np.linalg.eigvals([[-5, 4, 0], [2, -6, 4], [0, 3, -3]]).real.max()
    assert repr(law).startswith("q = (0: 0, 1: θ/μ, ")
    assert float(law.decay_rate.subs(λ=2, μ=1)) == pytest.approx(expected)
    assert float(law.subs(λ=2, μ=1).decay_rate) == pytest.approx(expected)
    assert float(law.subs(λ=2, μ=1)[1]) == pytest.approx(expected)  # the flow out is μ·q(1)


@pytest.mark.parametrize("seed", range(6))
def test_the_mixing_time_is_where_the_worst_distance_crosses(seed):
    model, generator = random_model(seed)
    time, law = model.mixing_time("1/10"), steady(generator)

    def worst(at):
        step = generator + np.eye(len(law))
        motion = np.linalg.matrix_power(step, int(at)) if seed % 2 else expm(generator * float(at))
        return abs(motion - law).sum(axis=1).max() / 2

    if seed % 2:
        assert worst(time) <= 0.1 < worst(time - 1)
    else:
        assert worst(time) == pytest.approx(0.1)


def test_the_derivation_of_a_mixing_time_without_a_formula_gives_its_digits():
    generator = np.array([[-1, 1, 0, 0], [2, -3, 1, 0], [0, 2, -3, 1], [0, 0, 2, -2]])
    law = steady(generator)
    time = brentq(lambda t: abs(expm(generator * t) - law).sum(axis=1).max() / 2 - 1 / 4, 0, 9)
    derivation = MarkovProcess(generator).explain.mixing_time()
    assert f"{time:.6g}" in derivation.text()
    assert f"{time:.6g}" in derivation.latex()


def test_the_derivation_of_a_late_mixing_time_gives_distances_as_decimals():
    steps = MarkovChain({(0, 1): "1/200", (1, 0): "1/200"}).explain.mixing_time().text()
    assert f"At step 68 it is about {0.99**68 / 2:.6f}" in steps
    assert f"At step 69 it is about {0.99**69 / 2:.6f}" in steps


def test_ties_periods_and_stiff_chains():
    assert MarkovChain({(0, 1): "1/3", (1, 0): "1/3"}).mixing_time(R(1, 54)) == 3
    cycle = MarkovChain(dict.fromkeys(TRIANGLE, 1))
    assert (cycle.mixing_time(), cycle.mixing_time("2/3")) == (sp.oo, 0)
    assert MarkovChain([[1, 0], [0, 1]]).mixing_time() == sp.oo
    tiny = R(1, 10**30)
    expected = sp.ceiling((sp.log(R(1, 2)) / sp.log(1 - 2 * tiny)).evalf(80))
    assert MarkovChain({(0, 1): tiny, (1, 0): tiny}).mixing_time() == expected
    with pytest.raises(InvalidModelError, match="epsilon"):
        cycle.mixing_time(0)


def test_a_mixing_time_in_symbols_has_all_its_cases():
    time = MarkovChain({(0, 1): "a", (1, 0): "b"}).mixing_time()
    for a, b in [(R(x, 10), R(y, 10)) for x, y in [(1, 2), (2, 1), (4, 6), (9, 8), (8, 9)]]:
        steps = next(n for n in range(99) if max(a, b) / (a + b) * abs(1 - a - b) ** n <= R(1, 4))
        assert time.subs(a=a, b=b) == steps


@pytest.mark.parametrize("seed", [1, 3, 5])
def test_metropolis_accepts_by_hastings_ratio(seed):
    proposal, generator = random_model(seed)
    weights = np.arange(len(generator)) ** 2 + 1
    flows = weights[:, None] * (generator - np.diag(generator.diagonal()))
    moves = np.minimum(flows, flows.T) / weights[:, None]
    found = np.array(MarkovChain.metropolis("k^2 + 1", proposal).matrix, dtype=float)
    assert found == pytest.approx(moves + np.diag(1 - moves.sum(axis=1)))


def test_metropolis_on_states_that_cannot_be_listed():
    law = MarkovChain.metropolis("λ^k/k!", MarkovChain.birth_death("1/2", "1/2")).stationary()
    assert law[2].subs(λ="1/2") == 1 / (8 * sp.exp(R(1, 2)))
    walk = MarkovChain.from_rules({"k -> k + 1": "1/3", "k -> k - 1": "1/2"}, "-oo < k < oo")
    assert MarkovChain.metropolis("2^(-abs(k))", walk).stationary()[-2] == R(1, 12)


def test_weights_must_be_positive_and_give_one_period():
    proposal, line = MarkovChain.random_walk(TRIANGLE), MarkovChain.birth_death("1/2", "1/2")
    for weights in ({0: 1, 1: 2}, [1, 2, -1]):
        with pytest.raises(InvalidModelError, match=r"weight of state 2 is .* not positive"):
            MarkovChain.metropolis(weights, proposal)
    for weights in ("k", "3 - k"):
        with pytest.raises(InvalidModelError, match="positive"):
            MarkovChain.metropolis(weights, line)
    with pytest.raises(ParameterDependentError, match="period, depends on the parameters"):
        MarkovChain.metropolis(["a", "b"], MarkovChain([[0, 1], [1, 0]]))


def test_weights_in_any_order():
    chain = MarkovChain.metropolis(["a", "b", "c"], MarkovChain.random_walk(TRIANGLE))
    for a, b, c in [(1, 2, 3), (3, 2, 1), (2, 2, 2)]:
        assert chain.stationary()[0].subs(a=a, b=b, c=c) == R(a, 6)
        stays = 1 - (min(1, R(b, a)) + min(1, R(c, a))) / sp.S(2)
        assert chain.probability(0, 0, 1).subs(a=a, b=b, c=c) == stays
    assert chain.assuming("a < b < c").matrix[0, :].tolist() == [[0, R(1, 2), R(1, 2)]]


@pytest.mark.parametrize(
    ("question", "arguments", "right", "wrong"),
    [
        ("relative_gain", ({1: 1},), ["-λ/(λ + μ)^2", "μ/(λ + μ)^2"], [0, "1/(λ + μ)"]),
        ("asymptotic_variance", ({1: 1},), "2λμ/(λ + μ)^3", "λμ/(λ + μ)^3"),
        ("mixing_time", (), "log(4*max(λ, μ)/(λ + μ))/(λ + μ)", "log(4)/(λ + μ)"),
    ],
)
def test_each_question_is_explained_and_checked(question, arguments, right, wrong):
    model = MarkovProcess({(0, 1): "λ", (1, 0): "μ"})
    failures, tests = false_equations(model, getattr(model.explain, question)(*arguments))
    assert failures == [] and tests
    assert getattr(model.check, question)(right, *arguments)
    assert not getattr(model.check, question)(wrong, *arguments)


def test_a_quasi_stationary_law_is_explained_and_checked():
    model = MarkovProcess({(1, 0): 1, (1, 2): 1, (2, 1): 2})
    assert "2 − 4θ + θ² = 0" in " ".join(model.explain.quasi_stationary().text().split())
    assert model.check.quasi_stationary({0: 0, 1: "2 - √2", 2: "√2 - 1"})
    assert model.check.quasi_stationary("2 - √2", part="decay_rate")
    assert not model.check.quasi_stationary("2 + √2", part="decay_rate")
