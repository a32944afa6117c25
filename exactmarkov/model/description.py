"""What every kind of model description provides, and the reading of a question's arguments."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any, Protocol, Self, runtime_checkable

import sympy as sp
from sympy import Expr, S, Symbol

from exactmarkov.algebra import names
from exactmarkov.algebra.atoms import is_rational_function
from exactmarkov.algebra.printing import label, text
from exactmarkov.algebra.regions.conditions import narrowed
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import ANY, NONNEGATIVE, Signs
from exactmarkov.algebra.substitution import has_infinite_value
from exactmarkov.errors import InvalidModelError
from exactmarkov.model.domain import Premises, Values
from exactmarkov.model.functions import (
    Naming,
    StateFunction,
    as_table,
    is_listing,
    is_table,
    refuse_as_constants,
    state_names,
)
from exactmarkov.model.parametric import Family, Parametric
from exactmarkov.model.states import Labels, Place, StateSpace
from exactmarkov.series.signs import has_real_constants
from exactmarkov.syntax.reader import Reader

#: The probability of starting at each place.
StartLaw = dict[Place, Expr]


@runtime_checkable
class _Law(Protocol):
    """A distribution that the library has worked out, and that needs no test."""

    def finite_items(self) -> Iterable[tuple[Hashable, Expr]]: ...


@dataclass(frozen=True, eq=False, kw_only=True)
class Description(Parametric, StateSpace):
    """A chain or a process. All over `domain` its entries are positive, and it has one graph."""

    discrete: bool

    def __post_init__(self) -> None:
        premised = self.premises.assumption.free_symbols | self.premises.integers
        refuse_as_constants(premised, self.coordinates)

    @abstractmethod
    def moves(self, place: Place, region: Region) -> dict[Place, Expr]:
        """Return the weights from a place to the others."""

    @abstractmethod
    def arrivals(self, place: Place, region: Region) -> dict[Place, Expr]:
        """Return the weights into a place from the others."""

    @abstractmethod
    def substituted(self, values: Values, premises: Premises) -> Description:
        """Return the model with values in the place of parameters, validated afresh."""

    @abstractmethod
    def scaled(self, factor: object, discrete: bool, premises: Premises) -> Description:
        """Return the model whose weights from each state are multiplied by a function of it."""

    @property
    def family(self) -> Family:
        """Chain or process."""
        return Family.CHAIN if self.discrete else Family.PROCESS

    @property
    def space(self) -> Self:
        """The model itself."""
        return self

    def state_letters(self) -> list[str]:
        """Return the model's names for its state, or else the letters that may stand for it."""
        return state_names(self.coordinates)

    @property
    def law_name(self) -> str:
        """The letter for a distribution: π for a chain and p for a process."""
        return "π" if self.discrete or Symbol("p") in self.domain.symbols else "p"

    def common_fields(self) -> dict[str, Any]:
        """Return what another description of the same model shares with this one."""
        return {"discrete": self.discrete, "domain": self.domain, "premises": self.premises}

    def naming(self, region: Region) -> Naming:
        """Return the names that a function of the state is read among, in a question."""
        return Naming(self.domain.symbols, self.coordinates, region.symbols)

    def function(self, value: object, region: Region) -> tuple[StateFunction, Region]:
        """Read a function of the state in a question, and declare its new symbols."""
        return self.read(value, self.naming(region), region)

    def _factor(self, given: object, premises: Premises) -> StateFunction:
        """Read the factor of `scaled`, which is not 0 where it is silent, as other dicts are."""
        table = as_table(given)
        if not isinstance(self, Labels) and (is_listing(given) or ... not in table):
            raise InvalidModelError(
                "give the rates as an expression in the state, "
                "or as a dict with ...: value for all other states"
            )
        naming = Naming(self.domain.symbols, self.coordinates, premises.assumption.free_symbols)
        return self.read(given if is_listing(given) else table, naming, self.domain)[0]

    def outflow(self, place: Place, region: Region) -> Expr:
        """Return the total weight from a state to the others."""
        return sp.Add(*self.moves(place, region).values())

    def steps(self, place: Place, region: Region) -> dict[Place, Expr]:
        """Return the moves from a place, and in a chain also the chance to stay, unless it is 0."""
        moves = self.moves(place, region)
        if not self.discrete or region.is_always_zero(stay := 1 - sp.Add(*moves.values())):
            return moves
        return moves | {place: stay}

    def start(self, start: object, region: Region) -> tuple[StartLaw, Region]:
        """Read a state, or probabilities by state or in state order, or a distribution."""
        if start is None and not self.is_state(start):
            raise InvalidModelError("this question needs a start")
        is_vector = getattr(start, "shape", ()) != () and not is_table(start)
        if is_vector or isinstance(start, list | set):
            start = self._by_state(start)
        if not is_table(start):
            place, region = self.locate(start, region)
            return {place: S.One}, region
        is_law = isinstance(start, _Law)
        given = list(start.finite_items() if isinstance(start, _Law) else start.items())
        reader = Reader(region.symbols, [value for _, value in given])
        law: StartLaw = {}
        for state, value in given:
            place, region = self.locate(state, region)
            law[place] = law.get(place, S.Zero) + reader.formula(value)
        region = region.declare(sp.Tuple(*law.values()).free_symbols)
        law = {place: chance for place, chance in law.items() if chance != 0}
        return law, (region if is_law else self._where_a_law(law, region))

    def _by_state(self, start: Any) -> dict[Hashable, object]:
        """Pair the states with a list, an array or a vector of their probabilities."""
        way_on = "give the start as one state, or as a dict {state: probability}"
        if isinstance(start, set) or not isinstance(self.labels, tuple):
            raise InvalidModelError(way_on)
        chances = start if isinstance(start, list) else start.tolist()
        if all(isinstance(row, list) for row in chances) and chances:
            if len(chances) > 1 and any(len(row) != 1 for row in chances):
                raise InvalidModelError("the start is a matrix; give one row of probabilities")
            chances = [chance for row in chances for chance in row]
        if len(chances) != len(self.labels):
            raise InvalidModelError(
                f"the start has {len(chances)} probabilities for {len(self.labels)} states; "
                f"list one for each state in order, or {way_on}"
            )
        return dict(zip(self.labels, chances, strict=True))

    def _where_a_law(self, law: StartLaw, region: Region) -> Region:
        for place, chance in law.items():
            name = f"the probability of starting at {label(self.state(place))}"
            region = require(region, chance, NONNEGATIVE, f"{name} is negative")
        if not region.is_always_zero((total := sp.Add(*law.values())) - 1):
            raise InvalidModelError(f"the starting probabilities sum to {text(total)}, not 1")
        return region

    def time(self, at: object, region: Region) -> tuple[Expr, Region]:
        """Read a number of steps or a time; a symbol in it ranges over all of them."""
        return read_time(at, self.discrete, region, self.domain)


def read_variable(given: object, region: Region, letters: str, role: str) -> Expr:
    """Read a time, or the argument of a transform, in which no parameter has its usual `letters`.

    With a rate 2t, the answer at time t would be taken for that of rates which change with time.
    """
    value = Reader(region.symbols, [given]).formula(given)
    if has_infinite_value(value):
        raise InvalidModelError(f"{role} must be finite")
    for symbol in sorted(value.free_symbols.intersection(region.symbols), key=names.order):
        if symbol.name in list(letters):
            raise _taken(symbol, role)
    return value


def read_disc_variable(given: object, region: Region) -> tuple[Expr, Region]:
    """Read the argument of a generating function; one with a new symbol lies in [0, 1]."""
    value = read_variable(given, region, "zs", "the generating function's variable")
    if new := value.free_symbols - set(region.symbols):
        region = region.declare(new, ANY)
        region = region.meet_all([(value, NONNEGATIVE), (1 - value, NONNEGATIVE)]) or region
    return value, region


def _taken(symbol: Symbol, role: str) -> InvalidModelError:
    return InvalidModelError(
        f"{text(symbol)} is a parameter, so it cannot be {role} too; "
        f"use another letter, and if you mean that value, put {text(symbol)} in afterwards"
    )


def read_time(
    at: object, discrete: bool, region: Region, domain: Region | None = None
) -> tuple[Expr, Region]:
    """Read a number of steps or a time. It may be a size N, or a formula such as 1/λ.

    `domain` has the parameters, if the region has other symbols too.
    """
    domain = domain or region
    time = Reader(region.symbols, [at]).formula(at)
    if has_infinite_value(time):
        raise InvalidModelError("the time must be finite; for the long run, ask for limit(start)")
    read_variable(time, domain, "tn" if discrete else "t", "the time")
    if time in domain.symbols and time not in domain.integers:
        raise _taken(time, "the time")
    region = region.declare(time.free_symbols, NONNEGATIVE, integer=discrete)
    if discrete and not region.is_integer(time):
        raise InvalidModelError(
            f"a chain takes whole steps, and {text(time)} is not a whole number"
        )
    return time, require(region, time, NONNEGATIVE, f"the time {text(time)} is negative")


def where_signed(region: Region, expr: Expr, signs: Signs) -> Region | None:
    """Return the part of a region where an expression is real with these signs, if there is one."""
    if is_rational_function(expr) and region.plain_signs(expr) <= signs:
        return region
    return narrowed(
        region, lambda r: has_real_constants(r.resolve(expr), r) and r.holds(expr, signs)
    )


def require(region: Region, expr: Expr, signs: Signs, otherwise: str) -> Region:
    """Narrow a region to that part, and refuse if there is none."""
    if (part := where_signed(region, expr, signs)) is None:
        raise InvalidModelError(otherwise)
    return part
