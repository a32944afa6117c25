"""The displacement S of a free simple walk by a given time.

With the weights p up and q down, E[z^S] is (pz + r + q/z)ⁿ in a chain, where r = 1 − p − q, and
exp((pz − p − q + q/z)t) in a process. The coefficients are binomial in the one, and modified Bessel
functions in the other.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import sympy as sp
from sympy import Expr, S

from exactmarkov import limits
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.errors import NoClosedFormError
from exactmarkov.series import accumulate
from exactmarkov.series.numeric import InfiniteSum
from exactmarkov.series.sequence import Seq
from exactmarkov.series.sums import summed
from exactmarkov.series.terms import at, exponential_parts, fresh_index, geometric_part, kernels
from exactmarkov.solve.walks.spans import Span, X, merged

_MOST_STEPS = 100_000  # for giving up: SymPy is slow to find a larger binomial coefficient
_WRITTEN_OUT = 6  # for display: a sum of more terms stays a Sum


def _is_short(first: Expr, last: Expr) -> bool:
    return bool((count := sp.expand(last - first + 1)).is_Integer and count <= _WRITTEN_OUT)


def series(term: Expr, first: Expr, last: Expr, region: Region) -> Expr:
    """Write the sum of a term in X, which has no closed form, with its constants in front."""
    if _is_short(first, last):
        return sp.Add(*(term.xreplace({X: first + n}) for n in range(sp.expand(last - first + 1))))
    constant, term = term.as_independent(X, as_Add=False)
    index = fresh_index(term.xreplace({X: K}), first, last, *region.symbols)
    kind = InfiniteSum if last is S.Infinity else sp.Sum
    return constant * kind(term.xreplace({X: index}), (index, first, last))


class Tosses(NamedTuple):
    """S = origin + stride·(the number of heads in some tosses of a coin)."""

    count: Expr
    origin: Expr
    stride: int
    head: Expr
    tail: Expr

    def chance(self, heads: Expr) -> Expr:
        """Return the binomial probability."""
        tails = sp.expand(self.count - heads)
        if self.head == self.tail:
            return sp.binomial(self.count, heads) * self.head**self.count
        return sp.binomial(self.count, heads) * self.head**heads * self.tail**tails

    def heads(self, span: Span, region: Region, in_cases: bool = False) -> tuple[Expr, Expr]:
        """Return the least and the most heads with which S lies in a span."""
        low, high = (region.reduce(end - self.origin) for end in (span.first, span.last))
        if self.stride != 2:
            return (low, high) if self.stride == 1 else (-high, -low)
        is_tail = low == 0 or high == 2 * region.reduce(self.count)
        if is_tail and low != high and not in_cases:
            return half(low, region, upwards=True), half(high, region)  # a tail needs no cases
        return (low + remainder(low, 2, region)) / 2, (high - remainder(high, 2, region)) / 2


def remainder(number: Expr, period: int, region: Region) -> int:
    """Return a remainder, in cases that do not depend on how the number is written."""
    parts = sp.expand(number).as_coefficients_dict().items()
    return region.remainder(sp.Add(*(term * (factor % period) for term, factor in parts)), period)


def half(number: Expr, region: Region, upwards: bool = False) -> Expr:
    """Return ⌊number/2⌋ or ⌈number/2⌉, without the brackets if the parity is known."""
    first, *others = region.cases(partial(remainder, number, 2))
    if others:
        return (sp.ceiling if upwards else sp.floor)(number / 2)
    return (number + (first.value if upwards else -first.value)) / 2


@dataclass(frozen=True)
class Walk:
    """The weights of a step up and of a step down. One of them may be 0."""

    up: Expr
    down: Expr
    discrete: bool

    def mirrored(self) -> Walk:
        """Return the walk of −S."""
        return replace(self, up=self.down, down=self.up)

    def is_symmetric(self, region: Region) -> bool:
        """Say whether the two weights are equal all over a region."""
        return region.is_always_zero(self.up - self.down)

    def is_periodic(self, region: Region) -> bool:
        """Say whether it is a chain that moves at every step."""
        return self.discrete and region.is_always_zero(self.up + self.down - 1)

    def odds(self, region: Region) -> Expr:
        """Return p/q."""
        return tidy(self.up / self.down, region)

    def _geometric_mean(self, region: Region) -> Expr:
        if self.is_symmetric(region):
            return self.up
        return tidy(sp.sqrt(tidy(self.up * self.down, region)), region)

    def mode(self, angle: Expr, region: Region) -> Expr:
        """Return the eigenvalue of P or Q that belongs to (q/p)^(x/2)·sin(angle·x)."""
        stay = tidy(int(self.discrete) - self.up - self.down, region)
        return stay + 2 * self._geometric_mean(region) * sp.cos(angle)

    def generating(self, z: Expr, time: Expr) -> Expr:
        """Return E[z^S]."""
        if self.discrete:
            return (self.up * z + (1 - self.up - self.down) + self.down / z) ** time
        return sp.exp((self.up * (z - 1) + self.down * (1 / z - 1)) * time)

    def _reach(self, time: Expr, region: Region) -> tuple[Expr, Expr]:
        """Return the least and the greatest displacement."""
        most = time if self.discrete or time == 0 else S.Infinity
        if self.discrete and region.is_always_zero(self.up * (1 - self.up) + self.down):
            return (time * self.up,) * 2
        if self.discrete and region.is_always_zero(self.down * (1 - self.down) + self.up):
            return (-time * self.down,) * 2
        return S.Zero if self.down == 0 else -most, S.Zero if self.up == 0 else most

    def _tosses(self, steps: Expr, region: Region) -> Tosses | None:
        """Return S as a count of heads, if the generating function of a step is (a + bz)ᶜ·zᵈ."""
        up, down, stay = self.up, self.down, tidy(1 - self.up - self.down, region)
        if down == 0:
            return Tosses(steps, S.Zero, 1, up, stay)
        if up == 0:
            return Tosses(steps, S.Zero, -1, down, stay)
        if self.is_periodic(region):
            return Tosses(steps, -steps, 2, up, down)
        if region.is_always_zero(stay**2 - 4 * up * down):  # a step is two half steps
            head, tail = (tidy(weight + stay / 2, region) for weight in (up, down))
            return Tosses(2 * steps, -steps, 1, head, tail)
        return None

    def chance(self, displacement: Expr, time: Expr, region: Region) -> Expr:
        """Return P(S = displacement)."""
        return self.mean([Span(displacement, displacement)], time, region)

    def mean(self, spans: list[Span], time: Expr, region: Region) -> Expr:
        """Return the mean of a function of S."""
        time = region.reduce(time)
        whole, left = self._without_tails(merged(spans, region), time, region)
        within = (self._reached(span, time, region) for span in left)
        parts = [Span(*map(region.reduce, span)) for span in within if span is not None]
        if len(set(self._reach(time, region))) == 1:
            return whole + sp.Add(*(span.at(span.first) for span in parts))
        if self.discrete:
            return whole + sp.Add(*(self._in_steps(span, time, region) for span in parts))
        total = sp.Add(*(self._in_time(span, time, region) for span in parts))
        return whole + sp.exp(-((self.up + self.down) * time)) * total

    def _reached(self, span: Span, time: Expr, region: Region) -> Span | None:
        """Return the part of a span that can be reached."""
        low, high = self._reach(time, region)
        if span.first == span.last and self.is_periodic(region) and low != high:
            if remainder(span.first - time, 2, region):
                return None
            for gap in (span.first - low, high - span.first):
                if not region.at_most(S.Zero, gap):
                    region.at_most(gap, S(-2))  # so that the region learns of the parity
                    return None
        return span.within(low, high, region)

    def _without_tails(
        self, spans: list[Span], time: Expr, region: Region
    ) -> tuple[Expr, list[Span]]:
        """Return a part of a mean that needs no sum, and the spans that are left.

        Of a function with two tails, the upper formula is averaged over all the integers by the
        generating function.
        """
        whole, left = S.Zero, []
        has_lower_tail = any(span.first is S.NegativeInfinity for span in spans)
        for span in spans:
            is_wide = has_lower_tail and span.last is S.Infinity
            if is_wide and (mean := self._of_formula(span.term, time, region)) is not None:
                whole += mean
                if span.first is not S.NegativeInfinity:
                    left.append(Span(S.NegativeInfinity, span.first - 1, -span.term))
            else:
                left.append(span)
        if not self.is_symmetric(region):
            return whole, merged(left, region)
        tails = merged(
            (span.mirrored() if span.first.is_infinite else span for span in left), region
        )
        parts = [self._by_symmetry(span, time, region) for span in tails]
        return whole + sp.Add(*(x for x, _ in parts)), [span for _, own in parts for span in own]

    def _by_symmetry(self, span: Span, time: Expr, region: Region) -> tuple[Expr, list[Span]]:
        """Do the same for a polynomial on the upper tail of a symmetric walk, with the law f.

        Half of the mass lies on each side, with 0 shared. In a process, the degree is lowered by
        k·f(k) = pt·(f(k − 1) − f(k + 1)) and summation by parts.
        """
        first, last, term = span
        is_near = _is_short(S.One, abs(first)) and not region.integers & region.solved.keys()
        if not (last is S.Infinity and is_near and term.is_polynomial(X)):
            return S.Zero, [span]
        constant = span.at(S.Zero)
        near = Span(1 - first, first - 1, -constant / 2)
        left = [near if first > 0 else Span(first, -first, constant / 2)] if constant != 0 else []
        if not term.has(X):
            return constant / 2, left
        if self.discrete:
            return constant / 2, [*left, span._replace(term=term - constant)]
        rest = span._replace(term=self.up * time * sp.expand((term - constant) / X))
        lower = span._replace(term=sp.expand(rest.at(X + 1) - rest.at(X - 1)))
        whole, others = self._by_symmetry(lower, time, region)
        ends = [Span(first - 1, first - 1, rest.at(first)), Span(first, first, rest.at(first - 1))]
        return whole + constant / 2, [*left, *ends, *others]

    def _of_formula(self, term: Expr, time: Expr, region: Region) -> Expr | None:
        """Return the mean of polynomials times powers, since E[Sᵐ·z^S] = (z·d/dz)ᵐ E[z^S]."""
        if (parts := exponential_parts(term.xreplace({X: K}), region)) is None:
            return None
        total, z = S.Zero, sp.Dummy("z")
        for powers, base, coefficients in parts:
            if len(coefficients) > 1 and region.vanishes(self.generating(base, S.One)):
                return None
            derivative = self.generating(z, time)
            for coefficient in coefficients:
                total += coefficient * at(powers, 0) * derivative.xreplace({z: base})
                derivative = z * derivative.diff(z)
        return total

    def _in_steps(self, span: Span, steps: Expr, region: Region) -> Expr:
        is_whole = span[:2] == self._reach(steps, region)
        if is_whole and (mean := self._of_formula(span.term, steps, region)) is not None:
            return mean
        if steps.is_Integer:
            limits.require(steps, _MOST_STEPS, "the number of steps of an exact binomial law")
        if (tosses := self._tosses(steps, region)) is None:
            return series(span.term * self._trinomial(steps, region), *span[:2], region)
        term = span.at(tosses.origin + tosses.stride * X) * tosses.chance(X)
        first, last = tosses.heads(span, region)
        missing = [(S.Zero, first - 1), (last + 1, region.reduce(tosses.count))]
        is_most = not (last - first).is_number and all(_is_short(*ends) for ends in missing)
        if is_most and (whole := self._of_formula(span.term, steps, region)) is not None:
            return whole - sp.Add(*(series(term, *ends, region) for ends in missing))
        if span.term.has(X) and not (last - first).is_number:  # it may telescope
            first, last = tosses.heads(span, region, in_cases=True)
            total = summed(term.xreplace({X: K}), first, last, region)
            if not total.has(sp.Sum, sp.hyper):
                return total
        return series(term, *tosses.heads(span, region), region)

    def _trinomial(self, steps: Expr, region: Region) -> Expr:
        """Return P(S = X) as a sum over the number k of steps down."""
        k = fresh_index(K, steps, *region.symbols)
        stay = tidy(1 - self.up - self.down, region)
        ways = sp.binomial(steps, k) * sp.binomial(steps - k, k + X)
        each = self.up ** (k + X) * self.down**k * stay ** (steps - 2 * k - X)
        if self.is_symmetric(region):
            moves = 2 * k + X
            each = stay**steps if stay == self.up else self.up**moves * stay ** (steps - moves)
        return sp.Sum(ways * each, (k, 0, sp.floor((steps - X) / 2)))

    def _in_time(self, span: Span, time: Expr, region: Region) -> Expr:
        """Return e^((p + q)t) times the mean."""
        if span.first is S.NegativeInfinity and span.last is S.Infinity:
            halves = span._replace(last=S.NegativeOne), span._replace(first=S.Zero)
            return sp.Add(*(self._in_time(half, time, region) for half in halves))
        if self.up == 0:
            return self.mirrored()._in_time(span.mirrored(), time, region)
        if self.down == 0:
            term = span.at(K) * (self.up * time) ** K / sp.factorial(K)
            if span.last is S.Infinity and (whole := self._of_formula(span.term, time, region)):
                before = summed(term, S.Zero, span.first - 1, region)
                return whole * sp.exp(self.up * time) - before
            return accumulate.total(Seq.single(term, span.first, span.last), region)
        odds = self.odds(region)
        span = span.times(odds ** (X / 2))
        if span.first is S.NegativeInfinity or _is_all_negative(span.last):
            span = span.mirrored()  # I_k is even in k
        if span.last is S.Infinity and not _is_outweighed(span.term, region):
            raise NoClosedFormError("cannot tell whether this function has a mean at a time")
        bessel = sp.besseli(X, 2 * self._geometric_mean(region) * time)
        total = sp.powsimp(series(span.term * bessel, *span[:2], region), combine="exp")
        falling = (x for x in total.atoms(sp.Pow) if x.base == odds and x.exp.free_symbols)
        return total.xreplace({x: (1 / odds) ** -x.exp for x in falling if _is_all_negative(x.exp)})


def _is_all_negative(expr: Expr) -> bool:
    return all(term.could_extract_minus_sign() for term in sp.Add.make_args(expr))


def _is_outweighed(term: Expr, region: Region) -> bool:
    """Say whether a term grows at most exponentially, so that I_k(x) ≤ eˣ(x/2)ᵏ/k! outweighs it."""
    parts = (geometric_part(part, region) for part in kernels(term.xreplace({X: K}), region))
    return all(not base.has(K) and rest.is_rational_function(K) for _, base, rest in parts)
