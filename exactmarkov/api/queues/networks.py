"""Open and closed networks of exponential queues, whose steady states have product form."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Hashable
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import sympy as sp
from sympy import Expr, S, Symbol

from exactmarkov.algebra.printing import label, text
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import NONNEGATIVE
from exactmarkov.algebra.spelling.piecewise import answer, simplified
from exactmarkov.api.models import MarkovChain
from exactmarkov.api.queues.convolution import Counted, Symbolic
from exactmarkov.api.queues.layout import Layout, read_layout
from exactmarkov.api.queues.worked import NetworkExplainer
from exactmarkov.api.renewal.parametric import Parametric
from exactmarkov.document.shown import Style, some
from exactmarkov.errors import InvalidModelError, UndefinedError
from exactmarkov.linear.system import components
from exactmarkov.model.description import require
from exactmarkov.model.domain import Premises, Values
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.entries import Entries
from exactmarkov.solve.engine import ask
from exactmarkov.solve.product_form import OUTSIDE, Routes, joint_law, node, successors, visits
from exactmarkov.solve.questions.longrun import Stationary


class Network(Parametric):
    """A network of queues in its steady state; `jackson` and `closed_network` build one.

    A state is the tuple of the numbers at the nodes, which expressions call n0, n1, ….

    Examples
    --------
    >>> line = jackson([1, 0], [2, 3], [[0, 1], [0, 0]])
    >>> line.stationary().probability("n0 > n1"), line.mean_number()
    (2/5, 3/2)
    """

    _layout: Layout
    _routes: Routes
    _visits: list[Expr]  # per unit time in an open network, and relative in a closed one

    def __init__(self, layout: Layout, premises: Premises) -> None:
        routes, region = layout.validated(premises)
        self._keep(_layout=layout, _premises=premises, _routes=routes, _region=region)
        self._keep(**self._solved())

    @abstractmethod
    def _solved(self) -> dict[str, Any]:
        """Return `_visits`, and `_region` if the network needs a narrower one."""

    @abstractmethod
    def _joint(self) -> Entries:
        """Return the law of the state."""

    @abstractmethod
    def _marginal(self, place: int) -> Entries:
        """Return the law of the number at one node."""

    def _substituted(self, values: Values, premises: Premises) -> Self:
        return type(self)(self._layout.substituted(values), premises)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name != "_sums"}

    def _shown(self, entries: Entries) -> Distribution:
        name = "π" if Symbol("p") in self._region.symbols else "p"
        return Distribution(entries, self._region, name)

    @property
    def nodes(self) -> tuple[Hashable, ...]:
        """The nodes, in order.

        Examples
        --------
        >>> jackson([1, 0], [2, 3], {(0, 1): 1}).nodes
        (0, 1)
        """
        return self._layout.nodes

    def stationary(self) -> Distribution:
        """Return the long-run law of the numbers at all the nodes.

        Examples
        --------
        >>> jackson(["λ", 0], ["μ", "ν"], [[0, 1], [0, 0]]).stationary().condition
        (lamda < mu) & (lamda < nu)
        """
        return self._shown(self._joint())

    def marginal(self, node: Hashable) -> Distribution:
        """Return the long-run law of the number at one node.

        Examples
        --------
        >>> closed_network([1, 2], [[0, 1], [1, 0]], 2).marginal(0)
        p = (0: 1/7, 1: 2/7, 2: 4/7)
        """
        return self._shown(self._marginal(self._layout.place(node)))

    def mean_number(self, node: Hashable | None = None) -> Expr:
        """Return the mean number at a node, or by default in the whole network.

        Examples
        --------
        >>> jackson([1], [4], [["1/2"]]).mean_number(0)
        1
        """
        if node is not None:
            return self.marginal(node).mean()
        if self._layout.customers is not None:
            return self._layout.customers
        return simplified(sp.Add(*map(self.mean_number, self.nodes)), self._region)

    def throughput(self, node: Hashable) -> Expr:
        """Return the number of services that a node completes per unit time.

        Examples
        --------
        >>> jackson([1], [4], [["1/2"]]).throughput(0)
        2
        """
        place = self._layout.place(node)
        if self._layout.customers is None:
            return simplified(self._visits[place], self._region)
        return self.marginal(node).expect({0: 0, ...: self._layout.services[place]})

    def utilization(self, node: Hashable) -> Expr:
        """Return the share of time for which a node is not empty.

        Examples
        --------
        >>> jackson([1], [4], [["1/2"]]).utilization(0)
        1/2
        """
        return simplified(1 - self.marginal(node)[0], self._region)

    def mean_sojourn_time(self, node: Hashable | None = None) -> Expr:
        """Return the mean length of one visit to a node, or of a whole stay in an open network.

        Examples
        --------
        >>> rework = jackson([1], [4], [["1/2"]])
        >>> rework.mean_sojourn_time(0), rework.mean_sojourn_time()
        (1/2, 1)
        """
        if node is not None:
            rate = self.throughput(node)
        elif self._layout.customers is None:
            rate = self._arrivals()
        else:
            raise UndefinedError("nobody leaves a closed network; name a node, for one visit to it")
        if rate == 0:
            raise UndefinedError("nobody comes there in the long run, so there is no mean stay")
        number = self.mean_number(node)
        return answer(self._region, lambda part: part.resolve(number) / part.resolve(rate))

    @property
    def explain(self) -> NetworkExplainer:
        """Worked derivations of `stationary`, `throughput` and `mean_number`.

        Examples
        --------
        >>> jackson([1], [4], [["1/2"]]).explain.throughput(0).steps[0].rows
        [γ_0 = 1 + (1/2)·γ_0]
        """
        return NetworkExplainer(self)

    def diagram(self, **options: Any) -> Any:
        """Draw the chain of one customer's route; the options are those of a chain's `diagram`.

        Examples
        --------
        >>> "outside" in jackson([1], [4], [["1/2"]]).diagram().dot()
        True
        """
        names = [*self.nodes, next(n for n in ("outside", "outside′") if n not in self.nodes)]
        shares = {
            (names[i], names[j]): weight / self._arrivals() if i == OUTSIDE else weight
            for (i, j), weight in self._routes.items()
        }
        symbols = sp.Tuple(*shares.values()).free_symbols
        assume = [part for part in sp.And.make_args(self.domain) if part.free_symbols <= symbols]
        return MarkovChain(shares, assume=assume).diagram(**options)

    def _arrivals(self) -> Expr:
        return sp.Add(*(weight for (i, _), weight in self._routes.items() if i == OUTSIDE))

    def written(self, style: Style) -> str:
        """Write each node's rates and routing, and the domain."""
        layout, arrow = self._layout, style.pick(" → ", r" \to ")
        head = style.words("Open network")
        if layout.customers is not None:
            head = style.words("Closed network with ") + style.formula(layout.customers)
            head += style.words(" customer" + "s" * (layout.customers != 1))
        rows = [head + style.provided(self._beyond_positive())]
        for n in some(range(len(self.nodes)), style):
            if n is None:
                rows.append(style.pick("…", r"\dots"))
                continue
            row = style.words("node ") + style.label(self.nodes[n]) + style.words(": ")
            if (OUTSIDE, n) in self._routes:
                row += style.words("arrivals ") + style.formula(self._routes[OUTSIDE, n]) + ", "
            row += style.words("service ") + style.formula(layout.services[n])
            for (i, j), share in self._routes.items():
                if i == n:
                    end = style.words("out") if j == OUTSIDE else style.label(self.nodes[j])
                    row += "," + arrow + end
                    row += "" if share == 1 else style.words(" with ") + style.formula(share)
            rows.append(row)
        return style.lines(rows)


class _Open(Network):
    """Each node is, in the steady state, an independent queue with its total inflow."""

    def _solved(self) -> dict[str, Any]:
        layout, region = self._layout, self._region
        if (inflows := visits(self._routes, len(self.nodes), OUTSIDE, region)) is None:
            raise InvalidModelError(
                "from some nodes nobody can leave, so the network is not open; "
                "let a routing row sum to less than 1, or use closed_network"
            )
        for name, inflow, service in zip(self.nodes, inflows, layout.services, strict=True):
            try:
                region = ask(node(inflow, service, region), Stationary(region)).entries.region
            except UndefinedError:
                raise InvalidModelError(
                    f"node {label(name)} is unstable: customers reach it at rate {text(inflow)}, "
                    f"which service at {text(service)} cannot keep up with, so the network has no "
                    "steady state; MarkovProcess.from_rules takes such rates"
                ) from None
        return {"_visits": inflows, "_region": region}

    @cached_property
    def _product(self) -> Any:
        pairs = zip(self._visits, self._layout.services, strict=True)
        nodes = [node(inflow, service, self._region) for inflow, service in pairs]
        return joint_law(nodes, self._layout.coordinates(self._region))

    def _joint(self) -> Entries:
        return self._product

    def _marginal(self, place: int) -> Entries:
        return self._product.marginals[place]

    def _shown(self, entries: Entries) -> Distribution:
        """Keep stability, like a queue's, as the law's condition."""
        return replace(super()._shown(entries), _domain=self._layout.validated(self._premises)[1])


class _Closed(Network):
    """The open network's product form, given the total."""

    def _solved(self) -> dict[str, Any]:
        size, region = self._layout.customers, self._region
        assert size is not None
        complaint = f"the number of customers must be a whole number or a symbol, not {text(size)}"
        if not region.is_integer(size):
            raise InvalidModelError(complaint)
        graph = successors(self._routes, len(self.nodes))
        del graph[OUTSIDE]
        closed = (own for own in components(graph) if all({*graph[n]} <= {*own} for n in own))
        first, *others = sorted(map(min, closed))
        if others:
            names = " and ".join(label(self.nodes[n]) for n in sorted([first, others[0]]))
            raise InvalidModelError(
                f"no customer can go between the nodes {names}, so the long run depends on the "
                "start; build a network for each part"
            )
        return {
            "_visits": visits(self._routes, len(self.nodes), first, region),
            "_region": require(region, size, NONNEGATIVE, complaint),
        }

    @cached_property
    def _sums(self) -> Counted | Symbolic:
        region: Region = self._region
        size, services = region.reduce(self._layout.customers or S.Zero), self._layout.services
        if size.is_Integer:
            return Counted(self._visits, services, int(size), region)
        return Symbolic(self._visits, services, size, region)

    def _joint(self) -> Entries:
        return self._sums.joint(self._layout.coordinates(self._region))

    def _marginal(self, place: int) -> Entries:
        return self._sums.marginal(place)


def jackson(arrivals: Any, services: Any, routing: Any, *, assume: object = None) -> Network:
    """Build an open network of exponential queues, with Poisson arrivals from outside.

    The rates are lists (for the nodes 0, 1, …) or dicts by node. `routing` is a matrix,
    `{(a, b): p}` or `{a: {b: p}}`; what a row lacks of 1 leaves. A node has one server, unless
    its rate depends on the number k there, as `min(k, 2)*μ` does. Stability is part of the domain.

    Examples
    --------
    >>> routing = {("cpu", "disk"): "p", ("disk", "cpu"): 1}
    >>> computer = jackson({"cpu": "λ"}, {"cpu": "μ", "disk": "ν"}, routing)
    >>> computer.throughput("cpu")
    lamda/(1 - p)
    """
    return _Open(*read_layout(arrivals, services, routing, None, assume))


def closed_network(
    services: Any, routing: Any, customers: object, *, assume: object = None
) -> Network:
    """Build a network in which so many customers circulate for ever.

    `services` and `routing` are as for `jackson`, and each row of the routing sums to 1.

    Examples
    --------
    >>> closed_network(["μ", "μ"], [[0, 1], [1, 0]], "N").throughput(0)
    N*mu/(N + 1)
    """
    if customers is None:
        raise InvalidModelError("give the number of customers: a whole number or a symbol")
    return _Closed(*read_layout({}, services, routing, customers, assume))
