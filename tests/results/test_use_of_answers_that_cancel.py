"""An answer whose terms cancel keeps its digits through arithmetic, comparison and rounding."""

import pickle

import mpmath
import pytest
import sympy as sp
from sympy import Rational as R

from exactmarkov import MarkovProcess, numeric

STAGES = {(s, s + 1): 1 + R(s, 10**12) for s in range(14)}
RING = {(s, (s + 1) % 7): R(s + 1) for s in range(7)}


def reference(rates, end, time):
    """Return the probability of going from 0 to `end`, by mpmath's matrix exponential."""
    with mpmath.workdps(300):
        generator = mpmath.zeros(max(map(max, rates)) + 1)
        for (a, b), rate in rates.items():
            generator[a, b] += mpmath.mpf(rate.p) / rate.q
            generator[a, a] -= mpmath.mpf(rate.p) / rate.q
        return float(mpmath.expm(generator * time.p / time.q)[0, end])


def test_arithmetic_and_comparisons():
    p, expected = MarkovProcess(STAGES).probability(0, 14, 7), reference(STAGES, 14, R(7))
    for use in (
        lambda x: 1 - x,
        lambda x: R(1, 2) + x,
        lambda x: 100 * x,
        lambda x: R(2, 3) * x,
        lambda x: -x / 3 + x * x,
        lambda x: x / (1 - x),
        lambda x: (x * sp.eye(2))[1, 1],
        lambda x: (x * sp.ImmutableMatrix([[2]]))[0],
        lambda x: round(x, 6),
        lambda x: pickle.loads(pickle.dumps(x)),
    ):
        assert float(use(p)) == pytest.approx(float(use(expected)), rel=1e-6)
    assert f"{p:.8f}" == f"{expected:.8f}"
    assert 0.01 < p < R(1, 50)


@pytest.mark.parametrize(
    ("rates", "time"), [(STAGES, R(7)), ({(s, s + 1): R(s + 1) for s in range(14)}, R(1, 10**9))]
)
def test_a_formula_after_subs(rates, time):
    t, expected = sp.Symbol("t"), reference(rates, 14, time)
    p = MarkovProcess(rates).probability(0, 14, t)
    assert float(p.subs(t, time)) == pytest.approx(expected, rel=1e-12, abs=0)
    assert float((1 - p).subs(t, time)) == pytest.approx(1 - expected, rel=1e-12)
    assert p.evalf(5) == sp.Add(*p.args).evalf(5)
    for found in p.evalf(subs={t: time}), p.evalf(subs={t: float(time)}), p.subs(t, float(time)):
        assert float(found) == pytest.approx(expected, rel=1e-12, abs=0)


def test_an_entry_of_a_matrix_after_subs():
    t, expected = sp.Symbol("t"), reference(STAGES, 14, R(7))
    entry = MarkovProcess(STAGES).transition_matrix(t)[0, 14]
    for found in entry.subs(t, 7), entry.subs(t, 7.0), entry.evalf(subs={t: 7}):
        assert float(found) == pytest.approx(expected, rel=1e-12, abs=0)


def test_a_sum_over_roots_that_cancels():
    time = R(1, 10**30)
    p = MarkovProcess(RING).probability(0, 6, time)
    assert float(p) == pytest.approx(reference(RING, 6, time), rel=1e-12, abs=0)


def test_floats_after_evalf_come_from_the_exact_values():
    law, expected = MarkovProcess(STAGES).distribution("t", 0), reference(STAGES, 14, R(7))
    rounded = law.evalf(5)
    found = rounded.function()(7), numeric(rounded)(7), rounded.subs(t=7).to_numpy()
    assert [values[14] for values in found] == pytest.approx([expected] * 3, rel=1e-12)
