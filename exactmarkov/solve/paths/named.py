"""Means along the path that a named question asks too, and that so get its very answer."""

from __future__ import annotations

from functools import partial

import sympy as sp
from sympy import Expr

from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import (
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    POSITIVE,
    ZERO,
    flipped,
)
from exactmarkov.algebra.spelling.piecewise import simplified
from exactmarkov.model.description import Description, StartLaw
from exactmarkov.model.events import Among, as_target, formula_of, is_set
from exactmarkov.model.finite import Finite
from exactmarkov.model.paths.automaton import Automaton
from exactmarkov.model.paths.times import NEVER, NOW, Deadline, Hit, Running, Steps, Then, Time
from exactmarkov.model.paths.unfolding import NOT_REAL
from exactmarkov.model.paths.variables import (
    FOREVER,
    INDEX,
    Holds,
    Total,
    Value,
    Variable,
    quantities,
    time_of,
    variables_in,
)
from exactmarkov.model.states import Place
from exactmarkov.results.hitting_time import TimeLaw
from exactmarkov.solve.engine import ask, solve
from exactmarkov.solve.question import Question
from exactmarkov.solve.questions.evolution import Probability
from exactmarkov.solve.questions.hitting import (
    HittingAt,
    HittingLaw,
    HittingProbability,
    MeanHittingTime,
    MeanReturnTime,
    ReturnProbability,
    TimeMoment,
    TotalReward,
    time_until,
)
from exactmarkov.solve.questions.paths import PathMean
from exactmarkov.solve.sets import Drawn
from exactmarkov.solve.solver import Solution, Solver, described_as

NAMED = Solver("named questions", described_as(Description))  # type: ignore[type-abstract]
_Sides = tuple[Expr, frozenset[int], Expr]


def target_of(time: Time | None) -> list[Place] | None:
    """Return the target of a plain first time, as a named question takes it."""
    return as_target(time.states) if isinstance(time, Hit) and time.avoid is None else None


def sides_of(test: Expr) -> _Sides | None:
    """Write a comparison of a first time as that time, the signs, and the other side."""
    if not isinstance(test, Holds):
        return None
    found = []
    for symbol in variables_in(test.gap):
        if time_of(symbol) and (side := test.gap.coeff(symbol)) in (1, -1):
            found.append((symbol, flipped(test.signs, int(side)), symbol - side * test.gap))
    return min(found, key=lambda sides: 1 in sides[1], default=None)


def first_of(
    model: Description, test: Expr, region: Region
) -> tuple[Expr, list[Place], list[Place]] | None:
    """Return T, its target and the states to avoid, if an event is T < ∞ or T < T′."""
    if not (sides := sides_of(test)) or sides[1] != NEGATIVE:
        return None
    time, _, other = sides
    target, avoid = target_of(time_of(time)), [] if other == FOREVER else target_of(time_of(other))
    if target is None or avoid is None:
        return None
    for one in target:
        for other in avoid:
            if (
                is_set(one)
                or is_set(other)
                or any(x for _, x in region.cases(partial(model.same, one, other)))
            ):
                return None
    return time, target, avoid


def time_law(model: Description, time: Expr, start: StartLaw, region: Region) -> TimeLaw | None:
    """Return the law of a formula, if it is the time to some listed states."""
    if (target := target_of(time_of(time))) is None or any(map(is_set, [*target, *start])):
        return None
    return ask(model, HittingLaw(region, target, start))._law


def _returning(
    model: Description, time: Time | None, start: StartLaw, region: Region
) -> Place | None:
    """Return the start, if a time is that of the return to it, and it is left."""
    if (
        not isinstance(time, Then)
        or time.first != Steps(1)
        or target_of(time.second) != list(start)
    ):
        return None
    place, *others = start
    if others or is_set(place):
        return None
    is_left = model.discrete or all(x != 0 for _, x in region.cases(partial(model.outflow, place)))
    return place if is_left else None


def _of_event(
    model: Description, term: Expr, start: StartLaw, region: Region
) -> Question[Expr] | None:
    own = term.quantity if isinstance(term, Variable) else None
    if isinstance(own, Value) and isinstance(own.what, Among) and isinstance(own.time, Deadline):
        ends = list(own.what.places) if own.what.inside else []
        return Probability(region, start, ends[0], own.time.at) if len(ends) == 1 else None
    if found := first_of(model, term, region):
        return HittingProbability(region, found[1], start, found[2])
    sides = sides_of(term)
    return _of_time(model, sides, start, region) if sides else None


def _of_time(
    model: Description, sides: _Sides, start: StartLaw, region: Region
) -> Question[Expr] | None:
    """Put the comparison of a first time with ∞ or with a level."""
    time, signs, other = time_of(sides[0]), *sides[1:]
    if other == FOREVER and signs == NEGATIVE:
        place = _returning(model, time, start, region)
        return None if place is None else ReturnProbability(region, place)
    level = due.at if isinstance(due := time_of(other), Deadline) else other
    if (
        variables_in(level)
        or not (target := target_of(time))
        or any(map(is_set, [*target, *start]))
    ):
        return None
    if model.discrete and (level.is_number or not region.is_integer(level)):
        return None  # the product is quicker
    is_asked = signs == NONPOSITIVE or (signs == ZERO and model.discrete)
    if not (is_asked and region.always(level, NONNEGATIVE)):
        return None
    return HittingAt(region, target, start, level, signs == NONPOSITIVE)


def counts_a_symbol(expr: Expr) -> bool:
    """Say whether a total counts the visits to a symbolic state, a reward with many cases."""
    sets = (
        x.what for x in quantities(expr) if isinstance(x, Value) and isinstance(x.time, Running)
    )
    return any(isinstance(x, Among) and sp.Tuple(*x.places).free_symbols for x in sets)


def _of_total(
    model: Description, own: Total, start: StartLaw, region: Region
) -> Question[Expr] | None:
    target = [] if own.last is NEVER else target_of(own.last)
    if own.is_clock and (place := _returning(model, own.last, start, region)) is not None:
        return MeanReturnTime(region, place)
    if target is None or own.per_jump or own.first is not NOW or own.body.has(INDEX):
        return None
    if own.is_clock:
        return MeanHittingTime(region, target, start)
    is_by_state = all(isinstance(x, Value) and x.time == Running() for x in quantities(own.body))
    if not is_by_state or counts_a_symbol(own.body):
        return None
    reward = formula_of(model, lambda x, part: Automaton(model, part).present(own.body, x), region)
    return None if NOT_REAL in reward.constants else TotalReward(region, reward, target, start)


def _of_power(model: Description, term: Expr, start: StartLaw, region: Region) -> Expr | None:
    """Return a moment or a transform of a first time."""
    base, exponent = term.as_base_exp()
    if exponent.is_Integer and exponent > 1 and (target := target_of(time_of(base))):
        if isinstance(model, Finite) and not any(map(is_set, [*target, *start])):
            problem = time_until(target)
            return ask(model, TimeMoment(region, problem, start, "m", exponent - 1, model.discrete))
        return (law := time_law(model, base, start, region)) and law.moment(int(exponent))
    if variables_in(base) or len(symbols := variables_in(exponent)) != 1:
        return None
    slope = exponent / symbols[0]
    value = base**slope if model.discrete else -slope * sp.log(base)
    if variables_in(slope) or not region.always(
        value * (1 - value) if model.discrete else value, POSITIVE
    ):
        return None
    return (law := time_law(model, symbols[0], start, region)) and law.transform(value)


@NAMED.answers(PathMean)
def by_name(model: Description, question: PathMean) -> Solution[Expr] | Expr | None:
    """Put a mean as a named question, if it is one."""
    term, start, region = question.value, question.start, question.region
    if question.late or any(isinstance(place, Drawn) for place in start):
        return None
    own = term.quantity if isinstance(term, Variable) else None
    if isinstance(own, Total):
        named = _of_total(model, own, start, region)
    else:
        named = _of_event(model, term, start, region)
    if named is not None:
        return solve(model, named)
    if isinstance(term, Holds) and not isinstance(model, Finite):
        opposite = _of_event(model, term.negated(), start, region)
        if isinstance(opposite, HittingAt):
            return simplified(1 - ask(model, opposite), region)
    return _of_power(model, term, start, region)
