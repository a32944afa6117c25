"""Models and results as JSON values. docs/files.md gives the layout."""

import math
from collections.abc import Mapping
from typing import Any

import sympy as sp

from exactmarkov.algebra.certified.enclosure import to_float
from exactmarkov.algebra.printing import label, latex, text
from exactmarkov.api.models import MarkovChain
from exactmarkov.api.queues.markovian import Queue
from exactmarkov.api.queues.networks import Network
from exactmarkov.api.renewal.branching import BranchingProcess
from exactmarkov.api.renewal.semi_markov import SemiMarkovProcess
from exactmarkov.cli.findings import Findings, StateClass, Verdict
from exactmarkov.cli.subject import Subject, moving
from exactmarkov.cli.wording import reworded
from exactmarkov.document.shown import Shown
from exactmarkov.errors import MarkovError
from exactmarkov.results.classification import Classification, ClassificationCase, Nature
from exactmarkov.results.entries import Listed
from exactmarkov.results.mapping import StateMap

_MATRIX_STATES = 100
_KINDS = {
    MarkovChain: "chain",
    Queue: "queue",
    Network: "network",
    BranchingProcess: "branching",
    SemiMarkovProcess: "semi-Markov",
}


def _written(value: object) -> dict[str, Any]:
    return {"text": text(value), "latex": latex(value)}


def _state(state: object) -> Any:
    if isinstance(state, tuple):
        return list(map(_state, state))
    return state if isinstance(state, int | str) else label(state)


def _states(states: object, order: Mapping[Any, int]) -> Any:
    if not isinstance(states, tuple | frozenset):
        return label(states)
    return [_state(state) for state in sorted(states, key=lambda s: order.get(s, s))]


def _formula(value: sp.Basic) -> dict[str, Any]:
    number = to_float(value) if isinstance(value, sp.Expr) and value.is_number else math.nan
    return _written(value) | ({"value": number} if math.isfinite(number) else {})


def _case(case: ClassificationCase) -> dict[str, Any]:
    verdicts = {field: getattr(case, field) for field in Nature._fields}
    evidence = [
        {"statement": statement, "series": None if series is None else _written(series)}
        for statement, series in case.grounds
    ]
    return {"condition": record(case.condition), **verdicts, "evidence": evidence}


def record(value: Any) -> Any:
    """Return any answer, or the error in its place."""
    if isinstance(value, MarkovError):
        return {"error": type(value).__name__, "message": reworded(value)}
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


def _all_states(subject: Subject) -> Any:
    return getattr(moving(subject.model) or subject.model, "states", None)


def _order(subject: Subject) -> dict[Any, int]:
    states = _all_states(subject)
    return {state: i for i, state in enumerate(states)} if isinstance(states, tuple) else {}


def subject_record(subject: Subject) -> dict[str, Any]:
    """Return the title, the model and the new names."""
    model, process, order = subject.model, moving(subject.model), _order(subject)
    kind = next((name for kind, name in _KINDS.items() if isinstance(model, kind)), "process")
    states, has_matrix = _all_states(subject), 0 < len(order) <= _MATRIX_STATES
    return {
        "title": subject.title,
        "model": {
            "kind": kind,
            "states": None if states is None else _states(states, order),
            "parameters": list(map(text, model.parameters)),
            "domain": record(model.domain),
            "matrix": record(process.matrix) if process is not None and has_matrix else None,
            **_written(subject.model),
        },
        "in_terms_of": record(dict(subject.names)),
    }


def findings_record(subject: Subject, found: Findings) -> dict[str, Any]:
    """Return the answers to the standard questions."""
    order = _order(subject)

    def of_class(each: StateClass) -> dict[str, Any]:
        return {"states": _states(each.members, order), "kind": each.kind, "period": each.period}

    def of_verdict(each: Verdict) -> dict[str, Any]:
        members = _all_states(subject) if each.members is None else each.members
        return {"states": _states(members, order), **record(each.classification)}

    classes, verdicts = found.classes, found.verdicts
    return {
        "classes": list(map(of_class, classes)) if isinstance(classes, list) else record(classes),
        "stationary": record(found.laws),
        "classification": (
            list(map(of_verdict, verdicts)) if isinstance(verdicts, list) else record(verdicts)
        ),
        "measures": record(found.measures),
    }
