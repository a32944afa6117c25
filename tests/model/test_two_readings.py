"""A name that could mean two things is refused, and its plain neighbours are not."""

import pytest
import sympy as sp

from exactmarkov import (
    BranchingProcess,
    InvalidModelError,
    MarkovChain,
    MarkovProcess,
    SemiMarkovProcess,
    jackson,
    queue,
)

line, rules = MarkovProcess.birth_death, MarkovProcess.from_rules
FLIP = MarkovChain([[0, 1], [1, 0]])
BATCHES = {"k -> k + m for m >= 1": "λ/2^m", "k -> k - 1": "μ"}
DECAY = MarkovProcess({(0, 1): "s*t"})

REFUSED = {
    "may be a sequence": [
        lambda: MarkovProcess({(0, 1): "μ_{k+1}"}),
        lambda: line("λ", 1).subs(λ="a_k"),
        lambda: rules({"(i, j) -> (i + 1, j)": "p_ij"}),
        lambda: MarkovProcess.from_embedded(FLIP, "ν_i"),
        lambda: SemiMarkovProcess(FLIP, "τ_k"),
        lambda: queue("M/M/1", "λ_n"),
        lambda: jackson([1], ["μ_k"], [[0]]),
        lambda: BranchingProcess("p_k"),
        lambda: line(1, 2).average_reward("k*c_k"),
    ],
    "a product or a function": [
        lambda: line(1, "μ(k)"),
        lambda: line(1, "μ(x)^2", state="x"),
        lambda: rules({"k -> k + 2": 1, "n -> n - 1": "μ(n)"}),
        lambda: FLIP.average_reward("r(X)"),
    ],
    "is the state, and": [
        lambda: line(1, 2).stationary().expect("Y^2"),
        lambda: FLIP.average_reward("c"),
        lambda: line(1, 2, "n").stationary().probability("n > 2"),
        lambda: line("X", 2, state="k").stationary().expect("X"),
    ],
    "cannot be a constant too": [
        lambda: line(1, "k").stationary().probability("X = k"),
        lambda: line("λ", "k").stationary().in_terms_of(k="2λ"),
        lambda: line(1, "n", "n", state="n"),
        lambda: line(1, "k").truncated("k"),
        lambda: rules({"k -> k + 1": 1, "n -> 0": 1}, where="k <= n"),
        lambda: rules(BATCHES | {"k -> 0": "m"}),
        lambda: rules(BATCHES).subs(λ="m"),
    ],
    "the state or a constant": [
        lambda: line("λ", "μ").subs(μ="k*μ"),
        lambda: rules(BATCHES).subs(μ="k"),
        lambda: BranchingProcess("exp(-λ)*λ^k/k!").subs(λ="k"),
    ],
    "the state is a tuple": [
        lambda: jackson([1, 0], [3, 4], [[0, 1], [0, 0]]).stationary().probability("X > 1")
    ],
    "cannot be the time": [
        lambda: DECAY.distribution("2t", 0),
        lambda: DECAY.transition_matrix("s"),
        lambda: DECAY.hitting_time(1, 0).cdf("t"),
        lambda: MarkovChain.birth_death("1 - k/n", 0, "n").distribution("n", 0),
    ],
    "variable too": [
        lambda: DECAY.hitting_time(1, 0).laplace("s"),
        lambda: line("z", 2).stationary().pgf("z"),
        lambda: MarkovChain({(0, 1): "z"}).hitting_time(1, 0).pgf("z"),
    ],
    "cannot change with time": [lambda: FLIP.accumulated_reward("n*k", "n", 0)],
    "Python's False": [lambda: FLIP.stationary().probability(sp.Symbol("k") == 1)],
}


@pytest.mark.parametrize(("cause", "call"), [(c, f) for c, calls in REFUSED.items() for f in calls])
def test_the_refusal_names_the_cause(cause, call):
    with pytest.raises(InvalidModelError, match=cause):
        call()


def test_what_has_one_reading_is_read():
    lam, mu, size = sp.symbols("lamda mu N")
    assert line("λ_i", "k").holding_rate(0) == sp.Symbol("lamda_i")
    assert line("μ(N - k)", 0, "N").holding_rate(0) == mu * size
    assert line("λ", "μ", "N").subs(N="n").states == sp.Range(sp.Symbol("n") + 1)
    assert MarkovProcess({(0, 1): "λ_k"}).holding_rate(0) == sp.Symbol("lamda_k")
    assert MarkovProcess.from_embedded(FLIP, "λ").holding_rate(0) == lam
    assert SemiMarkovProcess(FLIP, "λ").mean_holding_time(0) == lam
    decay = MarkovProcess({(0, 1): "λ"})
    assert decay.probability(0, 0, "1/λ") == sp.exp(-1)
    assert decay.hitting_time(1, 0).laplace("λ") == sp.Rational(1, 2)
    assert MarkovChain.birth_death(1, 0, "N").probability(0, 1, 1) == 1


def test_x_in_a_weight_is_the_state_only_if_that_is_said():
    with pytest.raises(InvalidModelError, match="state='X'"):
        MarkovProcess.birth_death("1/(X + 1)", 1)
    assert MarkovProcess.birth_death("1/(X + 1)", 1, state="X").stationary()[0] == sp.exp(-1)
    assert MarkovProcess.birth_death("X", 1, state="k").parameters == (sp.Symbol("X"),)
