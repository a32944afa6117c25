"""The stationary law of one finite class, from a fit of its values or of their ratios."""

from contextlib import suppress
from functools import partial

import sympy as sp
from sympy import Expr

from exactmarkov.algebra.field import cancel
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import NONZERO
from exactmarkov.algebra.spelling.piecewise import simplified
from exactmarkov.algebra.substitution import substitute
from exactmarkov.model.countable import Countable
from exactmarkov.model.jumps import jumps
from exactmarkov.model.parametric import Parametric
from exactmarkov.model.states import plain_point
from exactmarkov.solve.fitted.samples import MISHAPS, Fit, Sample, Samples, is_fittable
from exactmarkov.solve.product_form import ON_A_POLYTOPE
from exactmarkov.solve.product_form.weights import (
    Balanced,
    along_a_path,
    cornered,
    is_connected,
    is_one,
)
from exactmarkov.solve.solver import Solver


def _measure(sample: Sample) -> dict[int, Expr]:
    """Return the invariant measure that is 1 at the corner."""
    law = sample.law
    return {n: cancel(chance / law[0]) for n, chance in enumerate(law)}


def _ratios(step: tuple[int, ...], sample: Sample) -> dict[int, Expr]:
    """Return the factor by which the law grows with a step from each state."""
    law, index = sample.law, {point: n for n, point in enumerate(sample.points)}
    ends = {n: index.get(tuple(map(sum, zip(x, step, strict=True)))) for x, n in index.items()}
    return {n: cancel(law[end] / law[n]) for n, end in ends.items() if end is not None}


def _conjecture(bare: Balanced) -> Expr | None:
    """Return a measure that is rational, has harmonic numbers, or is hypergeometric."""
    model, polytope = bare.model, bare.polytope
    samples = Samples(model, model.domain, model.coordinates, polytope)
    if any(0 in sample.law for sample in samples.numbered):
        return None
    if (weight := samples.formula(_measure, harmonic=True)) is not None:
        return weight
    point, ratios = sp.Tuple(*model.coordinates).xreplace(polytope.solved), []
    for variable in polytope.variables:
        step = tuple(int(x.diff(variable)) for x in point)
        if (ratio := samples.formula(partial(_ratios, step))) is None:
            return None
        ratios.append(ratio)
    return along_a_path(bare, ratios)


def _is_balanced(found: Balanced, region: Region) -> bool:
    """Say whether the flows into and out of a general state are equal, and its weight is not 0."""
    model, rules = found.model, found.model.rules
    here = plain_point(region.reduce(sp.Tuple(*model.coordinates).xreplace(found.polytope.solved)))
    if not region.holds(weight := region.resolve(rules.at(found.weight, here)), NONZERO):
        return False
    outflow = sp.Add(*(jump.total(region) for jump in jumps(rules, here, region)))
    inflow = sp.Add(
        *(
            jump.total(region, region.resolve(rules.at(found.weight, jump.target)) / weight)
            for jump in jumps(model.transposed, here, region)
        )
    )
    return is_one(region.resolve(1 + inflow - outflow), region)


def _fitted(model: Countable) -> Balanced | None:
    """No state with a weight is transient, so a move in either direction joins two states."""
    bare = cornered(model, model.coordinates)
    if bare is None or not bare.polytope.is_bounded or model.rules.origin:
        return None
    with suppress(*MISHAPS):
        if (weight := _conjecture(bare)) is None:
            return None
        states = bare.polytope.region(model.domain) or model.domain
        weight = simplified(weight / substitute(weight, bare.corner), states)
        found = bare._replace(weight=weight, is_reversible=False, fit=Fit(model, weight, None))
        if states.everywhere(partial(_is_balanced, found)):
            return found if is_connected(found, [model.rules, model.transposed]) else None
    return None


def _structure(model: Parametric) -> Balanced | None:
    if not is_fittable(model):
        return None
    return model.answers.remember("fitted law", partial(_fitted, model))


FITTED_LAW = Solver("a fitted law", _structure, ON_A_POLYTOPE.methods)
