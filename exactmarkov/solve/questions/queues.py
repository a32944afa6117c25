"""Questions about a queue or a network in its steady state, beside `Stationary`."""

from sympy import Expr

from exactmarkov.model.network import Stations
from exactmarkov.model.parametric import Family, Parametric
from exactmarkov.model.queue import Station
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.entries import Z
from exactmarkov.results.hitting_time import HittingTime
from exactmarkov.solve.arguments import Kind
from exactmarkov.solve.equations import FixedPoint, GivenTotal
from exactmarkov.solve.question import Question, argument
from exactmarkov.solve.questions.derived import Derived


class NumberPresent(Derived, name="process", what="the process", of=Family.QUEUE):
    """The birth-death process of the number present, if all times are exponential."""


class SeenByArrivals(
    Question[Distribution], name="seen_by_arrivals", what="the law on arrival", of=Family.QUEUE
):
    """The law of the number that an arrival finds, admitted or not."""


class QueueMeasure(Question[Expr], of=Family.QUEUE):
    """A number that says how a queue performs."""


class Utilization(QueueMeasure, name="utilization", what="the utilization of each server"):
    """The share of time for which each server is busy."""


class Throughput(QueueMeasure, name="throughput", what="the throughput"):
    """The number of customers served per unit time."""


class MeanNumber(QueueMeasure, name="mean_number", title="The mean number present"):
    """L."""


class MeanQueueLength(QueueMeasure, name="mean_queue_length", title="The mean number waiting"):
    """Lq."""


class MeanSojournTime(QueueMeasure, name="mean_sojourn_time", title="The mean time in the system"):
    """W, of those admitted."""


class MeanWaitingTime(QueueMeasure, name="mean_waiting_time", title="The mean wait"):
    """Wq, of those admitted."""


class AllBusy(QueueMeasure, name="waiting_probability", title="The probability of waiting"):
    """The probability that an admitted customer finds every server busy."""

    is_kept = True

    def equations(self, model: Parametric) -> FixedPoint | None:
        """In G/M/1 it is σ = E[e^(−μ(1 − σ)A)]; in other queues it follows from their laws."""
        if isinstance(model, Station) and model.stream and model.stream.of_arrivals:
            return FixedPoint(
                model.stream.time.at(model.rates.service * (1 - Z), model.stream.name)
            )
        return None


class NoRoom(
    QueueMeasure, name="blocking_probability", what="the probability of being turned away"
):
    """The probability that an arrival finds no room."""


class MeanBusyPeriod(QueueMeasure, name="mean_busy_period", what="the mean busy period"):
    """The mean time from an arrival at the empty system until it is empty again."""


class GivingUp(QueueMeasure, name="abandonment_probability", title="The probability of giving up"):
    """The share of all arrivals, admitted or not, who leave while they wait."""


class QueueTime(Question[HittingTime], of=Family.QUEUE):
    """The law of a time in a queue that serves in the order of arrival."""


class Wait(QueueTime, name="waiting_time", title="The law of the wait"):
    """From the arrival of an admitted customer until service begins, or the customer gives up."""


class Sojourn(QueueTime, name="sojourn_time", title="The law of the time in the system"):
    """From the arrival of an admitted customer until the departure, served or not."""


class BusyPeriod(QueueTime, name="busy_period", title="The law of the busy period"):
    """From an arrival at the empty system until it is empty again."""


class Marginal(Question[Distribution], name="marginal", what="a node's law", of=Family.NETWORK):
    """The long-run law of the number at one node."""

    node: int = argument(Kind.STATE)

    def equations(self, model: Parametric) -> GivenTotal | None:
        """Return those for a symbolic number of customers; else the states are listed or open."""
        if not isinstance(model, Stations) or model.customers is None or model.customers.is_number:
            return None
        loads = [visits / rate for visits, rate in zip(model.visits, model.services, strict=True)]
        return GivenTotal(loads, model.customers, self.node)


class NodeMeasure(Question[Expr], of=Family.NETWORK):
    """A number that says how a node of a network performs."""


class NodeThroughput(NodeMeasure, name="throughput", title="The throughput"):
    """The number of services that a node completes per unit time."""

    node: int = argument(Kind.STATE)


class NodeUtilization(NodeMeasure, name="utilization", what="the utilization"):
    """The share of time for which a node is not empty."""

    node: int = argument(Kind.STATE)


class NodeMeanNumber(NodeMeasure, name="mean_number", title="The mean number"):
    """The mean number at a node, or in the whole network."""

    node: int | None = argument(Kind.STATE, default=None)


class NodeSojournTime(NodeMeasure, name="mean_sojourn_time", what="the mean stay"):
    """The mean length of one visit to a node, or of a whole stay in an open network."""

    node: int | None = argument(Kind.STATE, default=None)
