"""What becomes of each variable as the path unfolds, and the signs that it may still take."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import reduce

import sympy as sp
from sympy import Expr, S, Symbol

from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import ANY, NONNEGATIVE, POSITIVE, ZERO, Signs, product
from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.description import Description
from exactmarkov.model.events import Among, Where
from exactmarkov.model.explore import ceiling
from exactmarkov.model.finite import Finite
from exactmarkov.model.paths.times import (
    NEVER,
    NOW,
    Arrival,
    Change,
    Deadline,
    Departure,
    Running,
    Time,
    Trap,
    steps,
)
from exactmarkov.model.paths.variables import (
    INDEX,
    Endless,
    Holds,
    NoValue,
    Peak,
    Total,
    Value,
    Variable,
    is_indicator,
    is_settled,
    larger,
    retimed,
    times_in,
    total,
    variable,
    variables_in,
)
from exactmarkov.model.states import Place

NEVER_COMES = variable(
    NoValue("the time at which the state is wanted may never come; condition on its being finite")
)
NO_STEP_BEFORE = variable(NoValue("the state is wanted one step before a time that may be 0"))
EMPTY_RANGE = variable(NoValue("a maximum or a minimum is taken over a range that may be empty"))
NOT_REAL = variable(
    NoValue("the formula has no real value on some paths, as at 1/0; condition on the others")
)


def put(expr: Expr, values: Mapping[Variable, Expr]) -> Expr:
    """Substitute for some variables. A product that has no value keeps only its indicators."""
    if not (value := expr.xreplace(values)).has(S.NaN, S.ComplexInfinity, S.ImaginaryUnit):
        return value
    if expr.is_Add:
        return sp.Add(*(put(term, values) for term in expr.args))
    factors = filter(is_indicator, expr.args) if expr.is_Mul else ()
    return NOT_REAL * sp.Mul(*(put(factor, values) for factor in factors))


def begun(body: Expr) -> Expr:
    """Return the term of a sum for the present time."""
    present = body.xreplace({INDEX: S.Zero})
    return retimed(present, lambda t: steps(t.ahead) if isinstance(t, Running) else t)


class Unfolding:
    """The changes of variables on one model, for one region of its parameters."""

    def __init__(self, model: Description, region: Region) -> None:
        self.model, self.region = model, region
        self._known: dict[tuple[Variable, Change], Expr] = {}
        self._ceilings: dict[Among, list[Place]] = {}
        self._signs: dict[Expr, Signs] = {}
        self._bounds: dict[Expr, Expr | None] = {}

    def changed(self, expr: Expr, change: Change) -> Expr:
        """Return a formula in the variables of the rest of the path."""
        return put(expr, {symbol: self.after(symbol, change) for symbol in variables_in(expr)})

    def decided(self, expr: Expr) -> Expr:
        """Work out the comparisons that no longer depend on the path."""
        if expr.is_Atom:
            return expr
        return expr.replace(
            lambda node: isinstance(node, Holds) and not (variables_in(node) or node.has(INDEX)),
            lambda test: sp.Integer(self.region.holds(test.gap, test.signs)),
        )

    def after(self, symbol: Variable, change: Change) -> Expr:
        """Return what a variable becomes."""
        if (found := self._known.get((symbol, change))) is None:
            found = self._known[symbol, change] = self._after(symbol, change)
        return found

    def _after(self, symbol: Variable, change: Change) -> Expr:
        if isinstance(old := symbol.quantity, Value):
            return self._value(old, change)
        if not isinstance(old, Total | Peak):
            return symbol
        first, last = self._time(old.first, change), self._time(old.last, change)
        body = self.decided(self.changed(old.body, change)) if self._is_tied(old.body) else old.body
        if isinstance(old, Peak):
            return self._peak(old, replace(old, body=body, first=first, last=last), change)
        if first is old.first and last is old.last and body is old.body:
            return self._total(old, old, change)
        return self._total(old, replace(old, body=body, first=first, last=last), change)

    def _time(self, time: Time, change: Change) -> Time:
        return time.after(change, self.model, self.region)

    @staticmethod
    def _is_tied(body: Expr) -> bool:
        """Say whether a body speaks of a time of its own, as X_k = X_0 does."""
        return not body.is_Number and any(times_in(body))

    def _read(self, what: Among | Where | Symbol | None, place: Place) -> Expr:
        if isinstance(what, Among | Where):
            return sp.Integer(what.contains(self.model, place, self.region))
        return sp.Integer(place) if what is None else self.model.value_at(what, place)

    def _value(self, old: Value, change: Change) -> Expr:
        if (time := self._time(old.time, change)) is NEVER:
            return NEVER_COMES
        if time is NOW and isinstance(change, Arrival):
            return self._read(old.what, change.place) if old.held is None else old.held
        states = old.what if isinstance(old.what, Among) and old.held is None else None
        if states and isinstance(change, Arrival) and self._is_past(states, change.place, time):
            return sp.Integer(not states.inside)
        if old.held is not None and isinstance(change, Departure):
            return variable(Value(old.what, time, self._read(old.what, change.place)))
        return variable(replace(old, time=time))

    def _is_past(self, states: Among, place: Place, time: Time) -> bool:
        """Say whether a path that never comes down is above some states, ahead of a fixed time."""
        if not (isinstance(time, Deadline) and states.places and self.model.is_concrete(place)):
            return False
        if states not in self._ceilings:
            self._ceilings[states] = ceiling(self.model, states.places)
        return any(place >= top for top in self._ceilings[states])

    def present(self, body: Expr, place: Place) -> Expr:
        """Return a body at the present time and place, as far as they settle it."""
        return body if body.is_Number else self.decided(self.changed(begun(body), Arrival(place)))

    def _total(self, old: Total, new: Total, change: Change) -> Expr:
        rest = S.Zero if new.last is NOW or new.first is NEVER else variable(new)
        if isinstance(change, Departure) and (self.model.discrete or old.per_jump):
            if new.body.has(INDEX):
                rest = total(new.body.xreplace({INDEX: INDEX + 1}), new.first, new.last)
            if old.first is NOW:
                return self.changed(self.present(old.body, change.place), change) + rest
        if new.first is NOW and new.last is NEVER:
            if new.is_clock:
                return variable(Endless(old))
            if isinstance(change, Trap):
                return self._for_ever(old, new, change.places)
        return rest

    def _for_ever(self, old: Total, new: Total, places: frozenset[Place]) -> Expr:
        """Return a total in a closed class: 0 or infinite, unless it is discounted."""
        if not places or (new.per_jump and len(places) == 1):
            return S.Zero
        if self._is_tied(new.body):
            return variable(new)
        if sp.Tuple(*(values := self.values(new.body, places))).has(NOT_REAL):
            return NOT_REAL
        signs = frozenset().union(*map(self._sure_signs, values)) - ZERO
        if not signs:
            return S.Zero
        if self._decays(new.body):
            return variable(new)
        if len(signs) > 1:
            raise NoClosedFormError(
                "gains and losses go on for ever, and there is no method for their total; ask for "
                "the sum up to n, or for its limit"
            )
        return min(signs) * variable(Endless(old))

    def _sure_signs(self, value: Expr) -> Signs:
        return self.signs(value) if value.has(INDEX) else frozenset([self.region.sign(value)])

    def _decays(self, body: Expr) -> bool:
        """Say whether a body has a factor such as β^k with |β| < 1; all others are polynomial."""
        weight = body.as_independent(INDEX, as_Add=False)[1]
        powers = [x for x in sp.Mul.make_args(weight) if not x.is_polynomial(INDEX)]
        ratio = sp.Mul(*powers).xreplace({INDEX: S.One})
        if any(x.as_base_exp()[0].has(INDEX) or x.as_base_exp()[1].diff(INDEX, 2) for x in powers):
            raise NoClosedFormError(
                "there is no method for a sum without end whose terms vary with the index other "
                "than by powers and exponentials"
            )
        return self.region.holds(1 - ratio**2, POSITIVE)

    def _seen_at(self, old: Peak, new: Peak, change: Change, is_over: bool) -> list[Expr]:
        """Return the value that a maximum meets at a change, if any."""
        if self.model.discrete:
            if isinstance(change, Departure) and old.first is NOW:
                return [self.changed(self.present(old.body, change.place), change)]
        elif isinstance(change, Arrival) and new.first is NOW and (new.included or not is_over):
            return [self.present(new.body, change.place)]
        return []

    def _peak(self, old: Peak, new: Peak, change: Change) -> Expr:
        is_over = new.first is NEVER or (new.last is NOW and isinstance(change, Arrival))
        seen = [self.decided(self.changed(value, change)) for value in old.seen]
        seen += self._seen_at(old, new, change, is_over)
        is_endless = new.first is NOW and new.last is NEVER and not self._is_tied(new.body)
        if is_endless and isinstance(change, Trap) and change.places:
            seen, is_over = seen + self.values(new.body, change.places), True
        known = [value for value in seen if not variables_in(value)]
        kept = {value for value in seen if variables_in(value)}
        kept |= {self.region.largest(known)} if known else set()
        if is_over:
            return reduce(larger, sp.ordered(kept)) if kept else EMPTY_RANGE
        return variable(replace(new, seen=frozenset(kept)))

    def values(self, body: Expr, places: Iterable[Place]) -> list[Expr]:
        """Return the values of a body on the paths from some places, as formulas in its index."""
        found: dict[Expr, None] = {}
        first = begun(body.xreplace({INDEX: (index := sp.Dummy())}))
        waiting = dict.fromkeys((first, place) for place in sp.ordered(places))
        while waiting:
            present, waiting = waiting, {}
            for expr, place in present:
                if is_settled(expr := self.changed(expr, Arrival(place))):
                    found[self.decided(expr.xreplace({index: INDEX}))] = None
                    continue
                expr = self.changed(expr, Departure(place))
                waiting |= dict.fromkeys((expr, y) for y in self.model.steps(place, self.region))
        return list(found)

    def rate(self, symbol: Variable, place: Place) -> Expr:
        """Return how fast a variable of a process grows beyond its rest, during a stay."""
        if not isinstance(own := symbol.quantity, Total) or own.per_jump:
            return S.Zero
        if own.body.has(INDEX) and any(test.has(INDEX) for test in own.body.atoms(Holds)):
            raise NoClosedFormError("there is no method for a condition that moves with the time")
        drift = total(own.body.diff(INDEX), own.first, own.last)
        return drift + self.present(own.body, place) if own.first is NOW else drift

    # Signs.

    def bounds(self, symbol: Variable) -> Expr:
        """Return the interval of a state or a maximum of a finite model, if that is numeric."""
        own = symbol.quantity
        if not (isinstance(self.model, Finite) and isinstance(own, Value | Peak)):
            return symbol
        body = own.body if isinstance(own, Peak) else variable(Value(own.what, Running()))
        if body not in self._bounds:
            places = range(len(self.model.states))
            values = [symbol] if self._is_tied(body) else self.values(body, places)
            are_numbers = all(value.is_Rational for value in values)
            self._bounds[body] = sp.AccumBounds(min(values), max(values)) if are_numbers else None
        return symbol if self._bounds[body] is None else self._bounds[body]

    def signs(self, expr: Expr, has_arrived: bool = False) -> Signs:
        """Return a set that holds every sign that a formula may take.

        Once the present place `has_arrived`, a time that has not come is positive.
        """
        if isinstance(expr, Variable):
            return self._own_signs(expr, has_arrived)
        if isinstance(expr, Holds) or expr == INDEX:
            return NONNEGATIVE
        if not (variables_in(expr) or expr.has(INDEX)):
            return self.region.plain_signs(expr)
        parts = [self.signs(argument, has_arrived) for argument in expr.args]
        if expr.is_Add:
            found = frozenset().union(*parts)
            return found if found == ANY or all(0 in each for each in parts) else _sum(found)
        if expr.is_Mul:
            return product((each, 1) for each in parts)
        if isinstance(expr, sp.exp) or (expr.is_Pow and parts[0] == POSITIVE):
            return POSITIVE
        return product([(parts[0], int(expr.exp))]) if expr.is_Pow and expr.exp.is_Integer else ANY

    def _own_signs(self, symbol: Variable, has_arrived: bool) -> Signs:
        own = symbol.quantity
        if isinstance(own, Value):
            return (
                ANY
                if isinstance(own.what, Symbol) and self.model.has_negative_states
                else NONNEGATIVE
            )
        if isinstance(own, Total) and own.is_clock:
            # The steps before a deadline may be none, for all that the automaton knows.
            may_be_due = self.model.discrete and any(
                isinstance(part, Deadline) for part in own.last.parts()
            )
            return POSITIVE if has_arrived and not may_be_due else NONNEGATIVE
        if isinstance(own, Total):
            return self._body_signs(own.body) | ZERO
        return POSITIVE if isinstance(own, Endless) else ANY

    def _body_signs(self, body: Expr) -> Signs:
        if body not in self._signs:
            found = self.signs(body)
            if found >= {-1, 1} and isinstance(self.model, Finite) and not self._is_tied(body):
                values = self.values(body, range(len(self.model.states)))
                found = frozenset().union(*map(self.signs, values))
            self._signs[body] = found
        return self._signs[body]


def _sum(signs: Signs) -> Signs:
    """Return the signs of a sum of terms with these signs, of which one term is never 0."""
    return ANY if signs >= {-1, 1} else signs - ZERO
