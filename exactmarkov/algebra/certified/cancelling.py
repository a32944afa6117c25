"""Sums whose terms cancel too far for SymPy's own `evalf` and `float`.

SymPy gives up after a hundred digits, and returns what it has, as with e^(Qt) for nearly equal
rates. Such a sum gets a class that is a plain sum in every way but its digits.
"""

from collections.abc import Callable
from contextlib import suppress

import sympy as sp
from mpmath.libmp import prec_to_dps
from sympy import Expr

from exactmarkov.algebra.certified.balls import ImpreciseError, ball, precision
from exactmarkov.algebra.certified.enclosure import ProvedDigits
from exactmarkov.algebra.numbers import exact_number
from exactmarkov.errors import MarkovError

_SAFE_BITS = 200  # may cancel; SymPy allows 333
_MANY_TERMS = 10  # so many exponentials cancel to t⁹ near t = 0


def _kept(operation: Callable[..., object]) -> Callable[..., object]:
    """Return an operation of SymPy's whose result has proved digits again."""

    def operate(*operands: object) -> object:
        result = operation(*operands)
        return with_proved_digits(result) if isinstance(result, Expr) else result

    return operate


class Add(ProvedDigits, sp.Add):  # type: ignore[misc]
    """It has the name of its base, by which SymPy sorts and hashes.

    SymPy would make a plain sum of 1 - p or 2p, and of the difference by which it compares.
    """

    _op_priority = 10.0005  # above SymPy's other expressions, and below its matrices
    __add__ = _kept(sp.Add.__add__)
    __radd__ = _kept(sp.Add.__radd__)
    __sub__ = _kept(sp.Add.__sub__)
    __rsub__ = _kept(sp.Add.__rsub__)
    __mul__ = _kept(sp.Add.__mul__)
    __rmul__ = _kept(sp.Add.__rmul__)
    __truediv__ = _kept(sp.Add.__truediv__)
    __neg__ = _kept(sp.Add.__neg__)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, sp.Add) and self.args == other.args

    __hash__ = sp.Add.__hash__

    def _eval_subs(self, old: Expr, new: Expr) -> Expr | None:
        if new.is_Float and self.free_symbols == {old}:  # else each term would be rounded
            return self.subs(old, exact_number(new)).evalf(prec_to_dps(new._prec))
        return super()._eval_subs(old, new)

    def _eval_evalf(self, prec: int) -> Expr | None:
        return (sp.Add if self.free_symbols else ProvedDigits)._eval_evalf(self, prec)


def _may_cancel(formula: Expr) -> bool:
    """Say whether a sum of exponentials is long, or has coefficients far larger than 1."""
    terms = [term for term in sp.Add.make_args(formula) if term.has(sp.exp)]
    large = (abs(term.as_coeff_Mul()[0]) > 2 ** (_SAFE_BITS // 2) for term in terms)
    return len(terms) >= _MANY_TERMS or (len(terms) > 1 and any(large))


def with_proved_digits(expr: Expr) -> Expr:
    """Return an equal expression, whose `evalf` is right even if it cancels.

    Examples
    --------
    >>> with_proved_digits(sp.exp(sp.Rational(1, 10**200)) - 1).evalf(3)
    1.00e-200
    """
    if expr.is_Atom or expr.has(sp.Sum):
        return expr
    if expr.free_symbols:  # for the entries of a matrix, whose `subs` keeps the class
        return Add(*expr.args, evaluate=False) if _may_cancel(expr) else expr
    if expr.is_Mul or expr.is_Pow:
        parts = list(map(with_proved_digits, expr.args))
        same = all(new is old for new, old in zip(parts, expr.args, strict=True))
        return expr if same else expr.func(*parts, evaluate=False)
    if expr.has(sp.RootSum, sp.CRootOf):  # too slow to try each for cancellation
        return Add(*expr.args, evaluate=False) if expr.is_Add else expr
    with precision(_SAFE_BITS), suppress(ImpreciseError, ZeroDivisionError, MarkovError):
        if expr.is_Add and ball(expr).contains(0):
            return Add(*expr.args, evaluate=False)
    return expr
