"""A symbolic answer about hitting, taken at a point, equals a numerical solve at that point."""

from functools import cache

import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles.birth_death import Line, close, k, value

from exactmarkov import MarkovChain, MarkovProcess

a, b, p, N, i, j = sp.symbols("a b p N i j")
CUT = 110  # infinite models are cut here; their ratios of rates keep well away from 1
MODELS = {
    "ruin": (MarkovChain, {0: 0, ...: p}, {N: 0, ...: 1 - p}, N),
    "ehrenfest": (MarkovChain, 1 - k / N, k / N, N),
    "moran": (MarkovProcess, a * k * (N - k), k * (N - k), N),
    "room": (MarkovProcess, a, b, N),
    "repair": (MarkovProcess, a * (N - k), b, N),
    "growth": (MarkovProcess, a * (N - k), 0, N),
    "walk": (MarkovProcess, a, b, sp.oo),
    "linear": (MarkovProcess, a * k, b * k, sp.oo),
    "two servers": (MarkovProcess, a, b * sp.Min(k, 2) / 2, sp.oo),
    "death": (MarkovProcess, 0, b * k, sp.oo),
    "yule": (MarkovProcess, a * k, 0, sp.oo),
}


def mean_return(line, state, discrete):
    up, down, times = line.up[state], line.down[state], [*line.times([state]), 0]
    total = 1 + sum(w * times[s] for w, s in ((up, state + 1), (down, state - 1)) if w)
    return float(total) if discrete else float(total / (up + down)) if up + down else None


def comes_back(line, state, discrete):
    up, down, chances = line.up[state], line.down[state], [*line.chances([state]), 0]
    lost = up * (1 - chances[state + 1]) + down * (1 - chances[state - 1])
    return float(1 - lost if discrete or not lost else 1 - lost / (up + down))


QUESTIONS = {
    "chance": (
        lambda m: m.hitting_probability(j, i),
        lambda line, i, j, _: line.chances([j])[i],
    ),
    "chance before 0": (
        lambda m: m.hitting_probability(j, i, avoid=0),
        lambda line, i, j, _: line.chances([j], [0])[i] if j else None,
    ),
    "time": (lambda m: m.mean_hitting_time(j, i), lambda line, i, j, _: line.times([j])[i]),
    "time to 0 given a hit": (
        lambda m: m.mean_hitting_time(0, i, conditional=True),
        lambda line, i, j, _: line.times_given_a_hit([0])[i],
    ),
    "area": (
        lambda m: m.total_reward("k", 0)[i],
        lambda line, i, j, _: line.solve({0: 0}, lambda state: state)[i],
    ),
    "stay": (
        lambda m: (m.expected_visits if isinstance(m, MarkovChain) else m.expected_time_in)(j, i),
        lambda line, i, j, _: line.solve({}, lambda state: state == j)[i],
    ),
    "return": (lambda m: m.return_probability(j), lambda line, i, j, d: comes_back(line, j, d)),
    "return time": (lambda m: m.mean_return_time(j), lambda line, i, j, d: mean_return(line, j, d)),
}


@cache
def asked(name, question):
    kind, up, down, capacity = MODELS[name]
    return QUESTIONS[question][0](kind.birth_death(up, down, capacity=capacity))


def check(name, question, size, start, end, ratio):
    kind, up, down, capacity = MODELS[name]
    point = {N: size, i: start, j: end, a: 3 * ratio, b: 3, p: ratio / (1 + ratio)}
    if name == "moran":
        point[a] = ratio
    line = Line.of(up, down, point, size if capacity == N else CUT, capacity == N)
    expected = QUESTIONS[question][1](line, start, end, kind is MarkovChain)
    if question == "area" and capacity != N and line.chances([0])[start] < 1 - 1e-9:
        expected = float("inf")  # a path that escapes earns for ever
    if expected is not None:
        assert close(value(asked(name, question), point), expected), (point, expected)


ASKED = {
    "ruin": ["time to 0 given a hit", "return"],
    "ehrenfest": ["time", "return time"],
    "moran": ["stay"],
    "room": ["chance before 0", "area"],
    "repair": ["area", "return time"],
    "growth": ["time"],
    "walk": ["chance", "time", "time to 0 given a hit", "stay"],
    "linear": ["chance", "time", "return", "area"],
    "two servers": ["return", "time to 0 given a hit"],
    "death": ["time", "stay"],
    "yule": ["chance before 0", "stay"],
}


@pytest.mark.sweep
@pytest.mark.parametrize(("name", "question"), [(n, q) for n in ASKED for q in ASKED[n]])
@settings(max_examples=5)
@given(data=st.data())
def test_answer_at_a_point(name, question, data):
    size = data.draw(st.integers(1, 5))
    start, end = data.draw(st.tuples(*[st.integers(0, size)] * 2))
    ratios = [sp.Rational(1, 3), sp.S(2), *([sp.S.One] if MODELS[name][3] == N else [])]
    check(name, question, size, start, end, data.draw(st.sampled_from(ratios)))
