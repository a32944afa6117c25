"""Eigenvalues, in any order and complex ones too."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from numbers import Integral
from typing import Any

import sympy as sp
from sympy import Expr, S, Symbol

from exactmarkov.algebra import names
from exactmarkov.algebra.atoms import has_no_value
from exactmarkov.algebra.certified.balls import ImpreciseError, ball, precision
from exactmarkov.algebra.certified.enclosure import to_float
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.points import generic_point
from exactmarkov.algebra.signs import ANY, NONNEGATIVE
from exactmarkov.errors import InvalidModelError, UndecidedError
from exactmarkov.results.spectrum import Spectrum
from exactmarkov.syntax.reader import Reader
from exactmarkov.syntax.splitting import split
from exactmarkov.teach.check import notation
from exactmarkov.teach.check.comparison import Claim
from exactmarkov.teach.check.scope import Mismatch, Scope

_WRONG_NUMBER = "The number of eigenvalues is wrong."
_BITS, _TELLING = 80, 6  # for speed: the precision and the least size of a counterexample


def _complex(value: object, scope: Scope) -> Expr:
    """Read a formula in which i is imaginary. The reader takes only real ones, so hide the rest."""
    if isinstance(value, complex):
        return scope.formula(value.real) + S.ImaginaryUnit * scope.formula(value.imag)
    meanings = {x: S.ImaginaryUnit for x in [Symbol("I")] if x not in scope.known}
    if isinstance(value, Expr):
        hidden = {atom: sp.Dummy() for atom in (S.ImaginaryUnit, *value.atoms(sp.CRootOf))}
        value = Reader(scope.known).adopt(value).xreplace(hidden)
        meanings |= {dummy: atom for atom, dummy in hidden.items()}
    return scope.formula(value, meanings).xreplace(meanings)


def _counted(answer: Mapping[object, Any], total: int, scope: Scope) -> list[Expr]:
    """List the eigenvalues of a dict of multiplicities."""
    if not all(isinstance(count, Integral) and int(count) > 0 for count in answer.values()):
        raise InvalidModelError("a multiplicity is a positive whole number")
    counts = [(_complex(value, scope), int(count)) for value, count in answer.items()]
    if sum(count for _, count in counts) != total:
        raise Mismatch(_WRONG_NUMBER)
    return [value for value, count in counts for _ in range(count)]


def _repeated(member: str) -> list[str]:
    """Write "1/2 (twice)" as two entries."""
    if (
        said := re.search(r"\((?:twice|double|(?:with )?multiplicity (\d{1,3}))\)$", member)
    ) is None:
        return [member]
    return [member[: said.start()]] * int(said[1] or 2)


def _listed(answer: object) -> Mapping[object, object] | list[object]:
    """Return the eigenvalues that are written, with their multiplicities if those are."""
    if not isinstance(answer, str):
        return answer if isinstance(answer, Mapping) else notation.items(answer) or [answer]
    members = (
        notation.items(
            split(answer, rf"{notation.GUARD}|, *(?=if\b)")[0]
            .replace(" and ", ", ")
            .replace(" or ", ", ")
        )
        or []
    )
    pairs = [split(member, ":") for member in members]
    if pairs and all(len(pair) == 2 for pair in pairs):
        return {value: int(count) if count.isdigit() else count for value, count in pairs}
    values = [notation.heads_apart(once) for member in members for once in _repeated(member)]
    return [
        value.replace("±", sign)
        for heads, value in values
        for sign in ("+-" if "±" in value else "+" * max(len(heads), 1))
    ]


def spectrum_claims(answer: object, right: Mapping[Expr, int], scope: Scope) -> Iterator[Claim]:
    """Compare eigenvalues through the polynomial that has them as its roots."""
    true = list(Counter(right).elements())
    if isinstance(entries := _listed(answer), Mapping):
        given = _counted(entries, len(true), scope)
    else:
        given = [_complex(value, scope) for value in entries]
        if len(given) == len(right):  # each is named once
            true = list(right)
        elif len(given) != len(true):
            notation.require_plain_layout(answer, entries)
            raise Mismatch(_WRONG_NUMBER)
    left = [list((Counter(a) - Counter(b)).elements()) for a, b in ((given, true), (true, given))]
    is_real = all(x.is_number and x.is_extended_real for x in left[1])
    if is_real and all(scope.decimals.get(x) for x in left[0]):  # they may be rounded
        for said, meant in zip(*(sorted(side, key=to_float) for side in left), strict=True):
            yield Claim(said, meant, scope.region, "An eigenvalue")
        return
    x = names.unused("xy", scope.known)
    extra = _polynomial(Counter(given) - Counter(true), x)
    missing = _polynomial(Counter(true) - Counter(given), x)
    yield Claim(extra, missing, scope.region.declare([x]), "The polynomial with these roots")


def family_claim(answer: object, right: Spectrum, scope: Scope) -> Claim:
    """Compare formulas in the index. Another numbering may be right, so it is not called wrong."""
    index = right.index
    region = scope.region.between(index, right.first, right.last) or scope.region
    inner = scope.within(region)
    entries = _listed(answer)
    given = [_complex(value, inner) for value in entries]
    counts = list(map(inner.formula, entries.values())) if isinstance(entries, Mapping) else None
    stated = (
        split(split(answer, r", *(?=if\b)")[0], r"\bfor\b")[1:] if isinstance(answer, str) else []
    )
    whole = scope.region.declare([index], ANY, integer=True)
    span = (index >= right.first) & (index <= right.last)
    is_in_range = not stated or Claim(inner.condition(stated), span, whole).proved
    same = [[region.is_always_zero(one - other) for other in right] for one in given]
    is_matched = all(map(any, same)) and all(map(any, zip(*same, strict=True)))
    if same and is_matched and is_in_range and counts in (None, list(right.values())):
        return Claim(S.Zero, S.Zero, region)
    if _misses_one(given, right):
        raise Mismatch("Some eigenvalue is not among these.")
    raise UndecidedError(
        "these formulas number the eigenvalues in another way, if they are right; let "
        f"{text(index)} run from {text(right.first)} to {text(right.last)}"
    )


def _misses_one(given: list[Expr], right: Spectrum) -> bool:
    """Say whether, at one point of the parameters, an eigenvalue is proved to be left out."""
    large = right._region.meet(right.last - _TELLING, NONNEGATIVE) or right._region
    if (point := generic_point(large)) is None:
        return False
    true = [sp.sympify(value) for value in right.subs(point)]
    indices = range(-int(size := right.last.xreplace(point)) - 1, size + 2)
    values = {x.xreplace(point | {right.index: S(j)}) for x in given for j in indices}
    if sp.Tuple(*values).free_symbols:
        return False
    with precision(_BITS), suppress(ZeroDivisionError, ImpreciseError):
        found = [ball(value) for value in values if not has_no_value(value)]
        return any(not any(map(ball(value).overlaps, found)) for value in true)
    return False


def _polynomial(left: Counter[Expr], x: Symbol) -> Expr:
    """Multiply out; a full set of numbered roots gives back its own polynomial."""
    factors = []
    for poly in {root.poly for root in left if isinstance(root, sp.CRootOf)}:
        family = [root for root in left if isinstance(root, sp.CRootOf) and root.poly == poly]
        if len(family) == poly.degree():
            times = min(left[root] for root in family)
            left.subtract(dict.fromkeys(family, times))
            factors.append(poly.monic().as_expr(x) ** times)
    return sp.expand(sp.Mul(*factors, *((x - root) ** n for root, n in left.items())))
