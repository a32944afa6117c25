"""The invariant measure of a recurrent class on zones: the mean time in each state per cycle."""

from functools import partial

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.regions.region import Region
from exactmarkov.model.states import Coordinates
from exactmarkov.solve.engine import ask
from exactmarkov.solve.questions.longrun import InvariantMeasure
from exactmarkov.solve.sized.axis import Axis
from exactmarkov.solve.sized.cutting import Cutting
from exactmarkov.solve.sized.rows import Edge, Node, Zone, at_level
from exactmarkov.solve.sized.tables import Table
from exactmarkov.solve.sized.tails import Entrance, Tail, censored, tails
from exactmarkov.solve.sized.values import solution


def measure(axis: Axis, member: Coordinates, region: Region, is_law: bool) -> Table:
    """Return the measure on the class of a state, with the total 1 or else 1 at its first state."""
    return Cutting(axis, region, [member], points=[member]).run(partial(on_class, is_law=is_law))


def on_class(cutting: Cutting, is_law: bool) -> Table:
    """Return that measure on zones. One point's value is fixed, and its equation left out."""
    region = cutting.region
    beyond = tails(cutting.rows, region)
    tail_of = {zone: tail for tail in beyond for zone in tail.zones}
    rows = censored(cutting.rows, lambda node: _exits(tail_of[node.zone], node), beyond)
    rows = rows.transposed(region)

    def sums(zone: Zone) -> int:
        return sum(edge.level is None for edge in rows.particular[Node(zone, zone.first)])

    root = max((zone for zone in rows.zones if zone.is_real and zone.is_point), key=sums)
    others = [zone for zone in rows.zones if zone != root]
    values = solution(cutting, rows.on(others), lambda _: S.Zero, {root: S.One})
    table, masses = {root: S.One}, [S.One]
    for zone in others:
        if zone.is_real:
            table[zone] = values.general(zone)
            masses += [values.total(zone, region)] if is_law else []
        elif isinstance(zone.phase, Entrance):
            tail, flow = tail_of[zone.phase.zone], values.general(zone)
            times = ask(
                tail.excursions(Node(zone.phase.zone, zone.first)), InvariantMeasure(region)
            )
            for each, time in tail.general_values(times.entries).items():
                table[each] = table.get(each, S.Zero) + flow * time
            if is_law:
                masses.append(flow * (region.resolve(times.entries.sums([1], sp.Add, region)) - 1))
    scale = sp.Add(*masses) if is_law else _first_value(cutting, table)
    return {zone: value / scale for zone, value in table.items()}


def _exits(tail: Tail, node: Node) -> list[Edge]:
    """Return where a path that enters a tail comes out, as it surely does."""
    if len(tail.exits) == 1:
        return [Edge(*tail.exits[0], S.One)]
    chances = ((end, tail.chances(end)[node.zone]) for end in tail.exits)
    edges = (Edge(*end, tail.region.resolve(at_level(x, node.level))) for end, x in chances)
    return [edge for edge in edges if not tail.region.vanishes(edge.weight)]


def _first_value(cutting: Cutting, table: Table) -> Expr:
    first = next(zone for zone in cutting.in_order(table) if not zone.first.is_infinite)
    return cutting.region.resolve(at_level(table[first], first.first))
