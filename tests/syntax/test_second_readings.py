"""Text with a second reading is refused, and the formulas that resemble it are not."""

import pytest
import sympy as sp
from sympy import Rational as R

from exactmarkov import InvalidModelError
from exactmarkov.syntax.parser import parse
from exactmarkov.syntax.reader import Reader

lam, mu, rho, k, n, p, x1, day = sp.symbols("lamda mu rho k n p x1 day")


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        (
            "0.3 (0.02); 0.3(0.02); -0.3 [1]; 30% (2%); 12 (30%); 0.3 (a); 2 (est)",
            "error or a note",
        ),
        ("0,(3); 0.(3); 0.1(6); 1 - 0.1(6); 1.234(5)", "recurring"),
        ("0.3 ± 0.02; 0.3 +- 0.02; 0.3+/-0.02; 0.2--0.4", "one number"),
        ("1.5×10-3; 1.5 · 10−3; 2*10-4; 10-3; 1.5×103; 1 - 2×10–3", "superscript"),
        ("1.5x10^-3; 1.5 X10-3; 1.5 e-3; 1.5 E3; 1.5D-03; 1.5E -3; 0x10", "power of ten"),
        ("0·5; 1·25; 12·5%; 1 - 0·3", "decimal point"),
        ("2 per hour; 3/day; 10 min; 5ms; 0.3 approx; 1/3 per year; 2 calls an hour", "unit"),
        ("NA; N/A; n/a; n.a.; None; null", "missing"),
        ("Inf; Infinity", "infinity"),
        ("log 2k; ln 2/3; cos k π; sin^2(x); sin²(x); sqrt2; ln2", "round brackets"),
        ("k % n; k%N; 7 % n; k % (n + 1)", "mod"),
        ("1/3%; √λμ", "ambiguous"),
        ("min(k, 0,5); max(1,5k, 2)", "decimal comma"),
    ],
)
def test_a_second_reading_is_refused(texts, cause):
    for text in texts.split("; "):
        with pytest.raises(InvalidModelError, match=cause):
            Reader().formula(text)


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("1.5E−3", R(3, 2000)),
        ("1.5×10^-3", R(3, 2000)),
        ("1.5×10⁻³", R(3, 2000)),
        ("2e − 3", 2 * sp.E - 3),
        ("2*10 - 3", 17),
        ("ρᵏ⁻¹", rho ** (k - 1)),
        ("ρ²ⁿ⁺¹", rho ** (2 * n + 1)),
        ("0.2(1 - 0.3)", R(7, 50)),
        ("3(0.4)^n", 3 * R(2, 5) ** n),
        ("0.5(0.3) + 0.5(0.1)", R(1, 5)),
        ("(1/3)(2/3)", R(2, 9)),
        ("2·3^k", 2 * 3**k),
        ("10·2^k", 10 * 2**k),
        ("2 mu", 2 * mu),
        ("2 lambda mu", 2 * lam * mu),
        ("2 min(k, 3)", 2 * sp.Min(k, 3)),
        ("2 exp(-λ)", 2 * sp.exp(-lam)),
        ("2x1", 2 * x1),
        ("3/(day)", 3 / day),
        ("20%λ", lam / 5),
        ("√2λ", sp.sqrt(2) * lam),
        ("min(1,2)", 1),
        ("7 mod n", sp.Mod(7, n)),
        ("1 if k < 2 else p", sp.Piecewise((1, k < 2), (p, True))),
    ],
)
def test_a_formula_with_one_reading_is_read(text, meant):
    assert Reader().formula(text) == meant


@pytest.mark.parametrize(
    ("text", "holding"),
    [
        ("not k > 2", [0, 1, 2]),
        ("¬(k = 1)", [0, 2, 3, 4]),
        ("not not k > 2", [3, 4]),
        ("not 1 <= k <= 3", [0, 4]),
        ("not (k < 1 or k > 3) and not k = 2", [1, 3]),
    ],
)
def test_not_turns_a_condition_round(text, holding):
    condition = Reader().condition(text)
    assert [i for i in range(5) if condition.subs(k, i)] == holding


def test_a_factor_after_a_signed_exponent_in_brackets():
    with pytest.raises(InvalidModelError, match="end of the exponent"):
        parse("e^-(a+b)t")
    assert parse("p^(k-1)k") == p ** (k - 1) * k
    assert parse("2^-(k+1) p") == p * 2 ** (-k - 1)
