"""Whether two formulas, or two conditions, are equal on a region: a proof, or a point."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Any, NamedTuple

import sympy as sp
from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.atoms import BINDING, has_no_value
from exactmarkov.algebra.field import cancel, factored, is_zero
from exactmarkov.algebra.regions.conditions import path, where
from exactmarkov.algebra.regions.few import few_values
from exactmarkov.algebra.regions.points import ExactPoint, differ, points, put, value_at
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.signs import NONNEGATIVE, NONZERO, POSITIVE, ZERO, Signs
from exactmarkov.algebra.spelling.piecewise import outcome
from exactmarkov.errors import UndecidedError, UndefinedError
from exactmarkov.teach.check.identities import (
    proved_zero,
    real_and_imaginary,
    sign_with_sums,
    summed,
    with_bases_alike,
    with_own_indices,
    with_squares_out,
)

_FEW = 12  # giving up: an integer with no more values than this is taken one value at a time


class Status(Enum):
    """What is known of a claim on one part of its region."""

    EQUAL = auto()
    DIFFERENT = auto()
    ABSENT = auto()  # the thing asked for does not exist here
    OPEN = auto()


class Finding(NamedTuple):
    """A status and, for a difference, a point with the two values there."""

    status: Status
    point: ExactPoint = {}  # noqa: RUF012
    given: Any = None
    right: Any = None


def pinned(base: Region, part: Region) -> set[Symbol]:
    """Return the symbols in the equations that make a part a mere boundary of a region."""
    equations = [expr for expr, signs in path(base, part) if signs == ZERO]
    return set(part.solved.keys() - base.solved.keys()).union(*(e.free_symbols for e in equations))


@dataclass(frozen=True, eq=False)
class Claim:
    """The claim that `given` is `right` on a region; `subject` names the entry in a sentence.

    Examples
    --------
    >>> from sympy.abc import p
    >>> Claim((p**2 - 1)/(p - 1), p + 1, Region().declare([p])).difference.point
    {p: 1}
    """

    given: Any
    right: Any
    region: Region
    subject: str = "The answer"

    @property
    def is_condition(self) -> bool:
        """Whether the two sides are conditions."""
        return not isinstance(self.right, Expr)

    @cached_property
    def cases(self) -> list[Case[Finding]]:
        """The findings on the parts of the region."""
        if self.is_condition:
            return self.region.cases(lambda part: _truths(self.given, self.right, part))
        if self.given == self.right and not self.right.has(sp.Piecewise, S.NaN):
            return [Case(self.region, Finding(Status.EQUAL))]
        given, right = with_own_indices(self.given), with_own_indices(self.right)
        return self.region.cases(lambda part: _formulas(given, right, part))

    def parts(self, *statuses: Status) -> list[Region]:
        """Return the parts with one of some statuses."""
        return [part for part, found in self.cases if found.status in statuses]

    def where(self, *statuses: Status) -> Boolean:
        """Return the condition for one of some statuses."""
        return where(self.region, [Case(r, found.status in statuses) for r, found in self.cases])

    @cached_property
    def difference(self) -> Finding | None:
        """A point where the two differ, off the boundaries if there is one."""
        found = [case for case in self.cases if case.value.status is Status.DIFFERENT]
        found.sort(key=lambda case: len(pinned(self.region, case.region)))
        return found[0].value if found else None

    @property
    def proved(self) -> bool:
        """Whether the two are equal wherever the right one exists."""
        return not self.parts(Status.DIFFERENT, Status.OPEN)

    @property
    def mostly(self) -> bool:
        """Whether the two are equal, but for special values of the real parameters."""
        failures = self.parts(Status.DIFFERENT, Status.OPEN)
        return bool(self.parts(Status.EQUAL)) and all(
            pinned(self.region, part) - part.integers for part in failures
        )

    @property
    def boundary(self) -> set[Symbol]:
        """The symbols that pin down where the claim fails, if it holds everywhere else."""
        failures = [pinned(self.region, r) for r in self.parts(Status.DIFFERENT, Status.OPEN)]
        return set().union(*failures) if self.parts(Status.EQUAL) and all(failures) else set()

    def require_decided(self) -> None:
        """Refuse to call a claim right on the strength of sample points."""
        if self.parts(Status.OPEN):
            raise UndecidedError(
                f"{self.subject[0].lower()}{self.subject[1:]} agrees at every point that was "
                "tried, but no proof of equality was found; write it in another form, or give "
                "the parameters values with subs"
            )


def _truths(given: Boolean, right: Boolean, region: Region) -> Finding:
    said, true = region.decide(given), region.decide(right)
    if said == true:
        return Finding(Status.EQUAL)
    point = next(points(region), None)
    return Finding(Status.OPEN) if point is None else Finding(Status.DIFFERENT, point, said, true)


def _plain(expr: Expr, region: Region) -> Expr:
    """Choose the branches and use the region's equations; NaN if there is no value."""
    chosen = put(region.resolve(expr), region.solved)
    if has_no_value(chosen):
        return S.NaN
    value = outcome(region, lambda: summed(chosen, region, finite=False))
    return S.NaN if isinstance(value, UndefinedError) else value


def _formulas(given: Expr, right: Expr, region: Region) -> Finding:
    if region.resolve(right) is S.NaN:
        return Finding(Status.ABSENT)
    given, right = _plain(given, region), _plain(right, region)
    if right is S.NaN or any(_is_unsummed(x) for x in (given, right)):
        return Finding(Status.OPEN)
    if given == right:
        return Finding(Status.EQUAL)
    given, right = with_bases_alike(given), with_bases_alike(right)
    is_real = not given.has(S.ImaginaryUnit)
    if is_real and _is_proved(given, right, region, is_zero):  # before the search, for speed
        return Finding(Status.EQUAL)
    if found := _counterexample(given, right, region):
        return found
    plainer = sp.Tuple(with_squares_out(given), with_squares_out(right))
    if plainer.has(sp.Abs) and not sp.Tuple(given, right).has(sp.Abs):
        return _formulas(plainer[0], plainer[1], region)
    if _is_proved(given, right, region, proved_zero):
        return Finding(Status.EQUAL)
    if (values := few_values(region, _FEW)) and (given.has(*values) or right.has(*values)):
        return _formulas(put(given, values), put(right, values), region)
    return Finding(Status.OPEN)


def _counterexample(given: Expr, right: Expr, region: Region) -> Finding | None:
    """Look for a point at which a formula, which may be complex, is certain not to be right."""
    for point in points(region):
        real, true = value_at(given, point), value_at(right, point)
        imaginary = S.Zero
        if real.has(S.ImaginaryUnit):
            real, imaginary = real_and_imaginary(sp.expand(real))
        if true is not S.NaN and (differ(real, true) or differ(imaginary, S.Zero)):
            return Finding(Status.DIFFERENT, point, real + S.ImaginaryUnit * imaginary, true)
    return None


def _is_proved(
    given: Expr, right: Expr, region: Region, vanishes: Callable[[Expr, Region], bool]
) -> bool:
    """Say whether a zero test shows two formulas to be one finite value."""
    if any(x is S.NaN or x.is_infinite for x in (given, right)):
        return False
    try:
        return vanishes(given - right, region) and _is_defined(given, right, region)
    except ZeroDivisionError:
        return False


def _is_unsummed(expr: Expr) -> bool:
    """Say whether there is an infinite sum or product that only SymPy could evaluate."""
    plain = (x for x in expr.atoms(sp.Sum, sp.Product) if type(x) in (sp.Sum, sp.Product))
    return any(end.is_infinite for node in plain for limit in node.limits for end in limit[1:])


class _Need(NamedTuple):
    """For a formula to have a value, `expr` must have these signs, or `exponent` be at least 0."""

    expr: Expr
    signs: Signs
    exponent: Expr = S.NegativeOne


def _needs(expr: Expr, region: Region, below: bool = False) -> Iterator[_Need]:
    """Yield what each divisor, logarithm and factorial of a formula needs; 1/(-1)! is 0."""
    if expr.is_Atom or not isinstance(expr, Expr) or isinstance(expr, BINDING):
        return
    if expr.is_Pow and not expr.exp.is_nonnegative:
        for factor, power in factored(expr.base)[1].items():
            if power > 0 and not isinstance(factor, sp.gamma):
                yield _Need(factor, NONZERO, S.NegativeOne if expr.exp.is_number else expr.exp)
    if isinstance(expr, sp.log):
        yield _Need(expr.args[0], POSITIVE)
    if isinstance(expr, sp.factorial) and not below and region.is_integer(expr.args[0]):
        yield _Need(expr.args[0], NONNEGATIVE)
    for argument in expr.args:
        yield from _needs(argument, region, expr.is_Pow and bool(expr.exp.is_negative))


def _with_same_sign(expr: Expr, region: Region) -> Expr:
    """Return (a − b)·n for aⁿ − bⁿ with a and b positive, and any other formula as it is."""
    if not expr.is_Add or len(expr.args) != 2:
        return expr
    plus, minus = sorted(expr.args, key=lambda term: term.could_extract_minus_sign())
    (a, n), (b, m) = plus.as_base_exp(), (-minus).as_base_exp()
    is_alike = n == m and not n.is_number and region.known_sign(a) == region.known_sign(b) == 1
    return (a - b) * n if is_alike else expr


def _is_defined(given: Expr, right: Expr, region: Region) -> bool:
    """Say whether a formula has a value, knowing that the right one has. Splits where it fails."""
    known = set(_needs(right, region))
    divisors = [x.expr for x in known if x == _Need(x.expr, NONZERO)]

    def is_met(x: Expr, signs: Signs, exponent: Expr) -> bool:
        x = _with_same_sign(x, region)
        if signs == NONZERO and not x.is_rational_function():  # as 1 - ρ^N is μ^N - λ^N
            ratios = (cancel(with_own_indices(x / divisor), region) for divisor in divisors)
            if any(map(region.known_sign, ratios)):
                return True
        if x.has(sp.Sum) and sign_with_sums(x, region) in signs - ZERO:
            return True
        if region.plain_signs(exponent) <= NONNEGATIVE:
            return True
        is_safe = not region.vanishes(x) if signs == NONZERO else region.holds(x, signs)
        return is_safe or region.holds(exponent, NONNEGATIVE)

    return all(need in known or is_met(*need) for need in dict.fromkeys(_needs(given, region)))
