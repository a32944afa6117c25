"""Which zones lead to which, for every size at once.

The graph of the zones shows where a path *may* go. That every state of a zone *surely* leads to
some goal is proved by a ranking function: the level, up or down, plus a constant for each zone,
such that each state has a move to a goal or to a state of lower rank. The constants are the
credits of an energy game, in which the rim of a zone plays against us.
"""

import math
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from sympy import Expr, S

from exactmarkov.linear.system import components, reachable
from exactmarkov.solve.sized.rows import Edge, Rows, Zone, at_level

#: A zone, and whether the rank rises (1) or falls (−1) with the level.
Position = tuple[Zone, int]
#: The moves of a state, each with twice its change of the rank, apart from the constants.
Choices = list[tuple[Position, int]]


@dataclass(frozen=True)
class Graph:
    """The graph of some equations."""

    rows: Rows

    @cached_property
    def successors(self) -> dict[Zone, list[Zone]]:
        """For each zone, those into which some state of it has a move."""
        found: dict[Zone, list[Zone]] = {zone: [] for zone in self.rows.zones}
        for zone, edge in self.rows.edges():
            found[zone].append(edge.zone)
            found.setdefault(edge.zone, [])
        return found

    def may_follow(self, zones: Iterable[Zone]) -> set[Zone]:
        """Return the zones that a path from some others may enter."""
        return reachable(self.successors, zones)

    def may_lead_to(self, zones: Iterable[Zone]) -> set[Zone]:
        """Return the zones from which a path may enter some others."""
        every = self.successors.items()
        return reachable({z: [y for y, ends in every if z in ends] for z, _ in every}, zones)

    def components(self) -> list[set[Zone]]:
        """Return the strongly connected components."""
        zones = list(self.successors)
        numbered = {n: list(map(zones.index, self.successors[z])) for n, z in enumerate(zones)}
        return [{zones[n] for n in members} for members in components(numbered)]

    def is_closed(self, zones: Collection[Zone]) -> bool:
        """Say whether no move leaves some zones."""
        return all(end in zones for zone in zones for end in self.successors[zone])

    def surely_lead_to(self, goals: Iterable[Zone]) -> set[Zone]:
        """Return zones of which every state is proved to lead to one of some goals."""
        sure = set(goals)
        possible = self.may_lead_to(sure)
        while sure != possible:
            rows = self.rows.equations()
            stuck = {zone for (zone, _), edges in rows if sure.isdisjoint(e.zone for e in edges)}
            found = (self._ranked(possible - sure, sure, centre) for centre in self._centres)
            if not (more := possible - sure - stuck or next(filter(None, found), set())):
                break
            sure |= more
        return sure

    @cached_property
    def _centres(self) -> list[Expr]:
        """The levels from which ranks are measured; a reflection keeps the distance to its own."""
        mirrors = (edge for edges in self.rows.general.values() for edge in edges if edge.slope < 0)
        halves = (at_level(edge.level, S.Zero).as_coeff_Add()[1] / 2 for edge in mirrors)
        return list(dict.fromkeys([S.Zero, *halves]))

    def _ranked(self, open_: set[Zone], sure: set[Zone], centre: Expr) -> set[Zone]:
        """Return the zones that have a ranking function."""
        states: dict[Position, list[Choices]] = {
            (zone, side): [] for zone in open_ for side in (1, -1) if _is_bounded(zone, side)
        }
        for (zone, level), edges in self.rows.equations():
            if not any(edge.zone in sure for edge in edges):
                for side in (side for side in (1, -1) if (zone, side) in states):
                    states[zone, side].append(_choices(level, side, edges, centre))
        return {zone for (zone, _), need in _credits(states).items() if need < math.inf}


def _credits(states: dict[Position, list[Choices]]) -> dict[Position, float]:
    """Return the constants of the ranks, by value iteration; ∞ for one that keeps rising.

    Each move costs a toll of 1 and a level counts for more than any cycle's tolls, so that a cycle
    lowers the rank just if it lowers the level.
    """
    unit = len(states) + 1
    credit: dict[Position, float] = dict.fromkeys(states, 0)
    raises = Counter[Position]()

    def need(moves: Choices) -> float:
        return min((unit * x + 1 + credit.get(end, math.inf) for end, x in moves), default=math.inf)

    is_settled = False
    while not is_settled:
        is_settled = True
        for position, each in states.items():
            if (most := max(map(need, each), default=0)) > credit[position]:
                raises[position] += 1
                credit[position], is_settled = math.inf if raises[position] > unit else most, False
    return credit


def _is_bounded(zone: Zone, side: int) -> bool:
    """Say whether a rank cannot fall for ever within a zone."""
    return not (zone.first if side == 1 else zone.last).is_infinite


def _choices(level: Expr, side: int, edges: list[Edge], centre: Expr) -> Choices:
    found = []
    for edge in edges:
        ends = (edge.zone.first, edge.zone.last) if edge.level is None else [edge.level]
        for end in (end for end in ends if not end.is_infinite):
            for other in (1, -1):
                change = 2 * other * (end - centre) - 2 * side * (level - centre)
                if change.is_Integer:
                    found.append(((edge.zone, other), int(change)))
    return found
