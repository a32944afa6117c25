"""Each route of the linear engine against SymPy's plain solve."""

import random

import networkx as nx
import pytest
import sympy as sp
from flint import fmpq_mat, fmpz_mat
from hypothesis import given
from hypothesis import strategies as st
from sympy.abc import a, b
from sympy.polys.matrices import DomainMatrix

from exactmarkov.algebra.field import Field
from exactmarkov.linear import dense, known, lifting, lumping, peeling, tearing
from exactmarkov.linear.solve import left_kernel, solve, unit_kernel
from exactmarkov.linear.system import components


def by_tearing(rows, rights):
    return tearing.solve(rows, rights, tearing.plan(rows), list(rows))


def by_peeling(rows, rights):
    peeled = peeling.peeled(rows, rights)
    return peeled.completed(solve(peeled.rows, peeled.rights), rows)


def by_pruning(rows, rights):
    pruned = peeling.pruned(rows, rights)
    return pruned.completed(dense.solve(pruned.rows, pruned.rights), rows)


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


def assert_solves(route, matrix, width=2):
    right = sp.Matrix([[1, matrix[i, i]][:width] for i in range(matrix.rows)])
    field = Field(matrix)
    solution = route(
        as_rows(matrix, field), {i: list(map(field, r)) for i, r in enumerate(right.tolist())}
    )
    system = DomainMatrix.from_Matrix(matrix.row_join(right).subs({a: 11, b: 13})).to_field()
    expected = system.rref()[0].to_Matrix()[:, -width:]
    found = sp.Matrix([list(map(field.expr, solution.row(i))) for i in range(matrix.rows)])
    assert found.subs({a: 11, b: 13}) == expected


def uneven(unit):
    return lambda i, j: sp.Rational(1 + (i + 2 * j) % 5, 1 + i % 3) * unit ** (i % 2)


@pytest.mark.parametrize("route", [solve, dense.solve, by_tearing])
@given(st.integers(0, 10**6), st.integers(1, 8), st.sampled_from([sp.S.One, a]))
def test_random_patterns(route, seed, size, unit):
    graph = nx.gnp_random_graph(size, 0.35, seed=seed, directed=True)
    assert_solves(route, laplacian(graph, uneven(unit), lambda i: 1 + i % 2))


@pytest.mark.parametrize("route", [by_peeling, by_pruning, solve])
@pytest.mark.parametrize("unit", [sp.S.One, a])
@pytest.mark.parametrize("leaky", [0, 12])
def test_a_tree_with_a_core(route, unit, leaky):
    graph = nx.compose(nx.balanced_tree(2, 3), nx.complete_graph(5))
    assert_solves(route, laplacian(graph, uneven(unit), lambda i: int(i == leaky)))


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


@pytest.mark.parametrize("size", range(1, 7))
def test_expansion_in_minors(size):
    matrix = laplacian(nx.complete_graph(size), uneven(a), lambda i: a + b * i + b)
    assert_solves(dense.solve, matrix, width=1)


@given(st.integers(0, 10**6), st.integers(2, 30), st.integers(0, 3))
def test_rescaling_along_a_run_of_blocks(seed, size, returns):
    rng = random.Random(seed)
    graph = nx.DiGraph((i, j) for i in range(size) for j in (i + 1, i + 2) if j < size)
    graph.add_edges_from((i, i - 1) for i in rng.choices(range(1, size), k=returns))
    matrix, field = laplacian(graph, uneven(1), lambda i: 1 + i % 2), Field([])
    rows, wanted = as_rows(matrix, field), rng.sample(range(size), rng.randint(1, size))
    rights = {i: [field(sp.Rational(1, i + 1)), field(sp.Integer(i))] for i in rows}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(known, "_LONG", 3)
        found = solve(rows, rights, wanted)
    assert list(map(found.row, wanted)) == list(map(dense.solve(rows, rights).row, wanted))


@pytest.mark.parametrize(("size", "bits"), [(1, 3), (20, 4), (6, 200), (3, 3000)])
def test_lifting_digit_by_digit(size, bits):
    rng = random.Random(size)
    matrix, rights = (
        fmpz_mat([[rng.randrange(-(2**bits), 2**bits) or 1 for _ in range(n)] for _ in range(size)])
        for n in (size, 3)
    )
    top, bottom = lifting.solve(matrix, rights)
    assert fmpq_mat(top) / bottom == fmpq_mat(matrix).solve(fmpq_mat(rights))


def test_lifting_passes_over_a_prime_that_divides_the_determinant():
    prime = sp.prevprime(2**60)
    assert lifting.solve(fmpz_mat([[prime]]), fmpz_mat([[3]])) == (fmpz_mat([[3]]), prime)
    with pytest.raises(ZeroDivisionError):
        lifting.solve(fmpz_mat([[0]]), fmpz_mat([[3]]))


def test_a_long_dense_solve_is_lifted(monkeypatch):
    monkeypatch.setattr(dense, "_ONE_SECOND", 0)
    assert_solves(dense.solve, laplacian(nx.cycle_graph(26), uneven(1), lambda i: 1 + i % 2))


@pytest.mark.parametrize("graph", [nx.balanced_tree(2, 3), nx.grid_2d_graph(3, 4)])
@pytest.mark.parametrize(
    "rate", [uneven(a), lambda i, j: (i + j) * (a + j)], ids=["any", "balanced"]
)
def test_unit_kernel(graph, rate):
    matrix = laplacian(graph, rate, lambda i: 0)
    field = Field(matrix)
    kernel = unit_kernel(as_rows(matrix, field))
    vector = sp.Matrix([[field.expr(kernel[i]) for i in range(matrix.rows)]]).subs(a, 11)
    assert sum(vector) == 1
    assert (vector * matrix.subs(a, 11)).is_zero_matrix


@given(st.integers(0, 10**6), st.integers(1, 25), st.sampled_from([0.05, 0.1, 0.3]))
def test_components(seed, size, density):
    graph = nx.gnp_random_graph(size, density, seed=seed, directed=True)
    found = components(nx.to_dict_of_lists(graph))
    assert sorted(found) == sorted(map(sorted, nx.strongly_connected_components(graph)))
    rank = {i: n for n, members in enumerate(found) for i in members}
    assert all(rank[j] <= rank[i] for i, j in graph.edges)
    reached = components(nx.to_dict_of_lists(graph), [0])
    assert {i for members in reached for i in members} == nx.descendants(graph, 0) | {0}
