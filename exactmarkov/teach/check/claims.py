"""An answer of any shape, set against the right one as a list of claims."""

from collections.abc import Iterator, Mapping
from typing import Any, NoReturn

import sympy as sp
from sympy import Expr, S
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.printing import label
from exactmarkov.errors import InvalidModelError, NoClosedFormError
from exactmarkov.results.hitting_time import HittingTime
from exactmarkov.results.mapping import StateMap
from exactmarkov.results.series import Series
from exactmarkov.teach.check import notation
from exactmarkov.teach.check.classifications import classification_claims, match_word
from exactmarkov.teach.check.comparison import Claim
from exactmarkov.teach.check.parts import by_part
from exactmarkov.teach.check.question import Question, narrow, take
from exactmarkov.teach.check.scope import Mismatch, Scope
from exactmarkov.teach.check.sets import as_list, set_claims
from exactmarkov.teach.check.spectra import spectrum_claim
from exactmarkov.teach.check.tables import Table, coordinates, named_state, read_table

_EARLY = 5  # states that may refute a formula where the library has none; they never confirm it


def claims(answer: Any, right: Any, scope: Scope, question: Question) -> Iterator[Claim]:
    """Yield the claims that an answer makes; raise `Mismatch` if its shape is wrong."""
    scope = narrow(scope, right)
    if isinstance(right, StateMap):
        yield from table_claims(read_table(answer, right, scope), right, question)
    elif hasattr(type(right), "where"):
        yield from classification_claims(answer, right, scope)
    elif isinstance(right, Series | HittingTime):
        for part, value in by_part(answer, right, scope):
            found, inner = take(right, part, scope)
            for claim in claims(value, found, inner, question):
                given = claim.given
                if part[0] in ("pmf", "pdf", "cdf") and given.is_Piecewise:
                    given = sp.Piecewise(*given.args, (0, True))  # what "for n ≥ 1" leaves unsaid
                yield Claim(given, claim.right, claim.region, f"The {part[0]}")
    elif isinstance(right, sp.MatrixBase):
        yield from _matrix(answer, right, scope, question)
    elif isinstance(right, bool | Boolean) and not isinstance(right, Expr):
        yield Claim(scope.condition(answer), sp.sympify(right, strict=True), scope.region)
    elif isinstance(right, int | Expr):
        answer = 1 if question.name == "period" and str(answer).strip() == "aperiodic" else answer
        yield Claim(scope.cases(answer), sp.sympify(right, strict=True), scope.region)
    elif isinstance(right, str):
        match_word(answer, right)
    elif isinstance(right, Mapping):
        yield spectrum_claim(answer, right, scope)
    elif isinstance(right, list) and question.name.endswith(("classes", "distributions")):
        yield from _matched(answer, right, scope, question)
    elif isinstance(right, list | frozenset | sp.Set):
        yield from set_claims(answer, right, question.states, scope)
    elif hasattr(type(right), "matrix") and isinstance(right.states, tuple):
        yield from _matrix(answer, right.matrix, scope, question)
    else:
        raise NoClosedFormError(
            f"the result of {question.name} cannot be checked as a whole; "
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
            try:
                true = right[state]
            except NoClosedFormError:  # without a general formula, a state can still refute one
                for early in table.layout.first(_EARLY):
                    subject = f"The value for state {label(early)}"
                    yield Claim(table(early), right[early], table.layout.region_of(early), subject)
                true = S.ComplexInfinity  # no known value, which leaves the claim open
            yield Claim(table(state), true, part, subject)
    if table.provisos:
        whole = question.scope.region.declare(region.symbols)
        yield Claim(sp.And(*table.provisos), right.condition, whole, "The condition")


def _by_pair(answer: Mapping[Any, Any], states: list[Any]) -> dict[tuple[Any, ...], Any]:
    """Read a dict of edges, or a dict of rows."""
    cells = {}
    for key, entry in answer.items():
        row = (
            {(key, b): v for b, v in entry.items()} if isinstance(entry, Mapping) else {key: entry}
        )
        for pair, value in row.items():
            ends = [named_state(x, states) for x in pair] if isinstance(pair, tuple) else []
            if len(ends) != 2 or not all(end in states for end in ends):
                raise InvalidModelError(f"{pair!r} in the answer is not a pair of states")
            cells[tuple(ends)] = value
    return cells


def _rows(answer: Any, right: Any, states: list[Any], scope: Scope) -> list[list[Any]]:
    """Return the rows of an answer; states that it names decide their order."""
    if hasattr(answer, "columns") and hasattr(answer, "to_dict"):
        answer = answer.to_dict("index")
    elif hasattr(type(answer), "matrix"):
        entries = answer.matrix  # which an infinite model refuses
        own = list(answer.states)
        order = [own.index(s) for s in states] if set(own) == set(states) else range(len(own))
        answer = entries.extract(list(order), list(order))
    if not isinstance(answer, Mapping):
        return notation.rows(answer) or [[answer]]
    cells = _by_pair(answer, states)
    rows = [[cells.get((a, b), 0) for b in states] for a in states]
    if not any(a == b for a, b in cells) and any(x != 0 for x in right.diagonal()):
        sums = (Claim(sp.Add(*map(scope.cases, row)), S.One, scope.region) for row in rows)
        if not all(claim.proved for claim in sums):  # in a model, the diagonal would be implied
            raise InvalidModelError("give the entries on the diagonal too")
    return rows


def _wrong_shape(answer: Any, rows: list[list[Any]], right: Any, scope: Scope) -> NoReturn:
    """Call a matrix wrong for its shape, but only if it was surely read as it was meant."""
    entries, shape = [x for row in rows for x in row], f"{right.rows} rows of {right.cols} entries"
    notation.require_plain_layout(answer, entries)
    for entry in entries:
        scope.cases(entry)
    is_ragged = isinstance(answer, str) and len(set(map(len, rows))) > 1
    if is_ragged or len(entries) == right.rows * right.cols:
        raise InvalidModelError(f"cannot read the answer as {shape}; write it as 'a, b; c, d'")
    raise Mismatch(f"The answer should have {shape}.")


def _matrix(answer: Any, right: Any, scope: Scope, question: Question) -> Iterator[Claim]:
    states = question.matrix_states(right)
    rows = _rows(answer, right, states, scope)
    if right.rows == 1 and all(len(row) == 1 for row in rows):
        rows = [[row[0] for row in rows]]
    if len(rows) != right.rows or any(len(row) != right.cols for row in rows):
        _wrong_shape(answer, rows, right, scope)
    for i, row in enumerate(rows):
        for j, value in enumerate(row):
            subject = f"The entry from {label(states[i])} to {label(states[j])}"
            subject = subject if right.rows > 1 else f"The entry for {label(states[j])}"
            yield Claim(scope.cases(value), right[i, j], scope.region, subject)


def _laws(answer: Any, count: int, scope: Scope) -> list[Any]:
    """Return the distributions of an answer; a lone one may stand without a list around it."""
    members = notation.items(answer)

    def is_law(member: Any) -> bool:
        if isinstance(member, str):
            lines = notation.lines(member)[0]
            is_formula = len(lines) == 1 and lines[0].key is None and bool(scope.strangers(member))
            return len(lines) > 1 or is_formula or member.strip()[:1] in "[{"
        return hasattr(member, "items") or notation.items(member) is not None

    if members is None or (members and not any(map(is_law, members))):
        if isinstance(answer, str) and count > 1:
            raise InvalidModelError("put each distribution in brackets of its own")
        return [answer]
    return members


def _matched(answer: Any, right: list[Any], scope: Scope, question: Question) -> Iterator[Claim]:
    """Pair off classes, or distributions, in any order."""
    laws = any(isinstance(member, StateMap) for member in right)
    given = _laws(answer, len(right), scope) if laws else as_list(answer, question.states)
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
