"""The period of a class on zones.

It divides the length of each cycle that is found. A divisor d of them all is the period if the
states can be coloured modulo d so that each step adds 1.
"""

import itertools
import math
from collections.abc import Collection, Iterator

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.regions.region import Region
from exactmarkov.solve.sized.axis import LEVEL, OutOfReachError
from exactmarkov.solve.sized.cutting import Cutting
from exactmarkov.solve.sized.rows import Edge, Node, Rows, Zone, at_level

_SEARCHED = 200  # for giving up: the states that are searched for cycles, from each point
_MOST_COLOURINGS = 1_000


def period(cutting: Cutting, zones: Collection[Zone]) -> int:
    """Return the period of a class, or 0 if it is one state without a loop."""
    rows, region = cutting.rows.on(zones), cutting.region
    if _has_a_loop(cutting, rows):
        return 1
    if not any(edge.zone in zones for _, edge in rows.edges()):
        return 0
    found = math.gcd(*(n for node in rows.particular for n in _cycles(rows, node, region)))
    if found == 1 or (found and _has_colouring(rows, found, region)):
        return found
    if found and _colours_are_linear(rows):
        return max(d for d in sp.divisors(found) if d == 1 or _has_colouring(rows, d, region))
    raise OutOfReachError("its period may be a symbol, since no short cycles settle it")


def _has_a_loop(cutting: Cutting, rows: Rows) -> bool:
    """Say whether the rules leave some probability over, or reflect a state in itself."""
    if any(cutting.sign(zone, 1 - total) for zone, total in rows.diagonal.items() if zone.is_real):
        return True
    mirrors = ((zone, edge) for zone, edges in rows.general.items() for edge in edges)
    return any(_has_fixed_point(zone, edge, cutting.region) for zone, edge in mirrors)


def _has_fixed_point(zone: Zone, edge: Edge, region: Region) -> bool:
    """Say whether an edge reflects a zone in one of its states, which so has a loop."""
    if edge.zone != zone or edge.slope != -1 or not zone.is_real:
        return False
    double = at_level(edge.level, S.Zero)
    return region.remainder(double, 2) == 0 and zone.contains(double / 2, region)


def _time(zone: Zone) -> int:
    """Return the number of steps that an edge from a zone takes; a conveyor's take none."""
    return int(zone.is_real)


def _cycles(rows: Rows, root: Node, region: Region) -> Iterator[int]:
    """Yield multiples of the period: the differences between the lengths of paths to one state."""
    times, waiting = {root: 0}, [root]
    for node in itertools.islice(waiting, _SEARCHED):
        for edge in _edges(rows, node, region):
            end, time = Node(edge.zone, edge.level), times[node] + _time(node.zone)
            if end not in times:
                times[end] = time
                waiting.append(end)
            elif end.zone.is_real:
                yield time - times[end]


def _edges(rows: Rows, node: Node, region: Region) -> Iterator[Edge]:
    """Yield the edges from a state whose ends lie in the class, and in one zone for every size."""
    if node in rows.particular:
        yield from (edge for edge in rows.particular[node] if edge.zone in rows.diagonal)
        return
    for edge in (edge for edge in rows.general[node.zone] if edge.zone in rows.diagonal):
        end = sp.expand(at_level(edge.level, node.level))
        gaps = [x for x in (end - edge.zone.first, edge.zone.last - end) if not x.has(S.Infinity)]
        if all(-1 not in region.plain_signs(gap) for gap in gaps):
            yield edge._replace(level=end)


def _colours_are_linear(rows: Rows) -> bool:
    """Say whether each long zone has a step of one, so that one colour fixes its others."""
    return all(zone.is_real for zone in rows.zones) and all(
        any(edge.zone == zone and abs(edge.level - LEVEL) == 1 for edge in edges)
        for zone, edges in rows.general.items()
    )


def _has_colouring(rows: Rows, count: int, region: Region) -> bool:
    """Look for colours of the form slope·level + offset, with a slope and offset for each zone."""
    choices = itertools.product(range(count), repeat=len(rows.general))
    return any(
        _fits(rows, dict(zip(rows.general, slopes, strict=True)), count, region)
        for slopes in itertools.islice(choices, _MOST_COLOURINGS)
    )


def _fits(rows: Rows, slopes: dict[Zone, int], count: int, region: Region) -> bool:
    gains: dict[Zone, list[tuple[Zone, Expr]]] = {zone: [] for zone in rows.zones}
    for (zone, level), edges in rows.equations():
        for edge in (edge for edge in edges if edge.zone in gains):
            colours = slopes.get(zone, 0) * level, slopes.get(edge.zone, 0) * S(edge.level)
            gain = sp.expand(colours[0] + _time(zone) - colours[1])
            if gain.coeff(LEVEL) % count:
                return False
            gains[zone].append((edge.zone, at_level(gain, S.Zero)))
    offsets, waiting = {rows.zones[0]: S.Zero}, rows.zones[:1]
    for zone in waiting:
        for end, gain in gains[zone]:
            if end not in offsets:
                offsets[end] = offsets[zone] + gain
                waiting.append(end)
            elif region.remainder(sp.expand(offsets[zone] + gain - offsets[end]), count):
                return False
    return True
