"""The classes of a walk on Zᵈ. All are translates of one another.

A closed one is recurrent just if the drift is 0 and the rank of the steps is at most 2 (Chung and
Fuchs; Spitzer, *Principles of Random Walk*, T8.1). Counting measure is invariant and has no finite
total, so the recurrence is never positive. The holding rate is constant, so nothing explodes.
"""
# ruff: noqa: D102  (the methods are documented in `Classes`)

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra import names
from exactmarkov.algebra.printing import label, mentioned
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.document.blocks import Label
from exactmarkov.document.sentence import Sentence
from exactmarkov.errors import (
    InvalidModelError,
    MarkovError,
    NoClosedFormError,
    NotUniqueError,
    UndefinedError,
)
from exactmarkov.model.countable import Countable
from exactmarkov.model.functions import StateFunction
from exactmarkov.model.parametric import Parametric
from exactmarkov.model.rules import Point
from exactmarkov.model.states import Coordinates
from exactmarkov.results.classification import TRANSIENT, Ground, Nature
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.entries import Entries
from exactmarkov.results.on_demand import OnDemand, Tabulated
from exactmarkov.results.reasons import Reason
from exactmarkov.solve.classes import reasons
from exactmarkov.solve.classes.view import Classes, Members
from exactmarkov.solve.lattice.steps import Steps

_LISTED = 1_000  # for speed: more classes are one run


@dataclass(frozen=True)
class LatticeClasses(Classes[Countable, Members, Expr]):
    """The place of a part is one point of it. Its values are the same at all the states."""

    steps: Steps

    @classmethod
    def of(cls, model: Parametric) -> LatticeClasses | None:
        """Return the view of a model that is such a walk."""
        if not isinstance(model, Countable) or len(model.coordinates) < 2 or model.rules.sizes:
            return None
        steps = model.answers.remember("constant steps", lambda: Steps.of(model))
        if steps is None:
            return None
        # Bounds that no step meets only say which classes there are, and only a start tells that.
        has_bounds = model.rules.where is not S.true and not model.rules.origin
        return None if has_bounds and steps.are_all_cyclic else cls(model, steps)

    def _class(self, place: Coordinates) -> Members:
        return Members([place], self.steps.are_all_cyclic, bool(self.steps.cyclic))

    @cached_property
    def _points(self) -> list[Point] | None:
        """One point of each class, if there are few classes."""
        steps, origin = self.steps, self.model.rules.origin
        if not steps.are_all_cyclic:
            return None
        if origin:
            return list({steps.representative(point): point for point in origin}.values())
        if len(steps.basis) < len(self.model.coordinates):
            return None
        points = list(islice(steps.representatives(), _LISTED + 1))
        return points if len(points) <= _LISTED else None

    def parts(self, region: Region) -> list[Members]:
        if self._points is None:
            return [Members([], self.steps.are_all_cyclic, infinite=True, is_class=False)]
        return list(map(self._class, self._points))

    def part_of(self, place: Coordinates, region: Region) -> Members:
        points = self._points if self.model.is_concrete(place) else None
        if points and not any(self.communicate(place, point) for point in points):
            raise InvalidModelError(f"state {mentioned(place)} cannot be reached from the start")
        return self._class(place)

    def main(self, place: Coordinates | None, region: Region) -> Members:
        if place is None and self.steps.are_all_cyclic and not self.is_irreducible(region):
            raise NotUniqueError(
                "there are several closed classes, each a translate of the lattice that the steps "
                "span; name a state, or give the model one start="
            )
        return super().main(place, region)

    def communicate(self, one: Coordinates, other: Coordinates) -> bool:
        """Say whether two numbered places are in one class."""
        return self.steps.representative(one) == self.steps.representative(other)

    def is_irreducible(self, region: Region) -> bool:
        return self._points is not None and len(self._points) == 1

    def name(self, part: Members) -> str:
        return f"the class of {label(part.places[0])}" if part.is_class else "the lattice"

    def singled_out(self, part: Members) -> list[Members]:
        if not part.is_class:
            raise NoClosedFormError(
                "the walk has too many classes to list; each is a translate of the lattice that is "
                f"spanned by {label(frozenset(self.steps.basis))}. Give start=, or name a state"
                if self.steps.basis
                else "no step of the walk can be undone, so each state is a class of its own"
            )
        return [part]

    def _spanned(self, point: Coordinates, steps: Sequence[Point], times: sp.Set) -> sp.Set:
        """Return a point plus the combinations of some steps."""
        counts: list[sp.Symbol] = []
        for _ in steps:
            counts.append(names.unused("abcd", [*self.model.domain.symbols, *counts]))
        general = sp.Matrix([point]) + sp.Matrix([counts]) * sp.Matrix(steps)
        return sp.ImageSet(sp.Lambda(tuple(counts), sp.Tuple(*general)), *[times] * len(steps))

    def states(self, parts: list[Members]) -> list[Hashable] | sp.Set:
        steps, origin = self.steps, self.model.rules.origin
        if not parts:
            return []
        if not origin and parts == self.parts(self.model.domain):
            return self.model.labels
        if steps.are_all_cyclic:
            sets = [self._spanned(part.places[0], steps.basis, S.Integers) for part in parts]
        else:
            sets = [self._spanned(point, list(steps.weights), S.Naturals0) for point in origin]
        return sets[0] if len(sets) == 1 else sp.Union(*sets, evaluate=False)

    def is_single(self, part: Members, region: Region) -> bool:
        return not self.steps.cyclic

    def period(self, part: Members, place: Coordinates | None, region: Region) -> int:
        return self.steps.period() if region.is_always_zero(1 - self.steps.total) else 1

    def far(self, region: Region) -> Members | None:
        return None if self.steps.are_all_cyclic else self.parts(region)[0]

    def _drifts(self, region: Region) -> bool:
        return not all(map(region.vanishes, self.steps.drift))

    def escapes(self, part: Members, region: Region) -> bool:
        return not part.closed or len(self.steps.basis) > 2 or self._drifts(region)

    def has_finite_mass(self, region: Region, of_jumps: bool) -> bool:
        return False

    def settled(self, region: Region) -> list[Members]:
        return []

    def far_rate(self, region: Region) -> Expr:
        return self.steps.total

    def law(self, part: Members, region: Region) -> Expr:
        raise UndefinedError("no class of a walk on a lattice is positive recurrent")

    def measure(self, part: Members, region: Region) -> Expr | None:
        is_everything = not self.model.rules.origin and self.is_recurrent(part, region)
        return S.One if is_everything else None

    def no_measure(self) -> MarkovError:
        return NoClosedFormError(
            "1 at every state is an invariant measure of a walk on a lattice; it is given only "
            "where it is the only one, for a recurrent walk without start="
        )

    def entries(self, region: Region, cases: list[Case[Expr]], is_law: bool) -> Entries:
        return OnDemand(self.model, region, Tabulated(StateFunction.constant(cases[0].value)))

    def mean_outflow(self, part: Members, region: Region) -> Expr:
        return self.steps.total

    def grounds(self, place: Coordinates | None, verdict: Nature, region: Region) -> list[Ground]:
        steps, part = self.steps, self.main(place, region)
        if not part.closed:
            step = Label(next(step for step in steps.weights if step not in steps.cyclic))
            return [Ground(Sentence("no path undoes the step ", step, ", so every class is left"))]
        rank = len(steps.basis)
        span = f"the steps span {rank} dimension{'s' if rank > 1 else ''}"
        if rank > 2:
            return [Ground(f"{span}, and a walk in three or more is transient (Chung and Fuchs)")]
        if verdict.recurrence == TRANSIENT:
            drift = Label(tuple(tidy(entry, region) for entry in steps.drift))
            return [Ground(Sentence("the mean drift, ", drift, ", is not zero"))]
        return [
            Ground(f"the mean drift is zero and {span}, so it is recurrent (Chung and Fuchs)"),
            Ground("the invariant measure is 1 at every state, and its total is infinite"),
        ]

    def why_stationary(self, law: Distribution) -> Iterable[Reason]:
        return ()

    def why_period(self, place: Coordinates | None, period: int) -> Reason:
        return reasons.Cycles(period)
