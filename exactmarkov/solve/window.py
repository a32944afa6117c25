"""The solver for questions about an unlisted model on which only finitely many states bear.

A *window* is the finite model on those states, and the question is put to it.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace

from sympy import Expr, S

from exactmarkov import limits
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.signs import POSITIVE
from exactmarkov.algebra.spelling.piecewise import in_cases
from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.countable import Countable
from exactmarkov.model.description import Description, StartLaw
from exactmarkov.model.domain import Premises
from exactmarkov.model.explore import ceiling, explore, whole_moves
from exactmarkov.model.finite import Finite
from exactmarkov.model.functions import StateFunction, at_labels
from exactmarkov.model.states import Place
from exactmarkov.results.hitting_time import HittingTime
from exactmarkov.solve.engine import ask, solve
from exactmarkov.solve.passages.starts import NotSolvedError, case_at, each_power
from exactmarkov.solve.questions.hitting import (
    FIRST_STEP_QUESTIONS,
    ByStart,
    FirstStepSolution,
    HittingAt,
    HittingLaw,
)
from exactmarkov.solve.solver import Solution, Solver

WINDOW: Solver[Description] = Solver(
    "finitely many states", lambda m: m if isinstance(m, BirthDeath | Countable) else None
)

SEARCH = 400  # for giving up: the states to explore in search of a finite set
SEARCH_IN_CASES = 20  # the same where a threshold is a symbol, so that each state has cases


def window(model: Description, places: list[Place], region: Region) -> Finite:
    """Return the finite model on some places, without the moves that leave them."""
    index = {place: i for i, place in enumerate(places)}
    weights = [
        {index[end]: w for end, w in whole_moves(model, p, region).items() if end in index}
        for p in places
    ]
    return Finite(
        states=tuple(map(model.state, places)),
        weights=weights,
        discrete=model.discrete,
        domain=region,
        premises=Premises(),
        coordinates=model.coordinates,
    )


def process(rates: list[dict[int, Expr]], region: Region) -> Finite:
    """Return the process on 0, 1, … with given rates, which stands for a part of another model."""
    states = tuple(range(len(rates)))
    return Finite(states=states, weights=rates, discrete=False, domain=region, premises=Premises())


def windows(model: Description, places: list[Place], region: Region) -> list[Case[Finite]]:
    """Return a window for each part of a region on which a threshold gives the same weights."""

    def on_part(part: Region) -> Finite:
        for place in places:
            model.moves(place, part)  # splits the region where the weights have cases
        return window(model, places, part)

    return region.cases(on_part)


def bearing(
    model: Description,
    start: StartLaw,
    region: Region,
    stops: Collection[Place] = (),
    steps: int | None = None,
) -> list[Place] | None:
    """Return in order the places on the paths from a start, if they are numbers, and few.

    A path ends at a stop, or after some steps.
    """
    if not all(map(model.is_concrete, [*start, *stops])):
        return None
    if steps is not None:
        return sorted(explore(model, start, region, stops, steps))

    def search() -> list[Place] | None:
        try:
            return sorted(explore(model, start, region, stops, budget=_budget(model, start, stops)))
        except NoClosedFormError:
            return None

    return region.remember(("bearing", model, frozenset(start), frozenset(stops)), search)


def _budget(model: Description, start: StartLaw, stops: Collection[Place]) -> int:
    """Return how many states are worth exploring. On a line their number is often plain."""
    if isinstance(model, BirthDeath):
        if model.capacity is not S.Infinity:
            return 0
        if above := [stop for stop in stops if stop >= max(start)]:
            count = int(min(above) - model.lowest) + 1
            return count if count <= limits.MATRIX_STATES else 0
        tails = model.domain.cases(lambda region: model.rates(region).up.pieces[-1])
        if any(0 not in t.terms and (t.first - max(start)).is_nonpositive for _, t in tails):
            return 0
    return SEARCH_IN_CASES if model.domain.integers else SEARCH


def _has_one_graph(found: list[Case[Finite]]) -> bool:
    """Say whether no weight of any window vanishes for some values of the parameters."""
    weights = {(part, w) for part, finite in found for row in finite.weights for w in row.values()}
    return all(part.always(weight, POSITIVE) for part, weight in weights)


def _positions(places: list[Place], values: Mapping[Place, Expr]) -> dict[int, Expr]:
    return {n: values[place] for n, place in enumerate(places) if place in values}


@WINDOW.answers(*FIRST_STEP_QUESTIONS)
def _first_step(model: Description, question: FirstStepSolution) -> Solution[ByStart] | None:
    problem, start, region = question.problem, question.start, question.region
    if start is None or (places := bearing(model, start, region, problem.boundary)) is None:
        return None
    if not _has_one_graph(found := windows(model, places, region)):
        return None
    table, rest, variables, *_ = problem.reward
    amounts = dict(enumerate(at_labels(rest, variables, list(map(model.state, places)))))
    reward = StateFunction(dict[Place, Expr](amounts | _positions(places, table)))
    problem = problem._replace(boundary=_positions(places, problem.boundary), reward=reward)
    inside = replace(question, problem=problem, start=_positions(places, start))
    cases = [Case(part, solve(finite, replace(inside, region=part))) for part, finite in found]

    def witness(power: int, place: Place, part: Region) -> Expr:
        if place not in places:
            raise NotSolvedError
        return case_at(cases, region, part).witnesses[power](places.index(place), part)

    values = [Case(part, solution.value) for part, solution in cases]
    return Solution(in_cases(region, values), witnesses=each_power(question, witness))


@WINDOW.answers(HittingLaw, HittingAt)
def _hitting_time(
    model: Description, question: HittingLaw | HittingAt
) -> HittingTime | Expr | None:
    """For a given number of steps, any model agrees with a window. A law cannot have cases."""
    target, start, region, steps = question.target, question.start, question.region, None
    if isinstance(question, HittingAt) and model.discrete and question.time.is_Integer:
        steps = int(question.time)
    stops = [*target, *ceiling(model, [*target, *start])]
    if (places := bearing(model, start, region, stops, steps)) is None:
        return None
    found = windows(model, places, region)
    if steps is None and not _has_one_graph(found):
        return None
    if isinstance(question, HittingLaw) and len(found) > 1:
        return None
    ends = [n for n, place in enumerate(places) if place in target]
    inside = replace(question, target=ends, start=_positions(places, start))
    return in_cases(
        region, [Case(r, ask(finite, replace(inside, region=r))) for r, finite in found]
    )
