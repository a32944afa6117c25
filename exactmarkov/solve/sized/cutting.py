"""Cutting the levels into zones, on each of which the equations have one form.

The cuts are found by need. The rules are asked for the moves of a general state of a zone, and
where they have to know on which side of some level it lies, the zone is cut there. The order of
the cuts, and zones too short to have an inside, split the region: so small sizes become cases.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.field import coefficients_in
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.region import Region, Split
from exactmarkov.algebra.signs import NEGATIVE, ZERO, flipped
from exactmarkov.model.states import Coordinates
from exactmarkov.solve.sized.axis import LEVEL, Axis, OutOfReachError
from exactmarkov.solve.sized.conveyors import Conveyor, Row, Step, row
from exactmarkov.solve.sized.graph import Graph
from exactmarkov.solve.sized.rows import (
    Edge,
    Node,
    Rows,
    Zone,
    at_level,
    excess,
    image,
    inverse,
    overhanging,
)

T = TypeVar("T")

_SHORT = 8  # for speed: a zone of so many levels is taken as points
_NEAR = 3  # the most by which the ends of a mirrored or far shifted zone may miss another's
_MOST_CUTS = 60  # for giving up
_MOST_RETRIES = 3  # for giving up: the times that rims are made points


class Recut(Exception):
    """New zones must begin at some levels. If that does not help, `why` is the obstacle."""

    def __init__(self, levels: Iterable[Expr], why: str, is_retry: bool = False) -> None:
        self.levels, self.why, self.is_retry = list(levels), why, is_retry


def around(levels: Iterable[Expr]) -> list[Expr]:
    """Return the cuts that make some levels points."""
    return [level + n for level in levels for n in (0, 1)]


@dataclass(frozen=True)
class Cutting:
    """The zones that paths from some `starts` may enter. They end at the `stops`, which are points.

    A zone begins at the lowest level and at each of the `cuts`, which are in order.
    """

    axis: Axis
    region: Region
    starts: Sequence[Coordinates] | None  # None for all the states
    stops: Sequence[Coordinates] = ()
    points: Sequence[Coordinates] = field(default=(), kw_only=True)  # more that must be points
    cuts: tuple[Expr, ...] = field(default=(), kw_only=True)

    def run(self, compute: Callable[["Cutting"], T]) -> T:
        """Run a computation, and again with each further cut that it asks for."""
        levels = (self.axis.level(x, self.region) for x in [*self.stops, *self.points])
        cutting, retries = self._with_cuts(around(levels)), 0
        if not cutting.cuts and all(end.is_infinite for end in self._ends):
            cutting = cutting._with_cuts([S.Zero])
        while True:
            try:
                return compute(cutting)
            except Recut as request:
                finer, retries = cutting._with_cuts(request.levels), retries + request.is_retry
                is_stuck = finer.cuts == cutting.cuts or retries > _MOST_RETRIES
                if is_stuck or len(finer.cuts) > _MOST_CUTS:
                    raise OutOfReachError(request.why) from None
                cutting = finer

    @cached_property
    def _ends(self) -> tuple[Expr, Expr]:
        return self.axis.ends(self.region)

    def _with_cuts(self, levels: Iterable[Expr]) -> "Cutting":
        region, (low, high), cuts = self.region, self._ends, list(self.cuts)
        for level in (sp.expand(region.reduce(level)) for level in levels):
            if level in cuts or region.at_most(level, low) or not region.at_most(level, high):
                continue
            n = next((n for n, cut in enumerate(cuts) if region.at_most(level, cut)), len(cuts))
            if n == len(cuts) or not region.vanishes(cuts[n] - level):
                cuts.insert(n, level)
        return replace(self, cuts=tuple(cuts))

    @cached_property
    def _ranges(self) -> list[tuple[Expr, Expr]]:
        low, high = self._ends
        return list(zip([low, *self.cuts], [*(cut - 1 for cut in self.cuts), high], strict=True))

    def zone(self, phase: Hashable, level: Expr, region: Region) -> Zone:
        """Return the zone of a level, on a part of the region."""
        *lower, highest = self._ranges
        if (level, level) in self._ranges:
            return Zone(phase, level, level)
        return Zone(phase, *next((r for r in lower if region.at_most(level, r[1])), highest))

    def node(self, point: Coordinates, region: Region) -> Node:
        """Return the zone and the level of a state."""
        level = self.axis.level(point, region)
        return Node(self.zone(self.axis.phase(point, region), level, region), level)

    def on(self, zone: Zone, compute: Callable[[Expr, Region], T]) -> T:
        """Run a computation on the general level of a zone, which is cut if it is not all alike."""
        if zone.is_point:
            return compute(zone.first, self.region)
        try:
            return compute(LEVEL, zone.inside(self.region))
        except Split as split:
            if not split.expr.has(LEVEL):
                raise
            name = {LEVEL: self.axis.model.coordinates[self.axis.position]}
            why = f"its rules change with the sign of {text(split.expr.xreplace(name))}"
            raise Recut(self._changes(split), why) from None

    def _changes(self, split: Split) -> list[Expr]:
        """Return the levels at which a linear gap enters another of the parts of a split."""
        parts = coefficients_in(split.expr, LEVEL) or []
        if len(parts) != 2 or not parts[1].is_Rational:
            return []
        root, slope = sp.expand(-parts[0] / parts[1]), 1 if parts[1] > 0 else -1
        top, bottom = root.as_numer_denom()
        if not (bottom.is_Integer and self.region.is_integer(top)):
            return []
        if left := self.region.remainder(top, int(bottom)):
            return [root + 1 - left / bottom]
        sides = [flipped(signs, slope) for signs in split.parts]
        together = [any({n - 1, n} <= signs for signs in sides) for n in (0, 1)]
        return [root + n for n in (0, 1) if not together[n]]

    @cached_property
    def stopped(self) -> list[Zone]:
        """The zone of each stop."""
        return [self.node(stop, self.region).zone for stop in self.stops]

    @cached_property
    def beginnings(self) -> list[Zone]:
        """The zones in which a start may lie. A start with symbols of its own forces no split."""
        zones = [Zone(phase, *ends) for phase in self.axis.phases for ends in self._ranges]
        found = [
            z
            for z in zones
            if self.starts is None or any(self._may_hold(z, x) for x in self.starts)
        ]
        return [zone for zone in dict.fromkeys(found) if self.on(zone, self._is_state(zone))]

    def _may_hold(self, zone: Zone, point: Coordinates) -> bool:
        span, entries = self.axis.span(*zone), list(self.region.reduce(sp.Tuple(*point)))
        value = entries.pop(self.axis.position)
        gaps = (x - y for x, y in zip(entries, zone.phase, strict=False))
        rooms = (x for x in (value - span.first, span.last - value) if not x.has(sp.oo, -sp.oo))
        if point in self.points:
            return zone == self.node(point, self.region).zone
        signs = self.region.plain_signs
        is_other_remainder = value.is_Integer and value % self.axis.stride != zone.phase[-1]
        return (
            not is_other_remainder
            and all(0 in signs(gap) for gap in gaps)
            and all(signs(x) != NEGATIVE for x in rooms)
        )

    def _is_state(self, zone: Zone) -> Callable[[Expr, Region], bool]:
        where = self.axis.model.where_at
        return lambda level, part: part.decide(where(self.axis.point(zone.phase, level)))

    def _row(self, zone: Zone) -> Row:
        def compute(level: Expr, part: Region) -> Row:
            if zone.is_real and not self._is_state(zone)(level, part):
                return Row(S.Zero, [])
            return row(self.axis, zone.phase, level, part)

        if zone in self.stopped:
            return Row(S.Zero, [])
        key = "row", self.axis.model, zone
        return self.region.remember(key, lambda: self.on(zone, compute))

    @cached_property
    def rows(self) -> Rows:
        """The equations of the zones that may be reached."""
        rows, zones = Rows({}, {}, {}), list(self.beginnings)
        for zone in zones:
            self.axis.spend(1)
            if not zone.is_point and (zone.last - zone.first).is_Integer:
                self.require_length(zone, _SHORT + 1)
            rows.diagonal[zone], steps = self._row(zone)
            levels, edges = [zone.first], []
            if not zone.is_point:
                edges = rows.general[zone] = [self._general(zone, step) for step in steps]
                levels = [x for edge in edges if edge.slope for x in overhanging(edge, zone)]
                self.require_length(zone, max(len(set(levels)), 2))
            for level in dict.fromkeys(levels):
                rows.particular[Node(zone, level)] = [self._from(level, step) for step in steps]
                edges = [*edges, *rows.particular[Node(zone, level)]]
            zones += [end for end in dict.fromkeys(e.zone for e in edges) if end not in zones]
        return rows

    def sign(self, zone: Zone, value: Expr) -> int:
        """Return the sign that a formula in `LEVEL` has all over a zone."""
        return self.on(zone, lambda _, part: part.sign(value))

    def finished(self) -> "Cutting":
        """Return this cutting, if its equations need no further cut."""
        _ = self.rows
        return self

    def require_length(self, zone: Zone, length: int) -> None:
        """Make points of a zone that has fewer levels."""
        if zone.is_endless or self.region.at_most(sp.Integer(length), zone.last - zone.first + 1):
            return
        count = next(n for n in range(length) if self.region.at_most(zone.last, zone.first + n))
        if count == 0:
            raise Split(zone.last - zone.first, [ZERO])  # which holds, but has not been solved
        raise Recut(around(zone.first + n for n in range(count)), "a zone is too short")

    def _from(self, level: Expr, step: Step) -> Edge:
        """Return a move from one level. It must end at a known distance from an end of a zone."""
        end = sp.expand(at_level(step.level, level))
        zone = self.zone(step.phase, end, self.region)
        if not any((end - x).is_Integer for x in (zone.first, zone.last)):
            raise Recut(around([end]), "its moves lead to ever new levels")
        return Edge(zone, end, at_level(step.weight, level))

    def _general(self, zone: Zone, step: Step) -> Edge:
        """Return a move from a long zone, which must end at a point or cover another long zone."""
        phase, level, weight = step
        if not level.has(LEVEL):
            if not (target := self.zone(phase, level, self.region)).is_point:
                raise Recut(around([level]), "its moves lead to ever new levels")
            return Edge(target, level, weight)
        if abs(level.coeff(LEVEL)) != 1 or (level - level.coeff(LEVEL) * LEVEL).has(LEVEL):
            raise OutOfReachError("a rule multiplies the level, or changes it by a curve")
        if (level - LEVEL).is_Integer:
            return Edge(zone._replace(phase=phase), level, weight)
        if zone.is_endless:
            raise OutOfReachError("its jumps have a symbolic length on infinitely many levels")
        for target in (Zone(phase, *ends) for ends in self._ranges):
            gaps = excess(level, zone, target)
            if not target.is_point and all(x.is_Integer and abs(x) <= _NEAR for x in gaps):
                return Edge(target, level, weight)
        why = "its jumps of symbolic length cut the levels into ever more pieces"
        raise Recut(self._matching(zone, level), why)

    def _matching(self, zone: Zone, level: Expr) -> Iterator[Expr]:
        """Yield the cuts at the ends of a zone's image, and those in the zone that map to cuts."""
        low, high = image(level, zone)
        yield from (low, high + 1)
        for cut in self.cuts:
            if Zone(None, low + 1, high).contains(cut, self.region):
                yield image(inverse(level), Zone(None, cut - 1, cut))[1]

    def require_paths(self, rows: Rows, zones: Iterable[Zone], goals: Iterable[Zone]) -> None:
        """Prove that every state of some zones leads to one of some others."""
        self.axis.spend((len(rows.zones) // _SHORT) ** 2)
        sure = Graph(rows).surely_lead_to(goals)
        if not all(zone in sure for zone in zones if not isinstance(zone.phase, Conveyor)):
            raise self.retry(rows, "which states lead to which could not be proved for every size")

    def in_order(self, zones: Iterable[Zone]) -> list[Zone]:
        """Sort zones of states by level, and then by phase."""
        return sorted(zones, key=lambda zone: (self._ranges.index(zone[1:]), zone.phase))

    def retry(self, rows: Rows, why: str) -> Recut:
        """Return the request that the rims of the long zones, or else their ends, become points."""
        rims = [level for zone, level in rows.particular if not zone.is_point]
        ends = [x for zone in rows.general for x in (zone.first, zone.last) if not x.is_infinite]
        return Recut(around(rims or ends), why, is_retry=True)
