"""Random questions on models whose states cannot be listed, against finite ones.

The finite answers come from another method, which is tested against the paths themselves.
"""

import random
import re

import pytest
import sympy as sp
from oracles import paths

from exactmarkov import (
    InvalidModelError,
    MarkovChain,
    MarkovProcess,
    NoClosedFormError,
    TooLargeError,
    UndecidedError,
    UndefinedError,
)

REFUSALS = (NoClosedFormError, UndecidedError, TooLargeError)
#: Models that drift down so fast that 16 states give six digits, and ones of a symbolic size.
MODELS = {
    "walk": lambda: MarkovChain.birth_death("1/40", "1/2"),
    "stopped walk": lambda: MarkovChain.birth_death({0: 0, ...: "1/40"}, "3/4"),
    "batches": lambda: MarkovChain.from_rules({"k -> k + 2": "1/900", "k -> k - 1": "2/3"}),
    "ruin": lambda: MarkovChain.birth_death({0: 0, ...: "1/3"}, {"N": 0, ...: "2/3"}, "N"),
    "queue": lambda: MarkovProcess.birth_death("1/10", 2),
    "servers": lambda: MarkovProcess.birth_death("1/2", "k"),
    "room": lambda: MarkovProcess.birth_death(1, 2, "N"),
}


def for_a_process(text):
    text = re.sub(r"X_\{k\+1\}", "X_1", text)
    return text.replace("count(", "time(").replace("sum(", "integral(")


def answers(seed):
    """Return the question, and the answers of the unlisted model and of a finite one."""
    rng = random.Random(seed)
    model = MODELS[rng.choice(list(MODELS))]()
    text = "cover"
    while "cover" in text:
        text, _ = paths.Questions(rng, 4, endless=True).question()
    text = text if isinstance(model, MarkovChain) else for_a_process(text)
    values, start = {"N": 5} if model.parameters else {}, rng.choice([1, 2])
    model = model.assuming("N >= 4") if values else model
    finite = model.subs(values) if values else model.truncated(16)

    def outcome(subject, given):
        try:
            found = subject.ask(text, given)
            return found.subs({x: {**values, "i": start}[x.name] for x in found.free_symbols})
        except (UndefinedError, *REFUSALS) as error:
            return error

    got = outcome(model, rng.choice([start, start, "i"]))
    return text, got, None if isinstance(got, REFUSALS) else outcome(finite, start)


def agree(got, expected):
    if isinstance(got, REFUSALS) or isinstance(expected, REFUSALS):
        return None
    if isinstance(got, UndefinedError) or isinstance(expected, UndefinedError):
        return isinstance(got, UndefinedError) and isinstance(expected, UndefinedError)
    if sp.oo in (got, expected):
        return got == expected
    return abs(sp.N(got, 20) - sp.N(expected, 20)) < 1e-5 * (1 + abs(sp.N(expected)))
