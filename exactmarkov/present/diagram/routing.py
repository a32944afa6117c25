"""Arrows and labels for nodes that have their places.

The page is cut into small cells, and each arrow or label takes the candidate that covers the
fewest cells in use. The curves are those that TikZ draws for `bend left` and `loop`, so that
what is clear here is clear there.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from exactmarkov.present.diagram.figure import (
    Arrow,
    Box,
    Caption,
    Curve,
    Edge,
    Figure,
    Text,
    Vertex,
    heading,
)

LOOP_REACH = 0.9  # from a node's border to the control points of its loop
LOOP_SPREAD = 20  # degrees from the middle of a loop to each of its ends
_CONTROL = 0.3915  # TikZ's distance to a control point, as a share of the chord
_CELL = 0.1  # speed: the grid on which clashes are sought, in centimetres
# Display, the best first: bends and directions in degrees, and positions along an arrow.
_PAIR_BENDS = (20, 12, 30, 40, 55, 70, 0, -20, -35, -50)
_LONG_PAIR_BENDS = (12, 20, *_PAIR_BENDS[2:])
_LONG = 2.2  # a pair of arrows that is longer than this bends less
_LONE_BENDS = (0, 20, -20, 30, -30, 40, -40, 55, -55, 70, -70)
_POSITIONS = (0.5, 0.4, 0.6, 0.3, 0.7, 0.22, 0.78, 0.15)
_DIRECTIONS = (90, 270, 180, 0, 135, 45, 225, 315)

Cells = set[tuple[int, int]]


class Routed(NamedTuple):
    """A figure, how many of its parts clash, and about how often its arrows cross or swerve."""

    figure: Figure
    clashes: int
    tangle: float


def _cells(points: Iterable[complex]) -> Cells:
    return {(round(p.real / _CELL), round(p.imag / _CELL)) for p in points}


def _area(box: Box, margin: float = 0) -> Cells:
    low, high = box.corners
    xs, ys = (
        range(round((a - margin) / _CELL), round((b + margin) / _CELL) + 1)
        for a, b in ((low.real, high.real), (low.imag, high.imag))
    )
    return set(product(xs, ys))


def _body(node: Vertex, margin: float) -> Cells:
    cells = _area(Box(node.centre, node.size), margin)
    if node.shape == "box":
        return cells
    radius = node.size.real / 2 + margin
    return {(x, y) for x, y in cells if abs(complex(x, y) * _CELL - node.centre) <= radius}


def _trace(curve: Curve) -> Cells:
    points = Curve(*(point / _CELL for point in curve)).points(0.8)
    return {(round(p.real), round(p.imag)) for p in points}


def _thick(cells: Cells) -> Cells:
    return {c for x, y in cells for c in ((x, y), (x + 1, y), (x, y + 1), (x - 1, y), (x, y - 1))}


def _bent(source: Vertex, target: Vertex, bend: int) -> Curve:
    chord = (target.centre - source.centre) / abs(target.centre - source.centre)
    out, back = chord * heading(bend), -chord * heading(-bend)
    start, end = source.border(out), target.border(back)
    if not bend:
        return Curve(start, (2 * start + end) / 3, (start + 2 * end) / 3, end)
    reach = _CONTROL * abs(end - start)
    return Curve(start, start + reach * out, end + reach * back, end)


def _loop(node: Vertex, angle: int) -> Curve:
    out, back = heading(angle + LOOP_SPREAD), heading(angle - LOOP_SPREAD)
    start, end = node.border(out), node.border(back)
    return Curve(start, start + LOOP_REACH * out, end + LOOP_REACH * back, end)


def _beside(text: Text, point: complex, normal: complex) -> Caption:
    """Put a text on one side of a line, by a corner unless the line is level or upright."""
    x, y = normal.real / abs(normal), normal.imag / abs(normal)
    level, upright = abs(x) * text.size.real < 0.12, abs(y) * text.size.imag < 0.12
    side = complex(0 if level else math.copysign(1, x), 0 if upright else math.copysign(1, y))
    return Caption(text, point, side or complex(0, math.copysign(1, y)))


class _Page:
    """The cells that nodes, arrows and labels have taken."""

    def __init__(self, nodes: Sequence[Vertex], edges: Sequence[Edge]) -> None:
        self.nodes = nodes
        self.reversed = {(edge.target, edge.source) for edge in edges}
        self.in_line = len({node.centre.imag for node in nodes}) == 1
        self.halos = [_body(node, 0.15) for node in nodes]
        self.near_nodes: Cells = set().union(*self.halos)
        self.bodies: Cells = set().union(*(_body(node, 0) for node in nodes))
        self.lines: Counter[tuple[int, int]] = Counter()
        self.labels: Counter[tuple[int, int]] = Counter()
        self.middle = sum(node.centre for node in nodes) / len(nodes)

    def write(self, label: Caption) -> None:
        """Take the cells of a label."""
        self.labels.update(_area(label.box))

    def erase(self, label: Caption) -> None:
        """Free the cells of a label."""
        for cell in _area(label.box):
            self.labels[cell] -= 1
            if not self.labels[cell]:
                del self.labels[cell]

    def obstruction(self, edge: Edge, cells: Cells) -> int:
        """Count the cells of a curve that are on or near nodes other than its ends."""
        return len((cells & self.near_nodes) - self.halos[edge.source] - self.halos[edge.target])

    def crowding(self, label: Caption, own: Cells) -> int:
        """Count the cells of a label that are in use, other than by its own arrow."""
        cells = _area(label.box, -0.03)
        lines = sum(self.lines[cell] > (cell in own) for cell in self.lines.keys() & cells)
        return lines + len(cells & self.bodies) + len(self.labels.keys() & cells)

    def bend(self, edge: Edge) -> tuple[int, Curve]:
        """Choose the gentlest curve that misses the other nodes and crosses few arrows."""
        best: tuple[float, int, Curve] | None = None
        long = abs(self.nodes[edge.source].centre - self.nodes[edge.target].centre) > _LONG
        paired = _LONG_PAIR_BENDS if long and not self.in_line else _PAIR_BENDS
        for rank, angle in enumerate(paired if edge[:2] in self.reversed else _LONE_BENDS):
            if best and best[0] <= 2 * rank:
                break
            curve = _bent(self.nodes[edge.source], self.nodes[edge.target], angle)
            cells = _trace(curve)
            ends = _cells((curve.start, curve.end))
            cost = 2 * rank + 40 * self.obstruction(edge, cells) + len(self.lines.keys() & cells)
            cost += 8 * len(self.lines.keys() & ends)
            if best is None or cost < best[0]:
                best = cost, angle, curve
        assert best is not None
        return best[1:]

    def directions(self, node: Vertex) -> list[int]:
        """Return the ways to point from a node, the best first."""
        away = 0j if self.in_line and len(self.nodes) > 2 else node.centre - self.middle
        return sorted(
            _DIRECTIONS, key=lambda a: -round((away / heading(a)).real * (0.7 if a % 90 else 1), 1)
        )

    def loop(self, edge: Edge) -> Arrow:
        """Choose a free side for a self-loop."""
        node = self.nodes[edge.source]

        def candidate(angle: int) -> Arrow:
            curve = _loop(node, angle)
            return Arrow(edge, angle, curve, 0.5, _beside(edge.text, curve.at(0.5), heading(angle)))

        def cost(arrow: Arrow) -> int:
            cells = _trace(arrow.curve)
            taken = len(self.lines.keys() & cells) + len(self.labels.keys() & cells)
            return taken + self.obstruction(edge, cells) + self.crowding(arrow.label, set())

        return min(map(candidate, self.directions(node)), key=cost)

    def note(self, node: Vertex, text: Text) -> Caption:
        """Put a note above a node, or on another side if that is taken."""
        ways = map(heading, _DIRECTIONS)
        clear = 0.3 if self.in_line else 0.08  # in a line, above the labels of the arrows
        labels = (_beside(text, node.border(way) + clear * way, way) for way in ways)
        return min(labels, key=lambda label: self.crowding(label, set()))

    def labelled(self, edge: Edge, angle: int, curve: Curve, own: Cells) -> Arrow:
        """Put an edge's label as near its middle as is free, on the outside of its bend."""
        best: tuple[int, Arrow] | None = None
        for position, label in self._places(edge, angle, curve):
            cost = self.crowding(label, own)
            if best is None or cost < best[0]:
                best = cost, Arrow(edge, angle, curve, position, label)
            if not cost:
                break
        assert best is not None
        return best[1]

    def _places(self, edge: Edge, angle: int, curve: Curve) -> Iterator[tuple[float, Caption]]:
        left = 1j * (curve.end - curve.start)
        outside = ((curve.at(0.5) - self.middle + 0.01j) / left).real
        first = math.copysign(1, angle or outside)
        sides = [[first], [-first]] if angle else [[first, -first]]
        if edge[:2] in self.reversed:  # a label between two arrows could belong to either
            sides = [[1]]
        for turns in sides:
            for t in _POSITIONS:
                normal = 1j * (curve.at(t + 0.01) - curve.at(t - 0.01))
                for turn in turns:
                    yield t, _beside(edge.text, curve.at(t), turn * normal)


def routed(nodes: Sequence[Vertex], edges: Sequence[Edge]) -> Routed:
    """Draw the edges between nodes that have their places."""
    page = _Page(nodes, edges)
    curves, traces, clashes, tangle = {}, {}, 0, 0.0
    between = [edge for edge in edges if edge.source != edge.target]
    for edge in sorted(between, key=lambda e: abs(nodes[e.source].centre - nodes[e.target].centre)):
        angle, curve = curves[edge] = page.bend(edge)
        cells = _trace(curve)
        clashes += bool(page.obstruction(edge, cells))
        tangle += len(page.lines.keys() & cells) / 3 + max(0, abs(angle) - 20) / 40
        traces[edge] = _thick(cells)
        page.lines.update(traces[edge])
    notes, arrows = {}, {}
    for i, node in enumerate(nodes):
        if node.note:
            notes[i] = page.note(node, node.note)
            clashes += bool(page.crowding(notes[i], set()))
            page.write(notes[i])
    for edge in edges:
        if edge.source == edge.target:
            arrows[edge] = page.loop(edge)
            cells = _trace(arrows[edge].curve)
            tangle += len(page.lines.keys() & cells)
            traces[edge] = _thick(cells)
            page.lines.update(traces[edge])
            page.write(arrows[edge].label)
    for edge in 2 * between:  # the second time, each label knows of all the others
        if edge in arrows:
            page.erase(arrows[edge].label)
        arrows[edge] = page.labelled(edge, *curves[edge], traces[edge])
        page.write(arrows[edge].label)
    for edge, arrow in arrows.items():
        page.erase(arrow.label)
        clashes += bool(page.crowding(arrow.label, traces[edge]))
        page.write(arrow.label)
        tangle += abs(arrow.position - 0.5)
    return Routed(Figure(nodes, [arrows[edge] for edge in edges], notes), clashes, tangle)
