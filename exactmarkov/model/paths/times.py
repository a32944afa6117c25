"""Stopping times, and what is left of each after something has happened."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import TypeAlias

from sympy import Expr

from exactmarkov.algebra.regions.region import Region
from exactmarkov.model.description import Description
from exactmarkov.model.events import Among, Event
from exactmarkov.model.states import Place
from exactmarkov.model.transitions import Transitions


@dataclass(frozen=True)
class Arrival:
    """The path is at a place. To hear of that twice changes nothing."""

    place: Place


@dataclass(frozen=True)
class Departure:
    """A chain takes a step from a place, or a process jumps from it."""

    place: Place


@dataclass(frozen=True)
class Alarm:
    """Some fixed times have come."""

    deadlines: frozenset[Expr]


@dataclass(frozen=True)
class Trap:
    """The path is in a finite closed class, so it will visit all these places and no others.

    With no places, it is a path that goes on for ever and meets none of the sets that are awaited.
    """

    places: frozenset[Place]


Change: TypeAlias = Arrival | Departure | Alarm | Trap


class Time:
    """A stopping time, counted from the present."""

    def after(self, change: Change, model: Description, region: Region) -> Time:
        """Return what is left of it."""
        return self

    def parts(self) -> Iterator[Time]:
        """Yield the times that it is made of."""
        yield self

    def mapped(self, function: Callable[[Time], Time]) -> Time:
        """Apply a function to each of the `parts`."""
        return function(self)


class Extremity(Time, Enum):
    """The two times that no change moves."""

    NOW = auto()
    NEVER = auto()


NOW, NEVER = Extremity.NOW, Extremity.NEVER


@dataclass(frozen=True)
class Deadline(Time):
    """A fixed time, counted from the start of the path."""

    at: Expr

    def after(self, change: Change, model: Description, region: Region) -> Time:
        """Wait for the alarm."""
        return NOW if isinstance(change, Alarm) and self.at in change.deadlines else self


@dataclass(frozen=True)
class Delay(Time):
    """A fixed time, counted from a random one that has just come, or is still to."""

    length: Expr


@dataclass(frozen=True)
class Running(Time):
    """In the body of a sum, the time of its index, and so many steps more."""

    ahead: int = 0


@dataclass(frozen=True)
class Steps(Time):
    """The time of a step or jump with a given number."""

    count: int

    def after(self, change: Change, model: Description, region: Region) -> Time:
        """Count down. An absorbed process jumps no more."""
        if isinstance(change, Departure):
            return steps(self.count - 1)
        is_absorbed = isinstance(change, Trap) and len(change.places) == 1
        return NEVER if is_absorbed and not model.discrete else self


@dataclass(frozen=True)
class Hit(Time):
    """The first time in a set; never, if a set to avoid comes first."""

    states: Event
    avoid: Event | None = None

    def after(self, change: Change, model: Description, region: Region) -> Time:
        """Look at the place."""
        if isinstance(change, Arrival):
            if self.states.contains(model, change.place, region):
                return NOW
            is_missed = self.avoid and self.avoid.contains(model, change.place, region)
            return NEVER if is_missed else self
        if isinstance(change, Trap):
            is_met = any(self.states.contains(model, place, region) for place in change.places)
            return self if is_met else NEVER
        return self


@dataclass(frozen=True)
class Crossing(Time):
    """The time at which one of some moves is first completed; the last step began one `to` here."""

    moves: Transitions
    to: Place | None = None

    def after(self, change: Change, model: Description, region: Region) -> Time:
        """Remember on leaving where the move would lead, and on arrival whether it did."""
        if isinstance(change, Departure):
            return replace(self, to=self.moves.end(model, change.place, region))
        if isinstance(change, Arrival) and self.to is not None:
            is_made = Among(frozenset([self.to])).contains(model, change.place, region)
            return NOW if is_made else Crossing(self.moves)
        if isinstance(change, Trap):
            is_made = any(self.moves.weight(model, x, region) != 0 for x in change.places)
            return self if is_made else NEVER
        return self


@dataclass(frozen=True)
class Cover(Time):
    """The time by which some states of a finite model have all been visited."""

    unseen: int  # a bit for each place

    def after(self, change: Change, model: Description, region: Region) -> Time:
        """Strike out the place."""
        if isinstance(change, Arrival) and self.unseen >> change.place & 1:
            unseen = self.unseen ^ 1 << change.place
            return Cover(unseen) if unseen else NOW
        if isinstance(change, Trap) and self.unseen & ~sum(1 << place for place in change.places):
            return NEVER
        return self


@dataclass(frozen=True)
class Then(Time):
    """The second time, counted from the first."""

    first: Time
    second: Time

    def after(self, change: Change, model: Description, region: Region) -> Time:
        """The second looks at the place at which the first comes."""
        first = self.first.after(change, model, region)
        if first is NOW and isinstance(change, Arrival):
            return self.second.after(change, model, region)
        return self if first is self.first else then(first, self.second)

    def parts(self) -> Iterator[Time]:
        """Yield those of both."""
        yield from self.first.parts()
        yield from self.second.parts()

    def mapped(self, function: Callable[[Time], Time]) -> Time:
        """Apply a function to both."""
        return then(self.first.mapped(function), self.second.mapped(function))


@dataclass(frozen=True)
class Earliest(Time):
    """The least of several times."""

    times: tuple[Time, ...]

    def after(self, change: Change, model: Description, region: Region) -> Time:
        """Wait for any of them."""
        return earliest(*(time.after(change, model, region) for time in self.times))

    def parts(self) -> Iterator[Time]:
        """Yield those of all."""
        for time in self.times:
            yield from time.parts()

    def mapped(self, function: Callable[[Time], Time]) -> Time:
        """Apply a function to all."""
        return earliest(*(time.mapped(function) for time in self.times))


def deadline(at: Expr) -> Time:
    """Return a fixed time."""
    return NOW if at == 0 else Deadline(at)


def steps(count: int) -> Time:
    """Return the time of a step or jump."""
    return Steps(count) if count else NOW


def then(first: Time, second: Time) -> Time:
    """Return the second time, counted from the first."""
    if NEVER in (first, second):
        return NEVER
    return second if first is NOW else first if second is NOW else Then(first, second)


def earliest(*times: Time) -> Time:
    """Return the least of some times."""
    if NOW in times:
        return NOW
    left = tuple(dict.fromkeys(time for time in times if time is not NEVER))
    return Earliest(left) if len(left) > 1 else left[0] if left else NEVER
