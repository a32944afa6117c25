"""Variables of `sympy.stats`, as lengths of time or as numbers of children.

A variable is read by its distribution's parameters, masses or density. SymPy's own summation and
integration are slow and drop conditions, so they are not used.
"""

import sys
from collections.abc import Iterator, Sequence
from typing import Any

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.certified.enclosure import sign_of_number
from exactmarkov.algebra.field import coefficients_in, is_zero
from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import NONNEGATIVE, POSITIVE
from exactmarkov.errors import InvalidModelError, NoClosedFormError
from exactmarkov.model.durations import (
    FAMILIES,
    Duration,
    Requirement,
    constant,
    nonnegative,
    positive,
)
from exactmarkov.syntax.reader import Reader
from exactmarkov.transforms.inversion import FREQUENCY


def is_random(value: object) -> bool:
    """Say whether a value is a law or holds a `sympy.stats` variable, without importing that."""
    if isinstance(value, Duration):
        return True
    module = sys.modules.get("sympy.stats.rv")
    return module is not None and isinstance(value, sp.Basic) and value.has(module.RandomSymbol)


def _exact(expr: object) -> Expr:
    return Reader().adopt(sp.S(expr))


def _as_line(value: Any) -> tuple[Expr, dict[Any, Expr]] | None:
    """Write an expression as a constant plus a multiple of each of its variables."""
    variables = {x: sp.Dummy() for x in sp.ordered(value.atoms(sp.stats.rv.RandomSymbol))}
    rest, factors = _exact(value.xreplace(variables)), {}
    for variable, name in variables.items():
        parts = coefficients_in(rest, name)
        if parts is None or len(parts) != 2 or parts[1].has(*variables.values()):
            return None
        rest, factors[variable] = parts
    return rest, factors


def _law_of(variable: Any) -> Any:
    """Return the distribution, or None if its parameters are random too."""
    law = getattr(variable.pspace, "distribution", None)
    return None if law is None or any(map(is_random, law.args)) else law


def _masses(variable: Any, law: Any) -> dict[Expr, Expr] | None:
    """Return the probability of each value, if the values are listed."""
    if not variable.pspace.is_Finite or getattr(law, "is_symbolic", False):
        return None
    return {_exact(x): _exact(p) for x, p in law.dict.items()}


def read_count(value: Any) -> dict[Expr, Expr] | Expr:
    """Read a discrete variable, shifted by a whole number, as a table or a mass function in K.

    Examples
    --------
    >>> from sympy import stats
    >>> read_count(2 * stats.Bernoulli("B", S.Half) + 1)
    {1: 1/2, 3: 1/2}
    """
    shift, factors = _as_line(value) or (S.Zero, {})
    variable, factor = factors.popitem() if len(factors) == 1 else (None, S.Zero)
    if variable is not None and (law := _law_of(variable)) is not None:
        if variable.pspace.is_Continuous:
            raise InvalidModelError(f"{variable} is continuous, so it is no number of children")
        if (masses := _masses(variable, law)) is not None:
            return {shift + factor * x: p for x, p in masses.items()}
        if factor == 1 and shift.is_Integer and (found := _mass_function(law)) is not None:
            first, mass = found[0] + shift, found[1].xreplace({K: K - shift})
            if first < 0:
                raise InvalidModelError(f"{value} may be negative, so it is no number of children")
            return sp.Piecewise((mass, K >= first), (0, True)) if first else mass
    raise NoClosedFormError(
        f"there is no method for the law of {value}; give one discrete variable, a dict, "
        "or a mass function in k, such as 'exp(-λ)*λ^k/k!'"
    )


def _mass_function(law: Any) -> tuple[Expr, Expr] | None:
    """Return the least value of a law on the integers, and its masses from there on."""
    if type(law).__name__ == "BinomialDistribution":
        trials, p, success, failure = map(_exact, law.args)
        mass = sp.binomial(trials, K) * p**K * (1 - p) ** (trials - K)
        return (S.Zero, mass) if (success, failure) == (1, 0) else None
    if not hasattr(law, "pdf") or law.set not in (S.Naturals, S.Naturals0):
        return None
    x = sp.Dummy("x", integer=True, positive=True)
    exact = law.func(*(a if isinstance(a, sp.Set | sp.Lambda) else _exact(a) for a in law.args))
    mass = exact.pdf(x) if callable(exact.pdf) else exact.pdf
    return law.set.inf, _exact(mass).xreplace({x: K})


def read_duration(value: Any) -> Duration:
    """Read a `sympy.stats` variable, or a constant plus multiples of independent ones.

    Examples
    --------
    >>> from sympy import stats
    >>> read_duration(1 + 2 * stats.Uniform("U", 0, 3)).moments(2, "the time")
    [1, 4, 19]
    """
    if isinstance(value, Duration):
        return value
    if (line := _as_line(value)) is None:
        raise _no_method(value)
    total = constant(line[0])
    for variable, factor in line[1].items():
        total = _of_variable(variable).times(factor).plus(total)
    return total


def _no_method(value: object) -> NoClosedFormError:
    return NoClosedFormError(
        f"there is no method for the law of {value}; a time may be one of {', '.join(FAMILIES)}, "
        "a finite variable, a ContinuousRV made of powers and exponentials, or a sum of these"
    )


def _of_variable(variable: Any) -> Duration:
    if (law := _law_of(variable)) is None:
        raise _no_method(variable)
    if (name := type(law).__name__.removesuffix("Distribution")) in FAMILIES:
        return FAMILIES[name](*map(_exact, law.args))
    if (masses := _masses(variable, law)) is not None:
        return _mixture(variable, masses)
    if variable.pspace.is_Continuous and isinstance(law.set, sp.Interval):
        if law.set.start.is_extended_negative:
            raise InvalidModelError(f"{variable} may be negative, so it is no length of time")
        x = sp.Dummy("x", positive=True)
        density = law.args[0](x) if isinstance(law.args[0], sp.Lambda) else law.pdf(x)
        return _of_density(variable, _exact(density), x, *map(_exact, law.set.args[:2]))
    raise _no_method(variable)


def _whole(variable: Any, total: Expr) -> None:
    if not is_zero(total - 1):
        raise InvalidModelError(f"the law of {variable} has the total {text(total)}, not 1")


def _in_groups(items: Sequence[Expr], length: int) -> Iterator[Sequence[Expr]]:
    return (items[n : n + length] for n in range(0, len(items), length))


def _mixture_moment(order: int, *values_and_masses: Expr) -> Expr:
    return sp.Add(*(p * x**order for x, p in _in_groups(values_and_masses, 2)))


def _mixture(variable: Any, masses: dict[Expr, Expr]) -> Duration:
    _whole(variable, sp.Add(*masses.values()))
    transform = sp.Add(*(p * sp.exp(-FREQUENCY * x) for x, p in masses.items()))
    arguments = [expr for pair in masses.items() for expr in pair]
    return Duration.of(_mixture_moment, arguments, transform, nonnegative(*arguments))


def _integral(order: int, low: Expr, high: Expr, *terms: Expr, s: Expr = S.Zero) -> Expr:
    """Integrate x^order·e^(-sx)·Σ c·x^n·e^(-ax); the `terms` are c, n, a, c, n, a, …."""

    def primitive(n: int, a: Expr, t: Expr) -> Expr:
        if t is S.Infinity:
            return S.Zero
        if a == 0:
            return t ** (n + 1) / (n + 1)
        series = sp.Add(*(sp.ff(n, r) * t ** (n - r) / a ** (r + 1) for r in range(n + 1)))
        return -sp.exp(-a * t) * series

    return sp.Add(
        *(
            c * (primitive(n + order, a + s, high) - primitive(n + order, a + s, low))
            for c, n, a in _in_groups(terms, 3)
        )
    )


def _of_density(variable: Any, density: Expr, x: Expr, low: Expr, high: Expr) -> Duration:
    """Read a density Σ c·x^n·e^(-ax)."""
    if density.is_Piecewise and len(density.args) == 2 and density.args[1] == (0, True):
        density = density.args[0].expr  # SymPy's own guard for the interval
    terms, needs = [], nonnegative(low)
    for term in sp.Add.make_args(sp.expand(density)):
        factor, shape = term.as_independent(x, as_Add=False)
        power, decay = shape.as_independent(sp.exp, as_Add=False)
        n, a = S.Zero if power == 1 else power.as_base_exp()[1], -sp.cancel(decay.diff(x) / decay)
        if not (n.is_Integer and n >= 0) or a.has(x) or not is_zero(shape - x**n * sp.exp(-a * x)):
            raise _no_method(variable)
        terms.append((factor, n, a))
        needs += positive(a) if a != 0 or high is S.Infinity else ()
    needs += positive(high - low) if high is not S.Infinity else ()
    needs += _never_negative(variable, terms, x, low, high)
    arguments = [low, high, *(part for term in terms for part in term)]
    sure = (each.expr for each in needs if each.signs == POSITIVE and each.expr.is_number)
    if all(sign_of_number(expr) > 0 for expr in sure):
        _whole(variable, _integral(0, *arguments))
    return Duration.of(_integral, arguments, _integral(0, *arguments, s=FREQUENCY), needs)


def _never_negative(
    variable: Any, terms: list[tuple[Expr, Expr, Expr]], x: Expr, low: Expr, high: Expr
) -> list[Requirement]:
    """Return what keeps a density from being negative: nothing, or the signs of its weights."""
    density = sp.Add(*(c * x**n * sp.exp(-a * x) for c, n, a in terms))
    ends = [x - low, *([] if high is S.Infinity else [high - x])]
    inside = Region().declare(sp.Tuple(density, *ends).free_symbols)
    region = inside.meet_all((end, POSITIVE) for end in ends)
    if region is not None and region.always(density, NONNEGATIVE):
        return []
    weights: dict[tuple[Expr, Expr], Expr] = {}
    for c, n, a in terms:
        weights[n, a] = weights.get((n, a), S.Zero) + c
    if any(inside.known_sign(weight) == -1 for weight in weights.values()):
        raise InvalidModelError(
            f"cannot show that the density of {variable} is never negative; "
            "write it as a sum of independent variables, or as a mixture with positive weights"
        )
    return nonnegative(*weights.values())
