"""A user's values, put into the equations that define the answer."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from itertools import product
from typing import NamedTuple

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import label, latex_label
from exactmarkov.algebra.regions.conditions import as_condition
from exactmarkov.algebra.regions.points import ExactPoint, contains, differ, put, value_at
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.signs import NEGATIVE
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.document.equations import Equation, Math, equal, letter, plus, times
from exactmarkov.document.sentence import Sentence
from exactmarkov.errors import MarkovError, NoClosedFormError, UnknownStateError
from exactmarkov.model.description import Description
from exactmarkov.model.states import Place
from exactmarkov.results.distribution import Distribution
from exactmarkov.series import accumulate
from exactmarkov.series.pieces import sequence
from exactmarkov.series.terms import ratio, unbound
from exactmarkov.solve import relations
from exactmarkov.solve.equations import Balance, Equations, FirstStep, Forward
from exactmarkov.solve.relations import Relation
from exactmarkov.teach.check.asked import Asked
from exactmarkov.teach.check.comparison import Claim
from exactmarkov.teach.check.scope import Mismatch
from exactmarkov.teach.check.states import States, as_state, coordinates
from exactmarkov.teach.check.tables import AnswerTable
from exactmarkov.teach.check.verdict import FailedEquation, at_point

#: What ends the search for an equation or a mistake; the verdict itself stands without them.
OUT_OF_REACH = (MarkovError, Mismatch, NotImplementedError, TypeError, ZeroDivisionError)
_SEARCHED = 30  # giving up: states of a countable model, in the search for an equation to show


class _Row(NamedTuple):
    """The equation of one state, and what it is called."""

    name: str
    relation: Relation
    model: Description

    def sides(self, x: Callable[[Hashable], Expr]) -> tuple[Expr, Expr]:
        """Put values by state into the two sides."""
        place, factor, constant, terms = self.relation
        left = S.Zero if factor == 0 else factor * x(self.model.state(place))
        return left, sp.Add(constant, *(c * x(self.model.state(end)) for c, end in terms))

    def written(self, name: str) -> Equation:
        """Write the equation, with a name for the unknown function."""

        def unknown(place: Place) -> Math:
            arguments = coordinates(self.model.state(place))
            state = Math(", ".join(map(label, arguments)), ", ".join(map(latex_label, arguments)))
            return letter(name).of(state, sp.Dummy())

        place, factor, constant, terms = self.relation
        right = [times(c, unknown(end)) for c, end in terms]
        return equal(times(factor, unknown(place)), plus([constant, *right] if constant else right))


def _first_step(model: Description, problem: FirstStep, place: Place, region: Region) -> _Row:
    for end, value in problem.boundary.items():
        if model.same(place, end, region):
            return _Row("boundary", Relation(place, S.One, value, []), model)
    step = relations.first_step(model, place, problem.reward.at(place), region)
    if problem.discount != 0 and step.factor == 0:  # a process stays here for ever
        step = step._replace(factor=problem.discount)
    elif problem.discount != 0:
        rate = S.One if model.discrete else model.outflow(place, region)
        factor = rate / (rate + problem.discount)  # the mean discount over one step or stay
        terms = [(tidy(factor * c, region), end) for c, end in step.terms]
        step = Relation(place, S.One, tidy(factor * step.constant, region), terms)
    return _Row("first-step", step, model)


def _rows(
    model: Description, equations: Equations, state: Hashable, region: Region
) -> list[Case[_Row]]:
    """Return a state's first-step equation, or else its balance equation, case by case."""
    place, region = model.locate(state, region)

    def row(part: Region) -> _Row:
        here = model.reduced(place, part)
        if isinstance(equations, FirstStep):
            return _first_step(model, equations, here, part)
        return _Row("balance", relations.balance(model, here, part), model)

    return region.cases(row)


def solves(table: AnswerTable, model: Description | None, equations: Equations | None) -> bool:
    """Say whether a table is proved to solve some equations, special parameters aside."""
    if model is None or equations is None:
        return False
    rows = (case for each in table.cover for case in _rows(model, equations, *each))
    found = (Claim(*row.sides(table), part) for part, row in rows)
    return all(claim.mostly or (claim.proved and claim.region.solved) for claim in found)


class Failure(NamedTuple):
    """An equation that fails, and how to say so."""

    equation: FailedEquation
    sentence: Sentence


def _failure(equation: FailedEquation, point: ExactPoint, *what: object) -> Iterator[Failure]:
    """Yield an equation as a failure, if its two sides are certain to differ at a point."""
    left, right = (value_at(side, point) for side in (equation.left, equation.right))
    if S.NaN not in (left, right) and differ(left, right):
        ending = " fails", *at_point(point), ": the left side is ", left, " and the right ", right
        yield Failure(equation._replace(left=left, right=right), Sentence(*what, *ending, "."))


def _at_states(
    table: AnswerTable, equations: Equations, states: list[Hashable], point: ExactPoint
) -> Iterator[Failure]:
    """Test the balance or first-step equation of each state."""
    result, scope = table.states.result, table.states.scope

    def located(state: Hashable) -> Hashable:
        parts = [put(x, point) if isinstance(x, Expr) else x for x in coordinates(state)]
        return state if table.states.is_finite else as_state(parts)

    for state in states:
        rows = []
        with suppress(UnknownStateError, NoClosedFormError, NotImplementedError):
            rows = _rows(scope.space, equations, state, scope.region)
        for row in (row for part, row in rows if contains(part, point)):
            sides = [value_at(x, point) for x in row.sides(lambda s: table(located(s)))]
            true = (value_at(x, point) for x in row.sides(lambda s: result[located(s)]))
            if differ(*sides) and not differ(*true):  # else the equation defines nothing here
                what = f"The {row.name} equation of state {label(state)}, "
                equation = FailedEquation(row.name, state, *sides)
                yield from _failure(equation, point, what, row.written(result.name), ",")


def _in_time(
    table: AnswerTable, equations: Forward, states: list[Hashable], point: ExactPoint
) -> Iterator[Failure]:
    """Test the start, and then the forward equation at each time up to the point's."""
    time, model = equations.time, table.states.scope.space
    states = [state for state in states if contains(table.states.region_of(state), point)]
    initial = {model.state(place): weight for place, weight in equations.start.items()}
    for state in states:
        equation = FailedEquation("initial", state, table(state), initial.get(state, S.Zero))
        what = f"The initial condition of state {label(state)}"
        yield from _failure(equation, point | {time: S.Zero}, what)
    moments = map(sp.Integer, range(int(point[time]))) if model.discrete else [point[time]]
    for now, state in product(moments, states):
        here = point | {time: now}
        for part, row in _rows(model, equations, state, table.states.scope.region):
            out, into = row.sides(table)
            if model.discrete:
                equation = FailedEquation("forward", state, put(out, {time: time + 1}), into)
            else:
                equation = FailedEquation("forward", state, table(state).diff(time), into - out)
            if contains(part, here):
                yield from _failure(equation, here, f"The forward equation of state {label(state)}")


def _total(table: AnswerTable, point: ExactPoint) -> Expr:
    """Add a table's values at a point; NaN if there is no method."""
    states = table.states
    if states.listed is not None and (states.is_finite or not table.rules):
        return sp.Add(*(value_at(table(s), point) for s in {*states.listed, *table.fixed}))
    total, empty = S.Zero, Region()
    for state, region in table.cover:
        letters = [x for x in states.letters if x in coordinates(state)]
        is_plain = len(letters) == 1 and region.clauses == states.scope.region.clauses
        if not is_plain or region.meet(letters[0], NEGATIVE):
            return S.NaN
        inside = as_condition([tuple(f for f in region.facts if f[0].has(*letters))], region)
        term = sp.Piecewise((put(table(state), point), put(inside, point)), (0, True))
        terms = sequence(term.xreplace({letters[0]: K}), S.Zero, S.Infinity, empty)
        total += accumulate.total(terms, empty)
    # For speed: the digits of a series such as Σ j^j·x^j/j! are not worth a hint.
    ratios = (ratio(unbound(node)[0], empty) for node in total.atoms(sp.Sum))
    return total if all(x.is_rational_function(K) for x in ratios) else S.NaN


def _suspects(states: States, point: ExactPoint) -> list[Hashable]:
    """Return the first states, and those around the one at which the answer is refuted."""
    if states.is_finite:
        return list(states.listed or ())
    refuted = [point[x] for x in states.letters if x in point]
    around = [x + step for x in refuted for step in (-1, 0, 1) if len(refuted) == 1]
    return [*states.first(_SEARCHED), *(state for state in around if state >= _SEARCHED)]


def first_failure(table: AnswerTable, asked: Asked, refuted: ExactPoint) -> Failure | None:
    """Return the first defining equation that a table fails at a point, if one is known."""

    def failures(equations: Equations | None) -> Iterator[Failure]:
        states = _suspects(table.states, refuted)
        point = {symbol: refuted[symbol] for symbol in table.states.scope.region.symbols}
        if isinstance(equations, Balance | FirstStep):
            yield from _at_states(table, equations, states, point)
        if isinstance(equations, Forward) and equations.time.is_Symbol:
            yield from _in_time(table, equations, states, point)
        if isinstance(result := table.states.result, Distribution):
            equation = FailedEquation("normalisation", None, _total(table, point), S.One)
            yield from _failure(equation, point, f"The equation Σ {result.name} = 1")

    with suppress(*OUT_OF_REACH):
        return next(failures(asked.equations), None)
    return None
