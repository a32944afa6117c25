"""An answer as a student writes it, in the one layout that `notation` reads.

LaTeX becomes plain text. Abbreviations are taken out, wherever they stand. A condition that is
set off by a comma or by space, as in "ρ^n, n ≥ 0", gets its "if" or its "for".
"""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from exactmarkov import limits
from exactmarkov.algebra import names
from exactmarkov.errors import InvalidModelError
from exactmarkov.io.tables.bracketed import CONSTRUCTOR
from exactmarkov.io.tables.pasting import tidied
from exactmarkov.syntax.latex import in_plain_text
from exactmarkov.syntax.ranges import as_conditions
from exactmarkov.syntax.splitting import EQUALS, cut, split
from exactmarkov.teach.check.notation import GUARD, heads_apart, in_brackets

_NAME = r"(?:[^\W\d_A-Za-z₀-₉]|[A-Za-z][A-Za-z0-9]*)[0-9₀-₉]*(?:_[A-Za-z0-9]+)?"
_INEQUALITY = r"<=|>=|!=|[<≤≥≠∈⩽⩾]|(?<![-=])>"
#: What is said around an answer, and what stands in its place.
_PHRASES = [
    (r"(?i),?(?<! ) +(?:because|since)\b.*|, by [a-z' -]+\.?$", ""),
    (r"(?i)^(?:(?:final )?answer|ans|solution) *[:.=]|^(?:so|hence|thus|therefore|let|∴),? ", ""),
    (r"(?i)^(?:the|its) [a-z -]{3,60}? (?:is|are|equals)(?: given by)?:? (?! *not\b)", ""),
    (r"\(([^(),]{1,30}) choose ([^(),]{1,30})\)", r"binomial(\1, \2)"),
    (r"(?i)\bif ([^;\n]{1,200}?),? then ([^;\n]{1,200}?),? (?:else|otherwise) ", r"\2 if \1 else "),
    (r"(?i)[.,;] +(?:then|so|hence|thus|therefore),? ", "; "),
    (r"(?<![.,])\.$|,? ?\bfor +(?:all|every|each) +[^\W\d_]$", ""),
    (r"(?<=\bfor )all +|(?<=\bwith )the decay rate |:(?==)", ""),
    (r"∈ *ℕ(?:₀|_0)", "≥ 0"),
    (r"\( *(?:[≈=]|about |approx\.? ) *([^()]{1,40})\)$", r"≈ \1"),
    (
        r"(?<=[\d)]) ?(?:[~∼]|,? ?(?:i\.e\.|or),? (?:about|approx\.?|roughly)) ?(?=[\d.])",
        " ≈ ",
    ),
    (r"\n[ \t]*(?=[=≈])", " "),
    (CONSTRUCTOR, ""),
]
#: Other orders of a value and its condition, and the usual one.
_CONDITIONS = [
    (
        rf"(?m)(?:^|(?<=;)) ?(?:if |when )?"
        rf"([^:;,\n()]{{1,30}}(?:{_INEQUALITY})[^:;,\n]{{1,30}}): ([^;\n]+)",
        r" \2 if \1",
    ),
    (r"[,;] *(?:else|otherwise) (?!if\b)([^;,\n]+)", r"; \1 otherwise"),
    (r"(?im)(?:^|(?<=[;,])) ?(?:if|when) ([^:;\n]{1,200}?)(?::|,? then )([^;,\n]+)", r" \2 if \1"),
    (r"\band\b(?=[^,;\n<>=≤≥≠]{1,300}\b(?:otherwise|if|when)\b)(?![^()]*\))", ";"),
    (
        r"(?m)(?<=\s)(?<!or )(?<!and )(?<!if )(?<!not )(?<!that )"
        rf"\( *((?:if|for) [^()]+|[^(),;]{{1,40}}(?:=|{_INEQUALITY})[^();]{{1,40}})\)(?=[,;]|$)",
        r", \1",
    ),
]
_SHARED_BOUND = re.compile(r"\b(for +)((?:\w+, *)+\w+) *(≥|>=) *(\d+)")
_SEPARATOR = (
    r"[,;\n]|(?<=[^,\s]) (?=provided\b)|\b(?:where|with(?! +(?:mean|rate|parameter|period)))\b"
    rf"|\band\b(?=\s+\S{{1,20}}\s*{EQUALS})"
    rf"|(?<!\s)(?:\t| \s)\s*+(?=(?:for|if|else)\b|[^\s,;]{{1,20}} *(?:{EQUALS}|{_INEQUALITY}))"
)
_UNFINISHED = re.compile(rf"(?:{GUARD}|\b(?:and|or|that|else)|[-+−*/=:])$")
_DEFINITION = re.compile(  # the reciprocal is as in 1/p₀ = Σ…
    rf"(?P<reciprocal>1 */ *|\(\(1\)/\()?(?P<name>{_NAME})(?:\)\))?\s*{EQUALS}\s*(?P<meaning>.+)"
)


class Respelled(NamedTuple):
    """An answer, and the meanings of the names that it brings in."""

    text: str
    definitions: dict[str, str]


class _Item(NamedTuple):
    separator: str  # what stands before it
    text: str

    def extended(self, word: str, text: str) -> "_Item":
        return _Item(self.separator, " ".join(filter(None, (self.text, word, text))))


def in_plain_words(answer: str) -> str:
    """Translate any LaTeX, and drop what is said around the answer."""
    limits.require(len(answer), limits.ANSWER_LENGTH, "the length of an answer")
    text = in_plain_text(tidied(answer), letters_apart=False).strip()
    for phrase, replacement in _PHRASES:
        text = re.sub(phrase, replacement, text).strip()
    return text


def _has_guard(text: str) -> bool:
    return len(split(text, rf"{GUARD}|\bprovided\b")) > 1


def _items(text: str) -> list[_Item]:
    """Cut a text at each comma, and at each word or wide gap that does the work of one."""
    text = as_conditions(text)
    for pattern, replacement in _CONDITIONS:
        text = re.sub(pattern, replacement, text)
    text = _SHARED_BOUND.sub(
        lambda m: m[1] + " and ".join(f"{x} {m[3]} {m[4]}" for x in split(m[2])), text
    )
    items = [_Item("", "")]
    for separator, part in cut(text, _SEPARATOR):
        last, is_gap = items[-1], separator.isspace() and separator != "\n"
        if not last.text:  # of two separators, as in ", where", a word counts
            items[-1] = _Item(separator if separator.isalpha() else last.separator, part)
        elif (
            is_gap
            and not part.startswith("provided")
            and (_UNFINISHED.search(last.text) or re.match(rf"{GUARD}|else\b", part))
        ):
            items[-1] = last.extended("", part)
        elif separator == "and" and (_has_guard(last.text) or re.search(_INEQUALITY, last.text)):
            items[-1] = last.extended("and", part)
        else:
            items.append(_Item("," if is_gap else separator, part))
    return [item for item in items if item.text]


def _names_in(text: str) -> set[tuple[str, str]]:
    """Return each name in a text, and each letter of a short run, which may be a product."""
    words = re.findall(_NAME, text)
    letters = [letter for word in words if word.isalpha() and len(word) < 4 for letter in word]
    return set(map(names.parts, words + letters))


def _with_first_values_named(text: str) -> str:
    """Write p(0) as p_0, if it is both given a value and used."""
    for head in set(re.findall(r"(?<![\w.])([^\W\d_]+\(\d+\))\s*=", text[:5000])):
        if text.count(head) > text.count(f"{head} =") + text.count(f"{head}="):
            text = text.replace(head, head.replace("(", "_").replace(")", " "))
    return text


class _Uses(NamedTuple):
    """What the items of an answer say of its names."""

    taken: set[tuple[str, str]]  # those that have a meaning already
    used: set[tuple[str, str]]  # those in its formulas
    stems: set[str]  # the first letters of its unknowns, as the π of π_n
    is_table: bool  # whether it has one equation for each state
    abbreviations: set[str]  # the names that a keyword or a remark defines

    @classmethod
    def of(
        cls, items: list[_Item], known: Collection[str], states: int, given: Iterable[str]
    ) -> "_Uses":
        sides = [heads_apart(item.text) for item in items]
        heads = [found[0] for found, _ in sides if found]
        used = set().union(*(_names_in(value) for _, value in sides))
        remarks = (_DEFINITION.fullmatch(x.text) for x in items if x.separator in ("where", "with"))
        return cls(
            set(map(names.parts, (*known, *names.STATE_NAMES, names.STATE_NAME))),
            used,
            {head[0] for head in heads if head[1:] and names.parts(head) not in used},
            len(heads) == len(items) == states and not any(in_brackets(x) for _, x in sides),
            {*given, *(x["name"] for x in remarks if x)},
        )

    def definition(self, text: str, is_remark: bool) -> re.Match[str] | None:
        """Match an equation for a new name, if it is a remark or the name is used."""
        match = _DEFINITION.fullmatch(text)
        if match is None or (name := names.parts(match["name"])) in self.taken:
            return None
        is_case = name in map(names.parts, self.abbreviations) and not _names_in(match["meaning"])
        is_meant = is_remark or (name in self.used and not is_case)
        return match if is_meant and len(split(text, r"\bfor\b")) == 1 else None

    def is_entry(self, name: str, is_remark: bool) -> bool:
        """Say whether a name that is defined stands for a state's value, as π_0 beside π_n does."""
        is_subscripted = names.parts(name)[1] and name[0] in self.stems
        return bool(is_subscripted or (self.is_table and not is_remark))


def _definitions_apart(items: list[_Item], uses: _Uses) -> tuple[list[_Item], dict[str, str]]:
    """Take out each equation for a new name that follows "where", or that the rest uses."""
    kept: list[_Item] = []
    found: dict[str, str] = {}
    is_remark = False
    for separator, text in items:
        is_remark = separator in ("where", "with") or (is_remark and separator != "\n")
        if len(items) == 1 or (match := uses.definition(text, is_remark)) is None:
            kept.append(_Item("," if separator.isalpha() else separator, text))
            continue
        name, meaning = match["name"], match["meaning"]
        if not _has_guard(meaning) and len(bounded := split(meaning, _INEQUALITY)) > 1:
            kept.append(_Item(",", meaning))  # as in ρ = λ/μ < 1
            meaning = bounded[0]
        if name in found:
            raise InvalidModelError(f"the answer gives {name} two meanings")
        found[name] = f"1/({meaning})" if match["reciprocal"] else meaning
        if uses.is_entry(name, is_remark) and not match["reciprocal"]:
            kept.append(_Item(";", text))
    return kept, found


def _is_condition(text: str, known: Collection[str]) -> bool:
    """Say whether an item is a bare condition, as n ≥ 0 and p = 1/2 are, and π_0 = 1/2 is not."""
    text = split(text, rf"{GUARD}|\bprovided\b")[0]
    left, *others = split(text, EQUALS)
    if not others or len(split(left, _INEQUALITY)) > 1:
        return len(split(text, _INEQUALITY)) > 1
    own = {names.parts(name) for name in (*known, *names.STATE_NAMES)}
    is_known = set(map(names.parts, re.findall(_NAME, left))) <= own
    return left.startswith("mod(") or (is_known and not re.search(r"[(\[]", left))


def _is_case(before: list[_Item], item: _Item, following: list[_Item]) -> bool:
    """Say whether an item such as ", if p = q" is the condition of one case among several."""
    if item.separator != "," or not re.match(r"(if|when|otherwise|else)\b", item.text):
        return False
    if _has_guard(before[-1].text) or "otherwise" in before[-1].text:
        return False
    has_next = any(x.separator != "," or not re.search(_INEQUALITY, x.text) for x in following)
    return item.text == "otherwise" or has_next or any(" if " in x.text for x in before[-2:-1])


def _joined(items: list[_Item], known: Collection[str]) -> str:
    """Put the items together again, each condition with the value that it belongs to."""
    done = items[:1]
    for at, item in enumerate(items[1:], 1):
        if item.separator == "," and _is_condition(item.text, known):
            done[-1] = done[-1].extended("and" if _has_guard(done[-1].text) else "for", item.text)
        elif _is_case(done, item, items[at + 1 : at + 2]):
            done[-1] = done[-1].extended("", item.text)
        else:
            done.append(item)
    return "".join(f"{item.separator} {item.text}" for item in done).lstrip(",; \n")


def respelled(
    text: str, known: Collection[str], labels: Collection[object] = (), given: Iterable[str] = ()
) -> Respelled:
    """Respell an answer in plain words, given the question's names, states and abbreviations.

    Examples
    --------
    >>> respelled("p_n = (1 - ρ)ρ^n, n = 0, 1, …, where ρ = λ/μ", ["λ", "μ"])
    Respelled(text='p_n = (1 - ρ)ρ^n for n ≥ 0', definitions={'ρ': 'λ/μ'})
    """
    known = [name for name in known if name not in labels]
    items = _items(_with_first_values_named(text))
    uses = _Uses.of(items, known, len(labels), given)
    items, definitions = _definitions_apart(items, uses)
    plain = [name for name in uses.abbreviations if not names.parts(name)[1]]
    return Respelled(_joined(items, [*known, *plain]), definitions)


def definitions_apart(text: str) -> Respelled:
    """Take "where ρ = λ/μ" off the end of a table or of some words, whose layout is their own."""
    *parts, (_, last) = cut(text, r"\b(?:where|with)\b")
    pairs = [_DEFINITION.fullmatch(item.text) for item in _items(last)] if parts else []
    if not pairs or not all(pairs):
        return Respelled(text, {})
    body = text[: text.rindex(last)].rstrip().removesuffix("where").removesuffix("with")
    return Respelled(body.rstrip(",; \t\n"), {x["name"]: x["meaning"] for x in pairs if x})
