"""Holding rates, and the series of holding times, of a countable model."""

from dataclasses import dataclass, field, replace

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.signs import NONNEGATIVE
from exactmarkov.algebra.spelling.piecewise import answer, simplified
from exactmarkov.algebra.unspecified import sequences_among
from exactmarkov.model.countable import Countable
from exactmarkov.model.levels import Layout
from exactmarkov.model.states import Place
from exactmarkov.results.entries import Combine
from exactmarkov.results.form import Form
from exactmarkov.results.generated import Generated
from exactmarkov.series.convergence import COMPARISON, NO_TEST, Test
from exactmarkov.solve.classes.view import AnyClasses, ClassOrRun
from exactmarkov.solve.engine import ask
from exactmarkov.solve.questions.derived import Embedded
from exactmarkov.solve.questions.longrun import StationaryDistributions
from exactmarkov.solve.solver import Witness


def holding_rates(model: Countable, region: Region) -> Expr:
    """Return ν as an expression in the coordinates."""
    states = model.locate(model.state(model.coordinates), region)[1]
    return answer(states, lambda part: model.outflow(model.reduced(model.coordinates, part), part))


@dataclass(frozen=True)
class _HoldingTerms(Generated):
    """The terms π_j/ν_j. Their sum is one over the transition rate, which the method knows."""

    view: AnyClasses = field(kw_only=True)

    def tests(self) -> list[Case[Test]]:
        name = NO_TEST if sequences_among(self.region.symbols) else COMPARISON
        return self.region.cases(lambda r: Test(self.view.has_finite_mass(r, False), name))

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
    rates, layout = holding_rates(model, region), model.levels.layout

    def term(point: Place, part: Region) -> Expr:
        share = law.get(model.state(point)) / model.rules.at(rates, point)
        return simplified(sp.Piecewise((share, model.rules.where_at(point)), (0, True)), part)

    cases = [Case(region, Form(None, by_phase(layout, region, term)))]
    return _HoldingTerms(region, model.rules, layout, cases, False, view=view)


def by_phase(layout: Layout, region: Region, value: Witness) -> tuple[Expr, ...]:
    """Return, for each phase, a formula in K that is computed for a symbolic level."""
    level = sp.Dummy("j")
    every = region.declare([level], NONNEGATIVE, integer=True)
    points = (layout.point(level, phase) for phase in range(len(layout.templates)))
    return tuple(value(point, every).xreplace({level: K}) for point in points)


def mean_outflow(view: AnyClasses, part: ClassOrRun, region: Region) -> Expr:
    """Return Σ p_j·ν_j over a positive recurrent class of a model with rules."""
    law = view.entries(region, [Case(region, view.law(part, region))], is_law=True)
    return law.sums([holding_rates(view.model, region)], lambda rate: rate)
