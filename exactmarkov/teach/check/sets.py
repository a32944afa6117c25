"""Sets of states and lists of classes, listed or given by a condition on the state."""

import re
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

import sympy as sp
from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra import names
from exactmarkov.algebra.printing import label
from exactmarkov.errors import InvalidModelError, UndecidedError
from exactmarkov.syntax.reader import is_hashable
from exactmarkov.syntax.splitting import split, unbracketed
from exactmarkov.teach.check import notation
from exactmarkov.teach.check.comparison import Claim
from exactmarkov.teach.check.scope import Mismatch, Scope, is_logical
from exactmarkov.teach.check.states import as_state, coordinates, in_letters, named_state

_EMPTY = ("", "none", "∅")
_COMPARISON = re.compile("[<>=≤≥≠]")
_DOTS = ("...", "…", ...)


def _members(value: object) -> list[Any]:
    if value is None or (isinstance(value, str) and value.strip().lower() in _EMPTY):
        return []
    if isinstance(value, Mapping):
        raise InvalidModelError("give the states as a set or a list, not as a dict")
    if isinstance(value, sp.FiniteSet):
        return list(value)
    if isinstance(value, str) and not _COMPARISON.search(value):
        value = ", ".join(split(re.sub(r"(?i)^states? (?=\d+(,| and|$))", "", value), r",? and\b"))
    members = notation.items(value)
    return [value] if members is None else members


def _listed(value: object, states: Sequence[Hashable]) -> frozenset[Hashable]:
    if isinstance(value, str | tuple) and (one := named_state(value, states)) in states:
        return frozenset([one])
    members, known = [named_state(member, states) for member in _members(value)], set(states)
    if unknown := [x for x in members if not is_hashable(x) or x not in known]:
        raise InvalidModelError(f"{min(map(label, unknown))} in the answer is not a state")
    return frozenset(members)


def _of_set(value: sp.Set, letters: tuple[Symbol, ...], scope: Scope) -> Boolean:
    """Return the condition on the state for belonging to a SymPy set."""
    match value:
        case sp.Union() | sp.Intersection():
            join = sp.Or if value.is_Union else sp.And
            return join(*(_of_set(part, letters, scope) for part in value.args))
        case sp.Complement(args=(whole, removed)):
            return _of_set(whole, letters, scope) & ~_of_set(removed, letters, scope)
        case sp.ProductSet():
            pairs = zip(value.args, letters, strict=True)
            return sp.And(*(_of_set(part, (letter,), scope) for part, letter in pairs))
        case sp.ConditionSet():
            own = dict(zip(coordinates(value.sym), letters, strict=True))
            return value.condition.xreplace(own) & _of_set(value.base_set, letters, scope)
        case sp.Range(args=(first, _, step)) if step == 1 or (
            step.is_positive and first.is_finite is not False
        ):
            first, stop, step = map(scope.formula, value.args)
            return _progression(letters[0], first, stop - 1, step)
        case S.Integers:
            return S.true
        case S.Naturals | S.Naturals0:
            return letters[0] >= value.inf
        case S.EmptySet | sp.FiniteSet():
            return _of_members(list(value), letters, scope)
    raise UndecidedError(f"there is no method for comparing the set {value} with another")


def _of_members(members: list[object], letters: tuple[Symbol, ...], scope: Scope) -> Boolean:
    """Return the condition for being one of some states, among which dots may stand."""
    dots = next((n for n, member in enumerate(members) if member in _DOTS), None)
    if dots is None:
        return sp.Or(*(sp.And(*map(sp.Eq, letters, _point(m, scope))) for m in members))
    before, after = (list(map(scope.formula, x)) for x in (members[:dots], members[dots + 1 :]))
    steps = {b - a for a, b in pairwise(before)} or {S.One}
    if not before or len(steps) > 1 or after[1:] or not (step := steps.pop()).is_positive:
        raise InvalidModelError("write a long set as {1, 2, …} or {1, …, N}, or as a condition")
    return _progression(letters[0], before[0], after[0] if after else S.Infinity, step)


def _membership(value: object, letters: tuple[Symbol, ...], scope: Scope) -> Boolean:
    """Return the condition on the state for belonging to a set, however that is written."""
    if isinstance(value, sp.Set):
        return _of_set(value, letters, scope)
    if isinstance(value, str) and value.strip().lower() in ("all", "all states"):
        return S.true
    if isinstance(value, str) and _COMPARISON.search(value):
        value = unbracketed(value) or value
    elif isinstance(value, bool) or not is_logical(value):
        return _of_members(_members(value), letters, scope)
    meanings = scope.spellings(letters)
    return in_letters(scope.condition(value, meanings), meanings, "a condition")


def _point(member: object, scope: Scope) -> tuple[Expr, ...]:
    """Read one member of a set, and refuse it if it is no state."""
    parts = notation.items(member) if isinstance(member, str) else coordinates(member)
    point = tuple(map(scope.formula, parts or ()))
    scope.space.locate(as_state(point), scope.region)
    return point


def _progression(j: Symbol, first: Expr, last: Expr, step: Expr) -> Boolean:
    ends = (side for end, side in ((first, j >= first), (last, j <= last)) if not end.is_infinite)
    return sp.And(*ends, step == 1 or sp.Eq(sp.Mod(j - first, step), 0))


def set_claims(answer: object, right: Collection[Hashable], scope: Scope) -> Iterator[Claim]:
    """Set a set of states against the right one."""
    if (states := scope.labels) is not None:
        given = _listed(answer, states)
        if extra := [s for s in states if s in given and s not in right]:
            raise Mismatch(f"State {label(extra[0])} does not belong in the answer.")
        if given != frozenset(right):
            raise Mismatch("A state is missing from the answer.")
    elif not (isinstance(answer, sp.Set) and answer == right):
        own = scope.space.coordinates
        letters = own if len(own) > 1 else (names.unused("jkin", scope.known),)
        region = scope.space.locate(as_state(letters), scope.region)[1]
        given, true = (_membership(x, letters, scope) for x in (answer, right))
        yield Claim(given, true, region, "Membership of the set")


def as_list(answer: object, states: Sequence[Hashable] | None) -> list[object]:
    """Return the classes of an answer; a lone class may stand without a list around it."""
    members = [answer] if isinstance(answer, sp.Set) else _members(answer)
    if isinstance(answer, str) and (inner := unbracketed(answer)) and "{" not in inner:
        members = members if answer.strip()[0] == "[" else [answer]

    def is_class(member: object) -> bool:
        if states is not None:
            return isinstance(member, list) or named_state(member, states) not in states
        if isinstance(member, str):
            return (
                member[:1] in "{[" or member.startswith("all") or bool(_COMPARISON.search(member))
            )
        return isinstance(member, list | set | frozenset | range | sp.Set | sp.Rel | sp.And)

    return members if all(map(is_class, members)) else [answer]
