"""Numbers and text are read as their writers meant them."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st
from sympy import Rational

from exactmarkov import InvalidModelError, MarkovChain, MarkovProcess, TooLargeError
from exactmarkov.syntax.reader import Reader

lam, mu, rho, p, k, c = sp.symbols("lamda mu rho p k c")


def read(value):
    return Reader().formula(value)


@pytest.mark.parametrize(
    ("value", "meant"),
    [
        (0.2, Rational(1, 5)),
        (12 / 19, Rational(12, 19)),
        (1 - 2 / 3, Rational(1, 3)),
        (0.33, Rational(33, 100)),
        (1e-20, Rational(1, 10**20)),
        (0.123456789, Rational(123456789, 10**9)),
        (np.float32(0.1), Rational(1, 10)),
        (np.int64(3), 3),
        (Decimal("0.125"), Rational(1, 8)),
        (Fraction(2, 7), Rational(2, 7)),
        (0.1 * p, p / 10),
        ("λ/(λ+μ)", lam / (lam + mu)),
        ("lambda", lam),
        ("µ - μ", 0),
        ("1−ρ", 1 - rho),
        ("2λ", 2 * lam),
        ("kμ", k * mu),
        ("p(1-p)", p * (1 - p)),
        ("ρ²", rho**2),
        ("-p^2", -(p**2)),
        ("2^-k * 3", 3 / 2**k),
        ("2^3^2", 512),
        ("½", Rational(1, 2)),
        ("1½", Rational(3, 2)),
        ("20%", Rational(1, 5)),
        ("1e-3", Rational(1, 1000)),
        ("k!", sp.factorial(k)),
        ("e^-λ", sp.exp(-lam)),
        ("π", sp.pi),
        ("√2/2", sp.sqrt(2) / 2),
        ("min(k, c)", sp.Min(k, c)),
        ("N*S*E*I*Q*beta*gamma", sp.Mul(*sp.symbols("N S E I Q beta gamma"))),
        ("1 if k mod 2 = 0 else p", sp.Piecewise((1, sp.Eq(sp.Mod(k, 2), 0)), (p, True))),
    ],
)
def test_a_value_is_what_its_writer_meant(value, meant):
    assert read(value) == meant


@given(st.integers(1, 10**6), st.integers(1, 10**6))
def test_a_float_quotient_is_its_fraction(a, b):
    low, high = sorted((a, b))
    assert read(low / high) == Rational(low, high)


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("1/2λ", "ambiguous"),
        ("e^-λt", "ambiguous"),
        ("0,5", "point"),
        ("1 1/2 + p", "operator"),
        ("k % 2", "mod"),
        ("p+", "ends too soon"),
        ("", "empty"),
        ("1/0", "zero"),
        ("sqrt(-1)", "complex"),
        ("__import__('os')", "out of place"),
        (float("nan"), "NaN"),
        (1j, "real number"),
        (None, "real number"),
    ],
)
def test_nonsense_is_refused_with_its_cause(value, cause):
    with pytest.raises(InvalidModelError, match=cause):
        read(value)


@pytest.mark.parametrize(
    "text", ["9^9^9^9", "1e999999999", "99999!", "(" * 20_000 + "1" + ")" * 20_000, "(1+p)^99999"]
)
def test_text_past_the_limits_is_refused(text):
    with pytest.raises(TooLargeError):
        read(text)


def test_a_name_that_spells_a_product_is_refused():
    with pytest.raises(InvalidModelError, match=r"p\*q"):
        MarkovProcess({(0, 1): "p", (1, 2): "q", (2, 0): "pq"})
    with pytest.raises(InvalidModelError, match=r"k\*mu"):
        MarkovProcess.birth_death(1, "kmu")
    assert MarkovProcess({(0, 1): "rate"}).parameters == (sp.Symbol("rate"),)


def test_text_means_the_users_own_symbol():
    own = sp.Symbol("lambda", positive=True)
    model = MarkovProcess({(0, 1): "2λ", (1, 0): own + 1})
    assert model.parameters == (own,)
    assert model.stationary()[1].subs(own, 1) == Rational(1, 2)


def test_spellings_of_a_subscript_are_one_parameter():
    assert len(MarkovProcess({(0, 1): "λ₁", (1, 0): "λ_1"}).parameters) == 1


def test_a_real_symbol_may_be_negative():
    x = sp.Symbol("x", real=True)
    domain = MarkovChain({(0, 1): Rational(1, 2) + x}).domain
    assert [bool(domain.subs(x, v)) for v in (-1, -0.25, 0, 0.25, 0.5)] == [0, 1, 1, 1, 0]
