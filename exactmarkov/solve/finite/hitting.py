"""Hitting, absorption and total rewards in a finite model."""

from collections.abc import Iterable

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.field import Element
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.piecewise import answer, simplified
from exactmarkov.errors import UndefinedError
from exactmarkov.linear.collector import uncollected
from exactmarkov.model.description import Start
from exactmarkov.model.finite import Finite
from exactmarkov.results.entries import Listed, added
from exactmarkov.results.mapping import StateMap
from exactmarkov.solve.engine import ask
from exactmarkov.solve.finite.equations import Solved, class_entries, earned, shared
from exactmarkov.solve.finite.graph import graph
from exactmarkov.solve.finite.longrun import class_law
from exactmarkov.solve.finite.solver import FINITE
from exactmarkov.solve.finite.structure import members, named
from exactmarkov.solve.obstacles import nothing_to_condition_on
from exactmarkov.solve.questions.hitting import (
    AbsorptionProbabilities,
    DiscountedReward,
    HittingProbability,
    MeanAbsorptionTime,
    MeanExplosionTime,
    MeanHittingTime,
    Passage,
    TotalReward,
)


def _chances(
    model: Finite, passage: Passage, wanted: Iterable[int] | None
) -> tuple[dict[int, Element], set[int], set[int]]:
    """Return the chances between 0 and 1, the states with a chance, and those that are sure."""
    target, generator = set(passage.target), model.generator
    possible = graph(model).leading_to(target, passage.avoid)
    sure = possible - graph(model).leading_to(generator.rows.keys() - possible, target)

    def direct(i: int) -> Element:
        return sum((w for j, w in generator.rows[i].items() if j in sure), generator.zero)

    key = "chances", frozenset(target), frozenset(passage.avoid)
    return shared(generator, key, possible - sure, direct, wanted), possible, sure


@FINITE.answers(HittingProbability)
@uncollected()
def _hitting_probability(model: Finite, question: HittingProbability) -> Expr | StateMap:
    passage = Passage(question.target, question.avoid, question.start, question.region)
    values, _, sure = _chances(model, passage, passage.start)
    solved = Solved(model.generator, values, lambda i: sp.Integer(i in sure))
    return solved.by_start(model, passage.start, passage.region, "h")


@FINITE.answers(MeanHittingTime)
@uncollected()
def _mean_hitting_time(model: Finite, question: MeanHittingTime) -> Expr | StateMap:
    passage = Passage(question.target, question.avoid, question.start, question.region)
    conditional = question.conditional
    generator, target = model.generator, set(passage.target)
    chances, possible, sure = _chances(model, passage, None if conditional else ())
    inside = (possible if conditional else sure) - target
    key = "times", frozenset(target), frozenset(passage.avoid), conditional
    times = shared(generator, key, inside, lambda i: chances.get(i, generator.one), passage.start)
    if not conditional:
        solved = Solved(generator, times, lambda i: S.Zero if i in target else S.Infinity)
        return solved.by_start(model, passage.start, passage.region, "m")
    if passage.start is None:
        places = sorted(possible)
        values = [
            generator.write(times[i] / chances.get(i, 1)) if i in times else S.Zero for i in places
        ]
        labels = tuple(model.states[i] for i in places)
        return StateMap(
            Listed(labels, tuple(values), passage.region, model.coordinates), passage.region, "m"
        )
    if possible.isdisjoint(passage.start):
        raise nothing_to_condition_on()
    top = Solved(generator, times, lambda i: S.Zero).by_start(
        model, passage.start, passage.region, ""
    )
    bottom = Solved(generator, chances, lambda i: sp.Integer(i in sure)).by_start(
        model, passage.start, passage.region, ""
    )
    return simplified(top / bottom, passage.region)  # type: ignore[operator]


@FINITE.answers(TotalReward)
def _total_reward(model: Finite, question: TotalReward) -> Expr | StateMap:
    passage = Passage(question.target, [], question.start, question.region)
    rewards, region = model.values(question.reward), question.region
    generator, target = model.generator_with(set(rewards), region), set(passage.target)
    endless: dict[int, list[list[int]]] = {}  # the classes that pay for ever, by who reaches them
    idle = set(target)
    for places in graph(model).closed:
        if target.isdisjoint(places):
            idle.update(places)
            if any(generator(rewards[i]) for i in places):
                for i in graph(model).leading_to(places, target):
                    endless.setdefault(i, []).append(places)
    inside = set(generator.rows) - idle
    values = earned(generator.on(inside), lambda i: generator(rewards[i]), passage.start)
    until_class = Solved(generator, values, lambda i: S.Zero)

    def total(i: int, part: Region) -> Expr:
        paying = [ps for ps in endless[i] if not all(part.vanishes(rewards[j]) for j in ps)]
        signs = {_drift(model, places, rewards, part) for places in paying}
        if not signs:
            return until_class.expr(i)
        if signs not in ({1}, {-1}):
            raise UndefinedError(
                f"the total has no value: gains and losses go on for ever in {named(model, paying)}"
            )
        return S.Infinity * signs.pop()

    def fixed(i: int) -> Expr:
        return answer(region, lambda part: total(i, part)) if i in endless else S.Zero

    bounded = {i: value for i, value in values.items() if i not in endless}
    return Solved(generator, bounded, fixed).by_start(model, passage.start, region, "v")


def _drift(model: Finite, places: list[int], rewards: list[Expr], region: Region) -> int:
    signs = {region.known_sign(rewards[i]) for i in places} - {0}
    if signs in ({1}, {-1}):
        return signs.pop() or 0
    law = class_law(model, places)
    return region.sign(added(model.generator.field.expr(law[i]) * rewards[i] for i in places))


@FINITE.answers(DiscountedReward)
def _discounted_reward(model: Finite, question: DiscountedReward) -> Expr | StateMap:
    """Solve v = r + β·P·v, or for a process (α - Q)·v = r."""
    rewards, region, value = model.values(question.reward), question.region, question.discount
    if value == int(model.discrete):
        return ask(model, TotalReward(region, question.reward, [], question.start))
    generator = model.generator_with({*rewards, value}, region)
    scale, loss = (
        (generator(value), 1 - generator(value))
        if model.discrete
        else (generator.one, generator(value))
    )
    rows = {
        i: {j: w * scale - loss * (i == j) for j, w in row.items() if scale or i == j}
        for i, row in generator.rows.items()
    }
    values = earned(rows, lambda i: generator(rewards[i]), question.start)
    return Solved(generator, values, lambda i: S.Zero).by_start(model, question.start, region, "v")


@FINITE.answers(AbsorptionProbabilities)
def _absorption_probabilities(model: Finite, question: AbsorptionProbabilities) -> StateMap:
    start = Start(question.start, question.region)
    generator, landing = class_entries(model, start)
    closed = graph(model).closed
    labels = tuple(model.states[ps[0]] if len(ps) == 1 else members(model, ps) for ps in closed)
    totals = (sum((landing.get(i, 0) for i in places), generator.zero) for places in closed)
    return StateMap(
        Listed(labels, tuple(map(generator.write, totals)), start.region), start.region, "h"
    )


@FINITE.answers(MeanAbsorptionTime)
def _mean_absorption_time(model: Finite, question: MeanAbsorptionTime) -> Expr | StateMap:
    passage = Passage([], [], question.start, question.region)
    recurrent = [i for places in graph(model).closed for i in places]
    return ask(model, MeanHittingTime(passage.region, recurrent, passage.start))


@FINITE.answers(MeanExplosionTime)
def _mean_explosion_time(model: Finite, question: MeanExplosionTime) -> Expr | StateMap:
    passage = Passage([], [], question.start, question.region)
    return Solved(model.generator, {}, lambda i: S.Infinity).by_start(
        model, passage.start, passage.region, "m"
    )
