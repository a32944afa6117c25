"""Functions of the state, as users write them: an expression, or a dict with `...` for the rest."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from numbers import Number
from typing import Any

import sympy as sp
from sympy import Basic, Expr, S, Symbol

from exactmarkov.algebra import names
from exactmarkov.algebra.compiled import in_sympy
from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import label, mentioned, text
from exactmarkov.algebra.reader import Reader, substitute
from exactmarkov.errors import InvalidModelError, UnknownStateError


def state_symbol(exprs: Iterable[Basic], taken: Iterable[Symbol], way_on: str) -> Symbol | None:
    """Return whichever one of i, j, k and n occurs and is not taken."""
    symbols = set().union(*(expr.free_symbols for expr in exprs)) - {*taken, K}
    found = sorted((s for s in symbols if s.name in names.STATE_NAMES), key=names.order)
    if len(found) > 1:
        raise InvalidModelError(
            f"{' and '.join(map(text, found))} could each be the state; {way_on}"
        )
    return found[0] if found else None


def read_expression(
    value: object,
    parameters: Sequence[Symbol],
    coordinates: Sequence[Symbol],
    condition: bool = False,
) -> tuple[Any, tuple[Symbol, ...]]:
    """Read an expression or a condition in the state; return it and the symbols for the state."""
    reader = Reader([*parameters, *coordinates], [value])
    expr = reader.condition(value) if condition else reader.formula(value)
    reader.refuse_hidden_products(names.STATE_NAMES)
    if expr.has(K) and len(coordinates) < 2:
        return expr, (K,)
    if len(coordinates) > 1 or (coordinates and expr.has(*coordinates)):
        return expr, tuple(coordinates)
    symbol = state_symbol([expr], parameters, "use one of them, and other letters for constants")
    return expr, (K if symbol is None else symbol,)


def with_overrides(table: Mapping[Any, Expr], default: Expr) -> Expr:
    """Write {state: value} and a value for all other states as one expression in K."""
    special = [(substitute(value, {K: state}), sp.Eq(K, state)) for state, value in table.items()]
    return sp.Piecewise(*special, (default, True))


def on_integers(
    value: object,
    parameters: Sequence[Symbol],
    coordinates: Sequence[Symbol],
    locate: Callable[[object], Expr],
) -> Expr:
    """Read a function on the integers as an expression in K; a dict is 0 where it is silent."""

    def read(entry: object) -> Expr:
        expr, (symbol,) = read_expression(entry, parameters, coordinates)
        return expr.xreplace({symbol: K})

    if not isinstance(value, Mapping):
        return read(value)
    table = {locate(state): read(entry) for state, entry in value.items() if state is not ...}
    return with_overrides(table, read(value.get(..., 0)))


def on_labels(
    value: Any,
    states: Sequence[Hashable],
    parameters: Sequence[Symbol],
    coordinates: Sequence[Symbol],
) -> list[Expr]:
    """Read a function on finitely many states as the list of its values."""
    is_array = getattr(value, "ndim", 0) > 0 and not hasattr(value, "items")
    if is_array or isinstance(value, list | tuple):
        if len(value) != len(states):
            raise InvalidModelError(f"there are {len(value)} values for {len(states)} states")
        value = dict(zip(states, value, strict=True))
    if not hasattr(value, "items"):
        return at_labels(*read_expression(value, parameters, coordinates), states)
    table = dict(value.items())
    default = table.pop(..., S.Zero)
    known = set(states)
    if unknown := [state for state in table if state not in known]:
        raise unknown_state(unknown[0], states)
    reader = Reader(parameters, table.values())
    rest = [state for state in states if state not in table]
    values = dict(zip(rest, on_labels(default, rest, parameters, coordinates), strict=True))
    return [reader.formula(table[state]) if state in table else values[state] for state in states]


def at_labels(expr: Basic, symbols: Sequence[Symbol], states: Sequence[Hashable]) -> list[Any]:
    """Evaluate an expression or a condition at each state."""
    if not expr.has(*symbols):
        return [expr] * len(states)
    function, values = in_sympy(expr, symbols), []
    for state in states:
        point = state if isinstance(state, tuple) and len(symbols) > 1 else (state,)
        if len(point) != len(symbols) or not all(isinstance(x, Number | Expr) for x in point):
            raise InvalidModelError(
                f"the state {label(state)} is not a number, so {text(expr)} has no value there; "
                "give a dict or a set of states instead"
            )
        values.append(function(tuple(x if type(x) is int else Reader().formula(x) for x in point)))
        if values[-1].has(S.NaN, S.ComplexInfinity):
            raise InvalidModelError(f"{text(expr)} has no value at state {label(state)}")
    return values


def unknown_state(state: object, states: Sequence[Hashable]) -> UnknownStateError:
    """Return the error for a label that is not a state."""
    listed = ", ".join(map(mentioned, states[:8])) + ", …" * (len(states) > 8)
    return UnknownStateError(f"{mentioned(state)} is not a state; the states are {listed}")


def require_every_rate(rates: object) -> None:
    """Refuse rates that are listed one by one, where the states cannot be."""
    if isinstance(rates, list | tuple) or (isinstance(rates, Mapping) and ... not in rates):
        raise InvalidModelError(
            "give the rates as an expression in the state, "
            "or as a dict with ...: value for all other states"
        )
