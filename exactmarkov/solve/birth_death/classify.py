"""Recurrence, explosion and zero rate of a birth-death model, from four series."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.field import is_zero
from exactmarkov.algebra.regions.conditions import narrowed
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.errors import UndecidedError, UndefinedError
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.domain import Premises
from exactmarkov.model.finite import Finite
from exactmarkov.results.classification import (
    NULL_RECURRENT,
    POSITIVE_RECURRENT,
    TRANSIENT,
    Classification,
    Ground,
    Nature,
)
from exactmarkov.results.entries import Indexed
from exactmarkov.results.series import HOLDING_TIMES, Series
from exactmarkov.series import accumulate
from exactmarkov.series.asymptotics import limit
from exactmarkov.series.cases import SeqInCases
from exactmarkov.series.sequence import Seq
from exactmarkov.solve.birth_death.line import Block, Line, blocks, reaches
from exactmarkov.solve.birth_death.solver import BIRTH_DEATH
from exactmarkov.solve.birth_death.structure import located, main_block, spanned
from exactmarkov.solve.engine import ask
from exactmarkov.solve.obstacles import no_embedded_law
from exactmarkov.solve.questions.longrun import HoldingTimeSeries, Stationary
from exactmarkov.solve.questions.structure import Classify


def recurrence(model: BirthDeath, block: Block, region: Region, of_jumps: bool = False) -> str:
    """Classify the states of a block, or those of the embedded chain."""
    if not block.closed:
        return TRANSIENT
    if not (block.infinite and block.is_class):
        return POSITIVE_RECURRENT
    line = Line(model, block.first, block.last, region)
    if line.escapes():
        return TRANSIENT
    finite = accumulate.test(line.flows() if of_jumps else line.masses(), region).converges
    return POSITIVE_RECURRENT if finite else NULL_RECURRENT


def runs_off(model: BirthDeath, region: Region) -> bool:
    """Say whether paths in the last block can tend to infinity."""
    tail = blocks(model, region)[-1]
    return tail.infinite and (
        Line(model, tail.first, tail.last, region).escapes() if tail.is_class else tail.exits_up
    )


def _birth_times(model: BirthDeath, region: Region) -> Seq:
    """Return 1/up on the last block. Each term of Reuter's series is at least this."""
    tail = blocks(model, region)[-1]
    return model.rates(region).up.between(tail.first, tail.last, region).map(lambda up: 1 / up)


def _births_are_quick(model: BirthDeath, region: Region) -> bool:
    return accumulate.test(_birth_times(model, region), region).converges


def _explosion_terms(model: BirthDeath, region: Region, far: bool = False) -> Seq:
    tail = blocks(model, region)[-1]
    if not tail.is_class:
        return _birth_times(model, region)
    return Line(model, tail.first, tail.last, region).explosion_terms(far)


def explodes(model: BirthDeath, region: Region) -> bool:
    """Say whether paths that tend to infinity get there in a finite time (Reuter's criterion)."""
    if model.discrete or not runs_off(model, region) or not _births_are_quick(model, region):
        return False
    return accumulate.test(_explosion_terms(model, region, far=True), region).converges


def far_average(model: BirthDeath, rewards: Seq | None, region: Region) -> Expr:
    """Return the reward (by default, the transitions) per unit time of a path that stays far out.

    That is the limit of the reward. With a period, the remainders take turns as in a finite ring.
    """
    rates = model.rates(region)
    values = (rewards or rates.outflow(region)).pieces[-1].terms
    up, down = (seq.pieces[-1].terms for seq in rates)
    period = math.lcm(len(values), len(up), len(down))

    def limits(terms: Sequence[Expr]) -> list[Expr]:
        return [limit(terms[r % len(terms)], region) for r in range(period)]

    ends = limits(values)
    if all(end == ends[0] for end in ends):
        return ends[0]
    if rewards is not None:
        shares = _ring(limits(up), limits(down), region)
        return sp.Add(*(share * end for share, end in zip(shares, ends, strict=True)))
    if period == 2:  # the parity changes at each jump
        shares = [S.Half, S.Half]
    else:
        rises = limits([up[r % len(up)] / values[r % len(values)] for r in range(period)])
        shares = _ring(rises, [1 - rise for rise in rises], region)
    if 0 in ends:
        return S.Zero
    return 1 / sp.Add(
        *(p / end for p, end in zip(shares, ends, strict=True) if end is not S.Infinity)
    )


def _ring(ups: list[Expr], downs: list[Expr], region: Region) -> list[Expr]:
    """Return the stationary law of the remainders, given the limits of their weights."""
    if 0 in ups or S.Infinity in (*ups, *downs):
        raise UndecidedError(
            "the rates have different limits along their period, and some are 0 or infinite"
        )
    period = len(ups)
    weights: list[dict[int, Expr]] = [{} for _ in range(period)]
    for r, row in enumerate(weights):
        for step, weight in ((1, ups[r]), (-1, downs[r])):
            if not is_zero(weight):
                row[(r + step) % period] = row.get((r + step) % period, S.Zero) + weight
    ring = Finite(
        states=tuple(range(period)),
        weights=weights,
        discrete=False,
        domain=region,
        premises=Premises(),
    )
    return list(ask(ring, Stationary(region)).values())


def nature(model: BirthDeath, block: Block, region: Region) -> Nature:
    """Return the four verdicts on the states of a block and the paths from them."""
    kind = recurrence(model, block, region)
    if model.discrete:
        return Nature(kind, kind)
    jumps, tail = recurrence(model, block, region, of_jumps=True), blocks(model, region)[-1]
    if not (tail.infinite and reaches(model, block, tail, region)):
        return Nature(kind, jumps)
    if explodes(model, region):
        return Nature(kind, jumps, irregular=True)
    far = recurrence(model, tail, region)
    if far == POSITIVE_RECURRENT or not (tail.closed or runs_off(model, region)):
        return Nature(kind, jumps)
    slow = (
        recurrence(model, tail, region, of_jumps=True) == POSITIVE_RECURRENT
        or far_average(model, None, region) == 0
    )
    return Nature(kind, jumps, zero_rate=slow)


@BIRTH_DEATH.answers(Classify)
def _classify(model: BirthDeath, question: Classify) -> Classification:
    state = None if question.state is None else model.state(question.state)
    place, domain = located(model, state)
    natures = domain.cases(lambda region: nature(model, main_block(model, place, region), region))
    return Classification(domain, natures, partial(grounds, model, place))


def _tail(model: BirthDeath, region: Region) -> Line:
    block = main_block(model, None, region)
    return Line(model, block.first, block.last, region)


def _resistances(model: BirthDeath, region: Region) -> Seq:
    return _tail(model, region).resistances(S.Infinity)


def _masses(model: BirthDeath, region: Region) -> Seq:
    return _tail(model, region).masses()


def _flows(model: BirthDeath, region: Region) -> Seq:
    return _tail(model, region).flows()


def _holding_times(model: BirthDeath, region: Region) -> Seq:
    line = _tail(model, region)
    if line.first == line.last:
        raise UndefinedError("the process ends in an absorbing state, where ν is 0")
    total = tidy(accumulate.total(line.flows(), region), region)
    return line.masses().map(lambda w: w / total)


Terms = Callable[[BirthDeath, Region], Seq]
_NAMES: dict[Terms, tuple[str, str]] = {
    _resistances: ("Σ 1/(λ_j w_j)", r"\sum_j 1/(\lambda_j w_j)"),
    _masses: ("Σ w_j", r"\sum_j w_j"),
    _flows: ("Σ w_j ν_j", r"\sum_j w_j \nu_j"),
    _holding_times: HOLDING_TIMES,
    _birth_times: ("Σ 1/λ_j", r"\sum_j 1/\lambda_j"),
    _explosion_terms: (
        "Σ w_j Σ_{k≥j} 1/(λ_k w_k)",
        r"\sum_j w_j \sum_{k \geq j} 1/(\lambda_k w_k)",
    ),
}


def _entries(terms: Terms, model: BirthDeath, region: Region) -> Indexed:
    cases = region.cases(lambda part: terms(model, part).known_positive())
    general = min(cases, key=lambda case: len(case.region.solved)).value
    return Indexed(SeqInCases(region, cases, general.first, general.last), model.coordinates)


def _series(
    terms: Terms, model: BirthDeath, region: Region, domain: Region | None = None
) -> Series:
    return Series(*_NAMES[terms], partial(_entries, terms, model, region), domain or region)


def _fate(block: Block) -> str:
    if not block.is_class:
        fate = "absorbing" if block.closed else "left for good"
        return f"each state of {spanned(block)} is {fate}"
    if not block.closed:
        return f"the class {spanned(block)} can be left for good"
    return f"the class {spanned(block)} is " + ("closed" if block.infinite else "finite and closed")


def grounds(model: BirthDeath, place: Expr | None, verdict: Nature, region: Region) -> list[Ground]:
    """Return the argument for a verdict that holds all over a region."""
    cases = region.cases(lambda part: main_block(model, place, part))
    part, block = min(reversed(cases), key=lambda case: len(case.region.solved))
    tail = blocks(model, part)[-1]
    found = []

    def add(statement: str, terms: Terms) -> None:
        found.append(Ground(statement, _series(terms, model, region)))

    if not (block.closed and block.infinite and block.is_class):
        general = (other for r, other in cases if len(r.solved) == len(part.solved))
        found += map(Ground, dict.fromkeys(_fate(b) for b in general if b.closed == block.closed))
    elif verdict.recurrence == TRANSIENT:
        add("transient", _resistances)
    else:
        add("recurrent", _resistances)
        if verdict.zero_rate and verdict.embedded_recurrence == POSITIVE_RECURRENT:
            add("the embedded chain is positive recurrent", _flows)
            add("but the mean time between transitions is infinite", _holding_times)
            return found
        add("positive" if verdict.recurrence == POSITIVE_RECURRENT else "null", _masses)
        if verdict.embedded_recurrence != verdict.recurrence:
            add(f"the embedded chain is {verdict.embedded_recurrence}", _flows)
    if verdict.irregular or (
        not model.discrete
        and block == tail
        and verdict.recurrence == TRANSIENT
        and (block.closed or block.exits_up)
    ):
        quick = region.cases(partial(_births_are_quick, model))
        needs_reuter = tail.is_class and any(case.value for case in quick)
        terms = _explosion_terms if needs_reuter else _birth_times
        add("irregular" if verdict.irregular else "regular", terms)
    if verdict.zero_rate:
        found.append(Ground("zero rate: paths stay far out, where the holding rate tends to 0"))
    return found


@BIRTH_DEATH.answers(HoldingTimeSeries)
def _holding_time_series(model: BirthDeath, question: HoldingTimeSeries) -> Series:
    def settled(region: Region) -> bool:
        return (
            recurrence(model, main_block(model, None, region), region, of_jumps=True)
            == POSITIVE_RECURRENT
        )

    region = narrowed(model.domain, settled)
    if region is None:
        raise no_embedded_law()
    return _series(_holding_times, model, region, model.domain)
