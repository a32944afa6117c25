"""Simple walks at a symbolic time, against all their paths and against matrix exponentials."""

from fractions import Fraction
from functools import cache
from itertools import product
from math import comb

import mpmath
import pytest
import sympy as sp

from exactmarkov import Formula, MarkovChain, MarkovProcess, latex, text
from exactmarkov.errors import NoClosedFormError, TooLargeError

LINE = "-oo < x < oo"
TOP = 4
#: The rules for a step up, the bounds, and what multiplies the weights up and down at a state.
SHAPES = {
    "free": ({"x -> x + 1": 1}, LINE, lambda x: (1, 1)),
    "held": ({"x -> x + 1": 1}, "x >= 0", lambda x: (1, x > 0)),
    "held from above": ({"x -> x + 1": 1}, "-oo < x <= 2", lambda x: (x < 2, 1)),
    "absorbed": ({"x -> x + 1 if x > 0": 1}, "x >= 0", lambda x: (x > 0, x > 0)),
    "folded": ({"x -> x + 1 if x > 0": 1, "0 -> 1": 2}, "x >= 0", lambda x: (1 + (x == 0), x > 0)),
    "ruin": ({"x -> x + 1 if 0 < x < N": 1}, "x <= N", lambda x: (0 < x < TOP,) * 2),
}
VALUES = {"p": Fraction(1, 3), "q": Fraction(1, 2), "N": TOP}


def walk(kind, shape, up, down):
    rises, where, _ = SHAPES[shape]
    rules = {rule: f"{times}*({up})" for rule, times in rises.items()}
    rules["x -> x - 1 if x < N" if shape == "ruin" else "x -> x - 1"] = down
    return kind.from_rules({rule: w for rule, w in rules.items() if w != "0"}, where=where)


@cache
def steps(shape, up, down, x):
    weights = (Fraction(str(sp.sympify(w).subs(VALUES))) for w in (up, down))
    return {x + s: w * m for s, w, m in zip((1, -1), weights, SHAPES[shape][2](x), strict=True)}


def paths(shape, up, down, start, count):
    found = {(start,): Fraction(1)}
    for _ in range(count):
        before, found = found, {}
        for path, chance in before.items():
            moves = dict(steps(shape, up, down, path[-1]))
            moves[path[-1]] = 1 - sum(moves.values())
            found |= {(*path, y): chance * w for y, w in moves.items() if w}
    return found


def value(answer, **values):
    known = VALUES | values
    if isinstance(answer, Formula):
        answer = answer.subs(
            {x: known[x.name] for x in answer.condition.free_symbols | answer.free_symbols}
        )
    return float(answer)


def first(path, state, since=0):
    return path.index(state, since) if state in path[since:] else float("inf")


EVENTS = {
    "P_1(X_n = j)": lambda path, j: path[-1] == j,
    "P_1(X_n >= j)": lambda path, j: path[-1] >= j,
    "E_1[abs(X_n - 1)]": lambda path, j: abs(path[-1] - 1),
    "P_1(mod(X_n, 2) = 0)": lambda path, j: path[-1] % 2 == 0,
    "P_1(T_j = n)": lambda path, j: first(path, j) == len(path) - 1,
    "P_1(T_0 > n)": lambda path, j: 0 not in path,
    "P_1(T_0 < n, X_n = j)": lambda path, j: 0 in path[:-1] and path[-1] == j,
    "P_1(T+_1 = n)": lambda path, j: first(path, 1, 1) == len(path) - 1,
    "P_1(max(X_k for k <= n) = j)": lambda path, j: max(path) == j,
    "E_1[count(X_k = 0 for k <= n)]": lambda path, j: path.count(0),
    "E_1[min(X_k for k <= n)]": lambda path, j: min(path),
    "P_1(all(X_k > 1 for 1 <= k <= n), X_n = j)": lambda path, j: (
        all(x > 1 for x in path[1:]) and path[-1] == j
    ),
}
LAWS = list(EVENTS)[:1]
CHAINS = [
    ("free", "p", "1 - p", list(EVENTS)),
    ("free", "1/2", "1/2", list(EVENTS)[1::2]),
    ("free", "p", "q", [*LAWS, "P_1(T_j = n)", "P_1(T_0 > n)"]),
    ("free", "1/9", "4/9", [*LAWS, "P_1(T_0 > n)"]),
    ("free", "0", "q", [*LAWS, "P_1(T_0 > n)", "P_1(X_n >= j)"]),
    ("free", "1", "0", [*LAWS, "P_1(T_j = n)"]),
    ("held", "p", "1 - p", LAWS),
    ("held from above", "1/4", "1/4", LAWS),
    ("absorbed", "p", "1 - p", LAWS),
    ("folded", "1/2", "1/2", LAWS),
    ("ruin", "p", "q", [*LAWS, "P_1(T_0 > n)"]),
]


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("shape", "up", "down", "sentence"), [(*row[:3], x) for row in CHAINS for x in row[3]]
)
def test_a_chain_agrees_with_its_paths(shape, up, down, sentence):
    answer = walk(MarkovChain, shape, up, down).ask(sentence)
    ends = (-2, 0, 2, 3) if shape == "free" else (0, 2)
    for n, j in product((0, 1, 4, 5), ends if "j" in sentence else [0]):
        every = paths(shape, up, down, 1, n).items()
        expected = sum(chance * EVENTS[sentence](path, j) for path, chance in every)
        assert value(answer, n=n, j=j) == pytest.approx(expected, abs=1e-13), (n, j)


def law_at(shape, up, down, start, time, stop=None):
    """Sum the Poisson series of the uniformised chain, far enough for a float."""
    rate, row, law = 2, {start: 1.0}, {}
    for count in range(40):
        poisson = float(mpmath.exp(-rate * time) * (rate * time) ** count / mpmath.fac(count))
        before, row = row, {}
        for x, chance in before.items():
            law[x] = law.get(x, 0) + poisson * chance
            moves = {} if x == stop else {y: w / rate for y, w in steps(shape, up, down, x).items()}
            for y, w in (moves | {x: 1 - sum(moves.values())}).items():
                row |= {y: row.get(y, 0) + chance * w} if w else {}
    return law


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("shape", "up", "down"),
    [
        ("free", "p", "q"),
        ("free", "0", "q"),
        ("held", "p", "q"),
        ("held", "q", "p"),
        ("held from above", "p", "p"),
        ("absorbed", "q", "p"),
        ("folded", "p", "p"),
        ("ruin", "p", "q"),
    ],
)
def test_a_process_agrees_with_uniformisation(shape, up, down):
    process = walk(MarkovProcess, shape, up, down)
    order = 3 if up == down else 1
    general, mean = process.probability("i", "j", "t"), process.distribution("t", 1).moment(order)
    for time in (0, Fraction(3, 2)):
        law = law_at(shape, up, down, 1, float(time))
        for j in (0, 1, 2):
            assert value(general, i=1, j=j, t=time) == pytest.approx(law.get(j, 0), abs=1e-12)
        assert value(mean, t=time) == pytest.approx(sum(x**order * p for x, p in law.items()))


@pytest.mark.parametrize(("up", "down"), [("p", "q"), ("q", "p"), ("p", "p")])
def test_the_busy_period_has_a_cdf_and_a_density(up, down):
    busy, law = MarkovProcess.birth_death(up, down).hitting_time(0, "i"), {}
    for time in (0, 2):
        law = law_at("held", up, down, 2, time, stop=0)
        assert value(busy.cdf("t"), i=2, t=time) == pytest.approx(law.get(0, 0), abs=1e-12)
    assert value(busy.pdf("t"), i=2, t=2) == pytest.approx(law[1] * VALUES[down])


def test_a_bessel_series_has_all_its_digits_at_a_late_time():
    empty = MarkovProcess.birth_death(1, 4).probability(0, 0, 200)
    assert abs(empty.evalf(40) - sp.Rational(3, 4)) < 1e-39


def test_the_classical_results_come_in_their_usual_form():
    fair = walk(MarkovChain, "free", "1/2", "1/2")
    assert text(fair.ask("P_0(T+_0 > 2n)")) == text(fair.probability(0, 0, "2n")) == "C(2n, n)/4^n"
    assert text(fair.ask("P_0(T+_0 > n | X_n = j)")).startswith("|j|/n if ")
    assert "I_{j}" in latex(walk(MarkovProcess, "free", "p", "q").probability(0, "j", "t"))


def test_bessel_series_expand_at_the_time_zero():
    line, (a, b, t) = MarkovProcess.birth_death("a", "b"), sp.symbols("a b t")
    assert line.probability(0, 2, "t").leading_term("t") == a**2 * t**2 / 2
    assert line.probability(0, 0, "t").limit("t", 0) == 1
    at_once = line.hitting_time(0, "i").pdf("t").subs(t=0)
    assert [at_once.subs(i=i) for i in (1, 2)] == [b, 0]


def test_a_passage_may_be_given_that_it_ends():
    given = walk(MarkovChain, "free", "1/3", "2/3").hitting_time(1, 0, conditional=True).pmf("n")
    assert given.subs(n=3) == sp.Rational(2, 27) / sp.Rational(1, 2)


def test_a_number_of_steps_may_be_large_or_have_a_symbolic_start():
    fair = walk(MarkovChain, "free", "1/2", "1/2")
    assert fair.probability(0, 0, 2000) == sp.binomial(2000, 1000) / sp.Integer(2) ** 2000
    assert fair.probability("i", "j", 3).subs(i=-5, j=-4) == sp.Rational(3, 8)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_derivation_ends_in_the_answer(shape):
    process = walk(MarkovProcess, shape, "p", "p")
    derivation = process.explain.probability(1, 2, "t")
    assert text(process.probability(1, 2, "t").expr).split(" if ")[0] in str(derivation)
    assert latex(derivation)


def test_a_function_that_may_have_no_mean_is_refused():
    with pytest.raises(NoClosedFormError):
        walk(MarkovProcess, "free", "p", "q").ask("E_0[2^(X(t)^2)]")


def test_a_long_finite_sum_has_the_digits_of_its_terms():
    """Each of these sums begins with a tiny term, or cancels."""
    chain, tosses = walk(MarkovChain, "free", "2/5", "3/5"), 600
    tail = sum(comb(tosses, k) * 2**k * 3 ** (tosses - k) for k in range(241)) / 5**tosses
    below = chain.ask("P_0(X_n <= -120)").subs(n=tosses)
    assert float(below) == pytest.approx(tail, rel=1e-12)
    assert float(chain.ask("P_0(X_n > -120)").subs(n=tosses)) == pytest.approx(1 - tail, rel=1e-12)
    straight = chain.hitting_time({-200, 200}, start=0).pmf(200)
    assert float(straight) / (0.4**200 + 0.6**200) == pytest.approx(1, rel=1e-12)
    near = walk(MarkovProcess, "free", 1, 1).ask("P_0(-300 <= X(100) <= 0)")
    assert float(near) == pytest.approx(0.5 + float(mpmath.besseli(0, 200) / mpmath.e**200) / 2)


def test_very_many_steps_give_a_formula_or_a_refusal():
    fair = walk(MarkovChain, "free", "1/2", "1/2")
    assert fair.distribution(6000, start=0)[0] == sp.Rational(comb(6000, 3000), 2**6000)
    with pytest.raises(TooLargeError):
        fair.probability(0, 0, 10**9)
