"""Answers by state: a list, a table, or a formula in the state with some states apart."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import sympy as sp
from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.printing import label
from exactmarkov.algebra.regions.points import put
from exactmarkov.algebra.regions.region import Region
from exactmarkov.errors import InvalidModelError
from exactmarkov.model.states import Labels
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.mapping import StateMap
from exactmarkov.teach.check import notation
from exactmarkov.teach.check.notation import AnswerLine
from exactmarkov.teach.check.scope import Mismatch, Scope
from exactmarkov.teach.check.states import States, as_state, coordinates, in_letters

_LONGEST_STRIDE = 12  # giving up
_LISTED = 200  # speed: with more states than this, a formula is compared as a formula


class Branch(NamedTuple):
    """A value for the states that meet a condition, both in the letters of a table."""

    value: Expr
    condition: Boolean


@dataclass(frozen=True)
class AnswerTable:
    """A user's value for each state. A state that is left out has the value 0."""

    states: States
    fixed: dict[Hashable, Expr] = field(default_factory=dict)
    rules: list[Branch] = field(default_factory=list)
    provisos: list[Boolean] = field(default_factory=list)
    strides: set[int] = field(default_factory=set)  # the 2 of p(2j + 1)

    def __call__(self, state: Hashable) -> Expr:
        """Return the value at a state, which may hold symbols."""
        parts, letters = coordinates(state), self.states.letters
        for key in state, as_state(parts):
            if key in self.fixed:
                return self.fixed[key]
        if not all(isinstance(x, Expr) for x in parts) or len(parts) != len(letters):
            if any(sp.Tuple(*rule).has(*letters) for rule in self.rules):
                raise InvalidModelError(
                    f"the state {label(state)} is not a number, so a formula in the state has no "
                    "value there; give a list or a dict"
                )
            return sp.Piecewise(*self.rules, (0, True))
        named = self.fixed if sp.Tuple(*parts).free_symbols else {}
        branches = [(x, sp.And(*map(sp.Eq, parts, coordinates(key)))) for key, x in named.items()]
        values = dict(zip(letters, parts, strict=True))
        branches += [(put(x, values), when.xreplace(values)) for x, when in self.rules]
        return sp.Piecewise(*branches, (0, True))

    @cached_property
    def cover(self) -> list[tuple[Hashable, Region]]:
        """States that cover all the states between them, each with its region."""
        states, listed = self.states, self.states.listed
        is_short = states.is_finite and (
            isinstance(states.space, Labels) or len(listed or ()) <= _LISTED
        )
        if listed is not None and (is_short or not self.rules):
            cover = list(dict.fromkeys([*listed, *self.fixed]))
        else:
            cover = states.general()
            if (period := math.lcm(*self.strides)) > 1 and states.letters == tuple(cover):
                cover = [period * states.letters[0] + rest for rest in range(period)]
        return [(state, states.region_of(state)) for state in cover]

    def add(self, line: AnswerLine) -> None:
        """Read a line, whose key has been read as a state or is None."""
        scope, letters = self.states.scope, self.states.letters
        meanings, conditions = scope.spellings(letters), []
        indices: dict[Symbol, Expr] = {}
        is_general = line.key is None or bool(self.states.letters_in(line.key))
        if is_general and line.key is not None:
            for x, letter in zip(coordinates(line.key), letters, strict=True):
                if x.free_symbols <= set(scope.known):
                    conditions.append(sp.Eq(letter, x))
                elif x.is_Symbol:
                    meanings[x] = letter
                else:
                    index, value, condition = _solved_for_index(x, letter, scope)
                    meanings[index], indices[letter] = letter, value
                    conditions.append(condition)
                    self.strides.add(abs(int(x.diff(index))))
        elif not is_general and self.states.is_finite:  # a listed value has no need of a letter
            meanings = {
                name: x
                for name, x in meanings.items()
                if name.name != "i" or name in scope.space.coordinates
            }
        read = sp.Tuple(scope.cases(line.value, meanings), scope.condition(line.guards, meanings))
        value, guard = in_letters(read, meanings, "each line of the answer").xreplace(indices)
        if is_general:
            self.rules.append(Branch(value, sp.And(guard, *conditions)))
            return
        value = put(value, dict(zip(letters, coordinates(line.key), strict=False)))
        if (earlier := self.fixed.get(line.key)) is not None:
            if not earlier.is_Piecewise:
                raise InvalidModelError(f"the answer gives state {label(line.key)} two values")
            value = sp.Piecewise(*earlier.args, (value, guard))
        elif line.guards:
            value = sp.Piecewise((value, guard))
        self.fixed[line.key] = value


def _solved_for_index(x: Expr, letter: Symbol, scope: Scope) -> tuple[Symbol, Expr, Boolean]:
    """For a state such as 2m + 1, return m, its value at a state, and when it has one."""
    index, *others = x.free_symbols - set(scope.known)
    if others or not (slope := x.diff(index)).is_Integer or not 0 < abs(slope) <= _LONGEST_STRIDE:
        raise InvalidModelError(f"write the state {label(x)} as a letter, a number or 2j + 1")
    shifted = letter - x.xreplace({index: S.Zero})
    return index, shifted / slope, sp.Eq(sp.Mod(shifted, abs(slope)), 0)


def _by_name(lines: list[AnswerLine], listed: Collection[Hashable]) -> list[AnswerLine]:
    """Give lines such as "R = 1/3" and "πR = 1/3" their states; their order says nothing."""
    heads = {line.name for line in lines if line.name}
    if len(heads) < 2 and heads.isdisjoint(listed):
        return lines

    def state(name: str) -> str:
        for key in filter(None, (name, name[1:].strip(), name.removeprefix("pi").strip())):
            if key in listed:
                return key
        raise InvalidModelError(f"cannot tell which state {name} is for; write state: value")

    return [line._replace(key=state(line.name)) if line.name else line for line in lines]


def _by_position(answer: object, lines: list[AnswerLine], states: States) -> list[AnswerLine]:
    """Give the values of a list their states."""
    listed, values = states.listed, [line.value for line in lines]
    if isinstance(answer, set | frozenset):
        raise InvalidModelError("a set has no order; give the values as a list or a dict")
    if listed is not None and len(lines) == len(listed):
        return [line._replace(key=state) for line, state in zip(lines, listed, strict=True)]
    notation.require_plain_layout(answer, values)
    if listed is None or not states.is_finite:
        raise InvalidModelError(
            "cannot tell which states a list is for here; give a formula, or name each state"
        )
    for value in values:
        states.scope.cases(value)
    counted = f"are {len(lines)} values for {len(listed)} states"
    is_law = isinstance(states.result, Distribution)
    if len(lines) > len(listed):  # a result for some of the states may have been padded
        is_certain = is_law or states.scope.labels == tuple(listed)
    else:  # states with the value 0, or those of a target, may have been left out
        is_certain = is_law and 0 not in map(states.result.__getitem__, listed)
    if is_certain:
        raise Mismatch(f"There {counted}.")
    raise InvalidModelError(f"there {counted}; name the state of each value")


def _with_states(answer: object, lines: list[AnswerLine], states: States) -> list[AnswerLine]:
    """Give each line the state that it is for; one for any state keeps the key None."""
    is_list = not isinstance(answer, str) and notation.items(answer) is not None
    bare = [line.value for line in lines if line.key is None and not line.guards]
    if len(bare) == len(lines) and (is_list or lines[1:]):
        return _by_position(answer, lines, states)
    for value in bare:  # a constant may be a list with spaces, or the end of a decimal
        if isinstance(answer, str) and not states.scope.strangers(value):
            may_be_list = len(notation.spaced(value)) == len(states.listed or ())
            notation.require_plain_layout(answer, [value] if may_be_list else [])
    return [x if x.key is None else x._replace(key=states.read(x.key)) for x in lines]


def _filled(states: States, lines: list[AnswerLine], provisos: list[str]) -> AnswerTable:
    table = AnswerTable(states)
    known = set(states.scope.known)
    for line in sorted(lines, key=lambda x: x.key is None or not states.letters_in(x.key) <= known):
        table.add(line)  # so a state such as N that is named overrides a formula
    table.rules.sort(key=lambda rule: rule.condition is S.true)
    if any(rule.condition is S.true for rule in table.rules[:-1]):
        raise InvalidModelError("the answer has two formulas for all the other states")
    table.provisos.extend(map(states.scope.condition, provisos))
    if len(table.rules) == 1 and not table.fixed:  # "… if ρ < 1" says where the law exists
        value, guard = table.rules[0]
        said = [c for c in sp.And.make_args(guard) if c.free_symbols and not c.has(*states.letters)]
        table.provisos.extend(said)
        table.rules[0] = Branch(value, guard.xreplace(dict.fromkeys(said, S.true)))
    return table


def _lines(answer: object, states: States) -> tuple[list[AnswerLine], list[str]]:
    """Return the lines and provisos of an answer, which may be one of the library's results."""
    if isinstance(answer, StateMap) and replace(states, result=answer).listed is None:
        return [AnswerLine(answer[state], state) for state in states.general()], []
    lines, provisos = notation.lines(answer)
    if isinstance(answer, str) and len(lines) == 1 and not lines[0].guards and states.is_finite:
        entries = notation.spaced(lines[0].value)  # "0.4 0.6" is no one formula
        if len(entries) == len(states.listed or ()) and re.fullmatch(r"[\d./%\s]+", lines[0].value):
            lines = list(map(AnswerLine, entries))
    if not lines and isinstance(answer, str):
        raise InvalidModelError("the answer is empty")
    return _by_name(lines, states.listed or ()), provisos


def read_table(
    answer: object, result: StateMap, scope: Scope, understood: Sequence[Hashable] = ()
) -> AnswerTable:
    """Read an answer that has a value for each state of a result; the `understood` need none.

    Examples
    --------
    >>> line = MarkovProcess.birth_death(1, 2)
    >>> scope = Scope(line._model.domain, line._model)
    >>> table = read_table({0: "1/2", ...: "3^-k"}, line.stationary(), scope)
    >>> table(0), table(2)
    (1/2, 1/9)
    """
    states = States.of(result, scope)
    lines, provisos = _lines(answer, states)
    if states.listed == {} and notation.items(answer) == []:
        return AnswerTable(states)
    if states.listed == {} and lines:
        for line in lines:
            scope.cases(line.value)
        raise Mismatch("There is no state to give a value for.")
    formulas = [line.value for line in lines if line.key is None]
    if formulas and (len(lines) == 1 or not states.is_finite):
        states = States.of(result, scope, [x for value in formulas for x in scope.strangers(value)])
    table = _filled(states, _with_states(answer, lines, states), provisos)
    if not table.rules:
        table.fixed.update({s: result[s] for s in understood if s not in table.fixed})
    return table
