"""Which part of a series, or of the law of a hitting time, an answer speaks of."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from sympy import Expr, Symbol
from sympy.logic.boolalg import Boolean

from exactmarkov.errors import InvalidModelError
from exactmarkov.results.hitting_time import HittingTime
from exactmarkov.results.series import Series
from exactmarkov.teach.check.scope import Scope

_VARIABLES = {"pmf": "n", "pdf": "t", "cdf": "nt", "pgf": "z", "laplace": "s", "term": "jkin"}


def by_part(answer: Any, right: Any, scope: Scope) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """Say which parts of a series, or of the law of a time, an answer speaks of."""
    if isinstance(answer, HittingTime):
        name, x = ("pgf", "z") if answer._discrete else ("laplace", "s")
        answer = {name: getattr(answer, name)(x)}
    elif isinstance(answer, Series):
        answer = {"term": answer.term("j")}
    elif not isinstance(answer, Mapping):
        answer = _guessed_part(answer, right, scope)
    if not answer:
        raise InvalidModelError("the answer is empty; name a part, as in {'mean': '1/p'}")
    taken = {symbol.name for symbol in scope.known}
    for part, value in answer.items():
        if part not in _VARIABLES:
            yield (part if isinstance(part, tuple) else (part,)), value
            continue
        free = scope.strangers(value)
        spare = next(Symbol(x) for x in _VARIABLES[part] + "uvw" if x not in taken)
        usual = [s for s in free if s.name in _VARIABLES[part] + "kx"]
        yield (part, (usual or [spare])[0]), value


def _guessed_part(answer: Any, right: Any, scope: Scope) -> dict[str, Any]:
    if isinstance(right, Series):
        text = answer.strip() if isinstance(answer, str) else ""
        if verdict := re.fullmatch(r"(?i)(con|di)verge(?:s|nt)\b\s*(.*)", text):
            if verdict[2].startswith("to "):
                return {"value": verdict[2][3:]}
            said = scope.condition(verdict[2] or True)
            return {"converges": said if verdict[1].lower() == "con" else ~said}
        logical = isinstance(answer, bool | Boolean) and not isinstance(answer, Expr)
        if logical or (re.search("[<>≤≥]", text) and not re.search(r"\b(if|for)\b", text)):
            return {"converges": answer}
    elif isinstance(answer, str) and re.match(r"\s*F\w*\s*\(", answer):
        return {"cdf": answer}
    free = {symbol.name for symbol in scope.strangers(answer)}
    if isinstance(right, Series):
        return {"term" if free & set(_VARIABLES["term"]) else "value": answer}
    for part in ("pmf", "pgf") if right._discrete else ("pdf", "laplace"):
        if free & {_VARIABLES[part], "k" if part == "pmf" else ""}:
            return {part: answer}
    raise InvalidModelError(
        "give the law as its pmf in n, pdf in t, pgf in z or Laplace transform in s, "
        "or name the part, as in {'mean': '1/p'}"
    )
