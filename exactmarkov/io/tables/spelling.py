"""Labels in a list of edges that may be two spellings of one state."""

import re
import unicodedata
from collections.abc import Collection, Hashable, Iterable
from fractions import Fraction

from exactmarkov.io.contents import label
from exactmarkov.io.tables.cells import Cell

_CASE_MATTERS = 2  # in labels up to this long, such as the genotypes AA, Aa and aa
_WHOLE = re.compile(r"(-?\d+)[.,]0+")
_NUMBER = re.compile(r"-?\d{0,30}[.,]?\d{1,30}(e[-+]?\d\d?)?")


def states_of(cells: Iterable[Cell]) -> dict[str, Hashable]:
    """Read labels. Sunny and SUNNY are the sunny that came first, and 1.0 is 1 if there is a 1."""
    firsts: dict[str, Cell] = {}
    for cell in cells:
        firsts.setdefault(cell.text, cell)
    states: dict[str, Hashable] = {}
    words: dict[str, Cell] = {}
    for text, cell in firsts.items():
        other = words.setdefault(text.casefold().rstrip("."), cell)
        word = text.lower()
        if (whole := _WHOLE.fullmatch(text)) and whole[1] in firsts:
            states[text] = label(whole[1])
        elif other is cell or len(text) <= _CASE_MATTERS:
            states[text] = label(text)
        elif {text, other.text} <= {word, word.upper(), word.capitalize(), word.title()}:
            states[text] = label(other.text)
        else:
            raise cell.error(nearly(text, other.text))
    return states


def nearly(state: Hashable, other: Hashable) -> str:
    """Say that two labels may be one state."""
    return f"{state!r} is nearly {other!r}; spell them alike, or rename one if they are two states"


def _outline(state: Hashable) -> str:
    """Return a label without case, accents, quotes, markup, gaps and needless zeros."""
    text = unicodedata.normalize("NFKD", str(state)).casefold()
    text = "".join(c for c in text if not unicodedata.combining(c))
    text = re.sub(r"</?[a-z]+>|&nbsp;|^(?:\+(?=\d)|(?:%|//) ?(?=\w))", "", text)
    text = re.sub(r"""^['"“‘*`]{1,3}(.*[^'"”’*`])['"”’*`]{1,3}$""", r"\1", text).rstrip(".")
    text = re.sub(r"(?<=[^\W\d])[ _\-–]+(?=\w)|(?<=\d)[ _]+(?=[^\W\d])", "", text)
    if _NUMBER.fullmatch(text):
        return str(Fraction(text.replace(",", ".")))
    return re.sub(r"(?<![\d.,])0+(?=\d)", "", text)


def lookalikes(edges: Collection[tuple[Hashable, Hashable]]) -> tuple[Hashable, Hashable] | None:
    """Find two labels that seem to have split one state between them.

    They look alike, and only one of them is ever left, or ever entered. An edge between any
    two such labels, as from Aa to aa, shows that their spelling tells them apart.

    Examples
    --------
    >>> lookalikes([("up", "down"), ("down", "Up")]), lookalikes([("Aa", "AA"), ("Aa", "aa")])
    (('Up', 'up'), None)
    """
    sources, targets = {a for a, _ in edges}, {b for _, b in edges}
    outlines = {end: _outline(end) for end in dict.fromkeys(end for edge in edges for end in edge)}
    distinct = {outlines[a] for a, b in edges if a != b and outlines[a] == outlines[b]}
    firsts: dict[str, Hashable] = {}
    for state, outline in outlines.items():
        other = firsts.setdefault(outline, state)
        split = any((state in ends) != (other in ends) for ends in (sources, targets))
        if split and outline not in distinct:
            return state, other
    return None
