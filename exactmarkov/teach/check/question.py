"""A question with its arguments, and the parts of its result that can be checked."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import sympy as sp

from exactmarkov.algebra.regions.conditions import assuming, describe
from exactmarkov.errors import InvalidModelError
from exactmarkov.model.functions import Naming, is_listing, read_function, variables, with_constants
from exactmarkov.results.classification import Classification
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.mapping import StateMap
from exactmarkov.results.series import Series
from exactmarkov.teach.check.scope import Scope
from exactmarkov.teach.check.tables import Layout, coordinates, own_letters


def bound(function: Any, placed: tuple[Any, ...], named: Mapping[str, Any]) -> dict[str, Any]:
    """Return the arguments of a call by name."""
    signature = inspect.signature(function)
    arguments = dict(signature.bind(*placed, **named).arguments)
    for name, parameter in signature.parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            arguments |= arguments.pop(name, {})
    return arguments


def narrow(scope: Scope, result: Any) -> Scope:
    """Return the scope in which a result exists, with any new symbols of the result declared."""
    region = scope.region
    if isinstance(result, StateMap | Series):
        own = result.entries.region
        if set(region.symbols) <= set(own.symbols):
            return scope.within(own)
        return scope.within(assuming(region.declare(own.symbols), describe(own)) or region)
    if not isinstance(result, sp.Basic | sp.MatrixBase) and hasattr(type(result), "matrix"):
        region = region.declare(result.domain.free_symbols)
        return scope.within(assuming(region, result.domain) or region)
    symbols = getattr(result, "free_symbols", ())
    return scope.within(region.declare(symbols))


def take(result: Any, part: Any, scope: Scope) -> tuple[Any, Scope]:
    """Return a part of a result, and its scope.

    A part is a name ("mean"), a name with arguments (("pmf", "n")), or a list of parts, each
    taken from the one before.
    """
    if isinstance(part, list):
        for step in part:
            result, scope = take(result, step, scope)
        return result, scope
    name, *placed = part if isinstance(part, tuple) else (part,)
    if name == "__getitem__" and isinstance(result, StateMap):
        layout = Layout.of(result, narrow(scope, result))
        state = layout.read_state(placed[0])
        return result[state], scope.within(layout.region_of(state))
    if not isinstance(name, str) or name.startswith("_") or not hasattr(type(result), name):
        known = ", ".join(x for x in dir(type(result)) if not x.startswith("_"))
        plain = isinstance(result, sp.Basic | int | list)
        raise InvalidModelError(
            f"{name!r} is not a part of this result" + ("" if plain else f"; it has: {known}")
        )
    if isinstance(result, Classification) and name in ("irregular", "zero_rate"):
        return result.where(**{name: True}), scope
    if name != "condition":
        scope = narrow(scope, result)
    if not callable(found := getattr(result, name)):
        return found, scope
    try:
        arguments = bound(found, tuple(placed), {})
    except TypeError as error:
        raise InvalidModelError(f"{name}: {error}; write part=({name!r}, …)") from None
    value = found(*placed)
    if name == "term":
        terms = StateMap(result.entries, scope.region, "t")
        return take(terms, ("__getitem__", arguments["index"]), scope)
    if isinstance(result, Distribution) and name in ("probability", "expect"):
        return value, _with_thresholds(result, name, placed[0], scope)
    return value, scope.asked(arguments)


def _with_thresholds(law: Distribution, name: str, given: object, scope: Scope) -> Scope:
    """Declare the constants of an event or a function, as the r in X ≥ r, which may be 0."""
    function = law.entries.indicator(given) if name == "probability" else given
    if is_listing(function):
        return scope
    layout = Layout.of(law, scope)
    own = own_letters(law, scope)
    read = read_function(function, Naming.of_law(scope.region, own), listed=layout.is_finite)
    for state in () if layout.is_finite else read.table:
        scope = scope.within(Layout.of(law, scope).region_of(layout.read_state(state)))
    entries = (x for state in layout.first(2) for x in coordinates(state))
    negative = any(isinstance(x, sp.Expr) and x.is_negative for x in entries)
    exprs = [read.rest, *read.table.values()]
    return scope.within(with_constants(scope.region, exprs, variables(own), negative))


@dataclass(frozen=True)
class Question:
    """A question of a model, the arguments by name, and the part of the result that is meant."""

    front: Any
    name: str
    arguments: Mapping[str, Any]
    part: list[Any]
    base: Scope
    process: Any = None  # the process whose embedded chain the model is

    @cached_property
    def scope(self) -> Scope:
        """The model's scope, with the symbols of the arguments."""
        return self.base.asked(self.arguments)

    def solved(self) -> tuple[Any, Scope]:
        """Return the library's answer, and the scope in which it holds."""
        found = getattr(self.front, self.name)
        result = found(**self.arguments) if callable(found) else found
        result, scope = take(result, self.part, self.scope)
        return result, narrow(scope, result)

    def result(self) -> Any:
        """Return the library's answer."""
        return self.solved()[0]

    def but(self, **arguments: Any) -> Question:
        """Return the question with other arguments."""
        return replace(self, arguments={**self.arguments, **arguments})

    @property
    def states(self) -> Any:
        """The states of the model."""
        return getattr(self.front, "states", None)

    @cached_property
    def targets(self) -> list[Any]:
        """The states of the target, if the question has one."""
        return self.named_states("target")

    def named_states(self, argument: str) -> list[Any]:
        """Return the states that an argument names."""
        model, given = self.base.model, self.arguments.get(argument)
        if model is None or given is None:
            return []
        return [model.state(place) for place in model.places(given, self.scope.region)[0]]

    def matrix_states(self, matrix: Any) -> list[Any]:
        """Return the labels of a matrix's columns."""
        states = self.front.transient_states() if self.name == "fundamental_matrix" else self.states
        fits = isinstance(states, tuple | list) and len(states) == matrix.cols
        if self.name in ("lumped", "censored", "canonical_form") and not self.part:
            states, fits = self.result().states, True
        return list(states) if fits else list(range(matrix.cols))
