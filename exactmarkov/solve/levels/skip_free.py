"""One coordinate that falls by one at a time and rises by batches of any law, at constant weights.

With A_k(z) = Σ weight·(z^jump - 1) at level k, balance says that Σ p_k·z^k·A_k(z) = 0.
All high levels share one A, so the generating function follows from the low probabilities, and
those from the cuts between them. This is the argument of Pollaczek and Khinchine.
"""

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.field import cancel
from exactmarkov.algebra.names import K
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.algebra.unspecified import Term
from exactmarkov.document.sentence import Sentence
from exactmarkov.model.countable import total
from exactmarkov.model.levels import Levels, peeled
from exactmarkov.results.entries import Z
from exactmarkov.results.form import Form
from exactmarkov.solve.levels.homogeneous import ByDrift, Homogeneous
from exactmarkov.solve.levels.method import ONE_PHASE, Fate


def is_skip_free(levels: Levels) -> bool:
    """Say whether every state steps down by exactly one, and the high weights are constant."""
    if len(levels.tails) > 1 or any(step.reset or step.weight.has(K) for step in levels.tails[0]):
        return False
    nodes = levels.nodes(levels.top + 1)
    falls = [[s.amount for s in levels.row(node) if s.amount < node[0]] for node in nodes]
    return falls == [[], *([k] for k in range(levels.top))]


class SkipFree(ByDrift):
    """The chain of an M/G/1 queue, and batch arrivals of any law."""

    name = "steps down by one and batches that are not geometric"

    def _change(self, level: int) -> Expr:
        """Return z^level·A(z) at a level."""
        steps = self.row((level, 0))
        return self.generating(steps) - Z**level * self.outflow(steps)

    def _low(self) -> list[Expr]:
        """Return the measure on the low levels: the flow up through each cut is the flow down."""
        values = [S.One]
        for level in range(1, self.levels.top):
            rising = (p * self._crossing(k, level, upwards=True) for k, p in enumerate(values))
            down = self._crossing(level, level, upwards=False)
            values.append(sp.Add(*rising) / down)
        return values

    def _crossing(self, source: int, cut: int, upwards: bool) -> Expr:
        """Return the weight from a level to those from a cut on, or else to those below it."""
        steps, at_most = peeled(self.row((source, 0)), cut), self.region.at_most
        return self.outflow(s for s in steps if at_most(S(cut), S(s.amount)) == upwards)

    def measure(self) -> Form:
        """Return the generating function of the measure that is 1 at level 0."""
        top = self.levels.top
        high = self._change(top) / Z**top
        parts = (p * (Z**k - self._change(k) / high) for k, p in enumerate(self._low()))
        function = sp.Add(*parts)
        # The 0/0 at z = 1 is hidden in a sum, unless that is made of the moments of a sequence.
        if any(series.has(Z) and not series.has(Term) for series in function.atoms(sp.Sum)):
            raise self.missing("the generating function of the batches")
        return Form((function,))

    def law(self) -> Form:
        """Normalise by l'Hôpital's rule at z = 1, where each A′ is a mean drift."""
        *low, high = (self.rise(self.row((k, 0)), k) for k in range(self.levels.top + 1))
        whole = sp.Add(*(p * (1 - drift / high) for p, drift in zip(self._low(), low, strict=True)))
        return self.measure().map(lambda function: tidy(function / whole, self.region.declare([Z])))

    def fate(self, of_jumps: bool = False) -> Fate:
        """Read the drift, and look for a first batch with an infinite mean."""
        fate = super().fate()
        low = (step for node in self.levels.nodes(self.levels.top) for step in self.row(node))
        if fate.escaping or all(total(step, self.region, 1) is not S.Infinity for step in low):
            return fate
        reason = Sentence(*fate.reason.parts, ", but a batch from a low state has an infinite mean")
        return Fate(fate.escaping, ONE_PHASE, reason)


class LongBatches(Homogeneous):
    """Steps down by one, with many sizes of batch: the cuts are far quicker than the roots."""

    def measure(self) -> Form:
        """Return the generating function in its lowest terms."""
        return SkipFree(self.levels, self.shape, self.region, S.One).measure().map(cancel)
