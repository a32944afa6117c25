"""Frames, sparse matrices and graphs that could be read in two ways."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import sympy as sp
from scipy import sparse
from sympy import Rational as R

from exactmarkov import InvalidModelError, MarkovChain, MarkovProcess

ROWS = [[0.8, 0.2], [0.4, 0.6]]
EDGES = {("a", "b"): 0.2, ("b", "a"): 0.4}
NAMED = pd.DataFrame(ROWS, index=["a", "b"], columns=["a", "b"])


@pytest.mark.parametrize(
    ("given", "options", "cause"),
    [
        (pd.crosstab(np.array([0, 1, 1]), np.array([1, 1, 2]), normalize="index"), {}, "both"),
        (pd.crosstab(np.array([0, 1, 1]), np.array([2, 2, 3]), normalize="index"), {}, "both"),
        (pd.DataFrame({0: {1: 1, 2: 0.5}, 1: {1: 0, 2: 0.5}}), {}, "both"),
        (pd.DataFrame(ROWS, index=[0, 1], columns=["1", "2"]), {}, "both"),
        (NAMED.rename_axis(index="to", columns="from"), {}, "pass columns=True"),
        (NAMED.T.rename_axis(index="from"), {"columns": True}, "leave out columns=True"),
        (NAMED, {"states": ["b", "c"]}, "another row"),
        (EDGES, {"columns": True}, "for a matrix"),
        (nx.DiGraph([(0, 1, {"weight": 1})]), {"columns": True}, "for a matrix"),
        (ROWS, {"columns": "no"}, "True or False"),
        ([[None, 0.2], [0.4, 0.6]], {}, "None is not"),
        ([[1, False], [0, 1]], {}, "False is not"),
        (np.ma.masked_greater(ROWS, 0.7), {}, "None is not"),
        ({"0": {1: 0.2}, "1": {0: 0.4}}, {}, "one state or two"),
        (nx.DiGraph([(0, 1, {"rate": 0.5})]), {}, "no 'weight' or 'probability'"),
        (nx.DiGraph([(0, 1, {"weight": 1, "probability": 0.5})]), {}, "differ"),
        (sparse.coo_array([1, 0]), {}, "square"),
    ],
)
def test_refusals(given, options, cause):
    with pytest.raises(InvalidModelError, match=cause):
        MarkovChain(given, **options)


@pytest.mark.parametrize(
    ("given", "options", "states"),
    [
        (pd.DataFrame(ROWS, columns=["1", "2"]), {}, ("1", "2")),
        (pd.DataFrame(ROWS, columns=["0", "1"]), {}, (0, 1)),
        (pd.DataFrame(ROWS), {"states": [1, 2]}, (1, 2)),
        (NAMED.T.rename_axis(index="to"), {"columns": True}, ("a", "b")),
        (NAMED.to_dict(), {"columns": True}, ("a", "b")),
        (sparse.dok_array(np.array(ROWS).T), {"columns": True}, (0, 1)),
    ],
)
def test_one_reading(given, options, states):
    chain = MarkovChain(given, **options)
    assert (chain.states, chain.matrix) == (states, sp.Matrix([[4, 1], [2, 3]]) / 5)


@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_array])
def test_repeated_sparse_entries_add_up(form):
    matrix = form(([0.1, 0.2, -0.3, 0.3, -0.3], [1, 1, 0, 0, 1], [0, 3, 5]))
    assert MarkovProcess(matrix).matrix == sp.Matrix([[-3, 3], [3, -3]]) / 10


def test_a_graph_gives_each_kind_its_own_attribute():
    graph = nx.DiGraph([(0, 1, {"probability": 0.5, "rate": 3})])
    assert (MarkovChain(graph).matrix[0, 1], MarkovProcess(graph).matrix[0, 1]) == (R(1, 2), 3)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ([[0, 1, 1], [1, 0, 1], [1, 1, 0]], "adjacency"),
        (((0, 2, 3), (2, 0, 4), (3, 4, 0)), "adjacency"),
        (np.array([[1, 1, 0], [0, 0, 1], [1, 0, 0]]), "adjacency"),
        ([[0, "a", "b"], ["a", 0, "c"], ["b", "c", 0]], "adjacency"),
        ([[0, 1], [1, 0]], "adjacency"),
        (ROWS, "adjacency"),
        (np.ones((4, 4)), "adjacency"),
        (sparse.csr_matrix(np.ones((3, 3))), "adjacency"),
        (sparse.csr_array(np.ones((3, 3))), "adjacency"),
        ({("a", "b"): 1, ("b", "a"): 2}, "both directions"),
        ([("a", "b"), ("b", "a"), ("b", "c")], "both directions"),
        ({0: [1, 2], 1: [0], 2: [1]}, "does not list"),
        ({0: [1], 1: [2], 2: [0]}, "does not list"),
        ({0: [1, 1, 2]}, "twice"),
    ],
)
def test_what_may_be_no_undirected_edges(given, cause):
    with pytest.raises(InvalidModelError, match=cause):
        MarkovChain.random_walk(given)


@pytest.mark.parametrize(
    ("given", "degrees"),
    [
        ([(0, 1), (1, 2)], [1, 2, 1]),
        ([(0, 1), (1, 0), (1, 2), (2, 1)], [1, 2, 1]),
        ([(0, 1), (0, 1), (1, 2)], [2, 3, 1]),
        ([(0, 1, 2), (1, 2, 3), (2, 0, 1)], [3, 5, 4]),
        ({0: [0, 1], 1: [0]}, [2, 1]),
    ],
)
def test_a_walk_visits_in_proportion_to_degree(given, degrees):
    law = MarkovChain.random_walk(given).stationary()
    assert list(law.values()) == [R(degree, sum(degrees)) for degree in degrees]


def test_a_state_without_neighbours_is_kept():
    assert MarkovChain.random_walk({0: [1], 1: [0], 2: []}).states == (0, 1, 2)
