"""Networks of exponential queues, whose steady states have product form.

In an open network the nodes are independent, and each is a queue with its total inflow (Jackson's
theorem). A closed one has the same product, given the total (Gordon and Newell).
"""

from collections.abc import Hashable, Iterator
from functools import lru_cache
from typing import cast

import sympy as sp
from sympy import Expr, S, Symbol

from exactmarkov.algebra.names import K
from exactmarkov.algebra.spelling.piecewise import answer, simplified
from exactmarkov.errors import UndefinedError
from exactmarkov.model.network import Stations
from exactmarkov.model.traffic import node
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.entries import Entries
from exactmarkov.results.indexed import Indexed
from exactmarkov.results.product import Product
from exactmarkov.results.reasons import Reason
from exactmarkov.solve.applied.convolution import Counted, Symbolic
from exactmarkov.solve.engine import ask
from exactmarkov.solve.questions.longrun import Stationary
from exactmarkov.solve.questions.queues import (
    Marginal,
    NodeMeanNumber,
    NodeSojournTime,
    NodeThroughput,
    NodeUtilization,
)
from exactmarkov.solve.solver import Solution, Solver, described_as


class Traffic(Reason):
    """The visits to the nodes solve the traffic equations."""

    network: Stations


class IndependentNodes(Reason):
    """An open network's law is the product of its nodes' laws."""

    law: Distribution


class Convolution(Reason):
    """G(0), …, G(N) of a closed network, and its law if that was asked for."""

    totals: list[Expr]
    law: Distribution | None = None


class ScaledVisits(Reason):
    """A closed network's throughput at a node is its visits times G(N - 1)/G(N)."""

    network: Stations
    place: int
    totals: list[Expr]
    throughput: Expr


class MeanAtNode(Reason):
    """The mean of one node's law."""

    law: Distribution
    mean: Expr


class SumOverNodes(Reason):
    """The mean number in the network is the sum of those at the nodes."""

    means: dict[Hashable, Expr]
    total: Expr


NETWORK = Solver("a network", described_as(Stations))


@lru_cache(maxsize=4)
def _closed(network: Stations) -> Counted | Symbolic:
    size = network.domain.reduce(network.customers or S.Zero)
    kind = Counted if size.is_Integer else Symbolic
    return kind(network.visits, network.services, size, network.domain)


@lru_cache(maxsize=64)
def _marginal(network: Stations, place: int) -> Entries:
    return ask(network, Marginal(network.domain, place)).entries


def _law(network: Stations, entries: Entries) -> Distribution:
    """Keep stability, like a queue's, as the law's condition."""
    return Distribution(entries, network.granted, network.space.law_name)


def _coordinates(network: Stations) -> tuple[Symbol, ...]:
    """Name the numbers at the nodes n0, n1, …, or by another letter if those are taken."""
    taken = {symbol.name.replace("_", "") for symbol in network.domain.symbols}
    options = ([f"{stem}{n}" for n in range(len(network.nodes))] for stem in "nxyzuvw")
    return tuple(map(Symbol, next(names for names in options if taken.isdisjoint(names))))


def _product_form(network: Stations, law: Distribution | None = None) -> list[Reason]:
    if network.customers is not None:
        return [Traffic(network), Convolution(_closed(network).totals(), law)]
    return [Traffic(network), IndependentNodes(ask(network, Stationary(network.domain)))]


@NETWORK.answers(Stationary)
def _stationary(network: Stations, question: Stationary) -> Solution[Distribution]:
    if network.customers is None:
        marginals = tuple(_marginal(network, place) for place in range(len(network.nodes)))
        product = Product(
            cast(tuple[Indexed, ...], marginals), _coordinates(network), network.domain
        )
        law = _law(network, product)
    else:
        law = _law(network, _closed(network).joint(_coordinates(network)))
    return Solution(law, lambda: _product_form(network, law))


@NETWORK.answers(Marginal)
def _law_at_node(network: Stations, question: Marginal) -> Distribution:
    if network.customers is not None:
        return _law(network, _closed(network).marginal(question.node))
    alone = node(network.visits[question.node], network.services[question.node], network.domain)
    return _law(network, ask(alone, Stationary(network.domain)).entries)


@NETWORK.answers(NodeMeanNumber)
def _mean_number(network: Stations, question: NodeMeanNumber) -> Solution[Expr]:
    if question.node is not None:
        law = _law(network, _marginal(network, question.node))
        mean = law.mean()
        return Solution(mean, lambda: [*_product_form(network), MeanAtNode(law, mean)])

    def means() -> dict[Hashable, Expr]:
        return {n: _marginal(network, i).sums([K], sp.Add) for i, n in enumerate(network.nodes)}

    if (total := network.customers) is None:
        total = simplified(sp.Add(*means().values()), network.domain)
    return Solution(total, lambda: [*_product_form(network), SumOverNodes(means(), total)])


@NETWORK.answers(NodeThroughput)
def _throughput(network: Stations, question: NodeThroughput) -> Solution[Expr]:
    place = question.node
    if network.customers is None:
        return Solution(
            simplified(network.visits[place], network.domain), lambda: [Traffic(network)]
        )
    rate = _marginal(network, place).sums([{0: 0, ...: network.services[place]}], sp.Add)

    def reasons() -> Iterator[Reason]:
        yield from _product_form(network)
        if len(totals := _closed(network).totals()) > 1:
            yield ScaledVisits(network, place, totals, rate)

    return Solution(rate, reasons)


@NETWORK.answers(NodeUtilization)
def _utilization(network: Stations, question: NodeUtilization) -> Expr:
    return simplified(1 - _marginal(network, question.node).get(0), network.domain)


@NETWORK.answers(NodeSojournTime)
def _mean_sojourn_time(network: Stations, question: NodeSojournTime) -> Expr:
    """Use Little's law, at a node or on the whole network."""
    if question.node is not None:
        rate = ask(network, NodeThroughput(network.domain, question.node))
    elif network.customers is None:
        rate = network.arrivals
    else:
        raise UndefinedError("nobody leaves a closed network; name a node, for one visit to it")
    if rate == 0:
        raise UndefinedError("nobody comes there in the long run, so there is no mean stay")
    number = ask(network, NodeMeanNumber(network.domain, question.node))
    return answer(network.domain, lambda part: part.resolve(number) / part.resolve(rate))
