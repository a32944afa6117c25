"""First-step problems in which each start leads to finitely many states.

Their equations have one solution if there is a discount, or if every state leads to the boundary
or to an absorbing state.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations, permutations, product

import sympy as sp
from sympy import Expr, S
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.atoms import has_no_value
from exactmarkov.algebra.field import cancel
from exactmarkov.algebra.regions.conditions import where
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import NONPOSITIVE, POSITIVE
from exactmarkov.algebra.spelling.piecewise import simplified
from exactmarkov.algebra.substitution import has_infinite_value, substitute
from exactmarkov.model.countable import Countable
from exactmarkov.model.descent import descends
from exactmarkov.model.events import is_set, union
from exactmarkov.model.functions import StateFunction
from exactmarkov.model.generator import Action, applied
from exactmarkov.model.jumps import jumps
from exactmarkov.model.polytopes import Polytope
from exactmarkov.model.states import Coordinates, Place
from exactmarkov.results.mapping import StateMap
from exactmarkov.results.on_demand import OnDemand, Tabulated
from exactmarkov.solve.engine import ask
from exactmarkov.solve.equations import FirstStep
from exactmarkov.solve.fitted.samples import MISHAPS, Fit, Sample, Samples, is_fittable
from exactmarkov.solve.moments.terms import has_value
from exactmarkov.solve.passages.starts import from_start
from exactmarkov.solve.questions.hitting import (
    FIRST_STEP_QUESTIONS,
    ByStart,
    FirstStepSolution,
    HittingProbability,
    MeanAbsorptionTime,
    MeanHittingTime,
    TotalReward,
    time_until,
)
from exactmarkov.solve.solver import Solution, Solver, Witness


class _OnSets(Solver[Countable]):
    restates = True


FITTED: Solver[Countable] = Solver("a fitted formula", lambda m: m if is_fittable(m) else None)
#: The same, for targets that are entered at too many states to list.
FITTED_ON_SETS = _OnSets(FITTED.name, FITTED.structure)


@dataclass(frozen=True)
class _Problem:
    """A first-step problem in the point of an action. Of several `stops`, the first counts."""

    action: Action
    samples: Samples
    stops: Sequence[tuple[Expr, Boolean]]  # a value, and where it is given
    reward: Expr
    discount: Expr

    def _is_stop(self, place: Coordinates, region: Region) -> bool:
        return any(region.decide(self.action.at(when, place)) for _, when in self.stops)

    def _on_sample(self, sample: Sample) -> dict[int, Expr]:
        """Return the solution at the states that are no stops."""
        given = sp.Piecewise(
            *((x, when) for x, when in self.stops if x is not S.NaN), (S.NaN, True)
        )
        given, reward, discount = substitute(
            sp.Tuple(given, self.reward, self.discount), sample.values
        )
        values = (self.action.at(given, point) for point in sample.points)
        boundary = {n: value for n, value in enumerate(values) if value is not S.NaN}
        inner = [n for n in range(len(sample.points)) if n not in boundary]
        rewards = StateFunction({n: self.action.at(reward, sample.points[n]) for n in inner})
        if any(map(has_no_value, rewards.table.values())):
            return dict.fromkeys(inner, S.NaN)
        problem = FirstStep(boundary, rewards, discount)
        found = ask(sample.model, FirstStepSolution(sample.model.domain, problem))
        return {n: found.entries.get(n) for n in inner}

    def _is_solved_by(self, x: Expr, region: Region) -> bool:
        """Say whether a formula has a value at a general state, and satisfies its equation."""
        action = self.action
        here = action.model.reduced(action.point, region)
        if self._is_stop(here, region):
            return True
        value = region.resolve(action.at(x, here))
        change = applied(action.model.rules, partial(action.at, x), here, region)
        rest = region.resolve(change + action.at(self.reward, here) - self.discount * value)
        return has_value(value, region) and region.is_always_zero(cancel(rest, region))

    def solution(self) -> Expr | None:
        """Return a formula that is proved to solve the equations."""
        if (formula := self.samples.formula(self._on_sample, harmonic=True)) is None:
            return None
        x = simplified(sp.Piecewise(*self.stops, (formula, True)), self.action.states)
        return x if self.action.states.everywhere(partial(self._is_solved_by, x)) else None

    def has_one_solution(self, centres: Sequence[Coordinates]) -> bool:
        """Prove that each state leads to a stop, unless there is a discount."""
        action = self.action
        if self.discount != 0:
            return action.states.always(self.discount, POSITIVE)
        return any(
            descends([action.model.rules], action.point, action.states, rank, self._is_stop)
            for rank in self._ranks(centres)
        )

    def _ranks(self, centres: Sequence[Coordinates]) -> Iterator[Sequence[Expr]]:
        """Yield the coordinates in each order and direction, and the distances to some states."""
        variables = self.samples.polytope.variables
        for signs in product((1, -1), repeat=len(variables)):
            yield from permutations(map(sp.Mul, signs, variables))
        for centre in centres:
            yield [sum(abs(x - y) for x, y in zip(self.action.point, centre, strict=True))]


def _never_rises(action: Action, region: Region) -> bool:
    """Say whether no move raises the total of the coordinates."""
    here = action.model.reduced(action.point, region)
    return all(
        region.holds(sp.expand(sp.Add(*jump.at(end).target) - sp.Add(*here)), NONPOSITIVE)
        for jump in jumps(action.model.rules, here, region)
        for end in (jump.first, jump.last)
    )


def _samples(action: Action, region: Region, problem: FirstStep) -> Samples | None:
    """Return the models to fit, if each start leads to finitely many states."""
    model, point = action.model, action.point
    assert isinstance(model, Countable)
    if (polytope := Polytope.of(model.where_at(point), point)) is None:
        return None
    if not polytope.is_bounded:
        has_floor = all(low.is_Integer and low >= 0 for low, _ in model.rules.box)
        if not (has_floor and action.states.everywhere(partial(_never_rises, action))):
            return None
    given = sp.Tuple(*_stops(action, problem), _reward(action, problem), problem.discount)
    return Samples(model, region, point, polytope, frozenset(given.free_symbols - set(point)))


def _is_at(action: Action, place: Place) -> Boolean:
    """Return the condition that the point is at a place, or in a set."""
    return action.adopted(union(action.model, [place]).condition_on(action.model))


def _stops(action: Action, problem: FirstStep) -> list[tuple[Expr, Boolean]]:
    """Return the boundary. It has no value where a target and a set to avoid overlap."""
    stops = {place: (value, _is_at(action, place)) for place, value in problem.boundary.items()}
    pairs = ((stops[a], stops[b]) for a, b in combinations(stops, 2) if is_set(a) or is_set(b))
    return [*((S.NaN, one & other) for (x, one), (y, other) in pairs if x != y), *stops.values()]


def _reward(action: Action, problem: FirstStep) -> Expr:
    reward = problem.reward
    table = ((x, _is_at(action, place)) for place, x in reward.table.items())
    return sp.Piecewise(*table, (action.adopted(reward.rest), True))


def _absorbing(action: Action) -> Boolean:
    """Return the condition that no move leaves a general state."""
    model = action.model

    def is_still(part: Region) -> bool:
        here = model.reduced(action.point, part)
        singly = (replace(model.rules, moves=(move,)) for move in model.rules.moves)
        moves = (jump for one in singly for jump in jumps(one, here, part))
        return all(part.vanishes(jump.leaving(here, part)) for jump in moves)

    return where(action.states, action.states.cases(is_still))


def _powers(action: Action, question: FirstStepSolution, until_absorbed: bool) -> list[Expr] | None:
    """Return x, Gx, … as formulas. An absorbing state is a stop, at which nothing may be earned."""
    problem = question.problem
    if (samples := _samples(action, question.region, problem)) is None:
        return None
    absorbing = _absorbing(action) if problem.discount == 0 else S.false
    stops = [*_stops(action, problem), (S.Zero if until_absorbed else problem.otherwise, absorbing)]
    posed = _Problem(action, samples, stops, _reward(action, problem), problem.discount)
    on_boundary = sp.Or(*(when for _, when in stops[:-1]))

    def is_finite(part: Region) -> bool:
        if part.decide(on_boundary):
            return not has_infinite_value(part.resolve(sp.Piecewise(*posed.stops)))
        if until_absorbed or not part.decide(absorbing):
            return True
        return posed.stops[-1][0] == 0 and part.vanishes(posed.reward)

    powers: list[Expr] = []
    for _ in range(question.sums + 1):
        if not action.states.everywhere(is_finite) or (x := posed.solution()) is None:
            return None
        powers.append(x)
        posed = replace(posed, stops=[(S.Zero, when) for _, when in stops], reward=x)
    centres = [place for place in problem.boundary if not is_set(place)]
    return powers if posed.has_one_solution(centres) else None


@FITTED.answers(*FIRST_STEP_QUESTIONS)
def _first_step(
    model: Countable, question: FirstStepSolution, until_absorbed: bool = False
) -> Solution[ByStart] | None:
    region, action = question.region, Action(model, question.region)
    try:
        powers = _powers(action, question, until_absorbed)
    except MISHAPS:
        return None
    if powers is None:
        return None

    def witness(x: Expr, place: Place, part: Region) -> Expr:
        return part.resolve(action.at(x, place))

    def reasons() -> list[Fit]:
        return [Fit(model, action.in_coordinates(powers[0]), question.letter)]

    witnesses: list[Witness] = [partial(witness, x) for x in powers]
    if question.start is not None:
        found = from_start(question, question.start, region, lambda _: witnesses)
        return replace(found, reasons=reasons)
    if question.sums:
        return None
    function = StateFunction({}, action.at(powers[0], model.variables), model.variables)
    values = StateMap(OnDemand(model, region, Tabulated(function)), region, question.letter)
    return Solution(values, reasons, witnesses)


@FITTED.answers(MeanAbsorptionTime)
def _absorption_time(model: Countable, question: MeanAbsorptionTime) -> Solution[ByStart] | None:
    """If every state leads to an absorbing one, those are the closed classes."""
    asked = FirstStepSolution(question.region, time_until([]), question.start, "m")
    return _first_step(model, asked, until_absorbed=True)


@FITTED_ON_SETS.answers(HittingProbability, MeanHittingTime, TotalReward)
def _to_a_set(
    model: Countable, question: HittingProbability | MeanHittingTime | TotalReward
) -> Solution[ByStart] | None:
    problem, start = question.equations(model), question.start
    if problem is None or problem.reward.gross is not None or any(map(is_set, start or ())):
        return None
    letter = "h" if isinstance(question, HittingProbability) else "m"
    return _first_step(model, FirstStepSolution(question.region, problem, start, letter))
