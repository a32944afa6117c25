"""The first-step problem of a term, for as long as the path stays on one side of some sets."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.names import K
from exactmarkov.algebra.signs import POSITIVE
from exactmarkov.algebra.substitution import has_infinite_value
from exactmarkov.errors import UndefinedError
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.description import Description
from exactmarkov.model.events import Event, is_list
from exactmarkov.model.functions import StateFunction
from exactmarkov.model.paths.automaton import totals_in
from exactmarkov.model.paths.times import Departure, Running, Trap
from exactmarkov.model.paths.variables import (
    FOREVER,
    Holds,
    Peak,
    Total,
    Value,
    Variable,
    is_settled,
    quantities,
    time_of,
    variables_in,
)
from exactmarkov.model.states import Place
from exactmarkov.solve.birth_death.classify import explodes
from exactmarkov.solve.birth_death.discounting import nearest
from exactmarkov.solve.engine import ask
from exactmarkov.solve.equations import FirstStep
from exactmarkov.solve.paths.pieces.values import Values, out_of_reach
from exactmarkov.solve.questions.derived import Embedded
from exactmarkov.solve.questions.hitting import FirstStepSolution

_NO_REWARD = StateFunction.constant(S.Zero)
_OUTSIDE = sp.Dummy("outside")  # the value of a function where it does not matter


def _branches(formula: Expr) -> list[Expr]:
    values = [value for value, _ in formula.args] if formula.is_Piecewise else [formula]
    return [value for value in values if value != _OUTSIDE]


def _is_tilted(factor: Expr) -> bool:
    """Say whether a factor is neither a power of one variable nor a function of first times."""
    totals = [symbol for symbol in totals_in(factor) if time_of(symbol) is None]
    return bool(totals) and not isinstance(factor.as_base_exp()[0], Variable)


class Side:
    """A term at a place, with whether that is in each set that the term watches.

    The *stops* are the places at which a path first changes one of those.
    """

    def __init__(self, values: Values, term: Expr, place: Place, sides: dict[Event, bool]) -> None:
        self.values, self.model, self.region = values, values.model, values.region
        self.term, self.place, self.sides, self.stage = term, place, sides, len(values.stages)
        self.stops = values.entrances(~event if side else event for event, side in sides.items())

    def value(self, unknowns: Iterable[sp.Dummy]) -> Expr:
        """Return the value at the place. It is linear in the `unknowns` that the stops hold."""
        self._require_plain()
        reward = self._reward()
        if has_infinite_value(reward.rest):
            if self._income(self.values, self.place) is S.Infinity and not reward.rest.has(-sp.oo):
                return S.Infinity
            raise out_of_reach()
        subject, discount = self._with_one_discount()
        if subject is not self.model and reward.rest != 0:
            raise out_of_reach()

        def solution(boundary: Iterable[Expr], earned: StateFunction = _NO_REWARD) -> Expr:
            problem = FirstStep(dict(zip(self.stops, boundary, strict=True)), earned, discount)
            if earned.rest == 0 and not any(problem.boundary.values()):
                return S.Zero
            question = FirstStepSolution(self.region, problem, {self.place: S.One})
            return self.values.asked(question, subject)

        known, apart = [], []
        for stop in self.stops:
            worth = self._at_stop(stop)
            is_apart = has_infinite_value(worth) or worth.has(*unknowns)
            known.append(S.Zero if is_apart else worth)
            if is_apart:
                apart.append((solution(sp.Integer(x == stop) for x in self.stops), worth))
        parts = [(S.One, solution(known, reward)), *apart]
        escaping = self._escaping() if discount == 0 else {}
        missed = 1 - solution(S.One for _ in self.stops) if escaping else S.Zero
        if not self.region.vanishes(missed):
            if not all(map(is_settled, escaping)) or _may_grow_without_end(self.term):
                raise out_of_reach()
            parts.append((missed, self.values.mean(escaping, self.place, self.stage)))
        return self.values.sum(parts)

    def _escaping(self) -> dict[Expr, Expr]:
        """Return what the term comes to, beyond its income, on a path that meets no stop."""
        return self.values.automaton.following(self.term, Trap(frozenset()))

    def _at_stop(self, stop: Place) -> Expr:
        try:
            return self.values.value(self.term, stop, self.stage)
        except UndefinedError:  # the stop may never be reached
            raise out_of_reach() from None

    def _require_plain(self) -> None:
        """Refuse what remembers a state, and gains and losses of moves, which could cancel."""
        for own in quantities(self.term):
            if isinstance(own, Peak) or (isinstance(own, Value) and own.held is not None):
                raise out_of_reach()
            if isinstance(own, Total) and self.values.automaton.signs(own.body) >= {-1, 1}:
                times = {x.time for x in quantities(own.body) if isinstance(x, Value)}
                if times - {Running()}:
                    raise out_of_reach()

    @property
    def _is_uniform(self) -> bool:
        """Whether each total grows alike all over the side."""
        totals = [own for own in quantities(self.term) if isinstance(own, Total)]
        values = (x for own in totals for x in quantities(own.body))
        is_told = all(
            isinstance(x, Value) and x.what in self.sides and x.time == Running() for x in values
        )
        return is_told and not any(own.per_jump for own in totals)

    def _within(self, value: Callable[[Values, Place], Expr]) -> Expr:
        """Return a formula on the side; on a line, only as far as the next stops."""
        model, below, above = self.model, None, None
        if isinstance(model, BirthDeath):
            below, above = nearest(self.stops, self.place, self.region) or (None, None)

        def cut(general: Values, x: Place) -> Expr:
            part = general.region
            if below is not None and part.at_most(x, below):
                return _OUTSIDE
            if above is not None and part.at_most(above, x):
                return _OUTSIDE
            is_in = all(
                event.contains(model, x, part) == side for event, side in self.sides.items()
            )
            return value(general, x) if is_in else _OUTSIDE

        return self.values.function(cut).rest

    def _income(self, values: Values, place: Place) -> Expr:
        return values.income(self.term, place, partial(values.value, stage=self.stage))

    def _reward(self) -> StateFunction:
        automaton = self.values.automaton
        others = {*automaton.following(self.term, Departure(self.place))} - {self.term}
        if not self.model.discrete:
            others |= {*automaton.staying(self.term, self.place)} - {self.term}
        if self._is_uniform and all(map(is_settled, others)):
            return StateFunction({}, self._income(self.values, self.place), self.model.variables)
        formula = self._within(self._income)
        only, *more = _branches(formula)
        is_whole = not more and (
            isinstance(self.model, BirthDeath) or only.is_polynomial(*self.model.variables)
        )
        return StateFunction(
            {}, only if is_whole else formula.xreplace({_OUTSIDE: S.Zero}), self.model.variables
        )

    def _discount(self, values: Values, place: Place) -> Expr:
        found = values.discount(self.term, place)
        if found != 0 and not values.region.holds(found, POSITIVE):
            raise out_of_reach()
        return found

    def _with_one_discount(self) -> tuple[Description, Expr]:
        """Return a model and a constant discount with the same equations, by a change of time."""
        model, region, variables = self.model, self.region, self.model.variables
        if self._is_uniform or not any(map(_is_tilted, sp.Mul.make_args(self.term))):
            return model, self._discount(self.values, self.place)
        rates = self._within(self._discount)
        *others, last = _branches(rates)
        if not others and not last.has(*variables):
            return model, last
        if 0 in (*others, last):
            raise out_of_reach()
        if not model.discrete and not self.values.automaton.staying(self.term, self.place):
            kept, *more = _branches(self._within(lambda values, x: values.kept(self.term, x)))
            if not (more or kept.has(*variables)):  # the jumps are counted
                return ask(model, Embedded(model.domain)), 1 / kept - 1
        if not isinstance(model, BirthDeath):
            raise out_of_reach()
        unit = sp.factor_terms(last).as_independent(K, as_Add=False)[0]
        unit *= region.sign(unit)
        pace = rates.xreplace({_OUTSIDE: unit}) / unit
        changed = model.derived(
            domain=region, up=model.up / pace, down=model.down / pace, discrete=False
        )
        if self._escaping() and explodes(changed, region):  # the discount would then be finite
            raise out_of_reach()
        return changed, unit


def _may_grow_without_end(term: Expr) -> bool:
    """Say whether a term asks if a total over more than some listed states is finite."""
    tests = sp.Tuple(*(test for test in term.atoms(Holds) if test.has(FOREVER)))
    for own in quantities(tests):
        if isinstance(own, Total) and not own.is_clock:
            sets = ((x, x.quantity) for x in variables_in(own.body))
            listed = [x for x, at in sets if isinstance(at, Value) and is_list(at.what)]
            if own.body.xreplace(dict.fromkeys(listed, S.Zero)) != 0:
                return True
    return False
