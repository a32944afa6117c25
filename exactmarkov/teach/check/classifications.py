"""Verdicts in words, such as "null recurrent if λ = μ", as claims about conditions."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from sympy import S
from sympy.logic.boolalg import Boolean

from exactmarkov.errors import InvalidModelError, UndecidedError
from exactmarkov.results.classification import Classification, Nature
from exactmarkov.results.criticality import Criticality
from exactmarkov.teach.check import notation
from exactmarkov.teach.check.comparison import Claim
from exactmarkov.teach.check.scope import Mismatch, Scope

_CASE = r"\b(?:iff?|when|otherwise)\b"
_RECURRENCES = ("positive recurrent", "null recurrent", "transient", "recurrent")
_VERDICTS: dict[str, tuple[str, str | bool]] = {
    **{word: ("recurrence", word) for word in _RECURRENCES},
    **{f"embedded {word}": ("embedded_recurrence", word) for word in _RECURRENCES},
    **dict.fromkeys(("irregular", "explosive"), ("irregular", True)),
    **dict.fromkeys(("regular", "non explosive"), ("irregular", False)),
    **{word: ("criticality", word) for word in ("subcritical", "critical", "supercritical")},
    "zero rate": ("zero_rate", True),
    "positive rate": ("zero_rate", False),
}


def _words(text: str) -> str:
    return " ".join(re.sub(r"[-_.]", " ", text).lower().split())


def _verdicts(right: Classification | Criticality) -> dict[str, tuple[str, str | bool]]:
    """Return the words that apply to a result, each with its field and value."""
    fields = Nature._fields if isinstance(right, Classification) else ["criticality"]
    return {word: pair for word, pair in _VERDICTS.items() if pair[0] in fields}


def _wanted(phrase: str, known: Mapping[str, tuple[str, str | bool]]) -> dict[str, Any]:
    words = [_words(word) for word in notation.split(phrase, r",|\band\b|\bwith\b") if word]
    if unknown := [word for word in words if word not in known]:
        raise InvalidModelError(f"{unknown[0]!r} is not one of: {', '.join(known)}")
    wanted = dict(_VERDICTS[word] for word in words)
    if not words or len(wanted) < len(set(words)):
        raise InvalidModelError("give one verdict of each kind, and put ; between the cases")
    return wanted


def _clauses(answer: object) -> Iterator[tuple[str, object]]:
    """Yield each verdict that is written, with its condition."""
    words, cut = str(answer), r"[;\n]"
    if not re.search(cut, words) and len(re.findall(_CASE, words)) > 1:
        cut += rf"|,(?=[^,;]*{_CASE})"  # commas, and nothing stronger, stand between the cases
    for item in [answer] if isinstance(answer, str) else notation.items(answer) or [answer]:
        for clause in filter(None, notation.split(str(item), cut)):
            phrase, *conditions = notation.split(clause, r"\b(?:if and only if|iff?|when|for)\b")
            yield phrase, " and ".join(conditions) or True


def classification_claims(
    answer: object, right: Classification | Criticality, scope: Scope
) -> Iterator[Claim]:
    """Read "null recurrent, zero rate", "transient if λ > μ; …" or a dict of the same."""
    known = _verdicts(right)
    if isinstance(answer, type(right)):
        answer = {word: answer.where(**_wanted(word, known)) for word in known}
    pairs = list(answer.items() if isinstance(answer, Mapping) else _clauses(answer))
    if not pairs:
        raise InvalidModelError("the answer is empty; give a verdict such as 'null recurrent'")
    earlier: Boolean = S.false
    for phrase, value in pairs:
        if str(phrase).endswith("recurrence"):
            phrase, value = str(phrase).removesuffix("recurrence") + str(value), True
        phrase, last = re.subn(r"\s+otherwise$", "", str(phrase))
        said = ~earlier if last else scope.condition(value)
        earlier |= said
        yield Claim(said, right.where(**_wanted(phrase, known)), scope.region, f"“{phrase}”")


def is_verdict(answer: object) -> bool:
    """Say whether an answer is the one word of a verdict."""
    return isinstance(answer, str) and _words(answer) in _VERDICTS


def match_word(answer: object, right: str) -> None:
    """Raise `Mismatch` if an answer is another verdict of the same kind."""
    said = _words(str(answer))
    if said == _words(right) or (said == "recurrent" and right.endswith(said)):
        return
    if right not in _VERDICTS:
        raise UndecidedError("the answer is in words, and there is no method for comparing those")
    choices = [word for word, (kind, _) in _VERDICTS.items() if kind == _VERDICTS[right][0]]
    if said not in choices:
        raise InvalidModelError(f"{answer!r} is not one of: {', '.join(choices)}")
    raise Mismatch(f"It is not {said}.")
