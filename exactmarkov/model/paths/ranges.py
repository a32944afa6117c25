"""Formulas as times, and the forms that run along the path from one time until another."""

from __future__ import annotations

from collections.abc import Mapping

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import NEGATIVE
from exactmarkov.errors import InvalidModelError, NoClosedFormError
from exactmarkov.model.description import Description
from exactmarkov.model.finite import Finite
from exactmarkov.model.paths.times import NEVER, Delay, Running, Time, deadline, steps, then
from exactmarkov.model.paths.truth import Truth, anywhere, both, compared, ever
from exactmarkov.model.paths.unfolding import NO_STEP_BEFORE
from exactmarkov.model.paths.variables import (
    INDEX,
    Peak,
    Total,
    Value,
    Variable,
    clock,
    quantities,
    retimed,
    total,
    variable,
    variables_in,
)

_COUNTED = 50  # for speed: a longer delay in a chain is not counted down step by step


def stopping_time(model: Description, at: Expr, region: Region) -> tuple[Time, Region]:
    """Read a fixed time, ∞, or a first time with a fixed time added."""
    if at is S.Infinity:
        return NEVER, region
    delay, random = at.as_independent(*variables_in(at), INDEX, as_Add=True)
    own = random.quantity if isinstance(random, Variable) else None
    if random != 0 and not (isinstance(own, Total) and own.is_clock and not delay.is_negative):
        raise NoClosedFormError(
            "there is no method for this time; it may be fixed, a first time, a first time with "
            "a fixed time added, or the min of those"
        )
    delay, region = model.time(delay, region)
    if not isinstance(own, Total):
        return deadline(delay), region
    is_counted = delay == 0 or (model.discrete and delay.is_Integer and delay <= _COUNTED)
    return then(own.last, steps(int(delay)) if is_counted else Delay(delay)), region


def read_moment(model: Description, at: Expr, region: Region) -> tuple[Value, Region]:
    """Return the state at a time, which may also be an index or the step before a first time."""
    if at.has(INDEX):
        ahead = at - INDEX
        if not (ahead.is_Integer and (model.discrete or ahead == 0)):
            allowed = "k, or a fixed number of steps from it" if model.discrete else "s itself"
            raise InvalidModelError(f"along the path, the time of a state is the index {allowed}")
        return Value(None, Running(int(ahead))), region
    if at is S.Infinity:
        raise InvalidModelError("a state has a finite time; for the long run, begin with lim")
    is_before = model.discrete and isinstance(at + 1, Variable)
    time, region = stopping_time(model, at + 1 if is_before else at, region)
    return Value(None, time, NO_STEP_BEFORE if is_before else None), region


def along(
    model: Description,
    name: str,
    value: Expr | Truth,
    ends: Mapping[int, tuple[Expr, bool]],
    region: Region,
) -> tuple[Expr | Truth, Region]:
    """Return a form along the path; `ends` has by side each bound, and whether it is included."""
    (low, has_low), (high, has_high) = (
        ends.get(-1, (S.Zero, True)),
        ends.get(1, (S.Infinity, False)),
    )
    parts = sp.Tuple(*value) if isinstance(value, Truth) else sp.Tuple(value)
    if not all(isinstance(own, Value) for own in quantities(parts)):
        raise InvalidModelError("the body of a form along the path speaks of states, not of times")
    if model.discrete:  # the range becomes [low, high), and its index the earliest time in the body
        parts, back = _from_its_earliest(parts)
        low, high, has_high = low + int(not has_low) + back, high + int(has_high) + back, False
    first, region = stopping_time(model, low, region)
    last, region = stopping_time(model, high, region)
    if name in ("any", "all"):
        sought = Truth(*parts) if name == "any" else ~Truth(*parts)
        found = ever(model, sought, first, last, has_high)
        if has_high and not has_low:  # a < s ≤ b is as a ≤ s ≤ b, unless it is empty
            found = both(model, [compared(model, clock(first), NEGATIVE, clock(last)), found])
        return found if name == "any" else ~found, region
    if name in ("max", "min"):
        if parts.has(INDEX):
            raise NoClosedFormError(f"there is no method for the {name} of a formula in the index")
        side = 1 if name == "max" else -1
        return side * variable(Peak(side * parts[0], first, last, has_high)), region
    may_explode = not (model.discrete or isinstance(model, Finite))
    is_constant = not (variables_in(parts) or parts.has(INDEX))
    body = parts[0] * anywhere().yes if may_explode and is_constant else parts[0]
    return total(body, first, last), region


def _from_its_earliest(body: sp.Tuple) -> tuple[sp.Tuple, int]:
    """Shift the index of a body that looks back, so that it does not; return the shift too."""
    times = (own.time for own in quantities(body) if isinstance(own, Value))
    back = min([0, *(time.ahead for time in times if isinstance(time, Running))])

    def later(time: Time) -> Time:
        return Running(time.ahead - back) if isinstance(time, Running) else time

    return retimed(body.xreplace({INDEX: INDEX - back}), later), back
