"""The variance and the density of a birth-death model's hitting time.

The density is the flow into the target if no path comes back from it.
"""

from functools import partial

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import POSITIVE
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.algebra.substitution import has_infinite_value
from exactmarkov.algebra.unspecified import sequences_among
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.solve.birth_death.discounting import Sides, nearest, stretches
from exactmarkov.solve.birth_death.passage import Walk, tabulated
from exactmarkov.solve.birth_death.solver import BIRTH_DEATH
from exactmarkov.solve.engine import ask
from exactmarkov.solve.equations import FirstStep
from exactmarkov.solve.obstacles import no_method
from exactmarkov.solve.passages.starts import extended_sum, mean_over
from exactmarkov.solve.questions.evolution import LawAt, Probability
from exactmarkov.solve.questions.hitting import HittingAt, TimeVariance, time_until
from exactmarkov.solve.solver import Solution


@BIRTH_DEATH.answers(TimeVariance)
def _variance(model: BirthDeath, question: TimeVariance) -> Solution[Expr] | None:
    """Add up what each step adds to the variance, which nests fewer sums than E[T²] − E[T]²."""
    target, start = list(question.problem.boundary), question.start or {}
    means = Walk.of(model, question.problem, question.region)
    if sequences_among(model.domain.symbols):
        general = answer(question.region, partial(mean_over, start, means.at))
        if general.has(sp.Product) and not general.has(S.Infinity):
            return None  # on a finite stretch the squares would only multiply the general sums

    def added_at(state: Expr, region: Region) -> Expr:
        """Return Σ q_ij·(m_j − m_i)². A chain's step adds 1 less to the variance."""
        below, above = nearest(target, state := region.reduce(state), region) or (None, None)

        def change(end: Expr) -> Expr:
            if below is not None and above is not None:
                return means.at(end, region) - means.at(state, region)
            # Towards one target the means differ by the time of one edge, which is a plainer sum.
            far, near = (end, state) if (end - state == 1) == (above is None) else (state, end)
            return Walk.of(model, time_until([near]), region).at(far, region)

        jumps = (weight * change(end) ** 2 for end, weight in model.moves(state, region).items())
        return sp.Add(*jumps)

    squares = means.earning(partial(tabulated, added_at))

    def variance(state: Expr, region: Region) -> Expr:
        total = squares.at(state, region)
        is_plain = has_infinite_value(total) or not model.discrete
        return total if is_plain else total - means.at(state, region)

    def total_of_means(state: Expr, region: Region) -> Expr:
        """Return Gm, which is E[T²]/2, or E[T(T + 1)]/2 in a chain."""
        mean = means.at(state, region)
        return (variance(state, region) + mean * (mean + int(model.discrete))) / 2

    def compute(region: Region) -> Expr:
        if has_infinite_value(mean := mean_over(start, means.at, region)):
            return mean
        within = mean_over(start, variance, region)
        between = mean_over(start, lambda k, part: (means.at(k, part) - mean) ** 2, region)
        return extended_sum(within, between)

    return Solution(answer(question.region, compute), witnesses=[means.at, total_of_means])


@BIRTH_DEATH.answers(HittingAt)
def _hitting_at(model: BirthDeath, question: HittingAt) -> Expr | None:
    time, region, target = question.time, question.region, question.target
    if (
        model.discrete
        and time.is_Integer
        and all(map(model.is_concrete, [*target, *question.start]))
    ):
        return None  # only finitely many states bear on it
    if not (model.discrete or time.is_number):  # a formula reaches 0 by continuity
        region = region.meet(time, POSITIVE) or region
    chances = Walk.of(model, FirstStep(dict.fromkeys(target, S.One)), region)
    atom = sp.KroneckerDelta(time, 0) if model.discrete else S.Zero

    def value(state: Expr, part: Region) -> Expr:
        if (sides := nearest(target, state := part.reduce(state), part)) is None:
            return S.One if question.cumulative else atom
        if all(chance == 0 for _, chance in part.cases(partial(chances.at, state))):
            return S.Zero
        return (_cumulative if question.cumulative else _density)(model, time, state, sides, part)

    return answer(region, partial(mean_over, question.start, value))


def _entrances(model: BirthDeath, sides: Sides, region: Region) -> dict[Expr, Expr] | None:
    """Return the states before the targets, and their weights in, if no step leads back."""
    rates = model.rates(region)
    found: dict[Expr, Expr] = {}
    for target, step, into, back in zip(sides, (1, -1), rates[::-1], rates, strict=True):
        if target is not None:
            if not region.is_always_zero(back.at(target, region)):
                return None
            entrance = target + step
            found[entrance] = found.get(entrance, S.Zero) + into.at(entrance, region)
    return found


def _cumulative(model: BirthDeath, time: Expr, state: Expr, sides: Sides, region: Region) -> Expr:
    if time == 0:
        return S.Zero
    if _entrances(model, sides, region) is None:
        raise no_method("the cdf of a hitting time")
    law = ask(model, LawAt(region, time, {state: S.One}))
    below, above = sides
    if above is None:
        return law.probability(K <= below)
    return 1 - law.probability((K < above) & (S.true if below is None else K > below))


def _density(model: BirthDeath, time: Expr, state: Expr, sides: Sides, region: Region) -> Expr:
    time, below = region.reduce(time), sides[0]
    if model.discrete and region.at_most(time, S.Zero):
        return S.Zero
    if below is not None and model.rates(region).up.at(state, region) == 0:
        stretch, *others = stretches(model, below + 1, state, False, region)
        if stretch.constant and stretch.behind == 0 and not others:
            return _by_stages(state - below, stretch.ahead, time, model.discrete, region)
    if (entrances := _entrances(model, sides, region)) is not None:
        before = time - int(model.discrete)
        chances = {k: ask(model, Probability(region, {state: S.One}, k, before)) for k in entrances}
        return sp.Add(*(weight * chances[k] for k, weight in entrances.items()))
    raise no_method(f"the {'pmf' if model.discrete else 'pdf'} of a hitting time")


def _by_stages(count: Expr, weight: Expr, time: Expr, discrete: bool, region: Region) -> Expr:
    """Return the law of a sum of equal stages: negative binomial, or Erlang."""
    if not discrete:
        return weight**count * time ** (count - 1) * sp.exp(-weight * time) / sp.gamma(count)
    if not region.at_most(count, time):
        return S.Zero
    if weight == 1:
        return sp.KroneckerDelta(time, count)
    return sp.binomial(time - 1, count - 1) * weight**count * (1 - weight) ** (time - count)
