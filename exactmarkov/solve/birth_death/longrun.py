"""Stationary laws, limits and long-run rates of a birth-death model."""

from collections.abc import Callable
from functools import partial

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.regions.conditions import cubes_where
from exactmarkov.algebra.regions.region import Case, Cube, Region
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.algebra.substitution import has_infinite_value
from exactmarkov.errors import MarkovError, NoClosedFormError, NotUniqueError, UndefinedError
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.description import Start
from exactmarkov.results.classification import NULL_RECURRENT, POSITIVE_RECURRENT
from exactmarkov.results.distribution import Distribution, Measure
from exactmarkov.results.entries import Indexed
from exactmarkov.series import accumulate
from exactmarkov.series.cases import SeqInCases
from exactmarkov.series.pieces import sequence
from exactmarkov.series.sequence import Piece, Seq
from exactmarkov.solve.birth_death.classify import (
    explodes,
    far_average,
    grounds,
    nature,
    recurrence,
    runs_off,
)
from exactmarkov.solve.birth_death.line import Block, Line, block_at, blocks, reaches
from exactmarkov.solve.birth_death.passage import entering
from exactmarkov.solve.birth_death.solver import BIRTH_DEATH
from exactmarkov.solve.birth_death.structure import cycle, singled_out, spanned
from exactmarkov.solve.obstacles import oscillation
from exactmarkov.solve.questions.longrun import (
    AverageReward,
    InvariantMeasure,
    Limit,
    Stationary,
    StationaryDistributions,
    TimeAverage,
    TransitionRate,
)


def _padded(model: BirthDeath, seq: Seq, region: Region) -> Seq:
    """Extend a sequence on a class to all the states, with zeros."""
    after = (
        []
        if seq.last is S.Infinity
        else [Piece(seq.last + 1, region.reduce(model.capacity), (S.Zero,))]
    )
    return Seq.joined([Piece(model.lowest, seq.first - 1, (S.Zero,)), *seq.pieces, *after])


def _law(model: BirthDeath, block: Block, region: Region, share: Expr = S.One) -> Seq:
    """Spread a share of the probability over a positive recurrent class."""
    masses = Line(model, block.first, block.last, region).masses()
    total = tidy(accumulate.total(masses, region), region)
    return _padded(model, masses.map(lambda w: share * w / total), region)


def _where_defined(model: BirthDeath, domain: Region, compute: Callable[[Region], Seq]) -> Indexed:
    """Return a sequence on the part of a domain where it exists; if that is nowhere, say why."""

    def attempt(region: Region) -> Seq | MarkovError:
        try:
            return compute(region)
        except (UndefinedError, NotUniqueError) as error:
            return error

    cases = domain.cases(attempt)
    good = [
        Case(region, value.known_positive()) for region, value in cases if isinstance(value, Seq)
    ]
    if not good:
        raise next(value for _, value in cases if isinstance(value, MarkovError))
    cubes: list[Cube] = (
        [()]
        if len(good) == len(cases)
        else cubes_where(domain, [Case(r, isinstance(v, Seq)) for r, v in cases])
    )
    return Indexed(
        SeqInCases(domain.either(cubes) or domain, good, model.lowest, model.capacity),
        model.coordinates,
    )


class _NoSteadyStateError(UndefinedError):
    """There is no positive recurrent class on one part of the domain."""


def _explained(model: BirthDeath, region: Region) -> UndefinedError:
    """Say why there is no stationary distribution, with the series that shows it."""
    part, verdict = region.cases(lambda r: nature(model, blocks(model, r)[-1], r))[0]
    found = grounds(model, None, verdict, part)
    series = next(
        (g.series for g in reversed(found) if g.series and g.statement != "regular"),
        None,
    )
    kind = "chain" if model.discrete else "process"
    message = f"there is no stationary distribution: the {kind} is {verdict.headline()}" + (
        f", as {series}" if series else ""
    )
    if verdict.irregular:
        message += ". Even if invariant_measure() can be normalised, it is no steady state"
    return UndefinedError(message)


def _settled(model: BirthDeath, region: Region) -> list[Block]:
    return [b for b in blocks(model, region) if recurrence(model, b, region) == POSITIVE_RECURRENT]


def _only(found: list[Block], what: str) -> Block:
    if len(found) > 1 or not found[0].is_class:
        raise NotUniqueError(
            f"there are several {what} classes, in {', '.join(map(spanned, found))}, "
            "each with a law of its own; ask for stationary_distributions(), or for limit(start)"
        )
    return found[0]


@BIRTH_DEATH.answers(Stationary)
def _stationary(model: BirthDeath, question: Stationary) -> Distribution:
    def compute(region: Region) -> Seq:
        if not (found := _settled(model, region)):
            raise _NoSteadyStateError
        return _law(model, _only(found, "positive recurrent"), region)

    try:
        return Distribution(
            _where_defined(model, model.domain, compute), model.domain, model.law_name
        )
    except _NoSteadyStateError:
        raise _explained(model, model.domain) from None


@BIRTH_DEATH.answers(StationaryDistributions)
def _stationary_distributions(
    model: BirthDeath, question: StationaryDistributions
) -> list[Distribution]:
    def classes(region: Region) -> list[Block]:
        return [one for block in _settled(model, region) for one in singled_out(block)]

    def law(number: int, region: Region) -> Seq:
        if number >= len(found := classes(region)):
            raise _NoSteadyStateError
        return _law(model, found[number], region)

    most = max(len(found) for _, found in model.domain.cases(classes))
    laws = (_where_defined(model, model.domain, partial(law, n)) for n in range(most))
    return [Distribution(entries, model.domain, model.law_name) for entries in laws]


def _closed_class(model: BirthDeath, region: Region) -> Block:
    if not (closed := [block for block in blocks(model, region) if block.closed]):
        raise UndefinedError(
            "no class is closed, so the balance equations have no non-negative solution but 0"
        )
    return _only(closed, "closed")


@BIRTH_DEATH.answers(InvariantMeasure)
def _invariant_measure(model: BirthDeath, question: InvariantMeasure) -> Measure:
    def compute(region: Region) -> Seq:
        block = _closed_class(model, region)
        return _padded(model, Line(model, block.first, block.last, region).masses(), region)

    return Measure(_where_defined(model, model.domain, compute), model.domain, "w")


@BIRTH_DEATH.answers(Limit, TimeAverage)
def _long_run(model: BirthDeath, question: Limit | TimeAverage) -> Distribution:
    start = Start(question.start, question.region)
    averaged = isinstance(question, TimeAverage)

    def compute(region: Region) -> Seq:
        total = Seq.single(S.Zero, model.lowest, region.reduce(model.capacity))
        for block in (one for found in _settled(model, region) for one in singled_out(found)):
            if (share := tidy(entering(model, block, start.weights, region), region)) != 0:
                if not averaged and cycle(model, block.first, block.last, region) == 2:
                    _require_balance(block, start, region)
                total = total.combine(_law(model, block, region, share), sp.Add, region)
        if any(
            _may_get_lost(model, region.reduce(state), region) and not region.vanishes(weight)
            for state, weight in start.weights.items()
        ):
            raise UndefinedError(
                "probability escapes to infinity, so the long run is no distribution: each state "
                "outside a positive recurrent class has the limit 0; see classify()"
            )
        return total

    return Distribution(_where_defined(model, start.region, compute), start.region, model.law_name)


def _may_get_lost(model: BirthDeath, state: Expr, region: Region) -> bool:
    """Say whether a path from a state may never enter a positive recurrent class."""
    tail = blocks(model, region)[-1]
    return (
        recurrence(model, tail, region) != POSITIVE_RECURRENT
        and (tail.closed or runs_off(model, region))
        and reaches(model, block_at(model, state, region), tail, region)
    )


def _require_balance(block: Block, start: Start, region: Region) -> None:
    """A class of period 2 has a limit only if it is entered as often in step as out of step."""
    inside = all(
        region.at_most(block.first, k) and region.at_most(k, block.last) for k in start.weights
    )
    if not inside or (len(start.weights) > 1 and not all(k.is_Integer for k in start.weights)):
        raise NoClosedFormError(
            f"cannot tell in which phase the class {spanned(block)} of period 2 is entered; "
            "ask for time_average(start)"
        )
    if len(start.weights) == 1 or not region.vanishes(
        sp.Add(*(w * (-1) ** k for k, w in start.weights.items()))
    ):
        raise oscillation(f"the class {spanned(block)}", 2)


def _per_unit_time(model: BirthDeath, rewards: Seq | None, region: Region) -> Expr:
    """Return the long-run average of a reward, or by default of the number of transitions."""
    closed = [block for block in blocks(model, region) if block.closed]
    tail = blocks(model, region)[-1]
    fates = closed + [tail] * (runs_off(model, region) and not tail.closed)
    if (
        rewards is None
        and all(block.first == block.last or not block.is_class for block in closed)
        and fates == closed
    ):
        return S.Zero
    if len(fates) > 1 or not (fates[0].is_class or fates[0].exits_up):
        raise NotUniqueError(
            f"the long run depends on where the path ends up: in {' or '.join(map(spanned, fates))}"
        )
    if explodes(model, region):
        if rewards is None:
            return S.Infinity
        raise UndefinedError("the process is irregular, so it has no long run")
    line = Line(model, fates[0].first, fates[0].last, region)
    kind = recurrence(model, fates[0], region)
    if kind in (POSITIVE_RECURRENT, NULL_RECURRENT):
        paid = line.flows() if rewards is None else line.masses().times(rewards, region)
        if kind == POSITIVE_RECURRENT:
            total = accumulate.total(paid, region)
            return (
                total
                if has_infinite_value(total)
                else total / accumulate.total(line.masses(), region)
            )
        if accumulate.test(paid, region).converges:
            return S.Zero
    return far_average(model, rewards, region)


@BIRTH_DEATH.answers(TransitionRate)
def _transition_rate(model: BirthDeath, question: TransitionRate) -> Expr:
    return answer(model.domain, lambda region: _per_unit_time(model, None, region))


@BIRTH_DEATH.answers(AverageReward)
def _average_reward(model: BirthDeath, question: AverageReward) -> Expr | None:
    if question.start is not None:
        return None
    expr, domain = question.reward.rest, question.region
    return answer(
        domain,
        lambda r: _per_unit_time(
            model, sequence(expr, model.lowest, r.reduce(model.capacity), r), r
        ),
    )
