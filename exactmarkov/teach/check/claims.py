"""An answer of any shape, set against the right one as a list of claims."""

import re
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.printing import label
from exactmarkov.errors import InvalidModelError, NoClosedFormError
from exactmarkov.results.by_start import StartMap
from exactmarkov.results.classification import Classification
from exactmarkov.results.criticality import Criticality
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.hitting_time import HittingTime
from exactmarkov.results.mapping import StateMap
from exactmarkov.results.series import Series
from exactmarkov.results.spectrum import Spectrum
from exactmarkov.solve.questions.longrun import StationaryDistributions
from exactmarkov.solve.questions.queues import QueueTime
from exactmarkov.solve.questions.structure import (
    Period,
    RecurrentClasses,
)
from exactmarkov.syntax.splitting import split, unbracketed
from exactmarkov.teach.check import notation
from exactmarkov.teach.check.asked import Asked
from exactmarkov.teach.check.classifications import (
    classification_claims,
    match_word,
    period_in,
    yes_or_no,
)
from exactmarkov.teach.check.comparison import Claim
from exactmarkov.teach.check.matrices import as_matrix, matrix_claims, rows_in
from exactmarkov.teach.check.parts import IN_TIME, ResultPart, by_part, take
from exactmarkov.teach.check.scope import Mismatch, Scope, is_logical
from exactmarkov.teach.check.sets import as_list, set_claims
from exactmarkov.teach.check.spectra import family_claim, spectrum_claims
from exactmarkov.teach.check.states import coordinates, named_state
from exactmarkov.teach.check.tables import AnswerTable, read_table

#: The subject of the claim that an answer makes about where it exists.
CONDITION = "The condition"
#: "Σ_j p(j)·z^j =" or "G(z) =", in front of an answer.
_GENERATING = re.compile(
    r"(?:Σ_[^=]*?(?P<z>[zxy])\^\(?\w\)?|(?:G\w*\(|E ?\[ ?)(?P<y>[zs])(?:\)|\^\S+\]))\s*="
)
_EARLY = 5  # giving up: states that may refute a formula where the library has none


def claims(answer: object, right: object, scope: Scope, asked: Asked) -> Iterator[Claim]:
    """Yield the claims that an answer makes; raise `Mismatch` if its shape is wrong."""
    scope = scope.narrowed(right)
    if isinstance(right, Distribution) and (pgf := _GENERATING.match(str(answer))):
        part = ResultPart("pgf", (pgf["z"] or pgf["y"],))
        yield from claims(str(answer)[pgf.end() :], *take(right, part, scope), asked)
    elif isinstance(right, StateMap):
        yield from _by_state(read_table(answer, right, scope, asked.targets), asked)
    elif isinstance(right, Classification | Criticality):
        yield from classification_claims(answer, right, scope, asked)
    elif isinstance(right, Series | HittingTime):
        yield from _by_part(answer, right, scope, asked)
    elif isinstance(right, StartMap):
        for start, row in _by_start(answer, right):
            for claim in claims(row, right[start], scope, asked):
                yield replace(claim, subject=f"From {label(start)}: {claim.subject}")
    elif (matrix := as_matrix(right)) is not None:
        yield from matrix_claims(answer, matrix, scope, asked)
    elif is_logical(right):
        said = yes_or_no(answer, scope, asked)
        yield Claim(said, sp.sympify(right, strict=True), scope.region)
    elif isinstance(right, int | Expr):
        value = period_in(answer) if isinstance(asked.question, Period) else answer
        yield Claim(scope.cases(value), sp.sympify(right), scope.region)
    else:
        yield from _of_words_or_sets(answer, right, scope, asked)


def _of_words_or_sets(answer: object, right: object, scope: Scope, asked: Asked) -> Iterator[Claim]:
    if isinstance(right, str):
        match_word(answer, right)
    elif isinstance(right, Spectrum):
        yield family_claim(answer, right, scope)
    elif isinstance(right, Mapping):
        yield from spectrum_claims(answer, right, scope)
    elif isinstance(right, list) and _is_nested(right, scope, asked):
        yield from _matched(answer, right, scope, asked)
    elif isinstance(right, list | frozenset | sp.Set):
        yield from set_claims(answer, right, scope)
    else:
        raise NoClosedFormError(
            f"the result of {asked.question.name} cannot be checked as a whole; "
            "name a part of it with part="
        )


def _by_state(table: AnswerTable, asked: Asked) -> Iterator[Claim]:
    """Yield a claim for each state, and one for the condition if the answer gives any."""
    states, right = table.states, table.states.result
    for state, part in table.cover:
        general = set(coordinates(state)) == set(states.letters)
        subject = "The formula" if general else f"The value for state {label(state)}"
        try:
            true = right[state]
        except NoClosedFormError:  # without a general formula, a state can still refute one
            for early in states.first(_EARLY):
                subject = f"The value for state {label(early)}"
                yield Claim(table(early), right[early], states.region_of(early), subject)
            true = S.ComplexInfinity  # no known value, which leaves the claim open
        yield Claim(table(state), true, part, subject)
    if table.provisos:
        whole = asked.granted.declare(states.scope.region.symbols)
        yield Claim(sp.And(*table.provisos), right.condition, whole, CONDITION)


def _by_start(answer: object, right: StartMap) -> list[tuple[Hashable, object]]:
    """Pair each start with its row of an answer."""
    starts = list(right)
    if isinstance(answer, Mapping):
        rows = {named_state(key, starts): row for key, row in answer.items()}
    elif isinstance(answer, str) and (parts := re.split(r"(?m)^\s*from (.+?) ?: ", answer))[1:]:
        rows = {
            named_state(key, starts): row for key, row in zip(parts[1::2], parts[2::2], strict=True)
        }
    else:
        listed = rows_in(answer, len(right[starts[0]]))
        rows = dict(zip(starts, listed, strict=True)) if len(listed) == len(starts) else {}
    if set(rows) != set(starts):
        raise Mismatch(f"The answer should have a row for each of the {len(starts)} starts.")
    return [(start, rows[start]) for start in starts]


def _by_part(
    answer: object, right: Series | HittingTime, scope: Scope, asked: Asked
) -> Iterator[Claim]:
    """Books give a queue's time as any of three functions of t, so a bare one may be each."""

    def about(part: ResultPart, value: object) -> Iterator[Claim]:
        for claim in claims(value, *take(right, part, scope), asked):
            given = claim.given
            if part.name in IN_TIME and part.name != "survival" and given.is_Piecewise:
                given = sp.Piecewise(*given.args, (0, True))  # what "for n ≥ 1" leaves unsaid
            yield Claim(given, claim.right, claim.region, f"The {part.name}")

    for part, value in by_part(answer, right, scope):
        heads = notation.heads_apart(answer)[0] if isinstance(answer, str) else []
        is_named = isinstance(answer, Mapping) or any(head[0].islower() for head in heads)
        is_bare = part.name == "pdf" and not is_named
        readings = (
            ["pdf", "cdf", "survival"] if is_bare and isinstance(asked.question, QueueTime) else []
        )
        fitting = (
            x for x in readings if all(c.mostly for c in about(part._replace(name=x), value))
        )
        yield from about(part._replace(name=next(fitting, part.name)), value)


def _laws(answer: object, count: int, scope: Scope) -> list[object]:
    """Return the distributions of an answer; a lone one may stand without a list around it."""
    members = notation.items(answer)
    if isinstance(answer, str) and "\n" in (inner := unbracketed(answer) or ""):
        members = split(inner, ",") if len(split(inner, ",")) == count else members

    def is_law(member: object) -> bool:
        if isinstance(member, str):
            lines = notation.lines(member)[0]
            is_formula = len(lines) == 1 and lines[0].key is None and bool(scope.strangers(member))
            return len(lines) > 1 or is_formula or member.strip()[:1] in "[{" or "= (" in member
        return hasattr(member, "items") or notation.items(member) is not None

    if members is None or (members and not any(map(is_law, members))):
        if isinstance(answer, str) and count > 1:
            raise InvalidModelError("put each distribution in brackets of its own")
        return [answer]
    return members


def _is_nested(right: list[object], scope: Scope, asked: Asked) -> bool:
    """Say whether a list holds classes or distributions, and not states."""
    if not right:
        return isinstance(asked.question, RecurrentClasses | StationaryDistributions)
    is_state = right[0] in (scope.labels or ())
    return isinstance(right[0], StateMap | frozenset | sp.Set) and not is_state


def _matched(answer: object, right: list[object], scope: Scope, asked: Asked) -> Iterator[Claim]:
    """Pair off classes, or distributions, in any order."""
    laws = any(isinstance(member, StateMap) for member in right)
    given = _laws(answer, len(right), scope) if laws else as_list(answer, scope.labels)
    left = list(right)

    def attempt(member: object, true: object) -> list[Claim] | None:
        try:
            found = list(claims(member, true, scope, asked))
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
