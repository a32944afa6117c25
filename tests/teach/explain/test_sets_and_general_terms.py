"""Sets of states, and formulas for a general state, as they are printed."""

import pytest
import sympy as sp

from exactmarkov import MarkovChain, MarkovProcess, latex, text


@pytest.mark.parametrize(
    ("states", "plain", "typeset"),
    [
        (
            MarkovProcess.birth_death("1 if k < c else 0", 1).transient_states(),
            "{c + 1, c + 2, …}",
            r"\{c + 1, c + 2, \dots\}",
        ),
        (MarkovProcess.birth_death(1, 2, "N").states, "{0, …, N}", r"\{0, \dots, N\}"),
        (sp.Range(-sp.oo, 1), "{…, −1, 0}", r"\{\dots, -1, 0\}"),
        (sp.Range(2), "{0, 1}", r"\{0, 1\}"),
        (frozenset({10, 2}), "{2, 10}", r"\{2, 10\}"),
    ],
)
def test_sets_of_states(states, plain, typeset):
    assert (text(states), latex(states)) == (plain, typeset)


def test_states_outside_a_class():
    model = MarkovProcess.from_rules({"k -> k - 1": "k", "0 -> 2": 1})
    assert text(model.transient_states()) == "{0, 1, …} ∖ {0, 1, 2}"


def test_return_time_beside_an_absorbing_state():
    worked = MarkovProcess.birth_death("k", "k", "N").explain.mean_return_time("j")
    assert "m_j = ∞   if j ≥ 1" in worked.text()


def test_a_law_that_starts_below_zero_is_written_for_state_j():
    model = MarkovProcess.from_rules({"k -> k + 1": 1, "k -> k - 1": 2}, where="k >= -1")
    assert "p_j = (1/4)·(1/2)^j" in model.explain.stationary().text()


def test_hitting_on_the_integers_is_written_once():
    rules = {"k -> k + 1": "1/3", "k -> k - 1": "2/3"}
    worked = MarkovChain.from_rules(rules, where="-oo < k < oo").explain.hitting_probability(0)
    assert worked.text().endswith("solution:\n    h_j = 2^j   if j ≤ −1\n    h_j = 1   otherwise")
