"""A whole question: its means, each from its start, and the formula or the limit of those."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

import sympy as sp
from sympy import Expr, S, Symbol

from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.piecewise import agrees, answer
from exactmarkov.errors import NoClosedFormError, UndecidedError, UndefinedError
from exactmarkov.model.description import Description, StartLaw
from exactmarkov.model.events import general_place
from exactmarkov.model.finite import Finite
from exactmarkov.model.paths.sentence import Mean, PathSentence, WholeLaw
from exactmarkov.model.states import as_point
from exactmarkov.results.reasons import Reason
from exactmarkov.solve.general import GENERAL
from exactmarkov.solve.paths import reasons as why
from exactmarkov.solve.paths.conditioning import NullConditionError, conditional, put_in
from exactmarkov.solve.paths.laws import whole_law
from exactmarkov.solve.paths.limits import Tending, forgets_the_start, limit_of
from exactmarkov.solve.paths.starts import needs_a_start, pinned, refuse_time_to_the_start
from exactmarkov.solve.questions.paths import Ask, PathAnswer
from exactmarkov.solve.solver import Solution

#: The answer from one start, and the means in it.
Trial = Callable[[object, Region], list[Solution[Expr]]]
_TRIED = 60  # for giving up: the starts that are tried, to show that an answer needs none


def _started(
    model: Description, parts: sp.Tuple, own: Mean | WholeLaw, question: Ask
) -> tuple[sp.Tuple, StartLaw | None]:
    """Return some formulas, of which the last is the condition, with their start if any."""
    if (start := own.start or question.start) is None:
        parts, start = pinned(model, parts, question.region) or (parts, None)
    if (
        start is None
        and isinstance(model, Finite)
        and len(starts := model.annotations.starts) == 1
        and model.is_state(starts[0])
    ):
        start = {model.index[starts[0]]: S.One}
    if start is not None:
        refuse_time_to_the_start(model, own.targets, start)
    return parts, start


@GENERAL.answers(Ask)
def _ask(model: Description, question: Ask) -> Solution[PathAnswer]:
    sentence, region = question.text, question.region
    if isinstance(law := sentence.asked, WholeLaw):
        values = [value for each in law.components for value in each.values]
        parts, start = _started(model, sp.Tuple(*values, law.given), law, question)
        if sentence.means:
            raise NoClosedFormError(
                "there is no method for a law with a mean inside; put in its value"
            )
        if start is None and not (
            sentence.limit and forgets_the_start(model, parts, sentence.limit)
        ):
            raise needs_a_start(model)
        rest = iter(parts)
        components = tuple(
            x._replace(values=tuple(next(rest) for _ in x.values)) for x in law.components
        )
        return whole_law(model, WholeLaw(components, next(rest), start), sentence.limit, region)
    means = {}
    for symbol, mean in sentence.means.items():
        (*values, given), start = _started(
            model, sp.Tuple(*mean.values, mean.given), mean, question
        )
        means[symbol] = Mean(tuple(values), given, start)
    sentence = sentence._replace(means=means)
    if all(mean.start for mean in means.values()):
        return _evaluated(model, sentence, region)
    return _from_any_start(model, sentence, region)


def _evaluated(model: Description, sentence: PathSentence, region: Region) -> Solution[Expr]:
    if sentence.limit is not None:
        limit = Tending(sentence.asked, sentence.means, sentence.limit)
        return limit_of(model, limit, region, partial(_at_a_time, model, sentence))
    return _at_a_time(model, sentence, region)


def _at_a_time(model: Description, sentence: PathSentence, region: Region) -> Solution[Expr]:
    solved: dict[Symbol, Solution[Expr]] = {}
    for symbol, mean in sentence.means.items():
        inner = {
            x: solved[x].value
            for x in sp.Tuple(*mean.values, mean.given).free_symbols & solved.keys()
        }
        solved[symbol] = (
            _nested(model, mean, inner, region) if inner else conditional(model, mean, region)
        )
    value = put_in(sentence.asked, {symbol: x.value for symbol, x in solved.items()}, region)

    def reasons() -> Iterator[Reason]:
        for solution in solved.values():
            yield from solution.reasons()
        if sentence.asked not in solved:
            yield why.Combined(sentence.asked, sentence.means, None, None, value)

    return Solution(value, reasons)


def _nested(
    model: Description, mean: Mean, inner: Mapping[Symbol, Expr], region: Region
) -> Solution[Expr]:
    """Return a mean in which others stand as constants."""

    def compute(part: Region) -> Expr:
        known = {symbol: part.resolve(value) for symbol, value in inner.items()}
        if not all(value.is_finite is not False and value is not S.NaN for value in known.values()):
            raise UndefinedError("a mean inside another is infinite, or has no value")
        *values, given = sp.Tuple(*mean.values, mean.given).xreplace(known)
        return conditional(model, Mean(tuple(values), given, mean.start), part).value

    return Solution(answer(region, compute))


def _from_any_start(model: Description, sentence: PathSentence, region: Region) -> Solution[Expr]:
    """Answer a question without a start, if each of its means is the same from all."""
    loose = [symbol for symbol, mean in sentence.means.items() if mean.start is None]

    def from_place(place: object, part: Region) -> list[Solution[Expr]]:
        means = {x: m._replace(start=m.start or {place: S.One}) for x, m in sentence.means.items()}
        asked = [sentence._replace(means=means)]
        for symbol in (
            loose if sentence.asked not in loose or len(means[loose[0]].values) > 1 else ()
        ):
            for value in dict.fromkeys(means[symbol].values):  # a mixed start adds their spread
                own = means | {symbol: means[symbol]._replace(values=(value,))}
                asked.append(sentence._replace(asked=symbol, means=own))
        return [_evaluated(model, each, part) for each in asked]

    everything = sp.Tuple(
        *(x for mean in sentence.means.values() for x in (*mean.values, mean.given))
    )
    if (
        sentence.limit
        and isinstance(model, Finite)
        and forgets_the_start(model, everything, sentence.limit)
    ):
        return from_place(0, region)[0]
    with suppress(NoClosedFormError, UndecidedError):
        if isinstance(model, Finite):
            found = _same_from_each(model, from_place, region)
        else:
            found = _free_of_the_start(model, from_place, region)
        if found:
            return found
    raise needs_a_start(model)


def _same_from_each(model: Finite, from_place: Trial, region: Region) -> Solution[Expr] | None:
    first: list[Solution[Expr]] = []
    errors = []
    for place in range(len(model.states)) if len(model.states) <= _TRIED else ():
        try:
            found = from_place(place, region)
        except UndefinedError as error:
            errors.append(error)
            continue
        first = first or found
        if not all(agrees(a.value, b.value, region) for a, b in zip(first, found, strict=True)):
            return None
    if errors and not first:
        raise errors[0]
    is_alike = first and all(isinstance(error, NullConditionError) for error in errors)
    return first[0] if is_alike else None


def _free_of_the_start(
    model: Description, from_place: Trial, region: Region
) -> Solution[Expr] | None:
    place, states = general_place(model, region)
    found = from_place(place, states)
    if any(x.value.has(*as_point(place)) for x in found):
        return None

    def reasons() -> list[Reason]:
        """Only the way to a limit that forgets the start can be told without one."""
        steps = list(found[0].reasons())
        last = steps.pop() if steps else None
        if not (isinstance(last, why.Combined) and last.route is why.Route.MOMENTS):
            return []
        means = {
            x: mean._replace(start=None) if place in (mean.start or {}) else mean
            for x, mean in last.means.items()
        }
        return [*steps, replace(last, means=means)]

    return Solution(found[0].value, reasons)
