"""Rules with one unbounded coordinate, as levels 0, 1, … with finitely many phases.

The integers fold into two phases, k ≥ 0 and k < 0. Where the rules have a period d, or the jumps a
common divisor d, a level is d consecutive values of k, and the remainder is part of the phase. From
some level on, every phase has the same steps: shifts of the level, resets to a fixed state, fans
over all the levels above, and falls over all those below.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import sympy as sp
from sympy import Basic, Expr, S, Symbol

from exactmarkov.algebra.names import K, dummy
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.substitution import substitute
from exactmarkov.errors import NoClosedFormError
from exactmarkov.linear.system import components
from exactmarkov.model.rules import Rules
from exactmarkov.model.states import Coordinates, as_point, plain_point
from exactmarkov.series.terms import at

Node = tuple[int, int]  # a level and a phase
#: How far a fan, or a fall, reaches above its first level.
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

    @cached_property
    def stride(self) -> int:
        """The number of values of the unbounded coordinate that make up a level."""
        return abs(int(self.slope(0)))

    def slope(self, phase: int) -> Expr:
        """Return what one level adds to the unbounded coordinate."""
        return self.templates[phase][self.axis].coeff(K)

    def point(self, level: int | Expr, phase: int = 0) -> Coordinates:
        """Return the coordinates of a node."""
        return plain_point([at(entry, level) for entry in self.templates[phase]])

    def level(self, point: Coordinates, phase: int = 0) -> Expr:
        """Return the level of a point that lies in a phase."""
        moving = self.templates[phase][self.axis]
        return sp.expand((point[self.axis] - at(moving, 0)) / self.slope(phase))

    def along(self, expr: Basic, phase: int = 0) -> Basic:
        """Write a formula or a condition in the coordinates as one in the level K."""
        return expr.xreplace(dict(zip(self.coordinates, self.templates[phase], strict=True)))

    def label(self, level: int | Expr, phase: int = 0) -> Any:
        """Return the state at a node."""
        point = self.point(level, phase)
        return point if len(point) > 1 else point[0]

    def substituted(self, values: Mapping[Symbol, Expr]) -> Layout:
        """Return the layout with values in the place of sizes."""
        templates = (substitute(sp.Tuple(*each), values).args for each in self.templates)
        return replace(self, templates=tuple(templates))

    def node(self, point: Coordinates, region: Region) -> tuple[Any, int] | None:
        """Return the level and phase of a point, or None if it has none."""
        point = region.reduce(sp.Tuple(*as_point(point)))
        for phase, template in enumerate(self.templates):
            gaps = (a - b for a, b in zip(point, template, strict=True) if not b.has(K))
            level = self.level(point, phase)
            if (
                all(map(region.vanishes, gaps))
                and region.at_most(S.Zero, level)
                and (self.stride == 1 or region.remainder(level * self.stride, self.stride) == 0)
            ):
                return int(level) if level.is_Integer else level, phase
        return None


class Step(NamedTuple):
    """A move into `phase`: by `amount` levels, or if it is a reset, to the level `amount`.

    A fan goes to that level and all above it, with a weight that depends on REACH. A *fall* is a
    reset whose weight is shared among that level and all above it that are under the source:
    `landing` gives the share of each, in REACH and K.
    """

    phase: int
    amount: int
    weight: Expr
    reset: bool = False
    fan: bool = False
    landing: Expr | None = None

    def level(self, source: Any) -> Any:
        """Return the (first) level that the step leads to."""
        return self.amount if self.reset else source + self.amount

    def from_level(self, source: int) -> list[Step]:
        """Return the step from a high level as resets to where it leads."""
        if self.landing is None:
            weight = at(self.weight, source)
            return [self._replace(amount=self.level(source), weight=weight, reset=True)]
        shares = at(self.landing, source)
        return [
            Step(self.phase, self.amount + n, substitute(shares, {REACH: sp.Integer(n)}), True)
            for n in range(source - self.amount)
        ]


class NoLevelsError(NoClosedFormError):
    """The rules do not have this structure; the argument says what stands in the way."""

    def __str__(self) -> str:
        return (
            f"there is no method for this model: {self.args[0]}. distribution(n, start) works for "
            "a given number of steps, and truncated(m) gives a finite model that is near it"
        )


class PeriodError(NoLevelsError):
    """The rules would have this structure if `period` of the present levels were made into one."""

    def __init__(self, period: int) -> None:
        super().__init__("its rules change with a period")
        self.period = period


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
                steps = [each for step in self.tails[phase] for each in step.from_level(level)]
            self._rows[node] = [s for s in peeled(steps, level + 1) if (s.amount, s.phase) != node]
        return self._rows[node]

    def ends(self, node: Node, height: int) -> set[Node]:
        """Return the states under a height that one step leads to."""
        level, phase = node
        found: set[Node] = set()
        for step in self.low[node] if level < self.top else self.tails[phase]:
            first = step.level(level)
            last = height if step.fan else min(first + 1 if step.landing is None else level, height)
            found.update((end, step.phase) for end in range(first, last))
        return found - {node}

    @property
    def has_falls(self) -> bool:
        """Whether a range grows with the state."""
        return any(step.landing is not None for steps in self.tails for step in steps)

    def links(self) -> Iterator[tuple[Node, Step]]:
        """Yield each step of a low state, and of each phase at the first high level."""
        for node in self.nodes(self.top + 1):
            yield from ((node, step) for step in self.row(node))

    @cached_property
    def divisor(self) -> int:
        """The gcd of the rises of the cycles in a class of phases; of several classes, the lcm."""
        shifts = [(i, s) for i in self.phases for s in self.tails[i] if not s.reset]
        ends = {i: {s.phase for source, s in shifts if source == i} for i in self.phases}
        divisor = 1
        for part in components(ends):
            order, heights, common = [part[0]], {part[0]: 0}, 0
            for phase in order:
                for step in (s for source, s in shifts if source == phase and s.phase in part):
                    if step.phase not in heights:
                        heights[step.phase] = heights[phase] + step.amount
                        order.append(step.phase)
                    gap = heights[phase] + step.amount - heights[step.phase]
                    common = math.gcd(common, 1 if step.fan else gap)
            divisor = math.lcm(divisor, common or 1)
        return divisor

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


def at_level(formula: Expr, level: Expr) -> Expr:
    """Put a level for K. In an exponent (n - 1)/2 is written ⌊n/2⌋, so that no surd comes of it."""
    offset, rest = level.as_coeff_Add()
    if not offset.is_Integer:
        whole = sp.floor(rest) + sp.ceiling(offset)
        powers = [power for power in formula.atoms(sp.Pow, sp.exp) if power.exp.has(K)]
        formula = formula.xreplace({power: at(power, whole) for power in powers})
    return at(formula, level)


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
