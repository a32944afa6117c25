"""Reading Kendall's notation A/S/c/K/N+M, and the rates or laws that go with it."""

import re
import unicodedata
from collections.abc import Iterable
from functools import partial
from typing import Any

import sympy as sp
from sympy import Expr, S, Symbol

from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import mentioned, text
from exactmarkov.errors import InvalidModelError, NoClosedFormError
from exactmarkov.model.birth_death import weights_in_k
from exactmarkov.model.domain import Premises, read_premises
from exactmarkov.model.durations import Duration, constant, gamma
from exactmarkov.model.functions import as_table, is_listing, is_table, state_names
from exactmarkov.model.queue import Rates, Sizes, Station, Stream
from exactmarkov.model.random_variables import is_random, read_duration
from exactmarkov.model.validation import refuse_missing
from exactmarkov.syntax.reader import Reader
from exactmarkov.syntax.subscripts import refuse_sequences

_LAW = re.compile(r"(M|D|GI?)|E_?(\d+|(?<=_)\w+|[^\W\d_]_?\d*)", re.IGNORECASE)
_INFINITE = re.compile(r"∞|oo|\\?inf(ty|inity|inite)?", re.IGNORECASE)
_NAME = r"[^\W\d_]\w*"
_COUNT = re.compile(rf"\d+(\^\d+|e\d+)?|{_NAME}")
_TERM = rf"(\d+|(\d+ *\*? *)?{_NAME})"
_SUM = re.compile(rf"{_TERM}( *[-+−] *{_TERM})*")
_IMPATIENT = re.compile(r"(?<=[\w∞]) *\+ *M *(?=/|$)")
_PATIENCE = re.compile(r"\+ *(M|D|GI?|PH|[EH]_?[\dkr]+)\b|\+ *g\b")
_DISCIPLINE = re.compile(
    r"\b([A-Z]{2,}|(?i:[fl]cfs\w*|[fl]i[fl]o|siro|ps|gd|rr|sjf|srpt|random|prio\w*|policy))\b"
)


def read_queue(
    notation: str, arrival: object, service: object, patience: object, assume: object
) -> Station:
    """Read the arguments of `queue`."""
    parts, patience = _fields(notation, patience)
    given = [_as_given(value) for value in (arrival, service, patience)]
    formulas = [formula for each in given for formula in _formulas(each)]
    reader = Reader([], [*formulas, assume])
    sizes = Sizes(*map(reader.formula, _sizes(parts[2:])))
    arrivals, inflow = _times(parts[0], given[0], "arrival", reader, sizes.capacity)
    services, outflow = _times(parts[1], given[1], "service", reader)
    stream = arrivals or services
    stages = stream.stages.free_symbols if stream else set()
    refuse_sequences(formulas, state_names((), sizes.symbols | stages))
    rates = Rates(inflow, outflow, _patience(given[2], reader))
    laws = (part for x in given if isinstance(x, Duration) for part in x.parts)
    present = None if _k_in([*sizes, *stages, *laws]) else _k_in(rates)
    rates = _by_number(rates, present)
    premises = read_premises(reader, assume, Premises().counting(stages))
    is_insensitive = arrivals is None and sizes.nobody_waits
    is_single = None in (arrivals, services) and sizes == (1, S.Infinity, S.Infinity)
    if stream and not (is_insensitive or is_single):
        raise NoClosedFormError(
            f"there is no method for {notation}; beyond M/M there are M/G/1, G/M/1, M/G/∞ and "
            "M/G/c/c. MarkovProcess.from_rules takes exponential stages as a second coordinate"
        )
    if stream and not is_insensitive and (rates.arrival.has(K) or rates.patience != 0):
        raise NoClosedFormError(
            f"there is no method for {notation} with customers who give up, or with arrivals "
            "that depend on the number present; those need M/M"
        )
    return Station.validated(rates, sizes, stream, premises, (present,) if present else ())


def _fields(notation: object, patience: object) -> tuple[list[str], object]:
    """Return the fields between the strokes, without +M, and the patience that goes with that."""
    plain, marks = _IMPATIENT.subn("", notation if isinstance(notation, str) else "", count=1)
    if not 3 <= len(parts := [part.strip() for part in plain.split("/")]) <= 5:
        raise InvalidModelError(
            f"{mentioned(notation)} is not Kendall's notation, such as 'M/M/1' or 'M/M/c/K'"
        )
    if patience is None:
        return parts, "θ" if marks else 0
    if not marks:
        raise InvalidModelError(
            f"a patience is given, but in {notation} nobody gives up; write {notation}+M"
        )
    return parts, patience


def _as_given(value: Any) -> object:
    """Return a law, a dict by the number present, or a rate that is still to be read."""
    if is_random(value):
        return read_duration(value)
    if is_listing(value):
        return dict(enumerate(value))
    return as_table(value) if is_table(value) else value


def _formulas(given: object) -> list[Any]:
    return given.parts if isinstance(given, Duration) else list(as_table(given).values())


def _k_in(exprs: Iterable[Expr]) -> Symbol | None:
    symbols = sp.Tuple(*exprs).free_symbols - {K}
    return next((symbol for symbol in symbols if symbol.name == "k"), None)


def _by_number(rates: Rates, present: Symbol | None) -> Rates:
    """Write the arrival rate in K; the other two are the same for each customer."""
    for name, rate in (("service", rates.service), ("patience", rates.patience)):
        if rate.has(K) or (present and rate.has(present)):
            raise NoClosedFormError(
                f"only the arrival rate may depend on k, the number present, and not the {name} "
                "rate; MarkovProcess.birth_death takes such rates. Rename a constant k"
            )
    return rates._replace(arrival=rates.arrival.xreplace({present: K}))


def _patience(given: object, reader: Reader) -> Expr:
    if isinstance(given, dict):
        raise InvalidModelError("the patience is one rate, at which each waiting customer leaves")
    if not isinstance(given, Duration):
        return reader.formula(given)
    if not given.is_exponential():
        raise NoClosedFormError("there is no method for a patience that is not exponential")
    return sp.together(1 / reader.adopt(given.mean))


def _sizes(fields: list[str]) -> list[str]:
    """Return the servers, room and population, if each is a count; the last two may be sums."""
    sizes = ["oo" if _INFINITE.fullmatch(field) else field for field in [*fields, "∞", "∞"][:3]]
    for name, size in zip(Sizes._fields, sizes, strict=True):
        if _PATIENCE.search(size):
            cause = (
                "for customers who give up, there is a method only with +M and exponential patience"
            )
        elif _DISCIPLINE.search(size):
            cause = "leave out the order of service, which is first come, first served"
        elif _COUNT.fullmatch(size) or (name != "servers" and _SUM.fullmatch(size)):
            continue
        else:
            cause = "write a positive whole number, a symbol or ∞"
        raise InvalidModelError(f"{mentioned(size)} is not a count of the {name}; {cause}")
    return sizes


def _rate(value: object, reader: Reader, capacity: Expr) -> Expr:
    """Read a rate. A dict of them holds in the full system too."""
    if not isinstance(value, dict):
        return reader.formula(value)
    table = {k if k is ... else reader.formula(k): reader.formula(x) for k, x in value.items()}
    if ... not in table and capacity.is_Integer:
        refuse_missing(range(capacity + 1), table)
    present = _k_in(x for key, x in table.items() if key is not ...)
    if present and present in capacity.free_symbols:
        raise InvalidModelError(f"{text(present)} is a size, and cannot be the number present too")
    return weights_in_k(table, present, 0, capacity)


def _times(
    word: str, value: object, name: str, reader: Reader, capacity: Expr = S.Infinity
) -> tuple[Stream | None, Expr]:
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
            "stats.Uniform('T', 0, 2), or as moments(mean, variance=); for a fixed time, write D"
        )
    rate = _rate(value, reader, capacity)
    if letter == "D":
        return stream(constant(1 / rate)), rate
    stages = S.One if letter == "M" else reader.formula(match[2])
    return None if stages == 1 else stream(gamma(stages, stages * rate), stages=stages), rate
