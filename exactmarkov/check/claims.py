"""An answer of any shape, set against the right one as a list of claims."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import sympy as sp
from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.printing import label
from exactmarkov.algebra.reader import Reader
from exactmarkov.check import notation
from exactmarkov.check.comparison import Claim
from exactmarkov.check.question import Question, narrow, take
from exactmarkov.check.scope import Mismatch, Scope
from exactmarkov.check.sets import as_list, set_claims
from exactmarkov.check.tables import Table, coordinates, named_state, read_table
from exactmarkov.errors import InvalidModelError, NoClosedFormError
from exactmarkov.results.classification import Classification
from exactmarkov.results.hitting_time import HittingTime
from exactmarkov.results.mapping import StateMap
from exactmarkov.results.series import Series
from exactmarkov.results.shown import TEXT

_RECURRENCES = ("positive recurrent", "null recurrent", "transient", "recurrent")
_VERDICTS: dict[str, tuple[str, str | bool]] = {
    **{word: ("recurrence", word) for word in _RECURRENCES},
    **{f"embedded {word}": ("embedded_recurrence", word) for word in _RECURRENCES},
    **dict.fromkeys(("irregular", "explosive"), ("irregular", True)),
    **dict.fromkeys(("regular", "non explosive"), ("irregular", False)),
    "zero rate": ("zero_rate", True),
    "positive rate": ("zero_rate", False),
}
_VARIABLES = {"pmf": "n", "pdf": "t", "cdf": "nt", "pgf": "z", "laplace": "s", "term": "jkin"}


def claims(answer: Any, right: Any, scope: Scope, question: Question) -> Iterator[Claim]:
    """Yield the claims that an answer makes; raise `Mismatch` if its shape is wrong."""
    scope = narrow(scope, right)
    if isinstance(right, StateMap):
        yield from table_claims(read_table(answer, right, scope), right, question)
    elif isinstance(right, Classification):
        yield from _classification(answer, right, scope)
    elif isinstance(right, Series | HittingTime):
        for part, value in _by_part(answer, right, scope):
            found, inner = take(right, part, scope)
            for claim in claims(value, found, inner, question):
                yield Claim(claim.given, claim.right, claim.region, f"The {part[0]}")
    elif isinstance(right, sp.MatrixBase):
        yield from _matrix(answer, right, scope, question)
    elif isinstance(right, bool | Boolean) and not isinstance(right, Expr):
        yield Claim(scope.condition(answer), sp.sympify(right, strict=True), scope.region)
    elif isinstance(right, int | Expr):
        yield Claim(scope.cases(answer), sp.sympify(right, strict=True), scope.region)
    elif isinstance(right, str):
        said = _words(str(answer))
        if said not in _RECURRENCES and right in _RECURRENCES:
            raise InvalidModelError(f"{answer!r} is not one of: {', '.join(_RECURRENCES)}")
        if said != _words(right) and not (said == "recurrent" and right.endswith(said)):
            raise Mismatch(f"It is not {said}.")
    elif isinstance(right, Mapping):
        yield _spectrum(answer, right, scope)
    elif isinstance(right, list) and question.name.endswith(("classes", "distributions")):
        yield from _matched(answer, right, scope, question)
    elif isinstance(right, list | frozenset | sp.Set):
        yield from set_claims(answer, right, question.states, scope)
    elif hasattr(type(right), "matrix"):
        yield from _matrix(getattr(answer, "matrix", answer), right.matrix, scope, question)
    else:
        raise NoClosedFormError(
            f"{question.name} has no mathematical answer that can be checked as a whole; "
            "name a part of it with part="
        )


def table_claims(table: Table, right: StateMap, question: Question) -> Iterator[Claim]:
    """Yield a claim for each state, and one for the condition if the answer gives any."""
    region = table.layout.scope.region
    understood = [] if table.rules else question.targets
    for state, part in table.states:
        if state in table.fixed or state not in understood:
            general = set(coordinates(state)) == set(table.layout.letters)
            subject = "The formula" if general else f"The value for state {label(state)}"
            yield Claim(table(state), right[state], part, subject)
    if table.provisos:
        whole = question.scope.region.declare(region.symbols)
        yield Claim(sp.And(*table.provisos), right.condition, whole, "The condition")


def _words(text: str) -> str:
    return " ".join(re.sub(r"[-_.]", " ", text).lower().split())


def _wanted(phrase: str) -> dict[str, Any]:
    words = [_words(word) for word in notation.split(phrase, r",|\band\b|\bwith\b") if word]
    if unknown := [word for word in words if word not in _VERDICTS]:
        raise InvalidModelError(f"{unknown[0]!r} is not one of: {', '.join(_VERDICTS)}")
    wanted = dict(_VERDICTS[word] for word in words)
    if not words or len(wanted) < len(set(words)):
        raise InvalidModelError("give one verdict of each kind, and put ; between the cases")
    return wanted


def _classification(answer: Any, right: Classification, scope: Scope) -> Iterator[Claim]:
    """Read "null recurrent, zero rate", "transient if λ > μ; …" or a dict of the same."""
    if isinstance(answer, Classification):
        answer = {case.rows(TEXT)[0].split(" if ")[0]: case.condition for case in answer.cases}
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
        yield Claim(said, right.where(**_wanted(phrase)), scope.region, f"“{phrase}”")


def _has_cases(answer: Any) -> bool:
    """Say whether commas, and nothing stronger, stand between several cases."""
    text = str(answer)
    return not re.search(r"[;\n]", text) and len(re.findall(r"\b(iff?|when|otherwise)\b", text)) > 1


def _by_part(answer: Any, right: Any, scope: Scope) -> Iterator[tuple[tuple[Any, ...], Any]]:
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
        lines = notation.lines(value)[0]
        free = [s for line in lines for s in scope.strangers(line.value)]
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
    free = {s.name for line in notation.lines(answer)[0] for s in scope.strangers(line.value)}
    if isinstance(right, Series):
        return {"term" if free & set(_VARIABLES["term"]) else "value": answer}
    for part in ("pmf", "pgf") if right._discrete else ("pdf", "laplace"):
        if free & {_VARIABLES[part], "k" if part == "pmf" else ""}:
            return {part: answer}
    raise InvalidModelError(
        "give the law as its pmf in n, pdf in t, pgf in z or Laplace transform in s, "
        "or name the part, as in {'mean': '1/p'}"
    )


def _matrix(answer: Any, right: Any, scope: Scope, question: Question) -> Iterator[Claim]:
    states = question.matrix_states(right)
    if hasattr(answer, "columns") and hasattr(answer, "to_dict"):
        answer = answer.to_dict("index")
    if isinstance(answer, Mapping):
        cells = {}
        for key, entry in answer.items():
            nested = isinstance(entry, Mapping)
            for pair, value in (
                {(key, b): v for b, v in entry.items()} if nested else {key: entry}
            ).items():
                ends = [named_state(x, states) for x in pair] if isinstance(pair, tuple) else []
                if len(ends) != 2 or not all(end in states for end in ends):
                    raise InvalidModelError(f"{pair!r} in the answer is not a pair of states")
                cells[tuple(ends)] = value
        rows: Any = [[cells.get((a, b), 0) for b in states] for a in states]
    else:
        rows = notation.rows(answer) or [[answer]]
    if right.rows == 1 and all(len(row) == 1 for row in rows):
        rows = [[row[0] for row in rows]]
    if len(rows) != right.rows or any(len(row) != right.cols for row in rows):
        raise Mismatch(f"The answer should have {right.rows} rows of {right.cols} entries.")
    for i, row in enumerate(rows):
        for j, value in enumerate(row):
            subject = f"The entry from {label(states[i])} to {label(states[j])}"
            subject = subject if right.rows > 1 else f"The entry for {label(states[j])}"
            yield Claim(scope.cases(value), right[i, j], scope.region, subject)


def _spectrum(answer: Any, right: Mapping[Expr, int], scope: Scope) -> Claim:
    """Compare eigenvalues through the polynomial that has them as its roots."""
    units = {Symbol(name): S.ImaginaryUnit for name in "iI" if Symbol(name) not in scope.known}

    def read(value: Any) -> Expr:
        if isinstance(value, complex):
            return scope.formula(value.real) + S.ImaginaryUnit * scope.formula(value.imag)
        if isinstance(value, Expr):
            value = Reader(scope.known).adopt(value).xreplace({S.ImaginaryUnit: unit})
            value = value.xreplace(
                {root: hidden.setdefault(root, sp.Dummy()) for root in value.atoms(sp.CRootOf)}
            )
        meanings = units | {unit: S.ImaginaryUnit} | {d: root for root, d in hidden.items()}
        return scope.formula(value, meanings).xreplace(meanings)

    unit, hidden = sp.Dummy(), dict[Expr, Expr]()
    if isinstance(answer, Mapping):
        given = [read(value) for value, count in answer.items() for _ in range(min(count, 999))]
    else:
        given = [read(value) for value in notation.items(answer) or [answer]]
    true = [value for value, count in right.items() for _ in range(count)]
    if len(given) == len(right) and not isinstance(answer, Mapping):
        true = list(right)  # each is named once
    if len(given) != len(true):
        raise Mismatch("The number of eigenvalues is wrong.")
    for value in list(given):
        if value in true:
            given.remove(value)
            true.remove(value)
    x = Symbol(next(n for n in ("x", "y", "x1") if Symbol(n) not in scope.known))
    said, own = (sp.expand(sp.Mul(*(x - value for value in side))) for side in (given, true))
    return Claim(said, own, scope.region.declare([x]), "The polynomial with these roots")


def _matched(answer: Any, right: list[Any], scope: Scope, question: Question) -> Iterator[Claim]:
    """Pair off classes, or distributions, in any order."""
    laws = any(isinstance(member, StateMap) for member in right)
    given = (notation.items(answer) or [answer]) if laws else as_list(answer)
    left = list(right)

    def attempt(member: Any, true: Any) -> list[Claim] | None:
        try:
            found = list(claims(member, true, scope, question))
        except Mismatch:
            return None
        return None if any(claim.difference for claim in found) else found

    for number, member in enumerate(given, 1):
        for position, true in enumerate(left):
            if (found := attempt(member, true)) is not None:
                yield from found
                del left[position]
                break
        else:
            kind = "distribution" if laws else "class"
            raise Mismatch(f"The {kind} in place {number} of the answer is not one of them.")
    if left:
        raise Mismatch("The list is not complete.")
