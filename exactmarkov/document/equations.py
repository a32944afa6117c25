"""Mathematics as a teacher writes it, in a fixed order, together with its value."""

from __future__ import annotations

import operator
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import accumulate, pairwise
from typing import Any

import sympy as sp
from sympy import Expr, S
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra import names
from exactmarkov.algebra.printers.layout import is_sum, runs_on
from exactmarkov.algebra.printing import label, latex, latex_label, text
from exactmarkov.document.shown import Shown, Style

_RELATIONS = {"=": ("=", sp.Eq), "<": ("<", sp.Lt), ">": (">", sp.Gt), "≤": (r"\leq", sp.Le)}
_MOST_TERMS = 8  # display: of a sum that is written in full


@dataclass(frozen=True, repr=False)
class Math(Shown):
    """One expression in both spellings, and the expression or matrix that it stands for."""

    text: str
    latex: str
    value: Any = None
    loose: bool = False  # whether it needs brackets as a factor
    open_ended: bool = False  # whether it ends in a Σ, which would take in a factor after it

    def written(self, style: Style) -> str:
        """Write the expression."""
        return style.pick(self.text, self.latex)

    def worth(self, value: Any) -> Math:
        """Return the same symbols with a value."""
        return replace(self, value=value)

    def bracketed(self) -> Math:
        """Return the expression as a factor."""
        return self.enclosed() if self.loose else self

    def enclosed(self) -> Math:
        """Return the expression in brackets."""
        return Math(f"({self.text})", rf"\left({self.latex}\right)", self.value)

    def leading(self) -> Math:
        """Return the expression as a factor that others follow."""
        return self.enclosed() if self.open_ended else self.bracketed()

    def of(self, argument: Any, value: Any = None) -> Math:
        """Write f(x)."""
        x = formula(argument)
        return Math(f"{self.text}({x.text})", f"{self.latex}({x.latex})", value)

    def raised(self, exponent: Any, value: Any = None) -> Math:
        """Write a superscript."""
        x = formula(exponent)
        return Math(f"{self.text}^{_grouped(x.text)}", f"{self.latex}^{{{x.latex}}}", value)

    def at(self, *states: Any, value: Any = None) -> Math:
        """Write states as a subscript."""
        plain, typeset = (",".join(map(write, states)) for write in (label, latex_label))
        below = (
            plain.replace(" ", "") if all(isinstance(s, Expr | tuple) for s in states) else plain
        )
        return Math(f"{self.text}_{_grouped(below)}", f"{self.latex}_{{{typeset}}}", value)


def _grouped(word: str) -> str:
    return word if re.fullmatch(r"[^\W_]+|\([^()]*\)", word) else f"{{{word}}}"


def letter(name: str) -> Math:
    """Write a letter, Latin or Greek."""
    return formula(names.symbol(name)).worth(None)


def formula(value: Any) -> Math:
    """Write an expression, a condition or a matrix."""
    if isinstance(value, Math):
        return value
    if isinstance(value, sp.MatrixBase):
        rows = "; ".join(", ".join(map(text, row)) for row in value.tolist())
        return Math(f"({rows})", latex(value), value)
    value = sp.sympify(value, strict=True)
    if not isinstance(value, Expr):
        return Math(text(value), latex(value), value)
    loose = is_sum(value) or text(value).startswith("−")
    written = Math(
        text(value), latex(value), value, loose, any(map(runs_on, sp.Mul.make_args(value)))
    )
    return written.enclosed() if value.is_Piecewise else written


def times(*factors: Any) -> Math:
    """Write a product in the given order, without factors of 1."""
    parts = [formula(factor) for factor in factors]
    kept = [part for part in parts if part.text != "1"] or parts[:1]
    if len(kept) == 1:
        return kept[0]
    kept = [*(part.leading() for part in kept[:-1]), kept[-1].bracketed()]
    plain = "·".join(f"({p.text})" if _is_quotient(p.text) else p.text for p in kept)
    typeset = kept[0].latex
    for part in kept[1:]:
        numeric = part.latex[0].isdigit() or part.latex.startswith(r"\frac")
        typeset += (r" \cdot " if numeric else r" \, ") + part.latex
    values = [part.value for part in kept]
    value = None if any(v is None for v in values) else reduce(operator.mul, values)
    return Math(plain, typeset, value, open_ended=kept[-1].open_ended)


def _is_quotient(word: str) -> bool:
    depths = accumulate((c == "(") - (c == ")") for c in word)
    return any(c == "/" and depth == 0 for c, depth in zip(word, depths, strict=True))


def plus(terms: Iterable[Any]) -> Math:
    """Write a sum in the given order; of a long one, only its ends."""
    parts = [formula(term) for term in terms] or [formula(S.Zero)]
    if len(parts) == 1:
        return parts[0]
    value = reduce(operator.add, (part.value for part in parts))
    if len(parts) > _MOST_TERMS:
        parts = [*parts[:3], Math("…", r"\cdots"), parts[-1]]
    plain, typeset = (
        " + ".join(words) for words in zip(*((p.text, p.latex) for p in parts), strict=True)
    )
    return Math(plain.replace("+ −", "− "), typeset.replace("+ -", "- "), value, loose=True)


def minus(a: Any, b: Any) -> Math:
    """Write a difference."""
    a, b = formula(a), formula(b).bracketed()
    return Math(f"{a.text} − {b.text}", f"{a.latex} - {b.latex}", a.value - b.value, loose=True)


def scaled(coefficient: Expr, unknown: Math) -> Math:
    """Write a multiple, with a minus sign in front."""
    if coefficient.as_coeff_Mul()[0].is_negative:
        positive = times(-coefficient, unknown).bracketed()
        return Math("−" + positive.text, "-" + positive.latex, -positive.value, loose=True)
    return times(coefficient, unknown)


def over(top: Any, bottom: Any) -> Math:
    """Write a quotient."""
    a, b = formula(top), formula(bottom)
    is_one_word = re.fullmatch(r"\d+|[^\W\d_][₀-₉]*(_[^\W_]+)?", b.text)
    below = b.text if is_one_word else f"({b.text})"
    return Math(
        f"{a.leading().text}/{below}", rf"\frac{{{a.latex}}}{{{b.latex}}}", a.value / b.value
    )


def summed(term: Math, index: Expr, value: Expr) -> Math:
    """Write a sum over all the states."""
    body = term.bracketed()
    plain, typeset = f"Σ_{text(index)} {body.text}", rf"\sum_{{{latex(index)}}} {body.latex}"
    return Math(plain, typeset, value, open_ended=True)


@dataclass(frozen=True, repr=False)
class Equation(Shown):
    """A chain of relations, which is claimed wherever `condition` holds."""

    sides: Sequence[Math]
    relation: str = "="
    condition: Boolean = S.true
    note: Math | None = None  # the part of the condition that is printed beside it

    def claims(self) -> list[tuple[Any, Any, Any]]:
        """Return (relation, left value, right value) for each link."""
        return [(_RELATIONS[self.relation][1], a.value, b.value) for a, b in pairwise(self.sides)]

    def written(self, style: Style) -> str:
        """Write the relations."""
        sign = style.pick(self.relation, _RELATIONS[self.relation][0])
        chain = f" {sign} ".join(side.written(style) for side in self.sides)
        return chain if self.note is None else chain + style.gap + self.note.written(style)


def equal(*sides: Any, condition: Boolean = S.true, note: Math | None = None) -> Equation:
    """Write a = b = …, without a side that repeats the one before."""
    parts = [formula(side) for side in sides]
    kept = [part for n, part in enumerate(parts) if n == 0 or part.text != parts[n - 1].text]
    return Equation(kept if len(kept) > 1 else parts[:2], condition=condition, note=note)


def remark(words: str, condition: Any) -> Math:
    """Write "for j ≥ 1" or "if λ < μ"."""
    shown = formula(condition)
    return Math(f"{words} {shown.text}", rf"\text{{{words} }} {shown.latex}")


def span(index: Expr, first: Expr, last: Expr) -> tuple[Boolean, Math]:
    """Return the condition that an index lies in a range, and the note that says so."""
    if last is S.Infinity:
        return sp.Ge(index, first), remark("for", sp.Ge(index, first, evaluate=False))
    ends = Equation([formula(first), formula(index), formula(last)], "≤")
    return sp.And(index >= first, index <= last), remark("for", Math(repr(ends), latex(ends)))


DOTS = Math("⋮", r"\;\vdots")
