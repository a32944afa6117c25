"""The time of one tagged customer in a queue whose number present is a birth-death process.

A customer who finds all c servers busy finds some number m of others waiting. That number falls by
one at the rate cμ + mθ, and service begins when it falls below 0. The time V until then is a
hitting time; the customer's own patience, of rate θ, may end the wait sooner.

Let b be the share of the admitted who find just c, Λ_m = λ_{c+1}⋯λ_{c+m}, H(t) = ∫₀ᵗ e^(-θx) dx and
Φ(y) = Σ Λ_m·y^m/m!. Mixed over m, V has the density b·cμ·e^(-cμt)·Φ(H(t)) beside its atom at 0.
So everything follows from the one integral

    J(a, t) = ∫ₜ^∞ e^(-ax)·Φ(H(x)) dx
            = e^(-at)·Σ_i H(t)^i/i!·Σ_d Λ_{i+d}·e^(-dθt)/(a(a + θ)⋯(a + dθ)).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import sympy as sp
from sympy import Expr, S

from exactmarkov import limits
from exactmarkov.algebra import names
from exactmarkov.algebra.atoms import is_rational_function
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import POSITIVE
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.algebra.substitution import has_infinite_value, substitute
from exactmarkov.errors import NoClosedFormError, UndecidedError
from exactmarkov.model.queue import Station
from exactmarkov.results.hitting_time import RationalTime, TimeLaw
from exactmarkov.series import accumulate
from exactmarkov.series.pieces import sequence, split
from exactmarkov.series.sequence import Seq
from exactmarkov.series.zeros import zeros_apart
from exactmarkov.transforms.inversion import FREQUENCY

_ELAPSED = names.dummy("y", "H(t)")
_STAYING = names.dummy("u", "the chance that patience lasts until t")
_PASSED = names.dummy("i", "the outer index of J")
_HIGHEST_MOMENT = 12  # giving up: each order nests one more sum


def _no_formula() -> NoClosedFormError:
    return NoClosedFormError(
        "this time has no formula in t; ask for laplace(s), or for its moments"
    )


@dataclass(frozen=True)
class Tagged(TimeLaw):
    """The wait of an admitted customer, or the whole stay if it is `with_service`.

    With one server and no giving up, the stay is also the wait for the `level` 0.
    """

    queue: Station
    level: Expr  # c: one who finds this many or more has to wait
    share: Expr  # b
    with_service: bool

    @property
    def speed(self) -> Expr:
        """cμ, the rate of service when all are busy."""
        return self.queue.sizes.servers * self.queue.rates.service

    @property
    def _patience(self) -> Expr:
        return self.queue.rates.patience

    def most_ahead(self, region: Region) -> Expr:
        """Return the largest m that there is room for."""
        capacity = self.queue.sizes.capacity
        return capacity if capacity is S.Infinity else region.reduce(capacity - self.level - 1)

    def _product(self, factor: Expr, region: Region, passed: Expr = S.Zero) -> Seq:
        """Return Λ_{passed+m}/Λ_passed·factor(0)⋯factor(m - 1), for as long as that is not 0."""
        most = self.most_ahead(region)
        last = most if most is S.Infinity else region.reduce(most - passed - 1)
        up = substitute(self.queue.rates.up(self.queue.sizes), {K: self.level + passed + 1 + K})
        rates = zeros_apart(sequence(up, S.Zero, last, region), region)
        for piece in rates.pieces:
            if piece.terms == (0,) and region.at_most(piece.first, piece.last):
                rates = rates.between(S.Zero, piece.first - 1, region)
                break
        if not rates.pieces:
            return Seq.single(S.One, S.Zero, S.Zero)
        return accumulate.running_product(rates.map(lambda x: x * region.reduce(factor)), region)

    def _weights(self, a: Expr, region: Region) -> Seq:
        """Return a times the terms of J(a, 0). For a = cμ, b times these is the law of m."""
        return self._product(1 / (a + (K + 1) * self._patience), region)

    def _whole(self, a: Expr, region: Region) -> Expr:
        """Return J(a, 0)."""
        return accumulate.total(self._weights(a, region), region) / a

    def found(self) -> Expr:
        """Return the probability that one who waits finds K others waiting."""

        def compute(part: Region) -> Expr:
            weights = self._weights(self.speed, part)
            if not part.at_most(_PASSED, weights.last):
                return S.Zero
            return weights.at(_PASSED, part) / accumulate.total(weights, part)

        places = self.region.between(_PASSED, S.Zero, self.most_ahead(self.region))
        return answer(places or self.region, compute).xreplace({_PASSED: K})

    def _tail(self, a: Expr, region: Region) -> Expr:
        """Return e^(at)·J(a, t). If nobody gives up, that is a mixture of Erlang's tails."""
        if self._patience == 0:
            weights = self._weights(a, region)
            stages = Seq.single(
                region.reduce(a * _ELAPSED) ** K / sp.factorial(K), S.Zero, S.Infinity
            )
            terms = weights.times(accumulate.sums_below(stages, region).shifted(1), region)
            return accumulate.convergent_total(terms, region) / a

        def inner(part: Region) -> Expr:
            step = _STAYING / (a + (K + 1) * self._patience)
            return accumulate.total(self._product(step, part, _PASSED), part)

        outer = self._product(_ELAPSED / (K + 1), region)
        totals = answer(region.between(_PASSED, S.Zero, outer.last) or region, inner)
        factors = split(totals.xreplace({_PASSED: K}), S.Zero, outer.last, region)
        return accumulate.convergent_total(outer.times(factors, region), region) / a

    def _mixed(self, at_once: Expr, excess: Callable[[Region], Expr], region: Region) -> Expr:
        """Return the mean of a quantity from its value if nobody waited, and the rest over b·cμ."""

        def compute(part: Region) -> Expr:
            if part.at_most(self.most_ahead(part), S.NegativeOne) or part.vanishes(self.share):
                return at_once
            return at_once + self.share * self.speed * excess(part)

        return answer(region, compute)

    def _transform(self, s: Expr, region: Region) -> Expr:
        """Patience outlasts V with the chance e^(-θV); else the wait ends at the rate θ."""
        service, patience = self.queue.rates[1:]
        served = service / (service + s) if self.with_service else S.One
        gone = patience / (patience + s) if patience != 0 else S.Zero

        def excess(part: Region) -> Expr:
            called = self._whole(self.speed + patience + s, part)
            return (served - gone) * (called - self._whole(self.speed, part))

        return self._mixed(served, excess, region)

    @cached_property
    def _rational(self) -> RationalTime | None:
        """The same law, if its transform is one rational function."""
        if self.most_ahead(self.region).free_symbols:
            return None
        function = self._transform(FREQUENCY, self.region.declare([FREQUENCY]))
        if not is_rational_function(function):
            return None
        atom = self._mixed(S.One, lambda part: -self._whole(self.speed, part), self.region)
        return RationalTime(False, self.region, function, S.Zero if self.with_service else atom)

    def transform(self, value: Expr) -> Expr:
        """Return the transform, from that of V, which is J(cμ + s, 0)."""
        if value == 0:
            return S.One
        if self._rational is not None:
            return self._rational.transform(value)
        region = self.region.declare(value.free_symbols)  # a formula reaches 0 by continuity
        return self._transform(value, region)

    def moment(self, order: int) -> Expr:
        """Use E[Tʳ] = r·Σ (mean time in a place)·E[Tʳ⁻¹ from there].

        From m, each of the places m, …, 0 takes the mean time 1/(cμ + (m + 1)θ).
        """
        if self._rational is not None:
            return self._rational.moment(order)
        limits.require(order, _HIGHEST_MOMENT, "the order of a moment of this time")

        def of_service(r: int) -> Expr:
            return sp.factorial(r) / self.queue.rates.service**r if self.with_service else S.Zero

        def from_totals(r: int, total: Expr) -> Expr:
            return (r * total + self.speed * of_service(r)) / (
                self.speed + (K + 1) * self._patience
            )

        def excess(part: Region) -> Expr:
            weights = self._weights(self.speed, part)
            means = Seq.single(S.One, S.Zero, weights.last)
            for r in range(1, order + 1):
                totals = accumulate.sums_below(means, part).shifted(1)
                means = totals.between(S.Zero, weights.last, part).map(partial(from_totals, r))
            gains = means.map(lambda mean: mean - of_service(order))
            return accumulate.total(weights.times(gains, part), part) / self.speed

        return self._mixed(of_service(order), excess, self.region)

    def at(self, time: Expr, region: Region, cumulative: bool) -> Expr:
        """Invert a rational transform; else add up the rates at which the time can end."""
        if self._rational is not None:
            return self._rational.at(time, region, cumulative)
        if cumulative:
            return sp.piecewise_fold(1 - self.beyond(time, region))
        service = self.queue.rates.service

        def excess(part: Region) -> Expr:
            gone = self._patience * self._in_line(time, part) if self._patience != 0 else S.Zero
            if self.with_service:
                return gone + service * self._late(time, part)
            return gone + sp.exp(-(self.speed + self._patience) * time) * self._phi(time, part)

        return self._mixed(service * self._served_at_once(time), excess, region)

    def beyond(self, time: Expr, region: Region) -> Expr:
        """Return the chance that the customer is still in the line, or in service."""
        if self._rational is not None:
            return self._rational.beyond(time, region)

        def excess(part: Region) -> Expr:
            late = self._late(time, part) if self.with_service else S.Zero
            return self._in_line(time, part) + late

        return self._mixed(self._served_at_once(time), excess, region)

    def _served_at_once(self, time: Expr) -> Expr:
        return sp.exp(-self.queue.rates.service * time) if self.with_service else S.Zero

    def _at_time(self, compute: Callable[[Region], Expr], time: Expr, region: Region) -> Expr:
        """Sum a series in letters for H(t) and e^(-θt), and then put those in."""
        staying = sp.exp(-self._patience * time)
        elapsed = time if self._patience == 0 else (1 - staying) / self._patience
        inner = region.declare([_ELAPSED, _STAYING]).meet(1 - _STAYING, POSITIVE) or region
        try:
            value = region.resolve(answer(inner, compute))
        except UndecidedError:  # its message would speak of the letters
            raise _no_formula() from None
        return value.xreplace({_ELAPSED: elapsed, _STAYING: staying})

    def _integral(self, a: Expr, time: Expr, region: Region) -> Expr:
        """Return J(a, t)."""
        if time == 0:
            return self._whole(a, region)
        return sp.exp(-a * time) * self._at_time(partial(self._tail, a), time, region)

    def _phi(self, time: Expr, region: Region, integrals: int = 0) -> Expr:
        """Return Φ(H(t)), or its integral over H."""

        def total(part: Region) -> Expr:
            terms = self._product(_ELAPSED / (K + 1 + integrals), part)
            return _ELAPSED**integrals * accumulate.total(terms, part)

        return S(1 - integrals) if time == 0 else self._at_time(total, time, region)

    def _in_line(self, time: Expr, region: Region) -> Expr:
        """Return P(W > t), over b·cμ."""
        return sp.exp(-self._patience * time) * self._integral(self.speed, time, region)

    def _late(self, time: Expr, region: Region) -> Expr:
        """Return what waiting adds to the chance of being in service at t, over b·cμ."""
        if region.vanishes(a := self.speed + self._patience - self.queue.rates.service):
            entered = self._phi(time, region, integrals=1)
        elif has_infinite_value(ever := self._whole(a, region)):
            raise _no_formula()
        else:
            entered = ever - self._integral(a, time, region)
        return self._served_at_once(time) * (entered - self._whole(self.speed, region))
