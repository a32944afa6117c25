"""The graph of a model with levels. It repeats from level to level, so a window shows all of it."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from exactmarkov.linear.system import components, reachable
from exactmarkov.model.levels import Levels, Node, NoLevelsError

Graph = dict[Any, set[Any]]  # of nodes; the graph algorithms only need them hashable and ordered


class Shape:
    """The states under `height`; those in `band` stand for all the high states of their phases."""

    def __init__(self, levels: Levels, top: int = 0) -> None:
        self.levels, margin = levels, (len(levels.tails) + 2) * levels.span * 2
        low = levels.nodes(levels.top)
        self.top = max(
            [top, levels.top, *(step.amount for node in low for step in levels.row(node))]
        )
        self.middle, height = self.top + margin, self.top + 2 * margin
        self.successors: Graph = {}
        for node in levels.nodes(height):
            reach = (
                (s, range(s.amount, height if s.fan else min(s.amount + 1, height)))
                for s in levels.row(node)
            )
            self.successors[node] = {(level, step.phase) for step, span in reach for level in span}
        if origin := [levels.layout.node(point, levels.region) for point in levels.rules.origin]:
            lowered = [(min(node[0], self.middle), node[1]) for node in origin if node]
            self.successors = {
                node: self.successors[node] for node in sorted(self.following(lowered))
            }
        self.band = [
            node for node in self.successors if 0 < self.middle - node[0] <= 2 * levels.span
        ]

    @cached_property
    def _predecessors(self) -> Graph:
        before: Graph = {node: set() for node in self.successors}
        for node, ends in self.successors.items():
            for end in ends:
                before[end].add(node)
        return before

    def leading_to(self, ends: Iterable[Any], stops: Iterable[Any] = ()) -> set[Any]:
        """Return the states with a path to one of the ends through none of the stops."""
        blocked = set(stops) - (ends := set(ends))
        return (
            reachable({n: row for n, row in self._predecessors.items() if n not in blocked}, ends)
            - blocked
        )

    def following(self, starts: Iterable[Any], stops: Iterable[Any] = ()) -> set[Any]:
        """Return the states on the paths from some starts, as far as the stops."""
        stops = set(stops)
        return reachable({n: row for n, row in self.successors.items() if n not in stops}, starts)

    def high(self, nodes: set[Node]) -> set[int]:
        """Return the phases whose high states are all in a set; none may be there only in part."""
        found = {phase for level, phase in self.band if (level, phase) in nodes}
        if any(node[1] in found and node not in nodes for node in self.band):
            raise NoLevelsError(
                "its jumps have a common divisor, so that its levels fall into several classes"
            )
        return found

    @cached_property
    def _classes(self) -> list[list[Any]]:
        found: list[list[Any]] = components(self.successors)
        return sorted(part for part in found if min(part)[0] < self.middle)

    def is_closed(self, members: list[Node]) -> bool:
        """Say whether no state of a class leads out of it."""
        inside = set(members)
        return all(
            end in inside
            for node in members
            if node[0] < self.middle
            for end in self.successors[node]
            if end[0] < self.middle + self.levels.span
        )

    @cached_property
    def infinite(self) -> list[list[Node]]:
        """The infinite classes, as far as the window shows them."""
        return [
            part
            for part in self._classes
            if min(part)[0] < self.middle - 2 * self.levels.span and max(part)[0] >= self.middle
        ]

    @cached_property
    def finite(self) -> list[list[Node]]:
        """The finite classes that start under the middle of the window."""
        return [part for part in self._classes if part not in self.infinite]

    @cached_property
    def traps(self) -> list[list[Node]]:
        """The finite closed classes."""
        found = [
            part for part in self.finite if all(set(part) >= self.successors[node] for node in part)
        ]
        if any(node in self.band for part in found for node in part):
            raise NoLevelsError("it has infinitely many closed classes")
        return found

    @cached_property
    def main(self) -> list[Node]:
        """The infinite class, or nothing."""
        if len(self.infinite) > 1:
            raise NoLevelsError(
                f"it has {len(self.infinite)} infinite classes; write the rules for one of them"
            )
        return self.infinite[0] if self.infinite else []
