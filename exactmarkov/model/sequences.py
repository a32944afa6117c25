"""Formulas for unspecified sequences, as `subs` takes them."""

from collections.abc import Collection
from typing import Any

import sympy as sp
from sympy import Expr, Symbol

from exactmarkov.algebra import names
from exactmarkov.algebra.printing import mentioned, text
from exactmarkov.algebra.substitution import has_infinite_value, substitute
from exactmarkov.algebra.unspecified import (
    INDEX,
    General,
    Pending,
    Term,
    is_sequence,
    sequence_named,
)
from exactmarkov.errors import InvalidModelError
from exactmarkov.series.pieces import counts
from exactmarkov.syntax.reader import Reader
from exactmarkov.syntax.subscripts import refuse_sequences, sequences_in

_LETTERS = (*names.STATE_NAMES, "m")


def subscripted(name: object, symbols: Collection[Symbol]) -> tuple[str, str] | None:
    """Return the stem and the subscript of a name for a sequence, or for one of its terms.

    Of a finite model's sequence only the terms λ_0, λ_1, … are left, and λ_k names them all.
    """
    if isinstance(name, Term):
        return (name.stem, str(name.index)) if name.index.is_Atom else None
    if not isinstance(name, str | Symbol):
        return None
    stem, subscript = names.parts(str(name).replace("{", "").replace("}", ""))
    is_letter = len(subscript) == 1 and subscript.islower()
    own = {names.parts(s.name)[1]: s for s in symbols if names.parts(s.name)[0] == stem}
    if any(map(is_sequence, own.values())):
        is_constant = is_letter and subscript in own and not is_sequence(own[subscript])
        is_named = (is_letter and not is_constant) or _is_number(subscript)
    else:
        is_named = subscript in _LETTERS and subscript not in own and any(map(_is_number, own))
    return (stem, subscript) if is_named else None


def _is_number(subscript: str) -> bool:
    return subscript.removeprefix("-").isdigit()


def read_sequence(
    stem: str, given: list[tuple[str, Any]], symbols: Collection[Symbol]
) -> dict[Symbol, Expr]:
    """Return the values of a sequence and of its numbered terms.

    Each of `given` is a subscript and a value: a letter with a formula in it, or a single term.
    """
    own = [s for s in symbols if names.parts(s.name)[0] == stem]
    sequence = next(filter(is_sequence, own), sequence_named(stem, "k"))
    general = [pair for pair in given if not _is_number(pair[0])]
    if len(general) > 1 or len(dict(given)) < len(given):
        raise InvalidModelError(f"{text(sequence)} is given two values")
    formula = _formula(sequence, *general[0], symbols) if general else Term(sequence, INDEX)
    singles = {
        sp.Integer(place): Reader(symbols, [value]).formula(value)
        for place, value in given
        if _is_number(place)
    }
    if has_infinite_value(sp.Add(formula, *map(abs, singles.values()))):
        raise InvalidModelError(f"the terms of {text(sequence)} must be finite")
    special = [(value, sp.Eq(INDEX, place)) for place, value in singles.items()]
    whole = sp.Piecewise(*special, (formula, True))
    values = {sequence: Pending.of(whole)} if sequence in own else {}
    for symbol in own:
        place = names.parts(symbol.name)[1]
        if _is_number(place) and (general or sp.Integer(place) in singles):
            values[symbol] = substitute(whole, {INDEX: sp.Integer(place)})
    return values


def _formula(sequence: Symbol, letter: str, given: object, symbols: Collection[Symbol]) -> Expr:
    """Read the general term, in which the letter is the index even if a parameter has its name."""
    if isinstance(given, General):  # it has been read
        return given(INDEX)
    index = Symbol(letter)
    constants = [symbol for symbol in symbols if symbol.name != letter]
    stems = {names.parts(s.name)[0] for s in constants if is_sequence(s)}
    new = [s for s in sequences_in([given], [letter]) if names.parts(s.name)[0] not in stems]
    reader = Reader([index, *constants, *new], [given])
    formula = reader.formula(given)
    reader.refuse_hidden_products()
    refuse_sequences([given], [letter], [*constants, *new])
    others = {"k", names.parts(sequence.name)[1]} - {letter, *(s.name for s in constants)}
    if stray := sorted(s.name for s in formula.free_symbols if s.name in others):
        raise InvalidModelError(
            f"{stray[0]} in {mentioned(given)} may be the index or a constant; the index here is "
            f"{letter}, as in the name of the sequence"
        )
    return formula.xreplace({index: INDEX})


def thresholds(values: Collection[Expr]) -> set[Symbol]:
    """Return the symbols that some values of sequences need to be whole, as c in min(k, c)."""
    found: set[Symbol] = set()
    for value in values:
        if isinstance(value, General):
            found |= counts(value(names.K))
    return found
