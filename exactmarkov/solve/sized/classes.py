"""The view of the classes of a model on zones, from which verdicts and the long run follow."""
# ruff: noqa: D102  (the methods are documented in `Classes`)

from collections.abc import Hashable, Iterator
from functools import cached_property, partial
from typing import cast

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.printing import mentioned
from exactmarkov.algebra.regions.conditions import describe
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.document.blocks import Label
from exactmarkov.document.sentence import Sentence
from exactmarkov.errors import InvalidModelError, NoClosedFormError
from exactmarkov.model.countable import Countable
from exactmarkov.model.level_ranges import is_fan
from exactmarkov.model.levels import NoLevelsError
from exactmarkov.model.states import Coordinates, Place, as_point
from exactmarkov.results.classification import POSITIVE_RECURRENT, TRANSIENT, Ground, Nature
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.entries import Entries
from exactmarkov.results.reasons import Reason
from exactmarkov.solve import relations
from exactmarkov.solve.classes import reasons
from exactmarkov.solve.classes.structure import chosen
from exactmarkov.solve.classes.view import AnyClasses, Classes, by_graph, classes_of
from exactmarkov.solve.engine import ask
from exactmarkov.solve.levels.classes import LevelClasses
from exactmarkov.solve.levels.rates import mean_outflow
from exactmarkov.solve.questions.longrun import TransitionRate
from exactmarkov.solve.sized import balance, periods, spans
from exactmarkov.solve.sized.axis import Axis, OutOfReachError
from exactmarkov.solve.sized.batches import BatchClasses
from exactmarkov.solve.sized.communication import Communication, Part
from exactmarkov.solve.sized.cutting import Cutting
from exactmarkov.solve.sized.examples import Recurrences, examples, general_states, most_general
from exactmarkov.solve.sized.rows import Node
from exactmarkov.solve.sized.solver import axis_of
from exactmarkov.solve.sized.tables import Table, entries
from exactmarkov.solve.sized.tails import Tail, tails


class ZoneClasses(Classes[Countable, Part, Table]):
    """The graph of the zones gives the classes, and its tails say what paths do far out."""

    @cached_property
    def axis(self) -> Axis:
        """The long coordinate."""
        return Axis.of(self.model)

    def communication(self, region: Region, is_complete: bool = False) -> Communication:
        """Return the parts with their zones."""
        key = "communication", self.model, is_complete
        return region.remember(key, partial(Communication.of, self.axis, region, is_complete))

    def parts(self, region: Region) -> list[Part]:
        return list(self.communication(region, is_complete=True).parts)

    def closed(self, region: Region) -> list[Part]:
        return [part for part in self.communication(region).parts if part.closed]

    def is_irreducible(self, region: Region) -> bool:
        first, *others = self.communication(region).parts
        return first.is_class and not others

    def part_of(self, place: Coordinates, region: Region) -> Part:
        found = self.communication(region, is_complete=True)
        zone = found.cutting.node(place, region).zone
        if (part := next((p for p, zones in found.parts.items() if zone in zones), None)) is None:
            state = mentioned(self.model.state(place))
            raise InvalidModelError(f"state {state} cannot be reached from the start")
        return part

    def member(self, part: Part, region: Region) -> Coordinates:
        span = part.ranges[0]
        end = span.last if span.first.is_infinite else span.first
        return as_point(span.state(S.Zero if end.is_infinite else end))

    def name(self, part: Part) -> str:
        return spans.name(part.ranges)

    def states(self, parts: list[Part]) -> list[Hashable] | sp.Set:
        return spans.states(spans.merged(span for part in parts for span in part.ranges))

    def singled_out(self, part: Part) -> list[Part]:
        if part.is_class:
            return [part]
        raise OutOfReachError(
            f"each state of {self.name(part)} is a class by itself, and they cannot be listed"
        )

    def aligned(self, cases: list[Case[list[Part]]]) -> list[Case[list[Part]]]:
        """Write the parts of a small size as the general ones, if they are those."""
        _, general = min(cases, key=lambda case: len(case.region.solved))

        def outline(parts: list[Part], region: Region) -> object:
            """Return the states of each class of several, and then all the others."""
            found = [{s for span in part.ranges for s in span.reduced(region)} for part in parts]
            classes = (x for part, x in zip(parts, found, strict=True) if part.is_class)
            several = [x for x in classes if len(x) > 1 or not all(s.is_point for s in x)]
            singles = (span for x in found if x not in several for span in x)
            return [set(spans.merged(x)) for x in (*several, singles)]

        return [
            Case(region, general if outline(general, region) == outline(parts, region) else parts)
            for region, parts in cases
        ]

    def entrances(self, complete: bool, region: Region) -> dict[Hashable, list[Place]]:
        """One state of a long class gives the chance of entering it, but not the time."""
        found: dict[Hashable, list[Place]] = {}
        for part in chosen(self, "the list of closed classes", lambda part, _: part.closed):
            (one,) = self.singled_out(cast(Part, part))
            if isinstance(states := self.states([one]), list):
                label = states[0] if len(states) == 1 else frozenset(states)
                found[label] = self.model.places(states, region)[0]
            elif complete or one.infinite:
                raise OutOfReachError(f"the closed class {self.name(one)} has too many entrances")
            else:
                found[states] = [self.member(one, region)]
        return found

    def is_single(self, part: Part, region: Region) -> bool:
        return part.is_single

    def period(self, part: Part, place: Coordinates | None, region: Region) -> int:
        state = self.member(part, region) if place is None or part.is_class else place
        if not part.is_class and place is None and not part.closed:
            raise NoClosedFormError("name a state, since each is a class by itself")

        def compute(cutting: Cutting) -> int:
            zone, graph = cutting.node(state, region).zone, Communication(cutting, False).graph
            return periods.period(cutting, next(c for c in graph.components() if zone in c))

        return Cutting(self.axis, region, [state], points=[state]).run(compute)

    # Far out.

    def _excursions(self, part: Part, region: Region) -> Iterator[tuple[Tail, Node]]:
        """Yield the tails that paths from a part enter, with each state at which they do."""
        found = self.communication(region, is_complete=not part.closed)
        rows = found.cutting.rows.on(found.graph.may_follow(found.parts[part]))
        for tail in tails(rows, region):
            ends = (edge for zone, edge in rows.edges() if zone not in tail.zones)
            entrances = [Node(zone, level) for zone, level, _ in ends if zone in tail.zones]
            own = [
                Node(z, z.first if tail.side > 0 else z.last)
                for z in tail.zones
                if z in found.parts[part]
            ]
            yield from ((tail, node) for node in dict.fromkeys(entrances or own))

    def _natures(self, part: Part | None, region: Region) -> list[Nature]:
        return (
            [tail.verdict(node).nature for tail, node in self._excursions(part, region)]
            if part
            else []
        )

    def far(self, region: Region) -> Part | None:
        endless = [part for part in self.communication(region).parts if part.infinite]
        if len(endless) > 1:
            endless = [part for part in endless if part.is_class] or endless
        if len(endless) > 1 and endless[0].is_class:
            raise OutOfReachError("it has several infinite classes")
        return endless[0] if endless else None

    def escapes(self, part: Part, region: Region) -> bool:
        return any(nature.recurrence == TRANSIENT for nature in self._natures(part, region))

    def leads_far(self, part: Part, region: Region) -> bool:
        return any(True for _ in self._excursions(part, region))

    def has_finite_mass(self, region: Region, of_jumps: bool) -> bool:
        natures = self._natures(self.far(region), region)
        kinds = (
            nature.embedded_recurrence if of_jumps else nature.recurrence for nature in natures
        )
        return all(kind == POSITIVE_RECURRENT for kind in kinds)

    def explodes(self, region: Region) -> bool:
        return any(nature.irregular for nature in self._natures(self.far(region), region))

    def far_rate(self, region: Region) -> Expr:
        far = self.far(region)
        assert far is not None
        models = (
            tail.excursions(node)
            for tail, node in self._excursions(far, region)
            if tail.verdict(node).nature.recurrence != POSITIVE_RECURRENT
        )
        rates = {region.resolve(ask(model, TransitionRate(region))) for model in models}
        if len(rates) != 1:
            raise OutOfReachError("the rate of its transitions depends on the way that it goes off")
        return rates.pop()

    # The long run.

    def law(self, part: Part, region: Region) -> Table:
        return balance.measure(self.axis, self.member(part, region), region, is_law=True)

    def measure(self, part: Part, region: Region) -> Table | None:
        if not self.is_recurrent(part, region):
            return None
        return balance.measure(self.axis, self.member(part, region), region, is_law=False)

    def mixed(self, shares: list[tuple[Part, Expr]], region: Region) -> Table:
        laws = ((self.law(part, region), share) for part, share in shares)
        return {zone: share * value for law, share in laws for zone, value in law.items()}

    def entries(self, region: Region, cases: list[Case[Table]], is_law: bool) -> Entries:
        return entries(self.axis, region, cases, is_law)

    def mean_outflow(self, part: Part, region: Region) -> Expr:
        return mean_outflow(self, part, region)

    def grounds(self, place: Coordinates | None, verdict: Nature, region: Region) -> list[Ground]:
        general, part = most_general(region.cases(partial(self.main, place)))
        found = [Ground(by_graph(self.name(part), part))]
        for tail, node in self._excursions(part, general) if part.infinite else ():
            state = self.model.state(self.axis.point(node.zone.phase, node.level))
            words = Sentence(
                "from ",
                Label(state),
                " on the rules are those of a model without sizes, which is ",
                tail.verdict(node).nature.headline(),
            )
            found.append(Ground(words))
        return found

    def why_period(self, place: Coordinates | None, period: int) -> Reason:
        return reasons.Cycles(period)

    def why_stationary(self, law: Distribution) -> Iterator[Reason]:
        general, cutting = most_general(law.entries.region.cases(self._of_steady_state))
        equations = examples(cutting, law.entries.region, partial(relations.balance, self.model))
        yield reasons.GeneralCase(describe(general, within=law.entries.region))
        yield reasons.BalanceExamples(law, equations)
        yield Recurrences(has_ranges=not all(zone.is_real for zone in cutting.rows.zones))
        yield reasons.LawInPhases(law, general_states(cutting))

    def _of_steady_state(self, region: Region) -> Cutting:
        member = self.member(self.settled(region)[0], region)
        return Cutting(self.axis, region, [member], points=[member]).run(Cutting.finished)


@classes_of.register
def _of_rules(model: Countable) -> AnyClasses:
    """Choose the zones where there are sizes, or ranges that leave the model without levels."""
    if not model.rules.sizes:
        try:
            _ = model.levels
        except NoLevelsError:
            if axis_of(model) and any(
                move.spread and not is_fan(move) for move in model.rules.moves
            ):
                return ZoneClasses(model)
        return LevelClasses(model)
    return BatchClasses.of(model) or ZoneClasses(model)
