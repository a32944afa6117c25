"""From the solution of first-step equations at each state to the answer for a start."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from sympy import Expr, S

from exactmarkov.algebra.regions.conditions import path
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.spelling.piecewise import joined, outcome
from exactmarkov.algebra.substitution import has_infinite_value
from exactmarkov.errors import NoClosedFormError, UndefinedError
from exactmarkov.model.description import Description, StartLaw
from exactmarkov.model.states import Place
from exactmarkov.results.entries import added
from exactmarkov.solve.equations import FirstStep
from exactmarkov.solve.questions.hitting import FirstStepSolution
from exactmarkov.solve.relations import Relation, first_step
from exactmarkov.solve.solver import Solution, Witness

T = TypeVar("T")
#: Solves a problem on a region, which it may split, and returns x, Gx, … as far as they are needed.
Solving = Callable[[Region], Sequence[Witness]]


def from_start(
    question: FirstStepSolution, start: StartLaw, region: Region, solving: Solving
) -> Solution[Expr]:
    """Solve once for each case of the parameters, and only then split by the start."""
    solved = region.cases(solving)

    def value(powers: Sequence[Witness], part: Region) -> Expr | UndefinedError:
        means = (mean_over(start, x, part) for x in powers)
        return outcome(part, lambda: question.combined(means, part))

    def witness(power: int, place: Place, part: Region) -> Expr:
        return part.resolve(case_at(solved, region, part)[power](place, part))

    cases = [case for part, powers in solved for case in part.cases(partial(value, powers))]
    return Solution(joined(region, cases), witnesses=each_power(question, witness))


def each_power(
    question: FirstStepSolution, value: Callable[[int, Place, Region], Expr]
) -> list[Witness]:
    """Return x, Gx, … as far as a question needs them, from one function of the power."""
    return [partial(value, power) for power in range(question.sums + 1)]


def case_at(cases: list[Case[T]], region: Region, part: Region) -> T:
    """Return the value of the case of a region in which a part of it lies."""
    *others, last = cases
    holding = (x for where, x in others if all(part.holds(*fact) for fact in path(region, where)))
    return next(holding, last.value)


def mean_over(start: StartLaw, x: Witness, region: Region) -> Expr:
    """Average over a start; an infinite value counts only where the start has a chance of it."""
    terms = []
    for place, weight in start.items():
        if not has_infinite_value(value := region.resolve(x(place, region))):
            terms.append(weight * value)
        elif not region.vanishes(weight):
            terms.append(value)
    return extended_sum(*terms)


def equation(
    model: Description, problem: FirstStep, place: Place, region: Region
) -> Relation | None:
    """Return the equation of a state off the boundary; that of an absorbing one has no terms."""
    if any(model.same(place, stop, region) for stop in problem.boundary):
        return None
    if not model.moves(place, region):
        return Relation(place, S.One, problem.otherwise, [])
    return first_step(model, place, problem.reward.at(place), region)


def extended_sum(*terms: Expr) -> Expr:
    """Add terms that may be infinite."""
    infinite = {term for term in terms if has_infinite_value(term)}
    if len(infinite) > 1:
        raise UndefinedError("the total has no value: gains and losses are both infinite")
    return infinite.pop() if infinite else added(terms)


class NotSolvedError(NoClosedFormError):
    """A witness was asked about a state that did not bear on the answer."""
