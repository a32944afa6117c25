"""M/G/1 and G/M/1, against processes with stages and chains embedded by quadrature."""

import pickle

import mpmath
import numpy as np
import pytest
import sympy as sp
from oracles.derivations import false_equations
from sympy import Rational as R
from sympy import stats
from sympy.abc import a, b, k

from exactmarkov import InvalidModelError, NoClosedFormError, UndefinedError, queue

SIZE = 120
TIMES = [  # each with the mean of a function of it
    (stats.Uniform("X", 0, 2), lambda f: mpmath.quad(f, [0, 2]) / 2),
    (stats.FiniteRV("X", {R(1, 2): R(2, 3), 2: R(1, 3)}), lambda f: (2 * f(0.5) + f(2)) / 3),
    (
        stats.Erlang("X", 2, 2),
        lambda f: mpmath.quad(lambda t: 4 * t * _decay(2 * t) * f(t), [0, 30]),
    ),
    (
        stats.Exponential("X", 2) + R(1, 2),
        lambda f: mpmath.quad(lambda t: 2 * _decay(2 * t) * f(t + 0.5), [0, 30]),
    ),
]


def _decay(t):
    return mpmath.exp(-t)


def steady(matrix):
    system = (matrix - np.diag(matrix.sum(axis=1))).T
    system[-1] = 1
    return np.linalg.solve(system, np.eye(len(matrix))[-1])


def poisson_counts(mean_of, rate):
    def mass(n):
        return mean_of(lambda t: _decay(rate * t) * (rate * t) ** n / mpmath.factorial(n))

    return [float(mass(n)) for n in range(45)]


def close(found, expected):
    return abs(complex(sp.N(found)) - expected) < 1e-8


@pytest.mark.parametrize(("time", "mean_of"), TIMES)
def test_general_service_is_its_chain_at_departures(time, mean_of):
    matrix = np.zeros((SIZE, SIZE))
    for more, mass in enumerate(poisson_counts(mean_of, 0.5)):
        for n in range(SIZE):
            matrix[n, min(max(n - 1, 0) + more, SIZE - 1)] += mass
    expected, numbers = steady(matrix), np.arange(SIZE)
    model = queue("M/G/1", arrival="1/2", service=time)
    law = model.stationary()
    assert all(close(law[n], expected[n]) for n in range(4))
    assert close(model.mean_number(), expected @ numbers)
    assert close(law.mean(), expected @ numbers)
    assert close(law.variance(), expected @ numbers**2 - (expected @ numbers) ** 2)
    assert close(law.probability("k > 2"), expected[3:].sum())
    assert close(law.pgf("1/3"), expected @ 3.0**-numbers)
    assert law.pgf(1) == 1
    assert close(model.mean_busy_period(), (1 / expected[0] - 1) / 0.5)


@pytest.mark.parametrize(("time", "mean_of"), TIMES)
def test_general_arrivals_are_their_chain_at_arrivals(time, mean_of):
    matrix, counts = np.zeros((SIZE, SIZE)), poisson_counts(mean_of, 2)
    for n in range(SIZE):
        for served, mass in enumerate(counts[: n + 1]):
            matrix[n, min(n + 1 - served, SIZE - 1)] += mass
        matrix[n, 0] += 1 - matrix[n].sum()
    expected, model = steady(matrix), queue("G/M/1", arrival=time, service=2)
    assert all(close(model.seen_by_arrivals()[n], expected[n]) for n in range(3))
    assert close(model.mean_waiting_time(), expected @ np.arange(SIZE) / 2)
    assert close(model.stationary().mean(), sp.N(model.mean_number()))


@pytest.mark.parametrize("stages", [1, 2, 3])
def test_erlang_arrivals_are_a_process_with_stages(stages):
    size = SIZE * stages  # the state is stages·number + the stages of the next arrival
    rates = np.eye(size, k=1) * 2 * stages + np.eye(size, k=-stages) * 3
    expected = steady(rates).reshape(SIZE, stages).sum(axis=1)
    general = queue("Ek/M/1", arrival="a", service="b")
    point = {k: stages, a: 2, b: 3}
    for model in (queue(f"E{stages}/M/1", arrival=2, service=3), general.subs(point)):
        assert all(close(model.stationary()[n], expected[n]) for n in range(3))
        assert close(model.mean_busy_period(), expected[1:].sum() / (3 * expected[1]))
    assert close(general.mean_number().subs(point), expected @ np.arange(SIZE))
    assert close(general.stationary().subs(point)[2], expected[2])


@pytest.mark.parametrize("notation", ["M/D/∞", "M/E2/3/3", "M/D/2/2/5"])
def test_without_waiting_only_the_mean_matters(notation):
    model, twin = queue(notation), queue("M/M/" + notation.split("/", 2)[2])
    assert model.stationary() == twin.stationary()
    assert model.blocking_probability() == twin.blocking_probability()
    with pytest.raises(UndefinedError, match="no Markov process"):
        _ = model.process


def test_an_exponential_variable_is_an_m():
    model = queue("M/G/2", arrival=3, service=stats.Exponential("X", 2))
    assert model.mean_number() == queue("M/M/2", arrival=3, service=2).mean_number()


def test_an_infinite_second_moment_gives_an_infinite_wait():
    model = queue("M/G/1", arrival="1/10", service=stats.Pareto("X", 1, a))
    assert [model.mean_waiting_time().subs(a, v) for v in (R(3, 2), 2, 3)] == [
        sp.oo,
        sp.oo,
        R(3, 17),
    ]
    assert queue("M/G/1", "a", stats.Pareto("X", 1, 2) + b).mean_number() == sp.oo
    with pytest.raises(NoClosedFormError, match="Laplace transform"):
        model.stationary()


@pytest.mark.parametrize(
    ("notation", "rates", "error", "message"),
    [
        ("M/D/1", (2, 2), InvalidModelError, "unstable"),
        ("D/M/1", (3, 2), InvalidModelError, "unstable"),
        ("M/D/1", (1, 0), InvalidModelError, "not positive"),
        ("M/G/1", (1, 2), InvalidModelError, "sympy.stats"),
        ("M/D/1", (1, TIMES[0][0]), InvalidModelError, "write G"),
        ("M/E0/1", (1, 2), InvalidModelError, "stages"),
        ("M/X/1", (1, 2), InvalidModelError, "Kendall"),
        ("M/D/2", (1, 2), NoClosedFormError, "no method"),
        ("D/D/1", (1, 2), NoClosedFormError, "no method"),
    ],
)
def test_what_has_no_answer_is_refused(notation, rates, error, message):
    with pytest.raises(error, match=message):
        queue(notation, *rates)


@pytest.mark.parametrize("notation", ["M/M/2", "M/D/1", "M/E2/1", "D/M/1", "E2/M/1", "M/D/2/2"])
def test_derivations_pickling_and_checking(notation):
    model = pickle.loads(pickle.dumps(queue(notation, "a", "b")))
    for worked in (model.explain.stationary(), model.explain.mean_number()):
        failures, tests = false_equations(model, worked)
        assert tests
        assert not failures
    assert model.check.mean_sojourn_time(model.mean_waiting_time() + 1 / b)
    assert not model.check.mean_sojourn_time(model.mean_waiting_time())
