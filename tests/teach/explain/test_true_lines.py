"""A derivation says only what holds of the class, the case and the states that it is about."""

import pytest
import sympy as sp
from oracles.derivations import false_equations

from exactmarkov import BranchingProcess, MarkovChain, MarkovProcess, NoClosedFormError, queue

RUIN = MarkovChain.birth_death({0: 0, ...: "p"}, {"N": 0, ...: "1 - p"}, capacity="N")
TRAPPED = MarkovProcess.from_rules({"k -> k + 2 if k > 0": 3, "k -> k - 1": 1})
TWO_CLOSED = MarkovProcess.birth_death({0: 0, ...: "λ"}, {1: 0, ...: "μ"})
ENTERED = MarkovProcess.birth_death(1, {2: 0, ...: 2})


def words(derivation):
    return " ".join(derivation.text().split())


def test_a_law_on_an_absorbing_state_is_not_put_down_to_the_drift():
    written = words(TRAPPED.explain.stationary())
    assert "The class {0} is finite and closed" in written
    assert "drift" not in written


def test_a_verdict_on_one_class_is_not_passed_on_the_whole_model():
    assert "So state 0 is positive recurrent" in words(TRAPPED.explain.classify(0))
    assert "So each state of {2, …} is positive recurrent" in words(ENTERED.explain.classify())


def test_a_null_recurrent_class_is_not_called_transient():
    written = words(TWO_CLOSED.explain.stationary())
    assert "If λ ≥ μ, no other class is" in written
    assert "transient" not in written


@pytest.mark.parametrize(
    ("model", "end", "time", "line"),
    [
        (MarkovProcess({(0, 1): "λ", (1, 2): "λ"}), 1, "t", "p_{0,1}′(0) = λ = A"),
        (MarkovProcess({(0, 1): 3, (1, 2): 3, (2, 3): 3}), 2, "t", "p_{0,2}′′(0) = 9 = 2·A"),
        (MarkovChain({(0, 1): "a", (1, 2): "a"}), 1, "n", "p_{0,1}(1) = a = A"),
    ],
)
def test_a_coefficient_comes_from_an_equation_that_holds_it(model, end, time, line):
    worked = model.explain.probability(0, end, time)
    assert line in worked.text()
    assert false_equations(model, worked)[0] == []


def test_ruin_has_both_boundary_values():
    written = RUIN.explain.hitting_probability("N", "i").text()
    assert "h_N = 1" in written
    assert "h_0 = 0" in written


def test_equations_for_one_case_of_the_sizes_name_that_case():
    assert "written for K ≥ c + 2" in words(queue("M/M/c/K").explain.stationary())


def test_the_top_state_has_its_equation_whatever_its_letter():
    model = MarkovProcess.birth_death("λ", "μ", capacity="n")
    assert "1/μ + m_" in model.explain.mean_hitting_time(0, 1).text()


def test_an_equation_is_given_for_every_range_that_it_holds_on():
    worked = MarkovProcess.birth_death({3: 0, ...: 1}, 2).explain.hitting_probability(5)
    (general,) = [e for e in worked.equations if e.sides[1].text.startswith("(2/3)·h_{j−1}")]
    held = [k for k in range(8) if general.condition.subs(sp.Symbol("j"), k)]
    assert held == [1, 2, 4, 6, 7]


def test_the_forward_equations_have_their_start_and_reach_the_time_asked_for():
    written = MarkovProcess.birth_death("λ", "k*μ").explain.distribution(1, 2).text()
    assert "p_2(0) = 1" in written
    assert "p_j(1) =" in written


def test_weights_with_a_period_are_not_taken_for_probabilities():
    worked = MarkovProcess.birth_death("1 + mod(k, 2)", 3).explain.stationary()
    j = sp.Symbol("j")
    laws = [
        e.sides[1].value
        for e in worked.equations
        if e.sides[0].text == "p_j" and not e.sides[1].text.endswith("}")
    ]
    assert sp.Rational(7, 12) in [law.subs(j, 0) for law in laws]
    assert 1 not in [law.subs(j, 0) for law in laws]


def test_a_case_that_overlaps_an_earlier_one_says_so():
    written = words(MarkovProcess.birth_death("λ", "μ").explain.mean_hitting_time(3, "i"))
    assert "else if" in written


@pytest.mark.parametrize(
    ("model", "start", "mean"),
    [
        (MarkovProcess.birth_death("λ", "μ", "N"), 1, 0),
        (MarkovProcess.birth_death("λ", "μ"), 1, 0),
        (ENTERED, 0, 4),  # m₀ = 1 + m₁ and m₁ = (1 + 2m₀)/3
        (ENTERED, 5, 0),
        (MarkovProcess.birth_death("λ", 0), 0, sp.oo),
    ],
)
def test_absorption_into_a_class_that_cannot_be_listed(model, start, mean):
    worked = model.explain.mean_absorption_time(start)
    assert worked.result == worked.equations[-1].sides[-1].value == mean
    assert false_equations(model, worked)[0] == []
    assert false_equations(model, model.explain.absorption_probabilities(start))[0] == []


def test_the_empty_word_can_be_seen():
    worked = MarkovChain({("", "H"): 0.5, ("H", ""): 0.25}).explain.stationary()
    assert "π_{“”} = 1/3" in worked.text()


def test_no_step_reuses_a_letter_of_the_question():
    assert "M = 2p" in BranchingProcess(["1 - p", 0, "p"]).explain.mean("m").text()
    assert "T = N/λ_eff" in queue("M/M/1", "W", "L").explain.mean_sojourn_time().text()
    assert "T = Wq + 1/L" in queue("M/D/1", "W", "L").explain.mean_sojourn_time().text()
    assert "M = (1 − P" in MarkovChain({(0, 1): "P"}).explain.transition_matrix(2).text()
    assert "from state j" in words(MarkovProcess({(0, 1): "i"}).explain.hitting_probability(1))


def test_a_derivation_that_is_out_of_reach_does_not_deny_the_answer():
    tandem = MarkovProcess.from_rules(
        {"(a, b) -> (a + 1, b)": 1, "(a, b) -> (a - 1, b + 1)": 2, "(a, b) -> (a, b - 1)": 3}
    )
    with pytest.raises(NoClosedFormError, match="no worked derivation"):
        tandem.explain.hitting_probability((1, 0), (0, 0))
