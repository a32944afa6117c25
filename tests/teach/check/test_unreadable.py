"""An answer that may have been misread is refused. It is never called wrong, nor right."""

import pytest

from exactmarkov import InvalidModelError, MarkovChain, MarkovProcess, UndecidedError, text

WEATHER = MarkovChain({("S", "R"): 0.2, ("R", "S"): 0.4})
SWITCH = MarkovChain({(0, 1): "a", (1, 0): "b"})
COIN = MarkovChain([["1 - p", "p"], ["1 - p", "p"]])
FLIP = MarkovProcess({(0, 1): 1, (1, 0): 2})
LINE = MarkovProcess.birth_death("λ", "μ")
STAKES = MarkovChain({(1, 0): 0.5, (1, 2): 0.5, (2, 1): 0.5, (2, 3): 0.5}, states=range(4))
RUIN = MarkovChain.birth_death({0: 0, ...: "p"}, {"N": 0, ...: "1 - p"}, capacity="N")


@pytest.mark.parametrize(
    ("model", "answer"),
    [
        (WEATHER, "4/5, 1/5, 2/5, 3/5"),
        (WEATHER, [0.8, 0.2, 0.4, 0.6]),
        (WEATHER, "{{0.8, 0.2}, {0.4}, {0.6}}"),
        (WEATHER, {("S", "R"): 0.2, ("R", "S"): 0.4}),
        (WEATHER, "the same as before"),
        (WEATHER, ""),
        (SWITCH, "1 -a a; b 1 -b"),
        (WEATHER, ",x,y\nx,0.8,0.2\ny,0.4,0.6"),
    ],
    ids=repr,
)
def test_a_matrix_in_an_unknown_layout_is_refused(model, answer):
    with pytest.raises(InvalidModelError):
        model.check.matrix(answer)


@pytest.mark.parametrize(
    ("model", "question", "answer", "arguments"),
    [
        (COIN, "stationary", "1-p p", ()),
        (WEATHER, "stationary", "S: 0,6; R: 0,4", ()),
        (WEATHER, "stationary", "y = 1/3, x = 2/3", ()),
        (WEATHER, "stationary", "2/3, 1/3, roughly", ()),
        (WEATHER, "transient_states", [[]], ()),
        (WEATHER, "is_irreducible", [None], ()),
        (WEATHER, "mean_hitting_time", "1:5", ("R", "S")),
        (LINE, "stationary", "1 - λ/μ, λ/μ - (λ/μ)^2, ...", ()),
        (STAKES, "hitting_probability", ["1/3", "2/3"], (3,)),
        (STAKES, "absorption_probabilities", ["2/3", 0, 0, "1/3"], (1,)),
        (MarkovChain.birth_death(0.5, 0.5), "distribution", [0, 0.5, 0, 0.5], (1, 2)),
        (MarkovChain([[0, 1], [1, 0]]), "eigenvalues", "1 -1", ()),
        (MarkovProcess.birth_death(2, 1), "stationary", "no such law exists", ()),
        (MarkovProcess.birth_death(2, 1), "stationary", "", ()),
    ],
    ids=repr,
)
def test_an_answer_with_a_second_reading_is_refused(model, question, answer, arguments):
    with pytest.raises(InvalidModelError):
        getattr(model.check, question)(answer, *arguments)


def test_a_shape_that_is_plainly_another_is_wrong():
    assert not WEATHER.check.matrix("1, 0, 0; 0, 1, 0; 0, 0, 1")
    assert not WEATHER.check.stationary("1/3, 1/3, 1/3")
    assert not WEATHER.check.stationary([1])
    assert not FLIP.check.eigenvalues({0: 1, -3: 10**12})


def test_named_states_decide_the_order():
    assert WEATHER.check.stationary("R = 1/3, S = 2/3")
    assert WEATHER.check.stationary("πR = 1/3, πS = 2/3")
    assert not WEATHER.check.stationary("πR = 2/3, πS = 1/3")
    assert WEATHER.check.reversed(MarkovChain({("R", "S"): 0.4, ("S", "R"): 0.2}))


def test_cases_by_state_are_taken_in_their_order():
    limit = RUIN.limit(1)
    assert RUIN.check.limit(text(limit), 1)
    assert LINE.check.transition_rate("2λ if λ < μ; λ + μ else if λ > 0")


def test_a_lone_distribution_needs_no_list_around_it():
    assert WEATHER.check.stationary_distributions(["2/3", "1/3"])
    assert WEATHER.check.stationary_distributions("(2/3, 1/3)")
    assert not STAKES.check.stationary_distributions([1, 0, 0, 0])
    assert STAKES.check.stationary_distributions("(1, 0, 0, 0), (0, 0, 0, 1)")


def test_cases_within_a_case_keep_to_that_case():
    answer = "(2λ if λ < μ; λ + μ otherwise) if λ ≠ μ; 2μ otherwise"
    assert LINE.check.transition_rate(answer)


def test_an_answer_in_cases_is_not_wrong_for_having_them():
    with pytest.raises(UndecidedError):
        RUIN.check.period("2 if N ≥ 3; 1 otherwise", 1)
    assert not LINE.check.classify("transient", part="recurrence")


def test_a_verdict_of_another_kind_is_not_denied():
    with pytest.raises(InvalidModelError, match="not one of"):
        FLIP.check.classify("regular", part="recurrence")


def test_lines_that_hold_for_each_of_several_laws_are_not_called_false():
    with pytest.raises(UndecidedError):
        STAKES.check.steps(["π_0 + π_3 = 1"])


def test_steps_refuse_a_question_that_needs_arguments():
    with pytest.raises(InvalidModelError, match="without arguments"):
        WEATHER.check.steps(["π_S = 1"], of="hitting_time")


def test_a_distribution_function_is_not_taken_for_a_density():
    assert FLIP.check.hitting_time("F(t) = 1 - e^(-t)", 1, 0)


def test_the_state_has_the_names_that_it_has_in_a_question():
    assert LINE.check.stationary("(1 - λ/μ)(λ/μ)^X")
    named = MarkovProcess.birth_death(0, "i*μ", state="i")
    law = "binomial(i, j)*e^(-j*μ*t)*(1 - e^(-μ*t))^(i - j) for j <= i"
    assert named.check.distribution(law, "t", "i")


def test_a_threshold_in_an_event_ranges_over_the_states():
    check = MarkovProcess.from_rules({"n -> n + 1": 1, "n -> n - 1": 2}).check
    assert check.stationary("2^-(k + 1)", part=("probability", "n > k"))
    assert check.stationary("(-1)^(2r)/2^r", part=("probability", "X >= r"))
    assert not check.stationary("2^-r if r > 0 else 0", part=("probability", "X >= r"))
    assert check.stationary("2^-(j + 1)", part=("probability", {"j"}))
    assert WEATHER.check.stationary("2/3", part=("probability", {"S"}))
    assert WEATHER.check.stationary("2c/3", part=("expect", {"S": "c"}))


def test_a_constant_in_a_reward_is_not_taken_for_the_state():
    assert SWITCH.check.total_reward("k/a", {0: "k"}, 1, 0)


def test_an_equation_that_the_right_answer_fails_is_not_held_against_another():
    model = MarkovProcess.birth_death({1: 0, ...: 1}, 2)  # the closed class is {0, 1}
    verdict = model.check.mean_absorption_time("0 for j <= 1; 2(j - 1) for j >= 2")
    assert not verdict
    assert verdict.equation.state == 2
