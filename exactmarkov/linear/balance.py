"""Detailed balance, x_i·a_ij = x_j·a_ji, which gives the kernel of a tree by products alone."""

from collections.abc import Iterator

from exactmarkov.algebra.field import Element
from exactmarkov.linear.system import Rows
from exactmarkov.progress import tracked


class SpanningTree:
    """The edges with entries both ways that a search from the root finds first."""

    def __init__(self, rows: Rows, root: int) -> None:
        self._rows, self._root, self._one = rows, root, rows[root][root] * 0 + 1
        self._parents, order = {root: root}, [root]
        self._ratios: dict[int, Element] = {}  # x_j over the x of its parent
        for i in order:
            if len(order) == len(rows):
                break
            for j, entry in rows[i].items():
                if j not in self._parents and i in rows[j]:
                    self._parents[j], self._ratios[j] = i, entry / rows[j][i]
                    order.append(j)

    def masses(self, first: Element) -> dict[int, Element]:
        """Return the x that balances the tree's edges and has a given value at the root."""
        mass = {self._root: first}
        for j, ratio in tracked(self._ratios.items(), "multiplying ratios"):
            mass[j] = mass[self._parents[j]] * ratio
        return mass

    def shares(self) -> dict[int, Element]:
        """Return the x that sums to 1. Horner's rule from the leaves needs no long gcd."""
        below = dict.fromkeys(self._parents, self._one)
        for j in tracked(list(reversed(self._ratios)), "summing ratios"):
            below[self._parents[j]] += below.pop(j) * self._ratios[j]
        return self.masses(1 / below[self._root])

    def imbalances(self) -> Iterator[Element]:
        """Yield x_i·a_ij/(x_j·a_ji) - 1 for the other edges, all of which must go both ways."""
        rows, parents, mass = self._rows, self._parents, None
        for i in parents:
            for j, entry in rows[i].items():
                if i < j and parents[j] != i and parents[i] != j:
                    mass = mass or self.masses(self._one)
                    yield mass[i] * entry / (mass[j] * rows[j][i]) - 1


def goes_both_ways(rows: Rows) -> bool:
    """Say whether the pattern of the entries is symmetric."""
    return all(i in rows[j] for i, row in rows.items() for j in row)
