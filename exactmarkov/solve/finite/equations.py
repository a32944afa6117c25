"""First-step equations, and their solutions as answers."""

from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

from sympy import Expr

from exactmarkov.algebra.field import Element
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.linear.collector import uncollected
from exactmarkov.linear.solve import solve
from exactmarkov.linear.system import Rows, reachable, transposed
from exactmarkov.model.description import Start
from exactmarkov.model.finite import Finite, Generator
from exactmarkov.progress import tracked
from exactmarkov.results.entries import Listed, added
from exactmarkov.results.mapping import StateMap
from exactmarkov.solve.finite.graph import graph

Weights = dict[int, Expr]
_SYSTEMS_KEPT = 4


class Solved(NamedTuple):
    """Values by position; those in `fixed` were read from the graph."""

    generator: Generator
    values: dict[int, Element]
    fixed: Callable[[int], Expr]

    def expr(self, place: int) -> Expr:
        """Return the value at a state in textbook form."""
        return (
            self.generator.write(self.values[place]) if place in self.values else self.fixed(place)
        )

    def by_start(
        self, model: Finite, start: Weights | None, region: Region, name: str
    ) -> Expr | StateMap:
        """Return the mean over a start, or the mapping from each start."""
        if start is None:
            return StateMap(
                listed(model, map(self.expr, range(len(model.states))), region), region, name
            )
        if len(start) == 1:
            return self.expr(next(iter(start)))
        values = [(weight, self.expr(i)) for i, weight in start.items()]

        def mean(part: Region) -> Expr:  # ∞ counts only where the start has a chance of it
            resolved = ((weight, part.resolve(value)) for weight, value in values)
            return added(w * x for w, x in resolved if not (x.is_infinite and part.vanishes(w)))

        return answer(region, mean)


@uncollected()
def listed(model: Finite, values: Iterable[Expr], region: Region) -> Listed:
    """Return values in state order as entries."""
    written = tuple(tracked(values, "writing the answer", len(model.states)))
    return Listed(model.states, written, region, model.coordinates)


@uncollected()
def earned(
    rows: Rows, reward: Callable[[int], Element], wanted: Iterable[int] | None = None
) -> dict[int, Element]:
    """Solve Q·x = -reward on a block of the generator that every path leaves."""
    wanted = list(rows) if wanted is None else [i for i in wanted if i in rows]
    solution = solve(rows, {i: [-reward(i)] for i in rows}, wanted)
    return {i: solution.row(i)[0] for i in tracked(wanted, "reducing fractions")}


def shared(
    generator: Generator,
    key: Hashable,
    inside: set[int],
    reward: Callable[[int], Element],
    wanted: Iterable[int] | None,
) -> dict[int, Element]:
    """Return what is `earned` on some states, for a system that the key names.

    A system that is asked for a second start is solved for all, so a loop over the starts costs
    two solves. Only the last few systems are kept.
    """
    wanted = inside if wanted is None else inside.intersection(wanted)
    if not wanted:
        return {}
    recent: dict[Hashable, dict[int, Element]] = generator.remember("earned", dict)
    values = recent.pop(key, {})
    if not wanted <= values.keys():
        values = earned(generator.on(inside), reward, None if values else wanted)
    recent[key] = values
    for old in list(recent)[:-_SYSTEMS_KEPT]:
        recent.pop(old, None)
    return {i: values[i] for i in wanted}


def entries(
    generator: Generator, inside: Iterable[int], start: dict[int, Element]
) -> dict[int, Element]:
    """Return the probability of first leaving a set of states to each state outside it."""
    rows = generator.on(inside)
    times = earned(transposed(rows), lambda i: start.get(i, generator.zero))
    landing = {i: weight for i, weight in start.items() if i not in rows}
    for i, time in times.items():
        for j, weight in generator.rows[i].items() if time else ():
            if j not in rows:
                landing[j] = landing.get(j, generator.zero) + time * weight
    return landing


def class_entries(model: Finite, start: Start) -> tuple[Generator, dict[int, Element]]:
    """Return the probability of entering the closed classes at each state."""
    generator = model.generator_with(start.weights.values(), start.region)
    inside = reachable(graph(model).successors, start.weights).intersection(graph(model).transient)
    return generator, entries(
        generator, inside, {i: generator(w) for i, w in start.weights.items()}
    )
