"""What a file holds, whatever its format, and what the caller says beside it."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from exactmarkov.api.branching import BranchingProcess
from exactmarkov.api.models import MarkovChain, MarkovProcess
from exactmarkov.api.network import Network
from exactmarkov.api.queue import Queue
from exactmarkov.api.semi_markov import SemiMarkovProcess

AnyModel = MarkovChain | MarkovProcess | Queue | Network | BranchingProcess | SemiMarkovProcess


class ModelFile(NamedTuple):
    """A model, and how its file asks for it to be shown."""

    model: AnyModel
    title: str = ""
    in_terms_of: Mapping[str, Any] | None = None


class Hints(NamedTuple):
    """What a file may be unable to say for itself."""

    kind: str | None = None
    assume: Sequence[object] = ()
    columns: bool = False
    encoding: str | None = None


def listed(value: object) -> list[Any]:
    """Return nothing, one thing or a list of things as a list."""
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]


def label(name: Any) -> Any:
    """Read a state from a file: a whole number, a tuple of states, or else text.

    Examples
    --------
    >>> label(" 3"), label("(0, up)"), label("007")
    (3, (0, 'up'), '007')
    """
    if isinstance(name, list):
        return tuple(map(label, name))
    if not isinstance(name, str):
        return name
    name = " ".join(name.split())
    if re.fullmatch(r"0|[-−]?[1-9][0-9]{0,17}", name):
        return int(name.replace("−", "-"))
    if re.fullmatch(r"\([^()]*,[^()]*\)", name):
        return tuple(map(label, name[1:-1].split(",")))
    return name
