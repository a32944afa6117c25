"""The region on which a result holds, as a condition that values can be put into, and back."""

from collections.abc import Collection, Iterable
from operator import attrgetter

import sympy as sp
from sympy import S, Symbol
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.conditions import assuming, describe, whole_number
from exactmarkov.algebra.regions.constraints import has_own_range
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import ANY, RELATIONS
from exactmarkov.errors import UndefinedError
from exactmarkov.syntax.reader import Reader

_SLACK = S.Half**48  # so that q = 1 - p, worked out in floats, satisfies p + q = 1


def own_ranges(region: Region) -> Boolean:
    """Return a > 0 for each Symbol a that is declared positive, and so on. SymPy drops these."""
    facts = Region().declare(filter(has_own_range, region.symbols)).facts
    return sp.And(*(RELATIONS[signs](fact, 0, evaluate=False) for fact, signs in facts))


def requirement(region: Region) -> Boolean:
    """Return all that a region asks of the signs of its symbols."""
    return describe(region) & own_ranges(region)


def _where(
    condition: Boolean, symbols: Collection[Symbol], counts: Iterable[Symbol]
) -> Region | None:
    free = Region().declare(set(counts).intersection(symbols), ANY, integer=True)
    return assuming(free.declare(symbols, ANY), condition)


def without(region: Region, x: Symbol) -> Region:
    """Return a region of the other symbols, with the conditions that do not speak of x."""
    others = set(region.symbols) - {x}
    return _where(not_of(x, requirement(region)), others, region.integers) or region


def not_of(x: Symbol, condition: Boolean) -> Boolean:
    """Return the parts of a condition that do not speak of x."""
    return sp.And(*(part for part in sp.And.make_args(condition) if not part.has(x)))


def both(mine: Region, theirs: Region) -> Region:
    """Return where two results hold, with the first one's Symbol for each name."""
    parts = attrgetter("symbols", "integers", "facts", "clauses")
    if parts(mine) == parts(theirs):
        return mine
    reader = Reader(mine.symbols)
    symbols = {*mine.symbols, *map(reader.named, theirs.symbols)}
    counts = [*mine.integers, *map(reader.named, theirs.integers)]
    one, other = requirement(mine), reader.adopt(requirement(theirs))
    if (region := _where(one & other, symbols, counts)) is None:
        raise UndefinedError(
            f"one formula holds if {text(one)}, and the other only if {text(other)}"
        )
    return region


def closure(region: Region, symbols: Collection[Symbol]) -> Boolean:
    """Return what a region, with its boundary, asks of some of its symbols, up to rounding."""
    given = set(symbols)
    conditions = list(map(whole_number, region.integers & given))
    for fact, signs in region.facts:
        expr = fact if fact.free_symbols <= given else region.reduce(fact)
        if expr.free_symbols <= given:
            slack = _SLACK * sp.Add(*map(abs, expr.args)) if expr.is_Add else S.Zero
            conditions += [
                sp.Le(side * expr, slack, evaluate=expr.is_number) for side in {-1, 1} - signs
            ]
    return sp.And(*conditions)
