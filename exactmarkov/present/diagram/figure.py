"""A drawing as plain data, which every writer reads. Points are complex numbers, in centimetres."""

from __future__ import annotations

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple

CORNER = 0.3  # the radius of the corners of a box


class Text(NamedTuple):
    """A label as plain text and as LaTeX mathematics, with its width + i·height at 10 pt."""

    plain: str
    latex: str
    size: complex
    is_words: bool = False


class Box(NamedTuple):
    """An upright rectangle."""

    centre: complex
    size: complex

    @property
    def corners(self) -> tuple[complex, complex]:
        """The lower left and the upper right corner."""
        return self.centre - self.size / 2, self.centre + self.size / 2


class Caption(NamedTuple):
    """A text beside a point; each part of `side` is -1, 0 or 1, so that 1j is above."""

    text: Text
    point: complex
    side: complex

    @property
    def box(self) -> Box:
        """The room that it takes."""
        size = self.text.size
        shift = complex(self.side.real * size.real, self.side.imag * size.imag) / 2
        return Box(self.point + shift, size)


class Vertex(NamedTuple):
    """A state, as a "circle" or a "box", or the "gap" that stands for states left out."""

    text: Text
    shape: str
    size: complex
    fill: str | None = None  # as RRGGBB
    bold: bool = False
    note: Text | None = None
    centre: complex = 0j

    def border(self, direction: complex) -> complex:
        """Return the point at which a ray from the centre leaves the node."""
        if self.shape != "box":
            return self.centre + direction / abs(direction) * self.size.real / 2
        reach = max(abs(direction.real) / self.size.real, abs(direction.imag) / self.size.imag)
        return self.centre + direction / reach / 2


class Edge(NamedTuple):
    """A transition between two nodes, by their numbers."""

    source: int
    target: int
    text: Text


class Curve(NamedTuple):
    """A cubic Bézier curve."""

    start: complex
    leaving: complex
    arriving: complex
    end: complex

    def at(self, t: float) -> complex:
        """Return the point at a time from 0 to 1."""
        s = 1 - t
        a, b, c, d = self
        return s * s * (s * a + 3 * t * b) + t * t * (3 * s * c + t * d)

    def points(self, step: float) -> list[complex]:
        """Return points along the curve, about a step apart."""
        a, b, c, d = self
        count = 2 + int((abs(b - a) + abs(c - b) + abs(d - c)) / step)
        u, v, w = (
            3 * (b - a) / count,
            3 * (a - 2 * b + c) / count**2,
            (d - a + 3 * (b - c)) / count**3,
        )
        return [a + n * (u + n * (v + n * w)) for n in range(count + 1)]


class Arrow(NamedTuple):
    """An edge as it is drawn, with its label at the time `position` along its curve.

    `angle` is in degrees: how far it bends to the left or, for a loop, which way it points.
    """

    edge: Edge
    angle: int
    curve: Curve
    position: float
    label: Caption


class Figure(NamedTuple):
    """Nodes in their places, the arrows between them, and the notes beside them by node."""

    nodes: Sequence[Vertex]
    arrows: Sequence[Arrow]
    notes: dict[int, Caption]

    @property
    def bounds(self) -> Box:
        """The rectangle that holds everything."""
        labels = [*(arrow.label for arrow in self.arrows), *self.notes.values()]
        boxes = [*(Box(n.centre, n.size) for n in self.nodes), *(label.box for label in labels)]
        points = [corner for box in boxes for corner in box.corners]
        points += [point for arrow in self.arrows for point in arrow.curve.points(0.3)]
        xs, ys = [p.real for p in points], [p.imag for p in points]
        low, high = complex(min(xs), min(ys)), complex(max(xs), max(ys))
        return Box((low + high) / 2, high - low)

    def scale(self, width: float) -> float:
        """Return the factor, at most 1, that fits the figure on a page with text of this width."""
        size = self.bounds.size
        return min(1.0, width / size.real, 1.4 * width / size.imag)


def heading(degrees: float) -> complex:
    """Return the unit vector at an angle."""
    return cmath.rect(1, math.radians(degrees))
