"""Gaussian elimination of the unknowns that cause no fill: leaves, and links of a path."""

from typing import NamedTuple

from exactmarkov.linear.system import Rows, Solution, Vectors, substituted
from exactmarkov.progress import tracked

_WORTHWHILE = 0.2  # the share of the unknowns that must go


class Peeled(NamedTuple):
    """The system that is left, and the equations that were taken out, in order."""

    rows: Rows
    rights: Vectors
    taken: Rows
    taken_rights: Vectors

    def completed(self, solution: Solution) -> Solution:
        """Extend a solution of what is left to the unknowns that were taken out."""
        known = dict(solution.scaled)
        for i in tracked(reversed(self.taken), "substituting", len(self.taken)):
            right = [b * solution.scale for b in self.taken_rights[i]]
            known[i] = substituted(self.taken[i], right, known, i)
        return Solution(known, solution.scale)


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
