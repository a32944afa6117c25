"""The three kinds of state space, and the reading of states and of functions on them.

A *state* is what the user writes and sees. Its *place* is what the solvers know: a position among
`Labels`, an expression in an `Interval`, and a tuple on a `Lattice`. The last two may hold symbols.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any, TypeAlias

import sympy as sp
from sympy import Basic, Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import label, mentioned, text
from exactmarkov.algebra.regions.conditions import assuming
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import ANY, NONNEGATIVE, Signs
from exactmarkov.algebra.substitution import substitute
from exactmarkov.errors import InvalidModelError, UnknownStateError
from exactmarkov.model.domain import Values, incoming
from exactmarkov.model.functions import (
    Naming,
    StateFunction,
    at_labels,
    at_states,
    has_negative_numbers,
    on_labels,
    read_function,
    refuse_as_constants,
    unknown_state,
    variables,
    with_constants,
)
from exactmarkov.syntax.reader import Reader, collected, is_collection, is_hashable

if TYPE_CHECKING:
    from exactmarkov.model.rules import Rules

Coordinates: TypeAlias = tuple[int | Expr, ...]
#: An `int`, an `Expr` or `Coordinates`, as the space says. A question does not know which.
Place: TypeAlias = Any


def as_point(place: Place) -> Coordinates:
    """Return the coordinates of a place; a number is its only one."""
    return place if isinstance(place, tuple) else (place,)


def plain_point(entries: Sequence[Expr]) -> Coordinates:
    """Return a point whose numbers are Python's, so that it is a label too."""
    return tuple(int(entry) if entry.is_Integer else entry for entry in entries)


@dataclass(frozen=True, eq=False, kw_only=True)
class StateSpace(ABC):
    """The states of a model or of a result."""

    coordinates: tuple[Symbol, ...] = ()  # the names that the user gave to the state

    @property
    @abstractmethod
    def labels(self) -> tuple[Hashable, ...] | sp.Set:
        """The states in order, or a SymPy set if they cannot be listed."""

    @property
    @abstractmethod
    def variables(self) -> tuple[Symbol, ...]:
        """The symbols for the coordinates in a formula or a condition on the state."""

    @property
    @abstractmethod
    def has_negative_states(self) -> bool:
        """Whether a coordinate may be negative."""

    @abstractmethod
    def locate(self, state: object, region: Region) -> tuple[Place, Region]:
        """Return the place of a state; a new symbol in it ranges over all the states."""

    @abstractmethod
    def state(self, place: Place) -> Hashable:
        """Return the state at a place."""

    @abstractmethod
    def read(self, value: object, naming: Naming, region: Region) -> tuple[StateFunction, Region]:
        """Read a function of the state, unless it has been read, and declare its new symbols."""

    def substituted_states(self, values: Values) -> StateSpace:
        """Return the states with values in the place of parameters."""
        refuse_as_constants(incoming(values), self.coordinates)
        return self

    def is_state(self, value: object) -> bool:
        """Say whether a value is a label, even if it looks like a collection or a condition."""
        return False

    def value_at(self, expr: Basic, place: Place) -> Basic:
        """Return a formula or a condition in the `variables` at a place."""
        return at_labels(expr, self.variables, [self.state(place)])[0]

    def is_concrete(self, place: Place) -> bool:
        """Say whether a place is free of symbols."""
        return all(isinstance(entry, int | sp.Integer) for entry in as_point(place))

    def reduced(self, place: Place, region: Region) -> Place:
        """Use a region's equations on a place."""
        if isinstance(place, tuple):
            return plain_point(region.reduce(sp.Tuple(*place)))
        return place if isinstance(place, int) else region.reduce(place)

    def same(self, a: Place, b: Place, region: Region) -> bool:
        """Say whether two places are one."""
        pairs = zip(as_point(a), as_point(b), strict=True)
        return all(region.vanishes(sp.sympify(x - y)) for x, y in pairs)

    def places(self, states: object, region: Region) -> tuple[list[Place], Region]:
        """Read a state, or a set or list of states."""
        several = is_collection(states) and not self.is_state(states)
        places = []
        for member in collected(states) if several else [states]:
            place, region = self.locate(member, region)
            places.append(place)
        return list(dict.fromkeys(places)), region


@dataclass(frozen=True, eq=False, kw_only=True)
class Labels(StateSpace):
    """Finitely many states, with any labels. A function on them is a table by position."""

    states: tuple[Hashable, ...]

    @property
    def labels(self) -> tuple[Hashable, ...]:
        """The states, in order."""
        return self.states

    @cached_property
    def index(self) -> dict[Hashable, int]:
        """The position of each state."""
        return {state: i for i, state in enumerate(self.states)}

    @property
    def variables(self) -> tuple[Symbol, ...]:
        """The coordinates, if there are several."""
        return variables(self.coordinates)

    @cached_property
    def has_negative_states(self) -> bool:
        """Whether a label holds a negative number."""
        return has_negative_numbers(self.states)

    @cached_property
    def width(self) -> int | None:
        """The number of coordinates, if each label is that many whole numbers."""
        points = list(map(as_point, self.states))
        if any(isinstance(x, bool) or not isinstance(x, Integral) for p in points for x in p):
            return None
        return len(points[0]) if len(set(map(len, points))) == 1 else None

    @cached_property
    def spellings(self) -> dict[str, int]:
        """The position of each label as it is typed, without spaces; a string comes first."""
        places = sorted(range(len(self.states)), key=lambda i: isinstance(self.states[i], str))
        return {"".join(label(self.states[i]).split()): i for i in places}

    def spelled(self, words: str) -> int | None:
        """Return the position of the label that some words spell, in quotes or not."""
        words = words.strip()
        if len(words) > 1 and words[0] + words[-1] in ("''", '""', "“”", "‘’"):
            words = words[1:-1]
        return self.index.get(words, self.spellings.get("".join(words.split())))

    def is_state(self, value: object) -> bool:
        """Say whether a value is one of the labels."""
        return is_hashable(value) and value in self.index

    def locate(self, state: object, region: Region) -> tuple[int, Region]:
        """Return the position of a state."""
        if not self.is_state(state):
            raise unknown_state(state, self.states)
        return self.index[state], region

    def state(self, place: int) -> Hashable:
        """Return the label at a position."""
        return self.states[place]

    def read(self, value: object, naming: Naming, region: Region) -> tuple[StateFunction, Region]:
        """Read a function, which may also be the list of its values."""
        if isinstance(value, StateFunction):
            return value, region.declare(value.constants, ANY)
        function = on_labels(value, self.states, naming)
        values, region = at_states(function, self.states, self.coordinates, region)
        return StateFunction(dict(enumerate(values)), letters=function.letters), region

    def values(self, function: StateFunction) -> list[Expr]:
        """List a function in state order."""
        return list(map(function.at, range(len(self.states))))


class _Points(StateSpace):
    """The integer points that satisfy a condition. A function on them is one expression."""

    @abstractmethod
    def where_at(self, point: Sequence[Expr]) -> Boolean:
        """Return the condition under which a point is a state."""

    @abstractmethod
    def in_words(self) -> str:
        """Say which states there are."""

    def _point(self, state: object, region: Region, signs: Signs) -> tuple[list[Expr], Region]:
        """Read the coordinates of a state, whose new symbols have these signs."""
        entries = state if isinstance(state, tuple | sp.Tuple) else (state,)
        try:
            point = [Reader(region.symbols, [entry]).formula(entry) for entry in entries]
        except InvalidModelError:
            point = []
        region = region.declare(sp.Tuple(*point).free_symbols, signs, integer=True)
        is_whole = len(point) == len(self.variables) and all(map(region.is_integer, point))
        if is_whole and (part := assuming(region, self.where_at(point))):
            return point, part
        states = self.in_words()
        raise UnknownStateError(f"{mentioned(state)} is not a state; the states are {states}")

    def read(self, value: object, naming: Naming, region: Region) -> tuple[StateFunction, Region]:
        """Read a function as one expression in the `variables`."""
        if not isinstance(value, StateFunction):
            function, branches = read_function(value, naming), []
            for state, entry in function.table.items():
                point = sp.Tuple(*as_point(self.locate(state, region)[0]))
                refuse_as_constants(point.free_symbols, self.variables)
                there = substitute(entry, dict(zip(function.variables, point, strict=True)))
                branches.append((point, there))
            rest = _in_cases(branches, function.variables, function.rest)
            value = function._replace(table={}, rest=rest)
        read = self.adopted(value)
        return read, with_constants(region, [read.rest], read.variables, self.has_negative_states)

    def adopted(self, function: StateFunction) -> StateFunction:
        """Write a function of these states in the `variables`."""
        renamed = dict(zip(function.variables, self.variables, strict=False))  # a constant has none
        return function._replace(rest=function.rest.xreplace(renamed), variables=self.variables)


def _in_cases(table: list[tuple[sp.Tuple, Expr]], variables: Sequence[Symbol], rest: Expr) -> Expr:
    """Return the function with given values at some points, and `rest` elsewhere.

    Numbers are tested one coordinate at a time: SymPy joins the cases that have one value, and
    multiplies out a disjunction of conjunctions to exponential length.
    """
    if len(variables) > 1 and all(point[0].is_Integer for point, _ in table):
        rows: dict[Expr, list[tuple[sp.Tuple, Expr]]] = {}
        for point, value in table:
            rows.setdefault(point[0], []).append((point[1:], value))
        table = [(sp.Tuple(x), _in_cases(row, variables[1:], rest)) for x, row in rows.items()]
    branches = ((value, sp.And(*map(sp.Eq, variables, point))) for point, value in table)
    return sp.Piecewise(*branches, (rest, True))


@dataclass(frozen=True, eq=False, kw_only=True)
class Interval(_Points):
    """The whole numbers from `lowest`, which is not negative, to `capacity`."""

    lowest: Expr = S.Zero
    capacity: Expr = S.Infinity

    variables = (K,)
    has_negative_states = False

    @property
    def labels(self) -> sp.Range:
        """The states."""
        return sp.Range(self.lowest, self.capacity + 1)

    def where_at(self, point: Sequence[Expr]) -> Boolean:
        """Return the condition under which a number is a state."""
        (k,) = point
        return sp.And(k >= self.lowest, self.capacity is S.Infinity or k <= self.capacity)

    def in_words(self) -> str:
        """Say which states there are."""
        span = f"{text(self.lowest)}, {text(self.lowest + 1)}, …"
        return span if self.capacity is S.Infinity else f"{span}, {text(self.capacity)}"

    def locate(self, state: object, region: Region) -> tuple[Expr, Region]:
        """Read a state, a number or a symbol."""
        (place,), region = self._point(state, region, NONNEGATIVE)
        return place, region

    def state(self, place: Expr) -> int | Expr:
        """Return the label of a place."""
        return int(place) if place.is_Integer else place

    def substituted_states(self, values: Values) -> Interval:
        """Return the states with values in the place of parameters."""
        super().substituted_states(values)
        capacity = substitute(self.capacity, values)
        return Interval(coordinates=self.coordinates, lowest=self.lowest, capacity=capacity)


@dataclass(frozen=True, eq=False, kw_only=True)
class Lattice(_Points):
    """The points on which some rules act."""

    rules: Rules

    @property
    def variables(self) -> tuple[Symbol, ...]:
        """The coordinates."""
        return self.rules.coordinates

    @property
    def has_negative_states(self) -> bool:
        """Whether a coordinate may be negative."""
        return not all(low.is_nonnegative for low, _ in self.rules.box)

    @property
    def labels(self) -> sp.Set:
        """The states."""
        ranges = [
            S.Integers if low.is_infinite and high.is_infinite else sp.Range(low, high + 1)
            for low, high in self.rules.box
        ]
        box = ranges[0] if len(ranges) == 1 else sp.ProductSet(*ranges)
        general = sp.sympify(self.state(self.variables))
        return box if self.rules.is_box else sp.ConditionSet(general, self.rules.where, box)

    def where_at(self, point: Sequence[Expr]) -> Boolean:
        """Return the condition under which a point is a state."""
        return self.rules.where_at(point)

    def in_words(self) -> str:
        """Say which states there are."""
        bounds = "integer values" if self.rules.where is S.true else text(self.rules.where)
        return f"{label(self.state(self.variables))} with {bounds}"

    def locate(self, state: object, region: Region) -> tuple[Coordinates, Region]:
        """Read a state, whose coordinates are numbers or symbols."""
        point, region = self._point(state, region, ANY)
        return plain_point(point), region

    def state(self, place: Coordinates) -> Hashable:
        """Return the label of a place."""
        return self.rules.label(place)

    def substituted_states(self, values: Values) -> Lattice:
        """Return the states with values in the place of sizes."""
        super().substituted_states(values)
        rules = replace(self.rules, moves=(), where=substitute(self.rules.where, values))
        return Lattice(rules=rules, coordinates=self.coordinates)
