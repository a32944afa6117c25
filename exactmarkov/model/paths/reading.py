"""From the text of a question about the path to its variables and means."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import sympy as sp
from sympy import Expr, S, Symbol

from exactmarkov.algebra import names
from exactmarkov.algebra.printing import label, mentioned, text
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import ANY, NONNEGATIVE, NONZERO, POSITIVE, SIGNS, ZERO, Signs
from exactmarkov.errors import InvalidModelError, NoClosedFormError
from exactmarkov.model.countable import Countable
from exactmarkov.model.description import Description, StartLaw
from exactmarkov.model.events import Among, Where, read_start, read_state, union
from exactmarkov.model.finite import Finite
from exactmarkov.model.functions import refuse_as_constants, state_names, unknown_state
from exactmarkov.model.paths.automaton import totals_in
from exactmarkov.model.paths.ranges import along, read_moment, stopping_time
from exactmarkov.model.paths.sentence import Component, Mean, PathSentence, WholeLaw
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
from exactmarkov.model.paths.truth import SURE, Truth, both, compared, extreme, is_whole, member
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
from exactmarkov.syntax.parser import RELATION_SPELLINGS, Builder
from exactmarkov.syntax.reader import Reader
from exactmarkov.syntax.sentences import (
    ALONG,
    FIRST_TIME,
    MEANS,
    RETURN_TIME,
    Vocabulary,
    sentence_tree,
)

if TYPE_CHECKING:
    from lark import Token

_CONDITIONS = ("comparison", "among", "all", "either", "negation")
_OPEN_SUBSCRIPT = re.compile(r"(\w+?)_([^\W\d_]\w*)([-+−][^\W_]+)(?![\w(])|(\w+?)_(\d+)([a-z])\b")


def read_sentence(model: Description, given: object, region: Region) -> tuple[PathSentence, Region]:
    """Read a question, and declare its symbols."""
    if not isinstance(given, str):
        raise InvalidModelError(f"give the question as text, such as {_example(model)!r}")
    builder = _SentenceBuilder(given, model, region)
    try:
        return builder.sentence(), builder.region
    except InvalidModelError as error:
        place = "" if builder.failed_at is None else f" (at position {builder.failed_at + 1})"
        error.args = (*error.args, f"{place}. A question looks like {_example(model)}")
        raise


def _example(model: Description) -> str:
    first = next(iter(model.labels)) if isinstance(model, Finite) else model.coordinates or "i"
    state = label(first if isinstance(model, Finite) or len(first) > 1 else 0)
    if not isinstance(model, Finite) and len(model.variables) > 1:
        state = label((0,) * len(model.variables))
    later, now = ("X_2", "X_0") if model.discrete else ("X(t)", "X(0)")
    return f"P({later} = {state} | {now} = {state})"


class _SentenceBuilder(Builder):
    """Builds formulas in variables, events as `Truth`s, and a state at a time as a `Value`."""

    def __init__(self, source: str, model: Description, region: Region) -> None:
        super().__init__(source)
        self.model, self.region = model, region
        self.reader = Reader(region.symbols)
        self.means: dict[Symbol, Mean] = {}
        self.failed_at: int | None = None
        self._built: dict[int, Any] = {}
        self._is_asked = False  # whether this is inside a mean
        self._index: str | None = None  # the name of the index, inside a form along the path
        self._state_letters: set[str] = set()  # inside a target
        self._timed: set[Symbol] = set()  # the symbols that stand in times
        self._targets: set[Place] = set()  # of each T_a in the mean in hand
        self._bases: set[Expr] = set()  # of powers with a random exponent
        self._coordinates = {
            x.name: y
            for x, y in zip(model.coordinates, model.variables, strict=False)
            if not x.is_Dummy
        }

    def sentence(self) -> PathSentence:
        model, spelled = self.model, self._spellings()
        if (doubt := _OPEN_SUBSCRIPT.search(self.text)) and doubt[0] not in spelled:
            stem, below, rest = (part for part in doubt.groups() if part)
            if f"{below}{rest}" not in spelled and not (stem == FIRST_TIME and below in spelled):
                self.failed_at = doubt.start()
                apart = f"{rest[0]} {rest[1:]}" if rest[1:] else f"* {rest}"
                raise self.refuse(
                    f"{doubt[0]} has two readings; write {stem}_{{{below}{rest}}} "
                    f"or {stem}_{below} {apart}"
                )
        parameters = [symbol.name for symbol in model.domain.symbols]
        words = Vocabulary(self._coordinates, parameters, spelled)
        tree = sentence_tree(self.text, words, model.discrete)
        body = tree.children[1] if tree.data == "limit" else tree
        asked = self.build(body)
        if not isinstance(asked, WholeLaw):
            asked = self.formula(body)
            if not self.means:
                raise self.refuse("it asks for no probability, mean or law")
        limit = self._limit_variable(tree.children[0]) if tree.data == "limit" else None
        self._declare_the_rest()
        return PathSentence(self.text, asked, self.means, limit)

    def _spellings(self) -> dict[str, int]:
        model = self.model
        return model.spellings if isinstance(model, Finite) and not model.width else {}

    def _limit_variable(self, subscript: Tree | None) -> Symbol:
        timed = self._timed - set(self.model.domain.symbols)
        if subscript is None:
            usual = [symbol for symbol in timed if symbol.name in ("n", "t")]
            if len(found := usual or timed) != 1:
                raise self.refuse(
                    "lim needs one time n or t that tends to ∞; or name it, as in lim_{m -> oo}"
                )
            return next(iter(found))
        (move, *others) = self._members(subscript)
        ends = [self.formula(end) for end in move.children] if move.data == "move" else []
        if others or ends[1:] != [S.Infinity] or ends[0] not in timed:
            raise self.refuse("a limit is taken as a time tends to ∞, as in lim_{n -> oo}")
        return ends[0]

    def _declare_the_rest(self) -> None:
        """Other names are positive constants, and one that is raised to a time is below 1."""
        self.reader.refuse_hidden_products()
        new = self.reader.met - set(self.region.symbols)
        if isinstance(self.model, Countable) or len(self.model.variables) > 1:
            refuse_as_constants(self.reader.met, self.model.coordinates)
        self.region = self.region.declare(new)
        for base in sp.ordered(self._bases & new):
            self.region = self.region.meet(1 - base, POSITIVE) or self.region

    # What the grammar of formulas builds, with variables in it.

    def build(self, node: Tree) -> Any:
        if id(node) not in self._built:
            try:
                self._built[id(node)] = super().build(node)
            except InvalidModelError:
                self.failed_at = node.meta.start_pos if self.failed_at is None else self.failed_at
                raise
        return self._built[id(node)]

    def formula(self, node: Tree) -> Expr:
        """As a number, an event is 0 or 1."""
        if isinstance(value := self.build(node), Truth):
            return value.yes
        if isinstance(value, WholeLaw):
            raise self.refuse("law(…) stands alone; take its mean() or its entries afterwards")
        if not isinstance(value, Value):
            return super().formula(node)
        if len(point := self._point(value)) > 1:
            example = f"{next(iter(self._coordinates))}{'_n' if self.model.discrete else '(t)'}"
            raise self.refuse(
                f"the state is a tuple, not a number; name a coordinate, as {example}"
            )
        return point[0]

    def _point(self, state: Value) -> list[Expr]:
        if isinstance(self.model, Finite):
            self.model.value_at(self.model.variables[0], 0)  # refuses labels that are no numbers
        return [variable(Value(x, state.time, state.held)) for x in self.model.variables]

    def truth(self, node: Tree) -> Truth:
        if not isinstance(value := self.build(node), Truth):
            raise self.refuse(f"{quoted(self.source(node))} stands where an event should")
        return value

    def _all(self, *parts: Tree) -> Truth:
        return both(self.model, map(self.truth, parts))

    _listing = _all

    def _either(self, *parts: Tree) -> Truth:
        return ~both(self.model, (~self.truth(part) for part in parts))

    def _negation(self, part: Tree) -> Truth:
        return ~self.truth(part)

    def _piecewise(self, value: Tree, condition: Tree, otherwise: Tree) -> Expr:
        yes, no = self.truth(condition)
        return yes * self.formula(value) + no * self.formula(otherwise)

    def _brackets(self, *parts: Tree) -> Any:
        if len(parts) > 1 and all(part.data in _CONDITIONS for part in parts):
            return self._all(*parts)
        return self.build(parts[0]) if len(parts) == 1 else tuple(parts)

    _bracketed = _brackets

    def _rule(self, *parts: Tree | None) -> Any:
        raise self.refuse("a move belongs in a first time, as in E[T_{a -> b}]")

    _move = _rule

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

    def raised(self, base: Expr, exponent: Expr) -> Expr:
        if totals_in(exponent) or exponent.has(INDEX):
            self._bases.add(base)
        return super().raised(base, exponent)

    def applied(self, name: str, *arguments: Expr) -> Expr:
        if name not in ("min", "max", "abs") or not variables_in(sp.Tuple(*arguments)):
            return super().applied(name, *arguments)
        if name == "min" and (times := self._times(arguments)):
            return clock(earliest(*times))
        for one, other in pairwise(arguments):
            self._declare_thresholds(one - other)
        return extreme(name, arguments)

    def _times(self, arguments: tuple[Expr, ...]) -> list[Time]:
        """Return some formulas as stopping times, if they all are."""
        region, times = self.region, []
        try:
            for argument in arguments if totals_in(sp.Tuple(*arguments)) else ():
                time, region = stopping_time(self.model, argument, region)
                times.append(time)
        except (InvalidModelError, NoClosedFormError):
            return []
        self.region = region
        self._timed |= sp.Tuple(*arguments).free_symbols & set(region.symbols)
        return times

    # Comparisons.

    def _comparison(self, *parts: Any) -> Truth:
        links = []
        for sign, (left, right) in zip(parts[1::2], pairwise(parts[::2]), strict=True):
            relation = sp.Rel.ValidRelationOperator[RELATION_SPELLINGS.get(sign, str(sign))]
            links.append(self._link(left, SIGNS[relation], right))
        return both(self.model, links)

    def _among(self, left: Tree, word: Token, members: Tree) -> Truth:
        inside = ~both(self.model, (~self._link(left, ZERO, each) for each in members.children))
        return inside if word == "in" else ~inside

    def _link(self, left: Tree, signs: Signs, right: Tree) -> Truth:
        if signs not in (ZERO, NONZERO):
            return self._compared(self.formula(left), signs, self.formula(right))
        if self._label(left) is not None or left.data == "quoted":
            left, right = right, left
        elif self._label(right) is None and not isinstance(self.build(left), Value):
            left, right = (right, left) if isinstance(self.build(right), Value) else (left, right)
        if isinstance(state := self.build(left), Value):
            equal = self._is_at(state, right)
        else:
            equal = self._equal(self._entries(left), self._entries(right))
        return equal if signs == ZERO else ~equal

    def _entries(self, node: Tree) -> list[Expr]:
        if isinstance(value := self.build(node), Value):
            return self._point(value)
        return list(map(self.formula, value)) if type(value) is tuple else [self.formula(node)]

    def _equal(self, left: list[Expr], right: list[Expr]) -> Truth:
        if len(left) != len(right):
            raise self.refuse(f"{len(left)} coordinate(s) are compared with {len(right)}")
        return both(
            self.model, (self._compared(a, ZERO, b) for a, b in zip(left, right, strict=True))
        )

    def _is_at(self, state: Value, other: Tree) -> Truth:
        """Return the event that a state is a label, a point, or the state at another time."""
        model = self.model
        if (place := self._label(other)) is not None:
            return member(Among(frozenset([place])), state)
        is_labelled = isinstance(model, Finite) and not model.width
        if isinstance(model, Finite) and is_labelled and other.data in ("name", "quoted", "run"):
            raise unknown_state(self.source(other).strip("'\""), model.states)
        if is_labelled and isinstance(value := self.build(other), Value):
            return self._compared(variable(state), ZERO, variable(value))
        entries = sp.Tuple(*self._entries(other))
        if not (variables_in(entries) or entries.has(INDEX) or is_labelled):
            new = entries.free_symbols - set(self.region.symbols)
            try:
                place, region = read_state(model, _as_state(entries), self.region)
            except InvalidModelError:  # the event is then impossible
                place, region = None, Region()
            if place is not None and (region is self.region or (new and new <= set(entries))):
                self.region = region
                return member(
                    place if isinstance(place, Where) else Among(frozenset([place])), state
                )
        return self._equal(self._point(state), list(entries))

    def _compared(self, left: Expr, signs: Signs, right: Expr) -> Truth:
        self._declare_thresholds(left - right if left.is_finite is not False else right)
        return compared(self.model, left, signs, right)

    def _declare_thresholds(self, gap: Expr) -> None:
        """A symbol that is compared with a state, a count or a time ranges over all of those."""
        if not (symbols := variables_in(gap)):
            return
        constant, rest = gap.as_independent(*symbols, as_Add=True)
        terms = {term.as_coeff_Mul()[1] for term in sp.Add.make_args(constant)}
        new = terms & self.reader.met - set(self.region.symbols)
        totals = [x.quantity for x in totals_in(rest)]
        is_count = totals and all(
            isinstance(x, Total) and not x.body.atoms(Symbol) - {*_sets(x)} for x in totals
        )
        may_be_negative = self.model.has_negative_states and not is_count
        whole = is_whole(self.model, rest, self.region)
        self.region = self.region.declare(new, ANY if may_be_negative else NONNEGATIVE, whole)
        if any(isinstance(x, Total) and x.is_clock for x in totals):
            self._timed |= constant.free_symbols & self.reader.met

    # States and first times.

    def _label(self, node: Tree) -> int | None:
        """Return the place of the label that a node spells; numbers need no such search."""
        if not isinstance(self.model, Finite) or (self.model.width and node.data != "quoted"):
            return None
        return self.model.spelled(self.source(node))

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
        return _as_state(entries)

    def _random(self, make: Any, *arguments: object) -> Any:
        if not self._is_asked:
            raise self.refuse("what is random belongs inside P(…), E[…], Var(…), Cov(…) or law(…)")
        return make(*arguments)

    def _subscripted(self, stem: Token, subscript: Tree) -> Any:
        members = self._members(subscript)
        if stem in (FIRST_TIME, RETURN_TIME):
            time = self._random(self._first_time, members)
            if stem == FIRST_TIME and len(members) == 1 and members[0].data not in _CONDITIONS:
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
            elif node.data in _CONDITIONS and self._label(node) is None:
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

    # Operators.

    def _operator(self, head: Token, subscript: Tree | None, inside: Tree) -> Any:
        if head in ALONG:
            if inside.data != "along":
                raise self.refuse(f"{head} needs a range, as in {head}(… for k < n)")
            return self._random(self._form, str(head), *inside.children)
        if inside.data == "along" or (head not in MEANS and inside.children[1] is not None):
            raise self.refuse(f"{head}(…) takes no {'range' if inside.data == 'along' else 'bar'}")
        listing, given = inside.children
        if head in MEANS:
            return self._asked(str(head), subscript, listing, given)
        if head in ("jumps", "jump_time"):
            return self._random(self._of_jumps, str(head), listing.children)
        return self._random(self._state_at, names.symbol(str(head)).name, listing.children)

    def _extreme(self, head: Token, form: Tree) -> Any:
        if (name := head[:-1].strip().lower()) not in ("max", "min"):
            raise self.refuse(f"{name} takes no range")
        return self._random(self._form, name, *form.children)

    def _asked(self, head: str, subscript: Tree | None, listing: Tree, given: Tree | None) -> Any:
        if self._index or self._state_letters:
            raise self.refuse(f"{head}(…) cannot stand inside a form along the path, or a target")
        start = None if subscript is None else self._start(self._members(subscript))
        was_asked, self._is_asked = self._is_asked, True
        outer_targets, self._targets = self._targets, set()
        parts = listing.children
        if head == "Cov" and len(parts) != 2:
            raise self.refuse("Cov takes two values, as in Cov(Y, Z)")
        if head == "P" or (head != "Cov" and len(parts) > 1):
            parts = [listing]
            self.truth(listing)
        components = list(self._components(parts[0])) if head == "law" else []
        values = [x for each in components for x in each.values] or list(map(self.formula, parts))
        condition = SURE if given is None else self.truth(given)
        targets = frozenset(self._targets)
        self._is_asked, self._targets = was_asked, outer_targets
        if not variables_in(sp.Tuple(*values)) and sp.Tuple(*values).free_symbols - {*self.means}:
            raise self.refuse(
                f"nothing in {quoted(self.source(listing))} depends on the path; give the state "
                "its time, and a first time its target"
            )
        if head == "law":
            return WholeLaw(tuple(components), condition.yes, start, targets)
        mean = Mean(tuple(values) * (2 if head == "Var" else 1), condition.yes, start, targets)
        symbol = next((x for x, other in self.means.items() if other == mean), sp.Dummy("mean"))
        self.means[symbol] = mean
        return symbol

    def _components(self, node: Tree) -> Iterator[Component]:
        if type(value := self.build(node)) is tuple:
            for part in value:
                yield from self._components(part)
        elif not isinstance(value, Value):
            yield Component((self.formula(node),), False)
        elif isinstance(self.model, Finite):
            yield Component((variable(value),), True)
        else:
            yield Component(tuple(self._point(value)), True)

    def _start(self, members: list[Tree]) -> StartLaw:
        if len(members) != 1:
            raise self.refuse("the start is one state; a tuple goes in brackets, as in E_{(1, 0)}")
        is_steady = self.source(members[0]) == "stationary"
        state = "stationary" if is_steady else self._given_state(members[0])
        start, self.region = read_start(self.model, state, self.region)
        return start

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

    def _form(self, name: str, body: Tree, tests: Tree) -> Any:
        """Build a sum, a count, an extreme or a quantifier."""
        if self._index or self._state_letters:
            raise self.refuse("the forms along the path do not nest")
        if name in (wrong := ("integral", "time") if self.model.discrete else ("sum", "count")):
            right = ("sum", "count") if self.model.discrete else ("integral", "time")
            kind = "chain" if self.model.discrete else "process"
            raise self.refuse(f"a {kind} has no {name}(…); write {right[wrong.index(name)]}(…)")
        index, ends = self._range(body, tests)
        self._index = index
        is_event = name in ("count", "time", "all", "any")
        value = self.truth(body) if is_event else self.formula(body)
        self._index = None
        self._timed |= sp.Tuple(*(end for end, _ in ends.values())).free_symbols & self.reader.met
        built, self.region = along(self.model, name, value, ends, self.region)
        return built

    def _range(self, body: Tree, tests: Tree) -> tuple[str, dict[int, tuple[Expr, bool]]]:
        """Return the index, and by side (−1 or 1) its bound and whether that is included."""
        chains = tests.children if tests.data == "all" else [tests]
        links = [
            (chain.children[n - 1], RELATION_SPELLINGS.get(sign, sign), chain.children[n + 1])
            for chain in chains
            if chain.data == "comparison"
            for n, sign in list(enumerate(chain.children))[1::2]
        ]
        sides = [[self.source(x) for x in (a, b) if x.data == "name"] for a, _, b in links]
        used = {self.source(node) for node in body.find_data("name")}
        shared = [word for word in (sides[0] if sides else []) if all(word in s for s in sides)]
        index = max(shared, key=lambda word: word in used, default=None)
        ends = {}
        for left, sign, right in links:
            is_left = self.source(left) == index
            if sign in ("<", "<=", ">", ">="):
                side = 1 if is_left == ("<" in sign) else -1
                ends[side] = (right if is_left else left), "=" in sign
        if index is None or len(ends) != len(links) or len(links) < len(chains):
            raise self.refuse(
                f"{quoted(self.source(tests))} is no range; write k < n, 1 <= k <= n or k >= 1"
            )
        bounds = {side: (self.formula(end), included) for side, (end, included) in ends.items()}
        return names.symbol(index).name, bounds


def _only_target(time: Time) -> frozenset[Place]:
    if not isinstance(time, Hit):
        return frozenset()
    return time.states.places if isinstance(time.states, Among) else frozenset([time.states])


def _sets(total: Total) -> list[Symbol]:
    """Return the variables in the body of a total that are 0 or 1."""
    values = ((symbol, symbol.quantity) for symbol in variables_in(total.body))
    return [x for x, own in values if isinstance(own, Value) and not isinstance(own.what, Symbol)]


def _as_state(entries: sp.Tuple) -> object:
    point = tuple(int(x) if x.is_Integer else x for x in entries)
    return point if len(point) > 1 else point[0]
