"""Which name is the state, and what a symbol in a question ranges over."""

import pytest
import sympy as sp
from sympy import Rational as R

from exactmarkov import (
    BranchingProcess,
    InvalidModelError,
    MarkovChain,
    MarkovProcess,
    UndefinedError,
    jackson,
    queue,
)

line, rules = MarkovProcess.birth_death, MarkovProcess.from_rules
c, j, k, n, p, r = sp.symbols("c j k n p r")
STEPS = {"x -> x + 1": "1/3", "x -> x - 1": "2/3"}


def geometric(first):
    return {first + m: R(2, 3) * R(1, 3) ** m for m in range(60)}


#: A law of each kind, and its probabilities as a textbook has them.
LAWS = {
    "formula": (lambda: line(1, 3).stationary(), geometric(0)),
    "from two": (
        lambda: MarkovChain.from_rules({**STEPS, "x -> x + 1": "2/9"}, "x >= 2").stationary(),
        geometric(2),
    ),
    "resets": (lambda: rules({"n -> n + 1": 1, "n -> 0": 2}).stationary(), geometric(0)),
    "negative": (
        lambda: rules({"x -> x + 1": 1, "x -> x - 1": 3}, "x >= -2").stationary(),
        geometric(-2),
    ),
    "finite": (lambda: line(1, 2, 2).stationary(), {0: R(4, 7), 1: R(2, 7), 2: R(1, 7)}),
    "two steps": (
        lambda: MarkovChain.from_rules(STEPS, "-oo < x < oo").distribution(2, 0),
        {-2: R(4, 9), 0: R(4, 9), 2: R(1, 9)},
    ),
    "offspring": (
        lambda: BranchingProcess({0: "1/4", 2: "3/4"}).offspring,
        {0: R(1, 4), 2: R(3, 4)},
    ),
}
QUESTIONS = [
    (lambda law: law.probability("X = k"), lambda x, v: x == v),
    (lambda law: law.probability("k >= r"), lambda x, v: x >= v),
    (lambda law: law.probability("X < 0 or X > j"), lambda x, v: x < 0 or x > v),
    (lambda law: law.probability({2, j}), lambda x, v: x in (2, v)),
    (
        lambda law: law.expect("min(abs(X), 1) + max(X - k, 0)"),
        lambda x, v: min(abs(x), 1) + max(x - v, 0),
    ),
    (lambda law: law.expect({"j": 5, ...: "X"}), lambda x, v: 5 if x == v else x),
]


@pytest.mark.parametrize("kind", LAWS)
def test_a_symbol_in_a_question_ranges_over_all_the_states(kind):
    build, masses = LAWS[kind]
    law, first = build(), min(masses)
    for number, (ask, function) in enumerate(QUESTIONS):
        answer = ask(law)
        (symbol,) = answer.free_symbols
        assert not symbol.is_Dummy
        for v in range(min(first, 0), 5):
            expected = sum(mass * int(function(x, v)) for x, mass in masses.items())
            assert float(answer.subs(symbol, v)) == pytest.approx(float(expected)), (number, v)
    for state in range(first, 3):
        assert law["j"].subs(j, state) == masses.get(state, 0)


def test_the_state_is_its_name_in_the_model_and_else_the_first_usual_letter():
    named = rules({"n -> n + 1": 1, "n -> n - 1": 3}).stationary()
    assert named.probability("n > k").subs(k, 1) == R(1, 9)
    assert named.probability("k > 1") == R(1, 9)
    assert line(1, 3).stationary().probability("n < k").subs(n, 1) == R(1, 9)
    rate_k = MarkovProcess({(0, 1): "k", (1, 0): 1}).stationary()
    assert rate_k.expect("k*j").equals(k**2 / (k + 1))
    assert queue("M/Ek/1", 1, 2).stationary().probability("X > 0") == R(1, 2)
    jumps = MarkovChain.birth_death("1/4", "1/2")
    assert MarkovProcess.from_embedded(jumps, "2^n").stationary().probability("n >= k").subs(
        k, 1
    ) == R(1, 4)


def test_a_start_named_as_the_state_stays_apart_from_it():
    assert line(0, 1).total_reward("k", 0, start="k").equals(k * (k + 1) / 2)
    walk = MarkovChain.birth_death("1/2", 0).distribution(2, start="k")
    assert walk.expect("X") == k + 1
    with pytest.raises(InvalidModelError, match="call the state X"):
        walk.expect("k")


def test_values_that_are_listed_hold_constants():
    flip = MarkovChain([[0, 1], [1, 0]])
    assert flip.average_reward(["k", "n"]) == (k + n) / 2
    assert flip.average_reward({0: "k + 3", ...: "2k"}) == R(5, 2)
    assert flip.average_reward({...: "c"}) == c


def test_a_time_step_is_a_constant_whatever_its_letter():
    for process in (line(1, 2), line(1, 2, 3)):
        assert process.sampled("1/n").probability(0, 1, 1) == 1 / n


def test_a_positive_symbol_as_the_state_can_still_be_zero():
    own = sp.Symbol("k", positive=True)
    assert line("1 if k > 0 else 2", own).holding_rate(0) == 2
    assert rules({"k -> k + 1 if k = 0": 2, "k -> k - 1": own}).holding_rate(0) == 2


def test_the_index_of_a_sum_captures_no_symbol():
    own = sp.Symbol("k", integer=True)
    model = line(2, "y", state="y")
    chance = model.hitting_probability(0, own, avoid="m")
    # The resistances y!/2^y are 1, 1/2, 1/2.
    assert chance.subs({own: 1, sp.Symbol("m"): 3}).doit() == R(1, 2)
    law = line(1, "y", "c", state="y").stationary().subs(c=own)
    assert law[0].subs(own, 2).doit() == R(2, 5)


def test_tuples_with_symbols():
    corner = MarkovChain.from_rules({"(x, y) -> (x + 1, y)": "1/2", "(x, y) -> (x, y + 1)": "1/2"})
    assert [corner.distribution(2, (0, 0))[1, "j"].subs(j, v) for v in (0, 1)] == [0, R(1, 2)]
    tandem = jackson([1, 0], [3, 4], [[0, 1], [0, 0]]).stationary()
    either = tandem.probability({(0, 0), (j, 0)})
    assert [either.subs(j, v) for v in (0, 1)] == [R(1, 2), R(1, 2) + R(1, 6)]


def test_a_generating_function_where_the_states_do_not_start_at_zero():
    assert LAWS["from two"][0]().pgf(0) == 0
    with pytest.raises(UndefinedError, match="negative states"):
        LAWS["negative"][0]().pgf(0)


def test_a_start_that_may_be_sure_of_a_hit():
    chain, start = MarkovChain({(0, 1): "1/2", (2, 2): 1}), {0: "p", 2: "1 - p"}
    time = chain.hitting_time(1, start)
    for answer in (chain.mean_hitting_time(1, start), time.mean(), time.variance()):
        assert [answer.subs(p, v) for v in (R(1, 2), 1)] == [sp.oo, 2]


def test_a_result_without_a_value_at_some_states_prints():
    assert "if" in repr(line(0, "k").mean_hitting_time(3, conditional=True))
