"""Reversible rules and closed networks, against the balance equations solved in floating point."""

import itertools
import operator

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

TRUNK = {
    (1, 0): ("2", lambda i, j: 2),
    (0, 1): ("1", lambda i, j: 1),
    (-1, 0): ("3i", lambda i, j: 3 * i),
    (0, -1): ("j", lambda i, j: j),
}
SHARING = TRUNK | {
    (-1, 0): ("12i/(i + j)", lambda i, j: 12 * i / max(i + j, 1)),
    (0, -1): ("9j/(i + j)", lambda i, j: 9 * j / max(i + j, 1)),
}
DIMERS = {(-2, 1): ("i*(i - 1)", lambda i, j: i * (i - 1)), (2, -1): ("3j", lambda i, j: 3 * j)}
ROUND = {
    (-1, 1, 0): ("i", lambda i, j, m: i),
    (0, -1, 1): ("2", lambda i, j, m: 2),
    (1, 0, -1): ("3", lambda i, j, m: 3),
}
#: The weight of each shift, as text and in plain Python; and likewise the states for a size N.
MODELS = {
    "a shared trunk": (TRUNK, "i + j <= N", lambda n, i, j: i + j <= n),
    "wide calls": (TRUNK, "i + 2j <= N", lambda n, i, j: i + 2 * j <= n),
    "a shared processor with a limit": (SHARING, "i + j <= N", lambda n, i, j: i + j <= n),
    "two servers for one class": (
        TRUNK
        | {(1, 0): ("3/(i + j + 1)", lambda i, j: 3 / (i + j + 1))}
        | {(0, 1): ("1/(i + j + 1)", lambda i, j: 1 / (i + j + 1))}
        | {(0, -1): ("min(j, 2)", lambda i, j: min(j, 2))},
        "i + j <= N and i <= 2",
        lambda n, i, j: i + j <= n and i <= 2,
    ),
    "dimers in a vessel": (DIMERS, "i + 2j = N", lambda n, i, j: i + 2 * j == n),
    "a round trip": (ROUND, "i + j + m = N", lambda n, *x: sum(x) == n),
}


def built(shifts, **options):
    names = "ijm"[: len(next(iter(shifts)))]

    def rule(shift):
        target = (f"{x} + ({step})" for x, step in zip(names, shift, strict=True))
        return f"({', '.join(names)}) -> ({', '.join(target)})"

    return MarkovProcess.from_rules({rule(v): w for v, (w, _) in shifts.items()}, **options)


def solved(shifts, states):
    def moves(x):
        return [(tuple(map(operator.add, x, v)), w(*x)) for v, (_, w) in shifts.items()]

    return Truncation(states, moves).stationary()


def number(value):
    return float(sp.N(value.doit()))


@pytest.mark.sweep
@pytest.mark.parametrize("name", MODELS)
def test_a_symbolic_size_is_right_from_the_smallest_up(name):
    shifts, where, inside = MODELS[name]
    law, width = built(shifts, where=where).stationary(), len(next(iter(shifts)))
    mean, empty = law.expect("j"), law.marginal("i")[0]
    for n in (1, 2, 5):
        states = [x for x in itertools.product(range(n + 1), repeat=width) if inside(n, *x)]
        expected = solved(shifts, states)
        assert number(law.subs(N=n)[states[-1]]) == pytest.approx(expected[states[-1]])
        assert number(mean.subs(N=n)) == pytest.approx(sum(x[1] * p for x, p in expected.items()))
        chance = sum(p for x, p in expected.items() if x[0] == 0)
        assert number(empty.subs(N=n)) == pytest.approx(chance)


@pytest.mark.parametrize("shifts", [SHARING, DIMERS | {v: TRUNK[v] for v in [(1, 0), (-1, 0)]}])
def test_an_unbounded_law_is_that_of_a_truncation(shifts):
    law = built(shifts).stationary()
    expected = solved(
        shifts, [x for x in itertools.product(range(36), repeat=2) if x[0] + 2 * x[1] < 36]
    )
    assert number(law[1, 2]) == pytest.approx(expected[1, 2])
    gap = sum((i - j) * p for (i, j), p in expected.items())
    assert number(law.expect("i - j")) == pytest.approx(gap)


def test_processor_sharing_is_classified_by_its_load():
    model = built(SHARING | {(1, 0): ("λ", None)})
    verdict = model.classify()
    kinds = ["positive recurrent", "null recurrent", "transient"]
    for rate, kind in zip([10, R(32, 3), 11], kinds, strict=True):  # the load is λ/12 + 1/9
        assert verdict.where(recurrence=kind).subs(sp.Symbol("lamda"), rate) is sp.true
    with pytest.raises(UndefinedError):
        model.subs(λ=11).stationary()


def test_guards_and_a_start_bound_the_states():
    given = {
        "(i, j) -> (i + 1, j) if i + j < N": 2,
        "(i, j) -> (i, j + 1) if i + j < N": 1,
        "(i, j) -> (i - 1, j)": "3i",
        "(i, j) -> (i, j - 1)": "j",
    }
    blocked = MarkovProcess.from_rules(given, start=(0, 0)).stationary().probability("i + j = N")
    load = R(5, 3)
    assert blocked.subs(N=2) == (load**2 / 2) / (1 + load + load**2 / 2)  # Erlang's formula


@pytest.mark.parametrize(
    "shifts",
    [
        SHARING | {(0, -1): ("9j/(i + j + 1)", None)},  # a square has different products each way
        SHARING | {(1, 0): ("2 if i != 7 else 3j + 1", None)},  # but only far from the corner
        {(2, 0): ("1", None), (-2, 0): ("i", None), (0, 1): ("1", None), (0, -1): ("j", None)},
    ],
)
def test_rules_that_are_not_reversible_or_not_irreducible_are_refused(shifts):
    with pytest.raises(NoClosedFormError):
        built(shifts).stationary()


def test_a_function_without_a_value_has_no_mean():
    with pytest.raises(InvalidModelError, match="no value"):
        built(TRUNK, where="i + j <= N").stationary().expect("1/i")


def test_a_chain_that_always_moves_has_period_two():
    urns = {"(i, j) -> (i - 1, j + 1)": "i/N", "(i, j) -> (i + 1, j - 1)": "j/N"}
    chain = MarkovChain.from_rules(urns, where="i + j = N")
    assert chain.period() == 2
    assert chain.time_average((0, "N")).expect("i").subs(N=3) == R(3, 2)
    with pytest.raises(UndefinedError, match="oscillates"):
        chain.limit((0, "N"))


def test_the_derivation_is_true():
    model = built(SHARING)
    failures, tests = false_equations(model, model.explain.stationary())
    assert failures == []
    assert tests > 3


def test_a_coordinate_that_is_bounded_by_a_later_one():
    """With w = (1/2)^i·(1/3)^j on i ≤ j, both i and j − i are geometric: in 1/6 and in 1/3."""
    shifts = {(1, 0): "1", (-1, 0): "2", (0, 1): "1", (0, -1): "3"}
    rules = {f"(i, j) -> (i + {a}, j + {b})": weight for (a, b), weight in shifts.items()}
    law = MarkovProcess.from_rules(rules, where="i <= j").stationary()
    assert law.expect("j") == R(1, 5) + R(1, 2)


def test_a_sum_of_positive_terms_needs_no_condition():
    mean = built(TRUNK, where="i + j <= N").stationary().given("j = 0").expect("i")
    assert not mean.condition.has(sp.Sum)
    assert mean.subs(N=1) == R(2, 5)
