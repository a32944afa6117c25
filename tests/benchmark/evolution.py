"""Pⁿ and e^{Qt} as closed forms in n and t, which of the peers only SymPy offers."""

import mpmath
import sympy as sp
from models import full
from solvers import model_of

_TIME = sp.Symbol("n", integer=True, nonnegative=True)


def _process(size):
    edges = full(size).edges
    return full(size)._replace(
        discrete=False, edges={e: w for e, w in edges.items() if len({*e}) > 1}
    )


MATRICES = {"Pⁿ, full 10": lambda: full(10), "exp(Qt), full 10": lambda: _process(10)}


def with_exactmarkov(problem):
    return lambda: model_of(problem).transition_matrix(_TIME)


def with_sympy(problem):
    matrix = sp.Matrix(model_of(problem).matrix)
    return lambda: matrix**_TIME if problem.discrete else (matrix * _TIME).exp()


def is_right(problem, answer):
    """Compare the last row at time 3 with mpmath's, to 25 digits."""
    with mpmath.workdps(40):
        matrix = mpmath.matrix(model_of(problem).matrix.evalf(40).tolist())
        expected = matrix**3 if problem.discrete else mpmath.expm(3 * matrix)
        found = [entry.subs(_TIME, 3).evalf(30) for entry in answer[-1, :]]
        return all(abs(x - expected[answer.rows - 1, j]) < 1e-25 for j, x in enumerate(found))
