"""Phases that never meet, each with steps of one level at any weights.

Jumps of ±d give these: each remainder is a birth-death model on the levels.
"""

from dataclasses import replace
from functools import partial

import sympy as sp
from sympy import Expr, S, Symbol

from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import NONNEGATIVE
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.document.sentence import Sentence
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.countable import Countable
from exactmarkov.model.functions import StateFunction
from exactmarkov.model.levels import Levels, at_level
from exactmarkov.model.states import Place
from exactmarkov.results.form import Form
from exactmarkov.series.sequence import Seq
from exactmarkov.series.terms import at
from exactmarkov.solve.birth_death.classes import LineClasses
from exactmarkov.solve.birth_death.passage import powers_of
from exactmarkov.solve.levels.method import Fate, Method
from exactmarkov.solve.levels.shape import Shape
from exactmarkov.solve.passages.starts import each_power
from exactmarkov.solve.questions.hitting import FirstStepSolution
from exactmarkov.solve.solver import Witness


def lines(model: Countable) -> list[BirthDeath] | None:
    """Return the birth-death model of each phase, if there are several and all are such."""
    return model.domain.remember(("lines", model), lambda: _lines(model))


def _lines(model: Countable) -> list[BirthDeath] | None:
    levels = model.levels
    are_steps_of_one = all(
        step.phase == phase and abs(step.amount - level) == 1 and not step.fan
        for (level, phase), step in levels.links()
    )
    has_resets = any(step.reset for steps in levels.tails for step in steps)
    if len(levels.tails) < 2 or has_resets or not are_steps_of_one:
        return None
    return [
        BirthDeath(up=_weight(levels, i, 1), down=_weight(levels, i, -1), **model.common_fields())
        for i in levels.phases
    ]


def _weight(levels: Levels, phase: int, shift: int) -> Expr:
    """Return the weight of a shift at each level of a phase."""
    far = sp.Add(*(step.weight for step in levels.tails[phase] if step.amount == shift))
    cases = []
    for level in range(max(0, -shift), levels.top):
        steps = levels.low.get((level, phase), [])
        weight = sp.Add(*(step.weight for step in steps if step.amount == level + shift))
        if weight != at(far, level):
            cases.append((weight, sp.Eq(K, level)))
    return sp.Piecewise(*cases, (far, True))


def powers_on_lines(model: Countable, question: FirstStepSolution, region: Region) -> list[Witness]:
    """Return x, Gx, … at each state, from the line of its phase and the stops that lie on it."""
    problem, layout = question.problem, model.levels.layout
    stops = {model.node(place, region): value for place, value in problem.boundary.items()}

    def value(power: int, place: Place, part: Region) -> Expr:
        level, phase = model.node(place, part)
        ends = {sp.sympify(k): x for (k, i), x in stops.items() if i == phase}
        whole, symbols = _as_whole_numbers([sp.sympify(level), *ends])
        inside = part.declare(symbols, NONNEGATIVE, integer=True)
        inside = inside.meet_all((k, NONNEGATIVE) for k in whole.values()) or inside
        reward = StateFunction({}, layout.along(problem.reward.rest, phase), (K,))
        own = problem._replace(boundary={whole[k]: x for k, x in ends.items()}, reward=reward)
        asked = replace(question, region=inside, problem=own, start=None)
        x = partial(powers_of((lines(model) or [])[phase], asked)[power], whole[sp.sympify(level)])
        found = answer(inside, x) if symbols else x(part)
        for symbol, fraction in symbols.items():
            found = at_level(found.xreplace({symbol: K}), fraction)
        return part.resolve(found)

    return each_power(question, value)


def _as_whole_numbers(levels: list[Expr]) -> tuple[dict[Expr, Expr], dict[Symbol, Expr]]:
    """Write levels such as (n - 1)/2 in new symbols, which a region can know to be whole.

    Return each level in those symbols, and what each symbol stands for.
    """
    whole: dict[Expr, Expr] = {}
    symbols: dict[Symbol, Expr] = {}
    for level in levels:
        gaps = (t + level - known for t, known in symbols.items() if (level - known).is_Integer)
        whole[level] = next(gaps, level)
        if whole[level].as_numer_denom()[1] != 1:
            whole[level] = sp.Dummy("j")
            symbols[whole[level]] = level
    return whole, symbols


class SeparateLines(Method):
    """The verdicts and the laws of each phase are those of its birth-death model."""

    name = "steps of one size that keep the remainder or the phase"

    def __init__(
        self, levels: Levels, shape: Shape, region: Region, models: list[BirthDeath]
    ) -> None:
        super().__init__(levels, shape, region)
        self.views = {phase: LineClasses(models[phase]) for phase in sorted(shape.live)}

    def escaping(self) -> frozenset[int]:
        """Ask each line."""
        views = self.views.items()
        return frozenset(i for i, v in views if v.escapes(v.parts(self.region)[-1], self.region))

    def fate(self, of_jumps: bool = False) -> Fate:
        """Test the resistances of each line, and then its masses."""
        escaping, slow, words = self.escaping(), set(), []
        for phase, view in self.views.items():
            if phase in escaping:
                words.append("the resistances have a finite sum, so a path can tend to infinity")
            elif not view.parts(self.region)[-1].is_class:
                words.append("no path climbs far")
            elif view.has_finite_mass(self.region, of_jumps):
                words.append("the resistances have an infinite sum, and the masses a finite one")
            else:
                slow.add(phase)
                words.append("the resistances and the masses both have infinite sums")
        reason = "in steps of the common jump this is a birth–death model, in which "
        return Fate(escaping, frozenset(slow), Sentence(reason + "; ".join(dict.fromkeys(words))))

    @property
    def _only(self) -> LineClasses:
        """The line of the only phase that has high states."""
        if len(self.views) != 1:
            raise self.missing("what depends on the start")
        return next(iter(self.views.values()))

    def explodes(self) -> bool:
        """Apply Reuter's test."""
        return self._only.explodes(self.region)

    def far_rate(self) -> Expr:
        """Ask the line."""
        return self._only.far_rate(self.region)

    def _in_its_phase(self, values: Seq) -> Form:
        term = self.formula(values)
        return Form(None, tuple(term if i in self.views else S.Zero for i in self.levels.phases))

    def measure(self) -> Form:
        """Return the masses."""
        return self._in_its_phase(
            self._only.measure(self._only.parts(self.region)[-1], self.region)
        )

    def law(self) -> Form:
        """Return the normalised masses."""
        return self._in_its_phase(self._only.law(self._only.parts(self.region)[-1], self.region))
