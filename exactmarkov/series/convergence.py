"""Whether a series converges absolutely, from the ratio of successive terms.

The ratio test comes first; on its boundary Raabe's test, on that one's Gauss's and Bertrand's.
Each comparison splits the region, so every boundary gets a verdict of its own.
"""

from functools import partial
from typing import NamedTuple

import sympy as sp
from flint import fmpq
from sympy import Expr, S

from exactmarkov.algebra.atoms import GAMMAS
from exactmarkov.algebra.certified.balls import Valuation, Value, substituted
from exactmarkov.algebra.field import cancel
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.roots.implicit import RootSum
from exactmarkov.algebra.signs import POSITIVE
from exactmarkov.algebra.unspecified import Converges, is_unspecified
from exactmarkov.errors import NoClosedFormError, UndecidedError
from exactmarkov.series import unspecified
from exactmarkov.series.asymptotics import eventual_sign, leading, limit, unknown_growth
from exactmarkov.series.growth import Growth
from exactmarkov.series.root_sums import over_roots
from exactmarkov.series.terms import (
    NO_PARAMETERS,
    along,
    alternating,
    at,
    by_parity,
    described,
    is_bessel,
    kernels,
    leading_bessel,
    moving,
    ratio,
    unbound,
)

GEOMETRIC, RATIO, RAABE = "geometric series", "ratio test", "Raabe's test"
GAUSS, BERTRAND = "Gauss's test", "Bertrand's test"
COMPARISON, FINITE = "comparison test", "finite sum"
NO_TEST = "by assumption"  # of a series of unspecified terms
NOT_VANISHING = "its terms do not tend to 0"

_FAR = sp.Integer(100)  # from here on, (k/(k - 3))^a may be taken apart
_LADDER = [Growth.powers(-1), Growth.powers(-1, -1), Growth.powers(-1, -1, -1)]


class Test(NamedTuple):
    """The outcome of a convergence test, with its reasons.

    `limit` is what the test compares with 1: the limit of the ratio, or Raabe's or Bertrand's
    limit. The tail of a convergent series, or the partial sum of a divergent one, is of the
    order of `span` times the term.
    """

    converges: bool
    name: str
    limit: Expr = S.Zero
    span: Expr = S.One


def test(term: Expr, region: Region, first: Expr | None = None) -> Test:
    """Test Σ term. For unspecified terms that is a condition, which is written from `first` on.

    Examples
    --------
    >>> test(1/(K * sp.log(K)), Region())[:2]
    (False, "Bertrand's test")
    """
    term = unspecified.without_idle_terms(region.reduce(term), region)
    if is_unspecified(term):
        return _by_assumption(term, first, region)
    if term == 0:
        return Test(True, FINITE)
    return region.remember(("test", term), lambda: _by_parts(term, region))


class Convergent(Converges):
    """The statement that a series converges, which the tests decide at a point."""

    def enclosure(self, point: Valuation) -> Value:
        """Return 1 or 0."""
        term = unbound(substituted(self.args[0], point))[0]
        return fmpq(int(test(term, NO_PARAMETERS).converges))


def _by_assumption(term: Expr, first: Expr | None, region: Region) -> Test:
    """Ask the region, which is split if it does not know."""
    constant, positive = unspecified.separated(term, region)
    series = partial(unspecified.series_of, positive, first, region)
    statement = Convergent(region.remember(("series", positive, first), series))
    is_zero = region.known_sign(constant) is None and region.vanishes(constant)
    return Test(is_zero or region.holds(statement, POSITIVE), NO_TEST)


def _by_parts(term: Expr, region: Region) -> Test:
    if not (parts := [part for part in _comparable(term, region) if part != 0]):
        return Test(True, FINITE)
    results = [_by_ratio(part, region) for part in parts]
    diverging = [part for part, result in zip(parts, results, strict=True) if not result.converges]
    if len(diverging) > 1 and alternating(term, region):
        halves = [test(half, region) for half in by_parity(term, S.Zero, region)]
        return min(halves, key=lambda half: half.converges)._replace(name=COMPARISON)
    if len(diverging) > 1 and len({_sign(part, region) for part in diverging}) > 1:
        raise UndecidedError(
            f"cannot tell whether the parts of the sum of {described(term)} cancel"
        )
    result = min(results, key=lambda result: result.converges)
    return result._replace(name=COMPARISON) if len(parts) > 1 or term.has(sp.Sum) else result


def direction(term: Expr, region: Region) -> int:
    """Return the sign of the infinity that a divergent series tends to."""
    if is_unspecified(term := unspecified.without_idle_terms(region.reduce(term), region)):
        return region.sign(unspecified.separated(term, region).constant)
    parts = _comparable(term, region)
    return next(_sign(part, region) for part in parts if not _by_ratio(part, region).converges)


def tail_order(term: Expr, region: Region) -> Expr:
    """Return a term of the order of the tail from K of a convergent series of positive terms."""
    return sp.Add(*(part * _by_ratio(part, region).span for part in _comparable(term, region)))


def is_of_order(term: Expr, power: Expr, region: Region) -> bool:
    """Say whether a term is proved to be a constant times K^-power in the limit."""
    try:
        limits = region.cases(lambda part: limit(part.resolve(term) * K**power, part))
    except (UndecidedError, NoClosedFormError):
        return False
    return all(value != 0 and not value.is_infinite for _, value in limits)


def _sign(part: Expr, region: Region) -> int:
    products = dict.fromkeys(part.atoms(sp.Product), S.One)  # of positive factors
    return eventual_sign(part.xreplace(products), region)


def _comparable(term: Expr, region: Region) -> list[Expr]:
    """Split a term into parts that have a ratio, with each sum inside replaced by its order."""

    def order(factor: Expr) -> Expr:
        base, exponent = factor.as_base_exp()
        is_partial_sum = isinstance(base, sp.Sum) and base.has(K)
        if is_bessel(factor):
            return leading_bessel(factor)
        return _order(base, region) ** exponent if is_partial_sum else factor

    apart = _mixed_factor(term) is not None or term.has(RootSum) or alternating(term, region)
    parts = kernels(term, region) if apart else [term]
    return [sp.Mul(*map(order, sp.Mul.make_args(p))) for part in parts for p in _distributed(part)]


def _mixed_factor(term: Expr) -> Expr | None:
    """Return a factor that adds up sums or products, if there is one."""
    return next((f for f in sp.Mul.make_args(term) if f.is_Add and moving(f)), None)


def _distributed(term: Expr) -> list[Expr]:
    if (mixed := _mixed_factor(term)) is None:
        return [term]
    rest = sp.Mul(*(factor for factor in sp.Mul.make_args(term) if factor != mixed))
    return [part for summand in mixed.args for part in _distributed(rest * summand)]


def _order(partial: Expr, region: Region) -> Expr:
    """Return a term of the order of a tail, or of a partial sum."""
    term, first, last = unbound(partial)
    if partial.function.has(K) or len(parts := _comparable(term, region)) > 1:
        raise unknown_growth(partial)
    result = _by_ratio(parts[0], region)
    if first.has(K):
        return at(parts[0] * result.span, first)
    return S.One if result.converges else at(parts[0] * result.span, last)


def _by_ratio(term: Expr, region: Region) -> Test:
    if over_roots(term, region):
        return Test(True, COMPARISON)
    quotient = ratio(term, region, _FAR)
    value = limit(quotient, region)
    side = 1 if value.is_infinite else region.sign(value * (region.sign(value) or 1) - 1)
    if side or not quotient.has(K):
        name = RATIO if quotient.has(K) else GEOMETRIC if side else NOT_VANISHING
        result = Test(side < 0, name, value, S.One if side else K)
    elif region.sign(value) < 0:
        raise UndecidedError(
            f"{described(term)} alternates in sign, and there is no test for its sum"
        )
    else:
        result = _on_the_boundary(quotient - 1, region, not term.has(sp.Product, *GAMMAS))
    if not result.converges and _vanishes(term, region):
        return Test(True, FINITE)
    return result


def _vanishes(term: Expr, region: Region) -> bool:
    constant = cancel(term, along(region)).as_independent(K, as_Add=False)[0]
    above = (f for f in sp.Mul.make_args(constant) if not (f.is_Pow and f.exp.is_negative))
    return region.vanishes(sp.Mul(*(f for f in above if f.is_rational_function())))


def _on_the_boundary(excess: Expr, region: Region, explicit: bool) -> Test:
    """Compare ratio - 1 with -1/k, then what is left with -1/(k log k), and so on."""
    for level, rung in enumerate(_LADDER):
        name = BERTRAND if level else COMPARISON if explicit else RAABE
        lead = leading(excess, region)
        order = -1 if lead is None else (lead.growth / rung).trend(region.sign)
        if lead is None or order < 0:
            if level == 1 and not excess.has(sp.log):
                return Test(False, COMPARISON if explicit else GAUSS, S.One, 1 / rung.expr())
            return Test(False, name, S.One if level > 1 else S.Zero, 1 / rung.expr())
        if order > 0:
            sign = region.sign(lead.coefficient)
            name = BERTRAND if level else RAABE
            return Test(sign < 0, name, -sign * S.Infinity, 1 / lead.growth.expr())
        if side := region.sign(lead.coefficient + 1):
            return Test(side < 0, name, -lead.coefficient, 1 / rung.expr())
        excess += rung.expr()
    raise UndecidedError("the series lies on the boundary of the ratio, Raabe and Bertrand tests")


Test.__test__ = test.__test__ = False  # type: ignore[attr-defined]  # pytest is not to collect them
