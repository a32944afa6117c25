"""Any question about one model, answered on another that differs only in the labels of its states.

Steps of one on an interval with an end are a birth-death model on the levels of the states; and a
birth-death model is a set of rules, which the methods for levels may solve. A question goes across
by the kinds of its arguments, and its result comes back by its type.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import singledispatch
from typing import Any, TypeVar

import sympy as sp
from sympy import Expr, S
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.names import K
from exactmarkov.errors import MarkovError, NoClosedFormError, UndecidedError
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.countable import Countable
from exactmarkov.model.description import Description
from exactmarkov.model.from_rules import with_rules
from exactmarkov.model.functions import StateFunction
from exactmarkov.model.parametric import Parametric
from exactmarkov.model.states import Lattice, Place
from exactmarkov.model.steps_of_one import Numbered, StepsOfOne
from exactmarkov.results.classification import Classification, Ground, with_note
from exactmarkov.results.entries import Entries
from exactmarkov.results.hitting_time import HittingTime
from exactmarkov.results.indexed import Indexed
from exactmarkov.results.listed import Listed
from exactmarkov.results.mapping import StateMap
from exactmarkov.results.reasons import Reason, Reasons
from exactmarkov.results.series import Series, with_terms
from exactmarkov.series.cases import SeqInCases
from exactmarkov.solve.arguments import Kind
from exactmarkov.solve.classes import BY_CLASSES
from exactmarkov.solve.engine import solve
from exactmarkov.solve.equations import FirstStep
from exactmarkov.solve.levels import LEVELS
from exactmarkov.solve.question import Question
from exactmarkov.solve.questions.hitting import FirstStepSolution
from exactmarkov.solve.solver import Solution, Solver, Witness, described_as

R = TypeVar("R")
Q = TypeVar("Q", bound=Question[object])


class Restated(Reason):
    """The reasons for the same answer on another model."""

    model: Description
    reasons: list[object]


class Renumbered(Restated):
    """That model has the `level` of each state as its label; a `result` by state is the own."""

    level: Expr
    result: StateMap | None = None


def _restated(
    kind: type[Restated], model: Description, reasons: Callable[[], Iterable[object]], *more: Any
) -> Reasons:
    return lambda: [kind(model, found, *more)] if (found := list(reasons())) else []


def _is_portable(question: Question[object]) -> bool:
    """Say whether each place in a question has a known kind, and its result holds no place."""
    is_read = all(kind not in (Kind.VERBATIM, Kind.SENTENCE) for _, kind, _ in question.arguments)
    return isinstance(question, FirstStepSolution) or (bool(question.name) and is_read)


def carried(
    question: Q, place: Callable[[Place], Place], function: Callable[[StateFunction], StateFunction]
) -> Q:
    """Return a question with other places."""

    def by_place(table: Mapping[Place, Expr]) -> dict[Place, Expr]:
        return {place(each): value for each, value in table.items()}

    ways: dict[Kind, Callable[[Any], object]] = {
        Kind.STATE: place,
        Kind.END: place,
        Kind.STATES: lambda places: list(map(place, places)),
        Kind.PATH: lambda places: list(map(place, places)),
        Kind.START: by_place,
        Kind.REWARD: function,
    }
    changes: dict[str, Any] = {}
    for name, kind, _ in question.arguments:
        if kind in ways and (value := getattr(question, name)) is not None:
            changes[name] = ways[kind](value)
    if isinstance(question, FirstStepSolution):
        boundary, reward, *rest = question.problem
        changes["problem"] = FirstStep(by_place(boundary), function(reward), *rest)
    return replace(question, given={}, **changes)


def _witnesses(found: Solution[R], place: Callable[[Place], Place]) -> list[Witness]:
    def carried_back(x: Witness) -> Witness:
        return lambda each, region: x(place(each), region)

    return list(map(carried_back, found.witnesses))


class _ByLevels(Solver[Countable]):
    def attempt(self, model: Parametric, question: Question[R]) -> Solution[R] | None:
        if not (isinstance(model, Countable) and _is_portable(question) and model.line):
            return None
        line, states = model.line
        level = states.layout.level
        asked, numbering = carried(question, level, states.by_level), level(model.coordinates)
        try:
            found = solve(line, asked)
        except MarkovError as error:  # its message speaks of levels
            error.reasons = _restated(Renumbered, line, error.reasons, numbering)
            raise error.after(f"{states.numbering}, ") from None
        result = _back(found.value, states)
        by_state = result if isinstance(result, StateMap) else None
        reasons = _restated(Renumbered, line, found.reasons, numbering, by_state)
        return Solution(result, reasons, _witnesses(found, level))


class _Twin(Countable):
    """The rules of a birth-death model. Its questions are not sent back there."""

    line = None


class _ByRules(Solver[BirthDeath]):
    def attempt(self, model: Parametric, question: Question[R]) -> Solution[R] | None:
        if not (isinstance(model, BirthDeath) and _is_portable(question)):
            return None
        common = model.common_fields()
        twin = model.answers.remember("as rules", lambda: with_rules(model.rules, _Twin, **common))

        def point(k: Place) -> Place:
            return (model.state(k),)

        asked = carried(question, point, twin.adopted)
        with suppress(NoClosedFormError, UndecidedError):  # the earlier refusal says more
            if found := BY_CLASSES.attempt(twin, asked) or LEVELS.attempt(twin, asked):
                reasons = _restated(Restated, twin, found.reasons)
                return Solution(found.value, reasons, _witnesses(found, point))
        return None


AS_BIRTH_DEATH = _ByLevels("steps of one on any interval", described_as(Countable))
AS_RULES = _ByRules("birth–death models as rules", described_as(BirthDeath))


@singledispatch
def _back(result: Any, states: Numbered) -> Any:
    """Return a result in the model's own states."""
    if isinstance(result, int | Expr | Boolean | HittingTime):  # it names no state
        return result
    raise NoClosedFormError("the answer cannot be written in the model's own states")


def _member(item: Any, states: Numbered) -> Any:
    """In a collection, a number is a state."""
    return states.state(sp.sympify(item)) if isinstance(item, int | Expr) else _back(item, states)


@_back.register
def _list(result: list, states: Numbered) -> list[Any]:  # type: ignore[type-arg]
    return [_member(item, states) for item in states.in_order(result)]


@_back.register
def _class(result: frozenset, states: Numbered) -> frozenset[Hashable]:  # type: ignore[type-arg]
    return frozenset(_member(item, states) for item in result)


@_back.register
def _set(result: sp.Set, states: Numbered) -> sp.Set:
    if isinstance(result, sp.Range):
        span = StepsOfOne(states.layout, S.One, S.One, result.start, result.stop - 1)
        return Lattice(rules=span.rules()).labels
    return result.func(*(_member(part, states) for part in result.args), evaluate=False)


@_back.register
def _model(result: BirthDeath, states: Numbered) -> Countable:
    steps = StepsOfOne(states.layout, result.up, result.down, result.lowest, result.capacity)
    return with_rules(steps.rules(), **result.common_fields())


@_back.register
def _mapping(result: StateMap, states: Numbered) -> StateMap:
    return replace(result, entries=_back(result.entries, states))


@_back.register
def _series(result: Series, states: Numbered) -> Series:
    return with_terms(result, lambda terms: _back(terms, states))


@_back.register
def _verdicts(result: Classification, states: Numbered) -> Classification:
    if states.layout.templates == ((K,),):
        return result
    return with_note(result, Ground(states.numbering))


@_back.register
def _entries(result: Entries, states: Numbered) -> Entries:
    """A list keeps its form, unless it is a law whose states would hold symbols."""
    has_symbols = sp.Tuple(*states.layout.point(0)).free_symbols
    if isinstance(result, Listed) and not (result.rest and has_symbols):
        labels, values = _list(list(result.labels), states), states.in_order(list(result.values))
        rest = result.rest and states.points
        return Listed(tuple(labels), tuple(values), result.region, states.coordinates, rest)
    if not isinstance(result, Indexed):
        term = result.get(j := sp.Dummy("j")).xreplace({j: K})
        result = Indexed(SeqInCases.of(term, states.lowest, states.capacity, result.region))
    return replace(result, coordinates=states.coordinates, levels=states)
