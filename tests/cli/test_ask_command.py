"""`exactmarkov ask`, as a user runs it."""

import json

import pytest

from exactmarkov import cli


@pytest.mark.parametrize(
    ("words", "output"),
    [
        (["weather.toml", "P(X_1 = rainy | X_2 = sunny, X_0 = sunny)"], "1/9"),
        (["weather.toml", "E[count(X_k = rainy for k < n)]", "start=stationary"], "n/3"),
        (["weather.toml", "mean_hitting_time", "rainy", "sunny"], "5"),
        (["weather.toml", "is_reversible"], "yes"),
        (["mm1.toml", "hitting_probability", "k >= 2", "1", "avoid=0", "--set", "μ=3*λ"], "1/4"),
    ],
)
def test_answers(words, output, capsys):
    assert cli.main(["ask", f"examples/{words[0]}", *words[1:]]) == 0
    assert capsys.readouterr().out.strip() == output


def test_a_formula_comes_with_its_condition(capsys):
    assert cli.main(["ask", "examples/two_tellers.toml", "lim P_0(X(t) = 0)"]) == 0
    assert "if λ < 2μ" in capsys.readouterr().out


def test_json(capsys):
    cli.main(["ask", "examples/weather.toml", "P_sunny(X_2 = sunny)", "--format", "json"])
    assert json.loads(capsys.readouterr().out)["result"]["value"] == 0.72


def test_a_sentence_that_cannot_be_read(capsys):
    assert cli.main(["ask", "examples/weather.toml", "P_sunny(X_2 = = rainy)"]) == 1
    assert "position 15" in capsys.readouterr().err
