"""One coordinate with rates that are linear in k: individuals, immigrant batches and catastrophes.

The balance equations are a first-order differential equation for the generating function.
Without catastrophes it integrates to a product. With them, and single immigrants, its series
at z = 1 (the factorial moments) is hypergeometric.
"""

from typing import NamedTuple

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.field import coefficients_in, is_zero
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.document.sentence import Sentence
from exactmarkov.model.levels import Levels
from exactmarkov.results.entries import Z
from exactmarkov.results.form import Form
from exactmarkov.series.sums import summed
from exactmarkov.solve.levels.method import Fate, Method
from exactmarkov.solve.levels.shape import Shape


class Rates(NamedTuple):
    """Births and deaths for each individual; batches by size, and catastrophes, for all."""

    birth: Expr
    death: Expr
    batches: dict[int, Expr]
    catastrophe: Expr


def linear_rates(levels: Levels, region: Region) -> Rates | None:
    """Return the rates, if the same linear ones hold at every state of 0, 1, 2, …."""
    if levels.layout.templates != ((K,),) or any(step.fan for step in levels.tails[0]):
        return None
    lines = {
        (s.amount, s.reset): [*(coefficients_in(region.reduce(s.weight), K) or [S.NaN] * 3), S.Zero]
        for s in levels.tails[0]
    }
    none = [S.Zero, S.Zero]
    rates = Rates(
        lines.get((1, False), none)[1],
        lines.get((-1, False), none)[1],
        {d: line[0] for (d, reset), line in lines.items() if d > 0 and not reset},
        lines.get((0, True), none)[0],
    )
    for level in [*range(levels.top), K]:
        wanted = {level + d: w for d, w in rates.batches.items()}
        for end, weight in (
            (level + 1, rates.birth * level),
            (level - 1, rates.death * level),
            (0, rates.catastrophe * int(level != 0)),
        ):
            wanted[end] = wanted.get(end, S.Zero) + weight
        for step in levels.tails[0] if level is K else levels.row((level, 0)):
            wanted[step.level(level)] = wanted.get(step.level(level), S.Zero) - (
                S.NaN if step.fan else step.weight
            )
        if any(gap.has(S.NaN) or not is_zero(region.reduce(gap)) for gap in wanted.values()):
            return None
    return rates


class LinearRates(Method):
    """Immigration, birth and death with batches or catastrophes."""

    name = "rates that are linear in the state"

    def __init__(self, levels: Levels, shape: Shape, region: Region, rates: Rates) -> None:
        super().__init__(levels, shape, region)
        self.rates = rates

    def fate(self, of_jumps: bool = False) -> Fate:
        """Compare births with deaths; where they balance, the immigrants decide."""
        birth, death, batches, catastrophe = self.rates
        none, everything, trend = frozenset[int](), frozenset({0}), self.region.sign(birth - death)
        if catastrophe != 0:
            many = of_jumps and self.region.at_most(
                catastrophe, birth - death
            )  # the mean is then infinite
            return Fate(
                none, everything if many else none, Sentence("catastrophes come at a constant rate")
            )
        if trend:
            return Fate(
                everything if trend > 0 else none,
                none,
                Sentence(
                    "each individual changes the mean at the rate ",
                    birth - death,
                    f", which is {'positive' if trend > 0 else 'negative'}",
                ),
            )
        inflow = sp.Add(*(size * weight for size, weight in batches.items()))
        returns = self.region.at_most(inflow, birth)
        return Fate(
            none if returns else everything,
            everything if returns else none,
            Sentence(
                "births balance deaths, and immigration, ",
                inflow,
                f", is {'at most' if returns else 'more than'} the birth rate ",
                birth,
            ),
        )

    def explodes(self) -> bool:
        """Linear rates never explode."""
        return False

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
        (birth, death, batches, catastrophe), region = self.rates, self.region
        if not region.sign(death - birth) > 0:
            raise self.missing("the law where births are not slower than deaths")
        if catastrophe == 0:
            inflow = sp.Add(
                *(weight * Z**n for size, weight in batches.items() for n in range(size))
            )
            pole = S.Zero if birth == 0 else tidy(inflow.xreplace({Z: death / birth}), region)
            parts = coefficients_in(sp.cancel((inflow - pole) / (death - birth * Z)), Z) or []
            exponent = sp.Add(*(c * (Z ** (n + 1) - 1) / (n + 1) for n, c in enumerate(parts)))
            power = (
                S.One
                if birth == 0
                else ((death - birth) / (death - birth * Z)) ** tidy(pole / birth, region)
            )
            return Form((sp.exp(exponent) * power,))
        if set(batches) != {1}:
            raise self.missing("the law with both batches and catastrophes")
        gap = death - birth
        above = [] if birth == 0 else [tidy(batches[1] / birth, region)]
        below, scale = (
            tidy(1 + catastrophe / gap, region),
            tidy((batches[1] if birth == 0 else birth) / gap, region),
        )
        moment = sp.Mul(*(sp.rf(a, K) for a in above)) * scale**K / sp.rf(below, K)
        term = moment * sp.hyper([K + 1, *(a + K for a in above)], [below + K], -scale)
        function = sp.hyper([1, *above], [below], scale * (Z - 1))
        if not above and below.is_Integer:
            y = sp.Dummy("y")
            function = summed(
                y**K * sp.gamma(below) / sp.gamma(below + K),
                S.Zero,
                S.Infinity,
                region.declare([y]),
            ).xreplace({y: scale * (Z - 1)})
        return Form((function,), (term,))
