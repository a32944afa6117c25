"""Linear functions of the state that chance has no part in.

One that no move changes is conserved. One that each step of a chain changes by the same amount,
as it does the number of balls in Pólya's urn, is a *clock*. Either fixes one coordinate, given the
start and the number of steps.
"""

from collections.abc import Sequence
from typing import NamedTuple

import sympy as sp
from flint import fmpq, fmpq_mat
from sympy import Expr, S

from exactmarkov.algebra.signs import POSITIVE
from exactmarkov.model.generator import Action
from exactmarkov.model.rules import Rules
from exactmarkov.model.states import Coordinates


class Invariant(NamedTuple):
    """Σ slope·coordinate grows by `pace` at each step, until it is at its `end`, if any."""

    slopes: tuple[Expr, ...]
    pace: Expr = S.Zero
    end: Expr | None = None

    def steps_left(self, point: Coordinates) -> Expr:
        """Return the number of steps from a point to the end."""
        return S.Infinity if self.end is None else (self.end - self.at(point)) / self.pace

    def at(self, point: Coordinates) -> Expr:
        """Return the value at a point."""
        return sp.Add(*(slope * x for slope, x in zip(self.slopes, point, strict=True)))


def conserved(rules: Rules) -> list[Invariant]:
    """Return a basis of the linear functions that no move changes."""
    return list(map(Invariant, _orthogonal([rules.shift(move) for move in rules.moves])))


def clock(action: Action) -> Invariant | None:
    """Return a function that each step of a chain changes alike, as long as it can move at all."""
    rules = action.model.rules
    if not action.model.discrete or len(rules.coordinates) < 2:
        return None
    first, *others = (sp.Matrix(rules.shift(move)) for move in rules.moves)
    for slopes in _orthogonal([tuple(shift - first) for shift in (first, *others)]):
        found = Invariant(slopes, sp.expand(Invariant(slopes).at(tuple(first))))
        if found.pace != 0 and not found.pace.has(*rules.variables(rules.moves[0])):
            found = found._replace(end=_end(found, rules))
            running = action.states
            if found.end is not None:
                running = running.meet(found.steps_left(action.point), POSITIVE) or running
            mean_change = action.within(running)(found.at(action.point))
            return found if running.is_always_zero(mean_change - found.pace) else None
    return None


def _end(counting: Invariant, rules: Rules) -> Expr | None:
    """Return the bound that a clock meets, if it counts by ones. No move is left there."""
    if counting.pace not in (1, -1):
        return None
    pairs = zip(counting.slopes, rules.box, strict=True)
    edges = [a * ends[int(bool(a * counting.pace > 0))] for a, ends in pairs if a != 0]
    return (
        None if any(edge.has(S.Infinity, S.NegativeInfinity) for edge in edges) else sp.Add(*edges)
    )


def _orthogonal(shifts: Sequence[Sequence[Expr]]) -> list[tuple[Expr, ...]]:
    """Return a basis of the whole vectors that are orthogonal to some, whatever their symbols."""
    rows = []
    for shift in shifts:
        entries = [sp.expand(entry).as_coefficients_dict() for entry in shift]
        for part in dict.fromkeys(part for entry in entries for part in entry):
            rows.append([fmpq(x.p, x.q) for x in (S(entry.get(part, 0)) for entry in entries)])
    matrix = fmpq_mat(rows).numer_denom()[0]
    kernel, count = matrix.nullspace()
    vectors = ([sp.Integer(int(x)) for x in row] for row in kernel.transpose().tolist()[:count])
    return [
        tuple(x / (sp.gcd(vector) * sp.sign(max(vector, key=abs))) for x in vector)
        for vector in vectors
    ]
