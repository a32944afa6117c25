"""Dense systems: p-adic lifting for numbers, and no fractions for polynomials."""

from flint import fmpq, fmpq_mat, fmpz_mat, fmpz_mpoly

from exactmarkov import limits
from exactmarkov.algebra.field import Element
from exactmarkov.algebra.fraction import RationalFunction
from exactmarkov.linear import lifting, minors
from exactmarkov.linear.rings import cleared
from exactmarkov.linear.system import Rows, ScaledValues, Vectors
from exactmarkov.progress import tracked

DenseMatrix = list[list[Element]]

_ONE_SECOND = 10**10  # of `_is_long`'s work, about
_FEWEST_LIFTED = 25  # with fewer unknowns, lifting is several times slower than elimination
_MOST_EXPANDED = {1: 0, 2: 8, 3: 12}  # unknowns up to which minors win, by the number of symbols


def _filled(rows: Rows) -> DenseMatrix:
    first = next(iter(rows))
    zero = rows[first][first] * 0
    return [[row.get(j, zero) for j in rows] for row in rows.values()]


def determinant(rows: Rows) -> RationalFunction:
    """Return the determinant of a matrix of rational functions, up to its denominators and sign."""
    whole = [[entry.p for entry in cleared(row)[1]] for row in _filled(rows)]
    return RationalFunction.of(_bareiss(whole)[1])


def solve(rows: Rows, rights: Vectors) -> ScaledValues:
    """Solve a system without regard to its zeros."""
    order = list(rows)
    scaled, scale = solve_lists(_filled(rows), [rights[i] for i in order])
    return ScaledValues(dict(zip(order, scaled, strict=True)), scale)


def solve_lists(matrix: DenseMatrix, rights: DenseMatrix) -> tuple[DenseMatrix, Element]:
    """Return Y and d without denominators, such that A·Y = d·B."""
    if not matrix:
        return [], 1
    limits.require(len(matrix), limits.MATRIX_STATES, "the dense part of a linear system")
    if isinstance(matrix[0][0], fmpq):
        return _solve_rational(matrix, rights)
    augmented = [_primitive(a + b) for a, b in zip(matrix, rights, strict=True)]
    variables = augmented[0][0].context().nvars()
    expand = len(rights[0]) == 1 and len(matrix) <= _MOST_EXPANDED[min(variables, 3)]
    solved, determinant = (minors.solve if expand else _bareiss)(augmented)
    return [list(map(RationalFunction.of, row)) for row in solved], RationalFunction.of(determinant)


def _solve_rational(matrix: DenseMatrix, rights: DenseMatrix) -> tuple[DenseMatrix, Element]:
    size = len(matrix)
    if _is_long(matrix, len(rights[0])):
        whole = [[x.p for x in cleared(a + b)[1]] for a, b in zip(matrix, rights, strict=True)]
        left, right = [row[:size] for row in whole], [row[size:] for row in whole]
        top, bottom = lifting.solve(fmpz_mat(left), fmpz_mat(right))
    else:
        top, bottom = fmpq_mat(matrix).solve(fmpq_mat(rights)).numer_denom()
    return fmpq_mat(top).tolist(), fmpq(bottom)


def _is_long(matrix: DenseMatrix, width: int) -> bool:
    """Say whether one call would last too long for a user who wants to interrupt it."""
    if (size := len(matrix)) < _FEWEST_LIFTED:
        return False
    sample = (cleared(matrix[i])[1] for i in (0, size // 2, -1))
    bits = max(entry.p.bit_length() for row in sample for entry in row) + size.bit_length() // 2
    return size**3 * width * bits * (1 + bits // 60) > _ONE_SECOND


def _primitive(entries: list[Element]) -> list[fmpz_mpoly]:
    row = [entry.p for entry in cleared(entries)[1]]
    content = row[0] * 0
    for entry in sorted(row, key=len):
        if (content := content.gcd(entry)).is_one():
            return row
    return [entry / content for entry in row]


def _bareiss(rows: list[list[fmpz_mpoly]]) -> tuple[list[list[fmpz_mpoly]], fmpz_mpoly]:
    """Eliminate with exact divisions by the previous pivot, so that each entry is a minor."""
    size, previous = len(rows), rows[0][0]
    for step in tracked(range(size), "eliminating"):
        if not (candidates := [i for i in range(step, size) if not rows[i][step].is_zero()]):
            raise ZeroDivisionError("the matrix is singular")
        best = min(candidates, key=lambda i: len(rows[i][step]))
        rows[step], rows[best] = rows[best], rows[step]
        pivot, tail = rows[step][step], rows[step][step + 1 :]
        for row in rows[step + 1 :]:
            for j, entry in enumerate(tail, step + 1):
                crossed = pivot * row[j] - row[step] * entry
                row[j] = crossed / previous if step else crossed
        previous = pivot
    determinant = rows[-1][size - 1]
    solved = {size - 1: rows[-1][size:]}
    for i in tracked(range(size - 2, -1, -1), "substituting"):
        row = rows[i]
        solved[i] = [
            (determinant * b - sum(row[j] * solved[j][column] for j in range(i + 1, size))) / row[i]
            for column, b in enumerate(row[size:])
        ]
    return [solved[i] for i in range(size)], determinant
