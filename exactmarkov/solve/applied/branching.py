"""The Galton-Watson process, from the generating function G and the mean m of the offspring."""

from collections.abc import Callable, Iterator

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.roots.fixed_point import fixed_point
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.algebra.substitution import checked_power, has_infinite_value, substitute
from exactmarkov.model.branching import GaltonWatson
from exactmarkov.model.parametric import Parametric
from exactmarkov.results.entries import Z
from exactmarkov.results.reasons import Reason
from exactmarkov.solve.applied.generations import iterated
from exactmarkov.solve.applied.offspring import law_of, mean_of, pgf_of, pgf_on, variance_of
from exactmarkov.solve.engine import ask, solve
from exactmarkov.solve.questions.renewal import (
    Descent,
    Extinction,
    GenerationMean,
    GenerationVariance,
    MeanTotalProgeny,
)
from exactmarkov.solve.solver import Solution, Solver


class MeanChildren(Reason):
    """The mean m."""

    mean: Expr


class LeastRoot(Reason):
    """The extinction probability is the least root in [0, 1] of G(z) = z; G is in `Z`."""

    mean: Expr
    childless: Expr
    pgf: Expr
    root: Expr


class NotSupercritical(Reason):
    """With a mean of at most 1 the line dies out, unless each has exactly one child."""

    probability: Expr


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


class IndependentLines(Reason):
    """The answer for one ancestor is raised to their number, or else multiplied by it."""

    ancestors: Expr
    is_product: bool
    value: Expr


def _from_one(model: Parametric) -> GaltonWatson | None:
    return model if isinstance(model, GaltonWatson) and model.ancestors == 1 else None


def _from_several(model: Parametric) -> GaltonWatson | None:
    return model if isinstance(model, GaltonWatson) and model.ancestors != 1 else None


ONE_LINE = Solver("a branching process", _from_one)
SEVERAL_LINES = Solver("a branching process with several ancestors", _from_several)


def _for_all(
    model: GaltonWatson, question: Descent, combine: Callable[[Expr], Expr]
) -> Solution[Expr]:
    """Answer for several ancestors, whose lines are independent, from the answer for one."""
    one = solve(model.derived(ancestors=S.One), question)
    value = answer(question.region, lambda part: combine(part.resolve(one.value)))
    is_product = isinstance(question, Extinction)
    return Solution(
        value, lambda: [*one.reasons(), IndependentLines(model.ancestors, is_product, value)]
    )


@SEVERAL_LINES.answers(Extinction)
def _all_die_out(model: GaltonWatson, question: Extinction) -> Solution[Expr]:
    return _for_all(model, question, lambda chance: checked_power(chance, model.ancestors))


@SEVERAL_LINES.answers(GenerationMean, GenerationVariance, MeanTotalProgeny)
def _added_up(model: GaltonWatson, question: Descent) -> Solution[Expr]:
    return _for_all(model, question, lambda value: model.ancestors * value)


@ONE_LINE.answers(Extinction)
def _extinction(model: GaltonWatson, question: Extinction) -> Solution[Expr]:
    if (by := question.by) is not None:
        chance = answer(question.region, lambda part: iterated(model, S.Zero, by, part))
        return Solution(chance, lambda: [Iterated(pgf_of(model), by, chance)])

    def least_root(part: Region) -> Expr:
        mean = part.resolve(mean_of(model))
        if model.masses is None and part.at_most(mean, S.One):
            return S(int(not (part.vanishes(mean - 1) and part.vanishes(variance_of(model)))))
        if part.vanishes(law_of(model)[0]):
            return S.Zero
        if part.at_most(mean, S.One):
            return S.One
        return fixed_point(sp.Lambda(Z, pgf_on(model, part)), part)

    def reasons() -> Iterator[Reason]:
        yield MeanChildren(mean := mean_of(model))
        if model.masses is None:
            yield NotSupercritical(root)
        else:
            yield LeastRoot(mean, law_of(model)[0], pgf_of(model), root)

    root = answer(model.domain, least_root)
    return Solution(root, reasons)


@ONE_LINE.answers(GenerationMean)
def _generation_mean(model: GaltonWatson, question: GenerationMean) -> Solution[Expr]:
    mean, n = mean_of(model), question.generation

    def compute(part: Region) -> Expr:
        m = part.resolve(mean)
        if has_infinite_value(m) or part.vanishes(m):
            return S.One if part.vanishes(n) else m
        return substitute(m**Z, {Z: n})

    size = answer(question.region, compute)
    return Solution(size, lambda: [MeanChildren(mean), MeanMultiplied(mean, n, size)])


@ONE_LINE.answers(GenerationVariance)
def _generation_variance(model: GaltonWatson, question: GenerationVariance) -> Solution[Expr]:
    mean, n = mean_of(model), question.generation
    spread = variance_of(model)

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


@ONE_LINE.answers(MeanTotalProgeny)
def _mean_total_progeny(model: GaltonWatson, question: MeanTotalProgeny) -> Expr:
    def compute(part: Region) -> Expr:
        m = part.resolve(mean_of(model))
        return S.Infinity if part.at_most(S.One, m) else 1 / (1 - m)

    return answer(model.domain, compute)
