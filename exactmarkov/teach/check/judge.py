"""From an answer to its verdict."""

import re
from collections.abc import Callable, Iterator, Mapping
from numbers import Integral
from typing import Any

import sympy as sp
from sympy import S
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.regions.points import points
from exactmarkov.document.sentence import Sentence
from exactmarkov.errors import (
    InvalidModelError,
    NotUniqueError,
    ParameterDependentError,
    UndecidedError,
    UndefinedError,
)
from exactmarkov.results.mapping import StateMap
from exactmarkov.solve.questions.derived import Derived
from exactmarkov.teach.check import notation
from exactmarkov.teach.check.asked import Asked
from exactmarkov.teach.check.attempt import Attempt
from exactmarkov.teach.check.classifications import is_verdict
from exactmarkov.teach.check.comparison import Claim, Finding, Status, pinned
from exactmarkov.teach.check.equations import first_failure
from exactmarkov.teach.check.mistakes import decimal_places, recognised, rounded
from exactmarkov.teach.check.scope import Mismatch, Scope
from exactmarkov.teach.check.states import named_state
from exactmarkov.teach.check.verdict import Verdict, at_point

_DENIALS = {
    UndefinedError: r"(there is )?(none|no limit|no steady state)|undefined|(it )?does ?n.t exist",
    NotUniqueError: r"not unique|(there are )?several",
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


def judge(
    asked: Asked, answer: object, definitions: Mapping[Any, object], reveal: Callable[[], object]
) -> Verdict:
    """Set an answer against the library's own."""
    if isinstance(answer, str):
        answer, more = notation.definitions_apart(answer)
        definitions = {**definitions, **more}
    try:
        right, scope = asked.solved()
    except (UndefinedError, NotUniqueError) as obstacle:
        scope = asked.scope.defining(definitions)
        return _without_answer(Attempt(asked, answer, scope, None, obstacle), reveal)
    except ParameterDependentError as obstacle:
        if isinstance(asked.question, Derived):  # the question itself leaves a choice open
            raise
        if not _is_constant(answer):
            raise UndecidedError(f"the answer cannot be judged as a whole: {obstacle}") from None
        reason = Sentence("No one answer is right for all values of the parameters.")
        return Verdict(False, [reason], reveal, counterexample={})
    attempt = Attempt(asked, answer, scope.defining(definitions), right)
    try:
        if _denial(answer) and not isinstance(right, list | frozenset | sp.Set):
            raise Mismatch("There is exactly one, at least for some values of the parameters.")
        if _denial(answer) is NotUniqueError:
            raise Mismatch("There is exactly one answer.")
        failing = next((claim for claim in attempt.claims if claim.difference), None)
    except Mismatch as mismatch:
        point = next(points(scope.region), {})
        return Verdict(False, [Sentence(str(mismatch))], reveal, counterexample=point)
    if failing is not None:
        return _wrong(attempt, failing, reveal)
    for claim in attempt.claims:
        claim.require_decided()
    condition = _existence(attempt)
    proviso = [] if condition is S.true else [" wherever that exists, which is for ", condition]
    sentence = Sentence("It is equal to the exact answer", *proviso, ".")
    return Verdict(True, [sentence], reveal, condition=condition)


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
        places = decimal_places(claim, attempt)
        agreement = f" agrees to {places} {'place' if places == 1 else 'places'}; exactly "
        sentences = [Sentence(claim.subject, agreement, claim.right, ".")]
    else:
        sentences = [Sentence(mistake.hint)] if mistake else []
        sentences += _refutation(claim, claim.difference)
        if not claim.is_condition and attempt.table is not None:
            failure = first_failure(attempt.table, attempt.asked, point)
            sentences += [failure.sentence] if failure else []
    name, equation = mistake and mistake.name, failure and failure.equation
    return Verdict(False, sentences, reveal, name, point, equation, _existence(attempt))
