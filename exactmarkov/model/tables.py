"""Matrices, edge dicts and graphs, from Python, SymPy, NumPy, SciPy, pandas or networkx."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, NamedTuple

import sympy as sp
from sympy import Expr, S

from exactmarkov import limits
from exactmarkov.algebra.printing import mentioned
from exactmarkov.algebra.reader import Reader, collected, is_collection
from exactmarkov.algebra.signs import NONNEGATIVE
from exactmarkov.algebra.textbook import tidy
from exactmarkov.errors import InvalidModelError, TooLargeError
from exactmarkov.linear.collector import uncollected
from exactmarkov.model.description import require
from exactmarkov.model.domain import Premises, read_premises
from exactmarkov.model.finite import Finite
from exactmarkov.model.functions import unknown_state
from exactmarkov.model.validation import Written, has_decimals


class Table(NamedTuple):
    """Labels, and for each of them the raw entries of its row by position."""

    states: list[Hashable]
    rows: list[dict[int, Any]]


@uncollected()
def from_table(
    data: Any, states: Iterable[Hashable] | None, columns: bool, discrete: bool, assume: object
) -> Finite:
    """Read a matrix, a dict of edges or a graph."""
    table = _table(data, None if states is None else _labels(states))
    if columns:
        flipped: list[dict[int, Any]] = [{} for _ in table.rows]
        for i, row in enumerate(table.rows):
            for j, value in row.items():
                flipped[j][i] = value
        table = Table(table.states, flipped)
    weights, premises, decimals = _read(table, assume)
    diagonal = {i: row.pop(i) for i, row in enumerate(weights) if i in row}
    return Finite.validated(
        table.states, weights, discrete, premises, written=Written(diagonal, decimals)
    )


def random_walk(graph: Any, assume: object) -> Finite:
    """Read a graph or a list of undirected edges as the walk in proportion to the weights."""
    if hasattr(graph, "is_directed"):
        table = _from_graph(graph, None, default=1)
    else:
        table = _from_triples(_edges(graph), None, both_ways=True)
    weights, premises, _ = _read(table, assume)
    region = premises.region(w for row in weights for w in row.values())
    for i, row in enumerate(weights):
        for weight in row.values():
            region = require(
                region,
                weight,
                NONNEGATIVE,
                f"an edge at {mentioned(table.states[i])} has a negative weight",
            )
        total = sp.Add(*row.values())
        weights[i] = {j: tidy(w / total, region) for j, w in row.items() if j != i and w != 0}
    return Finite.validated(table.states, weights, True, Premises.inherited(region))


def _edges(given: Any) -> list[tuple[Any, ...]]:
    """Read edges, a dict of their weights, or a dict of neighbours, as (a, b, weight)."""
    if not (is_collection(given) or isinstance(given, tuple)):
        raise InvalidModelError("give a networkx graph, or a list of edges such as [('a', 'b')]")
    if isinstance(given, Mapping) and all(isinstance(v, list | set) for v in given.values()):
        pairs: dict[frozenset[Hashable], tuple[Any, ...]] = {}
        for a, near in given.items():
            for edge in (_checked_edge((a, b)) for b in collected(near)):
                pairs.setdefault(frozenset(edge), edge)  # each end lists the other
        given = pairs.values()
    elif isinstance(given, Mapping):
        given = [(*e, w) if isinstance(e, tuple) else e for e, w in given.items()]
    return [(*_checked_edge(edge), 1)[:3] for edge in collected(given)]


def _checked_edge(edge: Any) -> tuple[Any, ...]:
    if not _is_row(edge) or len(edge) not in (2, 3):
        raise InvalidModelError(f"{mentioned(edge)} is not an edge (a, b) or (a, b, weight)")
    return (*_labels(edge[:1]), *_labels(edge[1:2]), *edge[2:])


def _read(table: Table, assume: object) -> tuple[list[dict[int, Expr]], Premises, bool]:
    if not table.states:
        raise InvalidModelError("a model needs at least one state")
    limits.require(len(table.states), limits.STATES, "the number of states")
    raw = [value for row in table.rows for value in row.values()]
    if all(issubclass(kind, sp.Rational) for kind in set(map(type, raw))):
        return table.rows, read_premises(Reader([], [assume]), assume), False
    raw = [part for value in raw for part in (value if isinstance(value, _Parallel) else [value])]
    reader = Reader([], [*raw, assume])
    weights: list[dict[int, Expr]] = [{} for _ in table.rows]
    for i, row in enumerate(table.rows):
        for j, value in row.items():
            try:
                parallel = isinstance(value, _Parallel)
                weights[i][j] = (
                    sp.Add(*map(reader.formula, value)) if parallel else reader.formula(value)
                )
            except (InvalidModelError, TooLargeError) as error:
                raise type(error)(
                    f"the entry from {mentioned(table.states[i])} to "
                    f"{mentioned(table.states[j])}: {error}"
                ) from None
    premises = read_premises(reader, assume)
    return weights, premises, has_decimals(raw)


class _Parallel(list[Any]):
    """The entries of several edges with the same ends, which add up."""


def _labels(states: Iterable[Hashable]) -> list[Hashable]:
    ordered = is_collection(states) or isinstance(states, str | tuple | sp.Tuple)
    if not ordered or isinstance(states, set | frozenset):
        raise InvalidModelError("give the states as a list, in the order of the rows")
    labels = [_plain(state) for state in collected(states)]
    try:
        repeated = [state for state, count in Counter(labels).items() if count > 1]
    except TypeError:
        raise InvalidModelError("a state must be hashable: use a tuple, not a list") from None
    if repeated:
        raise InvalidModelError(f"the state {mentioned(repeated[0])} is named twice")
    return labels


def _plain(state: Any) -> Any:
    return state.item() if type(state).__module__ == "numpy" and state.shape == () else state


def _table(data: Any, states: list[Hashable] | None) -> Table:
    if hasattr(data, "is_directed"):
        return _from_graph(data, states, default=None)
    if hasattr(data, "columns") and hasattr(data, "index"):
        return _from_frame(data, states)
    if hasattr(data, "tocoo"):
        sparse = data.tocsr().tocoo()
        table = _square([], sparse.shape[0], sparse.shape[1], states)
        for i, j, value in zip(sparse.row.tolist(), sparse.col.tolist(), sparse.data, strict=True):
            table.rows[i][j] = value
        return table
    if isinstance(data, Mapping):
        return _from_mapping(data, states)
    rows = data.tolist() if isinstance(data, sp.MatrixBase) else data
    rows = rows.__array__() if hasattr(rows, "__array__") else rows
    if not _is_row(rows) or not all(map(_is_row, rows)):
        raise InvalidModelError(
            "give a square matrix as a list of rows, "
            "or the edges as a dict such as {('a', 'b'): 0.2}"
        )
    for i, row in enumerate(rows):
        if len(row) != len(rows):
            raise InvalidModelError(
                f"the matrix has {len(rows)} rows, but row {i + 1} has {len(row)} entries; "
                "it must be square"
            )
    return _square(rows, len(rows), len(rows), states)


def _is_row(value: Any) -> bool:
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0


def _square(rows: Any, height: int, width: int, states: list[Hashable] | None) -> Table:
    """Index the rows. A diagonal entry of None or `...` is left out, and so is the remainder."""
    if height != width:
        raise InvalidModelError(f"the matrix is {height} × {width}; it must be square")
    limits.require(height, limits.STATES, "the number of states")
    if states is not None and len(states) != height:
        raise InvalidModelError(f"there are {len(states)} states for a matrix with {height} rows")
    indexed: list[dict[int, Any]] = [{i: S.Zero} for i in range(height)]
    for i, row in enumerate(rows):
        indexed[i] = {
            j: x for j, x in enumerate(row) if j == i or not (isinstance(x, int | float) and x == 0)
        }
        if indexed[i][i] is None or indexed[i][i] is ...:
            del indexed[i][i]
    return Table(list(range(height)) if states is None else states, indexed)


def _from_frame(frame: Any, states: list[Hashable] | None) -> Table:
    index, columns = _labels(frame.index), _labels(frame.columns)
    if index == list(range(len(index))) and set(columns) != set(index):
        index = columns  # only the columns have labels
    elif columns == list(range(len(index))) and set(map(str, columns)) != set(map(str, index)):
        columns = index
    elif set(columns) != set(index):
        if len(columns) == len(index) and set(map(str, columns)) == set(map(str, index)):
            columns = [
                next(state for state in index if str(state) == str(name)) for name in columns
            ]
        else:
            odd = next(
                state for state in [*index, *columns] if (state in index) != (state in columns)
            )
            raise InvalidModelError(
                f"the frame has {mentioned(odd)} as a row or a column, but not as both"
            )
    order = states if states is not None and set(states) == set(index) else index
    cells = {name: frame.iloc[:, j].to_numpy() for j, name in enumerate(columns)}
    place = {state: i for i, state in enumerate(index)}
    if len(frame.index) != len(columns):
        raise InvalidModelError(
            f"the matrix is {len(frame.index)} × {len(columns)}; it must be square"
        )
    rows = [[cells[b][place[a]] for b in order] for a in order]
    return _square(rows, len(rows), len(rows), states or order)


def _from_mapping(data: Mapping[Any, Any], states: list[Hashable] | None) -> Table:
    if isinstance(next(iter(data.values()), None), Mapping):
        index = {state: i for i, state in enumerate(states or ())}
        rows: dict[int, dict[int, Any]] = {}
        for a, row in data.items():
            if not isinstance(row, Mapping):
                raise InvalidModelError(
                    f"the row of state {mentioned(a)} should be a dict, such as {{'b': 0.2}}"
                )
            i = index.setdefault(a, len(index))
            rows[i] = {index.setdefault(b, len(index)): value for b, value in row.items()}
        return _indexed(index, rows, states)
    if odd := [key for key in data if type(key) is not tuple or len(key) != 2]:
        rules = "; for rules, use from_rules" if isinstance(odd[0], str) and ">" in odd[0] else ""
        raise InvalidModelError(f"{mentioned(odd[0])} is not an edge (from, to){rules}")
    index = {state: i for i, state in enumerate(states or ())}
    rows = {}
    for (a, b), value in data.items():
        i = index.setdefault(a, len(index))
        if i not in rows:
            rows[i] = {}
        rows[i][index.setdefault(b, len(index))] = value
    return _indexed(index, rows, states)


def _indexed(
    index: dict[Hashable, int], rows: dict[int, dict[int, Any]], states: list[Hashable] | None
) -> Table:
    if states is not None and len(index) > len(states):
        raise unknown_state(list(index)[len(states)], states)
    return Table([_plain(state) for state in index], [rows.get(i, {}) for i in range(len(index))])


def _from_triples(edges: Iterable[Any], states: list[Hashable] | None, both_ways: bool) -> Table:
    grouped: dict[tuple[Hashable, Hashable], _Parallel] = {}
    for a, b, value in edges:
        for edge in dict.fromkeys([(a, b), (b, a)] if both_ways else [(a, b)]):
            grouped.setdefault(edge, _Parallel()).append(value)
    return _from_mapping(grouped, states)


def _from_graph(graph: Any, states: list[Hashable] | None, default: int | None) -> Table:
    edges = []
    for a, b, data in graph.edges(data=True):
        value = next(
            (data[key] for key in ("weight", "probability", "rate") if key in data), default
        )
        if value is None:
            raise InvalidModelError(
                f"the edge from {mentioned(a)} to {mentioned(b)} has no 'weight'; "
                "for the walk on a plain graph, "
                "use MarkovChain.random_walk"
            )
        edges.append((a, b, value))
    return _from_triples(edges, states or list(graph.nodes), both_ways=not graph.is_directed())
