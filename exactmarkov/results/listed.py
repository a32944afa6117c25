"""Values by state, listed one by one."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral

import sympy as sp
from sympy import Expr, Symbol
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra import names
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import ANY
from exactmarkov.algebra.spelling.piecewise import simplified
from exactmarkov.document.shown import Style, some
from exactmarkov.errors import InvalidModelError
from exactmarkov.model.domain import Values
from exactmarkov.model.functions import (
    Naming,
    StateFunction,
    at_labels,
    at_states,
    on_labels,
    refuse_as_constants,
    unknown_state,
)
from exactmarkov.model.states import Labels, StateSpace, as_point
from exactmarkov.results.conditional import put
from exactmarkov.results.entries import Combine, Entries, added
from exactmarkov.syntax.reader import Reader

_ONE_LINE = 72  # display: characters


@dataclass(frozen=True)
class Listed(Entries):
    """Values one by one. With `rest`, a larger space, its other states have the value 0.

    A place is a position, or the coordinates of a state that is not listed or holds symbols.
    """

    labels: tuple[Hashable, ...]
    values: tuple[Expr, ...]
    region: Region
    coordinates: tuple[Symbol, ...] = ()
    rest: StateSpace | None = None

    @cached_property
    def space(self) -> Labels:
        """The listed states."""
        return Labels(states=self.labels, coordinates=self.coordinates)

    def states(self) -> Iterator[Hashable]:
        """Yield the listed states."""
        return iter(self.labels)

    @property
    def count(self) -> Expr:
        """The number of listed states."""
        return sp.Integer(len(self.labels))

    def finite_items(self) -> list[tuple[Hashable, Expr]]:
        """Return the listed states with their values."""
        return list(zip(self.labels, self.values, strict=True))

    def locate(self, state: object) -> tuple[int | tuple[Expr, ...], Region]:
        """Read a state, which may also be one of the `rest`, or hold symbols."""
        if self.space.is_state(state):
            return self.space.index[state], self.region
        given = tuple(state) if isinstance(state, tuple | sp.Tuple) else (state,)
        if self.rest is not None:
            region = self.rest.locate(state, self.region)[1]
            return tuple(map(Reader(region.symbols).formula, given)), region
        with suppress(InvalidModelError):
            point = tuple(map(Reader(self.region.symbols, given).formula, given))
            if len(point) == 1 and point[0].free_symbols and self.space.is_state(point[0]):
                return self.space.index[point[0]], self.region
            # Any other text is more likely a wrong label than a symbol.
            known = {
                *names.STATE_NAMES,
                *(x.name for x in (*self.coordinates, *self.region.symbols)),
            }
            typed = sp.Tuple(
                *(x for x, raw in zip(point, given, strict=True) if isinstance(raw, str))
            )
            if (
                sp.Tuple(*point).free_symbols
                and all(symbol.name in known for symbol in typed.free_symbols)
                and all(_is_point(label, len(point)) for label in self.labels)
            ):
                return point, self.region
        raise unknown_state(state, self.labels)

    def at(self, place: int | tuple[Expr, ...], region: Region) -> Expr:
        """Return a listed value, or else a Piecewise over the states."""
        if isinstance(place, int):
            return self.values[place]
        pairs = zip(self.values, self.labels, strict=True)
        branches = [(value, _coincide(as_point(place), as_point(label))) for value, label in pairs]
        return sp.Piecewise(*branches, (0, self.rest is not None))

    def _read(self, given: object, naming: Naming, region: Region) -> tuple[StateFunction, Region]:
        """Read a function as its values by position."""
        if isinstance(given, StateFunction):
            return self._by_position(given, region)
        function = on_labels(given, self.labels, naming)
        table, branches = {}, []
        for state, value in function.table.items():
            if isinstance(place := self.locate(state)[0], int):
                table[state] = value
            else:
                refuse_as_constants(sp.Tuple(*place).free_symbols, function.variables)
                branches.append((value, _coincide(place, function.variables)))
        function = function._replace(
            table=table, rest=sp.Piecewise(*branches, (function.rest, True))
        )
        values, region = at_states(function, self.labels, self.coordinates, region, bool(self.rest))
        return StateFunction(dict(enumerate(values))), region

    def _by_position(self, function: StateFunction, region: Region) -> tuple[StateFunction, Region]:
        """List a function that the model has read. A threshold in it may be any real number."""
        if function.variables:
            places = (self.rest.locate(s, region)[0] if self.rest else s for s in self.labels)
            function = StateFunction(dict(enumerate(map(function.at, places))))
        values = sp.Tuple(function.rest, *set(function.table.values()))
        thresholds = sp.Tuple(*values.atoms(Relational, sp.Min, sp.Max)).free_symbols
        return function, region.declare(thresholds, ANY).declare(values.free_symbols)

    def summed(self, functions: list[StateFunction], combine: Combine, region: Region) -> Expr:
        """Add the terms up."""
        totals = (added(f.at(n) * value for n, value in enumerate(self.values)) for f in functions)
        return simplified(combine(*totals), region)

    def scaled(self, factor: Expr, region: Region) -> Listed:
        """Multiply each value."""
        pairs = zip(self.values, at_labels(factor, [K], self.labels), strict=True)
        values = tuple(simplified(value * each, region) for value, each in pairs)
        return replace(self, values=values, region=region)

    def rebound(self, values: Values, region: Region) -> Listed:
        """Substitute in each value."""
        self.space.substituted_states(values)
        labels = tuple(_with_values(label, values) for label in self.labels)
        entries = tuple(put(v, values, region) for v in self.values)
        is_distinct = len(set(labels)) == len(labels)
        return Listed(
            labels if is_distinct else self.labels, entries, region, self.coordinates, self.rest
        )

    def rows(self, name: str, style: Style, show: Callable[[Expr], str]) -> list[str]:
        """Write the values on one line if they fit, and otherwise one to a line."""
        shown = [
            i if i is None else (style.label(self.labels[i]), show(self.values[i]))
            for i in some(range(len(self.labels)), style)
        ]
        colon, dots = style.pick(": ", r"\colon "), style.pick("…", r"\dots")
        others = [style.words("0 elsewhere")] if self.rest else []
        inline = style.pick(", ", r",\; ").join(
            [dots if pair is None else colon.join(pair) for pair in shown] + others
        )
        if len(inline) <= _ONE_LINE * (3 if style.is_latex else 1):
            return [f"{name} = " + style.pick(f"({inline})", rf"\left({inline}\right)")]
        return [
            dots if pair is None else f"{name}({pair[0]}) = {pair[1]}" for pair in shown
        ] + others


def _with_values(label: Hashable, values: Values) -> Hashable:
    """Substitute in a state that is a size, such as N."""
    if not (isinstance(label, Expr) and label.free_symbols):
        return label
    return int(state) if (state := label.xreplace(values)).is_Integer else state


def _coincide(one: Iterable[object], other: Iterable[object]) -> Boolean:
    return sp.And(*map(sp.Eq, one, other))


def _is_point(label: Hashable, width: int) -> bool:
    return len(point := as_point(label)) == width and all(isinstance(x, Integral) for x in point)
