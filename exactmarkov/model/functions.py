"""Functions of the state, as users write them: an expression, or a dict with `...` for the rest.

In a function or an event the state is `X`, or its name in the model. If neither occurs, it is
the first of k, j, i, n that occurs and is no parameter. Every other name is a constant.

Once read, a function is an expression in `STATE`, or in the coordinates if there are several.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from numbers import Number, Real
from typing import NamedTuple, TypeGuard

import sympy as sp
from sympy import Basic, Expr, S, Symbol
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra import names
from exactmarkov.algebra.compiled import in_sympy
from exactmarkov.algebra.names import STATE, K
from exactmarkov.algebra.printing import label, mentioned, text
from exactmarkov.algebra.regions.constraints import has_own_range
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import ANY, NONNEGATIVE
from exactmarkov.algebra.substitution import substitute
from exactmarkov.errors import InvalidModelError, UnknownStateError
from exactmarkov.series.pieces import counts
from exactmarkov.syntax.reader import Reader
from exactmarkov.syntax.subscripts import refuse_sequences


def state_symbol(exprs: Iterable[Basic], taken: Iterable[Symbol], way_on: str) -> Symbol | None:
    """Name the state of a new model: whichever one of i, j, k and n occurs and is not taken."""
    symbols = set().union(*(expr.free_symbols for expr in exprs)) - {*taken, K}
    found = sorted((s for s in symbols if s.name in names.STATE_NAMES), key=names.order)
    if len(found) > 1:
        raise InvalidModelError(
            f"{' and '.join(map(text, found))} could each be the state; {way_on}"
        )
    return found[0] if found else None


def state_names(coordinates: Iterable[Symbol], parameters: Iterable[Symbol] = ()) -> list[str]:
    """Return the names that a model gives its state, or else the letters that may stand for it."""
    taken = {symbol.name for symbol in parameters}
    own = [symbol.name for symbol in coordinates if not symbol.is_Dummy]
    return own or [name for name in names.STATE_NAMES if name not in taken]


def variables(coordinates: Sequence[Symbol]) -> tuple[Symbol, ...]:
    """Return the symbols for the state in a function that has been read."""
    return tuple(coordinates) if len(coordinates) > 1 else (STATE,)


class Naming(NamedTuple):
    """The names that a function or an event is read among."""

    parameters: Collection[Symbol]
    coordinates: Sequence[Symbol]
    others: Collection[Symbol] = ()  # those of the question, such as a start i
    doubtful: Collection[Symbol] = ()  # parameters that may have been a start, named as the state
    of_a_law: bool = False  # a constant is its own mean, so even a SymPy one is taken for a slip

    @classmethod
    def of_law(cls, region: Region, coordinates: Sequence[Symbol]) -> "Naming":
        """Return the names of a result, whose time and start are among its parameters."""
        return cls(region.symbols, coordinates, doubtful=region.integers, of_a_law=True)

    def reader(self, values: Iterable[object]) -> Reader:
        """Return a reader that knows all these names."""
        named = (x for x in self.coordinates if len(self.coordinates) > 1 or not x.is_Dummy)
        return Reader([*self.others, *self.parameters, *named], values)

    def state_in(self, exprs: Iterable[Basic], general: Iterable[Basic]) -> Symbol | None:
        """Return the symbol for the state, or for one of its coordinates, in some expressions.

        A name that is not the model's own for the state counts only in the `general` ones.
        """
        symbols = sp.Tuple(*exprs).free_symbols
        own = [x for x in self.coordinates if x in symbols]
        spare = {s.name: s for s in sp.Tuple(*general).free_symbols - {*self.parameters, *own}}
        called = [x for x in (K, STATE, spare.get(names.STATE_NAME)) if x in symbols]
        guessed = [spare[name] for name in names.STATE_NAMES if name in spare]
        if len(self.coordinates) > 1 and (called or (guessed and not own)):
            example = " + ".join(map(text, self.coordinates))
            raise InvalidModelError(
                f"the state is a tuple {label(tuple(self.coordinates))}, not a number; use an "
                f"expression in its coordinates, such as '{example}'"
            )
        if called:
            refuse_as_constants(own, self.coordinates)
        return next(iter(called + own + guessed), None)

    def in_variables(self, expr: Basic, state: Symbol | None) -> Basic:
        """Write an expression in the `variables`."""
        if state is None or len(self.coordinates) > 1:
            return expr
        return substitute(expr, {state: STATE})

    def refuse_sequences(self, values: Iterable[object], state: Symbol | None) -> None:
        """Refuse c_k and c(k), where k is the state or would be taken for it."""
        letters = state_names(self.coordinates, self.parameters)
        if state is None:
            letters += [names.STATE_NAME, *state_names((), self.parameters)]
        elif len(self.coordinates) < 2:
            letters = [state.name, *(x.name for x in self.coordinates)]
        refuse_sequences(values, letters, self.parameters)

    def unexplained(self, given: object, expr: Expr) -> set[Symbol]:
        """Return the names in a formula without the state that may have been meant for it."""
        new = expr.free_symbols - {*self.parameters, *self.others}
        if not isinstance(given, str):
            return new if self.of_a_law and isinstance(given, Expr) else set()
        return new | {
            s
            for s in expr.free_symbols
            if s.name == names.STATE_NAME or (s in self.doubtful and s.name in names.STATE_NAMES)
        }

    def stateless(self, given: object, constants: set[Symbol], way_on: str) -> InvalidModelError:
        """Return the error for an event or a function in which no name is the state."""
        letters = state_names(self.coordinates, self.parameters)
        if len(self.coordinates) > 1:
            state = "the state is " + label(tuple(self.coordinates))
        else:
            unused = {names.STATE_NAME} - {s.name for s in self.parameters}
            state = "call the state " + " or ".join([*unused, *letters[:1]])
        listed = ", ".join(map(text, sorted(constants, key=names.order)))
        return InvalidModelError(
            f"no name in {mentioned(given)} is the state, and {listed} would be constant; "
            + state
            + way_on
        )


class StateFunction(NamedTuple):
    """A function on the states: a table, and elsewhere a formula in `variables`.

    The table is by the states as the user named them, until a `StateSpace` puts in their places.
    """

    table: Mapping[Hashable, Expr]
    rest: Expr = S.Zero
    variables: tuple[Symbol, ...] = ()
    letters: tuple[Symbol, ...] = ()  # the letter that was taken for the state, if one was
    gross: "Callable[[], StateFunction] | None" = None  # gains plus losses, if some cancel in it

    @classmethod
    def constant(cls, value: Expr) -> "StateFunction":
        """Return the function that has one value everywhere, in any model."""
        return cls({}, value)

    @property
    def constants(self) -> set[Symbol]:
        """The symbols in it that are not the state."""
        return sp.Tuple(self.rest, *set(self.table.values())).free_symbols - set(self.variables)

    def at(self, place: Hashable) -> Expr:
        """Return the value at a place."""
        if place in self.table or not self.variables:
            return self.table.get(place, self.rest)
        point = map(sp.sympify, place if isinstance(place, tuple) else (place,))
        return substitute(self.rest, dict(zip(self.variables, point, strict=True)))


class MeanReward(dict[Hashable, Expr]):
    """A reward by state that stands for one by moves, and has only its mean in common with that."""


def is_table(value: object) -> TypeGuard[Mapping[Hashable, object]]:
    """Say whether a value has one entry for each key, as a dict or a pandas Series has."""
    return hasattr(value, "items") and not isinstance(value, type)


def is_listing(value: object) -> TypeGuard[Collection[object]]:
    """Say whether a function is given as its values in state order."""
    is_array = getattr(value, "ndim", 0) > 0 and not is_table(value)
    return is_array or isinstance(value, list | tuple)


def as_table(value: object) -> dict[Hashable, object]:
    """Return a function as a dict. In that form it may be a constant with a new name."""
    return dict(value.items()) if is_table(value) else {...: value}


def read_function(value: object, naming: Naming, listed: bool = False) -> StateFunction:
    """Read an expression in the state, or a dict that is 0 where it is silent.

    If the states are `listed`, only the entry for `...` can show a letter to be the state.
    """
    given = as_table(value)
    reader = naming.reader(given.values())
    table = {state: reader.formula(entry) for state, entry in given.items()}
    rest = table.pop(..., S.Zero)
    reader.refuse_hidden_products(names.STATE_NAMES if ... in given or not listed else ())
    exprs = {rest, *table.values()}
    if exprs & {S.Infinity, S.NegativeInfinity}:
        raise InvalidModelError("a function of the state needs finite values")
    state = naming.state_in(exprs, [rest] if listed else exprs)
    naming.refuse_sequences([given.get(...)] if listed else given.values(), state)
    if state is None and (unknown := naming.unexplained(value, rest)):
        way_on = f", or for a constant function write {{...: {mentioned(value)}}}"
        raise naming.stateless(value, unknown, way_on)
    table = {key: naming.in_variables(entry, state) for key, entry in table.items()}
    letter = state is not None and not state.is_Dummy and state.name != names.STATE_NAME
    rest = naming.in_variables(rest, state)
    return StateFunction(table, rest, variables(naming.coordinates), (state,) if letter else ())


def read_event(event: object, naming: Naming) -> Boolean:
    """Read a condition on the state."""
    reader = naming.reader([event])
    condition = reader.condition(event)
    reader.refuse_hidden_products(names.STATE_NAMES)
    state = naming.state_in([condition], [condition])
    naming.refuse_sequences([event], state)
    if state is None and condition.free_symbols:
        raise naming.stateless(event, condition.free_symbols, "")
    return naming.in_variables(condition, state)


def with_constants(
    region: Region,
    exprs: Iterable[Expr],
    state: Sequence[Symbol],
    negative: bool = False,
    whole: bool = True,
) -> Region:
    """Declare the new symbols in some functions of the `state` symbols.

    One that is compared with the state, as in k ≥ r, ranges over the states: from 0, unless some
    are `negative`, and through `whole` numbers. The others are positive, as parameters are.
    """
    for expr in exprs:
        if not (new := expr.free_symbols - {*state, *region.symbols}):
            continue
        free = {s for s in new if not has_own_range(s)}
        levels = set().union(*(counts(expr.xreplace({x: K})) for x in state)) & free
        sides = (side for r in expr.atoms(Relational) if r.has(*state) for side in r.args)
        terms = {term.as_coeff_Mul()[1] for side in sides for term in sp.Add.make_args(side)}
        signs = ANY if negative else NONNEGATIVE
        region = region.declare(levels, signs, integer=whole)
        region = region.declare(terms & free, signs).declare(new)
    return region


def with_overrides(table: Mapping[Expr, Expr], default: Expr) -> Expr:
    """Write {state: value} and a value for all other states as one expression in K."""
    special = [(substitute(value, {K: state}), sp.Eq(K, state)) for state, value in table.items()]
    return sp.Piecewise(*special, (default, True))


def refuse_as_constants(symbols: Iterable[Symbol], coordinates: Iterable[Symbol]) -> None:
    """Refuse a constant that has the name of the state."""
    own = {names.parts(x.name) for x in coordinates if not x.is_Dummy}
    for symbol in sorted(symbols, key=names.order):
        if names.parts(symbol.name) in own:
            raise InvalidModelError(
                f"{text(symbol)} is the state's name in the model, so it cannot be a constant "
                "too; use another letter"
            )


def on_labels(value: object, states: Sequence[Hashable], naming: Naming) -> StateFunction:
    """Read a function on finitely many states, which may also be the list of its values."""
    if is_listing(value):
        if len(value) != len(states):
            raise InvalidModelError(f"there are {len(value)} values for {len(states)} states")
        value = dict(zip(states, value, strict=True))
    return read_function(value, naming, listed=True)


def at_states(
    function: StateFunction,
    states: Sequence[Hashable],
    coordinates: Sequence[Symbol],
    region: Region,
    others: bool = False,
) -> tuple[list[Expr], Region]:
    """List the values of a function. They are right for all real values of a threshold.

    If there are `others` beside these states, some of those may be negative.
    """
    known = set(states)
    if unknown := [state for state in function.table if state not in known]:
        raise unknown_state(unknown[0], states)
    groups: dict[Expr, list[Hashable]] = {}
    for state in states:
        groups.setdefault(function.table.get(state, function.rest), []).append(state)
    values: dict[Hashable, Expr] = {}
    for expr, members in groups.items():
        values.update(zip(members, at_labels(expr, variables(coordinates), members), strict=True))
    negative = others or has_negative_numbers(states)
    region = with_constants(region, groups, variables(coordinates), negative, whole=False)
    return [values[state] for state in states], region


def has_negative_numbers(states: Iterable[Hashable]) -> bool:
    """Say whether some label is a negative number, or holds one."""
    entries = (x for state in states for x in (state if isinstance(state, tuple) else [state]))
    return any(isinstance(x, Real) and x < 0 for x in entries)


def at_labels(expr: Basic, symbols: Sequence[Symbol], states: Sequence[Hashable]) -> list[Basic]:
    """Evaluate an expression or a condition at each state."""
    if not expr.has(*symbols):
        return [expr] * len(states)
    function, values = in_sympy(expr, symbols), []
    for state in states:
        point = state if isinstance(state, tuple) else (state,)
        if len(point) != len(symbols) or not all(isinstance(x, Number | Expr) for x in point):
            raise InvalidModelError(
                f"the state {label(state)} is not a number, so a formula in the state has no "
                "value there; give a dict or a set of states instead"
            )
        values.append(function(tuple(x if type(x) is int else Reader().formula(x) for x in point)))
        if values[-1].has(S.NaN, S.ComplexInfinity, S.ImaginaryUnit):
            raise InvalidModelError(f"{text(expr)} has no real value at state {label(state)}")
    return values


def unknown_state(state: object, states: Sequence[Hashable]) -> UnknownStateError:
    """Return the error for a label that is not a state."""
    listed = ", ".join(map(mentioned, states[:8])) + ", …" * (len(states) > 8)
    return UnknownStateError(f"{mentioned(state)} is not a state; the states are {listed}")
