"""Matrices, edge dicts and graphs, from Python, SymPy, NumPy, SciPy, pandas or networkx."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import sympy as sp
from sympy import Expr, S

from exactmarkov import limits
from exactmarkov.algebra.printing import mentioned
from exactmarkov.errors import InvalidModelError, Remedy, TooLargeError
from exactmarkov.linear.collector import uncollected
from exactmarkov.model.domain import Premises, read_premises
from exactmarkov.model.finite import Finite
from exactmarkov.model.functions import unknown_state
from exactmarkov.model.margins import refuse_columns, without_margins
from exactmarkov.model.row_sums import in_proportion, mend_floats
from exactmarkov.model.validation import NORMALIZE, Written, has_decimals
from exactmarkov.syntax.reader import Reader, collected, is_collection, is_hashable

#: The attributes of a graph's edge that may hold its entry.
WEIGHTS = ("weight", "probability", "rate")
EDGES_HAVE_NO_COLUMNS = (
    Remedy("columns=True", "--columns"),
    " is for a matrix; each move here already says where it goes from and to",
)
#: By whether the columns were taken as "from".
OTHER_WAY_ROUND = {
    False: Remedy("pass columns=True", "add --columns"),
    True: Remedy("leave out columns=True", "leave out --columns"),
}


class Table(NamedTuple):
    """Labels, and for each of them the raw entries of its row by position."""

    states: list[Hashable]
    rows: list[dict[int, Any]]
    is_turned: bool = False  # whether these were given as the columns


@uncollected()
def from_table(
    data: Any,
    states: Iterable[Hashable] | None,
    columns: bool,
    discrete: bool,
    assume: object,
    normalize: bool = False,
) -> Finite:
    """Read a matrix, a dict of edges or a graph."""
    _check_direction(data, columns)
    table = _table(data, None if states is None else labels(states), discrete, normalize)
    if columns:
        flipped: list[dict[int, Any]] = [{} for _ in table.rows]
        for i, row in enumerate(table.rows):
            for j, value in row.items():
                flipped[j][i] = value
        table = Table(table.states, flipped, is_turned=True)
    return table_model(table, discrete, assume, normalize)


def table_model(
    table: Table,
    discrete: bool,
    assume: object,
    normalize: bool = False,
    coordinates: tuple[sp.Symbol, ...] = (),
) -> Finite:
    """Read the entries. To `normalize` is to divide rows by their sums, or to redo Q's diagonal."""
    weights, premises, decimals = read_entries(table, assume)
    states = table.states
    if normalize and discrete:
        states, weights = without_margins(states, weights)
        refuse_columns(weights, OTHER_WAY_ROUND[table.is_turned])
        weights, premises = in_proportion(states, weights, premises)
    elif decimals:
        mend_floats(weights, table.rows, discrete)
    diagonal = {i: row.pop(i) for i, row in enumerate(weights) if i in row}
    written = Written({} if normalize else diagonal, decimals and not normalize, is_table=True)
    return Finite.validated(states, weights, discrete, premises, coordinates, written)


def in_proportion_to(table: Table, assume: object) -> Finite:
    """Return the chain that moves in proportion to some weights."""
    weights, premises, _ = read_entries(table, assume)
    weights, premises = in_proportion(table.states, weights, premises)
    return Finite.validated(table.states, weights, True, premises)


def read_flag(value: object, name: str) -> bool:
    """Read an option that is true or false."""
    if not is_hashable(value) or value not in (True, False, None):
        raise InvalidModelError(f"{name} is True or False, not {mentioned(value)}")
    return bool(value)


def _check_direction(data: Any, columns: bool) -> None:
    """Refuse data that says for itself which end is "from", if `columns` says otherwise."""
    if _is_frame(data):
        start, end = (data.columns, data.index) if columns else (data.index, data.columns)
        if str(start.name).lower() == "to" or str(end.name).lower() == "from":
            raise InvalidModelError(
                f"the frame's rows are named {data.index.name!r} and its columns "
                f"{data.columns.name!r}; ",
                OTHER_WAY_ROUND[columns],
            )
    elif columns and not hasattr(data, "tocoo"):
        pairs = isinstance(data, Mapping) and not _is_nested(data)
        if pairs or hasattr(data, "is_directed"):
            raise InvalidModelError(*EDGES_HAVE_NO_COLUMNS)


def read_entries(table: Table, assume: object) -> tuple[list[dict[int, Expr]], Premises, bool]:
    """Return the entries as formulas, what is assumed, and whether any entry was a decimal."""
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
                a, b = error.at = table.states[i], table.states[j]
                raise error.after(f"the entry from {mentioned(a)} to {mentioned(b)}: ") from None
    premises = read_premises(reader, assume)
    return weights, premises, has_decimals(raw)


class _Parallel(list[Any]):
    """The entries of several edges with the same ends, which add up."""


def labels(states: Iterable[Hashable]) -> list[Hashable]:
    """List states that are in an order, hashable and distinct."""
    ordered = is_collection(states) or isinstance(states, str | tuple | sp.Tuple)
    if not ordered or isinstance(states, set | frozenset):
        raise InvalidModelError("give the states as a list, in the order of the rows")
    listed = [_plain(state) for state in collected(states)]
    try:
        repeated = [state for state, count in Counter(listed).items() if count > 1]
    except TypeError:
        raise InvalidModelError("a state must be hashable: use a tuple, not a list") from None
    if repeated:
        raise InvalidModelError(f"the state {mentioned(repeated[0])} is named twice")
    return listed


def _plain(state: Any) -> Any:
    return state.item() if type(state).__module__ == "numpy" and state.shape == () else state


def _is_frame(data: object) -> bool:
    return hasattr(data, "columns") and hasattr(data, "index")


def _is_nested(data: Mapping[Any, Any]) -> bool:
    return isinstance(next(iter(data.values()), None), Mapping)


def _table(data: Any, states: list[Hashable] | None, discrete: bool, normalize: bool) -> Table:
    if hasattr(data, "is_directed"):
        return from_graph(data, states, ("weight", "probability" if discrete else "rate"))
    if _is_frame(data):
        return _from_frame(data, states, normalize)
    if hasattr(data, "tocoo") and data.ndim == 2:
        return _from_sparse(data.tocoo(), states)
    if isinstance(data, Mapping):
        return _from_mapping(data, states)
    masked = hasattr(data, "filled")  # its list has None for each hidden entry
    rows = data.tolist() if masked or isinstance(data, sp.MatrixBase) else data
    rows = rows.__array__() if hasattr(rows, "__array__") else rows
    if not is_row(rows) or not all(map(is_row, rows)):
        raise InvalidModelError(
            "give a square matrix as a list of rows, "
            "or the edges as a dict such as {('a', 'b'): 0.2}"
        )
    width = max(map(len, rows), default=0) if normalize else 0
    size = max(len(rows), width)  # the last columns may have no rows
    for i, row in enumerate(rows):
        if len(row) != size:
            is_wide = len(row) > size and len(set(map(len, rows))) == 1
            raise InvalidModelError(
                f"the matrix has {len(rows)} rows, but row {i + 1} has {len(row)} entries; "
                "it must be square",
                *(("; if the last states are absorbing, ", NORMALIZE) if is_wide else ()),
            )
        if normalize and discrete and row[i] is ...:
            raise InvalidModelError("... stands for what is left of 1, so it cannot be normalized")
    return _square(rows, size, size, states)


def is_row(value: Any) -> bool:
    """Say whether a value is a list, a tuple or an array."""
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0


def _is_zero(value: object) -> bool:
    return isinstance(value, int | float) and value == 0 and value is not False


def _square(rows: Any, height: int, width: int, states: list[Hashable] | None) -> Table:
    """Index the rows. A diagonal entry of `...` is left out, and so is the remainder."""
    if height != width:
        raise InvalidModelError(f"the matrix is {height} × {width}; it must be square")
    limits.require(height, limits.STATES, "the number of states")
    if states is not None and len(states) != height:
        raise InvalidModelError(f"there are {len(states)} states for a matrix with {height} rows")
    indexed: list[dict[int, Any]] = [{i: S.Zero} for i in range(height)]
    for i, row in enumerate(rows):
        indexed[i] = {j: x for j, x in enumerate(row) if j == i or not _is_zero(x)}
        if indexed[i][i] is ...:
            del indexed[i][i]
    return Table(list(range(height)) if states is None else states, indexed)


def _from_sparse(sparse: Any, states: list[Hashable] | None) -> Table:
    """Read SciPy's coordinate form, in which the entries of one place add up."""
    table = _square([], sparse.shape[0], sparse.shape[1], states)
    cells: dict[tuple[int, int], _Parallel] = {}
    for i, j, value in zip(sparse.row.tolist(), sparse.col.tolist(), sparse.data, strict=True):
        cells.setdefault((i, j), _Parallel()).append(value)
    for (i, j), values in cells.items():
        table.rows[i][j] = values if len(values) > 1 else values[0]
    return table


def _is_unlabelled(axis: Any, other: Any) -> bool:
    """Say whether an axis of a frame holds the 0, 1, … that pandas gives to one without labels."""
    places = range(len(axis))
    if list(axis) != list(places) or axis.name is not None or len(axis) != len(other):
        return False
    if type(axis).__name__ == "RangeIndex":  # a header that was read from a file is text
        return set(places).isdisjoint(other)
    return set(map(str, places)).isdisjoint(map(str, other))


def _frame_labels(frame: Any, normalize: bool) -> tuple[list[Hashable], list[Hashable]]:
    """Return the state of each row and of each column."""
    index, columns = labels(frame.index), labels(frame.columns)
    if set(columns) == set(index):
        return index, columns
    spelled = {str(state): state for state in index}
    if len(columns) == len(index) == len(spelled) and set(map(str, columns)) == set(spelled):
        return index, [spelled[str(name)] for name in columns]
    if _is_unlabelled(frame.index, frame.columns):
        return columns, columns
    if _is_unlabelled(frame.columns, frame.index):
        return index, index
    shared = set(map(str, columns)) & set(spelled)
    is_partial = len(shared) == min(len(index), len(columns)) and len(spelled) == len(index)
    if is_partial and normalize:
        return index, [spelled.get(str(name), name) for name in columns]
    odd = next((state for state in [*index, *columns] if str(state) not in shared), index[0])
    raise InvalidModelError(
        f"the frame has {mentioned(odd)} as a row or a column, but not as both; "
        "give its index and its columns the same labels",
        *((", or to take what is missing for 0, ", NORMALIZE) if is_partial else ()),
    )


def ordered_or_renamed(own: list[Hashable], states: list[Hashable] | None) -> list[Hashable]:
    """Put a table's `own` labels in the order of `states`, unless those rename them in place."""
    if states is None or set(states) == set(own):
        return states or own
    place = {state: i for i, state in enumerate(own)}
    for i, state in enumerate(states if own != list(range(len(own))) else ()):
        if place.get(state, i) != i:
            raise InvalidModelError(
                f"{mentioned(state)} is another row of the table than its place in states "
                "says; give all of the table's labels, or only new names"
            )
    return own


def _from_frame(frame: Any, states: list[Hashable] | None, normalize: bool) -> Table:
    index, columns = _frame_labels(frame, normalize)
    order = ordered_or_renamed(columns if len(columns) > len(index) else index, states)
    place = {state: i for i, state in enumerate(index)}
    cells = {name: frame.iloc[:, j].to_numpy() for j, name in enumerate(columns)}
    rows = [[cells[b][place[a]] if a in place and b in cells else 0 for b in order] for a in order]
    return _square(rows, len(rows), len(rows), states or order)


def _from_mapping(data: Mapping[Any, Any], states: list[Hashable] | None) -> Table:
    if _is_nested(data):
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
    if states is None and len(rows) < len(index):
        _refuse_lookalikes(index, rows)
    return Table([_plain(state) for state in index], [rows.get(i, {}) for i in range(len(index))])


def _refuse_lookalikes(index: dict[Hashable, int], rows: dict[int, dict[int, Any]]) -> None:
    """Refuse 1 beside "1" if one of them is never left, as when JSON has made text of the keys."""
    for state, i in index.items():
        twin = index.get(str(state)) if isinstance(state, Integral) else None
        if twin is not None and (i not in rows or twin not in rows):
            raise InvalidModelError(
                f"{state} and '{state}' may be one state or two; "
                "write them alike, or list both in states"
            )


def from_triples(edges: Iterable[Any], states: list[Hashable] | None, both_ways: bool) -> Table:
    """Read edges (a, b, entry); those with the same ends add up."""
    grouped: dict[tuple[Hashable, Hashable], _Parallel] = {}
    for a, b, value in edges:
        for edge in dict.fromkeys([(a, b), (b, a)] if both_ways else [(a, b)]):
            grouped.setdefault(edge, _Parallel()).append(value)
    return _from_mapping(grouped, states)


def from_graph(
    graph: Any, states: list[Hashable] | None, keys: Sequence[str], default: int | None = None
) -> Table:
    """Read a networkx graph, each of whose edges has its entry under one of some keys."""
    edges = []
    for a, b, data in graph.edges(data=True):
        found = [key for key in keys if key in data]
        if not found and default is None:
            raise InvalidModelError(
                f"the edge from {mentioned(a)} to {mentioned(b)} has no "
                f"{' or '.join(map(repr, keys))}; for the walk on a plain graph, "
                "use MarkovChain.random_walk"
            )
        if any(data[key] != data[found[0]] for key in found[1:]):
            raise InvalidModelError(
                f"the edge from {mentioned(a)} to {mentioned(b)} has "
                f"{' and '.join(map(repr, found))}, which differ; keep one"
            )
        edges.append((a, b, data[found[0]] if found else default))
    return from_triples(edges, states or list(graph.nodes), both_ways=not graph.is_directed())
