"""The kinds of argument that questions take, and how each is read from what a user gave."""

from collections.abc import Callable
from enum import IntEnum, auto
from typing import NamedTuple

from sympy import Expr

from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import NONNEGATIVE, POSITIVE
from exactmarkov.errors import InvalidModelError
from exactmarkov.model.description import Description, read_disc_variable, read_time, require
from exactmarkov.model.events import read_end, read_start, read_state, read_states
from exactmarkov.model.parametric import Parametric
from exactmarkov.model.paths.reading.questions import read_sentence
from exactmarkov.model.states import Place
from exactmarkov.model.transitions import read_reward
from exactmarkov.syntax.reader import Reader, collected, is_collection


class Kind(IntEnum):
    """Arguments are read in this order, so that a reward may speak of the start and the time."""

    TIME = auto()  # a number of steps, or a time
    GENERATION = auto()  # a number of steps in any model
    VARIABLE = auto()  # that of a generating function
    TOLERANCE = auto()  # a distance between laws
    STATES = auto()  # a state, a set or list of states, or a condition on the state
    START = auto()  # a state, or a law
    STATE = auto()
    END = auto()  # as STATES, but taken as one place or one set
    PATH = auto()  # a list of such ends
    REWARD = auto()  # a function of the state, and of the moves
    SENTENCE = auto()  # a question about the path
    DISCOUNT = auto()  # a factor for a chain, and a rate for a process
    FLAG = auto()
    VERBATIM = auto()  # left to the solver, as a partition is


REQUIRED = object()


class Argument(NamedTuple):
    """One argument of a question; an optional one that is left out, or None, has its default."""

    name: str
    kind: Kind
    default: object = REQUIRED

    def read(self, model: Parametric, given: object, region: Region) -> tuple[object, Region]:
        """Return the argument as the solvers take it, and the region with its symbols declared."""
        if given is None and self.default is None:
            return ([] if self.kind is Kind.STATES else None), region
        if self.kind is Kind.VERBATIM:
            return given, region
        if self.kind is Kind.FLAG:
            return bool(given), region
        if self.kind is Kind.GENERATION:
            return read_time(given, True, region)
        if self.kind is Kind.VARIABLE:
            return read_disc_variable(given, region)
        if self.kind is Kind.TOLERANCE:
            return _tolerance(given, region)
        return _AMONG_STATES[self.kind](model.space, given, region)


def _tolerance(given: object, region: Region) -> tuple[Expr, Region]:
    value = Reader(region.symbols, [given]).formula(given)
    complaint = f"epsilon must lie between 0 and 1, and cannot be {text(value)}"
    region = require(region.declare(value.free_symbols), value, POSITIVE, complaint)
    return value, require(region, 1 - value, POSITIVE, complaint)


def _states(model: Description, given: object, region: Region) -> tuple[list[Place], Region]:
    is_empty = isinstance(given, tuple) and not given and not model.is_state(given)
    return read_states(model, [] if is_empty else given, region)


def _path(model: Description, given: object, region: Region) -> tuple[list[Place], Region]:
    if not (is_collection(given) or isinstance(given, tuple)) or not (states := collected(given)):
        raise InvalidModelError("give the path as a list of states")
    places = []
    for state in states:
        place, region = read_end(model, state, region)
        places.append(place)
    return places, region


def _discount(model: Description, given: object, region: Region) -> tuple[Expr, Region]:
    value = Reader(region.symbols, [given]).formula(given)
    if value == int(model.discrete):  # no discount at all
        return value, region
    allowed = "a factor from 0 to 1" if model.discrete else "a positive rate"
    complaint = f"the discount {text(value)} must be {allowed}"
    region = require(region.declare(value.free_symbols), value, NONNEGATIVE, complaint)
    return value, require(region, 1 - value if model.discrete else value, POSITIVE, complaint)


_AMONG_STATES: dict[Kind, Callable[[Description, object, Region], tuple[object, Region]]] = {
    Kind.TIME: lambda model, given, region: model.time(given, region),
    Kind.STATES: _states,
    Kind.START: read_start,
    Kind.STATE: read_state,
    Kind.END: read_end,
    Kind.PATH: _path,
    Kind.REWARD: read_reward,
    Kind.SENTENCE: read_sentence,
    Kind.DISCOUNT: _discount,
}
