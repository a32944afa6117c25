"""A formula without cases at many points at once, in two arithmetics that bound their own error.

Floats with a running error bound (Higham, Accuracy and Stability of Numerical Algorithms, §3.3)
come first. Where that bound is large, arrays of balls take over, at twenty times the cost.
"""

from __future__ import annotations

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, Self, TypeAlias

import numpy as np
import sympy as sp
from flint import acb, arb, arb_poly, fmpq
from sympy import Expr, S, Symbol

from exactmarkov import limits
from exactmarkov.algebra.atoms import outermost
from exactmarkov.algebra.certified import balls
from exactmarkov.algebra.certified.balls import ImpreciseError, Valuation

Array: TypeAlias = np.ndarray[Any, Any]
Arrays: TypeAlias = Mapping[Symbol, Array]

_ROUNDING = 2.0**-53
_OF_FUNCTIONS = 8 * _ROUNDING  # NumPy's own tests hold exp, log and the like to 4 last places
_UNDERFLOW = 1e-300
_GOOD_BITS = 42  # 2^-42 is a quarter of a unit in the twelfth digit
_LONG = 8  # for speed: terms, from which a polynomial is worth recognising


class Grid(ABC):
    """Values of formulas, where some symbols run through `columns` and the others are `fixed`."""

    def __init__(self, columns: Arrays, fixed: Valuation) -> None:
        self.columns, self.fixed = columns, fixed
        self.known: dict[Expr, Any] = {}

    @abstractmethod
    def constant(self, value: acb) -> Any:
        """Convert a ball that is the same at all points."""

    @abstractmethod
    def column(self, values: Array) -> Any:
        """Convert exact floats."""

    @abstractmethod
    def function(self, call: Expr) -> Any:
        """Evaluate anything but a sum, product or power of two formulas."""

    @abstractmethod
    def polynomial(self, parts: Sequence[acb], x: Any) -> Any:
        """Evaluate a polynomial, given by its coefficients, lowest first."""

    @abstractmethod
    def real(self, x: Any) -> Any:
        """Take the real part."""

    @abstractmethod
    def floats(self, expr: Expr) -> Array:
        """Return values that are right to 12 digits, and NaN where that is not certain."""

    @abstractmethod
    def signs(self, expr: Expr) -> Array:
        """Return -1, 0 or 1, and NaN where that is not certain."""

    def is_fixed(self, expr: Expr) -> bool:
        """Say whether a formula is the same at all points."""
        return self.columns.keys().isdisjoint(expr.free_symbols)

    def ball(self, expr: Expr, point: Valuation | None = None) -> acb:
        """Return a ball at one point, which is infinite if there is no value."""
        try:
            return balls.ball(expr, {**self.fixed, **(point or {})})
        except (ZeroDivisionError, ImpreciseError):
            return acb(arb.nan())

    def of(self, expr: Expr) -> Any:
        """Evaluate a formula."""
        if expr not in self.known:
            fixed = self.is_fixed(expr)
            self.known[expr] = self.constant(self.ball(expr)) if fixed else self._of(expr)
        return self.known[expr]

    def _of(self, expr: Expr) -> Any:
        if expr.is_Symbol:
            return self.column(self.columns[expr])
        if found := self._as_polynomial(expr):
            return self.polynomial(found[0], self.of(found[1]))
        if expr.is_Add:
            return reduce(operator.add, map(self.of, sorted(expr.args, key=self.is_fixed)[::-1]))
        if expr.is_Mul or (expr.is_Pow and expr.exp == -1):
            return self._product(expr)
        if expr.is_Pow:
            return self.of(expr.base) ** self.of(expr.exp)
        if isinstance(expr, sp.RootSum) and self.is_fixed(expr.expr.subs(expr.poly.gen, S.Pi)):
            return self._over_roots(expr)
        return self.function(expr)

    def _product(self, expr: Expr) -> Any:
        """Divide last, so that k/3 is exact where it is whole."""
        scale, rest = expr.as_coeff_Mul(rational=True)
        factors = [sp.Integer(scale.p), sp.Pow(scale.q, -1, evaluate=False)]
        factors += sp.Mul.make_args(rest)
        below = [f.base for f in factors if f.is_Pow and f.exp == -1]
        above = [f for f in factors if not (f.is_Pow and f.exp == -1)]
        above.sort(key=self.is_fixed, reverse=True)
        value = reduce(operator.mul, map(self.of, [f for f in above if f != 1] or [S.One]))
        return reduce(operator.truediv, (self.of(f) for f in below if f != 1), value)

    def _as_polynomial(self, expr: Expr) -> tuple[list[acb], Expr] | None:
        """Recognise Σ c(n)·x^n with real c that are fixed, whether written out or as a Sum."""
        found = self._powers_in_sum(expr) if isinstance(expr, sp.Sum) else self._powers_in(expr)
        if found is None:
            return None
        terms, base = found
        if not all(c.imag == 0 and n.is_Integer and 0 <= n <= limits.DEGREE for c, n in terms):
            return None
        parts = [acb(0)] * (max(n for _, n in terms) + 1)
        for c, n in terms:
            parts[n] += c
        return parts, base

    def _powers_in(self, expr: Expr) -> tuple[list[tuple[acb, Expr]], Expr] | None:
        """Return the coefficient and exponent of each term of a long sum, and their one base."""
        if not expr.is_Add or len(expr.args) < _LONG:
            return None
        split = [term.as_independent(*self.columns, as_Add=False) for term in expr.args]
        base, *others = {x.as_base_exp()[0] for _, x in split if x != 1}
        if others:
            return None
        return [(self.ball(c), S.Zero if x == 1 else x.as_base_exp()[1]) for c, x in split], base

    def _powers_in_sum(self, total: Expr) -> tuple[list[tuple[acb, Expr]], Expr] | None:
        """Do the same for a Sum over a fixed range, whose index is the exponent."""
        index, *ends, term = outermost(total)
        c, x = term.as_independent(*self.columns, as_Add=False)
        base, n = x.as_base_exp()
        if n != index or base.has(index) or not all(map(self.is_fixed, ends)):
            return None
        first, last = (self.ball(end).real.unique_fmpz() for end in ends)
        if first is None or last is None or not 0 <= first <= last <= limits.DEGREE:
            return None
        indices = range(int(first), int(last) + 1)
        return [(self.ball(c, {index: fmpq(n)}), sp.Integer(n)) for n in indices], base

    def _over_roots(self, total: Expr) -> Any:
        """Add the real parts, twice over for a root that stands for its conjugate too."""
        try:
            found = balls.roots(balls.coefficients(total.expr, total.poly.gen, self.fixed))
        except (ZeroDivisionError, ImpreciseError):
            return self.constant(acb(arb.nan()))
        (root,), terms = total.fun.variables, []
        paired = all(x.imag.is_zero() or not x.imag.contains(0) for x in found)
        for x in (x for x in found if not (paired and x.imag < 0)):
            inner = type(self)(self.columns, {**self.fixed, root: x})
            term = self.real(inner.of(total.fun.expr))
            terms.append(term + term if paired and x.imag > 0 else term)
        return reduce(operator.add, terms)


@dataclass(frozen=True)
class _Rounded:
    """Real or complex floats, each with a bound on its distance from the true value."""

    value: Any
    error: Any

    @classmethod
    def after(cls, value: Any, error: Any, rounding: float = _ROUNDING) -> Self:
        """Add the error of the last operation; a complex one has up to four real roundings."""
        scale = 4 * rounding if np.iscomplexobj(value) else rounding
        return cls(value, error + scale * abs(value) + _UNDERFLOW)

    def __add__(self, other: Self) -> Self:
        return self.after(self.value + other.value, self.error + other.error)

    def __mul__(self, other: Self) -> Self:
        error = (abs(self.value) + self.error) * other.error + abs(other.value) * self.error
        return self.after(self.value * other.value, error)

    def __truediv__(self, other: Self) -> Self:
        value, least = self.value / other.value, np.maximum(abs(other.value) - other.error, 0)
        return self.after(value, (self.error + abs(value) * other.error) / least)

    def __pow__(self, other: Self) -> Self:
        """If log x moves by `shift`, y·log x moves by `drift`, and x^y by a factor e^drift."""
        value, log = self.value**other.value, abs(np.log(abs(self.value)))
        shift = -np.log1p(-self.error / abs(self.value))
        if np.iscomplexobj(value):  # it is worked out as exp(y·log x)
            log = log + np.pi
            shift = shift + _OF_FUNCTIONS * log
        drift = abs(other.value) * shift + other.error * (log + shift)
        return self.after(value, (abs(value) + _UNDERFLOW) * np.expm1(drift), _OF_FUNCTIONS)


#: A function, and how far it moves if x moves by e: at most e times the largest |f′| nearby.
_ON_FLOATS: dict[type, tuple[Any, Callable[[Any, Any], Any]]] = {
    sp.exp: (np.exp, lambda x, e: np.exp(x.real + e) * e),
    sp.log: (np.log, lambda x, e: -np.log1p(-e / abs(x))),
    sp.sin: (np.sin, lambda x, e: np.cosh(abs(x.imag) + e) * e),
    sp.cos: (np.cos, lambda x, e: np.cosh(abs(x.imag) + e) * e),
    sp.sinh: (np.sinh, lambda x, e: np.cosh(abs(x) + e) * e),
    sp.cosh: (np.cosh, lambda x, e: np.cosh(abs(x) + e) * e),
    sp.Abs: (np.abs, lambda x, e: e),
}


class FloatGrid(Grid):
    """Floats. An overflow makes the bound infinite, and so does a function that NumPy lacks."""

    def constant(self, value: acb) -> _Rounded:
        """Round a ball."""
        near = np.float64(float(value.real)) if value.imag == 0 else np.complex128(complex(value))
        return _Rounded(near, np.float64(float(abs(value - complex(near)).upper())) + _UNDERFLOW)

    def column(self, values: Array) -> _Rounded:
        """Take floats as exact."""
        return _Rounded(values, np.float64(0))

    def function(self, call: Expr) -> _Rounded:
        """Apply one of NumPy's functions."""
        if type(call) not in _ON_FLOATS:
            return self.constant(acb(arb.nan()))
        (function, moved), x = _ON_FLOATS[type(call)], self.of(call.args[0])
        return _Rounded.after(function(x.value), moved(x.value, x.error), _OF_FUNCTIONS)

    def polynomial(self, parts: Sequence[acb], x: _Rounded) -> _Rounded:
        """Use Horner's rule, unless a coefficient is out of the range of floats."""
        if not all(c == 0 or _UNDERFLOW < abs(c) < 1 / _UNDERFLOW for c in parts):
            return self.constant(acb(arb.nan()))
        return reduce(lambda total, c: total * x + c, map(self.constant, reversed(parts)))

    def real(self, x: _Rounded) -> _Rounded:
        """Take the real part."""
        return _Rounded(x.value.real, x.error)

    def floats(self, expr: Expr, bits: int = _GOOD_BITS) -> Array:
        """Return the values whose error is small."""
        x = self.of(expr)
        good = (x.error < abs(x.value) * 2.0**-bits) & np.isrealobj(x.value)
        return np.where(good, x.value.real, np.nan)

    def signs(self, expr: Expr) -> Array:
        """Return the signs of the values that are well clear of 0."""
        return np.sign(self.floats(expr, 2))


def _each(function: Callable[[Any], Any]) -> Callable[[Array], Array]:
    return np.frompyfunc(function, 1, 1)


_METHODS = balls.METHODS | {kind: kind.__name__ for kind in (sp.exp, sp.log, sp.gamma, sp.floor)}
_METHODS |= {sp.LambertW: "lambertw", sp.ceiling: "ceil", sp.factorial: "fac", sp.Abs: "__abs__"}
_ON_BALLS = {kind: _each(operator.methodcaller(name)) for kind, name in _METHODS.items()}


class BallGrid(Grid):
    """Arrays of `arb`, or of `acb` under a sum over roots, at the working precision."""

    def constant(self, value: acb) -> Array:
        """Make an array of one ball."""
        return np.array([value.real if value.imag == 0 else value], dtype=object)

    def column(self, values: Array) -> Array:
        """Make exact balls."""
        return _each(arb)(values)

    def function(self, call: Expr) -> Array:
        """Apply one of FLINT's functions, or else go through the distinct points in order."""
        if type(call) in _ON_BALLS and len(call.args) == 1:
            return _ON_BALLS[type(call)](self.of(call.args[0]))
        if isinstance(call, sp.Mod):
            x, modulus = map(self.of, call.args)
            return x - modulus * _ON_BALLS[sp.floor](x / modulus)
        ends = sp.Tuple(*call.limits) if isinstance(call, sp.Sum | sp.Product) else S.Zero
        symbols = sorted(call.free_symbols & self.columns.keys(), key=ends.has)  # sums grow last
        rows, places = np.unique([self.columns[s] for s in symbols], axis=1, return_inverse=True)
        points = (dict(zip(symbols, map(exact, row), strict=True)) for row in rows.T)
        return np.concatenate([self.constant(self.ball(call, p)) for p in points])[places.ravel()]

    def polynomial(self, parts: Sequence[acb], x: Array) -> Array:
        """Leave it to FLINT."""
        return _each(arb_poly([c.real for c in parts]))(x)

    def real(self, x: Array) -> Array:
        """Take the real part."""
        return _each(operator.attrgetter("real"))(x)

    def floats(self, expr: Expr) -> Array:
        """Return the midpoints of the narrow balls."""
        narrow = ((x, type(x) is arb and x.rel_accuracy_bits() > _GOOD_BITS) for x in self.of(expr))
        return np.array([float(x) if good else np.nan for x, good in narrow])

    def signs(self, expr: Expr) -> Array:
        """Return the signs that the balls show."""
        x = self.real(self.of(expr))
        return np.select([x > arb(0), x < arb(0), x == arb(0)], [1, -1, 0], np.nan)


def exact(value: float) -> fmpq:
    """Return the binary fraction that a float is."""
    return fmpq(*value.as_integer_ratio())
