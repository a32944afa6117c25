"""Each kind of defining equations, put to the test at a few states of a specimen.

A test names a fault only if it has proved one: a ball that holds 0 counts as 0, and a sum that was
cut short gives only an inequality.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress

from flint import acb, arb_mat, fmpq

from exactmarkov.algebra.certified.balls import ImpreciseError, Value
from exactmarkov.errors import MarkovError
from exactmarkov.model.description import StartLaw
from exactmarkov.model.rules import Point
from exactmarkov.results.samples import number_at
from exactmarkov.solve.equations import FirstStep, Forward
from exactmarkov.solve.gate.specimen import Specimen, Terms, is_negative, vanishes

#: The answer at a state: a number, or an infinite float. It may raise one of `NO_VALUE`.
ByState = Callable[[Point], Value]
#: A formula has no value at the point, or no digits, or a symbol that the point lacks. That proves
#: nothing.
NO_VALUE = (ZeroDivisionError, ImpreciseError, MarkovError, KeyError)
#: An equation that fails, by name, and the state at which it does.
Fault = tuple[str, Point]

# Speed: how many states are looked at.
_TESTED = 3  # beside the landmarks
_LANDMARKS = 8
_ON_THE_WAY = 24  # from the start to the boundary
_WINDOW = 12  # of the forward equations
_SUMMED = 24  # of a law
_NEAR_ONE, _TAIL = fmpq(1, 10**4), fmpq(1, 20)  # how far a quick look at its total may be off


def tested(specimen: Specimen, stops: frozenset[Point] = frozenset()) -> list[Point]:
    """Return the landmarks and a few states beyond them; of a model with a start, those near it."""
    marks = specimen.landmarks()
    if specimen.model.rules.origin:
        return specimen.reached(marks[:1], _LANDMARKS, stops)
    near = specimen.reached(marks[:1], _TESTED + len(stops))
    return [state for state in dict.fromkeys([*near, *marks[:_LANDMARKS]]) if state not in stops]


def _fails(left: Value, terms: Terms, x: ByState) -> bool:
    """Test left = Σ weight·x, or if terms are missing, which must be ≥ 0, that left ≥ Σ."""
    values = {state: x(state) for state in terms.weights}
    if any(isinstance(value, float) for value in values.values()):
        return True
    residual = left - sum(terms.weights[state] * value for state, value in values.items())
    return not vanishes(residual) if terms.is_whole else is_negative(residual)


def balance(specimen: Specimen, x: ByState) -> Iterator[Fault]:
    """Test x_j ≥ 0, and ν_j·x_j = Σ x_i·q_ij."""
    for state in tested(specimen):
        with suppress(*NO_VALUE):
            if isinstance(value := x(state), float) or is_negative(value):
                yield "the condition that it is finite and not negative", state
            elif _fails(specimen.outflow(state) * value, specimen.arrivals(state), x):
                yield "the balance equation", state


def seems_to_total_one(specimen: Specimen, x: ByState) -> bool:
    """Say whether the first values, continued as a geometric series, add up to about 1.

    That spares the exact total in the usual case; False says nothing. A tail that falls like a
    power is a few times that series.
    """
    total = previous = rest = fmpq(0)
    for state in specimen.reached(specimen.landmarks()[:1], _SUMMED):
        value = x(state)
        total += value
        rest = value**2 / (previous - value) if is_negative(value - previous) else fmpq(0)
        if is_negative((total + rest - 1) ** 2 - _NEAR_ONE**2):
            return True
        previous = value
    missing = 1 - total
    return not is_negative(missing) and all(is_negative(missing - x) for x in (4 * rest, _TAIL))


def first_step(
    specimen: Specimen, problem: FirstStep, powers: Sequence[ByState], start: StartLaw | None
) -> Iterator[Fault]:
    """Test x, Gx, … on the boundary, at the start, and on the way from there to the boundary.

    That an infinite value is right, or a finite solution minimal, is for the solver to prove.
    """
    boundary = {specimen.state(place): value for place, value in problem.boundary.items()}
    starts = [specimen.state(place) for place in start or ()]
    stops = frozenset(boundary)
    states = tested(specimen, stops) if start is None else _on_the_way(specimen, starts, stops)
    met = {*starts, *(end for state in states for end in specimen.departures(state).weights)}
    for state in stops if start is None else stops & met:
        with suppress(*NO_VALUE):
            x, *totals = (each(state) for each in powers)
            given = number_at(boundary[state], specimen.point)
            if not (agree(x, given) and all(agree(total, 0) for total in totals)):
                yield "the boundary condition", state
    values = problem.reward.rest, *problem.reward.table.values(), *boundary.values()
    has_no_losses = all(value.is_extended_nonnegative for value in values)
    for state in states:
        with suppress(*NO_VALUE):
            if not (has_no_losses or specimen.departures(state).is_whole):
                continue
            rate = specimen.outflow(state) + specimen.value(problem.discount)
            reward = specimen.function(problem.reward, state)
            for x in powers:
                if isinstance(value := x(state), float):
                    break
                if _fails(rate * value - reward, specimen.departures(state), x):
                    yield "the first-step equation", state
                reward = value


def only_solution(
    specimen: Specimen, problem: FirstStep, start: StartLaw, count: int
) -> list[Value] | None:
    """Return some means of x, Gx, … over a start, if few states bear on it and x is unique."""
    weights = _start(specimen, start)
    states, boundary = _unknown_and_known(specimen, problem, weights)
    rows = [specimen.departures(state) for state in states]
    if not all(row.is_whole and row.weights.keys() <= {*states, *boundary} for row in rows):
        return None
    if any(isinstance(value, float) for value in boundary.values()):
        return None
    discount = specimen.value(problem.discount)
    earned = [
        specimen.function(problem.reward, state)
        + sum(w * boundary.get(j, 0) for j, w in row.weights.items())
        for state, row in zip(states, rows, strict=True)
    ]
    matrix, column = -_generator(specimen, states, -discount), _real([[x] for x in earned])
    means = []
    for _ in range(count):
        try:
            column = matrix.solve(column)
        except ZeroDivisionError:  # some paths may never meet the boundary
            return None
        values = boundary | dict(zip(states, column.entries(), strict=True))
        means.append(sum(weight * values[state] for state, weight in weights.items()))
        boundary = dict.fromkeys(boundary, 0)
    return means


def _unknown_and_known(
    specimen: Specimen, problem: FirstStep, starts: Iterable[Point]
) -> tuple[list[Point], dict[Point, Value]]:
    """Return the first states on the way from some starts, and the values where paths end."""
    known = {specimen.state(p): number_at(x, specimen.point) for p, x in problem.boundary.items()}
    met = specimen.reached(starts, _ON_THE_WAY, known)
    if problem.otherwise == 0:  # a state that is never left, and earns nothing, is worth 0
        ends = (state for state in met if specimen.departures(state) == ({}, True))
        known |= {end: 0 for end in ends if specimen.function(problem.reward, end) == 0}
    return [state for state in met if state not in known], known


def _start(specimen: Specimen, start: StartLaw) -> dict[Point, Value]:
    weights: dict[Point, Value] = {}
    for place, weight in start.items():
        state = specimen.state(place)
        weights[state] = weights.get(state, 0) + specimen.value(weight)
    return weights


def _real(rows: list[list[Value]]) -> arb_mat:
    return arb_mat([[acb(entry).real for entry in row] for row in rows])


def _generator(
    specimen: Specimen, states: list[Point], shift: Value, stops: Sequence[Point] = ()
) -> arb_mat:
    """Return Q + shift·I on some states, of which the stops are never left."""
    moving = (i for i in states if i not in stops)
    own = {i: specimen.departures(i).weights | {i: shift - specimen.outflow(i)} for i in moving}
    rows = [own.get(i, {i: shift}) for i in states]
    return _real([[row.get(j, 0) for j in states] for row in rows])


def agree(a: Value, b: Value) -> bool:
    """Say whether two values, which may be infinite, may be equal."""
    if isinstance(a, float) or isinstance(b, float):
        return isinstance(a, float) and isinstance(b, float) and a == b
    return vanishes(a - b)


def _on_the_way(specimen: Specimen, starts: list[Point], stops: frozenset[Point]) -> list[Point]:
    """Return a start, and for each stop that is near, a state from which a path steps into it."""
    way = specimen.reached(starts, _ON_THE_WAY if stops else 1, stops)
    last = {stop: state for state in reversed(way) for stop in specimen.departures(state).weights}
    return list(dict.fromkeys([*way[:1], *(last[stop] for stop in stops if stop in last)]))


def forward(specimen: Specimen, problem: Forward, x: ByState) -> Iterator[Fault]:
    """Solve the forward equations on the first states, where a path that leaves them is lost.

    That gives a lower bound on each probability, and with the lost mass added, an upper one.
    """
    start = _start(specimen, problem.start)
    stops = list(dict.fromkeys(map(specimen.state, problem.stops)))
    states = [*specimen.reached(start, _WINDOW, stops), *stops]
    matrix = _generator(specimen, states, int(specimen.model.discrete), stops)
    time = specimen.value(problem.time)
    motion = matrix ** int(time) if specimen.model.discrete else (matrix * acb(time).real).exp()
    law = _real([[start.get(state, 0) for state in states]]) * motion
    least = dict(zip(states, law.entries(), strict=True))
    lost = 1 - sum(least.values())
    likeliest = sorted(states, key=lambda state: -least[state].mid())[:_TESTED]
    for state in likeliest if problem.end is None else [specimen.state(problem.end)]:
        with suppress(*NO_VALUE):
            value = x(state)
            excess = 2 if isinstance(value, float) else value - least.get(state, 0)
            if state not in stops and (is_negative(excess) or is_negative(lost - excess)):
                yield "the forward equations", state
