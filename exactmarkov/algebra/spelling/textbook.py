"""Formulas in the form that a textbook prints: the one place where that form is chosen.

A value is first made canonical in FLINT. Several spellings are then written (factored, by
powers, split in two), and the shortest wins.
"""

import itertools
import math
from collections.abc import Iterator
from functools import cached_property, lru_cache

import sympy as sp
from flint import fmpq, fmpz, fmpz_mpoly
from sympy import Expr, S

from exactmarkov.algebra.field import (
    Element,
    Factorisation,
    Field,
    coefficients_in,
    factored,
    irreducibles,
    monomial_factors,
)
from exactmarkov.algebra.fraction import RationalFunction, coefficients
from exactmarkov.algebra.memo import Memo
from exactmarkov.algebra.numbers import rational
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.size import size
from exactmarkov.algebra.spelling.gathering import gathered
from exactmarkov.algebra.spelling.products import ProductWriter
from exactmarkov.algebra.spelling.ranges import (
    common_ranges,
    kindred_sums,
    lengthened_harmonics,
    overlapping_sums,
)
from exactmarkov.algebra.spelling.surds import cancelling_sums, high_powers, without_cancellation
from exactmarkov.algebra.unspecified import Term
from exactmarkov.errors import TooLargeError

# For speed; the other small numbers in this module weigh spellings, and are for display.
_FACTOR_UP_TO = 120  # terms; nobody reads a longer polynomial
_RESPELL_UP_TO = 30  # terms
_REMEMBER_UP_TO = 10_000  # terms
_ALL_ORDERS_UP_TO = 4  # variables, by which a polynomial is collected in every order
_WITH_ARGUMENTS = (sp.log, sp.besseli, sp.polylog, sp.LambertW, sp.atanh, sp.cosh, sp.sinh)


def tidy(expr: Expr, region: Region, like: Expr = S.One) -> Expr:
    """Return an expression in textbook form, using the signs that hold on a region.

    Powers keep the way up, as λ/μ or μ/λ, that they have in the expression or in `like`.

    Examples
    --------
    >>> from sympy.abc import a, b
    >>> tidy(1/(1 + a/b), Region().declare([a, b]))
    b/(a + b)
    """
    if expr.is_Number or (expr.is_Symbol and not region.solved):
        return expr
    expr = region.reduce(expr)
    if expr.is_Number:
        return expr
    try:
        best = _best(_inside_functions(expr, region), region, like)
    except TooLargeError:  # as for exponentials of far different rates; it is right as it stands
        return expr
    if not expr.has(Term):
        return best
    return min(gathered(best), gathered(_with_factorials(expr, region)), key=size)


def _best(expr: Expr, region: Region, like: Expr) -> Expr:
    """Return the shortest spelling, also over the ways to align the ranges of sums."""
    like = sp.Tuple(expr, like)
    best, has_sums = _shortest(expr, region, like), expr.has(sp.Sum)
    for family in kindred_sums(expr) if has_sums else ():
        options = [expr.xreplace(changes) for changes in common_ranges(family, region)]
        spelled = [(_shortest(option, region, like), option) for option in options]
        best, expr = min([*spelled, (best, expr)], key=lambda pair: size(pair[0]))
    others = [*lengthened_harmonics(expr), *(overlapping_sums(expr, region) if has_sums else ())]
    return min([best, *(_shortest(option, region, like) for option in others)], key=size)


def _shortest(expr: Expr, region: Region, like: Expr) -> Expr:
    """Return the best spelling, or the expression as it came if that is clearly shorter."""
    field = Field([expr], region)
    written = Writer(field, region, like).spelled(field(expr))
    if any(cancelling_sums(written)):
        powers = without_cancellation(_with_whole_powers(expr, region) or written)
        expr, written = without_cancellation(expr), without_cancellation(written)
        written = powers if size(powers) <= 3 * size(written) else written  # its digits are few
    cleared = 0 if expr.is_Add else _cleared_powers(written) - _cleared_powers(expr)
    if expr.has(sp.besseli):  # beside I_j(2t√(λμ)), a book has (λ/μ)^(j/2) and not √λ and √μ
        cleared += len(_roots_of_symbols(written) - _roots_of_symbols(expr))
    if size(expr) + 2 >= size(written) + 6 * cleared:
        return written
    return _with_factorials(expr, region)


def _with_factorials(expr: Expr, region: Region) -> Expr:
    whole = (g for g in expr.atoms(sp.gamma) if region.is_integer(g.args[0]))
    return expr.xreplace({g: sp.factorial(g.args[0] - 1) for g in whole})


def _roots_of_symbols(expr: Expr) -> set[Expr]:
    powers = (power for power in expr.atoms(sp.Pow) if power.base.is_Symbol)
    return {power for power in powers if power.exp.is_Rational and not power.exp.is_Integer}


def _with_whole_powers(expr: Expr, region: Region) -> Expr | None:
    """Write an expression as if the high powers of surds in it had symbolic exponents."""
    changes, exponents = {}, {}
    for base, powers in high_powers(expr).items():
        least, symbol = min(abs(power.exp) for power in powers), sp.Dummy()
        exponents[symbol] = least
        for power in powers:
            times = round(power.exp / least)
            changes[power] = base ** (times * (symbol - least) + power.exp)
    if not changes:
        return None
    general, wider = expr.xreplace(changes), region.declare(exponents, integer=True)
    field = Field([general], wider)
    return Writer(field, wider, general).spelled(field(general)).xreplace(exponents)


def _whole_roots(product: Expr, region: Region) -> Expr:
    """Return the root of the even powers in a product whose bases are never negative."""
    powers = (factor.as_base_exp() for factor in sp.Mul.make_args(product))
    even = ((base, n) for base, n in powers if n.is_Integer and n.is_even)
    return sp.Mul(*(base ** (n // 2) for base, n in even if -1 not in region.plain_signs(base)))


def _inside_power(power: Expr, region: Region) -> Expr:
    base, exponent = power.args
    if isinstance(base, sp.exp):
        return sp.exp(base.exp * exponent)  # every exponent here is real
    if exponent.is_Rational and exponent.q == 2 and (root := _whole_roots(base, region)) != 1:
        return root**exponent.p * _inside_functions((base / root**2) ** exponent, region)
    return power if base.is_Atom or base.is_rational_function() else tidy(base, region) ** exponent


def _as_exponential(series: Expr, region: Region) -> Expr:
    """Write F(; ; z) as e^z, and F(1; 2; z) as (e^z - 1)/z, as they come out of a substitution."""
    shape, z = (tuple(series.ap), tuple(series.bq)), series.argument
    if shape == ((), ()):
        return sp.exp(z)
    return (sp.exp(z) - 1) / z if shape == ((1,), (2,)) and region.known_sign(z) else series


def _inside_functions(expr: Expr, region: Region) -> Expr:
    if expr.is_Add or expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer):
        parts = [_inside_functions(argument, region) for argument in expr.args]
        return expr if tuple(parts) == expr.args else expr.func(*parts)
    if expr.is_Pow:
        return _inside_power(expr, region)
    if isinstance(expr, sp.hyper):
        return _as_exponential(expr, region)
    if isinstance(expr, sp.log) and region.known_sign(expr) == -1:
        return -sp.log(tidy(1 / expr.args[0], region))
    if isinstance(expr, sp.besseli) and region.is_integer(expr.order):  # it is even in the order
        is_negative = all(x.could_extract_minus_sign() for x in sp.Add.make_args(expr.order))
        expr = sp.besseli(-expr.order, expr.argument) if is_negative else expr
    if isinstance(expr, _WITH_ARGUMENTS):
        return expr.func(*(tidy(argument, region) for argument in expr.args))
    return expr


class Writer:
    """Writes the elements of one field in textbook form."""

    def __init__(self, field: Field, region: Region, model: Expr = S.One) -> None:
        """Set up; powers keep the way up that they have in `model`, as λ/μ or as μ/λ."""
        self.field, self.region = field, region
        bases = {p.base for p in model.atoms(sp.Pow) if not p.exp.is_Rational}
        self._upside_down = {1 / base for base in bases if not base.is_Integer} - bases
        self._expanded = Memo()
        self._spelled: dict[Expr, Expr] = {}

    @cached_property
    def _special(self) -> list[int]:
        """List the generators that are neither symbols nor surds."""
        return [
            slot
            for slot, generator in enumerate(self.field.generators)
            if not generator.is_Symbol and not (generator.is_Pow and generator.exp.is_Rational)
        ]

    @cached_property
    def _powers(self) -> list[int]:
        """List the generators that are powers, and safe to divide by."""
        families = ((slot, self.field.family(slot)) for slot in self._special)
        return [slot for slot, family in families if family and self.region.known_sign(family.base)]

    def _cost(self, expr: Expr) -> float:
        """Return the size of a spelling, with a penalty for what a textbook avoids."""
        if not self._special:
            return size(expr)
        powers = (p for p in expr.atoms(sp.Pow) if not p.exp.is_Rational)
        flipped = sum(p.base in self._upside_down for p in powers)
        terms = (term for total in expr.atoms(sp.Add) for term in total.args)
        flipped += sum(map(_is_falling_power, terms))
        exponents = (e.exp for e in expr.atoms(sp.exp) if not e.is_number)
        growing = sum(not exponent.could_extract_minus_sign() for exponent in exponents)
        return float(size(expr) + 6 * (flipped + _cleared_powers(expr)) + 2 * growing)

    def __call__(self, element: Element) -> Expr:
        """Return an element in textbook form."""
        written = self.spelled(element)
        return without_cancellation(written) if self.field.has_roots else written

    def spelled(self, element: Element) -> Expr:
        """Return the shortest of several spellings."""
        if isinstance(element, fmpq):
            return rational(element)
        element = self.field.normal(element)
        if (quotient := self._uncancelled(element)) is not None:
            return quotient
        best = self.product(element)
        if len(element.p) < 2 or len(element.p) + len(element.q) > 2 * _RESPELL_UP_TO:
            return best
        if len(self._groups(element.q)) == 1 and len(groups := self._groups(element.p)) > 1:
            below = RationalFunction.of(element.q)
            by_powers = sp.Add(*(self.product(group / below) for group in groups))
            if self.field.is_stiff(element.p):
                return by_powers
            best = by_powers if self._cost(by_powers) < self._cost(best) else best
        if len(element.q) == 1 and len(element.p) <= 8:
            best = min(best, sp.Add(*map(self.product, self._terms(element))), key=size)
        if self._may_split(element) and size(best) > 10:
            halves = itertools.chain(self._halves(element), self._independent_parts(element))
            shortest = min(halves, key=self._cost, default=best)
            if self._cost(shortest) <= (1 if self._special else 0.85) * self._cost(best):
                best = shortest
        return best

    def _uncancelled(self, element: RationalFunction) -> Expr | None:
        """Put back a factor 1 - eˣ, x ≠ 0, whose cancelling has left a long geometric sum."""
        if (length := len(element.p) + len(element.q)) <= _RESPELL_UP_TO // 2:
            return None
        for slot in self._powers:
            family, x = self.field.family(slot), self.field.context.gen(slot)
            if family and family.base is S.Exp1 and self.region.known_sign(family.exponent):
                top, bottom = element.p * (x - 1), element.q * (x - 1)
                if 2 * (len(top) + len(bottom)) < length:
                    scale = x ** bottom.degrees()[slot]
                    above, below = (RationalFunction.reduced(f, scale) for f in (top, bottom))
                    return self(above) / self(below)
        return None

    def _may_split(self, element: RationalFunction) -> bool:
        """Say whether to look for halves; a long quotient in many symbols has no short ones."""
        degrees = zip(element.p.degrees(), element.q.degrees(), strict=True)
        present = {slot for slot, pair in enumerate(degrees) if max(pair) > 0}
        special = present.intersection(self._special)
        many = len(special or present) > _ALL_ORDERS_UP_TO
        long = len(element.p) + len(element.q) > _RESPELL_UP_TO // 2
        return len(element.p) <= _RESPELL_UP_TO and not (many and long)

    def _terms(self, element: RationalFunction) -> Iterator[RationalFunction]:
        for monomial, coefficient in element.p.terms():
            term = self.field.context.term(coefficient, monomial)
            yield RationalFunction.reduced(term, element.q)

    def _halves(self, element: RationalFunction) -> Iterator[Expr]:
        """Split off the value where one generator is zero."""
        for slot, degree in enumerate(element.p.degrees()):
            if degree > 0 and not (below := element.q.subs({slot: 0})).is_zero():
                head = RationalFunction.reduced(element.p.subs({slot: 0}), below)
                if head and not self._is_plain_quotient(element):
                    yield self.product(head) + self.product(element - head)

    def _independent_parts(self, element: RationalFunction) -> Iterator[Expr]:
        """Split off the value at one generator = ∞, if the rest shares no symbol with it."""

        def slots(part: RationalFunction) -> set[int]:
            return {n for poly in (part.p, part.q) for n, d in enumerate(poly.degrees()) if d > 0}

        for slot, degree in enumerate(element.p.degrees()):
            if degree > 0 and degree == element.q.degrees()[slot] and not self._special:
                top, bottom = (coefficients(poly, slot)[-1] for poly in (element.p, element.q))
                head = RationalFunction.reduced(top, bottom)
                if slots(head) and slots(head).isdisjoint(slots(element - head)):
                    yield self.spelled(head) + self.spelled(element - head)

    def _is_plain_quotient(self, element: RationalFunction) -> bool:
        """Say whether an element is like μ(1 - e^x)/(μ - λe^x), which reads best as it is."""
        two_terms = len(element.p) == len(element.q) == 2
        return two_terms and self._is_exponential(element.q)

    def _is_exponential(self, poly: fmpz_mpoly) -> bool:
        """Say whether a polynomial has special generators, all of them powers of e."""
        families = [self.field.family(slot) for slot in self._special if poly.degrees()[slot] > 0]
        return bool(families) and all(f is not None and f.base is S.Exp1 for f in families)

    def _groups(self, poly: fmpz_mpoly) -> list[RationalFunction]:
        """Split a polynomial by its monomials in the special generators."""
        if not self._special:
            return [RationalFunction.of(poly)]
        groups: dict[tuple[int, ...], dict[tuple[int, ...], fmpz]] = {}
        for monomial, coefficient in poly.terms():
            key = tuple(int(monomial[slot]) for slot in self._special)
            groups.setdefault(key, {})[monomial] = coefficient
        parts = (self.field.context.from_dict(groups[key]) for key in sorted(groups))
        return [RationalFunction.of(part) for part in parts]

    def _factor(self, poly: fmpz_mpoly) -> Factorisation:
        if len(poly) > _FACTOR_UP_TO or self.field.is_stiff(poly):
            return monomial_factors(poly)
        return _irreducibles(RationalFunction.of(poly))

    def product(self, element: RationalFunction) -> Expr:
        """Write an element as a product of its factors."""
        constant, factors = self.field.factors(element, self._factor)
        mixed = [(f, n) for f, n in factors if len(f) > 1 and len(self._groups(f)) > 1]
        if not mixed:
            return self._assemble(constant, factors, [])
        rest = element / math.prod(RationalFunction.of(f) ** n for f, n in mixed)
        outer = self._power_part(rest) ** -1 if len(mixed) == 1 and mixed[0][1] == 1 else None
        options = [self._scalings(f, outer)[: 4 if len(mixed) < 3 else 1] for f, _ in mixed]
        candidates = []
        for choice in itertools.product(*options):
            scaled, sums = rest, []
            for (written, scale), (_, n) in zip(choice, mixed, strict=True):
                scaled *= scale**n
                sums.append((written, n))
            candidate = self._assemble(*self.field.factors(scaled, self._factor), sums)
            ones = sum(S.One in written.args for written, _ in sums)  # 1 - ρ^N reads best
            candidates.append((self._cost(candidate) - 1.5 * ones, candidate))
        return min(candidates, key=lambda pair: pair[0])[1]

    def _power_part(self, element: RationalFunction) -> RationalFunction:
        top, bottom = element.p.term_content().degrees(), element.q.term_content().degrees()
        parts = (self.field.generator(s) ** int(top[s] - bottom[s]) for s in self._powers)
        return math.prod(parts, start=self.field(S.One))

    def _scalings(
        self, poly: fmpz_mpoly, outer: RationalFunction | None
    ) -> list[tuple[Expr, RationalFunction]]:
        """Write a sum of powers as a multiple of another, such as 1 - (q/p)^N, shortest first."""
        groups = self._groups(poly)
        scales = [self.field(S.One), *([outer] if outer else [])]
        if len(groups) <= 4 and len(poly) <= _RESPELL_UP_TO:
            scales += [self._power_part(group) for group in groups]
            if len(groups) == 2 and not self._is_exponential(poly):
                scales += [group for group in groups if self._divides_safely(group)]
        options = []
        for scale in dict.fromkeys(scales):
            written = sp.Add(*(self.product(group / scale) for group in groups))
            if S.NegativeOne in written.args:
                written, scale = -written, -scale
            options.append((written, scale))
        return sorted(options, key=lambda option: self._cost(option[0]))

    def _divides_safely(self, group: RationalFunction) -> bool:
        plain = self.field.expr(group / self._power_part(group))
        return bool(plain.is_rational_function() and self.region.known_sign(plain))

    def _assemble(
        self, constant: Expr, factors: list[tuple[fmpz_mpoly, int]], sums: list[tuple[Expr, int]]
    ) -> Expr:
        product = ProductWriter(constant, self.region, self._spell)
        for factor, power in factors:
            slot = factor.degrees().index(1) if len(factor) == 1 else None
            if slot in self._special and (family := self.field.family(slot)):
                product.times_power(family.base, family.exponent * power)
            elif slot is not None:
                product.times(self.field.generators[slot], power, settled=True)
            else:
                sign, expanded = self._expand(factor)
                product.constant *= (sign or 1) ** abs(power)
                product.times(expanded, power, settled=sign != 0)
        for written, power in sums:
            sign = self._leaning(written)
            product.constant *= (sign or 1) ** abs(power)
            one_first = S.One in written.args and not written.has(sp.Sum)
            product.times(written * (sign or 1), power, sign != 0 or one_first)
            self._spelled[written], self._spelled[-written] = written, -written
        return product.written()

    def _leaning(self, factor: Expr) -> int:
        """Return the sign of a factor wherever it is not 0, as for e^(at) - 1; 0 if unknown."""
        signs = self.region.plain_signs(factor) - {0}
        return min(signs) if len(signs) == 1 else 0

    def _expand(self, factor: fmpz_mpoly) -> tuple[int, Expr]:
        """Return the sign of a factor (0 if it is not known), and the factor made positive."""
        values = factor.coeffs()

        def expanded() -> tuple[int, Expr]:
            if all(value > 0 for value in values) or len(values) > _RESPELL_UP_TO:
                sign = 1 if values[-1] > 0 else -1  # either will do, and a proof would take long
            else:
                sign = self.region.known_sign(self.field.polynomial(factor)) or 0
            return sign, self.field.polynomial(factor * (sign or 1))

        if len(values) > _REMEMBER_UP_TO:
            return expanded()
        return self._expanded.remember((*values, *factor.monoms()), expanded)

    def _spell(self, poly: Expr) -> Expr:
        """Return the shortest spelling of an expanded polynomial."""
        if not poly.is_Add or len(poly.args) > _RESPELL_UP_TO:
            return poly
        if poly not in self._spelled:
            others = list(self._with_solved_symbols(poly))
            best = min([poly, *others], key=_plainness) if others else poly
            if len(best.args) > 4 and best == poly and (others := list(self._collected(poly))):
                collected = min(others, key=size)
                best = collected if size(collected) <= 0.8 * size(best) else best
            self._spelled[poly] = best
        return self._spelled[poly]

    def _collected(self, poly: Expr) -> Iterator[Expr]:
        """Yield a polynomial collected by the powers of one variable, for each in turn."""
        if len(self.field.generators) < 2 or not poly.is_polynomial():
            return
        plain = all(generator.is_Symbol for generator in self.field.generators)
        # SymPy may have merged other generators, as √2·√3 into √6.
        writer = self if plain else Writer(Field([poly], self.region), self.region)
        yield from writer._by_each_variable(poly)

    def _by_each_variable(self, poly: Expr) -> Iterator[Expr]:
        whole = self.field(poly)
        if not whole.q.is_one():
            return
        element = whole.p
        present = [slot for slot, degree in enumerate(element.degrees()) if degree > 0]
        if not 1 < len(present) <= 6:
            return
        if len(present) > _ALL_ORDERS_UP_TO:  # take the variable that most terms hold
            present = [min(present, key=lambda slot: len(element.subs({slot: 0})))]
        for slot in present:
            x = self.field.generator(slot)
            parts = enumerate(coefficients(element, slot))
            yield sp.Add(*(self.product(RationalFunction.of(c) * x**n) for n, c in parts if len(c)))

    def _with_solved_symbols(self, poly: Expr) -> Iterator[Expr]:
        """Under p + q = 1, respell a polynomial in p with q: as p² + q², 1 + q or 1 - pq."""
        for symbol, value in self.region.solved.items():
            shared = sorted(value.free_symbols & poly.free_symbols, key=sp.default_sort_key)
            if not shared or not poly.is_polynomial(*shared) or not value.is_polynomial():
                continue
            constant = value.as_coeff_Add()[0]
            if constant and sp.total_degree(value) == 1:
                unit = sp.Dummy()
                even = sp.Poly(poly, *shared).homogenize(unit).as_expr()
                yield sp.expand(even.xreplace({unit: (symbol - value + constant) / constant}))
            for other in shared:
                parts = coefficients_in(value, other)
                if parts and len(parts) == 2 and parts[1].is_Rational:
                    yield sp.expand(poly.xreplace({other: (symbol - parts[0]) / parts[1]}))
            head, rest = poly.as_coeff_Add()
            scale, factors = factored(rest)
            if head and (len(factors) > 1 or any(n > 1 for n in factors.values())):
                spelled = [
                    min(self._spell(f), -self._spell(-f), key=_plainness) ** n
                    for f, n in factors.items()
                ]
                yield head + sp.Mul(scale, *spelled)


@lru_cache(maxsize=32)
def _irreducibles(poly: RationalFunction) -> Factorisation:
    """The entries of a vector share a denominator. Unlike a polynomial, a quotient hashes."""
    return irreducibles(poly.p)


def _is_falling_power(term: Expr) -> bool:
    """Say whether a term is like the second of 1 - ρ^(-N - 1), for which a book has ρ^(N + 1)."""
    base, exponent = term.as_coeff_Mul()[1].as_base_exp()
    parts = sp.Add.make_args(exponent)
    return bool(base.is_Symbol and exponent.free_symbols) and all(
        part.could_extract_minus_sign() for part in parts
    )


def _is_whole_power(factor: Expr) -> bool:
    is_power = factor.is_Pow and factor.base.is_Integer and factor.base > 1
    return bool(is_power and factor.exp.free_symbols)


def _whole_powers(expr: Expr) -> int:
    """Count the powers in sums like 5 + 10^n - 4^n; in a quotient a book has (2/5)^n instead."""
    sums = (total.args for total in expr.atoms(sp.Add) if len(total.args) > 2)
    counts = (sum(any(map(_is_whole_power, sp.Mul.make_args(x))) for x in terms) for terms in sums)
    return sum(count for count in counts if count > 1)


def _cleared_powers(expr: Expr) -> int:
    """Count those powers, if the expression is a quotient by such a power."""
    holding = (p for p in expr.atoms(sp.Pow) if any(map(_is_whole_power, p.atoms(sp.Pow))))
    exponents = (power.exp.as_coeff_Add()[1] or power.exp for power in holding)
    return _whole_powers(expr) if any(x.could_extract_minus_sign() for x in exponents) else 0


def _plainness(expr: Expr) -> tuple[int, int, int]:
    terms = sp.Add.make_args(expr)
    return size(expr), len(terms), sum(term.could_extract_minus_sign() for term in terms)
