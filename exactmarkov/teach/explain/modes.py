"""A closed form in time as Σ constant·mode, and the first values that fix those constants.

A mode is a function of the time alone, such as λⁿ, t·e^(−at) or cos(bt).
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import sympy as sp
from sympy import Expr, ImmutableMatrix, S
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.field import cancel, is_zero
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.piecewise import simplified
from exactmarkov.solve.in_time import Probabilities, Spectral

_MOST_MODES, _MOST_STATES = 6, 4  # for display; the second where each constant is a row or matrix


class KnownValue(NamedTuple):
    """A step, or the order of a derivative at 0, with the modes there and the known value."""

    order: int
    modes: list[Expr]
    known: Probabilities


class Fit(NamedTuple):
    """The form holds under `condition`, which may leave out the first steps."""

    modes: list[Expr]
    coefficients: list[Probabilities]
    condition: Boolean
    samples: list[KnownValue]


def fitted(reason: Spectral, discrete: bool) -> Fit | None:
    """Take the general case of a closed form apart, if it is short enough to show."""
    asked, matrix, general, region = reason.asked, reason.matrix, reason.general, reason.region
    is_one = asked.end is not None
    entries = [general] if is_one else list(general)
    main = [entry.args[0] if entry.is_Piecewise else (entry, S.true) for entry in entries]
    if matrix is None or (not is_one and matrix.rows > _MOST_STATES):
        return None
    split = [_by_mode(value, asked.time) for value, _ in main]
    modes = sorted(set().union(*split), key=lambda mode: (mode != 1, sp.default_sort_key(mode)))
    if not 0 < len(modes) <= _MOST_MODES or sp.Tuple(*modes).has(sp.Piecewise):
        return None
    condition = sp.And(*(when for _, when in main))
    at = _first_values(modes, asked.time, condition, discrete, matrix.rows)
    if len(telling := _independent(at, region)) < len(modes):
        return None

    def shaped(values: list[Expr]) -> Probabilities:
        values = [simplified(value, region) for value in values]
        return values[0] if is_one else ImmutableMatrix(*general.shape, values)

    start = [[asked.start.get(i, 0) for i in range(matrix.rows)]]
    left = sp.Matrix(start) if asked.start else sp.eye(matrix.rows)
    samples = [
        KnownValue(
            n, row, shaped([(left * matrix**n)[asked.end]] if is_one else list(left * matrix**n))
        )
        for n, row in telling.items()
    ]
    coefficients = [shaped([parts.get(mode, S.Zero) for parts in split]) for mode in modes]
    return Fit(modes, coefficients, condition, samples)


def _by_mode(expr: Expr, t: Expr) -> dict[Expr, Expr]:
    """Return the coefficient of each mode."""
    found: dict[Expr, Expr] = {}
    if expr.is_Add:
        for term in expr.args:
            for mode, coefficient in _by_mode(term, t).items():
                found[mode] = found.get(mode, S.Zero) + coefficient
        return found
    constant, moving = expr.as_independent(t, as_Add=False)
    factors = list(sp.Mul.make_args(moving))
    if (inner := next((f for f in factors if f.is_Add), None)) is None:
        return {moving: constant} if expr != 0 else {}
    factors.remove(inner)
    return _by_mode(sp.Add(*(sp.Mul(constant, term, *factors) for term in inner.args)), t)


def _first_values(
    modes: list[Expr], t: Expr, condition: Boolean, discrete: bool, size: int
) -> Iterator[tuple[int, list[Expr]]]:
    """Yield the modes at each step, or their derivatives at 0.

    With s states they obey one linear recurrence of order s from step s on, so steps after 2s
    add nothing.
    """
    for n in range(2 * size + 1):
        if not discrete:
            yield n, [mode.diff(t, n).subs(t, 0) for mode in modes]
        elif condition.subs(t, n) is not S.false:
            yield n, [mode.subs(t, n) for mode in modes]


def _independent(rows: Iterable[tuple[int, list[Expr]]], region: Region) -> dict[int, list[Expr]]:
    """Keep each row that adds something to those before it; time 0 does not, for t·e^(−t)."""
    kept: dict[int, list[Expr]] = {}
    echelon: list[tuple[int, list[Expr]]] = []
    for n, values in rows:
        if len(kept) == len(values):
            break
        rest = row = [simplified(x, region) for x in values]
        for column, pivot in echelon:
            factor = rest[column] / pivot[column]
            rest = [cancel(a - factor * b, region) for a, b in zip(rest, pivot, strict=True)]
        if columns := [column for column, x in enumerate(rest) if not is_zero(x, region)]:
            echelon.append((columns[0], rest))
            kept[n] = row
    return kept
