"""First-step problems on finitely many states that a polynomial solves, as k/N does fixation.

If Lh + reward = 0 off the boundary, then h(X) plus the reward so far is a martingale. A path that
never meets the boundary ends in a closed class. There a function whose drift has one sign, as a
martingale's has, is constant, so its *spread*, the mean of its squared change, is 0. Hence, if h
has its given values on the boundary, and the value of a miss wherever those spreads are 0, then h
is the solution, by optional stopping.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.field import Field, cancel, factored
from exactmarkov.algebra.fraction import RationalFunction
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import NONNEGATIVE, NONPOSITIVE, Signs
from exactmarkov.algebra.size import size
from exactmarkov.algebra.spelling.piecewise import simplified
from exactmarkov.algebra.substitution import has_infinite_value
from exactmarkov.errors import NoClosedFormError
from exactmarkov.linear.echelon import LinearForm, NoSolutionError, solved
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.countable import Countable
from exactmarkov.model.functions import StateFunction
from exactmarkov.model.generator import Action
from exactmarkov.model.states import Place, as_point
from exactmarkov.results.mapping import StateMap
from exactmarkov.results.on_demand import OnDemand, Tabulated
from exactmarkov.solve.equations import FirstStep
from exactmarkov.solve.moments.growth import unbounded
from exactmarkov.solve.moments.reasons import Martingale
from exactmarkov.solve.moments.solver import MOMENTS
from exactmarkov.solve.moments.terms import has_value
from exactmarkov.solve.passages.starts import from_start
from exactmarkov.solve.questions.hitting import ByStart, FirstStepSolution
from exactmarkov.solve.solver import Solution

_HIGHEST = 3  # for giving up: the degree of the polynomial
_LONGEST = 15  # for giving up: the size of a factor of a spread, whose zeros are sought


class _Problem:
    """A first-step problem, in the point of an action."""

    def __init__(self, action: Action, problem: FirstStep) -> None:
        self.action, self.problem = action, problem
        self.reward = action.adopted(problem.reward.rest)
        self.coordinates = [x for x in action.point if x not in action.states.solved]
        self.spreads = {x: self.spread(x) for x in self.coordinates}

    def spread(self, function: Expr) -> Expr:
        """Return Σ w(x, y)·(f(y) − f(x))², which is L(f²) − 2f·Lf."""
        return self.action.by_rules(function**2) - 2 * function * self.action.by_rules(function)

    def _on_boundary(self, part: Region) -> Expr | None:
        """Return the given value, if the point is on the boundary."""
        same, point = self.action.model.same, self.action.point
        return next((x for at, x in self.problem.boundary.items() if same(point, at, part)), None)

    def _is_still(self, spreads: Sequence[Expr], part: Region) -> bool:
        def vanishes(spread: Expr) -> bool:
            if any(size(f) > _LONGEST and not part.known_sign(f) for f in factored(spread)[1]):
                raise NoClosedFormError("cannot tell at which states the model stands still")
            return part.vanishes(spread)

        return all(vanishes(part.resolve(spread)) for spread in spreads)

    def _residuals(self, h: Expr, image: Expr, spreads: Sequence[Expr], part: Region) -> list[Expr]:
        """Return what must be 0 in one case of the state, given h and Lh."""
        if (given := self._on_boundary(part)) is not None:
            found = [h - given]
        elif self._is_still(spreads, part):
            found = [h - self.problem.otherwise, self.reward, image]
        else:
            found = [image + self.reward]
        return [part.reduce(part.resolve(x)) for x in found]

    def candidate(self, degree: int) -> Expr | None:
        """Fit a polynomial to the equations, for general sizes, with absorbing states as misses."""
        monomials = list(sp.ordered(sp.itermonomials(self.coordinates, degree)))
        unknowns = {sp.Dummy(): monomial for monomial in monomials}
        h = sp.Add(*(c * monomial for c, monomial in unknowns.items()))
        image = sp.Add(*(c * self.action.by_rules(monomial) for c, monomial in unknowns.items()))
        states, spreads = self.action.states, list(self.spreads.values())
        residuals = [
            residual
            for part, found in states.cases(partial(self._residuals, h, image, spreads))
            if part.solved.keys() - states.solved.keys() <= set(self.coordinates)
            for residual in found
        ]
        if any(map(has_infinite_value, residuals)):
            return None
        field = Field([*residuals, *unknowns, *self.coordinates])
        equations = (x for each in residuals for x in self._equations(each, field, list(unknowns)))
        with suppress(NoSolutionError):
            values = solved(equations, unknowns, field(S.Zero))
            return cancel(h.xreplace({c: field.expr(values[c]) for c in unknowns}))
        return None

    def _equations(
        self, residual: Expr, field: Field, unknowns: list[Expr]
    ) -> Iterator[LinearForm]:
        """Compare coefficients in the numerator of a residual, which is linear in the unknowns."""
        parts = [RationalFunction.of(field(residual).p)]
        for slot, generator in enumerate(field.generators):
            if generator.has(*self.coordinates):
                parts = [x for part in parts for x in part.coefficients(slot)]
        for part in filter(None, parts):
            form: LinearForm = {c: part.derivative(field.slot(c)) for c in unknowns}
            yield form | {None: part - sum(form[c] * field(c) for c in unknowns)}

    def _has_one_sign(self, expr: Expr) -> bool:
        """Say whether a formula is never negative, or never positive, off the boundary."""

        def test(signs: Signs, part: Region) -> bool:
            return self._on_boundary(part) is not None or part.holds(expr, signs)

        sides = (self.action.states.cases(partial(test, x)) for x in (NONNEGATIVE, NONPOSITIVE))
        return any(all(holds for _, holds in cases) for cases in sides)

    def proof(self, h: Expr) -> dict[Expr, Expr] | None:
        """Return martingales with their spreads, if they show a polynomial to be the solution.

        A reward that has one sign is 0 on a closed class too, as the mean of Lh is.
        """
        others = [x for x in self.coordinates if self._has_one_sign(self.action.by_rules(x))]
        martingales = {x: self.spreads[x] for x in others}
        if self.reward == 0 and len(others) < len(self.coordinates):
            martingales[h] = self.spread(h)
        spreads = list(martingales.values())
        if self._has_one_sign(self.reward):
            spreads.append(self.reward)
        cases = self.action.states.cases(
            partial(self._residuals, h, self.action.by_rules(h), spreads)
        )
        is_right = all(part.is_always_zero(x) for part, residuals in cases for x in residuals)
        return martingales if is_right else None


@MOMENTS.answers(FirstStepSolution)
def _by_a_polynomial(
    model: BirthDeath | Countable, question: FirstStepSolution
) -> Solution[ByStart] | None:
    problem, region = question.problem, question.region
    if problem.discount != 0 or problem.reward.table or not problem.boundary:
        return None
    action = Action(model, region)
    if unbounded(action) or any(map(has_infinite_value, problem.boundary.values())):
        return None
    posed = _Problem(action, problem)
    h = next((x for n in range(1, _HIGHEST + 1) if (x := posed.candidate(n)) is not None), None)
    if h is None or not all(x for _, x in region.cases(partial(has_value, h))):
        return None
    if (martingales := posed.proof(h)) is None:
        return None
    function = StateFunction({}, action.at(h, model.variables), model.variables)
    values = StateMap(OnDemand(model, region, Tabulated(function)), region, question.letter)

    def witness(place: Place, part: Region) -> Expr:
        return action.at(h, as_point(place))

    def reasons() -> list[Martingale]:
        def written(expr: Expr) -> Expr:
            return action.in_coordinates(simplified(expr, action.states))

        spreads = {written(m): written(x) for m, x in martingales.items()}
        return [Martingale(problem, spreads, written(h))]

    if question.start is None:
        return Solution(values, reasons, [witness])
    return replace(
        from_start(question, question.start, region, lambda _: [witness]), reasons=reasons
    )
