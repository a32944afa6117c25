"""The parts of a result that can be checked, and which of them an answer speaks of."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from exactmarkov.algebra import names
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.signs import POSITIVE
from exactmarkov.errors import InvalidModelError
from exactmarkov.model.description import read_time, require
from exactmarkov.results.classification import Classification, Nature
from exactmarkov.results.criticality import Criticality
from exactmarkov.results.distribution import Distribution, Measure
from exactmarkov.results.hitting_time import HittingTime
from exactmarkov.results.mapping import StateMap
from exactmarkov.results.quasi_stationary import QuasiStationary
from exactmarkov.results.series import Series
from exactmarkov.syntax.reader import Reader
from exactmarkov.syntax.splitting import EQUALS, cut
from exactmarkov.teach.check.scope import Scope, is_logical
from exactmarkov.teach.check.states import States

ENTRY = "entry"  # the value at one state, of any result by state
#: For each type of result, its parts without an argument and those with one.
_PARTS: dict[type, tuple[list[str], list[str]]] = {
    StateMap: (["condition", "vector"], [ENTRY]),
    Distribution: (
        ["mean", "variance"],
        [
            "expect",
            "moment",
            "pgf",
            "probability",
            "total_variation",
            "given",
            "marginal",
            "quantile",
        ],
    ),
    QuasiStationary: (["decay_rate"], []),
    Measure: (["normalized", "total"], []),
    Series: (["condition", "converges", "test", "value"], ["term"]),
    HittingTime: (
        ["mean", "probability", "variance"],
        ["cdf", "laplace", "moment", "pdf", "pgf", "pmf", "quantile", "survival"],
    ),
    Classification: (list(Nature._fields), []),
    Criticality: (["criticality", "mean"], []),
}
#: The parts that are functions of a time.
IN_TIME = ("pmf", "pdf", "cdf", "survival")
#: The usual letters for the variable of a part.
_VARIABLES = {
    "pmf": "n",
    "pdf": "t",
    "cdf": "nt",
    "survival": "nt",
    "pgf": "z",
    "laplace": "s",
    "term": "jkin",
}
#: What may stand before the "=" of a law of time: an event, a moment, or a function's letter.
_OF_EVENT = re.compile(
    r"P(?:r|_\w+)? ?[({\[] *[^<>=≤≥|]+?(?P<sign>[<>]=?|[=≤≥])(?P<x>[^|]+?)(?:\|.*)?[)}\]]"
)
_OF_MOMENT = re.compile(r"(E|Var)(?:_\w+)? ?[(\[] *[A-Zτ]\w* *[)\]]")
_OF_FUNCTION = re.compile(r"(?P<name>1 ?[-−] ?F|[fFSRG])(?:_\w+)? ?\((?P<x>[a-z])\)")
#: A series as it prints: its name, its terms, its verdict and the test.
_STATED_SERIES = re.compile(
    r"Σ[^=]*= (?P<sum>.+?) (?P<verdict>diverges|converges(?: exactly if .+?)?)"
    r"(?: \([a-zA-Z' ,0]*\))?(?:\s*, given .*)?"
)


class ResultPart(NamedTuple):
    """The name of a part of a result, and its arguments."""

    name: str
    arguments: tuple[object, ...] = ()

    @classmethod
    def read(cls, given: object) -> ResultPart:
        """Read a name, as "mean", or a name with arguments, as ("pmf", "n")."""
        name, *arguments = given if isinstance(given, tuple) and given else (given,)
        return cls(str(name), tuple(arguments))

    def of(self, result: object) -> object:
        """Return this part of a result."""
        _require_part(result, self)
        member = getattr(result, "__getitem__" if self.name == ENTRY else self.name)
        return member(*self.arguments) if callable(member) else member


def _require_part(result: object, part: ResultPart) -> None:
    counts = {
        name: count
        for kind, groups in _PARTS.items()
        if isinstance(result, kind)
        for count, group in enumerate(groups)
        for name in group
    }
    if part.name not in counts:
        known = f"; it has: {', '.join(sorted(counts))}" if counts else ""
        raise InvalidModelError(f"{part.name!r} is not a part of this result{known}")
    if len(part.arguments) != counts[part.name]:
        usage = f"({part.name!r}, …)" if counts[part.name] else repr(part.name)
        number = "one argument" if counts[part.name] else "no argument"
        raise InvalidModelError(f"{part.name} takes {number}; write part={usage}")


def take(result: object, part: ResultPart, scope: Scope) -> tuple[object, Scope]:
    """Return a part of a result, and its scope, in which the argument's symbols are declared."""
    _require_part(result, part)
    name, arguments = part
    if name != "condition":
        scope = scope.narrowed(result)
    if isinstance(result, Series) and name == "term":
        result, name = StateMap(result.entries, scope.region, "t"), ENTRY
    if isinstance(result, StateMap) and name == ENTRY:
        states = States.of(result, scope)
        state = states.read(*arguments)
        return result[state], scope.within(states.region_of(state))
    if isinstance(result, Classification) and name in ("irregular", "zero_rate"):
        return result.where(**{name: True}), scope
    value = part.of(result)
    if isinstance(result, Distribution) and name in ("probability", "expect"):
        function = result.entries.indicator(*arguments) if name == "probability" else arguments[0]
        return value, scope.within(result.entries.read([function], scope.region)[1])
    return value, _with_variable(name, arguments[0], scope) if name in _VARIABLES else scope


def _with_variable(name: str, given: object, scope: Scope) -> Scope:
    """Declare a time as any time, the z of a generating function in (0, 1), and an s as > 0."""
    x = Reader(scope.region.symbols, [given]).formula(given)
    if x.free_symbols <= set(scope.region.symbols):
        return scope
    if name in IN_TIME:
        region = read_time(x, scope.space.discrete, scope.region)[1]
        is_density = name == "pdf"  # whose value at 0 is a matter of taste
        return scope.within((is_density and region.meet(x, POSITIVE)) or region)
    region = scope.region.declare(x.free_symbols)
    if name == "pgf":
        region = require(region, 1 - x, POSITIVE, f"{text(x)} is not below 1")
    return scope.within(region)


def by_part(
    answer: object, right: Series | HittingTime, scope: Scope
) -> Iterator[tuple[ResultPart, object]]:
    """Say which parts of a series, or of the law of a time, an answer speaks of."""
    if not isinstance(answer, Mapping):
        guess = _of_series if isinstance(right, Series) else _of_time
        answer = guess(answer, scope)
    if not answer:
        raise InvalidModelError("the answer is empty; name a part, as in {'mean': '1/p'}")
    for name, value in answer.items():
        if letters := _VARIABLES.get(name):
            used = (x for x in scope.strangers(value) if x.name in letters + "kx")
            name = name, next(used, names.unused(letters + "uvw", scope.known))
        yield ResultPart.read(name), value


def _of_series(answer: object, scope: Scope) -> Mapping[str, object]:
    if isinstance(answer, Series):
        return {"term": answer.term("j")}
    words = answer.strip() if isinstance(answer, str) else ""
    if stated := _STATED_SERIES.fullmatch(words):
        return {**_of_series(stated["verdict"], scope), "value": stated["sum"]}
    if verdict := re.fullmatch(r"(?i)(con|di)verge(?:s|nt)\b\s*(.*)", words.removeprefix("it ")):
        if verdict[2].startswith("to "):
            return {"value": verdict[2][3:]}
        said = scope.condition(verdict[2] or True)
        return {"converges": said if verdict[1].lower() == "con" else ~said}
    is_comparison = re.search("[<>≤≥]", words) and not re.search(r"\b(if|for)\b", words)
    if is_comparison or is_logical(answer):
        return {"converges": answer}
    is_term = any(x.name in list(_VARIABLES["term"]) for x in scope.strangers(answer))
    return {"term" if is_term else "value": answer}


def _named_by(head: str, discrete: bool) -> str | tuple[str, str] | None:
    """Return the part of a law of time that an answer is set equal to, if that is plain."""
    density = "pmf" if discrete else "pdf"
    if moment := _OF_MOMENT.fullmatch(head):
        return "mean" if moment[1] == "E" else "variance"
    if event := _OF_EVENT.fullmatch(head):
        sign = {"≤": "<=", "≥": ">="}.get(event["sign"], event["sign"])
        x = f"{event['x']} - 1" if discrete and sign in ("<", ">=") else event["x"]
        return {"=": density, "<": "cdf", ">": "survival"}[sign[0]], x
    if function := _OF_FUNCTION.fullmatch(head):
        others = {"f": density, "F": "cdf", "G": "pgf" if discrete else None}
        name = others.get(function["name"], "survival")
        return name and (name, function["x"])
    return None


def _of_time(answer: object, scope: Scope) -> Mapping[Any, object]:
    if isinstance(answer, HittingTime):
        return {"pgf": answer.pgf("z")} if answer.discrete else {"laplace": answer.laplace("s")}
    if isinstance(answer, str) and (sides := cut(answer, EQUALS))[1:]:
        head = sides[0][1]
        if part := _named_by(head, scope.space.discrete):
            return {part: answer[answer.index(head) + len(head) :]}
    free = {symbol.name for symbol in scope.strangers(answer)}
    parts = (
        {"n": "pmf", "k": "pmf", "z": "pgf"}
        if scope.space.discrete
        else {"t": "pdf", "s": "laplace"}
    )
    for letter, name in parts.items():
        if letter in free:
            return {name: answer}
    raise InvalidModelError(
        "give the law as its pmf in n, pdf in t, pgf in z or Laplace transform in s, "
        "or name the part, as in {'mean': '1/p'}"
    )
