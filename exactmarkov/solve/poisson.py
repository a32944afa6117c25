"""Poisson's equation, and with it the relative gain and the asymptotic variance of a reward.

With g = π·r, the mean total v of r - g until a recurrent state solves v + g = r + P·v, or
g = r + Q·v, at every state: also at that one, since a whole cycle earns g per unit time. So each
model that solves a first-step problem solves this one too.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.regions.conditions import narrowed
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.piecewise import answer, simplified
from exactmarkov.algebra.substitution import has_infinite_value
from exactmarkov.errors import NoClosedFormError, UndefinedError
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.countable import Countable
from exactmarkov.model.description import Description
from exactmarkov.model.events import formula_of
from exactmarkov.model.finite import Finite
from exactmarkov.model.functions import StateFunction
from exactmarkov.model.rules import Point
from exactmarkov.model.states import Place
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.mapping import StateMap
from exactmarkov.results.reasons import Reason, Reasons
from exactmarkov.results.regions import both
from exactmarkov.solve.engine import ask, solve
from exactmarkov.solve.equations import FirstStep
from exactmarkov.solve.general import GENERAL
from exactmarkov.solve.obstacles import no_method
from exactmarkov.solve.questions.hitting import FirstStepSolution
from exactmarkov.solve.questions.longrun import AsymptoticVariance, RelativeGain, Stationary
from exactmarkov.solve.solver import Solution

_CANDIDATES = 200  # giving up: states among which a recurrent one is sought


class Gain(Reason):
    """The reward earns g per unit time under the stationary law; v is to be 0 at the anchor."""

    law: Distribution
    gain: Expr
    anchor: Place


class Centred(Reason):
    """The relative gain is v less its mean."""

    mean: Expr
    values: StateMap


class Covariances(Reason):
    """The variance is 2·π·((r - g)·v), less π·(r - g)² in a chain."""

    cross: Expr
    square: Expr | None
    variance: Expr


class _Poisson(NamedTuple):
    """A solution v, on the region where the reward has a finite mean in a steady state."""

    model: Description
    law: Distribution
    region: Region
    problem: FirstStep
    values: StateMap
    reasons: Reasons

    def mean(self, *factors: StateFunction) -> Expr:
        """Return the stationary mean of a product."""
        return _mean(self.law, factors, self.region)

    @property
    def function(self) -> StateFunction:
        """v as a function of the state."""
        if isinstance(self.model, Finite):
            return StateFunction(dict(enumerate(x for _, x in self.values.entries.finite_items())))
        return formula_of(self.model, self.values.entries.at, self.region)


def _mean(law: Distribution, factors: tuple[StateFunction, ...], region: Region) -> Expr:
    places = {place for factor in factors for place in factor.table}
    table = {place: sp.Mul(*(factor.at(place) for factor in factors)) for place in places}
    rest = sp.Mul(*(factor.rest for factor in factors))
    variables = max(factor.variables for factor in factors)
    return law.entries.sums([StateFunction(table, rest, variables)], sp.Add, region)


def _where_finite(value: Expr, region: Region, complaint: str) -> Region:
    def is_finite(part: Region) -> bool:
        return not (has_infinite_value(here := part.resolve(value)) or here is S.NaN)

    if (finite := narrowed(region, is_finite)) is None:
        raise UndefinedError(complaint)
    return finite


def _anchor(model: Description, law: Distribution) -> Place:
    """Return a state of positive probability, which every path reaches."""
    if isinstance(model, Finite):
        return next(i for i, (_, p) in enumerate(law.finite_items()) if p != 0)
    assert isinstance(model, BirthDeath | Countable)
    rules, region = model.rules, law.entries.region

    def is_recurrent(point: Point, part: Region) -> bool:
        return part.decide(rules.where_at(point)) and part.resolve(law[rules.label(point)]) != 0

    for point in islice(rules.origin or rules.corner(), _CANDIDATES):
        if region.everywhere(partial(is_recurrent, point)):
            return model.locate(rules.label(point), region)[0]
    raise no_method("Poisson's equation")


def _solved(model: Description, reward: StateFunction, region: Region) -> _Poisson:
    law = ask(model, Stationary(model.domain))
    if law.entries.region is not model.domain:
        region = both(region, law.entries.region)
    gain = _mean(law, (reward,), region)
    if gain.has(S.Infinity, S.NegativeInfinity, sp.Piecewise):
        region = _where_finite(gain, region, "the reward has no finite mean in the steady state")
        gain = simplified(gain, region)
    table = {place: value - gain for place, value in reward.table.items()}
    excess = reward._replace(table=table, rest=reward.rest - gain, gross=None)
    problem = FirstStep({(anchor := _anchor(model, law)): S.Zero}, excess)
    found = solve(model, FirstStepSolution(region, problem, None, "v"))
    assert isinstance(found.value, StateMap)
    return _Poisson(
        model,
        law,
        region,
        problem,
        found.value,
        lambda: [Gain(law, gain, anchor), *found.reasons()],
    )


@GENERAL.answers(RelativeGain)
def _relative_gain(model: Description, question: RelativeGain) -> Solution[StateMap]:
    """The solution with π·w = 0 has minus the mean of v at the anchor."""
    poisson = _solved(model, question.reward, question.region)
    mean, region = poisson.mean(poisson.function), poisson.region
    if mean.has(S.Infinity, S.NegativeInfinity, sp.Piecewise):
        complaint = "no solution of Poisson's equation has a finite mean, so none has the mean 0"
        mean = simplified(mean, region := _where_finite(mean, region, complaint))
    shifted = poisson.problem._replace(boundary=dict.fromkeys(poisson.problem.boundary, -mean))
    found = ask(model, FirstStepSolution(region, shifted, None, "w"))
    assert isinstance(found, StateMap)
    values = replace(found, _domain=question.region)
    return Solution(values, lambda: [*poisson.reasons(), Centred(mean, values)])


@GENERAL.answers(AsymptoticVariance)
def _asymptotic_variance(model: Description, question: AsymptoticVariance) -> Solution[Expr]:
    """Add up the covariances of r - g now with all that is earned later, which is v."""
    if question.reward.gross is not None:
        raise NoClosedFormError(
            "there is no method for the asymptotic variance of a reward on moves; give one by state"
        )
    poisson = _solved(model, question.reward, question.region)
    excess = poisson.problem.reward
    cross = poisson.mean(excess, poisson.function)
    square = poisson.mean(excess, excess) if model.discrete else None
    condition = replace(poisson.values, _domain=question.region).condition

    def compute(part: Region) -> Expr:
        if not part.decide(condition):
            raise UndefinedError("the reward has no finite mean in a steady state")
        if has_infinite_value(here := part.resolve(cross)) or square is None:
            return 2 * here
        return 2 * here - square

    variance = answer(question.region, compute)

    def reasons() -> Iterator[Reason]:
        yield from poisson.reasons()
        yield Covariances(cross, square, variance)

    return Solution(variance, reasons)
