"""A whole question: its means and laws, their starts, and a limit in front."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import sympy as sp
from sympy import Expr, S, Symbol

from exactmarkov.algebra import names
from exactmarkov.algebra.printing import label
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import POSITIVE
from exactmarkov.errors import InvalidModelError
from exactmarkov.model.countable import Countable
from exactmarkov.model.description import Description, StartLaw
from exactmarkov.model.events import read_start
from exactmarkov.model.finite import Finite
from exactmarkov.model.functions import refuse_as_constants
from exactmarkov.model.paths.sentence import Component, Mean, PathSentence, WholeLaw
from exactmarkov.model.paths.truth import SURE
from exactmarkov.model.paths.variables import (
    Value,
    variable,
    variables_in,
)
from exactmarkov.syntax.grammar import Tree, quoted
from exactmarkov.syntax.latex import in_plain_text
from exactmarkov.syntax.sentences import (
    ALONG,
    FIRST_TIME,
    MEANS,
    Vocabulary,
    sentence_tree,
)

if TYPE_CHECKING:
    from lark import Token

from exactmarkov.model.paths.reading.forms import FormBuilder

_OPEN_SUBSCRIPT = re.compile(
    r"\b(\w+?)_([^\W\d_]\w{0,50})([-+−][^\W_]+)(?![\w(])|\b(\w+?)_(\d+)([a-z])\b"
)


def read_sentence(model: Description, given: object, region: Region) -> tuple[PathSentence, Region]:
    """Read a question, and declare its symbols."""
    if not isinstance(given, str):
        raise InvalidModelError(f"give the question as text, such as {_example(model)!r}")
    builder = _SentenceBuilder(in_plain_text(given, letters_apart=False), model, region)
    try:
        return builder.sentence(), builder.region
    except InvalidModelError as error:
        place = "" if builder.failed_at is None else f" (at position {builder.failed_at + 1})"
        error.args = (*error.args, f"{place}. A question looks like {_example(model)}")
        raise


def _example(model: Description) -> str:
    width = len(model.variables)
    state = label(
        model.states[0] if isinstance(model, Finite) else (0,) * width if width > 1 else 0
    )
    later, now = ("X_2", "X_0") if model.discrete else ("X(t)", "X(0)")
    return f"P({later} = {state} | {now} = {state})"


class _SentenceBuilder(FormBuilder):
    """Builds P(…), E[…], Var(…), Cov(…) and law(…), and the formula in them."""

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
        if listing.data == "restricted":
            raise self.refuse(f"{head}(…) takes no semicolon")
        if head in ("jumps", "jump_time"):
            return self._random(self._of_jumps, str(head), listing.children)
        return self._random(self._state_at, names.symbol(str(head)).name, listing.children)

    def _asked(self, head: str, subscript: Tree | None, listing: Tree, given: Tree | None) -> Any:
        if self._index or self._state_letters:
            raise self.refuse(f"{head}(…) cannot stand inside a form along the path, or a target")
        start = None if subscript is None else self._start(self._members(subscript))
        was_asked, self._is_asked = self._is_asked, True
        outer_targets, self._targets = self._targets, set()
        parts = self._arguments(head, listing)
        components = list(self._components(parts[0])) if head == "law" else []
        values = [x for each in components for x in each.values] or list(map(self.finite, parts))
        condition = SURE if given is None else self.truth(given)
        targets = frozenset(self._targets)
        self._is_asked, self._targets = was_asked, outer_targets
        unknown = sp.Tuple(*values).free_symbols - {*self.means}
        if not variables_in(sp.Tuple(*values)) and unknown:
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

    def _arguments(self, head: str, listing: Tree) -> list[Tree]:
        """Return what is asked about. Except in Cov, commas join events."""
        if listing.data == "restricted":
            if head != "E":
                raise self.refuse("a semicolon belongs in a mean over an event, as in E[Y; A]")
            return [listing]
        if head == "Cov" and len(listing.children) != 2:
            raise self.refuse("Cov takes two values, as in Cov(Y, Z)")
        if head == "P" or (head != "Cov" and len(listing.children) > 1):
            self.truth(listing)
            return [listing]
        return list(listing.children)

    def _restricted(self, value: Tree, event: Tree) -> Expr:
        return self.finite(value) * self.truth(event).yes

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
