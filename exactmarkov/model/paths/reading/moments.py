"""Names and subscripts: the state at a time, and first times."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra import names
from exactmarkov.algebra.printing import mentioned, text
from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.events import Among, Where, read_state, union
from exactmarkov.model.finite import Finite
from exactmarkov.model.functions import state_names, unknown_state
from exactmarkov.model.paths.ranges import read_moment, stopping_time
from exactmarkov.model.paths.times import (
    NOW,
    Cover,
    Crossing,
    Hit,
    Running,
    Steps,
    Time,
    earliest,
    steps,
    then,
)
from exactmarkov.model.paths.variables import (
    INDEX,
    Total,
    Value,
    clock,
    variable,
    variables_in,
)
from exactmarkov.model.states import Place
from exactmarkov.model.transitions import read_transitions
from exactmarkov.syntax.grammar import Tree, quoted
from exactmarkov.syntax.sentences import (
    FIRST_TIME,
    RETURN_TIME,
)

if TYPE_CHECKING:
    from lark import Token

from exactmarkov.model.paths.reading.comparisons import ComparisonBuilder, as_state
from exactmarkov.model.paths.reading.formulas import CONDITIONS


class MomentBuilder(ComparisonBuilder):
    """Builds X_n, T_a, `cover` and the times of jumps."""

    def _name(self, name: Token) -> Any:
        word = names.symbol(str(name)).name
        if word in self._state_letters:
            return self._state(word, Value(None, Running()))
        if word == self._index:
            return INDEX
        is_parameter = word in (symbol.name for symbol in self.model.domain.symbols)
        if word == "cover" and not is_parameter:
            return self._random(self._cover)
        is_bare_state = word == names.STATE_NAME or (word in self._coordinates and self._index)
        if is_bare_state and not is_parameter:
            timed = f"{name}_n" if self.model.discrete else f"{name}(t)"
            raise self.refuse(f"{name} may be a constant or the state; for that write {timed}")
        return self.reader.adopt(super()._name(name), str(name))

    def _members(self, subscript: Tree) -> list[Tree]:
        if subscript.data == "bracketed":
            subscript.meta.start_pos += 1  # the bar is no part of a label
            return [subscript]
        (inner,) = subscript.children
        return list(inner.children) if inner.data == "members" else [inner]

    def _given_state(self, node: Tree) -> object:
        """Return a state as a user of the named questions would give it."""
        if (place := self._label(node)) is not None:
            return self.model.state(place)
        if isinstance(self.model, Finite) and (not self.model.width or node.data == "quoted"):
            raise unknown_state(self.source(node).strip("'\""), self.model.states)
        if variables_in(entries := sp.Tuple(*self._entries(node))) or entries.has(INDEX):
            raise self.refuse("a start or a target cannot depend on the path")
        return as_state(entries)

    def _subscripted(self, stem: Token, subscript: Tree) -> Any:
        members = self._members(subscript)
        if stem in (FIRST_TIME, RETURN_TIME):
            time = self._random(self._first_time, members)
            if stem == FIRST_TIME and len(members) == 1 and members[0].data not in CONDITIONS:
                self._targets |= _only_target(time)
            return clock(then(Steps(1), time) if stem == RETURN_TIME else time)
        word = names.symbol(str(stem)).name
        if word != names.STATE_NAME and word not in self._coordinates:
            raise self.refuse(f"{stem} takes no subscript; the state is X, and a first time T")
        return self._random(self._state_at, word, members)

    def _state_at(self, word: str, times: list[Tree]) -> Any:
        if len(times) != 1:
            raise self.refuse(f"{word} takes one time")
        at = self.formula(times[0])
        moment, self.region = read_moment(self.model, at, self.region)
        self._timed |= at.free_symbols & self.reader.met
        return self._state(word, moment)

    def _state(self, word: str, moment: Value) -> Any:
        if len(self.model.variables) == 1 or word == names.STATE_NAME:
            return moment
        return variable(Value(self._coordinates[word], moment.time, moment.held))

    def _first_time(self, members: list[Tree]) -> Time:
        targets, times = [], []
        for node in members:
            if node.data == "move" and self._label(node) is None:
                moves, self.region = read_transitions(self.model, self.source(node), self.region)
                times.append(Crossing(moves))
            elif node.data in CONDITIONS and self._label(node) is None:
                targets.append(self._target(node))
            else:
                place, self.region = read_state(self.model, self._given_state(node), self.region)
                targets.append(place)
        return earliest(*([Hit(union(self.model, targets))] if targets else []), *times)

    def _target(self, node: Tree) -> Among | Where:
        """Read a condition on the state, which has its usual names there."""
        typed = {names.symbol(str(x.children[0])).name for x in node.find_data("name")}
        letters = typed & {names.STATE_NAME, *self._coordinates}
        if not letters and len(self.model.variables) == 1:
            usual = state_names((), self.model.domain.symbols)
            letters = set([letter for letter in usual if letter in typed][:1])
        self._state_letters, index = letters, self._index
        self._index = None if index in letters else index
        membership = self.truth(node).membership
        self._state_letters, self._index = set(), index
        if membership is None or membership[1] != Running():
            raise self.refuse(
                f"{quoted(self.source(node))} is not a condition on the state alone; call that X"
            )
        return membership[0]

    def _cover(self) -> Expr:
        if not isinstance(self.model, Finite):
            raise NoClosedFormError("the cover time needs a model whose states can be listed")
        return clock(Cover((1 << len(self.model.states)) - 1))

    def _of_jumps(self, head: str, arguments: list[Tree]) -> Expr:
        if self.model.discrete:
            raise self.refuse(
                f"{head} is for a process; in a chain, write count(X_k != X_{{k+1}} for k < n)"
            )
        if len(arguments) != 1:
            raise self.refuse(f"{head} takes one argument")
        argument = self.formula(arguments[0])
        if head == "jumps":
            last, self.region = stopping_time(self.model, argument, self.region)
            self._timed |= argument.free_symbols & self.reader.met
            return variable(Total(S.One, NOW, last, per_jump=True))
        if argument.free_symbols:
            raise NoClosedFormError(f"there is no method for jump number {text(argument)}; give it")
        if not (argument.is_Integer and argument >= 0):
            raise self.refuse(f"there is no jump number {mentioned(argument)}")
        return clock(steps(int(argument)))


def _only_target(time: Time) -> frozenset[Place]:
    if not isinstance(time, Hit):
        return frozenset()
    return time.states.places if isinstance(time.states, Among) else frozenset([time.states])
