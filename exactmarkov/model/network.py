"""The description of an open or closed network of exponential queues."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import label, mentioned, text
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import NONNEGATIVE, POSITIVE
from exactmarkov.algebra.spelling.piecewise import simplified
from exactmarkov.algebra.substitution import substitute
from exactmarkov.errors import InvalidModelError, UnknownStateError
from exactmarkov.linear.system import components
from exactmarkov.model import birth_death, validation
from exactmarkov.model.description import require
from exactmarkov.model.domain import Premises, Values, read_premises
from exactmarkov.model.finite import Finite
from exactmarkov.model.functions import refuse_as_constants
from exactmarkov.model.parametric import Family, Parametric
from exactmarkov.model.traffic import OUTSIDE, Routes, node, successors, visits, where_stable
from exactmarkov.series.pieces import counts
from exactmarkov.syntax.reader import Reader, collected, is_collection
from exactmarkov.syntax.subscripts import refuse_sequences


class Nodes(Finite):
    """The names of the nodes, among which a question's arguments are read."""

    def locate(self, state: object, region: Region) -> tuple[int, Region]:
        """Return the position of a node."""
        return _position(state, self.states), region


@dataclass(frozen=True, eq=False, kw_only=True)
class Stations(Parametric):
    """A network with a steady state. Services are in the number K at the node."""

    family = Family.NETWORK
    nodes: tuple[Hashable, ...]
    services: tuple[Expr, ...]
    routes: Routes  # with the arrivals, and the shares that leave
    customers: Expr | None  # None in an open network
    visits: list[Expr]  # per unit time in an open network, and relative in a closed one
    granted: Region  # the domain, but for stability

    @classmethod
    def validated(
        cls,
        nodes: tuple[Hashable, ...],
        services: tuple[Expr, ...],
        given: Routes,
        customers: Expr | None,
        premises: Premises,
    ) -> Stations:
        """Solve the traffic equations, and find the domain on which there is a steady state."""
        granted = premises.region([*services, *given.values(), customers or S.Zero])
        for name, rate in zip(nodes, services, strict=True):
            granted = _serving(rate, granted, f"the service rate at node {label(name)}")
        routes, granted = _routes(nodes, given, customers is None, granted)
        origin = OUTSIDE if customers is None else _recurrent_node(nodes, routes)
        if (flows := visits(routes, len(nodes), origin, granted)) is None:
            raise InvalidModelError(
                "from some nodes nobody can leave, so the network is not open; "
                "let a routing row sum to less than 1, or use closed_network"
            )
        if customers is None:
            domain = granted
            for name, inflow, service in zip(nodes, flows, services, strict=True):
                domain = _stable(name, inflow, service, domain)
        else:
            domain = granted = _whole(customers, granted)
        return cls(
            nodes=nodes,
            services=services,
            routes=routes,
            customers=customers,
            visits=flows,
            granted=granted,
            domain=domain,
            premises=premises,
        )

    @property
    def space(self) -> Nodes:
        """The nodes. They are not the states of the network, which are tuples of numbers."""
        return Nodes(
            states=self.nodes,
            weights=[{} for _ in self.nodes],
            discrete=False,
            domain=self.domain,
            premises=self.premises,
        )

    @property
    def arrivals(self) -> Expr:
        """The rate of all arrivals from outside."""
        return sp.Add(*_row(self.routes, OUTSIDE))

    def substituted(self, values: Values, premises: Premises) -> Stations:
        """Return the network with values in the place of parameters."""
        services = tuple(substitute(rate, values) for rate in self.services)
        given = {(i, j): substitute(w, values) for (i, j), w in self.routes.items() if j != OUTSIDE}
        customers = self.customers and substitute(self.customers, values)
        return Stations.validated(self.nodes, services, given, customers, premises)


def _position(name: object, nodes: tuple[Hashable, ...]) -> int:
    if name not in nodes:
        known = ", ".join(map(repr, nodes))
        raise UnknownStateError(f"{mentioned(name)} is not a node; the nodes are {known}")
    return nodes.index(name)


def _row(routes: Routes, start: int) -> list[Expr]:
    return [weight for (i, _), weight in routes.items() if i == start]


def _positive(value: Expr, region: Region, what: str) -> Region:
    complaint = f"{what}, {text(value)}, is not a positive number"
    if value.is_infinite:
        raise InvalidModelError(complaint)
    return require(region, value, POSITIVE, complaint)


def _whole(size: Expr, region: Region) -> Region:
    complaint = f"the number of customers must be a whole number or a symbol, not {text(size)}"
    if not region.is_integer(size):
        raise InvalidModelError(complaint)
    return require(region, size, NONNEGATIVE, complaint)


def _serving(rate: Expr, region: Region, what: str) -> Region:
    if not rate.has(K):
        return _positive(rate, region, what)
    complaint = InvalidModelError(f"{what}, {text(rate)}, must be positive for each k ≥ 1")
    try:
        model = birth_death.validated(S.One, rate, S.Infinity, False, Premises.inherited(region))
    except InvalidModelError:
        raise complaint from None
    for _, (_, down) in model.domain.cases(node(S.One, rate, model.domain).rates):
        if any(0 in piece.terms and piece.last != 0 for piece in down.pieces):
            raise complaint
    return model.domain


def _routes(
    nodes: tuple[Hashable, ...], given: Routes, is_open: bool, region: Region
) -> tuple[Routes, Region]:
    """Return the routes, with those that leave, and the region where they are positive."""
    routes = {}
    for (i, j), weight in given.items():
        if not region.is_always_zero(weight):
            what = f"the probability of {label(nodes[i])} → {label(nodes[j])}"
            if i == OUTSIDE:
                what = f"the arrival rate at node {label(nodes[j])}"
            region = _positive(weight, region, what)
            routes[i, j] = weight
    for n, name in enumerate(nodes):
        total = sp.Add(*_row(routes, n))
        if not region.is_always_zero(1 - total):
            row = f"the routing from node {label(name)} sums to {text(total)}"
            if not is_open:
                raise InvalidModelError(f"{row}, not 1, but nobody leaves a closed network")
            region = require(region, 1 - total, POSITIVE, f"{row}, more than 1")
            routes[n, OUTSIDE] = simplified(1 - total, region)
    return routes, region


def _recurrent_node(nodes: tuple[Hashable, ...], routes: Routes) -> int:
    """Return the first node of a closed network that every customer keeps coming back to."""
    graph = successors(routes, len(nodes))
    del graph[OUTSIDE]
    closed = (own for own in components(graph) if all({*graph[n]} <= {*own} for n in own))
    first, *others = sorted(map(min, closed))
    if others:
        raise InvalidModelError(
            f"no customer can go between the nodes {label(nodes[first])} and "
            f"{label(nodes[others[0]])}, so the long run depends on the start; "
            "build a network for each part"
        )
    return first


def _stable(name: Hashable, inflow: Expr, service: Expr, region: Region) -> Region:
    """Narrow a region to where a node has a steady state."""
    if (stable := region if inflow == 0 else where_stable(inflow, service, region)) is None:
        raise InvalidModelError(
            f"node {label(name)} is unstable: customers reach it at rate {text(inflow)}, "
            f"which service at {text(service)} cannot keep up with, so the network has no "
            "steady state; MarkovProcess.from_rules takes such rates"
        )
    return stable


def _by_node(given: Any, nodes: tuple[Hashable, ...], what: str) -> dict[Any, Any]:
    if hasattr(given, "items"):
        return dict(given.items())
    given = given.tolist() if hasattr(given, "tolist") else given
    if not isinstance(given, list | tuple) or len(given) != len(nodes):
        raise InvalidModelError(
            f"give {what} as a dict by node, or as a list with one entry for each of the "
            f"{len(nodes)} nodes"
        )
    return dict(zip(nodes, given, strict=True))


def _raw_routes(
    arrivals: object, routing: Any, nodes: tuple[Hashable, ...]
) -> dict[tuple[int, int], object]:
    """Return the arrival rates and the routing as they were written, by the nodes from and to."""
    rates = _by_node(arrivals, nodes, "the arrival rates")
    raw = {(OUTSIDE, _position(name, nodes)): rate for name, rate in rates.items()}
    if hasattr(routing, "columns"):  # a data frame, whose items are its columns
        routing = routing.to_dict("index")
    for key, row in _by_node(routing, nodes, "the routing").items():
        if key not in nodes and isinstance(key, tuple) and len(key) == 2:
            key, row = key[0], {key[1]: row}
        for name, share in _by_node(row, nodes, f"the routing from node {label(key)}").items():
            raw[_position(key, nodes), _position(name, nodes)] = share
    return raw


def read_network(
    arrivals: object, services: Any, routing: object, customers: object, assume: object
) -> Stations:
    """Read the arguments of `jackson`, or with `customers` those of `closed_network`."""
    several = is_collection(services) or isinstance(services, tuple)
    if not (several and hasattr(services, "__len__") and collected(services)):
        raise InvalidModelError("give the service rates as a list, or as a dict by node")
    nodes = tuple(services.keys() if hasattr(services, "keys") else range(len(services)))
    rates = list(_by_node(services, nodes, "the service rates").values())
    raw = _raw_routes(arrivals, routing, nodes)
    reader = Reader([], [*rates, *raw.values(), customers, assume])
    given = {pair: reader.formula(value) for pair, value in raw.items()}
    size = None if customers is None else reader.formula(customers)
    read = sp.Tuple(*map(reader.formula, rates))
    others = sp.Tuple(*given.values(), size or 0).free_symbols
    state = {s: K for s in read.free_symbols - others if s.name == "k"}
    premises = read_premises(reader, assume)
    refuse_as_constants(premises.assumption.free_symbols, state)
    refuse_sequences(rates, ["k"])
    reader.refuse_hidden_products(["k"])
    for n, name in enumerate(nodes):
        if validation.has_decimals(_row(raw, n)):
            row = _row(given, n)
            validation.refuse_rounded(name, sp.Add(*row), row, "write them as fractions")
    read = read.xreplace(state)
    premises = premises.counting(counts(read) | (size or S.Zero).free_symbols)
    return Stations.validated(nodes, tuple(read), given, size, premises)
