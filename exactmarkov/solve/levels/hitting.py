"""First-step problems of a model with levels.

The graph gives the zeros and the infinities, and the model's method solves for the rest.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.signs import NONNEGATIVE
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.algebra.substitution import has_infinite_value
from exactmarkov.errors import NoClosedFormError, UndecidedError, UndefinedError
from exactmarkov.model.countable import Countable
from exactmarkov.model.description import StartLaw
from exactmarkov.model.levels import Layout, Node, NoLevelsError
from exactmarkov.model.states import Place
from exactmarkov.results.form import Form
from exactmarkov.results.generated import Generated
from exactmarkov.results.mapping import StateMap
from exactmarkov.results.reasons import Reason
from exactmarkov.series.pieces import sequence
from exactmarkov.series.sequence import Seq
from exactmarkov.series.terms import along
from exactmarkov.solve.equations import FirstStep
from exactmarkov.solve.levels.climb import by_climbing, is_climb
from exactmarkov.solve.levels.examples import examples, general_states, method_of
from exactmarkov.solve.levels.homogeneous import common_factor
from exactmarkov.solve.levels.lines import lines, powers_on_lines
from exactmarkov.solve.levels.method import Method, Problem
from exactmarkov.solve.levels.methods import choose, whole_shape
from exactmarkov.solve.levels.rates import by_phase
from exactmarkov.solve.levels.shape import Shape
from exactmarkov.solve.levels.solver import LEVELS
from exactmarkov.solve.obstacles import no_method
from exactmarkov.solve.passages.reasons import SampleSteps
from exactmarkov.solve.passages.starts import NotSolvedError, each_power, equation, from_start
from exactmarkov.solve.questions.hitting import (
    FIRST_STEP_QUESTIONS,
    LIFETIME,
    ByStart,
    FirstStepSolution,
)
from exactmarkov.solve.solver import Solution, Witness


@dataclass(frozen=True)
class _Paths:
    """The paths from some states until a stop, on one region."""

    model: Countable
    region: Region
    stops: dict[Node, Expr]  # with their values
    starts: list[tuple[Expr | int, int]]

    def _graph(self, top: int) -> Shape:
        """Return the graph of the paths, with the stops and the states under `top` as low states.

        With one high state of a phase it has them all, since a method solves for them together.
        """
        whole = whole_shape(self.model, max([top, *(level + 1 for level, _ in self.stops)]))
        starts: set[Node] = set()
        for level, phase in self.starts:
            if isinstance(level, int):
                starts.add((min(level, whole.regular), phase))
            else:
                starts.update(node for node in whole.successors if node[1] == phase)
        while True:
            rising = {i for k, i in whole.following(starts, self.stops) if k >= whole.regular}
            high = {(k, i) for k, i in whole.successors if k >= whole.regular and i in rising}
            if high <= starts:
                return whole.part(starts, self.stops)
            starts |= high

    def solved(self, reward: list[Expr], discount: Expr, must_stop: bool) -> Witness:
        """Solve for a reward in each phase. A path that meets no stop is worth ∞ if it must."""
        rewards = [sequence(term, S.Zero, S.Infinity, self.region) for term in reward]
        if not all(seq.pieces[-1].first.is_Integer for seq in rewards):
            raise NoLevelsError("the reward changes at a symbolic level; give it a value")
        graph = self._graph(max(int(seq.pieces[-1].first) for seq in rewards))
        given = {node: x for node, x in self.stops.items() if x not in (S.Zero, S.Infinity)}
        endless = {node for node, x in self.stops.items() if x is S.Infinity}
        if must_stop:
            endless |= self._missing(graph, endless)
        if not any(term != 0 for term in reward):
            unknown = graph.leading_to(given)
        elif discount != 0:
            self._require_finite_if_discounted(rewards)
            unknown = set(graph.successors)
        else:
            idle = set() if must_stop else self._recurrent(graph)
            endless |= self._earning_for_ever(graph, idle, reward, rewards, must_stop)
            unknown = graph.successors.keys() - idle
        infinite = graph.leading_to(endless)
        problem = Problem(given, unknown - infinite - self.stops.keys(), reward, discount)
        return self._values(graph, problem, infinite)

    def _require_finite_if_discounted(self, rewards: list[Seq]) -> None:
        """Under constant weights the moments of the level grow only like powers of the time."""
        is_polynomial = all(t.is_polynomial(K) for seq in rewards for t in seq.pieces[-1].terms)
        if not is_polynomial or common_factor(self.model.levels, self.region) != 1:
            raise no_method("a discounted reward")

    def _method(self, graph: Shape) -> Method:
        return choose(self.model, self.region, graph)

    def _missing(self, graph: Shape, ruinous: set[Node]) -> set[Node]:
        """Return the states from which no good stop can be reached, and those that may escape."""
        seen = {node for node in graph.successors if node[0] < graph.middle}
        escaping = self._method(graph).escaping() if graph.high(graph.successors) else ()
        return seen - graph.leading_to(self.stops.keys() - ruinous) | graph.in_band(escaping)

    def _recurrent(self, graph: Shape) -> set[Node]:
        """Return the states that a path comes back to for ever, without meeting a stop."""
        found = {node for part in graph.closed for node in part} - self.stops.keys()
        for part in filter(graph.is_closed, graph.infinite):
            if not self._method(graph).escaping() & graph.high(set(part)):
                found.update(part)
        return found

    def _earning_for_ever(
        self,
        graph: Shape,
        recurrent: set[Node],
        reward: list[Expr],
        rewards: list[Seq],
        must_stop: bool,
    ) -> set[Node]:
        """Return states that earn an infinite total; every other that does leads to one of them."""
        region = self.region
        found = {(k, i) for k, i in recurrent if rewards[i].at(sp.Integer(k), region) != 0}
        for phase in {i for _, i in recurrent.intersection(graph.band)}:
            if rewards[phase].pieces[-1].terms != (0,):
                if phase not in graph.high({node for part in graph.infinite for node in part}):
                    raise NoLevelsError("it has infinitely many closed classes")
                found |= graph.in_band([phase])  # they are one class, and so earn alike
        if phases := graph.high(graph.successors):
            method = self._method(graph)
            found |= method.heavy(reward, phases - method.escaping() if must_stop else phases)
        pieces = (piece for seq in rewards for piece in seq.pieces)
        if found and not all(
            along(region, p.first, p.last).always(t, NONNEGATIVE) for p in pieces for t in p.terms
        ):
            raise UndecidedError(
                "the reward has both signs, or is negative, and its total does not converge "
                "absolutely"
            )
        return found

    def _values(self, graph: Shape, problem: Problem, infinite: set[Node]) -> Witness:
        """Solve the equations of the finite values, unless every start has an infinite one."""
        settled = all(
            isinstance(k, int) and _is_in(graph, infinite, k, i, self.region)
            for k, i in self.starts
        )
        values = None if settled or not problem.unknown else self._method(graph).backward(problem)

        def value(place: Place, region: Region) -> Expr:
            node = self.model.node(place, region)
            if _is_in(graph, infinite, *node, region):
                return S.Infinity
            is_numbered = isinstance(node[0], int)  # a formula may be anything where unreached
            if is_numbered and (settled or not _is_in(graph, graph.successors, *node, region)):
                raise NotSolvedError
            if values is not None:
                return values(*node, region)
            given = problem.given.items()
            return next((x for stop, x in given if _is_in(graph, [stop], *node, region)), S.Zero)

        return value

    def explode(self) -> bool:
        """Say whether some of the paths make infinitely many moves in a finite time."""
        method = self._method(graph := self._graph(0))
        return bool(graph.band and method.escaping() and method.explodes())


def _is_in(
    graph: Shape, nodes: Collection[Node], level: Expr | int, phase: int, region: Region
) -> bool:
    """Say whether a state, whose level may be a symbol, is in a set that the window shows."""
    if isinstance(level, int) and level < graph.middle:
        return (level, phase) in nodes
    far = phase in graph.high(nodes)
    own = (k for k, i in graph.successors if i == phase and k < graph.middle)
    for k in range(1 + max((k for k in own if ((k, phase) in nodes) != far), default=-1)):
        if region.at_most(sp.sympify(level), sp.Integer(k)):
            return (k, phase) in nodes
    return far


def _as_reward(x: Witness, point: Place, region: Region) -> Expr:
    """Return a value, with 0 for ∞: a start that leads there has an infinite answer anyway."""

    def finite(part: Region) -> Expr:
        try:
            value = part.resolve(x(point, part))
        except NotSolvedError:
            return S.Zero
        return S.Zero if has_infinite_value(value) else value

    return answer(region, finite)


def _powers(
    model: Countable, question: FirstStepSolution, start: StartLaw, region: Region
) -> list[Witness]:
    """Return x, Gx, … at the states that a start leads to."""
    boundary, reward, discount, otherwise = question.problem
    stops = {model.node(place, region): value for place, value in boundary.items()}
    paths = _Paths(model, region, stops, [model.node(place, region) for place in start])
    if question.problem == LIFETIME and not paths.explode():
        return [lambda place, part: S.Infinity]
    terms = [model.levels.layout.along(reward.rest, phase) for phase in model.levels.phases]
    powers = [paths.solved(terms, discount, otherwise is S.Infinity and discount == 0)]

    paths = replace(paths, stops=dict.fromkeys(stops, S.Zero))
    for _ in range(question.sums):
        terms = list(by_phase(model.levels.layout, region, partial(_as_reward, powers[-1])))
        powers.append(paths.solved(terms, S.Zero, must_stop=False))
    return powers


@LEVELS.answers(*FIRST_STEP_QUESTIONS)
def _first_step(model: Countable, question: FirstStepSolution) -> Solution[ByStart] | None:
    boundary, reward, _, otherwise = question.problem
    if reward.table or otherwise not in (S.Zero, S.Infinity):
        raise no_method("such first-step equations")
    if lines(model):
        layout = model.levels.layout
        return on_levels(model, layout, question, lambda _, r: powers_on_lines(model, question, r))
    if is_climb(model, question):
        return by_climbing(model, question)
    if not all(map(model.is_concrete, boundary)):
        return None  # a target that is a symbol needs zones

    return on_levels(model, model.levels.layout, question, partial(_powers, model, question))


def on_levels(
    model: Countable,
    layout: Layout,
    question: FirstStepSolution,
    powers: Callable[[StartLaw, Region], list[Witness]],
) -> Solution[ByStart]:
    """Return the answer for the start, or the mapping from each start, given x, Gx, …."""
    region = question.region

    def solution(start: StartLaw, part: Region) -> Solution[Expr]:
        return from_start(question, start, part, partial(powers, start))

    if question.start is not None:
        return solution(question.start, region)
    try:
        terms = by_phase(layout, region, lambda point, part: solution({point: S.One}, part).value)
    except UndefinedError:
        raise NoClosedFormError("from some states there is no value; give a start") from None
    entries = Generated(region, model.rules, layout, [Case(region, Form(None, terms))])
    values = StateMap(entries, region, question.letter)

    def witness(power: int, place: Place, part: Region) -> Expr:
        return part.resolve(powers({place: S.One}, part)[power](place, part))

    witnesses = each_power(question, witness)
    return Solution(values, lambda: [_samples(model, question.problem, values, region)], witnesses)


def _samples(model: Countable, problem: FirstStep, values: StateMap, region: Region) -> Reason:
    stops = filter(model.is_concrete, problem.boundary)
    top = max((int(model.node(stop, region)[0]) for stop in stops), default=0)
    equations = examples(model, region, partial(equation, model, problem), top)
    return SampleSteps(problem, values, region, equations, method_of(model), general_states(model))
