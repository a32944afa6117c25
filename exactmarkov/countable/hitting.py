"""Hitting probabilities, times and rewards of a countable model, as minimal solutions.

The graph gives the zeros and the infinities; the model's method solves for the rest. Where only
finitely many states matter, the finite model on them answers instead, whatever the structure.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import sympy as sp
from sympy import Expr, S

from exactmarkov import limits, questions
from exactmarkov.algebra.names import K
from exactmarkov.algebra.piecewise import answer
from exactmarkov.algebra.region import Case, Region
from exactmarkov.algebra.signs import NONNEGATIVE
from exactmarkov.countable.method import Problem, Values
from exactmarkov.countable.methods import choose, shape
from exactmarkov.countable.shape import Shape
from exactmarkov.countable.summit import is_summit, to_summit
from exactmarkov.errors import NoClosedFormError, UndecidedError
from exactmarkov.model.countable import Countable
from exactmarkov.model.description import Start
from exactmarkov.model.finite import Finite
from exactmarkov.model.levels import Node, NoLevelsError
from exactmarkov.nearby import moves, window
from exactmarkov.questions import Passage
from exactmarkov.results.entries import Listed
from exactmarkov.results.form import Form
from exactmarkov.results.generated import Generated
from exactmarkov.results.mapping import StateMap
from exactmarkov.series.pieces import sequence
from exactmarkov.series.terms import along

_HIGHEST = 2_000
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
        target, avoid = (
            {_node(model, place, region) for place in places} for places in passage[:2]
        )
        return cls(model, region, target, avoid, starts)

    def _graph(self, top: int = 0) -> tuple[Shape, set[Node]]:
        """Return a window that shows the stops and a level, and the states that paths can visit."""
        stops = self.target | self.avoid
        top = max([top, *(level + 1 for level, _ in stops)])
        limits.require(top, _HIGHEST, "the level of a target, or of a change in a reward,")
        graph = self.model.domain.remember(
            ("shape", self.model, top), lambda: Shape(self.model.levels, top)
        )
        inside = [
            (k, phase)
            for level, phase in self.starts
            for k in (
                [level] if isinstance(level, int) and level < graph.middle else range(graph.middle)
            )
        ]
        inside = [node for node in inside if node in graph.successors]
        visited = graph.following(inside, stops)
        rising = {phase for level, phase in graph.band if (level, phase) in visited}
        return graph, visited | {
            n for n in graph.successors if n[0] >= graph.top and n[1] in rising
        }

    def _solve(
        self,
        graph: Shape,
        given: dict[Node, Expr],
        unknown: set[Node],
        reward: list[Expr],
        discount: Expr = S.Zero,
    ) -> Values:
        unknown = unknown - self.target - self.avoid
        if not unknown:
            return lambda level, phase: self._pick(
                graph, level, phase, lambda node: given.get(node, S.Zero)
            )
        return choose(self.model, self.region).backward(
            Problem(given, unknown, reward, discount, graph)
        )

    def _pick(self, graph: Shape, level: Any, phase: int, value: Callable[[Node], Any]) -> Any:
        """Apply a test on the window to a level that may be a symbol; high levels are alike."""
        high = value((graph.middle - 1, phase))
        last = max(
            (
                k
                for k in range(graph.middle)
                if (k, phase) in graph.successors and value((k, phase)) != high
            ),
            default=-1,
        )
        return next(
            (
                value((k, phase))
                for k in range(last + 1)
                if self.region.at_most(sp.sympify(level), sp.Integer(k))
            ),
            high,
        )

    def chances(self, discount: Expr = S.Zero) -> Values:
        """Return the probability of the target, discounted at a rate."""
        graph, visited = self._graph()
        possible = graph.leading_to(self.target, self.avoid) & visited
        return self._solve(
            graph,
            dict.fromkeys(self.target, S.One),
            possible,
            [S.Zero] * len(self.model.levels.tails),
            discount,
        )

    def earnings(self, reward: list[Expr], must_hit: bool) -> Values:
        """Return the total reward before a stop; with `must_hit`, ∞ where there may be none."""
        region, stops = self.region, self.target | self.avoid
        rewards = [sequence(term, S.Zero, S.Infinity, region) for term in reward]
        if not all(seq.pieces[-1].first.is_Integer for seq in rewards):
            raise NoLevelsError("the reward changes at a symbolic level; give it a value")
        graph, visited = self._graph(max(int(seq.pieces[-1].first) for seq in rewards))
        endless = set(self.avoid) if must_hit else set()
        idle = {node for trap in graph.traps if stops.isdisjoint(trap) for node in trap}
        endless |= {node for node in idle if rewards[node[1]].at(sp.Integer(node[0]), region) != 0}
        if phases := graph.high(visited):
            method = choose(self.model, region)
            lost = method.fate().escaping if must_hit else frozenset()
            heavy = lost | method.heavy(reward, phases - lost)
            endless |= {node for node in method.sources(graph) if node[1] in heavy}
            if (
                not must_hit
                and graph.main
                and graph.is_closed(graph.main)
                and stops.isdisjoint(graph.main)
                and not method.fate().escaping & graph.high(set(graph.main))
            ):
                endless |= {
                    node
                    for node in graph.main
                    if rewards[node[1]].at(sp.Integer(node[0]), region) != 0
                }
                idle |= set(graph.main)
        if must_hit:
            endless |= {node for node in visited if node[0] < graph.middle} - graph.leading_to(
                self.target, self.avoid
            )
        infinite = graph.leading_to(endless, stops)
        if infinite & visited and not all(
            along(region, p.first, p.last).always(t, NONNEGATIVE)
            for seq in rewards
            for p in seq.pieces
            for t in p.terms
        ):
            raise UndecidedError(
                "the reward has both signs, or is negative, and its total does not converge "
                "absolutely"
            )
        values = self._solve(graph, {}, visited - infinite - idle, reward)
        return lambda level, phase: (
            S.Infinity
            if self._pick(graph, level, phase, infinite.__contains__)
            else values(level, phase)
        )


def _node(model: Countable, place: Any, region: Region) -> Any:
    if (node := model.levels.layout.node(place, region)) is None:
        raise NoLevelsError("some phases have only finitely many states")
    return node


def by_start(
    model: Countable, passage: Passage, name: str, compute: Callable[[_Paths], Values]
) -> Expr | StateMap:
    """Return the answer for a start, or the mapping from each start."""

    def mean(weights: dict[Any, Expr], region: Region) -> Expr:
        starts = [_node(model, place, region) for place in weights]
        values = compute(_Paths.of(model, passage, starts, region))
        found = [region.resolve(values(*node)) for node in starts]
        return (
            S.Infinity
            if S.Infinity in found
            else sp.Add(*(w * v for w, v in zip(weights.values(), found, strict=True)))
        )

    if passage.start is not None:
        return answer(passage.region, partial(mean, passage.start))
    level, layout = sp.Dummy("j"), model.levels.layout
    every = passage.region.declare([level], NONNEGATIVE, integer=True)
    terms = (
        answer(every, partial(mean, {layout.point(level, phase): S.One}))
        for phase in model.levels.phases
    )
    form = Form(None, tuple(term.xreplace({level: K}) for term in terms))
    return StateMap(
        Generated(passage.region, model.rules, layout, [Case(passage.region, form)]),
        passage.region,
        name,
    )


def _ones(model: Countable) -> list[Expr]:
    return [S.One] * len(model.levels.tails)


@questions.hitting_probability.register
def _hitting_probability(model: Countable, passage: Passage) -> Expr | StateMap:
    if finite := finite_part(model, passage):
        return questions.hitting_probability(*finite)
    if is_summit(model, passage):
        return to_summit(model, passage, questions.hitting_probability)
    return by_start(model, passage, "h", _Paths.chances)


@questions.mean_hitting_time.register
def _mean_hitting_time(model: Countable, passage: Passage, conditional: bool) -> Expr | StateMap:
    if finite := finite_part(model, passage):
        return questions.mean_hitting_time(*finite, conditional)
    if not conditional and is_summit(model, passage):
        return to_summit(model, passage, lambda m, way: questions.mean_hitting_time(m, way, False))
    if conditional and passage.start is not None:
        return questions.hitting_time(model, passage).conditional_mean()  # type: ignore[attr-defined]
    if conditional:
        raise NoLevelsError("a conditional mean needs a start")
    return by_start(model, passage, "m", lambda paths: paths.earnings(_ones(model), True))


@questions.total_reward.register
def _total_reward(model: Countable, passage: Passage, reward: object) -> Expr | StateMap:
    expr, region = model.function(reward, passage.region)
    passage = passage._replace(region=region)
    if finite := finite_part(model, passage):
        values = [
            expr.xreplace(
                dict(
                    zip(
                        model.coordinates,
                        map(sp.Integer, s if isinstance(s, tuple) else (s,)),
                        strict=True,
                    )
                )
            )
            for s in finite[0].states
        ]
        return questions.total_reward(*finite, values)
    terms = [
        expr.xreplace(dict(zip(model.coordinates, t, strict=True)))
        for t in model.levels.layout.templates
    ]
    return by_start(model, passage, "v", lambda paths: paths.earnings(terms, False))


@questions.mean_explosion_time.register
def _mean_explosion_time(model: Countable, passage: Passage) -> Expr | StateMap:
    def compute(paths: _Paths) -> Values:
        method = choose(model, paths.region)
        if method.fate().escaping and method.explodes():
            return paths.earnings(_ones(model), False)
        return lambda level, phase: S.Infinity

    return by_start(model, passage, "m", compute)


def _points(model: Countable, classes: Iterable[list[Node]]) -> list[Any]:
    graph = shape(model)
    if graph.main and graph.is_closed(graph.main):
        raise NoLevelsError(
            "its infinite class is closed; ask for the hitting probability or time of one of "
            "its states"
        )
    return [model.levels.layout.point(*node) for nodes in classes for node in nodes]


@questions.mean_absorption_time.register
def _mean_absorption_time(model: Countable, passage: Passage) -> Expr | StateMap:
    return _mean_hitting_time(
        model, passage._replace(target=_points(model, shape(model).traps)), False
    )


@questions.absorption_probabilities.register
def _absorption_probabilities(model: Countable, start: Start) -> StateMap:
    ends = [_points(model, [trap]) for trap in shape(model).traps]
    labels = tuple(
        model.state(ps[0]) if len(ps) == 1 else frozenset(map(model.state, ps)) for ps in ends
    )
    values = tuple(
        _hitting_probability(model, Passage(points, [], start.weights, start.region))
        for points in ends
    )
    return StateMap(Listed(labels, values, start.region), start.region, "h")
