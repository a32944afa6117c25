"""The steps of a walk on Zᵈ, and the lattice that they span.

A step is *cyclic* if it lies on some path from a point back to itself. The cyclic steps can then
all be undone, so the class of a point x is x plus the lattice of their integer combinations.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import sympy as sp
from flint import fmpz_mat
from sympy import Expr, S
from sympy.solvers.simplex import linprog

from exactmarkov.model.countable import Countable
from exactmarkov.model.rules import Point, Rules, linear


def hermite_basis(vectors: Sequence[Point]) -> list[Point]:
    """Return the echelon basis of the integer combinations of some vectors."""
    rows = fmpz_mat(list(map(list, vectors))).hnf().tolist() if vectors else []
    return [tuple(map(int, row)) for row in rows if any(row)]


def _stays_within(rules: Rules, steps: Sequence[Point]) -> bool:
    """Say whether the bounds are half-spaces that no step leaves, as those from a start are."""
    for bound in () if rules.where is S.true else sp.And.make_args(rules.where):
        if not (sides := linear(bound, list(rules.coordinates))):
            return False
        for side, step in product(sides, steps):
            if (
                sum(side.slopes.get(x, 0) * a for x, a in zip(rules.coordinates, step, strict=True))
                < 0
            ):
                return False
    return True


@dataclass(frozen=True, eq=False)
class Steps:
    """The weight of each step other than 0."""

    weights: dict[Point, Expr]

    @classmethod
    def of(cls, model: Countable) -> Steps | None:
        """Return the steps, if every state has the same ones."""
        rules, weights = model.rules, dict[Point, Expr]()
        for move in (one for rule in rules.moves for one in rule.one_by_one()):
            shift = rules.shift(move)
            is_plain = move.guard is S.true and move.spread is None
            if not (is_plain and all(x.is_Integer for x in shift)):
                return None
            if move.weight.has(*rules.coordinates):
                return None
            step = tuple(map(int, shift))
            weights[step] = weights.get(step, S.Zero) + move.weight
        moving = {s: w for s, w in weights.items() if any(s) and not model.domain.is_always_zero(w)}
        return cls(moving) if moving and _stays_within(rules, list(moving)) else None

    @property
    def total(self) -> Expr:
        """The sum of the weights."""
        return sp.Add(*self.weights.values())

    @property
    def drift(self) -> list[Expr]:
        """The mean displacement per step, or per unit of time."""
        terms = ([a * weight for a in step] for step, weight in self.weights.items())
        return [sp.Add(*column) for column in zip(*terms, strict=True)]

    @cached_property
    def cyclic(self) -> list[Point]:
        """The steps that have a positive share in some combination Σ c·step = 0 with c ≥ 0.

        Such combinations add up and scale, so with c = t + u and t ≤ 1, the greatest Σ t has t = 1
        at just those steps.
        """
        steps = list(self.weights)
        if all(tuple(-a for a in step) in self.weights for step in steps):
            return steps
        count, columns = len(steps), sp.Matrix(steps).T
        balance = columns.row_join(columns)
        rows = sp.Matrix.vstack(balance, -balance, sp.eye(count, 2 * count))
        limits = sp.Matrix([0] * (2 * columns.rows) + [1] * count)
        _, shares = linprog(sp.Matrix([[-1] * count + [0] * count]), rows, limits)
        return [step for step, share in zip(steps, shares, strict=False) if share > 0]

    @property
    def are_all_cyclic(self) -> bool:
        """Whether every step can be undone, so that every class is closed."""
        return len(self.cyclic) == len(self.weights)

    @cached_property
    def basis(self) -> list[Point]:
        """A basis of the lattice of a class."""
        return hermite_basis(self.cyclic)

    def representative(self, point: Point) -> Point:
        """Return one point of the class of a point, the same for all of that class."""
        for row in self.basis:
            axis = next(n for n, entry in enumerate(row) if entry)
            times = point[axis] // row[axis]
            point = tuple(x - times * entry for x, entry in zip(point, row, strict=True))
        return point

    def representatives(self) -> Iterator[Point]:
        """Yield one point of each class of Zᵈ, if the lattice has the full rank."""
        return product(*(range(row[axis]) for axis, row in enumerate(self.basis)))

    def period(self) -> int:
        """Return the gcd of the numbers of steps in which a point is returned to; 0 if never.

        With a last coordinate that counts the steps, those are a lattice's points on that axis.
        """
        basis = hermite_basis([(*step, 1) for step in self.cyclic])
        return basis[-1][-1] if basis else 0
