"""Sign conditions on the parameters: which signs they imply, and whether one more can hold.

A sign is *plain* if factoring, monotonicity and the chart show it. A fact is *loose* if the chart
does not express it exactly; only where one matters is z3 asked.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from threading import get_ident
from typing import Any, Self, TypeVar

import sympy as sp
from sympy import Expr, S, Symbol

from exactmarkov.algebra import names
from exactmarkov.algebra.atoms import has_no_value, is_rational_function
from exactmarkov.algebra.certified.enclosure import sign_of_number
from exactmarkov.algebra.field import cancel, coefficients_in, factored, is_zero
from exactmarkov.algebra.memo import Memo
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions import smt
from exactmarkov.algebra.regions.bounds import bounds, same_sign, signs_by_bounds
from exactmarkov.algebra.regions.chart import Chart, Span
from exactmarkov.algebra.regions.disguise import is_disguised_zero
from exactmarkov.algebra.regions.statements import by_comparison, instances
from exactmarkov.algebra.signs import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    Cube,
    Fact,
    Signs,
    flipped,
    product,
)
from exactmarkov.algebra.substitution import substitute
from exactmarkov.algebra.unspecified import STATEMENTS, Converges, Term, is_sequence
from exactmarkov.errors import UndecidedError

T = TypeVar("T")
BRANCHING = (sp.Piecewise, sp.Min, sp.Max, sp.Abs, sp.KroneckerDelta)
_ASKING: set[tuple[int, int, Expr]] = set()  # the thread, region and expression of open questions


@dataclass(frozen=True, eq=False)
class Constraints:
    """The points that satisfy some sign conditions. The set is never known to be empty."""

    symbols: tuple[Symbol, ...] = ()
    integers: frozenset[Symbol] = frozenset()
    facts: Cube = ()
    clauses: tuple[tuple[Cube, ...], ...] = ()  # in each clause, at least one cube holds
    solved: dict[Symbol, Expr] = field(default_factory=dict)
    chart: Chart = field(default_factory=Chart)
    loose: Cube = ()
    _plain: Memo = field(default_factory=Memo, repr=False)  # signs, by expression
    _parts: Memo = field(default_factory=Memo, repr=False)  # regions, by the fact that is added
    _memo: Memo = field(default_factory=Memo, repr=False)

    def remember(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute once for this region, and for those of its parts that add no equation."""
        return self._memo.remember(key, compute)

    def _with(self, **changes: Any) -> Self:
        """Return a part of this set, which keeps the signs that are settled."""
        plain = Memo({expr: signs for expr, signs in self._plain.copy().items() if len(signs) == 1})
        memo = Memo() if "solved" in changes else Memo(self._memo)
        return replace(self, _plain=plain, _parts=Memo(), _memo=memo, **changes)

    def declare(
        self, symbols: Iterable[Symbol], signs: Signs | None = None, integer: bool = False
    ) -> Self:
        """Add new symbols: positive, unless `signs` or their own assumptions say otherwise."""
        if not (new := sorted(set(symbols) - set(self.symbols), key=names.order)):
            return self
        integers = self.integers | {symbol for symbol in new if integer or symbol.is_integer}
        chart, facts = self.chart, self.facts
        for symbol in new:
            if is_sequence(symbol):  # only its terms have signs
                chart = chart.declare(symbol, Span(S.Zero))
                continue
            span = _own_signs(symbol) if signs is None else signs
            if span <= NONNEGATIVE or span <= NONPOSITIVE:
                side, edge = max(span) or -1, S.Zero
                if symbol in integers and 0 not in span:
                    edge, span = sp.Integer(side), span | ZERO
                lower, upper = (edge, None) if side > 0 else (None, edge)
                chart = chart.declare(symbol, Span(lower, upper, 0 in span))
                facts += ((symbol - edge, span),)
        return self._with(
            symbols=(*self.symbols, *new), integers=integers, facts=facts, chart=chart
        )

    def between(self, index: Symbol, first: Expr, last: Expr) -> Self | None:
        """Add a new integer symbol that runs from `first` to `last`."""
        declared = self._parts.remember(index, lambda: self.declare([index], ANY, integer=True))
        ends = [index - first] if last is S.Infinity else [index - first, last - index]
        return declared.meet_all((end, NONNEGATIVE) for end in ends)

    def reduce(self, expr: T) -> T:
        """Eliminate the symbols that the region's equations determine."""
        try:
            return expr.xreplace(self.solved) if self.solved else expr  # type: ignore[attr-defined]
        except (ZeroDivisionError, TypeError):  # mod(1, 0) and k < 1/0 need the slower way
            return substitute(expr, self.solved)

    def keeping_equations(self, symbols: frozenset[Symbol]) -> Self:
        """Return the same region, in which `reduce` eliminates only these symbols."""
        solved = {symbol: value for symbol, value in self.solved.items() if symbol in symbols}
        return self if solved == self.solved else self._with(solved=solved)

    def is_integer(self, expr: Expr) -> bool:
        """Say whether an expression is plainly an integer everywhere."""
        if expr.is_Add or expr.is_Mul:
            return all(map(self.is_integer, expr.args))
        if expr.is_Pow:
            return bool(expr.exp.is_Integer and expr.exp > 0 and self.is_integer(expr.base))
        rounded = isinstance(expr, sp.floor | sp.ceiling)
        return rounded or expr in self.integers or bool(expr.is_integer)

    def weakened(self, expr: Expr, signs: Signs) -> Fact:
        """Write n > 0 as n - 1 ≥ 0, and n < 0 as n + 1 ≤ 0, if n is an integer."""
        if signs in (POSITIVE, NEGATIVE) and self.is_integer(expr):
            return expr - min(signs), signs | ZERO
        return expr, signs

    # Signs that are plain.

    def plain_signs(self, expr: Expr) -> Signs:
        """Return a set that holds every sign of the expression."""
        if expr.is_Number:
            return ANY if expr is S.NaN else frozenset({sign_of_number(expr)})
        if (signs := self._plain.get(expr)) is None:
            if (question := (get_ident(), id(self), expr)) in _ASKING:
                return ANY  # bounds on atoms ask again, and must come to an end
            _ASKING.add(question)
            try:
                if not expr.has(*BRANCHING) and (split := self._factors(expr)):
                    signs = product(((self._plain_factor(f), n) for f, n in split[1]), split[0])
            finally:
                _ASKING.discard(question)
            self._plain[expr] = signs = signs or ANY
        return signs

    def known_sign(self, expr: Expr) -> int | None:
        """Return the sign, if it is plain that it never changes."""
        signs = self.plain_signs(expr)
        return min(signs) if len(signs) == 1 else None

    def is_always_zero(self, expr: Expr) -> bool:
        """Say whether an expression is proved to be 0 all over the region. Never splits.

        It uses the region's equations, and sees through sin² a + cos² a - 1 and 0^a.
        What has no value is not 0.
        """
        if expr.is_Rational:
            return bool(expr == 0)
        expr = self.reduce(expr)
        if has_no_value(expr):
            return False
        try:
            return is_zero(expr, self) or self.plain_signs(expr) == ZERO
        except ZeroDivisionError:
            return False

    def _factors(self, expr: Expr) -> tuple[int, list[tuple[Expr, int]]] | None:
        """Return a sign and irreducible factors, or None if the expression has no value."""
        expr = self.reduce(expr)
        if has_no_value(expr):
            return None
        try:
            constant, factors = factored(expr)
        except ZeroDivisionError:
            return None
        sign, result = sign_of_number(constant), []
        for factor, power in factors.items():
            if not factor.free_symbols:  # `is_number` is False for a hypergeometric constant
                sign *= sign_of_number(factor) ** abs(power)
                continue
            simpler = None if is_rational_function(factor) else same_sign(factor, self.plain_signs)
            if simpler is not None and (inner := self._factors(simpler)):
                sign *= inner[0] ** abs(power)
                result += [(f, n * power) for f, n in inner[1]]
            else:
                result.append((factor, power))
        return sign, result if sign else []

    def _plain_factor(self, factor: Expr) -> Signs:
        signs = ANY.intersection(*(allowed for expr, allowed in self.facts if expr == factor))
        if len(signs) == 1:
            return signs
        if is_rational_function(factor):
            signs &= self.chart.signs(factor)
            return signs if len(signs) == 1 else signs & self._beyond_loose_bounds(factor)
        if factor.has(Term):
            return signs & self._by_statements(factor)
        if is_disguised_zero(factor, self.chart, self.integers):
            return ZERO
        return signs & signs_by_bounds(factor, self.chart, self.plain_signs)

    def _by_statements(self, factor: Expr) -> Signs:
        """Return the signs of a formula in unspecified terms, or of a statement about them."""
        if isinstance(factor, Converges):
            facts = ((self.reduce(fact), signs) for fact, signs in self.facts)
            return by_comparison(factor, facts, self.plain_signs)
        cubes = (self.facts, *(cube for clause in self.clauses for cube in clause))
        given = instances(factor, (fact for cube in cubes for fact in cube), self.plain_signs)
        return signs_by_bounds(factor, self.chart, self.plain_signs, tuple(given))

    def _beyond_loose_bounds(self, factor: Expr) -> Signs:
        """Compare an integer with the loose bounds on integers: n − k + 1 > 0 if n − k ≥ 0."""
        signs = ANY
        for bound, allowed in self.loose if self.is_integer(factor) else ():
            if allowed in (NONNEGATIVE, NONPOSITIVE) and self.is_integer(bound):
                room = bound * sum(allowed)  # which is at least 0
                for side in (1, -1):
                    if (excess := self.chart.signs(side * factor - room)) <= NONNEGATIVE:
                        signs &= flipped(excess | POSITIVE, side)
        return signs

    # Parts.

    def meet(self, expr: Expr, signs: Signs) -> Self | None:
        """Return the part where an expression has these signs, or None if it is empty."""
        if signs == ANY:
            return self
        return self._parts.remember((expr, signs), lambda: self._meet(expr, signs))

    def meet_all(self, cube: Iterable[Fact]) -> Self | None:
        """Return the part where all the facts hold."""
        region: Self | None = self
        for fact in cube:
            region = region and region.meet(*fact)
        return region

    def either(self, cubes: list[Cube]) -> Self | None:
        """Return the part where at least one of the cubes holds."""
        if len(cubes) < 2:
            return self.meet_all(cubes[0]) if cubes else None
        shared = [fact for fact in cubes[0] if all(fact in cube for cube in cubes)]
        clause = tuple(tuple(fact for fact in cube if fact not in shared) for cube in cubes)
        region = self.meet_all(shared)
        return region and region._with(clauses=(*region.clauses, clause))

    def _meet(self, original: Expr, signs: Signs) -> Self | None:
        possible = self.plain_signs(original)
        if possible <= signs:
            return self
        signs &= possible
        expr, told = self.reduce(original), (original, signs)
        if not signs or has_no_value(expr):
            return None
        if is_disguised_zero(expr, self.chart, self.integers) is None:
            raise UndecidedError(
                f"{text(original)} seems to be 0 for all values, but that cannot be proved; "
                "write it in a simpler form"
            )
        if isinstance(expr, STATEMENTS):  # it is nothing to the chart, or to z3
            return self._with(facts=(*self.facts, told))._within_clauses()
        if self.is_integer(expr):
            expr, signs = self._sharpened(expr, signs)
            if not signs:
                return None
            if signs == ZERO and self.reduce(original) == original:
                told = expr, signs
        region = self._with(facts=(*self.facts, told))._solving(expr, signs)._absorbing(expr, signs)
        region = region and region._checked(expr, signs)
        return region._pinched() if region and signs == ZERO and self.is_integer(expr) else region

    def _pinched(self) -> Self | None:
        """Solve for an integer whose bounds an equation has made one, as N = 1 does 0 ≤ i < N."""
        weak = (self.weakened(self.reduce(expr), signs) for expr, signs in self.facts)
        rooms = [
            sp.expand(expr * sum(signs))
            for expr, signs in weak
            if signs in (NONNEGATIVE, NONPOSITIVE) and expr.free_symbols and self.is_integer(expr)
        ]
        if (room := next((room for room in rooms if -room in rooms), None)) is None:
            return self
        region = self._solving(room, ZERO)
        if region.solved == self.solved:
            return self
        narrower = region._with(facts=(*self.facts, (room, ZERO)))._absorbing(room, ZERO)
        return narrower and narrower._pinched()

    def _sharpened(self, expr: Expr, signs: Signs) -> Fact:
        """Make an inequality between integers weak, and an equation if it leaves no room."""
        if signs in (POSITIVE, NEGATIVE):
            expr, signs = self.weakened(expr, signs)
            signs &= self.plain_signs(expr)
        related = _connected(self.facts, expr.free_symbols)
        fixed = {s for f, _ in related for s in f.free_symbols if s in self.solved}
        if signs in (NONNEGATIVE, NONPOSITIVE) and self._is_loose_in(expr.free_symbols | fixed):
            return expr, signs if self._may_hold([*related, (expr, signs - ZERO)]) else ZERO
        return expr, signs

    def _is_loose_in(self, symbols: set[Symbol]) -> bool:
        """Say whether a loose fact, other than a mere ≠, has one of the symbols."""
        return any(signs != NONZERO and f.free_symbols & symbols for f, signs in self.loose)

    def _may_hold(self, facts: list[Fact]) -> bool:
        tight = [self.weakened(*fact) for fact in facts]
        angles = {sine.args[0] for f, _ in facts for sine in f.atoms(sp.sin)}
        tight += [(sp.sin(x) ** 2 + sp.cos(x) ** 2 - 1, ZERO) for x in sp.ordered(angles)]
        return smt.may_hold(tight, self.integers, lambda atom: bounds(atom, self.plain_signs))

    def _solving(self, expr: Expr, signs: Signs) -> Self:
        """Solve an equation for one symbol: a real one if possible, and the last in order."""
        if signs != ZERO:
            return self
        ranks = {symbol: rank for rank, symbol in enumerate(self.symbols)}
        free = sorted(expr.free_symbols & set(ranks), key=lambda s: (s in self.integers, -ranks[s]))
        for symbol in free:
            parts = coefficients_in(expr, symbol)
            if parts and len(parts) == 2 and self.known_sign(parts[1]):
                value = cancel(-parts[0] / parts[1])
                if symbol not in self.integers or self.is_integer(value):
                    new = {symbol: value}
                    old = {s: cancel(e.xreplace(new)) for s, e in self.solved.items()}
                    return self._with(solved=old | new)
        return self

    def _absorbing(self, expr: Expr, signs: Signs) -> Self | None:
        """Put a fact into the chart, and with it the loose facts that then fit."""
        chart, loose = self.chart, []
        for fact in [(expr, signs), *self.loose]:
            if not is_rational_function(fact[0]):
                loose.append(fact)
                continue
            try:
                possible = chart.signs(fact[0])
            except ZeroDivisionError:
                return None
            if not possible & fact[1]:
                return None
            if not possible <= fact[1]:
                absorbed = chart.absorb(fact[0], fact[1] & possible)
                chart = absorbed or chart
                if absorbed is None or (fact[1] == ZERO and self._may_not_be_whole(fact[0])):
                    loose.append(fact)
        return self._with(chart=chart, loose=tuple(loose))

    def _may_not_be_whole(self, equation: Expr) -> bool:
        """Say whether an equation binds integers, other than one that it has fixed at a number."""
        symbols = equation.free_symbols
        return bool(symbols & self.integers) and not (
            len(symbols) == 1 and self.reduce(equation) == 0
        )

    def _checked(self, expr: Expr, signs: Signs) -> Self | None:
        """Return the region unless z3, or one of the clauses, shows it to be empty."""
        related = _connected(self.facts, expr.free_symbols)
        symbols = set().union(*(f.free_symbols for f, _ in related))
        # Between two bounds, a few ≠ may leave an integer no value.
        gaps = [f for f, allowed in related if allowed == NONZERO and self.is_integer(f)]
        is_open = self._is_loose_in(symbols) or (gaps and len(related) >= len(gaps) + 2)
        if is_open and not self._may_hold(related):
            return None
        return self._within_clauses()

    def _within_clauses(self) -> Self | None:
        """Drop the cubes that cannot hold any more."""
        if not self.clauses:
            return self
        region: Self | None = self._with(clauses=())
        for clause in self.clauses:
            region = region and region.either([cube for cube in clause if region.meet_all(cube)])
        return region


def has_own_range(symbol: Symbol) -> bool:
    """Say whether a user's Symbol is declared real, or with a sign; `integer` alone is neither."""
    signless = symbol.assumptions0.keys().isdisjoint({"negative", "positive"})
    return bool(symbol.is_real) and not (symbol.is_integer and signless)


def _own_signs(symbol: Symbol) -> Signs:
    """Read a symbol's assumptions; one that has no range of its own is positive."""
    if not has_own_range(symbol):
        return POSITIVE
    excluded = {-1: symbol.is_negative, 0: symbol.is_zero, 1: symbol.is_positive}
    return frozenset(sign for sign, possible in excluded.items() if possible is not False)


def _connected(facts: Cube, symbols: set[Symbol]) -> list[Fact]:
    """Return the facts that bear on some symbols, directly or through others."""
    while True:
        related = [fact for fact in facts if fact[0].free_symbols & symbols]
        reached = symbols.union(*(expr.free_symbols for expr, _ in related))
        if reached == symbols:
            return related
        symbols = reached
