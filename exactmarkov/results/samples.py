"""The values of a result at numbered states, for one exact point of its parameters.

They are read from the formulas as they stand, with no algebra, and so take microseconds.
"""

from collections.abc import Callable, Sequence
from functools import cache, singledispatch
from math import prod
from typing import TypeVar

import sympy as sp
from flint import acb, arb, fmpq
from sympy import Expr, S

from exactmarkov.algebra.certified import balls
from exactmarkov.algebra.certified.balls import Valuation, Value
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Case
from exactmarkov.results.entries import Entries, Z
from exactmarkov.results.form import ROOT
from exactmarkov.results.generated import Generated
from exactmarkov.results.indexed import Indexed
from exactmarkov.results.listed import Listed
from exactmarkov.results.product import Product

T = TypeVar("T")
#: From the coordinates of a state to its value. It raises ZeroDivisionError if there is none.
Sample = Callable[[tuple[int, ...]], Value]

# Cauchy's formula, as a sum over M points of a circle of radius r, gives c_j + c_{j+M}·r^M + ⋯.
_ON_CIRCLE, _RADIUS, _BITS = 6, fmpq(1, 2**32), 320
_ALIASED = arb(0, 2.0**-60)  # holds c_{j+M}·r^M + ⋯, unless the c_j grow a thousandfold a step


def number_at(expr: Expr, point: Valuation) -> Value:
    """Return an exact fraction, a ball, or a float if the value is infinite."""
    while isinstance(expr, sp.Piecewise):
        expr = next((value for value, when in expr.args if balls.formula(when)(point)), S.NaN)
    return float(expr) if expr in (S.Infinity, S.NegativeInfinity) else balls.formula(expr)(point)


def _case(cases: Sequence[Case[T]], point: Valuation) -> T:
    """Return the value of the case that holds at a point; the cases partition its region."""
    for region, value in cases[:-1]:
        if all(balls.sign(number_at(expr, point)) in signs for expr, signs in region.facts):
            return value
    return cases[-1].value


def _by_index(point: Valuation) -> Callable[[Expr, int], Value]:
    """Return a function that evaluates formulas in K, and each sum or root in them only once."""
    known = dict(point)

    @cache
    def with_constants(term: Expr) -> Expr:
        costly = {
            x: sp.Dummy() for x in term.atoms(sp.Sum, sp.hyper) if x.free_symbols <= point.keys()
        }
        known.update({name: number_at(x, point) for x, name in costly.items()})
        return term.xreplace(costly)

    return lambda term, index: number_at(with_constants(term), {**known, K: fmpq(index)})


@singledispatch
def sample(entries: Entries, point: Valuation) -> Sample:
    """Return the values at a point of the entries' region."""
    return lambda state: number_at(entries.get(state if len(state) > 1 else state[0]), point)


@sample.register
def _listed(entries: Listed, point: Valuation) -> Sample:
    table = dict(zip(entries.labels, entries.values, strict=True))
    return lambda state: number_at(table.get(state if len(state) > 1 else state[0], S.Zero), point)


@sample.register
def _indexed(entries: Indexed, point: Valuation) -> Sample:
    pieces, term_at = _case(entries.formula.cases, point).pieces, _by_index(point)

    def value(state: tuple[int, ...]) -> Value:
        (k, *_) = state
        if entries.levels is not None:
            k = int(number_at(entries.locate(state if len(state) > 1 else k)[0], point))
        piece = next(p for p in pieces if p.last is S.Infinity or k <= number_at(p.last, point))
        return term_at(piece.terms[k % len(piece.terms)], k)

    return value


@sample.register
def _product(entries: Product, point: Valuation) -> Sample:
    marginals = [cache(sample(marginal, point)) for marginal in entries.marginals]
    return lambda state: prod(each((k,)) for each, k in zip(marginals, state, strict=True))


@sample.register
def _generated(entries: Generated, point: Valuation) -> Sample:
    form, term_at = _case(entries.cases, point), _by_index(point)
    sizes = {s: sp.Integer(int(x)) for s, x in point.items() if s in entries.region.integers}
    layout = entries.layout.substituted(sizes)

    @cache
    def coefficients(function: Expr) -> list[Value]:
        with balls.precision(_BITS):
            known = {**point, ROOT: number_at(form.root, point)} if form.root != ROOT else point
            circle = [_RADIUS * acb(fmpq(2 * m, _ON_CIRCLE)).exp_pi_i() for m in range(_ON_CIRCLE)]
            values = [number_at(function, {**known, Z: z}) for z in circle]
            sums = acb.dft(values)
            return [x / _ON_CIRCLE / _RADIUS**j + _ALIASED for j, x in enumerate(sums)]

    def value(state: tuple[int, ...]) -> Value:
        if (node := layout.node(state, entries.region)) is None:
            return fmpq(0)
        level, phase = node
        if form.functions is not None and level < _ON_CIRCLE:
            return coefficients(form.functions[phase])[level]
        return term_at(form.terms[phase] if form.terms else S.NaN, level)

    return value
