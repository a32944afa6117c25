"""Questions about the path, in the words of an exercise."""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

from sympy import Expr, Symbol

from exactmarkov.model.description import StartLaw
from exactmarkov.model.paths.sentence import PathSentence
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.hitting_time import HittingTime
from exactmarkov.solve.arguments import Kind
from exactmarkov.solve.question import Question, argument

PathAnswer: TypeAlias = Expr | Distribution | HittingTime


class Ask(
    Question[PathAnswer], name="ask", title="A question about the path", what="this question"
):
    """Any probability, mean or law along the path."""

    text: PathSentence = argument(Kind.SENTENCE)
    start: StartLaw | None = argument(Kind.START, default=None)

    needs_restating = False  # its means find their own


class Late(NamedTuple):
    """A time that tends to ∞, by multiples of a period of the model."""

    time: Symbol
    period: int


class PathMean(Question[Expr], what="this mean along the path"):
    """The mean of a formula in the variables of `model.paths`.

    If a time is `late`, parts that fade exponentially with it may be left out.
    """

    value: Expr = argument(Kind.VERBATIM)
    start: StartLaw = argument(Kind.VERBATIM)
    late: Late | None = None


class Outcomes(Question[dict[tuple[Expr, ...], Expr]], what="this law"):
    """The probability of each of finitely many values of some formulas, together with an event."""

    values: tuple[Expr, ...] = argument(Kind.VERBATIM)
    event: Expr = argument(Kind.VERBATIM)
    start: StartLaw = argument(Kind.VERBATIM)
