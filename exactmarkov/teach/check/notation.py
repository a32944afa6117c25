"""The layout of a written answer: lists, heads, cases and side remarks, but not its formulas."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from exactmarkov.errors import InvalidModelError
from exactmarkov.syntax.parser import MIXED_NUMBER
from exactmarkov.syntax.splitting import EQUALS, GAP, WIDE_GAP, cut, groups, split, unbracketed

GUARD = r"\b(?:if|for|when)\b"
ABOUT = "[≈≃≅]"
_WORD = r"[^\W\d_₀-₉ᵢⱼₖₙ²³ⁿ]+"
#: What an answer is set equal to, with @ for each bracket: π_j, P_{00}(t), E[T], lim P^n.
_HEAD = re.compile(
    rf"(?:lim(?:_@)?\s*)?(?P<name>{_WORD}(?: {_WORD})*)(?P<index>[0-9₀-₉ᵢⱼₖₙ]*+)['*+]?"
    r"(?: ?(?:_(?P<below>\w++|@)|\^(?:\w++|[@*+])|[²³ⁿ⁰-⁹ᵀ]|@))*"
)
_NUMBERS = re.compile(r"[-−\d./%\s]+")
_TRANSPOSED = re.compile(r"^(\^ ?\(?T\)?|['ᵀ])\s*")
_ROUND = str.maketrans("{}", "()")
_FACTOR = re.compile(r"(?:.*[\d)*·×]|[-−]?)", re.DOTALL)
_MOST_FACTORS = 20  # giving up: brackets before a list; a comma in a formula is then refused


class AnswerLine(NamedTuple):
    """A value, the state that it is for (None for any), and the conditions that go with it.

    `name` is a word without a subscript that it was set equal to, as in "R = 1/3".
    """

    value: Any
    key: Any = None
    guards: tuple[str, ...] = ()
    name: str | None = None


def spaced(value: object) -> list[str]:
    """Return the entries that a text would have if spaces stood between entries."""
    return split(value.strip(), GAP) if isinstance(value, str) else []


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


def _masked(text: str) -> tuple[str, list[str]]:
    """Return a text with @ for each outermost bracket, and what those hold."""
    spans = groups(text)
    ends = [0, *(end for span in spans for end in span), len(text)]
    masked = "@".join(text[a:b] for a, b in zip(ends[::2], ends[1::2], strict=True))
    return masked, [text[start + 1 : end - 1].strip() for start, end in spans]


def is_head(text: str) -> bool:
    """Say whether a side of an equation is a name for the answer, and no formula."""
    masked = _masked(text)[0]
    return len(masked) < 80 and bool(_HEAD.fullmatch(masked)) and not re.search(GUARD, masked)


def key_of(head: str) -> str | None:
    """Return the state that a head names.

    Examples
    --------
    >>> [key_of(head) for head in ("π₀", "p(0, 1)", "p_n(t)", "P(X_3 = k)", "π^T")]
    ['0', '0, 1', 'n', 'k', None]
    """
    masked, insides = _masked(head)
    if (match := _HEAD.fullmatch(masked)) is None:
        return None
    if match["index"] or match["below"] not in (None, "@"):
        return unicodedata.normalize("NFKC", match["index"] or match["below"])
    at = (
        match.start("below")
        if match["below"]
        else masked.replace("^@", "^^").find("@", match.end("name"))
    )
    if at < 0:
        return None
    events = split(inside := insides[masked[:at].count("@")], r"\|")
    equations = [sides for x in events if len(sides := split(x, EQUALS)) == 2 and "T" not in x]
    return equations[0][1] if equations else inside


def heads_apart(text: str) -> tuple[list[str], str]:
    """Take each "π =" or "p(0) ≈" off the front.

    Examples
    --------
    >>> heads_apart("π_1 = π_2 = 1/4 if p = q")
    (['π_1', 'π_2'], '1/4 if p = q')
    """
    heads, start, text = [], 0, text.strip()
    for (_, side), (sign, _) in pairwise(cut(text, f"{EQUALS}|{ABOUT}")):
        members = split(unbracketed(side) or "", ",")
        if not (is_head(side) or (members[1:] and all(map(is_head, members)))):
            break
        heads.append(side)
        start = text.index(sign, text.index(side, start) + len(side)) + len(sign)
    return heads, text[start:].lstrip()


def _members(inner: str, is_square: bool) -> list[str]:
    """Cut what a bracket holds into entries. Single spaces cut only what is no one formula."""
    if len(members := split(inner)) == 1 and len(members := split(inner, WIDE_GAP)) == 1:
        is_numbers = _NUMBERS.fullmatch(inner) and not MIXED_NUMBER.fullmatch(inner)
        return spaced(inner) if is_square or is_numbers else members
    return members


def _is_list(body: str) -> bool:
    """Say whether a bracket holds several entries, and not one formula or its cases."""
    inner = body[1:-1].strip()
    if unbracketed(inner) is not None:
        return _is_list(inner)
    if len(split(inner, GUARD)) > 1:
        return len(split(inner, ",")) > 1 and ";" not in inner
    return len(_members(inner, body[0] == "[")) > 1


def in_brackets(text: str) -> tuple[str, str] | None:
    """Return a list in brackets, and a template for an entry under any factor beside the list.

    Examples
    --------
    >>> in_brackets("(1, 2)/3 ≈ (0.33, 0.67)"), in_brackets("min(1, 2)/3")
    (('(1, 2)', '(1)*({})/3'), None)
    """
    *earlier, text = split(split(text, ABOUT)[0], EQUALS)
    if earlier and "/" in earlier[-1] and re.fullmatch(r"[^/A-Za-z]*\.[^/A-Za-z]*", text):
        text = earlier[-1]  # fractions, and then their decimals
    if len(split(text.lstrip("-− "), "[-+−]")) > 1:
        return None
    for start, end in groups(text)[:_MOST_FACTORS]:
        body, before = text[start:end], text[:start].strip()
        after = _TRANSPOSED.sub("", text[end:].strip()) if ";" not in body else text[end:].strip()
        if not (_FACTOR.fullmatch(before) and after[:1] in "/*·×" and _is_list(body)):
            continue
        if not (before or after):
            return body, "{}"
        if len(split(body[1:-1])) > 1 or _NUMBERS.fullmatch(body[1:-1]) or "," in body:
            factor = re.sub(r"\s*[*·×]$", "", before + "1" * (before in ("", "-", "−")))
            return body, f"({factor})*(@){after}".translate(_ROUND).replace("@", "{}")
    return None


def items(value: Any) -> list[Any] | None:
    """Return the members of a list, an array or a written list, or None for anything else."""
    if isinstance(value, str):
        text = heads_apart(value)[1] if len(split(value)) == 1 else value
        inner = unbracketed(text)
        members = split(text) if inner is None else _members(inner.strip(), text[0] == "[")
        return [member for member in members if member]
    if hasattr(value, "items") or getattr(value, "shape", None) == ():
        return None
    if hasattr(value, "tolist"):
        return list(value.tolist())
    return list(value) if isinstance(value, list | tuple | set | frozenset | range) else None


def _lines_of(item: str) -> list[AnswerLine]:
    """Read one value with its heads and its conditions."""
    keys: list[str | None] = []
    if len(parts := split(item, ":")) > 1:
        keys, item = [":".join(parts[:-1]).strip("'\"")], parts[-1]
    heads, item = heads_apart(item)
    if heads and len(split(split(item, GUARD)[0], f"{EQUALS}|{ABOUT}")) > 1:
        item = f"= {item}"  # the mark of working, which may be in any names
    cases = split(item, ";")
    if not cases[1:]:
        item = re.sub(r"(?<!\s)\s+(otherwise|elsewhere)$", "", item)
    if len(split(item, r"\bif\b")) == 2:
        item = re.sub(r"\belse (?=if\b)", "", item)  # cases are taken in order anyway
    is_choice = cases[1:] or len(split(item, r"\belse\b")) > 1
    value, *guards = split(item, r"\bfor\b" if is_choice else GUARD)
    named = [(key_of(head), head) for head in heads]
    if keys or not named:
        return [AnswerLine(value, next(iter(keys), None), tuple(guards))]
    stem = named[0][1][0]
    alike = [pair for pair in named if pair[0] is not None and pair[1][0] == stem] or named[:1]
    return [AnswerLine(value, key, tuple(guards), None if key else head) for key, head in alike]


def _items(text: str) -> Iterator[str]:
    """Yield the parts of a text. The cases of one state's value stay together."""
    for row in split(text, r"[,\n]"):
        waiting = ""
        for case in split(row, ";"):
            has_key = len(split(case, ":")) > 1 or bool(heads_apart(case)[0])
            is_open = len(split(case, r"\bif\b")) > 1 and "otherwise" not in case
            is_open = is_open and len(split(case, r"\bfor\b")) == 1
            if waiting and not has_key:
                case, has_key = f"{waiting}; {case}", True
            elif waiting:
                yield waiting
            waiting = case if has_key and is_open else ""
            if not waiting:
                yield case
        yield waiting


def _written(text: str) -> Iterator[AnswerLine | str]:
    parts = list(filter(None, _items(text)))
    for item in parts:
        if remark := re.fullmatch(r"(?:if|provided(?: that)?)\b(.*)", item):
            yield remark[1]
        elif remark := re.fullmatch(r"for\b(.*)", item):
            yield AnswerLine(None, None, (remark[1],))
        else:
            for line in _lines_of(item):
                yield from _opened(line, is_alone=not parts[1:])


def _opened(line: AnswerLine, is_alone: bool) -> Iterator[AnswerLine | str]:
    """Yield the lines within a line whose value is a list, or cases, in brackets."""
    inner, template = unbracketed(line.value) or "", "{}"
    if (listed := in_brackets(line.value)) is not None:
        body, template = listed
        while unbracketed(inner := body[1:-1].strip()) is not None:
            body = inner
        inner = inner if len(split(inner)) > 1 else ", ".join(_members(inner, body[0] == "["))
    elif line.key is not None or len(split(inner, f"{GUARD}|:")) == 1:
        yield line
        return
    own = () if is_alone else line.guards  # among other cases, they choose this one
    names = items(line.name) if line.name and line.name[0] in "([" else []
    found = list(_written(inner))
    for at, part in enumerate(found):
        if isinstance(part, str) or part.value is None:
            yield part
            continue
        part = part._replace(value=template.format(part.value), guards=part.guards + own)
        if names and len(names) == len(found):
            part = part._replace(key=(key := key_of(names[at])), name=None if key else names[at])
        yield part
    yield from line.guards[len(own) :]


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
