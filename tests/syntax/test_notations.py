"""LaTeX, sums, cases and ranges, wherever a formula is read."""

import pytest
import sympy as sp
from sympy import Rational as R

from exactmarkov import InvalidModelError, MarkovChain, MarkovProcess
from exactmarkov.syntax.parser import parse

a, b, k, n, N, p, q = sp.symbols("a b k n N p q")


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("a if k < 2; b otherwise", sp.Piecewise((a, k < 2), (b, True))),
        (
            r"\begin{cases} a, & k < 2 \\ b, & \text{else} \end{cases}",
            sp.Piecewise((a, k < 2), (b, True)),
        ),
        ("2|a - 1||b|", 2 * abs(a - 1) * abs(b)),
        ("1 + 2Σ_{k=1..3} 1/k + 1", R(17, 3)),
        (r"\prod_{0 < k \le 3} (a + k)", (a + 1) * (a + 2) * (a + 3)),
        ("Σ_{k=3..1} k", 0),
        (r"{N \choose k} 2^{-N}", sp.binomial(N, k) / 2**N),
        ("C(N, k) + C(N - k)", sp.binomial(N, k) + sp.Symbol("C") * (N - k)),
        ("N ln N + exp{-a} + Sqrt[2]", N * sp.log(N) + sp.exp(-a) + sp.sqrt(2)),
        (
            r"\sqrt[3]{a} \cos^2{b} \lfloor k/2 \rfloor",
            sp.cbrt(a) * sp.cos(b) ** 2 * sp.floor(k / 2),
        ),
        ("k mod (N + 1)", sp.Mod(k, N + 1)),
        ("-1 1/2", R(-3, 2)),
        ("k = 1, 3, …, N", (k >= 1) & (k <= N) & sp.Eq(sp.Mod(k, 2), 1)),
        ("k ∈ {2, 5}", sp.Eq(k, 2) | sp.Eq(k, 5)),
    ],
)
def test_a_notation(text, meant):
    assert sp.simplify(parse(text)) == sp.simplify(meant)


def test_a_name_is_a_function_only_where_it_cannot_be_a_parameter():
    assert parse("H(n) pq^2", frozenset("npq")) == sp.harmonic(n) * p * q**2
    assert parse("H(n + 1)", frozenset("nH")) == sp.Symbol("H") * (n + 1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Σ_{k=0}^N-1 k", "braces"),
        ("Σ_{k} k", "range"),
        ("1 + a + … + a^N", "leaves entries out"),
        (r"\cos\frac{\pi}{2} n", "round brackets"),
    ],
)
def test_what_is_not_plain(text, cause):
    with pytest.raises(InvalidModelError, match=cause):
        parse(text)


def test_latex_in_rules_events_and_questions():
    rules = {r"k \to k + 1 \text{ if } k < 2": r"\frac{k + 1}{2}", r"k \to k - 1": 1}
    assert MarkovProcess.from_rules(rules, start=0).stationary().probability(r"k \geq 1") == R(1, 2)
    coin = MarkovChain({(0, 1): "1/2", (1, 0): "1/2"})
    assert coin.ask(r"\mathbb{P}(|X_2 - 1| = 1 \mid X_0 = 1)") == R(1, 2)
    assert coin.ask(r"E_1\left[\sum_{k=0}^{2} X_k\right]") == 2


def test_a_rising_factorial_from_a_pole_of_gamma_has_its_value_at_every_length():
    rising = parse("(-1)_(k - 2)")
    values = [rising.subs(k, j) for j in range(6)]
    assert values == [1 / sp.S(-2 * -3), 1 / sp.S(-2), 1, -1, 0, 0]
