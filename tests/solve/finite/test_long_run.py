"""The long run, structure and derived models."""

import math

import networkx as nx
import pytest
import sympy as sp
from hypothesis import given, settings
from oracles.matrices import generator_of, is_stochastic, matrices, model_of, projector
from sympy import Rational as R
from sympy.abc import a, b, c, p

from exactmarkov import (
    InvalidModelError,
    MarkovChain,
    MarkovProcess,
    NotUniqueError,
    UndefinedError,
)


@given(matrices())
def test_time_averages_and_stationary_laws(matrix):
    model, expected = model_of(matrix), projector(matrix)
    assert [list(model.time_average(i).values()) for i in model.states] == expected.tolist()
    laws = [list(law.values()) for law in model.stationary_distributions()]
    assert laws == [list(expected[min(states), :]) for states in model.recurrent_classes()]
    if len(laws) > 1:
        with pytest.raises(NotUniqueError):
            model.stationary()


@given(matrices(discrete=True))
def test_a_limit_exists_exactly_when_all_subsequences_agree(matrix):
    model, settled = MarkovChain(matrix), projector(matrix**60)  # 60 is a multiple of each period
    for i in model.states:
        if settled[i, :] * matrix == settled[i, :]:
            assert list(model.limit(i).values()) == list(settled[i, :])
        else:
            with pytest.raises(UndefinedError, match="oscillates"):
                model.limit(i)


def test_a_limit_on_part_of_the_domain():
    chain = MarkovChain({(0, 1): p, (0, 2): 1 - p, (1, 2): 1, (2, 1): 1})
    assert chain.limit(0).condition == sp.Eq(p, R(1, 2))


@given(matrices(discrete=True))
def test_classes_and_periods(matrix):
    model = MarkovChain(matrix)
    graph = nx.DiGraph(list(matrix.todok()))
    classes = set(map(frozenset, nx.strongly_connected_components(graph)))
    assert set(model.communicating_classes()) == classes
    assert set(model.recurrent_classes()) == set(map(frozenset, nx.attracting_components(graph)))
    for states in model.recurrent_classes():
        period = math.gcd(*map(len, nx.simple_cycles(graph.subgraph(states))))
        assert model.period(min(states)) == period
        parts = model.cyclic_classes(min(states))
        for part, following in zip(parts, parts[1:] + parts[:1], strict=True):
            assert {j for i in part for j in graph[i]} == following
    transient = model.transient_states()
    assert list(model.canonical_form().states[: len(transient)]) == transient


@given(matrices())
def test_labels_and_order_do_not_matter(matrix):
    order = list(reversed(range(matrix.rows)))
    model, turned = model_of(matrix), model_of(matrix.extract(order, order), states=order)
    assert dict(turned.time_average(0)) == dict(model.time_average(0))
    assert dict(turned.mean_hitting_time(1)) == dict(model.mean_hitting_time(1))
    assert turned.expected_visits(1, 0) == model.expected_visits(1, 0)


@settings(max_examples=20)
@given(matrices(discrete=False, largest=5))
def test_solving_and_substituting_commute(matrix):
    size = matrix.rows
    rates = sp.Matrix(
        size, size, lambda i, j: int(i != j) * matrix[i, j] * (a, b, 1)[(i + 2 * j) % 3]
    )
    model = MarkovProcess(rates.todok(), states=range(size))
    point = dict(zip(model.parameters, (R(2, 7), R(5)), strict=False))
    for ask in (
        lambda m: m.time_average(0).values(),
        lambda m: m.hitting_probability(1).values(),
        lambda m: m.mean_hitting_time(0).values(),
        lambda m: m.deviation_matrix(),
    ):
        assert [x.subs(point) for x in ask(model)] == list(ask(model.subs(point)))


@given(matrices(shapes=["irreducible"]))
def test_reversal_and_censoring(matrix):
    model, law = model_of(matrix), sp.diag(*projector(matrix)[0, :])
    backwards = law.inv() * matrix.T * law
    assert model.reversed().matrix == backwards
    assert model.is_reversible() is (backwards == matrix)
    if matrix.rows > 2:
        q = generator_of(matrix)
        schur = q[:2, :2] - q[:2, 2:] * q[2:, 2:].inv() * q[2:, :2]
        assert model.censored([0, 1]).matrix == schur + sp.eye(2) * int(is_stochastic(matrix))


@given(matrices(discrete=False, shapes=["irreducible"]))
def test_uniformized_and_embedded_chains(matrix):
    model, identity = MarkovProcess(matrix), sp.eye(matrix.rows)
    holding = [-x for x in matrix.diagonal()]
    assert model.uniformized().matrix == identity + matrix / max(holding)
    assert model.embedded().matrix == identity + sp.diag(*holding).inv() * matrix
    assert MarkovProcess.from_embedded(model.embedded(), holding).matrix == matrix


def test_kolmogorov_criterion_as_a_condition():
    ring = MarkovProcess({(0, 1): a, (1, 2): b, (2, 0): c, (1, 0): 1, (2, 1): 2, (0, 2): 3})
    assert ring.is_reversible().subs({a: 1, b: 1, c: 6}) is sp.true
    assert ring.is_reversible().subs({a: 1, b: 1, c: 5}) is sp.false


def test_the_cube_lumps_to_the_ehrenfest_urn():
    cube = MarkovChain.random_walk(nx.hypercube_graph(3))
    urn = cube.lumped({k: [s for s in cube.states if sum(s) == k] for k in range(4)})
    assert dict(urn.stationary()) == {k: sp.binomial(3, k) / 8 for k in range(4)}


@pytest.mark.parametrize(
    ("partition", "error", "words"),
    [
        ([{0}, {1, 2}], UndefinedError, "not lumpable"),
        ([{0}, {1}], InvalidModelError, "in no part"),
        ([{0, 1}, {1, 2}], InvalidModelError, "in two parts"),
        (3, InvalidModelError, "list of sets"),
    ],
)
def test_bad_partitions(partition, error, words):
    with pytest.raises(error, match=words):
        MarkovProcess({(0, 1): a, (1, 2): b, (2, 0): c}).lumped(partition)


def test_truncation_goes_by_value():
    model = MarkovProcess({(2, 0): 1, (0, 1): 2, (1, 2): 3})
    assert model.truncated(sp.Integer(1)).matrix == sp.Matrix([[-2, 2], [0, 0]])
