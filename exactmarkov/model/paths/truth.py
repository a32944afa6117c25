"""Events about the path, as indicators that are sums of products with positive coefficients."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from typing import NamedTuple

import sympy as sp
from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    POSITIVE,
    RELATIONS,
    SIGNS,
    ZERO,
    Signs,
    flipped,
)
from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.description import Description
from exactmarkov.model.events import (
    Among,
    Event,
    Where,
    has_finitely_many,
    intersection,
    satisfying,
)
from exactmarkov.model.finite import Finite
from exactmarkov.model.paths.times import NEVER, NOW, Deadline, Hit, Running, Time, then
from exactmarkov.model.paths.variables import (
    FOREVER,
    INDEX,
    Holds,
    NoValue,
    Peak,
    Total,
    Value,
    Variable,
    clock,
    holds,
    larger,
    quantities,
    total,
    variable,
    variables_in,
)


class Truth(NamedTuple):
    """The indicators of an event and of its complement."""

    yes: Expr
    no: Expr

    def __invert__(self) -> Truth:
        return Truth(self.no, self.yes)

    @property
    def membership(self) -> tuple[Event, Time] | None:
        """The set and the time, if the event is that the state at one time is in a set."""
        own = self.yes.quantity if isinstance(self.yes, Variable) else None
        if isinstance(own, Value) and isinstance(own.what, Among | Where) and own.held is None:
            return own.what, own.time
        return None


SURE = Truth(S.One, S.Zero)
_CLASH = variable(NoValue("a difference may be ∞ − ∞; condition on the times being finite"))
_MAY_ESCAPE = variable(
    NoValue("there is no method to tell whether a maximum without end is finite", may_exist=True)
)


def member(event: Event, at: Value) -> Truth:
    """Return the event that the state is in a set, at the time of some value."""
    return Truth(*(variable(Value(side, at.time, at.held)) for side in (event, ~event)))


def both(model: Description, events: Iterable[Truth]) -> Truth:
    """Return the event that some others all happen."""

    def joined(a: Truth, b: Truth) -> Truth:
        if (one := a.membership) and (other := b.membership) and one[1] == other[1]:
            return member(intersection(model, one[0], other[0]), Value(None, one[1]))
        return Truth(a.yes * b.yes, a.no + a.yes * b.no)

    return reduce(joined, events)


def _test(gap: Expr, signs: Signs) -> Truth:
    return Truth(holds(gap, signs), holds(gap, ANY - signs))


def compared(model: Description, left: Expr, signs: Signs, right: Expr) -> Truth:
    """Return the event that `left` − `right` has one of some signs."""
    left, right = (x.xreplace({S.Infinity: FOREVER, -S.Infinity: -FOREVER}) for x in (left, right))
    event = _compared_if_finite(model, left, signs, right)
    for case, outcome in _infinite_cases(model, left, signs, right):
        event = Truth(*(case.no * x + case.yes * y for x, y in zip(event, outcome, strict=True)))
    return event


def _is_infinite(value: Expr) -> Truth:
    return _test(value - FOREVER, NONNEGATIVE)


def _unbounded(side: Expr) -> dict[Variable, Expr]:
    """Return the totals without a fixed end that are terms of a sum, with their coefficients."""
    pairs = (term.as_coeff_Mul() for term in sp.Add.make_args(side))
    totals = ((x, c, x.quantity) for c, x in pairs if isinstance(x, Variable))
    return {x: c for x, c, own in totals if isinstance(own, Total) and not _is_fixed(own.last)}


def _is_fixed(time: Time) -> bool:
    return time is NOW or isinstance(time, Deadline)


def _infinite_cases(
    model: Description, left: Expr, signs: Signs, right: Expr
) -> Iterator[tuple[Truth, Truth]]:
    """Yield the paths on which the difference of two sides misleads, each with the outcome."""
    sides = _unbounded(left), _unbounded(right)
    for symbol, coefficient in sides[0].items():
        if coefficient * sides[1].get(symbol, 0) > 0:  # ∞ = ∞ + 1
            yield _is_infinite(symbol), SURE if 0 in signs else ~SURE
    for side in sides:
        gains, losses = (sp.Add(*(x for x in side if side[x] * sign > 0)) for sign in (1, -1))
        if gains and losses:
            yield both(model, map(_is_infinite, (gains, losses))), Truth(_CLASH, _CLASH)
    if (left - right).has(FOREVER) and not has_finitely_many(model):
        for own in quantities(left - right):
            if isinstance(own, Peak) and not _is_fixed(own.last):
                yield _is_infinite(clock(own.last)), Truth(_MAY_ESCAPE, _MAY_ESCAPE)


def is_empty(model: Description, peak: Peak) -> Truth:
    """Return the event that a maximum is taken over no time at all."""
    return ~ever(model, anywhere(), peak.first, peak.last, peak.included)


def anywhere() -> Truth:
    """Return the event that there is a state at the index of a form; an explosion ends that."""
    return member(~Among(frozenset()), Value(None, Running()))


def _compared_if_finite(model: Description, left: Expr, signs: Signs, right: Expr) -> Truth:
    symbols = variables_in(gap := left - right)
    if not symbols or gap.has(INDEX):
        return _test(gap, signs)
    at, *others = {_moment_of(symbol) for symbol in symbols}
    if at and not others and not gap.has(Holds):
        state = {x: x.quantity.what for x in symbols if isinstance(x.quantity, Value)}
        condition = RELATIONS[signs](left.xreplace(state), right.xreplace(state))
        return member(satisfying(model, condition), at)
    constant, rest = gap.as_independent(*symbols, as_Add=True)
    slope, symbol = rest.as_coeff_Mul()
    if isinstance(symbol, Variable):
        own, signs_of_own = symbol.quantity, flipped(signs, 1 if slope > 0 else -1)
        if isinstance(own, Peak):
            return _peak_compared(model, own, signs_of_own, -constant / slope)
        if isinstance(own, Total) and constant == 0 and not model.discrete:
            # A process is in a set for some time just if it is ever there.
            body = Truth(own.body, S.NaN)
            if body.membership and signs_of_own - NEGATIVE in (ZERO, POSITIVE):
                visited = ever(model, body, own.first, own.last, False)
                return visited if 1 in signs_of_own else ~visited
    return _test(gap, signs)


def _moment_of(symbol: Variable) -> Value | None:
    """Return the time of a coordinate."""
    if isinstance(own := symbol.quantity, Value) and isinstance(own.what, Symbol):
        return Value(None, own.time, own.held)
    return None


def _peak_compared(model: Description, peak: Peak, signs: Signs, level: Expr) -> Truth:
    """Compare a maximum with a level by whether the level is reached, which needs no memory."""

    def reached(above: Signs) -> Truth:
        event = compared(model, peak.body, above, level)
        return ever(model, event, peak.first, peak.last, peak.included)

    if signs in (POSITIVE, NONNEGATIVE):
        return reached(signs)
    if signs in (NEGATIVE, NONPOSITIVE):
        return ~reached(ANY - signs)
    equal = both(model, [reached(NONNEGATIVE), ~reached(POSITIVE)])
    return equal if signs == ZERO else ~equal


def ever(model: Description, event: Truth, first: Time, last: Time, included: bool) -> Truth:
    """Return the event that another happens at some time from `first` until `last`."""
    if not (membership := event.membership) or membership[1] != Running():
        if not model.discrete:
            raise NoClosedFormError(
                "along the path of a process, there is a method only for a condition on its state"
            )
        return _test(total(event.yes, first, last), POSITIVE)
    arrival = clock(then(first, Hit(membership[0])))
    if not included or last is NEVER:
        return _test(arrival - clock(last), NEGATIVE)
    in_time = _test(arrival - clock(last), NONPOSITIVE)
    if isinstance(last, Deadline):
        return in_time
    return both(model, [in_time, _test(arrival - FOREVER, NEGATIVE)])


def lifted(model: Description, expr: Expr, values: Mapping[Symbol, Expr]) -> Expr:
    """Put formulas along the path into a SymPy expression, whose cases become indicators."""

    def truth(condition: Boolean) -> Truth:
        if isinstance(condition, sp.And):
            return both(model, map(truth, condition.args))
        if isinstance(condition, sp.Or):
            return ~both(model, (~truth(part) for part in condition.args))
        if type(condition) in SIGNS:
            return compared(
                model, value(condition.lhs), SIGNS[type(condition)], value(condition.rhs)
            )
        return SURE if condition is S.true else truth(sp.to_nnf(condition, simplify=False))

    def value(part: Expr) -> Expr:
        if not part.has(*values) or part in values:
            return values.get(part, part)
        if isinstance(part, sp.Piecewise):
            found = S.Zero
            for branch, condition in reversed(part.args):
                yes, no = truth(condition)
                found = yes * value(branch) + no * found
            return found
        if isinstance(part, sp.Min | sp.Max | sp.Abs):
            return extreme(part.func.__name__.lower(), list(map(value, part.args)))
        return part.func(*map(value, part.args))

    return value(expr)


def extreme(name: str, arguments: Sequence[Expr]) -> Expr:
    """Return the "min", the "max" or the "abs" of some formulas, by indicators."""
    side = -1 if name == "min" else 1
    values = [arguments[0], -arguments[0]] if name == "abs" else arguments
    return side * reduce(larger, (side * value for value in values))


def is_whole(model: Description, expr: Expr, region: Region) -> bool:
    """Say whether a formula plainly has only whole values."""
    if isinstance(expr, Holds) or (expr == INDEX and model.discrete):
        return True
    if isinstance(expr, Variable):
        if isinstance(own := expr.quantity, Value):
            return (
                not isinstance(own.what, Symbol)
                or not isinstance(model, Finite)
                or bool(model.width)
            )
        is_counted = not isinstance(own, Total) or model.discrete or own.per_jump
        return is_counted and (
            not isinstance(own, Total | Peak) or is_whole(model, own.body, region)
        )
    if (
        expr.is_Add
        or expr.is_Mul
        or isinstance(expr, sp.Mod)
        or (expr.is_Pow and expr.exp.is_Integer and expr.exp > 0)
    ):
        return all(is_whole(model, part, region) for part in expr.args)
    return region.is_integer(expr)
