"""The general solution of linear recurrences in K, as products and sums.

A system is made triangular by Euclid's algorithm on its operators. Each single recurrence is cut
into factors of order 1, and each of those is solved by a product and a sum (d'Alembert). What is
found is then put into the system, and counts only if it solves it identically.
"""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra import names
from exactmarkov.algebra.atoms import has_no_value, is_rational_function
from exactmarkov.algebra.field import cancel, factored, is_zero
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import NONZERO
from exactmarkov.algebra.size import size
from exactmarkov.errors import NoClosedFormError
from exactmarkov.series.operators import (
    Operator,
    adjoint,
    after,
    applied,
    order,
    plus,
    right_factor,
)
from exactmarkov.series.products import product_below
from exactmarkov.series.shifts import aligned
from exactmarkov.series.sums import summed_up_to
from exactmarkov.series.terms import along, at, described

F = TypeVar("F", bound=Hashable)
#: A formula in K for each unknown constant, and under None the part that has none.
Combination = dict[Hashable, Expr]

_MOST_SUMS, _LONGEST = 4, 120  # for giving up: those left standing, and the size of a coefficient


class Recurrence(NamedTuple):
    """Σ operator·function = side, with an operator for some of the unknown functions."""

    operators: Mapping[Hashable, Operator]
    side: Combination


class UnsolvedError(NoClosedFormError):
    """No solution in products and sums was found; the argument says what was."""


class SingularError(UnsolvedError):
    """A formula has no value, or a coefficient is 0, somewhere in the range."""


def general_solution(
    system: Sequence[Recurrence], functions: Sequence[F], first: Expr, last: Expr, region: Region
) -> dict[F, Combination]:
    """Return each function from `first` to `last`, in the constants of the sides and in new ones.

    Examples
    --------
    >>> halving = Recurrence({"f": {1: S(2), 0: S(-1)}}, {None: S.One})
    >>> solution = general_solution([halving], ["f"], S.Zero, S.Infinity, Region())["f"]
    >>> [sp.expand(term) for term in solution.values()]
    [1 - 1/2**_k, 2**(-_k)]
    """
    solver = _Solver(first, last, region)
    found: dict[Any, Combination] = {}
    for function, (operators, side) in reversed(solver.triangular(system, functions)):
        known = [_applied(operators[f], found[f], -1) for f in found if f in operators]
        found[function] = solver.single(operators[function], total(side, *known), last)
    found = {function: solver.with_values(each) for function, each in found.items()}
    for operators, side in system:
        parts = (_applied(operator, found[f], -1) for f, operator in operators.items())
        residuals = aligned(list(total(side, *parts).values()))
        if not all(is_zero(residual, solver.indexed) for residual in residuals):
            raise UnsolvedError("a solution of its recurrence could not be proved")
    return found


def _applied(operator: Operator, terms: Combination, sign: int = 1) -> Combination:
    return {constant: sign * applied(operator, term) for constant, term in terms.items()}


def total(*combinations: Combination) -> Combination:
    """Add some combinations."""
    constants = dict.fromkeys(constant for each in combinations for constant in each)
    return {c: sp.Add(*(each.get(c, S.Zero) for each in combinations)) for c in constants}


class _Solver(NamedTuple):
    first: Expr
    last: Expr
    region: Region

    @property
    def indexed(self) -> Region:
        return along(self.region, self.first, self.last)

    def divisor(self, entry: Expr) -> Expr:
        """Return a coefficient that is to be divided by, having split off where it vanishes."""
        fixed = (f for f, n in factored(entry)[1].items() if n > 0 and not f.has(K))
        if any(map(self.region.vanishes, fixed)):
            raise UnsolvedError("its recurrence degenerates for some values of the parameters")
        return entry

    def triangular(
        self, system: Sequence[Recurrence], functions: Sequence[F]
    ) -> list[tuple[F, Recurrence]]:
        """Return a recurrence for each function, which holds only it and those after it."""
        rows, waiting, done = list(system), list(functions), []
        while waiting:
            function = min(waiting, key=lambda f: _effort(rows, f))
            while len(holding := _holding(rows, function)) > 1:
                pivot, other = holding[:2]
                rows[rows.index(other)] = self.lowered(other, pivot, function)
            if not holding:
                raise UnsolvedError("its recurrences are not independent")
            rows.remove(holding[0])
            waiting.remove(function)
            done.append((function, holding[0]))
        return done

    def lowered(self, row: Recurrence, pivot: Recurrence, function: Hashable) -> Recurrence:
        """Take a multiple of one recurrence from another, to cancel a function's highest shift."""
        own, theirs = row.operators[function], pivot.operators[function]
        shift = max(own) - max(theirs)
        lead = self.divisor(at(theirs[max(theirs)], K + shift))
        factor = cancel(-own[max(own)] / lead, self.indexed)
        operators = dict(row.operators)
        for f, operator in pivot.operators.items():
            operators[f] = plus(operators.get(f, {}), after(factor, shift, operator), self.region)
        side = total(row.side, _applied({shift: factor}, pivot.side))
        if any(size(entry) > _LONGEST for each in operators.values() for entry in each.values()):
            raise UnsolvedError("its recurrences have coefficients that grow too long")
        return Recurrence({f: operator for f, operator in operators.items() if operator}, side)

    def single(self, operator: Operator, side: Combination, last: Expr) -> Combination:
        """Solve operator·f = side, for f up to `last`."""
        if low := min(operator):
            operator, side = after(S.One, -low, operator), _applied({-low: S.One}, side)
        if not (n := order(operator)):
            lead = self.divisor(operator[0])
            return {constant: term / lead for constant, term in side.items()}
        self.divisor(operator[0] * operator[n])
        if right := right_factor(operator, self.region):
            rest, ratio = right
            return self.first_order(ratio, self.single(rest, side, last - 1), last)
        if left := right_factor(adjoint(operator), self.region):
            rest, ratio = left
            inner = self.single(adjoint({1: S.One, 0: -ratio}), side, last)
            return self.single(adjoint(rest), inner, last)
        if not any(entry.has(K) for entry in operator.values()):
            poly = sp.Add(
                *(
                    entry * names.unused("zxy", operator.values()) ** s
                    for s, entry in operator.items()
                )
            )
            raise UnsolvedError(
                f"the characteristic equation of its recurrence, {described(poly)} = 0, has roots "
                "that are neither rational in the parameters nor square roots of numbers"
            )
        raise UnsolvedError(f"its recurrence of order {n} has no solution in products and sums")

    def first_order(self, ratio: Expr, side: Combination, last: Expr) -> Combination:
        """Solve f(K + 1) = ratio·f(K) + side, by variation of the constant."""
        first, region = self.first, self.region
        last = self.last if self.last is S.Infinity else last - 1
        self.require_nonzero([f for f in factored(ratio)[1] if f.has(K)], last)
        product = product_below(ratio, first, last, region)
        terms = {
            constant: product * summed_up_to(term / (product * ratio), first, last, region)
            for constant, term in zip(side, aligned(list(side.values())), strict=True)
            if not is_zero(term, self.indexed)
        }
        if len(sp.Tuple(*terms.values()).atoms(sp.Sum, sp.Product)) > _MOST_SUMS:
            raise UnsolvedError("its recurrence leads to many sums that have no closed form")
        return {**terms, sp.Dummy("c"): product}

    def require_nonzero(self, factors: list[Expr], last: Expr) -> None:
        indexed = along(self.region, self.first, last)
        for factor in factors:
            if not indexed.always(factor, NONZERO):
                raise SingularError(f"its recurrence is singular where {described(factor)} = 0")

    def with_values(self, terms: Combination) -> Combination:
        """Return the formulas in lowest terms, if each has a value all over the range."""
        try:
            plain = [cancel(term, self.indexed) for term in aligned(list(terms.values()))]
        except ZeroDivisionError:
            plain = [S.NaN]
        if any(map(has_no_value, plain)):
            raise SingularError("its recurrence is singular at an end")
        below = {f for term in plain for f, n in factored(term)[1].items() if n < 0}
        self.require_nonzero([f for f in below if f.has(K) and is_rational_function(f)], self.last)
        return {constant: term for constant, term in zip(terms, plain, strict=True) if term != 0}


def _holding(rows: list[Recurrence], function: Hashable) -> list[Recurrence]:
    """Return the recurrences that hold a function, those of the lowest order in it first."""
    found = (row for row in rows if function in row.operators)
    return sorted(found, key=lambda row: (order(row.operators[function]), len(row.operators)))


def _effort(rows: list[Recurrence], function: Hashable) -> tuple[int, int]:
    """Prefer a function that one recurrence alone holds, and then one that is given outright."""
    holding = _holding(rows, function)
    if len(holding) < 2:
        return -1, 0
    return order(holding[0].operators[function]), len(holding)
