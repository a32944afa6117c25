"""First-step problems on zones.

The graph gives the zeros and the infinities, and shows that the other equations have one solution.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.regions.conditions import describe
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.roots.implicit import ImplicitRoot
from exactmarkov.algebra.substitution import has_infinite_value
from exactmarkov.errors import NoClosedFormError, UndecidedError, UndefinedError
from exactmarkov.model.states import Place
from exactmarkov.results.mapping import StateMap
from exactmarkov.results.reasons import Reason
from exactmarkov.solve.classes.reasons import GeneralCase
from exactmarkov.solve.equations import FirstStep
from exactmarkov.solve.passages.reasons import SampleSteps
from exactmarkov.solve.passages.starts import (
    NotSolvedError,
    case_at,
    each_power,
    equation,
    extended_sum,
    from_start,
    mean_over,
)
from exactmarkov.solve.questions.hitting import FIRST_STEP_QUESTIONS, ByStart, FirstStepSolution
from exactmarkov.solve.sized.axis import Axis, OutOfReachError
from exactmarkov.solve.sized.cutting import Cutting
from exactmarkov.solve.sized.examples import Recurrences, examples, general_states, most_general
from exactmarkov.solve.sized.graph import Graph
from exactmarkov.solve.sized.rows import Edge, Node, Rows, Zone, at_level
from exactmarkov.solve.sized.solver import ZONES
from exactmarkov.solve.sized.tables import Table, entries
from exactmarkov.solve.sized.tails import Entrance, Tail, censored, tails
from exactmarkov.solve.sized.values import Values, solution
from exactmarkov.solve.solver import Solution, Witness

_OF_A_TAIL = 16  # the work for each formula of a tail


@dataclass(frozen=True)
class _Paths:
    """One problem on the zones of a cutting, whose stops are its boundary."""

    cutting: Cutting
    problem: FirstStep
    reward: Witness

    @property
    def region(self) -> Region:
        return self.cutting.region

    @cached_property
    def given(self) -> dict[Zone, Expr]:
        """The values on the boundary. Of two symbols that are one state, the first counts."""
        pairs = zip(self.cutting.stopped, self.problem.boundary.values(), strict=True)
        return {zone: self.region.reduce(value) for zone, value in reversed(list(pairs))}

    @cached_property
    def rewards(self) -> dict[Zone, Expr]:
        """The reward on each zone. An infinite one counts as 0: the answer is infinite anyway."""

        def at(zone: Zone, level: Expr, part: Region) -> Expr:
            value = part.resolve(self.reward(self.cutting.axis.point(zone.phase, level), part))
            return S.Zero if has_infinite_value(value) else part.reduce(value)

        earning = (z for z in self.cutting.rows.zones if z.is_real and z not in self.given)
        return {zone: self.cutting.on(zone, partial(at, zone)) for zone in earning}

    @cached_property
    def tails(self) -> list[Tail]:
        return tails(self.cutting.rows, self.region)

    @cached_property
    def beyond(self) -> dict[Zone, tuple[Expr, list[Edge]]]:
        """For each zone of a tail, what is earned in the tail, and the chance of each exit."""
        found, discount = {}, self.region.reduce(self.problem.discount)
        for tail in self.tails:
            earned = tail.earned(self.rewards, self.problem._replace(discount=discount))
            chances = {end: tail.chances(end, discount) for end in tail.exits}
            formulas = sp.Tuple(*(x for each in (earned, *chances.values()) for x in each.values()))
            if formulas.has(ImplicitRoot):
                raise OutOfReachError("far out it has a characteristic root of degree 3 or more")
            self.cutting.axis.spend(_OF_A_TAIL * len(formulas), formulas)
            for zone in tail.zones:
                found[zone] = earned[zone], [Edge(*end, x[zone]) for end, x in chances.items()]
        return found

    def through(self, node: Node, region: Region) -> tuple[Expr, list[Edge]]:
        """Return the same from one level of a tail."""

        def here(expr: Expr) -> Expr:
            return region.resolve(region.reduce(at_level(expr, node.level)))

        earned, exits = self.beyond[node.zone]
        chances = (edge._replace(weight=here(edge.weight)) for edge in exits)
        return here(earned), list(chances)

    @cached_property
    def rows(self) -> Rows:
        """The equations without the tails, and with the discount."""

        def exits(node: Node) -> list[Edge]:
            edges = self.through(node, self.region)[1]
            return [edge for edge in edges if not self.region.vanishes(edge.weight)]

        rows = censored(self.cutting.rows, exits, self.tails)
        discount = self.region.reduce(self.problem.discount)
        diagonal = {z: x + discount if z.is_real else x for z, x in rows.diagonal.items()}
        return replace(rows, diagonal=diagonal)

    def side(self, zone: Zone) -> Expr:
        if isinstance(zone.phase, Entrance):
            return self.through(Node(zone.phase.zone, zone.first), self.region)[0]
        return self.rewards.get(zone, S.Zero)

    @cached_property
    def graph(self) -> Graph:
        return Graph(self.rows)

    @cached_property
    def leaks(self) -> set[Zone]:
        """The zones from which a path may end other than at a stop: by discount, or far out."""
        if not self.region.vanishes(self.problem.discount):
            return set(self.rows.zones)
        return {
            zone
            for (zone, _), edges in self.rows.particular.items()
            if isinstance(zone.phase, Entrance)
            and not self.region.vanishes(1 - sp.Add(*(edge.weight for edge in edges)))
        }

    @cached_property
    def infinite(self) -> set[Zone]:
        """The zones on which the solution is infinite."""
        graph, zones = self.graph, self.rows.zones
        sources = {
            zone for zone in zones if has_infinite_value(self.given.get(zone, self.side(zone)))
        }
        good = [zone for zone in zones if zone in self.given and zone not in sources]
        ending = graph.may_lead_to([*good, *self.leaks])
        trapped = [zone for zone in zones if zone not in ending]
        if self.problem.otherwise is S.Infinity:
            sources.update(trapped)
        else:
            for part in filter(graph.is_closed, graph.components()):
                if part <= set(trapped):
                    sources |= self._earning_for_ever(part)
        self.cutting.require_paths(self.rows, graph.may_lead_to(sources), sources)
        return graph.may_lead_to(sources)

    def _earning_for_ever(self, part: set[Zone]) -> set[Zone]:
        """Return the zones of a closed set that have a reward, if that makes the total infinite."""
        earning = {zone for zone in part if not self.region.is_always_zero(self.side(zone))}
        for zone in earning:
            if self.cutting.sign(zone, self.side(zone)) < 0:
                raise UndecidedError("the reward is negative on a closed class")
        if earning:
            self.cutting.require_paths(self.rows, part, earning)
        return earning

    @cached_property
    def values(self) -> Values:
        """The values that are neither given, nor infinite, nor 0 for want of anything to earn."""
        zones = [zone for zone in self.rows.zones if zone not in self.infinite]
        earning = (z for z in zones if self.given.get(z, self.side(z)) != 0)
        unknown = self.graph.may_lead_to(earning) - self.infinite - self.given.keys()
        outside = [zone for zone in zones if zone not in unknown]
        self.cutting.require_paths(self.rows, unknown, [*outside, *self.leaks])
        return solution(self.cutting, self.rows.on(unknown), self.side, self.given)

    def at(self, node: Node, region: Region) -> Expr:
        """Return the solution at a level of a zone."""
        zone, level = node
        if zone in self.given:
            return self.given[zone]
        if zone in self.beyond:
            earned, exits = self.through(node, region)
            chances = {Node(zone, level): chance for zone, level, chance in exits}
            return extended_sum(earned, mean_over(chances, self.at, region))
        if zone not in self.rows.diagonal:
            raise NotSolvedError
        if zone in self.infinite:
            return S.Infinity
        return self.values.at(zone, level, region) if zone in self.values.formulas else S.Zero

    def __call__(self, place: Place, region: Region) -> Expr:
        return self.at(self.cutting.node(place, region), region)


def _solved(problem: FirstStep, reward: Witness, cutting: Cutting) -> _Paths:
    """Do all the work that may cut the levels further."""
    paths = _Paths(cutting, problem, reward)
    _ = paths.values, paths.beyond
    return paths


def _powers(axis: Axis, question: FirstStepSolution, region: Region) -> list[_Paths]:
    """Return x, Gx, …, each on zones at least as fine as those of the one before."""
    problem = question.problem
    starts = None if question.start is None else list(question.start)
    cutting = Cutting(axis, region, starts, list(problem.boundary))
    reward: Witness = lambda place, _: problem.reward.at(place)  # noqa: E731
    powers: list[_Paths] = []
    for _ in range(question.sums + 1):
        paths = cutting.run(partial(_solved, problem, reward))
        powers.append(paths)
        cutting, reward = paths.cutting, paths
        problem = FirstStep(dict.fromkeys(problem.boundary, S.Zero))
    return powers


def _is_all_tail(axis: Axis, problem: FirstStep) -> bool:
    """Say whether a problem is of the kind that its tail would be handed on as."""
    model = axis.model
    if model.rules.sizes or not all(map(model.is_concrete, problem.boundary)):
        return False
    is_half_line = sum(bool(end.is_infinite) for end in model.rules.box[axis.position]) == 1
    return is_half_line and all(move.spread is None for move in model.rules.moves)


@ZONES.answers(*FIRST_STEP_QUESTIONS)
def _first_step(axis: Axis, question: FirstStepSolution) -> Solution[ByStart] | None:
    region, problem = question.region, question.problem
    if problem.reward.table or problem.otherwise not in (S.Zero, S.Infinity):
        return None
    if _is_all_tail(axis, problem):
        return None
    solving = partial(_powers, axis, question)
    if question.start is not None:
        return from_start(question, question.start, region, solving)

    def table(part: Region) -> tuple[list[_Paths], Table]:
        powers = solving(part)
        return powers, powers[-1].cutting.run(partial(_table, question, powers))

    try:
        cases = region.cases(table)
    except UndefinedError:
        raise NoClosedFormError("from some states there is no value; give a start") from None

    def witness(power: int, place: Place, part: Region) -> Expr:
        return part.resolve(case_at(cases, region, part)[0][power](place, part))

    tables = [Case(part, found) for part, (_, found) in cases]
    values = StateMap(entries(axis, region, tables, summable=False), region, question.letter)

    def reasons() -> Iterator[Reason]:
        general, (powers, _) = most_general(cases)
        cutting = powers[0].cutting
        equations = examples(cutting, region, partial(equation, axis.model, problem))
        yield GeneralCase(describe(general, within=region))
        yield SampleSteps(problem, values, region, equations, Recurrences, general_states(cutting))

    return Solution(values, reasons, each_power(question, witness))


def _table(question: FirstStepSolution, powers: Sequence[Witness], cutting: Cutting) -> Table:
    """Return the answer from a general state of each zone."""

    def value(zone: Zone, level: Expr, part: Region) -> Expr:
        place = cutting.axis.point(zone.phase, level)
        return question.combined((part.resolve(x(place, part)) for x in powers), part)

    return {zone: cutting.on(zone, partial(value, zone)) for zone in cutting.beginnings}
