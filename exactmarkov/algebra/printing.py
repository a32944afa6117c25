"""Formulas and states as terminal text and as LaTeX."""

import reprlib
from fractions import Fraction

import sympy as sp
from flint import fmpq
from sympy import Basic

from exactmarkov.algebra.printers.latex import TexPrinter
from exactmarkov.algebra.printers.latex_words import escaped, latex_words
from exactmarkov.algebra.printers.text import TextPrinter

__all__ = ["escaped", "label", "latex", "latex_label", "latex_words", "mentioned", "text"]


def text(value: object) -> str:
    """Write a formula, a condition, a matrix or a result as a textbook would, in plain text.

    Examples
    --------
    >>> text(MarkovProcess({(0, 1): "λ", (1, 0): "μ"}).stationary()[0])
    'μ/(λ + μ)'
    """
    return TextPrinter().doprint(value)


def latex(value: object) -> str:
    r"""Write a formula, a condition, a matrix or a result as a textbook would, in LaTeX.

    Examples
    --------
    >>> print(latex(MarkovProcess({(0, 1): "λ", (1, 0): "μ"}).stationary()[0]))
    \frac{\mu}{\lambda + \mu}
    """
    return TexPrinter().doprint(value)


def label(state: object) -> str:
    """Write a state as plain text."""
    if isinstance(state, frozenset):
        return "{" + ", ".join(sorted(map(label, state), key=lambda s: (len(s), s))) + "}"
    if isinstance(state, tuple):
        return "(" + ", ".join(map(label, state)) + ")"
    if type(state) is int and state.bit_length() < 64:
        return str(state)
    if type(state) is int or type(state) is Fraction:  # Python's own str stops at 4,300 digits
        return str(fmpq(state.numerator, state.denominator))
    if isinstance(state, str) and not state.strip():  # it would leave nothing to see
        return f"“{state}”"
    return text(state) if isinstance(state, Basic) else str(state)


class _Brief(reprlib.Repr):
    """Python's `repr`, cut short, and with sets in order."""

    def __init__(self) -> None:
        super().__init__()
        self.maxstring = self.maxother = 82
        self.maxtuple = self.maxfrozenset = 12

    def repr1(self, x: object, level: int) -> str:
        if type(x) not in (int, Fraction) and not isinstance(x, Basic):
            return super().repr1(x, level)
        written = label(x)
        return written if len(written) <= self.maxother else f"{written[:40]}...{written[-20:]}"


def mentioned(value: object) -> str:
    """Write anything that a user may pass, however large, for a message.

    Examples
    --------
    >>> mentioned(("up", 2)), mentioned(10**5000)
    ("('up', 2)", '1000000000000000000000000000000000000000...00000000000000000000')
    """
    return _Brief().repr(value)


def latex_label(state: object) -> str:
    """Write a state for LaTeX's math mode; a user's text stays text."""
    if isinstance(state, frozenset):
        members = sorted(state, key=lambda member: (len(label(member)), label(member)))
        return r"\{" + ", ".join(map(latex_label, members)) + r"\}"
    if isinstance(state, tuple):
        return "(" + ", ".join(map(latex_label, state)) + ")"
    if isinstance(state, int | Basic) and not isinstance(state, bool):
        return latex(sp.sympify(state, strict=True))
    return latex_words(label(state))
