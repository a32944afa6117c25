"""The value of a term without fixed times.

A term stays itself while the path stays on one side of each set that it watches. So its value
solves a first-step problem, whose boundary is where those sides are left. At a listed state of such
a set, one step is taken as it is.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Self

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.field import cancel
from exactmarkov.algebra.names import K
from exactmarkov.algebra.signs import POSITIVE
from exactmarkov.algebra.substitution import has_infinite_value
from exactmarkov.errors import NoClosedFormError, UndefinedError
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.description import Description
from exactmarkov.model.events import Among, Event, Where
from exactmarkov.model.functions import StateFunction
from exactmarkov.model.paths.times import (
    Arrival,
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
    Peak,
    Total,
    Value,
    Variable,
    is_settled,
    quantities,
    retimed,
    times_in,
)
from exactmarkov.model.states import Place
from exactmarkov.solve.birth_death.discounting import nearest
from exactmarkov.solve.engine import ask
from exactmarkov.solve.equations import FirstStep
from exactmarkov.solve.paths.named import by_name
from exactmarkov.solve.paths.pieces.values import Values, out_of_reach
from exactmarkov.solve.questions.derived import Embedded
from exactmarkov.solve.questions.hitting import FirstStepSolution
from exactmarkov.solve.questions.paths import PathMean
from exactmarkov.solve.solver import Solution

_DEPTH = 30  # for giving up: values that wait for one another
_NO_REWARD = StateFunction.constant(S.Zero)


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
        if not isinstance(factor.as_base_exp()[0], Variable):
            bodies = (x for x in quantities(factor) if isinstance(x, Value) and x.time == Running())
            found += [own.what for own in bodies if isinstance(own.what, Among | Where)]
    return list(dict.fromkeys(filter(None, found)))


class Passages(Values):
    """Values after the last stage."""

    @cached_property
    def _found(self) -> dict[tuple[Expr, Place], Expr]:
        """The values so far. One that is still being found is an unknown."""
        return {}

    @cached_property
    def _unknowns(self) -> list[sp.Dummy]:
        return []

    @cached_property
    def _formulas(self) -> dict[Expr, StateFunction | None]:
        return {}

    _is_direct = False  # whether a general state is solved for, and not looked up in a formula

    def untimed(self, term: Expr, place: Place) -> Expr:
        """Return a value; if it depends on itself, solve that equation."""
        if not (self.root is self or self._is_direct):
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
        """Return the value of a term at every state at which it is still open."""

        def value(general: Self, place: Place) -> Expr:
            general._is_direct = True
            is_open = general.automaton.following(term, Arrival(place)) == {term: 1}
            return general.untimed(term, place) if is_open else S.Zero

        if term not in self._formulas:
            self._formulas[term] = None
            self._formulas[term] = self.function(value)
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
        return self._by_passage(term, place, sides)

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

    def _by_passage(self, term: Expr, place: Place, sides: dict[Event, bool]) -> Expr:
        """Solve the first-step problem of a term, from a place until the path changes sides."""
        self._require_plain(term)
        last = len(self.stages)
        stops = self.entrances(~event if side else event for event, side in sides.items())
        within = partial(self._within, place, sides, stops)
        reward = within(lambda g, x: g.income(term, x, partial(g.value, stage=last)), S.Zero)
        if has_infinite_value(reward.rest):
            here = self.income(term, place, partial(self.value, stage=last))
            if here is S.Infinity and not reward.rest.has(S.NegativeInfinity):
                return here
            raise out_of_reach()
        subject, discount = self._with_one_discount(term, place, within)
        if subject is not self.model and reward.rest != 0:
            raise out_of_reach()

        def solution(values: Iterable[Expr], earned: StateFunction = _NO_REWARD) -> Expr:
            problem = FirstStep(dict(zip(stops, values, strict=True)), earned, discount)
            if earned.rest == 0 and not any(problem.boundary.values()):
                return S.Zero
            return self.asked(FirstStepSolution(self.region, problem, {place: S.One}), subject)

        values = [self._at_stop(term, stop) for stop in stops]
        apart = [has_infinite_value(x) or x.has(*self._unknowns) for x in values]
        known = (S.Zero if is_apart else x for x, is_apart in zip(values, apart, strict=True))
        parts = [(S.One, solution(known, reward))]
        for stop, value, is_apart in zip(stops, values, apart, strict=True):
            if is_apart:
                parts.append((solution(sp.Integer(y == stop) for y in stops), value))
        escaping = {} if discount != 0 else self.automaton.following(term, Trap(frozenset()))
        if escaping and not self.region.vanishes(missed := 1 - solution(S.One for _ in stops)):
            if not all(map(is_settled, escaping)):
                raise out_of_reach()
            parts.append((missed, self.mean(escaping, place, last)))
        return self.sum(parts)

    def _within(
        self,
        place: Place,
        sides: dict[Event, bool],
        stops: Sequence[Place],
        value: Callable[[Self, Place], Expr],
        elsewhere: Expr,
    ) -> StateFunction:
        """Return a function on the side of a place; on a line, only as far as the next stops."""
        model = self.model
        below, above = (isinstance(model, BirthDeath) and nearest(stops, place, self.region)) or (
            None,
            None,
        )

        def cut(general: Self, x: Place) -> Expr:
            part = general.region
            if (below is not None and part.at_most(x, below)) or (
                above is not None and part.at_most(above, x)
            ):
                return elsewhere
            is_in = all(event.contains(model, x, part) == side for event, side in sides.items())
            return value(general, x) if is_in else elsewhere

        return self.function(cut)

    def _at_stop(self, term: Expr, stop: Place) -> Expr:
        try:
            return self.value(term, stop, len(self.stages))
        except UndefinedError:  # the stop may never be reached
            raise out_of_reach() from None

    def _require_plain(self, term: Expr) -> None:
        """Refuse a maximum, and gains and losses of moves, which could cancel in their mean."""
        for own in quantities(term):
            if isinstance(own, Peak):
                raise out_of_reach()
            if isinstance(own, Total) and self.automaton.signs(own.body) >= {-1, 1}:
                if any(isinstance(x, Value) and x.time != Running() for x in quantities(own.body)):
                    raise out_of_reach()

    def _with_one_discount(
        self, term: Expr, place: Place, within: Callable[..., StateFunction]
    ) -> tuple[Description, Expr]:
        """Return a model and a constant discount with the same equations, by a change of time."""
        model, region, outside = self.model, self.region, sp.Dummy("outside")

        def rate(general: Self, x: Place) -> Expr:
            found = general.discount(term, x)
            if found != 0 and not general.region.holds(found, POSITIVE):
                raise out_of_reach()
            return found

        def branches(value: Callable[[Self, Place], Expr]) -> tuple[Expr, list[Expr]]:
            found = within(value, outside).rest
            values = [x for x, _ in found.args] if found.is_Piecewise else [found]
            return found, [x for x in values if x != outside]

        rates, values = branches(rate)
        if len(values) == 1 and not values[0].has(*model.variables):
            return model, values[0]
        if not model.discrete and not self.automaton.staying(term, place):  # jumps are counted
            kept = branches(lambda general, x: general.kept(term, x))[1]
            if len(kept) == 1 and not kept[0].has(*model.variables):
                return ask(model, Embedded(model.domain)), 1 / kept[0] - 1
        if not isinstance(model, BirthDeath) or 0 in values:
            raise out_of_reach()
        unit = sp.factor_terms(values[-1]).as_independent(K, as_Add=False)[0]
        unit *= region.sign(unit)
        pace = rates.xreplace({outside: unit}) / unit
        changed = {"up": model.up / pace, "down": model.down / pace, "discrete": False}
        return model.derived(domain=region, **changed), unit
