"""What a file holds, whatever its format, and what the caller says beside it."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from exactmarkov.model.parametric import Parametric


class ModelFile(NamedTuple):
    """A model, and how its file asks for it to be shown."""

    model: Parametric
    title: str = ""
    in_terms_of: Mapping[str, Any] | None = None


class Hints(NamedTuple):
    """What a file may be unable to say for itself."""

    kind: str | None = None
    assume: Sequence[object] = ()
    columns: bool = False
    normalize: bool = False
    encoding: str | None = None
    sheet: str | None = None
    constants: Mapping[Any, object] | None = None
    states: Iterable[Hashable] | None = None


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
    if name == "“”":  # as the empty word prints
        return ""
    if re.fullmatch(r"0|[-−]?[1-9][0-9]{0,17}", name):
        return int(name.replace("−", "-"))
    if re.fullmatch(r"\([^()]*,[^()]*\)", name):
        return tuple(map(label, name[1:-1].split(",")))
    return name
