"""Holding rates, and the series of holding times, of a countable model."""

from dataclasses import dataclass, field, replace

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.signs import NONNEGATIVE
from exactmarkov.algebra.spelling.piecewise import answer, simplified
from exactmarkov.model.countable import Countable
from exactmarkov.results.entries import Combine
from exactmarkov.results.form import Form
from exactmarkov.results.generated import Generated
from exactmarkov.series.convergence import COMPARISON, Test
from exactmarkov.solve.classes.longrun import transitions
from exactmarkov.solve.classes.view import AnyClasses
from exactmarkov.solve.engine import ask
from exactmarkov.solve.questions.derived import Embedded
from exactmarkov.solve.questions.longrun import Stationary


def holding_rates(model: Countable, region: Region) -> Expr:
    """Return ν as an expression in the coordinates."""
    states = model.locate(model.state(model.coordinates), region)[1]
    return answer(states, lambda part: model.outflow(model.reduced(model.coordinates, part), part))


@dataclass(frozen=True)
class _HoldingTerms(Generated):
    """The terms π_j/ν_j. Their sum is one over the transition rate, which the method knows."""

    view: AnyClasses = field(kw_only=True)

    def tests(self) -> list[Case[Test]]:
        return self.region.cases(lambda r: Test(self.view.has_finite_mass(r, False), COMPARISON))

    def sums(self, functions: list[object], combine: Combine, region: Region | None = None) -> Expr:
        def compute(part: Region) -> Expr:
            rate = part.resolve(transitions(self.view, part))
            return S.Infinity if rate == 0 else 1 / rate

        return answer(self.region, compute)


def holding_terms(view: AnyClasses, region: Region) -> Generated:
    """Divide the stationary law of the embedded chain by the holding rates, phase by phase."""
    model: Countable = view.model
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
    cases = [Case(region, Form(None, tuple(terms)))]
    return _HoldingTerms(region, model.rules, model.levels.layout, cases, False, view=view)
