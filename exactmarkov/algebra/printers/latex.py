"""Formulas as LaTeX."""

from typing import Any

import sympy as sp
from flint import fmpz
from sympy import Expr, S
from sympy.printing.latex import LatexPrinter

from exactmarkov.algebra import names
from exactmarkov.algebra.printers.latex_words import latex_words, sign
from exactmarkov.algebra.printers.layout import (
    Layout,
    clauses,
    enclosed,
    fraction,
    is_wholeness,
    lead_in,
    leads_with_fraction,
    turned,
)

#: Bases on which a bare exponent would seem to belong to a part.
_BRACKETED_BASES = (
    *(sp.Float, sp.Piecewise, sp.exp, sp.log),
    *(sp.factorial, sp.ff, sp.harmonic, sp.KroneckerDelta),
)


def _latex_name(stem: str) -> str:
    if stem in names.LETTERS:
        return str(sign(names.LETTERS[stem]))
    if stem.isalnum() and stem.isascii():
        return stem if len(stem) == 1 else rf"\mathit{{{stem}}}"
    return f"{{{latex_words(stem)}}}"


class TexPrinter(Layout, LatexPrinter):  # type: ignore[misc]
    """SymPy's LaTeX printer, with a textbook's order."""

    minus = "-"
    _braces, _dots, _union, _without = r"\{%s\}", r"\dots", r" \cup ", r" \setminus "
    _negation = r"\text{not }"

    def _bracketed(self, written: str) -> str:
        return rf"\left({written}\right)"

    def _print_Symbol(self, expr: sp.Symbol, style: str = "plain") -> str:
        stem, subscript = self.letters.of(expr)
        below = subscript if subscript.isdigit() else _latex_name(subscript)
        return _latex_name(stem) + (f"_{{{below}}}" if subscript else "")

    _print_Dummy = _print_Symbol

    def _print_Rational(self, expr: sp.Rational) -> str:
        top = str(fmpz(abs(expr.p)))
        return "-" * (expr.p < 0) + (top if expr.q == 1 else rf"\frac{{{top}}}{{{fmpz(expr.q)}}}")

    _print_Integer = _print_Rational

    def _run(self, factors: list[Expr], alone: bool = False) -> str:
        written = ""
        for n, factor in enumerate(factors):
            word = self._print(factor)
            if len(factors) > 1 if factor.is_Piecewise else enclosed(factors, n):
                word = word if alone and len(factors) == 1 else self._bracketed(word)
            written += (r" \cdot " if word[0].isdigit() else " ") * bool(written) + word
        return written or "1"

    def _quotient(self, above: list[Expr], below: list[Expr]) -> str:
        if leads_with_fraction(above, below):
            return f"{self._quotient(above[:-1], below)} {self._print(above[-1])}"
        if not below:
            return self._run(above)
        return rf"\frac{{{self._run(above, alone=True)}}}{{{self._run(below, alone=True)}}}"

    def _print_Mul(self, expr: Expr) -> str:
        negative, above, below = fraction(expr)
        return "-" * negative + self._quotient(above, below)

    def _print_Relational(self, expr: Any) -> str:
        if is_wholeness(expr):
            return rf"{self._print(expr.lhs.args[0])} \in \mathbb{{Z}}"
        return str(super()._print_Relational(turned(expr)))

    def _print_Pow(self, expr: Expr) -> str:
        base, exponent = expr.args
        is_root_or_quotient = exponent.is_Rational and (exponent < 0 or exponent.p == 1)
        if isinstance(base, _BRACKETED_BASES) and not is_root_or_quotient:
            return f"{self._bracketed(self._print(base))}^{{{self._print(exponent)}}}"
        return str(super()._print_Pow(expr))

    def _print_Mod(self, expr: Expr, exp: str | None = None) -> str:
        """Write (a mod b) in brackets, since readers differ on how tightly it binds."""
        a, b = (self._print(x) if x.is_Atom else self._bracketed(self._print(x)) for x in expr.args)
        return self._bracketed(rf"{a} \bmod {b}") + (f"^{{{exp}}}" if exp else "")

    def _print_ExpBase(self, expr: Expr) -> str:
        if self.letters.is_taken("e"):
            return r"\exp" + self._bracketed(self._print(expr.args[0]))
        return str(super()._print_ExpBase(expr))

    def _print_KroneckerDelta(self, expr: Expr) -> str:
        return rf"\delta_{{{', '.join(map(self._print, expr.args))}}}"

    def _print_FallingFactorial(self, expr: Expr) -> str:
        start, count = map(self._print, expr.args)  # SymPy's (x)_n is the rising one here
        return rf"{self._bracketed(start)}^{{\underline{{{count}}}}}"

    def _print_Sum(self, expr: Expr) -> str:
        index, first, last, term = self._range(expr)
        operator = r"\sum" if isinstance(expr, sp.Sum) else r"\prod"
        return f"{operator}_{{{index}={first}}}^{{{last}}} {term}"

    _print_Product = _print_Sum

    def _print_RisingFactorial(self, expr: Expr, exp: str | None = None) -> str:
        start, count = map(self._print, expr.args)
        return rf"\left({start}\right)_{{{count}}}" + (f"^{{{exp}}}" if exp else "")

    def _print_harmonic(self, expr: Expr) -> str:
        count, *order = map(self._print, expr.args)
        return f"H_{{{count}}}" + "".join(f"^{{({s})}}" for s in order)

    def _print_MatrixBase(self, matrix: Any) -> str:
        rows = [" & ".join(map(self._print, row)) for row in matrix.tolist()]
        gap = r" \\[0.6ex] " if any(r"\frac" in row for row in rows) else r" \\ "
        if matrix.cols <= 10:  # amsmath's limit for pmatrix
            return rf"\begin{{pmatrix}}{gap.join(rows)}\end{{pmatrix}}"
        return rf"\left(\begin{{array}}{{{'c' * matrix.cols}}}{gap.join(rows)}\end{{array}}\right)"

    def _print_RootSum(self, expr: sp.RootSum) -> str:
        root, zero, term = self._roots(expr)
        return rf"\sum_{{{root} \,:\, {zero} = 0}} {term}"

    def _print_And(self, expr: Any) -> str:
        parts = [
            self._bracketed(self._print(p)) if isinstance(p, sp.And | sp.Or) else self._print(p)
            for p in clauses(expr)
        ]
        return (r" \text{ and } " if isinstance(expr, sp.And) else r" \text{ or } ").join(parts)

    _print_Or = _print_And

    def _print_Piecewise(self, expr: Any) -> str:
        conditions, rows = [when for _, when in expr.args], []
        for n, (value, when) in enumerate(expr.args):
            words = lead_in(conditions, n)
            test = (
                rf"\text{{{words}}}"
                if when is S.true
                else rf"\text{{{words} }} {self._print(when)}"
            )
            rows.append(f"{self._print(value)} & {test}")
        return r"\begin{cases} " + r" \\ ".join(rows) + r" \end{cases}"
