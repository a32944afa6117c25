"""M/M/c/K/N as a birth-death process, whose measures are means under its stationary law."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import sympy as sp
from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.conditions import describe
from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.reader import substitute
from exactmarkov.algebra.signs import POSITIVE
from exactmarkov.errors import InvalidModelError
from exactmarkov.front.models import MarkovProcess
from exactmarkov.model import birth_death, domain
from exactmarkov.model.description import require
from exactmarkov.model.domain import Premises
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.shown import Shown, Style


class Station(NamedTuple):
    """The rates and sizes of a queue."""

    arrival: Expr
    service: Expr
    servers: Expr
    room: Expr
    population: Expr

    def offered(self) -> Expr:
        """Return the rate at which customers come when K are present."""
        return (
            self.arrival if self.population is S.Infinity else (self.population - K) * self.arrival
        )

    def busy(self) -> Expr:
        """Return the number of servers at work when K are present."""
        unlimited = self.servers in (S.Infinity, self.room, self.population)
        return K if unlimited else sp.Min(K, self.servers)

    def capacity(self) -> Expr:
        """Return the largest number that can be present."""
        return self.population if self.room is S.Infinity else self.room

    def premises(self, given: Premises) -> Premises:
        """Add what the notation implies: c ≤ K ≤ N, and stability."""
        for name, size in zip(self._fields[2:], self[2:], strict=True):
            if size.is_number and not (size is S.Infinity or (size.is_Integer and size > 0)):
                raise InvalidModelError(
                    f"the {name} must be a positive whole number, a symbol or ∞, not {text(size)}"
                )
        given = given._replace(integers=given.integers | sp.Tuple(*self[2:]).free_symbols)
        region = given.region(self)
        for name, rate in zip(self._fields[:2], self[:2], strict=True):
            region = require(
                region, rate, POSITIVE, f"the {name} rate {text(rate)} is not positive"
            )
        if self.room is not S.Infinity and self.servers is not S.Infinity:
            complaint = f"room for {text(self.room)} counts those in service, so it cannot be less than {text(self.servers)} servers"
            region = require(region, self.room - self.servers + 1, POSITIVE, complaint)
        if self.room is not S.Infinity and self.population is not S.Infinity:
            region = require(
                region,
                self.population - self.room + 1,
                POSITIVE,
                "the room is larger than the population; write ∞ for it",
            )
        if self.capacity() is S.Infinity and self.servers is not S.Infinity:
            try:
                region = require(region, self.servers * self.service - self.arrival, POSITIVE, "")
            except InvalidModelError:
                raise InvalidModelError(
                    f"the queue is unstable: arrivals at rate {text(self.arrival)} are not slower than service at "
                    f"{text(self.servers * self.service)}, so it has no steady state; MarkovProcess.birth_death takes such rates"
                ) from None
        return Premises.inherited(region)


@dataclass(frozen=True, eq=False, repr=False)
class Queue(Shown):
    """A queue in its steady state; `queue` builds one, and `process` is its birth-death process.

    Examples
    --------
    >>> tellers = queue("M/M/2", arrival=3, service=2)
    >>> tellers.waiting_probability(), tellers.mean_waiting_time()
    (9/14, 9/14)
    """

    _station: Station
    _premises: Premises
    process: MarkovProcess

    @classmethod
    def of(cls, station: Station, premises: Premises) -> Queue:
        """Build the process of a station."""
        down = station.busy() * station.service
        model = birth_death.validated(
            station.offered(), down, station.capacity(), False, station.premises(premises)
        )
        return cls(station, premises, MarkovProcess._of(model))

    @property
    def parameters(self) -> tuple[Symbol, ...]:
        """The symbols of the queue."""
        return self.process.parameters

    @property
    def domain(self) -> Boolean:
        """The condition under which answers hold, stability included."""
        return self.process.domain

    def subs(self, values: Mapping[Any, object] | None = None, /, **named: object) -> Queue:
        """Put values in the place of parameters."""
        given = domain.read_values(self.process._model.domain, values, named)
        return Queue.of(
            Station(*(substitute(part, given) for part in self._station)),
            self._premises.after(given),
        )

    def assuming(self, condition: object) -> Queue:
        """Narrow the domain."""
        given = domain.read_assumption(self.process._model.domain, condition)
        return Queue.of(self._station, self._premises.adding(given))

    @cached_property
    def _law(self) -> Distribution:
        return self.process.stationary()

    def _ratio(self, top: Expr, bottom: Expr) -> Expr:
        return self._law.entries.sums([top, bottom], lambda a, b: a / b)

    def _admitted(self) -> Expr:
        """Return the rate of admissions, as that of departures, which is the same in the mean."""
        return self._station.busy() * self._station.service

    def stationary(self) -> Distribution:
        """Return the long-run share of time with each number present, with stability as its condition."""
        usual = self._premises.region(self._station)
        return replace(self._law, _domain=usual)

    def seen_by_arrivals(self) -> Distribution:
        """Return the law of the number that an arriving customer finds, admitted or not."""
        station = self._station
        if station.population is S.Infinity:
            return self.stationary()
        rate = self._law.expect(station.offered())
        return replace(
            self.stationary(),
            entries=self._law.entries.weighted(station.offered() / rate),
            name="a",
        )

    def mean_number(self) -> Expr:
        """Return L, the mean number present."""
        return self._law.mean()

    def mean_queue_length(self) -> Expr:
        """Return Lq, the mean number waiting."""
        return self._law.expect(K - self._station.busy())

    def throughput(self) -> Expr:
        """Return the number of customers served per unit time."""
        station = self._station
        return (
            station.arrival
            if station.capacity() is S.Infinity
            else self._law.expect(self._admitted())
        )

    def _per_customer(self, count: Expr) -> Expr:
        """Apply Little's law."""
        station = self._station
        return self._ratio(
            count, station.arrival if station.capacity() is S.Infinity else self._admitted()
        )

    def mean_sojourn_time(self) -> Expr:
        """Return W, the mean time in the system of those admitted."""
        return self._per_customer(K)

    def mean_waiting_time(self) -> Expr:
        """Return Wq, the mean wait before service of those admitted."""
        return self._per_customer(K - self._station.busy())

    def waiting_probability(self) -> Expr:
        """Return the probability that an admitted customer has to wait."""
        station = self._station
        if station.busy() == K:
            return S.Zero
        admitted = sp.Piecewise((station.offered(), K < station.capacity()), (0, True))
        return self._ratio(sp.Piecewise((admitted, K >= station.servers), (0, True)), admitted)

    def blocking_probability(self) -> Expr:
        """Return the probability that an arriving customer finds no room."""
        station = self._station
        return S.Zero if station.room is S.Infinity else self.seen_by_arrivals()[station.room]

    def utilization(self) -> Expr:
        """Return the share of time for which each server is busy."""
        station = self._station
        if station.servers is S.Infinity:
            return S.Zero
        served = station.arrival if station.capacity() is S.Infinity else self._admitted()
        return self._law.expect(served / (station.servers * station.service))

    def mean_busy_period(self) -> Expr:
        """Return the mean time from an arrival at the empty system until it is empty again."""
        return self.process.mean_hitting_time(0, 1)

    def written(self, style: Style) -> str:
        """Write the notation, the rates and the domain."""
        station, model = self._station, self.process._model
        sizes = list(station[2:])
        while len(sizes) > 1 and sizes[-1] is S.Infinity:
            sizes.pop()
        rates = (
            style.words(" queue with arrival rate ")
            + style.formula(station.arrival)
            + style.words(" and service rate ")
            + style.formula(station.service)
        )
        condition = describe(
            model.domain, within=Premises(integers=model.domain.integers).region(station)
        )
        return (
            style.words("M/M/")
            + "/".join(map(style.formula, sizes))
            + rates
            + style.provided(condition)
        )
