"""The communicating classes of a model on zones, proved for every size."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import sympy as sp

from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import ZERO
from exactmarkov.linear.system import components
from exactmarkov.solve.sized.axis import LEVEL, Axis
from exactmarkov.solve.sized.cutting import Cutting, Recut, around
from exactmarkov.solve.sized.graph import Graph
from exactmarkov.solve.sized.rows import Rows, Zone
from exactmarkov.solve.sized.spans import Span, merged


class Part(NamedTuple):
    """A class, or a run of states that are each a class, as a few ranges."""

    ranges: tuple[Span, ...]
    closed: bool
    is_class: bool

    @property
    def infinite(self) -> bool:
        """Whether it has infinitely many states."""
        return any(span.size.is_infinite for span in self.ranges)

    @property
    def is_single(self) -> bool:
        """Whether each of its classes has one state."""
        return not self.is_class or (len(self.ranges) < 2 and all(z.is_point for z in self.ranges))


@dataclass(frozen=True)
class Communication:
    """The strongly connected components of the zones, as parts of the model.

    A closed component is proved to be a class or a run, and so is each other one if `is_complete`.
    Every state is proved to lead to a closed component, and to be reached from the model's start.
    """

    cutting: Cutting
    is_complete: bool

    @classmethod
    def of(cls, axis: Axis, region: Region, is_complete: bool) -> "Communication":
        """Cut the levels until the proofs go through."""
        origin = axis.model.rules.origin
        cutting = Cutting(axis, region, origin or None, points=origin)
        return cutting.run(lambda each: cls(each, is_complete)._proved())

    @cached_property
    def graph(self) -> Graph:
        """The graph of the zones."""
        return Graph(self.cutting.rows)

    @cached_property
    def _backwards(self) -> Rows:
        return self.cutting.rows.transposed(self.cutting.region)

    def _proved(self) -> "Communication":
        cutting, rows = self.cutting, self.cutting.rows
        if cutting.starts:
            cutting.require_paths(self._backwards, rows.zones, cutting.beginnings)
        ends = [
            zone for zones in self.parts.values() if self.graph.is_closed(zones) for zone in zones
        ]
        cutting.require_paths(rows, rows.zones, ends)
        return self

    @cached_property
    def parts(self) -> dict[Part, set[Zone]]:
        """The parts in order, each with its zones."""
        found = {}
        for zones in self.graph.components():
            if real := self.cutting.in_order([zone for zone in zones if zone.is_real]):
                found[real[0]] = self._part(zones, real), zones
        return dict(found[first] for first in self.cutting.in_order(found))

    def _part(self, zones: set[Zone], real: list[Zone]) -> Part:
        is_closed, ranges = (
            self.graph.is_closed(zones),
            merged(self.cutting.axis.span(*zone) for zone in real),
        )
        if len(real) == 1 and real[0].is_point:
            return Part(ranges, is_closed, is_class=True)
        if (moving := self._monotone(zones)) is not None:
            return Part(ranges, is_closed and not moving, is_class=False)
        if is_closed or self.is_complete:
            if (root := next((zone for zone in real if zone.is_point), None)) is None:
                end = real[0].last if real[0].first.is_infinite else real[0].first
                raise Recut(around([end]), "its classes could not be found", is_retry=True)
            for rows in (self.cutting.rows, self._backwards):
                self.cutting.require_paths(rows.on(zones), zones, [root])
        return Part(ranges, is_closed, is_class=True)

    def _monotone(self, zones: set[Zone]) -> bool | None:
        """If no path within some zones returns to another state, say whether there are moves."""
        region, rows, sides = self.cutting.region, self.cutting.rows, set[int]()
        numbers = {zone: n for n, zone in enumerate(zones)}
        flat: dict[int, list[int]] = {n: [] for n in numbers.values()}
        for (zone, level), edges in rows.equations():
            for edge in (e for e in edges if zone in zones and e.zone in zones):
                change = sp.expand(edge.level - level)
                signs = (zone.inside(region) if change.has(LEVEL) else region).plain_signs(change)
                sides |= signs - ZERO
                if 0 in signs and edge.zone != zone:
                    flat[numbers[zone]].append(numbers[edge.zone])
        if len(sides) > 1 or len(components(flat)) < len(zones):
            return None
        return bool(sides) or len(zones) > 1
