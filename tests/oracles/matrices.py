"""Random finite models, and answers for them by plain matrix algebra."""

import random

import mpmath
import sympy as sp
from hypothesis import strategies as st

from exactmarkov import MarkovChain, MarkovProcess


def random_matrix(seed, size, discrete, shape="any"):
    """Return P or Q. A shape is "dense", "irreducible", "periodic" or "any" (often reducible)."""
    rng = random.Random(seed)
    period = rng.choice([d for d in (2, 3) if d <= size] or [1])
    rows = []
    for i in range(size):
        if shape == "dense":
            ends = list(range(size))
        elif shape == "periodic":
            cyclic = size - (size > period)  # the last state leads into the cycle
            allowed = [j for j in range(size) if i >= cyclic or j < cyclic]
            if i < cyclic:
                allowed = [j for j in allowed if j % period == (i + 1) % period]
            ends = rng.sample(allowed, min(2, len(allowed)))
        else:
            ends = rng.sample(range(size), rng.randint(1, min(2, size)))
            ends += [(i + 1) % size] * (shape == "irreducible")
        weights = [rng.randint(1, 5) * (j in ends) for j in range(size)]
        rows.append([sp.Rational(w, sum(weights)) for w in weights])
    matrix = sp.Matrix(rows)
    if discrete:
        return matrix
    return sp.diag(*(rng.randint(1, 4) for _ in rows)) * (matrix - sp.eye(size))


def matrices(discrete=None, shapes=("any", "periodic", "irreducible"), largest=6):
    """Draw P or Q."""
    return st.builds(
        random_matrix,
        st.integers(0, 10**6),
        st.integers(2, largest),
        st.booleans() if discrete is None else st.just(discrete),
        st.sampled_from(shapes),
    )


def is_stochastic(matrix):
    return sp.expand(sum(matrix.row(0))) == 1


def model_of(matrix, **options):
    return (MarkovChain if is_stochastic(matrix) else MarkovProcess)(matrix, **options)


def generator_of(matrix):
    """Return Q, or P - I."""
    return matrix - sp.eye(matrix.rows) if is_stochastic(matrix) else matrix


def stopped(matrix, states):
    """Return the matrix with some states made absorbing."""
    result = matrix.as_mutable()
    for i in states:
        result[i, :] = sp.eye(matrix.rows)[i, :] * int(is_stochastic(matrix))
    return result


def projector(matrix):
    """Return the long-run matrix Π, as the projection on the generator's kernel."""
    generator = generator_of(matrix)
    right, left = (sp.Matrix.hstack(*m.nullspace()) for m in (generator, generator.T))
    return right * (left.T * right).inv() * left.T


def at_time(matrix, time):
    """Return Pⁿ exactly, or e^{Qt} to 40 digits."""
    if is_stochastic(matrix):
        return matrix**time
    with mpmath.workdps(40):
        return sp.Matrix(mpmath.expm(mpmath.matrix((matrix * time).evalf(40).tolist())).tolist())


def assert_close(actual, expected):
    """Compare numbers or matrices to 18 places; nan and free symbols fail."""
    several = isinstance(actual, sp.MatrixBase | list)
    for a, b in zip(actual, expected, strict=True) if several else [(actual, expected)]:
        gap = complex(sp.N(a, 30) - sp.N(b, 30))
        assert abs(gap) < 1e-18, (a, b)


def assert_same(actual, expected):
    assert sp.simplify(actual - expected) == 0, (actual, expected)
