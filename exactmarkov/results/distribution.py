"""Probability distributions over the states, and measures that need not have a finite total."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.names import STATE, K
from exactmarkov.algebra.regions.conditions import narrowed
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import ANY, NONNEGATIVE
from exactmarkov.algebra.spelling.piecewise import answer, simplified
from exactmarkov.document.shown import Style
from exactmarkov.errors import UndefinedError
from exactmarkov.model.description import read_disc_variable, read_variable
from exactmarkov.results import quantiles
from exactmarkov.results.derived_laws import marginal, quantile, weighted
from exactmarkov.results.entries import Combine, Z, added
from exactmarkov.results.formula import Scalar
from exactmarkov.results.indexed import Indexed
from exactmarkov.results.listed import Listed
from exactmarkov.results.mapping import StateMap
from exactmarkov.results.normalised import normalised_rows
from exactmarkov.transforms.dominance import magnitude


def _at_zero(at_zero: Expr, below_zero: Expr) -> Expr:
    if below_zero != 0:
        raise UndefinedError("a law with negative states has no generating function at 0")
    return at_zero


def _within_unit_disc(z: Expr, region: Region) -> bool:
    return region.always(1 - z, NONNEGATIVE) and region.always(1 + z, NONNEGATIVE)


class _Summable(StateMap):
    def _sum(self, functions: list[object], combine: Combine = sp.Add) -> Scalar:
        read, region = self.entries.read(functions, self._region)
        return self._value(self.entries.summed(read, combine, region), region)


class Distribution(_Summable):
    """A read-only mapping from every state to its probability.

    What it returns holds under `condition`.

    Examples
    --------
    >>> law = MarkovProcess.birth_death("λ", "k*μ").stationary()
    >>> law
    p(j) = e^(−λ/μ)·(λ/μ)^j/j!   for j ≥ 0
    >>> law[0], law.mean()
    (e^(−λ/μ), λ/μ)
    """

    def _rows(self, style: Style, show: Callable[[Expr], str]) -> list[str]:
        rows = normalised_rows(self.entries, self.name, style) if self._digits is None else None
        return rows or super()._rows(style, show)

    def finite_items(self) -> Iterable[tuple[Hashable, Expr]]:
        """Return the (state, probability) pairs, if there are finitely many."""
        return self.entries.finite_items()

    def expect(self, function: object) -> Scalar:
        """Return the mean of an expression in the state, or of a dict by state (0 elsewhere).

        Examples
        --------
        >>> MarkovProcess.birth_death(1, 2).stationary().expect("k^2")
        3
        """
        return self._sum([function])

    def mean(self) -> Scalar:
        """Return the mean of the state.

        Examples
        --------
        >>> MarkovProcess.birth_death("λ", "μ").stationary().mean()
        λ/(μ − λ), if λ < μ
        """
        return self.expect(K)

    def moment(self, order: int) -> Scalar:
        """Return the mean of a power of the state.

        Examples
        --------
        >>> MarkovProcess.birth_death(1, "k").stationary().moment(3)
        5
        """
        return self._sum([K ** read_variable(order, self._region, "", "the order")])

    def variance(self) -> Scalar:
        """Return the variance of the state.

        Examples
        --------
        >>> MarkovChain.birth_death("1 - k/N", "k/N", capacity="N").stationary().variance()
        N/4
        """
        return self._sum([K**2, K], lambda two, one: two if two.is_infinite else two - one**2)

    def probability(self, event: object) -> Scalar:
        """Return the probability of a condition on the state, or of a set of states.

        Examples
        --------
        >>> MarkovProcess.birth_death("λ", "μ").stationary().probability("k > 3")
        λ⁴/μ⁴, if λ < μ
        """
        return self.expect(self.entries.indicator(event))

    def given(self, event: object) -> Distribution:
        """Return the law given a condition on the state, or a set of states.

        Examples
        --------
        >>> MarkovProcess.birth_death(1, 2).stationary().given("k >= 1").mean()
        2
        """
        (indicator,), whole = self.entries.read([self.entries.indicator(event)], self._region)
        chance = self.entries.summed([indicator], sp.Add, whole)
        if (region := narrowed(whole, lambda part: not part.vanishes(chance))) is None:
            raise UndefinedError(
                "the condition has probability 0, so nothing can be conditioned on it"
            )
        entries = weighted(self.entries, indicator, simplified(chance, region), region)
        domain = (
            self._domain.declare(whole.symbols, ANY) if whole is not self._region else self._domain
        )
        return replace(self, entries=entries, _domain=domain)

    def marginal(self, coordinate: object) -> Distribution:
        """Return the law of one coordinate of a tuple, given by its name or its position from 0.

        Examples
        --------
        >>> jackson([1, 0], [2, 3], [[0, 1], [0, 0]]).stationary().marginal(1)
        p(j) = (2/3)·(1/3)^j   for j ≥ 0
        """
        return replace(self, entries=marginal(self.entries, coordinate))

    def quantile(self, level: object) -> Scalar:
        """Return the least state at which the distribution function reaches a level.

        Examples
        --------
        >>> MarkovProcess.birth_death(3, 4).stationary().quantile(0.95)
        10
        """
        value, region = quantiles.read_level(level, self._region)
        return self._value(quantile(self.entries, value, region), region)

    def pgf(self, z: object) -> Scalar:
        """Return the probability generating function; a symbol z ranges over [0, 1] at least.

        Examples
        --------
        >>> MarkovProcess.birth_death(1, 2).stationary().pgf("z")
        1/(2 − z)
        """
        value, region = read_disc_variable(z, self._region)
        if isinstance(self.entries, Listed):
            region = self._region.declare(value.free_symbols, ANY)
            return self._value(self.entries.sums([value**K], sp.Add, region), region)
        entries = self.entries
        known = entries.generating if isinstance(entries, Indexed) and not entries.levels else None
        if known is not None and _within_unit_disc(value, region):
            return self._value(simplified(known.xreplace({Z: value}), region), region)

        def compute(part: Region) -> Expr:
            if part.vanishes(value):
                events = (sp.Eq(STATE, 0), STATE < 0)
                chances = [self.entries.indicator(event) for event in events]
                return self.entries.sums(chances, _at_zero, part)
            return (
                S.One if part.vanishes(value - 1) else self.entries.sums([value**K], sp.Add, part)
            )

        return self._value(answer(region, compute), region)

    def total_variation(self, other: Distribution) -> Scalar:
        """Return the total variation distance to another distribution on finitely many states.

        Examples
        --------
        >>> weather = MarkovChain({("S", "R"): 0.2, ("R", "S"): 0.4})
        >>> weather.distribution(1, "S").total_variation(weather.stationary())
        2/15
        """
        mine, theirs = dict(self.finite_items()), dict(other.finite_items())
        region = self._region.declare(other._region.symbols)
        gaps = [
            magnitude(simplified(mine.get(s, S.Zero) - theirs.get(s, S.Zero), region), region)
            for s in mine | theirs
        ]
        hidden = {node: sp.Dummy() for gap in gaps for node in gap.atoms(sp.Abs)}
        total = simplified(
            added(gaps).xreplace(hidden) / 2, region.declare(hidden.values(), NONNEGATIVE)
        )
        return self._value(total.xreplace({dummy: node for node, dummy in hidden.items()}), region)


class Measure(_Summable):
    """A solution of the balance equations, which need not be a steady state.

    Examples
    --------
    >>> MarkovProcess.birth_death("λ", "μ").invariant_measure()
    w(j) = (λ/μ)^j   for j ≥ 0
    """

    def total(self) -> Scalar:
        """Return the sum over all states, `oo` where it diverges.

        Examples
        --------
        >>> MarkovProcess.birth_death(1, 3).invariant_measure().total()
        3/2
        """
        return self._sum([1])

    def normalized(self) -> Distribution:
        """Divide by the total, where that is finite.

        For an irregular process the result is no steady state.

        Examples
        --------
        >>> MarkovProcess.birth_death(1, 3).invariant_measure().normalized()[0]
        2/3
        """
        total = self.entries.sums([1], sp.Add)
        region = narrowed(self.entries.region, lambda part: part.resolve(total) is not S.Infinity)
        if region is None:
            raise UndefinedError("the measure cannot be normalised: its total diverges")
        finite = simplified(total, region)
        return Distribution(
            self.entries.scaled(1 / finite, region), self._domain, "π", _stated=self._stated
        )
