"""Networks and product forms, against the balance equations and the chains written out."""

import itertools
import pickle

import pytest
import sympy as sp
from oracles.derivations import false_equations
from sympy import Rational as R
from sympy.abc import N, a, p

from exactmarkov import (
    InvalidModelError,
    MarkovProcess,
    closed_network,
    jackson,
)

FEEDBACK = {
    "(i, j) -> (i + 1, j)": 1,
    "(i, j) -> (i, j + 1)": "1/2",
    "(i, j) -> (i - 1, j + 1) if i > 0": "min(i, 2)*a/3",
    "(i, j) -> (max(i - 1, 0), j)": "2*min(i, 2)*a/3",
    "(i, j) -> (i + 1, j - 1)": "j*b",
    "(i, j) -> (i, j - 1)": "j*b",
}


def test_an_open_network_is_its_rules():
    network = jackson([1, 0.5], ["min(k, 2)*a", "2*k*b"], [[0, "1/3"], ["1/2", 0]])
    law = MarkovProcess.from_rules(FEEDBACK).stationary()
    assert sp.simplify(network.stationary()[(3, 1)] - law[(3, 1)]) == 0
    assert sp.cancel(network.mean_number() - law.expect("i + j")) == 0
    assert sp.cancel(network.throughput(0) - law.expect("min(i, 2)*a")) == 0
    assert sp.cancel(network.mean_sojourn_time() * R(3, 2) - network.mean_number()) == 0


def test_named_nodes_and_the_boundary():
    network = jackson({"in": 1}, {"in": "a", "fix": "b"}, {"in": {"fix": "p"}, "fix": {"in": 1}})
    assert network.throughput("fix") == p / (1 - p)
    assert network.subs(p=0).mean_number() == 1 / (a - 1)
    with pytest.raises(InvalidModelError, match="unstable"):
        network.subs(p="1/2", a=2)


def written_out(services, routing, customers):
    edges = {}
    for state in itertools.product(range(customers + 1), repeat=len(services)):
        for i, j in itertools.permutations(range(len(services)), 2):
            if sum(state) == customers and state[i] and routing[i][j]:
                end = tuple(x - (n == i) + (n == j) for n, x in enumerate(state))
                edges[state, end] = services[i](state[i]) * routing[i][j]
    return MarkovProcess(edges).stationary()


ROUTING = [[R(1, 4), R(1, 4), R(1, 2)], [0, 0, 1], [1, 0, 0]]


def test_a_closed_network_is_its_process():
    network = closed_network(["a", "k", "min(k, 2)"], ROUTING, 3)
    services = [lambda k: a, lambda k: k, lambda k: min(k, 2)]
    law = written_out(services, ROUTING, 3)
    assert all(sp.cancel(value - law[state]) == 0 for state, value in network.stationary().items())
    for node, rate in enumerate(services):
        number = sum(state[node] * value for state, value in law.items())
        served = sum(rate(state[node]) * value for state, value in law.items() if state[node])
        assert sp.cancel(network.mean_number(node) - number) == 0
        assert sp.cancel(network.throughput(node) - served) == 0


def test_a_symbolic_population_is_right_where_loads_coincide():
    network = closed_network(["a", 1, 2], ROUTING, "N")
    busy, number = network.utilization(0), network.mean_number(1)
    for rate, size in itertools.product((1, 4, R(8, 3)), (1, 3)):
        law = written_out([lambda k, r=rate: r, lambda k: 1, lambda k: 2], ROUTING, size)
        assert busy.subs({a: rate, N: size}) == sum(x for state, x in law.items() if state[0])
        assert number.subs({a: rate, N: size}) == sum(state[1] * x for state, x in law.items())


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: jackson([1], [0], [[0]]), "service rate at node 0"),
        (lambda: jackson([1], ["k - 1"], [[0]]), "each k ≥ 1"),
        (lambda: jackson([-1], [2], [[0]]), "arrival rate at node 0"),
        (lambda: jackson([1], [2], [[1]]), "not open"),
        (lambda: jackson([1, 0], [9, 9], [[0.6, 0.6], [0, 0]]), "more than 1"),
        (lambda: jackson([1, 0], [9], [[0]]), "one entry for each"),
        (lambda: jackson({"x": 1}, {"y": 2}, {}), "not a node"),
        (lambda: closed_network([1, 1], [[0, 1], [0.5, 0]], 2), "nobody leaves"),
        (lambda: closed_network([1, 1], [[1, 0], [0, 1]], 2), "depends on the start"),
        (lambda: closed_network([1], [[1]], 1.5), "whole number"),
        (lambda: closed_network([1], [[1]], -1), "whole number"),
    ],
)
def test_what_is_no_network_is_refused(build, message):
    with pytest.raises(InvalidModelError, match=message):
        build()


@pytest.mark.parametrize(
    "network",
    [jackson(["1/5", 0], ["a", "b"], [[0, "p"], [1, 0]]), closed_network(["a", 1, 2], ROUTING, 2)],
)
def test_derivations_pickling_and_checking(network):
    answer = network.throughput(1)
    network = pickle.loads(pickle.dumps(network))
    explain = network.explain
    for worked in (explain.stationary(), explain.throughput(1), explain.mean_number(0)):
        failures, tests = false_equations(network, worked)
        assert tests
        assert not failures
    assert network.check.throughput(answer, 1)
    assert not network.check.throughput(2 * answer, 1)
