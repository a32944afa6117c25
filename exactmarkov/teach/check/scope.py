"""The names that an answer may use, and the region in which it is judged."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from numbers import Rational, Real
from typing import Any

import sympy as sp
from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra import names
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.conditions import assuming
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import ANY, NONNEGATIVE, POSITIVE
from exactmarkov.algebra.substitution import substitute
from exactmarkov.errors import InvalidModelError
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.countable import Countable
from exactmarkov.model.description import Description, read_time, require
from exactmarkov.model.finite import Finite
from exactmarkov.syntax.reader import Reader
from exactmarkov.teach.check import notation
from exactmarkov.teach.check.identities import with_own_indices

_TRUTHS = {"yes": S.true, "true": S.true, "always": S.true}
_TRUTHS |= {"no": S.false, "false": S.false, "never": S.false}
_STATES = ("target", "avoid", "state", "end", "path")
#: The arguments that are times, and whether they count steps; None is as the model does.
_TIMES = {"at": None, "x": None, "t": False, **dict.fromkeys(("n", "generation", "by"), True)}


class Mismatch(Exception):
    """The answer is wrong by its very shape. The message is the verdict's reason."""


@dataclass(frozen=True)
class Scope:
    """A region, the model if there is one, and the user's own abbreviations."""

    region: Region
    model: Description | None = None
    definitions: Mapping[Symbol, Expr] = field(default_factory=dict)
    locator: Description | None = None  # a model with the same states, if there is none of its own
    decimals: set[Expr] = field(default_factory=set)  # the values that were written as decimals

    def within(self, region: Region) -> Scope:
        """Return the scope on another region."""
        return replace(self, region=region)

    def defining(self, definitions: Mapping[Any, object]) -> Scope:
        """Add abbreviations, each of which may use those before it."""
        scope = self
        for name, meaning in definitions.items():
            new = Reader(scope.known).named(name)
            if new in scope.region.symbols:
                raise InvalidModelError(f"{text(new)} is a parameter already; choose a new name")
            scope = replace(scope, definitions={**scope.definitions, new: scope.formula(meaning)})
        return scope

    @property
    def known(self) -> list[Symbol]:
        """The symbols that have a meaning."""
        return [*self.region.symbols, *self.definitions]

    def state_letters(self) -> list[Symbol]:
        """Return the names that stand for a state that is one number, as they do in a question.

        A symbol of the question, such as its start, is never the state.
        """
        model = self.model or self.locator
        own = model.coordinates if model and len(model.coordinates) == 1 else ()
        taken = {symbol.name for symbol in self.known}
        letters = [*own, *map(Symbol, (names.STATE_NAME, *names.STATE_NAMES))]
        return [letter for letter in letters if letter.name not in taken]

    def strangers(self, value: object) -> list[Symbol]:
        """Return the names in a formula that have no meaning yet."""
        lines = notation.lines(value)[0] if isinstance(value, str) else [notation.Line(value)]
        reader = Reader(self.known, [value])
        found = set().union(*(reader.formula(line.value).free_symbols for line in lines))
        return sorted(found - set(self.known), key=names.order)

    def _read(self, value: object, letters: Iterable[Symbol], condition: bool) -> Any:
        known = [*self.known, *letters]
        reader = Reader(known, [value])
        read = reader.condition(value) if condition else with_own_indices(reader.formula(value))
        reader.refuse_hidden_products()
        if unknown := read.free_symbols - set(known):
            name = text(min(unknown, key=names.order))
            listed = ", ".join(map(text, self.region.symbols)) or "none"
            raise InvalidModelError(
                f"{name} is not one of the symbols of this question ({listed}); "
                f"say what it stands for by ending the answer with 'where {name} = …', "
                "or with in_terms_of"
            )
        return substitute(read, dict(self.definitions)) if self.definitions else read

    def formula(self, value: object, letters: Iterable[Symbol] = ()) -> Expr:
        """Read a formula, which may also use some letters for the state."""
        if isinstance(value, str) and value.strip().lower() in ("infinite", "infinity"):
            return S.Infinity
        expr = self._read(value, letters, False)
        inexact = isinstance(value, Real | Decimal | sp.Float) and not isinstance(value, Rational)
        if inexact or (isinstance(value, str) and re.search(r"\.\d|%", value)):
            self.decimals.add(expr)
        return expr

    def condition(self, value: object, letters: Iterable[Symbol] = ()) -> Boolean:
        """Read a condition, or yes or no."""
        if isinstance(value, bool) or type(value).__name__ in ("bool", "bool_"):
            return S.true if value else S.false
        if isinstance(value, list | tuple | set) and None in value:
            raise InvalidModelError("None is not a condition")
        if isinstance(value, str):
            if (word := value.strip(" .").lower()) in _TRUTHS:
                return _TRUTHS[word]
            value = re.sub(r"^\s*(yes,?\s*)?(iff|if and only if|(only |exactly )?if)\b", "", value)
        return self._read(value, letters, True)

    def cases(self, value: object, letters: Iterable[Symbol] = ()) -> Expr:
        """Read a formula that may come in cases, as "a if p < 1/2; ∞ otherwise" does."""
        if not isinstance(value, str):
            return self.formula(value, letters)
        lines, provisos = notation.lines(value)
        if not lines or any(not line.guards for line in lines[:-1]) or re.match(r"[\d\s]+:", value):
            return self.formula(value, letters)
        guards = [[*line.guards, *provisos] for line in lines]
        return sp.Piecewise(
            *(
                (self.formula(line.value, letters), self.condition(guard, letters))
                for line, guard in zip(lines, guards, strict=True)
            )
        )

    def locating(self, state: object) -> Scope:
        """Let the symbols in a state range over all the states."""
        if model := self.model or self.locator:
            return self.within(model.locate(state, self.region)[1])
        parts = state if isinstance(state, tuple) else (state,)
        symbols = set().union(*(x.free_symbols for x in parts if isinstance(x, Expr)))
        return self.within(self.region.declare(symbols, NONNEGATIVE, integer=True))

    def asked(self, arguments: Mapping[str, Any]) -> Scope:
        """Declare the symbols in a question's arguments, which are known by their names."""
        region, model = self.region, self.model or self.locator
        discrete = model is not None and model.discrete
        for name, value in arguments.items():
            if value is None or isinstance(value, bool):
                continue
            if name in _TIMES:
                steps = discrete if _TIMES[name] is None else bool(_TIMES[name])
                if Reader(region.symbols, [value]).formula(value).free_symbols:
                    region = read_time(value, steps, region)[1]
            elif name in ("z", "s", "discount"):
                x = Reader(region.symbols, [value]).formula(value)
                if x.free_symbols - set(region.symbols) or name == "discount":
                    region = region.declare(x.free_symbols)
                    if x.free_symbols and (name == "z" or (name == "discount" and discrete)):
                        region = require(region, 1 - x, POSITIVE, f"{text(x)} is not below 1")
            elif name == "reward" and isinstance(model, Finite | BirthDeath | Countable):
                region = model.function(value, region)[1]
            elif model is None:
                region = self.within(region).locating(value).region
            elif name == "start":
                region = model.start(value, region).region
            elif name in _STATES:
                states = list(value) if name == "path" else value
                region = model.places(states, region)[1]
        return self.within(region)


def inner_model(front: Any) -> Description | None:
    """Return the description of a chain or a process that an object is built on."""
    held = (getattr(x, "_model", x) for x in getattr(front, "__dict__", {}).values())
    return next((x for x in held if isinstance(x, Description)), None)


def domain_of(front: Any) -> Region:
    """Return the domain of an object that has `parameters` and `domain`, but no description."""
    held = [*getattr(front, "__dict__", {}).values(), getattr(inner_model(front), "domain", None)]
    integers = set().union(*(getattr(x, "integers", ()) for x in held))
    condition = getattr(front, "domain", S.true)
    symbols = {*getattr(front, "parameters", ()), *condition.free_symbols}
    region = Region().declare(symbols - integers, ANY)
    region = region.declare(symbols & integers, ANY, integer=True)
    if (domain := assuming(region, condition)) is None:
        raise InvalidModelError("the domain is empty")
    return domain
