"""A single queue in its steady state.

If arrivals are Poisson, and services are exponential or nobody waits, the number present has the
law of a birth-death process, and each measure is a mean under that law. The other queues, M/G/1
and G/M/1, have one server and unlimited room; there the mean wait gives the other means.
"""

import operator
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.piecewise import answer, simplified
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
from exactmarkov.solve.fixed_point import fixed_point
from exactmarkov.solve.questions.longrun import Stationary
from exactmarkov.solve.questions.queues import (
    BlockingProbability,
    MeanBusyPeriod,
    MeanNumber,
    MeanQueueLength,
    MeanSojournTime,
    MeanWaitingTime,
    NumberPresent,
    SeenByArrivals,
    Throughput,
    Utilization,
    WaitingProbability,
)
from exactmarkov.solve.solver import Solution, Solver, described_as


class Insensitivity(Reason):
    """Where nobody waits, only the mean service time bears on the law (Sevastyanov, 1957)."""


class ByBalance(Reason):
    """The law solves the balance equations."""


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

    @property
    def rho(self) -> Expr:
        """λ/μ."""
        return simplified(self.queue.arrival / self.queue.service, self.queue.domain)

    @property
    def batch(self) -> Expr:
        """The generating function of the arrivals in one service, or of the reverse in G/M/1."""
        rate = self.queue.service if self.stream.of_arrivals else self.queue.arrival
        return self.stream.time.at(rate * (1 - Z), self.stream.name)


def _birth_death(model: Parametric) -> Station | None:
    if isinstance(model, Station) and (model.stream is None or model.sizes.nobody_waits):
        return model
    return None


def _single(model: Parametric, of_arrivals: bool) -> Single | None:
    if not isinstance(model, Station) or model.stream is None or model.sizes.nobody_waits:
        return None
    return Single(model, model.stream) if model.stream.of_arrivals == of_arrivals else None


ANY_QUEUE = Solver("any queue", described_as(Station))
BY_LAW = Solver("a queue with a birth-death law", _birth_death)
M_G_1 = Solver("M/G/1", lambda model: _single(model, of_arrivals=False))
G_M_1 = Solver("G/M/1", lambda model: _single(model, of_arrivals=True))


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
    law, sources = ask(queue, Stationary(queue.domain)), queue.sizes.sources
    if queue.stream and queue.stream.of_arrivals:
        sigma = ask(queue, WaitingProbability(queue.domain))
        entries: Entries = Abbreviated.of((1 - ROOT) * ROOT**K, sigma, queue.domain)
    elif sources == 1:
        return law
    else:
        entries = law.entries.weighted(sources / law.entries.sums([sources], sp.Add))
    return replace(law, entries=entries, name="a")


@ANY_QUEUE.answers(BlockingProbability)
def _blocking_probability(queue: Station, question: BlockingProbability) -> Expr:
    if queue.sizes.room in (S.Infinity, queue.sizes.population):
        return S.Zero
    return ask(queue, SeenByArrivals(queue.domain)).entries.get(queue.sizes.room)


@ANY_QUEUE.answers(Throughput, Utilization)
def _served(queue: Station, question: Throughput | Utilization) -> Expr:
    """As many are served as are admitted, and each keeps a server busy for 1/μ."""
    sizes = queue.sizes
    each = 1 / (sizes.servers * queue.service) if isinstance(question, Utilization) else S.One
    if sizes.servers is S.Infinity and isinstance(question, Utilization):
        return S.Zero
    if sizes.capacity is S.Infinity:
        return simplified(queue.arrival * each, queue.domain)
    return _exponential(queue).value.entries.sums([_admitted(queue) * each], sp.Add)


@lru_cache(maxsize=8)
def _exponential(queue: Station) -> Solution[Distribution]:
    """Solve the birth-death process, once for all the measures."""
    return solve(queue.process, Stationary(queue.domain))


def _admitted(queue: Station) -> Expr:
    """Return a function of the number present whose mean is the rate of admissions."""
    return queue.arrival if queue.sizes.capacity is S.Infinity else queue.sizes.busy * queue.service


def _per_customer(queue: Station, rate: Expr) -> Expr:
    """Divide a mean per unit time by the rate of admissions."""
    return _exponential(queue).value.entries.sums([rate, _admitted(queue)], operator.truediv)


def _law_reasons(queue: Station) -> Iterator[Reason]:
    if queue.stream is not None:
        yield Insensitivity()
    yield from list(_exponential(queue).reasons()) or [ByBalance()]


@BY_LAW.answers(Stationary)
def _birth_death_law(queue: Station, question: Stationary) -> Solution[Distribution]:
    """Keep stability as the law's condition."""
    law = replace(_exponential(queue).value, _domain=queue.granted)
    return Solution(law, lambda: _law_reasons(queue))


@BY_LAW.answers(MeanNumber, MeanQueueLength)
def _number_by_law(queue: Station, question: MeanNumber | MeanQueueLength) -> Solution[Expr]:
    waiting = isinstance(question, MeanQueueLength)
    number = _exponential(queue).value.entries.sums([_counted(queue, waiting)], sp.Add)
    return Solution(number, lambda: [*_law_reasons(queue), MeanOfLaw(waiting, number)])


@BY_LAW.answers(MeanSojournTime, MeanWaitingTime)
def _time_by_law(queue: Station, question: MeanSojournTime | MeanWaitingTime) -> Solution[Expr]:
    waiting = isinstance(question, MeanWaitingTime)
    time = _per_customer(queue, _counted(queue, waiting))

    def reasons() -> Iterator[Reason]:
        number = solve(queue, (MeanQueueLength if waiting else MeanNumber)(queue.domain))
        yield from number.reasons()
        yield LittlesLaw(waiting, number.value, ask(queue, Throughput(queue.domain)), time, True)

    return Solution(time, reasons)


def _counted(queue: Station, waiting: bool) -> Expr:
    return K - queue.sizes.busy if waiting else K


@BY_LAW.answers(WaitingProbability)
def _all_busy(queue: Station, question: WaitingProbability) -> Expr:
    """Each customer who waits is called to a server by one departure that leaves a queue."""
    if queue.sizes.nobody_waits:
        return S.Zero
    servers = queue.sizes.servers
    return _per_customer(queue, sp.Piecewise((servers * queue.service, K > servers), (0, True)))


@BY_LAW.answers(MeanBusyPeriod)
def _busy_period(queue: Station, question: MeanBusyPeriod) -> Expr:
    """Busy and idle periods alternate, so their means are as their shares of time."""
    rate = queue.arrival * queue.sizes.sources.xreplace({K: S.Zero})
    return _exponential(queue).value.entries.sums([{0: 1}], lambda idle: (1 / idle - 1) / rate)


@M_G_1.answers(Stationary)
def _at_departures(single: Single, question: Stationary) -> Solution[Distribution]:
    """Use the transform equation of Pollaczek and Khinchine."""
    queue, rho, batch = single.queue, single.rho, single.batch
    entries = Generated.on_naturals(queue.domain, (1 - rho) * (1 - Z) * batch / (batch - Z))
    law = Distribution(entries, queue.granted, queue.process.law_name)
    return Solution(law, lambda: [Load(rho), AtDepartures(rho, batch, law)])


@M_G_1.answers(WaitingProbability)
def _server_busy(single: Single, question: WaitingProbability) -> Expr:
    """Poisson arrivals see time averages."""
    return single.rho


@G_M_1.answers(WaitingProbability)
def _at_arrivals(single: Single, question: WaitingProbability) -> Solution[Expr]:
    sigma = _sigma(single)
    return Solution(sigma, lambda: [AtArrivals(single.batch, sigma)])


@lru_cache(maxsize=8)
def _sigma(single: Single) -> Expr:
    """Arrivals find a geometric number, whose ratio solves σ = E[e^(-μ(1-σ)A)]."""
    return answer(single.queue.domain, lambda part: fixed_point(single.batch, part))


@G_M_1.answers(Stationary)
def _by_crossings(single: Single, question: Stationary) -> Solution[Distribution]:
    queue, rho, sigma = single.queue, single.rho, _sigma(single)
    term = sp.Piecewise((1 - rho, sp.Eq(K, 0)), (rho * (1 - ROOT) * ROOT ** (K - 1), S.true))
    entries = Abbreviated.of(term, sigma, queue.domain)
    law = Distribution(entries, queue.granted, queue.process.law_name)
    reasons = [Load(rho), AtArrivals(single.batch, sigma), Crossings(rho, sigma, law)]
    return Solution(law, lambda: reasons)


def _from_wait(single: Single, measure: Callable[[Expr], Expr]) -> Expr:
    """Return an increasing function of Wq. In G/M/1 it is tidied before σ gets its value."""
    queue = single.queue
    if single.stream.of_arrivals:
        value = simplified(measure(ROOT / (queue.service * (1 - ROOT))), with_root(queue.domain))
        return simplified(value.xreplace({ROOT: _sigma(single)}), queue.domain)

    def compute(part: Region) -> Expr:
        if (square := part.resolve(single.stream.time.square)).has(S.Infinity):
            return S.Infinity
        return measure(queue.arrival * square / (2 * (1 - single.rho)))

    return answer(queue.domain, compute)


@M_G_1.answers(MeanWaitingTime)
def _pollaczek_khinchine(single: Single, question: MeanWaitingTime) -> Solution[Expr]:
    queue, rho, wait = single.queue, single.rho, _from_wait(single, lambda wait: wait)

    def reasons() -> Iterator[Reason]:
        yield Load(rho)
        rate = ask(queue, Throughput(queue.domain))
        yield ResidualService(rho, rate, simplified(single.stream.time.square, queue.domain), wait)

    return Solution(wait, reasons)


@G_M_1.answers(MeanWaitingTime)
def _services_ahead(single: Single, question: MeanWaitingTime) -> Solution[Expr]:
    sigma, wait = _sigma(single), _from_wait(single, lambda wait: wait)
    reasons = [AtArrivals(single.batch, sigma), ServicesAhead(sigma, single.queue.service, wait)]
    return Solution(wait, lambda: reasons)


@M_G_1.answers(MeanSojournTime)
@G_M_1.answers(MeanSojournTime)
def _wait_and_service(single: Single, question: MeanSojournTime) -> Solution[Expr]:
    queue = single.queue
    stay = _from_wait(single, lambda wait: wait + 1 / queue.service)

    def reasons() -> Iterator[Reason]:
        wait = solve(queue, MeanWaitingTime(queue.domain))
        yield from wait.reasons()
        yield ServiceAdded(wait.value, simplified(1 / queue.service, queue.domain), stay)

    return Solution(stay, reasons)


@M_G_1.answers(MeanNumber, MeanQueueLength)
@G_M_1.answers(MeanNumber, MeanQueueLength)
def _by_littles_law(single: Single, question: MeanNumber | MeanQueueLength) -> Solution[Expr]:
    queue, waiting = single.queue, isinstance(question, MeanQueueLength)
    number = _from_wait(single, lambda wait: queue.arrival * wait + (0 if waiting else single.rho))

    def reasons() -> Iterator[Reason]:
        time = solve(queue, (MeanWaitingTime if waiting else MeanSojournTime)(queue.domain))
        yield from time.reasons()
        yield LittlesLaw(waiting, number, ask(queue, Throughput(queue.domain)), time.value, False)

    return Solution(number, reasons)


@M_G_1.answers(MeanBusyPeriod)
@G_M_1.answers(MeanBusyPeriod)
def _single_busy_period(single: Single, question: MeanBusyPeriod) -> Expr:
    """One arrival in 1/(1 - σ), or 1/(1 - ρ), begins a period; so it is W in G/M/1."""
    queue = single.queue
    if single.stream.of_arrivals:
        return ask(queue, MeanSojournTime(queue.domain))
    return simplified(1 / (queue.service - queue.arrival), queue.domain)
