"""Sums of surds whose terms nearly cancel, written so that they do not.

(√255 - 15)^13 is 0.66, and multiplied out it is the difference of two numbers near 10^19. That is
exact, but SymPy rounds the integer in it when it meets a float, and then compares wrongly.
"""

from collections.abc import Iterator

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.certified.enclosure import sign_of_number, to_decimal
from exactmarkov.algebra.field import Field
from exactmarkov.algebra.fraction import RationalFunction

_LOSS = 10**5  # for display: a sum is respelled if a term is so many times its value
_MOST_ROOTS = 4  # for display: each root triples the length of a quotient of conjugates


def is_surd(expr: Expr) -> bool:
    """Say whether an expression is made of rational numbers by arithmetic and roots."""
    if expr.is_Pow:
        return bool(expr.exp.is_Rational and is_surd(expr.base))
    return all(map(is_surd, expr.args)) if expr.is_Add or expr.is_Mul else bool(expr.is_Rational)


def cancelling_sums(expr: Expr) -> Iterator[Expr]:
    """Yield the outermost sums of surds that lose many digits. Only a spelling rests on this."""
    if expr.is_Add and is_surd(expr):
        terms = [to_decimal(term, 15) for term in expr.args]
        if abs(sum(terms)) * _LOSS < max(map(abs, terms)):
            yield expr
            return
    if expr.is_Add or expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer):
        for argument in expr.args:
            yield from cancelling_sums(argument)


def without_cancellation(expr: Expr) -> Expr:
    """Write each a - b√d that loses many digits as (a² - b²d)/(a + b√d).

    Examples
    --------
    >>> without_cancellation(665857 - 470832*sp.sqrt(2))
    1/(470832*sqrt(2) + 665857)
    """
    return expr.xreplace({total: _by_conjugates(total) for total in cancelling_sums(expr)})


def _by_conjugates(total: Expr) -> Expr:
    field = Field([total])
    element, roots = field.normal(field(total)), field.generators
    square = all(root.exp == S.Half and root.base.is_Integer for root in roots)
    if not square or not 0 < len(roots) <= _MOST_ROOTS or element.p.degrees()[0] != 1:
        return total
    plain, scale = element.coefficients(0)
    surd = scale * field.generator(0)

    def written(part: RationalFunction) -> Expr:
        return without_cancellation(field.expr(field.normal(part)))

    first, second = (sign_of_number(field.expr(part)) for part in (plain, scale))
    if first * second >= 0:
        return written(plain) + written(scale) * roots[0]
    unit = RationalFunction.of(element.q) * first / element.p.content()  # makes a and b whole
    conjugate = written(plain * unit) - written(scale * unit) * roots[0]
    return written((plain**2 - surd**2) * unit) / conjugate


def high_powers(expr: Expr) -> dict[Expr, list[Expr]]:
    """Return, for each sum of surds, the powers of it that an expression holds."""
    found: dict[Expr, list[Expr]] = {}
    for power in sp.ordered(expr.atoms(sp.Pow)):
        if power.exp.is_Integer and abs(power.exp) > 2 and power.base.is_Add and is_surd(power):
            found.setdefault(power.base, []).append(power)
    return found
