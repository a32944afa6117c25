"""Sets of states and lists of classes, listed or given by a condition on the state."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

import sympy as sp
from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra import names
from exactmarkov.algebra.printing import label
from exactmarkov.errors import InvalidModelError, UndecidedError
from exactmarkov.syntax.reader import is_hashable
from exactmarkov.teach.check import notation
from exactmarkov.teach.check.comparison import Claim
from exactmarkov.teach.check.scope import Mismatch, Scope
from exactmarkov.teach.check.tables import coordinates, named_state

_EMPTY = ("", "none", "∅")
_COMPARISON = re.compile("[<>=≤≥≠]")
_DOTS = ("...", "…", ...)


def _members(value: Any) -> list[Any]:
    if value is None or (isinstance(value, str) and value.strip().lower() in _EMPTY):
        return []
    if isinstance(value, Mapping):
        raise InvalidModelError("give the states as a set or a list, not as a dict")
    if isinstance(value, sp.FiniteSet):
        return list(value)
    members = notation.items(value)
    return [value] if members is None else members


def _listed(value: Any, states: Sequence[Any], scope: Scope) -> frozenset[Any]:
    if isinstance(value, str | tuple) and (one := named_state(value, states)) in states:
        return frozenset([one])
    members, known = [named_state(member, states) for member in _members(value)], set(states)
    if unknown := [x for x in members if not is_hashable(x) or x not in known]:
        raise InvalidModelError(f"{min(map(label, unknown))} in the answer is not a state")
    return frozenset(members)


def _letters(scope: Scope) -> tuple[Symbol, ...]:
    if scope.model is not None and len(scope.model.coordinates) > 1:
        return scope.model.coordinates
    return (names.unused("jkin", scope.known),)


def _membership(value: Any, letters: tuple[Symbol, ...], scope: Scope) -> Boolean:
    """Return the condition on the state for belonging to a set."""
    if isinstance(value, sp.Union | sp.Intersection | sp.Complement):
        parts = [_membership(part, letters, scope) for part in value.args]
        if isinstance(value, sp.Complement):
            return parts[0] & ~parts[1]
        return sp.Or(*parts) if isinstance(value, sp.Union) else sp.And(*parts)
    if isinstance(value, sp.ProductSet):
        pairs = zip(value.args, letters, strict=True)
        return sp.And(*(_membership(part, (letter,), scope) for part, letter in pairs))
    if isinstance(value, sp.ConditionSet):
        own = dict(zip(coordinates(value.sym), letters, strict=True))
        return value.condition.xreplace(own) & _membership(value.base_set, letters, scope)
    if isinstance(value, sp.Range):
        first, stop, step = (scope.formula(x) for x in value.args)
        if step.is_positive and (step == 1 or first.is_finite is not False):
            return _progression(letters[0], first, stop - 1, step)
    if value is S.Integers or value is S.EmptySet:
        return S.true if value is S.Integers else S.false
    if value is S.Naturals or value is S.Naturals0:
        return letters[0] >= value.inf
    if isinstance(value, sp.Set) and not isinstance(value, sp.FiniteSet):
        raise UndecidedError(f"there is no method for comparing the set {value} with another")
    if isinstance(value, str) and value.strip().lower() in ("all", "all states"):
        return S.true
    if (isinstance(value, str) and _COMPARISON.search(value)) or (
        isinstance(value, Boolean) and not isinstance(value, sp.Expr)
    ):
        meanings = dict.fromkeys(scope.state_letters(), letters[0]) if len(letters) == 1 else {}
        inner = (notation.unbracketed(value) or value) if isinstance(value, str) else value
        condition = scope.condition(inner, [*meanings, *letters])
        if len(condition.free_symbols & set(meanings)) > 1:
            raise InvalidModelError("use one letter for the state in a condition")
        return condition.xreplace(meanings)
    members = _members(value)
    dots = [n for n, member in enumerate(members) if member in _DOTS]
    if not dots:
        return sp.Or(*(sp.And(*map(sp.Eq, letters, _point(m, scope))) for m in members))
    before, after = (
        list(map(scope.formula, x)) for x in (members[: dots[0]], members[dots[0] + 1 :])
    )
    steps = {b - a for a, b in pairwise(before)} or {S.One}
    if not before or len(steps) > 1 or after[1:] or not (step := steps.pop()).is_positive:
        raise InvalidModelError("write a long set as {1, 2, …} or {1, …, N}, or as a condition")
    return _progression(letters[0], before[0], after[0] if after else S.Infinity, step)


def _point(member: Any, scope: Scope) -> tuple[Expr, ...]:
    """Read one member of a set, and refuse it if it is no state."""
    parts = notation.items(member) if isinstance(member, str) else coordinates(member)
    point = tuple(map(scope.formula, parts or ()))
    scope.locating(point[0] if len(point) == 1 else point)
    return point


def _progression(j: Symbol, first: Expr, last: Expr, step: Expr) -> Boolean:
    ends = [j >= first] * (not first.is_infinite) + [j <= last] * (not last.is_infinite)
    return sp.And(*ends, step == 1 or sp.Eq(sp.Mod(j - first, step), 0))


def set_claims(answer: Any, right: Any, states: Any, scope: Scope) -> Iterator[Claim]:
    """Set a set of states against the right one."""
    if isinstance(states, tuple):
        given = _listed(answer, states, scope)
        if extra := [s for s in states if s in given and s not in right]:
            raise Mismatch(f"State {label(extra[0])} does not belong in the answer.")
        if given != frozenset(right):
            raise Mismatch("A state is missing from the answer.")
    elif not (isinstance(answer, sp.Set) and answer == right):
        letters = _letters(scope)
        region = scope.locating(letters if letters[1:] else letters[0]).region
        given, true = (_membership(x, letters, scope) for x in (answer, right))
        yield Claim(given, true, region, "Membership of the set")


def as_list(answer: Any, states: Any) -> list[Any]:
    """Return the classes of an answer; a lone class may stand without a list around it."""
    members = [answer] if isinstance(answer, sp.Set) else _members(answer)
    if isinstance(answer, str) and (inner := notation.unbracketed(answer)) and "{" not in inner:
        members = members if answer.strip()[0] == "[" else [answer]

    def is_class(member: Any) -> bool:
        if isinstance(states, tuple):
            return isinstance(member, list) or named_state(member, states) not in states
        if isinstance(member, str):
            return (
                member[:1] in "{[" or member.startswith("all") or bool(_COMPARISON.search(member))
            )
        return isinstance(member, list | set | frozenset | range | sp.Set | sp.Rel | sp.And)

    return members if all(map(is_class, members)) else [answer]
