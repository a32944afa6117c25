"""Text that the grammar would read as arithmetic, though tables and papers mean something else."""

import re

from exactmarkov.algebra.names import LETTERS

_MINUS = "[-−–]"
_NUMBER = r"(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+−–]?\d+)?\s*%?"
_FIRST = rf"^[-+−–]?\s*{_NUMBER}\s*"  # a number with which the whole text begins
_WORD = rf"(?!(?:{'|'.join(LETTERS)}|lambda|lam|oo|mod|if)\b)[A-Za-z]{{2,}}\b"
_UNIT = r"(?:(?:sec|second|min|minute|hr|hour|day|wk|week|month|yr|year)s?|ms|Hz)\b(?!\s*\()"
_LONGEST = 200  # a longer text is a formula, not a number with a remark

#: Each pattern, and what to say of the text that it matches.
_LOOKALIKES = [
    (
        r"(?<![\w.])\d+[.,]\d*\(\d+\)",
        "may be a recurring decimal, a number with its error, or a product; "
        "write a fraction, the number alone, or * before the bracket",
    ),
    (
        rf"{_FIRST}[(\[{{]\s*(?:[-+−–]?{_NUMBER}(?:/\d+)?|[A-Za-z]|{_WORD})\s*[)\]}}]$",
        "may be a number with its error or a note, or a product; "
        "write the number alone, or * before the bracket",
    ),
    (
        rf"{_FIRST}(?:\+\s*{_MINUS}|{_MINUS}\+|--|±|\+/-)\s*{_NUMBER}$",
        "may be a number with its error, a range, or a sum; write one number",
    ),
    (
        rf"[\d.]\s*[×·⋅∗*]\s*10{_MINUS}\d+|^10{_MINUS}\d+$"
        rf"|{_FIRST}×\s*10(?:[1-9]|\s*[-−–+]\s*\d+)$",
        "may be a power of ten that has lost its superscript; "
        "write as in 1.5e-3, or else work the number out",
    ),
    (
        r"(?<![\w.])[\d.]+(?:\s*[xX]10(?:[-−–^⁻⁰¹²³⁴-⁹]|\d?$)|\s+[eE][-+−–]?\d)"
        r"|\.\d+[dD][-+]\d\d\b|\.\d+(?:\s*E\s+[-+−–]|\s*E[-+−–]\s|e[-+−–]\s)\s*\d+$",
        "may have a power of ten or a name in it; write as in 1.5e-3, or put * before the name",
    ),
    (
        rf"^{_MINUS}?\d+·\d+\s*%?$|(?<![\w.^/])0·\d",
        "may have a decimal point or a product in it; write . or *",
    ),
    (
        rf"{_FIRST}(?:/\s*\d+\s*)?(?:/?\s*{_UNIT}|per\b|\s{_WORD}\s*$|\s{_WORD}\s+[A-Za-z])",
        "may be a number with a unit or a remark, or a formula; "
        "write the number alone, or * for a product and /(…) for a quotient",
    ),
    (
        r"^(?i:n/a|n\.a\.?|none|null)$|^NA$",
        "may mark a missing value or be a formula; write a number, or choose another name",
    ),
    (
        r"^(?:Inf|INF|Infinity|infty)$",
        "may be infinity or a name; write oo, or choose another name",
    ),
    (
        r"(?<![\w.])(?:sqrt|ln|log)\d+\b(?!\s*\()",
        "may have a function or a name in it; put the function's argument in round brackets",
    ),
    (
        r"(?<![\w.])log_(?:\d|[a-z]\b|[{(])",
        "may have a logarithm or a name in it; write log(x, 2) for the base 2",
    ),
    (
        r"(?<!\w)[Σ∑∏]_[a-z]\b ?[^-+−*/=<>,)\s]",
        "may have a sum or a name in it; give the sum its range, as in Σ_{k=0..n}",
    ),
    (
        r"(?i:min|max)\s*\((?:[^(),]*,\s*\d+,\d[^(),]*|\s*\d+,\d[^(),]*,[^(),]*)\)",
        "may have a decimal comma in it; write a point, or a space after each comma",
    ),
]


def second_reading(text: str) -> str | None:
    """Say what else a text may mean than the formula that it spells, if anything.

    Examples
    --------
    >>> second_reading("0.3 (0.02)")
    'it may be a number with its error or a note, or a product; ...'
    >>> second_reading("0.3(1 - 0.02)")
    """
    if len(text := text.strip()) > _LONGEST:
        return None
    return next((f"it {say}" for pattern, say in _LOOKALIKES if re.search(pattern, text)), None)
