"""The classes of a model with levels, as far as the window shows them."""
# ruff: noqa: D102  (the methods are documented in `Classes`)

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.printing import label, mentioned
from exactmarkov.algebra.regions.conditions import where
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.document.sentence import Sentence
from exactmarkov.errors import InvalidModelError, MarkovError, NoClosedFormError, UndecidedError
from exactmarkov.model.countable import Countable, total
from exactmarkov.model.levels import Node, NoLevelsError
from exactmarkov.model.states import Coordinates
from exactmarkov.results.classification import Ground, Nature
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.entries import Entries, Z
from exactmarkov.results.form import ROOT, Form
from exactmarkov.results.generated import Generated
from exactmarkov.results.listed import Listed
from exactmarkov.results.reasons import Reason
from exactmarkov.results.series import Criterion, Series
from exactmarkov.series.terms import along
from exactmarkov.solve.classes import reasons
from exactmarkov.solve.classes.structure import is_one_class, why_positive
from exactmarkov.solve.classes.view import Classes, Members, as_set, by_graph
from exactmarkov.solve.engine import ask
from exactmarkov.solve.levels.examples import examples, general_states, method_of
from exactmarkov.solve.levels.method import Method
from exactmarkov.solve.levels.methods import choose, from_class, shape
from exactmarkov.solve.levels.one_way import no_invariant_measure
from exactmarkov.solve.levels.rates import holding_terms, mean_outflow
from exactmarkov.solve.levels.shape import Shape
from exactmarkov.solve.questions.longrun import InvariantMeasure, Stationary
from exactmarkov.solve.relations import balance
from exactmarkov.solve.window import window


@dataclass(frozen=True)
class LevelClasses(Classes[Countable, Members, Form | Listed]):
    """The places of a part are nodes. One that is finite and meets the band stands for a run.

    The graph gives the classes, and the method for the high levels says what paths do there.
    Where several classes are infinite, each is seen `within` the states that it leads to.
    """

    within: Shape | None = None

    @cached_property
    def graph(self) -> Shape:
        """The graph of the states that the model can reach."""
        return self.within or shape(self.model)

    def _method(self, region: Region) -> Method:
        return choose(self.model, region, self.graph)

    def _from(self, part: Members) -> "LevelClasses":
        """Return a view that has a part, and as few other infinite classes as possible."""
        if self.within is not None or len(self.graph.infinite) < 2:
            return self
        return LevelClasses(self.model, from_class(self.model, part.places))

    def _part(self, nodes: list[Node]) -> Members:
        graph, infinite = self.graph, nodes in self.graph.infinite
        if infinite:
            return Members(nodes, graph.is_closed(nodes), infinite)
        return Members(nodes, nodes in graph.closed, is_class=set(graph.band).isdisjoint(nodes))

    def _label(self, node: Node) -> Hashable:
        return self.model.levels.layout.label(*node)

    def parts(self, region: Region) -> list[Members]:
        parts = list(map(self._part, sorted(self.graph.finite + self.graph.infinite)))
        if any(part.closed and not part.is_class for part in parts):
            raise NoLevelsError("it has infinitely many closed classes")
        return parts

    def closed(self, region: Region) -> list[Members]:
        """The finite ones come first, as they are positive recurrent whatever the parameters."""
        infinite = filter(self.graph.is_closed, self.graph.infinite)
        return list(map(self._part, [*self.graph.traps, *infinite]))

    def meant(self, place: Coordinates | None, region: Region) -> list[Members]:
        if place is None and len(self.graph.infinite) > 1 and (closed := self.closed(region)):
            return closed
        return super().meant(place, region)

    def recurrence(self, part: Members, region: Region, of_jumps: bool = False) -> str:
        return Classes.recurrence(self._from(part), part, region, of_jumps)

    def nature(self, part: Members, region: Region) -> Nature:
        return Classes.nature(self._from(part), part, region)

    def part_of(self, place: Coordinates, region: Region) -> Members:
        graph = self.graph
        if not self.model.is_concrete(place):
            return self._part_of_symbol(place, region)
        node = graph.in_window(self.model.node(place, region))
        if node not in graph.successors:
            state = mentioned(self.model.state(place))
            raise InvalidModelError(f"state {state} cannot be reached from the start")
        return self._part(graph.class_of(node))

    def _part_of_symbol(self, place: Coordinates, region: Region) -> Members:
        """Return the class that has all the states of a place's phase."""
        _, phase = self.model.node(place, region)
        nodes = {node for node in self.model.levels.nodes(self.graph.middle) if node[1] == phase}
        if not (whole := [part for part in self.graph.infinite if nodes.issubset(part)]):
            raise NoClosedFormError("name a state by its numbers")
        return self._part(whole[0])

    def is_irreducible(self, region: Region) -> bool:
        graph = self.graph
        return len(graph.infinite + graph.finite) == 1 and bool(graph.infinite or not graph.band)

    def name(self, part: Members) -> str:
        if not part.is_class:
            return f"the class of state {label(self._label(part.places[0]))}"
        labels = list(map(self._label, part.places))
        return as_set(labels, 3) if part.infinite else as_set(labels)

    def singled_out(self, part: Members) -> list[Members]:
        if not part.is_class:
            raise NoLevelsError("it has infinitely many classes, which cannot be listed")
        return [part]

    def states(self, parts: list[Members]) -> list[Hashable] | sp.Set:
        graph, model = self.graph, self.model
        nodes = {node for part in parts for node in part.places}
        if not graph.high(nodes):
            return [self._label(node) for node in sorted(nodes) if node[0] < graph.middle]
        others = [node for node in model.levels.nodes(graph.middle) if node not in nodes]
        if others and others[-1][0] >= graph.band[0][0]:
            return self._in_some_phases(nodes)
        labels = sp.FiniteSet(*map(self._label, others))
        return sp.Complement(model.labels, labels, evaluate=False) if others else model.labels

    def _in_some_phases(self, nodes: set[Node]) -> sp.Set:
        """Return a set that has all the high states of some phases, and none of the others."""
        layout, rays = self.model.levels.layout, []
        low = {node for node in nodes if node[0] < self.graph.middle}
        for phase in sorted(self.graph.high(nodes)):
            level = self.graph.middle
            while (level - 1, phase) in low:
                low.remove((level := level - 1, phase))
            if level > self.graph.band[0][0]:
                raise NoLevelsError("these states take in only some levels, and cannot be listed")
            sides = [sp.FiniteSet(x) for x in layout.point(level, phase)]
            first, slope = layout.point(level, phase)[layout.axis], layout.slope(phase)
            ray = sp.Range(first, slope * S.Infinity, slope)
            sides[layout.axis] = ray if slope > 0 else ray.reversed
            rays.append(sp.ProductSet(*sides) if len(sides) > 1 else sides[0])
        listed = [sp.FiniteSet(*map(self._label, low))] if low else []
        return sp.Union(*listed, *rays, evaluate=False) if len(listed + rays) > 1 else rays[0]

    def is_single(self, part: Members, region: Region) -> bool:
        return len(part.places) == 1

    def period(self, part: Members, place: Coordinates | None, region: Region) -> int:
        graph, levels = self.graph, self.model.levels
        rows = [levels.row(node) for node in part.places if node[0] < graph.middle + levels.stretch]
        if part.infinite:
            rows += [list(levels.tails[phase]) for phase in graph.high(set(part.places))]
        moving = (sp.Add(*(total(step, region) for step in steps)) for steps in rows)
        if not all(along(region).is_always_zero(1 - chance) for chance in moving):
            return 1
        return graph.period(part.places)

    def far(self, region: Region) -> Members | None:
        graph = self.graph
        if not graph.main and not graph.band:
            return None
        return self._part(graph.main or graph.class_of(min(graph.band)))

    def leads_far(self, part: Members, region: Region) -> bool:
        return bool(self.graph.main) and self.graph.main[0] in self.graph.following(part.places)

    def escapes(self, part: Members, region: Region) -> bool:
        graph = self.graph
        if part.closed:
            rising = graph.high(set(part.places)) if part.infinite else set()
        else:
            beyond = graph.middle + self.model.levels.span
            rising = {phase for level, phase in graph.following(part.places) if level > beyond}
        return bool(rising and rising & self._method(region).escaping())

    def ways_off(self, region: Region) -> list[Members]:
        """Paths may also escape in a phase that lies outside the infinite class."""
        high = (part for part in self.parts(region) if part.infinite or not part.is_class)
        open_phases = self.graph.high({n for p in high if not p.closed for n in p.places})
        if not open_phases or not open_phases & self._method(region).escaping():
            return []
        return [self._part(self.graph.class_of(min(self.graph.in_band(open_phases))))]

    def has_finite_mass(self, region: Region, of_jumps: bool) -> bool:
        fate = self._method(region).fate(of_jumps)
        return not fate.slow & self.graph.high(set(self.graph.main))

    def explodes(self, region: Region) -> bool:
        return self._method(region).explodes()

    def far_rate(self, region: Region) -> Expr:
        return self._method(region).far_rate()

    def _listed(self, part: Members, kind: type[Stationary | InvariantMeasure]) -> Listed:
        """Answer a question of the finite model on a closed class."""
        model = self.model
        finite = window(model, [model.levels.layout.point(*n) for n in part.places], model.domain)
        values = tuple(p for _, p in ask(finite, kind(finite.domain)).entries.finite_items())
        return Listed(finite.states, values, model.domain, model.coordinates, model)

    def law(self, part: Members, region: Region) -> Form | Listed:
        if not part.infinite:
            return self._listed(part, Stationary)
        return self._from(part)._method(region).law()

    def member(self, part: Members, region: Region) -> Coordinates:
        return self.model.levels.layout.point(*part.places[0])

    def mixed(self, shares: list[tuple[Members, Expr]], region: Region) -> Form:
        return _added([(share, self._in_phases(end, region)) for end, share in shares], region)

    def _in_phases(self, part: Members, region: Region) -> Form:
        """Return the law of a closed class, in each phase."""
        if isinstance(law := self.law(part, region), Form):
            return law
        pairs = list(zip(part.places, law.values, strict=True))
        phases = self.model.levels.phases
        return Form(tuple(sp.Add(*(p * Z**k for (k, j), p in pairs if j == i)) for i in phases))

    def measure(self, part: Members, region: Region) -> Form | Listed | None:
        if not part.infinite:
            return self._listed(part, InvariantMeasure)
        try:
            return self._from(part)._method(region).measure()
        except (NoClosedFormError, UndecidedError):
            if self.is_recurrent(part, region):
                raise
            return None

    def no_measure(self) -> MarkovError:
        """Without a way down, each level in turn has no inflow from a closed class, and so is 0."""
        steps = (step for steps in self.model.levels.tails for step in steps)
        if self.closed(self.model.domain) or any(s.reset or s.amount < 0 for s in steps):
            return super().no_measure()
        return no_invariant_measure()

    def entries(self, region: Region, cases: list[Case[Form | Listed]], is_law: bool) -> Entries:
        model = self.model
        if isinstance(first := cases[0].value, Listed):
            return first if region is first.region else first.scaled(S.One, region)
        forms = [Case(part, form) for part, form in cases if isinstance(form, Form)]
        return Generated(region, model.rules, model.levels.layout, forms, is_law)

    def mean_outflow(self, part: Members, region: Region) -> Expr:
        return mean_outflow(self, part, region)

    def holding_terms(self, region: Region) -> Entries:
        is_infinite = self.main(None, region).infinite
        return holding_terms(self, region) if is_infinite else super().holding_terms(region)

    def grounds(self, place: Coordinates | None, verdict: Nature, region: Region) -> list[Ground]:
        part = self.main(place, region)
        return self._from(part)._grounds(part, place, verdict, region)

    def _grounds(
        self, part: Members, place: Coordinates | None, verdict: Nature, region: Region
    ) -> list[Ground]:
        found = []
        if not (part.closed and part.infinite):
            state = self._label(part.places[0]) if place is None else self.model.state(place)
            found.append(Ground(by_graph(f"of state {label(state)}", part)))
            if not (verdict.irregular or verdict.zero_rate):
                return found
        cases = region.cases(lambda r: self._method(r).fate().reason)
        for reason in dict.fromkeys(reason for _, reason in cases):
            when = where(region, [Case(r, other == reason) for r, other in cases])
            words = reason if when is S.true else Sentence("if ", when, ", then ", *reason.parts)
            found.append(Ground(words))
        if verdict.irregular:
            found.append(
                Ground("irregular: the mean holding times along an escaping path have a finite sum")
            )
        if verdict.has_slow_jumps:
            found.append(
                Ground(
                    "the embedded chain is positive recurrent, but the mean time between "
                    "transitions is infinite",
                    Series(Criterion.HOLDING_TIMES, partial(self.holding_terms, region), region),
                )
            )
        return found

    def why_period(self, place: Coordinates | None, period: int) -> Reason:
        return reasons.Cycles(period)

    def why_stationary(self, law: Distribution) -> Iterator[Reason]:
        model, traps = self.model, self.graph.traps
        if traps:
            yield reasons.OnlyClass(frozenset(map(self._label, traps[0])), law.condition, False)
        yield reasons.BalanceExamples(law, examples(model, model.domain, partial(balance, model)))
        if not traps:
            if method := method_of(model):
                yield reasons.HighLevels(method)
            yield why_positive(model, None if is_one_class(self) else "the infinite class")
        on_naturals = len(model.coordinates) == 1 and model.rules.box[0][0] == 0
        yield reasons.LawInPhases(law, general_states(model), on_naturals)


def _added(laws: list[tuple[Expr, Form]], region: Region) -> Form:
    """Add up some laws with weights, as generating functions if they all have one."""
    roots = {form.root for _, form in laws} - {ROOT}
    if len(roots) > 1:
        raise NoLevelsError("the laws of its closed classes have different characteristic roots")
    first = laws[0][1]
    phases = range(len(first.functions or first.terms or ()))
    if all(form.functions for _, form in laws):
        sums = (sp.Add(*(x * (form.functions or ())[i] for x, form in laws)) for i in phases)
        return Form(tuple(sums), None, next(iter(roots), ROOT))
    return Form(
        None, tuple(sp.Add(*(x * form.term(i, region) for x, form in laws)) for i in phases)
    )
