"""A formula that fits a table of numbers. It is a conjecture, which the caller has to prove.

The formula is P/Q, where Q is a polynomial, and P one in the variables and some given functions.
So P − Q·f = 0 is a linear relation between the columns of the terms at the points of the table.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import combinations_with_replacement, islice
from math import prod
from typing import NamedTuple

import sympy as sp
from flint import nmod, nmod_mat
from sympy import Expr, Rational, S, Symbol

from exactmarkov.algebra.field import Field, cancel
from exactmarkov.linear.echelon import NoSolutionError, solved

Point = tuple[int, ...]
_VALUE = sp.Dummy("f")
_PRIME = 2**61 - 1  # modulo which the relation is sought
_HELD_OUT = 5  # the last fifth of a table only tests the relation that the rest suggests
_MOST_TERMS, _HIGHEST_DEGREE = 250, 8  # for giving up


class _Term(NamedTuple):
    """A function, or `_VALUE`, times the variables at some positions."""

    factor: Expr
    positions: tuple[int, ...]

    def monomial(self, values: Sequence[Expr | int]) -> Expr | int:
        return prod(values[n] for n in self.positions)


def fit(
    variables: Sequence[Symbol],
    table: Mapping[Point, Rational],
    exact: Callable[[Point], Expr],
    functions: Sequence[Expr] = (),
) -> Expr | None:
    """Return the formula of the lowest degree that fits a table, if its size shows one.

    The table has numbers in the place of any parameters, and shows which terms occur. Their
    coefficients then come from the `exact` values at as few of the first points as will do.

    Examples
    --------
    >>> from sympy.abc import n, p
    >>> table = {(k,): sp.Rational(k, k + 3) for k in range(1, 20)}
    >>> fit([n], table, lambda point: point[0] / (point[0] + p))
    n/(n + p)
    """

    @cache
    def at(factor: Expr, point: Point) -> Expr:
        there = dict(zip(variables, map(sp.Integer, point), strict=True))
        return table[point] if factor is _VALUE else factor.xreplace(there)

    @cache
    def residue(factor: Expr, point: Point) -> nmod:
        return nmod(at(factor, point).p, _PRIME) / at(factor, point).q

    def columns(terms: Sequence[_Term], points: Sequence[Point]) -> nmod_mat:
        rows = [[residue(t.factor, x) * t.monomial(x) for t in terms] for x in points]
        return nmod_mat(rows, _PRIME)

    points = list(table)
    first = points[: -len(points) // _HELD_OUT]
    counts = [len(set(column)) for column in zip(*first, strict=True)]
    terms = _by_degree(counts, [S.One, *functions, _VALUE])
    related = list(islice(terms, min(len(first), _MOST_TERMS)))
    related = [related[n] for n in _first_relation(columns(related, first))] if first else []
    if _VALUE not in (term.factor for term in related):
        return None
    independent = [points[n] for n in _pivots(columns(related, points).transpose().rref()[0])]
    if len(independent) == len(related):
        return None
    rows = [
        [(exact(x) if t.factor is _VALUE else at(t.factor, x)) * t.monomial(x) for t in related]
        for x in independent
    ]
    if (vector := _null_vector(rows, len(related))) is None:
        return None
    parts = (c * t.factor * t.monomial(variables) for c, t in zip(vector, related, strict=True))
    rest, with_value = sp.Add(*parts).as_independent(_VALUE, as_Add=True)
    return cancel(-rest / with_value.xreplace({_VALUE: S.One}))


def _by_degree(counts: Sequence[int], factors: Sequence[Expr]) -> Iterator[_Term]:
    """Yield the terms in which each variable has a lower degree than it has values."""
    for degree in range(_HIGHEST_DEGREE + 1):
        choices = combinations_with_replacement(range(len(counts)), degree)
        monomials = [x for x in choices if all(x.count(n) < most for n, most in enumerate(counts))]
        yield from (_Term(factor, monomial) for factor in factors for monomial in monomials)


def _pivots(echelon: nmod_mat) -> list[int]:
    """Return the columns that do not depend on those before them."""
    firsts = (next((n for n, x in enumerate(row) if x), None) for row in echelon.tolist())
    return [n for n in firsts if n is not None]


def _first_relation(matrix: nmod_mat) -> list[int]:
    """Return the first column that depends on earlier ones, after those on which it does."""
    echelon, _ = matrix.rref()
    diagonal = range(min(matrix.nrows(), matrix.ncols()))
    if (first := next((n for n in diagonal if not echelon[n, n]), None)) is None:
        return []
    return [*(n for n in range(first) if echelon[n, first]), first]


def _null_vector(rows: list[list[Expr]], width: int) -> list[Expr] | None:
    """Return the coefficients of a relation between some columns, of which the last is 1."""
    field, unknowns = Field([entry for row in rows for entry in row]), range(width - 1)
    equations = [dict(zip([*unknowns, None], map(field, row), strict=True)) for row in rows]
    try:
        found = solved(equations, unknowns, field(S.Zero))
    except NoSolutionError:
        return None
    return [*(field.expr(found[n]) for n in unknowns), S.One]
