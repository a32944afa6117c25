"""One coordinate with rates that are linear in k: individuals, immigrant batches and catastrophes.

The balance equations are a first-order differential equation for the generating function.
Without catastrophes it integrates to a product. With them, and single immigrants, its series
at z = 1 (the factorial moments) is hypergeometric.
"""

from itertools import combinations, takewhile
from typing import NamedTuple

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.field import cancel, coefficients_in, factored, is_zero
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import NONNEGATIVE
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.algebra.substitution import has_infinite_value
from exactmarkov.document.sentence import Sentence
from exactmarkov.linear.echelon import combined
from exactmarkov.model.countable import total
from exactmarkov.model.levels import REACH, Levels, Step, peeled
from exactmarkov.results.entries import Z
from exactmarkov.results.form import Form
from exactmarkov.series.expansions import laurent
from exactmarkov.series.sums import summed
from exactmarkov.series.terms import along
from exactmarkov.solve.levels.method import NO_PHASE, ONE_PHASE, Fate, Method
from exactmarkov.solve.levels.shape import Shape


class Coefficients(NamedTuple):
    """Births and deaths for each individual; batches, as shifts, and catastrophes, for all."""

    birth: Expr
    death: Expr
    batches: list[Step]
    catastrophe: Expr


def linear_rates(levels: Levels, region: Region) -> Coefficients | None:
    """Return the rates, if the same linear ones hold at every state of 0, 1, 2, …."""
    if levels.layout.templates != ((K,),):
        return None
    batches = [step for step in levels.tails[0] if step.fan]
    slopes, catastrophe = {}, S.Zero
    for step in (step for step in levels.tails[0] if not step.fan):
        if (parts := coefficients_in(region.reduce(step.weight), K)) is None:
            return None
        constant, slopes[step.amount, step.reset], *_ = *parts, S.Zero
        if step.reset:
            catastrophe = constant
        elif step.amount > 0 and constant != 0:
            batches.append(step._replace(weight=constant))
    birth, death = (slopes.get((shift, False), S.Zero) for shift in (1, -1))
    wanted = [
        Step(0, 1, birth * K),
        Step(0, -1, death * K),
        Step(0, 0, catastrophe, True),
        *batches,
    ]

    def are_same(some: list[Step], others: list[Step], first: int) -> bool:
        """Compare the weights of each way to move, once all fans start at the same place."""
        steps = [*some, *(step._replace(weight=-step.weight) for step in others)]
        steps = peeled(steps, max([first, *(step.amount for step in steps if step.fan)]))
        gaps = combined((s.weight, {s._replace(weight=S.Zero): S.One}) for s in steps)
        indexed = along(region.declare([REACH], NONNEGATIVE, integer=True))
        return all(indexed.is_always_zero(cancel(gap, indexed)) for gap in gaps.values())

    def agrees(level: int) -> bool:
        steps = (each for step in wanted for each in step.from_level(level))
        moving = [step for step in steps if step.amount != level and step.weight != 0]
        return are_same(moving, levels.row((level, 0)), level + 1)

    fits = (
        not any(step.weight.has(K) for step in batches)
        and all(map(agrees, range(levels.top)))
        and are_same(wanted, list(levels.tails[0]), 1)
    )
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
        trend, inflow = self.region.sign(birth - death), self.rise(batches)
        if has_infinite_value(inflow):
            raise self.missing("batches with an infinite mean")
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
        if any(has_infinite_value(total(step, self.region, 2)) for step in batches):
            raise self.missing("batches with an infinite variance")
        returns = self.region.at_most(inflow, birth)
        reason = Sentence(
            "births balance deaths, and immigration, ",
            tidy(inflow, self.region),
            f", is {'at most' if returns else 'more than'} the birth rate ",
            birth,
        )
        return Fate(NO_PHASE, ONE_PHASE, reason) if returns else Fate(ONE_PHASE, NO_PHASE, reason)

    def far_rate(self) -> Expr:
        """The rates grow without bound."""
        return S.Infinity

    def measure(self) -> Form:
        """Without catastrophes the equation has one power series, whatever the drift."""
        if self.rates.catastrophe == 0 and self.rates.death != 0:
            return self._integrated(S.Zero)
        law = self.law()
        first = law.value(0, 0, self.region)
        return law.map(lambda part: part / first)

    def law(self) -> Form:
        """Solve (z - 1)(μ - λz)·P′ = (Σ θ_d (z^d - 1) - γ)·P + γ."""
        if not self.region.sign(self.rates.death - self.rates.birth) > 0:
            raise self.missing("the law where births are not slower than deaths")
        return self._integrated(S.One) if self.rates.catastrophe == 0 else self._hypergeometric()

    def _slope(self) -> Expr:
        """Return P′/P = Σ θ_d (1 + … + z^(d - 1))/(μ - λz), which must be rational."""
        (birth, death, batches, _), region = self.rates, self.region
        arrivals = self.outflow(batches) - self.generating(batches)
        if not arrivals.is_rational_function(Z):
            raise self.missing("the law, unless the batches have a rational generating function,")
        return cancel(region.reduce(arrivals / ((1 - Z) * (death - birth * Z))))

    def _integrated(self, origin: Expr) -> Form:
        """Integrate the partial fractions of P′/P from the point at which P is 1.

        A simple pole gives a power, and the rest an exponential. If one power is all there is, the
        law is negative binomial.
        """
        region, rest = self.region, self._slope()
        powers, exponent = [], S.Zero
        for pole in self._poles(rest):
            series = takewhile(lambda term: term[0] < 0, laurent(rest, Z, pole, is_zero))
            for power, c in list(series):
                rest = cancel(rest - c * (Z - pole) ** power)
                if power < -1:
                    ends = (Z - pole) ** (power + 1) - (origin - pole) ** (power + 1)
                    exponent += cancel(c * ends / (power + 1))
                elif c != 0:
                    powers.append((tidy(1 / pole, region), tidy(-c, region)))
        parts = coefficients_in(rest, Z) or []
        exponent += sp.Add(*(c * (Z**n - origin**n) / n for n, c in enumerate(parts, 1)))
        inside = region.declare([Z])
        factors = [tidy((1 - q * origin) / (1 - q * Z), inside) ** r for q, r in powers]
        function = sp.exp(exponent) * sp.Mul(*factors)
        if exponent != 0 or len(powers) != 1:
            return Form((function,))
        ((q, r),) = powers
        return Form(
            (function,), (function.xreplace({Z: S.Zero}) * sp.rf(r, K) * q**K / sp.factorial(K),)
        )

    def _poles(self, function: Expr) -> list[Expr]:
        """Return the poles of a rational function of Z, which differ all over the region."""
        poles: list[Expr] = []
        for factor in sp.ordered(f for f, n in factored(function)[1].items() if n < 0 and f.has(Z)):
            constant, slope, *higher = coefficients_in(factor, Z) or []
            if higher:
                raise self.missing("the law, where the sizes of the batches have a period,")
            poles.append(cancel(-constant / slope))
        if any(self.region.vanishes(a - b) for a, b in combinations(poles, 2)):
            raise self.missing("the law, where two of its poles meet,")
        return poles

    def _hypergeometric(self) -> Form:
        """Sum the series of P at z = 1, whose coefficients have the ratio (θ + λn)/(γ + δ + δn)."""
        (birth, death, batches, catastrophe), region = self.rates, self.region
        if [(step.amount, step.fan) for step in batches] != [(1, False)]:
            raise self.missing("the law with both batches and catastrophes")
        gap = death - birth  # δ
        above = [] if birth == 0 else [tidy(batches[0].weight / birth, region)]
        below = tidy(1 + catastrophe / gap, region)
        scale = tidy((batches[0].weight if birth == 0 else birth) / gap, region)
        moment = sp.Mul(*(sp.rf(a, K) for a in above)) * scale**K / sp.rf(below, K)
        term = moment * sp.hyper([K + 1, *(a + K for a in above)], [below + K], -scale)
        y = sp.Dummy("y")
        function = sp.hyper([1, *above], [below], y)
        if not above and below.is_Integer:
            series = y**K * sp.gamma(below) / sp.gamma(below + K)
            function = summed(series, S.Zero, S.Infinity, region.declare([y]))
        return Form((function.xreplace({y: scale * (Z - 1)}),), (term,))
