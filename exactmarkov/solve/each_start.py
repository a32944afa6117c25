"""The long run from every start: the limit of Pⁿ, and the matrix of absorption probabilities."""

from __future__ import annotations

from collections.abc import Hashable
from functools import partial

from sympy import ImmutableMatrix

from exactmarkov import limits
from exactmarkov.model.description import Description
from exactmarkov.model.finite import Finite
from exactmarkov.results.by_start import StartMap
from exactmarkov.results.mapping import StateMap
from exactmarkov.solve.engine import ask
from exactmarkov.solve.finite.graph import graph
from exactmarkov.solve.finite.structure import cycle
from exactmarkov.solve.obstacles import no_method
from exactmarkov.solve.questions.evolution import TransitionMatrix
from exactmarkov.solve.questions.hitting import AbsorptionProbabilities
from exactmarkov.solve.questions.longrun import Limit
from exactmarkov.solve.sets import BY_SETS


def _from(
    model: Description, kind: type[Limit | AbsorptionProbabilities], start: Hashable
) -> StateMap:
    return ask(model, kind.read(model, start))


@BY_SETS.answers(Limit, AbsorptionProbabilities)
def _by_start(model: Description, question: Limit | AbsorptionProbabilities) -> StartMap | None:
    """Each start is answered when it is asked for. A periodic class is refused at once."""
    if question.start is not None:
        return None
    row = partial(_from, model, type(question))
    if isinstance(model, Finite) and isinstance(question, Limit):
        for places in graph(model).closed:
            if cycle(model, places)[0] > 1:
                row(model.state(places[0]))
    return StartMap(model, row)


@BY_SETS.answers(TransitionMatrix)
def _limit_matrix(model: Description, question: TransitionMatrix) -> ImmutableMatrix:
    if not isinstance(model, Finite):
        raise no_method(question.what)
    limits.require(len(model.states), limits.MATRIX_STATES, "the size of a matrix")
    return ask(model, Limit(question.region)).matrix  # type: ignore[attr-defined]
