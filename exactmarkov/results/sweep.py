"""The floats of formulas with cases, at arrays of points.

A float is taken as the binary fraction that it is. Only at a point within rounding of a boundary
between cases is it read as it was written, so that 0.3 = 3·0.1 as it is for `subs`.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np
import sympy as sp
from flint import fmpq
from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.certified.balls import Valuation, formula, precision
from exactmarkov.algebra.certified.enclosure import refined, to_float
from exactmarkov.algebra.certified.grids import Array, Arrays, BallGrid, FloatGrid, Grid, exact
from exactmarkov.algebra.numbers import exact_number, rational
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import SIGNS
from exactmarkov.errors import MarkovError
from exactmarkov.results.calculus import continued
from exactmarkov.series.expansions import branches, chosen

_TIERS = ((FloatGrid, 96), (BallGrid, 128), (BallGrid, 320), (BallGrid, 1280))  # with their bits
_NEAR = 2.0**-51  # relative to its terms, a gap that the rounding of the inputs could close


class _Points:
    """Some of the points of a sweep, with their places in it."""

    def __init__(self, columns: Arrays, fixed: dict[Symbol, float], places: Array) -> None:
        self.columns, self.fixed, self.places = columns, fixed, places
        self.grids: dict[int, Grid] = {}  # formulas at the same points share their parts
        self.parts: dict[bytes, _Points] = {}

    def where(self, mask: Array) -> _Points:
        if mask.all():
            return self
        if (key := mask.tobytes()) not in self.parts:
            columns = {symbol: column[mask] for symbol, column in self.columns.items()}
            self.parts[key] = _Points(columns, self.fixed, self.places[mask])
        return self.parts[key]

    def each(self) -> Iterator[dict[Symbol, float]]:
        for row in range(len(self.places)):
            yield self.fixed | {s: float(column[row]) for s, column in self.columns.items()}

    def settled(
        self, read: Callable[[Grid], Array], tier: int = 0, tiers: int = len(_TIERS)
    ) -> Array:
        """Read values in one arithmetic after another, each at the points that are still NaN."""
        kind, bits = _TIERS[tier]
        if tier not in self.grids:
            self.grids[tier] = kind(self.columns, {s: exact(x) for s, x in self.fixed.items()})
        with precision(bits):
            values = np.broadcast_to(read(self.grids[tier]), self.places.shape).copy()
        if (doubtful := np.isnan(values)).any() and tier + 1 < tiers:
            values[doubtful] = self.where(doubtful).settled(read, tier + 1, tiers)
        return values

    def signs(self, left: Expr, right: Expr) -> Array:
        """Return the signs of left - right; NaN where the reading of the floats could matter."""
        gap = sp.Add(left, -right, evaluate=False)
        signs = self.settled(lambda grid: grid.signs(gap), tiers=2)
        if left.is_Symbol and right.is_Symbol:
            return signs
        terms = [term for side in (left, right) for term in sp.Add.make_args(side)]
        margin = sp.Abs(gap, evaluate=False) - sp.Rational(_NEAR) * sp.Add(
            *(sp.Abs(term, evaluate=False) for term in terms)
        )
        plain = np.ones(self.places.shape, dtype=bool)
        for symbol in gap.free_symbols:
            values = (
                self.columns[symbol] if symbol in self.columns else np.float64(self.fixed[symbol])
            )
            plain &= (values * 1024) % 1 == 0
        if not plain.all():
            signs[~plain & (self.settled(lambda grid: grid.signs(margin), tiers=2) != 1)] = np.nan
        return signs

    def truth(self, condition: Boolean) -> Array:
        """Return 1 where a condition holds, 0 where it fails, and 1/2 where it is a near thing."""
        if isinstance(condition, sp.And | sp.Or):
            join = np.min if isinstance(condition, sp.And) else np.max
            return join([self.truth(part) for part in condition.args], axis=0)
        if not condition.is_Relational:
            return np.full(self.places.shape, float(bool(condition)))
        signs = self.signs(condition.lhs, condition.rhs)
        return np.where(np.isnan(signs), 0.5, np.isin(signs, list(SIGNS[type(condition)])))


def sweep(exprs: Sequence[Expr], arrays: Arrays) -> Array:
    """Return an array of values for each formula, right to 12 digits; NaN where it has none."""
    shape = np.broadcast_shapes(*(array.shape for array in arrays.values()))
    flat = {symbol: np.broadcast_to(array, shape).ravel() for symbol, array in arrays.items()}
    results = np.full((len(exprs), math.prod(shape)), np.nan)
    places = np.flatnonzero(np.isfinite([np.zeros(results.shape[1]), *flat.values()]).all(axis=0))
    if places.size:
        flat = {symbol: column[places] for symbol, column in flat.items()}
        fixed = {s: float(column[0]) for s, column in flat.items() if (column == column[0]).all()}
        points = _Points({s: column for s, column in flat.items() if s not in fixed}, fixed, places)
        with np.errstate(all="ignore"):
            for expr, row in zip(exprs, results, strict=True):
                _fill(row, expr, points)
    return results.reshape((len(exprs), *shape))


def _fill(row: Array, expr: Expr, points: _Points) -> None:
    if not expr.free_symbols:
        row[points.places] = to_float(expr)
    elif cases := _cases(expr):
        for value, condition in cases:
            truth = points.truth(condition)
            if (truth == 1).any():
                _fill(row, value, points.where(truth == 1))
            near = points.where(truth == 0.5)
            row[near.places] = [_at(expr, point, _as_written) for point in near.each()]
            if not (points := points.where(truth == 0)).places.size:
                break
    else:
        values = points.settled(lambda grid: grid.floats(expr))
        values[np.isnan(values)] = [
            _at(expr, point, exact) for point in points.where(np.isnan(values)).each()
        ]
        row[points.places] = values


@lru_cache(maxsize=2_000)
def _cases(expr: Expr) -> list[tuple[Expr, Boolean]]:
    return branches(expr, (sp.Piecewise, sp.Min, sp.Max, sp.KroneckerDelta))  # grids know Abs


def _as_written(value: float) -> fmpq:
    meant = exact_number(value)
    assert meant is not None
    return fmpq(meant.p, meant.q)


def _at(expr: Expr, floats: dict[Symbol, float], read: Callable[[float], fmpq]) -> float:
    """Evaluate at one point, at whatever precision it takes."""
    point = {symbol: read(floats[symbol]) for symbol in expr.free_symbols}
    expr = chosen(expr, lambda condition: _holds(condition, point), _cases)
    values = {symbol: rational(x) for symbol, x in point.items()}
    if expr.has(S.Infinity, S.NegativeInfinity):
        return to_float(expr.xreplace(values))
    if math.isnan(value := to_float(expr, point)):
        with suppress(MarkovError):
            return to_float(continued(expr, values, Region()))
    return value


def _holds(condition: Boolean, point: Valuation) -> bool:
    with suppress(ZeroDivisionError):
        return refined(lambda: formula(condition)(point))
    return False
