"""The Galton-Watson process: each individual has offspring by one law, independently."""

from __future__ import annotations

import sympy as sp

from exactmarkov.api.base import Model
from exactmarkov.document.shown import Style
from exactmarkov.model.branching import GaltonWatson, read_offspring
from exactmarkov.model.domain import unusual
from exactmarkov.results.criticality import Criticality
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.formula import Scalar
from exactmarkov.solve.questions import renewal


class BranchingProcess(Model[GaltonWatson]):
    """A branching process from one ancestor, in generation 0.

    `offspring` gives the probability of each number of children: a dict, a list from 0, or a
    mass function in k.

    Examples
    --------
    >>> BranchingProcess({0: "1/4", 2: "3/4"}).extinction_probability()
    1/3
    >>> BranchingProcess("(1 - p)*p^k").classify()
    subcritical if p < 1/2
    critical if p = 1/2
    supercritical if p > 1/2
    with m = p/(1 − p) children on average
    """

    def __init__(self, offspring: object, *, assume: object = None) -> None:
        object.__setattr__(self, "_model", read_offspring(offspring, assume))

    @property
    def offspring(self) -> Distribution:
        """The law of the number of children.

        Examples
        --------
        >>> BranchingProcess("(1 - p)*p^k").offspring[0]
        1 − p
        """
        return self._answer(renewal.Offspring)

    def extinction_probability(self, by: object = None) -> Scalar:
        """Return the probability that the line dies out: ever, or `by` a numbered generation.

        Examples
        --------
        >>> cells = BranchingProcess({0: "1 - p", 2: "p"})
        >>> cells.extinction_probability()
        (1 − p)/p if p > 1/2; 1 otherwise
        >>> cells.subs(p="1/2").extinction_probability(by=2)
        5/8
        """
        return self._answer(renewal.Extinction, by)

    def mean(self, generation: object = 1) -> Scalar:
        """Return the mean size of a generation, a number or a symbol.

        Examples
        --------
        >>> BranchingProcess("exp(-λ)*λ^k/k!").mean("n")
        λ^n
        """
        return self._answer(renewal.GenerationMean, generation)

    def variance(self, generation: object = 1) -> Scalar:
        """Return the variance of the size of a generation.

        Examples
        --------
        >>> BranchingProcess({0: "1/2", 2: "1/2"}).variance("n")
        n
        """
        return self._answer(renewal.GenerationVariance, generation)

    def mean_total_progeny(self) -> Scalar:
        """Return the mean number who ever live, the ancestor included.

        Examples
        --------
        >>> BranchingProcess({0: "3/4", 2: "1/4"}).mean_total_progeny()
        2
        """
        return self._answer(renewal.MeanTotalProgeny)

    def classify(self) -> Criticality:
        """Say whether the mean number of children is below, at or above 1.

        Examples
        --------
        >>> BranchingProcess("exp(-λ)*λ^k/k!").classify().where("supercritical")
        lamda > 1
        """
        return self._answer(renewal.Regime)

    def written(self, style: Style) -> str:
        """Write the offspring's law and the domain."""
        head = style.words("Branching process") + style.provided(unusual(self._model.domain))
        name = style.formula(sp.Symbol(self.offspring.name))
        return style.lines([head, *self.offspring.entries.rows(name, style, style.formula)])
