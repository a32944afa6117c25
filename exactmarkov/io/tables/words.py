"""Telling the words in a table, its labels, titles and remarks, from its entries."""

import re
from collections import Counter
from collections.abc import Sequence

from exactmarkov.algebra.names import LETTERS
from exactmarkov.io.contents import label
from exactmarkov.io.tables import headings
from exactmarkov.io.tables.cells import Row, first, words_of
from exactmarkov.io.tables.numerals import DASH, is_number

#: The label of a row or a column that is no state, unless it labels both.
ASIDE = re.compile(r"((row|column|grand) )?(total|sum|remark|note|comment)s?:?|Σ", re.IGNORECASE)
_TITLE = re.compile(
    r"(?<!\S)(matrix|matrices|model|chain|generator|transitions?|probabilities|rates|intensities"
    r"|table|example|exercise|problem|figure)(?!\S)|[=:]$"
    r"|^(?-i:[A-Z][a-z]+ (\S+ ){0,9}(of|the|for|in|by|per|and|with) \S"
    r"|[A-Z][a-z]+ \d+(\.\d+)*[a-z]$)",
    re.IGNORECASE,
)
#: How a remark begins.
SIGNED = re.compile(r"(source|note|remark|comment)s?:", re.IGNORECASE)
_SYMBOL = re.compile(rf"[\d.]*([a-zα-ωµ]|lambda|{'|'.join(LETTERS)})(_?\d+|_\w+)?")
_YEAR = re.compile(r"(19|20)\d\d")
#: Two or more entries in one cell, perhaps after a label. A year is none.
_UNPARTED = re.compile(r"(\S{1,40}[ ;|]+)?(-?\.?\d[\d.,/]*+%?[ ;|]++)+(?!\d{4})-?[\d.,/]+%?")
_FORMULA = re.compile(r"[-−(]\s*[^\d\s][^,]*|\d+\s*[-−+*/]\s*[^\d\s].*")


def is_name(text: str) -> bool:
    """Say whether a cell looks like the label of a state: a whole number, or words."""
    return isinstance(label(text), int) or is_word(text)


def is_word(text: str) -> bool:
    """Say whether a cell looks like neither a number nor a formula."""
    return not (is_number(text) or DASH.fullmatch(text) or _FORMULA.fullmatch(text))


def is_remark(row: Row) -> bool:
    """Say whether a row is a line of words, such as a title or a source."""
    text = first(row).text
    return (
        len(row) == 1
        and is_word(text)
        and not (_SYMBOL.fullmatch(text) or _UNPARTED.fullmatch(text))
    )


def is_sentence(words: Sequence[str]) -> bool:
    """Say whether a word with a capital is followed by one without, which is no symbol."""
    capital = len(words) > 1 and len(words[0]) > 1 and words[0].istitle()
    return capital and words[1].islower() and not _SYMBOL.fullmatch(words[1]) and is_word(words[1])


def with_whole_captions(rows: Sequence[Row], delimiter: str) -> list[Row]:
    """Put together each title and closing remark that the separator has cut into cells."""
    uses = Counter(cell.text for row in rows for cell in row.values())
    sides = Counter(first(row).text for row in rows)
    whole = list(rows)
    for at, row in enumerate(rows[:-1]):
        if _is_title(row, delimiter, sides) and not headings.ends(row):
            whole[at] = {min(row): words_of([row])[0]}
        elif not is_remark(row):
            break
    for at, row in reversed(list(enumerate(rows))[1:]):
        words = [cell.text for cell in row.values()]
        new = delimiter == " " and all(uses[word] == 1 for word in words[:2])
        if SIGNED.match(words[0]) or (new and is_sentence(words)):
            whole[at] = {min(row): words_of([row])[0]}
        elif not is_remark(row):
            break
    return whole


def _is_title(row: Row, delimiter: str, sides: Counter[str]) -> bool:
    """Say whether a row is a line such as "P =", "Table 2" or "Weather, 2020", and no header."""
    words = [cell.text for cell in row.values()]
    numbers = [word for word in words if is_number(word)]
    if not is_word(words[0]) or len(numbers) > 1 or max(row) >= len(row):
        return False
    if sum(word in sides for word in words[1:]) > 1 or sides[words[0]] > 1:
        return False  # it has the labels of the rows
    if delimiter != " " and len(words) > 1 and len({word.split()[0] for word in words}) == 1:
        return False  # as in "model A, model B"
    if (delimiter == " " or " " in words[0]) and _TITLE.search(" ".join(words)):
        return True
    return len(words) == 2 and bool(_YEAR.fullmatch(words[1]))
