"""What follows for an irreducible model from its classification and its stationary law.

These are methods for the solvers that have no view of the classes, and prove that there is one.
"""

from functools import partial
from typing import Any

from sympy import Expr

from exactmarkov.algebra.regions.conditions import plain
from exactmarkov.algebra.regions.region import Region
from exactmarkov.errors import NoClosedFormError, NotUniqueError, UndefinedError
from exactmarkov.model.countable import Countable
from exactmarkov.results.classification import TRANSIENT
from exactmarkov.results.distribution import Distribution
from exactmarkov.solve.classes.longrun import steady_mean, why_rate
from exactmarkov.solve.engine import ask
from exactmarkov.solve.levels.rates import holding_rates
from exactmarkov.solve.question import Question
from exactmarkov.solve.questions.longrun import AverageReward, Stationary, StationaryDistributions
from exactmarkov.solve.questions.structure import (
    AbsorbingStates,
    Class,
    Classify,
    CommunicatingClasses,
    IsIrreducible,
    RecurrentClasses,
    SomeStates,
    TransientStates,
)
from exactmarkov.solve.solver import Solution, Solver

#: The questions that `states` answers.
LISTS = (CommunicatingClasses, RecurrentClasses, TransientStates, AbsorbingStates)


def add_methods(solver: Solver[Any]) -> None:
    """Give the plain answers to a solver whose structure has a `model` that is always one class."""
    solver.answers(IsIrreducible)(lambda found, question: True)
    solver.answers(*LISTS)(lambda found, question: states(found.model, question))
    solver.answers(StationaryDistributions)(lambda found, question: stationary_laws(found.model))
    solver.answers(AverageReward)(lambda found, question: steady_mean(found.model, question.reward))


def states(model: Countable, question: Question[object]) -> list[Class] | SomeStates:
    """Return all the states or none, of a model that has more than one."""
    if isinstance(question, AbsorbingStates):
        return []
    if isinstance(question, CommunicatingClasses):
        return [model.labels]
    transient = ask(model, Classify(model.domain)).where(recurrence=TRANSIENT)

    def recurs(region: Region) -> bool:
        return not region.decide(transient)

    cases = model.domain.cases(recurs)
    if plain(model.domain, cases, "recurrence", lambda yes: "recurrent" if yes else "transient"):
        return [model.labels] if isinstance(question, RecurrentClasses) else []
    return [] if isinstance(question, RecurrentClasses) else model.labels


def stationary_laws(model: Countable) -> list[Distribution]:
    """Return the stationary law, if there is one."""
    try:
        return [ask(model, Stationary(model.domain))]
    except UndefinedError:
        return []
    except NotUniqueError as error:
        raise NoClosedFormError(f"the laws cannot be listed: {error}") from None


def transition_rate(model: Countable) -> Solution[Expr]:
    """Return the mean of the holding rate in the steady state."""
    try:
        rate = steady_mean(model, holding_rates(model, model.domain))
    except UndefinedError as error:  # the rate may exist all the same
        raise NoClosedFormError(f"the transition rate needs a steady state, but {error}") from None
    return Solution(rate, partial(why_rate, model, rate, False))
