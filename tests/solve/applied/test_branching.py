"""Branching processes, against iterated generating functions and composed polynomials."""

import pickle

import mpmath
import pytest
import sympy as sp
from oracles.derivations import false_equations
from sympy import Rational as R
from sympy.abc import N, n, p, z

from exactmarkov import BranchingProcess, InvalidModelError, ParameterDependentError, text

LAWS = [
    ({0: "1 - p", 2: "p"}, lambda p, z: 1 - p + p * z**2),
    ({0: "1 - p", 3: "p"}, lambda p, z: 1 - p + p * z**3),
    ({0: "1 - p", 5: "p"}, lambda p, z: 1 - p + p * z**5),
    (["(1 - p)/2", "1/2", 0, "p/2"], lambda p, z: (1 - p + z + p * z**3) / 2),
    ("(1 - p)*p^k", lambda p, z: (1 - p) / (1 - p * z)),
    ("(k + 1)*(1 - p)^2*p^k", lambda p, z: ((1 - p) / (1 - p * z)) ** 2),
    ("exp(-3p)*(3p)^k/k!", lambda p, z: sp.exp(3 * p * (z - 1))),
    ("binomial(4, k)*p^k*(1 - p)^(4 - k)", lambda p, z: (1 - p + p * z) ** 4),
    ({0: "1 - p", ...: "p/2^k"}, lambda p, z: 1 - p + p * z / (2 - z)),
]
POINTS = [R(1, 5), R(1, 4), R(1, 3), R(1, 2), R(4, 5)]  # each law is critical at one of them


@pytest.mark.parametrize(("offspring", "pgf"), LAWS)
def test_extinction_is_the_limit_of_the_iterates(offspring, pgf):
    model = BranchingProcess(offspring)
    general = model.extinction_probability()
    for value in POINTS:
        own = pgf(value, z)
        expected, step = mpmath.mpf(0), sp.lambdify(z, own, "mpmath")
        for _ in range(1500):
            expected = step(expected)
        if own.diff(z).subs(z, 1) == 1:
            expected = 1  # the iterates of a critical law approach it slowly
        for found in (general.subs(p, value), model.subs(p=value).extinction_probability()):
            assert abs(found.evalf() - expected) < 1e-12


@pytest.mark.parametrize(("offspring", "pgf"), LAWS)
def test_generations_follow_the_composed_generating_function(offspring, pgf):
    model = BranchingProcess(offspring)
    mean, variance, gone = model.mean(n), model.variance(n), model.extinction_probability(by=2)
    for value in POINTS:
        composed = z
        for generation in range(3):
            first, second = (composed.diff(z, r).subs(z, 1) for r in (1, 2))
            point = {p: value, n: generation}
            assert mean.subs(point) == first
            assert variance.subs(point) == second + first - first**2
            composed = pgf(value, composed)
        assert abs((gone.subs(p, value) - pgf(value, pgf(value, 0))).evalf()) < 1e-14


def test_degenerate_laws():
    assert BranchingProcess({1: 1}).extinction_probability() == 0
    assert BranchingProcess({0: 1}).extinction_probability() == 1
    assert [BranchingProcess({0: 1}).mean(g) for g in (0, 1)] == [1, 0]
    assert BranchingProcess({0: "1 - p", 2: "p"}).subs(p=1).extinction_probability() == 0


def test_an_infinite_mean():
    heavy = BranchingProcess("1/((k + 1)*(k + 2))")
    assert (heavy.mean(0), heavy.mean(2), heavy.classify()) == (1, sp.oo, "supercritical")
    q = heavy.extinction_probability().evalf()
    assert q < 0.9
    assert abs(sum(q**k / ((k + 1) * (k + 2)) for k in range(200)) - q) < 1e-13


def test_a_symbolic_family_size():
    model = BranchingProcess("binomial(N, k)*p^k*(1 - p)^(N - k)")
    found = model.extinction_probability().subs({N: 2, p: R(3, 4)})
    assert abs(found.evalf() - R(1, 9)) < 1e-14
    assert model.subs(N=2, p="3/4").extinction_probability() == R(1, 9)


def test_criticality_varies():
    verdict = BranchingProcess({0: "1 - p", 3: "p"}).classify()
    assert verdict.where("critical") == sp.Eq(p, R(1, 3))
    with pytest.raises(ParameterDependentError, match="subcritical if p < 1/3"):
        _ = verdict.criticality


@pytest.mark.parametrize(
    ("offspring", "message"),
    [
        ({0: "1/2", 2: "1/3"}, "sum to 5/6"),
        ({0: -1, 1: 2}, "negative"),
        ({-1: 1}, "not a number of children"),
        ("1/2^k", "sum to 2"),
        ("1/(k + 1)", "sum to ∞"),
        ("(3 - k)/2^k", "negative"),
        (["a", "b"], "assume='a \\+ b = 1'"),
        ({}, "sum to 0"),
    ],
)
def test_what_is_no_law_is_refused(offspring, message):
    with pytest.raises(InvalidModelError, match=message):
        BranchingProcess(offspring)


@pytest.mark.parametrize("offspring", [LAWS[0][0], LAWS[4][0], LAWS[6][0], {1: "1/2", 2: "1/2"}])
def test_derivations_are_true(offspring):
    model = BranchingProcess(offspring)
    explain = model.explain
    for worked in (explain.extinction_probability(), explain.mean(n), explain.variance(n)):
        failures, tests = false_equations(model, worked)
        assert tests
        assert not failures


def test_pickling_and_checking():
    model = BranchingProcess("(1 - p)*p^k", assume="p > 1/2")
    assert text(pickle.loads(pickle.dumps(model))) == text(model)
    assert model.check.extinction_probability("1/p - 1")
    assert not model.check.extinction_probability(1)
