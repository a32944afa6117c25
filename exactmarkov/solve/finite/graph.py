"""A finite transition graph: reachability, classes and cyclic classes."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from math import gcd
from weakref import WeakKeyDictionary

from exactmarkov.linear.system import components, is_plainly_connected, reachable
from exactmarkov.model.finite import Finite
from exactmarkov.model.states import Place


@dataclass(frozen=True, eq=False)
class Graph:
    """States, by position or by level and phase, with an edge for each positive weight."""

    successors: Mapping[Place, Collection[Place]]

    @cached_property
    def predecessors(self) -> dict[Place, list[Place]]:
        """The states with an edge to each state."""
        before: dict[Place, list[Place]] = {i: [] for i in self.successors}
        for i, row in self.successors.items():
            for j in row:
                before[j].append(i)
        return before

    @cached_property
    def _connected(self) -> bool:
        return is_plainly_connected(self.successors)

    @cached_property
    def classes(self) -> list[list[Place]]:
        """The communicating classes, in the order of their first states."""
        return sorted(components(self.successors))

    def cannot_leave(self, members: list[Place]) -> bool:
        """Say whether no edge leads out of some states."""
        if len(members) == len(self.successors):
            return True
        inside = set(members)
        return all(inside.issuperset(self.successors[i]) for i in members)

    @cached_property
    def closed(self) -> list[list[Place]]:
        """The classes that cannot be left."""
        return list(filter(self.cannot_leave, self.classes))

    @cached_property
    def transient(self) -> list[Place]:
        """The states outside the closed classes."""
        recurrent = {i for members in self.closed for i in members}
        return [i for i in self.successors if i not in recurrent]

    def class_of(self, state: Place) -> list[Place]:
        """Return the class of a state."""
        return next(members for members in self.classes if state in members)

    def leading_to(self, ends: Iterable[Place], stops: Iterable[Place] = ()) -> set[Place]:
        """Return the states with a path to an end that passes through none of the stops."""
        ends = {end for end in ends if end in self.successors}
        if blocked := set(stops) - ends:
            before = {j: row for j, row in self.predecessors.items() if j not in blocked}
            return reachable(before, ends) - blocked
        if not ends:
            return ends
        return set(self.successors) if self._connected else reachable(self.predecessors, ends)

    def following(self, starts: Iterable[Place], stops: Collection[Place] = ()) -> set[Place]:
        """Return the states on the paths from some starts, as far as the stops."""
        return reachable({i: row for i, row in self.successors.items() if i not in stops}, starts)

    def phases(self, members: list[Place]) -> tuple[int, dict[Place, int]]:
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
        _GRAPHS[model] = Graph(dict(enumerate(model.weights)))
    return _GRAPHS[model]
