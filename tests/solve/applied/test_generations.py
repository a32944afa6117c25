"""Generations and total progeny, against convolutions of the offspring's law in floats."""

import math

import numpy as np
import pytest
import sympy as sp
from marks import slowly
from oracles.derivations import false_equations
from sympy import Rational as R
from sympy import stats

from exactmarkov import (
    BranchingProcess,
    InvalidModelError,
    NoClosedFormError,
    UndefinedError,
    moments,
)

SIZE = 160
LAWS = {
    "table": (lambda: {0: "1/2", 1: "1/3", 3: "1/6"}, lambda k: {0: 3, 1: 2, 3: 1}.get(k, 0) / 6),
    "splitting": (lambda: {0: "4/5", 2: "1/5"}, lambda k: {0: 0.8, 2: 0.2}.get(k, 0)),
    "Poisson": (
        lambda: stats.Poisson("X", R(1, 3)),
        lambda k: math.exp(-1 / 3) / 3**k / math.factorial(k),
    ),
    "geometric": (lambda: stats.Geometric("X", R(4, 5)) - 1, lambda k: 0.8 * 0.2**k),
    "negative binomial": (lambda: "(k + 1)*(25/36)/6^k", lambda k: (k + 1) * 25 / 36 / 6**k),
}


def masses(name):
    return np.array([LAWS[name][1](k) for k in range(SIZE)])


def after(law, children):
    """Return the law of the next generation."""
    total, power = np.zeros(SIZE), np.eye(SIZE)[0]
    for chance in law:
        total, power = total + chance * power, np.convolve(power, children)[:SIZE]
    return total


@pytest.mark.parametrize("ancestors", [1, slowly(3)])
@pytest.mark.parametrize("name", LAWS)
def test_a_generation_is_a_sum_of_families(name, ancestors):
    model, law = BranchingProcess(LAWS[name][0](), ancestors), np.eye(SIZE)[ancestors]
    for generation in range(3):
        found = model.distribution(generation)
        assert [float(found[j]) for j in range(4)] == pytest.approx(list(law[:4]))
        assert float(found.mean()) == pytest.approx(law @ np.arange(SIZE))
        assert float(model.extinction_probability(generation)) == pytest.approx(law[0])
        assert float(model.pgf("1/2", generation)) == pytest.approx(law @ 0.5 ** np.arange(SIZE))
        law = after(law, masses(name))


@pytest.mark.parametrize("ancestors", [2, slowly(1)])
@pytest.mark.parametrize("name", [name for name in LAWS if name != "table"] + [slowly("table")])
def test_the_total_progeny_is_the_time_until_none_are_left_to_count(name, ancestors):
    waiting, totals = np.eye(SIZE)[ancestors], [0.0]
    for _ in range(3000 if name == "table" else 300):
        waiting = np.convolve(waiting[1:], masses(name))[:SIZE]
        totals.append(waiting[0])
    totals, n = np.array(totals), np.arange(len(totals))
    law = BranchingProcess(LAWS[name][0](), ancestors).total_progeny()
    assert [float(law[j]) for j in range(1, 7)] == pytest.approx(list(totals[1:7]))
    found = [law.moment(1), law.moment(3), law.probability("k > 3"), law.pgf("1/2")]
    expected = [totals @ n, totals @ n**3, totals[4:].sum(), totals @ 0.5**n]
    assert list(map(float, found)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("offspring", "ancestors"),
    [("(1/2)^(k + 1)", 2), slowly("(1 - p)*p^k", 1), ({0: "1 - p", 1: "p"}, 3)],
)
def test_a_symbolic_generation_is_right_from_the_first(offspring, ancestors):
    model = BranchingProcess(offspring, ancestors)
    law, dead = model.distribution("n")["j"], model.extinction_probability("n")
    for p in (R(1, 2), R(3, 5)) if model.parameters else (R(1, 2),):
        point, expected = {"p": p} if model.parameters else {}, np.eye(SIZE)[ancestors]
        table = isinstance(offspring, dict)
        children = [1 - p, p] if table else [(1 - p) * p**k for k in range(SIZE)]
        for n in range(3):
            found = [float(law.subs(point, n=n, j=j)) for j in range(4)]
            assert found == pytest.approx(list(expected[:4]))
            assert float(dead.subs(point, n=n)) == pytest.approx(expected[0])
            expected = after(expected, np.array(children, dtype=float))


def test_the_total_progeny_holds_where_extinction_is_certain():
    law = BranchingProcess({0: "1 - p", 2: "p"}, "a").total_progeny()
    assert law.condition == (sp.Symbol("p") <= R(1, 2))
    assert law.mean().subs(p="1/2") == sp.oo
    assert law["j"].subs(a=2, p="1/4", j=4) == 2 * R(1, 4) * R(3, 4) ** 3
    for offspring in ({0: "1/4", 2: "3/4"}, {1: 1}):
        with pytest.raises(UndefinedError, match="may never die out"):
            BranchingProcess(offspring).total_progeny()


def test_offspring_known_by_its_moments():
    model = BranchingProcess(moments("1/2", variance=1), 4)
    assert (model.mean(2), model.variance(2)) == (1, 4 * (R(1, 2) + R(1, 4)))
    assert (model.extinction_probability(), model.mean_total_progeny()) == (1, 8)
    assert BranchingProcess(moments(1, variance=0)).extinction_probability() == 0
    with pytest.raises(NoClosedFormError, match="only its moments"):
        BranchingProcess(moments(2, variance=1)).extinction_probability()


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (lambda: BranchingProcess([0, 1], 0), "ancestors must be a positive whole number"),
        (lambda: BranchingProcess([0, 1], "3/2"), "ancestors must be a positive whole number"),
        (lambda: BranchingProcess(stats.Exponential("X", 1)), "continuous"),
        (lambda: BranchingProcess(stats.Poisson("X", 1) - 1), "may be negative"),
        (lambda: BranchingProcess(moments("3/2", variance="1/8")), "at least 1/4"),
    ],
)
def test_an_impossible_argument_is_named(build, words):
    with pytest.raises(InvalidModelError, match=words):
        build()


@pytest.mark.parametrize(
    ("question", "arguments", "right", "wrong"),
    [
        ("pgf", ("z",), "(1 - p + p*z^2)^2", "1 - p + p*z^2"),
        ("distribution", (), {0: "(1 - p)^2", 2: "2p(1 - p)", 4: "p^2"}, {0: "1 - p", 2: "p"}),
        ("extinction_probability", (1,), "(1 - p)^2", "1 - p"),
    ],
)
def test_each_question_is_explained_and_checked(question, arguments, right, wrong):
    model = BranchingProcess({0: "1 - p", 2: "p"}, ancestors=2)
    failures, tests = false_equations(model, getattr(model.explain, question)(*arguments))
    assert failures == [] and tests
    assert getattr(model.check, question)(right, *arguments)
    assert not getattr(model.check, question)(wrong, *arguments)


def test_borels_law_is_explained_and_checked():
    model = BranchingProcess("exp(-λ)*λ^k/k!")
    assert "hitting time theorem" in " ".join(model.explain.total_progeny().text().split())
    assert model.check.total_progeny("exp(-λ*n)*(λ*n)^(n - 1)/n!")
    assert not model.check.total_progeny("exp(-λ*j)*(λ*j)^j/j!")


def test_a_far_generation_has_its_digits():
    table = poisson = 0.0
    for _ in range(30):
        table, poisson = 0.2 + 0.5 * table + 0.3 * table**2, math.exp(2 * (poisson - 1))
    assert float(BranchingProcess([0.2, 0.5, 0.3]).extinction_probability(30)) == pytest.approx(
        table
    )
    chance = BranchingProcess("exp(-λ)*λ^k/k!").extinction_probability(30)
    assert float(chance.subs(λ=2)) == pytest.approx(poisson)
