"""Titles, corners, names and labels: read as meant, or refused where they have two readings."""

import pytest
import sympy as sp

from exactmarkov import InvalidModelError

Q = r"\begin{pmatrix} -1 & 1 \\ 2 & -2 \end{pmatrix}"
RATES = [[-1, 1], [2, -2]]
GENERATOR = ",a,b\na,-1,1\nb,2,-2"
CYCLE = ",a,b,c\na,0,1,0\nb,0,0,1\nc,1,0,0"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (rf"\mathbf{{Q}} {Q}", "another matrix"),
        (f"Qᵀ = {Q}", "transpose"),
        (f"Q² = {Q}", "function of it"),
        (f"P(t) = {Q}", "function of it"),
        (f"The generator is 3 times {Q}", "'times'"),
        (rf"The generator is $\lambda$ times \[ {Q} \]", "'times'"),
        (f"The generator is half of the matrix ${Q}$", "'half of'"),
        (rf"\[ Q = {Q} \] multiplied by $\lambda$", "scale"),
        (rf"\[ Q = {Q} \] (in tenths)", "scale"),
    ],
)
def test_latex_that_changes_the_matrix_is_refused(saved, text, cause):
    with pytest.raises(InvalidModelError, match=cause):
        saved(text, ".tex")


@pytest.mark.parametrize(
    "before",
    [r"Q(\lambda) =", r"Q(\lambda, \mu) =", "Q^{(1)} =", "About half of the machines fail: Q ="],
)
def test_latex_that_only_names_the_matrix(saved, before):
    assert saved(f"{before} {Q}", ".tex").matrix.tolist() == RATES


@pytest.mark.parametrize(
    "title", ["100 Q =", "2Q =", "Q^2 =", "P - I =", "100 × rate", "Rates ('000)", "en pourcentage"]
)
def test_a_title_that_changes_the_matrix_is_refused(saved, title):
    with pytest.raises(InvalidModelError, match=r"scale|function of it"):
        saved(f"{title}\n{GENERATOR}")


@pytest.mark.parametrize("title", ["The first half of 2020", "Q1 =", "Waiting times"])
def test_a_harmless_title(saved, title):
    assert saved(f"{title}\n{GENERATOR}").matrix.tolist() == RATES


@pytest.mark.parametrize(
    ("later", "earlier"),
    [("next", "now"), ("tomorrow", "today"), ("j", "i"), ("t+1", "t"), ("nach", "von")],
)
def test_the_corner_gives_the_direction(saved, later, earlier):
    forward = sp.Matrix([[0, 1, 0], [0, 0, 1], [1, 0, 0]])
    assert saved(f"{earlier}\\{later}{CYCLE}").matrix == forward
    assert saved(f"{later}\\{earlier}{CYCLE}", columns=True).matrix == forward.T
    with pytest.raises(InvalidModelError, match="valid either way"):
        saved(f"{later}\\{earlier}{CYCLE}")


def test_labels_that_do_not_match_are_no_rates(saved):
    with pytest.raises(InvalidModelError, match="labels or rates"):
        saved(",from a,from b\nto a,,1\nto b,2,", kind="process")


@pytest.mark.parametrize("last", ["0.3;0.7", "c 0.3 0.7", "c|1|0"])
def test_a_last_row_with_another_separator_is_no_remark(saved, last):
    for matrix in "0.5,0.5\n0.2,0.8", ",a,b\na,0.5,0.5\nb,0.2,0.8":
        with pytest.raises(InvalidModelError):
            saved(f"{matrix}\n{last}")


def test_labels_and_titles_above_unlabelled_rows(saved):
    assert list(saved("model A,model B\n0.8,0.2\n0.4,0.6").states) == ["model A", "model B"]
    assert list(saved("Question 1a\n0.8 0.2\n0.4 0.6", ".txt").states) == [0, 1]


@pytest.mark.parametrize(("a", "b"), [("1.000e+00", "1"), ("0.5", ".5"), ("-0", "0")])
def test_two_spellings_of_a_number_do_not_split_a_state(saved, a, b):
    with pytest.raises(InvalidModelError, match="is nearly"):
        saved(f"from,to,rate\n{a},7,2\n7,{b},3")


def test_genotypes_in_a_line_are_three_states(saved):
    assert list(saved("from,to,rate\nAA,Aa,1\nAa,aa,2").states) == ["AA", "Aa", "aa"]


@pytest.mark.parametrize("entry", ["2 s^-1", "2 h⁻¹", "2×104", "2×10+3", "1.5×10 − 3", "3 {0.2}"])
def test_an_entry_with_a_unit_or_a_lost_exponent_is_refused(saved, entry):
    with pytest.raises(InvalidModelError, match="may"):
        saved(f"from,to,rate\na,b,{entry}\nb,a,2")


def test_a_multiple_of_lam_is_a_product(saved):
    assert saved("from,to,rate\na,b,2 lam").matrix[0, 1] == 2 * sp.Symbol("lam")


def test_rounded_probabilities_with_exponents_are_refused(saved):
    with pytest.raises(InvalidModelError, match="rounding"):
        saved("from,to,prob\na,b,4.12e-1\na,c,5.87e-1\nb,a,1\nc,a,1")
