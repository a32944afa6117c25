"""Waits, stays and busy periods, against a tagged customer on a truncation and a simulation."""

import numpy as np
import pytest
import sympy as sp
from marks import slowly
from oracles.derivations import false_equations
from oracles.queues import Line, busy_periods, simulated
from sympy import Rational as R
from sympy import stats

from exactmarkov import (
    InvalidModelError,
    MarkovChain,
    NoClosedFormError,
    SemiMarkovProcess,
    moments,
    queue,
    text,
)

T, S = R(2, 3), R(3, 4)


def facts(law):
    return [law.survival(T), law.pdf(T), law.laplace(S), law.mean(), law.moment(2)]


def approx(expected, rel=1e-9):
    return pytest.approx(list(expected), rel=rel)


@pytest.mark.parametrize(
    ("notation", "arrival", "patience", "line"),
    [
        ("M/M/1", 1, None, Line(lambda k: 1, 2, 1, 80)),
        ("M/M/3", 4, None, Line(lambda k: 4, 2, 3, 120)),
        ("M/M/2/6", 7, None, Line(lambda k: 7, 2, 2, 6)),
        ("M/M/2/4/6", "1/2", None, Line(lambda k: (6 - k) / 2, 2, 2, 4)),
        ("M/M/2/5+M", 3, "1/3", Line(lambda k: 3, 2, 2, 5, 1 / 3)),
        ("M/M/2", {0: 5, 3: 9, ...: 1}, None, Line(lambda k: {0: 5, 3: 9}.get(k, 1), 2, 2, 60)),
        ("M/M/1+M", "max(3 - k, 0)", 1, Line(lambda k: max(3 - k, 0), 2, 1, 4, 1)),
        slowly("M/M/2+M", 5, "3/2", Line(lambda k: 5, 2, 2, 60, 1.5)),
        slowly("M/M/2", "6/(k + 1)", None, Line(lambda k: 6 / (k + 1), 2, 2, 40)),
        slowly("M/M/1", "3/(k + 1)", None, Line(lambda k: 3 / (k + 1), 2, 1, 40)),
    ],
)
def test_the_laws_are_those_of_a_tagged_customer(notation, arrival, patience, line):
    model = queue(notation, arrival, 2, patience=patience)
    for law, with_service in ((model.waiting_time(), False), (model.sojourn_time(), True)):
        expected = line.facts(with_service, float(T), float(S))
        assert list(map(float, facts(law))) == approx(expected)
        assert float(law.cdf(T)) == pytest.approx(1 - expected[0])
    waits = line.tagged(False)[0].sum()
    means = [line.facts(with_service, 1, 1)[3] for with_service in (False, True)]
    found = model.waiting_probability(), model.mean_waiting_time(), model.mean_sojourn_time()
    assert list(map(float, found)) == approx([waits, *means])


@pytest.mark.parametrize(
    ("notation", "points"),
    [
        ("M/M/c", [{"c": 1, "λ": 1}, {"c": 3, "λ": 4}, {"c": 3, "λ": 5}]),
        slowly("M/M/c+M", [{"c": 1, "λ": 3, "θ": 2}, {"c": 3, "λ": 4, "θ": R(1, 2)}]),
        slowly("M/M/1/K", [{"K": 1, "λ": 1}, {"K": 2, "λ": 2}, {"K": 5, "λ": 3}]),
        slowly("M/M/c/K", [{"c": c, "K": k, "λ": 4} for c in (1, 2, 3) for k in (3, 4)]),
    ],
)
def test_formulas_hold_at_the_smallest_sizes_and_where_rates_meet(notation, points):
    model = queue(notation, service=2)
    tails = [law.survival("t") for law in (model.waiting_time(), model.sojourn_time())]
    for point in points:
        sizes = point.get("c", 1), point.get("K", 200)
        line = Line(lambda k, point=point: point["λ"], 2, *sizes, float(point.get("θ", 0)))
        for tail, with_service in zip(tails, (False, True), strict=True):
            start, _ = line.tagged(with_service)
            expected = line.facts(with_service, float(T), 1)[0] if len(start) else 0
            assert float(tail.subs(point, t=T)) == pytest.approx(expected, rel=1e-9)


def test_two_thousand_servers():
    blocked = 1.0
    for servers in range(1, 2001):  # Erlang's recursion
        blocked = 1990 * blocked / (servers + 1990 * blocked)
    waits = blocked / (1 - 0.995 * (1 - blocked))
    tail = queue("M/M/2000", 1990, 1).waiting_time().survival("1/10")
    assert float(tail) == pytest.approx(waits * np.exp(-1))


def exponential(rate):
    return lambda rng: rng.expovariate(rate)


def test_customers_who_give_up_agree_with_a_simulation():
    model = queue("M/M/2+M", 3, 1, patience=2)
    waits, stays, served = simulated(exponential(3), exponential(1), 2, 2, 100_000, seed=1)
    found = [model.abandonment_probability(), model.throughput(), model.waiting_time().cdf(0.25)]
    expected = [1 - served.mean(), 3 * served.mean(), (waits <= 0.25).mean()]
    assert list(map(float, found)) == approx(expected, rel=0.02)
    assert float(model.mean_sojourn_time()) == pytest.approx(stays.mean(), rel=0.02)


@pytest.mark.parametrize(
    ("model", "gap", "service"),
    [
        (lambda: queue("M/D/1", 1, 3), exponential(1), lambda rng: 1 / 3),
        (lambda: queue("D/M/1", 1, 3), lambda rng: 1, exponential(3)),
        (lambda: queue("E2/M/1", 1, 3), lambda rng: rng.gammavariate(2, 1 / 2), exponential(3)),
        (
            lambda: queue("M/G/1", 1, stats.Uniform("S", 0, R(2, 3))),
            exponential(1),
            lambda rng: rng.uniform(0, 2 / 3),
        ),
    ],
)
def test_one_server_agrees_with_a_simulation(model, gap, service):
    model = model()
    waits, stays, _ = simulated(gap, service, 1, 0, 60_000, seed=2)
    samples = waits, stays, busy_periods(gap, service, 60_000, seed=3)
    laws = model.waiting_time(), model.sojourn_time(), model.busy_period()
    for law, sample in zip(laws, samples, strict=True):
        assert float(law.laplace(2)) == pytest.approx(np.exp(-2 * sample).mean(), rel=0.01)
        assert float(law.mean()) == pytest.approx(sample.mean(), rel=0.06)
        assert float(law.moment(2)) == pytest.approx((sample**2).mean(), rel=0.15)


def test_moments_give_what_the_whole_law_gives():
    """The exponential law of mean 1/2, by its moments alone, against M/M/1's formulas."""
    model = queue("M/G/1", 1, moments("1/2", second="1/2", third="3/4"))
    assert model.waiting_time().cdf(0) == R(1, 2)
    assert [model.waiting_time().moment(r) for r in (1, 2)] == [R(1, 2), 1]
    assert model.sojourn_time().variance() == 1
    assert [model.busy_period().moment(r) for r in (1, 2, 3)] == [1, 4, 36]
    with pytest.raises(NoClosedFormError, match="fourth moment of the service time"):
        model.waiting_time().moment(3)
    with pytest.raises(NoClosedFormError, match="Laplace transform of the service time"):
        model.waiting_time().cdf(1)


def test_a_heavy_tail_gives_infinite_moments():
    model = queue("M/G/1", R(1, 4), stats.Pareto("S", 1, R(5, 2)))
    assert model.waiting_time().mean() == R(1, 4) * 5 / (2 * (1 - R(5, 12)))
    assert model.waiting_time().variance() == model.busy_period().moment(3) == sp.oo


def test_where_nobody_waits_the_stay_is_one_service():
    model = queue("M/G/∞", 3, stats.Gamma("S", 2, 1))
    assert model.waiting_time().cdf(0) == 1
    assert model.sojourn_time().survival(1) == 2 / sp.E
    with pytest.raises(NoClosedFormError, match="mean_busy_period"):
        model.busy_period()


def test_arrivals_by_the_number_present_hold_in_the_full_system():
    model = queue("M/M/1/2", "6/(k + 1)", 3)  # the weights 1, 2, 2, met at the rates 6, 3, 2
    assert list(model.seen_by_arrivals().values()) == [R(6, 16), R(6, 16), R(4, 16)]
    assert model.blocking_probability() == R(1, 4)
    assert model.mean_busy_period() == R(4, 6)
    assert queue("M/M/1/2", [6, 3, 2], 3).throughput() == R(12, 5)


def test_stability_is_found_for_arrivals_that_depend_on_the_state():
    assert text(queue("M/M/∞", "λ*k + θ", "μ").mean_number()) == "θ/(μ − λ)"
    assert repr(queue("M/M/∞", "λ*k + θ", "μ").mean_number()).endswith("if λ < μ")
    with pytest.raises(InvalidModelError, match="unstable"):
        queue("M/M/2", "k + 1", 5)
    with pytest.raises(InvalidModelError, match="unstable"):
        queue("M/M/1+M", 2, 1).subs(θ=0)


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (lambda: moments(2, second=3), "second moment is less than the square of the mean"),
        (lambda: moments(2, variance=-1), "variance is negative"),
        (lambda: moments(-1), "mean is not positive"),
        (lambda: moments(1, second=2, third=3), "third moment is less"),
        (lambda: moments(1, variance=0, third=2), "cube of the mean"),
        (lambda: moments(1, variance=1, second=2), "not both"),
        (lambda: queue("M/G/1", 1, moments("b", second="c")).subs(b="1/2", c="1/5"), "variance"),
        (lambda: SemiMarkovProcess(MarkovChain([[1]]), moments(2, second="c")).subs(c=1), "varian"),
        (lambda: queue("M/M/1+M", patience=-1), "patience rate −1 is negative"),
        (lambda: queue("M/M/1", patience=1), r"write M/M/1\+M"),
        (lambda: queue("M/M/1/2", {0: 1, 1: 2}), "no value is given for state 2"),
        (lambda: queue("M/M/1/2", "3 - 2k"), "in the full system"),
        (lambda: queue("M/M/1", "5 - k"), "no arrival rate may be negative"),
        (lambda: queue("M/M/1", "k"), "in the empty system"),
    ],
)
def test_an_impossible_argument_is_named(build, words):
    with pytest.raises(InvalidModelError, match=words):
        build()


@pytest.mark.parametrize(
    ("model", "question", "right", "wrong"),
    [
        (lambda: queue("M/M/1"), "waiting_time", "P(W > t) = (λ/μ)e^(-(μ - λ)t)", "P(W > t) = 0"),
        (lambda: queue("M/D/1", 1, 2), "sojourn_time", {"mean": "3/4"}, {"mean": "1/4"}),
        (lambda: queue("E2/M/1", 1, 2), "busy_period", {"mean": "(1 + √5)/4"}, {"mean": 1}),
        (lambda: queue("M/M/1/2+M", 1, 1, patience=1), "abandonment_probability", "1/5", "1/4"),
    ],
)
def test_each_question_is_explained_and_checked(model, question, right, wrong):
    model = model()
    failures, tests = false_equations(model, getattr(model.explain, question)())
    assert failures == [] and tests
    assert getattr(model.check, question)(right)
    assert not getattr(model.check, question)(wrong)


def test_customers_without_patience_make_a_loss_system():
    model = queue("M/M/1+M", 3, 1)
    measures = model.abandonment_probability(), model.mean_number(), model.stationary()[0]
    assert [measure.limit("θ", sp.oo) for measure in measures] == [R(3, 4), R(3, 4), R(1, 4)]


def test_a_long_patience_has_its_digits():
    expected = Line(lambda k: 4.8, 1, 5, 400, 0.02).facts(False, 1, 1)[0]
    tail = queue("M/M/5+M", 4.8, 1, patience=0.02).waiting_time().survival(1)
    assert float(tail) == pytest.approx(expected)


def test_no_variance_is_a_fixed_time():
    wait = queue("M/G/1", 1, moments("1/2", variance=0)).waiting_time()
    assert wait.variance() == R(1, 16) + R(1, 8) / R(3, 2)
    assert wait.laplace(1) == sp.exp(R(1, 2)) / 2


def test_a_bare_formula_for_a_wait_may_be_its_cdf():
    check = queue("M/M/1", 1, 2).check.waiting_time
    assert check("1 - exp(-t)/2") and not check("1 - exp(-2t)/2")
