"""Sequences and functions of time from their rational transforms, by partial fractions.

The transform of a function f(t) is ∫ f(t)·e^(-st) dt, and that of a sequence f(n) is
Σ f(n)·s^(-n-1); either way the original is a sum of residues. Linear factors give powers or
exponentials, quadratic ones surds or cos and sin, and the others a sum over roots.
"""

import itertools
import math
from functools import lru_cache
from typing import Any

import sympy as sp
from flint import fmpz_mpoly
from sympy import Expr, S, Symbol

from exactmarkov import limits
from exactmarkov.algebra.certified.cancelling import with_proved_digits
from exactmarkov.algebra.field import Field, cancel, factored, irreducibles
from exactmarkov.algebra.fraction import RationalFunction, coefficients
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.roots.euclid import Euclid
from exactmarkov.algebra.roots.implicit import RootSum
from exactmarkov.algebra.signs import NONNEGATIVE, NONZERO, ZERO, relation
from exactmarkov.algebra.size import size
from exactmarkov.algebra.spelling.piecewise import piecewise, simplified
from exactmarkov.algebra.spelling.textbook import Writer, tidy
from exactmarkov.errors import UndecidedError

#: The variable of a transform.
FREQUENCY = sp.Dummy("s", dummy_index=7_300_000_000_002)
_TIME = sp.Dummy("t", dummy_index=7_300_000_000_003)
_MOST_COINCIDENCES = 3  # with more ways for poles to meet, the cases are too many to list
_REMEMBERED = 32  # the entries of a matrix have the same poles, so they share their spellings
_SHORT = 60  # the size of a formula that is worth respelling
_SHORT_POLYNOMIAL = 120  # characters; modulo a longer one, no summand becomes simpler
_FEW_SYMBOLS = 5
_FEW_TERMS = 40  # in a polynomial whose discriminant is worked out

Elements = list[RationalFunction]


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

    def _printed(self, printer: Any) -> tuple[str, str]:
        """Return the transform, and the time or, for a sequence, the power that picks a term."""
        transform, time, discrete = self.args
        at = sp.Pow(transform.variables[0], -time - 1, evaluate=False) if discrete else time
        return printer._print(transform.expr), printer._print(at)

    def _text(self, printer: Any) -> str:
        body, at = self._printed(printer)
        return f"([{at}]({body}))" if self.args[2] else f"L⁻¹[{body}]({at})"

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        body, at = self._printed(printer)
        written = (
            rf"\left(\left[{at}\right]\left({body}\right)\right)"
            if self.args[2]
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

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        power = "" if exp is None else f"^{{{exp}}}"
        return rf"\operatorname{{disc}}{power}\left({printer._print(self.args[0].expr)}\right)"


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
    if time == 0:  # the initial value is the coefficient of 1/s, for either kind of time
        return original_at(transform, time, True, region)
    value = _in_cases(transform, discrete, _timed(region, discrete)).xreplace({_TIME: time})
    if not time.is_Atom and any(power.base == -1 for power in value.atoms(sp.Pow)):
        return simplified(value, region)  # (-1)^(2n + 1)
    return with_proved_digits(value)


@lru_cache(maxsize=_REMEMBERED)
def _timed(region: Region, discrete: bool) -> Region:
    return region.declare([_TIME], NONNEGATIVE, integer=discrete)


@lru_cache(maxsize=_REMEMBERED)
def _writer(generators: tuple[Symbol, ...], region: Region) -> Writer:
    return Writer(Field(generators), region)


_tidied = lru_cache(maxsize=_REMEMBERED)(tidy)


def _in_cases(transform: Expr, discrete: bool, region: Region) -> Expr:
    """Return the general formula, and beside it what holds where poles meet."""
    general = _Residues(transform, discrete, region)

    def exact(part: Region) -> Expr:
        lazy = sp.Lambda(FREQUENCY, cancel(part.reduce(transform)))
        return InverseTransform(lazy, _TIME, int(discrete), evaluate=False)

    def on_part(part: Region) -> Expr:
        residues = general if part.solved == region.solved else _Residues(transform, discrete, part)
        if any(map(part.vanishes, residues.coincidences())):
            residues = _Residues(residues.with_double_roots(part), discrete, residues.region)
        if any(map(part.vanishes, residues.coincidences())) or residues.roots_may_meet(part):
            return exact(part)
        return residues.original(part)

    risks = [f for f in general.coincidences() if region.meet(f, ZERO)]
    unsure = general.roots_may_meet(region)
    unwieldy = len(transform.free_symbols - {FREQUENCY}) > _FEW_SYMBOLS and any(
        len(poly) == 3 for poly, _ in general.parts
    )
    if len(risks) <= (0 if unwieldy else _MOST_COINCIDENCES) and not unsure:
        return piecewise(region, region.cases(on_part))
    apart = region.meet_all((factor, NONZERO) for factor in risks) or region
    condition = sp.And(*(relation((factor, NONZERO)) for factor in risks))
    if unsure:
        condition &= sp.Ne(Discriminant(sp.Lambda(FREQUENCY, general.poles())), 0, evaluate=False)
    formula = piecewise(apart, [Case(r, value) for r, value in apart.cases(general.original)])
    return sp.Piecewise((formula, condition), (exact(region), True))


class _Residues:
    """The residues of one transform, for general values of the parameters."""

    def __init__(self, transform: Expr, discrete: bool, region: Region) -> None:
        self.transform = transform = region.reduce(transform)
        used = {symbol.name for symbol in region.symbols}
        spare = itertools.chain(("x", "r", "u", "xi"), (f"x{n}" for n in itertools.count()))
        self.root = Symbol(next(name for name in spare if name not in used), complex=True)
        self.discrete, self.region = discrete, region
        self.field = field = Field([transform, FREQUENCY, self.root, _TIME])
        # Formulas are spelled on the whole region: signs are slow to find on its narrower cases.
        plain = all(generator.is_Symbol for generator in field.generators)
        self.write = _writer(tuple(field.generators), region) if plain else Writer(field, region)
        self.s, self.x = field.slot(FREQUENCY), field.slot(self.root)
        element = field(transform)
        self.factors = self._pole_factors(element.q)
        if any(g.is_Pow and g.exp.is_Rational for g in field.generators):
            element = self._with_hidden_repeats(element)
        self.early: Elements = []  # what a pole at 0 adds to the first few terms
        self.parts: list[tuple[Elements, Elements]] = []
        for factor, count in self.factors:
            self._add_pole(element, factor, count)

    def _pole_factors(self, poly: fmpz_mpoly) -> list[tuple[fmpz_mpoly, int]]:
        return [(f, int(n)) for f, n in irreducibles(poly)[1] if f.degrees()[self.s]]

    def _distinct(self) -> fmpz_mpoly:
        return math.prod((f for f, _ in self.factors), start=self.field.context.constant(1))

    def _with_hidden_repeats(self, element: RationalFunction) -> RationalFunction:
        """Rewrite a denominator that has repeated roots only because, say, (√2)² = 2."""
        euclid, distinct = Euclid(self.field, self.s), RationalFunction.of(self._distinct())
        if euclid.degree(euclid.gcd(distinct, distinct.derivative(self.s))) == 0:
            return element
        below = euclid.square_free(RationalFunction.of(element.q))
        element = RationalFunction.of(element.p) / below
        self.factors = self._pole_factors(element.q)
        return element

    def _add_pole(self, element: RationalFunction, factor: fmpz_mpoly, count: int) -> None:
        s, x, time = (self.field(symbol) for symbol in (FREQUENCY, self.root, _TIME))
        pole = RationalFunction.of(factor)
        poly = list(map(RationalFunction.of, coefficients(factor, self.s)))
        place = -poly[0] / poly[1] if len(poly) == 2 else x
        if count == 1:
            regular = element * pole / pole.derivative(self.s)
        else:
            regular = element * (pole / ((pole - pole.at(self.s, place)) / (s - place))) ** count
        laurent: Elements = []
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

    def _at_surds(self, weight: RationalFunction, poly: Elements) -> Elements:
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
        factors = {self.field.polynomial(factor) for factor, _ in self.factors}
        return sp.Mul(*factors | ({FREQUENCY} if self._divides_by_roots() else set()))

    def _divides_by_roots(self) -> bool:
        """Say whether a sum over roots holds n·x^(n - 1), which fails at x = 0."""
        return self.discrete and any(n > 1 and f.degrees()[self.s] > 2 for f, n in self.factors)

    def roots_may_meet(self, region: Region) -> bool:
        """Say whether a factor of degree 3 or more is not proved to keep its roots apart."""
        if all(len(p) <= 3 or all(c.p.is_constant() for c in p) for p, _ in self.parts):
            high = [f for f, _ in self.factors if f.degrees()[self.s] > 2]
            moving = [f for f, _ in self.factors if sum(f.degrees()) > f.degrees()[self.s]]
            gaps = [f.resultant(g, self.s) for f in high for g in moving]
        elif len(self.field.generators) > 6 or any(len(f) > _FEW_TERMS for f, _ in self.factors):
            return True
        else:
            factors = [f for f, _ in self.factors]
            if self._divides_by_roots() and self.field.context.gen(self.s) not in factors:
                factors.append(self.field.context.gen(self.s))
            gaps = [f.discriminant(self.s) for f in factors if f.degrees()[self.s] > 2]
            gaps += [
                f.resultant(g, self.s)
                for f, g in itertools.combinations(factors, 2)
                if max(f.degrees()[self.s], g.degrees()[self.s]) > 2
            ]
        return any(0 in region.plain_signs(self.field.polynomial(gap)) for gap in gaps)

    def with_double_roots(self, region: Region) -> Expr:
        """Return the transform with squares for the quadratics whose roots meet on a region."""
        transform = self.field(self.transform)
        for factor, count in self.factors:
            pole = RationalFunction.of(factor)
            if len(poly := pole.coefficients(self.s)) == 3:
                c, b, a = poly
                if region.vanishes(self.field.expr(b * b - 4 * a * c)):
                    transform *= (pole / (pole - c + b * b / (4 * a))) ** count
        return self.field.expr(transform)

    def coincidences(self) -> list[Expr]:
        """Return the factors in the parameters at whose zeros the general formula fails."""
        below = [weight.q for poly, ws in self.parts if len(poly) < 4 for weight in ws]
        below += [weight.q for weight in self.early]
        below += [(p[1] * p[1] - 4 * p[0] * p[2]).p for p, _ in self.parts if len(p) == 3]
        factors = dict.fromkeys(
            self.field.polynomial(f)
            for poly in below
            if not poly.is_constant()
            for f, _ in self.field.factor(poly)[1]
        )
        for factor in factors:
            if factor.is_number and not Region().known_sign(factor):
                raise UndecidedError(
                    f"two eigenvalues may be equal: {text(factor)} is not proved to differ from 0; "
                    "write equal entries in the same way"
                )
        return [factor for factor in factors if not factor.is_number]

    def original(self, case: Region) -> Expr:
        """Return the sum of the residues, on a part of the region where no poles meet."""
        formula = sp.Add(*(self._term(poly, weights, case) for poly, weights in self.parts))
        if len(self.field.generators) > 3 and all(len(p) == 2 for p, _ in self.parts):
            formula = self._respelled(formula)
        if not self.early:
            return formula
        first = [
            tidy(formula.xreplace({_TIME: sp.Integer(n)}) + self.write(extra), case)
            for n, extra in enumerate(self.early)
        ]
        special = [(value, sp.Eq(_TIME, n)) for n, value in enumerate(first) if value != first[0]]
        return sp.Piecewise((formula, _TIME >= len(first)), *special, (first[0], True))

    def _respelled(self, expr: Expr) -> Expr:
        radicands = (p.base for p in expr.atoms(sp.Pow) if p.exp.is_Rational and p.exp.q > 1)
        long = size(expr) >= _SHORT or len(expr.free_symbols) > _FEW_SYMBOLS
        if long or any(len(sp.Add.make_args(x)) > 2 for x in radicands):
            return expr  # nothing shorter turns up, and the signs in it are slow to find
        return min(tidy(expr, self.region), expr, key=size)

    def _grown(self, rate: Expr) -> Expr:
        if self.discrete:
            return rate**_TIME
        if not rate.is_Add:
            return sp.exp(rate * _TIME)
        if rate.is_rational_function() and not rate.is_number:
            return tidy(sp.exp(rate * _TIME), self.region)
        content, decay = (-rate).as_content_primitive()
        return sp.exp(sp.Mul(-content, decay, _TIME))

    def _term(self, poly: Elements, weights: Elements, case: Region) -> Expr:
        if len(poly) == 2:
            return self.write(weights[0]) * self._grown(self.write(-poly[0] / poly[1]))
        return (
            self._pair(poly, weights, case) if len(poly) == 3 else self._root_sum(poly, weights[0])
        )

    def _root_sum(self, poly: Elements, weight: RationalFunction) -> Expr:
        """Sum over the roots, with the shortest of the summands that agree at all of them."""
        x = self.field(self.root)
        zero = sum((c * x**n for n, c in enumerate(poly)), x * 0)
        spellings = [weight]
        if len(str(zero.p)) < _SHORT_POLYNOMIAL and len(self.field.generators) <= 5:
            euclid, slope = Euclid(self.field, self.x), zero.derivative(self.x)
            spellings += [
                euclid.reduced(weight, zero),
                euclid.reduced(weight * slope, zero) / slope,
            ]
        shortest = min(spellings, key=lambda w: len(str(w.p)) + len(str(w.q)))
        constant, body = self.write.product(shortest).as_independent(self.root, as_Add=False)
        summand = sp.Lambda(self.root, body * self._grown(self.root))
        return constant * RootSum(self.field.expr(zero), summand, self.root)

    def _pair(self, poly: Elements, weights: Elements, case: Region) -> Expr:
        """Write the two roots of a quadratic with surds if they are real, or else as a wave."""
        (c, b, a), write = poly, self.write
        gap = b * b - 4 * a * c
        sign = case.sign(self.field.expr(gap))
        surd = square_root(self.field.expr(gap) * sign, case, self.region)
        middle, spread = write(-b / (2 * a)), write(1 / (2 * a)) * surd
        even = write(weights[0])
        content, top = write(weights[1] * gap * sign).as_content_primitive()
        flip = -1 if top.could_extract_minus_sign() else 1
        odd = self._respelled(sp.Mul(flip * content, flip * top, 1 / surd))
        if sign > 0:
            return sp.Add(
                *(
                    self._respelled(even + e * odd) * self._grown(middle + e * spread)
                    for e in (1, -1)
                )
            )
        if self.discrete:
            modulus = square_root(write(c / a), case, self.region)
            angle = sp.acos(self._respelled(middle / modulus))
            middle, spread = modulus, angle * case.sign(self.field.expr(a))
        wave = 2 * even * sp.cos(spread * _TIME) - 2 * odd * sp.sin(spread * _TIME)
        return self._grown(middle) * wave


def square_root(square: Expr, region: Region, wider: Region | None = None) -> Expr:
    """Return the positive root with the square factors taken out, spelled as on a wider region."""
    constant, factors = factored(square)
    outside = [(f * region.sign(f) if n // 2 % 2 else f) ** (n // 2) for f, n in factors.items()]
    content = abs(constant)
    inside = sp.sign(constant) * math.prod(f for f, n in factors.items() if n % 2)
    whole, rest = sp.sqrt(content).as_coeff_Mul()
    return whole * sp.Mul(*outside) * sp.sqrt(_tidied(rest**2 * inside, wider or region))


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
