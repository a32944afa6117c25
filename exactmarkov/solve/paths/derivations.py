"""The reasons for a mean on a product: the Markov property at each fixed time, then first steps."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.piecewise import simplified
from exactmarkov.errors import NoClosedFormError, TooLargeError
from exactmarkov.model.description import Description
from exactmarkov.model.paths.automaton import Automaton
from exactmarkov.model.paths.sentence import Mean
from exactmarkov.model.paths.times import Deadline
from exactmarkov.model.paths.variables import Value, Variable, time_of, variables_in
from exactmarkov.results.reasons import Reason
from exactmarkov.solve.engine import ask
from exactmarkov.solve.paths import thresholds
from exactmarkov.solve.paths.product import Edge, Layer, Node, layers_of
from exactmarkov.solve.paths.reasons import (
    InPieces,
    MarkovProperty,
    Rest,
    Solved,
    Stated,
    TermSteps,
)
from exactmarkov.solve.paths.stages import restarted, shifted
from exactmarkov.solve.paths.weighing import Weighing
from exactmarkov.solve.questions.paths import PathMean
from exactmarkov.solve.sets import Drawn, listed_start
from exactmarkov.solve.solver import Solution

_SHOWN = 8  # for display: the parts of one sum, and the equations of one system


def derived(
    model: Description, mean: Mean, solution: Solution[Expr], region: Region
) -> list[Reason]:
    """Return the reasons for a mean, which end in its own words.

    Those of a named question come first, if it has any, and else those on the product.
    """
    found: list[Reason] = []
    with suppress(NoClosedFormError):
        found = list(solution.reasons())
    if not found and len(mean.values) == 1 and mean.given == 1:
        with suppress(NoClosedFormError, TooLargeError):
            question = PathMean(region, mean.values[0], mean.start or {})
            found = list(on_product(model, question, solution.value))
    if found and isinstance(found[-1], MarkovProperty | TermSteps | InPieces | Solved):
        return found
    return [*found, Stated(mean, solution.value) if found else InPieces(mean, solution.value)]


def on_product(model: Description, question: PathMean, value: Expr) -> Iterator[Reason]:
    """Yield the steps, if one product serves all the parameters and no transform is inverted."""
    region, mean = question.region, Mean((question.value,), S.One, question.start)

    def product(part: Region) -> list[Layer]:
        automaton = Automaton(model, part)
        if (terms := thresholds.plain_terms(automaton, question.value)) is None:
            return []
        start = listed_start(model, question.start, part)
        return [] if isinstance(next(iter(start)), Drawn) else layers_of(automaton, terms, start)

    (_, layers), *others = region.cases(product)
    if others or not layers or value.is_infinite:
        return
    if len(layers) == 1:
        yield _first_steps(model, mean, layers[0], region, value)
        return
    rests = _at_the_first_time(model, layers, region)
    later = [rest for rest in rests if rest.place is not None]
    if len(later) == 1 and not _is_transition(later[0].term):
        _, term, place, worth = later[0]
        yield from on_product(model, PathMean(region, term, {place: S.One}), worth)
    yield MarkovProperty(mean, layers[0].length, rests, len(layers[0].edges), value)


def _is_transition(term: Expr) -> bool:
    """Say whether the mean of a term is a transition probability, which needs no derivation."""
    return (
        isinstance(term, Variable)
        and isinstance(term.quantity, Value)
        and isinstance(term.quantity.time, Deadline)
    )


def _rest(model: Description, weight: Expr, node: Node, region: Region) -> Rest:
    term, place = node
    if place is None:
        return Rest(weight, term, place, S.Infinity if variables_in(term) else S.One)
    term = restarted(term, True) or term
    value = ask(model, PathMean(region, term, {place: S.One}))
    is_random = not all(isinstance(time_of(symbol), Deadline) for symbol in variables_in(term))
    return Rest(weight, term, place if is_random else None, value)


def _at_the_first_time(model: Description, layers: list[Layer], region: Region) -> list[Rest]:
    (_, weights), *others = region.cases(lambda part: _carried(model, layers, part))
    if others or len(weights) > _SHOWN:
        return []
    nodes = ((weight, *layers[1].nodes[i]) for i, weight in weights.items())
    rests = (_rest(model, w, (shifted(t, layers[0].length), x), region) for w, t, x in nodes)
    return [rest for rest in rests if rest.place is not None or rest.value != 0]


def _carried(model: Description, layers: list[Layer], region: Region) -> dict[int, Expr]:
    weighing, weights = Weighing(model, layers, region), dict[int, Expr]()
    for multiplier, vector in weighing.carried(1):
        for i, weight in vector.items():
            weights[i] = weights.get(i, S.Zero) + multiplier * weighing.write(weight)
    return dict(sorted(weights.items()))


def _first_steps(
    model: Description, mean: Mean, layer: Layer, region: Region, value: Expr
) -> TermSteps:
    def rests(edges: list[Edge], leaving: Expr) -> list[Rest]:
        ends = dict.fromkeys(edge.end for edge in edges)
        weights = {j: sp.Add(*(e.weight * e.factor for e in edges if e.end == j)) for j in ends}
        return [
            _rest(model, simplified(w / leaving, region), layer.nodes[j], region)
            for j, w in weights.items()
        ]

    if len(layer.edges) > _SHOWN or 0 in layer.leaving.values():
        return TermSteps(mean, [], [], len(layer.edges), value)
    equations = [
        (_rest(model, S.One, layer.nodes[i], region), rests(edges, layer.leaving[i]))
        for i, edges in layer.edges.items()
    ]
    return TermSteps(mean, rests(layer.entries[0], S.One), equations, len(layer.edges), value)
