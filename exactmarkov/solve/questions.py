"""The questions that each kind of model answers in its own way.

Each is a generic function of the description. A solver registers its method for one kind of
description; where none has, the question raises `NoClosedFormError`. Questions that follow
from these in the same way for every kind are in `exactmarkov.common`.
"""

from collections.abc import Hashable, Sequence
from functools import singledispatch
from typing import Any, NamedTuple

from sympy import Expr

from exactmarkov.algebra.regions.region import Region
from exactmarkov.errors import NoClosedFormError, UndefinedError
from exactmarkov.model.description import Description, Place, Start
from exactmarkov.model.finite import Finite
from exactmarkov.results.classification import Classification
from exactmarkov.results.distribution import Distribution, Measure
from exactmarkov.results.hitting_time import HittingTime
from exactmarkov.results.mapping import StateMap
from exactmarkov.results.series import Series


class Passage(NamedTuple):
    """Paths from a start (or from each start, if it is None) until a target or a state to avoid."""

    target: Sequence[Place]
    avoid: Sequence[Place]
    start: dict[Place, Expr] | None
    region: Region


def no_method(what: str) -> NoClosedFormError:
    """Return the error for a question that this kind of model has no method for."""
    return NoClosedFormError(
        f"there is no method for {what} of this model, whose states cannot be listed; "
        "truncated(m), or subs with a number for its size, gives a finite model that has one"
    )


def finite(model: Description, what: str) -> Finite:
    """Return the model, for a question that only finite models answer."""
    if not isinstance(model, Finite):
        raise no_method(what)
    return model


@singledispatch
def classes(model: Description, recurrent: bool) -> list[Any]:
    """Return the communicating classes, or only the recurrent ones, in state order."""
    raise no_method("the classes")


@singledispatch
def transient_states(model: Description) -> Any:
    """Return the transient states."""
    raise no_method("the transient states")


@singledispatch
def absorbing_states(model: Description) -> Any:
    """Return the states that are never left."""
    raise no_method("the absorbing states")


@singledispatch
def is_irreducible(model: Description) -> Any:
    """Say whether all states communicate."""
    return len(classes(model, False)) == 1


@singledispatch
def period(model: Description, state: Hashable | None) -> int:
    """Return the period of a state, or of the model's one class."""
    raise no_method("the period")


@singledispatch
def is_reversible(model: Description) -> Any:
    """Say whether detailed balance can hold, or give the condition."""
    raise no_method("reversibility")


@singledispatch
def classify(model: Description, state: Hashable | None) -> Classification:
    """Classify a state, or the model's main class."""
    raise no_method("the classification")


@singledispatch
def stationary(model: Description) -> Distribution:
    """Return the one stationary distribution."""
    raise no_method("the stationary distribution")


@singledispatch
def stationary_distributions(model: Description) -> list[Distribution]:
    """Return the stationary distribution of each positive recurrent class."""
    raise no_method("the stationary distributions")


@singledispatch
def invariant_measure(model: Description) -> Measure:
    """Return a solution of the balance equations."""
    raise no_method("the invariant measure")


@singledispatch
def long_run(model: Description, start: Start, averaged: bool) -> Distribution:
    """Return the limit of the distribution, or of its average over time."""
    raise no_method("the long run")


@singledispatch
def average_reward(model: Description, reward: object) -> Expr:
    """Return the reward per unit time in the long run."""
    return stationary(model).expect(reward)


@singledispatch
def transition_rate(model: Description) -> Expr:
    """Return the number of transitions per unit time in the long run."""
    raise no_method("the transition rate")


@singledispatch
def holding_time_series(model: Description) -> Series:
    """Return Σ π_j/ν_j."""
    raise no_method("the series of holding times")


@singledispatch
def max_holding_rate(model: Description) -> Expr:
    """Return sup ν."""
    raise no_method("the largest holding rate")


@singledispatch
def distribution(model: Description, time: Expr, start: Start) -> Distribution:
    """Return the distribution at a time."""
    raise no_method("the distribution at a given time")


@singledispatch
def probability(model: Description, time: Expr, start: Start, end: Place) -> Expr:
    """Return the probability of one state at a time."""
    return distribution(model, time, start)[model.state(end)]


@singledispatch
def hitting_probability(model: Description, passage: Passage) -> Expr | StateMap:
    """Return the probability of reaching the target before a state to avoid."""
    raise no_method("hitting probabilities")


@singledispatch
def mean_hitting_time(model: Description, passage: Passage, conditional: bool) -> Expr | StateMap:
    """Return the mean time to the target, or that given that it is reached."""
    raise no_method("mean hitting times")


@singledispatch
def total_reward(model: Description, passage: Passage, reward: object) -> Expr | StateMap:
    """Return the mean reward until the target, or for ever."""
    raise no_method("total rewards")


@singledispatch
def hitting_time(model: Description, passage: Passage) -> HittingTime:
    """Return the law of the time to the target."""
    raise no_method("the law of a hitting time")


@singledispatch
def absorption_probabilities(model: Description, start: Start) -> StateMap:
    """Return the probability of entering each closed class."""
    raise no_method("absorption")


@singledispatch
def mean_absorption_time(model: Description, passage: Passage) -> Expr | StateMap:
    """Return the mean time to enter a closed class."""
    raise no_method("absorption")


@singledispatch
def mean_explosion_time(model: Description, passage: Passage) -> Expr | StateMap:
    """Return the mean time by which infinitely many transitions have happened."""
    raise no_method("the time of explosion")


@singledispatch
def embedded(model: Description) -> Description:
    """Return the chain of a process's jumps."""
    raise no_method("the embedded chain")


@singledispatch
def truncated(model: Description, last: object) -> Description:
    """Return the model on the states up to one, without the moves beyond."""
    raise no_method("a truncation")


@singledispatch
def time_reversed(model: Description) -> Description:
    """Return the model run backwards in its steady state."""
    raise no_method("the reversal")


def oscillation(part: str, period: int) -> UndefinedError:
    """Return the refusal of `limit` on a periodic part of a chain."""
    return UndefinedError(
        f"the distribution oscillates and has no limit: {part} has period {period}. "
        "time_average(start) gives the long-run share of time"
    )


def no_embedded_law() -> UndefinedError:
    """Return the refusal of `holding_time_series` where there is no π."""
    return UndefinedError(
        "Σ π_j/ν_j needs a stationary law π, and the embedded chain is not positive recurrent; "
        "see classify()"
    )


def nothing_to_condition_on() -> UndefinedError:
    """Return the refusal of a conditional mean where the target has no chance."""
    return UndefinedError(
        "the target cannot be reached from this start, so there is nothing to condition on"
    )
