"""Gaussian elimination of the unknowns that cause no fill: leaves, and links of a path."""

from collections import Counter
from collections.abc import Collection
from itertools import chain
from typing import NamedTuple

from exactmarkov.linear.system import Rows, ScaledValues, Vectors, reachable, substituted
from exactmarkov.progress import tracked

_WORTHWHILE = 0.2  # for speed: the share of the unknowns that must go


class Peeled(NamedTuple):
    """The system that is left, and the equations that were taken out, in order."""

    rows: Rows
    rights: Vectors
    taken: Rows
    taken_rights: Vectors

    def completed(self, solution: ScaledValues, wanted: Collection[int]) -> ScaledValues:
        """Extend a solution of what is left to the wanted unknowns that were taken out."""
        known, scale = dict(solution.scaled), solution.scale
        needed = reachable(self.taken, wanted) if len(wanted) < len(self.taken) else self.taken
        for i in tracked([i for i in reversed(self.taken) if i in needed], "substituting"):
            right = self.taken_rights[i]
            right = right if scale == 1 else [b * scale for b in right]
            known[i] = substituted(self.taken[i], right, known, i)
        return ScaledValues(known, scale)


def pruned(rows: Rows, rights: Vectors) -> Peeled | None:
    """Eliminate the leaves whose rows sum to zero; None if there are few.

    Such a leaf leads only back to its neighbour, so the entries stay as short as they were.
    """
    users = Counter(chain.from_iterable(rows.values()))
    leaves = [i for i, row in rows.items() if len(row) == 2 == users[i]]
    left, sums, taken, taken_rights = dict(rows), dict(rights), {}, {}
    for i in tracked(leaves, "pruning leaves"):
        if len(row := left[i]) != 2:
            continue
        (j, a), (k, b) = row.items()
        j, pivot = (k, a) if j == i else (j, b)
        if i not in rows[j] or a + b:
            continue
        if (parent := left[j]) is rows[j]:
            parent = left[j] = dict(parent)
        taken[i], taken_rights[i] = left.pop(i), sums.pop(i)
        entry = parent.pop(i)
        parent[j] += entry
        factor = entry / pivot
        sums[j] = [x - factor * y for x, y in zip(sums[j], taken_rights[i], strict=True)]
        users[j] -= 1
        if len(parent) == 2 == users[j]:
            leaves.append(j)
    worthwhile = len(taken) >= _WORTHWHILE * len(rows)
    return Peeled(left, sums, taken, taken_rights) if worthwhile else None


def peeled(rows: Rows, rights: Vectors) -> Peeled | None:
    """Eliminate while the number of entries does not grow; None if that achieves little."""
    order = _order(rows)
    if len(order) < _WORTHWHILE * len(rows):
        return None
    result = Peeled({i: dict(row) for i, row in rows.items()}, dict(rights), {}, {})
    for i, users in tracked(order, "eliminating"):
        row = result.taken[i] = result.rows.pop(i)
        right = result.taken_rights[i] = result.rights.pop(i)
        for user in users:
            target = result.rows[user]
            factor = target.pop(i) / row[i]
            for j, entry in row.items():
                if j != i:
                    target[j] = target[j] - factor * entry if j in target else -factor * entry
            result.rights[user] = [
                a - factor * b for a, b in zip(result.rights[user], right, strict=True)
            ]
    return result


def _order(rows: Rows) -> list[tuple[int, set[int]]]:
    """Eliminate on the pattern alone, and list each pivot with the equations that hold it."""
    outs = {i: set(row) - {i} for i, row in rows.items()}
    ins: dict[int, set[int]] = {i: set() for i in rows}
    for i, targets in outs.items():
        for j in targets:
            ins[j].add(i)
    order = []
    for slack in (1, 0):  # leaves first, which keeps the numbers of a tree short
        waiting = list(outs)
        while waiting:
            i = waiting.pop()
            if i not in outs or len(ins[i]) * len(outs[i]) + slack > len(ins[i]) + len(outs[i]):
                continue
            users, targets = ins.pop(i), outs.pop(i)
            order.append((i, users))
            for user in users:
                outs[user].discard(i)
                outs[user].update(targets - {user})
            for j in targets:
                ins[j].discard(i)
                ins[j].update(users - {j})
            waiting += sorted(users | targets)
    return order
