"""The tokens of a question, in which some names stand for states, times and means.

In a formula X_3 is a name, and P(A) a product. A question knows better, and says so to the grammar.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, NamedTuple

from exactmarkov.algebra import names
from exactmarkov.errors import InvalidModelError
from exactmarkov.syntax.grammar import Tree, quoted, syntax_tree
from exactmarkov.syntax.tokens import part, with_absolute_values

if TYPE_CHECKING:
    from lark import Token

#: What is asked. Each may have a start as its subscript.
MEANS = ("P", "E", "Var", "Cov", "law")
#: The forms that run along a path, beside max and min, which are functions already.
ALONG = ("sum", "count", "all", "any", "integral", "time")
FIRST_TIME, RETURN_TIME = "T", "T+"
_OPERATORS = (*MEANS, *ALONG, "jumps", "jump_time")
_INFINITY = ("oo", "inf", "infty", "infinity")
_OPENING = ("LPAR", "LSQB")
_RAISED_PLUS = re.compile(r"\^\+(?![\w(])|\^\{\+\}|⁺(?!\w)")
_SUBSCRIPTED = re.compile(r"([^\W_₀-₉]+?)(?:_(.+)|([₀-₉]+))|(X)([0-9]+)")


class Vocabulary(NamedTuple):
    """The names that a model gives a meaning."""

    coordinates: Collection[str]
    parameters: Collection[str]
    labels: Collection[str]

    def is_state(self, word: str) -> bool:
        """Say whether a name stands for the state or for one of its coordinates."""
        return word == names.STATE_NAME or names.symbol(word).name in self.coordinates


def sentence_tree(text: str, vocabulary: Vocabulary, discrete: bool) -> Tree:
    """Parse a question about a chain or a process."""
    return syntax_tree(text, lambda tokens: _Reviser(text, vocabulary, discrete).revised(tokens))


class _Reviser:
    def __init__(self, text: str, vocabulary: Vocabulary, discrete: bool) -> None:
        self.text, self.vocabulary, self.discrete = text, vocabulary, discrete
        self.braces: list[bool] = []  # for each open brace, whether it holds a target

    def revised(self, tokens: list[Token]) -> Iterator[Token]:
        done: list[Token] = []
        waiting = with_absolute_values(tokens, is_question=True)[::-1]
        while waiting:
            token = waiting.pop()
            if token.type == "NAME":
                done += self._name(token, waiting, done)
                continue
            if token.type == "LBRACE":
                self.braces.append(done[-2:] in ([FIRST_TIME, "_"], [RETURN_TIME, "_"]))
            elif token.type == "RBRACE" and self.braces:
                self.braces.pop()
            done.append(token)
        return iter(done)

    def _name(self, token: Token, waiting: list[Token], done: list[Token]) -> list[Token]:
        """Return what a name stands for. `waiting` has the next token last, and may lose some."""
        following = waiting[-1].type if waiting else ""
        if token == FIRST_TIME and re.match(r"\^?[+⁺]_", self.text[token.end_pos :]):
            while waiting[-1] != "_":
                waiting.pop()
            return [part(token, "STEM").update(value=RETURN_TIME)]
        if self._is_infinity(token):
            return [part(token, "INFINITY")]
        if token == "Pr" or token.startswith("Pr_"):
            token = part(token, "NAME", 1).update(value="P" + token[2:])
        if token == "lim" and not done:
            return [part(token, "_LIM")]
        if token == "in" and following == "LBRACE":
            if len(done) > 1 and done[-1].type == "_NOT":
                return [part(done.pop(), "IN")]
            return [part(token, "IN")]
        if following == "UNDERSCORE":
            return [part(token, "OPERATOR" if token in MEANS else "STEM")]
        is_applied = following in _OPENING or (following == "LBRACE" and token[0] == "P")
        if is_applied and self._is_operator(token):
            return [part(token, "OPERATOR")]
        return self._with_raised_plus(self._subscripted(token, is_applied), waiting)

    def _with_raised_plus(self, parts: list[Token], waiting: list[Token]) -> list[Token]:
        """Read T_a^+ as T+_a."""
        plus = _RAISED_PLUS.match(self.text, parts[-1].end_pos or 0)
        if parts[0] != FIRST_TIME or plus is None:
            return parts
        while waiting and (waiting[-1].start_pos or 0) < plus.end():
            waiting.pop()
        return [parts[0].update(value=RETURN_TIME), *parts[1:]]

    def _is_infinity(self, word: str) -> bool:
        is_own = word in self.vocabulary.labels or word in self.vocabulary.parameters
        return word.lower() in _INFINITY and not is_own

    def _is_operator(self, word: str) -> bool:
        """In a chain, and in a target, a coordinate before a bracket is a factor."""
        if word in _OPERATORS or word == names.STATE_NAME:
            return True
        return self.vocabulary.is_state(word) and not (self.discrete or any(self.braces))

    def _subscripted(self, token: Token, is_applied: bool) -> list[Token]:
        """Take X_3, T_dead or P_0 apart."""
        match = _SUBSCRIPTED.fullmatch(token)
        if match is None or token in self.vocabulary.labels:
            return [token]
        stem, below = match[1] or match[4], match.start(match.lastindex or 0)
        is_mean = stem in MEANS and is_applied
        if not (is_mean or stem == FIRST_TIME or self.vocabulary.is_state(stem)):
            return [token]
        if names.symbol(str(token)).name in self.vocabulary.parameters:
            raise InvalidModelError(
                f"cannot read {quoted(self.text)}: {token} at position "
                f"{(token.start_pos or 0) + 1} may be the parameter or {stem}_{{{token[below:]}}}; "
                "write the braces, or rename the parameter with subs"
            )
        bar = part(token, "UNDERSCORE", len(stem), below).update(value="_")
        word = part(token, "NAME", below)
        word = word.update(value=names.parts(str(token))[1])
        word = word.update("INFINITY") if self._is_infinity(word) else word
        rest = [word.update("NUMBER")] if word.isdigit() else self._subscripted(word, False)
        return [part(token, "OPERATOR" if is_mean else "STEM", 0, len(stem)), bar, *rest]
