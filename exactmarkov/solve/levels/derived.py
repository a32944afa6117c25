"""The structure of a countable model, its law after some steps, and models made from it."""

from collections.abc import Collection, Hashable, Iterable
from dataclasses import replace
from typing import Any

import sympy as sp
from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.field import factored
from exactmarkov.algebra.regions.conditions import plain
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.errors import InvalidModelError, UndefinedError
from exactmarkov.model.countable import Countable, total
from exactmarkov.model.description import Description, Start
from exactmarkov.model.domain import Premises
from exactmarkov.model.levels import Node, NoLevelsError
from exactmarkov.results.classification import TRANSIENT
from exactmarkov.results.distribution import Distribution
from exactmarkov.series.asymptotics import limit
from exactmarkov.series.signs import is_monotone
from exactmarkov.series.terms import along
from exactmarkov.solve import product_form
from exactmarkov.solve.engine import ask
from exactmarkov.solve.levels.classify import is_network, representative
from exactmarkov.solve.levels.methods import shape
from exactmarkov.solve.levels.rates import holding_rates
from exactmarkov.solve.levels.solver import LEVELS
from exactmarkov.solve.questions.derived import Embedded, Truncated
from exactmarkov.solve.questions.evolution import LawAt
from exactmarkov.solve.questions.structure import (
    AbsorbingStates,
    Classify,
    CommunicatingClasses,
    IsIrreducible,
    MaxHoldingRate,
    Period,
    RecurrentClasses,
    TransientStates,
)
from exactmarkov.solve.window import nearby_distribution
from exactmarkov.syntax.reader import Reader


@LEVELS.answers(LawAt)
def _distribution(model: Countable, question: LawAt) -> Distribution:
    time = question.at
    start = Start(question.start, question.region)
    return nearby_distribution(model, time, start)


@LEVELS.answers(Truncated)
def _truncated(model: Countable, question: Truncated) -> Description:
    last = question.last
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


@LEVELS.answers(Embedded)
def _embedded(model: Countable, question: Embedded) -> Description:
    rates = holding_rates(model, model.domain)
    inverses = [
        (1 / rate if rate != 0 else S.One, when)
        for rate, when in (rates.args if rates.is_Piecewise else [(rates, True)])
    ]
    rules = model.times(sp.Piecewise(*inverses))
    guarded = (
        new._replace(guard=new.guard & _is_nonzero(old.weight, model.coordinates))
        for old, new in zip(model.rules.moves, rules.moves, strict=True)
    )
    return model.derived(rules=replace(rules, moves=tuple(guarded)), discrete=True)


def _is_nonzero(weight: Expr, coordinates: tuple[Symbol, ...]) -> Boolean:
    """Return the states at which a weight does not vanish; dividing by ν may cancel its zeros."""
    factors = (f for f, power in factored(weight)[1].items() if power > 0 and not f.is_Pow)
    return sp.And(*(sp.Ne(f, 0) for f in factors if f.free_symbols <= set(coordinates)))


@LEVELS.answers(MaxHoldingRate)
def _max_holding_rate(model: Countable, question: MaxHoldingRate) -> Expr:
    levels = model.levels
    nodes, phases = levels.nodes(levels.top + 1), sorted(levels.lasting)
    if model.rules.origin:
        graph = shape(model)
        nodes = [node for node in graph.successors if node[0] < graph.middle]
        phases = sorted(graph.high(graph.successors))

    def compute(region: Region) -> Expr:
        peaks = [sp.Add(*(total(step, region) for step in levels.row(node))) for node in nodes]
        for steps in (levels.tails[phase] for phase in phases):
            rate = region.reduce(sp.Add(*(total(step, region) for step in steps)))
            peaks.append(limit(rate, region))
            if peaks[-1] is not S.Infinity and not is_monotone(
                rate, sp.Integer(levels.top), S.Infinity, region
            ):
                raise NoLevelsError("its holding rates rise and fall")
        return region.largest(peaks)

    return answer(model.domain, compute)


def _states(model: Countable, nodes: Collection[Node]) -> list[Hashable] | sp.Set:
    """Return some states of the window in order, or with the high ones, a SymPy set."""
    graph, levels = shape(model), model.levels
    if not graph.high(nodes):
        return [levels.layout.label(*node) for node in sorted(nodes) if node[0] < graph.middle]
    others = [node for node in levels.nodes(graph.middle) if node not in nodes]
    if others and others[-1][0] >= graph.band[0][0]:
        raise NoLevelsError("these states take in only some phases or levels, and cannot be listed")
    labels = sp.FiniteSet(*(levels.layout.label(*node) for node in others))
    return sp.Complement(model.labels, labels, evaluate=False) if others else model.labels


def _is_recurrent(model: Countable) -> bool:
    """Say whether there is an infinite class, and it is recurrent."""
    if not is_network(model) and not ((graph := shape(model)).main and graph.is_closed(graph.main)):
        return False
    transient = ask(model, Classify(model.domain)).where(recurrence=TRANSIENT)
    cases = model.domain.cases(lambda region: not region.decide(transient))
    return plain(model.domain, cases, "recurrence", lambda yes: "recurrent" if yes else "transient")


def _is_one_class(model: Countable) -> bool:
    """Say whether the model is a network all of whose states communicate."""
    return is_network(model) and product_form.is_irreducible(model.rules, model.domain) is True


@LEVELS.answers(CommunicatingClasses, RecurrentClasses)
def _classes(model: Countable, question: CommunicatingClasses | RecurrentClasses) -> list[Any]:
    recurrent = isinstance(question, RecurrentClasses)
    if _is_one_class(model):
        return [] if recurrent and not _is_recurrent(model) else [model.labels]
    graph = shape(model)
    if recurrent:
        found = [*graph.traps, graph.main] if _is_recurrent(model) else graph.traps
    elif set(graph.main).issuperset(graph.band):
        found = [*graph.finite, *graph.infinite]
    else:
        raise NoLevelsError("it has infinitely many classes, which cannot be listed")
    listed = (_states(model, set(nodes)) for nodes in sorted(found))
    return [frozenset(states) if isinstance(states, list) else states for states in listed]


@LEVELS.answers(TransientStates)
def _transient_states(model: Countable, question: TransientStates) -> Any:
    if _is_one_class(model):
        return [] if _is_recurrent(model) else model.labels
    graph = shape(model)
    recurrent = [*graph.traps, graph.main] if _is_recurrent(model) else graph.traps
    return _states(model, set(graph.successors).difference(*recurrent))


@LEVELS.answers(AbsorbingStates)
def _absorbing_states(model: Countable, question: AbsorbingStates) -> list[Hashable]:
    if _is_one_class(model):
        return []
    return [model.levels.layout.label(*trap[0]) for trap in shape(model).traps if len(trap) == 1]


@LEVELS.answers(IsIrreducible)
def _is_irreducible(model: Countable, question: IsIrreducible) -> bool | Boolean:
    if is_network(model):
        return product_form.is_irreducible(model.rules, model.domain)
    graph = shape(model)
    return len(graph.infinite) + len(graph.finite) == 1 and bool(graph.infinite or not graph.band)


@LEVELS.answers(Period)
def _period(model: Countable, question: Period) -> int:
    state = None if question.state is None else model.state(question.state)
    if not model.discrete:
        return 1
    domain = model.domain

    def rests(weights: Iterable[Expr]) -> bool:
        return not along(domain).is_nothing(1 - sp.Add(*weights))

    if _is_one_class(model):
        corner = tuple(int(low) for low, _ in model.rules.box)
        if rests(model.moves(corner, domain).values()):
            return 1
    graph, levels, home = shape(model), model.levels, representative(model, state)
    members = graph.following([home]) & graph.leading_to([home])
    rows = [levels.row(node) for node in sorted(members) if node[0] < graph.middle + levels.stretch]
    if any(home in part for part in graph.infinite):
        rows += [list(levels.tails[phase]) for phase in graph.high(members)]
    if any(rests(total(step, domain) for step in steps) for steps in rows):
        return 1
    if not (period := graph.period(home)):
        raise UndefinedError("no path returns to this state, so it has no period")
    return period
