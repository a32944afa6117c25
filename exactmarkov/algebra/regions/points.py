"""Small points of a region, and values at them that are certain to differ."""

import math
import random
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any

import sympy as sp
from sympy import Expr, Rational, S, Symbol

from exactmarkov.algebra import names
from exactmarkov.algebra.certified.enclosure import interval, is_nonzero, sign_of_number, to_float
from exactmarkov.algebra.regions.region import Cube, Region
from exactmarkov.algebra.substitution import substitute
from exactmarkov.errors import MarkovError, UndecidedError

Point = dict[Symbol, Expr]

_WHOLE = [sp.Integer(n) for n in (0, 1, 2, 3, 4, 5, 6, 7, -1, -2)]
_SMALL = [Rational(x) for x in ("1", "2", "3", "1/2", "1/3", "1/4", "2/3", "3/4", "4", "1/5", "-1")]
_ODD = [Rational(p, q) for q in (7, 11, 13) for p in (1, 2, 3, 5, 6, 17, 29)]
_ORDERLY, _SMALL_POINTS, _POINTS = 3, 7, 12  # so many in order, then small ones, then any
_TRIES = 400  # values to try in the search for one point


def put(expr: Any, values: Mapping[Symbol, Expr]) -> Any:
    """Substitute; what has no value becomes NaN."""
    try:
        if expr.has(sp.CRootOf):  # its polynomial has a variable of its own
            return expr.xreplace(dict(values))
        return substitute(expr, dict(values))
    except (TypeError, ZeroDivisionError):  # no branch applies, or a comparison has no value
        return S.NaN


def has_no_value(expr: Expr) -> bool:
    """Say whether an expression without branches holds 0/0, 1/0 or the like."""
    return bool(expr.has(S.NaN, S.ComplexInfinity))


def value_at(expr: Expr, point: Point) -> Expr:
    """Evaluate exactly, with finite sums and products written out."""

    def written_out(node: Expr) -> Expr:
        if isinstance(node, sp.Sum | sp.Product):
            index, first, last = node.limits[-1]
            if first.is_Integer and last.is_Integer:
                body = node.func(node.function, *node.limits[:-1]) if node.limits[1:] else None
                body = node.function if body is None else body
                terms = [value_at(body, {index: sp.Integer(n)}) for n in range(first, last + 1)]
                return sp.Add(*terms) if isinstance(node, sp.Sum) else sp.Mul(*terms)
            return node
        if not node.has(sp.Sum, sp.Product):
            return node
        return node.func(*map(written_out, node.args))

    value = written_out(put(expr, point))
    return S.NaN if has_no_value(value) else value


def differ(a: Expr, b: Expr) -> bool:
    """Return True only if two constants are certain to differ. NaN differs from any number."""
    if a == b or a.free_symbols or b.free_symbols:
        return False
    try:
        if any(x is S.NaN or x.is_infinite for x in (a, b)):
            return all(x.is_Number or not math.isnan(to_float(x)) for x in (a, b))
        return is_nonzero(a - b)
    except MarkovError:  # no digits are known to be right
        return False


def _holds(cube: Cube, point: Point) -> bool:
    try:
        values = ((value_at(expr, point), signs) for expr, signs in cube)
        return all(
            x is not S.NaN and x.is_extended_real is not False and sign_of_number(x) in signs
            for x, signs in values
        )
    except UndecidedError:
        return False


def contains(region: Region, point: Point) -> bool:
    """Say whether a point, with a value for each symbol, is proved to lie in a region."""
    return (
        all(point[symbol].is_Integer for symbol in region.integers)
        and _holds(region.facts, point)
        and all(any(_holds(cube, point) for cube in clause) for clause in region.clauses)
    )


def _landmarks(cube: Cube, symbol: Symbol, point: Point, whole: bool) -> Iterator[Expr]:
    """Yield values at, between and beyond the zeros of some facts, for a narrow region."""
    roots = {S.Zero}
    for expr, _ in cube:
        poly = sp.numer(sp.together(put(expr, point))).as_poly(symbol)
        if poly is not None and poly.degree() > 0 and (poly.domain.is_ZZ or poly.domain.is_QQ):
            roots |= set(poly.real_roots())
    near = sorted(r if r.is_Rational else (interval(r, 40) or [S.Zero])[0] for r in roots)
    inner = [a + (b - a) * t for t in (S.Half, Rational(2, 7)) for a, b in pairwise(near)]
    for value in [*inner, near[-1] + 1, near[0] - 1, *sp.ordered(roots), near[-1] + 2]:
        yield sp.floor(value) if whole else value


@lru_cache(maxsize=2000)
def _point(region: Region, number: int) -> Point | None:
    """Search depth first; the first point is the smallest, and later ones are more general."""
    free = sorted(set(region.symbols) - set(region.solved), key=names.order)
    facts = [(region.reduce(expr), signs) for expr, signs in region.facts]
    shuffler, tries = random.Random(number), iter(range(_TRIES))

    def candidates(symbol: Symbol, ready: Cube, point: Point) -> Iterator[Expr]:
        whole = symbol in region.integers
        pool = _WHOLE if whole else _SMALL if number < _SMALL_POINTS else _ODD
        if number >= _ORDERLY:
            pool = shuffler.sample(pool, len(pool))
        elif whole or symbol == free[-1]:
            pool = [*pool[number:], *pool[:number]]
        yield from pool if whole else sorted(pool, key=lambda value: value in point.values())
        yield from _landmarks(ready, symbol, point, whole)

    def extend(point: Point, rest: Sequence[Symbol]) -> Point | None:
        if not rest:
            full = point | {s: value_at(value, point) for s, value in region.solved.items()}
            return full if S.NaN not in full.values() and contains(region, full) else None
        known = {*point, rest[0]}
        ready = tuple(f for f in facts if f[0].has(rest[0]) and f[0].free_symbols <= known)
        for value in candidates(rest[0], ready, point):
            if next(tries, None) is None:
                break
            longer = point | {rest[0]: value}
            if _holds(ready, longer) and (found := extend(longer, rest[1:])) is not None:
                return found
        return None

    return extend({}, free)


def points(region: Region) -> Iterator[Point]:
    """Yield a few distinct points of a region, the same in every run, small ones first."""
    seen: list[Point] = []
    for number in range(_POINTS):
        if (point := _point(region, number)) is not None and point not in seen:
            seen.append(point)
            yield point
        if number > _ORDERLY and not seen:
            return
