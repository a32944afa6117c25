"""Weights that are constant from some level on, up to a common factor ν(k).

Dividing by ν changes only the time scale. Let A(x) = Σ weight·x^shift then be the matrix of the
high steps between the phases, less the outflows on its diagonal. The sign of the mean drift
classifies the model (Neuts's condition). High up, a solution of the first-step equations is made
of powers x^k where det A(x) = 0, and one of the balance equations where det A(1/x) = 0.

The roots that the question allows, d in number, give a recurrence that holds from a level `start`
on. An equation at `start + span` or above involves only such values, with constant coefficients.
So its residual obeys the same recurrence, and if that is 0 on d levels it is 0 on all.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from functools import cached_property
from itertools import chain

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.field import Field, cancel
from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.roots.implicit import X
from exactmarkov.algebra.roots.polynomials import polynomial
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.algebra.substitution import has_infinite_value
from exactmarkov.document.sentence import Sentence
from exactmarkov.errors import NotUniqueError, UndecidedError
from exactmarkov.linear.solve import unit_kernel
from exactmarkov.linear.system import components, reachable
from exactmarkov.model.levels import REACH, Levels, Node, Step
from exactmarkov.results.entries import Z
from exactmarkov.results.form import ROOT, Form
from exactmarkov.series import accumulate, convergence
from exactmarkov.series.asymptotics import limit
from exactmarkov.series.pieces import sequence
from exactmarkov.series.sequence import Piece, Seq
from exactmarkov.series.terms import along, at, exponential_parts, ratio
from exactmarkov.solve.classes.reasons import INDEX
from exactmarkov.solve.levels.differences import Ansatz, InnerRoots, Term
from exactmarkov.solve.levels.method import ByLevel, Fate, Method, Problem
from exactmarkov.solve.levels.shape import Shape


def common_factor(levels: Levels, region: Region, phases: Collection[int] = ()) -> Expr | None:
    """Return ν(K), if all the high weights are constants times it and all batches are geometric.

    Only the given phases count, if there are any and they have steps.
    """
    if levels.has_falls:
        return None
    steps = [step for i in sorted(phases) for step in levels.tails[i]]
    steps = steps or [step for steps in levels.tails for step in steps]
    low = [step for node in levels.nodes(levels.top) for step in levels.row(node)]
    if not steps or any(_batch_ratio(step, region) is None for step in steps + low):
        return None
    factor = cancel(_first_weight(steps[0])).as_independent(K, as_Add=False)[1]
    factor *= region.sign(at(factor, levels.top))
    varies = any(cancel(step.weight / factor, along(region)).has(K) for step in steps)
    return None if varies else factor


def _first_weight(step: Step) -> Expr:
    return step.weight.xreplace({REACH: S.Zero})


def _batch_ratio(step: Step, region: Region) -> Expr | None:
    """Return the ratio of a batch's weights, if it is geometric. A single step has the ratio 0."""
    if not step.fan:
        return S.Zero
    level = sp.Dummy()
    weight = region.reduce(step.weight).xreplace({K: level}).xreplace({REACH: K})
    if weight.has(sp.Piecewise, sp.Min, sp.Max) or (quotient := ratio(weight, region)).has(
        K, level
    ):
        return None
    return quotient


class ByDrift(Method):
    """What the mean drift says about weights that are constant far out, times `factor`."""

    def __init__(self, levels: Levels, shape: Shape, region: Region, factor: Expr) -> None:
        super().__init__(levels, shape, region)
        self.factor = factor
        self.tails = [[self._divided(step, factor) for step in steps] for steps in levels.tails]

    def _divided(self, step: Step, factor: Expr) -> Step:
        weight = self.region.reduce(step.weight / factor)
        return step._replace(weight=cancel(weight, along(self.region)))

    def factor_at(self, level: int) -> Expr:
        """Return ν, which is 1 on the low levels."""
        return S.One if level < self.levels.top else at(self.factor, level)

    def row(self, node: Node) -> list[Step]:
        """Return the steps from a state, with the common factor taken out."""
        return [self._divided(step, self.factor_at(node[0])) for step in self.levels.row(node)]

    @cached_property
    def _phase_laws(self) -> list[dict[int, Expr]]:
        """The stationary law of the phase far out, for each closed class that has no reset."""
        ends = {i: {s.phase for s in steps if not s.reset} for i, steps in enumerate(self.tails)}
        return [
            self._phase_law(part)
            for part in sorted(components(ends))
            if part[0] in self.shape.live
            and all(s.phase in part and not s.reset for i in part for s in self.tails[i])
        ]

    def _phase_law(self, phases: list[int]) -> dict[int, Expr]:
        weights = {step: self.outflow([step]) for i in phases for step in self.tails[i]}
        field = Field(weights.values())
        rows = {i: {i: field(S.Zero)} for i in phases}
        for i, row in rows.items():
            for step in self.tails[i]:
                row[step.phase] = row.get(step.phase, 0) + field(weights[step])
                row[i] -= field(weights[step])
        return {i: field.expr(share) for i, share in unit_kernel(rows).items()}

    def _drift(self, law: dict[int, Expr]) -> Expr:
        """Return the mean change of level per unit time, under a law of the phase."""
        mean = sp.Add(*(p * self.rise(self.tails[i]) for i, p in law.items()))
        return S.Infinity if has_infinite_value(mean) else tidy(mean, self.region)

    @cached_property
    def drifting(self) -> dict[int, frozenset[int]]:
        """The phases of the closed classes, by the sign of their drift."""
        signs = [(law, self.region.sign(self._drift(law))) for law in self._phase_laws]
        return {
            n: frozenset(i for law, sign in signs if sign == n for i in law) for n in (-1, 0, 1)
        }

    def fate(self, of_jumps: bool = False) -> Fate:
        """Paths escape under a positive drift, and without drift take an infinite mean time."""
        reason: list[object] = []
        for law in self._phase_laws:
            drift = self._drift(law)
            if (stride := self.levels.layout.stride) > 1:
                drift = tidy(stride * drift, self.region)
            side = ("negative", "zero", "positive")[self.region.sign(drift) + 1]
            if reason:
                reason.append("; ")
            reason += self._drift_of(law)
            reason += [f" is {side}"] if drift == 0 else [", ", drift, f", is {side}"]
        reason = reason or ["from far out, paths are reset at a constant rate"]
        return Fate(self.drifting[1], self.drifting[0], Sentence(*reason))

    def _drift_of(self, law: dict[int, Expr]) -> list[object]:
        """Name the drift of one class of phases, in the parts of a sentence."""
        layout = self.levels.layout
        forwards = {bool(layout.slope(phase) > 0) for phase in self.levels.phases}
        words: list[object] = ["far out"]
        if len(self._phase_laws) > 1:
            level = layout.coordinates[layout.axis] if layout.stride == 1 else INDEX
            state = layout.label(level, min(law))
            if len(forwards) > 1:
                words = ["far to the right" if layout.slope(min(law)) > 0 else "far to the left"]
            elif isinstance(state, tuple):
                words = ["far out in the class of phases of ", sp.Tuple(*state)]
            else:
                words = ["far out in the class of the states ", state]
        words.append(", the mean drift" if forwards == {True} else ", the mean drift outwards")
        return (
            [*words, " over the common factor ", self._named_factor] if self.factor != 1 else words
        )

    @property
    def _named_factor(self) -> Expr:
        """ν, with K for the unbounded coordinate if a level has several of its values."""
        layout = self.levels.layout
        if layout.stride == 1:
            return self.factor
        return at(self.factor, layout.level((K,) * len(layout.coordinates), min(self.shape.live)))

    def escaping(self) -> frozenset[int]:
        """Return the phases with a positive drift."""
        return self.drifting[1]

    def explodes(self) -> bool:
        """An escaping path spends a time of the order of 1/ν(k) at level k."""
        return convergence.test(1 / self.factor, self.region).converges

    def far_rate(self) -> Expr:
        """Return the limit of the common factor, times the mean outflow of the phases."""
        speed = limit(self.factor, self.region)
        if speed in (S.Zero, S.Infinity):
            return speed
        rates = {
            tidy(sp.Add(*(p * self.outflow(self.tails[i]) for i, p in law.items())), self.region)
            for law in self._phase_laws
            if self.drifting[-1].isdisjoint(law)
        }
        if len(rates) != 1:
            raise self.missing("the rate, which depends on the way that the path takes,")
        return speed * rates.pop()


class Homogeneous(ByDrift):
    """Bounded jumps, geometric batches and resets, in finitely many phases."""

    name = "weights that are constant beyond some level"

    def _term(self, step: Step) -> Term:
        return Term(_first_weight(step), (step.amount, step.phase), _batch_ratio(step, self.region))

    def _matrix(self, phases: list[int], x: Expr, discount: Expr = S.Zero) -> list[list[Expr]]:
        """Return A(x) on some phases."""
        rows = []
        for i in phases:
            row = dict.fromkeys(phases, S.Zero) | {i: -self.outflow(self.tails[i]) - discount}
            for step in self.tails[i]:
                if not step.reset and step.phase in row:
                    weight, _, quotient = self._term(step)
                    row[step.phase] += weight * x**step.amount / (1 - quotient * x)
            rows.append(list(row.values()))
        return rows

    def fate(self, of_jumps: bool = False) -> Fate:
        """Where ν varies, the mean time is that of the model without it, weighted by 1/ν."""
        fate = super().fate()
        if of_jumps or not self.factor.has(K):
            return fate
        if not (returning := self.shape.high(set(self.shape.main)) - fate.escaping):
            return fate
        finite = self._is_summable(1 / self.factor, sorted(returning), in_main=True)
        reason = Sentence(
            *fate.reason.parts,
            "; with the common factor ",
            self._named_factor,
            f", the mean time far out is {'finite' if finite else 'infinite'}",
        )
        return Fate(fate.escaping, frozenset(() if finite else returning), reason)

    def heavy(self, reward: list[Expr], phases: set[int]) -> set[Node]:
        """Test each phase's reward against the time there, which the phases before it govern."""
        before = {
            j: {i for i in phases if any(s.phase == j and not s.reset for s in self.tails[i])}
            for j in phases
        }

        def is_finite(phase: int) -> bool:
            tail = sequence(reward[phase], S.Zero, S.Infinity, self.region).pieces[-1]
            terms = [term / self.factor for term in tail.terms if term != 0]
            if phase in self.drifting[1]:
                return all(convergence.test(term, self.region).converges for term in terms)
            sources = sorted(reachable(before, [phase]))
            return all(self._is_summable(term, sources, in_main=False) for term in terms)

        return self.shape.in_band([phase for phase in phases if not is_finite(phase)])

    def _is_summable(self, term: Expr, phases: list[int], in_main: bool) -> bool:
        """Say whether Σ term(k)·(mean time at level k in an excursion) converges, if none escapes.

        That time is bounded. Without drift it does not tend to 0, and else it decays geometrically.
        An excursion `in_main` starts in the infinite class, and so may use each of its low states.
        """
        region = self.region
        if convergence.test(term, region).converges:
            return True
        if self.drifting[0].intersection(phases):
            return False
        growth = limit(ratio(term, region), region)
        if region.at_most(growth, S.One):
            return True
        if self._has_heavy_batch(term, growth, phases, in_main):
            return False
        if growth is not S.Infinity:
            return self._decays_faster(term, growth, phases)
        if len(phases) > 1:
            raise UndecidedError(f"cannot tell whether paths climb as fast as {text(term)}")
        return not any(step.amount > 0 and not step.reset for step in self.tails[phases[0]])

    def _has_heavy_batch(self, term: Expr, growth: Expr, phases: list[int], in_main: bool) -> bool:
        """Say whether the term, where one batch lands, has an infinite mean."""
        high = [step for i in phases for step in self.tails[i]]
        nodes = self.shape.main if in_main else self.shape.successors
        sources = (n for n in nodes if n[0] < self.levels.top and self.shape.successors[n])
        for step in chain(high, *map(self.row, sources)):
            if step.fan and step.phase in phases:
                excess = S.One if growth is S.Infinity else self._term(step).ratio * growth - 1
                if (sign := self.region.sign(excess)) > 0 and (in_main or step in high):
                    return True
                if sign >= 0:
                    raise UndecidedError(f"cannot compare the batches with {text(term)}")
        return False

    def _decays_faster(self, term: Expr, growth: Expr, phases: list[int]) -> bool:
        """Compare the time at level k with 1/term, whose ratio tends to 1/growth.

        Σ growth^k·time is a multiple of ∫ exp(t·A(growth)) dt. That converges exactly if -A is a
        non-singular M-matrix: if Gaussian elimination meets only positive pivots in it.
        """
        rows = self._matrix(phases, growth)
        for n, pivot in enumerate(rows):
            if (sign := self.region.sign(-pivot[n])) <= 0:
                finite = sign == 0 and convergence.test(term / growth**K, self.region).converges
                if finite and len(rows) > 1:
                    raise UndecidedError(
                        "cannot tell whether the time at high levels decays faster than "
                        f"{text(1 / term)}"
                    )
                return finite
            for row in rows[n + 1 :]:
                row[:] = [
                    cancel(a - row[n] * b / pivot[n]) for a, b in zip(row, pivot, strict=True)
                ]
        return True

    def _invariant(self) -> Form:
        """Return the invariant measure of the model without its common factor.

        Beside the inner roots it has the ratio of each low batch, and without drift the root 1.
        Under a positive drift it grows, and the circle is widened by `_radius` to take that in.
        """
        levels, shape = self.levels, self.shape
        high = shape.high(main := set(shape.main))
        radius = self._radius(high) if self.drifting[1] & high else S.One
        scale = S.One if radius is S.Infinity else radius
        batches = (s for node in levels.nodes(levels.top) for s in self.row(node) if s.fan)
        others = list(dict.fromkeys(self._term(step).ratio / scale for step in batches))
        matrix = self._matrix(sorted(high), 1 / (scale * X))
        roots = InnerRoots(matrix, self, takes_all=radius is S.Infinity)
        if self.drifting[0] & high:
            # If the double root 1 is all that is left, the solution needs no equation for no drift.
            every = InnerRoots(matrix, self, takes_all=True)
            roots, others = (
                (every, others) if every.count == roots.count + 2 else (roots, [*others, S.One])
            )
        start = shape.settled(main) + 1 + levels.span + roots.zeros

        def unknown(node: Node) -> bool:
            return node in main if node[0] < shape.middle else node[1] in high

        # The inflow by each high batch adds its ratio to the roots of the residual.
        order = roots.count + len(others) + sum(s.fan for steps in self.tails for s in steps)
        equations = self._balance(start + levels.span + order, unknown, high)
        equations.append([Term(S.One, min(main)), Term(S.NegativeOne)])
        if scale != 1:
            equations = [[term.stretched(scale) for term in terms] for terms in equations]
        ansatz = Ansatz(equations, roots, dict.fromkeys(high, others), start, unknown, {})
        form = ansatz.solution(levels.phases)
        return form if scale == 1 else form.map(lambda f: cancel(f.xreplace({Z: scale * Z})))

    def _radius(self, high: set[int]) -> Expr:
        """Return a radius within which lie just the roots of a transient class's invariant measure.

        Each *end* of the class, a closed class of its phases far out, has an invariant measure of
        its own: the limit of the mean visits from a start that goes off there (Harris, 1957). With
        one end that is the only one, and it grows as the Perron root does, the first beyond 1.
        """
        ends = [set(law) for law in self._phase_laws if high.issuperset(law)]
        if set().union(*ends) != high:
            raise self.missing("the invariant measure, where phases are left for good far out,")
        if self.levels.divisor > 1:  # each remainder is an end by itself
            raise self.missing("the invariant measure, where the jumps have a common divisor,")
        if len(ends) > 1:
            raise NotUniqueError(
                f"the model is transient, and goes off to infinity in {len(ends)} directions. Each "
                "gives an invariant measure, and none is a multiple of another"
            )
        return InnerRoots.beyond_the_next(self._matrix(sorted(high), 1 / X), self)

    def _balance(
        self, end: int, unknown: Callable[[Node], bool], high: set[int]
    ) -> list[list[Term]]:
        """Return inflow less outflow for each state under a level. From far up only resets come."""
        flows: dict[Node, list[Term]] = defaultdict(list)
        far = end + self.levels.span
        for node in filter(unknown, self.levels.nodes(far)):
            steps = self.row(node)
            flows[node].append(Term(-self.outflow(steps), node))
            for step in steps:
                weight, _, quotient = self._term(step)
                for n in range(end - step.amount if step.fan else 1):
                    flows[step.amount + n, step.phase].append(Term(weight * quotient**n, node))
        for i in high:
            for step in self.tails[i]:
                if step.reset:
                    flows[step.amount, step.phase].append(Term(step.weight, (far, i), S.One))
        return [flows[node] for node in self.levels.nodes(end)]

    def measure(self) -> Form:
        """Return the invariant measure, divided by the common factor."""
        base, region, top = self._invariant(), self.region, self.levels.top
        if self.factor == 1:
            return base
        first = self.factor_at(min(self.shape.main)[0])
        if (growth := ratio(self.factor, region)).has(K):
            index = sp.Dummy("j")
            indexed = region.between(index, S.Zero, S.Infinity) or region
            terms = (base.value(index, i, indexed).xreplace({index: K}) for i in self.levels.phases)
            timed = sp.Piecewise((first, K < top), (first / self.factor, True))
            return Form(None, tuple(term * timed for term in terms))
        functions = []  # to divide by growth^k is to put z/growth for z
        for i, function in enumerate(base.functions or ()):
            low = polynomial((base._replace(root=ROOT).value(k, i, region) for k in range(top)), Z)
            high = (function - low).xreplace({Z: Z / growth}) / at(self.factor, 0)
            functions.append(first * cancel(low + high))
        return base._replace(functions=tuple(functions))

    def law(self) -> Form:
        """Normalise the invariant measure."""
        measure, region = self.measure(), self.region
        if measure.functions is not None:
            whole = sp.Add(*measure.functions).xreplace({Z: S.One})
            return measure.map(lambda function: cancel(function / whole))
        terms = (sequence(term, S.Zero, S.Infinity, region) for term in measure.terms or ())
        whole = sp.Add(*(accumulate.total(seq, region) for seq in terms))
        return measure.map(lambda term: term / whole)

    def backward(self, problem: Problem) -> ByLevel:
        """Combine the inner roots, those of the reward, and the root 1 where paths come back.

        The minimal solution grows no faster than the reward forces, and where paths escape or are
        discounted it has no constant part that the reward does not force.
        """
        levels, shape = self.levels, self.shape
        if problem.discount != 0 and self.factor.has(K):
            raise self.missing("the law of a hitting time, with a common factor,")
        phases = sorted(shape.high(problem.unknown))
        rewards = [sequence(reward, S.Zero, S.Infinity, self.region) for reward in problem.reward]
        tails = [rewards[i].pieces[-1] for i in phases]
        forced = self._forced_roots(tails)
        free = self.drifting[1] if problem.discount == 0 else frozenset()
        others = {i: forced if i in free or S.One in forced else [*forced, S.One] for i in phases}
        roots = InnerRoots(self._matrix(phases, X, problem.discount / self.factor), self)
        settled = max([shape.settled(problem.unknown), *(int(piece.first) for piece in tails)])
        start = settled + levels.span + roots.zeros

        def unknown(node: Node) -> bool:
            return node in problem.unknown if node[0] < shape.middle else node[1] in phases

        order = roots.count + len(forced) + 1  # resets add a constant to the residual
        nodes = filter(unknown, levels.nodes(start + levels.span + order))
        equations = [self._first_step(node, rewards[node[1]], problem.discount) for node in nodes]
        ansatz = Ansatz(equations, roots, others, start, unknown, problem.given)
        return ansatz.solution(levels.phases).value

    def _forced_roots(self, tails: list[Piece]) -> list[Expr]:
        """Return the roots x of rewards Σ polynomial·x^k; 1 once more, being a root of A too."""
        roots: Counter[Expr] = Counter()
        for first, _, terms in tails:
            if len(terms) > 1 or not first.is_Integer:
                raise self.missing("a periodic reward")
            reward = cancel(terms[0] / self.factor, along(self.region))
            if (parts := exponential_parts(reward, self.region)) is None:
                raise self.missing(f"a reward or a holding time such as {text(reward)}")
            for _, x, poly in parts:
                roots |= {x: len(poly) + int(x == 1)}
        return list(roots.elements())

    def _first_step(self, node: Node, reward: Seq, discount: Expr) -> list[Term]:
        """Return reward - (outflow + discount)·value + Σ weight·(value after the step)."""
        steps, factor = self.row(node), self.factor_at(node[0])
        earned = reward.at(sp.Integer(node[0]), self.region) / factor
        leaving = self.outflow(steps) + discount / factor
        return [Term(earned), Term(-leaving, node), *map(self._term, steps)]
