"""Values by state that are worked out when they are asked for."""

from __future__ import annotations

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra import names
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.piecewise import answer, simplified
from exactmarkov.document.equations import span
from exactmarkov.document.shown import Style
from exactmarkov.errors import NoClosedFormError, UndecidedError
from exactmarkov.model.domain import Values
from exactmarkov.model.functions import StateFunction, refuse_as_constants
from exactmarkov.model.states import Interval, Lattice, Place, StateSpace, as_point
from exactmarkov.results.conditional import put
from exactmarkov.results.entries import Combine, Entries
from exactmarkov.results.regions import both

_FIRST = 4  # for display: the values that stand for a law without a formula


class Source(ABC):
    """Where values come from. Functions are in the `variables` of the states."""

    @property
    def coordinates(self) -> tuple[sp.Symbol, ...]:
        """The symbols that stand for a state inside the source, and so cannot be constants."""
        return ()

    @abstractmethod
    def at(self, place: Place, region: Region) -> Expr:
        """Return the value at a place."""

    def total(self, function: StateFunction, region: Region) -> Expr:
        """Return Σ f(state)·value(state)."""
        raise NoClosedFormError("there is no method for a sum of these values")

    def mass(self, region: Region) -> Expr:
        """Return, of a law, the probability of a finite value."""
        return S.One


@dataclass(frozen=True)
class Tabulated(Source):
    """One formula in the state."""

    function: StateFunction

    def at(self, place: Place, region: Region) -> Expr:
        """Put the place into the formula."""
        return simplified(self.function.at(place), region)


@dataclass(frozen=True)
class _Substituted(Source):
    """Another source, with values in the place of the parameters of its `region`."""

    source: Source
    region: Region
    values: Values

    @property
    def coordinates(self) -> tuple[sp.Symbol, ...]:
        return self.source.coordinates

    def _asked(self, given: sp.Tuple, region: Region, compute: Callable[[Region], Expr]) -> Expr:
        if given.free_symbols & self.values.keys():
            raise NoClosedFormError(
                "a parameter that was replaced is used again; choose another letter"
            )
        return put(compute(both(self.region, region)), self.values, region)

    def at(self, place: Place, region: Region) -> Expr:
        return self._asked(sp.Tuple(*as_point(place)), region, lambda r: self.source.at(place, r))

    def mass(self, region: Region) -> Expr:
        return self._asked(sp.Tuple(), region, self.source.mass)

    def total(self, function: StateFunction, region: Region) -> Expr:
        return self._asked(
            sp.Tuple(function.rest), region, lambda r: self.source.total(function, r)
        )


@dataclass(frozen=True)
class OnDemand(Entries):
    """The values of a source, on integer points."""

    points: StateSpace
    region: Region
    source: Source

    @property
    def space(self) -> StateSpace:
        """The points."""
        return self.points

    def states(self) -> Iterator[Hashable]:
        """Yield the states by their distance from 0, and those of one distance in order."""
        width, left = len(self.points.variables), self.count
        assert isinstance(self.points, Interval | Lattice)
        for distance in itertools.count():
            for point in itertools.product(range(-distance, distance + 1), repeat=width):
                if (
                    sum(map(abs, point)) == distance
                    and self.points.where_at(sp.Tuple(*point)) is not S.false
                ):
                    yield point if width > 1 else point[0]
                    if (left := left - 1) == 0:
                        return

    @property
    def count(self) -> Expr:
        """The number of states."""
        if isinstance(self.points, Interval):
            return (
                self.points.capacity
                if self.points.capacity is S.Infinity
                else self.points.capacity - self.points.lowest + 1
            )
        assert isinstance(self.points, Lattice)
        rules = self.points.rules
        return sp.Integer(len(list(rules.points()))) if rules.is_listable else rules.volume()

    def at(self, place: Place, region: Region) -> Expr:
        """Ask the source; at a symbol that it uses itself, ask for a general point first."""
        point = sp.Tuple(*as_point(place))
        if point.free_symbols.isdisjoint(self.source.coordinates):
            return self.source.at(place, region)
        general = tuple(sp.Dummy("x") for _ in point)
        there = self.points.locate(general if len(general) > 1 else general[0], self.region)
        return put(self.source.at(*there), dict(zip(general, point, strict=True)), region)

    def summed(self, functions: list[StateFunction], combine: Combine, region: Region) -> Expr:
        """Ask the source for each total."""
        for function in functions:
            refuse_as_constants(function.constants, self.source.coordinates)
        totals = [self.source.total(function, region) for function in functions]
        if combine is sp.Add and len(totals) == 1:
            return totals[0]
        return answer(region, lambda part: combine(*map(part.resolve, totals)))

    def scaled(self, factor: Expr, region: Region) -> OnDemand:
        """Multiply by a constant."""
        return replace(self, region=region, source=Weighted(self, StateFunction.constant(factor)))

    def rebound(self, values: Values, region: Region) -> OnDemand:
        """Substitute in each value that is asked for."""
        source = _Substituted(self.source, self.region, values)
        return OnDemand(self.points.substituted_states(values), region, source)

    def _span(self, j: sp.Symbol, style: Style) -> str:
        """Write the range of a law that starts above 0."""
        if not isinstance(self.points, Interval) or self.points.lowest == 0:
            return ""
        note = span(j, self.points.lowest, self.points.capacity)[1]
        return style.gap + note.written(style)

    def rows(self, name: str, style: Style, show: Callable[[Expr], str]) -> list[str]:
        """Write the general value, or if that has no formula, the first few."""
        point: list[sp.Symbol] = []
        for x in self.points.variables:
            is_named = (
                not x.is_Dummy and len({*self.points.variables, *self.source.coordinates}) > 1
            )
            taken = [*self.region.symbols, *self.source.coordinates, *point]
            point.append(x if is_named else names.unused("jklmr", taken))

        def row(state: Hashable) -> str:
            return (
                f"{name}({', '.join(map(style.label, as_point(state)))}) = {show(self.get(state))}"
            )

        try:
            rows = [row(tuple(point) if len(point) > 1 else point[0]) + self._span(point[0], style)]
        except (NoClosedFormError, UndecidedError):
            rows = [*map(row, itertools.islice(self.states(), _FIRST)), style.pick("…", r"\dots")]
        try:
            beyond = simplified(1 - self.source.mass(self.region), self.region)
        except (NoClosedFormError, UndecidedError):
            return [*rows, style.words("and the rest, if any, at an infinite value")]
        return (
            [*rows, f"{name}({style.formula(S.Infinity)}) = {show(beyond)}"]
            if beyond != 0
            else rows
        )


@dataclass(frozen=True)
class Weighted(Source):
    """Other entries, times a function of the state."""

    entries: Entries
    weight: StateFunction

    def at(self, place: Place, region: Region) -> Expr:
        """Multiply the two."""
        value = self.entries.at(place, region)
        return answer(region, lambda part: part.resolve(self.weight.at(place)) * value)

    def total(self, function: StateFunction, region: Region) -> Expr:
        """Sum the entries against the product."""
        product = function._replace(rest=function.rest * self.weight.rest)
        return self.entries.sums([product], sp.Add, region)


@dataclass(frozen=True)
class Marginal(Source):
    """The totals of other entries, for each value of one coordinate."""

    entries: Entries
    variables: tuple[sp.Symbol, ...]
    axis: int

    @property
    def coordinates(self) -> tuple[sp.Symbol, ...]:
        """Those of the other entries."""
        return self.variables

    def at(self, place: Place, region: Region) -> Expr:
        """Sum over the states with that value."""
        indicator = sp.Piecewise(
            (1, sp.Eq(self.coordinates[self.axis], *as_point(place))), (0, True)
        )
        return self._summed(indicator, region)

    def total(self, function: StateFunction, region: Region) -> Expr:
        """Sum a function of the coordinate."""
        return self._summed(
            function.rest.xreplace(dict.fromkeys(function.variables, self.coordinates[self.axis])),
            region,
        )

    def _summed(self, expr: Expr, region: Region) -> Expr:
        function = StateFunction({}, expr, self.coordinates)
        return self.entries.sums([function], sp.Add, region)
