"""Questions about where a model is at a given time, and in the long run."""

from collections.abc import Sequence

import sympy as sp

from exactmarkov.api.markov import Markov
from exactmarkov.results.by_start import StartMap
from exactmarkov.results.distribution import Distribution, Measure
from exactmarkov.results.formula import Scalar
from exactmarkov.results.hitting_time import HittingTime
from exactmarkov.results.mapping import StateMap
from exactmarkov.results.quasi_stationary import QuasiStationary
from exactmarkov.solve import simulation
from exactmarkov.solve.questions.evolution import (
    AccumulatedReward,
    DistanceToStationary,
    LawAt,
    MixingTime,
    PathProbability,
    Probability,
    TransitionMatrix,
)
from exactmarkov.solve.questions.longrun import (
    AsymptoticVariance,
    AverageReward,
    DeviationMatrix,
    InvariantMeasure,
    Limit,
    QuasiStationaryLaw,
    RelativeGain,
    Stationary,
    StationaryDistributions,
    TimeAverage,
)
from exactmarkov.solve.questions.paths import Ask


class Evolution(Markov):
    """Distributions at a time and in the long run.

    A `start` is a state, probabilities by state or in state order, a `Distribution`, or
    "stationary". An `end`, or a step of a path, is a state, a set or a condition such as "k >= 5".
    `at` is a number or a symbol.
    """

    def ask(self, text: str, start: object = None) -> Scalar | Distribution | HittingTime:
        """Return a probability, a mean, a variance or a law along the path, or a limit of those.

        Examples
        --------
        >>> weather = MarkovChain({("S", "R"): 0.2, ("R", "S"): 0.4})
        >>> weather.ask("P(X_1 = R | X_2 = S, X_0 = S)"), weather.ask("Var_S(T_R)")
        (1/9, 20)
        """
        return self._answer(Ask, text, start)

    def distribution(self, at: object, start: object) -> Distribution:
        """Return π₀Pⁿ or p(0)e^{Qt}.

        Examples
        --------
        >>> MarkovChain({("S", "R"): 0.2, ("R", "S"): 0.4}).distribution("n", "S")
        π = (S: 2/3 + (1/3)·(2/5)^n, R: 1/3 − (1/3)·(2/5)^n)
        """
        return self._answer(LawAt, at, start)

    def probability(self, start: object, end: object, at: object) -> Scalar:
        """Return the probability of being at `end` at a step or time.

        Examples
        --------
        >>> MarkovChain({("S", "R"): 0.2, ("R", "S"): 0.4}).probability("S", "S", 2)
        18/25
        """
        return self._answer(Probability, start, end, at)

    def transition_matrix(self, at: object = 1) -> sp.ImmutableMatrix:
        """Return Pⁿ or e^{Qt}; at `oo`, its limit.

        Examples
        --------
        >>> MarkovProcess({(0, 1): "λ"}).transition_matrix("t").tolist()
        [[exp(-lamda*t), 1 - exp(-lamda*t)], [0, 1]]
        """
        return self._answer(TransitionMatrix, at)

    def path_probability(self, path: Sequence[object]) -> Scalar:
        """Return the probability of a path, given its first state; for a process, of its jumps.

        Examples
        --------
        >>> MarkovChain({("S", "R"): 0.2, ("R", "S"): 0.4}).path_probability(["S", "S", "R"])
        4/25
        """
        return self._answer(PathProbability, path)

    def sample_path(
        self, until: object, start: object, seed: int | None = None
    ) -> simulation.SamplePath:
        """Simulate a path up to a step or time. The same seed gives the same path.

        Examples
        --------
        >>> MarkovChain({("a", "b"): 1, ("b", "c"): 1}).sample_path(3, "a", seed=0)
        a → b → c → c
        """
        return simulation.sample_path(self._model, until, self._listed_start(start), seed)

    def stationary(self) -> Distribution:
        """Return the one stationary distribution, with the `condition` under which it exists.

        Examples
        --------
        >>> MarkovChain({("S", "R"): "a", ("R", "S"): "b"}).stationary()
        π = (S: b/(a + b), R: a/(a + b))
        """
        return self._answer(Stationary)

    def stationary_distributions(self) -> list[Distribution]:
        """Return one stationary distribution for each positive recurrent class, in state order.

        Examples
        --------
        >>> MarkovChain([[1, 0], [0, 1]]).stationary_distributions()
        [π = (0: 1, 1: 0), π = (0: 0, 1: 1)]
        """
        return self._answer(StationaryDistributions)

    def invariant_measure(self) -> Measure:
        """Return a solution of the balance equations that is 1 at the first state of its class.

        Examples
        --------
        >>> MarkovProcess.birth_death(3, 2).invariant_measure()
        w(j) = (3/2)^j   for j ≥ 0
        """
        return self._answer(InvariantMeasure)

    def limit(self, start: object = None) -> Distribution | StartMap:
        """Return the limit of the distribution, or that of each start; an error if it oscillates.

        Examples
        --------
        >>> MarkovChain([[0, 1], [1, 0]]).limit({0: 0.5, 1: 0.5})
        π = (0: 1/2, 1: 1/2)
        """
        return self._answer(Limit, start)

    def time_average(self, start: object) -> Distribution:
        """Return the mean long-run share of time in each state.

        Examples
        --------
        >>> MarkovChain([[0, 1], [1, 0]]).time_average(0)
        π = (0: 1/2, 1: 1/2)
        """
        return self._answer(TimeAverage, start)

    def distance_to_stationary(self, at: object, start: object) -> Scalar:
        """Return the total variation distance from the steady state at a step or time.

        Examples
        --------
        >>> MarkovChain({("S", "R"): 0.2, ("R", "S"): 0.4}).distance_to_stationary("n", "S")
        (1/3)·(2/5)^n
        """
        return self._answer(DistanceToStationary, at, start)

    def mixing_time(self, epsilon: object = "1/4") -> Scalar:
        """Return the least step or time at which every start is within epsilon of the steady state.

        The distance is that in total variation. The answer is `oo` if there is no such time.

        Examples
        --------
        >>> MarkovChain({("S", "R"): 0.2, ("R", "S"): 0.4}).mixing_time(0.01)
        5
        """
        return self._answer(MixingTime, epsilon)

    def quasi_stationary(self) -> QuasiStationary:
        """Return the long-run law given that no closed class is entered, with its `decay_rate`.

        The model must be finite, and its transient states must communicate.

        Examples
        --------
        >>> MarkovProcess({(1, 0): 1, (1, 2): 1, (2, 1): 2}).quasi_stationary().decay_rate
        2 - sqrt(2)
        """
        return self._answer(QuasiStationaryLaw)

    def deviation_matrix(self) -> sp.ImmutableMatrix:
        """Return (I − P + Π)⁻¹ − Π, or (Π − Q)⁻¹ − Π.

        Examples
        --------
        >>> MarkovProcess({(0, 1): 1, (1, 0): 1}).deviation_matrix().tolist()
        [[1/4, -1/4], [-1/4, 1/4]]
        """
        return self._answer(DeviationMatrix)

    def average_reward(self, reward: object, start: object = None) -> Scalar:
        """Return the reward per step or unit of time in the long run.

        `reward` is an expression in the state, or a dict by state and by move, as
        `{"up": 5, "up -> down": -2}`. A model with several closed classes needs a `start`.

        Examples
        --------
        >>> MarkovChain({("S", "R"): 0.2, ("R", "S"): 0.4}).average_reward({"S": 30})
        20
        """
        return self._answer(AverageReward, reward, start)

    def relative_gain(self, reward: object) -> StateMap:
        """Return how much more each start earns, in all, than a start in the steady state.

        That is the w with w + g = r + Pw, or g = r + Qw, and π·w = 0, for the average reward g.

        Examples
        --------
        >>> MarkovChain({("up", "down"): "a", ("down", "up"): "b"}).relative_gain({"up": 1})
        w = (up: a/(a + b)², down: −b/(a + b)²)
        """
        return self._answer(RelativeGain, reward)

    def asymptotic_variance(self, reward: object) -> Scalar:
        """Return the limit of Var(the reward up to n or t)/n or t, for a reward by state.

        Examples
        --------
        >>> MarkovProcess({("off", "on"): "λ", ("on", "off"): "μ"}).asymptotic_variance({"on": 1})
        2λμ/(λ + μ)³
        """
        return self._answer(AsymptoticVariance, reward)

    def accumulated_reward(self, reward: object, at: object, start: object) -> Scalar:
        """Return the mean reward of the steps 0, …, n − 1, or of the time from 0 to t.

        Examples
        --------
        >>> MarkovProcess({("up", "down"): "λ"}).accumulated_reward({"up": "λ"}, "t", "up")
        1 − e^(−λt)
        """
        return self._answer(AccumulatedReward, reward, at, start)
