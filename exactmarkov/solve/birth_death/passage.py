"""First-step problems of a birth-death model, by the electrical formulas.

Between two stops, with S and T the resistances from a state to the left and to the right, the
path leaves to the right with probability S/(S + T), and Green's function is w_j·S·T/(S + T).
An end that cannot be left has infinite resistance; infinity itself is an end, like a stop.

A *stop* is a state of the boundary. A *run* is a block of states that are each a class.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import NamedTuple

import sympy as sp
from sympy import Expr, S

from exactmarkov import limits
from exactmarkov.algebra.field import cancel
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.conditions import assuming, describe
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.size import size
from exactmarkov.algebra.spelling.piecewise import answer, piecewise
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.algebra.substitution import has_infinite_value
from exactmarkov.algebra.unspecified import Term
from exactmarkov.errors import UndefinedError
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.description import StartLaw
from exactmarkov.model.functions import with_overrides
from exactmarkov.results.indexed import Indexed
from exactmarkov.results.mapping import StateMap
from exactmarkov.results.reasons import Reason
from exactmarkov.series import accumulate
from exactmarkov.series.cases import SeqInCases
from exactmarkov.series.pieces import sequence, split
from exactmarkov.series.sequence import Seq
from exactmarkov.series.terms import along
from exactmarkov.solve.birth_death.classify import explodes
from exactmarkov.solve.birth_death.discounting import discounted_value
from exactmarkov.solve.birth_death.examples import everywhere
from exactmarkov.solve.birth_death.line import Block, Line, block_at, blocks
from exactmarkov.solve.birth_death.solver import BIRTH_DEATH
from exactmarkov.solve.birth_death.structure import general_case
from exactmarkov.solve.equations import FirstStep
from exactmarkov.solve.passages.reasons import Differences
from exactmarkov.solve.passages.reductions import (
    absorption_probabilities,
    closed,
    mean_absorption_time,
)
from exactmarkov.solve.passages.starts import equation, extended_sum, from_start, mean_over
from exactmarkov.solve.questions.hitting import (
    LIFETIME,
    AbsorptionProbabilities,
    ByStart,
    ConditionalTime,
    FirstStepSolution,
    MeanAbsorptionTime,
    ReturnProbability,
    TimeMoment,
    time_until,
)
from exactmarkov.solve.solver import Solution, Witness

_HIGHEST_MOMENT = 6  # for giving up: each order nests one more sum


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
    reward: Callable[[Block, Region], Seq] | None = None
    otherwise: Expr = S.Zero  # the value of a path that meets no stop

    @classmethod
    def of(cls, model: BirthDeath, problem: FirstStep, region: Region) -> Walk:
        """Return the walk whose value solves a problem without discount."""
        stops = [Stop(place, place, value) for place, value in problem.boundary.items()]
        formula = with_overrides(problem.reward.table, problem.reward.rest)

        def reward(block: Block, part: Region) -> Seq:
            return sequence(formula, block.first, block.last, part)

        return cls(model, region, stops, None if formula == 0 else reward, problem.otherwise)

    def earning(self, reward: Callable[[Block, Region], Seq]) -> Walk:
        """Return the walk that earns another reward until the same stops, and nothing else."""
        stops = [stop._replace(value=S.Zero) for stop in self.stops]
        return Walk(self.model, self.region, stops, cache(reward))

    def at(self, state: Expr, region: Region) -> Expr:
        """Return the mean from one state, on a part of the region."""
        return replace(self, region=region)._value(state)

    def _value(self, state: Expr) -> Expr:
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
            return self.otherwise
        return self._value(block.last + 1 if above else block.first - 1)

    def _in_run(self, block: Block, state: Expr) -> Expr:
        if block.closed:
            return self._for_ever(block._replace(first=state, last=state))
        beyond = self._beyond(block, block.exits_up)
        if self.reward is None or has_infinite_value(beyond):
            return beyond
        passed = block._replace(first=state) if block.exits_up else block._replace(last=state)
        (up, down), rewards = self.model.rates(self.region), self.reward(passed, self.region)
        times = rewards.combine(up if block.exits_up else down, operator.truediv, self.region)
        return extended_sum(beyond, accumulate.total(times, self.region))

    def _for_ever(self, block: Block) -> Expr:
        """Return the value in a recurrent class, where the total reward is 0 or infinite."""
        if self.reward is None or self.otherwise is S.Infinity:
            return self.otherwise
        rewards = self.reward(block, self.region)
        terms = [
            term
            for piece in rewards.pieces
            if any(piece.terms) and self.region.at_most(piece.first, piece.last)
            for term, first, last in piece.strands(self.region)
            if term != 0 and self.region.at_most(first, last)
        ]
        if not terms:
            return self.otherwise
        if (signs := set(map(self.region.known_sign, terms))) in ({1}, {-1}):
            return S.Infinity * signs.pop()
        masses = Line(self.model, block.first, block.last, self.region).masses()
        drift = accumulate.total(masses.times(rewards, self.region), self.region)
        if sign := self.region.sign(drift):
            return S.Infinity * sign
        if block.first == block.last:
            return self.otherwise
        raise UndefinedError("the total has no value: gains and losses go on for ever")

    def _resistances(self, block: Block) -> _Resistances:
        key = "resistances", self.model, block
        return self.region.remember(key, lambda: self._summed_resistances(block))

    def _line(self, block: Block) -> Line:
        """Return the whole class of a block, so that all its parts have the same formulas."""
        whole = block_at(self.model, block.first, self.region)
        return Line(self.model, whole.first, whole.last, self.region)

    def _masses(self, block: Block) -> Seq:
        """Return w on a block, as part of its whole class."""
        masses = self._line(block).masses()
        return masses.between(block.first, block.last, self.region)

    def _edges(self, block: Block, last: Expr) -> Seq:
        """Return the resistances of the edges up from the states of a block as far as `last`."""
        region = self.region
        masses = self._masses(block).between(block.first, last, region)
        up = self.model.rates(region).up
        return masses.combine(up, lambda w, rate: cancel(1 / (w * rate), along(region)), region)

    def _escapes(self, block: Block) -> bool:
        return block.infinite and self._line(block).escapes()

    def _summed_resistances(self, block: Block) -> _Resistances:
        region, first, last = self.region, block.first, block.last
        left, exit_down = None, S.Infinity
        if block.exits_down:
            flows = self._masses(block).times(self.model.rates(region).down, region)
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
        leaves_up = block.exits_up or self._escapes(block)
        if not (block.exits_down or leaves_up):
            return self._for_ever(block)
        below = self._beyond(block, above=False) if block.exits_down else S.Zero
        above = self._beyond(block, above=True) if leaves_up else S.Zero
        if has_infinite_value(below) or has_infinite_value(above):
            return extended_sum(below, above)
        ending = below if block.exits_down else above
        if block.exits_down and leaves_up and below != above:
            s, t, across = self._from_state(block, state)
            ending = (below * t + above * s) / across
        if self.reward is None:
            return ending
        paid = self._masses(block).times(self.reward(block, self.region), self.region)
        return extended_sum(ending, self._earned(block, state, paid))

    def _from_state(self, block: Block, state: Expr) -> tuple[Expr, Expr, Expr]:
        """Return S, T and S + T. With one exit T/(S + T) is 1, so 1 stands for what is infinite."""
        left, right, across = self._resistances(block)
        s, t = (S.One if side is None else side.at(state, self.region) for side in (left, right))
        return s, t, S.One if across is S.Infinity else across

    def _earned(self, block: Block, state: Expr, paid: Seq) -> Expr:
        """Sum w·reward against Green's function, or edge by edge if that has the plainer form."""
        region, (left, right, _) = self.region, self._resistances(block)

        def weighted(first: Expr, last: Expr, side: Seq | None) -> Expr:
            part = paid.between(first, last, region)
            return accumulate.total(part if side is None else part.times(side, region), region)

        s, t, across = self._from_state(block, state)
        near, far = weighted(block.first, state, left), weighted(state + 1, block.last, right)
        if has_infinite_value(far):
            return far
        earned = (t * near + s * far) / across
        is_general = earned.has(Term) and not (block.infinite and right)
        if (left and right) or not earned.has(sp.Sum):
            return earned
        has_tails = block.infinite and block.exits_down and not is_general
        if has_tails and (_has_sums(paid) or _has_sums(accumulate.sums_from(paid, region))):
            return earned
        crossings = self._edge_by_edge(block, state, paid)
        if not block.infinite or is_general:
            return min(earned, crossings, key=lambda way: size(tidy(way, region)))
        return earned if crossings.has(sp.Sum) or has_infinite_value(crossings) else crossings

    def _edge_by_edge(self, block: Block, state: Expr, paid: Seq) -> Expr:
        """Add up, for a block with one exit, what is earned until each edge to it is crossed."""
        region, (up, down) = self.region, self.model.rates(self.region)
        if not block.exits_down:
            first, last, rates = state, block.last, up
            behind = accumulate.sums_below(paid, region).shifted(1)
        else:
            first, last, rates = block.first, state, down
            behind = accumulate.sums_from(paid, region)
        flows = self._masses(block).between(first, last, region).times(rates, region)
        return accumulate.total(flows.combine(behind, lambda f, b: b / f, region), region)

    def profile(self, block: Block, region: Region) -> Seq:
        """Return the values all along a block that holds no stop."""
        if self.reward is not None:
            return tabulated(self.at, block, region)
        walk = replace(self, region=region)
        if not (block.is_class and block.exits_down and (block.exits_up or walk._escapes(block))):
            return Seq.single(walk._value(block.first), block.first, block.last)
        left, right, across = walk._resistances(block)
        assert left is not None and right is not None
        below, above = walk._beyond(block, above=False), walk._beyond(block, above=True)
        return left.combine(right, lambda s, t: (below * t + above * s) / across, region)

    def leak(self, state: Expr) -> Expr:
        """Return the weight of the moves from a state, each times its chance of no return."""
        region = self.region
        block = block_at(self.model, state, region)
        if not block.is_class:
            return self.model.outflow(state, region)
        sides = [side for side in self._resistances(block)[:2] if side is not None]
        conductance = sp.Add(*(1 / side.at(state, region) for side in sides))
        return conductance / self._masses(block).at(state, region) if sides else S.Zero


def _has_sums(seq: Seq) -> bool:
    return any(term.has(sp.Sum, sp.hyper) for piece in seq.pieces for term in piece.terms)


def tabulated(x: Witness, block: Block, region: Region) -> Seq:
    """Return a function of the state as a sequence on a block."""
    return split(_in_k(block.first, block.last, region, x), block.first, block.last, region)


def _in_k(first: Expr, last: Expr, region: Region, x: Witness) -> Expr:
    state = sp.Dummy("i")
    formula = answer(region.between(state, first, last) or region, partial(x, state))
    return formula.xreplace({state: K})


def _by_start(
    model: BirthDeath, question: FirstStepSolution, powers: list[Witness]
) -> Solution[ByStart]:
    """Return the answer for the start, or the mapping from each start."""
    region, ends = question.region, (model.lowest, model.capacity)
    if question.start is not None:
        return from_start(question, question.start, region, lambda _: powers)

    def from_state(state: Expr, part: Region) -> Expr:
        return question.combined((x(state, part) for x in powers), part)

    formula = SeqInCases.of(_in_k(*ends, region, from_state), *ends, region)
    values = StateMap(Indexed(formula, model.coordinates), region, question.letter)
    return Solution(values, lambda: [_differences(model, question.problem, values, region)], powers)


def _differences(model: BirthDeath, problem: FirstStep, values: StateMap, region: Region) -> Reason:
    def always_stops(part: Region) -> bool:  # at any given state, or else at an absorbing one
        found = blocks(model, part)
        return len(found) == 1 or all(b.first == b.last for b in found if b.closed)

    case = describe(general_case(model), within=model.domain)
    usual = assuming(region, case) or region
    equations = everywhere(model, usual, partial(equation, model, problem))
    is_bounded = bool(problem.boundary) and model.capacity is not S.Infinity
    is_determined = is_bounded and all(stops for _, stops in model.domain.cases(always_stops))
    return Differences(problem, values, region, equations, case, is_determined)


def powers_of(model: BirthDeath, question: FirstStepSolution) -> list[Witness]:
    """Return x, Gx, … at every state."""
    problem = question.problem
    if problem.discount != 0:
        return [discounted_value(model, problem)]
    limits.require(question.sums + 1, _HIGHEST_MOMENT, "the order of a moment of this hitting time")
    walks = [Walk.of(model, problem, question.region)]
    for _ in range(question.sums):
        walks.append(walks[-1].earning(walks[-1].profile))

    def lifetime(state: Expr, region: Region) -> Expr:  # Reuter's test is quicker than the sums
        return walks[0].at(state, region) if explodes(model, region) else S.Infinity

    return [lifetime] if problem == LIFETIME else [walk.at for walk in walks]


@BIRTH_DEATH.answers(FirstStepSolution, ConditionalTime, TimeMoment)
def _first_step(model: BirthDeath, question: FirstStepSolution) -> Solution[ByStart]:
    powers, start, region = powers_of(model, question), question.start, question.region
    if question.problem.discount == 0 or start is None:
        return _by_start(model, question, powers)
    # The cases are joined as they are: respelling would multiply out the roots of a quadratic.
    cases = region.cases(lambda part: part.reduce(mean_over(start, powers[0], part)))
    return Solution(piecewise(region, cases), witnesses=powers)


@BIRTH_DEATH.answers(ReturnProbability)
def _return_probability(model: BirthDeath, question: ReturnProbability) -> Expr:
    """Resistances give one formula, where a first step has cases at each neighbour."""

    def compute(region: Region) -> Expr:
        leak = Walk(model, region, []).leak(here := region.reduce(question.state))
        return 1 - (leak if model.discrete or leak == 0 else leak / model.outflow(here, region))

    return answer(question.region, compute)


def entering(model: BirthDeath, block: Block, start: StartLaw, region: Region) -> Expr:
    """Return the probability of ever being in a block."""
    return mean_over(start, Walk(model, region, [Stop(block.first, block.last, S.One)]).at, region)


@BIRTH_DEATH.answers(AbsorptionProbabilities)
def _absorption_probabilities(
    model: BirthDeath, question: AbsorptionProbabilities
) -> Solution[StateMap]:
    """A class may have a symbolic number of states, which no `FirstStep` can list."""
    region, start = question.region, question.start
    chances = [answer(region, partial(entering, model, b, start)) for b in closed(model, region)]
    return absorption_probabilities(model, question, chances)


@BIRTH_DEATH.answers(MeanAbsorptionTime)
def _mean_absorption_time(model: BirthDeath, question: MeanAbsorptionTime) -> Solution[ByStart]:
    timed = FirstStepSolution(question.region, time_until([]), question.start, "m")

    def time(state: Expr, region: Region) -> Expr:
        stops = [Stop(b.first, b.last, S.Zero) for b in blocks(model, region) if b.closed]
        return replace(Walk.of(model, timed.problem, region), stops=stops).at(state, region)

    return mean_absorption_time(model, question, _by_start(model, timed, [time]).value)
