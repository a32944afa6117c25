"""The law of a queue's busy period.

In M/M queues it is the time from 1 to 0. In M/G/1 and G/M/1, let F be the transform of the times
that are not exponential and r the rate of the others, and let η(s) > 0 solve η = s + r(1 - F(η)).
The transform of the busy period is then F(η) in M/G/1, and 1 - s/η in G/M/1 (Takács).
"""

from collections.abc import Iterator
from dataclasses import dataclass

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.roots.fixed_point import fixed_point
from exactmarkov.algebra.signs import NONNEGATIVE
from exactmarkov.algebra.spelling.piecewise import answer, simplified
from exactmarkov.algebra.substitution import has_infinite_value
from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.queue import Station
from exactmarkov.results.abbreviated import ROOT, spelled_out, with_root
from exactmarkov.results.entries import Z
from exactmarkov.results.hitting_time import HittingTime, TimeLaw
from exactmarkov.results.reasons import Reason
from exactmarkov.series.derivatives import composed, inverted
from exactmarkov.solve.applied.queues import BY_LAW, SINGLE_SERVER, Single
from exactmarkov.solve.applied.waits import concluded, service_time
from exactmarkov.solve.engine import ask
from exactmarkov.solve.questions.hitting import HittingLaw
from exactmarkov.solve.questions.queues import BusyPeriod
from exactmarkov.solve.solver import Solution
from exactmarkov.transforms.inversion import FREQUENCY


class OneToNone(Reason):
    """The busy period is the time in which the number present goes from 1 to 0."""


class Takacs(Reason):
    """z = F(s + r - r·z), with F in `FREQUENCY` if it is known."""

    of_arrivals: bool
    rate: Expr
    transform: Expr | None


@dataclass(frozen=True)
class SingleBusyPeriod(TimeLaw):
    """The busy period of M/G/1 or G/M/1."""

    single: Single

    def transform(self, value: Expr) -> Expr:
        """Solve for z = F(η), which is below 1 if s > 0."""
        rate = self.single.poisson_rate

        def compute(part: Region) -> Expr:
            if part.vanishes(value):
                return S.One
            z = fixed_point(sp.Lambda(Z, self.single.transform(value + rate * (1 - Z))), part)
            return 1 - value / (value + rate * (1 - z)) if self.single.stream.of_arrivals else z

        return answer(self.region.declare(value.free_symbols, NONNEGATIVE), compute)

    def _eta(self, slopes: list[Expr]) -> list[Expr]:
        """Return the derivatives of η at s = 0, from those of F at η(0)."""
        rate = self.single.poisson_rate
        return inverted([1 + rate * slopes[0], *(rate * slope for slope in slopes[1:])])

    def moment(self, order: int) -> Expr:
        """Differentiate the transform at 0."""
        if self.single.stream.of_arrivals:
            return self._moment_by_root(order)
        known = self.single.moments(order)

        def compute(part: Region) -> Expr:
            slopes = [(-1) ** r * part.resolve(x) for r, x in enumerate(known)][1:]
            if has_infinite_value(slopes[-1]):
                return S.Infinity
            return (-1) ** order * composed(slopes, self._eta(slopes))[-1]

        return answer(self.region, compute)

    def _moment_by_root(self, order: int) -> Expr:
        """In G/M/1, η(0) = μ(1 - σ), and the moment n is ±n times a derivative of 1/η."""
        start = self.single.poisson_rate * (1 - ROOT)
        value = 1 / start
        if order > 1:
            function, orders = self.single.transform(FREQUENCY), range(1, order)
            slopes = [function.diff(FREQUENCY, r).xreplace({FREQUENCY: start}) for r in orders]
            reciprocal = [(-1) ** r * sp.factorial(r) / start ** (r + 1) for r in orders]
            value = (-1) ** (order + 1) * order * composed(reciprocal, self._eta(slopes))[-1]
        value = simplified(value, with_root(self.region))
        return spelled_out(value, self.single.sigma, self.region)

    def at(self, time: Expr, region: Region, cumulative: bool) -> Expr:
        """Refuse."""
        raise NoClosedFormError(
            "this busy period has no formula in t; ask for laplace(s), or for its moments"
        )


@SINGLE_SERVER.answers(BusyPeriod)
def _single_server(single: Single, question: BusyPeriod) -> Solution[HittingTime]:
    law, stream = SingleBusyPeriod(False, question.region, single), single.stream
    if stream.of_arrivals:
        single.transform(FREQUENCY)  # refuses a law of which nothing is known

    def reasons() -> Iterator[Reason]:
        yield Takacs(stream.of_arrivals, single.poisson_rate, stream.time.transform)
        yield concluded("B", law)

    return Solution(HittingTime(law), reasons)


@BY_LAW.answers(BusyPeriod)
def _emptying(queue: Station, question: BusyPeriod) -> Solution[HittingTime]:
    if queue.stream is None:
        (empty, _), (one, _) = (queue.process.locate(k, queue.domain) for k in (0, 1))
        time = ask(queue.process, HittingLaw(queue.domain, [empty], {one: S.One}))
    elif queue.sizes.capacity == 1:
        time = HittingTime(service_time(queue))
    else:
        raise NoClosedFormError(
            "there is no method for the law of this busy period; mean_busy_period() gives its mean"
        )
    return Solution(time, lambda: [OneToNone(), concluded("B", time._law)])
