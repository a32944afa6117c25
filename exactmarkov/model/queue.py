"""A queue in Kendall's notation A/S/c/K/N: arrivals, service, servers, room and population."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import sympy as sp
from sympy import Expr, S, Symbol

from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import mentioned, text
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import POSITIVE
from exactmarkov.algebra.substitution import has_infinite_value, substitute
from exactmarkov.errors import InvalidModelError, NoClosedFormError
from exactmarkov.model import birth_death
from exactmarkov.model.description import Description, require
from exactmarkov.model.domain import Premises, Values, read_premises
from exactmarkov.model.durations import Duration, constant, gamma, is_random, read_duration
from exactmarkov.model.functions import state_names
from exactmarkov.model.parametric import Family, Parametric
from exactmarkov.syntax.reader import Reader
from exactmarkov.syntax.subscripts import refuse_sequences

_LAW = re.compile(r"(M|D|GI?)|E_?(\d+|(?<=_)\w+|[^\W\d_]_?\d*)", re.IGNORECASE)
_INFINITE = re.compile(r"∞|oo|\\?inf(ty|inity|inite)?", re.IGNORECASE)
_NAME = r"[^\W\d_]\w*"
_COUNT = re.compile(rf"\d+(\^\d+|e\d+)?|{_NAME}")
_TERM = rf"(\d+|(\d+ *\*? *)?{_NAME})"
_SUM = re.compile(rf"{_TERM}( *[-+−] *{_TERM})*")
_PATIENCE = re.compile(r"\+ *(M|D|GI?|PH|[EH]_?[\dkr]+)\b|\+ *g\b")
_DISCIPLINE = re.compile(
    r"\b([A-Z]{2,}|(?i:[fl]cfs\w*|[fl]i[fl]o|siro|ps|gd|rr|sjf|srpt|random|prio\w*|policy))\b"
)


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

    family = Family.QUEUE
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
        premises = premises.counting(sizes.symbols)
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


def _with_positive_rates(arrival: Expr, service: Expr, region: Region) -> Region:
    for name, rate in (("arrival", arrival), ("service", service)):
        if has_infinite_value(rate):
            raise InvalidModelError(f"the {name} rate must be finite")
        region = require(region, rate, POSITIVE, f"the {name} rate {text(rate)} is not positive")
    return region


def read_queue(notation: str, arrival: object, service: object, assume: object) -> Station:
    """Read the arguments of `queue`."""
    parts = [part.strip() for part in notation.split("/")] if isinstance(notation, str) else []
    if not 3 <= len(parts) <= 5:
        raise InvalidModelError(
            f"{mentioned(notation)} is not Kendall's notation, such as 'M/M/1' or 'M/M/c/K'"
        )
    given = [read_duration(value) if is_random(value) else value for value in (arrival, service)]
    formulas = [x for each in given for x in (each.parts if isinstance(each, Duration) else [each])]
    reader = Reader([], [*formulas, assume])
    arrivals, inflow = _times(parts[0], given[0], "arrival", reader)
    services, outflow = _times(parts[1], given[1], "service", reader)
    sizes = Sizes(*map(reader.formula, _sizes(parts[2:])))
    stream = arrivals or services
    stages = stream.stages.free_symbols if stream else set()
    refuse_sequences(given, state_names((), sizes.symbols | stages))
    declared = [
        *sizes,
        *stages,
        *(part for x in given if isinstance(x, Duration) for part in x.parts),
    ]
    _refuse_state([inflow, outflow], declared)
    premises = read_premises(reader, assume, Premises().counting(stages))
    is_insensitive = arrivals is None and sizes.nobody_waits
    is_single = None in (arrivals, services) and sizes == (1, S.Infinity, S.Infinity)
    if stream and not (is_insensitive or is_single):
        raise NoClosedFormError(
            f"there is no method for {notation}; beyond M/M there are M/G/1, G/M/1, M/G/∞ and "
            "M/G/c/c. MarkovProcess.from_rules takes exponential stages as a second coordinate"
        )
    return Station.validated(inflow, outflow, sizes, stream, premises)


def _refuse_state(rates: list[Expr], declared: list[Expr]) -> None:
    """Refuse a rate in k, the number present, unless a size or a law has made k a constant."""
    if any(symbol.name == "k" for symbol in sp.Tuple(*declared).free_symbols):
        return
    for rate in rates:
        if any(symbol.name == "k" for symbol in rate.free_symbols):
            raise NoClosedFormError(
                f"the rate {text(rate)} depends on k, the number present, and queue has no method "
                "for that; MarkovProcess.birth_death takes such rates. Rename a constant k"
            )


def _sizes(fields: list[str]) -> list[str]:
    """Return the servers, room and population, if each is a count; the last two may be sums."""
    sizes = ["oo" if _INFINITE.fullmatch(field) else field for field in [*fields, "∞", "∞"][:3]]
    for name, size in zip(Sizes._fields, sizes, strict=True):
        if _PATIENCE.search(size):
            cause = "+ and a law mean customers who give up, for which there is no method"
        elif _DISCIPLINE.search(size):
            cause = "leave out the order of service, which is first come, first served"
        elif _COUNT.fullmatch(size) or (name != "servers" and _SUM.fullmatch(size)):
            continue
        else:
            cause = "write a positive whole number, a symbol or ∞"
        raise InvalidModelError(f"{mentioned(size)} is not a count of the {name}; {cause}")
    return sizes


def _times(word: str, value: object, name: str, reader: Reader) -> tuple[Stream | None, Expr]:
    """Read one letter and its argument: the law, unless it is exponential, and the rate."""
    match = _LAW.fullmatch(unicodedata.normalize("NFKC", word))
    if match is None:
        raise InvalidModelError(
            f"{mentioned(word)} is not one of the letters of Kendall's notation here: "
            "M, D, G, or E with the number of stages, as in E2 or Ek"
        )
    letter = match[0][0].upper()
    stream = partial(Stream, letter, of_arrivals=name == "arrival")
    if isinstance(value, Duration):
        time = value.changed(reader.adopt)
        if letter != "G" and not (letter == "M" and time.is_exponential()):
            raise InvalidModelError(
                f"for {word}, {name} is a rate, one over the mean; for a random variable, write G"
            )
        return None if time.is_exponential() else stream(time), sp.together(1 / time.mean)
    if letter == "G":
        raise InvalidModelError(
            f"for {word}, {name} is a time as a sympy.stats variable, such as "
            "stats.Uniform('T', 0, 2); for a fixed time, write D"
        )
    rate = reader.formula(value)
    if letter == "D":
        return stream(constant(1 / rate)), rate
    stages = S.One if letter == "M" else reader.formula(match[2])
    return None if stages == 1 else stream(gamma(stages, stages * rate), stages=stages), rate
