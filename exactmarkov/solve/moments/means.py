"""The mean of a function of the state at a time, and in the long run."""

from dataclasses import replace
from functools import partial

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra import names
from exactmarkov.algebra.field import Field, coefficients_in, factored
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.conditions import describe
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import NONNEGATIVE, POSITIVE, ZERO
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.linear.spectrum import Pencil
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.countable import Countable
from exactmarkov.model.description import StartLaw
from exactmarkov.model.generator import Action, AtPoint
from exactmarkov.model.rules import Move
from exactmarkov.model.states import Place, as_point
from exactmarkov.results.reasons import Reason
from exactmarkov.solve.moments import recurrences
from exactmarkov.solve.moments.closure import closure
from exactmarkov.solve.moments.growth import why_finite
from exactmarkov.solve.moments.invariants import Invariant, clock, conserved
from exactmarkov.solve.moments.reasons import MomentEquations
from exactmarkov.solve.moments.solver import MOMENTS
from exactmarkov.solve.moments.terms import Terms, formula_of, has_value
from exactmarkov.solve.passages.starts import case_at, mean_over
from exactmarkov.solve.questions.moments import LateMean, MeanAt
from exactmarkov.solve.solver import Solution
from exactmarkov.transforms.inversion import FREQUENCY, inverse, original_at
from exactmarkov.transforms.persistence import final_value

_MULTIPLIED_OUT = 4  # for display: steps
_STEPS = names.dummy("n", "steps that a clock has counted")


class Moments:
    """The closed equations for the mean of a function from one place. It may split the region."""

    def __init__(
        self, model: BirthDeath | Countable, function: AtPoint, place: Place, region: Region
    ) -> None:
        self.model, self.region = model, region
        self.start = as_point(model.reduced(place, region))
        timed = region.declare([_STEPS], NONNEGATIVE, integer=True)
        action = Action(_with_idle_moves(model, region), timed)
        counting = clock(action)
        self.last = counting.steps_left(self.start) if counting else S.Infinity  # of the steps
        self.fixed: list[tuple[Expr, Expr]] = []
        for invariant in [*conserved(model.rules), *filter(None, [counting])]:
            action = self._fixing(action, invariant)
        self.action, terms = action, Terms(action, region)
        asked = terms.of(function(action.point))
        if self.last is not S.Infinity and not region.vanishes(self.last):
            running = action.states.meet(self.last - _STEPS, POSITIVE) or action.states
            terms = Terms(action.within(running), region)
        self.closed = closure(terms, asked)
        self.bound = why_finite(terms, self.closed.terms)
        self.rows = [_in_index(row) for row in self.closed.rows]
        self.weights = _in_index(self.closed.weights)

    def _fixing(self, action: Action, invariant: Invariant) -> Action:
        """Keep the states that an invariant allows, if that fixes a coordinate."""
        total = invariant.at(action.point)
        value = invariant.at(self.start) + invariant.pace * _STEPS
        part = action.states.meet(total - value, ZERO)
        if not part or not part.solved.keys() - action.states.solved.keys() <= set(action.point):
            return action
        self.fixed.append((action.in_coordinates(total), value.xreplace({_STEPS: K})))
        return action.within(part)

    @property
    def is_timed(self) -> bool:
        """Whether the coefficients change with the number of steps."""
        return any(entry.has(K) for row in self.rows for entry in row.values())

    def _first_values(self, part: Region) -> list[Expr]:
        functions = map(formula_of, self.closed.functions)
        return [part.reduce(part.resolve(self.action.at(f, self.start))) for f in functions]

    def _transforms(self, part: Region) -> dict[int, Expr]:
        """Return the transforms of the means that are asked for: (s − A)⁻¹·m(0), or with I + A."""
        values, stay = self._first_values(part), S(int(self.model.discrete))
        if not values:
            return {}
        field = Field([*values, *(entry for row in self.rows for entry in row.values())])
        rows = {
            i: {j: field(x) for j, x in (row | {i: row.get(i, 0) + stay}).items()}
            for i, row in enumerate(self.rows)
        }
        pencil = Pencil(rows, field, FREQUENCY)
        solved = pencil.solve({i: [field(x)] for i, x in enumerate(values)}, list(self.weights))
        return {i: pencil.expr(transform) for i, (transform,) in solved.items()}

    def at(self, time: Expr, part: Region) -> Expr:
        """Return the mean at a time, on a part of the region."""
        time, discrete = part.reduce(time), self.model.discrete
        if not part.at_most(time, last := part.reduce(self.last)):
            time = last  # from then on the chain stays
        if self.is_timed:
            found = recurrences.solution(self.rows, self._first_values(part), time, last, part)
            means = dict(enumerate(found))
        else:
            transforms = self._transforms(part).items()
            means = {i: _original(x, time, discrete, part) for i, x in transforms}
        return sp.Add(*(x.xreplace({K: time}) * means[i] for i, x in self.weights.items()))

    def in_the_end(self, part: Region) -> Expr:
        """Return the limit of the mean, if all else in it fades exponentially, and else NaN."""
        if self.last is not S.Infinity:
            return self.at(self.last, part)
        if not (self.is_timed or any(x.has(K) for x in self.weights.values())):
            transform = sp.Add(*(self.weights[i] * x for i, x in self._transforms(part).items()))
            if (value := final_value(transform, self.model.discrete, part)) is not None:
                return value
        return S.NaN

    def reason(self, time: Expr, whole: Region) -> MomentEquations:
        """Return the equations, which hold on a part of a whole region."""
        written = self.action.in_coordinates
        functions = [written(formula_of(function)) for function in self.closed.functions]
        bound = written(self.bound) if isinstance(self.bound, Expr) else self.bound
        case = describe(self.region, within=whole)
        return MomentEquations(time, self.region, case, self.fixed, functions, self.rows, bound)


def _with_idle_moves(model: BirthDeath | Countable, region: Region) -> BirthDeath | Countable:
    """Let a `for` at a constant weight include the state itself, as a complete graph's may.

    That move adds nothing to Lf, and to leave it out makes a case of each side of the state.
    """
    rules = model.rules

    def widened(move: Move) -> Move:
        if move.target != (move.spread,) or move.weight.has(*rules.variables(move)):
            return move
        ends = move.spread, rules.coordinates[0]
        over = move.over.xreplace(dict.fromkeys([sp.Ne(*ends), sp.Ne(*ends[::-1])], S.true))
        is_wider = over != move.over and has_value(move.weight, region)
        return move._replace(over=over) if is_wider else move

    moves = tuple(map(widened, rules.moves))
    if moves == rules.moves or not isinstance(model, Countable):
        return model
    return model.derived(rules=replace(rules, moves=moves))


def _original(transform: Expr, time: Expr, discrete: bool, region: Region) -> Expr:
    """Invert a transform. After many given steps, (1 − 2/N)¹⁰⁰ is not multiplied out."""
    poles = [factor for factor, power in factored(transform)[1].items() if power < 0]
    is_plain = all(len(coefficients_in(factor, FREQUENCY) or ()) <= 2 for factor in poles)
    is_far = time.is_Integer and time > _MULTIPLIED_OUT
    return (inverse if is_plain and is_far else original_at)(transform, time, discrete, region)


def _in_index(row: dict[int, Expr]) -> dict[int, Expr]:
    return {j: entry.xreplace({_STEPS: K}) for j, entry in row.items()}


def from_moments(
    model: BirthDeath | Countable,
    function: AtPoint,
    start: StartLaw,
    region: Region,
    time: Expr,
    is_late: bool = False,
) -> Solution[Expr]:
    """Average over the start. The reasons are the equations of the most general case."""
    systems = {place: region.cases(partial(Moments, model, function, place)) for place in start}

    def from_place(place: Place, part: Region) -> Expr:
        moments = case_at(systems[place], region, part)
        return moments.in_the_end(part) if is_late else moments.at(time, part)

    def reasons() -> list[Reason]:
        _, general = min(systems[next(iter(start))], key=lambda case: len(case.region.solved))
        return [general.reason(time, region)]

    return Solution(answer(region, partial(mean_over, start, from_place)), reasons)


def _at_points(model: BirthDeath | Countable, function: Expr) -> AtPoint:
    return lambda point: function.xreplace(dict(zip(model.variables, point, strict=True)))


@MOMENTS.answers(MeanAt)
def _mean_at(model: BirthDeath | Countable, question: MeanAt) -> Solution[Expr]:
    function = _at_points(model, question.function)
    return from_moments(model, function, {question.start: S.One}, question.region, question.at)


@MOMENTS.answers(LateMean)
def _late_mean(model: BirthDeath | Countable, question: LateMean) -> Solution[Expr]:
    function = _at_points(model, question.function)
    return from_moments(
        model, function, question.start, question.region, question.time, is_late=True
    )
