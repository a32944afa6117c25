"""λ_k and μ(k): spellings that mean a sequence in print, and something else in a formula."""

import re
from collections.abc import Collection, Iterable

from sympy import Basic, Symbol

from exactmarkov.algebra import names
from exactmarkov.errors import InvalidModelError
from exactmarkov.syntax.grammar import FUNCTIONS, quoted

_STEM = r"(?:[A-Za-z]+|[^\W\d_])[0-9₀-₉]*"
_SUBSCRIPTED = re.compile(rf"{_STEM}((?:_[A-Za-z0-9]+)+)")
_APPLIED = re.compile(rf"({_STEM}(?:_[A-Za-z0-9]+)*)\s*[(\[{{]\s*(\w+)\s*[)\]}}]")
_SHIFTED = re.compile(
    rf"{_STEM}(?:_[({{][^)}}]*?(?<![^\W\d])([a-z])\b[^)}}]*[)}}]|([ᵢⱼₖₘₙ])[₊₋₀-₉]*)"
)
_WORDS = {*FUNCTIONS, "if", "else", "for", "and", "or", "not"}


def refuse_sequences(
    values: Iterable[object], indices: Collection[str], known: Iterable[Symbol] = ()
) -> None:
    """Refuse a new name with one of `indices` as its subscript, and any name applied to one.

    Examples
    --------
    >>> refuse_sequences(["μ(N - k)", "λ_0"], ["k"])
    >>> refuse_sequences(["μ(k)"], ["k"])
    Traceback (most recent call last):
    exactmarkov.errors.InvalidModelError: 'μ(k)' may be a product or a function of k; ...
    """
    old = {names.parts(symbol.name) for symbol in known}
    indices = [*indices, "".join(indices)]  # p_ij has both coordinates
    for value in values:
        if isinstance(value, Basic):
            value = " ".join(sorted(symbol.name for symbol in value.free_symbols))
        if not isinstance(value, str):
            continue
        for match in _SUBSCRIPTED.finditer(value):
            used = [part for part in match[1].split("_")[1:] if part in indices]
            if used and names.parts(match[0]) not in old:
                raise _sequence(match[0], used[0])
        refuse_functions(value, indices)


def refuse_functions(text: str, variables: Collection[str]) -> None:
    """Refuse a name that is applied to one of the variables, or is one and is applied to a word.

    Examples
    --------
    >>> refuse_functions("X(t) > 2", ["X"])
    Traceback (most recent call last):
    exactmarkov.errors.InvalidModelError: 'X(t)' may be a product or a function of t; ...
    """
    for match in _APPLIED.finditer(text):
        name, argument = match.groups()
        varies = any(names.symbol(word).name in variables for word in (name, argument))
        if varies and name.lower() not in _WORDS:
            raise InvalidModelError(
                f"{quoted(match[0])} may be a product or a function of {argument}; write "
                f"{name}*{argument} for the product, or else the function's formula"
            )


def refuse_shifted(text: str) -> None:
    """Name the cause if text that cannot be parsed holds a term such as μ_{k+1} or λₖ."""
    if match := _SHIFTED.search(text):
        raise _sequence(match[0], names.symbol(match[1] or match[2]).name) from None


def _sequence(term: str, index: str) -> InvalidModelError:
    return InvalidModelError(
        f"{quoted(term)} may be a sequence in {index} or one constant; write the sequence's "
        f"formula, or give the constant a name without {index}"
    )
