"""Unspecified sequences: the general answers, and what becomes of them under `subs`."""

import pickle
from fractions import Fraction
from functools import cache
from math import prod

import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st

from exactmarkov import (
    Formula,
    InvalidModelError,
    MarkovChain,
    MarkovProcess,
    UndecidedError,
    UndefinedError,
    latex,
    read,
    text,
)
from exactmarkov.algebra.unspecified import Term
from exactmarkov.cli import main
from exactmarkov.solve.birth_death.line import Line

MODELS = {
    "line": lambda: MarkovProcess.birth_death("b_k", "d_k"),
    "walk": lambda: MarkovChain.birth_death("u_n", "v_n"),
    "room": lambda: MarkovProcess.birth_death("b_k", "k*d_k", "R"),
    "runs": lambda: MarkovChain.from_rules({"n -> n + 1": "s_n", "n -> 0": "1 - s_n"}),
    "timer": lambda: MarkovProcess.from_rules({"0 -> j for j >= 1": "g_j", "k -> k - 1": 2}),
    "buses": lambda: MarkovProcess.from_rules({"k -> k + m for m >= 1": "g_m", "k -> k - 1": 5}),
    "timed": lambda: MarkovProcess.from_embedded(MarkovChain.birth_death("u_k", "1 - u_k"), "r_k"),
}
RATES = [("1", "3"), ("3", "1"), ("2", "k"), ("k + 1", "k"), ("4 if k < 2 else 1", "min(k, 2)")]
VALUES = {
    "line": [{"b_k": up, "d_k": down} for up, down in [*RATES, ("3*2^k", "2^k")]],
    "walk": [{"u_n": "1/3", "v_n": "2/3"}, {"u_n": "1/(n + 2)", "v_n": "1/2"}],
    "room": [{"b_k": "R - k", "d_k": "2"}, {"b_k": "1 + mod(k, 2)", "d_k": "1/k"}],
    "runs": [{"s_n": "1/(n + 3)"}, {"s_n": "(n + 1)/(n + 2)"}, {"s_n": "1 - 1/(n + 3)^2"}],
    "timer": [{"g_j": "1/j!"}, {"g_j": "1/(j(j + 1))"}],
    "buses": [{"g_m": "m/4^m"}, {"g_m": "3/2^m"}],
    "timed": [{"u_k": "1/4", "r_k": "4^-k"}, {"u_k": "2/3", "r_k": "3^k"}],
}
QUESTIONS = {
    "law": lambda model: model.stationary()[2],
    "mean": lambda model: model.stationary().mean(),
    "hit": lambda model: model.hitting_probability(0, 1),
    "time": lambda model: model.mean_hitting_time(0, 1),
    "return": lambda model: model.return_probability(0),
    "explosion": lambda model: model.mean_explosion_time(1),
    "holding": lambda model: model.holding_time_series().value,
}
ASKED = {
    "line": ["law", "mean", "hit", "time", "explosion", "holding"],
    "walk": ["law", "time"],
    "room": ["mean", "time"],
    "runs": ["law", "return", "time"],
    "timer": ["law", "mean"],
    "buses": ["law", "mean"],
    "timed": ["law", "explosion", "holding"],
}


@cache
def model(name):
    return MODELS[name]()


@cache
def general(name, question):
    return QUESTIONS[question](model(name))


def number(compute):
    try:
        value = compute()
    except UndefinedError:
        return None
    return float(sp.N(value.subs(R=4) if isinstance(value, Formula) else value))


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("name", "question", "values"),
    [(name, q, values) for name in MODELS for q in ASKED[name] for values in VALUES[name]],
    ids=str,
)
def test_solving_and_substituting_commute(name, question, values):
    answer = general(name, question)
    direct = number(lambda: QUESTIONS[question](model(name).subs(values)))
    assert number(lambda: answer.subs(values)) == pytest.approx(direct)


@given(st.lists(st.integers(1, 9), min_size=8, max_size=8))
def test_a_table_of_terms_solves_the_cut_equations(terms):
    ups, downs = terms[:4], terms[4:]
    table = {f"b_{k}": ups[k] for k in range(4)} | {f"d_{k + 1}": downs[k] for k in range(4)}
    weights = [prod(Fraction(ups[k], (k + 1) * downs[k]) for k in range(j)) for j in range(5)]
    assert _law_of_a_room().subs(table) == weights[3] / sum(weights)


@cache
def _law_of_a_room():
    return model("room").stationary()[3].subs(R=4)


def test_the_law_is_printed_with_its_constant_named_once():
    law = model("line").stationary()
    assert str(law).splitlines() == [
        "p(j) = (∏_{i=0..j − 1} b_i/d_{i+1})/Z   for j ≥ 0",
        "with Z = Σ_{k≥0} ∏_{i=0..k − 1} b_i/d_{i+1}",
        "provided that Σ_{k≥0} ∏_{i=1..k} d_i/b_i = ∞ and Z < ∞",
    ]
    assert r"\frac{1}{Z} \prod_{i=0}^{j - 1} \frac{b_{i}}{d_{i + 1}}" in latex(law)


def test_a_chain_needs_only_summable_weights():
    condition = model("walk").stationary().condition
    assert text(condition) == "Σ_{k≥0} ∏_{i=0..k − 1} u_i/v_{i+1} < ∞"


def test_ruin_has_the_textbook_quotient():
    rules = {"k -> k + 1 if 0 < k < M": "u_k", "k -> k - 1 if 0 < k < M": "v_k"}
    chance = MarkovChain.from_rules(rules, where="k <= M").hitting_probability("M", "a")
    assert str(chance) == "(Σ_{k=0..a − 1} ∏_{i=1..k} v_i/u_i)/(Σ_{k=0..M − 1} ∏_{i=1..k} v_i/u_i)"


def test_tails_add_up_to_a_mean():
    assert str(model("timer").mean_return_time(0)).count("Σ_{k≥1} k·g_k") == 2


@pytest.mark.parametrize(
    ("name", "values", "cause"),
    [
        ("line", {"b_k": "3*2^k", "d_k": "2^k"}, "holds only if"),  # summable, but it explodes
        ("line", {"b_k": "5 - k", "d_k": 9}, "outside the domain"),
        ("line", {"b_k": "(k - 40)^2", "d_k": "k^3"}, "outside the domain"),
        ("line", {"b_k": "1/k", "d_k": 9}, "outside the domain"),
        ("line", {"b_0": -1}, "outside the domain"),
        ("walk", {"u_n": "n/90 + 1/9", "v_n": "1/2"}, "outside the domain"),
        ("walk", {"u_n": 2}, "outside the domain"),
        ("buses", {"g_m": "1/m"}, "holds only if|outside the domain"),
    ],
    ids=str,
)
def test_formulas_outside_the_condition_give_no_value(name, values, cause):
    with pytest.raises(UndefinedError, match=cause):
        model(name).stationary()[0].subs(values)


def test_a_shifted_term_is_tested_where_it_is_used():
    law = MarkovChain.birth_death("u_k", "1/2 - u_{k+1}").stationary()
    assert law.subs({"u_k": "3/4 if k = 0 else 1/8"})[0] == sp.Rational(1, 4)
    with pytest.raises(UndefinedError):
        law.subs({"u_k": "3/4 if k = 2 else 1/8"})


def test_a_limit_keeps_the_self_loops_that_a_steady_state_can_do_without():
    periodic = {"u_n": "1 if n = 0 else 1/3", "v_n": "2/3"}
    assert model("walk").stationary().subs(periodic)[0] == sp.Rational(1, 4)
    with pytest.raises(UndefinedError):
        model("walk").limit(0).subs(periodic)


def test_extinction_does_not_ask_for_births_from_nothing():
    chance = model("line").hitting_probability(0, "i").subs({"b_k": "3k", "d_k": "2k"})
    assert chance == sp.Rational(2, 3) ** sp.Symbol("i")


def test_sequences_may_be_given_one_at_a_time_and_bring_new_ones():
    law = model("line").stationary().subs({"b_j": "a*c_j"})
    assert law[0].expr.has(Term)
    poisson = law.subs({"c_k": 1}).subs({"d_k": "k"})
    assert poisson[0] == sp.exp(-sp.Symbol("a"))


def test_terms_that_cancel_leave_a_series_that_is_tested():
    jumps = MarkovChain.birth_death({0: 1, ...: "p"}, "1 - p")
    series = MarkovProcess.from_embedded(jumps, "r_k").holding_time_series()
    assert series.condition == (sp.Symbol("p") < sp.S.Half)


def test_a_finite_model_has_its_terms_as_parameters():
    short = MarkovProcess.birth_death("b_k", "dₖ₊₁", 2)
    assert [s.name for s in short.parameters] == ["b_0", "b_1", "d_2", "d_3"]
    assert short.stationary().subs({"b_k": "k + 1", "d_k": "k"})[0] == sp.Rational(6, 11)


def test_a_numbered_name_is_a_term_only_beside_its_sequence():
    assert [s.name for s in MarkovProcess.birth_death("b_0", "d_k").parameters] == ["b_0", "d_k"]
    line = MarkovProcess.birth_death("b_k + b_0", 5).subs({"b_k": "1/(k + 1)"})
    assert line.holding_rate(1) == sp.Rational(13, 2)


def test_verdicts_series_and_times_take_formulas_too():
    slow = {"b_k": "3^-k", "d_k": "2*3^-k"}
    assert model("line").classify().subs(slow).zero_rate
    assert model("line").holding_time_series().subs(slow).value == sp.oo
    assert model("line").hitting_time(2, 0).subs(b_k=1, d_k=3).mean() == 5
    with pytest.raises(InvalidModelError, match="in the question too"):
        model("room").hitting_time("R", 0).subs(R=3)


def test_no_case_has_a_negative_mean():
    assert not general("timer", "mean").expr.has(-sp.oo)


def test_the_rate_of_transitions_far_out_is_left_open():
    verdicts = model("line").classify()
    assert [case.zero_rate for case in verdicts.cases] == [False, False, True, None, None, False]
    with pytest.raises(UndecidedError, match="subs"):
        verdicts.where(zero_rate=True)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: MarkovProcess.birth_death("b_{k/2}", 1), "not a whole number"),
        (lambda: MarkovChain.birth_death("u_k", "1 + v_k"), "more than 1"),
        (lambda: MarkovProcess.birth_death("-b_k", 1), "negative"),
        (lambda: model("line").assuming("b_k < d_k"), "for all its indices"),
        (lambda: model("line").subs({"b_j": "k"}), "the index here is j"),
        (lambda: model("line").subs({"b_j": 1, "b_k": 2}), "two values"),
        (lambda: model("line").stationary()[0].function(), "a formula with subs"),
        (lambda: model("line").stationary()[0].diff("b_k"), "is a sequence"),
    ],
)
def test_the_refusal_names_the_cause(call, cause):
    with pytest.raises(InvalidModelError, match=cause):
        call()


def test_the_gate_sees_a_wrong_index(monkeypatch):
    masses = Line.masses

    def slipped(line):
        def earlier(term):
            is_down = term.stem == "d"
            return Term(term.sequence, term.index + 1) if is_down else term

        return masses(line).map(lambda w: w.replace(lambda x: isinstance(x, Term), earlier))

    monkeypatch.setattr(Line, "masses", slipped)
    with pytest.raises(AssertionError, match="fails"):
        MODELS["room"]().stationary()


def test_check_refutes_with_a_sequence_that_it_names():
    check = model("line").check.mean_hitting_time
    assert check("1/b_0 + (1 + d_1/b_0)/b_1", 2, 0)
    assert "b_k = " in (verdict := check("1/b_0 + (1 + d_2/b_0)/b_1", 2, 0)).reason
    assert not verdict


@pytest.mark.parametrize(
    ("question", "arguments", "line"),
    [
        ("stationary", (), "b_j·p_j = d_{j+1}·p_{j+1}"),
        ("classify", (), "By Reuter's criterion"),
        ("hitting_probability", (0, 1), "smallest non-negative solution"),
        ("mean_explosion_time", (0,), "m_0 = 1/b₀ + m_1"),
        ("holding_time_series", (), "If it is infinite, there is no steady state"),
    ],
)
def test_the_general_statements_are_derived(question, arguments, line):
    worked = getattr(model("line").explain, question)(*arguments)
    assert line in " ".join(worked.text().split())


def test_a_model_file_has_sequences(tmp_path, capsys):
    path = tmp_path / "general.toml"
    path.write_text('holding_rates = "r_k"\n[birth_death]\nup = "u_k"\ndown = "1 - u_k"\n')
    process = pickle.loads(pickle.dumps(read(path)))
    assert process.stationary()[0] == model("timed").stationary()[0]
    assert "r_{1} u_{1}" in process.diagram().tikz()
    assert (
        main(["ask", str(path), "holding_rate", "3", "--set", "r_k=k + 4", "--set", "u_k=1/3"]) == 0
    )
    assert capsys.readouterr().out.strip() == "7"


@pytest.mark.slow
def test_variances_of_hitting_times():
    """A step of a walk with drift −d and variance v per step takes a time of variance v/d³."""
    variance = model("walk").ask("Var_1(T_0)").subs({"u_n": "1/4", "v_n": "1/2"})
    assert variance == (Fraction(3, 4) - Fraction(1, 16)) * 4**3
    # From the middle of five states, a geometric number of pairs of stays, each of rate 2.
    ruin = MarkovProcess.birth_death("b_k", "d_k", "R").ask("Var_i(T_{0, R})")
    assert ruin.subs({"b_k": 1, "d_k": 1, "R": 4, "i": 2}) == 2 * Fraction(1, 2) + 2 * 1**2


def test_a_return_time_has_no_empty_product():
    assert text(model("runs").mean_return_time(0)).startswith("Σ_{k≥0} ∏_{i=0..k − 1} s_i if")


@pytest.mark.slow
def test_sequences_on_all_the_integers():
    line = MarkovProcess.from_rules({"x -> x + 1": "b_x", "x -> x - 1": "d_x"}, "-oo < x < oo")
    kinds = {case.recurrence for case in line.classify().cases}
    assert kinds == {"positive recurrent", "null recurrent", "transient"}
    variance = line.stationary().variance()
    assert "−∞" not in text(variance)
    # The law is in proportion to 2^−|x|.
    assert variance.subs({"b_x": "1 if x >= 0 else 2", "d_x": "2 if x > 0 else 1"}) == 4


def test_a_case_that_was_not_found_is_not_said_to_have_no_value():
    limit = MarkovChain.birth_death({0: 1, ...: "u_k"}, "1 - u_k").ask("lim P_0(X_{2n} = 0)")
    with pytest.raises(UndefinedError, match="has no case"):
        limit.subs({"u_k": "1/3"})
