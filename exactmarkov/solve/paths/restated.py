"""Named questions that are answered as questions about the path, where their arguments need it."""

from __future__ import annotations

from contextlib import suppress
from functools import partial

from sympy import Expr, S

from exactmarkov.algebra.signs import NEGATIVE
from exactmarkov.errors import NoClosedFormError, UndefinedError
from exactmarkov.model.description import Description
from exactmarkov.model.events import Among, Where, is_set, union
from exactmarkov.model.finite import Finite
from exactmarkov.model.paths.times import NOW, Hit, Running, deadline
from exactmarkov.model.paths.truth import lifted
from exactmarkov.model.paths.variables import FOREVER, Value, clock, holds, total, variable
from exactmarkov.results.hitting_time import HittingTime
from exactmarkov.solve.engine import ask, solve
from exactmarkov.solve.general import GENERAL
from exactmarkov.solve.paths.laws import Conditioned, time_law
from exactmarkov.solve.questions.evolution import AccumulatedReward, Probability
from exactmarkov.solve.questions.hitting import HittingLaw
from exactmarkov.solve.questions.paths import PathMean
from exactmarkov.solve.sets import BY_SETS, Drawn, listed_question
from exactmarkov.solve.solver import Solution


@BY_SETS.answers(Probability)
def _probability(model: Description, question: Probability) -> Solution[Expr] | None:
    end = question.end
    if not is_set(end):
        if isinstance(next(iter(question.start)), Where):
            return None
        return _from_the_steady_state(model, question)
    inside = variable(Value(end, deadline(question.at)))
    return solve(model, PathMean(question.region, inside, question.start))


def _from_the_steady_state(model: Description, question: Probability) -> Solution[Expr]:
    there = variable(Value(Among(frozenset([question.end])), NOW))
    return solve(model, PathMean(question.region, there, question.start))


@BY_SETS.answers(HittingLaw)
def _hitting_time(model: Description, question: HittingLaw) -> HittingTime | None:
    if (listed := _as_listed(model, question)) is not None:
        return ask(model, listed)
    avoid = union(model, question.avoid) if question.avoid else None
    time = clock(Hit(union(model, question.target), avoid))
    given = holds(time - FOREVER, NEGATIVE) if question.conditional else S.One
    return time_law(Conditioned(model, given, question.start), time, question.region)


@BY_SETS.answers(AccumulatedReward)
@GENERAL.answers(AccumulatedReward)
def _accumulated_reward(model: Description, question: AccumulatedReward) -> Expr | None:
    if isinstance(model, Finite):
        return None
    reward = question.reward
    state = {x: variable(Value(x, Running())) for x in reward.variables}
    earned = total(lifted(model, reward.rest, state), NOW, deadline(question.at))
    return ask(model, PathMean(question.region, earned, question.start))


def _as_listed(model: Description, question: HittingLaw) -> HittingLaw | None:
    """Return the plain question about listed states, if one serves all cases."""
    with suppress(NoClosedFormError, UndefinedError):
        (_, listed), *others = question.region.cases(partial(listed_question, model, question))
        if not (others or listed.needs_restating or isinstance(next(iter(listed.start)), Drawn)):
            return listed
    return None
