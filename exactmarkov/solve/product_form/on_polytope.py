"""The answers that follow from an invariant measure w on a polytope, where there is one class.

A chain is positive recurrent just if Σ w is finite. So is a process, if Σ w·ν is then finite too:
its embedded chain is positive recurrent, so it does not explode.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from operator import neg

import sympy as sp
from sympy import Expr, S
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.names import K, dummy
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.conditions import narrowed
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import NONNEGATIVE, POSITIVE
from exactmarkov.algebra.spelling.piecewise import simplified
from exactmarkov.algebra.substitution import has_infinite_value
from exactmarkov.document.sentence import Sentence
from exactmarkov.errors import NoClosedFormError, UndecidedError, UndefinedError
from exactmarkov.model.countable import Countable
from exactmarkov.model.events import formula_of
from exactmarkov.model.levels import NoLevelsError
from exactmarkov.model.parametric import Parametric
from exactmarkov.model.polytopes import Polytope
from exactmarkov.model.states import Lattice, plain_point
from exactmarkov.results.classification import (
    NULL_RECURRENT,
    POSITIVE_RECURRENT,
    TRANSIENT,
    Classification,
    Ground,
    Nature,
)
from exactmarkov.results.distribution import Distribution, Measure
from exactmarkov.results.on_polytope import OnPolytope, Proportional
from exactmarkov.results.reasons import Reason
from exactmarkov.series import accumulate
from exactmarkov.series.pieces import sequence
from exactmarkov.solve import one_class
from exactmarkov.solve.classes import reasons
from exactmarkov.solve.classes.longrun import steady_mean
from exactmarkov.solve.engine import ask
from exactmarkov.solve.obstacles import oscillation
from exactmarkov.solve.product_form.weights import Balanced, balanced
from exactmarkov.solve.question import Question
from exactmarkov.solve.questions.longrun import (
    InvariantMeasure,
    Limit,
    Stationary,
    TimeAverage,
    TransitionRate,
)
from exactmarkov.solve.questions.structure import (
    AbsorbingStates,
    Class,
    Classify,
    IsReversible,
    Period,
    SomeStates,
)
from exactmarkov.solve.solver import Solution, Solver

_SHELL = dummy("n", "the total of the coordinates")


class DetailedBalance(Reason):
    """The flows of each move and its reverse, at a general state, and the measure they give."""

    model: Countable
    moves: list[tuple[Expr, tuple[Expr, ...], Expr, Boolean]]  # weight, target, weight back, where
    weight: Expr


class ClosedNetwork(Reason):
    """The measure is that of Gordon and Newell."""

    model: Countable
    weight: Expr


def structure(model: Parametric) -> Balanced | None:
    """Return the invariant measure, if it is known."""
    if not isinstance(model, Countable):
        return None
    return model.domain.remember(("balanced", model), partial(balanced, model))


def _without_levels(model: Parametric) -> Balanced | None:
    with suppress(NoLevelsError):
        if isinstance(model, Countable) and model.levels:
            return None
    return structure(model)


ON_A_POLYTOPE = Solver("reversible rules and closed networks", _without_levels)
one_class.add_methods(ON_A_POLYTOPE)
#: The same methods, to be tried after those for levels, which know more.
WITH_LEVELS = replace(ON_A_POLYTOPE, structure=structure)


def _mass(found: Balanced) -> Expr:
    """Return Σ w, with its cases."""
    domain = found.model.domain
    return domain.remember(
        ("mass", found.model), lambda: found.polytope.total(found.weight, domain)
    )


def _has_finite_mass(found: Balanced, region: Region) -> bool:
    """Say whether Σ w is finite, having proved that Σ w·ν then is."""
    if found.polytope.is_bounded:
        return True
    if has_infinite_value(region.resolve(_mass(found))):
        return False
    if not (found.model.discrete or _has_finite_flow(found, region)):
        raise UndecidedError(
            "the invariant measure has a finite total, but its flow is infinite; cannot tell "
            "whether the process explodes"
        )
    return True


def _has_finite_flow(found: Balanced, region: Region) -> bool:
    """A move and its reverse have one flow, which is finite if either has a bounded weight."""
    variables = found.polytope.variables

    def is_bounded(weight: Expr) -> bool:
        values = [value for value, _ in weight.args] if weight.is_Piecewise else [weight]
        return not sp.Tuple(*values).has(*variables)

    for shift, weight in found.moves.items():
        back = tuple(map(neg, shift))
        if shift > back and not (is_bounded(weight) or is_bounded(found.moves[back])):
            flow = found.possible(shift).total(weight * found.weight, region)
            if has_infinite_value(region.resolve(flow)):
                return False
    return True


def _entries(found: Balanced, region: Region, divisor: Expr | None = None) -> OnPolytope:
    model = found.model
    source = Proportional(model.coordinates, found.polytope, found.weight)
    if divisor is not None:
        source = replace(source, divisor=divisor, is_law=True)
    return OnPolytope(Lattice(rules=model.rules, coordinates=model.coordinates), region, source)


@ON_A_POLYTOPE.answers(Stationary)
def _stationary(found: Balanced, question: Stationary) -> Solution[Distribution]:
    model = found.model
    if (region := narrowed(model.domain, partial(_has_finite_mass, found))) is None:
        raise UndefinedError(
            "there is no stationary distribution: the model is reversible, and the solution of its "
            "detailed balance equations has an infinite total",
            reasons=partial(_why_weight, found),
        )
    entries = _entries(found, region, simplified(_mass(found), region))
    law = Distribution(entries, model.domain, model.law_name)
    general = model.rules.label(tuple(sp.Symbol(x.name) for x in model.coordinates))
    return Solution(law, lambda: [*_why_weight(found), reasons.LawInPhases(law, [general])])


def _why_weight(found: Balanced) -> Iterator[Reason]:
    model, polytope = found.model, found.polytope
    if not found.is_reversible:
        yield found.fit or ClosedNetwork(model, found.weight)
        return
    point, moves = sp.Tuple(*model.coordinates).xreplace(polytope.solved), []
    for shift in sorted(found.moves, reverse=True)[: len(found.moves) // 2]:
        if states := found.possible(shift).region(model.domain):
            back = found.shifted(found.moves[tuple(map(neg, shift))], shift)
            steps = (sp.expand(found.shifted(x, shift) - x) for x in point)
            target = tuple(x + step for x, step in zip(model.coordinates, steps, strict=True))
            forth, back = simplified(found.moves[shift], states), simplified(back, states)
            moves.append(
                (forth, target, back, model.where_at(model.coordinates) & model.where_at(target))
            )
    yield DetailedBalance(model, moves, found.weight)


@ON_A_POLYTOPE.answers(InvariantMeasure)
def _invariant_measure(found: Balanced, question: InvariantMeasure) -> Measure:
    """A transient model may have others, which are not reversible."""
    return Measure(_entries(found, question.region), question.region, "w")


@ON_A_POLYTOPE.answers(IsReversible)
def _is_reversible(found: Balanced, question: IsReversible) -> bool | None:
    """Of a closed network, some sizes or parameters may still be reversible."""
    return True if found.is_reversible else None


def _outflow(found: Balanced, region: Region) -> Expr:
    """Return the total weight from the corner."""
    return found.model.outflow(plain_point(found.first_state()), region)


@ON_A_POLYTOPE.answers(*one_class.LISTS)
def _states(found: Balanced, question: Question[object]) -> list[Class] | SomeStates | None:
    if isinstance(question, AbsorbingStates):
        moving = found.model.domain.cases(lambda r: r.holds(_outflow(found, r), POSITIVE))
        if not all(value for _, value in moving):  # at the smallest size there is one state
            return None
    return one_class.states(found.model, question)


@ON_A_POLYTOPE.answers(Period)
def _period(found: Balanced, question: Period) -> Solution[int]:
    model = found.model
    if not model.discrete:
        return Solution(1, lambda: [reasons.ContinuousTime()])
    if all(value for _, value in model.domain.cases(lambda r: r.sign(1 - _outflow(found, r)))):
        return Solution(1, lambda: [reasons.SelfLoop(plain_point(found.first_state()))])
    states = found.polytope.region(model.domain) or model.domain
    general = tuple(sp.Tuple(*model.coordinates).xreplace(found.polytope.solved))
    always_moves = states.cases(lambda r: r.is_always_zero(1 - model.outflow(general, r)))
    alternates = found.is_reversible and all(sum(shift) % 2 for shift in found.moves)
    if alternates and all(value for _, value in always_moves):
        return Solution(2, lambda: [reasons.Cycles(2)])
    raise NoClosedFormError(
        "there is no method for the period, unless the first state has a self-loop, or no state "
        "has one and each move changes the parity of the total"
    )


@ON_A_POLYTOPE.answers(Limit, TimeAverage)
def _long_run(found: Balanced, question: Limit | TimeAverage) -> Distribution:
    model = found.model
    law = ask(model, Stationary(model.domain))
    if isinstance(question, TimeAverage) or (period := ask(model, Period(model.domain))) == 1:
        return law
    if len(question.start) == 1 and isinstance(period, int):
        raise oscillation("the chain", period)
    raise NoClosedFormError(f"the chain has period {text(period)}; ask for time_average(start)")


@ON_A_POLYTOPE.answers(TransitionRate)
def _transition_rate(found: Balanced, question: TransitionRate) -> Solution[Expr]:
    """Add up the flows of the moves, each over the states from which it can be made."""
    model = found.model
    try:
        law = ask(model, Stationary(model.domain))
    except UndefinedError as error:  # the rate may exist all the same
        raise NoClosedFormError(f"the transition rate needs a steady state, but {error}") from None
    region, flows = law.entries.region, []
    if found.fit is not None:
        return Solution(steady_mean(model, formula_of(model, model.outflow, region)))
    for shift, weight in found.moves.items():
        if not found.is_reversible or shift > tuple(map(neg, shift)):
            flow = found.possible(shift).total(weight * found.weight, region)
            flows.append(2 * flow if found.is_reversible else flow)
    rate = simplified(sp.Add(*flows) / _mass(found), region)
    return Solution(sp.piecewise_fold(sp.Piecewise((rate, law.condition))))


@ON_A_POLYTOPE.answers(Classify)
def _classify(found: Balanced, question: Classify) -> Solution[Classification]:
    domain = found.model.domain

    def nature(region: Region) -> Nature:
        kind = POSITIVE_RECURRENT if _has_finite_mass(found, region) else _far_out(found, region)
        return Nature(kind, kind)

    result = Classification(domain, domain.cases(nature), partial(_grounds, found))
    return Solution(result, lambda: [reasons.Verdicts([(case, None) for case in result.cases])])


def _far_out(found: Balanced, region: Region) -> str:
    """Classify a model without a steady state, whose arrivals come singly at constant rates.

    Let W(n) be the total of w where the coordinates add up to n. The moves from there to n + 1 are
    a cut, with a conductance in proportion to W(n). If Σ 1/W(n) = ∞, the model is recurrent
    (Nash-Williams). Else let w be such that taking away a customer at random turns its law on one
    total into that on the next lower. Those steps, reversed, are then a unit flow to infinity
    whose energy is at most a multiple of Σ 1/W(n), so the model is transient (T. Lyons).
    """
    polytope, variables = found.polytope, found.polytope.variables
    rising = {shift: weight for shift, weight in found.moves.items() if sum(shift) > 0}
    are_arrivals = len(rising) == len(variables) and all(
        sum(map(abs, shift)) == 1 and not weight.has(*variables) for shift, weight in rising.items()
    )
    shell = polytope.within(sp.Eq(sp.Add(*variables), _SHELL))
    if shell and are_arrivals and set(polytope.sides) == set(variables):
        totals = region.declare([_SHELL], NONNEGATIVE, integer=True)
        mass = shell.total(found.weight, totals).xreplace({_SHELL: K})
        if not accumulate.test(sequence(1 / mass, S.Zero, S.Infinity, region), region).converges:
            return NULL_RECURRENT
        if _thins_out(found, shell, totals):
            return TRANSIENT
    raise UndecidedError(
        "the model is reversible, and where its invariant measure has an infinite total, cannot "
        "tell whether it is null recurrent or transient; stationary().condition says where it is "
        "positive recurrent"
    )


def _thins_out(found: Balanced, shell: Polytope, totals: Region) -> bool:
    """Say whether Σ (x_i + 1)·w(x + e_i)/w(x) depends only on the total of the coordinates."""
    variables, growth = found.polytope.variables, S.Zero
    for shift in (shift for shift in found.moves if sum(shift) > 0):
        back = found.shifted(found.moves[tuple(map(neg, shift))], shift)
        growth += (variables[shift.index(1)] + 1) * found.moves[shift] / back
    states = shell.region(totals) or totals
    return not simplified(growth.xreplace(shell.solved), states).has(*variables)


def _grounds(found: Balanced, verdict: Nature, region: Region) -> list[Ground]:
    if found.polytope.is_bounded:
        return [Ground("the states are finitely many, and all communicate")]
    opening = "all the states communicate, and detailed balance gives w = ", found.weight
    if verdict.recurrence == POSITIVE_RECURRENT:
        return [Ground(Sentence(*opening, ", whose total is finite"))]
    how = "finite" if verdict.recurrence == TRANSIENT else "infinite"
    return [
        Ground(Sentence(*opening, ", whose total is infinite")),
        Ground(f"with W(n) the total of w over the states with n in all, Σ 1/W(n) is {how}"),
    ]
