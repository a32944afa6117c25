"""Equations between parameters, rates that vanish, far shifts, and a lowest state other than 0."""

import math

import pytest
import sympy as sp
from sympy import Rational as R

from exactmarkov import MarkovChain, MarkovProcess
from exactmarkov.errors import TooLargeError, UndecidedError, UndefinedError

a, i, p, q, t, N, lam, mu = sp.symbols("a i p q t N lamda mu")


def at(expr, **values):
    return expr.xreplace({x: sp.S(values[x.name]) for x in expr.free_symbols}).doit()


@pytest.mark.parametrize("equation", ["p + q = 1", "q = 1 - p", "p + q + r = 1"])
def test_ruin_in_the_letters_of_the_assumption(equation):
    game = MarkovChain.birth_death("p", "q", capacity="N", assume=equation)
    general = game.hitting_probability("N", start="i", avoid=0).args[0].expr
    assert general == (1 - (q / p) ** i) / (1 - (q / p) ** N)


def test_a_floor_at_one():
    hits = MarkovProcess.birth_death("2*k", "max(k - 1, 0)").hitting_probability(1)
    assert hits[0] == 0
    assert float(hits[3]) == pytest.approx(sum(2**-k / k for k in range(3, 80)) / math.log(2))


@pytest.mark.parametrize("shift", [6, 60, 600, 10**6])
def test_a_shifted_power_at_any_shift(shift):
    model = MarkovProcess.birth_death(f"λ*(k + {shift})^a", "μ*k^a")
    transient = model.classify().where(recurrence="transient")
    # At λ = μ the resistances fall as k^(-a·shift).
    points = [(2, 1, 1), (1, 2, 1), (1, 1, R(1, shift)), (1, 1, R(2, shift))]
    found = [bool(transient.subs({lam: up, mu: down, a: power})) for up, down, power in points]
    assert found == [True, False, False, True]


def test_heavy_immigration_has_a_negative_binomial_law():
    law = MarkovProcess.birth_death("k + 1000", "2*k").stationary()
    assert law.mean() == 1000
    assert law[2] == math.comb(1001, 2) / sp.Integer(2) ** 1002


def test_a_rate_that_vanishes_far_out():
    model = MarkovProcess.birth_death("(k - 10^9)^2", "k^3")
    assert model.classify(10**9 + 1).recurrence == "transient"


def test_a_rate_that_touches_zero_at_a_symbolic_state():
    law = MarkovProcess.birth_death("(k - N)^2", 1, "2*N").stationary()
    assert [law.subs(N=2)[j] for j in range(5)] == [R(1, 9), R(4, 9), R(4, 9), 0, 0]


def test_far_states_give_an_answer_or_a_refusal():
    far = 10**9
    assert MarkovProcess.birth_death(1, 1).hitting_time(far, 0).mean() == far * (far + 1) // 2
    (closed,) = MarkovProcess.birth_death(f"1 if k < {far} else 0", 1).recurrent_classes()
    assert closed == sp.Range(far + 1)
    with pytest.raises(TooLargeError):
        MarkovProcess.birth_death(0, "k").mean_hitting_time(0, far)


def test_no_factorial_has_a_pole_at_the_least_size():
    game = MarkovChain.birth_death({0: 0, ...: "(k/N)^2"}, {"N": 0, ...: "1 - k/N"}, "N")
    ruin = game.hitting_probability(0, "i")
    assert [ruin.subs({N: 1, i: start}).doit() for start in (0, 1)] == [1, 0]


def test_a_period_that_starts_at_a_symbolic_state():
    model = MarkovProcess.birth_death("log(k + 2)*(1 + mod(k, 2))", "min(k, c)")
    assert model.classify().recurrence == "transient"


def test_the_long_run_is_a_law_even_if_its_shares_do_not_simplify():
    average = MarkovProcess.birth_death("k^2", "max(N - k - 1, 0)", "N").time_average("i")
    assert average.condition == sp.true
    assert at(average.mean(), N=3, i=1) == R(3, 2)  # from 1, either end is as likely


def test_a_start_of_weight_zero_does_not_count():
    model = MarkovChain.birth_death({0: 0, ...: "1/3"}, "2/3")
    time = model.mean_hitting_time(1, {1: "p", 0: "1 - p"})
    assert (at(time, p=1), at(time, p=R(1, 2))) == (0, sp.oo)


def test_a_reward_on_an_empty_range_is_none():
    model = MarkovProcess.birth_death({0: 0, ...: 1}, {1: 1, 2: 0, ...: 1}, "N", assume="N >= 2")
    total = model.total_reward("1 if k >= 3 else 0", 0, 2)
    assert (at(total, N=2), at(total, N=3)) == (0, sp.oo)


def test_a_chain_that_always_moves_by_an_identity_has_period_two():
    assert MarkovChain.birth_death({0: 1, ...: "sin(a)^2"}, "cos(a)^2").period() == 2


def test_hitting_from_every_start_when_the_last_rates_differ():
    hits = MarkovProcess.birth_death("N + k", "min(N - k, 2)", "N").hitting_probability(0)
    resistances = [1, R(2, 4), R(2, 4) * R(1, 5)]  # at N = 3
    assert at(hits[1], N=3) == 1 - resistances[0] / sum(resistances)


@pytest.mark.parametrize("lowest", [1, 3])
def test_linear_rates_above_a_lowest_state(lowest):
    rules = {"k -> k + 1": 3, "k -> k - 1": f"2*(k - {lowest})"}
    law = MarkovProcess.from_rules(rules, where=f"k >= {lowest}").distribution("t", lowest + 1)
    stay = sp.exp(-2 * t)
    arrivals = R(3, 2) * (1 - stay)
    assert sp.expand(law.mean() - (lowest + stay + arrivals)) == 0
    assert sp.expand(law[lowest] - (1 - stay) * sp.exp(-arrivals)) == 0


def test_a_slope_that_may_be_zero():
    empty = MarkovProcess.birth_death("1 + (a - 1)*k", "k").distribution("t", 0)[0]
    assert float(empty.subs(a, 1).subs(t, 1)) == pytest.approx(math.exp(math.exp(-1) - 1))


def test_a_rate_that_changes_sign_between_its_ends_is_not_accepted():
    with pytest.raises(UndecidedError, match="sign"):
        MarkovProcess.birth_death("binomial(5/2, k) if k <= 7 else 0", 1)


def test_a_refusal_is_short():
    with pytest.raises(UndecidedError) as refusal:
        MarkovProcess.birth_death("(k + 12)^3", "k^3").mean_explosion_time(0)
    assert len(str(refusal.value)) < 120


def test_infinite_means_survive_in_a_map_with_a_period():
    model = MarkovProcess.birth_death("2 + 2*mod(k, 2)", 2)  # paths escape upwards
    times = model.mean_hitting_time(6)
    assert (times[6], times[7], times[8]) == (0, sp.oo, sp.oo)
    assert times[5] == model.truncated(6).mean_hitting_time(6, 5)


def test_endless_gains_and_losses_go_by_the_mean_reward():
    queue = MarkovProcess.birth_death(1, 2)  # the mean state is 1
    assert queue.total_reward("k - 2", [], 0) == -sp.oo
    assert queue.total_reward("k - 1/2", [], 0) == sp.oo
    with pytest.raises(UndefinedError, match="go on for ever"):
        queue.total_reward("k - 1", [], 0)


def test_a_line_runs_backwards_only_if_no_state_is_left_for_good():
    assert MarkovProcess.birth_death(1, 2).reversed().stationary()[3] == R(1, 16)
    with pytest.raises(UndefinedError, match="left for good"):
        MarkovProcess.birth_death(1, {0: 0, 1: 0, ...: 2}).reversed()


def test_the_variance_of_a_passage_on_the_integers():
    # Each step with the drift adds (λ + μ)/(μ − λ)³; against it, the target may be missed.
    walk = MarkovProcess.from_rules({"k -> k + 1": 1, "k -> k - 1": 3}, where="-oo < k < oo")
    assert walk.hitting_time(0, 3).variance() == 3 * R(4, 8)
    assert walk.hitting_time(0, -3).variance() == sp.oo


def test_the_jump_chain_of_a_rate_that_vanishes_at_one_state():
    process = MarkovProcess.birth_death("3(k - 3)^2/(k + 3)^2", "2*2^k")
    # No path passes 3 upwards. The chance of a step up from 2 is (3/25)/(3/25 + 8).
    assert process.embedded().probability(2, 3, 1) == R(3, 203)
    assert process.embedded().probability(3, 2, 1) == 1
    assert process.embedded().return_probability(3) == 1
