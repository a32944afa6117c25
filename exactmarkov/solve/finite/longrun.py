"""Stationary laws, limits and time averages of a finite model."""

from functools import partial

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.field import Element
from exactmarkov.algebra.regions.conditions import narrowed
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.piecewise import simplified
from exactmarkov.errors import NotUniqueError, UndefinedError
from exactmarkov.linear.solve import unit_kernel
from exactmarkov.linear.system import reachable, transposed
from exactmarkov.model.description import Start
from exactmarkov.model.finite import Finite, Generator
from exactmarkov.results.distribution import Distribution, Measure
from exactmarkov.results.entries import Listed
from exactmarkov.results.series import HOLDING_TIMES, Series
from exactmarkov.solve.engine import ask
from exactmarkov.solve.finite.equations import class_entries, earned, listed
from exactmarkov.solve.finite.graph import graph
from exactmarkov.solve.finite.solver import FINITE
from exactmarkov.solve.finite.structure import cycle, named
from exactmarkov.solve.obstacles import oscillation
from exactmarkov.solve.questions.longrun import (
    HoldingTimeSeries,
    InvariantMeasure,
    Limit,
    Stationary,
    StationaryDistributions,
    TimeAverage,
    TransitionRate,
)
from exactmarkov.solve.questions.structure import MaxHoldingRate


def class_law(
    model: Finite, places: list[int], generator: Generator | None = None
) -> dict[int, Element]:
    """Return the stationary law of a closed class."""
    own = generator or model.generator
    return own.remember(("law", places[0]), lambda: unit_kernel(own.on(places)))


def _entries(
    model: Finite, generator: Generator, values: dict[int, Element], region: Region
) -> Listed:
    written = (
        generator.write(values[i]) if i in values else S.Zero for i in range(len(model.states))
    )
    return listed(model, written, region)


def _distribution(model: Finite, places: list[int]) -> Distribution:
    entries = _entries(model, model.generator, class_law(model, places), model.domain)
    return Distribution(entries, model.domain, model.law_name)


def only_class(model: Finite) -> list[int]:
    """Return the one closed class."""
    closed = graph(model).closed
    if len(closed) > 1:
        raise NotUniqueError(
            f"there are {len(closed)} positive recurrent classes, {named(model, closed)}, "
            "each with a stationary law of its own; "
            "ask for stationary_distributions(), or for limit(start)"
        )
    return closed[0]


@FINITE.answers(Stationary)
def _stationary(model: Finite, question: Stationary) -> Distribution:
    return _distribution(model, only_class(model))


@FINITE.answers(StationaryDistributions)
def _stationary_distributions(
    model: Finite, question: StationaryDistributions
) -> list[Distribution]:
    return [_distribution(model, places) for places in graph(model).closed]


@FINITE.answers(InvariantMeasure)
def _invariant_measure(model: Finite, question: InvariantMeasure) -> Measure:
    law = class_law(model, places := only_class(model))
    scaled = {i: value / law[places[0]] for i, value in law.items()}
    return Measure(_entries(model, model.generator, scaled, model.domain), model.domain, "w")


@FINITE.answers(Limit, TimeAverage)
def _long_run(model: Finite, question: Limit | TimeAverage) -> Distribution:
    start = Start(question.start, question.region)
    averaged = isinstance(question, TimeAverage)
    generator, landing = class_entries(model, start)
    region = start.region
    values: dict[int, Element] = {}
    for places in graph(model).closed:
        if mass := sum((landing.get(i, 0) for i in places), generator.zero):
            region = region if averaged else _where_settled(model, generator, places, start, region)
            values |= {i: mass * p for i, p in class_law(model, places, generator).items()}
    entries = _entries(model, generator, values, region)
    return Distribution(
        entries if region is start.region else entries.mapped(lambda v: v, region),
        start.region,
        model.law_name,
    )


def _where_settled(
    model: Finite, generator: Generator, places: list[int], start: Start, region: Region
) -> Region:
    """Return where the mass that enters a periodic class is spread evenly over its phases.

    Mass that enters phase φ at time T stays in step with φ - T, so time counts modulo the period.
    """
    period, phase = cycle(model, places)
    if period == 1:
        return region
    inside = reachable(graph(model).successors, start.weights) & graph(model).leading_to(
        places
    ) - set(places)
    steps = {i: generator.rows[i] | {i: generator.rows[i][i] + 1} for i in inside}
    rows = {
        i * period + t: {
            j * period + (t + 1) % period: w for j, w in row.items() if j in inside and w
        }
        | {i * period + t: -generator.one}
        for i, row in steps.items()
        for t in range(period)
    }
    initial = {i * period: generator(weight) for i, weight in start.weights.items()}
    masses = [generator.zero] * period
    for i in phase.keys() & start.weights.keys():
        masses[phase[i]] += initial[i * period]
    for node, visits in earned(
        transposed(rows), lambda node: initial.get(node, generator.zero)
    ).items():
        i, t = divmod(node, period)
        for j in phase.keys() & steps[i].keys():
            masses[(phase[j] - t - 1) % period] += visits * steps[i][j]
    gaps = [generator.field.expr(mass - masses[0]) for mass in masses]
    settled = narrowed(region, lambda part: all(map(part.vanishes, gaps)))
    if settled is None:
        raise oscillation(f"the class {named(model, [places])}", period)
    return settled


@FINITE.answers(TransitionRate)
def _transition_rate(model: Finite, question: TransitionRate) -> Expr:
    generator = model.generator
    if all(len(places) == 1 for places in graph(model).closed):
        return S.Zero
    law = class_law(model, only_class(model))
    return generator.write(-sum(p * generator.rows[i][i] for i, p in law.items()))


@FINITE.answers(MaxHoldingRate)
def _max_holding_rate(model: Finite, question: MaxHoldingRate) -> Expr:
    rates = list(dict.fromkeys(-model.generator.rows[i][i] for i in range(len(model.states))))
    if not model.generator.field.generators:
        return model.generator.write(max(rates))
    tops: list[Expr] = []
    for rate in map(model.generator.write, rates):
        if not any(-1 not in model.domain.plain_signs(top - rate) for top in tops):
            tops = [top for top in tops if 1 in model.domain.plain_signs(top - rate)] + [rate]
    return sp.Max(*tops)


@FINITE.answers(HoldingTimeSeries)
def _holding_time_series(model: Finite, question: HoldingTimeSeries) -> Series:
    if len(places := only_class(model)) == 1:
        raise UndefinedError(
            f"the process ends in the absorbing state {model.states[places[0]]!r}, where ν is 0"
        )
    return Series(*HOLDING_TIMES, partial(_holding_terms, model), model.domain)


def _holding_terms(model: Finite) -> Listed:
    """Use π_j/ν_j = p_j/Σ p_k·ν_k."""
    rate = ask(model, TransitionRate(model.domain))
    return listed(
        model,
        (
            simplified(p / rate, model.domain)
            for p in _distribution(model, only_class(model)).values()
        ),
        model.domain,
    )
