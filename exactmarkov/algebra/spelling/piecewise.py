"""Cases as one expression, with as few branches as are needed and the general case first."""

from collections.abc import Callable, Sequence
from functools import partial

import sympy as sp
from sympy import Expr, S
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.atoms import BINDING, has_no_value, is_rational_function
from exactmarkov.algebra.certified.cancelling import with_proved_digits
from exactmarkov.algebra.certified.nested import outside_in
from exactmarkov.algebra.field import cancel, is_zero
from exactmarkov.algebra.regions.conditions import as_condition, cover, implies, path
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.signs import NEGATIVE, NONNEGATIVE, NONZERO, POSITIVE, ZERO
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.algebra.substitution import has_infinite_value, written_out
from exactmarkov.algebra.unspecified import Converges, Term
from exactmarkov.errors import InvalidModelError, TooLargeError, UndefinedError

_MOST_REFINING = 3  # for speed: with more equations among real parameters, no case is refined
_FEW = 4  # for speed: cases
_SHORT = range(10)  # for speed: the lengths of the sums that are written out for a comparison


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
    terms = (term.as_coeff_Mul(rational=False) for term in sp.Add.make_args(value))
    signs = {region.sign(sp.sign(scale) * rest) for scale, rest in terms if scale.is_infinite}
    if len(signs) > 1:
        return UndefinedError("the positive and the negative part are both infinite")
    return S.Infinity * signs.pop() if signs else value


def joined(
    region: Region, cases: Sequence[Case[Expr | UndefinedError]], like: Expr = S.One
) -> Expr:
    """Put each value in textbook form, and join them. Where there is none, there is no branch."""
    if not cases:
        raise UndefinedError("no values of the parameters meet all the conditions")
    if all(isinstance(value, UndefinedError) for _, value in cases):
        raise cases[0].value
    written: dict[int, Expr] = {}
    for n, (part, value) in sorted(enumerate(cases), key=lambda x: len(x[1].region.solved)):
        if isinstance(value, UndefinedError):
            written[n] = S.NaN
            continue
        # For speed, a small size that a general formula serves gets no spelling of its own.
        is_small = len(cases) > _FEW and (part.solved.keys() - region.solved.keys()) & part.integers
        general = (x for x in dict.fromkeys(written.values()) if is_small and not x.is_number)
        same = next((x for x in general if agrees(x, value, part)), None)
        written[n] = tidy(value, part, like) if same is None else same
    values = [Case(part, written[n]) for n, (part, _) in enumerate(cases)]
    return with_proved_digits(outside_in(piecewise(region, values)))


def in_cases(region: Region, cases: Sequence[Case[Expr | UndefinedError]]) -> Expr:
    """Join answers that may have cases of their own. An only one keeps its form."""
    if len(cases) == 1 and not isinstance(cases[0].value, UndefinedError):
        return cases[0].value
    parts: list[Case[Expr | UndefinedError]] = []
    for part, value in cases:
        is_error = isinstance(value, UndefinedError)
        parts += (
            [Case(part, value)] if is_error else part.cases(partial(Region.resolve, expr=value))
        )
    return joined(region, parts)


def simplified(expr: Expr, region: Region) -> Expr:
    """Return an expression in textbook form, without the cases that the region rules out."""
    return expr if expr.is_Number else answer(region, lambda _: expr)


def piecewise(base: Region, cases: Sequence[Case[Expr]]) -> Expr:
    """Join cases that partition a region; a formula takes over the cases where it is right too."""
    if len({value for _, value in cases}) == 1:
        return cases[0].value
    ordered = sorted(cases, key=lambda case: (len(case.region.solved), case.value.is_number))
    leaves = _refined(base, ordered)
    formulas = _fewest_formulas(leaves)
    order = sorted(formulas, key=lambda f: (f is S.NaN, has_infinite_value(f), f == 0))
    branches, live = [], [region for region, _ in leaves]
    for position, formula in enumerate(order):
        later = {region for other in order[position + 1 :] for region in formulas[other]}
        condition, live = _branch(base, live, formulas[formula], later)
        branches.append((formula, condition))
    return sp.Piecewise(*(branch for branch in branches if branch[0] is not S.NaN))


def _fewest_formulas(leaves: Sequence[Case[Expr]]) -> dict[Expr, list[Region]]:
    """Return formulas that serve all the parts, none needless, each with where it is right."""
    formulas: dict[Expr, list[Region]] = {}
    for region, value in leaves:
        if not any(region in right for right in formulas.values()):
            formulas[value] = [r for r, other in leaves if agrees(value, other, r)]
    for formula in reversed(list(formulas)):
        elsewhere = {r for other, right in formulas.items() if other != formula for r in right}
        if elsewhere.issuperset(formulas[formula]):
            del formulas[formula]
    return formulas


def _branch(
    base: Region, live: list[Region], right: list[Region], later: set[Region]
) -> tuple[Boolean, list[Region]]:
    """Return the condition of a formula, and the parts that are left for later branches.

    It must hold where no later formula is right, and fail where this one is not.
    """
    own = [region for region in live if region in right and region not in later]
    cubes = cover(base, own, [region for region in live if region not in right])

    def is_caught(region: Region) -> bool:
        return region in right and any(all(implies(region, f) for f in cube) for cube in cubes)

    return as_condition(cubes, base), [r for r in live if r not in own and not is_caught(r)]


def _refined(base: Region, cases: Sequence[Case[Expr]]) -> list[Case[Expr]]:
    """Split the cases of particular states or sizes by the real parameters, as the others are."""
    facts = (fact for region, _ in cases for fact in path(base, region))
    gaps = dict.fromkeys(e for e, s in facts if s == NONZERO and not e.free_symbols & base.integers)
    leaves = []
    for region, value in cases:
        parts = [region]
        particular = (region.solved.keys() - base.solved.keys()) & base.integers
        if particular and len(gaps) <= _MOST_REFINING:
            for gap in gaps:
                halves = [part.meet(gap, signs) for part in parts for signs in (NONZERO, ZERO)]
                parts = list(filter(None, halves))
        leaves += [Case(part, value) for part in parts or [region]]
    return sorted(leaves, key=lambda case: len(case.region.solved))


def agrees(formula: Expr, value: Expr, region: Region) -> bool:
    """Say whether a formula is proved to be defined, and equal to a value, all over a region."""
    if formula == value:
        return True
    there = region.reduce(formula)
    if any(map(has_infinite_value, (there, value))) or value is S.NaN or has_no_value(there):
        return False
    try:
        there = written_out(there, _SHORT)
        if has_no_value(there) or not is_zero(there - region.reduce(value), region):
            return False
    except (ZeroDivisionError, TooLargeError, InvalidModelError):
        return False
    divisors = [p.base for p in region.reduce(value).atoms(sp.Pow) if p.exp.is_negative]
    return all(_is_defined(part, divisors, region) for part in sp.preorder_traversal(formula))


def _never_vanishes(expr: Expr, region: Region) -> bool:
    """Under p ≠ 1/2, the sign of 1 − (q/p)^N shows only on each side."""
    if region.always(expr, NONZERO):
        return True
    gaps = (gap for gap, signs in region.facts if signs == NONZERO and expr.has(*gap.free_symbols))
    halves = ([region.meet(gap, side) for side in (NEGATIVE, POSITIVE)] for gap in gaps)
    return any(all(half.always(expr, NONZERO) for half in pair if half) for pair in halves)


def _is_a_unit(product: Expr, region: Region) -> bool:
    """Say whether a product is one of powers whose bases are plainly not 0."""
    bases = (factor.as_base_exp()[0] for factor in sp.Mul.make_args(product))
    return all(0 not in region.plain_signs(base) for base in bases)


def _may_divide(base: Expr, divisors: list[Expr], region: Region) -> bool:
    """Say whether a formula is never 0, given some that are not."""
    if base.has(sp.Sum, sp.hyper):
        return not is_zero(base, region)
    others = (d for d in divisors if not is_rational_function(d) and not d.has(*BINDING))
    is_known = any(_is_a_unit(cancel(base / d, region), region) for d in others if d.is_Add)
    return is_known or _never_vanishes(base, region)


def _is_defined(part: sp.Basic, divisors: list[Expr], region: Region) -> bool:
    """Say whether one operation has a value, given some divisors that are not 0."""
    if not part.free_symbols <= set(region.symbols):
        return True
    if part.is_Pow and not part.exp.is_nonnegative:
        is_divisor = _may_divide(region.reduce(part.base), divisors, region)
        return is_divisor or region.always(part.exp, NONNEGATIVE)
    if isinstance(part, sp.Sum | sp.Product):
        _, first, last = part.limits[-1]
        if last is S.Infinity and isinstance(part, sp.Sum) and part.has(Term):
            return region.known_sign(Converges(part)) == 1
        count = region.reduce(last - first + 1)
        return bool(not count.is_Rational or (count.is_Integer and count >= 0))
    if isinstance(part, sp.factorial | sp.gamma):
        return _is_no_pole(region.reduce(part.args[0]) + int(part.func is sp.factorial), region)
    if isinstance(part, sp.log):
        return region.always(part.args[0], POSITIVE)
    return True


def _is_no_pole(argument: Expr, region: Region) -> bool:
    """Say whether Γ has a value: its argument is never whole, or always positive."""
    fraction, rest = argument.as_independent(*region.symbols, as_Add=True)
    is_never_whole = fraction.is_integer is False and region.is_integer(rest)
    return is_never_whole or region.always(argument, POSITIVE)
