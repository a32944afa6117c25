"""Comparisons of a time, a count or an integral with a level that no automaton can count down to.

A first time is compared with a deadline, and the two then run side by side. For any other total L
the law comes from inverting E[z^L] or E[e^(−sL)], if that is rational.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cmp_to_key
from typing import NamedTuple

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import NEGATIVE, NONNEGATIVE, POSITIVE, ZERO, Signs, flipped
from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.description import Description
from exactmarkov.model.paths.automaton import Automaton, Combination, added, tests_of, totals_in
from exactmarkov.model.paths.times import Deadline, deadline
from exactmarkov.model.paths.truth import is_whole
from exactmarkov.model.paths.variables import (
    FOREVER,
    Holds,
    Total,
    Variable,
    clock,
    holds,
    quantities,
    variables_in,
)
from exactmarkov.results.hitting_time import RationalTime
from exactmarkov.transforms.inversion import FREQUENCY

#: The mean of a formula on a region, from the start in hand.
Averaging = Callable[[Expr, Region], Expr]
#: The coefficient of each half-line, by the level where it ends and whether that is included.
_HalfLines = dict[tuple[Expr, bool], Expr]


class Threshold(NamedTuple):
    """The comparison of a combination of totals with a level."""

    total: Expr
    signs: Signs
    level: Expr

    @classmethod
    def of(cls, test: Holds, automaton: Automaton) -> Threshold | None:
        """Write a comparison so, with a positive total if that is plain."""
        constant, rest = test.gap.as_independent(*variables_in(test.gap), as_Add=True)
        if not totals_in(rest) or rest.has(FOREVER) or automaton.region.reduce(constant) == 0:
            return None
        scale, total = sp.factor_terms(rest).as_independent(*variables_in(rest), as_Add=False)
        possible = automaton.signs(total)
        if 1 not in possible or (-1 in possible and automaton.region.sign(constant * scale) > 0):
            scale, total = -scale, -total
        if not (side := automaton.region.sign(scale)):
            return None
        return cls(total, flipped(test.signs, side), automaton.region.resolve(-constant / scale))


def with_deadlines(automaton: Automaton, terms: Combination) -> Combination:
    """Compare each first time with a deadline, in the place of a level."""

    def timed(test: Holds) -> Expr:
        found, region = Threshold.of(test, automaton), automaton.region
        own = found.total.quantity if found and isinstance(found.total, Variable) else None
        if found is None or not (isinstance(own, Total) and own.is_clock):
            return test
        total, signs, level = found
        if not region.holds(level, NONNEGATIVE):
            return sp.Integer(1 in signs)
        if automaton.model.discrete and not region.is_integer(level):
            signs, level = _between_integers(signs), _rounded(level)
            if len(signs) in (0, 3):
                return sp.Integer(bool(signs))
        return holds(total - clock(deadline(level)), signs)

    def rewritten(term: Expr, factor: Expr) -> Combination:
        return automaton.terms(factor * term.xreplace({x: timed(x) for x in tests_of(term)[0]}))

    return added(rewritten(*pair) for pair in terms.items())


def _between_integers(signs: Signs) -> Signs:
    """Return the signs against the floor of a level that is no integer."""
    return frozenset(sign for sign in (-1, 0, 1) if (sign or -1) in signs)


def _rounded(level: Expr) -> Expr:
    if not level.is_Rational:
        raise NoClosedFormError(
            f"there is no method for the level {text(level)}, which is not whole"
        )
    return sp.floor(level)


def is_bounded(model: Description, total: Expr) -> bool:
    """Say whether each total in a formula has a given number of terms."""
    lasts = (own.last for own in quantities(total) if isinstance(own, Total))
    return all(model.discrete and isinstance(t, Deadline) and t.at.is_Integer for t in lasts)


def to_invert(automaton: Automaton, term: Expr) -> list[tuple[Holds, Threshold]]:
    """Return the comparisons of one total that need its transform, if a term has any."""
    model, region = automaton.model, automaton.region
    every = [(x, found) for x in tests_of(term)[0] if (found := Threshold.of(x, automaton))]
    for _, (total, _, level) in every:
        totals = (own for own in quantities(total) if isinstance(own, Total))
        is_stepwise = model.discrete or all(own.per_jump for own in totals)
        if not (is_stepwise and (region.reduce(level).is_number or is_bounded(model, total))):
            return [(x, found) for x, found in every if found.total == total]
    return []


def plain_terms(automaton: Automaton, formula: Expr) -> Combination | None:
    """Return the terms of a formula, with deadlines; None if one needs a transform inverted."""
    terms = with_deadlines(automaton, automaton.terms(formula))
    return None if any(to_invert(automaton, term) for term in terms) else terms


def by_inversion(automaton: Automaton, term: Expr, mean: Averaging) -> Expr:
    """Return the mean of a term, by the law of a total L in it under the weight of the rest."""
    region, found = automaton.region, to_invert(automaton, term)
    rest, tests = term.xreplace({test: S.One for test, _ in found}), [x for _, x in found]
    total, may_be_negative = tests[0].total, -1 in automaton.signs(tests[0].total)
    is_lattice = is_whole(automaton.model, total, region)
    if is_lattice and not all(region.is_integer(x.level) for x in tests):
        raise NoClosedFormError("there is no method for a count beside a level that is not whole")
    if may_be_negative and not all(region.holds(x.level, NONNEGATIVE) for x in tests):
        raise NoClosedFormError("there is no method for a total beside a negative level")
    law = _law(rest * holds(total, NONNEGATIVE), total, is_lattice, region, mean)
    if is_lattice and (equal := next((x for x in tests if x.signs == ZERO), None)):
        level = equal.level
        is_possible = all(region.holds(level - x.level, x.signs) for x in tests)
        return (
            law.at(level, region, False)
            if is_possible and region.holds(level, NONNEGATIVE)
            else S.Zero
        )
    edges = _edges(tests, region)
    whole = edges.pop((S.Infinity, True), S.Zero)
    constant = whole * region.resolve(mean(rest, region)) if whole else S.Zero
    if may_be_negative and (count := sum(edges.values())):
        constant += count * region.resolve(mean(rest * holds(total, NEGATIVE), region))
    return _up_to(law, edges, constant, region)


def _up_to(law: RationalTime, edges: _HalfLines, constant: Expr, region: Region) -> Expr:
    """Return a constant, and the mass of each half-line times its coefficient."""
    parts = []
    for (level, included), side in edges.items():
        level -= int(law.discrete and not included)
        if region.holds(level, NONNEGATIVE if included or law.discrete else POSITIVE):
            # A constant is a mass at 0; so 1 − F comes out in the form that F would.
            atom = S.Zero if constant.is_finite is False else constant
            constant -= atom
            parts.append(replace(law, function=side * law.function + atom).at(level, region, True))
    return sp.Add(constant, *parts)


def _edges(tests: list[Threshold], region: Region) -> _HalfLines:
    """Write the set where some comparisons all hold as a combination of half-lines."""

    def order(a: Expr, b: Expr) -> int:
        return region.sign(a - b)

    levels: list[Expr] = []
    for level in sorted({x.level for x in tests}, key=cmp_to_key(order)):
        if not (levels and region.vanishes(level - levels[-1])):
            levels.append(level)

    def is_in(level: Expr, side: int) -> int:
        return int(all((region.sign(level - x.level) or side) in x.signs for x in tests))

    edges = {(S.Infinity, True): is_in(levels[-1], 1)}
    for level in levels:
        edges[level, False] = is_in(level, -1) - is_in(level, 0)
        edges[level, True] = is_in(level, 0) - is_in(level, 1)
    return {edge: sp.Integer(x) for edge, x in edges.items() if x}


def _law(
    weight: Expr, total: Expr, is_lattice: bool, region: Region, mean: Averaging
) -> RationalTime:
    x = sp.Dummy("z" if is_lattice else "s")
    wider = region.declare([x])
    wider = (wider.meet(1 - x, POSITIVE) if is_lattice else None) or wider
    transform = mean(weight * (x**total if is_lattice else sp.exp(-x * total)), wider)
    if any(test.has(x) for test in transform.atoms(sp.Rel)):
        transform = S.NaN
    transform = region.resolve(transform)
    if not transform.is_rational_function(x) or transform.has(S.NaN, S.Infinity):
        raise NoClosedFormError(
            "the law of this sum or time has no formula that can be found, as its transform is not "
            "rational; ask for its moments, for its transform, or for a count at a given number"
        )
    function = transform.xreplace({x: 1 / FREQUENCY if is_lattice else FREQUENCY})
    return RationalTime(is_lattice, region, function, S.NaN)
