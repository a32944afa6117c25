"""Models and results as JSON values. docs/files.md gives the layout."""

import math
from collections.abc import Callable
from typing import Any

import sympy as sp

from exactmarkov.algebra.certified.enclosure import to_float
from exactmarkov.algebra.printing import label, latex, text
from exactmarkov.api.reading import AnyModel
from exactmarkov.cli.subject import Subject, moving
from exactmarkov.document.shown import Shown
from exactmarkov.errors import MarkovError
from exactmarkov.model.parametric import Family
from exactmarkov.results.classification import Classification, ClassificationCase
from exactmarkov.results.listed import Listed
from exactmarkov.results.mapping import StateMap
from exactmarkov.results.public import plain

_MATRIX_STATES = 100  # display: a larger matrix is left out


def _written(value: object) -> dict[str, Any]:
    return {"text": text(value), "latex": latex(value)}


def _state(state: object) -> Any:
    if isinstance(state, tuple):
        return list(map(_state, state))
    return state if isinstance(state, int | str) else label(state)


def _formula(value: sp.Basic) -> dict[str, Any]:
    number = to_float(value) if isinstance(value, sp.Expr) and value.is_number else math.nan
    return _written(value) | ({"value": number} if math.isfinite(number) else {})


def _case(case: ClassificationCase) -> dict[str, Any]:
    evidence = [
        {"statement": x.statement, "series": x.series and _written(x.series)} for x in case.grounds
    ]
    return {"condition": record(case.condition), **case.nature._asdict(), "evidence": evidence}


def record(value: Any) -> Any:
    """Return any answer, or the error in its place."""
    value = plain(value)
    if isinstance(value, MarkovError):
        return {"error": type(value).__name__, "message": value.for_command()}
    if isinstance(value, Classification):
        return {"cases": list(map(_case, value.cases))}
    if isinstance(value, StateMap):
        listed = isinstance(value.entries, Listed)
        values = [{"state": _state(s), **_formula(x)} for s, x in value.items()] if listed else None
        return _written(value) | {"condition": record(value.condition), "values": values}
    if isinstance(value, sp.MatrixBase):
        return record(value.tolist())
    if isinstance(value, Shown):
        return _written(value)
    if value is sp.true or value is sp.false:
        return bool(value)
    if isinstance(value, sp.Basic):
        return _formula(value)
    if isinstance(value, list):
        return list(map(record, value))
    if isinstance(value, dict):
        return {
            key if isinstance(key, str) else label(key): record(entry)
            for key, entry in value.items()
        }
    return value if value is None or isinstance(value, bool) else _state(value)


def states_writer(model: AnyModel) -> Callable[[object], object]:
    """Return a function that writes some states in the model's order, or for None, all of them."""
    states = model._model.space.labels
    order = {state: i for i, state in enumerate(states)} if isinstance(states, tuple) else {}

    def written(members: object) -> object:
        members = states if members is None else members
        if not isinstance(members, tuple | frozenset):
            return label(members)
        return [_state(state) for state in sorted(members, key=lambda s: order.get(s, s))]

    return written


def subject_record(subject: Subject) -> dict[str, object]:
    """Return the title, the model and the new names."""
    model, process, family = subject.model, moving(subject.model), subject.model._model.family
    is_semi_markov = family is Family.SEMI_MARKOV
    matrix = None
    if process and isinstance(process.states, tuple) and len(process.states) <= _MATRIX_STATES:
        matrix = process.matrix
    return {
        "title": subject.title,
        "model": {
            "kind": "semi-Markov" if is_semi_markov else str(family.name).lower(),
            "states": states_writer(model)(None) if process or is_semi_markov else None,
            "parameters": list(map(text, model.parameters)),
            "domain": record(model.domain),
            "matrix": record(matrix),
            **_written(model),
        },
        "in_terms_of": record(dict(subject.names)),
    }
