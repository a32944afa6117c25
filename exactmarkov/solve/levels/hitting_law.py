"""The law of a hitting time in a countable model."""

from dataclasses import dataclass

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.piecewise import answer, simplified
from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.countable import Countable
from exactmarkov.model.functions import StateFunction
from exactmarkov.results.hitting_time import ComputedTime, HittingTime
from exactmarkov.results.mapping import StateMap
from exactmarkov.solve.engine import ask
from exactmarkov.solve.levels.hitting import by_start, finite_part, mean_hitting_time
from exactmarkov.solve.levels.solver import LEVELS
from exactmarkov.solve.obstacles import nothing_to_condition_on
from exactmarkov.solve.questions.hitting import HittingLaw, MeanHittingTime, Passage, TotalReward
from exactmarkov.solve.window import hitting_time_within
from exactmarkov.transforms.disc import DiscRoot
from exactmarkov.transforms.inversion import square_root


@dataclass(frozen=True, eq=False, repr=False)
class DiscountedTime(ComputedTime):
    """A hitting time whose transform, the chance of a hit under discounting, is algebraic."""

    _model: Countable
    _passage: Passage

    def _discounted(self, rate: Expr, region: Region) -> Expr:
        return by_start(
            self._model,
            self._passage._replace(region=region),
            "",
            lambda paths: paths.chances(rate),
        )

    def probability(self) -> Expr:
        """Return the probability that the target is ever hit."""
        return self._discounted(S.Zero, self._region)

    def derivative(self, order: int) -> Expr:
        """Return E[T^order; T < ∞], from the transform at its end."""
        x = sp.Dummy("x")
        transform = self.pgf(x) if self._discrete else self.laplace(x)

        if transform.has(DiscRoot):
            raise NoClosedFormError(
                "this moment needs the derivative of a root that has no formula"
            )

        def compute(region: Region) -> Expr:
            function = region.reduce(region.resolve(transform))
            for _ in range(order):
                function = x * function.diff(x) if self._discrete else -function.diff(x)
            end = {x: sp.Integer(self._discrete)}
            roots = {
                p: square_root(p.base.xreplace(end), region) ** (2 * p.exp)
                if not region.vanishes(p.base.xreplace(end))
                else S.Zero ** (2 * p.exp)
                for p in function.atoms(sp.Pow)
                if p.has(x) and p.exp.is_Rational and p.exp.q == 2
            }
            value = function.xreplace(roots).xreplace(end)
            if S.ComplexInfinity in roots.values():
                return S.Infinity
            if value.has(S.NaN, S.ComplexInfinity):
                raise NoClosedFormError("the transform has no simple derivative at its end")
            return value

        return answer(self._region, compute)

    def conditional_mean(self) -> Expr:
        """Return E[T | T < ∞]."""
        if (chance := self.probability()) == 0:
            raise nothing_to_condition_on()
        if chance == 1:
            return self._moment(1)
        return simplified(self.derivative(1) / chance, self._region)

    def _moment(self, order: int) -> Expr:
        mean = ask(
            self._model,
            MeanHittingTime(
                self._region, self._passage.target, self._passage.start, avoid=self._passage.avoid
            ),
        )
        if order == 1:
            return mean
        higher = self._second_moment() if order == 2 else self.derivative(order)
        return answer(
            self._region,
            lambda region: S.Infinity if region.resolve(mean) is S.Infinity else higher,
        )

    def _second_moment(self) -> Expr:
        """E[T²] is the total of the reward 2m, less 1 for each step of a chain."""
        model, passage = self._model, self._passage
        means = ask(model, MeanHittingTime(passage.region, passage.target))[
            model.state(model.coordinates)
        ]
        reward = StateFunction({}, means.xreplace({S.Infinity: S.Zero}), model.coordinates)
        doubled = S(2) * ask(
            model, TotalReward(passage.region, reward, passage.target, passage.start)
        )
        return doubled - self.moment(1).xreplace({S.Infinity: S.Zero}) * int(model.discrete)

    def variance(self) -> Expr:
        """Return the variance of T."""
        first, second = self.moment(1), self.moment(2)
        return answer(
            self._region,
            lambda r: S.Infinity if r.resolve(second) is S.Infinity else second - first**2,
        )

    def _at(self, at: object, cumulative: bool) -> Expr:
        model, passage = self._model, self._passage
        steps = model.time(at, self._region)[0]
        if not (
            model.discrete
            and steps.is_Integer
            and passage.start
            and all(map(model.is_concrete, passage.start))
        ):
            raise NoClosedFormError(
                "this hitting time has no formula in n or t; ask for a given number of steps, "
                "for its transform or for its moments"
            )
        return hitting_time_within(model, passage, int(steps))._at(steps, cumulative)


def _conditional_mean(model: Countable, question: MeanHittingTime) -> Expr:
    passage = Passage(question.target, question.avoid, question.start, question.region)
    time = DiscountedTime(S.NaN, model.discrete, passage.region, S.Zero, model, passage)
    return time.conditional_mean()


@LEVELS.answers(MeanHittingTime)
def _mean_hitting_time(model: Countable, question: MeanHittingTime) -> Expr | StateMap:
    found = mean_hitting_time(model, question)
    return _conditional_mean(model, question) if found is None else found


@LEVELS.answers(HittingLaw)
def _hitting_time(model: Countable, question: HittingLaw) -> HittingTime:
    passage = Passage(question.target, [], question.start, question.region)
    if finite := finite_part(model, passage):
        window, way = finite
        return ask(window, HittingLaw(way.region, way.target, way.start or {}))
    return DiscountedTime(S.NaN, model.discrete, passage.region, S.Zero, model, passage)
