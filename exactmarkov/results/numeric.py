"""Exact answers as fast floating-point functions, for plots and sweeps."""

import math
from collections.abc import Callable, Mapping
from importlib import import_module
from numbers import Integral
from types import ModuleType
from typing import Any

import sympy as sp
from sympy import Expr, Symbol

from exactmarkov import limits
from exactmarkov.algebra import names
from exactmarkov.algebra.certified.enclosure import to_float
from exactmarkov.algebra.printing import mentioned, text
from exactmarkov.algebra.unspecified import sequences_among
from exactmarkov.errors import InvalidModelError, MarkovError
from exactmarkov.results.conditional import Conditional
from exactmarkov.syntax.reader import Reader


class MissingPackageError(MarkovError, ImportError):
    """An optional package is needed and is not installed."""


def read_count(given: object, what: str, most: int, least: int = 1) -> int:
    """Read a whole number within some bounds; `what` is its name, as "number of digits"."""
    if not isinstance(given, Integral) or isinstance(given, bool) or int(given) < least:
        raise InvalidModelError(f"{mentioned(given)} is not a {what}")
    limits.require(int(given), most, f"the {what}")
    return int(given)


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
    Each value is right to 12 digits, and is NaN outside the answer's condition.

    Examples
    --------
    >>> length = MarkovProcess.birth_death("λ", 1).stationary().mean()
    >>> numeric(length, "λ")([0.5, 0.75])
    array([1., 3.])
    """
    numpy = optional("numpy")
    from exactmarkov.results.sweep import sweep  # it needs NumPy

    shape, entries = _flattened(answer)
    conditional = [x for x in (answer, *entries) if isinstance(x, Conditional)]
    exprs = list(map(sp.sympify, entries))
    needed = sp.Tuple(*exprs).free_symbols
    if sequences := sequences_among(needed):
        raise InvalidModelError(f"give the sequence {text(sequences[0])} a formula with subs first")
    reader = Reader([*needed, *(symbol for x in conditional for symbol in x._region.symbols)])
    variables = list(map(reader.named, parameters))
    if isinstance(answer, Conditional):
        exprs = answer._guarded(variables or needed)
    elif conditional:
        exprs = [
            x._guarded(variables or needed)[0] if isinstance(x, Conditional) else x for x in entries
        ]
    symbols = sorted(sp.Tuple(*exprs).free_symbols, key=names.order)
    variables = variables or symbols
    if missing := [symbol for symbol in symbols if symbol not in variables]:
        raise InvalidModelError(f"the answer also depends on {', '.join(map(text, missing))}")
    for constant in (expr for expr in exprs if not expr.free_symbols):
        _require_real(constant)

    def function(*values: Any, **named: Any) -> Any:
        given = dict(zip(variables, values, strict=False))
        given |= {Reader(variables).named(name): value for name, value in named.items()}
        if len(values) + len(named) != len(variables) or set(given) != set(variables):
            raise InvalidModelError(
                f"give {len(variables)} values, for {', '.join(map(text, variables))}"
            )
        try:
            arrays = {v: numpy.asarray(given[v], dtype=float) for v in variables}
            numpy.broadcast_shapes(*(array.shape for array in arrays.values()))
        except (TypeError, ValueError, OverflowError) as error:
            raise InvalidModelError(f"give numbers, or arrays of one shape: {error}") from None
        results = sweep(exprs, arrays)
        return results.reshape(shape + results.shape[1:])[()]

    return function


def _flattened(answer: Any) -> tuple[tuple[int, ...], list[Expr]]:
    """Return the shape of an answer, and its entries."""
    if isinstance(answer, Mapping):
        answer = list(answer.values())
    shape = (len(answer),) if isinstance(answer, list | tuple) else ()
    shape = answer.shape if isinstance(answer, sp.MatrixBase) else shape
    entries = list(answer) if isinstance(answer, list | tuple | sp.MatrixBase) else [answer]
    return shape, [x if isinstance(x, Expr | Conditional) else Reader().formula(x) for x in entries]


def _require_real(constant: Expr) -> None:
    if math.isnan(to_float(constant)):
        cause = "has no value" if math.isnan(to_float(abs(constant))) else "is complex, not real"
        raise InvalidModelError(f"{text(constant)} {cause}")
