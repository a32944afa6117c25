"""The parameters of a model: declaring them, assuming things of them, and giving them values."""

from collections.abc import Collection, Iterable, Mapping
from functools import partial
from typing import NamedTuple

import sympy as sp
from sympy import Expr, Symbol
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra import names
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.conditions import (
    assuming,
    describe,
    narrowed,
    where,
    whole_number,
    whole_numbers_in,
)
from exactmarkov.algebra.regions.constraints import has_own_range
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import ANY, POSITIVE
from exactmarkov.algebra.substitution import has_infinite_value, substitute
from exactmarkov.algebra.unspecified import (
    STATEMENTS,
    General,
    LeastSign,
    Term,
    free_terms,
    gives_sequences,
    numbered,
)
from exactmarkov.errors import InvalidModelError, UndefinedError
from exactmarkov.model.sequences import read_sequence, subscripted, thresholds
from exactmarkov.series import specified
from exactmarkov.syntax.reader import Reader, named_pairs
from exactmarkov.syntax.subscripts import refuse_sequences

Values = dict[Symbol, Expr]


class Premises(NamedTuple):
    """What is given about the parameters, before a model's entries add their own conditions."""

    assumption: Boolean = sp.true
    integers: frozenset[Symbol] = frozenset()
    signed: frozenset[Symbol] = frozenset()  # those that need not be positive
    reals: frozenset[Symbol] = frozenset()  # those that a comparison with the state leaves real

    @classmethod
    def inherited(cls, domain: Region) -> "Premises":
        """Return the premises of a model that is derived from another."""
        said = (part for part in sp.And.make_args(describe(domain)) if not part.has(LeastSign))
        reals = frozenset(domain.symbols) - domain.integers
        return cls(sp.And(*said), domain.integers, _signed(domain), reals)

    def region(self, exprs: Iterable[sp.Basic]) -> Region:
        """Declare the symbols of some expressions, and apply the assumption."""
        region = self._declared(sp.Tuple(self.assumption, *exprs).free_symbols - {names.K})
        narrowed = assuming(region, self.assumption)
        if narrowed is None:
            raise InvalidModelError(
                f"the domain is empty: {text(self.assumption)} cannot hold "
                "(parameters are positive, unless their Symbols are declared otherwise)"
            )
        return narrowed

    def _declared(self, symbols: set[Symbol]) -> Region:
        region = Region()
        for group in (symbols - self.integers, symbols & self.integers):
            whole = group <= self.integers
            region = region.declare(group - self.signed, integer=whole)
            region = region.declare(group & self.signed, ANY, integer=whole)
        return region

    def adding(self, condition: Boolean) -> "Premises":
        """Assume one more thing."""
        return self._replace(assumption=self.assumption & condition)

    def counting(self, symbols: Iterable[Symbol]) -> "Premises":
        """Take some more symbols for whole numbers."""
        return self._replace(integers=self.integers | (set(symbols) - self.reals))

    def numbered(self) -> "Premises":
        """Speak of the terms λ_0, λ_1, … as constants, and not of whole sequences."""
        parts = sp.And.make_args(numbered(self.assumption))
        return self._replace(assumption=sp.And(*(x for x in parts if not x.has(*STATEMENTS))))

    def joined(self, other: "Premises") -> "Premises":
        """Assume both."""
        return Premises(
            self.assumption & other.assumption,
            self.integers | other.integers,
            self.signed | other.signed,
            self.reals | other.reals,
        )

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
            options = (self._restated(condition, values) for condition in (part, closed))
            possible = next(
                (c for c in options if assuming(self._declared(c.free_symbols), c)), None
            )
            if possible is None:
                raise InvalidModelError(f"{spelled(values)} is against the assumption {text(part)}")
            kept.append(possible)
        reals = self.reals.union(*(values[x].free_symbols for x in self.reals & values.keys()))
        signed = self.signed - values.keys()
        return Premises(
            sp.And(*kept), frozenset(integers), signed, reals - values.keys() - integers
        )

    def _restated(self, condition: Boolean, values: Values) -> Boolean:
        new = _substituted(condition, values)
        if not condition.has(Term):
            return new
        region = self.counting(thresholds(values.values()))._declared(new.free_symbols)
        return where(region, region.cases(partial(specified.holds, new)))


def _signed(region: Region) -> frozenset[Symbol]:
    return frozenset(s for s in region.symbols if region.plain_signs(s) != POSITIVE)


def whole_domain(region: Region) -> Boolean:
    """Return all that is assumed of the parameters, with which of them are whole numbers."""
    counts = (s for s in region.integers if s not in region.solved)
    return sp.And(describe(region), *map(whole_number, counts))


def unusual(region: Region) -> Boolean:
    """Return what a domain says beyond that its parameters are positive, and its counts whole."""
    signed = frozenset(s for s in _signed(region) if not has_own_range(s))
    return describe(region, Premises(sp.true, region.integers, signed).region(region.symbols))


def _substituted(condition: Boolean, values: Values) -> Boolean:
    try:
        return substitute(condition, values)
    except InvalidModelError:  # a comparison with something that has no value
        return sp.false


def incoming(values: Values) -> set[Symbol]:
    """Return the symbols that a substitution brings in."""
    return set(sp.Tuple(*values.values()).free_symbols)


def spelled(values: Values) -> str:
    """Write values for a message."""
    return ", ".join(f"{text(symbol)} = {_spelled(symbol, x)}" for symbol, x in values.items())


def _spelled(symbol: Symbol, value: Expr) -> str:
    is_sequence = isinstance(value, General)
    return text(value(Symbol(names.parts(symbol.name)[1])) if is_sequence else value)


def parameters(region: Region) -> tuple[Symbol, ...]:
    """Return the symbols of a region that are not fixed at a number, in order of name."""
    fixed = {symbol for symbol, value in region.solved.items() if value.is_number}
    return tuple(sorted(set(region.symbols) - fixed, key=names.order))


def read_values(
    region: Region,
    given: Mapping[object, object] | None,
    named: Mapping[str, object],
    state: Collection[str] = (),
) -> Values:
    """Read the arguments of `subs`: parameters by name or Symbol, with their values.

    `state` are the letters that the model's constructor would have read as the state. A value
    does not vary with the state, so they may only come in as new names for counts.
    """
    pairs = named_pairs(given, named, "subs(p='1/2') or subs({'λ': 2})")
    values, pairs = _sequence_values(pairs, region)
    reader, general = Reader(region.symbols, [value for _, value in pairs]), incoming(values)
    by_formula = set(values)  # a finite model's λ_0 may have a value of its own beside λ_k
    for name, value in pairs:
        if (symbol := reader.named(name)) not in region.symbols:
            raise not_a_parameter(name, parameters(region))
        if symbol in values.keys() - by_formula:
            raise InvalidModelError(f"{text(symbol)} is given two values")
        by_formula.discard(symbol)
        values[symbol] = reader.formula(value)
    reader.refuse_hidden_products()
    counts = incoming({s: value for s, value in values.items() if s in region.integers})
    new = incoming(values) - counts - general - set(region.symbols)
    letters = [name for name in state if name not in {s.name for s in (*counts, *region.symbols)}]
    refuse_sequences((value for _, value in pairs), letters, region.symbols)
    if taken := sorted(s.name for s in new if s.name in letters):
        raise InvalidModelError(
            f"{taken[0]} in {spelled(values)} may be the state or a constant; build the model "
            "anew with a formula in the state, or use another letter for the constant"
        )
    return values


def _sequence_values(
    pairs: list[tuple[object, object]], region: Region
) -> tuple[Values, list[tuple[object, object]]]:
    """Read the values of sequences and of their terms, and return the other pairs too."""
    by_stem: dict[str, list[tuple[str, object]]] = {}
    others = []
    for name, value in pairs:
        if parts := subscripted(name, region.symbols):
            by_stem.setdefault(parts[0], []).append((parts[1], value))
        else:
            others.append((name, value))
    read = (read_sequence(stem, given, region.symbols) for stem, given in by_stem.items())
    return {symbol: value for values in read for symbol, value in values.items()}, others


def rebound(region: Region, values: Values, free: Iterable[Symbol] = ()) -> Region | None:
    """Return a region after a substitution, or None if the values lie outside it.

    New symbols are positive, except those in `free`, which take what signs the region leaves them.
    """
    return _as_far_as(sp.And.make_args(describe(region)), region, values, free)[0]


def broken(region: Region, values: Values) -> Boolean:
    """Return the first condition of a region that some values fail."""
    return _as_far_as(sp.And.make_args(describe(region)), region, values, ())[1]


def restated(condition: Boolean, region: Region, values: Values) -> Boolean:
    """Return a condition that holds on a region after a substitution, with its series tested."""
    if not (condition.has(Term) and gives_sequences(values)):
        return substitute(condition, values)
    parts = sp.And.make_args(describe(region))
    valid = [part for part in parts if part.has(LeastSign) or not part.has(Term)]
    if (base := _as_far_as(valid, region, values, ())[0]) is None:
        return sp.false
    return where(base, base.cases(partial(specified.holds, substitute(condition, values))))


def _as_far_as(
    conditions: Collection[Boolean], region: Region, values: Values, free: Iterable[Symbol]
) -> tuple[Region | None, Boolean]:
    """Return where some conditions hold after a substitution, or else the one that cannot."""
    plain = sp.And(*(part for part in conditions if not part.has(Term)))
    part = assuming(_declared_anew(region, values, free), _substituted(plain, values))
    condition = plain
    for general in specified.in_turn(tuple(x for x in conditions if x.has(Term))):
        if part is not None:
            condition = general
            part = narrowed(part, partial(specified.holds, _substituted(general, values)))
    return part, condition


def _declared_anew(region: Region, values: Values, free: Iterable[Symbol]) -> Region:
    """Declare the symbols that a region has after a substitution, without its conditions."""
    kept = [symbol for symbol in region.symbols if symbol not in values]
    counts = {s: value for s, value in values.items() if s in region.integers}
    whole = region.integers | incoming(counts) | thresholds(values.values())
    for count, value in counts.items():
        if not Region().declare(value.free_symbols, integer=True).is_integer(value):
            if value.is_number:
                raise UndefinedError(f"{text(count)} is a count, so it cannot be {text(value)}")
            raise InvalidModelError(
                f"{text(count)} is a count, and {text(value)} need not be a whole number"
            )
    if endless := {s: value for s, value in values.items() if has_infinite_value(value)}:
        raise UndefinedError(
            f"{spelled(endless)} is a limit and not a value; for the long run ask for "
            "limit(start), and else take .limit(name, oo) of an entry"
        )
    new = incoming(values) - set(kept) - set(free)
    fresh = Region().declare(new - whole).declare(new & whole, integer=True).declare(free, ANY)
    for symbol in kept:
        fresh = fresh.declare([symbol], ANY, integer=symbol in whole)
    return fresh


def read_premises(reader: Reader, assume: object, premises: Premises | None = None) -> Premises:
    """Read `assume`, after the reader has read all else of a model, and add it to the premises.

    It may bring in a new name only by an equation, as in ρ = λ/μ.
    """
    premises, defined = premises or Premises(), set(reader.met)
    parts = sp.And.make_args(reader.condition(assume) & reader.provided)
    reader.refuse_hidden_products()
    whole = whole_numbers_in(parts)
    condition = sp.And(*(part for part in parts if part not in map(whole_number, whole)))
    equations = [part.free_symbols for part in parts if isinstance(part, sp.Eq)]
    for _ in equations:
        defined.update(*(symbols for symbols in equations if symbols & defined))
    if general := [x for x in free_terms(condition) if x.index.free_symbols - defined]:
        raise InvalidModelError(
            f"nothing can be assumed of {text(next(sp.ordered(general)))} for all its indices; "
            "build the relation into the weights, as in p_k and 1 - p_k"
        )
    if unknown := sp.Tuple(*parts).free_symbols - defined:
        raise InvalidModelError(
            f"{text(min(unknown, key=names.order))} is not a parameter, so nothing can be assumed "
            "of it; is it misspelt? An equation such as 'ρ = λ/μ' defines a new one"
        )
    return premises.joined(Premises(condition, frozenset(whole), frozenset(_widened(condition))))


def _widened(condition: Boolean) -> set[Symbol]:
    """Return the parameters of which an assumption says that they need not be positive.

    They are those in a comparison that tells no positive values apart, as s > -1 and p ≥ 0, and
    those of which only the size is bounded, as in |s| < 1.
    """
    found: set[Symbol] = set()
    for relation in condition.atoms(Relational):
        symbols = relation.free_symbols
        plain = {s for s in symbols if not has_own_range(s)}
        mirrored = relation.xreplace({s: -s for s in plain})
        usual = Region().declare(symbols)
        if (len(symbols) == 1 and mirrored == relation) or not (
            assuming(usual, relation) and assuming(usual, ~relation)
        ):
            found |= plain
        found |= plain & {node.args[0] for node in relation.atoms(sp.Abs)}
    return found - {s for s in found if (s > 0) in sp.And.make_args(condition)}


def narrower_premises(region: Region, given: object, premises: Premises) -> Premises:
    """Read the argument of `assuming`, and add it to the premises."""
    reader = Reader(region.symbols, [given])
    narrower = read_premises(reader, given, premises)
    if unknown := reader.met - set(region.symbols):
        raise not_a_parameter(text(min(unknown, key=names.order)), parameters(region))
    return narrower


def not_a_parameter(name: object, symbols: Iterable[Symbol]) -> InvalidModelError:
    """Return the error for a name that is none of some parameters."""
    known = ", ".join(map(text, sorted(symbols, key=names.order))) or "none"
    return InvalidModelError(f"{name} is not a parameter; the parameters are: {known}")
