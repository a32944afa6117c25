"""Pⁿ and e^{Qt} in closed form, against exact powers and mpmath."""

import itertools
import pickle

import mpmath
import pytest
import sympy as sp
from hypothesis import given, settings
from oracles.matrices import assert_close, assert_same, at_time, matrices, model_of, random_matrix
from sympy import Rational as R
from sympy.abc import a, b, c, d, n, p, t

from exactmarkov import MarkovChain, MarkovProcess, UndecidedError

ROOT2 = sp.sqrt(2)


def rates(edges):
    size = 1 + max(map(max, edges))
    matrix = sp.Matrix(size, size, lambda i, j: edges.get((i, j), 0))
    return matrix - sp.diag(*(sum(matrix.row(i)) for i in range(size)))


def ring(*weights):
    return rates({(i, (i + 1) % len(weights)): w for i, w in enumerate(weights)})


def line(*weights):
    return rates({(i, i + 1): w for i, w in enumerate(weights)})


@settings(max_examples=20)
@given(matrices(discrete=True, largest=5))
def test_powers_are_right_from_step_zero(matrix):
    formula = MarkovChain(matrix).transition_matrix(n)
    assert not formula.has(sp.I, sp.Float)
    for steps in (0, 1, 2, 5):
        assert_close(formula.subs(n, steps), matrix**steps)


@settings(max_examples=20)
@given(matrices(discrete=False, largest=5))
def test_exponentials_agree_with_mpmath(matrix):
    formula = MarkovProcess(matrix).distribution(t, 0)
    for time in (0, R(2, 3)):
        assert_close([x.subs(t, time) for x in formula.values()], at_time(matrix, time)[0, :])


@given(matrices(discrete=True))
def test_numeric_powers(matrix):
    assert MarkovChain(matrix).transition_matrix(9) == matrix**9
    assert MarkovChain(matrix).probability(0, 1, 3) == (matrix**3)[0, 1]


@pytest.mark.parametrize("discrete", [True, False])
def test_ten_dense_states(discrete):
    matrix = random_matrix(1, 10, discrete, "dense")
    formula = model_of(matrix).transition_matrix(t)[3, :]
    assert_close(formula.subs(t, 2), at_time(matrix, 2)[3, :])
    assert pickle.loads(pickle.dumps(formula)) == formula


@pytest.mark.sweep
@pytest.mark.parametrize("discrete", [True, False])
@pytest.mark.parametrize(
    ("generator", "points"),
    [
        (line(a, b), [(1, 1), (1, 2)]),
        (line(a, b, c), list(itertools.product([1, 2], repeat=3))),
        (line(a, b, c, d), [(1, 2, 3, 4), (1, 2, 1, 2), (3, 3, 3, 3)]),
        (ring(a, b, c), [(1, 1, 1), (1, 1, 4), (1, 1, 5)]),
        (ring(a, b, c, d), [(1, 2, 3, 5), (1, 1, 1, 1)]),
        (ring(a, a, b, b), [(1, 2), (1, 1), (5, 5)]),
        (rates({(0, 1): a, (1, 0): b}), [(5, 5), (1, 2)]),
        (rates({(0, 1): 1, (1, 2): 1, (2, 0): 1, (2, 3): a, (3, 4): b}), [(1, 1), (2, 9)]),
    ],
)
def test_formulas_hold_where_eigenvalues_meet(generator, points, discrete):
    matrix = sp.eye(generator.rows) + generator / 10 if discrete else generator
    model = model_of(matrix)
    formula = model.probability(0, generator.rows - 1, t)
    for point, time in itertools.product(points, (0, 1, 5)):
        values = dict(zip(model.parameters, map(sp.Integer, point), strict=True))
        expected = at_time(matrix.subs(values), time)[0, -1]
        assert_close(formula.subs(values).subs(t, time), expected)


@pytest.mark.parametrize(
    "generator",
    [
        line(1 + ROOT2, 1 / (ROOT2 - 1)),
        ring(2, 1, 3 + 2 * ROOT2),
        ring(ROOT2, 1, 2, 3),
        ring(sp.exp(-1), sp.pi, 1),
        ring(sp.exp(-2), sp.exp(-1), ROOT2 / 2),
    ],
)
def test_irrational_entries(generator):
    assert_close(MarkovProcess(generator).transition_matrix(1)[0, :], at_time(generator, 1)[0, :])


def test_a_decaying_exponential_as_an_entry():
    formula = MarkovChain({(0, 1): "exp(-a)", (1, 0): "1/2"}).probability(0, 1, n)
    assert_same(formula.subs(n, 2), sp.exp(-a) * (R(3, 2) - sp.exp(-a)))


def test_eigenvalues_that_may_be_secretly_equal_are_not_divided_by_their_gap():
    with pytest.raises(UndecidedError):
        MarkovProcess(line(1 - sp.cos(1) ** 2, sp.sin(1) ** 2)).probability(0, 1, t)


def test_two_states_in_textbook_form():
    formula = MarkovChain({(0, 1): a, (1, 0): b}).probability(0, 1, n)
    assert formula == a * (1 - (1 - a - b) ** n) / (a + b)


def test_roots_that_never_meet_need_no_condition():
    formula = MarkovProcess(ring(*[a] * 5)).probability(0, 0, t)
    assert not formula.has(sp.Piecewise)
    assert [part.fun(c) for part in formula.atoms(sp.RootSum)] == [sp.exp(c * t)]


def test_a_double_root_of_a_quadratic_is_written_out():
    formula = MarkovProcess(ring(a, b, c)).probability(0, 0, t)
    assert {f.func for f in formula.atoms(sp.Function)} <= {sp.exp, sp.cos, sp.sin, sp.Piecewise}


def test_particular_times():
    assert MarkovProcess(ring(a, b, c, d)).probability(0, 0, 0) == 1
    assert MarkovChain([[0, 1], [1, 0]]).probability(0, 0, "2n + 1") == 0


def test_p_plus_q():
    walk = MarkovChain([[0, "p", "q"], ["q", 0, "p"], ["p", "q", 0]], assume="p + q = 1")
    for value in (R(1, 5), R(1, 2), R(2, 3)):
        point = {p: value, sp.Symbol("q"): 1 - value}
        expected = (walk.matrix.subs(point) ** 4)[0, 1]
        assert_close(walk.probability(0, 1, n).subs(point).subs(n, 4), expected)


@settings(max_examples=15)
@given(matrices(discrete=True, largest=5))
def test_accumulated_reward_is_a_sum_of_powers(matrix):
    expected = sum((matrix**k * sp.Matrix(range(matrix.rows)))[0] for k in range(4))
    assert MarkovChain(matrix).accumulated_reward("k", 4, 0) == expected
    assert_close(MarkovChain(matrix).accumulated_reward("k", t, 0).subs(t, 4), expected)


def test_distance_to_stationary():
    distance = MarkovProcess({(0, 1): a, (1, 0): b}).distance_to_stationary(t, 0)
    assert_same(distance, a / (a + b) * sp.exp(-(a + b) * t))


def numeric_eigenvalues(matrix):
    with mpmath.workdps(120):  # a defective eigenvalue loses most of its digits
        found = mpmath.eig(mpmath.matrix(matrix.evalf(120).tolist()), right=False)
    return [complex(x) for x in found]


def assert_spectrum(matrix, point):
    model, expected = model_of(matrix), numeric_eigenvalues(matrix.subs(point))
    trivial = int(isinstance(model, MarkovChain))
    others = sorted(expected, key=lambda x: abs(x - trivial))[1:]
    gap = trivial - max(abs(x) if trivial else x.real for x in others)
    assert complex(model.spectral_gap().subs(point).evalf(12)) == pytest.approx(gap, abs=1e-9)
    for value, count in model.eigenvalues().items():
        number = complex(value.subs(point).evalf(12))
        for _ in range(count):
            nearest = min(expected, key=lambda x: abs(x - number))
            assert abs(nearest - number) < 1e-9
            expected.remove(nearest)
    assert not expected


@settings(max_examples=15)
@given(matrices(largest=4))
def test_spectrum_of_random_models(matrix):
    assert_spectrum(matrix, {})


@pytest.mark.parametrize(
    "matrix",
    [
        ring(*[a] * 7),
        ring(*[a] * 8),
        ring(a, 2 * a, 3 * a, 5 * a),
        sp.eye(5) + ring(*[a] * 5),
        ring(a, b, 1),
        sp.Matrix([[0, a, 1 - a], [1 - a, 0, a], [a, 1 - a, 0]]),
        rates({(i, i + 1): a for i in range(4)} | {(i + 1, i): b for i in range(4)}),
        rates({(i, i + 1): a for i in range(6)} | {(i + 1, i): b for i in range(6)}),
    ],
)
def test_spectrum_with_symbols(matrix):
    assert_spectrum(matrix, {a: R(1, 3), b: R(7, 2)})


def test_the_walk_on_a_heptagon_has_cosines():
    walk = MarkovChain.random_walk([(i, (i + 1) % 7) for i in range(7)])
    assert walk.spectral_gap() == 1 - sp.cos(sp.pi / 7)


def test_the_gap_can_be_evaluated_where_some_eigenvalues_are_complex():
    edges = {(0, 1): b, (0, 3): a, (1, 2): b, (2, 1): a, (2, 0): a, (3, 0): a, (3, 1): a}
    for point in ({a: R(1, 4), b: R(1, 2)}, {a: 1, b: 1}, {a: 4, b: 1}):
        assert_spectrum(rates(edges), point)


def test_a_sum_over_irrational_roots_can_be_exactly_zero():
    formula = MarkovProcess(ring(ROOT2, 1, 2, 3)).probability(0, 2, t)
    assert sp.expand(formula.subs(t, 0)) == 0
