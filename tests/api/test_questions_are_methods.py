"""The public methods are written out, and must stay in step with the list of questions."""

import inspect

import pytest

from exactmarkov import (
    BranchingProcess,
    MarkovChain,
    MarkovProcess,
    SemiMarkovProcess,
    closed_network,
    jackson,
    queue,
)
from exactmarkov.api.base import Model
from exactmarkov.solve.question import questions_of

SWAP = [[0, 1], [1, 0]]
MODELS = {
    "chain": lambda: MarkovChain(SWAP),
    "process": lambda: MarkovProcess({(0, 1): 1}),
    "queue": lambda: queue("M/M/1"),
    "open network": lambda: jackson([1], [2], [[0]]),
    "closed network": lambda: closed_network([1, 2], SWAP, 2),
    "branching": lambda: BranchingProcess({0: "1/2", 2: "1/2"}),
    "semi-Markov": lambda: SemiMarkovProcess(MarkovChain(SWAP), [1, 2]),
}
DESCRIPTIONS = {"states", "nodes", "chain", "initial", "labels", "rewards"}
NO_QUESTIONS = {*dir(Model), *DESCRIPTIONS, "diagram", "plot", "sample_path"}


def arguments(member):
    """Return the names and defaults of a method's arguments; a property has none."""
    signature = member if isinstance(member, inspect.Signature) else None
    if signature is None and not callable(member):
        return []
    parameters = (signature or inspect.signature(member)).parameters.values()
    return [(p.name, p.default) for p in parameters if p.name != "self"]


@pytest.mark.parametrize("name", MODELS)
def test_the_questions_are_the_public_methods(name):
    model = MODELS[name]()
    members = {name: inspect.getattr_static(model, name) for name in dir(type(model))}
    methods = {
        name: arguments(member)
        for name, member in members.items()
        if not (name.startswith("_") or name in NO_QUESTIONS or isinstance(member, classmethod))
    }
    questions = questions_of(model._model)
    assert methods == {name: arguments(kind.signature()) for name, kind in questions.items()}
