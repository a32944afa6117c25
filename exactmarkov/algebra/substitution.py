"""Building formulas, and substituting in them, within the limits of size."""

from collections.abc import Callable, Mapping

import sympy as sp
from sympy import Basic, Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from exactmarkov import limits
from exactmarkov.algebra import names
from exactmarkov.algebra.atoms import BINDING, has_no_value, outermost
from exactmarkov.algebra.numbers import bits
from exactmarkov.algebra.printing import mentioned
from exactmarkov.errors import InvalidModelError

_GROWING = (sp.factorial, sp.binomial, sp.harmonic, sp.gamma, sp.rf, sp.exp, sp.sinh, sp.cosh)
_SLOW_TO_EVALUATE = (sp.Sum, sp.Product, sp.RootSum, sp.CRootOf, sp.hyper)
_LARGEST_ROUNDED = 10**60  # giving up: SymPy does not find the last digit of a larger number


def _magnitude(expr: Expr) -> Expr:
    """Return the size of the constant term, which SymPy works out at once in a power."""
    if isinstance(expr, sp.Piecewise):
        return max(_magnitude(value) for value, _ in expr.args)
    if isinstance(expr, sp.Max):
        return max(map(_magnitude, expr.args))
    constant = expr.as_coeff_Add()[0]
    return abs(constant) if constant.is_Rational else S.Zero


def _require_moderate(expr: Expr, limit: int, what: str) -> None:
    """Refuse a huge irrational exponent or argument, such as the e^(e^99) in e^(e^(e^99))."""
    if not expr.is_Atom and expr.is_number and not expr.has(*_SLOW_TO_EVALUATE):
        size = abs(expr.evalf(2))
        limits.require(size if size.is_Float else 0, limit, what)


def checked_power(base: Expr, exponent: Expr) -> Expr:
    """Raise to a power, unless the result would be past the limits."""
    constant, factor = _magnitude(exponent), base.as_coeff_Mul()[0]
    largest = max(map(bits, base.atoms(sp.Rational)), default=0)
    limits.require(largest * constant, limits.NUMBER_BITS, "the size of a power in bits")
    if factor.is_Rational and exponent.is_Rational and not exponent.is_Integer:
        limits.require(bits(factor), limits.ROOT_BITS, "the size in bits of a radicand")
    if not base.is_Rational:
        inner = max((abs(p.exp) for p in base.atoms(sp.Pow) if p.exp.is_Rational), default=1)
        limits.require(constant * inner, limits.DEGREE, "a power of a formula")
    _require_moderate(exponent, limits.NUMBER_BITS, "an exponent")
    return base**exponent


def _harmonic(x: Expr) -> Expr:
    """Write H(x) of a fraction through its part between 0 and 1, so that two of them may cancel."""
    if not x.is_Rational or x.is_Integer:
        return sp.harmonic(x)
    whole, part = x // 1, x % 1
    steps = (sp.sign(whole) / (part + n + 1) for n in range(min(whole, 0), max(whole, 0)))
    return sp.Add(sp.harmonic(part), *steps)


def checked_call(function: Callable[..., Expr], *arguments: Expr) -> Expr:
    """Apply a function, unless the result would be past the limits."""
    if function in _GROWING:
        what = f"the argument of {function.__name__}"
        for argument in arguments:
            limits.require(_magnitude(argument), limits.DEGREE, what)
            _require_moderate(argument, limits.NUMBER_BITS, what)
    elif function in (sp.sin, sp.cos, sp.tan):
        limits.require(_magnitude(arguments[0]), _LARGEST_ROUNDED, "an angle")
        _require_moderate(arguments[0], _LARGEST_ROUNDED, "an angle")
    elif function in (sp.floor, sp.ceiling, sp.Mod):
        _require_moderate(arguments[0], _LARGEST_ROUNDED, "an irrational number that is rounded")
    if function in (sp.Min, sp.Max, sp.Mod) and any(map(has_no_value, arguments)):
        return S.NaN
    if function is sp.Mod and arguments[1] == 0:
        return S.NaN
    if function is sp.harmonic and len(arguments) == 1:
        return _harmonic(*arguments)
    return function(*arguments)


def compared(left: Expr, right: Expr, relation: str) -> Boolean:
    """Compare two formulas, unless one of them has no real value."""
    try:
        return sp.Rel(left, right, relation)
    except TypeError:
        raise InvalidModelError(
            f"{mentioned(left)} and {mentioned(right)} cannot be compared: one has no real value"
        ) from None


def has_infinite_value(expr: Basic) -> bool:
    """Say whether ∞ occurs as a value, and not merely in a condition or as the end of a sum."""
    if isinstance(expr, sp.Piecewise):
        return any(has_infinite_value(value) for value, _ in expr.args)
    if expr.is_Add or expr.is_Mul:
        return any(map(has_infinite_value, expr.args))
    return expr in (S.Infinity, S.NegativeInfinity)


def _under_binding(expr: Basic, values: Mapping[Symbol, Expr]) -> Basic:
    """Replace the free symbols of a sum or its kin, whose index must not capture a new one."""
    free = {symbol: values[symbol] for symbol in expr.free_symbols & values.keys()}
    incoming = sp.Tuple(*free.values()).free_symbols
    taken = {symbol.name for symbol in incoming if not symbol.is_Dummy}
    for index in sorted(expr.atoms(Symbol) - expr.free_symbols, key=names.order):
        if index.name in taken and not index.is_Dummy:
            letter = names.unused("mlr", [*incoming, expr], **index.assumptions0)
            expr = expr.xreplace({index: letter})
    try:
        return expr.xreplace(free)
    except ZeroDivisionError:  # of mod(1, 0)
        return S.NaN


def substitute(expr: Basic, values: Mapping[Symbol, Expr]) -> Basic:
    """Replace symbols all at once, refusing a power or factorial that grows past the limits."""
    if expr.is_Atom:
        return values.get(expr, expr)
    if isinstance(expr, BINDING):
        return _under_binding(expr, values)
    if isinstance(expr, sp.Piecewise):  # a branch that is not taken may have no value
        branches = [(value, substitute(condition, values)) for value, condition in expr.args]
        left = [(substitute(v, values), c) for v, c in branches if c is not S.false]
        return sp.Piecewise(*left) if left else S.NaN
    arguments = [substitute(argument, values) for argument in expr.args]
    if all(new is old for new, old in zip(arguments, expr.args, strict=True)):
        return expr
    if expr.is_Relational:
        return compared(arguments[0], arguments[1], expr.rel_op)
    if expr.func is sp.exp and not arguments[0].has(sp.Function) and arguments[0].is_negative:
        return sp.exp(*arguments)  # e^(-λt) at a late time is small, and is not worked out
    return checked_power(*arguments) if expr.is_Pow else checked_call(expr.func, *arguments)


def written_out(expr: Basic, lengths: range | None = None) -> Basic:
    """Write out the finite sums and products, or those of some lengths, from the outside in.

    As in a textbook, a range that runs backwards is empty.

    Examples
    --------
    >>> from sympy.abc import k, m
    >>> written_out(sp.Sum(sp.Product(m, (m, 1, k)), (k, 0, 3)))
    10
    """
    if not expr.has(sp.Sum, sp.Product):
        return expr
    if not isinstance(expr, sp.Sum | sp.Product):
        return expr.func(*(written_out(argument, lengths) for argument in expr.args))
    index, first, last, term = outermost(expr)
    if not (count := last - first + 1).is_Integer or (lengths and int(count) not in lengths):
        return expr
    terms = (written_out(substitute(term, {index: first + n}), lengths) for n in range(count))
    return sp.Add(*terms) if isinstance(expr, sp.Sum) else sp.Mul(*terms)
