"""Conditional means and covariances, and formulas in them, from plain means."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress

import sympy as sp
from sympy import Expr, S, Symbol

from exactmarkov.algebra.atoms import has_no_value
from exactmarkov.algebra.field import factored
from exactmarkov.algebra.regions.few import few_values
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.absolute import with_absolute_values
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.algebra.substitution import has_infinite_value, substitute
from exactmarkov.errors import NoClosedFormError, UndefinedError
from exactmarkov.model.description import Description
from exactmarkov.model.finite import Finite
from exactmarkov.model.paths.sentence import Mean
from exactmarkov.results.reasons import Reason
from exactmarkov.solve.engine import solve
from exactmarkov.solve.paths import reasons as why
from exactmarkov.solve.paths.derivations import derived
from exactmarkov.solve.paths.named import first_of, time_law
from exactmarkov.solve.paths.support import is_possible
from exactmarkov.solve.questions.hitting import MeanHittingTime
from exactmarkov.solve.questions.paths import PathMean
from exactmarkov.solve.sets import Drawn
from exactmarkov.solve.solver import Solution

_FEW = 1  # for display: a time that is no larger has a case for each value


class NullConditionError(UndefinedError):
    """The condition of a question has probability 0."""

    def __init__(self, *message: str) -> None:
        super().__init__(
            *(message or ["the condition has probability 0, so nothing can be conditioned on it"])
        )


def needed(mean: Mean) -> list[Expr]:
    """Return the formulas whose plain means give a mean: the condition's comes last."""
    values = [sp.Mul(*mean.values), *mean.values] if len(mean.values) > 1 else mean.values
    return [*(value * mean.given for value in values), mean.given]


def from_plain(mean: Mean, plain: list[Expr]) -> Expr:
    """Return a mean, given the plain means that it needs. It may have no value."""
    *totals, chance = plain
    if len(totals) == 1:
        return totals[0] if has_infinite_value(totals[0]) else totals[0] / chance
    product, one, other = totals
    if mean.values[0] == mean.values[1] and has_infinite_value(product):
        return product
    if has_infinite_value(one) or has_infinite_value(other):
        return S.NaN
    return product if has_infinite_value(product) else product / chance - one * other / chance**2


def is_null(model: Description, mean: Mean, chance: Expr, region: Region) -> bool:
    """Say whether the condition of a mean has probability 0, given its `chance`."""
    if chance is S.NaN or region.is_always_zero(chance):
        return True
    if not chance.free_symbols or region.known_sign(chance):
        return False
    if isinstance(model, Finite):
        by_graph = is_possible(model, mean.given, mean.start or {}, region)
        if by_graph is not None:
            return not by_graph
    return is_zero(chance, region)


def is_zero(divisor: Expr, region: Region) -> bool:
    """Say whether a divisor is 0. A quotient need not show it, as factors may cancel."""
    if has_infinite_value(divisor) or has_no_value(divisor):
        return False
    if region.is_always_zero(divisor):
        return True
    if not divisor.free_symbols:
        return False
    factors = (x for x, power in factored(region.reduce(divisor))[1].items() if power > 0)
    return any(_vanishes(x.base if x.is_Pow else x, region) for x in factors)


def _vanishes(factor: Expr, region: Region) -> bool:
    """A Bessel function I_n of a real number is 0 only at 0, for n ≠ 0."""
    if isinstance(factor, sp.besseli) and region.is_integer(factor.order):
        return region.vanishes(factor.argument) and not region.vanishes(factor.order)
    return region.vanishes(factor)


def divisors(formula: Expr, means: Mapping[Symbol, Expr]) -> list[Expr]:
    """Return what a formula divides by, with the values of some means put in."""
    below = (x.base for x in formula.atoms(sp.Pow) if x.exp.is_negative and x.has(*means))
    return [x.xreplace(means) for x in sp.ordered(below)]


def _with_plain_bases(value: Expr, region: Region) -> Expr:
    """Write (λt)^n as λ^n·t^n, so that λ can cancel although t may be 0."""
    changes = {}
    for power in value.atoms(sp.Pow):
        if power.base.is_Mul and not power.exp.is_Number and region.known_sign(power.base) is None:
            positive = sp.Mul(*(x for x in power.base.args if region.known_sign(x) == 1))
            changes[power] = positive**power.exp * (power.base / positive) ** power.exp
    return value.xreplace(changes)


def _named(model: Description, mean: Mean, region: Region) -> Solution[Expr] | None:
    """Return the mean of a first time given a hit, or its variance, as the named question does."""
    time, start = mean.values[0], mean.start or {}
    if any(isinstance(place, Drawn) for place in start):
        return None
    if (
        mean.values == (time,)
        and (found := first_of(model, mean.given, region))
        and found[0] == time
    ):
        return solve(model, MeanHittingTime(region, found[1], start, True, found[2]))
    if mean.values == (time, time) and mean.given == 1 and not isinstance(model, Finite):
        law = time_law(model, time, start, region)
        return None if law is None else Solution(law.variance())
    return None


def conditional(model: Description, mean: Mean, region: Region) -> Solution[Expr]:
    """Return E[Y | B] = E[Y; B]/P(B), or a covariance."""
    assert mean.start is not None
    with suppress(NoClosedFormError):
        if (found := _named(model, mean, region)) is not None:
            return Solution(found.value, lambda: derived(model, mean, found, region))
    formulas = needed(mean)
    solved = {
        x: solve(model, PathMean(region, x, mean.start)) for x in dict.fromkeys(formulas) if x != 1
    }
    plain = [solved[x].value if x != 1 else S.One for x in formulas]

    def compute(part: Region) -> Expr:
        here = [_with_plain_bases(part.resolve(value), part) for value in plain]
        if S.NaN in here:
            return S.NaN
        if is_null(model, mean, here[-1], part):
            raise NullConditionError
        if here[-1].free_symbols & part.integers and (values := few_values(part, _FEW)):
            here = [substitute(value, values) for value in here]
        if (value := from_plain(mean, here)) is S.NaN:
            raise UndefinedError("there is no covariance, as a mean is infinite")
        return S.NaN if has_no_value(part.reduce(value)) else value

    is_plain = len(mean.values) == 1 and mean.given == 1
    value = plain[0] if is_plain else with_absolute_values(answer(region, compute), region)

    def reasons() -> Iterator[Reason]:
        for formula, solution in solved.items():
            yield from derived(model, Mean((formula,), S.One, mean.start), solution, region)
        if not is_plain:
            yield why.ByDefinition(mean, list(zip(formulas, plain, strict=True)), value)

    return Solution(value, reasons)


def put_in(formula: Expr, values: Mapping[Symbol, Expr], region: Region) -> Expr:
    """Return a formula in some means, given those."""

    def compute(part: Region) -> Expr:
        here = {symbol: part.resolve(x) for symbol, x in values.items()}
        value = substitute(formula, here)
        below = divisors(formula, here)
        if has_no_value(part.reduce(value)) or any(is_zero(x, part) for x in below):
            raise UndefinedError("this formula has no value: it divides by 0, or holds ∞ − ∞")
        return value

    return values[formula] if formula in values else answer(region, compute)
