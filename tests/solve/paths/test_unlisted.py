"""Random questions on models whose states cannot be listed, against finite ones.

The finite answers come from another method, which is tested against the paths themselves.
"""

import random
import re

import pytest
import sympy as sp
from oracles import paths

from exactmarkov import (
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


# The other seeds below 70 are refused, or take over a second.
SEEDS = [1, 4, 7, 11, 13, 14, 15, 16, 22, 24, 26, 27, 28, 32, 33, 34, 36, 39, *range(42, 48)]
SEEDS += [*range(49, 53), 54, 55, *range(57, 63), *range(64, 69)]


@pytest.mark.sweep
@pytest.mark.parametrize("seed", SEEDS)
def test_an_unlisted_model_agrees_with_a_finite_one(seed):
    text, got, expected = answers(seed)
    if isinstance(expected, UndefinedError):
        assert isinstance(got, UndefinedError), text
    elif expected is sp.oo:
        assert got is sp.oo, text
    else:
        assert abs(sp.N(got, 20) - sp.N(expected, 20)) < 1e-5 * (1 + abs(sp.N(expected))), text
