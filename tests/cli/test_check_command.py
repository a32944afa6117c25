"""`exactmarkov check`, as a user runs it."""

import json

import pytest

from exactmarkov import cli

WEATHER = '[edges]\n"sunny -> rainy" = 0.2\n"rainy -> sunny" = 0.4\n'
LINE = 'in_terms_of = { rho = "λ/μ" }\n[birth_death]\nup = "λ"\ndown = "μ"\n'


@pytest.fixture
def check(tmp_path, capsys):
    def command(model, *words):
        path = tmp_path / "model.toml"
        kind = "chain" if model is WEATHER else "process"
        path.write_text(f'kind = "{kind}"\n{model}', encoding="utf-8")
        status = cli.main(["check", str(path), *words])
        return status, "".join(capsys.readouterr())

    return command


@pytest.mark.parametrize(
    ("model", "words", "status", "phrase"),
    [
        (WEATHER, ["stationary", "2/3, 1/3"], 0, "right"),
        (WEATHER, ["stationary", "1/3", "--entry", "rainy"], 0, "right"),
        (WEATHER, ["matrix", "0.8, 0.4; 0.2, 0.6"], 3, "transposed"),
        (WEATHER, ["mean-hitting-time", "4", "rainy", "start=sunny"], 3, "forgotten +1"),
        (WEATHER, ["probability", "0.7", "sunny", "sunny", "3", "--reveal"], 3, "is 86/125."),
        (WEATHER, ["stationary", "1, 0", "--reveal", "--format", "latex"], 3, r"\frac{2}{3}"),
        (WEATHER, ["hitting_time", "4/25", "rainy", "sunny", "--part", "pmf 2"], 0, "right"),
        (WEATHER, ["steps", "x = 2π_rainy", "x = 1/3", "--unknown", "x=sunny"], 3, "Line 2"),
        (WEATHER, ["steps", "m_sunny = 5", "--of", "mean_hitting_time rainy"], 0, "right"),
        (WEATHER, ["steps", "x = 1", "--unknown", "x"], 1, "a name and a state"),
        (WEATHER, ["stationery", "1"], 1, "did you mean stationary?"),
        (LINE, ["stationary", "(1 - ρ)ρ^j"], 0, "λ < μ"),
        (LINE, ["stationary", "ρ^j"], 3, "not normalised"),
        (LINE, ["stationary", "ρ^j", "--set", "λ=2", "--set", "μ=1", "--reveal"], 3, "not exist"),
    ],
)
def test_verdicts_and_exit_statuses(check, model, words, status, phrase):
    found, out = check(model, *words)
    assert found == status
    assert phrase in out


def test_json_keeps_the_answer_back_unless_asked(check):
    words = "stationary", "ρ", "--part", "mean", "--format", "json"
    data = json.loads(check(LINE, *words)[1])
    assert (data["right"], set(data["counterexample"])) == (False, {"λ", "μ"})
    assert "result" not in data
    assert json.loads(check(LINE, *words, "--reveal")[1])["result"]["text"] == "λ/(μ − λ)"
