"""Whether an event of a finite model has a chance, from the graph of its product.

A formula in n does not show where it is 0. The graph does, and is the same all over the domain.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import POSITIVE
from exactmarkov.errors import NoClosedFormError
from exactmarkov.linear.system import reachable
from exactmarkov.model.description import StartLaw
from exactmarkov.model.finite import Finite
from exactmarkov.model.paths.automaton import Automaton
from exactmarkov.solve.paths import thresholds
from exactmarkov.solve.paths.product import Edge, Layer, layers_of
from exactmarkov.solve.sets import listed_start

_Nodes = frozenset[int]
_LONGEST = 2_000  # for giving up: the steps until the nodes that can be reached repeat


def is_possible(model: Finite, event: Expr, start: StartLaw, region: Region) -> bool | None:
    """Say whether an indicator has a positive mean; None if the graph cannot tell."""
    automaton = Automaton(model, region)
    if (terms := thresholds.plain_terms(automaton, event)) is None:
        return None
    places = {x: p for x, p in listed_start(model, start, region).items() if not region.vanishes(p)}
    try:
        layers = layers_of(automaton, terms, places)
        is_plain = all(layers[-1].nodes[i][0] is S.One for i in layers[-1].ends)
        if is_plain and all(_is_positive(layer, region) for layer in layers):
            return _ends_from(frozenset([0]), layers, model.discrete, region)
    except NoClosedFormError:
        pass
    return None


def _is_positive(layer: Layer, region: Region) -> bool:
    edges = [edge for part in (layer.entries, layer.edges) for row in part.values() for edge in row]
    factors = {edge.factor for edge in edges}
    return all(region.plain_signs(factor) == POSITIVE for factor in factors)


def _ends_from(before: _Nodes, layers: Sequence[Layer], discrete: bool, region: Region) -> bool:
    """Say whether a path from some nodes of the layer before goes through the others to an end."""
    layer, *later = layers
    nodes = frozenset(_ends_of(edge for i in before for edge in layer.entries[i]))
    steps = {i: _ends_of(row) for i, row in layer.edges.items()} | {i: [i] for i in layer.ends}
    if not later:
        return not reachable(steps, nodes).isdisjoint(layer.ends)
    if not discrete:  # in any time above 0, a process may be wherever it can go
        nodes = nodes if region.vanishes(layer.length) else frozenset(reachable(steps, nodes))
        return _ends_from(nodes, later, discrete, region)
    sets, first = _orbit(nodes, steps, layer.length)
    if layer.length.is_Integer:
        count, period = int(layer.length), len(sets) - first
        position = count if count < len(sets) else first + (count - first) % period
        return _ends_from(sets[position], later, discrete, region)
    return _at(layer.length, [_ends_from(x, later, discrete, region) for x in sets], first, region)


def _ends_of(edges: Iterable[Edge]) -> list[int]:
    return [edge.end for edge in edges if edge.weight != 0]


def _orbit(nodes: _Nodes, steps: Mapping[int, list[int]], length: Expr) -> tuple[list[_Nodes], int]:
    """Return the nodes after 0, 1, … steps, and the position from which they repeat."""
    position: dict[_Nodes, int] = {}
    while nodes not in position and not (length.is_Integer and len(position) > length):
        if len(position) > _LONGEST:
            raise NoClosedFormError("the nodes that can be reached do not repeat soon")
        position[nodes] = len(position)
        nodes = frozenset(j for i in nodes for j in steps[i])
    return list(position), position.get(nodes, 0)


def _at(index: Expr, values: list[bool], first: int, region: Region) -> bool:
    """Return an entry of a sequence that repeats from `first` on, in as few cases as can be."""
    cycle = values[first:]
    period = next(n for n in range(1, len(cycle) + 1) if cycle[n:] + cycle[:n] == cycle)
    for n, value in enumerate(values[:first]):
        if value != cycle[(n - first) % period] and region.vanishes(index - n):
            return value
    rare = 2 * sum(cycle) <= len(cycle)
    remainders = ((first + n) % period for n in range(period) if cycle[n] == rare)
    return any(region.vanishes(sp.Mod(index, period) - r) for r in remainders) == rare
