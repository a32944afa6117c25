"""What can be said of the size of an atom that is not a symbol: exp(a), q^k, log(k), √2."""

import math
from collections.abc import Callable
from contextlib import suppress

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra import names
from exactmarkov.algebra.atoms import outermost
from exactmarkov.algebra.building import PolynomialBuilder
from exactmarkov.algebra.certified.enclosure import interval
from exactmarkov.algebra.field import Field, factored, is_zero
from exactmarkov.algebra.regions.chart import Chart, Span
from exactmarkov.algebra.signs import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    POSITIVE,
    Cube,
    Signs,
    product,
)
from exactmarkov.algebra.substitution import written_out
from exactmarkov.algebra.unspecified import Term
from exactmarkov.errors import UndecidedError

#: A way to tell the signs of an atom's arguments.
SignsOf = Callable[[Expr], Signs]

#: Any positive number, as an atom that needs no region to say so.
FURTHER = Term(names.dummy("d", "a distance from the first index"), S.Zero)

# All these are for giving up: past them, a sign stays open.
_TAYLOR_TERMS = 9
_BITS = 100  # of the bounds on a constant
_SHARP_UP_TO, _ROUGH_UP_TO = 12, 300  # powers of an exponential, to which its bound is raised
_MOST_TERMS = 20_000  # that the bounds on all the atoms may make of one term
_MOST_LOGARITHMS, _DEEPEST_ROOT, _WIDEST_SHIFT = 50, 12, 6


def signs_by_bounds(expr: Expr, chart: Chart, signs: SignsOf, given: Cube = ()) -> Signs:
    """Return the signs that a formula may have if each atom moves freely within its bounds.

    The `given` facts bind the atoms further.
    """
    field = Field([expr, *(fact for fact, _ in given)])
    element, variables = field(expr), list(field.generators)
    terms = 1
    for slot, atom in enumerate(field.generators):
        if not atom.is_Symbol:
            variables[slot] = sp.Dummy()
            degree = element.p.degrees()[slot] + element.q.degrees()[slot]
            if known := _short_bounds(atom, degree, signs):
                chart = chart.declare(variables[slot], known)
                terms *= 1 if known == Span(S.Zero) else degree + 1
    if terms > _MOST_TERMS:
        return ANY
    build = PolynomialBuilder(variables)
    for fact, allowed in given:
        chart = chart.absorb(build(field(fact).p) / build(field(fact).q), allowed) or chart
    return chart.signs(build(element.p) / build(element.q) if variables else field.expr(element))


def _short_bounds(atom: Expr, degree: int, signs: SignsOf) -> Span | None:
    """Return bounds that stay short when raised to a degree, as eᵗ's must in e^(1000t) + eᵗ."""
    if degree <= _SHARP_UP_TO or atom.as_base_exp()[0] is not S.Exp1:
        return bounds(atom, signs)
    rough = degree <= _ROUGH_UP_TO and _around(S.One, signs(atom.as_base_exp()[1]), S.Zero)
    return rough or Span(S.Zero)


def bounds(atom: Expr, signs: SignsOf) -> Span | None:
    """Return bounds on an atom, if any are known."""
    with suppress(UndecidedError):
        if atom.is_number and (ends := interval(atom, _BITS)):
            return Span(*ends)
    if atom.is_Atom:
        return None
    if isinstance(atom, Term):
        return Span(S.Zero)
    if atom.is_Pow or isinstance(atom, sp.exp):
        return _of_power(atom, signs)
    if isinstance(atom, sp.floor | sp.ceiling | sp.Mod):
        return _of_rounding(atom, signs)
    if isinstance(atom, sp.log):
        return _around(S.Zero, signs(atom.args[0] - 1), None)
    if isinstance(atom, sp.harmonic | sp.sinh | sp.tanh):  # they increase from 0 at 0
        return Span(S.Zero, attained=True) if signs(atom.args[0]) <= NONNEGATIVE else None
    if isinstance(atom, sp.sin | sp.cos):  # the upper end is open, so it lies just above 1
        return Span(S.NegativeOne, 1 + S.Half**_BITS, attained=True)
    return _of_function(atom, signs)


def _of_function(atom: Expr, signs: SignsOf) -> Span | None:
    """Bound a function that is a sum or an integral of terms with one sign."""
    if isinstance(atom, sp.besseli) and atom.order == 0:
        return Span(S.One, attained=True)
    if isinstance(atom, sp.besseli) and signs(atom.argument) == NONNEGATIVE:
        return Span(S.Zero, attained=True) if signs(atom.order) <= NONNEGATIVE else None
    is_positive = (parts := _positive_if(atom)) and all(signs(x) == POSITIVE for x in parts)
    if is_positive or _is_positive_from_its_start(atom, signs):
        may_be_empty = isinstance(atom, sp.Sum) and _may_be_empty(atom, signs)
        return Span(_least_total(atom), attained=may_be_empty)
    return None


def _least_total(atom: Expr) -> Expr:
    """Return a number that a series of positive unspecified terms exceeds: its first, or 0."""
    if not (isinstance(atom, sp.Sum) and atom.has(Term) and atom.limits[-1][2] is S.Infinity):
        return S.Zero
    index, first, _, term = outermost(atom)
    opening = written_out(term.xreplace({index: first}), range(1))
    return opening if opening.is_Rational else S.Zero


def _is_positive_from_its_start(atom: Expr, signs: SignsOf) -> bool:
    """Say whether a sum or product, as Σ_{m≥1} m·a_m or Σ_{k≥0} aᵏ/k!, has positive terms."""
    if not isinstance(atom, sp.Sum | sp.Product):
        return False
    index, first, last, term = outermost(atom)
    opening, later = (signs(term.xreplace({index: first + x})) for x in (S.Zero, FURTHER))
    may_vanish = isinstance(atom, sp.Sum) and last is S.Infinity
    return later == POSITIVE and opening <= (NONNEGATIVE if may_vanish else POSITIVE)


def _may_be_empty(total: sp.Sum, signs: SignsOf) -> bool:
    ranges = (last - first for _, first, last in total.limits if last is not S.Infinity)
    return not all(signs(length) <= NONNEGATIVE for length in ranges)


def _of_rounding(atom: Expr, signs: SignsOf) -> Span | None:
    """Use 0 ≤ x mod m < m, ⌈x⌉ ≥ x and x ≥ ⌊x⌋ > x - 1, or a constant bound if x has a sign."""
    x = atom.args[0]
    if isinstance(atom, sp.Mod):
        return Span(S.Zero, atom.args[1], True) if signs(atom.args[1]) == POSITIVE else None
    if isinstance(atom, sp.ceiling):
        return Span(S.One if signs(x) == POSITIVE else x, attained=True)
    return Span(S.Zero, attained=True) if signs(x) <= NONNEGATIVE else Span(x, x - 1, True)


def _positive_if(atom: Expr) -> tuple[Expr, ...]:
    """Return what must be positive for a function to be a sum or integral of positive terms."""
    if isinstance(atom, sp.gamma | sp.Sum | sp.Product):
        return atom.args[:1]
    if isinstance(atom, sp.hyper):
        return *atom.ap, *atom.bq, atom.argument
    if isinstance(atom, sp.besseli):
        return atom.order + 1, atom.argument
    if isinstance(atom, sp.zeta):
        return atom.args[0] - 1, *atom.args[1:]
    if isinstance(atom, sp.polylog):
        return atom.args[1:]
    return atom.args[::2] if isinstance(atom, sp.lerchphi) else ()


def _of_power(power: Expr, signs: SignsOf) -> Span | None:
    """For x ≥ 0, eˣ is at least its Taylor polynomial; bˣ - 1 has the sign of (b - 1)x."""
    base, exponent = power.as_base_exp()
    if base is S.Exp1:
        side = signs(exponent)
        if side <= NONNEGATIVE and exponent.is_rational_function():
            taylor = sp.Add(*(exponent**n / sp.factorial(n) for n in range(_TAYLOR_TERMS)))
            return Span(taylor, attained=0 in side)
    elif (sign := signs(base)) == POSITIVE:
        side = product([(signs(base - 1), 1), (signs(exponent), 1)])
    else:
        return Span(S.Zero, attained=True) if sign <= NONNEGATIVE else None
    return _around(S.One, side, S.Zero) or Span(S.Zero)


def _around(level: Expr, side: Signs, floor: Expr | None) -> Span | None:
    """Bound an atom that lies above `floor`, from the signs of atom - level."""
    if side <= NONNEGATIVE:
        return Span(level, attained=0 in side)
    if side == NEGATIVE:
        return Span(floor, level)
    if side == NONPOSITIVE:
        return Span(None, level, True) if floor is None else Span(level, floor, True)
    return None


def same_sign(factor: Expr, signs: SignsOf) -> Expr | None:
    """Return a simpler expression with the sign of `factor`, by monotonicity.

    log(r) - log(2) has the sign of r - 2, 3^k - 2^k that of k, and √a - b that of a - b².
    """
    if factor.is_Pow and signs(factor.exp) == POSITIVE and signs(factor.base) <= NONNEGATIVE:
        return factor.base
    terms = [term.as_coeff_Mul() for term in sp.Add.make_args(factor)]
    if all(isinstance(term, sp.log) for _, term in terms):
        few = sum(abs(c) for c, _ in terms) < _MOST_LOGARITHMS
        return sp.Mul(*(term.args[0] ** c for c, term in terms)) - 1 if few else None
    if len(terms) != 2 or terms[0][0] * terms[1][0] > 0 or factor.is_number:
        return None
    (a, above), (b, below) = sorted(terms, key=lambda term: -term[0])
    if signs(above) != POSITIVE or signs(below) != POSITIVE:
        return None
    return _against_one(-a * above / (b * below), signs)


def _against_one(ratio: Expr, signs: SignsOf) -> Expr | None:
    """Return an expression with the sign of ratio - 1, for a product of positive powers.

    If all exponents are fractions, a power of it has no roots, and lies on the same side of 1.
    """
    constant, atoms = factored(ratio)
    fixed = [(constant, S.One)]
    moving: list[tuple[Expr, Expr]] = []
    for atom, power in atoms.items():
        base, exponent = atom.as_base_exp()
        if signs(base) != POSITIVE:
            return None
        kind = fixed if exponent.is_Rational and base is not S.Exp1 else moving
        kind.append((base, exponent * power))
    if moving:
        return _by_exponent(sp.Mul(*(base**e for base, e in fixed)), moving)
    scale = math.lcm(*(e.q for _, e in fixed))
    return sp.Mul(*(b ** (e * scale) for b, e in fixed)) - 1 if 1 < scale <= _DEEPEST_ROOT else None


def _by_exponent(constant: Expr, powers: list[tuple[Expr, Expr]]) -> Expr | None:
    """Write a constant times some powers as one power bˣ, and return (b - 1)x; for b = e, x."""
    if any(base is S.Exp1 for base, _ in powers):
        natural = constant == 1 and all(base is S.Exp1 for base, _ in powers)
        return sp.Add(*(exponent for _, exponent in powers)) if natural else None
    shares, shapes = zip(*(exponent.as_coeff_Mul() for _, exponent in powers), strict=True)
    if len(set(shapes)) > 1:
        return None
    unit = abs(shares[0])
    base = sp.Mul(*(b ** (share / unit) for (b, _), share in zip(powers, shares, strict=True)))
    shifts = sorted(range(-_WIDEST_SHIFT, _WIDEST_SHIFT + 1), key=abs)
    shift = next((n for n in shifts if is_zero(base**n - constant)), None)
    return None if shift is None else (base - 1) * (unit * shapes[0] + shift)
