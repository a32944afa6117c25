"""Input that looks like a function, a limit or the state is not taken for something else."""

import pytest
import sympy as sp

from exactmarkov import (
    BranchingProcess,
    InvalidModelError,
    MarkovProcess,
    UndefinedError,
    queue,
    text,
)

LAW = MarkovProcess.birth_death(1, 2).stationary()
SWITCH = MarkovProcess({(0, 1): "a", (1, 0): 1})


@pytest.mark.parametrize(
    "ask",
    [
        lambda: LAW.probability("X(t) > 2"),
        lambda: LAW.probability("X(n) > 2"),
        lambda: LAW.expect("X(s)^2"),
        lambda: MarkovProcess({(0, 1): "λ(t)"}),
        lambda: MarkovProcess.birth_death("λ(t)", "μ"),
        lambda: MarkovProcess.birth_death({0: "λ(0)", ...: "λ"}, "μ"),
        lambda: MarkovProcess.from_rules({"k -> k + 2": "λ(t)", "k -> k - 1": 1}),
        lambda: queue("M/M/1", "λ(t)", 1),
    ],
)
def test_a_function_of_time_is_no_product(ask):
    with pytest.raises(InvalidModelError, match="product or a function"):
        ask()


def test_a_bracket_with_a_difference_stays_a_product():
    assert LAW.expect("X(X - 1)") == 2  # 2ρ²/(1 − ρ)² at ρ = 1/2


@pytest.mark.parametrize("law", [LAW, SWITCH.stationary()])
def test_the_mean_of_an_unknown_symbol_is_refused(law):
    with pytest.raises(InvalidModelError, match="Y would be constant"):
        law.expect(sp.Symbol("Y") ** 2)


def test_a_reward_may_be_a_constant_symbol():
    c = sp.Symbol("c", positive=True)
    assert MarkovProcess.birth_death(1, 2).total_reward(c, 0, 3) == 3 * c


def test_a_rate_may_hold_the_number_of_servers():
    assert queue("M/M/n", "n", 2).throughput() == sp.Symbol("n")


@pytest.mark.parametrize("mass", ["p*(1 - p)^n", "binomial(2, n)*p^n*(1 - p)^(2 - n)"])
def test_offspring_keep_their_letter(mass):
    law = BranchingProcess(mass).subs(p="1/2").offspring
    tail = law.probability("n > k")
    assert tail.free_symbols == {sp.Symbol("k")}
    assert tail.subs("k", 1) == sp.Rational(1, 4)


@pytest.mark.parametrize(
    "ask",
    [
        lambda: SWITCH.stationary().subs(a=sp.oo),
        lambda: SWITCH.distribution("t", 0).subs(t=sp.oo),
        lambda: queue("M/M/1/K").stationary().subs(λ="∞"),
    ],
)
def test_infinity_is_no_value_of_a_parameter(ask):
    with pytest.raises(UndefinedError, match="a limit and not a value"):
        ask()


@pytest.mark.parametrize(
    "ask",
    [LAW.moment, LAW.pgf, MarkovProcess.birth_death("λ", "μ").hitting_time(0, 1).laplace],
)
def test_infinity_is_no_argument_of_a_transform(ask):
    with pytest.raises(InvalidModelError, match="must be finite"):
        ask(sp.oo)


def test_a_range_of_one_state_is_printed_as_that_state():
    law = MarkovProcess.birth_death(1, {"N": 3, ...: 2}, capacity="N").stationary().subs(N=1)
    assert text(law).splitlines() == ["p(0) = 3/4", "p(1) = 1/4"]


def test_a_late_time_may_be_put_into_a_law():
    law = MarkovProcess({(0, 1): "a", (1, 0): 2}).distribution("t", 0).subs(a=1000, t=24)
    assert law.to_numpy() == pytest.approx([1 / 501, 500 / 501], rel=1e-12)


def test_a_function_that_is_not_real_names_the_state():
    with pytest.raises(InvalidModelError, match="no real value at state -1"):
        MarkovProcess({(-1, 1): 1, (1, -1): 1}).stationary().expect("sqrt(X)")


def test_the_mean_number_of_children_is_not_named_as_a_parameter():
    assert "with M = 2m children" in text(BranchingProcess({0: "1 - m", 2: "m"}).classify())
