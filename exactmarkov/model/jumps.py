"""What the rules do at one state, which may hold symbols, as the sizes may."""

from collections.abc import Iterator
from typing import NamedTuple, cast

import sympy as sp
from sympy import Basic, Expr, S

from exactmarkov import limits
from exactmarkov.algebra.atoms import is_rational_function
from exactmarkov.algebra.field import cancel, factored
from exactmarkov.algebra.names import K, dummy
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.region import Region, Split
from exactmarkov.algebra.signs import NONNEGATIVE, POSITIVE, one_by_one
from exactmarkov.algebra.substitution import substitute
from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.rules import Move, Rules, bounds
from exactmarkov.model.states import Coordinates, plain_point
from exactmarkov.series.pieces import split
from exactmarkov.series.sums import summed
from exactmarkov.series.terms import along, at, line

_MOST_TURNS = 8  # for giving up: the multiples of N that mod(x, N) may take away
_SPREAD = dummy("m", "index of a range of moves")
_Entries = sp.Function("entries")  # holds a weight and a target while their range is cut up


class Jump(NamedTuple):
    """A move to `target`, or a range of them: one for each K from `first` to `last`.

    The target is a state, which may be the one that is left. A range is not empty.
    """

    target: Coordinates
    weight: Expr
    first: Expr = S.Zero
    last: Expr = S.Zero

    @property
    def is_range(self) -> bool:
        """Whether there may be several moves."""
        return bool(self.first != self.last)

    def total(self, region: Region, of: Expr = S.One) -> Expr:
        """Return the sum of the weights, each times a formula in K. It must converge."""
        term = self.weight * of
        if not self.is_range:
            return term
        return cancel(summed(term, self.first, self.last, region), region)

    def at(self, index: Expr) -> "Jump":
        """Return one move of a range."""
        target = plain_point([sp.expand(at(sp.sympify(entry), index)) for entry in self.target])
        return Jump(target, at(self.weight, index))

    def one_by_one(self) -> "list[Jump]":
        """Return the moves, if their number is a number."""
        if not self.is_range:
            return [self]
        if not (count := sp.expand(self.last - self.first + 1)).is_Integer:
            raise NoClosedFormError(
                f"the number of moves from a state is {text(count)}, so they cannot be followed "
                "one by one"
            )
        limits.require(count, limits.STATES, "the number of moves from one state")
        return [self.at(self.first + n) for n in range(count)]

    def to(self, place: Coordinates, region: Region) -> Expr:
        """Return the weight of the moves that end at a place."""
        gaps = [sp.expand(entry - goal) for entry, goal in zip(self.target, place, strict=True)]
        if (moving := next((gap for gap in gaps if gap.has(K)), None)) is None:
            return self.total(region) if all(map(region.vanishes, gaps)) else S.Zero
        if (parts := line(moving)) is None or not parts[1].is_Integer:
            raise NoClosedFormError("there is no method for a 'for' whose target is not linear")
        if region.remainder(parts[0], abs(int(parts[1]))):
            return S.Zero
        index = -parts[0] / parts[1]
        is_within = region.at_most(self.first, index) and region.at_most(index, self.last)
        return self.at(index).to(place, region) if is_within else S.Zero

    def leaving(self, place: Coordinates, region: Region) -> Expr:
        """Return the weight of the moves that end anywhere but at a place."""
        return self.total(region) - self.to(place, region)


def jumps(rules: Rules, place: Coordinates, region: Region) -> list[Jump]:
    """Return the moves of each rule from a state, without branches. Equal moves are not added."""
    found: list[Jump] = []
    for move in rules.moves:
        if not region.decide(unwound(rules.at(move.guard, place), region)):
            continue
        if move.spread is not None:
            found += _ranges(rules, move, place, region)
            continue
        target = [_plain(rules.at(entry, place), region) for entry in move.target]
        if region.decide(unwound(rules.where_at(target), region)):
            found.append(Jump(plain_point(target), _plain(rules.at(move.weight, place), region)))
    return found


def _plain(expr: Basic, region: Region) -> Expr:
    if (reduced := region.reduce(expr)).has(sp.Mod):  # a size stays one where it has a value
        reduced = region.reduce(unwound(expr, region))
    return region.reduce(region.resolve(reduced))


def _ranges(rules: Rules, move: Move, place: Coordinates, region: Region) -> Iterator[Jump]:
    """Cut the range of a `for` where its target, its weight or its condition changes form."""
    move = _with_own_index(move)
    applies = rules.at(move.over & rules.where_at(move.target), place)
    ((low, high),) = bounds(region.reduce(applies), [move.spread])
    low, high = _plain(low, region), _plain(high, region)
    if not region.at_most(low, high):
        return
    index = K  # which is never negative
    if low is S.NegativeInfinity:
        if high is S.Infinity:
            raise NoClosedFormError("there is no method for a 'for' over all the integers")
        index, low, high = high - K, S.Zero, S.Infinity
    elif not region.plain_signs(low) <= NONNEGATIVE:
        index, low, high = low + K, S.Zero, high if high is S.Infinity else high - low

    def in_index(expr: Basic) -> Basic:
        return substitute(region.reduce(expr), {move.spread: index})

    weight, *target = (in_index(rules.at(expr, place)) for expr in (move.weight, *move.target))
    entries = _Entries(_without_zero_bases(weight, region), *target)
    each = unwound(sp.Piecewise((entries, in_index(applies)), (0, True)), along(region, low, high))
    for piece in split(each, low, high, region).pieces:
        for term, first, last in piece.strands(region):
            if term != 0 and term.args[0] != 0 and region.at_most(first, last):
                weight, *target = region.reduce(term.args[0]), *map(region.reduce, term.args[1:])
                jump = Jump(plain_point(target), weight, *map(region.reduce, (first, last)))
                yield jump if jump.is_range else jump.at(jump.first)


def _with_own_index(move: Move) -> Move:
    """Rename the index of a `for`, since a question may use its letter for a state."""
    over, weight, *target = sp.Tuple(move.over, move.weight, *move.target).xreplace(
        {move.spread: _SPREAD}
    )
    return move._replace(spread=_SPREAD, over=over, weight=weight, target=tuple(target))


def _without_zero_bases(weight: Expr, region: Region) -> Expr:
    """Write 0^j as 1 for j = 0, and else as 0."""
    powers = [p for p in sp.ordered(weight.atoms(sp.Pow)) if p.exp.has(K) and not p.base.has(K)]
    zeros = [power for power in powers if region.vanishes(power.base)]
    for power in powers:
        _make_sign_plain(power.base, region)
    return weight.xreplace({power: sp.KroneckerDelta(power.exp, 0) for power in zeros})


def _make_sign_plain(base: Expr, region: Region) -> None:
    """Have the region note a sign that only z3 finds, for the powers of a base to use."""
    for factor in factored(region.reduce(base))[1] if is_rational_function(base) else ():
        if region.known_sign(factor) is None:
            raise Split(factor, one_by_one(region.possible_signs(factor)))


def unwound(expr: Basic, region: Region) -> Basic:
    """Write mod(x, N), where N is a symbol, as x − N, x, x + N, … according to the size of x."""

    def is_wound(node: Basic) -> bool:
        return isinstance(node, sp.Mod) and not node.args[1].is_number

    def plain(node: sp.Mod) -> Expr:
        x, modulus = cast(tuple[Expr, Expr], node.args)
        if (found := (_in_turns if x.has(K) else _turned)(x, modulus, region)) is None:
            raise NoClosedFormError(
                f"there is no method for {text(node)}, which may go round more than "
                f"{_MOST_TURNS} times; give {text(modulus)} a value"
            )
        return found

    return expr.replace(is_wound, plain) if expr.has(sp.Mod) else expr


def _turned(x: Expr, modulus: Expr, region: Region) -> Expr | None:
    """Return a remainder, splitting the region by the number of turns."""
    for n in sorted(range(-_MOST_TURNS, _MOST_TURNS + 1), key=abs):
        if region.at_most(n * modulus, x) and not region.at_most((n + 1) * modulus, x):
            return x - n * modulus
    return None


def _in_turns(x: Expr, modulus: Expr, region: Region) -> Expr | None:
    """Return a remainder that varies with K, with a branch for each number of turns."""
    turns = range(_MOST_TURNS + 1)
    least = next((-n for n in turns if region.always(x + n * modulus, NONNEGATIVE)), None)
    most = next((n for n in turns if region.always((n + 1) * modulus - x, POSITIVE)), None)
    if least is None or most is None:
        return None
    branches = ((x - n * modulus, x < (n + 1) * modulus) for n in range(least, most))
    return sp.Piecewise(*branches, (x - most * modulus, True))
