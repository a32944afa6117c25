"""The least x at which a distribution function reaches a level."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.field import Field, cancel
from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.roots.crossing import PositiveRoot
from exactmarkov.algebra.signs import ANY, NONNEGATIVE, POSITIVE
from exactmarkov.algebra.size import size
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.errors import NoClosedFormError, UndecidedError
from exactmarkov.model.description import require
from exactmarkov.results.solving import zeros
from exactmarkov.series.pieces import rounded, split
from exactmarkov.series.sequence import Piece
from exactmarkov.series.terms import at
from exactmarkov.syntax.reader import Reader

#: P(X ≤ x), on a region that declares the symbols of x.
Cdf = Callable[[Expr, Region], Expr]
_NEAR = 32  # for speed: so many values are searched before a formula is sought
_FARTHEST = 2**40  # for giving up
_DEGREE = 12  # for speed: an equation of higher degree in one exponential is not solved


def read_level(given: object, region: Region) -> tuple[Expr, Region]:
    """Read a probability above 0; a symbol is below 1 too."""
    level = Reader(region.symbols, [given]).formula(given)
    complaint = f"a quantile needs a level above 0 and at most 1, not {text(level)}"
    region = require(region.declare(level.free_symbols), level, POSITIVE, complaint)
    return level, require(
        region, 1 - level, POSITIVE if level.free_symbols else NONNEGATIVE, complaint
    )


def _no_formula() -> NoClosedFormError:
    return NoClosedFormError("this quantile has no formula; give the parameters values with subs")


def of_integers(cdf: Cdf, mass: Expr, level: Expr, ends: tuple[Expr, Expr], region: Region) -> Expr:
    """Return a quantile of a law on the integers between two ends; it is ∞ past the whole mass."""

    def compute(part: Region) -> Expr:
        if (spare := part.sign(part.resolve(mass) - level)) < 0:
            return S.Infinity
        first, last = map(part.reduce, ends)
        if not part.symbols and (found := _searched(cdf, level, first, _NEAR, part)) is not None:
            return found
        with suppress(NoClosedFormError, UndecidedError):
            if first.is_finite is not False:
                return _by_formula(cdf, level, first, last, part)
        if part.symbols:
            raise _no_formula()
        if not spare:
            raise UndecidedError(
                "the level is the whole mass; cannot tell if a finite value has it"
            )
        if (found := _searched(cdf, level, first, _FARTHEST, part)) is None:
            raise _no_formula()
        return found

    return answer(region, compute)


def _searched(cdf: Cdf, level: Expr, first: Expr, span: int, region: Region) -> Expr | None:
    """Double and then halve; each comparison is exact."""

    def reaches(x: Expr) -> bool:
        return region.holds(cdf(x, region) - level, NONNEGATIVE)

    low = first - 1 if first.is_finite else S.NegativeOne
    while first.is_infinite and reaches(low):
        low *= 2
    step = 1
    while not reaches(low + step):
        low, step = low + step, 2 * step
        if step > span:
            return None
    while (step := step // 2) > 0:
        low += 0 if reaches(low + step) else step
    return low + 1


def _by_formula(cdf: Cdf, level: Expr, first: Expr, last: Expr, region: Region) -> Expr:
    x = sp.Dummy("x")
    general = cdf(x, region.between(x, first, last) or region).xreplace({x: K})
    for piece in split(general, first, last, region).pieces:
        if len(piece.terms) > 1:
            raise _no_formula()
        if not region.at_most(piece.first, piece.last):
            continue
        if piece.last is S.Infinity or region.holds(
            at(piece.terms[0], piece.last) - level, NONNEGATIVE
        ):
            return _within(piece, level, region)
    return S.Infinity


def _within(piece: Piece, level: Expr, region: Region) -> Expr:
    """Solve on a piece whose probabilities are constant or geometric."""
    first, last, (term,) = piece
    if first == last:
        return first
    step = cancel(term - at(term, K - 1), region.declare([K], ANY, integer=True))
    if step == 0:
        return first if region.holds(term - level, NONNEGATIVE) else S.Infinity
    if (ratio := cancel(at(step, K + 1) / step)).has(K) or not region.holds(ratio, POSITIVE):
        raise _no_formula()
    lack = level - at(term, first - 1)
    if not (region.always(lack, POSITIVE) or region.holds(level - at(term, first), POSITIVE)):
        return first
    if region.vanishes(ratio - 1):
        return first - 1 + rounded(lack / step)[0]
    if not region.holds(power := 1 + lack * (ratio - 1) / at(step, first), POSITIVE):
        return S.Infinity

    def length(n: int) -> int:
        return size(tidy(power / ratio**n, region)) + int(first - 1 + n != 0)

    shift = min(range(-1, 3), key=length)
    count = sp.log(tidy(power / ratio**shift, region)) / sp.log(tidy(ratio, region))
    return first - 1 + shift + rounded(count)[0]


def of_time(cdf: Cdf, mass: Expr, level: Expr, region: Region) -> Expr:
    """Return a quantile of a time whose distribution function is analytic after 0."""

    def compute(part: Region) -> Expr:
        if part.holds(cdf(S.Zero, part) - level, NONNEGATIVE):
            return S.Zero
        later = part.declare([t := sp.Dummy("t")])
        general = cdf(t, later)
        if any(test.has(t) for test in general.atoms(sp.Rel)):
            raise _no_formula()
        if part.holds(level - part.resolve(mass), NONNEGATIVE):
            return S.Infinity
        gap = part.reduce(part.resolve(general) - level)
        if max(Field([gap])(gap).p.degrees()) <= _DEGREE and not gap.has(sp.RootSum):
            with suppress(NoClosedFormError, UndecidedError):
                roots = zeros(gap, t, later).items()
                if found := [root for root, when in roots if part.decide(when)]:
                    return found[0]
        return PositiveRoot(sp.Lambda(t, gap))

    return answer(region, compute)
