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

from exactmarkov.model.generator import Action
from exactmarkov.model.rules import Rules
from exactmarkov.model.states import Coordinates


class Invariant(NamedTuple):
    """Σ slope·coordinate grows by `pace` at each step."""

    slopes: tuple[Expr, ...]
    pace: Expr = S.Zero

    def at(self, point: Coordinates) -> Expr:
        """Return the value at a point."""
        return sp.Add(*(slope * x for slope, x in zip(self.slopes, point, strict=True)))


def conserved(rules: Rules) -> list[Invariant]:
    """Return a basis of the linear functions that no move changes."""
    return list(map(Invariant, _orthogonal([rules.shift(move) for move in rules.moves])))


def clock(action: Action) -> Invariant | None:
    """Return a function that each step of a chain changes alike. Such a chain never stays."""
    rules = action.model.rules
    if not action.model.discrete or len(rules.coordinates) < 2:
        return None
    first, *others = (sp.Matrix(rules.shift(move)) for move in rules.moves)
    for slopes in _orthogonal([tuple(shift - first) for shift in (first, *others)]):
        found = Invariant(slopes, sp.expand(Invariant(slopes).at(tuple(first))))
        if found.pace != 0 and not found.pace.has(*rules.variables(rules.moves[0])):
            mean_change = action(found.at(action.point))
            return found if action.states.is_always_zero(mean_change - found.pace) else None
    return None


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
