"""Text, plain or LaTeX, as exact SymPy objects. It is never evaluated as Python."""

import re
import unicodedata
from functools import lru_cache, partial
from typing import Any

import sympy as sp

from exactmarkov import limits
from exactmarkov.syntax.grammar import syntax_tree
from exactmarkov.syntax.latex import in_plain_text
from exactmarkov.syntax.lookalikes import second_reading
from exactmarkov.syntax.notations import NotationBuilder
from exactmarkov.syntax.ranges import as_conditions
from exactmarkov.syntax.tokens import revised

_PLAIN_NUMBER = re.compile(r"\s*([0-9]{1,900})(?:/([1-9][0-9]{0,900}))?\s*")
MIXED_NUMBER = re.compile(r"\s*([-−]?)(\d+) +(\d+ */ *\d+)\s*(%?)\s*")
_LOWERED = re.compile(r"(?<![₀-₉])[₀-₉]*[ᵢⱼₖₘₙ][ᵢⱼₖₘₙ₊₋₀-₉]*")
_BRACKETS = str.maketrans({"⌊": " floor(", "⌋": ")", "⌈": " ceil(", "⌉": ")"})
_INDEX = re.compile(r"(?:Σ|∑|∏|Π|sum|prod)_[{(]\s*(?:\d+\s*(?:≤|<=?)\s*)?([A-Za-z])")


@lru_cache(maxsize=4096)
def parse(text: str, known: frozenset[str] | None = None) -> Any:
    r"""Return the formula, condition, tuple or rule that the text spells, in plain symbols.

    If the text can bring in no new name, as an answer cannot, then the `known` ones are given.

    Examples
    --------
    >>> parse("2λ/(1−ρ²)"), parse("20%"), parse(r"0 \le k < \frac{N}{2}")
    (2*lamda/(1 - rho**2), 1/5, (0 <= k) & (k < N/2))
    >>> parse("H(Np)"), parse("H(Np)", frozenset("Np"))
    (H*Np, harmonic(N*p))
    """
    if plain := _PLAIN_NUMBER.fullmatch(text):
        return sp.Rational(int(plain[1]), int(plain[2] or 1))
    limits.require(len(text), limits.TEXT_LENGTH, "the length of a formula")
    if mixed := MIXED_NUMBER.fullmatch(text):
        text = "{}({} + {}){}".format(*mixed.groups())
    text = as_conditions(in_plain_text(text, letters_apart=known is None)).translate(_BRACKETS)
    text = _LOWERED.sub(lambda low: f"_{{{unicodedata.normalize('NFKC', low[0])}}}", text)
    builder = NotationBuilder(text)
    if doubt := second_reading(text):
        raise builder.refuse(doubt)
    if known is not None:
        known = known.union(_INDEX.findall(text))
    return builder.build(syntax_tree(text, partial(revised, known=known)))
