"""The product of a model with the automaton of some terms, as far as paths from a start reach.

A *node* is a term at a place, where the path has just arrived. A node *ends* the question if its
term no longer depends on the path. Each stage, and the time after the last, is one layer of nodes.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple, TypeAlias

import sympy as sp
from sympy import Expr, S

from exactmarkov import limits
from exactmarkov.algebra.regions.region import Split
from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.description import StartLaw
from exactmarkov.model.finite import Finite
from exactmarkov.model.paths.automaton import Automaton, Combination, is_regular
from exactmarkov.model.paths.times import Arrival, Departure, Trap
from exactmarkov.model.paths.variables import is_settled
from exactmarkov.model.states import Place
from exactmarkov.solve.finite.graph import Graph, graph
from exactmarkov.solve.paths.stages import Stage, is_counted, restarted, stages_of

Node: TypeAlias = tuple[Expr, Place | None]
# For giving up, where a layer may have no end: the places, and the terms with odd functions.
_PLACES, _IRREGULAR = 300, 200
_PER_MOVE = 20


class Edge(NamedTuple):
    """A weight of the model, times a coefficient of the automaton."""

    end: int
    weight: Expr
    factor: Expr
    is_stay: bool = False  # whether it is a derivative in time, and no jump of a process


@dataclass
class Layer:
    """Nodes with their edges, and the edges into them from the layer before, or from node 0."""

    length: Expr
    index: dict[Node, int] = field(default_factory=dict)
    nodes: list[Node] = field(default_factory=list)
    entries: dict[int, list[Edge]] = field(default_factory=dict)
    edges: dict[int, list[Edge]] = field(default_factory=dict)  # an end has none
    leaving: dict[int, Expr] = field(default_factory=dict)  # 1 in a chain, and else a rate
    ends: list[int] = field(default_factory=list)


class Product:
    """The layers for the mean of a combination of terms."""

    def __init__(self, automaton: Automaton, terms: Combination, start: StartLaw) -> None:
        self.automaton, self.model, self.region = automaton, automaton.model, automaton.region
        self._steps = cache(self._find_steps)
        self._terms: dict[Expr, bool] = {}  # whether each ends the question
        self._room = limits.PRODUCT
        if isinstance(self.model, Finite):
            self._room += _PER_MOVE * sum(map(len, self.model.weights))
        self._most_moves = self._room
        self._is_regular = all(map(is_regular, terms))
        opening, *stages = stages_of(self.model, terms, self.region)
        entering = {
            0: [
                (after, place, weight, coefficient * factor)
                for term, coefficient in terms.items()
                for after, factor in automaton.following(term, opening.alarm).items()
                for place, weight in start.items()
            ]
        }
        self.layers: list[Layer] = []
        for stage in stages:
            self.layers.append(layer := self._layer(stage.length, entering, {}))
            entering = self._rung(layer, stage)
        self.layers.append(self._last_layer(entering))

    def _rung(self, layer: Layer, stage: Stage) -> dict[int, list[tuple[Expr, Place, Expr, Expr]]]:
        following = self.automaton.following
        return {
            i: [(after, place, S.One, x) for after, x in following(term, stage.alarm).items()]
            for i, (term, place) in enumerate(layer.nodes)
        }

    def _last_layer(self, entering: Mapping[int, list[tuple[Expr, Place, Expr, Expr]]]) -> Layer:
        """Tell each term which closed class it is in. Then every path ends it, or discounts it."""
        if isinstance(self.model, Finite):
            is_over = all(self._is_end(term) for row in entering.values() for term, *_ in row)
            return self._layer(S.Infinity, entering, {} if is_over else _traps(graph(self.model)))
        layer = self._layer(S.Infinity, entering, {})
        left = {layer.nodes[i][1] for i in layer.edges}
        moves = {x: self._steps(x, True) for x in left}
        numbers = {
            x: n for n, x in enumerate(dict.fromkeys([*left, *(y for x in left for y in moves[x])]))
        }
        places = list(numbers)
        whole = Graph({numbers[x]: [numbers[y] for y in moves.get(x, ())] for x in places})
        classes = [[places[n] for n in c] for c in whole.closed if places[c[0]] in left]
        traps = {x: trap for c in classes for trap in [Trap(frozenset(c))] for x in c}
        return self._layer(S.Infinity, entering, traps) if traps else layer

    def _find_steps(self, place: Place, is_open: bool) -> dict[Place, Expr]:
        """Return the weights from a place. Where the graph matters, none is 0."""
        model, region = self.model, self.region
        if isinstance(model, Finite):
            return model.steps(place, region)
        if is_open and not model.is_concrete(place):
            raise NoClosedFormError("paths cannot be followed one by one from a symbolic state")
        steps = model.steps(place, region).items()
        return {
            model.reduced(y, region): w for y, w in steps if not (is_open and region.vanishes(w))
        }

    def _is_end(self, term: Expr) -> bool:
        if term not in self._terms:
            self._terms[term] = is_settled(term)
            if not self._is_regular and len(self._terms) > _IRREGULAR and self._is_open:
                raise NoClosedFormError(
                    "there is no method for this function of a time or a sum; powers, transforms "
                    "and comparisons have one"
                )
            limits.require(
                len(self._terms),
                limits.AUTOMATON,
                "the number of things that the question tells apart",
            )
        return self._terms[term]

    _is_open = False  # whether the layer in hand may go on without end

    def _layer(
        self,
        length: Expr,
        entering: Mapping[int, list[tuple[Expr, Place, Expr, Expr]]],
        traps: Mapping[Place, Trap],
    ) -> Layer:
        layer, self._is_open = Layer(length), not is_counted(self.model, length)
        arrived: dict[Node, list[tuple[int, Expr]]] = {}

        def edges(term: Expr, place: Place, weight: Expr, factor: Expr) -> Iterator[Edge]:
            if (term, place) not in arrived:
                arrived[term, place] = self._arrive(layer, term, place)
            for end, x in arrived[term, place]:
                yield Edge(end, weight, factor if x is S.One else factor * x)

        try:
            for i, row in entering.items():
                layer.entries[i] = [edge for entry in row for edge in edges(*entry)]
            depth, left = 0, set[Place]()
            while (done := len(layer.edges) + len(layer.ends)) < len(layer.nodes):
                for i in range(done, len(layer.nodes)):
                    term, place = layer.nodes[i]
                    if place is None or restarted(term, length is S.Infinity) is not None:
                        layer.ends.append(i)
                        continue
                    leaving, row = (
                        (S.One, [])
                        if depth == length and not self._is_open
                        else self._row(term, place, traps)
                    )
                    layer.leaving[i] = leaving
                    layer.edges[i] = [
                        e._replace(is_stay=True) if stay else e
                        for *entry, stay in row
                        for e in edges(*entry)
                    ]
                    self._count(len(layer.edges[i]), left, place)
                depth += 1
        except Split as split:
            is_endless = self._is_open and not isinstance(self.model, Finite)
            if is_endless and split.expr.free_symbols & self.region.integers:
                raise NoClosedFormError("the states that bear on this depend on a symbol") from None
            raise
        return layer

    def _arrive(self, layer: Layer, term: Expr, place: Place) -> list[tuple[int, Expr]]:
        found = []
        for after, factor in self.automaton.following(term, Arrival(place)).items():
            node = after, None if self._is_end(after) else place
            if node not in layer.index:
                layer.index[node] = len(layer.nodes)
                layer.nodes.append(node)
            found.append((layer.index[node], factor))
        return found

    def _row(
        self, term: Expr, place: Place, traps: Mapping[Place, Trap]
    ) -> tuple[Expr, list[tuple[Expr, Place, Expr, Expr, bool]]]:
        """Return the weight with which a node is left, and the terms that it leads to, and where."""
        following = self.automaton.following
        if place in traps and (trapped := following(term, traps[place])) != {term: 1}:
            return S.One, [(after, place, S.One, x, False) for after, x in trapped.items()]
        steps, onward = self._steps(place, self._is_open), following(term, Departure(place))
        row = [(after, y, w, x, False) for after, x in onward.items() for y, w in steps.items()]
        if self.model.discrete:
            return S.One, row
        staying = self.automaton.staying(term, place).items()
        return sp.Add(*steps.values()), row + [
            (after, place, S.One, x, True) for after, x in staying
        ]

    def _count(self, moves: int, left: set[Place], place: Place) -> None:
        self._room -= moves
        if self._room < 0:
            what = "the number of moves in the product of the model with the question"
            limits.require(self._most_moves - self._room, self._most_moves, what)
        left.add(place)
        if self._is_open and len(left) > _PLACES and not isinstance(self.model, Finite):
            raise NoClosedFormError("infinitely many states may bear on this question")


def _traps(paths: Graph) -> dict[Place, Trap]:
    return {
        x: trap for places in paths.closed for trap in [Trap(frozenset(places))] for x in places
    }
