"""Why the means of some terms are finite, and obey Dynkin's formula.

That is plain where finitely many states can be reached. Otherwise take V = 1 + Σ x^r, which tends
to ∞ and grows faster than each term. If LV ≤ c·V, then the process does not explode, and V has a
mean of at most e^(ct)·V(x) at the time t, also if it is stopped on leaving a finite set. The terms
at those times are thus uniformly integrable, and Dynkin's formula passes to the limit.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress
from enum import Enum, auto
from math import floor

import sympy as sp
from sympy import Expr, S, Symbol

from exactmarkov.algebra.signs import NONPOSITIVE
from exactmarkov.errors import NoClosedFormError, UndecidedError
from exactmarkov.model.generator import Action
from exactmarkov.model.rules import Move, Rules, bounds
from exactmarkov.solve.moments.invariants import conserved
from exactmarkov.solve.moments.terms import Terms, formula_of


class Plainly(Enum):
    """The reasons for finite means that need no Lyapunov function."""

    FINITE = auto()  # finitely many states can be reached by any time
    BOUNDED = auto()  # the rates and the jumps are, so a Poisson number bounds the distance gone


def unbounded(action: Action) -> list[Symbol]:
    """Return the coordinates that neither the states nor a conserved total keep within bounds."""
    rules = action.model.rules
    box = dict(zip(action.point, rules.box, strict=True))
    free = {x for x, (low, high) in box.items() if low.is_infinite or high.is_infinite}
    for total in conserved(rules):
        shares = {x: a for x, a in zip(action.point, total.slopes, strict=True) if a != 0}
        if all(not box[x][int(bool(a < 0))].is_infinite for x, a in shares.items()):
            free -= shares.keys()
    return [x for x in action.point if x in free]


def why_finite(terms: Terms, needed: Collection[Expr]) -> Plainly | Expr:
    """Return a plain reason, or else a Lyapunov function."""
    action, rules = terms.action, terms.action.model.rules
    growing = unbounded(action)
    if not growing or (action.model.discrete and all(_has_ends(x, rules) for x in rules.moves)):
        return Plainly.FINITE
    if all(
        _is_bounded(move, rules, list(map(action.in_coordinates, growing))) for move in rules.moves
    ):
        return Plainly.BOUNDED
    exponents = [_exponents(term, growing) for term in needed]
    if None not in exponents:
        for function, powers in _candidates(action, growing, [x for x in exponents if x]):
            with suppress(NoClosedFormError, UndecidedError):
                if _grows_slowly(terms, function, powers):
                    return 1 + function
    raise UndecidedError(
        "the equations for this mean close, but it is not proved that they hold: the rates or the "
        "jumps grow so fast that the mean may be infinite, or the process may explode; "
        "truncated(m) gives a finite model"
    )


def _has_ends(move: Move, rules: Rules) -> bool:
    """Say whether a rule gives each state finitely many moves."""
    if move.spread is None:
        return True
    (ends,) = bounds(move.over & rules.where_at(move.target), [move.spread])
    return not any(end.is_infinite for end in ends)


def _is_bounded(move: Move, rules: Rules, growing: list[Symbol]) -> bool:
    parts = sp.Tuple(move.weight, move.over, *rules.shift(move))
    return _has_ends(move._replace(target=rules.coordinates), rules) and not parts.has(*growing)


def _exponents(term: Expr, growing: list[Symbol]) -> dict[Symbol, Expr] | None:
    """Return the powers of some coordinates in a term, unless it holds an exponential of one."""
    powers = term.as_powers_dict()
    if any(exponent.has(*growing) for exponent in map(sp.sympify, powers.values())):
        return None
    return {x: sp.sympify(powers[x]) for x in growing}


def _share(exponents: dict[Symbol, Expr], powers: dict[Symbol, Expr]) -> Expr:
    """Return Σ a/r. By the AM–GM inequality, Π x^a is at most a multiple of V to that power."""
    return sp.Add(*(a / powers[x] for x, a in exponents.items()))


def _candidates(
    action: Action, growing: list[Symbol], exponents: list[dict[Symbol, Expr]]
) -> Iterator[tuple[Expr, dict[Symbol, Expr]]]:
    """Yield functions that outgrow some terms, each with its power of each coordinate."""
    lows = dict(zip(action.point, (low for low, _ in action.model.rules.box), strict=True))
    is_signed = not all(lows[x].is_nonnegative for x in growing)
    even = dict.fromkeys(growing, S.One)
    uneven = {x: max([S.One, *(each[x] for each in exponents)]) for x in growing}
    for weights in [even] if uneven == even or len(growing) == 1 else [even, uneven]:
        scale = floor(max([0, *(_share(each, weights) for each in exponents)])) + 1
        scale += scale % 2 if is_signed else 0
        powers = {x: scale * weight for x, weight in weights.items()}
        yield sp.Add(*(x**r for x, r in powers.items())), powers
        if weights is even and len(growing) > 1 and not is_signed:
            yield sp.Add(*growing) ** scale, powers


def _grows_slowly(terms: Terms, function: Expr, powers: dict[Symbol, Expr]) -> bool:
    """Say whether LV ≤ c·V: the terms of LV that outgrow V must add up to at most 0."""
    faster = {}
    for term, coefficient in terms.of(terms.action.by_rules(function)).items():
        exponents = _exponents(term, list(powers))
        if exponents is None or _share(exponents, powers) > 1:
            faster[term] = coefficient
    return terms.action.states.always(formula_of(faster), NONPOSITIVE)
