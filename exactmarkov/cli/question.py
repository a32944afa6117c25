"""A question and its arguments, as words on the command line."""

import difflib
import inspect
import re
from collections.abc import Callable, Collection, Hashable, Sequence
from typing import Any, NamedTuple

from exactmarkov.algebra.printing import label as spelled
from exactmarkov.errors import InvalidModelError
from exactmarkov.io.contents import label

_COMMA = re.compile(r",(?![^()]*\))")  # outside a tuple
_TRUTH = {"true": True, "yes": True, "false": False, "no": False}


class Question(NamedTuple):
    """The name of a model's method, and its arguments by name."""

    name: str
    arguments: dict[str, Any]

    def put_to(self, answerer: object, *first: object) -> Any:
        """Ask a model, or its `explain`; `first` goes before the arguments."""
        return getattr(answerer, self.name)(*first, **self.arguments)


class _Words:
    """Reads each sort of argument. A state's own label wins over any other reading of it."""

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
        return self._table(word) if ":" in word and word not in self._known else self.state(word)

    def reward(self, word: str) -> object:
        return self._table(word) if ":" in word else word

    def truth(self, word: str) -> bool:
        if word.lower() not in _TRUTH:
            raise InvalidModelError(f"{word!r} is neither true nor false")
        return _TRUTH[word.lower()]


#: How the argument of each name is read; any other is a formula, which the model reads.
_READERS: dict[str, Callable[[_Words, str], object]] = {
    "state": _Words.state,
    "end": _Words.state,
    "node": _Words.state,
    "start": _Words.start,
    "target": _Words.target,
    "avoid": _Words.target,
    "path": _Words.states,
    "reward": _Words.reward,
    "conditional": _Words.truth,
}


def questions_of(answerer: object) -> list[str]:
    """Return the names of the questions that can be put to something."""
    return [name for name in dir(answerer) if not name.startswith("_")]


def _name(word: str, allowed: Collection[str]) -> str:
    name = word.lower().replace("-", "_")
    if name not in allowed:
        close = difflib.get_close_matches(name, allowed, 1, 0.75)
        hint = f"did you mean {close[0]}?" if close else f"choose from: {', '.join(allowed)}"
        raise InvalidModelError(f"{word!r} is not one of the questions; {hint}")
    return name


def read_question(
    words: Sequence[str], allowed: Collection[str], signed: object, states: object
) -> Question:
    """Read a question's name and its arguments, by the signature of that method of `signed`.

    Examples
    --------
    >>> walk = MarkovChain.random_walk([(0, 1), (1, 2)])
    >>> words = ["mean-hitting-time", "0,2", "start=1"]
    >>> read_question(words, ["mean_hitting_time"], walk, walk.states)
    Question(name='mean_hitting_time', arguments={'target': [0, 2], 'start': 1})
    """
    name = _name(words[0], allowed)
    signature = inspect.signature(getattr(signed, name))
    parameters = [p for p in signature.parameters.values() if p.kind is p.POSITIONAL_OR_KEYWORD]
    signature = signature.replace(parameters=parameters)
    usage = (p.name.upper() if p.default is p.empty else f"[{p.name.upper()}]" for p in parameters)
    placed: list[str] = []
    named: dict[str, str] = {}
    try:
        for word in words[1:]:
            if (match := re.fullmatch(r"([a-z_]{2,})=(.*)", word)) is None:
                placed.append(word)
            elif named.setdefault(match[1], match[2]) != match[2]:
                raise TypeError(f"multiple values for argument {match[1]!r}")
        given = signature.bind(*placed, **named).arguments
    except TypeError as error:
        raise InvalidModelError(f"{error}; write: {' '.join([name, *usage])}") from None
    reader = _Words(states)
    return Question(
        name, {key: _READERS[key](reader, w) if key in _READERS else w for key, w in given.items()}
    )
