"""The standard questions about a model, each with its answer or the reason that it has none."""

from collections.abc import Callable, Hashable, Iterator
from typing import Any, NamedTuple, TypeVar

from sympy import Expr

from exactmarkov.algebra.printing import label
from exactmarkov.api.models import MarkovChain, MarkovProcess
from exactmarkov.api.reading import AnyModel
from exactmarkov.cli.subject import moving
from exactmarkov.errors import MarkovError, NotUniqueError
from exactmarkov.model.parametric import Parametric
from exactmarkov.model.queue import Station
from exactmarkov.results.classification import TRANSIENT, Classification
from exactmarkov.results.distribution import Distribution
from exactmarkov.solve.arguments import Kind
from exactmarkov.solve.engine import ask
from exactmarkov.solve.question import Question
from exactmarkov.solve.questions import queues, renewal
from exactmarkov.solve.questions.hitting import MeanReturnTime
from exactmarkov.solve.questions.longrun import Stationary, TransitionRate
from exactmarkov.solve.questions.structure import Class

T = TypeVar("T")
ABSORBING = "absorbing"

#: The measures of the models that are no chains or processes, and what a course calls them.
#: One with a node or a state as its argument is asked of each.
_MEASURES: dict[type[Question[Expr]], str] = {
    queues.Utilization: "utilization of each server",
    queues.Throughput: "throughput",
    queues.MeanNumber: "mean number present",
    queues.MeanQueueLength: "mean number waiting",
    queues.MeanSojournTime: "mean time in the system",
    queues.MeanWaitingTime: "mean wait",
    queues.AllBusy: "probability of waiting",
    queues.NoRoom: "probability of being turned away",
    queues.GivingUp: "probability of giving up",
    queues.MeanBusyPeriod: "mean busy period",
    queues.NodeThroughput: "throughput of node",
    queues.NodeUtilization: "utilization of node",
    queues.NodeMeanNumber: "mean number at node",
    queues.NodeSojournTime: "mean length of a visit to node",
    renewal.GenerationMean: "mean number of children",
    renewal.GenerationVariance: "variance of the number of children",
    renewal.Extinction: "probability of extinction",
    renewal.MeanTotalProgeny: "mean number who ever live",
    TransitionRate: "transition rate",
    MeanReturnTime: "mean return time to",
}


class StateClass(NamedTuple):
    """A communicating class; its kind is None if that varies, and its period if it has none."""

    members: Class
    first: Hashable  # one of them
    kind: str | None
    period: int | None


class Classified(NamedTuple):
    """A classification, and the class that it speaks of if the model has several."""

    members: Class | None
    classification: Classification


class Quantity(NamedTuple):
    """A measure, under its key in JSON and its name in a sentence."""

    key: str
    words: str
    value: Expr | MarkovError


class Findings(NamedTuple):
    """All the answers; None where a question does not apply to this kind of model."""

    classes: list[StateClass] | MarkovError | None
    laws: list[Distribution] | MarkovError | None
    verdicts: list[Classified] | MarkovError | None
    measures: list[Quantity]


def attempt(question: Callable[..., T], *arguments: object) -> T | MarkovError:
    """Return the answer to a question, or the error that says why there is none."""
    try:
        return question(*arguments)
    except MarkovError as error:
        return error


def _known(question: Callable[..., T], *arguments: object) -> T | None:
    answer = attempt(question, *arguments)
    return None if isinstance(answer, MarkovError) else answer


def findings(model: AnyModel) -> Findings:
    """Ask the standard questions."""
    process = moving(model)
    return Findings(
        None if process is None else attempt(_classes, process),
        attempt(_laws, model) if model._model.family in Stationary.family else None,
        None if process is None else attempt(_verdicts, process),
        [] if process is model else list(_measures(model._model)),
    )


def _measures(model: Parametric) -> Iterator[Quantity]:
    def measured(kind: type[Question[Expr]], *place: Hashable) -> Quantity:
        key = kind.name + "".join(f"({label(x)})" for x in place)
        value = attempt(lambda: ask(model, kind.read(model, *place)))
        return Quantity(key, " ".join([_MEASURES[kind], *map(label, place)]), value)

    kinds = [kind for kind in _MEASURES if model.family in kind.family]
    if isinstance(model, Station) and model.rates.patience == 0:
        kinds.remove(queues.GivingUp)
    by_place = [kind for kind in kinds if any(x.kind is Kind.STATE for x in kind.arguments)]
    yield from (measured(kind) for kind in kinds if kind not in by_place)
    if by_place and isinstance(places := model.space.labels, tuple):
        yield from (measured(kind, place) for place in places for kind in by_place)


def _member(members: Class) -> Hashable:
    if isinstance(members, frozenset):
        return min(members, key=repr)
    return int(members.args[0]) if members.args[0].is_Integer else members.args[0]


def _kind(model: MarkovChain | MarkovProcess, state: Hashable, absorbing: Any) -> str:
    return ABSORBING if state in absorbing else model.classify(state).recurrence


def _classes(model: MarkovChain | MarkovProcess) -> list[StateClass]:
    found = []
    absorbing = model.absorbing_states()
    transient = set(model.transient_states()) if isinstance(model.states, tuple) else set()
    for members in model.communicating_classes():
        state = _member(members)
        kind = TRANSIENT if state in transient else _known(_kind, model, state, absorbing)
        cycles = isinstance(model, MarkovChain) and kind != ABSORBING
        period = _known(model.period, state) if cycles else None
        found.append(StateClass(members, state, kind, period or None))
    return found


def _laws(model: Any) -> list[Distribution]:
    try:
        return [model.stationary()]
    except NotUniqueError:
        if (process := moving(model)) is None:
            raise
        return process.stationary_distributions()


def _verdicts(model: MarkovChain | MarkovProcess) -> list[Classified]:
    """Classify the closed classes, and those that cannot be listed."""
    if model.is_irreducible() is True or (classes := _known(model.communicating_classes)) is None:
        verdicts = [Classified(None, model.classify())]
    else:
        classes = model.recurrent_classes() if isinstance(model.states, tuple) else classes
        verdicts = [Classified(members, model.classify(_member(members))) for members in classes]
    for verdict in verdicts:
        repr(verdict.classification)  # its series are lazy, and may turn out to be undecided
    return verdicts
