"""Recurrence, explosion and zero rate of a countable model."""

from collections.abc import Hashable
from dataclasses import replace
from functools import partial

from sympy import S

from exactmarkov import questions
from exactmarkov.algebra.region import Region
from exactmarkov.countable import product_form
from exactmarkov.countable.method import Method
from exactmarkov.countable.methods import choose, shape
from exactmarkov.errors import NoClosedFormError, NotUniqueError
from exactmarkov.model.countable import Countable
from exactmarkov.model.levels import Node
from exactmarkov.results.classification import (
    NULL_RECURRENT,
    POSITIVE_RECURRENT,
    TRANSIENT,
    Classification,
    Ground,
    Nature,
)


def is_network(model: Countable) -> bool:
    """Say whether the model has several unbounded coordinates and a product form."""
    endless = sum(high is S.Infinity for _, high in model.rules.box)
    return endless > 1 and product_form.marginals(model.rules, model.domain) is not None


def main_recurrence(method: Method, of_jumps: bool = False) -> str:
    """Classify the infinite class, or that of the embedded chain."""
    graph = method.shape
    if not graph.main or not graph.is_closed(graph.main):
        return TRANSIENT
    fate, phases = method.fate(of_jumps), graph.high(set(graph.main))
    return (
        TRANSIENT
        if fate.escaping & phases
        else NULL_RECURRENT
        if fate.slow & phases
        else POSITIVE_RECURRENT
    )


def representative(model: Countable, state: Hashable | None) -> Node:
    """Return a state of the window in the class of a given one, by default the main class."""
    graph = shape(model)
    if state is None:
        if not graph.main and len(graph.traps) > 1:
            raise NotUniqueError(f"there are {len(graph.traps)} closed classes; name a state")
        return min(graph.main or (graph.traps or [graph.band])[0])
    point, _ = model.locate(state, model.domain)
    if (
        not model.is_concrete(point)
        or (node := model.levels.layout.node(point, model.domain)) is None
    ):
        raise NoClosedFormError("name a state by its numbers")
    return node if node[0] < graph.middle else (graph.middle - 1, node[1])


def nature(model: Countable, node: Node, region: Region) -> Nature:
    """Return the four verdicts on a state and the paths from it."""
    graph = shape(model)
    if any(node in trap for trap in graph.traps):
        return Nature(POSITIVE_RECURRENT, POSITIVE_RECURRENT)
    method, ahead = choose(model, region), graph.following([node])
    kind, jumps = (
        main_recurrence(method, j) if node in graph.main else TRANSIENT
        for j in (False, not model.discrete)
    )
    if model.discrete:
        return Nature(kind, kind)
    rising = {
        phase for level, phase in ahead if level > max(node[0], graph.middle) + model.levels.span
    }
    if method.fate().escaping & rising:
        irregular = method.explodes()
        return Nature(kind, jumps, irregular, not irregular and method.far_rate() == 0)
    if not (graph.main and graph.main[0] in ahead) or main_recurrence(method) != NULL_RECURRENT:
        return Nature(kind, jumps)
    return Nature(
        kind,
        jumps,
        zero_rate=main_recurrence(method, True) == POSITIVE_RECURRENT or method.far_rate() == 0,
    )


def _grounds(model: Countable, node: Node, verdict: Nature, region: Region) -> list[Ground]:
    graph = shape(model)
    if any(node in trap for trap in graph.traps):
        return [Ground("its class is finite and closed")]
    reasons = dict.fromkeys(
        reason for _, reason in region.cases(lambda r: choose(model, r).fate().reason)
    )
    found = [Ground(reason) for reason in reasons]
    if node not in graph.main or not graph.is_closed(graph.main):
        found.insert(0, Ground("its class can be left for good"))
    if verdict.irregular:
        found.append(
            Ground("irregular: the mean holding times along an escaping path have a finite sum")
        )
    if verdict.zero_rate and verdict.embedded_recurrence == POSITIVE_RECURRENT:
        found.append(
            Ground(
                "the embedded chain is positive recurrent, but the mean time between "
                "transitions is infinite",
                questions.holding_time_series(replace(model, domain=region)),
            )
        )
    return found


@questions.classify.register
def _classify(model: Countable, state: Hashable | None) -> Classification:
    if is_network(model):
        return product_form.classify(model.rules, model.domain, model.discrete)
    node = representative(model, state)
    return Classification(
        model.domain,
        model.domain.cases(partial(nature, model, node)),
        partial(_grounds, model, node),
    )
