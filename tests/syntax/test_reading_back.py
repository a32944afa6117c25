"""A printed formula has the value of the formula, for a reader who knows only the usual rules.

The reader below shares nothing with the library. Cases bind more loosely than anything else, `mod`
more loosely than a sum, a Σ takes in the whole product after it, and letters side by side after a
slash all stand below the line.
"""

import random
import re

import lark
import mpmath
import pytest
import sympy as sp

from exactmarkov import latex, text
from exactmarkov.algebra.names import K

GRAMMAR = r"""
?start: loose | case (";" case)* ";" loose "otherwise" -> cases
case: loose "if" either
?either: both | both "or" either -> either
?both: test | test "and" both -> both
?test: sum RELATION sum -> compare | "(" either ")"
?loose: sum | loose "%" sum -> mod
?sum: term | sum "+" term -> add | sum "−" term -> sub
?term: product | "−" term -> neg | series | product "·"? series -> mul
series: SIGN "_{" LETTER "=" start ".." start "}" term
?product: run | product "·" run -> mul | product "/" run -> div
?run: power | run power -> mul
?power: atom | atom "^" atom -> pow | atom RAISED -> raised | atom "!" -> factorial
    | "√" atom -> root
?atom: NUMBER -> number | LETTER -> letter | "(" start ")" | NAME start ("," start)* ")" -> call
NAME.2: /(mod|min|log|C)\(/
SIGN: "Σ" | "∏"
RELATION: /[<>≤≥=≠]/
RAISED: /[⁰¹²³⁴-⁹]+/
NUMBER: /\d+(?!\d)/
LETTER: /[abeijklmnr]/
%ignore " "
"""
PARSER = lark.Lark(GRAMMAR)
OPERATIONS = {
    "add": sp.Add,
    "sub": lambda x, y: x - y,
    "mul": sp.Mul,
    "div": lambda x, y: x / y,
    "neg": lambda x: -x,
    "pow": sp.Pow,
    "mod": sp.Mod,
    "root": sp.sqrt,
    "factorial": sp.factorial,
    "either": sp.Or,
    "both": sp.And,
}
CALLS = {"mod(": sp.Mod, "min(": sp.Min, "log(": sp.log, "C(": sp.binomial}
RELATIONS = {"<": sp.Lt, ">": sp.Gt, "≤": sp.Le, "≥": sp.Ge, "=": sp.Eq, "≠": sp.Ne}


def evaluated(tree, values):
    parts = tree.children
    match tree.data:
        case "number":
            return sp.Integer(parts[0])
        case "letter":
            return values[parts[0]]
        case "raised":
            digits = parts[1].translate(str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789"))
            return evaluated(parts[0], values) ** int(digits)
        case "call":
            return CALLS[parts[0]](*(evaluated(part, values) for part in parts[1:]))
        case "compare":
            return RELATIONS[parts[1]](*(evaluated(part, values) for part in parts[::2]))
        case "cases":
            chosen = (c.children[0] for c in parts[:-1] if evaluated(c.children[1], values))
            return evaluated(next(chosen, parts[-1]), values)
        case "series":
            first, last = (evaluated(part, values) for part in parts[2:4])
            indices = map(sp.Integer, range(first, last + 1))
            terms = [evaluated(parts[4], values | {parts[1]: n}) for n in indices]
            return sp.Add(*terms) if parts[0] == "Σ" else sp.Mul(*terms)
    return OPERATIONS[tree.data](*(evaluated(part, values) for part in parts))


def as_text(typeset):
    """Turn what LaTeX shows by position into brackets, from the innermost group outwards."""
    words = {
        r"\left(": "(", r"\right)": ")", r"\cdot": "·", r"\bmod": "%", r"\leq": "≤", r"\geq": "≥",
        r"\neq": "≠", r"\text{if }": "if", r"\text{else if }": "if",
        r"\text{otherwise}": "otherwise", r"\text{ and }": "and",
        r"\text{ or }": "or", r"\begin{cases}": "(", r"\end{cases}": ")", "\\\\": ";", "&": "",
        r"\min": "min", "-": "−",
    }  # fmt: skip
    for command, word in words.items():
        typeset = typeset.replace(command, word)
    group = r"\{([^{}]*)\}"
    rules = [
        (rf"\\frac{group}{group}", r"((\1)/(\2))"),
        (rf"\\binom{group}{group}", r"C(\1, \2)"),
        (rf"\\sqrt\[(\d+)\]{group}", r"((\2)^(1/\1))"),
        (rf"\\sqrt{group}", r"(√(\1))"),
        (rf"\\log{group}", r"log\1"),
        (rf"\\sum_{group}\^{group}", r"Σ_<<\1..\2>>"),
        (rf"\\prod_{group}\^{group}", r"∏_<<\1..\2>>"),
        (rf"(?<!\}})\^{group}", r"^(\1)"),
        (r"(?<![a-z_^}\]])\{(C\([^{}]*)\}", r"\1"),
    ]
    while (after := _rewritten(typeset, rules)) != typeset:
        typeset = after
    return typeset.replace("<<", "{").replace(">>", "}")


def _rewritten(typeset, rules):
    for pattern, replacement in rules:
        typeset = re.sub(pattern, replacement, typeset)
    return typeset


a, b, j, k, n = sp.symbols("a b j k n")
POINT = {a: sp.Rational(2, 7), b: sp.Rational(5, 3), j: sp.S(1), k: sp.S(2), n: sp.S(3)}


def random_formula(rng, depth, counts=(j, k, n)):
    if depth == 0:
        return sp.S(rng.choice([a, b, *counts, 2, 3, -1, sp.Rational(-2, 3), sp.S.Half]))
    x, y = (random_formula(rng, rng.randrange(depth), counts) for _ in range(2))
    count, index = rng.choice(counts), rng.choice([K, sp.Dummy("k"), j])
    term = random_formula(rng, depth - 1, (*counts, index, index))
    when = rng.choice(
        [a < b, count > 2, (a > b) | ((n < 4) & (k > 2)), (a < 1) & ((n < 2) | (k > 1))]
    )
    choices = [
        lambda: x + y,
        lambda: x - y,
        lambda: x * y * count,
        lambda: x / (y**2 + 1) / count,
        lambda: x / y,
        lambda: x**count,
        lambda: x * 2**-count,
        lambda: (x**2 + a) ** rng.choice([-count, sp.S.Half, -sp.S.Half, sp.Rational(2, 3)]),
        lambda: x * sp.exp(sp.Min(y, 2)),
        lambda: x * sp.log(y**2 + 2) ** count,
        lambda: x * sp.factorial(rng.choice([count, 2 * count, count + 1])),
        lambda: x / sp.binomial(n + 3, k),
        lambda: x * sp.Mod(rng.choice([count, 2 * count, count + n]), 3) + y,
        lambda: x * sp.UnevaluatedExpr(count + 1),
        lambda: sp.Add(x, sp.Mul(-1, count + b, evaluate=False)),
        lambda: sp.Piecewise((x, when), (y, True)),
        lambda: sp.Sum(term, (index, 1, count)),
        lambda: sp.Product(term, (index, 1, count)),
    ]
    return rng.choice(choices)()


def value(expr, point):
    """Evaluate by the structure of the expression, with each index in its own scope."""
    if isinstance(expr, sp.Sum | sp.Product):
        *inner, (index, first, last) = expr.limits
        term = expr.func(expr.function, *inner) if inner else expr.function
        indices = range(value(first, point), value(last, point) + 1)
        terms = [value(term, point | {index: sp.S(m)}) for m in indices]
        return sp.Add(*terms) if isinstance(expr, sp.Sum) else sp.Mul(*terms)
    if isinstance(expr, sp.UnevaluatedExpr):
        return value(expr.args[0], point)
    if expr.is_Piecewise:
        return value(next(x for x, when in expr.args if value(when, point)), point)
    return expr.func(*(value(x, point) for x in expr.args)) if expr.args else point.get(expr, expr)


def misread(seed):
    """Return the spellings of a random formula that have another value."""
    try:
        expr = random_formula(random.Random(seed), 4)
        right = value(expr, POINT).evalf(30)
    except (ValueError, TypeError):  # a division by zero within a comparison
        return []
    if not right.is_finite or expr.has(sp.zoo, sp.nan):
        return []
    values = {symbol.name: x for symbol, x in POINT.items()} | {"e": sp.E}
    return [
        (expr, written)
        for written in (text(expr), as_text(latex(expr)))
        if not mpmath.almosteq(evaluated(PARSER.parse(written), values).evalf(30), right, 1e-12)
    ]


@pytest.mark.parametrize("seed", range(60))
def test_a_random_formula_reads_back_with_its_value(seed):
    assert misread(seed) == []


CASES = sp.Piecewise((a, n < 2), (b, True))


@pytest.mark.parametrize(
    ("expr", "plain"),
    [
        (CASES, "a if n < 2; b otherwise"),
        (1 + CASES, "1 + (a if n < 2; b otherwise)"),
        (2**CASES, "2^(a if n < 2; b otherwise)"),
        (a / sp.Sum(b / j, (j, 1, n)), "a/(Σ_{j=1..n} b/j)"),
        (sp.Sum(k**K, (K, 0, n)), "Σ_{j=0..n} k^j"),
        (K + k, "j + k"),
        (sp.Symbol("e") * sp.exp(a), "e·exp(a)"),
        (sp.Symbol("H") * (a + b), "H·(a + b)"),
        (~((a < 1) & (b < 1)), "a ≥ 1 or b ≥ 1"),
    ],
)
def test_text_keeps_its_parts_apart(expr, plain):
    assert text(expr) == plain


@pytest.mark.parametrize(
    ("first", "second", "overlap"),
    [
        (a < b, sp.Eq(a, b), False),
        (a < b, b < a, False),
        (n >= 2, sp.Eq(n, 0) & (a < 1), False),
        (a <= b, sp.Eq(b, a) | (n > 1), True),
        ((j < n) & sp.Ne(a, b), a > b, True),
        (n >= 2, sp.Eq(n, 3) & (a < 1), True),
    ],
)
def test_a_typeset_case_that_overlaps_an_earlier_one_says_so(first, second, overlap):
    cases = sp.Piecewise((1, first), (2, second), (3, True), evaluate=False)
    assert ("else if" in latex(cases)) == overlap


def test_latex_keeps_its_notations_apart():
    assert latex(sp.ff(a, n)) != latex(sp.rf(a, n))
    assert latex(sp.KroneckerDelta(n, 2)) == r"\delta_{2, n}"
    assert latex(a * sp.Mod(n, 2)) == r"a \left(n \bmod 2\right)"
