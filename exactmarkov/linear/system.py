"""Square sparse systems A·X = B whose principal minors are all non-zero."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple, TypeVar

from exactmarkov.algebra.field import Element
from exactmarkov.linear.collector import uncollected

SparseRow = dict[int, Element]  # the non-zero entries by column; the diagonal is always among them
Rows = dict[int, SparseRow]  # unknown i belongs to equation i
Vectors = dict[int, list[Element]]  # for each unknown or equation, one entry for each right side
N = TypeVar("N", bound=int | tuple[int, ...])  # a node of a graph


class ScaledValues(NamedTuple):
    """X = scaled/scale. The scale stays apart, since dividing by it costs a gcd for each entry."""

    scaled: Vectors
    scale: Element

    def row(self, unknown: int) -> list[Element]:
        """Return the values of one unknown."""
        if self.scale == 1:
            return list(self.scaled[unknown])
        return [value / self.scale for value in self.scaled[unknown]]


def reachable(neighbours: Mapping[N, Collection[N]], sources: Iterable[N]) -> set[N]:
    """Return the nodes on paths from the sources; a node without an entry leads nowhere."""
    seen = set(sources)
    waiting = list(seen)
    for node in waiting:
        if not seen.issuperset(onward := neighbours.get(node, ())):
            for other in onward:
                if other not in seen:
                    seen.add(other)
                    waiting.append(other)
    return seen


def transposed(rows: Rows) -> Rows:
    """Return the columns of a sparse matrix."""
    columns: Rows = {i: {} for i in rows}
    for i, row in rows.items():
        for j, entry in row.items():
            columns[j][i] = entry
    return columns


def is_plainly_connected(neighbours: Mapping[N, Collection[N]]) -> bool:
    """Say whether a few quick sweeps show that every node leads to every other."""
    nodes = list(neighbours)
    if not nodes or not all(neighbours.values()):
        return False
    seen = {nodes[0]}
    for sweep in (nodes, nodes[::-1], nodes):
        before = len(seen)
        for node in sweep:
            if node not in seen and not seen.isdisjoint(neighbours[node]):
                seen.add(node)
        if len(seen) == len(nodes):
            return len(reachable(neighbours, nodes[:1])) == len(nodes)
        if len(seen) == before:
            break
    return False


@uncollected()
def components(
    neighbours: Mapping[N, Collection[N]], roots: Iterable[N] | None = None
) -> list[list[N]]:
    """Return the strongly connected components, each after all that it leads to (Gabow).

    With `roots`, only those that can be reached from them.

    Examples
    --------
    >>> components({0: [1], 1: [0, 2], 2: []})
    [[2], [0, 1]]
    """
    if is_plainly_connected(neighbours):
        return [list(neighbours)]
    found: list[list[N]] = []
    pending: list[N] = []  # the nodes that are seen, but in no component yet
    starts: list[int] = []  # the places in `pending` at which a component may begin
    place: dict[N, int] = {}  # in `pending`, and past its end once the node has left it
    path, finished = [(-1, iter(neighbours if roots is None else roots))], len(neighbours)
    while path:
        start, onward = path[-1]
        for node in onward:
            if (at := place.get(node)) is None:
                at = place[node] = len(pending)
                pending.append(node)
                starts.append(at)
                path.append((at, iter(neighbours[node])))
                break
            while at != finished and at < starts[-1]:
                starts.pop()
        else:
            path.pop()
            if starts and starts[-1] == start:
                members = pending[starts.pop() :]
                del pending[start:]
                members.sort()
                found.append(members)
                for node in members:
                    place[node] = finished
    return found


def substituted(
    row: SparseRow, right: list[Element], known: Vectors, unknown: int
) -> list[Element]:
    """Solve one equation for one unknown, when the others in it are known."""
    values = []
    for column, value in enumerate(right):
        for j, entry in row.items():
            if j != unknown:
                value -= entry * known[j][column]
        values.append(value / row[unknown])
    return values
