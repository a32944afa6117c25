"""Symmetry: unknowns whose equations look alike have one value."""

from collections.abc import Hashable
from typing import NamedTuple

from flint import fmpq

from exactmarkov.algebra.field import Element
from exactmarkov.linear.system import Rows, Vectors

_WORTHWHILE = 0.75  # give up once more than this share of the unknowns differ
_ROUNDS = 200  # or after so many refinements


class Quotient(NamedTuple):
    """A smaller system, and for each old unknown the one that stands for it."""

    rows: Rows
    rights: Vectors
    home: dict[int, int]


def _key(entry: Element) -> Hashable:
    return (int(entry.p), int(entry.q)) if isinstance(entry, fmpq) else entry


def lumped(rows: Rows, rights: Vectors) -> Quotient | None:
    """Refine a partition until the unknowns of each part have the same entries into each part."""
    home = _grouped({i: tuple(map(_key, [row[i], *rights[i]])) for i, row in rows.items()})
    if len(set(home.values())) > _WORTHWHILE * len(rows):
        return None
    codes: dict[Hashable, int] = {}
    coded: dict[int, list[tuple[int, int]]] = {}
    seen: set[Hashable] = set()
    for count, (i, row) in enumerate(rows.items(), 1):
        coded[i] = [(j, codes.setdefault(_key(entry), len(codes))) for j, entry in row.items()]
        seen.add(tuple(sorted(code for _, code in coded[i])))
        if len(row) > 20 and count == len(seen) == 30:  # long rows, no two alike: stop reading
            return None
    for _ in range(_ROUNDS):
        entries = {i: sorted([(home[j], code) for j, code in row]) for i, row in coded.items()}
        finer = _grouped({i: (home[i], *row) for i, row in entries.items()})
        if len(set(finer.values())) > _WORTHWHILE * len(rows):
            return None
        if finer == home:
            return _quotient(rows, rights, home)
        home = finer
    return None


def _grouped(signatures: dict[int, Hashable]) -> dict[int, int]:
    firsts: dict[Hashable, int] = {}
    return {i: firsts.setdefault(signature, i) for i, signature in signatures.items()}


def _quotient(rows: Rows, rights: Vectors, home: dict[int, int]) -> Quotient:
    smaller: Rows = {}
    for i in dict.fromkeys(home.values()):
        sums: dict[int, Element] = {}
        for j, entry in rows[i].items():
            sums[home[j]] = sums[home[j]] + entry if home[j] in sums else entry
        smaller[i] = {j: entry for j, entry in sums.items() if entry}
    return Quotient(smaller, {i: rights[i] for i in smaller}, home)
