"""Verdicts in words, such as "null recurrent if λ = μ", as claims about conditions."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from sympy import S
from sympy.logic.boolalg import Boolean

from exactmarkov.errors import InvalidModelError, UndecidedError
from exactmarkov.teach.check import notation
from exactmarkov.teach.check.comparison import Claim
from exactmarkov.teach.check.scope import Mismatch, Scope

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


def _wanted(phrase: str, right: Any) -> dict[str, Any]:
    words = [_words(word) for word in notation.split(phrase, r",|\band\b|\bwith\b") if word]
    known = [word for word, (field, _) in _VERDICTS.items() if hasattr(type(right), field)]
    if unknown := [word for word in words if word not in known]:
        raise InvalidModelError(f"{unknown[0]!r} is not one of: {', '.join(known)}")
    wanted = dict(_VERDICTS[word] for word in words)
    if not words or len(wanted) < len(set(words)):
        raise InvalidModelError("give one verdict of each kind, and put ; between the cases")
    return wanted


def classification_claims(answer: Any, right: Any, scope: Scope) -> Iterator[Claim]:
    """Read "null recurrent, zero rate", "transient if λ > μ; …" or a dict of the same."""
    if type(answer) is type(right):
        answer = {
            word: answer.where(**{field: value})
            for word, (field, value) in _VERDICTS.items()
            if hasattr(type(right), field)
        }
    if isinstance(answer, Mapping):
        pairs = list(answer.items())
    else:
        cut = r"[;\n]|,(?=[^,;]*\b(?:iff?|when|otherwise)\b)" if _has_cases(answer) else r"[;\n]"
        written = [answer] if isinstance(answer, str) else notation.items(answer) or [answer]
        clauses = [part for item in written for part in notation.split(str(item), cut) if part]
        parts = [notation.split(c, r"\b(?:if and only if|iff?|when|for)\b") for c in clauses]
        pairs = [(phrase, " and ".join(rest) or True) for phrase, *rest in parts]
    if not pairs:
        raise InvalidModelError("the answer is empty; give a verdict such as 'null recurrent'")
    earlier: Boolean = S.false
    for phrase, value in pairs:
        if str(phrase).endswith("recurrence"):
            phrase, value = str(phrase).removesuffix("recurrence") + str(value), True
        phrase, last = re.subn(r"\s+otherwise$", "", str(phrase))
        said = ~earlier if last else scope.condition(value)
        earlier |= said
        yield Claim(said, right.where(**_wanted(phrase, right)), scope.region, f"“{phrase}”")


def _has_cases(answer: Any) -> bool:
    """Say whether commas, and nothing stronger, stand between several cases."""
    text = str(answer)
    return not re.search(r"[;\n]", text) and len(re.findall(r"\b(iff?|when|otherwise)\b", text)) > 1


def is_verdict(answer: Any) -> bool:
    """Say whether an answer is the one word of a verdict."""
    return isinstance(answer, str) and _words(answer) in _VERDICTS


def match_word(answer: Any, right: str) -> None:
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
