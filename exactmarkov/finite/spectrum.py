"""Eigenvalues and the spectral gap of a finite model."""

from collections import Counter

import mpmath
import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.field import coefficients_in
from exactmarkov.algebra.piecewise import answer
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.region import Region
from exactmarkov.algebra.signs import NONNEGATIVE
from exactmarkov.algebra.textbook import tidy
from exactmarkov.errors import NoClosedFormError
from exactmarkov.finite.graph import graph
from exactmarkov.finite.structure import cycle
from exactmarkov.finite.transient import motion
from exactmarkov.linear.spectrum import Pencil
from exactmarkov.model.finite import Finite
from exactmarkov.series.roots import numeric_roots
from exactmarkov.series.transforms import FREQUENCY, square_root

_X = sp.Symbol("x")


def _factors(model: Finite) -> Counter[Expr]:
    """Return the irreducible factors of the characteristic polynomial."""
    generator = model.generator
    pencil = Pencil(motion(model, generator, generator.rows), generator.field, FREQUENCY)
    factors: Counter[Expr] = Counter()
    for determinant in pencil.determinants():
        for factor, count in determinant.p.factor()[1]:
            if (poly := pencil.field.polynomial(factor)).has(FREQUENCY):
                factors[poly] += int(count)
    return factors


def _roots(poly: Expr, region: Region) -> list[Expr]:
    parts = coefficients_in(poly, FREQUENCY) or []
    if len(parts) == 2:
        return [tidy(-parts[0] / parts[1], region)]
    if len(parts) == 3:
        c, b, a = parts
        gap = b * b - 4 * a * c
        surd = (
            sp.I * square_root(-gap, region)
            if region.known_sign(gap) == -1
            else square_root(gap, region)
        )
        return [tidy(-b / (2 * a), region) + sign * surd / (2 * a) for sign in (1, -1)]
    if not all(part.is_Rational for part in parts):
        raise NoClosedFormError(
            f"some eigenvalues are the roots of {text(poly)}, which has no readable formula; "
            "give the parameters rational values with subs"
        )
    pure = sp.PurePoly(poly.xreplace({FREQUENCY: _X}), _X)
    return [sp.CRootOf._new(pure, index) for index in range(len(parts) - 1)]


def eigenvalues(model: Finite) -> dict[Expr, int]:
    """Map each eigenvalue of P or Q to its multiplicity, the trivial one first."""
    values: Counter[Expr] = Counter()
    for poly, count in sorted(
        _factors(model).items(), key=lambda pair: sp.default_sort_key(pair[0])
    ):
        for root in _roots(poly, model.domain):
            values[root] += count
    return dict(
        sorted(
            values.items(),
            key=lambda pair: (
                pair[0] != int(model.discrete),
                -pair[0] if pair[0].is_Rational else sp.oo,
            ),
        )
    )


def spectral_gap(model: Finite) -> Expr:
    """Return 1 - max |λ| for a chain, or -max Re λ for a process, over the non-trivial eigenvalues."""
    closed = graph(model).closed
    if len(closed) > 1 or cycle(model, closed[0])[0] > 1:
        return S.Zero
    polys = [poly for poly in _factors(model) if poly != FREQUENCY - int(model.discrete)]
    if not polys:
        return S.One if model.discrete else S.Infinity
    if all(poly.free_symbols == {FREQUENCY} for poly in polys):
        size = abs if model.discrete else mpmath.re
        with mpmath.workdps(200):
            polys = [max(polys, key=lambda poly: max(map(size, numeric_roots(poly, FREQUENCY))))]
        if len(roots := _roots(polys[0], model.domain)) > 2:
            top = max(
                roots, key=lambda root: size(mpmath.mpc(root.eval_approx(30, return_mpmath=True)))
            )
            return (
                1 - sp.Abs(top, evaluate=top.is_real)
                if model.discrete
                else -sp.re(top, evaluate=top.is_real)
            )

    def sizes(poly: Expr, region: Region) -> list[Expr]:
        parts = coefficients_in(poly, FREQUENCY) or []
        if len(parts) == 3 and not region.holds(
            parts[1] ** 2 - 4 * parts[0] * parts[2], NONNEGATIVE
        ):
            return [
                square_root(parts[0] / parts[2], region)
                if model.discrete
                else -parts[1] / parts[2] / 2
            ]
        roots = _roots(poly, region)
        return [
            root if not model.discrete or region.holds(root, NONNEGATIVE) else -root
            for root in roots
        ]

    def gap(region: Region) -> Expr:
        top, *others = [size for poly in polys for size in sizes(poly, region)]
        for other in others:
            top = other if region.ordered(top, other) else top
        return int(model.discrete) - top

    return answer(model.domain, gap)
