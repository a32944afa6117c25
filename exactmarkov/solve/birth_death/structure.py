"""The states and the period of a block, and the reversibility of a birth-death model."""

import sympy as sp
from sympy import Expr, S
from sympy.logic.boolalg import Boolean

from exactmarkov import limits
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.signs import POSITIVE
from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.series.sequence import Seq
from exactmarkov.series.terms import at
from exactmarkov.solve.birth_death.line import Block, blocks
from exactmarkov.solve.birth_death.solver import BIRTH_DEATH
from exactmarkov.solve.classes.structure import truth_of
from exactmarkov.solve.questions.structure import IsReversible


def spanned(block: Block) -> str:
    """Write the states of a block for a message."""
    if block.first == block.last:
        return f"{{{text(block.first)}}}"
    return f"{{{text(block.first)}, …" + ("}" if block.infinite else f", {text(block.last)}}}")


def members(block: Block) -> frozenset[int | Expr] | sp.Range:
    """Return the states of a class: a frozenset if they can be listed, and else a Range."""
    if block.first == block.last:
        return frozenset({int(block.first) if block.first.is_Integer else block.first})
    if (
        block.first.is_Integer
        and block.last.is_Integer
        and block.last - block.first < limits.STATES
    ):
        return frozenset(range(block.first, block.last + 1))
    return sp.Range(block.first, block.last + 1)


def singled_out(block: Block) -> list[Block]:
    """Return the classes of a block."""
    if block.is_class:
        return [block]
    if not (count := block.last - block.first + 1).is_Integer:
        raise NoClosedFormError(
            f"each state of {spanned(block)} is a class by itself, so the classes cannot be listed"
        )
    limits.require(count, limits.STATES, "the number of classes")
    return [
        block._replace(first=block.first + n, last=block.first + n, is_class=True)
        for n in range(count)
    ]


def cycle(model: BirthDeath, first: Expr, last: Expr, region: Region) -> int:
    """Return the period of the class from `first` to `last`, or 0 if no path returns."""
    if not model.discrete:
        return 1
    moving = model.rates(region).outflow(region).between(first, last, region)
    for start, end, terms in moving.pieces:
        totals = [at(term, start) if start == end else term for term in terms]
        if not all(region.is_always_zero(x - 1) for x in totals) and region.at_most(start, end):
            return 1
    return 2 if region.at_most(first + 1, last) else 0


def general_case(model: BirthDeath) -> Region:
    """Return the part of the domain on which the rates have their most general form.

    It has the fewest equations, and then the most formulas that can hold for a range of states.
    """

    def rank(case: Case[tuple[list[Block], Seq]]) -> tuple[int, int, int]:
        region, pieces = case.region, case.value[1].pieces
        lengths = (piece.last - piece.first for piece in pieces if piece.last is not S.Infinity)
        ranges = sum(region.meet(length, POSITIVE) is not None for length in lengths)
        return len(region.solved), -ranges, -len(pieces)

    cases = model.domain.cases(
        lambda region: (blocks(model, region), model.rates(region).outflow(region))
    )
    return min(cases, key=rank).region


@BIRTH_DEATH.answers(IsReversible)
def _is_reversible(model: BirthDeath, question: IsReversible) -> bool | Boolean:
    return truth_of(model.domain, lambda r: all(block.closed for block in blocks(model, r)))
