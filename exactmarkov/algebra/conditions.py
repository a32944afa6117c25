"""Unions of regions as conditions in their simplest form."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.printing import text
from exactmarkov.algebra.region import Case, Cube, Region
from exactmarkov.algebra.signs import ANY, NONZERO, ZERO, Fact, Signs, relation
from exactmarkov.errors import ParameterDependentError

T = TypeVar("T")


def path(base: Region, part: Region) -> Cube:
    """Return the facts that single out a part of `base`, one for each expression."""
    known = set(base.facts)
    facts: dict[sp.Expr, Signs] = {}
    for expr, signs in part.facts:
        if (expr, signs) not in known:
            facts[expr] = facts.get(expr, ANY) & signs
    return tuple(facts.items())


def cover(base: Region, inside: Sequence[Region], outside: Sequence[Region]) -> list[Cube]:
    """Return few, short cubes that hold on all of `inside` and nowhere on `outside`.

    Each part's own facts are dropped or widened while they keep clear of `outside`. What
    belongs to neither list may fall either way.
    """

    def clear(cube: Cube) -> bool:
        return not any(region.meet_all(cube) for region in outside)

    def covered(cube: Cube, regions: Sequence[Region]) -> set[Region]:
        return {region for region in regions if all(implies(region, fact) for fact in cube)}

    left = sorted(inside, key=lambda region: sum(s == ZERO for _, s in path(base, region)))
    cubes: list[Cube] = []
    while left:
        first, *left = left
        cube = path(base, first)
        for fact in sorted(cube, key=lambda fact: (fact[1] != ZERO, -sp.count_ops(fact[0]))):
            if clear(shorter := tuple(other for other in cube if other != fact)):
                cube = shorter
        for position in range(len(cube)):
            for wider in _widenings(cube, position):
                if len(covered(wider, left)) > len(covered(cube, left)) and clear(wider):
                    cube = wider
        cubes.append(cube)
        done = covered(cube, left)
        left = [region for region in left if region not in done]
    for cube in list(cubes):
        others = [other for other in cubes if other is not cube]
        if others and set().union(*(covered(other, inside) for other in others)) == set(inside):
            cubes = others
    return cubes


def _widenings(cube: Cube, position: int) -> Iterator[Cube]:
    expr, signs = cube[position]
    for sign in sorted(ANY - signs, key=abs) if len(signs) == 1 else ():
        yield *cube[:position], (expr, signs | {sign}), *cube[position + 1 :]


def implies(region: Region, fact: Fact) -> bool:
    """Say whether a fact is proved to hold all over a region."""
    expr, signs = fact
    rest = ANY - signs
    parts = [frozenset({sign}) for sign in rest] if rest == NONZERO else [rest]
    return not any(region.meet(expr, part) for part in parts)


def as_condition(cubes: Sequence[Cube]) -> Boolean:
    """Write cubes as a SymPy condition."""
    return sp.Or(*(sp.And(*map(relation, cube)) for cube in cubes))


def cubes_where(base: Region, cases: Sequence[Case[bool]]) -> list[Cube]:
    """Cover the cases whose value is true."""
    inside = [case.region for case in cases if case.value]
    return cover(base, inside, [case.region for case in cases if not case.value])


def where(base: Region, cases: Sequence[Case[bool]]) -> Boolean:
    """Return the condition, relative to `base`, under which a case's value is true."""
    return as_condition(cubes_where(base, cases))


def narrowed(base: Region, test: Callable[[Region], bool]) -> Region | None:
    """Return the part of a region that passes a test, or None if there is none."""
    cases = base.cases(test)
    return base if all(case.value for case in cases) else base.either(cubes_where(base, cases))


def assuming(base: Region, condition: Boolean) -> Region | None:
    """Return the part of a region where a condition holds."""
    region: Region | None = base
    for part in sorted(sp.And.make_args(condition), key=_simplest_first):
        region = region and narrowed(region, lambda r, part=part: r.decide(part))  # type: ignore[misc]
    return region


def _simplest_first(condition: Boolean) -> tuple[bool, bool, object]:
    """Take the signs of single symbols first, then equations."""
    alone = condition.is_Relational and condition.lhs.is_Symbol and condition.rhs == 0
    return not alone, not isinstance(condition, sp.Eq), sp.default_sort_key(condition)


def describe(region: Region, within: Region | None = None) -> Boolean:
    """Return the condition of a region, whole or relative to a larger one, without what is implied."""
    base = within or Region().declare(region.symbols, ANY)
    facts = list(path(base, region))
    for fact in [f for f in facts if within or not f[0].is_Symbol] if len(facts) < 40 else ():
        rest = base.meet_all(other for other in facts if other != fact)
        if rest and implies(rest, fact):
            facts.remove(fact)
    clauses = [clause for clause in region.clauses if clause not in base.clauses]
    return sp.And(as_condition([tuple(facts)]), *map(as_condition, clauses))


def plain(base: Region, cases: Sequence[Case[T]], what: str, show: Callable[[T], str] = str) -> T:
    """Return the one value of all the cases, or say how it depends on the parameters."""
    values = [value for n, (_, value) in enumerate(cases) if all(value != c.value for c in cases[:n])]
    if len(values) == 1:
        return values[0]
    listed = (f"{show(v)} if {text(where(base, [Case(r, x == v) for r, x in cases]))}" for v in values)
    raise ParameterDependentError(
        f"{what} depends on the parameters: {'; '.join(listed)}. Narrow them with assuming or subs"
    )
