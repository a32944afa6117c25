"""The proof that rules on a polytope are irreducible, with an invariant measure that is a formula.

Under detailed balance, w(x + v)/w(x) is the weight of the move v over that of the move back. So w
is a product of such ratios along a path from the corner, one coordinate after another. Kolmogorov's
criterion is that every other path gives the same; it is proved by putting w into the detailed
balance of each move, at a general state. A closed network has a product form even if it is not
reversible (Gordon and Newell).
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import accumulate as running
from itertools import chain, combinations, permutations, product
from operator import add, neg
from typing import NamedTuple

import sympy as sp
from sympy import Expr, S, Symbol

from exactmarkov.algebra.field import cancel
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.few import few_values
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import NONNEGATIVE
from exactmarkov.algebra.spelling.piecewise import simplified
from exactmarkov.algebra.substitution import substitute
from exactmarkov.errors import InvalidModelError, UndefinedError
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.countable import Countable
from exactmarkov.model.descent import descends
from exactmarkov.model.polytopes import Polytope
from exactmarkov.model.rules import Rules
from exactmarkov.model.states import Coordinates, plain_point
from exactmarkov.model.transposed import general_state
from exactmarkov.results.reasons import Reason
from exactmarkov.series import accumulate
from exactmarkov.series.cases import SeqInCases
from exactmarkov.series.pieces import sequence
from exactmarkov.series.sequence import Seq
from exactmarkov.solve.product_form.marginals import closed_network, shift_of

Shift = tuple[int, ...]
_MOST_ORDERED = 4  # for giving up: the coordinates whose every order is tried, to solve equations
_FEW = 4  # for giving up: the largest integer whose values are taken one by one
_LONGEST_WAY = 4  # for giving up: the moves that together add 1 to one variable


class Balanced(NamedTuple):
    """An irreducible model with the invariant measure `weight`, which is 1 at the `corner`.

    `moves` has the weight of each shift of the polytope's variables. They, and `weight`, are
    formulas in those variables.
    """

    model: Countable
    polytope: Polytope
    moves: dict[Shift, Expr]
    corner: dict[Symbol, Expr]
    weight: Expr = S.One
    is_reversible: bool = True
    fit: Reason | None = None  # if the weight was fitted; there are then no `moves`

    def shifted(self, expr: sp.Basic, shift: Shift) -> sp.Basic:
        """Return a formula or a condition after a shift."""
        variables = self.polytope.variables
        return substitute(expr, {x: x + step for x, step in zip(variables, shift, strict=True)})

    def possible(self, shift: Shift) -> Polytope:
        """Return the states from which a shift leads to a state."""
        whole = self.polytope
        sides = (sp.expand(self.shifted(side, shift)) for side in whole.sides)
        tightest = (
            new if new - old < 0 else old for old, new in zip(whole.sides, sides, strict=True)
        )
        return Polytope(whole.variables, tuple(tightest), whole.solved)

    def first_state(self) -> tuple[Expr, ...]:
        """Return the coordinates of the corner."""
        point = sp.Tuple(*self.model.coordinates).xreplace(self.polytope.solved)
        return tuple(point.xreplace(self.corner))


def balanced(model: Countable) -> Balanced | None:
    """Return the invariant measure of some rules, or None if they are not of either kind."""
    readings = filter(None, (_on_a_polytope(model, x) for x in _orders(model.coordinates)))
    if (first := next(readings, None)) is None:
        return None
    bare = next(filter(_has_straight_paths, chain([first], readings)), first)
    if all(tuple(map(neg, shift)) in bare.moves for shift in bare.moves):
        with suppress(InvalidModelError, UndefinedError):  # a move has no way back
            weight = along_a_path(bare, [_ratio(bare, n) for n in range(len(bare.corner))])
            # The cases may be only those of the last states, where the main formula holds too.
            for each in [weight.args[0][0], weight] if weight.is_Piecewise else [weight]:
                found = bare._replace(weight=each)
                is_unit = model.domain.is_always_zero(substitute(each, bare.corner) - 1)
                if is_unit and _has_detailed_balance(found) and is_connected(found, [model.rules]):
                    return found
    if (nodes := closed_network(model)) is None:
        return None
    pairs = zip(nodes, model.coordinates, strict=True)
    weight = sp.Mul(*(_masses(node).xreplace({K: x}) for node, x in pairs))
    weight = substitute(weight, bare.polytope.solved)
    states = bare.polytope.region(model.domain) or model.domain
    weight = simplified(weight / substitute(weight, bare.corner), states)
    return bare._replace(weight=weight, is_reversible=False)


def _orders(symbols: Sequence[Symbol]) -> Iterable[Sequence[Symbol]]:
    return permutations(symbols) if len(symbols) <= _MOST_ORDERED else [symbols]


def _has_straight_paths(found: Balanced) -> bool:
    """Say whether no variable needs a later one to grow before it can, as i does under i ≤ j."""
    return not any(
        side.diff(early).is_negative and side.diff(late).is_positive
        for side in found.polytope.sides
        for early, late in combinations(found.polytope.variables, 2)
    )


def _on_a_polytope(model: Countable, order: Sequence[Symbol]) -> Balanced | None:
    """Read rules in several coordinates whose moves are all shifts."""
    if len(order) < 2 or (bare := cornered(model, order)) is None:
        return None
    return bare._replace(moves=moves) if (moves := _by_shift(model.rules, bare.polytope)) else None


def cornered(model: Countable, order: Sequence[Symbol]) -> Balanced | None:
    """Read the states as a polytope whose variables all start from a number, at one state."""
    rules = model.rules
    polytope = Polytope.of(rules.where, order)
    if polytope is None or not polytope.variables:
        return None
    lows = dict(zip(rules.coordinates, (low for low, _ in rules.box), strict=True))
    corner = {x: lows[x] for x in polytope.variables}
    if not all(low.is_Integer and low >= 0 for low in corner.values()):
        return None
    is_state = all(model.domain.always(x.xreplace(corner), NONNEGATIVE) for x in polytope.sides)
    return Balanced(model, polytope, {}, corner) if is_state else None


def _by_shift(rules: Rules, polytope: Polytope) -> dict[Shift, Expr]:
    """Add up the moves that keep to the polytope's equations; nothing, unless all are shifts."""
    moves: dict[Shift, Expr] = {}
    for move in rules.moves:
        steps = dict(zip(rules.coordinates, shift_of(move, rules.coordinates), strict=True))
        if move.spread is not None or not all(step.is_Integer for step in steps.values()):
            return {}
        after = {x: x + steps[x] for x in polytope.variables}
        changes = {x: sp.expand(e.xreplace(after) - e) for x, e in polytope.solved.items()}
        if any(steps.values()) and changes.items() <= steps.items():
            shift = tuple(int(steps[x]) for x in polytope.variables)
            weight = sp.Piecewise((move.weight, move.guard), (0, True))
            moves[shift] = moves.get(shift, S.Zero) + substitute(weight, polytope.solved)
    return moves


def _ways(shifts: list[Shift], axis: int) -> Iterator[tuple[Shift, ...]]:
    """Yield the runs of shifts that add 1 to a variable, and on the way take from none."""
    goal = tuple(int(n == axis) for n in range(len(shifts[0])))
    for length in range(1, _LONGEST_WAY + 1):
        for way in product(shifts, repeat=length):
            points = list(running(way, lambda a, b: tuple(map(add, a, b))))
            if points[-1] == goal and min(map(min, points)) >= 0:
                yield way


def _ratio(found: Balanced, axis: int) -> Expr:
    """Return the factor by which w grows with one variable; 0 if no moves add 1 to it."""
    if (way := next(_ways(sorted(found.moves), axis), None)) is None:
        return S.Zero
    ratio = S.One
    for shift in reversed(way):
        back = found.moves[tuple(map(neg, shift))]
        ratio = found.moves[shift] * found.shifted(ratio / back, shift)
    return ratio


def along_a_path(found: Balanced, ratios: Sequence[Expr]) -> Expr:
    """Multiply the ratios from the corner, with the later variables still at their lowest."""
    variables, weight = found.polytope.variables, S.One
    for axis, variable in enumerate(variables):
        later = {x: found.corner[x] for x in variables[axis + 1 :]}
        sides = tuple(side.xreplace(later) for side in found.polytope.sides)
        face = Polytope(variables[: axis + 1], sides, {})
        before = face.projected().region(found.model.domain) or found.model.domain
        ratio = substitute(ratios[axis], later | {variable: K})
        first, last = found.corner[variable], face.ends(variable)[1]
        if not ratio.has(*last.free_symbols, *found.model.rules.sizes) and last.free_symbols:
            last = S.Infinity  # an end that is a symbol would only bring cases
        cases = before.cases(partial(_products, ratio, first, last))
        weight *= SeqInCases(before, cases, first, last).expr.xreplace({K: variable})
    states = found.polytope.region(found.model.domain) or found.model.domain
    return simplified(_doubled(simplified(weight, states)), states)


def _doubled(weight: Expr) -> Expr:
    """Write Γ(x)·Γ(x + 1/2) as a multiple of Γ(2x), by Legendre's formula."""
    gammas = weight.atoms(sp.gamma)
    changes = {
        other: 2 ** (1 - 2 * x) * sp.sqrt(sp.pi) * sp.gamma(sp.expand(2 * x)) / one
        for one, other in product(gammas, gammas)
        if other.args[0] - (x := one.args[0]) == S.Half
    }
    return weight.xreplace(changes)


def _products(ratio: Expr, first: Expr, last: Expr, region: Region) -> Seq:
    """Return the products of a ratio from `first` to just under each index up to `last`."""
    last = region.resolve(region.reduce(last))
    if last == first:
        return Seq.single(S.One, first, first)
    steps = sequence(ratio, first, last if last is S.Infinity else last - 1, region)
    return accumulate.running_product(steps, region)


def _masses(node: BirthDeath) -> Expr:
    """Return the invariant measure of a node, in K."""
    ratio = node.up / node.down.xreplace({K: K + 1})
    cases = node.domain.cases(partial(_products, ratio, S.Zero, S.Infinity))
    return SeqInCases(node.domain, cases, S.Zero, S.Infinity).expr


def _has_detailed_balance(found: Balanced) -> bool:
    """Say whether each move has the flow of its reverse, and a weight just where that has one."""

    def holds(shift: Shift, region: Region) -> bool:
        back = found.moves[tuple(map(neg, shift))]
        parts = (
            found.moves[shift],
            found.weight,
            *found.shifted(sp.Tuple(back, found.weight), shift),
        )
        forth, here, back, there = (region.resolve(region.reduce(part)) for part in parts)
        if region.vanishes(forth) or region.vanishes(back):
            return region.vanishes(forth) and region.vanishes(back)
        return here != 0 and is_one(back * there / (forth * here), region)

    for shift in (shift for shift in found.moves if shift > tuple(map(neg, shift))):
        states = found.possible(shift).region(found.model.domain)
        if states and not all(value for _, value in states.cases(partial(holds, shift))):
            return False
    return True


def is_one(ratio: Expr, region: Region) -> bool:
    """Prove that a ratio is 1; where an integer has only a few values, at each of them."""
    if region.is_always_zero(cancel(ratio - 1, region)):
        return True
    values = few_values(region, _FEW)
    return ratio.has(*values) and is_one(substitute(ratio, values), region)


def is_connected(found: Balanced, rules: Sequence[Rules]) -> bool:
    """Prove that all the states lead to the corner, or all to the one opposite."""
    model, variables = found.model, found.polytope.variables
    states = general_state(model.rules, model.domain) or model.domain
    corners = {1: found.first_state(), -1: tuple(high for _, high in model.rules.box)}

    def is_corner(side: int, place: Coordinates, region: Region) -> bool:
        return model.same(place, plain_point(corners[side]), region)

    return any(
        descends(
            rules, model.coordinates, states, [side * x for x in order], partial(is_corner, side)
        )
        for side in ((1, -1) if found.polytope.is_bounded else (1,))
        for order in _orders(variables)
    )
