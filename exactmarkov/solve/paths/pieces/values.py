"""The values of terms, one place at a time or as formulas, and the equations that tie them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Self

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.regions.region import Region, Split
from exactmarkov.algebra.spelling.piecewise import joined, outcome
from exactmarkov.algebra.substitution import has_infinite_value
from exactmarkov.errors import NoClosedFormError, UndecidedError, UndefinedError
from exactmarkov.model.description import Description
from exactmarkov.model.events import Event, entrances, general_place
from exactmarkov.model.functions import StateFunction
from exactmarkov.model.paths.automaton import Automaton, Combination
from exactmarkov.model.paths.times import Arrival, Departure
from exactmarkov.model.paths.variables import deadlines_in, is_settled, variables_in
from exactmarkov.model.states import Place, as_point
from exactmarkov.results.reasons import Reasons
from exactmarkov.solve.engine import ask
from exactmarkov.solve.obstacles import no_method
from exactmarkov.solve.paths.infinities import refuse_no_value
from exactmarkov.solve.paths.stages import Stage, restarted
from exactmarkov.solve.question import Question
from exactmarkov.solve.questions.paths import PathMean

_DEPTH = 7  # for giving up: formulas that wait for one another, as the moments up to the fourth do


def out_of_reach() -> NoClosedFormError:
    """Return the refusal of a mean that does not come apart into pieces with a method."""
    return no_method(PathMean.what)


def _of_infinity(value: Expr) -> list[Expr]:
    """Return the coefficients of ∞ in a sum."""
    parts = (term.as_coeff_Mul(rational=False) for term in sp.Add.make_args(value))
    return [sp.sign(scale) * rest for scale, rest in parts if scale.is_infinite]


class _OuterSplit(BaseException):
    """A split of the parameters, on its way past the cases of a general state."""


class Values(ABC):
    """The values of terms on a region, which may be split.

    Those for a general state have the ones of the question as their `root`.
    """

    def __init__(
        self, model: Description, region: Region, stages: Sequence[Stage], root: Self | None = None
    ) -> None:
        self.model, self.region, self.stages, self.root = model, region, stages, root or self
        self.automaton = Automaton(model, region)
        self.moments: list[Reasons] = []  # the moment equations that were solved
        self._depth = 0  # the number of formulas that are being found

    @abstractmethod
    def timed(self, term: Expr, place: Place, stage: int) -> Expr:
        """Return the value of a term at a place, as a stage begins."""

    @abstractmethod
    def untimed(self, term: Expr, place: Place) -> Expr:
        """Return the value at a place of a term that has no fixed time."""

    def on(self, region: Region) -> Self:
        """Return the values on a region with more symbols, such as a general state."""
        return type(self)(self.model, region, self.stages, self.root)

    def mean(self, terms: Combination, place: Place, stage: int) -> Expr:
        """Return the value of some terms, as the path arrives at a place when a stage begins."""
        return self.sum((x, self.value(term, place, stage)) for term, x in terms.items())

    def value(self, term: Expr, place: Place, stage: int) -> Expr:
        """Return that of one term."""
        place = self.model.reduced(place, self.region)
        arrived = self.automaton.following(term, Arrival(place)).items()
        return self.sum((x, self.resting(after, place, stage)) for after, x in arrived)

    def resting(self, term: Expr, place: Place, stage: int) -> Expr:
        """Return the value of a term that has seen the place."""
        if is_settled(term):
            refuse_no_value(term)
            return S.Infinity if variables_in(term) else S.One
        if (afresh := restarted(term, not deadlines_in(term))) is not None:
            return self.asked(PathMean(self.region, afresh, {place: S.One}))
        return self.timed(term, place, stage) if deadlines_in(term) else self.untimed(term, place)

    def asked(self, question: Question[Expr], model: Description | None = None) -> Expr:
        """Return the answer of the other solvers, in the case at hand."""
        return self.region.resolve(ask(model or self.model, question))

    def sum(self, parts: Iterable[tuple[Expr, Expr]]) -> Expr:
        """Add multiples of values that may be infinite."""
        finite, signs = [], set()
        for factor, value in parts:
            if has_infinite_value(value):
                signs |= {self.region.sign(factor * x) for x in _of_infinity(value)}
            else:
                finite.append(factor * value)
        if signs >= {1, -1}:
            raise UndecidedError("cannot tell whether this mean has a value: it holds ∞ − ∞")
        return S.Infinity * sum(signs) if signs - {0} else sp.Add(*finite)

    def entrances(self, events: Iterable[Event]) -> list[Place]:
        """Return the different places at which some sets can be entered."""
        found: list[Place] = []
        for place in (x for event in events for x in entrances(self.model, event, self.region)):
            if not any(self.model.same(place, other, self.region) for other in found):
                found.append(place)
        return found

    def function(self, value: Callable[[Self, Place], Expr]) -> StateFunction:
        """Return a function of the state. The parameters are split here, and the states within."""
        if self.root._depth >= _DEPTH:
            raise out_of_reach()
        place, states = general_place(self.model, self.region)
        point = as_point(place)

        def compute(part: Region) -> Expr | UndefinedError:
            general = self.on(part)
            try:
                return outcome(part, lambda: value(general, place))
            except Split as split:
                if split.expr.has(*point):
                    raise
                raise _OuterSplit(split) from None

        self.root._depth += 1
        try:
            cases = states.cases(compute)
        except _OuterSplit as outer:
            raise outer.args[0] from None
        finally:
            self.root._depth -= 1
        if any(isinstance(found, UndefinedError) for _, found in cases):
            raise out_of_reach()  # those states may never be reached
        names = dict(zip(point, self.model.variables, strict=True))
        return StateFunction({}, joined(states, cases).xreplace(names), self.model.variables)

    # The equation of a term at a place is (ν + discount)·v = income + Σ q·v.

    def kept(self, term: Expr, place: Place) -> Expr:
        """Return the coefficient with which a term is itself again after a step or jump."""
        return self.automaton.following(term, Departure(place)).get(term, S.Zero)

    def discount(self, term: Expr, place: Place) -> Expr:
        """Return what a term loses of itself."""
        if (kept := self.kept(term, place)) == 0:
            raise out_of_reach()
        if self.model.discrete:
            return 1 / kept - 1
        growth = self.automaton.staying(term, place).get(term, S.Zero)
        outflow = S.Zero if kept == 1 else self.model.outflow(place, self.region)
        return outflow * (1 / kept - 1) - growth / kept

    def income(self, term: Expr, place: Place, value: Callable[[Expr, Place], Expr]) -> Expr:
        """Return what the other terms bring, given their values on arrival."""
        model, parts = self.model, []
        for after, x in self.automaton.following(term, Departure(place)).items():
            if is_settled(after):
                weight = S.One if model.discrete else model.outflow(place, self.region)
                parts.append((x * weight, value(after, place)))
            elif after != term:
                steps = model.steps(place, self.region).items()
                parts += [(x * weight, value(after, end)) for end, weight in steps]
        staying = {} if model.discrete else self.automaton.staying(term, place)
        parts += [(x, value(after, place)) for after, x in staying.items() if after != term]
        if (kept := self.kept(term, place)) == 0:
            raise out_of_reach()
        return self.sum((x / kept, worth) for x, worth in parts)
