"""The classes of a birth-death model, which are its blocks."""
# ruff: noqa: D102  (the methods are documented in `Classes`)

from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from functools import partial
from typing import cast

import sympy as sp
from sympy import Expr, S

from exactmarkov import limits
from exactmarkov.algebra.regions.conditions import assuming, describe
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.errors import NoClosedFormError, UndefinedError
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.results.classification import (
    POSITIVE_RECURRENT,
    TRANSIENT,
    Ground,
    Nature,
    WorkedSeries,
)
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.indexed import Indexed
from exactmarkov.results.reasons import Reason
from exactmarkov.results.series import Criterion, Series
from exactmarkov.series import accumulate
from exactmarkov.series.cases import SeqInCases
from exactmarkov.series.sequence import Piece, Seq
from exactmarkov.series.terms import at
from exactmarkov.solve.birth_death import classify, structure
from exactmarkov.solve.birth_death.line import Block, Line, block_at, blocks, reaches
from exactmarkov.solve.birth_death.structure import members, spanned
from exactmarkov.solve.classes import reasons
from exactmarkov.solve.classes.structure import is_one_class
from exactmarkov.solve.classes.view import Classes, by_graph, classes_of
from exactmarkov.solve.engine import ask
from exactmarkov.solve.questions.longrun import InvariantMeasure
from exactmarkov.solve.questions.structure import Classify


class LineClasses(Classes[BirthDeath, Block, Seq]):
    """Every answer is a series over the masses and resistances of a block."""

    def line(self, block: Block, region: Region) -> Line:
        """Return the sequences of a class."""
        return Line(self.model, block.first, block.last, region)

    def parts(self, region: Region) -> list[Block]:
        return blocks(self.model, region)

    def part_of(self, place: Expr, region: Region) -> Block:
        return block_at(self.model, place, region)

    def name(self, part: Block) -> str:
        return spanned(part)

    def singled_out(self, part: Block) -> list[Block]:
        if part.is_class:
            return [part]
        if not (count := part.last - part.first + 1).is_Integer:
            raise NoClosedFormError(
                f"each state of {spanned(part)} is a class by itself, "
                "so the classes cannot be listed"
            )
        limits.require(count, limits.STATES, "the number of classes")
        states = (part.first + n for n in range(count))
        return [part._replace(first=k, last=k, is_class=True) for k in states]

    def states(self, parts: list[Block]) -> list[Hashable] | sp.Set:
        sets = [members(block) for block in parts]
        if all(isinstance(states, frozenset) for states in sets):
            return [state for states in sets for state in sorted(states)]
        each = (sp.FiniteSet(*x) if isinstance(x, frozenset) else x for x in sets)
        return sp.Union(*each, evaluate=len(sets) == 1)

    def aligned(self, cases: list[Case[list[Block]]]) -> list[Case[list[Block]]]:
        """A class such as {1, …, N − 1} is empty where N = 1, and still has its place."""
        general = max(cases, key=lambda case: (len(case.value), -len(case.region.solved))).value

        def is_special(region: Region, found: list[Block]) -> bool:
            ends = [(region.reduce(block.first), region.reduce(block.last)) for block in general]
            return [(a, b) for a, b in ends if b - a != -1] == [block[:2] for block in found]

        return [Case(case.region, general) if is_special(*case) else case for case in cases]

    def is_single(self, part: Block, region: Region) -> bool:
        return not part.is_class or region.at_most(part.last, part.first)

    def period(self, part: Block, place: Expr | None, region: Region) -> int:
        first, last = part.first, part.last
        if not part.is_class:
            first = last = part.first if place is None else place
        moving = self.model.rates(region).outflow(region).between(first, last, region)
        for start, end, terms in moving.pieces:
            totals = [at(term, start) if start == end else term for term in terms]
            if not all(region.is_always_zero(x - 1) for x in totals) and region.at_most(start, end):
                return 1
        return 2 if region.at_most(first + 1, last) else 0

    def far(self, region: Region) -> Block | None:
        return tail if (tail := self.parts(region)[-1]).infinite else None

    def leads_far(self, part: Block, region: Region) -> bool:
        return (tail := self.far(region)) is not None and reaches(self.model, part, tail, region)

    def escapes(self, part: Block, region: Region) -> bool:
        return self.leads_far(part, region) and classify.runs_off(self.model, region)

    def has_finite_mass(self, region: Region, of_jumps: bool) -> bool:
        line = self.line(self.parts(region)[-1], region)
        return accumulate.test(line.flows() if of_jumps else line.masses(), region).converges

    def explodes(self, region: Region) -> bool:
        return classify.explodes(self.model, region)

    def far_rate(self, region: Region) -> Expr:
        return classify.far_rate(self.model, region)

    def measure(self, part: Block, region: Region) -> Seq:
        """The masses, with zeros outside the class."""
        pieces = [Piece(self.model.lowest, part.first - 1, (S.Zero,))]
        pieces += self.line(part, region).masses().pieces
        if not part.infinite:
            pieces.append(Piece(part.last + 1, region.reduce(self.model.capacity), (S.Zero,)))
        return Seq.joined(pieces)

    def no_measure(self) -> UndefinedError:
        return UndefinedError(
            "no class is closed, so the balance equations have no non-negative solution but 0"
        )

    def law(self, part: Block, region: Region) -> Seq:
        total = tidy(accumulate.total(self.line(part, region).masses(), region), region)
        return self.measure(part, region).map(lambda w: w / total)

    def entries(self, region: Region, cases: list[Case[Seq]], is_law: bool) -> Indexed:
        model, known = self.model, [Case(part, seq.known_positive()) for part, seq in cases]
        return Indexed(SeqInCases(region, known, model.lowest, model.capacity), model.coordinates)

    def mean_outflow(self, part: Block, region: Region) -> Expr:
        line = self.line(part, region)
        return accumulate.total(line.flows(), region) / accumulate.total(line.masses(), region)

    def holding_terms(self, region: Region) -> Indexed:
        return self._terms(Line.holding_times, region)

    def jump_law(self, region: Region) -> Indexed:
        return self._terms(Line.jump_law, region)

    def _terms(self, terms: Callable[[Line], Seq], region: Region) -> Indexed:
        """Return a sequence on the main class."""
        cases = region.cases(lambda r: terms(self.line(self.main(None, r), r)).known_positive())
        general = min(cases, key=lambda case: len(case.region.solved)).value
        formula = SeqInCases(region, cases, general.first, general.last)
        return Indexed(formula, self.model.coordinates)

    def _tested(self, statement: str, criterion: Criterion, region: Region) -> WorkedSeries:
        series = Series(criterion, partial(self._terms, _TERMS[criterion], region), region)
        if criterion is Criterion.HOLDING_TIMES:
            return WorkedSeries(statement, series, partial(self.jump_law, region))
        return WorkedSeries(statement, series)

    def grounds(self, place: Expr | None, verdict: Nature, region: Region) -> list[Ground]:
        cases = region.cases(partial(self.main, place))
        general, block = min(reversed(cases), key=lambda case: len(case.region.solved))
        found: list[Ground]
        if block.closed and block.infinite and block.is_class:
            found = [self._tested(*step, region) for step in _recurrence_tests(verdict)]
            if verdict.has_slow_jumps:
                return found
        else:
            alike = (b for r, b in cases if len(r.solved) == len(general.solved))
            fates = dict.fromkeys(_fate(b) for b in alike if b.closed == block.closed)
            found = list(map(Ground, fates))
        tail = self.parts(general)[-1]
        if verdict.irregular or (block == tail and self._might_explode(tail, verdict)):
            found.append(self._regularity(tail, verdict, region))
        if verdict.zero_rate:
            found.append(Ground("zero rate: paths stay far out, where the holding rate tends to 0"))
        return found

    def _might_explode(self, tail: Block, verdict: Nature) -> bool:
        runs_off = verdict.recurrence == TRANSIENT and (tail.closed or tail.exits_up)
        return runs_off and not self.model.discrete

    def _regularity(self, tail: Block, verdict: Nature, region: Region) -> Ground:
        """Show Reuter's series, unless the simpler one of the birth times decides."""
        quick = region.cases(partial(classify.births_are_quick, self.model))
        needs_reuter = tail.is_class and any(case.value for case in quick)
        criterion = Criterion.REUTER if needs_reuter else Criterion.BIRTH_TIMES
        return self._tested("irregular" if verdict.irregular else "regular", criterion, region)

    def why_period(self, place: Expr | None, period: int) -> Reason:
        return reasons.SelfLoop(None) if period == 1 else reasons.Parity()

    def why_stationary(self, law: Distribution) -> Iterator[Reason]:
        """Balance the flows across each cut, multiply out the ratios, and normalise."""
        model, region = self.model, structure.general_case(self.model)
        usual, is_irreducible = describe(region, within=model.domain), is_one_class(self)
        block, *others = self.closed(region)
        yield reasons.GeneralCase(usual)
        if not is_irreducible:
            yield reasons.OnlyClass(members(block), law.condition, not others)
        if block.first != block.last:
            yield reasons.Cuts(law, self.line(block, region).edges(), usual)
        if block.first != block.last and not others:
            yield self._multiples(law, block)
        yield reasons.LawOnALine(law, is_irreducible)

    def _multiples(self, law: Distribution, block: Block) -> reasons.Multiples:
        model, domain = self.model, self.model.domain
        measure = cast(Indexed, ask(model, InvariantMeasure(domain)).entries)
        weights = Indexed(replace(measure.formula, first=block.first, last=block.last))
        total = Series(Criterion.MASSES, lambda: measure, domain)
        irregular = S.false
        if block.infinite and not model.discrete:
            irregular = ask(model, Classify(domain)).where(irregular=True)
        may_deceive = assuming(domain, total.converges & irregular) is not None
        return reasons.Multiples(law, weights, total, irregular if may_deceive else S.false)


_TERMS: dict[Criterion, Callable[[Line], Seq]] = {
    Criterion.RESISTANCES: Line.resistances,
    Criterion.MASSES: Line.masses,
    Criterion.FLOWS: Line.flows,
    Criterion.HOLDING_TIMES: Line.holding_times,
    Criterion.BIRTH_TIMES: Line.birth_times,
    Criterion.REUTER: Line.explosion_terms,
}


def _recurrence_tests(verdict: Nature) -> Iterator[tuple[str, Criterion]]:
    """Yield what each series shows of an infinite closed class."""
    if verdict.recurrence == TRANSIENT:
        yield "transient", Criterion.RESISTANCES
        return
    yield "recurrent", Criterion.RESISTANCES
    if not verdict.has_slow_jumps:
        yield "positive" if verdict.recurrence == POSITIVE_RECURRENT else "null", Criterion.MASSES
    if verdict.embedded_recurrence != verdict.recurrence:
        yield f"the embedded chain is {verdict.embedded_recurrence}", Criterion.FLOWS
    if verdict.has_slow_jumps:
        yield "but the mean time between transitions is infinite", Criterion.HOLDING_TIMES


def _fate(block: Block) -> str:
    if block.is_class:
        return by_graph(spanned(block), block)
    fate = "absorbing" if block.closed else "left for good"
    return f"each state of {spanned(block)} is {fate}"


classes_of.register(BirthDeath, LineClasses)
