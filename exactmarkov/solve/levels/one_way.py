"""One coordinate whose high states move by one step in one direction, at any rates.

Ages and runs climb by one and fall back to fixed states. Residual lives count down by one and
start again anywhere. Either way the high levels are a product or a sum, and what is left is a
finite system on the low states.
"""

from abc import abstractmethod
from functools import cached_property
from itertools import groupby
from typing import Any

import sympy as sp
from sympy import Expr, S

from exactmarkov import limits
from exactmarkov.algebra.field import Field, cancel
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.document.sentence import Sentence
from exactmarkov.linear.echelon import solved
from exactmarkov.model.countable import total
from exactmarkov.model.levels import REACH, Levels, Node, Step
from exactmarkov.results.form import Form
from exactmarkov.series import accumulate, convergence
from exactmarkov.series.asymptotics import limit
from exactmarkov.series.cases import SeqInCases
from exactmarkov.series.pieces import sequence
from exactmarkov.series.sequence import Piece, Seq
from exactmarkov.series.terms import along, at
from exactmarkov.solve.levels.method import Fate, Method, Problem, Values

Linear = dict[int | None, Expr]  # a coefficient for each low level, and under None the constant
_NONE: frozenset[int] = frozenset()
_ALL = frozenset({0})


def _low_fans(levels: Levels) -> bool:
    return any(step.fan for node in levels.nodes(levels.top) for step in levels.row(node))


def is_climbing(levels: Levels) -> bool:
    """Say whether the high states only step up by one or reset."""
    shifts = [(step.amount, step.fan) for step in levels.tails[0] if not step.reset]
    return len(levels.tails) == 1 and shifts == [(1, False)] and not _low_fans(levels)


def is_counting_down(levels: Levels) -> bool:
    """Say whether the high states only step down by one."""
    return len(levels.tails) == 1 and [step._replace(weight=S.One) for step in levels.tails[0]] == [
        Step(0, -1, S.One)
    ]


class _OneWay(Method):
    @property
    @abstractmethod
    def top(self) -> int:
        """The first of the high levels."""

    @cached_property
    def outflow(self) -> Expr:
        """ν at a high level K."""
        return cancel(self.region.reduce(sp.Add(*(step.weight for step in self.levels.tails[0]))))

    def high(self, term: Expr, first: int | None = None) -> Seq:
        """Return a sequence on the high levels."""
        return sequence(
            term, sp.Integer(self.top if first is None else first), S.Infinity, self.region
        )

    def far_rate(self) -> Expr:
        """Return the limit of ν."""
        return limit(self.outflow, self.region)

    def solve(self, equations: list[Linear], unknowns: list[int]) -> dict[Any, Expr]:
        """Solve a few linear equations."""
        equations = [{u: self.region.reduce(c) for u, c in form.items()} for form in equations]
        field = Field([K, *(c for form in equations for c in form.values())])
        values = solved(
            ({u: field(c) for u, c in form.items()} for form in equations), unknowns, field(S.Zero)
        )
        return {u: tidy(field.expr(value), self.region) for u, value in values.items()}

    def low(self) -> list[int]:
        """Return the levels under the high ones."""
        return [level for level, _ in self.levels.nodes(self.top)]

    @abstractmethod
    def _measure(self) -> Seq:
        """Return the invariant measure on all levels."""

    def balanced(self, returns: list[tuple[int, int, Expr]]) -> dict[Any, Expr]:
        """Balance the low states, given the weights (from, to) by way of the high ones."""
        inside = [level for level, _ in self.shape.main if level < self.top]
        equations: dict[int, Linear] = {level: {} for level in inside}
        direct = [
            (i, s.amount, s.weight)
            for i in inside
            for s in self.levels.row((i, 0))
            if not s.fan and s.amount in equations
        ]
        outflows = [
            (i, i, -sp.Add(*(total(s, self.region) for s in self.levels.row((i, 0)))))
            for i in inside
        ]
        for source, end, weight in [*direct, *outflows, *(r for r in returns if r[0] in equations)]:
            equations[end][source] = equations[end].get(source, S.Zero) + weight
        return self.solve(
            [{inside[0]: S.One, None: S.NegativeOne}, *list(equations.values())[1:]], inside
        )

    def joined(self, values: dict[Any, Expr], tail: Seq) -> Seq:
        """Put the low values before the high ones."""
        return Seq.joined(
            [Piece(sp.Integer(k), sp.Integer(k), (values.get(k, S.Zero),)) for k in range(self.top)]
        ).then(tail)

    def _as_form(self, seq: Seq) -> Form:
        return Form(
            None,
            (SeqInCases(self.region, self.region.cases(lambda _: seq), S.Zero, S.Infinity).expr,),
        )

    def measure(self) -> Form:
        """Return the invariant measure."""
        return self._as_form(self._measure())

    def law(self) -> Form:
        """Normalise the invariant measure."""
        measure = self._measure()
        whole = tidy(accumulate.total(measure, self.region), self.region)
        return self._as_form(measure.map(lambda term: term / whole))

    @abstractmethod
    def _from_above(self, problem: Problem, level: Expr) -> Linear:
        """Return the value at a high level, in terms of the low ones."""

    def _of_fan(self, problem: Problem, step: Step) -> Linear:
        """Return Σ weight·value over the high levels of a fan."""
        raise NotImplementedError

    def backward(self, problem: Problem) -> Values:
        """Express the high levels by the low ones, and solve for those."""
        if problem.discount != 0:
            raise self.missing("the law of a hitting time")
        unknowns = [level for level in self.low() if (level, 0) in problem.unknown]
        equations = [self._equation(problem, level) for level in unknowns]
        values = self.solve(equations, unknowns) | {None: S.One}

        def total_of(form: Linear) -> Expr:
            return sp.Add(*(c * values[k] for k, c in form.items()))

        alike = groupby(self.low(), lambda k: total_of(self._value(problem, k)))
        runs = [(max(run), shared) for shared, run in alike]

        def value(level: Any, _: int, region: Region) -> Expr:
            level = sp.sympify(level)
            if region.at_most(sp.Integer(self.top), level):
                return total_of(type(self)(self.levels, self.shape, region)._value(problem, level))
            if level.is_Integer:
                return total_of(self._value(problem, level))
            limits.require(len(runs), limits.CASES, "the number of cases")
            return next(shared for last, shared in runs if region.at_most(level, sp.Integer(last)))

        return value

    def _value(self, problem: Problem, level: Any) -> Linear:
        """Return the value at a low level or at a high one, in terms of the unknown low ones."""
        if self.region.at_most(sp.Integer(self.top), level := sp.sympify(level)):
            if not self.shape.high(problem.unknown):
                return {}
            return self._in_unknowns(problem, self._from_above(problem, level))
        if (node := (int(level), 0)) in problem.unknown:
            return {int(level): S.One}
        return {None: problem.given.get(node, S.Zero)}

    def _in_unknowns(self, problem: Problem, form: Linear) -> Linear:
        return _sum(
            [(c, {None: S.One} if k is None else self._value(problem, k)) for k, c in form.items()]
        )

    def _equation(self, problem: Problem, level: int) -> Linear:
        """Return the first-step equation of a low level."""
        steps = [part for step in self.levels.row((level, 0)) for part in self._parts(step)]
        outflow = sp.Add(*(total(step, self.region) for step in steps))
        terms: list[tuple[Expr, Linear]] = [
            (at(problem.reward[0], level), {None: S.One}),
            (-outflow, {level: S.One}),
        ]
        for step in steps:
            if not step.fan:
                terms.append((step.weight, self._value(problem, step.amount)))
            elif self.shape.high(problem.unknown):
                terms.append((S.One, self._in_unknowns(problem, self._of_fan(problem, step))))
        return _sum(terms)

    def _parts(self, step: Step) -> list[Step]:
        """Split a fan into its low steps and a fan over the high levels."""
        count = max(self.top - step.amount, 0) if step.fan else 0
        singles = [
            Step(0, step.amount + n, step.weight.xreplace({REACH: sp.Integer(n)}), True)
            for n in range(count)
        ]
        return [
            *singles,
            step._replace(
                amount=step.amount + count, weight=step.weight.xreplace({REACH: REACH + count})
            ),
        ]


def _sum(terms: list[tuple[Expr, Linear]]) -> Linear:
    result: Linear = {}
    for factor, form in terms:
        for level, coefficient in form.items():
            result[level] = result.get(level, S.Zero) + factor * coefficient
    return result


class Climbing(_OneWay):
    """Ages and success runs."""

    name = "steps up by one and returns to fixed states"

    @property
    def top(self) -> int:
        """A level that every climb passes."""
        return self.shape.top

    @cached_property
    def _up(self) -> Expr:
        return self.region.reduce(
            next(step.weight for step in self.levels.tails[0] if not step.reset)
        )

    @cached_property
    def _survival(self) -> Seq:
        """The probability of reaching each high level from the first."""
        return accumulate.running_product(
            self.high(cancel(self._up / self.outflow, along(self.region))), self.region
        )

    def _escapes(self) -> bool:
        return convergence.test(
            cancel(self.outflow / self._up - 1, along(self.region)), self.region
        ).converges

    def _times(self, reward: Expr) -> Seq:
        return self._survival.times(self.high(reward / self.outflow), self.region)

    def fate(self, of_jumps: bool = False) -> Fate:
        """A path escapes if the odds of falling back have a finite sum."""
        odds = "the odds of falling back, ", tidy(self.outflow / self._up - 1, along(self.region))
        if self._escapes():
            return Fate(
                _ALL, _NONE, Sentence(*odds, ", have a finite sum, so a path can climb for ever")
            )
        test = accumulate.test(self._times(self.outflow if of_jumps else S.One), self.region)
        reason = Sentence(
            *odds,
            ", have an infinite sum, and the mean length of a climb is ",
            f"{'finite' if test.converges else 'infinite'} ({test.name})",
        )
        return Fate(_NONE, _NONE if test.converges else _ALL, reason)

    def explodes(self) -> bool:
        """A path that climbs for ever passes each level once."""
        return convergence.test(1 / self.outflow, self.region).converges

    def escaping(self) -> frozenset[int]:
        """Test the odds of falling back."""
        return _ALL if self._escapes() else _NONE

    def heavy(self, reward: list[Expr], phases: set[int]) -> set[Node]:
        """Test the reward against the time at each level."""
        if phases and not accumulate.test(self._times(reward[0]), self.region).converges:
            return set(self.shape.band)
        return set()

    def _earned(self, reward: Expr, level: Expr) -> Expr:
        later = accumulate.total(
            self._times(reward).between(level, S.Infinity, self.region), self.region
        )
        return later / self._survival.at(level, self.region)

    def _falls(self, level: Expr) -> dict[int, Expr]:
        """Return the probability of falling back to each low level."""
        resets = [step for step in self.levels.tails[0] if step.reset]
        falls = {step.amount: self._earned(step.weight, level) for step in resets[1:]}
        lost = S.Zero
        if resets and self._escapes():
            chance = self._survival.pieces[-1].terms[0]
            if chance.has(sp.Product):
                return falls | {resets[0].amount: self._earned(resets[0].weight, level)}
            lost = limit(chance, self.region) / self._survival.at(level, self.region)
        return falls | {step.amount: 1 - lost - sp.Add(*falls.values()) for step in resets[:1]}

    def _from_above(self, problem: Problem, level: Expr) -> Linear:
        return {None: self._earned(problem.reward[0], level), **self._falls(level)}  # type: ignore[dict-item]

    def _measure(self) -> Seq:
        if self._escapes():
            raise self.missing("the invariant measure of a transient model, which has none here,")
        top = self.top
        entries = [
            (i, s.weight) for i in self.low() for s in self.levels.row((i, 0)) if s.amount == top
        ]
        values = self.balanced(
            [(i, end, w * p) for i, w in entries for end, p in self._falls(sp.Integer(top)).items()]
        )
        inflow = sp.Add(*(values.get(i, S.Zero) * w for i, w in entries))
        return self.joined(values, self._times(inflow))


class CountingDown(_OneWay):
    """Residual lives."""

    name = "steps down by one and jumps from the low states"

    @property
    def top(self) -> int:
        """The level from which the states are alike; a jump may lead beyond it."""
        return self.shape.regular

    def _passing(self, step: Step) -> Seq:
        """Return the weight of the jumps of a step that pass through each high level."""
        top = sp.Integer(self.top)
        if not step.fan:
            return self.high(sp.Piecewise((step.weight, K <= step.amount), (0, True)))
        weights = sequence(
            step.weight.xreplace({REACH: K - step.amount}),
            sp.Integer(step.amount),
            S.Infinity,
            self.region,
        )
        tails = accumulate.sums_from(weights, self.region)
        return Seq.single(total(step, self.region), top, sp.Integer(step.amount) - 1).then(tails)

    @cached_property
    def _jumps(self) -> list[tuple[int, Step]]:
        parts = (
            (i, part)
            for i in self.low()
            if self.shape.successors.get((i, 0))
            for step in self.levels.row((i, 0))
            for part in self._parts(step)
        )
        return [(i, part) for i, part in parts if part.amount >= self.top]

    def fate(self, of_jumps: bool = False) -> Fate:
        """Every path comes back down; the question is how long that takes."""
        finite = self.heavy([self.outflow if of_jumps else S.One], {0}).isdisjoint(self.shape.main)
        return Fate(
            _NONE,
            _NONE if finite else _ALL,
            Sentence(
                "every path counts down again, in a mean time that is "
                f"{'finite' if finite else 'infinite'}"
            ),
        )

    def explodes(self) -> bool:
        """No path tends to infinity."""
        return False

    def escaping(self) -> frozenset[int]:
        """No path tends to infinity."""
        return _NONE

    def heavy(self, reward: list[Expr], phases: set[int]) -> set[Node]:
        """Test the reward against the chance that a fan passes each level."""
        rewards = self.high(reward[0] / self.outflow)
        earned = (
            (level, self._passing(step).times(rewards, self.region))
            for level, step in self._jumps
            if step.fan
        )
        return {(k, 0) for k, terms in earned if not accumulate.test(terms, self.region).converges}

    def _from_above(self, problem: Problem, level: Expr) -> Linear:
        passed = self.high(problem.reward[0] / self.outflow).between(
            sp.Integer(self.top), level, self.region
        )
        return {None: accumulate.total(passed, self.region), self.top - 1: S.One}

    def _of_fan(self, problem: Problem, step: Step) -> Linear:
        earned = self._passing(step).times(self.high(problem.reward[0] / self.outflow), self.region)
        return {
            None: accumulate.total(earned, self.region),
            self.top - 1: total(step, self.region),
        }

    def _measure(self) -> Seq:
        peeled = [
            (i, part.amount, part.weight)
            for i in self.low()
            for s in self.levels.row((i, 0))
            if s.fan
            for part in self._parts(s)[:-1]
        ]
        values = self.balanced(
            peeled + [(i, self.top - 1, total(step, self.region)) for i, step in self._jumps]
        )
        tail = self.high(S.Zero)
        for i, step in self._jumps:
            flow = self._passing(step).times(
                self.high(values.get(i, S.Zero) / self.outflow), self.region
            )
            tail = tail.combine(flow, sp.Add, self.region)
        return self.joined(values, tail)
