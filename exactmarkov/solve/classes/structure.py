"""Lists of classes, periods and the classification, from a view of the classes."""

from collections.abc import Callable
from functools import partial

from sympy import S
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.printing import mentioned
from exactmarkov.algebra.regions.conditions import assuming, plain, where
from exactmarkov.algebra.regions.region import Region
from exactmarkov.document.blocks import Label
from exactmarkov.errors import NotUniqueError, UndefinedError
from exactmarkov.model.description import Description
from exactmarkov.results.classification import (
    POSITIVE_RECURRENT,
    Classification,
    ClassificationCase,
)
from exactmarkov.results.reasons import Reason
from exactmarkov.solve.classes.reasons import ContinuousTime, NoSteadyState, Verdicts
from exactmarkov.solve.classes.view import BY_CLASSES, AnyClasses, ClassOrRun
from exactmarkov.solve.engine import ask, solve
from exactmarkov.solve.obstacles import where_it_holds
from exactmarkov.solve.questions.structure import (
    AbsorbingStates,
    Class,
    Classify,
    CommunicatingClasses,
    IsIrreducible,
    Period,
    RecurrentClasses,
    SomeStates,
    TransientStates,
)
from exactmarkov.solve.solver import Solution


def truth(condition: Boolean) -> bool | Boolean:
    """Return a condition, as a plain bool if it is the same for all parameters."""
    return bool(condition) if condition in (S.true, S.false) else condition


def truth_of(domain: Region, test: Callable[[Region], bool]) -> bool | Boolean:
    """Return the outcome of a test, or the condition under which it is passed."""
    return truth(where(domain, domain.cases(test)))


def is_one_class(view: AnyClasses) -> bool:
    """Say whether a model is irreducible for all values of its parameters."""
    return all(value for _, value in view.model.domain.cases(view.is_irreducible))


def chosen(
    view: AnyClasses, what: str, keep: Callable[[ClassOrRun, Region], bool]
) -> list[ClassOrRun]:
    """Return the parts that pass a test, if they are the same all over the domain."""
    domain = view.model.domain
    cases = domain.cases(lambda region: [p for p in view.parts(region) if keep(p, region)])

    def show(parts: list[ClassOrRun]) -> str:
        return ", ".join(map(view.name, parts)) or "none"

    return plain(domain, view.aligned(cases), what, show)


@BY_CLASSES.answers(CommunicatingClasses, RecurrentClasses)
def _classes(view: AnyClasses, question: CommunicatingClasses | RecurrentClasses) -> list[Class]:
    every = isinstance(question, CommunicatingClasses)
    parts = chosen(view, "the list of classes", lambda p, r: every or view.is_recurrent(p, r))
    found = (view.states([one]) for part in parts for one in view.singled_out(part))
    return [frozenset(states) if isinstance(states, list) else states for states in found]


@BY_CLASSES.answers(TransientStates)
def _transient_states(view: AnyClasses, question: TransientStates) -> SomeStates:
    what = "the set of transient states"
    return view.states(chosen(view, what, lambda part, r: not view.is_recurrent(part, r)))


@BY_CLASSES.answers(AbsorbingStates)
def _absorbing_states(view: AnyClasses, question: AbsorbingStates) -> SomeStates:
    what = "the set of absorbing states"
    return view.states(chosen(view, what, lambda part, r: part.closed and view.is_single(part, r)))


@BY_CLASSES.answers(IsIrreducible)
def _is_irreducible(view: AnyClasses, question: IsIrreducible) -> bool | Boolean:
    return truth_of(question.region, view.is_irreducible)


@BY_CLASSES.answers(Period)
def _period(view: AnyClasses, question: Period) -> Solution[int]:
    """Return the period of a state; without one, that which the classes meant all have."""
    place, domain = question.state, question.region
    if not view.model.discrete:
        return Solution(1, lambda: [ContinuousTime()])

    def compute(region: Region) -> int:
        periods = {view.period(part, place, region) for part in view.meant(place, region)}
        if len(periods) > 1:
            view.main(place, region)  # asks for a state
        return periods.pop()

    found = plain(domain, domain.cases(compute), "the period", lambda d: str(d or "none"))
    if not found:
        state = "this state" if place is None else f"state {mentioned(view.model.state(place))}"
        raise UndefinedError(f"no path returns to {state}, so it has no period")
    return Solution(found, lambda: [view.why_period(place, found)])


@BY_CLASSES.answers(Classify)
def _classify(view: AnyClasses, question: Classify) -> Solution[Classification]:
    place, domain = question.state, question.region

    def ambiguity(region: Region) -> NotUniqueError | None:
        try:
            view.main(place, region)
        except NotUniqueError as error:
            return error
        return None

    ambiguities = domain.cases(ambiguity)
    if any(error for _, error in ambiguities):
        raise where_it_holds(domain, ambiguities)
    natures = domain.cases(lambda region: view.nature(view.main(place, region), region))
    result = Classification(domain, natures, partial(view.grounds, place))

    def subject(case: ClassificationCase) -> Label | str | None:
        if is_one_class(view):
            return None
        if place is not None:
            return Label(view.model.state(place))
        region = assuming(domain, case.condition) or domain
        names = {name for _, name in region.cases(lambda r: view.name(view.main(None, r)))}
        return f"each state of {names.pop()}" if len(names) == 1 else "that class"

    def reasons() -> list[Reason]:
        return [view.why_classified(place) or Verdicts([(c, subject(c)) for c in result.cases])]

    return Solution(result, reasons)


def why_positive(model: Description, subject: str | None) -> Verdicts:
    """Return the cases in which the main class is positive recurrent."""
    cases = ask(model, Classify(model.domain)).cases
    return Verdicts([(case, subject) for case in cases if case.recurrence == POSITIVE_RECURRENT])


def why_no_steady_state(model: Description) -> list[object]:
    """Derive from the classification that there is no stationary law."""
    return [*solve(model, Classify(model.domain)).reasons(), NoSteadyState()]
