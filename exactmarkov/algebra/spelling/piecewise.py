"""Cases as one expression, with as few branches as are needed and the general case first."""

from collections.abc import Callable, Sequence

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.certified.cancelling import with_proved_digits
from exactmarkov.algebra.certified.nested import outside_in
from exactmarkov.algebra.field import is_zero
from exactmarkov.algebra.regions.conditions import as_condition, cover, implies, path
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.signs import NONNEGATIVE, NONZERO, POSITIVE, ZERO
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.algebra.substitution import has_infinite_value
from exactmarkov.errors import TooLargeError, UndefinedError

_NO_VALUE = (S.NaN, S.ComplexInfinity)


def answer(region: Region, compute: Callable[[Region], Expr]) -> Expr:
    """Return the result of a computation as one expression in textbook form, right everywhere."""
    return joined(region, region.cases(lambda part: outcome(part, lambda: compute(part))))


def outcome(region: Region, compute: Callable[[], Expr]) -> Expr | UndefinedError:
    """Return a value without branches, or the reason why there is none on this region."""
    try:
        value = region.resolve(compute())
    except UndefinedError as error:
        return error
    if value is S.NaN:
        return UndefinedError("the quantity does not exist for these parameters")
    infinite = [
        term for term in sp.Add.make_args(value) if term.as_coeff_Mul(rational=False)[0].is_infinite
    ]
    signs = {
        region.sign(term.xreplace({S.Infinity: S.One, S.NegativeInfinity: S.NegativeOne}))
        for term in infinite
    }
    if len(signs) > 1:
        return UndefinedError("the positive and the negative part are both infinite")
    return S.Infinity * signs.pop() if signs else value


def joined(
    region: Region, cases: Sequence[Case[Expr | UndefinedError]], like: Expr = S.One
) -> Expr:
    """Put each value in textbook form, and join them. Where there is none, there is no branch."""
    if all(isinstance(value, UndefinedError) for _, value in cases):
        raise cases[0].value
    values = [
        Case(part, S.NaN if isinstance(v, UndefinedError) else tidy(v, part, like))
        for part, v in cases
    ]
    return with_proved_digits(outside_in(piecewise(region, values)))


def simplified(expr: Expr, region: Region) -> Expr:
    """Return an expression in textbook form, without the cases that the region rules out."""
    return expr if expr.is_Number else answer(region, lambda _: expr)


def piecewise(base: Region, cases: Sequence[Case[Expr]]) -> Expr:
    """Join cases that partition a region; a formula takes over the cases where it is right too."""
    if len({value for _, value in cases}) == 1:
        return cases[0].value
    ordered = sorted(cases, key=lambda case: (len(case.region.solved), case.value.is_number))
    leaves = _refined(base, ordered)
    formulas: dict[Expr, list[Region]] = {}  # each with the parts on which it is right
    for region, value in leaves:
        if not any(region in right for right in formulas.values()):
            formulas[value] = [r for r, other in leaves if agrees(value, other, r)]
    for formula in reversed(list(formulas)):
        if all(
            any(r in right for f, right in formulas.items() if f != formula)
            for r in formulas[formula]
        ):
            del formulas[formula]
    order = sorted(formulas, key=lambda f: (f is S.NaN, has_infinite_value(f), f == 0))
    branches, live = [], [region for region, _ in leaves]
    for position, formula in enumerate(order):
        later = {region for other in order[position + 1 :] for region in formulas[other]}
        own = [region for region in live if region in formulas[formula] and region not in later]
        cubes = cover(base, own, [region for region in live if region not in formulas[formula]])
        branches.append((formula, as_condition(cubes, base)))
        shared = (region for region in live if region in formulas[formula] and region not in own)
        own += [r for r in shared if any(all(implies(r, f) for f in cube) for cube in cubes)]
        live = [region for region in live if region not in own]
    return sp.Piecewise(*(branch for branch in branches if branch[0] is not S.NaN))


def _refined(base: Region, cases: Sequence[Case[Expr]]) -> list[Case[Expr]]:
    """Split the cases of particular states or sizes by the real parameters, as the others are."""
    facts = {
        e: s
        for r, _ in cases
        for e, s in path(base, r)
        if s == NONZERO and not e.free_symbols & base.integers
    }
    leaves = []
    for region, value in cases:
        parts = [region]
        if (region.solved.keys() - base.solved.keys()) & base.integers and len(facts) <= 3:
            for expr in facts:
                parts = [
                    half
                    for part in parts
                    for signs in (NONZERO, ZERO)
                    if (half := part.meet(expr, signs))
                ]
        leaves += [Case(part, value) for part in parts or [region]]
    return sorted(leaves, key=lambda case: len(case.region.solved))


def agrees(formula: Expr, value: Expr, region: Region) -> bool:
    """Say whether a formula is proved to be defined, and equal to a value, all over a region."""
    if formula == value:
        return True
    there = region.reduce(formula)
    if any(map(has_infinite_value, (there, value))) or value is S.NaN or there.has(*_NO_VALUE):
        return False
    there = there.replace(lambda e: isinstance(e, sp.Sum | sp.Product), _written_out)
    try:
        if there.has(*_NO_VALUE) or not is_zero(there - region.reduce(value), region):
            return False
    except (ZeroDivisionError, TooLargeError):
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
    if isinstance(part, sp.Sum | sp.Product):
        _, first, last = part.limits[-1]
        count = region.reduce(last - first + 1)
        return bool(not count.is_Rational or (count.is_Integer and count >= 0))
    if isinstance(part, sp.factorial | sp.gamma) and region.is_integer(part.args[0]):
        return region.always(part.args[0], NONNEGATIVE if part.func is sp.factorial else POSITIVE)
    if isinstance(part, sp.log):
        return region.always(part.args[0], POSITIVE)
    return True
