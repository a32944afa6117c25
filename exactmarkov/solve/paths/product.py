"""The product of a model with the automaton of some terms, as far as paths from a start reach.

A *node* is a term at a place, where the path has just arrived. A node *ends* the question if its
term no longer depends on the path. Each stage, and the time after the last, is one layer of nodes.
A layer is *open* unless it lasts a given number of steps; only then must it be finite by itself.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple, TypeAlias

import sympy as sp
from sympy import Expr, S

from exactmarkov import limits
from exactmarkov.algebra.regions.region import Split
from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.description import StartLaw
from exactmarkov.model.explore import require_few
from exactmarkov.model.finite import Finite
from exactmarkov.model.paths.automaton import Automaton, Combination
from exactmarkov.model.paths.times import Alarm, Arrival, Departure, Trap
from exactmarkov.model.paths.variables import is_settled
from exactmarkov.model.states import Place
from exactmarkov.solve.finite.graph import Graph, graph
from exactmarkov.solve.obstacles import no_method
from exactmarkov.solve.paths.stages import is_counted, restarted, stages_of

Node: TypeAlias = tuple[Expr, Place | None]
# For giving up on an open layer: its places and nodes in an unlisted model, and irregular terms.
_PLACES, _NODES, _IRREGULAR = 120, 1_000, 150


class EndlessProductError(NoClosedFormError):
    """The product with an unlisted model may be infinite, so another method is needed."""

    def __str__(self) -> str:
        return str(no_method("this question"))


class _Move(NamedTuple):
    """A term on its way to a place, with a weight of the model and a coefficient."""

    term: Expr
    place: Place
    weight: Expr
    factor: Expr
    is_stay: bool = False  # whether it is a derivative in time, and no jump of a process


class Edge(NamedTuple):
    """The same, once it has arrived at a node."""

    end: int
    weight: Expr
    factor: Expr
    is_stay: bool


@dataclass
class Layer:
    """Nodes with their edges, and the `entries` from the layer before, or at first from node 0."""

    length: Expr
    nodes: list[Node] = field(default_factory=list)
    entries: dict[int, list[Edge]] = field(default_factory=dict)
    edges: dict[int, list[Edge]] = field(default_factory=dict)  # an end has none
    leaving: dict[int, Expr] = field(default_factory=dict)  # 1 in a chain, and else a rate
    ends: list[int] = field(default_factory=list)


def layers_of(automaton: Automaton, terms: Combination, start: StartLaw) -> list[Layer]:
    """Return the product for the mean of a combination of terms."""
    opening, *stages = stages_of(automaton.model, terms, automaton.region)
    first = [
        move._replace(weight=weight, factor=factor * move.factor)
        for term, factor in terms.items()
        for place, weight in start.items()
        for move in _rung(automaton, (term, place), opening.alarm)
    ]
    entering, layers = {0: first}, []
    for length, alarm in stages:
        layers.append(layer := _Exploration(automaton, length, {}).from_entries(entering))
        entering = {i: _rung(automaton, node, alarm) for i, node in enumerate(layer.nodes)}
    return [*layers, _last_layer(automaton, entering)]


def _rung(automaton: Automaton, node: Node, alarm: Alarm) -> list[_Move]:
    term, place = node
    return [_Move(after, place, S.One, x) for after, x in automaton.following(term, alarm).items()]


def _last_layer(automaton: Automaton, entering: Mapping[int, list[_Move]]) -> Layer:
    """Tell each term which closed class it is in. Then every path ends it, or discounts it."""
    model = automaton.model
    if isinstance(model, Finite):
        terms = (move.term for row in entering.values() for move in row)
        closed = [] if all(map(is_settled, terms)) else graph(model).closed
    else:
        exploration = _Exploration(automaton, S.Infinity, {})
        layer = exploration.from_entries(entering)
        if not (closed := exploration.closed_classes()):
            return layer
    traps = {x: trap for places in closed for trap in [Trap(frozenset(places))] for x in places}
    return _Exploration(automaton, S.Infinity, traps).from_entries(entering)


class _Exploration:
    """Finds the nodes of one layer, breadth first."""

    def __init__(self, automaton: Automaton, length: Expr, traps: Mapping[Place, Trap]) -> None:
        self.automaton, self.model, self.region = automaton, automaton.model, automaton.region
        self.layer, self.traps = Layer(length), traps
        self.is_open = not is_counted(self.model, length)
        self.is_endless = self.is_open and not isinstance(self.model, Finite)
        self._index: dict[Node, int] = {}
        self._arrived: dict[Node, list[tuple[int, Expr]]] = {}
        self._steps: dict[Place, dict[Place, Expr]] = {}
        self._terms: set[Expr] = set()
        self._is_regular = True
        self._is_restarted = cache(lambda term: restarted(term, length is S.Infinity) is not None)
        own = sum(map(len, self.model.weights)) if isinstance(self.model, Finite) else 0
        self._moves, self._most_moves = 0, limits.PRODUCT + limits.PRODUCT_PER_MOVE * own

    def from_entries(self, entering: Mapping[int, list[_Move]]) -> Layer:
        terms = {move.term for row in entering.values() for move in row}
        self._is_regular = not self.is_open or all(map(self.automaton.is_regular, terms))
        try:
            self.layer.entries = {i: self._edges(row) for i, row in entering.items()}
            self._explore()
        except Split as split:
            if self.is_endless and split.expr.free_symbols & self.region.integers:
                raise EndlessProductError from None
            raise
        return self.layer

    def _explore(self) -> None:
        layer, done, depth = self.layer, 0, 0
        while done < len(layer.nodes):
            is_last_step = not self.is_open and depth == layer.length
            for i, (term, place) in enumerate(layer.nodes[done:], start=done):
                done += 1
                if place is None or self._is_restarted(term):
                    layer.ends.append(i)
                else:
                    layer.leaving[i], moves = (
                        (S.One, []) if is_last_step else self._row(term, place)
                    )
                    layer.edges[i] = self._edges(moves)
            depth += 1

    def _row(self, term: Expr, place: Place) -> tuple[Expr, list[_Move]]:
        """Return the weight with which a node is left, and the moves from it."""
        following = self.automaton.following
        if place in self.traps and (trapped := following(term, self.traps[place])) != {term: 1}:
            return S.One, [_Move(after, place, S.One, x) for after, x in trapped.items()]
        steps, onward = self._from(place), following(term, Departure(place))
        moves = [_Move(after, y, w, x) for after, x in onward.items() for y, w in steps.items()]
        if self.model.discrete:
            return S.One, moves
        staying = self.automaton.staying(term, place).items()
        moves += [_Move(after, place, S.One, x, is_stay=True) for after, x in staying]
        return sp.Add(*steps.values()), moves

    def _from(self, place: Place) -> dict[Place, Expr]:
        """Return the weights from a place. Where the graph matters, none is 0."""
        if place not in self._steps:
            model, region = self.model, self.region
            if self.is_endless and (len(self._steps) >= _PLACES or not model.is_concrete(place)):
                raise EndlessProductError
            if not isinstance(model, Finite):
                require_few(len(self._steps))
            steps = model.steps(place, region).items()
            self._steps[place] = {
                model.reduced(end, region): weight
                for end, weight in steps
                if not (self.is_endless and region.vanishes(weight))
            }
        return self._steps[place]

    def _edges(self, moves: Iterable[_Move]) -> list[Edge]:
        edges = []
        for term, place, weight, factor, is_stay in moves:
            if (arrived := self._arrived.get((term, place))) is None:
                following = self.automaton.following(term, Arrival(place)).items()
                arrived = [(self._node(after, place), x) for after, x in following]
                self._arrived[term, place] = arrived
            for end, x in arrived:
                edges.append(Edge(end, weight, factor if x is S.One else factor * x, is_stay))
        self._moves += len(edges)
        what = "the number of moves in the product of the model with the question"
        limits.require(self._moves, self._most_moves, what)
        return edges

    def _node(self, term: Expr, place: Place) -> int:
        node = term, None if is_settled(term) else place
        if node not in self._index:
            self._index[node] = len(self.layer.nodes)
            self.layer.nodes.append(node)
            self._terms.add(term)
            if self.is_endless and len(self._index) > _NODES:
                raise EndlessProductError
            if not self._is_regular and len(self._terms) > _IRREGULAR:
                raise NoClosedFormError(
                    "there is no method for this function of times or sums, which may take any of "
                    "infinitely many values; powers, transforms and comparisons with a level "
                    "have one"
                )
            what = "the number of things that the question has to tell apart"
            limits.require(len(self._terms), limits.AUTOMATON, what)
        return self._index[node]

    def closed_classes(self) -> list[list[Place]]:
        """Return the closed classes of the model among the places that were left."""
        places = list(dict.fromkeys(x for row in (self._steps, *self._steps.values()) for x in row))
        number = {place: n for n, place in enumerate(places)}
        paths = Graph({number[x]: [number[y] for y in self._steps.get(x, ())] for x in places})
        return [[places[n] for n in c] for c in paths.closed if places[c[0]] in self._steps]
