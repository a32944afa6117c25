"""Formulas as terminal text."""

import re
from itertools import pairwise
from typing import ClassVar

import sympy as sp
from flint import fmpz
from sympy import Expr, S
from sympy.printing.str import StrPrinter

from exactmarkov.algebra import names
from exactmarkov.algebra.printers.layout import (
    Arrangement,
    enclosed,
    is_decay,
    leads_with_fraction,
    runs_on,
)
from exactmarkov.algebra.unspecified import Term

_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_SHORT = {"binomial": "C", "harmonic": "H", "gamma": "Γ", "zeta": "ζ", "KroneckerDelta": "δ"}
_SHORT |= {"digamma": "ψ", "Mod": "mod", "Min": "min", "Max": "max"}


def _needs_dot(written: str, previous: Expr, word: str, factor: Expr) -> bool:
    """Say whether two factors would run together if they stood side by side."""
    if previous.is_Integer and word[0] == "√":
        return False
    if previous.is_Float or (word[0] == "(" and written[-1] in "CHΓζδ"):  # H(n) is a function
        return True
    if isinstance(previous, Term) and previous.index.is_Integer:
        previous = sp.Symbol(previous.stem)
    if previous.is_Function or not all(f.as_base_exp()[1].is_Rational for f in (previous, factor)):
        return True
    return bool(
        re.match(r"[A-Za-z]{2}|[\d√Σ∏₀-₉]", word)
        or re.search(r"[A-Za-z]{2}$|_\w+$|√\w+$", written)
        or re.fullmatch(r"[A-Za-z]{2}", written[-1] + word[0])
    )


class TextPrinter(Arrangement, StrPrinter):  # type: ignore[misc]
    """SymPy's printer, with Greek letters, raised digits and a textbook's order."""

    printmethod = "_text"
    _signs: ClassVar = {"-": "−", "==": "=", "!=": "≠", "<=": "≤", ">=": "≥"}

    def _bracketed(self, written: str) -> str:
        return f"({written})"

    def _print_Symbol(self, expr: sp.Symbol) -> str:
        stem, subscript = self.letters.of(expr)
        letter = names.LETTERS.get(stem, stem)
        if subscript.isdigit():
            return letter + subscript.translate(_LOWERED)
        return f"{letter}_{subscript}" if subscript else letter

    _print_Dummy = _print_Symbol

    def _print_Term(self, term: Term) -> str:
        letter, index = names.LETTERS.get(term.stem, term.stem), self._print(term.index)
        if index.isdigit():
            return letter + index.translate(_LOWERED)
        return f"{letter}_{index}" if len(index) == 1 else f"{letter}_{{{index.replace(' ', '')}}}"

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
        return "exp(1)" if self.letters.is_taken("e") else "e"

    def _tight(self, expr: Expr) -> str:
        """Print an operand of ^ or !, in brackets unless it is one word."""
        written = self._print(expr)
        call = expr.is_Function and not isinstance(expr, sp.exp | sp.factorial | sp.rf)
        word = call or (expr.is_Atom and re.fullmatch(r"[\w∞]+", written))
        return written if word else f"({written})"

    def _run(self, factors: list[Expr]) -> str:
        written = ""
        for n, (previous, factor) in enumerate(pairwise([S.One, *factors])):
            word = self._operand(factor, enclosed(factors, n))
            written += (
                f"·{word}" if written and _needs_dot(written, previous, word, factor) else word
            )
        return written or "1"

    def _quotient(self, above: list[Expr], below: list[Expr]) -> str:
        if leads_with_fraction(above, below) and all(f.is_Integer for f in below):
            return f"({self._quotient(above[:-1], below)})·{self._print(above[-1])}"
        if not below:
            return self._run(above)
        top = self._run(above)
        top = f"({top})" if above and runs_on(above[-1]) else top
        bottom = self._run(below)
        return f"{top}/({bottom})" if len(below) > 1 or runs_on(below[0]) else f"{top}/{bottom}"

    def _print_Pow(self, expr: Expr, rational: bool = False) -> str:
        base, exponent = expr.as_base_exp() if isinstance(expr, sp.exp) else expr.args
        if base is S.Exp1 and self.letters.is_taken("e"):
            return f"exp({self._print(exponent)})"
        if is_decay(expr) or (exponent.is_Rational and exponent < 0 and base is not S.Exp1):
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
        if name in _SHORT and not (name == "harmonic" and self.letters.is_taken("H")):
            name = _SHORT[name]
        return f"{name}({self.stringify(expr.args, ', ')})"

    _print_Min = _print_Max = _print_Function

    def _print_Abs(self, expr: Expr) -> str:
        return f"|{self._print(expr.args[0])}|"

    def _print_besseli(self, expr: Expr) -> str:
        return f"I_{self._tight(expr.order)}({self._print(expr.argument)})"

    def _print_hyper(self, expr: Expr) -> str:
        lists = "; ".join(self.stringify(x, ", ") for x in (expr.ap, expr.bq, [expr.argument]))
        return f"{len(expr.ap)}F{len(expr.bq)}".translate(_LOWERED) + f"({lists})"

    def _print_Sum(self, expr: Expr) -> str:
        index, first, last, term = self._range(expr)
        span = f"{index}≥{first}" if last == "∞" else f"{index}={first}..{last}"
        if first == "−∞" and last != "∞":
            span = f"{index}≤{last}"
        return f"{'Σ' if isinstance(expr, sp.Sum) else '∏'}_{{{span}}} {term}"

    _print_Product = _print_Sum

    def _print_RootSum(self, expr: sp.RootSum) -> str:
        root, zero, term = self._roots(expr)
        return f"Σ_{{{root}: {zero} = 0}} {term}"

    def _print_Piecewise(self, expr: Expr) -> str:
        cases = "; ".join(
            f"{self._print(value)} "
            + ("otherwise" if when is S.true else f"if {self._print(when)}")
            for value, when in expr.args
        )
        return cases if expr is self.letters.formula else f"({cases})"

    def _print_MatrixBase(self, matrix: sp.MatrixBase) -> str:
        cells = [[self._print(entry) for entry in row] for row in matrix.tolist()]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        return "\n".join("[" + "  ".join(map(str.rjust, row, widths)) + "]" for row in cells)
