"""The graph of a model with levels. It repeats from level to level, so a window shows all of it.

A *block* is `span` consecutive levels above `top`; no shift jumps over one. Two facts carry what a
window shows to all levels.

1. Paths between states of the window need not leave it: see `_headroom`.
2. Take the states that low ones lead to, those that lead to low ones, or a class. Their members in
   one block determine those in the next, by the same rule at every height: a path up passes the
   lower block for a last time, and a path down for a first time. So once the members of two blocks
   are alike, the pattern between them repeats for ever.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, product
from typing import Any

from exactmarkov.linear.system import components
from exactmarkov.model.levels import Levels, Node, NoLevelsError
from exactmarkov.solve.finite.graph import Graph


def _links(levels: Levels, blocks: int) -> dict[Node, frozenset[Node]]:
    """Return where each state of a block leads in that block, by paths within some blocks from it.

    A fan is a ladder, with a phase of its own, that a path climbs and leaves at any level. The
    ends of resets count as states of the block, with negative levels.
    """
    span, ladders = levels.span, len(levels.tails)
    nodes = list(product(range(blocks * span), range(2 * ladders)))
    graph: dict[Any, set[Any]] = {(level, phase): set() for level, phase in nodes}
    for level, phase in nodes:
        if phase >= ladders:
            ends = [(level + 1, phase), (level, phase - ladders)]
        else:
            steps = levels.tails[phase]
            graph |= {(-1 - step.amount, step.phase): set() for step in steps if step.reset}
            ends = [
                (-1 - s.amount if s.reset else level + s.amount, s.phase + ladders * s.fan)
                for s in steps
                if s.reset or level + s.amount >= 0
            ]
        graph[level, phase].update(end for end in ends if end in graph)
    found: dict[Node, frozenset[Node]] = {}
    parts: list[list[Any]] = components(graph)
    for part in parts:
        onward = (found.get(end, ()) for node in part for end in graph[node])
        found |= dict.fromkeys(part, frozenset(n for n in part if n[0] < span).union(*onward))
    return {node: ends for node, ends in found.items() if node[0] < span}


def _headroom(levels: Levels) -> int:
    """Return a height such that a path which rises further above a block can be cut short.

    The links within n + 1 blocks follow from those within n, in the same way for each n. So if
    one more block adds none, no number of them does.
    """
    doubled = (2**n for n in count())
    return levels.span * next(n for n in doubled if _links(levels, n) == _links(levels, n + 1))


def _no_pattern() -> NoLevelsError:
    return NoLevelsError("its jumps leave gaps among many levels")


@dataclass(frozen=True, eq=False)
class Shape(Graph):
    """The states of a window. Those in the band, just under `middle`, stand for all higher ones.

    From level `regular` on the states of a phase are alike, and none under it jumps beyond `top`.
    """

    levels: Levels
    regular: int
    top: int
    middle: int
    shift: int  # from the band on, a state's copy so many levels higher is a state too

    @classmethod
    def of(cls, levels: Levels, regular: int = 0) -> Shape:
        """Return the graph of all the states, in which those under a level need not be alike."""
        jumps = (step.amount for node in levels.nodes(levels.top) for step in levels.row(node))
        regular = max(regular, levels.top)
        top = max([regular, *jumps])
        room = levels.stretch + 2 * levels.span
        margin = room + max(room, _headroom(levels))
        height = top + 2 * margin
        successors = {node: levels.ends(node, height) for node in levels.nodes(height)}
        return cls(successors, levels, regular, top, top + margin, 1)

    def part(self, starts: Iterable[Node], stops: Collection[Node] = ()) -> Shape:
        """Return the graph of the paths from some states, in which the stops are never left.

        The starts lie under `top`, or are all the high states of their phases.
        """
        kept, span = self.following(starts, stops), self.levels.span
        successors = {
            node: set() if node in stops else ends
            for node, ends in self.successors.items()
            if node in kept
        }
        block = list(product(range(self.middle - span, self.middle), self.levels.phases))
        for shift in range(1, self.middle - self.top - span):
            if all(((k, i) in kept) == ((k - shift, i) in kept) for k, i in block):
                return replace(self, shift=shift, successors=successors)
        raise _no_pattern()

    @cached_property
    def live(self) -> set[int]:
        """The phases that have high states."""
        return {phase for _, phase in self.band}

    @cached_property
    def band(self) -> list[Node]:
        """The states that stand for the higher ones."""
        depth = self.levels.span + max(self.levels.span, self.shift)
        return [node for node in self.successors if 0 < self.middle - node[0] <= depth]

    def in_band(self, phases: Collection[int]) -> set[Node]:
        """Return the states that stand for the high ones of some phases."""
        return {node for node in self.band if node[1] in phases}

    def high(self, nodes: Collection[Node]) -> set[int]:
        """Return the phases whose high states are all in a set; none may be there only in part."""
        found = {phase for level, phase in self.band if (level, phase) in nodes}
        if any(node[1] in found and node not in nodes for node in self.band):
            raise _no_pattern()
        return found

    def settled(self, nodes: Collection[Node]) -> int:
        """Return a level, at least `top`, from which a set has whole phases and nothing else."""
        high = self.high(nodes)
        odd = (n for n in self.successors if n[0] < self.middle and (n in nodes) != (n[1] in high))
        return max([self.top, *(level + 1 for level, _ in odd)])

    @cached_property
    def _classes(self) -> list[list[Any]]:
        return sorted(sorted(part) for part in self.classes if min(part)[0] < self.middle)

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

    def _is_infinite(self, members: list[Node]) -> bool:
        """Say whether the paths up and down through a class have cycles, which can be repeated."""
        return members[-1][0] - max(members[0][0], self.top) > self.levels.stretch

    @cached_property
    def infinite(self) -> list[list[Node]]:
        """The infinite classes, as far as the window shows them."""
        return list(filter(self._is_infinite, self._classes))

    @cached_property
    def finite(self) -> list[list[Node]]:
        """The finite classes that start under the middle of the window."""
        return [part for part in self._classes if not self._is_infinite(part)]

    @cached_property
    def closed(self) -> list[list[Node]]:
        """The finite closed classes of the window. One in the band stands for infinitely many."""
        return list(filter(self.cannot_leave, self.finite))

    @cached_property
    def traps(self) -> list[list[Node]]:
        """The finite closed classes."""
        if not set(self.band).isdisjoint(node for part in self.closed for node in part):
            raise NoLevelsError("it has infinitely many closed classes")
        return self.closed

    @cached_property
    def main(self) -> list[Node]:
        """The infinite class, or of several the one that is closed; or nothing."""
        if len(self.infinite) < 2:
            return self.infinite[0] if self.infinite else []
        if len(closed := list(filter(self.is_closed, self.infinite))) != 1:
            raise NoLevelsError(
                f"it has {len(self.infinite)} infinite classes; give from_rules a start in one"
            )
        return closed[0]

    def in_window(self, node: Node) -> Node:
        """Return a state, or for a high one a state of the band with its class, or paths alike."""
        level, phase = node
        if level < self.middle:
            return node
        if phase not in self.high({node for part in self.infinite for node in part}):
            for part in self.finite:
                if part[0][0] < self.top:
                    self.high(self.leading_to(part))  # refuses if that differs from level to level
        return self.middle - 1 - (self.middle - 1 - level) % self.shift, phase

    def period(self, members: list[Node]) -> int:
        """Return the gcd of the lengths of the cycles in a class, self-loops apart."""
        period, steps = self.phases(members)
        shifts = range(1, self.levels.stretch + 1)
        may_fall = period > 1 and self._is_infinite(members)  # with cycles further out
        if may_fall and not any(self._repeats(steps, period, shift) for shift in shifts):
            raise _no_pattern()
        return period

    def _repeats(self, steps: dict[Node, int], period: int, shift: int) -> bool:
        """Say whether a shift adds a constant for each phase to the numbers of the cyclic classes.

        The numbers then extend to all levels. The range tested holds a copy of each move and its
        shifted copy, so each move further out also adds 1.
        """
        lowest = self.middle - shift - 2 * self.levels.span
        tested = [node for node in steps if lowest <= node[0] < self.middle]
        if not all((level + shift, phase) in steps for level, phase in tested):
            return False
        gains = {(i, (steps[k + shift, i] - steps[k, i]) % period) for k, i in tested}
        return len(gains) == len({phase for phase, _ in gains})
