"""Limits and reversibility of a model on zones."""

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.regions.region import Region
from exactmarkov.results.distribution import Distribution
from exactmarkov.solve.classes.limits import mixture
from exactmarkov.solve.classes.structure import truth_of
from exactmarkov.solve.classes.view import classes_of
from exactmarkov.solve.questions.longrun import Limit, TimeAverage
from exactmarkov.solve.questions.structure import IsReversible
from exactmarkov.solve.sized import balance
from exactmarkov.solve.sized.axis import LEVEL, Axis, OutOfReachError
from exactmarkov.solve.sized.batches import BatchClasses
from exactmarkov.solve.sized.classes import ZoneClasses
from exactmarkov.solve.sized.cutting import Cutting
from exactmarkov.solve.sized.rows import Edge, Node, Rows, Zone, at_level
from exactmarkov.solve.sized.solver import ZONES


@ZONES.answers(Limit, TimeAverage)
def _long_run(axis: Axis, question: Limit | TimeAverage) -> Distribution | None:
    view = classes_of(axis.model)
    return mixture(view, question) if isinstance(view, ZoneClasses | BatchClasses) else None


@ZONES.answers(IsReversible)
def _is_reversible(axis: Axis, question: IsReversible) -> bool | Boolean:
    """All classes must be closed, and each in detailed balance."""
    view = ZoneClasses(axis.model)

    def holds(region: Region) -> bool:
        parts = list(view.communication(region).parts)
        if not all(part.closed for part in parts):
            return False
        members = (view.member(part, region) for part in parts if not part.is_single)
        return all(Cutting(axis, region, [x], points=[x]).run(_is_balanced) for x in members)

    return truth_of(question.region, holds)


def _is_balanced(cutting: Cutting) -> bool:
    """Compare the flows each way between neighbours, under the invariant measure of a class."""
    rows, region = cutting.rows, cutting.region
    if not all(zone.is_real for zone in rows.zones):
        raise OutOfReachError("its ranges of moves have no test of detailed balance")
    backwards = rows.transposed(region)
    pairs = [
        (node, edge, [e for e in _edges(backwards, node) if e[:2] == edge[:2]])
        for node, edges in rows.equations()
        for edge in edges
    ]
    if not all(returns for *_, returns in pairs):
        return False
    table = balance.on_class(cutting, is_law=False)

    def flow(zone: Zone, level: Expr, weight: Expr) -> Expr:
        return region.resolve(at_level(table[zone], level)) * weight

    return all(
        _vanishes(
            flow(*node, edge.weight) - sp.Add(*(flow(*e) for e in returns)), node.zone, region
        )
        for node, edge, returns in pairs
    )


def _edges(rows: Rows, node: Node) -> list[Edge]:
    """Return the edges of a state, where one that stands for a whole zone holds the general one."""
    if node in rows.particular:
        return rows.particular[node]
    general = rows.general[node.zone]
    return [
        Edge(z, sp.expand(at_level(x, node.level)), at_level(w, node.level)) for z, x, w in general
    ]


def _vanishes(gap: Expr, zone: Zone, region: Region) -> bool:
    """Say whether a formula is 0 all over a zone. If not identically, an end must refute it."""
    if zone.inside(region).is_always_zero(gap):
        return True
    end = zone.last if zone.first.is_infinite else zone.first
    if not region.vanishes(at_level(gap, end)):
        return False
    if gap.has(LEVEL):
        raise OutOfReachError("detailed balance holds at some of its states, and may at all")
    return True
