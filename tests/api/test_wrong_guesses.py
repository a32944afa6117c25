"""A name from another library is an error that names ours."""

import pytest

from exactmarkov import BranchingProcess, MarkovChain, MarkovProcess, queue
from exactmarkov.solve.misnomers import _GUESSES

CHAIN = MarkovChain([[1]])
MODELS = [CHAIN, MarkovProcess([[0]]), queue("M/M/1"), BranchingProcess([1])]


@pytest.mark.parametrize(
    ("owner", "guess", "call"),
    [
        (CHAIN, "steady_state", r"stationary\(\)"),
        (CHAIN, "P", "use matrix"),
        (CHAIN, "is_ergodic", "classify"),
        (CHAIN, "mean_hiting_time", "mean_hitting_time"),
        (CHAIN.check, "steadyStates", "stationary"),
        (CHAIN.explain, "get_steady_state", "stationary"),
        (queue("M/M/1"), "Wq", "mean_waiting_time"),
    ],
)
def test_the_right_call_is_named(owner, guess, call):
    with pytest.raises(AttributeError, match=call):
        getattr(owner, guess)


def test_each_call_that_is_named_exists():
    known = {name for model in MODELS for name in dir(model)}
    assert {call.partition("(")[0] for call in _GUESSES} <= known
