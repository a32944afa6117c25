"""Limits and returns of a countable model."""

from functools import partial

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.countable import Countable
from exactmarkov.model.description import StartLaw
from exactmarkov.model.levels import NoLevelsError, at_level
from exactmarkov.model.states import Coordinates
from exactmarkov.results.classification import TRANSIENT
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.form import in_level
from exactmarkov.solve.classes.limits import mixture, require_limit
from exactmarkov.solve.classes.view import Members
from exactmarkov.solve.engine import ask
from exactmarkov.solve.levels.classes import LevelClasses
from exactmarkov.solve.levels.lines import lines
from exactmarkov.solve.levels.solver import LEVELS
from exactmarkov.solve.questions.hitting import HittingProbability, ReturnProbability
from exactmarkov.solve.questions.longrun import Limit, Stationary, TimeAverage
from exactmarkov.solve.questions.structure import Classify


@LEVELS.answers(Limit, TimeAverage)
def _long_run(model: Countable, question: Limit | TimeAverage) -> Distribution:
    """Return the stationary law, if every path ends in its class and does not oscillate there."""
    view, domain = LevelClasses(model), model.domain
    for place in filter(model.is_concrete, question.start):
        view.part_of(place, domain)  # refuses a state that the model's own start does not reach
    if len(closed := view.closed(domain)) > 1:
        return mixture(view, question)
    law = ask(model, Stationary(domain))
    if _may_miss(view, closed[0], question.start, question.region):
        raise NoLevelsError("some paths may never reach its closed class")
    require_limit(view, closed[0], question, domain)
    return law


def _may_miss(view: LevelClasses, end: Members, start: StartLaw, region: Region) -> bool:
    """Say whether a path from a start may stay out of the only closed class that it leads to."""
    model = view.model
    if end.infinite:
        return any(ways for _, ways in model.domain.cases(view.ways_off))
    return ask(model, HittingProbability(region, [view.member(end, region)], start)) != 1


def _return_on_a_line(
    model: Countable, found: list[BirthDeath], place: Coordinates, region: Region
) -> Expr:
    level, phase = model.node(place, region)

    def chance(k: Expr, part: Region) -> Expr:
        return ask(found[phase], ReturnProbability(part, k))

    if isinstance(level, int):
        return chance(sp.Integer(level), region)
    return at_level(in_level(region, chance), level)


@LEVELS.answers(ReturnProbability)
def _return_probability(model: Countable, question: ReturnProbability) -> Expr | None:
    if found := lines(model):
        return answer(question.region, partial(_return_on_a_line, model, found, question.state))
    transient = ask(model, Classify(question.region, question.state)).where(recurrence=TRANSIENT)
    return S.One if transient is S.false else None
