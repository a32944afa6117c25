"""Formulas as terminal text and as LaTeX, in a textbook's order: 1 − ρ, never −ρ + 1."""

import re
from collections.abc import Callable
from typing import Any

import sympy as sp
from flint import fmpz
from sympy import Basic, Expr, S
from sympy.printing.latex import LatexPrinter
from sympy.printing.precedence import PRECEDENCE
from sympy.printing.str import StrPrinter

from exactmarkov.algebra import names
from exactmarkov.algebra.signs import goes_left

_TIME = sp.Symbol("t")
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_ESCAPES = {c: "\\" + c for c in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "\n": " ",
}


def text(value: Any) -> str:
    """Write a formula, a condition, a matrix or a result as a textbook would, in plain text.

    Examples
    --------
    >>> text(MarkovProcess({(0, 1): "λ", (1, 0): "μ"}).stationary()[0])
    'μ/(λ + μ)'
    """
    return str(_Text().doprint(value))


def latex(value: Any) -> str:
    r"""Write a formula, a condition, a matrix or a result as a textbook would, in LaTeX.

    Examples
    --------
    >>> print(latex(MarkovProcess({(0, 1): "λ", (1, 0): "μ"}).stationary()[0]))
    \frac{\mu}{\lambda + \mu}
    """
    return str(_Latex({"mat_str": "pmatrix", "mat_delim": ""}).doprint(value))


def escaped(words: str) -> str:
    """Make user's text safe for LaTeX's text mode."""
    return "".join(
        f"${_latex_name(names.GREEK[c])}$" if c in names.GREEK else _ESCAPES.get(c, c)
        for c in words
    )


def label(state: object) -> str:
    """Write a state as plain text."""
    if isinstance(state, frozenset):
        return "{" + ", ".join(sorted(map(label, state), key=lambda s: (len(s), s))) + "}"
    if isinstance(state, sp.Range):
        return _range(state, text, "{%s}", "…")
    if isinstance(state, tuple):
        return "(" + ", ".join(map(label, state)) + ")"
    return text(state) if isinstance(state, Basic) else str(state)


def latex_label(state: object) -> str:
    """Write a state for LaTeX's math mode; a user's text stays text."""
    if isinstance(state, frozenset):
        members = sorted(state, key=lambda member: (len(label(member)), label(member)))
        return r"\{" + ", ".join(map(latex_label, members)) + r"\}"
    if isinstance(state, sp.Range):
        return _range(state, latex, r"\{%s\}", r"\dots")
    if isinstance(state, tuple):
        return "(" + ", ".join(map(latex_label, state)) + ")"
    if isinstance(state, int | Basic) and not isinstance(state, bool):
        return latex(sp.sympify(state, strict=True))
    return rf"\text{{{escaped(str(state))}}}"


def _range(states: sp.Range, write: Callable[[Any], str], braces: str, dots: str) -> str:
    first, stop, _ = states.args
    rest = [write(first + 1), dots] if stop is S.Infinity else [dots, write(stop - 1)]
    return braces % ", ".join([write(first), *rest])


def _is_minus(term: Expr) -> bool:
    return bool(term.as_coeff_Mul()[0].is_negative)


def _terms(expr: Expr) -> list[Expr]:
    """Order a sum: rising powers after a leading constant, and a positive term first."""
    terms = expr.as_ordered_terms() if len(expr.args) < 200 else list(expr.args)
    constant = expr.as_coeff_Add()[0]
    if constant > 0 and (not _is_linear(expr) or any(map(_is_minus, terms))):
        rest = [term for term in terms if term != constant]
        terms = [constant, *sorted(rest, key=_degree)]
    if all(_degree(term) < 0 for term in terms):
        terms = terms[::-1]
    if _is_minus(terms[0]):
        terms = sorted(terms, key=_is_minus)
    return list(terms)


def _degree(term: Expr) -> float:
    powers = [factor.as_base_exp()[1] for factor in sp.Mul.make_args(term) if not factor.is_number]
    return sum(float(power) if power.is_Rational else 100 for power in powers)


def _is_linear(expr: Expr) -> bool:
    return all(term.is_Rational or term.as_coeff_Mul()[1].is_Symbol for term in expr.args)


def _common_denominator(expr: Expr) -> int:
    """Return d if a sum reads best as (…)/d."""
    denominators = {term.as_coeff_Mul()[0].as_numer_denom()[1] for term in expr.args}
    parts = [term.as_coeff_Mul()[1] for term in expr.args]
    tall = any(_is_tall(factor) for part in parts for factor in sp.Mul.make_args(part))
    plain = not tall and not any(_fraction(part)[2] for part in parts)
    return int(denominators.pop()) if len(denominators) == 1 and plain else 1


def _rank(factor: Expr) -> tuple[int, Any]:
    base, exponent = factor.as_base_exp()
    if factor.is_number and exponent.is_Rational:
        rank = 0
    elif isinstance(factor, sp.Sum | sp.Product | sp.RootSum):
        rank = 7
    elif isinstance(factor, sp.binomial | sp.rf):
        rank = 3
    elif exponent.is_Rational:
        rank = 3 if base == _TIME else 1 if base.is_Symbol else 2 if base.is_Add else 6
    else:
        rank = 4 if base is S.Exp1 else 5
    return rank, sp.default_sort_key(base) if len(base.args) < 20 else ()


def _is_decay(power: Expr) -> bool:
    """Say whether a power is one such as 2^-n, which reads better as (1/2)^n."""
    return bool(
        power.is_Pow
        and power.base.is_Integer
        and power.base > 1
        and _is_minus(power.exp)
        and not power.is_number
    )


def _fraction(expr: Expr) -> tuple[bool, list[Expr], list[Expr]]:
    """Return whether a product is negative, and the factors above and below the line."""
    constant, factors = expr.as_coeff_mul()
    above, below = [], []
    for factor in sorted(factors, key=_rank):
        if _is_decay(factor) and all(f is factor or f.is_Add or f.is_number for f in factors):
            above.append(sp.Pow(1 / factor.base, -factor.exp, evaluate=False))
        elif (
            factor.is_Pow and _is_minus(factor.exp) and (factor.exp.is_Rational or len(factors) > 1)
        ):
            below.append(factor.base if factor.exp == -1 else sp.Pow(factor.base, -factor.exp))
        else:
            above.append(factor)
    top, bottom = abs(constant).as_numer_denom()
    return bool(constant < 0), [top] * (top != 1) + above, [bottom] * (bottom != 1) + below


def _is_tall(factor: Expr) -> bool:
    """Say whether a factor is too tall to stand above a fraction bar, as (2/3)^j or a sum is."""
    if factor.is_Pow and not factor.exp.is_Rational:
        return bool(factor.base.as_numer_denom()[1] != 1 or _is_decay(factor))
    return isinstance(factor, sp.Sum | sp.Product | sp.RootSum)


def _leads_with_fraction(above: list[Expr], below: list[Expr]) -> bool:
    """Say whether to write (5/12)(2/3)^j and not 5(2/3)^j/12."""
    return bool(below and above and _is_tall(above[-1]))


class _Sums:
    """The layout of sums that both printers share."""

    minus: str
    _print: Any
    _quotient: Any

    def _print_Add(self, expr: Expr, order: object = None) -> str:
        if (denominator := _common_denominator(expr)) > 1:
            whole = sp.Add(*(term * denominator for term in expr.args))
            return str(self._quotient([whole], [sp.Integer(denominator)]))
        words = []
        for term in _terms(expr):
            words += (
                [self.minus, self._print(-term)] if _is_minus(term) else ["+", self._print(term)]
            )
        return (self.minus if words[0] != "+" else "") + " ".join(words[1:])


class _Text(_Sums, StrPrinter):  # type: ignore[misc]
    printmethod = "_text"
    minus = "−"

    def _print_Symbol(self, expr: sp.Symbol) -> str:
        stem, subscript = names.parts(expr.name)
        lowered = (
            subscript.translate(_LOWERED)
            if subscript.isdigit()
            else "_" * bool(subscript) + subscript
        )
        return names.LETTERS.get(stem, stem) + lowered

    _print_Dummy = _print_Symbol

    def _print_Rational(self, expr: sp.Rational) -> str:
        return str(fmpz(expr.p)).replace("-", "−") + (f"/{fmpz(expr.q)}" if expr.q != 1 else "")

    _print_Integer = _print_Rational

    def _print_Infinity(self, _: Expr) -> str:
        return "∞"

    def _print_NegativeInfinity(self, _: Expr) -> str:
        return "−∞"

    def _print_Pi(self, _: Expr) -> str:
        return "π"

    def _print_Exp1(self, _: Expr) -> str:
        return "e"

    def _print_ImaginaryUnit(self, _: Expr) -> str:
        return "i"

    def _tight(self, expr: Expr) -> str:
        """Print an operand of ^ or !, in brackets unless it is one word."""
        written = self._print(expr)
        call = expr.is_Function and not isinstance(expr, sp.exp | sp.factorial | sp.rf)
        return str(
            written
            if call or (expr.is_Atom and re.fullmatch(r"[\w∞]+", written))
            else f"({written})"
        )

    def _run(self, factors: list[Expr]) -> str:
        written = ""
        for previous, factor in zip([S.One, *factors], factors, strict=False):
            word = (
                f"({self._print(factor)})"
                if factor.is_Add or factor.is_Piecewise
                else self._print(factor)
            )
            letters = re.match(r"[A-Za-z]{2}|[\d√Σ∏]", word) or (
                re.search(r"[A-Za-z]$", written) and word[0].isascii() and word[0] != "("
            )
            opened = (
                previous.as_base_exp()[1].is_Rational is not True
                or not factor.as_base_exp()[1].is_Rational
            )
            apart = (
                letters
                or opened
                or previous.is_Function
                or re.search(r"[A-Za-z]{2}$|_\w+$|√\d+$", written)
            )
            surd = previous.is_Integer and word[0] == "√"
            written += ("·" if written and apart and not surd else "") + word
        return written or "1"

    def _quotient(self, above: list[Expr], below: list[Expr]) -> str:
        if _leads_with_fraction(above, below) and all(f.is_Integer for f in below):
            return f"({self._quotient(above[:-1], below)})·{self._print(above[-1])}"
        if not below:
            return self._run(above)
        return f"{self._run(above)}/" + (
            f"({self._run(below)})" if len(below) > 1 else self._run(below)
        )

    def _print_Mul(self, expr: Expr) -> str:
        negative, above, below = _fraction(expr)
        return "−" * negative + self._quotient(above, below)

    def _print_Pow(self, expr: Expr, rational: bool = False) -> str:
        base, exponent = expr.as_base_exp() if isinstance(expr, sp.exp) else expr.args
        if _is_decay(expr) or (exponent.is_Rational and exponent < 0 and base is not S.Exp1):
            return self._print_Mul(expr)
        if exponent == S.Half and base is not S.Exp1:
            return "√" + self._tight(base)
        if exponent.is_Integer and exponent > 0:
            return self._tight(base) + str(exponent).translate(_RAISED)
        return f"{self._tight(base)}^{self._tight(exponent)}"

    _print_exp = _print_Pow

    def _print_factorial(self, expr: Expr) -> str:
        return self._tight(expr.args[0]) + "!"

    def _print_RisingFactorial(self, expr: Expr) -> str:
        return f"({self._print(expr.args[0])})_{self._tight(expr.args[1])}"

    def _print_Function(self, expr: Expr) -> str:
        name = type(expr).__name__
        short = {
            "binomial": "C",
            "harmonic": "H",
            "gamma": "Γ",
            "zeta": "ζ",
            "digamma": "ψ",
            "Mod": "mod",
        }
        return f"{short.get(name, name)}({self.stringify(expr.args, ', ')})"

    def _print_Min(self, expr: Expr) -> str:
        return f"{type(expr).__name__.lower()}({self.stringify(expr.args, ', ')})"

    _print_Max = _print_Min

    def _print_Abs(self, expr: Expr) -> str:
        return f"|{self._print(expr.args[0])}|"

    def _print_besseli(self, expr: Expr) -> str:
        return f"I_{self._tight(expr.order)}({self._print(expr.argument)})"

    def _print_hyper(self, expr: Expr) -> str:
        lists = "; ".join(
            self.stringify(part, ", ") for part in (expr.ap, expr.bq, [expr.argument])
        )
        return f"{len(expr.ap)}F{len(expr.bq)}".translate(_LOWERED) + f"({lists})"

    def _print_Sum(self, expr: Expr) -> str:
        (index, first, last), sign = expr.limits[-1], "Σ" if isinstance(expr, sp.Sum) else "∏"
        body = (
            expr.function if len(expr.limits) == 1 else expr.func(expr.function, *expr.limits[:-1])
        )
        index, first = self._print(index), self._print(first)
        span = f"{index}≥{first}" if last is S.Infinity else f"{index}={first}..{self._print(last)}"
        return f"{sign}_{{{span}}} {self.parenthesize(body, PRECEDENCE['Add'])}"

    _print_Product = _print_Sum

    def _print_RootSum(self, expr: sp.RootSum) -> str:
        (root,), body = expr.fun.variables, expr.fun.expr
        zero = self._print(expr.poly.as_expr(root))
        return f"Σ_{{{self._print(root)}: {zero} = 0}} {self.parenthesize(body, PRECEDENCE['Add'])}"

    def _print_Relational(self, expr: Any) -> str:
        expr = _turned(expr)
        sign = {"==": "=", "!=": "≠", "<=": "≤", ">=": "≥"}.get(expr.rel_op, expr.rel_op)
        return f"{self._print(expr.lhs)} {sign} {self._print(expr.rhs)}"

    def _print_And(self, expr: Any) -> str:
        parts = [
            f"({self._print(p)})" if isinstance(p, sp.And | sp.Or) else self._print(p)
            for p in _clauses(expr)
        ]
        return (" and " if isinstance(expr, sp.And) else " or ").join(parts)

    _print_Or = _print_And

    def _print_Piecewise(self, expr: Any) -> str:
        return "; ".join(
            f"{self._print(value)} "
            + ("otherwise" if when is S.true else f"if {self._print(when)}")
            for value, when in expr.args
        )

    def _print_MatrixBase(self, matrix: Any) -> str:
        cells = [[self._print(entry) for entry in row] for row in matrix.tolist()]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        return "\n".join("[" + "  ".join(map(str.rjust, row, widths)) + "]" for row in cells)


def _turned(relation: Any) -> Any:
    """Undo the order that SymPy's Piecewise gives to the sides of an inequality."""
    return (
        relation.reversed
        if not isinstance(relation, sp.Eq) and goes_left(relation.rhs, relation.lhs)
        else relation
    )


def _clauses(condition: Any) -> list[Any]:
    return sorted(
        condition.args,
        key=lambda c: (
            isinstance(c, sp.And | sp.Or),
            not isinstance(c, sp.Eq),
            sp.default_sort_key(c),
        ),
    )


def _latex_name(stem: str) -> str:
    if stem in names.LETTERS and stem != "omicron":
        return "\\" + stem.replace("amda", "ambda")
    if len(stem) == 1 and stem.isalpha():
        return stem
    return (
        rf"\mathit{{{stem}}}" if stem.isalnum() and stem.isascii() else rf"\text{{{escaped(stem)}}}"
    )


class _Latex(_Sums, LatexPrinter):  # type: ignore[misc]
    minus = "-"

    def _print_Symbol(self, expr: sp.Symbol, style: str = "plain") -> str:
        stem, subscript = names.parts(expr.name)
        below = subscript if subscript.isdigit() else _latex_name(subscript)
        return _latex_name(stem) + (f"_{{{below}}}" if subscript else "")

    _print_Dummy = _print_Symbol

    def _print_Rational(self, expr: sp.Rational) -> str:
        top = str(fmpz(abs(expr.p)))
        return "-" * (expr.p < 0) + (top if expr.q == 1 else rf"\frac{{{top}}}{{{fmpz(expr.q)}}}")

    _print_Integer = _print_Rational

    def _run(self, factors: list[Expr], alone: bool = False) -> str:
        written = ""
        for factor in factors:
            word = self._print(factor)
            if (factor.is_Add and not (alone and len(factors) == 1)) or factor.is_Piecewise:
                word = rf"\left({word}\right)"
            written += (r" \cdot " if word[0].isdigit() else " ") * bool(written) + word
        return written or "1"

    def _quotient(self, above: list[Expr], below: list[Expr]) -> str:
        if _leads_with_fraction(above, below):
            return f"{self._quotient(above[:-1], below)} {self._print(above[-1])}"
        if not below:
            return self._run(above)
        return rf"\frac{{{self._run(above, alone=True)}}}{{{self._run(below, alone=True)}}}"

    def _print_Mul(self, expr: Expr) -> str:
        negative, above, below = _fraction(expr)
        return "-" * negative + self._quotient(above, below)

    def _print_Relational(self, expr: Any) -> str:
        return str(super()._print_Relational(_turned(expr)))

    def _print_RisingFactorial(self, expr: Expr, exp: str | None = None) -> str:
        start, count = map(self._print, expr.args)
        return rf"\left({start}\right)_{{{count}}}" + (f"^{{{exp}}}" if exp else "")

    def _print_RootSum(self, expr: sp.RootSum) -> str:
        (root,), body = expr.fun.variables, expr.fun.expr
        zero = self._print(expr.poly.as_expr(root))
        return rf"\sum_{{{self._print(root)} \,:\, {zero} = 0}} {self._run([body])}"

    def _print_And(self, expr: Any) -> str:
        parts = [
            rf"\left({self._print(p)}\right)" if isinstance(p, sp.And | sp.Or) else self._print(p)
            for p in _clauses(expr)
        ]
        return (r" \text{ and } " if isinstance(expr, sp.And) else r" \text{ or } ").join(parts)

    _print_Or = _print_And

    def _print_Piecewise(self, expr: Any) -> str:
        rows = [
            f"{self._print(value)} & "
            + (r"\text{otherwise}" if when is S.true else rf"\text{{if }} {self._print(when)}")
            for value, when in expr.args
        ]
        return r"\begin{cases} " + r" \\ ".join(rows) + r" \end{cases}"
