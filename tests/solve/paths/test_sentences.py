"""Sentences with answers from textbooks or by hand, and those that have none."""

import pickle

import pytest
import sympy as sp
from oracles.derivations import false_equations

from exactmarkov import (
    InvalidModelError,
    MarkovChain,
    MarkovError,
    MarkovProcess,
    NoClosedFormError,
    TooLargeError,
    UndefinedError,
    patterns,
    text,
)

R = sp.Rational
WEATHER = MarkovChain({("S", "R"): "1/5", ("R", "S"): "2/5"})
SWITCH = MarkovChain([["1 - a", "a"], ["b", "1 - b"]])
STAKES = MarkovChain.birth_death({0: 0, ...: "1/3"}, {4: 0, ...: "2/3"}, 4)
FAIR = MarkovChain.birth_death({0: 0, ...: "1/2"}, {"N": 0, ...: "1/2"}, "N")
WALK = MarkovChain.from_rules({"k -> k + 1": "p", "k -> k - 1": "1 - p"}, where="-oo < k < oo")
RISING = MarkovChain.birth_death("2/3", "1/3")
MACHINE = MarkovProcess({("up", "down"): "λ", ("down", "up"): "μ"})
QUEUE = MarkovProcess.birth_death(1, 2)
POISSON = MarkovProcess.birth_death("λ", 0)
TANDEM = MarkovProcess.from_rules(
    {"(i, j) -> (i + 1, j)": 1, "(i, j) -> (i - 1, j + 1)": 2, "(i, j) -> (i, j - 1)": 3}
)


def same(answer, expected):
    """Compare the general case of an answer with a formula."""
    expr = sp.sympify(answer)
    expr = expr.args[0].expr if expr.is_Piecewise else expr
    symbols = {symbol.name: symbol for symbol in expr.free_symbols}
    return sp.simplify(expr - sp.sympify(expected, locals=symbols)) == 0


@pytest.mark.parametrize(
    ("model", "sentence", "expected"),
    [
        (WEATHER, "P(X_1 = R | X_2 = S, X_0 = S)", "(2/25)/(2/25 + 16/25)"),
        (WEATHER, "lim P(X_{n-1} = R | X_n = S)", "1/5"),
        (SWITCH, "Cov_stationary(X_n, X_{n+m})", "a*b*(1 - a - b)**m/(a + b)**2"),
        (SWITCH, "lim Var_0(sum(X_k for k < n))/n", "a*b*(2 - a - b)/(a + b)**3"),
        (SWITCH, "E_0[z^T+_0]", "(1 - a)*z + a*b*z**2/(1 - (1 - b)*z)"),
        (STAKES, "P_2(T_0 + 1 > T_0)", "4/5"),
        (STAKES, "P_2(T_0 - T_1 = 1 | T_0 < oo)", "(6/7)*(2/3)/(4/5)"),
        (MACHINE, "P_up(any(X(s) = up for 1 < s <= 1))", "0"),
        (MarkovProcess.birth_death("(k + 1)^2", 0), "E_0[integral(1 for s >= 0)]", "pi**2/6"),
        (SWITCH, "lim Var_0(sum(X_k for k < n))/E_0[sum(X_k for k < n)]", "b*(2-a-b)/(a + b)**2"),
        (STAKES, "E_2[1/X_1]", "2/3 + 1/9"),
        (STAKES, "E_1[1/X_1 | X_1 > 0]", "1/2"),
        (STAKES, "E_2[T_{abs(k - 2) >= 2}]", "2/(1/9 + 4/9)"),
        (FAIR, "E_i[T_N | T_N < T_0]", "(N**2 - i**2)/3"),
        (FAIR, "E_i[X_{T_{0, N}}^2]", "i*N"),
        (WALK, "P_0(max(X_k for k <= 3) >= 1)", "p + (1 - p)*p**2"),
        (MACHINE, "E_up[exp(-s*T+_up)]", "lamda*mu/((lamda + s)*(mu + s))"),
        (QUEUE, "E_1[integral(X(s) for s < T_0)]", "2"),
        (QUEUE, "P_1(max(X(s) for s < T_0) >= 4)", "1/15"),
        (QUEUE, "P_stationary(X(jump_time(1)) > X(0))", "1/2 + 1/2/3"),
        (POISSON, "P_0(X(s) = 1 | X(s + t) = 3)", "3*s*t**2/(s + t)**3"),
        (MarkovProcess.birth_death(0, "k"), "P_N(T_0 > t)", "1 - (1 - exp(-t))**N"),
        (TANDEM, "P_{(0, 0)}(j(jump_time(2)) = 1)", "2/3"),
        (MarkovChain.random_walk([(i, (i + 1) % 7) for i in range(7)]), "E_0[cover]", "7*6/2"),
    ],
)
def test_known_answers(model, sentence, expected):
    assert same(model.ask(sentence), expected)


@pytest.mark.parametrize(
    "sentence",
    [
        "Pr(X_2 = 2 | X_0 = 2)",
        "P{X_2 = 2 | X_0 = 2}",
        "P_2[X₂ ∈ {2}]",
        "1 - P_2(X_2 not in {2})",
        "P_2(T+_2 < infty)",
        "P_2(T_2^+ < ∞)",
        "E_2[X_2/2; X_2 = 2]",
        "P_2(any(X_k = 2 for k >= 1))",
    ],
)
def test_ways_to_write(sentence):
    assert STAKES.ask(sentence) == 2 * R(1, 3) * R(2, 3)


@pytest.mark.parametrize(
    ("model", "sentence", "named"),
    [
        (SWITCH, "P_0(X_n = 1)", lambda m: m.probability(0, 1, "n")),
        (SWITCH, "E_0[T+_0]", lambda m: m.mean_return_time(0)),
        (FAIR, "P_i(T_N < oo)", lambda m: m.hitting_probability("N", "i")),
        (FAIR, "E_i[T_{0, N}]", lambda m: m.mean_hitting_time({0, "N"}, "i")),
        (QUEUE, "Var_1(T_0)", lambda m: m.hitting_time(0, 1).variance()),
        (MACHINE, "P_up(T_down <= t)", lambda m: m.hitting_time("down", "up").cdf("t")),
        (MACHINE, "law_up(X(t))", lambda m: m.distribution("t", "up")),
    ],
)
def test_a_named_question_gives_the_identical_answer(model, sentence, named):
    assert repr(model.ask(sentence)) == repr(named(model))


@pytest.mark.parametrize(
    ("model", "sentence", "error", "phrase"),
    [
        (WEATHER, "P(X_1 = R)", InvalidModelError, "needs a start"),
        (WEATHER, "E_S[T_S]", InvalidModelError, r"T\+_S"),
        (WEATHER, "P_S(X_2 = = R)", InvalidModelError, r"position 11.*P\(X_2 = S"),
        (WEATHER, "P_S(X_n+1 = R)", InvalidModelError, r"X_\{n\+1\} or X_n \+ 1"),
        (WEATHER, "P_S(X_1 = rain)", InvalidModelError, "not a state"),
        (WEATHER, "P_S(X_oo = R)", InvalidModelError, "lim"),
        (WEATHER, "P_S(__import__('os'))", InvalidModelError, "cannot read"),
        (MACHINE, "E_up[count(X(s) = up for s < t)]", InvalidModelError, r"time\(…\)"),
        (STAKES, "P_2(X_1 = 1 | X_1 = 2)", UndefinedError, "probability 0"),
        (STAKES, "E_2[X_{T_4}]", UndefinedError, "may never come"),
        (STAKES, "E_1[1/X_1]", UndefinedError, "no real value"),
        (STAKES, "E_1[X_2/X_1]", UndefinedError, "no real value"),
        (STAKES, "law_1(log(X_1))", UndefinedError, "no real value"),
        (MarkovChain([[0, 1], [1, 0]]), "lim P_0(X_n = 0)", UndefinedError, "oscillates"),
        (STAKES, "P_2(T_0 - T_1 = 100)", UndefinedError, "∞ − ∞"),
        (QUEUE, "E_1[max(X(s) for T_2 <= s < T_0)]", UndefinedError, "empty"),
        (QUEUE, "law_1(max(X(s) for T_2 <= s < T_0))", UndefinedError, "empty"),
        (
            MarkovChain.birth_death("1/3", "2/3"),
            "P_2(X_{T_0 - 1} = 1)",
            NoClosedFormError,
            "no method",
        ),
        (RISING, "P_1(max(X_k for k < T_0) < oo)", NoClosedFormError, "no method"),
        (RISING, "P_1(count(X_k > 0 for k >= 0) < oo)", NoClosedFormError, "no method"),
        (MarkovProcess.birth_death(2, 1), "P_1(jumps(T_0) < oo)", NoClosedFormError, "no method"),
        (WEATHER, "E_S[1/T_R]", NoClosedFormError, "no method"),
        (MarkovChain([[R(1, 40)] * 40] * 40), "E_0[cover]", TooLargeError, "5,000"),
    ],
)
def test_refusals(model, sentence, error, phrase):
    with pytest.raises(error, match=phrase):
        model.ask(sentence)


@pytest.mark.parametrize("sentence", ["lim E_i[X_n | X_n > 0]", "E_i[X_{T_{0, N}}]/P_i(T_N < T_0)"])
def test_a_divisor_that_cancels_keeps_its_condition(sentence):
    answer = FAIR.ask(sentence)
    assert answer.subs(N=3, i=1) == 3
    with pytest.raises(MarkovError):
        answer.subs(N=3, i=0)


def test_the_law_of_a_count():
    law = SWITCH.ask("law_0(count(X_k = 1 for k < T+_0))")
    assert same(law[3], "a*(1 - b)**2*b")
    assert same(law.mean(), "a/b")
    copy = pickle.loads(pickle.dumps(law)).subs(a="1/2", b="1/3")
    assert (copy[0], copy[2], copy.quantile("3/4")) == (R(1, 2), R(1, 9), 2)


def test_a_count_shows_its_chance_of_being_infinite():
    assert text(STAKES.ask("law_2(count(X_k = 4 for k >= 0))")).endswith("P(∞) = 1/5")


def test_a_joint_law():
    law = WEATHER.ask("law_S((X_1, X_2))")
    assert law["R", "S"] == R(2, 25)
    assert law.marginal(1)["S"] == R(18, 25)


def test_the_index_of_a_law_is_not_a_coordinate():
    law = TANDEM.ask("law(i(t) + j(t))", start="stationary")
    assert same(law["j"], "(1/2)**j - 2*(1/3)**j/3")
    given = TANDEM.stationary().given("i + j = 2").marginal("i")
    assert [given["j"].subs(j=n) for n in range(4)] == [R(4, 19), R(6, 19), R(9, 19), 0]


def test_patterns_by_their_overlaps():
    assert patterns("HT", ["HTHH"]).ask("E[T_HTHH]") == 2**4 + 2
    assert patterns("ABCDR", ["ABRACADABRA"]).ask("E[T_ABRACADABRA]") == 5**11 + 5**4 + 5
    assert patterns(["H", "T"], ["THH", "HHH"]).ask("P(T_THH < T_HHH)") == R(7, 8)


def test_a_word_inside_another_ends_the_stream():
    assert patterns("HT", ["HTHH", "TH"]).ask("P(T_TH < oo)") == 1


@pytest.mark.parametrize(
    ("letters", "words", "phrase"),
    [
        ("H, T", ["HH"], "two readings"),
        ("HT", ["HX"], "no letter"),
        ({"H": "1/2", "T": "1/3"}, ["H"], "sum to 5/6"),
        ("HT", [""], "list of strings"),
    ],
)
def test_faulty_patterns(letters, words, phrase):
    with pytest.raises(InvalidModelError, match=phrase):
        patterns(letters, words)


@pytest.mark.parametrize(
    ("model", "sentence"),
    [
        (SWITCH, "P_0(X_1 = 1 | X_3 = 0)"),
        (SWITCH, "Var_0(count(X_k = 1 for k < 3))"),
        (STAKES, "E_2[T_4 | T_4 < T_0]"),
        (STAKES, "Cov_2(T_{0, 4}, X_{T_{0, 4}})"),
        (STAKES, "E_2[sum(X_k for k < T_{0, 4})]"),
        (MACHINE, "E_up[time(X(s) = down for s < T+_up)^2]"),
    ],
)
def test_a_derivation_is_true_and_ends_in_the_answer(model, sentence):
    derivation = model.explain.ask(sentence)
    failures, tests = false_equations(model, derivation)
    assert (failures, tests > 0) == ([], True)
    assert derivation.result == model.ask(sentence)


def test_a_total_without_a_target_speaks_of_none():
    assert "target" not in STAKES.explain.ask("E_2[count(X_k = 4 for k >= 0)]").text()


def test_a_label_stays_text_in_a_derivation():
    model = MarkovChain({("a", r"\b%"): "1/2", (r"\b%", "a"): 1})
    assert r"\b%" not in model.explain.ask(r"P_a(X_1 = '\b%' | X_2 = a)").latex()


def test_checking():
    assert WEATHER.check.ask("1/9", "P_S(X_1 = R | X_2 = S)")
    assert not WEATHER.check.ask("2/25", "P_S(X_1 = R | X_2 = S)")
    assert STAKES.check.ask("(2^i - 1)/15", "P_i(T_4 < T_0)")
    assert not TANDEM.check.ask("1/2", "law(i(t) + j(t))", "stationary")
