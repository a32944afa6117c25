"""The nodes of a network with their rates and routing: reading and validating them."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, NamedTuple

import sympy as sp
from sympy import Expr, S, Symbol

from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import label, mentioned, text
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import POSITIVE
from exactmarkov.algebra.spelling.piecewise import simplified
from exactmarkov.algebra.substitution import substitute
from exactmarkov.api.renewal.parametric import reader_for
from exactmarkov.errors import InvalidModelError, UnknownStateError
from exactmarkov.model import birth_death, validation
from exactmarkov.model.description import require
from exactmarkov.model.domain import Premises, Values, read_premises
from exactmarkov.model.functions import refuse_as_constants
from exactmarkov.series.pieces import counts
from exactmarkov.solve.birth_death.line import blocks
from exactmarkov.solve.product_form import OUTSIDE, Routes, node
from exactmarkov.syntax.reader import collected, is_collection
from exactmarkov.syntax.subscripts import refuse_sequences


class Layout(NamedTuple):
    """Services are in the number K at the node. `customers` is None in an open network."""

    nodes: tuple[Hashable, ...]
    services: tuple[Expr, ...]
    given: Routes  # arrivals and routing as they were written
    customers: Expr | None

    def substituted(self, values: Values) -> Layout:
        """Put values in the place of parameters."""
        return Layout(
            self.nodes,
            tuple(substitute(rate, values) for rate in self.services),
            {pair: substitute(weight, values) for pair, weight in self.given.items()},
            None if self.customers is None else substitute(self.customers, values),
        )

    def place(self, name: object) -> int:
        """Return the position of a node."""
        if name not in self.nodes:
            known = ", ".join(map(repr, self.nodes))
            raise UnknownStateError(f"{mentioned(name)} is not a node; the nodes are {known}")
        return self.nodes.index(name)

    def coordinates(self, region: Region) -> tuple[Symbol, ...]:
        """Name the numbers at the nodes n0, n1, …, or by another letter if those are taken."""
        taken = {symbol.name.replace("_", "") for symbol in region.symbols}
        options = ([f"{stem}{n}" for n in range(len(self.nodes))] for stem in "nxyzuvw")
        return tuple(map(Symbol, next(names for names in options if taken.isdisjoint(names))))

    def parts(self) -> list[Expr]:
        """Return the expressions that hold the parameters."""
        return [*self.services, *self.given.values(), self.customers or S.Zero]

    def validated(self, premises: Premises) -> tuple[Routes, Region]:
        """Return the routes, with those that leave, and the region where they are positive."""
        region, routes = premises.region(self.parts()), {}
        for name, rate in zip(self.nodes, self.services, strict=True):
            region = _serving(rate, region, f"the service rate at node {label(name)}")
        for (i, j), weight in self.given.items():
            if not region.is_nothing(weight):
                what = (
                    f"the arrival rate at node {label(self.nodes[j])}"
                    if i == OUTSIDE
                    else f"the probability of {label(self.nodes[i])} → {label(self.nodes[j])}"
                )
                region = _positive(weight, region, what)
                routes[i, j] = weight
        for n, name in enumerate(self.nodes):
            total = sp.Add(*(weight for (i, _), weight in routes.items() if i == n))
            if not region.is_nothing(1 - total):
                row = f"the routing from node {label(name)} sums to {text(total)}"
                if self.customers is not None:
                    raise InvalidModelError(f"{row}, not 1, but nobody leaves a closed network")
                region = require(region, 1 - total, POSITIVE, f"{row}, more than 1")
                routes[n, OUTSIDE] = simplified(1 - total, region)
        return routes, region


def _positive(value: Expr, region: Region, what: str) -> Region:
    complaint = f"{what}, {text(value)}, is not a positive number"
    if value.is_infinite:
        raise InvalidModelError(complaint)
    return require(region, value, POSITIVE, complaint)


def _serving(rate: Expr, region: Region, what: str) -> Region:
    if not rate.has(K):
        return _positive(rate, region, what)
    complaint = InvalidModelError(f"{what}, {text(rate)}, must be positive for each k ≥ 1")
    try:
        model = birth_death.validated(S.One, rate, S.Infinity, False, Premises.inherited(region))
    except InvalidModelError:
        raise complaint from None
    region = model.domain
    if any(len(found) > 1 for _, found in region.cases(lambda r: blocks(node(S.One, rate, r), r))):
        raise complaint
    return region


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


def read_layout(
    arrivals: Any, services: Any, routing: Any, customers: object, assume: object
) -> tuple[Layout, Premises]:
    """Read the arguments of `jackson`, or with `customers` those of `closed_network`."""
    several = is_collection(services) or isinstance(services, tuple)
    if not (several and hasattr(services, "__len__") and collected(services)):
        raise InvalidModelError("give the service rates as a list, or as a dict by node")
    nodes = tuple(services.keys() if hasattr(services, "keys") else range(len(services)))
    layout = Layout(nodes, (), {}, None)
    rates = list(_by_node(services, nodes, "the service rates").values())
    raw = {
        (OUTSIDE, layout.place(name)): rate
        for name, rate in _by_node(arrivals, nodes, "the arrival rates").items()
    }
    if hasattr(routing, "columns"):  # a data frame, whose items are its columns
        routing = routing.to_dict("index")
    for key, row in _by_node(routing, nodes, "the routing").items():
        if key not in nodes and isinstance(key, tuple) and len(key) == 2:
            raw[layout.place(key[0]), layout.place(key[1])] = row
            continue
        for name, share in _by_node(row, nodes, f"the routing from node {label(key)}").items():
            raw[layout.place(key), layout.place(name)] = share
    reader = reader_for([*rates, *raw.values(), customers], assume)
    given = {pair: reader.formula(value) for pair, value in raw.items()}
    size = None if customers is None else reader.formula(customers)
    read = [reader.formula(rate) for rate in rates]
    others = sp.Tuple(*given.values(), size or 0).free_symbols
    state = {s: K for s in sp.Tuple(*read).free_symbols - others if s.name == "k"}
    premises = read_premises(reader, assume)
    refuse_as_constants(premises.assumption.free_symbols, state)
    refuse_sequences(rates, ["k"])
    reader.refuse_hidden_products(["k"])
    for n, name in enumerate(nodes):
        if validation.has_decimals([value for (i, _), value in raw.items() if i == n]):
            row = [weight for (i, _), weight in given.items() if i == n]
            validation.refuse_rounded(name, sp.Add(*row), row, "write them as fractions")
    layout = Layout(nodes, tuple(rate.xreplace(state) for rate in read), given, size)
    integers = set().union(*map(counts, layout.services), (size or S.Zero).free_symbols)
    return layout, premises._replace(integers=premises.integers | integers)
