"""The fundamental, deviation and first-passage matrices, and Kemeny's constant."""

import sympy as sp
from sympy import Expr

from exactmarkov import limits
from exactmarkov.algebra.building import as_matrix
from exactmarkov.algebra.field import Element
from exactmarkov.errors import UndefinedError
from exactmarkov.linear.collector import uncollected
from exactmarkov.linear.solve import solve
from exactmarkov.model.finite import Finite
from exactmarkov.progress import tracked
from exactmarkov.solve.engine import ask
from exactmarkov.solve.finite.equations import earned
from exactmarkov.solve.finite.graph import graph
from exactmarkov.solve.finite.longrun import class_law
from exactmarkov.solve.finite.solver import FINITE
from exactmarkov.solve.questions.hitting import (
    FundamentalMatrix,
    KemenyConstant,
    MeanFirstPassageMatrix,
    MeanHittingTime,
)
from exactmarkov.solve.questions.longrun import DeviationMatrix

Square = list[list[Element]]


def _green(model: Finite, inside: list[int]) -> Square:
    """Return the mean time in each state before some states are left, and zeros outside them."""
    limits.require(len(model.states), limits.MATRIX_STATES, "the size of a matrix")
    generator, size = model.generator, len(model.states)

    def compute() -> Square:
        units = {i: [-generator.one * int(i == j) for j in inside] for i in inside}
        solution = solve(generator.on(inside), units)
        square = [[generator.zero] * size for _ in range(size)]
        for i in tracked(inside, "reducing fractions"):
            for j, value in zip(inside, solution.row(i), strict=True):
                square[i][j] = value
        return square

    return generator.remember(("green", *inside), compute)


@uncollected()
def _written(model: Finite, square: Square) -> sp.ImmutableMatrix:
    rows = tracked(square, "writing the answer")
    return as_matrix([list(map(model.generator.write, row)) for row in rows])


@FINITE.answers(FundamentalMatrix)
def _fundamental_matrix(model: Finite, question: FundamentalMatrix) -> sp.ImmutableMatrix:
    """Return (I - P_T)⁻¹ or (-Q_T)⁻¹ on the transient states."""
    if not (transient := graph(model).transient):
        raise UndefinedError(
            "the model has no transient states; for an ergodic one, ask for deviation_matrix()"
        )
    square = _green(model, transient)
    return _written(model, [[square[i][j] for j in transient] for i in transient])


@uncollected()
def _deviation(model: Finite) -> Square:
    """Use D = (I - Π)·G·(I - Π), where G is the mean time before one chosen state of each class."""
    generator, closed, every = model.generator, graph(model).closed, range(len(model.states))
    anchors = [places[0] for places in closed]
    inside = [i for i in every if i not in anchors]
    square = _green(model, inside)
    parts = []
    for places in closed:
        direct = {i: generator.rows[i].get(places[0], generator.zero) for i in inside}
        ending = earned(generator.on(inside), direct.__getitem__)
        parts.append((ending | {places[0]: generator.one}, class_law(model, places)))
    for _ in range(2):  # multiply by I - Π on the left, then transpose and do so on the right
        columns = []
        for column in tracked(zip(*square, strict=True), "projecting", len(square)):
            projected = list(column)
            for ending, law in parts:
                mean = sum([p * column[i] for i, p in law.items()])
                for i, weight in ending.items():
                    projected[i] -= weight * mean
            columns.append(projected)
        square, parts = columns, [(law, ending) for ending, law in parts]
    return square


@FINITE.answers(DeviationMatrix)
def _deviation_matrix(model: Finite, question: DeviationMatrix) -> sp.ImmutableMatrix:
    """Return (I - P + Π)⁻¹ - Π, or (Π - Q)⁻¹ - Π."""
    return _written(model, _deviation(model))


@FINITE.answers(MeanFirstPassageMatrix)
def _mean_first_passage_matrix(
    model: Finite, question: MeanFirstPassageMatrix
) -> sp.ImmutableMatrix:
    """Return the mean hitting time from each state to each, with a zero diagonal."""
    every = list(range(len(model.states)))
    if len(graph(model).classes) > 1:
        columns = [
            ask(model, MeanHittingTime(model.domain, [j]))
            for j in tracked(every, "solving by targets")
        ]
        return sp.ImmutableMatrix([list(column.values()) for column in columns]).T
    square, times, law = _anchored(model)
    rows = [
        [(square[j][j] - square[i][j]) / law[j] + times[i] - times[j] for j in every]
        for i in tracked(every, "reducing fractions")
    ]
    return _written(model, rows)


def _anchored(model: Finite) -> tuple[Square, list[Element], dict[int, Element]]:
    """Return G for the first state of an irreducible model, its row sums, and π."""
    generator, every = model.generator, list(range(len(model.states)))
    square = _green(model, every[1:])
    times = earned(generator.on(every[1:]), lambda i: generator.one)
    return square, [times.get(i, generator.zero) for i in every], class_law(model, every)


@FINITE.answers(KemenyConstant)
def _kemeny_constant(model: Finite, question: KemenyConstant) -> Expr:
    """Return Σ_j π_j·m_ij, the trace of the deviation matrix."""
    if len(graph(model).classes) > 1:
        raise UndefinedError(
            "Kemeny's constant needs an irreducible model, where it is the same from every start"
        )
    square, times, law = _anchored(model)
    return model.generator.write(sum(square[i][i] - law[i] * t for i, t in enumerate(times)))
