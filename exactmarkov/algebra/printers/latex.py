"""Formulas as LaTeX."""

from typing import ClassVar

import sympy as sp
from flint import fmpz
from sympy import Expr, S
from sympy.printing.latex import LatexPrinter

from exactmarkov.algebra import names
from exactmarkov.algebra.printers.latex_words import latex_words, sign
from exactmarkov.algebra.printers.layout import Arrangement, enclosed, lead_in, leads_with_fraction
from exactmarkov.algebra.unspecified import Term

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


class TexPrinter(Arrangement, LatexPrinter):  # type: ignore[misc]
    """SymPy's LaTeX printer, with a textbook's order."""

    _signs: ClassVar = {
        **{"==": "=", "!=": r"\neq", "<=": r"\leq", ">=": r"\geq", " ∈ ℤ": r" \in \mathbb{Z}"},
        **{" and ": r" \text{ and } ", " or ": r" \text{ or } ", "not ": r"\text{not }"},
        " for ": r" \text{ for } ",
        **{"{%s}": r"\{%s\}", "…": r"\dots", " ∪ ": r" \cup ", " ∖ ": r" \setminus "},
    }

    def _bracketed(self, written: str) -> str:
        return rf"\left({written}\right)"

    def _print_Symbol(self, expr: sp.Symbol, style: str = "plain") -> str:
        stem, subscript = self.letters.of(expr)
        below = subscript if subscript.isdigit() else _latex_name(subscript)
        return _latex_name(stem) + (f"_{{{below}}}" if subscript else "")

    _print_Dummy = _print_Symbol

    def _print_Term(self, term: Term, exp: str | None = None) -> str:
        written = f"{_latex_name(term.stem)}_{{{self._print(term.index)}}}"
        return written + (f"^{{{exp}}}" if exp else "")

    def _print_Rational(self, expr: sp.Rational) -> str:
        minus, top = "-" if expr.p < 0 else "", fmpz(abs(expr.p))
        return minus + (str(top) if expr.q == 1 else rf"\frac{{{top}}}{{{fmpz(expr.q)}}}")

    _print_Integer = _print_Rational

    def _run(self, factors: list[Expr], alone: bool = False) -> str:
        if len(factors) == 1 and (alone or factors[0].is_Piecewise):
            return self._print(factors[0])
        brackets = (f.is_Piecewise or enclosed(factors, n) for n, f in enumerate(factors))
        words = list(map(self._operand, factors, brackets))
        later = (rf"\cdot {word}" if word[0].isdigit() else word for word in words[1:])
        return " ".join([*words[:1], *later]) or "1"

    def _quotient(self, above: list[Expr], below: list[Expr]) -> str:
        if leads_with_fraction(above, below):
            return f"{self._quotient(above[:-1], below)} {self._print(above[-1])}"
        if not below:
            return self._run(above)
        return rf"\frac{{{self._run(above, alone=True)}}}{{{self._run(below, alone=True)}}}"

    def _print_Pow(self, expr: Expr) -> str:
        base, exponent = expr.args
        is_root_or_quotient = exponent.is_Rational and (exponent < 0 or exponent.p == 1)
        if isinstance(base, _BRACKETED_BASES) and not is_root_or_quotient:
            return f"{self._operand(base, True)}^{{{self._print(exponent)}}}"
        return str(super()._print_Pow(expr))

    def _print_Mod(self, expr: Expr, exp: str | None = None) -> str:
        """Write (a mod b) in brackets, since readers differ on how tightly it binds."""
        a, b = (self._operand(x, not x.is_Atom) for x in expr.args)
        return self._bracketed(rf"{a} \bmod {b}") + (f"^{{{exp}}}" if exp else "")

    def _print_ExpBase(self, expr: Expr) -> str:
        if self.letters.is_taken("e"):
            return r"\exp" + self._operand(expr.args[0], True)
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

    def _print_hyper(self, expr: Expr, exp: str | None = None) -> str:
        lists = (", ".join(map(self._print, x)) for x in (expr.ap, expr.bq, [expr.argument]))
        name = f"{{}}_{{{len(expr.ap)}}}F_{{{len(expr.bq)}}}"
        return name + self._bracketed("; ".join(lists)) + (f"^{{{exp}}}" if exp else "")

    def _print_harmonic(self, expr: Expr) -> str:
        count, *order = map(self._print, expr.args)
        return f"H_{{{count}}}" + "".join(f"^{{({s})}}" for s in order)

    def _print_MatrixBase(self, matrix: sp.MatrixBase) -> str:
        rows = [" & ".join(map(self._print, row)) for row in matrix.tolist()]
        gap = r" \\[0.6ex] " if any(r"\frac" in row for row in rows) else r" \\ "
        if matrix.cols <= 10:  # amsmath's limit for pmatrix
            return rf"\begin{{pmatrix}}{gap.join(rows)}\end{{pmatrix}}"
        return rf"\left(\begin{{array}}{{{'c' * matrix.cols}}}{gap.join(rows)}\end{{array}}\right)"

    def _print_RootSum(self, expr: sp.RootSum) -> str:
        root, zero, term = self._roots(expr)
        return rf"\sum_{{{root} \,:\, {zero} = 0}} {term}"

    def _print_Piecewise(self, expr: Expr) -> str:
        conditions, rows = [when for _, when in expr.args], []
        for n, (value, when) in enumerate(expr.args):
            words = lead_in(conditions, n)
            gap, test = ("", "") if when is S.true else (" ", f" {self._print(when)}")
            rows.append(rf"{self._print(value)} & \text{{{words}{gap}}}{test}")
        return r"\begin{cases} " + r" \\ ".join(rows) + r" \end{cases}"
