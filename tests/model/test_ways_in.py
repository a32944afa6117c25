"""Matrices, graphs and rules as input, and the messages for input that is no model."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import sympy as sp
from sympy import Rational as R

from exactmarkov import InvalidModelError, MarkovChain, MarkovProcess

ROWS = [[0.8, 0.2], [0.4, 0.6]]


@pytest.mark.parametrize(
    "given",
    [
        ROWS,
        [[..., "20%"], ["2/5", ...]],
        np.array(ROWS, dtype=np.float32),
        scipy.sparse.csr_array(ROWS),
        pd.DataFrame(ROWS, index=["S", "R"]),
        pd.DataFrame(ROWS, columns=["S", "R"]),
        pd.DataFrame(ROWS, index=["S", "R"], columns=["S", "R"])[["R", "S"]],
        {"S": {"R": 0.2}, "R": {"S": 0.4}},
        nx.DiGraph([("S", "R", {"weight": 0.2}), ("R", "S", {"weight": 0.4})]),
    ],
)
def test_every_form_gives_the_same_matrix(given):
    assert MarkovChain(given).matrix == sp.Matrix([[4, 1], [2, 3]]) / 5


@pytest.mark.parametrize(
    "given",
    [
        nx.star_graph(2),
        [(0, 1), (0, 2, 1)],
        np.array([[0, 1], [0, 2]]),
        {(0, 1): "w", (0, 2): "w"},
        {0: [1, 2], 1: [0], 2: [0]},
    ],
)
def test_random_walks(given):
    walk = MarkovChain.random_walk(given)
    assert walk.states == (0, 1, 2)
    assert walk.matrix == sp.Matrix([[0, R(1, 2), R(1, 2)], [1, 0, 0], [1, 0, 0]])


@pytest.mark.parametrize("given", [5, "ab", [(0,)], [([0], [1])], {"ab": 1}, [(0, 1, -1)], []])
def test_what_is_no_graph(given):
    with pytest.raises(InvalidModelError):
        MarkovChain.random_walk(given)


@pytest.mark.parametrize(
    ("kind", "given", "words"),
    [
        (MarkovChain, [[0.33] * 3] * 3, "write 1/3 for 0.33"),
        (MarkovChain, {(0, j): 0.33 for j in (1, 2, 3)}, "write the self-loop too"),
        (MarkovChain, [[0.8, 0.4], [0.2, 0.6]], "columns=True"),
        (MarkovChain, [[-1, 1], [2, -2]], "use MarkovProcess"),
        (MarkovProcess, ROWS, "use MarkovChain"),
        (MarkovProcess, [[-1, 2], [1, -1]], "minus the sum of the other rates"),
        (MarkovChain, [[80, 20], [40, 60]], "percentages"),
        (MarkovChain, [["p", "q"], [0, 1]], "p \\+ q = 1"),
        (MarkovChain, [[0, 0], [0, 1]], "put 1 on the diagonal"),
        (MarkovChain, [[0.5, 0.25], [0, 1]], "state 0 sums to 0.75,"),
        (MarkovChain, {(0, 1): 0.7, (0, 2): 0.7}, "more than 1"),
        (MarkovProcess, {("a", "b"): -1}, "from 'a' to 'b'.*negative"),
        (MarkovChain, [[float("nan"), 1], [0, 1]], "from 0 to 0"),
        (MarkovChain, [[1, 0], [1]], "square"),
        (MarkovChain, {"k -> k + 1": 1}, "from_rules"),
        (MarkovChain, nx.path_graph(2), "random_walk"),
        (MarkovChain, {}, "at least one state"),
        (MarkovChain, None, "list of rows"),
    ],
)
def test_messages_name_the_cause(kind, given, words):
    with pytest.raises(InvalidModelError, match=words):
        kind(given)


@pytest.mark.parametrize(
    ("where", "states"),
    [
        ("k < 3", range(3)),
        ("2k <= 5", range(3)),
        ("-2 <= k <= 1", range(-2, 2)),
        ("abs(k - 5) < 2", range(4, 7)),
        ("k^2 <= 10", range(-3, 4)),
        ("k = 0 or 4 <= k <= 5", [0, 4, 5]),
    ],
)
def test_where_bounds_the_states(where, states):
    assert MarkovProcess.from_rules({"k -> k + 1": 1}, where=where).states == tuple(states)


def test_a_where_with_holes_is_not_birth_death():
    model = MarkovProcess.from_rules({"k -> k + 1": 1, "k -> k - 1": 1}, where="(k - 3)^2 > 0")
    assert "birth" not in repr(model)


def test_a_symbolic_bound():
    model = MarkovProcess.from_rules({"k -> k + 1": 1, "k -> k - 1": 1}, where="k < N")
    assert model.stationary()[0] == 1 / sp.Symbol("N")


def test_rules_against_a_matrix_built_by_loops():
    rules = {
        "(i, j) -> (i + 1, j)": 1,
        "(i, j) -> (i - 1, j + 1) if j < 2": "i",
        "(i, 2) -> (i, 0)": 5,
    }
    model = MarkovProcess.from_rules(rules, where="i + j <= 3")
    states = [(i, j) for i in range(4) for j in range(4 - i)]
    edges = {}
    for i, j in states:
        moves = [((i + 1, j), 1), ((i - 1, j + 1), i * (j < 2)), ((i, 0), 5 * (j == 2))]
        edges |= {((i, j), end): rate for end, rate in moves if rate and end in states}
    assert model.states == tuple(states)
    assert model.matrix == MarkovProcess(edges, states=states).matrix


def test_wright_fisher_fixes_in_proportion():
    rules = {"k -> m for 0 <= m <= 4": "binomial(4, m)*(k/4)^m*(1 - k/4)^(4 - m)"}
    fixation = MarkovChain.from_rules(rules, where="k <= 4").hitting_probability(4)
    assert dict(fixation) == {k: R(k, 4) for k in range(5)}


def test_start_keeps_what_it_reaches():
    rules = {"k -> k/2 if Mod(k, 2) = 0": 1, "k -> 3k + 1 if Mod(k, 2) = 1": 1}
    assert MarkovChain.from_rules(rules, start=3).states == (1, 2, 3, 4, 5, 8, 10, 16)


@pytest.mark.parametrize(
    ("rules", "options", "words"),
    [
        ({"k -> k/2": 1}, {"where": "k <= 3"}, "not whole"),
        ({"k -> k + 1": "1/k"}, {"where": "k <= 3"}, "no finite real value"),
        ({"k -> k + 1": 1}, {"where": "k <= 3", "start": 7}, "not a state"),
        ({"k -> k + 1": 1}, {"where": "k <= 3", "start": []}, "names no state"),
        ({"k -> k + 1": 1}, {"where": "k <= 3, 1/k > 0"}, "no value at 0"),
        ({"k -> k + 1": 1}, {"where": "k < 0"}, "no state"),
        ({"k -> (k, 1)": 1}, {}, "both sides"),
        ({"k + 1": 1}, {}, "not a rule"),
    ],
)
def test_bad_rules(rules, options, words):
    with pytest.raises(InvalidModelError, match=words):
        MarkovChain.from_rules(rules, **options)
