"""The limit of a formula in means, as a time tends to ∞.

Several routes are tried in turn. If only late times matter, the path may start from the limit of
its law. On a finite product, each mean is a polynomial in the time but for parts that fade
exponentially. Moment equations that close may come to rest. And otherwise the limit is taken of the
exact formula.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import sympy as sp
from sympy import Expr, S, Symbol

from exactmarkov.algebra.atoms import has_no_value
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.spelling.piecewise import in_cases, simplified
from exactmarkov.algebra.substitution import has_infinite_value
from exactmarkov.errors import MarkovError, NoClosedFormError, UndecidedError, UndefinedError
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.description import Description, StartLaw
from exactmarkov.model.events import Among, formula_of, has_finitely_many
from exactmarkov.model.finite import Finite
from exactmarkov.model.paths.automaton import Automaton
from exactmarkov.model.paths.sentence import Mean
from exactmarkov.model.paths.times import NOW, Deadline, Time
from exactmarkov.model.paths.unfolding import begun
from exactmarkov.model.paths.variables import (
    INDEX,
    Holds,
    Total,
    Value,
    Variable,
    constants_in,
    is_indicator,
    own_constants,
    quantities,
    retimed,
    times_in,
    variable,
    variables_in,
)
from exactmarkov.model.states import Place
from exactmarkov.results.calculus import Approach
from exactmarkov.results.classification import POSITIVE_RECURRENT
from exactmarkov.results.reasons import Reason, Reasons
from exactmarkov.series.expansions import at_large, common, limit_at_infinity
from exactmarkov.solve.engine import ask, solve
from exactmarkov.solve.finite.graph import graph
from exactmarkov.solve.finite.structure import cycle
from exactmarkov.solve.paths import reasons as why
from exactmarkov.solve.paths.conditioning import divisors, from_plain, is_zero, needed
from exactmarkov.solve.paths.stages import shifted
from exactmarkov.solve.paths.starts import earliest_time
from exactmarkov.solve.questions.longrun import Limit, TimeAverage
from exactmarkov.solve.questions.moments import LateMean
from exactmarkov.solve.questions.paths import Late, PathMean
from exactmarkov.solve.questions.structure import Classify, IsIrreducible
from exactmarkov.solve.sets import Drawn, drawn_from, listed_start, mean_under
from exactmarkov.solve.solver import Solution

_LONGEST_PERIOD = 120  # for giving up
_OSCILLATES = "there is no limit, as the value oscillates with the period of the chain"


class Tending(NamedTuple):
    """A formula in some means, each with its start, and the time that tends to ∞."""

    formula: Expr
    means: Mapping[Symbol, Mean]
    time: Symbol


def _from_then(parts: sp.Tuple, time: Symbol, region: Region) -> sp.Tuple | None:
    """Return some formulas as seen from their earliest time, if they then do not hold the time."""
    if (first := earliest_time(parts, region)) is None or not first.diff(time).is_positive:
        return None
    later = shifted(parts, first)
    return None if time in constants_in(later) else later


def forgets_the_start(model: Description, parts: sp.Tuple, time: Symbol) -> bool:
    """Say whether the limit of the means of some formulas is plainly the same from each start."""
    region = model.domain.declare(constants_in(parts))
    if not isinstance(model, Finite):
        return ask(model, IsIrreducible(model.domain)) is True and not model.discrete
    closed = graph(model).closed
    return (
        len(closed) == 1
        and cycle(model, closed[0])[0] == 1
        and _from_then(parts, time, region) is not None
    )


def _is_algebraic(formula: Expr, symbols: set[Symbol]) -> bool:
    """Say whether some symbols occur only in sums, products and fixed powers."""
    inner = [*formula.atoms(sp.Function), *(power.exp for power in formula.atoms(sp.Pow))]
    return not any(x.has(*symbols) for x in inner if not isinstance(x, Holds))


def _assembled(
    limit: Tending, plain: Callable[[Mean, Expr], Expr | None], region: Region
) -> Expr | None:
    """Put approximate means into the formula, unless that divides by 0 or takes ∞ from ∞."""

    def vanishes(value: Expr) -> bool:
        return region.is_always_zero(value) if value.has(limit.time) else is_zero(value, region)

    values = {}
    for symbol, mean in limit.means.items():
        found = {x: plain(mean, x) if x != 1 else S.One for x in dict.fromkeys(needed(mean))}
        if None in found.values():
            return None
        means = [region.resolve(found[x]) for x in needed(mean)]
        if vanishes(means[-1]) or any(map(has_infinite_value, means[1:])):
            return None
        values[symbol] = from_plain(mean, means)
    if any(map(vanishes, divisors(limit.formula, values))):
        return None
    value = limit.formula.xreplace(values)
    return None if has_no_value(region.reduce(value)) else value


def _is_dominated(model: Description, formula: Expr, start: StartLaw, region: Region) -> bool:
    """Say whether a mean tends to that under the limit law π.

    That is so for a bounded formula. And within a class p_ij(t) ≤ π_j/π_i, so the convergence is
    dominated; if the mean under π is infinite, Fatou's lemma gives the limit.
    """
    if has_finitely_many(model) or any(isinstance(x, Drawn) for x in start):
        return True
    outside = formula.xreplace(dict.fromkeys(formula.atoms(Holds), S.One))
    if all(map(is_indicator, variables_in(outside))):
        return True
    return region.decide(sp.sympify(ask(model, IsIrreducible(model.domain))))


def _settled(model: Description, limit: Tending, region: Region) -> Expr | None:
    time = limit.time

    def plain(mean: Mean, formula: Expr) -> Expr | None:
        start = listed_start(model, mean.start or {}, region)
        if (later := _from_then(sp.Tuple(formula), time, region)) is None:
            return None
        try:
            law = ask(model, Limit(region, mean.start or {}))
        except UndefinedError:
            law = None
        if law is None or not region.decide(law.condition):
            return _escaped(model, later[0], region)
        if not _is_dominated(model, formula, start, region):
            return None
        return ask(model, PathMean(region, later[0], drawn_from(model, law)))

    is_continuous = _is_algebraic(limit.formula, set(limit.means))
    return (
        _assembled(limit, plain, region) if is_continuous and not limit.formula.has(time) else None
    )


def _escaped(model: Description, formula: Expr, region: Region) -> Expr | None:
    """Return the limit of a function of the state, if the model leaves each finite set."""
    values = [symbol.quantity for symbol in variables_in(formula)]
    if isinstance(model, Finite) or not all(isinstance(x, Value) and x.time is NOW for x in values):
        return None
    own = values[0] if isinstance(formula, Variable) else None
    among = own.what if isinstance(own, Value) and isinstance(own.what, Among) else None
    if among is None and not isinstance(model, BirthDeath):
        return None
    if not region.decide(sp.sympify(ask(model, IsIrreducible(model.domain)))):
        return None
    verdict = ask(model, Classify(model.domain))
    if region.decide(verdict.where(recurrence=POSITIVE_RECURRENT) | verdict.where(irregular=True)):
        return None
    if among is not None:
        return sp.Integer(not among.inside)
    function = formula_of(model, lambda x, part: Automaton(model, part).present(formula, x), region)
    try:
        return limit_at_infinity(function.rest, region)
    except UndefinedError:  # the function has no limit, though its mean may
        return None


def _rate_of(limit: Tending) -> tuple[Mean, Expr, Total] | None:
    """Return the mean, the constant and the total, if a formula is a constant times total/time."""
    (symbol, mean), *others = limit.means.items()
    if others or len(mean.values) > 1 or mean.given != 1 or (limit.formula / symbol).has(symbol):
        return None
    time, formula = limit.time, limit.formula.xreplace({symbol: mean.values[0]})
    scale, total = (formula * time).as_independent(*variables_in(formula), as_Add=False)
    own = total.quantity if isinstance(total, Variable) else None
    if not isinstance(own, Total) or scale.has(time) or time in constants_in(own.body):
        return None
    begins = own.first is NOW or (isinstance(own.first, Deadline) and own.first.at.is_number)
    ends = isinstance(own.last, Deadline) and (own.last.at - time).is_number
    is_plain = not (own.body.has(INDEX) or any(times_in(own.body)))
    return (mean, scale, own) if begins and ends and is_plain else None


def _averaged(model: Description, limit: Tending, region: Region) -> Expr | None:
    """Return the limit of a total up to a time, divided by that time: the average reward."""
    if not (found := _rate_of(limit)):
        return None
    mean, scale, own = found
    start, present = listed_start(model, mean.start or {}, region), begun(own.body)
    try:
        law = ask(model, TimeAverage(region, mean.start or {}))
    except UndefinedError:
        return None
    varying = variable(Value(model.variables[0], NOW)) if own.per_jump else present
    if not (region.decide(law.condition) and _is_dominated(model, varying, start, region)):
        return None
    if own.per_jump:
        return scale * mean_under(law, formula_of(model, model.outflow, region), region)
    return scale * region.resolve(ask(model, PathMean(region, present, drawn_from(model, law))))


def _persistent(model: Description, limit: Tending, region: Region) -> Expr | None:
    time = limit.time
    formulas = [x for mean in limit.means.values() for x in needed(mean)]
    hidden = {x for formula in formulas for own in quantities(formula) for x in own_constants(own)}
    if not isinstance(model, Finite) or time in hidden:
        return None
    automaton = Automaton(model, region)
    terms = (term for x in formulas for term in automaton.terms(x))
    is_tame = all(_is_algebraic(x, {time}) for x in formulas) and all(
        map(automaton.is_regular, terms)
    )
    if not is_tame or not _is_algebraic(limit.formula, {time, *limit.means}):
        return None
    period = math.lcm(*(cycle(model, places)[0] for places in graph(model).closed))
    if period > _LONGEST_PERIOD:
        return None

    def along(remainder: int) -> Expr | None:
        strand = {time: period * time + remainder}

        def moved(part: Time) -> Time:
            return (
                Deadline(sp.expand(part.at.xreplace(strand)))
                if isinstance(part, Deadline)
                else part
            )

        def plain(mean: Mean, formula: Expr) -> Expr:
            value = retimed(formula, moved).xreplace(strand)
            return _eventual(
                ask(model, PathMean(region, value, mean.start or {}, Late(time, period))),
                time,
                region,
            )

        value = _assembled(limit._replace(formula=limit.formula.xreplace(strand)), plain, region)
        return value and region.resolve(_limit(value, time, region))

    limits = [along(remainder) for remainder in range(period)]
    return None if None in limits else common(limits, region, _OSCILLATES)


def _by_moments(
    model: Description, limit: Tending, region: Region, equations: list[Reasons]
) -> Expr | None:
    """Return the limit, if each mean is that of a function of the state whose equations close."""
    is_continuous = _is_algebraic(limit.formula, set(limit.means))
    if isinstance(model, Finite) or not is_continuous or limit.formula.has(limit.time):
        return None
    solved = []

    def plain(mean: Mean, formula: Expr) -> Expr | None:
        start = listed_start(model, mean.start or {}, region)
        later = _from_then(sp.Tuple(formula), limit.time, region)
        if later is None or any(isinstance(place, Drawn) for place in start):
            return None

        def from_place(place: Place, part: Region) -> Expr:
            return ask(model, PathMean(part, later[0], {place: S.One}))

        function = formula_of(model, from_place, region).rest
        try:
            solved.append(solve(model, LateMean(region, function, limit.time, start)))
        except UndefinedError:  # the exact formula will show whether it grows or oscillates
            return None
        return solved[-1].value

    value = _assembled(limit, plain, region)
    if value is not None and not equations:
        equations += [each.reasons for each in solved]
    return value


def _eventual(expr: Expr, time: Symbol, region: Region) -> Expr:
    """Return the branch of a formula that holds from some time on."""
    if not expr.has(sp.Piecewise):
        return expr
    return at_large(expr.xreplace({time: K}), region).xreplace({K: time})


def _limit(expr: Expr, time: Symbol, region: Region) -> Expr:
    return Approach(region, time, S.Infinity, [1]).limit(expr) if expr.has(time) else expr


def _if_periodic(model: Description, limit: Tending, region: Region) -> MarkovError | None:
    """Blame the period for a refusal, if the law has no limit but a time average."""
    start = next((mean.start for mean in limit.means.values() if mean.start), None)
    if start is None or not model.discrete:
        return None
    with suppress(MarkovError):
        ask(model, TimeAverage(region, start))
        try:
            ask(model, Limit(region, start))
        except UndefinedError as error:
            return NoClosedFormError(f"there is no method for this limit, since {error}")
    return None


def limit_of(
    model: Description,
    limit: Tending,
    region: Region,
    exact: Callable[[Region], Solution[Expr]],
) -> Solution[Expr]:
    """Return the limit; `exact` gives the formula at a general time."""
    is_nested = any(x.has(*limit.means) for mean in limit.means.values() for x in needed(mean))
    equations: list[Reasons] = []
    routes: dict[why.Route, Callable[[Description, Tending, Region], Expr | None]] = {
        why.Route.SETTLED: _settled,
        why.Route.AVERAGE: _averaged,
        why.Route.PERSISTENT: _persistent,
        why.Route.MOMENTS: partial(_by_moments, equations=equations),
    }
    taken = set()

    def by_routes(part: Region) -> tuple[why.Route, Expr] | None:
        """Return the first value, unless it holds a sum that a later one does without."""
        first = None
        for name, route in {} if is_nested else routes.items():
            with suppress(NoClosedFormError, UndecidedError):
                if (value := route(model, limit, part)) is not None:
                    if not value.has(sp.Sum, sp.hyper):
                        return name, value
                    first = first or (name, value)
        return first

    def compute(part: Region) -> Expr | MarkovError:
        try:
            found = by_routes(part)
            name, value = found or (why.Route.EXACT, _limit(exact(part).value, limit.time, part))
        except NoClosedFormError as error:
            return _if_periodic(model, limit, part) or error
        except (UndecidedError, UndefinedError) as error:
            return error
        taken.add(name)
        return value

    cases = region.cases(compute)
    errors = [x for _, x in cases if isinstance(x, MarkovError)]
    if len(errors) == len(cases):
        raise min(errors, key=lambda error: isinstance(error, UndefinedError))
    known = [Case(r, UndefinedError() if isinstance(x, MarkovError) else x) for r, x in cases]
    value = simplified(in_cases(region, known), region)

    def reasons() -> Iterator[Reason]:
        if taken == {why.Route.EXACT}:
            yield from exact(region).reasons()
        for each in equations:
            yield from each()
        yield why.Combined(
            limit.formula,
            limit.means,
            limit.time,
            next(iter(taken)) if len(taken) == 1 else None,
            value,
        )

    return Solution(value, reasons)
