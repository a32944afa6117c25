"""The linear engine: reduce a system, split it into blocks, and choose a method for each."""

from collections.abc import Iterable

from flint import fmpq

from exactmarkov.algebra.field import Element
from exactmarkov.linear import balance, dense, lumping, peeling, tearing
from exactmarkov.linear.collector import uncollected
from exactmarkov.linear.known import Known
from exactmarkov.linear.rings import cleared
from exactmarkov.linear.system import (
    Rows,
    ScaledValues,
    Vectors,
    components,
    substituted,
    transposed,
)
from exactmarkov.progress import tracked

# A dense solve of this many unknowns takes about as long as looking for a way to shrink it.
_SMALL_RATIONAL, _SMALL_SYMBOLIC = 60, 6


@uncollected()
def solve(rows: Rows, rights: Vectors, wanted: Iterable[int] | None = None) -> ScaledValues:
    """Solve A·X = B for the wanted unknowns, by default all of them.

    Examples
    --------
    >>> rows = {0: {0: fmpq(2), 1: fmpq(-1)}, 1: {0: fmpq(-1), 1: fmpq(2)}}
    >>> solve(rows, {0: [fmpq(1)], 1: [fmpq(0)]}).row(0)
    [2/3]
    """
    wanted = list(rows if wanted is None else wanted)
    if not wanted:
        return ScaledValues({}, 1)
    *earlier, last = blocks = components(rows, wanted)
    if not earlier:
        inner = rows if len(last) == len(rows) else {i: rows[i] for i in last}
        return _solve_block(inner, rights, wanted)
    known = Known(rows, blocks, set(wanted))
    for step, block in enumerate(tracked(earlier, "solving by classes")):
        if len(block) == 1:
            (i,) = block
            known.scaled[i] = substituted(rows[i], known.right(rights[i]), known.scaled, i)
        else:
            solution = _solve_block(*_restricted(rows, rights, block, known), block)
            known.scaled |= {i: solution.row(i) for i in block}
        known.shorten(step)
    asked = sorted(set(wanted).intersection(last))
    return known.solution(_solve_block(*_restricted(rows, rights, last, known), asked))


def _restricted(
    rows: Rows, rights: Vectors, block: list[int], known: Known
) -> tuple[Rows, Vectors]:
    """Return a block's own system, with the known unknowns moved to the right."""
    inner: Rows = {}
    moved: Vectors = {}
    for i in block:
        inner[i], moved[i] = {}, known.right(rights[i])
        for j, entry in rows[i].items():
            if j in known.scaled:
                moved[i] = [b - entry * x for b, x in zip(moved[i], known.scaled[j], strict=True)]
            else:
                inner[i][j] = entry
    return inner, moved


def _is_full(rows: Rows) -> bool:
    return 3 * sum(map(len, rows.values())) > 2 * len(rows) ** 2


def _solve_block(rows: Rows, rights: Vectors, wanted: list[int]) -> ScaledValues:
    """Choose the method for one irreducible block."""
    first = next(iter(rows))
    rational, full = isinstance(rows[first][first], fmpq), _is_full(rows)
    small = _SMALL_RATIONAL if rational else _SMALL_SYMBOLIC
    if not full and len(rows) > _SMALL_SYMBOLIC and (pruned := peeling.pruned(rows, rights)):
        return pruned.completed(solve(pruned.rows, pruned.rights), wanted)
    thin = rational and sum(map(len, rows.values())) <= 3 * len(rows)
    plan = None if full else tearing.plan(rows)
    if len(rows if plan is None else plan.torn) > small:
        if not thin and (lumped := lumping.lumped(rows, rights)):  # a tree peels at once
            scaled, scale = solve(lumped.rows, lumped.rights, {lumped.home[i] for i in wanted})
            return ScaledValues({i: scaled[lumped.home[i]] for i in wanted}, scale)
        if not full and (peeled := peeling.peeled(rows, rights)):
            return peeled.completed(solve(peeled.rows, peeled.rights), wanted)
    if plan is None:
        return dense.solve(rows, rights)
    return tearing.solve(rows, rights, plan, wanted)


@uncollected()
def unit_kernel(rows: Rows) -> dict[int, Element]:
    """Return the multiple of `left_kernel` that sums to 1."""
    if not _is_full(rows) and balance.goes_both_ways(rows):
        tree = balance.SpanningTree(rows, next(iter(rows)))
        if not any(tree.imbalances()):
            return tree.shares()
    kernel = left_kernel(rows)
    total = sum(kernel.values())
    return {i: value / total for i, value in tracked(kernel.items(), "reducing fractions")}


@uncollected()
def left_kernel(rows: Rows) -> dict[int, Element]:
    """Return a non-zero x with x·A = 0, where A is irreducible and its rows sum to zero."""
    first, *others = rows
    if not others:
        return {first: rows[first][first] + 1}
    scales, whole = {}, {}
    for i, row in rows.items():  # rows have short denominators in common, and columns do not
        scales[i], entries = cleared(list(row.values()))
        whole[i] = dict(zip(row, entries, strict=True))
    columns, zero = transposed(whole), scales[first] * 0
    del columns[first]
    rights = {j: [-column.pop(first, zero)] for j, column in columns.items()}
    scaled, scale = solve(columns, rights)
    return {first: scales[first] * scale} | {i: scaled[i][0] * scales[i] for i in others}
