"""Large polynomials and matrices as SymPy objects, in time linear in their size."""

from functools import cached_property, cmp_to_key

from flint import fmpz_mpoly
from sympy import Add, Basic, Expr, ImmutableMatrix, Integer, Mul, S
from sympy.polys.domains import EXRAW
from sympy.polys.matrices import DomainMatrix

_CANONICAL = cmp_to_key(Basic.compare)
_LARGE = 30  # rows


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
        used = sorted(
            {key for _, keys in terms for key in keys},
            key=lambda key: (self._ranks[key[0], min(key[1], 2)], key[1]),
        )
        ranks = {key: rank for rank, key in enumerate(used)}
        factors = list(map(self._power, used))
        lone, products = [], []
        for coefficient, keys in terms:
            ranked = sorted([ranks[key] for key in keys])
            if not keys or (coefficient == 1 and len(keys) == 1):
                lone.append((ranked, factors[ranked[0]] if keys else Integer(coefficient)))
            elif coefficient == 1:
                products.append(((len(keys), 2, 0, ranked), [factors[r] for r in ranked]))
            else:  # -1 has a class of its own, which sorts before the other integers
                order = len(keys) + 1, int(coefficient != -1), coefficient, ranked
                products.append((order, [Integer(coefficient), *[factors[r] for r in ranked]]))
        lone.sort(key=lambda pair: pair[0])
        products.sort(key=lambda pair: pair[0])
        built = [term for _, term in lone if not term.is_Dummy]
        built += [Mul._from_args(args, True) for _, args in products]
        built += [term for _, term in lone if term.is_Dummy]
        return Add._from_args(built, True)
