"""Regions of the parameters, and computations that split them.

Code that needs a sign asks its region, as if the parameters were numbers. Where the sign
varies the region raises `Split`, and `Region.cases` runs the code again on each part. So a
convergence test or a geometric sum is written once, straight, and its boundaries come out as
cases of their own.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from threading import get_ident
from typing import Generic, NamedTuple, TypeVar

import sympy as sp
from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from exactmarkov import limits
from exactmarkov.algebra import names
from exactmarkov.algebra.atoms import is_rational_function
from exactmarkov.algebra.building import PolynomialBuilder
from exactmarkov.algebra.certified.enclosure import sign_of_number
from exactmarkov.algebra.field import cancel, coefficients_in, factored, is_zero
from exactmarkov.algebra.memo import Memo
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions import smt
from exactmarkov.algebra.regions.bounds import atoms_of, bounds, bounds_in_power, same_sign
from exactmarkov.algebra.regions.chart import Bounds, Chart
from exactmarkov.algebra.regions.disguise import is_disguised_zero
from exactmarkov.algebra.signs import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    POSITIVE,
    SIGNS,
    ZERO,
    Fact,
    Signs,
    flipped,
    product,
)
from exactmarkov.errors import InvalidModelError, UndecidedError

T = TypeVar("T")
Cube = tuple[Fact, ...]  # facts that hold together
BRANCHING = (sp.Piecewise, sp.Min, sp.Max, sp.Abs, sp.KroneckerDelta)
_ASKING: set[tuple[int, int, Expr]] = set()  # the thread, region and expression of open questions


class Split(BaseException):
    """The sign of `expr` is needed and varies; `parts` are the sets of signs to tell apart."""

    def __init__(self, expr: Expr, parts: Iterable[Signs]) -> None:
        super().__init__(expr)
        self.expr, self.parts = expr, list(parts)


class Case(NamedTuple, Generic[T]):
    """A value, and the region where it holds."""

    region: Region
    value: T


@dataclass(frozen=True, eq=False)
class Region:
    """The points that satisfy some sign conditions. A region is never known to be empty.

    Examples
    --------
    >>> from sympy.abc import p
    >>> region = Region().declare([p]).meet(p - 1, NEGATIVE)
    >>> region.sign(p - p**2)
    1
    >>> [case.value for case in region.cases(lambda r: r.sign(2*p - 1))]
    [-1, 0, 1]
    """

    symbols: tuple[Symbol, ...] = ()
    integers: frozenset[Symbol] = frozenset()
    facts: Cube = ()
    clauses: tuple[tuple[Cube, ...], ...] = ()  # in each clause, at least one cube holds
    solved: dict[Symbol, Expr] = field(default_factory=dict)
    chart: Chart = field(default_factory=Chart)
    loose: Cube = ()  # the facts that the chart does not express exactly
    _plain: Memo = field(default_factory=Memo, repr=False)  # signs, by expression
    _parts: Memo = field(default_factory=Memo, repr=False)  # regions, by the fact that is added
    _memo: Memo = field(default_factory=Memo, repr=False)

    def remember(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute once for this region, and for those of its parts that add no equation."""
        return self._memo.remember(key, compute)

    def _with(self, **changes: object) -> Region:
        settled = {expr: signs for expr, signs in self._plain.copy().items() if len(signs) == 1}
        memo = Memo() if "solved" in changes else Memo(self._memo)
        return replace(self, _plain=Memo(settled), _parts=Memo(), _memo=memo, **changes)  # type: ignore[arg-type]

    def declare(
        self, symbols: Iterable[Symbol], signs: Signs | None = None, integer: bool = False
    ) -> Region:
        """Add new symbols: positive, unless `signs` or their own assumptions say otherwise."""
        region = self
        for symbol in sorted(set(symbols) - set(self.symbols), key=names.order):
            whole = integer or bool(symbol.is_integer)
            span = _own_signs(symbol) if signs is None else signs
            chart, facts = region.chart, region.facts
            if span <= NONNEGATIVE or span <= NONPOSITIVE:
                side = max(span) or -1
                edge = sp.Integer(side if whole and 0 not in span else 0)
                lower, upper = (edge, None) if side > 0 else (None, edge)
                chart = chart.declare(symbol, Bounds(lower, upper, whole or 0 in span))
                facts += ((symbol - edge, span | ZERO if whole else span),)
            region = replace(
                region,
                symbols=(*region.symbols, symbol),
                integers=region.integers | {symbol} if whole else region.integers,
                facts=facts,
                chart=chart,
                _plain=Memo({e: s for e, s in region._plain.copy().items() if not e.has(symbol)}),
                _parts=Memo(),
                _memo=Memo(region._memo),
            )
        return region

    def between(self, index: Symbol, first: Expr, last: Expr) -> Region | None:
        """Add a new integer symbol that runs from `first` to `last`."""
        if (index, ANY) not in self._parts:
            self._parts[index, ANY] = self.declare([index], ANY, integer=True)
        ends = [index - first] if last is S.Infinity else [index - first, last - index]
        declared = self._parts[index, ANY]
        return declared and declared.meet_all((end, NONNEGATIVE) for end in ends)

    def reduce(self, expr: T) -> T:
        """Eliminate the symbols that the region's equations determine."""
        return expr.xreplace(self.solved) if self.solved else expr  # type: ignore[attr-defined]

    def keeping_equations(self, symbols: frozenset[Symbol]) -> Region:
        """Return the same region, in which `reduce` eliminates only these symbols."""
        solved = {symbol: value for symbol, value in self.solved.items() if symbol in symbols}
        return self if solved == self.solved else self._with(solved=solved)

    def is_integer(self, expr: Expr) -> bool:
        """Say whether an expression is plainly an integer everywhere."""
        if expr.is_Add or expr.is_Mul:
            return all(map(self.is_integer, expr.args))
        if expr.is_Pow:
            return bool(expr.exp.is_Integer and expr.exp > 0 and self.is_integer(expr.base))
        return (
            expr in self.integers
            or isinstance(expr, sp.floor | sp.ceiling)
            or bool(expr.is_integer)
        )

    # Signs that are plain without z3.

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
                    signs = flipped(
                        product((self._plain_factor(f), n) for f, n in split[1]), split[0]
                    )
            finally:
                _ASKING.discard(question)
            self._plain[expr] = signs = signs or ANY
        return signs

    def known_sign(self, expr: Expr) -> int | None:
        """Return the sign, if it is plain that it never changes."""
        signs = self.plain_signs(expr)
        return min(signs) if len(signs) == 1 else None

    def _factors(self, expr: Expr) -> tuple[int, list[tuple[Expr, int]]] | None:
        """Return a sign and irreducible factors, or None if the expression has no value."""
        expr = self.reduce(expr)
        if expr.has(S.NaN, S.ComplexInfinity):
            return None
        try:
            constant, factors = factored(expr)
        except ZeroDivisionError:
            return None
        sign, result = sign_of_number(constant), []
        for factor, power in factors.items():
            if factor.is_number:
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
        signs = ANY
        for expr, allowed in self.facts:
            if expr == factor:
                signs &= allowed
        if len(signs) == 1:
            return signs
        chart = self.chart
        if not is_rational_function(factor):
            if is_disguised_zero(factor, chart, self.integers):
                return ZERO
            ring, atoms = atoms_of(factor)
            stand_ins = {atom: sp.Dummy() for atom in atoms}
            element = ring(factor)
            totals = map(operator.add, element.p.degrees(), element.q.degrees())
            degrees = dict(zip(ring.generators, totals, strict=False))
            for atom, variable in stand_ins.items():
                if known := bounds_in_power(atom, degrees[atom], self.plain_signs):
                    chart = chart.declare(variable, known)
            build = PolynomialBuilder([stand_ins.get(g, g) for g in ring.generators])
            factor = build(element.p) / build(element.q) if atoms else ring.expr(element)
        return signs & chart.signs(factor)

    # Parts of the region.

    def meet(self, expr: Expr, signs: Signs) -> Region | None:
        """Return the part where an expression has these signs, or None if it is empty."""
        if signs == ANY:
            return self
        if (expr, signs) not in self._parts:
            self._parts[expr, signs] = self._meet(expr, signs)
        return self._parts[expr, signs]

    def meet_all(self, cube: Iterable[Fact]) -> Region | None:
        """Return the part where all the facts hold."""
        region: Region | None = self
        for fact in cube:
            region = region and region.meet(*fact)
        return region

    def either(self, cubes: list[Cube]) -> Region | None:
        """Return the part where at least one of the cubes holds."""
        if len(cubes) < 2:
            return self.meet_all(cubes[0]) if cubes else None
        shared = [fact for fact in cubes[0] if all(fact in cube for cube in cubes)]
        clause = tuple(tuple(fact for fact in cube if fact not in shared) for cube in cubes)
        region = self.meet_all(shared)
        return region and region._with(clauses=(*region.clauses, clause))

    def _meet(self, original: Expr, signs: Signs) -> Region | None:
        possible = self.plain_signs(original)
        if possible <= signs:
            return self
        signs &= possible
        expr, told = self.reduce(original), (original, signs)
        if not signs or expr.has(S.NaN, S.ComplexInfinity):
            return None
        if is_disguised_zero(expr, self.chart, self.integers) is None:
            raise UndecidedError(
                f"{text(original)} seems to be 0 for all values, but that cannot be proved; "
                "write it in a simpler form"
            )
        whole = self.is_integer(expr)
        if whole and signs in (POSITIVE, NEGATIVE):
            expr, signs = expr - min(signs), signs | ZERO
            if not (signs := signs & self.plain_signs(expr)):
                return None
        if whole and signs in (NONNEGATIVE, NONPOSITIVE) and self._is_pinned(expr, signs):
            signs = ZERO
        told = (
            (expr, signs)
            if whole and signs == ZERO and told[1] != ZERO and self.reduce(original) == original
            else told
        )
        region = self._with(facts=(*self.facts, told))._solving(expr, signs)._absorbing(expr, signs)
        return region and region._checked(expr, signs)

    def _is_pinned(self, expr: Expr, signs: Signs) -> bool:
        """Say whether an integer that has a weak sign can only be 0, by facts outside the chart."""
        if not any(s != NONZERO and f.free_symbols & expr.free_symbols for f, s in self.loose):
            return False
        return not self._may_hold(
            [*_connected(self.facts, expr.free_symbols), (expr, signs - ZERO)]
        )

    def _may_hold(self, facts: list[Fact]) -> bool:
        tight = [
            (f - min(s), s | ZERO) if s in (POSITIVE, NEGATIVE) and self.is_integer(f) else (f, s)
            for f, s in facts
        ]
        angles = {sine.args[0] for f, _ in facts for sine in f.atoms(sp.sin)}
        tight += [(sp.sin(x) ** 2 + sp.cos(x) ** 2 - 1, ZERO) for x in sp.ordered(angles)]
        return smt.may_hold(tight, self.integers, lambda atom: bounds(atom, self.plain_signs))

    def _solving(self, expr: Expr, signs: Signs) -> Region:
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
                    solved = {
                        s: cancel(e.xreplace({symbol: value})) for s, e in self.solved.items()
                    }
                    return self._with(solved=solved | {symbol: value})
        return self

    def _absorbing(self, expr: Expr, signs: Signs) -> Region | None:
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
                if absorbed is None or (fact[0].free_symbols & self.integers and fact[1] == ZERO):
                    loose.append(fact)
        return self._with(chart=chart, loose=tuple(loose))

    def _checked(self, expr: Expr, signs: Signs) -> Region | None:
        """Return the region unless z3, or one of the clauses, shows it to be empty."""
        related = _connected(self.facts, expr.free_symbols)
        symbols = set().union(*(f.free_symbols for f, _ in related))
        doubtful = any(s != NONZERO and f.free_symbols & symbols for f, s in self.loose)
        if doubtful and not self._may_hold(related):
            return None
        if not self.clauses:
            return self
        region: Region | None = self._with(clauses=())
        for clause in self.clauses:
            region = region and region.either([cube for cube in clause if region.meet_all(cube)])
        return region

    # Questions, which may split the region.

    def _factor_signs(self, factor: Expr) -> Signs:
        plain = self.plain_signs(factor)
        if len(plain) == 1:
            return plain
        return frozenset(sign for sign in plain if self.meet(factor, frozenset({sign}))) or plain

    def holds(self, expr: Expr, allowed: Signs) -> bool:
        """Say whether an expression has a value, with one of the allowed signs."""
        if expr.is_Number:
            return expr is not S.NaN and sign_of_number(expr) in allowed
        if not (split := self._factors(self.resolve(expr))):
            return False
        factors = [(factor, self.plain_signs(factor), power) for factor, power in split[1]]
        for refine in (False, True):
            if refine:
                factors = [(factor, self._factor_signs(factor), n) for factor, _, n in factors]
            signs = flipped(product((s, n) for _, s, n in factors), split[0])
            if not signs & allowed:
                return False
            if signs <= allowed and all(n > 0 or 0 not in s for _, s, n in factors):
                return True
        open_ = [(f, s, n) for f, s, n in factors if len(s) > 1]
        if allowed in (ZERO, NONZERO) or any(n % 2 == 0 and 0 in s for _, s, n in open_):
            even = allowed not in (ZERO, NONZERO)
            factor = next(f for f, s, n in open_ if 0 in s and not (even and n % 2))
            raise Split(factor, [NONZERO, ZERO])
        open_ = [(f, s, n) for f, s, n in open_ if n % 2]
        factor, signs, power = open_[0]
        if len(open_) > 1 or power < 0:
            raise Split(factor, (frozenset({sign}) for sign in sorted(signs)))
        rest = product((s, n) for f, s, n in factors if f != factor)
        inside = flipped(allowed, min(rest) * split[0])
        raise Split(factor, [inside, ANY - inside])

    def sign(self, expr: Expr) -> int:
        """Return the sign of an expression."""
        if expr.is_Number:
            return sign_of_number(expr)
        if not (split := self._factors(self.resolve(expr))):
            raise UndecidedError(f"{text(expr)} has no value on part of the domain")
        if any(power > 0 and self.plain_signs(factor) == ZERO for factor, power in split[1]):
            return 0
        result = split[0]
        for factor, power in split[1]:
            signs = self._factor_signs(factor) - (ZERO if power < 0 else frozenset())
            if len({sign ** abs(power) for sign in signs}) > 1:
                singles = [frozenset({sign}) for sign in sorted(signs)]
                raise Split(factor, singles if power % 2 else [NONZERO, ZERO])
            if not (result := result * min(signs, default=0) ** abs(power)):
                break
        return int(result)

    def always(self, expr: Expr, allowed: Signs) -> bool:
        """Say whether the sign is proved to be an allowed one everywhere. Never splits."""
        if self.plain_signs(expr) <= allowed:
            return True
        return all(case.value for case in self.cases(lambda part: part.holds(expr, allowed)))

    def is_nothing(self, expr: Expr) -> bool:
        """Say whether an expression is proved to be 0 all over the region. Never splits."""
        return is_zero(self.reduce(expr), self) or self.plain_signs(expr) == ZERO

    def is_always_zero(self, expr: Expr) -> bool:
        """Say whether an expression is proved to be 0 all over the region. Never splits.

        It uses the region's equations, and sees through sin² a + cos² a - 1 and 0^a.
        What has no value is not 0.
        """
        if expr.is_Rational:
            return bool(expr == 0)
        expr = self.reduce(expr)
        if expr.has(S.NaN, S.ComplexInfinity):
            return False
        try:
            return is_zero(expr, self) or self.plain_signs(expr) == ZERO
        except ZeroDivisionError:
            return False

    def vanishes(self, expr: Expr) -> bool:
        """Say whether an expression is 0; where that varies, the region is split."""
        return self.holds(expr, ZERO)

    def at_most(self, a: Expr, b: Expr) -> bool:
        """Say whether a ≤ b; either may be infinite."""
        if a.is_infinite or b.is_infinite:
            return a is S.NegativeInfinity or b is S.Infinity
        return self.holds(*self._unrounded(b - a))

    def _unrounded(self, gap: Expr) -> Fact:
        """Say that a gap is at least 0, if possible without its floor or ceiling."""
        rounded = gap.atoms(sp.floor, sp.ceiling)
        if len(rounded) == 1 and self.is_integer(gap):
            (atom,) = rounded
            side = gap.coeff(atom)
            if side in (1, -1) and not (rest := gap - side * atom).has(atom):
                exact = rest + side * atom.args[0]
                downwards = (side == 1) == isinstance(atom, sp.floor)
                return (exact, NONNEGATIVE) if downwards else (exact + 1, POSITIVE)
        return gap, NONNEGATIVE

    def remainder(self, index: Expr, period: int) -> int:
        """Return the remainder of an integer."""
        offset, rest = self.reduce(index).as_coeff_Add()
        if not offset.is_Integer:
            offset, rest = S.Zero, offset + rest
        if (left := sp.Mod(rest, period)).is_Integer:
            return int(left + offset) % period
        low = 0
        while low + 2 < period and (side := self.sign(left - low - 1)) >= 0:
            if side == 0:
                return int(low + 1 + offset) % period
            low += 2
        return int(low + (low + 2 == period and not self.vanishes(left - low)) + offset) % period

    def ordered(self, a: Expr, b: Expr) -> bool:
        """Return True only if a ≤ b and False only if a ≥ b, so that a tie forces no split."""
        if not (a.is_infinite or b.is_infinite) and a != b:
            signs = self.plain_signs(b - a)
            if 1 not in signs and -1 in signs:
                return False
        return self.at_most(a, b)

    def largest(self, values: Iterable[Expr]) -> Expr:
        """Return the largest of some values."""
        return functools.reduce(lambda a, b: b if self.ordered(a, b) else a, values)

    def decide(self, condition: Boolean) -> bool:
        """Say whether a SymPy condition holds."""
        if condition in (S.true, S.false):
            return bool(condition)
        if isinstance(condition, sp.And | sp.Or):
            parts = map(self.decide, sp.ordered(condition.args))
            return all(parts) if isinstance(condition, sp.And) else any(parts)
        if type(condition) in SIGNS:
            gap = condition.lhs - condition.rhs
            if isinstance(gap, sp.Mod) and gap.args[1] == 1 and self.is_integer(gap.args[0]):
                gap = S.Zero
            if gap.has(S.Infinity, S.NegativeInfinity) and gap.is_Add:
                gap = gap.as_coeff_Add()[0]
            return self.holds(gap, SIGNS[type(condition)])
        if isinstance(condition, sp.Not | sp.ITE | sp.Implies | sp.Xor):
            return self.decide(sp.to_nnf(condition))
        raise InvalidModelError(f"{text(condition)} is not a condition made of comparisons")

    def resolve(self, expr: Expr) -> Expr:
        """Choose the branch of each Piecewise, Min, Max and Abs that does not involve the index."""
        if not expr.has(*BRANCHING):
            return expr
        if isinstance(expr, sp.Piecewise) and not any(self._bound(c) for _, c in expr.args):
            value = next((value for value, when in expr.args if self.decide(when)), S.NaN)
            return self.resolve(value)
        if hasattr(expr, "bound_symbols"):
            return expr
        if isinstance(expr, sp.Piecewise):
            return sp.Piecewise(*((self.resolve(value), when) for value, when in expr.args))
        parts = [self.resolve(argument) for argument in expr.args]
        if not isinstance(expr, BRANCHING) or self._bound(expr):
            return expr.func(*parts)
        if isinstance(expr, sp.Abs):
            return parts[0] if self.holds(parts[0], NONNEGATIVE) else -parts[0]
        if isinstance(expr, sp.KroneckerDelta):
            return sp.Integer(self.vanishes(parts[0] - parts[1]))
        best = parts[0]
        for part in parts[1:]:
            if self.at_most(best, part) == isinstance(expr, sp.Max):
                best = part
        return best

    def _bound(self, expr: sp.Basic) -> bool:
        return names.K in expr.free_symbols and names.K not in self.symbols

    def cases(self, compute: Callable[[Region], T]) -> list[Case[T]]:
        """Run a computation on each part of the region that its questions tell apart."""
        done: list[Case[T]] = []
        waiting = [self]
        while waiting:
            region = waiting.pop()
            try:
                done.append(Case(region, compute(region)))
            except Split as split:
                known = split.expr.free_symbols <= set(region.symbols)
                parts = [region.meet(split.expr, signs) for signs in split.parts if known]
                if not known or region in parts:
                    raise UndecidedError(f"cannot tell the sign of {text(split.expr)}") from None
                waiting += [part for part in reversed(parts) if part]
                limits.require(len(done) + len(waiting), limits.CASES, "the number of cases")
        return done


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
