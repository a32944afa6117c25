"""Recurrence, explosion and zero rate of a countable model."""

from collections.abc import Hashable
from dataclasses import replace
from functools import partial

from sympy import S

from exactmarkov.algebra.printing import label, mentioned
from exactmarkov.algebra.regions.conditions import where
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.document.sentence import Sentence
from exactmarkov.errors import InvalidModelError, NoClosedFormError, NotUniqueError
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
from exactmarkov.solve import product_form
from exactmarkov.solve.engine import ask
from exactmarkov.solve.levels.method import Method
from exactmarkov.solve.levels.methods import choose, shape
from exactmarkov.solve.levels.shape import Shape
from exactmarkov.solve.levels.solver import LEVELS
from exactmarkov.solve.questions.longrun import HoldingTimeSeries
from exactmarkov.solve.questions.structure import Classify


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
    if not model.is_concrete(point):
        raise NoClosedFormError("name a state by its numbers")
    level, phase = model.node(point, model.domain)
    if level >= graph.middle:
        level = _alike_in_band(graph, level, phase)
    if (level, phase) not in graph.successors:
        raise InvalidModelError(f"state {mentioned(state)} cannot be reached from the start")
    return level, phase


def _alike_in_band(graph: Shape, level: int, phase: int) -> int:
    """Return a level in the band whose state has the class of a higher one, or paths alike."""
    if phase not in graph.high(set(graph.main)):
        for part in graph.finite:
            if part[0][0] < graph.top:
                graph.high(graph.leading_to(part))  # refuses if that differs from level to level
    return graph.middle - 1 - (graph.middle - 1 - level) % graph.shift


def nature(model: Countable, node: Node, region: Region) -> Nature:
    """Return the four verdicts on a state and the paths from it."""
    graph = shape(model)
    if any(node in trap for trap in graph.closed):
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
    if method.escaping() & rising:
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
    own = f"the class of state {label(model.levels.layout.label(*node))}"
    if any(node in trap for trap in graph.closed):
        return [Ground(f"{own} is finite and closed")]
    if node not in graph.main or not graph.is_closed(graph.main):
        found = [Ground(f"{own} can be left for good")]
        if not (verdict.irregular or verdict.zero_rate):
            return found
    else:
        found = []
    cases = region.cases(lambda part: choose(model, part).fate().reason)
    for reason in dict.fromkeys(reason for _, reason in cases):
        when = where(region, [Case(part, other == reason) for part, other in cases])
        parts = ("if ", when, ", then ", *reason.parts)
        found.append(Ground(reason if when is S.true else Sentence(*parts)))
    if verdict.irregular:
        found.append(
            Ground("irregular: the mean holding times along an escaping path have a finite sum")
        )
    if verdict.zero_rate and verdict.embedded_recurrence == POSITIVE_RECURRENT:
        found.append(
            Ground(
                "the embedded chain is positive recurrent, but the mean time between "
                "transitions is infinite",
                ask(replace(model, domain=region), HoldingTimeSeries(region)),
            )
        )
    return found


@LEVELS.answers(Classify)
def _classify(model: Countable, question: Classify) -> Classification:
    state = None if question.state is None else model.state(question.state)
    if is_network(model):
        return product_form.classify(model.rules, model.domain, model.discrete)
    node = representative(model, state)
    return Classification(
        model.domain,
        model.domain.cases(partial(nature, model, node)),
        partial(_grounds, model, node),
    )
