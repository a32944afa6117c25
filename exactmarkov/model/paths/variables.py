"""The random variables of a path, each as a SymPy symbol that knows what it measures."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from threading import Lock
from typing import TypeAlias
from weakref import WeakValueDictionary

import sympy as sp
from sympy import Basic, Expr, S, Symbol

from exactmarkov.algebra import names
from exactmarkov.algebra.signs import ANY, NONNEGATIVE, RELATIONS, Signs
from exactmarkov.model.events import Among, Event, Where
from exactmarkov.model.paths.times import NEVER, NOW, Crossing, Deadline, Delay, Hit, Running, Time
from exactmarkov.model.states import as_point

#: In the body of a sum, its index: the time from the present.
INDEX = names.dummy("k", "index along the path")
_SIGNS = list(RELATIONS)


@dataclass(frozen=True)
class Value:
    """At a time: 1 or 0 for a set of states, a coordinate, or for None the position of the state.

    `held` is not None if the step before that time is meant, and is then the last value seen.
    """

    what: Event | Symbol | None
    time: Time
    held: Expr | None = None


@dataclass(frozen=True)
class Total:
    """The sum or the integral of a body from one time until another, or its sum over the jumps."""

    body: Expr
    first: Time
    last: Time
    per_jump: bool = False

    @property
    def is_clock(self) -> bool:
        """Whether it is just the time until `last`."""
        return self.body is S.One and self.first is NOW and not self.per_jump


@dataclass(frozen=True)
class Peak:
    """The largest value of a body from one time until another.

    Only a process needs to be told whether the last time is `included`. What has been `seen` is
    the largest value so far, and those that wait for a later state.
    """

    body: Expr
    first: Time
    last: Time
    included: bool = False
    seen: frozenset[Expr] = frozenset()


@dataclass(frozen=True)
class Endless:
    """+∞, as the value of something. Those of different things do not cancel."""

    of: Hashable


@dataclass(frozen=True)
class NoValue:
    """What has no value on this path, or none that can be found if it `may_exist`, and why."""

    reason: str
    may_exist: bool = False


Quantity: TypeAlias = Value | Total | Peak | Endless | NoValue


class Variable(sp.Dummy):  # type: ignore[misc]
    """The one symbol of a quantity."""

    quantity: Quantity

    def __reduce_ex__(self, protocol: object) -> tuple[object, ...]:
        return variable, (self.quantity,)


_SYMBOLS: WeakValueDictionary[Quantity, Variable] = WeakValueDictionary()
_LOCK = Lock()


def variable(quantity: Quantity) -> Variable:
    """Return the symbol of a quantity."""
    with _LOCK:
        if (symbol := _SYMBOLS.get(quantity)) is None:
            symbol = _SYMBOLS[quantity] = Variable("Y")
            symbol.quantity = quantity
        return symbol


#: ∞, as it is typed in T < oo.
FOREVER = variable(Endless(None))


def clock(time: Time) -> Expr:
    """Return the time that passes until a stopping time."""
    if time in (NOW, NEVER):
        return S.Zero if time is NOW else FOREVER
    return variable(Total(S.One, NOW, time))


def time_of(expr: Expr) -> Time | None:
    """Return the stopping time that a formula is, if it is one."""
    own = expr.quantity if isinstance(expr, Variable) else None
    return own.last if isinstance(own, Total) and own.is_clock else None


def total(body: Expr, first: Time, last: Time) -> Expr:
    """Return a sum or an integral, as a combination of those of one function of the index each.

    So a shift of the index leads back to the same variables: Σ β^(k+1)·f is β·Σ β^k·f.
    """
    if body == 0 or last is NOW or first is NEVER:
        return S.Zero
    if body.has(INDEX):
        hidden = {test: sp.Dummy() for test in body.atoms(Holds)}
        expanded = sp.expand(body.xreplace(hidden), force=True, log=False)
        body = expanded.xreplace({dummy: test for test, dummy in hidden.items()})
    by_weight: dict[Expr, Expr] = {}
    for term in sp.Add.make_args(body) if body.has(INDEX) else [body]:
        rest, weight = term.as_independent(INDEX, as_Add=False)
        by_weight[weight] = by_weight.get(weight, S.Zero) + rest
    parts = []
    for weight, rest in by_weight.items():
        factor, rest = sp.factor_terms(rest).as_independent(
            *variables_in(rest), INDEX, as_Add=False
        )
        parts.append(factor * variable(Total(weight * rest, first, last)))
    return sp.Add(*parts)


class Holds(sp.Function):  # type: ignore[misc]
    """1 if a `gap` has one of some `signs`, and else 0."""

    @classmethod
    def eval(cls, gap: Expr, code: sp.Integer) -> Expr | None:
        """Decide a number."""
        return sp.Integer((gap.p > 0) - (gap.p < 0) in _SIGNS[code]) if gap.is_Rational else None

    @property
    def gap(self) -> Expr:
        """The difference of the two sides."""
        return self.args[0]

    @property
    def signs(self) -> Signs:
        """The signs for which it holds."""
        return _SIGNS[self.args[1]]

    def negated(self) -> Expr:
        """Return the indicator of the opposite."""
        return holds(self.gap, ANY - self.signs)

    def _eval_power(self, exponent: Expr) -> Expr | None:
        return self if exponent.is_Integer and exponent > 0 else None


def holds(gap: Expr, signs: Signs) -> Expr:
    """Return the indicator that a formula has one of some signs."""
    return Holds(gap, _SIGNS.index(signs))


def larger(a: Expr, b: Expr) -> Expr:
    """Return max(a, b), by indicators."""
    return a * holds(a - b, NONNEGATIVE) + b * holds(a - b, ANY - NONNEGATIVE)


class Outcome(sp.Function):  # type: ignore[misc]
    """A mark for some values. In a mean, its coefficient is their probability."""


@lru_cache(maxsize=50_000)
def variables_in(expr: Basic) -> tuple[Variable, ...]:
    """Return the variables of a formula."""
    found = (symbol for symbol in expr.free_symbols if isinstance(symbol, Variable))
    return tuple(sorted(found, key=lambda symbol: symbol.dummy_index))


def is_indicator(expr: Expr) -> bool:
    """Say whether a formula is a comparison, or the variable of a set of states."""
    own = expr.quantity if isinstance(expr, Variable) else None
    is_set = isinstance(own, Value) and isinstance(own.what, Among | Where)
    return is_set or isinstance(expr, Holds)


def is_open(symbol: Variable) -> bool:
    """Say whether the path has still to give a variable its value."""
    return not isinstance(symbol.quantity, Endless | NoValue)


def is_settled(expr: Basic) -> bool:
    """Say whether a formula no longer depends on the path."""
    return not any(map(is_open, variables_in(expr)))


def quantities(expr: Basic) -> Iterator[Quantity]:
    """Yield the quantities of a formula, and those in their bodies."""
    for symbol in variables_in(expr):
        yield (quantity := symbol.quantity)
        if isinstance(quantity, Total | Peak):
            yield from quantities(quantity.body)


def times_in(expr: Basic) -> Iterator[Time]:
    """Yield the times that a formula speaks of, but for those of an index."""
    times = (time for quantity in quantities(expr) for time in _own_times(quantity))
    return (time for time in times if not isinstance(time, Running))


def _own_times(quantity: Quantity) -> list[Time]:
    if isinstance(quantity, Total | Peak):
        return [quantity.first, quantity.last]
    return [quantity.time] if isinstance(quantity, Value) else []


def parts_in(expr: Basic) -> list[Time]:
    """Return the simple times that those of a formula are made of."""
    return list(dict.fromkeys(part for time in times_in(expr) for part in time.parts()))


def deadlines_in(expr: Basic) -> list[Expr]:
    """Return the fixed times of a formula."""
    return [part.at for part in parts_in(expr) if isinstance(part, Deadline)]


def retimed(expr: Expr, function: Callable[[Time], Time]) -> Expr:
    """Apply a function to each simple time in a formula."""
    changes: dict[Variable, Expr] = {}
    for symbol in variables_in(expr):
        if isinstance(old := symbol.quantity, Value):
            changes[symbol] = variable(replace(old, time=old.time.mapped(function)))
        elif isinstance(old, Total | Peak):
            first, last = old.first.mapped(function), old.last.mapped(function)
            body = retimed(old.body, function)
            changes[symbol] = variable(replace(old, body=body, first=first, last=last))
    return expr.xreplace(changes)


def own_constants(quantity: Quantity) -> set[Symbol]:
    """Return the symbols in the sets and the body of a quantity."""
    parts: list[Basic] = []
    events = [quantity.what] if isinstance(quantity, Value) else []
    if isinstance(quantity, Total | Peak):
        parts.append(quantity.body)
    for time in _own_times(quantity):
        for part in time.parts():
            if isinstance(part, Hit):
                events += [part.states, part.avoid]
            elif isinstance(part, Crossing):
                events.append(part.moves.source)
                parts.append(sp.Tuple(*as_point(part.moves.target)))
            elif isinstance(part, Delay):
                parts.append(part.length)
    for event in events:
        if isinstance(event, Among | Where):
            parts.append(event.condition if isinstance(event, Where) else sp.Tuple(*event.places))
    return {symbol for symbol in sp.Tuple(*parts).free_symbols if not symbol.is_Dummy}


def constants_in(expr: Basic) -> set[Symbol]:
    """Return the user's symbols in a formula, those in its variables too."""
    plain = sp.Tuple(expr, *deadlines_in(expr)).free_symbols
    return {x for x in plain if not x.is_Dummy}.union(*map(own_constants, quantities(expr)))
