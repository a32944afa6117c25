"""The whole law of a formula along the path: listed, found value by value, or that of a time."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import partial

import sympy as sp
from sympy import Expr, S, Symbol

from exactmarkov.algebra.regions.conditions import narrowed
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import NEGATIVE, NONNEGATIVE, NONPOSITIVE, POSITIVE, ZERO
from exactmarkov.algebra.spelling.piecewise import answer, simplified
from exactmarkov.algebra.substitution import substitute
from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.description import Description, StartLaw
from exactmarkov.model.events import Among
from exactmarkov.model.finite import Finite
from exactmarkov.model.functions import StateFunction
from exactmarkov.model.paths.automaton import Automaton, totals_in
from exactmarkov.model.paths.sentence import Component, Mean, WholeLaw
from exactmarkov.model.paths.times import NOW, Deadline
from exactmarkov.model.paths.truth import both, compared, is_empty, is_whole, lifted, member
from exactmarkov.model.paths.unfolding import EMPTY_RANGE
from exactmarkov.model.paths.variables import (
    FOREVER,
    Holds,
    Peak,
    Total,
    Value,
    holds,
    quantities,
    time_of,
    variables_in,
)
from exactmarkov.model.rules import Rules
from exactmarkov.model.states import Interval, Lattice, Place, StateSpace, as_point
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.entries import added
from exactmarkov.results.hitting_time import HittingTime, TimeLaw
from exactmarkov.results.listed import Listed
from exactmarkov.results.on_demand import OnDemand, Source
from exactmarkov.solve.engine import ask, solve
from exactmarkov.solve.paths import reasons as why
from exactmarkov.solve.paths.conditioning import NullConditionError, conditional, is_null
from exactmarkov.solve.paths.infinities import refuse_no_value
from exactmarkov.solve.paths.limits import Tending, limit_of
from exactmarkov.solve.paths.named import target_of
from exactmarkov.solve.paths.thresholds import is_bounded
from exactmarkov.solve.questions.evolution import LawAt
from exactmarkov.solve.questions.hitting import HittingLaw
from exactmarkov.solve.questions.longrun import Limit, Stationary
from exactmarkov.solve.questions.paths import Outcomes, PathMean
from exactmarkov.solve.solver import Solution


@dataclass(frozen=True)
class Conditioned:
    """The paths from a start, given an event."""

    model: Description
    given: Expr
    start: StartLaw

    def mean(self, region: Region, *values: Expr) -> Expr:
        """Return the mean of one value, or the covariance of two."""
        return conditional(self.model, Mean(values, self.given, self.start), region).value

    def where_possible(self, region: Region) -> Region:
        """Return the part of a region on which the event has a chance."""
        if self.given == 1:
            return region
        chance = ask(self.model, PathMean(region, self.given, self.start))
        mean = Mean((), self.given, self.start)
        part = narrowed(region, lambda r: not is_null(self.model, mean, r.resolve(chance), r))
        if part is None:
            raise NullConditionError
        return part


@dataclass(frozen=True)
class PathTime(TimeLaw):
    """A time along the path. Each part of its law is a mean."""

    paths: Conditioned
    value: Expr

    def transform(self, value: Expr) -> Expr:
        """Return the mean of a power, on the paths where the time is finite."""
        region = self.region.declare(value.free_symbols)
        if self.discrete and value == 0:
            return self.at(S.Zero, region, cumulative=False)
        if self.discrete:
            region = region.meet(1 - value, POSITIVE) or region
        if value == int(self.discrete):
            return self.paths.mean(region, holds(self.value - FOREVER, NEGATIVE))
        return self.paths.mean(
            region, value**self.value if self.discrete else sp.exp(-value * self.value)
        )

    def moment(self, order: int) -> Expr:
        """Return the mean of a power."""
        return self.paths.mean(self.region, self.value**order)

    def variance(self) -> Expr:
        """Return the variance."""
        return self.paths.mean(self.region, self.value, self.value)

    def at(self, time: Expr, region: Region, cumulative: bool) -> Expr:
        """Return a probability; a density is the derivative of one."""
        if cumulative or self.discrete:
            event = compared(
                self.paths.model, self.value, NONPOSITIVE if cumulative else ZERO, time
            )
            return self.paths.mean(region, event.yes)
        later = region.declare([t := sp.Dummy("t")])
        below = self.at(t, later, cumulative=True)
        density = answer(later, lambda part: part.resolve(below).diff(t))
        return simplified(substitute(density, {t: time}), region)


@dataclass(frozen=True)
class PathValues(Source):
    """The probabilities of the values of some formulas."""

    paths: Conditioned
    values: tuple[Expr, ...]

    @property
    def coordinates(self) -> tuple[Symbol, ...]:
        """Those of the model."""
        return self.paths.model.variables

    def at(self, place: Place, region: Region) -> Expr:
        """Return the probability of one point."""
        model, point = self.paths.model, map(sp.sympify, as_point(place))
        equal = (
            compared(model, value, ZERO, x) for value, x in zip(self.values, point, strict=True)
        )
        return self.paths.mean(region, both(model, equal).yes)

    def mass(self, region: Region) -> Expr:
        """A count may be infinite."""
        model = self.paths.model
        finite = (compared(model, value, NEGATIVE, S.Infinity) for value in self.values)
        return self.paths.mean(region, both(model, finite).yes)

    def total(self, function: StateFunction, region: Region) -> Expr:
        """Return the mean of a function."""
        values = dict(zip(function.variables, self.values, strict=False))
        return self.paths.mean(region, lifted(self.paths.model, function.rest, values))


def _is_time(model: Description, value: Expr) -> bool:
    """Say whether a formula is made of times: of first times, and in a process of integrals."""
    outside = value.xreplace({test: sp.Dummy() for test in value.atoms(Holds)})
    totals = totals_in(outside)
    owns = [own for symbol in variables_in(outside) if isinstance(own := symbol.quantity, Total)]
    is_linear = not any(outside.diff(symbol).has(*totals) for symbol in totals)
    are_times = all(own.is_clock or not (model.discrete or own.per_jump) for own in owns)
    return bool(totals) and len(totals) == len(variables_in(outside)) and is_linear and are_times


def time_law(paths: Conditioned, value: Expr, region: Region) -> HittingTime:
    """Return the law of a time."""
    law = PathTime(paths.model.discrete, paths.where_possible(region), paths, value)
    return HittingTime(law, paths.model.domain)


def _state_time(asked: WholeLaw) -> Expr | None:
    """Return the time, if the law is that of the state at a fixed one."""
    (values, is_state), *others = asked.components
    own = values[0].quantity if is_state and not others and asked.given == 1 else None
    if not isinstance(own, Value) or own.held is not None:
        return None
    return own.time.at if isinstance(own.time, Deadline) else S.Zero if own.time is NOW else None


def whole_law(
    model: Description, asked: WholeLaw, limit: Symbol | None, region: Region
) -> Solution[Distribution | HittingTime]:
    """Return a law, or its limit."""
    start, time = asked.start, _state_time(asked)
    if limit is not None:
        if time is not None and (time - limit).is_number:
            return solve(model, Limit(region, start) if start else Stationary(model.domain))
        return _with_reason(asked, _limit_law(model, asked, limit, region))
    assert start is not None
    if time is not None:
        return solve(model, LawAt(region, time, start))
    values = tuple(value for each in asked.components for value in each.values)
    paths = Conditioned(model, asked.given, start)
    if len(values) == 1 and _is_time(model, values[0]):
        if asked.given == 1 and (target := target_of(time_of(values[0]))):
            return _with_reason(asked, ask(model, HittingLaw(region, target, start)))
        return _with_reason(asked, time_law(paths, values[0], region))
    part = paths.where_possible(region)
    entries = _listed(paths, asked, part) or OnDemand(
        _points(model, asked, part), _with_ranges(paths, values, part), PathValues(paths, values)
    )
    return _with_reason(asked, Distribution(entries, region, "P"))


def _with_ranges(paths: Conditioned, values: tuple[Expr, ...], region: Region) -> Region:
    """Return the part of a region on which no maximum is taken over an empty range."""
    peaks = (own for own in quantities(sp.Tuple(*values)) if isinstance(own, Peak))
    chances = [paths.mean(region, is_empty(paths.model, peak).yes) for peak in peaks]
    if (part := narrowed(region, lambda r: all(map(r.vanishes, chances)))) is None:
        refuse_no_value(EMPTY_RANGE)
    return part or region


def _with_reason(
    asked: WholeLaw, law: Distribution | HittingTime
) -> Solution[Distribution | HittingTime]:
    return Solution(law, lambda: [why.LawOf(asked, law)])


def _listed(paths: Conditioned, asked: WholeLaw, region: Region) -> Listed | None:
    """Return a law with finitely many values, which are numbers or states."""
    model = paths.model
    values = tuple(value for each in asked.components for value in each.values)
    outside = sp.Tuple(*values).xreplace(dict.fromkeys(sp.Tuple(*values).atoms(Holds), S.One))
    if not is_bounded(model, outside) or outside.free_symbols - {*variables_in(outside)}:
        return None
    try:
        weights = ask(model, Outcomes(region, values, paths.given, paths.start))
    except NoClosedFormError:
        if isinstance(model, Finite) and any(each.is_state for each in asked.components):
            raise
        return None
    if not all(x.is_number for point in weights for x in point):
        return None
    if paths.given != 1:
        total = added(weights.values())
        weights = {point: simplified(weight / total, region) for point, weight in weights.items()}
    return _table(model, asked.components, weights, region)


def _table(
    model: Description,
    components: tuple[Component, ...],
    weights: Mapping[tuple[Expr, ...], Expr],
    region: Region,
) -> Listed:
    """Label the weights of some points; the law of a state of a finite model has every state."""
    is_state = len(components) == 1 and components[0].is_state
    if is_state and isinstance(model, Finite):
        every = [(sp.Integer(i),) for i in range(len(model.states))]
        return Listed(
            model.states, tuple(weights.get(i, S.Zero) for i in every), region, model.coordinates
        )
    points = sorted(weights)
    labels = tuple(_label(model, components, point) for point in points)
    chances = tuple(weights[point] for point in points)
    if is_state:
        return Listed(labels, chances, region, model.coordinates, model)
    is_on_points = all(type(x) is int for label in labels for x in as_point(label))
    rest = _lattice(len(as_point(labels[0]))) if is_on_points else None
    return Listed(labels, chances, region, (), rest)


def _label(
    model: Description, components: tuple[Component, ...], point: tuple[Expr, ...]
) -> Hashable:
    entries, found = iter(int(x) if x.is_Integer else x for x in point), list[Hashable]()
    for values, is_state in components:
        own = tuple(next(entries) for _ in values)
        if is_state and isinstance(model, Finite):
            found.append(model.states[own[0]])
        else:
            found.append(own if len(own) > 1 else own[0])
    return tuple(found) if len(found) > 1 else found[0]


def _lattice(width: int) -> Lattice:
    return Lattice(rules=Rules(tuple(sp.Dummy("k") for _ in range(width)), (), S.true))


def _points(model: Description, asked: WholeLaw, region: Region) -> StateSpace:
    """Return the points among which some formulas have their values."""
    (values, is_state), *others = asked.components
    if is_state and not others and not isinstance(model, Finite):
        return model
    values = tuple(value for each in asked.components for value in each.values)
    has_labels = isinstance(model, Finite) and any(each.is_state for each in asked.components)
    if has_labels or not all(is_whole(model, value, region) for value in values):
        raise NoClosedFormError(
            "there is no method for this law, whose values are neither few nor whole numbers; ask "
            "for a probability or a mean"
        )
    is_count = len(values) == 1 and Automaton(model, region).signs(values[0]) <= NONNEGATIVE
    return Interval() if is_count else _lattice(len(values))


def _limit_law(model: Description, asked: WholeLaw, limit: Symbol, region: Region) -> Distribution:
    """Return the limit of the law of a state of a finite model, one state at a time."""
    (values, is_state), *others = asked.components
    own = values[0].quantity if is_state and not others else None
    if not (isinstance(model, Finite) and isinstance(own, Value)):
        raise NoClosedFormError(
            "there is no method for the limit of this law; ask for that of a probability"
        )
    symbol, chances = sp.Dummy("mean"), []
    for place in range(len(model.states)):
        mean = Mean(
            (member(Among(frozenset([place])), own).yes,), asked.given, asked.start or {0: S.One}
        )
        chance = Tending(symbol, {symbol: mean}, limit)
        chances.append(limit_of(model, chance, region, partial(conditional, model, mean)).value)
    return Distribution(
        Listed(model.states, tuple(chances), region, model.coordinates), region, model.law_name
    )
