"""From a question to its answer: each solver in turn, and then the gate."""

from typing import Any, TypeVar

from exactmarkov.errors import MarkovError, NoClosedFormError, UndecidedError
from exactmarkov.model.parametric import Parametric
from exactmarkov.solve import gate
from exactmarkov.solve.obstacles import no_method
from exactmarkov.solve.question import Question
from exactmarkov.solve.solver import Solution, Solver

R = TypeVar("R")

#: In the order in which they are tried. Solvers ask questions too, so the package fills the list.
SOLVERS: list[Solver[Any]] = []


def solve(model: Parametric, question: Question[R]) -> Solution[R]:
    """Return the first solution that passes the gate; if there is none, give the first reason."""
    if question.is_kept and question.region is model.domain:
        return model.answers.remember(type(question).__name__, lambda: _first(model, question))
    return _first(model, question)


def _first(model: Parametric, question: Question[R]) -> Solution[R]:
    refusals: list[MarkovError] = []
    needs_restating = question.needs_restating
    for solver in (each for each in SOLVERS if each.restates == needs_restating):
        try:
            if (solution := solver.attempt(model, question)) is not None:
                return gate.admitted(model, question, solution, solver)
        except (NoClosedFormError, UndecidedError) as refusal:
            refusals.append(refusal)
    raise refusals[0] if refusals else no_method(question.what)


def ask(model: Parametric, question: Question[R]) -> R:
    """Return the answer without its reasons."""
    return solve(model, question).value
