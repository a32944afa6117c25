"""A user's values, put into the equations that define the answer."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import sympy as sp
from sympy import Expr, S, Symbol

from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import label
from exactmarkov.algebra.regions.conditions import as_condition
from exactmarkov.algebra.regions.points import Point, contains, differ, put, value_at
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.signs import NEGATIVE
from exactmarkov.errors import MarkovError, NoClosedFormError, UnknownStateError
from exactmarkov.model.description import Description, Place
from exactmarkov.results.distribution import Distribution
from exactmarkov.series import accumulate
from exactmarkov.series.pieces import sequence
from exactmarkov.solve import relations
from exactmarkov.solve.relations import Relation
from exactmarkov.syntax.reader import Reader
from exactmarkov.teach.check.comparison import Claim
from exactmarkov.teach.check.question import Question
from exactmarkov.teach.check.scope import Mismatch
from exactmarkov.teach.check.tables import Table, coordinates
from exactmarkov.teach.check.verdict import Equation, Sentence, at_point

#: The name of a state's equation, and the equation.
System = Callable[[Place, Region], tuple[str, Relation]]
BALANCED = ("stationary", "invariant_measure", "limit", "time_average")
#: What ends the search for an equation or a mistake; the verdict itself stands without them.
OUT_OF_REACH = (MarkovError, Mismatch, NotImplementedError, TypeError, ZeroDivisionError)
_SEARCHED = 30  # states of a countable model, in the search for an equation to show


def balance(model: Description) -> System:
    """Return πP = π, or pQ = 0."""
    return lambda place, region: ("balance", relations.balance(model, place, region))


def harmonic(model: Description) -> System:
    """Return Px = x, or Qx = 0."""
    return lambda place, region: ("first-step", relations.first_step(model, place, S.Zero, region))


def _reward(question: Question, model: Description, place: Place, region: Region) -> Expr:
    if "reward" not in question.arguments:
        return sp.Integer(question.name != "hitting_probability")
    return model.function(question.arguments["reward"], region)[0].at(place)


def _first_step(question: Question, model: Description) -> System:
    ends = [(state, int(question.name == "hitting_probability")) for state in question.targets]
    if question.name == "hitting_probability":
        ends += [(state, 0) for state in question.named_states("avoid")]
    if question.name == "mean_absorption_time":
        finite = isinstance(model.labels, tuple)
        closed = (
            question.front.recurrent_classes() if finite else [question.front.absorbing_states()]
        )
        ends += [(state, 0) for states in closed for state in states]
    places = [(model.locate(state, question.scope.region)[0], value) for state, value in ends]

    def system(place: Place, region: Region) -> tuple[str, Relation]:
        for end, value in places:
            if model.same(place, end, region):
                return "boundary", Relation(place, S.One, sp.Integer(value), [])
        reward = _reward(question, model, place, region)
        if "discount" not in question.arguments:
            return "first-step", relations.first_step(model, place, reward, region)
        rate = Reader(region.symbols).formula(question.arguments["discount"])
        step = relations.first_step(model, place, reward, region)
        if model.discrete:
            return "first-step", step._replace(terms=[(rate * c, end) for c, end in step.terms])
        outflow = sp.Add(*model.moves(place, region).values())
        return "first-step", step._replace(factor=1 + rate / outflow if outflow != 0 else rate)

    return system


def defining(question: Question) -> System | None:
    """Return the equations that the answer to a question solves, if they are known."""
    model, arguments = question.base.model, question.arguments
    if model is None or question.part:
        return None
    if question.name in BALANCED:
        return balance(model)
    times = ("mean_hitting_time", "mean_absorption_time", "total_reward", "discounted_reward")
    plain = not arguments.get("conditional") and arguments.get("avoid") is None
    if question.name == "hitting_probability" or (question.name in times and plain):
        return _first_step(question, model)
    return None


def _at_state(
    system: System, model: Description, state: Any, region: Region
) -> list[Case[tuple[str, Relation]]]:
    place, region = model.locate(state, region)
    return region.cases(lambda part: system(model.reduced(place, part), part))


def _sides(relation: Relation, model: Description, x: Callable[[Any], Expr]) -> tuple[Expr, Expr]:
    terms = (weight * x(model.state(end)) for weight, end in relation.terms)
    left = S.Zero if relation.factor == 0 else relation.factor * x(model.state(relation.place))
    return left, sp.Add(relation.constant, *terms)


def solves(table: Table, system: System | None) -> bool:
    """Say whether a table is proved to solve some equations, special parameters aside."""
    model = table.layout.scope.model
    if system is None or model is None:
        return False
    for state, region in table.states:
        for part, (_, relation) in _at_state(system, model, state, region):
            claim = Claim(*_sides(relation, model, table), part)
            if not claim.mostly and not (claim.proved and part.solved):
                return False
    return True


class Failure(NamedTuple):
    """An equation that fails, and how to say so."""

    equation: Equation
    sentence: Sentence


def _written(relation: Relation, model: Description, name: str) -> Sentence:
    def term(weight: Expr, place: Place) -> Sentence:
        unknown = f"{name}({', '.join(map(label, coordinates(model.state(place))))})"
        bare = weight.is_Atom and (weight.is_Integer or not weight.is_number)
        return (
            [unknown]
            if weight == 1
            else [weight, "·" + unknown]
            if bare
            else ["(", weight, ")·" + unknown]
        )

    terms = [[relation.constant]] * (relation.constant != 0 or not relation.terms)
    right = [x for t in (*terms, *(term(*pair) for pair in relation.terms)) for x in (" + ", *t)]
    return [*term(relation.factor, relation.place), " = ", *right[1:]]


def _failure(name: str, state: Any, what: Sentence, sides: Any, point: Point) -> Iterator[Failure]:
    left, right = sides
    if S.NaN not in sides and differ(left, right):
        ending = [" fails", *at_point(point), ": the left side is ", left, " and the right ", right]
        yield Failure(Equation(name, state, left, right), [*what, *ending, "."])


def _failures(table: Table, question: Question, point: Point) -> Iterator[Failure]:
    layout, model = table.layout, question.base.model
    region, result = layout.scope.region, layout.result
    suspects = [value_at(x, point) for x in layout.letters if x in point]
    point = {symbol: point[symbol] for symbol in region.symbols}
    states = layout.listed if layout.is_finite else layout.first(_SEARCHED)
    if len(suspects) == 1 and not layout.is_finite:
        states = [*(states or ()), *(s for n in (-1, 0, 1) if (s := suspects[0] + n) >= _SEARCHED)]

    def located(state: Any) -> Any:
        parts = [put(x, point) if isinstance(x, Expr) else x for x in coordinates(state)]
        return state if layout.is_finite else tuple(parts) if parts[1:] else parts[0]

    def true(state: Any) -> Expr:
        return value_at(result[located(state)], point)

    def value(state: Any) -> Expr:
        state = located(state)
        understood = not table.rules and state not in table.fixed and state in question.targets
        return true(state) if understood else value_at(table(state), point)

    system = defining(question)
    time = Reader(region.symbols).formula(question.arguments.get("at", 0))
    if question.name == "distribution" and model and time.is_Symbol and not question.part:
        yield from _evolution(table, question, model, time, states or [], point)
    for state in (states or ()) if system and model else ():
        assert system is not None and model is not None
        try:
            cases = _at_state(system, model, state, region)
        except (UnknownStateError, NoClosedFormError, NotImplementedError):
            continue
        for name, relation in (found for part, found in cases if contains(part, point)):
            what = [f"The {name} equation of state {label(state)}, "]
            what += [*_written(relation, model, result.name), ","]
            sides = [value_at(side, point) for side in _sides(relation, model, value)]
            for failure in _failure(name, state, what, sides, point):
                if not differ(*(value_at(side, point) for side in _sides(relation, model, true))):
                    yield failure  # an equation that the right answer fails too defines nothing
    if isinstance(result, Distribution) and question.name in (*BALANCED, "distribution"):
        total = _total(table, point)
        what = [f"The equation Σ {result.name} = 1"]
        yield from _failure("normalisation", None, what, [total, S.One], point)


def _evolution(
    table: Table, question: Question, model: Description, time: Symbol, states: Any, point: Point
) -> Iterator[Failure]:
    """Test the start, and then the forward equation at each time up to the point's."""
    region = table.layout.scope.region
    start = model.start(question.arguments["start"], region).weights
    states = [state for state in states if contains(table.layout.region_of(state), point)]
    initial = {model.state(place): weight for place, weight in start.items()}
    for state in states:
        zero = point | {time: S.Zero}
        sides = [value_at(x, zero) for x in (table(state), initial.get(state, S.Zero))]
        what = [f"The initial condition of state {label(state)}"]
        yield from _failure("initial", state, what, sides, zero)
    for now in map(sp.Integer, range(int(point[time]))) if model.discrete else [point[time]]:
        here = point | {time: now}
        for state in states:
            for part, (_, relation) in _at_state(balance(model), model, state, region):
                if not contains(part, here):
                    continue
                out, into = _sides(relation, model, table)
                later = put(out, {time: time + 1}) if model.discrete else table(state).diff(time)
                sides = [value_at(x, here) for x in (later, into if model.discrete else into - out)]
                what = [f"The forward equation of state {label(state)}"]
                yield from _failure("forward", state, what, sides, here)


def _total(table: Table, point: Point) -> Expr:
    """Add a table's values at a point; NaN if there is no method."""
    layout = table.layout
    if layout.listed is not None and (layout.is_finite or not table.rules):
        return sp.Add(*(value_at(table(s), point) for s in {*layout.listed, *table.fixed}))
    total, empty = S.Zero, Region()
    for state, region in table.states:
        letters = [x for x in layout.letters if sp.Tuple(*coordinates(state)).has(x)]
        if len(letters) != 1:
            return S.NaN
        own = [f for f in region.facts if f[0].has(*letters)]
        inside = put(as_condition([tuple(own)], region), point)
        if region.meet(letters[0], NEGATIVE) or region.clauses != layout.scope.region.clauses:
            return S.NaN
        term = sp.Piecewise((put(table(state), point), inside), (0, True)).xreplace({letters[0]: K})
        total += accumulate.total(sequence(term, S.Zero, S.Infinity, empty), empty)
    return total


def first_failure(table: Table, question: Question, point: Point) -> Failure | None:
    """Return the first defining equation that a table fails at a point, if one is known."""
    try:
        return next(_failures(table, question, point), None)
    except OUT_OF_REACH:
        return None
