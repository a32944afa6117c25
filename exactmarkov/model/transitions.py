"""Sets of moves, written "a -> b" or as a rule, and the rewards that they earn."""

from __future__ import annotations

import re
from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra import names
from exactmarkov.algebra.printing import label
from exactmarkov.algebra.regions.region import Region
from exactmarkov.errors import InvalidModelError
from exactmarkov.model.description import Description
from exactmarkov.model.events import Among, Event, Where, declared, formula_of, place_at
from exactmarkov.model.finite import Finite
from exactmarkov.model.functions import MeanReward, StateFunction, is_table
from exactmarkov.model.rules import rule_as_move
from exactmarkov.model.states import Place
from exactmarkov.syntax.builder import Rule
from exactmarkov.syntax.grammar import quoted
from exactmarkov.syntax.parser import parse

_ARROW = re.compile("->|→")


@dataclass(frozen=True)
class Transitions:
    """The moves from a set to one place, or to the point that some formulas in the state give."""

    source: Event
    target: Place | sp.Tuple

    def end(self, model: Description, place: Place, region: Region) -> Place | None:
        """Return where the move from a place leads, if it is one of the sources."""
        if not self.source.contains(model, place, region):
            return None
        if not isinstance(self.target, sp.Tuple):
            return self.target
        point = [region.resolve(model.value_at(entry, place)) for entry in self.target]
        return place_at(model, point, region)

    def weight(self, model: Description, place: Place, region: Region) -> Expr:
        """Return the probability or the rate of the move from a place."""
        if (end := self.end(model, place, region)) is None:
            return S.Zero
        steps, wanted = model.steps(place, region).items(), Among(frozenset([end]))
        return sp.Add(*(w for other, w in steps if wanted.contains(model, other, region)))


def read_transitions(model: Description, text: str, region: Region) -> tuple[Transitions, Region]:
    """Read a move between two labels, or a rule such as "k -> k - 1 if k > 2"."""
    if isinstance(model, Finite):
        for arrow in _ARROW.finditer(text):
            source, target = map(model.spelled, (text[: arrow.start()], text[arrow.end() :]))
            if source is not None and target is not None:
                return Transitions(Among(frozenset([source])), target), region
        if model.width != len(model.variables):
            states = ", ".join(map(label, model.states[:8])) + ", …" * (len(model.states) > 8)
            raise InvalidModelError(
                f"{quoted(text)} is not a move between two states; the states are {states}"
            )
    if not isinstance(rule := parse(text), Rule) or rule.spread is not S.true:
        raise InvalidModelError(f"{quoted(text)} is not a move, such as '0 -> 1' or 'k -> k - 1'")
    reader = model.naming(region).reader([])
    rule = Rule(*(reader.adopt(part, text) for part in rule))
    sides = [side if isinstance(side, sp.Tuple) else sp.Tuple(side) for side in rule[:2]]
    if any(len(side) != len(model.variables) for side in sides):
        raise InvalidModelError(
            f"in {quoted(text)} both sides must be states with {len(model.variables)} coordinate(s)"
        )
    if not rule.source.free_symbols:
        for side in sides:
            if not side.free_symbols:
                model.locate(tuple(map(int, side)) if len(side) > 1 else side[0], region)
    own = dict(zip(model.coordinates, model.variables, strict=False))
    own = own if len(own) == len(model.variables) else {}
    own[reader.named(names.STATE_NAME)] = model.variables[0]
    move = rule_as_move(text, Rule(*(part.xreplace(own) for part in rule)), S.One, model.variables)
    region = declared(model, move.guard, region)
    region = region.declare(sp.Tuple(*move.target).free_symbols - {*model.variables}, integer=True)
    return Transitions(Where(move.guard), sp.Tuple(*move.target)), region


def _is_move(model: Description, key: Hashable) -> bool:
    return isinstance(key, str) and bool(_ARROW.search(key)) and not model.is_state(key)


def read_reward(model: Description, given: object, region: Region) -> tuple[StateFunction, Region]:
    """Read a reward. What a move earns counts, times its weight, at the state that it leaves.

    That leaves each mean as it is, unless gains and losses cancel in it and are both infinite. So
    the result keeps the `gross` reward, in which they add up.
    """
    if isinstance(given, MeanReward):
        mean, region = model.function(given, region)
        return mean._replace(gross=mean._replace), region
    if not is_table(given) or not (keys := [key for key in given if _is_move(model, key)]):
        return model.function(given, region)
    by_state, region = model.function({k: x for k, x in given.items() if k not in keys}, region)
    moves = []
    for key in keys:
        transitions, region = read_transitions(model, str(key), region)
        amount, region = model.function({...: given[key]}, region)
        moves.append((transitions, amount))

    def earned(is_gross: bool, place: Place, part: Region) -> Expr:
        parts = [part.resolve(by_state.at(place))]
        for transitions, amount in moves:
            if (weight := transitions.weight(model, place, part)) != 0:
                parts.append(weight * part.resolve(amount.at(place)))
        return sp.Add(*(x * part.sign(x) for x in parts) if is_gross else parts)

    net = formula_of(model, partial(earned, False), region)
    return net._replace(gross=partial(formula_of, model, partial(earned, True), region)), region
