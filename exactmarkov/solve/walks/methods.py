"""The questions that a simple walk answers at a given time, and their reasons."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import ANY, POSITIVE
from exactmarkov.algebra.spelling.absolute import with_absolute_values
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.model.description import StartLaw
from exactmarkov.model.functions import StateFunction
from exactmarkov.model.states import Place
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.on_demand import OnDemand, Source
from exactmarkov.results.reasons import Reason
from exactmarkov.solve.birth_death.discounting import nearest
from exactmarkov.solve.classes.reasons import INDEX
from exactmarkov.solve.equations import Forward
from exactmarkov.solve.in_time import steps_in
from exactmarkov.solve.obstacles import no_method
from exactmarkov.solve.passages.starts import mean_over
from exactmarkov.solve.questions.evolution import Extreme, LawAt, Probability, Taboo
from exactmarkov.solve.questions.hitting import HittingAt
from exactmarkov.solve.solver import Solution, Solver
from exactmarkov.solve.walks.free import Walk
from exactmarkov.solve.walks.recognition import (
    OnLine,
    on_a_line,
    position,
    stopped_at,
    whole_stretch,
)
from exactmarkov.solve.walks.spans import Span, X
from exactmarkov.solve.walks.walls import Free, Held, Stopped, Stretch, TwoWalls

SIMPLE_WALK = Solver("a simple walk", on_a_line)

_FEW_STEPS = 30  # for speed: more are not followed one by one
_LISTED_STEPS = 1_000  # for speed: after more, a law is a formula
_NARROW = 12  # for display


class FreeWalk(Reason):
    """The law of the displacement of a walk without walls, at `INDEX`."""

    walk: Walk
    time: Expr
    law: Expr


class Reflected(Reason):
    """What a stretch makes of that: the answer, at the state that is asked or else at `INDEX`."""

    asked: Forward
    stretch: Stretch
    answer: Expr


def _spans(stretch: Stretch, what: Place | StateFunction, region: Region) -> list[Span]:
    """Write the indicator of a place, or a function of the state, in the height."""
    if isinstance(what, StateFunction):
        return stretch.spans(what.rest.xreplace(dict.fromkeys(what.variables, X)), region)
    height = stretch.height(position(what))
    return list(filter(None, [Span(height, height).within(*stretch.heights, region)]))


@dataclass(frozen=True)
class WalkLaw(Source):
    """The law of the state at a time."""

    stretch: Stretch
    start: StartLaw
    time: Expr

    def at(self, place: Place, region: Region) -> Expr:
        """Return the mean of the indicator of a place."""
        return self._mean(place, region)

    def total(self, function: StateFunction, region: Region) -> Expr:
        """Return the mean of a function."""
        return (
            self._mean(function, region)
            if function.rest.has(*function.variables)
            else function.rest
        )

    def _mean(self, what: Place | StateFunction, region: Region) -> Expr:
        def value(place: Place, part: Region) -> Expr:
            height = self.stretch.height(position(place))
            return self.stretch.mean(height, _spans(self.stretch, what, part), self.time, part)

        return answer(region, partial(mean_over, self.start, value))


def _are_few(model: OnLine, places: list[Place], time: Expr, most: int) -> bool:
    """Say whether a question is about numbered states and few steps, and so is best listed."""
    steps = steps_in(model, time)
    return steps is not None and steps <= most and all(map(model.is_concrete, places))


def _whole(model: OnLine) -> Stretch | None:
    return model.answers.remember("simple walk", partial(whole_stretch, model))


def _law(model: OnLine, question: LawAt | Probability) -> WalkLaw | None:
    stretch = _whole(model)
    return None if stretch is None else WalkLaw(stretch, question.start, question.at)


@SIMPLE_WALK.answers(LawAt)
def _distribution(model: OnLine, question: LawAt) -> Solution[Distribution] | None:
    if _are_few(model, [*question.start], question.at, _LISTED_STEPS):
        return None
    if (law := _law(model, question)) is None:
        return None
    entries = OnDemand(model, question.region, law)
    found = Distribution(entries, question.region, model.law_name)
    return Solution(found, lambda: _reasons(question.equations(model), law, found[INDEX], question))


@SIMPLE_WALK.answers(Probability)
def _probability(model: OnLine, question: Probability) -> Solution[Expr] | None:
    if _are_few(model, [*question.start], question.at, _FEW_STEPS):
        return None
    if (law := _law(model, question)) is None:
        return None
    found = law.at(question.end, question.region)
    return Solution(found, partial(_reasons, question.equations(model), law, found, question))


def _reasons(
    asked: Forward, law: WalkLaw, found: Expr, question: LawAt | Probability
) -> Iterator[Reason]:
    if not isinstance(law.stretch, TwoWalls):
        walk, region = law.stretch.walk, question.region.declare([INDEX], ANY, integer=True)
        yield FreeWalk(walk, law.time, answer(region, partial(walk.chance, INDEX, law.time)))
    yield Reflected(asked, law.stretch, found)


def _stretch_of(model: OnLine, stops: list[Expr], state: Expr, region: Region) -> Stopped:
    if (stretch := stopped_at(model, stops, state, region)) is None:
        raise no_method("the law of a hitting time")
    return stretch


def _is_narrow(model: OnLine, question: HittingAt) -> bool:
    """Say whether the start lies between targets so near that a window has a plainer law."""
    starts, stops = (list(map(position, x)) for x in (question.start, question.target))
    if not (stops and all(map(model.is_concrete, [*starts, *stops]))):
        return False
    return bool(min(stops) <= min(starts) and max(starts) <= max(stops) <= min(stops) + _NARROW)


@SIMPLE_WALK.answers(HittingAt)
def _hitting_at(model: OnLine, question: HittingAt) -> Expr | None:
    time, region, stops = question.time, question.region, list(map(position, question.target))
    if model.discrete and _are_few(model, [*question.start, *question.target], time, _FEW_STEPS):
        return None
    if not stops:
        return S.Zero
    if _is_narrow(model, question):
        return None
    if not (model.discrete or time.is_number):  # a formula reaches 0 by continuity
        region = region.meet(time, POSITIVE) or region

    def value(place: Place, part: Region) -> Expr:
        state = position(place)
        if nearest(stops, state, part) is None:
            atom = sp.KroneckerDelta(time, 0) if model.discrete else S.Zero
            return S.One if question.cumulative else atom
        stretch = _stretch_of(model, stops, state, part)
        law = stretch.absorbed if question.cumulative else stretch.passage
        height, walls = stretch.height(state), stretch.walls_among(stops, part)
        if nearest(stretch.walls, height, part) is None:  # the start absorbs
            return S.Zero
        return sp.Add(*(law(height, wall, time, part) for wall in walls))

    return with_absolute_values(answer(region, partial(mean_over, question.start, value)), region)


@SIMPLE_WALK.answers(Taboo)
def _taboo(model: OnLine, question: Taboo) -> Expr:
    stops, state = list(map(position, question.taboo)), position(question.start)

    def compute(region: Region) -> Expr:
        stretch = _stretch_of(model, stops, state, region)
        spans = _spans(stretch, question.end, region)
        taboo = stretch.walls_among(stops, region)
        return stretch.mean(stretch.height(state), spans, question.at, region, taboo)

    return answer(question.region, compute)


@SIMPLE_WALK.answers(Extreme)
def _extreme(model: OnLine, question: Extreme) -> Expr | None:
    """With its steps in reverse order, the maximum of a walk is its height when it is held at 0."""
    if not isinstance(free := _whole(model), Free) or free.walk.up * free.walk.down == 0:
        return None
    walk = free.walk if question.side > 0 else free.walk.mirrored()
    held = Held(walk, position(question.start), question.side)
    return WalkLaw(held, {question.start: S.One}, question.at).total(
        question.function, question.region
    )
