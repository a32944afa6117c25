"""Each route of the linear engine against SymPy's plain solve."""

import networkx as nx
import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st
from sympy.abc import a
from sympy.polys.matrices import DomainMatrix

from exactmarkov.algebra.field import Field
from exactmarkov.linear import dense, lumping, peeling, tearing
from exactmarkov.linear.solve import left_kernel, solve


def by_tearing(rows, rights):
    return tearing.solve(rows, rights, tearing.plan(rows), list(rows))


def by_peeling(rows, rights):
    peeled = peeling.peeled(rows, rights)
    return peeled.completed(solve(peeled.rows, peeled.rights), rows)


def by_lumping(rows, rights):
    small = lumping.lumped(rows, rights)
    solution = dense.solve(small.rows, small.rights)
    return solution._replace(scaled={i: solution.scaled[small.home[i]] for i in rows})


def laplacian(graph, rate, leak):
    graph = nx.convert_node_labels_to_integers(graph).to_directed()
    matrix = sp.zeros(len(graph))
    for i, j in graph.edges:
        matrix[i, j] = rate(i, j)
    return matrix - sp.diag(*(sum(matrix.row(i)) + leak(i) for i in graph))


def as_rows(matrix, field):
    return {
        i: {j: field(x) for j, x in enumerate(row) if x != 0}
        for i, row in enumerate(matrix.tolist())
    }


def assert_solves(route, matrix):
    right = sp.Matrix([[1, matrix[i, i]] for i in range(matrix.rows)])
    field = Field(matrix)
    solution = route(
        as_rows(matrix, field), {i: list(map(field, r)) for i, r in enumerate(right.tolist())}
    )
    system = DomainMatrix.from_Matrix(matrix.row_join(right).subs(a, 11)).to_field()
    expected = system.rref()[0].to_Matrix()[:, -2:]
    found = sp.Matrix([list(map(field.expr, solution.row(i))) for i in range(matrix.rows)])
    assert found.subs(a, 11) == expected


def uneven(unit):
    return lambda i, j: sp.Rational(1 + (i + 2 * j) % 5, 1 + i % 3) * unit ** (i % 2)


@pytest.mark.parametrize("route", [solve, dense.solve, by_tearing])
@given(st.integers(0, 10**6), st.integers(1, 8), st.sampled_from([sp.S.One, a]))
def test_random_patterns(route, seed, size, unit):
    graph = nx.gnp_random_graph(size, 0.35, seed=seed, directed=True)
    assert_solves(route, laplacian(graph, uneven(unit), lambda i: 1 + i % 2))


@pytest.mark.parametrize("unit", [sp.S.One, a])
def test_peeling_a_tree_with_a_core(unit):
    graph = nx.compose(nx.balanced_tree(2, 3), nx.complete_graph(5))
    assert_solves(by_peeling, laplacian(graph, uneven(unit), lambda i: int(i == 0)))


@pytest.mark.parametrize("route", [by_lumping, solve])
@pytest.mark.parametrize("unit", [sp.S.One, a])
def test_lumping_a_cube(route, unit):
    assert_solves(route, laplacian(nx.hypercube_graph(5), lambda i, j: unit, lambda i: int(i == 0)))


@pytest.mark.parametrize("graph", [nx.grid_2d_graph(7, 7), nx.complete_graph(9), nx.path_graph(70)])
def test_left_kernel(graph):
    matrix = laplacian(graph, uneven(1), lambda i: 0)
    field = Field([])
    kernel = left_kernel(as_rows(matrix, field))
    vector = sp.Matrix([[field.expr(kernel[i]) for i in range(matrix.rows)]])
    assert vector[0] != 0
    assert (vector * matrix).is_zero_matrix
