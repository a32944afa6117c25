"""The traffic equations of a network of queues, and each node as a queue by itself."""

import operator
from collections.abc import Iterable

from sympy import Expr, S

from exactmarkov.algebra.regions.conditions import narrowed
from exactmarkov.algebra.regions.region import Region
from exactmarkov.linear.solve import left_kernel
from exactmarkov.linear.system import reachable
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.domain import Premises
from exactmarkov.model.finite import Generator
from exactmarkov.series import accumulate
from exactmarkov.series.pieces import sequence
from exactmarkov.series.zeros import zeros_apart

#: Where customers come from and leave to.
OUTSIDE = -1
#: Weights that are not zero, by the nodes from and to.
Routes = dict[tuple[int, int], Expr]


def successors(routes: Iterable[tuple[int, int]], size: int) -> dict[int, list[int]]:
    """Return where each node, and the outside, leads."""
    graph: dict[int, list[int]] = {n: [] for n in (OUTSIDE, *range(size))}
    for i, j in routes:
        graph[i].append(j)
    return graph


def visits(routes: Routes, size: int, origin: int, region: Region) -> list[Expr] | None:
    """Solve the traffic equations: the mean visits to each node for one visit to `origin`.

    Return None if some node cannot reach the origin.

    Examples
    --------
    >>> half = S.Half
    >>> visits({(OUTSIDE, 0): S(3), (0, 0): half, (0, OUTSIDE): half}, 1, OUTSIDE, Region())
    [6]
    """
    graph = successors(routes, size)
    if not reachable(successors([(j, i) for i, j in routes], size), [origin]) >= {*range(size)}:
        return None
    order = [origin, *sorted(reachable(graph, [origin]) - {origin})]
    reached = {node: n for n, node in enumerate(order)}
    weights = [{reached[j]: routes[i, j] for j in graph[i] if j != i} for i in reached]
    generator = Generator(weights, region)
    kernel = left_kernel(generator.rows) if len(reached) > 1 else {0: generator.one}
    return [
        generator.write(kernel[reached[node]] / kernel[0]) if node in reached else S.Zero
        for node in range(size)
    ]


def node(
    up: Expr, down: Expr, domain: Region, capacity: Expr = S.Infinity, lowest: Expr = S.Zero
) -> BirthDeath:
    """Return the marginal with some weights, which are known to be valid."""
    premises = Premises(integers=domain.integers)
    return BirthDeath(
        up=up,
        down=down,
        capacity=capacity,
        lowest=lowest,
        discrete=False,
        domain=domain,
        premises=premises,
    )


def where_stable(up: Expr, down: Expr, region: Region) -> Region | None:
    """Return where Σ up(0)⋯up(k - 1)/(down(1)⋯down(k)) converges, if it does anywhere.

    That is a steady state if `up` is constant or `down` at most linear, as neither can explode.
    """

    def converges(part: Region) -> bool:
        arrivals = zeros_apart(sequence(up, S.Zero, S.Infinity, part), part)
        if any(0 in piece.terms and part.at_most(*piece[:2]) for piece in arrivals.pieces):
            return True
        departures = sequence(down, S.One, S.Infinity, part).shifted(1)
        loads = arrivals.combine(departures, operator.truediv, part)
        return accumulate.test(accumulate.running_product(loads, part), part).converges

    return narrowed(region, converges)
