"""The forms of a queueing text. Each printed formula is read back, and set against numbers."""

import numpy as np
import pytest
import sympy as sp
from scipy.linalg import expm
from sympy.abc import a, b, x, y

from exactmarkov import MarkovChain, MarkovProcess, jackson, queue, text


def ring(size, steps):
    return {(i, (i + step) % size): weight for i in range(size) for step, weight in steps.items()}


@pytest.mark.parametrize(
    ("kind", "edges"),
    [
        (MarkovChain, ring(7, {1: "1/2", -1: "1/2"})),
        (MarkovChain, ring(9, {1: "1/3", -1: "1/3"})),
        (MarkovChain, ring(7, {1: 1})),
        (MarkovProcess, ring(5, {1: 2})),
        (MarkovProcess, {edge: 3 for edge in ring(7, {1: 1, -1: 1}) if set(edge) != {0, 6}}),
    ],
)
def test_rings_and_paths_print_cosines(kind, edges):
    model, time = kind(edges), "n" if kind is MarkovChain else "t"
    matrix = np.array(model.matrix, dtype=float)
    expected = np.linalg.matrix_power(matrix, 3) if kind is MarkovChain else expm(3 * matrix)
    for end in (0, 3):
        formula = model.probability(1, end, time)
        assert "cos" in text(formula) and "x" not in text(formula)
        printed = formula.expr.replace(
            lambda e: isinstance(e, sp.RootSum), lambda e: e.as_printed()
        )
        place = model.states.index(1), model.states.index(end)
        assert float(printed.doit().subs(time, 3)) == pytest.approx(expected[place], abs=1e-12)


def test_an_answer_in_cosines_is_proved_right():
    answer = "1/7 + (2/7)*(cos(2π/7)^n + cos(4π/7)^n + cos(6π/7)^n)"
    assert MarkovChain(ring(7, {1: "1/2", -1: "1/2"})).check.probability(answer, 0, 0, "n")


def test_a_long_constant_is_named_once():
    assert repr(queue("M/M/c/K").stationary()).splitlines() == [
        "p(j) = p₀·a^j/j!   for 0 ≤ j ≤ c − 1",
        "p(j) = p₀·a^j·c^(c − j)/c!   for c ≤ j ≤ K",
        "with 1/p₀ = Σ_{k=0..c − 1} a^k/k! + Σ_{k=c..K} a^k·c^(c − k)/c! and a = λ/μ",
        "provided that K ≥ c",
    ]
    rows = repr(MarkovProcess.birth_death("a", "min(k, 2)*b", 3).stationary()).splitlines()
    assert rows[-2:] == ["p(3) = p₀·r³/4", "with 1/p₀ = 1 + r + r²/2 + r³/4 and r = a/b"]


def test_a_network_prints_its_loads_however_it_is_entered():
    rules = {"(i, j) -> (i + 1, j)": 1, "(i, j) -> (i - 1, j + 1)": 2, "(i, j) -> (i, j - 1)": "μ"}
    by_rules = repr(MarkovProcess.from_rules(rules).stationary())
    assert "(1 − ρ₁)·ρ₁^i · (1 − ρ₂)·ρ₂^j" in by_rules and "ρ₁ = 1/2, ρ₂ = 1/μ" in by_rules
    by_nodes = repr(jackson([1, 0], [2, "μ"], [[0, 1], [0, 0]]).stationary())
    assert "∏_i (1 − ρ_i)·ρ_i^n_i" in by_nodes and "ρ₀ = 1/2, ρ₁ = 1/μ" in by_nodes


def test_signs_and_roots_are_taken_out():
    assert text(x / (-a - b)) == "−x/(a + b)"
    assert text(1 + (y - x) / (-a - b)) == "1 + (x − y)/(a + b)"
    even = MarkovProcess.birth_death("λ", 0).distribution("t", 0).probability("mod(k, 2) = 0")
    assert text(even) == "e^(−λt)·cosh(λt)"
    grown = MarkovProcess.birth_death("β + α*k", 0).distribution("t", 0).mean()
    assert text(grown) == "β(e^(αt) − 1)/α"
