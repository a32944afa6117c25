"""What stands behind a result by state: a list of values, or a formula in the state.

`Entries` reads states and functions through the `space` that the values are on. Each kind then
has only to give the value at a place, and to sum its values against a function.
"""

from __future__ import annotations

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from numbers import Integral
from typing import Any

import sympy as sp
from flint import fmpq
from sympy import Expr, S, Symbol
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra import names
from exactmarkov.algebra.field import coefficients_in
from exactmarkov.algebra.names import K
from exactmarkov.algebra.numbers import rational
from exactmarkov.algebra.printing import mentioned, text
from exactmarkov.algebra.regions.conditions import where
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.signs import ANY
from exactmarkov.algebra.spelling.piecewise import simplified
from exactmarkov.algebra.substitution import substitute
from exactmarkov.document.shown import Style, some
from exactmarkov.errors import InvalidModelError
from exactmarkov.model.domain import Values
from exactmarkov.model.functions import (
    Naming,
    StateFunction,
    at_labels,
    at_states,
    on_labels,
    read_event,
    refuse_as_constants,
    unknown_state,
)
from exactmarkov.model.states import Interval, Labels, Place, StateSpace, as_point
from exactmarkov.results.conditional import put
from exactmarkov.series import accumulate
from exactmarkov.series.cases import SeqInCases
from exactmarkov.series.convergence import FINITE, Test
from exactmarkov.series.pieces import sequence
from exactmarkov.series.sequence import Piece, Seq
from exactmarkov.syntax.reader import Reader, collected, is_collection, is_hashable

#: The variable of a generating function that is known beforehand.
Z = names.dummy("z", "generating function")
Combine = Callable[..., Expr]
_ONE_LINE = 72  # display: characters
_MOST_APART = 12  # display: first states that get rows of their own


def added(terms: Iterable[Expr]) -> Expr:
    """Add; long fractions add much faster in FLINT."""
    terms = list(terms)
    total = sum((fmpq(t.p, t.q) for t in terms if t.is_Rational), fmpq(0))
    return sp.Add(rational(total), *(term for term in terms if not term.is_Rational))


class Entries(ABC):
    """A value for each state, valid on `region`."""

    region: Region

    @property
    @abstractmethod
    def space(self) -> StateSpace:
        """The states."""

    @abstractmethod
    def states(self) -> Iterator[Hashable]:
        """Yield the states in order, without end if there are infinitely many."""

    @property
    @abstractmethod
    def count(self) -> Expr:
        """The number of states, which may be ∞ or hold symbols."""

    @abstractmethod
    def at(self, place: Place, region: Region) -> Expr:
        """Return the value at a place, whose symbols the region declares."""

    @abstractmethod
    def summed(self, functions: list[StateFunction], combine: Combine, region: Region) -> Expr:
        """Return `combine` of Σ f(state)·value(state) for each function f that has been read."""

    @abstractmethod
    def scaled(self, factor: Expr, region: Region) -> Entries:
        """Multiply by a constant on a part of the region; `Listed` and `Indexed` allow K too."""

    @abstractmethod
    def rebound(self, values: Values, region: Region) -> Entries:
        """Put values in the place of parameters."""

    @abstractmethod
    def rows(self, name: str, style: Style, show: Callable[[Expr], str]) -> list[str]:
        """Write the values."""

    def size(self) -> int:
        """Return the number of states, if it is a number."""
        if not self.count.is_Integer:
            raise InvalidModelError(
                f"there are {text(self.count)} states, which cannot be listed; ask for one state, "
                "for a symbol such as j, or use truncated or subs"
            )
        return int(self.count)

    def finite_items(self) -> list[tuple[Hashable, Expr]]:
        """Return the states that may have a non-zero value, with their values."""
        return [(state, self.get(state)) for state in islice(self.states(), self.size())]

    def locate(self, state: object) -> tuple[Place, Region]:
        """Read a state; a new symbol in it ranges over all the states."""
        return self.space.locate(state, self.region)

    def get(self, state: object) -> Expr:
        """Return the value at a state, which may hold symbols."""
        return self.at(*self.locate(state))

    def read(self, functions: list[object], region: Region) -> tuple[list[StateFunction], Region]:
        """Read some functions of the state, and declare their constants."""
        naming, found = Naming.of_law(region, self.space.coordinates), []
        for given in functions:
            function, region = self._read(given, naming, region)
            found.append(function)
        return found, region

    def _read(self, given: object, naming: Naming, region: Region) -> tuple[StateFunction, Region]:
        return self.space.read(given, naming, region)

    def sums(self, functions: list[object], combine: Combine, region: Region | None = None) -> Expr:
        """Read some functions f, and return `combine` of Σ f(state)·value(state) for each."""
        read, region = self.read(functions, region or self.region)
        return self.summed(read, combine, region)

    def indicator(self, event: object) -> object:
        """Return the function that is 1 on some states, or where a condition holds."""
        is_truth = isinstance(event, bool) and not (  # True equals the label 1
            self.space.is_state(event) and any(state is event for state in self.states())
        )
        is_label = self.space.is_state(event) and not is_truth
        if not is_label and isinstance(event, str | bool | Boolean) and not isinstance(event, Expr):
            condition = read_event(event, Naming.of_law(self.region, self.space.coordinates))
            return sp.Piecewise((1, condition), (0, True))
        members = collected(event) if is_collection(event) and not is_label else [event]
        if not all(map(is_hashable, members)):
            raise InvalidModelError(f"{mentioned(event)} is not a state or a set of states")
        return dict.fromkeys(members, 1)

    def tests(self) -> list[Case[Test]]:
        """Test the series of the values. That of a list, or of a law, needs no test."""
        return [Case(self.region, Test(True, FINITE))]

    def as_sum(self, style: Style) -> str:
        """Write the series of the values."""
        terms = some([value for _, value in self.finite_items()], style)
        dots = style.pick("…", r"\dots")
        return " + ".join(dots if term is None else style.formula(term) for term in terms)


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
        branches = [(value, _coincide(place, as_point(label))) for value, label in pairs]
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
        return replace(
            self, values=tuple(put(v, values, region) for v in self.values), region=region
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


def _coincide(one: Iterable[object], other: Iterable[object]) -> Boolean:
    return sp.And(*map(sp.Eq, one, other))


def _is_point(label: Hashable, width: int) -> bool:
    return len(point := as_point(label)) == width and all(isinstance(x, Integral) for x in point)


def zero_powers_apart(expr: Expr) -> Expr:
    """Write 0^n, which is left of (λt)^n at t = 0, as its two cases."""
    zeros = (power for power in expr.atoms(sp.Pow) if power.base == 0)
    return expr.xreplace(
        {
            power: sp.Piecewise((1, sp.Eq(power.exp, 0)), (0, True))
            for power in zeros
            if power.free_symbols <= expr.free_symbols
        }
    )


def _without_zero_powers(seq: Seq, region: Region) -> Seq:
    pieces: list[Piece] = []
    for piece in seq.pieces:
        apart = zero_powers_apart(piece.terms[0])
        if len(piece.terms) > 1 or apart == piece.terms[0]:
            pieces.append(piece)
        else:
            pieces += sequence(apart, piece.first, piece.last, region).pieces
    return Seq(tuple(pieces))


@dataclass(frozen=True)
class Indexed(Entries):
    """A formula on a range of integers, and its generating function in `Z` if that is known."""

    formula: SeqInCases
    coordinates: tuple[Symbol, ...] = ()
    generating: Expr | None = None
    levels: Interval | None = None  # the states, if they are not the values of K themselves

    @property
    def region(self) -> Region:  # type: ignore[override]
        """Where the formula holds."""
        return self.formula.region

    @cached_property
    def space(self) -> Interval:
        """The states, whose places are the values of K."""
        first, last = self.formula.first, self.formula.last
        return self.levels or Interval(lowest=first, capacity=last, coordinates=self.coordinates)

    def states(self) -> Iterator[Hashable]:
        """Yield the states in order, or infinitely many in the order of K."""
        states = (self.space.state(S(k)) for k in itertools.count(int(self.formula.first)))
        return states if self.count.is_infinite else iter(sorted(islice(states, self.size())))

    @property
    def count(self) -> Expr:
        """The length of the range."""
        return (
            S.Infinity
            if self.formula.last is S.Infinity
            else self.formula.last - self.formula.first + 1
        )

    def at(self, place: Expr, region: Region) -> Expr:
        """Return the general term at a new symbol, and else the term in its own simplest form."""
        if place.is_Symbol and place not in self.region.symbols:
            return substitute(self.formula.expr, {K: place})
        return self.formula.answer(region, lambda seq, part: seq.at(place, part))

    def summed(self, functions: list[StateFunction], combine: Combine, region: Region) -> Expr:
        """Take moments from the generating function, and else sum the series."""
        exprs = [function.rest for function in functions]
        if None not in (known := list(map(self._from_generating, exprs))):
            return simplified(combine(*known), region)

        def compute(seq: Seq, part: Region) -> Expr:
            seq = _without_zero_powers(seq, part)
            return combine(*(self._weighted_total(seq, expr, part) for expr in exprs))

        return self.formula.answer(region, compute)

    def _weighted_total(self, seq: Seq, function: Expr, region: Region) -> Expr:
        """Sum a function times the terms; a tail is the whole less the terms before it."""
        factors, whole = sequence(function, seq.first, seq.last, region), S.Zero
        tail, *periodic = factors.pieces[-1].terms
        if (
            seq.last is S.Infinity
            and not periodic
            and (known := self._from_generating(tail)) is not None
        ):
            factors, whole = factors.map(lambda factor: factor - tail), known
        return whole + accumulate.total(seq.times(factors, region), region)

    def _from_generating(self, expr: Expr) -> Expr | None:
        """Return the mean of a polynomial in K, since that of Kⁿ is (z·d/dz)ⁿ G at 1."""
        if self.generating is None or (parts := coefficients_in(expr, K)) is None:
            return None
        total, derivative = S.Zero, self.generating
        for part in parts:
            total += part * derivative.xreplace({Z: S.One})
            derivative = Z * derivative.diff(Z)
        return total

    def scaled(self, factor: Expr, region: Region) -> Indexed:
        """Multiply each term."""

        def compute(seq: Seq, part: Region) -> Seq:
            if factor.has(K):
                return seq.times(sequence(factor, seq.first, seq.last, part), part)
            return seq.map(lambda term: part.resolve(factor * term))

        formula = replace(self.formula, region=region, cases=self.formula.on_cases(region, compute))
        return replace(self, formula=formula, generating=None)

    def rebound(self, values: Values, region: Region) -> Indexed:
        """Substitute in the general term, and split it into cases afresh."""
        space, old = self.space.substituted_states(values), self.formula
        expr, first, last = (substitute(part, values) for part in (old.expr, old.first, old.last))
        generating = None if self.generating is None else substitute(self.generating, values)
        formula = SeqInCases.of(zero_powers_apart(expr), first, last, region)
        return Indexed(formula, self.coordinates, generating, self.levels and space)

    def tests(self) -> list[Case[Test]]:
        """Test the series of the values."""
        return self.formula.on_cases(self.region, accumulate.test)

    @cached_property
    def _index(self) -> Symbol:
        return names.unused("jkil", self.region.symbols)

    def _branches(self) -> tuple[dict[int, Expr], list[tuple[Expr, Any]], Expr]:
        """Return the first few states that stand apart, the other branches, and their start."""
        expr, first = self.formula.expr, self.formula.first
        branches = list(expr.args) if expr.is_Piecewise else [(expr, S.true)]
        if first.is_Integer and all(_has_plain_thresholds(c) for _, c in branches):
            top = max([first, *(n for _, c in branches for n in c.atoms(sp.Integer))])
            if top - first < _MOST_APART:
                chosen = [
                    next((v for v, c in branches if c.xreplace({K: first + n})), None)
                    for n in range(top - first + 2)
                ]
                start = first + next(
                    (n for n in range(len(chosen) - 1, 0, -1) if chosen[n - 1] != chosen[-1]), 0
                )
                if None not in chosen:
                    apart = {k: self.at(sp.Integer(k), self.region) for k in range(first, start)}
                    return apart, [(chosen[-1], S.true)], start
        return {}, [tuple(branch) for branch in branches], first

    def rows(
        self,
        name: str,
        style: Style,
        show: Callable[[Expr], str],
        state: Callable[[Expr], Hashable] | None = None,
    ) -> list[str]:
        """Write the states that stand apart, then the formula; `state` gives the state at K."""

        def label(k: int | Expr) -> str:
            return ", ".join(map(style.label, as_point((state or self.space.state)(S(k)))))

        apart, branches, start = self._branches()
        j, last = self._index, self.formula.last
        if start == last and start.is_Integer:
            apart, branches = apart | {int(start): self.at(start, self.region)}, []
        rows = [f"{name}({label(k)}) = {show(value)}" for k, value in apart.items()]
        at_most, gap = style.pick(" ≤ ", r" \leq "), style.pick("   ", r" \quad ")
        span = (
            style.formula(sp.Ge(j, start))
            if last is S.Infinity
            else at_most.join(map(style.formula, (start, j, last)))
        )
        for number, (value, condition) in enumerate(branches):
            if len(branches) == 1 and condition is S.true:
                tail = style.words("for ") + span
            elif condition is S.true:
                tail = style.words("otherwise")
            else:
                tail = style.words("else if " if number else "if ") + style.formula(
                    condition.xreplace({K: j})
                )
            rows.append(f"{name}({label(j)}) = {show(value.xreplace({K: j}))}{gap}{tail}")
        return rows

    def as_sum(self, style: Style) -> str:
        """Write the series of the values."""
        apart, branches, start = self._branches()
        body = sp.Piecewise(*branches).xreplace({K: self._index})
        tail = sp.Sum(
            sp.UnevaluatedExpr(body) if body.is_Piecewise else body,
            (self._index, start, self.formula.last),
        )
        return " + ".join(
            map(style.formula, [*(value for value in apart.values() if value != 0), tail])
        )


def _has_plain_thresholds(condition: Boolean) -> bool:
    """Say whether a condition only compares K with whole numbers."""
    sides = (side for relation in condition.atoms(Relational) for side in relation.args)
    return all(side == K or side.is_Integer for side in sides)


def converging(entries: Entries) -> Boolean:
    """Return the condition under which the series of the values converges."""
    return where(entries.region, [Case(part, test.converges) for part, test in entries.tests()])
