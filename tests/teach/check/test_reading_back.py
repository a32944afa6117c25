"""What the library prints, in text or in LaTeX, it reads back."""

import pytest

from exactmarkov import (
    BranchingProcess,
    MarkovChain,
    MarkovProcess,
    jackson,
    latex,
    patterns,
    queue,
    text,
)
from exactmarkov.solve.question import questions_of
from exactmarkov.teach.check import judge

SWITCH = MarkovChain({("S", "R"): "a", ("R", "S"): "b"})
STAKES = MarkovChain.from_rules(
    {"k -> k + 1 if k > 0": "p", "k -> k - 1 if k < 3": "1 - p"}, "k <= 3"
)
CUBIC = MarkovChain([[0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1], ["1/2", "1/4", "1/8", "1/8"]])
PAIRS = MarkovProcess({((0, 0), (0, 1)): 1, ((0, 1), (1, 1)): 2, ((1, 1), (0, 0)): 2})
LINE = MarkovProcess.birth_death("λ", "μ")
RACING = MarkovProcess.birth_death("λ*2^k", "μ*2^k")
URN = MarkovChain.birth_death("1 - k/N", "k/N", capacity="N")
RING = MarkovChain.from_rules({"k -> mod(k + 1, N)": "1/2"}, where="k < N")
WALK = MarkovProcess.from_rules({"k -> k + 1": "λ", "k -> k - 1": "μ"}, where="-oo < k < oo")
CELLS = BranchingProcess({0: "1 - p", 2: "p"})

QUESTIONS = [
    *((SWITCH, name) for name in ("stationary", "matrix", "eigenvalues", "classify", "reversed")),
    *((SWITCH, name) for name in ("period", "is_reversible", "deviation_matrix")),
    (SWITCH, "distribution", "n", "S"),
    (SWITCH, "transition_matrix", "n"),
    (SWITCH, "hitting_time", "R", "S"),
    *((STAKES, name) for name in ("communicating_classes", "transient_states", "limit")),
    *((STAKES, name) for name in ("absorption_probabilities", "fundamental_matrix")),
    *((STAKES, name) for name in ("stationary_distributions", "quasi_stationary")),
    (CUBIC, "probability", 0, 0, "n"),
    (PAIRS, "stationary"),
    (PAIRS, "embedded"),
    (PAIRS, "probability", (0, 0), (1, 1), "t"),
    *((LINE, name) for name in ("stationary", "classify", "transition_rate")),
    (LINE, "holding_time_series"),
    (LINE, "hitting_time", 0, 1),
    (LINE, "mean_hitting_time", 0),
    (RACING, "classify"),
    (MarkovProcess.birth_death("λ_k", "μ_k"), "stationary"),
    (MarkovProcess.birth_death("(k + 1)^a", 0), "mean_explosion_time", 0),
    (MarkovProcess.from_rules({"k -> k + 2": "λ", "k -> k - 2": "μ"}), "limit", 1),
    (URN, "stationary"),
    (URN, "eigenvalues"),
    (RING, "stationary"),
    (MarkovChain.birth_death("1 - k/N", 0, capacity="N"), "mean_hitting_time", "N", 0),
    (WALK, "probability", 0, "j", "t"),
    (queue("M/M/c"), "stationary"),
    (queue("M/M/c/c"), "blocking_probability"),
    (queue("M/M/1+M", patience="θ"), "stationary"),
    (queue("D/M/1"), "mean_sojourn_time"),
    (jackson(["λ", 0], ["μ", "ν"], [[0, 1], [0, 0]]), "marginal", 1),
    (CELLS, "classify"),
    (CELLS, "extinction_probability"),
    (patterns("HT", ["HH"]), "ask", "law(X_3)"),
]


@pytest.mark.parametrize("write", [text, latex])
@pytest.mark.parametrize("case", QUESTIONS, ids=lambda case: case[1])
def test_the_grammar_reads_a_result(case, write, monkeypatch):
    monkeypatch.setattr(judge, "_is_own_print", lambda *_: False)
    model, name, *arguments = case
    assert name in questions_of(model._model)
    member = getattr(model, name)
    result = member(*arguments) if callable(member) else member
    assert getattr(model.check, name)(write(result), *arguments)


@pytest.mark.parametrize("write", [text, latex])
def test_a_result_in_words_is_known_by_its_print(write):
    family = BranchingProcess({0: "1 - p", 6: "p"})
    assert "root" in (printed := write(family.extinction_probability()))
    assert family.check.extinction_probability(printed)


@pytest.mark.parametrize("write", [text, latex])
def test_the_print_of_another_result_is_wrong(write):
    other = MarkovProcess.birth_death("λ", "2μ")
    assert not LINE.check.stationary(write(other.stationary()))
    assert not SWITCH.check.transition_matrix(write(SWITCH.transition_matrix(3)), 2)
    assert not queue("M/M/c").check.mean_number(write(queue("M/M/c").mean_queue_length()))


@pytest.mark.parametrize("write", [text, latex])
@pytest.mark.parametrize(
    "model",
    [
        SWITCH,
        STAKES,
        PAIRS,
        MarkovChain([[1]]),
        MarkovProcess([[0, 0], [0, 0]]),
        MarkovProcess({("a b", "A"): "s + 1", ("A", "a"): "|s| + e^-λ"}, assume="s > -1"),
        MarkovChain([["p", "q"], ["q", "p"]], states=[2, 1], assume="p + q = 1"),
        patterns("HT", ["HTH"]),
    ],
    ids=lambda model: str(model.states),
)
def test_a_printed_model_builds_the_same_model(model, write):
    again = type(model)(write(model))
    assert (again.states, again.matrix, again.domain) == (model.states, model.matrix, model.domain)
