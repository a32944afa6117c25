"""First-step problems of a finite model: the graph gives what it can, and algebra the rest."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from functools import cache, partial

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.field import Element
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.errors import UndefinedError
from exactmarkov.linear.collector import uncollected
from exactmarkov.model.finite import Finite, Generator
from exactmarkov.progress import tracked
from exactmarkov.results.entries import added
from exactmarkov.results.hitting_time import HittingTime, RationalTime
from exactmarkov.results.listed import Listed
from exactmarkov.results.mapping import StateMap
from exactmarkov.results.reasons import Reason
from exactmarkov.solve.engine import ask
from exactmarkov.solve.equations import FirstStep
from exactmarkov.solve.finite.equations import class_entries, earned
from exactmarkov.solve.finite.evolution import resolvent
from exactmarkov.solve.finite.graph import graph
from exactmarkov.solve.finite.longrun import class_law
from exactmarkov.solve.finite.solver import FINITE
from exactmarkov.solve.finite.structure import named
from exactmarkov.solve.passages.reasons import Elimination
from exactmarkov.solve.passages.reductions import absorption_probabilities
from exactmarkov.solve.passages.starts import from_start
from exactmarkov.solve.questions.hitting import (
    FIRST_STEP_QUESTIONS,
    LIFETIME,
    AbsorptionProbabilities,
    ByStart,
    ConditionalTime,
    FirstStepSolution,
    HittingAt,
    HittingLaw,
    time_until,
)
from exactmarkov.solve.solver import Solution, Witness

_SYSTEMS_KEPT = 4  # for speed, in a loop that puts a few questions to each start


class _System:
    """A first-step problem, and as much of its solution as has been asked for."""

    def __init__(self, model: Finite, problem: FirstStep, generator: Generator) -> None:
        self.model, self.problem, self.generator = model, problem, generator
        self.paying: dict[int, list[list[int]]] = {}  # who reaches classes that pay for ever
        self.fixed = {i: value for value, places in self._by_graph().items() for i in places}
        self.inside = generator.rows.keys() - self.fixed.keys()
        self._solved: dict[int, Element] = {}

    def _by_graph(self) -> dict[Expr, set[int]]:
        """Return the states whose values need no algebra, by value. Every path meets one."""
        (boundary, reward, discount, otherwise), paths = self.problem, graph(self.model)
        everything, found = set(paths.successors), {otherwise: set[int]()}
        earns = any(x != 0 for x in (reward.rest, *reward.table.values()))
        for i, value in boundary.items():
            found.setdefault(value, set()).add(i)
        if discount == 0 and earns and otherwise.is_finite:
            found[otherwise] |= self._recurrent()
        elif discount == 0:
            found[otherwise] |= everything - paths.leading_to(boundary)
        ends = set().union(*found.values())
        if S.Infinity in found:
            found[S.Infinity] = paths.leading_to(found[S.Infinity], ends)
        if discount == 0 and not earns:
            for sure in found.keys() & {S.Zero, S.One}:
                found[sure] = everything - paths.leading_to(ends - found[sure], ends)
        return found

    def _recurrent(self) -> set[int]:
        """Return the closed classes that miss the boundary, and note those that have a reward."""
        paths, boundary = graph(self.model), self.problem.boundary
        classes = [places for places in paths.closed if boundary.keys().isdisjoint(places)]
        for places in classes:
            if any(self.problem.reward.at(i) != 0 for i in places):
                for i in paths.leading_to(places, boundary):
                    self.paying.setdefault(i, []).append(places)
        return {i for places in classes for i in places}

    def elements(self, wanted: Iterable[int] | None) -> dict[int, Element]:
        """Solve for some states. A second request solves for all, so a loop costs two solves."""
        wanted = self.inside if wanted is None else self.inside.intersection(wanted)
        if not wanted <= self._solved.keys():
            rows, loss = self.generator.on(self.inside), self.generator(self.problem.discount)
            if loss:
                rows = {i: row | {i: row[i] - loss} for i, row in rows.items()}
            self._solved = earned(rows, self._income(), None if self._solved else wanted)
        return self._solved

    def _worth(self) -> dict[int, Element]:
        """Return the values from the graph that are neither 0 nor ∞."""
        convert = cache(self.generator)
        return {
            i: convert(x) for i, x in self.fixed.items() if x is not S.Zero and x is not S.Infinity
        }

    def _income(self) -> Callable[[int], Element]:
        """Return the reward at a state, plus what its moves to known values bring."""
        generator, reward = self.generator, self.problem.reward
        income, rest = {i: generator(x) for i, x in reward.table.items()}, generator(reward.rest)
        if worth := self._worth():
            for i in self.inside:
                for j in worth.keys() & generator.rows[i].keys():
                    income[i] = income.get(i, rest) + generator.rows[i][j] * worth[j]
        return lambda i: income.get(i, rest)

    def value(self, i: int, region: Region) -> Expr:
        """Return the value at a state, in textbook form."""
        if i in self.fixed:
            value = self.fixed[i]
        else:
            value = self.generator.write(
                (self._solved if i in self._solved else self.elements([i]))[i]
            )
        if i in self.paying:
            return answer(region, lambda part: value + self._for_ever(self.paying[i], part))
        return value

    def _for_ever(self, classes: list[list[int]], region: Region) -> Expr:
        """Return the total reward in some closed classes: 0, ∞ or −∞."""
        reward = self.problem.reward.at
        paying = [ps for ps in classes if not all(region.vanishes(reward(i)) for i in ps)]
        signs = {self._drift(places, region) for places in paying}
        if 0 in signs or len(signs) > 1:
            raise UndefinedError(
                "the total has no value: gains and losses go on for ever in "
                + named(self.model, paying)
            )
        return S.Infinity * signs.pop() if signs else S.Zero

    def _drift(self, places: list[int], region: Region) -> int:
        """Return the sign of the long-run reward in a closed class."""
        reward, expr = self.problem.reward.at, self.model.generator.field.expr
        signs = {region.known_sign(reward(i)) for i in places} - {0}
        if signs in ({1}, {-1}):
            return signs.pop() or 0
        law = class_law(self.model, places)
        return region.sign(added(expr(law[i]) * reward(i) for i in places))

    def powers(self, count: int) -> list[dict[int, Element]]:
        """Return x, Gx, …, at the states where x is neither 0 nor ∞."""
        found = [self._worth() | self.elements(None)]
        rows = self.generator.on(found[0].keys() - self.problem.boundary.keys())
        for _ in range(count):
            found.append(earned(rows, found[-1].__getitem__))
        return found


def _system(model: Finite, problem: FirstStep, region: Region) -> _System:
    """Return the system of a problem; the last few are kept."""
    if problem == LIFETIME:  # no path explodes, which spares the search for classes that pay
        problem = time_until([])
    boundary, reward, *numbers = problem
    given = {*boundary.values(), *reward.table.values(), reward.rest, *numbers} - {S.Infinity}
    generator = model.generator_with(given, region)
    key = frozenset(boundary.items()), tuple(reward.table.items()), reward.rest, tuple(numbers)
    recent: dict[Hashable, _System] = generator.remember("systems", dict)
    recent[key] = system = recent.pop(key, None) or _System(model, problem, generator)
    for old in list(recent)[:-_SYSTEMS_KEPT]:
        recent.pop(old, None)
    return system


@FINITE.answers(*FIRST_STEP_QUESTIONS)
@uncollected()
def _first_step(model: Finite, question: FirstStepSolution) -> Solution[ByStart]:
    start, region = question.start, question.region
    system = _system(model, question.problem, region)
    generator, powers = system.generator, system.powers(question.sums) if question.sums else []
    system.elements(start)

    def total(x: dict[int, Element], i: int, part: Region) -> Expr:
        return generator.field.expr(x.get(i, generator.zero))

    witnesses: list[Witness] = [system.value, *(partial(total, x) for x in powers[1:])]

    def from_state(i: int) -> Expr:
        if not question.sums:
            return system.value(i, region)
        if isinstance(question, ConditionalTime) and i in powers[1]:  # quicker within the field
            return generator.write(powers[1][i] / powers[0][i])
        return tidy(question.combined((x(i, region) for x in witnesses), region), region)

    def reasons() -> list[Reason]:
        values = ask(model, replace(question, start=None))
        places = graph(model).following(start or range(len(model.states)), system.problem.boundary)
        return [Elimination(question.problem, values, region, sorted(places), start)]

    if start is None:
        places = list(range(len(model.states)))
        if isinstance(question, ConditionalTime):  # it leaves out the states without a hit
            places = [i for i in places if system.fixed.get(i) is not S.Zero]
        values = tuple(map(from_state, tracked(places, "writing the answer")))
        entries = Listed(tuple(map(model.state, places)), values, region, model.coordinates)
        return Solution(StateMap(entries, region, question.letter), reasons)
    if len(start) == 1:
        return Solution(from_state(*start), reasons, witnesses)
    return replace(from_start(question, start, region, lambda _: witnesses), reasons=reasons)


@FINITE.answers(AbsorptionProbabilities)
def _absorption_probabilities(
    model: Finite, question: AbsorptionProbabilities
) -> Solution[StateMap]:
    """One solve for the mean times in the transient states serves all the classes."""
    generator, landing = class_entries(model, question.start, question.region)
    totals = (sum((landing.get(i, 0) for i in ps), generator.zero) for ps in graph(model).closed)
    return absorption_probabilities(model, question, map(generator.write, totals))


@FINITE.answers(HittingLaw, HittingAt)
def _hitting_time(model: Finite, question: HittingLaw | HittingAt) -> HittingTime | Expr:
    generator, target, start = model.generator, set(question.target), question.start
    inside = graph(model).following(start, target) & graph(model).leading_to(target) - target
    into = {i: [sum((generator.rows[i].get(j, 0) for j in target), generator.zero)] for i in inside}
    at_once = sp.Add(*(weight for i, weight in start.items() if i in target))
    function = question.region.reduce(at_once + resolvent(model, generator, inside, into, start))
    law = RationalTime(model.discrete, question.region, function, at_once)
    if isinstance(question, HittingAt):
        return law.at(question.time, question.region, question.cumulative)
    return HittingTime(law)
