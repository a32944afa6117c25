"""Values on a range of integers, by a formula in the state."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any

import sympy as sp
from sympy import Expr, S, Symbol
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra import names
from exactmarkov.algebra.field import coefficients_in
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.signs import NONNEGATIVE
from exactmarkov.algebra.spelling.degenerate import zero_powers_apart
from exactmarkov.algebra.spelling.piecewise import simplified
from exactmarkov.algebra.substitution import substitute
from exactmarkov.algebra.unspecified import Term, at_once
from exactmarkov.document.shown import Style
from exactmarkov.model.domain import Values
from exactmarkov.model.functions import StateFunction
from exactmarkov.model.states import Interval, as_point
from exactmarkov.results.entries import Combine, Entries, Z
from exactmarkov.series import accumulate
from exactmarkov.series.cases import SeqInCases
from exactmarkov.series.convergence import Test
from exactmarkov.series.pieces import sequence
from exactmarkov.series.sequence import Piece, Seq
from exactmarkov.series.specified import general_term

_MOST_APART = 12  # display: first states that get rows of their own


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
        if old.expr.has(Term):
            expr = general_term(expr, first, last, region)
        generating = (
            None if self.generating is None else substitute(self.generating, at_once(values))
        )
        formula = SeqInCases.of(zero_powers_apart(expr), first, last, region)
        return Indexed(formula, self.coordinates, generating, self.levels and space)

    def tests(self) -> list[Case[Test]]:
        """Test the series of the values."""
        return self.formula.on_cases(self.region, accumulate.test)

    @cached_property
    def _index(self) -> Symbol:
        return names.unused("jkil", self.region.symbols)

    def branches(self) -> tuple[dict[int, Expr], list[tuple[Expr, Any]], Expr]:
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

    def _along(self, start: Expr) -> tuple[Expr, Expr, Expr]:
        """Return K in the printed index, which is the state, and that index's ends from `start`."""
        (state,) = (x for x in map(S, as_point(self.space.state(K))) if x.has(K))
        origin, step = state.xreplace({K: S.Zero}), state.coeff(K)  # the step is 1 or −1
        ends = [step * k + (0 if k is S.Infinity else origin) for k in (start, self.formula.last)]
        low, high = ends[::step]
        return step * (self._index - origin), low, high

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

        apart, branches, start = self.branches()
        j, last = self._index, self.formula.last
        if start == last:
            apart, branches = apart | {start: self.at(start, self.region)}, []
        rows = [f"{name}({label(k)}) = {show(value)}" for k, value in apart.items()]
        at_most, gap = style.pick(" ≤ ", r" \leq "), style.gap
        level, low, high = self._along(start)
        if level.coeff(j) < 0:  # p(−j) = 1/j! reads better than p(j) = 1/(−j)!
            level, low, high = j, start, last
        span = (
            style.formula(sp.Ge(j, low))
            if high is S.Infinity
            else at_most.join(map(style.formula, (low, j, high)))
        )
        for number, (value, condition) in enumerate(branches):
            if len(branches) == 1 and condition is S.true:
                tail = style.words("for ") + span
            elif condition is S.true:
                tail = style.words("otherwise")
            else:
                tail = style.words("else if " if number else "if ") + style.formula(
                    condition.xreplace({K: level})
                )
            rows.append(f"{name}({label(level)}) = {show(value.xreplace({K: level}))}{gap}{tail}")
        return rows

    def by_ranges(self) -> list[Indexed]:
        """Cut the states where the formula changes, if the cuts always have the same order."""
        whole, region = self.formula, self.region
        _, general = min(whole.cases, key=lambda c: (len(c.region.solved), -len(c.value.pieces)))
        pieces = general.pieces
        starts = [whole.first, *(piece.first for piece in pieces[1:])]
        ranges = list(zip(starts, [*(start - 1 for start in starts[1:]), whole.last], strict=True))
        finite = (last - first + 1 for first, last in ranges if last is not S.Infinity)
        if len(ranges) < 2 or not all(region.always(count, NONNEGATIVE) for count in finite):
            return [self]
        formulas = []
        for first, last in ranges:
            inside = region if last is S.Infinity else region.meet(last - first, NONNEGATIVE)
            formulas += [SeqInCases.of(whole.expr, first, last, inside)] if inside else []
        return [replace(self, formula=formula, levels=self.space) for formula in formulas]

    def as_sum(self, style: Style) -> str:
        """Write the series of the values."""
        apart, branches, start = self.branches()
        level, *ends = self._along(start)
        body = sp.Piecewise(*branches).xreplace({K: level})
        tail = sp.Sum(sp.UnevaluatedExpr(body) if body.is_Piecewise else body, (self._index, *ends))
        return " + ".join(
            map(style.formula, [*(value for value in apart.values() if value != 0), tail])
        )


def _has_plain_thresholds(condition: Boolean) -> bool:
    """Say whether a condition only compares K with whole numbers."""
    sides = (side for relation in condition.atoms(Relational) for side in relation.args)
    return all(side == K or side.is_Integer for side in sides)
