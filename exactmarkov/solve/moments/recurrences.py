"""The equations of a chain whose coefficients change with the number of steps.

Where they are triangular, each is of the form m(n + 1) = a(n)·m(n) + b(n) with a known b. Divided
by the product of the factors a so far, it becomes a sum.
"""

from collections.abc import Sequence

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.atoms import is_rational_function
from exactmarkov.algebra.field import cancel
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region, Split
from exactmarkov.algebra.signs import POSITIVE
from exactmarkov.errors import NoClosedFormError
from exactmarkov.linear.system import components
from exactmarkov.series.products import product_below
from exactmarkov.series.sums import evaluated, summed_up_to
from exactmarkov.series.terms import along, at
from exactmarkov.solve.moments.terms import has_value

_MOST_SINGLE = 6  # for giving up: the first or last steps, at which a factor may be 0 or negative
_Rows = Sequence[dict[int, Expr]]


def solution(rows: _Rows, values: list[Expr], time: Expr, last: Expr, region: Region) -> list[Expr]:
    """Solve m(K + 1) − m(K) = A(K)·m(K), for K < `last`, from given values up to a time.

    Steps with a factor that may not be positive are taken singly.
    """
    factors = [cancel(1 + row.get(i, S.Zero)) for i, row in enumerate(rows)]
    first, final = _regular_steps(factors, last, region)
    if final != last and (whole := _to_the_last(rows, factors, values, final, region)):
        return [at(mean, time) for mean in whole]
    step = S.Zero
    while not region.vanishes(time - step):
        if step == first and region.at_most(first + 1, final):
            step = time if region.at_most(time, final) else final
            means = _formulas(rows, factors, values, first, final - 1, region)
            values = [evaluated(mean, step, region) for mean in means]
        else:
            changes = (_combined(row, values) for row in rows)
            values = [
                cancel(at(x + change, step)) for x, change in zip(values, changes, strict=True)
            ]
            step += 1
    return values


def _regular_steps(factors: list[Expr], last: Expr, region: Region) -> tuple[Expr, Expr]:
    """Return the times between which every factor is positive."""
    for left_out in map(sp.Integer, range(_MOST_SINGLE)):
        first, final = (left_out, last) if last is S.Infinity else (S.Zero, last - left_out)
        steps = region.between(K, first, final - 1)
        if steps is None or all(steps.always(factor, POSITIVE) for factor in factors):
            return first, final
    raise _no_formula("a factor is not known to be positive")


def _to_the_last(
    rows: _Rows, factors: list[Expr], values: list[Expr], final: Expr, region: Region
) -> list[Expr] | None:
    """Return polynomials in K that solve the equations identically, so at the last steps too."""
    if (long := region.meet(final, POSITIVE)) is None:
        return None
    try:
        found = _formulas(rows, factors, values, S.Zero, final - 1, long)
    except Split:
        return None
    means = [cancel(mean, along(long, S.Zero, final)) for mean in found]
    if not all(mean.is_polynomial(K) and is_rational_function(mean) for mean in means):
        return None
    gaps = [at(m, K + 1) - m - _combined(row, means) for m, row in zip(means, rows, strict=True)]
    gaps += [at(mean, 0) - value for mean, value in zip(means, values, strict=True)]
    holds = all(map(region.is_always_zero, gaps)) and all(has_value(x, region) for x in means)
    return means if holds else None


def _formulas(
    rows: _Rows, factors: list[Expr], values: list[Expr], first: Expr, last: Expr, region: Region
) -> list[Expr]:
    """Return the means at K, given those at `first`, for K up to `last` + 1."""
    means = [S.Zero] * len(rows)
    for i, *others in components(dict(enumerate(rows))):
        if others:
            raise _no_formula("they depend on one another in a circle")
        growth = product_below(factors[i], first, last, region)
        income = cancel(_combined(rows[i], means) / at(growth, K + 1), along(region, first, last))
        means[i] = growth * (values[i] + summed_up_to(income, first, last, region))
    return means


def _combined(row: dict[int, Expr], values: Sequence[Expr]) -> Expr:
    return sp.Add(*(entry * values[j] for j, entry in row.items()))


def _no_formula(reason: str) -> NoClosedFormError:
    return NoClosedFormError(
        "the equations for this mean close, but their coefficients change with the number of "
        f"steps, and {reason}; ask for a given number of steps"
    )
