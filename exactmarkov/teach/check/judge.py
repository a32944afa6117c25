"""From an answer to its verdict."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

import sympy as sp
from sympy import S

from exactmarkov.algebra.regions.conditions import describe
from exactmarkov.algebra.regions.points import Point, points
from exactmarkov.errors import (
    InvalidModelError,
    NotUniqueError,
    ParameterDependentError,
    UndecidedError,
    UndefinedError,
)
from exactmarkov.results.mapping import StateMap
from exactmarkov.teach.check import notation
from exactmarkov.teach.check.attempt import Attempt
from exactmarkov.teach.check.classifications import is_verdict
from exactmarkov.teach.check.comparison import Claim, Status, pinned
from exactmarkov.teach.check.equations import first_failure
from exactmarkov.teach.check.mistakes import decimal_places, recognised
from exactmarkov.teach.check.question import Question
from exactmarkov.teach.check.scope import Mismatch, Scope
from exactmarkov.teach.check.tables import named_state
from exactmarkov.teach.check.verdict import Sentence, Verdict, at_point

_DENIALS = {
    UndefinedError: r"(there is )?(none|no limit|no steady state)|undefined|(it )?does ?n.t exist",
    NotUniqueError: r"not unique|(there are )?several",
}


def _denial(answer: Any) -> type[Exception] | None:
    """Return the obstacle that an answer such as "does not exist" names."""
    if answer is None:
        return UndefinedError
    words = answer.strip(" .").lower() if isinstance(answer, str) else ""
    return next((kind for kind, said in _DENIALS.items() if re.fullmatch(said, words)), None)


def _is_constant(answer: Any) -> bool:
    """Say whether an answer is plainly the same for all values of the parameters."""
    if isinstance(answer, str):
        return is_verdict(answer) or not re.search(r"[^\d\s,{}\[\]]", answer)
    if isinstance(answer, list | tuple | set | frozenset):
        return all(map(_is_constant, answer))
    return isinstance(answer, Integral)


def _require_readable(answer: Any, question: Question, scope: Scope) -> None:
    """Refuse what is no value of any kind, such as a denial in words that are not known."""
    if not isinstance(answer, str | list | tuple | dict) or is_verdict(answer):
        return
    states = question.states if isinstance(question.states, tuple) else ()
    letters = [*scope.state_letters(), *(scope.model.coordinates if scope.model else ())]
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


def judge(question: Question, answer: Any, definitions: Mapping[Any, object]) -> Verdict:
    """Set an answer against the library's own."""
    if isinstance(answer, str):
        answer, more = notation.definitions_apart(answer)
        definitions = {**definitions, **more}
    try:
        right, scope = question.solved()
    except (UndefinedError, NotUniqueError) as obstacle:
        scope = question.scope.defining(definitions)
        return _without_answer(Attempt(question, answer, scope, None, obstacle))
    except ParameterDependentError as obstacle:
        if question.name == "uniformized":
            raise
        if not _is_constant(answer):
            raise UndecidedError(f"the answer cannot be judged as a whole: {obstacle}") from None
        reason = "No one answer is right for all values of the parameters."
        return Verdict(False, [[reason]], question.result, counterexample={})
    attempt = Attempt(question, answer, scope.defining(definitions), right)
    try:
        if _denial(answer) and not isinstance(right, list | frozenset | sp.Set):
            raise Mismatch("There is exactly one, at least for some values of the parameters.")
        if _denial(answer) is NotUniqueError:
            raise Mismatch("There is exactly one answer.")
        failing = next((claim for claim in attempt.claims if claim.difference), None)
    except Mismatch as mismatch:
        point = next(points(scope.region), {})
        return Verdict(False, [[str(mismatch)]], question.result, counterexample=point)
    return _right(attempt) if failing is None else _wrong(attempt, failing)


def _without_answer(attempt: Attempt) -> Verdict:
    obstacle, solve = attempt.obstacle, attempt.question.result
    assert obstacle is not None
    unique = not isinstance(obstacle, NotUniqueError)
    opening = "The thing asked for does not exist: " if unique else "The answer is not unique: "
    sentences = [[opening + str(obstacle).rstrip(".") + "."]]
    condition = S.false if unique else S.true
    if (denial := _denial(attempt.answer)) and isinstance(obstacle, denial):
        return Verdict(True, sentences, solve, condition=condition)
    if not denial:
        _require_readable(attempt.answer, attempt.question, attempt.scope)
    mistake = None if denial else recognised(attempt)
    sentences += [[mistake.hint]] if mistake else []
    point = next(points(attempt.scope.region), {})
    return Verdict(False, sentences, solve, mistake and mistake.name, point, condition=condition)


def _existence(attempt: Attempt) -> Any:
    """Return the condition under which the thing asked for exists."""
    whole, region = attempt.question.scope.region, attempt.scope.region
    if isinstance(attempt.right, StateMap):
        return attempt.right.condition
    narrower = set(region.symbols) == set(whole.symbols) and region is not whole
    partial = [claim for claim in attempt.claims if claim.parts(Status.ABSENT)]
    present = (Status.EQUAL, Status.DIFFERENT, Status.OPEN)
    if attempt.question.part and not narrower and attempt.question.part != ["condition"]:
        outer = getattr(replace(attempt.question, part=[]).result(), "condition", S.true)
    else:
        outer = describe(region, whole) if narrower else S.true
    return sp.And(outer, *(claim.where(*present) for claim in partial))


def _right(attempt: Attempt) -> Verdict:
    for claim in attempt.claims:
        claim.require_decided()
    condition = _existence(attempt)
    proviso = [] if condition is S.true else [" wherever that exists, which is for ", condition]
    sentence = ["It is equal to the exact answer", *proviso, "."]
    return Verdict(True, [sentence], attempt.question.result, condition=condition)


def refutation(claim: Claim, point: Point) -> Iterator[Sentence]:
    """Say where a claim fails, without the right value."""
    found = claim.difference
    assert found is not None
    if claim.is_condition:
        said = "holds" if found.given else "does not hold"
        if claim.given.free_symbols or claim.right.free_symbols:
            yield [
                f"{claim.subject} is wrong",
                *at_point(point),
                f": there you say that it {said}.",
            ]
        else:
            yield [f"{claim.subject} is wrong."]
        return
    if claim.boundary:
        yield [f"{claim.subject} fails at ", claim.where(Status.DIFFERENT, Status.OPEN), " only."]
    elif any(not pinned(claim.region, part) for part in claim.parts(Status.EQUAL)):
        yield [f"{claim.subject} is right for ", claim.where(Status.EQUAL), ", but not throughout."]
    if found.given is S.NaN:
        yield [f"{claim.subject} has no value", *at_point(point), "."]
    else:
        yield [f"{claim.subject} is ", found.given, *at_point(point), ", which is not right."]


def _wrong(attempt: Attempt, claim: Claim) -> Verdict:
    assert claim.difference is not None
    point, mistake = claim.difference.point, recognised(attempt)
    failure = None
    if mistake and mistake.name == "rounded":
        places = decimal_places(claim, attempt)
        agreement = f" agrees to {places} place{'s' * (places != 1)}; exactly "
        sentences = [[claim.subject + agreement, claim.right, "."]]
    else:
        sentences = [[mistake.hint]] if mistake else []
        sentences += map(list, refutation(claim, point))
        if not claim.is_condition and attempt.table is not None:
            failure = first_failure(attempt.table, attempt.question, point)
            sentences += [list(failure.sentence)] if failure else []
    return Verdict(
        False,
        sentences,
        attempt.question.result,
        mistake and mistake.name,
        dict(point),
        failure and failure.equation,
        _existence(attempt),
    )
