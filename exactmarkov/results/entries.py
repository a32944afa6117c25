"""What stands behind a result by state: a list of values, or a formula in the state."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from numbers import Integral
from typing import Any, NamedTuple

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
from exactmarkov.algebra.spelling.piecewise import simplified
from exactmarkov.algebra.substitution import substitute
from exactmarkov.document.shown import Style, some
from exactmarkov.errors import InvalidModelError
from exactmarkov.model.birth_death import locate_integer
from exactmarkov.model.description import Description
from exactmarkov.model.domain import Values, incoming
from exactmarkov.model.functions import (
    Function,
    Naming,
    at_labels,
    at_states,
    on_integers,
    on_labels,
    read_event,
    read_function,
    refuse_as_constants,
    unknown_state,
    variables,
    with_constants,
)
from exactmarkov.series import accumulate
from exactmarkov.series.cases import SeqInCases
from exactmarkov.series.convergence import FINITE, Test
from exactmarkov.series.pieces import sequence
from exactmarkov.series.sequence import Piece, Seq
from exactmarkov.syntax.reader import Reader, collected, is_collection, is_hashable

#: The variable of a generating function that is known beforehand.
Z = sp.Dummy("z", dummy_index=7_300_000_000_005)
Combine = Callable[..., Expr]
_ONE_LINE = 72


def added(terms: Iterable[Expr]) -> Expr:
    """Add; long fractions add much faster in FLINT."""
    terms = list(terms)
    total = sum((fmpq(t.p, t.q) for t in terms if t.is_Rational), fmpq(0))
    return sp.Add(rational(total), *(term for term in terms if not term.is_Rational))


class Entries(ABC):
    """A value for each state, valid on `region`."""

    region: Region

    @abstractmethod
    def states(self) -> Iterator[Hashable]:
        """Yield the states in order."""

    @abstractmethod
    def size(self) -> int:
        """Return the number of states, if it is a number."""

    @abstractmethod
    def get(self, state: object) -> Expr:
        """Return the value at a state, or at a symbol."""

    @abstractmethod
    def sums(self, functions: list[object], combine: Combine, region: Region | None = None) -> Expr:
        """Return `combine` of Σ f(state)·value(state) for each function f."""

    @abstractmethod
    def indicator(self, event: object) -> object:
        """Return the function that is 1 on a set of states, or where a condition holds."""

    @abstractmethod
    def mapped(self, function: Callable[[Expr], Expr], region: Region) -> Entries:
        """Apply a function to each value."""

    @abstractmethod
    def weighted(self, factor: Expr) -> Entries:
        """Multiply each value by an expression in K."""

    @abstractmethod
    def rebound(self, values: Values, region: Region) -> Entries:
        """Put values in the place of parameters."""

    @abstractmethod
    def tests(self) -> list[Case[Test]]:
        """Test the series of the values."""

    @abstractmethod
    def rows(self, name: str, style: Style, show: Callable[[Expr], str]) -> list[str]:
        """Write the values."""

    @abstractmethod
    def as_sum(self, style: Style) -> str:
        """Write the series of the values."""

    def finite_items(self) -> Iterable[tuple[Hashable, Expr]]:
        """Return the states that may have a non-zero value, with their values."""
        self.size()
        return [(state, self.get(state)) for state in self.states()]


@dataclass(frozen=True)
class Listed(Entries):
    """Values one by one. With `rest`, a countable model, its other states have the value 0."""

    labels: tuple[Hashable, ...]
    values: tuple[Expr, ...]
    region: Region
    coordinates: tuple[Symbol, ...] = ()
    rest: Description | None = None

    @cached_property
    def _table(self) -> dict[Hashable, Expr]:
        return dict(zip(self.labels, self.values, strict=True))

    def states(self) -> Iterator[Hashable]:
        """Yield the states in order."""
        return iter(self.labels)

    def size(self) -> int:
        """Return the number of states."""
        return len(self.labels)

    def get(self, state: object) -> Expr:
        """Return the value at a state, or a Piecewise over the states for a symbol."""
        if isinstance(state, Hashable) and state in self._table:
            return self._table[state]
        point = self._locate(state)
        branches = [(value, point.equals(label)) for label, value in self._table.items()]
        return sp.Piecewise(*branches, *([(0, True)] if self.rest else []))

    def _locate(self, state: object) -> _Point:
        """Read a state that is not listed: one of the `rest`, or one with symbols in it."""
        given = tuple(state) if isinstance(state, tuple | sp.Tuple) else (state,)
        unknown = unknown_state(state, self.labels)
        if self.rest is not None:
            self.rest.locate(state, self.rest.domain)
        elif not all(_is_point(label, len(given)) for label in self.labels):
            raise unknown
        try:
            point = _Point(tuple(map(Reader(self.region.symbols, given).formula, given)))
        except InvalidModelError:
            raise unknown from None
        # Any other text is more likely a wrong label than a symbol.
        letters = {*names.STATE_NAMES, *(x.name for x in (*self.coordinates, *self.region.symbols))}
        typed = (x for x, raw in zip(point.entries, given, strict=True) if isinstance(raw, str))
        strange = any(symbol.name not in letters for x in typed for symbol in x.free_symbols)
        if self.rest is None and (strange or not sp.Tuple(*point.entries).free_symbols):
            raise unknown
        return point

    def _read(self, given: object, region: Region) -> Function:
        """Read a function, whose table then has listed states only."""
        function = on_labels(given, self.labels, Naming.of_law(region, self.coordinates))
        table, branches = {}, []
        for state, value in function.table.items():
            if state in self._table:
                table[state] = value
                continue
            point, general = self._locate(state), variables(self.coordinates)
            refuse_as_constants(sp.Tuple(*point.entries).free_symbols, general)
            branches.append((value, point.equals(general)))
        return function._replace(table=table, rest=sp.Piecewise(*branches, (function.rest, True)))

    def sums(self, functions: list[object], combine: Combine, region: Region | None = None) -> Expr:
        """Return `combine` of Σ f(state)·value(state) for each function f."""
        region = base = region or self.region
        totals = []
        for function in functions:
            read = self._read(function, base)
            factors, region = at_states(
                read, self.labels, self.coordinates, region, bool(self.rest)
            )
            totals.append(added(f * value for f, value in zip(factors, self.values, strict=True)))
        return simplified(combine(*totals), region)

    def indicator(self, event: object) -> object:
        """Return the function that is 1 on a set of states, or where a condition holds."""
        truth = isinstance(event, bool) and not any(isinstance(s, bool) for s in self.labels)
        if is_hashable(event) and event in self._table and not truth:
            return {event: 1}
        return indicator(event, Naming.of_law(self.region, self.coordinates))

    def mapped(self, function: Callable[[Expr], Expr], region: Region) -> Listed:
        """Apply a function to each value."""
        return replace(
            self, values=tuple(simplified(function(v), region) for v in self.values), region=region
        )

    def weighted(self, factor: Expr) -> Listed:
        """Multiply each value by an expression in K."""
        pairs = zip(self.values, at_labels(factor, [K], self.labels), strict=True)
        return replace(self, values=tuple(simplified(value * f, self.region) for value, f in pairs))

    def rebound(self, values: Values, region: Region) -> Listed:
        """Put values in the place of parameters."""
        refuse_as_constants(incoming(values), self.coordinates)
        return self.mapped(lambda value: substitute(value, values), region)

    def tests(self) -> list[Case[Test]]:
        """Test the series of the values."""
        return [Case(self.region, Test(True, FINITE))]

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

    def as_sum(self, style: Style) -> str:
        """Write the series of the values."""
        return " + ".join(
            style.pick("…", r"\dots") if v is None else style.formula(v)
            for v in some(self.values, style)
        )


class _Point(NamedTuple):
    """The coordinates of a state, which may hold symbols."""

    entries: tuple[Expr, ...]

    def equals(self, other: object) -> Boolean:
        return sp.And(*map(sp.Eq, self.entries, other if isinstance(other, tuple) else (other,)))


def _is_point(label: Hashable, width: int) -> bool:
    entries = label if isinstance(label, tuple) else (label,)
    return len(entries) == width and all(isinstance(x, Integral) for x in entries)


def is_condition(event: object) -> bool:
    """Say whether an event is a condition, and not a state or a set of states."""
    return isinstance(event, str | bool | Boolean) and not isinstance(event, Expr)


def indicator(event: object, naming: Naming) -> object:
    """Return the function that is 1 on a set of states, or where a condition holds."""
    if is_condition(event):
        return sp.Piecewise((1, read_event(event, naming)), (0, True))
    members = collected(event) if is_collection(event) else [event]
    if not all(map(is_hashable, members)):
        raise InvalidModelError(f"{mentioned(event)} is not a state or a set of states")
    return dict.fromkeys(members, 1)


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

    @property
    def region(self) -> Region:  # type: ignore[override]
        """Where the formula holds."""
        return self.formula.region

    def states(self) -> Iterator[Hashable]:
        """Yield the states in order, without end if there are infinitely many."""
        first = int(self.formula.first)
        return (
            count(first)
            if self.formula.last is S.Infinity
            else iter(range(first, first + self.size()))
        )

    def size(self) -> int:
        """Return the number of states, if it is a number."""
        if not (size := self.formula.last - self.formula.first + 1).is_Integer:
            raise InvalidModelError(
                f"there are {text(size)} states, which cannot be listed; ask for one state, "
                "for a symbol such as j, or use truncated or subs"
            )
        return int(size)

    def _locate(self, state: object, region: Region) -> tuple[Expr, Region]:
        return locate_integer(state, self.formula.first, self.formula.last, region)

    def get(self, state: object) -> Expr:
        """Return the value at a state, or at a symbol."""
        place, region = self._locate(state, self.region)
        if place.is_Symbol and place not in self.region.symbols:
            return substitute(self.formula.expr, {K: place})
        return self.formula.answer(region, lambda seq, part: seq.at(place, part))

    def sums(self, functions: list[object], combine: Combine, region: Region | None = None) -> Expr:
        """Return `combine` of Σ f(state)·value(state) for each function f."""
        region = base = region or self.region
        read = (read_function(f, Naming.of_law(base, self.coordinates)) for f in functions)
        exprs = [on_integers(f, lambda state: self._locate(state, base)[0]) for f in read]
        region = with_constants(region, exprs, [K])
        if self.generating is not None and None not in (
            known := [self._from_generating(e) for e in exprs]
        ):
            return simplified(combine(*known), region)

        def compute(seq: Seq, part: Region) -> Expr:
            seq = _without_zero_powers(seq, part)
            return combine(*(self._weighted_total(seq, expr, part) for expr in exprs))

        return self.formula.answer(region, compute)

    def _weighted_total(self, seq: Seq, function: Expr, region: Region) -> Expr:
        """Sum a function times the terms; a tail is the whole less the terms before it."""
        factors, whole = sequence(function, seq.first, seq.last, region), S.Zero
        tail, *periodic = factors.pieces[-1].terms
        if self.generating is not None and seq.last is S.Infinity and not periodic:
            known = self._from_generating(tail)
            if known is not None:
                factors, whole = factors.map(lambda factor: factor - tail), known
        return whole + accumulate.total(seq.times(factors, region), region)

    def _from_generating(self, expr: Expr) -> Expr | None:
        assert self.generating is not None
        if (parts := coefficients_in(expr, K)) is None:
            return None
        total, derivative = S.Zero, self.generating
        for part in parts:
            total, derivative = (
                total + part * derivative.xreplace({Z: S.One}),
                Z * derivative.diff(Z),
            )
        return total

    def indicator(self, event: object) -> object:
        """Return the function that is 1 on a set of states, or where a condition holds."""
        return indicator(event, Naming.of_law(self.region, self.coordinates))

    def mapped(self, function: Callable[[Expr], Expr], region: Region) -> Indexed:
        """Apply a function to each value."""
        cases = self.formula.on_cases(
            region, lambda seq, part: seq.map(lambda t: part.resolve(function(t)))
        )
        return Indexed(replace(self.formula, region=region, cases=cases), self.coordinates)

    def weighted(self, factor: Expr) -> Indexed:
        """Multiply each value by an expression in K."""
        cases = self.formula.on_cases(
            self.region, lambda seq, r: seq.times(sequence(factor, seq.first, seq.last, r), r)
        )
        return Indexed(replace(self.formula, cases=cases), self.coordinates)

    def rebound(self, values: Values, region: Region) -> Indexed:
        """Put values in the place of parameters."""
        refuse_as_constants(incoming(values), self.coordinates)
        old = self.formula
        expr, first, last = (substitute(part, values) for part in (old.expr, old.first, old.last))
        generating = None if self.generating is None else substitute(self.generating, values)
        return Indexed(
            SeqInCases.of(zero_powers_apart(expr), first, last, region),
            self.coordinates,
            generating,
        )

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
            if top - first < 12:
                chosen = [
                    next((v for v, c in branches if c.xreplace({K: first + n})), None)
                    for n in range(top - first + 2)
                ]
                start = first + next(
                    (n for n in range(len(chosen) - 1, 0, -1) if chosen[n - 1] != chosen[-1]), 0
                )
                if None not in chosen:
                    apart = {k: self.get(k) for k in range(first, start)}
                    return apart, [(chosen[-1], S.true)], start
        return {}, [tuple(branch) for branch in branches], first

    def rows(
        self,
        name: str,
        style: Style,
        show: Callable[[Expr], str],
        label: Callable[[Any], str] | None = None,
    ) -> list[str]:
        """Write the states that stand apart, and then the formula for the rest."""
        label = label or style.label
        apart, branches, start = self._branches()
        j, last = self._index, self.formula.last
        if start == last and start.is_Integer:
            apart, branches = apart | {int(start): self.get(start)}, []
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
