"""Sample paths. Each jump is drawn with its exact probability, from a seeded generator."""

import math
import random
from bisect import bisect_right
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate
from numbers import Integral, Real
from typing import Any

from sympy import Add, Expr, S

from exactmarkov import limits
from exactmarkov.algebra.certified.enclosure import interval, to_float
from exactmarkov.algebra.printing import mentioned, text
from exactmarkov.document.shown import Shown, Style, some
from exactmarkov.errors import InvalidModelError, MarkovError, TooLargeError, UndecidedError
from exactmarkov.model.description import Description
from exactmarkov.model.domain import parameters
from exactmarkov.model.finite import Finite
from exactmarkov.model.states import Place
from exactmarkov.results.plots import plot_path
from exactmarkov.solve.engine import ask
from exactmarkov.solve.questions.structure import Classify

_MOST_JUMPS = 2_000_000  # giving up
_BITS = 200  # of probabilities that are not rational
_LONGEST_STAY = Fraction(10**308)  # about the largest float
_INSTANT = 1_000  # jumps in a row that take no time in floating point, as in an explosion


@dataclass(frozen=True, repr=False)
class SamplePath(Shown, Sequence[Hashable]):
    """The states that a path visits, with the step or time at which each is entered.

    Examples
    --------
    >>> path = MarkovChain([[0, 1], [1, 0]]).sample_path(3, 0, seed=1)
    >>> path, path.at(2)
    (0 → 1 → 0 → 1, 0)
    """

    states: tuple[Hashable, ...]
    times: tuple[float, ...]
    until: float
    discrete: bool
    exploded: bool = False  # whether infinitely many jumps came before `until`

    def __getitem__(self, index: Any) -> Any:
        return self.states[index]

    def __len__(self) -> int:
        return len(self.states)

    def at(self, time: float) -> Hashable:
        """Return the state at a step or time.

        Examples
        --------
        >>> MarkovChain([[0, 1], [1, 0]]).sample_path(3, 0).at(3)
        1
        """
        end = self.times[-1] if self.exploded else self.until
        if not isinstance(time, Real) or not 0 <= time <= end:
            raise InvalidModelError(f"the path does not reach the time {mentioned(time)}")
        return self.states[bisect_right(self.times, time) - 1]

    def plot(self, axes: Any = None) -> Any:
        """Draw the state against time with matplotlib, and return the axes.

        Examples
        --------
        >>> axes = MarkovChain([[0, 1], [1, 0]]).sample_path(3, 0).plot()
        """
        return plot_path(self, axes)

    def written(self, style: Style) -> str:
        """Write the states in order, with a process's times of entry."""
        steps = (
            style.pick("…", r"\cdots")
            if i is None
            else style.label(self.states[i])
            + ("" if self.discrete or not i else f" ({self.times[i]:.3g})")
            for i in some(range(len(self)), style)
        )
        ending = style.words(", exploding") if self.exploded else ""
        return style.pick(" → ", r" \to ").join(steps) + ending


def _fraction(weight: Expr) -> Expr:
    return weight if weight.is_Rational else (interval(weight, _BITS) or [S.Zero])[0]


class _Choice:
    """Draws among outcomes in proportion to exact weights."""

    def __init__(self, weights: dict[Place, Expr]) -> None:
        exact = [Fraction(*map(int, _fraction(w).as_numer_denom())) for w in weights.values()]
        scale = math.lcm(*(weight.denominator for weight in exact))
        self.outcomes, self.total = list(weights), sum(exact)
        self.bounds = list(accumulate(int(weight * scale) for weight in exact))

    def draw(self, generator: random.Random) -> Place:
        return self.outcomes[bisect_right(self.bounds, generator.randrange(self.bounds[-1]))]


def sample_path(model: Description, until: object, start: object, seed: int | None) -> SamplePath:
    """Simulate a model up to a step or time."""
    horizon, region = model.time(until, model.domain)
    weights, region = model.start(start, region)
    if free := parameters(region):
        raise InvalidModelError(
            f"a path needs numbers: give {', '.join(map(text, free))} values with subs"
        )
    if model.discrete:
        limits.require(horizon, _MOST_JUMPS, "the number of steps of a path")
    elif isinstance(model, Finite) and all(model.weights):
        outflows = (model.outflow(i, region) for i in range(len(model.states)))
        slowest = min(_fraction(region.reduce(outflow)) for outflow in outflows)
        limits.require(horizon * slowest, _MOST_JUMPS, "the mean number of jumps of a path")
    if seed is not None and (isinstance(seed, bool) or not isinstance(seed, Integral)):
        raise InvalidModelError(f"the seed {mentioned(seed)} is not a whole number")
    generator = random.Random(None if seed is None else int(seed))
    end = int(horizon) if model.discrete else to_float(horizon)
    times: list[float] = []
    places, instant, exploded = [], 0, False
    for time, place in _visits(model, _Choice(weights).draw(generator), generator):
        instant = instant + 1 if times and time == times[-1] else 0
        if instant == _INSTANT and time <= end:
            exploded = _is_irregular(model, place)
        if time > end or exploded:
            break
        times.append(time)
        places.append(place)
        if len(times) > _MOST_JUMPS + 1:
            raise TooLargeError(
                f"the path makes more than {_MOST_JUMPS:,} jumps by time {time:.6g}; "
                "it may be exploding"
            )
    return SamplePath(tuple(map(model.state, places)), tuple(times), end, model.discrete, exploded)


def _is_irregular(model: Description, place: Place) -> bool:
    """Tell an explosion from a run of jumps that are merely too quick for floats."""
    try:
        return not isinstance(model, Finite) and ask(model, Classify(model.domain, place)).irregular
    except MarkovError:
        raise UndecidedError(
            "the path jumps too fast to be followed, and may be exploding; take a shorter time"
        ) from None


def _visits(
    model: Description, place: Place, generator: random.Random
) -> Iterator[tuple[float, Place]]:
    choices: dict[Place, _Choice] = {}
    time: float = 0
    while True:
        yield time, place
        if place not in choices:
            moves = {
                end: model.domain.reduce(w) for end, w in model.moves(place, model.domain).items()
            }
            choices[place] = _Choice(
                moves | {place: 1 - Add(*moves.values())} if model.discrete else moves
            )
        choice = choices[place]
        if not choice.total:
            return
        if model.discrete:
            time += 1
        else:
            time += float(min(Fraction(generator.expovariate(1)) / choice.total, _LONGEST_STAY))
        place = choice.draw(generator)
