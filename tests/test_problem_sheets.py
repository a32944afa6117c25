"""Problems as a course sets them, with answers from textbooks' formulas or from finite models."""

import mpmath
import pytest
import sympy as sp
from flint import fmpq

from exactmarkov import MarkovChain, MarkovProcess, text
from exactmarkov.algebra.certified.enclosure import to_float
from exactmarkov.algebra.names import K

R = sp.Rational
SERVER = MarkovProcess.birth_death("λ", "μ")
WALK = MarkovChain.birth_death("p", "1 - p")
RUIN = MarkovChain.birth_death({0: 0, ...: "p"}, {"N": 0, ...: "1 - p"}, "N")


def value(expr: sp.Expr, **values: object) -> sp.Expr:
    point = {symbol: sp.sympify(values[symbol.name]) for symbol in expr.free_symbols}
    if expr.is_Piecewise:
        expr = next(branch for branch, when in expr.args if when.xreplace(point))
    return expr.xreplace(point).doit()


def close(a: sp.Expr, b: sp.Expr, digits: int = 12) -> bool:
    return bool(a == b or abs(sp.N(a - b, 30)) < 10**-digits)


def test_busy_period() -> None:
    busy = SERVER.hitting_time(0, 1)
    assert text(busy) == "E[e^(−sT)] = (λ + μ + s − √((λ + μ + s)² − 4λμ))/(2λ)"
    assert text(busy.variance()) == "(λ + μ)/(μ − λ)³ if λ < μ; ∞ otherwise"
    assert value(busy.moment(3), lamda=1, mu=2) == 36
    assert value(busy.laplace(0), lamda=3, mu=2) == R(2, 3)
    assert text(busy.pdf(0)) == "μ"
    root = mpmath.sqrt(2)
    ended = mpmath.quad(
        lambda t: root * mpmath.besseli(1, 2 * root * t) / t / mpmath.e ** (3 * t), [0, 1]
    )
    assert close(busy.cdf("t").subs(λ=1, μ=2, t=1), sp.Float(ended))


@pytest.mark.parametrize("up", [1, 2, 3])
def test_busy_period_density_has_the_transform(up: int) -> None:
    busy = SERVER.subs(λ=up, μ=2).hitting_time(0, "i")
    density, t = busy.pdf("t"), sp.Symbol("t")
    function = sp.lambdify(t, value(density, i=3, t=t), "mpmath")
    integral = mpmath.quad(lambda x: function(x) * mpmath.exp(-x), [0, 5, 50])
    assert close(value(busy.laplace(1), i=3), sp.Float(integral), 10)


def test_first_passage_of_a_walk_has_catalan_numbers() -> None:
    down = WALK.hitting_time(0, 1)
    assert text(down.pmf(5)) == "2p²(1 − p)³"
    general, p = down.pmf("n"), R(1, 3)
    for n in range(8):
        expected = sp.catalan(n // 2) * p ** (n // 2) * (1 - p) ** (n // 2 + 1) if n % 2 else 0
        assert value(general, n=n, p=p) == expected
    assert text(down.variance()) == "4p(1 − p)/(1 − 2p)³ if p < 1/2; ∞ otherwise"


def test_one_way_passages() -> None:
    erlang = MarkovProcess.birth_death("λ", 0).hitting_time("n", 0)
    assert text(erlang.laplace("s")) == "(λ/(λ + s))^n"
    assert text(erlang.cdf("t")) == "1 − e^(−λt)·Σ_{k=0..n − 1} (λt)^k/k!"
    assert value(erlang.pdf("t"), n=3, lamda=2, t=1) == 4 * sp.exp(-2)
    trials = MarkovChain.birth_death("p", 0).hitting_time("r", 0)
    assert text(trials.variance()) == "r(1 − p)/p²"
    assert value(trials.pmf("n"), r=2, n=5, p=R(1, 2)) == R(4, 32)
    deaths = MarkovProcess.birth_death(0, "k*μ")
    assert text(deaths.hitting_time(0, "N").cdf("t")) == "(1 − e^(−μt))^N"
    assert text(deaths.hitting_time(0, 3).cdf("t")) == "(1 − e^(−μt))³"
    yule = MarkovProcess.birth_death("k*λ", 0).hitting_time("N", 1)
    assert close(value(yule.cdf("t"), N=4, lamda=1, t=2), (1 - sp.exp(-2)) ** 3)


def test_extinction_time_of_a_critical_family() -> None:
    life = MarkovProcess.birth_death("k*λ", "k*λ").hitting_time(0, 1)
    assert text(life.cdf("t")) == "λt/(1 + λt)"
    assert text(life) == "E[T] = ∞"
    general = MarkovProcess.birth_death("k*λ", "k*μ").hitting_time(0, 1).cdf("t")
    assert len(general.args) == 2
    assert close(value(general, lamda=2, mu=1, t=1), (sp.E - 1) / (2 * sp.E - 1))


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("model", "target"),
    [
        (RUIN.subs(p="1/3"), [0, "N"]),
        (RUIN.subs(p="1/2"), [0, "N"]),
        (RUIN.subs(p="1/3"), ["N"]),
        (MarkovChain.birth_death("1/4", "1/2", "N"), [0]),
        (MarkovChain.birth_death("1 - k/N", 0, "N"), ["N"]),
        (MarkovProcess.birth_death(2, 1, "N"), ["N"]),
        (MarkovProcess.birth_death(3, "min(k, 2)", "N"), [1]),
        (MarkovProcess.birth_death({2: 0, ...: 1}, 2, "N"), [0]),
        (MarkovProcess.birth_death(1, {2: 0, ...: 2}, "N"), ["N"]),
        (MarkovProcess.birth_death(0, "k*(k + 1)", "N"), [0]),
    ],
)
def test_symbolic_hitting_times_agree_with_finite_models(model, target) -> None:
    law = model.hitting_time(target, "i")
    name = "pgf" if isinstance(model, MarkovChain) else "laplace"
    answers = getattr(law, name)(R(1, 2)), law.variance()
    for size in (3, 5):
        finite = model.subs(N=size)
        for start in range(size + 1):
            exact = finite.hitting_time([size if k == "N" else k for k in target], start)
            expected = getattr(exact, name)(R(1, 2)), exact.variance()
            for got, right in zip(answers, expected, strict=True):
                assert close(value(got, N=size, i=start), right), (size, start, got)


def test_moments_from_a_mixed_start() -> None:
    walk, start = MarkovChain.birth_death("1/10", "4/5"), {0: "1/4", 1: "1/4", 3: "1/2"}
    law, near = walk.hitting_time(0, start), walk.truncated(30).hitting_time(0, start)
    assert close(law.variance(), near.variance())
    assert close(law.moment(3), near.moment(3))
    assert close(law.pgf("1/2"), near.pgf("1/2"))
    assert law.cdf(4) == near.cdf(4)


def test_explosion_time_by_crossings() -> None:
    assert MarkovProcess.birth_death("(k + 1)^3", "k^3").mean_explosion_time(0) == sp.zeta(2)


def test_harmonic_numbers_of_higher_order_have_digits() -> None:
    assert to_float(sp.harmonic(K, 3), {K: fmpq(2)}) == 1.125
    assert mpmath.almosteq(to_float(sp.zeta(2) - sp.harmonic(K, 2), {K: fmpq(10**30)}) * 1e30, 1)


def test_evidence_names_the_general_class() -> None:
    assert "the class {N} is finite and closed" in text(RUIN.classify("N"))


def test_distance_to_stationary_has_no_needless_bars() -> None:
    flip = MarkovChain([["1 - a", "a"], ["b", "1 - b"]])
    assert text(flip.distance_to_stationary("n", 0)) == "a·|1 − a − b|^n/(a + b)"
    kite = MarkovChain.random_walk([(0, 1), (1, 2), (2, 0), (2, 3)])
    for start in (0, 2, 3):
        distance = kite.distance_to_stationary("n", start)
        assert start == 0 or not distance.has(sp.Abs)
        for n in range(8):
            assert close(value(distance, n=n), kite.distance_to_stationary(n, start))


def test_counting_down_in_equal_stages() -> None:
    stages = MarkovProcess.birth_death(0, "μ").hitting_time(2, "n").pdf("t")
    assert value(stages, n=5, mu=2, t=1) == 4 * sp.exp(-2)
    assert value(stages, n=1, mu=2, t=1) == 0
    trials = MarkovChain.birth_death(0, "q").hitting_time(0, "r").pmf("n")
    assert [value(trials, r=2, n=n, q=R(1, 2)) for n in range(4)] == [0, 0, R(1, 4), R(1, 4)]
    assert text(WALK.hitting_time(0, "i").pgf(0)) == "1 if i = 0; 0 otherwise"


@pytest.mark.parametrize("rate", ["k^2 + 1", "k^2 + k + 1", "3*k^2 - 12*k + 18", "k^2 + 5*k + 7"])
def test_explosion_time_with_quadratic_births(rate: str) -> None:
    time = MarkovProcess.birth_death(rate, 0).mean_explosion_time(0)
    holding = sp.lambdify(sp.Symbol("k"), 1 / sp.sympify(rate), "mpmath")
    assert not time.has(sp.Sum)
    assert close(time, sp.Float(mpmath.nsum(holding, [0, mpmath.inf])), 9)


@pytest.mark.parametrize(
    "rules",
    [
        {"k -> k + 1": "2/3", "k -> 0": "1/3"},
        {"k -> k + 1": "1/(k + 2)", "k -> 0": "1/4", "k -> 2": "1/4"},
        {"k -> k + 1 if k > 0": "1/2", "k -> 0": "1/3"},
        {"k -> k + 1": "1/2", "k -> 0": "1/4", "0 -> 3": "1/8"},
    ],
)
def test_climbing_to_a_symbolic_level(rules: dict[str, str]) -> None:
    chain = MarkovChain.from_rules(rules)
    for ask in (chain.hitting_probability, chain.mean_hitting_time):
        general = ask("N", 1)
        for level in range(7):
            assert close(value(general, N=level), ask(level, 1)), (level, general)


def test_waiting_for_a_run_of_successes() -> None:
    """As Feller prints it, in volume I, section XIII.7."""
    runs = MarkovChain.from_rules({"k -> k + 1": "p", "k -> 0": "1 - p"})
    assert text(runs.mean_hitting_time("r", 0)) == "(1 − p^r)/((1 − p)·p^r)"


def test_textbook_spellings() -> None:
    coupons = MarkovChain.birth_death("1 - k/N", 0, "N").hitting_time("N", 0)
    assert text(coupons.mean()) == "N·H(N)"
    assert text(coupons.variance()) == "N(N·H(N, 2) − H(N))"
    assert text(WALK.stationary()["j"]) == "(1 − 2p)·(p/(1 − p))^j/(1 − p)"
    assert text(sp.sqrt(sp.Symbol("lamda")) * sp.Symbol("t")) == "√λ·t"
