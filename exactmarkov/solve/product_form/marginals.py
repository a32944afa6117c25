"""The proof that some rules have product form, which yields the marginals."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import sympy as sp
from sympy import Expr, S, Symbol

from exactmarkov.algebra.field import cancel
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.countable import Countable
from exactmarkov.model.rules import Move, Rules
from exactmarkov.model.traffic import OUTSIDE, Routes, node, visits
from exactmarkov.series.pieces import sequence
from exactmarkov.series.terms import at
from exactmarkov.solve.birth_death.line import blocks


class Jackson(NamedTuple):
    """A model with product form.

    `steps` has the weight of each move of one customer, in the number K at the node that it
    leaves, or for an arrival enters. `flows` has the throughput of each route between nodes that
    exchange customers, and the outside.
    """

    model: Countable
    marginals: list[BirthDeath]  # processes, whatever the model is
    steps: Routes
    flows: Routes


def recognised(model: Countable) -> Jackson | None:
    """Return the product form of some rules, or None if they are not those of a network."""
    rules, domain = model.rules, model.domain
    if (steps := _steps(rules)) is None:
        return None
    nodes = range(len(rules.coordinates))
    linked = {n for pair in steps if OUTSIDE not in pair for n in pair}
    services = [service(steps, n) for n in nodes]
    if any(rules.box[n] != (0, S.Infinity) or _vanishes(services[n], domain) for n in linked):
        return None
    if (routes := _routes(steps, services, linked, domain)) is None:
        return None
    alone = {(n, OUTSIDE): S.One for n in nodes if n not in linked}
    if (inflows := visits(routes | alone, len(nodes), OUTSIDE, domain)) is None:
        return None
    ups = [inflows[n] if n in linked else steps.get((OUTSIDE, n), S.Zero) for n in nodes]
    marginals = [node(ups[n], services[n], domain, *rules.box[n][::-1]) for n in nodes]
    flows = {(i, j): w if i == OUTSIDE else inflows[i] * w for (i, j), w in routes.items()}
    return Jackson(model, marginals, steps, flows)


def _has_a_given_total(rules: Rules) -> bool:
    """Say whether the states are all the ways to share some number among the coordinates."""
    floors = {x >= 0 for x in rules.coordinates}
    parts = set(sp.And.make_args(rules.where))
    if not floors < parts or len(parts - floors) > 1:
        return False
    (total,) = parts - floors
    slopes = (
        {(total.lhs - total.rhs).coeff(x) for x in rules.coordinates}
        if total.is_Equality
        else set()
    )
    return slopes in ({1}, {-1})


def closed_network(model: Countable) -> list[BirthDeath] | None:
    """Return the nodes, if a given number of customers go round them and can reach each."""
    rules, domain, nodes = model.rules, model.domain, range(len(model.coordinates))
    floors = sp.And(*(x >= 0 for x in rules.coordinates))
    if not _has_a_given_total(rules) or (steps := _steps(replace(rules, where=floors))) is None:
        return None
    services = [service(steps, n) for n in nodes]
    if any(OUTSIDE in pair for pair in steps) or any(_vanishes(x, domain) for x in services):
        return None
    routes = _routes(steps, services, set(nodes), domain)
    if routes is None or not all(inflows := visits(routes, len(nodes), 0, domain) or [S.Zero]):
        return None
    return [node(inflows[n], services[n], domain) for n in nodes]


def service(steps: Routes, number: int) -> Expr:
    """Return the total weight of the moves out of a node."""
    return sp.Add(*(weight for (i, _), weight in steps.items() if i == number))


def _routes(steps: Routes, services: list[Expr], linked: set[int], domain: Region) -> Routes | None:
    """Return the arrival rates and routing probabilities of some nodes, if they are constant."""
    routes: Routes = {}
    for (i, j), weight in steps.items():
        if {i, j} & linked:
            whole, first = (S.One, S.Zero) if i == OUTSIDE else (services[i], S.One)
            if (share := _constant_ratio(weight, whole, first, domain)) is None:
                return None
            if share != 0:
                routes[i, j] = share
    return routes


def _steps(rules: Rules) -> Routes | None:
    """Return the weights by route, if each move is one customer's and depends on one node."""
    coordinates = rules.coordinates
    bounds = [part for part in sp.And.make_args(rules.where) if part.has(*coordinates)]
    if not (rules.is_box and all(low.is_Integer and low >= 0 for low, _ in rules.box)):
        return None
    steps: Routes = {}
    for move in rules.moves:
        if (route := _route(move, coordinates)) is None:
            return None
        i, j = route
        if i != j:
            guard = sp.And(*(test for test in sp.And.make_args(move.guard) if test not in bounds))
            weight = sp.Piecewise((move.weight, guard), (0, True))
            own = weight.xreplace({coordinates[j if i == OUTSIDE else i]: K})
            steps[route] = steps.get(route, S.Zero) + own
    return None if any(weight.has(*coordinates) for weight in steps.values()) else steps


def _route(move: Move, coordinates: Sequence[Symbol]) -> tuple[int, int] | None:
    """Return the nodes that a move takes one customer from and to, if that is what it does."""
    shift = shift_of(move, coordinates)
    if move.spread or not set(shift) <= {-1, 0, 1} or max(shift.count(-1), shift.count(1)) > 1:
        return None
    source, target = (shift.index(step) if step in shift else OUTSIDE for step in (-1, 1))
    return source, target


def shift_of(move: Move, coordinates: Sequence[Symbol]) -> list[Expr]:
    """Return what a move adds to each coordinate, at the states where it applies and moves."""
    tests = sp.And.make_args(move.guard)
    pinned = {t.lhs: t.rhs for t in tests if isinstance(t, sp.Eq) and t.lhs in coordinates}
    pairs = list(zip(move.target, coordinates, strict=True))
    if sum(target != x for target, x in pairs) == 1:  # staying at 0 is no move
        pairs = [(x - 1 if target == sp.Max(x - 1, 0) else target, x) for target, x in pairs]
    return [sp.expand((target - x).xreplace(pinned)) for target, x in pairs]


def _vanishes(service: Expr, domain: Region) -> bool:
    """Say whether a node that has customers may fail to serve them."""
    model = node(S.One, service, domain)
    return any(value for _, value in domain.cases(lambda part: len(blocks(model, part)) > 1))


def _constant_ratio(part: Expr, whole: Expr, first: Expr, domain: Region) -> Expr | None:
    """Return the quotient of two weights, if it is the same for each K from `first`."""

    def quotients(region: Region) -> list[Expr]:
        above, below = (sequence(weight, first, S.Infinity, region) for weight in (part, whole))
        ratios = above.combine(below, lambda a, b: a / b, region)
        return [
            cancel(at(term, piece.first) if piece.first == piece.last else term, region)
            for piece in ratios.pieces
            for term in piece.terms
        ]

    cases = domain.cases(quotients)
    guess = min(cases, key=lambda case: len(case.region.solved)).value[-1]
    same = not guess.has(K) and all(
        region.is_always_zero(ratio - guess) for region, found in cases for ratio in found
    )
    return guess if same else None
