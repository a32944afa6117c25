"""The classes and paths of rules are proved at every level, however far out the rules change."""

import math

import pytest
import sympy as sp
from oracles.truncations import Truncation
from sympy import Rational as R

from exactmarkov import (
    InvalidModelError,
    MarkovChain,
    MarkovProcess,
    NoClosedFormError,
    TooLargeError,
    UndefinedError,
)

rules = MarkovProcess.from_rules
N, a, i, j = sp.symbols("N a i j")


@pytest.mark.parametrize("jump", [2, 7, 450])
def test_a_count_down_passes_every_level_under_its_jump(jump):
    model = rules({"k -> k - 1": "2k", f"0 -> {jump}": 3})
    descent = sum(R(1, 2 * k) for k in range(2, jump + 1))
    assert model.hitting_probability(1)[0] == model.hitting_probability(1, jump) == 1
    assert model.mean_hitting_time(1)[0] == R(1, 3) + descent
    assert model.mean_hitting_time(1, "i").subs(i, jump) == descent


def test_only_the_batch_that_is_used_can_make_a_mean_infinite():
    model = rules({"k -> k - 1": 1, "0 -> m for m >= 3": "1/m^2", "2 -> 2 + m for m >= 1": "2^-m"})
    # From 2: a stay of 1/2, and then with even chances 1, or a batch of mean 2 to count down.
    assert model.mean_hitting_time(1, 2) == 3
    assert model.mean_hitting_time(1, 0) is sp.oo


@pytest.mark.parametrize("zero", [13, 90, 700])
def test_a_weight_that_vanishes_far_out_is_a_wall(zero):
    model = rules({"k -> k + 1": f"(k - {zero})^2", "k -> 0": 1})
    assert model.hitting_probability(zero + 1, 0) == 0
    assert model.is_irreducible() is False


def test_a_wall_past_the_limit_is_refused():
    with pytest.raises(NoClosedFormError, match="rules of their own"):
        rules({"k -> k + 1": "(k - 10^6)^2", "k -> 0": 1}).is_irreducible()


@pytest.mark.parametrize(("weight", "skipped"), [("(m - 2)^2/2^m", 2), ("(m - 9)^2/m!", 9)])
def test_a_batch_skips_the_sizes_of_weight_zero(weight, skipped):
    model = rules({"0 -> m for m >= 1": weight, "k -> 0": 1})
    assert {skipped} in model.communicating_classes()


def test_a_batch_whose_weights_end():
    model = rules({"0 -> m for m >= 1": "1 if m <= 3 else 0", "k -> 0": 1})
    assert model.recurrent_classes() == [{0, 1, 2, 3}]


def test_a_batch_whose_first_sizes_lead_nowhere():
    model = rules({"0 -> m - 50 for m >= 1": "2^-m", "k -> k - 1": 1})
    assert model.mean_return_time(0) == 2**50 + 2


@pytest.mark.parametrize("nothing", ["(a + 1)^2 - a^2 - 2a - 1", "4^a - 2^(2a)"])
def test_a_weight_of_zero_in_disguise_is_no_move(nothing):
    moves = {"k -> k + 2": nothing, "k -> k - 1": 1}
    assert rules(moves).hitting_probability(2, 0) == 0
    assert rules(moves, start=1).states == (0, 1)


def test_a_path_may_have_to_rise_far_above_its_ends():
    model = rules(
        {"(k, 0) -> (k + 20, 0)": 1, "(k, 0) -> (k, 1)": 1, "(k, 1) -> (k - 21, 1)": 1,
         "(0, 1) -> (1, 0)": 1},
        where="0 <= i <= 1", start=(1, 0),
    )  # fmt: skip
    with pytest.raises(NoClosedFormError):  # (1, 0) is come back to, but only by way of level 21·20
        model.transient_states()


@pytest.mark.parametrize("first", [206, 900])
def test_a_reset_far_above_the_start_leads_under_it(first):
    model = rules({"k -> k + 1": 1, f"k -> 0 if k >= {first}": 1}, start=5)
    assert model.classify().recurrence == "positive recurrent"
    assert model.is_irreducible() is True


@pytest.mark.parametrize("up", [{"k -> k + 1 if k < 2500": 1}, {"k -> k + 1": "2500 - k"}])
def test_a_start_keeps_the_states_under_a_far_ceiling(up):
    assert rules(up | {"k -> k - 1": 2}, start=3).states == tuple(range(2501))


def test_a_ceiling_past_the_limit_is_refused():
    with pytest.raises(TooLargeError):
        rules({"k -> k + 1 if k < 10^9": 1, "k -> k - 1": 2}, start=0)


def test_a_start_keeps_the_states_above_a_far_floor():
    model = rules({"k -> k + 1": 1, "k -> k - 1 if k > 700": 2}, start=10**5)
    assert (model.states, model.stationary()[700]) == (sp.Range(700, sp.oo), R(1, 2))


def test_a_start_makes_a_symbolic_ceiling_the_capacity():
    machines = rules({"k -> k + 1": "(N - k)*2", "k -> k - 1": "k"}, start=0)
    assert machines.stationary()[0].subs(N, 3) == R(1, 27)
    assert machines.domain.subs(N, R(5, 2)) is sp.false
    guarded = rules({"k -> k + 1 if k < N": 1, "k -> k - 1": 2}, start=3)
    assert (guarded.is_irreducible(), guarded.domain.subs(N, 2)) == (True, sp.false)


def test_only_the_states_that_the_start_leads_to_need_weights():
    urn = MarkovChain.from_rules(
        {"(r, b) -> (r + 1, b)": "b/(r + b)", "(r, b) -> (r, b + 1)": "r/(r + b)"},
        start={(1, 0), (0, 1)},
    )
    assert urn.probability((1, 0), (2, 2), 3) == R(2, 3)


def test_a_start_keeps_one_of_two_interleaved_classes():
    odd = rules({"k -> k + 2": 1, "k -> k - 2": 3}, start=1)
    assert (odd.is_irreducible(), odd.stationary()[3]) == (True, R(2, 9))
    with pytest.raises(InvalidModelError, match="cannot be reached"):
        odd.classify(1000)


@pytest.mark.parametrize(
    ("where", "test"),
    [
        ("i <= 2 and j < 3^i", lambda i, j: i <= 2 and j < 3**i),
        ("(i + 1)*(j + 1) <= 6", lambda i, j: (i + 1) * (j + 1) <= 6),
        ("i + 2^j <= 6", lambda i, j: i + 2**j <= 6),
        ("i = 0 and j! < 100", lambda i, j: i == 0 and math.factorial(j) < 100),
    ],
)
def test_a_curve_may_bound_the_states(where, test):
    model = rules({"(i, j) -> (i + 1, j)": 1, "(i, j) -> (i, j + 1)": 1}, where=where)
    assert model.states == tuple((i, j) for i in range(20) for j in range(20) if test(i, j))


def test_a_phase_may_have_finitely_many_states():
    model = rules(
        {"(k, i) -> (k + 1, 1)": 1, "(k, 1) -> (k - 1, 1)": 3, "(1, 1) -> (0, 0)": 3},
        where="0 <= i <= 1 and (i = 0 and k = 0 or i = 1 and k > 0)",
    )
    assert (model.stationary()[0, 0], model.mean_hitting_time((0, 0), (4, 1))) == (R(2, 3), 2)


def test_a_condition_on_the_parameters_in_where_is_assumed():
    model = rules({"k -> k + 1": 1, "k -> k - 1": 2}, where="k <= N and N > 5")
    assert (model.domain.subs(N, 5), model.domain.subs(N, 6)) == (sp.false, sp.true)


@pytest.mark.parametrize("start", [None, 0])
def test_infinitely_many_moves_among_finitely_many_states_are_refused(start):
    with pytest.raises(NoClosedFormError, match="infinitely many moves"):
        rules({"k -> mod(k + m, 3) for m >= 1": "2^-m"}, where="k <= 2", start=start)


def test_a_written_self_loop_counts_in_the_row():
    with pytest.raises(InvalidModelError, match="3/2"):
        MarkovChain.from_rules({"k -> k + 1": "1/2", "k -> k - 1": "1/2", "k -> k": "1/2"})


def test_what_is_lost_in_rounding_is_no_self_loop():
    with pytest.raises(InvalidModelError, match="rounded"):
        MarkovChain.from_rules({"k -> k + 2": 0.33, "k -> k - 1": 0.33, "k -> 0": 0.33})


def test_the_states_keep_a_condition_that_is_no_bound():
    states = rules({"k -> k + 2": 1, "k -> 0": 1}, where="mod(k, 2) = 0").states
    assert (4 in states, 5 in states) == (True, False)


def test_a_network_has_the_classes_of_its_marginals():
    moves = {"(a, b) -> (a - 1, b + 1)": 2, "(a, b) -> (a, b - 1)": 3}
    tandem = rules(moves | {"(a, b) -> (a + 1, b)": 1})
    assert (tandem.is_irreducible(), tandem.transient_states()) == (True, [])
    assert rules(moves | {"(a, b) -> (a + 1, b)": 5}).recurrent_classes() == []
    assert rules(moves).is_irreducible() is False


def test_the_jumps_of_an_absorbing_state_stay_put():
    model = rules({"k -> k + 2": "k", "k -> k - 1": "k"})
    assert model.embedded().absorbing_states() == [0]
    assert model.mean_return_time("j").expr.subs(j, 0) is sp.nan


def test_a_periodic_chain_may_converge_from_outside_its_class():
    moves = {"0 -> 1": "1/2", "0 -> 2": "1/2", "1 -> 2": 1, "2 -> 1": "3/4", "2 -> 5": "1/4"}
    far = {"k -> k + 1 if k > 2": "1/4", "k -> k - 1 if k > 2": "3/4"}
    chain = MarkovChain.from_rules(moves | far)
    with pytest.raises(UndefinedError, match="oscillates"):
        chain.limit(1)
    with pytest.raises(NoClosedFormError, match="time_average"):
        chain.limit(0)


def test_every_path_may_end_in_a_finite_class():
    assert rules({"k -> k - 1": "k", "0 -> 2": 1}).limit(5)[0] == R(2, 5)  # 1 : 1 : 1/2
    assert rules({"k -> k + 2 if k > 0": 1, "k -> k - 1": 3}).limit(1)[0] == 1
    with pytest.raises(NoClosedFormError):
        rules({"k -> k + 2 if k > 0": 1, "k -> k - 1": 1}).limit(1)


def test_a_reward_may_hold_the_characteristic_root():
    model = rules({"k -> k + 1": 3, "k -> k - 1": 3, "k -> 2": 1})
    near = Truncation(range(80), lambda k: [(k + 1, 3), (k - 1, 3), (2, 1)])
    means = near.first_steps({2: 0}, lambda k: 1)
    second = near.first_steps({2: 0}, lambda k: 2 * means[k])
    assert float(model.hitting_time(2, 5).moment(2)) == pytest.approx(second[5])


def test_roots_in_opposite_pairs():
    model = rules({"k -> k + 2": "a", "k -> max(k - 2, 0)": 5, "k -> 0": 1, "0 -> 1": 1})
    near = Truncation(range(80), lambda k: [(k + 2, 2), (max(k - 2, 0), 5), (0, 1), (1, k == 0)])
    wanted = near.first_steps({0: 0}, lambda k: 1)[7]
    assert float(model.mean_hitting_time(0, 7).subs(a, 2)) == pytest.approx(wanted)


def test_a_law_with_a_common_factor_and_a_root_prints():
    law = rules({"k -> k + 1": "a*2^-k", "k -> max(k - 2, 0)": "5*2^-k"}).stationary()
    near = Truncation(range(50), lambda k: [(k + 1, 2.0**-k), (max(k - 2, 0), 5 * 2.0**-k)])
    assert "a < 15/4" in repr(law)
    assert float(law["j"].subs({a: 1, j: 3})) == pytest.approx(near.stationary()[3])


def test_two_roots_inside_the_circle_from_every_start():
    chances = rules({"k -> k + 3": 1, "k -> k - 2": 1}).hitting_probability(0)
    near = Truncation(range(200), lambda k: [(k + 3, 1), (k - 2, 1)])
    wanted = near.first_steps({0: 1, 197: 0, 198: 0, 199: 0})
    assert complex(chances[5].evalf()) == pytest.approx(wanted[5])


def test_a_reset_at_a_linear_rate():
    law = rules({"k -> k + 1": "a", "k -> 0": "k"}).stationary()
    near = Truncation(range(40), lambda k: [(k + 1, 2), (0, k)])
    assert float(law[1].subs(a, 2)) == pytest.approx(near.stationary()[1])
