"""Hitting a level that is a symbol, where the high states climb by one or fall back.

The climb from the first high level ends at the target or in a fall. One state of a process, with
the same chances and the same mean duration, stands for it; what is left is a finite model.
"""

from collections.abc import Iterable
from typing import Any

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.model.countable import Countable
from exactmarkov.model.description import Description, StartLaw
from exactmarkov.model.levels import Step
from exactmarkov.model.states import Place
from exactmarkov.solve.engine import solve
from exactmarkov.solve.levels.falls import Falling
from exactmarkov.solve.levels.methods import whole_shape
from exactmarkov.solve.levels.one_way import Climbing, is_climbing
from exactmarkov.solve.passages.starts import NotSolvedError, from_start
from exactmarkov.solve.questions.hitting import FirstStepSolution
from exactmarkov.solve.solver import Solution, Witness
from exactmarkov.solve.window import process


def is_climb(model: Countable, question: FirstStepSolution) -> bool:
    """Say whether paths climb from numbered states to one that is a symbol, at a steady reward."""
    (boundary, reward, discount, _), start = question.problem, question.start
    return (
        [model.is_concrete(place) for place in boundary] == [False]
        and start is not None
        and all(map(model.is_concrete, start))
        and not (question.sums or discount != 0 or reward.rest.has(*model.coordinates))
        and (is_climbing(model.levels) or model.levels.has_falls)
    )


def by_climbing(model: Countable, question: FirstStepSolution) -> Solution[Expr]:
    """Solve by way of models whose targets are numbers."""
    levels, problem, start = model.levels, question.problem, question.start or {}
    ((target, worth),) = problem.boundary.items()

    def solving(region: Region) -> list[Witness]:
        def level(place: Place) -> Expr:
            return sp.sympify(model.node(place, region)[0])

        def witness(other: Description, end: Place, begin: StartLaw) -> Witness:
            numbered = problem._replace(boundary={end: worth})
            asked = FirstStepSolution(region, numbered, begin, question.letter)
            return solve(other, asked).witnesses[0]

        begin = {int(level(place)): weight for place, weight in start.items()}
        returns = (step.amount + 1 for step in levels.tails[0] if step.reset)
        graph = whole_shape(model, max([*begin, *returns]))
        method = (Falling.of if levels.has_falls else Climbing)(levels, graph, region)
        top = method.top
        for k, _ in levels.nodes(top + 1):
            if region.at_most(level(target), sp.Integer(k)):
                return [witness(model, levels.layout.point(k, 0), start)]
        rows: list[dict[int, Expr]] = [{} for _ in range(top + 2)]
        for node in levels.nodes(top):
            rows[node[0]] = _merged(levels.row(node), region)
        rows[top] = _climb(method, level(target))
        on_levels = witness(process(rows, region), top + 1, begin)

        def value(place: Place, part: Region) -> Expr:
            if not model.is_concrete(place) or level(place) > top:
                raise NotSolvedError
            return on_levels(int(level(place)), part)

        return [value]

    return from_start(question, start, question.region, solving)


def _merged(steps: Iterable[Step], region: Region) -> dict[int, Expr]:
    """Return the total weight to each level."""
    row: dict[int, Expr] = {}
    for step in steps:
        row[step.amount] = row.get(step.amount, S.Zero) + region.reduce(step.weight)
    return row


def _climb(method: Climbing | Falling, summit: Expr) -> dict[Any, Expr]:
    """Return the chance of each end of a climb over its mean duration."""
    chances, duration = method.climb(summit)
    return {end: tidy(chance / duration, method.region) for end, chance in chances.items()}
