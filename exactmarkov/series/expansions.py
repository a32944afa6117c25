"""What a formula with cases does for large K: its branch, its first term and its limit.

`series.asymptotics` does the proving. This module chooses branches, estimates the sums that it
does not know, and falls back on Taylor's theorem. Each sign that is needed splits the region.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import count, islice, takewhile

import sympy as sp
from sympy import Basic, Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra import names
from exactmarkov.algebra.atoms import has_no_value
from exactmarkov.algebra.certified.balls import precision
from exactmarkov.algebra.field import cancel, factored
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.constraints import BRANCHING
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.roots.implicit import ImplicitRoot, sizes_of_roots
from exactmarkov.algebra.signs import POSITIVE, SIGNS, ZERO
from exactmarkov.algebra.spelling.degenerate import bessel_at_zero
from exactmarkov.algebra.substitution import has_infinite_value
from exactmarkov.errors import UndecidedError, UndefinedError
from exactmarkov.series import accumulate, asymptotics
from exactmarkov.series.pieces import sequence
from exactmarkov.series.terms import at, by_parity, moving, unbound

#: 1/K, as the variable of a power series.
STEP = names.dummy("h", "the distance from a limit point", positive=True)
JUMPING = (sp.floor, sp.ceiling, sp.Mod, sp.sign)
_CONTINUOUS = (sp.exp, sp.sin, sp.cos, sp.LambertW, sp.Sum)
_ZeroTest = Callable[[Expr], bool]
_MOST_ZEROS = 40  # giving up: Taylor coefficients that may vanish before the first that does not
_MOST_TERMS = 24  # giving up: terms of a series that is not one of whole powers
_BITS = 64  # giving up: a root that is nearer than about 2^-64 to the edge of stability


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


def chosen(
    expr: Expr,
    holds: Callable[[Boolean], bool],
    split: Callable[[Expr], list[tuple[Expr, Boolean]]] = branches,
) -> Expr:
    """Return the branch whose conditions hold, or NaN."""
    while cases := split(expr):
        expr = next((value for value, condition in cases if holds(condition)), S.NaN)
    return expr


def eventually(condition: Boolean, region: Region) -> bool:
    """Say whether a condition holds for all large K."""
    if not condition.has(K):
        return region.decide(condition)
    if isinstance(condition, sp.And | sp.Or):
        truths = (eventually(part, region) for part in sp.ordered(condition.args))
        return all(truths) if isinstance(condition, sp.And) else any(truths)
    gap = at_large(condition.lhs - condition.rhs, region)
    return asymptotics.eventual_sign(gap, region) in SIGNS[type(condition)]


def at_large(expr: Expr, region: Region) -> Expr:
    """Return the branch that a formula takes for all large K, with positive bases in its powers."""
    expr = region.reduce(chosen(expr, lambda condition: eventually(condition, region)))
    powers = (p for p in expr.atoms(sp.Pow) if p.base.has(K) and not p.exp.is_Integer)
    whole = (p for p in sp.ordered(powers) if region.is_integer(p.exp) and not p.exp.has(K))
    free = (p for p in whole if p.free_symbols <= expr.free_symbols)
    negative = (p for p in free if asymptotics.eventual_sign(p.base, region) < 0)
    return expr.xreplace({p: (-1) ** p.exp * (-p.base) ** p.exp for p in negative})


def laurent(
    function: Expr, x: Symbol, point: Expr, vanishes: _ZeroTest
) -> Iterator[tuple[int, Expr]]:
    """Yield the powers of x - point with their coefficients, by dividing two Taylor series."""
    sides = sp.together(_off_poles(function, x, point)).as_numer_denom()
    above, below = (_taylor(side, x, point, vanishes) for side in sides)
    zeros, lead = _first_nonzero(enumerate(below), vanishes)
    divisor: list[Expr] = []  # the coefficients after the leading one
    found: list[Expr] = []
    for power, top in enumerate(above, -zeros):
        known = sp.Add(*(b * c for b, c in zip(divisor, reversed(found), strict=True)))
        found.append(cancel((top - known) / lead))
        yield power, found[-1]
        divisor.append(next(below))


def _off_poles(function: Expr, x: Symbol, point: Expr) -> Expr:
    """Take the first term out of each series F(1; b; z) whose b is 0 at the point."""
    changes = {}
    for series in function.atoms(sp.hyper):
        if tuple(series.ap) == (1,) and len(series.bq) == 1 and series.bq[0].has(x):
            (b,), z = series.bq, series.argument
            if cancel(b).xreplace({x: point}) == 0:
                changes[series] = 1 + cancel(z / b) * sp.hyper([1], [b + 1], z)
    return function.xreplace(changes)


def _taylor(function: Expr, x: Symbol, point: Expr, vanishes: _ZeroTest) -> Iterator[Expr]:
    """Yield Taylor coefficients. Sums and products are done on the series, which is quicker."""

    @cache
    def derivative(part: Expr, n: int) -> Expr:
        return cancel(derivative(part, n - 1).diff(x)) if n else part

    @cache
    def coefficient(part: Expr, n: int) -> Expr:
        if not part.has(x):
            return S.Zero if n else part
        if part.is_Add:
            return sp.Add(*(coefficient(term, n) for term in part.args))
        if part.is_Mul:
            first, rest = part.as_two_terms()
        elif part.is_Pow and part.exp.is_Integer and part.exp > 1:
            first, rest = (part.base ** ((part.exp + odd) // 2) for odd in (0, 1))
        else:
            return _smooth_value(derivative(part, n), x, point, vanishes) / sp.factorial(n)
        products = (coefficient(first, m) * coefficient(rest, n - m) for m in range(n + 1))
        return cancel(sp.Add(*products))

    return (cancel(coefficient(function, n)) for n in count())


def _smooth_value(function: Expr, x: Symbol, point: Expr, vanishes: _ZeroTest) -> Expr:
    """Return the value of a function at a point where it is plainly smooth."""
    is_rough = any(node.has(x) for node in function.atoms(sp.Derivative, *JUMPING))
    value = S.NaN if is_rough else function.xreplace({x: point})
    bases = [p.base for p in function.atoms(sp.Pow) if not (p.exp.is_Integer and p.exp > 0)]
    lower = (b for series in function.atoms(sp.hyper) for b in series.bq if b.has(x))
    if (
        has_no_value(value)
        or any(base.has(x) and vanishes(base.xreplace({x: point})) for base in sp.ordered(bases))
        or any(_may_be_a_pole(b.xreplace({x: point}), vanishes) for b in sp.ordered(lower))
    ):
        raise UndecidedError("a formula has no power series at this point")
    return value.xreplace({f: S.One for f in value.atoms(sp.hyper) if f.argument == 0})


def _may_be_a_pole(lower: Expr, vanishes: _ZeroTest) -> bool:
    """A hypergeometric series divides by b, b + 1, … for each lower parameter b."""
    return bool(lower.is_Integer and lower <= 0) or vanishes(lower)


def _first_nonzero(terms: Iterator[tuple[int, Expr]], vanishes: _ZeroTest) -> tuple[int, Expr]:
    for power, coefficient in islice(terms, _MOST_ZEROS):
        if not vanishes(coefficient):
            return power, coefficient
    raise UndecidedError("a power series begins with too many zeros")


def _powers(expr: Expr, region: Region) -> Iterator[tuple[int, Expr]]:
    """Yield the powers of 1/K with their coefficients, if the formula is smooth in 1/K."""
    if any(root.has(K) for root in expr.atoms(ImplicitRoot)):  # it may end at the limit point
        raise UndecidedError("a root has no known power series")
    if any(signs == ZERO and not fact.is_rational_function() for fact, signs in region.facts):
        # Each further coefficient would be a case of its own, so the answer leaves this one out.
        raise UndefinedError("there is no expansion under an equation that is not polynomial")
    plain = partial(bessel_at_zero, region=region)
    terms = laurent(at(expr, 1 / STEP), STEP, S.Zero, lambda value: region.vanishes(plain(value)))
    return ((power, plain(coefficient)) for power, coefficient in terms)


def _limit_of_branch(branch: Expr, region: Region) -> Expr:
    """Take the value at 1/K = 0 if the formula is continuous there, and else its first term.

    The zeros of a divisor such as 1 - ρ^N are not split off, if the value still has that divisor.
    """
    divisors = set()

    def vanishes(base: Expr) -> bool:
        factors = [f for f in factored(region.reduce(base))[1] if not region.known_sign(f)]
        plain = [f for f in factors if f.is_polynomial() and f.free_symbols <= {*region.symbols}]
        divisors.update(set(factors) - set(plain))
        return region.is_always_zero(base) or any(map(region.vanishes, plain))

    nodes = (f for f in branch.atoms(sp.Function, sp.Sum, sp.Product, sp.RootSum) if f.has(K))
    if all(isinstance(f, _CONTINUOUS) and not f.has(S.Infinity) for f in nodes):
        with suppress(UndecidedError):
            value = _smooth_value(at(branch, 1 / STEP), STEP, S.Zero, vanishes)
            if divisors <= {f for f, power in factored(value)[1].items() if power < 0}:
                return value
    return asymptotics.limit(first_term(branch, region), region)


def first_term(expr: Expr, region: Region) -> Expr:
    """Return a term in K to which a formula without cases is asymptotic."""
    try:
        lead = asymptotics.leading(_estimated(expr, region), region)
    except UndecidedError:  # it may hold a smooth function that only Taylor's theorem expands
        power, coefficient = _first_nonzero(_powers(expr, region), region.vanishes)
        return coefficient / K**power
    return S.Zero if lead is None else lead.coefficient * lead.growth.expr()


def first_terms(expr: Expr, order: int, region: Region) -> list[Expr]:
    """Return terms whose sum is the formula up to O(K^-order): powers, or else one by one."""
    with suppress(UndecidedError):
        powers = takewhile(lambda term: term[0] < order, _powers(expr, region))
        return [coefficient / K**power for power, coefficient in powers]
    terms: list[Expr] = []
    while len(terms) < _MOST_TERMS:
        term = first_term(expr - sp.Add(*terms), region)
        if not has_infinite_value(asymptotics.limit(term * K**order, region)):
            return terms
        terms.append(term)
    raise UndecidedError("a series has too many terms")


def _estimated(expr: Expr, region: Region) -> Expr:
    """Replace the sums that hold K, and Lambert's W near 0, by estimates with error terms."""
    changes = {}
    for node in sp.ordered(expr.atoms(sp.Sum, sp.RootSum)):
        if isinstance(node, sp.RootSum) and node.has(K):
            changes[node] = _decaying(node)
        elif node.has(K) and not sp.Tuple(*node.limits).has(K) and not node.has(S.Infinity):
            changes[node] = _by_largest_term(node, region)
    for node in sp.ordered(expr.atoms(sp.LambertW)):
        if node.has(K) and asymptotics.limit(u := node.args[0], region) == 0:
            changes[node] = u - u**2 + _bounded() * u**3
    for node in sp.ordered(expr.atoms(sp.sin, sp.cos)):
        u = node.args[0]
        if u.has(K) and u.is_rational_function(K) and asymptotics.limit(u, region) == 0:
            start = u - u**3 / 6 if isinstance(node, sp.sin) else 1 - u**2 / 2
            changes[node] = start + _bounded() * u**4
    return _with_totals(expr.xreplace(changes), region)


def _bounded() -> Expr:
    """Return O(1): `asymptotics` knows no more of a sine, and no two of these cancel."""
    return sp.sin(K + sp.Dummy())


def _decaying(node: Expr) -> Expr:
    """Bound a sum of polynomials in K times x^K, or e^(xK), over roots x that make these decay."""
    (x,), body = node.fun.args
    discrete = not body.has(sp.exp)
    polynomial = cancel(sp.expand(body / (x**K if discrete else sp.exp(x * K)), multinomial=False))
    if node.poly.free_symbols_in_domain or not polynomial.is_polynomial(K):
        return node
    with precision(_BITS):
        sizes = sizes_of_roots(node.poly.as_expr(x), x, modulus=discrete)
        gap = sp.Rational(float(min((int(discrete) - size).lower() for size in sizes))) / 2
    return (
        _bounded() * (1 - min(gap, S.Half)) ** K if gap > 0 else node
    )  # e^(-2g) ≤ 1 - g, for g ≤ 1/2


def _by_largest_term(node: Expr, region: Region) -> Expr:
    """Estimate a finite Σ c(j)·g(K)^j by its first terms if g → 0, and by its last if g → ∞."""
    *inner, (j, first, last) = node.limits
    varying = sp.factor_terms(node.function).as_independent(K, as_Add=False)[1]
    ratio = cancel(varying.xreplace({j: j + 1}) / varying)
    if inner or ratio.has(j) or not region.at_most(first, last):
        return node
    if not ((trend := asymptotics.limit(ratio, region)) == 0 or trend.is_infinite):
        return node
    end, step = (first, 1) if trend == 0 else (last, -1)
    kept = 2 if region.always(last - first, POSITIVE) else 1
    terms = (node.function.xreplace({j: end + n * step}) for n in range(kept))
    return sp.Add(*terms, _bounded() * varying.xreplace({j: end + kept * step}))


def _with_totals(expr: Expr, region: Region) -> Expr:
    """Replace each factor that has K only as the end of convergent sums by its limit, if not 0.

    Elsewhere, a sum whose terms fall faster than geometrically is its total + O(its last term).
    """
    totals, estimates = {}, {}
    for node in moving(expr):
        if isinstance(node, sp.Sum) and not node.function.has(K):
            term, first, last = unbound(node)
            if not first.has(K) and asymptotics.limit(last, region) is S.Infinity:
                totals[node] = accumulate.total(sequence(term, first, S.Infinity, region), region)
                with suppress(UndecidedError):
                    if asymptotics.limit(at(term, K + 1) / term, region) == 0:
                        estimates[node] = totals[node] + _bounded() * at(term, last)
    if not totals or any(map(has_infinite_value, totals.values())):
        return expr
    expr, factors = factored(expr)
    for factor, power in factors.items():
        end = factor.xreplace(totals)
        expr *= (factor.xreplace(estimates) if end.has(K) or region.vanishes(end) else end) ** power
    return expr


def limit_at_infinity(expr: Expr, region: Region) -> Expr:
    """Return the limit as K → ∞, which must be the same along the even and the odd numbers."""
    periodic = expr.has(sp.Mod)
    found = []
    for strand in [at(expr, 2 * K), at(expr, 2 * K + 1)] if periodic else [expr]:
        branch = at_large(strand, region)
        if branch is S.NaN or has_infinite_value(branch):
            found.append(branch)
            continue
        try:
            found.append(_limit_of_branch(branch, region))
        except UndecidedError:  # a damped oscillation has no leading term, but 1 plus it has
            halves = by_parity(_estimated(branch, region), S.Zero, region)
            found += [asymptotics.limit(half + 1, region) - 1 for half in halves]
    return common(found, region, "there is no limit, as the formula oscillates")


def common(values: Sequence[Expr], region: Region, complaint: str) -> Expr:
    """Return the one value that some limits have."""
    first, *others = values
    for other in others:
        special = any(v is S.NaN or has_infinite_value(v) for v in (first, other))
        if first != other and (special or not region.vanishes(first - other)):
            raise UndefinedError(complaint)
    return first
