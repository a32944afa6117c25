"""The law at a time of a walk that is a sum of independent simple walks along some lines.

In a process that is so if the steps lie on independent lines. In a chain the generating function of
a step must factor, as (x + 1/x + y + 1/y)/4 = (x + y)(xy + 1)/(4xy) does along the diagonals.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import sympy as sp
from sympy import Expr, ImmutableMatrix, S

from exactmarkov.algebra.field import factored
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import NONNEGATIVE
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.model.countable import Countable
from exactmarkov.model.parametric import Parametric
from exactmarkov.model.rules import Point
from exactmarkov.model.states import Coordinates
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.on_demand import OnDemand
from exactmarkov.results.reasons import Reason
from exactmarkov.solve.equations import Forward
from exactmarkov.solve.in_time import LawInTime
from exactmarkov.solve.lattice.steps import Steps, hermite_basis
from exactmarkov.solve.passages.starts import mean_over
from exactmarkov.solve.questions.evolution import LawAt, Probability
from exactmarkov.solve.solver import Solution, Solver
from exactmarkov.solve.walks.free import Walk, remainder


class Lines(NamedTuple):
    """The displacement is time·shift + Σ S·stride, for independent walks S."""

    model: Countable
    shift: ImmutableMatrix
    walks: dict[Point, Walk]  # by their strides


class Independent(Reason):
    """A law at a time, or one probability of it, as a product over the lines."""

    asked: Forward
    lines: Lines
    answer: Expr | Distribution


def _direction(step: Point) -> Point:
    """Return the shortest step on the line of another, with its first entry positive."""
    unit = math.gcd(*step) * (1 if step > (0,) * len(step) else -1)
    return tuple(entry // unit for entry in step)


def _of_process(model: Countable, steps: Steps) -> Lines:
    walks = {}
    for step in steps.weights:
        backwards, forwards = sorted([step, tuple(-entry for entry in step)])
        up, down = (steps.weights.get(s, S.Zero) for s in (forwards, backwards))
        walks[forwards] = Walk(up, down, False)
    return Lines(model, ImmutableMatrix.zeros(len(model.coordinates), 1), walks)


def _factors(model: Countable, steps: Steps) -> Iterator[dict[Point, Expr]]:
    """Yield the laws of some independent parts of one step, of which no two lie on one line."""
    zs = [sp.Dummy("z") for _ in model.coordinates]
    changes = (w * (sp.prod(map(sp.Pow, zs, step)) - 1) for step, w in steps.weights.items())
    by_line: dict[object, Expr] = {}
    for factor, power in factored(model.domain.reduce(1 + sp.Add(*changes)))[1].items():
        first, *others = sp.Poly(factor, *zs).monoms()
        if others:
            line = _direction(tuple(a - b for a, b in zip(first, others[0], strict=True)))
            by_line[line] = by_line.get(line, S.One) * factor**power
        elif any(first):
            yield {tuple(power * entry for entry in first): S.One}
    for product in by_line.values():
        weights = sp.Poly(product, *zs).as_dict()
        total = sp.Add(*weights.values())
        yield {point: tidy(weight / total, model.domain) for point, weight in weights.items()}


def _of_chain(model: Countable, steps: Steps) -> Lines | None:
    shift, walks = ImmutableMatrix.zeros(len(model.coordinates), 1), {}
    for law in _factors(model, steps):
        if len(law) > 3 or not all(model.domain.always(w, NONNEGATIVE) for w in law.values()):
            return None
        points, chances = map(list, zip(*sorted(law.items()), strict=True))
        low, middle, high = (ImmutableMatrix(points[n]) for n in (0, (len(law) - 1) // 2, -1))
        if len(law) == 3 and low + high != 2 * middle:
            return None
        shift += middle
        if len(law) > 1:
            down = chances[0] if len(law) == 3 else S.Zero
            walks[tuple(map(int, high - middle))] = Walk(chances[-1], down, True)
    return Lines(model, shift, walks)


def _lines(model: Parametric) -> Lines | None:
    if not isinstance(model, Countable) or model.rules.sizes or (steps := Steps.of(model)) is None:
        return None
    lines = _of_chain(model, steps) if model.discrete else _of_process(model, steps)
    is_free = lines is not None and len(hermite_basis(list(lines.walks))) == len(lines.walks)
    return lines if is_free else None


ALONG_LINES = Solver("independent simple walks", _lines)


@dataclass(frozen=True)
class LinesLaw(LawInTime):
    """The law of a sum of independent walks."""

    lines: Lines

    def at(self, place: Coordinates, region: Region) -> Expr:
        """Multiply the chances of the displacements that the walks must have."""
        return answer(region, partial(mean_over, self.start, partial(self._between, place)))

    def _between(self, end: Coordinates, start: Coordinates, region: Region) -> Expr:
        _, shift, walks = self.lines
        gap = ImmutableMatrix(end) - ImmutableMatrix(start) - self.time * shift
        strides = ImmutableMatrix(len(walks), len(end), [x for stride in walks for x in stride]).T
        counts = ((strides.T * strides).inv() * strides.T * gap).expand()
        if not all(map(region.vanishes, (strides * counts - gap).expand())):
            return S.Zero
        for top, bottom in (count.as_numer_denom() for count in counts):
            if remainder(top, int(bottom), region):
                return S.Zero
        pairs = zip(walks.values(), counts, strict=True)
        return sp.Mul(*(walk.chance(count, self.time, region) for walk, count in pairs))


@ALONG_LINES.answers(LawAt)
def _distribution(lines: Lines, question: LawAt) -> Solution[Distribution]:
    entries = OnDemand(
        lines.model, question.region, LinesLaw(lines.model, question.start, question.at, lines)
    )
    law = Distribution(entries, question.region, lines.model.law_name)
    return Solution(law, lambda: [Independent(question.equations(lines.model), lines, law)])


@ALONG_LINES.answers(Probability)
def _probability(lines: Lines, question: Probability) -> Solution[Expr]:
    found = LinesLaw(lines.model, question.start, question.at, lines).at(
        question.end, question.region
    )
    return Solution(found, lambda: [Independent(question.equations(lines.model), lines, found)])
