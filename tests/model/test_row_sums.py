"""Rows of floats, rows of counts, and observed sequences."""

import io

import numpy as np
import pandas as pd
import pytest
import sympy as sp
from sympy import Rational as R

from exactmarkov import InvalidModelError, MarkovChain, MarkovProcess, read


def random_rows(seed, size, kind=float):
    weights = np.random.default_rng(seed).random((size, size)).astype(kind)
    return weights / weights.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("kind", [float, np.float32])
@pytest.mark.parametrize("seed", range(4))
def test_floats_that_miss_by_rounding_move_by_no_more(seed, kind):
    floats = random_rows(seed, 3 + 2 * seed, kind)
    for model, meant in (
        (MarkovChain(floats), floats),
        (MarkovProcess(rates := 1000 * (floats - np.diag(floats.sum(axis=1)))), rates),
    ):
        exact = np.array(model.matrix, dtype=float)
        assert np.allclose(exact, meant, rtol=0, atol=20 * np.finfo(kind).eps * abs(meant).max())


def test_floats_in_files_and_on_edges():
    floats = random_rows(1, 4)
    np.savetxt(written := io.StringIO(), floats)
    for text in written.getvalue(), pd.DataFrame(floats).to_csv():
        assert np.allclose(np.array(MarkovChain(text).matrix, dtype=float), floats, atol=1e-15)
    edges = {(i, 4 + j): x for (i, j), x in np.ndenumerate(floats)}
    assert MarkovChain(edges).mean_absorption_time(0) == 1


def test_a_small_self_loop_is_kept():
    assert MarkovChain({(0, 1): 0.5, (0, 2): 0.4999999999999}).matrix[0, 0] == R(1, 10**13)


@pytest.mark.parametrize(
    "given",
    [
        [[0.5, 0.4999999999], [0, 1]],
        [[90, 10], [5, 95]],
        [[1, 2, 3], [4, 5, 6]],
        {(0, 1): 3, (1, 0): 1},
        ",a,b,c\na,1,0,0\nb,0,0,1",
        "from,to,count\na,b,1",
        pd.DataFrame([[1, 0, 0], [0, 0, 1]], list("ab"), list("abc")),
    ],
    ids=str,
)
def test_the_refusal_names_normalize(given):
    with pytest.raises(InvalidModelError, match="normalize=True"):
        MarkovChain(given)
    assert MarkovChain(given, normalize=True).states


PAIRS = pd.Series(list("aaabc")), pd.Series(list("abbcc"))
COUNTS = pd.crosstab(*PAIRS)[:2]


@pytest.mark.parametrize(
    "given",
    [
        COUNTS,
        COUNTS.to_csv(),
        pd.crosstab(*PAIRS, margins=True),
        COUNTS.to_numpy(),
        {("a", "a"): 1, ("a", "b"): 2, ("b", "c"): 7},
        "from,to,count\na,a,1\na,b,2\nb,c,1",
        "Migration (%)\n,a,b,c,Total\na,33.3,66.6,-,99.9\nb,-,-,100,100",
        "normalize = true\nmatrix = [[1, 2, 0], [0, 0, 5], [0, 0, 0]]",
    ],
    ids=str,
)
def test_counts(given):
    rows = MarkovChain(given, normalize=True).matrix.tolist()
    assert rows == [[R(1, 3), R(2, 3), 0], [0, 0, 1], [0, 0, 1]]


def test_columns_symbols_and_rates():
    a, b = sp.symbols("a b")
    assert MarkovChain([[1, 0], [3, 2]], columns=True, normalize=True).matrix[0, 1] == R(3, 4)
    assert MarkovChain([["a", "b"], [1, 0]], normalize=True).matrix[0, 1] == b / (a + b)
    assert read(io.StringIO("-0.33,0.333\n2,-2"), normalize=True).matrix[0, 0] == R(-333, 1000)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ([[-1, -1], [1, 1]], "negative"),
        ([[..., 0.2], [1, 0]], "left of 1"),
        (pd.crosstab(*PAIRS, margins=True, normalize="index"), "totals"),
        (",a,b,Base\na,60,40,500\nb,25,75,900", "sizes"),
        (",a,b,x\na,0.6,0.4,1\nb,0.25,0.75,1", "sizes"),
        (",a,b\na,1,3\nb,2,2\nSteady,2,3", "no column"),
        ([[90, 50], [10, 50]], "columns=True"),
        ("Father,1,2\nUpper,50,45\nLower,28,174", "may be a label"),
        ("2020,1,2\n1,60,40\n2,25,75", "labels"),
        ("1.200\t300\n45\t2.500", "thousands"),
        (pd.DataFrame({"from": [1, 2, 2], "to": [2, 1, 2], "count": [3, 4, 5]}), "'count'"),
        ([[1, 2, 3], [4, 0, 4], [5, 2, 7]], "totals"),
        (",a,b,N\na,90,10,1000\nb,15,85,200", "no row"),
        (",a,c\na,1,1\nb,1,1\nd,1,0", "square|no row"),
    ],
    ids=str,
)
def test_what_is_not_normalized(given, cause):
    with pytest.raises(InvalidModelError, match=cause):
        MarkovChain(given, normalize=True)


def test_an_observed_sequence():
    model = MarkovChain.from_sequence(np.array([5, 2, 5, 5, 2, 9]))
    assert model.states == (5, 2, 9)
    assert model.matrix.tolist() == [[R(1, 3), R(2, 3), 0], [R(1, 2), 0, R(1, 2)], [0, 0, 1]]


@pytest.mark.parametrize("given", ["a b a", "a", {1, 2}, [[1, 2], [2, 1]], [1, float("nan"), 1]])
def test_what_is_no_sequence(given):
    with pytest.raises(InvalidModelError):
        MarkovChain.from_sequence(given)


def test_a_letter_that_is_a_number_is_named():
    with pytest.raises(InvalidModelError, match="Euler"):
        MarkovChain([["1 - d", "d"], ["e", "1 - e"]])
    with pytest.raises(InvalidModelError, match="Euler"):
        MarkovChain.birth_death("e", "d")
