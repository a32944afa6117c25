"""Models made from a birth-death model, and its largest holding rate."""

import sympy as sp
from sympy import Expr, S

from exactmarkov import questions
from exactmarkov.algebra.field import factored
from exactmarkov.algebra.names import K
from exactmarkov.algebra.piecewise import answer
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.reader import Reader
from exactmarkov.algebra.region import Region
from exactmarkov.errors import InvalidModelError, UndecidedError, UndefinedError
from exactmarkov.model.birth_death import BirthDeath, validated
from exactmarkov.model.description import Description
from exactmarkov.model.domain import Premises
from exactmarkov.series.asymptotics import limit
from exactmarkov.series.formula import Formula
from exactmarkov.series.sequence import Seq
from exactmarkov.series.signs import is_monotone, runs
from exactmarkov.series.terms import at


@questions.embedded.register
def _embedded(model: BirthDeath) -> BirthDeath:
    def share(region: Region, side: int) -> Seq:
        rates = model.rates(region)
        return rates[side].combine(
            rates.outflow(region), lambda rate, total: rate if rate == 0 else rate / total, region
        )

    up, down = (
        Formula(
            model.domain, model.domain.cases(lambda r, s=side: share(r, s)), S.Zero, model.capacity
        ).expr  # type: ignore[misc]
        for side in (0, 1)
    )
    return model.derived(up=up, down=down, discrete=True)


@questions.truncated.register
def _truncated(model: BirthDeath, last: object) -> Description:
    top = Reader(model.domain.symbols, [last]).formula(last)
    if top.is_number and not (top.is_Integer and top >= 0):
        raise InvalidModelError(f"{text(top)} is not a state")
    premises = Premises.inherited(model.domain)
    if model.capacity is not S.Infinity:
        premises = premises.adding(top <= model.capacity)
    return validated(model.up, model.down, top, model.discrete, premises, model.coordinates)


@questions.time_reversed.register
def _time_reversed(model: BirthDeath) -> BirthDeath:
    if questions.is_reversible(model) is not True:
        raise UndefinedError(
            "some states are left for good, so they have no place in a steady state that could run backwards"
        )
    return model


@questions.max_holding_rate.register
def _max_holding_rate(model: BirthDeath) -> Expr:
    def compute(region: Region) -> Expr:
        pieces = [
            p for p in model.rates(region).outflow(region).pieces if region.at_most(p.first, p.last)
        ]
        best, *others = [
            peak
            for piece in pieces
            for strand in piece.strands()
            for peak in _peaks(*strand, region)
        ]
        for other in others:
            best = other if region.ordered(best, other) else best
        return best

    return answer(model.domain, compute)


def _peaks(term: Expr, first: Expr, last: Expr, region: Region) -> list[Expr]:
    """Return values among which is the supremum of a term on a range."""
    ends = [at(term, first), limit(term, region) if last is S.Infinity else at(term, last)]
    if ends[1] is S.Infinity or is_monotone(term, first, last, region):
        return ends
    moving = sp.Mul(*(f**n for f, n in factored(at(term, K + 1) - term)[1].items() if f.has(K)))
    if moving.free_symbols != {K} or not (first.is_Integer and last.is_number):
        raise UndecidedError(
            f"cannot tell where {text(term)} is largest; give its parameters values with subs"
        )
    return ends + [at(term, start) for start, _ in runs(moving, int(first), last - 1)]
