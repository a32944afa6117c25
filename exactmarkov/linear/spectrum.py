"""Powers, characteristic polynomials and resolvents of a sparse matrix M."""

import math

from flint import fmpq, fmpq_mat, fmpq_poly, fmpz_mpoly
from sympy import Expr, Symbol

from exactmarkov import limits
from exactmarkov.algebra.field import Element, Field
from exactmarkov.algebra.fraction import RationalFunction
from exactmarkov.algebra.numbers import rational
from exactmarkov.linear import dense
from exactmarkov.linear.solve import solve
from exactmarkov.linear.system import Rows, Vectors, components

_SYMBOLIC_STEPS = 2_000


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
        bits = exponent * math.log2(denominator)
        limits.require(bits, limits.NUMBER_BITS, "the size in bits of the entries of a power")
        sparse_work = 50 * exponent * width * sum(map(len, rows.values()))  # Python against FLINT
        if sparse_work > size**3 * exponent.bit_length():
            result, square = fmpq_mat([vectors[i] for i in rows]), _matrix(rows)
            for place in range(exponent.bit_length()):
                square = square * square if place else square
                result = square * result if exponent >> place & 1 else result
            return dict(zip(rows, result.tolist(), strict=True))
    else:
        limits.require(exponent, _SYMBOLIC_STEPS, "a numeric power of a matrix with symbols")
    for _ in range(exponent):
        vectors = {
            i: [sum(x * vectors[j][c] for j, x in row.items()) for c in range(width)]
            for i, row in rows.items()
        }
    return vectors


class Pencil:
    """s·I - M, for a matrix over a field, in the field with s adjoined."""

    def __init__(self, rows: Rows, field: Field, s: Symbol) -> None:
        self.rows, self.rational = rows, _is_rational(rows)
        self.field = Field([*field.generators, s])
        self._s, self._images = self.field(s), list(map(self.field, field.generators))

    def _lift(self, entry: Element) -> RationalFunction:
        if isinstance(entry, fmpq):
            return self.field(rational(entry))
        return self._lift_poly(entry.p) / self._lift_poly(entry.q)

    def _lift_poly(self, poly: fmpz_mpoly) -> RationalFunction:
        total = self._s * 0
        for powers, coefficient in poly.to_dict().items():
            factors = (x ** int(n) for x, n in zip(self._images, powers, strict=True) if n)
            total += math.prod(factors, start=self._s**0 * int(coefficient))
        return total

    def _shifted(self, block: list[int]) -> Rows:
        inside = set(block)
        return {
            i: {
                j: self._s * (i == j) - self._lift(x)
                for j, x in self.rows[i].items()
                if j in inside
            }
            for i in block
        }

    def _from_poly(self, poly: fmpq_poly) -> RationalFunction:
        top = self.field.context.from_dict(
            {(n,): c for n, c in enumerate(poly.numer().coeffs()) if c}
        )
        return RationalFunction(top, self.field.context.constant(poly.denom()))

    def determinants(self) -> list[RationalFunction]:
        """Return the characteristic polynomial of each irreducible block, up to a constant."""
        blocks = components(self.rows)
        if self.rational:
            squares = ({i: self.rows[i] for i in block} for block in blocks)
            return [self._from_poly(_matrix(square).charpoly()) for square in squares]
        return [dense.determinant(self._shifted(block)) for block in blocks]

    def solve(self, rights: Vectors, wanted: list[int]) -> Vectors:
        """Return the wanted rows of (s·I - M)⁻¹·V."""
        if not self.rational:
            lifted = {i: list(map(self._lift, right)) for i, right in rights.items()}
            solution = solve(self._shifted(list(self.rows)), lifted, wanted)
            return {i: solution.row(i) for i in wanted}
        # Horner's rule on the characteristic polynomial gives the numerators, top degree first.
        matrix, start = _matrix(self.rows), fmpq_mat([rights[i] for i in self.rows])
        poly, place = matrix.charpoly(), {i: n for n, i in enumerate(self.rows)}
        layers = [start]
        for coefficient in poly.coeffs()[-2:0:-1]:
            layers.append(matrix * layers[-1] + start * coefficient)
        below = self._from_poly(poly)
        return {
            i: [
                self._from_poly(fmpq_poly([layer[place[i], c] for layer in reversed(layers)]))
                / below
                for c in range(start.ncols())
            ]
            for i in wanted
        }

    def expr(self, element: RationalFunction) -> Expr:
        """Convert a result to SymPy."""
        return self.field.expr(element)
