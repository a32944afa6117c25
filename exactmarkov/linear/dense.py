"""Dense systems: p-adic lifting for numbers, fraction-free elimination for polynomials."""

from flint import fmpq, fmpq_mat, fmpz_mpoly

from exactmarkov import limits
from exactmarkov.algebra.field import Element
from exactmarkov.algebra.fraction import RationalFunction
from exactmarkov.linear.rings import cleared
from exactmarkov.linear.system import Rows, Solution, Vectors

Matrix = list[list[Element]]


def _filled(rows: Rows) -> Matrix:
    first = next(iter(rows))
    zero = rows[first][first] * 0
    return [[row.get(j, zero) for j in rows] for row in rows.values()]


def determinant(rows: Rows) -> RationalFunction:
    """Return the determinant of a matrix of rational functions, up to its denominators and sign."""
    whole = [[entry.p for entry in cleared(row)[1]] for row in _filled(rows)]
    return RationalFunction.of(_bareiss(whole)[1])


def solve(rows: Rows, rights: Vectors) -> Solution:
    """Solve a system without regard to its zeros."""
    order = list(rows)
    scaled, scale = solve_lists(_filled(rows), [rights[i] for i in order])
    return Solution(dict(zip(order, scaled, strict=True)), scale)


def solve_lists(matrix: Matrix, rights: Matrix) -> tuple[Matrix, Element]:
    """Return Y and d without denominators, such that A·Y = d·B."""
    if not matrix:
        return [], 1
    limits.require(len(matrix), limits.MATRIX_STATES, "the dense part of a linear system")
    if isinstance(matrix[0][0], fmpq):
        top, bottom = fmpq_mat(matrix).solve(fmpq_mat(rights)).numer_denom()
        return fmpq_mat(top).tolist(), fmpq(bottom)
    augmented = [_primitive(a + b) for a, b in zip(matrix, rights, strict=True)]
    solved, determinant = _bareiss(augmented)
    return [list(map(RationalFunction.of, row)) for row in solved], RationalFunction.of(determinant)


def _primitive(entries: list[Element]) -> list[fmpz_mpoly]:
    row = [entry.p for entry in cleared(entries)[1]]
    content = row[0] * 0
    for entry in sorted(row, key=len):
        if (content := content.gcd(entry)).is_one():
            return row
    return [entry / content for entry in row]


def _bareiss(rows: list[list[fmpz_mpoly]]) -> tuple[list[list[fmpz_mpoly]], fmpz_mpoly]:
    """Eliminate with exact divisions by the previous pivot, so that each entry is a minor."""
    size, previous = len(rows), None
    for step in range(size):
        best = min(
            (i for i in range(step, size) if not rows[i][step].is_zero()),
            key=lambda i: len(rows[i][step]),
        )
        rows[step], rows[best] = rows[best], rows[step]
        pivot, tail = rows[step][step], rows[step][step + 1 :]
        for row in rows[step + 1 :]:
            crossed = [
                pivot * a - row[step] * b for a, b in zip(row[step + 1 :], tail, strict=True)
            ]
            row[step + 1 :] = (
                crossed if previous is None else [entry / previous for entry in crossed]
            )
        previous = pivot
    determinant = rows[-1][size - 1]
    solved = {size - 1: rows[-1][size:]}
    for i in reversed(range(size - 1)):
        row = rows[i]
        solved[i] = [
            (determinant * b - sum(row[j] * solved[j][column] for j in range(i + 1, size))) / row[i]
            for column, b in enumerate(row[size:])
        ]
    return [solved[i] for i in range(size)], determinant
