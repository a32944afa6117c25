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
from exactmarkov.solve.classes.view import AnyClasses
from exactmarkov.solve.engine import ask
from exactmarkov.solve.questions.derived import Embedded
from exactmarkov.solve.questions.longrun import StationaryDistributions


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
            if not self.view.has_finite_mass(part, of_jumps=False):
                return S.Infinity
            return 1 / part.resolve(self.view.mean_outflow(self.view.main(None, part), part))

        return answer(self.region, compute)


def holding_terms(view: AnyClasses, region: Region) -> Generated:
    """Divide the stationary law of the embedded chain by the holding rates, phase by phase."""
    model: Countable = view.model
    jumps = replace(ask(model, Embedded(model.domain)), domain=region)
    law = ask(jumps, StationaryDistributions(region))[-1].entries  # of the infinite class
    rates, level = holding_rates(model, region), sp.Dummy("j")
    every = region.declare([level], NONNEGATIVE, integer=True)
    terms = []
    for point in (model.levels.layout.point(level, phase) for phase in model.levels.phases):
        term = law.get(model.state(point)) / model.rules.at(rates, point)
        where_it_is = sp.Piecewise((term, model.rules.where_at(point)), (0, True))
        terms.append(simplified(where_it_is, every).xreplace({level: K}))
    cases = [Case(region, Form(None, tuple(terms)))]
    return _HoldingTerms(region, model.rules, model.levels.layout, cases, False, view=view)
