"""Questions about branching processes, and those that only semi-Markov processes are asked."""

from collections.abc import Sequence

from sympy import Expr

from exactmarkov.model.description import Place, StartLaw
from exactmarkov.model.parametric import Family
from exactmarkov.results.criticality import Criticality
from exactmarkov.results.distribution import Distribution
from exactmarkov.solve.arguments import Kind
from exactmarkov.solve.question import Question, argument
from exactmarkov.solve.questions.hitting import ByStart

_BRANCHING, _SEMI_MARKOV = Family.BRANCHING, Family.SEMI_MARKOV


class Offspring(Question[Distribution], name="offspring", what="the offspring", of=_BRANCHING):
    """The law of the number of children."""


class GenerationMean(
    Question[Expr],
    name="mean",
    title="The mean size of a generation",
    what="the mean size of a generation",
    of=_BRANCHING,
):
    """E[Z_n]."""

    generation: Expr = argument(Kind.GENERATION, default=1)


class GenerationVariance(
    Question[Expr],
    name="variance",
    title="The variance of the size of a generation",
    what="the variance of the size of a generation",
    of=_BRANCHING,
):
    """Var[Z_n]."""

    generation: Expr = argument(Kind.GENERATION, default=1)


class Extinction(
    Question[Expr],
    name="extinction_probability",
    title="The extinction probability",
    what="the probability of extinction",
    of=_BRANCHING,
):
    """The probability that the line dies out: ever, or by some generation."""

    by: Expr | None = argument(Kind.GENERATION, default=None)


class MeanTotalProgeny(
    Question[Expr], name="mean_total_progeny", what="the mean number who ever live", of=_BRANCHING
):
    """Σ E[Z_n], with the ancestor."""


class ClassifyGrowth(Question[Criticality], name="classify", what="the criticality", of=_BRANCHING):
    """Whether the mean number of children is below, at or above 1."""


class MeanHoldingTime(
    Question[Expr], name="mean_holding_time", what="the mean holding time", of=_SEMI_MARKOV
):
    """The mean time from entering a state until the next transition."""

    state: Place = argument(Kind.STATE)


class MeanTimeFromEntry(
    Question[ByStart], name="mean_hitting_time", what="mean hitting times", of=_SEMI_MARKOV
):
    """The mean time to a target, from the moment of entering the start."""

    target: Sequence[Place] = argument(Kind.STATES)
    start: StartLaw | None = argument(Kind.START, default=None)
