"""The layout of a written answer: lists, tables, cases and side remarks, but not its formulas."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from exactmarkov import limits
from exactmarkov.errors import InvalidModelError

_OPENING, _CLOSING = "([{", ")]}"
_NAME = r"[^\W\d_]+"
_HEAD = re.compile(rf"\s*{_NAME}(?:\((.+)\)|\[(.+)\]|_\{{(.+)\}}|_(\w+)|([0-9₀-₉]+))?\s*")
_SUBSCRIPTS = str.maketrans("₀₁₂₃₄₅₆₇₈₉", "0123456789")
EQUALS = r"(?<![<>!=])==?(?!=)"
#: Space that is not part of an operator, as in "1 - p  p" and "1 -1", but not in "1 - p".
_GAP = r"(?<![-+−–*/^·×=<>≤≥\s])\s+(?![-+−–]\s|[*/^·×=<>≤≥\s])"
_GUARD = r"\b(?:if|for|when)\b"


class AnswerLine(NamedTuple):
    """A value, the state that it is for (None for any), and the conditions that go with it.

    `name` is a word without a subscript that it was set equal to, as in "R = 1/3".
    """

    value: Any
    key: Any = None
    guards: tuple[str, ...] = ()
    name: str | None = None


def split(text: str, separator: str = r"[,;\n]") -> list[str]:
    """Split at a pattern, outside all brackets.

    Examples
    --------
    >>> split("min(k, 2), 3")
    ['min(k, 2)', '3']
    """
    limits.require(len(text), limits.ANSWER_LENGTH, "the length of an answer")
    parts, depth, start = [], 0, 0
    for match in re.finditer(rf"[(\[{{]|[)\]}}]|(?P<cut>{separator})", text):
        if match["cut"] is None:
            depth += 1 if match[0] in _OPENING else -1
        elif depth == 0:
            parts.append(text[start : match.start()])
            start = match.end()
    return [part.strip() for part in (*parts, text[start:])]


def spaced(value: object) -> list[str]:
    """Return the entries that a text would have if spaces stood between entries.

    Examples
    --------
    >>> spaced("1 - p  p"), spaced("1 -1"), spaced("(1 - p) / 2")
    (['1 - p', 'p'], ['1', '-1'], ['(1 - p) / 2'])
    """
    return split(value.strip(), _GAP) if isinstance(value, str) else []


def require_plain_layout(answer: object, entries: Iterable[object]) -> None:
    """Refuse an answer whose entries may have been told apart wrongly."""
    if any(len(spaced(entry)) > 1 for entry in entries):
        raise InvalidModelError(
            "cannot tell the entries of the answer apart; put commas between the entries, "
            "semicolons between the rows of a matrix, and * between factors"
        )
    if isinstance(answer, str) and re.search(r"(?<![\d./])\d+,\d+(?![\d./])", answer):
        raise InvalidModelError(
            "write a decimal with a point, not a comma; between entries, put a comma and a space"
        )


def unbracketed(text: str) -> str | None:
    """Return what one pair of brackets around the whole text holds, or None."""
    text, depth = text.strip(), 0
    for position, character in enumerate(text):
        depth += (character in _OPENING) - (character in _CLOSING)
        if depth <= 0:
            return text[1:-1] if 0 < position == len(text) - 1 else None
    return None


def definitions_apart(text: str) -> tuple[str, dict[str, str]]:
    """Take "where ρ = λ/μ" off the end of an answer.

    Examples
    --------
    >>> definitions_apart("1 - ρ, where ρ = λ/μ")
    ('1 - ρ', {'ρ': 'λ/μ'})
    """
    body, *remarks = split(text, r"\b(?:where|with)\b")
    pairs = [split(item, EQUALS) for x in remarks for item in split(x, r"[,;\n]|\band\b") if item]
    if not all(len(pair) == 2 for pair in pairs):
        return text, {}
    return body.rstrip(",; \n"), {name: meaning for name, meaning in pairs}  # noqa: C416


def _headless(text: str) -> tuple[str | None, str]:
    """Take "π =" or "p(0) =" off the front; return the state that it names, and the rest."""
    head, *rest = split(text, EQUALS)
    if rest and (match := _HEAD.fullmatch(head)):
        key = next((group for group in match.groups() if group), None)
        return key and key.translate(_SUBSCRIPTS), text[len(head) :].lstrip().lstrip("=").strip()
    return None, text


def items(value: Any) -> list[Any] | None:
    """Return the members of a list, an array or a written list, or None for anything else."""
    if isinstance(value, str):
        text = _headless(value.strip())[1]
        inner = unbracketed(text)
        return [item for item in split(text if inner is None else inner) if item]
    if hasattr(value, "items") or getattr(value, "shape", None) == ():
        return None
    if hasattr(value, "tolist"):
        return list(value.tolist())
    return list(value) if isinstance(value, list | tuple | set | frozenset | range) else None


def rows(value: Any) -> list[list[Any]] | None:
    """Return the rows of a matrix: nested lists, an array, or text with a row to each line."""
    if isinstance(value, str):
        text = _headless(value.strip())[1]
        lines = [line for line in split(unbracketed(text) or text, r"[;\n]") if line]
        outer = [line.rstrip(",") for line in lines] if len(lines) > 1 else items(value)
    else:
        outer = items(value.toarray() if hasattr(value, "toarray") else value)
    if outer is None:
        return None
    return [[row] if (cells := items(row)) is None else cells for row in outer]


def _line(item: str) -> AnswerLine:
    key: str | None
    name = None
    if len(parts := split(item, ":")) > 1:
        key, item = ":".join(parts[:-1]).strip("'\""), parts[-1]
    else:
        head = split(item, EQUALS)[0]
        key, rest = _headless(item)
        name = head if key is None and rest != item else None
        item = rest
    item = re.sub(r"\s+(otherwise|elsewhere)$", "", item)
    if len(split(item, r"\bif\b")) == 2:
        item = re.sub(r"\belse (?=if\b)", "", item)  # cases are taken in order anyway
    if len(split(item, r"\belse\b")) > 1:
        value, *guards = split(item, r"\bfor\b")
    else:
        value, *guards = split(item, _GUARD)
    return AnswerLine(value, key, tuple(guards), name)


def _written(text: str) -> Iterator[AnswerLine | str]:
    parts = list(filter(None, split(text)))
    for item in parts:
        if remark := re.fullmatch(r"(?:if|provided(?: that)?)\b(.*)", item):
            yield remark[1]
            continue
        if remark := re.fullmatch(r"for\b(.*)", item):
            yield AnswerLine(None, None, (remark[1],))
            continue
        line = _line(item)
        inner = unbracketed(line.value) if line.key is None else None
        if inner is not None and len(split(inner, "[,;:]")) > 1:
            limits.require(len(re.findall(r"^[\s(\[{]*", inner)[0]), limits.NESTING, "the nesting")
            own = line.guards if parts[1:] else ()  # among other cases, they choose this one
            for part in _written(inner):
                yield part if isinstance(part, str) else part._replace(guards=part.guards + own)
            yield from line.guards[len(own) :]
        else:
            yield line


def lines(value: Any) -> tuple[list[AnswerLine], list[str]]:
    """Return the lines of an answer, and the conditions under which it is said to exist.

    Examples
    --------
    >>> [line[:3] for line in lines("p(0) = 1/2; p(j) = 3^-j for j ≥ 1")[0]]
    [('1/2', '0', ()), ('3^-j', 'j', ('j ≥ 1',))]
    """
    if isinstance(value, str):
        found: list[AnswerLine] = []
        provisos = []
        for part in _written(value):
            if isinstance(part, str):
                provisos.append(part)
            elif part.value is None and found:
                found[-1] = found[-1]._replace(guards=found[-1].guards + part.guards)
            else:
                found.append(part)
        return found, provisos
    if hasattr(value, "items"):  # a mapping, or a pandas Series
        return [AnswerLine(x, None if key is ... else key) for key, x in value.items()], []
    if (members := items(value)) is None:
        return [AnswerLine(value)], []
    flat = [x for m in members for x in (m if isinstance(m, list | tuple) else [m])]
    return [AnswerLine(member) for member in flat], []
