"""Cramer's rule by expansion in minors, for a few equations in many symbols.

Elimination multiplies two long minors and then divides. Expansion only multiplies a minor by an
entry, at the price of 2ⁿ minors (Gentleman and Johnson).
"""

from itertools import combinations

from flint import fmpz_mpoly

from exactmarkov.progress import tracked


def solve(rows: list[list[fmpz_mpoly]]) -> tuple[list[list[fmpz_mpoly]], fmpz_mpoly]:
    """Return Y and det A such that A·Y = det A·b, from the rows of A with one more column, b."""
    size = len(rows)
    columns = tuple(range(size + 1))
    minors: dict[tuple[int, ...], fmpz_mpoly] = {(): rows[0][0] * 0 + 1}
    for count, row in enumerate(rows, 1):
        subsets = tracked(list(combinations(columns, count)), "expanding minors")
        minors = {subset: _expanded(row, subset, minors) for subset in subsets}
    *tops, determinant = (minors[columns[:j] + columns[j + 1 :]] for j in columns)
    return [[top if (size - j) % 2 else -top] for j, top in enumerate(tops)], determinant


def _expanded(
    row: list[fmpz_mpoly], subset: tuple[int, ...], minors: dict[tuple[int, ...], fmpz_mpoly]
) -> fmpz_mpoly:
    """Expand along the last row."""
    total = row[0] * 0
    for place, j in enumerate(subset):
        total = row[j] * minors[subset[:place] + subset[place + 1 :]] - total
    return total
