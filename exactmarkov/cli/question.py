"""A question and its arguments, as words on the command line."""

import difflib
import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from exactmarkov.algebra.printing import label as spelled
from exactmarkov.api.models import MarkovChain, MarkovProcess
from exactmarkov.api.reading import AnyModel
from exactmarkov.cli.subject import moving
from exactmarkov.errors import InvalidModelError
from exactmarkov.io.contents import label
from exactmarkov.solve.arguments import REQUIRED, Kind
from exactmarkov.solve.engine import ask
from exactmarkov.solve.question import Question, questions_of
from exactmarkov.solve.questions.paths import Ask

_COMMA = re.compile(r",(?![^()]*\))")  # outside a tuple
_TRUTH = {"true": True, "yes": True, "false": False, "no": False}


class Call(NamedTuple):
    """A question, the model that is asked, and the arguments by name as Python would give them."""

    kind: type[Question[object]]
    model: AnyModel
    arguments: Mapping[str, object]

    def result(self) -> object:
        """Return the answer, in plain SymPy."""
        return ask(self.model._model, self.kind.read(self.model._model, **self.arguments))


class _Words:
    """Reads each kind of argument. A state's own label wins over any other reading of it."""

    def __init__(self, states: object) -> None:
        self._known = {spelled(s): s for s in states} if isinstance(states, tuple) else {}

    def state(self, word: str) -> Hashable:
        return self._known.get(word.strip(), label(word))

    def _items(self, word: str) -> list[str]:
        if word.strip() in self._known:
            return [word]
        return _COMMA.split(re.sub(r"^\s*[{\[](.*)[}\]]\s*$", r"\1", word))

    def states(self, word: str) -> list[Hashable]:
        return [self.state(item) for item in self._items(word)]

    def target(self, word: str) -> object:
        states = self.states(word)
        return states[0] if len(states) == 1 else states

    def _table(self, word: str) -> dict[Hashable, str]:
        table: dict[Hashable, str] = {}
        for item in self._items(word):
            state, colon, value = item.rpartition(":")
            if not colon or self.state(state) in table:
                raise InvalidModelError(
                    f"cannot read {word!r}; give each state once, as in a:1/3,b:2/3"
                )
            table[self.state(state)] = value
        return table

    def start(self, word: str) -> object:
        if word.strip() in self._known or (":" not in word and len(self._items(word)) == 1):
            return self.state(word)
        return self._table(word) if ":" in word else self._items(word)

    def reward(self, word: str) -> object:
        return self._table(word) if ":" in word else word

    def truth(self, word: str) -> bool:
        if word.lower() not in _TRUTH:
            raise InvalidModelError(f"{word!r} is neither true nor false")
        return _TRUTH[word.lower()]


#: How each kind of argument is read; any other is a formula, which the model reads.
_READERS: dict[Kind, Callable[[_Words, str], object]] = {
    Kind.STATE: _Words.state,
    Kind.END: _Words.target,
    Kind.STATES: _Words.target,
    Kind.START: _Words.start,
    Kind.PATH: _Words.states,
    Kind.REWARD: _Words.reward,
    Kind.FLAG: _Words.truth,
}


def _named(model: AnyModel, kind: Kind, word: str) -> object:
    """Return the reward, the set or the start that a PRISM model has under a name, if any."""
    if not isinstance(model, MarkovChain | MarkovProcess) or not model.labels:
        return None
    if kind is Kind.START:
        return model.initial if word == "init" else None
    if kind is Kind.REWARD:
        return model.rewards.get(word)
    return (
        set(model.labels[word])
        if kind in (Kind.STATES, Kind.END) and word in model.labels
        else None
    )


def calls(model: AnyModel) -> dict[str, Call]:
    """Return a model's questions by name, without arguments; a queue has its process's too."""
    return {
        name: Call(kind, each, {})
        for each in filter(None, (moving(model), model))
        for name, kind in questions_of(each._model).items()
    }


def read_call(words: Sequence[str], allowed: Mapping[str, Call]) -> Call:
    """Read a question's name and its arguments, in order or as name=value.

    Examples
    --------
    >>> walk = MarkovChain.random_walk([(0, 1), (1, 2)])
    >>> read_call(["mean-hitting-time", "0,2", "start=1"], calls(walk)).arguments
    {'target': [0, 2], 'start': 1}
    """
    name, *rest = words or [""]
    if Ask.name in allowed and re.search(r"[(\[]", name):  # a sentence needs no name before it
        name, rest = Ask.name, list(words)
    if (call := allowed.get(name.lower().replace("-", "_"))) is None:
        close = difflib.get_close_matches(name.lower(), allowed, 1, 0.75)
        hint = (
            f"did you mean {close[0]}?" if close else f"choose from: {', '.join(sorted(allowed))}"
        )
        raise InvalidModelError(f"{name!r} is not one of the questions; {hint}")
    given = _by_name(rest, call.kind)
    reader = _Words(call.model._model.space.labels)
    for name, kind, _ in call.kind.arguments:
        if name in given and (named := _named(call.model, kind, given[name])) is not None:
            given[name] = named
        elif name in given and kind in _READERS:
            given[name] = _READERS[kind](reader, given[name])
    return call._replace(arguments=given)


def _by_name(words: Sequence[str], kind: type[Question[object]]) -> dict[str, Any]:
    placed: list[str] = []
    named: dict[str, str] = {}
    try:
        for word in words:
            if (match := re.fullmatch(r"([a-z_]{2,})=(.*)", word)) is None:
                placed.append(word)
            elif named.setdefault(match[1], match[2]) != match[2]:
                raise TypeError(f"multiple values for argument {match[1]!r}")
        return kind.signature().bind(*placed, **named).arguments
    except TypeError as error:
        usage = (x.name if x.default is REQUIRED else f"[{x.name}]" for x in kind.arguments)
        write = " ".join([kind.name, *map(str.upper, usage)])
        raise InvalidModelError(f"{error}; write: {write}") from None
