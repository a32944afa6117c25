"""The description of a queue: its rates, servers, room and population, and any other law."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import sympy as sp
from sympy import Expr, S, Symbol

from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import NONNEGATIVE, POSITIVE
from exactmarkov.algebra.substitution import has_infinite_value, substitute
from exactmarkov.errors import InvalidModelError
from exactmarkov.model import birth_death
from exactmarkov.model.description import Description, require
from exactmarkov.model.domain import Premises, Values
from exactmarkov.model.durations import Duration
from exactmarkov.model.parametric import Family, Parametric
from exactmarkov.model.traffic import where_stable
from exactmarkov.series.pieces import counts


class Sizes(NamedTuple):
    """The counts c, K and N, each of which may be ∞."""

    servers: Expr
    room: Expr
    population: Expr

    @property
    def symbols(self) -> set[Symbol]:
        """The symbols that count."""
        return set(sp.Tuple(*self).free_symbols)

    @property
    def capacity(self) -> Expr:
        """The largest number that can be present."""
        return self.population if self.room is S.Infinity else self.room

    @property
    def nobody_waits(self) -> bool:
        """Whether there is a server for each one who can be present."""
        return self.servers in (S.Infinity, self.room, self.population)

    @property
    def busy(self) -> Expr:
        """The number of servers at work when K are present."""
        return K if self.nobody_waits else sp.Min(K, self.servers)

    @property
    def sources(self) -> Expr:
        """The number of streams of arrivals when K are present."""
        return S.One if self.population is S.Infinity else self.population - K

    def ordered(self, region: Region) -> Region:
        """Narrow a region to where c ≤ K ≤ N."""
        servers, room, population = self
        if S.Infinity not in (servers, room):
            complaint = (
                f"room for {text(room)} counts those in service, "
                f"so it cannot be less than {text(servers)} servers"
            )
            region = require(region, room - servers + 1, POSITIVE, complaint)
        if S.Infinity not in (room, population):
            complaint = "the room is larger than the population; write ∞ for it"
            region = require(region, population - room + 1, POSITIVE, complaint)
        return region


class Stream(NamedTuple):
    """The times that are not exponential: Kendall's letter, their law, and E's stages."""

    letter: str
    time: Duration
    of_arrivals: bool
    stages: Expr = S.One

    @property
    def name(self) -> str:
        """The words for these times."""
        return "the time between arrivals" if self.of_arrivals else "the service time"

    def valid(self, region: Region) -> Region:
        """Narrow a region to where the times have a positive, finite mean."""
        complaint = f"the number of stages must be a positive whole number, not {text(self.stages)}"
        if not region.is_integer(self.stages):
            raise InvalidModelError(complaint)
        region = self.time.valid(require(region, self.stages, POSITIVE, complaint), self.name)
        complaint = f"{self.name} has the mean {text(self.time.mean)}, which is not positive"
        return require(region, self.time.mean, POSITIVE, complaint)


class Rates(NamedTuple):
    """One over the mean times. Only that of arrivals may depend on K, the number present."""

    arrival: Expr
    service: Expr
    patience: Expr  # 0 if nobody gives up

    def valid(self, capacity: Expr, region: Region) -> Region:
        """Narrow a region to where they have their signs, in the empty and in the full system."""
        for name, rate in self._asdict().items():
            if has_infinite_value(rate):
                raise InvalidModelError(f"the {name} rate must be finite")
        where = " in the empty system" if self.arrival.has(K) else ""
        first = substitute(self.arrival, {K: S.Zero})
        complaint = f"the arrival rate {text(first)}{where} is not positive"
        region = require(region, first, POSITIVE, complaint)
        if where and capacity is not S.Infinity:
            last = substitute(self.arrival, {K: capacity})
            complaint = f"the arrival rate {text(last)} in the full system is negative or no number"
            region = require(region, last, NONNEGATIVE, complaint)
        complaint = f"the service rate {text(self.service)} is not positive"
        region = require(region, self.service, POSITIVE, complaint)
        if region.is_always_zero(self.patience):
            return region
        complaint = f"the patience rate {text(self.patience)} is negative"
        return require(region, self.patience, POSITIVE, complaint)

    def up(self, sizes: Sizes) -> Expr:
        """Return the rate of arrivals when K are present, admitted or not."""
        return sizes.sources * self.arrival

    def down(self, sizes: Sizes) -> Expr:
        """Return the rate of departures when K are present, served or not."""
        return sizes.busy * self.service + (K - sizes.busy) * self.patience


@dataclass(frozen=True, eq=False, kw_only=True)
class Station(Parametric):
    """A stable queue."""

    family = Family.QUEUE
    rates: Rates
    sizes: Sizes
    stream: Stream | None
    process: Description  # the number present, if all times were exponential
    granted: Region  # the domain, but for what the notation implies: c ≤ K ≤ N, and stability

    @classmethod
    def validated(
        cls,
        rates: Rates,
        sizes: Sizes,
        stream: Stream | None,
        premises: Premises,
        coordinates: tuple[Symbol, ...],
    ) -> Station:
        """Find the domain on which the queue has a steady state."""
        for name, size in sizes._asdict().items():
            if size.is_number and not (size is S.Infinity or (size.is_Integer and size > 0)):
                raise InvalidModelError(
                    f"the {name} must be a positive whole number, a symbol or ∞, not {text(size)}"
                )
        premises = premises.counting(sizes.symbols | counts(rates.arrival))
        granted = premises.region([*rates, *sizes, *(stream.time.parts if stream else ())])
        if stream is not None:
            if stream.letter != "G":  # a fault is then named as the rate that was given
                rates.valid(sizes.capacity, granted)
            granted = stream.valid(granted)
        region = sizes.ordered(rates.valid(sizes.capacity, granted))
        if region.is_always_zero(rates.patience):
            rates = rates._replace(patience=S.Zero)
        process = _stable_process(rates, sizes, region, coordinates)
        return cls(
            rates=rates,
            sizes=sizes,
            stream=stream,
            process=process,
            granted=granted,
            domain=process.domain,
            premises=premises,
            coordinates=coordinates,
        )

    @property
    def space(self) -> Description:
        """The numbers that can be present."""
        return self.process

    def substituted(self, values: Values, premises: Premises) -> Station:
        """Return the queue with values in the place of parameters."""
        rates = Rates(*(substitute(rate, values) for rate in self.rates))
        sizes = Sizes(*(substitute(size, values) for size in self.sizes))
        stream = self.stream and self.stream._replace(
            time=self.stream.time.substituted(values), stages=substitute(self.stream.stages, values)
        )
        return Station.validated(rates, sizes, stream, premises, self.coordinates)


def _stable_process(
    rates: Rates, sizes: Sizes, region: Region, coordinates: tuple[Symbol, ...]
) -> Description:
    """Return the process of the number present, where it has a steady state."""
    up, down, capacity = rates.up(sizes), rates.down(sizes), sizes.capacity
    way_on = "so it has no steady state; MarkovProcess.birth_death takes such rates"
    if capacity is S.Infinity and not up.has(K) and rates.patience == 0 and not sizes.nobody_waits:
        most = sizes.servers * rates.service
        complaint = (
            f"the queue is unstable: arrivals at rate {text(up)} are not slower "
            f"than service at {text(most)}, {way_on}"
        )
        region = require(region, most - up, POSITIVE, complaint)
    try:
        premises = Premises.inherited(region)
        process = birth_death.validated(up, down, capacity, False, premises, coordinates)
    except InvalidModelError as error:
        raise error.after("no arrival rate may be negative; ") from None
    if capacity is not S.Infinity or not up.has(K):
        return process
    if (stable := where_stable(up, down, process.domain)) is None:
        raise InvalidModelError(f"the queue is unstable: service cannot keep up, {way_on}")
    return process.derived(domain=stable, premises=Premises.inherited(stable))
