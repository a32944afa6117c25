"""Means from the generator, against laws that plain Python carries forward from the start."""

from collections import Counter
from fractions import Fraction as F
from math import comb, exp, factorial

import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles.truncations import Truncation

from exactmarkov import (
    MarkovChain,
    MarkovProcess,
    NoClosedFormError,
    UndecidedError,
    UndefinedError,
)


def after(steps, start, moves):
    """Return the exact law of a chain; what `moves(state)` lacks of 1 is a self-loop."""
    law = {start: F(1)}
    for _ in range(steps):
        following = Counter(law)
        for state, chance in law.items():
            for end, weight in moves(state):
                following[end] += chance * weight
                following[state] -= chance * weight
        law = {state: chance for state, chance in following.items() if chance}
    return law


def at_time(time, start, states, moves):
    """Return the law of a truncated process, by uniformisation."""
    window = Truncation(states, moves)
    rate = -window.q.diagonal().min()
    row = 0 * window.q[0]
    row[window.index[start]] = 1
    law, weight = 0 * row, exp(-rate * time)
    for jumps in range(1, int(3 * rate * time) + 60):
        law, row, weight = (
            law + weight * row,
            row + row @ window.q / rate,
            weight * rate * time / jumps,
        )
    return dict(zip(window.index, law, strict=True))


def mean(law, f=lambda x: x):
    return sum(chance * f(state) for state, chance in law.items())


def variance(law, f=lambda x: x):
    return mean(law, lambda x: f(x) ** 2) - mean(law, f) ** 2


def value(answer, **values):
    expr = sp.sympify(answer)
    return expr.xreplace({s: sp.sympify(values[s.name]) for s in expr.free_symbols})


def resampled(size, chance):
    return [(j, comb(size, j) * chance**j * (1 - chance) ** (size - j)) for j in range(size + 1)]


SIZED = {
    "two urns swap": (
        {"k -> k + 1": "(1 - k/M)^2", "k -> k - 1": "(k/M)^2"},
        lambda size, k: [(k + 1, (1 - F(k, size)) ** 2), (k - 1, F(k, size) ** 2)],
    ),
    "stickers": ({"k -> k + 1": "(M - k)/M"}, lambda size, k: [(k + 1, 1 - F(k, size))]),
    "mirror": ({"k -> M - k": "1/3"}, lambda size, k: [(size - k, F(1, 3))]),
    "noisy copies": (
        {"k -> j for 0 <= j <= M": "binomial(M, j)*(1/4 + k/(2*M))^j*(3/4 - k/(2*M))^(M - j)"},
        lambda size, k: resampled(size, F(1, 4) + F(k, 2 * size)),
    ),
}


@pytest.mark.sweep
@pytest.mark.parametrize("name", SIZED)
def test_a_symbolic_size_from_the_smallest_and_from_step_zero(name):
    rules, moves = SIZED[name]
    chain = MarkovChain.from_rules(rules, where="k <= M")
    first, second = chain.ask("E_i[X_n]"), chain.ask("Var_i(X_n)")
    for size, start in [(1, 0), (1, 1), (2, 1), (2, 2), (4, 1)]:
        for steps in range(4):
            law = after(steps, start, lambda k, size=size: moves(size, k))
            assert value(first, M=size, i=start, n=steps) == mean(law)
            assert value(second, M=size, i=start, n=steps) == variance(law)


def test_a_given_number_of_steps_with_a_range_of_moves():
    rules, moves = SIZED["noisy copies"]
    answer = MarkovChain.from_rules(rules, where="k <= M").ask("Var_i(X_2)")
    assert value(answer, M=3, i=1) == variance(after(2, 1, lambda k: moves(3, k)))


@pytest.mark.slow
@settings(max_examples=5)
@given(st.integers(0, 3), st.integers(0, 3))
def test_an_urn_that_gains_alike_at_each_step(same, other):
    other += same + other == 0
    rules = {
        f"(r, w) -> (r + {same}, w + {other}) if r > 0": "r/(r + w)",
        f"(r, w) -> (r + {other}, w + {same})": "w/(r + w)",
    }
    answer = MarkovChain.from_rules(rules, where="r >= 1 and w >= 1").ask("Var_{(a, 1)}(r_n)")

    def moves(state):
        r, w = state
        return [((r + same, w + other), F(r, r + w)), ((r + other, w + same), F(w, r + w))]

    for red in (1, 3):
        for steps in (0, 1, 2, 7):
            expected = variance(after(steps, (red, 1), moves), lambda x: x[0])
            assert float(value(answer, a=red, n=steps)) == pytest.approx(float(expected))


@pytest.mark.slow
def test_an_urn_that_is_emptied():
    urn = MarkovChain.from_rules(
        {"(r, w) -> (r - 1, w)": "r/(r + w)", "(r, w) -> (r, w - 1)": "w/(r + w)"}
    )
    first, second = urn.ask("E_{(a, b)}[r_n]"), urn.ask("Var_{(a, 1)}(r_n)")

    def moves(state):
        r, w = state
        return [((r - 1, w), F(r, r + w)), ((r, w - 1), F(w, r + w))] if r + w else []

    for start in [(0, 0), (1, 0), (0, 1), (1, 1), (2, 1), (2, 3)]:
        for steps in range(7):
            law, values = after(steps, start, moves), {"a": start[0], "b": start[1], "n": steps}
            assert value(first, **values) == mean(law, lambda x: x[0])
            assert start[1] != 1 or value(second, **values) == variance(law, lambda x: x[0])


def test_many_given_steps_from_a_general_start():
    rules, moves = SIZED["two urns swap"]
    answer = MarkovChain.from_rules(rules, where="k <= M").ask("E_i[X_30]")
    assert value(answer, M=3, i=1) == mean(after(30, 1, lambda k: moves(3, k)))


def test_one_step_with_a_range_of_moves():
    answer = MarkovChain.from_rules(COPIES, where="k <= M").probability("i", "j", 1)
    for start in range(4):
        for end, chance in resampled(3, F(start, 3)):
            assert value(answer, M=3, i=start, j=end) == chance


def test_a_coordinate_that_counts_the_steps():
    records = MarkovChain.from_rules(
        {"(k, s) -> (k + 1, s + 1)": "1/(s + 1)", "(k, s) -> (k, s + 1)": "s/(s + 1)"}
    )
    first, second = records.ask("E_{(0, 0)}[k_n]"), records.ask("Var_{(0, 0)}(k_n)")
    for steps in range(5):  # the records are independent events
        chances = [F(1, s + 1) for s in range(steps)]
        assert value(first, n=steps).doit() == sum(chances)
        assert value(second, n=steps).doit() == sum(p * (1 - p) for p in chances)


def test_a_walk_on_the_integers_has_independent_steps():
    walk = MarkovChain.from_rules({"x -> x + 2": "1/3", "x -> x - 1": "1/2"}, where="-oo < x < oo")
    n = sp.Symbol("n")
    assert walk.ask("Var_0(X_n)") == n * (F(4, 3) + F(1, 2) - F(1, 36))
    assert value(walk.ask("E_0[z^X_n]"), z=2, n=3) == (F(4, 3) + F(1, 4) + F(1, 6)) ** 3


@pytest.mark.parametrize("decay", [F(1), F(3), F(2)])  # the last two make eigenvalues meet
def test_a_switched_source_where_eigenvalues_meet(decay, lamp):
    def moves(state):
        k, on = state
        return [((k, 1 - on), 1 + on), ((k + 1, on), 2 * on), ((k - 1, on), float(decay) * k)]

    law = at_time(0.5, (1, 0), [(k, on) for k in range(14) for on in (0, 1)], moves)
    assert float(value(lamp, d=decay, t=F(1, 2))) == pytest.approx(variance(law, lambda x: x[0]))


def switched(decay):
    rules = {"(k, 0) -> (k, 1)": 1, "(k, 1) -> (k, 0)": 2, "(k, 1) -> (k + 1, 1)": 2}
    return MarkovProcess.from_rules(rules | {"(k, s) -> (k - 1, s)": f"{decay}*k"}, where="s <= 1")


@pytest.fixture(scope="module")
def lamp():
    return switched("d").ask("Var_{(1, 0)}(k(t))")


def test_the_steady_state_needs_no_start():
    def moves(state):
        k, on = state
        return [((k, 1 - on), 1 + on), ((k + 1, on), 2 * on), ((k - 1, on), k)]

    law = Truncation([(k, on) for k in range(25) for on in (0, 1)], moves).stationary()
    assert float(switched(1).ask("lim Var(k(t))")) == pytest.approx(variance(law, lambda x: x[0]))
    assert switched(1).ask("lim P(s(t) = 1)") == F(1, 3)


def test_a_variance_may_be_infinite_where_the_mean_is_not():
    doubling = MarkovProcess.from_rules({"k -> 2*k": "a", "k -> k + 1": 1, "k -> k - 1": "3*k"})
    # By hand: m₁′ = 1 − (3 − a)·m₁ and m₂′ = 1 + 5·m₁ − (6 − 3a)·m₂.
    first, second = doubling.ask("lim E[X(t)]"), doubling.ask("lim E[X(t)^2]")
    assert [value(first, a=a) for a in (1, 2, 3, 4)] == [F(1, 2), 1, sp.oo, sp.oo]
    assert [value(second, a=a) for a in (1, 2, 3)] == [F(7, 6), sp.oo, sp.oo]


def test_a_limit_that_oscillates_for_the_smallest_size_has_no_value_there():
    urn = MarkovChain.birth_death("1 - k/M", "k/M", capacity="M")
    limit = urn.ask("lim E_0[X_n]")
    assert value(limit, M=2) == 1
    assert value(limit, M=1) is sp.nan


def test_a_limit_is_not_left_as_a_sum_over_the_stationary_law():
    up, down = "(1 - k/M)*(k/M + u*(1 - 2*k/M))", "(k/M)*(1 - k/M - u*(1 - 2*k/M))"
    drift = MarkovChain.birth_death(up, down, capacity="M", assume="u < 1")
    assert drift.ask("lim E_0[X_n]") == sp.Symbol("M") / 2  # by symmetry


def test_poisson_offspring():
    family = MarkovChain.from_rules({"k -> j for j >= 0": "exp(-a*k)*(a*k)^j/j!"})
    answer = family.ask("Var_1(X_n)")

    def moves(k):
        return [(j, exp(-k / 2) * (k / 2) ** j / factorial(j)) for j in range(40)]

    assert float(value(answer, a=F(1, 2), n=2)) == pytest.approx(variance(after(2, 1, moves)))
    assert value(answer, a=1, n=5) == 5  # each generation adds the variance 1


def test_a_conserved_total():
    isomers = MarkovProcess.from_rules(
        {"(x, y) -> (x - 1, y + 1)": "a*x", "(x, y) -> (x + 1, y - 1)": "b*y"}
    )
    assert value(isomers.ask("lim Var_{(M, 0)}(y(t))"), M=5, a=1, b=2) == 5 * F(1, 3) * F(2, 3)


def test_a_total_closes_although_its_parts_do_not():
    rules = {"(x, y) -> (x + 1, y)": 3, "(x, y) -> (x - 1, y + 1)": "x^2"}
    rules |= {"(x, y) -> (x - 1, y)": "x", "(x, y) -> (x, y - 1)": "y"}
    rooms = MarkovProcess.from_rules(rules)
    poisson = 3 * (1 - sp.exp(-sp.Symbol("t")))  # the total is an M/M/∞ queue
    assert sp.expand(rooms.ask("Var_{(0, 0)}(x(t) + y(t))") - poisson) == 0
    with pytest.raises(NoClosedFormError, match="mean of x needs that of x²"):
        rooms.ask("E_{(0, 0)}[x(t)]")


def test_equations_that_close_are_not_trusted_without_a_bound():
    """With rates k³ the state is a strict local martingale, whose mean falls."""
    assert MarkovProcess.birth_death("k^2", "k^2").ask("E_2[X(t)]") == 2
    with pytest.raises(UndecidedError, match="not proved that they hold"):
        MarkovProcess.birth_death("k^3", "k^3").ask("E_2[X(t)]")


def test_an_explosion_in_another_coordinate_is_not_overlooked():
    rules = {"(x, y) -> (x + 1, y + 1)": 1, "(x, y) -> (x, y + 1)": "y^2"}
    with pytest.raises(UndecidedError, match="may explode"):
        MarkovProcess.from_rules(rules).ask("E_{(0, 1)}[x(t)]")


def test_the_derivation_shows_the_equations_and_why_they_hold():
    worked = str(switched("d").explain.ask("lim E[k(t)]"))
    assert "d/dt E[k(t)] = −d·E[k(t)] + 2·E[s(t)]" in worked
    assert "d/dt E[s(t)] = −3·E[s(t)] + 1" in worked
    assert "does not explode" in worked


STAR = MarkovChain.from_rules(
    {"0 -> j for 1 <= j <= M": "1/M", "k -> 0 if k > 0": "1/2"}, where="k <= M"
)


def star_moves(size):
    return lambda k: [(0, F(1, 2))] if k else [(j, F(1, size)) for j in range(1, size + 1)]


def test_a_star_of_any_size_lumps():
    answer = STAR.probability("k", "j", "n")  # these letters are the rules' own, too
    for size, start, end in [(1, 0, 0), (1, 1, 0), (1, 1, 1), (3, 1, 2), (3, 2, 2), (3, 0, 3)]:
        for steps in range(4):
            expected = after(steps, start, star_moves(size)).get(end, 0)
            assert value(answer, M=size, k=start, j=end, n=steps) == expected


def test_the_whole_law_of_a_model_that_lumps():
    law, expected = STAR.distribution("n", 1), after(3, 1, star_moves(3))
    assert value(law[0], M=3, n=3) == expected[0]
    assert value(law.variance(), M=3, n=3) == variance(expected)


COPIES = {"k -> j for 0 <= j <= M": "binomial(M, j)*(k/M)^j*(1 - k/M)^(M - j)"}


@pytest.mark.parametrize("size", [1, 2, 4])
def test_fixation_and_a_total_reward_by_a_martingale(size):
    drift = MarkovChain.from_rules(COPIES, where="k <= M")
    lost = drift.hitting_probability(0, start="i")
    mixed = drift.total_reward("k*(M - k)", [0, "M"], start="i")
    window = Truncation(range(size + 1), lambda k: resampled(size, k / size))
    chances = window.first_steps({0: 1, size: 0})
    totals = window.first_steps({0: 0, size: 0}, lambda k: k * (size - k))
    for i in range(size + 1):
        assert float(value(lost, M=size, i=i)) == pytest.approx(chances[i], abs=1e-12)
        assert float(value(mixed, M=size, i=i)) == pytest.approx(totals[i], abs=1e-12)


def test_a_martingale_that_may_come_to_rest_halfway_gives_no_answer():
    """At k = M the path stops, so i/(2M) solves the equations but is not the least solution."""
    weight = "binomial(2*M, j)*(k/(2*M))^j*(1 - k/(2*M))^(2*M - j)"
    stuck = MarkovChain.from_rules({"k -> j for 0 <= j <= 2*M if k != M": weight}, where="k <= 2*M")
    with pytest.raises(NoClosedFormError):
        stuck.hitting_probability("2*M", start="i")


def test_an_urn_whose_first_factor_may_vanish_has_a_mean_at_step_zero():
    rules = {"(r, w) -> (r + a, w + b)": "r/(r + w)", "(r, w) -> (r + b, w + a)": "w/(r + w)"}
    answer = MarkovChain.from_rules(rules, where="r >= 1 and w >= 1").ask("E_{(2, 1)}[r_n]")
    found = [answer.subs(a=2, b=5, n=steps) for steps in (0, 1)]
    assert found == [2, 2 + F(2, 3) * 2 + F(1, 3) * 5]


@pytest.mark.slow
def test_sets_and_hitting_times_of_a_model_that_lumps():
    anywhere = MarkovChain.from_rules({"k -> j for 1 <= j <= M": "1/(2M)"}, where="1 <= k <= M")
    low, time = anywhere.ask("P_1(X_n <= c)"), anywhere.hitting_time("M", start=1)
    for size, steps in [(2, 0), (2, 1), (3, 3)]:
        stays, miss = F(1, 2**steps), 1 - F(1, 2 * size)
        assert low.subs(M=size, n=steps, c=2) == stays + (1 - stays) * F(2, size)
        assert time.cdf("n").subs(M=size, n=steps) == 1 - miss**steps
        assert time.pmf("n").subs(M=size, n=steps + 1) == miss**steps * (1 - miss)
    star = MarkovProcess.from_rules({"0 -> j for 1 <= j <= M": 1, "k -> 0": 3}, where="k <= M")
    back = star.hitting_time(0, start={0: "1/3", 1: "2/3"})
    assert (back.pdf(1), back.cdf(1)) == (2 * sp.exp(-3), 1 - 2 * sp.exp(-3) / 3)


def test_a_ring_is_not_searched_for_lumps():
    ring = MarkovChain.from_rules({"k -> mod(k + 1, M)": "1/3"}, where="k < M")
    with pytest.raises(NoClosedFormError, match="distribution at a general time"):
        ring.probability(0, 1, "n")


def test_a_limit_that_oscillates_says_so():
    with pytest.raises(NoClosedFormError, match="period 2"):
        MarkovChain.birth_death("1 - k/M", "k/M", capacity="M").ask("lim P_0(X_n = 0)")
    with pytest.raises(UndefinedError, match="oscillates"):
        MarkovChain.from_rules({"x -> -2x": 1}, where="-oo < x < oo").ask("lim E_1[X_n]")


def test_the_complete_graph_from_one_vertex_on():
    rules = {"k -> j for 1 <= j <= M if j != k": "1/(M - 1)"}
    back = MarkovChain.from_rules(rules, where="1 <= k <= M").probability(1, 1, "n")
    for size, steps in [(1, 0), (1, 2), (2, 0), (2, 3), (4, 3)]:
        others = lambda k, m=size: [(j, F(1, m - 1)) for j in range(1, m + 1) if j != k]  # noqa: E731
        assert back.subs(M=size, n=steps) == after(steps, 1, others).get(1, 0)
