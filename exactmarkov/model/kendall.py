"""Kendall's notation: arrivals/service/servers/room/population."""

import re
import unicodedata
from functools import partial

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.printing import mentioned
from exactmarkov.errors import InvalidModelError, NoClosedFormError
from exactmarkov.model.domain import Premises, read_premises
from exactmarkov.model.durations import Duration, constant, gamma, is_random, read_duration
from exactmarkov.model.functions import state_names
from exactmarkov.model.queue import Sizes, Station, Stream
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
    stages = frozenset(stream.stages.free_symbols if stream else ())
    refuse_sequences(given, state_names((), sizes.symbols | stages))
    premises = read_premises(reader, assume, Premises(integers=stages))
    is_insensitive = arrivals is None and sizes.nobody_waits
    is_single = None in (arrivals, services) and sizes == (1, S.Infinity, S.Infinity)
    if stream and not (is_insensitive or is_single):
        raise NoClosedFormError(
            f"there is no method for {notation}; beyond M/M there are M/G/1, G/M/1, M/G/∞ and "
            "M/G/c/c. MarkovProcess.from_rules takes exponential stages as a second coordinate"
        )
    return Station.validated(inflow, outflow, sizes, stream, premises)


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
