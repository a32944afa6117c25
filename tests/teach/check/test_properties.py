"""No false "right" and no false "wrong", against SymPy's own linear algebra."""

import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy.abc import a, j

from exactmarkov import MarkovProcess

RATES = st.sampled_from([1, 2, sp.Rational(1, 3), a, 2 * a, a + 1])
SPELLINGS = st.sampled_from([sp.factor, sp.expand, sp.cancel, lambda x: str(sp.together(x))])
ERRORS = st.sampled_from(
    [sp.Rational(1, 10**12), a / 7, (a - 1) * (a - 2) * (a - 3) / 10**9, sp.exp(-50 * a), -1]
)


@st.composite
def generators(draw):
    size = draw(st.integers(2, 4))
    matrix = sp.zeros(size)
    for i in range(size):
        for k in {(i + 1) % size, draw(st.integers(0, size - 1))} - {i}:
            matrix[i, k] = a if (i, k) == (0, 1) else draw(RATES)
        matrix[i, i] = -sum(matrix[i, :])
    return matrix


def judged(check, truth, spell, error, place):
    assert check([spell(value) for value in truth])
    spoiled = list(truth)
    spoiled[place % len(truth)] += error
    verdict = check([spell(value) for value in spoiled])
    assert not verdict
    assert sp.S(error).subs(verdict.counterexample) != 0
    assert verdict.equation.left != verdict.equation.right


@given(generators(), SPELLINGS, ERRORS, st.integers(0, 3))
def test_stationary_laws(matrix, spell, error, place):
    (weights,) = matrix.T.nullspace()
    truth = [sp.cancel(weight / sum(weights)) for weight in weights]
    judged(MarkovProcess(matrix).check.stationary, truth, spell, error, place)


@given(generators(), SPELLINGS, ERRORS, st.integers(0, 3))
def test_hitting_times(matrix, spell, error, place):
    times = (-matrix[1:, 1:]).LUsolve(sp.ones(matrix.rows - 1, 1))
    check = MarkovProcess(matrix).check.mean_hitting_time
    truth = [sp.S.Zero, *map(sp.cancel, times)]
    judged(lambda answer: check(answer, 0), truth, spell, error, place)


@settings(max_examples=12)
@given(st.integers(1, 3), st.integers(1, 3), st.integers(0, 40), ERRORS)
def test_infinite_laws(first, extra, state, error):
    process = MarkovProcess.birth_death({0: first, ...: a}, a + extra)
    ratio = a / (a + extra)
    total = 1 + sp.Rational(first, extra)
    law = sp.Piecewise((1 / total, sp.Eq(j, 0)), (first / a * ratio**j / total, True))
    assert process.check.stationary(law)
    verdict = process.check.stationary({state: law.subs(j, state) + error, ...: law})
    assert not verdict
    assert verdict.counterexample[j] == state
