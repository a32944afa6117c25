"""The parameters of a model: declaring them, assuming things of them, and giving them values."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import sympy as sp
from sympy import Expr, Symbol
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra import names
from exactmarkov.algebra.conditions import assuming, describe
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.reader import Reader, named_pairs, substitute
from exactmarkov.algebra.region import Region
from exactmarkov.algebra.signs import ANY
from exactmarkov.errors import InvalidModelError

Values = dict[Symbol, Expr]


class Premises(NamedTuple):
    """What is given about the parameters, before a model's entries add their own conditions."""

    assumption: Boolean = sp.true
    integers: frozenset[Symbol] = frozenset()

    @classmethod
    def inherited(cls, domain: Region) -> "Premises":
        """Return the premises of a model that is derived from another."""
        return cls(describe(domain), domain.integers)

    def region(self, exprs: Iterable[sp.Basic]) -> Region:
        """Declare the symbols of some expressions, and apply the assumption."""
        symbols = self.assumption.free_symbols.union(*(expr.free_symbols for expr in exprs)) - {
            names.K
        }
        region = (
            Region().declare(symbols - self.integers).declare(symbols & self.integers, integer=True)
        )
        narrowed = assuming(region, self.assumption)
        if narrowed is None:
            raise InvalidModelError(
                f"the domain is empty: {text(self.assumption)} cannot hold "
                "(parameters are positive, unless their Symbols are declared otherwise)"
            )
        return narrowed

    def adding(self, condition: Boolean) -> "Premises":
        """Assume one more thing."""
        return self._replace(assumption=self.assumption & condition)

    def after(self, values: Values) -> "Premises":
        """Substitute. The values may reach the boundary of the assumption, but not pass it."""
        integers = set(self.integers - set(values))
        for symbol in self.integers & set(values):
            value = values[symbol]
            if value.is_number and not (value.is_Integer or value is sp.oo):
                raise InvalidModelError(f"{text(symbol)} is a count, so it cannot be {text(value)}")
            integers |= value.free_symbols
        kept = []
        for part in sp.And.make_args(self.assumption):
            closed = part.xreplace(
                {e: e.weak for e in part.atoms(sp.Lt, sp.Gt)}
                | dict.fromkeys(part.atoms(sp.Ne), sp.true)
            )
            options = (_substituted(condition, values) for condition in (part, closed))
            possible = next(
                (c for c in options if assuming(Region().declare(c.free_symbols), c)), None
            )
            if possible is None:
                raise InvalidModelError(f"{spelled(values)} is against the assumption {text(part)}")
            kept.append(possible)
        return Premises(sp.And(*kept), frozenset(integers))


def _substituted(condition: Boolean, values: Values) -> Boolean:
    try:
        return substitute(condition, values)
    except InvalidModelError:  # a comparison with something that has no value
        return sp.false


def spelled(values: Values) -> str:
    """Write values for a message."""
    return ", ".join(f"{text(symbol)} = {text(value)}" for symbol, value in values.items())


def parameters(region: Region) -> tuple[Symbol, ...]:
    """Return the symbols of a region that are not fixed at a number, in order of name."""
    fixed = {symbol for symbol, value in region.solved.items() if value.is_number}
    return tuple(sorted(set(region.symbols) - fixed, key=names.order))


def read_values(
    region: Region, given: Mapping[object, object] | None, named: Mapping[str, object]
) -> Values:
    """Read the arguments of `subs`: parameters by name or Symbol, with their values."""
    pairs = named_pairs(given, named, "subs(p='1/2') or subs({'λ': 2})")
    reader = Reader(region.symbols, [value for _, value in pairs])
    values = {}
    for name, value in pairs:
        if (symbol := reader.named(name)) not in region.symbols:
            raise _not_a_parameter(name, region)
        if symbol in values:
            raise InvalidModelError(f"{text(symbol)} is given two values")
        values[symbol] = reader.formula(value)
    reader.refuse_hidden_products()
    return values


def rebound(region: Region, values: Values, free: Iterable[Symbol] = ()) -> Region | None:
    """Return a region after a substitution, or None if the values lie outside it.

    New symbols are positive, except those in `free`, which take what signs the region leaves them.
    """
    kept = [symbol for symbol in region.symbols if symbol not in values]
    whole = region.integers.union(*(values[s].free_symbols for s in region.integers & set(values)))
    if any(values[s].is_number and not values[s].is_Integer for s in region.integers & set(values)):
        return None
    new = set().union(*(value.free_symbols for value in values.values())) - set(kept) - set(free)
    fresh = Region().declare(new - whole).declare(new & whole, integer=True).declare(free, ANY)
    for symbol in kept:
        fresh = fresh.declare([symbol], ANY, integer=symbol in whole)
    return assuming(fresh, _substituted(describe(region), values))


def read_assumption(region: Region, given: object) -> Boolean:
    """Read a condition on a model's parameters."""
    reader = Reader(region.symbols, [given])
    condition = reader.condition(given)
    reader.refuse_hidden_products()
    if unknown := condition.free_symbols - set(region.symbols):
        raise _not_a_parameter(text(min(unknown, key=names.order)), region)
    return condition


def _not_a_parameter(name: object, region: Region) -> InvalidModelError:
    known = ", ".join(map(text, parameters(region))) or "none"
    return InvalidModelError(f"{name} is not a parameter; the parameters are: {known}")
