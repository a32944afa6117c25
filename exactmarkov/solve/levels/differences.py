"""Linear difference equations with constant coefficients, by the roots inside the unit circle.

High up, the values of each phase obey a recurrence whose characteristic roots are chosen
beforehand. That leaves finitely many unknowns, and finitely many equations find them. The
arithmetic is exact, with one algebraic number, `ROOT`, adjoined to the parameters.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import reduce
from itertools import accumulate, chain
from typing import NamedTuple

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.atoms import has_no_value
from exactmarkov.algebra.field import Field, cancel, factored, is_zero
from exactmarkov.algebra.roots.counting import count_inside
from exactmarkov.algebra.roots.disc import DiscRoot, inner_factor, inner_root
from exactmarkov.algebra.roots.implicit import X
from exactmarkov.algebra.roots.polynomials import (
    Algebraic,
    Polynomials,
    coefficients_on,
    polynomial,
)
from exactmarkov.errors import UndecidedError
from exactmarkov.linear import dense
from exactmarkov.linear.echelon import LinearForm, combined, solved, value_of
from exactmarkov.model.levels import Node
from exactmarkov.results.entries import Z
from exactmarkov.results.form import ROOT, Form
from exactmarkov.solve.levels.method import Method

_BISECTIONS = 60  # for giving up: two roots may be as far from 0 as each other


class Term(NamedTuple):
    """weight·Σ ratioⁿ·(the value n levels above a state); without a state, the weight alone."""

    weight: Expr
    node: Node | None = None
    ratio: Expr = S.Zero

    def stretched(self, scale: Expr) -> "Term":
        """Return the term in the values divided by scale^level."""
        if self.node is None:
            return self
        return Term(self.weight * scale ** self.node[0], self.node, self.ratio * scale)


def _determinant(matrix: list[list[Expr]], method: Method) -> list[tuple[int, list[Expr], int]]:
    """Factor a determinant. Each factor is a power of X times some coefficients, to a power."""
    if not matrix:
        return []
    field = Field([X, *(entry for row in matrix for entry in row)])
    try:
        rows = {i: dict(enumerate(map(field, row))) for i, row in enumerate(matrix)}
        determinant = dense.determinant(rows)
    except (ValueError, ZeroDivisionError):  # a column has no pivot
        determinant = field(S.Zero)
    if not determinant:
        raise method.missing("phases that can hold the level still for ever")
    factors = []
    for poly, power in determinant.p.factor()[1]:
        parts, zeros = coefficients_on(field.polynomial(poly), X, method.region), 0
        while zeros < len(parts) - 1 and method.region.vanishes(parts[zeros]):
            zeros += 1
        factors.append((zeros, parts[zeros:], int(power)))
    return factors


class InnerRoots:
    """The roots inside the unit circle of the determinant of a matrix in X.

    `zeros` of them are 0. The others are the roots of `factors`, lists of coefficients that may
    hold ROOT. That stands for `value`, a root of the polynomial `modulus`. If it `takes_all`,
    the roots outside the circle count too.
    """

    def __init__(self, matrix: list[list[Expr]], method: Method, takes_all: bool = False) -> None:
        self.method, self.region = method, method.region
        self.factors: list[list[Expr]] = []
        self.zeros = 0
        self.value, self.modulus = ROOT, [S.Zero, S.One]
        for zeros, parts, power in _determinant(matrix, method):
            self.zeros += zeros * power
            inside = len(parts) - 1
            if inside and not takes_all:
                inside = count_inside(parts, self.region)
            if inside:
                self.factors += [self._inner_factor(parts, inside)] * power

    @staticmethod
    def beyond_the_next(matrix: list[list[Expr]], method: Method) -> Expr:
        """Return a radius that takes in just one root outside the unit circle, where 1 is a root.

        It is ∞ if there is no other. Else it is found by bisection, which needs numbers.
        """
        region, factors = method.region, _determinant(matrix, method)
        others = [
            (parts, n) for _, parts, n in factors if not region.is_always_zero(sp.Add(*parts))
        ]

        def outside(radius: Expr) -> int:
            scaled = (([c * radius**k for k, c in enumerate(parts)], n) for parts, n in others)
            return sum(n * (len(p) - 1 - count_inside(p, region)) for p, n in scaled if len(p) > 1)

        if (count := outside(S.One)) == 1:
            return S.Infinity
        low, high = S.One, S.Infinity
        are_numbers = all(c.is_number for parts, _ in others for c in parts)
        for _ in range(_BISECTIONS if are_numbers else 0):
            radius = 2 * low if high is S.Infinity else (low + high) / 2
            if (left := outside(radius)) == count - 1:
                return radius
            low, high = (radius, high) if left == count else (low, radius)
        raise method.missing("the invariant measure of a transient model with these parameters")

    @property
    def count(self) -> int:
        """The number of the roots other than 0."""
        return sum(len(factor) - 1 for factor in self.factors)

    def _inner_factor(self, parts: list[Expr], inside: int) -> list[Expr]:
        """Return the factor that has the roots inside, adjoining ROOT if need be."""
        if inside == len(parts) - 1:
            return parts
        if (stride := math.gcd(*(n for n, part in enumerate(parts) if part != 0))) > 1:
            factor = [S.Zero] * (inside + 1)  # a polynomial in x^stride, like the whole
            factor[::stride] = self._inner_factor(parts[::stride], inside // stride)
            return factor
        if inside == 1 and self._adjoins(parts):
            return [-ROOT, S.One]
        if inside == len(parts) - 2 and self._adjoins(parts[::-1]):  # the outer root is 1/ROOT
            return list(accumulate(parts[:-1], lambda before, part: part + ROOT * before))
        if self.value == ROOT and (found := inner_factor(parts, inside, ROOT)):
            self.modulus, factor = found
            self.value = DiscRoot(sp.Lambda(X, polynomial(self.modulus, X)))
            return factor
        raise self.method.missing(
            "separating the characteristic roots inside the unit circle from those outside"
        )

    def _adjoins(self, parts: list[Expr]) -> bool:
        """Let ROOT be the one inner root of a polynomial, unless it is another number already."""
        cross = polynomial(parts, X) * self.modulus[-1] - polynomial(self.modulus, X) * parts[-1]
        if self.value != ROOT and not is_zero(cross):
            return False
        self.value, self.modulus = inner_root(parts, self.region), parts
        return True

    def named(self, expr: Expr) -> Expr:
        """Write the root's own radical, which a reward may hold too, in terms of ROOT."""
        radicals = [p for p in self.value.atoms(sp.Pow) if p.exp == S.Half]
        if isinstance(self.value, DiscRoot) or not radicals:
            return expr.xreplace({self.value: ROOT})
        radical = max(radicals, key=lambda p: (len(p.free_symbols), sp.default_sort_key(p)))
        if any(part.has(radical) for part in self.modulus):
            return expr
        line = self.value.xreplace({radical: X})
        in_root = (ROOT - line.xreplace({X: S.Zero})) / line.diff(X)
        powers = (p for p in expr.atoms(sp.Pow) if p.base == radical.base and p.exp.is_Rational)
        return expr.xreplace({p: in_root ** (2 * p.exp) for p in powers if p.exp.q == 2})


class Ansatz:
    """Equations Σ term = 0 for values that obey a recurrence from the level `start` on.

    The characteristic roots x of a phase are the inner `roots` and its `others`. With
    D(z) = ∏(1 - xz), its values have the generating function N(z)/D(z) for a polynomial N.
    At a state that is not `unknown` the value is `given`, which it is only under `start`, or 0.
    """

    def __init__(
        self,
        equations: list[list[Term]],
        roots: InnerRoots,
        others: dict[int, list[Expr]],
        start: int,
        unknown: Callable[[Node], bool],
        given: dict[Node, Expr],
    ) -> None:
        self.equations, self.roots, self.start, self.unknown = equations, roots, start, unknown
        inner = [polynomial(factor[::-1], Z) for factor in roots.factors]
        factors = {phase: [*inner, *(1 - x * Z for x in xs)] for phase, xs in others.items()}
        terms = [term for equation in equations for term in equation]
        numbers = {S.One, Z, *given.values(), *chain(*factors.values())}
        numbers.update(x for term in terms for x in (term.weight, term.ratio))
        modulus = roots.region.reduce(polynomial(roots.modulus, ROOT))
        named = {x: roots.named(roots.region.reduce(x)) for x in numbers}
        self.field = field = Field([modulus, *named.values()])
        self.zero = Algebraic(field(S.Zero), field(modulus), Polynomials(field, ROOT))
        self.number = {x: self.zero.like(field(value)) for x, value in named.items()}
        self.one = self.number[S.One]
        self.factors = {phase: list(map(self._from_one, fs)) for phase, fs in factors.items()}
        self.recurrences: dict[int, list[Algebraic]] = defaultdict(lambda: [self.one])  # each D
        self.recurrences |= {phase: self._product(fs) for phase, fs in self.factors.items()}
        self.forms: dict[Node, LinearForm] = {n: {None: self.number[x]} for n, x in given.items()}

    def _from_one(self, factor: Expr) -> Algebraic:
        """Scale a polynomial in Z to be 1 at 0."""
        return self.number[factor] * self._product([self.number[factor]])[0] ** -1

    def _product(self, polys: list[Algebraic]) -> list[Algebraic]:
        """Return the coefficients of a product of polynomials in Z."""
        product = math.prod(polys, start=self.one).poly
        return list(map(self.zero.like, product.coefficients(self.field.slot(Z))))

    def _polynomial(self, parts: list[Algebraic], x: Expr) -> Algebraic:
        return reduce(lambda total, c: total * self.number[x] + c, reversed(parts), self.zero)

    def _form(self, node: Node) -> LinearForm:
        """Return the value at a state, in terms of the unknown ones under the recurrence."""
        if node not in self.forms:
            level, phase = node
            weights = self.recurrences[phase][1:]
            if not self.unknown(node):
                self.forms[node] = {}
            elif level < self.start + len(weights):
                self.forms[node] = {node: self.one}
            else:
                earlier = ((-w, self._form((level - n, phase))) for n, w in enumerate(weights, 1))
                self.forms[node] = combined(earlier)
        return self.forms[node]

    def _first_values(self, node: Node) -> list[LinearForm]:
        """Return the values from a state upwards, as many as N has coefficients."""
        level, phase = node
        end = max(level, self.start) + len(self.recurrences[phase]) - 1
        return [self._form((k, phase)) for k in range(level, end)]

    def _term(self, term: Term) -> LinearForm:
        """Return a term without its weight. A sum is N/D at the ratio, where N = D·Σ value·zⁿ."""
        if term.node is None:
            return {None: self.one}
        if term.ratio == 0:
            return self._form(term.node)
        values, below = self._first_values(term.node), self.recurrences[term.node[1]]
        scale = self._polynomial(below, term.ratio) ** -1
        shares = []
        for n in range(len(values)):  # N ends where the values do
            share = self._polynomial(below[: len(values) - n], term.ratio)
            shares.append(scale * self.number[term.ratio] ** n * share)
        return combined(zip(shares, values, strict=True))

    def solution(self, phases: Iterable[int]) -> Form:
        """Solve, and return the generating function of each phase."""
        firsts = {phase: self._first_values((0, phase)) for phase in phases}
        try:
            forms = [
                combined((self.number[term.weight], self._term(term)) for term in equation)
                for equation in self.equations
            ]
            values = solved(forms, [n for n, form in self.forms.items() if n in form], self.zero)
        except ArithmeticError:
            raise UndecidedError(
                "the characteristic roots do not give a solution that can be proved"
            ) from None
        functions = [
            self._function([value_of(form, values, self.zero) for form in forms], phase)
            for phase, forms in firsts.items()
        ]
        if any(map(self._fails, functions)):
            raise UndecidedError(
                "the general solution fails where its characteristic roots meet; give the "
                "parameters values with subs"
            )
        return Form(tuple(functions), None, self.roots.value)

    def _function(self, values: list[Algebraic], phase: int) -> Expr:
        """Return N/D from the first values, without the factors of D that they do not need."""
        series, kept = self._polynomial(values, Z), self.factors.get(phase, [])
        for factor in kept:
            fewer = kept.copy()
            fewer.remove(factor)
            end = self.start + len(self._product(fewer)) - 1
            if not any(self._product([series, *fewer])[end : len(values)]):
                kept = fewer
        top = self._polynomial(self._product([series, *kept])[: len(values)], Z)
        return cancel(self.field.expr(top.poly) / sp.Mul(*(self.field.expr(f.poly) for f in kept)))

    def _fails(self, function: Expr) -> bool:
        """Say whether a generating function divides by 0 on the region."""
        if has_no_value(function):
            return True
        below = (f for f, n in factored(function)[1].items() if n < 0 and not f.has(Z, ROOT))
        return any(map(self.roots.region.vanishes, sp.ordered(below)))
