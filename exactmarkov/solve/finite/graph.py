"""The transition graph of a finite model: reachability, classes and cyclic classes."""

from collections.abc import Iterable
from functools import cached_property
from math import gcd
from weakref import WeakKeyDictionary

from exactmarkov.linear.system import components, is_plainly_connected, reachable
from exactmarkov.model.finite import Finite


class Graph:
    """States by position, with an edge for each positive off-diagonal weight."""

    def __init__(self, model: Finite) -> None:
        self.successors = dict(enumerate(model.weights))

    @cached_property
    def predecessors(self) -> dict[int, list[int]]:
        """The states with an edge to each state."""
        before: dict[int, list[int]] = {i: [] for i in self.successors}
        for i, row in self.successors.items():
            for j in row:
                before[j].append(i)
        return before

    @cached_property
    def _connected(self) -> bool:
        return is_plainly_connected(self.successors)

    @cached_property
    def classes(self) -> list[list[int]]:
        """The communicating classes, in the order of their first states."""
        return sorted(components(self.successors))

    @cached_property
    def closed(self) -> list[list[int]]:
        """The classes that cannot be left."""
        sets = ((members, set(members)) for members in self.classes)
        return [
            ms
            for ms, inside in sets
            if len(ms) == len(self.successors)
            or all(inside.issuperset(self.successors[i]) for i in ms)
        ]

    @cached_property
    def transient(self) -> list[int]:
        """The states outside the closed classes."""
        recurrent = {i for members in self.closed for i in members}
        return [i for i in self.successors if i not in recurrent]

    def class_of(self, state: int) -> list[int]:
        """Return the class of a state."""
        return next(members for members in self.classes if state in members)

    def leading_to(self, ends: Iterable[int], stops: Iterable[int] = ()) -> set[int]:
        """Return the states with a path to an end that passes through none of the stops."""
        ends, stops = set(ends), set(stops)
        if ends and stops <= ends and self._connected:
            return set(self.successors)
        if not ends:
            return ends
        if not (blocked := stops - ends):
            return reachable(self.predecessors, ends)
        return (
            reachable({j: row for j, row in self.predecessors.items() if j not in blocked}, ends)
            - blocked
        )

    def phases(self, members: list[int]) -> tuple[int, dict[int, int]]:
        """Return the gcd of a class's cycle lengths without self-loops, and each state's level."""
        inside, level, order = set(members), {members[0]: 0}, [members[0]]
        period = 0
        for i in order:
            for j in inside.intersection(self.successors[i]):
                if j not in level:
                    level[j] = level[i] + 1
                    order.append(j)
                period = gcd(period, level[i] + 1 - level[j])
        return period, level


_GRAPHS: WeakKeyDictionary[Finite, Graph] = WeakKeyDictionary()


def graph(model: Finite) -> Graph:
    """Return the graph of a model, which its questions share."""
    if model not in _GRAPHS:
        _GRAPHS[model] = Graph(model)
    return _GRAPHS[model]
