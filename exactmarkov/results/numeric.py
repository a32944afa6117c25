"""Exact answers as fast floating-point functions, for plots and sweeps."""

from collections.abc import Callable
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
    """Return an answer (an expression, a list or a matrix) as a function of floats or arrays.

    The parameters are given by name, and by default are all of them in alphabetical order.

    Examples
    --------
    >>> length = MarkovProcess.birth_death("λ", 1).stationary().mean()
    >>> numeric(length, "λ")([0.5, 0.75])
    array([1., 3.])
    """
    numpy = optional("numpy")
    shape = (
        answer.shape
        if isinstance(answer, sp.MatrixBase)
        else (len(answer),)
        if isinstance(answer, list)
        else ()
    )
    exprs = [sp.sympify(expr, strict=True) for expr in (answer if shape else [answer])]
    symbols = sorted(set().union(*(expr.free_symbols for expr in exprs)), key=names.order)
    variables = list(map(Reader(symbols).named, parameters)) or symbols
    if missing := [symbol for symbol in symbols if symbol not in variables]:
        raise InvalidModelError(f"the answer also depends on {', '.join(map(text, missing))}")
    functions = [_compiled(expr, variables, numpy) for expr in exprs]

    def function(*values: Any) -> Any:
        if len(values) != len(variables):
            raise InvalidModelError(
                f"give {len(variables)} values, for {', '.join(map(text, variables))}"
            )
        arrays = numpy.broadcast_arrays(*(numpy.asarray(v, dtype=float) for v in values), 0.0)
        with numpy.errstate(all="ignore"):
            results = [f(*arrays[:-1]) + arrays[-1] for f in functions]
        return numpy.reshape(results, shape + arrays[-1].shape)[()]

    return function


def _compiled(expr: sp.Expr, variables: list[Symbol], numpy: Any) -> Callable[..., Any]:
    """Use NumPy for elementary formulas, and exact values for the rest and near cancellation."""

    def exactly(*values: float) -> float:
        point = {v: Reader().formula(float(x)) for v, x in zip(variables, values, strict=True)}
        return float(sp.re(expr.subs(point).doit().evalf(17)))

    slow = numpy.vectorize(exactly, otypes=[float])
    special = expr.has(sp.Sum, sp.Product, sp.RootSum) or not all(
        isinstance(f, _IN_NUMPY) for f in expr.atoms(sp.Function)
    )
    if special or not variables:
        return slow  # type: ignore[no-any-return]
    quick = sp.lambdify(variables, expr, "numpy", dummify=True)

    def guarded(*arrays: Any) -> Any:
        value = numpy.array(quick(*arrays) + 0 * sum(arrays), dtype=float)
        wide = quick(*(array.astype(numpy.longdouble) for array in arrays))
        doubtful = ~numpy.isclose(value, wide, rtol=1e-10, atol=0, equal_nan=True)
        value[doubtful] = slow(*(array[doubtful] for array in arrays))
        return value

    return guarded
