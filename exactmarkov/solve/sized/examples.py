"""The equations and the values that a derivation shows of a model on zones."""

from collections.abc import Hashable, Sequence
from typing import TypeVar

from sympy import S

from exactmarkov.algebra.regions.conditions import assuming, describe
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.signs import ANY
from exactmarkov.results.reasons import Reason
from exactmarkov.solve.classes.reasons import INDEX, Example
from exactmarkov.solve.levels.examples import Build, examples_at
from exactmarkov.solve.sized.cutting import Cutting
from exactmarkov.solve.sized.rows import Zone

T = TypeVar("T")
_POINTS = 6  # for display: the most whose equations are shown


class Recurrences(Reason):
    """Between the breakpoints the equations are recurrences, once any ranges are differenced."""

    has_ranges: bool


def most_general(cases: Sequence[Case[T]]) -> Case[T]:
    """Return the case with the fewest equations between the parameters."""
    return min(cases, key=lambda case: len(case.region.solved))


def _zones(cutting: Cutting) -> list[Zone]:
    return cutting.in_order(zone for zone in cutting.rows.zones if zone.is_real)


def examples(cutting: Cutting, whole: Region, build: Build) -> list[Example]:
    """Return the equations of some points, and of a general state well inside each long zone."""
    axis, region = cutting.axis, cutting.region
    case, states = describe(region, within=whole), []
    for zone in [zone for zone in _zones(cutting) if zone.is_point][:_POINTS]:
        states.append((axis.point(zone.phase, zone.first), region, S.true))
    for zone in (zone for zone in _zones(cutting) if not zone.is_point):
        within = axis.span(*zone)._replace(step=1)
        span = within._replace(first=zone.first, last=zone.last).holds_at(INDEX)
        if inside := assuming(region.declare([INDEX], ANY, integer=True), span):
            states.append((axis.point(zone.phase, INDEX), inside, span))
    return [x._replace(case=case) for x in examples_at(states, build)]


def general_states(cutting: Cutting) -> list[Hashable]:
    """Return a general state in each phase, or the only one of a phase."""
    axis, found = cutting.axis, dict[tuple[int, ...], list[Zone]]()
    for zone in _zones(cutting):
        found.setdefault(zone.phase[:-1], []).append(zone)
    spans = (
        axis.span(*zones[0]) if len(zones) == 1 else axis.span(*zones[0])._replace(last=S.Infinity)
        for zones in found.values()
    )
    return [span.state(span.first if span.is_point else INDEX) for span in spans]
