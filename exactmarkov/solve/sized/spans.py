"""Sets of states as a few ranges of the long coordinate, for names and lists of classes."""

import itertools
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import sympy as sp
from sympy import Expr, S
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.printing import label
from exactmarkov.algebra.regions.region import Region
from exactmarkov.solve.classes.view import in_a_row

_LISTED = 1_000  # for display: a longer range of states is a set


class Span(NamedTuple):
    """The states whose long coordinate runs from `first` to `last`, with the others fixed."""

    before: tuple[int, ...]
    after: tuple[int, ...]
    first: Expr
    last: Expr
    step: int
    remainder: int  # of each value, by the step

    @property
    def is_point(self) -> bool:
        """Whether it has one state."""
        return bool(self.first == self.last)

    @property
    def size(self) -> Expr:
        """The number of states."""
        if self.first.is_infinite or self.last.is_infinite:
            return S.Infinity
        return sp.expand((self.last - self.first) / self.step + 1)

    def state(self, value: Expr) -> Hashable:
        """Return the state with a value of the long coordinate."""
        point = (*self.before, int(value) if value.is_Integer else value, *self.after)
        return point if len(point) > 1 else point[0]

    def holds_at(self, value: Expr) -> Boolean:
        """Return the condition that a value of the long coordinate is one of these."""
        if self.is_point:
            return sp.Eq(value, self.first)
        return sp.And(
            self.first.is_infinite or value >= self.first,
            self.last.is_infinite or value <= self.last,
            self.step == 1 or sp.Eq(sp.Mod(value, self.step), self.remainder),
        )

    def reduced(self, region: Region) -> "list[Span]":
        """Use the equations of a region, and write few states one by one."""
        first, last = (sp.expand(region.reduce(end)) for end in (self.first, self.last))
        if not (count := (span := self._replace(first=first, last=last)).size).is_Integer:
            return [span]
        values = (first + n * self.step for n in range(count))
        return [span._replace(first=x, last=x, step=1, remainder=0) for x in values]

    def written(self) -> str:
        """Write the first state and the last, and the second if the step is not 1."""
        if self.is_point:
            return label(self.state(self.first))
        shown = [self.first, *[self.first + self.step] * (self.step > 1), None, self.last]
        return ", ".join(
            "…" if x is None else label(self.state(x))
            for x in shown
            if x is None or not x.is_infinite
        )

    def as_set(self) -> sp.Set:
        """Return the states as a SymPy set."""
        if self.is_point:
            return sp.FiniteSet(self.state(self.first))
        if self.first.is_infinite and self.last.is_infinite:
            values = S.Integers
        elif self.first.is_infinite:
            values = sp.Range(self.last, self.first, -self.step)
        else:
            values = sp.Range(self.first, self.last + 1, self.step)
        sets = [*map(sp.FiniteSet, self.before), values, *map(sp.FiniteSet, self.after)]
        return sp.ProductSet(*sets) if len(sets) > 1 else values


def merged(spans: Iterable[Span]) -> tuple[Span, ...]:
    """Join the spans that follow one another, or that interleave; lone states are joined last."""
    found = list(spans)
    while joining := _following(found, False) or _interleaving(found) or _following(found, True):
        parts, whole = joining
        found[min(map(found.index, parts))] = whole
        found = [span for span in found if span not in parts]
    return tuple(found)


def _following(spans: list[Span], of_points: bool) -> tuple[Sequence[Span], Span] | None:
    for a, b in itertools.permutations(spans, 2):
        steps = {span.step for span in (a, b) if not span.is_point} or ({1} if of_points else set())
        if a[:2] == b[:2] and len(steps) == 1 and sp.expand(b.first - a.last) in steps:
            return (a, b), (b if a.is_point else a)._replace(first=a.first, last=b.last)
    return None


def _interleaving(spans: list[Span]) -> tuple[Sequence[Span], Span] | None:
    for lowest in (span for span in spans if span.step > 1 and not span.first.is_infinite):
        alike = {s.first: s for s in spans if s[:2] == lowest[:2] and s.step == lowest.step}
        parts = [alike[x] for n in range(lowest.step) if (x := lowest.first + n) in alike]
        gaps = [0 if part.last == lowest.last else part.last - lowest.last for part in parts]
        is_complete = len(parts) == lowest.step and all(sp.S(gap).is_Integer for gap in gaps)
        if is_complete and max(gaps) - min(gaps) < lowest.step:
            return parts, lowest._replace(last=lowest.last + max(gaps), step=1, remainder=0)
    return None


def name(spans: Sequence[Span]) -> str:
    """Write some states for a message."""
    return "{" + in_a_row([span.written() for span in spans]) + "}"


def states(spans: Sequence[Span]) -> list[Hashable] | sp.Set:
    """Return some states as a list, or as a SymPy set if they cannot be listed."""
    if all(span.size.is_Integer and span.size <= _LISTED for span in spans):
        return [s.state(s.first + n * s.step) for s in spans for n in range(s.size)]
    return sp.Union(*(span.as_set() for span in spans), evaluate=len(spans) < 2)
