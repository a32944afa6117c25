"""Two kinds of trial. Each yields a `Finding` for every question that it asks."""

import math
import random
import traceback
from dataclasses import replace
from typing import NamedTuple

import networkx as nx
from random_models.models import random_model
from random_models.questions import (
    REFUSALS,
    REFUSED,
    SEVERAL,
    answer,
    at_point,
    fractions,
    queue_questions,
    random_questions,
    written,
)
from random_models.truncation import Estimate, Oracle
from random_models.ways import random_ways

import exactmarkov

FAULTS = ("wrong", "crashed", "uneven")


class Finding(NamedTuple):
    outcome: str  # agreed, bounded (the truncations have not settled), refused, or a fault
    report: str = ""


def _attempt(watch, model, line, action):
    """Return the result of an action, or the Finding of a crash."""
    try:
        with watch(f"{model.call}\n    {line}"):
            return action()
    except Exception:
        return Finding("crashed", f"{model.call}\n    {line}\n{traceback.format_exc(-3)}")


def _built(model, watch):
    """Return the library's model, or a Finding. A queue without a steady state is no model."""

    def build():
        try:
            built = model.build()
        except REFUSALS:
            return Finding("refused")
        except exactmarkov.InvalidModelError as error:
            if "steady state" in str(error):
                return Finding("refused")
            raise
        return built if at_point(built.domain, model.values) else Finding("refused")

    return _attempt(watch, model, "", build) or Finding("refused")


def _fits(question, built):
    """A finite model takes no symbol for a state."""
    return "{any_" not in question.line or not isinstance(built.states, tuple)


def _ask(question, model, built, watch):
    line, values = written(question, model)
    got = _attempt(watch, model, line, lambda: answer(line, built, values))
    return REFUSED if got is None else got, f"{model.call}\n    {line} at {fractions(values)}"


def _is_right(expected, got):
    return not (isinstance(expected, Estimate) and isinstance(got, str)) and expected.admits(got)


def against_truncations(seed, watch):
    """Ask every question of one random model, and compare with its truncations."""
    rng = random.Random(seed)
    model = random_model(rng)
    oracle = Oracle(model)
    states = model.states(7)
    if model.origin:
        reached = nx.descendants(oracle.graph, model.origin) | {model.origin}
        states = [state for state in states if state in reached]
    subjects = [(model, random_questions(rng, model, states))]
    if model.call.endswith(".process"):
        queue = replace(model, call=model.call.removesuffix(".process"))
        subjects.append((queue, queue_questions(model)))
    for subject, questions in subjects:
        if isinstance(built := _built(subject, watch), Finding):
            yield built
            return
        for question in (q for q in questions if _fits(q, built)):
            got, asked = _ask(question, subject, built, watch)
            if isinstance(got, Finding) or got == REFUSED:
                yield Finding(got) if got == REFUSED else got
            elif _is_right(expected := question.expected(oracle), got):
                yield Finding("agreed" if expected.settled else "bounded")
            elif got == SEVERAL and subject.values:  # as it is for other values of the symbols
                yield Finding(REFUSED)
            else:
                yield Finding("wrong", f"{asked}\n    gave {got}, not {expected}")


def _same(a, b):
    if isinstance(a, float) and isinstance(b, float):
        return math.isclose(a, b, rel_tol=1e-12)
    return a == b


def _refusal(way, asked, answered):
    """It is a fault to refuse what is answered on another way with the same symbols."""
    if other := answered.get(frozenset(way.values)):
        return Finding("uneven", f"{asked}\n    is refused, but not\n{other}")
    return Finding(REFUSED)


def across_ways(seed, watch):
    """Build one random model in several ways, and ask every question of each."""
    rng = random.Random(seed)
    ways = random_ways(rng)
    built = [(way, _built(way, watch)) for way in ways]
    models = [(way, model) for way, model in built if not isinstance(model, Finding)]
    valid = {frozenset(way.values): way.call for way, _ in models}
    for way, model in built:
        if isinstance(model, Finding):
            yield _refusal(way, way.call, valid) if model.outcome == REFUSED else model
    for question in random_questions(rng, ways[0], ways[0].states(7)):
        fitting = ((way, model) for way, model in models if _fits(question, model))
        results = [(way, *_ask(question, way, model, watch)) for way, model in fitting]
        answers = [
            each for each in results if not isinstance(each[1], Finding) and each[1] != REFUSED
        ]
        answered = {frozenset(way.values): asked for way, _, asked in answers}
        for way, got, asked in results:
            if isinstance(got, Finding):
                yield got
            elif got == REFUSED:
                yield _refusal(way, asked, answered)
        for _, got, asked in answers[1:]:
            _, first, source = answers[0]
            if _same(got, first):
                yield Finding("agreed")
            else:
                yield Finding("wrong", f"{asked}\n    gave {got}, but {first} from\n{source}")
