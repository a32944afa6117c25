"""Each method for countable rules, against hand formulas and large truncations."""

import math
import pickle

import numpy as np
import pytest
import sympy as sp
from oracles.derivations import false_equations
from oracles.truncations import Truncation
from sympy import Rational as R

from exactmarkov import (
    InvalidModelError,
    MarkovChain,
    MarkovProcess,
    NoClosedFormError,
    UndefinedError,
)

lam, mu, p, n, r, z = sp.symbols("lamda mu p n r z")
WALK = MarkovChain.from_rules({"k -> k + 1": "p", "k -> k - 1": "1 - p"}, where="-oo < k < oo")
TRIPLES = MarkovProcess.from_rules({"k -> k + 3": "λ", "k -> k - 1": "μ"})
SET_UP = MarkovProcess.from_rules(
    {
        "(k, i) -> (k + 1, i)": "λ",
        "(k, 0) -> (k, 1) if k > 0": 2,
        "(k, 1) -> (k - 1, 1) if k > 1": "μ",
        "(1, 1) -> (0, 0)": "μ",
    },
    where="0 <= i <= 1",
)


def poisson(m):
    return math.exp(-0.5) * 0.5**m / math.factorial(m)


#: Rules, and the same moves in plain Python.
MODELS = {
    "bulk service": (
        {"k -> k + 1": 2, "k -> max(k - 3, 0)": 3},
        lambda k: [(k + 1, 2), (max(k - 3, 0), 3)],
    ),
    "two servers with pairs": (
        {"k -> k + 2": 1, "k -> k - 1": "2*min(k, 2)"},
        lambda k: [(k + 2, 1), (k - 1, 2 * min(k, 2))],
    ),
    "geometric batches and disasters": (
        {"k -> k + m for m >= 1": "3^-m", "k -> k - 1": 1, "k -> 0": "1/2"},
        lambda k: [(k - 1, 1), (0, 0.5), *((k + m, 3.0**-m) for m in range(1, 40))],
    ),
    "a common factor": (
        {"k -> k + 2": "(3/2)^k", "k -> k - 1": "3*(3/2)^k"},
        lambda k: [(k + 2, 1.5**k), (k - 1, 3 * 1.5**k)],
    ),
    "age with two repairs": (
        {"k -> k + 1": 2, "k -> 0": "k", "k -> 1 if k > 1": 1},
        lambda k: [(k + 1, 2), (0, k), (1, k > 1)],
    ),
    "residual life": (
        {"0 -> m for m >= 1": "1/m!", "k -> k - 1": "k"},
        lambda k: [(k - 1, k), *((m, (k == 0) / math.factorial(m)) for m in range(1, 40))],
    ),
    "linear rates with batches": (
        {"k -> k + 2": 1, "k -> k + 1": "k", "k -> k - 1": "3k"},
        lambda k: [(k + 2, 1), (k + 1, k), (k - 1, 3 * k)],
    ),
    "linear rates with catastrophes": (
        {"k -> k + 1": "2 + k", "k -> k - 1": "4k", "k -> 0": 1},
        lambda k: [(k + 1, 2 + k), (k - 1, 4 * k), (0, 1)],
    ),
    "Poisson batches": (
        {"k -> k + m for m >= 1": "exp(-1/2)/(2^m * m!)", "k -> k - 1": 2},
        lambda k: [(k - 1, 2), *((k + m, poisson(m)) for m in range(1, 30))],
    ),
}


@pytest.mark.parametrize("name", MODELS)
def test_the_stationary_law_agrees_with_a_truncation(name):
    rules, moves = MODELS[name]
    law, wanted = (
        MarkovProcess.from_rules(rules).stationary(),
        Truncation(range(60), moves).stationary(),
    )
    assert [float(law[k]) for k in range(4)] == pytest.approx(
        [wanted[k] for k in range(4)], rel=1e-7
    )
    assert float(law.mean()) == pytest.approx(sum(k * x for k, x in wanted.items()), rel=1e-7)
    assert float(law.probability("k > 1")) == pytest.approx(1 - wanted[0] - wanted[1], rel=1e-7)


@pytest.mark.parametrize("name", list(MODELS)[:6])
def test_mean_hitting_times_agree_with_a_truncation(name):
    rules, moves = MODELS[name]
    wanted = Truncation(range(70), moves).first_steps({1: 0}, lambda k: 1)
    model = MarkovProcess.from_rules(rules)
    assert [float(model.mean_hitting_time(1, k)) for k in (0, 4)] == pytest.approx(
        [wanted[0], wanted[4]], rel=1e-7
    )


def test_batches_in_symbols():
    law = TRIPLES.stationary()
    assert (law.condition, law[0].equals(1 - 3 * lam / mu)) == (3 * lam < mu, True)
    assert law.mean().equals(lam * (9 + 3) / (2 * (mu - 3 * lam)))  # λ·E[B² + B]/(2(μ - λ·E[B]))
    assert TRIPLES.transition_rate().subs({lam: 1, mu: 5}) == 1 + 3
    assert TRIPLES.holding_time_series().value == 1 / (4 * lam)
    assert TRIPLES.embedded().period() == 4


def test_solving_then_substituting_is_substituting_then_solving_where_two_roots_meet():
    general = SET_UP.stationary()[n, 1]
    for values in ({lam: 1, mu: 3}, {lam: 1, mu: 2}):  # the first has μ = λ + 2
        assert general.subs(values | {n: 4}) == SET_UP.subs(values).stationary()[4, 1]
    assert SET_UP.stationary().expect("k").equals(lam / (mu - lam) + lam / 2)


def test_the_walk_on_the_integers():
    assert [WALK.return_probability(0).subs(p, x) for x in (R(1, 4), R(1, 2))] == [R(1, 2), 1]
    assert WALK.expected_visits(0, 0).subs(p, R(2, 3)) == 3
    assert WALK.probability(0, 0, 4).equals(6 * p**2 * (1 - p) ** 2)
    passage = WALK.subs(p="2/3").hitting_time(1, 0)
    assert (passage.mean(), passage.variance(), passage.pmf(3)) == (3, 24, R(4, 27))
    assert passage.pgf(z).series(z, 0, 4).removeO() == 2 * z / 3 + 4 * z**3 / 27
    assert WALK.subs(p="1/4").mean_hitting_time(1, 0, conditional=True) == 2
    with pytest.raises(UndefinedError, match="null recurrent or transient"):
        WALK.stationary()


def test_zero_rate_and_explosion_with_a_common_factor():
    jumps = MarkovChain.from_rules({"k -> k + 2": "1/7", "k -> k - 1": "6/7"})  # π_k falls as 2^-k
    assert MarkovProcess.from_embedded(jumps, "r^k").classify().where(zero_rate=True) == (
        r <= R(1, 2)
    )
    rising = MarkovProcess.from_rules({"k -> k + 2": "(k + 1)^a", "k -> k - 1": "(k + 1)^a"})
    assert rising.classify().where(irregular=True) == (sp.Symbol("a") > 1)


def test_a_start_keeps_only_what_it_leads_to():
    rules = {
        "(k, 0) -> (k + 1, 0) if k < 2": 1,
        "(2, 0) -> (3, 1)": 1,
        "(k, 1) -> (k + 1, 1)": 1,
        "(k, 1) -> (k - 1, 1) if k > 1": 2,
        "(1, 1) -> (0, 0)": 2,
    }
    policy = MarkovProcess.from_rules(rules, where="0 <= i <= 1", start=(0, 0))
    assert policy.stationary().expect("k") == 1 + R(3 - 1, 2)
    yule = MarkovProcess.from_rules({"k -> k + 1": "k^2"}, start=1)
    assert (yule.states, yule.mean_explosion_time(1)) == (sp.Range(1, sp.oo), sp.pi**2 / 6)


def test_birth_and_death_from_one_is_a_truncated_poisson_law():
    law = MarkovProcess.from_rules(
        {"k -> k + 1": 1, "k -> k - 1": "k"}, where="k >= 1"
    ).stationary()
    assert law[2].equals(1 / (2 * (sp.E - 1)))


@pytest.mark.parametrize(
    ("rules", "found"),
    [
        ({"k -> 2k + 1": 1, "k -> k - 1": 3}, "neither a bounded jump"),
        ({"k -> k + 2": "sqrt(k + 1)", "k -> k - 1": "k"}, "neither constant"),
    ],
)
def test_a_model_outside_every_method_is_refused_with_what_was_found(rules, found):
    with pytest.raises(NoClosedFormError, match=f"{found}.*truncated"):
        MarkovProcess.from_rules(rules).stationary()


def test_weights_are_checked_at_every_state():
    with pytest.raises(InvalidModelError, match="state 5001"):
        MarkovProcess.from_rules({"k -> k + 2": "5000.5 - k", "k -> k - 1": 1})
    with pytest.raises(InvalidModelError, match="more than 1"):
        MarkovChain.from_rules({"k -> k + m for m >= 1": "2^-m", "k -> k - 1": "1/2"})


@pytest.mark.parametrize("model", [TRIPLES, SET_UP])
def test_derivations_diagrams_checks_and_pickles(model):
    failures, tests = false_equations(model, model.explain.stationary())
    assert (failures, tests > 5) == ([], True)
    assert r"\cdots" in model.diagram().tikz()
    assert model.check.classify("positive recurrent").counterexample is not None
    assert pickle.loads(pickle.dumps(model)).stationary() == model.stationary()


def test_a_heavy_first_batch_with_slowing_rates_is_zero_rate():
    # The time at level k is about (4/5)^k·2^k, although the walk itself falls off as (1/9)^k.
    rules = {"0 -> m for m >= 1": "(4/5)^m", "k -> k + 1 if k > 0": "2^-k", "k -> k - 1": "9*2^-k"}
    assert MarkovProcess.from_rules(rules).classify().zero_rate


def test_each_side_of_the_integers_has_its_own_mean_time():
    rules = {"k -> k + 1": 2, "k -> k - 1 if k > 0": 2, "k -> k - 1 if k < 0": 1}
    times = MarkovProcess.from_rules(rules, where="-oo < k < oo").mean_hitting_time(0)
    assert (times[-3], times[3]) == (3, sp.oo)


def test_a_reward_far_out_counts():
    assert TRIPLES.subs(λ=1, μ=4).expected_time_in(150, 0) is sp.oo


def test_a_symbolic_size_is_truncated_too():
    rules = {"k -> k + 2": 1, "k -> k - 1": 2}
    short = MarkovProcess.from_rules(rules, where="-1 <= k <= N").truncated(2)
    assert short.matrix == MarkovProcess.from_rules(rules, where="-1 <= k <= 2").matrix


@pytest.mark.parametrize(
    "rules",
    [
        {"k -> k + 1": "λ", "k -> k - 2 if k >= 2": "μ"},  # no transform is found
        {"k -> k + 1": "λ", "k -> k - 1": "μ", "k -> 0 if k > 0": 1},
    ],
)
def test_a_third_moment_with_a_square_root(rules):
    moment = MarkovProcess.from_rules(rules, assume="λ < 2μ").hitting_time(0, 1).moment(3)
    states, generator = range(1, 200), np.zeros((199, 199))
    falls = [(1, 2), (None, 1)] if len(rules) == 3 else [(2, 2)]
    for k in states:
        moves = [(k + 1, 1)] if k < states[-1] else []
        moves += [(k - step if step else 0, rate) for step, rate in falls if k >= (step or 0)]
        for end, rate in moves:
            generator[k - 1, k - 1] -= rate
            if end:
                generator[k - 1, end - 1] += rate
    expected = 6 * np.linalg.matrix_power(np.linalg.inv(-generator), 3).sum(axis=1)[0]
    assert float(moment.subs(λ=1, μ=2)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("rules", "first"),
    [  # from the cuts after 0 and after 1
        ({"k -> k + 2": "k + 1", "k -> k - 1": "3(k + 1)"}, [1, R(1, 6), R(4, 27)]),
        ({"k -> k + 2": "1/(k + 1)", "k -> k - 1": "3/(k + 1)"}, [1, R(2, 3), R(4, 3)]),
    ],
)
def test_a_measure_whose_rates_share_a_factor(rules, first):
    measure = MarkovProcess.from_rules(rules).invariant_measure()
    assert [sp.expand(measure[j]) for j in range(3)] == first


def test_a_measure_under_catastrophes():
    rules = {"k -> k + 1": 1, "k -> k - 1": "k", "k -> 0 if k > 0": 1}
    measure = MarkovProcess.from_rules(rules).invariant_measure()
    # The generating function of the law is (e^(z − 1) − 1)/(z − 1).
    assert float(measure[1]) == pytest.approx((math.e - 2) / (math.e - 1))


def test_a_general_return_time_is_infinite_at_a_state_that_is_left_for_good():
    # State 1 is never entered. State 2 is left at rate 8, and entered at rate 1 from all above.
    rules = {"k -> k + 2": 5, "k -> k + 1": 3, "k -> 2": 1}
    time = MarkovProcess.from_rules(rules, where="k >= 1").mean_return_time("j")
    assert [sp.expand(1 / time.subs(j=j)) for j in (1, 2, 3)] == [0, R(8, 9), R(1, 3)]


@pytest.mark.parametrize(
    ("weight", "mean"),
    [
        ("2^(-m^2)", sum(m / 2 ** (m * m) for m in range(1, 9))),
        ("1/(m^4 + 1)", sum(m / (m**4 + 1) for m in range(1, 999))),
        ("1/(m!)^3", sum(m / math.factorial(m) ** 3 for m in range(1, 9))),
    ],
)
def test_batches_whose_mean_has_no_closed_form(weight, mean):
    model = MarkovProcess.from_rules({"k -> k + m for m >= 1": weight, "k -> k - 1": "μ"})
    verdicts = [model.subs(μ=round(mean + gap, 2)).classify().recurrence for gap in (-0.02, 0.02)]
    assert verdicts == ["transient", "positive recurrent"]


def test_a_law_needs_the_generating_function_of_its_batches():
    model = MarkovProcess.from_rules({"k -> k + m for m >= 1": "2^(-m^2)", "k -> k - 1": "μ"})
    with pytest.raises(NoClosedFormError, match="generating function of the batches"):
        model.stationary()


def test_a_second_moment_from_a_mean_that_is_an_infinite_sum():
    # From k the time is exponential of rate k + 1, and goes on from k + 1 with chance 1/(k + 1).
    first = second = 0
    for k in range(30, 0, -1):
        first, second = (1 + first) / (k + 1), (2 * (1 + first) / (k + 1) + second) / (k + 1)
    time = MarkovProcess.from_rules({"k -> k + 1": 1, "k -> 0 if k > 0": "k"}).hitting_time(0, 1)
    assert float(time.moment(2)) == pytest.approx(second)


def test_an_empty_product_is_no_pole():
    rules = {"k -> k + 1": "3*max(k - 2, 0)", "k -> 3": "a*2^k"}
    model = MarkovProcess.from_rules(rules, where="k >= 1")
    moment = model.hitting_time(4, 5).moment(2).expr
    cut = moment.replace(lambda x: isinstance(x, sp.Sum), lambda x: sp.Sum(*x.args).subs(sp.oo, 12))
    expected = model.subs(a=1).truncated(20).hitting_time(4, 5).moment(2)
    assert float(cut.subs("a", 1).doit()) == pytest.approx(float(expected))
