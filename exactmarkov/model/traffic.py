"""The traffic equations of a network of queues, and each node as a queue by itself."""

from collections.abc import Iterable

from sympy import Expr, S

from exactmarkov.algebra.regions.region import Region
from exactmarkov.linear.solve import left_kernel
from exactmarkov.linear.system import reachable
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.domain import Premises
from exactmarkov.model.finite import Generator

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
