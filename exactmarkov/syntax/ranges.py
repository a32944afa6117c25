"""Ranges and parities as lecture notes write them, respelled as conditions."""

import re
from itertools import pairwise

_LETTER = r"(?<![\w^])(?P<letter>[^\W\d_])"
_TERM = r"(?:[-−]\s*)?\w{1,30}(?:\s*[-−+]\s*\w{1,30})?"
_DOTS = r"(?:…|⋯|\.{2,4}|\. \. \.)"
_WORDS = r"(?!(?:if|for|and|where|with|else|otherwise|provided)\b)"
_LISTED = re.compile(
    rf"{_LETTER}\s*(?:=|(?P<set>∈|\bin\b)\s*\{{)\s*(?P<first>{_TERM}(?:\s*,\s*{_TERM}){{0,5}})"
    rf"\s*,?\s*{_DOTS}(?: *,? *{_WORDS}(?P<last>{_TERM})(?!\w|\s*[=<>≤≥(]))?(?(set)\s*\}})"
)
_PARITY = re.compile(
    rf"{_LETTER} +(?:is +)?(?P<word>even|odd)\b|\b(?P<early>even|odd) +(?P<late>[^\W\d_])\b"
)
_SUMMATION = re.compile(r"_\s*[{(]\s*$")


def _range(match: re.Match[str]) -> str:
    letter, last = match["letter"], match["last"]
    first, *others = terms = [
        x.replace(" ", "").replace("−", "-") for x in match["first"].split(",")
    ]
    steps = {1}
    if all(re.fullmatch(r"-?\d+", term) for term in terms):
        steps = {int(b) - int(a) for a, b in pairwise(terms)} or steps
    elif others != [f"{first}+{n + 1}" for n in range(len(others))]:
        return match[0]
    before = match.string[max(match.start() - 8, 0) : match.start()]
    if len(steps) > 1 or (step := steps.pop()) < 1 or _SUMMATION.search(before):
        return match[0]
    span = f"{first} ≤ {letter} ≤ {last}" if last and last != "∞" else f"{letter} ≥ {first}"
    return span if step == 1 else f"{span} and mod({letter}, {step}) = {int(first) % step}"


def _parity(match: re.Match[str]) -> str:
    letter, word = match["letter"] or match["late"], match["word"] or match["early"]
    return f"mod({letter}, 2) = {int(word == 'odd')}"


def as_conditions(text: str) -> str:
    """Respell each range with dots, and each "even" or "odd".

    Examples
    --------
    >>> as_conditions("k = 0, 1, …, N"), as_conditions("n ∈ {1, 3, ...}"), as_conditions("n even")
    ('0 ≤ k ≤ N', 'n ≥ 1 and mod(n, 2) = 1', 'mod(n, 2) = 0')
    """
    if re.search(_DOTS, text):
        text = _LISTED.sub(_range, text)
    return _PARITY.sub(_parity, text) if "even" in text or "odd" in text else text
