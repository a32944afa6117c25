"""TOML, the choice of a reader, and files that are no models."""

import pytest
from sympy import Rational as R

from exactmarkov import InvalidModelError, MarkovChain, MarkovProcess, TooLargeError, read
from exactmarkov.limits import FILE_BYTES


@pytest.mark.parametrize(
    ("text", "kind", "entry"),
    [
        ("matrix = [[0.8, 0.2], [1, 0]]", MarkovChain, R(1, 5)),
        ("format = 1\nmatrix = [[-2, 2], [0, 0]]", MarkovProcess, 2),
        ("columns = true\nmatrix = [[-2, 1], [2, -1]]", MarkovProcess, 2),
        ("matrix = [[0.5, 0.5], [1, 0]]\nholding_rates = [6, 1]", MarkovProcess, 3),
        ('Kind = "Chain"\n[edges]\n"a -> b" = "1/3"', MarkovChain, R(1, 3)),
        ('kind = "process"\n[birth_death]\nup = 4\ndown = 1\ncapacity = 1', MarkovProcess, 4),
        ('kind = "process"\nwhere = "k <= 1"\n[rules]\n"k -> k + 1" = 5', MarkovProcess, 5),
    ],
)
@pytest.mark.parametrize("suffix", [".TOML", ""])
def test_toml(saved, text, suffix, kind, entry):
    model = saved(text, suffix)
    assert (type(model), model.matrix[0, 1]) == (kind, entry)


def test_a_queue():
    assert read("examples/two_tellers.toml").subs(λ=1, μ=1).mean_number() == R(4, 3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("matrix = [[1/2]]", "line 1.*quotes"),
        ("format = 2\nmatrix = [[1]]", "upgrade"),
        ("matrx = [[1]]", "did you mean 'matrix'"),
        ("matrix = [[true]]", "neither a number"),
        ("matrix = [[1], 2]", "list of rows"),
        ('columns = "false"\nmatrix = [[1]]', "true or false"),
        ('[edges]\n"a -> b" = 0.5', "kind is missing"),
        ('kind = "chain"\nrules = 3', "table"),
        ('kind = "chain"\nedges = 3', "table"),
        (" \n", "empty"),
    ],
)
def test_errors(saved, text, message):
    with pytest.raises(InvalidModelError, match=f"model.toml: .*{message}"):
        saved(text, ".toml")


def test_files_that_are_no_text(tmp_path):
    with pytest.raises(InvalidModelError, match="absent"):
        read(tmp_path / "absent.csv")
    (book := tmp_path / "book.xlsx").write_bytes(b"PK\x03\x04" + bytes(range(256)))
    with pytest.raises(InvalidModelError, match="as CSV"):
        read(book)
    book.write_bytes(b"0" * (FILE_BYTES + 1))
    with pytest.raises(TooLargeError, match="5,000,000"):
        read(book)
