"""The states of a result, as an answer names them: one by one, or by letters."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import sympy as sp
from sympy import Basic, Expr, S, Symbol

from exactmarkov.algebra import names
from exactmarkov.algebra.printing import label
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import ANY, POSITIVE, ZERO
from exactmarkov.errors import InvalidModelError, UnknownStateError
from exactmarkov.model.states import Interval, Labels, StateSpace
from exactmarkov.results.listed import Listed
from exactmarkov.results.mapping import StateMap
from exactmarkov.syntax.reader import Reader, is_hashable
from exactmarkov.teach.check import notation
from exactmarkov.teach.check.scope import Scope

_LONGEST = 10_000  # speed: a formula for more states is not listed
_PHASES = 40  # speed: a coordinate with no more values is taken one value at a time


def coordinates(state: object) -> tuple[Any, ...]:
    """Return a state as a tuple, with its integers as SymPy's."""
    parts = state if isinstance(state, tuple | sp.Tuple) else (state,)
    return tuple(sp.Integer(x) if type(x) is int else x for x in parts)


def as_state(parts: Sequence[object]) -> Hashable:
    """Undo `coordinates`."""
    plain = tuple(int(x) if isinstance(x, sp.Integer) else x for x in parts)
    return plain if len(plain) > 1 else plain[0]


def named_state(key: Any, states: Collection[Hashable]) -> Any:
    """Return the state that is written in this way, or else the key itself."""
    key = frozenset(key) if isinstance(key, set) else key
    if not isinstance(key, str) or key in states:
        return key
    spelled: dict[str, Hashable] = {}
    for state in states:
        short = label(state).replace(" ", "")
        spelled[short] = key if short in spelled else state  # two states may be spelled alike
    short = key.strip("'\" ").replace(" ", "")
    return spelled.get(short, spelled.get(f"({short})", key))


def in_letters(read: Basic, meanings: Mapping[Symbol, Symbol], place: str) -> Any:
    """Write the state in its own letters; two names for one coordinate are refused."""
    used = read.free_symbols & set(meanings)
    if len({meanings[symbol] for symbol in used}) < len(used):
        raise InvalidModelError(f"use one letter for the state in {place}")
    return read.xreplace(meanings)


@dataclass(frozen=True)
class States:
    """The states of a result, and letters that stand for the coordinates of any one of them."""

    result: StateMap
    scope: Scope
    letters: tuple[Symbol, ...]

    @classmethod
    def of(cls, result: StateMap, scope: Scope, used: Sequence[Symbol] = ()) -> States:
        """Choose the letters: those that an answer has used, the model's own, or i, j, k and n."""
        states = cls(result, scope, ())
        size = len(coordinates(next(iter(states.first(1)), 0)))
        own = scope.space.coordinates or states.space.coordinates
        usual = [*"jkinl"] if size == 1 else [*"ijkn"]
        taken = {symbol.name for symbol in scope.known}
        spare = [Symbol(x) for x in (*usual, *(f"j{n}" for n in range(size))) if x not in taken]
        if size == 1:
            own = tuple(x for x in used if x in own or x.name in (*usual, names.STATE_NAME))[:1]
        elif set(used) & set(spare) and set(used).isdisjoint(own):
            own = ()
        return cls(result, scope, own if len(own) == size else tuple(spare[:size]))

    @property
    def space(self) -> StateSpace:
        """All the states, with those that a list leaves out for having the value 0."""
        entries = self.result.entries
        return (isinstance(entries, Listed) and entries.rest) or entries.space

    @cached_property
    def listed(self) -> dict[Hashable, None] | None:
        """The states that the result lists, in order, or None if it is a formula for too many."""
        size = self.result.entries.count
        is_short = size.is_Integer and (size <= _LONGEST or isinstance(self.result.entries, Listed))
        return dict.fromkeys(self.result) if is_short else None

    @property
    def is_finite(self) -> bool:
        """Whether the listed states are all that there are."""
        entries = self.result.entries
        return self.listed is not None and not (isinstance(entries, Listed) and entries.rest)

    def first(self, number: int) -> list[Hashable]:
        """Return the first few states; with a symbolic size, those that it may have."""
        space = self.result.entries.space
        if isinstance(space, Interval) and not self.result.entries.count.is_number:
            lowest = space.lowest if space.lowest.is_Integer else S.Zero
            return [space.state(lowest + n) for n in range(number)]
        if self.result.entries.count.free_symbols:
            others = [0] * (len(space.variables) - 1)
            return [as_state([n, *others]) for n in range(number)]
        return list(islice(self.result, number))

    def read(self, key: object) -> Hashable:
        """Read a state as it is written; among numbers it may hold symbols."""
        listed = self.listed or {}
        if is_hashable(state := named_state(key, listed)) and state in listed:
            return state
        parts = notation.items(key) if isinstance(key, str | tuple) else None
        unknown = UnknownStateError(f"{key!r} is not a state")
        reader = Reader(self.scope.known, coordinates(key))
        try:
            state = as_state(list(map(reader.formula, parts or coordinates(key))))
        except InvalidModelError:
            raise unknown from None
        numeric = all(isinstance(x, Expr) for each in listed for x in coordinates(each))
        exists = not self.is_finite or state in listed or self.letters_in(state)
        if not (numeric and exists) or len(coordinates(state)) != len(self.letters):
            raise unknown
        self.region_of(state)  # which refuses what is never a state
        return state

    def letters_in(self, state: Hashable) -> set[Symbol]:
        """Return the symbols that make a state stand for several; a listed one has none."""
        return set() if state in (self.listed or ()) else sp.Tuple(state).free_symbols

    def region_of(self, state: Hashable) -> Region:
        """Return the part of the region on which a state exists, with its symbols declared."""
        if self.is_finite and state in (self.listed or ()):
            return self.scope.region
        if isinstance(self.space, Labels):
            return self.scope.region.declare(self.letters_in(state), ANY, integer=True)
        return self.space.locate(state, self.scope.region)[1]

    def general(self) -> list[Hashable]:
        """Return states with letters in them that stand for all the states between them."""
        if len(self.letters) == 1:
            return list(self.letters)
        found = [(self.letters, self.region_of(self.letters))]
        for letter in self.letters:
            found = [case for each in found for case in _by_phase(letter, *each)]
        return [as_state(parts) for parts, _ in found]


def _by_phase(
    letter: Symbol, parts: tuple[Expr, ...], region: Region
) -> Iterator[tuple[tuple[Expr, ...], Region]]:
    """Give a coordinate of a state each of its values, if it has only a few."""
    if any(region.meet(side * letter - _PHASES, POSITIVE) for side in (1, -1)):
        yield parts, region
        return
    for n in range(-_PHASES, _PHASES + 1):
        if part := region.meet(letter - n, ZERO):
            yield tuple(x.xreplace({letter: sp.Integer(n)}) for x in parts), part
