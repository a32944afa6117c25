"""Powers, characteristic polynomials and resolvents of a sparse matrix M."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache, reduce
from itertools import islice
from operator import add, mul

from flint import fmpq, fmpq_mat, fmpq_poly
from sympy import Expr, Symbol

from exactmarkov import limits
from exactmarkov.algebra.field import Element, Field
from exactmarkov.algebra.fraction import RationalFunction, composed
from exactmarkov.algebra.roots.polynomials import Polynomials
from exactmarkov.linear import dense
from exactmarkov.linear.solve import solve
from exactmarkov.linear.system import Rows, Vectors, components
from exactmarkov.progress import tracked

_SYMBOLIC_STEPS = 2_000  # a higher power is refused
_PYTHON = 50  # the cost of a product of entries here, against one in FLINT's dense matrices
_SHORT_DENOMINATOR = 512  # for speed, in bits: with a longer common one, fractions are kept reduced


def _matrix(rows: Rows) -> fmpq_mat:
    limits.require(len(rows), limits.MATRIX_STATES, "the size of a dense matrix")
    return fmpq_mat([[row.get(j, 0) for j in rows] for row in rows.values()])


def _is_rational(rows: Rows) -> bool:
    first = next(iter(rows))
    return isinstance(rows[first][first], fmpq)


def power_times(rows: Rows, vectors: Vectors, exponent: int) -> Vectors:
    """Return M^exponent·V."""
    size, width = len(rows), len(next(iter(vectors.values())))
    if _is_rational(rows):
        denominator = math.lcm(*{int(x.q) for row in rows.values() for x in row.values()})
        bits = min(exponent, limits.NUMBER_BITS + 1) * math.log2(denominator)
        limits.require(bits, limits.NUMBER_BITS, "the size in bits of the entries of a power")
        sparse_work = _PYTHON * exponent * width * sum(map(len, rows.values()))
        if sparse_work > size**3 * exponent.bit_length():
            return _by_squaring(rows, vectors, exponent)
        if denominator.bit_length() <= _SHORT_DENOMINATOR and not _is_dense(rows):
            return _by_steps(rows, vectors, exponent, denominator)
    else:
        limits.require(exponent, _SYMBOLIC_STEPS, "a numeric power of a matrix with symbols")
    steps = tracked(_powers(rows, vectors), "taking powers", exponent)
    return next(islice(steps, exponent, None))


def _by_squaring(rows: Rows, vectors: Vectors, exponent: int) -> Vectors:
    """Work on the numerators, so that each fraction is reduced once."""
    result, bottom = fmpq_mat([vectors[i] for i in rows]).numer_denom()
    square, denominator = _matrix(rows).numer_denom()
    for place in tracked(range(exponent.bit_length()), "squaring"):
        square = square * square if place else square
        result = square * result if exponent >> place & 1 else result
    bottom *= denominator**exponent
    tops = tracked(result.tolist(), "reducing fractions")
    return {i: [fmpq(top, bottom) for top in row] for i, row in zip(rows, tops, strict=True)}


def _by_steps(rows: Rows, vectors: Vectors, exponent: int, denominator: int) -> Vectors:
    """Multiply the numerators by the sparse rows, step by step, and reduce each fraction once."""
    place = {i: n for n, i in enumerate(rows)}
    sparse = [
        ([place[j] for j in row], [int(x * denominator) for x in row.values()])
        for row in rows.values()
    ]
    tops, bottom = fmpq_mat([vectors[i] for i in rows]).numer_denom()
    columns = [list(map(int, column)) for column in tops.transpose().tolist()]
    for _ in tracked(range(exponent), "taking powers"):
        columns = [
            [sum(map(mul, entries, map(column.__getitem__, places))) for places, entries in sparse]
            for column in columns
        ]
    bottom *= denominator**exponent
    return {i: [fmpq(column[place[i]], bottom) for column in columns] for i in rows}


def _is_dense(rows: Rows) -> bool:
    return _PYTHON * sum(map(len, rows.values())) > len(rows) ** 2


def _powers(rows: Rows, vectors: Vectors) -> Iterator[Vectors]:
    """Yield V, M·V, M²·V, …"""
    width = len(next(iter(vectors.values())))
    if _is_rational(rows) and _is_dense(rows):
        matrix, result = _matrix(rows), fmpq_mat([vectors[i] for i in rows])
        while True:
            yield dict(zip(rows, result.tolist(), strict=True))
            result = matrix * result
    while True:
        yield vectors
        vectors = {
            i: [sum([x * vectors[j][c] for j, x in row.items()]) for c in range(width)]
            for i, row in rows.items()
        }


def _characteristic(rows: Rows) -> fmpq_poly:
    """Return the characteristic polynomial, which a matrix shares with its transpose."""
    place = {i: n for n, i in enumerate(rows)}
    cells = [
        (place[i], place[j], int(x.p), int(x.q))
        for i, row in rows.items()
        for j, x in row.items()
        if j in place
    ]
    flipped = [(j, i, p, q) for i, j, p, q in cells]
    return _characteristic_of(len(rows), tuple(min(sorted(cells), sorted(flipped))))


@lru_cache(maxsize=4)  # the questions about time on one model all need the same few
def _characteristic_of(size: int, cells: tuple[tuple[int, int, int, int], ...]) -> fmpq_poly:
    rows: Rows = {i: {} for i in range(size)}
    for i, j, p, q in cells:
        rows[i][j] = fmpq(p, q)
    return _matrix(rows).charpoly()


class Pencil:
    """s·I - M, for a matrix over a field, in the field with s adjoined."""

    def __init__(self, rows: Rows, field: Field, s: Symbol) -> None:
        self.rows, self.rational = rows, _is_rational(rows)
        self.field = Field([*field.generators, s])
        self._ring = Polynomials(self.field, s)
        self._images = list(map(self.field, field.generators))

    def _lift(self, entry: RationalFunction) -> RationalFunction:
        return composed(entry.p, self._images) / composed(entry.q, self._images)

    def _shifted(self, block: list[int]) -> Rows:
        inside = set(block)
        rows = {
            i: {j: -self._lift(x) for j, x in self.rows[i].items() if j in inside} for i in block
        }
        return {i: row | {i: row[i] + self._ring.x} for i, row in rows.items()}

    def determinants(self) -> list[RationalFunction]:
        """Return the characteristic polynomial of each irreducible block, up to a constant."""
        blocks = components(self.rows)
        if self.rational:
            squares = ({i: self.rows[i] for i in block} for block in blocks)
            return [self._ring.from_flint(_characteristic(square)) for square in squares]
        return [dense.determinant(self._shifted(block)) for block in blocks]

    def solve(self, rights: Vectors, wanted: list[int]) -> Vectors:
        """Return the wanted rows of (s·I - M)⁻¹·V."""
        if not self.rational:
            lifted = {i: list(map(self._lift, right)) for i, right in rights.items()}
            solution = solve(self._shifted(list(self.rows)), lifted, wanted)
            return {i: solution.row(i) for i in wanted}
        moments = [[powered[i] for i in wanted] for powered in self._moments(rights)]
        by_row = zip(wanted, zip(*moments, strict=True), strict=True)
        return {
            i: list(map(self._summed, zip(*terms, strict=True)))
            for i, terms in tracked(by_row, "reducing fractions", len(wanted))
        }

    def between(self, left: dict[int, Element], rights: Vectors) -> list[RationalFunction]:
        """Return u·(s·I - M)⁻¹·V."""
        if not self.rational:
            solved = self.solve(rights, list(left))
            terms = ([self._lift(x) * y for y in solved[i]] for i, x in left.items())
            return [reduce(add, column) for column in zip(*terms, strict=True)]
        moments = (
            [
                sum(column)
                for column in zip(
                    *([x * y for y in powered[i]] for i, x in left.items()), strict=True
                )
            ]
            for powered in self._moments(rights)
        )
        return list(map(self._summed, zip(*moments, strict=True)))

    def _moments(self, rights: Vectors) -> Iterable[Vectors]:
        size = len(self.rows)
        return tracked(islice(_powers(self.rows, rights), size), "taking powers", size)

    @cached_property
    def _poles(self) -> tuple[fmpq_poly, RationalFunction]:
        poly = _characteristic(self.rows)
        return poly, self._ring.from_flint(poly)

    def _summed(self, terms: Sequence[fmpq]) -> RationalFunction:
        """Return Σ terms[k]/s^(k + 1), which the characteristic polynomial clears."""
        poly, below = self._poles
        top = (poly * fmpq_poly(list(terms)[::-1])).right_shift(len(self.rows))
        return self._ring.from_flint(top) / below

    def expr(self, element: RationalFunction) -> Expr:
        """Convert a result to SymPy."""
        return self.field.expr(element)
