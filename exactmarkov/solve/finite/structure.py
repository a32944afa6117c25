"""Classes, periods, reversibility and the classification of a finite model."""

from collections.abc import Hashable
from functools import partial
from typing import Any

import sympy as sp

from exactmarkov.algebra.printing import label
from exactmarkov.algebra.regions.conditions import where
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.errors import NotUniqueError, UndefinedError
from exactmarkov.linear.balance import SpanningTree, goes_both_ways
from exactmarkov.model.finite import Finite
from exactmarkov.results.classification import (
    POSITIVE_RECURRENT,
    TRANSIENT,
    Classification,
    Ground,
    Nature,
)
from exactmarkov.solve.finite.graph import graph
from exactmarkov.solve.finite.solver import FINITE
from exactmarkov.solve.questions.structure import (
    AbsorbingStates,
    Classify,
    CommunicatingClasses,
    CyclicClasses,
    IsIrreducible,
    IsReversible,
    Period,
    RecurrentClasses,
    TheMatrix,
    TransientStates,
)


def members(model: Finite, places: list[int]) -> frozenset[Hashable]:
    """Return the labels of some states."""
    return frozenset(model.states[i] for i in places)


def named(model: Finite, classes: list[list[int]]) -> str:
    """Write some classes for a message."""
    shown = [
        label(members(model, places[:6])).replace("}", ", …}" if len(places) > 6 else "}")
        for places in classes[:4]
    ]
    return ", ".join(shown) + ", …" * (len(classes) > 4)


@FINITE.answers(CommunicatingClasses, RecurrentClasses)
def _classes(
    model: Finite, question: CommunicatingClasses | RecurrentClasses
) -> list[frozenset[Hashable]]:
    recurrent = isinstance(question, RecurrentClasses)
    return [
        members(model, places)
        for places in (graph(model).closed if recurrent else graph(model).classes)
    ]


@FINITE.answers(TransientStates)
def _transient_states(model: Finite, question: TransientStates) -> list[Hashable]:
    return [model.states[i] for i in graph(model).transient]


@FINITE.answers(AbsorbingStates)
def _absorbing_states(model: Finite, question: AbsorbingStates) -> list[Hashable]:
    return [state for state, row in zip(model.states, model.weights, strict=True) if not row]


def main_class(model: Finite, state: Hashable | None) -> list[int]:
    """Return the class of a state, or else the only closed class."""
    if state is not None:
        return graph(model).class_of(model.locate(state, model.domain)[0])
    if len(closed := graph(model).closed) > 1:
        raise NotUniqueError(
            f"there are {len(closed)} closed classes, {named(model, closed)}; name a state"
        )
    return closed[0]


def cycle(model: Finite, places: list[int]) -> tuple[int, dict[int, int]]:
    """Return the period of a class (0 if no path returns), and the phase of each of its states."""
    generator = model.generator
    if not model.discrete or any(generator.field.normal(generator.rows[i][i] + 1) for i in places):
        return 1, dict.fromkeys(places, 0)
    period, level = graph(model).phases(places)
    return period, {i: level[i] % (period or 1) for i in places}


@FINITE.answers(Period)
def _period(model: Finite, question: Period) -> int:
    state = None if question.state is None else model.state(question.state)
    closed = graph(model).closed
    if state is None and len(periods := {cycle(model, places)[0] for places in closed}) == 1:
        return periods.pop()
    if not (period := cycle(model, main_class(model, state))[0]):
        raise UndefinedError(f"no path returns to state {state!r}, so it has no period")
    return period


@FINITE.answers(CyclicClasses)
def _cyclic_classes(model: Finite, question: CyclicClasses) -> list[frozenset[Hashable]]:
    """Return the parts of a class that are visited in turn, from that of its first state."""
    state = None if question.state is None else model.state(question.state)
    period, phase = cycle(model, main_class(model, state))
    return [members(model, [i for i in phase if phase[i] == r]) for r in range(period or 1)]


@FINITE.answers(IsReversible)
def _is_reversible(model: Finite, question: IsReversible) -> Any:
    """Set weights by detailed balance along a spanning tree, and test them on the other edges."""
    rows, field = model.generator.rows, model.generator.field
    if not goes_both_ways(rows):
        return False
    gaps = []
    for places in graph(model).classes:
        for gap in filter(None, map(field.normal, SpanningTree(rows, places[0]).imbalances())):
            gaps.append(field.expr(gap))
            if model.domain.known_sign(gaps[-1]):
                return False
    condition = where(model.domain, model.domain.cases(lambda part: all(map(part.vanishes, gaps))))
    return bool(condition) if condition in (sp.true, sp.false) else condition


@FINITE.answers(Classify)
def _classify(model: Finite, question: Classify) -> Classification:
    state = None if question.state is None else model.state(question.state)
    places = main_class(model, state)
    closed = places in graph(model).closed
    kind = POSITIVE_RECURRENT if closed else TRANSIENT
    reason = f"the class {named(model, [places])} " + (
        "is finite and closed" if closed else "can be left for good"
    )
    return Classification(
        model.domain, [Case(model.domain, Nature(kind, kind))], partial(_grounds, reason)
    )


def _grounds(reason: str, nature: Nature, region: Region) -> list[Ground]:
    return [Ground(reason)]


@FINITE.answers(IsIrreducible)
def _is_irreducible(model: Finite, question: IsIrreducible) -> bool:
    return len(graph(model).classes) == 1


@FINITE.answers(TheMatrix)
def _matrix(model: Finite, question: TheMatrix) -> sp.ImmutableMatrix:
    return model.matrix
