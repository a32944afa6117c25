"""The value of a term during a stage, by steps or from the law at a time."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Self

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.field import cancel
from exactmarkov.algebra.regions.region import Region, Split
from exactmarkov.algebra.signs import NONNEGATIVE
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.errors import NoClosedFormError, UndecidedError
from exactmarkov.model.description import StartLaw
from exactmarkov.model.events import Among
from exactmarkov.model.functions import StateFunction
from exactmarkov.model.paths.automaton import Combination, added
from exactmarkov.model.paths.times import (
    NEVER,
    NOW,
    Alarm,
    Arrival,
    Deadline,
    Departure,
    Steps,
    Then,
    Time,
)
from exactmarkov.model.paths.variables import (
    Peak,
    Total,
    Value,
    Variable,
    deadlines_in,
    is_indicator,
    parts_in,
    quantities,
    variable,
    variables_in,
)
from exactmarkov.model.states import Place
from exactmarkov.series.integrals import accumulated
from exactmarkov.solve.engine import ask, solve
from exactmarkov.solve.moments.terms import NotClosedError
from exactmarkov.solve.paths.pieces import races
from exactmarkov.solve.paths.pieces.maxima import by_levels
from exactmarkov.solve.paths.pieces.passages import Passages
from exactmarkov.solve.paths.pieces.values import out_of_reach
from exactmarkov.solve.paths.stages import Stage, is_counted, restarted
from exactmarkov.solve.questions.evolution import LawAt, Probability, Taboo
from exactmarkov.solve.questions.hitting import HittingLaw
from exactmarkov.solve.questions.moments import MeanAt
from exactmarkov.solve.sets import Drawn, mean_under

_STEPPED = 20_000  # for giving up: the terms at places that are carried by steps


def _is_fixed(time: Time) -> bool:
    """Say whether nothing bears on a time before some deadline."""
    return (
        _is_fixed(time.first)
        if isinstance(time, Then)
        else time is NEVER or isinstance(time, Deadline)
    )


def _is_inert(term: Expr) -> bool:
    """Say whether a term only adds up until the next deadline."""
    for own in (symbol.quantity for symbol in variables_in(term)):
        if isinstance(own, Value) and not (_is_fixed(own.time) and own.held is None):
            return False
        if isinstance(own, Total | Peak):
            is_waiting = _is_fixed(own.first) or (own.first is NOW and isinstance(own, Total))
            if not (is_waiting and _is_fixed(own.last)):
                return False
    return not any(isinstance(own, Value) and own.time is NOW for own in quantities(term))


def _is_of_later_states(term: Expr) -> bool:
    """Say whether a term is a function of the states at some deadlines, and no indicator."""
    is_plain = all(isinstance(own, Value) for own in quantities(term))
    return is_plain and _is_inert(term) and not any(map(is_indicator, sp.Mul.make_args(term)))


class Pieces(Passages):
    """Values at any time."""

    def from_start(self, terms: Combination, start: StartLaw) -> Expr:
        """Return the mean of some terms."""
        rung = self._rung(terms, 0)
        try:
            return self.sum(
                (w * x, self._from(term, place))
                for place, w in start.items()
                for term, x in rung.items()
            )
        except NotClosedError:
            if len(rung.keys() - {S.One}) < 2 or not all(map(_is_of_later_states, rung)):
                raise
        # The equations of a sum may close although those of its terms do not.
        whole = self.function(lambda general, y: general.mean(general._rung(rung, 1), y, 2))
        length = self.stages[1].length
        return self.sum((w, self._mean_at(whole, place, length)) for place, w in start.items())

    def _from(self, term: Expr, place: Place) -> Expr:
        if (of_maximum := by_levels(self, term, place)) is not None:
            return of_maximum
        if not isinstance(place, Drawn):
            return self.value(term, place, 1)
        if deadlines_in(term) and _is_inert(term):
            return self._in_time(term, place, 1, self.stages[1].length)
        function = self.function(lambda general, x: general.value(term, x, 1))
        return mean_under(place.law, function, self.region)

    def _rung(self, terms: Combination, stage: int) -> Combination:
        following, alarm = self.automaton.following, self.stages[stage].alarm
        return added(
            {t: x * y for t, y in following(term, alarm).items()} for term, x in terms.items()
        )

    def _at_alarm(self, term: Expr, place: Place, stage: int) -> Expr:
        return self.mean(self._rung({term: S.One}, stage), place, stage + 1)

    def timed(self, term: Expr, place: Place, stage: int) -> Expr:
        """Return the value of a term at a place, as a stage begins."""
        if is_counted(self.model, length := self.stages[stage].length):
            if _is_of_later_states(term):  # paths have cases at each step, and may be too many
                with suppress(NoClosedFormError, UndecidedError):
                    function = self.function(lambda general, y: general._at_alarm(term, y, stage))
                    return self._by_moments(function, place, length)
            return self._stepped(term, place, stage)
        if self.model.discrete and (fixed := races.already_run(term, self._elapsed(stage))):
            known = self.automaton.terms(term.xreplace(fixed))
            return self.sum((x, self.resting(t, place, stage)) for t, x in known.items())
        if _is_inert(term):
            return self._in_time(term, place, stage, length)
        if self.model.discrete and any(isinstance(part, Steps) for part in parts_in(term)):
            return self._after_a_step(term, place, stage)
        return self._with_races(term, place, stage)

    def _elapsed(self, stage: int) -> Expr:
        return sp.Add(*(each.length for each in self.stages[:stage]))

    def _after_a_step(self, term: Expr, place: Place, stage: int) -> Expr:
        """Make the first step a stage of its own, as a time of return needs."""
        length, alarm = self.stages[stage]
        if self.region.at_most(length, S.Zero):
            return self._at_alarm(term, place, stage)
        halves = [Stage(S.One, Alarm(frozenset())), Stage(length - 1, alarm)]
        stages = [*self.stages[:stage], *halves, *self.stages[stage + 1 :]]
        root = None if self.root is self else self.root
        return type(self)(self.model, self.region, stages, root)._stepped(term, place, stage)

    def _stepped(self, term: Expr, place: Place, stage: int) -> Expr:
        """Follow each path for a given number of steps."""
        following, weights, count = self.automaton.following, {(term, place): S.One}, 0
        for _ in range(self.stages[stage].length):
            moved: dict[tuple[Expr, Place], Expr] = {}
            for (before, x), weight in weights.items():
                for y, chance in self.model.steps(x, self.region).items():
                    y = self.model.reduced(y, self.region)
                    for left, a in following(before, Departure(x)).items():
                        for after, b in following(left, Arrival(y)).items():
                            restarted(after, is_last_stage=False)
                            moved[after, y] = moved.get((after, y), 0) + weight * chance * a * b
            weights = {node: cancel(weight, self.region) for node, weight in moved.items()}
            if (count := count + len(weights)) > _STEPPED:
                raise out_of_reach()
        return self.sum((w, self._at_alarm(t, x, stage)) for (t, x), w in weights.items() if w != 0)

    def _in_time(self, term: Expr, place: Place, stage: int, length: Expr) -> Expr:
        """Take the mean at the end of a stage, and add the income during it (Duhamel)."""
        at_end = self._mean_at_alarm(term, place, stage, length)
        if not any(isinstance(own, Total) and own.first is NOW for own in quantities(term)):
            return at_end
        elapsed, left, discrete = sp.Dummy("u"), sp.Dummy("r"), self.model.discrete
        times = self.region.declare([elapsed, left], NONNEGATIVE, discrete)

        def income(general: Self, x: Place) -> Expr:
            def later(after: Expr, y: Place) -> Expr:
                if not _is_inert(after):
                    raise out_of_reach()
                return general._in_time(after, y, stage, left) if variables_in(after) else S.One

            if general.discount(term, x) != 0:
                raise out_of_reach()
            return general.income(term, x, later)

        def earning(part: Region) -> Expr:
            during = self.on(part)
            return during._mean_at(during.function(income), place, elapsed)

        try:
            rate = earning(times)
        except Split as split:
            if not split.expr.has(elapsed, left):
                raise
            if not discrete or split.expr.has(left):
                raise out_of_reach() from None
            rate = answer(times, earning)  # it has cases in the number of steps, such as its parity
        rate = rate.xreplace({left: length - elapsed - int(discrete)})
        earned = accumulated(rate, elapsed, length, discrete, self.region)
        return self.sum([(S.One, at_end), (S.One, earned)])

    def _by_moments(self, function: StateFunction, place: Place, time: Expr) -> Expr:
        found = solve(self.model, MeanAt(self.region, function.rest, time, place))
        self.root.moments.append(found.reasons)
        return self.region.resolve(found.value)

    def _mean_at(self, function: StateFunction, place: Place, time: Expr) -> Expr:
        """A law that a start is drawn from is stationary."""
        if not function.rest.has(*function.variables):
            return function.rest
        if isinstance(place, Drawn):
            return mean_under(place.law, function, self.region)

        def by_law() -> Expr:
            law = ask(self.model, LawAt(self.region, time, {place: S.One}))
            return mean_under(law, function, self.region)

        by_moments = partial(self._by_moments, function, place, time)

        # The equations of a polynomial are quicker than a sum under the law.
        is_polynomial = function.rest.is_polynomial(*function.variables)
        refusals = {}
        for route in (by_moments, by_law) if is_polynomial else (by_law, by_moments):
            try:
                return route()
            except (NoClosedFormError, UndecidedError) as refusal:
                refusals[route] = refusal
        is_telling = is_polynomial or isinstance(refusals[by_moments], NotClosedError)
        raise refusals[by_moments if is_telling else by_law]

    def _mean_at_alarm(
        self, term: Expr, place: Place, stage: int, length: Expr, taboo: Sequence[Place] = ()
    ) -> Expr:
        """If only a few states count at the end of a stage, their probabilities are enough."""
        if not self._rung({term: S.One}, stage):
            return S.Zero
        if isinstance(place, Drawn) or not (due := self._due(term, stage)):
            function = self.function(lambda general, y: general._at_alarm(term, y, stage))
            if taboo:
                return self.asked(Taboo(self.region, place, function, length, taboo))
            return self._mean_at(function, place, length)
        symbol, states, time = due
        if not states.inside:
            parts = self.automaton.terms(
                term.xreplace({symbol: 1 - variable(Value(~states, time))})
            )
            return self.sum(
                (x, self._mean_at_alarm(t, place, stage, length, taboo)) for t, x in parts.items()
            )

        def chance(end: Place) -> Expr:
            if taboo:
                return self.asked(Taboo(self.region, place, end, length, taboo))
            return self.asked(Probability(self.region, {place: S.One}, end, length))

        values = [(y, self._at_alarm(term, y, stage)) for y in self.entrances([states])]
        return self.sum((chance(y), value) for y, value in values if value != 0)

    def _due(self, term: Expr, stage: int) -> tuple[Variable, Among, Deadline] | None:
        """Return a factor that asks for a listed set at the end of a stage, with both of those."""
        for factor in sp.Mul.make_args(term):
            own = factor.quantity if isinstance(factor, Variable) else None
            if (
                isinstance(own, Value)
                and isinstance(own.what, Among)
                and (
                    isinstance(own.time, Deadline)
                    and own.time.at in self.stages[stage].alarm.deadlines
                )
            ):
                return factor, own.what, own.time
        return None

    def _with_races(self, term: Expr, place: Place, stage: int) -> Expr:
        """Return the value of a term that compares first times with deadlines."""
        found, rest = races.apart(term)
        is_adding = any(isinstance(own, Total) and own.first is NOW for own in quantities(rest))
        if not found or is_adding or not _is_inert(rest):
            raise out_of_reach()
        if len(found) == 1 and rest == 1:
            return self._race(next(iter(found.values())), place, stage)
        length, parts = self.stages[stage].length, []
        for sign, tests, sets in races.by_taboo(found):
            if rest == 1 and not sets:
                value = S.One
            elif rest == 1 and (race := races.as_one(self.model, tests)):
                value = self._race(race, place, stage)
            else:
                value = self._mean_at_alarm(
                    tests * rest, place, stage, length, self.entrances(sets)
                )
            parts.append((S(sign), value))
        return self.sum(parts)

    def _race(self, race: races.Race, place: Place, stage: int) -> Expr:
        """Return the probability that a first time is before, at or after a deadline."""
        states, signs, due = race
        law = ask(
            self.model, HittingLaw(self.region, self.entrances([states]), {place: S.One})
        )._law
        left = sp.expand(due - self._elapsed(stage))
        early, on_time, late = (int(sign in signs) for sign in (-1, 0, 1))
        if self.model.discrete and on_time == late != early:  # T < n is T ≤ n − 1
            if self.region.at_most(left, S.Zero):
                return sp.Integer(late)
            left, on_time = left - 1, early
        value = sp.Integer(late)
        if early != late:
            value += (early - late) * self.region.resolve(law.at(left, self.region, True))
        if early != on_time and self.model.discrete:
            value += (on_time - early) * self.region.resolve(law.at(left, self.region, False))
        return value
