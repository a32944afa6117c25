"""The stretches between the fixed times of a question, in their order."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cmp_to_key
from typing import NamedTuple

import sympy as sp
from sympy import Expr, S

from exactmarkov import limits
from exactmarkov.algebra.regions.region import Region
from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.description import Description
from exactmarkov.model.paths.automaton import tests_of
from exactmarkov.model.paths.times import Alarm, Deadline, Delay, Time, deadline
from exactmarkov.model.paths.variables import (
    Peak,
    Total,
    deadlines_in,
    quantities,
    retimed,
    time_of,
    times_in,
    variables_in,
)


class Stage(NamedTuple):
    """A stretch of time, and the alarm at its end. The first has no length."""

    length: Expr
    alarm: Alarm


def stages_of(model: Description, terms: Iterable[Expr], region: Region) -> list[Stage]:
    """Put the fixed times of some terms in order. The time after the last is not a stage."""
    terms = list(terms)
    times = sp.ordered({at for term in terms for at in deadlines_in(term)})
    times = sorted(times, key=cmp_to_key(lambda a, b: -1 if region.ordered(a, b) else 1))
    has_ties = not model.discrete and any(map(_tells_ties, terms))
    stages, before = [Stage(S.Zero, Alarm(frozenset()))], S.Zero
    for at in times:
        length = sp.expand(region.reduce(region.resolve(at - before)))
        if length.free_symbols and (fixed := abs(length.as_coeff_Add()[0])):
            limits.require(fixed, limits.DEGREE, "a number that is added to a time with symbols")
        if length == 0 or (has_ties and region.vanishes(length)):
            stages[-1] = Stage(stages[-1].length, Alarm(stages[-1].alarm.deadlines | {at}))
        else:
            stages.append(Stage(length, Alarm(frozenset([at]))))
        before = at
    return stages


def _tells_ties(term: Expr) -> bool:
    """Say whether a term may jump as a stage of a process shrinks to nothing.

    T < t does at t = 0. But T ≤ t is continuous from the right, as the path is.
    """
    for test in tests_of(term)[0]:
        due = [x for x in variables_in(test.gap) if isinstance(time_of(x), Deadline)]
        is_timed = any(isinstance(own, Total) and not own.per_jump for own in quantities(test))
        if not (is_timed and (deadlines := deadlines_in(test))):
            continue
        if len(due) != 1 or len(deadlines) != 1 or not (side := test.gap.coeff(due[0])).is_Number:
            return True
        if (0 in test.signs) != (sp.sign(side) in test.signs):
            return True
    return any(isinstance(own, Peak) for own in quantities(term))


def is_counted(model: Description, length: Expr) -> bool:
    """Say whether a stage is a given number of steps."""
    return bool(model.discrete and length.is_Integer)


def shifted(expr: Expr, by: Expr) -> Expr:
    """Return a formula as it is seen from a later time, which is before all of its own."""

    def earlier(time: Time) -> Time:
        return deadline(sp.expand(time.at - by)) if isinstance(time, Deadline) else time

    return retimed(expr, earlier)


def restarted(term: Expr, is_last_stage: bool) -> Expr | None:
    """Return a term with deadlines in the place of its delays, if those have just begun."""
    if not any(isinstance(time, Delay) for time in times_in(term)):
        return None
    waiting = (part for t in times_in(term) if not isinstance(t, Delay) for part in t.parts())
    if not is_last_stage or any(isinstance(part, Delay) for part in waiting):
        raise NoClosedFormError(
            "there is no method for a time that is counted from a first time, beside other times "
            "of that kind, or fixed ones"
        )
    return retimed(term, lambda time: Deadline(time.length) if isinstance(time, Delay) else time)
