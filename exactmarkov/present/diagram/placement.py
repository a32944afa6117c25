"""Places for the nodes: a line, a lattice, a ring, or what Graphviz proposes if it is installed."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise

from exactmarkov.present.diagram.figure import Edge, Vertex, heading
from exactmarkov.results.numeric import MissingPackageError, optional

Places = list[complex]
GridCell = tuple[int, int]


def neighbours(count: int, edges: Sequence[Edge]) -> list[set[int]]:
    """Return the nodes that share an edge with each node."""
    found: list[set[int]] = [set() for _ in range(count)]
    for i, j, _ in edges:
        if i != j:
            found[i].add(j)
            found[j].add(i)
    return found


def _walk(near: Sequence[set[int]], start: int) -> list[int]:
    """Order the nodes depth first, so that neighbours tend to follow one another."""
    seen: dict[int, None] = {}
    stack = [*reversed(range(len(near))), start]
    while stack:
        if (node := stack.pop()) not in seen:
            seen[node] = None
            stack += sorted(near[node], reverse=True)
    return list(seen)


def path_order(near: Sequence[set[int]]) -> list[int] | None:
    """Return an order in which edges join only consecutive nodes, if one is found."""
    end = min(range(len(near)), key=lambda i: len(near[i]))
    for order in (list(range(len(near))), _walk(near, end)):
        if all(abs(order.index(j) - n) == 1 for n, i in enumerate(order) for j in near[i]):
            return order
    return None


def in_rows(order: Sequence[int], length: int) -> list[GridCell]:
    """Lay nodes along a line that turns back after each `length` of them."""
    cells = [(0, 0)] * len(order)
    for n, node in enumerate(order):
        row, column = divmod(n, length)
        cells[node] = (length - 1 - column if row % 2 else column, -row)
    return cells


def on_lattice(cells: Sequence[GridCell], nodes: Sequence[Vertex], edges: Sequence[Edge]) -> Places:
    """Space the columns of a lattice by the nodes and labels that they must hold."""

    def room(i: int) -> float:
        loops = [e.text for e in edges if e.source == e.target == i]
        return max(text.size.real for text in (nodes[i].text, *loops, nodes[i].note) if text)

    columns = sorted({x for x, _ in cells})
    lefts = {columns[0]: 0.0}
    for a, b in pairwise(columns):
        sides = [[i for i, (x, _) in enumerate(cells) if x == column] for column in (a, b)]
        across = [e for e in edges if {cells[e.source][0], cells[e.target][0]} == {a, b}]
        label = max((edge.text.size.real for edge in across), default=0)
        bodies = sum(max(nodes[i].size.real for i in side) for side in sides) / 2
        beside = sum(max(map(room, side)) for side in sides) / 2
        lefts[b] = lefts[a] + max(bodies + 0.9, bodies + label - 0.3, beside + 0.3)
    return [complex(lefts[x], 2.1 * y) for x, y in cells]


def _untangled(order: list[int], near: Sequence[set[int]]) -> list[int]:
    """Move nodes round a ring while that lessens the crossings of its chords."""
    links = [(i, j) for i in order for j in near[i] if i < j and j in order]

    def crossings(ring: list[int]) -> int:
        chords = [sorted((ring.index(i), ring.index(j))) for i, j in links]
        return sum(a < c < b < d or c < a < d < b for (a, b), (c, d) in combinations(chords, 2))

    if len(links) > 30 or len(order) > 12:  # too slow, and a ring will not be chosen
        return order
    for node in [*order, *order]:
        rest = [other for other in order if other != node]
        order = min(
            [order, *([*rest[:n], node, *rest[n:]] for n in range(len(rest)))], key=crossings
        )
    return order


def _ring(order: Sequence[int], count: int) -> Places:
    """Go clockwise from the upper left; a node that is not in the order is in the middle."""
    places = [0j] * count
    first = {3: 90, 4: 135}.get(len(order), 180 if len(order) % 2 == 0 else 90)
    for n, node in enumerate(order):
        places[node] = heading(first - 360 * n / len(order))
    return places


def _by_graphviz(count: int, edges: Sequence[Edge], program: str) -> Places:
    graph = optional("pygraphviz").AGraph(directed=True, rankdir="LR", nodesep=0.7, ranksep=0.7)
    graph.graph_attr.update(splines="false", start=1, epsilon=1e-5)
    graph.add_nodes_from(range(count), shape="point", width=0.3, label="")
    graph.add_edges_from(edge[:2] for edge in edges if edge.source != edge.target)
    graph.layout(program)
    places = [complex(*map(float, graph.get_node(i).attr["pos"].split(","))) for i in range(count)]
    if program == "dot":
        return places
    middle = sum(places) / count  # lay the long axis level, with the first state on the left
    axis = (sum((place - middle) ** 2 for place in places) or 1) ** 0.5
    axis *= -math.copysign(1, ((places[0] - middle) / axis).real)
    return [(place - middle) / axis for place in places]


def _spaced(places: Places, nodes: Sequence[Vertex]) -> Places:
    """Scale places so that the nearest two nodes have room for an arrow between them."""
    factors = []
    for (a, first), (b, second) in combinations(zip(places, nodes, strict=True), 2):
        way = (b - a) or 1e-3
        factors.append((abs(first.border(way)) + abs(second.border(way)) + 1.5) / abs(way))
    return [place * max(factors) for place in places]


def proposals(nodes: Sequence[Vertex], edges: Sequence[Edge]) -> Iterator[Places]:
    """Yield arrangements for a graph with no shape of its own, the plainest first."""
    count, near = len(nodes), neighbours(len(nodes), edges)
    order = _untangled(min(list(range(count)), _walk(near, 0), key=lambda o: _gaps(o, near)), near)
    yield _spaced(_ring(order, count), nodes)
    if count <= 10:
        yield on_lattice(in_rows(range(count), count), nodes, edges)
    hub = max(range(count), key=lambda i: len(near[i]))
    if 4 <= count <= 12 and len(near[hub]) > count / 2:
        yield _spaced(_ring(_untangled([i for i in order if i != hub], near), count), nodes)
    if count > 4:
        for program in ("neato", "dot"):
            try:
                yield _spaced(_by_graphviz(count, edges, program), nodes)
            except MissingPackageError:
                yield on_lattice(in_rows(order, math.isqrt(count - 1) + 1), nodes, edges)
                return


def _gaps(order: Sequence[int], near: Sequence[set[int]]) -> int:
    return sum(b not in near[a] for a, b in pairwise(order))
