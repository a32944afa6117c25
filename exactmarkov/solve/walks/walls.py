"""A simple walk beside walls. The *height* of a state is its distance from the first wall.

Each law is a combination of laws of the free walk, with the weight p away from the wall and q
towards it (Feller, *An Introduction to Probability Theory*, I, chapters III and XIV).
"""
# ruff: noqa: D102  (the methods are documented in `Stretch` and `Stopped`)

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.field import cancel
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.series.sums import summed, summed_up_to
from exactmarkov.solve.birth_death.discounting import nearest
from exactmarkov.solve.walks.free import Walk, half, series
from exactmarkov.solve.walks.spans import Span, X, spans_of


@dataclass(frozen=True)
class Stretch(ABC):
    """The states on which a walk moves: x = wall + side·height. `walk` is that of the height."""

    walk: Walk
    wall: Expr = S.Zero
    side: int = 1

    @property
    def heights(self) -> tuple[Expr, Expr]:
        """The least and the greatest height."""
        return S.Zero, S.Infinity

    def height(self, state: Expr) -> Expr:
        """Return the height of a state."""
        return sp.expand(self.side * (state - self.wall))

    def spans(self, function: Expr, region: Region) -> list[Span]:
        """Write a function of the state X as one of the height."""
        return spans_of(function.xreplace({X: self.wall + self.side * X}), *self.heights, region)

    @abstractmethod
    def mean(self, start: Expr, spans: list[Span], time: Expr, region: Region) -> Expr:
        """Return the mean of a function of the height at a time, from a given height."""


class Free(Stretch):
    """All the integers."""

    heights = S.NegativeInfinity, S.Infinity

    def mean(self, start: Expr, spans: list[Span], time: Expr, region: Region) -> Expr:
        return self.walk.mean([span.moved(-start) for span in spans], time, region)


class Held(Stretch):
    """A step through the wall is left out, as a service is in an empty queue.

    By Lindley's recursion read backwards, the height from i is max(i + S, the maximum of S so far).
    So with ρ = p/q, reflection at j + 1 gives P(height ≤ j) = P(S ≤ j − i) − ρ^(j + 1)·P(S ≤ m − 1)
    for m = −i − j − 1, and

        P(height = j) = P(S = j − i) + ρ^j·P(S = m) + (1 − ρ)·ρ^j·P(S < m).
    """

    def mean(self, start: Expr, spans: list[Span], time: Expr, region: Region) -> Expr:
        images = (image for span in spans for image in self._images(span, region))
        beyond = [image.mirrored().moved(-start - 1) for image in images]
        return self.walk.mean([*(span.moved(-start) for span in spans), *beyond], time, region)

    def _images(self, span: Span, region: Region) -> list[Span]:
        """Return the weight g(j)·ρ^j + (1 − ρ)·Σ_{l<j} g(l)·ρ^l of each P(S = −i − j − 1)."""
        odds, (first, last, _) = self.walk.odds(region), span
        if odds == 1:
            return [span]
        if first == last:
            value = span.at(first) * odds**first
            return [Span(first, last, value), Span(last + 1, S.Infinity, (1 - odds) * value)]
        term = span.at(K) * odds**K
        inside = term + (1 - odds) * summed_up_to(term, first, last, region)
        images = [Span(first, last, inside.xreplace({K: X}))]
        if last is not S.Infinity:
            total = cancel((1 - odds) * summed(term, first, last, region), region)
            images.append(Span(last + 1, S.Infinity, total))
        return images


class Folded(Stretch):
    """A symmetric walk whose step through the wall is turned round, so the height is |i + S|."""

    def mean(self, start: Expr, spans: list[Span], time: Expr, region: Region) -> Expr:
        images = [span.mirrored() for span in _inside(spans, S.Infinity, region)]
        return self.walk.mean([span.moved(-start) for span in [*spans, *images]], time, region)


def _inside(spans: list[Span], last: Expr, region: Region) -> list[Span]:
    """Return the part of a function from the height 1 to another."""
    return list(filter(None, (span.within(S.One, last, region) for span in spans)))


class Stopped(Stretch):
    """A walk that ends on a wall, at the time T."""

    @property
    def walls(self) -> list[Expr]:
        """The heights of the walls."""
        return [height for height in self.heights if height is not S.Infinity]

    def walls_among(self, states: Sequence[Expr], region: Region) -> list[Expr]:
        """Return the heights of the walls that are among some states."""
        heights = list(map(self.height, states))
        return [w for w in self.walls if any(region.is_always_zero(w - h) for h in heights)]

    @abstractmethod
    def surviving(self, start: Expr, spans: list[Span], time: Expr, region: Region) -> Expr:
        """Return E[g(height); T > time], for a start and a function g between the walls."""

    @abstractmethod
    def passage(self, start: Expr, wall: Expr, time: Expr, region: Region) -> Expr:
        """Return the mass or the density of T on one wall, from a start between the walls."""

    @abstractmethod
    def absorbed(self, start: Expr, wall: Expr, time: Expr, region: Region) -> Expr:
        """Return the probability of having ended on one wall, from such a start."""

    def mean(
        self, start: Expr, spans: list[Span], time: Expr, region: Region, taboo: Sequence[Expr] = ()
    ) -> Expr:
        """A path that was on one of the `taboo` walls before that time counts for nothing."""

        def value(height: Expr) -> Expr:
            return sp.Add(*(s.at(height) for s in spans if s.within(height, height, region)))

        if nearest(self.walls, start, region) is None:
            return value(start)
        total = self.surviving(start, _inside(spans, self.heights[1] - 1, region), time, region)
        for wall in self.walls:
            if (self.walk.discrete or wall not in taboo) and (worth := value(wall)) != 0:
                ended = self.passage if wall in taboo else self.absorbed
                total += worth * ended(start, wall, time, region)
        return total


class OneWall(Stopped):
    """A path from i to 0, if reflected, starts at −i and is (p/q)^i times as likely."""

    def surviving(self, start: Expr, spans: list[Span], time: Expr, region: Region) -> Expr:
        free = [span.moved(-start) for span in spans]
        if self.walk.up * self.walk.down == 0:  # no path both meets the wall and leaves it
            return self.walk.mean(free, time, region)
        share = self.walk.mirrored().odds(region) ** start
        images = [span.moved(start).times(-share) for span in spans]
        return self.walk.mean([*free, *images], time, region)

    def passage(self, start: Expr, wall: Expr, time: Expr, region: Region) -> Expr:
        """By the hitting time theorem, it is i/time times P(S = −i)."""
        towards = self.walk.mirrored()
        if not self.walk.discrete and region.reduce(time) == 0:
            return towards.up if region.at_most(start, S.One) else S.Zero
        chance = towards.chance(start, time, region)
        return S.Zero if chance == 0 else start / time * chance

    def absorbed(self, start: Expr, wall: Expr, time: Expr, region: Region) -> Expr:
        """Reflect the part after T: a path that ends at j > 0 pairs with one that ends at −j."""
        if self.walk.is_symmetric(region):  # this is a finite sum
            return 1 - self.surviving(start, [Span(S.One, S.Infinity)], time, region)
        towards = self.walk.mirrored()
        if self.walk.up * self.walk.down == 0:
            return towards.mean([Span(start, S.Infinity)], time, region)
        if self.walk.is_periodic(region):
            return self._by_rises(start, time, region)
        both = 1 + self.walk.odds(region) ** (X - start)
        return towards.mean([Span(start, start), Span(start + 1, S.Infinity, both)], time, region)

    def _by_rises(self, start: Expr, steps: Expr, region: Region) -> Expr:
        """Add up the masses of T = i + 2k, for a chain that never stays."""
        if not region.at_most(start, steps):
            return S.Zero
        ways = start / (start + 2 * X) * sp.binomial(start + 2 * X, X)
        mass = ways * self.walk.up**X * self.walk.down ** (start + X)
        return series(mass, S.Zero, half(steps - start, region), region)


@dataclass(frozen=True)
class TwoWalls(Stopped):
    """Walls at the heights 0 and N, of a walk that moves both ways.

    Between them the generator has the eigenvectors (q/p)^(i/2)·sin(πki/N) for 0 < k < N, with the
    eigenvalues 2√(pq)·cos(πk/N) − p − q. The sines are orthogonal, with the norm N/2.
    """

    width: Expr = S.One

    @property
    def heights(self) -> tuple[Expr, Expr]:
        return S.Zero, self.width

    def _expanded(self, start: Expr, end: Expr, mode: Expr, region: Region) -> Expr:
        """Return the entry from `start` to `end` of a function of the generator."""
        sines = (sp.sin(sp.pi * X * height / self.width) for height in (start, end))
        total = series(sp.Mul(mode, *sines), S.One, self.width - 1, region)
        return 2 / self.width * self.walk.odds(region) ** ((end - start) / 2) * total

    def _eigenvalue(self, region: Region) -> Expr:
        """Return the one numbered X, of P or Q."""
        return self.walk.mode(sp.pi * X / self.width, region)

    def _decay(self, time: Expr, region: Region) -> Expr:
        value = self._eigenvalue(region)
        return value**time if self.walk.discrete else sp.exp(value * time)

    def _into(self, start: Expr, wall: Expr, mode: Expr, region: Region) -> Expr:
        """Return the flow into a wall from the state beside it."""
        if wall == 0:
            return self.walk.down * self._expanded(start, S.One, mode, region)
        turned = replace(self, walk=self.walk.mirrored())
        return turned._into(self.width - start, S.Zero, mode, region)

    def surviving(self, start: Expr, spans: list[Span], time: Expr, region: Region) -> Expr:
        end = sp.Dummy("j", integer=True)
        chance = self._expanded(start, end, self._decay(time, region), region).xreplace({end: X})
        return sp.Add(*(series(span.term * chance, *span[:2], region) for span in spans))

    def passage(self, start: Expr, wall: Expr, time: Expr, region: Region) -> Expr:
        if self.walk.discrete and region.at_most(time, S.Zero):
            return S.Zero
        return self._into(start, wall, self._decay(time - int(self.walk.discrete), region), region)

    def absorbed(self, start: Expr, wall: Expr, time: Expr, region: Region) -> Expr:
        """Take the gambler's chance of that wall, less the flow that is still to come."""
        odds = self.walk.mirrored().odds(region)
        if region.vanishes(odds - 1):
            far = start / self.width
        else:
            far = (1 - odds**start) / (1 - odds**self.width)
        later = self._decay(time, region) / (int(self.walk.discrete) - self._eigenvalue(region))
        return (1 - far if wall == 0 else far) - self._into(start, wall, later, region)
