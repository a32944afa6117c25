"""The law of a length of time, as far as renewal arguments need it.

A `sympy.stats` variable is read by its distribution's parameters or density. SymPy's own
integration is slow and drops conditions, so it is not used.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import sympy as sp
from sympy import Expr, S
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.certified.enclosure import sign_of_number
from exactmarkov.algebra.field import coefficients_in, is_zero
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import NONNEGATIVE, POSITIVE, Fact
from exactmarkov.algebra.substitution import checked_power, substitute
from exactmarkov.errors import InvalidModelError, NoClosedFormError
from exactmarkov.model.description import require
from exactmarkov.model.domain import Values
from exactmarkov.syntax.reader import Reader
from exactmarkov.transforms.inversion import FREQUENCY

_S = FREQUENCY


class Duration(NamedTuple):
    """A time X ≥ 0: E[X], E[X²] and E[e^(-sX)] if that is known, given some facts."""

    mean: Expr
    square: Expr
    transform: Expr | None
    facts: tuple[Fact, ...] = ()

    @property
    def parts(self) -> list[Expr]:
        """Expressions that hold all the parameters."""
        return [self.mean, self.square, *(expr for expr, _ in self.facts)]

    @property
    def condition(self) -> Boolean:
        """The facts, as one condition."""
        return sp.And(*(e > 0 if signs == POSITIVE else e >= 0 for e, signs in self.facts))

    def changed(self, change: Callable[[Expr], Expr]) -> Duration:
        """Apply a change of symbols."""
        transform = None if self.transform is None else change(self.transform)
        facts = tuple((change(expr), signs) for expr, signs in self.facts)
        return Duration(change(self.mean), change(self.square), transform, facts)

    def substituted(self, values: Values) -> Duration:
        """Put values in the place of parameters."""
        return self.changed(lambda expr: substitute(expr, values))

    def valid(self, region: Region, what: str) -> Region:
        """Narrow a region to where the law is one of a time, with a finite mean."""
        for expr, signs in self.facts:
            wanted = "positive" if signs == POSITIVE else "at least 0"
            cause = (
                "its parameters are out of range"
                if expr.is_number
                else f"{text(expr)} should be {wanted}"
            )
            complaint = f"{what} is no time with a finite mean: {cause}"
            region = require(region, expr, signs, complaint)
        return region

    def at(self, s: Expr, what: str) -> Expr:
        """Return E[e^(-sX)]."""
        if self.transform is None:
            raise NoClosedFormError(
                f"this needs the Laplace transform of {what}, which has no closed form here; "
                "Gamma, Uniform and finite variables, and their sums, have one"
            )
        return self.transform.xreplace({_S: s})

    def is_exponential(self) -> bool:
        """Say whether the time is plainly exponential."""
        return self.transform is not None and is_zero(self.transform * (1 + _S * self.mean) - 1)


def _positive(*exprs: Expr) -> tuple[Fact, ...]:
    return tuple((expr, POSITIVE) for expr in exprs)


def constant(value: Expr) -> Duration:
    """Return a time without chance."""
    return Duration(value, value**2, sp.exp(-_S * value), ((value, NONNEGATIVE),))


def gamma(shape: Expr, rate: Expr) -> Duration:
    """Return a gamma time; for a whole `shape`, so many exponential stages of this rate."""
    moments = shape / rate, shape * (shape + 1) / rate**2
    return Duration(*moments, checked_power(rate / (rate + _S), shape), _positive(shape, rate))


def _uniform(a: Expr, b: Expr) -> Duration:
    transform = (sp.exp(-_S * a) - sp.exp(-_S * b)) / (_S * (b - a))
    facts = ((a, NONNEGATIVE), *_positive(b - a))
    return Duration((a + b) / 2, (a**2 + a * b + b**2) / 3, transform, facts)


def _by_moments(moment: Callable[[int], Expr], *positive: Expr) -> Duration:
    return Duration(moment(1), moment(2), None, _positive(*positive))


def _pareto(least: Expr, index: Expr) -> Duration:
    square = sp.Piecewise((index * least**2 / (index - 2), index > 2), (S.Infinity, True))
    return Duration(index * least / (index - 1), square, None, _positive(least, index - 1))


def _geometric(p: Expr) -> Duration:
    facts = (*_positive(p), (1 - p, NONNEGATIVE))
    return Duration(1 / p, (2 - p) / p**2, p / (sp.exp(_S) - 1 + p), facts)


def _triangular(a: Expr, b: Expr, mode: Expr) -> Duration:
    square = (a**2 + b**2 + mode**2 + a * b + a * mode + b * mode) / 6
    facts = (*((gap, NONNEGATIVE) for gap in (a, mode - a, b - mode)), *_positive(b - a))
    return Duration((a + b + mode) / 3, square, None, facts)


_FAMILIES: dict[str, Callable[..., Duration]] = {
    "Exponential": lambda rate: gamma(S.One, rate),
    "Gamma": lambda shape, scale: gamma(shape, 1 / scale),
    "Erlang": gamma,
    "ChiSquared": lambda k: gamma(k / 2, S.Half),
    "Uniform": _uniform,
    "Triangular": _triangular,
    "Pareto": _pareto,
    "Geometric": _geometric,
    "Poisson": lambda m: Duration(m, m + m**2, sp.exp(m * (sp.exp(-_S) - 1)), _positive(m)),
    "Beta": lambda a, b: _by_moments(lambda r: sp.rf(a, r) / sp.rf(a + b, r), a, b),
    "LogNormal": lambda m, d: _by_moments(lambda r: sp.exp(r * m + r**2 * d**2 / 2), d),
    "Weibull": lambda a, b: _by_moments(lambda r: a**r * sp.gamma(1 + r / b), a, b),
    "Rayleigh": lambda d: Duration(d * sp.sqrt(sp.pi / 2), 2 * d**2, None, _positive(d)),
}


def named_duration(family: str, arguments: Sequence[object]) -> Duration:
    """Return a law by the name and the parameters that it has in `sympy.stats`.

    Examples
    --------
    >>> named_duration("uniform", [0, "b"]).mean
    b/2
    """
    law = next((law for name, law in _FAMILIES.items() if name.lower() == family.lower()), None)
    if law is None:
        raise InvalidModelError(f"{family!r} is not one of the laws {', '.join(_FAMILIES)}")
    if len(arguments) != (wanted := law.__code__.co_argcount):
        raise InvalidModelError(f"{family} takes {wanted} parameter(s), not {len(arguments)}")
    return law(*map(Reader().formula, arguments))


def is_random(value: object) -> bool:
    """Say whether a value holds a `sympy.stats` variable, without importing that package."""
    module = sys.modules.get("sympy.stats.rv")
    return module is not None and isinstance(value, sp.Basic) and value.has(module.RandomSymbol)


def read_duration(value: Any) -> Duration:
    """Read a `sympy.stats` variable, or a constant plus multiples of independent ones.

    Examples
    --------
    >>> from sympy import stats
    >>> read_duration(1 + 2 * stats.Uniform("U", 0, 3))[:2]
    (4, 19)
    """
    variables = {x: sp.Dummy() for x in sp.ordered(value.atoms(sp.stats.rv.RandomSymbol))}
    rest = _exact(value.xreplace(variables))
    total = constant(S.Zero)
    for variable, name in variables.items():
        parts = coefficients_in(rest, name)
        if parts is None or len(parts) != 2 or parts[1].has(*variables.values()):
            raise _no_method(value)
        rest, factor = parts
        one = _of_variable(variable)
        transform = one.transform and one.transform.xreplace({_S: factor * _S})
        facts = (*one.facts, *_positive(factor))
        total = _sum(total, Duration(factor * one.mean, factor**2 * one.square, transform, facts))
    return _sum(total, constant(rest))


def _exact(expr: Expr) -> Expr:
    return Reader().adopt(expr)


def _sum(a: Duration, b: Duration) -> Duration:
    transform = None if a.transform is None or b.transform is None else a.transform * b.transform
    square = a.square + 2 * a.mean * b.mean + b.square
    return Duration(a.mean + b.mean, square, transform, a.facts + b.facts)


def _no_method(value: object) -> NoClosedFormError:
    return NoClosedFormError(
        f"there is no method for the law of {value}; a time may be one of {', '.join(_FAMILIES)}, "
        "a finite variable, a ContinuousRV made of powers and exponentials, or a sum of these"
    )


def _of_variable(variable: Any) -> Duration:
    law = getattr(variable.pspace, "distribution", None)
    name = type(law).__name__.removesuffix("Distribution")
    if law is None or any(map(is_random, law.args)):
        raise _no_method(variable)
    if name in _FAMILIES:
        return _FAMILIES[name](*map(_exact, law.args))
    if variable.pspace.is_Finite and not getattr(law, "is_symbolic", False):
        return _mixture(variable, {_exact(sp.S(x)): _exact(sp.S(p)) for x, p in law.dict.items()})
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


def _mixture(variable: Any, masses: dict[Expr, Expr]) -> Duration:
    _whole(variable, sp.Add(*masses.values()))
    mean, square, transform = (
        sp.Add(*(p * constant(x)[n] for x, p in masses.items())) for n in range(3)
    )
    facts = tuple((expr, NONNEGATIVE) for pair in masses.items() for expr in pair)
    return Duration(mean, square, transform, facts)


def _of_density(variable: Any, density: Expr, x: Expr, low: Expr, high: Expr) -> Duration:
    """Integrate a density Σ c·x^n·e^(-ax) term by term."""
    if density.is_Piecewise and len(density.args) == 2 and density.args[1] == (0, True):
        density = density.args[0].expr  # SymPy's own guard for the interval
    terms, facts = [], [(low, NONNEGATIVE)]
    for term in sp.Add.make_args(sp.expand(density)):
        factor, shape = term.as_independent(x, as_Add=False)
        power, decay = shape.as_independent(sp.exp, as_Add=False)
        n, a = S.Zero if power == 1 else power.as_base_exp()[1], -sp.cancel(decay.diff(x) / decay)
        if not (n.is_Integer and n >= 0) or a.has(x) or not is_zero(shape - x**n * sp.exp(-a * x)):
            raise _no_method(variable)
        terms.append((factor, int(n), a))
        facts += _positive(a) if a != 0 or high is S.Infinity else ()
    facts += _positive(high - low) if high is not S.Infinity else ()
    facts += _never_negative(variable, terms, x, low, high)

    def integral(extra: int, s: Expr) -> Expr:
        def primitive(n: int, a: Expr, t: Expr) -> Expr:
            if t is S.Infinity:
                return S.Zero
            if a == 0:
                return t ** (n + 1) / (n + 1)
            series = sp.Add(*(sp.ff(n, r) * t ** (n - r) / a ** (r + 1) for r in range(n + 1)))
            return -sp.exp(-a * t) * series

        return sp.Add(
            *(
                c * (primitive(n + extra, a + s, high) - primitive(n + extra, a + s, low))
                for c, n, a in terms
            )
        )

    if not any(
        expr.is_number and sign_of_number(expr) <= 0 for expr, signs in facts if signs == POSITIVE
    ):
        _whole(variable, integral(0, S.Zero))
    return Duration(integral(1, S.Zero), integral(2, S.Zero), integral(0, _S), tuple(facts))


def _never_negative(
    variable: Any, terms: list[tuple[Expr, int, Expr]], x: Expr, low: Expr, high: Expr
) -> list[Fact]:
    """Return facts that keep a density from being negative: none, or the signs of its weights."""
    density = sp.Add(*(c * x**n * sp.exp(-a * x) for c, n, a in terms))
    ends = [x - low, *([] if high is S.Infinity else [high - x])]
    inside = Region().declare(sp.Tuple(density, *ends).free_symbols)
    region = inside.meet_all((end, POSITIVE) for end in ends)
    if region is not None and region.always(density, NONNEGATIVE):
        return []
    weights: dict[tuple[int, Expr], Expr] = {}
    for c, n, a in terms:
        weights[n, a] = weights.get((n, a), S.Zero) + c
    if any(inside.known_sign(weight) == -1 for weight in weights.values()):
        raise InvalidModelError(
            f"cannot show that the density of {variable} is never negative; "
            "write it as a sum of independent variables, or as a mixture with positive weights"
        )
    return [(weight, NONNEGATIVE) for weight in weights.values()]
