"""Eigenvalues and the spectral gap of a finite model."""

import math
from collections import Counter
from contextlib import suppress
from functools import reduce

import sympy as sp
from flint import arb
from sympy import Expr, S
from sympy.core.relational import Relational

from exactmarkov.algebra.certified.balls import ImpreciseError, precision
from exactmarkov.algebra.field import coefficients_in, irreducibles
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.roots.families import Root, known_roots
from exactmarkov.algebra.roots.implicit import LargestRoot, X, contenders, roots_of, sizes_of_roots
from exactmarkov.algebra.roots.polynomials import polynomial
from exactmarkov.algebra.roots.quadratic import Quadratic, both_roots, square_root
from exactmarkov.algebra.signs import NONNEGATIVE
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.errors import NoClosedFormError, UndecidedError
from exactmarkov.linear.spectrum import Pencil
from exactmarkov.model.finite import Finite
from exactmarkov.solve.finite.evolution import motion
from exactmarkov.solve.finite.graph import graph
from exactmarkov.solve.finite.solver import FINITE
from exactmarkov.solve.finite.structure import cycle
from exactmarkov.solve.questions.structure import Eigenvalues, SpectralGap
from exactmarkov.transforms.inversion import FREQUENCY

_X = sp.Symbol("x")
_BITS = 128  # for speed: eigenvalues that agree so far are compared exactly, or left in one maximum
_NAMED_UP_TO = 12  # for speed: the degree up to which SymPy evaluates a real CRootOf promptly


def _factors(model: Finite) -> Counter[Expr]:
    """Return the irreducible factors of the characteristic polynomial."""
    generator = model.generator
    pencil = Pencil(motion(model, generator, generator.rows), generator.field, FREQUENCY)
    factors: Counter[Expr] = Counter()
    for determinant in pencil.determinants():
        for factor, count in irreducibles(determinant.p)[1]:
            if (poly := pencil.field.polynomial(factor)).has(FREQUENCY):
                factors[poly] += int(count)
    return factors


def _parts(poly: Expr) -> list[Expr]:
    return coefficients_in(poly, FREQUENCY) or []


def _roots(poly: Expr, region: Region) -> list[Expr]:
    """Return the roots of an irreducible factor, by formulas that need no cases."""
    parts = _parts(poly)
    if len(parts) == 2:
        return [tidy(-parts[0] / parts[1], region)]
    if len(parts) == 3:
        return both_roots(Quadratic(*parts), region)
    if known := known_roots(parts, region):
        return [real + sp.I * imaginary for real, imaginary in known]
    unit, pure = _without_unit(parts, region)
    return [unit * sp.CRootOf._new(pure, index) for index in range(len(parts) - 1)]


def _without_unit(parts: list[Expr], region: Region) -> tuple[Expr, sp.PurePoly]:
    """Return a unit, and the polynomial with rational coefficients of the roots divided by it."""
    unit = tidy(parts[-2] / parts[-1], region).as_content_primitive()[1] or S.One
    unit = unit if region.known_sign(unit) == 1 else -unit
    scaled = [tidy(c / parts[-1] / unit**k, region) for k, c in enumerate(reversed(parts))]
    if not all(c.is_Rational for c in scaled) or region.known_sign(unit) != 1:
        poly = polynomial(parts, _X)
        raise NoClosedFormError(
            f"some eigenvalues are the roots x of {text(poly)}, which have no readable formula; "
            "with rational entries they are given as CRootOf"
        )
    return unit, sp.PurePoly(scaled, _X).clear_denoms(convert=True)[1].primitive()[1]


@FINITE.answers(Eigenvalues)
def _eigenvalues(model: Finite, question: Eigenvalues) -> dict[Expr, int]:
    """Map each eigenvalue of P or Q to its multiplicity, the trivial one first."""
    values: Counter[Expr] = Counter()
    factors = _factors(model)
    for poly in sorted(factors, key=sp.default_sort_key):
        for root in _roots(poly, model.domain):
            values[root] += factors[poly]
    order = sorted(values, key=lambda x: (x != int(model.discrete), -x if x.is_Rational else sp.oo))
    return {value: values[value] for value in order}


@FINITE.answers(SpectralGap)
def _spectral_gap(model: Finite, question: SpectralGap) -> Expr:
    """Return 1 - max |λ| for a chain, or -max Re λ for a process, over the other eigenvalues."""
    closed, trivial = graph(model).closed, int(model.discrete)
    if len(closed) > 1 or cycle(model, closed[0])[0] > 1:
        return S.Zero
    polys = [poly for poly in _factors(model) if poly != FREQUENCY - trivial]
    if not polys:
        return S.One if model.discrete else S.Infinity
    return least_gap(polys, model.discrete, model.domain)


def least_gap(polys: list[Expr], discrete: bool, domain: Region) -> Expr:
    """Return 1 - max |x|, or -max Re x, over the roots of some irreducible polynomials."""
    if len(polys) > 1 and all(poly.free_symbols == {FREQUENCY} for poly in polys):
        polys = _slowest(polys, discrete)

    def gap(region: Region) -> Expr:
        sizes = [size for poly in polys for size in _sizes(poly, discrete, region)]
        return int(discrete) - region.largest(sizes)

    if len(polys) == 1 and polys[0].free_symbols == {FREQUENCY} and len(_parts(polys[0])) > 3:
        return gap(domain)  # no cases, and respelling a CRootOf would isolate its roots
    if len(polys) == 1:
        return answer(domain, gap)
    # A condition that holds a radical could not be evaluated where the radical is not real.
    with suppress(UndecidedError):
        joined = answer(domain, gap)
        powers = (power for test in joined.atoms(Relational) for power in test.atoms(sp.Pow))
        if all(p.exp.is_Integer or -1 not in domain.plain_signs(p.base) for p in powers):
            return joined
    return sp.Min(*(least_gap([poly], discrete, domain) for poly in polys), evaluate=False)


def _slowest(polys: list[Expr], discrete: bool) -> list[Expr]:
    """Drop the factors whose roots are proved to decay faster than another's, or just as fast."""
    with precision(_BITS), suppress(ImpreciseError):
        sizes = [reduce(arb.max, sizes_of_roots(poly, FREQUENCY, discrete)) for poly in polys]
        polys = [polys[place] for place in contenders(sizes)]
    kept: list[Expr] = []
    for poly in sorted(polys, key=lambda poly: len(_parts(poly))):
        mirror = poly.xreplace({FREQUENCY: -FREQUENCY})
        if not (discrete and (mirror in kept or -mirror in kept)):
            kept.append(poly)
    return kept


def _sizes(poly: Expr, discrete: bool, region: Region) -> list[Expr]:
    """Return |λ|, or for a process Re λ, for some roots among which is the largest."""
    parts = _parts(poly)
    if len(parts) == 3:
        quadratic = Quadratic(*parts)
        centre, square = quadratic.centre, quadratic.discriminant / (2 * quadratic.a) ** 2
        if not region.holds(square, NONNEGATIVE):
            return [square_root(quadratic.c / quadratic.a, region) if discrete else centre]
        return [
            (_modulus(Root(centre), region) if discrete else centre) + square_root(square, region)
        ]
    if len(parts) == 2:
        roots = list(map(Root, _roots(poly, region)))
    elif not (roots := known_roots(parts, region) or []):
        unit, pure = _without_unit(parts, region)
        return [unit * _largest_size(pure, discrete)]
    if not discrete:
        return list(dict.fromkeys(real for real, _ in roots))
    return list(dict.fromkeys(_modulus(root, region) for root in roots))


def _modulus(root: Root, region: Region) -> Expr:
    if root.imaginary != 0:
        return sp.sqrt(sp.trigsimp(sp.expand(root.real**2 + root.imaginary**2)))
    return root.real if region.holds(root.real, NONNEGATIVE) else -root.real


def _largest_size(pure: sp.PurePoly, discrete: bool) -> Expr:
    """Return the largest |λ| or Re λ over the roots of an irreducible rational polynomial."""
    if pure.degree() <= _NAMED_UP_TO:
        with precision(_BITS):
            found = roots_of(pure.as_expr(X), X)
            places = contenders(sizes_of_roots(pure.as_expr(X), X, discrete))
        real = [place for place in places if found[place].imag.is_zero()]
        # The roots of a polynomial in x^n come n at a time, with one modulus.
        alike = math.gcd(*(n for (n,) in pure.monoms())) if discrete else 1
        if real and len(places) == alike:  # FLINT and SymPy list the real roots first, upwards
            flip = discrete and found[real[-1]].real < 0
            return sp.CRootOf._new(pure, real[-1]) * (-1 if flip else 1)
    return LargestRoot(sp.Lambda(X, pure.as_expr(X)), int(discrete))
