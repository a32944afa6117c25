"""Steps of one give the same answers however their states are labelled."""

import pickle

import pytest
import sympy as sp
from oracles.derivations import false_equations
from sympy import E, Rational, exp, oo

from exactmarkov import (
    InvalidModelError,
    MarkovChain,
    MarkovProcess,
    NotUniqueError,
    UndefinedError,
)
from exactmarkov.solve.birth_death import BIRTH_DEATH
from exactmarkov.solve.questions.hitting import FirstStepSolution

a, b, i, t = sp.symbols("a b i t")

# M/M/∞ with λ = 2 and μ = 1: the rules, the bounds, the state with n customers, and n.
WAYS = {
    "from -1": ({"k -> k + 1": 2, "k -> k - 1": "k + 1"}, "k >= -1", lambda n: n - 1, "k + 1"),
    "mirrored": (
        {"k -> k - 1": 2, "k -> k + 1": "3 - k"},
        "-oo < k <= 3",
        lambda n: 3 - n,
        "3 - k",
    ),
    "idle": (
        {"(h, k) -> (h, k + 1)": 2, "(h, k) -> (h, k - 1)": "k"},
        "h = 5",
        lambda n: (5, n),
        "k",
    ),
    "from a": ({"k -> k + 1": 2, "k -> k - 1": "k - a"}, "k >= a", lambda n: a + n, "k - a"),
}


@pytest.fixture(params=WAYS.values(), ids=WAYS)
def way(request):
    rules, where, state, customers = request.param
    return MarkovProcess.from_rules(rules, where=where), state, customers


def test_the_law_is_poisson(way):
    model, state, customers = way
    law = model.stationary()
    assert law[state(3)] == exp(-2) * Rational(8, 6)
    assert law.expect(f"({customers})^2") == 6
    assert law.probability({state(0), state(1)}) == 3 * exp(-2)
    assert model.average_reward(customers) == 2
    with pytest.raises(KeyError, match="is not a state"):
        law[state(-1)]


def test_hitting(way):
    model, state, _ = way
    # By first steps: h_1 = (2/3)·h_2 with h_2 = 1; and a cycle lasts 1/(p_0·λ).
    assert model.hitting_probability(state(2), state(1), avoid=state(0)) == Rational(2, 3)
    assert model.mean_return_time(state(0)) == E**2 / 2
    assert model.mean_hitting_time(state(1))[state(0)] == Rational(1, 2)


def test_a_symbol_ranges_over_all_the_states(way):
    model, state, _ = way
    general = (5, i) if isinstance(state(0), tuple) else i
    time = model.mean_return_time(general)
    for n in (0, 3):  # Kac's formula, with ν = 2 + n
        own = state(n)[1] if isinstance(state(n), tuple) else state(n)
        assert sp.simplify(time.expr.subs(i, own) - E**2 * sp.factorial(n) / (2**n * (2 + n))) == 0


def test_the_law_at_a_time(way):
    model, state, customers = way
    mean = model.distribution(t, state(0)).expect(customers)
    assert sp.simplify(mean - 2 * (1 - exp(-t))) == 0


def test_derived_models_keep_the_states(way):
    model, state, _ = way
    jumps = pickle.loads(pickle.dumps(model.embedded()))
    assert jumps.probability(state(1), state(2), 1) == Rational(2, 3)
    assert jumps.distribution(2, state(0))[state(0)] == Rational(1, 3)


def test_a_derivation_says_how_it_numbers_the_states(way):
    assert way[0].explain.stationary().text().startswith("Number the states by")


def test_a_law_takes_values_for_an_end():
    rules, where, *_ = WAYS["from a"]
    law = MarkovProcess.from_rules(rules, where=where).stationary()
    assert law.mean() == a + 2
    assert law.subs(a=4)[5] == 2 * exp(-2)


def test_ruin_between_two_symbols():
    steps = {f"k -> k {step} if -a < k < b": "1/2" for step in ("+ 1", "- 1")}
    ruin = MarkovChain.from_rules(steps, where="-a <= k <= b")
    assert ruin.absorbing_states() == [-a, b]
    assert sp.expand(ruin.mean_absorption_time(i) - (i + a) * (b - i)) == 0
    assert dict(ruin.absorption_probabilities(0)) == {-a: b / (a + b), b: a / (a + b)}
    with pytest.raises(NotUniqueError, match="with the states numbered by"):
        ruin.stationary()


def test_a_mirrored_interval_is_listed_in_state_order():
    rules = {"k -> k - 1": 1, "k -> k + 1": 2}
    model = MarkovProcess.from_rules(rules, where="-N <= k <= 0")
    assert list(model.stationary().subs(N=2).vector * 7) == [1, 2, 4]


def test_classes_are_in_the_own_states():
    rules = {"k -> k - 1 if k < 0": 1, "k -> k + 1": 2}
    classes = MarkovProcess.from_rules(rules, where="-oo < k <= 0").communicating_classes()
    assert classes == [sp.Range(-oo, 0), {0}]


def test_a_start_finds_the_capacity_below_it():
    rules = {"k -> k - 1": "N + k", "k -> k + 1": "-k"}
    law = MarkovProcess.from_rules(rules, where="-oo < k <= 0", start=0).stationary()
    assert law.mean() == -sp.Symbol("N") / 2


def test_a_fault_is_named_by_its_own_state():
    with pytest.raises(InvalidModelError, match="at state -101"):
        MarkovProcess.from_rules({"k -> k - 1": "k + 201/2", "k -> k + 1": 1}, where="-oo < k <= 0")


def test_a_birth_death_model_reaches_the_methods_for_rules(monkeypatch):
    monkeypatch.delitem(BIRTH_DEATH.methods, FirstStepSolution)
    assert MarkovProcess.birth_death(1, 3).mean_hitting_time(0, i) == i / 2  # the drift is -2


def on_the_integers(up, down):
    return MarkovProcess.from_rules({"k -> k + 1": up, "k -> k - 1": down}, where="-oo < k < oo")


def test_the_integers_agree_with_a_wide_truncation():
    model = on_the_integers("1 + max(-k, 0)", "1 + 2*max(k, 0)")
    cut = model.truncated(25)
    questions = [
        lambda m: m.stationary()[-2],
        lambda m: m.stationary().mean(),
        lambda m: m.mean_hitting_time([-1, 2], -3),
        lambda m: m.mean_hitting_time([-1, 2], 4),
        lambda m: m.hitting_probability(2, 0, avoid=-2),
        lambda m: m.mean_return_time(1),
    ]
    for question in questions:
        assert float(question(model)) == pytest.approx(float(question(cut)), rel=1e-12)


@pytest.mark.parametrize(
    ("up", "down", "recurrence", "irregular"),
    [
        ("1 + max(-k, 0)", "1 + max(k, 0)", "positive recurrent", False),
        ("1 + max(-k, 0)", 1, "null recurrent", False),  # a fair walk above 0
        ("1 + max(k, 0)^2", "1 + max(k, 0)", "transient", True),
    ],
)
def test_the_worse_side_decides(up, down, recurrence, irregular):
    model = on_the_integers(up, down)
    verdict = model.classify()
    assert (verdict.recurrence, verdict.irregular) == (recurrence, irregular)
    if recurrence != "positive recurrent":
        with pytest.raises(UndefinedError):
            model.stationary()


def test_an_answer_on_the_integers_does_not_depend_on_earlier_questions():
    """Half-lines from different ends have the same formulas for their weights."""
    model = on_the_integers("k^2", "2*k^2")  # 0 absorbs, and above it paths drift down
    assert model.hitting_probability(0, start=5) == 1
    assert model.hitting_probability(2, start=5) == 1
    assert model.hitting_probability(2, start="i").subs(i, 7) == 1
    assert model.hitting_probability(4, start=3, avoid=2) == Rational(1, 3)


def test_each_start_on_the_integers_agrees_with_a_wide_truncation():
    model = on_the_integers("1 + max(-k, 0)", "1 + 2*max(k, 0)")
    cut, law = model.truncated(25), {-2: "1/3", 3: "2/3"}
    times, expected = model.mean_hitting_time(1), cut.mean_hitting_time(1)
    for state in (-3, 0, 3):
        assert float(times[state]) == pytest.approx(float(expected[state]), rel=1e-12)
    found, exact = (m.mean_hitting_time(1, law, conditional=True, avoid=-4) for m in (model, cut))
    assert float(found) == pytest.approx(float(exact), rel=1e-12)


def test_an_infinite_time_counts_only_from_a_start_that_has_a_chance():
    model = on_the_integers("1 + max(k, 0)", "1 + max(k, 0)/2")  # paths escape upwards
    time = model.mean_hitting_time(1, start={1: "q", 3: "1 - q"})
    assert (time.subs("q", 1), time.subs("q", "1/2")) == (0, oo)


def test_the_derivations_on_the_integers_have_true_equations():
    model = on_the_integers("1 + max(-k, 0)", "1 + max(k, 0)")
    for derivation in (model.explain.stationary(), model.explain.hitting_probability(2, 0, -2)):
        failures, tests = false_equations(model, derivation)
        assert tests and not failures


def test_a_symbolic_end_does_not_hide_that_few_states_are_reached():
    rules = {"k -> k + 1": "max(c + 1 - k, 0)", "k -> k - 1": 2}
    chance = MarkovProcess.from_rules(rules, where="k >= c").probability("c", "c + 1", "t")
    assert sp.simplify(chance.subs(t, 1) - (1 - exp(-3)) / 3) == 0  # two states, at rates 1 and 2


@pytest.mark.parametrize(
    ("where", "printed"),
    [
        ("k >= -1", "p(j) = (1 − λ/μ)·(λ/μ)^(j + 1)   for j ≥ −1, if λ < μ"),
        ("k >= a", "p(j) = (1 − λ/μ)·(λ/μ)^(j − a)   for j ≥ a, if λ < μ"),
    ],
)
def test_a_shifted_law_is_printed_in_the_state(where, printed):
    model = MarkovProcess.from_rules({"k -> k + 1": "λ", "k -> k - 1": "μ"}, where=where)
    assert str(model.stationary()) == printed


@pytest.mark.parametrize(
    ("up", "down", "where", "end", "printed"),
    [
        (1, 2, "k >= -3", -3, "Σ_{j≥−3} 2^(−j − 3)/4"),
        (2, 1, "-oo < k <= 2", 2, "Σ_{j≤2} 2^(j − 2)/4"),
    ],
)
def test_a_series_runs_over_the_own_states(up, down, where, end, printed):
    # The jump chain has π = 1/4 at the end, where ν = 1, and each further term is half the last.
    model = MarkovProcess.from_rules({"k -> k + 1": up, "k -> k - 1": down}, where=where)
    series = model.holding_time_series()
    assert series.term(end) == Rational(1, 4)
    assert printed in str(series)
