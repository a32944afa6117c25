"""The choice among arrangements: no clashes first, then few crossings and print of full size."""

import math
from collections.abc import Iterator, Sequence

from exactmarkov.present.diagram import placement
from exactmarkov.present.diagram.figure import Edge, Figure, Vertex
from exactmarkov.present.diagram.placement import GridCell, Places
from exactmarkov.present.diagram.routing import Routed, routed
from exactmarkov.progress import tracked

# Display: the factors by which an arrangement is spread out, until nothing clashes.
_STRETCHES = (1, 1.15, 1.35, 1.6, 2, 2.5, 3.2, 4.2)
_SMALLEST_LINE = 0.65  # a line that would have to shrink more than this turns back instead
_MANY_EDGES = 100  # speed: from so many on, fewer stretches are tried
_CROWDED = 6  # edges for each node
_WIDEST = 150  # centimetres; an arrangement that needs more is hopeless, and slow to route


def _arrangements(
    nodes: Sequence[Vertex], edges: Sequence[Edge], cells: Sequence[GridCell] | None, width: float
) -> Iterator[Places]:
    if cells is not None:
        yield placement.on_lattice(cells, nodes, edges)
    elif order := placement.path_order(placement.neighbours(len(nodes), edges)):
        line = placement.on_lattice(placement.in_rows(order, len(order)), nodes, edges)
        length = max(place.real for place in line) + 1
        if length * _SMALLEST_LINE > width and len(order) > 6:
            rows = math.ceil(length * 0.85 / width)
            turning = placement.in_rows(order, math.ceil(len(order) / rows))
            line = placement.on_lattice(turning, nodes, edges)
        yield line
    else:
        yield from placement.proposals(nodes, edges)


def _cost(result: Routed, width: float) -> float:
    shrinking = 1 / result.figure.scale(width) - 1
    return 20 * result.clashes + result.tangle + 12 * shrinking + abs(result.figure.bounds.size) / 5


def _factors(nodes: Sequence[Vertex], edges: Sequence[Edge], places: Places) -> list[float]:
    """Return the stretches to try. A crowded graph clashes at all of them, least at the widest."""
    extent = max(abs(place - places[0]) for place in places)
    first, *others = _STRETCHES if len(edges) < _MANY_EDGES else _STRETCHES[::2]
    factors = [first, *(factor for factor in others if factor * extent <= _WIDEST)]
    return factors[-1:] if len(edges) >= max(_MANY_EDGES, _CROWDED * len(nodes)) else factors


def _stretched(
    nodes: Sequence[Vertex], edges: Sequence[Edge], places: Places, width: float
) -> Routed:
    """Spread the nodes out until nothing clashes."""
    tried: list[Routed] = []
    for factor in _factors(nodes, edges, places):
        spread = [
            complex(round(factor * p.real, 2) + 0.0, round(factor * p.imag, 2) + 0.0)
            for p in places
        ]
        tried.append(
            routed([n._replace(centre=p) for n, p in zip(nodes, spread, strict=True)], edges)
        )
        if not tried[-1].clashes:
            break
    return min(tried, key=lambda result: (result.clashes, _cost(result, width)))


def laid_out(
    nodes: Sequence[Vertex], edges: Sequence[Edge], cells: Sequence[GridCell] | None, width: float
) -> Figure:
    """Return the best figure that is found for a page with text of this width."""
    results = (
        _stretched(nodes, edges, places, width)
        for places in tracked(_arrangements(nodes, edges, cells, width), "arranging the states")
    )
    return min(results, key=lambda result: _cost(result, width)).figure
