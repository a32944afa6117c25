"""The description of a birth-death model on 0, 1, …, with an infinite or a symbolic capacity."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import sympy as sp
from sympy import Expr, S, Symbol

from exactmarkov import limits
from exactmarkov.algebra import names
from exactmarkov.algebra.compiled import in_sympy
from exactmarkov.algebra.names import STATE, K
from exactmarkov.algebra.numbers import bits
from exactmarkov.algebra.printing import mentioned, text
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import NONNEGATIVE
from exactmarkov.algebra.substitution import has_infinite_value, substitute
from exactmarkov.algebra.unspecified import Term
from exactmarkov.errors import InvalidModelError
from exactmarkov.model import validation
from exactmarkov.model.description import Description, require
from exactmarkov.model.domain import Premises, Values, read_premises
from exactmarkov.model.finite import Finite
from exactmarkov.model.functions import (
    refuse_as_constants,
    state_names,
    state_symbol,
    with_overrides,
)
from exactmarkov.model.levels import Layout
from exactmarkov.model.rules import Rules
from exactmarkov.model.states import Interval
from exactmarkov.model.steps_of_one import StepsOfOne
from exactmarkov.series.pieces import counts, sequence
from exactmarkov.series.sequence import Seq
from exactmarkov.series.zeros import zeros_apart
from exactmarkov.syntax.reader import Reader
from exactmarkov.syntax.subscripts import refuse_sequences, sequences_in


class Rates(NamedTuple):
    """The weights up and down on all the states; each formula is 0, or positive on its piece."""

    up: Seq
    down: Seq

    def outflow(self, region: Region) -> Seq:
        """Return up + down."""
        return self.up.combine(self.down, sp.Add, region)


@dataclass(frozen=True, eq=False, kw_only=True)
class BirthDeath(Description, Interval):
    """Steps of one up and down, with weights that are expressions in K."""

    up: Expr
    down: Expr

    @property
    def _layout(self) -> Layout:
        return Layout(self.coordinates or (STATE,), ((K,),))

    @cached_property
    def rules(self) -> Rules:
        """The same model as rules."""
        return StepsOfOne(self._layout, self.up, self.down, self.lowest, self.capacity).rules()

    @property
    def key(self) -> tuple[Expr, ...]:
        """All that the weights depend on, for what is remembered across models on one region."""
        return self.up, self.down, self.lowest, self.capacity

    def rates(self, region: Region) -> Rates:
        """Return the weights as sequences."""
        return region.remember(self.key, lambda: self._rates(region))

    def _rates(self, region: Region) -> Rates:
        last = region.reduce(self.capacity)
        up = zeros_apart(sequence(self.up, self.lowest, last - 1, region), region)
        down = zeros_apart(sequence(self.down, self.lowest + 1, last, region), region)
        top = up if last is S.Infinity else up.then(Seq.single(S.Zero, last, last))
        return Rates(top, Seq.single(S.Zero, self.lowest, self.lowest).then(down))

    def moves(self, place: Expr, region: Region) -> dict[Expr, Expr]:
        """Return the weights up and down from a state."""
        up, down = (seq.at(place, region) for seq in self.rates(region))
        return {place + step: weight for step, weight in ((1, up), (-1, down)) if weight != 0}

    def arrivals(self, place: Expr, region: Region) -> dict[Expr, Expr]:
        """Return the weights into a state from below and from above."""
        up, down = self.rates(region)
        found = {}
        if region.at_most(self.lowest + 1, place):
            found[place - 1] = up.at(place - 1, region)
        if region.at_most(place + 1, self.capacity):
            found[place + 1] = down.at(place + 1, region)
        return {source: weight for source, weight in found.items() if weight != 0}

    def valid_part(self, decimals: bool, layout: Layout | None = None) -> Region:
        """Return the part of the domain where this is a model; `layout` names the states."""
        region, layout = self.domain, layout or self._layout
        if not (self.capacity is S.Infinity or self.capacity.is_Integer):
            complaint = f"the capacity {text(self.capacity)} is not positive"
            region = require(region, self.capacity - self.lowest - 1, NONNEGATIVE, complaint)

        def rows(part: Region) -> list[validation.AlikeRows]:
            (up, down), noun = self.rates(part), validation.noun(self.discrete)
            weights = [(f"the {noun} up", up), (f"the {noun} down", down)]
            return [validation.AlikeRows(weights, layout.label, layout.level(layout.coordinates))]

        return validation.unlisted_domain(replace(self, domain=region), rows, decimals)

    def substituted(self, values: Values, premises: Premises) -> Description:
        """Return the model with values in the place of parameters."""
        up, down, capacity = (substitute(e, values) for e in (self.up, self.down, self.capacity))
        return validated(up, down, capacity, self.discrete, premises, self.coordinates, self.lowest)

    def scaled(self, factor: object, discrete: bool, premises: Premises) -> Description:
        """Return the model with the weights from each state multiplied by a function of it."""
        function = self._factor(factor, premises)
        up, down = self.up * function.rest, self.down * function.rest
        coordinates = self.coordinates or function.letters
        return validated(up, down, self.capacity, discrete, premises, coordinates, self.lowest)


def read_birth_death(
    up: object, down: object, capacity: object, state: object, discrete: bool, assume: object
) -> Description:
    """Read the arguments of `birth_death`."""
    tables = [dict(given) if isinstance(given, Mapping) else {...: given} for given in (up, down)]
    raw = [item for table in tables for pair in table.items() for item in pair]
    symbol = _state(tables, capacity, state, assume)
    coordinates = () if symbol is None else (symbol,)
    sequences = sequences_in(raw, [x.name for x in coordinates])
    reader = Reader([*coordinates, *sequences], [*raw, capacity, assume])
    last = reader.formula(capacity)
    read: list[dict[Expr, Expr]] = [
        {key if key is ... else reader.formula(key): reader.formula(v) for key, v in table.items()}
        for table in tables
    ]
    sizes = sp.Tuple(last, *(key for table in read for key in table if key is not ...)).free_symbols
    refuse_as_constants(sizes, coordinates)
    refuse_sequences(raw, state_names(coordinates, sizes), sequences)
    premises = read_premises(reader, assume, Premises(integers=frozenset(sizes)))
    reader.refuse_hidden_products(names.STATE_NAMES if symbol is None else ())
    ups, downs = (weights_in_k(table, symbol, first, last) for first, table in enumerate(read))
    return validated(
        ups, downs, last, discrete, premises, coordinates, decimals=validation.has_decimals(raw)
    )


def weights_in_k(table: dict[Expr, Expr], state: Symbol | None, first: int, capacity: Expr) -> Expr:
    """Write the weights up (from state 0) or down (from state 1) as one expression in K."""
    if ... not in table:
        count = int(capacity) if capacity.is_Integer else len(table) + 1
        validation.refuse_missing(range(first, first + count), table)
    table = {key: value.xreplace({state: K}) for key, value in table.items()}
    default = table.pop(..., S.Zero)
    for key in table:
        is_state = key.is_Integer and key >= 0 and (not capacity.is_number or key <= capacity)
        if key.is_number and not is_state:
            raise InvalidModelError(f"a rate is given for {text(key)}, which is not a state")
    return with_overrides(table, default)


def _state(
    tables: list[dict[Any, object]], capacity: object, state: object, assume: object
) -> Symbol | None:
    """Return the state's letter, without what a user's Symbol assumes: a positive k is never 0."""
    reader = Reader()
    if state is not None:
        if not (symbol := reader.formula(state)).is_Symbol:
            raise InvalidModelError(f"state= takes a name, such as 'k', not {mentioned(state)}")
    else:
        keys = [key for table in tables for key in table if key is not ...]
        sizes = sp.Tuple(*map(reader.formula, [capacity, *keys])).free_symbols
        given = [value for table in tables for value in table.values()]
        reader = Reader([*sizes, *_sequences(given, state_names((), sizes))])
        weights = list(map(reader.formula, given))
        assumed = reader.condition(assume).free_symbols
        way_on = "say which with state="
        symbol = state_symbol(weights, sizes | assumed, way_on)
        if symbol is None and (doubtful := state_symbol(weights, sizes, way_on)):
            raise InvalidModelError(
                f"{text(doubtful)} may be the state or a parameter, and assume= is for parameters "
                "only; bound the state with capacity=, or give it another letter with state="
            )
        others = sp.Tuple(*weights).free_symbols - sizes - assumed
        if symbol is None and any(other.name == names.STATE_NAME for other in others):
            raise InvalidModelError(
                "X may be the state or a parameter; write state='X' if it is the state, "
                "or else state='k'"
            )
    return symbol if symbol is None or symbol.is_Dummy else Symbol(symbol.name)


def _sequences(values: list[object], letters: list[str]) -> list[Symbol]:
    """Return the sequences by the letter that stands alone, or if none does, by any of them."""
    reader = Reader(sequences_in(values, letters))
    terms = sp.Tuple(*map(reader.formula, values))
    alone = terms.xreplace(dict.fromkeys(terms.atoms(Term), sp.Dummy())).free_symbols
    return sequences_in(values, [s.name for s in alone if s.name in letters] or letters)


def validated(
    up: Expr,
    down: Expr,
    capacity: Expr,
    discrete: bool,
    premises: Premises,
    coordinates: tuple[Symbol, ...] = (),
    lowest: Expr = S.Zero,
    decimals: bool = False,
) -> Description:
    """Check the weights at every state. A numeric capacity gives a finite model."""
    if has_infinite_value(up) or has_infinite_value(down):
        raise InvalidModelError("a weight up or down is infinite; each must be a finite number")
    premises = premises.counting(capacity.free_symbols | counts(up) | counts(down))
    region = premises.region([up, down, capacity])
    capacity = region.reduce(capacity)
    if capacity is not S.Infinity and (not region.is_integer(capacity) or capacity.is_negative):
        raise InvalidModelError(
            f"the capacity must be a whole number, a symbol or oo, not {text(capacity)}"
        )
    if capacity.is_Integer:
        states = range(lowest, capacity + 1)
        weights, written = _written_out(up, down, states), validation.Written({}, decimals)
        return Finite.validated(states, weights, discrete, premises, coordinates, written)
    model = BirthDeath(
        up=up,
        down=down,
        lowest=lowest,
        capacity=capacity,
        discrete=discrete,
        domain=region,
        premises=premises,
        coordinates=coordinates,
    )
    return replace(model, domain=model.valid_part(decimals))


def _written_out(up: Expr, down: Expr, states: range) -> validation.Weights:
    if not states:
        raise InvalidModelError("no state lies within the bounds")
    limits.require(states.stop - states.start, limits.STATES, "the number of states")
    steps = [(1, in_sympy(up, [K])), (-1, in_sympy(down, [K]))]
    middle = (rate((states[len(states) // 2],)) for _, rate in steps)
    size = sum(bits(weight) for weight in middle if weight.is_Rational) * len(states)
    limits.require(size, limits.TABLE_BITS, "the size in bits of all the weights")
    return [
        {k + step - states.start: rate((k,)) for step, rate in steps if k + step in states}
        for k in states
    ]
