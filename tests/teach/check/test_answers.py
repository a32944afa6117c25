"""Answers of every shape, as people write them. The right values are the textbooks'."""

import pickle
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import sympy as sp
from sympy.abc import a, b, j, n, p

from exactmarkov import (
    BranchingProcess,
    InvalidModelError,
    MarkovChain,
    MarkovProcess,
    UndecidedError,
    UndefinedError,
    jackson,
    queue,
)

lam, mu = sp.symbols("lamda mu")
WEATHER = MarkovChain({("S", "R"): 0.2, ("R", "S"): 0.4})
SWITCH = MarkovChain({("S", "R"): "a", ("R", "S"): "b"})
LINE = MarkovProcess.birth_death("λ", "μ")
RUIN = MarkovChain.birth_death({0: 0, ...: "p"}, {"N": 0, ...: "1 - p"}, capacity="N")
RATTLED = MarkovProcess.birth_death(up={0: 1, ...: "0.4 * 2^-k"}, down="0.6 * 2^-k")
LEAKY = MarkovChain({(0, 1): 0.5, (1, 2): 1, (2, 1): 1})
PAIRS = MarkovProcess({((0, 0), (0, 1)): 1, ((0, 1), (1, 1)): 2, ((1, 1), (0, 0)): 2})
TURNS = MarkovChain({(0, 1): 1, (1, 2): 1, (2, 3): 1, (3, 0): 1})


@pytest.mark.parametrize(
    "answer",
    [
        "(2/3, 1/3)",
        "2/3, ⅓",
        "π = (S: 2/3, R: 1/3)",
        "π_R = 1/3; π_S = 4/6",
        "π(S) = 2/3\nπ(R) = 1/3",
        [2 / 3, 1 / 3],
        (Fraction(2, 3), "1 - 2/3"),
        {"R": "1/3", "S": "0.4/0.6"},
        {"R": "1/3", ...: "2/3"},
        np.array([2, 1]) / 3,
        pd.Series({"R": 1 / 3, "S": 2 / 3}),
        sp.Matrix([2, 1]) / 3,
        sp.Matrix([[2, 1]]) / 3,
        WEATHER.limit("R"),
    ],
    ids=repr,
)
def test_spellings_of_a_distribution(answer):
    verdict = WEATHER.check.stationary(answer)
    assert verdict
    assert (verdict.mistake, verdict.counterexample) == (None, None)


@pytest.mark.parametrize(
    "answer",
    [
        "(1 - ρ)ρ^j",
        "p(k) = ρ^k - ρ^(k+1) for k ≥ 0, if ρ < 1",
        "(μ - λ)*λ^n/μ^(n+1)",
        "p_0 = 1 - ρ; p_j = (1 - ρ)ρ^j for j ≥ 1",
        {0: "1 - ρ", ...: "(1 - ρ)ρ^i"},
        {"m": "(1 - ρ)ρ^m"},
        "1 - ρ if j = 0 else (1 - ρ)ρ^j",
        (1 - lam / mu) * (lam / mu) ** sp.Symbol("j", integer=True),
        LINE.stationary().in_terms_of(rho="λ/μ"),
    ],
    ids=repr,
)
def test_spellings_of_an_infinite_law(answer):
    verdict = LINE.check.stationary(answer, in_terms_of={"rho": "λ/μ"})
    assert verdict
    assert verdict.condition == (lam < mu)
    assert "λ < μ" in verdict.reason


# A model, a question, its arguments and keywords, a right answer and a wrong one.
QUESTIONS = [
    (SWITCH, "probability", ("S", "R", n), {}, "a(1 - (1-a-b)^n)/(a+b)", "a(1 - (a+b)^n)/(a+b)"),
    (SWITCH, "matrix", (), {}, "[[1-a, a], [b, 1-b]]", [["1-a", "a"], ["b", "1-a"]]),
    (WEATHER, "transition_matrix", (2,), {}, "0.72, 0.28; 0.56, 0.44", np.eye(2)),
    (WEATHER, "reversed", (), {}, WEATHER, {"S": {"R": 1}, "R": {"S": 1}}),
    (SWITCH, "eigenvalues", (), {}, ["1 - (a + b)", 1], [1, "1 - a"]),
    (TURNS, "eigenvalues", (), {}, "1, i, -1, -i", [1, sp.I, sp.I, -1]),
    (TURNS, "probability", (0, 0, n), {}, "1 if n mod 4 = 0 else 0", "(1 + (-1)^n)/2"),
    (TURNS, "period", (), {}, 4, 2),
    (LEAKY, "communicating_classes", (), {}, "{2, 1}, {0}", [{0, 1}, {2}]),
    (WEATHER, "communicating_classes", (), {}, {"S", "R"}, "{S}, {R}"),
    (WEATHER, "recurrent_classes", (), {}, [("S", "R")], "S"),
    (WEATHER, "period", (), {}, "aperiodic", 2),
    (LEAKY, "recurrent_classes", (), {}, {1, 2}, [{0}, {1, 2}]),
    (LEAKY, "transient_states", (), {}, "{0}", []),
    (LEAKY, "absorbing_states", (), {}, "none", [2]),
    (LEAKY, "is_irreducible", (), {}, "no", True),
    (LEAKY, "stationary", (), {}, {1: 0.5, 2: 0.5}, {1: 0.5}),
    (LEAKY, "stationary_distributions", (), {}, [[0, 0.5, 0.5]], []),
    (LEAKY, "mean_hitting_time", (0, 1), {}, "∞", 10**9),
    (PAIRS, "stationary", (), {}, "(0, 0): 1/2, (0, 1): 1/4, (1, 1): 1/4", [0.5, 0.5, 0]),
    (RUIN, "communicating_classes", (), {}, "{0}, {1, …, N-1}, {N}", "{0}, {1, …, N}"),
    (RUIN, "absorbing_states", (), {}, [0, "N"], "k < 1"),
    (LINE, "classify", (), {}, "positive recurrent if λ < μ, transient if λ > μ", "transient"),
    (LINE, "classify", (), {}, {"recurrent": "λ/μ ≤ 1"}, {"null recurrent": "λ ≥ μ"}),
    (RATTLED, "classify", (), {}, "null recurrent, zero rate", "null recurrent, irregular"),
    (RATTLED, "classify", (), {"part": "recurrence"}, "Null-recurrent", "transient"),
    (RATTLED, "holding_time_series", (), {}, "diverges", "converges"),
    (RATTLED, "holding_time_series", (), {}, "1/6 if j = 0 else (5/12)(4/3)^j", "(4/3)^j"),
    (RATTLED, "stationary", (), {}, "does not exist", "2^-(j+1)"),
    (LINE, "stationary", (), {"part": "condition"}, "μ - λ > 0", "λ < 2μ"),
    (LINE, "stationary", (), {"part": ("pgf", "z")}, "(μ - λ)/(μ - λ*z)", "μ/(μ - λ*z)"),
    (LINE, "stationary", (), {"entry": 2, "rho": "λ/μ"}, "ρ² - ρ³", "ρ²"),
    (LINE, "transition_rate", (), {}, "2λ if λ < μ; λ + μ otherwise", "2λ"),
    (LINE, "transition_rate", (), {}, "λ + min(λ, μ)", None),
    (SWITCH, "hitting_time", ("R", "S"), {}, "a*z/(1 - (1-a)z)", "a(1-a)^n"),
    (SWITCH, "hitting_time", ("R", "S"), {}, {"cdf": "1 - (1-a)^n"}, {"variance": "1/a^2"}),
    (PAIRS, "hitting_time", ((1, 1), (0, 0)), {}, "2(e^-t - e^(-2t))", "2/(s + 2)"),
    (PAIRS, "probability", ((0, 0), (0, 0), 0), {}, Decimal(1), 0),
    (SWITCH, "discounted_reward", (1, "d", "S"), {}, "1/(1 - d)", "d/(1 - d)"),
]


@pytest.mark.parametrize(("model", "name", "placed", "named", "right", "wrong"), QUESTIONS)
def test_questions(model, name, placed, named, right, wrong):
    check = getattr(model.check, name)
    for answer, expected in ((right, True), (wrong, False)):
        verdict = pickle.loads(pickle.dumps(check(answer, *placed, **named)))
        assert bool(verdict) is expected
        assert (verdict.counterexample is None) is expected
        assert repr(verdict).startswith("right" if expected else "wrong")
        assert verdict.reason and verdict._repr_latex_() and sp.latex(verdict)


def test_logarithms_sums_and_hyperbolic_functions_in_other_forms():
    growth = MarkovProcess.birth_death("k*λ", "k*μ", assume="λ < μ")
    assert growth.check.mean_hitting_time("-ln(1 - λ/μ)/λ", 0, 1)
    flip = MarkovProcess({(0, 1): "a", (1, 0): "a"})
    assert flip.check.probability("exp(-a*t)*cosh(a*t)", 0, 0, "t")
    k, c = sp.symbols("k c")
    terms = sp.Sum((lam / mu) ** k / sp.factorial(k), (k, 1, c))
    loss = MarkovProcess.birth_death("λ", "k*μ", capacity="c")
    assert loss.check.stationary(1 / (1 + terms), entry=0)
    assert not loss.check.stationary(1 / terms, entry=0)
    geometric = sp.Sum((lam / mu) ** k, (k, 0, sp.oo))
    assert LINE.check.stationary(1 / geometric, entry=0)


def test_a_tiny_error_is_wrong():
    assert not WEATHER.check.probability(0.72 + 1e-12, "S", "S", 2)
    service = MarkovProcess.birth_death(1, "k")
    assert not service.check.stationary(sp.exp(-1) + sp.Rational(1, 10**60), entry=0)


def test_an_error_at_one_far_state_or_in_a_narrow_range_is_found():
    verdict = LINE.check.stationary({1000: 0, ...: "(1 - λ/μ)(λ/μ)^j"})
    assert verdict.counterexample[j] == 1000
    verdict = SWITCH.check.mean_hitting_time("1 if 0.61 < a < 0.611 else 1/a", "R", "S")
    assert 0.61 < verdict.counterexample[a] < 0.611


def test_agreement_at_sample_points_is_not_a_proof():
    with pytest.raises(UndecidedError, match="no proof"):
        SWITCH.check.mean_hitting_time(1 / a + sp.floor(a**200 * 10**6), "R", "S")


def test_a_rounded_decimal():
    verdict = WEATHER.check.stationary([0.667, 0.333])
    assert not verdict
    assert verdict.mistake == "rounded"
    assert "agrees to 3 places; exactly 2/3" in verdict.reason
    assert WEATHER.check.stationary([0.665, 0.335]).mistake is None


def test_a_formula_that_fails_on_a_boundary():
    general = "(1 - r^i)/(1 - r^N)"
    check = RUIN.check.in_terms_of(r="1/p - 1")
    verdict = check.hitting_probability(general, "N", "i")
    assert verdict.mistake == "special case"
    assert "fails at p = 1/2" in verdict.reason
    assert verdict.counterexample[p] == sp.Rational(1, 2)
    assert check.hitting_probability(f"{general} if p ≠ 1/2; i/N otherwise", "N", "i")


def test_the_first_equation_that_fails_is_shown_with_both_sides():
    verdict = SWITCH.check.stationary(["1 - a", "a"])
    x, y = verdict.counterexample[a], verdict.counterexample[b]
    assert verdict.equation == ("balance", "S", 1 - x, (1 - x) ** 2 + x * y)
    steps = MarkovChain({(0, 1): 0.5, (1, 2): 0.25}).check.mean_hitting_time([7, 5, 0], 2)
    assert steps.equation == ("first-step", 1, 5, sp.Rational(19, 4))
    assert WEATHER.check.stationary([2, 1]).equation == ("normalisation", None, 3, 1)
    assert WEATHER.check.distribution(["2/3", "1/3"], n, "S").equation.name == "initial"


def test_the_right_answer_is_kept_back_until_it_is_asked_for():
    verdict = WEATHER.check.probability("1/2", "S", "S", 2)
    assert "18" not in repr(verdict) + verdict.reason + verdict._repr_latex_()
    assert pickle.loads(pickle.dumps(verdict)).reveal() == sp.Rational(18, 25)


def test_what_does_not_exist_is_a_verdict():
    verdict = MarkovProcess.birth_death(2, 1).check.stationary("2^-(j+1)")
    assert "does not exist" in verdict.reason
    with pytest.raises(UndefinedError):
        verdict.reveal()
    assert MarkovChain(np.eye(2)).check.stationary("not unique")
    assert not MarkovChain(np.eye(2)).check.stationary("does not exist")


def test_queues():
    check = queue("M/M/c", arrival="λ", service="μ").check
    assert check.utilization("λ/(c*μ)")
    assert check.utilization("λ/μ").counterexample[sp.Symbol("c")].is_Integer
    assert queue("M/M/1", arrival=1, service=2).check.stationary("2^-j").mistake


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ("(1 - ρ)ρ^j", "say what it stands for"),
        ("__import__('os')", "cannot read"),
        ("", "empty"),
        ({-1: 1}, "not a state"),
        ("(λ/μ)^j/k", "one letter"),
    ],
)
def test_an_answer_that_cannot_be_read_is_an_error(answer, message):
    with pytest.raises(InvalidModelError, match=message):
        LINE.check.stationary(answer)


def test_steps():
    lines = ["0.8x + 0.4y = x", "x = 2y", "3y = 1", "x > y"]
    assert WEATHER.check.steps(lines, {"x": "S", "y": "R"})
    verdict = WEATHER.check.steps([*lines[:2], "2y = 1", "x = 1"], x="S", y="R")
    assert (bool(verdict), verdict.line) == (False, 3)
    assert WEATHER.check.steps("π_S + π_R = 1\nπ_S = 2π_R = 1/3").line == 2
    times = SWITCH.mean_hitting_time("R")
    assert SWITCH.check.steps(["m_S = 1 + (1 - a)m_S", "m_S = a"], of=times).line == 2
    assert SWITCH.check.steps([sp.Eq(a * n, 1)], n=times["S"])
    assert LINE.check.steps(["λ*x = μ*y", "y = ρ*x"], x="j", y="j + 1", in_terms_of={"ρ": "λ/μ"})
    assert "no one value" in RATTLED.check.steps(["p0 = 1"]).reason


def test_countable_states_that_are_tuples():
    rules = {"(k, s) -> (k + 1, s)": 1, "(k, s) -> (k - 1, s)": 2}
    rules |= {"(k, 0) -> (k, 1)": "a", "(k, 1) -> (k, 0)": "b"}  # two independent coordinates
    check = MarkovProcess.from_rules(rules, where="k >= 0, 0 <= s <= 1").check
    assert check.stationary("p(k, 0) = b/(a + b)/2^(k+1); p(k, 1) = a/(a + b)/2^(k+1)")
    weights = {(j, 0): "b/2^j", (j, 1): "a/2^j"}
    assert check.stationary(weights).mistake == "not normalised"
    assert check.communicating_classes("all")


def test_networks_and_branching():
    tandem = jackson([1, 0], [2, 3], [[0, 1], [0, 0]])
    assert tandem.check.stationary("(1/2)^(i+1) * (2/3)(1/3)^j")
    cells = BranchingProcess({0: "1 - p", 2: "p"})
    assert cells.check.classify("critical if p = 1/2; supercritical if 2p > 1")
    assert cells.check.mean("2p*n", "n").counterexample[n].is_Integer


def test_a_law_without_a_general_formula_can_be_refuted_but_not_confirmed():
    check = queue("M/D/1", arrival=1, service=2).check
    assert check.stationary("1/2", entry=0)
    assert not check.stationary("2^-(j+1)")


def test_eigenvalues_that_are_roots_of_a_cubic():
    process = MarkovProcess([[-1, 1, 0, 0], [0, -2, 2, 0], [1, 0, -4, 3], [2, 5, 0, -7]])
    assert process.check.eigenvalues(process.matrix.charpoly().all_roots(radicals=False))
    assert not process.check.eigenvalues([0, -1, -2, -11])


def test_negative_states_count_too():
    check = MarkovProcess.from_rules({"k -> k + 1": 1, "k -> k - 1": 2}, where="k >= -2").check
    assert check.stationary("2^-(k+3)")
    assert not check.stationary("2^-(k+3) if k >= 0 else 3/8")


def test_powers_of_a_root_in_another_spelling():
    walk = MarkovChain.from_rules({"k -> k + 2": "p", "k -> k - 1": "1 - p"}, assume="p > 1/3")
    assert walk.check.hitting_probability("((sqrt(4/p - 3) - 1)/2)^i", 0, "i")  # p·x³ + 1 - p = x


def test_a_power_of_the_reciprocal_root():
    roots = "where r = (λ + μ + s + sqrt((λ + μ + s)^2 - 4λ*μ))/(2μ)"  # μr² + λ = (λ + μ + s)r
    assert LINE.check.hitting_time(f"r^-i {roots}", 0, "i", part=("laplace", "s"))


@pytest.mark.parametrize("answer", ["1/7", [-1], {0: 1}])
def test_a_set_holds_only_states(answer):
    with pytest.raises(InvalidModelError):
        LINE.check.absorbing_states(answer)
