"""The derivatives at one point of a composite function, and of an inverse one.

Each list holds the derivatives of order 1, 2, …. Moments and cumulants are such derivatives.
"""

import math
from collections.abc import Sequence

import sympy as sp
from sympy import Expr, S

from exactmarkov import limits
from exactmarkov.algebra.field import cancel

_HIGHEST_ORDER = 24  # giving up


def _bell(inner: Sequence[Expr]) -> list[list[Expr]]:
    """Return the partial Bell polynomials B[n][k] at some derivatives."""
    limits.require(len(inner), _HIGHEST_ORDER, "the order of this moment")
    table = [[S.One]]
    for n in range(1, len(inner) + 1):
        row = [S.Zero]
        for k in range(1, n + 1):
            sizes = range(1, n - k + 2)
            terms = (math.comb(n - 1, i - 1) * inner[i - 1] * table[n - i][k - 1] for i in sizes)
            row.append(cancel(sp.Add(*terms)))
        table.append(row)
    return table


def composed(outer: Sequence[Expr], inner: Sequence[Expr]) -> list[Expr]:
    """Return the derivatives of f(g(x)), by Faà di Bruno's formula.

    Examples
    --------
    >>> composed([S.One] * 4, [S.One] * 4)  # exp(e^x - 1) gives Bell's numbers
    [1, 2, 5, 15]
    """
    rows = _bell(inner)[1:]
    return [cancel(sp.Add(*(f * b for f, b in zip(outer, row[1:], strict=False)))) for row in rows]


def inverted(derivatives: Sequence[Expr]) -> list[Expr]:
    """Return the derivatives of the inverse function; the first given one must not be 0.

    Examples
    --------
    >>> inverted([S.One] * 4)  # the inverse of e^x - 1 is log(1 + x)
    [1, -1, 2, -6]
    """
    found = [cancel(1 / derivatives[0])]
    while len(found) < len(derivatives):
        excess = composed(derivatives, [*found, S.Zero])[-1]
        found.append(cancel(-excess * found[0]))
    return found
