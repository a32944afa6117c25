"""The moments of a maximum along the path."""

from __future__ import annotations

from contextlib import suppress

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.names import K
from exactmarkov.algebra.signs import NEGATIVE, NONNEGATIVE
from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.functions import StateFunction
from exactmarkov.model.paths.times import (
    NOW,
    Deadline,
    Running,
)
from exactmarkov.model.paths.truth import compared, is_empty, is_whole
from exactmarkov.model.paths.unfolding import EMPTY_RANGE
from exactmarkov.model.paths.variables import (
    Peak,
    Value,
    Variable,
    is_indicator,
    variable,
)
from exactmarkov.model.states import Place
from exactmarkov.series import accumulate
from exactmarkov.series.pieces import split
from exactmarkov.solve.engine import ask
from exactmarkov.solve.paths.infinities import refuse_no_value
from exactmarkov.solve.paths.pieces.values import Values
from exactmarkov.solve.questions.evolution import Extreme
from exactmarkov.solve.questions.paths import PathMean
from exactmarkov.solve.sets import Drawn


def by_levels(values: Values, term: Expr, place: Place) -> Expr | None:
    """Sum over the levels that a whole maximum M reaches: Mʳ = Σ (jʳ − (j − 1)ʳ)·1{M ≥ j}.

    If it may be negative, the levels j ≤ 0 that it does not reach count against that.
    """
    powers = (factor.as_base_exp() for factor in sp.Mul.make_args(term))
    peaks = [
        (x, r, x.quantity)
        for x, r in powers
        if isinstance(x, Variable) and isinstance(x.quantity, Peak)
    ]
    if not peaks:
        return None
    peak, order, own = peaks[0]
    if not (order.is_Integer and order > 0 and is_whole(values.model, peak, values.region)):
        return None
    empty = is_empty(values.model, own).yes * sp.Mul(*filter(is_indicator, sp.Mul.make_args(term)))
    if not values.region.vanishes(values.asked(PathMean(values.region, empty, {place: S.One}))):
        refuse_no_value(EMPTY_RANGE)
    if term == peak**order and (extreme := _extreme(values, own, order, place)) is not None:
        with suppress(NoClosedFormError):
            return values.asked(extreme)
    level, parts = sp.Dummy("j"), []
    region = values.region.declare([level], NONNEGATIVE, integer=True)
    sides = [(level + 1, NONNEGATIVE, 1), (-level, NEGATIVE, -1)]
    for j, signs, side in sides if -1 in values.automaton.signs(own.body) else sides[:1]:
        reached = compared(values.model, peak, signs, j).yes * term / peak**order
        chance = ask(values.model, PathMean(region, reached, {place: S.One}))
        terms = ((j**order - (j - 1) ** order) * chance).xreplace({level: K})
        sequence = split(terms, S.Zero, S.Infinity, values.region)
        parts.append((S(side), accumulate.total(sequence, values.region)))
    return values.sum(parts)


def _extreme(values: Values, peak: Peak, order: Expr, place: Place) -> Extreme | None:
    """Put a power of the maximum of ± the state, up to a fixed time, as a question."""
    side, state = peak.body.as_coeff_Mul()
    x, *others = values.model.variables
    if others or abs(side) != 1 or state != variable(Value(x, Running())):
        return None
    if isinstance(place, Drawn) or peak.first is not NOW or not isinstance(peak.last, Deadline):
        return None
    function = StateFunction({}, (side * x) ** order, (x,))
    return Extreme(
        values.region, place, function, peak.last.at - int(values.model.discrete), int(side)
    )
