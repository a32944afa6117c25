"""The transform of a birth-death model's hitting time, one edge at a time.

The time to cross the edge ahead of a state has the transform x = ahead/(stay - behind·y), where y
is that of the edge before. A passage multiplies these. On a stretch of constant weights the
recursion is solved by the roots of a quadratic, and where no step leads back there is none.
"""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import sympy as sp
from sympy import Expr, S

from exactmarkov import limits
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.series import accumulate
from exactmarkov.series.sequence import Seq
from exactmarkov.series.terms import at
from exactmarkov.solve.equations import FirstStep
from exactmarkov.solve.obstacles import no_method
from exactmarkov.solve.solver import Witness

Sides = tuple[Expr | None, Expr | None]  # the nearest stops below and above a state
_ONE_BY_ONE = "the number of states that are crossed one by one"


class Stretch(NamedTuple):
    """States with the same formulas for their weights towards a target and away from it."""

    first: Expr
    last: Expr
    ahead: Expr
    behind: Expr

    @property
    def constant(self) -> bool:
        """Whether the weights are the same at each state."""
        return not (self.ahead.has(K) or self.behind.has(K))

    def exit(self, upwards: bool) -> Expr:
        """Return the state from which it is left, in one direction."""
        return self.last if upwards else self.first


def stretches(
    model: BirthDeath, first: Expr, last: Expr, upwards: bool, region: Region
) -> Iterator[Stretch]:
    """Cut the states from `first` to `last` into stretches, in the order of travel."""
    if not region.at_most(first, last):
        return
    order = 1 if upwards else -1
    ahead, behind = model.rates(region)[::order]
    pairs = ahead.between(first, last, region).combine(behind, sp.Tuple, region)
    for piece in pairs.pieces[::order]:
        count = sp.expand(piece.last - piece.first + 1)
        if count.is_Integer and (len(piece.terms) > 1 or piece.terms[0].has(K)):
            limits.require(count, limits.DEGREE, _ONE_BY_ONE)
            states = [piece.first + n for n in range(count)[::order]]
            yield from (Stretch(k, k, *at(piece.formula(k, region), k)) for k in states)
        elif len(piece.terms) > 1:
            raise no_method("the transform of a hitting time under the periodic weights")
        elif region.at_most(piece.first, piece.last):
            yield Stretch(piece.first, piece.last, *piece.terms[0])


class Discounting(NamedTuple):
    """Passages whose time is discounted at a positive rate; a chain's step by 1/(1 + rate)."""

    model: BirthDeath
    rate: Expr
    region: Region

    def passage(self, wall: Expr | None, state: Expr, target: Expr, upwards: bool) -> Expr:
        """Return the transform of the time to a target, on the paths that keep off a wall."""
        model, region = self.model, self.region
        if upwards:
            ends = model.lowest if wall is None else wall + 1, target - 1
        else:
            ends = target + 1, region.reduce(model.capacity) if wall is None else wall - 1
        behind: list[Stretch] = []
        way: list[Stretch] = []
        for stretch in stretches(model, *ends, upwards, region):
            passed = (stretch.last + 1, state) if upwards else (state + 1, stretch.first)
            (behind if not way and region.at_most(*passed) else way).append(stretch)
        if any(stretch.ahead == 0 for stretch in way):
            return S.Zero
        edge, product = S.Zero, S.One
        for stretch in _bearing(behind, upwards) if way[0].behind != 0 else ():
            edge = self._across(stretch, edge, stretch.exit(upwards), upwards)[0]
        for stretch in way:
            entry = state if stretch is way[0] else stretch.exit(not upwards)
            edge, factor = self._across(stretch, edge, entry, upwards)
            product *= factor
        return product

    def _across(
        self, stretch: Stretch, edge: Expr, entry: Expr, upwards: bool
    ) -> tuple[Expr, Expr]:
        """Return the transforms of a stretch's final edge, and of the way out from one state."""
        first, last, ahead, behind = stretch
        region, final = self.region, stretch.exit(upwards)
        crossed = sp.expand(final - entry if upwards else entry - final) + 1
        step = 1 / (1 + self.rate) if self.model.discrete else S.One
        weights = (ahead, behind, ahead + behind + self.rate)
        ahead, behind, stay = (tidy(weight * step, region) for weight in weights)
        if behind == 0:
            if stretch.constant:
                return ahead / stay, (ahead / stay) ** crossed
            low, high = (entry, last) if upwards else (first, entry)
            products = accumulate.running_product(Seq.single(ahead / stay, low, high), region)
            return at(ahead / stay, final), tidy(products.at(high + 1, region), region)
        if not stretch.constant:
            raise no_method("the transform of a hitting time under the varying weights")
        square = stay**2 - 4 * ahead * behind
        root = sp.sqrt(min(square, sp.expand(square), key=sp.count_ops))
        settled = (stay - root) / (2 * behind)
        if last is S.Infinity or edge == settled:
            return settled, settled**crossed
        if (count := sp.expand(last - first + 1)).is_Integer and crossed.is_Integer:
            limits.require(count, limits.DEGREE, _ONE_BY_ONE)
            product = S.One
            for left in range(count, 0, -1):
                below, above = (stay - behind * edge).as_numer_denom()
                edge = self._plain(ahead * above / below)
                product = self._plain(product * edge) if left <= crossed else product
            return edge, product
        large, small = ((stay + sign * root) / (2 * ahead) for sign in (1, -1))

        def solution(n: Expr) -> Expr:
            if n == 0:
                return root / ahead
            return large ** (n + 1) * (1 - small * edge) - small ** (n + 1) * (1 - large * edge)

        whole = solution(count)
        return solution(count - 1) / whole, solution(count - crossed) / whole

    def _plain(self, expr: Expr) -> Expr:
        """Cancel a rational function; with a root it reads best as the continued fraction."""
        return tidy(expr, self.region) if expr.is_rational_function() else expr


def _bearing(behind: list[Stretch], upwards: bool) -> list[Stretch]:
    """Keep the states behind a start that a path can reach and come back from."""
    kept: list[Stretch] = []
    for stretch in reversed(behind):
        if stretch.ahead == 0:
            break
        if stretch.behind == 0:
            k = stretch.exit(upwards)
            return [Stretch(k, k, at(stretch.ahead, k), S.Zero), *kept]
        kept.insert(0, stretch)
    return kept


def nearest(stops: Collection[Expr], state: Expr, region: Region) -> Sides | None:
    """Return the nearest of some stops on each side of a state, or None if it is one of them."""
    below = above = None
    for stop in map(region.reduce, stops):
        if region.at_most(stop + 1, state):
            below = stop if below is None or region.ordered(below, stop) else below
        elif region.at_most(state + 1, stop):
            above = stop if above is None or region.ordered(stop, above) else above
        else:
            return None
    return below, above


def discounted_value(model: BirthDeath, problem: FirstStep) -> Witness:
    """Return the discounted value of the stop that a path meets."""
    boundary, reward, rate, _ = problem
    if reward.table or reward.rest != 0 or S.Infinity in boundary.values():
        raise no_method("a discounted reward")

    def worth(stop: Expr, region: Region) -> Expr:
        if len(values := set(boundary.values())) == 1:
            return values.pop()
        return next(value for place, value in boundary.items() if model.same(place, stop, region))

    def value(state: Expr, region: Region) -> Expr:
        if (sides := nearest(boundary, state := region.reduce(state), region)) is None:
            return worth(state, region)
        passage, total = Discounting(model, rate, region).passage, S.Zero
        for stop, wall, upwards in zip(sides, sides[::-1], (False, True), strict=True):
            if stop is not None:
                total += worth(stop, region) * passage(wall, state, stop, upwards)
        return total

    return value
