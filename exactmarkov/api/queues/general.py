"""Queues in which either the service times or the times between arrivals have any law."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, Self

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import POSITIVE
from exactmarkov.algebra.spelling.piecewise import answer, simplified
from exactmarkov.algebra.substitution import substitute
from exactmarkov.api.models import MarkovProcess
from exactmarkov.api.queues.abbreviated import ROOT, Abbreviated, with_root
from exactmarkov.api.queues.markovian import Queue, Station
from exactmarkov.api.queues.worked import (
    GeneralArrivalExplainer,
    GeneralServiceExplainer,
    QueueExplainer,
)
from exactmarkov.api.renewal.durations import Duration
from exactmarkov.api.renewal.fixed_point import fixed_point
from exactmarkov.document.shown import Style
from exactmarkov.errors import InvalidModelError, UndefinedError
from exactmarkov.model.description import require
from exactmarkov.model.domain import Premises, Values
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.entries import Entries, Z
from exactmarkov.results.generated import Generated


class Stream(NamedTuple):
    """The times that are not exponential: Kendall's letter, their law, and E's stages."""

    letter: str
    time: Duration
    stages: Expr | None = None

    def substituted(self, values: Values) -> Stream:
        """Put values in the place of parameters."""
        stages = None if self.stages is None else substitute(self.stages, values)
        return Stream(self.letter, self.time.substituted(values), stages)

    def written(self, style: Style) -> str:
        """Write the letter."""
        stages = "" if self.stages is None else style.formula(self.stages)
        return style.words(self.letter) + (stages and style.pick(stages, f"_{{{stages}}}"))


class _General(Queue):
    """A queue whose station holds the reciprocals of the mean times as its rates."""

    _stream: Stream
    _what = "the service time"

    def __init__(self, station: Station, premises: Premises, stream: Stream) -> None:
        self._keep(_stream=stream)
        super().__init__(station, premises)

    def _usual(self) -> Region:
        time = self._stream.time
        region = self._premises.region([*self._station, *time.parts])
        if (stages := self._stream.stages) is not None:
            complaint = f"the number of stages must be a positive whole number, not {text(stages)}"
            if not region.is_integer(stages):
                raise InvalidModelError(complaint)
            region = require(region, stages, POSITIVE, complaint)
        if self._stream.letter != "G":
            self._station.with_positive_rates(region)
        region = time.valid(region, self._what)
        complaint = f"{self._what} has the mean {text(time.mean)}, which is not positive"
        return require(region, time.mean, POSITIVE, complaint)

    def _substituted(self, values: Values, premises: Premises) -> Self:
        stream = self._stream.substituted(values)
        return type(self)(self._station.substituted(values), premises, stream)

    def _letters(self, style: Style) -> str:
        return style.words("M/") + self._stream.written(style) + "/"

    @property
    def process(self) -> MarkovProcess:
        """Refuse: with times that are not exponential, the number present has memory."""
        raise UndefinedError(
            "the number in this queue is no Markov process, as not all its times are exponential; "
            "MarkovProcess.from_rules takes exponential stages as a second coordinate"
        )


class Insensitive(_General):
    """Poisson arrivals, of whom nobody waits: the law depends on the mean service time alone."""


class _SingleServer(_General):
    """One server and unlimited room, where the mean wait gives the other means."""

    @abstractmethod
    def _wait(self) -> Expr:
        """Return the mean wait before service."""

    @abstractmethod
    def _entries(self) -> Entries:
        """Return the law of the number present."""

    def _from_wait(self, measure: Callable[[Expr], Expr]) -> Expr:
        def compute(part: Region) -> Expr:
            wait = part.resolve(self._wait())
            return S.Infinity if wait.has(S.Infinity) else measure(wait)

        return answer(self._region, compute)

    @cached_property
    def _law(self) -> Distribution:
        return Distribution(self._entries(), self._region, self._process._model.law_name)

    def mean_waiting_time(self) -> Expr:
        """Return Wq, the mean wait before service."""
        return self._from_wait(lambda wait: wait)

    def mean_sojourn_time(self) -> Expr:
        """Return W, the mean time in the system."""
        return self._from_wait(lambda wait: wait + 1 / self._station.service)

    def mean_queue_length(self) -> Expr:
        """Return Lq, the mean number waiting."""
        return self._from_wait(lambda wait: self._station.arrival * wait)

    def mean_number(self) -> Expr:
        """Return L, the mean number present."""
        return self._from_wait(lambda wait: self._station.arrival * wait + self.utilization())

    def throughput(self) -> Expr:
        """Return the number of customers served per unit time."""
        return simplified(self._station.arrival, self._region)

    def utilization(self) -> Expr:
        """Return ρ, the share of time for which the server is busy."""
        return simplified(self._station.arrival / self._station.service, self._region)


class GeneralService(_SingleServer):
    """M/G/1, by the formulas of Pollaczek and Khinchine."""

    def _wait(self) -> Expr:
        return self._station.arrival * self._stream.time.square / (2 * (1 - self.utilization()))

    def _arrivals_in_service(self, z: Expr) -> Expr:
        """Return the generating function of the number who come during one service."""
        return self._stream.time.at(self._station.arrival * (1 - z), self._what)

    def _entries(self) -> Entries:
        batch = self._arrivals_in_service(Z)
        function = (1 - self.utilization()) * (1 - Z) * batch / (batch - Z)
        return Generated.on_naturals(self._region, function)

    def waiting_probability(self) -> Expr:
        """Return the probability that a customer has to wait: arrivals see time averages."""
        return self.utilization()

    def mean_busy_period(self) -> Expr:
        """Return the mean time from an arrival at the empty system until it is empty again."""
        return simplified(1 / (self._station.service - self._station.arrival), self._region)

    @property
    def explain(self) -> QueueExplainer:
        """Worked derivations of the means."""
        return GeneralServiceExplainer(self)


class GeneralArrival(_SingleServer):
    """G/M/1: arrivals find a geometric number, whose ratio σ solves σ = E[e^(-μ(1-σ)A)]."""

    _what = "the time between arrivals"

    def _letters(self, style: Style) -> str:
        return self._stream.written(style) + style.words("/M/")

    def _services_between(self, z: Expr) -> Expr:
        """Return the generating function of the number who could be served between arrivals."""
        return self._stream.time.at(self._station.service * (1 - z), self._what)

    @cached_property
    def _root(self) -> Expr:
        return answer(self._region, lambda part: fixed_point(self._services_between(Z), part))

    def _in_root(self, expr: Expr) -> Expr:
        """Tidy an expression in `ROOT`, and put in its value."""
        value = simplified(expr, with_root(self._region)).xreplace({ROOT: self._root})
        return simplified(value, self._region)

    def _wait(self) -> Expr:
        return ROOT / (self._station.service * (1 - ROOT))

    def _from_wait(self, measure: Callable[[Expr], Expr]) -> Expr:
        return self._in_root(measure(self._wait()))

    def _entries(self) -> Entries:
        rho = self.utilization()
        term = sp.Piecewise((1 - rho, sp.Eq(K, 0)), (rho * (1 - ROOT) * ROOT ** (K - 1), S.true))
        return Abbreviated.of(term, self._root, self._region)

    def seen_by_arrivals(self) -> Distribution:
        """Return the law of the number that an arriving customer finds."""
        entries = Abbreviated.of((1 - ROOT) * ROOT**K, self._root, self._region)
        return replace(self.stationary(), entries=entries, name="a")

    def waiting_probability(self) -> Expr:
        """Return σ, the probability that a customer has to wait."""
        return self._root

    def mean_busy_period(self) -> Expr:
        """Return the mean time from an arrival at the empty system until it is empty again."""
        return self._in_root(1 / (self._station.service * (1 - ROOT)))

    @property
    def explain(self) -> QueueExplainer:
        """Worked derivations of the means."""
        return GeneralArrivalExplainer(self)
