"""The standard questions about a model, each with its answer or the reason that it has none."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any, NamedTuple, TypeVar

from sympy import Expr

from exactmarkov.algebra.printing import label
from exactmarkov.api.models import MarkovChain, MarkovProcess
from exactmarkov.api.queues.markovian import Queue
from exactmarkov.api.queues.networks import Network
from exactmarkov.api.renewal.branching import BranchingProcess
from exactmarkov.api.renewal.semi_markov import SemiMarkovProcess
from exactmarkov.cli.subject import moving
from exactmarkov.errors import MarkovError, NotUniqueError
from exactmarkov.io.contents import Model
from exactmarkov.results.classification import TRANSIENT, Classification
from exactmarkov.results.distribution import Distribution

T = TypeVar("T")
ABSORBING = "absorbing"

#: The measures of a queue, and what a course calls them.
MEASURES = {
    "utilization": "utilization of each server",
    "throughput": "throughput",
    "mean_number": "mean number present",
    "mean_queue_length": "mean number waiting",
    "mean_sojourn_time": "mean time in the system",
    "mean_waiting_time": "mean wait",
    "waiting_probability": "probability of waiting",
    "blocking_probability": "probability of being turned away",
    "mean_busy_period": "mean busy period",
}
_OTHER_MEASURES = {
    "mean": "mean number of children",
    "variance": "variance of the number of children",
    "extinction_probability": "probability of extinction",
    "mean_total_progeny": "mean number who ever live",
    "transition_rate": "transition rate",
}
_BY_PLACE = {
    "throughput": "throughput of node",
    "utilization": "utilization of node",
    "mean_number": "mean number at node",
    "mean_sojourn_time": "mean length of a visit to node",
    "mean_return_time": "mean return time to",
}


class StateClass(NamedTuple):
    """A communicating class; its kind is None if that varies, and its period if it has none."""

    members: Any
    kind: str | None
    period: int | None

    @property
    def first(self) -> Hashable:
        """One of the states."""
        return _member(self.members)


class Verdict(NamedTuple):
    """A classification, and the class that it speaks of if the model has several."""

    members: Any
    classification: Classification


class Findings(NamedTuple):
    """All the answers; None where a question does not apply to this kind of model."""

    classes: list[StateClass] | MarkovError | None
    laws: list[Distribution] | MarkovError | None
    verdicts: list[Verdict] | MarkovError | None
    measures: dict[str, Expr | MarkovError]


def attempt(question: Callable[..., T], *arguments: object) -> T | MarkovError:
    """Return the answer to a question, or the error that says why there is none."""
    try:
        return question(*arguments)
    except MarkovError as error:
        return error


def findings(model: Model) -> Findings:
    """Ask the standard questions."""
    process = moving(model)
    return Findings(
        None if process is None else attempt(_classes, process),
        None if isinstance(model, BranchingProcess) else attempt(_laws, model),
        None if process is None else attempt(_verdicts, process),
        _measures(model),
    )


def _measures(model: Model) -> dict[str, Expr | MarkovError]:
    """Answer under each method's name, with its node or state in brackets."""
    whole: Iterable[str] = MEASURES if isinstance(model, Queue) else ()
    each: list[tuple[str, Hashable]] = []
    if isinstance(model, BranchingProcess):
        whole = "mean", "variance", "extinction_probability", "mean_total_progeny"
    elif isinstance(model, SemiMarkovProcess):
        whole, states = ["transition_rate"], model.states
        each = (
            [("mean_return_time", state) for state in states] if isinstance(states, tuple) else []
        )
    elif isinstance(model, Network):
        names = "throughput", "utilization", "mean_number", "mean_sojourn_time"
        each = [(name, node) for node in model.nodes for name in names]
    found = {name: attempt(getattr(model, name)) for name in whole}
    return found | {f"{name}({label(x)})": attempt(getattr(model, name), x) for name, x in each}


def measure_name(key: str) -> str:
    """Return what a course calls a measure."""
    name, _, place = key.partition("(")
    if place:
        return f"{_BY_PLACE[name]} {place[:-1]}"
    return (MEASURES | _OTHER_MEASURES)[name]


def _member(members: Any) -> Hashable:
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
        kind = TRANSIENT if state in transient else attempt(_kind, model, state, absorbing)
        cycles = isinstance(model, MarkovChain) and kind != ABSORBING
        period = attempt(model.period, state) if cycles else None
        found.append(
            StateClass(
                members,
                kind if isinstance(kind, str) else None,
                period if isinstance(period, int) and period else None,
            )
        )
    return found


def _laws(model: Any) -> list[Distribution]:
    try:
        return [model.stationary()]
    except NotUniqueError:
        if (process := moving(model)) is None:
            raise
        return process.stationary_distributions()


def _verdicts(model: MarkovChain | MarkovProcess) -> list[Verdict]:
    """Classify the closed classes, and those that cannot be listed."""
    if model.is_irreducible() is True:
        verdicts = [Verdict(None, model.classify())]
    else:
        classes = attempt(model.communicating_classes)
        if isinstance(classes, MarkovError):
            return [Verdict(None, model.classify())]
        finite = isinstance(model.states, tuple)
        verdicts = [
            Verdict(members, model.classify(_member(members)))
            for members in (model.recurrent_classes() if finite else classes)
        ]
    for verdict in verdicts:
        repr(verdict.classification)  # its series are lazy, and may turn out to be undecided
    return verdicts
