"""The crossing between SymPy expressions and FLINT numbers or rational functions."""

import math
from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache, reduce
from itertools import pairwise
from typing import Any

import sympy as sp
from flint import fmpq, fmpq_mpoly_ctx, fmpz_mpoly
from sympy import Expr, Rational, S

from exactmarkov import limits
from exactmarkov.algebra import names
from exactmarkov.algebra.atoms import GAMMAS, Facts, Power, gamma_family, split_gamma, split_power
from exactmarkov.algebra.building import PolynomialBuilder
from exactmarkov.algebra.fraction import RationalFunction, coefficients, polynomial_ring
from exactmarkov.algebra.numbers import rational
from exactmarkov.algebra.unspecified import first_terms_apart

#: An `fmpq` in a field without generators, and otherwise a `RationalFunction`.
Element = Any
#: Past this n, Γ(x + n)/Γ(x) is left as it is, and not multiplied out.
FAR_APART = 12
_STIFF = 100  # for speed: past this degree in one exponential, a polynomial is not factored
_MOST_SURDS = 4  # for display: a denominator with more square roots keeps them
#: A content, and factors with their powers.
Factorisation = tuple[Any, list[tuple[fmpz_mpoly, int]]]


class Field:
    """The rational functions in the symbols and other atoms of some expressions.

    Arithmetic treats the generators as independent; `normal` applies the relations
    of roots afterwards.

    Examples
    --------
    >>> from sympy.abc import a
    >>> field = Field([sp.exp(-2*a), sp.exp(a)])
    >>> field.expr(field(sp.exp(-2*a)) * field(sp.exp(a)))
    exp(-a)
    """

    def __init__(self, exprs: Iterable[Expr], facts: Facts | None = None) -> None:
        self._facts = facts
        self._seen: set[Expr] = set()
        self._plain: set[Expr] = set()
        self._steps: dict[Power, Rational] = {}  # the generator of a family is this power of it
        self._shifts: dict[Expr, set[int]] = {}  # the n of each Γ(x + n), by x
        self._harmonics: dict[tuple[Expr, ...], int] = {}  # the smallest n of each H(x + n)
        self._powers: dict[Expr, tuple[Expr, list[tuple[Power, Rational]]]] = {}
        for expr in exprs:
            if not expr.is_Rational:
                self._scan(expr)
        self._longer = first_terms_apart(self._plain)  # series that start before another
        self._plain -= self._longer.keys()
        for expr in self._longer.values():
            self._scan(expr)
        keyed: dict[Any, Expr] = {atom: atom for atom in self._plain}
        keyed |= {f: f.base ** (f.exponent * step) for f, step in self._steps.items()}
        self._tops = {family: self._gamma_tops(family) for family in self._shifts}
        keyed |= {
            ("Γ", family, n): sp.gamma(family + n, evaluate=False)
            for family, tops in self._tops.items()
            for n in tops
        }
        keyed |= {("H", f): sp.harmonic(f[0] + n, *f[1:]) for f, n in self._harmonics.items()}
        self._keys = sorted(keyed, key=lambda key: _generator_order(keyed[key]))
        self._slots = {key: slot for slot, key in enumerate(self._keys)}
        self.generators: list[Expr] = [keyed[key] for key in self._keys]
        self.context = polynomial_ring(max(len(keyed), 1))
        self._elements: dict[Expr, Element] = {}

    def _scan(self, expr: Expr) -> None:
        if expr.is_Rational or expr in self._seen:
            return
        self._seen.add(expr)
        if expr.is_Add or expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer):
            for argument in expr.args:
                self._scan(argument)
        elif expr.is_Pow or isinstance(expr, sp.exp) or expr is S.Exp1:
            self._scan_power(expr)
        elif isinstance(expr, GAMMAS):
            for argument, _ in split_gamma(expr):
                family, shift = gamma_family(argument)
                if family != 0:
                    self._shifts.setdefault(family, set()).add(shift)
                    self._scan(family)
        elif _is_shiftable(expr):
            family, shift = gamma_family(expr.args[0])
            key = family, *expr.args[1:]
            self._harmonics[key] = min(self._harmonics.get(key, shift), shift)
            self._scan(family)
        else:
            self._plain.add(expr)

    def _scan_power(self, expr: Expr) -> None:
        """Refine the step of each family, so that this power is a whole power of its generator."""
        power = sp.exp(1, evaluate=False) if expr is S.Exp1 else expr
        cofactor, members = self._powers[expr] = split_power(power, self._facts, factored)
        self._scan(cofactor)
        for family, share in members:
            step = self._steps.get(family, S.One if family.is_root or family.base == -1 else S.Zero)
            self._steps[family] = Rational(math.gcd(step.p, share.p), math.lcm(step.q, share.q))
            if family.is_root:
                self._scan(family.base)

    def _gamma_tops(self, family: Expr) -> list[int]:
        """Return the n, in order, for which Γ(family + n) is a generator.

        Each serves the shifts just below it. One whose argument may be 0 gives way to the next,
        so that no quotient is expanded by an infinite factor.
        """
        shifts = sorted(self._shifts[family])
        tops = [n for n, above in pairwise(shifts) if above - n > FAR_APART] + shifts[-1:]

        def has_pole(n: int) -> bool:
            facts = self._facts
            if facts is None or family.is_number or facts.known_sign(family + n):
                return False
            return facts.is_integer(family) and facts.known_sign(family + n + 1) == 1

        return [n + 1 if has_pole(n) else n for n in tops]

    def slot(self, atom: Expr) -> int:
        """Return the number of the variable that stands for a symbol."""
        return self._slots[atom]

    def family(self, slot: int) -> Power | None:
        """Return the generator as a base and an exponent, if it is a power."""
        key = self._keys[slot]
        return Power(key.base, key.exponent * self._steps[key]) if isinstance(key, Power) else None

    def generator(self, slot: int) -> RationalFunction:
        """Return a generator as an element."""
        return RationalFunction.of(self.context.gen(slot))

    def __call__(self, expr: Expr) -> Element:
        """Convert an expression made of the atoms that the field was built from."""
        if expr.is_Rational:
            if not self.generators:
                return fmpq(expr.p, expr.q)
            return RationalFunction(self.context.constant(expr.p), self.context.constant(expr.q))
        if (element := self._elements.get(expr)) is None:
            element = self._elements[expr] = self._convert(expr)
        return element

    def _convert(self, expr: Expr) -> Element:
        if expr.is_Add or expr.is_Mul:
            first, *rest = map(self, expr.args)
            if expr.is_Add and self._has_powers_of_surds:
                return reduce(
                    lambda a, b: self.normal(a + self.normal(b)), rest, self.normal(first)
                )
            return sum(rest, first) if expr.is_Add else reduce(_product, rest, first)
        if expr.is_Pow and expr.exp.is_Integer:
            base, exponent = self(expr.base), int(expr.exp)
            terms = max(_terms_of_power(poly, abs(exponent)) for poly in (base.p, base.q))
            limits.require(terms, limits.TERMS, "the size of a power")
            return base**exponent
        if expr in self._longer:
            return self(self._longer[expr])
        if expr in self._powers:
            cofactor, members = self._powers[expr]
            degrees = [(f, int(c / self._steps[f])) for f, c in members]
            highest = max((abs(degree) for _, degree in degrees), default=0)
            limits.require(highest, limits.SPAN, "the ratio of an exponent to the finest one")
            parts = (self.generator(self._slots[f]) ** degree for f, degree in degrees)
            return math.prod(parts, start=self(cofactor))
        if isinstance(expr, GAMMAS):
            return math.prod(self._gamma(x) ** sign for x, sign in split_gamma(expr))
        if _is_shiftable(expr):
            family, shift = gamma_family(expr.args[0])
            key, order = (family, *expr.args[1:]), int((*expr.args, 1)[1])
            steps = ((self(family) + n + 1) ** -order for n in range(self._harmonics[key], shift))
            return sum(steps, self.generator(self._slots["H", key]))
        return self.generator(self._slots[expr])

    def _gamma(self, argument: Expr) -> Element:
        family, shift = gamma_family(argument)
        if family == 0:
            if shift <= 0:
                raise ZeroDivisionError("the gamma function has a pole here")
            return self(sp.gamma(shift))
        top = next(n for n in self._tops[family] if n >= shift)
        steps = (self(family) + n for n in range(shift, top))
        return self.generator(self._slots["Γ", family, top]) / math.prod(steps)

    @cached_property
    def _relations(self) -> list[tuple[int, int, Element]]:
        """List (slot, n, value) for the generators whose n-th power is a known value."""
        relations = []
        for family, step in self._steps.items():
            if family.is_root:
                relations.append((self._slots[family], step.q, self(family.base)))
            elif family.base == -1 and self._facts and self._facts.is_integer(family.exponent):
                relations.append((self._slots[family], 2 * step.q, self(S.One)))
        return sorted(relations, key=lambda r: -sp.count_ops(self.generators[r[0]]))

    @cached_property
    def _has_powers_of_surds(self) -> bool:
        """Whether a generator is one such as (1 + √5)^N, and all roots are those of integers.

        Denominators in those are then given a rational leading coefficient, so that two which
        differ by a constant factor are seen to be one.
        """
        bases = (family.base for family in self._steps if not family.exponent.is_number)
        are_plain = all(family.base.is_Integer for family in self._steps if family.is_root)
        return are_plain and any(base.is_Add and base.is_number for base in bases)

    @property
    def has_roots(self) -> bool:
        """Whether some generator is a root, such as √2."""
        return bool(self._relations)

    def normal(self, element: Element) -> Element:
        """Reduce powers of roots, and clear square roots of numbers from the denominator."""
        for slot, degree, value in self._relations:
            root = self.generator(slot)
            top, bottom = (_lowered(p, slot, degree, value, root) for p in (element.p, element.q))
            lead = _leading(bottom, slot) if self._has_powers_of_surds else bottom
            if degree == 2 and lead.p.degrees()[slot] and self._is_surd(lead):
                conjugate = lead.at(slot, -root)
                top, bottom = (
                    _lowered(x.p, slot, 2, value, root) / RationalFunction.of(x.q)
                    for x in (top * conjugate, bottom * conjugate)
                )
            element = top / bottom
        return element

    def _is_surd(self, element: RationalFunction) -> bool:
        families = [self.family(slot) for slot, n in enumerate(element.p.degrees()) if n > 0]
        return len(families) <= _MOST_SURDS and all(
            f is not None and f.base.is_Integer and f.exponent == S.Half for f in families
        )

    @cached_property
    def polynomial(self) -> PolynomialBuilder:
        """A function from the field's polynomials to expanded expressions."""
        return PolynomialBuilder(self.generators)

    def expr(self, element: Element) -> Expr:
        """Convert back, as one expanded numerator over one expanded denominator."""
        if isinstance(element, fmpq):
            return rational(element)
        return self.polynomial(element.p) / self.polynomial(element.q)

    def is_stiff(self, poly: fmpz_mpoly) -> bool:
        """Say whether a polynomial has exponentials of far different rates, as e^(1000t) + eᵗ."""
        return any(
            degree > _STIFF and (family := self.family(slot)) and family.base is S.Exp1
            for slot, degree in enumerate(poly.degrees())
        )

    def factor(self, poly: fmpz_mpoly) -> Factorisation:
        """Factor a polynomial, unless it is stiff: that is slow, and its factors say nothing."""
        return monomial_factors(poly) if self.is_stiff(poly) else irreducibles(poly)

    def factors(
        self, element: Element, factor: Callable[[fmpz_mpoly], Factorisation] | None = None
    ) -> tuple[Rational, list[tuple[fmpz_mpoly, int]]]:
        """Return a constant and the `factor`s, those below with negative powers."""
        if isinstance(element, fmpq):
            return rational(element), []
        (top, above), (bottom, below) = map(factor or self.factor, (element.p, element.q))
        signed = [(f, int(n)) for f, n in above] + [(f, -int(n)) for f, n in below]
        return Rational(int(top), int(bottom)), signed


def monomial_factors(poly: fmpz_mpoly) -> Factorisation:
    """Take the common monomial out of a non-zero polynomial; the rest is the last factor."""
    monomial = poly.term_content() * (1 if poly.leading_coefficient() > 0 else -1)
    constant, variables = monomial.factor()
    return constant, [*variables, (poly / monomial, 1)] if len(poly) > 1 else variables


def irreducibles(poly: fmpz_mpoly) -> Factorisation:
    """Return the content of a polynomial, and its irreducible factors with their powers.

    Of a very high degree, as in e^(10⁷t) + e^t, only the monomial is taken out: FLINT would
    run out of memory and abort.
    """
    if len(poly) > 1 and max(poly.degrees()) >= limits.DEGREE:
        constant, parts = monomial_factors(poly)
        if max(parts[-1][0].degrees()) >= limits.DEGREE:
            return constant, parts
    try:
        return poly.factor()
    except OverflowError:  # python-flint cannot sort factors that differ in a large coefficient
        ring = poly.context()
        over_rationals = fmpq_mpoly_ctx.get(ring.names(), "lex").from_dict(poly.to_dict())
        content, factors = over_rationals.factor()
        return content.p, [(ring.from_dict({m: c.p for m, c in f.terms()}), n) for f, n in factors]


def _is_shiftable(expr: Expr) -> bool:
    """Say whether an expression is an H(x + n) that differs by a rational function from H(x)."""
    harmonic = isinstance(expr, sp.harmonic) and not expr.is_number
    return harmonic and all(order.is_Integer for order in expr.args[1:])


@lru_cache(maxsize=5_000)
def _generator_order(generator: Expr) -> tuple[int, object]:
    if generator.is_Symbol:
        return 0, names.order(generator)
    return 1, sp.default_sort_key(generator)


def _product(first: Element, second: Element) -> Element:
    product = first * second
    if isinstance(product, RationalFunction):
        limits.require(max(len(product.p), len(product.q)), limits.TERMS, "the size of a product")
    return product


def _terms_of_power(poly: fmpz_mpoly, exponent: int) -> int:
    """Bound the length of a power by its degrees, and by the multinomial theorem."""
    dense = math.prod(int(degree) * exponent + 1 for degree in poly.degrees())
    return min(dense, math.comb(len(poly) + exponent - 1, exponent)) if len(poly) > 1 else 1


def _leading(element: RationalFunction, slot: int) -> RationalFunction:
    """Return the leading coefficient of a numerator in all the variables but one."""
    terms = [(m[:slot] + m[slot + 1 :], m[slot], c) for m, c in element.p.terms()]
    highest, root = max(others for others, _, _ in terms), element.p.context().gen(slot)
    leading = (c * root**n for others, n, c in terms if others == highest)
    return RationalFunction.of(sum(leading, root * 0))


def _lowered(poly: fmpz_mpoly, slot: int, degree: int, value: Element, root: Element) -> Element:
    if poly.degrees()[slot] < degree:
        return RationalFunction.of(poly)
    return sum(
        RationalFunction.of(part) * value ** (n // degree) * root ** (n % degree)
        for n, part in enumerate(coefficients(poly, slot))
    )


@lru_cache(maxsize=20_000)
def factored(expr: Expr) -> tuple[Rational, dict[Expr, int]]:
    """Return a rational constant and the expanded factors with their powers.

    The factors are irreducible, unless they are stiff or of a very high degree.

    Examples
    --------
    >>> from sympy.abc import p
    >>> factored((1 - p**2)/(2*p))
    (-1/2, {p - 1: 1, p + 1: 1, p: -1})
    """
    if expr.is_Rational:
        return expr, {}
    field = Field([expr])
    constant, factors = field.factors(field.normal(field(expr)))
    return constant, {field.polynomial(factor): power for factor, power in factors}


def cancel(expr: Expr, facts: Facts | None = None) -> Expr:
    """Return the expression as a product of irreducible factors; what is identically 0 is 0."""
    if expr.is_Atom:
        return expr
    field = Field([expr], facts)
    constant, factors = field.factors(field.normal(field(expr)))
    return sp.Mul(constant, *(field.polynomial(factor) ** power for factor, power in factors))


def is_zero(expr: Expr, facts: Facts | None = None) -> bool:
    """Say whether algebra alone shows an expression to be identically zero."""
    if expr.is_Atom:
        return bool(expr == 0)
    field = Field([expr], facts)
    return not field.normal(field(expr))


def coefficients_in(expr: Expr, symbol: Expr) -> list[Expr] | None:
    """Return the coefficients, lowest first, if the expression is a polynomial in the symbol."""
    if not expr.has(symbol):
        return [expr]
    field = Field([expr, symbol])
    element, slot = field(expr), field.slot(symbol)
    if element.q.degrees()[slot] or any(g != symbol and g.has(symbol) for g in field.generators):
        return None
    return [field.expr(part) for part in element.coefficients(slot)] or [S.Zero]
