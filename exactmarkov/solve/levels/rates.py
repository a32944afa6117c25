"""Holding rates, and rewards and transitions per unit time, of a countable model."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.conditions import narrowed
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.signs import NONNEGATIVE
from exactmarkov.algebra.spelling.piecewise import answer, simplified
from exactmarkov.model.countable import Countable
from exactmarkov.model.levels import NoLevelsError
from exactmarkov.results.classification import (
    POSITIVE_RECURRENT,
)
from exactmarkov.results.entries import Combine
from exactmarkov.results.form import Form
from exactmarkov.results.generated import Generated
from exactmarkov.results.series import HOLDING_TIMES, Series
from exactmarkov.series.convergence import COMPARISON, Test
from exactmarkov.solve.engine import ask
from exactmarkov.solve.general import mean_where_it_exists
from exactmarkov.solve.levels.classify import is_network, main_recurrence, nature
from exactmarkov.solve.levels.longrun import only_main
from exactmarkov.solve.levels.methods import choose, shape
from exactmarkov.solve.levels.solver import LEVELS
from exactmarkov.solve.obstacles import no_embedded_law
from exactmarkov.solve.questions.derived import Embedded
from exactmarkov.solve.questions.longrun import HoldingTimeSeries, Stationary, TransitionRate


def holding_rates(model: Countable, region: Region) -> Expr:
    """Return ν as an expression in the coordinates."""
    states = model.locate(model.state(model.coordinates), region)[1]
    return answer(states, lambda part: model.outflow(model.reduced(model.coordinates, part), part))


def _transitions(model: Countable, region: Region) -> Expr:
    method = choose(model, region)
    verdict = nature(model, min(method.shape.main or method.shape.band), region)
    if verdict.irregular or verdict.zero_rate:
        return S.Infinity if verdict.irregular else S.Zero
    if verdict.recurrence != POSITIVE_RECURRENT:
        return method.far_rate()
    if verdict.embedded_recurrence != POSITIVE_RECURRENT:
        return S.Infinity
    law = Generated(region, model.rules, model.levels.layout, [Case(region, method.law())])
    return law.sums([holding_rates(model, region)], lambda rate: rate)


@LEVELS.answers(TransitionRate)
def _transition_rate(model: Countable, question: TransitionRate) -> Expr:
    if is_network(model):
        return mean_where_it_exists(
            ask(model, Stationary(model.domain)), holding_rates(model, model.domain)
        )
    if shape(model).traps:
        raise NoLevelsError("the rate depends on whether a path is caught in a finite class")
    return answer(model.domain, partial(_transitions, model))


@dataclass(frozen=True)
class _HoldingTerms(Generated):
    """The terms π_j/ν_j. Their sum is one over the transition rate, which the method knows."""

    model: Any = None

    def tests(self) -> list[Case[Test]]:
        """Use the method's verdict on the mean time far out."""
        return self.region.cases(
            lambda r: Test(main_recurrence(choose(self.model, r)) == POSITIVE_RECURRENT, COMPARISON)
        )

    def sums(self, functions: list[object], combine: Combine, region: Region | None = None) -> Expr:
        """Return the sum of the terms."""
        return answer(
            self.region,
            lambda r: (
                1 / rate if (rate := r.resolve(_transitions(self.model, r))) != 0 else S.Infinity
            ),
        )


def _holding_terms(model: Countable, region: Region) -> Generated:
    jumps = replace(ask(model, Embedded(model.domain)), domain=region)
    law = ask(jumps, Stationary(region)).entries
    index, rates = sp.Dummy("j"), holding_rates(model, region)
    every = region.declare([index], NONNEGATIVE, integer=True)
    terms = []
    for phase in model.levels.phases:
        point = model.levels.layout.point(index, phase)
        rate = rates.xreplace(dict(zip(model.coordinates, map(sp.sympify, point), strict=True)))
        term = sp.Piecewise(
            (law.get(model.state(point)) / rate, model.rules.where_at(point)), (0, True)
        )
        terms.append(simplified(term, every).xreplace({index: K}))
    return _HoldingTerms(
        region,
        model.rules,
        model.levels.layout,
        [Case(region, Form(None, tuple(terms)))],
        False,
        model,
    )


@LEVELS.answers(HoldingTimeSeries)
def _holding_time_series(model: Countable, question: HoldingTimeSeries) -> Series:
    only_main(model, "the series of holding times")
    region = narrowed(
        model.domain, lambda r: main_recurrence(choose(model, r), True) == POSITIVE_RECURRENT
    )
    if region is None:
        raise no_embedded_law()
    return Series(*HOLDING_TIMES, partial(_holding_terms, model, region), model.domain)
