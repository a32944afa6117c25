"""Linear equations on the states of a finite model, which several of its methods share."""

from collections.abc import Callable, Iterable

from sympy import Expr

from exactmarkov.algebra.field import Element
from exactmarkov.algebra.regions.region import Region
from exactmarkov.linear.collector import uncollected
from exactmarkov.linear.solve import solve
from exactmarkov.linear.system import Rows, reachable, transposed
from exactmarkov.model.description import StartLaw
from exactmarkov.model.finite import Finite, Generator
from exactmarkov.progress import tracked
from exactmarkov.results.listed import Listed
from exactmarkov.solve.finite.graph import graph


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


def class_entries(
    model: Finite, start: StartLaw, region: Region
) -> tuple[Generator, dict[int, Element]]:
    """Return the probability of entering the closed classes at each state."""
    generator = model.generator_with(start.values(), region)
    inside = reachable(graph(model).successors, start).intersection(graph(model).transient)
    return generator, entries(generator, inside, {i: generator(w) for i, w in start.items()})
