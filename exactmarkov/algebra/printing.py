"""Formulas and states as terminal text and as LaTeX."""

from collections.abc import Callable
from typing import Any

import sympy as sp
from sympy import Basic, S

from exactmarkov.algebra.latex_printer import TexPrinter, escaped
from exactmarkov.algebra.text_printer import TextPrinter

__all__ = ["escaped", "label", "latex", "latex_label", "text"]


def text(value: Any) -> str:
    """Write a formula, a condition, a matrix or a result as a textbook would, in plain text.

    Examples
    --------
    >>> text(MarkovProcess({(0, 1): "λ", (1, 0): "μ"}).stationary()[0])
    'μ/(λ + μ)'
    """
    return str(TextPrinter().doprint(value))


def latex(value: Any) -> str:
    r"""Write a formula, a condition, a matrix or a result as a textbook would, in LaTeX.

    Examples
    --------
    >>> print(latex(MarkovProcess({(0, 1): "λ", (1, 0): "μ"}).stationary()[0]))
    \frac{\mu}{\lambda + \mu}
    """
    return str(TexPrinter().doprint(value))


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
