"""Hitting and long-run answers against Storm's exact ones."""

import tempfile
from pathlib import Path

import pytest
import sympy as sp
from hypothesis import given
from oracles.matrices import is_stochastic, matrices, model_of

stormpy = pytest.importorskip("stormpy")


def in_storm(matrix):
    """Build the model, with state 0 as the goal and a reward of 1 for each unit of time."""
    discrete, size = is_stochastic(matrix), matrix.rows
    text = f"@type: {'DTMC' if discrete else 'CTMC'}\n@value_type: rational\n@parameters\n\n"
    text += f"@reward_models\nclock\n@nr_states\n{size}\n@nr_choices\n{size}\n@model\n"
    for i in range(size):
        moves = {j: w for j, w in enumerate(matrix[i, :]) if w > 0} or {i: 1}
        rate = "" if discrete else f"!{sum(moves.values())} "
        text += f"state {i} {rate}[1]{' init goal' if i == 0 else ''}\n\taction 0\n"
        text += "".join(f"\t\t{j} : {w}\n" for j, w in moves.items())
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "model.drn")).write_text(text)
        return stormpy.build_model_from_drn[stormpy.Rational](str(path))


def checked(model, query):
    (formula,) = stormpy.parse_properties(query)
    result = stormpy.model_checking(model, formula, environment=stormpy.environments.exact())
    return [str(result[i]).split()[0] for i in range(model.nr_states)]


@given(matrices(largest=8))
def test_storm_agrees(matrix):
    model, peer = model_of(matrix), in_storm(matrix)
    chances = list(map(sp.Rational, checked(peer, 'P=? [F "goal"]')))
    assert list(model.hitting_probability(0).values()) == chances
    times = checked(peer, 'R=? [F "goal"]')
    expected = [sp.Rational(x) if h == 1 else sp.oo for x, h in zip(times, chances, strict=True)]
    assert list(model.mean_hitting_time(0).values()) == expected
    shares = list(map(sp.Rational, checked(peer, 'LRA=? ["goal"]')))
    assert [model.time_average(i)[0] for i in model.states] == shares
