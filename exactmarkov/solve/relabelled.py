"""Any question about one model, answered on another that differs only in the labels of its states.

Steps of one on an interval with an end are a birth-death model on the levels of the states; and a
birth-death model is a set of rules, which the methods for levels may solve. A question goes across
by the kinds of its arguments, and its result comes back by its type.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import singledispatch
from typing import Any, TypeVar

import sympy as sp
from sympy import Expr, S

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
from exactmarkov.results.classification import Classification, Ground
from exactmarkov.results.entries import Entries, Indexed, Listed
from exactmarkov.results.mapping import StateMap
from exactmarkov.results.reasons import Reason, Reasons
from exactmarkov.results.series import Series
from exactmarkov.series.cases import SeqInCases
from exactmarkov.solve.arguments import Kind
from exactmarkov.solve.engine import solve
from exactmarkov.solve.levels import LEVELS
from exactmarkov.solve.question import Question
from exactmarkov.solve.solver import Solution, Solver, described_as

R = TypeVar("R")


class Restated(Reason):
    """The reasons for the same answer on another model, whose states may be numbered by `level`."""

    model: Description
    reasons: list[object]
    level: Expr | None


def _restated(model: Description, reasons: Callable[[], Any], level: Expr | None) -> Reasons:
    def lazily() -> Iterator[Reason]:
        if found := list(reasons()):
            yield Restated(model, found, level)

    return lazily


def _carried(
    question: Question[R],
    place: Callable[[Place], Place],
    function: Callable[[StateFunction], StateFunction],
) -> Question[R] | None:
    """Return a question with other places, unless an argument is still in the user's words."""
    changes: dict[str, Any] = {}
    for name, kind, _ in question.arguments:
        if kind is Kind.VERBATIM:
            return None
        if (value := getattr(question, name)) is None:
            continue
        if kind is Kind.STATE:
            changes[name] = place(value)
        elif kind in (Kind.STATES, Kind.PATH):
            changes[name] = list(map(place, value))
        elif kind is Kind.START:
            changes[name] = {place(each): chance for each, chance in value.items()}
        elif kind is Kind.REWARD:
            changes[name] = function(value)
    return replace(question, given={}, **changes)


class _ByLevels(Solver[Countable]):
    def attempt(self, model: Parametric, question: Question[R]) -> Solution[R] | None:
        if not isinstance(model, Countable) or model.line is None:
            return None
        line, states = model.line
        level = states.layout.level
        if (asked := _carried(question, level, states.by_level)) is None:
            return None
        try:
            found = solve(line, asked)
        except MarkovError as error:  # its message speaks of levels
            error.reasons = _restated(line, error.reasons, level(model.coordinates))
            raise error.after(f"{states.numbering}, ") from None
        witness = found.witness and (lambda point, part: found.witness(level(point), part))
        reasons = _restated(line, found.reasons, level(model.coordinates))
        return Solution(_back(found.value, states), reasons, witness)


class _ByRules(Solver[BirthDeath]):
    def attempt(self, model: Parametric, question: Question[R]) -> Solution[R] | None:
        if not isinstance(model, BirthDeath):
            return None
        twin = model.domain.remember(("as rules", model), lambda: with_rules(model, model.rules))
        asked = _carried(question, lambda k: (model.state(k),), twin.adopted)
        # Why the birth-death methods failed says more than why these do.
        with suppress(NoClosedFormError, UndecidedError):
            if asked and (found := LEVELS.attempt(twin, asked)):
                witness = found.witness and (lambda k, part: found.witness((model.state(k),), part))
                return replace(found, reasons=_restated(twin, found.reasons, None), witness=witness)
        return None


AS_BIRTH_DEATH = _ByLevels("steps of one on any interval", described_as(Countable))
AS_RULES = _ByRules("birth–death models as rules", described_as(BirthDeath))


@singledispatch
def _back(result: Any, states: Numbered) -> Any:
    """Return a result in the model's own states. A number, or the law of a time, names none."""
    return result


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
    return with_rules(result, steps.rules())


@_back.register
def _mapping(result: StateMap, states: Numbered) -> StateMap:
    return replace(result, entries=_back(result.entries, states))


@_back.register
def _series(result: Series, states: Numbered) -> Series:
    return replace(result, _build=lambda: _back(result.entries, states))


@_back.register
def _verdicts(result: Classification, states: Numbered) -> Classification:
    if states.layout.templates == ((K,),):
        return result
    note = Ground(states.numbering)
    return replace(result, _grounds=lambda *case: [note, *result._grounds(*case)])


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
