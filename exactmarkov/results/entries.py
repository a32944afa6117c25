"""What stands behind a result by state: a list of values, or a formula in the state.

`Entries` reads states and functions through the `space` that the values are on. Each kind then
has only to give the value at a place, and to sum its values against a function.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import islice

import sympy as sp
from flint import fmpq
from sympy import Expr
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra import names
from exactmarkov.algebra.numbers import rational
from exactmarkov.algebra.printing import mentioned, text
from exactmarkov.algebra.regions.conditions import where
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.document.shown import Style, some
from exactmarkov.errors import InvalidModelError
from exactmarkov.model.domain import Values
from exactmarkov.model.functions import Naming, StateFunction, read_event
from exactmarkov.model.states import Place, StateSpace
from exactmarkov.series.convergence import FINITE, Test
from exactmarkov.syntax.reader import collected, is_collection, is_hashable

#: The variable of a generating function that is known beforehand.
Z = names.dummy("z", "generating function")
Combine = Callable[..., Expr]


def added(terms: Iterable[Expr]) -> Expr:
    """Add; long fractions add much faster in FLINT."""
    terms = list(terms)
    total = sum((fmpq(t.p, t.q) for t in terms if t.is_Rational), fmpq(0))
    return sp.Add(rational(total), *(term for term in terms if not term.is_Rational))


class Entries(ABC):
    """A value for each state, valid on `region`."""

    region: Region

    @property
    @abstractmethod
    def space(self) -> StateSpace:
        """The states."""

    @abstractmethod
    def states(self) -> Iterator[Hashable]:
        """Yield the states in order, without end if there are infinitely many."""

    @property
    @abstractmethod
    def count(self) -> Expr:
        """The number of states, which may be ∞ or hold symbols."""

    @abstractmethod
    def at(self, place: Place, region: Region) -> Expr:
        """Return the value at a place, whose symbols the region declares."""

    @abstractmethod
    def summed(self, functions: list[StateFunction], combine: Combine, region: Region) -> Expr:
        """Return `combine` of Σ f(state)·value(state) for each function f that has been read."""

    @abstractmethod
    def scaled(self, factor: Expr, region: Region) -> Entries:
        """Multiply by a constant on a part of the region; `Listed` and `Indexed` allow K too."""

    @abstractmethod
    def rebound(self, values: Values, region: Region) -> Entries:
        """Put values in the place of parameters."""

    @abstractmethod
    def rows(self, name: str, style: Style, show: Callable[[Expr], str]) -> list[str]:
        """Write the values."""

    def size(self) -> int:
        """Return the number of states, if it is a number."""
        if not self.count.is_Integer:
            raise InvalidModelError(
                f"there are {text(self.count)} states, which cannot be listed; ask for one state, "
                "for a symbol such as j, or use truncated or subs"
            )
        return int(self.count)

    def finite_items(self) -> list[tuple[Hashable, Expr]]:
        """Return the states that may have a non-zero value, with their values."""
        return [(state, self.get(state)) for state in islice(self.states(), self.size())]

    def locate(self, state: object) -> tuple[Place, Region]:
        """Read a state; a new symbol in it ranges over all the states."""
        return self.space.locate(state, self.region)

    def get(self, state: object) -> Expr:
        """Return the value at a state, which may hold symbols."""
        return self.at(*self.locate(state))

    def read(self, functions: list[object], region: Region) -> tuple[list[StateFunction], Region]:
        """Read some functions of the state, and declare their constants."""
        naming, found = Naming.of_law(region, self.space.coordinates), []
        for given in functions:
            function, region = self._read(given, naming, region)
            found.append(function)
        return found, region

    def _read(self, given: object, naming: Naming, region: Region) -> tuple[StateFunction, Region]:
        return self.space.read(given, naming, region)

    def sums(self, functions: list[object], combine: Combine, region: Region | None = None) -> Expr:
        """Read some functions f, and return `combine` of Σ f(state)·value(state) for each."""
        read, region = self.read(functions, region or self.region)
        return self.summed(read, combine, region)

    def indicator(self, event: object) -> object:
        """Return the function that is 1 on some states, or where a condition holds."""
        is_truth = isinstance(event, bool) and not (  # True equals the label 1
            self.space.is_state(event) and any(state is event for state in self.states())
        )
        is_label = self.space.is_state(event) and not is_truth
        if not is_label and isinstance(event, str | bool | Boolean) and not isinstance(event, Expr):
            condition = read_event(event, Naming.of_law(self.region, self.space.coordinates))
            return sp.Piecewise((1, condition), (0, True))
        members = collected(event) if is_collection(event) and not is_label else [event]
        if not all(map(is_hashable, members)):
            raise InvalidModelError(f"{mentioned(event)} is not a state or a set of states")
        return dict.fromkeys(members, 1)

    def tests(self) -> list[Case[Test]]:
        """Test the series of the values. That of a list, or of a law, needs no test."""
        return [Case(self.region, Test(True, FINITE))]

    def as_sum(self, style: Style) -> str:
        """Write the series of the values."""
        terms = some([value for _, value in self.finite_items()], style)
        dots = style.pick("…", r"\dots")
        return " + ".join(dots if term is None else style.formula(term) for term in terms)


def converging(entries: Entries) -> Boolean:
    """Return the condition under which the series of the values converges."""
    return where(entries.region, [Case(part, test.converges) for part, test in entries.tests()])
