"""An answer as a student writes it, in the one layout that `notation` reads.

LaTeX becomes plain text. Abbreviations are taken out, wherever they stand. A condition that is
set off by a comma or by space, as in "ρ^n, n ≥ 0", gets its "if" or its "for".
"""

import re
from collections.abc import Collection
from typing import NamedTuple

from exactmarkov import limits
from exactmarkov.algebra import names
from exactmarkov.io.tables.pasting import tidied
from exactmarkov.syntax.latex import in_plain_text
from exactmarkov.syntax.ranges import as_conditions
from exactmarkov.syntax.splitting import EQUALS, cut, split
from exactmarkov.teach.check.notation import GUARD, heads_apart

_NAME = r"(?:[^\W\d_A-Za-z₀-₉]|[A-Za-z][A-Za-z0-9]*)[0-9₀-₉]*(?:_[A-Za-z0-9]+)?"
_INEQUALITY = r"<=|>=|!=|[<≤≥≠∈⩽⩾]|(?<![-=])>"
#: What is said before an answer, or after it, and adds nothing.
_FILLERS = [
    r"(?i)^(?:(?:final )?answer|ans|solution)\s*[:.=]\s*|^(?:so|hence|thus|therefore|∴),?\s+",
    r"(?i)^(?:the|its) [a-z -]{3,60}? (?:is|are|equals)(?: given by)?:?\s+(?!not\b)",
    r"(?<![.,])\.$",
    r"(?i),?\s*\bfor +(?:all|every|each) +[^\W\d_]$|,?\s*(?:\bfor +(?:all +)?)?\b[jkint] *∈ *ℕ(?:₀|_0)?$",
    r"(?<=\bfor )all +|(?<=\bwith )the decay rate ",
]
_PRESCRIBED = re.compile(r"(?im)(?:^|(?<=[;,]))\s*(?:if|when) ([^:;\n]+?)(?::|,? then )([^;,\n]+)")
_SHARED_BOUND = re.compile(r"\b(for +)((?:\w+, *)+\w+) *(≥|>=) *(\d+)")
_BRACKETED_CONDITION = re.compile(
    rf"(?<=\s)\(\s*((?:if|for) [^()]+|[^(),;]+(?:{_INEQUALITY})[^(),;]+)\)(?=[,;]|$)", re.M
)
_SEPARATOR = (
    rf"[,;\n]|\b(?:where|with(?! +(?:mean|rate|parameter|period)))\b|\band\b(?=\s+\S{{1,20}}\s*{EQUALS})"
    rf"|(?<!\s)(?:\t| \s)\s*(?=(?:for|if|else)\b|[^\s,;]{{1,20}} *(?:{EQUALS}|{_INEQUALITY}))"
)
_DEFINITION = re.compile(
    rf"(?P<one>1 */ *|\(\(1\)/\()?(?P<name>{_NAME})(?:\)\))?\s*{EQUALS}(?P<meaning>.+)"
)


class Respelled(NamedTuple):
    """An answer, and the meanings of the names that it brings in."""

    text: str
    definitions: dict[str, str]


class _Item(NamedTuple):
    separator: str  # what stands before it
    text: str


def in_plain_words(answer: str) -> str:
    """Translate any LaTeX, and drop what is said around the answer."""
    limits.require(len(answer), limits.ANSWER_LENGTH, "the length of an answer")
    text = in_plain_text(tidied(answer), letters_apart=False).strip()
    for filler in _FILLERS:
        text = re.sub(filler, "", text).strip()
    return re.sub(r"\n\s*(?=[=≈])", " ", text)


def _items(text: str) -> list[_Item]:
    text = _PRESCRIBED.sub(r" \2 if \1", as_conditions(text))
    text = _SHARED_BOUND.sub(
        lambda m: m[1] + " and ".join(f"{x} {m[3]} {m[4]}" for x in split(m[2])), text
    )
    items: list[_Item] = []
    for separator, part in cut(_BRACKETED_CONDITION.sub(r", \1", text), _SEPARATOR):
        is_gap = separator.isspace() and separator != "\n"
        last = items[-1].text if items else ""
        goes_on = re.search(rf"(?:{GUARD}|\b(?:and|or|that)|[-+−*/=:])$", last) or re.match(
            GUARD + "|else", part
        )
        in_condition = re.search(rf"{GUARD}|\bprovided\b|{_INEQUALITY}", last)
        if (separator == "and" and in_condition) or (is_gap and goes_on):
            items[-1] = items[-1]._replace(text=f"{last} {separator.strip()} {part}")
        elif not items or last:
            items.append(_Item("," if is_gap else separator, part))
        else:  # as between the comma and the word of ", where"
            items[-1] = _Item(
                separator
                if separator.isalpha() or not items[-1].separator
                else items[-1].separator,
                part,
            )
    return [item for item in items if item.text]


def _names_in(text: str) -> set[tuple[str, str]]:
    """Return each name in a text, and each letter of a run of them, which may be a product."""
    words = re.findall(_NAME, text)
    return {
        names.parts(x)
        for word in words
        for x in (word, *(word if word.isalpha() and len(word) < 4 else ""))
    }


def _with_first_values_named(text: str) -> str:
    """Write p(0) as p_0, if it is both given a value and used."""
    for head in set(re.findall(r"(?<![\w.])([^\W\d_]+\(\d+\))\s*=", text[:5000])):
        if text.count(head) > text.count(f"{head} =") + text.count(f"{head}="):
            text = text.replace(head, head.replace("(", "_").replace(")", " "))
    return text


def _definitions_apart(
    items: list[_Item], known: Collection[str]
) -> tuple[list[_Item], dict[str, str]]:
    """Take out each equation for a new name that follows "where", or that the rest uses."""
    taken = set(map(names.parts, known))
    values = [heads_apart(item.text) for item in items]
    used = set().union(*(_names_in(value) for _, value in values))
    stems = {
        head[0]
        for heads, value in values
        for head in heads
        if not head.isalpha() and re.search(r"_\D|\(\D", head)
    }
    kept: list[_Item] = []
    found: dict[str, str] = {}
    is_remark = False
    for item in items:
        is_remark = item.separator in ("where", "with") or (is_remark and item.separator != "\n")
        match = _DEFINITION.fullmatch(item.text)
        name = names.parts(match["name"]) if match else None
        is_state = name and not name[1] and name[0] in (*names.STATE_NAMES, names.STATE_NAME)
        if (
            not match
            or name in taken
            or is_state
            or not (is_remark or name in used)
            or len(items) == 1
            or len(split(item.text, r"\bfor\b")) > 1
        ):
            kept.append(item._replace(separator=",") if item.separator.isalpha() else item)
            continue
        sides = cut(match["meaning"], _INEQUALITY)
        meaning = sides[0][1] if not re.search(GUARD, match["meaning"]) else match["meaning"]
        found[match["name"]] = f"1/({meaning})" if match["one"] else meaning
        if meaning is not match["meaning"] and sides[1:]:  # as in ρ = λ/μ < 1
            kept.append(_Item(",", match["meaning"].strip()))
        if name and name[1].isdigit() and match["name"][0] in stems and not match["one"]:
            kept.append(_Item(";", item.text))  # as π_0 beside π_n
    return kept, found


def _is_condition(text: str, known: Collection[str]) -> bool:
    """Say whether an item is a bare condition, as n ≥ 0 and p = 1/2 are, and π_0 = 1/2 is not."""
    if len(split(text, GUARD)) > 1 or text.startswith("provided"):
        return False
    left, *others = split(text, EQUALS)
    if not others or len(split(left, _INEQUALITY)) > 1:
        return len(split(text, _INEQUALITY)) > 1
    own = {names.parts(name) for name in (*known, *names.STATE_NAMES)}
    return (
        left.startswith("mod(")
        or {names.parts(x) for x in re.findall(_NAME, left)} <= own
        and not re.search(r"[(\[]", left)
    )


def _joined(items: list[_Item], known: Collection[str]) -> str:
    """Put the items together again, each condition with the value that it belongs to."""
    done: list[_Item] = []
    for at, item in enumerate(items):
        last = done[-1].text if done else ""
        has_guard = len(split(last, GUARD + r"|\bprovided\b")) > 1
        if done and item.separator == "," and _is_condition(item.text, known):
            done[-1] = done[-1]._replace(text=f"{last} {'and' if has_guard else 'for'} {item.text}")
        elif (
            done
            and re.match(r"(if|when|otherwise|else)\b", item.text)
            and not has_guard
            and _has_cases(done, items[at:])
        ):
            done[-1] = done[-1]._replace(text=f"{last} {item.text}")
        else:
            done.append(item)
    return "".join(f"{item.separator} {item.text}" for item in done).lstrip(",; \n")


def _has_cases(before: list[_Item], rest: list[_Item]) -> bool:
    """Say whether the "if" that begins the rest is that of one case among several."""
    if rest[0].separator != "," or "otherwise" in before[-1].text:
        return False
    is_followed = any(
        item.separator != "," or not re.search(_INEQUALITY, item.text) for item in rest[1:2]
    )
    return (
        rest[0].text == "otherwise" or is_followed or any(" if " in x.text for x in before[-2:-1])
    )


def respelled(text: str, known: Collection[str]) -> Respelled:
    """Respell an answer in plain words, for a question with some known names.

    Examples
    --------
    >>> respelled("p_n = (1 - ρ)ρ^n, n = 0, 1, …, where ρ = λ/μ", ["λ", "μ"])
    Respelled(text='p_n = (1 - ρ)ρ^n for n ≥ 0', definitions={'ρ': 'λ/μ'})
    """
    items, definitions = _definitions_apart(_items(_with_first_values_named(text)), known)
    return Respelled(_joined(items, known), definitions)


def definitions_apart(text: str) -> Respelled:
    """Take "where ρ = λ/μ" off the end of a table or of some words, whose layout is their own."""
    *parts, (_, last) = cut(text, r"\b(?:where|with)\b")
    pairs = [_DEFINITION.fullmatch(item.text) for item in _items(last)]
    if not parts or not pairs or not all(pairs):
        return Respelled(text, {})
    body = re.sub(r"[,;\s]*(where|with)\s*$", "", text[: text.rindex(last)])
    return Respelled(body, {pair["name"]: pair["meaning"].strip() for pair in pairs if pair})
