"""One coordinate with rates that are linear in k: individuals, immigrant batches and catastrophes.

The balance equations are a first-order differential equation for the generating function.
Without catastrophes it integrates to a product. With them, and single immigrants, its series
at z = 1 (the factorial moments) is hypergeometric.
"""

from collections.abc import Iterable
from typing import NamedTuple

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.field import coefficients_in
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.document.sentence import Sentence
from exactmarkov.linear.echelon import combined
from exactmarkov.model.levels import Levels, Step
from exactmarkov.results.entries import Z
from exactmarkov.results.form import Form
from exactmarkov.series.sums import summed
from exactmarkov.solve.levels.method import NO_PHASE, ONE_PHASE, Fate, Method
from exactmarkov.solve.levels.shape import Shape


class Coefficients(NamedTuple):
    """Births and deaths for each individual; batches by size, and catastrophes, for all."""

    birth: Expr
    death: Expr
    batches: dict[int, Expr]
    catastrophe: Expr


def linear_rates(levels: Levels, region: Region) -> Coefficients | None:
    """Return the rates, if the same linear ones hold at every state of 0, 1, 2, …."""
    if levels.layout.templates != ((K,),) or any(step.fan for step in levels.tails[0]):
        return None
    constants, slopes = {}, {}
    for step in levels.tails[0]:
        if (parts := coefficients_in(region.reduce(step.weight), K)) is None:
            return None
        constants[step.amount, step.reset], slopes[step.amount, step.reset], *_ = *parts, S.Zero
    birth, death = (slopes.get((shift, False), S.Zero) for shift in (1, -1))
    batches = {size: rate for (size, reset), rate in constants.items() if size > 0 and not reset}
    catastrophe = constants.get((0, True), S.Zero)

    def agrees(level: Expr | int, steps: Iterable[Step]) -> bool:
        wanted = [(level + 1, birth * level), (level - 1, death * level), (0, catastrophe)]
        wanted += [(level + size, rate) for size, rate in batches.items()]
        found = [(step.level(level), S.NaN if step.fan else -step.weight) for step in steps]
        gaps = combined((rate, {end: S.One}) for end, rate in wanted + found if end != level)
        return all(map(region.is_always_zero, gaps.values()))

    low = (agrees(level, levels.row((level, 0))) for level in range(levels.top))
    fits = all(low) and agrees(K, levels.tails[0])
    return Coefficients(birth, death, batches, catastrophe) if fits else None


class LinearRates(Method):
    """Immigration, birth and death with batches or catastrophes."""

    name = "rates that are linear in the state"

    def __init__(self, levels: Levels, shape: Shape, region: Region, rates: Coefficients) -> None:
        super().__init__(levels, shape, region)
        self.rates = rates

    def fate(self, of_jumps: bool = False) -> Fate:
        """Compare births with deaths; where they balance, the immigrants decide.

        The mean level changes at the rate (birth - death)·k + immigration. Catastrophes end that
        after an exponential time, by when the mean number of jumps is infinite if the level grows
        as fast as they come. At birth = death, Lamperti's criterion compares the drift with half
        the variance, over k. Linear rates never explode.
        """
        birth, death, batches, catastrophe = self.rates
        trend = self.region.sign(birth - death)
        if catastrophe != 0:
            slow = of_jumps and self.region.at_most(catastrophe, birth - death)
            reason = Sentence("catastrophes come at a constant rate")
            return Fate(NO_PHASE, ONE_PHASE if slow else NO_PHASE, reason)
        if trend:
            reason = Sentence(
                "each individual changes the mean at the rate ",
                birth - death,
                f", which is {'positive' if trend > 0 else 'negative'}",
            )
            return Fate(ONE_PHASE if trend > 0 else NO_PHASE, NO_PHASE, reason)
        inflow = sp.Add(*(size * weight for size, weight in batches.items()))
        returns = self.region.at_most(inflow, birth)
        reason = Sentence(
            "births balance deaths, and immigration, ",
            inflow,
            f", is {'at most' if returns else 'more than'} the birth rate ",
            birth,
        )
        return Fate(NO_PHASE, ONE_PHASE, reason) if returns else Fate(ONE_PHASE, NO_PHASE, reason)

    def far_rate(self) -> Expr:
        """The rates grow without bound."""
        return S.Infinity

    def measure(self) -> Form:
        """Rescale the law."""
        law = self.law()
        first = law.value(0, 0, self.region)
        return law.map(lambda part: part / first)

    def law(self) -> Form:
        """Solve (z - 1)(μ - λz)·P′ = (Σ θ_d (z^d - 1) - γ)·P + γ."""
        if not self.region.sign(self.rates.death - self.rates.birth) > 0:
            raise self.missing("the law where births are not slower than deaths")
        return self._integrated() if self.rates.catastrophe == 0 else self._hypergeometric()

    def _integrated(self) -> Form:
        """Integrate P′/P = Σ θ_d (1 + … + z^(d - 1))/(μ - λz), a polynomial and a simple pole."""
        (birth, death, batches, _), region = self.rates, self.region
        inflow = sp.Add(*(weight * Z**n for size, weight in batches.items() for n in range(size)))
        pole, power = S.Zero, S.One
        if birth != 0:
            pole = tidy(inflow.xreplace({Z: death / birth}), region)
            power = ((death - birth) / (death - birth * Z)) ** tidy(pole / birth, region)
        parts = coefficients_in((inflow - pole) / (death - birth * Z), Z) or []
        exponent = sp.Add(*(c * (Z ** (n + 1) - 1) / (n + 1) for n, c in enumerate(parts)))
        return Form((sp.exp(exponent) * power,))

    def _hypergeometric(self) -> Form:
        """Sum the series of P at z = 1, whose coefficients have the ratio (θ + λn)/(γ + δ + δn)."""
        (birth, death, batches, catastrophe), region = self.rates, self.region
        if set(batches) != {1}:
            raise self.missing("the law with both batches and catastrophes")
        gap = death - birth  # δ
        above = [] if birth == 0 else [tidy(batches[1] / birth, region)]
        below = tidy(1 + catastrophe / gap, region)
        scale = tidy((batches[1] if birth == 0 else birth) / gap, region)
        moment = sp.Mul(*(sp.rf(a, K) for a in above)) * scale**K / sp.rf(below, K)
        term = moment * sp.hyper([K + 1, *(a + K for a in above)], [below + K], -scale)
        y = sp.Dummy("y")
        function = sp.hyper([1, *above], [below], y)
        if not above and below.is_Integer:
            series = y**K * sp.gamma(below) / sp.gamma(below + K)
            function = summed(series, S.Zero, S.Infinity, region.declare([y]))
        return Form((function.xreplace({y: scale * (Z - 1)}),), (term,))
