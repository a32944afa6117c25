"""A single queue in its steady state.

If arrivals are Poisson, and services are exponential or nobody waits, the number present has the
law of a birth-death process, and each measure is a mean under that law. The other queues, M/G/1
and G/M/1, have one server and unlimited room; there the mean wait gives the other means.
"""

import operator
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.roots.fixed_point import fixed_point
from exactmarkov.algebra.spelling.piecewise import answer, simplified
from exactmarkov.algebra.substitution import has_infinite_value, substitute
from exactmarkov.errors import UndefinedError
from exactmarkov.model.description import Description
from exactmarkov.model.parametric import Parametric
from exactmarkov.model.queue import Station, Stream
from exactmarkov.results.abbreviated import ROOT, Abbreviated, with_root
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.entries import Entries, Z
from exactmarkov.results.generated import Generated
from exactmarkov.results.reasons import Reason
from exactmarkov.solve.engine import ask, solve
from exactmarkov.solve.questions.longrun import Stationary
from exactmarkov.solve.questions.queues import (
    AllBusy,
    GivingUp,
    MeanBusyPeriod,
    MeanNumber,
    MeanQueueLength,
    MeanSojournTime,
    MeanWaitingTime,
    NoRoom,
    NumberPresent,
    QueueMeasure,
    SeenByArrivals,
    Throughput,
    Utilization,
)
from exactmarkov.solve.solver import Solution, Solver, described_as


class Insensitivity(Reason):
    """Where nobody waits, only the mean service time bears on the law (Sevastyanov's theorem)."""


class MeanOfLaw(Reason):
    """L, or Lq if `waiting`, is a mean under the stationary law."""

    waiting: bool
    number: Expr


class LittlesLaw(Reason):
    """L = λW, or Lq = λWq if `waiting`. The number is the one that is known if `to_time`."""

    waiting: bool
    number: Expr
    rate: Expr
    time: Expr
    to_time: bool


class ServiceAdded(Reason):
    """W = Wq + E[S]."""

    wait: Expr
    service: Expr
    stay: Expr


class FoundBusy(Reason):
    """An admitted customer finds every server busy with this probability."""

    probability: Expr


class Patient(Reason):
    """Nobody gives up."""


class Abandoning(Reason):
    """θ·Lq give up per unit time, of those who are offered at a mean rate."""

    patience: Expr
    waiting: Expr
    offered: Expr
    share: Expr


class Load(Reason):
    """The one server is busy for the share ρ of the time."""

    rho: Expr


class AtDepartures(Reason):
    """M/G/1's law from that of the number who arrive in one service, a function of `Z`."""

    rho: Expr
    batch: Expr
    law: Distribution


class ResidualService(Reason):
    """M/G/1's mean wait from the second moment of the service time."""

    rho: Expr
    rate: Expr
    square: Expr
    wait: Expr


class AtArrivals(Reason):
    """G/M/1's root σ from the law of the services between two arrivals, a function of `Z`."""

    services: Expr
    sigma: Expr


class Crossings(Reason):
    """G/M/1's law in time from the one that arrivals see."""

    rho: Expr
    sigma: Expr
    law: Distribution


class ServicesAhead(Reason):
    """G/M/1's mean wait from the number that arrivals find."""

    sigma: Expr
    rate: Expr
    wait: Expr


class Single(NamedTuple):
    """M/G/1 or G/M/1, with the times that are not exponential."""

    queue: Station
    stream: Stream

    def tidied(self, expr: Expr) -> Expr:
        """Return an expression in textbook form."""
        return simplified(expr, self.queue.domain)

    @property
    def rho(self) -> Expr:
        """λ/μ."""
        return self.tidied(self.queue.rates.arrival / self.queue.rates.service)

    @property
    def sigma(self) -> Expr:
        """The probability of waiting."""
        return ask(self.queue, AllBusy(self.queue.domain))

    @property
    def poisson_rate(self) -> Expr:
        """The rate of the times that are exponential."""
        return self.queue.rates.service if self.stream.of_arrivals else self.queue.rates.arrival

    def transform(self, s: Expr) -> Expr:
        """Return the Laplace transform of the other times."""
        return self.stream.time.at(s, self.stream.name)

    def moments(self, order: int) -> list[Expr]:
        """Return their moments up to an order."""
        return self.stream.time.moments(order, self.stream.name)

    @property
    def batch(self) -> Expr:
        """The generating function of the arrivals in one service, or of the reverse in G/M/1."""
        return self.transform(self.poisson_rate * (1 - Z))


def _single(model: Parametric) -> Single | None:
    if isinstance(model, Station) and model.stream and not model.sizes.nobody_waits:
        return Single(model, model.stream)
    return None


def _birth_death(model: Parametric) -> Station | None:
    return model if isinstance(model, Station) and _single(model) is None else None


ANY_QUEUE = Solver("any queue", described_as(Station))
BY_LAW = Solver("a queue with a birth-death law", _birth_death)
SINGLE_SERVER = Solver("M/G/1 or G/M/1", _single)

_TIMES = MeanSojournTime, MeanWaitingTime
_NUMBERS = MeanNumber, MeanQueueLength
_WAITING = MeanWaitingTime, MeanQueueLength


@ANY_QUEUE.answers(NumberPresent)
def _process(queue: Station, question: NumberPresent) -> Description:
    if queue.stream is not None:
        raise UndefinedError(
            "the number in this queue is no Markov process, as not all its times are exponential; "
            "MarkovProcess.from_rules takes exponential stages as a second coordinate"
        )
    return queue.process


@ANY_QUEUE.answers(SeenByArrivals)
def _seen_by_arrivals(queue: Station, question: SeenByArrivals) -> Distribution:
    """Poisson arrivals see time averages; others see each number as often as they come there."""
    law, rate = ask(queue, Stationary(queue.domain)), queue.rates.up(queue.sizes)
    if queue.stream and queue.stream.of_arrivals:
        sigma = ask(queue, AllBusy(queue.domain))
        entries: Entries = Abbreviated.of((1 - ROOT) * ROOT**K, sigma, queue.domain)
    elif not rate.has(K):
        return law
    else:
        shape = rate.as_independent(K, as_Add=False)[1]
        entries = law.entries.scaled(shape / law.expect(shape), law.entries.region)
    return replace(law, entries=entries, name="a")


@ANY_QUEUE.answers(NoRoom)
def _blocking_probability(queue: Station, question: NoRoom) -> Expr:
    if queue.sizes.room in (S.Infinity, queue.sizes.population):
        return S.Zero
    return ask(queue, SeenByArrivals(queue.domain))[queue.sizes.room]


@ANY_QUEUE.answers(Throughput, Utilization)
def _served(queue: Station, question: Throughput | Utilization) -> Expr:
    """Each busy server completes services at the rate μ. If none give up, all are served."""
    rate = _admitted(queue) if queue.rates.patience == 0 else queue.sizes.busy * queue.rates.service
    if isinstance(question, Utilization):
        rate = rate / queue.sizes.servers / queue.rates.service
    return _mean_rate(queue, rate)


def _mean_rate(queue: Station, rate: Expr) -> Expr:
    return _law(queue).expect(rate) if rate.has(K) else simplified(rate, queue.domain)


@ANY_QUEUE.answers(GivingUp)
def _giving_up(queue: Station, question: GivingUp) -> Solution[Expr]:
    """Each one who waits gives up at the rate θ, so θ·Lq do per unit time."""
    patience, offered = queue.rates.patience, queue.rates.up(queue.sizes)
    if patience == 0:
        return Solution(S.Zero, lambda: [Patient()])
    share = _law(queue).entries.sums([patience * (K - queue.sizes.busy), offered], operator.truediv)

    def reasons() -> Iterator[Reason]:
        waiting = solve(queue, MeanQueueLength(queue.domain))
        yield from waiting.reasons()
        yield Abandoning(patience, waiting.value, _mean_rate(queue, offered), share)

    return Solution(share, reasons)


def _law(queue: Station) -> Distribution:
    return ask(queue.process, Stationary(queue.domain))


def _if_stable(queue: Station, entries: Entries) -> Distribution:
    """Keep stability as a law's condition."""
    return Distribution(entries, queue.granted, queue.process.law_name)


def _admitted(queue: Station) -> Expr:
    """Return a function of the number present whose mean is the rate of admissions."""
    if queue.sizes.capacity is S.Infinity and not queue.rates.arrival.has(K):
        return queue.rates.arrival
    return queue.rates.down(queue.sizes)


def _per_customer(queue: Station, rate: Expr) -> Expr:
    """Divide a mean per unit time by the rate of admissions."""
    if not (admitted := _admitted(queue)).has(K):
        return _law(queue).entries.sums([rate / admitted], sp.Add)
    return _law(queue).entries.sums([rate, admitted], operator.truediv)


def _law_reasons(queue: Station) -> Iterator[Reason]:
    if queue.stream is not None:
        yield Insensitivity()
    yield from solve(queue.process, Stationary(queue.domain)).reasons()


@BY_LAW.answers(Stationary)
def _birth_death_law(queue: Station, question: Stationary) -> Solution[Distribution]:
    return Solution(_if_stable(queue, _law(queue).entries), lambda: _law_reasons(queue))


@BY_LAW.answers(*_TIMES, *_NUMBERS)
def _mean_by_law(queue: Station, question: QueueMeasure) -> Solution[Expr]:
    waiting, is_time = isinstance(question, _WAITING), isinstance(question, _TIMES)
    counted = K - queue.sizes.busy if waiting else K
    mean = _per_customer(queue, counted) if is_time else _law(queue).expect(counted)

    def reasons() -> Iterator[Reason]:
        yield from _law_reasons(queue)
        yield MeanOfLaw(waiting, number := _law(queue).expect(counted))
        if is_time:
            yield LittlesLaw(waiting, number, _mean_rate(queue, _admitted(queue)), mean, True)

    return Solution(mean, reasons)


@BY_LAW.answers(AllBusy)
def _all_busy(queue: Station, question: AllBusy) -> Solution[Expr]:
    """Each customer who waits is matched by one departure that shortens the queue."""
    share, servers = S.Zero, queue.sizes.servers
    if not queue.sizes.nobody_waits:
        calls = sp.Piecewise((queue.rates.down(queue.sizes), K > servers), (0, True))
        share = _per_customer(queue, calls)
    return Solution(share, lambda: [*_law_reasons(queue), FoundBusy(share)])


def share_finding(queue: Station, number: Expr) -> Expr:
    """Return the share of the admitted who find a number, wherever that leaves room for them."""
    if not _admitted(queue).has(K):  # Poisson arrivals see time averages
        return _law(queue)[number]
    rate = substitute(queue.rates.up(queue.sizes), {K: number}) * _law(queue)[number]
    return _law(queue).entries.sums([_admitted(queue)], lambda admitted: rate / admitted)


@BY_LAW.answers(MeanBusyPeriod)
def _busy_period(queue: Station, question: MeanBusyPeriod) -> Expr:
    """Busy and idle periods alternate, so their means are as their shares of time."""
    rate = substitute(queue.rates.up(queue.sizes), {K: S.Zero})
    return _law(queue).entries.sums([{0: 1}], lambda idle: (1 / idle - 1) / rate)


@SINGLE_SERVER.answers(AllBusy)
def _server_busy(single: Single, question: AllBusy) -> Solution[Expr]:
    """Arrivals at G/M/1 find a geometric number, whose ratio solves σ = E[e^(-μ(1-σ)A)]."""
    if not single.stream.of_arrivals:
        return Solution(single.rho, lambda: [Load(single.rho), FoundBusy(single.rho)])
    sigma = answer(question.region, lambda part: fixed_point(sp.Lambda(Z, single.batch), part))
    return Solution(sigma, lambda: [AtArrivals(single.batch, sigma)])


@SINGLE_SERVER.answers(Stationary)
def _single_law(single: Single, question: Stationary) -> Solution[Distribution]:
    queue, rho, batch = single.queue, single.rho, single.batch
    if not single.stream.of_arrivals:
        pgf = (1 - rho) * (1 - Z) * batch / (batch - Z)  # Pollaczek and Khinchine
        law = _if_stable(queue, Generated.on_naturals(queue.domain, [Case(queue.domain, pgf)]))
        return Solution(law, lambda: [Load(rho), AtDepartures(rho, batch, law)])
    sigma = single.sigma
    term = sp.Piecewise((1 - rho, sp.Eq(K, 0)), (rho * (1 - ROOT) * ROOT ** (K - 1), S.true))
    law = _if_stable(queue, Abbreviated.of(term, sigma, queue.domain))
    return Solution(law, lambda: [Load(rho), AtArrivals(batch, sigma), Crossings(rho, sigma, law)])


def _time(single: Single, waiting: bool, factor: Expr = S.One) -> Expr:
    """Return a positive multiple of Wq, or of W. In G/M/1 it is tidied before σ gets its value."""
    queue = single.queue
    service = S.Zero if waiting else 1 / queue.rates.service
    if single.stream.of_arrivals:
        time = ROOT / (queue.rates.service * (1 - ROOT)) + service
        tidied = simplified(factor * time, with_root(queue.domain))
        return single.tidied(tidied.xreplace({ROOT: single.sigma}))

    def compute(part: Region) -> Expr:
        if has_infinite_value(square := part.resolve(single.moments(2)[2])):
            return S.Infinity
        return factor * (queue.rates.arrival * square / (2 * (1 - single.rho)) + service)

    return answer(queue.domain, compute)


@SINGLE_SERVER.answers(*_TIMES, *_NUMBERS)
def _mean_from_wait(single: Single, question: QueueMeasure) -> Solution[Expr]:
    waiting, is_time = isinstance(question, _WAITING), isinstance(question, _TIMES)
    queue = single.queue
    mean = _time(single, waiting, S.One if is_time else queue.rates.arrival)

    def reasons() -> Iterator[Reason]:
        rate, wait = single.tidied(queue.rates.arrival), _time(single, True)
        if single.stream.of_arrivals:
            yield AtArrivals(single.batch, single.sigma)
            yield ServicesAhead(single.sigma, queue.rates.service, wait)
        else:
            yield Load(single.rho)
            yield ResidualService(single.rho, rate, single.tidied(single.moments(2)[2]), wait)
        if not waiting:
            yield ServiceAdded(wait, single.tidied(1 / queue.rates.service), _time(single, False))
        if not is_time:
            yield LittlesLaw(waiting, mean, rate, _time(single, waiting), False)

    return Solution(mean, reasons)


@SINGLE_SERVER.answers(MeanBusyPeriod)
def _single_busy_period(single: Single, question: MeanBusyPeriod) -> Expr:
    """A period has 1/(1 - w) services on average, if the share w of the customers wait."""
    if single.stream.of_arrivals:
        return _time(single, False)  # W is 1/(μ(1 - σ)) too
    return single.tidied(1 / (single.queue.rates.service - single.queue.rates.arrival))
