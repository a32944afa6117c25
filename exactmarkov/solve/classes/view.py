"""What a structure knows of its communicating classes, and the verdicts that follow.

A *part* is one class, or a run of alike states that are each a class. A model has at most one
infinite class; the *far* part is that class, or else the part in which the high states lie.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import singledispatch
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from sympy import Expr, S, Set

from exactmarkov.algebra.printing import label
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.unspecified import sequences_among
from exactmarkov.errors import MarkovError, NoClosedFormError, NotUniqueError, UndecidedError
from exactmarkov.model.description import Description
from exactmarkov.model.parametric import Parametric
from exactmarkov.model.states import Place
from exactmarkov.results.classification import (
    NULL_RECURRENT,
    POSITIVE_RECURRENT,
    TRANSIENT,
    Ground,
    Nature,
)
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.entries import Entries
from exactmarkov.results.indexed import Indexed
from exactmarkov.results.reasons import Reason
from exactmarkov.solve.classes.reasons import SeveralLaws
from exactmarkov.solve.obstacles import no_method
from exactmarkov.solve.solver import Solver

_MOST_STATES, _MOST_CLASSES = 6, 4  # for display: those that a message names


class ClassOrRun(Protocol):
    """What every structure says of its parts."""

    @property
    def closed(self) -> bool:
        """Whether no state of it leads to another class."""

    @property
    def infinite(self) -> bool:
        """Whether it has infinitely many states."""

    @property
    def is_class(self) -> bool:
        """Whether it is one class, and not a run of them."""


class Members(NamedTuple):
    """A part that is given by its places."""

    places: list[Place]
    closed: bool
    infinite: bool = False
    is_class: bool = True


M = TypeVar("M", bound=Description)
P = TypeVar("P", bound=ClassOrRun)
V = TypeVar("V")  # the values at all the states, on one part of the domain


def as_set(states: Sequence[Hashable], most: int = _MOST_STATES) -> str:
    """Write the first few of some states for a message."""
    written = label(frozenset(states[:most]))
    return written if len(states) <= most else written[:-1] + ", …}"


def in_a_row(names: Sequence[str]) -> str:
    """Write the names of the first few classes for a message."""
    return ", ".join(names if len(names) <= _MOST_CLASSES else [*names[:_MOST_CLASSES], "…"])


def by_graph(name: str, part: ClassOrRun) -> str:
    """Say what the graph alone shows of a class."""
    if not part.closed:
        return f"the class {name} can be left for good"
    return f"the class {name} is " + ("closed" if part.infinite else "finite and closed")


@dataclass(frozen=True)
class Classes(ABC, Generic[M, P, V]):
    """The classes of a model. A method that takes a region may split it."""

    model: M

    @abstractmethod
    def parts(self, region: Region) -> list[P]:
        """Return the parts in state order."""

    @abstractmethod
    def part_of(self, place: Place, region: Region) -> P:
        """Return the part in which a place lies."""

    @abstractmethod
    def name(self, part: P) -> str:
        """Write the states of a part for a message."""

    @abstractmethod
    def states(self, parts: list[P]) -> list[Hashable] | Set:
        """Return the states of some parts in order, or as a SymPy set if they cannot be listed."""

    @abstractmethod
    def is_single(self, part: P, region: Region) -> bool:
        """Say whether each class of a part has only one state."""

    @abstractmethod
    def period(self, part: P, place: Place | None, region: Region) -> int:
        """Return a chain's period in a part, at a place if one is named; 0 if no path returns."""

    @abstractmethod
    def law(self, part: P, region: Region) -> V:
        """Return the stationary law of a positive recurrent class."""

    @abstractmethod
    def measure(self, part: P, region: Region) -> V | None:
        """Return the invariant measure that is 1 at the first state of a closed class, if known."""

    @abstractmethod
    def entries(self, region: Region, cases: list[Case[V]], is_law: bool) -> Entries:
        """Join the values on the cases that make up a region."""

    @abstractmethod
    def mean_outflow(self, part: P, region: Region) -> Expr:
        """Return Σ p_j·ν_j over a positive recurrent class."""

    @abstractmethod
    def grounds(self, place: Place | None, verdict: Nature, region: Region) -> list[Ground]:
        """Return the argument for a verdict on `main(place)` that holds all over a region."""

    @abstractmethod
    def why_stationary(self, law: Distribution) -> Iterable[Reason]:
        """Derive the only stationary law."""

    @abstractmethod
    def why_period(self, place: Place | None, period: int) -> Reason:
        """Derive the period of a chain."""

    def member(self, part: P, region: Region) -> Place:
        """Return a state of a closed class. Only a mixture of laws needs it."""
        raise no_method("the long run")

    def mixed(self, shares: list[tuple[P, Expr]], region: Region) -> V:
        """Return the sum of the laws of some classes, each times its share."""
        raise no_method("the long run")

    def entrances(self, complete: bool, region: Region) -> dict[Hashable, list[Place]] | None:
        """Answer `ClosedClasses`, if the list of `states` is not enough for that."""
        return None

    def holding_terms(self, region: Region) -> Entries:
        """Return π_j/ν_j on the main class; if that is finite, this is p_j/Σ p_k·ν_k."""
        part = self.main(None, region)
        law = self.entries(region, [Case(region, self.law(part, region))], is_law=True)
        return law.scaled(1 / self.mean_outflow(part, region), region)

    def jump_law(self, region: Region) -> Indexed | None:
        """Return the stationary law of the embedded chain, if a derivation can show it."""
        return None

    def why_classified(self, place: Place | None) -> Reason | None:
        """Derive the verdict on a place, if its grounds do not say all that a teacher would."""
        return None

    def why_not_unique(self, laws: Callable[[], list[Distribution]]) -> Iterable[Reason]:
        """Derive the stationary laws, of which there are several."""
        yield SeveralLaws(laws())

    def no_measure(self) -> MarkovError:
        """Return the error for a model that has a `measure` nowhere on its domain."""
        return NoClosedFormError(
            "there is no method for the invariant measure of this model, which is transient; "
            "truncated(m) gives a finite model that is near it"
        )

    def singled_out(self, part: P) -> list[P]:
        """Return the classes of a part."""
        return [part]

    def aligned(self, cases: list[Case[list[P]]]) -> list[Case[list[P]]]:
        """Write lists of parts alike where one is a special case of another."""
        return cases

    def is_irreducible(self, region: Region) -> bool:
        """Say whether all states communicate."""
        return len(self.parts(region)) == 1

    def closed(self, region: Region) -> list[P]:
        """Return the closed parts."""
        return [part for part in self.parts(region) if part.closed]

    # The next six are about infinitely many states; what they return here is right for few.

    def far(self, region: Region) -> P | None:
        """Return the far part, if there is one."""
        return None

    def escapes(self, part: P, region: Region) -> bool:
        """Say whether the paths from a part can tend to infinity."""
        return False

    def leads_far(self, part: P, region: Region) -> bool:
        """Say whether a part leads to the far one."""
        return False

    def has_finite_mass(self, region: Region, of_jumps: bool) -> bool:
        """Say whether Σ w_j, or Σ w_j·ν_j, is finite on the far class, which is recurrent."""
        return True

    def explodes(self, region: Region) -> bool:
        """Say whether the paths that tend to infinity get there in a finite time."""
        return False

    def far_rate(self, region: Region) -> Expr:
        """Return the number of transitions per unit time of a path that stays far out."""
        return S.Zero

    # The rest follows, in the same way for every structure.

    def only(self, parts: list[P], kind: str, advice: str) -> P:
        """Return the one class among some parts, or say that there are several of their kind."""
        if len(parts) == 1 and parts[0].is_class:
            return parts[0]
        count = f"{len(parts)} {kind} classes,"
        if not all(part.is_class for part in parts):
            count = f"several {kind} classes, in"
        names = [self.name(part) for part in parts[: _MOST_CLASSES + 1]]
        raise NotUniqueError(f"there are {count} {in_a_row(names)}{advice}")

    def meant(self, place: Place | None, region: Region) -> list[P]:
        """Return the part of a place; without one, the infinite class, or else the closed ones."""
        if place is not None:
            return [self.part_of(place, region)]
        far = self.far(region)
        if far is not None and (far.is_class or not self.closed(region)):
            return [far]
        return self.closed(region)

    def main(self, place: Place | None, region: Region) -> P:
        """Return the one part that a question about a place, or about none, is meant for."""
        parts = self.meant(place, region)
        if place is not None or not parts[0].closed:
            return parts[0]
        return self.only(parts, "closed", "; name a state")

    def is_recurrent(self, part: P, region: Region) -> bool:
        """Say whether the paths from the states of a part are sure to return."""
        return part.closed and not (part.infinite and self.escapes(part, region))

    def recurrence(self, part: P, region: Region, of_jumps: bool = False) -> str:
        """Classify the states of a part, or those of the embedded chain."""
        if not self.is_recurrent(part, region):
            return TRANSIENT
        if part.infinite and part.is_class and not self.has_finite_mass(region, of_jumps):
            return NULL_RECURRENT
        return POSITIVE_RECURRENT

    def settled(self, region: Region) -> list[P]:
        """Return the positive recurrent parts."""
        return [p for p in self.closed(region) if self.recurrence(p, region) == POSITIVE_RECURRENT]

    def nature(self, part: P, region: Region) -> Nature:
        """Return the four verdicts on the states of a part and the paths from them.

        A path spends nearly all its time far out if it escapes, or enters a null recurrent class.
        If the embedded chain of that class is positive recurrent, the mean time between
        transitions is infinite, so their rate is 0.
        """
        kind = self.recurrence(part, region)
        if self.model.discrete or (part.closed and not part.infinite):
            return Nature(kind, kind)
        jumps = self.recurrence(part, region, of_jumps=True)
        if self.escapes(part, region):
            irregular = self.explodes(region)
            return Nature(kind, jumps, irregular, not irregular and self._slows_down(region))
        far = self.far(region) if self.leads_far(part, region) else None
        if far is None or self.recurrence(far, region) != NULL_RECURRENT:
            return Nature(kind, jumps)
        slow = self.has_finite_mass(region, of_jumps=True) or self._slows_down(region)
        return Nature(kind, jumps, zero_rate=slow)

    def _slows_down(self, region: Region) -> bool | None:
        """Say whether the far rate is 0; None for unspecified rates, where no series decides it."""
        try:
            return bool(self.far_rate(region) == 0)
        except UndecidedError:
            if sequences_among(region.symbols):
                return None
            raise

    def ways_off(self, region: Region) -> list[P]:
        """Return the far part, if paths can tend to infinity outside every closed class."""
        far = self.far(region)
        return [far] if far is not None and not far.closed and self.escapes(far, region) else []

    def end(self, region: Region) -> P:
        """Return the one part in which, or through which, every path goes on for ever."""
        closed, off = self.closed(region), self.ways_off(region)
        if len(closed + off) > 1 or not all(part.is_class for part in closed):
            names = in_a_row([self.name(part) for part in closed[: _MOST_CLASSES + 1]])
            raise NotUniqueError(
                f"the long run depends on where the path ends up: in one of the classes of {names}"
                + (", or far out" if off else "")
            )
        return (closed + off)[0]


AnyClasses = Classes[Any, Any, Any]


@singledispatch
def classes_of(model: Parametric) -> AnyClasses | None:
    """Return the view of a model's classes. Each structure registers its own."""
    return None


BY_CLASSES = Solver("the classes and the long run", classes_of)
