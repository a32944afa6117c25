"""Whether weights make a model, with messages that name the state and the likely cause.

On a model's domain each weight, and each self-loop of a chain, is positive or else is 0 all over
it, so that there is one graph. `Listing` asks that of a table, entry by entry, and
`unlisted_domain` of rows that are formulas in the level K.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from decimal import Decimal
from functools import reduce
from numbers import Rational as AnyRational
from numbers import Real
from typing import NamedTuple

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.atoms import has_no_value
from exactmarkov.algebra.field import cancel, is_zero
from exactmarkov.algebra.names import K
from exactmarkov.algebra.numbers import unrounded
from exactmarkov.algebra.printing import label, mentioned, text
from exactmarkov.algebra.regions.conditions import cubes_where
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.regions.statements import merged
from exactmarkov.algebra.signs import NONNEGATIVE, POSITIVE, ZERO
from exactmarkov.algebra.size import size
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.errors import InvalidModelError, Remedy, RowSumError
from exactmarkov.model.description import Description, require, where_signed
from exactmarkov.series.sequence import Seq
from exactmarkov.series.signs import failure
from exactmarkov.series.terms import along
from exactmarkov.series.zeros import zeros_apart

Weights = list[dict[int, Expr]]
Words = tuple[str | Remedy, ...]

_AS_PROCESS = Remedy("use MarkovProcess", "make the kind process")
_AS_CHAIN = Remedy("use MarkovChain", "make the kind chain")
_NO_VALUES = (S.NaN, S.ComplexInfinity, S.Infinity, S.NegativeInfinity, S.ImaginaryUnit)
_PERCENTAGES = "if these are percentages, write them as '20%' or 0.2"
NORMALIZE = Remedy("pass normalize=True", "add --normalize")
_NEARLY = sp.Rational(1, 50)  # a row of decimals that misses 1 by no more looks rounded


class Written(NamedTuple):
    """What the user wrote besides the weights, which bears on whether they are what was meant."""

    diagonal: dict[int, Expr]
    decimals: bool = False  # whether any entry was a decimal, and so may have been rounded
    loops: dict[int, Expr] = {}  # noqa: RUF012  (moves of rules that stay put; the rest adds to them)
    is_table: bool = False  # whether it is a matrix or edges, which can be normalized


NOTHING_WRITTEN = Written({})


def has_decimals(values: Collection[object]) -> bool:
    """Say whether any raw entry is a float, or text with a decimal point or a per cent sign."""
    kinds = {kind for kind in set(map(type, values)) if not issubclass(kind, AnyRational)}
    if any(issubclass(kind, Real | Decimal | sp.Float) for kind in kinds):
        return True
    if any(issubclass(kind, str) for kind in kinds - {str}):  # a float in full
        return True
    return str in kinds and any("." in v or "%" in v for v in values if isinstance(v, str))


def refuse_missing(needed: Iterable[Hashable], given: Collection[Hashable]) -> None:
    """Refuse a dict that leaves out a state and has no `...`."""
    for state in needed:
        if state not in given:
            raise InvalidModelError(
                f"no value is given for state {mentioned(state)}; add it, "
                "or add ...: value for all other states"
            )


def without_zeros(
    states: Sequence[Hashable], weights: Weights, symbolic: set[Expr], region: Region
) -> Weights:
    """Drop the entries that are identically zero, and refuse those that have no value."""
    zeros = {S.Zero}
    for weight in sorted(symbolic, key=size):
        try:
            has_value = not (reduced := region.reduce(weight)).has(*_NO_VALUES)
            # Algebra comes first, since it finds a division by 0 in disguise.
            if has_value and (is_zero(reduced, region) or region.plain_signs(weight) == ZERO):
                zeros.add(weight)
        except ZeroDivisionError:
            has_value = False
        if not has_value:
            raise _bad_entry(states, weights, weight, "entry", " has no finite real value")
    if len(zeros) == 1:
        return [{j: w for j, w in row.items() if w is not S.Zero} for row in weights]
    return [{j: w for j, w in row.items() if w not in zeros} for row in weights]


def _bad_entry(
    states: Sequence[Hashable], weights: Weights, weight: Expr, noun: str, fault: str
) -> InvalidModelError:
    i, j = next((i, j) for i, row in enumerate(weights) for j, w in row.items() if w == weight)
    edge = f"from {mentioned(states[i])} to {mentioned(states[j])}"
    return InvalidModelError(f"the {noun} {edge}{fault}", at=(states[i], states[j]))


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


class Listing(NamedTuple):
    """The weights of a finite model, with the total of each row, and what else was written."""

    states: Sequence[Hashable]
    weights: Weights
    outflow: list[Expr]
    discrete: bool
    written: Written

    def domain(self, region: Region) -> Region:
        """Return the part of a region on which every entry is positive and every row is right."""
        region = self._where_positive(region)
        for i, entry in self.written.diagonal.items():
            if not region.is_always_zero(entry + self.outflow[i] - int(self.discrete)):
                state = self.states[i]
                total = tidy(entry + sp.Add(*self.weights[i].values()), region)
                sums = f"sums to {self._as_written(total)}, not {int(self.discrete)}; "
                cause = self._mix_up(region) or (*self._slip(i, total, region), *self._otherwise)
                raise RowSumError(
                    f"the row of state {mentioned(state)} {sums}", *cause, at=(state,)
                )
        return self._where_stochastic(region) if self.discrete else region

    def _as_written(self, total: Expr) -> str:
        """Write a sum of decimals as a decimal."""
        is_short = self.written.decimals and total.is_Rational and 10**20 % total.q == 0
        return f"{Decimal(total.p) / total.q:f}" if is_short and abs(total) < 10**7 else text(total)

    @property
    def _otherwise(self) -> Words:
        """The way on for a table whose sums are not to be kept."""
        aim = "divide each row by its sum" if self.discrete else "work the diagonal out anew"
        return (f" (To {aim}, ", NORMALIZE, ".)") if self.written.is_table else ()

    def _where_positive(self, region: Region) -> Region:
        doubtful = {
            w for row in self.weights for w in row.values() if not (w.is_Rational and w.p > 0)
        }
        for weight in sorted(
            doubtful, key=lambda w: (not w.is_Rational, size(w), sp.default_sort_key(w))
        ):
            if (part := where_signed(region, weight, POSITIVE)) is None:
                fault = f", {text(weight)}, is negative"
                if not weight.is_number:
                    fault += " or zero wherever the rest is valid"
                raise _bad_entry(self.states, self.weights, weight, noun(self.discrete), fault)
            region = part
        return region

    def _where_stochastic(self, region: Region) -> Region:
        """Narrow a region to where what is left over in each row is a self-loop."""
        diagonal, decimals, loops, _ = self.written
        firsts: dict[Expr, int] = {}
        for i, total in enumerate(self.outflow):
            if not (total.is_Rational and total.p <= total.q):
                firsts.setdefault(total, i)
            elif decimals and i not in diagonal and i not in loops:
                entries = self.weights[i].values()
                refuse_rounded(
                    self.states[i], total, entries, "write the self-loop too", *self._otherwise
                )
        for total, i in firsts.items():
            if not is_zero(total - 1, region):
                if (part := where_signed(region, 1 - total, POSITIVE)) is None:
                    raise self._too_much(i, region)
                region = part
        for i, loop in loops.items():
            rules = f"the probabilities of the rules at state {mentioned(self.states[i])}"
            for share in (loop, 1 - self.outflow[i] - loop):
                region = require(
                    region, share, NONNEGATIVE, f"{rules} are negative or sum to more than 1"
                )
        return region

    def _too_much(self, i: int, region: Region) -> InvalidModelError:
        """Return the error for a row that is not identically 1, and leaves no self-loop."""
        state, total = self.states[i], self.outflow[i]
        words: Words
        if where_signed(region, 1 - total, ZERO):
            words = (
                "which is never below 1 where the rest is valid; "
                "if that is meant to be 1, write 1, or assume the equation",
            )
        elif rounding := _rounding(self.weights[i].values()):
            words = (f"more than 1; {rounding}",)
        elif i in self.written.diagonal:
            words = (f"more than 1; its self-loop, {text(self.written.diagonal[i])}, is negative",)
        elif total.is_Rational and 5 < total <= 100:
            words = (f"more than 1; {_PERCENTAGES}; if they are rates, ", _AS_PROCESS)
        else:
            words = (
                "more than 1; is a transition counted twice? If these are rates, ",
                _AS_PROCESS,
            )
        return InvalidModelError(
            f"{_leaving(state, tidy(total, region))}, ", *words, *self._otherwise, at=(state,)
        )

    def _mix_up(self, region: Region) -> Words:
        """Say if the whole matrix is transposed, or is that of the other kind of time."""
        diagonal, count = self.written.diagonal, len(self.weights)
        full = [row | {i: diagonal[i]} for i, row in enumerate(self.weights) if i in diagonal]

        def sums(lines: Iterable[Iterable[Expr]]) -> set[Expr]:
            return {cancel(region.reduce(sp.Add(*line))) for line in lines}

        columns = ([row.get(j, S.Zero) for row in full] for j in range(count))
        if len(full) == count and sums(columns) == {int(self.discrete)}:
            return "the columns do, but rows are 'from' here: ", Remedy(
                "pass columns=True", "add --columns"
            )
        if sums(row.values() for row in full) != {int(not self.discrete)} or not any(self.weights):
            return ()
        if self.discrete:
            return "every row sums to 0: this is a generator, so ", _AS_PROCESS
        return "every row sums to 1: this is a transition matrix, so ", _AS_CHAIN

    def _slip(self, i: int, total: Expr, region: Region) -> Words:
        """Guess why one row has the wrong sum."""
        entries = self.weights[i].values()
        cause = "should one entry be 1 minus the others?"
        if not self.discrete:
            right = text(-sp.Add(*entries))
            cause = (
                f"the diagonal must be minus the sum of the other rates, {right}, or be left out"
            )
        elif total == 0 and not entries:
            cause = "if the state is absorbing, put 1 on the diagonal"
        elif total.is_Rational and abs(total - 100) <= 1:
            cause = _PERCENTAGES
        elif rounding := _rounding([*entries, self.written.diagonal[i]]):
            cause = rounding
        elif self.written.decimals and total.is_Rational and abs(total - 1) <= _NEARLY:
            cause = "are the entries rounded, or is one mistyped?"
        elif total.is_number and total < 1:
            cause = "is a transition or self-loop missing?"
        elif total.is_number:
            cause = "is a transition counted twice, or are these counts or weights?"
        elif region.meet(total - 1, ZERO):
            equation = f'"{text(total)} = 1"'
            assume = Remedy(f"say assume={equation}", f"add --assume {equation}")
            return "if that is meant to be 1, ", assume, f"; or {cause}"
        return (cause,)


def named_constants(entries: Iterable[Expr]) -> str:
    """Return a remark on an e or a π in some entries, which may have been meant as a parameter."""
    found = set().union(*(entry.atoms(sp.NumberSymbol) for entry in entries))
    if S.Exp1 in found:
        return " (Here e is Euler's number; for a parameter, choose another letter.)"
    return " (Here π is 3.14…; for a parameter, choose another letter.)" if S.Pi in found else ""


def noun(discrete: bool) -> str:
    """Return the word for a weight."""
    return "probability" if discrete else "rate"


def _leaving(state: Hashable, total: Expr) -> str:
    return f"the probabilities of leaving state {mentioned(state)} sum to {text(total)}"


def refuse_rounded(
    state: Hashable, total: Expr, entries: Collection[Expr], *otherwise: str | Remedy
) -> None:
    """Refuse probabilities that leave a self-loop, of under 1/10, only as they were rounded."""
    is_near_one = total.is_Rational and 9 * total.q < 10 * total.p < 10 * total.q
    if is_near_one and (cause := _rounding(entries)):
        advice = f"{cause}. If the numbers are exact, "
        raise InvalidModelError(f"{_leaving(state, total)}; {advice}", *otherwise, at=(state,))


def _rounding(entries: Collection[Expr]) -> str | None:
    if not all(entry.is_Rational for entry in entries) or sum(map(unrounded, entries)) != 1:
        return None
    rounded = (entry for entry in dict.fromkeys(entries) if unrounded(entry) != entry)
    return "these look rounded: write " + ", ".join(
        f"{unrounded(e)} for {float(e)}" for e in rounded
    )


class AlikeRows(NamedTuple):
    """The weights from the states `state(K)` on a range of K, each with its zeros set apart."""

    weights: list[tuple[str, Seq]]  # each with its name, such as "the rate up"
    state: Callable[[Expr], Hashable]
    level: Expr | None = K  # as a message shows it, if it can

    def require_positive(
        self,
        seq: Seq,
        region: Region,
        whole: Region,
        complaint: str,
        shown: Callable[[Expr], Expr] = S,
    ) -> None:
        """Refuse a formula that is not positive on a region, unless it is 0 on the `whole`."""
        if fault := _not_positive(seq, region, along(whole)):
            index, term = fault[0], shown(fault[1])
            place = (
                "all large states" if index is S.Infinity else f"state {label(self.state(index))}"
            )
            term = term if has_no_value(term) else tidy(term, along(whole))
            see = "" if self.level is None else f": see {text(term.xreplace({K: self.level}))}"
            raise InvalidModelError(f"{complaint} at {place}{see}{named_constants([term])}")


def unlisted_domain(
    model: Description, rows: Callable[[Region], Iterable[AlikeRows]], decimals: bool
) -> Region:
    """Return the part of a model's domain on which all its rows are right."""

    def first_fault(region: Region) -> InvalidModelError | None:
        # A weight that vanishes only under an equation between real parameters changes the graph.
        plain = region.keeping_equations(region.integers | set(model.domain.solved))
        try:
            for alike in rows(plain):
                for subject, seq in alike.weights:
                    alike.require_positive(
                        seq, region, model.domain, f"{subject} is negative or has no value"
                    )
                if model.discrete and alike.weights:
                    require_stochastic(alike, plain, region)
        except InvalidModelError as fault:
            return fault
        return None

    def require_stochastic(alike: AlikeRows, plain: Region, region: Region) -> None:
        seqs = [seq for _, seq in alike.weights]
        outflow = reduce(lambda a, b: a.combine(b, sp.Add, region), seqs)
        loops = zeros_apart(outflow.map(lambda total: 1 - total), plain)
        complaint = "the probabilities sum to more than 1"
        alike.require_positive(loops, region, model.domain, complaint, lambda loop: 1 - loop)
        if decimals:
            for first, _, (total, *_) in outflow.pieces:
                entries = [seq.piece_at(first, region).terms[0] for seq in seqs]
                refuse_rounded(alike.state(first), total, entries, "write them as fractions")

    cases = model.domain.cases(first_fault)
    faults = [fault for _, fault in cases if fault]
    if not faults:
        return model.domain
    valid = [Case(part, fault is None) for part, fault in cases]
    cubes = list(map(merged, cubes_where(model.domain, valid)))
    if (domain := model.domain.either(cubes)) is None:
        raise faults[0]
    return domain


def _not_positive(seq: Seq, region: Region, whole: Region) -> tuple[Expr, Expr] | None:
    """Return an index and a formula that is not positive there, unless it is 0 on the `whole`."""
    for piece in seq.pieces:
        # The wider strands spare a split by the remainder of a symbolic end.
        wider = (strand for strand in piece.covering_strands() if strand[0] != 0)
        if all(failure(*strand, region) is None for strand in wider):
            continue
        for remainder, (term, first, last) in enumerate(piece.strands(region)):
            index = None if whole.is_always_zero(term) else failure(term, first, last, region)
            if index is not None:
                return len(piece.terms) * index + remainder, piece.terms[remainder]
    return None
