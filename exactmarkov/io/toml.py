"""Models in TOML: a matrix, edges, birth and death, rules, queues, or branching."""

import difflib
import re
import tomllib
from collections.abc import Callable
from datetime import date, time
from decimal import Decimal
from typing import Any

from exactmarkov.algebra.numbers import printed_float, read_decimal
from exactmarkov.api.branching import BranchingProcess
from exactmarkov.api.models import MarkovChain, MarkovProcess
from exactmarkov.api.network import closed_network, jackson
from exactmarkov.api.queue import moments, queue
from exactmarkov.api.semi_markov import SemiMarkovProcess
from exactmarkov.errors import InvalidModelError
from exactmarkov.io import kinds, spelling
from exactmarkov.io.contents import AnyModel, Hints, ModelFile, label, listed
from exactmarkov.io.kinds import ModelClass
from exactmarkov.model.durations import named_duration
from exactmarkov.model.tables import EDGES_HAVE_NO_COLUMNS

FORMAT = 1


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
    found = {... if key in ("...", "…", "else") else label(key): x for key, x in value.items()}
    if len(found) < len(value):
        raise InvalidModelError(f"one state is given twice among: {', '.join(map(repr, value))}")
    return found


def _ends(key: str) -> list[str]:
    """Cut a key at its arrows."""
    if re.search(r"<-|-->|->>|[←↔⇄⇌]", key):
        raise InvalidModelError(
            f'{key!r} may have another arrow, or a sign in a label; write each move as "a -> b"'
        )
    return re.split("->|→", key)


def _states(data: dict[str, Any]) -> list[Any] | None:
    if not isinstance(states := data.get("states", []), list):
        raise InvalidModelError('states must be a list, such as ["sunny", "rainy"]')
    return list(map(label, states)) or None


def _matrix(kind: ModelClass, data: dict[str, Any]) -> AnyModel:
    return kind(data["matrix"], _states(data), columns=data["columns"], assume=data["assume"])


def _edges(kind: ModelClass, data: dict[str, Any]) -> AnyModel:
    edges: dict[tuple[Any, Any], Any] = {}
    if not isinstance(data["edges"], dict):
        raise InvalidModelError('edges must be a table; under [edges], write "a -> b" = 0.2')
    for key, value in data["edges"].items():
        if key in (*_FROM_CHAIN, "in_terms_of"):
            raise InvalidModelError(f"{key} stands under [edges]; move it above that line")
        ends = _ends(key)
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
    if "states" not in data and (pair := spelling.lookalikes(edges)):
        raise InvalidModelError(f"{spelling.nearly(*pair)}, or list both in states")
    return kind(edges, _states(data), assume=data["assume"])


def _birth_death(kind: ModelClass, data: dict[str, Any]) -> AnyModel:
    table = _checked(data["birth_death"], "[birth_death]", {"up", "down", "capacity", "state"})
    if missing := {"up", "down"} - table.keys():
        raise InvalidModelError(
            f"[birth_death] needs {min(missing)}; write 0 if there is no such move"
        )
    return kind.birth_death(
        **{key: _by_state(value) for key, value in table.items()}, assume=data["assume"]
    )


def _rules(kind: ModelClass, data: dict[str, Any]) -> AnyModel:
    if not isinstance(data["rules"], dict):
        raise InvalidModelError('rules must be a table; under [rules], write "k -> k + 1" = "λ"')
    return kind.from_rules(
        data["rules"], data.get("where"), label(data.get("start")), assume=data["assume"]
    )


def _queue(kind: ModelClass, data: dict[str, Any]) -> AnyModel:
    table = _checked(data["queue"], "[queue]", {"notation", "arrival", "service", "patience"})
    notation = table.pop("notation", "")
    return queue(notation, **{key: _time(x) for key, x in table.items()}, assume=data["assume"])


_MOMENTS = {"mean", "variance", "second", "third"}


def _is_moments(value: Any) -> bool:
    return isinstance(value, dict) and "mean" in map(str.lower, value)


def _is_by_number(table: dict[str, Any]) -> bool:
    return any(key is ... or isinstance(key, int) for key in _by_state(table))


def _time(value: Any) -> Any:
    """Read a rate, rates by the number present, a named law, or some moments."""
    if not isinstance(value, dict) or _is_by_number(value):
        return _by_state(value)
    if _is_moments(value):
        return moments(**_checked(value, "a table of moments", _MOMENTS))
    if len(value) != 1:
        raise InvalidModelError(
            'write a law of time as { Uniform = [0, "b"] } or as { mean = 2, variance = "v" }'
        )
    ((family, arguments),) = value.items()
    return named_duration(family, listed(arguments))


def _by_pair(value: Any) -> Any:
    """Read a table whose keys are states or "a -> b", and whose values may be tables by state."""
    if not isinstance(value, dict):
        return value
    found = {}
    for key, entry in _by_state(value).items():
        ends = _ends(key) if isinstance(key, str) else []
        if (name := tuple(map(label, ends)) if len(ends) == 2 else key) in found:
            raise InvalidModelError(f"{key!r} is given twice")
        found[name] = _by_state(entry)
    return found


def _network(kind: ModelClass, data: dict[str, Any]) -> AnyModel:
    table = _checked(data["network"], "[network]", {"arrivals", "services", "routing", "customers"})
    if ("arrivals" in table) == ("customers" in table):
        raise InvalidModelError("[network] needs either arrivals, if it is open, or customers")
    nodes = _by_state(table.get("services")), _by_pair(table.get("routing", {}))
    if "customers" in table:
        return closed_network(*nodes, table["customers"], assume=data["assume"])
    return jackson(_by_state(table["arrivals"]), *nodes, assume=data["assume"])


def _branching(kind: ModelClass, data: dict[str, Any]) -> AnyModel:
    table = _checked(data["branching"], "[branching]", {"offspring", "ancestors"})
    if "offspring" not in table:
        raise InvalidModelError('[branching] needs offspring, such as { 0 = "1/4", 2 = "3/4" }')
    given = table["offspring"]
    offspring = _time(given) if _is_moments(given) else _by_state(given)
    return BranchingProcess(offspring, table.get("ancestors", 1), assume=data["assume"])


def _holding_times(value: Any) -> Any:
    times = _by_pair(value)
    if not isinstance(times, dict):
        return times
    return {key: _time(time) for key, time in times.items()}


#: The keys with which a chain is only a part of the model, and how the model is made from it.
_FROM_CHAIN: dict[str, Callable[[MarkovChain, Any], AnyModel]] = {
    "holding_rates": lambda chain, rates: MarkovProcess.from_embedded(chain, _by_state(rates)),
    "holding_times": lambda chain, times: SemiMarkovProcess(chain, _holding_times(times)),
    "metropolis": lambda chain, weights: MarkovChain.metropolis(_by_state(weights), chain),
}
#: The kinds that keys imply.
_IMPLIED = dict.fromkeys(["branching", "metropolis"], "chain") | dict.fromkeys(
    ["holding_rates", "holding_times", "queue", "network"], "process"
)


#: For each way to give a model: its reader, and the other keys that go with it.
_WAYS: dict[str, tuple[Callable[[ModelClass, dict[str, Any]], AnyModel], set[str]]] = {
    "matrix": (_matrix, {"states", "columns", *_FROM_CHAIN}),
    "edges": (_edges, {"states", *_FROM_CHAIN}),
    "birth_death": (_birth_death, {*_FROM_CHAIN}),
    "rules": (_rules, {"where", "start", *_FROM_CHAIN}),
    "queue": (_queue, set()),
    "network": (_network, set()),
    "branching": (_branching, set()),
}
_ALWAYS = {"format", "title", "kind", "assume", "in_terms_of"}


def _number(digits: str) -> float | Decimal:
    written = read_decimal(digits)
    return printed_float(written) or written


def _kind(data: dict[str, Any], hints: Hints) -> ModelClass:
    implied = next((kind for key, kind in _IMPLIED.items() if key in data), None)
    if kind := kinds.stated(hints.kind, data.get("kind"), implied):
        return kind
    if "matrix" not in data:
        raise InvalidModelError(
            'the kind is missing; write kind = "chain" for probabilities, '
            'or kind = "process" for rates'
        )
    return kinds.of_matrix([listed(row) for row in listed(data["matrix"])], data["columns"])


def _refuse_stray(value: Any, key: str) -> None:
    """Refuse the values of TOML that are no part of a model, and which Python takes for numbers."""
    if isinstance(value, dict):
        for name, inner in value.items():
            _refuse_stray(inner, name)
    elif isinstance(value, list):
        for inner in value:
            _refuse_stray(inner, key)
    elif isinstance(value, bool | date | time) and key.lower() not in ("columns", "title"):
        raise InvalidModelError(
            f"{key} holds {value}, which is neither a number nor text in quotes"
        )


def from_toml(text: str, hints: Hints) -> ModelFile:
    """Read a model file."""
    try:
        raw = tomllib.loads(text, parse_float=_number)
    except (ValueError, RecursionError) as error:
        raise InvalidModelError(
            f'this is not valid TOML: {error}. Formulas and fractions go in quotes, as "1/3"'
        ) from None
    _refuse_stray(raw, "")
    data = _checked(raw, "the file", _ALWAYS.union(_WAYS, *(keys for _, keys in _WAYS.values())))
    if str(data.get("format", FORMAT)) != str(FORMAT):
        raise InvalidModelError(
            f"the file has format {data['format']!r}, and this release reads format {FORMAT}; "
            "upgrade exactmarkov"
        )
    if len(ways := [way for way in _WAYS if way in data]) != 1:
        raise InvalidModelError(f"the file must have exactly one of: {', '.join(_WAYS)}")
    reader, keys = _WAYS[ways[0]]
    if unused := data.keys() - keys - _ALWAYS - set(ways):
        raise InvalidModelError(f"{min(unused)} does not go with {ways[0]}")
    data["assume"] = [*listed(data.get("assume")), *hints.assume]
    if not isinstance(data.setdefault("columns", False), bool):
        raise InvalidModelError("columns must be true or false, without quotes")
    if hints.columns and "matrix" not in data:
        raise InvalidModelError(*EDGES_HAVE_NO_COLUMNS)
    data["columns"] |= hints.columns
    kind = _kind(data, hints)
    if len(uses := [key for key in _FROM_CHAIN if key in data]) > 1:
        raise InvalidModelError(f"give {uses[0]} or {uses[1]}, not both")
    if uses:
        chain = reader(MarkovChain, data)
        assert isinstance(chain, MarkovChain)
        model = _FROM_CHAIN[uses[0]](chain, data[uses[0]])
    else:
        model = reader(kind, data)
    if not isinstance(data.get("in_terms_of", {}), dict):
        raise InvalidModelError('write new names as a table: in_terms_of = {rho = "λ/μ"}')
    return ModelFile(model, str(data.get("title", "")), data.get("in_terms_of"))
