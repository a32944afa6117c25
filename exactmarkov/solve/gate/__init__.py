"""The gate: an answer on a model whose states cannot be listed is put into its defining equations.

Every solver's method is itself a proof, so the gate guards against bugs, and for that a few exact
points are enough: a point of the parameters, and there each boundary state and some beyond. It
imports no solver. A finite model is not tested, since its answers are solutions of those very
equations in exact arithmetic.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from sympy import Piecewise

from exactmarkov.algebra.certified.balls import Valuation, precision
from exactmarkov.algebra.printing import label, text
from exactmarkov.algebra.regions.region import Region
from exactmarkov.errors import UndecidedError
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.countable import Countable
from exactmarkov.model.finite import Finite
from exactmarkov.model.parametric import Parametric
from exactmarkov.results.mapping import StateMap
from exactmarkov.results.samples import number_at, sample
from exactmarkov.solve.equations import FixedPoint, GivenTotal
from exactmarkov.solve.gate.generating import given_total, least_root
from exactmarkov.solve.gate.residuals import NO_VALUE
from exactmarkov.solve.gate.specimen import Specimen, points_across
from exactmarkov.solve.gate.trial import Trial
from exactmarkov.solve.question import Question
from exactmarkov.solve.solver import Solution, Solver

R = TypeVar("R")
_BITS = 80  # speed: a fault that is smaller than the balls passes


def admitted(
    model: Parametric, question: Question[R], solution: Solution[R], solver: Solver[Any]
) -> Solution[R]:
    """Return a solution, or raise `UndecidedError` if it fails the equations of its question."""
    answer, (passed_on, passed) = solution.value, solution.admitted
    if isinstance(model, Finite) or (passed_on is model and passed is answer):
        return solution
    if question.needs_restating or (equations := question.equations(model)) is None:
        return solution

    def faults(each: Any, region: Region, point: Valuation) -> Iterator[str]:
        if isinstance(equations, FixedPoint):
            yield from least_root(equations, point, number_at(each, point))
        elif isinstance(equations, GivenTotal):
            yield from given_total(equations, point, sample(each.entries, point))
        elif isinstance(model, BirthDeath | Countable):
            specimen = Specimen(model, region, point)
            trial = Trial(specimen, question, replace(solution, value=each), solver)
            for name, state in trial.faults(equations):
                yield f"{name} at state {label(model.rules.label(state))}" if state else name

    for each in answer if isinstance(answer, list) else [answer]:
        region = each.entries.region if isinstance(each, StateMap) else question.region
        for point in _points(region, each):
            fault = None
            with precision(_BITS), suppress(*NO_VALUE):
                fault = next(faults(each, region, point), None)
            if fault is not None:
                raise rejection(solver, fault, point)
    return replace(solution, admitted=(model, answer))


def _points(region: Region, answer: object) -> list[Valuation]:
    cases = [when for _, when in answer.args] if isinstance(answer, Piecewise) else []
    with precision(_BITS), suppress(*NO_VALUE):
        return points_across(region, cases)
    return []


def rejection(solver: Solver[Any], fault: str, point: Valuation) -> UndecidedError:
    """Return the refusal that stands in the place of a faulty answer."""
    values = ", ".join(f"{text(symbol)} = {value}" for symbol, value in point.items())
    where = f" for {values}" if values else ""
    return UndecidedError(
        f"the method for {solver.name} gave an answer that fails {fault}{where}, so it is "
        "withheld; this is a bug in exactmarkov"
    )
