"""The law of a birth-death model's hitting time, where infinitely many states bear on it.

Moments are total rewards. The density is the flow into the target if no path comes back from it,
and follows from the hitting time theorem under constant weights.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import sympy as sp
from sympy import Expr, S
from sympy.functions.combinatorial.numbers import stirling

from exactmarkov import limits
from exactmarkov.algebra.field import is_zero
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.signs import POSITIVE
from exactmarkov.algebra.spelling.piecewise import answer, piecewise
from exactmarkov.algebra.substitution import has_infinite_value
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.description import Start
from exactmarkov.results.hitting_time import ComputedTime, HittingTime
from exactmarkov.series.pieces import split
from exactmarkov.series.sequence import Seq
from exactmarkov.solve.birth_death.discounting import Discounting, stretches
from exactmarkov.solve.birth_death.evolution import ceiling
from exactmarkov.solve.birth_death.line import Block, block_at
from exactmarkov.solve.birth_death.passage import Walk, chances, timed
from exactmarkov.solve.birth_death.solver import BIRTH_DEATH
from exactmarkov.solve.engine import ask
from exactmarkov.solve.obstacles import no_method
from exactmarkov.solve.questions.evolution import LawAt, Probability
from exactmarkov.solve.questions.hitting import (
    HittingLaw,
    HittingProbability,
    MeanHittingTime,
    Passage,
)
from exactmarkov.solve.window import hitting_time_among, hitting_time_within, stopped_reach

_HIGHEST_MOMENT = 6  # each order nests one more sum
_Sides = tuple[Expr | None, Expr | None]  # the nearest targets below and above a state


@dataclass(frozen=True, eq=False, repr=False)
class PassageTime(ComputedTime):
    """The law of a hitting time, each part of which is worked out when it is asked for."""

    _model: BirthDeath
    _passage: Passage

    @property
    def _start(self) -> dict[Expr, Expr]:
        return self._passage.start or {}

    def _sides(self, state: Expr, region: Region) -> _Sides | None:
        """Return the nearest targets on each side, or None inside the target."""
        below = above = None
        for target in map(region.reduce, self._passage.target):
            if region.at_most(target + 1, state):
                below = target if below is None or region.ordered(below, target) else below
            elif region.at_most(state + 1, target):
                above = target if above is None or region.ordered(target, above) else above
            else:
                return None
        return below, above

    def _mixed(
        self, inside: Expr, outside: Callable[[Expr, _Sides, Region], Expr], region: Region
    ) -> Expr:
        """Average over the start a value in the target, and a function of the other states."""
        terms = []
        for state, weight in self._start.items():
            sides = self._sides(here := region.reduce(state), region)
            terms.append(weight * (inside if sides is None else outside(here, sides, region)))
        return sp.Add(*terms)

    def probability(self) -> Expr:
        """Return the probability that the target is ever hit."""
        return ask(
            self._model, HittingProbability(self._region, self._passage.target, self._passage.start)
        )

    def _discounted(self, rate: Expr, region: Region) -> Expr:
        def transform(state: Expr, sides: _Sides, part: Region) -> Expr:
            passage, (below, above) = Discounting(self._model, rate, part).passage, sides
            down = S.Zero if below is None else passage(above, state, below, False)
            return down + (S.Zero if above is None else passage(below, state, above, True))

        if rate == 0:
            return self.probability()
        return _as_written(region, partial(self._mixed, S.One, transform))

    # Moments.

    def _earning(self, reward: Callable[[Expr, Region], Expr], region: Region) -> Walk:
        """Return the walk to the target that earns a function of the state."""

        def along(block: Block) -> Seq:
            state = sp.Dummy("i")
            inside = region.between(state, block.first, block.last) or region
            values = answer(inside, partial(reward, state)).xreplace({state: K})
            return split(values, block.first, block.last, region)

        return Walk(self._model, region, timed(self._model, self._passage, region).stops, along)

    def _rising(self, order: int, state: Expr, region: Region) -> Expr:
        """Return E[T^order], or a chain's E[T(T + 1)…], as the total reward of the order below."""
        if order == 1:
            return timed(self._model, self._passage, region).value(state)
        if has_infinite_value(lower := self._rising(order - 1, state, region)):
            return lower
        return order * self._earning(partial(self._rising, order - 1), region).value(state)

    def _spread(self, state: Expr, region: Region) -> Expr:
        """Return the variance that a step, or a unit of time, in a state adds to the time."""
        model, state = self._model, region.reduce(state)
        below, above = self._sides(state, region) or (None, None)

        def change(end: Expr) -> Expr:
            if below is not None and above is not None:
                mean = timed(model, self._passage, region).value
                return mean(end) - mean(state)
            # Towards one target the means differ by the time of one edge, which is a plainer sum.
            far, near = (end, state) if (end - state == 1) == (above is None) else (state, end)
            return timed(model, self._passage._replace(target=[near]), region).value(far)

        jumps = (weight * change(end) ** 2 for end, weight in model.moves(state, region).items())
        return sp.Add(*jumps) - int(self._discrete)

    def _moment(self, order: int) -> Expr:
        def from_state(state: Expr, _: _Sides, region: Region) -> Expr:
            highest = self._rising(order, state, region)
            if has_infinite_value(highest) or not self._discrete:
                return highest
            lower = (
                (-1) ** (order - r) * stirling(order, r) * self._rising(r, state, region)
                for r in range(1, order)
            )
            return highest + sp.Add(*lower)

        if order == 1:
            return ask(
                self._model,
                MeanHittingTime(self._region, self._passage.target, self._passage.start),
            )
        limits.require(order, _HIGHEST_MOMENT, "the order of a moment of this hitting time")
        return answer(self._region, partial(self._mixed, S.Zero, from_state))

    def variance(self) -> Expr:
        """Return the variance of T."""

        def compute(region: Region) -> Expr:
            means = timed(self._model, self._passage, region)
            if has_infinite_value(mean := means.mean(self._start)):
                return mean
            if has_infinite_value(within := self._earning(self._spread, region).mean(self._start)):
                return within
            between = (w * (means.value(k) - mean) ** 2 for k, w in self._start.items())
            return within + sp.Add(*between)

        return answer(self._region, compute)

    # The law at a time.

    def _entrances(self, sides: _Sides, region: Region) -> list[tuple[Expr, Expr]] | None:
        """Return the states before the targets, and their weights in, if no step leads back."""
        rates, found = self._model.rates(region), []
        for target, step, into, back in zip(sides, (1, -1), rates[::-1], rates, strict=True):
            if target is not None:
                if not is_zero(back.at(target, region), region):
                    return None
                found.append((target + step, into.at(target + step, region)))
        return found

    def _density(self, time: Expr, state: Expr, sides: _Sides, region: Region) -> Expr:
        model, time = self._model, region.reduce(time)
        if self._discrete and region.at_most(time, S.Zero):
            return S.Zero
        below, above = sides
        if below is not None and model.rates(region).up.at(state, region) == 0:
            stretch, *others = stretches(model, below + 1, state, False, region)
            if stretch.constant and stretch.behind == 0 and not others:
                return _by_stages(state - below, stretch.ahead, time, self._discrete, region)
        if (entrances := self._entrances(sides, region)) is not None:
            before, start = time - int(self._discrete), Start({state: S.One}, region)
            flows = (
                w * ask(model, Probability(start.region, start.weights, k, before))
                for k, w in entrances
            )
            return sp.Add(*flows)
        if below is not None and above is None and model.capacity is S.Infinity:
            stretch, *others = stretches(model, below + 1, S.Infinity, False, region)
            _, _, down, up = stretch
            lazy = self._discrete and not region.is_nothing(up + down - 1)
            if stretch.constant and not (others or lazy) and up * down != 0:
                first_passage = _by_ballots if self._discrete else _by_bessel
                return first_passage(state - below, up, down, time, region)
        raise no_method(f"the {'pmf' if self._discrete else 'pdf'} of a hitting time")

    def _cumulative(self, time: Expr, state: Expr, sides: _Sides, region: Region) -> Expr:
        if time == 0:
            return S.Zero
        if self._entrances(sides, region) is None:
            raise no_method("the cdf of a hitting time")
        law = ask(self._model, LawAt(region, time, {state: S.One}))
        below, above = sides
        if above is None:
            return law.probability(K <= below)
        return 1 - law.probability((K < above) & (S.true if below is None else K > below))

    def _at(self, at: object, cumulative: bool) -> Expr:
        model, passage = self._model, self._passage
        time, region = model.time(at, self._region)
        if self._discrete and time.is_Integer and _is_concrete(passage):
            law = hitting_time_within(model, passage, int(time))
            return law.cdf(time) if cumulative else law.pmf(time)
        if not (self._discrete or time.is_number):  # a formula reaches 0 by continuity
            region = region.meet(time, POSITIVE) or region

        def outside(state: Expr, sides: _Sides, part: Region) -> Expr:
            hits = part.cases(lambda r: chances(model, passage, r).value(state))
            if all(chance == 0 for _, chance in hits):
                return S.Zero
            return (self._cumulative if cumulative else self._density)(time, state, sides, part)

        def compute(part: Region) -> Expr:
            return self._mixed(S.One if cumulative else atom, outside, part)

        atom = sp.KroneckerDelta(time, 0) if self._discrete else S.Zero
        return answer(region, compute)


def _as_written(region: Region, compute: Callable[[Region], Expr]) -> Expr:
    """Join cases without respelling them, which would multiply out the roots of a quadratic."""
    return piecewise(region, [Case(r, r.reduce(value)) for r, value in region.cases(compute)])


def _by_stages(count: Expr, weight: Expr, time: Expr, discrete: bool, region: Region) -> Expr:
    """Return the law of a sum of equal stages: negative binomial, or Erlang."""
    if not discrete:
        return weight**count * time ** (count - 1) * sp.exp(-weight * time) / sp.gamma(count)
    if not region.at_most(count, time):
        return S.Zero
    if weight == 1:
        return sp.KroneckerDelta(time, count)
    return sp.binomial(time - 1, count - 1) * weight**count * (1 - weight) ** (time - count)


def _by_ballots(gap: Expr, up: Expr, down: Expr, steps: Expr, region: Region) -> Expr:
    """Return gap/n times the probability that n free steps end `gap` lower."""
    if not region.at_most(gap, steps) or region.remainder(steps - gap, 2):
        return S.Zero
    rises = (steps - gap) / 2
    return gap / steps * sp.binomial(steps, rises) * up**rises * down ** (rises + gap)


def _by_bessel(gap: Expr, up: Expr, down: Expr, time: Expr, region: Region) -> Expr:
    """Return gap/t times the probability that a free walk is `gap` lower at the time t."""
    if time == 0:
        return down if region.at_most(gap, S.One) else S.Zero
    free = (down / up) ** (gap / 2) * sp.besseli(gap, 2 * sp.sqrt(up * down) * time)
    return gap / time * sp.exp(-(up + down) * time) * free


def _is_concrete(passage: Passage) -> bool:
    return all(place.is_Integer for place in (*passage.target, *(passage.start or ())))


def _is_unbounded(model: BirthDeath, state: Expr) -> bool:
    """Say whether the class of a state is infinite, for some values of the parameters."""
    cases = model.domain.cases(lambda region: block_at(model, state, region))
    return any(block.infinite and block.is_class for _, block in cases)


@BIRTH_DEATH.answers(HittingLaw)
def _hitting_time(model: BirthDeath, question: HittingLaw) -> HittingTime:
    passage = Passage(question.target, [], question.start, question.region)
    if _is_concrete(passage) and model.capacity is S.Infinity:
        places = [*passage.target, *(passage.start or ())]
        top = max(places) if max(places) in passage.target else ceiling(model, places)
        if top is None:
            if (
                not _is_unbounded(model, max(places))
                and (found := stopped_reach(model, passage)) is not None
            ):
                return hitting_time_among(model, passage, list(found))
        elif top - model.lowest < limits.MATRIX_STATES:
            return hitting_time_among(model, passage, list(sp.Range(model.lowest, top + 1)))
    return PassageTime(S.NaN, model.discrete, passage.region, S.Zero, model, passage)
