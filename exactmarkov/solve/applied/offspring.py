"""The number of children in a branching process: its law, moments and generating function G."""

from functools import lru_cache

import sympy as sp
from sympy import Expr

from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import POSITIVE
from exactmarkov.algebra.spelling.piecewise import simplified
from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.branching import GaltonWatson
from exactmarkov.model.durations import Duration
from exactmarkov.results.criticality import Criticality
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.entries import Z
from exactmarkov.results.indexed import Indexed
from exactmarkov.results.listed import Listed
from exactmarkov.solve.engine import ask
from exactmarkov.solve.questions.renewal import (
    Offspring,
    Regime,
)
from exactmarkov.solve.solver import Solver, described_as

BRANCHING = Solver("a branching process", described_as(GaltonWatson))


def law_of(model: GaltonWatson) -> Distribution:
    """Return the law."""
    return ask(model, Offspring(model.domain))


@lru_cache(maxsize=8)
def mean_of(model: GaltonWatson) -> Expr:
    """Return m."""
    return model.given.mean if isinstance(model.given, Duration) else law_of(model).mean()


def variance_of(model: GaltonWatson) -> Expr:
    """Return the variance."""
    if not isinstance(model.given, Duration):
        return law_of(model).variance()
    _, mean, square = model.given.moments(2, "the number of children")
    return simplified(square - mean**2, model.domain)


@lru_cache(maxsize=8)
def pgf_of(model: GaltonWatson) -> Expr:
    """Return G in Z, for 0 < Z < 1."""
    inside = model.domain.declare([Z]).meet(1 - Z, POSITIVE)
    return law_of(model).entries.sums([Z**K], sp.Add, inside)


def pgf_on(model: GaltonWatson, region: Region) -> Expr:
    """Return the one formula that G has on a region, which may be split."""
    pgf = pgf_of(model)
    if any(when.has(Z) for cases in pgf.atoms(sp.Piecewise) for _, when in cases.args):
        raise NoClosedFormError(
            f"the offspring's generating function, {text(pgf)}, has no one formula on (0, 1); "
            "give the parameters values with subs"
        )
    return region.reduce(region.resolve(pgf))


@BRANCHING.answers(Offspring)
def _offspring(model: GaltonWatson, question: Offspring) -> Distribution:
    masses, region = model.masses, model.domain
    if masses is None:
        raise NoClosedFormError("this needs the offspring's law, and only its moments were given")
    entries = (
        Listed(tuple(masses), tuple(masses.values()), region, model.coordinates, model.space)
        if isinstance(masses, dict)
        else Indexed(masses, model.coordinates)
    )
    return Distribution(entries.scaled(sp.S.One, region), region, model.space.law_name)


@BRANCHING.answers(Regime)
def _criticality(model: GaltonWatson, question: Regime) -> Criticality:
    return Criticality(model.domain, mean_of(model))
