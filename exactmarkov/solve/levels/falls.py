"""One coordinate that climbs by one, and falls over the whole range below it.

Let u(k) be the weight up, a(k)·b(j) that from k to each j < k, and B(k) = b(0) + … + b(k). Taking
differences removes the range. For a solution x of the first-step equations with a reward r, put
S(k) = Σ b(j)·(x(k) − x(j)) over j < k. Then

    u(k)·(x(k + 1) − x(k)) = a(k)·S(k) − r(k),    S(k + 1) = g(k)·S(k) − r(k)·B(k)/u(k),

with g = 1 + a·B/u. That is of the first order. With G(k) the product of the g under k, the model
has *resistances* a(k)·G(k)/u(k) and *masses* B(k)/(u(k)·G(k + 1)), which play the parts that they
do in a birth-death model. It is recurrent if the resistances have an infinite sum. The masses then
solve the equations of the cuts, u(k)·p(k) = B(k)·Σ a(i)·p(i) over i > k.
"""

from functools import cached_property
from typing import Self

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.field import cancel
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.document.sentence import Sentence
from exactmarkov.linear.echelon import LinearForm, combined
from exactmarkov.model.levels import REACH, Levels, Node, NoLevelsError, Step
from exactmarkov.results.form import Form
from exactmarkov.series import accumulate, convergence
from exactmarkov.series.sequence import Seq
from exactmarkov.series.terms import along, at
from exactmarkov.solve.levels.method import NO_PHASE, ONE_PHASE, Fate
from exactmarkov.solve.levels.one_way import Excursions, no_invariant_measure
from exactmarkov.solve.levels.shape import Shape


class Falling(Excursions):
    """Uniform and geometric catastrophes. An excursion starts at `top`, and ends in a fall."""

    name = "steps up by one and falls over all the states below"

    @classmethod
    def of(cls, levels: Levels, shape: Shape, region: Region) -> Self:
        """Return the method, or say what stands in the way."""
        shifts = [(step.amount, step.fan) for step in levels.tails[0] if not step.reset]
        if shifts != [(1, False)] or any(step.fan for _, step in levels.links()):
            raise NoLevelsError(
                "a range grows with the state, and its other steps are not up by one"
            )
        method = cls(levels, shape, region)
        downs = (step for step in levels.tails[0] if step.reset)
        if any(method._share(s.weight if s.landing is None else s.landing).has(K) for s in downs):
            raise NoLevelsError("where a fall lands depends on the state that it starts from")
        return method

    @property
    def top(self) -> int:
        """A level that every climb passes."""
        return self.shape.top

    @cached_property
    def _indexed(self) -> Region:
        return along(self.region, sp.Integer(self.top))

    @cached_property
    def _scale(self) -> Expr:
        """a(K)."""
        landing = next(s.landing for s in self.levels.tails[0] if s.landing is not None)
        return self.region.reduce(landing.xreplace({REACH: S.Zero}))

    def _share(self, weight: Expr) -> Expr:
        """Divide a weight by a(K)."""
        return cancel(self.region.reduce(weight) / self._scale, self._indexed)

    @cached_property
    def _up(self) -> Expr:
        """u(K)."""
        return self.region.reduce(self.outflow(s for s in self.levels.tails[0] if not s.reset))

    @cached_property
    def _below(self) -> Expr:
        """B(K − 1)."""
        return self._share(self.outflow(step for step in self.levels.tails[0] if step.reset))

    @cached_property
    def _odds(self) -> Expr:
        """g(K) − 1."""
        return cancel(self._scale * at(self._below, K + 1) / self._up, self._indexed)

    @cached_property
    def _growth(self) -> Seq:
        """G(K)/B(top − 1), so that S = G where x is 1 at `top` and 0 below, up to that constant."""
        steps = self.high(cancel(1 + self._odds, self._indexed))
        first = at(self._below, self.top)
        return accumulate.running_product(steps, self.region).map(lambda term: first * term)

    @cached_property
    def _resistances(self) -> Seq:
        """The differences of the harmonic function that is 1 at `top`, and 0 below."""
        ratios = self.high(cancel(self._scale / self._up, self._indexed))
        return self._growth.times(ratios, self.region).known_positive()

    @cached_property
    def _masses(self) -> Seq:
        """The mean time at each level in an excursion, if that is sure to end."""
        shares = cancel(at(self._below, K + 1) / (self._up * (1 + self._odds)), self._indexed)
        inverse = self._growth.map(lambda term: 1 / term)
        return inverse.times(self.high(shares), self.region).known_positive()

    def _weighted(self, reward: Expr) -> Seq:
        return self._masses.times(self.high(reward), self.region)

    def _rises(self, reward: Expr, carried: Seq) -> Seq:
        """Return x(K + 1) − x(K), where S(K) is `carried` times what it is without a reward."""
        own = self.high(-reward / self._up)
        return self._resistances.times(carried, self.region).combine(own, sp.Add, self.region)

    def _costs(self, reward: Expr) -> Seq:
        """Return x(K) − x(K + 1), for the solution that is 0 up to `top`."""
        earned = accumulate.sums_below(self._weighted(reward), self.region)
        return self._rises(reward, earned.map(lambda term: -term)).map(lambda term: -term)

    def _until(self, seq: Seq, level: Expr) -> Expr:
        """Sum from `top` to just under a level, which may be ∞."""
        if level is not S.Infinity:
            seq = seq.between(sp.Integer(self.top), level - 1, self.region)
        return accumulate.total(seq, self.region)

    def _height(self, level: Expr) -> Expr:
        """Return the harmonic function that is 1 at `top`, and 0 below."""
        return 1 + self._until(self._resistances, level)

    @cached_property
    def _ends(self) -> LinearForm:
        """The law of the low level at which a fall to one ends."""
        falls = (s for s in self.levels.row((self.top, 0)) if s.amount < self.top)
        weights = combined((step.weight, {step.amount: S.One}) for step in falls)
        return {level: weight / sp.Add(*weights.values()) for level, weight in weights.items()}

    def passing(self, step: Step) -> Seq:
        """Return the mean number of visits to each level, if the excursion is sure to end."""
        return self._weighted(step.weight * self.rate)

    def returns(self, step: Step) -> LinearForm:
        """Wherever a fall starts, it ends among the low levels with the same law."""
        level = sp.sympify(step.amount)
        lost = self._height(level) / self._height(S.Infinity) if self.escaping() else S.Zero
        return combined([(step.weight * (1 - lost), self._ends)])

    def _after(self, step: Step, reward: Expr) -> LinearForm:
        """The least solution is 0 at infinity if paths escape, and else its S/G tends to 0."""
        level, earned = sp.sympify(step.amount), S.Zero
        if reward != 0 and self.escaping():
            share = self._height(level) / self._height(S.Infinity)
            costs = self._costs(reward)
            earned = share * self._until(costs, S.Infinity) - self._until(costs, level)
        elif reward != 0:
            earned = accumulate.total(weighted := self._weighted(reward), self.region)
            if level != self.top:
                rises = self._rises(reward, accumulate.sums_from(weighted, self.region))
                earned += self._until(rises, level)
        return {None: step.weight * earned} | self.returns(step)

    def climb(self, summit: Expr) -> tuple[LinearForm, Expr]:
        """A path from `top` reaches a summit with the probability 1/(the harmonic function)."""
        height = self._height(summit)
        falls = {end: share * (1 - 1 / height) for end, share in self._ends.items()}
        return falls | {self.top + 1: 1 / height}, self._until(self._costs(S.One), summit) / height

    @cached_property
    def _falls_surely(self) -> bool:
        """Whether G tends to ∞. If not, a path may never fall, and the resistances converge."""
        return not convergence.test(self._odds, self.region).converges

    def escaping(self) -> frozenset[int]:
        """Test the resistances."""
        if self._falls_surely and not accumulate.test(self._resistances, self.region).converges:
            return NO_PHASE
        return ONE_PHASE

    def fate(self, of_jumps: bool = False) -> Fate:
        """Test the resistances, and then the masses."""
        factor = tidy(1 + self._odds, self._indexed)
        opening = "differences of the equations give a product of the factors ", factor
        if self.escaping():
            reason = Sentence(*opening, ", and a bounded harmonic function that is not constant")
            return Fate(ONE_PHASE, NO_PHASE, reason)
        test = accumulate.test(self._weighted(self.rate if of_jumps else S.One), self.region)
        reason = Sentence(
            *opening,
            ", an unbounded harmonic function, and an invariant measure whose total is ",
            f"{'finite' if test.converges else 'infinite'} ({test.name})",
        )
        return Fate(NO_PHASE, NO_PHASE if test.converges else ONE_PHASE, reason)

    def explodes(self) -> bool:
        """Sum the mean times from each level to the next; that up is at least 1/u."""
        if not convergence.test(1 / self._up, self.region).converges:
            return False
        return not self._falls_surely or accumulate.test(self._costs(S.One), self.region).converges

    def measure(self) -> Form:
        """The masses solve the equations of the cuts if G tends to ∞, and else nothing does."""
        if not self._falls_surely:
            raise no_invariant_measure()
        return _Returning(self.levels, self.shape, self.region).balanced()

    def heavy(self, reward: list[Expr], phases: set[int]) -> set[Node]:
        """Test the reward of an excursion."""
        if not phases or reward[0] == 0:
            return set()
        earned = self._costs(reward[0]) if self.escaping() else self._weighted(reward[0])
        return set() if accumulate.test(earned, self.region).converges else set(self.shape.band)


class _Returning(Falling):
    """The same equations, with all the flow up coming down again, as the cuts require."""

    def escaping(self) -> frozenset[int]:
        return NO_PHASE

    def balanced(self) -> Form:
        """Return the solution of the balance equations."""
        return Excursions.measure(self)
