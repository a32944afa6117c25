"""Lists of classes, periods and the classification, from a view of the classes."""

from collections.abc import Callable, Iterator
from functools import partial

from sympy import S
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.printing import mentioned
from exactmarkov.algebra.regions.conditions import assuming, plain, where
from exactmarkov.algebra.regions.region import Region
from exactmarkov.document.blocks import Label
from exactmarkov.errors import UndefinedError
from exactmarkov.results.classification import Classification, ClassificationCase
from exactmarkov.results.reasons import Reason
from exactmarkov.solve.classes.reasons import ContinuousTime, Verdicts
from exactmarkov.solve.classes.view import AnyClasses, Part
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


def _chosen(view: AnyClasses, what: str, keep: Callable[[Part, Region], bool]) -> list[Part]:
    """Return the parts that pass a test, if they are the same all over the domain."""
    domain = view.model.domain
    cases = domain.cases(lambda region: [p for p in view.parts(region) if keep(p, region)])

    def show(parts: list[Part]) -> str:
        return ", ".join(map(view.name, parts)) or "none"

    return plain(domain, view.aligned(cases), what, show)


def _listed(view: AnyClasses, keep: Callable[[Part, Region], bool]) -> list[Class]:
    parts = _chosen(view, "the list of classes", keep)
    found = (view.states([one]) for part in parts for one in view.singled_out(part))
    return [frozenset(states) if isinstance(states, list) else states for states in found]


def communicating_classes(view: AnyClasses, question: CommunicatingClasses) -> list[Class]:
    """List all the classes."""
    return _listed(view, lambda part, region: True)


def recurrent_classes(view: AnyClasses, question: RecurrentClasses) -> list[Class]:
    """List the recurrent classes."""
    return _listed(view, view.is_recurrent)


def transient_states(view: AnyClasses, question: TransientStates) -> SomeStates:
    """Join the classes that are not recurrent."""
    what = "the set of transient states"
    return view.states(_chosen(view, what, lambda part, r: not view.is_recurrent(part, r)))


def absorbing_states(view: AnyClasses, question: AbsorbingStates) -> SomeStates:
    """Join the closed classes of one state."""
    what = "the set of absorbing states"
    return view.states(_chosen(view, what, lambda part, r: part.closed and view.is_single(part, r)))


def is_irreducible(view: AnyClasses, question: IsIrreducible) -> bool | Boolean:
    """Say whether, or where, there is one class."""
    return truth_of(question.region, view.is_irreducible)


def period(view: AnyClasses, question: Period) -> Solution[int]:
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


def classify(view: AnyClasses, question: Classify) -> Solution[Classification]:
    """Classify a state, or the main class."""
    place, domain = question.state, question.region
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

    def reasons() -> Iterator[Reason]:
        yield view.why_classified(place) or Verdicts([(c, subject(c)) for c in result.cases])

    return Solution(result, reasons)
