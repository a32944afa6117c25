"""The left Perron vector of the generator on the transient states.

The top eigenvalue -θ is a simple pole of u(s) = 1·(sI - Q_T)⁻¹, and its residue is that vector. So
u(s)/Σ u(s), in lowest terms, is the quasi-stationary law at s = -θ. A chain has P_T - I for Q_T.
"""

from contextlib import suppress
from functools import partial

import sympy as sp
from sympy import Expr

from exactmarkov.algebra.field import Field, irreducibles
from exactmarkov.algebra.fraction import RationalFunction
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.roots.implicit import AtRoot, ImplicitRoot, LargestRoot, X
from exactmarkov.algebra.roots.polynomials import Polynomials
from exactmarkov.algebra.spelling.piecewise import simplified
from exactmarkov.errors import NoClosedFormError, UndefinedError
from exactmarkov.linear.spectrum import Pencil
from exactmarkov.linear.system import transposed
from exactmarkov.model.finite import Finite
from exactmarkov.results.quasi_stationary import QuasiStationary
from exactmarkov.results.reasons import Reason
from exactmarkov.solve.finite.equations import listed
from exactmarkov.solve.finite.graph import graph
from exactmarkov.solve.finite.solver import FINITE
from exactmarkov.solve.finite.spectrum import least_gap
from exactmarkov.solve.finite.structure import named
from exactmarkov.solve.questions.longrun import QuasiStationaryLaw
from exactmarkov.solve.solver import Solution
from exactmarkov.transforms.inversion import FREQUENCY

_REDUCED_UP_TO = 5  # for speed: the degree of the polynomial by which a quotient is reduced


class Perron(Reason):
    """The decay rate is minus the largest real root of a polynomial in `FREQUENCY`."""

    places: list[int]
    polynomial: Expr
    law: QuasiStationary


def _transient_class(model: Finite) -> list[int]:
    transient = set(graph(model).transient)
    classes = [places for places in graph(model).classes if places[0] in transient]
    if not classes:
        raise UndefinedError("the model has no transient states; ask for stationary()")
    if len(classes) > 1:
        raise UndefinedError(
            f"the transient states form the classes {named(model, classes)}, which do not "
            "communicate, so the law given survival may depend on the start"
        )
    return classes[0]


def _decay_rate(polys: list[Expr], region: Region) -> Expr:
    """Return minus the largest real part of a root, by its equation if it has no formula."""
    try:
        return least_gap(polys, False, region)
    except NoClosedFormError:
        return -LargestRoot(sp.Lambda(X, sp.Mul(*polys).xreplace({FREQUENCY: X})), 0)


def _plainest(
    share: RationalFunction, poles: RationalFunction, field: Field, region: Region
) -> Expr:
    """Return a quotient, or the polynomial that equals it at the poles if that is no longer.

    Its coefficients must have values for all the parameters, as the quotient has.
    """
    ring = Polynomials(field, FREQUENCY)
    if ring.degree(poles) <= _REDUCED_UP_TO:
        with suppress(ZeroDivisionError):
            poly = ring.reduced(share, poles)
            is_short = len(str(poly.p)) <= len(str(share.p)) + len(str(share.q))
            if is_short and region.known_sign(field.polynomial(poly.q)):
                return field.expr(poly)
    return field.expr(share)


@FINITE.answers(QuasiStationaryLaw)
def _quasi_stationary(model: Finite, question: QuasiStationaryLaw) -> Solution[QuasiStationary]:
    places, generator, region = _transient_class(model), model.generator, model.domain
    pencil = Pencil(transposed(generator.on(places)), generator.field, FREQUENCY)
    times = pencil.solve({i: [generator.one] for i in places}, places)
    first, *others = (times[i][0] for i in places)
    total = sum(others, first)
    factors = (pencil.field.polynomial(factor) for factor, _ in irreducibles(total.q)[1])
    polys = [poly for poly in factors if poly.has(FREQUENCY)]
    rate = _decay_rate(polys, region)

    is_implicit = rate.has(ImplicitRoot, sp.CRootOf)

    field = pencil.field
    in_rate = partial(RationalFunction.at, variable=field.slot(FREQUENCY), value=-field(FREQUENCY))
    poles = in_rate(RationalFunction.of(total.q))

    def share(i: int) -> Expr:
        if i not in times:
            return sp.S.Zero
        value = _plainest(in_rate(times[i][0] / total), poles, field, region)
        if is_implicit and value.has(FREQUENCY):
            return AtRoot(sp.Lambda(X, value.xreplace({FREQUENCY: X})), rate)
        return simplified(value.xreplace({FREQUENCY: rate}), region)

    entries = listed(model, map(share, range(len(model.states))), region)
    law = QuasiStationary(entries, region, "q", _rate=rate)
    return Solution(law, lambda: [Perron(places, sp.Mul(*polys), law)])
