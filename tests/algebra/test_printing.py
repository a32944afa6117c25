"""Formulas print in a textbook's order, and users' text stays text."""

import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st

from exactmarkov import MarkovChain, MarkovProcess, latex, text
from exactmarkov.syntax.parser import parse

lam, mu, rho, p, q, j = sp.symbols("lamda mu rho p q j")


@pytest.mark.parametrize(
    ("expr", "plain", "typeset"),
    [
        (1 - rho, "1 − ρ", r"1 - \rho"),
        (mu - lam, "μ − λ", r"\mu - \lambda"),
        (1 - p - q, "1 − p − q", "1 - p - q"),
        ((1 - rho) / 2, "(1 − ρ)/2", r"\frac{1 - \rho}{2}"),
        ((1 - rho) * rho**j, "(1 − ρ)·ρ^j", r"\left(1 - \rho\right) \rho^{j}"),
        (lam < 2 * mu, "λ < 2μ", r"\lambda < 2 \mu"),
        (sp.Symbol("lamda1"), "λ₁", r"\lambda_{1}"),
        (sp.Symbol("pdot"), "pdot", r"\mathit{pdot}"),
        (sp.oo, "∞", r"\infty"),
    ],
)
def test_a_formula_prints_as_in_a_textbook(expr, plain, typeset):
    assert (text(expr), latex(expr)) == (plain, typeset)


formulas = st.recursive(
    st.sampled_from(
        [lam, mu, p, q, sp.Symbol("rate"), *map(sp.S, ("2", "3", "1/2", "-1", "-2/3"))]
    ),
    lambda parts: st.one_of(
        st.builds(lambda a, b: a + b, parts, parts),
        st.builds(lambda a, b: a * b, parts, parts),
        st.builds(lambda a, b: a / (b**2 + 1), parts, parts),
        st.builds(lambda a, b: (a**2 + 2) ** b, parts, st.sampled_from([j, -j, j + 1, sp.S.Half])),
        st.builds(sp.exp, parts),
    ),
    max_leaves=6,
)


@given(formulas)
def test_printed_text_reads_back_as_the_same_value(expr):
    point = {s: sp.Rational(n + 2, 7) for n, s in enumerate(sorted(expr.free_symbols, key=str))}
    assert abs(sp.N((parse(text(expr)) - expr).subs(point), 30)) < 1e-20


def test_a_number_of_many_digits_prints_whole():
    assert text(sp.Rational(1, 10**5000)) == "1/1" + "0" * 5000


def test_a_label_stays_text_in_latex():
    law = MarkovChain({("R&D_1", "50%"): 1, ("50%", "R&D_1"): 1}).stationary()
    assert r"\text{R\&D\_1}" in sp.latex(law)
    assert r"\text{50\%}" in law._repr_latex_()


def test_a_huge_result_is_abridged_at_a_glance_and_whole_on_request():
    law = MarkovProcess.birth_death(1, 1, capacity=999).stationary()
    assert repr(law).count("1/1000") < 20
    assert text(law).count("1/1000") == 1000


def test_a_truncated_series_rises_to_its_order_term():
    x = sp.Symbol("lamda")
    series = sp.series(x / (1 + x), x, 0, 4)
    assert text(series) == "λ − λ² + λ³ + O(λ⁴)"
    assert latex(series).startswith(r"\lambda - \lambda^{2} + \lambda^{3} + O")


def test_two_bounds_on_one_quantity_are_a_chain():
    c, j, n = sp.symbols("c j n")
    assert text((c > 1) & (c <= 2)) == "1 < c ≤ 2"
    assert latex((c > 1) & (c <= 2)) == r"1 < c \leq 2"
    assert text((j + n >= 0) & (j <= n)) == "−n ≤ j ≤ n"
    assert text(((j >= 1) & (j < n)) | sp.Eq(j, 0)) == "j = 0 or 1 ≤ j < n"
    assert text((c < 1) & (j > 1)) in ("c < 1 and j > 1", "j > 1 and c < 1")
