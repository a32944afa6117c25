"""Formulas as LaTeX."""

from typing import Any

import sympy as sp
from flint import fmpz
from sympy import Expr, S
from sympy.printing.latex import LatexPrinter

from exactmarkov.algebra import names
from exactmarkov.algebra.layout import (
    Sums,
    clauses,
    enclosed,
    fraction,
    leads_with_fraction,
    turned,
)

_ESCAPES = {c: "\\" + c for c in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "\n": " ",
    "−": "$-$",
    "·": r"$\cdot$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "∞": r"$\infty$",
    "→": r"$\to$",
}


def escaped(words: str) -> str:
    """Make user's text safe for LaTeX's text mode."""
    return "".join(
        f"${_latex_name(names.GREEK[c])}$" if c in names.GREEK else _ESCAPES.get(c, c)
        for c in words
    )


def _latex_name(stem: str) -> str:
    if stem in names.LETTERS and stem != "omicron":
        return "\\" + stem.replace("amda", "ambda")
    if len(stem) == 1 and stem.isalpha():
        return stem
    return (
        rf"\mathit{{{stem}}}" if stem.isalnum() and stem.isascii() else rf"\text{{{escaped(stem)}}}"
    )


class TexPrinter(Sums, LatexPrinter):  # type: ignore[misc]
    """SymPy's LaTeX printer, with a textbook's order."""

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
        for n, factor in enumerate(factors):
            word = self._print(factor)
            if enclosed(factors, n) and not (len(factors) == 1 and (alone or factor.is_Piecewise)):
                word = rf"\left({word}\right)"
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
        return str(super()._print_Relational(turned(expr)))

    def _print_RisingFactorial(self, expr: Expr, exp: str | None = None) -> str:
        start, count = map(self._print, expr.args)
        return rf"\left({start}\right)_{{{count}}}" + (f"^{{{exp}}}" if exp else "")

    def _print_harmonic(self, expr: Expr, exp: str | None = None) -> str:
        count, *order = map(self._print, expr.args)
        written = f"H_{{{count}}}" + "".join(f"^{{({s})}}" for s in order)
        return written if exp is None else rf"\left({written}\right)^{{{exp}}}"

    def _print_MatrixBase(self, matrix: Any) -> str:
        rows = [" & ".join(map(self._print, row)) for row in matrix.tolist()]
        gap = r" \\[0.6ex] " if any(r"\frac" in row for row in rows) else r" \\ "
        if matrix.cols <= 10:  # amsmath's limit for pmatrix
            return rf"\begin{{pmatrix}}{gap.join(rows)}\end{{pmatrix}}"
        return rf"\left(\begin{{array}}{{{'c' * matrix.cols}}}{gap.join(rows)}\end{{array}}\right)"

    def _print_RootSum(self, expr: sp.RootSum) -> str:
        (root,), body = expr.fun.variables, expr.fun.expr
        zero = self._print(expr.poly.as_expr(root))
        return rf"\sum_{{{self._print(root)} \,:\, {zero} = 0}} {self._run([body])}"

    def _print_And(self, expr: Any) -> str:
        parts = [
            rf"\left({self._print(p)}\right)" if isinstance(p, sp.And | sp.Or) else self._print(p)
            for p in clauses(expr)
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
