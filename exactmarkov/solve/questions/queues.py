"""Questions about a queue or a network in its steady state, beside `Stationary`."""

from sympy import Expr

from exactmarkov.model.parametric import Family
from exactmarkov.results.distribution import Distribution
from exactmarkov.solve.arguments import Kind
from exactmarkov.solve.question import Question, argument
from exactmarkov.solve.questions.derived import Derived

_QUEUE, _NETWORK = Family.QUEUE, Family.NETWORK


class NumberPresent(Derived, name="process", what="the process of the number present", of=_QUEUE):
    """The birth-death process, if all times are exponential."""


class SeenByArrivals(
    Question[Distribution], name="seen_by_arrivals", what="the law that arrivals see", of=_QUEUE
):
    """The law of the number that an arrival finds, admitted or not."""


class Utilization(
    Question[Expr], name="utilization", what="the utilization of each server", of=_QUEUE
):
    """The share of time for which each server is busy."""


class Throughput(Question[Expr], name="throughput", what="the throughput", of=_QUEUE):
    """The number of customers served per unit time."""


class MeanNumber(
    Question[Expr],
    name="mean_number",
    title="The mean number present",
    what="the mean number present",
    of=_QUEUE,
):
    """L."""


class MeanQueueLength(
    Question[Expr],
    name="mean_queue_length",
    title="The mean number waiting",
    what="the mean number waiting",
    of=_QUEUE,
):
    """Lq."""


class MeanSojournTime(
    Question[Expr],
    name="mean_sojourn_time",
    title="The mean time in the system",
    what="the mean time in the system",
    of=_QUEUE,
):
    """W, of those admitted."""


class MeanWaitingTime(
    Question[Expr], name="mean_waiting_time", title="The mean wait", what="the mean wait", of=_QUEUE
):
    """Wq, of those admitted."""


class WaitingProbability(
    Question[Expr],
    name="waiting_probability",
    title="The probability of waiting",
    what="the probability of waiting",
    of=_QUEUE,
):
    """The probability that an admitted customer finds every server busy."""


class BlockingProbability(
    Question[Expr],
    name="blocking_probability",
    what="the probability of being turned away",
    of=_QUEUE,
):
    """The probability that an arrival finds no room."""


class MeanBusyPeriod(
    Question[Expr], name="mean_busy_period", what="the mean busy period", of=_QUEUE
):
    """The mean time from an arrival at the empty system until it is empty again."""


class Marginal(Question[Distribution], name="marginal", what="the law at a node", of=_NETWORK):
    """The long-run law of the number at one node."""

    node: int = argument(Kind.STATE)


class NodeThroughput(
    Question[Expr], name="throughput", title="The throughput", what="the throughput", of=_NETWORK
):
    """The number of services that a node completes per unit time."""

    node: int = argument(Kind.STATE)


class NodeUtilization(Question[Expr], name="utilization", what="the utilization", of=_NETWORK):
    """The share of time for which a node is not empty."""

    node: int = argument(Kind.STATE)


class NodeMeanNumber(
    Question[Expr],
    name="mean_number",
    title="The mean number at a node",
    what="the mean number",
    of=_NETWORK,
):
    """The mean number at a node, or in the whole network."""

    node: int | None = argument(Kind.STATE, default=None)


class NodeSojournTime(Question[Expr], name="mean_sojourn_time", what="the mean stay", of=_NETWORK):
    """The mean length of one visit to a node, or of a whole stay in an open network."""

    node: int | None = argument(Kind.STATE, default=None)
