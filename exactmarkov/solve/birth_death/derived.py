"""Models made from a birth-death model, and its largest holding rate."""

from itertools import pairwise

from sympy import Expr, S

from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.errors import InvalidModelError, UndefinedError
from exactmarkov.model.birth_death import BirthDeath, validated
from exactmarkov.model.description import Description
from exactmarkov.model.domain import Premises
from exactmarkov.series.asymptotics import limit
from exactmarkov.series.cases import SeqInCases
from exactmarkov.series.pieces import signs_of
from exactmarkov.series.sequence import Seq
from exactmarkov.series.signs import is_monotone
from exactmarkov.series.terms import at
from exactmarkov.solve.birth_death.solver import BIRTH_DEATH
from exactmarkov.solve.engine import ask
from exactmarkov.solve.questions.derived import Embedded, Reversed, Truncated
from exactmarkov.solve.questions.structure import IsReversible, MaxHoldingRate
from exactmarkov.syntax.reader import Reader


@BIRTH_DEATH.answers(Embedded)
def _embedded(model: BirthDeath, question: Embedded) -> BirthDeath:
    def share(side: int) -> Expr:
        def compute(region: Region) -> Seq:
            rates = model.rates(region)
            return rates[side].combine(
                rates.outflow(region), lambda rate, total: rate and rate / total, region
            )

        return SeqInCases(
            model.domain, model.domain.cases(compute), model.lowest, model.capacity
        ).expr

    return model.derived(up=share(0), down=share(1), discrete=True)


@BIRTH_DEATH.answers(Truncated)
def _truncated(model: BirthDeath, question: Truncated) -> Description:
    last = question.last
    top = Reader(model.domain.symbols, [last]).formula(last)
    if top.is_number and not (top.is_Integer and top >= 0):
        raise InvalidModelError(f"{text(top)} is not a state")
    premises = Premises.inherited(model.domain)
    if model.capacity is not S.Infinity:
        premises = premises.adding(top <= model.capacity)
    return validated(
        model.up, model.down, top, model.discrete, premises, model.coordinates, model.lowest
    )


@BIRTH_DEATH.answers(Reversed)
def _time_reversed(model: BirthDeath, question: Reversed) -> BirthDeath:
    if ask(model, IsReversible(model.domain)) is not True:
        raise UndefinedError(
            "some states are left for good, "
            "so they have no place in a steady state that could run backwards"
        )
    return model


@BIRTH_DEATH.answers(MaxHoldingRate)
def _max_holding_rate(model: BirthDeath, question: MaxHoldingRate) -> Expr:
    def compute(region: Region) -> Expr:
        pieces = [
            p for p in model.rates(region).outflow(region).pieces if region.at_most(p.first, p.last)
        ]
        return region.largest(
            peak
            for piece in pieces
            for strand in piece.strands(region)
            for peak in peaks(*strand, region)
        )

    return answer(model.domain, compute)


def peaks(term: Expr, first: Expr, last: Expr, region: Region) -> list[Expr]:
    """Return values among which is the supremum of a term: at both ends, then at its maxima."""
    ends = [at(term, first), limit(term, region) if last is S.Infinity else at(term, last)]
    if ends[1] is S.Infinity or is_monotone(term, first, last, region):
        return ends
    slopes = signs_of(at(term, K + 1) - term, first, last - 1, region, ties=False).pieces
    return ends + [
        at(term, after.first)
        for before, after in pairwise(slopes)
        if before.terms[0] > after.terms[0]
    ]
