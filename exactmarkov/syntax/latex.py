"""A LaTeX formula, translated into the library's own grammar. Nothing is expanded or evaluated."""

import re
from collections import deque

from exactmarkov import limits
from exactmarkov.algebra.names import GREEK
from exactmarkov.errors import InvalidModelError
from exactmarkov.syntax.grammar import FUNCTIONS

_LOOKS = re.compile(
    r"(\\\\)|\\(?:left|right|[bB]igg?[lr]?|(?:display|text|script)style|q?quad|(?:math)?strut)"
    r"(?![A-Za-z])|\\(?:[hv]?phantom|hspace\*?|color)\s*\{[^{}]*\}|\\[,;:! ]|[~$]"
)
_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|\{,\}|(?<=\d)[eE][-+]?\d+(?![\w\\])|\S")
_OVER = r"\over"
_SIGNS = {
    _OVER: _OVER,
    **{"\\" + name.replace("amda", "ambda"): letter for letter, name in GREEK.items()},
    **{r"\varepsilon": "ε", r"\vartheta": "θ", r"\varrho": "ρ", r"\varphi": "φ"},
    **{r"\cdot": "*", r"\times": "*", r"\ast": "*", r"\div": "/", r"\%": "%", "{,}": "."},
    **{r"\{": "(", r"\}": ")", r"\ell": "ell", r"\infty": "∞"},
}
_FUNCTIONS = {"\\" + name for name in FUNCTIONS}
_FRACTIONS = {r"\frac", r"\tfrac", r"\dfrac", r"\cfrac", r"\nicefrac", r"\sfrac"}
_BINOMIALS = {r"\binom", r"\tbinom", r"\dbinom"}
_WORDS = {r"\text", r"\textrm", r"\textit", r"\mbox", r"\mathrm", r"\mathit", r"\operatorname"}
_FONTS = {r"\mathbf", r"\boldsymbol", r"\bm", r"\textbf", r"\num"}
_DOTS = {r"\dots", r"\cdots", r"\ldots", r"\vdots", r"\ddots"}
_SPELLED = "|".join([*FUNCTIONS, *GREEK.values(), "lambda"])
#: What is a product or a power by the rules of print, and is seldom meant as one.
_DOUBTS = {
    rf"(?<![\\A-Za-z{{_])(?:{_SPELLED})(?![A-Za-z])": "may lack its backslash, or be a product",
    r"^(?:NA|N/A|n/a|NaN)$": "may mark a missing value, or be a formula",
    r"(?<=[A-Za-z}])\^\{\(\w+\)\}": "may be an index or a power",
    r"(?<![\d.])[1-9]\d{0,2}\{,\}\d{3}(?!\d)": "may have a decimal mark or a thousands separator",
}


def plain(latex: str) -> str:
    """Drop the commands that change only spacing, size or colour."""
    return _LOOKS.sub(lambda match: match[1] or " ", latex)


def translated(latex: str) -> str:
    r"""Translate a formula. As in print, letters side by side are a product.

    Examples
    --------
    >>> translated(r"\tfrac12 pq - \lambda_{12}^2")
    '((1)/(2)) p q - λ_12 ^(2)'
    """
    limits.require(len(latex), limits.TEXT_LENGTH, "the length of a formula")
    for pattern, doubt in _DOUBTS.items():
        if found := re.search(pattern, latex):
            raise InvalidModelError(f"{found[0]} {doubt}; write it in another way")
    return _run(deque(_TOKEN.findall(plain(latex))), 0)


def _run(tokens: deque[str], depth: int) -> str:
    """Translate up to the end of the group; at depth 0, of the formula."""
    written = ""
    while tokens and tokens[0] != "}":
        start = tokens[0]
        written = _joined(written, _piece(tokens, depth), start)
    if bool(tokens) != bool(depth):
        raise InvalidModelError("its braces do not match")
    if tokens:
        tokens.popleft()
    top, over, bottom = written.partition(_OVER)
    return f"({top})/({bottom})" if over else written


def _joined(written: str, piece: str, start: str) -> str:
    """Append a piece that began with the token `start`: to a name, to a number, or as a factor."""
    last = written.rpartition(" ")[2]
    if start == "_":
        at = len(written) - len(last) - 1 if last.startswith("^") else len(written)
        return written[:at] + piece + written[at:]
    if re.fullmatch(r"[\d.]+", last):
        if start in _FRACTIONS and re.fullmatch(r"[\d()/]+", piece):
            raise InvalidModelError(
                r"a number before a fraction may add or multiply; write + or \cdot between them"
            )
        if re.fullmatch(r"[\d.]|[eE][-+]?\d+", piece):
            return written + piece
    return f"{written} {piece}".lstrip()


def _argument(tokens: deque[str], depth: int) -> str:
    if not tokens or tokens[0] == "}":
        raise InvalidModelError("a command lacks an argument")
    if tokens[0] != "{":
        return _piece(tokens, depth + 1)
    tokens.popleft()
    return _run(tokens, depth + 1)


def _piece(tokens: deque[str], depth: int) -> str:
    limits.require(depth, limits.NESTING, "the nesting of a formula")
    token = tokens.popleft()
    if token == "{":
        inside = _run(tokens, depth + 1)
        return f"({inside})" if " " in inside or "/" in inside else inside
    if token == "^":
        return f"^({_argument(tokens, depth)})"
    if token == "_":
        return "_" + _subscript(_argument(tokens, depth))
    if token in _FRACTIONS:
        return f"(({_argument(tokens, depth)})/({_argument(tokens, depth)}))"
    if token in _BINOMIALS:
        return f"binomial({_argument(tokens, depth)}, {_argument(tokens, depth)})"
    if token == r"\sqrt" and not (tokens and tokens[0] == "["):
        return f"sqrt({_argument(tokens, depth)})"
    if token in _WORDS:
        return _argument(tokens, depth).replace(" ", "")
    if token in _FONTS:
        return f"({_argument(tokens, depth)})"
    if token in _FUNCTIONS:
        if not tokens or tokens[0] not in ("(", r"\{"):
            raise InvalidModelError(f"put the argument of {token} in round brackets")
        return token[1:]
    if token in _DOTS:
        raise InvalidModelError(
            f"{token} leaves entries out; write them all, or give birth_death or rules in TOML"
        )
    if token.startswith("\\") and token not in _SIGNS:
        raise InvalidModelError(f"the command {token} is not understood; write out what it means")
    return _SIGNS.get(token, token)


def _subscript(written: str) -> str:
    name = "".join(GREEK.get(c, c) for c in written.replace(" ", "")).replace(",", "_")
    if not re.fullmatch(r"[A-Za-z0-9]+(_[A-Za-z0-9]+)*", name):
        raise InvalidModelError(f"the subscript {written!r} is not made of letters and digits")
    return name
