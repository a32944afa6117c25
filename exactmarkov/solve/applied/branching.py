"""The Galton-Watson process, from the generating function G and the mean m of the offspring."""

from collections.abc import Iterator
from functools import lru_cache

import sympy as sp
from sympy import Expr, S

from exactmarkov import limits
from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.roots.fixed_point import fixed_point
from exactmarkov.algebra.signs import POSITIVE
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.algebra.substitution import has_infinite_value, substitute
from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.branching import GaltonWatson
from exactmarkov.results.criticality import Criticality
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.entries import Z
from exactmarkov.results.indexed import Indexed
from exactmarkov.results.listed import Listed
from exactmarkov.results.reasons import Reason
from exactmarkov.solve.engine import ask
from exactmarkov.solve.questions.renewal import (
    Extinction,
    GenerationMean,
    GenerationVariance,
    MeanTotalProgeny,
    Offspring,
    Regime,
)
from exactmarkov.solve.solver import Solution, Solver, described_as

_MOST_SYMBOLIC_GENERATIONS = 6  # giving up: each one multiplies the degree of the formula
_MOST_BITS = limits.NUMBER_BITS // 20  # giving up: the next generation must still be a number


class MeanChildren(Reason):
    """The mean m."""

    mean: Expr


class LeastRoot(Reason):
    """The extinction probability is the least root in [0, 1] of G(z) = z; G is in `Z`."""

    mean: Expr
    childless: Expr
    pgf: Expr
    root: Expr


class Iterated(Reason):
    """The probability of extinction by a generation is G(G(…G(0)…)); G is in `Z`."""

    pgf: Expr
    generation: Expr
    probability: Expr


class MeanMultiplied(Reason):
    """E[Z_n] = mⁿ."""

    mean: Expr
    generation: Expr
    size: Expr


class IndependentFamilies(Reason):
    """Var[Z_{k+1}] = v·E[Z_k] + m²·Var[Z_k]. `means` and `variances` are in K."""

    mean: Expr
    spread: Expr
    means: Expr
    variances: Expr
    generation: Expr
    variance: Expr


BRANCHING = Solver("a branching process", described_as(GaltonWatson))


def _law(model: GaltonWatson) -> Distribution:
    return ask(model, Offspring(model.domain))


@lru_cache(maxsize=8)
def _mean(model: GaltonWatson) -> Expr:
    return _law(model).mean()


@lru_cache(maxsize=8)
def _pgf(model: GaltonWatson) -> Expr:
    """Return G in Z, for 0 < Z < 1."""
    inside = model.domain.declare([Z]).meet(1 - Z, POSITIVE)
    return _law(model).entries.sums([Z**K], sp.Add, inside)


def _pgf_on(model: GaltonWatson, region: Region) -> Expr:
    pgf = _pgf(model)
    if any(when.has(Z) for cases in pgf.atoms(sp.Piecewise) for _, when in cases.args):
        raise NoClosedFormError(
            f"the offspring's generating function, {text(pgf)}, has no one formula on (0, 1); "
            "give the parameters values with subs"
        )
    return region.resolve(pgf)


@BRANCHING.answers(Offspring)
def _offspring(model: GaltonWatson, question: Offspring) -> Distribution:
    masses, region = model.masses, model.domain
    entries = (
        Listed(tuple(masses), tuple(masses.values()), region, model.coordinates, model.space)
        if isinstance(masses, dict)
        else Indexed(masses, model.coordinates)
    )
    return Distribution(entries.scaled(sp.S.One, region), region, model.space.law_name)


@BRANCHING.answers(Regime)
def _criticality(model: GaltonWatson, question: Regime) -> Criticality:
    return Criticality(model.domain, _mean(model))


@BRANCHING.answers(Extinction)
def _extinction(model: GaltonWatson, question: Extinction) -> Solution[Expr]:
    if (by := question.by) is not None:
        chance = answer(model.domain, lambda part: _iterated(model, by, part))
        return Solution(chance, lambda: [Iterated(_pgf(model), by, chance)])
    childless = _law(model)[0]

    def least_root(part: Region) -> Expr:
        if part.vanishes(childless):
            return S.Zero
        if part.at_most(part.resolve(_mean(model)), S.One):
            return S.One
        return fixed_point(sp.Lambda(Z, _pgf_on(model, part)), part)

    root = answer(model.domain, least_root)
    return Solution(
        root,
        lambda: [MeanChildren(m := _mean(model)), LeastRoot(m, childless, _pgf(model), root)],
    )


def _iterated(model: GaltonWatson, generation: Expr, region: Region) -> Expr:
    """Return G(G(…G(0)…)), the probability that a generation is empty."""
    if not generation.is_Integer:
        raise NoClosedFormError(
            "there is no method for extinction by a symbolic generation; give a number"
        )
    value = region.resolve(_law(model)[0])
    if generation == 0 or region.vanishes(value):
        return S.Zero
    if region.vanishes(value - 1):
        return S.One
    for done in range(1, generation):
        if not value.is_Rational:
            what = "the number of generations in a formula"
            limits.require(done + 1, _MOST_SYMBOLIC_GENERATIONS, what)
        limits.require(done, limits.DEGREE, "the number of generations")
        value = substitute(_pgf_on(model, region), {Z: value})
        if value.is_Rational:
            limits.require(value.q.bit_length(), _MOST_BITS, "the number of bits in the answer")
    return value


@BRANCHING.answers(GenerationMean)
def _generation_mean(model: GaltonWatson, question: GenerationMean) -> Solution[Expr]:
    mean, n = _mean(model), question.generation

    def compute(part: Region) -> Expr:
        m = part.resolve(mean)
        if has_infinite_value(m) or part.vanishes(m):
            return S.One if part.vanishes(n) else m
        return substitute(m**Z, {Z: n})

    size = answer(question.region, compute)
    return Solution(size, lambda: [MeanChildren(mean), MeanMultiplied(mean, n, size)])


@BRANCHING.answers(GenerationVariance)
def _generation_variance(model: GaltonWatson, question: GenerationVariance) -> Solution[Expr]:
    mean, n = _mean(model), question.generation
    spread = _law(model).variance()

    def compute(part: Region) -> Expr:
        m, v = part.resolve(mean), part.resolve(spread)
        if has_infinite_value(v) or part.vanishes(m):
            return S.Zero if part.vanishes(n) else v
        if part.vanishes(m - 1):
            return n * v
        power = substitute(m**Z, {Z: n})
        return v * power * (power - 1) / (m * (m - 1))

    def reasons() -> Iterator[Reason]:
        means = ask(model, GenerationMean(model.domain.declare([K]), K))
        variances = ask(model, GenerationVariance(model.domain.declare([K]), K))
        yield MeanChildren(mean)
        yield IndependentFamilies(mean, spread, means, variances, n, variance)

    variance = answer(question.region, compute)
    return Solution(variance, reasons)


@BRANCHING.answers(MeanTotalProgeny)
def _mean_total_progeny(model: GaltonWatson, question: MeanTotalProgeny) -> Expr:
    def compute(part: Region) -> Expr:
        m = part.resolve(_mean(model))
        return S.Infinity if part.at_most(S.One, m) else 1 / (1 - m)

    return answer(model.domain, compute)
