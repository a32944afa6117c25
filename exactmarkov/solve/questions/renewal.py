"""Questions about branching processes, and those that only semi-Markov processes are asked."""

from collections.abc import Sequence

from sympy import Add, Expr, S, Sum

from exactmarkov.algebra.names import K
from exactmarkov.model.branching import GaltonWatson
from exactmarkov.model.description import StartLaw
from exactmarkov.model.durations import Duration
from exactmarkov.model.parametric import Family, Parametric
from exactmarkov.model.states import Place
from exactmarkov.results.criticality import Criticality
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.entries import Z
from exactmarkov.solve.arguments import Kind
from exactmarkov.solve.equations import FixedPoint
from exactmarkov.solve.question import Question, argument
from exactmarkov.solve.questions.hitting import ByStart
from exactmarkov.solve.questions.longrun import Stationary


class Offspring(Question[Distribution], name="offspring", what="the law", of=Family.BRANCHING):
    """The law of the number of children."""

    is_kept = True


class Regime(Question[Criticality], name="classify", what="the criticality", of=Family.BRANCHING):
    """Whether the mean number of children is below, at or above 1."""


class Descent(Question[Expr], of=Family.BRANCHING):
    """A number that says how the population fares; Z_n is the size of generation n."""


class GenerationMean(Descent, name="mean", title="The mean size of a generation"):
    """E[Z_n]."""

    generation: Expr = argument(Kind.GENERATION, default=1)


class GenerationVariance(Descent, name="variance", title="The variance of a generation's size"):
    """Var[Z_n]."""

    generation: Expr = argument(Kind.GENERATION, default=1)


class Extinction(Descent, name="extinction_probability", title="The probability of extinction"):
    """The probability that the line dies out: ever, or by some generation."""

    by: Expr | None = argument(Kind.GENERATION, default=None)

    def equations(self, model: Parametric) -> FixedPoint | None:
        """One ancestor's line dies out if that of each child does."""
        assert isinstance(model, GaltonWatson)
        if model.ancestors != 1 or isinstance(model.given, Duration):
            return None
        if isinstance(model.given, dict):
            return FixedPoint(Add(*(p * Z**k for k, p in model.given.items())), self.by)
        return FixedPoint(Sum(model.given * Z**K, (K, 0, S.Infinity)), self.by)


class MeanTotalProgeny(Descent, name="mean_total_progeny", what="the mean number who ever live"):
    """Σ E[Z_n], with the ancestors."""


class GenerationPgf(Descent, name="pgf", title="The generating function of a generation"):
    """E[z^Z_n]."""

    z: Expr = argument(Kind.VARIABLE)
    generation: Expr = argument(Kind.GENERATION, default=1)


class GenerationLaw(
    Question[Distribution],
    name="distribution",
    title="The law of a generation",
    of=Family.BRANCHING,
):
    """The law of Z_n."""

    generation: Expr = argument(Kind.GENERATION, default=1)


class TotalProgeny(
    Question[Distribution], name="total_progeny", title="The total progeny", of=Family.BRANCHING
):
    """The law of Σ Z_n, where extinction is certain."""


class SharesOfTime(
    Stationary,
    name="stationary",
    title="Long-run shares of time",
    what=Stationary.what,
    of=Family.SEMI_MARKOV,
):
    """A semi-Markov process has no stationary law of its own; this takes the name."""


class MeanHoldingTime(
    Question[Expr], name="mean_holding_time", what="the mean holding time", of=Family.SEMI_MARKOV
):
    """The mean time from entering a state until the next transition."""

    state: Place = argument(Kind.STATE)


class MeanTimeFromEntry(
    Question[ByStart], name="mean_hitting_time", what="mean hitting times", of=Family.SEMI_MARKOV
):
    """The mean time to a target, from the moment of entering the start."""

    target: Sequence[Place] = argument(Kind.STATES)
    start: StartLaw | None = argument(Kind.START, default=None)
