"""The law of a hitting time in a countable model."""

from dataclasses import dataclass

import sympy as sp
from sympy import Expr, S

from exactmarkov import questions
from exactmarkov.algebra.piecewise import answer, simplified
from exactmarkov.algebra.reader import Reader
from exactmarkov.algebra.region import Region
from exactmarkov.algebra.signs import NEGATIVE
from exactmarkov.countable.hitting import by_start, finite_part
from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.countable import Countable
from exactmarkov.nearby import moves, window
from exactmarkov.questions import Passage
from exactmarkov.results.hitting_time import HittingTime
from exactmarkov.series.disc import DiscRoot
from exactmarkov.series.transforms import square_root


@dataclass(frozen=True, eq=False, repr=False)
class DiscountedTime(HittingTime):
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

    def pgf(self, z: object) -> Expr:
        """Return E[z^T; T < ∞], for a chain; a symbol z lies between 0 and 1."""
        self._only(True, "pgf", "laplace(s)")
        value = Reader(self._region.symbols, [z]).formula(z)
        region = self._region.declare(value.free_symbols)
        if value.is_number and not 0 <= value <= 1:
            raise NoClosedFormError(
                "the generating function is given from 0 to 1; a symbol gives its formula"
            )
        return (
            self.cdf(0)
            if value == 0
            else self._discounted(1 / value - 1, region.meet(value - 1, NEGATIVE) or region)
        )

    def laplace(self, s: object) -> Expr:
        """Return E[e^(-sT); T < ∞], for a process; a symbol s is positive."""
        self._only(False, "Laplace transform", "pgf(z)")
        value = Reader(self._region.symbols, [s]).formula(s)
        if value.is_number and value < 0:
            raise NoClosedFormError(
                "the Laplace transform is given for s ≥ 0; a symbol gives its formula"
            )
        return self._discounted(value, self._region.declare(value.free_symbols))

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
        return simplified(self.derivative(1) / self.probability(), self._region)

    def moment(self, order: int) -> Expr:
        """Return E[T^order], which is `oo` if the target can be missed."""
        mean = questions.mean_hitting_time(self._model, self._passage, False)
        if order < 2:
            return mean if order else S.One
        higher = self._second_moment() if order == 2 else self.derivative(order)
        return answer(
            self._region,
            lambda region: S.Infinity if region.resolve(mean) is S.Infinity else higher,
        )

    def _second_moment(self) -> Expr:
        """E[T²] is the total of the reward 2m, less 1 for each step of a chain."""
        model, passage = self._model, self._passage
        means = questions.mean_hitting_time(model, passage._replace(start=None), False)[
            model.state(model.coordinates)
        ]
        doubled = S(2) * questions.total_reward(
            model, passage, means.xreplace({S.Infinity: S.Zero})
        )
        return doubled - self.moment(1).xreplace({S.Infinity: S.Zero}) * int(model.discrete)

    def variance(self) -> Expr:
        """Return the variance of T."""
        first, second = self.moment(1), self.moment(2)
        return answer(
            self._region,
            lambda r: S.Infinity if r.resolve(second) is S.Infinity else second - first**2,
        )

    def _by_steps(self, at: object) -> HittingTime:
        """Return the law in the finite model on the states that can be reached in some steps."""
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
        seen = dict.fromkeys([*passage.start, *passage.target])
        for _ in range(steps):
            seen |= dict.fromkeys(
                end for place in list(seen) for end in moves(model, place, self._region)
            )
        index = {place: n for n, place in enumerate(seen)}
        start = {index[place]: weight for place, weight in (passage.start or {}).items()}
        return questions.hitting_time(
            window(model, list(seen), self._region),
            Passage([index[p] for p in passage.target], [], start, self._region),
        )

    def pmf(self, n: object) -> Expr:
        """Return P(T = n), for a chain and a given n."""
        return self._by_steps(n).pmf(n)

    def pdf(self, t: object) -> Expr:
        """Refuse: the density has no formula here."""
        return self._by_steps(t).pdf(t)

    def cdf(self, x: object) -> Expr:
        """Return P(T ≤ n), for a chain and a given n."""
        return self._by_steps(x).cdf(x)


@questions.hitting_time.register
def _hitting_time(model: Countable, passage: Passage) -> HittingTime:
    if finite := finite_part(model, passage):
        return questions.hitting_time(*finite)
    return DiscountedTime(S.NaN, model.discrete, passage.region, S.Zero, model, passage)
