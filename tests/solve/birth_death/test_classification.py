import os
import subprocess
import sys

import pytest
import sympy as sp
from sympy import Eq, Mod, Piecewise, Rational, oo

from exactmarkov import (
    MarkovChain,
    MarkovProcess,
    ParameterDependentError,
    UndecidedError,
    UndefinedError,
)

process, chain = MarkovProcess.birth_death, MarkovChain.birth_death
lamda, mu, a, b, k = sp.symbols("lamda mu a b k")
POSITIVE, NULL, TRANSIENT = "positive recurrent", "null recurrent", "transient"
GRID = [Rational(1, 2), 1, Rational(3, 2), 2, 3]


@pytest.mark.parametrize(
    ("up", "down", "expected"),
    [
        ("sqrt(2)", "π/2", (POSITIVE, POSITIVE, False, False)),
        ("(k + 1)^2", "(k + 1)^2", (POSITIVE, NULL, False, False)),
        ("exp(sqrt(k))", "exp(sqrt(k))", (POSITIVE, NULL, False, False)),
        ("2^k + 1", "2^k", (POSITIVE, NULL, False, False)),
        ("1/(k + 1)", "1/(k + 1)", (NULL, NULL, False, True)),
        ("2 * 2^-k", "3 * 2^-k", (NULL, POSITIVE, False, True)),
        ("2 * 3^k", "3^k", (TRANSIENT, TRANSIENT, True, False)),
        ("2k^2", "k^2", (TRANSIENT, TRANSIENT, True, False)),
        ("2(k + 1)", "k", (TRANSIENT, TRANSIENT, False, False)),
        ("(k + 2) * log(k + 2)", 0, (TRANSIENT, TRANSIENT, False, False)),
        ("(k + 2) * log(k + 2)^2", 0, (TRANSIENT, TRANSIENT, True, False)),
        (1, "1 + k - sqrt(k)", (POSITIVE, POSITIVE, False, False)),
    ],
)
def test_verdicts(up, down, expected):
    found = process(up, down).classify()
    assert (
        found.recurrence,
        found.embedded_recurrence,
        found.irregular,
        found.zero_rate,
    ) == expected


@pytest.mark.parametrize(
    ("up", "down", "wanted", "truth"),
    [
        ("k + a", "k + b", {"recurrence": POSITIVE}, lambda a, b: b > a),
        ("k + a", "k + b", {"recurrence": TRANSIENT}, lambda a, b: a > b + 1),
        ("k^a", "k^b", {"irregular": True}, lambda a, b: a > max(b, 1)),
        (
            1,
            "1 + a/(k + 1) + b/((k + 1) * log(k + 1))",
            {"recurrence": POSITIVE},
            lambda a, b: a > 1 or (a == 1 and b > 1),
        ),
        ("a * (2 + (-1)^k)", "b", {"recurrence": TRANSIENT}, lambda a, b: 3 * a**2 > b**2),
        ("a", "min(sqrt(k), b + 1/2)", {"recurrence": TRANSIENT}, lambda a, b: 2 * a > 2 * b + 1),
    ],
)
def test_conditions_include_their_boundaries(up, down, wanted, truth):
    condition = process(up, down).classify().where(**wanted)
    for x in GRID:
        for y in GRID:
            assert bool(condition.subs({a: x, b: y})) == bool(truth(x, y)), (x, y)


def test_conditions_are_simple():
    assert process("λ", "μ*min(k, 2)").classify().where(recurrence=POSITIVE) == (lamda < 2 * mu)
    assert process("min(k*λ + 1, μ)", 1).classify().where(recurrence=POSITIVE) == (mu < 1)


def test_a_verdict_that_varies_is_not_a_plain_value():
    with pytest.raises(ParameterDependentError):
        _ = process("λ", "μ").classify().recurrence


def test_bounded_oscillation_is_left_undecided():
    with pytest.raises(UndecidedError):
        process("2 + sin(k)", 2).classify()


def test_an_irregular_process_has_no_steady_state():
    model = process("2 * 3^k", "3^k")
    assert model.invariant_measure().total() == 3  # Σ (2/3)^k
    with pytest.raises(UndefinedError, match="irregular"):
        model.stationary()


def test_evidence_for_zero_rate():
    series = process({0: 1, ...: "0.4 * 2^-k"}, "0.6 * 2^-k").holding_time_series()
    assert [series.term(j) for j in range(3)] == [Rational(1, 6), Rational(5, 9), Rational(20, 27)]
    assert series.value == oo


def test_slow_births_are_the_evidence_for_regularity():
    text = str(process("1 + floor(k/3)", "k/4").classify())
    assert "regular: Σ 1/λ_j" in text


def test_one_slow_remainder_gives_zero_rate():
    rate = Piecewise((2**-k, Eq(Mod(k, 3), 0)), (1, True))
    assert process(rate, rate).classify().zero_rate


def test_transition_rates():
    assert process("λ", "μ*k").transition_rate() == 2 * lamda
    mean_holding_time = (Rational(1, 2) + Rational(1, 4) + Rational(1, 6)) / 3
    assert process("1 + mod(k, 3)", "1 + mod(k, 3)").transition_rate() == 1 / mean_holding_time


def test_from_embedded():
    model = MarkovProcess.from_embedded(chain({0: 1, ...: "1/3"}, "2/3"), "a^k")
    assert model.classify().where(zero_rate=True) == (a <= Rational(1, 2))


def test_text_does_not_depend_on_hash_order():
    code = (
        "from exactmarkov import MarkovProcess as P;"
        "m = P.birth_death('λ*(k + a)', 'μ*max(k, 2)'); print(m.classify(), m.stationary())"
    )
    texts = {
        subprocess.check_output(
            [sys.executable, "-c", code],
            env=os.environ | {"PYTHONHASHSEED": seed, "PYTHONUTF8": "1"},
        )
        for seed in "12"
    }
    assert len(texts) == 1
