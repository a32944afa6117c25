"""Results by state: read-only mappings that know the condition under which they hold."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any, Self

import sympy as sp
from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from exactmarkov import limits
from exactmarkov.algebra import names
from exactmarkov.algebra.certified.enclosure import to_decimal, to_float
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.conditions import describe, whole_number
from exactmarkov.algebra.regions.region import Region
from exactmarkov.document.shown import Style
from exactmarkov.errors import InvalidModelError
from exactmarkov.model.domain import Values, rebound, restated
from exactmarkov.results.conditional import Conditional
from exactmarkov.results.constants import Constants
from exactmarkov.results.entries import Entries
from exactmarkov.results.formula import Scalar
from exactmarkov.results.listed import Listed
from exactmarkov.results.numeric import numeric, optional, read_count
from exactmarkov.results.plots import plot_values, worth_plotting
from exactmarkov.results.public import Result
from exactmarkov.results.regions import both, closure
from exactmarkov.syntax.reader import Reader


@dataclass(frozen=True, eq=False, repr=False)
class StateMap(Result, Conditional, Mapping[Any, Scalar]):
    """A read-only mapping from each state to an exact value.

    Examples
    --------
    >>> times = MarkovChain({("S", "R"): "a", ("R", "S"): "b"}).mean_hitting_time("R")
    >>> times
    m = (S: 1/a, R: 0)
    >>> times.subs(a=0.2)["S"]
    5
    """

    entries: Entries
    _domain: Region
    name: str
    _digits: int | None = None

    def __getitem__(self, state: object) -> Scalar:
        place, region = self.entries.locate(state)
        return self._value(self.entries.at(place, region), region)

    def _rounded(self, value: Expr) -> Expr:
        return value if self._digits is None else to_decimal(value, self._digits)

    def _value(self, value: Expr, region: Region | None = None) -> Scalar:
        """Return a value as it is asked for: rounded or not, and plain or as a `Formula`."""
        if self._stated is None or value.is_Number:
            return self._rounded(value)
        return self._scalar(self._rounded(value), region or self._region, self.condition)

    def _exact(self) -> list[Expr]:
        """List the values without `evalf`, since rounded coefficients may cancel to nothing."""
        return [value for _, value in self.entries.finite_items()]

    @property
    def _region(self) -> Region:
        return self.entries.region

    @property
    def _proviso(self) -> Boolean:
        return self.condition

    def __iter__(self) -> Iterator[Hashable]:
        return self.entries.states()

    def __len__(self) -> int:
        return self.entries.size()

    def __bool__(self) -> bool:
        return True

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Mapping):
            return False
        try:
            return len(self) == len(other) and dict(self) == dict(other)
        except InvalidModelError:  # the states cannot be listed, so compare the formulas
            renamed = replace(other, name=self.name) if isinstance(other, StateMap) else other
            return text(renamed) == text(self)

    __hash__ = None  # type: ignore[assignment]

    @cached_property
    def condition(self) -> Boolean:
        """The part of the model's domain on which this result holds.

        Examples
        --------
        >>> MarkovProcess.birth_death("λ", "μ").stationary().condition
        lamda < mu
        """
        region = self.entries.region
        return S.true if region is self._domain else describe(region, within=self._domain)

    @property
    def vector(self) -> sp.ImmutableMatrix:
        """The values as a row vector, in state order.

        Examples
        --------
        >>> MarkovChain({("S", "R"): 0.2, ("R", "S"): 0.4}).stationary().vector
        Matrix([[2/3, 1/3]])
        """
        return sp.ImmutableMatrix(1, len(self), list(map(self._rounded, self._exact())))

    def evalf(self, digits: int = 15) -> Self:
        """Return the same result with its numbers as decimals.

        Examples
        --------
        >>> MarkovChain({("S", "R"): 0.2, ("R", "S"): 0.4}).stationary().evalf(3)
        π = (S: 0.667, R: 0.333)
        """
        return replace(self, _digits=read_count(digits, "number of digits", limits.DIGITS))

    def _rebound(self, values: Values, signed: Collection[Symbol] = ()) -> Self:
        domain = region = self._region_after(values, signed)
        if self._domain is not self._region:
            domain = rebound(self._domain, values, signed) or region
        stated = None if self._stated is None else restated(self._stated, self._domain, values)
        entries = self.entries.rebound(values, region)
        return replace(self, entries=entries, _domain=domain, _stated=stated)

    def _within(self, other: Conditional) -> Self:
        return replace(self, entries=self.entries.rebound({}, both(self._region, other._region)))

    def to_numpy(self) -> Any:
        """Return the values as an array of floats, in state order.

        Examples
        --------
        >>> MarkovChain([[0, 1], [1, 0]]).stationary().to_numpy()
        array([0.5, 0.5])
        """
        values = self._exact()
        if symbols := sp.Tuple(*values).free_symbols:
            listed = ", ".join(map(text, sorted(symbols, key=names.order)))
            raise InvalidModelError(
                f"the values depend on {listed}; give values with subs, or use function()"
            )
        return optional("numpy").array(list(map(to_float, values)))

    def to_pandas(self, exact: bool = False) -> Any:
        """Return a pandas Series by state, of floats or of the exact values.

        Examples
        --------
        >>> float(MarkovChain({("S", "R"): 0.2, ("R", "S"): 0.6}).stationary().to_pandas()["R"])
        0.25
        """
        pandas = optional("pandas")
        values = list(self.vector) if exact else self.to_numpy()
        return pandas.Series(
            values, index=pandas.Index(list(self), tupleize_cols=False), name=self.name
        )

    def function(self, *parameters: str | Symbol) -> Callable[..., Any]:
        """Return a fast function from the parameters (floats or arrays) to the values in order.

        It gives NaN where `condition` fails, outside the domain, and at what is no state or count.
        Unless the states are listed, the state comes first, or each of its coordinates.

        Examples
        --------
        >>> MarkovChain({(0, 1): "a", (1, 0): "b"}).stationary().function("a", "b")(0.25, 0.75)
        array([0.75, 0.25])
        """
        region = self.entries.region
        variables = list(map(Reader(region.symbols).named, parameters))
        variables = variables or sorted(region.symbols, key=names.order)
        if isinstance(self.entries, Listed):
            return numeric(self._guarded(variables), *variables)
        point = tuple(sp.Dummy("j") for _ in self.entries.space.coordinates or "j")
        place, states = self.entries.locate(point if len(point) > 1 else point[0])
        inside = describe(states, within=region) & sp.And(*map(whole_number, point))
        value = sp.Piecewise((self.entries.at(place, states), inside))
        guarded = sp.Piecewise((value, self._closure(variables)), evaluate=False)
        return numeric(guarded, *point, *variables)

    def _guarded(self, symbols: Collection[Symbol]) -> list[Expr]:
        valid = self._closure(symbols)
        return [sp.Piecewise((value, valid), evaluate=valid is S.true) for value in self._exact()]

    def _closure(self, symbols: Collection[Symbol]) -> Boolean:
        return self.condition & closure(self._region, symbols)

    def plot(self, axes: Any = None, *, count: int | None = None) -> Any:
        """Draw a bar for each of the first `count` states, and return matplotlib's axes.

        By default that is all the states, or of infinitely many, enough for 99% of a law.

        Examples
        --------
        >>> axes = MarkovProcess.birth_death(1, 2).stationary().plot(count=3)
        >>> [float(bar.get_height()) for bar in axes.patches]
        [0.5, 0.25, 0.125]
        """
        if count is not None:
            count = read_count(count, "number of states", limits.STATES)
        try:
            count = count or len(self)
        except InvalidModelError:  # the states cannot be listed
            count = worth_plotting(map(self.entries.get, self))
        states = list(islice(self, count + 1))
        values = {state: self.entries.get(state) for state in states[:count]}
        return plot_values(values, self.name, len(states) > count, axes)

    def written(self, style: Style) -> str:
        """Write the values, and their condition."""
        constants = Constants(self._region.symbols)
        rows = self._rows(style, lambda x: style.formula(constants(self._rounded(x))))
        rows += constants.rows(style)
        condition = constants.within(self.condition)
        if len(rows) == 1 or condition is S.true:
            return style.lines([*rows[:-1], rows[-1] + style.provided(condition)])
        return style.lines([*rows, style.words("provided that ") + style.formula(condition)])

    def _rows(self, style: Style, show: Callable[[Expr], str]) -> list[str]:
        return self.entries.rows(style.formula(Symbol(names.symbol(self.name).name)), style, show)
