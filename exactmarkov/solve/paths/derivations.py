"""The reasons for a mean on a product: the Markov property at each fixed time, then first steps."""

from __future__ import annotations

from collections.abc import Iterator

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.piecewise import simplified
from exactmarkov.model.description import Description
from exactmarkov.model.paths.automaton import Automaton
from exactmarkov.model.paths.sentence import Mean
from exactmarkov.model.paths.variables import variables_in
from exactmarkov.results.reasons import Reason
from exactmarkov.solve.engine import ask, solve
from exactmarkov.solve.paths import thresholds
from exactmarkov.solve.paths.product import Edge, Layer, Node, layers_of
from exactmarkov.solve.paths.reasons import MarkovProperty, Rest, TermSteps
from exactmarkov.solve.paths.stages import restarted, shifted
from exactmarkov.solve.paths.weighing import Weighing
from exactmarkov.solve.questions.paths import PathMean
from exactmarkov.solve.sets import listed_start

_SHOWN = 8  # for display: the parts of one sum, and the equations of one system


def on_product(model: Description, question: PathMean, value: Expr) -> Iterator[Reason]:
    """Yield the steps, if one product serves all the parameters and no transform is inverted."""
    region, mean = question.region, Mean((question.value,), S.One, question.start)

    def product(part: Region) -> list[Layer]:
        automaton = Automaton(model, part)
        terms = thresholds.with_deadlines(automaton, automaton.terms(question.value))
        if any(thresholds.to_invert(automaton, term) for term in terms):
            return []
        return layers_of(automaton, terms, listed_start(model, question.start, part))

    (_, layers), *others = region.cases(product)
    if others or not layers or value.is_infinite:
        return
    if len(layers) == 1:
        yield _first_steps(model, mean, layers[0], region, value)
        return
    rests = _at_the_first_time(model, layers, region)
    later = [rest for rest in rests if variables_in(rest.term)]
    if len(later) == 1:
        yield from solve(model, PathMean(region, later[0].term, {later[0].place: S.One})).reasons()
    yield MarkovProperty(mean, layers[0].length, rests, len(layers[0].edges), value)


def _rest(model: Description, weight: Expr, node: Node, region: Region) -> Rest:
    term, place = node
    if place is None:
        return Rest(weight, term, place, S.Infinity if variables_in(term) else S.One)
    term = restarted(term, True) or term
    return Rest(weight, term, place, ask(model, PathMean(region, term, {place: S.One})))


def _at_the_first_time(model: Description, layers: list[Layer], region: Region) -> list[Rest]:
    (_, weights), *others = region.cases(lambda part: _carried(model, layers, part))
    if others or len(weights) > _SHOWN:
        return []
    nodes = ((weight, *layers[1].nodes[i]) for i, weight in weights.items())
    return [_rest(model, w, (shifted(term, layers[0].length), x), region) for w, term, x in nodes]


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
