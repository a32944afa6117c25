"""A solution as numbers by state, which is what the equations are tested on."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import sympy as sp
from flint import fmpq
from sympy import Expr, S, Symbol

from exactmarkov.algebra.certified import balls
from exactmarkov.algebra.certified.balls import Value
from exactmarkov.algebra.signs import relation
from exactmarkov.model.description import StartLaw
from exactmarkov.model.rules import Point
from exactmarkov.model.states import as_point
from exactmarkov.results.mapping import StateMap
from exactmarkov.results.samples import number_at, sample
from exactmarkov.solve.arguments import Kind
from exactmarkov.solve.equations import Backward, Balance, FirstStep, Forward, Totals
from exactmarkov.solve.gate import residuals
from exactmarkov.solve.gate.means import backward
from exactmarkov.solve.gate.residuals import ByState, Fault, agree
from exactmarkov.solve.gate.specimen import Specimen
from exactmarkov.solve.question import Question
from exactmarkov.solve.solver import Solution, Solver, Witness


def _finite(value: Value) -> Value:
    """Raise one of `NO_VALUE` for an infinite value, which the gate cannot test."""
    if isinstance(value, float):
        raise ZeroDivisionError
    return value


@dataclass(frozen=True)
class Trial:
    """One solution, of one question, on one specimen."""

    specimen: Specimen
    question: Question[Any]
    solution: Solution[Any]
    solver: Solver[Any]

    def faults(
        self, equations: Balance | Forward | Backward | FirstStep | Totals
    ) -> Iterator[Fault]:
        """Yield the equations that the solution fails."""
        specimen, answer = self.specimen, self.solution.value
        if isinstance(equations, Totals):
            yield from self._of_totals(equations, self.question.taken(Kind.START))
        elif isinstance(equations, Backward):
            yield from backward(specimen, equations, answer)
        elif isinstance(answer, StateMap):
            yield from self._of_map(equations, cache(sample(answer.entries, specimen.point)))
        elif isinstance(equations, Forward):
            yield from residuals.forward(specimen, equations, lambda _: self._value(answer))
        elif isinstance(equations, FirstStep):
            yield from self._of_one_start(equations, self.question.taken(Kind.START))

    def _of_one_start(self, problem: FirstStep, start: StartLaw) -> Iterator[Fault]:
        if only := residuals.only_solution(self.specimen, problem, start, 1):
            if not agree(self._value(self.solution.value), only[0]):
                yield "the first-step equations", ()
            if not self._free_start(problem, start):
                return
        x = cache(partial(self._from_state, problem, start))
        yield from residuals.first_step(self.specimen, problem, [x], start)
        if len(start) > 1 and not agree(self._value(self.solution.value), self._mean(x, start)):
            yield "the condition that it is the mean over the start", ()

    def _of_totals(self, totals: Totals, start: StartLaw | None) -> Iterator[Fault]:
        """Test x, Gx, … by their equations, and then the answer against them."""
        specimen, answer = self.specimen, self.solution.value

        def fits(value: Value, means: list[Value]) -> bool:
            known = dict(zip(totals.means, means, strict=True))
            return agree(value, number_at(totals.answer, known))

        powers = [cache(partial(self._witnessed, x)) for x in self.solution.witnesses]
        count = len(totals.means)
        means = start and residuals.only_solution(specimen, totals.problem, start, count)
        if powers and not means:
            yield from residuals.first_step(specimen, totals.problem, powers, start)
            means = start and [self._mean(x, start) for x in powers]
        if means and not fits(self._value(answer), means):
            yield "the first-step equations", ()
        if powers and start is None:
            values = sample(answer.entries, specimen.point)
            for state in residuals.tested(specimen):
                with suppress(*residuals.NO_VALUE):
                    if not fits(values(state), [_finite(x(state)) for x in powers]):
                        yield "the first-step equations", state

    def _of_map(self, equations: Balance | Forward | FirstStep, x: ByState) -> Iterator[Fault]:
        if isinstance(equations, Forward):
            yield from residuals.forward(self.specimen, equations, x)
        elif isinstance(equations, Balance):
            yield from residuals.balance(self.specimen, x)
            if equations.is_law and not self._totals_one(x):
                yield "the condition that it adds up to 1", ()
        else:
            yield from residuals.first_step(self.specimen, equations, [x], None)

    def _value(self, expr: Expr) -> Value:
        return number_at(expr, self.specimen.point)

    def _witnessed(self, x: Witness, state: Point) -> Value:
        return self._value(self.specimen.decided(x, state))

    def _from_state(self, problem: FirstStep, start: StartLaw, state: Point) -> Value:
        """Return the solution at a state: from the answer, or its witness, or by asking again."""
        specimen, answer = self.specimen, self.solution.value
        if [state] == [specimen.state(place) for place in start]:
            return self._value(answer)
        if symbols := self._free_start(problem, start):
            moved = {**specimen.point, **dict(zip(symbols, map(fmpq, state), strict=True))}
            facts = (relation(fact) for fact in specimen.region.facts if fact[0].has(*symbols))
            if all(balls.formula(fact)(moved) for fact in facts):  # the start may be restricted
                return number_at(answer, moved)
        if self.solution.witnesses:
            return self._witnessed(self.solution.witnesses[0], state)
        place, region = specimen.place(state)
        question = replace(self.question.but(Kind.START, {place: S.One}), region=region)
        again = self.solver.attempt(specimen.model, question)
        return self._value(S.NaN if again is None else again.value)

    def _free_start(self, problem: FirstStep, start: StartLaw) -> tuple[Symbol, ...]:
        """Return the coordinates of a start that ranges over all the states, and else nothing."""
        place, *others = start
        entries = as_point(place)
        fixed = sp.Tuple(*problem.boundary, *problem.boundary.values(), problem.discount)
        taken = {
            *self.specimen.model.domain.symbols,
            *fixed.free_symbols,
            *problem.reward.constants,
        }
        symbols = {x for x in entries if isinstance(x, Symbol)} - taken
        return entries if not others and len(symbols) == len(entries) else ()

    def _mean(self, x: ByState, start: StartLaw) -> Value:
        terms = ((self._value(weight), x(self.specimen.state(p))) for p, weight in start.items())
        return sum(weight * _finite(value) for weight, value in terms)

    def _totals_one(self, x: ByState) -> bool:
        if len(self.specimen.model.rules.coordinates) == 1:
            with suppress(*residuals.NO_VALUE):
                if residuals.seems_to_total_one(self.specimen, x):
                    return True
        return agree(self._value(self.solution.value.expect(1)), 1)
