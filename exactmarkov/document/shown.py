"""Printing that all results share: one description, written as text or as LaTeX."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import sympy as sp
from sympy import Basic

from exactmarkov.algebra import printing
from exactmarkov.algebra.certified.enclosure import to_decimal

T = TypeVar("T")
_LONGEST_NUMBER = 1_000  # bits; a longer number is shown by its leading digits
_MOST_TERMS = 300  # display: of one sum
_MOST_PARTS = 4_000  # symbols, operations and groups of five digits
_MOST_ROWS = 40  # display


class Style(NamedTuple):
    """How to write formulas, states and words."""

    is_latex: bool
    formula: Callable[[Any], str]
    label: Callable[[Any], str]
    words: Callable[[str], str]

    def pick(self, text: str, latex: str) -> str:
        """Choose between two spellings."""
        return latex if self.is_latex else text

    @property
    def gap(self) -> str:
        """The space between a formula and the range for which it holds."""
        return self.pick("   ", r" \quad ")

    def lines(self, rows: Sequence[str]) -> str:
        """Stack rows, flush left."""
        if not self.is_latex or len(rows) == 1:
            return "\n".join(rows)
        return r"\begin{aligned} " + r" \\ ".join(f"& {row}" for row in rows) + r" \end{aligned}"

    def provided(self, condition: Basic) -> str:
        """Write the condition that follows a formula, if there is one."""
        return "" if condition is sp.true else self.words(", if ") + self.formula(condition)


def _is_huge(value: Basic) -> bool:
    """Say whether a formula would fill pages, without looking at more than that much of it."""
    parts = 0
    for node in sp.preorder_traversal(value):
        parts += 1 + ((node.p.bit_length() + node.q.bit_length()) // 16 if node.is_Rational else 0)
        if parts > _MOST_PARTS or (node.is_Add and len(node.args) > _MOST_TERMS):
            return True
    return False


def _abridged(write: Callable[[Any], str], about: str, dots: str) -> Callable[[Any], str]:
    def formula(value: Any) -> str:
        if value.is_Rational and max(abs(value.p), value.q).bit_length() > _LONGEST_NUMBER:
            return about + write(to_decimal(value))
        return dots if _is_huge(value) else write(value)

    return formula


TEXT = Style(False, printing.text, printing.label, str)
LATEX = Style(True, printing.latex, printing.latex_label, printing.latex_words)
_GLANCE = TEXT._replace(
    formula=_abridged(printing.text, "≈ ", "(a long formula; ask for this state)")
)
_NOTEBOOK = LATEX._replace(formula=_abridged(printing.latex, r"\approx ", r"\cdots"))


def some(items: Sequence[T], style: Style) -> list[T | None]:
    """Return all the items, or for a glance at many, the first and the last around a None."""
    if len(items) <= _MOST_ROWS or style in (TEXT, LATEX):
        return list(items)
    return [*items[:10], None, *items[-3:]]


class Shown(ABC):
    """A result. `repr` and Jupyter abridge what is huge; `text` and `latex` write everything."""

    @abstractmethod
    def written(self, style: Style) -> str:
        """Write the result in a style."""

    def __repr__(self) -> str:
        return self.written(_GLANCE)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))

    def _repr_latex_(self) -> str:
        return rf"$\displaystyle {self.written(_NOTEBOOK)}$"

    def _text(self, printer: object) -> str:
        return self.written(TEXT)

    def _latex(self, printer: object) -> str:
        return self.written(LATEX)
