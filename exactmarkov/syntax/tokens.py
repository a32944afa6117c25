"""What the tokens of a formula stand for, where that depends on their neighbours or on the model.

In a model any name may be a new parameter, so H(N) is a product. An answer can use only the names
that are *known*, and any other is a textbook's notation, or several known names side by side.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from functools import cache
from typing import TYPE_CHECKING

from exactmarkov.algebra import names
from exactmarkov.syntax.functions import LOWERED, OF_AN_ORDER, SHORT

if TYPE_CHECKING:
    from lark import Token

_OPENING = ("LPAR", "LSQB", "LBRACE", "FUNCTION", "HYPER")
_CLOSING = ("RPAR", "RSQB", "RBRACE")
_ENDS_OF_OPERANDS = {
    *_CLOSING,
    "NUMBER",
    "NAME",
    "VULGAR",
    "SUPERSCRIPT",
    "INFINITY",
    "QUOTED",
    "BANG",
    "PERCENT",
}
_LONGEST_PRODUCT = 40  # giving up: letters in a name that is tried as a product


def part(token: Token, kind: str, first: int = 0, last: int | None = None) -> Token:
    """Return a token of another kind, for some of the characters of one."""
    import lark

    word, at = token[first:last], (token.start_pos or 0) + first
    return lark.Token(kind, word, at, 1, at + 1, 1, at + len(word) + 1, at + len(word))


def factors_of(name: str, words: Collection[str]) -> tuple[str, ...] | None:
    """Return the words that spell a name side by side, if some do.

    Examples
    --------
    >>> factors_of("kmu", {"k", "mu"}), factors_of("rate", {"a", "t"})
    (('k', 'mu'), None)
    """

    @cache
    def rest(at: int) -> tuple[str, ...] | None:
        for end in range(len(name), at, -1):
            if name[at:end] in words and (tail := rest(end) if end < len(name) else ()) is not None:
                return name[at:end], *tail
        return None

    return rest(0) if len(name) <= _LONGEST_PRODUCT else None


def with_absolute_values(tokens: list[Token], is_question: bool = False) -> list[Token]:
    """Read |x| as abs(x). In a question, a bar after an operand may also stand for "given"."""
    done: list[Token] = []
    opened: list[str] = []  # the brackets and the bars
    for token in tokens:
        follows_operand = bool(done) and done[-1].type in _ENDS_OF_OPERANDS
        if token == "|" and follows_operand and opened[-1:] == ["|"]:
            token = token.update("RPAR", ")")
        elif token == "|" and not (is_question and follows_operand):
            opened.append("|")
            done.append(token.update("FUNCTION", "abs("))
            continue
        if token.type in _OPENING:
            opened.append(token)
        elif token.type in _CLOSING:
            del opened[-1:]
        done.append(token)
    return done


def _argument_counts(tokens: list[Token]) -> dict[int, int]:
    """Return the number of things in each bracket, by the place of the token that opens it."""
    counts: dict[int, int] = {}
    opened: list[int] = []
    for at, token in enumerate(tokens):
        if token.type in _OPENING:
            opened.append(at)
            counts[at] = 1
        elif token.type in _CLOSING:
            del opened[-1:]
        elif token == "," and opened:
            counts[opened[-1]] += 1
    return counts


def _side_by_side(token: Token, known: Collection[str]) -> Iterator[Token]:
    """Take a name such as pq apart."""
    is_own = token.type != "NAME" or token in known or names.parts(token)[0] in names.LETTERS
    at = 0
    for word in (None if is_own else factors_of(token, {*known, "e"})) or [token]:
        yield token if word is token else part(token, "NAME", at, at + len(word))
        at += len(word)


def _apart(token: Token, kind: str) -> list[Token]:
    """Take H_n apart, as if it were H_{n}."""
    stem, _, below = token.partition("_")
    if not below:
        return [part(token, kind)]
    word = part(token, "NUMBER" if below.isdigit() else "NAME", len(stem) + 1)
    return [
        part(token, kind, 0, len(stem)),
        part(token, "UNDERSCORE", len(stem), -len(below)),
        word,
    ]


def _name(
    token: Token, follower: str, arguments: int, known: Collection[str] | None
) -> list[Token]:
    """Return what a name stands for, before a kind of token that may open some arguments."""
    stem, below = names.parts(token)
    is_free = known is not None and all(names.parts(name)[0] != stem for name in known)
    if (
        follower == "LPAR"
        and not below
        and (stem, arguments) in SHORT
        and (is_free or arguments > 1)
    ):
        return [token.update("SHORT")]
    has_subscript = follower == "UNDERSCORE"
    if stem in (*LOWERED, *OF_AN_ORDER) and is_free and (has_subscript or "_" in token):
        return _apart(token, "LOWERED" if stem in LOWERED else "OF_AN_ORDER")
    return [token.update("STEM") if has_subscript else token]


def revised(tokens: list[Token], known: Collection[str] | None) -> Iterator[Token]:
    """Tell the grammar which names are functions, and which have a subscript in brackets."""
    tokens = with_absolute_values(tokens)
    if known is not None:
        tokens = [each for token in tokens for each in _side_by_side(token, known)]
    counts = _argument_counts(tokens)
    kinds = [token.type for token in tokens] + [""]
    for at, token in enumerate(tokens):
        if token.type == "NAME":
            yield from _name(token, kinds[at + 1], counts.get(at + 1, 0), known)
        elif token.type == "FUNCTION" and token.startswith("mod ") and counts[at] == 1:
            yield from (part(token, "MOD", 0, 3), part(token, "LPAR", len(token) - 1))
        else:
            yield token
