"""Queues, networks, branching and semi-Markov processes explain what their solvers found."""

import pytest
from oracles.derivations import false_equations
from sympy import Rational as R

from exactmarkov import (
    BranchingProcess,
    MarkovChain,
    NoClosedFormError,
    SemiMarkovProcess,
    closed_network,
    jackson,
    queue,
)

#: W, Wq and Lq at λ = 1 and μ = 2. M/M/1/2 has the law (4, 2, 1)/7; in E2/M/1, σ = (3 - √5)/2.
MEANS = {
    "M/M/1/2": (2 / 3, 1 / 6, 1 / 7),
    "M/D/1": (3 / 4, 1 / 4, 1 / 4),
    "E2/M/1": ((5**0.5 + 1) / 4, (5**0.5 - 1) / 4, (5**0.5 - 1) / 4),
}
WALK = MarkovChain.birth_death("1/4", "1/2")


@pytest.mark.parametrize("notation", MEANS)
def test_each_mean_of_a_queue_ends_its_derivation(notation):
    model = queue(notation, 1, 2)
    explain = model.explain
    means = explain.mean_sojourn_time(), explain.mean_waiting_time(), explain.mean_queue_length()
    for worked, expected in zip(means, MEANS[notation], strict=True):
        assert float(worked.equations[-1].sides[-1].value) == pytest.approx(expected)
        assert false_equations(model, worked)[0] == []


@pytest.mark.parametrize(
    ("model", "question", "arguments", "expected"),
    [
        (queue("M/M/1/2", 1, 2), "waiting_probability", (), R(2, 4 + 2)),
        (queue("M/D/1", 1, 2), "waiting_probability", (), R(1, 2)),
        (jackson([1, 0], [2, 3], [[0, 1], [0, 0]]), "mean_number", (), 1 + R(1, 2)),
        (closed_network([1, 2], [[0, 1], [1, 0]], 2), "mean_number", (), 2),
        (BranchingProcess(["1/2", 0, "1/2"]), "extinction_probability", (2,), R(1, 2) + R(1, 8)),
    ],
)
def test_a_listed_question_is_derived_to_its_answer(model, question, arguments, expected):
    worked = getattr(model.explain, question)(*arguments)
    assert worked.equations[-1].sides[-1].value == expected
    assert false_equations(model, worked)[0] == []


def test_a_queue_takes_the_notation_of_its_process():
    assert "q_j" in queue("M/M/1").explain(law="q").mean_number().text()


def test_a_semi_markov_process_explains_where_it_goes():
    model = SemiMarkovProcess(MarkovChain({(0, 1): "1/8", (0, 2): "3/8"}), {0: 5})
    worked = model.explain.hitting_probability(1, 0)
    assert worked.result == R(1, 4)
    assert false_equations(model, worked)[0] == []


@pytest.mark.parametrize("chain", [WALK, MarkovChain.birth_death("1/2", "1/4")])
def test_a_semi_markov_process_names_the_process_whose_rates_it_uses(chain):
    worked = SemiMarkovProcess(chain, "k + 1").explain.stationary()
    assert worked.title == "Long-run shares of time"
    assert "take the Markov process" in " ".join(repr(worked.steps[0]).split())


@pytest.mark.parametrize(
    "question",
    [
        lambda: closed_network([1, 2], [[0, 1], [1, 0]], "N").explain.throughput(0),
        lambda: SemiMarkovProcess(WALK, 2).explain.transition_rate(),
    ],
)
def test_an_answer_without_reasons_says_so(question):
    with pytest.raises(NoClosedFormError, match="no worked derivation"):
        question()
