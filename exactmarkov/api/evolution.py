"""Questions about where a model is at a given time, and in the long run."""

from collections.abc import Hashable, Sequence

import sympy as sp
from sympy import Expr

from exactmarkov.api.base import Base
from exactmarkov.model.description import Start
from exactmarkov.results.distribution import Distribution, Measure
from exactmarkov.solve import general, questions, simulation
from exactmarkov.solve.finite import evolution, matrices


class Evolution(Base):
    """Distributions at a time and in the long run.

    A `start` is a state, a dict of probabilities or a `Distribution`; `at` is a number or a symbol.
    """

    def _timed(self, at: object, start: object) -> tuple[Expr, Start]:
        time, region = self._model.time(at, self._model.domain)
        return time, self._model.start(start, region)

    def distribution(self, at: object, start: object) -> Distribution:
        """Return π₀Pⁿ or p(0)e^{Qt}.

        Examples
        --------
        >>> MarkovChain({("S", "R"): 0.2, ("R", "S"): 0.4}).distribution("n", "S")
        π = (S: 2/3 + (1/3)·(2/5)^n, R: 1/3 − (1/3)·(2/5)^n)
        """
        return questions.distribution(self._model, *self._timed(at, start))

    def probability(self, start: object, end: Hashable, at: object) -> Expr:
        """Return the probability of being at `end` at a step or time.

        Examples
        --------
        >>> MarkovChain({("S", "R"): 0.2, ("R", "S"): 0.4}).probability("S", "S", 2)
        18/25
        """
        time, begin = self._timed(at, start)
        return questions.probability(
            self._model, time, begin, self._model.locate(end, begin.region)[0]
        )

    def transition_matrix(self, at: object = 1) -> sp.ImmutableMatrix:
        """Return Pⁿ or e^{Qt}.

        Examples
        --------
        >>> MarkovProcess({(0, 1): "λ"}).transition_matrix("t").tolist()
        [[exp(-lamda*t), 1 - exp(-lamda*t)], [0, 1]]
        """
        model = questions.finite(self._model, "the transition matrix")
        return evolution.transition_matrix(model, *model.time(at, model.domain))

    def path_probability(self, path: Sequence[Hashable]) -> Expr:
        """Return the probability of a path, given its first state; for a process, of its jumps.

        Examples
        --------
        >>> MarkovChain({("S", "R"): 0.2, ("R", "S"): 0.4}).path_probability(["S", "S", "R"])
        4/25
        """
        return general.path_probability(self._model, path)

    def sample_path(
        self, until: object, start: object, seed: int | None = None
    ) -> simulation.SamplePath:
        """Simulate a path up to a step or time. The same seed gives the same path.

        Examples
        --------
        >>> MarkovChain({("a", "b"): 1, ("b", "c"): 1}).sample_path(3, "a", seed=0)
        a → b → c → c
        """
        return simulation.sample_path(self._model, until, start, seed)

    def stationary(self) -> Distribution:
        """Return the one stationary distribution, with the `condition` under which it exists.

        Examples
        --------
        >>> MarkovChain({("S", "R"): "a", ("R", "S"): "b"}).stationary()
        π = (S: b/(a + b), R: a/(a + b))
        """
        return questions.stationary(self._model)

    def stationary_distributions(self) -> list[Distribution]:
        """Return one stationary distribution for each positive recurrent class, in state order.

        Examples
        --------
        >>> MarkovChain([[1, 0], [0, 1]]).stationary_distributions()
        [π = (0: 1, 1: 0), π = (0: 0, 1: 1)]
        """
        return questions.stationary_distributions(self._model)

    def invariant_measure(self) -> Measure:
        """Return a solution of the balance equations that is 1 at the first state of its class.

        Examples
        --------
        >>> MarkovProcess.birth_death(3, 2).invariant_measure()
        w(j) = (3/2)^j   for j ≥ 0
        """
        return questions.invariant_measure(self._model)

    def limit(self, start: object) -> Distribution:
        """Return the limit of the distribution; `UndefinedError` if it oscillates.

        Examples
        --------
        >>> MarkovChain([[0, 1], [1, 0]]).limit({0: 0.5, 1: 0.5})
        π = (0: 1/2, 1: 1/2)
        """
        return questions.long_run(self._model, self._model.start(start, self._model.domain), False)

    def time_average(self, start: object) -> Distribution:
        """Return the mean long-run share of time in each state.

        Examples
        --------
        >>> MarkovChain([[0, 1], [1, 0]]).time_average(0)
        π = (0: 1/2, 1: 1/2)
        """
        return questions.long_run(self._model, self._model.start(start, self._model.domain), True)

    def distance_to_stationary(self, at: object, start: object) -> Expr:
        """Return the total variation distance from the steady state at a step or time.

        Examples
        --------
        >>> MarkovChain({("S", "R"): 0.2, ("R", "S"): 0.4}).distance_to_stationary("n", "S")
        (2/5)**n/3
        """
        questions.finite(self._model, "the distance to the steady state")
        return self.distribution(at, start).total_variation(self.stationary())

    def deviation_matrix(self) -> sp.ImmutableMatrix:
        """Return (I − P + Π)⁻¹ − Π, or (Π − Q)⁻¹ − Π.

        Examples
        --------
        >>> MarkovProcess({(0, 1): 1, (1, 0): 1}).deviation_matrix().tolist()
        [[1/4, -1/4], [-1/4, 1/4]]
        """
        return matrices.deviation_matrix(questions.finite(self._model, "the deviation matrix"))

    def average_reward(self, reward: object, start: object = None) -> Expr:
        """Return the reward per step or unit of time in the long run.

        `reward` is a dict by state (0 elsewhere) or an expression in the state. A model with
        several closed classes needs a `start`.

        Examples
        --------
        >>> MarkovChain({("S", "R"): 0.2, ("R", "S"): 0.4}).average_reward({"S": 30})
        20
        """
        if start is not None:
            return self.time_average(start).expect(reward)
        return questions.average_reward(self._model, reward)

    def accumulated_reward(self, reward: object, at: object, start: object) -> Expr:
        """Return the mean reward of the steps 0, …, n − 1, or of the time from 0 to t.

        Examples
        --------
        >>> MarkovProcess({("up", "down"): "λ"}).accumulated_reward({"up": "λ"}, "t", "up")
        1 - exp(-lamda*t)
        """
        model = questions.finite(self._model, "an accumulated reward")
        return evolution.accumulated_reward(model, reward, *self._timed(at, start))
