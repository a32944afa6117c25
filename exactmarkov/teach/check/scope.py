"""The names that an answer may use, and the region in which it is judged."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from graphlib import CycleError, TopologicalSorter
from itertools import islice
from typing import Any, TypeGuard

import sympy as sp
from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from exactmarkov import limits
from exactmarkov.algebra import names
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.conditions import assuming, describe, where
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.substitution import substitute
from exactmarkov.algebra.unspecified import Converges
from exactmarkov.errors import InvalidModelError
from exactmarkov.model.description import Description
from exactmarkov.model.parametric import Parametric
from exactmarkov.results.mapping import StateMap
from exactmarkov.results.series import Series
from exactmarkov.series import specified
from exactmarkov.syntax.grammar import quoted
from exactmarkov.syntax.latex import in_plain_text
from exactmarkov.syntax.reader import AnswerReader, Reader, spellings_of
from exactmarkov.syntax.splitting import EQUALS, cut, split
from exactmarkov.teach.check import notation
from exactmarkov.teach.check.identities import with_own_indices
from exactmarkov.teach.check.values import (
    DOTS,
    is_exact_one,
    one_place_fewer,
    without_unit,
    written_places,
)

_VARIABLES = "jkintsz"  # the usual letters for a state, a time, or the variable of a transform
_LEAD_IN = re.compile(
    r"^\s*(yes,?\s*)?(iff|if and only if|(only |exactly )?(if|when)|provided( that)?)\b"
)
#: A general formula, such as λ/(μ − λ), which a question with numbers has no names for.
_IN_GENERAL = re.compile(r"[^A-Za-zπ]*")
_IMAGINARY = Symbol("i")
_TRUTHS = {"yes": S.true, "true": S.true, "always": S.true}
_TRUTHS |= {"no": S.false, "false": S.false, "never": S.false}


class Mismatch(Exception):
    """The answer is wrong by its very shape. The message is the verdict's reason."""


def is_logical(value: object) -> TypeGuard[bool | Boolean]:
    """Say whether a value is a condition; to SymPy, a Symbol is one too."""
    return isinstance(value, bool | Boolean) and not isinstance(value, Expr)


def ordinary(region: Region, model: Parametric) -> Region:
    """Leave out the values of the parameters that are valid only because a size is too small.

    With N = 1 a gambler never plays, and so the model holds for p = 2 as well. No answer is
    about that.
    """
    assumed = model.premises.region(model.domain.symbols).clauses if model.domain.clauses else ()
    for clause in (x for x in model.domain.clauses if x not in assumed):
        usual = [x for x in clause if not sp.Tuple(*dict(x)).free_symbols <= region.integers]
        region = (len(usual) < len(clause) and region.either(usual)) or region
    return region


@dataclass(frozen=True)
class Scope:
    """A region, the states that an answer may speak of, and the user's own abbreviations."""

    region: Region
    space: Description  # a chain or a process on those states; of a network, on its nodes
    existence: Boolean = S.true  # the condition by which the region is narrower than the domain
    definitions: Mapping[Symbol, Expr] = field(default_factory=dict)
    places: int | None = None  # to which, at least, a decimal may be rounded
    decimals: dict[Expr, int] = field(default_factory=dict)  # the places that numbers were given to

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
        region = ordinary(result.entries.region, self.space)
        if not set(self.region.symbols) <= set(region.symbols):
            region = assuming(self.region.declare(region.symbols), describe(region)) or self.region
        return replace(self, region=region, existence=self.existence & result.condition)

    def within(self, region: Region) -> Scope:
        """Return the scope on another region."""
        return replace(self, region=region)

    def defining(self, definitions: Mapping[Any, object]) -> Scope:
        """Add abbreviations, which may use each other and the usual letters for a variable."""
        new = {Reader(self.known).named(name): meaning for name, meaning in definitions.items()}
        if taken := new.keys() & set(self.region.symbols):
            name = text(min(taken, key=names.order))
            raise InvalidModelError(f"{name} is a parameter already; choose a new name")
        letters = [x for x in map(Symbol, _VARIABLES) if x.name not in self.names and x not in new]
        meanings = {name: self.formula(x, [*letters, *new]) for name, x in new.items()}
        needs = {name: x.free_symbols & new.keys() for name, x in meanings.items()}
        found = dict(self.definitions)
        try:
            for name in TopologicalSorter(needs).static_order():
                found[name] = substitute(meanings[name], {x: found[x] for x in needs[name]})
                parts = (
                    islice(sp.preorder_traversal(found[name]), limits.TERMS // 10 + 1)
                    if needs[name]
                    else ()
                )
                limits.require(
                    sum(1 for _ in parts), limits.TERMS // 10, "the size of an abbreviation"
                )
        except CycleError as cycle:
            raise InvalidModelError(f"{text(cycle.args[1][0])} is defined by itself") from None
        return replace(self, definitions=found)

    @property
    def names(self) -> set[str]:
        """The names that have a meaning, as they may be typed."""
        return {name for symbol in self.known for name in spellings_of(symbol)}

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
        letters = [*self.state_letters(), *map(Symbol, _VARIABLES), *self.space.coordinates]
        read = (
            self._value(x.value, partial(self._read, letters=letters, any_names=True))
            for x in lines
        )
        found = set().union(*(expr.free_symbols for expr in read))
        return sorted(found - set(self.known), key=names.order)

    def _read(
        self,
        value: object,
        letters: Iterable[Symbol],
        is_condition: bool = False,
        any_names: bool = False,
    ) -> Any:
        known = [*letters, *self.known]
        reader = AnswerReader(known, [value])
        read = reader.condition(value) if is_condition else with_own_indices(reader.formula(value))
        reader.refuse_hidden_products()
        read = substitute(read, dict(self.definitions)) if self.definitions else read
        unknown = set() if any_names else read.free_symbols - set(known)
        if _IMAGINARY in unknown and not is_condition:
            read, unknown = read.xreplace({_IMAGINARY: S.ImaginaryUnit}), unknown - {_IMAGINARY}
        if unknown:
            name = text(min(unknown, key=names.order))
            listed = ", ".join(map(text, self.region.symbols)) or "none"
            raise InvalidModelError(
                f"{name} is not one of the symbols of this question ({listed}); "
                f"say what it stands for by ending the answer with 'where {name} = …', "
                "or with in_terms_of"
            )
        return read

    def _value(self, value: object, read: Callable[[object], Expr]) -> Expr:
        """Read a value. Of a = b ≈ c it is the last exact one, and what comes before is working."""
        if not isinstance(value, str):
            return self._noted(value, read(value))
        value = in_plain_text(value, letters_apart=False)
        has_cases = len(split(value, notation.GUARD)) > 1
        sides = [("", value)] if has_cases else cut(value, f"{EQUALS}|{notation.ABOUT}")
        *earlier, last = (without_unit(side, self.names) for _, side in sides)
        if last.lower() in ("infinite", "infinity"):
            return S.Infinity
        if earlier and len(split(value)) > 1:
            raise InvalidModelError(f"{quoted(value)} has several values; give the one asked for")
        working, final = self._working(earlier, read), read(last)
        if working is not None and final.is_number:
            is_about = any(re.match(notation.ABOUT, sign) for sign, _ in sides)
            if is_exact_one(*working, last, final, is_about, self.places):
                return working[1]
        if re.search(rf"\.\d+{DOTS}$", sides[-1][1]):
            if self.places is None:
                raise InvalidModelError(
                    f"{quoted(value)} may recur or be cut off; write a fraction"
                )
            final = read(last := one_place_fewer(last))
        return self._noted(last, final)

    def _working(self, sides: list[str], read: Callable[[object], Expr]) -> tuple[str, Expr] | None:
        """Return the last side that is a real number, if possible no decimal, with its value."""
        if (
            sides
            and sides[0]
            and not notation.is_head(sides[0])
            and not _IN_GENERAL.fullmatch(sides[0])
        ):
            read(sides[0])  # so that 1 − m = 2 is not taken for 2
        last_first = sides[::-1]
        for side in sorted(last_first, key=lambda side: written_places(side) is not None):
            with suppress(InvalidModelError):
                if (x := read(side)).is_number and x.is_real:
                    return side, x
        return None

    def _noted(self, written: object, value: Expr) -> Expr:
        if value.is_Rational and (places := written_places(written)) is not None:
            self.decimals[value] = max(places, self.decimals.get(value, 0))
        return value

    def formula(self, value: object, letters: Iterable[Symbol] = ()) -> Expr:
        """Read a formula, which may also use some letters for the state."""
        return self._value(value, partial(self._read, letters=list(letters)))

    def condition(self, value: object, letters: Iterable[Symbol] = ()) -> Boolean:
        """Read a condition, or yes or no."""
        if type(value).__name__ in ("bool", "bool_"):  # NumPy's too
            return S.true if value else S.false
        if isinstance(value, list | tuple | set) and None in value:
            raise InvalidModelError("None is not a condition")
        if isinstance(value, str):
            value = in_plain_text(value, letters_apart=False)
            if (word := value.strip(" .").lower()) in _TRUTHS:
                return _TRUTHS[word]
            value = _LEAD_IN.sub("", value)
        if not (said := self._read(value, letters, True)).has(Converges):
            return said
        whole = self.space.domain.declare(self.region.symbols)  # the scope may assume the answer
        return where(whole, whole.cases(partial(specified.holds, said)))

    def cases(self, value: object, letters: Iterable[Symbol] = ()) -> Expr:
        """Read a formula that may come in cases, as "a if p < 1/2; ∞ otherwise" does."""
        if not isinstance(value, str):
            return self.formula(value, letters)
        lines, provisos = notation.lines(value)
        if (
            len(lines) > 1
            and len({line.value for line in lines}) == 1
            and not lines[0].guards
            and "," not in value
        ):
            lines = lines[:1]  # it has several heads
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
