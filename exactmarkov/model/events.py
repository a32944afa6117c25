"""Sets of states, listed or given by a condition, and the arguments of questions that name them."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import lru_cache, partial
from typing import Any, TypeAlias, TypeGuard

import sympy as sp
from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.compiled import in_python
from exactmarkov.algebra.names import STATE
from exactmarkov.algebra.printing import mentioned, text
from exactmarkov.algebra.regions.conditions import assuming
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import ANY
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.errors import InvalidModelError, NoClosedFormError, UnknownStateError
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.countable import Countable
from exactmarkov.model.description import Description, StartLaw
from exactmarkov.model.finite import Finite
from exactmarkov.model.functions import StateFunction, read_event, with_constants
from exactmarkov.model.rules import Rules, bounds, volume
from exactmarkov.model.states import Place, as_point
from exactmarkov.syntax.parser import parse
from exactmarkov.syntax.reader import Reader, collected, is_collection

_LISTED = 200  # for speed: on an unlisted model, a larger set is kept as its condition


class Steady(Enum):
    """The place of a start that is drawn from the stationary law."""

    START = auto()


@dataclass(frozen=True)
class Among:
    """Some places, or all the others."""

    places: frozenset[Place]
    inside: bool = True
    _types: frozenset[type] = field(
        init=False
    )  # the position 1 is not the number 1 of another model

    def __post_init__(self) -> None:
        object.__setattr__(self, "_types", frozenset(map(type, self.places)))

    def __invert__(self) -> Among:
        return Among(self.places, not self.inside)

    def contains(self, model: Description, place: Place, region: Region) -> bool:
        """Say whether a place is in the set."""
        is_listed = place in self.places
        if not (is_listed or isinstance(model, Finite)):
            is_listed = any(model.same(place, other, region) for other in sp.ordered(self.places))
        return is_listed == self.inside

    def condition_on(self, model: Description) -> Boolean:
        """Return the condition on the `variables` of a model whose states are points."""
        points = (as_point(model.state(place)) for place in self.places)
        listed = sp.Or(*(sp.And(*map(sp.Eq, model.variables, point)) for point in points))
        return listed if self.inside else sp.to_nnf(~listed, simplify=False)


@dataclass(frozen=True)
class Where:
    """The states at which a condition on the model's `variables` holds."""

    condition: Boolean

    def __invert__(self) -> Where:
        return Where(sp.to_nnf(~self.condition, simplify=False))

    def contains(self, model: Description, place: Place, region: Region) -> bool:
        """Say whether a place is in the set."""
        point = as_point(model.state(place))
        quick = _compiled(self.condition, model.variables)
        if quick and len(point) == len(model.variables) and all(type(x) is int for x in point):
            with suppress(ZeroDivisionError):
                return bool(quick(point))
        return region.decide(model.value_at(self.condition, place))

    def condition_on(self, model: Description) -> Boolean:
        """Return the condition."""
        return self.condition


Event: TypeAlias = Among | Where


@lru_cache(maxsize=256)
def _compiled(condition: Boolean, variables: Sequence[Symbol]) -> Callable[[Any], Any] | None:
    return in_python(condition, variables)


def is_set(place: object) -> bool:
    """Say whether something stands for states that have still to be found."""
    return isinstance(place, Among | Where | Steady)


def is_list(event: object) -> TypeGuard[Among]:
    """Say whether a set is given by its members, and not by the others or by a condition."""
    return isinstance(event, Among) and event.inside


def as_target(event: Event) -> list[Place]:
    """Return a set as a named question takes it: its members, or else the set itself."""
    return list(sp.ordered(event.places)) if is_list(event) else [event]


def has_finitely_many(model: Description) -> bool:
    """Say whether the states are listed, or lie on a line with a top, which may be a symbol."""
    is_capped = isinstance(model, BirthDeath) and model.capacity is not S.Infinity
    return is_capped or isinstance(model, Finite)


def union(model: Description, members: Sequence[Place | Event]) -> Event:
    """Return the set of some places and sets."""
    sets = [each for each in members if isinstance(each, Among | Where)]
    listed = Among(frozenset(each for each in members if each not in sets))
    if len(members) == 1 and sets:
        return sets[0]
    if len(lists := list(filter(is_list, sets))) == len(sets):
        return Among(listed.places.union(*(each.places for each in lists)))
    return satisfying(model, sp.Or(*(each.condition_on(model) for each in [listed, *sets])))


def intersection(model: Description, one: Event, other: Event) -> Event:
    """Return the states that are in two sets."""
    if (
        isinstance(one, Among)
        and isinstance(other, Among)
        and (isinstance(model, Finite) or all(map(model.is_concrete, one.places | other.places)))
    ):
        if one.inside == other.inside:
            places = one.places & other.places if one.inside else one.places | other.places
            return Among(places, one.inside)
        kept, dropped = (one, other) if one.inside else (other, one)
        return Among(kept.places - dropped.places)
    return satisfying(model, one.condition_on(model) & other.condition_on(model))


def satisfying(model: Description, condition: Boolean) -> Event:
    """Return the set of a condition, as a list if that is free of symbols, and can be had."""
    event, region = Where(condition), model.domain
    if not condition.free_symbols <= set(model.variables):
        return event
    if isinstance(model, Finite):
        return Among(frozenset(members(model, event, region)))
    for inside, side in ((True, event), (False, ~event)):
        rules, test = _in_rules(model, side)
        box = bounds(test & rules.where, rules.coordinates)
        if not rules.sizes and (count := volume(box)).is_Integer and count <= _LISTED:
            points = itertools.product(*(range(low, high + 1) for low, high in box))
            places = (place_at(model, point, region) for point in points if rules.inside(point))
            return Among(frozenset(p for p in places if side.contains(model, p, region)), inside)
    return event


def members(model: Finite, event: Event, region: Region) -> list[int]:
    """List a set of states of a finite model."""
    return [i for i in range(len(model.states)) if event.contains(model, i, region)]


def _in_rules(model: Description, event: Event) -> tuple[Rules, Boolean]:
    """Return the rules of an unlisted model, and a set as a condition on their coordinates."""
    assert isinstance(model, BirthDeath | Countable)
    names = dict(zip(model.variables, model.rules.coordinates, strict=True))
    return model.rules, event.condition_on(model).xreplace(names)


def place_at(model: Description, point: Sequence[Expr | int], region: Region) -> Place | None:
    """Return the place with some coordinates; in a finite model, None if there is none."""
    entries = tuple(map(sp.sympify, point))
    if isinstance(model, Finite):
        if not sp.Tuple(*entries).free_symbols:
            return model.index.get(entries if len(entries) > 1 else entries[0])
        there = Where(sp.And(*map(sp.Eq, model.variables, entries)))
        return next(iter(members(model, there, region)), None)
    return model.reduced(entries[0] if isinstance(model, BirthDeath) else entries, region)


def entrances(model: Description, event: Event, region: Region) -> list[Place]:
    """Return finitely many states of a set, among which are all that a move from outside reaches.

    Raises
    ------
    NoClosedFormError
        If linear bounds do not show that there are finitely many.
    """
    if isinstance(model, Finite):
        return members(model, event, region)
    if is_list(event):
        return [model.reduced(place, region) for place in sp.ordered(event.places)]
    rules, inside = _in_rules(model, event)
    found: list[Place] = []
    for point in _crossings(rules, inside, region):
        place = place_at(model, point, region)
        is_in = region.decide(rules.where_at(point)) and event.contains(model, place, region)
        if is_in and not any(model.same(place, other, region) for other in found):
            found.append(place)
    return found


def _crossings(rules: Rules, inside: Boolean, region: Region) -> Iterator[Sequence[Expr]]:
    """Yield the ends of the moves in a box round all that lead into a set."""
    for move in rules.moves:
        landing = rules.at(inside & rules.where, move.target)
        crossing = sp.to_nnf(rules.where & move.guard & move.over & ~inside & landing, False)
        variables = rules.variables(move)
        for cube in sp.Or.make_args(sp.to_dnf(crossing, simplify=False)):
            box = [tuple(map(region.resolve, ends)) for ends in bounds(cube, variables)]
            if any(not region.at_most(low, high) for low, high in box):
                continue
            used = [x for x in variables if sp.Tuple(*move.target).has(x)]
            box = [region.reduce(sp.Tuple(*box[variables.index(x)])) for x in used]
            if not (count := volume(box)).is_Integer or count > _LISTED:
                raise NoClosedFormError(
                    f"the set where {text(inside)} may be entered at too many states to list; "
                    "truncated(m) gives a finite model"
                )
            ranges = ([low + n for n in range(high - low + 1)] for low, high in box)
            for point in itertools.product(*ranges):
                yield sp.Tuple(*move.target).xreplace(dict(zip(used, point, strict=True)))


# Reading.


def _is_condition(given: object) -> bool:
    if isinstance(given, str):
        with suppress(InvalidModelError):
            given = parse(given)
    return isinstance(given, Boolean) and not isinstance(given, Expr)


def declared(model: Description, condition: Boolean, region: Region) -> Region:
    """Declare the new symbols of a condition on the state; a threshold ranges over the states."""
    indicator = sp.Piecewise((1, condition), (0, True), evaluate=False)
    whole = not isinstance(model, Finite) or model.width is not None
    return with_constants(region, [indicator], model.variables, model.has_negative_states, whole)


def read_state(model: Description, given: object, region: Region) -> tuple[Place | Where, Region]:
    """Read one state. Among listed numbers, one with a symbol stays a condition."""
    try:
        return model.locate(given, region)
    except UnknownStateError:
        if isinstance(model, Finite) and (found := _among_numbers(model, given, region)):
            return found
        raise


def _among_numbers(model: Finite, given: object, region: Region) -> tuple[Where, Region] | None:
    entries = given if isinstance(given, tuple | sp.Tuple) else (given,)
    if not len(entries) == model.width == len(model.variables):
        return None
    try:
        point = sp.Tuple(*map(Reader(region.symbols, entries).formula, entries))
    except InvalidModelError:
        return None
    new = point.free_symbols - set(region.symbols)
    is_word = isinstance(given, str) and any(len(text(symbol).split("_")[0]) > 1 for symbol in new)
    if is_word or not point.free_symbols:  # a word is more likely a wrong label than a symbol
        return None
    is_state = _is_listed(model, point)
    region = region.declare(new, ANY, integer=True)
    if not all(map(region.is_integer, point)) or not (part := assuming(region, is_state)):
        return None
    if point.has(*model.variables):
        raise InvalidModelError(
            f"{mentioned(given)} has the name of a coordinate; use other letters for a state"
        )
    return Where(sp.And(*map(sp.Eq, model.variables, point))), part


def _is_listed(model: Finite, point: sp.Tuple) -> Boolean:
    """Return the condition under which a point is one of some labels."""
    labels = [as_point(state) for state in model.states]
    box = [(min(column), max(column)) for column in zip(*labels, strict=True)]
    within = sp.And(*((x >= low) & (x <= high) for x, (low, high) in zip(point, box, strict=True)))
    if volume(sp.sympify(box)) == len(labels):
        return within
    return within & sp.Or(*(sp.And(*map(sp.Eq, point, label)) for label in labels))


def read_states(model: Description, given: object, region: Region) -> tuple[list[Place], Region]:
    """Read a state, a condition, or a set or list of those. What cannot be listed stays a set."""
    several = is_collection(given) and not model.is_state(given)
    found: list[Place] = []
    for member in collected(given) if several else [given]:
        if model.is_state(member) or not _is_condition(member):
            place, region = read_state(model, member, region)
            found.append(place)
            continue
        condition = read_event(member, model.naming(region)).xreplace({STATE: model.variables[0]})
        event, region = satisfying(model, condition), declared(model, condition, region)
        found += as_target(event)
    return list(dict.fromkeys(found)), region


def read_end(model: Description, given: object, region: Region) -> tuple[Place | Event, Region]:
    """Read a state as its place, and anything more as one set."""
    found, region = read_states(model, given, region)
    return found[0] if len(found) == 1 else union(model, found), region


def is_steady(model: Description, start: object) -> bool:
    """Say whether a start is the word for the stationary law, and no label."""
    return isinstance(start, str) and start == "stationary" and not model.is_state(start)


def read_start(model: Description, given: object, region: Region) -> tuple[StartLaw, Region]:
    """Read a start, which may also be "stationary", or a symbol among listed numbers."""
    if is_steady(model, given):
        return {Steady.START: S.One}, region
    if not isinstance(given, str | Expr | tuple) or isinstance(given, sp.MatrixBase):
        return model.start(given, region)
    place, region = read_state(model, given, region)
    return {place: S.One}, region


def general_place(model: Description, region: Region) -> tuple[Place, Region]:
    """Return a place of an unlisted model whose coordinates range over all the states."""
    point = tuple(sp.Dummy("i") for _ in model.variables)
    return model.locate(point if len(point) > 1 else point[0], region)


def formula_of(
    model: Description, value: Callable[[Place, Region], Expr], region: Region
) -> StateFunction:
    """Return a function of the state, given its value at any place."""
    if isinstance(model, Finite):
        places = range(len(model.states))
        return StateFunction({i: answer(region, partial(value, i)) for i in places})
    place, states = general_place(model, region)
    formula = answer(states, partial(value, place))
    rest = formula.xreplace(dict(zip(as_point(place), model.variables, strict=True)))
    return StateFunction({}, rest, model.variables)
