"""Large polynomials and matrices as SymPy objects, in time linear in their size."""

from functools import cached_property, cmp_to_key
from operator import itemgetter

from flint import fmpz_mpoly
from sympy import Add, Basic, Expr, ImmutableMatrix, Integer, Mul, S
from sympy.polys.domains import EXRAW
from sympy.polys.matrices import DomainMatrix

_CANONICAL = cmp_to_key(Basic.compare)
_LARGE = 30  # for speed: rows, from which SymPy's constructor is bypassed
#: A coefficient, and the slot and power of each generator.
PolynomialTerm = tuple[int, list[tuple[int, int]]]


def as_matrix(rows: list[list[Expr]]) -> ImmutableMatrix:
    """Return a square matrix; SymPy's constructor would reduce every long fraction twice more."""
    if len(rows) < _LARGE:
        return ImmutableMatrix(rows)
    sparse = {i: {j: x for j, x in enumerate(row) if x is not S.Zero} for i, row in enumerate(rows)}
    cells = {i: row for i, row in sparse.items() if row}
    return ImmutableMatrix._fromrep(DomainMatrix(cells, (len(rows), len(rows)), EXRAW))


class PolynomialBuilder:
    """Builds the same expression as `Add(*(Mul(...)))`, without SymPy's flattening and sorting.

    SymPy orders arguments by `Basic.compare`: by class, then by length, then argument by
    argument. Ranking the few distinct factors once turns that into a sort of plain tuples.
    """

    def __init__(self, generators: list[Expr]) -> None:
        self._generators = generators
        self._plain = all(generator.is_Symbol for generator in generators)
        self._powers: dict[tuple[int, int], Expr] = {}

    def _power(self, key: tuple[int, int]) -> Expr:
        if key not in self._powers:
            self._powers[key] = self._generators[key[0]] ** key[1]
        return self._powers[key]

    @cached_property
    def _ranks(self) -> dict[tuple[int, int], int]:
        """Rank each generator and its square; the higher powers follow the square."""
        keys = [(slot, n) for slot in range(len(self._generators)) for n in (1, 2)]
        keys.sort(key=lambda key: _CANONICAL(self._power(key)))
        return {key: rank for rank, key in enumerate(keys)}

    def __call__(self, poly: fmpz_mpoly) -> Expr:
        """Convert a polynomial in the generators."""
        terms = [
            (int(coefficient), [(slot, int(n)) for slot, n in enumerate(monomial) if n])
            for monomial, coefficient in zip(poly.monoms(), poly.coeffs(), strict=True)
        ]
        if not self._plain or len(terms) < 2:
            return Add(*(Mul(Integer(c), *map(self._power, keys)) for c, keys in terms))
        return Add._from_args(self._in_order(terms), True)

    def _ranked(self, terms: list[PolynomialTerm]) -> list[tuple[int, int]]:
        """List the powers that occur, in SymPy's order."""
        used = {key for _, keys in terms for key in keys}
        return sorted(used, key=lambda key: (self._ranks[key[0], min(key[1], 2)], key[1]))

    def _in_order(self, terms: list[PolynomialTerm]) -> list[Expr]:
        """Build the terms in SymPy's order: the constant, lone powers, products, lone dummies."""
        used = self._ranked(terms)
        ranks = {key: rank for rank, key in enumerate(used)}
        factors = list(map(self._power, used))
        built: list[tuple[tuple[object, ...], Expr]] = []
        for coefficient, keys in terms:
            ranked = sorted([ranks[key] for key in keys])
            args = [factors[rank] for rank in ranked]
            if coefficient != 1 or not keys:
                args.insert(0, Integer(coefficient))
            if len(args) == 1:
                built.append(((2 if args[0].is_Dummy else 0, ranked), args[0]))
            else:  # by its first factor: -1 has a class before the other integers, then symbols
                kind = {-1: 0, 1: 2}.get(coefficient, 1)
                order = 1, len(args), kind, coefficient, ranked
                built.append((order, Mul._from_args(args, True)))
        return [term for _, term in sorted(built, key=itemgetter(0))]
