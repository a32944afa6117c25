"""Answers that are matrices, in any form that a model's may have."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, NoReturn, Protocol, runtime_checkable

import sympy as sp
from sympy import S

from exactmarkov.algebra.printing import label
from exactmarkov.errors import InvalidModelError
from exactmarkov.io.tables import written_table
from exactmarkov.io.tables.bracketed import entries_of, rows_of
from exactmarkov.io.tables.cells import Matrix
from exactmarkov.model.description import Description
from exactmarkov.solve.engine import ask
from exactmarkov.solve.questions.hitting import FundamentalMatrix
from exactmarkov.solve.questions.structure import TheMatrix, TransientStates
from exactmarkov.syntax.splitting import cut, split
from exactmarkov.teach.check import notation
from exactmarkov.teach.check.asked import Asked
from exactmarkov.teach.check.comparison import Claim
from exactmarkov.teach.check.scope import Mismatch, Scope
from exactmarkov.teach.check.states import named_state


@runtime_checkable
class _WrittenModel(Protocol):
    """A chain or a process that is given as an answer. One that is infinite refuses `matrix`."""

    states: Sequence[Hashable]
    matrix: sp.ImmutableMatrix


def as_matrix(right: object) -> sp.MatrixBase | None:
    """Return a result that is a matrix, or the matrix of one that is a listed model."""
    if isinstance(right, Description) and isinstance(right.labels, tuple):
        return ask(right, TheMatrix(right.domain))
    return right if isinstance(right, sp.MatrixBase) else None


def _by_pair(answer: Mapping[object, object], states: list[Hashable]) -> dict[object, object]:
    """Read a dict of edges, or a dict of rows."""
    cells: dict[object, object] = {}
    for key, entry in answer.items():
        row = (
            {(key, b): v for b, v in entry.items()} if isinstance(entry, Mapping) else {key: entry}
        )
        for pair, value in row.items():
            ends = [named_state(x, states) for x in pair] if isinstance(pair, tuple) else []
            if len(ends) != 2 or not all(end in states for end in ends):
                raise InvalidModelError(f"{pair!r} in the answer is not a pair of states")
            cells[tuple(ends)] = value
    return cells


def rows_in(answer: Any, width: int) -> list[list[Any]]:
    """Return the rows of nested lists, an array or a text, which should have some width."""
    if isinstance(answer, str):
        text = notation.heads_apart(answer)[1]
        body, template = notation.in_brackets(text) or (text, "{}")
        return [list(map(template.format, entries_of(row, width))) for row in rows_of(body)]
    rows = notation.items(answer.toarray() if hasattr(answer, "toarray") else answer)
    return [
        entries_of(row, width) if isinstance(row, str) else notation.items(row) or [row]
        for row in ([answer] if rows is None else rows)
    ]


def _sum(matrices: list[list[list[object]]]) -> list[list[object]]:
    if len(set(map(len, matrices))) > 1:
        raise InvalidModelError("the matrices in the sum are not all of one size")
    rows = zip(*matrices, strict=True)
    return [
        [" + ".join(f"({x})" for x in entry) for entry in zip(*row, strict=True)] for row in rows
    ]


def _square(text: str, states: list[Hashable]) -> list[list[object]]:
    """Read a square matrix as that of a model is read. Its labels, if any, decide the order."""
    text = notation.heads_apart(text)[1]
    terms = [sign + term for sign, term in cut(text, r"(?<=[)\]])\s*[-+−]")]
    if terms[1:] and all(notation.in_brackets(term.lstrip(" +")) for term in terms):
        return _sum([_square(term.lstrip(" +"), states) for term in terms])
    body, template = notation.in_brackets(text) or (text, "{}")
    if len(states) == 1 and len(split(body, r"[,;\n]")) == 1:
        return rows_in(text, 1)
    if not isinstance(table := written_table(body), Matrix):
        raise InvalidModelError("give the answer as a matrix, and not as a list of edges")
    if table.incomplete:
        raise table.incomplete
    own = {named_state(label(state), states): state for state in table.states}
    is_numbered = list(table.states) in (list(range(len(own))), list(range(1, len(own) + 1)))
    if table.is_labelled and set(own) == set(states):
        order = [own[state] for state in states]
    elif is_numbered or len(own) != len(states):
        order = list(table.states)
    else:
        raise InvalidModelError(f"{min(map(label, own.keys() - set(states)))} is not a state")
    cells = {edge: template.format(cell.text) for edge, cell in table.entries.items()}
    return [[cells.get((a, b), 0) for b in order] for a in order]


def _rows(
    answer: Any, right: sp.MatrixBase, states: list[Hashable], scope: Scope
) -> list[list[object]]:
    """Return the rows of an answer; states that it names decide their order."""
    if hasattr(answer, "columns"):  # a pandas DataFrame
        answer = answer.to_dict("index")
    elif isinstance(answer, _WrittenModel):
        own = list(answer.states)
        order = [own.index(s) for s in states] if set(own) == set(states) else range(len(own))
        answer = answer.matrix.extract(list(order), list(order))
    elif isinstance(answer, str) and right.is_square:
        return _square(answer, states)
    if not isinstance(answer, Mapping):
        return rows_in(answer, right.cols)
    cells = _by_pair(answer, states)
    rows = [[cells.get((a, b), 0) for b in states] for a in states]
    if not any((a, a) in cells for a in states) and any(x != 0 for x in right.diagonal()):
        sums = (Claim(sp.Add(*map(scope.cases, row)), S.One, scope.region) for row in rows)
        if not all(claim.proved for claim in sums):  # in a model, the diagonal would be implied
            raise InvalidModelError("give the entries on the diagonal too")
    return rows


def _wrong_shape(
    answer: object, rows: list[list[object]], right: sp.MatrixBase, scope: Scope
) -> NoReturn:
    """Call a matrix wrong for its shape, but only if it was surely read as it was meant."""
    entries, shape = [x for row in rows for x in row], f"{right.rows} rows of {right.cols} entries"
    notation.require_plain_layout(answer, entries)
    for entry in entries:
        scope.cases(entry)
    is_ragged = isinstance(answer, str) and len(set(map(len, rows))) > 1
    if is_ragged or len(entries) == right.rows * right.cols:
        raise InvalidModelError(f"cannot read the answer as {shape}; write it as 'a, b; c, d'")
    raise Mismatch(f"The answer should have {shape}.")


def matrix_claims(
    answer: object, right: sp.MatrixBase, scope: Scope, asked: Asked
) -> Iterator[Claim]:
    """Yield a claim for each entry."""
    is_transient = isinstance(asked.question, FundamentalMatrix)
    states = list((asked.aside(TransientStates) if is_transient else scope.labels) or ())
    if len(states) != right.cols:
        states = list(range(right.cols))
    rows = _rows(answer, right, states, scope)
    if right.rows == 1 and all(len(row) == 1 for row in rows):
        rows = [[row[0] for row in rows]]
    if len(rows) != right.rows or any(len(row) != right.cols for row in rows):
        _wrong_shape(answer, rows, right, scope)
    for i, row in enumerate(rows):
        for j, value in enumerate(row):
            subject = f"The entry from {label(states[i])} to {label(states[j])}"
            subject = subject if right.rows > 1 else f"The entry for {label(states[j])}"
            yield Claim(scope.cases(value), right[i, j], scope.region, subject)
