"""Open and closed networks of exponential queues."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import sympy as sp

from exactmarkov.api.base import Model
from exactmarkov.api.models import MarkovChain
from exactmarkov.document.shown import Style, some
from exactmarkov.errors import InvalidModelError
from exactmarkov.model.domain import unusual
from exactmarkov.model.network import Stations, read_network
from exactmarkov.model.traffic import OUTSIDE
from exactmarkov.present.diagram.result import Diagram
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.formula import Scalar
from exactmarkov.solve.questions import queues
from exactmarkov.solve.questions.longrun import Stationary


class Network(Model[Stations]):
    """A network of queues in its steady state; `jackson` and `closed_network` build one.

    A state is the tuple of the numbers at the nodes, which expressions call n0, n1, ….

    Examples
    --------
    >>> line = jackson([1, 0], [2, 3], [[0, 1], [0, 0]])
    >>> line.stationary().probability("n0 > n1"), line.mean_number()
    (2/5, 3/2)
    """

    @property
    def nodes(self) -> tuple[Hashable, ...]:
        """The nodes, in order.

        Examples
        --------
        >>> jackson([1, 0], [2, 3], {(0, 1): 1}).nodes
        (0, 1)
        """
        return self._model.nodes

    def stationary(self) -> Distribution:
        """Return the long-run law of the numbers at all the nodes.

        Examples
        --------
        >>> jackson(["λ", 0], ["μ", "ν"], [[0, 1], [0, 0]]).stationary().condition
        (lamda < mu) & (lamda < nu)
        """
        return self._answer(Stationary)

    def marginal(self, node: Hashable) -> Distribution:
        """Return the long-run law of the number at one node.

        Examples
        --------
        >>> closed_network([1, 2], [[0, 1], [1, 0]], 2).marginal(0)
        p = (0: 1/7, 1: 2/7, 2: 4/7)
        """
        return self._answer(queues.Marginal, node)

    def mean_number(self, node: Hashable | None = None) -> Scalar:
        """Return the mean number at a node, or by default in the whole network.

        Examples
        --------
        >>> jackson([1], [4], [["1/2"]]).mean_number(0)
        1
        """
        return self._answer(queues.NodeMeanNumber, node)

    def throughput(self, node: Hashable) -> Scalar:
        """Return the number of services that a node completes per unit time.

        Examples
        --------
        >>> jackson([1], [4], [["1/2"]]).throughput(0)
        2
        """
        return self._answer(queues.NodeThroughput, node)

    def utilization(self, node: Hashable) -> Scalar:
        """Return the share of time for which a node is not empty.

        Examples
        --------
        >>> jackson([1], [4], [["1/2"]]).utilization(0)
        1/2
        """
        return self._answer(queues.NodeUtilization, node)

    def mean_sojourn_time(self, node: Hashable | None = None) -> Scalar:
        """Return the mean length of one visit to a node, or of a whole stay in an open network.

        Examples
        --------
        >>> rework = jackson([1], [4], [["1/2"]])
        >>> rework.mean_sojourn_time(0), rework.mean_sojourn_time()
        (1/2, 1)
        """
        return self._answer(queues.NodeSojournTime, node)

    def diagram(self, **options: Any) -> Diagram:
        """Draw the chain of one customer's route; the options are those of a chain's `diagram`.

        Examples
        --------
        >>> "outside" in jackson([1], [4], [["1/2"]]).diagram().dot()
        True
        """
        names = [*self.nodes, next(n for n in ("outside", "outside′") if n not in self.nodes)]
        shares = {
            (names[i], names[j]): weight / self._model.arrivals if i == OUTSIDE else weight
            for (i, j), weight in self._model.routes.items()
        }
        symbols = sp.Tuple(*shares.values()).free_symbols
        assume = [part for part in sp.And.make_args(self.domain) if part.free_symbols <= symbols]
        return MarkovChain(shares, assume=assume).diagram(**options)

    def written(self, style: Style) -> str:
        """Write each node's rates and routing, and the domain."""
        network, arrow = self._model, style.pick(" → ", r" \to ")
        head = style.words("Open network")
        if network.customers is not None:
            head = style.words("Closed network with ") + style.formula(network.customers)
            head += style.words(" customer" if network.customers == 1 else " customers")
        rows = [head + style.provided(unusual(network.domain))]
        for n in some(range(len(self.nodes)), style):
            if n is None:
                rows.append(style.pick("…", r"\dots"))
                continue
            row = style.words("node ") + style.label(self.nodes[n]) + style.words(": ")
            if (OUTSIDE, n) in network.routes:
                row += style.words("arrivals ") + style.formula(network.routes[OUTSIDE, n]) + ", "
            row += style.words("service ") + style.formula(network.services[n])
            for (i, j), share in network.routes.items():
                if i == n:
                    end = style.words("out") if j == OUTSIDE else style.label(self.nodes[j])
                    row += "," + arrow + end
                    row += "" if share == 1 else style.words(" with ") + style.formula(share)
            rows.append(row)
        return style.lines(rows)


def jackson(
    arrivals: object, services: object, routing: object, *, assume: object = None
) -> Network:
    """Build an open network of exponential queues, with Poisson arrivals from outside.

    The rates are lists (for the nodes 0, 1, …) or dicts by node. `routing` is a matrix,
    `{(a, b): p}` or `{a: {b: p}}`; what a row lacks of 1 leaves. A node has one server, unless
    its rate depends on the number k there, as `min(k, 2)*μ` does. Stability is part of the domain.

    Examples
    --------
    >>> routing = {("cpu", "disk"): "1/2", ("disk", "cpu"): 1}
    >>> jackson({"cpu": "λ"}, {"cpu": "μ", "disk": "ν"}, routing).throughput("cpu")
    2λ, if λ < ν and 2λ < μ
    """
    return Network._of(read_network(arrivals, services, routing, None, assume))


def closed_network(
    services: object, routing: object, customers: object, *, assume: object = None
) -> Network:
    """Build a network in which so many customers circulate for ever.

    `services` and `routing` are as for `jackson`, and each row of the routing sums to 1.

    Examples
    --------
    >>> closed_network(["μ", "μ"], [[0, 1], [1, 0]], "N").throughput(0)
    Nμ/(N + 1)
    """
    if customers is None:
        raise InvalidModelError("give the number of customers: a whole number or a symbol")
    return Network._of(read_network({}, services, routing, customers, assume))
