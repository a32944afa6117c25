"""The steps by which a law at a time is derived, and that law where few states bear on it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import sympy as sp
from sympy import Expr, ImmutableMatrix, S
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra import names
from exactmarkov.algebra.field import cancel
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.signs import NONNEGATIVE
from exactmarkov.algebra.spelling.piecewise import answer, piecewise, simplified
from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.description import Description, StartLaw
from exactmarkov.model.explore import ceiling, explore
from exactmarkov.model.functions import StateFunction
from exactmarkov.model.states import Place
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.listed import Listed
from exactmarkov.results.on_demand import Source
from exactmarkov.results.reasons import Reason
from exactmarkov.solve.classes.reasons import Example
from exactmarkov.solve.engine import ask, solve
from exactmarkov.solve.equations import Forward
from exactmarkov.solve.general import GENERAL
from exactmarkov.solve.obstacles import no_method
from exactmarkov.solve.passages.starts import mean_over
from exactmarkov.solve.questions.evolution import LawAt, Probability
from exactmarkov.solve.questions.moments import MeanAt
from exactmarkov.solve.solver import Solution
from exactmarkov.solve.window import WINDOW, bearing, window, windows

#: One probability, the row of a law, or the matrix of all.
Probabilities: TypeAlias = Expr | ImmutableMatrix


class Kolmogorov(Reason):
    """What is asked is a part of Pⁿ or e^{Qt}; `matrix` is P or Q, if it is small."""

    asked: Forward
    matrix: ImmutableMatrix | None


class Squares(Reason):
    """The powers P, P², P⁴ of a matrix, by exponent."""

    powers: Mapping[int, ImmutableMatrix]


class Steps(Reason):
    """The laws after 0, 1, … steps; if only one state is asked, all but the last."""

    asked: Forward
    matrix: ImmutableMatrix
    laws: Sequence[ImmutableMatrix]
    answer: Probabilities


class Spectral(Reason):
    """The answer at the general time of `asked` is a combination of the eigenvalues' modes."""

    asked: Forward
    matrix: ImmutableMatrix | None
    eigenvalues: Mapping[Expr, int]  # empty if they have no formula
    general: Probabilities
    region: Region


class InTheEnd(Reason):
    """The answer for a finite model."""

    asked: Forward
    answer: Probabilities


class FewStates(Reason):
    """The answer, which is that of a finite model."""

    asked: Forward
    answer: Expr | Distribution


class Generating(Reason):
    """The forward equations, which the generating function of the law at a general time solves."""

    asked: Forward
    case: Boolean  # of the parameters, for which the equations are written
    equations: Sequence[Example]
    law: Distribution


class InParticular(Reason):
    """The value of a general formula at the time and the state that are asked."""

    asked: Forward
    answer: Expr


@dataclass(frozen=True)
class LawInTime(Source):
    """The law of the state at a time. A mean under it is left to the moment equations."""

    model: Description
    start: StartLaw
    time: Expr

    def total(self, function: StateFunction, region: Region) -> Expr:
        """Return the mean of a function."""

        def mean(place: Place, part: Region) -> Expr:
            return ask(self.model, MeanAt(part, function.rest, self.time, place))

        return answer(region, partial(mean_over, self.start, mean))


def general_time(model: Description, time: Expr, region: Region) -> tuple[Expr, Region]:
    """Return the time if it is a symbol, and else a new one."""
    letters = "nm" if model.discrete else "ts"
    symbol = time if time.is_Symbol else names.unused(letters, region.symbols)
    return symbol, region.declare([symbol], NONNEGATIVE, integer=model.discrete)


def after_steps(model: Description, steps: int, law: StartLaw, region: Region) -> StartLaw:
    """Follow every path of a chain for some steps, from places that may be symbols."""
    for _ in range(steps):
        following: StartLaw = {}
        for place, chance in law.items():
            here = model.reduced(place, region)
            weights = model.moves(here, region)
            for end, weight in (weights | {here: 1 - sum(weights.values())}).items():
                following[end] = following.get(end, S.Zero) + chance * weight
        tidied = {place: cancel(chance, region) for place, chance in following.items()}
        law = {place: chance for place, chance in tidied.items() if chance != 0}
    return law


def steps_in(model: Description, time: Expr) -> int | None:
    """Return the most moves that there can be by a time, if that is a number."""
    return int(time) if time == 0 or (model.discrete and time.is_Integer) else None


def among_few_states(
    model: Description, question: LawAt | Probability, answer: Expr | Distribution
) -> Solution[Expr | Distribution]:
    """Return an answer on which only finitely many states bear."""
    return Solution(answer, lambda: [FewStates(question.equations(model), answer)])


def _only_moments(model: Description, what: str) -> NoClosedFormError:
    state = "X" if len(model.variables) == 1 else text(model.variables[0])
    example = f"E[{state}_n]" if model.discrete else f"E[{state}(t)]"
    return NoClosedFormError(
        f"{no_method(what)}. Its moments may still have formulas: try ask({example!r}, start)"
    )


@WINDOW.answers(LawAt)
def _law(model: Description, question: LawAt) -> Solution[Distribution]:
    region, steps = question.region, steps_in(model, question.at)
    if not all(map(model.is_concrete, question.start)):
        raise _only_moments(model, "the distribution from a symbolic start")
    places = bearing(model, question.start, region, steps=steps)
    has_sizes = steps is None and region.integers - question.at.free_symbols
    if places is None or (has_sizes and len(windows(model, places, region)) > 1):
        raise _only_moments(model, "the distribution at a general time")
    finite = window(model, places, region)
    start = {places.index(place): weight for place, weight in question.start.items()}
    law = ask(finite, LawAt(region, question.at, start))
    reached = {s: simplified(p, region) if p.has(sp.Piecewise) else p for s, p in law.items()}
    reached = {state: p for state, p in reached.items() if p != 0}
    entries = Listed(tuple(reached), tuple(reached.values()), region, model.coordinates, model)
    return among_few_states(model, question, Distribution(entries, region, model.law_name))


@WINDOW.answers(Probability)
def _under_a_ceiling(model: Description, question: Probability) -> Solution[Expr] | None:
    """Where no path comes down from some state, those above it do not bear on one below."""
    region, end = question.region, question.end
    if not (stops := ceiling(model, [end, *question.start])):
        return None
    places = sorted({end, *explore(model, question.start, region, stops)})
    start = {places.index(place): weight for place, weight in question.start.items()}
    cases = [
        Case(part, ask(finite, Probability(part, start, places.index(end), question.at)))
        for part, finite in windows(model, places, region)
    ]
    return among_few_states(model, question, piecewise(region, cases))


@GENERAL.answers(Probability)
def entry_of_the_law(model: Description, question: Probability) -> Solution[Expr]:
    """Read one probability from the whole law."""
    whole = solve(model, LawAt(question.region, question.at, question.start))
    answer, asked = whole.value[model.state(question.end)], question.equations(model)

    def reasons() -> Iterator[Reason]:
        for reason in whole.reasons():
            if isinstance(reason, FewStates):
                yield FewStates(asked, answer)
                return
            if not isinstance(reason, InParticular):
                yield reason
        yield InParticular(asked, answer)

    return Solution(answer, reasons)
