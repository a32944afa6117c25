"""The equations of a chain whose coefficients change with the number of steps.

Where they are triangular, each is of the form m(n + 1) = a(n)·m(n) + b(n) with a known b. Divided
by the product of the factors a so far, it becomes a sum.
"""

from collections.abc import Sequence

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.field import cancel
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import POSITIVE
from exactmarkov.errors import NoClosedFormError
from exactmarkov.linear.system import components
from exactmarkov.series.products import product_below
from exactmarkov.series.sums import evaluated, summed_up_to
from exactmarkov.series.terms import along, at

_MOST_EARLY = 6  # for giving up: the first steps, at which a factor may be 0 or negative


def solution(
    rows: Sequence[dict[int, Expr]], values: Sequence[Expr], time: Expr, region: Region
) -> list[Expr]:
    """Solve m(K + 1) − m(K) = A(K)·m(K) from given values, and return m at a time."""
    blocks = components(dict(enumerate(rows)))
    factors = [cancel(1 + row.get(i, S.Zero)) for i, row in enumerate(rows)]
    if any(len(block) > 1 for block in blocks):
        raise _no_formula("they depend on one another in a circle")
    for first in map(sp.Integer, range(_MOST_EARLY)):
        if all(x == 0 or along(region, first).always(x, POSITIVE) for x in factors):
            break
        if region.vanishes(time - first):
            return list(values)
        values = [
            cancel(at(x + _combined(row, values), first))
            for x, row in zip(values, rows, strict=True)
        ]
    else:
        raise _no_formula("a factor is not known to be positive")
    means = [S.Zero] * len(rows)
    for (i,) in blocks:
        if factors[i] == 0:
            raise _no_formula("one of them does not hold its own mean")
        growth = product_below(factors[i], first, S.Infinity, region)
        income = cancel(_combined(rows[i], means) / at(growth, K + 1), along(region, first))
        means[i] = growth * (values[i] + summed_up_to(income, first, S.Infinity, region))
    return [evaluated(mean, time, region) for mean in means]


def _combined(row: dict[int, Expr], values: Sequence[Expr]) -> Expr:
    return sp.Add(*(entry * values[j] for j, entry in row.items()))


def _no_formula(reason: str) -> NoClosedFormError:
    return NoClosedFormError(
        "the equations for this mean close, but their coefficients change with the number of "
        f"steps, and {reason}; ask for a given number of steps"
    )
