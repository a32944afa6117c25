"""No output destroys a model or an older file, and a file holds what its suffix says."""

import json
import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from exactmarkov import MarkovChain
from exactmarkov.cli import main

MAZE = Path("examples/maze.tex").resolve()
posix = pytest.mark.skipif(os.name != "posix", reason="needs links, modes and devices")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copy(MAZE, tmp_path / "a.tex")
    monkeypatch.chdir(tmp_path)


@posix
@pytest.mark.parametrize("command", ["notes", "solve", "draw", "explain"])
@pytest.mark.parametrize("output", ["a.tex", "./a.tex", "soft.tex", "hard.tex", "no/../a.tex"])
def test_the_model_is_not_overwritten(command, output, capsys):
    Path("soft.tex").symlink_to("a.tex")
    Path("hard.tex").hardlink_to("a.tex")
    assert main([command, "a.tex", "-o", output]) == 1
    assert "own file" in capsys.readouterr().err
    assert Path("a.tex").read_bytes() == MAZE.read_bytes()


def test_nor_is_a_model_on_standard_input(monkeypatch):
    with Path("a.tex").open() as given:
        monkeypatch.setattr(sys, "stdin", given)
        assert main(["solve", "-", "-o", "a.tex"]) == 1
    assert Path("a.tex").read_bytes() == MAZE.read_bytes()


@pytest.mark.parametrize(
    "arguments",
    [
        "solve -o s.pdf",
        "solve -o s.docx",
        "explain -o s.HTML",
        "solve --format json -o s.tex",
        "notes -o s.md",
        "notes -o s.pdf",
        "draw --format dot -o s.png",
        "draw -o s.jpg",
    ],
)
def test_a_suffix_that_does_not_fit_is_refused(arguments, capsys):
    assert main([*arguments.split(), "a.tex"]) == 1
    assert "end it in" in capsys.readouterr().err
    assert [path.name for path in Path().iterdir()] == ["a.tex"]


@pytest.mark.parametrize(
    "arguments", ["solve -o s.json", "draw -o s.json", "solve --format json -o s.txt"]
)
def test_a_suffix_that_fits(arguments):
    assert main([*arguments.split(), "a.tex"]) == 0
    assert json.loads(Path(arguments.split()[-1]).read_bytes())["format"] == 1


def test_a_failed_write_leaves_the_old_file(monkeypatch, capsys):
    def full(_):
        raise OSError(28, "No space left on device")

    Path("old.tex").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    assert main(["solve", "a.tex", "-o", "old.tex"]) == 1
    assert "old.tex: No space" in capsys.readouterr().err
    with pytest.raises(OSError, match="No space"):
        MarkovChain([[1]]).diagram().save("old.tex")
    assert Path("old.tex").read_text() == "old"
    assert sorted(path.name for path in Path().iterdir()) == ["a.tex", "old.tex"]


@posix
def test_a_link_and_the_permissions_stay():
    Path("old.txt").write_text("old")
    Path("old.txt").chmod(0o640)
    Path("link.txt").symlink_to("old.txt")
    assert main(["solve", "a.tex", "-o", "link.txt"]) == 0
    assert Path("link.txt").is_symlink()
    assert "Markov chain" in Path("old.txt").read_text(encoding="utf-8")
    assert stat.S_IMODE(Path("old.txt").stat().st_mode) == 0o640


@posix
def test_standard_output_by_its_path():
    Path("log").write_text("before\n")
    with Path("log").open("a") as log:
        command = [sys.executable, "-m", "exactmarkov", "solve", "a.tex", "-o", "/dev/stdout"]
        subprocess.run(command, stdout=log, check=True)
    assert Path("log").read_text(encoding="utf-8").startswith("before\nModel")
