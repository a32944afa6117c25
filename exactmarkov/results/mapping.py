"""Results by state: read-only mappings that know the condition under which they hold."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from numbers import Integral
from typing import Any, Self

import sympy as sp
from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from exactmarkov import limits
from exactmarkov.algebra import names
from exactmarkov.algebra.certified.enclosure import to_decimal, to_float
from exactmarkov.algebra.field import cancel, coefficients_in
from exactmarkov.algebra.printing import mentioned, text
from exactmarkov.algebra.regions.conditions import describe
from exactmarkov.algebra.regions.region import Region
from exactmarkov.document.shown import Shown, Style
from exactmarkov.errors import InvalidModelError, UndefinedError
from exactmarkov.model.domain import Values, read_values, rebound, spelled
from exactmarkov.results.entries import Entries, Listed
from exactmarkov.results.numeric import numeric, optional
from exactmarkov.results.plots import plot_values, worth_plotting
from exactmarkov.results.validity import any_state, closure
from exactmarkov.syntax.reader import Reader, named_pairs


@dataclass(frozen=True, eq=False, repr=False)
class StateMap(Shown, Mapping[Any, Expr]):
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

    def __getitem__(self, state: object) -> Expr:
        return self._rounded(self.entries.get(state))

    def _rounded(self, value: Expr) -> Expr:
        return value if self._digits is None else to_decimal(value, self._digits)

    def _unrounded(self) -> Self:
        """Undo `evalf`, since rounded coefficients may cancel to nothing."""
        return self if self._digits is None else replace(self, _digits=None)

    def __iter__(self) -> Iterator[Hashable]:
        return self.entries.states()

    def __len__(self) -> int:
        return self.entries.size()

    def __bool__(self) -> bool:
        return True

    def __eq__(self, other: object) -> bool:
        try:
            return (
                isinstance(other, Mapping) and len(self) == len(other) and dict(self) == dict(other)
            )
        except InvalidModelError:  # the states cannot be listed, so compare the formulas
            return isinstance(other, StateMap) and text(replace(other, name=self.name)) == text(
                self
            )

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
        return sp.ImmutableMatrix(1, len(self), list(self.values()))

    def evalf(self, digits: int = 15) -> Self:
        """Return the same result with its numbers as decimals.

        Examples
        --------
        >>> MarkovChain({("S", "R"): 0.2, ("R", "S"): 0.4}).stationary().evalf(3)
        π = (S: 0.667, R: 0.333)
        """
        if not _is_count(digits):
            raise InvalidModelError(f"{mentioned(digits)} is not a number of digits")
        limits.require(digits, limits.DIGITS, "the number of digits")
        return replace(self, _digits=int(digits))

    def subs(self, values: Mapping[Any, object] | None = None, /, **named: object) -> Self:
        """Put values in the place of parameters. They must satisfy `condition`.

        Examples
        --------
        >>> MarkovProcess.birth_death("λ", "μ").stationary().subs(λ=1, μ=3)[2]
        2/27
        """
        return self._rebound(read_values(self.entries.region, values, named))

    def _rebound(self, values: Values, free: Iterable[Symbol] = ()) -> Self:
        domain = rebound(self._domain, values, free)
        region = (
            domain
            if self.entries.region is self._domain
            else rebound(self.entries.region, values, free)
        )
        if domain is None:
            raise UndefinedError(
                f"{spelled(values)} is outside the domain, {text(describe(self._domain))}; "
                "on its boundary, substitute into the model and ask again"
            )
        if region is None:
            raise UndefinedError(
                f"this result holds only if {text(self.condition)}, and not for {spelled(values)}"
            )
        return replace(self, entries=self.entries.rebound(values, region), _domain=domain)

    def in_terms_of(
        self, definitions: Mapping[Any, object] | None = None, /, **named: object
    ) -> Self:
        """Rewrite with new parameters, each of which replaces one old one.

        Examples
        --------
        >>> MarkovProcess.birth_death("λ", "μ").stationary().in_terms_of(rho="λ/μ")
        p(j) = (1 − ρ)·ρ^j   for j ≥ 0, if ρ < 1
        """
        result = self
        done: Values = {}
        pairs = named_pairs(definitions, named, "in_terms_of(rho='λ/μ')")
        reader = Reader(self.entries.region.symbols, pairs)
        for name, given in pairs:
            region, new = result.entries.region, reader.named(name)
            meaning = region.reduce(reader.formula(given).xreplace(done))
            if new in region.symbols:
                raise InvalidModelError(f"{text(new)} is a parameter already; choose a new name")
            if unknown := meaning.free_symbols - set(region.symbols):
                raise InvalidModelError(f"{text(min(unknown, key=names.order))} is not a parameter")
            values = inverted(new, meaning, region)
            result = result._rebound(values, [] if region.known_sign(meaning) == 1 else [new])
            done = {symbol: value.xreplace(values) for symbol, value in done.items()} | values
        return result

    def to_numpy(self) -> Any:
        """Return the values as an array of floats, in state order.

        Examples
        --------
        >>> MarkovChain([[0, 1], [1, 0]]).stationary().to_numpy()
        array([0.5, 0.5])
        """
        if symbols := self.vector.free_symbols:
            listed = ", ".join(map(text, sorted(symbols, key=names.order)))
            raise InvalidModelError(
                f"the values depend on {listed}; give values with subs, or use function()"
            )
        return optional("numpy").array([to_float(value) for value in self._unrounded().values()])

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
            return numeric(self._where_valid(self._unrounded().values(), variables), *variables)
        state, inside = any_state(self.entries)
        value = sp.Piecewise((self.entries.get(state if len(state) > 1 else state[0]), inside))
        return numeric(self._where_valid([value], variables)[0], *state, *variables)

    def _where_valid(self, values: Iterable[Expr], symbols: Collection[Symbol]) -> list[Expr]:
        valid = self.condition & closure(self.entries.region, symbols)
        return [sp.Piecewise((value, valid), evaluate=valid is S.true) for value in values]

    def plot(self, axes: Any = None, *, count: int | None = None) -> Any:
        """Draw a bar for each of the first `count` states, and return matplotlib's axes.

        By default that is all the states, or of infinitely many, enough for 99% of a law.

        Examples
        --------
        >>> axes = MarkovProcess.birth_death(1, 2).stationary().plot(count=3)
        >>> [float(bar.get_height()) for bar in axes.patches]
        [0.5, 0.25, 0.125]
        """
        if count is not None and not _is_count(count):
            raise InvalidModelError(f"count is a number of states, not {mentioned(count)}")
        try:
            count = count or len(self)
        except InvalidModelError:  # the states cannot be listed
            count = worth_plotting(self[state] for state in self)
        states = list(islice(self, count + 1))
        values = {state: self[state] for state in states[:count]}
        return plot_values(values, self.name, len(states) > count, axes)

    def written(self, style: Style) -> str:
        """Write the values, and their condition."""
        name = style.formula(Symbol(names.symbol(self.name).name))
        rows = self.entries.rows(name, style, lambda value: style.formula(self._rounded(value)))
        if len(rows) == 1 or self.condition is S.true:
            return style.lines([*rows[:-1], rows[-1] + style.provided(self.condition)])
        return style.lines([*rows, style.words("provided that ") + style.formula(self.condition)])


def _is_count(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) > 0


def inverted(new: Symbol, meaning: Expr, region: Region) -> Values:
    """Solve new = meaning for one old parameter, a real one of the numerator if possible."""
    top, bottom = cancel(meaning).as_numer_denom()
    for old in sorted(
        meaning.free_symbols,
        key=lambda s: (s in region.integers, not top.has(s), bottom.has(s), names.order(s)),
    ):
        parts = coefficients_in(top - new * bottom, old)
        if parts and len(parts) == 2:
            return {old: cancel(-parts[0] / parts[1])}
    raise InvalidModelError(f"cannot solve {text(new)} = {text(meaning)} for one of the parameters")
