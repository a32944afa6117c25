"""From an answer to its verdict."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from numbers import Integral
from typing import Any

import sympy as sp
from sympy import Expr, S
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.certified.enclosure import to_float
from exactmarkov.algebra.printing import latex, text
from exactmarkov.algebra.regions.points import points
from exactmarkov.algebra.unspecified import sequences_among
from exactmarkov.document.sentence import Sentence
from exactmarkov.errors import (
    InvalidModelError,
    MarkovError,
    NoClosedFormError,
    NotUniqueError,
    ParameterDependentError,
    UndecidedError,
    UndefinedError,
)
from exactmarkov.results.classification import Classification
from exactmarkov.results.criticality import Criticality
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.hitting_time import HittingTime
from exactmarkov.results.mapping import StateMap
from exactmarkov.solve.questions.derived import Derived
from exactmarkov.teach.check import notation
from exactmarkov.teach.check.asked import Asked
from exactmarkov.teach.check.attempt import Attempt
from exactmarkov.teach.check.classifications import is_verdict, without_grounds
from exactmarkov.teach.check.comparison import Claim, Finding, Status, pinned
from exactmarkov.teach.check.equations import first_failure
from exactmarkov.teach.check.laws import law_by_name
from exactmarkov.teach.check.mistakes import recognised, rounded
from exactmarkov.teach.check.respelling import definitions_apart, in_plain_words, respelled
from exactmarkov.teach.check.scope import Mismatch, Scope
from exactmarkov.teach.check.states import named_state
from exactmarkov.teach.check.verdict import Verdict, at_point, with_formulas

_NATURALS = re.compile(r"(∈|\\in) *(ℕ|\\mathbb ?(\{N\}|N))(?![₀_^*⁺])")
_DENIALS = {
    UndefinedError: (
        r"(there is )?(none|no (limit|steady state|(stationary|limiting) distribution))( exists)?"
        r"|undefined|dne|(it |the [a-z ]+ )?does ?n.t exist"
    ),
    NotUniqueError: r"(it is )?not unique|(there are )?several",
}


def _denial(answer: object) -> type[Exception] | None:
    """Return the obstacle that an answer such as "does not exist" names."""
    if answer is None:
        return UndefinedError
    words = answer.strip(" .").lower() if isinstance(answer, str) else ""
    return next((kind for kind, said in _DENIALS.items() if re.fullmatch(said, words)), None)


def _is_constant(answer: object) -> bool:
    """Say whether an answer is plainly the same for all values of the parameters."""
    if isinstance(answer, str):
        return is_verdict(answer) or not re.search(r"[^\d\s,{}\[\]]", answer)
    if isinstance(answer, list | tuple | set | frozenset):
        return all(map(_is_constant, answer))
    return isinstance(answer, Integral)


def _require_readable(answer: object, scope: Scope) -> None:
    """Refuse what is no value of any kind, such as a denial in words that are not known."""
    if not isinstance(answer, str | list | tuple | dict) or is_verdict(answer):
        return
    states = scope.labels or ()
    letters = [*scope.state_letters(), *scope.space.coordinates]
    lines = notation.lines(answer)[0]
    if isinstance(answer, str) and not lines:
        raise InvalidModelError("the answer is empty")
    for line in lines:
        if isinstance(line.value, str) and named_state(line.value, states) not in states:
            try:
                scope.cases(line.value, letters)
            except InvalidModelError as error:
                way_on = "if there is no one answer, write 'does not exist' or 'not unique'"
                raise InvalidModelError(f"{error}; {way_on}") from None


def _prepared(
    answer: object, right: object, scope: Scope, definitions: Mapping[Any, object]
) -> tuple[object, Scope]:
    """Respell an answer in text, and give the scope its abbreviations."""
    if not isinstance(answer, str):
        return answer, scope.defining(definitions)
    words = in_plain_words(answer)
    if isinstance(right, Classification | Criticality):
        words = without_grounds(words, right)
    known = {*scope.names, *map(str, scope.space.coordinates)}
    labels = (isinstance(right, StateMap | None) and scope.labels) or ()
    has_formulas = isinstance(right, int | Expr | StateMap | HittingTime | None)
    if has_formulas and not isinstance(right, bool):
        words, more = respelled(words, known, labels, map(str, definitions))
    else:
        words, more = definitions_apart(words)
    if isinstance(right, Distribution | HittingTime | None):
        words = law_by_name(words, known, is_time=isinstance(right, HittingTime))
    return words, scope.defining({**definitions, **more})


def judge(
    asked: Asked,
    answer: object,
    definitions: Mapping[Any, object],
    reveal: Callable[[], object],
    places: int | None = None,
) -> Verdict:
    """Set an answer against the library's own. A decimal may be rounded, to `places` or more."""
    is_own = cache(partial(_is_own_print, answer, reveal))
    if not (sequences_among(asked.scope.region.symbols) and is_own()):  # for speed
        try:
            verdicts = [_judged(asked, x, definitions, reveal, places) for x in _readings(answer)]
        except (InvalidModelError, UndecidedError, NoClosedFormError):
            if not is_own():
                raise
        else:
            return next(filter(None, verdicts), verdicts[0])
    sentence = Sentence("It is the exact answer, as the library prints it.")
    return Verdict(True, [sentence], reveal, condition=asked.solved()[1].existence)


def _readings(answer: object) -> list[object]:
    """Books differ on whether ℕ has 0, and an answer may follow either kind."""
    if not isinstance(answer, str) or not _NATURALS.search(answer):
        return [answer]
    return [_NATURALS.sub(f" ≥ {first}", answer) for first in (0, 1)]


def _is_own_print(answer: object, reveal: Callable[[], object]) -> bool:
    """Some results print in words, as a root without a formula does, and are known only so."""
    with suppress(MarkovError):
        if isinstance(answer, str) and (words := "".join(answer.strip().strip("$").split())):
            right = reveal()
            return any(words == "".join(write(right).split()) for write in (text, latex))
    return False


def _judged(
    asked: Asked,
    answer: object,
    definitions: Mapping[Any, object],
    reveal: Callable[[], object],
    places: int | None,
) -> Verdict:
    try:
        right, scope = asked.solved()
    except (UndefinedError, NotUniqueError) as obstacle:
        answer, scope = _prepared(answer, None, asked.scope, definitions)
        return _without_answer(Attempt(asked, answer, scope, None, obstacle), reveal)
    except ParameterDependentError as obstacle:
        if isinstance(asked.question, Derived):  # the question itself leaves a choice open
            raise
        if not _is_constant(answer):
            raise UndecidedError(f"the answer cannot be judged as a whole: {obstacle}") from None
        reason = Sentence("No one answer is right for all values of the parameters.")
        return Verdict(False, [reason], reveal, counterexample={})
    answer, scope = _prepared(answer, right, replace(scope, places=places), definitions)
    attempt = Attempt(asked, answer, scope, right)
    try:
        if _denial(answer) and not isinstance(right, list | frozenset | sp.Set):
            raise Mismatch("There is exactly one, at least for some values of the parameters.")
        if _denial(answer) is NotUniqueError:
            raise Mismatch("There is exactly one answer.")
        failing = max(attempt.failing, key=_how_wrong, default=None)
    except Mismatch as mismatch:
        point = next(points(scope.region), {})
        return Verdict(False, [Sentence(str(mismatch))], reveal, counterexample=point)
    if failing is not None:
        return _wrong(attempt, failing, reveal)
    for claim in attempt.claims:
        claim.require_decided()
    if any(claim.difference for claim in attempt.claims):
        return Verdict(True, [Sentence("It is the exact answer, rounded.")], reveal)
    condition = _existence(attempt)
    proviso = [] if condition is S.true else [" wherever that exists, which is for ", condition]
    sentence = Sentence("It is equal to the exact answer", *proviso, ".")
    return Verdict(True, [sentence], reveal, condition=condition)


def _how_wrong(claim: Claim) -> tuple[bool, bool, float]:
    """Rank a value above a condition, a general fault above a special one, and then by the gap."""
    assert claim.difference is not None
    gap = math.inf
    if not claim.is_condition:
        with suppress(MarkovError, TypeError):
            gap = abs(to_float(claim.difference.given - claim.difference.right))
    return not claim.is_condition, not claim.boundary, math.inf if math.isnan(gap) else gap


def _without_answer(attempt: Attempt, reveal: Callable[[], object]) -> Verdict:
    several = isinstance(attempt.obstacle, NotUniqueError)
    opening = "The answer is not unique: " if several else "The thing asked for does not exist: "
    sentences = [Sentence(opening, str(attempt.obstacle).rstrip("."), ".")]
    condition = S.true if several else S.false
    if (denial := _denial(attempt.answer)) and isinstance(attempt.obstacle, denial):
        return Verdict(True, sentences, reveal, condition=condition)
    if not denial:
        _require_readable(attempt.answer, attempt.scope)
    mistake = None if denial else recognised(attempt)
    sentences += [Sentence(mistake.hint)] if mistake else []
    point = next(points(attempt.scope.region), {})
    return Verdict(False, sentences, reveal, mistake and mistake.name, point, condition=condition)


def _existence(attempt: Attempt) -> Boolean:
    """Return the condition under which the thing asked for exists."""
    if isinstance(attempt.right, StateMap):
        return attempt.right.condition
    partial = [claim for claim in attempt.claims if claim.parts(Status.ABSENT)]
    present = (Status.EQUAL, Status.DIFFERENT, Status.OPEN)
    return sp.And(attempt.scope.existence, *(claim.where(*present) for claim in partial))


def _refutation(claim: Claim, found: Finding) -> Iterator[Sentence]:
    """Say where a claim fails, without the right value."""
    subject, there = claim.subject, at_point(found.point)
    if claim.is_condition and not sp.Tuple(claim.given, claim.right).free_symbols:
        yield Sentence(subject, " is wrong.")
    elif claim.is_condition:
        said = "holds" if found.given else "does not hold"
        yield Sentence(subject, " is wrong", *there, f": there you say that it {said}.")
    else:
        if claim.boundary:
            failing = claim.where(Status.DIFFERENT, Status.OPEN)
            yield Sentence(subject, " fails at ", failing, " only.")
        elif any(not pinned(claim.region, part) for part in claim.parts(Status.EQUAL)):
            holding = claim.where(Status.EQUAL)
            yield Sentence(subject, " is right for ", holding, ", but not throughout.")
        if found.given is S.NaN:
            yield Sentence(subject, " has no value", *there, ".")
        else:
            yield Sentence(subject, " is ", found.given, *there, ", which is not right.")


def _wrong(attempt: Attempt, claim: Claim, reveal: Callable[[], object]) -> Verdict:
    assert claim.difference is not None
    point, mistake = dict(claim.difference.point), recognised(attempt)
    failure = None
    if mistake and mistake.test is rounded:
        places = attempt.agreeing_places(claim)
        agreement = f" agrees to {places} {'place' if places == 1 else 'places'}; exactly "
        sentences = [Sentence(claim.subject, agreement, claim.right, ".")]
        if (least := attempt.scope.places) is not None:
            sentences.append(Sentence(f"It should be rounded, not cut off, to {least} or more."))
    else:
        sentences = [Sentence(mistake.hint)] if mistake else []
        sentences += _refutation(claim, claim.difference)
        if not claim.is_condition and attempt.table is not None:
            failure = first_failure(attempt.table, attempt.asked, point)
            sentences += [failure.sentence] if failure else []
    name, equation = mistake and mistake.name, failure and failure.equation
    return Verdict(
        False, sentences, reveal, name, with_formulas(point), equation, _existence(attempt)
    )
