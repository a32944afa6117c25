"""A model as it prints: its matrix or its weights, and its domain."""

from functools import singledispatch

import sympy as sp
from sympy import S

from exactmarkov.algebra import names
from exactmarkov.algebra.names import K
from exactmarkov.document.shown import Style, some
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.countable import Countable
from exactmarkov.model.description import Description
from exactmarkov.model.domain import unusual
from exactmarkov.model.finite import Finite

_SHOWN_AS_MATRIX = 12  # display: states


def summary(model: Description, style: Style) -> str:
    """Write a model, with its domain where that says more than that the parameters are positive."""
    condition = unusual(model.domain)
    rows = _rows(model, style)
    return style.lines(
        rows if condition is S.true else [*rows, style.words("where ") + style.formula(condition)]
    )


def _kind(model: Description) -> str:
    return "chain" if model.discrete else "process"


@singledispatch
def _rows(model: Description, style: Style) -> list[str]:
    raise NotImplementedError


@_rows.register
def _finite(model: Finite, style: Style) -> list[str]:
    if (size := len(model.states)) > _SHOWN_AS_MATRIX:
        labels = (
            style.pick("…", r"\dots") if s is None else style.label(s[0])
            for s in some([(s,) for s in model.states], style)
        )
        edges = sum(map(len, model.weights))
        return [
            style.words(f"Markov {_kind(model)} with {size:,} states and {edges:,} transitions: ")
            + ", ".join(labels)
        ]
    labels_, name = list(map(style.label, model.states)), "P" if model.discrete else "Q"
    cells = [
        [name, *labels_],
        *(
            [label, *map(style.formula, row)]
            for label, row in zip(labels_, model.matrix.tolist(), strict=True)
        ),
    ]
    if style.is_latex:
        head, *body = (" & ".join(row) for row in cells)
        return [
            rf"\begin{{array}}{{c|{'c' * size}}} {head} \\ \hline "
            + r" \\ ".join(body)
            + r" \end{array}"
        ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    table = [
        row[0].ljust(widths[0]) + " │ " + "  ".join(map(str.rjust, row[1:], widths[1:]))
        for row in cells
    ]
    count = "1 state" if size == 1 else f"{size} states"
    return [f"Markov {_kind(model)} with {count}", *table]


@_rows.register
def _birth_death(model: BirthDeath, style: Style) -> list[str]:
    k = model.coordinates[0] if model.coordinates else names.unused("kjin", model.domain.symbols)
    span = (
        f"{model.lowest}, {model.lowest + 1}, {model.lowest + 2}, "
        + style.pick("…", r"\dots")
        + ("" if model.capacity is S.Infinity else ", " + style.formula(model.capacity))
    )
    weights = [
        style.words(f"{name}: ") + style.formula(sp.piecewise_fold(expr).xreplace({K: k}))
        for name, expr in (("up", model.up), ("down", model.down))
    ]
    return [style.words(f"birth–death {_kind(model)} on ") + span, *weights]


@_rows.register
def _countable(model: Countable, style: Style) -> list[str]:
    rules = model.rules
    source = style.label(rules.label(rules.coordinates))
    bounds = [] if rules.where is S.true else [style.words(" with "), style.formula(rules.where)]
    rows = [style.words(f"Markov {_kind(model)} on the integer states ") + source + "".join(bounds)]
    for move in rules.moves:
        parts = [source, style.pick(" → ", r" \to "), style.label(rules.label(move.target))]
        for word, condition in ((" if ", move.guard), (" for ", move.over)):
            parts += [] if condition is S.true else [style.words(word), style.formula(condition)]
        rows.append("".join(parts) + style.words(": ") + style.formula(move.weight))
    return rows
