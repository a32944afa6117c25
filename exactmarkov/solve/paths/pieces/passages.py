"""The value of a term without fixed times.

A term stays itself while the path stays on one side of each set that it watches. So its value
solves a first-step problem, whose boundary is where those sides are left. At a listed state of such
a set, one step is taken as it is.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Self

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.field import cancel
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import POSITIVE
from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.description import Description
from exactmarkov.model.events import Among, Event, Where
from exactmarkov.model.functions import StateFunction
from exactmarkov.model.paths.times import (
    NOW,
    Crossing,
    Departure,
    Earliest,
    Hit,
    Running,
    Then,
    Time,
    Trap,
)
from exactmarkov.model.paths.variables import (
    Value,
    Variable,
    deadlines_in,
    is_settled,
    quantities,
    retimed,
    times_in,
)
from exactmarkov.model.states import Place
from exactmarkov.solve.paths.named import by_name, counts_a_symbol
from exactmarkov.solve.paths.pieces.sides import Side
from exactmarkov.solve.paths.pieces.values import Values, out_of_reach
from exactmarkov.solve.paths.stages import Stage
from exactmarkov.solve.questions.paths import PathMean
from exactmarkov.solve.solver import Solution

_DEPTH = 30  # for giving up: values that wait for one another


def _awaited(time: Time) -> Iterator[Event | None]:
    """Yield the sets that bear on a time before anything else has happened."""
    if isinstance(time, Hit):
        yield from (time.states, time.avoid)
    elif isinstance(time, Crossing):
        yield time.moves.source
    elif isinstance(time, Then | Earliest):
        for part in time.times if isinstance(time, Earliest) else [time.first]:
            yield from _awaited(part)


def _watched(term: Expr) -> list[Event]:
    """Return the sets on whose two sides a term differs by more than a reward."""
    found = [event for time in times_in(term) for event in _awaited(time)]
    for factor in sp.Mul.make_args(term):
        if not isinstance(factor.as_base_exp()[0], Variable) or counts_a_symbol(factor):
            bodies = (x for x in quantities(factor) if isinstance(x, Value) and x.time == Running())
            found += [own.what for own in bodies if isinstance(own.what, Among | Where)]
    return list(dict.fromkeys(filter(None, found)))


def _waits(term: Expr) -> bool:
    """Say whether a term has no fixed time, and does not ask for the state that comes next."""
    values = (own for own in quantities(term) if isinstance(own, Value))
    return not deadlines_in(term) and all(own.time is not NOW for own in values)


class Passages(Values):
    """Values after the last stage."""

    def __init__(
        self, model: Description, region: Region, stages: Sequence[Stage], root: Self | None = None
    ) -> None:
        super().__init__(model, region, stages, root)
        self._found: dict[tuple[Expr, Place], Expr] = {}  # one that is being found is an unknown
        self._unknowns: list[sp.Dummy] = []
        self._formulas: dict[Expr, StateFunction | None] = {}
        self._looks_up = root is not None  # whether one formula serves the neighbours of a state

    def value(self, term: Expr, place: Place, stage: int) -> Expr:
        """At a general state, look the value of a term up in its formula."""
        if not self._has_formula(term) or is_settled(term) or not _waits(term):
            return super().value(term, place, stage)
        return self.region.resolve(self.root._formula(term).at(place))

    def _has_formula(self, term: Expr) -> bool:
        """A term that remembers the general state, as X_1 > X_0 does, is not looked up."""
        return self._looks_up and not term.has(
            *{*self.region.symbols} - {*self.root.region.symbols}
        )

    def untimed(self, term: Expr, place: Place) -> Expr:
        """Return a value; if it depends on itself, solve that equation."""
        if self._has_formula(term):
            return self.region.resolve(self.root._formula(term).at(place))
        for (other, there), value in self._found.items():
            if other == term and self.model.same(there, place, self.region):
                return value
        if len(self._unknowns) > _DEPTH:
            raise out_of_reach()
        self._unknowns.append(unknown := sp.Dummy("value"))
        self._found[term, place] = unknown
        value = self._solved(term, place)
        self._unknowns.pop()
        if value.has(unknown):
            if not self.region.holds(
                loss := cancel(1 - value.diff(unknown), self.region), POSITIVE
            ):
                raise out_of_reach()
            value = value.xreplace({unknown: S.Zero}) / loss
        self._found.update({key: x.xreplace({unknown: value}) for key, x in self._found.items()})
        return value

    def _formula(self, term: Expr) -> StateFunction:
        """Return the value of a term on arrival at any state."""

        def value(general: Self, place: Place) -> Expr:
            general._looks_up = False
            return general.value(term, place, len(self.stages))

        if term not in self._formulas:
            self._formulas[term] = None
            try:
                found = self.function(value)
            finally:
                del self._formulas[term]
            self._formulas[term] = found
        if (formula := self._formulas[term]) is None:  # it is needed for itself
            raise out_of_reach()
        return formula

    def _solved(self, term: Expr, place: Place) -> Expr:
        model, region = self.model, self.region
        if self._is_absorbing(place):
            trapped = self.automaton.following(term, Trap(frozenset([place])))
            if trapped == {term: 1}:
                return self._by_one_step(term, place)
            return self.mean(trapped, place, len(self.stages))
        sides = {event: event.contains(model, place, region) for event in _watched(term)}
        is_listed = any(isinstance(x, Among) and x.inside == side for x, side in sides.items())
        if is_listed or self.kept(term, place) == 0:
            return self._by_one_step(term, place)
        with suppress(NoClosedFormError):
            if (found := self.named(term, place)) is not None:
                return found
        return Side(self, term, place, sides).value(self._unknowns)

    def _is_absorbing(self, place: Place) -> bool:
        """A symbolic state is left to the solvers, for which that is one case among others."""
        return self.model.is_concrete(place) and self.model.outflow(place, self.region) == 0

    def at_entrances(self, term: Expr) -> Expr | None:
        """Return a term with a list for each set, which is entered there from outside."""

        def listed(time: Time) -> Time:
            if not isinstance(time, Hit) or time.avoid is not None:
                return time
            return Hit(Among(frozenset(self.entrances([time.states]))))

        is_plain = not any(isinstance(time, Then | Earliest) for time in times_in(term))
        return retimed(term, listed) if is_plain else None

    def named(self, term: Expr, place: Place) -> Expr | None:
        """Return the answer of a named question, if a term is one."""
        listed = self.at_entrances(term)
        found = listed and by_name(self.model, PathMean(self.region, listed, {place: S.One}))
        if found is None:
            return None
        return self.region.resolve(found.value if isinstance(found, Solution) else found)

    def _by_one_step(self, term: Expr, place: Place) -> Expr:
        steps, last = self.model.steps(place, self.region), len(self.stages)
        onward = self.automaton.following(term, Departure(place))
        parts = [(weight, self.mean(onward, end, last)) for end, weight in steps.items()]
        if self.model.discrete:
            return self.sum(parts)
        staying = dict(self.automaton.staying(term, place))
        leaving = sp.Add(*steps.values()) - staying.pop(term, S.Zero)
        if not self.region.holds(leaving, POSITIVE):
            raise out_of_reach()
        parts += [(x, self.resting(after, place, last)) for after, x in staying.items()]
        return self.sum((x / leaving, value) for x, value in parts)
