"""What the paths of a birth-death model do far out: escape, explode, earn and jump."""

import math
import operator
from collections.abc import Iterable

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.field import is_zero
from exactmarkov.algebra.regions.region import Region
from exactmarkov.errors import UndecidedError
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.series import accumulate
from exactmarkov.series.asymptotics import limit
from exactmarkov.series.sequence import Seq
from exactmarkov.solve.birth_death.line import Line, blocks
from exactmarkov.solve.engine import ask
from exactmarkov.solve.questions.longrun import Stationary
from exactmarkov.solve.window import process


def _tail(model: BirthDeath, region: Region) -> Line:
    return Line(model, *blocks(model, region)[-1][:2], region)


def runs_off(model: BirthDeath, region: Region) -> bool:
    """Say whether paths in the last block can tend to infinity."""
    tail = blocks(model, region)[-1]
    return tail.infinite and (_tail(model, region).escapes() if tail.is_class else tail.exits_up)


def births_are_quick(model: BirthDeath, region: Region) -> bool:
    """Say whether Σ 1/up converges on the last block, as it must for an explosion."""
    return accumulate.test(_tail(model, region).birth_times(), region).converges


def explodes(model: BirthDeath, region: Region) -> bool:
    """Say whether paths that tend to infinity get there in a finite time (Reuter's criterion)."""
    if model.discrete or not runs_off(model, region) or not births_are_quick(model, region):
        return False
    if not blocks(model, region)[-1].is_class:  # there are only births
        return True
    return accumulate.test(_tail(model, region).explosion_terms(far=True), region).converges


def _far_terms(model: BirthDeath, values: Seq, region: Region) -> list[list[Expr]]:
    """Return the last terms of some values and of the weights, by remainder modulo one period."""
    tails = [seq.pieces[-1].terms for seq in (values, *model.rates(region))]
    period = math.lcm(*map(len, tails))
    return [[terms[r % len(terms)] for r in range(period)] for terms in tails]


def _limits(terms: Iterable[Expr], region: Region) -> list[Expr]:
    return [limit(term, region) for term in terms]


def far_reward(model: BirthDeath, rewards: Seq, region: Region) -> Expr:
    """Return the reward per unit time of a path that stays far out.

    That is the limit of the reward. With a period, the remainders take turns as in a finite ring.
    """
    values, up, down = _far_terms(model, rewards, region)
    if len(set(ends := _limits(values, region))) == 1:
        return ends[0]
    shares = _ring(_limits(up, region), _limits(down, region), region)
    return sp.Add(*(share * end for share, end in zip(shares, ends, strict=True)))


def far_rate(model: BirthDeath, region: Region) -> Expr:
    """Return one over the mean holding time of a path that stays far out, likewise."""
    rates, up, _ = _far_terms(model, model.rates(region).outflow(region), region)
    if len(set(ends := _limits(rates, region))) == 1:
        return ends[0]
    shares = [S.Half, S.Half]  # for the period 2, as the parity changes at each jump
    if len(ends) > 2:
        rises = _limits(map(operator.truediv, up, rates), region)
        shares = _ring(rises, [1 - rise for rise in rises], region)
    if 0 in ends:
        return S.Zero
    pairs = zip(shares, ends, strict=True)
    return 1 / sp.Add(*(share / end for share, end in pairs if end is not S.Infinity))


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
    return [p for _, p in ask(process(weights, region), Stationary(region)).entries.finite_items()]
