"""Exact answers as fast floating-point functions, for plots and sweeps."""

import math
from collections.abc import Callable, Mapping
from importlib import import_module
from types import ModuleType
from typing import Any

import sympy as sp
from sympy import Symbol

from exactmarkov.algebra import names
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.reader import Reader
from exactmarkov.errors import InvalidModelError, MarkovError

_IN_NUMPY = (
    sp.Piecewise,
    sp.exp,
    sp.log,
    sp.sin,
    sp.cos,
    sp.acos,
    sp.sinh,
    sp.cosh,
    sp.atanh,
    sp.Abs,
    sp.Mod,
    sp.floor,
    sp.ceiling,
)


class MissingPackageError(MarkovError, ImportError):
    """An optional package is needed and is not installed."""


def optional(package: str) -> ModuleType:
    """Import an optional package, or say how to get it."""
    try:
        return import_module(package)
    except ImportError:
        raise MissingPackageError(
            f"this needs {package}; install it with: pip install {package}"
        ) from None


def numeric(answer: Any, *parameters: str | Symbol) -> Callable[..., Any]:
    """Return an answer as a function of floats or arrays.

    The answer is an expression, a list, a matrix or a result with finitely many states.
    The parameters are given by name, and by default are all of them in alphabetical order.

    Examples
    --------
    >>> length = MarkovProcess.birth_death("λ", 1).stationary().mean()
    >>> numeric(length, "λ")([0.5, 0.75])
    array([1., 3.])
    """
    numpy = optional("numpy")
    shape, exprs = _flattened(answer)
    symbols = sorted(set().union(*(expr.free_symbols for expr in exprs)), key=names.order)
    variables = list(map(Reader(symbols).named, parameters)) or symbols
    if missing := [symbol for symbol in symbols if symbol not in variables]:
        raise InvalidModelError(f"the answer also depends on {', '.join(map(text, missing))}")
    functions = [_compiled(expr, variables, numpy) for expr in exprs]

    def function(*values: Any, **named: Any) -> Any:
        given = dict(zip(variables, values, strict=False))
        given |= {Reader(variables).named(name): value for name, value in named.items()}
        if len(values) + len(named) != len(variables) or set(given) != set(variables):
            raise InvalidModelError(
                f"give {len(variables)} values, for {', '.join(map(text, variables))}"
            )
        try:
            floats = [numpy.asarray(given[v], dtype=float) for v in variables]
            *arrays, zeros = numpy.broadcast_arrays(*floats, 0.0)
        except (TypeError, ValueError) as error:
            raise InvalidModelError(f"give numbers, or arrays of one shape: {error}") from None
        with numpy.errstate(all="ignore"):
            results = [f(*arrays) + zeros for f in functions]
        return numpy.reshape(results, shape + zeros.shape)[()]

    return function


def _flattened(answer: Any) -> tuple[tuple[int, ...], list[sp.Expr]]:
    """Return the shape of an answer, and its entries."""
    if hasattr(answer, "finite_items"):
        answer = [value for _, value in answer.finite_items()]
    elif isinstance(answer, Mapping):
        answer = list(answer.values())
    shape = (len(answer),) if isinstance(answer, list | tuple) else ()
    shape = answer.shape if isinstance(answer, sp.MatrixBase) else shape
    entries = list(answer) if isinstance(answer, list | tuple | sp.MatrixBase) else [answer]
    return shape, [x if isinstance(x, sp.Expr) else Reader().formula(x) for x in entries]


def _compiled(expr: sp.Expr, variables: list[Symbol], numpy: Any) -> Callable[..., Any]:
    """Use NumPy for elementary formulas, and exact values for the rest and near cancellation."""

    def exactly(*values: float) -> float:
        if not all(map(math.isfinite, values)):
            return math.nan
        point = {v: Reader().formula(float(x)) for v, x in zip(variables, values, strict=True)}
        return float(sp.re(expr.subs(point).doit().evalf(17, maxn=1000)))

    slow = numpy.vectorize(exactly, otypes=[float])
    if not expr.free_symbols:
        real, imaginary = expr.evalf(17).as_real_imag()
        if not (real.is_Number and imaginary.is_Number) or sp.nan in (real, imaginary):
            raise InvalidModelError(f"{text(expr)} has no value")
        if abs(imaginary) > abs(real) * 1e-15:
            raise InvalidModelError(f"{text(expr)} is complex, not real")
        constant = float(real)
        return lambda *_: constant
    elementary = all(isinstance(f, _IN_NUMPY) for f in expr.atoms(sp.Function))
    if not elementary or expr.has(sp.Sum, sp.Product, sp.CRootOf, sp.RootSum):
        return slow
    quick = sp.lambdify(variables, expr, "numpy", dummify=True)

    def guarded(*arrays: Any) -> Any:
        try:
            value = numpy.array(quick(*arrays) + 0 * sum(arrays), dtype=float)
            wide = quick(*(array.astype(numpy.longdouble) for array in arrays))
        except (TypeError, OverflowError):  # NumPy takes no root of an integer past 64 bits
            return slow(*arrays)
        doubtful = ~numpy.isclose(value, wide, rtol=1e-10, atol=0) | (abs(value) < 1e-12)
        value[doubtful] = slow(*(array[doubtful] for array in arrays))
        return value

    return guarded
