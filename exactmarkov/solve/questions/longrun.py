"""Questions about the long run."""

from sympy import Expr, ImmutableMatrix

from exactmarkov.model.description import StartLaw
from exactmarkov.model.functions import StateFunction
from exactmarkov.model.parametric import Family, Parametric
from exactmarkov.results.distribution import Distribution, Measure
from exactmarkov.results.mapping import StateMap
from exactmarkov.results.quasi_stationary import QuasiStationary
from exactmarkov.results.series import Series
from exactmarkov.solve.arguments import Kind
from exactmarkov.solve.equations import Balance
from exactmarkov.solve.question import Question, argument


class _BalancedLaw(Question[Distribution]):
    def equations(self, model: Parametric) -> Balance:
        return Balance(is_law=True)


class Stationary(
    _BalancedLaw,
    name="stationary",
    title="The stationary distribution",
    what="the stationary distribution",
    of=Family.MARKOV | Family.QUEUE | Family.NETWORK | Family.SEMI_MARKOV,
):
    """The one stationary distribution."""

    is_kept = True


class StationaryDistributions(
    Question[list[Distribution]],
    name="stationary_distributions",
    what="the stationary distributions",
):
    """The stationary distribution of each positive recurrent class."""

    def equations(self, model: Parametric) -> Balance:
        """Each of them solves the balance equations."""
        return Balance(is_law=True)


class InvariantMeasure(Question[Measure], name="invariant_measure", what="the invariant measure"):
    """The solution of the balance equations that is 1 at the first state of its class."""

    def equations(self, model: Parametric) -> Balance:
        """Its total may be infinite."""
        return Balance(is_law=False)


class Limit(_BalancedLaw, name="limit", what="the long run"):
    """The limit of the distribution, from a start or from each."""

    start: StartLaw = argument(Kind.START, default=None)

    @property
    def needs_restating(self) -> bool:
        """Without a start it is asked of each."""
        return self.start is None or super().needs_restating


class TimeAverage(_BalancedLaw, name="time_average", what="the long run"):
    """The limit of the distribution's average over time."""

    start: StartLaw = argument(Kind.START)


class AverageReward(Question[Expr], name="average_reward", what="the average reward"):
    """The reward per unit time in the long run."""

    reward: StateFunction = argument(Kind.REWARD)
    start: StartLaw | None = argument(Kind.START, default=None)


class TransitionRate(
    Question[Expr],
    name="transition_rate",
    title="The transition rate",
    what="the transition rate",
    of=Family.PROCESS | Family.SEMI_MARKOV,
):
    """The number of transitions per unit time in the long run."""


class HoldingTimeSeries(
    Question[Series],
    name="holding_time_series",
    title="The mean time between transitions",
    what="the series of holding times",
    of=Family.PROCESS,
):
    """Σ π_j/ν_j."""


class DeviationMatrix(
    Question[ImmutableMatrix], name="deviation_matrix", what="the deviation matrix"
):
    """(I − P + Π)⁻¹ − Π, or (Π − Q)⁻¹ − Π."""


class RelativeGain(Question[StateMap], name="relative_gain", title="The relative gain"):
    """The w with w + g = r + Pw, or g = r + Qw, and π·w = 0."""

    reward: StateFunction = argument(Kind.REWARD)


class AsymptoticVariance(
    Question[Expr], name="asymptotic_variance", title="The asymptotic variance"
):
    """The limit of the variance of the reward up to a time, over that time."""

    reward: StateFunction = argument(Kind.REWARD)


class QuasiStationaryLaw(
    Question[QuasiStationary], name="quasi_stationary", title="The quasi-stationary distribution"
):
    """The normalised left Perron vector on the transient states."""
