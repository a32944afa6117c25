"""A queue that falls by one at a time, and rises by batches whose sizes are symbols.

The argument of Pollaczek and Khinchine never lists the states that a batch passes over, so the
method for batches of known sizes serves these too.
"""
# ruff: noqa: D102  (the methods are documented in `Classes`)

from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.signs import NONNEGATIVE
from exactmarkov.model.countable import Countable
from exactmarkov.model.jumps import jumps
from exactmarkov.model.levels import NoLevelsError, Step
from exactmarkov.model.states import Coordinates
from exactmarkov.results.classification import Ground, Nature
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.entries import Entries
from exactmarkov.results.form import Form
from exactmarkov.results.generated import Generated
from exactmarkov.results.reasons import Reason
from exactmarkov.solve.classes import reasons
from exactmarkov.solve.classes.structure import why_positive
from exactmarkov.solve.classes.view import Classes, Members
from exactmarkov.solve.levels.methods import shape
from exactmarkov.solve.levels.rates import mean_outflow
from exactmarkov.solve.levels.skip_free import SkipFree, is_skip_free
from exactmarkov.solve.sized.axis import OutOfReachError
from exactmarkov.solve.sized.examples import most_general

_ALL = Members([(0,)], closed=True, infinite=True)


@dataclass(frozen=True)
class BatchClasses(Classes[Countable, Members, Form]):
    """There is one class, as in the model with batches of one, whose levels are borrowed."""

    single: Countable

    @classmethod
    def of(cls, model: Countable) -> "BatchClasses | None":
        """Recognise the structure: the sizes occur only in how far some rules lead up."""
        rules = model.rules
        if rules.box != [(0, S.Infinity)] or rules.where.has(*rules.sizes) or rules.origin:
            return None
        (k,), moves = rules.coordinates, []
        for move in rules.moves:
            (shift,) = rules.shift(move)
            if move.spread or move.guard.has(*rules.sizes):
                return None
            if shift.has(*rules.sizes):
                if shift.has(k) or not model.domain.always(shift, NONNEGATIVE):
                    return None
                move = move._replace(target=(k + 1,))
            moves.append(move)
        single = model.derived(rules=replace(rules, moves=tuple(moves)))
        with suppress(NoLevelsError):
            if is_skip_free(single.levels):
                return cls(model, single)
        return None

    def _method(self, region: Region) -> SkipFree:
        levels = self.single.levels

        def steps(level: int) -> list[Step]:
            found = jumps(self.model.rules, (level,), region)
            moving = (j for j in found if not region.vanishes(j.weight * (j.target[0] - level)))
            row = [Step(0, jump.target[0], jump.weight, reset=True) for jump in moving]
            if all(region.at_most(sp.S(step.amount), sp.Integer(level)) for step in row):
                raise OutOfReachError(f"no batch arrives in state {level}")
            return row

        low = {(level, 0): steps(level) for level in range(levels.top)}
        tail = (s._replace(amount=s.amount - levels.top, reset=False) for s in steps(levels.top))
        own = replace(levels, tails=(tuple(tail),), low=low, _rows={})
        return SkipFree(own, shape(self.single), region, S.One)

    def parts(self, region: Region) -> list[Members]:
        self._method(region)  # refuses a state from which no batch leads up
        return [_ALL]

    def part_of(self, place: Coordinates, region: Region) -> Members:
        return self.parts(region)[0]

    def far(self, region: Region) -> Members:
        return self.parts(region)[0]

    def member(self, part: Members, region: Region) -> Coordinates:
        return (0,)

    def name(self, part: Members) -> str:
        return "{0, 1, …}"

    def states(self, parts: list[Members]) -> list[Hashable] | sp.Set:
        return self.model.labels if parts else []

    def is_single(self, part: Members, region: Region) -> bool:
        return False

    def period(self, part: Members, place: Coordinates | None, region: Region) -> int:
        rows = (self.model.steps((k,), region) for k in range(self.single.levels.top + 1))
        if any((k,) in row for k, row in enumerate(rows)):
            return 1
        raise OutOfReachError("its period depends on the sizes of its batches")

    def escapes(self, part: Members, region: Region) -> bool:
        return bool(self._method(region).escaping())

    def leads_far(self, part: Members, region: Region) -> bool:
        return True

    def has_finite_mass(self, region: Region, of_jumps: bool) -> bool:
        return not self._method(region).fate().slow

    def far_rate(self, region: Region) -> Expr:
        return self._method(region).far_rate()

    def law(self, part: Members, region: Region) -> Form:
        return self._method(region).law()

    def measure(self, part: Members, region: Region) -> Form | None:
        return self._method(region).measure()

    def mixed(self, shares: list[tuple[Members, Expr]], region: Region) -> Form:
        return self.law(_ALL, region)

    def entries(self, region: Region, cases: list[Case[Form]], is_law: bool) -> Entries:
        return Generated(region, self.model.rules, self.single.levels.layout, cases, is_law)

    def mean_outflow(self, part: Members, region: Region) -> Expr:
        return mean_outflow(self, part, region)

    def grounds(self, place: Coordinates | None, verdict: Nature, region: Region) -> list[Ground]:
        return [Ground(most_general(region.cases(lambda r: self._method(r).fate().reason)).value)]

    def why_period(self, place: Coordinates | None, period: int) -> Reason:
        return reasons.SelfLoop(None)

    def why_stationary(self, law: Distribution) -> Iterator[Reason]:
        yield reasons.BalanceExamples(law, [])
        yield reasons.HighLevels(SkipFree)
        yield why_positive(self.model, None)
        yield reasons.LawInPhases(law, [0], on_naturals=True)
