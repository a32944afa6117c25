"""Comparisons of numbers and of states, and the extremes that are written by comparisons."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING, Any

import sympy as sp
from sympy import Expr, Symbol

from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import ANY, NONNEGATIVE, NONZERO, SIGNS, ZERO, Signs
from exactmarkov.errors import InvalidModelError, NoClosedFormError
from exactmarkov.model.events import Among, Where, read_state
from exactmarkov.model.finite import Finite
from exactmarkov.model.functions import unknown_state
from exactmarkov.model.paths.automaton import totals_in
from exactmarkov.model.paths.ranges import stopping_time
from exactmarkov.model.paths.times import (
    Time,
    earliest,
)
from exactmarkov.model.paths.truth import Truth, both, compared, extreme, is_whole, member
from exactmarkov.model.paths.variables import (
    INDEX,
    Total,
    Value,
    clock,
    is_indicator,
    variable,
    variables_in,
)
from exactmarkov.syntax.builder import RELATION_SPELLINGS
from exactmarkov.syntax.grammar import Tree

if TYPE_CHECKING:
    from lark import Token

from exactmarkov.model.paths.reading.formulas import FormulaBuilder


class ComparisonBuilder(FormulaBuilder):
    """Builds comparisons, and declares the symbols in them."""

    def _comparison(self, *parts: Any) -> Truth:
        links = []
        for sign, (left, right) in zip(parts[1::2], pairwise(parts[::2]), strict=True):
            relation = sp.Rel.ValidRelationOperator[RELATION_SPELLINGS.get(sign, str(sign))]
            links.append(self._link(left, SIGNS[relation], right))
        return both(self.model, links)

    def _among(self, left: Tree, word: Token, members: Tree) -> Truth:
        inside = ~both(self.model, (~self._link(left, ZERO, each) for each in members.children))
        return inside if word in ("in", "∈") else ~inside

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

    def _label(self, node: Tree) -> int | None:
        """Return the place of the label that a node spells; numbers need no such search."""
        if not isinstance(self.model, Finite) or (self.model.width and node.data != "quoted"):
            return None
        return self.model.spelled(self.source(node))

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
        if (position := self._label(other)) is not None:
            return member(Among(frozenset([position])), state)
        is_labelled = isinstance(model, Finite) and not model.width
        if isinstance(model, Finite) and is_labelled and other.data in ("name", "quoted", "run"):
            raise unknown_state(self.source(other).strip("'\""), model.states)
        if is_labelled and isinstance(value := self.build(other), Value):
            return self._compared(variable(state), ZERO, variable(value))
        entries = sp.Tuple(*self._entries(other))
        if not (variables_in(entries) or entries.has(INDEX) or is_labelled):
            new = entries.free_symbols - set(self.region.symbols)
            try:
                place, region = read_state(model, as_state(entries), self.region)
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
            isinstance(x, Total) and all(map(is_indicator, x.body.atoms(Symbol))) for x in totals
        )
        may_be_negative = self.model.has_negative_states and not is_count
        whole = is_whole(self.model, rest, self.region)
        self.region = self.region.declare(new, ANY if may_be_negative else NONNEGATIVE, whole)
        if any(isinstance(x, Total) and x.is_clock for x in totals):
            self._timed |= constant.free_symbols & self.reader.met

    def applied(self, name: str, *arguments: Expr) -> Expr:
        """Write the min of first times as one, and other extremes by comparisons."""
        is_random = variables_in(sp.Tuple(*arguments)) and not self._state_letters
        if name not in ("min", "max", "abs") or not is_random:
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


def as_state(entries: sp.Tuple) -> object:
    """Return some coordinates as a user would give that state."""
    point = tuple(int(x) if x.is_Integer else x for x in entries)
    return point if len(point) > 1 else point[0]
