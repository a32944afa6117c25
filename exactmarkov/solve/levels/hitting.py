"""Hitting probabilities, times and rewards of a countable model, as minimal solutions.

The graph gives the zeros and the infinities; the model's method solves for the rest. Where only
finitely many states matter, the finite model on them answers instead, whatever the structure.
"""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.signs import NONNEGATIVE, POSITIVE
from exactmarkov.algebra.spelling.piecewise import joined, outcome
from exactmarkov.errors import NoClosedFormError, UndecidedError, UndefinedError
from exactmarkov.model.countable import Countable
from exactmarkov.model.description import Description, Start
from exactmarkov.model.finite import Finite
from exactmarkov.model.functions import StateFunction, at_labels
from exactmarkov.model.levels import Node, NoLevelsError
from exactmarkov.results.entries import Listed
from exactmarkov.results.form import Form
from exactmarkov.results.generated import Generated
from exactmarkov.results.mapping import StateMap
from exactmarkov.series.pieces import sequence
from exactmarkov.series.terms import along
from exactmarkov.solve.engine import ask
from exactmarkov.solve.levels.climb import is_summit, to_summit
from exactmarkov.solve.levels.method import Problem, Values
from exactmarkov.solve.levels.methods import choose, shape, whole_shape
from exactmarkov.solve.levels.shape import Shape
from exactmarkov.solve.levels.solver import LEVELS
from exactmarkov.solve.questions.hitting import (
    AbsorptionProbabilities,
    HittingProbability,
    MeanAbsorptionTime,
    MeanExplosionTime,
    MeanHittingTime,
    Passage,
    TotalReward,
)
from exactmarkov.solve.window import moves, window

_SEARCH = 400  # states to explore before giving up on a finite set of paths


def finite_part(model: Countable, passage: Passage) -> tuple[Finite, Passage] | None:
    """Return the finite model on the states that can be visited before a stop, if there are few."""
    stops = [*passage.target, *passage.avoid]
    if (
        passage.start is None
        or model.rules.sizes
        or not all(map(model.is_concrete, [*stops, *passage.start]))
    ):
        return None
    seen, waiting = (
        dict.fromkeys([*passage.start, *stops]),
        [p for p in passage.start if p not in stops],
    )
    try:
        while waiting and len(seen) <= _SEARCH:
            fresh = [end for end in moves(model, waiting.pop(0), passage.region) if end not in seen]
            seen |= dict.fromkeys(fresh)
            waiting += fresh
    except NoClosedFormError:
        return None
    if waiting:
        return None
    index = {place: n for n, place in enumerate(sorted(seen))}
    finite = window(model, list(index), passage.region)
    weights = {weight for row in finite.weights for weight in row.values()}
    if not all(passage.region.always(weight, POSITIVE) for weight in weights):
        return None  # the graph is not the same for all the parameters
    start = {index[place]: weight for place, weight in passage.start.items()}
    return finite, Passage(
        [index[p] for p in passage.target], [index[p] for p in passage.avoid], start, passage.region
    )


@dataclass(frozen=True)
class _Paths:
    """The paths from some states until a target or a state to avoid, on one region."""

    model: Countable
    region: Region
    target: set[Node]
    avoid: set[Node]
    starts: list[tuple[Any, int]]

    @classmethod
    def of(
        cls, model: Countable, passage: Passage, starts: list[tuple[Any, int]], region: Region
    ) -> "_Paths":
        if not all(map(model.is_concrete, [*passage.target, *passage.avoid])):
            raise NoLevelsError("a target with symbols needs a birth-death model; give it a value")
        target, avoid = ({model.node(place, region) for place in places} for places in passage[:2])
        return cls(model, region, target, avoid, starts)

    def graph(self, top: int = 0) -> Shape:
        """Return the graph of the paths, with the stops and the states under `top` as low states.

        With one high state of a phase it has them all, since a method solves for them together.
        """
        stops = self.target | self.avoid
        whole = whole_shape(self.model, max([top, *(level + 1 for level, _ in stops)]))
        starts: set[Node] = set()
        for level, phase in self.starts:
            if isinstance(level, int):
                starts.add((min(level, whole.regular), phase))
            else:
                starts.update(node for node in whole.successors if node[1] == phase)
        while True:
            rising = {i for level, i in whole.following(starts, stops) if level >= whole.regular}
            high = {(k, i) for k, i in whole.successors if k >= whole.regular and i in rising}
            if high <= starts:
                return whole.part(starts, stops)
            starts |= high

    def _solve(self, graph: Shape, problem: Problem) -> Values:
        problem = problem._replace(unknown=problem.unknown - self.target - self.avoid)
        if problem.unknown:
            return choose(self.model, self.region, graph).backward(problem)
        return lambda *state: sp.Integer(_is_in(graph, problem.given, *state))

    def chances(self, discount: Expr = S.Zero) -> Values:
        """Return the probability of the target, discounted at a rate."""
        graph, given = self.graph(), dict.fromkeys(self.target, S.One)
        nothing = [S.Zero] * len(self.model.levels.tails)
        return self._solve(graph, Problem(given, graph.leading_to(self.target), nothing, discount))

    def times(self) -> Values:
        """Return the mean time to the target, which is infinite where it may be missed."""
        graph, ones = self.graph(), _ones(self.model)
        seen = {node for node in graph.successors if node[0] < graph.middle}
        endless = seen - graph.leading_to(self.target)
        if phases := graph.high(graph.successors):
            method = choose(self.model, self.region, graph)
            endless |= graph.in_band(method.escaping())
            endless |= method.heavy(ones, phases - method.escaping())
        return self._totals(graph, ones, graph.leading_to(endless), set())

    def earnings(self, reward: list[Expr]) -> Values:
        """Return the total reward before a stop, or for ever."""
        region = self.region
        rewards = [sequence(term, S.Zero, S.Infinity, region) for term in reward]
        if not all(seq.pieces[-1].first.is_Integer for seq in rewards):
            raise NoLevelsError("the reward changes at a symbolic level; give it a value")
        graph = self.graph(max(int(seq.pieces[-1].first) for seq in rewards))
        recurrent = self._recurrent(graph)
        endless = {(k, i) for k, i in recurrent if rewards[i].at(sp.Integer(k), region) != 0}
        for _, phase in recurrent.intersection(graph.band):
            if rewards[phase].pieces[-1].terms != (0,):
                endless |= self._earning_far_out(graph, phase)
        if phases := graph.high(graph.successors):
            endless |= choose(self.model, region, graph).heavy(reward, phases)
        if endless and not all(
            along(region, p.first, p.last).always(t, NONNEGATIVE)
            for seq in rewards
            for p in seq.pieces
            for t in p.terms
        ):
            raise UndecidedError(
                "the reward has both signs, or is negative, and its total does not converge "
                "absolutely"
            )
        return self._totals(graph, reward, graph.leading_to(endless), recurrent)

    def _recurrent(self, graph: Shape) -> set[Node]:
        """Return the states that a path comes back to for ever, without meeting a stop."""
        found = {node for part in graph.closed for node in part} - self.target - self.avoid
        for part in filter(graph.is_closed, graph.infinite):
            if not choose(self.model, self.region, graph).escaping() & graph.high(set(part)):
                found.update(part)
        return found

    def _earning_far_out(self, graph: Shape, phase: int) -> set[Node]:
        """Return the recurrent high states of a phase, if they are one class and so earn alike."""
        members = (node for part in graph.infinite for node in part)
        if phase not in graph.high(set(members)):
            raise NoLevelsError("it has infinitely many closed classes")
        return graph.in_band([phase])

    def _totals(
        self, graph: Shape, reward: list[Expr], infinite: set[Node], idle: set[Node]
    ) -> Values:
        """Return the total reward, given where it is infinite and where it is 0 if it is finite."""
        problem = Problem({}, graph.successors.keys() - infinite - idle, reward, S.Zero)
        if all(
            isinstance(k, int) and _is_in(graph, infinite, k, i, self.region)
            for k, i in self.starts
        ):
            return lambda *state: S.Infinity
        values = self._solve(graph, problem)
        return lambda *state: S.Infinity if _is_in(graph, infinite, *state) else values(*state)


def _is_in(graph: Shape, nodes: Collection[Node], level: Any, phase: int, region: Region) -> bool:
    """Say whether a state, whose level may be a symbol, is in a set that the window shows."""
    if isinstance(level, int) and level < graph.middle:
        return (level, phase) in nodes
    far = phase in graph.high(nodes)
    own = (k for k, i in graph.successors if i == phase and k < graph.middle)
    for k in range(1 + max((k for k in own if ((k, phase) in nodes) != far), default=-1)):
        if region.at_most(sp.sympify(level), sp.Integer(k)):
            return (k, phase) in nodes
    return far


def by_start(
    model: Countable, passage: Passage, name: str, compute: Callable[[_Paths], Values]
) -> Expr | StateMap:
    """Return the answer for a start, or the mapping from each start."""

    def solved(start: Iterable[Any], region: Region) -> Values:
        starts = [model.node(place, region) for place in start]
        return compute(_Paths.of(model, passage, starts, region))

    def mean(start: dict[Any, Expr], values: Values, region: Region) -> Expr | UndefinedError:
        def total() -> Expr:
            found = {p: region.resolve(values(*model.node(p, region), region)) for p in start}
            if S.Infinity in found.values():
                return S.Infinity
            return sp.Add(*(weight * found[place] for place, weight in start.items()))

        return outcome(region, total)

    def from_start(start: dict[Any, Expr], region: Region) -> Expr:
        """Solve once for each case of the parameters, and then split by the start."""
        cases = []
        for part, values in region.cases(partial(solved, start)):
            cases += part.cases(partial(mean, start, values))
        return joined(region, cases)

    if passage.start is not None:
        return from_start(passage.start, passage.region)
    level, layout = sp.Dummy("j"), model.levels.layout
    every = passage.region.declare([level], NONNEGATIVE, integer=True)
    terms = (from_start({layout.point(level, i): S.One}, every) for i in model.levels.phases)
    form = Form(None, tuple(term.xreplace({level: K}) for term in terms))
    return StateMap(
        Generated(passage.region, model.rules, layout, [Case(passage.region, form)]),
        passage.region,
        name,
    )


def _ones(model: Countable) -> list[Expr]:
    return [S.One] * len(model.levels.tails)


@LEVELS.answers(HittingProbability)
def _hitting_probability(model: Countable, question: HittingProbability) -> Expr | StateMap:
    passage = Passage(question.target, question.avoid, question.start, question.region)

    def chance(other: Description, way: Passage) -> Expr | StateMap:
        return ask(other, HittingProbability(way.region, way.target, way.start, way.avoid))

    if finite := finite_part(model, passage):
        return chance(*finite)
    if is_summit(model, passage):
        return to_summit(model, passage, chance)
    return by_start(model, passage, "h", _Paths.chances)


def mean_hitting_time(model: Countable, question: MeanHittingTime) -> Expr | StateMap | None:
    """Return the mean time, or None if only the law of the time can give it."""
    passage = Passage(question.target, question.avoid, question.start, question.region)
    conditional = question.conditional

    def time(other: Description, way: Passage) -> Expr | StateMap:
        return ask(
            other, MeanHittingTime(way.region, way.target, way.start, conditional, way.avoid)
        )

    if finite := finite_part(model, passage):
        return time(*finite)
    if not conditional and is_summit(model, passage):
        return to_summit(model, passage, time)
    if conditional and passage.start is not None:
        return None
    if conditional:
        raise NoLevelsError("a conditional mean needs a start")
    return by_start(model, passage, "m", _Paths.times)


@LEVELS.answers(TotalReward)
def _total_reward(model: Countable, question: TotalReward) -> Expr | StateMap:
    passage = Passage(question.target, [], question.start, question.region)
    expr = question.reward.rest
    if finite := finite_part(model, passage):
        part, way = finite
        reward = StateFunction(dict(enumerate(at_labels(expr, model.coordinates, part.states))))
        return ask(part, TotalReward(way.region, reward, way.target, way.start))
    terms = [
        expr.xreplace(dict(zip(model.coordinates, t, strict=True)))
        for t in model.levels.layout.templates
    ]
    return by_start(model, passage, "v", lambda paths: paths.earnings(terms))


@LEVELS.answers(MeanExplosionTime)
def _mean_explosion_time(model: Countable, question: MeanExplosionTime) -> Expr | StateMap:
    passage = Passage([], [], question.start, question.region)

    def compute(paths: _Paths) -> Values:
        graph = paths.graph()
        method = choose(model, paths.region, graph)
        if graph.band and method.escaping() and method.explodes():
            return paths.earnings(_ones(model))
        return lambda *state: S.Infinity

    return by_start(model, passage, "m", compute)


def _points(model: Countable, classes: Iterable[list[Node]]) -> list[Any]:
    graph = shape(model)
    if graph.main and graph.is_closed(graph.main):
        raise NoLevelsError(
            "its infinite class is closed; ask for the hitting probability or time of one of "
            "its states"
        )
    return [model.levels.layout.point(*node) for nodes in classes for node in nodes]


@LEVELS.answers(MeanAbsorptionTime)
def _mean_absorption_time(model: Countable, question: MeanAbsorptionTime) -> Expr | StateMap:
    passage = Passage([], [], question.start, question.region)
    return ask(
        model, MeanHittingTime(passage.region, _points(model, shape(model).traps), passage.start)
    )


@LEVELS.answers(AbsorptionProbabilities)
def _absorption_probabilities(model: Countable, question: AbsorptionProbabilities) -> StateMap:
    start = Start(question.start, question.region)
    ends = [_points(model, [trap]) for trap in shape(model).traps]
    labels = tuple(
        model.state(ps[0]) if len(ps) == 1 else frozenset(map(model.state, ps)) for ps in ends
    )
    values = tuple(
        ask(model, HittingProbability(start.region, points, start.weights)) for points in ends
    )
    return StateMap(Listed(labels, values, start.region), start.region, "h")
