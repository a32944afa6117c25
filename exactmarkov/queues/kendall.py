"""Kendall's notation: arrivals/service/servers/room/population."""

import sympy as sp

from exactmarkov.algebra.reader import Reader
from exactmarkov.errors import InvalidModelError, NoClosedFormError
from exactmarkov.model.domain import Premises
from exactmarkov.queues.markovian import Queue, Station


def queue(
    notation: str, arrival: object = "λ", service: object = "μ", *, assume: object = None
) -> Queue:
    """Build the queue M/M/c/K/N: c servers, room for K in all, and N potential customers.

    Each of c, K and N is a number, a symbol or ∞; K and N may be left out. With a finite
    population, `arrival` is the rate of each customer who is not in the system. Stability is
    part of the queue's domain.

    Examples
    --------
    >>> queue("M/M/1", arrival="λ", service="μ").mean_sojourn_time()
    1/(-lamda + mu)
    >>> queue("M/M/2/2", arrival=3, service=1).blocking_probability()
    9/17
    """
    parts = [part.strip() for part in notation.split("/")] if isinstance(notation, str) else []
    if not 3 <= len(parts) <= 5:
        raise InvalidModelError(
            f"{notation!r} is not Kendall's notation, such as 'M/M/1' or 'M/M/c/K'"
        )
    if [part.upper() for part in parts[:2]] != ["M", "M"]:
        raise NoClosedFormError(
            f"there is no method for {notation}; arrivals and service must both be M"
        )
    reader = Reader(
        [], [arrival, service, *(assume if isinstance(assume, list | tuple) else [assume])]
    )
    sizes = [reader.formula(part) for part in [*parts[2:], "oo", "oo"][:3]]
    station = Station(reader.formula(arrival), reader.formula(service), *sizes)
    premises = Premises(reader.condition(assume), frozenset(sp.Tuple(*sizes).free_symbols))
    reader.refuse_hidden_products()
    return Queue.of(station, premises)
