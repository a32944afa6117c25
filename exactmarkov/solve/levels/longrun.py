"""Limits and returns of a countable model."""

from sympy import Expr, S

from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.countable import Countable
from exactmarkov.model.levels import NoLevelsError
from exactmarkov.results.classification import (
    TRANSIENT,
)
from exactmarkov.results.distribution import Distribution
from exactmarkov.solve.classes.view import Members
from exactmarkov.solve.engine import ask
from exactmarkov.solve.levels.classes import LevelClasses
from exactmarkov.solve.levels.solver import LEVELS
from exactmarkov.solve.obstacles import oscillation
from exactmarkov.solve.questions.hitting import (
    HittingProbability,
    ReturnProbability,
)
from exactmarkov.solve.questions.longrun import (
    Limit,
    Stationary,
    TimeAverage,
)
from exactmarkov.solve.questions.structure import Classify


@LEVELS.answers(Limit, TimeAverage)
def _long_run(model: Countable, question: Limit | TimeAverage) -> Distribution:
    """Return the stationary law, if every path ends in its class and does not oscillate there."""
    view, domain = LevelClasses(model), model.domain
    homes = [view.part_of(place, domain) for place in filter(model.is_concrete, question.start)]
    end = _only_end(view, question)
    law = ask(model, Stationary(domain))
    if isinstance(question, TimeAverage) or not model.discrete:
        return law
    if (period := view.period(end, None, domain)) == 1:
        return law
    if len(question.start) == 1 and (homes == [end] or view.is_irreducible(domain)):
        raise oscillation("the chain", period)
    # The paths may spread evenly over the cyclic classes.
    raise NoClosedFormError(f"the chain has period {period}; ask for time_average(start)")


def _only_end(view: LevelClasses, question: Limit | TimeAverage) -> Members:
    """Return the one class in which every path from the start ends up."""
    model, graph = view.model, view.graph
    closed = view.closed(model.domain)
    if len(closed) == 1 and not closed[0].infinite:
        points = [model.levels.layout.point(*node) for node in closed[0].places]
        if ask(model, HittingProbability(question.region, points, question.start)) == 1:
            return closed[0]
    if graph.traps or not graph.main:
        raise NoLevelsError("the long run from a start needs one closed class, and an infinite one")
    if not graph.leading_to(graph.main).issuperset(graph.band):
        raise NoLevelsError("some states never reach its closed class")
    return view.main(None, model.domain)


@LEVELS.answers(ReturnProbability)
def _return_probability(model: Countable, question: ReturnProbability) -> Expr | None:
    transient = ask(model, Classify(question.region, question.state)).where(recurrence=TRANSIENT)
    return S.One if transient is S.false else None
