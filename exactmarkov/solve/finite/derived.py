"""Finite models made from others: embedded, reversed, lumped, censored, reordered, truncated."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import chain
from numbers import Integral
from typing import Any

from sympy import Expr

from exactmarkov.algebra.field import Element
from exactmarkov.algebra.printing import label, mentioned, text
from exactmarkov.errors import InvalidModelError, UndefinedError
from exactmarkov.model.finite import Finite
from exactmarkov.solve.finite.equations import entries
from exactmarkov.solve.finite.graph import graph
from exactmarkov.solve.finite.longrun import class_law
from exactmarkov.solve.finite.solver import FINITE
from exactmarkov.solve.finite.structure import members
from exactmarkov.solve.questions.derived import (
    CanonicalForm,
    Censored,
    Embedded,
    Lumped,
    Reversed,
    Truncated,
)
from exactmarkov.syntax.reader import collected, is_collection


def _made(
    model: Finite, states: Sequence[Hashable], rows: Iterable[dict[int, Element]], **changes: object
) -> Finite:
    write = model.generator.write
    written = ({j: write(w) for j, w in row.items() if j != i} for i, row in enumerate(rows))
    weights = [{j: w for j, w in row.items() if w != 0} for row in written]
    return model.derived(states=tuple(states), weights=weights, **changes)


def _restricted(model: Finite, order: list[int]) -> Finite:
    """Keep some states, in a new order, and the moves between them."""
    new = {old: place for place, old in enumerate(order)}
    weights: list[dict[int, Expr]] = [
        {new[j]: w for j, w in model.weights[i].items() if j in new} for i in order
    ]
    return model.derived(states=tuple(model.states[i] for i in order), weights=weights)


@FINITE.answers(Embedded)
def _embedded(model: Finite, question: Embedded) -> Finite:
    rows = (
        {j: w / -row[i] for j, w in row.items() if j != i}
        for i, row in model.generator.rows.items()
    )
    return _made(model, model.states, rows, discrete=True)


@FINITE.answers(Truncated)
def _truncated(model: Finite, question: Truncated) -> Finite:
    last = question.last
    points: list[Any] = [s if isinstance(s, tuple) else (s,) for s in model.states]
    if not all(isinstance(x, Integral) for point in [*points, (last,)] for x in point):
        if model.is_state(last):
            return _restricted(model, list(range(model.index[last] + 1)))
        raise InvalidModelError(
            f"{mentioned(last)} is not a state, nor a bound on states that are whole numbers"
        )
    if not (kept := [i for i, point in enumerate(points) if max(point) <= last]):
        raise InvalidModelError(f"no state is at most {mentioned(last)}")
    return _restricted(model, kept)


@FINITE.answers(Reversed)
def _time_reversed(model: Finite, question: Reversed) -> Finite:
    if transient := graph(model).transient:
        raise UndefinedError(
            f"state {mentioned(model.states[transient[0]])} is transient, so it has no place in a "
            "steady state that could run backwards; censor the model to its recurrent states first"
        )
    law = {i: p for places in graph(model).closed for i, p in class_law(model, places).items()}
    rows, before = model.generator.rows, graph(model).predecessors
    return _made(
        model, model.states, ({j: law[j] * rows[j][i] / law[i] for j in before[i]} for i in rows)
    )


@FINITE.answers(CanonicalForm)
def _canonical_form(model: Finite, question: CanonicalForm) -> Finite:
    """Put the transient states first, and then each closed class."""
    return _restricted(
        model, graph(model).transient + [i for places in graph(model).closed for i in places]
    )


def _parts(model: Finite, partition: object) -> list[list[int]]:
    """Read a partition of the states."""
    if not (is_collection(partition) or isinstance(partition, tuple)):
        raise InvalidModelError("give the partition as a list of sets, such as [{0, 1}, {2}]")
    parts = []
    for part in partition.values() if isinstance(partition, Mapping) else collected(partition):
        several = isinstance(part, tuple) and not model.is_state(part)
        parts.append(model.places(list(part) if several else part, model.domain)[0])
    counts = Counter(chain(*parts))
    for i, state in enumerate(model.states):
        if counts[i] != 1:
            where = "two parts" if counts[i] else "no part"
            raise InvalidModelError(f"state {mentioned(state)} is in {where} of the partition")
    if not all(parts):
        raise InvalidModelError("a part is empty")
    return parts


@FINITE.answers(Lumped)
def _lumped(model: Finite, question: Lumped) -> Finite:
    """Merge each part into one state, if its states all have the same weight to each other part.

    The new states are frozensets, or the keys if the partition is a dict.
    """
    generator, given = model.generator, question.partition
    parts = _parts(model, given)
    home = {i: number for number, part in enumerate(parts) for i in part}
    labels = list(given) if isinstance(given, Mapping) else [members(model, p) for p in parts]

    def sums(i: int) -> dict[int, Element]:
        totals: dict[int, Element] = {}
        for j, weight in generator.rows[i].items():
            totals[home[j]] = totals.get(home[j], generator.zero) + weight
        return {n: total for n, total in totals.items() if n != home[i]}

    def has(i: int, weight: Element) -> str:
        return f"state {mentioned(model.states[i])} has {text(generator.write(weight))}"

    rows = [sums(part[0]) for part in parts]
    for i, number in home.items():
        mine, first = sums(i), rows[number]
        for n in sorted(mine.keys() | first.keys()):
            a: Element = first.get(n, generator.zero)
            b: Element = mine.get(n, generator.zero)
            if a != b and not model.domain.is_always_zero(generator.field.expr(a - b)):
                raise UndefinedError(
                    f"the model is not lumpable: into {label(labels[n])}, "
                    f"{has(parts[number][0], a)} but {has(i, b)}"
                )
    return _made(model, labels, rows, coordinates=())


@FINITE.answers(Censored)
def _censored(model: Finite, question: Censored) -> Finite:
    """Watch the model only while it is in some states."""
    kept, _ = model.places(question.states, model.domain)
    kept = sorted(kept) if isinstance(question.states, set | frozenset) else kept
    if not kept:
        raise InvalidModelError("a model needs at least one state")
    hidden = graph(model).following(kept) - set(kept)
    if lost := sorted(hidden - graph(model).leading_to(kept)):
        raise UndefinedError(
            f"from state {mentioned(model.states[lost[0]])} the model never returns "
            "to the states that are watched"
        )
    generator, new = model.generator, {old: place for place, old in enumerate(kept)}
    rows = (
        entries(generator, hidden, {j: generator.rows[i][j] for j in model.weights[i]})
        for i in kept
    )
    return _made(
        model,
        [model.states[i] for i in kept],
        ({new[j]: w for j, w in row.items()} for row in rows),
    )
