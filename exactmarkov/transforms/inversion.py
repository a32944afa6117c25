"""Sequences and functions of time from their rational transforms, by partial fractions.

The transform of a function f(t) is ∫ f(t)·e^(-st) dt, and that of a sequence f(n) is
Σ f(n)·s^(-n-1); either way the original is a sum of residues. Linear factors give powers or
exponentials, quadratic ones surds or cos and sin, and the others a sum over roots.
"""

import math
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import sympy as sp
from flint import fmpz_mpoly
from sympy import Expr, S, Symbol

from exactmarkov import limits
from exactmarkov.algebra import names
from exactmarkov.algebra.certified.cancelling import with_proved_digits
from exactmarkov.algebra.field import Field, cancel, irreducibles
from exactmarkov.algebra.fraction import RationalFunction
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.roots.implicit import Implicit, RootSum, Show
from exactmarkov.algebra.roots.polynomials import Polynomials
from exactmarkov.algebra.roots.quadratic import Quadratic, square_root
from exactmarkov.algebra.signs import NONNEGATIVE, NONZERO, ZERO, relation
from exactmarkov.algebra.size import size
from exactmarkov.algebra.spelling.piecewise import piecewise, simplified
from exactmarkov.algebra.spelling.textbook import Writer, tidy
from exactmarkov.errors import UndecidedError

#: The variable of a transform.
FREQUENCY = names.dummy("s", "variable of a transform")
_TIME = names.dummy("t", "time of an original")
_MOST_COINCIDENCES = 3  # for display: with more ways for poles to meet, the cases are not listed
_REMEMBERED = 32  # for speed: the entries of a matrix have the same poles, and share spellings
_SHORT = 60  # for speed: the size of a formula that is worth respelling
_SHORT_POLYNOMIAL = 120  # characters; modulo a longer one, no summand becomes simpler
_FEW_SYMBOLS = 5  # for speed: with more, nothing is respelled and no cases are listed
_FEW_TERMS = 40  # for speed: in a polynomial whose discriminant is worked out


class InverseTransform(Implicit):
    """The original of a transform, which works itself out once the parameters have values.

    Its arguments are the transform as a Lambda, the time, and 1 for a sequence or 0 for a function.
    """

    @classmethod
    def eval(cls, transform: sp.Lambda, time: Expr, discrete: Expr) -> Expr | None:
        """Invert, if no parameter is left."""
        if transform.free_symbols:
            return None
        return inverse(transform(FREQUENCY), time, bool(discrete), Region())

    def notation(self, show: Show) -> tuple[str, str]:
        """Write L⁻¹[F](t), or for a sequence the coefficient [s^(-n-1)](F)."""
        transform, time, discrete = self.args
        body = show(transform.expr)
        if discrete:
            power = show(sp.Pow(transform.variables[0], -time - 1, evaluate=False))
            return f"([{power}]({body}))", rf"\left(\left[{power}\right]\left({body}\right)\right)"
        at = show(time)
        return f"L⁻¹[{body}]({at})", rf"\mathcal{{L}}^{{-1}}\left[{body}\right]({at})"


class Discriminant(Implicit):
    """The discriminant of a polynomial (a Lambda), worked out once the parameters have values."""

    @classmethod
    def eval(cls, poly: sp.Lambda) -> Expr | None:
        """Evaluate, if no parameter is left."""
        return None if poly.free_symbols else sp.discriminant(poly.expr, *poly.variables)

    def notation(self, show: Show) -> tuple[str, str]:
        """Write disc(f)."""
        poly = show(self.args[0].expr)
        return f"disc({poly})", rf"\operatorname{{disc}}\left({poly}\right)"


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
    many = len(transform.free_symbols - {FREQUENCY}) > _FEW_SYMBOLS
    unwieldy = many and any(pole.degree == 2 for pole in general.poles)
    if len(risks) <= (0 if unwieldy else _MOST_COINCIDENCES) and not unsure:
        return piecewise(region, region.cases(on_part))
    apart = region.meet_all((factor, NONZERO) for factor in risks) or region
    condition = sp.And(*(relation((factor, NONZERO)) for factor in risks))
    if unsure:
        distinct = sp.Mul(*map(general.field.polynomial, general.kept_apart()))
        condition &= sp.Ne(Discriminant(sp.Lambda(FREQUENCY, distinct)), 0, evaluate=False)
    formula = piecewise(apart, apart.cases(general.original))
    return sp.Piecewise((formula, condition), (exact(region), True))


class _Pole(NamedTuple):
    """An irreducible factor of the denominator, by its coefficients.

    The residue at its root x is weight·x^n, or weight·e^(xt). There is one weight, but for a
    quadratic with the discriminant Δ two: A and B, such that the weight is A ± B·√Δ.
    """

    parts: list[RationalFunction]
    weights: list[RationalFunction]

    @property
    def degree(self) -> int:
        return len(self.parts) - 1


class _Residues:
    """The residues of one transform, for general values of the parameters."""

    def __init__(self, transform: Expr, discrete: bool, region: Region) -> None:
        self.transform = transform = region.reduce(transform)
        self.root = names.unused(["x", "r", "u", "xi"], region.symbols, complex=True)
        self.discrete, self.region = discrete, region
        self.field = field = Field([transform, FREQUENCY, self.root, _TIME])
        # Formulas are spelled on the whole region: signs are slow to find on its narrower cases.
        plain = all(generator.is_Symbol for generator in field.generators)
        self.write = _writer(tuple(field.generators), region) if plain else Writer(field, region)
        self.s = field.slot(FREQUENCY)
        element = self._with_hidden_repeats(field(transform))
        self.factors = self._factors(element)
        self.early: list[RationalFunction] = []  # what a pole at 0 adds to the first few terms
        self.poles: list[_Pole] = []
        for factor, count in self.factors:
            self._add_pole(element, RationalFunction.of(factor), count)

    def _degree(self, factor: fmpz_mpoly) -> int:
        return int(factor.degrees()[self.s])

    def _factors(self, element: RationalFunction) -> list[tuple[fmpz_mpoly, int]]:
        return [(f, int(n)) for f, n in irreducibles(element.q)[1] if self._degree(f)]

    def _with_hidden_repeats(self, element: RationalFunction) -> RationalFunction:
        """Rewrite a denominator that has repeated roots only because, say, (√2)² = 2."""
        if not self.field.has_roots:
            return element
        ring = Polynomials(self.field, FREQUENCY, radicals=True)
        distinct = math.prod(
            (RationalFunction.of(f) for f, _ in self._factors(element)), start=ring.x**0
        )
        if ring.degree(ring.gcd(distinct, distinct.derivative(self.s))) == 0:
            return element
        return RationalFunction.of(element.p) / ring.square_free(RationalFunction.of(element.q))

    def _add_pole(self, element: RationalFunction, factor: RationalFunction, count: int) -> None:
        """Find the principal part of the Laurent series at a root, and from it the weight."""
        s, x, time = (self.field(symbol) for symbol in (FREQUENCY, self.root, _TIME))
        parts = factor.coefficients(self.s)
        place = -parts[0] / parts[1] if len(parts) == 2 else x
        if count == 1:
            slope = factor.derivative(self.s)
        else:
            slope = (factor - factor.at(self.s, place)) / (s - place)
        regular = element * (factor / slope) ** count
        laurent = [regular.at(self.s, place)]
        for order in range(1, count):
            regular = regular.derivative(self.s) / order
            laurent.insert(0, regular.at(self.s, place))
        if self.discrete and not place:
            self.early = laurent
            return
        weight, basis = time * 0, time**0
        for order, coefficient in enumerate(laurent):
            weight += coefficient * basis
            basis *= ((time - order) / place if self.discrete else time) / (order + 1)
        weights = [weight]
        if len(parts) == 3:  # modulo the factor the weight is a line, and x = centre ± √Δ/2a
            ring, poly = Polynomials(self.field, self.root), Quadratic(*parts)
            line = ring.reduced(weight, factor.at(self.s, x))
            weights = [line.at(ring.slot, poly.centre), line.derivative(ring.slot) / (2 * poly.a)]
        self.poles.append(_Pole(parts, weights))

    def kept_apart(self) -> list[fmpz_mpoly]:
        """Return the factors whose roots must differ; also s, if a RootSum holds n·x^(n - 1)."""
        factors, s = [f for f, _ in self.factors], self.field.context.gen(self.s)
        divides = self.discrete and any(n > 1 and self._degree(f) > 2 for f, n in self.factors)
        return [*factors, s] if divides and s not in factors else factors

    def roots_may_meet(self, region: Region) -> bool:
        """Say whether a factor of degree 3 or more is not proved to keep its roots apart."""

        def at_risk(*factors: fmpz_mpoly) -> bool:
            has_symbols = any(sum(f.degrees()) > self._degree(f) for f in factors)
            return has_symbols and max(map(self._degree, factors)) > 2

        factors = self.kept_apart()
        large = len(self.field.generators) > 6 or any(len(f) > _FEW_TERMS for f in factors)
        if large and any(map(at_risk, factors)):
            return True
        gaps = [f.discriminant(self.s) for f in factors if at_risk(f)]
        gaps += [f.resultant(g, self.s) for f, g in combinations(factors, 2) if at_risk(f, g)]
        return any(0 in region.plain_signs(self.field.polynomial(gap)) for gap in gaps)

    def with_double_roots(self, region: Region) -> Expr:
        """Return the transform with squares for the quadratics whose roots meet on a region."""
        transform = self.field(self.transform)
        for factor, count in self.factors:
            if self._degree(factor) == 2:
                poly = Quadratic(*RationalFunction.of(factor).coefficients(self.s))
                if region.vanishes(self.field.expr(poly.discriminant)):
                    square = poly.a * (self.field(FREQUENCY) - poly.centre) ** 2
                    transform *= (RationalFunction.of(factor) / square) ** count
        return self.field.expr(transform)

    def coincidences(self) -> list[Expr]:
        """Return the factors in the parameters at whose zeros the general formula fails."""
        below = [weight.q for pole in self.poles if pole.degree <= 2 for weight in pole.weights]
        below += [weight.q for weight in self.early]
        below += [Quadratic(*pole.parts).discriminant.p for pole in self.poles if pole.degree == 2]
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
        formula = sp.Add(*(self._term(pole, case) for pole in self.poles))
        if len(self.field.generators) > 3 and all(pole.degree == 1 for pole in self.poles):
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
        """Return rate^n, or e^(rate·t)."""
        if self.discrete:
            return rate**_TIME
        if not rate.is_Add:
            return sp.exp(rate * _TIME)
        if rate.is_rational_function() and not rate.is_number:
            return tidy(sp.exp(rate * _TIME), self.region)
        content, decay = (-rate).as_content_primitive()
        return sp.exp(sp.Mul(-content, decay, _TIME))

    def _term(self, pole: _Pole, case: Region) -> Expr:
        parts, weights = pole
        if pole.degree == 1:
            return self.write(weights[0]) * self._grown(self.write(-parts[0] / parts[1]))
        if pole.degree == 2:
            return self._pair(Quadratic(*parts), weights, case)
        return self._root_sum(parts, weights[0])

    def _root_sum(self, parts: list[RationalFunction], weight: RationalFunction) -> Expr:
        """Sum over the roots, with the shortest of the summands that agree at all of them."""
        ring, spellings = Polynomials(self.field, self.root, radicals=True), [weight]
        zero = sum((c * ring.x**n for n, c in enumerate(parts)), ring.x * 0)
        if len(str(zero.p)) < _SHORT_POLYNOMIAL and len(self.field.generators) <= _FEW_SYMBOLS:
            slope = zero.derivative(ring.slot)
            spellings += [ring.reduced(weight, zero), ring.reduced(weight * slope, zero) / slope]
        shortest = min(spellings, key=lambda w: len(str(w.p)) + len(str(w.q)))
        constant, body = self.write.product(shortest).as_independent(self.root, as_Add=False)
        summand = sp.Lambda(self.root, body * self._grown(self.root))
        return constant * RootSum(self.field.expr(zero), summand, self.root)

    def _pair(self, poly: Quadratic, weights: list[RationalFunction], case: Region) -> Expr:
        """Write the two roots of a quadratic with surds if they are real, or else as a wave."""
        write, gap = self.write, poly.discriminant
        sign = case.sign(self.field.expr(gap))
        surd = square_root(self.field.expr(gap) * sign, case, self.region)
        middle, spread = write(poly.centre), write(1 / (2 * poly.a)) * surd
        even = write(weights[0])
        content, top = write(weights[1] * gap * sign).as_content_primitive()
        flip = -1 if top.could_extract_minus_sign() else 1
        odd = self._respelled(sp.Mul(flip * content, flip * top, 1 / surd))
        if sign > 0:
            pair = ((even + e * odd, middle + e * spread) for e in (1, -1))
            return sp.Add(*(self._respelled(weight) * self._grown(x) for weight, x in pair))
        if self.discrete:
            modulus = square_root(write(poly.c / poly.a), case, self.region)
            angle = sp.acos(self._respelled(middle / modulus))
            middle, spread = modulus, angle * case.sign(self.field.expr(poly.a))
        wave = 2 * even * sp.cos(spread * _TIME) - 2 * odd * sp.sin(spread * _TIME)
        return self._grown(middle) * wave


def original_at(transform: Expr, time: Expr, discrete: bool, region: Region) -> Expr:
    """Return the original at a time; a given term of a sequence comes from long division."""
    if not (discrete and time.is_Integer):
        return inverse(transform, time, discrete, region)
    limits.require(time, limits.DEGREE, "the number of a term that is worked out one by one")
    ring = Polynomials(field := Field([transform, FREQUENCY]), FREQUENCY)
    rest, poles = RationalFunction.of(field(transform).p), RationalFunction.of(field(transform).q)
    for _ in range(time):
        rest = ring.divide(rest * ring.x, poles)[1]
    return Writer(field, region)(ring.residues(rest, poles))
