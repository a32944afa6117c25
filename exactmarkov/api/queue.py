"""A queue in Kendall's notation."""

from __future__ import annotations

from sympy import S

from exactmarkov.algebra import names
from exactmarkov.api.base import Model
from exactmarkov.api.models import MarkovProcess
from exactmarkov.document.shown import Style
from exactmarkov.model.domain import unusual
from exactmarkov.model.durations import Duration, by_moments
from exactmarkov.model.kendall import read_queue
from exactmarkov.model.queue import Station
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.formula import Scalar
from exactmarkov.results.hitting_time import HittingTime
from exactmarkov.solve.questions import queues
from exactmarkov.solve.questions.longrun import Stationary


class Queue(Model[Station]):
    """A queue in its steady state; `queue` builds one.

    Examples
    --------
    >>> tellers = queue("M/M/2", arrival=3, service=2)
    >>> tellers.waiting_probability(), tellers.mean_waiting_time()
    (9/14, 9/14)
    """

    @property
    def process(self) -> MarkovProcess:
        """The birth-death process of the number present, if all times are exponential.

        Examples
        --------
        >>> queue("M/M/2").process.holding_rate(3)
        λ + 2μ, if λ < 2μ
        """
        return MarkovProcess._of(self._answer(queues.NumberPresent))

    def stationary(self) -> Distribution:
        """Return the long-run share of time with each number present; stability is its condition.

        Examples
        --------
        >>> queue("M/M/1").stationary()
        p(j) = (1 − λ/μ)·(λ/μ)^j   for j ≥ 0, if λ < μ
        """
        return self._answer(Stationary)

    def seen_by_arrivals(self) -> Distribution:
        """Return the law of the number that an arriving customer finds, admitted or not.

        Examples
        --------
        >>> queue("M/M/1/2/2", arrival=1, service=2).seen_by_arrivals()
        a = (0: 2/3, 1: 1/3, 2: 0)
        """
        return self._answer(queues.SeenByArrivals)

    def mean_number(self) -> Scalar:
        """Return L, the mean number present.

        Examples
        --------
        >>> queue("M/M/1", arrival=2, service=3).mean_number()
        2
        """
        return self._answer(queues.MeanNumber)

    def mean_queue_length(self) -> Scalar:
        """Return Lq, the mean number waiting.

        Examples
        --------
        >>> queue("M/M/1", arrival=2, service=3).mean_queue_length()
        4/3
        """
        return self._answer(queues.MeanQueueLength)

    def throughput(self) -> Scalar:
        """Return the number of customers served per unit time.

        Examples
        --------
        >>> queue("M/M/1/1").throughput()
        λμ/(λ + μ)
        """
        return self._answer(queues.Throughput)

    def mean_sojourn_time(self) -> Scalar:
        """Return W, the mean time in the system of those admitted.

        Examples
        --------
        >>> queue("M/M/∞").mean_sojourn_time()
        1/μ
        """
        return self._answer(queues.MeanSojournTime)

    def mean_waiting_time(self) -> Scalar:
        """Return Wq, the mean wait before service of those admitted.

        Examples
        --------
        >>> queue("M/M/1", arrival=2, service=3).mean_waiting_time()
        2/3
        """
        return self._answer(queues.MeanWaitingTime)

    def waiting_probability(self) -> Scalar:
        """Return the probability that an admitted customer has to wait; for M/M/c, Erlang's C.

        Examples
        --------
        >>> queue("M/M/2").waiting_probability()
        λ²/(μ(λ + 2μ)), if λ < 2μ
        """
        return self._answer(queues.AllBusy)

    def blocking_probability(self) -> Scalar:
        """Return the probability that an arrival finds no room; for M/M/c/c, Erlang's B.

        Examples
        --------
        >>> queue("M/M/2/2", arrival=3, service=1).blocking_probability()
        9/17
        """
        return self._answer(queues.NoRoom)

    def utilization(self) -> Scalar:
        """Return the share of time for which each server is busy.

        Examples
        --------
        >>> queue("M/M/c").utilization()
        λ/(cμ), if cμ > λ
        """
        return self._answer(queues.Utilization)

    def mean_busy_period(self) -> Scalar:
        """Return the mean time from an arrival at the empty system until it is empty again.

        Examples
        --------
        >>> queue("M/M/1", arrival=2, service=3).mean_busy_period()
        1
        """
        return self._answer(queues.MeanBusyPeriod)

    def abandonment_probability(self) -> Scalar:
        """Return the share of all arrivals, the blocked included, who give up while they wait.

        Examples
        --------
        >>> queue("M/M/1/2+M", arrival=1, service=1, patience=1).abandonment_probability()
        1/5
        """
        return self._answer(queues.GivingUp)

    def waiting_time(self) -> HittingTime:
        """Return the law of an admitted customer's wait, until served or gone; it has an atom at 0.

        Examples
        --------
        >>> queue("M/M/1").waiting_time().survival("t")
        λ·e^(−(μ − λ)t)/μ, if λ < μ
        """
        return self._answer(queues.Wait)

    def sojourn_time(self) -> HittingTime:
        """Return the law of an admitted customer's time in the system, until served or gone.

        Examples
        --------
        >>> queue("M/M/1").sojourn_time().quantile("9/10")
        log(10)/(μ − λ), if λ < μ
        """
        return self._answer(queues.Sojourn)

    def busy_period(self) -> HittingTime:
        """Return the law of the time from an arrival at the empty system until it is empty again.

        Examples
        --------
        >>> queue("M/D/1").busy_period().variance()
        λ/(μ − λ)³, if λ < μ
        """
        return self._answer(queues.BusyPeriod)

    def written(self, style: Style) -> str:
        """Write the notation, the rates and the domain."""
        model = self._model
        letters, sizes = [style.words("M"), style.words("M")], list(model.sizes)
        if (stream := model.stream) is not None:
            stages = style.formula(stream.stages) if stream.letter == "E" else ""
            letter = style.words(stream.letter) + (stages and style.pick(stages, f"_{{{stages}}}"))
            letters[0 if stream.of_arrivals else 1] = letter
        while len(sizes) > 1 and sizes[-1] is S.Infinity:
            sizes.pop()
        arrival, service, patience = model.rates
        present = names.unused("kjn", model.domain.symbols)
        rates = [
            style.words("arrival rate ") + style.formula(arrival.xreplace({names.K: present})),
            style.words("service rate ") + style.formula(service),
        ]
        if patience != 0:
            rates.append(style.words("patience rate ") + style.formula(patience))
        return (
            "/".join([*letters, *map(style.formula, sizes)])
            + style.words("+M queue with " if patience != 0 else " queue with ")
            + style.words(", ").join(rates[:-1])
            + style.words(" and ")
            + rates[-1]
            + style.provided(unusual(model.domain))
        )


def queue(
    notation: str,
    arrival: object = "λ",
    service: object = "μ",
    *,
    patience: object = None,
    assume: object = None,
) -> Queue:
    """Build the queue A/S/c/K/N: c servers, room for K in all, and N potential customers.

    A and S are the laws of the times between arrivals and of service: M (exponential), D (fixed)
    or Ek (k exponential stages), whose argument is a rate, one over the mean; or G, whose argument
    is a `sympy.stats` variable or `moments`. Beyond M/M there are methods for M/G/1 and G/M/1, and
    for M/G queues in which nobody waits.

    With +M at the end, each one who waits gives up at the rate `patience`, by default θ. The
    `arrival` rate may be a formula in the number k present, or a dict by that number.

    Each of c, K and N is a number, a symbol or ∞; K and N may be left out. With a finite
    population, `arrival` is the rate of each customer who is not in the system. Stability is
    part of the queue's domain.

    Examples
    --------
    >>> queue("M/M/1", arrival="λ", service="μ").mean_sojourn_time()
    1/(μ − λ), if λ < μ
    >>> queue("M/M/2/2", arrival=3, service=1).blocking_probability()
    9/17
    >>> queue("M/D/1", arrival=1, service=2).mean_waiting_time()
    1/4
    """
    return Queue._of(read_queue(notation, arrival, service, patience, assume))


def moments(
    mean: object, variance: object = None, *, second: object = None, third: object = None
) -> Duration:
    """Describe a time by its moments alone, for use in the place of a `sympy.stats` variable.

    Give the `variance` or the `second` moment, and perhaps the `third`, about 0. A question that
    needs more than was given raises `NoClosedFormError`.

    Examples
    --------
    >>> queue("M/G/1", arrival=1, service=moments("1/2", variance="1/8")).mean_waiting_time()
    3/8
    """
    return by_moments(mean, variance, second, third)
