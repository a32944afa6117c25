"""Models in TOML: a matrix, edges, birth and death, rules, or a queue."""

import difflib
import re
import tomllib
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any, NamedTuple

from exactmarkov.errors import InvalidModelError
from exactmarkov.front.models import MarkovChain, MarkovProcess
from exactmarkov.queues.kendall import queue
from exactmarkov.queues.markovian import Queue

Model = MarkovChain | MarkovProcess | Queue
Kind = type[MarkovChain] | type[MarkovProcess]
KINDS: dict[str, Kind] = {"chain": MarkovChain, "process": MarkovProcess}
FORMAT = 1


class ModelFile(NamedTuple):
    """A model, and how its file asks for it to be shown."""

    model: Model
    title: str = ""
    in_terms_of: Mapping[str, Any] | None = None


def label(name: Any) -> Any:
    """Read a state from a file: a whole number, a tuple of them, or else text."""
    if isinstance(name, list):
        return tuple(map(label, name))
    if not isinstance(name, str):
        return name
    name = name.strip()
    if re.fullmatch(r"0|-?[1-9][0-9]{0,17}", name):
        return int(name)
    return (
        tuple(map(label, name[1:-1].split(",")))
        if re.fullmatch(r"\([^()]*,[^()]*\)", name)
        else name
    )


def _checked(table: Any, name: str, allowed: set[str]) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise InvalidModelError(
            f"{name} must be a table, with keys among: {', '.join(sorted(allowed))}"
        )
    folded = {key.lower().replace("-", "_"): value for key, value in table.items()}
    if len(folded) < len(table):
        raise InvalidModelError(f"{name} has a key twice, in different spellings")
    for key in sorted(folded.keys() - allowed):
        close = difflib.get_close_matches(key, allowed, 1)
        hint = (
            f"did you mean {close[0]!r}?"
            if close
            else f"its keys are: {', '.join(sorted(allowed))}"
        )
        raise InvalidModelError(f"{name} has the unknown key {key!r}; {hint}")
    return folded


def _by_state(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return {
        ... if key in ("...", "…", "else") else label(key): entry for key, entry in value.items()
    }


def _states(data: dict[str, Any]) -> list[Any] | None:
    if not isinstance(states := data.get("states", []), list):
        raise InvalidModelError('states must be a list, such as ["sunny", "rainy"]')
    return list(map(label, states)) or None


def _matrix(kind: Kind, data: dict[str, Any]) -> Model:
    return kind(
        data["matrix"], _states(data), columns=data.get("columns", False), assume=data.get("assume")
    )


def _edges(kind: Kind, data: dict[str, Any]) -> Model:
    edges: dict[tuple[Any, Any], Any] = {}
    for key, value in (
        data["edges"].items() if isinstance(data["edges"], dict) else [("edges", None)]
    ):
        ends = re.split("->|→", key)
        if isinstance(value, dict) == (len(ends) > 1) or len(ends) > 2:
            raise InvalidModelError(
                f'{key!r} is not an edge; under [edges], write "sunny -> rainy" = 0.2'
            )
        for (a, b), entry in (
            [((key, to), x) for to, x in value.items()] if len(ends) == 1 else [(ends, value)]
        ):
            if (label(a), label(b)) in edges:
                raise InvalidModelError(
                    f"the edge from {label(a)!r} to {label(b)!r} is given twice"
                )
            edges[label(a), label(b)] = entry
    return kind(edges, _states(data), assume=data.get("assume"))


def _birth_death(kind: Kind, data: dict[str, Any]) -> Model:
    table = _checked(data["birth_death"], "[birth_death]", {"up", "down", "capacity", "state"})
    if missing := {"up", "down"} - table.keys():
        raise InvalidModelError(
            f"[birth_death] needs {min(missing)}; write 0 if there is no such move"
        )
    return kind.birth_death(
        **{key: _by_state(value) for key, value in table.items()}, assume=data.get("assume")
    )


def _rules(kind: Kind, data: dict[str, Any]) -> Model:
    return kind.from_rules(
        data["rules"], data.get("where"), label(data.get("start")), assume=data.get("assume")
    )


def _queue(kind: Kind, data: dict[str, Any]) -> Model:
    table = _checked(data["queue"], "[queue]", {"notation", "arrival", "service"})
    return queue(table.pop("notation", ""), **table, assume=data.get("assume"))


#: For each way to give a model: its reader, and the other keys that go with it.
_WAYS: dict[str, tuple[Callable[[Kind, dict[str, Any]], Model], set[str]]] = {
    "matrix": (_matrix, {"states", "columns", "holding_rates"}),
    "edges": (_edges, {"states", "holding_rates"}),
    "birth_death": (_birth_death, {"holding_rates"}),
    "rules": (_rules, {"where", "start", "holding_rates"}),
    "queue": (_queue, set()),
}
_ALWAYS = {"format", "title", "kind", "assume", "in_terms_of"}


def _number(digits: str) -> float | Decimal:
    return float(digits) if len(digits) <= 20 and "e" not in digits.lower() else Decimal(digits)


def from_toml(text: str, kind: str | None = None) -> ModelFile:
    """Read a model file."""
    try:
        raw = tomllib.loads(text, parse_float=_number)
    except (ValueError, RecursionError) as error:
        raise InvalidModelError(
            f'this is not valid TOML: {error}. Formulas and fractions go in quotes, as "1/3"'
        ) from None
    data = _checked(raw, "the file", _ALWAYS.union(_WAYS, *(keys for _, keys in _WAYS.values())))
    if data.get("format", FORMAT) != FORMAT:
        raise InvalidModelError(
            f"the file has format {data['format']}, and this release reads format {FORMAT}; upgrade exactmarkov"
        )
    if len(ways := [way for way in _WAYS if way in data]) != 1:
        raise InvalidModelError(f"the file must have exactly one of: {', '.join(_WAYS)}")
    reader, keys = _WAYS[ways[0]]
    if unused := data.keys() - keys - _ALWAYS - set(ways):
        raise InvalidModelError(f"{min(unused)} does not go with {ways[0]}")
    said = {str(name).lower() for name in (kind, data.get("kind")) if name is not None}
    said |= {"process"} if "holding_rates" in data or "queue" in data else set()
    if len(said) != 1 or not said <= KINDS.keys():
        problem = (
            f"the kind cannot be {' and '.join(sorted(said))}" if said else "the kind is missing"
        )
        raise InvalidModelError(
            f'{problem}; write kind = "chain" for probabilities, or kind = "process" for rates'
        )
    if "holding_rates" in data:
        chain = reader(MarkovChain, data)
        assert isinstance(chain, MarkovChain)
        model: Model = MarkovProcess.from_embedded(chain, _by_state(data["holding_rates"]))
    else:
        model = reader(KINDS[said.pop()], data)
    if not isinstance(data.get("in_terms_of", {}), dict):
        raise InvalidModelError('write new names as a table: in_terms_of = {rho = "λ/μ"}')
    return ModelFile(model, str(data.get("title", "")), data.get("in_terms_of"))
