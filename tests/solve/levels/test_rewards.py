"""Rewards and absorption on rules, against wide truncations."""

import pytest
from sympy import S

from exactmarkov import MarkovChain, MarkovProcess, NoClosedFormError

BREAKDOWNS = {
    "(k, i) -> (k + 1, i)": 1,
    "(k, 1) -> (k - 1, 1)": 4,
    "(k, 1) -> (k, 0)": 1,
    "(k, 0) -> (k, 1)": 1,
}


@pytest.mark.parametrize(
    ("model", "start"),
    [
        (MarkovProcess.birth_death(2, 1), 1),  # transient
        (MarkovProcess.birth_death(1, "min(k, 2)"), 0),
        (MarkovProcess.from_rules({"k -> k + 2 if k > 0": 1, "k -> k - 1": 1}), 3),  # 0 absorbs
        (MarkovChain.from_rules({"k -> k + 1": "2/3", "k -> 0": "1/3"}), 2),
        (MarkovChain.from_rules({"k -> k + 1": "1/2", "k -> k - 1": "1/4"}, where="-oo<k<oo"), -1),
    ],
)
@pytest.mark.parametrize("reward", ["k^2 - 3", {1: 5}])
def test_a_discounted_reward_agrees_with_a_wide_truncation(model, start, reward):
    found = model.discounted_reward(reward, "1/2", start)
    expected = model.truncated(90).discounted_reward(reward, "1/2", start)
    assert float(found) == pytest.approx(float(expected), rel=1e-7)


def test_a_reward_that_may_outgrow_its_discount_is_refused():
    with pytest.raises(NoClosedFormError, match="discounted reward"):
        MarkovProcess.birth_death(2, 1).discounted_reward("3^k", "1/2", 0)


def test_a_long_table_on_pairs_is_read_as_the_function_it_lists():
    model = MarkovProcess.from_rules(BREAKDOWNS, where="0 <= i <= 1")
    law, states = model.stationary(), {(k, i) for k in range(15) for i in (0, 1)}
    assert law.probability(states) == sum(law[state] for state in states)


def test_every_path_enters_the_only_closed_class():
    model = MarkovProcess.from_rules({"k -> k + 2": 1, "k -> k - 1 if k > 1": 3})
    ((states, chance),) = model.absorption_probabilities(0).items()
    assert (states.contains(0), states.contains(1), chance) == (S.false, S.true, 1)


def test_a_conditional_time_that_only_some_starts_have_asks_for_one():
    walk = MarkovProcess.from_rules({"k -> k + 1": 2, "k -> k - 1": 1}, where="-oo < k < oo")
    assert walk.mean_hitting_time(4, 3, conditional=True, avoid=2) == S(1) / 3  # one holding time
    with pytest.raises(NoClosedFormError, match="give a start"):
        walk.mean_hitting_time(4, conditional=True, avoid=2)
