"""The domain says all that is assumed, and an assumption is honoured or refused."""

import pytest
import sympy as sp
from sympy import Rational as R

from exactmarkov import (
    BranchingProcess,
    InvalidModelError,
    MarkovChain,
    MarkovError,
    MarkovProcess,
    SemiMarkovProcess,
    UndecidedError,
    jackson,
    queue,
)

line, rules = MarkovProcess.birth_death, MarkovProcess.from_rules
c, s = sp.symbols("c s")
FLIP = MarkovChain([[0, 1], [1, 0]])


@pytest.mark.parametrize(
    "build",
    [
        lambda: line(1, "2*min(k, c)"),
        lambda: line("1 if k < c else 2", 3, 5),
        lambda: line(1, 2, "c"),
        lambda: rules({"k -> k + 2 if k < c": 1, "k -> k - 1": 1}),
        lambda: queue("M/M/c", 1, 2),
        lambda: queue("M/Ec/1", 1, 2),
        lambda: jackson([1], ["2*min(k, c)"], [[0]]),
        lambda: BranchingProcess("binomial(c, k)/2^c"),
    ],
)
def test_a_count_is_shown_and_enforced(build):
    model = build()
    assert [bool(model.domain.subs(c, value)) for value in (2, R(5, 2))] == [True, False]
    with pytest.raises(InvalidModelError, match="is a count"):
        model.subs(c="5/2")


def test_a_result_keeps_its_counts_whole():
    law = line(1, "2*min(k, c)").stationary()
    for value in ("5/2", "x/2"):
        with pytest.raises(MarkovError, match="is a count"):
            law.subs(c=value)


def test_a_domain_can_be_assumed():
    domain = line("λ", 2, "c", assume="λ < c").domain
    assert line("λ", 2, "c", assume=domain).domain == domain


BUILDERS = [
    lambda assume: MarkovProcess({(0, 1): "1 + s"}, assume=assume),
    lambda assume: line("1 + s", "k", assume=assume),
    lambda assume: rules({"k -> k + 1": "1 + s", "k -> 0": 1}, assume=assume),
    lambda assume: MarkovProcess.from_embedded(FLIP, ["1 + s", 1], assume=assume),
    lambda assume: SemiMarkovProcess(FLIP, ["1 + s", 1], assume=assume),
    lambda assume: queue("M/M/1", "1 + s", 9, assume=assume),
    lambda assume: jackson(["1 + s"], [9], [[0]], assume=assume),
    lambda assume: line("1 + s", 1, 3).assuming(assume),
]
ASSUMPTIONS = {
    "s > -1": lambda x: x > -1,
    "s >= 0": lambda x: x >= 0,
    "s != 0": lambda x: x != 0,
    "abs(s) < 1": lambda x: abs(x) < 1,
    "s < 0 or s > 1": lambda x: x < 0 or x > 1,
    "s < 1": lambda x: 0 < x < 1,
}


@pytest.mark.parametrize("build", BUILDERS)
def test_an_assumption_may_widen_the_domain(build):
    for assumption, holds in ASSUMPTIONS.items():
        domain = build(assumption).domain
        for value in (R(-1, 2), 0, R(1, 2), 2):
            assert bool(domain.subs(s, value)) == holds(value), (assumption, value)
    with pytest.raises(InvalidModelError, match="x is not a parameter"):
        build("x < 1")


def test_answers_hold_on_a_widened_domain():
    model = line("1 + s", 1, assume="s > -1")
    assert model.stationary().subs(s="-1/2").mean() == 1
    assert "s + 1 > 0" in repr(model)


def test_an_equation_defines_a_new_name():
    law = line("λ", "μ", assume=["ρ = λ/μ", "ρ < 1"]).stationary()
    assert law.condition is sp.true


@pytest.mark.parametrize(
    "build",
    [
        lambda: line(1, "k", assume="k < 5"),
        lambda: line(1, "x", state="x", assume="x < 5"),
        lambda: rules({"k -> k + 2": 1, "k -> 0": 1}, assume="k < 5"),
        lambda: MarkovProcess.from_embedded(FLIP, "2^n", assume="n < 5"),
        lambda: jackson([1], ["k"], [[0]], assume="k < 5"),
    ],
)
def test_nothing_is_assumed_of_the_state(build):
    with pytest.raises(InvalidModelError, match="state"):
        build()


@pytest.mark.parametrize(
    "zero",
    [
        "sin(a)^2 + cos(a)^2 - 1",
        "log(6) - log(2) - log(3)",
        "log(a*b) - log(a) - log(b)",
        "cosh(a)^2 - sinh(a)^2 - 1",
        "exp(a/(a + 1))*exp(1/(a + 1)) - e",
        "sqrt(3 + 2*sqrt(2)) - 1 - sqrt(2)",
        "mod(a, 1) + floor(a) - a",
    ],
)
def test_a_zero_in_disguise_makes_no_edge(zero):
    assert MarkovProcess({(0, 1): 1, (1, 0): zero}).absorbing_states() == [1]
    assert MarkovChain({(0, 1): f"1 - ({zero})", (1, 0): 1}).period() == 2
    assert line({2: zero, ...: 1}, 2).hitting_probability(3, 0) == 0
    assert MarkovChain.birth_death({0: 1, ...: "1/3"}, f"2/3 - ({zero})").period() == 2
    assert rules({"k -> k + 2": zero, "k -> k - 1": 1}).hitting_probability(2, 0) == 0


def test_an_identity_without_a_proof_is_refused():
    with pytest.raises(UndecidedError, match="seems to be 0"):
        MarkovProcess({(0, 1): "a!*(-a)!*sin(pi*a) - pi*a"})


def test_states_with_equal_rates_in_two_spellings_lump():
    model = MarkovProcess({(1, 0): "log(6)", (2, 0): "log(2) + log(3)"}, states=[0, 1, 2])
    assert model.lumped([{0}, {1, 2}]).matrix[1, 0] == sp.log(6)


def test_a_rate_that_vanishes_at_one_value_leaves_that_value_out():
    for rate in ("(1 - s)^2", "log(s)^2"):
        assert [bool(line(rate, 1).domain.subs(s, value)) for value in (1, 2)] == [False, True]


def test_a_row_may_sum_to_one_by_an_assumption():
    edges = {(0, 1): "a^2", (0, 2): "b^2", (1, 0): 1, (2, 0): 1}
    assert MarkovChain(edges, assume="a^2 + b^2 = 1").period() == 2


@pytest.mark.parametrize(
    ("rate", "valid"),
    [
        ("-log(s - 1)", [False, True, False]),
        ("exp(sqrt(2 - s))", [True, True, False]),
        ("sqrt(1 - s) if s < 1 else 2", [True, True, True]),
    ],
)
def test_an_entry_is_real_all_over_the_domain(rate, valid):
    domain = MarkovProcess({(0, 1): rate}).domain
    assert [bool(domain.subs(s, value)) for value in (R(1, 2), R(3, 2), 3)] == valid
