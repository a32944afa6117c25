"""The law of a hitting time in any model: each part is a question, put when it is asked for."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.roots.disc import DiscRoot
from exactmarkov.algebra.signs import NEGATIVE, POSITIVE
from exactmarkov.algebra.spelling.piecewise import simplified
from exactmarkov.errors import NoClosedFormError, UndecidedError
from exactmarkov.model.description import Description, StartLaw
from exactmarkov.model.states import Place
from exactmarkov.results.hitting_time import HittingTime, TimeLaw
from exactmarkov.solve.engine import ask
from exactmarkov.solve.equations import FirstStep
from exactmarkov.solve.general import GENERAL
from exactmarkov.solve.questions.hitting import (
    FirstStepSolution,
    HittingAt,
    HittingLaw,
    MeanHittingTime,
    TimeMoment,
    TimeVariance,
    time_until,
)


@dataclass(frozen=True)
class FirstPassage(TimeLaw):
    """The time from a start to a target, where no rational transform is known."""

    model: Description
    target: Sequence[Place]
    start: StartLaw

    def transform(self, value: Expr) -> Expr:
        """Return the chance of a hit under discounting. A symbol is positive, and z is below 1."""
        region, rate = self.region.declare(value.free_symbols), value
        if self.discrete:
            if value == 0:
                return self.at(S.Zero, region, cumulative=True)
            if value.is_number and value < 0:
                return self._continued(value)
            region, rate = region.meet(value - 1, NEGATIVE) or region, 1 / value - 1
        problem = FirstStep(dict.fromkeys(self.target, S.One), discount=rate)
        return ask(self.model, FirstStepSolution(region, problem, self.start, "h"))

    def _continued(self, value: Expr) -> Expr:
        """Return the generating function below 0; a rational one keeps its formula on |z| ≤ 1."""
        function = self.transform(z := sp.Dummy("z"))
        branches = [branch for branch, _ in function.args] if function.is_Piecewise else [function]
        if not all(branch.is_rational_function(z) for branch in branches):
            raise NoClosedFormError(
                "the generating function is given from 0 to 1; a symbol gives its formula"
            )
        return simplified(function.xreplace({z: value}), self.region)

    def moment(self, order: int) -> Expr:
        """Return E[T^order]."""
        if order == 1:
            return ask(self.model, MeanHittingTime(self.region, self.target, self.start))
        found = self._differentiated(order) if order > 2 else None
        return self._asked(TimeMoment, order) if found is None else found

    def _differentiated(self, order: int) -> Expr | None:
        """Differentiate the transform if the mean has a square root, which makes rewards slow.

        That needs a finite mean, and a transform with no branch point at its end.
        """
        mean, x = self.moment(1), sp.Dummy("x")
        if mean.has(sp.Piecewise, sp.Sum) or not any(root.free_symbols for root in _surds(mean)):
            return None
        with suppress(NoClosedFormError, UndecidedError):
            function, end = self.transform(x), {x: sp.Integer(self.discrete)}
            squares = (root.base.xreplace(end) for root in _surds(function))
            if not function.has(DiscRoot) and all(self.region.always(b, POSITIVE) for b in squares):
                for _ in range(order):
                    function = x * function.diff(x) if self.discrete else -function.diff(x)
                if not (value := function.xreplace(end)).has(S.NaN, S.ComplexInfinity):
                    return simplified(value, self.region)
        return None

    def variance(self) -> Expr:
        """Return the variance of T."""
        return self._asked(TimeVariance, 2)

    def _asked(self, kind: type[TimeMoment], order: int) -> Expr:
        problem = time_until(self.target)
        return ask(
            self.model, kind(self.region, problem, self.start, "m", order - 1, self.discrete)
        )

    def at(self, time: Expr, region: Region, cumulative: bool) -> Expr:
        """Return the mass or the density at a time, or the probability up to it."""
        return ask(self.model, HittingAt(region, self.target, self.start, time, cumulative))


def _surds(expr: Expr) -> list[Expr]:
    return [power for power in expr.atoms(sp.Pow) if power.exp.is_Rational and power.exp.q == 2]


@GENERAL.answers(HittingLaw)
def _hitting_time(model: Description, question: HittingLaw) -> HittingTime:
    law = FirstPassage(model.discrete, question.region, model, question.target, question.start)
    return HittingTime(law, model.domain)


@GENERAL.answers(HittingAt)
def _hitting_at(model: Description, question: HittingAt) -> Expr:
    raise NoClosedFormError(
        "this hitting time has no formula in n or t; ask for a given number of steps, "
        "for its transform or for its moments"
    )
