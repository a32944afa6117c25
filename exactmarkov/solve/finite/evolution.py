"""A finite model at a given time: Pⁿ and e^{Qt}, as values or as closed forms in n and t."""

from collections.abc import Callable, Iterable

import sympy as sp
from sympy import Expr, S

from exactmarkov import limits
from exactmarkov.algebra.building import as_matrix
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.linear.spectrum import Pencil, power_times
from exactmarkov.linear.system import Rows, Vectors, reachable, transposed
from exactmarkov.model.description import Start
from exactmarkov.model.finite import Finite, Generator
from exactmarkov.progress import tracked
from exactmarkov.results.distribution import Distribution
from exactmarkov.solve.engine import ask
from exactmarkov.solve.finite.equations import Weights, listed
from exactmarkov.solve.finite.graph import graph
from exactmarkov.solve.finite.solver import FINITE
from exactmarkov.solve.questions.evolution import (
    AccumulatedReward,
    DistanceToStationary,
    LawAt,
    Probability,
    TransitionMatrix,
)
from exactmarkov.solve.questions.longrun import Stationary
from exactmarkov.transforms.inversion import FREQUENCY, inverse, original_at


def motion(model: Finite, generator: Generator, inside: Iterable[int]) -> Rows:
    """Return P or Q on some states."""
    rows = generator.on(inside)
    return {i: row | {i: row[i] + 1} for i, row in rows.items()} if model.discrete else rows


def _evolved(
    model: Finite, generator: Generator, rows: Rows, vectors: Vectors, time: Expr, region: Region
) -> Callable[[list[int]], dict[int, list[Expr]]]:
    """Return a function that gives some rows of Mⁿ·V or e^{Mt}·V."""
    if model.discrete and time.is_Integer:
        powered = power_times(rows, vectors, int(time))
        return lambda wanted: {
            i: list(map(generator.write, powered[i])) for i in tracked(wanted, "writing the answer")
        }
    pencil = Pencil(rows, generator.field, FREQUENCY)
    known: dict[Expr, Expr] = {}

    def original(transform: Expr) -> Expr:
        if transform not in known:
            known[transform] = inverse(transform, time, model.discrete, region)
        return known[transform]

    return lambda wanted: {
        i: [original(pencil.expr(x)) for x in xs]
        for i, xs in tracked(pencil.solve(vectors, wanted).items(), "inverting transforms")
    }


def _forward(
    model: Finite, time: Expr, start: Start, inside: set[int], wanted: list[int]
) -> dict[int, Expr]:
    generator = model.generator_with(start.weights.values(), start.region)
    vectors = {i: [generator(start.weights.get(i, S.Zero))] for i in inside}
    rows = transposed(motion(model, generator, inside))
    return {
        i: values[0]
        for i, values in _evolved(model, generator, rows, vectors, time, start.region)(
            wanted
        ).items()
    }


@FINITE.answers(LawAt)
def _distribution(model: Finite, question: LawAt) -> Distribution:
    time = question.at
    start = Start(question.start, question.region)
    inside = reachable(graph(model).successors, start.weights)
    values = _forward(model, time, start, inside, sorted(inside))
    entries = listed(model, (values.get(i, S.Zero) for i in range(len(model.states))), start.region)
    return Distribution(entries, start.region, model.law_name)


@FINITE.answers(Probability)
def _probability(model: Finite, question: Probability) -> Expr:
    time = question.at
    start = Start(question.start, question.region)
    end = question.end
    inside = reachable(graph(model).successors, start.weights) & graph(model).leading_to([end])
    return _forward(model, time, start, inside, [end])[end] if inside else S.Zero


@FINITE.answers(TransitionMatrix)
def _transition_matrix(model: Finite, question: TransitionMatrix) -> sp.ImmutableMatrix:
    """Return Pⁿ or e^{Qt}."""
    time = question.at
    region = question.region
    generator, everything = model.generator, list(range(len(model.states)))
    limits.require(len(everything), limits.MATRIX_STATES, "the size of a matrix")
    identity = {i: [generator.one * int(i == j) for j in everything] for i in everything}
    rows = _evolved(model, generator, motion(model, generator, everything), identity, time, region)(
        everything
    )
    return as_matrix([rows[i] for i in everything])


def resolvent(
    model: Finite, generator: Generator, inside: set[int], right: Vectors, start: Weights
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
    time = question.at
    start = Start(question.start, question.region)
    rewards, region = model.values(question.reward), question.region
    generator = model.generator_with(set(rewards), region)
    inside = reachable(graph(model).successors, start.weights)
    right = {i: [generator(rewards[i])] for i in inside}
    if model.discrete and time.is_Integer and time < len(inside):  # fewer steps than a resolvent's
        paying = {i: row | {-1: right[i][0]} for i, row in motion(model, generator, inside).items()}
        unit = {i: [generator.zero] for i in inside} | {-1: [generator.one]}
        totals = power_times(paying | {-1: {-1: generator.one}}, unit, int(time))
        terms = (weight * generator.field.expr(totals[i][0]) for i, weight in start.weights.items())
        return tidy(sp.Add(*terms), region)
    transform = resolvent(model, generator, inside, right, start.weights)
    return original_at(transform / (FREQUENCY - int(model.discrete)), time, model.discrete, region)


@FINITE.answers(DistanceToStationary)
def _distance_to_stationary(model: Finite, question: DistanceToStationary) -> Expr:
    law = ask(model, LawAt(question.region, question.at, question.start))
    return law.total_variation(ask(model, Stationary(model.domain)))
