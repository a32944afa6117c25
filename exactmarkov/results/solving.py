"""All the values of one parameter at which a formula with cases is 0.

SymPy's `solve` may lose roots, or give ones that lie outside a case. Here each step is an
equivalence on its part of the region, and an equation that no step fits is refused.
"""

import math
from collections.abc import Iterator

import sympy as sp
from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.certified.enclosure import sign_of_number, to_float
from exactmarkov.algebra.field import Field, cancel, coefficients_in, factored
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.conditions import describe, whole_number
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import ANY, NONNEGATIVE, NONPOSITIVE, POSITIVE, ZERO
from exactmarkov.algebra.substitution import has_infinite_value, substitute
from exactmarkov.errors import NoClosedFormError, NotUniqueError
from exactmarkov.results.regions import requirement


def zeros(expr: Expr, x: Symbol, region: Region) -> dict[Expr, Boolean]:
    """Map each zero to the condition on the other parameters under which it is one."""
    found: dict[Expr, Boolean] = {}
    for part, roots in region.cases(lambda part: _of_case(expr, x, part)):
        for root in roots:
            holds = substitute(requirement(part), {x: root})
            if x in region.integers:
                root, whole = _as_count(root)
                holds &= whole
            found[root] = found.get(root, S.false) | holds
    return found


def _as_count(root: Expr) -> tuple[Expr, Boolean]:
    if not root.is_number:
        return root, whole_number(root)
    nearest = sp.Integer(round(to_float(root)))
    return nearest, S(sign_of_number(root - nearest) == 0)


def _of_case(expr: Expr, x: Symbol, part: Region) -> list[Expr]:
    """Return the zeros on a part of the region; each is one wherever it lies in that part."""
    branch = part.resolve(expr)
    if branch is S.NaN or has_infinite_value(branch):
        return []
    if pins := [fact for fact, signs in part.facts if signs == ZERO and fact.has(x)]:
        rest = Region().declare(part.symbols, ANY)
        return _roots(pins[0], x, rest) if part.vanishes(branch) else []
    constant, factors = factored(part.reduce(branch))
    if constant == 0 or any(part.vanishes(f) for f, n in factors.items() if n > 0 and not f.has(x)):
        raise NotUniqueError(f"every {text(x)} is a solution if {text(describe(part))}")
    return _roots(part.reduce(branch), x, part)


def _roots(expr: Expr, x: Symbol, part: Region) -> list[Expr]:
    factors = (f for f, power in factored(expr)[1].items() if power > 0 and f.has(x))
    return [root for f in factors if not part.known_sign(f) for root in _of_factor(f, x, part)]


def _of_factor(factor: Expr, x: Symbol, part: Region) -> Iterator[Expr]:
    """Solve a polynomial in x or in one function of it, or get rid of a square root."""
    if (coefficients := coefficients_in(factor, x)) is not None:
        yield from _of_polynomial(coefficients, x, part)
        return
    u = sp.Dummy()
    for root in (p for p in sp.ordered(factor.atoms(sp.Pow)) if p.exp == S.Half and p.has(x)):
        if (ab := coefficients_in(factor.subs(root, u), u)) and len(ab) == 2:
            if part.holds(ab[0] * ab[1], NONPOSITIVE):  # a + b√d = 0 if a² = b²d and ab ≤ 0
                yield from _roots(ab[0] ** 2 - ab[1] ** 2 * root.base, x, part)
            return
    function, coefficients = _as_polynomial(factor, x)
    for value in _of_polynomial(coefficients, x, part):
        yield from _where_equal(function, value, x, part)


def _as_polynomial(factor: Expr, x: Symbol) -> tuple[Expr, list[Expr]]:
    """Write a sum as a polynomial in one product of its atoms that hold x, but for a factor."""
    field = Field([factor])
    slots = [slot for slot, generator in enumerate(field.generators) if generator.has(x)]
    terms: dict[tuple[int, ...], Expr] = {}
    for monomial, number in field(factor).p.terms():
        powers = [g ** int(n) for g, n in zip(field.generators, monomial, strict=True)]
        key = tuple(int(monomial[slot]) for slot in slots)
        terms[key] = terms.get(key, S.Zero) + int(number) * sp.Mul(
            *(p for p in powers if not p.has(x))
        )
    first = min(terms)
    span = [b - a for a, b in zip(first, max(terms), strict=True)]
    if not (degree := math.gcd(*span)):
        if not isinstance(factor, sp.log):
            raise _no_method(x)
        return factor, [S.Zero, S.One]
    keys = [
        tuple(a + n * d // degree for a, d in zip(first, span, strict=True))
        for n in range(degree + 1)
    ]
    if not terms.keys() <= set(keys):
        raise _no_method(x)
    function = sp.Mul(
        *(field.generators[slot] ** (d // degree) for slot, d in zip(slots, span, strict=True))
    )
    return function, [terms.get(key, S.Zero) for key in keys]


def _where_equal(function: Expr, value: Expr, x: Symbol, part: Region) -> list[Expr]:
    """Solve for a logarithm, or for a product of powers of positive bases, with a given value."""
    if isinstance(function, sp.log) and not value.has(x):
        return _roots(function.args[0] - sp.exp(value), x, part)
    powers = [factor.as_base_exp() for factor in sp.Mul.make_args(function)]
    if value.has(x) or not all(part.holds(base, POSITIVE) for base, _ in powers):
        raise _no_method(x)
    if not part.holds(value, POSITIVE):
        return []
    if len(powers) == 1 and not powers[0][1].has(x):
        base, exponent = powers[0]
        if base == function or part.vanishes(exponent):
            raise _no_method(x)
        return _roots(base - value ** (1 / exponent), x, part)
    if any(base.has(x) for base, _ in powers):
        raise _no_method(x)
    logarithm = sp.Add(*(exponent * sp.log(base) for base, exponent in powers))
    return _roots(logarithm - sp.log(cancel(value)), x, part)


def _of_polynomial(coefficients: list[Expr], x: Symbol, part: Region) -> list[Expr]:
    """Return the real roots of a polynomial, whose coefficients come lowest first."""
    while coefficients and part.vanishes(coefficients[-1]):
        coefficients = coefficients[:-1]
    degree = len(coefficients) - 1
    if degree < 2:
        return [cancel(-coefficients[0] / coefficients[1])] if degree == 1 else []
    if degree == 2:
        c, b, a = coefficients
        if not part.holds(square := b**2 - 4 * a * c, NONNEGATIVE):
            return []
        root = sp.sqrt(sp.factor_terms(sp.expand(square)))
        return [(-b + root) / (2 * a), (-b - root) / (2 * a)]
    if not any(coefficients[1:-1]):
        sign = part.sign(power := -coefficients[0] / coefficients[-1])
        root = sign * (sign * power) ** sp.Rational(1, degree)
        return [root] if degree % 2 else [] if sign < 0 else [root, -root]
    if all(c.is_Rational for c in coefficients):
        return list(sp.Poly(coefficients[::-1], sp.Symbol("x")).real_roots())
    raise _no_method(x)


def _no_method(x: Symbol) -> NoClosedFormError:
    return NoClosedFormError(
        f"there is no method to solve this exactly for {text(x)}; give the other parameters "
        "values with subs, or look for a root of function() numerically"
    )
