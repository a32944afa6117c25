"""Matrices pasted from LaTeX."""

import pytest
import sympy as sp
from sympy import Rational as R

from exactmarkov import InvalidModelError, MarkovChain, latex

lam, mu, p, q, lam1, p12 = sp.symbols("lamda mu p q lamda_1 p_12")


def pmatrix(body):
    return rf"\begin{{pmatrix}}{body}\end{{pmatrix}}"


@pytest.mark.parametrize(
    ("entry", "value"),
    [
        (r"\tfrac12", R(1, 2)),
        (r"\dfrac{\lambda}{\lambda + \mu}", lam / (lam + mu)),
        (r"\frac\lambda2", lam / 2),
        (r"{1 \over 3}", R(1, 3)),
        (r"2\lambda_1\,\mu", 2 * lam1 * mu),
        (r"p_{12}^2", p12**2),
        (r"p^2_{12}", p12**2),
        (r"pq", p * q),
        (r"p\cdot\left(\lambda+\mu\right)", p * (lam + mu)),
        (r"e^{-\lambda}", sp.exp(-lam)),
        (r"\sqrt{2}\binom42", 6 * sp.sqrt(2)),
        (r"\phantom{-}0{,}25", R(1, 4)),
        (r"12.5\%", R(1, 8)),
        (r"\text{rate}", sp.Symbol("rate")),
    ],
)
def test_formulas(saved, entry, value):
    model = saved(pmatrix(rf" & {entry} \\ 1 & "), ".tex", kind="process")
    assert sp.simplify(model.matrix[0, 1] - value) == 0


@pytest.mark.parametrize(
    "text",
    [
        pmatrix(r"\frac34 & \frac14 \\[2pt] 1 & 0 \\ "),
        "% P & Q\nLet\n\\begin{equation}\\label{p}\nP = "
        + pmatrix(r".75&.25\\1&")
        + ".\n\\end{equation}",
        r"$$P = \frac{1}{4} \begin{bmatrix} 3 & 1 \\ 4 & 0 \end{bmatrix}$$ as we saw",
        r"\left(\begin{array}{cc} 3/4 & 1/4 \\ 1 & 0 \end{array}\right)",
    ],
)
def test_surroundings(saved, text):
    model = saved(text, ".txt")
    assert isinstance(model, MarkovChain)
    assert model.matrix.tolist() == [[R(3, 4), R(1, 4)], [1, 0]]


def test_a_printed_model_is_read_back_with_its_labels(saved):
    model = saved(latex(MarkovChain([[0, 1], ["1/3", "2/3"]], ["R&D_1", "50%"])), ".tex")
    assert (model.states, model.matrix[1, 0]) == (("R&D_1", "50%"), R(1, 3))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (pmatrix("0 & 1 \\\\\n 1 & \\bar p"), r"line 2, cell 2: .*\\bar"),
        (pmatrix("\n0 & 1 \\\\\n 1"), "line 3, cell 1: .*square"),
        (pmatrix(r"0 & 1 & \cdots \\ 1 & 0 & \cdots"), "leaves entries out"),
        (pmatrix(r"\frac{1}{2 & 1 \\ 1 & 0"), "braces"),
        (pmatrix(r"-1 & 2\frac12 \\ 1 & -1"), "add or multiply"),
        (pmatrix(r"0 & 1 \\ 1 & 0") + "^2", "follows the matrix"),
        (pmatrix("1") + "\n" + pmatrix("1"), "line 2: a second matrix"),
        (r"\begin{pmatrix} 1", "has no"),
        (pmatrix(r"\input{other}"), "not understood"),
    ],
)
def test_errors(saved, text, message):
    with pytest.raises(InvalidModelError, match=message):
        saved(text, ".tex")
