"""Regions of the parameters, and computations that split them.

Code that needs a sign asks its region, as if the parameters were numbers. Where the sign
varies the region raises `Split`, and `Region.cases` runs the code again on each part. So a
convergence test or a geometric sum is written once, straight, and its boundaries come out as
cases of their own.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Generic, NamedTuple, TypeVar

import sympy as sp
from sympy import Expr, S
from sympy.logic.boolalg import Boolean

from exactmarkov import limits
from exactmarkov.algebra import names
from exactmarkov.algebra.atoms import BINDING
from exactmarkov.algebra.certified.enclosure import sign_of_number
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.constraints import BRANCHING, Constraints
from exactmarkov.algebra.signs import (
    ANY,
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    SIGNS,
    ZERO,
    Fact,
    Signs,
    flipped,
    one_by_one,
    product,
)
from exactmarkov.algebra.substitution import checked_call, has_infinite_value
from exactmarkov.errors import InvalidModelError, UndecidedError

T = TypeVar("T")


class Split(BaseException):
    """The sign of `expr` is needed and varies; `parts` are the sets of signs to tell apart."""

    def __init__(self, expr: Expr, parts: Iterable[Signs]) -> None:
        super().__init__(expr)
        self.expr, self.parts = expr, list(parts)


class Case(NamedTuple, Generic[T]):
    """A value, and the region where it holds."""

    region: Region
    value: T


class Region(Constraints):
    """A set of values of the parameters, which answers questions as if they were numbers.

    Examples
    --------
    >>> from sympy.abc import p
    >>> region = Region().declare([p]).meet(1 - p, POSITIVE)
    >>> region.sign(p - p**2)
    1
    >>> [case.value for case in region.cases(lambda r: r.sign(2*p - 1))]
    [-1, 0, 1]
    """

    def possible_signs(self, expr: Expr) -> Signs:
        """Return the signs that even z3 does not rule out. Never splits."""
        plain = self.plain_signs(expr)
        return frozenset().union(*(s for s in one_by_one(plain) if self.meet(expr, s))) or plain

    def holds(self, expr: Expr, allowed: Signs) -> bool:
        """Say whether an expression has a value, with one of the allowed signs."""
        if expr.is_Number:
            return expr is not S.NaN and sign_of_number(expr) in allowed
        if not (split := self._factors(self.resolve(expr))):
            return False
        for signs_of in (self.plain_signs, self.possible_signs):
            factors = [(factor, signs_of(factor), power) for factor, power in split[1]]
            signs = product(((s, n) for _, s, n in factors), split[0])
            if not signs & allowed:
                return False
            if signs <= allowed and all(n > 0 or 0 not in s for _, s, n in factors):
                return True
        raise _next_split(split[0], factors, allowed)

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
            signs = self.possible_signs(factor) - (ZERO if power < 0 else frozenset())
            if len({sign ** abs(power) for sign in signs}) > 1:
                raise Split(factor, one_by_one(signs) if power % 2 else [NONZERO, ZERO])
            if not (result := result * min(signs, default=0) ** abs(power)):
                break
        return int(result)

    def always(self, expr: Expr, allowed: Signs) -> bool:
        """Say whether the sign is proved to be an allowed one everywhere. Never splits."""
        if self.plain_signs(expr) <= allowed:
            return True
        return self.everywhere(lambda part: part.holds(expr, allowed))

    def everywhere(self, test: Callable[[Region], bool]) -> bool:
        """Say whether a test holds on each part of the region; the first that fails ends it."""
        return all(case.value for case in self._each_case(test))

    def vanishes(self, expr: Expr) -> bool:
        """Say whether an expression is 0; where that varies, the region is split."""
        return self.holds(expr, ZERO)

    def at_most(self, a: Expr, b: Expr) -> bool:
        """Say whether a ≤ b; either may be infinite."""
        if a.is_infinite or b.is_infinite:
            return a is S.NegativeInfinity or b is S.Infinity
        return self.holds(*self._unrounded(b - a))

    def _unrounded(self, gap: Expr) -> Fact:
        """Say that a gap is at least 0, if possible without its floor or ceiling.

        For an integer n, ⌊x⌋ + n ≥ 0 just if x + n ≥ 0, and ⌈x⌉ + n ≥ 0 just if x + n + 1 > 0.
        """
        rounded = gap.atoms(sp.floor, sp.ceiling)
        if len(rounded) == 1 and self.is_integer(gap):
            (atom,) = rounded
            side = gap.coeff(atom)
            if side in (1, -1) and not (rest := gap - side * atom).has(atom):
                exact = rest + side * atom.args[0]
                downwards = (side == 1) == isinstance(atom, sp.floor)
                return (exact, NONNEGATIVE) if downwards else (exact + 1, POSITIVE)
        constant, rest = gap.as_coeff_Add()
        if constant.is_Integer and constant and rest.is_Mul and self.is_integer(rest):
            scale, unit = rest.primitive()  # 2n − 1 ≥ 0 is n − 1 ≥ 0
            return unit + constant // scale, NONNEGATIVE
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
            if gap.is_Add and has_infinite_value(gap):
                gap = gap.as_coeff_Add()[0]
            return self.holds(gap, SIGNS[type(condition)])
        if isinstance(condition, sp.Not | sp.ITE | sp.Implies | sp.Xor):
            return self.decide(sp.to_nnf(condition))
        raise InvalidModelError(f"{text(condition)} is not a condition made of comparisons")

    def resolve(self, expr: Expr) -> Expr:
        """Choose the branch of each Piecewise, Min, Max and Abs that does not involve the index."""
        if not expr.has(*BRANCHING):
            return expr
        if isinstance(expr, sp.Piecewise) and not any(
            self._varies_with_index(c) for _, c in expr.args
        ):
            value = next((value for value, when in expr.args if self.decide(when)), S.NaN)
            return self.resolve(value)
        if isinstance(expr, BINDING):
            return expr
        if isinstance(expr, sp.Piecewise):
            return sp.Piecewise(*((self.resolve(value), when) for value, when in expr.args))
        parts = [self.resolve(argument) for argument in expr.args]
        if isinstance(expr, sp.Mod):
            return checked_call(sp.Mod, *parts)
        if not isinstance(expr, BRANCHING) or self._varies_with_index(expr):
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

    def _varies_with_index(self, expr: sp.Basic) -> bool:
        return names.K in expr.free_symbols and names.K not in self.symbols

    def cases(self, compute: Callable[[Region], T]) -> list[Case[T]]:
        """Run a computation on each part of the region that its questions tell apart."""
        return list(self._each_case(compute))

    def _each_case(self, compute: Callable[[Region], T]) -> Iterator[Case[T]]:
        done, waiting = 0, [self]
        while waiting:
            region = waiting.pop()
            try:
                value = compute(region)
            except Split as split:
                known = split.expr.free_symbols <= set(region.symbols)
                parts = [region.meet(split.expr, signs) for signs in split.parts if known]
                if not known or region in parts:
                    raise UndecidedError(f"cannot tell the sign of {text(split.expr)}") from None
                waiting += [part for part in reversed(parts) if part]
                limits.require(done + len(waiting), limits.CASES, "the number of cases")
            else:
                done += 1
                yield Case(region, value)


def _next_split(sign: int, factors: list[tuple[Expr, Signs, int]], allowed: Signs) -> Split:
    """Choose a factor, and the fewest sets of its signs, that bring a product nearer to a verdict.

    Only whether it is 0 matters in an equation, or under an even power. The last open factor of
    the numerator is split just where the verdict changes, so that x ≤ 0 stays one case.
    """
    open_ = [(f, signs, n) for f, signs, n in factors if len(signs) > 1]
    for factor, signs, power in open_:
        if 0 in signs and (allowed in (ZERO, NONZERO) or power % 2 == 0):
            return Split(factor, [NONZERO, ZERO])
    (factor, signs, power), *others = (entry for entry in open_ if entry[2] % 2)
    if others or power < 0:
        return Split(factor, one_by_one(signs))
    inside = flipped(allowed, min(product(((s, n) for f, s, n in factors if f != factor), sign)))
    return Split(factor, [inside, ANY - inside])
