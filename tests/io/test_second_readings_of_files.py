"""A file is read as its writer meant it, or refused with both readings."""

import numpy as np
import pytest
import sympy as sp
from sympy import Rational as R

from exactmarkov import InvalidModelError

WEATHER = [[R(4, 5), R(1, 5)], [R(2, 5), R(3, 5)]]
RATES = [[-1, 1], [2, -2]]
Q = r"\begin{pmatrix} -1 & 1 \\ 2 & -2 \end{pmatrix}"
CYCLE = r"\begin{pmatrix} 0 & 1 & 0 \\ 0 & 0 & 1 \\ 1 & 0 & 0 \end{pmatrix}"
TURNS = ",a,b,c\na,0,1,0\nb,0,0,1\nc,1,0,0"
GENERATOR = ",a,b\na,-1,1\nb,2,-2"
EDGES = "from,to,rate\na,b,1\nb,a,2"


@pytest.mark.parametrize(
    "text",
    [
        f"The generator is\n{Q}",
        f"The generator is {Q}.",
        f"Generator:\n{Q}",
        f"Exercise 3\n{Q}",
        f"Exercise 3.2\n\n{Q}",
        f"Die Matrix für $n = 2$ lautet\n\\[ {Q} \\]",
        f"(a) {Q}",
        f"Table 1\nQ = {Q}",
        f"Let Q = {Q}",
        rf"\section*{{Rates}} {Q}",
        rf"\[ \text{{generator}} \quad {Q} \]",
        rf"\mathbf{{Q}}_{{2}} := {Q}",
        rf"\tilde Q = (q_{{ij}}) = {Q}",
        rf"\begin{{align*}} Q &= {Q} \end{{align*}}",
        rf"\[ \renewcommand{{\arraystretch}}{{1.4}} Q = {Q} \text{{ per hour}} \]",
        f"Q = % the generator\n{Q} % 2 states",
        f"Rows are from, columns are to: $Q = {Q}$",
    ],
)
def test_prose_and_a_name_are_no_factor(saved, text):
    assert saved(text, ".tex").matrix.tolist() == RATES


@pytest.mark.parametrize(
    ("before", "factor"),
    [
        (r"Q = \lambda", "lamda"),
        (r"Q = a \cdot", "a"),
        ("Q = (a)", "a"),
        (r"Q = (a + b)", "a + b"),
        (r"Q = \frac1N", "1/N"),
        (r"Q = 10^{-3} \times", "1/1000"),
        (r"The generator is \frac{1}{4}", "1/4"),
        (r"$\frac14$ $", "1/4"),
        ("Q = \\frac14\n\n", "1/4"),
        (r"Q = \frac14 &", "1/4"),
    ],
)
def test_a_factor(saved, before, factor):
    assert saved(f"{before} {Q}", ".tex").matrix[0, 1] == sp.sympify(factor, {"N": sp.Symbol("N")})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"P^T = {CYCLE}", "transpose"),
        (rf"Let $\mathbf{{P}}^{{\mathsf{{T}}}} = {CYCLE}$", "transpose"),
        (rf"P^\top = A = {CYCLE}", "transpose"),
        (f"P' = {CYCLE}", "transpose"),
        (f"The transpose of P is\n{CYCLE}", "columns may be"),
        (f"% column-stochastic\nP = {CYCLE}", "columns may be"),
        (f"P^2 = {CYCLE}", "function of it"),
        (f"P^{{-1}} = {CYCLE}", "function of it"),
        (f"P - I = {Q}", "function of it"),
        (rf"\lambda Q = {Q}", "function of it"),
        (rf"$P^2$ is \[ {CYCLE} \]", "function of it"),
        (rf"$P^T =$ \[ {CYCLE} \]", "transpose"),
        (f"States 1 and 2\n{Q}", "may be words"),
        (f"\\lambda = 2\n{Q}", "may be words"),
        (f"${Q}$/100", "follows"),
        (f"(2) {Q}", "may be words"),
        (f"4Q = {Q}", "function of it"),
        (f"-Q = {Q}", "function of it"),
        (rf"\frac{{1}}{{2}} Q = {Q}", "function of it"),
        (rf"0 = \pi {Q}", "function of it"),
        (rf"Q = 1 + \frac12 {Q}", "sum"),
        (f"Q {Q}", "may be words"),
        (f"Q = A {Q}", "may be words"),
        (f"Q = see {Q}", "may be words"),
        (rf"Q = {Q} \\ \times 10^{{-3}}", "follows"),
        (rf"Q = {Q} \text{{ in \%}}", "scale"),
        (f"Rates per 1000 years: $Q = {Q}$", "scale"),
        (r"\begin{pmatrix} -1{,}000 & 1{,}000 \\ 0 & 0 \end{pmatrix}", "thousands"),
        (r"\begin{pmatrix} -exp(a) & exp(a) \\ 0 & 0 \end{pmatrix}", "backslash"),
        (r"\begin{pmatrix} -q^{(2)} & q^{(2)} \\ 0 & 0 \end{pmatrix}", "index"),
        (r"2 \begin{pmatrix} -3 (2) & 3 (2) \\ 0 & 0 \end{pmatrix}", "error"),
    ],
)
def test_latex_with_two_readings(saved, text, cause):
    with pytest.raises(InvalidModelError, match=cause):
        saved(text, ".tex")


@pytest.mark.parametrize(
    ("text", "suffix"), [(f"P^T = {CYCLE}", ".tex"), (f"to\\from{TURNS}", ".csv")]
)
def test_columns_settles_a_transpose(saved, text, suffix):
    assert saved(text, suffix, columns=True).matrix.tolist() == [[0, 0, 1], [1, 0, 0], [0, 1, 0]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"To / From{TURNS}", "columns may be"),
        (f"next state\\current state{TURNS}", "columns may be"),
        (f"to{TURNS}", "columns may be"),
        (f",From,,\n{TURNS}", "columns may be"),
        (f"# columns are from\n{TURNS}", "columns may be"),
        (f"{TURNS}\nNote: columns sum to 1", "columns may be"),
        (f"Intensities (% per year)\n{GENERATOR}", "scale"),
        (f"per cent{GENERATOR}", "scale"),
        (f"{GENERATOR}\nAll values ×10^-3", "scale"),
        (f"Deaths per 1,000 person-years\n{GENERATOR}", "scale"),
        (f"scale,0.001\n{GENERATOR}", "scale"),
        (f"# in thousandths\n{EDGES}", "scale"),
        ("In percent\nfrom,to,prob\na,b,0.5", "scale"),
        ("from,to,rate per 1000\na,b,1", "scale"),
        ("from,to,rate\n,,(‰)\na,b,1", "scale"),
        ("from,to,rate,unit\na,b,1,per hour\nb,a,2,per day", "one unit"),
        ("from,to,log rate\na,b,1", "worked out"),
        ("from,to,mean time\na,b,1", "worked out"),
        ("from,to,rate,note\na,b,0,5\nb,a,2,slow", "one number or two"),
        ("from,to,rate,n\na,b,1,500\nb,a,2", "one number or two"),
        ("from,to,rate,x\na,b,0,5\nb,a,0,25", "one number or two"),
        (f"{EDGES}\nb; c; 0.25", "remark, or an edge"),
        (f"{EDGES}\nb c λ", "remark, or an edge"),
        (f"{EDGES}\nx y 0.25", "remark, or an edge"),
        (f"{EDGES}\nx -> y: 2", "remark, or an edge"),
        (f"{EDGES}\n# 1,a,3", "comment, or an edge"),
        (f"{EDGES}\nb,Total,2", "stand for several"),
        (f"{EDGES}\nfrom,to,probability\nc,a,1", "second header"),
        (f"a,c,2000\n{EDGES}", "above the header"),
        ("from to rate\na b 1\nWorn scrap λ", "remark, or an edge"),
        (f"a,c,λ\n{EDGES}", "above the header"),
        ("from,to,rate\n,b,λ\nb,a,2", "no 'from'"),
        ("von,nach,Rate\na,b,1\nb,a,2", "header or an edge"),
        ('from,to,rate,note\na,b,1,"slow\nb,a,2,fast', "closing quote"),
        ("from,to,rate\nup,down,1\ndown,Up,2", "nearly"),
        ("from,to,rate\nstate 1,b,1\nb,state_1,2", "nearly"),
        ("from,to,rate\ncafé,b,1\nb,cafe,2", "nearly"),
        ("from,to,rate\n01,2,1\n2,1,2", "nearly"),
        ("from,to,prob\na,b,0.412\na,c,0.587", "rounding"),
        ("from,to,prob (%)\na,b,21\na,c,37\na,d,41", "rounding"),
        ("from,to,rate (%)\na,b,3 (2)", "error"),
        ("from,to,rate\na,b,0.2-0.4", "range"),
        ("from,to,rate\na,b,5-2", "date"),
        ("from,to,rate\na,b,=1-B2", "other cells"),
        ("from,to,rate\na,b,missing", "no value"),
        ("from,to,rate\na,b,see text", "remark"),
        ("from,to,rate\na,b,2/h\nb,a,3", "unit"),
        ("from,to,rate,reverse\na,b,1,2", "moves back"),
        ("from,to,rate\n0.5,1,1\n1,0.50,2", "nearly"),
        ("from,to,prob\na,b,0.41\na,c,0.589", "rounding"),
        ("from,to,rate\na,b,2/day", "unit"),
        ("from to rate\na b 1\nSee page 3", "remark, or an edge"),
        (f"{EDGES}\nMade by Ann, May 5, 2020", "remark or an edge"),
        ("from,to,rate\n**a**,b,1\nb,a,2", "nearly"),
        (",1,0\n1,,2\n0,0.5,", "labels or rates"),
        (",,2\n,,\n,3,", "gap or a state"),
        ("Daily weather\n0.8 0.2\n0.4 0.6", "title or the states"),
        ("Weather, daily\n0.8,0.2\n0.4,0.6", "title or the states"),
    ],
)
def test_a_spreadsheet_with_two_readings(saved, text, cause):
    with pytest.raises(InvalidModelError, match=cause):
        saved(text)


@pytest.mark.parametrize(
    ("text", "states"),
    [
        ("P =\n\n    0.8000    0.2000\n    0.4000    0.6000\n", (0, 1)),
        ("Transition matrix\n0.8 0.2\n0.4 0.6", (0, 1)),
        ("Table 2, by day\n0.8,0.2\n0.4,0.6", (0, 1)),
        ("Weather, 2020\na,0.8,0.2\nb,0.4,0.6", ("a", "b")),
        ("Exercise 2: a machine\nA B\n0.8 0.2\n0.4 0.6\nSource: a book", ("A", "B")),
        ("from,to,prob\na,b,0.2\nb,a,0.4\nSource: Smith, J., 2020", ("a", "b")),
        ("from to prob\na b 0.2\nb a 0.4\nSource: a book", ("a", "b")),
        ("model,table,chair\ntable,0.8,0.2\nchair,0.4,0.6", ("table", "chair")),
        ("table,chair\n0.8,0.2\n0.4,0.6", ("table", "chair")),
        ("In %\nto,a,b\na,80%,20%\nb,40%,60%", ("a", "b")),
        (",# 1,# 2\n# 1,0.8,0.2\n# 2,0.4,0.6", ("# 1", "# 2")),
        ("from,to,prob\n# 1,b,0.2\nb,# 1,0.4", ("# 1", "b")),
        ("from,to,prob\n#1,#2,0.2\n#2,#1,0.4", ("#1", "#2")),
        ("from,to,prob\n0.0,1,0.2\n1.0,0,0.4", (0, 1)),
        ("from,to,prob\n0,00,0.2\n00,0,0.4", (0, "00")),
        ("from,to,prob\na,b,0.2\n# a,c,0.1\n#b,c,0.1\n# by eye, roughly\nb,a,0.4", ("a", "b")),
        ("from,to,prob\na,b,0.2\nb,a,0.4\nSource: Smith 2020\nExported on Monday", ("a", "b")),
        ("from,to,prob\n,,%\na,b,20\nb,a,80/2", ("a", "b")),
        ("from,to,prob (percent),n\na,b,20,15\nb,a,40,7", ("a", "b")),
        ("With a 5% discount\nfrom,to,prob,95% CI\na,b,0.2,0.1-0.3\nb,a,1-0.6,", ("a", "b")),
    ],
)
def test_a_spreadsheet_with_one_reading(saved, text, states):
    model = saved(text)
    assert (model.states, model.matrix.tolist()) == (states, WEATHER)


@pytest.mark.parametrize(
    ("text", "matrix"),
    [
        (",2a\n0,", [[-2 * sp.Symbol("a"), 2 * sp.Symbol("a")], [0, 0]]),
        ("start end mid\n- 2 1\n0 - 3\n1 0 -", [[-3, 2, 1], [0, -3, 3], [1, 0, -1]]),
        ("Exercise 2: a machine\nup - 1\ndown 2 -\nSource: a book", RATES),
    ],
)
def test_rates_with_an_empty_diagonal(saved, text, matrix):
    assert saved(text, kind="process").matrix.tolist() == matrix


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("1.000000000000000056e-01", R(1, 10)),
        ("3.333333333333333570e+01", R(100, 3)),
        ("0.30000000000000004", R(3, 10)),
        ("0.33333333333333331", R(1, 3)),
        ("333333.333333333", R(10**6, 3)),
        ("3.33333333333333E-08", R(1, 3 * 10**7)),
        ("33.3333333333333%", R(1, 3)),
        ("33 1/3%", R(1, 3)),
        ("123456.789012345", R("123456.789012345")),
        ("0.333333333333", R("0.333333333333")),
        ("0.1000000000000000001", R("0.1000000000000000001")),
        (f"{np.pi:.18e}", R(f"{np.pi:.18e}")),
    ],
)
def test_a_float_that_a_program_wrote(saved, written, meant):
    assert saved(f"from,to,rate\na,b,{written}").matrix[0, 1] == meant


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("0.123456789012345678", R("0.123456789012345678")),
        ("0.333333333333333", R("0.333333333333333")),
        ("3.3333333333333335e-05", R(1, 30000)),
        ("33.333333333333336", R(100, 3)),
        ("1e-400", R(1, 10**400)),
    ],
)
def test_a_float_in_toml(saved, written, meant):
    assert saved(f'kind = "process"\nedges."a -> b" = {written}', ".toml").matrix[0, 1] == meant


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[edges]\n"a <-> b" = 1', "another arrow"),
        ('[edges]\n"a --> b" = 1', "another arrow"),
        ('[edges]\n"Sunny -> wet" = 1\n"wet -> sunny" = 1', "nearly"),
        ('[edges]\n"a -> b" = 1\nin_terms_of = { rho = "λ" }', "move it above"),
        ('[birth_death]\nup = { else = 1, "..." = 2 }\ndown = 3', "twice"),
    ],
)
def test_toml_with_two_readings(saved, text, cause):
    with pytest.raises(InvalidModelError, match=cause):
        saved(f'kind = "process"\n{text}', ".toml")


@pytest.mark.parametrize(
    ("text", "suffix", "cause"),
    [
        (EDGES, ".csv", "for a matrix"),
        ('kind = "process"\n[edges]\n"a -> b" = 1', ".toml", "for a matrix"),
        ('kind = "process"\n[birth_death]\nup = 1\ndown = 2', ".toml", "for a matrix"),
        (f"from\\to{TURNS}", ".csv", "rows may be"),
    ],
)
def test_columns_against_the_file(saved, text, suffix, cause):
    with pytest.raises(InvalidModelError, match=cause):
        saved(text, suffix, columns=True)
