"""The random walk on a graph: one of networkx, a list of edges, or a dict of neighbours."""

from collections import Counter
from collections.abc import Hashable, Mapping
from numbers import Real
from typing import Any

import sympy as sp

from exactmarkov.algebra.printing import mentioned
from exactmarkov.errors import InvalidModelError
from exactmarkov.model.finite import Finite
from exactmarkov.model.tables import (
    WEIGHTS,
    Table,
    from_graph,
    from_triples,
    in_proportion_to,
    is_row,
    labels,
)
from exactmarkov.syntax.reader import collected, is_collection, is_hashable

_ADJACENCY = "for an adjacency matrix A, give networkx.from_numpy_array(A)"
_DIRECTED = "for directed edges, give a networkx.DiGraph"


def random_walk(graph: Any, assume: object) -> Finite:
    """Read a graph or a list of undirected edges as the walk in proportion to the weights."""
    if hasattr(graph, "is_directed"):
        table = from_graph(graph, None, WEIGHTS, default=1)
    else:
        table = _from_neighbours(graph) if _has_neighbours(graph) else _from_edges(graph)
    return in_proportion_to(table, assume)


def _has_neighbours(given: object) -> bool:
    return isinstance(given, Mapping) and all(isinstance(v, list | set) for v in given.values())


def _from_neighbours(given: Mapping[Any, Any]) -> Table:
    """Read each state's neighbours. Either both ends of every edge list it, or just one does."""
    pairs = [_checked_edge((a, b)) for a, near in given.items() for b in collected(near)]
    listed = set(pairs)
    one_way = [(a, b) for a, b in pairs if (b, a) not in listed]
    both_ways = any(a != b and (b, a) in listed for a, b in pairs)
    if one_way and (both_ways or all(given.get(b) for _, b in pairs)):
        a, b = map(mentioned, one_way[0])
        raise InvalidModelError(
            f"{a} has the neighbour {b}, but {b} does not list {a}; add it, or {_DIRECTED}"
        )
    if len(listed) < len(pairs):
        raise InvalidModelError("a neighbour is listed twice; give edges (a, b, weight) instead")
    states = dict.fromkeys([*(end for pair in pairs for end in pair), *labels(list(given))])
    return from_triples([(a, b, 1) for a, b in pairs], list(states), both_ways=bool(one_way))


def _from_edges(given: Any) -> Table:
    """Read undirected edges, or a dict of their weights. An edge that is repeated adds up."""
    if not (is_collection(given) or isinstance(given, tuple)):
        raise InvalidModelError("give a networkx graph, or a list of edges such as [('a', 'b')]")
    if isinstance(given, Mapping):
        rows = [(*e, w) if isinstance(e, tuple) and len(e) == 2 else [e] for e, w in given.items()]
    else:
        rows = collected(given)
    edges = [(*_checked_edge(row), 1)[:3] for row in rows]
    if not isinstance(given, Mapping | set | frozenset) and _may_be_adjacency(rows):
        raise InvalidModelError(
            f"these {len(rows)} rows may be edges or an adjacency matrix; "
            f"for edges, give a dict {{(a, b): weight}}, and {_ADJACENCY}"
        )
    _refuse_directed(edges)
    return from_triples(edges, None, both_ways=True)


def _checked_edge(edge: Any) -> tuple[Any, ...]:
    if not is_row(edge) or hasattr(edge, "tocoo") or len(edge) not in (2, 3):
        raise InvalidModelError(
            f"{mentioned(edge)} is not an edge (a, b) or (a, b, weight); {_ADJACENCY}"
        )
    a, b, *weight = edge
    if not all(map(is_hashable, weight)):
        raise InvalidModelError(f"the weight {mentioned(weight[0])} is not a number or a formula")
    return (*labels([a]), *labels([b]), *weight)


def _may_be_adjacency(rows: list[Any]) -> bool:
    """Say whether two or three edges make a square that looks like the matrix of a graph."""
    if not rows or any(len(row) != len(rows) for row in rows):
        return False
    square = [list(row) for row in rows]
    if all(row[i] in (0, "0") for i, row in enumerate(square)):
        return True
    ends = [end for row in square for end in row[:2]]
    if not all(isinstance(end, Real | sp.Number) for end in ends):
        return False
    if len(rows) == 2 and isinstance(rows[0], tuple):  # as the path [(0, 1), (1, 2)]
        return set(ends) <= {0, 1}
    symmetric = square == [list(column) for column in zip(*square, strict=True)]
    simple = len({frozenset(row[:2]) for row in square if row[0] != row[1]}) == len(rows)
    return symmetric or not simple or any(end % 1 for end in ends)


def _refuse_directed(edges: list[tuple[Hashable, ...]]) -> None:
    """Refuse (a, b) beside (b, a), unless the walk is the same if each goes one way only."""
    pairs = {edge[:2] for edge in edges}
    twice = [(a, b) for a, b, _ in edges if a != b and (b, a) in pairs]
    loops = any(a == b for a, b in pairs)
    if twice and (loops or Counter(edges) != Counter((b, a, w) for a, b, w in edges)):
        a, b = map(mentioned, twice[0])
        raise InvalidModelError(
            f"the edge between {a} and {b} is given in both directions; "
            f"give it once, with its whole weight, or {_DIRECTED}"
        )
