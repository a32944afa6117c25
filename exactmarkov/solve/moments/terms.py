"""Functions of the state as combinations of terms, and the generator on those.

A *term* is a product of powers of the coordinates, perhaps with exponentials such as zᵏ, and
perhaps with the indicator of a set that inequalities describe. A coordinate with only a few values
is a *phase*. Each function of it is a polynomial, by Lagrange's formula, so it needs no indicator.
"""

from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import product
from math import prod

import sympy as sp
from sympy import Expr, S, Symbol

from exactmarkov.algebra.atoms import has_no_value
from exactmarkov.algebra.field import cancel, factored
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.conditions import describe, implies, path
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import ZERO
from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.generator import Action, merged
from exactmarkov.model.rules import Move, Rules

#: The coefficient of each term. None of them is 0, or holds the state.
Combination = dict[Expr, Expr]

_MOST_PHASES = 16  # for speed: in all the coordinates together
# For giving up: the sets, and those where a constant step makes ever new ones by moving a boundary.
_MOST_SETS, _MOST_MOVED = 10, 3


class NotClosedError(NoClosedFormError):
    """The generator leads out of every finite set of functions that was tried."""

    @classmethod
    def since(cls, reason: str) -> "NotClosedError":
        """Return the refusal, with what was found."""
        return cls(
            "there is no method for this mean: no formula for the law gives it, and its equations "
            f"do not close, since {reason}; truncated(m), or subs with a number for its size, "
            "gives a finite model"
        )


def added(parts: Iterable[tuple[Expr, Combination]]) -> Combination:
    """Return Σ factor·combination."""
    total: Combination = {}
    for factor, combination in parts:
        for term, coefficient in combination.items():
            total[term] = total.get(term, S.Zero) + factor * coefficient
    cancelled = {term: cancel(coefficient) for term, coefficient in total.items()}
    return {term: coefficient for term, coefficient in cancelled.items() if coefficient != 0}


def formula_of(combination: Combination) -> Expr:
    """Return a combination as one formula."""
    return sp.Add(*(coefficient * term for term, coefficient in combination.items()))


def has_value(expr: Expr, region: Region) -> bool:
    """Say whether the parameters leave the denominator of a formula different from 0."""
    below = (factor for factor, power in factored(expr)[1].items() if power < 0)
    return not any(region.vanishes(x) for x in below if x.free_symbols <= set(region.symbols))


def phases(rules: Rules) -> dict[int, range]:
    """Return the values of each phase, by its position among the coordinates."""
    found: dict[int, range] = {}
    for axis, (low, high) in enumerate(rules.box):
        count = (high - low + 1) * prod(map(len, found.values()))
        if low.is_Integer and high.is_Integer and count <= _MOST_PHASES:
            found[axis] = range(low, high + 1)
    return found


def usual_shift(rules: Rules, move: Move) -> list[Expr]:
    """Return the shift of a move, as a number if it is one but at an end, as in min(k + 1, N)."""
    shift = []
    for x, end in zip(rules.coordinates, move.target, strict=True):
        options = end.args if isinstance(end, sp.Mod | sp.Min | sp.Max) else ()
        shift.append(next((y - x for y in options if (y - x).is_Integer), sp.expand(end - x)))
    return shift


def has_constant_steps(rules: Rules) -> bool:
    """Say whether a rule, or two reflections, add a constant to a coordinate that is no phase."""
    for axis, x in enumerate(rules.coordinates):
        steps = {usual_shift(rules, move)[axis] for move in rules.moves}
        varying = {symbol for move in rules.moves for symbol in rules.variables(move)}
        shifts = [step for step in steps if step != 0 and not step.has(*varying)]
        mirrors = [step for step in steps if not (step + 2 * x).has(*varying)]
        if axis not in phases(rules) and (shifts or len(mirrors) > 1):
            return True
    return False


class Terms:
    """The terms on the states of an action. Its methods may split the `region` of the parameters.

    Terms need not be linearly independent: equations that are true of them are enough.
    """

    def __init__(self, action: Action, region: Region) -> None:
        self.action, self.region, self.point = action, region, action.point
        self.phases = {
            self.point[axis]: values
            for axis, values in phases(action.model.rules).items()
            if self.point[axis] not in action.states.solved
        }
        self.image = cache(self._image)
        self._sets: dict[Expr, Region] = {}  # by their indicators

    def _image(self, term: Expr) -> Combination:
        """Return L applied to a term."""
        return self.of(self.action.by_rules(term))

    def applied(self, combination: Combination) -> Combination:
        """Return L applied to a combination."""
        return added((x, self.image(term)) for term, x in combination.items())

    def degree(self, term: Expr) -> int:
        """Return the degree of a term in the coordinates that are no phases."""
        powers = term.as_powers_dict()
        return sum(int(powers[x]) for x in self.point if x not in self.phases)

    def exponential(self, term: Expr) -> Expr:
        """Return the factors of a term that have the state in their exponents."""
        return sp.Mul(*(x for x in sp.Mul.make_args(term) if x.as_base_exp()[1].has(*self.point)))

    def of(self, function: Expr) -> Combination:
        """Take a formula in the point apart."""
        parts = []
        for values in product(*self.phases.values()):
            phase = dict(zip(self.phases, values, strict=True))
            states = self.action.states.meet_all((x - value, ZERO) for x, value in phase.items())
            if states is not None:
                pieces = self._by_sets(merged(function, states), states)
                parts += [(S.One, self._expanded(self._only_at(phase) * x, on)) for on, x in pieces]
        return added(parts)

    def _only_at(self, phase: dict[Symbol, int]) -> Expr:
        """Return the polynomial that is 1 in one phase, and 0 in the others."""
        return sp.Mul(
            *(
                (x - other) / (value - other)
                for x, value in phase.items()
                for other in self.phases[x]
                if other != value
            )
        )

    def _by_sets(self, function: Expr, states: Region) -> Iterator[tuple[Expr, Expr]]:
        """Yield 1 with the formula of the widest case, and an indicator with each difference."""
        cases = states.cases(partial(Region.resolve, expr=function))
        for part, _ in cases:
            self._split_by_parameters(states, part)
        (_, usual), *others = sorted(cases, key=lambda case: len(case.region.solved))
        yield S.One, usual
        for part, value in others:
            if has_no_value(difference := part.reduce(value - usual)):
                raise self._no_polynomial(usual)
            if not part.is_always_zero(difference):
                yield self._indicator(states, part), difference

    def _split_by_parameters(self, states: Region, part: Region) -> None:
        """A case that only some parameters have, as the smallest size may, is solved apart."""
        known = set(self.region.symbols)
        equations = ((symbol - value, ZERO) for symbol, value in part.solved.items())
        for expr, signs in (*path(states, part), *equations):
            if states.reduce(expr).free_symbols <= known:
                self.region.holds(states.reduce(expr), signs)

    def _indicator(self, states: Region, part: Region) -> Expr:
        """Return the indicator of a part of some states, the same one whenever it is the same."""
        facts = [(states.reduce(expr), signs) for expr, signs in path(states, part)]
        whole = self.action.states
        members = whole.meet_all(facts) or part
        for indicator, other in self._sets.items():
            pairs = ((members, other), (other, members))
            if all(implies(a, fact) for a, b in pairs for fact in path(whole, b)):
                return indicator
        condition = describe(members, within=whole)
        if not condition.free_symbols <= {*self.point, *self.region.symbols}:
            raise NotClosedError.since("the cases of the rules move with the time")
        if len(self._sets) >= (
            _MOST_MOVED if has_constant_steps(self.action.model.rules) else _MOST_SETS
        ):
            raise NotClosedError.since("they need the probability of one state after another")
        indicator = sp.Piecewise((1, condition), (0, True))
        self._sets[indicator] = members
        return indicator

    def _expanded(self, function: Expr, indicator: Expr) -> Combination:
        """Multiply out a formula without cases, and put an indicator into each term."""
        scale, varying = cancel(function).as_independent(*self.point, as_Add=False)
        if not has_value(scale, self.region):
            raise self._no_polynomial(function)
        parts = []
        for summand in sp.Add.make_args(sp.expand(varying)):
            coefficient, term = summand.as_independent(*self.point, as_Add=False)
            if not all(map(self._is_plain, sp.Mul.make_args(term))):
                raise self._no_polynomial(function)
            parts.append((scale * coefficient, {term * indicator: S.One}))
        return added(parts)

    def _is_plain(self, factor: Expr) -> bool:
        """Say whether a factor is a power of a coordinate, or an exponential of one."""
        base, exponent = factor.as_base_exp()
        if base in self.point:
            return bool(exponent.is_Integer and exponent > 0)
        is_linear = exponent.as_independent(*self.point, as_Add=False)[1] in (*self.point, 1)
        return is_linear and not base.has(*self.point)

    def _no_polynomial(self, function: Expr) -> NotClosedError:
        written = text(self.action.in_coordinates(cancel(function)))
        return NotClosedError.since(f"they need the mean of {written}, which is no polynomial")
