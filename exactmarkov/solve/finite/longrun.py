"""The law of a closed class, limits, and the largest holding rate of a finite model."""

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.field import Element
from exactmarkov.algebra.regions.conditions import narrowed
from exactmarkov.algebra.regions.region import Region
from exactmarkov.linear.solve import unit_kernel
from exactmarkov.linear.system import transposed
from exactmarkov.model.description import StartLaw
from exactmarkov.model.finite import Finite, Generator
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.listed import Listed
from exactmarkov.solve.finite.equations import class_entries, earned, listed
from exactmarkov.solve.finite.graph import graph
from exactmarkov.solve.finite.solver import FINITE
from exactmarkov.solve.finite.structure import cycle, named
from exactmarkov.solve.obstacles import oscillation
from exactmarkov.solve.questions.longrun import Limit, TimeAverage
from exactmarkov.solve.questions.structure import MaxHoldingRate


def class_law(
    model: Finite, places: list[int], generator: Generator | None = None
) -> dict[int, Element]:
    """Return the stationary law of a closed class."""
    own = generator or model.generator
    return own.remember(("law", places[0]), lambda: unit_kernel(own.on(places)))


def written(
    model: Finite, generator: Generator, values: dict[int, Element], region: Region
) -> Listed:
    """Return the values at some places in textbook form, with 0 at the others."""
    every = (generator.write(values[i]) if i in values else S.Zero for i in generator.rows)
    return listed(model, every, region)


@FINITE.answers(Limit, TimeAverage)
def _long_run(model: Finite, question: Limit | TimeAverage) -> Distribution:
    """Mix the laws of the closed classes, by the chance of entering each."""
    region = question.region
    generator, landing = class_entries(model, question.start, region)
    values: dict[int, Element] = {}
    for places in graph(model).closed:
        if mass := sum((landing.get(i, 0) for i in places), generator.zero):
            if isinstance(question, Limit):
                region = _where_settled(model, generator, places, question.start, region)
            values |= {i: mass * p for i, p in class_law(model, places, generator).items()}
    entries = written(model, generator, values, region)
    if region is not question.region:
        entries = entries.scaled(S.One, region)
    return Distribution(entries, question.region, model.law_name)


def _where_settled(
    model: Finite, generator: Generator, places: list[int], start: StartLaw, region: Region
) -> Region:
    """Return where the mass that enters a periodic class is spread evenly over its phases.

    Mass that enters phase φ at time T stays in step with φ - T, so time counts modulo the period.
    """
    period, phase = cycle(model, places)
    if period == 1:
        return region
    inside = graph(model).following(start) & graph(model).leading_to(places) - set(places)
    steps = {i: generator.rows[i] | {i: generator.rows[i][i] + 1} for i in inside}
    rows = {
        i * period + t: {
            j * period + (t + 1) % period: w for j, w in row.items() if j in inside and w
        }
        | {i * period + t: -generator.one}
        for i, row in steps.items()
        for t in range(period)
    }
    initial = {i * period: generator(weight) for i, weight in start.items()}
    masses = [generator.zero] * period
    for i in phase.keys() & start.keys():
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
