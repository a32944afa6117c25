"""Rules with one unbounded coordinate, as levels 0, 1, … with finitely many phases.

The integers fold into two phases, k ≥ 0 and k < 0. From some level on, every phase has the same
steps: shifts of the level, resets to a fixed state, and fans over all the levels above.
"""

from __future__ import annotations

import itertools
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import sympy as sp
from sympy import Basic, Expr, S, Symbol

from exactmarkov.algebra.names import K, dummy
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.substitution import substitute
from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.rules import Rules
from exactmarkov.model.states import Coordinates, plain_point
from exactmarkov.series.terms import at

Node = tuple[int, int]  # a level and a phase
#: How far a fan reaches above its first level.
REACH = dummy("m", "reach", integer=True, nonnegative=True)


@dataclass(frozen=True)
class Layout:
    """For each phase, its states as expressions in the level K."""

    coordinates: tuple[Symbol, ...]
    templates: tuple[tuple[Expr, ...], ...]

    @cached_property
    def axis(self) -> int:
        """The position of the unbounded coordinate."""
        return next(n for n, entry in enumerate(self.templates[0]) if entry.has(K))

    def point(self, level: int | Expr, phase: int = 0) -> Coordinates:
        """Return the coordinates of a node."""
        return plain_point([at(entry, level) for entry in self.templates[phase]])

    def level(self, point: Coordinates, phase: int = 0) -> Expr:
        """Return the level of a point that lies in a phase."""
        moving = self.templates[phase][self.axis]
        return sp.expand((point[self.axis] - at(moving, 0)) * moving.coeff(K))

    def along(self, expr: Basic, phase: int = 0) -> Basic:
        """Write a formula or a condition in the coordinates as one in the level K."""
        return expr.xreplace(dict(zip(self.coordinates, self.templates[phase], strict=True)))

    def label(self, level: int | Expr, phase: int = 0) -> Any:
        """Return the state at a node."""
        point = self.point(level, phase)
        return point if len(point) > 1 else point[0]

    def node(self, point: Coordinates, region: Region) -> tuple[Any, int] | None:
        """Return the level and phase of a point, or None if it has none."""
        point = region.reduce(sp.Tuple(*point))
        for phase, template in enumerate(self.templates):
            gaps = (a - b for a, b in zip(point, template, strict=True) if not b.has(K))
            level = self.level(point, phase)
            if all(map(region.vanishes, gaps)) and region.at_most(S.Zero, level):
                return int(level) if level.is_Integer else level, phase
        return None


class Step(NamedTuple):
    """A move into `phase`: by `amount` levels, or if it is a reset, to the level `amount`.

    A fan goes to that level and all above it, with a weight that depends on REACH.
    """

    phase: int
    amount: int
    weight: Expr
    reset: bool = False
    fan: bool = False

    def level(self, source: Any) -> Any:
        """Return the (first) level that the step leads to."""
        return self.amount if self.reset else source + self.amount


class NoLevelsError(NoClosedFormError):
    """The rules do not have this structure; the argument says what stands in the way."""

    def __str__(self) -> str:
        return (
            f"there is no method for this model: {self.args[0]}. distribution(n, start) works for "
            "a given number of steps, and truncated(m) gives a finite model that is near it"
        )


@dataclass(frozen=True, eq=False)
class Levels:
    """Each phase's steps from level `top` on, with weights in K, and those of the states below.

    From `top` on no weight of a step is 0, and only the `lasting` phases have states.
    """

    rules: Rules
    layout: Layout
    top: int
    tails: tuple[tuple[Step, ...], ...]
    lasting: frozenset[int]
    low: dict[Node, list[Step]]
    _rows: dict[Node, list[Step]] = field(default_factory=dict)

    @property
    def phases(self) -> range:
        """The numbers of the phases."""
        return range(len(self.tails))

    def nodes(self, below: int) -> list[Node]:
        """Return the states under a level, in order."""
        high = itertools.product(range(self.top, below), sorted(self.lasting))
        return [*(node for node in self.low if node[0] < below), *high]

    def row(self, node: Node) -> list[Step]:
        """Return the steps from a state to the others, each as a reset to where it leads."""
        if node not in self._rows:
            level, phase = node
            if level < self.top:
                steps = self.low[node]
            else:
                steps = [
                    s._replace(amount=s.level(level), weight=at(s.weight, level), reset=True)
                    for s in self.tails[phase]
                ]
            self._rows[node] = [s for s in peeled(steps, level + 1) if (s.amount, s.phase) != node]
        return self._rows[node]

    def ends(self, node: Node, height: int) -> set[Node]:
        """Return the states under a height that one step leads to."""
        level, phase = node
        found: set[Node] = set()
        for step in self.low[node] if level < self.top else self.tails[phase]:
            first = step.level(level)
            last = height if step.fan else min(first + 1, height)
            found.update((end, step.phase) for end in range(first, last))
        return found - {node}

    @cached_property
    def span(self) -> int:
        """The longest shift, up or down."""
        return (
            max((abs(s.amount) for steps in self.tails for s in steps if not s.reset), default=0)
            or 1
        )

    @property
    def stretch(self) -> int:
        """A path of shifts that rises, or falls, by more has a cycle of phases that does too."""
        return len(self.tails) * self.span


def peeled(steps: list[Step], first: int) -> list[Step]:
    """Take single steps off each fan until it starts at a level, or a shift, of `first`."""
    result = []
    for step in steps:
        count = max(first - step.amount, 0) if step.fan else 0
        result += [
            step._replace(
                amount=step.amount + n,
                weight=substitute(step.weight, {REACH: sp.Integer(n)}),
                fan=False,
            )
            for n in range(count)
        ]
        result.append(
            step._replace(
                amount=step.amount + count, weight=step.weight.xreplace({REACH: REACH + count})
            )
        )
    return result
