"""The questions about a walk on Zᵈ: those of the view of classes, and what its verdict settles."""

from sympy import Expr, S

from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.description import Description, StartLaw
from exactmarkov.model.states import Coordinates
from exactmarkov.results.distribution import Distribution
from exactmarkov.solve.classes import BY_CLASSES
from exactmarkov.solve.engine import ask
from exactmarkov.solve.lattice.classes import LatticeClasses
from exactmarkov.solve.questions.derived import Embedded
from exactmarkov.solve.questions.hitting import (
    ExpectedTimeIn,
    HittingProbability,
    MeanExplosionTime,
    MeanHittingTime,
    ReturnProbability,
)
from exactmarkov.solve.questions.longrun import Limit, Stationary, TimeAverage
from exactmarkov.solve.questions.structure import MaxHoldingRate
from exactmarkov.solve.solver import Solver

ON_LATTICE = Solver("a walk on a lattice", LatticeClasses.of, dict(BY_CLASSES.methods))


@ON_LATTICE.answers(Limit, TimeAverage)
def _long_run(view: LatticeClasses, question: Limit | TimeAverage) -> Distribution:
    """Either would be a stationary law, so this raises the reason why there is none."""
    return ask(view.model, Stationary(view.model.domain))


@ON_LATTICE.answers(MaxHoldingRate)
def _holding_rate(view: LatticeClasses, question: MaxHoldingRate) -> Expr:
    return tidy(view.steps.total, question.region)


@ON_LATTICE.answers(MeanExplosionTime)
def _explosion_time(view: LatticeClasses, question: MeanExplosionTime) -> Expr | None:
    return None if question.start is None else S.Infinity


@ON_LATTICE.answers(Embedded)
def _embedded(view: LatticeClasses, question: Embedded) -> Description:
    return view.model.derived(rules=view.model.times(1 / view.steps.total), discrete=True)


def _require_recurrence(view: LatticeClasses, place: Coordinates, region: Region) -> None:
    part = view.part_of(place, region)
    if not all(found for _, found in region.cases(lambda r: view.is_recurrent(part, r))):
        raise NoClosedFormError(
            "where a walk on a lattice is transient, there is no method for its returns and hits; "
            "see classify(), or ask about a given number of steps"
        )


@ON_LATTICE.answers(ReturnProbability)
def _return_probability(view: LatticeClasses, question: ReturnProbability) -> Expr:
    if not view.steps.cyclic:  # only a self-loop returns
        return tidy(1 - view.steps.total, question.region) if view.model.discrete else S.Zero
    _require_recurrence(view, question.state, question.region)
    return S.One


def _share(view: LatticeClasses, start: StartLaw, end: Coordinates, region: Region) -> Expr | None:
    """Return the probability of ever being at a place: that of a start in its recurrent class."""
    for place in start:
        _require_recurrence(view, place, region)
    if view.is_irreducible(region) and not view.model.rules.origin:
        return S.One
    if not all(map(view.model.is_concrete, [*start, end])):
        return None
    return tidy(sum((p for x, p in start.items() if view.communicate(x, end)), S.Zero), region)


@ON_LATTICE.answers(HittingProbability, MeanHittingTime)
def _hitting(view: LatticeClasses, question: HittingProbability | MeanHittingTime) -> Expr | None:
    """The mean time from x to another y is ∞.

    If it were finite, Wald's identity would make y − x a multiple of the drift, which is 0.
    """
    start, region = question.start, question.region
    if start is None or len(question.target) != 1 or question.avoid:
        return None
    (end,) = question.target
    if isinstance(question, HittingProbability):
        return _share(view, start, end, region)
    if question.conditional or _share(view, start, end, region) is None:
        return None

    def time(part: Region) -> Expr:
        is_there = all(part.vanishes(p) or view.model.same(x, end, part) for x, p in start.items())
        return S.Zero if is_there else S.Infinity

    return answer(region, time)


@ON_LATTICE.answers(ExpectedTimeIn)
def _time_in(view: LatticeClasses, question: ExpectedTimeIn) -> Expr | None:
    if (share := _share(view, question.start, question.state, question.region)) is None:
        return None
    return answer(question.region, lambda part: S.Zero if part.vanishes(share) else S.Infinity)
