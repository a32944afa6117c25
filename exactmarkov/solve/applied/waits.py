"""The laws of the wait and of the time in the system, first come, first served."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.atoms import is_rational_function
from exactmarkov.algebra.field import cancel
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import NONNEGATIVE
from exactmarkov.algebra.spelling.piecewise import answer, simplified
from exactmarkov.algebra.substitution import has_infinite_value
from exactmarkov.errors import NoClosedFormError, UndecidedError
from exactmarkov.model.durations import Duration, gamma, moment_of_sum
from exactmarkov.model.queue import Station
from exactmarkov.results.abbreviated import ROOT, AbbreviatedTime, with_root
from exactmarkov.results.hitting_time import HittingTime, RationalTime, TimeLaw
from exactmarkov.results.reasons import Reason
from exactmarkov.solve.applied.queues import BY_LAW, SINGLE_SERVER, Load, Single, share_finding
from exactmarkov.solve.applied.tagged import Tagged
from exactmarkov.solve.engine import solve
from exactmarkov.solve.questions.queues import AllBusy, Sojourn, Wait
from exactmarkov.solve.solver import Solution
from exactmarkov.transforms.inversion import FREQUENCY

_SERVICE = "the service time"


class NobodyWaits(Reason):
    """Each customer is served at once."""


class OthersAhead(Reason):
    """One who waits finds K others waiting with the chance `found`, and moves up as they leave."""

    found: Expr
    most: Expr
    speed: Expr
    patience: Expr
    with_service: bool


class Workload(Reason):
    """M/G/1's wait from the transform of the service time in `FREQUENCY`, if that is known."""

    rate: Expr
    rho: Expr
    service: Expr | None
    wait: TimeLaw
    with_service: bool


class LawOfTime(Reason):
    """The end of the argument: a time's transform in `FREQUENCY`, tail in K, and mean, if known."""

    letter: str
    transform: Expr | None
    tail: Expr | None
    mean: Expr


def concluded(letter: str, law: TimeLaw) -> LawOfTime:
    """Return what can be said of a law."""
    transform = tail = None
    with suppress(NoClosedFormError, UndecidedError):
        transform = law.transform(FREQUENCY)
        time = sp.Dummy("t")
        tail = law.beyond(time, law.region.declare([time], NONNEGATIVE)).xreplace({time: K})
    return LawOfTime(letter, transform, tail, law.moment(1))


@dataclass(frozen=True)
class Pollaczek(TimeLaw):
    """The wait in M/G/1, or the whole stay. With no arrivals, that is one service."""

    arrival: Expr
    service: Duration
    with_service: bool

    @property
    def _idle(self) -> Expr:
        return 1 - self.arrival * self.service.mean

    def _formula(self, s: Expr) -> Expr:
        """Return the transform, by Pollaczek and Khinchine."""
        if self.arrival == 0 and not self.with_service:
            return S.One
        one = self.service.at(s, _SERVICE)
        wait = self._idle * s / (s - self.arrival * (1 - one))
        return wait * one if self.with_service else wait

    def transform(self, value: Expr) -> Expr:
        """Return the formula, which is 0/0 at s = 0."""
        region = self.region.declare(value.free_symbols, NONNEGATIVE)
        return S.One if value == 0 else simplified(self._formula(value), region)

    def moment(self, order: int) -> Expr:
        """Use Takács's recursion, in which the wait's moment r needs the service's r + 1."""
        if self.arrival == 0 and not self.with_service:
            return S.Zero
        known = self.service.moments(order + int(self.arrival != 0), _SERVICE)

        def compute(part: Region) -> Expr:
            services = list(map(part.resolve, known))
            if has_infinite_value(services[-1]) or self.arrival == 0:
                return services[-1]
            residual = [x / r for r, x in enumerate(services[1:], start=1)]
            waits = [S.One]
            for r in range(1, order + 1):
                terms = (math.comb(r, i) * residual[i] * waits[r - i] for i in range(1, r + 1))
                waits.append(cancel(self.arrival * sp.Add(*terms) / self._idle))
            return moment_of_sum(waits, services, order) if self.with_service else waits[order]

        return answer(self.region, compute)

    @cached_property
    def _rational(self) -> RationalTime:
        function = cancel(self._formula(FREQUENCY))
        if not function.is_rational_function(FREQUENCY):
            raise NoClosedFormError(
                "this law has a formula in t only if the transform of the service time is "
                "rational; ask for laplace(s), or for its moments"
            )
        return RationalTime(False, self.region, function, self._atom)

    @property
    def _atom(self) -> Expr:
        return S.Zero if self.with_service else simplified(self._idle, self.region)

    def at(self, time: Expr, region: Region, cumulative: bool) -> Expr:
        """Invert the transform. The chance of no wait is known without that."""
        if cumulative and time == 0 and self.arrival != 0 and not self.with_service:
            return self._atom
        return self._rational.at(time, region, cumulative)

    def beyond(self, time: Expr, region: Region) -> Expr:
        """Invert the transform of the tail."""
        return super().beyond(time, region) if time == 0 else self._rational.beyond(time, region)


def service_time(queue: Station, with_service: bool = True) -> TimeLaw:
    """Return the law of the stay of one who is served at once, or else that of the wait."""
    time = queue.stream.time if queue.stream else gamma(S.One, queue.rates.service)
    return Pollaczek(False, queue.domain, S.Zero, time, with_service)


def _concluded(question: Wait | Sojourn, law: TimeLaw) -> LawOfTime:
    return concluded("T" if isinstance(question, Sojourn) else "W", law)


@BY_LAW.answers(Wait, Sojourn)
def _tagged(queue: Station, question: Wait | Sojourn) -> Solution[HittingTime]:
    """Follow one customer. A long formula for a probability is a letter until the end."""
    with_service, region, sizes = isinstance(question, Sojourn), queue.domain, queue.sizes
    if sizes.nobody_waits:
        law = service_time(queue, with_service)
        return Solution(HittingTime(law), lambda: [NobodyWaits(), _concluded(question, law)])
    is_one_more_stage = with_service and sizes.servers == 1 and queue.rates.patience == 0
    level = S.Zero if is_one_more_stage else sizes.servers
    share = share_finding(queue, level)
    law = tagged = Tagged(False, region, queue, level, share, with_service and level != 0)
    if not is_rational_function(share):
        law = AbbreviatedTime(
            False, region, replace(tagged, region=with_root(region), share=ROOT), share
        )

    def reasons() -> Iterator[Reason]:
        yield from (busy := solve(queue, AllBusy(region))).reasons()
        if busy.value != 0:
            line = replace(tagged, level=sizes.servers)
            found, most = line.found(), line.most_ahead(region)
            yield OthersAhead(found, most, line.speed, queue.rates.patience, with_service)
        yield _concluded(question, law)

    return Solution(HittingTime(law), reasons)


@SINGLE_SERVER.answers(Wait, Sojourn)
def _single_server(single: Single, question: Wait | Sojourn) -> Solution[HittingTime]:
    with_service, region = isinstance(question, Sojourn), single.queue.domain
    if single.stream.of_arrivals:
        return _geometric(single, question)
    rate, time = single.poisson_rate, single.stream.time
    law = Pollaczek(False, region, rate, time, with_service)
    if time.transform is None:
        law.moment(1)  # refuses a law of which not even that is known

    def reasons() -> Iterator[Reason]:
        yield Load(single.rho)
        wait = Pollaczek(False, region, rate, time, False)
        yield Workload(rate, single.rho, time.transform, wait, with_service)
        yield _concluded(question, law)

    return Solution(HittingTime(law), reasons)


def _geometric(single: Single, question: Wait | Sojourn) -> Solution[HittingTime]:
    """In G/M/1 a geometric number of exponential services is exponential, of rate μ(1 - σ)."""
    region, service = single.queue.domain, single.poisson_rate
    busy, with_service = solve(single.queue, AllBusy(region)), isinstance(question, Sojourn)
    stay = service * (1 - ROOT) / (service * (1 - ROOT) + FREQUENCY)
    atom = S.Zero if with_service else 1 - ROOT
    inner = RationalTime(False, with_root(region), atom + (1 - atom) * stay, atom)
    law = AbbreviatedTime(False, region, inner, busy.value)

    def reasons() -> Iterator[Reason]:
        yield from busy.reasons()
        found = (1 - busy.value) * busy.value**K
        yield OthersAhead(found, S.Infinity, service, S.Zero, with_service)
        yield _concluded(question, law)

    return Solution(HittingTime(law), reasons)
