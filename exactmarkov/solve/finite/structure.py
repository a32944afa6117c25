"""Cyclic classes, reversibility and the matrix of a finite model."""

from collections.abc import Hashable

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactmarkov.linear.balance import SpanningTree, goes_both_ways
from exactmarkov.model.finite import Finite
from exactmarkov.solve.classes.structure import truth_of
from exactmarkov.solve.classes.view import as_set, in_a_row
from exactmarkov.solve.finite.graph import graph
from exactmarkov.solve.finite.solver import FINITE
from exactmarkov.solve.questions.structure import (
    Class,
    CommunicatingClasses,
    IsReversible,
    RecurrentClasses,
    SomeStates,
    TheMatrix,
    TransientStates,
)


def members(model: Finite, places: list[int]) -> frozenset[Hashable]:
    """Return the labels of some states."""
    return frozenset(model.states[i] for i in places)


def named(model: Finite, classes: list[list[int]]) -> str:
    """Write some classes for a message."""
    return in_a_row([as_set([model.states[i] for i in places]) for places in classes])


def cycle(model: Finite, places: list[int]) -> tuple[int, dict[int, int]]:
    """Return the period of a class (0 if no path returns), and the phase of each of its states."""
    generator = model.generator
    if not model.discrete or any(generator.field.normal(generator.rows[i][i] + 1) for i in places):
        return 1, dict.fromkeys(places, 0)
    period, level = graph(model).phases(places)
    return period, {i: level[i] % (period or 1) for i in places}


def cyclic_classes(model: Finite, places: list[int]) -> list[frozenset[Hashable]]:
    """Return the parts of a class that are visited in turn, from that of its first state."""
    period, phase = cycle(model, places)
    return [members(model, [i for i in phase if phase[i] == r]) for r in range(period or 1)]


@FINITE.answers(CommunicatingClasses, RecurrentClasses)
def _classes(model: Finite, question: CommunicatingClasses | RecurrentClasses) -> list[Class]:
    """For speed, since there may be very many, they are read straight from the graph."""
    every = isinstance(question, CommunicatingClasses)
    return [members(model, c) for c in (graph(model).classes if every else graph(model).closed)]


@FINITE.answers(TransientStates)
def _transient_states(model: Finite, question: TransientStates) -> SomeStates:
    return [model.states[i] for i in graph(model).transient]


@FINITE.answers(IsReversible)
def _is_reversible(model: Finite, question: IsReversible) -> bool | Boolean:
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
    return truth_of(model.domain, lambda part: all(map(part.vanishes, gaps)))


@FINITE.answers(TheMatrix)
def _matrix(model: Finite, question: TheMatrix) -> sp.ImmutableMatrix:
    return model.matrix
