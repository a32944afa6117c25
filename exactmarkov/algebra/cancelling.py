"""Constants whose terms cancel too far for SymPy's own `evalf` and `float`.

SymPy gives up after a hundred digits, and returns what it has, as with e^(Qt) for nearly equal
rates. Such a sum gets a class that is a plain sum in every way but its digits.
"""

from contextlib import suppress

import sympy as sp
from sympy import Expr

from exactmarkov.algebra.balls import ImpreciseError, ball, precision
from exactmarkov.algebra.enclosure import ProvedDigits
from exactmarkov.errors import MarkovError

_SAFE_BITS = 200  # may cancel; SymPy allows 333


class Add(ProvedDigits, sp.Add):  # type: ignore[misc]
    """It has the name of its base, by which SymPy sorts and hashes."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, sp.Add) and self.args == other.args

    __hash__ = sp.Add.__hash__


def with_proved_digits(expr: Expr) -> Expr:
    """Return an equal expression, whose `evalf` is right even if it cancels.

    Examples
    --------
    >>> with_proved_digits(sp.exp(sp.Rational(1, 10**200)) - 1).evalf(3)
    1.00e-200
    """
    if expr.is_Atom or expr.free_symbols or expr.has(sp.Sum, sp.RootSum, sp.CRootOf):
        return expr
    if expr.is_Mul or expr.is_Pow:
        parts = list(map(with_proved_digits, expr.args))
        same = all(new is old for new, old in zip(parts, expr.args, strict=True))
        return expr if same else expr.func(*parts, evaluate=False)
    with precision(_SAFE_BITS), suppress(ImpreciseError, ZeroDivisionError, MarkovError):
        if expr.is_Add and ball(expr).contains(0):
            return Add._from_args(expr.args)
    return expr
