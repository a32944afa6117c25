"""Sequences and functions of time from their rational transforms, by partial fractions.

The transform of a function f(t) is ∫ f(t)·e^(-st) dt, and that of a sequence f(n) is
Σ f(n)·s^(-n-1); either way the original is a sum of residues. Linear factors give powers or
exponentials, quadratic ones surds or cos and sin, and the others a sum over roots.
"""

import math
from typing import Any

import sympy as sp
from flint import fmpz_mpoly
from sympy import Expr, S, Symbol

from exactmarkov import limits
from exactmarkov.algebra.field import Field, factored
from exactmarkov.algebra.fraction import RationalFunction, coefficients
from exactmarkov.algebra.piecewise import piecewise
from exactmarkov.algebra.region import Case, Region
from exactmarkov.algebra.signs import NONNEGATIVE, NONZERO, ZERO, relation
from exactmarkov.algebra.size import size
from exactmarkov.algebra.textbook import Writer, tidy
from exactmarkov.series.roots import RootSum

#: The variable of a transform.
FREQUENCY = sp.Dummy("s", dummy_index=7_300_000_000_002)
_TIME = sp.Dummy("t", dummy_index=7_300_000_000_003)
_MOST_COINCIDENCES = 3  # with more ways for poles to meet, the cases are too many to list
_SHORT = 60


class InverseTransform(sp.Function):  # type: ignore[misc]
    """The original of a transform, which works itself out once the parameters have values.

    Its arguments are the transform as a Lambda, the time, and 1 for a sequence or 0 for a function.
    """

    @classmethod
    def eval(cls, transform: sp.Lambda, time: Expr, discrete: Expr) -> Expr | None:
        """Invert, if no parameter is left."""
        if transform.free_symbols:
            return None
        return inverse(transform(FREQUENCY), time, bool(discrete), Region())

    def _text(self, printer: Any) -> str:
        transform, time, discrete = self.args
        body, at = printer._print(transform.expr), printer._print(time)
        return f"[s^(−{at} − 1)] {body}" if discrete else f"L⁻¹[{body}]({at})"

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        transform, time, discrete = self.args
        body, at = printer._print(transform.expr), printer._print(time)
        written = (
            rf"\left[s^{{-{at} - 1}}\right] {body}"
            if discrete
            else rf"\mathcal{{L}}^{{-1}}\left[{body}\right]({at})"
        )
        return written if exp is None else rf"\left({written}\right)^{{{exp}}}"


class Discriminant(sp.Function):  # type: ignore[misc]
    """The discriminant of a polynomial (a Lambda), worked out once the parameters have values."""

    @classmethod
    def eval(cls, poly: sp.Lambda) -> Expr | None:
        """Evaluate, if no parameter is left."""
        return None if poly.free_symbols else sp.discriminant(poly.expr, *poly.variables)

    def _text(self, printer: Any) -> str:
        return f"disc({printer._print(self.args[0].expr)})"

    def _latex(self, printer: Any) -> str:
        return rf"\operatorname{{disc}}\left({printer._print(self.args[0].expr)}\right)"


def inverse(transform: Expr, time: Expr, discrete: bool, region: Region) -> Expr:
    """Return the original of a transform in `FREQUENCY`, right at every point of a region.

    Examples
    --------
    >>> from sympy.abc import t
    >>> inverse(1/(FREQUENCY + 3)**2, t, False, Region())
    t*exp(-3*t)
    """
    if transform == 0:
        return S.Zero
    timed = region.declare([_TIME], NONNEGATIVE, integer=discrete)
    general = _Residues(transform, discrete, timed)

    def exact(part: Region) -> Expr:
        lazy = sp.Lambda(FREQUENCY, part.reduce(transform))
        return InverseTransform(lazy, _TIME, int(discrete), evaluate=False)

    def on_part(part: Region) -> Expr:
        residues = general if part.solved == timed.solved else _Residues(transform, discrete, part)
        if any(part.vanishes(factor) for factor in residues.coincidences()):
            return exact(part)
        return residues.original(part)

    risks = [f for f in general.coincidences() if timed.meet(f, ZERO)]
    if len(risks) <= _MOST_COINCIDENCES and not general.has_symbolic_roots:
        return piecewise(timed, timed.cases(on_part)).xreplace({_TIME: time})
    apart = timed.meet_all((factor, NONZERO) for factor in risks) or timed
    condition = sp.And(*(relation((factor, NONZERO)) for factor in risks))
    if general.has_symbolic_roots:
        condition &= sp.Ne(Discriminant(sp.Lambda(FREQUENCY, general.poles())), 0, evaluate=False)
    formula = piecewise(apart, [Case(r, value) for r, value in apart.cases(general.original)])
    return sp.Piecewise((formula, condition), (exact(timed), True)).xreplace({_TIME: time})


class _Residues:
    """The residues of one transform, for general values of the parameters."""

    def __init__(self, transform: Expr, discrete: bool, region: Region) -> None:
        transform = region.reduce(transform)
        used = {symbol.name for symbol in region.symbols}
        self.root = Symbol(
            next(n for n in ("x", "r", "u", "xi", "x0") if n not in used), complex=True
        )
        self.discrete = discrete
        self.field = field = Field([transform, FREQUENCY, self.root, _TIME])
        self.s, self.x = field.slot(FREQUENCY), field.slot(self.root)
        element = field(transform)
        self.early: list[RationalFunction] = []  # what a pole at 0 adds to the first few terms
        self.parts: list[tuple[list[RationalFunction], list[RationalFunction]]] = []
        self.factors = [(f, int(n)) for f, n in element.q.factor()[1] if f.degrees()[self.s]]
        for factor, count in self.factors:
            self._add_pole(element, factor, count)
        self.has_symbolic_roots = any(
            len(poly) > 3 and not all(c.p.is_constant() for c in poly) for poly, _ in self.parts
        )

    def _add_pole(self, element: RationalFunction, factor: fmpz_mpoly, count: int) -> None:
        s, x, time = (self.field(symbol) for symbol in (FREQUENCY, self.root, _TIME))
        pole = RationalFunction.of(factor)
        poly = list(map(RationalFunction.of, coefficients(factor, self.s)))
        place = -poly[0] / poly[1] if len(poly) == 2 else x
        regular = element * (pole / ((pole - pole.at(self.s, place)) / (s - place))) ** count
        laurent = []
        for order in range(count):
            laurent.insert(0, regular.at(self.s, place))
            regular = regular.derivative(self.s) / (order + 1) if order + 1 < count else regular
        if self.discrete and not place:
            self.early = laurent
            return
        weight, basis = time * 0, time**0
        for order, coefficient in enumerate(laurent):
            weight += coefficient * basis
            basis *= ((time - order) / place if self.discrete else time) / (order + 1)
        self.parts.append((poly, self._at_surds(weight, poly) if len(poly) == 3 else [weight]))

    def _at_surds(
        self, weight: RationalFunction, poly: list[RationalFunction]
    ) -> list[RationalFunction]:
        """Return A and B such that the weight at (-b + √Δ)/2a is A + B·√Δ."""
        c, b, a = poly
        gap, shifted = b * b - 4 * a * c, weight.at(self.x, (self.field(self.root) - b) / (2 * a))
        halves = []
        for side in (shifted.p, shifted.q):
            parts = list(map(RationalFunction.of, coefficients(side, self.x)))
            halves.append(
                [sum((p * gap**n for n, p in enumerate(parts[r::2])), a * 0) for r in (0, 1)]
            )
        (p, q), (u, v) = halves
        norm = u * u - v * v * gap
        return [(p * u - q * v * gap) / norm, (q * u - p * v) / norm]

    def poles(self) -> Expr:
        """Return the product of the distinct factors, which is square-free unless poles meet."""
        return sp.Mul(*(self.field.polynomial(factor) for factor, _ in self.factors))

    def coincidences(self) -> list[Expr]:
        """Return the factors in the parameters at whose zeros the general formula fails."""
        below = [weight.q for poly, ws in self.parts if len(poly) < 4 for weight in ws]
        below += [weight.q for weight in self.early]
        below += [(p[1] * p[1] - 4 * p[0] * p[2]).p for p, _ in self.parts if len(p) == 3]
        factors = (
            self.field.polynomial(f)
            for poly in below
            if not poly.is_constant()
            for f, _ in poly.factor()[1]
        )
        return [factor for factor in dict.fromkeys(factors) if not factor.is_number]

    def original(self, region: Region) -> Expr:
        """Return the sum of the residues."""
        write = Writer(self.field, region)
        terms = [self._term(poly, weights, write, region) for poly, weights in self.parts]
        formula = sp.Add(*terms)
        if (
            len(self.field.generators) > 3
            and all(len(p) == 2 for p, _ in self.parts)
            and size(formula) < _SHORT
        ):
            formula = min(tidy(formula, region), formula, key=size)
        if not self.early:
            return formula
        first = [
            tidy(formula.xreplace({_TIME: sp.Integer(n)}) + write(extra), region)
            for n, extra in enumerate(self.early)
        ]
        special = [(value, sp.Eq(_TIME, n)) for n, value in enumerate(first) if value != first[0]]
        return sp.Piecewise((formula, _TIME >= len(first)), *special, (first[0], True))

    def _grown(self, rate: Expr) -> Expr:
        return rate**_TIME if self.discrete else sp.exp(rate * _TIME)

    def _term(
        self,
        poly: list[RationalFunction],
        weights: list[RationalFunction],
        write: Writer,
        region: Region,
    ) -> Expr:
        if len(poly) == 2:
            rate = write(-poly[0] / poly[1])
            if not self.discrete and rate.is_Add:
                return write(weights[0]) * tidy(self._grown(rate), region)
            return write(weights[0]) * self._grown(rate)
        if len(poly) > 3:
            zero = sp.Add(*(self.field.expr(c) * self.root**n for n, c in enumerate(poly)))
            constant, body = write.product(weights[0]).as_independent(self.root, as_Add=False)
            return constant * RootSum(
                zero, sp.Lambda(self.root, body * self._grown(self.root)), self.root
            )
        c, b, a = poly
        gap = self.field.expr(b * b - 4 * a * c)
        sign = region.sign(gap)
        surd = square_root(gap * sign, region)
        middle, spread = write(-b / (2 * a)), write(1 / (2 * a)) * surd
        even, odd = write(weights[0]), tidy(write(weights[1]) * surd, region)
        if sign > 0:
            return sp.Add(*((even + e * odd) * self._grown(middle + e * spread) for e in (1, -1)))
        if self.discrete:
            middle, cosine = (modulus := square_root(write(c / a), region)), middle / modulus
            spread = sp.acos(tidy(cosine, region)) * region.sign(self.field.expr(a))
        wave = 2 * even * sp.cos(spread * _TIME) - 2 * odd * sp.sin(spread * _TIME)
        return self._grown(middle) * wave


def square_root(square: Expr, region: Region) -> Expr:
    """Return the positive root, with the square factors taken out."""
    constant, factors = factored(square)
    outside = [(f * region.sign(f) if n // 2 % 2 else f) ** (n // 2) for f, n in factors.items()]
    content = abs(constant)
    inside = sp.sign(constant) * math.prod(f for f, n in factors.items() if n % 2)
    whole, rest = sp.sqrt(content).as_coeff_Mul()
    return whole * sp.Mul(*outside) * sp.sqrt(tidy(rest**2 * inside, region))


def original_at(transform: Expr, time: Expr, discrete: bool, region: Region) -> Expr:
    """Return the original at a time; a given term of a sequence comes from long division."""
    if not (discrete and time.is_Integer):
        return inverse(transform, time, discrete, region)
    limits.require(time, limits.DEGREE, "the number of a term that is worked out one by one")
    field = Field([transform, FREQUENCY])
    element, slot = field(transform), field.slot(FREQUENCY)
    top, (*lower, lead) = (
        list(map(RationalFunction.of, coefficients(p, slot))) for p in (element.p, element.q)
    )
    rest, term = top + [lead * 0] * (len(lower) - len(top)), lead * 0
    for _ in range(time + 1 if lower else 0):
        term = rest[-1] / lead
        rest = [a - term * b for a, b in zip([lead * 0, *rest[:-1]], lower, strict=True)]
    return Writer(field, region)(term)
