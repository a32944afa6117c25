"""The law after a few steps, where paths pass through states that are symbols, such as N − 1."""

from dataclasses import dataclass

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.model.countable import Countable
from exactmarkov.model.description import StartLaw
from exactmarkov.model.functions import StateFunction
from exactmarkov.model.states import Place
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.on_demand import OnDemand, Source
from exactmarkov.solve.in_time import steps_in
from exactmarkov.solve.questions.evolution import LawAt, Probability
from exactmarkov.solve.solver import Solver

_MOST_STEPS = 8  # for giving up

FEW_STEPS: Solver[Countable] = Solver(
    "a few steps", lambda m: m if isinstance(m, Countable) and m.rules.sizes else None
)


@dataclass(frozen=True)
class _Stepped(Source):
    """Two places that are one state for some sizes need not be told apart on the way."""

    model: Countable
    start: StartLaw
    steps: int

    def chances(self, region: Region) -> dict[Place, Expr]:
        """Follow the paths."""
        law = dict(self.start)
        for _ in range(self.steps):
            before, law = law, {}
            for place, chance in before.items():
                moves = self.model.steps(self.model.reduced(place, region), region)
                for end, weight in moves.items():
                    law[end] = law.get(end, S.Zero) + chance * weight
        return law

    def at(self, place: Place, region: Region) -> Expr:
        def compute(part: Region) -> Expr:
            law = self.chances(part)
            return sp.Add(*(p for end, p in law.items() if self.model.same(end, place, part)))

        return answer(region, compute)

    def total(self, function: StateFunction, region: Region) -> Expr:
        def compute(part: Region) -> Expr:
            return sp.Add(*(p * function.at(end) for end, p in self.chances(part).items()))

        return answer(region, compute)


@FEW_STEPS.answers(LawAt, Probability)
def _after_steps(model: Countable, question: LawAt | Probability) -> Distribution | Expr | None:
    region, steps = question.region, steps_in(model, question.at)
    if steps is None or steps > _MOST_STEPS:
        return None
    source = _Stepped(model, question.start, steps)
    if isinstance(question, Probability):
        return source.at(question.end, region)
    region.cases(source.chances)  # refuses moves that cannot be listed
    return Distribution(OnDemand(model, region, source), region, model.law_name)
