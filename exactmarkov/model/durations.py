"""The law of a length of time, by its moments and its transform: what renewal arguments need."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement
from typing import NamedTuple

import sympy as sp
from sympy import Expr, S
from sympy.functions.combinatorial.numbers import stirling
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.field import is_zero
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import NONNEGATIVE, POSITIVE, Signs
from exactmarkov.algebra.substitution import checked_power, substitute
from exactmarkov.document.shown import Shown, Style
from exactmarkov.errors import InvalidModelError, NoClosedFormError
from exactmarkov.model.description import require
from exactmarkov.model.domain import Premises, Values
from exactmarkov.syntax.reader import Reader
from exactmarkov.transforms.inversion import FREQUENCY

_S = FREQUENCY
_ORDINALS = {2: "second", 3: "third", 4: "fourth"}


class Requirement(NamedTuple):
    """The signs that an expression in a law's parameters must have, and what is wrong if not."""

    expr: Expr
    signs: Signs
    fault: str = ""


class Summand(NamedTuple):
    """A time `scale`·X. E[X^r] is `moment(r, *arguments)`, which is None if that is not known."""

    moment: Callable[..., Expr | None]
    arguments: tuple[Expr, ...]
    scale: Expr = S.One


def moment_of_sum(a: Sequence[Expr], b: Sequence[Expr], order: int) -> Expr:
    """Return E[(A + B)^order] from the moments 0, 1, … of two independent times."""
    pairs = ((r, a[r], b[order - r]) for r in range(order + 1))
    return sp.Add(*(math.comb(order, r) * x * y for r, x, y in pairs if 0 not in (x, y)))


@dataclass(frozen=True, repr=False)
class Duration(Shown):
    """A time X ≥ 0 that is a sum of independent ones, with E[e^(-sX)] if that is known."""

    summands: tuple[Summand, ...]
    transform: Expr | None
    requirements: tuple[Requirement, ...] = ()

    @classmethod
    def of(
        cls,
        moment: Callable[..., Expr | None],
        arguments: Sequence[Expr],
        transform: Expr | None,
        requirements: Sequence[Requirement],
    ) -> Duration:
        """Return a time with one summand."""
        return cls((Summand(moment, tuple(arguments)),), transform, tuple(requirements))

    def moments(self, order: int, what: str) -> list[Expr]:
        """Return E[X^r] for r = 0, …, order."""
        totals = [S.One, *(S.Zero for _ in range(order))]
        for moment, arguments, scale in self.summands:
            own = [S.One]
            for r in range(1, order + 1):
                if (value := moment(r, *arguments)) is None:
                    raise NoClosedFormError(
                        f"this needs the {_ORDINALS[r]} moment of {what}, which was not given"
                    )
                own.append(scale**r * value)
            totals = [moment_of_sum(totals, own, r) for r in range(order + 1)]
        return totals

    @cached_property
    def mean(self) -> Expr:
        """E[X], which is always known."""
        return self.moments(1, "")[1]

    @property
    def parts(self) -> list[Expr]:
        """Expressions that hold all the parameters."""
        return [x for _, arguments, scale in self.summands for x in (*arguments, scale)]

    @property
    def condition(self) -> Boolean:
        """The requirements, as one condition."""
        return sp.And(
            *(e > 0 if signs == POSITIVE else e >= 0 for e, signs, _ in self.requirements)
        )

    def changed(self, change: Callable[[Expr], Expr]) -> Duration:
        """Apply a change of symbols."""
        return Duration(
            tuple(Summand(f, tuple(map(change, xs)), change(c)) for f, xs, c in self.summands),
            None if self.transform is None else change(self.transform),
            tuple(each._replace(expr=change(each.expr)) for each in self.requirements),
        )

    def substituted(self, values: Values) -> Duration:
        """Put values in the place of parameters."""
        return self.changed(lambda expr: substitute(expr, values))

    def times(self, factor: Expr) -> Duration:
        """Return a positive multiple."""
        return Duration(
            tuple(each._replace(scale=factor * each.scale) for each in self.summands),
            self.transform and self.transform.xreplace({_S: factor * _S}),
            (*self.requirements, *positive(factor)),
        )

    def plus(self, other: Duration) -> Duration:
        """Return the sum with an independent time."""
        transform = self.transform and other.transform and self.transform * other.transform
        return Duration(
            self.summands + other.summands, transform, self.requirements + other.requirements
        )

    def valid(self, region: Region, what: str) -> Region:
        """Narrow a region to where the law is one of a time, with a finite mean."""
        for expr, signs, fault in self.requirements:
            wanted = "positive" if signs == POSITIVE else "at least 0"
            cause = (
                "its parameters are out of range"
                if expr.is_number
                else f"{text(expr)} should be {wanted}"
            )
            verdict = f"impossible: {fault}" if fault else f"no time with a finite mean: {cause}"
            region = require(region, expr, signs, f"{what} is {verdict}")
        if len(self.given) == 3:
            _require_constant_if_sure(self.given, region, what)
        return region

    def at(self, s: Expr, what: str) -> Expr:
        """Return E[e^(-sX)]."""
        if self.transform is None:
            raise NoClosedFormError(
                f"this needs the Laplace transform of {what}, which is not known here; "
                "Gamma, Uniform and finite variables, and their sums, have one"
            )
        return self.transform.xreplace({_S: s})

    def is_exponential(self) -> bool:
        """Say whether the time is plainly exponential."""
        return self.transform is not None and is_zero(self.transform * (1 + _S * self.mean) - 1)

    @property
    def given(self) -> tuple[Expr, ...]:
        """The moments, if they are all that is known."""
        return next((x.arguments for x in self.summands if x.moment is _given), ())

    def written(self, style: Style) -> str:
        """Write the moments that were given, or else the mean."""
        powers = (sp.Symbol("X") ** r for r in range(1, len(self.given) + 2))
        pairs = zip(powers, self.given or [self.mean], strict=False)
        return ", ".join(f"E[{style.formula(x)}] = {style.formula(value)}" for x, value in pairs)


def positive(*exprs: Expr) -> list[Requirement]:
    """Require that some expressions are positive."""
    return [Requirement(expr, POSITIVE) for expr in exprs]


def nonnegative(*exprs: Expr) -> list[Requirement]:
    """Require that some expressions are at least 0."""
    return [Requirement(expr, NONNEGATIVE) for expr in exprs]


def _is_constant(known: Sequence[Expr]) -> bool:
    return len(known) > 1 and known[1] is not S.Infinity and is_zero(known[1] - known[0] ** 2)


def _given(order: int, *known: Expr) -> Expr | None:
    if _is_constant(known):
        return known[0] ** order
    return known[order - 1] if order <= len(known) else None


def by_moments(mean: object, variance: object, second: object, third: object) -> Duration:
    """Read the arguments of `moments`. The requirements are Stieltjes's, from Cauchy–Schwarz."""
    if variance is not None and second is not None:
        raise InvalidModelError("give the variance or the second moment, not both")
    spread = second if variance is None else variance
    if third is not None and spread is None:
        raise InvalidModelError("a third moment needs the variance, or the second moment, too")
    given = [mean, *(x for x in (spread, third) if x is not None)]
    known = list(map(Reader([], given).formula, given))
    if known[0].is_infinite:
        raise InvalidModelError("the mean of a time must be finite")
    if variance is not None:
        known[1] += known[0] ** 2
    requirements = [Requirement(known[0], POSITIVE, "the mean is not positive")]
    if len(known) > 1:
        fault = "the variance is negative: the second moment is less than the square of the mean"
        requirements.append(Requirement(known[1] - known[0] ** 2, NONNEGATIVE, fault))
    if len(known) > 2 and known[2] is not S.Infinity:
        fault = "the third moment is less than the square of the second over the mean"
        requirements.append(Requirement(known[0] * known[2] - known[1] ** 2, NONNEGATIVE, fault))
    transform = constant(known[0]).transform if _is_constant(known) else None
    time = Duration.of(_given, known, transform, requirements)
    time.valid(Premises(signed=frozenset(sp.Tuple(*known).free_symbols)).region(known), repr(time))
    return time


def _require_constant_if_sure(moments: Sequence[Expr], region: Region, what: str) -> None:
    mean, second, third = moments
    if region.is_always_zero(second - mean**2) and not region.is_always_zero(third - mean**3):
        raise InvalidModelError(
            f"{what} is impossible: with no variance, the third moment is the cube of the mean"
        )


def _spline(order: int, *knots: Expr) -> Expr:
    """Return a moment of the constant, uniform or triangular law with these corners."""
    products = [sp.Mul(*xs) for xs in combinations_with_replacement(knots, order)]
    return sp.Add(*products) / len(products)


def constant(value: Expr) -> Duration:
    """Return a time without chance."""
    return Duration.of(_spline, [value], sp.exp(-_S * value), nonnegative(value))


def _uniform(a: Expr, b: Expr) -> Duration:
    transform = (sp.exp(-_S * a) - sp.exp(-_S * b)) / (_S * (b - a))
    return Duration.of(_spline, [a, b], transform, nonnegative(a) + positive(b - a))


def _triangular(a: Expr, b: Expr, mode: Expr) -> Duration:
    requirements = nonnegative(a, mode - a, b - mode) + positive(b - a)
    return Duration.of(_spline, [a, b, mode], None, requirements)


def _gamma_moment(order: int, shape: Expr, rate: Expr) -> Expr:
    return sp.rf(shape, order) / rate**order


def gamma(shape: Expr, rate: Expr) -> Duration:
    """Return a gamma time; for a whole `shape`, so many exponential stages of this rate."""
    transform = checked_power(rate / (rate + _S), shape)
    return Duration.of(_gamma_moment, [shape, rate], transform, positive(shape, rate))


def _pareto_moment(order: int, least: Expr, index: Expr) -> Expr:
    finite = index * least**order / (index - order)
    return finite if order == 1 else sp.Piecewise((finite, index > order), (S.Infinity, True))


def _geometric_moment(order: int, p: Expr) -> Expr:
    falling = ((r, sp.factorial(r) * (1 - p) ** (r - 1) / p**r) for r in range(1, order + 1))
    return sp.Add(*(stirling(order, r) * mean for r, mean in falling))


def _geometric(p: Expr) -> Duration:
    transform = p / (sp.exp(_S) - 1 + p)
    return Duration.of(_geometric_moment, [p], transform, positive(p) + nonnegative(1 - p))


def _poisson_moment(order: int, mean: Expr) -> Expr:
    return sp.Add(*(stirling(order, r) * mean**r for r in range(1, order + 1)))


def _poisson(mean: Expr) -> Duration:
    return Duration.of(_poisson_moment, [mean], sp.exp(mean * (sp.exp(-_S) - 1)), positive(mean))


def _beta_moment(order: int, a: Expr, b: Expr) -> Expr:
    return sp.rf(a, order) / sp.rf(a + b, order)


def _lognormal_moment(order: int, centre: Expr, deviation: Expr) -> Expr:
    return sp.exp(order * centre + order**2 * deviation**2 / 2)


def _weibull_moment(order: int, scale: Expr, shape: Expr) -> Expr:
    return scale**order * sp.gamma(1 + order / shape)


#: Laws by their names in `sympy.stats`, and with its parameters.
FAMILIES: dict[str, Callable[..., Duration]] = {
    "Exponential": lambda rate: gamma(S.One, rate),
    "Gamma": lambda shape, scale: gamma(shape, 1 / scale),
    "Erlang": gamma,
    "ChiSquared": lambda k: gamma(k / 2, S.Half),
    "Uniform": _uniform,
    "Triangular": _triangular,
    "Pareto": lambda x, a: Duration.of(_pareto_moment, [x, a], None, positive(x, a - 1)),
    "Geometric": _geometric,
    "Poisson": _poisson,
    "Beta": lambda a, b: Duration.of(_beta_moment, [a, b], None, positive(a, b)),
    "LogNormal": lambda m, d: Duration.of(_lognormal_moment, [m, d], None, positive(d)),
    "Weibull": lambda a, b: Duration.of(_weibull_moment, [a, b], None, positive(a, b)),
    "Rayleigh": lambda d: Duration.of(_weibull_moment, [sp.sqrt(2) * d, S(2)], None, positive(d)),
}


def named_duration(family: str, arguments: Sequence[object]) -> Duration:
    """Return a law by the name and the parameters that it has in `sympy.stats`.

    Examples
    --------
    >>> named_duration("uniform", [0, "b"]).mean
    b/2
    """
    law = next((law for name, law in FAMILIES.items() if name.lower() == family.lower()), None)
    if law is None:
        raise InvalidModelError(f"{family!r} is not one of the laws {', '.join(FAMILIES)}")
    if len(arguments) != (wanted := law.__code__.co_argcount):
        raise InvalidModelError(f"{family} takes {wanted} parameter(s), not {len(arguments)}")
    return law(*map(Reader().formula, arguments))
