"""The classes of a finite model, which its graph shows, and how their laws are found by hand."""
# ruff: noqa: D102  (the methods are documented in `Classes`)

import math
from collections.abc import Callable, Hashable, Iterator
from functools import partial
from itertools import pairwise
from typing import TypeVar

from sympy import Expr, S

from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.model.finite import Finite
from exactmarkov.results.classification import Ground, Nature
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.listed import Listed
from exactmarkov.results.reasons import Reason
from exactmarkov.solve.classes import reasons
from exactmarkov.solve.classes.view import Classes, Members, as_set, by_graph, classes_of
from exactmarkov.solve.finite.graph import graph
from exactmarkov.solve.finite.longrun import class_law, written
from exactmarkov.solve.finite.solver import FINITE
from exactmarkov.solve.finite.structure import cycle, cyclic_classes
from exactmarkov.solve.questions.structure import CyclicClasses
from exactmarkov.solve.relations import Relation, balance

T = TypeVar("T")
# For display: the most classes that are listed, and that are solved, and the most equations.
_LISTED, _SOLVED, _EQUATIONS = 8, 4, 9


def ends(items: list[T]) -> list[T]:
    """Return enough of many items for a page to abridge."""
    return items if len(items) <= _EQUATIONS else [*items[:_EQUATIONS], items[-1]]


class GraphClasses(Classes[Finite, Members, Listed]):
    """They are the same for all values of the parameters, so no region is split."""

    def parts(self, region: Region) -> list[Members]:
        closed = {places[0] for places in graph(self.model).closed}
        return [Members(places, places[0] in closed) for places in graph(self.model).classes]

    def closed(self, region: Region) -> list[Members]:
        return [Members(places, True) for places in graph(self.model).closed]

    def part_of(self, place: int, region: Region) -> Members:
        places = graph(self.model).class_of(place)
        return Members(places, graph(self.model).cannot_leave(places))

    def name(self, part: Members) -> str:
        return as_set(self.states([part]))

    def states(self, parts: list[Members]) -> list[Hashable]:
        return [self.model.states[i] for i in sorted(i for part in parts for i in part.places)]

    def is_single(self, part: Members, region: Region) -> bool:
        return len(part.places) == 1

    def period(self, part: Members, place: int | None, region: Region) -> int:
        return cycle(self.model, part.places)[0]

    def law(self, part: Members, region: Region) -> Listed:
        return written(self.model, self.model.generator, class_law(self.model, part.places), region)

    def measure(self, part: Members, region: Region) -> Listed:
        law = class_law(self.model, part.places)
        scaled = {i: p / law[part.places[0]] for i, p in law.items()}
        return written(self.model, self.model.generator, scaled, region)

    def entries(self, region: Region, cases: list[Case[Listed]], is_law: bool) -> Listed:
        return cases[0].value

    def mean_outflow(self, part: Members, region: Region) -> Expr:
        generator, law = self.model.generator, class_law(self.model, part.places)
        return generator.write(-sum(p * generator.rows[i][i] for i, p in law.items()))

    def grounds(self, place: int | None, verdict: Nature, region: Region) -> list[Ground]:
        part = self.main(place, region)
        return [Ground(by_graph(self.name(part), part))]

    def why_classified(self, place: int | None) -> reasons.ListedClasses:
        def way_out(places: list[int]) -> list[int] | None:
            inside, weights = set(places), self.model.weights
            return next(([i, j] for i in places for j in weights[i] if j not in inside), None)

        own, every = self.main(place, self.model.domain), graph(self.model).classes
        ways = [(c, way_out(c)) for c in (every if len(every) <= _LISTED else [own.places])]
        return reasons.ListedClasses(len(every), ways, place or own.places[0], own.closed)

    def why_period(self, place: int | None, period: int) -> Reason:
        model, places = self.model, self.meant(place, self.model.domain)[0].places
        if loops := [i for i in places if cycle(model, [i])[0]]:
            return reasons.SelfLoop(loops[0])
        paths = _returns(model, set(places), places[0] if place is None else place, period)
        return reasons.Cycles(period, paths, cyclic_classes(model, places))

    def why_stationary(self, law: Distribution) -> Iterator[Reason]:
        return self.why_not_unique(lambda: [law])

    def why_not_unique(self, laws: Callable[[], list[Distribution]]) -> Iterator[Reason]:
        model, closed = self.model, graph(self.model).closed
        solved = list(map(partial(_class_balance, model), closed[:_SOLVED], laws()))
        yield reasons.ListedBalance(
            graph(model).transient, len(closed), solved, cycle(model, closed[0])[0]
        )


def _returns(model: Finite, inside: set[int], home: int, period: int) -> list[list[int]]:
    """Return the shortest paths back to a state that each lower the gcd, down to the period."""
    paths, divisor = [], 0
    steps = [{home: home}]  # the states after each number of steps, each with the one before it
    while divisor != period:
        steps.append({j: i for i in steps[-1] for j in model.weights[i] if j in inside})
        if home in steps[-1] and math.gcd(divisor, len(steps) - 1) != divisor:
            divisor, path = math.gcd(divisor, len(steps) - 1), [home]
            for before in reversed(steps[1:]):
                path.append(before[path[-1]])
            paths.append(path[::-1])
    return paths


def _class_balance(model: Finite, places: list[int], law: Distribution) -> reasons.ClassBalance:
    """Choose the cuts for a class of four or more states on a line, and else the balance."""
    weights, inside = model.weights, set(places)
    neighbours = zip([None, *places], places, [*places[1:], None], strict=False)
    if len(places) > 3 and all(weights[b].keys() <= {a, c} for a, b, c in neighbours):
        edges = ends(list(pairwise(places)))
        cuts = [Relation(a, weights[a][b], S.Zero, [(weights[b][a], b)]) for a, b in edges]
        return reasons.ClassBalance(places, law, cuts, by_cuts=True)
    whole = (balance(model, i, model.domain) for i in ends(places))
    own = [r._replace(terms=[(c, i) for c, i in r.terms if i in inside]) for r in whole]
    return reasons.ClassBalance(places, law, own, by_cuts=False)


@FINITE.answers(CyclicClasses)
def _cyclic_classes(model: Finite, question: CyclicClasses) -> list[frozenset[Hashable]]:
    return cyclic_classes(model, GraphClasses(model).main(question.state, model.domain).places)


classes_of.register(Finite, GraphClasses)
