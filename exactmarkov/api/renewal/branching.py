"""The Galton-Watson process: each individual has offspring by one law, independently."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Self

import sympy as sp
from sympy import Expr, S, Symbol

from exactmarkov import limits
from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import POSITIVE
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.algebra.substitution import has_infinite_value, substitute
from exactmarkov.api.renewal.criticality import Criticality
from exactmarkov.api.renewal.fixed_point import fixed_point
from exactmarkov.api.renewal.offspring import Masses, offspring_law, read_offspring
from exactmarkov.api.renewal.parametric import Parametric
from exactmarkov.api.renewal.worked import BranchingExplainer
from exactmarkov.document.shown import Style
from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.description import read_time
from exactmarkov.model.domain import Premises, Values
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.entries import Z, zero_powers_apart

_MOST_SYMBOLIC_GENERATIONS = 6


class BranchingProcess(Parametric):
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

    _masses: Masses
    _letters: tuple[Symbol, ...]  # the formula's name for the number of children, if it has one
    #: The law of the number of children.
    offspring: Distribution

    def __init__(self, offspring: object, *, assume: object = None) -> None:
        self._build(*read_offspring(offspring, assume))

    def _build(self, masses: Masses, premises: Premises, letters: tuple[Symbol, ...]) -> Self:
        law = offspring_law(masses, premises, letters)
        premises = premises._replace(integers=law.entries.region.integers)
        return self._keep(
            _masses=masses,
            _letters=letters,
            _premises=premises,
            _region=law.entries.region,
            offspring=law,
        )

    def _substituted(self, values: Values, premises: Premises) -> Self:
        old = self._masses
        new = (
            {k: substitute(p, values) for k, p in old.items()}
            if isinstance(old, Mapping)
            else zero_powers_apart(substitute(old, values))
        )
        return object.__new__(type(self))._build(new, premises, self._letters)

    def _state_names(self) -> list[str]:
        return [letter.name for letter in self._letters] or super()._state_names()

    @cached_property
    def _mean(self) -> Expr:
        return self.offspring.mean()

    @cached_property
    def _pgf(self) -> Expr:
        """The generating function in Z, for 0 < Z < 1."""
        inside = self._region.declare([Z]).meet(1 - Z, POSITIVE)
        return self.offspring.entries.sums([Z**K], sp.Add, inside)

    def _pgf_on(self, region: Region) -> Expr:
        pgf = self._pgf
        if any(when.has(Z) for cases in pgf.atoms(sp.Piecewise) for _, when in cases.args):
            raise NoClosedFormError(
                f"the offspring's generating function, {text(pgf)}, has no one formula on (0, 1); "
                "give the parameters values with subs"
            )
        return region.resolve(pgf)

    def extinction_probability(self, by: object = None) -> Expr:
        """Return the probability that the line dies out: ever, or `by` a numbered generation.

        Examples
        --------
        >>> cells = BranchingProcess({0: "1 - p", 2: "p"})
        >>> cells.extinction_probability()
        Piecewise(((1 - p)/p, p > 1/2), (1, True))
        >>> cells.subs(p="1/2").extinction_probability(by=2)
        5/8
        """
        childless = self.offspring[0]
        if by is not None:
            return self._extinct_by(childless, read_time(by, True, self._region)[0])

        def compute(part: Region) -> Expr:
            if part.vanishes(childless):
                return S.Zero
            if part.at_most(part.resolve(self._mean), S.One):
                return S.One
            return fixed_point(self._pgf_on(part), part)

        return answer(self._region, compute)

    def _extinct_by(self, childless: Expr, generation: Expr) -> Expr:
        if not generation.is_Integer:
            raise NoClosedFormError(
                "there is no method for extinction by a symbolic generation; give a number"
            )

        def compute(part: Region) -> Expr:
            value = part.resolve(childless)
            if generation == 0 or part.vanishes(value):
                return S.Zero
            if part.vanishes(value - 1):
                return S.One
            for done in range(1, generation):
                if not value.is_Rational:
                    what = "the number of generations in a formula"
                    limits.require(done + 1, _MOST_SYMBOLIC_GENERATIONS, what)
                limits.require(done, limits.DEGREE, "the number of generations")
                value = substitute(self._pgf_on(part), {Z: value})
                if value.is_Rational:
                    limits.require(
                        value.q.bit_length(),
                        limits.NUMBER_BITS // 20,
                        "the number of bits in the answer",
                    )
            return value

        return answer(self._region, compute)

    def mean(self, generation: object = 1) -> Expr:
        """Return the mean size of a generation, a number or a symbol.

        Examples
        --------
        >>> BranchingProcess("exp(-λ)*λ^k/k!").mean("n")
        lamda**n
        """
        n, region = read_time(generation, True, self._region)

        def compute(part: Region) -> Expr:
            m = part.resolve(self._mean)
            if has_infinite_value(m) or part.vanishes(m):
                return S.One if part.vanishes(n) else m
            return substitute(m**Z, {Z: n})

        return answer(region, compute)

    def variance(self, generation: object = 1) -> Expr:
        """Return the variance of the size of a generation.

        Examples
        --------
        >>> BranchingProcess({0: "1/2", 2: "1/2"}).variance("n")
        n
        """
        n, region = read_time(generation, True, self._region)
        spread = self.offspring.variance()

        def compute(part: Region) -> Expr:
            m, one = part.resolve(self._mean), part.resolve(spread)
            if has_infinite_value(one) or part.vanishes(m):
                return S.Zero if part.vanishes(n) else one
            if part.vanishes(m - 1):
                return n * one
            power = substitute(m**Z, {Z: n})
            return one * power * (power - 1) / (m * (m - 1))

        return answer(region, compute)

    def mean_total_progeny(self) -> Expr:
        """Return the mean number who ever live, the ancestor included.

        Examples
        --------
        >>> BranchingProcess({0: "3/4", 2: "1/4"}).mean_total_progeny()
        2
        """

        def compute(part: Region) -> Expr:
            m = part.resolve(self._mean)
            return S.Infinity if part.at_most(S.One, m) else 1 / (1 - m)

        return answer(self._region, compute)

    def classify(self) -> Criticality:
        """Say whether the mean number of children is below, at or above 1.

        Examples
        --------
        >>> BranchingProcess("exp(-λ)*λ^k/k!").classify().where("supercritical")
        lamda > 1
        """
        return Criticality(self._region, self._mean)

    @property
    def explain(self) -> BranchingExplainer:
        """Worked derivations of `extinction_probability`, `mean` and `variance`.

        Examples
        --------
        >>> BranchingProcess({0: "1/4", 2: "3/4"}).explain.extinction_probability().result
        1/3
        """
        return BranchingExplainer(self)

    def written(self, style: Style) -> str:
        """Write the offspring's law and the domain."""
        head = style.words("Branching process") + style.provided(self._beyond_positive())
        name = style.formula(sp.Symbol(self.offspring.name))
        return style.lines([head, *self.offspring.entries.rows(name, style, style.formula)])
