"""One coordinate whose high states move by one step in one direction, at any rates.

Ages and runs climb by one and fall back to fixed states. Residual lives count down by one and
start again anywhere. Either way an *excursion*, from a step into the high levels until the return
to the low ones, passes each level once at most. So its reward is a series, and with the excursions
as single steps what is left is a finite system on the low states.
"""

from abc import abstractmethod
from collections.abc import Hashable
from functools import cached_property
from itertools import groupby

import sympy as sp
from sympy import Expr, S

from exactmarkov import limits
from exactmarkov.algebra import names
from exactmarkov.algebra.field import Field, cancel
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.algebra.unspecified import is_unspecified
from exactmarkov.document.sentence import Sentence
from exactmarkov.errors import UndefinedError
from exactmarkov.linear.echelon import LinearForm, combined, solved, value_of
from exactmarkov.model.levels import REACH, Levels, Node, Step, peeled
from exactmarkov.results.form import Form
from exactmarkov.series import accumulate, convergence
from exactmarkov.series.asymptotics import limit
from exactmarkov.series.pieces import sequence
from exactmarkov.series.sequence import Piece, Seq
from exactmarkov.series.terms import along, at
from exactmarkov.solve.levels.method import NO_PHASE, ONE_PHASE, ByLevel, Fate, Method, Problem


def is_climbing(levels: Levels) -> bool:
    """Say whether the high states only step up by one or reset, and no low one has a batch."""
    shifts = [(step.amount, step.fan) for step in levels.tails[0] if not step.reset]
    low = (step for node in levels.nodes(levels.top) for step in levels.row(node))
    has_ranges = levels.has_falls or any(step.fan for step in low)
    return len(levels.tails) == 1 and shifts == [(1, False)] and not has_ranges


def is_counting_down(levels: Levels) -> bool:
    """Say whether the high states only step down by one."""
    steps = [step._replace(weight=S.One) for step in levels.tails[0]]
    return len(levels.tails) == 1 and steps == [Step(0, -1, S.One)]


def no_invariant_measure() -> UndefinedError:
    """Return the error for a model whose paths can climb for ever without one step down."""
    return UndefinedError(
        "there is no invariant measure: the model is transient, and a path can climb for ever "
        "without falling back. So more flows up through each cut than comes down, and the balance "
        "equations have no non-negative solution but 0"
    )


class Excursions(Method):
    """Linear forms here have the values at the low levels as their unknowns."""

    @property
    @abstractmethod
    def top(self) -> int:
        """The first of the high levels."""

    @abstractmethod
    def passing(self, step: Step) -> Seq:
        """Return the weight with which the excursion from a step passes each high level."""

    @abstractmethod
    def returns(self, step: Step) -> LinearForm:
        """Return the weight with which it ends at each low level."""

    @cached_property
    def rate(self) -> Expr:
        """The outflow ν of a high level K."""
        return cancel(self.region.reduce(self.outflow(self.levels.tails[0])))

    def far_rate(self) -> Expr:
        """Return the limit of ν."""
        return limit(self.rate, self.region)

    def high(self, term: Expr) -> Seq:
        """Return a sequence on the high levels."""
        return sequence(term, sp.Integer(self.top), S.Infinity, self.region)

    def earned(self, step: Step, reward: Expr) -> Seq:
        """Return what the excursion from a step earns at each level, at a reward per unit time."""
        return self.passing(step).times(self.high(reward / self.rate), self.region)

    def steps(self, level: int) -> list[Step]:
        """Return the steps from a low level, each of them wholly low or wholly high."""
        return peeled(self.levels.row((level, 0)), self.top)

    def _after(self, step: Step, reward: Expr) -> LinearForm:
        """Return weight·value for a step into the high levels."""
        return {None: accumulate.total(self.earned(step, reward), self.region)} | self.returns(step)

    def _first_step(self, level: int, reward: Expr, excursions: bool = True) -> LinearForm:
        """Return reward - outflow·value + Σ weight·(value after the step), at a low level."""
        steps = self.steps(level)
        form: LinearForm = {None: at(reward, level), level: -self.outflow(steps)}
        for step in steps:
            if step.amount < self.top:
                form = combined([(step.weight, {step.amount: S.One})], form)
            elif excursions:
                form = combined([(S.One, self._after(step, reward))], form)
        return form

    def _solved(self, equations: list[LinearForm], unknowns: list[int]) -> dict[Hashable, Expr]:
        equations = [{u: self.region.reduce(c) for u, c in form.items()} for form in equations]
        field = Field([K, *(c for form in equations for c in form.values())])
        forms = ({u: field(c) for u, c in form.items()} for form in equations)
        values = solved(forms, unknowns, field(S.Zero))
        return {u: tidy(field.expr(value), self.region) for u, value in values.items()}

    def _invariant(self) -> Seq:
        """Balance the low states, by the columns of their first-step equations; add excursions."""
        low = [level for level, _ in self.shape.main if level < self.top]
        rows = {i: self._first_step(i, S.Zero) for i in low}
        columns: list[LinearForm] = [{i: rows[i][j] for i in low if j in rows[i]} for j in low[1:]]
        values = self._solved([{low[0]: S.One, None: S.NegativeOne}, *columns], low)
        tail = self.high(S.Zero)
        for level in low:
            for step in self.steps(level):
                if step.amount >= self.top:
                    tail = tail.combine(self.earned(step, values[level]), sp.Add, self.region)
        head = [Piece(k, k, (values.get(k, S.Zero),)) for k in sp.Range(self.top)]
        return Seq.joined(head).then(tail)

    def measure(self) -> Form:
        """Return the invariant measure."""
        return Form(None, (self.formula(self._invariant()),))

    def law(self) -> Form:
        """Normalise the invariant measure."""
        measure = self._invariant()
        whole = tidy(accumulate.total(measure, self.region), self.region)
        return Form(None, (self.formula(measure.map(lambda term: term / whole)),))

    def backward(self, problem: Problem) -> ByLevel:
        """Solve for the low levels, and express the high ones by them."""
        if problem.discount != 0:
            raise self.missing("the law of a hitting time")
        (reward,), excursions = problem.reward, bool(self.shape.high(problem.unknown))
        low = [level for level, _ in self.levels.nodes(self.top)]
        unknowns = [level for level in low if (level, 0) in problem.unknown]
        values: dict[Hashable, Expr] = {k: problem.given.get((k, 0), S.Zero) for k in low}
        forms: dict[Hashable, LinearForm] = {k: {None: value} for k, value in values.items()}
        forms |= {u: {u: S.One} for u in (None, *unknowns)}
        rows = (self._first_step(level, reward, excursions) for level in unknowns)
        equations = [combined((c, forms[k]) for k, c in row.items()) for row in rows]
        values |= self._solved(equations, unknowns)
        runs = [(max(run), shared) for shared, run in groupby(low, values.get)]

        def value(level: Expr | int, _: int, region: Region) -> Expr:
            if region.at_most(sp.Integer(self.top), level := sp.sympify(level)):
                if not excursions:
                    return S.Zero
                narrower = type(self)(self.levels, self.shape, region)
                return value_of(narrower._after(Step(0, level, S.One), reward), values, S.Zero)
            if level.is_Integer:
                return values.get(int(level), S.Zero)
            limits.require(len(runs), limits.CASES, "the number of cases")
            return next(shared for last, shared in runs if region.at_most(level, sp.Integer(last)))

        return value


class Climbing(Excursions):
    """Ages and success runs."""

    name = "steps up by one and returns to fixed states"

    @property
    def top(self) -> int:
        """A level that every climb passes."""
        return self.shape.top

    @cached_property
    def _up(self) -> Expr:
        """The probability that a step from K goes up."""
        up = self.outflow(step for step in self.levels.tails[0] if not step.reset)
        return cancel(self.region.reduce(up) / self.rate, along(self.region))

    @cached_property
    def _survival(self) -> Seq:
        """The probability of reaching each high level from the first."""
        return accumulate.running_product(self.high(self._up), self.region)

    def passing(self, step: Step) -> Seq:
        """Rescale the probability of reaching each level, from where the step lands."""
        level = sp.sympify(step.amount)
        scale = step.weight / self._survival.at(level, self.region)
        return self._survival.between(level, S.Infinity, self.region).map(lambda term: scale * term)

    def returns(self, step: Step) -> LinearForm:
        """Sum the falls to each level. The last is what neither falls elsewhere nor escapes."""

        def falling(reset: Step) -> Expr:
            return accumulate.total(self.earned(step, reset.weight), self.region)

        if not (resets := [reset for reset in self.levels.tails[0] if reset.reset]):
            return {}
        falls: LinearForm = {reset.amount: falling(reset) for reset in resets[1:]}
        far = self._survival.pieces[-1].terms[0] if self.escaping() else S.Zero
        if is_unspecified(self._up) and far != 0:
            index = names.index("i")
            lost = sp.Product(
                tidy(at(self._up, index), self.region), (index, step.amount, S.Infinity)
            )
        elif far.has(sp.Product):  # its limit has no formula
            return falls | {resets[0].amount: falling(resets[0])}
        else:
            lost = limit(far, self.region) / self._survival.at(S(step.amount), self.region)
        return falls | {resets[0].amount: step.weight * (1 - lost) - sp.Add(*falls.values())}

    def climb(self, summit: Expr) -> tuple[LinearForm, Expr]:
        """Return the chance of each end of a climb, and its mean time; `top` + 1 is the summit."""
        region, top, entry = self.region, self.top, Step(0, self.top, S.One)

        def earned(reward: Expr) -> Expr:
            on_the_way = self.earned(entry, reward).between(sp.Integer(top), summit - 1, region)
            return accumulate.total(on_the_way, region)

        falls = [step for step in self.levels.tails[0] if step.reset]
        chances: LinearForm = {top + 1: self.passing(entry).at(summit, region)}
        chances |= {fall.amount: earned(region.reduce(fall.weight)) for fall in falls[1:]}
        if falls:  # the first fall takes the rest, which is a plainer formula than its sum
            chances[falls[0].amount] = 1 - sp.Add(*chances.values())
        return chances, earned(S.One)

    def escaping(self) -> frozenset[int]:
        """A product of chances 1/(1 + odds) is positive if the odds have a finite sum."""
        odds = cancel(1 / self._up - 1, along(self.region))
        return ONE_PHASE if accumulate.test(self.high(odds), self.region).converges else NO_PHASE

    def _test(self, reward: Expr) -> convergence.Test:
        return accumulate.test(self.earned(Step(0, self.top, S.One), reward), self.region)

    def fate(self, of_jumps: bool = False) -> Fate:
        """Test the odds of falling back, and then the mean length of a climb."""
        odds = "the odds of falling back, ", tidy(1 / self._up - 1, along(self.region))
        if self.escaping():
            reason = Sentence(*odds, ", have a finite sum, so a path can climb for ever")
            return Fate(ONE_PHASE, NO_PHASE, reason)
        test = self._test(self.rate if of_jumps else S.One)
        reason = Sentence(
            *odds,
            ", have an infinite sum, and the mean length of a climb is ",
            f"{'finite' if test.converges else 'infinite'} ({test.name})",
        )
        return Fate(NO_PHASE, NO_PHASE if test.converges else ONE_PHASE, reason)

    def measure(self) -> Form:
        """What flows up through a cut must all fall back, so there is none if a path can escape."""
        if self.escaping():
            raise no_invariant_measure()
        return super().measure()

    def explodes(self) -> bool:
        """A path that climbs for ever passes each level once."""
        return accumulate.test(self.high(1 / self.rate), self.region).converges

    def heavy(self, reward: list[Expr], phases: set[int]) -> set[Node]:
        """Test the reward of a climb."""
        return set(self.shape.band) if phases and not self._test(reward[0]).converges else set()


class CountingDown(Excursions):
    """Residual lives."""

    name = "steps down by one and jumps from the low states"

    @property
    def top(self) -> int:
        """The level from which the states are alike; a jump may lead beyond it."""
        return self.shape.regular

    def passing(self, step: Step) -> Seq:
        """A level is passed by the jumps that land on it or above it."""
        top, level = sp.Integer(self.top), sp.sympify(step.amount)
        if not step.fan:
            return Seq.single(step.weight, top, level).then(
                Seq.single(S.Zero, level + 1, S.Infinity)
            )
        weights = sequence(step.weight.xreplace({REACH: K - level}), level, S.Infinity, self.region)
        tails = accumulate.sums_from(weights, self.region)
        return Seq.single(self.outflow([step]), top, level - 1).then(tails)

    def returns(self, step: Step) -> LinearForm:
        """Every excursion ends at the highest low level."""
        return {self.top - 1: self.outflow([step])}

    def escaping(self) -> frozenset[int]:
        """No path tends to infinity."""
        return NO_PHASE

    def fate(self, of_jumps: bool = False) -> Fate:
        """Every path comes back down; the question is how long that takes."""
        finite = self.heavy([self.rate if of_jumps else S.One], {0}).isdisjoint(self.shape.main)
        reason = Sentence(
            "every path counts down again, in a mean time that is "
            f"{'finite' if finite else 'infinite'}"
        )
        return Fate(NO_PHASE, NO_PHASE if finite else ONE_PHASE, reason)

    def heavy(self, reward: list[Expr], phases: set[int]) -> set[Node]:
        """Test the reward of the excursion from each batch."""
        low = (node for node in self.levels.nodes(self.top) if self.shape.successors.get(node))
        batches = ((node, step) for node in low for step in self.steps(node[0]) if step.fan)
        return {
            node
            for node, step in batches
            if not accumulate.test(self.earned(step, reward[0]), self.region).converges
        }
