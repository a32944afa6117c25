"""Whether entries make a model, with messages that name the state and the likely cause."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from decimal import Decimal
from numbers import Rational as AnyRational
from numbers import Real
from typing import NamedTuple

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.atoms import is_rational_function
from exactmarkov.algebra.field import cancel, is_zero
from exactmarkov.algebra.numbers import unrounded
from exactmarkov.algebra.printing import mentioned, text
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import NONNEGATIVE, POSITIVE, ZERO
from exactmarkov.algebra.size import size
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.errors import InvalidModelError
from exactmarkov.model.description import require

Weights = list[dict[int, Expr]]

_PERCENTAGES = "if these are percentages, write them as '20%' or 0.2"


class Written(NamedTuple):
    """What the user wrote besides the weights, which bears on whether they are what was meant."""

    diagonal: dict[int, Expr]
    decimals: bool = False  # whether any entry was a decimal, and so may have been rounded
    loops: dict[int, Expr] = {}  # noqa: RUF012  (moves of rules that stay put; the rest adds to them)


NOTHING_WRITTEN = Written({})


def has_decimals(values: Iterable[object]) -> bool:
    """Say whether any raw entry is a float, or text with a decimal point or a per cent sign."""
    values = list(values)
    kinds = set(map(type, values))
    if any(
        issubclass(k, Real | Decimal | sp.Float) and not issubclass(k, AnyRational) for k in kinds
    ):
        return True
    return str in kinds and any("." in v or "%" in v for v in values if isinstance(v, str))


def without_zeros(
    states: Sequence[Hashable], weights: Weights, symbolic: set[Expr], region: Region
) -> Weights:
    """Drop the entries that are identically zero, and refuse those that have no value."""
    zeros = {S.Zero}
    for weight in sorted(symbolic, key=size):
        try:
            reduced = region.reduce(weight)
            valid = not reduced.has(
                S.NaN, S.ComplexInfinity, S.Infinity, S.NegativeInfinity, S.ImaginaryUnit
            )
            if valid and region.is_nothing(weight):
                zeros.add(weight)
        except ZeroDivisionError:
            valid = False
        if not valid:
            raise InvalidModelError(
                f"the entry {_edge(states, weights, weight)} has no finite real value"
            )
    if len(zeros) == 1:
        return [{j: w for j, w in row.items() if w is not S.Zero} for row in weights]
    return [{j: w for j, w in row.items() if w not in zeros} for row in weights]


def with_plain_sums(weights: Weights, outflow: list[Expr], region: Region) -> Weights | None:
    """Rewrite each row of a chain that sums to 1 only by an identity or an assumption.

    The last entry becomes 1 minus the others, so that algebra shows the sum. Return None
    if there is no such row.
    """
    totals = (total for total in set(outflow) if not total.is_Rational)
    hidden = {x for x in totals if region.plain_signs(1 - x) == ZERO and not is_zero(1 - x, region)}
    if not hidden:
        return None
    rows = list(map(dict, weights))
    for row, total in zip(rows, outflow, strict=True):
        if total in hidden:
            last, _ = row.popitem()
            row[last] = 1 - sp.Add(*row.values())
    return rows


def _edge(states: Sequence[Hashable], weights: Weights, weight: Expr) -> str:
    i, j = next((i, j) for i, row in enumerate(weights) for j, w in row.items() if w == weight)
    return f"from {mentioned(states[i])} to {mentioned(states[j])}"


def domain(
    states: Sequence[Hashable],
    weights: Weights,
    outflow: list[Expr],
    discrete: bool,
    written: Written,
    region: Region,
) -> Region:
    """Return the part of a region on which every entry is positive and every row is right."""
    noun = "probability" if discrete else "rate"
    doubtful = {w for row in weights for w in row.values() if not (w.is_Rational and w.p > 0)}
    for weight in sorted(
        doubtful, key=lambda w: (not w.is_Rational, size(w), sp.default_sort_key(w))
    ):
        if region.plain_signs(weight) != POSITIVE or not is_rational_function(weight):
            cause = (
                "is negative"
                if weight.is_number
                else "is negative or zero wherever the rest is valid"
            )
            region = require(
                region,
                weight,
                POSITIVE,
                f"the {noun} {_edge(states, weights, weight)}, {text(weight)}, {cause}",
            )
    for i, entry in written.diagonal.items():
        if not region.is_nothing(entry + outflow[i] - int(discrete)):
            total = tidy(entry + sp.Add(*weights[i].values()), region)
            cause = _cause(i, total, weights, written.diagonal, discrete, region)
            raise InvalidModelError(
                f"the row of state {mentioned(states[i])} sums to {text(total)}, "
                f"not {int(discrete)}; {cause}"
            )
    firsts: dict[Expr, int] = {}
    for i, total in enumerate(outflow if discrete else ()):
        if not (total.is_Rational and total.p <= total.q):
            firsts.setdefault(total, i)
    for total, i in firsts.items():
        if not is_zero(total - 1, region):
            region = _below_one(states[i], total, weights[i], written.diagonal.get(i), region)
    for i, total in enumerate(outflow if discrete and written.decimals else ()):
        if i not in written.diagonal and i not in written.loops:
            refuse_rounded(states[i], total, weights[i].values(), "write the self-loop too")
    for i, loop in written.loops.items():
        complaint = (
            f"the probabilities of the rules at state {mentioned(states[i])} "
            "are negative or sum to more than 1"
        )
        region = require(
            require(region, loop, NONNEGATIVE, complaint),
            1 - outflow[i] - loop,
            NONNEGATIVE,
            complaint,
        )
    return region


def _below_one(
    state: Hashable, total: Expr, row: dict[int, Expr], diagonal: Expr | None, region: Region
) -> Region:
    """Narrow a region to where a row that is not identically 1 leaves a self-loop."""
    sums = (
        f"the probabilities of leaving state {mentioned(state)} sum to {text(tidy(total, region))}"
    )
    cause = _rounding(row.values()) or _too_much(total, diagonal)
    too_much = f"{sums}, more than 1; {cause}"
    try:
        return require(region, 1 - total, POSITIVE, too_much)
    except InvalidModelError:
        require(region, 1 - total, ZERO, too_much)
    raise InvalidModelError(
        f"{sums}, which is never below 1 where the rest is valid; "
        "if that is meant to be 1, write 1, or assume the equation"
    )


def refuse_rounded(state: object, total: Expr, entries: Collection[Expr], otherwise: str) -> None:
    """Refuse probabilities that leave a self-loop only because they were rounded."""
    if (
        total.is_Rational
        and 9 * total.q < 10 * total.p < 10 * total.q
        and (cause := _rounding(entries))
    ):
        raise InvalidModelError(
            f"the probabilities of leaving state {mentioned(state)} sum to {text(total)}; {cause}. "
            f"If the numbers are exact, {otherwise}"
        )


def _rounding(entries: Collection[Expr]) -> str | None:
    if not all(entry.is_Rational for entry in entries) or sum(map(unrounded, entries)) != 1:
        return None
    rounded = [entry for entry in dict.fromkeys(entries) if unrounded(entry) != entry]
    return "these look rounded: write " + ", ".join(
        f"{unrounded(e)} for {float(e)}" for e in rounded
    )


def _too_much(total: Expr, diagonal: Expr | None) -> str:
    if diagonal is not None:
        return f"its self-loop, {text(diagonal)}, is negative"
    if total.is_Rational and 5 < total <= 100:
        return f"{_PERCENTAGES}; if they are rates, use MarkovProcess"
    return "is a transition counted twice? If these are rates, use MarkovProcess"


def _cause(
    i: int, total: Expr, weights: Weights, diagonal: dict[int, Expr], discrete: bool, region: Region
) -> str:
    """Guess why a row has the wrong sum."""
    full = [row | {j: diagonal[j]} for j, row in enumerate(weights) if j in diagonal]
    rows = {cancel(region.reduce(sp.Add(*row.values()))) for row in full}
    columns = {
        cancel(region.reduce(sp.Add(*(row.get(j, 0) for row in full)))) for j in range(len(weights))
    }
    if len(full) == len(weights) and columns == {int(discrete)}:
        return "the columns do, but rows are 'from' here: pass columns=True"
    if rows == {int(not discrete)} and any(weights):
        other = (
            "a generator, so use MarkovProcess"
            if discrete
            else "a transition matrix, so use MarkovChain"
        )
        return f"every row sums to {int(not discrete)}: this is {other}"
    if not discrete:
        right = text(-sp.Add(*weights[i].values()))
        return f"the diagonal must be minus the sum of the other rates, {right}, or be left out"
    if total == 0 and not weights[i]:
        return "if the state is absorbing, put 1 on the diagonal"
    if total.is_Rational and abs(total - 100) <= 1:
        return _PERCENTAGES
    if rounding := _rounding([*weights[i].values(), diagonal[i]]):
        return rounding
    if total.is_number:
        return (
            "is a transition or self-loop missing?"
            if total < 1
            else "is a transition counted twice, or are these unnormalised weights?"
        )
    if region.meet(total - 1, ZERO):
        return (
            f'if that is meant to be 1, say assume="{text(total)} = 1"; '
            "or should one entry be 1 minus the others?"
        )
    return "should one entry be 1 minus the others?"


def refuse_missing(needed: Iterable[Hashable], given: Iterable[Hashable]) -> None:
    """Refuse a dict that leaves out a state and has no `...`."""
    given = set(given)
    for state in needed:
        if state not in given:
            raise InvalidModelError(
                f"no value is given for state {mentioned(state)}; add it, "
                "or add ...: value for all other states"
            )
