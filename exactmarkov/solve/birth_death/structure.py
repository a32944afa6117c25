"""The states of a block, the general case of the rates, and reversibility."""

import sympy as sp
from sympy import Expr, S
from sympy.logic.boolalg import Boolean

from exactmarkov import limits
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.signs import POSITIVE
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.series.sequence import Seq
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
