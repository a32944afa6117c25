"""Laws at a time, against matrix exponentials and powers of a large truncation."""

from functools import cache

import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles.birth_death import Line, close, k, value

from exactmarkov import MarkovChain, MarkovProcess

a, b, c, p, N, i, j, t, z = sp.symbols("a b c p N i j t z")
PROCESSES = {
    "poisson": (a, 0, sp.oo),
    "yule": (a * k, 0, sp.oo),
    "death": (0, b * k, sp.oo),
    "linear": (a * k, b * k, sp.oo),
    "immigration": (a * k + c, b * k, sp.oo),
    "infinite servers": (a, b * k, sp.oo),
    "machines": (a * (N - k), b * k, N),
}
CHAINS = {
    "walk": (p, 1 - p, sp.oo),
    "ruin": ({0: 0, ...: p}, {N: 0, ...: 1 - p}, N),
    "ehrenfest": (1 - k / N, k / N, N),
    "trials": (p, 0, sp.oo),
}


@cache
def answers(name, start):
    up, down, capacity = (PROCESSES | CHAINS)[name]
    kind, time = (MarkovChain, 2) if name in CHAINS else (MarkovProcess, t)
    model = kind.birth_death(up, down, capacity=capacity)
    law = model.distribution(time, start)
    entry = model.probability(start, j, time) if name in CHAINS else law[j]
    return entry, law.mean(), law.variance(), law.pgf(z)


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("name", "start"),
    [
        (name, 1 if name in ("immigration", "ruin", "ehrenfest") else i)
        for name in PROCESSES | CHAINS
    ],
)
@settings(max_examples=6)
@given(
    first=st.integers(0, 3),
    end=st.integers(0, 3),
    birth=st.sampled_from([1, 2, 3]),
    time=st.sampled_from([0, sp.Rational(1, 4)]),
    x=st.sampled_from([0, sp.S.Half, 1]),
)
def test_law_at_a_point(name, start, first, end, birth, time, x):
    up, down, capacity = (PROCESSES | CHAINS)[name]
    first, time = first if start == i else start, 2 if name in CHAINS else time
    point = {a: birth, b: 2, c: 1, p: sp.Rational(birth, 4), N: 3, i: first, j: end, t: time, z: x}
    line = Line.of(up, down, point, 3 if capacity == N else 70, capacity == N)
    row = line.after(time, name in CHAINS)[first]
    states = np.arange(len(row))
    mean = row @ states
    expected = row[end], mean, row @ (states - mean) ** 2, row @ float(x) ** states
    for found, right in zip(answers(name, start), expected, strict=True):
        assert close(value(found, point), right), (found, point)


def test_no_time_has_passed():
    poisson = MarkovProcess.birth_death(a, 0)
    for law in poisson.distribution(0, 2), poisson.distribution(t, 2).subs(t=0):
        assert [law[n] for n in range(4)] == [0, 0, 1, 0]


def test_a_mean_beyond_the_radius_of_convergence_is_infinite():
    yule = MarkovProcess.birth_death(k, 0).distribution(1, 1)  # geometric, with ratio 1 - 1/e
    assert yule.expect("2^k") is sp.oo


def test_tail_of_a_yule_process():
    tail = MarkovProcess.birth_death(a * k, 0).distribution(t, 1).probability("k > 3")
    assert sp.expand(tail - (1 - sp.exp(-a * t)) ** 3) == 0


def test_the_law_from_a_symbolic_start_can_be_printed_when_it_may_be_zero():
    law = MarkovProcess.birth_death("λ*k", "μ*k").distribution(1, "j")
    assert "p(k)" in repr(law)  # to compare its cases meets Γ(0)
    assert law[0].subs({"j": 2, "λ": 1, "μ": 1}) == sp.Rational(1, 4)  # (λt/(1 + λt))²
