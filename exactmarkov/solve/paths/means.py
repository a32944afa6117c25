"""The mean of a formula along the path: its terms are weighed on a product, or found in pieces."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.spelling.piecewise import in_cases, simplified
from exactmarkov.errors import NoClosedFormError, UndefinedError
from exactmarkov.model.description import Description, StartLaw
from exactmarkov.model.finite import Finite
from exactmarkov.model.paths.automaton import Automaton, Combination
from exactmarkov.model.paths.sentence import Mean
from exactmarkov.model.paths.times import Deadline
from exactmarkov.model.paths.variables import (
    Outcome,
    Value,
    is_indicator,
    parts_in,
    quantities,
    variables_in,
)
from exactmarkov.model.rules import InfiniteFanError
from exactmarkov.results.reasons import Reason
from exactmarkov.solve.engine import ask
from exactmarkov.solve.paths import thresholds
from exactmarkov.solve.paths.derivations import on_product
from exactmarkov.solve.paths.explosion import refuse_past_explosion
from exactmarkov.solve.paths.infinities import infinity
from exactmarkov.solve.paths.named import NAMED
from exactmarkov.solve.paths.pieces.timed import Pieces
from exactmarkov.solve.paths.product import EndlessProductError, Node, layers_of
from exactmarkov.solve.paths.reasons import InPieces, Solved
from exactmarkov.solve.paths.stages import restarted, stages_of
from exactmarkov.solve.paths.weighing import Weighing
from exactmarkov.solve.questions.paths import Late, Outcomes, PathMean
from exactmarkov.solve.sets import Drawn, listed_start
from exactmarkov.solve.solver import Solution, Solver, described_as

ON_PRODUCT = Solver("a product with an automaton", described_as(Description))  # type: ignore[type-abstract]
IN_PIECES: Solver[Description] = Solver(
    "the pieces of a path",
    lambda m: m if isinstance(m, Description) and not isinstance(m, Finite) else None,
)
SOLVERS = [NAMED, ON_PRODUCT, IN_PIECES]
_FEW_STEPS = 4  # for speed
_Method = Callable[[Automaton, Combination, StartLaw], Expr]


def _mean(model: Description, question: PathMean, method: _Method) -> Expr:
    """Apply a method on each case, to the terms that need no transform inverted."""

    def of(value: Expr, region: Region) -> Expr:
        return ask(model, replace(question, value=value, region=region, late=None))

    def compute(region: Region) -> Expr | UndefinedError:
        automaton = Automaton(model, region)
        terms = thresholds.with_deadlines(automaton, automaton.terms(question.value))
        apart = {term: x for term, x in terms.items() if thresholds.to_invert(automaton, term)}
        plain = {term: x for term, x in terms.items() if term not in apart}
        try:
            refuse_past_explosion(model, question.value, region)
            start = listed_start(model, question.start, region)
            parts = [x * thresholds.by_inversion(automaton, term, of) for term, x in apart.items()]
            parts += [method(automaton, plain, start)] if plain else []
        except UndefinedError as error:
            return error
        total = sp.Add(*parts)
        return simplified(total, region) if len(parts) > 1 else total

    return in_cases(question.region, question.region.cases(compute))


def _weighed(
    automaton: Automaton, terms: Combination, start: StartLaw, late: Late | None
) -> dict[Node, Expr]:
    """Return the weight of each finite end; if an infinite one has any, that of 1 is ±∞."""
    model, region = automaton.model, automaton.region
    if any(isinstance(place, Drawn) for place in start):
        raise EndlessProductError
    layers = layers_of(automaton, terms, start)
    weighing = Weighing(model, layers, region)
    weights = weighing.weights(late)
    endless = [(term, place) for term, place in weights if place is None and variables_in(term)]
    if endless and late:
        raise NoClosedFormError("this mean may be infinite")
    sizes = (
        weights
        if weighing.is_positive or not endless
        else Weighing(model, layers, region, True).weights()
    )

    def signs(end: Node) -> Iterator[tuple[Expr, int]]:
        for sign in (1, -1):
            if not region.vanishes(sizes[end] + sign * weights[end]):
                yield end[0], sign

    if reached := [pair for end in endless for pair in signs(end)]:
        return {(S.One, None): infinity(reached)}
    return {end: weight for end, weight in weights.items() if end not in endless}


def _has_many_cases(model: Description, question: PathMean) -> bool:
    """Say whether a moment is many steps away, each of which has cases for a symbolic state."""
    if isinstance(model, Finite) or not question.region.integers:
        return False
    is_moment = not any(map(is_indicator, sp.Mul.make_args(question.value)))
    times = (deadline.at for deadline in parts_in(question.value) if isinstance(deadline, Deadline))
    is_far = any(time.is_Integer and time > _FEW_STEPS for time in times)
    return is_far and is_moment and _is_at_one_time(question.value)


@ON_PRODUCT.answers(PathMean)
def _on_product(model: Description, question: PathMean) -> Solution[Expr] | None:
    def method(automaton: Automaton, terms: Combination, start: StartLaw) -> Expr:
        region, weights = automaton.region, _weighed(automaton, terms, start, question.late)
        total = weights.pop((S.One, None), S.Zero)
        for (term, place), weight in weights.items():  # by the strong Markov property
            total += weight * ask(model, PathMean(region, restarted(term, True), {place: S.One}))
        return simplified(total, region) if weights else total

    if _has_many_cases(model, question):
        return None
    try:
        value = _mean(model, question, method)
    except (EndlessProductError, InfiniteFanError):
        return None
    return Solution(value, partial(on_product, model, question, value))


@ON_PRODUCT.answers(Outcomes)
def _outcomes(model: Description, question: Outcomes) -> dict[tuple[Expr, ...], Expr]:
    def compute(region: Region) -> dict[tuple[Expr, ...], Expr]:
        automaton = Automaton(model, region)
        terms = thresholds.plain_terms(automaton, Outcome(*question.values) * question.event)
        if terms is None:
            raise NoClosedFormError("there is no method for this law as a whole")
        weights = _weighed(automaton, terms, listed_start(model, question.start, region), None)
        if not all(isinstance(term, Outcome) for term, _ in weights):
            raise NoClosedFormError("there is no method for this law as a whole")
        return {term.args: weight for (term, _), weight in weights.items() if weight != 0}

    cases = question.region.cases(compute)
    return {
        values: in_cases(
            question.region, [Case(r, found.get(values, S.Zero)) for r, found in cases]
        )
        for values in dict.fromkeys(values for _, found in cases for values in found)
    }


@IN_PIECES.answers(PathMean)
def _in_pieces(model: Description, question: PathMean) -> Solution[Expr] | None:
    def method(automaton: Automaton, terms: Combination, start: StartLaw) -> Expr:
        pieces = Pieces(model, automaton.region, stages_of(model, terms, automaton.region))
        mean = simplified(pieces.from_start(terms, start), automaton.region)
        found.append(pieces)
        return mean

    def reasons() -> Iterator[Reason]:
        general = min(found, key=lambda pieces: len(pieces.region.solved), default=None)
        moments = general.moments if general else []
        for each in moments:
            yield from each()
        is_whole = len(moments) == 1 and _is_at_one_time(question.value)
        yield (Solved if is_whole else InPieces)(
            Mean((question.value,), S.One, question.start), value
        )

    if question.late:
        return None
    found: list[Pieces] = []
    value = _mean(model, question, method)
    return Solution(value, reasons)


def _is_at_one_time(formula: Expr) -> bool:
    """Say whether a formula is a function of the state at one time."""
    parts = list(quantities(formula))
    return (
        all(isinstance(x, Value) for x in parts)
        and len({x.time for x in parts if isinstance(x, Value)}) == 1
    )
