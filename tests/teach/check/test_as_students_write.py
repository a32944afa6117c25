"""Answers with heads, working, units, ranges and LaTeX. The right values are worked by hand."""

from functools import partial

import numpy as np
import pytest
import sympy as sp

from exactmarkov import BranchingProcess, InvalidModelError, MarkovChain, MarkovProcess, queue

OZ = MarkovChain([[0.5, 0.5, 0], [0.25, 0.25, 0.5], [1, 0, 0]], [1, 2, 3]).check  # (3, 2, 1)/6
SWITCH = MarkovChain({("S", "R"): "a", ("R", "S"): "b"}).check
SERVER = queue("M/M/1").check
RUIN = MarkovChain.birth_death({0: 0, ...: "p"}, {"N": 0, ...: "1 - p"}, capacity="N").check
CELLS = BranchingProcess({0: "1 - p", 2: "p"}).check
URN = MarkovChain.birth_death("1 - k/N", "k/N", capacity="N").check
TURNS = MarkovProcess({(0, 1): 1, (1, 2): 1, (2, 0): 1}).check


def asking(check, *arguments, **named):
    return lambda answer: check(answer, *arguments, **named)


# For each question, the answers that are right, wrong, and refused; one to a line.
SHEETS = [
    (
        OZ.stationary,
        r"""
        [3 2 1]/6
        \frac16 (3, 2, 1)
        \boldsymbol{\pi} = \frac{1}{6}\begin{pmatrix} 3 \\ 2 \\ 1 \end{pmatrix}
        π = (1/2, 1/3, 1/6) ≈ (0.5, 0.33, 0.17)
        (π_3, π_2, π_1) = (1, 2, 3)/6
        1/2 1/3 1/6
        $\pi_1 = 1/2$, $\pi_2 = 1/3$ and $\pi_3 = 1 - \pi_1 - \pi_2$.
        \pi_1 = \tfrac12 \qquad \pi_2 = \tfrac13 \qquad \pi_3 = \tfrac16
        P(X = 3) = 1/6, P(X = 2) = 1/3, P(X = 1) = 1/2
        The stationary distribution is np.array([3, 2, 1])/6
        """,
        """
        (π_3, π_2, π_1) = (3, 2, 1)/6
        π_1 = π_2 = π_3 = 1/3
        """,
        r"""
        \left(\frac12, \frac13, \frac{1}{
        """,
    ),
    (
        asking(OZ.mean_hitting_time, 3, 1),  # m₁ = 2 + m₂ and m₂ = (4 + m₁)/3
        r"""
        E_1[T_3] = 2 + m_2 = 5 steps
        \mathbb{E}[T \mid X_0 = 1] = \boxed{\frac{10}{2}}
        4 2/2
        10/2 ≈ 4.9
        \sum_{k=1}^{2} k^2
        """,
        """
        k_1 = 4 steps
        ≈ 4.99 days
        """,
        """
        5 thousand
        5 or 6
        10/2 = 4.5
        k_1 = 3, k_2 = 5
        1 - m = 5
        4.999...
        5 days = 120 hours
        15 thirds
        """,
    ),
    (
        asking(OZ.mean_hitting_time, 1, 2, places=2),  # (1 + 1/2)/(3/4)
        "2.00\n1.500/0.749 ≈ 2.00",
        "2.01",
        "",
    ),
    (
        partial(OZ.stationary, places=3),
        """
        (50%, 33.3%, 16.7%)
        [0.5 0.33333333 0.16666667]
        1/2, 0.333, 0.1667
        0.5, 3.333 × 10^-1, 0.1666...
        """,
        """
        0.5, 0.333, 0.166
        0.5, 0.33, 0.17
        0.5, 0.3330, 0.167
        1/2, 333/1000, 1/6
        """,
        "",
    ),
    (
        SERVER.stationary,
        r"""
        \pi_n = (1 - r) r^n, \quad n = 0, 1, 2, \ldots, \text{ where } r = \frac\lambda\mu < 1
        p(n) = p(0)(λ/μ)^n; p(0) = 1 - λ/μ
        Let r = λ/μ. Then P(X = k) = (1 - r)r^k (k ≥ 0)
        π_j = \begin{cases} 1 - r, & j = 0 \\ r^j - r^{j+1}, & j = 1, 2, \dots \end{cases}, r = λ/μ
        (1 - λ/μ)(λ/μ)^n, n ∈ ℕ
        G(z) = (μ - λ)/(μ - λz)
        """,
        """
        (1 - λ/μ)(λ/μ)^n, n = 1, 2, …
        (1 - λ/μ)(λ/μ)^n for n even
        (1 - λ/μ)(λ/μ)^n, λ < 2μ
        Poisson(λ/μ)
        """,
        """
        Geometric(λ/μ)
        (1 - ρ)ρ^n
        (1 - r)r^n where r = λ/μ, r = μ/λ
        (1 - r)r^n where r = 1/u, u = 1/r
        """,
    ),
    (
        SERVER.sojourn_time,
        r"""
        f(t) = (\mu - \lambda) e^{-(\mu - \lambda) t}, \quad t > 0
        exponential with rate μ - λ
        P(W < t) = 1 - exp(-(μ - λ)t)
        1 - F(x) = exp(-(μ - λ)x)
        """,
        "exponential with mean μ - λ\nP(W ≥ t) = (μ - λ) exp(-(μ - λ)t)",
        "W ~ Exp(μ - λ)",
    ),
    (
        asking(SWITCH.hitting_time, "R", "S"),
        "P(T ≥ n) = (1 - a)^(n - 1)\nP(T = n + 1) = a(1 - a)^n\nG(s) = as/(1 - (1 - a)s)",
        "P(T ≥ n) = a(1 - a)^(n - 1), n ≥ 1",
        "",
    ),
    (
        asking(SWITCH.probability, "S", "S", "n"),
        "p_00(n) = (b + a*r^n)/(a + b), r = 1 - a - b",
        "",
        "",
    ),
    (
        partial(queue("M/M/1/K").check.blocking_probability, rho="λ/μ"),
        "(1 - ρ)ρ^K/(1 - ρ^(K + 1)), ρ ≠ 1; 1/(K + 1), ρ = 1",
        "",
        "",
    ),
    (partial(SERVER.stationary, part="condition"), "λ/μ < 1", "λ ≤ μ\nalways", ""),
    (
        lambda line: OZ.steps([line], q="1/2"),
        r"\sum_{i=1}^3 \pi_i = 1" "\nπ_1 = q ≈ 0.5",
        r"\sum_{i=1}^2 \pi_i = 1",
        r"\sum_j \pi_j = 1",
    ),
    (URN.stationary, "X ~ Bin(N, 1/2)\nC(N, k)/2^N, k = 0, …, N", "Binomial(N + 1, 1/2)", ""),
    (
        URN.classify,
        "irreducible and positive recurrent, with period 2\nnot ergodic",
        "ergodic\nirreducible, aperiodic",
        "nice",
    ),
    (
        SWITCH.is_reversible,
        "Yes, it is reversible.",
        "not reversible",
        "no, it is reversible\nirreducible",
    ),
    (
        SWITCH.matrix,
        r"""
        1-a a; b 1-b
        \bordermatrix{ & R & S \cr R & 1 - b & b \cr S & a & 1 - a}
        [1 0; 0 1] + [-a a; b -b]
        """,
        "[[1 - b, b], [a, 1 - a]]",
        "[1 - a, a; b]",
    ),
    (
        SWITCH.eigenvalues,
        "λ_1 = 1 and λ_2 = 1 - a - b\n(2 - a - b ± (a + b))/2",
        "{1: 2}",
        "",
    ),
    (
        asking(RUIN.hitting_probability, "N", "i", q="1 - p"),
        r"""
        h_i = (1 - r^i)/(1 - r^N), p ≠ 1/2; h_i = i/N, p = 1/2, where r = q/p
        if p = q: i/N; if p ≠ q: (p^N - p^(N - i) q^i)/(p^N - q^N)
        """,
        "",
        "",
    ),
    (
        CELLS.extinction_probability,
        r"""
        \frac{1 - \sqrt{1 - 4pq}}{2p}, \; q = 1 - p
        1/(2p) - sqrt(1/(4p^2) - (1 - p)/p)
        min{1, (1 - p)/p}
        """,
        "(1 + √(1 - 4p(1 - p)))/(2p)\n(1 - √((1 - 2p)^4))/(2p)",
        "",
    ),
    (
        asking(TURNS.probability, 0, 0, "t"),
        "(1 + e^{(-3 + i√3)t/2} + e^{(-3 - i√3)t/2})/3",
        "(1 + 2e^{(-3 + i√3)t/2})/3",
        r"\frac13 + \frac23 e^{-3t/2} \cos\frac{\sqrt3}{2} t",
    ),
]


def cases(column):
    lines = ((sheet[0], line.strip()) for sheet in SHEETS for line in sheet[column].splitlines())
    return [pytest.param(check, line, id=line) for check, line in lines if line]


@pytest.mark.parametrize(("check", "answer"), cases(1))
def test_right(check, answer):
    assert check(answer)


@pytest.mark.parametrize(("check", "answer"), cases(2))
def test_wrong(check, answer):
    assert not check(answer)


@pytest.mark.parametrize(("check", "answer"), cases(3))
def test_refused(check, answer):
    with pytest.raises(InvalidModelError):
        check(answer)


def test_the_entry_that_is_most_wrong_is_blamed():
    assert "state 3 is 1/5" in OZ.stationary("0.501, 0.333, 0.2").reason


def test_floats_that_agree_to_many_digits_are_rounded():
    floats = np.array([1 / 2, 1 / 3, 1 / 6]) + np.array([3e-13, -7e-12, 0]) / np.pi
    assert OZ.stationary(floats).mistake == "rounded"
    assert OZ.stationary(floats, places=6)


def test_a_counterexample_has_a_probability_below_one():
    assert RUIN.hitting_probability("p", "N", 1).counterexample[sp.Symbol("p")] < 1


def test_a_misspelt_keyword_is_no_abbreviation():
    with pytest.raises(InvalidModelError, match="start"):
        OZ.mean_hitting_time(5, 3, strat=1)
