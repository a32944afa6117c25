"""The weight with which paths through a product reach each of its ends.

On a layer the weights form a matrix M, like P or Q. A stage applies Mⁿ or e^{Mt}, and the time
after the last stage is a first-step problem.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache
from typing import TypeAlias

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.field import Element, Field
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import NONNEGATIVE, NONPOSITIVE, POSITIVE
from exactmarkov.algebra.spelling.piecewise import simplified
from exactmarkov.algebra.spelling.textbook import Writer
from exactmarkov.errors import NoClosedFormError
from exactmarkov.linear.collector import uncollected
from exactmarkov.linear.solve import solve
from exactmarkov.linear.spectrum import Pencil, power_times
from exactmarkov.linear.system import Rows, Vectors, components, reachable, transposed
from exactmarkov.model.description import Description
from exactmarkov.model.paths.variables import Endless, variable
from exactmarkov.solve.paths.product import Edge, Layer, Node
from exactmarkov.solve.paths.stages import is_counted
from exactmarkov.solve.questions.paths import Late
from exactmarkov.transforms.inversion import FREQUENCY, inverse
from exactmarkov.transforms.persistence import persistent

Vector: TypeAlias = dict[int, Element]
_DIVERGENT: Node = variable(Endless("a transform past its radius")), None


class Weighing:
    """The layers of a product over one field. With `sizes`, each coefficient counts by its size."""

    def __init__(
        self, model: Description, layers: Sequence[Layer], region: Region, sizes: bool = False
    ) -> None:
        self.model, self.layers, self.region, self.sizes = model, layers, region, sizes
        rows = [
            row
            for layer in layers
            for part in (layer.entries, layer.edges)
            for row in part.values()
        ]
        self.factors = {edge.factor for row in rows for edge in row}
        weights = {edge.weight for row in rows for edge in row}
        weights.update(*(layer.leaving.values() for layer in layers))
        reduced = {x: region.reduce(x) for x in (*weights, *self.factors)}
        self.field = Field(reduced.values(), region)
        self.write = Writer(self.field, region)
        self.zero, self.one = self.field(S.Zero), self.field(S.One)
        self._element = cache(lambda expr: self.field(reduced.get(expr, expr)))
        self.live = self._live()

    @property
    def is_positive(self) -> bool:
        """Whether no coefficient is negative, but for the discounts of a process."""
        return all(
            self.region.plain_signs(edge.factor) <= NONNEGATIVE or (edge.is_stay and edge.end == i)
            for layer in self.layers
            for part in (layer.entries, layer.edges)
            for i, row in part.items()
            for edge in row
        )

    def _live(self) -> list[set[int]]:
        """Return by layer the nodes from which an end can be reached; the others are worth 0."""
        found: list[set[int]] = []
        goals = set(self.layers[-1].ends)
        for layer in reversed(self.layers):
            before: dict[int, list[int]] = {}
            for i, row in layer.edges.items():
                for edge in row:
                    before.setdefault(edge.end, []).append(i)
            found.insert(0, live := reachable(before, goals))
            goals = {i for i, row in layer.entries.items() if any(e.end in live for e in row)}
        return found

    def _row(
        self, edges: Iterable[Edge], live: set[int], own: int = -1, sizes: bool = False
    ) -> Vector:
        row: Vector = {}
        for end, weight, factor, is_stay in edges:
            if end in live:
                entry = self._element(weight)
                if factor is not S.One:
                    entry = entry * self._element(factor)
                    if (sizes or self.sizes) and not (is_stay and end == own):
                        entry = entry if self.region.holds(factor, NONNEGATIVE) else -entry
                row[end] = row[end] + entry if end in row else entry
        return row

    def _generator(self, number: int, inside: set[int], sizes: bool = False) -> Rows:
        """Return M − I or M on some nodes of a layer. An end stays as it is."""
        layer, rows = self.layers[number], {}
        for i in sorted(inside):
            rows[i] = row = self._row(layer.edges.get(i, ()), inside, i, sizes)
            row[i] = row.get(i, self.zero) - self._element(layer.leaving.get(i, S.Zero))
        return rows

    def _matrix(self, number: int) -> Rows:
        rows = self._generator(number, self.live[number])
        return {i: row | {i: row[i] + int(self.model.discrete)} for i, row in rows.items()}

    def _entered(self, number: int, before: Vector) -> Vector:
        """Carry weights from the end of a layer into the next."""
        found: Vector = {}
        for i, weight in before.items():
            for j, x in self._row(self.layers[number].entries[i], self.live[number]).items():
                found[j] = found.get(j, self.zero) + weight * x
        return {j: weight for j, weight in found.items() if weight}

    def _before(self, number: int, values: Vectors, width: int) -> Vectors:
        """Carry values from the beginning of a layer back to the end of the one before."""
        found = {}
        for i in self.live[number - 1]:
            row = self._row(self.layers[number].entries[i], self.live[number]).items()
            found[i] = [sum((x * values[j][c] for j, x in row), self.zero) for c in range(width)]
        return found

    # Whether the sums converge.

    def _growing(self, number: int) -> list[list[int]]:
        """Return the cycles of a layer on which a coefficient may do more than discount."""
        layer, live = self.layers[number], self.live[number]

        @cache
        def is_mild(factor: Expr, is_stay: bool) -> bool:
            if is_stay:
                return self.region.always(factor, NONPOSITIVE)
            return all(self.region.always(x, NONNEGATIVE) for x in (factor, 1 - factor))

        odd = [
            (i, e)
            for i in live
            for e in layer.edges.get(i, ())
            if e.factor is not S.One or e.is_stay
        ]
        if not odd:
            return []
        blocks = components(
            {i: [e.end for e in layer.edges.get(i, ()) if e.end in live] for i in live}
        )
        home = {i: n for n, block in enumerate(blocks) for i in block}
        growing = {
            home[i]
            for i, edge in odd
            if home.get(edge.end) == home[i]
            and ((edge.is_stay and edge.end != i) or not is_mild(edge.factor, edge.is_stay))
        }
        return [blocks[n] for n in sorted(growing)]

    def _converges(self, block: list[int]) -> bool:
        """Test whether −M, with the sizes of its entries, is an M-matrix: M·x = −1 for an x > 0."""
        rows = self._generator(len(self.layers) - 1, set(block), sizes=True)
        try:
            solution = solve(rows, {i: [-self.one] for i in block})
            values = [self.field.expr(solution.row(i)[0]) for i in block]
        except ZeroDivisionError:
            return False
        return all(self.region.holds(value, POSITIVE) for value in values)

    def _last(self, wanted: Iterable[int]) -> tuple[list[Node], Vectors]:
        """Return the ends, and the weight of each from some nodes of the last layer."""
        number, layer = len(self.layers) - 1, self.layers[-1]
        divergent = {
            i for block in self._growing(number) if not self._converges(block) for i in block
        }
        if divergent and not self.is_positive:
            raise NoClosedFormError("this mean is not absolutely convergent")
        ends = [layer.nodes[i] for i in layer.ends] + [_DIVERGENT] * bool(divergent)
        column = {i: c for c, i in enumerate(layer.ends)} | dict.fromkeys(divergent, len(ends) - 1)
        inside, rights, known = self.live[number] - column.keys(), {}, set(column)
        for i in inside:
            rights[i] = [self.zero] * len(ends)
            for j, entry in self._row(layer.edges[i], known).items():
                rights[i][column[j]] -= entry
        wanted = set(wanted)
        solution = solve(self._generator(number, inside), rights, sorted(wanted & inside))
        values = {i: solution.row(i) for i in wanted & inside}
        for i in wanted - inside:
            values[i] = [self.one * int(c == column[i]) for c in range(len(ends))]
        return ends, values

    # The stages.

    def _stepped(self, number: int, weights: Vector) -> Vector:
        """Take some steps forwards."""
        vectors = {i: [weights.get(i, self.zero)] for i in self.live[number]}
        moved = power_times(
            transposed(self._matrix(number)), vectors, int(self.layers[number].length)
        )
        return {i: x for i, (x,) in moved.items() if x}

    def _in_time(
        self, number: int, weights: Vector, values: Vectors, late: Late | None
    ) -> list[Expr]:
        """Return weights·Mⁿ·values or weights·e^{Mt}·values, from its transform."""
        length, discrete, matrix = (
            self.layers[number].length,
            self.model.discrete,
            self._matrix(number),
        )
        inside = reachable(matrix, weights)
        pencil = Pencil({i: matrix[i] for i in sorted(inside)}, self.field, FREQUENCY)
        transforms = pencil.between(weights, {i: values[i] for i in inside})
        if late is None or not length.has(late.time):
            return [inverse(pencil.expr(x), length, discrete, self.region) for x in transforms]
        if self._growing(number):
            raise NoClosedFormError("this mean need not settle")
        return [
            persistent(pencil.expr(x), length, late.period, discrete, self.region)
            for x in transforms
        ]

    def carried(self, count: int, late: Late | None = None) -> list[tuple[Expr, Vector]]:
        """Return the weights with which the layer after some stages is entered.

        They are a combination of vectors, whose multipliers are formulas in the times.
        """
        found = [(S.One, self._entered(0, {0: self.one}))]
        for number in range(count):
            found = [(x, weights) for x, weights in found if weights]
            if is_counted(self.model, self.layers[number].length):
                found = [(x, self._entered(number + 1, self._stepped(number, w))) for x, w in found]
                continue
            onward = {
                i: row
                for i in sorted(self.live[number])
                if (row := self._entered(number + 1, {i: self.one}))
            }
            units = {i: [self.one * int(i == j) for j in onward] for i in self.live[number]}
            parts = [[x * y for y in self._in_time(number, w, units, late)] for x, w in found]
            found = [
                (sp.Add(*column), row) for *column, row in zip(*parts, onward.values(), strict=True)
            ]
        return [(x, weights) for x, weights in found if weights and x != 0]

    @uncollected()
    def weights(self, late: Late | None = None) -> dict[Node, Expr]:
        """Go forwards to the last stage that needs a transform, and backwards to it."""
        last = len(self.layers) - 1
        timed = [n for n in range(last) if not is_counted(self.model, self.layers[n].length)]
        middle = timed[-1] if timed else last
        if not (carried := self.carried(middle, late)):
            return {}
        if not timed:
            ((_, weights),) = carried
            ends, values = self._last(weights)
            return {
                end: self.write(sum(x * values[i][column] for i, x in weights.items()))
                for column, end in enumerate(ends)
            }
        entries = self.layers[last].entries
        ends, values = self._last(
            {e.end for i in self.live[last - 1] for e in entries[i]} & self.live[last]
        )
        for number in range(last - 1, middle, -1):
            values = self._before(number + 1, values, len(ends))
            values = power_times(self._matrix(number), values, int(self.layers[number].length))
        values = self._before(middle + 1, values, len(ends))
        parts = [[x * y for y in self._in_time(middle, w, values, late)] for x, w in carried]
        totals = [sp.Add(*column) for column in zip(*parts, strict=True)]
        if len(timed) > 1:
            totals = [simplified(total, self.region) for total in totals]
        return dict(zip(ends, totals, strict=True))
