"""Kendall's notation: arrivals/service/servers/room/population."""

import re
import unicodedata

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.printing import mentioned
from exactmarkov.api.queues.general import GeneralArrival, GeneralService, Insensitive, Stream
from exactmarkov.api.queues.markovian import Queue, Station
from exactmarkov.api.renewal.durations import Duration, constant, gamma, is_random, read_duration
from exactmarkov.api.renewal.parametric import reader_for
from exactmarkov.errors import InvalidModelError, NoClosedFormError
from exactmarkov.model.domain import Premises, read_premises
from exactmarkov.model.functions import state_names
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


def queue(
    notation: str, arrival: object = "λ", service: object = "μ", *, assume: object = None
) -> Queue:
    """Build the queue A/S/c/K/N: c servers, room for K in all, and N potential customers.

    A and S are the laws of the times between arrivals and of service: M (exponential), D (fixed)
    or Ek (k exponential stages), whose argument is a rate, one over the mean; or G, whose argument
    is a `sympy.stats` variable. Beyond M/M there are methods for M/G/1 and G/M/1, and for M/G
    queues in which nobody waits.

    Each of c, K and N is a number, a symbol or ∞; K and N may be left out. With a finite
    population, `arrival` is the rate of each customer who is not in the system. Stability is
    part of the queue's domain.

    Examples
    --------
    >>> queue("M/M/1", arrival="λ", service="μ").mean_sojourn_time()
    1/(-lamda + mu)
    >>> queue("M/M/2/2", arrival=3, service=1).blocking_probability()
    9/17
    >>> queue("M/D/1", arrival=1, service=2).mean_waiting_time()
    1/4
    """
    parts = [part.strip() for part in notation.split("/")] if isinstance(notation, str) else []
    if not 3 <= len(parts) <= 5:
        raise InvalidModelError(
            f"{mentioned(notation)} is not Kendall's notation, such as 'M/M/1' or 'M/M/c/K'"
        )
    given = [read_duration(value) if is_random(value) else value for value in (arrival, service)]
    reader = reader_for(
        (x for value in given for x in (value.parts if isinstance(value, Duration) else [value])),
        assume,
    )
    (arrivals, inflow), (services, outflow) = (
        _times(letter, value, name, reader)
        for letter, value, name in zip(parts, given, ("arrival", "service"), strict=False)
    )
    station = Station(inflow, outflow, *(reader.formula(size) for size in _sizes(parts[2:])))
    stream = arrivals or services
    stages = S.Zero if stream is None or stream.stages is None else stream.stages
    refuse_sequences(given, state_names((), station.sizes | stages.free_symbols))
    premises = read_premises(reader, assume, Premises(integers=frozenset(stages.free_symbols)))
    if stream is None:
        return Queue(station, premises)
    if arrivals is None and station.servers in (S.Infinity, station.room, station.population):
        return Insensitive(station, premises, stream)
    if None in (arrivals, services) and station[2:] == (1, S.Infinity, S.Infinity):
        return (GeneralService if arrivals is None else GeneralArrival)(station, premises, stream)
    raise NoClosedFormError(
        f"there is no method for {notation}; beyond M/M there are M/G/1, G/M/1, M/G/∞ and M/G/c/c. "
        "MarkovProcess.from_rules takes exponential stages as a second coordinate"
    )


def _sizes(fields: list[str]) -> list[str]:
    """Return the servers, room and population, if each is a count; the last two may be sums."""
    sizes = ["oo" if _INFINITE.fullmatch(field) else field for field in [*fields, "∞", "∞"][:3]]
    for name, size in zip(Station._fields[2:], sizes, strict=True):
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
            f"{mentioned(word)} is not one of the letters of Kendall's notation "
            "here: M, D, G, or E with "
            "the number of stages, as in E2 or Ek"
        )
    letter = match[0][0].upper()
    if isinstance(value, Duration):
        time = value.changed(reader.adopt)
        if letter != "G" and not (letter == "M" and time.is_exponential()):
            raise InvalidModelError(
                f"for {word}, {name} is a rate, one over the mean; for a random variable, write G"
            )
        return None if time.is_exponential() else Stream(letter, time), sp.together(1 / time.mean)
    if letter == "G":
        raise InvalidModelError(
            f"for {word}, {name} is a time as a sympy.stats variable, such as "
            "stats.Uniform('T', 0, 2); for a fixed time, write D"
        )
    rate = reader.formula(value)
    if letter == "D":
        return Stream(letter, constant(1 / rate)), rate
    stages = S.One if letter == "M" else reader.formula(match[2])
    return None if stages == 1 else Stream(letter, gamma(stages, stages * rate), stages), rate
