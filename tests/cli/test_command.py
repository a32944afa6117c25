"""The command, as a user runs it."""

import io
import json
import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from exactmarkov import MarkovChain, cli
from exactmarkov.cli.question import calls, read_call


@pytest.fixture
def run(capsys, monkeypatch):
    def command(*arguments, given="", status=0):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(given.encode())))
        assert cli.main(list(map(str, arguments))) == status
        out, err = capsys.readouterr()
        assert not (out if status else err)
        return err if status else out

    return command


@pytest.fixture
def data(run):
    return lambda *arguments, **more: json.loads(run(*arguments, "--format", "json", **more))


def test_mm1_is_in_terms_of_rho(run):
    out = run("solve", "examples/mm1.toml")
    for phrase in "ρ = λ/μ", "(1 − ρ)·ρ^j", "if ρ < 1", "null recurrent if ρ = 1":
        assert phrase in out
    assert r"$\rho = \frac{\lambda}{\mu}$" in run("solve", "examples/mm1.toml", "--format=markdown")
    assert "(1 − ρ)·ρ^j" in run("explain", "examples/mm1.toml")


def test_set_and_assume(run, data):
    assert "ρ = 2/3" in run("solve", "examples/mm1.toml", "--set", "λ=2", "--set", "mu=3")
    assert "(1 − ρ)·ρ^j" in run("solve", "examples/mm1.toml", "--set", "λ=2")
    (only,) = data("solve", "examples/mm1.toml", "--assume", "λ > μ")["classification"][0]["cases"]
    assert only["recurrence"] == "transient"
    law = data("solve", "-", "--assume", "p + q = 1", given="p,q\nq,p")["stationary"][0]
    assert [entry["value"] for entry in law["values"]] == [0.5, 0.5]


def test_a_new_name_may_be_negative(data):
    text = 'kind = "process"\nin_terms_of = {d = "λ - μ"}\nbirth_death = {up = "λ", down = "μ"}'
    assert len(data("solve", "-", given=text)["classification"][0]["cases"]) == 3


def test_classes_with_kinds_and_periods(data):
    assert data("solve", "examples/ruin.toml")["classes"] == [
        {"states": [0], "kind": "absorbing", "period": None},
        {"states": [1, 2, 3], "kind": "transient", "period": 2},
        {"states": [4], "kind": "absorbing", "period": None},
    ]


def test_a_missing_steady_state_is_an_answer(run, data):
    out = run("solve", "examples/rattled.toml")
    assert "no stationary distribution" in out
    assert "zero rate" in out
    assert data("solve", "examples/hyperactive.toml")["stationary"]["error"] == "UndefinedError"


def test_measures_of_a_queue(data):
    measures = data("solve", "examples/two_tellers.toml", "--set", "λ=1,μ=1")["measures"]
    assert [measures[name]["text"] for name in ("mean_number", "waiting_probability")] == [
        "4/3",
        "1/3",
    ]


@pytest.mark.parametrize(
    ("arguments", "answer"),
    [
        ("weather.csv mean_hitting_time rainy sunny", "5"),
        ("weather.csv probability at=2 sunny rainy", "7/25"),
        ("weather.csv probability sunny:1/2,rainy:1/2 rainy 1", "2/5"),
        ("ruin.toml --set p=1/2 mean-hitting-time {0,4} start=2", "4"),
        ("ruin.toml hitting_probability 3 2 avoid=1 --set p=1/3", "1/3"),
    ],
)
def test_explain(data, arguments, answer):
    assert data("explain", *f"examples/{arguments}".split())["result"]["text"] == answer


def test_a_label_wins_over_a_list():
    model = MarkovChain({("a,b", (0, 1)): 1})
    words = ["hitting_probability", "a,b", "(0,1)"]
    question = read_call(words, calls(model))
    assert question.arguments == {"target": "a,b", "start": (0, 1)}


def test_draw(run, tmp_path):
    assert r"\begin{tikzpicture}" in run("draw", "examples/mm1.toml")
    assert "digraph" in run("draw", "examples/two_tellers.toml", "--embedded", "--format", "dot")
    run("draw", "examples/maze.tex", "-o", tmp_path / "maze.svg")
    assert "<svg" in (tmp_path / "maze.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("solve absent.toml", "absent.toml"),
        ("solve examples/mm1.toml --set x=2", "x is not a parameter"),
        ("solve examples/mm1.toml --set λ", "a name and a value"),
        ("solve examples/mm1.toml --assume x<1", "x is not a parameter"),
        ("solve examples/mm1.toml --kind chain", "both"),
        ("solve examples/mm1.toml -o absent/out.txt", "absent"),
        ("solve -", "standard input: line 1: .*add --columns"),
        ("explain examples/weather.csv stationery", "did you mean stationary"),
        ("explain examples/weather.csv probability sunny", "probability START END AT"),
        ("explain examples/weather.csv mean_return_time foggy", "'foggy' is not a state"),
        ("draw examples/weather.csv -o weather.doc", r"\.svg"),
    ],
)
def test_an_error_is_one_message(run, arguments, message):
    err = run(*arguments.split(), given="0.8,0.4\n0.2,0.6", status=1)
    assert re.fullmatch(f"exactmarkov: .*{message}.*\n", err)


@pytest.mark.parametrize("command", cli.COMMANDS)
def test_the_examples_in_the_help_run(run, capsys, command):
    with pytest.raises(SystemExit, match="0"):
        cli.main([command, "--help"])
    assert "examples:" in capsys.readouterr().out
    for example in cli.COMMANDS[command].EXAMPLES:
        if not re.search(" (-o|>|-) ", example):
            assert run(*shlex.split(example)[1:])


def test_version(capsys):
    with pytest.raises(SystemExit, match="0"):
        cli.main(["--version"])
    assert re.fullmatch(r"exactmarkov \d\S+\n", capsys.readouterr().out)


def test_an_interrupt_has_no_traceback(run, monkeypatch):
    def interrupted(model):
        raise KeyboardInterrupt

    monkeypatch.setattr(cli.solve, "findings", interrupted)
    assert run("solve", "examples/mm1.toml", status=130) == "exactmarkov: interrupted\n"


@pytest.mark.skipif(os.name != "posix", reason="Windows reports a closed pipe in another way")
def test_a_closed_pipe_is_silent():
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "exactmarkov", "solve", "examples/weather.csv"]
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize(
    ("file", "phrase"),
    [
        ("examples/careers.csv", r"R\&D\_1"),
        ("examples/rattled.toml", "zero rate"),
        ("examples/two_tellers.toml", "mean wait"),
        ("-", r"\#1"),
    ],
)
def test_notes_compile(run, tmp_path, file, phrase):
    given = "50% of R&D ≥ λ\nfrom,to,rate\n#1,да,1\nда,#1,2"
    run("notes", file, "-o", tmp_path / "notes.tex", given=given)
    source = (tmp_path / "notes.tex").read_text(encoding="utf-8")
    assert all(part in source for part in (phrase, "tikzpicture", "Classification", "Derivation"))
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "notes.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stdout[-1000:]
    assert b"Overfull" not in done.stdout
