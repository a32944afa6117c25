"""Weights that are constant from some level on, up to a common factor ν(k).

High up, a solution is a combination of powers x^k, where x is a root of the characteristic
polynomial. Those that the question allows (the roots inside the unit circle) give a recurrence,
which carries finitely many unknowns to all levels. The residual of the equations obeys the same
recurrence, so once it vanishes on enough levels it vanishes on all.
"""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.field import cancel, coefficients_in
from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.document.sentence import Sentence
from exactmarkov.errors import UndecidedError
from exactmarkov.linear.echelon import Form as Linear
from exactmarkov.linear.echelon import combined
from exactmarkov.linear.system import components, reachable
from exactmarkov.model.countable import total
from exactmarkov.model.domain import Premises
from exactmarkov.model.finite import Finite
from exactmarkov.model.levels import REACH, Levels, Node, Step
from exactmarkov.results.entries import Z
from exactmarkov.results.form import ROOT, Form
from exactmarkov.series import accumulate, convergence
from exactmarkov.series.asymptotics import limit
from exactmarkov.series.pieces import sequence
from exactmarkov.series.terms import along, at, kernels, ratio
from exactmarkov.solve.engine import ask
from exactmarkov.solve.levels.differences import Ansatz, Roots, fan_ratio, roots_inside
from exactmarkov.solve.levels.method import Fate, Method, Problem, Values
from exactmarkov.solve.levels.shape import Shape
from exactmarkov.solve.questions.longrun import Stationary
from exactmarkov.transforms.disc import X


def common_factor(levels: Levels, region: Region) -> Expr | None:
    """Return ν(K), if all the high weights are constants times it and all fans are geometric."""
    steps = [step for steps in levels.tails for step in steps]
    low = [step for node in levels.nodes(levels.top) for step in levels.row(node)]
    if not steps or any(step.fan and fan_ratio(step, region) is None for step in steps + low):
        return None
    factor = cancel(steps[0].weight.xreplace({REACH: S.Zero})).as_independent(K, as_Add=False)[1]
    factor *= region.sign(at(factor, levels.top))
    return (
        None
        if any(cancel(step.weight / factor, along(region)).has(K) for step in steps)
        else factor
    )


class Homogeneous(Method):
    """Bounded jumps, geometric batches and resets, in finitely many phases."""

    name = "weights that are constant beyond some level"

    def __init__(self, levels: Levels, shape: Shape, region: Region, clock: Expr) -> None:
        super().__init__(levels, shape, region)
        self.clock = clock
        self.tails = [[self._slowed(step, clock) for step in steps] for steps in levels.tails]

    def _slowed(self, step: Step, clock: Expr) -> Step:
        return step._replace(
            weight=cancel(self.region.reduce(step.weight / clock), along(self.region))
        )

    def _clock(self, level: int) -> Expr:
        return S.One if level < self.levels.top else at(self.clock, level)

    def row(self, node: Node) -> list[Step]:
        """Return the steps from a state, with the common factor taken out."""
        return [self._slowed(step, self._clock(node[0])) for step in self.levels.row(node)]

    def _outflow(self, steps: Iterable[Step]) -> Expr:
        return sp.Add(*(total(step, self.region) for step in steps))

    @cached_property
    def _regimes(self) -> list[dict[int, Expr]]:
        """Return the law of the phase in each closed class of phases that has no reset."""
        ends = {i: {s.phase for s in steps if not s.reset} for i, steps in enumerate(self.tails)}
        laws = []
        live = {phase for _, phase in self.shape.band}
        for part in sorted(components(ends)):
            if part[0] in live and all(
                ends[i] <= set(part) and not any(s.reset for s in self.tails[i]) for i in part
            ):
                rows = [
                    {
                        n: self._outflow(s for s in self.tails[i] if s.phase == j)
                        for n, j in enumerate(part)
                        if j != i and j in ends[i]
                    }
                    for i in part
                ]
                ring = Finite(
                    states=tuple(part),
                    weights=rows,
                    discrete=False,
                    domain=self.region,
                    premises=Premises(),
                )
                laws.append(dict(ask(ring, Stationary(ring.domain))))
        return laws

    def drift(self, law: dict[int, Expr]) -> Expr:
        """Return the mean change of level per unit time, under a law of the phase."""
        jumps = (
            p * (s.amount * total(s, self.region) + total(s, self.region, 1))
            for i, p in law.items()
            for s in self.tails[i]
        )
        mean = sp.Add(*jumps)
        return S.Infinity if mean.has(S.Infinity) else tidy(mean, self.region)

    @cached_property
    def _by_drift(self) -> dict[int, frozenset[int]]:
        signs = [(law, self.region.sign(self.drift(law))) for law in self._regimes]
        return {
            sign: frozenset(i for law, s in signs if s == sign for i in law) for sign in (-1, 0, 1)
        }

    def _matrix(self, phases: list[int], x: Expr, discount: Expr = S.Zero) -> list[list[Expr]]:
        """Return Σ A_d·x^d on some phases, with the outflows on the diagonal."""
        rows = []
        for i in phases:
            row = dict.fromkeys(phases, S.Zero) | {i: -self._outflow(self.tails[i]) - discount}
            for step in (s for s in self.tails[i] if not s.reset and s.phase in row):
                spread = 1 / (1 - fan_ratio(step, self.region) * x) if step.fan else S.One
                row[step.phase] += step.weight.xreplace({REACH: S.Zero}) * x**step.amount * spread
            rows.append(list(row.values()))
        return rows

    def _summable(self, term: Expr, phases: Iterable[int], from_low: bool) -> bool:
        """Say whether Σ term(k)·(mean time at level k in an excursion) converges.

        With `from_low` it starts in the main class, and so surely uses the fans of its low states.
        """
        region, phases = self.region, sorted(phases)
        if convergence.test(term, region).converges:
            return True
        if self._by_drift[0].intersection(phases):
            return False
        growth = limit(ratio(term, region), region)
        if region.at_most(growth, S.One):
            return True
        high = [step for i in phases for step in self.tails[i]]
        nodes = self.shape.main if from_low else self.shape.successors
        sources = (n for n in nodes if n[0] < self.levels.top and self.shape.successors[n])
        low = [step for node in sources for step in self.row(node)]
        for step in (step for step in high + low if step.fan and step.phase in phases):
            excess = S.One if growth is S.Infinity else fan_ratio(step, region) * growth - 1
            if (sign := region.sign(excess)) > 0 and (from_low or step in high):
                return False
            if sign >= 0:
                raise UndecidedError(f"cannot compare the batches with {text(term)}")
        if growth is S.Infinity:
            if len(phases) > 1:
                raise UndecidedError(f"cannot tell whether paths climb as fast as {text(term)}")
            return not any(step.amount > 0 and not step.reset for step in high)
        rows = self._matrix(
            phases, growth
        )  # the time decays faster exactly if -rows is an M-matrix
        for n in range(len(rows)):
            if (sign := region.sign(-rows[n][n])) <= 0:
                boundary = sign == 0 and convergence.test(term / growth**K, region).converges
                if boundary and len(rows) > 1:
                    raise UndecidedError(
                        "cannot tell whether the time at high levels decays faster than "
                        f"{text(1 / term)}"
                    )
                return boundary
            rows[n + 1 :] = [
                [cancel(a - row[n] * b / rows[n][n]) for a, b in zip(row, rows[n], strict=True)]
                for row in rows[n + 1 :]
            ]
        return True

    def fate(self, of_jumps: bool = False) -> Fate:
        """Read the fate of high paths from the drift, and their time from the common factor."""
        escaping, slow = self._by_drift[1], self._by_drift[0]
        reason: list[object] = []
        for law in self._regimes:
            drift = self.drift(law)
            side = ("negative", "zero", "positive")[self.region.sign(drift) + 1]
            if reason:
                reason.append("; ")
            reason += self._drift_of(law)
            reason += [f" is {side}"] if drift == 0 else [", ", drift, f", is {side}"]
        reason = reason or ["from far out, paths are reset at a constant rate"]
        if (
            not of_jumps
            and self.clock.has(K)
            and (returning := self.shape.high(set(self.shape.main)) - escaping)
        ):
            slow = (
                frozenset()
                if self._summable(1 / self.clock, returning, True)
                else frozenset(returning)
            )
            reason += [
                "; with the common factor ",
                self.clock,
                f", the mean time far out is {'infinite' if slow else 'finite'}",
            ]
        return Fate(escaping, slow, Sentence(*reason))

    def _drift_of(self, law: dict[int, Expr]) -> list[object]:
        """Name the drift of one class of phases, in the parts of a sentence."""
        layout = self.levels.layout
        forwards = {bool(template[layout.axis].coeff(K) > 0) for template in layout.templates}
        words: list[object] = ["far out"]
        if len(self._regimes) > 1:
            state = layout.label(layout.coordinates[layout.axis], min(law))
            rightwards = layout.templates[min(law)][layout.axis].coeff(K) > 0
            if len(forwards) > 1:
                words = ["far to the right" if rightwards else "far to the left"]
            elif isinstance(state, tuple):
                words = ["far out in the class of phases of ", sp.Tuple(*state)]
        words.append(", the mean drift" if forwards == {True} else ", the mean drift outwards")
        return [*words, " over the common factor ", self.clock] if self.clock != 1 else words

    def escaping(self) -> frozenset[int]:
        """Return the phases with a positive drift."""
        return self._by_drift[1]

    def explodes(self) -> bool:
        """An escaping path spends about 1/ν(k) at level k."""
        return convergence.test(1 / self.clock, self.region).converges

    def far_rate(self) -> Expr:
        """Return the limit of the common factor, times the mean outflow of the phases."""
        speed = limit(self.clock, self.region)
        if speed in (S.Zero, S.Infinity):
            return speed
        lasting = [law for law in self._regimes if not law.keys() <= self._by_drift[-1]]
        rates = {
            tidy(sp.Add(*(p * self._outflow(self.tails[i]) for i, p in law.items())), self.region)
            for law in lasting
        }
        if len(rates) != 1:
            raise self.missing("the rate, which depends on the way that the path takes,")
        return speed * rates.pop()

    def heavy(self, reward: list[Expr], phases: set[int]) -> set[Node]:
        """Test each phase's reward against the time there, which the phases before it govern."""
        before = {
            j: {i for i in phases if any(s.phase == j and not s.reset for s in self.tails[i])}
            for j in phases
        }

        def is_finite(phase: int) -> bool:
            tail = sequence(reward[phase], S.Zero, S.Infinity, self.region).pieces[-1]
            terms = [term / self.clock for term in tail.terms if term != 0]
            if phase in self._by_drift[1]:
                return all(convergence.test(term, self.region).converges for term in terms)
            return all(self._summable(term, reachable(before, [phase]), False) for term in terms)

        return self.shape.in_band([phase for phase in phases if not is_finite(phase)])

    def _ansatz(
        self,
        roots: Roots,
        poles: dict[int, list[Expr]],
        unknown: Callable[[Node], bool],
        top: int,
        others: list[Expr],
    ) -> Ansatz:
        start = top + self.levels.span + roots.zeros
        steps = [step for node in self.levels.nodes(self.levels.top + 1) for step in self.row(node)]
        numbers = [
            x
            for s in steps
            for x in (
                s.weight.xreplace({REACH: S.Zero}),
                total(s, self.region),
                fan_ratio(s, self.region) if s.fan else S.One,
            )
        ]
        return Ansatz(roots, poles, start, unknown, [*numbers, *others], self.region)

    def _invariant(self) -> Form:
        """Return the invariant measure of the model without its common factor."""
        if self._by_drift[1] & (high := self.shape.high(main := set(self.shape.main))):
            raise self.missing("the invariant measure of a transient model")
        phases, levels, region = sorted(high), self.levels, self.region
        fans = list(
            dict.fromkeys(
                fan_ratio(s, region) for n in levels.nodes(levels.top) for s in self.row(n) if s.fan
            )
        )
        poles = {i: [*fans, *[S.One] * bool(self._by_drift[0] & high)] for i in phases}
        roots = roots_inside(self._matrix(phases, 1 / X), region, self)
        ansatz = self._ansatz(
            roots,
            poles,
            lambda node: node in main or (node[0] >= self.shape.middle and node[1] in high),
            self.shape.settled(main) + 1,
            [],
        )
        last = (
            ansatz.proved_below
            + levels.span
            + len(fans)
            + sum(s.fan for steps in self.tails for s in steps)
        )
        flows: dict[Node, list[tuple[Any, Linear]]] = {node: [] for node in levels.nodes(last)}
        for node in filter(ansatz.unknown, levels.nodes(last + levels.span)):
            value, steps = ansatz.form(node), self.row(node)
            flows.get(node, []).append((-ansatz(self._outflow(steps)), value))
            for step in steps:
                for n in range(last - step.amount if step.fan else 1):
                    flows.get((step.amount + n, step.phase), []).append(
                        (
                            ansatz(step.weight.xreplace({REACH: sp.Integer(n)}))
                            if not step.fan
                            else ansatz(step.weight.xreplace({REACH: S.Zero}))
                            * ansatz(fan_ratio(step, region)) ** n,
                            value,
                        )
                    )
        for i in phases:
            for step in (s for s in self.tails[i] if s.reset):
                flows[step.amount, step.phase].append(
                    (ansatz(step.weight), ansatz.tail_sum((last + levels.span, i), S.One))
                )
        anchor = combined([(1, ansatz.form(min(main))), (-1, {None: ansatz(S.One)})])
        return ansatz.solved([anchor, *map(combined, flows.values())], levels.phases)

    def measure(self) -> Form:
        """Return the invariant measure, divided by the common factor."""
        base, region, top = self._invariant(), self.region, self.levels.top
        assert base.functions is not None
        if self.clock == 1:
            return base
        first = self._clock(min(self.shape.main)[0])
        if (growth := ratio(self.clock, region)).has(K):
            index = sp.Dummy("j")
            indexed = region.between(index, S.Zero, S.Infinity) or region
            timed = sp.Piecewise((first, K < top), (first / self.clock, True))
            return Form(
                None,
                tuple(
                    base.value(index, i, indexed).xreplace({index: K}) * timed
                    for i in self.levels.phases
                ),
            )
        functions = []
        for i, function in enumerate(base.functions):
            head = sp.Add(
                *(base._replace(root=ROOT).value(k, i, region) * Z**k for k in range(top))
            )
            functions.append(
                first
                * cancel(head + (function - head).xreplace({Z: Z / growth}) / at(self.clock, 0))
            )
        return base._replace(functions=tuple(functions))

    def law(self) -> Form:
        """Normalise the invariant measure."""
        measure, region = self.measure(), self.region
        if measure.functions is not None:
            whole = sp.Add(*measure.functions).xreplace({Z: S.One})
            return measure.map(lambda function: cancel(function / whole))
        whole = sp.Add(
            *(
                accumulate.total(sequence(t, S.Zero, S.Infinity, region), region)
                for t in measure.terms or ()
            )
        )
        return measure.map(lambda term: term / whole)

    def _reward_poles(self, reward: Expr) -> list[Expr]:
        """Return each growth rate of a reward, once more than its multiplicity."""
        poles = []
        for part in kernels(reward, self.region) if reward != 0 else ():
            powers = sp.Mul(*(f for f in sp.Mul.make_args(part) if f.as_base_exp()[1].has(K)))
            growth, poly = ratio(powers, self.region), coefficients_in(cancel(part / powers), K)
            if poly is None or growth.has(K):
                raise self.missing(f"a reward or a holding time such as {text(part)}")
            poles += [growth] * (len(poly) + (growth == 1))
        return poles

    def backward(self, problem: Problem) -> Values:
        """Combine the roots inside the circle, and the root 1 where paths come back."""
        region, levels, shape = self.region, self.levels, self.shape
        if problem.discount != 0 and self.clock.has(K):
            raise self.missing("the law of a hitting time, with a common factor,")
        phases = sorted(shape.high(problem.unknown))
        rewards = [sequence(reward, S.Zero, S.Infinity, region) for reward in problem.reward]
        tails = [rewards[i].pieces[-1] for i in phases]
        if any(len(piece.terms) > 1 or not piece.first.is_Integer for piece in tails):
            raise self.missing("a periodic reward")
        driven = max(
            (
                self._reward_poles(cancel(piece.terms[0] / self.clock, along(region)))
                for piece in tails
            ),
            key=len,
            default=[],
        )
        driven += [
            p
            for piece in tails
            for p in self._reward_poles(cancel(piece.terms[0] / self.clock, along(region)))
            if p not in driven
        ]
        free = self._by_drift[1] if problem.discount == 0 else frozenset()
        poles = {i: driven + [S.One] * (i not in free and S.One not in driven) for i in phases}
        roots = roots_inside(self._matrix(phases, X, problem.discount / self.clock), region, self)
        top = max([shape.settled(problem.unknown), *(int(piece.first) for piece in tails)])
        last = top + 4 * levels.span + roots.zeros + 2 * (roots.degree + len(driven) + 1)
        earned = {
            node: rewards[node[1]].at(sp.Integer(node[0]), region) / self._clock(node[0])
            for node in levels.nodes(last)
        }
        ansatz = self._ansatz(
            roots,
            poles,
            lambda n: n in problem.unknown if n[0] < shape.middle else n[1] in phases,
            top,
            [*earned.values(), *problem.given.values(), problem.discount],
        )
        ansatz.given = problem.given
        equations = []
        for node in filter(ansatz.unknown, levels.nodes(last)):
            steps = self.row(node)
            terms = [
                (ansatz(earned[node]), {None: ansatz(S.One)}),
                (
                    -ansatz(self._outflow(steps))
                    - ansatz(problem.discount)
                    * ansatz(1 / self._clock(node[0]) if problem.discount != 0 else S.One),
                    ansatz.form(node),
                ),
            ]
            for step in steps:
                end = step.amount, step.phase
                value = (
                    ansatz.tail_sum(end, fan_ratio(step, region)) if step.fan else ansatz.form(end)
                )
                terms.append((ansatz(step.weight.xreplace({REACH: S.Zero})), value))
            equations.append(combined(terms))
        return ansatz.solved(equations, levels.phases).value
