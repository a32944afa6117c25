"""Random rates: the symbolic cases, the substituted model and mpmath must agree.

The numerical route shares nothing with the library. It evaluates the rates at k = 10^100 with
500 digits, where Bertrand's statistic has long settled for the exponents that are drawn here.
Set BIRTH_DEATH_DRAWS for a larger run.
"""

import os
import random
from fractions import Fraction
from functools import cache
from math import prod

import mpmath
import pytest
import sympy as sp
from mpmath import log, mpf, sqrt

from exactmarkov import MarkovChain, MarkovProcess, UndecidedError

DRAWS = int(os.environ.get("BIRTH_DEATH_DRAWS", "24"))
POINTS = 3
FAR, PERIOD = 10**100, 6
VALUES = [Fraction(1, 2), Fraction(1), Fraction(1), Fraction(3, 2), Fraction(2), Fraction(3)]

FACTORS = {
    "1": lambda k, p: 1,
    "(k + 1)": lambda k, p: k + 1,
    "(k + a)": lambda k, p: k + p["a"],
    "(k + b)": lambda k, p: k + p["b"],
    "(k + 1)^2": lambda k, p: (k + 1) ** 2,
    "(k^2 + 1)": lambda k, p: k**2 + 1,
    "1/(k + 2)": lambda k, p: 1 / mpf(k + 2),
    "(k + 1)^a": lambda k, p: mpf(k + 1) ** p["a"],
    "(k + 2)^b": lambda k, p: mpf(k + 2) ** p["b"],
    "(1 + a/(k + 1))": lambda k, p: 1 + p["a"] / (k + 1),
    "sqrt(2)": lambda k, p: sqrt(2),
    "sqrt(k + 1)": lambda k, p: sqrt(k + 1),
    "(1 + sqrt(k))": lambda k, p: 1 + sqrt(k),
    "log(k + 2)": lambda k, p: log(k + 2),
    "log(k + 2)^b": lambda k, p: log(k + 2) ** p["b"],
    "k!": lambda k, p: mpmath.factorial(k),
    "q^k": lambda k, p: p["q"] ** mpf(k),
    "2^-k": lambda k, p: mpmath.ldexp(1, -k),
    "(1 + 2^-k)": lambda k, p: 1 + mpmath.ldexp(1, -k),
    "min(k + 1, 3)": lambda k, p: min(k + 1, 3),
    "min(k + 1, c)": lambda k, p: min(k + 1, p["c"]),
    "max(k, 2)": lambda k, p: max(k, 2),
    "(2 + (-1)^k)": lambda k, p: 3 - 2 * (k % 2),
    "(1 + mod(k, 3))": lambda k, p: 1 + k % 3,
    "(1 + floor(k/2))": lambda k, p: 1 + k // 2,
}


class Draw:
    """Up is λ·f·h and down is μ·g·h; for a chain, each is divided by their sum."""

    def __init__(self, seed):
        self.random = pick = random.Random(seed)
        f, g, h = pick.choices(list(FACTORS), k=3)
        self.up, self.down = (f, h), (pick.choice([f, g, g]), h)
        self.discrete = pick.random() < 0.2
        self.override = pick.random() < 0.2

    def __repr__(self):
        return f"Draw{self.up, self.down, self.discrete, self.override}"

    def model(self):
        up, down = "λ*" + "*".join(self.up), "μ*" + "*".join(self.down)
        if self.discrete:
            up, down = (f"{rate}/({up} + {down})" for rate in (up, down))
        kind = MarkovChain if self.discrete else MarkovProcess
        return kind.birth_death({0: "1/2", ...: up} if self.override else up, down)

    def point(self):
        point = {name: self.random.choice(VALUES) for name in ("lamda", "mu", "a", "b", "q")}
        if self.random.random() < 0.6:
            point["mu"] = point["lamda"]
        return point | {"c": Fraction(self.random.randint(1, 3))}

    def rates(self, point):
        p = {name: mpf(value.numerator) / value.denominator for name, value in point.items()}

        @cache
        def both(k):
            up = p["lamda"] * prod(FACTORS[name](k, p) for name in self.up)
            down = p["mu"] * prod(FACTORS[name](k, p) for name in self.down)
            scale = up + down if self.discrete else 1
            return mpf(1) / 2 if self.override and k == 0 else up / scale, down / scale

        return (lambda k: both(k)[0]), (lambda k: both(k)[1])


def converges(ratio):
    """Bertrand's test, on the ratio of terms a period apart."""
    return log(FAR) * (-FAR * log(ratio) / PERIOD - 1) > 1.1


def numerical_verdict(up, down, discrete):
    def mass(k):
        return prod(up(j) / down(j + 1) for j in range(k, k + PERIOD))

    def resistance(k):
        return up(k) / up(k + PERIOD) / mass(k)

    def reuter(k):  # w_k times the tail of the resistances, up to a constant
        return 1 / (up(k) * min(1, -log(resistance(k)) / PERIOD - 1 / mpf(k)))

    def nu(k):
        return up(k) + down(k)

    if converges(resistance(FAR)):
        kind = jumps = "transient"
    else:
        kind, jumps = (
            "positive recurrent" if converges(ratio) else "null recurrent"
            for ratio in (mass(FAR), mass(FAR) * nu(FAR + PERIOD) / nu(FAR))
        )
    if discrete:
        return kind, kind, False, False
    if kind == "transient" and converges(reuter(FAR + PERIOD) / reuter(FAR)):
        return kind, jumps, True, False
    slows = jumps == "positive recurrent" or nu(FAR) < 0.8 * nu(10**50)
    return kind, jumps, False, kind != "positive recurrent" and slows


def numerical_law(up, down):
    """Return p(0), p(3) and the mean, if 400 states hold all but 1e-35 of the mass."""
    w = [mpf(1)]
    for k in range(400):
        w.append(w[-1] * up(k) / down(k + 1))
    total = mpmath.fsum(w)
    if w[-1] > total * 1e-35:
        return None
    return [w[0] / total, w[3] / total, mpmath.fdot(w, range(len(w))) / total]


def verdict_of(case):
    return case.recurrence, case.embedded_recurrence, case.irregular, case.zero_rate


def compare(draw, laws):
    model = draw.model()
    cases = model.classify().cases
    for _ in range(POINTS):
        point = draw.point()
        values = {symbol: sp.Rational(point[symbol.name]) for symbol in model.parameters}
        with mpmath.workdps(500):
            expected = numerical_verdict(*draw.rates(point), draw.discrete)
        substituted = model.subs(values)
        holding = [verdict_of(case) for case in cases if case.condition.subs(values)]
        assert holding == [expected], (draw, values)
        assert verdict_of(substituted.classify()) == expected, (draw, values)
        with mpmath.workdps(50):
            settles = laws and expected[0] == "positive recurrent"
            numbers = settles and numerical_law(*draw.rates(point))
            for law in (model.stationary(), substituted.stationary()) if numbers else ():
                for exact, number in zip((law[0], law[3], law.mean()), numbers, strict=True):
                    found = mpf(exact.subs(values).doit().evalf(30))
                    assert abs(found - number) <= 1e-25 * number, (draw, values)


@pytest.mark.slow
def test_cases_substitution_and_numerics_agree():
    undecided = []
    for seed in range(DRAWS):
        draw = Draw(seed)
        try:
            compare(draw, laws=seed % 4 == 3)  # laws take far longer than verdicts
        except UndecidedError as error:
            undecided.append((draw, error))
    print(f"{len(undecided)} of {DRAWS} models undecided")
    assert len(undecided) < 0.02 * DRAWS, undecided
