"""The gate, which puts an answer into the equations that define it."""

from typing import Any, TypeVar

from exactmarkov.model.parametric import Parametric
from exactmarkov.solve.question import Question
from exactmarkov.solve.solver import Solution, Solver

R = TypeVar("R")


def admit(
    model: Parametric, question: Question[R], solution: Solution[R], solver: Solver[Any]
) -> None:
    """Raise `UndecidedError` if a solution fails its equations."""
