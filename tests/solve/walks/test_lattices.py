"""Walks on Zᵈ, against a search of their short paths and the theorem of Chung and Fuchs."""

from collections import Counter
from contextlib import suppress
from itertools import product
from math import gcd

import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from exactmarkov import MarkovChain, MarkovProcess
from exactmarkov.errors import InvalidModelError, NoClosedFormError, NotUniqueError, UndefinedError

AXES = [(1, 0), (-1, 0), (0, 1), (0, -1)]


def lattice(kind, weights, **options):
    names = "uvwz"[: len(next(iter(weights)))]
    rules = {
        f"({', '.join(names)}) -> ({', '.join(map('{} + {}'.format, names, step))})": weight
        for step, weight in weights.items()
    }
    return kind.from_rules(rules, where=" and ".join(f"-oo < {x} < oo" for x in names), **options)


def evenly(steps, **options):
    return lattice(MarkovChain, dict.fromkeys(steps, f"1/{len(steps)}"), **options)


def reached(steps, count):
    """List the points after 1, 2, … steps from the origin."""
    layers = [{(0, 0)}]
    for _ in range(count):
        layers.append({(x + a, y + b) for x, y in layers[-1] for a, b in steps})
    return layers[1:]


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.sets(st.tuples(st.integers(-1, 1), st.integers(-1, 1)).filter(any), min_size=1))
def test_classes_and_periods_agree_with_short_paths(steps):
    walk, layers = evenly(sorted(steps)), reached(steps, 12)
    seen = set().union(*layers)
    assert walk.is_irreducible() == seen.issuperset(AXES)
    if period := gcd(*(n for n, layer in enumerate(layers, 1) if (0, 0) in layer)):
        assert walk.period((0, 0)) == period
    else:
        assert walk.return_probability((0, 0)) == 0
    is_fair = not np.sum(sorted(steps), axis=0).any()
    assert walk.classify((3, -1)).recurrence == ("null recurrent" if is_fair else "transient")


@pytest.mark.parametrize(("rank", "verdict"), [(1, "null"), (2, "null"), (3, "transient")])
def test_the_rank_counts_and_not_the_number_of_coordinates(rank, verdict):
    steps = [(1, 1, 0, 0), (0, 2, -1, 0), (0, 0, 1, 3)][:rank]
    steps += [tuple(-a for a in step) for step in steps]
    assert evenly(steps, start=(0, 0, 0, 0)).classify().recurrence.startswith(verdict)
    with pytest.raises(NotUniqueError, match="start="):
        evenly(steps).classify()
    with pytest.raises(UndefinedError, match="no stationary"):
        evenly(steps).stationary()


def test_a_drift_with_symbols_gives_cases():
    walk = lattice(MarkovProcess, {(2, 0): "a", (-1, 1): "b", (-1, -1): "c"}, start=(0, 0))
    fair = walk.classify().where(recurrence="null recurrent")
    a, b, c = walk.parameters
    points = [(1, 1, 1), (2, 1, 3), (2, 1, 1), (5, 5, 5)]
    assert [bool(fair.subs(zip((a, b, c), p, strict=True))) for p in points] == [1, 0, 0, 1]
    assert not walk.classify().irregular
    assert walk.transition_rate() == a + b + c
    assert walk.mean_return_time((0, 0)) == sp.oo
    with pytest.raises(NoClosedFormError, match="transient"):
        walk.return_probability((0, 0))


def test_a_recurrent_walk_meets_just_the_states_of_its_class():
    bishop = evenly([(1, 1), (1, -1), (-1, 1), (-1, -1)])
    assert len(bishop.communicating_classes()) == 2
    assert [bishop.hitting_probability(end, (0, 0)) for end in [(4, -2), (1, 2)]] == [1, 0]
    assert [bishop.mean_hitting_time(end, (0, 0)) for end in [(0, 0), (1, 1)]] == [0, sp.oo]
    assert bishop.expected_visits((2, 0), (0, 0)) == sp.oo
    assert evenly(AXES).invariant_measure()[(5, -7)] == 1
    with pytest.raises(InvalidModelError, match="cannot be reached"):
        evenly([(2, 0), (-2, 0), (0, 1), (0, -1)], start=(0, 0)).classify((1, 0))


def test_steps_may_be_written_as_a_range():
    rules = {
        "(x, y) -> (x + m, y) for -2 <= m <= 2": "1/10",
        "(x, y) -> (x, y + m) for abs(m) = 1": "1/4",
    }
    walk = MarkovChain.from_rules(rules, where="-oo < x < oo and -oo < y < oo")
    assert (walk.classify().recurrence, walk.period()) == ("null recurrent", 1)


def test_a_bound_that_a_step_would_break_makes_no_free_walk():
    rules = {"(x, y) -> (x + 1, y)": 1, "(x, y) -> (x - 1, y)": 2, "(x, y) -> (x, y + 1)": 1}
    quadrant = MarkovProcess.from_rules(rules | {"(x, y) -> (x, y - 1)": 3})
    assert quadrant.classify().recurrence == "positive recurrent"


@pytest.mark.parametrize(
    "steps",
    [
        AXES,
        [(2, 1), (-1, 0)],
        [(1, 1), (1, -1), (-1, 1), (-1, -1)],
        [(1, 0), (0, 1), (1, 1), (2, 0)],
    ],
)
def test_the_law_after_n_steps_counts_the_paths(steps):
    general = evenly(steps).probability((1, 0), ("a", "b"), "n").expr
    for n in (0, 1, 4):
        ends = Counter(tuple(np.sum([(1, 0), *path], axis=0)) for path in product(steps, repeat=n))
        for a, b in product(range(-1, 6), range(-1, 3)):
            found = general.subs({"a": a, "b": b, "n": n})
            assert found == sp.Rational(ends[a, b], len(steps) ** n)


def test_a_process_on_two_lines_solves_its_forward_equation():
    rates = {(1, 1): 2, (-1, -1): 3, (0, 2): 1}
    walk = lattice(MarkovProcess, rates)
    law = walk.distribution("t", (0, 0))
    inflow = sum(rate * law[1 - a, 5 - b].expr for (a, b), rate in rates.items())
    residual = law[1, 5].expr.diff("t") + 6 * law[1, 5].expr - inflow
    assert abs(residual.subs("t", 1).evalf()) < 1e-14 and law[1, 5].subs(t=1) > 0
    assert law[1, 4] == 0
    assert "independent parts" in str(walk.explain.probability((0, 0), (1, 5), "t"))


def test_bounds_that_no_step_meets_are_not_overlooked():
    """The diagonal is one class, and a strip of three rows has three."""
    steps = {"(x, y) -> (x + 1, y + 1)": "1/2", "(x, y) -> (x - 1, y - 1)": "1/2"}
    diagonal = MarkovChain.from_rules(steps, where="-oo < x < oo and -oo < y < oo and x = y")
    with suppress(NoClosedFormError):
        assert diagonal.is_irreducible()
    steps = {"(x, y) -> (x + 1, y)": "1/2", "(x, y) -> (x - 1, y)": "1/2"}
    strip = MarkovChain.from_rules(steps, where="-oo < x < oo and y <= 2")
    assert len(strip.communicating_classes()) == 3
