"""Limits and returns of a countable model."""

from sympy import Expr, S

from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.countable import Countable
from exactmarkov.model.levels import NoLevelsError
from exactmarkov.results.classification import TRANSIENT
from exactmarkov.results.distribution import Distribution
from exactmarkov.solve.classes.view import Members
from exactmarkov.solve.engine import ask
from exactmarkov.solve.levels.classes import LevelClasses
from exactmarkov.solve.levels.solver import LEVELS
from exactmarkov.solve.obstacles import oscillation
from exactmarkov.solve.questions.hitting import HittingProbability, ReturnProbability
from exactmarkov.solve.questions.longrun import Limit, Stationary, TimeAverage
from exactmarkov.solve.questions.structure import Classify


@LEVELS.answers(Limit, TimeAverage)
def _long_run(model: Countable, question: Limit | TimeAverage) -> Distribution:
    """Return the stationary law, if every path ends in its class and does not oscillate there."""
    view, domain = LevelClasses(model), model.domain
    homes = [view.part_of(place, domain) for place in filter(model.is_concrete, question.start)]
    if len(closed := view.closed(domain)) > 1:
        raise NoLevelsError("the long run from a start needs one closed class")
    law = ask(model, Stationary(domain))
    if _may_miss(view, end := closed[0], question):
        raise NoLevelsError("some paths may never reach its closed class")
    if isinstance(question, TimeAverage) or not model.discrete:
        return law
    if (period := view.period(end, None, domain)) == 1:
        return law
    if len(question.start) == 1 and (homes == [end] or view.is_irreducible(domain)):
        raise oscillation("the chain", period)
    # The paths may spread evenly over the cyclic classes.
    raise NoClosedFormError(f"the chain has period {period}; ask for time_average(start)")


def _may_miss(view: LevelClasses, end: Members, question: Limit | TimeAverage) -> bool:
    """Say whether a path from the start may stay out of the only closed class."""
    model = view.model
    if end.infinite:
        return any(ways for _, ways in model.domain.cases(view.ways_off))
    points = [model.levels.layout.point(*node) for node in end.places]
    return ask(model, HittingProbability(question.region, points, question.start)) != 1


@LEVELS.answers(ReturnProbability)
def _return_probability(model: Countable, question: ReturnProbability) -> Expr | None:
    transient = ask(model, Classify(question.region, question.state)).where(recurrence=TRANSIENT)
    return S.One if transient is S.false else None
