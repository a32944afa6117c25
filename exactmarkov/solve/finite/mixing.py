"""The mixing time: the first time at which d(t), the distance from the worst start, is at most ε.

The distance from each start never grows, so this is a quantile of 1 - d. With numbers, d is read
from enclosures of the transition matrix, and with symbols from its closed form.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from typing import NamedTuple

import sympy as sp
from flint import acb, arb, arb_mat, ctx
from sympy import Expr, S
from sympy.printing.printer import Printer

from exactmarkov import limits
from exactmarkov.algebra.certified import balls
from exactmarkov.algebra.certified.enclosure import refined, sign_of_number
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.roots.crossing import PositiveRoot
from exactmarkov.algebra.roots.implicit import ImplicitNumber, Show, contenders
from exactmarkov.algebra.signs import NONNEGATIVE
from exactmarkov.algebra.spelling.degenerate import zero_powers_apart
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.errors import NoClosedFormError, NotUniqueError, UndecidedError
from exactmarkov.model.finite import Finite
from exactmarkov.progress import tracked
from exactmarkov.results import quantiles
from exactmarkov.results.reasons import Reason
from exactmarkov.solve.engine import ask
from exactmarkov.solve.finite.graph import graph
from exactmarkov.solve.finite.solver import FINITE
from exactmarkov.solve.finite.structure import cycle
from exactmarkov.solve.questions.evolution import DistanceToStationary, MixingTime
from exactmarkov.solve.questions.longrun import Stationary
from exactmarkov.solve.questions.structure import Eigenvalues
from exactmarkov.solve.solver import Solution

_MOST_SQUARINGS = 10_000  # giving up
_TIE_BITS = 200  # for speed: a distance so near to ε is compared exactly
_CLOSED_UP_TO = 32  # for speed: the states of a process whose distance is written as a formula


class NeverMixes(Reason):
    """Some start always stays this far away, because of a period or of several closed classes."""

    period: int | None
    least: Expr


class Crossing(Reason):
    """The distance from the worst start, at some times or at a symbol, and where it meets ε."""

    distances: dict[Expr, Expr]
    epsilon: Expr
    time: Expr


class _Motion(NamedTuple):
    """A transition matrix in balls, beside the stationary law."""

    matrix: arb_mat
    law: list[arb]

    def then(self, other: _Motion) -> _Motion:
        return self._replace(matrix=self.matrix * other.matrix)

    def distances(self) -> list[arb]:
        """Return the distance of each row from the law."""
        gaps = (map(abs, map(operator.sub, row, self.law)) for row in self.matrix.tolist())
        return [sum(row, arb(0)) / 2 for row in gaps]

    def is_within(self, epsilon: Expr) -> bool:
        """Raise `ImpreciseError` if the balls do not tell."""
        return balls.sign(balls.ball(epsilon) - reduce(arb.max, self.distances())) >= 0


def _enclosed(matrix: sp.ImmutableMatrix) -> arb_mat:
    rows = matrix.tolist()
    values = {entry: balls.ball(entry).real for entry in set().union(*rows)}
    return arb_mat([[values[entry] for entry in row] for row in rows])


def _fewest(step: _Motion, is_near: Callable[[_Motion, int], bool]) -> int:
    """Return the least positive power of a step that is near, by squaring and then halving."""
    squares = [step]
    while not is_near(squares[-1], 2 ** (len(squares) - 1)):
        limits.require(len(squares), _MOST_SQUARINGS, "the number of bits in the mixing time")
        squares.append(squares[-1].then(squares[-1]))
    if len(squares) == 1:
        return 1
    far, count = squares[-2], 2 ** (len(squares) - 2)
    for order in tracked(range(len(squares) - 3, -1, -1), "halving the time"):
        if not is_near(later := far.then(squares[order]), count + 2**order):
            far, count = later, count + 2**order
    return count + 1


class TimeToMix(ImplicitNumber):
    """The mixing time of a process with numeric rates. Its arguments are Q, π and ε."""

    def _eval_is_positive(self) -> bool:
        return True

    def after(self, time: arb) -> _Motion:
        """Return e^(Qt)."""
        return _Motion((_enclosed(self.args[0]) * time).exp(), _enclosed(self.args[1]).entries())

    def enclosure(self, point: balls.Valuation) -> acb:
        """Count short steps. The time is not likely to be a multiple of their length."""
        fastest = max(-balls.ball(rate).real.mid() for rate in self.args[0].diagonal())
        length = (arb(2) ** -ctx.prec / (arb.pi() * fastest)).mid()
        with balls.precision(3 * ctx.prec):  # the errors of all the steps add up
            count = _fewest(self.after(length), lambda motion, _: motion.is_within(self.args[2]))
        return acb(((count - 1) * length).union(count * length))

    def notation(self, show: Show) -> tuple[str, str]:
        """Write t_mix(ε)."""
        epsilon = show(self.args[2])
        return f"t_mix({epsilon})", rf"t_{{\text{{mix}}}}\left({epsilon}\right)"

    def _sympystr(self, printer: Printer) -> str:
        return f"TimeToMix(≈ {self.evalf(6)})"


def _distances(model: Finite, starts: Iterable[int], time: Expr, region: Region) -> list[Expr]:
    """Return the distinct distances from some starts, exactly."""
    found = (ask(model, DistanceToStationary(region, time, {i: S.One})) for i in starts)
    return list(dict.fromkeys(found))


def _worst(distances: list[Expr], time: Expr, region: Region) -> Expr:
    """Return the largest distance, apart from factors in the time that all have. It may split."""
    factors = (set(sp.Mul.make_args(distance)) for distance in distances)
    common = sp.Mul(*(x for x in set.intersection(*factors) if x.has(time) and not time.is_number))
    largest = region.largest(region.resolve(distance / common) for distance in distances)
    base = region.resolve(common).as_base_exp()[0]
    if base.free_symbols and region.vanishes(base):  # the chain is steady after one step
        return zero_powers_apart(region.reduce(common * largest))
    return region.reduce(region.resolve(common) * largest)


def _steps(model: Finite, law: sp.ImmutableMatrix, epsilon: Expr) -> Expr:
    def is_near(motion: _Motion, steps: int) -> bool:
        try:
            return motion.is_within(epsilon)
        except balls.ImpreciseError:
            if ctx.prec < _TIE_BITS + 2 * steps.bit_length():
                raise
        exact = _distances(model, range(len(model.states)), S(steps), model.domain)
        return all(sign_of_number(epsilon - distance) >= 0 for distance in exact)

    def attempt() -> int:
        return _fewest(_Motion(_enclosed(model.matrix), _enclosed(law).entries()), is_near)

    return S(refined(attempt))


def _time(model: Finite, law: sp.ImmutableMatrix, epsilon: Expr) -> Expr:
    """Return the time, by a formula if the starts that may be the worst there share a plain one."""
    root, region, size = TimeToMix(model.matrix, law, epsilon), model.domain, len(model.states)
    if size > _CLOSED_UP_TO:
        return root
    if size > 2 and not all(x.is_Rational for x in ask(model, Eigenvalues(region))):
        return root
    starts = refined(lambda: contenders(root.after(balls.ball(root).real).distances()))
    t = sp.Dummy("t")
    distance, *others = _distances(model, starts, t, region.declare([t], NONNEGATIVE))
    if others or distance.has(sp.Abs):
        return root
    time = quantiles.of_time(lambda x, _: 1 - distance.xreplace({t: x}), S.One, 1 - epsilon, region)
    return root if time.has(PositiveRoot) else time


def _by_enclosures(model: Finite, epsilon: Expr) -> Expr:
    law = ask(model, Stationary(model.domain)).vector
    if all(sign_of_number(1 - share - epsilon) <= 0 for share in law):
        return S.Zero
    return (_steps if model.discrete else _time)(model, law, epsilon)


def _by_formula(model: Finite, epsilon: Expr, region: Region) -> Expr:
    t = sp.Dummy("t")
    later = model.domain.declare([t], NONNEGATIVE, integer=model.discrete)
    distances = _distances(model, range(len(model.states)), t, later)

    def nearness(time: Expr, part: Region) -> Expr:
        return 1 - _worst([distance.xreplace({t: time}) for distance in distances], time, part)

    try:
        if model.discrete:
            return quantiles.of_integers(nearness, S.One, 1 - epsilon, (S.Zero, S.Infinity), region)
        return quantiles.of_time(nearness, S.One, 1 - epsilon, region)
    except (NoClosedFormError, UndecidedError):
        raise NoClosedFormError(
            "this mixing time has no formula; give the parameters values with subs"
        ) from None


@FINITE.answers(MixingTime)
def _mixing_time(model: Finite, question: MixingTime) -> Solution[Expr]:
    """With two closed classes, one is 1/2 away from any law; with the period d, 1 - 1/d away."""
    limits.require(len(model.states), limits.MATRIX_STATES, "the size of a matrix")
    epsilon, region, (first, *others) = question.epsilon, question.region, graph(model).closed
    period = None if others else cycle(model, first)[0]
    least = S.Half if period is None else 1 - sp.Rational(1, period)

    def compute(part: Region) -> Expr:
        if not part.holds(epsilon - least, NONNEGATIVE):
            return S.Infinity
        if others:
            raise NotUniqueError("there are several stationary laws, and so no one distance")
        return _by_formula(model, epsilon, part) if part.symbols else _by_enclosures(model, epsilon)

    time = answer(region, compute) if region.symbols else compute(region)

    def reasons() -> Iterator[Reason]:
        if time is S.Infinity:
            yield NeverMixes(period, least)
        else:
            yield Crossing(_shown(model, time, region), epsilon, time)

    return Solution(time, reasons)


def _shown(model: Finite, time: Expr, region: Region) -> dict[Expr, Expr]:
    """Return d on both sides of the crossing, or else its formula, if that is short to find."""
    every = list(range(len(model.states)))
    if len(every) > _CLOSED_UP_TO or time.has(TimeToMix):
        return {}
    if model.discrete and time.is_Integer:
        times = [n for n in (time - 1, time) if 0 <= n <= limits.DEGREE]
    else:
        times = [sp.Dummy("t")]
        region = region.declare(times, NONNEGATIVE, integer=model.discrete)
    return {x: sp.Max(*_distances(model, every, x, region), evaluate=x.is_number) for x in times}
