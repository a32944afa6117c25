"""Models in TOML: a matrix, edges, birth and death, rules, queues, or branching."""

import difflib
import re
import tomllib
from collections.abc import Callable
from datetime import date, time
from decimal import Decimal
from typing import Any

import sympy as sp

from exactmarkov.algebra.numbers import printed_float, read_decimal
from exactmarkov.errors import InvalidModelError, Remedy
from exactmarkov.io import kinds
from exactmarkov.io.contents import Hints, ModelFile, label, listed
from exactmarkov.io.tables import spelling
from exactmarkov.model.birth_death import read_birth_death
from exactmarkov.model.branching import read_branching
from exactmarkov.model.description import Description
from exactmarkov.model.durations import by_moments, named_duration
from exactmarkov.model.from_rules import from_rules
from exactmarkov.model.kendall import read_queue
from exactmarkov.model.metropolis import metropolis
from exactmarkov.model.network import read_network
from exactmarkov.model.parametric import Parametric
from exactmarkov.model.rules import read_rules
from exactmarkov.model.semi_markov import read_semi_markov
from exactmarkov.model.tables import EDGES_HAVE_NO_COLUMNS, from_table
from exactmarkov.solve.general import with_holding_rates

FORMAT = 1
_KEY = re.compile(
    r"""^[ \t]*(?!sep=)([\w-]+|"[^"\n]*")[ \t]*=[ \t]*(["']|(?=[\[{]))""", re.MULTILINE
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


def _matrix(discrete: bool, data: dict[str, Any]) -> Parametric:
    options = data["columns"], discrete, data["assume"], data["normalize"]
    return from_table(data["matrix"], _states(data), *options)


def _edges(discrete: bool, data: dict[str, Any]) -> Parametric:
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
    return from_table(edges, _states(data), False, discrete, data["assume"], data["normalize"])


def _birth_death(discrete: bool, data: dict[str, Any]) -> Parametric:
    table = _checked(data["birth_death"], "[birth_death]", {"up", "down", "capacity", "state"})
    if missing := {"up", "down"} - table.keys():
        raise InvalidModelError(
            f"[birth_death] needs {min(missing)}; write 0 if there is no such move"
        )
    up, down = _by_state(table["up"]), _by_state(table["down"])
    capacity = table.get("capacity", sp.oo)
    return read_birth_death(up, down, capacity, table.get("state"), discrete, data["assume"])


def _rules(discrete: bool, data: dict[str, Any]) -> Parametric:
    if not isinstance(data["rules"], dict):
        raise InvalidModelError('rules must be a table; under [rules], write "k -> k + 1" = "λ"')
    rules, premises = read_rules(data["rules"], data.get("where"), data["assume"])
    return from_rules(rules, label(data.get("start")), discrete, premises)


def _queue(discrete: bool, data: dict[str, Any]) -> Parametric:
    table = _checked(data["queue"], "[queue]", {"notation", "arrival", "service", "patience"})
    defaults = {"arrival": "λ", "service": "μ", "patience": None}
    arrival, service, patience = (_time(table.get(key, x)) for key, x in defaults.items())
    return read_queue(table.get("notation", ""), arrival, service, patience, data["assume"])


_MOMENTS = ("mean", "variance", "second", "third")


def _is_moments(value: Any) -> bool:
    return isinstance(value, dict) and "mean" in map(str.lower, value)


def _is_by_number(table: dict[str, Any]) -> bool:
    return any(key is ... or isinstance(key, int) for key in _by_state(table))


def _time(value: Any) -> Any:
    """Read a rate, rates by the number present, a named law, or some moments."""
    if not isinstance(value, dict) or _is_by_number(value):
        return _by_state(value)
    if _is_moments(value):
        return by_moments(*map(_checked(value, "a table of moments", set(_MOMENTS)).get, _MOMENTS))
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


def _network(discrete: bool, data: dict[str, Any]) -> Parametric:
    table = _checked(data["network"], "[network]", {"arrivals", "services", "routing", "customers"})
    if ("arrivals" in table) == ("customers" in table):
        raise InvalidModelError("[network] needs either arrivals, if it is open, or customers")
    nodes = _by_state(table.get("services")), _by_pair(table.get("routing", {}))
    arrivals = _by_state(table.get("arrivals", {}))
    return read_network(arrivals, *nodes, table.get("customers"), data["assume"])


def _branching(discrete: bool, data: dict[str, Any]) -> Parametric:
    table = _checked(data["branching"], "[branching]", {"offspring", "ancestors"})
    if "offspring" not in table:
        raise InvalidModelError('[branching] needs offspring, such as { 0 = "1/4", 2 = "3/4" }')
    given = table["offspring"]
    offspring = _time(given) if _is_moments(given) else _by_state(given)
    return read_branching(offspring, table.get("ancestors", 1), data["assume"])


def _holding_times(value: Any) -> Any:
    times = _by_pair(value)
    if not isinstance(times, dict):
        return times
    return {key: _time(time) for key, time in times.items()}


#: The keys with which a chain is only a part of the model, and how the model is made from it.
_FROM_CHAIN: dict[str, Callable[[Description, Any], Parametric]] = {
    "holding_rates": lambda chain, rates: with_holding_rates(chain, _by_state(rates), None),
    "holding_times": lambda chain, times: read_semi_markov(chain, _holding_times(times), None),
    "metropolis": lambda chain, weights: metropolis(_by_state(weights), chain, None),
}
#: The kinds that keys imply.
_IMPLIED = dict.fromkeys(["branching", "metropolis"], "chain") | dict.fromkeys(
    ["holding_rates", "holding_times", "queue", "network"], "process"
)


#: For each way to give a model: its reader, and the other keys that go with it.
_WAYS: dict[str, tuple[Callable[[bool, dict[str, Any]], Parametric], set[str]]] = {
    "matrix": (_matrix, {"states", "columns", "normalize", *_FROM_CHAIN}),
    "edges": (_edges, {"states", "normalize", *_FROM_CHAIN}),
    "birth_death": (_birth_death, {*_FROM_CHAIN}),
    "rules": (_rules, {"where", "start", *_FROM_CHAIN}),
    "queue": (_queue, set()),
    "network": (_network, set()),
    "branching": (_branching, set()),
}
_FLAGS = ("columns", "normalize")
_ALWAYS = {"format", "title", "kind", "assume", "in_terms_of"}


def is_toml(text: str, suffix: str) -> bool:
    """Say whether a file is TOML. In another text, P = [[1, 0], [0, 1]] names a matrix."""
    if suffix in (".toml", ".tex", ".csv", ".tsv"):
        return suffix == ".toml"
    own = {*_ALWAYS, *_WAYS}
    has_key = any(key[2] or key[1].lower() in own for key in _KEY.finditer(text))
    return has_key or any(re.search(rf"(?im)^[ \t]*\[{way}[\].]", text) for way in _WAYS)


def _number(digits: str) -> float | Decimal:
    written = read_decimal(digits)
    return printed_float(written) or written


def _is_chain(data: dict[str, Any], hints: Hints) -> bool:
    implied = next((kind for key, kind in _IMPLIED.items() if key in data), None)
    if (stated := kinds.is_chain(hints.kind, data.get("kind"), implied)) is not None:
        return stated
    if "matrix" not in data:
        raise InvalidModelError(
            'the kind is missing; write kind = "chain" for probabilities, '
            'or kind = "process" for rates'
        )
    return kinds.has_chain_sums([listed(row) for row in listed(data["matrix"])], data["columns"])


def _refuse_stray(value: Any, key: str) -> None:
    """Refuse the values of TOML that are no part of a model, and which Python takes for numbers."""
    if isinstance(value, dict):
        for name, inner in value.items():
            _refuse_stray(inner, name)
    elif isinstance(value, list):
        for inner in value:
            _refuse_stray(inner, key)
    elif isinstance(value, bool | date | time) and key.lower() not in (*_FLAGS, "title"):
        raise InvalidModelError(
            f"{key} holds {value}, which is neither a number nor text in quotes"
        )


def _add_hints(data: dict[str, Any], hints: Hints, keys: set[str]) -> None:
    """Add what the caller says to the data of a file, which may have some `keys`."""
    data["assume"] = [*listed(data.get("assume")), *hints.assume]
    for flag, is_set in zip(_FLAGS, (hints.columns, hints.normalize), strict=True):
        if not isinstance(data.setdefault(flag, False), bool):
            raise InvalidModelError(f"{flag} must be true or false, without quotes")
        data[flag] |= is_set
    if hints.columns and "columns" not in keys:
        raise InvalidModelError(*EDGES_HAVE_NO_COLUMNS)
    if hints.normalize and "normalize" not in keys:
        raise InvalidModelError(Remedy("normalize", "--normalize"), " is for a matrix or edges")
    if hints.states is not None:
        raise InvalidModelError("a model in TOML has its own key for the states")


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
    _add_hints(data, hints, keys)
    discrete = _is_chain(data, hints)
    if len(uses := [key for key in _FROM_CHAIN if key in data]) > 1:
        raise InvalidModelError(f"give {uses[0]} or {uses[1]}, not both")
    if uses:
        chain = reader(True, data)
        assert isinstance(chain, Description)
        model = _FROM_CHAIN[uses[0]](chain, data[uses[0]])
    else:
        model = reader(discrete, data)
    if not isinstance(data.get("in_terms_of", {}), dict):
        raise InvalidModelError('write new names as a table: in_terms_of = {rho = "λ/μ"}')
    return ModelFile(model, str(data.get("title", "")), data.get("in_terms_of"))
