"""What a method for the high levels provides.

A state is a *level*, its unbounded coordinate, and a *phase*, the rest. The *high* levels all have
the same steps. A *batch* (`Step.fan`) is a step to any of infinitely many levels, and a *reset* one
to a fixed state. A path *escapes* if its level tends to infinity.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import NamedTuple

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.signs import NEGATIVE
from exactmarkov.document.sentence import Sentence
from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.countable import total
from exactmarkov.model.levels import REACH, Levels, Node, Step
from exactmarkov.results.entries import Z
from exactmarkov.results.form import Form
from exactmarkov.series.cases import SeqInCases
from exactmarkov.series.sequence import Seq
from exactmarkov.solve.levels.shape import Shape

#: The sets of phases of a model with one coordinate.
NO_PHASE, ONE_PHASE = frozenset[int](), frozenset({0})


class Fate(NamedTuple):
    """What becomes of paths that start high up, with the reason."""

    escaping: frozenset[int]  # phases in which paths can tend to infinity
    slow: frozenset[int]  # phases from which they come back, but after an infinite mean time
    reason: Sentence


class Problem(NamedTuple):
    """(outflow + discount)·x = reward + Σ weight·x, except where x is given."""

    given: dict[Node, Expr]
    unknown: set[Node]  # the states of the window at which x is to be found; elsewhere it is 0
    reward: list[Expr]  # for each phase, in K
    discount: Expr


#: The value at a level (a number or a symbol) and a phase, on a part of the method's region.
ByLevel = Callable[[Expr | int, int, Region], Expr]


class Method(ABC):
    """A way to solve one structure, for the states of a graph, on a region of the parameters."""

    name: str

    def __init__(self, levels: Levels, shape: Shape, region: Region) -> None:
        self.levels, self.shape, self.region = levels, shape, region

    def missing(self, what: str) -> NoClosedFormError:
        """Return the error for a question that this method cannot answer."""
        return NoClosedFormError(
            f"the model has {self.name}, and there is no method for {what} there; truncated(m) "
            "gives a finite model that is near it"
        )

    def outflow(self, steps: Iterable[Step]) -> Expr:
        """Return the total weight of some steps."""
        return sp.Add(*(total(step, self.region) for step in steps))

    def rise(self, steps: Iterable[Step], level: int = 0) -> Expr:
        """Return Σ weight·(change of level), for shifts or for the row of a level."""
        region = self.region
        return sp.Add(*((s.amount - level) * total(s, region) + total(s, region, 1) for s in steps))

    def generating(self, steps: Iterable[Step]) -> Expr:
        """Return Σ weight·Z^amount over some steps, for 0 < Z < 1."""
        inside = self.region.declare([Z]).meet(Z - 1, NEGATIVE) or self.region
        terms = (s._replace(weight=s.weight * Z ** (s.amount + REACH * int(s.fan))) for s in steps)
        return sp.Add(*(total(term, inside) for term in terms))

    def formula(self, values: Seq) -> Expr:
        """Write the values on all the levels as one expression in K."""
        return SeqInCases(self.region, [Case(self.region, values)], S.Zero, S.Infinity).expr

    @abstractmethod
    def fate(self, of_jumps: bool = False) -> Fate:
        """Say what becomes of high paths, in time or counted in jumps."""

    def escaping(self) -> frozenset[int]:
        """Return the phases in which paths can tend to infinity."""
        return self.fate().escaping

    def explodes(self) -> bool:
        """Say whether the paths that escape do so in a finite time. By default none does."""
        return False

    @abstractmethod
    def far_rate(self) -> Expr:
        """Return the number of transitions per unit time of a path that stays high up."""

    @abstractmethod
    def measure(self) -> Form:
        """Return the invariant measure that is 1 at the first state of the main class.

        If that class is transient, it may have none, or several, and the error says so.
        """

    def law(self) -> Form:
        """Return the stationary distribution of a positive recurrent main class."""
        raise self.missing("the stationary distribution")

    def backward(self, problem: Problem) -> ByLevel:
        """Return the minimal solution of first-step equations, where it is finite."""
        raise self.missing("hitting")

    def heavy(self, reward: list[Expr], phases: set[int]) -> set[Node]:
        """Return states that lead to an infinite mean reward in the high states of some phases.

        Every other state that does so leads to one of them.
        """
        raise self.missing("total rewards")
