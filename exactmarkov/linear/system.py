"""Square sparse systems A·X = B whose principal minors are all non-zero."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from sympy.utilities.iterables import strongly_connected_components

from exactmarkov.algebra.field import Element

Row = dict[int, Element]  # the non-zero entries by column; the diagonal is always among them
Rows = dict[int, Row]  # unknown i belongs to equation i
Vectors = dict[int, list[Element]]  # for each unknown or equation, one entry for each right side


class Solution(NamedTuple):
    """X = scaled/scale. The scale stays apart, since dividing by it costs a gcd for each entry."""

    scaled: Vectors
    scale: Element

    def row(self, unknown: int) -> list[Element]:
        """Return the values of one unknown."""
        return [value / self.scale for value in self.scaled[unknown]]


def reachable(neighbours: Mapping[int, Iterable[int]], sources: Iterable[int]) -> set[int]:
    """Return the nodes on paths from the sources; a node without an entry leads nowhere."""
    seen = set(sources)
    waiting = list(seen)
    while waiting:
        fresh = set(neighbours.get(waiting.pop(), ())) - seen
        seen |= fresh
        waiting += fresh
    return seen


def transposed(rows: Rows) -> Rows:
    """Return the columns of a sparse matrix."""
    columns: Rows = {i: {} for i in rows}
    for i, row in rows.items():
        for j, entry in row.items():
            columns[j][i] = entry
    return columns


def components(neighbours: Mapping[int, Iterable[int]]) -> list[list[int]]:
    """Return the strongly connected components, each after all that it leads to."""
    nodes = list(neighbours)
    if nodes and len(reachable(neighbours, nodes[:1])) == len(nodes):
        seen = {nodes[0]}  # sweeps that find every node to lead back settle the common case
        for sweep in (nodes, nodes[::-1], nodes):
            for node in sweep:
                if node not in seen and not seen.isdisjoint(neighbours[node]):
                    seen.add(node)
            if len(seen) == len(nodes):
                return [nodes]
    edges = [(i, j) for i, row in neighbours.items() for j in row]
    return [sorted(part) for part in strongly_connected_components((nodes, edges))]


def substituted(row: Row, right: list[Element], known: Vectors, unknown: int) -> list[Element]:
    """Solve one equation for one unknown, when the others in it are known."""
    terms = [(entry, known[j]) for j, entry in row.items() if j != unknown]
    values = []
    for column, value in enumerate(right):
        for entry, vector in terms:
            value -= entry * vector[column]
        values.append(value / row[unknown])
    return values
