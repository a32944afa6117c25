"""What follows from the entries of a law: a conditional law, a marginal one, a quantile."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace
from numbers import Real

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra import names
from exactmarkov.algebra.printing import label, mentioned
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import NONNEGATIVE
from exactmarkov.algebra.spelling.piecewise import answer, simplified
from exactmarkov.errors import InvalidModelError
from exactmarkov.model.functions import StateFunction
from exactmarkov.model.rules import Rules, finite_bounds
from exactmarkov.model.states import Interval, Lattice, StateSpace
from exactmarkov.model.steps_of_one import Numbered
from exactmarkov.results import quantiles
from exactmarkov.results.entries import Entries, added
from exactmarkov.results.indexed import Indexed
from exactmarkov.results.listed import Listed
from exactmarkov.results.on_demand import Marginal, OnDemand, Weighted
from exactmarkov.results.product import Product
from exactmarkov.syntax.reader import Reader


def weighted(entries: Entries, indicator: StateFunction, chance: Expr, region: Region) -> Entries:
    """Return the entries of a law given an event, which has been read."""
    if isinstance(entries, Listed):
        values = (indicator.at(n) * value / chance for n, value in enumerate(entries.values))
        return replace(entries, values=tuple(simplified(x, region) for x in values), region=region)
    if isinstance(entries, Indexed):
        return entries.scaled(indicator.rest / chance, region)
    weight = indicator._replace(rest=indicator.rest / chance)
    return OnDemand(entries.space, region, Weighted(entries, weight))


def _points(entries: Entries) -> StateSpace:
    return entries.space.points if isinstance(entries.space, Numbered) else entries.space


def _axis(entries: Entries, coordinate: object) -> int:
    space, first = entries.space, next(entries.states())
    width = len(first) if isinstance(first, tuple) else 0
    own = [x.name for x in space.coordinates if not x.is_Dummy]
    if not width:
        raise InvalidModelError("the states are not tuples, so the law has no marginals")
    if (
        isinstance(coordinate, str | sp.Symbol)
        and (name := names.symbol(str(coordinate)).name) in own
    ):
        return own.index(name)
    if type(coordinate) is int and 0 <= coordinate < width:
        return coordinate
    choices = f"one of {', '.join(own)}, or " if own else ""
    raise InvalidModelError(
        f"{mentioned(coordinate)} is no coordinate; give {choices}a position from 0 to {width - 1}"
    )


def marginal(entries: Entries, coordinate: object) -> Entries:
    """Return the entries of the law of one coordinate."""
    axis, region = _axis(entries, coordinate), entries.region
    name = entries.space.coordinates[axis : axis + 1]
    if isinstance(entries, Product):
        return replace(entries.marginals[axis], coordinates=name)
    if isinstance(entries, Listed):
        parts: dict[Hashable, list[Expr]] = {}
        for state, value in entries.finite_items():
            if not isinstance(state, tuple) or len(state) <= axis:
                raise InvalidModelError(f"the state {label(state)} has no such coordinate")
            parts.setdefault(state[axis], []).append(value)
        order = sorted(parts) if all(isinstance(x, Real) for x in parts) else list(parts)  # type: ignore[type-var]
        totals = tuple(simplified(added(parts[x]), region) for x in order)
        rest = _line(entries.rest, axis) if isinstance(entries.rest, Lattice) else None
        return Listed(tuple(order), totals, region, name, rest)
    points = _points(entries)
    assert isinstance(points, Lattice)
    return OnDemand(_line(points, axis), region, Marginal(entries, points.variables, axis))


def _line(points: Lattice, axis: int) -> Lattice:
    """Return the range of one coordinate."""
    x, (low, high) = points.variables[axis], points.rules.box[axis]
    return Lattice(rules=Rules((x,), (), finite_bounds([x >= low, x <= high])), coordinates=(x,))


def quantile(entries: Entries, level: Expr, region: Region) -> Expr:
    """Return the least state at which the entries add up to a level."""
    if isinstance(entries, Listed):
        return answer(region, lambda part: _listed_quantile(entries, level, part))
    if len((points := _points(entries)).variables) > 1:
        raise InvalidModelError("the states are tuples; take the quantile of a marginal")
    assert isinstance(points, Interval | Lattice)
    ends = (points.lowest, points.capacity) if isinstance(points, Interval) else points.rules.box[0]
    (state,) = points.variables

    def cdf(x: Expr, part: Region) -> Expr:
        below = StateFunction({}, sp.Piecewise((1, state <= x), (0, True)), (state,))
        return entries.sums([below], sp.Add, part)

    mass = entries.source.mass(region) if isinstance(entries, OnDemand) else S.One
    return quantiles.of_integers(cdf, mass, level, ends, region)


def _listed_quantile(entries: Listed, level: Expr, region: Region) -> Expr:
    if words := [state for state in entries.labels if not isinstance(state, Real | Expr)]:
        raise InvalidModelError(
            f"the state {label(words[0])} is not a number, so there is no quantile"
        )
    total = S.Zero
    pairs = sorted(
        ((Reader().formula(state), value) for state, value in entries.finite_items()),
        key=lambda pair: pair[0],
    )
    for state, value in pairs[:-1]:
        if region.holds((total := total + value) - level, NONNEGATIVE):
            return state
    return pairs[-1][0]
