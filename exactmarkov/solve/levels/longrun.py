"""Stationary laws, limits and return times of a countable model."""

from collections.abc import Callable, Hashable
from itertools import chain

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.regions.conditions import cubes_where
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.errors import NoClosedFormError, NotUniqueError, UndefinedError
from exactmarkov.model.countable import Countable
from exactmarkov.model.description import Start
from exactmarkov.model.levels import Node, NoLevelsError
from exactmarkov.results.classification import (
    POSITIVE_RECURRENT,
    TRANSIENT,
    Nature,
)
from exactmarkov.results.distribution import Distribution, Measure
from exactmarkov.results.entries import Listed
from exactmarkov.results.form import Form
from exactmarkov.results.generated import Generated
from exactmarkov.solve import product_form
from exactmarkov.solve.engine import ask
from exactmarkov.solve.levels.classify import is_network, main_recurrence, representative
from exactmarkov.solve.levels.method import Method
from exactmarkov.solve.levels.methods import choose, shape
from exactmarkov.solve.levels.solver import LEVELS
from exactmarkov.solve.obstacles import never_entered_again, oscillation
from exactmarkov.solve.questions.hitting import (
    HittingProbability,
    MeanReturnTime,
    ReturnProbability,
)
from exactmarkov.solve.questions.longrun import (
    InvariantMeasure,
    Limit,
    Stationary,
    StationaryDistributions,
    TimeAverage,
)
from exactmarkov.solve.questions.structure import Classify, Period
from exactmarkov.solve.window import window


def _where(
    model: Countable,
    domain: Region,
    compute: Callable[[Method], Form | None],
    summable: bool = True,
) -> Generated | None:
    """Return entries on the part of a domain where a computation gives some."""
    cases = domain.cases(lambda region: compute(choose(model, region)))
    found = [Case(region, form) for region, form in cases if form is not None]
    region = (
        domain
        if len(found) == len(cases)
        else domain.either(cubes_where(domain, [Case(r, f is not None) for r, f in cases]))
    )
    return (
        None
        if region is None
        else Generated(region, model.rules, model.levels.layout, found, summable)
    )


def _trap_law(model: Countable, trap: list[Node]) -> Distribution:
    finite = window(model, [model.levels.layout.point(*node) for node in trap], model.domain)
    values = tuple(ask(finite, Stationary(finite.domain)).values())
    return Distribution(
        Listed(finite.states, values, model.domain, model.coordinates, model),
        model.domain,
        model.law_name,
    )


@LEVELS.answers(StationaryDistributions)
def _stationary_distributions(
    model: Countable, question: StationaryDistributions
) -> list[Distribution]:
    if is_network(model):
        try:
            return [product_form.stationary(model.rules, model.domain, model.discrete)]
        except UndefinedError:
            return []
        except NotUniqueError as error:
            raise NoClosedFormError(f"the laws cannot be listed: {error}") from None
    graph = shape(model)
    laws = [_trap_law(model, trap) for trap in graph.traps]
    if graph.main and graph.is_closed(graph.main):
        entries = _where(
            model,
            model.domain,
            lambda m: m.law() if main_recurrence(m) == POSITIVE_RECURRENT else None,
        )
        laws += [Distribution(entries, model.domain, model.law_name)] if entries else []
    return laws


@LEVELS.answers(Stationary)
def _stationary(model: Countable, question: Stationary) -> Distribution:
    if is_network(model):
        return product_form.stationary(model.rules, model.domain, model.discrete)
    if len(laws := _stationary_distributions(model, StationaryDistributions(model.domain))) > 1:
        raise NotUniqueError(
            f"there are {len(laws)} positive recurrent classes, each with a law of its own; ask "
            "for stationary_distributions()"
        )
    if not laws:
        cases = ask(model, Classify(model.domain)).cases
        kinds = " or ".join(
            dict.fromkeys(
                Nature(c.recurrence, c.embedded_recurrence, c.irregular, c.zero_rate).headline()
                for c in cases
            )
        )
        reasons = "; ".join(
            statement + (f": {series}" if series else "") for statement, series in cases[0].grounds
        )
        raise UndefinedError(
            "there is no stationary distribution: the "
            f"{'chain' if model.discrete else 'process'} is {kinds}"
            + (f" ({reasons})" if len(cases) == 1 else "; see classify()")
        )
    return laws[0]


def only_main(model: Countable, what: str) -> None:
    """Refuse a model whose infinite class is not its only closed one."""
    graph = shape(model)
    if graph.traps or not graph.main:
        raise NoLevelsError(f"{what} needs one closed class, and an infinite one")


@LEVELS.answers(InvariantMeasure)
def _invariant_measure(model: Countable, question: InvariantMeasure) -> Measure:
    only_main(model, "the invariant measure")
    entries = _where(
        model,
        model.domain,
        lambda m: m.measure() if main_recurrence(m) != TRANSIENT else None,
        False,
    )
    if entries is None:
        raise choose(model, model.domain).missing("the invariant measure of a transient model")
    return Measure(entries, model.domain, "w")


@LEVELS.answers(Limit, TimeAverage)
def _long_run(model: Countable, question: Limit | TimeAverage) -> Distribution:
    start = Start(question.start, question.region)
    averaged = isinstance(question, TimeAverage)
    home = None if is_network(model) else _only_end(model, start)
    law = _stationary(model, Stationary(model.domain))
    if (
        averaged
        or (
            period := ask(
                model,
                Period(model.domain, None if home is None else model.locate(home, model.domain)[0]),
            )
        )
        == 1
    ):
        return law
    (place, *others), graph = start.weights, shape(model)
    members = graph.following([representative(model, home)])
    inside = graph.successors.keys() <= members or (
        model.is_concrete(place) and representative(model, model.state(place)) in members
    )
    if others or not inside:  # the paths may spread evenly over the cyclic classes
        raise NoClosedFormError(f"the chain has period {period}; ask for time_average(start)")
    raise oscillation("the chain", period)


def _only_end(model: Countable, start: Start) -> Hashable:
    """Return a state of the one class in which every path from a start ends up."""
    graph, layout = shape(model), model.levels.layout
    for place in filter(model.is_concrete, start.weights):
        representative(model, model.state(place))  # refuses one that cannot be reached
    if len(graph.traps) == 1 and not any(map(graph.is_closed, graph.infinite)):
        points = [layout.point(*node) for node in graph.traps[0]]
        if ask(model, HittingProbability(start.region, points, start.weights)) == 1:
            return model.state(points[0])
    only_main(model, "the long run from a start")
    if not graph.leading_to(graph.main).issuperset(graph.band):
        raise NoLevelsError("some states never reach its closed class")
    return layout.label(*graph.main[0])


@LEVELS.answers(MeanReturnTime)
def _mean_return_time(model: Countable, question: MeanReturnTime) -> Expr:
    """Use Kac's formula, which also serves a state with infinitely many moves, and a network."""
    state = model.state(question.state)
    place, domain = model.locate(state, model.domain)
    if (
        model.is_concrete(place)
        and not is_network(model)
        and representative(model, state) in chain(*shape(model).closed)
    ):
        return None
    laws = [
        (law.condition, law[state]) for law in ask(model, StationaryDistributions(model.domain))
    ]

    def compute(region: Region) -> Expr:
        share = sp.Add(*(region.resolve(p) for condition, p in laws if region.decide(condition)))
        if region.vanishes(rate := S.One if model.discrete else model.outflow(place, region)):
            raise never_entered_again(state)
        return S.Infinity if share == 0 else 1 / (share * rate)

    return answer(domain, compute)


@LEVELS.answers(ReturnProbability)
def _return_probability(model: Countable, question: ReturnProbability) -> Expr:
    transient = ask(model, Classify(question.region, question.state)).where(recurrence=TRANSIENT)
    return S.One if transient is S.false else None
