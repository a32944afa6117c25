"""The probabilities of the states against the step or the time, in floating point, for a plot.

They are computed on the states nearest the start, with one more state for all the rest. What
reaches that one bounds the error, and the window widens until that is negligible.
"""

import math
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from sympy import Expr, default_sort_key

from exactmarkov import limits
from exactmarkov.algebra.certified.enclosure import to_float
from exactmarkov.errors import TooLargeError
from exactmarkov.model.description import Description
from exactmarkov.model.domain import parameters
from exactmarkov.model.finite import Finite
from exactmarkov.model.states import Place
from exactmarkov.results.numeric import optional
from exactmarkov.results.plots import require_numbers

_WINDOWS = (32, 128, 512, 2048)  # giving up: the numbers of states that are tried
_NEGLIGIBLE = 1e-10  # display: the probability that may lie beyond the window
_UNSEEN = 1e-4  # will do for an infinite model, if the widest window does no better
_INSTANTS = 400  # display: points on a curve
_MOST_STEPS = 10_000  # giving up
_SHORT, _TERMS = 1 / 16, 10  # a rate times a time, and the terms that give e^x to 1e-18 there
_STIFF_WINDOW, _STIFF = 128, 1e10  # no wider for such a rate times time step: too many squarings
_MOST_CURVES = 8  # display


class Curves(NamedTuple):
    """Steps or times, and the probability of some states at each."""

    times: Sequence[float]
    by_state: dict[Hashable, Sequence[float]]


def _window(model: Description, start: Sequence[Place], size: int) -> tuple[list[Place], Any]:
    """Return the states nearest the start and their generator, with a last row for the rest."""
    places, index = list(start), {place: i for i, place in enumerate(start)}
    generator = optional("numpy").zeros((max(size, len(start)) + 1,) * 2)
    for i, place in enumerate(places):
        for end, weight in model.moves(place, model.domain).items():
            if end not in index and len(places) < size:
                index[end] = len(places)
                places.append(end)
            generator[i, index.get(end, size)] += (rate := to_float(model.domain.reduce(weight)))
            generator[i, i] -= rate
    return places, generator[: len(places) + 1, : len(places) + 1]


def _exponential(generator: Any, time: float) -> Any:
    """Return e^(Qt) by uniformization over a short time, and then by squaring.

    Nothing is subtracted and each row is rescaled to sum to 1, so a slow move keeps its digits
    beside a fast one. The usual Padé method loses it in the rounding of the diagonal.
    """
    numpy = optional("numpy")
    fastest = -generator.diagonal().min()
    if not math.isfinite(fastest * time / _SHORT):
        raise TooLargeError("a rate times the time is too large for a float, so there is no plot")
    squarings = max(0, math.frexp(fastest * time / _SHORT)[1])
    step = identity = numpy.eye(len(generator))
    jumps = (generator + fastest * identity) * math.ldexp(time, -squarings)
    for order in range(_TERMS, 0, -1):
        step = identity + jumps @ step / order
    for _ in range(squarings):
        step /= step.sum(axis=1, keepdims=True)
        step = step @ step
    return step / step.sum(axis=1, keepdims=True)


def _laws(
    model: Description, start: Mapping[Place, Expr], times: Sequence[float]
) -> tuple[list[Place], Any]:
    """Return some states, and their probabilities with a row for each time."""
    numpy = optional("numpy")
    for size in (size for size in _WINDOWS if size >= len(start)):
        places, generator = _window(model, list(start), size)
        if not model.discrete and size > _STIFF_WINDOW and -generator.min() * times[1] > _STIFF:
            break
        if model.discrete:
            step = numpy.eye(len(generator)) + generator
        else:
            step = _exponential(generator, times[1])
        laws = numpy.zeros((len(times), len(generator)))
        laws[0, : len(start)] = [to_float(weight) for weight in start.values()]
        for n in range(1, len(times)):
            laws[n] = laws[n - 1] @ step
        last_chance = size == _WINDOWS[-1] and not isinstance(model, Finite)
        if laws[-1, -1] < (_UNSEEN if last_chance else _NEGLIGIBLE):
            return places, laws
    raise TooLargeError(
        f"by {times[-1]:g} the model has spread too far, or moves too fast, to be plotted; "
        "plot a shorter time, or truncated(m)"
    )


def curves(model: Description, start: object, until: object, states: object = None) -> Curves:
    """Follow some states up to a step or time; by default, the few that become most likely."""
    horizon, region = model.time(until, model.domain)
    weights, region = model.start(start, region)
    wanted, region = (None, region) if states is None else model.places(states, region)
    require_numbers(parameters(region))
    if model.discrete:
        limits.require(horizon, _MOST_STEPS, "the number of steps of a plot")
    count = int(horizon) if model.discrete else _INSTANTS
    times = optional("numpy").linspace(0, to_float(horizon), count + 1)
    places, laws = _laws(model, weights, times)
    found = dict(zip(places, laws.T, strict=False))
    if wanted is None:
        wanted = sorted(places, key=lambda place: -found[place].max())[:_MOST_CURVES]
        wanted.sort(key=default_sort_key)
    return Curves(times, {model.state(place): found.get(place, 0 * times) for place in wanted})
