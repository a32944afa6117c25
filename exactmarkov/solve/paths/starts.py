"""Where the paths of a question begin: at a subscript, at `start`, or at what a condition says."""

from __future__ import annotations

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.printing import label
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import NONNEGATIVE
from exactmarkov.errors import InvalidModelError
from exactmarkov.model.description import Description, StartLaw
from exactmarkov.model.events import Among, Event, Where
from exactmarkov.model.finite import Finite
from exactmarkov.model.paths.times import NEVER, NOW, Deadline, Earliest, Then, Time
from exactmarkov.model.paths.variables import (
    INDEX,
    Total,
    Value,
    quantities,
    times_in,
    variable,
    variables_in,
)
from exactmarkov.model.states import Place
from exactmarkov.solve.paths.stages import shifted


def needs_a_start(model: Description) -> InvalidModelError:
    """Return the error for a question whose answer depends on a start that is not given."""
    now = "X_0" if model.discrete else "X(0)"
    return InvalidModelError(
        "this question needs a start; give it as a subscript, as in P_i(…), or as start=, or add a "
        f"condition such as | {now} = i"
    )


def _leading(time: Time) -> list[Time]:
    """Return the simple times that count from the start of the path."""
    if isinstance(time, Earliest):
        return [part for each in time.times for part in _leading(each)]
    return _leading(time.first) if isinstance(time, Then) else [time]


def earliest_time(parts: sp.Tuple, region: Region) -> Expr | None:
    """Return the time before which the path does not bear on some formulas, if that is plain."""
    leading = [x for time in times_in(parts) for x in _leading(time) if x is not NEVER]
    is_dated = any(isinstance(own, Total) and own.body.has(INDEX) for own in quantities(parts))
    is_lagged = any(isinstance(own, Value) and own.held is not None for own in quantities(parts))
    if is_dated or is_lagged or not leading or not all(isinstance(x, Deadline) for x in leading):
        return S.Zero
    times = list(sp.ordered({x.at for x in leading if isinstance(x, Deadline)}))
    return next((a for a in times if all(region.always(b - a, NONNEGATIVE) for b in times)), None)


def _only_place(model: Description, event: Event) -> Place | Where | None:
    """Return the one state of a set; among listed numbers, a symbol stays a condition."""
    if isinstance(event, Among):
        places = event.places
        if not event.inside:
            places = (
                frozenset(range(len(model.states))) - places
                if isinstance(model, Finite)
                else frozenset()
            )
        return next(iter(places)) if len(places) == 1 else None
    tests = sp.And.make_args(event.condition)
    fixed = {x.lhs for x in tests if isinstance(x, sp.Eq) and not x.rhs.has(*model.variables)}
    is_one = fixed == set(model.variables) and len(tests) == len(fixed)
    return event if is_one and isinstance(model, Finite) else None


def pinned(model: Description, parts: sp.Tuple, region: Region) -> tuple[sp.Tuple, StartLaw] | None:
    """Move the start to the earliest time, if the last formula, an event, fixes the state there."""
    if (first := earliest_time(parts, region)) is None:
        return None
    parts = shifted(parts, first)
    for symbol in variables_in(parts[-1]):
        own = symbol.quantity
        if not (isinstance(own, Value) and isinstance(own.what, Among | Where) and own.time is NOW):
            continue
        opposite = variable(Value(~own.what, NOW))
        is_required = parts[-1].xreplace({symbol: S.Zero, opposite: S.One}) == 0
        if is_required and (place := _only_place(model, own.what)) is not None:
            return parts.xreplace({symbol: S.One, opposite: S.Zero}), {place: S.One}
    return None


def refuse_time_to_the_start(
    model: Description, targets: frozenset[Place], start: StartLaw
) -> None:
    """T_a from a is 0, but in most books it is the return."""
    (place, *others) = start
    if not others and place in targets:
        if isinstance(place, Where):
            point = tuple(test.rhs for test in sp.And.make_args(place.condition))
            state = label(point if len(point) > 1 else point[0])
        else:
            state = label(model.state(place))
        below = state if state.isalnum() else f"{{{state}}}"
        raise InvalidModelError(
            f"T_{below} is 0 from the start {state}, but many books mean the return by it; "
            f"write T+_{below} for the return"
        )
