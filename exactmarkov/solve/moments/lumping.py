"""Laws at a time on models that lump to a few sets of states, as a complete graph of any size does.

The probability of a state is the mean of its indicator, and the indicators of those sets close.
"""

from dataclasses import dataclass
from functools import partial

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.field import cancel
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.constraints import BRANCHING
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.countable import Countable
from exactmarkov.model.functions import StateFunction
from exactmarkov.model.jumps import jumps
from exactmarkov.model.rules import Rules
from exactmarkov.model.states import Coordinates, Place, as_point
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.on_demand import OnDemand, Tabulated
from exactmarkov.series import accumulate
from exactmarkov.series.pieces import split
from exactmarkov.solve.in_time import InTheEnd, LawInTime
from exactmarkov.solve.moments.means import from_moments
from exactmarkov.solve.moments.reasons import WholeLaw
from exactmarkov.solve.moments.solver import MOMENTS
from exactmarkov.solve.moments.terms import has_constant_steps, phases, usual_shift
from exactmarkov.solve.passages.starts import mean_over
from exactmarkov.solve.passages.time_law import FirstPassage
from exactmarkov.solve.questions.evolution import LawAt, Probability
from exactmarkov.solve.questions.hitting import HittingAt
from exactmarkov.solve.solver import Solution
from exactmarkov.transforms.inversion import FREQUENCY, inverse


def _jumps_far(rules: Rules) -> bool:
    """Say whether some rule is no constant step. Those keep the states at each distance apart."""
    return any(sp.Tuple(*usual_shift(rules, x)).has(*rules.variables(x)) for x in rules.moves)


def _may_lump_anywhere(rules: Rules) -> bool:
    """Say whether a general state is worth trying: only the rules' cases tell states apart."""
    few = [rules.coordinates[axis] for axis in phases(rules)]
    for move in rules.moves:
        folded = sp.piecewise_fold(move.weight)
        weights = [weight for weight, _ in folded.args] if folded.is_Piecewise else [folded]
        if sp.Tuple(*weights).has(*(x for x in rules.variables(move) if x not in few)):
            return False
    return _jumps_far(rules) and not has_constant_steps(rules)


def _is_at(end: Place, point: Coordinates) -> Expr:
    return sp.Piecewise((1, sp.And(*map(sp.Eq, point, as_point(end)))), (0, True))


def _in_a_step(model: BirthDeath | Countable, end: Place, start: Place, region: Region) -> Expr:
    """Read one probability of a chain from its rules, however many moves they give."""
    here, there = (as_point(model.reduced(place, region)) for place in (start, end))
    moves = jumps(model.rules, here, region)
    if model.same(start, end, region):
        return 1 - sp.Add(*(jump.leaving(here, region) for jump in moves))
    return sp.Add(*(jump.to(there, region) for jump in moves))


@MOMENTS.answers(Probability)
def _probability(model: BirthDeath | Countable, question: Probability) -> Solution[Expr] | None:
    if model.discrete and question.at == 1:
        in_a_step = partial(_in_a_step, model, question.end)
        return Solution(answer(question.region, partial(mean_over, question.start, in_a_step)))
    if not _jumps_far(model.rules):
        return None
    is_general = not sp.Tuple(*as_point(question.end)).free_symbols <= model.rules.sizes
    if is_general and not _may_lump_anywhere(model.rules):
        return None
    found = from_moments(
        model, partial(_is_at, question.end), question.start, question.region, question.at
    )
    last = InTheEnd(question.equations(model), found.value)
    return Solution(found.value, lambda: [*found.reasons(), last])


@dataclass(frozen=True)
class _Lumped(LawInTime):
    """A law with one formula in the state."""

    rules: Rules
    formula: Tabulated

    def at(self, place: Place, region: Region) -> Expr:
        """Put the place into the formula."""
        return self.formula.at(place, region)

    def total(self, function: StateFunction, region: Region) -> Expr:
        """On a line, add up a function with cases; each of them would be one more set to follow."""
        (low, high), *others = self.rules.box
        if others or not (low.is_nonnegative and function.rest.has(*BRANCHING)):
            return super().total(function, region)
        term = function.rest.xreplace({function.variables[0]: K}) * self.formula.function.at((K,))
        return answer(region, lambda r: accumulate.total(split(term, low, r.reduce(high), r), r))


@MOMENTS.answers(LawAt)
def _law(model: BirthDeath | Countable, question: LawAt) -> Solution[Distribution] | None:
    """Find the probability of a general state."""
    if not (isinstance(model, Countable) and _may_lump_anywhere(model.rules)):
        return None
    region, start, time = question.region, question.start, question.at
    letters = ["j"] if len(model.variables) == 1 else [x.name for x in model.variables]
    end, states = model.locate(model.state(tuple(map(sp.Dummy, letters))), region)
    found = from_moments(model, partial(_is_at, end), start, states, time)
    formula = Tabulated(StateFunction({}, found.value, as_point(end)))
    source = _Lumped(model, start, time, model.rules, formula)
    law = Distribution(OnDemand(model, region, source), region, model.law_name)
    return Solution(law, lambda: [*found.reasons(), WholeLaw(law)])


@MOMENTS.answers(HittingAt)
def _hitting_at(model: BirthDeath | Countable, question: HittingAt) -> Expr | None:
    """Invert the transform of the time, which is rational if the model lumps."""
    is_general = not sp.Tuple(*question.target).free_symbols <= model.rules.sizes
    if is_general or not _may_lump_anywhere(model.rules):
        return None
    discrete, x = model.discrete, sp.Dummy("x")
    law = FirstPassage(discrete, question.region, model, question.target, question.start)
    transform = law.transform(x)
    pairs = transform.args if transform.is_Piecewise else [(transform, S.true)]
    if not all(value.is_rational_function(x) and not when.has(x) for value, when in pairs):
        return None

    def compute(region: Region) -> Expr:
        value, s = region.reduce(region.resolve(transform)), FREQUENCY
        if discrete:
            image = value.xreplace({x: 1 / s}) / (s - 1 if question.cumulative else s)
        elif question.cumulative:
            image = value.xreplace({x: s}) / s
        else:  # a density omits the atom at 0
            image = value.xreplace({x: s}) - cancel(value.xreplace({x: 1 / s})).xreplace({s: 0})
        return inverse(cancel(image), region.reduce(question.time), discrete, region)

    return answer(question.region, compute)
