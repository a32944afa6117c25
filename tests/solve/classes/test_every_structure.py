"""What follows from the classes is the same for a table, a line and rules with levels."""

import pytest
import sympy as sp
from oracles.derivations import false_equations
from sympy import Rational as R
from sympy.abc import a

from exactmarkov import MarkovChain, MarkovProcess, NotUniqueError, UndefinedError

# In each, all paths end in the class {0, 1}, with the rates 1 up and 3 down.
CAUGHT = [
    MarkovProcess({(0, 1): 1, (1, 0): 3, (2, 1): 3}),
    MarkovProcess.birth_death({1: 0, ...: 1}, 3),
    MarkovProcess.from_rules({"0 -> 1": 1, "k -> k + 2 if k > 1": 1, "k -> k - 1": 3}),
]
# In each, 0 is absorbing and the other states form a positive recurrent class.
APART = [
    MarkovProcess({(0, 1): 0, (1, 2): 1, (2, 1): 3}),
    MarkovProcess.birth_death({0: 0, ...: 1}, {1: 0, ...: 3}),
    MarkovProcess.from_rules({"k -> k + 2 if k > 0": 1, "k -> k - 1 if k > 1": 3}),
]


@pytest.mark.parametrize("model", CAUGHT)
def test_a_finite_closed_class_holds_the_long_run(model):
    assert [model.stationary()[k] for k in range(3)] == [R(3, 4), R(1, 4), 0]
    assert [model.invariant_measure()[k] for k in range(3)] == [1, R(1, 3), 0]
    assert model.transition_rate() == R(3, 4) * 1 + R(1, 4) * 3
    assert model.recurrent_classes() == [{0, 1}]
    assert model.classify(2).recurrence == "transient"
    for worked in (model.explain.stationary(), model.explain.transition_rate()):
        assert false_equations(model, worked)[0] == []


@pytest.mark.parametrize("model", APART)
def test_two_closed_classes_are_named_and_explained(model):
    with pytest.raises(NotUniqueError, match=r"2 positive recurrent classes, \{0\}, \{1, "):
        model.stationary()
    with pytest.raises(NotUniqueError, match="depends on where the path ends up"):
        model.transition_rate()
    worked = model.explain.stationary()
    assert worked.result is None
    assert "every mixture of them" in " ".join(worked.text().split())
    assert model.absorbing_states() == [0]


def test_the_law_is_given_where_only_one_class_has_one():
    model = MarkovProcess.from_rules({"k -> k + 2 if k > 0": "a", "k -> k - 1 if k > 1": 2})
    law = model.stationary()  # the drift is 2a − 2
    assert [bool(law.condition.subs(a, x)) for x in (R(1, 2), 1, 2)] == [False, True, True]
    assert law[0] == 1


def test_the_lack_of_a_law_is_argued_in_each_case():
    with pytest.raises(UndefinedError, match=r"null recurrent or transient \(if a = 1, Σ w_j"):
        MarkovProcess.birth_death("a", 1).assuming("a >= 1").stationary()


def test_closed_classes_with_one_period_need_no_state():
    ruin = MarkovChain.birth_death({0: 0, ...: "p"}, {"N": 0, ...: "1 - p"}, capacity="N")
    assert ruin.period() == 1


def test_the_largest_holding_rate_may_be_at_a_high_level():
    model = MarkovProcess.from_rules({"k -> k + 1": "(k + 1)^5/2^k", "k -> 0": 1})
    assert model.max_holding_rate() == 1 + max(R((k + 1) ** 5, 2**k) for k in range(60))


def test_holding_times_beside_an_absorbing_state():
    rules = {"k -> k + 2 if k > 0": 1, "k -> k - 1 if k > 1": 3}
    alone = MarkovProcess.from_rules({"k -> k + 2": 1, "k -> k - 1": 3})
    series = MarkovProcess.from_rules(rules).holding_time_series()
    assert sp.simplify(series.value - 1 / alone.transition_rate()) == 0
    assert series.term(1) == alone.holding_time_series().term(0)


def test_a_stationary_law_is_no_long_run_if_paths_may_escape_it():
    model = MarkovProcess.from_rules({"k -> k + 2 if k > 0": 3, "k -> k - 1": 1})
    assert model.stationary()[0] == 1
    with pytest.raises(NotUniqueError, match="or far out"):
        model.average_reward({0: 1})
