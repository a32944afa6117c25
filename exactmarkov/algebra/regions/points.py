"""Exact points of a region, the same in every run. None of them needs z3.

A generic point is read off the chart at once. A small one, fit for a counterexample, is searched
for. Either is proved to lie in the region; that none is found proves nothing.
"""

import math
import random
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise, product

import sympy as sp
from flint import fmpq
from sympy import Expr, Rational, S, Symbol

from exactmarkov.algebra import names
from exactmarkov.algebra.atoms import has_no_value
from exactmarkov.algebra.certified import balls
from exactmarkov.algebra.certified.enclosure import interval, sign_of_number, to_decimal, to_float
from exactmarkov.algebra.numbers import rational
from exactmarkov.algebra.regions.chart import CHOICES, generic_values
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import Cube
from exactmarkov.algebra.substitution import substitute, written_out
from exactmarkov.algebra.unspecified import sequences_among
from exactmarkov.errors import InvalidModelError, MarkovError, UndecidedError

ExactPoint = dict[Symbol, Expr]

_WHOLE = [sp.Integer(n) for n in (0, 1, 2, 3, 4, 5, 6, 7, -1, -2)]
_SMALL = [Rational(x) for x in ("1", "2", "3", "1/2", "1/3", "1/4", "2/3", "3/4", "4", "1/5", "-1")]
_ODD = [Rational(p, q) for q in (7, 11, 13) for p in (1, 2, 3, 5, 6, 17, 29)]
_ORDERLY, _SMALL_POINTS, _POINTS = 3, 7, 12  # for display: so many in order, small, and in all
_TRIES = 400  # giving up: the values to try in the search for one point
_TRIES_WITH_SEQUENCES = 30  # likewise, where each try tests a series
_BITS = 64  # for speed: the precision of a first look at a sign


def generic_point(region: Region, number: int = 0) -> ExactPoint | None:
    """Return a rational point without coincidences, or None if the chart gives none at once.

    Each `number` starts from other values.

    Examples
    --------
    >>> from sympy.abc import a, b, n
    >>> from exactmarkov.algebra.signs import POSITIVE
    >>> generic_point(Region().declare([a, b]).declare([n], integer=True).meet(b - a, POSITIVE))
    {a: 3/7, b: 53/91, n: 8}
    """
    for shrink, choice in product((1, 4, 12), range(number, number + CHOICES)):
        variables = generic_values(region.symbols, region.integers, choice)
        variables |= {s: fmpq(variables[s].p // shrink) for s in region.integers}  # if bounded
        with balls.precision(_BITS), suppress(ZeroDivisionError, balls.ImpreciseError):
            values = {s: balls.formula(region.chart.images.get(s, s))(variables) for s in variables}
            values |= {s: fmpq(values[s].floor()) for s in region.integers}
            values |= {s: balls.formula(value)(values) for s, value in region.solved.items()}
            if all(type(value) is fmpq for value in values.values()):
                point = {symbol: rational(value) for symbol, value in values.items()}
                if contains(region, point):
                    return point
    return None


def points(region: Region) -> Iterator[ExactPoint]:
    """Yield a few distinct points: the smallest first, and then more general ones."""
    seen: list[ExactPoint] = []
    for number in range(_POINTS):
        if (point := _small_point(region, number)) is not None and point not in seen:
            seen.append(point)
            yield point
        if number > _ORDERLY and not seen:
            return


def contains(region: Region, point: ExactPoint) -> bool:
    """Say whether a point, with a value for each symbol, is proved to lie in a region."""
    return (
        all(point[symbol].is_Integer for symbol in region.integers)
        and _holds(region.facts, point)
        and all(any(_holds(cube, point) for cube in clause) for clause in region.clauses)
    )


def _holds(cube: Cube, point: ExactPoint) -> bool:
    exact = {symbol: fmpq(x.p, x.q) for symbol, x in point.items() if x.is_Rational}

    def sign(expr: Expr) -> int:
        if expr.free_symbols <= exact.keys():
            with balls.precision(_BITS), suppress(balls.ImpreciseError):
                if type(value := balls.formula(expr)(exact)) is fmpq:
                    return balls.sign(value)
        return sign_of_number(value_at(expr, point))

    try:
        return all(sign(expr) in signs for expr, signs in cube)
    except (ZeroDivisionError, UndecidedError, InvalidModelError):  # no real value, or no digits
        return False


@lru_cache(maxsize=2_000)
def _small_point(region: Region, number: int) -> ExactPoint | None:
    """Search depth first, testing each fact as soon as its symbols have values."""
    free = sorted(set(region.symbols) - set(region.solved), key=names.order)
    facts = [(region.reduce(expr), signs) for expr, signs in region.facts]
    most = _TRIES_WITH_SEQUENCES if sequences_among(free) else _TRIES
    shuffler, tries = random.Random(number), iter(range(most))

    def candidates(symbol: Symbol, ready: Cube, point: ExactPoint) -> Iterator[Expr]:
        whole = symbol in region.integers
        pool = _WHOLE if whole else _SMALL if number < _SMALL_POINTS else _ODD
        if number >= _ORDERLY:
            pool = shuffler.sample(pool, len(pool))
        elif whole or symbol == free[-1]:
            pool = [*pool[number:], *pool[:number]]
        yield from pool if whole else sorted(pool, key=lambda value: value in point.values())
        yield from (sp.floor(x) if whole else x for x in _landmarks(ready, symbol, point))

    def extend(point: ExactPoint, rest: Sequence[Symbol]) -> ExactPoint | None:
        if not rest:
            full = point | {s: value_at(value, point) for s, value in region.solved.items()}
            return full if S.NaN not in full.values() and contains(region, full) else None
        known = {*point, rest[0]}
        ready = tuple(f for f in facts if f[0].has(rest[0]) and f[0].free_symbols <= known)
        for _, value in zip(tries, candidates(rest[0], ready, point), strict=False):
            longer = point | {rest[0]: value}
            if _holds(ready, longer) and (found := extend(longer, rest[1:])) is not None:
                return found
        return None

    return extend({}, free)


def _landmarks(cube: Cube, symbol: Symbol, point: ExactPoint) -> list[Expr]:
    """Return values between, beyond and at the zeros of some facts, for a narrow region."""
    roots = {S.Zero}
    for expr, _ in cube:
        poly = sp.numer(sp.together(put(expr, point))).as_poly(symbol)
        if poly is not None and poly.degree() > 0 and (poly.domain.is_ZZ or poly.domain.is_QQ):
            roots |= set(poly.real_roots())
    near = sorted(r if r.is_Rational else (interval(r, 40) or [S.Zero])[0] for r in roots)
    inner = [a + (b - a) * t for t in (S.Half, Rational(2, 7)) for a, b in pairwise(near)]
    return [*inner, near[-1] + 1, near[0] - 1, *sp.ordered(roots), near[-1] + 2]


def put(expr: Expr, values: Mapping[Symbol, Expr]) -> Expr:
    """Substitute; what has no value becomes NaN."""
    try:
        if expr.has(sp.CRootOf):  # its polynomial has a variable of its own
            return expr.xreplace(dict(values))
        return substitute(expr, values)
    except (TypeError, ZeroDivisionError):  # no branch applies, or a comparison has no value
        return S.NaN


def value_at(expr: Expr, point: ExactPoint) -> Expr:
    """Evaluate exactly, with finite sums and products written out."""
    try:
        value = written_out(put(expr, point))
    except (TypeError, ZeroDivisionError):
        return S.NaN
    return S.NaN if has_no_value(value) else value


def differ(a: Expr, b: Expr) -> bool:
    """Return True only if two constants are certain to differ. NaN differs from any number."""
    if a == b or a.free_symbols or b.free_symbols:
        return False
    try:
        if any(x is S.NaN or x.is_infinite for x in (a, b)):
            return all(x.is_Number or not math.isnan(to_float(x)) for x in (a, b))
        return bool(to_decimal(a - b, 3) != 0)  # it gives proved digits only
    except MarkovError:  # no digits are known to be right
        return False
