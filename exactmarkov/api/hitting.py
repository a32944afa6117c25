"""Questions about hitting, return and absorption."""

from collections.abc import Hashable

import sympy as sp

from exactmarkov.api.markov import Markov
from exactmarkov.results.by_start import StartMap
from exactmarkov.results.formula import Scalar
from exactmarkov.results.hitting_time import HittingTime
from exactmarkov.results.mapping import StateMap
from exactmarkov.solve.questions.hitting import (
    AbsorptionProbabilities,
    DiscountedReward,
    ExpectedVisits,
    FundamentalMatrix,
    HittingLaw,
    HittingProbability,
    KemenyConstant,
    MeanAbsorptionTime,
    MeanFirstPassageMatrix,
    MeanHittingTime,
    MeanReturnTime,
    ReturnProbability,
    TotalReward,
)


class Hitting(Markov):
    """Hitting probabilities, times and rewards.

    A `target` is a state, a set or list of states, or a condition such as "k >= 5". Where `start`
    is left out, the answer is a mapping from each start.
    """

    def hitting_probability(
        self, target: object, start: object = None, avoid: object = None
    ) -> Scalar | StateMap:
        """Return the probability of ever reaching the target, before any state in `avoid`.

        Examples
        --------
        >>> MarkovProcess.birth_death("k*λ", "k*μ").hitting_probability(0, start="i")
        (μ/λ)^i if λ > μ; 1 otherwise
        """
        return self._answer(HittingProbability, target, start, avoid)

    def mean_hitting_time(
        self, target: object, start: object = None, conditional: bool = False, avoid: object = None
    ) -> Scalar | StateMap:
        """Return the mean time to the target: `oo` if it can be missed, unless `conditional`.

        A path that meets a state in `avoid` first has missed the target.

        Examples
        --------
        >>> MarkovChain.birth_death(0.5, 0.5).mean_hitting_time("N", start=0)
        N(N + 1)
        """
        return self._answer(MeanHittingTime, target, start, conditional, avoid)

    def hitting_time(
        self, target: object, start: object, conditional: bool = False, avoid: object = None
    ) -> HittingTime:
        """Return the law of the time to the target, or with `conditional`, given that it is finite.

        It is ∞ on a path that meets a state in `avoid` first.

        Examples
        --------
        >>> MarkovChain({("try", "pass"): "p"}).hitting_time("pass", "try").variance()
        (1 − p)/p²
        """
        return self._answer(HittingLaw, target, start, conditional, avoid)

    def return_probability(self, state: Hashable) -> Scalar:
        """Return the probability of ever coming back to a state.

        Examples
        --------
        >>> MarkovProcess.birth_death(3, 1).return_probability(0)
        1/3
        """
        return self._answer(ReturnProbability, state)

    def mean_return_time(self, state: Hashable) -> Scalar:
        """Return the mean time to come back; for a process, from one entry to the next.

        Examples
        --------
        >>> MarkovChain({("S", "R"): 0.2, ("R", "S"): 0.4}).mean_return_time("R")
        3
        """
        return self._answer(MeanReturnTime, state)

    def expected_visits(self, state: Hashable, start: object) -> Scalar:
        """Return the mean number of visits to a state over all time, the start counted.

        Examples
        --------
        >>> MarkovChain({("try", "pass"): "p"}).expected_visits("try", "try")
        1/p
        """
        return self._answer(ExpectedVisits, state, start)

    def absorption_probabilities(self, start: object = None) -> StateMap | StartMap:
        """Return the probability of ending in each absorbing state, or larger closed class.

        Examples
        --------
        >>> game = MarkovChain({("play", "win"): 0.1, ("play", "lose"): 0.3})
        >>> game.absorption_probabilities("play")
        h = (win: 1/4, lose: 3/4)
        """
        return self._answer(AbsorptionProbabilities, start)

    def mean_absorption_time(self, start: object = None) -> Scalar | StateMap:
        """Return the mean time to enter any closed class.

        Examples
        --------
        >>> ruin = MarkovChain.birth_death({0: 0, ...: 0.5}, {"N": 0, ...: 0.5}, capacity="N")
        >>> ruin.mean_absorption_time("i")
        i(N − i)
        """
        return self._answer(MeanAbsorptionTime, start)

    def fundamental_matrix(self) -> sp.ImmutableMatrix:
        """Return (I − P_T)⁻¹ or (−Q_T)⁻¹, on the transient states in order.

        Examples
        --------
        >>> MarkovChain({(0, 1): "a", (1, 2): "b"}).fundamental_matrix().tolist()
        [[1/a, 1/b], [0, 1/b]]
        """
        return self._answer(FundamentalMatrix)

    def mean_first_passage_matrix(self) -> sp.ImmutableMatrix:
        """Return the mean hitting time from each state to each, with a zero diagonal.

        Examples
        --------
        >>> MarkovChain({(0, 1): "a", (1, 0): "b"}).mean_first_passage_matrix().tolist()
        [[0, 1/a], [1/b, 0]]
        """
        return self._answer(MeanFirstPassageMatrix)

    def kemeny_constant(self) -> Scalar:
        """Return Σ_j π_j·m_ij with m_ii = 0, which is the same for every start i.

        Examples
        --------
        >>> MarkovChain({(0, 1): "a", (1, 0): "b"}).kemeny_constant()
        1/(a + b)
        """
        return self._answer(KemenyConstant)

    def total_reward(
        self, reward: object, target: object, start: object = None
    ) -> Scalar | StateMap:
        """Return the mean reward that is earned before the target; with `[]` as target, for ever.

        Examples
        --------
        >>> MarkovProcess.birth_death(0, "k*μ").total_reward("k", 0, start="n")
        n/μ
        """
        return self._answer(TotalReward, reward, target, start)

    def discounted_reward(
        self, reward: object, discount: object, start: object = None
    ) -> Scalar | StateMap:
        """Return the mean reward, discounted by a factor in a chain or at a rate in a process.

        Examples
        --------
        >>> MarkovProcess({("up", "down"): "λ"}).discounted_reward({"up": "c"}, "r", "up")
        c/(λ + r)
        """
        return self._answer(DiscountedReward, reward, discount, start)
