"""Progress bars, interruption, work that questions share, and work in other processes."""

import gc
import io
import os
import pickle
import subprocess
import sys
from operator import methodcaller
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import sympy as sp
from sympy.abc import a, b, x

from exactmarkov import MarkovChain, MarkovProcess, latex, progress, text
from exactmarkov.algebra.field import Field
from exactmarkov.solve.finite import equations

SWEEP = Path(__file__).parents[3] / "examples" / "sweep.py"


def ring(size, kind=MarkovChain):
    steps = {1: 3, 2: 7}
    return kind(
        {
            (i, (i + k) % size): sp.Rational(1, n + i % 5)
            for i in range(size)
            for k, n in steps.items()
        }
    )


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("screen", "patience", "shown"),
    [(Terminal, 0, True), (Terminal, 1000, False), (io.StringIO, 0, False)],
)
def test_a_bar_needs_long_work_and_a_terminal(monkeypatch, screen, patience, shown):
    monkeypatch.setattr(progress, "PATIENCE", patience)
    monkeypatch.setattr(sys, "stderr", screen())
    assert sum(ring(20).stationary().values()) == 1
    assert ("writing the answer" in sys.stderr.getvalue()) == shown


def test_a_notebook_gets_a_bar(monkeypatch, capsys):
    shell = SimpleNamespace(kernel=None)
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: shell))
    monkeypatch.setattr(progress, "find_spec", lambda name: None)
    monkeypatch.setattr(progress, "PATIENCE", 0)
    assert list(progress.tracked(range(5), "counting")) == [0, 1, 2, 3, 4]
    assert "counting" in capsys.readouterr().err


@pytest.mark.parametrize(
    "ask",
    [
        lambda model: dict(model.stationary().items()),
        lambda model: dict(model.mean_hitting_time(0).items()),
        methodcaller("kemeny_constant"),
        methodcaller("probability", 0, 3, "n"),
    ],
)
def test_an_interrupted_model_still_answers(monkeypatch, ask):
    """Interrupt one model ever later, until the question gets through."""
    expected, model = ask(ring(9)), ring(9)
    for allowed in range(0, 10_000, 3):
        readings = iter(range(allowed))

        def clock(readings=readings):
            if next(readings, None) is None:
                raise KeyboardInterrupt
            return 0

        monkeypatch.setattr(progress, "monotonic", clock)
        try:
            found = ask(model)
            break
        except KeyboardInterrupt:
            assert gc.isenabled()
    assert allowed > 0
    assert found == expected


def test_a_loop_over_the_starts_costs_two_solves(monkeypatch):
    expected, model = dict(ring(12).mean_hitting_time(0).items()), ring(12)
    calls, solve = [], equations.solve
    monkeypatch.setattr(equations, "solve", lambda *system: calls.append(1) or solve(*system))
    assert {i: model.mean_hitting_time(0, i) for i in model.states} == expected
    assert len(calls) == 2
    assert model.mean_hitting_time(1, 2) == ring(12).mean_hitting_time(1, 2)


@pytest.mark.parametrize(
    "build",
    [
        lambda: MarkovProcess({(0, 1): a, (1, 0): b, (1, 2): 1, (2, 0): 1}),
        lambda: MarkovProcess.birth_death("λ", "min(k, 2)*μ"),
        lambda: MarkovProcess.from_rules({"k -> k + 2": 1, "k -> k - 1": 3}),
    ],
    ids=["finite", "birth-death", "countable"],
)
def test_models_results_and_derivations_pickle(build):
    model = build()
    things = [model, model.stationary(), model.classify(), model.mean_hitting_time(0)]
    things += [model.explain.stationary(), model.check.mean_hitting_time(3, 0, 1), model.diagram()]
    copies = pickle.loads(pickle.dumps(things))
    assert list(map(repr, copies)) == list(map(repr, things))
    assert repr(copies[0].stationary()) == repr(things[1])


def test_the_sweep_example():
    environment = os.environ | {"PYTHONUTF8": "1"}
    lines = subprocess.check_output([sys.executable, SWEEP], encoding="utf-8", env=environment)
    assert lines.startswith("capacity  2: 9/29 ≈ 0.3103")  # Erlang's B formula
    assert len(lines.splitlines()) == 6


def test_a_huge_formula_is_abridged():
    law = MarkovProcess({(0, 1): a + 3**20_000 * a**2 + 5**20_000, (1, 0): 1}).stationary()
    assert "a long formula" in repr(law)


@pytest.mark.parametrize("kind", [MarkovChain, MarkovProcess])
@pytest.mark.parametrize("size", [7, 20])
def test_the_gap_of_a_large_factor(kind, size):
    model = ring(size, kind)
    values = np.linalg.eigvals(np.array(model.matrix, dtype=float))
    sizes = abs(values) - 1 if kind is MarkovChain else values.real
    gap = pickle.loads(pickle.dumps(model.spectral_gap()))
    assert float(gap) == pytest.approx(-sorted(sizes)[-2])
    assert "max{" in text(gap)
    assert r"\max" in latex(gap)


def test_a_large_matrix_is_an_ordinary_one():
    model = ring(31)
    cube = model.transition_matrix(3)
    assert cube == model.matrix**3
    assert hash(cube) == hash(model.matrix**3)
    assert cube * model.matrix == pickle.loads(pickle.dumps(model.transition_matrix(4)))


@pytest.mark.parametrize("steps", [0, 1, 5, 9])
def test_reward_over_few_steps_and_many(steps):
    model = ring(8)
    expected = sum(model.distribution(n, 0).mean() for n in range(steps)) * a
    assert model.accumulated_reward("a*k", steps, 0) == expected


def test_polynomials_are_built_in_sympys_own_order():
    s = sp.Dummy("s")
    poly = sp.expand((1 + s - a**11 + x - 2 * b) ** 3 - 2 * s - 2 * x + s**2)
    field = Field([poly])
    assert field.expr(field(poly)) == poly
