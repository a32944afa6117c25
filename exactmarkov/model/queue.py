"""The description of a queue A/S/c/K/N, of which at most one of A and S is not exponential."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import sympy as sp
from sympy import Expr, S, Symbol

from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import POSITIVE
from exactmarkov.algebra.substitution import has_infinite_value, substitute
from exactmarkov.errors import InvalidModelError
from exactmarkov.model import birth_death
from exactmarkov.model.description import Description, require
from exactmarkov.model.domain import Premises, Values
from exactmarkov.model.durations import Duration
from exactmarkov.model.parametric import Family, Parametric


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


@dataclass(frozen=True, eq=False, kw_only=True)
class Station(Parametric):
    """A stable queue. Its rates are one over the mean times."""

    arrival: Expr
    service: Expr
    sizes: Sizes
    stream: Stream | None
    process: Description  # the number present, if all times were exponential
    granted: Region  # the domain, but for what the notation implies: c ≤ K ≤ N, and stability

    @classmethod
    def validated(
        cls, arrival: Expr, service: Expr, sizes: Sizes, stream: Stream | None, premises: Premises
    ) -> Station:
        """Find the domain on which the queue has a steady state."""
        for name, size in sizes._asdict().items():
            if size.is_number and not (size is S.Infinity or (size.is_Integer and size > 0)):
                raise InvalidModelError(
                    f"the {name} must be a positive whole number, a symbol or ∞, not {text(size)}"
                )
        premises = premises.joined(Premises(integers=frozenset(sizes.symbols)))
        granted = premises.region(
            [arrival, service, *sizes, *(stream.time.parts if stream else ())]
        )
        if stream is not None:
            if stream.letter != "G":  # a fault is then named as the rate that was given
                _with_positive_rates(arrival, service, granted)
            granted = stream.valid(granted)
        region = sizes.ordered(_with_positive_rates(arrival, service, granted))
        if sizes.capacity is S.Infinity and sizes.servers is not S.Infinity:
            most = sizes.servers * service
            complaint = (
                f"the queue is unstable: arrivals at rate {text(arrival)} are not slower "
                f"than service at {text(most)}, so it has no steady state; "
                "MarkovProcess.birth_death takes such rates"
            )
            region = require(region, most - arrival, POSITIVE, complaint)
        up, down = sizes.sources * arrival, sizes.busy * service
        process = birth_death.validated(up, down, sizes.capacity, False, Premises.inherited(region))
        return cls(
            arrival=arrival,
            service=service,
            sizes=sizes,
            stream=stream,
            process=process,
            granted=granted,
            domain=process.domain,
            premises=premises,
        )

    @property
    def family(self) -> Family:
        """A queue."""
        return Family.QUEUE

    @property
    def space(self) -> Description:
        """The numbers that can be present."""
        return self.process

    def substituted(self, values: Values, premises: Premises) -> Station:
        """Return the queue with values in the place of parameters."""
        arrival, service, *sizes = (
            substitute(part, values) for part in (self.arrival, self.service, *self.sizes)
        )
        stream = self.stream and self.stream._replace(
            time=self.stream.time.substituted(values), stages=substitute(self.stream.stages, values)
        )
        return Station.validated(arrival, service, Sizes(*sizes), stream, premises)

    def state_letters(self) -> list[str]:
        """Return the letter for the number present."""
        return ["k"]


def _with_positive_rates(arrival: Expr, service: Expr, region: Region) -> Region:
    for name, rate in (("arrival", arrival), ("service", service)):
        if has_infinite_value(rate):
            raise InvalidModelError(f"the {name} rate must be finite")
        region = require(region, rate, POSITIVE, f"the {name} rate {text(rate)} is not positive")
    return region
