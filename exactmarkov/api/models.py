"""Markov chains, in discrete time, and Markov processes, in continuous time."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any, Self

from exactmarkov.api.base import DERIVED
from exactmarkov.api.drawing import Drawing
from exactmarkov.api.evolution import Evolution
from exactmarkov.api.hitting import Hitting
from exactmarkov.api.structure import Structure
from exactmarkov.errors import InvalidModelError
from exactmarkov.model.description import Description
from exactmarkov.model.metropolis import metropolis
from exactmarkov.model.observed import from_sequence
from exactmarkov.model.parametric import Family
from exactmarkov.model.patterns import watching
from exactmarkov.model.walks import random_walk
from exactmarkov.results.formula import Scalar
from exactmarkov.results.mapping import StateMap
from exactmarkov.results.series import Series
from exactmarkov.solve import general
from exactmarkov.solve.questions.derived import Embedded, Sampled, Uniformized
from exactmarkov.solve.questions.hitting import ExpectedTimeIn, MeanExplosionTime
from exactmarkov.solve.questions.longrun import HoldingTimeSeries, TransitionRate
from exactmarkov.solve.questions.structure import HoldingRate, MaxHoldingRate


class MarkovChain(Structure, Evolution, Hitting, Drawing):
    """A Markov chain in discrete time.

    `matrix` is P, with rows as "from" (nested lists, a SymPy matrix, a NumPy or SciPy array or a
    pandas frame), or the edges: `{(a, b): p}`, `{a: {b: p}}` or a networkx graph. With edges, the
    probability that is left over is a self-loop. It may also be any text that `read` takes.
    `normalize` divides each row by its sum, and makes a row of zeros absorbing.

    Examples
    --------
    >>> MarkovChain({("S", "R"): 0.2, ("R", "S"): 0.4})
    Markov chain with 2 states
    P │   S    R
    S │ 4/5  1/5
    R │ 2/5  3/5
    """

    _discrete = True

    @classmethod
    def random_walk(cls, graph: Any, *, assume: object = None) -> Self:
        """Build the walk on a networkx graph or a list of edges, in proportion to their weights.

        Examples
        --------
        >>> MarkovChain.random_walk([("a", "b"), ("b", "c", 2)]).stationary()
        π = (a: 1/6, b: 1/2, c: 1/3)
        """
        return cls._of(random_walk(graph, assume))

    @classmethod
    def from_sequence(cls, states: Iterable[Hashable]) -> Self:
        """Build the chain of the observed frequencies, with its states in order of first mention.

        A state that is seen only at the end is absorbing.

        Examples
        --------
        >>> MarkovChain.from_sequence("aababbaab").matrix.tolist()
        [[2/5, 3/5], [2/3, 1/3]]
        """
        return cls._of(from_sequence(states))

    @classmethod
    def metropolis(cls, weights: object, proposal: MarkovChain, *, assume: object = None) -> Self:
        """Build the Metropolis–Hastings chain, whose steady state is in proportion to the weights.

        `weights` are positive, and written as a reward by state is. `proposal` is the chain that
        proposes each move.

        Examples
        --------
        >>> path = MarkovChain.random_walk([(0, 1), (1, 2)])
        >>> MarkovChain.metropolis("3 - k", path).matrix.tolist()
        [[2/3, 1/3, 0], [1/2, 0, 1/2], [0, 1, 0]]
        """
        return cls._of(metropolis(weights, chain_description(proposal, "the proposal"), assume))


class MarkovProcess(Structure, Evolution, Hitting, Drawing):
    """A Markov process in continuous time.

    `matrix` is the generator Q, or the rates as edges, in any form that `MarkovChain` takes.
    `normalize` works the diagonal out from the other rates.

    Examples
    --------
    >>> MarkovProcess({("up", "down"): "λ", ("down", "up"): "μ"}).stationary()
    p = (up: μ/(λ + μ), down: λ/(λ + μ))
    """

    _discrete = False

    @classmethod
    def from_embedded(cls, chain: MarkovChain, rates: object, *, assume: object = None) -> Self:
        """Build the process that holds in each state at a rate, and then moves as a chain does.

        `rates` is a list, a dict (with `...` for all other states) or an expression in the state.
        Self-transitions are invisible, and are folded away.

        Examples
        --------
        >>> MarkovProcess.from_embedded(MarkovChain([[0.5, 0.5], [1, 0]]), [4, 1]).matrix.tolist()
        [[-2, 2], [1, -1]]
        """
        return cls._of(general.with_holding_rates(chain_description(chain), rates, assume))

    def embedded(self) -> MarkovChain:
        """Return the chain of the process's jumps.

        Examples
        --------
        >>> MarkovProcess.birth_death("λ", "μ").embedded().period()
        2
        """
        chain = MarkovChain._of(self._answer(Embedded))
        object.__setattr__(chain, "_jumps_of", self._model)
        return chain

    def sampled(self, delta: object) -> MarkovChain:
        """Return the sampled-time chain I + δQ, for δ·sup ν ≤ 1.

        Examples
        --------
        >>> MarkovProcess({(0, 1): 2, (1, 0): 1}).sampled(0.1).matrix.tolist()
        [[4/5, 1/5], [1/10, 9/10]]
        """
        return MarkovChain._of(self._answer(Sampled, delta))

    def uniformized(self, rate: object = None) -> MarkovChain:
        """Return the chain I + Q/rate, by default at the largest holding rate.

        Examples
        --------
        >>> MarkovProcess({(0, 1): 2, (1, 0): 1}).uniformized().matrix.tolist()
        [[0, 1], [1/2, 1/2]]
        """
        return MarkovChain._of(self._answer(Uniformized, rate))

    def holding_rate(self, state: Hashable) -> Scalar:
        """Return ν, the rate at which a state is left.

        Examples
        --------
        >>> MarkovProcess.birth_death("λ", "k*μ").holding_rate(2)
        λ + 2μ
        """
        return self._answer(HoldingRate, state)

    def max_holding_rate(self) -> Scalar:
        """Return sup ν, which may be `oo`.

        Examples
        --------
        >>> MarkovProcess.birth_death("λ", "μ").max_holding_rate()
        λ + μ
        """
        return self._answer(MaxHoldingRate)

    def transition_rate(self) -> Scalar:
        """Return the number of transitions per unit time in the long run; it may be 0 or `oo`.

        Examples
        --------
        >>> MarkovProcess.birth_death("λ", "μ").transition_rate()
        2λ if λ < μ; λ + μ otherwise
        """
        return self._answer(TransitionRate)

    def holding_time_series(self) -> Series:
        """Return Σ π_j/ν_j, the mean time between transitions, with π the embedded chain's law.

        Examples
        --------
        >>> MarkovProcess.birth_death(1, 2).holding_time_series().value
        1/2
        """
        return self._answer(HoldingTimeSeries)

    def mean_explosion_time(self, start: object = None) -> Scalar | StateMap:
        """Return the mean time by which infinitely many transitions have happened; `oo` if regular.

        Examples
        --------
        >>> MarkovProcess.birth_death("(k + 1)^2", 0).mean_explosion_time(0)
        pi**2/6
        """
        return self._answer(MeanExplosionTime, start)

    def expected_time_in(self, state: Hashable, start: object) -> Scalar:
        """Return the mean time that is ever spent in a state.

        Examples
        --------
        >>> MarkovProcess.birth_death(2, 1).expected_time_in(0, 0)
        1
        """
        return self._answer(ExpectedTimeIn, state, start)


DERIVED.update({Family.CHAIN: MarkovChain, Family.PROCESS: MarkovProcess})


def patterns(letters: object, words: object, *, assume: object = None) -> MarkovChain:
    """Build the chain that watches a stream of independent letters until one of some words comes.

    `letters` is a dict of probabilities, or a string or list of equally likely ones. The states
    are the prefixes of the words, each word is absorbing, and `ask` starts at "" by default. If
    two words end at once, the longer counts.

    Examples
    --------
    >>> patterns("HT", ["HHT", "HTT"]).ask("P(T_HHT < T_HTT)")
    2/3
    >>> patterns({"H": "p", "T": "1 - p"}, ["HH"]).ask("E[T_HH]")
    (p + 1)/p²
    """
    return MarkovChain._of(watching(letters, words, assume))


def chain_description(chain: object, role: str = "the embedded chain") -> Description:
    """Return the description of a chain from which another model is built."""
    if not isinstance(chain, MarkovChain):
        raise InvalidModelError(f"{role} must be a MarkovChain, such as MarkovChain(P)")
    return chain._model
