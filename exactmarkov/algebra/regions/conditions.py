"""Unions of regions as conditions in their simplest form.

The *box* of a part maps each deciding expression to the signs that it has there.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.atoms import has_no_value
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.signs import ANY, NONZERO, ZERO, Cube, Fact, Signs, one_by_one, relation
from exactmarkov.algebra.size import size
from exactmarkov.errors import ParameterDependentError

T = TypeVar("T")
SignBox = dict[sp.Expr, Signs]
_MOST_SHARED = 6  # for speed: with more deciding expressions, each part is described by its own
_MOST_PRUNED = 40  # for speed: of so many facts, none is tested for being implied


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

    What belongs to neither list may fall either way.
    """
    if not outside or not inside:
        return [()] if inside else []
    boxes = _Boxes(base, inside, outside)
    left = sorted(inside, key=lambda part: list(boxes.paths[part].values()).count(ZERO))
    cubes = []
    while left:
        first, *others = left
        box = boxes.widest(first, others)
        left = boxes.missed(others, box)
        if left:
            for looser in _loosened(box, base):
                if (rest := boxes.missed(left, looser)) != left and boxes.is_clear(looser):
                    box, left = looser, rest
                    break
        cubes.append(tuple(box.items()))
    return cubes


class _Boxes:
    """The boxes of the parts inside, which may grow while they keep clear of those outside."""

    def __init__(self, base: Region, inside: Sequence[Region], outside: Sequence[Region]) -> None:
        self.outside = outside
        self.paths = {part: dict(path(base, part)) for part in (*inside, *outside)}
        exprs = list(dict.fromkeys(expr for facts in self.paths.values() for expr in facts))
        shared = exprs if 1 < len(inside) and len(exprs) <= _MOST_SHARED else []
        self.boxes = {part: self._box(part, shared) for part in inside}

    def _box(self, part: Region, shared: list[sp.Expr]) -> SignBox:
        box = dict(self.paths[part])
        for expr in shared:
            if expr not in box and not has_no_value(part.reduce(expr)):
                box[expr] = part.possible_signs(expr)
        return {expr: signs for expr, signs in box.items() if signs != ANY}

    def is_clear(self, box: SignBox) -> bool:
        """Say whether a box is proved to meet no part outside."""
        facts = box.items()
        near = (r for r in self.outside if all(self.paths[r].get(e, ANY) & s for e, s in facts))
        return not any(part.meet_all(facts) for part in near)

    def missed(self, parts: list[Region], box: SignBox) -> list[Region]:
        """Return the parts that are not proved to lie in a box."""

        def holds(part: Region, fact: Fact) -> bool:
            return self.boxes[part].get(fact[0], ANY) <= fact[1] or implies(part, fact)

        return [part for part in parts if not all(holds(part, fact) for fact in box.items())]

    def widest(self, part: Region, others: list[Region]) -> SignBox:
        """Merge the box of a part with others, and then drop its facts, the longest first."""
        box = self.boxes[part]
        for other in others:
            merged = {e: signs | self.boxes[other].get(e, ANY) for e, signs in box.items()}
            union = {e: signs for e, signs in merged.items() if signs != ANY}
            box = union if self.is_clear(union) else box
        for expr in sorted(box, key=lambda e: (e in self.paths[part], box[e] == ZERO, -size(e))):
            shorter = {e: signs for e, signs in box.items() if e != expr}
            box = shorter if self.is_clear(shorter) else box
        return box


def _loosened(box: SignBox, base: Region) -> Iterator[SignBox]:
    """Yield the box with one bound on an integer moved out by a step: i < j becomes i ≤ j."""
    for expr, signs in box.items():
        if base.is_integer(expr) and signs not in (ZERO, NONZERO):
            moved = expr + (max(signs) or -1)
            if moved not in box:
                yield {moved if e == expr else e: s for e, s in box.items()}


def implies(region: Region, fact: Fact) -> bool:
    """Say whether a fact is proved to hold all over a region."""
    expr, signs = fact
    rest = ANY - signs
    parts = one_by_one(rest) if rest == NONZERO else [rest]
    return not any(region.meet(expr, part) for part in parts)


def as_condition(cubes: Sequence[Cube], base: Region) -> Boolean:
    """Write cubes as a SymPy condition."""
    return sp.Or(*(sp.And(*(relation(_whole(fact, base)) for fact in cube)) for cube in cubes))


def _whole(fact: Fact, base: Region) -> Fact:
    """Between integers, write j > 0 as j ≥ 1, and N ≥ i + 1 as N > i; name a remainder."""
    expr, signs = fact
    if (remainder := _one_remainder(fact, base)) is not None:
        return remainder, ZERO
    if signs in (ZERO, NONZERO) or not base.is_integer(expr):
        return fact
    side = max(signs) or -1
    weak, signs = base.weakened(expr, signs)
    if len(expr.free_symbols) > 1 and (weak + side).as_coeff_Add()[0] == 0:
        return weak + side, signs - ZERO
    return weak, signs


def _one_remainder(fact: Fact, base: Region) -> sp.Expr | None:
    """Return mod(n, d) − r, if a fact about mod(n, d) leaves just the remainder r."""
    expr, signs = fact
    offset, rest = expr.as_coeff_Add()
    if not (isinstance(rest, sp.Mod) and rest.args[1].is_Integer and base.is_integer(rest.args[0])):
        return None
    ends = {0, 1, rest.args[1] - 2, rest.args[1] - 1}  # a bound leaves one only at an end
    left = [r for r in ends if sp.sign(r + offset) in signs]
    return rest - left[0] if len(left) == 1 and signs != ZERO and rest.args[1] > 1 else None


def cubes_where(base: Region, cases: Sequence[Case[bool]]) -> list[Cube]:
    """Cover the cases whose value is true."""
    inside = [case.region for case in cases if case.value]
    return cover(base, inside, [case.region for case in cases if not case.value])


def where(base: Region, cases: Sequence[Case[bool]]) -> Boolean:
    """Return the condition, relative to `base`, under which a case's value is true."""
    return as_condition(cubes_where(base, cases), base)


def narrowed(base: Region, test: Callable[[Region], bool]) -> Region | None:
    """Return the part of a region that passes a test, or None if there is none."""
    cases = base.cases(test)
    return base if all(case.value for case in cases) else base.either(cubes_where(base, cases))


def assuming(base: Region, condition: Boolean) -> Region | None:
    """Return the part of a region where a condition holds."""
    region: Region | None = base
    for part in sorted(sp.And.make_args(condition), key=_simplest_first):
        region = region and narrowed(region, partial(Region.decide, condition=part))
    return region


def _simplest_first(condition: Boolean) -> tuple[bool, bool, object]:
    """Take the signs of single symbols first, then equations."""
    alone = condition.is_Relational and condition.lhs.is_Symbol and condition.rhs == 0
    return not alone, not isinstance(condition, sp.Eq), sp.default_sort_key(condition)


def describe(region: Region, within: Region | None = None) -> Boolean:
    """Return the condition of a region, whole or within a larger one, without what is implied."""
    base = within or Region().declare(region.symbols, ANY)
    facts = list(path(base, region))
    if len(facts) < _MOST_PRUNED:
        for fact in [f for f in facts if within or not f[0].is_Symbol]:
            rest = base.meet_all(other for other in facts if other != fact)
            if rest and implies(rest, fact):
                facts.remove(fact)
    clauses = [clause for clause in region.clauses if clause not in base.clauses]
    return sp.And(*(as_condition(cubes, region) for cubes in ([tuple(facts)], *clauses)))


def whole_number(symbol: sp.Symbol) -> Boolean:
    """Say that a symbol is an integer, in a form that SymPy's `subs` and `lambdify` decide."""
    return sp.Eq(sp.Mod(symbol, 1), 0)


def whole_numbers_in(conditions: Sequence[Boolean]) -> set[sp.Symbol]:
    """Return the symbols of which one of the conditions is `whole_number`."""
    return {s for part in conditions for s in part.free_symbols if part == whole_number(s)}


def plain(base: Region, cases: Sequence[Case[T]], what: str, show: Callable[[T], str] = str) -> T:
    """Return the one value of all the cases, or say how it depends on the parameters."""
    values = [
        value for n, (_, value) in enumerate(cases) if all(value != c.value for c in cases[:n])
    ]
    if len(values) == 1:
        return values[0]
    listed = (
        f"{show(v)} if {text(where(base, [Case(r, x == v) for r, x in cases]))}" for v in values
    )
    raise ParameterDependentError(
        f"{what} depends on the parameters: {'; '.join(listed)}. Narrow them with assuming or subs"
    )
