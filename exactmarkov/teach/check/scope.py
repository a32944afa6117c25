"""The names that an answer may use, and the region in which it is judged."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from numbers import Rational, Real
from typing import Any, TypeGuard

import sympy as sp
from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra import names
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.conditions import assuming, describe
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.substitution import substitute
from exactmarkov.errors import InvalidModelError
from exactmarkov.model.description import Description
from exactmarkov.results.mapping import StateMap
from exactmarkov.results.series import Series
from exactmarkov.syntax.reader import Reader
from exactmarkov.teach.check import notation
from exactmarkov.teach.check.identities import with_own_indices

_TRUTHS = {"yes": S.true, "true": S.true, "always": S.true}
_TRUTHS |= {"no": S.false, "false": S.false, "never": S.false}


class Mismatch(Exception):
    """The answer is wrong by its very shape. The message is the verdict's reason."""


def is_logical(value: object) -> TypeGuard[bool | Boolean]:
    """Say whether a value is a condition; to SymPy, a Symbol is one too."""
    return isinstance(value, bool | Boolean) and not isinstance(value, Expr)


@dataclass(frozen=True)
class Scope:
    """A region, the states that an answer may speak of, and the user's own abbreviations."""

    region: Region
    space: Description  # a chain or a process on those states; of a network, on its nodes
    existence: Boolean = S.true  # the condition by which the region is narrower than the domain
    definitions: Mapping[Symbol, Expr] = field(default_factory=dict)
    decimals: set[Expr] = field(default_factory=set)  # the values that were written as decimals

    @property
    def labels(self) -> tuple[Hashable, ...] | None:
        """The states, if they are listed."""
        return self.space.labels if isinstance(self.space.labels, tuple) else None

    def narrowed(self, result: object) -> Scope:
        """Return the scope in which a result exists, with any new symbols of it declared."""
        if isinstance(result, sp.Basic | sp.MatrixBase):
            return self.within(self.region.declare(result.free_symbols))
        if isinstance(result, Description):
            whole = self.region.declare(result.domain.symbols)
            region = assuming(whole, describe(result.domain)) or whole
            proviso = describe(region, whole) if whole is self.region else S.true
            return replace(self, region=region, space=result, existence=proviso)
        if not isinstance(result, StateMap | Series):
            return self
        region = result.entries.region
        if not set(self.region.symbols) <= set(region.symbols):
            region = assuming(self.region.declare(region.symbols), describe(region)) or self.region
        return replace(self, region=region, existence=self.existence & result.condition)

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
        own = self.space.coordinates if len(self.space.coordinates) == 1 else ()
        taken = {symbol.name for symbol in self.known}
        letters = [*own, *map(Symbol, (names.STATE_NAME, *names.STATE_NAMES))]
        return [letter for letter in letters if letter.name not in taken]

    def spellings(self, letters: Sequence[Symbol]) -> dict[Symbol, Symbol]:
        """Map each name that may stand for a coordinate of the state to its letter."""
        others = dict.fromkeys(self.state_letters(), letters[0]) if len(letters) == 1 else {}
        return others | {letter: letter for letter in letters}

    def strangers(self, value: object) -> list[Symbol]:
        """Return the names in a formula that have no meaning yet."""
        lines = notation.lines(value)[0] if isinstance(value, str) else [notation.AnswerLine(value)]
        reader = Reader(self.known, [value])
        found = set().union(*(reader.formula(line.value).free_symbols for line in lines))
        return sorted(found - set(self.known), key=names.order)

    def _read(self, value: object, letters: Iterable[Symbol], is_condition: bool) -> Any:
        known = [*self.known, *letters]
        reader = Reader(known, [value])
        read = reader.condition(value) if is_condition else with_own_indices(reader.formula(value))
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
        if type(value).__name__ in ("bool", "bool_"):  # NumPy's too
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
        if len(lines) == 1 and not (lines[0].guards or provisos):  # for speed
            return self.formula(lines[0].value, letters)
        guards = [[*line.guards, *provisos] for line in lines]
        return sp.Piecewise(
            *(
                (self.formula(line.value, letters), self.condition(guard, letters))
                for line, guard in zip(lines, guards, strict=True)
            )
        )
