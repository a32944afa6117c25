"""The chain that watches a stream of independent letters for the first of some words."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

import sympy as sp
from sympy import Expr

from exactmarkov import limits
from exactmarkov.algebra.printing import mentioned, text
from exactmarkov.algebra.signs import NONNEGATIVE, POSITIVE
from exactmarkov.errors import InvalidModelError
from exactmarkov.model.description import require
from exactmarkov.model.domain import Premises, read_premises
from exactmarkov.model.finite import Annotations, Finite
from exactmarkov.model.functions import is_table
from exactmarkov.syntax.reader import Reader, collected, is_collection

_SEPARATED = re.compile(r"\w([,; ]+\w)+")


def watching(letters: object, words: object, assume: object) -> Finite:
    """Return the chain on the prefixes of some words, in which each word is absorbing."""
    chances, premises = _chances(letters, assume)
    wanted = _words(words, set(chances))
    limits.require(
        sum(map(len, wanted)), limits.MATRIX_STATES, "the number of letters in the words"
    )
    prefixes = dict.fromkeys(word[:n] for word in wanted for n in range(len(word) + 1))
    states = sorted(prefixes, key=len)
    index = {state: i for i, state in enumerate(states)}
    weights: list[dict[int, Expr]] = [{} for _ in states]
    for state, letter, end in _moves(states, set(wanted), list(chances)):
        if end != state and state not in wanted:
            row = weights[index[state]]
            row[index[end]] = row.get(index[end], 0) + chances[letter]
    return Finite.validated(states, weights, True, premises).annotated(Annotations(starts=("",)))


def _moves(
    prefixes: list[str], words: set[str], letters: list[str]
) -> Iterator[tuple[str, str, str]]:
    """Yield where each letter leads: to the longest word that ends there, or else prefix.

    The prefixes come shortest first, so each can fall back on its longest proper end that is a
    prefix too (Aho and Corasick).
    """
    known, fallback, longest = set(prefixes), {"": ""}, dict[tuple[str, str], str]()
    for state in prefixes:
        for letter in letters:
            shorter = longest[fallback[state], letter] if state else ""
            longest[state, letter] = state + letter if state + letter in known else shorter
            fallback.setdefault(longest[state, letter], shorter)
    completed: dict[str, str | None] = {}
    for state in prefixes:
        completed[state] = state if state in words else completed.get(fallback[state])
    for (state, letter), end in longest.items():
        yield state, letter, completed[end] or end


def _letter(given: object) -> str:
    return given if isinstance(given, str) else mentioned(given)


def _chances(letters: object, assume: object) -> tuple[dict[str, Expr], Premises]:
    if isinstance(letters, str) and (_SEPARATED.fullmatch(letters)):
        raise InvalidModelError(
            f"{mentioned(letters)} has two readings; leave out the separators, or if they are "
            "letters too, give a list"
        )
    if isinstance(letters, str | list | tuple) and letters:
        pairs = [(_letter(letter), sp.Rational(1, len(letters))) for letter in letters]
    elif is_table(letters) and len(letters):
        pairs = [(_letter(letter), chance) for letter, chance in letters.items()]
    else:
        raise InvalidModelError(
            "give the letters as a string, as 'HT', or as {'H': 'p', 'T': '1 - p'}"
        )
    for letter, count in Counter(letter for letter, _ in pairs).items():
        if len(letter) != 1 or count > 1:
            fault = "is given twice" if count > 1 else "is not one character"
            raise InvalidModelError(f"the letter {mentioned(letter)} {fault}")
    reader = Reader([], [*(chance for _, chance in pairs), assume])
    chances = {letter: reader.formula(chance) for letter, chance in pairs}
    premises = read_premises(reader, assume)
    reader.refuse_hidden_products()
    region, total = premises.region(chances.values()), sp.Add(*chances.values())
    if not region.is_always_zero(total - 1):
        raise InvalidModelError(f"the probabilities of the letters sum to {text(total)}, not 1")
    for letter, chance in chances.items():
        signs = NONNEGATIVE if chance.is_number else POSITIVE
        region = require(
            region, chance, signs, f"the probability of {mentioned(letter)} is negative"
        )
    return chances, premises


def _words(given: object, letters: set[str]) -> list[str]:
    items = collected(given) if is_collection(given) or isinstance(given, tuple) else [given]
    words = [item for item in items if isinstance(item, str) and item]
    if not words or len(words) < len(items):
        raise InvalidModelError("give the words as a list of strings, such as ['HHT', 'HTT']")
    for word in words:
        if unknown := sorted(set(word) - letters):
            raise InvalidModelError(
                f"{mentioned(word)} holds {mentioned(unknown[0])}, which is no letter"
            )
    return list(dict.fromkeys(words))
