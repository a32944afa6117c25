"""Cases as one expression, with as few branches as are needed and the general case first."""

from collections.abc import Callable, Sequence

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.conditions import as_condition, cover
from exactmarkov.algebra.field import is_zero
from exactmarkov.algebra.region import Case, Region
from exactmarkov.algebra.signs import NONNEGATIVE, NONZERO, POSITIVE
from exactmarkov.algebra.size import size
from exactmarkov.algebra.textbook import tidy

_NO_VALUE = (S.NaN, S.ComplexInfinity)


def answer(region: Region, compute: Callable[[Region], Expr]) -> Expr:
    """Return the result of a computation as one expression in textbook form, right everywhere."""
    cases = region.cases(lambda part: part.resolve(compute(part)))
    return piecewise(region, [Case(part, tidy(value, part)) for part, value in cases])


def simplified(expr: Expr, region: Region) -> Expr:
    """Return an expression in textbook form, without the cases that the region rules out."""
    return expr if expr.is_Number else answer(region, lambda _: expr)


def piecewise(base: Region, cases: Sequence[Case[Expr]]) -> Expr:
    """Join cases that partition a region; a formula takes over the cases where it is right too."""
    if len(cases) == 1:
        return cases[0].value
    groups: dict[Expr, list[Region]] = {}
    for region, value in sorted(cases, key=lambda case: _generality(base, case)):
        home = next((formula for formula in groups if agrees(formula, value, region)), value)
        groups.setdefault(home, []).append(region)
    formulas = sorted(groups, key=lambda formula: formula.is_infinite is True)
    branches = []
    for position, formula in enumerate(formulas):
        later = [region for other in formulas[position + 1 :] for region in groups[other]]
        branches.append((formula, as_condition(cover(base, groups[formula], later))))
    return sp.Piecewise(*branches)


def _generality(base: Region, case: Case[Expr]) -> tuple[int, int, int]:
    equations = len(case.region.solved) - len(base.solved)
    return equations, -len(case.value.free_symbols), -size(case.value)


def agrees(formula: Expr, value: Expr, region: Region) -> bool:
    """Say whether a formula is proved to be defined, and equal to a value, all over a region."""
    if formula == value:
        return True
    there = region.reduce(formula)
    if there.is_infinite or value.is_infinite or there.has(*_NO_VALUE):
        return False
    there = there.replace(lambda e: isinstance(e, sp.Sum | sp.Product), _written_out)
    try:
        if there.has(*_NO_VALUE) or not is_zero(there - region.reduce(value), region):
            return False
    except ZeroDivisionError:
        return False
    return all(_is_defined(part, region) for part in sp.preorder_traversal(formula))


def _written_out(operation: Expr) -> Expr:
    index, first, last = operation.limits[0]
    count = last - first + 1
    if not count.is_Integer or not 0 <= count < 10:
        return operation
    terms = [operation.function.xreplace({index: first + n}) for n in range(count)]
    return sp.Add(*terms) if isinstance(operation, sp.Sum) else sp.Mul(*terms)


def _is_defined(part: sp.Basic, region: Region) -> bool:
    if not part.free_symbols <= set(region.symbols):
        return True
    if part.is_Pow and not part.exp.is_nonnegative:
        base = region.reduce(part.base)
        if base.has(sp.Sum, sp.hyper):
            return not is_zero(base, region)
        return region.always(base, NONZERO) or region.always(part.exp, NONNEGATIVE)
    if isinstance(part, sp.log):
        return region.always(part.args[0], POSITIVE)
    return True
