"""The equations of a model on zones, and those of the transposed matrix.

A *zone* is a range of levels in one phase, with ends that may be symbols. It is a *point*, or else
*long*. All states of a long zone have one equation in the level, save a few at its ends, its *rim*.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import ANY, NONNEGATIVE
from exactmarkov.algebra.substitution import substitute
from exactmarkov.solve.sized.axis import LEVEL


class Zone(NamedTuple):
    """The levels from `first` to `last` of a phase, or of a stand-in that is not a state."""

    phase: Any  # a `Phase`, or what stands in
    first: Expr
    last: Expr

    @property
    def is_point(self) -> bool:
        """Whether it has one level."""
        return bool(self.first == self.last)

    @property
    def is_endless(self) -> bool:
        """Whether it has infinitely many levels."""
        return bool(self.first.is_infinite or self.last.is_infinite)

    @property
    def is_real(self) -> bool:
        """Whether its members are states of the model."""
        return type(self.phase) is tuple

    def contains(self, level: Expr, region: Region) -> bool:
        """Say whether a level lies in the zone."""
        return region.at_most(self.first, level) and region.at_most(level, self.last)

    def inside(self, region: Region) -> Region:
        """Return the region with `LEVEL` ranging over the zone."""
        if self.first is not S.NegativeInfinity:
            return region.between(LEVEL, self.first, self.last) or region
        anywhere = region.declare([LEVEL], ANY, integer=True)
        if self.last is S.Infinity:
            return anywhere
        return anywhere.meet(self.last - LEVEL, NONNEGATIVE) or region


class Node(NamedTuple):
    """One level of a zone."""

    zone: Zone
    level: Expr


class Edge(NamedTuple):
    """A term weight·x(level) of an equation; without a level, its sum over the whole zone."""

    zone: Zone
    level: Expr | None
    weight: Expr

    @property
    def slope(self) -> Expr:
        """How the level changes with that of the equation: 1, −1 or 0."""
        return S.Zero if self.level is None else self.level.coeff(LEVEL)


def at_level(expr: Expr, level: Expr) -> Expr:
    """Put a level into a formula in `LEVEL`."""
    return substitute(expr, {LEVEL: level})


def image(level: Expr, zone: Zone) -> tuple[Expr, Expr]:
    """Return the least and the greatest value of ±LEVEL + c on a zone."""
    slope = int(level.coeff(LEVEL))
    ends = (slope * x if x.is_infinite else at_level(level, x) for x in (zone.first, zone.last))
    low, high = list(ends)[::slope]
    return low, high


def inverse(level: Expr) -> Expr:
    """Return the inverse of the map ±LEVEL + c."""
    return sp.expand(level.coeff(LEVEL) * (LEVEL - at_level(level, S.Zero)))


def excess(level: Expr, source: Zone, target: Zone) -> tuple[Expr, Expr]:
    """Return by how much the image of one zone passes another, below it and above it."""
    low, high = image(level, source)
    below = S.Zero if low.is_infinite and low == target.first else sp.expand(target.first - low)
    above = S.Zero if high.is_infinite and high == target.last else sp.expand(high - target.last)
    return below, above


def overhanging(edge: Edge, zone: Zone) -> Iterator[Expr]:
    """Yield the levels of a zone from which an edge of its general equation misses its zone."""
    assert edge.level is not None
    lowest, highest = excess(edge.level, zone, edge.zone)[:: int(edge.slope)]
    yield from (zone.first + n for n in range(lowest))
    yield from (zone.last - n for n in range(highest))


@dataclass(frozen=True)
class Rows:
    """diagonal·x = Σ edges + a side: in `LEVEL` on each long zone, and at each point and rim.

    Unless they are transposed, the edges of a rim are the general ones in their order, some of
    which then end in other zones.
    """

    diagonal: dict[Zone, Expr]
    general: dict[Zone, list[Edge]]
    particular: dict[Node, list[Edge]]

    @property
    def zones(self) -> list[Zone]:
        """All the zones."""
        return list(self.diagonal)

    def equations(self) -> Iterator[tuple[Node, list[Edge]]]:
        """Yield the edges of each general state, and of each particular one."""
        yield from ((Node(zone, LEVEL), edges) for zone, edges in self.general.items())
        yield from self.particular.items()

    def edges(self) -> Iterator[tuple[Zone, Edge]]:
        """Yield each edge with the zone of its equation."""
        return ((node.zone, edge) for node, edges in self.equations() for edge in edges)

    def on(self, zones: Collection[Zone]) -> "Rows":
        """Return the equations of some zones, whose edges may still lead to the others."""
        return Rows(
            {zone: entry for zone, entry in self.diagonal.items() if zone in zones},
            {zone: edges for zone, edges in self.general.items() if zone in zones},
            {node: edges for node, edges in self.particular.items() if node.zone in zones},
        )

    def transposed(self, region: Region) -> "Rows":
        """Return the equations with each edge reversed, and without those to other zones."""
        general: dict[Zone, list[Edge]] = {zone: [] for zone in self.general}
        particular = {Node(z, z.first): list[Edge]() for z in self.diagonal if z.is_point}

        def into(zone: Zone, level: Expr) -> list[Edge]:
            """Two names of one state must not get an equation each."""
            own = (node for node in particular if node.zone == zone)
            same = (node for node in own if region.vanishes(node.level - level))
            return particular.setdefault(next(same, Node(zone, level)), [])

        for (zone, level), edges in self.particular.items():
            for n, edge in enumerate(edges):
                is_general = zone in self.general and self.general[zone][n].zone == edge.zone
                if edge.zone in self.diagonal and not is_general:
                    into(edge.zone, edge.level).append(Edge(zone, level, edge.weight))
        for zone, edges in self.general.items():
            for edge in (edge for edge in edges if edge.zone in self.diagonal):
                assert edge.level is not None
                if edge.slope == 0:
                    into(edge.zone, edge.level).append(Edge(zone, None, edge.weight))
                    continue
                back = Edge(zone, inverse(edge.level), at_level(edge.weight, inverse(edge.level)))
                general[edge.zone].append(back)
                for level in overhanging(back, edge.zone):
                    if edge.zone.contains(level, region):
                        into(edge.zone, level)
        for (zone, level), edges in particular.items():
            for source, before, weight in general.get(zone, ()):
                if source.contains(there := sp.expand(at_level(before, level)), region):
                    edges.append(Edge(source, there, at_level(weight, level)))
        return Rows(self.diagonal, general, particular)
