"""Matrices as other programs print them."""

import io

import numpy as np
import pandas as pd
import pytest
import sympy as sp
from sympy import Rational as R

from exactmarkov import InvalidModelError, MarkovChain, MarkovProcess, read

WEATHER = [[R(4, 5), R(1, 5)], [R(2, 5), R(3, 5)]]
FLOATS = np.array(WEATHER, dtype=float)
NAMES = ("dry", "wet")
FRAME = pd.DataFrame(FLOATS, NAMES, NAMES)


@pytest.mark.parametrize(
    ("text", "states"),
    [
        *((write(FLOATS), (0, 1)) for write in (str, repr, lambda x: repr(x.astype("float32")))),
        *((write(sp.Matrix(WEATHER)), (0, 1)) for write in (str, sp.pretty, sp.latex)),
        (str(FLOATS.tolist()), (0, 1)),
        ("P = [0.8, 0.2; ... dry\n     0.4 0.6];  % rows sum to 1", (0, 1)),
        (">> P\n\nP =\n\n    0.8000    0.2000\n    0.4000    0.6000\n", (0, 1)),
        ("P = [4 1; 2 3]/5", (0, 1)),
        ("P =\n\n   1.0e-01 *\n\n    8.0000    2.0000\n    4.0000    6.0000\n", (0, 1)),
        (",,To,\n,,dry,wet\nFrom,dry,0.8,0.2\n,wet,0.4,0.6", NAMES),
        ("0,8 0,2; 0,4 0,6", (0, 1)),
        ("1 - 1/5   1/5\n2/5   1 - 2/5", (0, 1)),
        ("Out[3]= {{4/5, 1/5}, {2/5, 3/5}} // MatrixForm", (0, 1)),
        ("P <- matrix(c(0.8, 0.4, 0.2, 0.6), nrow = 2)", (0, 1)),
        ("matrix(c(0.8, 0.2, 0.4, 0.6), 2, 2, byrow = TRUE)", (0, 1)),
        ("rbind(c(0.8, 0.2),\n      c(0.4, 0.6))", (0, 1)),
        ("     [,1] [,2]\n[1,]  0.8  0.2\n[2,]  0.4  0.6", (1, 2)),
        ('"","V1","V2"\n"1",0.8,0.2\n"2",0.4,0.6\n', (1, 2)),
        (str(FRAME.rename_axis(index="from", columns="to")), NAMES),
        (FRAME.reset_index(drop=True).to_csv(), NAMES),
        (",from,to,prob\n0,dry,wet,0.2\n1,wet,dry,0.4\n", NAMES),
        (
            "| | **dry** | wet |\n|:-|-:|-:|\n| dry | $\\frac45$ | 20% |\n| wet | 0,4 | `3/5` |",
            NAMES,
        ),
        (r"P = \bordermatrix{~ & wet & dry \cr dry & .2 & .8 \cr wet & .6 & .4 \cr}", NAMES),
        (
            r"\begin{blockarray}{ccc} 1 & 2 \\ \begin{block}{(cc)c} .8 & .2 & 1 \\ .4 & .6 & 2 \\"
            r"\end{block}\end{blockarray}",
            (1, 2),
        ),
        (
            r"\begin{tabular}{l|cc} \toprule & \multicolumn{2}{c}{To} \\ From & dry & wet \\"
            r"\midrule dry & 0.8 & $\frac15$ \\ wet & 0.4 & 0.6 \\ \bottomrule \end{tabular}",
            NAMES,
        ),
        ('kind = "chain"\n[edges]\n"dry -> wet" = 0.2\n"wet -> dry" = 0.4', NAMES),
    ],
)
def test_the_weather_as_text_and_as_a_file(text, states):
    for model in MarkovChain(text), read(io.StringIO(text)), read(io.BytesIO(text.encode())):
        assert (model.states, model.matrix.tolist()) == (states, WEATHER)


def test_symbols():
    a, b = sp.symbols("lamda mu")
    for text in r"{{-\[Lambda], \[Lambda]}, {\[Mu], -\[Mu]}}", "[-λ λ; μ -μ]", "-λ, λ; μ, -μ":
        assert MarkovProcess(text).matrix.tolist() == [[-a, a], [b, -b]]


def test_states_reorder_or_rename():
    assert MarkovChain(FRAME.to_csv(), NAMES[::-1]).matrix[0, 0] == R(3, 5)
    assert MarkovChain("1 0; 0 1", "xy").states == ("x", "y")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[0.8 0.4; 0.2 0.6]'", "transpose"),
        ("P^2 = [0.8 0.2; 0.4 0.6]", "function of it"),
        ("P = [1 0; 0 1]\nR = [0 1; 1 0]", "give that alone"),
        ("[1 -p p; 0 1]", "3 entries"),
        ("np.array([[0, 1], [1, 0]]).T", "follows the matrix"),
        ("np.transpose([[0, 1], [1, 0]])", "function of it"),
        ("P = [0 1; 1 0];\nP = P*P;", "give that alone"),
        (">>> P.T\narray([[0, 1],\n       [1, 0]])", "give that alone"),
        ("> P %*% P\n     [,1] [,2]\n[1,] 1 0\n[2,] 0 1", "function of it"),
        ("     A    B\nA  0.9  0.1\nB       1.0", "blank"),
        (str(np.full((40, 40), 1 / 40)), "leaves entries out"),
        ("weather.csv", r"read\('weather.csv'\)"),
        ("from,to,rate\na,b,1", "kind"),
        (str(MarkovChain.random_walk([(n, n + 1) for n in range(20)])), "summary"),
    ],
)
def test_refusals(text, cause):
    with pytest.raises(InvalidModelError, match=cause):
        MarkovChain(text)
