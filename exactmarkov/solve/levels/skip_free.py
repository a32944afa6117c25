"""One coordinate that falls by one at a time and rises by batches of any law, at constant weights.

With A_k(z) = Σ weight·(z^jump - 1) at level k, balance says that Σ p_k·z^k·A_k(z) = 0.
All high levels share one A, so the generating function follows from the low probabilities, and
those from the cuts between them. This is the argument of Pollaczek and Khinchine.
"""

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.names import K
from exactmarkov.algebra.signs import NEGATIVE
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.document.sentence import Sentence
from exactmarkov.model.countable import total
from exactmarkov.model.levels import REACH, Levels, Node, Step
from exactmarkov.results.entries import Z
from exactmarkov.results.form import Form
from exactmarkov.solve.levels.homogeneous import Homogeneous
from exactmarkov.solve.levels.method import Fate, Method, Problem, Values


def is_skip_free(levels: Levels) -> bool:
    """Say whether every state steps down by exactly one, and the high weights are constant."""
    if len(levels.tails) > 1 or any(step.reset or step.weight.has(K) for step in levels.tails[0]):
        return False
    nodes = levels.nodes(levels.top + 1)
    falls = [[s.amount for s in levels.row(node) if s.amount < node[0]] for node in nodes]
    return falls == [[], *([k] for k in range(levels.top))]


class SkipFree(Homogeneous):
    """The chain of an M/G/1 queue, and batch arrivals of any law."""

    name = "steps down by one and batches that are not geometric"

    def _change(self, level: int) -> Expr:
        """Return z^level·A(z) at a level."""
        inside = self.region.declare([Z]).meet(Z - 1, NEGATIVE) or self.region
        reached = (
            total(s._replace(weight=s.weight * Z ** (s.amount + REACH * int(s.fan))), inside)
            for s in self.row((level, 0))
        )
        return sp.Add(*reached) - Z**level * self._outflow(self.row((level, 0)))

    def _reaching(self, step: Step, level: int) -> Expr:
        """Return the weight with which a step reaches a level or passes it."""
        short = (step.weight.xreplace({REACH: sp.Integer(n)}) for n in range(level - step.amount))
        return (
            total(step, self.region) - sp.Add(*short)
            if step.fan or step.amount >= level
            else S.Zero
        )

    def _low(self) -> list[Expr]:
        values = [S.One]
        for level in range(1, self.levels.top):
            rising = (
                p * self._reaching(s, level) for k, p in enumerate(values) for s in self.row((k, 0))
            )
            (down,) = (step.weight for step in self.row((level, 0)) if step.amount < level)
            values.append(sp.Add(*rising) / down)
        return values

    def measure(self) -> Form:
        """Return the generating function of the measure that is 1 at level 0."""
        top = self.levels.top
        high = self._change(top) / Z**top
        return Form(
            (sp.Add(*(p * (Z**k - self._change(k) / high) for k, p in enumerate(self._low()))),)
        )

    def law(self) -> Form:
        """Normalise by l'Hôpital's rule at z = 1, where each A′ is a mean drift."""

        def drift(level: int) -> Expr:
            jumps = (
                (s.amount - level) * total(s, self.region) + total(s, self.region, 1)
                for s in self.row((level, 0))
            )
            return sp.Add(*jumps)

        whole = sp.Add(
            *(p * (1 - drift(k) / drift(self.levels.top)) for k, p in enumerate(self._low()))
        )
        return self.measure().map(lambda function: tidy(function / whole, self.region.declare([Z])))

    def fate(self, of_jumps: bool = False) -> Fate:
        """Read the drift, and look for a first batch with an infinite mean."""
        fate = super().fate(of_jumps)
        firsts = (
            total(s, self.region, 1)
            for node in self.levels.nodes(self.levels.top)
            for s in self.row(node)
        )
        if S.Infinity in firsts and not fate.escaping:
            return Fate(
                fate.escaping,
                frozenset({0}),
                Sentence(*fate.reason.parts, ", but a batch from a low state has an infinite mean"),
            )
        return fate

    def heavy(self, reward: list[Expr], phases: set[int]) -> set[Node]:
        """Refuse, as there is no method for hitting."""
        return Method.heavy(self, reward, phases)

    def backward(self, problem: Problem) -> Values:
        """Refuse: the characteristic roots are transcendental."""
        return Method.backward(self, problem)
