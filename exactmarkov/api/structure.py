"""Questions about the structure of a model."""

from collections.abc import Hashable, Mapping
from typing import Any

from exactmarkov.api.markov import Markov
from exactmarkov.results.classification import Classification
from exactmarkov.results.formula import Scalar
from exactmarkov.solve.questions.structure import (
    AbsorbingStates,
    Classify,
    CommunicatingClasses,
    CyclicClasses,
    Eigenvalues,
    IsIrreducible,
    IsReversible,
    Period,
    RecurrentClasses,
    SpectralGap,
    TransientStates,
)


class Structure(Markov):
    """Classes, periods, eigenvalues and the classification."""

    def communicating_classes(self) -> list[Any]:
        """Return the classes as frozensets (SymPy Ranges if they cannot be listed), in state order.

        Examples
        --------
        >>> MarkovChain({(0, 1): 0.5, (1, 2): 1, (2, 1): 1}).communicating_classes()
        [frozenset({0}), frozenset({1, 2})]
        """
        return self._answer(CommunicatingClasses)

    def recurrent_classes(self) -> list[Any]:
        """Return the recurrent classes, in state order.

        Examples
        --------
        >>> MarkovChain({(0, 1): 0.5, (1, 2): 1, (2, 1): 1}).recurrent_classes()
        [frozenset({1, 2})]
        """
        return self._answer(RecurrentClasses)

    def transient_states(self) -> Any:
        """Return the transient states in order, or a SymPy set if they cannot be listed.

        Examples
        --------
        >>> MarkovChain({(0, 1): 0.5, (1, 2): 1, (2, 1): 1}).transient_states()
        [0]
        """
        return self._answer(TransientStates)

    def absorbing_states(self) -> Any:
        """Return the states that are never left, in order.

        Examples
        --------
        >>> MarkovProcess.birth_death("k*λ", "k*μ").absorbing_states()
        [0]
        """
        return self._answer(AbsorbingStates)

    def is_irreducible(self) -> Any:
        """Say whether every state leads to every other.

        Examples
        --------
        >>> MarkovProcess.birth_death("k*λ", "k*μ").is_irreducible()
        False
        """
        return self._answer(IsIrreducible)

    def period(self, state: Hashable | None = None) -> int:
        """Return the period of a state, by default of the closed class; 1 for a process.

        Examples
        --------
        >>> MarkovChain.birth_death("1 - k/4", "k/4", capacity=4).period()
        2
        """
        return self._answer(Period, state)

    def cyclic_classes(self, state: Hashable | None = None) -> list[frozenset[Hashable]]:
        """Return the parts of a class that the chain visits in turn.

        Examples
        --------
        >>> MarkovChain.random_walk([(0, 1), (1, 2)]).cyclic_classes()
        [frozenset({0, 2}), frozenset({1})]
        """
        return self._answer(CyclicClasses, state)

    def is_reversible(self) -> Any:
        """Say whether positive weights satisfy detailed balance, or give the condition for that.

        Examples
        --------
        >>> MarkovChain([[0, "p", "1-p"], ["1-p", 0, "p"], ["p", "1-p", 0]]).is_reversible()
        Eq(p, 1/2)
        """
        return self._answer(IsReversible)

    def eigenvalues(self) -> Mapping[Scalar, int]:
        """Map each eigenvalue of P or Q to its multiplicity.

        Where two formulas agree at particular parameters, their multiplicities add up. If the
        size is a symbol, the result is a `Spectrum`, with one formula in j for many eigenvalues.

        Examples
        --------
        >>> MarkovChain({(0, 1): "a", (1, 0): "b"}).eigenvalues()
        {1: 1, 1 − a − b: 1}
        """
        return self._answer(Eigenvalues)

    def spectral_gap(self) -> Scalar:
        """Return 1 - max |λ| for a chain, or -max Re λ for a process, over the other eigenvalues.

        Examples
        --------
        >>> MarkovProcess({(0, 1): "λ", (1, 0): "μ"}).spectral_gap()
        λ + μ
        """
        return self._answer(SpectralGap)

    def classify(self, state: Hashable | None = None) -> Classification:
        """Say where a state is recurrent, irregular or of zero rate, with the series that prove it.

        The default is the only infinite class, or else the only closed one.

        Examples
        --------
        >>> immigration = MarkovProcess.birth_death("k*λ + θ", "k*μ")
        >>> immigration.classify().where(recurrence="null recurrent")
        Eq(lamda, mu) & (lamda >= theta)
        """
        return self._answer(Classify, state)
