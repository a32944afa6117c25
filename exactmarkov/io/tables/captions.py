"""Words beside a table that change what its entries mean: a scale, or which side is "from"."""

import re
from collections.abc import Iterable

from exactmarkov.errors import InvalidModelError
from exactmarkov.io.tables.cells import Cell, Edges
from exactmarkov.syntax.grammar import quoted

PER_CENT = re.compile(
    r"(?<!\d)(?<!\d )(%|(?<![a-z])(per ?cent(ages?)?|pct|prozent|pourcent(age)?s?)\b)",
    re.IGNORECASE,
)
SCALE = re.compile(
    r"‰|(?<![^\W\d])(per|pro|je|par|por|pour)[ _]*(10|1[ ,.'’]000|1e|hundred|thousand|mill)"
    r"|/ ?1(00|[ ,.]000)|\b(hundred|thousand|million)(th)?s\b|\b(basis points?|ppm|(?-i:FITs?))\b"
    r"|\bin tenths\b|['’]000s?\)|^10+ ?([×*] ?[^\W\d]|(?-i:Q)\b)"
    r"|(?<![\w.])(?<!\d )[×x*] ?10(0|[-−^⁻²³⁴⁵⁶])|\b10(\^|⁻|[²³⁴⁵⁶])|\b1(\.0*)?e[-+−]?\d"
    r"|\b(scaled?|factor|multiplier)\W*\d|\b(multiplied|divided?|multiply) by\b",
    re.IGNORECASE,
)
#: A line such as P^2 = or I - P =, above a matrix.
FUNCTION_OF_MATRIX = re.compile(
    r"(?:[-\d.]+ ?\*? ?[A-Z]|[A-Z] ?[-+*] ?[A-Z]|[A-Z](?: ?(?:\^|\*\*) ?\(?[-\dn]+\)?|[²³⁴ⁿ])) ?="
)

_FROM = r"(from|sources?|origins?|current|old)"
_TO = r"(to|targets?|destinations?|next|new)"
_IS = r"\W*((are|is|as|give|hold|the)\W+)*"
_OVER = r"( state)?\s*[\\/|╲]+\s*"  # in a corner, the rows' name is first
_EARLIER = rf"({_FROM}|now|today|before|start|initial|present|previous|von|de|van|[itn](?! ?\+))"
_LATER = rf"({_TO}|tomorrow|after|end|final|future|nach|vers|à|naar|j|[tn] ?\+ ?1)"
_ROWS_FROM = re.compile(rf"\b{_EARLIER}{_OVER}{_LATER}\b|\brows?{_IS}{_FROM}\b", re.IGNORECASE)
_COLUMNS_FROM = re.compile(
    rf"\b{_LATER}{_OVER}{_EARLIER}\b|\brows?{_IS}{_TO}\b"
    rf"|\bcol(umn)?s?{_IS}({_FROM}|sum|add|stochastic)\b|^→ ?{_FROM}$"
    rf"|\b{_FROM}( state)?[ :=(]+((in|the) )*col(umn)?s?\b|\b{_FROM} ?→(?! ?{_TO} *$)|\b{_TO} ?↓"
    rf"|transpos|\^\{{?(T|\\top|\\intercal)\b|ᵀ|\b[PQ]['′](?!\w)|^{_TO}( state)?$",
    re.IGNORECASE,
)


def says_columns(words: str) -> bool | None:
    r"""Say whether some words make the columns "from"; None if they say neither, or both.

    Examples
    --------
    >>> says_columns("to\\from"), says_columns("Rows: from; columns: to"), says_columns("Weather")
    (True, False, None)
    """
    by_columns, by_rows = bool(_COLUMNS_FROM.search(words)), bool(_ROWS_FROM.search(words))
    return None if by_columns == by_rows else by_columns


def refuse_scale(beside: Iterable[Cell], entries: Edges) -> None:
    """Refuse a scale that is named beside a table, unless the entries show it as per cent."""
    marked = all("%" in cell.text or not cell.text.strip("0.()") for cell in entries.values())
    for cell in beside:
        if found := SCALE.search(cell.text) or (not marked and PER_CENT.search(cell.text)):
            raise InvalidModelError(
                f"line {cell.line}: {found[0].strip()!r} in {quoted(cell.text)} may or may not "
                "scale the entries; take it out, and write any scale in each entry, "
                "as 20% or 20/1000"
            )


def not_the_matrix(name: str) -> str:
    """Say that a name such as P^2 may stand for something else than the model's matrix."""
    return (
        f"{quoted(name)} may be the model's matrix or a function of it; "
        "give the matrix itself, after P ="
    )
