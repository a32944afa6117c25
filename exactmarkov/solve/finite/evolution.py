"""A finite model at a given time: Pⁿ and e^{Qt}, as values or as closed forms in n and t."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, partial

import sympy as sp
from sympy import Expr, S

from exactmarkov import limits
from exactmarkov.algebra.building import as_matrix
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.errors import NoClosedFormError
from exactmarkov.linear.spectrum import Pencil, power_times
from exactmarkov.linear.system import Rows, Vectors, reachable, transposed
from exactmarkov.model.description import StartLaw
from exactmarkov.model.finite import Finite, Generator
from exactmarkov.progress import tracked
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.reasons import Reason
from exactmarkov.solve.engine import ask
from exactmarkov.solve.equations import Forward
from exactmarkov.solve.finite.equations import listed
from exactmarkov.solve.finite.graph import graph
from exactmarkov.solve.finite.solver import FINITE
from exactmarkov.solve.in_time import (
    InTheEnd,
    Kolmogorov,
    Probabilities,
    Spectral,
    Squares,
    Steps,
    general_time,
)
from exactmarkov.solve.questions.evolution import (
    AccumulatedReward,
    DistanceToStationary,
    LawAt,
    Probability,
    TransitionMatrix,
)
from exactmarkov.solve.questions.longrun import Stationary
from exactmarkov.solve.questions.structure import Eigenvalues
from exactmarkov.solve.solver import Solution
from exactmarkov.transforms.inversion import FREQUENCY, inverse, original_at

# For display: the most states whose matrix is shown, or whose constants are fitted; the most steps.
_AS_MATRIX, _FITTED, _STEP_BY_STEP = 6, 50, 4


def motion(model: Finite, generator: Generator, inside: Iterable[int]) -> Rows:
    """Return P or Q on some states."""
    rows = generator.on(inside)
    return {i: row | {i: row[i] + 1} for i, row in rows.items()} if model.discrete else rows


def _evolved(
    model: Finite,
    generator: Generator,
    rows: Rows,
    vectors: Vectors,
    wanted: list[int],
    time: Expr,
    region: Region,
) -> dict[int, list[Expr]]:
    """Return some rows of Mⁿ·V or e^{Mt}·V."""
    if model.discrete and time.is_Integer:
        powered = power_times(rows, vectors, int(time))
        listing = tracked(wanted, "writing the answer")
        return {i: list(map(generator.write, powered[i])) for i in listing}
    pencil = Pencil(rows, generator.field, FREQUENCY)
    original = cache(lambda transform: inverse(transform, time, model.discrete, region))
    transforms = tracked(pencil.solve(vectors, wanted).items(), "inverting transforms")
    return {i: [original(pencil.expr(x)) for x in xs] for i, xs in transforms}


def _probabilities(model: Finite, asked: Forward, region: Region) -> list[list[Expr]]:
    """Return the rows of Pⁿ or e^{Qt}, or the one row from a start, or its one entry."""
    time, start, end, _ = asked
    generator, every = model.generator_with(start.values(), region), list(range(len(model.states)))
    if not start:
        limits.require(len(every), limits.MATRIX_STATES, "the size of a matrix")
        identity = {i: [generator.one * int(i == j) for j in every] for i in every}
        rows = _evolved(
            model, generator, motion(model, generator, every), identity, every, time, region
        )
        return [rows[i] for i in every]
    inside = reachable(graph(model).successors, start)
    if end is not None:
        inside &= graph(model).leading_to([end])
    wanted = every if end is None else [end]
    vectors = {i: [generator(start.get(i, S.Zero))] for i in inside}
    columns = transposed(motion(model, generator, inside))
    reached = [i for i in wanted if i in inside]
    found = _evolved(model, generator, columns, vectors, reached, time, region) if reached else {}
    return [[found[i][0] if i in inside else S.Zero for i in wanted]]


def _shaped(asked: Forward, rows: list[list[Expr]]) -> Probabilities:
    return as_matrix(rows) if asked.end is None else rows[0][0]


@FINITE.answers(LawAt, Probability, TransitionMatrix)
def _in_time(
    model: Finite, question: LawAt | Probability | TransitionMatrix
) -> Solution[Probabilities | Distribution]:
    asked, region = question.equations(model), question.region
    rows = _probabilities(model, asked, region)
    reasons = partial(_reasons, model, asked, region, rows)
    if isinstance(question, LawAt):
        return Solution(
            Distribution(listed(model, rows[0], region), region, model.law_name), reasons
        )
    return Solution(_shaped(asked, rows), reasons)


def _reasons(
    model: Finite, asked: Forward, region: Region, rows: list[list[Expr]]
) -> Iterator[Reason]:
    """Multiply, if the number of steps is given; and else find the form in a general time."""
    matrix = model.matrix if len(model.states) <= _AS_MATRIX else None
    yield Kolmogorov(asked, matrix)
    if not (model.discrete and asked.time.is_Integer):
        t, whole = general_time(model, asked.time, region)
        general = asked._replace(time=t)
        values = rows if general == asked else _probabilities(model, general, whole)
        eigenvalues = {}
        with suppress(NoClosedFormError):
            eigenvalues = dict(ask(model, Eigenvalues(model.domain)))
        small = model.matrix if len(model.states) <= _FITTED else None
        yield Spectral(general, small, eigenvalues, _shaped(asked, values), whole)
    elif matrix is not None and asked.time >= (1 if asked.start else 2):
        yield _multiplied(model, asked, region, _shaped(asked, rows))
    yield InTheEnd(asked, _shaped(asked, rows))


def _multiplied(model: Finite, asked: Forward, region: Region, answer: Probabilities) -> Reason:
    def after(steps: int, start: StartLaw) -> sp.ImmutableMatrix:
        return as_matrix(_probabilities(model, Forward(sp.Integer(steps), start), region))

    steps = int(asked.time)
    if not asked.start or steps > _STEP_BY_STEP:
        return Squares({n: after(n, {}) for n in (1, 2, 4) if n <= steps})
    last = steps if asked.end is None else max(steps - 1, 1)
    return Steps(asked, model.matrix, [after(n, asked.start) for n in range(last + 1)], answer)


def resolvent(
    model: Finite, generator: Generator, inside: set[int], right: Vectors, start: StartLaw
) -> Expr:
    """Return start·(s·I - M)⁻¹·right on some states."""
    if not (wanted := [i for i in start if i in inside]):
        return S.Zero
    pencil = Pencil(motion(model, generator, inside), generator.field, FREQUENCY)
    solved = pencil.solve(right, wanted)
    return sp.Add(*(start[i] * pencil.expr(solved[i][0]) for i in wanted))


@FINITE.answers(AccumulatedReward)
def _accumulated_reward(model: Finite, question: AccumulatedReward) -> Expr:
    """Return the mean reward of the steps before n, or of the time before t."""
    time, start, region = question.at, question.start, question.region
    rewards = model.values(question.reward)
    generator = model.generator_with(set(rewards), region)
    inside = reachable(graph(model).successors, start)
    right = {i: [generator(rewards[i])] for i in inside}
    if model.discrete and time.is_Integer and time < len(inside):  # fewer steps than a resolvent's
        paying = {i: row | {-1: right[i][0]} for i, row in motion(model, generator, inside).items()}
        unit = {i: [generator.zero] for i in inside} | {-1: [generator.one]}
        totals = power_times(paying | {-1: {-1: generator.one}}, unit, int(time))
        terms = (weight * generator.field.expr(totals[i][0]) for i, weight in start.items())
        return tidy(sp.Add(*terms), region)
    transform = resolvent(model, generator, inside, right, start)
    return original_at(transform / (FREQUENCY - int(model.discrete)), time, model.discrete, region)


@FINITE.answers(DistanceToStationary)
def _distance_to_stationary(model: Finite, question: DistanceToStationary) -> Expr:
    law = ask(model, LawAt(question.region, question.at, question.start))
    return law.total_variation(ask(model, Stationary(model.domain)))
