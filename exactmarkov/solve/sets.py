"""Questions whose arguments are sets of states, symbols among listed states, or the steady state.

They are asked again of listed states. A path from outside a set first meets it at an entrance, so
finitely many of those may stand for an infinite target.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.spelling.piecewise import in_cases
from exactmarkov.errors import InvalidModelError, NoClosedFormError, UndefinedError
from exactmarkov.model.description import Description, StartLaw
from exactmarkov.model.events import (
    Event,
    Steady,
    Where,
    entrances,
    formula_of,
    is_set,
    members,
    union,
)
from exactmarkov.model.explore import search
from exactmarkov.model.finite import Finite
from exactmarkov.model.functions import StateFunction
from exactmarkov.model.parametric import Parametric
from exactmarkov.model.states import Place
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.listed import Listed
from exactmarkov.results.mapping import StateMap
from exactmarkov.results.on_demand import OnDemand, Tabulated
from exactmarkov.solve.arguments import Kind
from exactmarkov.solve.engine import ask, solve
from exactmarkov.solve.obstacles import no_method
from exactmarkov.solve.paths.reasons import Entrances
from exactmarkov.solve.question import Question, questions_of
from exactmarkov.solve.questions.evolution import LawAt
from exactmarkov.solve.questions.longrun import AverageReward, Limit, TimeAverage
from exactmarkov.solve.solver import Solution, Solver
from exactmarkov.solve.window import SEARCH, SEARCH_IN_CASES

R = TypeVar("R")
Q = TypeVar("Q", bound=Question[object])


@dataclass(frozen=True, eq=False)
class Drawn:
    """The place of a start that is drawn from a stationary law on infinitely many states."""

    law: Distribution


def drawn_from(model: Description, law: Distribution) -> StartLaw:
    """Return a stationary law as a start."""
    if not isinstance(law.entries, Listed):
        return {Drawn(law): S.One}
    places = ((model.locate(state, law.entries.region)[0], p) for state, p in law.finite_items())
    return {place: chance for place, chance in places if chance != 0}


def listed_start(model: Parametric, start: StartLaw, region: Region) -> StartLaw:
    """Return a start by places, in one case of its symbols."""
    place, *_ = start
    if place is Steady.START:
        law = ask(model, questions_of(model)["stationary"](model.domain))
        assert isinstance(law, Distribution)
        if not region.decide(law.condition):
            raise UndefinedError("there is no stationary distribution to start from")
        return drawn_from(model.space, law)
    if isinstance(place, Where):
        return dict.fromkeys(entrances(model.space, place, region), S.One)
    return start


def mean_under(law: Distribution, function: StateFunction, region: Region) -> Expr:
    """Return the mean of a function, in one case of the parameters."""
    return region.resolve(law.entries.sums([function], sp.Add, region))


def _entered(
    model: Description, events: Sequence[Event], start: StartLaw | None, region: Region
) -> list[list[Place]]:
    """Return for each of some sets the places at which a path from a start can first meet it."""

    def stops(place: Place) -> list[bool]:
        return [event.contains(model, place, region) for event in events]

    try:
        found = [entrances(model, event, region) for event in events]
    except NoClosedFormError as refusal:
        if not start or not all(map(model.is_concrete, start)):
            raise
        budget = SEARCH_IN_CASES if model.domain.integers else SEARCH
        seen = search(lambda x: {} if any(stops(x)) else model.moves(x, region), start, budget)
        if seen.obstacle:
            raise refusal from None
        return [[x for x in seen.before if stops(x)[n]] for n in range(len(events))]
    for place in () if isinstance(model, Finite) or not start else start:
        for places, is_in in zip(found, stops(place), strict=True):
            if is_in and not any(model.same(place, other, region) for other in places):
                places.append(model.reduced(place, region))
    return found


def listed_question(model: Parametric, question: Q, region: Region) -> Q:
    """Return a question about listed states, in one case of its symbols."""
    space, given = model.space, vars(question)
    kinds = {name: kind for name, kind, _ in question.arguments if given[name] is not None}
    changes: dict[str, Any] = {"region": region}
    start = None
    for name, kind in kinds.items():
        if kind is Kind.START:
            changes[name] = start = listed_start(model, given[name], region)
        elif kind in (Kind.STATE, Kind.END) and isinstance(given[name], Where):
            assert isinstance(space, Finite)
            (changes[name],) = members(space, given[name], region)
    targets = [name for name, kind in kinds.items() if kind is Kind.STATES and given[name]]
    if any(is_set(place) for name in targets for place in given[name]):
        events = [union(space, given[name]) for name in targets]
        by_places = None if not start or isinstance(next(iter(start)), Drawn) else start
        if isinstance(space, Finite) or by_places:
            changes |= dict(zip(targets, _entered(space, events, by_places, region), strict=True))
    return replace(question, **changes)


def _is_open(question: Question[object]) -> bool:
    """Say whether a question needs its answer from each of infinitely many starts."""
    start = question.taken(Kind.START)
    return isinstance(next(iter(start)), Drawn) if start else question.needs_restating


def _from_each_start(model: Description, question: Question[Any]) -> Any:
    """Ask from a general state; then average over the stationary law, if that is the start."""
    region, start = question.region, question.taken(Kind.START)

    def value(place: Place, part: Region) -> Expr:
        found = ask(model, replace(question.but(Kind.START, {place: S.One}), region=part))
        if not isinstance(found, Expr):
            raise no_method(f"{question.what} from the steady state")
        return found

    if not start:
        entries = OnDemand(model, region, Tabulated(formula_of(model, value, region)))
        return StateMap(entries, region, "h" if "probability" in question.name else "m")
    law = next(iter(start)).law
    if isinstance(question, LawAt | Limit | TimeAverage):
        return law
    if any(each.kind is Kind.FLAG and vars(question)[each.name] for each in question.arguments):
        raise no_method("a conditional mean from the steady state")
    if isinstance(question, AverageReward):
        return law.entries.sums([question.reward], sp.Add, region)
    return law.entries.sums([formula_of(model, value, region)], sp.Add, region)


def _joined(region: Region, cases: list[Case[Any]]) -> Any:
    """Join the answers of several cases: formulas, or lists of them by state."""
    found = [value for _, value in cases if not isinstance(value, UndefinedError)]
    if not found:
        raise cases[0].value
    if all(isinstance(value, Expr) for value in found):
        return in_cases(region, cases)
    are_maps = len(found) == len(cases) and all(isinstance(value, StateMap) for value in found)
    if are_maps and all(isinstance(x.entries, Listed) and list(x) == list(found[0]) for x in found):
        values = tuple(
            in_cases(region, [Case(part, x.entries.get(state)) for part, x in cases])
            for state in found[0]
        )
        entries = replace(found[0].entries, values=values, region=region)
        return replace(found[0], entries=entries, _domain=region)
    if len(found) == 1 and isinstance(found[0], Distribution):  # it knows where it exists
        return found[0]
    if all(value == found[0] for value in found) and len(found) == len(cases):
        return found[0]
    raise NoClosedFormError("the answer differs from one state to another; name the state")


def _with_entrances(
    model: Description, question: Question[R], listed: Question[R], found: Solution[R]
) -> Solution[R]:
    """Begin the reasons with where a path meets each infinite set."""
    names = (name for name, kind, _ in question.arguments if kind is Kind.STATES)
    pairs = [(vars(question)[name] or (), vars(listed)[name]) for name in names]
    opening = [
        Entrances(union(model, own), places) for own, places in pairs if any(map(is_set, own))
    ]
    if not opening or isinstance(model, Finite):
        return found
    return replace(
        found, reasons=lambda: [*opening, *later] if (later := [*found.reasons()]) else []
    )


class _BySets(Solver[Parametric]):
    restates = True

    def attempt(self, model: Parametric, question: Question[R]) -> Solution[R] | None:
        if (found := super().attempt(model, question)) is not None:
            return found

        overlaps = []

        def compute(region: Region) -> Solution[R] | UndefinedError:
            try:
                listed = listed_question(model, question, region)
                has_start = any(each.kind is Kind.START for each in question.arguments)
                if has_start and _is_open(listed):
                    return Solution(_from_each_start(model.space, listed))
                try:
                    listed.validate(model)
                except InvalidModelError as error:  # a symbol leaves out this case
                    overlaps.append(error)
                    return UndefinedError(str(error))
                return _with_entrances(model.space, question, listed, solve(model, listed))
            except UndefinedError as error:
                return error

        cases = question.region.cases(compute)
        if len(overlaps) == len(cases):
            raise overlaps[0]
        if len(cases) == 1 and isinstance(only := cases[0].value, Solution):
            return only
        values = [Case(r, x.value if isinstance(x, Solution) else x) for r, x in cases]
        return Solution(_joined(question.region, values))


BY_SETS = _BySets("sets of states", lambda model: model)
