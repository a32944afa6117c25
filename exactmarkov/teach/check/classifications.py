"""Verdicts in words, such as "null recurrent if λ = μ", as claims about conditions."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import sympy as sp
from sympy import S
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.printing import latex, text
from exactmarkov.errors import InvalidModelError, UndecidedError
from exactmarkov.results.classification import Classification, Nature
from exactmarkov.results.criticality import Criticality
from exactmarkov.solve.question import Question
from exactmarkov.solve.questions.structure import IsIrreducible, IsReversible, Period
from exactmarkov.syntax.splitting import split
from exactmarkov.teach.check import notation
from exactmarkov.teach.check.asked import Asked
from exactmarkov.teach.check.comparison import Claim
from exactmarkov.teach.check.respelling import in_plain_words
from exactmarkov.teach.check.scope import Mismatch, Scope

_CASE = r"\b(?:iff?|when|for|otherwise)\b"
_RECURRENCES = ("positive recurrent", "null recurrent", "transient", "recurrent")
_VERDICTS: dict[str, tuple[str, str | bool]] = {
    **{word: ("recurrence", word) for word in _RECURRENCES},
    **{f"embedded {word}": ("embedded_recurrence", word) for word in _RECURRENCES},
    **dict.fromkeys(("irregular", "explosive"), ("irregular", True)),
    **dict.fromkeys(("regular", "non explosive"), ("irregular", False)),
    **{word: ("criticality", word) for word in ("subcritical", "critical", "supercritical")},
    "zero rate": ("zero_rate", True),
    "positive rate": ("zero_rate", False),
    "positively recurrent": ("recurrence", "positive recurrent"),
}
#: The words that other questions decide, and those that are their denials.
_PROPERTIES: dict[str, type[Question[Any]]] = {
    "irreducible": IsIrreducible,
    "reversible": IsReversible,
}
_DENIED = {"reducible": "irreducible", "irreversible": "reversible", "periodic": "aperiodic"}
_ERGODIC = ("irreducible", "aperiodic", "positive recurrent")
_SUBJECT = re.compile(
    r"^(?:(?:it|(?:the|this) (?:markov )?\w+) is |it's |all states are )?(?:time )?"
)
_PERIOD = re.compile(r"(?:periodic,? (?:with|of) )?(?:the )?period (?:is |= ?)?(?=\d+$)")


def _words(text: str) -> str:
    words = " ".join(re.sub(r"[-_.]", " ", text).lower().split())
    return re.sub(r"(?<=not )time |(?<=sub) |(?<=super) ", "", _SUBJECT.sub("", words))


def _verdicts(right: Classification | Criticality) -> dict[str, tuple[str, str | bool]]:
    """Return the words that apply to a result, each with its field and value."""
    fields = Nature._fields if isinstance(right, Classification) else ["criticality"]
    return {word: pair for word, pair in _VERDICTS.items() if pair[0] in fields}


def _signed(word: str) -> tuple[str, bool]:
    """Return the property that a word speaks of, and whether it is said to hold."""
    bare = re.sub("^(not|non) (?!explosive)", "", word)
    return _DENIED.get(bare, bare), (bare == word) != (bare in _DENIED)


def _holds(word: str, right: Classification | Criticality, asked: Asked) -> Boolean:
    """Return the condition under which a word is true of the model."""
    known, (word, is_affirmed) = _verdicts(right), _signed(word)
    if word in known:
        wanted: dict[str, Any] = dict([known[word]])
        found = right.where(**wanted)
    elif asked.chain and word == "ergodic":
        found = S.true
        of_state = any(x is not None for x in asked.question.given.values())
        for part in _ERGODIC[of_state:]:  # a reducible chain need not have one period
            found = found and found & _holds(part, right, asked)
    elif asked.chain and (word == "aperiodic" or _PERIOD.match(word)):
        found = sp.Eq(asked.aside(Period, *asked.question.given.values()), int(period_in(word)))
    elif asked.chain and word in _PROPERTIES:
        found = asked.aside(_PROPERTIES[word])
    else:
        others = [*_PROPERTIES, "aperiodic", "period 2", "ergodic"] if asked.chain else []
        raise InvalidModelError(f"{word!r} is not one of: {', '.join([*known, *others])}")
    return sp.sympify(found, strict=True) if is_affirmed else sp.Not(found)


def period_in(answer: Any) -> Any:
    """Read "aperiodic" and "period 2" as numbers."""
    if not isinstance(answer, str):
        return answer
    said = _PERIOD.match(words := _words(answer))
    return 1 if words == "aperiodic" else words[said.end() :] if said else answer


def yes_or_no(answer: object, scope: Scope, asked: Asked) -> Boolean:
    """Read a condition, yes or no, or the question's own word, as in "no, it is not reversible"."""
    if not isinstance(answer, str):
        return scope.condition(answer)
    ((phrase, condition), *others) = list(_clauses(answer)) or [("", True)]
    *opening, last = map(_words, split(phrase, "[,:]"))
    word, is_affirmed = _signed(last)
    if not isinstance(asked.question, _PROPERTIES.get(word, ())) or asked.parts or others:
        return scope.condition(answer)
    if opening not in ([], ["yes" if is_affirmed else "no"]):
        raise InvalidModelError(f"{phrase!r} says both yes and no")
    return scope.condition(condition) if is_affirmed else sp.Not(scope.condition(condition))


def _clauses(answer: object) -> Iterator[tuple[str, object]]:
    """Yield each verdict that is written, with its condition."""
    words, cut = str(answer), r"[;\n]"
    if not re.search(cut, words) and len(re.findall(_CASE, words)) > 1:
        cut += rf"|,(?=[^,;]*{_CASE})"  # commas, and nothing stronger, stand between the cases
    for item in [answer] if isinstance(answer, str) else notation.items(answer) or [answer]:
        for clause in filter(None, split(str(item), cut)):
            phrase, *conditions = split(
                clause, r"\b(?:if and only if|(?:only |exactly )?(?:iff?|when)|for)\b"
            )
            yield phrase, " and ".join(conditions) or True


def _cases(pairs: list[tuple[Any, object]], scope: Scope) -> list[tuple[list[str], Boolean]]:
    """Return the words of each verdict, and its condition. Those without one stand each alone."""
    cases: list[tuple[list[str], Boolean]] = []
    for phrase, value in pairs:
        if str(phrase).endswith("recurrence"):
            phrase, value = str(phrase).removesuffix("recurrence") + str(value), True
        phrase, is_last = re.subn(r"(?<!\s)\s+otherwise$", "", str(phrase))
        said = ~sp.Or(*(when for _, when in cases)) if is_last else scope.condition(value)
        words = [
            _words(word) for word in re.split(r"[,()]|\b(?:and|with|but)\b", phrase) if word.strip()
        ]
        kinds = [_VERDICTS[word][0] for word in set(words) - {"recurrent"} if word in _VERDICTS]
        if not words or (said is not S.true and len(set(kinds)) < len(kinds)):
            raise InvalidModelError("give one verdict of each kind, and put ; between the cases")
        cases += [([word], said) for word in words] if said is S.true else [(words, said)]
    return cases


def classification_claims(
    answer: object, right: Classification | Criticality, scope: Scope, asked: Asked
) -> Iterator[Claim]:
    """Read "null recurrent, zero rate", "transient if λ > μ; …" or a dict of the same."""
    if isinstance(answer, type(right)):
        answer = {word: _holds(word, answer, asked) for word in _verdicts(right)}
    pairs = list(answer.items() if isinstance(answer, Mapping) else _clauses(answer))
    if not pairs:
        raise InvalidModelError("the answer is empty; give a verdict such as 'null recurrent'")
    cases = _cases(pairs, scope)
    for words, _ in cases:  # the same words may stand in several cases
        said = sp.Or(*(when for others, when in cases if set(words) <= set(others)))
        true = sp.And(*(_holds(word, right, asked) for word in words))
        yield Claim(said, true, scope.region, f"“{', '.join(words)}”")


def without_grounds(answer: str, right: Classification | Criticality) -> str:
    """Drop the lines in which the library's own print gives the grounds of its verdicts."""
    if "\n" not in answer:
        return answer
    own = (line for write in (text, latex) for line in in_plain_words(write(right)).split("\n"))
    grounds = {line.strip() for line in own if line.startswith((" ", "\t", "with "))}
    return "\n".join(line for line in answer.split("\n") if line.strip() not in grounds)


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
