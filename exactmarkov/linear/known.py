"""The values that substitution has found, kept short of denominators.

Along a long run of blocks the denominators grow, and each sum of two fractions costs a gcd that
is quadratic in their length. So the few values that later equations still need are held times a
common scale, which takes up their denominators from time to time.
"""

from flint import fmpq, fmpz

from exactmarkov.algebra.field import Element
from exactmarkov.linear.system import Rows, ScaledValues, Vectors

_LONG = 300  # bits of a denominator; a gcd with a shorter one costs no more than a sum
_FEW = 200  # for speed: values that are worth rescaling at once


class Known:
    """Unknown i is `scaled[i]/scale`, for each i that an equation still to come holds."""

    def __init__(self, rows: Rows, blocks: list[list[int]], wanted: set[int]) -> None:
        self.scaled: Vectors = {}
        self.scale: Element = 1
        self._rows, self._blocks, self._wanted = rows, blocks, wanted
        self._last_use: dict[int, int] = {}
        self._finished: Vectors = {}
        self._due = 0

    def right(self, values: list[Element]) -> list[Element]:
        """Return the right side of an equation in the present scale."""
        return values if self.scale == 1 else [b * self.scale for b in values]

    def shorten(self, step: int) -> None:
        """Rescale after the block with this number, if that pays."""
        sample = self.scaled[self._blocks[step][0]][0]
        if step < self._due or not isinstance(sample, fmpq) or sample.q.bit_length() < _LONG:
            return
        self._last_use = self._last_use or {
            j: n for n, block in enumerate(self._blocks) for i in block for j in self._rows[i]
        }
        for i in [i for i in self.scaled if self._last_use[i] <= step]:
            values = self.scaled.pop(i)
            if i in self._wanted:
                self._finished[i] = [y / self.scale for y in values]
        self._due = step + len(self.scaled)
        if len(self.scaled) <= _FEW:
            self._clear_denominators()

    def _clear_denominators(self) -> None:
        common, longest = fmpz(1), 0
        for values in self.scaled.values():
            for y in values:
                common, longest = common.lcm(y.q), max(longest, y.q.bit_length())
        if common.bit_length() <= 2 * longest:  # or else the values have little in common
            self.scale *= common
            self.scaled = {i: [y * common for y in ys] for i, ys in self.scaled.items()}

    def solution(self, last: ScaledValues) -> ScaledValues:
        """Join the wanted values to those of the last block, which are in the present scale."""
        scale = last.scale * self.scale
        others = {i: self.scaled[i] for i in self._wanted if i in self.scaled}
        if len(others) + len(self._finished) <= len(last.scaled):
            scaled = {i: [y * last.scale for y in ys] for i, ys in others.items()}
            scaled |= {i: [x * scale for x in xs] for i, xs in self._finished.items()}
            return ScaledValues(scaled | last.scaled, scale)
        if self.scale != 1:
            others = {i: [y / self.scale for y in ys] for i, ys in others.items()}
        ending = {i: [y / scale for y in ys] for i, ys in last.scaled.items()}
        return ScaledValues(self._finished | others | ending, 1)
