"""Sequences that obey a linear recurrence from some level on, with finitely many unknowns."""

from collections.abc import Callable, Iterable
from functools import reduce
from math import gcd
from typing import NamedTuple

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.field import Field, cancel, coefficients_in, factored
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.roots.counting import count_inside
from exactmarkov.errors import UndecidedError
from exactmarkov.linear import dense
from exactmarkov.linear.echelon import Form as Linear
from exactmarkov.linear.echelon import NoSolutionError, combined, solved
from exactmarkov.linear.extension import Algebraic, multiplied
from exactmarkov.model.levels import REACH, Node, Step
from exactmarkov.results.entries import Z
from exactmarkov.results.form import ROOT, Form
from exactmarkov.series.terms import ratio
from exactmarkov.solve.levels.method import Method
from exactmarkov.transforms.disc import DiscRoot, X, inner_factor, inner_root


def fan_ratio(step: Step, region: Region) -> Expr:
    """Return the ratio of a geometric fan's weights, or None if it is not geometric."""
    weight = region.reduce(step.weight).xreplace({K: sp.Dummy()}).xreplace({REACH: K})
    quotient = None if weight.has(sp.Piecewise, sp.Min, sp.Max) else ratio(weight, region)
    return (
        None
        if quotient is None or quotient.has(K) or quotient.atoms(sp.Dummy) - set(region.symbols)
        else quotient
    )


class Roots(NamedTuple):
    """The factors (coefficients, lowest first) whose roots are those inside the circle.

    They may hold ROOT, which is the root `value` of `modulus`. `zeros` counts the roots at 0.
    """

    factors: list[list[Expr]]
    zeros: int
    modulus: list[Expr]
    value: Expr

    @property
    def degree(self) -> int:
        """The number of the roots other than 0."""
        return sum(len(factor) - 1 for factor in self.factors)

    def named(self, expr: Expr) -> Expr:
        """Write the root's own radical, which a reward may hold too, in terms of ROOT."""
        radicals = [p for p in self.value.atoms(sp.Pow) if p.exp == S.Half]
        if isinstance(self.value, DiscRoot) or not radicals:
            return expr.xreplace({self.value: ROOT})
        radical = max(radicals, key=lambda p: (len(p.free_symbols), sp.default_sort_key(p)))
        if any(part.has(radical) for part in self.modulus):
            return expr
        line = self.value.xreplace({radical: X})
        start, slope = line.xreplace({X: S.Zero}), line.diff(X)
        powers = (p for p in expr.atoms(sp.Pow) if p.base == radical.base and p.exp.is_Rational)
        return expr.xreplace(
            {p: ((ROOT - start) / slope) ** (2 * p.exp) for p in powers if p.exp.q == 2}
        )


def roots_inside(matrix: list[list[Expr]], region: Region, method: Method) -> Roots:
    """Factor the determinant of a matrix in X at the unit circle, adjoining one root if need be."""
    result = Roots([], 0, [S.Zero, S.One], ROOT)
    if not matrix:
        return result
    field = Field([X, *(entry for row in matrix for entry in row)])
    try:
        determinant = dense.determinant(
            {i: dict(enumerate(map(field, row))) for i, row in enumerate(matrix)}
        )
    except (ValueError, ZeroDivisionError):
        determinant = field(S.Zero)
    if not determinant:
        raise method.missing("phases that can hold the level still for ever")
    for poly, power in determinant.p.factor()[1]:
        parts = coefficients_in(field.polynomial(poly), X) or []
        while len(parts) > 1 and region.vanishes(parts[-1]):
            parts.pop()
        while len(parts) > 1 and region.vanishes(parts[0]):
            parts, result = parts[1:], result._replace(zeros=result.zeros + int(power))
        if len(parts) == 1 or not (inside := count_inside(parts, region)):
            continue
        if inside < len(parts) - 1:
            stride = gcd(*(n for n, part in enumerate(parts) if part != 0))  # a polynomial in x^d
            result, factor = _split(result, parts[::stride], inside // stride, region, method)
            parts = [S.Zero] * ((len(factor) - 1) * stride + 1)
            parts[::stride] = factor
        result.factors.extend([parts] * int(power))
    return result


def _split(
    roots: Roots, parts: list[Expr], inside: int, region: Region, method: Method
) -> tuple[Roots, list[Expr]]:
    """Return the factor with the roots inside, in terms of one algebraic number."""

    def is_known(candidate: list[Expr]) -> bool:
        known = roots.modulus
        return len(known) == len(candidate) and all(
            cancel(a * known[-1] - b * candidate[-1]) == 0
            for a, b in zip(candidate, known, strict=True)
        )

    options = [
        side
        for side, count in ((parts, inside), (parts[::-1], len(parts) - 1 - inside))
        if count == 1
    ]
    modulus = (
        next(filter(is_known, options), None) if roots.value != ROOT else next(iter(options), None)
    )
    if not options and roots.value == ROOT and (found := inner_factor(parts, ROOT)):
        nearest = DiscRoot(sp.Lambda(X, sp.Add(*(c * X**n for n, c in enumerate(found[0])))))
        return roots._replace(modulus=found[0], value=nearest), found[1]
    if modulus is None:
        raise method.missing(
            "separating the characteristic roots inside the unit circle from those outside"
        )
    roots = roots._replace(modulus=modulus, value=inner_root(modulus, region))
    if modulus is parts:
        return roots, [-ROOT, S.One]
    quotient = [parts[0]]  # divide by 1 - ROOT·x
    for part in parts[1:-1]:
        quotient.append(part + ROOT * quotient[-1])
    return roots, quotient


class Ansatz:
    """Each phase's values as linear forms: unknowns low down, and a recurrence above."""

    def __init__(
        self,
        roots: Roots,
        poles: dict[int, list[Expr]],
        start: int,
        unknown: Callable[[Node], bool],
        numbers: list[Expr],
        region: Region,
    ) -> None:
        self.roots, self.start, self.unknown, self.region = roots, start, unknown, region
        self.given: dict[Node, Expr] = {}
        every = [
            *numbers,
            *roots.modulus,
            *(x for xs in (*roots.factors, *poles.values()) for x in xs),
        ]
        self.field = Field([ROOT, Z, *(roots.named(region.reduce(x)) for x in every)])
        modulus = [self.field(region.reduce(part)) for part in roots.modulus]
        self.modulus = [part / modulus[-1] for part in modulus]
        self._factors = {
            phase: [*map(self._monic, roots.factors), *([-self(x), self(S.One)] for x in xs)]
            for phase, xs in poles.items()
        }
        self.recurrences = {
            phase: reduce(multiplied, factors, [self(S.One)])
            for phase, factors in self._factors.items()
        }
        self.proved_below = start + 2 * max(map(len, self.recurrences.values()), default=1)
        self._forms: dict[Node, Linear] = {}
        self._unknowns: list[Node] = []

    def __call__(self, expr: Expr) -> Algebraic:
        """Convert a number."""
        expr = self.roots.named(self.region.reduce(expr))
        if expr.has(ROOT) and (below := sp.denom(expr := sp.together(expr))).has(ROOT):
            return self(sp.numer(expr)) * self(below) ** -1
        return Algebraic(self.field(expr).coefficients(self.field.slot(ROOT)), self.modulus)

    def _monic(self, factor: list[Expr]) -> list[Algebraic]:
        scale = self(factor[-1]) ** -1
        return [self(part) * scale for part in factor]

    def form(self, node: Node) -> Linear:
        """Return the value at a state."""
        if node not in self._forms:
            level, phase = node
            weights = self.recurrences.get(phase, [])[:-1]
            if not self.unknown(node):
                self._forms[node] = {None: self(self.given[node])} if node in self.given else {}
            elif level < self.start + len(weights) or phase not in self.recurrences:
                self._forms[node] = {node: self(S.One)}
                self._unknowns.append(node)
            else:
                earlier = (
                    self.form((level - len(weights) + n, phase)) for n in range(len(weights))
                )
                self._forms[node] = combined(
                    (-w, form) for w, form in zip(weights, earlier, strict=True)
                )
        return self._forms[node]

    def _numerator(self, first: int, phase: int) -> tuple[list[Linear], list[Algebraic]]:
        """Return N and D, where Σ value(first + n)·y^n = N(y)/D(y)."""
        below = self.recurrences.get(phase, [self(S.One)])[::-1]
        count = max(self.start - first, 0) + len(below) - 1
        values = [self.form((first + n, phase)) for n in range(count)]
        return [
            combined((d, values[n - j]) for j, d in enumerate(below[: n + 1])) for n in range(count)
        ], below

    def tail_sum(self, first: Node, ratio_: Expr) -> Linear:
        """Return Σ value(level + n, phase)·ratio^n."""
        top, below = self._numerator(*first)
        y = self(ratio_)
        scale = sum((d * y**n for n, d in enumerate(below)), self(S.Zero)) ** -1
        return combined((scale * y**n, form) for n, form in enumerate(top))

    def _expr(self, parts: Iterable[Algebraic]) -> Expr:
        terms = (
            c * self.field(ROOT) ** j * self.field(Z) ** n
            for n, part in enumerate(parts)
            for j, c in enumerate(part.parts)
        )
        return self.field.expr(sum(terms, self.field(S.Zero)))

    def solved(self, equations: list[Linear], phases: Iterable[int]) -> Form:
        """Solve, and return the generating function of each phase."""
        quotients = [self._numerator(0, phase) for phase in phases]
        zero = self(S.Zero)
        try:
            values = solved(equations, self._unknowns, zero) | {None: self(S.One)}
        except NoSolutionError:
            raise UndecidedError(
                "the characteristic roots do not give a solution that can be proved"
            ) from None
        functions = []
        for phase, (top, _) in zip(phases, quotients, strict=True):
            numerator = [sum((c * values[u] for u, c in form.items()), zero) for form in top]
            functions.append(self._quotient(numerator, self._factors.get(phase, [])))
        broken = any(function.has(S.NaN, S.ComplexInfinity) for function in functions)
        risks = {
            f
            for function in ([] if broken else functions)
            for f, n in factored(function)[1].items()
            if n < 0 and not f.has(Z, ROOT)
        }
        if broken or any(map(self.region.vanishes, sp.ordered(risks))):
            raise UndecidedError(
                "the general solution fails where its characteristic roots meet; give the "
                "parameters values with subs"
            )
        return Form(tuple(functions), None, self.roots.value)

    def _quotient(self, numerator: list[Algebraic], factors: list[list[Algebraic]]) -> Expr:
        """Divide by the reversed factors, cancelling those that go into the numerator."""
        below = S.One
        for factor in factors:
            rest, quotient = list(numerator), []
            for n in range(len(rest) - len(factor) + 1):
                quotient.append(rest[n])
                rest[n : n + len(factor)] = [
                    a - rest[n] * b for a, b in zip(rest[n:], factor[::-1], strict=False)
                ]
            if any(rest):
                below *= self._expr(factor[::-1])
            else:
                numerator = quotient
        return cancel(self._expr(numerator) / below)
