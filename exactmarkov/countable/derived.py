"""The structure of a countable model, its law after some steps, and models made from it."""

from collections.abc import Hashable
from dataclasses import replace
from math import gcd
from typing import Any

import sympy as sp
from sympy import Expr, S

from exactmarkov import questions
from exactmarkov.algebra.conditions import plain
from exactmarkov.algebra.field import is_zero
from exactmarkov.algebra.piecewise import answer
from exactmarkov.algebra.reader import Reader
from exactmarkov.algebra.region import Region
from exactmarkov.countable.classify import is_network, nature, representative
from exactmarkov.countable.methods import shape
from exactmarkov.countable.rates import holding_rates
from exactmarkov.errors import InvalidModelError, UndefinedError
from exactmarkov.model.countable import Countable, total
from exactmarkov.model.description import Description, Start
from exactmarkov.model.domain import Premises
from exactmarkov.model.levels import Node, NoLevelsError
from exactmarkov.nearby import nearby_distribution
from exactmarkov.results.distribution import Distribution
from exactmarkov.series.asymptotics import limit
from exactmarkov.series.signs import is_monotone


@questions.distribution.register
def _distribution(model: Countable, time: Expr, start: Start) -> Distribution:
    return nearby_distribution(model, time, start)


@questions.truncated.register
def _truncated(model: Countable, last: object) -> Description:
    top = Reader(model.domain.symbols, [last]).formula(last)
    if not top.is_Integer:
        raise InvalidModelError(
            "give the largest value of the unbounded coordinates as a whole number"
        )
    limits = [
        (c <= top if high is S.Infinity else S.true) & (c >= -top if low.is_infinite else S.true)
        for c, (low, high) in zip(model.coordinates, model.rules.box, strict=True)
    ]
    rules = replace(model.rules, where=sp.And(model.rules.where, *limits), decimals=False)
    return model.rebuild(rules, model.discrete, Premises.inherited(model.domain))


@questions.embedded.register
def _embedded(model: Countable) -> Description:
    rates = holding_rates(model, model.domain)
    inverses = [
        (1 / rate if rate != 0 else S.One, when)
        for rate, when in (rates.args if rates.is_Piecewise else [(rates, True)])
    ]
    return model.derived(rules=model.times(sp.Piecewise(*inverses)), discrete=True)


@questions.max_holding_rate.register
def _max_holding_rate(model: Countable) -> Expr:
    levels = model.levels

    def compute(region: Region) -> Expr:
        peaks = [
            sp.Add(*(total(step, region) for step in levels.row(node)))
            for node in levels.nodes(levels.top + 1)
        ]
        for steps in levels.tails:
            rate = region.reduce(sp.Add(*(total(step, region) for step in steps)))
            peaks.append(limit(rate, region))
            if peaks[-1] is not S.Infinity and not is_monotone(
                rate, sp.Integer(levels.top), S.Infinity, region
            ):
                raise NoLevelsError("its holding rates rise and fall")
        return region.largest(peaks)

    return answer(model.domain, compute)


def _members(model: Countable, nodes: list[Node]) -> Any:
    """Return the states of a class: a frozenset, or for the infinite one a SymPy set."""
    graph, label = shape(model), model.levels.layout.label
    if nodes is not graph.main:
        return frozenset(label(*node) for node in nodes)
    if graph.high(set(nodes)) != set(model.levels.phases):
        raise NoLevelsError("some of its phases are left for good, so its classes cannot be listed")
    others = sorted(
        label(*node)
        for part in graph.finite
        for node in part
        if node[0] < graph.middle - 2 * model.levels.span
    )
    return (
        sp.Complement(model.labels, sp.FiniteSet(*others), evaluate=False)
        if others
        else model.labels
    )


def _all_classes(model: Countable) -> list[list[Node]]:
    graph = shape(model)
    if not graph.main:
        raise NoLevelsError("each of infinitely many states is a class by itself")
    return sorted(
        [
            graph.main,
            *(part for part in graph.finite if min(part)[0] < graph.middle - 2 * model.levels.span),
        ]
    )


def _is_recurrent(model: Countable, nodes: list[Node]) -> bool:
    cases = model.domain.cases(
        lambda region: nature(model, nodes[0], region).recurrence != "transient"
    )
    return plain(model.domain, cases, "recurrence", lambda yes: "recurrent" if yes else "transient")


@questions.classes.register
def _classes(model: Countable, recurrent: bool) -> list[Any]:
    graph = shape(model)
    found = (
        sorted(
            [
                *graph.traps,
                *([graph.main] if graph.main and _is_recurrent(model, graph.main) else []),
            ]
        )
        if recurrent
        else _all_classes(model)
    )
    return [_members(model, nodes) for nodes in found]


@questions.transient_states.register
def _transient_states(model: Countable) -> Any:
    graph = shape(model)
    if graph.main and _is_recurrent(model, graph.main):
        _members(model, graph.main)
        return [
            model.levels.layout.label(*node)
            for part in _all_classes(model)
            if part is not graph.main and part not in graph.traps
            for node in part
        ]
    kept = sorted(model.levels.layout.label(*node) for trap in graph.traps for node in trap)
    return (
        sp.Complement(model.labels, sp.FiniteSet(*kept), evaluate=False) if kept else model.labels
    )


@questions.absorbing_states.register
def _absorbing_states(model: Countable) -> list[Hashable]:
    return [model.levels.layout.label(*trap[0]) for trap in shape(model).traps if len(trap) == 1]


@questions.is_irreducible.register
def _is_irreducible(model: Countable) -> bool:
    graph = shape(model)
    return len(graph.infinite) == 1 and all(
        node in graph.main for node in graph.successors if node[0] < graph.middle
    )


@questions.period.register
def _period(model: Countable, state: Hashable | None) -> int:
    if not model.discrete:
        return 1
    if is_network(model):
        corner = tuple(int(low) for low, _ in model.rules.box)
        if not is_zero(1 - sp.Add(*model.moves(corner, model.domain).values())):
            return 1
    graph, levels, home = shape(model), model.levels, representative(model, state)
    members = graph.following([home]) & graph.leading_to([home])

    def rests(node: Node, region: Region) -> bool:
        return not is_zero(
            model.domain.reduce(1 - sp.Add(*(total(step, region) for step in levels.row(node)))),
            region,
        )

    if any(rests(node, model.domain) for node in sorted(members) if node[0] <= graph.middle):
        return 1
    depth, order, period = {home: 0}, [home], 0
    for node in order:
        for end in sorted(graph.successors[node] & members):
            if end not in depth:
                depth[end] = depth[node] + 1
                order.append(end)
            period = gcd(period, depth[node] + 1 - depth[end])
    if not period:
        raise UndefinedError("no path returns to this state, so it has no period")
    return period
