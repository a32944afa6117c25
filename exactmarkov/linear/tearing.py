"""Sparse systems by tearing: a few unknowns fix all the others by substitution.

Exact arithmetic needs no stable pivots, so any equation with one new unknown may be solved for
it. A birth-death model is torn at one unknown and an m × m grid at about m, and only those go
to the dense solver. This is the structured Gaussian elimination of LaMacchia and Odlyzko.
"""

import heapq
from typing import NamedTuple

from exactmarkov.linear import dense
from exactmarkov.linear.rings import packing
from exactmarkov.linear.system import Rows, ScaledValues, Vectors, substituted, transposed
from exactmarkov.progress import tracked


class Plan(NamedTuple):
    """The unknowns to tear at, the (equation, unknown) steps, and the equations left over."""

    torn: list[int]
    steps: list[tuple[int, int]]
    left: list[int]


def plan(rows: Rows) -> Plan:
    """Choose greedily, always going on with the equation that has the fewest new unknowns."""
    columns = transposed(rows)
    missing = {i: len(row) for i, row in rows.items()}
    heap = [(count, 0, i) for i, count in missing.items()]
    heapq.heapify(heap)
    fixed: set[int] = set()
    result = Plan([], [], [])
    while heap:
        count, _, i = heapq.heappop(heap)
        if missing.get(i) != count:
            continue
        if count == 0:
            result.left.append(i)
            del missing[i]
            continue
        new = [j for j in rows[i] if j not in fixed]
        if count == 1:
            result.steps.append((i, unknown := new[0]))
            del missing[i]
        else:
            unknown = max(new, key=lambda j: sum(missing.get(e, 0) == 2 for e in columns[j]))
            result.torn.append(unknown)
        fixed.add(unknown)
        for equation in columns[unknown]:
            if equation in missing:
                missing[equation] -= 1
                heapq.heappush(heap, (missing[equation], len(fixed) - len(rows), equation))
    return result


def solve(rows: Rows, rights: Vectors, plan: Plan, wanted: list[int]) -> ScaledValues:
    """Express every unknown by the torn ones, solve for those, and substitute again."""
    first = next(iter(rows))
    one, size, width = rows[first][first] ** 0, len(plan.torn), len(rights[first])
    pack, scalar, unpack = packing(one)
    form = {unknown: pack([one], place) for place, unknown in enumerate(plan.torn)}

    def residual(equation: int, without: int | None) -> object:
        total = -pack(rights[equation], size)
        for j, entry in rows[equation].items():
            if j != without:
                total += form[j] * scalar(entry)
        return total

    for equation, unknown in tracked(plan.steps, "reducing the equations"):
        form[unknown] = residual(equation, unknown) / scalar(-rows[equation][unknown])
    core = [unpack(residual(equation, None)) for equation in plan.left]
    padded = [row + [one * 0] * (size + width - len(row)) for row in core]
    solved, scale = dense.solve_lists(
        [row[:size] for row in padded], [[-b for b in row[size:]] for row in padded]
    )
    known = dict(zip(plan.torn, solved, strict=True))
    waiting = set(wanted) - set(known)
    for equation, unknown in tracked(plan.steps, "substituting"):
        if not waiting:
            break
        right = [b * scale for b in rights[equation]]
        known[unknown] = substituted(rows[equation], right, known, unknown)
        waiting.discard(unknown)
    return ScaledValues({i: known[i] for i in wanted}, scale)
