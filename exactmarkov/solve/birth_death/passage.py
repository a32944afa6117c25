"""Hitting probabilities, times and total rewards of a birth-death model, as minimal solutions.

Between two stops, with S and T the resistances from a state to the left and to the right, the
path leaves to the right with probability S/(S + T), and Green's function is w_j·S·T/(S + T).
An end that cannot be left has infinite resistance; infinity itself is an end that pays nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.field import cancel
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.size import size
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.algebra.substitution import has_infinite_value
from exactmarkov.errors import UndefinedError
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.description import Start
from exactmarkov.results.entries import Indexed, Listed
from exactmarkov.results.mapping import StateMap
from exactmarkov.series import accumulate
from exactmarkov.series.cases import SeqInCases
from exactmarkov.series.pieces import sequence
from exactmarkov.series.sequence import Seq
from exactmarkov.series.terms import along
from exactmarkov.solve.birth_death.classify import explodes
from exactmarkov.solve.birth_death.line import Block, Line, block_at, blocks
from exactmarkov.solve.birth_death.solver import BIRTH_DEATH
from exactmarkov.solve.birth_death.structure import members, singled_out
from exactmarkov.solve.obstacles import never_entered_again, nothing_to_condition_on
from exactmarkov.solve.questions.hitting import (
    AbsorptionProbabilities,
    ExpectedTimeIn,
    HittingProbability,
    MeanAbsorptionTime,
    MeanExplosionTime,
    MeanHittingTime,
    MeanReturnTime,
    Passage,
    ReturnProbability,
    TotalReward,
)


class Stop(NamedTuple):
    """States at which a path ends, and what it is then worth."""

    first: Expr
    last: Expr
    value: Expr


class _Resistances(NamedTuple):
    left: Seq | None
    right: Seq | None
    across: Expr


@dataclass(frozen=True)
class Walk:
    """The mean of the reward that a path earns, plus the value of where it ends."""

    model: BirthDeath
    region: Region
    stops: list[Stop]
    reward: Callable[[Block], Seq] | None = None
    at_infinity: Expr = S.Zero

    def value(self, state: Expr) -> Expr:
        """Return the mean from one state."""
        region, state = self.region, self.region.reduce(state)
        block = block_at(self.model, state, region)
        for stop in self.stops:
            first, last = region.reduce(stop.first), region.reduce(stop.last)
            if region.at_most(state + 1, first):
                if block.is_class or not block.exits_down:
                    block = self._clipped(block, first - 1, above=True)
            elif region.at_most(last + 1, state):
                if block.is_class or not block.exits_up:
                    block = self._clipped(block, last + 1, above=False)
            else:
                return stop.value
        return self._in_class(block, state) if block.is_class else self._in_run(block, state)

    def _clipped(self, block: Block, end: Expr, above: bool) -> Block:
        if above and not self.region.at_most(block.last, end):
            return block._replace(last=end, exits_up=block.is_class or block.exits_up)
        if not above and not self.region.at_most(end, block.first):
            return block._replace(first=end, exits_down=block.is_class or block.exits_down)
        return block

    def _beyond(self, block: Block, above: bool) -> Expr:
        if above and block.infinite:
            return self.at_infinity
        return self.value(block.last + 1 if above else block.first - 1)

    def _in_run(self, block: Block, state: Expr) -> Expr:
        if block.closed:
            return self._for_ever(block._replace(first=state, last=state))
        beyond = self._beyond(block, block.exits_up)
        if self.reward is None or has_infinite_value(beyond):
            return beyond
        passed = block._replace(first=state) if block.exits_up else block._replace(last=state)
        outflow = self.model.rates(self.region)[0 if block.exits_up else 1]
        times = self.reward(passed).combine(outflow, lambda r, rate: r / rate, self.region)
        return _plus(beyond, accumulate.total(times, self.region))

    def _for_ever(self, block: Block) -> Expr:
        """Return the total reward in a recurrent class: 0 or infinite."""
        if self.reward is None:
            return S.Zero
        rewards = self.reward(block)
        terms = [
            term
            for piece in rewards.pieces
            if any(piece.terms) and self.region.at_most(piece.first, piece.last)
            for term, first, last in piece.strands(self.region)
            if term != 0 and self.region.at_most(first, last)
        ]
        if not terms:
            return S.Zero
        if (signs := set(map(self.region.known_sign, terms))) in ({1}, {-1}):
            return S.Infinity * signs.pop()
        masses = Line(self.model, block.first, block.last, self.region).masses()
        if sign := self.region.sign(
            accumulate.total(masses.times(rewards, self.region), self.region)
        ):
            return S.Infinity * sign
        if block.first == block.last:
            return S.Zero
        raise UndefinedError("the total has no value: gains and losses go on for ever")

    def _resistances(self, block: Block) -> _Resistances:
        key = "resistances", self.model, block
        return self.region.remember(key, lambda: self._summed_resistances(block))

    def _line(self, block: Block) -> Line:
        """Return the whole class of a block, so that all its parts have the same formulas."""
        whole = block_at(self.model, block.first, self.region)
        return Line(self.model, whole.first, whole.last, self.region)

    def masses(self, block: Block) -> Seq:
        """Return w on a block, as part of its whole class."""
        masses = self._line(block).masses()
        return masses.between(block.first, block.last, self.region)

    def _edges(self, block: Block, last: Expr) -> Seq:
        """Return the resistances of the edges up from the states of a block as far as `last`."""
        region = self.region
        masses = self.masses(block).between(block.first, last, region)
        up = self.model.rates(region).up
        return masses.combine(up, lambda w, rate: cancel(1 / (w * rate), along(region)), region)

    def _escapes(self, block: Block) -> bool:
        return block.infinite and self._line(block).escapes()

    def _summed_resistances(self, block: Block) -> _Resistances:
        region, first, last = self.region, block.first, block.last
        left, exit_down = None, S.Infinity
        if block.exits_down:
            flows = self.masses(block).times(self.model.rates(region).down, region)
            exit_down = 1 / flows.at(first, region)
            left = Seq.single(exit_down, first, last)
            if (inner := self._edges(block, last - 1)).pieces:
                left = accumulate.sums_below(inner, region).map(lambda term: term + exit_down)
        if not (block.exits_up or self._escapes(block)):
            return _Resistances(left, None, S.Infinity)
        edges = self._edges(block, last)
        right = accumulate.sums_from(edges, region).between(first, last, region)
        across = exit_down + accumulate.total(edges, region) if left else S.Infinity
        return _Resistances(left, right, across)

    def _in_class(self, block: Block, state: Expr) -> Expr:
        region = self.region
        leaves_up = block.exits_up or self._escapes(block)
        if not (block.exits_down or leaves_up):
            return self._for_ever(block)
        below = self._beyond(block, above=False) if block.exits_down else S.Zero
        above = self._beyond(block, above=True) if leaves_up else S.Zero
        if has_infinite_value(below) or has_infinite_value(above):
            return _plus(below, above)
        both = block.exits_down and leaves_up
        if self.reward is None and (not both or below == above):
            return below if block.exits_down else above
        left, right, across = self._resistances(block)
        s, t = (S.One if side is None else side.at(state, region) for side in (left, right))
        ending = (below * t + above * s) / across if both else below + above
        if self.reward is None:
            return ending
        paid = self.masses(block).times(self.reward(block), region)

        def weighted(first: Expr, last: Expr, side: Seq | None) -> Expr:
            part = paid.between(first, last, region)
            return accumulate.total(part if side is None else part.times(side, region), region)

        near, far = weighted(block.first, state, left), weighted(state + 1, block.last, right)
        if has_infinite_value(far):
            return far
        earned = (t * near + s * far) / (across if both else 1)
        if not both and earned.has(sp.Sum) and not block.infinite:
            ways = earned, self._edge_by_edge(block, state, paid)
            earned = min(ways, key=lambda way: size(tidy(way, region)))
        elif not block.exits_down and earned.has(sp.Sum):
            crossings = self._edge_by_edge(block, state, paid)
            earned = earned if crossings.has(sp.Sum) or has_infinite_value(crossings) else crossings
        return ending + earned

    def _edge_by_edge(self, block: Block, state: Expr, paid: Seq) -> Expr:
        """Add up, for a block with one exit, what is earned until each edge to it is crossed."""
        region, (up, down) = self.region, self.model.rates(self.region)
        if not block.exits_down:
            first, last, rates = state, block.last, up
            behind = accumulate.sums_below(paid, region).shifted(1)
        else:
            first, last, rates = block.first, state, down
            behind = accumulate.sums_from(paid, region)
        flows = self.masses(block).between(first, last, region).times(rates, region)
        return accumulate.total(flows.combine(behind, lambda f, b: b / f, region), region)

    def profile(self, block: Block) -> Seq:
        """Return the values all along a block that holds no stop, where there is no reward."""
        region = self.region
        if not (block.is_class and block.exits_down and (block.exits_up or self._escapes(block))):
            return Seq.single(self.value(block.first), block.first, block.last)
        left, right, across = self._resistances(block)
        assert left is not None and right is not None
        below, above = self._beyond(block, above=False), self._beyond(block, above=True)
        return left.combine(right, lambda s, t: (below * t + above * s) / across, region)

    def leak(self, state: Expr) -> Expr:
        """Return the weight of the moves from a state, each times its chance of no return."""
        region = self.region
        block = block_at(self.model, state, region)
        if not block.is_class:
            return self.model.outflow(state, region)
        sides = [side for side in self._resistances(block)[:2] if side is not None]
        if not sides:
            return S.Zero
        mass = self.masses(block).at(state, region)
        return sp.Add(*(1 / side.at(state, region) for side in sides)) / mass

    def mean(self, start: dict[Expr, Expr]) -> Expr:
        """Return the mean over a start."""
        terms = []
        for state, weight in start.items():
            if not has_infinite_value(value := self.value(state)):
                terms.append(weight * value)
            elif not self.region.vanishes(weight):
                terms.append(value)
        return _plus(*terms)


def _plus(*terms: Expr) -> Expr:
    infinite = {term for term in terms if has_infinite_value(term)}
    if len(infinite) > 1:
        raise UndefinedError("the total has no value: gains and losses are both infinite")
    return infinite.pop() if infinite else sp.Add(*terms)


def _points(places: Iterable[Expr], value: Expr) -> list[Stop]:
    return [Stop(place, place, value) for place in places]


def _one(block: Block) -> Seq:
    return Seq.single(S.One, block.first, block.last)


def by_start(
    model: BirthDeath,
    passage: Passage,
    name: str,
    compute: Callable[[Region, dict[Expr, Expr]], Expr],
) -> Expr | StateMap:
    """Return the answer for a start, or the mapping from each start."""
    if (start := passage.start) is not None:
        return answer(passage.region, lambda region: compute(region, start))
    state = sp.Dummy("i")
    every = passage.region.between(state, model.lowest, model.capacity) or passage.region
    expr = answer(every, lambda region: compute(region, {state: S.One}))
    formula = SeqInCases.of(expr.xreplace({state: K}), model.lowest, model.capacity, passage.region)
    return StateMap(Indexed(formula, model.coordinates), passage.region, name)


def chances(model: BirthDeath, passage: Passage, region: Region) -> Walk:
    """Return the walk whose value is the probability of hitting the target."""
    return Walk(model, region, _points(passage.target, S.One) + _points(passage.avoid, S.Zero))


def timed(model: BirthDeath, passage: Passage, region: Region) -> Walk:
    """Return the walk whose value is the mean time to the target."""
    stops = _points(passage.target, S.Zero) + _points(passage.avoid, S.Infinity)
    return Walk(model, region, stops, _one, S.Infinity)


@BIRTH_DEATH.answers(HittingProbability)
def _hitting_probability(model: BirthDeath, question: HittingProbability) -> Expr | StateMap:
    passage = Passage(question.target, question.avoid, question.start, question.region)
    return by_start(
        model, passage, "h", lambda region, start: chances(model, passage, region).mean(start)
    )


@BIRTH_DEATH.answers(MeanHittingTime)
def _mean_hitting_time(model: BirthDeath, question: MeanHittingTime) -> Expr | StateMap:
    passage = Passage(question.target, question.avoid, question.start, question.region)
    conditional = question.conditional

    def plain(region: Region, start: dict[Expr, Expr]) -> Expr:
        return timed(model, passage, region).mean(start)

    def given_a_hit(region: Region, start: dict[Expr, Expr]) -> Expr:
        hits = chances(model, passage, region)
        if (chance := tidy(hits.mean(start), region)) == 0:
            raise nothing_to_condition_on()
        time = replace(
            hits, stops=[stop._replace(value=S.Zero) for stop in hits.stops], reward=hits.profile
        ).mean(start)
        return time if has_infinite_value(time) else time / chance

    return by_start(model, passage, "m", given_a_hit if conditional else plain)


@BIRTH_DEATH.answers(TotalReward)
def _total_reward(model: BirthDeath, question: TotalReward) -> Expr | StateMap:
    passage = Passage(question.target, [], question.start, question.region)
    expr = question.reward.rest

    def compute(region: Region, start: dict[Expr, Expr]) -> Expr:
        stops = _points(passage.target, S.Zero)
        return Walk(
            model, region, stops, lambda block: sequence(expr, block.first, block.last, region)
        ).mean(start)

    return by_start(model, passage, "v", compute)


@BIRTH_DEATH.answers(MeanExplosionTime)
def _mean_explosion_time(model: BirthDeath, question: MeanExplosionTime) -> Expr | StateMap:
    passage = Passage([], [], question.start, question.region)

    def compute(region: Region, start: dict[Expr, Expr]) -> Expr:
        return Walk(model, region, [], _one).mean(start) if explodes(model, region) else S.Infinity

    return by_start(model, passage, "m", compute)


@BIRTH_DEATH.answers(MeanAbsorptionTime)
def _mean_absorption_time(model: BirthDeath, question: MeanAbsorptionTime) -> Expr | StateMap:
    passage = Passage([], [], question.start, question.region)

    def compute(region: Region, start: dict[Expr, Expr]) -> Expr:
        stops = [
            Stop(block.first, block.last, S.Zero) for block in blocks(model, region) if block.closed
        ]
        return Walk(model, region, stops, _one, S.Infinity).mean(start)

    return by_start(model, passage, "m", compute)


@BIRTH_DEATH.answers(ReturnProbability)
def _return_probability(model: BirthDeath, question: ReturnProbability) -> Expr:
    state = model.state(question.state)
    place, domain = model.locate(state, model.domain)

    def compute(region: Region) -> Expr:
        here = region.reduce(place)
        leak = Walk(model, region, []).leak(here)
        if model.discrete or leak == 0:
            return 1 - leak
        return 1 - leak / model.outflow(here, region)

    return answer(domain, compute)


@BIRTH_DEATH.answers(MeanReturnTime)
def _mean_return_time(model: BirthDeath, question: MeanReturnTime) -> Expr:
    """Use Kac's formula: 1/π_j for a chain, and 1/(p_j·ν_j) for a process."""
    state = model.state(question.state)
    place, domain = model.locate(state, model.domain)

    def compute(region: Region) -> Expr:
        here = region.reduce(place)
        block = block_at(model, here, region)
        line = Line(model, block.first, block.last, region)
        if not block.closed or (block.is_class and line.escapes()):
            return S.Infinity
        rate = S.One if model.discrete else model.outflow(here, region)
        if rate == 0:
            raise never_entered_again(state)
        if not block.is_class:
            return S.One
        masses = Walk(model, region, []).masses(block)
        total = accumulate.total(masses, region)
        return total if has_infinite_value(total) else total / (masses.at(here, region) * rate)

    return answer(domain, compute)


@BIRTH_DEATH.answers(ExpectedTimeIn)
def _expected_time_in(model: BirthDeath, question: ExpectedTimeIn) -> Expr | StateMap:
    way = Passage([question.state], [], question.start, question.region)

    def compute(region: Region, weights: dict[Expr, Expr]) -> Expr:
        chance = tidy(chances(model, way, region).mean(weights), region)
        if chance == 0:
            return S.Zero
        leak = Walk(model, region, []).leak(region.reduce(way.target[0]))
        return S.Infinity if leak == 0 else chance / leak

    return by_start(model, way, "v", compute)


def entering(model: BirthDeath, block: Block, start: dict[Expr, Expr], region: Region) -> Expr:
    """Return the probability of ever being in a block."""
    return Walk(model, region, [Stop(block.first, block.last, S.One)]).mean(start)


@BIRTH_DEATH.answers(AbsorptionProbabilities)
def _absorption_probabilities(model: BirthDeath, question: AbsorptionProbabilities) -> StateMap:
    start = Start(question.start, question.region)
    cases = start.region.cases(
        lambda region: [c for b in blocks(model, region) if b.closed for c in singled_out(b)]
    )
    general = min(cases, key=lambda case: len(case.region.solved)).value
    labels = tuple(
        next(iter(members(block))) if block.first == block.last else members(block)
        for block in general
    )
    values = tuple(
        answer(start.region, partial(entering, model, block, start.weights)) for block in general
    )
    return StateMap(Listed(labels, values, start.region), start.region, "h")
