"""Classes, classification and the long run of a countable model."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import sympy as sp
from sympy import Expr, S

from exactmarkov import common, questions
from exactmarkov.algebra.conditions import cubes_where, narrowed
from exactmarkov.algebra.names import K
from exactmarkov.algebra.piecewise import answer, simplified
from exactmarkov.algebra.region import Case, Region
from exactmarkov.algebra.signs import NONNEGATIVE
from exactmarkov.countable import product_form
from exactmarkov.countable.method import Method
from exactmarkov.countable.methods import choose, shape
from exactmarkov.errors import NoClosedFormError, NotUniqueError, UndefinedError
from exactmarkov.model.countable import Countable
from exactmarkov.model.description import Start
from exactmarkov.model.levels import Node, NoLevelsError
from exactmarkov.nearby import window
from exactmarkov.results.classification import (
    NULL_RECURRENT,
    POSITIVE_RECURRENT,
    TRANSIENT,
    Classification,
    Ground,
    Nature,
)
from exactmarkov.results.distribution import Distribution, Measure
from exactmarkov.results.entries import Combine, Listed
from exactmarkov.results.generated import Form, Generated
from exactmarkov.results.series import Series
from exactmarkov.series.convergence import COMPARISON, Test


def is_network(model: Countable) -> bool:
    """Say whether the model has several unbounded coordinates and a product form."""
    endless = sum(high is S.Infinity for _, high in model.rules.box)
    return endless > 1 and product_form.marginals(model.rules, model.domain) is not None


def holding_rates(model: Countable, region: Region) -> Expr:
    """Return ν as an expression in the coordinates."""
    states = model.locate(model.state(model.coordinates), region)[1]
    return answer(states, lambda part: model.outflow(model.reduced(model.coordinates, part), part))


def _main_recurrence(method: Method, of_jumps: bool = False) -> str:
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
    """Return a state of the window that is of one class with a given one, by default the main class."""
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
        _main_recurrence(method, j) if node in graph.main else TRANSIENT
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
    if not (graph.main and graph.main[0] in ahead) or _main_recurrence(method) != NULL_RECURRENT:
        return Nature(kind, jumps)
    return Nature(
        kind,
        jumps,
        zero_rate=_main_recurrence(method, True) == POSITIVE_RECURRENT or method.far_rate() == 0,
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
                "the embedded chain is positive recurrent, but the mean time between transitions is infinite",
                _holding_series(model, region, region),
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


def _where(
    model: Countable,
    domain: Region,
    compute: Callable[[Method], Form | None],
    summable: bool = True,
) -> Generated | None:
    """Return entries on the part of a domain where a computation gives some."""
    cases = domain.cases(lambda region: compute(choose(model, region)))
    found = [Case(region, form) for region, form in cases if form is not None]
    region = (
        domain
        if len(found) == len(cases)
        else domain.either(cubes_where(domain, [Case(r, f is not None) for r, f in cases]))
    )
    return region and Generated(region, model.rules, model.levels.layout, found, summable)


def _trap_law(model: Countable, trap: list[Node]) -> Distribution:
    finite = window(model, [model.levels.layout.point(*node) for node in trap], model.domain)
    values = tuple(questions.stationary(finite).values())
    return Distribution(
        Listed(finite.states, values, model.domain, model.coordinates, model),
        model.domain,
        model.law_name,
    )


@questions.stationary_distributions.register
def _stationary_distributions(model: Countable) -> list[Distribution]:
    if is_network(model):
        try:
            return [product_form.stationary(model.rules, model.domain, model.discrete)]
        except UndefinedError:
            return []
    graph = shape(model)
    laws = [_trap_law(model, trap) for trap in graph.traps]
    if graph.main and graph.is_closed(graph.main):
        entries = _where(
            model,
            model.domain,
            lambda m: m.law() if _main_recurrence(m) == POSITIVE_RECURRENT else None,
        )
        laws += [Distribution(entries, model.domain, model.law_name)] if entries else []
    return laws


@questions.stationary.register
def _stationary(model: Countable) -> Distribution:
    if is_network(model):
        return product_form.stationary(model.rules, model.domain, model.discrete)
    if len(laws := _stationary_distributions(model)) > 1:
        raise NotUniqueError(
            f"there are {len(laws)} positive recurrent classes, each with a law of its own; ask for stationary_distributions()"
        )
    if not laws:
        cases = _classify(model, None).cases
        kinds = " or ".join(
            dict.fromkeys(
                Nature(c.recurrence, c.embedded_recurrence, c.irregular, c.zero_rate).headline()
                for c in cases
            )
        )
        reasons = "; ".join(
            statement + (f": {series}" if series else "") for statement, series in cases[0].grounds
        )
        raise UndefinedError(
            f"there is no stationary distribution: the {'chain' if model.discrete else 'process'} is {kinds}"
            + (f" ({reasons})" if len(cases) == 1 else "; see classify()")
        )
    return laws[0]


def _only_main(model: Countable, what: str) -> None:
    graph = shape(model)
    if graph.traps or not graph.main:
        raise NoLevelsError(f"{what} needs one closed class, and an infinite one")


@questions.invariant_measure.register
def _invariant_measure(model: Countable) -> Measure:
    _only_main(model, "the invariant measure")
    entries = _where(
        model,
        model.domain,
        lambda m: m.measure() if _main_recurrence(m) != TRANSIENT else None,
        False,
    )
    if entries is None:
        raise choose(model, model.domain).missing("the invariant measure of a transient model")
    return Measure(entries, model.domain, "w")


@questions.long_run.register
def _long_run(model: Countable, start: Start, averaged: bool) -> Distribution:
    if not is_network(model):
        _only_main(model, "the long run from a start")
        if shape(model).finite and not shape(model).high(
            shape(model).leading_to(shape(model).main)
        ) == set(model.levels.phases):
            raise NoLevelsError("some states never reach its closed class")
    if not averaged and (period := questions.period(model, None)) > 1:
        if len(start.weights) > 1:
            raise NoClosedFormError(f"the chain has period {period}; ask for time_average(start)")
        raise UndefinedError(
            f"the distribution oscillates and has no limit: the chain has period {period}. time_average(start) gives the long-run share of time"
        )
    return _stationary(model)


@common.mean_return_time.register
def _mean_return_time(model: Countable, state: Hashable) -> Expr:
    """Use Kac's formula, which also serves a state with infinitely many moves, and a network."""
    place, domain = model.locate(state, model.domain)
    if (
        model.is_concrete(place)
        and not is_network(model)
        and any(representative(model, state) in trap for trap in shape(model).traps)
    ):
        return common.mean_return_time.dispatch(object)(model, state)
    laws = [(law.condition, law[state]) for law in _stationary_distributions(model)]

    def compute(region: Region) -> Expr:
        share = sp.Add(*(region.resolve(p) for condition, p in laws if region.decide(condition)))
        return (
            S.Infinity
            if share == 0
            else 1 / share / (1 if model.discrete else model.outflow(place, region))
        )

    return answer(domain, compute)


@common.return_probability.register
def _return_probability(model: Countable, state: Hashable) -> Expr:
    if _classify(model, state).where(recurrence=TRANSIENT) is S.false:
        return S.One
    return common.return_probability.dispatch(object)(model, state)


def _transitions(model: Countable, region: Region) -> Expr:
    method = choose(model, region)
    verdict = nature(model, min(method.shape.main or method.shape.band), region)
    if verdict.irregular or verdict.zero_rate:
        return S.Infinity if verdict.irregular else S.Zero
    if verdict.recurrence != POSITIVE_RECURRENT:
        return method.far_rate()
    if verdict.embedded_recurrence != POSITIVE_RECURRENT:
        return S.Infinity
    law = Generated(region, model.rules, model.levels.layout, [Case(region, method.law())])
    return law.sums([holding_rates(model, region)], lambda rate: rate)


@questions.transition_rate.register
def _transition_rate(model: Countable) -> Expr:
    if is_network(model):
        return _conditional(model, _stationary(model), holding_rates(model, model.domain))
    if shape(model).traps:
        raise NoLevelsError("the rate depends on whether a path is caught in a finite class")
    return answer(model.domain, partial(_transitions, model))


def _conditional(model: Countable, law: Distribution, reward: object) -> Expr:
    """Return a mean under the stationary law, with the condition under which that exists."""
    return sp.piecewise_fold(sp.Piecewise((law.expect(reward), law.condition)))


@questions.average_reward.register
def _average_reward(model: Countable, reward: object) -> Expr:
    return _conditional(model, _stationary(model), reward)


@dataclass(frozen=True)
class _HoldingTerms(Generated):
    """The terms π_j/ν_j. Their sum is one over the transition rate, which the method knows."""

    model: Any = None

    def tests(self) -> list[Case[Test]]:
        """Use the method's verdict on the mean time far out."""
        return self.region.cases(
            lambda r: Test(
                _main_recurrence(choose(self.model, r)) == POSITIVE_RECURRENT, COMPARISON
            )
        )

    def sums(self, functions: list[object], combine: Combine, region: Region | None = None) -> Expr:
        """Return the sum of the terms."""
        return answer(
            self.region,
            lambda r: (
                1 / rate if (rate := r.resolve(_transitions(self.model, r))) != 0 else S.Infinity
            ),
        )


def _holding_terms(model: Countable, region: Region) -> Generated:
    jumps = replace(questions.embedded(model), domain=region)
    law = _stationary(jumps).entries
    index, rates = sp.Dummy("j"), holding_rates(model, region)
    every = region.declare([index], NONNEGATIVE, integer=True)
    terms = []
    for phase in model.levels.phases:
        point = model.levels.layout.point(index, phase)
        rate = rates.xreplace(dict(zip(model.coordinates, map(sp.sympify, point), strict=True)))
        terms.append(simplified(law.get(model.state(point)) / rate, every).xreplace({index: K}))
    return _HoldingTerms(
        region,
        model.rules,
        model.levels.layout,
        [Case(region, Form(None, tuple(terms)))],
        False,
        model,
    )


def _holding_series(model: Countable, region: Region, domain: Region) -> Series:
    return Series(
        "Σ π_j/ν_j", r"\sum_j \pi_j/\nu_j", partial(_holding_terms, model, region), domain
    )


@questions.holding_time_series.register
def _holding_time_series(model: Countable) -> Series:
    _only_main(model, "the series of holding times")
    region = narrowed(
        model.domain, lambda r: _main_recurrence(choose(model, r), True) == POSITIVE_RECURRENT
    )
    if region is None:
        raise UndefinedError(
            "Σ π_j/ν_j needs a stationary law π, and the embedded chain is not positive recurrent; see classify()"
        )
    return _holding_series(model, region, model.domain)
