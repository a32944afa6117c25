"""The Galton-Watson process: each individual has offspring by one law, independently."""

from __future__ import annotations

import sympy as sp

from exactmarkov.api.base import Model
from exactmarkov.document.shown import Style
from exactmarkov.model.branching import GaltonWatson, read_branching
from exactmarkov.model.domain import unusual
from exactmarkov.model.durations import Duration
from exactmarkov.results.criticality import Criticality
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.formula import Scalar
from exactmarkov.solve.questions import renewal


class BranchingProcess(Model[GaltonWatson]):
    """A branching process from some `ancestors`, who are generation 0.

    `offspring` is the law of the number of children: a dict, a list from 0, a mass function in k,
    a `sympy.stats` variable, or its `moments`.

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

    def __init__(self, offspring: object, ancestors: object = 1, *, assume: object = None) -> None:
        object.__setattr__(self, "_model", read_branching(offspring, ancestors, assume))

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
        """Return the probability that all lines die out: ever, or `by` some generation.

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
        """Return the mean number who ever live, the ancestors included.

        Examples
        --------
        >>> BranchingProcess({0: "3/4", 2: "1/4"}).mean_total_progeny()
        2
        """
        return self._answer(renewal.MeanTotalProgeny)

    def pgf(self, z: object, generation: object = 1) -> Scalar:
        """Return the generating function of the size of a generation.

        The generation may be a symbol where the iterates close, as for geometric offspring.

        Examples
        --------
        >>> BranchingProcess("exp(-λ)*λ^k/k!").pgf("z", 2)
        e^(−λ(1 − e^(λ(z − 1))))
        """
        return self._answer(renewal.GenerationPgf, z, generation)

    def distribution(self, generation: object = 1) -> Distribution:
        """Return the law of the size of a generation.

        Examples
        --------
        >>> BranchingProcess({0: "1/2", 2: "1/2"}).distribution(2)
        p = (0: 5/8, 2: 1/4, 4: 1/8, 0 elsewhere)
        """
        return self._answer(renewal.GenerationLaw, generation)

    def total_progeny(self) -> Distribution:
        """Return the law of the number who ever live, on the condition that extinction is certain.

        Examples
        --------
        >>> BranchingProcess("exp(-λ)*λ^k/k!").total_progeny()["n"]
        e^(−λn)·(λn)^(n − 1)/n!, if λ ≤ 1
        """
        return self._answer(renewal.TotalProgeny)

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
        model, head = self._model, style.words("Branching process")
        if model.ancestors != 1:
            head += (
                style.words(" from ") + style.formula(model.ancestors) + style.words(" ancestors")
            )
        head += style.provided(unusual(model.domain))
        if isinstance(model.given, Duration):
            return style.lines([head, model.given.written(style)])
        name = style.formula(sp.Symbol(self.offspring.name))
        return style.lines([head, *self.offspring.entries.rows(name, style, style.formula)])
