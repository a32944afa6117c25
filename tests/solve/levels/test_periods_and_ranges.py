"""Periods, divisors, bursts, growing ranges and transient measures, against large truncations."""

import math

import pytest
import sympy as sp
from marks import slow
from oracles.derivations import false_equations
from oracles.truncations import Truncation
from sympy import Rational as R

from exactmarkov import (
    MarkovChain,
    MarkovProcess,
    NoClosedFormError,
    NotUniqueError,
    UndefinedError,
)

rules = MarkovProcess.from_rules
HEIGHT = 150

#: Irreducible rules, and the same moves in plain Python.
MODELS = {
    "a fast server on multiples of three": (
        {"k -> k + 2": 1, "k -> k - 1": "6 if mod(k, 3) = 0 else 3"},
        lambda k: [(k + 2, 1), (k - 1, 6 if k % 3 == 0 else 3)],
    ),
    "a target with a period": (
        {"k -> k + 1": 1, "k -> k - 1 - mod(k + 1, 2)": 2},
        lambda k: [(k + 1, 1), (k - 1 - (k + 1) % 2, 2)],
    ),
    "pairs that meet at the bottom": (
        {"k -> k + 2": 1, "k -> max(k - 2, 0)": 3, "0 -> 1": 2},
        lambda k: [(k + 2, 1), (max(k - 2, 0), 3), (1, 2 * (k == 0))],
    ),
    "batches of even size": (
        {"k -> k + 2m for m >= 1": "3^-m", "k -> k - 1": 5},
        lambda k: [(k - 1, 5), *((k + 2 * m, 3.0**-m) for m in range(1, 60))],
    ),
    "falls at a rate for each state": (
        {"k -> k + 1": 3, "k -> j for 0 <= j < k": "1/2"},
        lambda k: [(k + 1, 3), *((j, 1 / 2) for j in range(k))],
    ),
    "geometric falls": (
        {"k -> k + 1": 1, "k -> k - m for 1 <= m <= k": "3*2^-m", "0 -> 3": 1},
        lambda k: [(k + 1, 1), (3, k == 0), *((k - m, 3 * 2.0**-m) for m in range(1, k + 1))],
    ),
    "a range that reaches one above": (
        {"k -> j for 0 <= j <= k + 1": "j + 1"},
        lambda k: [(j, j + 1) for j in range(k + 2)],
    ),
}
BURSTS = {
    "geometric, with births": (
        {"k -> k + m for m >= 1": "3^-m", "k -> k + 1": "k", "k -> k - 1": "4k"},
        lambda k: [(k + 1, k), (k - 1, 4 * k), *((k + m, 3.0**-m) for m in range(1, 60))],
    ),
    "with the ratio of the births": (
        {"k -> k + m for m >= 1": "3^-m", "k -> k + 1": "k", "k -> k - 1": "3k"},
        lambda k: [(k + 1, k), (k - 1, 3 * k), *((k + m, 3.0**-m) for m in range(1, 60))],
    ),
    "negative binomial, and triples": (
        {"k -> k + m for m >= 0": "m*4^-m", "k -> k + 3": 1, "k -> k - 1": "2k"},
        lambda k: [(k + 3, 1), (k - 1, 2 * k), *((k + m, m * 4.0**-m) for m in range(60))],
    ),
}


def number(value, **values):
    return float(sp.N((value.subs(**values) if values else value).doit()))


@pytest.mark.parametrize("name", MODELS | BURSTS)
def test_the_law_is_that_of_a_truncation(name):
    given, moves = (MODELS | BURSTS)[name]
    law, expected = rules(given).stationary(), Truncation(range(HEIGHT), moves).stationary()
    assert [number(law[k]) for k in range(4)] == pytest.approx([expected[k] for k in range(4)])
    assert number(law.mean()) == pytest.approx(sum(k * p for k, p in expected.items()))


@pytest.mark.parametrize("name", [name for name in MODELS if "above" not in name])
def test_the_time_from_a_symbol_is_that_of_a_truncation(name):
    given, moves = MODELS[name]
    time = rules(given).mean_hitting_time(1, start="n")
    expected = Truncation(range(HEIGHT), moves).first_steps({1: 0}, lambda k: 1)
    assert [number(time, n=k) for k in range(7)] == pytest.approx([expected[k] for k in range(7)])


def test_falls_reach_a_target_that_is_a_symbol():
    given, moves = MODELS["falls at a rate for each state"]
    time = rules(given).mean_hitting_time("N", start=0)
    for size in (1, 2, 6):
        expected = Truncation(range(size + 1), moves).first_steps({size: 0}, lambda k: 1)[0]
        assert number(time, N=size) == pytest.approx(expected)


def test_falls_that_a_climb_may_outrun():
    model = rules({"k -> k + 1": 4, "k -> k - m for 1 <= m <= k": "2^-m"})
    assert model.classify().recurrence == "transient"
    near = Truncation(
        range(HEIGHT), lambda k: [(k + 1, 4), *((k - m, 2.0**-m) for m in range(1, k + 1))]
    )
    expected = near.first_steps({0: 1, HEIGHT - 1: 0})[2]
    assert number(model.hitting_probability(0, start=2)) == pytest.approx(expected)


@pytest.mark.parametrize(
    "given",
    [
        {"k -> k + 1": 1, "k -> j for 0 <= j < k": "k - j"},
        {"k -> k + 1": 1, "k -> j for 0 <= j < k": 1, "k -> 0": "k^2"},
        {"k -> k + 2": 1, "k -> j for 0 <= j < k": 1},
        {"k -> k + 1": 1, "k -> j for 0 <= j < k - 1": 1},
    ],
)
def test_a_range_of_another_shape_is_refused(given):
    with pytest.raises(NoClosedFormError):
        rules(given).stationary()


TRIPLES = rules({"k -> k + 3": 1, "k -> k - 3": 4})


def test_each_remainder_is_a_class_with_a_law_of_its_own():
    assert TRIPLES.communicating_classes() == [sp.Range(r, sp.oo, 3) for r in range(3)]
    with pytest.raises(NotUniqueError, match="3 positive recurrent classes"):
        TRIPLES.stationary()
    laws = TRIPLES.stationary_distributions()
    assert [law[4] for law in laws] == [0, R(3, 16), 0]
    assert TRIPLES.limit({0: "1/3", 5: "2/3"}).mean() == 1 + R(4, 3)


def test_the_long_run_and_hitting_turn_on_the_remainder_of_a_symbol():
    mean, time = TRIPLES.limit("n").mean(), TRIPLES.mean_hitting_time(1, start="n")
    assert [mean.subs(n=k) for k in range(5)] == [1, 2, 3, 1, 2]
    assert [time.subs(n=k) for k in (0, 1, 2, 4, 7)] == [sp.oo, 0, sp.oo, R(1, 3), R(2, 3)]


def test_a_remainder_with_any_rates_is_a_birth_death_model():
    model = rules({"k -> k + 2": 3, "k -> k - 2": "k*(k - 1)"})
    near = Truncation(range(1, 41, 2), lambda k: [(k + 2, 3), (k - 2, k * (k - 1))])
    assert model.classify(1).recurrence == "positive recurrent"
    assert number(model.limit(5)[3]) == pytest.approx(near.stationary()[3])
    expected = near.first_steps({1: 0}, lambda k: 1)[5]
    assert number(model.mean_hitting_time(1, start="n"), n=5) == pytest.approx(expected)


def test_without_a_steady_state_in_any_class_there_is_none():
    walk = MarkovChain.from_rules({"k -> k + 2": "1/3", "k -> k - 2": "2/3"}, where="-oo < k < oo")
    with pytest.raises(UndefinedError):
        walk.stationary()
    chance = walk.hitting_probability(1, start="n")
    assert [chance.subs(n=k) for k in (-3, -2, 1, 5)] == [R(1, 4), 0, 1, 1]


@pytest.mark.parametrize(
    ("given", "moves"),
    [
        ({"k -> k + 3": 2, "k -> k - 1": 1}, lambda k: [(k + 3, 2), (k - 1, 1)]),
        ({"k -> k + 1": 7, "k -> k - 2": 1}, lambda k: [(k + 1, 7), (k - 2, 1)]),
        (
            {"k -> k + 2": 1, "k -> k + 1": "2k", "k -> k - 1": "k"},
            lambda k: [(k + 2, 1), (k + 1, 2 * k), (k - 1, k)],
        ),
        (
            {"k -> k + 1": 4, "k -> k - m for 1 <= m <= k": "2^-m"},
            lambda k: [(k + 1, 4), *((k - m, 2.0**-m) for m in range(1, k + 1))],
        ),
    ],
)
def test_a_transient_measure_is_positive_and_balanced(given, moves):
    model = rules(given)
    assert model.classify().recurrence == "transient"
    measure, last = model.invariant_measure(), 80 if "for" in str(given) else 8
    w = [number(measure[k]) for k in range(last)]
    assert w[0] == pytest.approx(1)
    assert min(w) > 0
    assert (w @ Truncation(range(last), moves).q)[:3] == pytest.approx([0, 0, 0], abs=1e-6)


@pytest.mark.parametrize(
    "given",
    [
        {"k -> k + 1": "3^k", "k -> 0": 1},
        {"k -> k + 1": 1, "k -> k + 2": 1},
        {"k -> k + 1": "(k + 1)^3", "k -> j for 0 <= j < k": 1},
    ],
)
def test_a_climb_without_return_has_no_invariant_measure(given):
    with pytest.raises(UndefinedError, match="no invariant measure"):
        rules(given).invariant_measure()


@pytest.mark.parametrize("up", [2, "2*(1 + k^2)"])
def test_a_transient_walk_on_the_integers_has_several(up):
    with pytest.raises(NotUniqueError):
        rules({"k -> k + 1": up, "k -> k - 1": 1}, where="-oo < k < oo").invariant_measure()


def test_a_recurrent_line_has_the_measure_of_detailed_balance():
    spring = {"k -> k + 1": "1 + max(-k, 0)", "k -> k - 1": "1 + max(k, 0)"}
    measure = rules(spring, where="-oo < k < oo").invariant_measure()
    assert [measure[k] for k in (-2, 0, 3)] == [R(1, math.factorial(n)) for n in (3, 1, 4)]


def test_six_sizes_of_batch_as_symbols():
    """The mean is Σ a_m·m(m + 1)/2 over the drift downwards, by Pollaczek and Khinchine."""
    sizes = dict(enumerate(sp.symbols("a b c f g h"), start=1))
    given = {f"k -> k + {m}": a for m, a in sizes.items()} | {"k -> k - 1": "d"}
    mean = MarkovChain.from_rules(given).stationary().mean()
    drift = sp.Symbol("d") - sum(m * a for m, a in sizes.items())
    assert sp.cancel(mean.expr - sum(a * m * (m + 1) / 2 for m, a in sizes.items()) / drift) == 0


@pytest.mark.parametrize("name", ["a target with a period", "falls at a rate for each state"])
def test_the_derivation_is_true(name):
    model = rules(MODELS[name][0])
    assert false_equations(model, model.explain.stationary())[0] == []


def test_a_period_that_stops_the_climb_leaves_a_finite_class():
    model = rules({"k -> k + 1 if mod(k, 3) = 0": 2, "k -> k - 1": 1})
    time = model.mean_return_time("j")
    assert [time.subs(j=k) for k in range(3)] == [R(3, 2), R(3, 2), sp.oo]


@pytest.mark.parametrize("size", [2, *slow(1, 5)])
def test_bursts_of_a_size_that_is_a_symbol(size):
    law = rules({"k -> k + b": 3, "k -> k + 1": 1, "k -> k - 1": "2k"}).stationary()
    near = Truncation(range(HEIGHT), lambda k: [(k + size, 3), (k + 1, 1), (k - 1, 2 * k)])
    expected = near.stationary()
    assert number(law[3], b=size) == pytest.approx(expected[3])
    functions = {"k^3": lambda k: k**3, "max(k, 2)": lambda k: max(k, 2), "3^-k": lambda k: 3.0**-k}
    for written, function in functions.items():
        mean = sum(function(k) * p for k, p in expected.items())
        assert number(law.expect(written), b=size) == pytest.approx(mean)


def test_bursts_of_any_law_have_their_moments():
    law = rules({"k -> k + m for m >= 1": "1/m!", "k -> k - 1": "2k"}).stationary()
    near = Truncation(
        range(60),
        lambda k: [(k - 1, 2 * k), *((k + m, 1 / math.factorial(m)) for m in range(1, 40))],
    )
    assert number(law.moment(2)) == pytest.approx(
        sum(k**2 * p for k, p in near.stationary().items())
    )


def test_a_return_depends_on_the_remainder():
    model = rules({"k -> k + 2": "2 + 2*mod(k, 2)", "k -> k - 2": 1})
    chance = model.return_probability("j")
    assert [chance.subs(j=k) for k in range(4)] == [R(1, 2), R(1, 4), R(2, 3), R(2, 5)]


@pytest.mark.slow
def test_each_burst_is_followed_by_its_deaths():
    assert number(rules({"k -> k + b": 3, "k -> k - 1": "2k"}).transition_rate(), b=4) == 3 + 3 * 4
