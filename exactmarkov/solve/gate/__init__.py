"""The gate: an answer on a model whose states cannot be listed is put into its defining equations.

Every solver's method is itself a proof, so the gate guards against bugs, and for that a few exact
points are enough: a point of the parameters, and there each boundary state and some beyond. It
imports no solver. A finite model is not tested, since its answers are solutions of those very
equations in exact arithmetic.
"""

from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from sympy import Piecewise

from exactmarkov.algebra.certified.balls import precision
from exactmarkov.algebra.printing import label, text
from exactmarkov.errors import UndecidedError
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.countable import Countable
from exactmarkov.model.parametric import Parametric
from exactmarkov.results.mapping import StateMap
from exactmarkov.solve.gate.residuals import NO_VALUE, Fault
from exactmarkov.solve.gate.specimen import Specimen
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
    if not isinstance(model, BirthDeath | Countable) or (passed_on is model and passed is answer):
        return solution
    if (equations := question.equations(model)) is None:
        return solution
    for each in answer if isinstance(answer, list) else [answer]:
        for specimen in _specimens(model, question, each):
            trial, fault = Trial(specimen, question, replace(solution, value=each), solver), None
            with precision(_BITS), suppress(*NO_VALUE):
                fault = next(trial.faults(equations), None)
            if fault is not None:
                raise rejection(specimen, solver, fault)
    return replace(solution, admitted=(model, answer))


def _specimens(model: BirthDeath | Countable, question: Question[R], answer: R) -> list[Specimen]:
    region = answer.entries.region if isinstance(answer, StateMap) else question.region
    cases = [when for _, when in answer.args] if isinstance(answer, Piecewise) else []
    with precision(_BITS), suppress(*NO_VALUE):
        return Specimen.across(model, region, cases)
    return []


def rejection(specimen: Specimen, solver: Solver[Any], fault: Fault) -> UndecidedError:
    """Return the refusal that stands in the place of a faulty answer."""
    equation, state = fault
    places = [f"state {label(specimen.model.rules.label(state))}"] if state else []
    places += [f"{text(symbol)} = {value}" for symbol, value in specimen.point.items()]
    where = f" at {', '.join(places)}" if places else ""
    return UndecidedError(
        f"the method for {solver.name} gave an answer that fails {equation}{where}, so it is "
        "withheld; this is a bug in exactmarkov"
    )
