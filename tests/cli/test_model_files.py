"""Files and the command, for the models that are not chains or processes."""

import json
from pathlib import Path

import pytest

from exactmarkov import InvalidModelError, cli, read

FILES = {
    "open": Path("examples/computer.toml").read_text(encoding="utf-8"),
    "branching": Path("examples/cells.toml").read_text(encoding="utf-8"),
    "closed": "[network]\nservices = [1, 2]\nrouting = [[0, 1], [1, 0]]\ncustomers = 2",
    "general": '[queue]\nnotation = "M/G/1"\narrival = 1\nservice = { Uniform = [0, "b"] }',
    "appointed": 'in_terms_of = { rho = "λ/μ" }\n[queue]\nnotation = "D/M/1"',
    "impatient": Path("examples/call_centre.toml").read_text(encoding="utf-8"),
    "discouraged": '[queue]\nnotation = "M/M/1/2"\narrival = { 0 = 6, else = 3 }\nservice = 3',
    "moments": '[queue]\nnotation = "M/G/1"\narrival = 1\nservice = { mean = 0.5, Second = 0.375 }',
    "ancestors": '[branching]\noffspring = { 0 = "1/4", 2 = "3/4" }\nancestors = 2',
    "semi by moments": "matrix = [[0, 1], [1, 0]]\nholding_times = { 0 = 1, 1 = { mean = 3 } }",
    "metropolis": 'metropolis = "k + 1"\nmatrix = [[0.5, 0.5], [0.5, 0.5]]',
    "leaking": "matrix = [[0, 0, 0], [1, -2, 1], [0, 2, -2]]",
    "semi": 'matrix = [[0.5, 0.5], [1, 0]]\nholding_times = { "0 -> 0" = 1, else = "a" }',
}


@pytest.fixture
def written(tmp_path):
    def write(content):
        (path := tmp_path / "model.toml").write_text(content, encoding="utf-8")
        return str(path)

    return write


@pytest.mark.parametrize(
    ("name", "values", "measure", "expected"),
    [
        ("open", ["--set", "λ=1,p=1/2"], "throughput(cpu)", "2"),
        ("branching", ["--set", "p=3/4"], "extinction_probability", "1/3"),
        ("closed", [], "utilization(0)", "6/7"),
        ("general", ["--set", "b=1"], "mean_waiting_time", "1/3"),
        ("appointed", [], "utilization", "ρ"),
        ("semi", ["--set", "a=3"], "mean_return_time(0)", "7/2"),
    ],
)
def test_each_command_takes_each_model(written, capsys, name, values, measure, expected):
    path = written(FILES[name])
    assert cli.main(["solve", path, *values, "--format", "json"]) == 0
    assert json.loads(capsys.readouterr().out)["measures"][measure]["text"] == expected
    for command in ("solve", "explain", "notes"):
        assert cli.main([command, path]) == 0
    assert cli.main(["draw", path]) == (0 if name in ("open", "closed", "semi") else 1)


@pytest.mark.parametrize(
    ("name", "words", "expected"),
    [
        ("discouraged", ["waiting_time", "--part", "survival t"], "e^(−3t)/2"),
        ("discouraged", ["blocking_probability"], "1/3"),
        (
            "impatient",
            ["waiting_time", "--part", "cdf 0"],
            "64/217",
        ),  # the odds 16 : 48 : 72 : 54 : 27
        ("moments", ["busy_period", "--part", "variance"], "2"),
        ("ancestors", ["extinction_probability"], "1/9"),
        ("ancestors", ["distribution", "1", "--part", "entry 4"], "9/16"),
        ("ancestors", ["pgf", "0"], "1/16"),
        ("semi by moments", ["stationary", "--part", "entry 1"], "3/4"),
        ("metropolis", ["stationary", "--part", "entry 1"], "2/3"),
        ("metropolis", ["mixing_time", "1/24"], "2"),
        ("metropolis", ["relative_gain", "0:1", "--part", "entry 0"], "8/9"),
        ("leaking", ["quasi_stationary", "--part", "decay_rate"], "2 − √2"),
    ],
)
def test_a_part_of_an_answer_from_a_file(written, capsys, name, words, expected):
    assert cli.main(["ask", written(FILES[name]), *words]) == 0
    assert capsys.readouterr().out.strip() == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[network]\nservices = [1]", "arrivals"),
        ("[network]\narrivals = [1]", "service rates"),
        ("[branching]", "offspring"),
        ('[queue]\nnotation = "M/G/1"\nservice = { Normal = [0, 1] }', "not one of the laws"),
        ('[queue]\nnotation = "M/G/1"\nservice = { Uniform = 1 }', "takes 2"),
        ("matrix = [[1]]\nholding_times = 1\nholding_rates = 1", "not both"),
    ],
)
def test_what_is_no_model_is_refused(written, content, message):
    with pytest.raises(InvalidModelError, match=message):
        read(written(content))
