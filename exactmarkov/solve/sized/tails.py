"""Infinitely many levels beyond the last cut, as a model without sizes for the other solvers.

A path enters a tail at one of a few *entrances*, and leaves it for one of a few *exits*. The
equations of the other zones need only the chance of each exit, and what is earned on the way.
"""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra import names
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.substitution import substitute
from exactmarkov.model.countable import Countable
from exactmarkov.model.domain import Premises
from exactmarkov.model.from_rules import with_rules
from exactmarkov.model.functions import StateFunction
from exactmarkov.model.rules import Move, Rules
from exactmarkov.model.states import Coordinates, plain_point
from exactmarkov.results.classification import ClassificationCase
from exactmarkov.results.entries import Entries
from exactmarkov.solve.engine import ask
from exactmarkov.solve.equations import FirstStep
from exactmarkov.solve.questions.hitting import FirstStepSolution
from exactmarkov.solve.questions.structure import Classify
from exactmarkov.solve.sized.axis import LEVEL, OutOfReachError
from exactmarkov.solve.sized.rows import Edge, Node, Rows, Zone, at_level

_DEPTH, _PHASE = names.dummy("k", "depth in a tail"), names.dummy("i", "phase in a tail")


class TailModel(Countable):
    """The rules of a tail. Its questions are not cut into zones again."""


@dataclass(frozen=True)
class Entrance:
    """The phase of a point that stands for a path through a tail, from a state of a zone."""

    zone: Zone


def entrance(node: Node) -> Zone:
    """Return the point that stands for an entrance."""
    return Zone(Entrance(node.zone), node.level, node.level)


@dataclass(frozen=True, eq=False)
class Tail:
    """The zones that are endless upwards (`side` is 1) or downwards (−1), with their equations."""

    rows: Rows
    side: int
    region: Region

    @cached_property
    def zones(self) -> list[Zone]:
        """The zones, in order."""
        return self.rows.zones

    @cached_property
    def exits(self) -> list[Node]:
        """The states outside that its moves lead to."""
        ends = (Node(edge.zone, edge.level) for _, edge in self.rows.edges())
        return list(dict.fromkeys(end for end in ends if end.zone not in self.zones))

    def _depth(self, level: Expr) -> Expr:
        """Return the number of levels between a level and the zones before the tail."""
        zone = self.zones[0]
        return sp.expand(level - zone.first if self.side > 0 else zone.last - level)

    def _point(self, depth: Expr, phase: int) -> Coordinates:
        return plain_point([depth, sp.Integer(phase)][: 1 + (len(self.zones) > 1)])

    def _place(self, node: Node, slots: int) -> Coordinates:
        """Return a state in a model that keeps its first levels for other uses."""
        return self._point(self._depth(node.level) + slots, self.zones.index(node.zone))

    def _in_model(self, expr: Expr, slots: int) -> Expr:
        """Write a formula in the level as one in the first coordinate of such a model."""
        return at_level(expr, sp.expand(self.side * (_DEPTH - slots - self._depth(S.Zero))))

    def _moves(self, slot: Callable[[Node], int], slots: int) -> Iterator[Move]:
        def in_phase(zone: Zone) -> sp.Basic:
            return sp.Eq(_PHASE, self.zones.index(zone)) if len(self.zones) > 1 else S.true

        for zone, edges in self.rows.general.items():
            for edge in edges:
                weight, guard = self._in_model(edge.weight, slots), _DEPTH >= slots
                if edge.zone in self.zones:
                    depth = _DEPTH + self.side * (edge.level - LEVEL)
                    target = self._point(depth, self.zones.index(edge.zone))
                    guard = _DEPTH >= slots + max(_DEPTH - depth, 0)
                else:
                    target = self._point(sp.Integer(slot(Node(edge.zone, edge.level))), 0)
                yield Move("", guard & in_phase(zone), sp.Tuple(*target).args, weight)
        for node, edges in self.rows.particular.items():
            here = self._depth(node.level) + slots
            for edge, general in zip(edges, self.rows.general[node.zone], strict=True):
                if edge.zone != general.zone:
                    target = self._point(_DEPTH - here + slot(Node(edge.zone, edge.level)), 0)
                    guard = sp.Eq(_DEPTH, here) & in_phase(node.zone)
                    yield Move("", guard, sp.Tuple(*target).args, edge.weight)

    def _model(self, moves: list[Move], origin: tuple[Coordinates, ...] = ()) -> Countable:
        coordinates = sp.Tuple(*self._point(_DEPTH, 0)[:1], _PHASE).args[
            : len(self._point(S.Zero, 0))
        ]
        where = _DEPTH >= 0
        if len(self.zones) > 1:
            where &= (_PHASE >= 0) & (_PHASE < len(self.zones))
        rules = Rules(coordinates, tuple(moves), where, origin=origin)
        region, premises = self.region, Premises.inherited(self.region)
        return region.remember(
            ("tail", rules, region),
            lambda: with_rules(rules, TailModel, discrete=False, domain=region, premises=premises),
        )

    def _solved(self, problem: FirstStep) -> dict[Zone, Expr]:
        """Solve a problem on the model with a level for each exit, from a general state."""
        slots, level = len(self.exits), sp.Dummy("j")
        model = self._model(list(self._moves(self.exits.index, slots)))
        region = self.region.between(level, sp.Integer(slots), S.Infinity)
        assert region is not None
        found = {}
        for phase, zone in enumerate(self.zones):
            start = {self._point(level, phase): S.One}
            value = ask(model, FirstStepSolution(region, problem, start))
            found[zone] = substitute(value, {level: self._depth(LEVEL) + slots})
        return found

    def _boundary(self, values: Callable[[Node], Expr]) -> dict[Hashable, Expr]:
        return {self._point(sp.Integer(n), 0): values(end) for n, end in enumerate(self.exits)}

    def chances(self, end: Node, discount: Expr = S.Zero) -> dict[Zone, Expr]:
        """Return the discounted probability of leaving by an exit, from each level of each zone."""
        boundary = self._boundary(lambda other: sp.Integer(other == end))
        return self._solved(FirstStep(boundary, discount=discount))

    def earned(self, rewards: dict[Zone, Expr], problem: FirstStep) -> dict[Zone, Expr]:
        """Return the total reward until an exit, with the problem's discount and `otherwise`."""
        if problem.otherwise == 0 and all(rewards[zone] == 0 for zone in self.zones):
            return dict.fromkeys(self.zones, S.Zero)
        terms = [self._in_model(rewards[zone], len(self.exits)) for zone in self.zones]
        reward = sp.Piecewise(
            *((x, sp.Eq(_PHASE, n)) for n, x in enumerate(terms[:-1])), (terms[-1], True)
        )
        function = StateFunction({}, reward, (_DEPTH, _PHASE)[: 1 + (len(terms) > 1)])
        return self._solved(
            problem._replace(boundary=self._boundary(lambda _: S.Zero), reward=function)
        )

    def excursions(self, start: Node) -> Countable:
        """Return the process that enters at a state, at rate 1, whenever it has left the tail."""
        hub = self._point(S.Zero, 0)
        depth, *phase = self._place(start, 1)
        guard = sp.And(*map(sp.Eq, (_DEPTH, _PHASE), hub))
        entering = Move("", guard, sp.Tuple(_DEPTH + depth, *phase).args, S.One)
        return self._model([entering, *self._moves(lambda _: 0, 1)], (hub,) if phase else ())

    def verdict(self, start: Node) -> ClassificationCase:
        """Classify the state at which those excursions begin."""
        model = self.excursions(start)
        cases = ask(model, Classify(self.region, self._point(S.Zero, 0))).cases
        return next(case for case in cases if self.region.decide(case.condition))

    def general_values(self, values: Entries) -> dict[Zone, Expr]:
        """Return values on the states of the excursions as a formula on each zone."""
        level = sp.Dummy("j")
        region = self.region.between(level, S.One, S.Infinity)
        assert region is not None
        found = {}
        for phase, zone in enumerate(self.zones):
            place, _ = values.space.locate(_label(self._point(level, phase)), region)
            found[zone] = substitute(values.at(place, region), {level: self._depth(LEVEL) + 1})
        return found


def _label(point: Coordinates) -> Hashable:
    return point if len(point) > 1 else point[0]


def tails(rows: Rows, region: Region) -> list[Tail]:
    """Return the endless zones of each side, unless no move leads further out in them."""
    found = []
    for side in (-1, 1):
        own = rows.on([z for z in rows.zones if (z.last if side > 0 else z.first).is_infinite])
        shifts = (edge.level - LEVEL for _, edge in own.edges() if edge.slope)
        if any(side * shift > 0 for shift in shifts):
            if not all(zone.is_real for zone in own.zones):
                raise OutOfReachError("it has ranges of moves on infinitely many levels")
            found.append(Tail(own, side, region))
    return found


def censored(rows: Rows, through: Callable[[Node], list[Edge]], tails: list[Tail]) -> Rows:
    """Put a point for each entrance in the place of the tails, with the edges `through` them."""
    beyond = {zone for tail in tails for zone in tail.zones}
    kept = rows.on([zone for zone in rows.zones if zone not in beyond])
    diagonal, particular = dict(kept.diagonal), dict[Node, list[Edge]]()
    for node, edges in kept.particular.items():
        particular[node] = list(edges)
        for n, (zone, level, weight) in enumerate(edges):
            if zone in beyond:
                point = entrance(Node(zone, level))
                particular[node][n] = Edge(point, level, weight)
                if point not in diagonal:
                    diagonal[point] = S.One
                    particular[Node(point, level)] = through(Node(zone, level))
    return Rows(diagonal, kept.general, particular)
