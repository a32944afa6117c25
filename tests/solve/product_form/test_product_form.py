"""Rules with product form, against the balance equations and against each other."""

import itertools

import pytest
import sympy as sp
from oracles.derivations import false_equations
from sympy import Rational as R
from sympy.abc import a, b

from exactmarkov import (
    MarkovChain,
    MarkovProcess,
    NoClosedFormError,
    UndecidedError,
    UndefinedError,
)
from exactmarkov.model.rules import read_rules

process = MarkovProcess.from_rules
TANDEM = {"(i, j) -> (i + 1, j)": 1, "(i, j) -> (i - 1, j + 1)": "a", "(i, j) -> (i, j - 1)": "b"}
FEEDBACK = {
    "(i, j) -> (i + 1, j)": 1,
    "(i, j) -> (i, j + 1)": "1/2",
    "(i, j) -> (i - 1, j + 1) if i > 0": "min(i, 2)*a/3",
    "(i, j) -> (max(i - 1, 0), j)": "2*min(i, 2)*a/3",
    "(i, j) -> (i + 1, j - 1)": "j*b",
    "(i, j) -> (i, j - 1)": "j*b",
}
APART = {
    "(i, j) -> (i + 1, j)": "a/(i + 1)",
    "(i, j) -> (i - 1, j)": 1,
    "(i, j) -> (i, j + 1)": 1,
    "(i, j) -> (i, j - 1)": "b",
}


@pytest.mark.parametrize("rules", [TANDEM, FEEDBACK, APART])
def test_a_product_form_balances(rules):
    parsed, _ = read_rules(rules, None, None)
    law = process(rules).stationary()
    rows = {point: parsed.weights(point) for point in itertools.product(range(6), repeat=2)}
    for state in itertools.product(range(4), repeat=2):
        inflow = sum(law[start] * row[state] for start, row in rows.items() if state in row)
        gap = inflow - law[state] * sum(rows[state].values())
        assert abs(gap.subs({a: 3, b: 2}).evalf()) < 1e-14


@pytest.mark.parametrize(
    "change",
    [
        {"(i, j) -> (i + 1, j)": "1/(i + 1)"},
        {"(i, j) -> (i + 1, j + 1)": 1},
        {"(i, j) -> (i, j - 1)": "b*(i + 1)"},
        {"(i, j) -> (i - 1, j)": "i"},
        {"(i, j) -> (i - 1, j) if i = 3": 1},
        {"(i, j) -> (i + 1, j) if j = 0": 1},
        {"(i, j) -> (i, j + 1) if j < 5": 1},
        {"(i, j) -> (max(i - 1, 0), j + 1)": 1},
    ],
)
def test_near_misses_are_not_recognised(change):
    with pytest.raises(NoClosedFormError, match="no product form is known"):
        process(TANDEM | change).stationary()


@pytest.mark.parametrize(
    ("question", "function"),
    [
        (lambda law: law.expect("(i - 2j)^2"), lambda i, j: (i - 2 * j) ** 2),
        (lambda law: law.expect("max(i, j)"), max),
        (lambda law: law.expect("2^(-i - j)"), lambda i, j: 0.5 ** (i + j)),
        (lambda law: law.expect({(1, 2): 5, ...: "i"}), lambda i, j: 5 if (i, j) == (1, 2) else i),
        (lambda law: law.probability("i > 2 or j = 0"), lambda i, j: i > 2 or j == 0),
        (lambda law: law.probability("i + j <= 3"), lambda i, j: i + j <= 3),
        (lambda law: law.probability("i = j"), lambda i, j: i == j),
    ],
)
def test_means_agree_with_partial_sums(question, function):
    found = question(process(TANDEM).stationary())
    points = list(itertools.product(range(70), repeat=2))
    for x, y in ((2, 3), (2, 2)):
        total = sum(function(i, j) * x**-i * y**-j for i, j in points) * (1 - 1 / x) * (1 - 1 / y)
        assert abs(found.subs({a: x, b: y}) - total) < 1e-12


def test_walks_are_recurrent_in_two_dimensions_but_not_in_three():
    verdict = process(TANDEM).classify()
    null = verdict.where(recurrence="null recurrent")
    points = [(1, 1), (1, 2), (2, 2), (1, R(1, 2))]
    assert [bool(null.subs({a: x, b: y})) for x, y in points] == [True, True, False, False]
    moves = ["(i + 1, j, k)", "(i - 1, j + 1, k)", "(i, j - 1, k + 1)", "(i, j, k - 1)"]
    three = process({f"(i, j, k) -> {move}": 1 for move in moves})
    assert three.classify().recurrence == "transient"
    with pytest.raises(UndefinedError, match="coordinate i"):
        three.stationary()


def test_other_null_recurrent_pairs_are_undecided():
    rules = {"(i, j) -> (i + 1, j)": "i + 1", "(i, j) -> (i - 1, j)": "i"}
    with pytest.raises(UndecidedError):
        process(APART | rules | {"(i, j) -> (i, j - 1)": 1}).classify()


def test_a_tandem_answers_what_follows_from_its_law():
    tandem = process(TANDEM).subs(a=2, b=3)
    assert tandem.limit((4, 1))[0, 0] == tandem.time_average((4, 1))[0, 0] == R(1, 2) * R(2, 3)
    assert tandem.transition_rate() == 3  # each customer arrives, moves on and leaves
    assert tandem.max_holding_rate() == 1 + 2 + 3
    assert tandem.uniformized().period() == tandem.period() == 1
    assert tandem.recurrent_classes() == tandem.communicating_classes() == [tandem.states]
    assert tandem.transient_states() == tandem.absorbing_states() == []
    assert tandem.is_reversible() is False
    for worked in (tandem.explain.stationary(), tandem.explain.transition_rate()):
        assert false_equations(tandem, worked)[0] == []


def test_the_invariant_measure_needs_no_stability():
    measure = process(TANDEM).invariant_measure()
    assert measure[2, 1] == 1 / (a**2 * b)
    assert measure.total().subs({a: 2, b: 3}) == R(2) * R(3, 2)
    assert measure.total().subs({a: 2, b: 1}) == sp.oo
    assert measure.subs(a=2, b=3).normalized().expect("i + j") == 1 + R(1, 2)


def test_a_network_is_reversible_where_its_routing_is():
    back = {"(i, j) -> (i + 1, j - 1)": 1, "(i, j) -> (i - 1, j)": 1, "(i, j) -> (i, j + 1)": 1}
    # Kolmogorov's criterion round (0, 0), (1, 0), (0, 1): 1·a·b = 1·1·1
    condition = process(TANDEM | back).is_reversible()
    points = [(1, 1), (2, R(1, 2)), (2, 1)]
    assert [bool(condition.subs({a: x, b: y})) for x, y in points] == [True, True, False]
    assert process(APART).is_reversible() is True


def test_a_chain_with_product_form_has_a_limit():
    rules = dict(zip(TANDEM, ["1/8", "1/4", "1/2"], strict=True))
    assert MarkovChain.from_rules(rules).limit((0, 0))[0, 0] == R(1, 2) * R(3, 4)


def test_a_coordinate_that_may_die_out_or_escape_has_no_known_limit():
    rules = APART | {"(i, j) -> (i + 1, j)": "2i", "(i, j) -> (i - 1, j)": "i"}
    model = process(rules).subs(b=2)
    for question in (
        lambda: model.limit((1, 0)),
        lambda: model.average_reward("j"),
        model.transition_rate,
    ):
        with pytest.raises(NoClosedFormError, match="depends on where its path ends up"):
            question()


def test_the_transition_rate_of_an_unstable_network_is_not_said_to_be_undefined():
    rules = {"(a, b) -> (a + 1, b)": 3, "(a, b) -> (a - 1, b + 1)": 2, "(a, b) -> (a, b - 1)": 5}
    with pytest.raises(NoClosedFormError, match="needs a steady state"):
        MarkovProcess.from_rules(rules).transition_rate()  # it is 3 + 2 + 2
