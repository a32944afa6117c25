"""M/M/c/K/N as a birth-death process, whose measures are means under its stationary law."""

from __future__ import annotations

import operator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, Self

import sympy as sp
from sympy import Expr, S, Symbol

from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import POSITIVE
from exactmarkov.algebra.substitution import has_infinite_value, substitute
from exactmarkov.api.models import MarkovProcess
from exactmarkov.api.queues.worked import QueueExplainer
from exactmarkov.api.renewal.parametric import Parametric
from exactmarkov.document.shown import Style
from exactmarkov.errors import InvalidModelError
from exactmarkov.model import birth_death
from exactmarkov.model.description import require
from exactmarkov.model.domain import Premises, Values
from exactmarkov.results.distribution import Distribution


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

    @property
    def sizes(self) -> set[Symbol]:
        """The symbols that count."""
        return set(sp.Tuple(*self[2:]).free_symbols)

    def substituted(self, values: Values) -> Station:
        """Put values in the place of parameters."""
        return Station(*(substitute(part, values) for part in self))

    def with_positive_rates(self, region: Region) -> Region:
        """Narrow a region to where both rates are positive."""
        for name, rate in zip(self._fields[:2], self[:2], strict=True):
            if has_infinite_value(rate):
                raise InvalidModelError(f"the {name} rate must be finite")
            region = require(
                region, rate, POSITIVE, f"the {name} rate {text(rate)} is not positive"
            )
        return region

    def premises(self, region: Region) -> Premises:
        """Add what the notation implies: c ≤ K ≤ N, and stability."""
        for name, size in zip(self._fields[2:], self[2:], strict=True):
            if size.is_number and not (size is S.Infinity or (size.is_Integer and size > 0)):
                raise InvalidModelError(
                    f"the {name} must be a positive whole number, a symbol or ∞, not {text(size)}"
                )
        region = self.with_positive_rates(region)
        if self.room is not S.Infinity and self.servers is not S.Infinity:
            complaint = (
                f"room for {text(self.room)} counts those in service, "
                f"so it cannot be less than {text(self.servers)} servers"
            )
            region = require(region, self.room - self.servers + 1, POSITIVE, complaint)
        if self.room is not S.Infinity and self.population is not S.Infinity:
            region = require(
                region,
                self.population - self.room + 1,
                POSITIVE,
                "the room is larger than the population; write ∞ for it",
            )
        if self.capacity() is S.Infinity and self.servers is not S.Infinity:
            most = self.servers * self.service
            complaint = (
                f"the queue is unstable: arrivals at rate {text(self.arrival)} are not slower "
                f"than service at {text(most)}, so it has no steady state; "
                "MarkovProcess.birth_death takes such rates"
            )
            region = require(region, most - self.arrival, POSITIVE, complaint)
        return Premises.inherited(region)


class Queue(Parametric):
    """A queue in its steady state; `queue` builds one.

    Examples
    --------
    >>> tellers = queue("M/M/2", arrival=3, service=2)
    >>> tellers.waiting_probability(), tellers.mean_waiting_time()
    (9/14, 9/14)
    """

    _station: Station
    _process: MarkovProcess

    def __init__(self, station: Station, premises: Premises) -> None:
        self._keep(
            _station=station,
            _premises=premises._replace(integers=premises.integers | station.sizes),
        )
        down = station.busy() * station.service
        model = birth_death.validated(
            station.offered(), down, station.capacity(), False, station.premises(self._usual())
        )
        self._keep(_process=MarkovProcess._of(model), _region=model.domain)

    def _usual(self) -> Region:
        """Return the domain, but for what the notation implies."""
        return self._premises.region(self._station)

    def _substituted(self, values: Values, premises: Premises) -> Self:
        return type(self)(self._station.substituted(values), premises)

    @property
    def process(self) -> MarkovProcess:
        """The birth-death process of the number present, if all times are exponential.

        Examples
        --------
        >>> queue("M/M/2").process.holding_rate(3)
        lamda + 2*mu
        """
        return self._process

    @property
    def explain(self) -> QueueExplainer:
        """Worked derivations of `stationary`, and of the mean numbers and times.

        Examples
        --------
        >>> queue("M/D/1", arrival=1, service=2).explain.mean_waiting_time().result
        1/4
        """
        return QueueExplainer(self)

    @cached_property
    def _law(self) -> Distribution:
        return self._process.stationary()

    def _admitted(self) -> Expr:
        """Return a function of the state whose mean is the rate of admissions."""
        station = self._station
        if station.capacity() is S.Infinity:
            return station.arrival
        return station.busy() * station.service  # as many leave as are admitted

    def _per_customer(self, rate: Expr) -> Expr:
        """Divide a mean per unit time by the rate of admissions, as in Little's law."""
        return self._law.entries.sums([rate, self._admitted()], operator.truediv)

    def stationary(self) -> Distribution:
        """Return the long-run share of time with each number present; stability is its condition.

        Examples
        --------
        >>> queue("M/M/1").stationary()
        p(j) = (1 − λ/μ)·(λ/μ)^j   for j ≥ 0, if λ < μ
        """
        return replace(self._law, _domain=self._usual())

    def seen_by_arrivals(self) -> Distribution:
        """Return the law of the number that an arriving customer finds, admitted or not.

        Examples
        --------
        >>> queue("M/M/1/2/2", arrival=1, service=2).seen_by_arrivals()
        a = (0: 2/3, 1: 1/3, 2: 0)
        """
        station = self._station
        if station.population is S.Infinity:
            return self.stationary()
        rate = self._law.expect(station.offered())
        entries = self._law.entries.weighted(station.offered() / rate)
        return replace(self.stationary(), entries=entries, name="a")

    def mean_number(self) -> Expr:
        """Return L, the mean number present.

        Examples
        --------
        >>> queue("M/M/1", arrival=2, service=3).mean_number()
        2
        """
        return self._law.mean()

    def mean_queue_length(self) -> Expr:
        """Return Lq, the mean number waiting.

        Examples
        --------
        >>> queue("M/M/1", arrival=2, service=3).mean_queue_length()
        4/3
        """
        return self._law.expect(K - self._station.busy())

    def throughput(self) -> Expr:
        """Return the number of customers served per unit time.

        Examples
        --------
        >>> queue("M/M/1/1").throughput()
        lamda*mu/(lamda + mu)
        """
        return self._law.expect(self._admitted())

    def mean_sojourn_time(self) -> Expr:
        """Return W, the mean time in the system of those admitted.

        Examples
        --------
        >>> queue("M/M/∞").mean_sojourn_time()
        1/mu
        """
        return self._per_customer(K)

    def mean_waiting_time(self) -> Expr:
        """Return Wq, the mean wait before service of those admitted.

        Examples
        --------
        >>> queue("M/M/1", arrival=2, service=3).mean_waiting_time()
        2/3
        """
        return self._per_customer(K - self._station.busy())

    def waiting_probability(self) -> Expr:
        """Return the probability that an admitted customer has to wait; for M/M/c, Erlang's C.

        Examples
        --------
        >>> queue("M/M/2").waiting_probability()
        lamda**2/(mu*(lamda + 2*mu))
        """
        station = self._station
        if station.busy() == K:
            return S.Zero
        # Each customer who waits is called to a server by one departure that leaves a queue.
        calls = sp.Piecewise((station.servers * station.service, K > station.servers), (0, True))
        return self._per_customer(calls)

    def blocking_probability(self) -> Expr:
        """Return the probability that an arrival finds no room; for M/M/c/c, Erlang's B.

        Examples
        --------
        >>> queue("M/M/2/2", arrival=3, service=1).blocking_probability()
        9/17
        """
        station = self._station
        if station.room in (S.Infinity, station.population):
            return S.Zero
        return self.seen_by_arrivals()[station.room]

    def utilization(self) -> Expr:
        """Return the share of time for which each server is busy.

        Examples
        --------
        >>> queue("M/M/c").utilization()
        lamda/(c*mu)
        """
        station = self._station
        if station.servers is S.Infinity:
            return S.Zero
        return self._law.expect(self._admitted() / (station.servers * station.service))

    def mean_busy_period(self) -> Expr:
        """Return the mean time from an arrival at the empty system until it is empty again.

        Examples
        --------
        >>> queue("M/M/1", arrival=2, service=3).mean_busy_period()
        1
        """
        rate = self._station.offered().xreplace({K: S.Zero})
        return self._law.entries.sums([{0: 1}], lambda idle: (1 / idle - 1) / rate)

    def _letters(self, style: Style) -> str:
        return style.words("M/M/")

    def written(self, style: Style) -> str:
        """Write the notation, the rates and the domain."""
        station = self._station
        sizes = list(station[2:])
        while len(sizes) > 1 and sizes[-1] is S.Infinity:
            sizes.pop()
        rates = (
            style.words(" queue with arrival rate ")
            + style.formula(station.arrival)
            + style.words(" and service rate ")
            + style.formula(station.service)
        )
        notation = self._letters(style) + "/".join(map(style.formula, sizes))
        return notation + rates + style.provided(self._beyond_positive())
