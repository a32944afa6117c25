"""The answers that follow from a product form, each from those of the marginals."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import cast

import sympy as sp
from sympy import Expr, S
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import label, text
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import NONNEGATIVE
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.errors import NoClosedFormError, NotUniqueError, UndecidedError, UndefinedError
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.countable import Countable
from exactmarkov.model.parametric import Parametric
from exactmarkov.model.states import Coordinates
from exactmarkov.model.traffic import OUTSIDE
from exactmarkov.results.classification import (
    NULL_RECURRENT,
    POSITIVE_RECURRENT,
    TRANSIENT,
    Classification,
    Ground,
    Nature,
)
from exactmarkov.results.distribution import Distribution, Measure
from exactmarkov.results.indexed import Indexed
from exactmarkov.results.product import Product
from exactmarkov.results.reasons import Reason
from exactmarkov.solve import one_class
from exactmarkov.solve.birth_death.classes import LineClasses
from exactmarkov.solve.classes import reasons
from exactmarkov.solve.classes.longrun import steady_mean
from exactmarkov.solve.classes.structure import (
    is_one_class,
    truth,
    truth_of,
    why_no_steady_state,
    why_positive,
)
from exactmarkov.solve.engine import ask
from exactmarkov.solve.levels.examples import examples_at
from exactmarkov.solve.product_form import on_polytope
from exactmarkov.solve.product_form.marginals import Jackson, recognised
from exactmarkov.solve.question import Question
from exactmarkov.solve.questions.longrun import (
    AverageReward,
    InvariantMeasure,
    Limit,
    Stationary,
    StationaryDistributions,
    TimeAverage,
    TransitionRate,
)
from exactmarkov.solve.questions.structure import (
    Class,
    Classify,
    IsIrreducible,
    IsReversible,
    MaxHoldingRate,
    Period,
    SomeStates,
)
from exactmarkov.solve.relations import balance
from exactmarkov.solve.solver import Solution, Solver

_BOUND_THEM = "give the bounds of those in where="


def _structure(model: Parametric) -> Jackson | None:
    """Rules with one unbounded coordinate are left to the solver for levels, which knows more."""
    if not isinstance(model, Countable) or [x for _, x in model.rules.box].count(S.Infinity) < 2:
        return None
    if (network := model.domain.remember(("network", model), partial(recognised, model))) is None:
        if on_polytope.structure(model) is not None:
            return None
        raise NoClosedFormError(
            "these rules are neither a Jackson network nor independent birth-death coordinates, "
            "and no solution of detailed balance was found, so no product form is known; "
            "truncated(m), or numbers in where=, bound the coordinates"
        )
    if model.rules.origin and _has_several_ends(network):
        raise NoClosedFormError(
            "the rules have a product form, but the start may lead to only some of its classes; "
            + _BOUND_THEM
        )
    return network


PRODUCT_FORM = Solver("rules with product form", _structure)


def _has_several_ends(network: Jackson) -> bool:
    """Say whether the paths of some marginal may end up in different classes, or far out."""
    try:
        for marginal in network.marginals:
            marginal.domain.cases(LineClasses(marginal).end)
    except NotUniqueError:
        return True
    return False


def _require_one_end(network: Jackson) -> None:
    if _has_several_ends(network):
        raise NoClosedFormError(
            "the rules have a product form, but the long run of some coordinate depends on where "
            "its path ends up; ask about that coordinate by itself, with birth_death"
        )


def _require_one_class(network: Jackson) -> None:
    for marginal, coordinate in zip(network.marginals, network.model.coordinates, strict=True):
        if not is_one_class(LineClasses(marginal)):
            raise UndecidedError(
                f"the rules have a product form, but not all values of {text(coordinate)} "
                "communicate; classify that coordinate by itself, with birth_death"
            )


@PRODUCT_FORM.answers(IsIrreducible)
def _is_irreducible(network: Jackson, question: IsIrreducible) -> bool | Boolean:
    """If each marginal is, a customer can be led from outside to any node, and out again."""
    found = sp.And(*(ask(marginal, question) for marginal in network.marginals))
    if network.model.rules.origin and found is not S.true:
        raise NoClosedFormError(
            "the rules have a product form, but the start leads to only some of its states; "
            + _BOUND_THEM
        )
    return truth(found)


@PRODUCT_FORM.answers(*one_class.LISTS)
def _states(network: Jackson, question: Question[object]) -> list[Class] | SomeStates:
    _require_one_class(network)
    return one_class.states(network.model, question)


@PRODUCT_FORM.answers(IsReversible)
def _is_reversible(network: Jackson, question: IsReversible) -> bool | Boolean:
    """Under the product measure, detailed balance says that each route has the flow of its reverse.

    See Kelly, *Reversibility and Stochastic Networks*, section 2.4.
    """
    _require_one_class(network)
    gaps = [flow - network.flows.get((j, i), S.Zero) for (i, j), flow in network.flows.items()]
    return truth_of(question.region, lambda region: all(map(region.vanishes, gaps)))


@PRODUCT_FORM.answers(Period)
def _period(network: Jackson, question: Period) -> Solution[int]:
    model = network.model
    if not model.discrete:
        return Solution(1, lambda: [reasons.ContinuousTime()])
    _require_one_class(network)
    corner = _corner(model)
    if not all(v for _, v in model.domain.cases(lambda r: r.sign(1 - model.outflow(corner, r)))):
        raise NoClosedFormError(
            "the rules have a product form, but there is no method for the period unless state "
            f"{label(corner)} has a self-loop"
        )
    return Solution(1, lambda: [reasons.SelfLoop(corner)])


def _corner(model: Countable) -> Coordinates:
    return tuple(int(low) for low, _ in model.rules.box)


@PRODUCT_FORM.answers(MaxHoldingRate)
def _max_holding_rate(network: Jackson, question: MaxHoldingRate) -> Expr:
    """ν is a sum over the nodes, of the arrivals from outside and the service."""
    _require_one_class(network)
    own = (
        replace(marginal, up=network.steps.get((OUTSIDE, n), S.Zero))
        for n, marginal in enumerate(network.marginals)
    )
    peaks = [ask(marginal, question) for marginal in own]
    return answer(question.region, lambda region: sp.Add(*map(region.resolve, peaks)))


def _product(network: Jackson, kind: type[Stationary | InvariantMeasure]) -> Product:
    """Return the product of the marginals' laws or measures, where they all have one."""
    nodes, coordinates = network.marginals, network.model.coordinates
    region, factors = nodes[0].domain, []
    for model, coordinate in zip(nodes, coordinates, strict=True):
        try:
            factors.append(cast(Indexed, ask(replace(model, domain=region), kind(region)).entries))
        except (UndefinedError, NotUniqueError) as error:
            raise type(error)(f"in the coordinate {text(coordinate)}, {error}") from None
        region = factors[-1].region
    product = Product(tuple(factors), coordinates, region, of_laws=kind is Stationary)
    return product if region is nodes[0].domain else product.scaled(S.One, region)


@PRODUCT_FORM.answers(InvariantMeasure)
def _invariant_measure(network: Jackson, question: InvariantMeasure) -> Measure:
    return Measure(_product(network, InvariantMeasure), question.region, "w")


@PRODUCT_FORM.answers(Stationary)
def _stationary(network: Jackson, question: Stationary) -> Solution[Distribution]:
    model = network.model
    try:
        entries = _product(network, Stationary)
    except UndefinedError as error:
        error.reasons = partial(why_no_steady_state, model)
        raise
    law = Distribution(entries, model.domain, model.law_name)
    return Solution(law, partial(_why_stationary, network, law))


def _why_stationary(network: Jackson, law: Distribution) -> Iterator[Reason]:
    model = network.model
    free = tuple(sp.Symbol(c.name) for c in model.coordinates)
    point, region = model.locate(free, model.domain)
    inner = region.meet_all((c - 2, NONNEGATIVE) for c in free) or region
    states = [
        (_corner(model), model.domain, S.true),
        (point, inner, sp.And(*(c >= 2 for c in free))),
    ]
    yield reasons.BalanceExamples(law, examples_at(states, partial(balance, model)))
    yield reasons.Independence()
    if all(is_one_class(LineClasses(marginal)) for marginal in network.marginals):
        yield why_positive(model, None)
    yield reasons.LawInPhases(law, [free])


@PRODUCT_FORM.answers(StationaryDistributions)
def _stationary_distributions(
    network: Jackson, question: StationaryDistributions
) -> list[Distribution]:
    return one_class.stationary_laws(network.model)


@PRODUCT_FORM.answers(Limit, TimeAverage)
def _long_run(network: Jackson, question: Limit | TimeAverage) -> Distribution:
    model = network.model
    _require_one_end(network)
    law = ask(model, Stationary(model.domain))
    if isinstance(question, Limit):
        _period(network, Period(model.domain))  # is 1, or refuses
    return law


@PRODUCT_FORM.answers(AverageReward)
def _average_reward(network: Jackson, question: AverageReward) -> Expr:
    _require_one_end(network)
    return steady_mean(network.model, question.reward)


@PRODUCT_FORM.answers(TransitionRate)
def _transition_rate(network: Jackson, question: TransitionRate) -> Solution[Expr]:
    _require_one_end(network)
    return one_class.transition_rate(network.model)


@PRODUCT_FORM.answers(Classify)
def _classify(network: Jackson, question: Classify) -> Solution[Classification]:
    _require_one_class(network)
    domain = network.model.domain
    natures = domain.cases(partial(_nature, network))
    result = Classification(domain, natures, partial(_grounds, network))
    return Solution(result, lambda: [reasons.Verdicts([(case, None) for case in result.cases])])


def _own_nature(marginal: BirthDeath, region: Region) -> Nature:
    view = LineClasses(marginal)
    return view.nature(view.parts(region)[0], region)


def _nature(network: Jackson, region: Region) -> Nature:
    """Classify the marginals run independently. Of simple walks, two recur and three do not."""
    natures = [_own_nature(marginal, region) for marginal in network.marginals]
    kinds = [own.recurrence for own in natures]
    null = [m for m, kind in zip(network.marginals, kinds, strict=True) if kind == NULL_RECURRENT]
    if TRANSIENT not in kinds and len(null) > 1 and not all(_is_simple(m, region) for m in null):
        raise UndecidedError(
            f"the rules have a product form with {len(null)} null recurrent coordinates, so there "
            "is no steady state, but cannot tell whether together they are recurrent"
        )
    kind = NULL_RECURRENT if null else POSITIVE_RECURRENT
    if TRANSIENT in kinds or len(null) > 2:  # Pólya's theorem
        kind = TRANSIENT
    if network.model.discrete:
        return Nature(kind, kind)
    if kind == POSITIVE_RECURRENT:
        brisk = all(own.embedded_recurrence == POSITIVE_RECURRENT for own in natures)
        return Nature(kind, kind if brisk else NULL_RECURRENT)
    irregular = any(own.irregular for own in natures)
    return Nature(kind, kind, irregular, all(own.zero_rate for own in natures))


def _is_simple(marginal: BirthDeath, region: Region) -> bool:
    """Say whether the weights of a null recurrent marginal are constant beyond some state."""
    tails = (rates.pieces[-1].terms for rates in marginal.rates(region))
    return not any(term.has(K) for terms in tails for term in terms)


_FACTORS = "an invariant measure is a product of birth–death factors, and "
_THEOREMS = {
    POSITIVE_RECURRENT: "the law has product form, and each marginal is positive recurrent",
    NULL_RECURRENT: _FACTORS + "one or two are null recurrent, and the others positive",
    TRANSIENT: _FACTORS + "one is transient, or else three are null recurrent walks",
}


def _grounds(network: Jackson, verdict: Nature, region: Region) -> list[Ground]:
    """Give the theorem, and the series of each marginal whose verdict is the same all over."""
    found = [Ground(_THEOREMS[verdict.recurrence])]
    of = "for" if verdict.recurrence == POSITIVE_RECURRENT else "for the factor of"
    for marginal, coordinate in zip(network.marginals, network.model.coordinates, strict=True):
        natures = {own for _, own in region.cases(partial(_own_nature, marginal))}
        if len(natures) == 1:
            own = LineClasses(marginal).grounds(None, natures.pop(), region)
            found += [Ground(f"{of} {text(coordinate)}, {g.statement}", g.series) for g in own]
    return found
