"""Comparisons of first times with fixed ones, beside the state at a fixed time.

If a set is met before a stage ends, its first time is less than every deadline that is left. So a
comparison is its value e for an early time, plus (comparison − e) on the paths that keep off the
set. Multiplied out over the comparisons of a term, that leaves only taboo probabilities.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.signs import NEGATIVE, NONNEGATIVE, POSITIVE, Signs, flipped
from exactmarkov.model.description import Description
from exactmarkov.model.events import Event, union
from exactmarkov.model.paths.times import Deadline, Hit
from exactmarkov.model.paths.variables import FOREVER, Holds, clock, holds, time_of, variables_in


class Race(NamedTuple):
    """The event that the first time in a set, less a deadline, has one of some signs."""

    states: Event
    signs: Signs
    deadline: Expr

    @classmethod
    def of(cls, test: Expr) -> Race | None:
        """Read a factor of a term."""
        if not isinstance(test, Holds) or len(clocks := variables_in(test.gap)) != 2:
            return None
        for (first, due), side in product((clocks, clocks[::-1]), (1, -1)):
            hit, deadline = time_of(first), time_of(due)
            is_plain = isinstance(hit, Hit) and hit.avoid is None and isinstance(deadline, Deadline)
            if is_plain and test.gap == side * (first - due):
                assert isinstance(hit, Hit) and isinstance(deadline, Deadline)
                return cls(hit.states, flipped(test.signs, side), deadline.at)
        return None


class Avoiding(NamedTuple):
    """A signed term, which counts only on the paths that keep off some sets during the stage."""

    sign: int
    term: Expr
    taboo: list[Event]


def apart(term: Expr) -> tuple[dict[Holds, Race], Expr]:
    """Return the races of a term, and the product of the factors that they do not imply."""
    factors = sp.Mul.make_args(term)
    races = {factor: race for factor in factors if (race := Race.of(factor))}
    in_time = (clock(Hit(race.states)) for race in races.values() if 1 not in race.signs)
    implied = [holds(time - FOREVER, NEGATIVE) for time in in_time]
    return races, sp.Mul(*(factor for factor in factors if factor not in [*races, *implied]))


def already_run(term: Expr, elapsed: Expr) -> dict[Expr, Expr]:
    """Return the comparisons that have only deadlines left, with the times until those put in."""
    found = {}
    for test in term.atoms(Holds):
        times = {symbol: time_of(symbol) for symbol in variables_in(test)}
        left = {x: time.at - elapsed for x, time in times.items() if isinstance(time, Deadline)}
        if len(left) == len(times):
            found[test] = test.xreplace(left)
    return found


def as_one(model: Description, tests: Expr) -> Race | None:
    """Return a product of races as one: some first times are all late just if the least is."""
    first, *others = found = list(apart(tests)[0].values())
    is_alike = all(race[1:] == first[1:] for race in others) and first.signs in (
        POSITIVE,
        NONNEGATIVE,
    )
    if not others:
        return first
    return first._replace(states=union(model, [x.states for x in found])) if is_alike else None


def by_taboo(races: dict[Holds, Race]) -> Iterator[Avoiding]:
    """Multiply out a product of races."""
    choices = []
    for test, race in races.items():
        if -1 in race.signs:
            choices.append([Avoiding(1, S.One, []), Avoiding(-1, test.negated(), [race.states])])
        else:
            choices.append([Avoiding(1, test, [race.states])])
    for chosen in product(*choices):
        signs, terms, taboos = zip(*chosen, strict=True)
        yield Avoiding(sp.prod(signs), sp.Mul(*terms), [x for taboo in taboos for x in taboo])
