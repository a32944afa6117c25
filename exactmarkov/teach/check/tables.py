"""Answers by state: a list, a table, or a formula in the state with some states apart."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count, islice
from typing import Any, NamedTuple

import sympy as sp
from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra import names
from exactmarkov.algebra.printing import label
from exactmarkov.algebra.regions.points import put
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import ANY, NONNEGATIVE, POSITIVE, ZERO
from exactmarkov.errors import InvalidModelError, UnknownStateError
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.entries import Indexed
from exactmarkov.results.mapping import StateMap
from exactmarkov.syntax.reader import Reader
from exactmarkov.teach.check import notation
from exactmarkov.teach.check.scope import Mismatch, Scope

_LISTED = 200  # with more states than this, a formula is compared as a formula
_LONGEST = 10_000  # with more, it is not listed at all
_PHASES = 40  # a coordinate with no more values than this is taken one value at a time


def coordinates(state: Any) -> tuple[Any, ...]:
    """Return a state as a tuple, with its integers as SymPy's."""
    parts = state if isinstance(state, tuple | sp.Tuple) else (state,)
    return tuple(sp.Integer(x) if type(x) is int else x for x in parts)


def _state(parts: Sequence[Any]) -> Any:
    plain = tuple(int(x) if isinstance(x, sp.Integer) else x for x in parts)
    return plain if len(plain) > 1 else plain[0]


def named_state(key: Any, states: Sequence[Hashable]) -> Any:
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


def _in_order(result: StateMap) -> Iterator[Any]:
    """Yield the states of a result; with a symbolic size, all that it may have."""
    entries = result.entries
    if isinstance(entries, Indexed):
        first, last = entries.formula.first, entries.formula.last
        if not first.is_Integer or not last.is_number:
            return count(int(first) if first.is_Integer else 0)
    return iter(result)


def own_letters(result: StateMap, scope: Scope) -> tuple[Symbol, ...]:
    """Return the names that the model gives to the coordinates of a result's states."""
    own = scope.model.coordinates if scope.model else ()
    return tuple(own or getattr(result.entries, "coordinates", ()))


class Rule(NamedTuple):
    """A value for the states that meet a condition, both in the letters of a table."""

    value: Expr
    condition: Boolean


@dataclass(frozen=True)
class Layout:
    """The states of a result, and letters that stand for the coordinates of any one of them."""

    result: StateMap
    scope: Scope
    letters: tuple[Symbol, ...]

    @classmethod
    def of(cls, result: StateMap, scope: Scope, used: Sequence[Symbol] = ()) -> Layout:
        """Choose the letters: those that an answer has used, the model's own, or i, j, k and n."""
        size = len(coordinates(next(_in_order(result), 0)))
        own = own_letters(result, scope)
        usual = [*"jkin", "l"] if size == 1 else [*"ijkn"]
        taken = {symbol.name for symbol in scope.known}
        spare = [Symbol(x) for x in (*usual, *(f"j{n}" for n in range(size))) if x not in taken]
        if size == 1:
            own = tuple(x for x in used if x in own or x.name in (*usual, names.STATE_NAME))[:1]
        elif set(used) & set(spare) - set(own) and not set(used) & set(own):
            own = ()
        return cls(result, scope, own if len(own) == size else tuple(spare[:size]))

    def read_state(self, key: Any) -> Any:
        """Read a state as it is written; among numbers it may hold symbols."""
        listed = self.listed or []
        if (state := named_state(key, listed)) in listed:
            return state
        parts = notation.items(key) if isinstance(key, str | tuple) else None
        unknown = UnknownStateError(f"{key!r} is not a state")
        try:
            pattern = tuple(
                map(Reader(self.scope.known, coordinates(key)).formula, parts or coordinates(key))
            )
        except InvalidModelError:
            raise unknown from None
        numeric = all(isinstance(x, Expr) for state in listed for x in coordinates(state))
        symbols = sp.Tuple(*pattern).free_symbols
        if len(pattern) != len(self.letters) or not numeric:
            raise unknown
        if self.is_finite and not symbols and _state(pattern) not in listed:
            raise unknown
        return _state(pattern)

    @cached_property
    def listed(self) -> list[Any] | None:
        """The states that the result lists, or None if it is a formula for too many."""
        try:
            size = len(self.result)
        except InvalidModelError:
            return None
        is_formula = isinstance(self.result.entries, Indexed)
        return None if is_formula and size > _LONGEST else self.first(size)

    def first(self, number: int) -> list[Any]:
        """Return the first few states."""
        return list(islice(_in_order(self.result), number))

    @property
    def is_finite(self) -> bool:
        """Whether the listed states are all that there are."""
        return self.listed is not None and getattr(self.result.entries, "rest", None) is None

    def region_of(self, state: Any) -> Region:
        """Return the part of the region on which a state exists, with its symbols declared."""
        entries, region = self.result.entries, self.scope.region
        if self.is_finite and not any(getattr(x, "free_symbols", 0) for x in coordinates(state)):
            return region
        if not isinstance(entries, Indexed):
            return self.scope.locating(state).region
        (index,), formula = coordinates(state), entries.formula
        signs = NONNEGATIVE if formula.first.is_nonnegative else ANY
        region = region.declare(index.free_symbols, signs, integer=True)
        ends = [index - formula.first] * (not formula.first.is_infinite)
        ends += [formula.last - index] * (not formula.last.is_infinite)
        if (part := region.meet_all((end, NONNEGATIVE) for end in ends)) is None:
            raise UnknownStateError(f"{label(state)} is not a state")
        return part

    def general(self) -> Iterator[Any]:
        """Yield states with letters in them that stand for all the states between them."""

        def phases(parts: tuple[Any, ...], region: Region, slot: int) -> Iterator[Any]:
            if slot == len(parts):
                yield _state(parts)
                return
            x = parts[slot]
            if len(parts) == 1 or any(region.meet(s * x - _PHASES, POSITIVE) for s in (1, -1)):
                yield from phases(parts, region, slot + 1)
                return
            for n in range(-_PHASES, _PHASES + 1):
                if part := region.meet(x - n, ZERO):
                    yield from phases((*parts[:slot], n, *parts[slot + 1 :]), part, slot + 1)

        yield from phases(self.letters, self.region_of(_state(self.letters)), 0)


@dataclass(frozen=True)
class Table:
    """A user's value for each state. A state that is left out has the value 0."""

    layout: Layout
    fixed: dict[Any, Expr] = field(default_factory=dict)
    rules: list[Rule] = field(default_factory=list)
    provisos: list[Boolean] = field(default_factory=list)

    def __call__(self, state: Any) -> Expr:
        """Return the value at a state, which may hold symbols."""
        parts = coordinates(state)
        if (plain := _state(parts)) in self.fixed or state in self.fixed:
            return self.fixed.get(plain, self.fixed.get(state))
        letters = self.layout.letters
        if not all(isinstance(x, Expr) for x in parts) or len(parts) != len(letters):
            if any(sp.Tuple(*rule).has(*letters) for rule in self.rules):
                raise InvalidModelError(
                    f"the state {label(state)} is not a number, so a formula in the state has no "
                    "value there; give a list or a dict"
                )
            return sp.Piecewise(*self.rules, (0, True))
        branches = [
            (value, sp.And(*map(sp.Eq, parts, coordinates(key))))
            for key, value in (self.fixed.items() if sp.Tuple(*parts).free_symbols else ())
        ]
        values = dict(zip(letters, parts, strict=True))
        branches += [(put(v, values), c.xreplace(values)) for v, c in self.rules]
        return sp.Piecewise(*branches, (0, True))

    @cached_property
    def states(self) -> list[tuple[Any, Region]]:
        """States that cover all the states between them, each with its region."""
        layout, listed = self.layout, self.layout.listed
        if listed is not None and (not self.rules or (layout.is_finite and len(listed) <= _LISTED)):
            states = list(dict.fromkeys([*listed, *self.fixed]))
        elif listed is not None and not isinstance(layout.result.entries, Indexed):
            states = listed if layout.is_finite else list(layout.general())
        else:
            states = list(layout.general())
        return [(state, layout.region_of(state)) for state in states]


class _TableReader:
    """Fills a table, one line at a time."""

    def __init__(self, layout: Layout) -> None:
        self.layout, self.scope, self.table = layout, layout.scope, Table(layout)
        self.known = set(layout.listed or [])

    def _usual_letters(self) -> dict[Symbol, Expr]:
        """Map each name that may stand for the state to the letter of the table."""
        letters = self.layout.letters
        if len(letters) > 1:
            return {letter: letter for letter in letters}
        return dict.fromkeys([*self.scope.state_letters(), *letters], letters[0])

    def is_general(self, line: notation.Line) -> bool:
        """Say whether a line is for any state, and not for one such as 0 or N."""
        if line.key is None or line.key is ...:
            return True
        if line.key in self.known:
            return False
        pattern = coordinates(self.layout.read_state(line.key))
        return any(isinstance(x, Symbol) and x not in self.scope.known for x in pattern)

    def add(self, line: notation.Line) -> None:
        """Read one line."""
        key = line.key
        if key not in self.known and key is not None and key is not ...:
            key = self.layout.read_state(key)
        meanings, conditions = self._usual_letters(), []
        if key not in self.known and key is not None and key is not ...:
            pattern = coordinates(key)
            self.layout.region_of(key)
            for x, letter in zip(pattern, self.layout.letters, strict=True):
                if x.is_Symbol and x not in self.scope.known:
                    meanings[x] = letter
                elif x.free_symbols <= set(self.scope.known):
                    conditions.append(sp.Eq(letter, x))
                else:
                    raise InvalidModelError(f"write the state {key} as a letter or a number")
            key = None if sp.Tuple(*pattern).free_symbols else _state(pattern)
        value = self.scope.cases(line.value, meanings)
        guard = self.scope.condition(list(line.guards), meanings)
        used = (value.free_symbols | guard.free_symbols) & set(meanings)
        if len({meanings[symbol] for symbol in used}) < len(used):
            raise InvalidModelError("use one letter for the state in each line of the answer")
        value, guard = value.xreplace(meanings), guard.xreplace(meanings)
        if key is None or key is ...:
            self.table.rules.append(Rule(value, sp.And(guard, *conditions)))
            return
        value = put(value, dict(zip(self.layout.letters, coordinates(key), strict=False)))
        if line.guards or key in self.table.fixed:
            earlier = self.table.fixed.get(key, sp.Piecewise((0, False), (S.NaN, True)))
            if key in self.table.fixed and not earlier.is_Piecewise:
                raise InvalidModelError(f"the answer gives state {label(key)} two values")
            value = sp.Piecewise(*earlier.args, (value, guard))
        self.table.fixed[key] = value


def _own_lines(answer: StateMap, layout: Layout) -> list[notation.Line]:
    """Return the lines of one of the library's results, given as an answer."""
    if Layout(answer, layout.scope, layout.letters).listed is not None:
        return notation.lines(answer)[0]
    return [notation.Line(answer[state], state) for state in layout.general()]


def _by_name(lines: list[notation.Line], layout: Layout) -> list[notation.Line]:
    """Give lines such as "R = 1/3" and "πR = 1/3" their states; their order says nothing."""
    heads = {line.name for line in lines if line.name}
    if len(heads) < 2 and not heads & set(layout.listed or ()):
        return lines

    def state(name: str) -> str:
        for key in filter(None, (name, name[1:])):
            if key in (layout.listed or ()):
                return key
        raise InvalidModelError(f"cannot tell which state {name} is for; write state: value")

    return [line._replace(key=state(line.name)) if line.name else line for line in lines]


def _by_position(answer: Any, lines: list[notation.Line], layout: Layout) -> list[notation.Line]:
    """Give the values of a list their states."""
    states, values = layout.listed, [line.value for line in lines]
    if isinstance(answer, set | frozenset):
        raise InvalidModelError("a set has no order; give the values as a list or a dict")
    if states is not None and len(lines) == len(states):
        return [line._replace(key=state) for line, state in zip(lines, states, strict=True)]
    notation.require_plain_layout(answer, values)
    if states is None or not layout.is_finite:
        raise InvalidModelError(
            "cannot tell which states a list is for here; give a formula, or name each state"
        )
    for value in values:
        layout.scope.cases(value)
    counted = f"are {len(lines)} values for {len(states)} states"
    if len(lines) > len(states):
        model = layout.scope.model  # a result for some of its states may have been padded
        is_certain = model is None or model.labels == tuple(states)
    else:  # states with the value 0, or those of a target, may have been left out
        is_certain = isinstance(layout.result, Distribution) and 0 not in layout.result.values()
    if is_certain:
        raise Mismatch(f"There {counted}.")
    raise InvalidModelError(f"there {counted}; name the state of each value")


def _require_one_reading(answer: str, lines: list[notation.Line], layout: Layout) -> None:
    """Refuse a formula for all states that may be a list with spaces, or the end of a decimal."""
    for line in lines:
        if line.key is None and not line.guards and not layout.scope.strangers(line.value):
            may_be_list = len(notation.spaced(line.value)) == len(layout.listed or ())
            notation.require_plain_layout(answer, [line.value] if may_be_list else [])


def read_table(answer: Any, result: StateMap, scope: Scope) -> Table:
    """Read an answer that has a value for each state of a result.

    Examples
    --------
    >>> law = MarkovProcess.birth_death(1, 2).stationary()
    >>> table = read_table({0: "1/2", ...: "3^-k"}, law, Scope(law.entries.region))
    >>> table(0), table(2)
    (1/2, 1/9)
    """
    layout = Layout.of(result, scope)
    own = isinstance(answer, StateMap)
    lines, provisos = (_own_lines(answer, layout), []) if own else notation.lines(answer)
    if not lines and isinstance(answer, str):
        raise InvalidModelError("the answer is empty")
    if layout.listed == [] and notation.items(answer) == []:
        return Table(layout)
    if layout.listed == [] and lines:
        for line in lines:
            scope.cases(line.value)
        raise Mismatch("There is no state to give a value for.")
    lines = _by_name(lines, layout)
    formulas = [line.value for line in lines if line.key is None or line.key is ...]
    if formulas and (len(lines) == 1 or not layout.is_finite):
        layout = Layout.of(result, scope, [x for value in formulas for x in scope.strangers(value)])
    is_list = not isinstance(answer, str) and notation.items(answer) is not None
    if all(line.key is None and not line.guards for line in lines) and (is_list or lines[1:]):
        lines = _by_position(answer, lines, layout)
    elif isinstance(answer, str):
        _require_one_reading(answer, lines, layout)
    reader = _TableReader(layout)
    for line in sorted(lines, key=reader.is_general):  # a state that is named overrides a formula
        reader.add(line)
    table = reader.table
    table.rules.sort(key=lambda rule: rule.condition is S.true)
    if any(rule.condition is S.true for rule in table.rules[:-1]):
        raise InvalidModelError("the answer has two formulas for all the other states")
    table.provisos.extend(map(scope.condition, provisos))
    if len(table.rules) == 1 and not table.fixed:  # "… if ρ < 1" says where the law exists
        value, guard = table.rules[0]
        parts = [c for c in sp.And.make_args(guard) if c.free_symbols]
        said = [c for c in parts if not c.has(*layout.letters)]
        table.provisos.extend(said)
        table.rules[0] = Rule(value, guard.xreplace(dict.fromkeys(said, S.true)))
    return table
