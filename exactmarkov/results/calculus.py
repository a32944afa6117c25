"""Limits, series and derivatives of formulas with cases, right all over a region.

SymPy's own give the generic case only, and differentiate a boundary case as a constant. Here a
variable moves along a path, such as x = a + 1/K or x = K, and `series.asymptotics` proves what
happens as K → ∞. Each sign that this needs splits the region of the other parameters.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count, islice, takewhile

import sympy as sp
from sympy import Basic, Expr, S, Symbol
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra import names
from exactmarkov.algebra.atoms import has_no_value
from exactmarkov.algebra.field import cancel, factored
from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.conditions import assuming, describe, narrowed
from exactmarkov.algebra.regions.region import BRANCHING, Case, Region
from exactmarkov.algebra.signs import ANY, SIGNS
from exactmarkov.algebra.spelling.piecewise import answer, outcome, piecewise
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.algebra.substitution import has_infinite_value, substitute
from exactmarkov.errors import UndecidedError, UndefinedError
from exactmarkov.model.domain import Values
from exactmarkov.series import accumulate, asymptotics
from exactmarkov.series.pieces import sequence
from exactmarkov.series.terms import at, by_parity, moving, unbound

_STEP = names.dummy("h", "the distance from a limit point", positive=True)
_PHASE = names.dummy("s", "the fractional part of a real variable")
_MOST_ZEROS = 40  # giving up: Taylor coefficients that may vanish before the first that does not
_JUMPING = (sp.floor, sp.ceiling, sp.Mod, sp.sign)


def branches(expr: Expr, kinds: tuple[type, ...] = BRANCHING) -> list[tuple[Expr, Boolean]]:
    """Split a formula by its outermost Piecewise, Min, Max, Abs or delta, if it has one."""
    if (node := _outermost(expr, kinds)) is None:
        return []
    first, *others = node.args
    if isinstance(node, sp.Piecewise):
        pairs = node.args
    elif isinstance(node, sp.Abs):
        pairs = [(first, first >= 0), (-first, S.true)]
    elif isinstance(node, sp.KroneckerDelta):
        pairs = [(S.One, sp.Eq(first, others[0])), (S.Zero, S.true)]
    else:
        rest = node.func(*others)
        pairs = [(first, first <= rest if node.func is sp.Min else first >= rest), (rest, S.true)]
    return [(expr.xreplace({node: value}), sp.to_nnf(when, False)) for value, when in pairs]


def _outermost(expr: Basic, kinds: tuple[type, ...]) -> Expr | None:
    if isinstance(expr, kinds) and not (isinstance(expr, sp.Abs) and expr.has(sp.I)):
        return expr
    if isinstance(expr, sp.Sum | sp.Product | sp.Lambda):  # their cases may hold a bound variable
        return None
    nodes = (_outermost(argument, kinds) for argument in expr.args)
    return next((node for node in nodes if node is not None), None)


def _eventually(condition: Boolean, region: Region) -> bool:
    """Say whether a condition holds for all large K."""
    if not condition.has(K):
        return region.decide(condition)
    if isinstance(condition, sp.And | sp.Or):
        truths = (_eventually(part, region) for part in sp.ordered(condition.args))
        return all(truths) if isinstance(condition, sp.And) else any(truths)
    gap = _at_large(condition.lhs - condition.rhs, region)
    return asymptotics.eventual_sign(gap, region) in SIGNS[type(condition)]


def _at_large(expr: Expr, region: Region) -> Expr:
    """Return the branch that a formula takes for all large K, with positive bases in its powers."""
    while cases := branches(expr):
        expr = next((value for value, condition in cases if _eventually(condition, region)), S.NaN)
    expr = region.reduce(expr)
    powers = (p for p in expr.atoms(sp.Pow) if p.base.has(K) and not p.exp.is_Integer)
    whole = (p for p in sp.ordered(powers) if region.is_integer(p.exp) and not p.exp.has(K))
    negative = (p for p in whole if asymptotics.eventual_sign(p.base, region) < 0)
    return expr.xreplace({p: (-1) ** p.exp * (-p.base) ** p.exp for p in negative})


def laurent(
    function: Expr, x: Symbol, point: Expr, vanishes: Callable[[Expr], bool]
) -> Iterator[tuple[int, Expr]]:
    """Yield the powers of x - point with their coefficients, by dividing two Taylor series."""
    above, below = (_taylor(side, x, point) for side in sp.together(function).as_numer_denom())
    zeros, lead = _first_nonzero(enumerate(below), vanishes)
    divisor: list[Expr] = []  # the coefficients after the leading one
    found: list[Expr] = []
    for power, top in enumerate(above, -zeros):
        known = sp.Add(*(b * c for b, c in zip(divisor, reversed(found), strict=True)))
        found.append(cancel((top - known) / lead))
        yield power, found[-1]
        divisor.append(next(below))


def _taylor(function: Expr, x: Symbol, point: Expr) -> Iterator[Expr]:
    """Yield Taylor coefficients, as long as the function is plainly smooth at the point."""
    for n in count(1):
        value = function.xreplace({x: point})
        bases = (p.base for p in function.atoms(sp.Pow) if not (p.exp.is_Integer and p.exp > 0))
        if (
            has_no_value(value)
            or any(node.has(x) for node in function.atoms(sp.Derivative, *_JUMPING))
            or any(base.has(x) and base.xreplace({x: point}) == 0 for base in bases)
        ):
            raise UndecidedError("a formula has no power series at this point")
        yield value.xreplace({f: S.One for f in value.atoms(sp.hyper) if f.argument == 0})
        terms = sp.Add.make_args(sp.expand_mul(function))
        function = sp.Add(*(term.diff(x) / n for term in terms))


def _first_nonzero(
    terms: Iterator[tuple[int, Expr]], vanishes: Callable[[Expr], bool]
) -> tuple[int, Expr]:
    for power, coefficient in islice(terms, _MOST_ZEROS):
        if not vanishes(coefficient):
            return power, coefficient
    raise UndecidedError("a power series begins with too many zeros")


def _leading(expr: Expr, region: Region) -> Expr:
    """Return a term in K to which a formula without cases is asymptotic."""
    try:
        lead = asymptotics.leading(_with_totals(expr, region), region)
    except UndecidedError:  # it may hold a smooth function that only Taylor's theorem expands
        terms = laurent(at(expr, 1 / _STEP), _STEP, S.Zero, region.vanishes)
        power, coefficient = _first_nonzero(terms, region.vanishes)
        return coefficient / K**power
    return S.Zero if lead is None else lead.coefficient * lead.growth.expr()


def _with_totals(expr: Expr, region: Region) -> Expr:
    """Replace each factor that has K only as the end of convergent sums by its limit, if not 0."""
    totals = {}
    for node in moving(expr):
        if isinstance(node, sp.Sum) and not node.function.has(K):
            term, first, last = unbound(node)
            if not first.has(K) and asymptotics.limit(last, region) is S.Infinity:
                totals[node] = accumulate.total(sequence(term, first, S.Infinity, region), region)
    if not totals or any(map(has_infinite_value, totals.values())):
        return expr
    expr, factors = factored(expr)
    for factor, power in factors.items():
        end = factor.xreplace(totals)
        expr *= (factor if end.has(K) or region.vanishes(end) else end) ** power
    return expr


def _limit(expr: Expr, region: Region) -> Expr:
    """Return the limit as K → ∞, which must be the same along the even and the odd numbers."""
    periodic = expr.has(sp.Mod)
    found = []
    for strand in [at(expr, 2 * K), at(expr, 2 * K + 1)] if periodic else [expr]:
        branch = _at_large(strand, region)
        if branch is S.NaN or has_infinite_value(branch):
            found.append(branch)
            continue
        try:
            found.append(asymptotics.limit(_leading(branch, region), region))
        except UndecidedError:  # a damped oscillation has no leading term, but 1 plus it has
            halves = by_parity(branch, S.Zero, region)
            found += [asymptotics.limit(half + 1, region) - 1 for half in halves]
    return _common(found, region, "there is no limit, as the formula oscillates")


def _common(values: Sequence[Expr], region: Region, complaint: str) -> Expr:
    """Return the one value that some limits have."""
    first, *others = values
    for other in others:
        special = any(v is S.NaN or has_infinite_value(v) for v in (first, other))
        if first != other and (special or not region.vanishes(first - other)):
            raise UndefinedError(complaint)
    return first


def without(region: Region, x: Symbol) -> Region:
    """Return a region of the other symbols, with the conditions that do not speak of x."""
    others = set(region.symbols) - {x}
    free = Region().declare(others - region.integers, ANY).declare(others, ANY, integer=True)
    kept = (part for part in sp.And.make_args(describe(region)) if not part.has(x))
    return assuming(free, sp.And(*kept)) or free


class Approach:
    """A variable that tends to a point from some sides (1 is from above), within a region.

    `others` is the region of the other parameters on which it can do so.
    """

    def __init__(self, region: Region, x: Symbol, point: Expr, sides: Sequence[int]) -> None:
        self.x = x
        self.point = point
        self._condition = describe(region)
        self._is_real = x not in region.integers
        self._sides = [-sp.sign(point)] if point.is_infinite else sides
        with self._refusing():
            apart = without(region, x).declare(point.free_symbols)
            others = narrowed(apart, lambda part: bool(self._open_sides(part)))
        if others is None:
            raise UndefinedError(
                f"this result holds only if {text(self._condition)}, "
                f"and not as {text(x)} → {text(point)}"
            )
        self.others = others

    def _path(self, side: int) -> Expr:
        return -side * K if self.point.is_infinite else self.point + side / K

    def _open_sides(self, part: Region) -> list[int]:
        """Return the sides from which the point is reached within the region."""
        along = (
            (side, substitute(self._condition, {self.x: self._path(side)})) for side in self._sides
        )
        return [side for side, condition in along if _eventually(condition, part)]

    def _along(self, expr: Expr, side: int) -> Expr:
        """Put the path into a formula. K is whole, so sin(πx) needs the fractional part too."""
        waves = expr.atoms(sp.sin, sp.cos, sp.tan, *_JUMPING) if self._is_real else ()
        ends = sp.Tuple(*(wave.args[0].xreplace({self.x: self.point}) for wave in waves))
        endless = ends.has(S.Infinity, S.NegativeInfinity) or has_no_value(ends)
        return substitute(expr, {self.x: at(self._path(side), K + _PHASE if endless else K)})

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        """Refuse in the user's terms, which do not include K."""
        try:
            yield
        except UndecidedError:
            raise UndecidedError(
                f"cannot tell how this formula behaves as {text(self.x)} → {text(self.point)}; "
                "values for its other parameters may help"
            ) from None

    def _answer(self, compute: Callable[[Region], Expr]) -> Expr:
        with self._refusing():
            value = answer(self.others.declare([_PHASE, _STEP]), compute)
            if value.has(_PHASE):
                raise UndecidedError
        return value

    def limit(self, expr: Expr) -> Expr:
        """Return the limit, with no branch where there is none."""

        def compute(part: Region) -> Expr:
            limits = [_limit(self._along(expr, side), part) for side in self._open_sides(part)]
            limits = [value for value in limits if value is not S.NaN] or limits
            return _common(
                limits, part, "the limits from the two sides differ; give dir='+' or '-'"
            )

        return self._answer(compute)

    def _distance(self, side: int) -> Expr:
        """Return 1/K, in terms of x."""
        return -side / self.x if self.point.is_infinite else side * (self.x - self.point)

    def leading_term(self, expr: Expr) -> Expr:
        """Return the first term, from above wherever the region has that side."""

        def compute(part: Region) -> Expr:
            side = self._open_sides(part)[0]
            term = _at_large(self._along(expr, side), part)
            if term is not S.NaN and not has_infinite_value(term):
                term = _leading(term, part)
            for power in term.atoms(sp.exp):  # e^(K·log r) reads better as r^K
                rate, scale = power.exp.as_independent(K, as_Add=False)
                if rate.has(sp.log):
                    term = term.xreplace({power: sp.exp(sp.expand_mul(rate)) ** scale})
            return at(term, 1 / _STEP).xreplace({_STEP: self._distance(side)})

        return self._answer(compute)

    def series(self, expr: Expr, order: int) -> Expr:
        """Return the terms of the power series below some order, and O for the rest."""

        def compute(part: Region) -> Expr:
            side = self._open_sides(part)[0]
            branch = _at_large(substitute(expr, {self.x: self._path(side)}), part)
            if branch is S.NaN or has_infinite_value(branch):
                return branch
            terms = laurent(at(branch, 1 / _STEP), _STEP, S.Zero, part.vanishes)
            wanted = takewhile(lambda term: term[0] < order, terms)
            return sp.Add(*(tidy(c, part) * self._distance(side) ** n for n, c in wanted))

        with self._refusing():  # `answer` would put the terms over one denominator
            cases = self.others.cases(lambda part: outcome(part, partial(compute, part)))
        if all(isinstance(value, UndefinedError) for _, value in cases):
            raise cases[0].value
        known = [Case(r, S.NaN if isinstance(v, UndefinedError) else v) for r, v in cases]
        terms = piecewise(self.others, known)
        rest = sp.Order(self._distance(1) ** order, (self.x, self.point))
        return sp.Add(terms, rest, evaluate=not terms.is_Piecewise)


def derivative(expr: Expr, x: Symbol, region: Region) -> Expr:
    """Differentiate. On a boundary between cases, take the limit of the difference quotient."""
    gaps = [gap for gap in sp.ordered(_boundaries(expr)) if gap.has(x)]
    inside = describe(region)

    def compute(part: Region) -> Expr:
        here = part.resolve(expr)
        if here is S.NaN or has_infinite_value(here):
            raise UndefinedError("a formula has no derivative where it is not finite")
        if not any(map(part.vanishes, gaps)):
            real = sp.Dummy(real=True)
            slope = here.xreplace({x: real}).diff(real).xreplace({real: x})
            if slope.has(sp.Derivative):
                raise UndecidedError(f"cannot differentiate {text(here)} with respect to {text(x)}")
            return slope
        steps = [{x: x + side / K} for side in (1, -1)]
        slopes = [
            _limit((_at_large(substitute(expr, step), part) - here) / (step[x] - x), part)
            for step in steps
            if _eventually(substitute(inside, step), part)
        ]
        return _common(slopes or [S.NaN], part, "the slopes on the two sides differ")

    return answer(region, compute)


def _boundaries(expr: Expr) -> set[Expr]:
    """Return the expressions at whose zeros a formula may change its branch."""
    gaps = set()
    for value, condition in branches(expr):
        gaps |= {r.lhs - r.rhs for r in condition.atoms(Relational)} | _boundaries(value)
    return gaps


def continued(expr: Expr, values: Values, region: Region) -> Expr:
    """Return the value at a removable singularity, or NaN.

    It is the limit from both sides, along two lines through the point; counts stay as they are.
    """
    below = {power.base for power in expr.atoms(sp.Pow) if power.exp.is_negative}
    zeros = [base for base in below if region.is_always_zero(substitute(base, values))]
    counts = sp.Tuple(*(node.limits for node in expr.atoms(sp.Sum, sp.Product))).free_symbols
    free = list(sp.ordered(sp.Tuple(*zeros).free_symbols & values.keys() - counts))

    def compute(part: Region) -> Expr:
        found = []
        for slope in (2, -2, 3, -3):
            line = {x: values[x] + slope * abs(slope) ** n / K for n, x in enumerate(free)}
            found.append(_limit(substitute(expr, values | line).doit(), part))
            if has_infinite_value(found[-1]):
                raise UndefinedError("this is a pole")
        return _common(found, part, "the limit depends on the direction")

    with suppress(UndefinedError, UndecidedError, ZeroDivisionError):
        return answer(region, compute) if free else S.NaN
    return S.NaN
