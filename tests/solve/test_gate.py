"""The gate stops a wrong solver, whatever its place in the list."""

from dataclasses import replace

import pytest
from sympy import Piecewise, Rational, Symbol, exp, simplify, sympify

from exactmarkov import MarkovChain, MarkovProcess, UndecidedError
from exactmarkov.solve import engine, gate
from exactmarkov.solve.questions.evolution import Probability
from exactmarkov.solve.questions.hitting import HittingProbability, MeanHittingTime
from exactmarkov.solve.questions.longrun import Stationary
from exactmarkov.solve.solver import Solver

REJECTION = gate.rejection
HONEST = list(engine.SOLVERS)
lam, mu = Symbol("lamda"), Symbol("mu")
QUEUE = MarkovProcess.birth_death("λ", "μ", assume="λ < μ")
SERVERS = MarkovProcess.birth_death("λ", "min(k, c)*μ")
PAIRS = MarkovProcess.from_rules({"k -> k + 2": 1, "k -> k - 1": 3})
STREAKS = MarkovChain.from_rules({"k -> k + 1": "p", "k -> 0": "1 - p"})
TANDEM = MarkovProcess.from_rules(
    {"(i, j) -> (i + 1, j)": 1, "(i, j) -> (i - 1, j + 1)": 2, "(i, j) -> (i, j - 1)": 3}
)


def honest(model, question):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(engine, "SOLVERS", HONEST)
        return engine.ask(model, question)


@pytest.fixture
def plant(monkeypatch):
    """Put a solver first in the list, alone unless the honest ones are to follow it."""

    monkeypatch.setattr(gate, "rejection", REJECTION)

    def planted(kind, method, alone=True):
        solver = Solver("planted models", lambda model: model)
        solver.answers(kind)(method)
        monkeypatch.setattr(engine, "SOLVERS", [solver] if alone else [solver, *HONEST])

    return planted


def law_of(other):
    return lambda model, question: honest(other._model, Stationary(other._model.domain))


@pytest.mark.parametrize(
    ("model", "other"),
    [
        (QUEUE, MarkovProcess.birth_death("λ", "2μ", assume="λ < μ")),
        (SERVERS, MarkovProcess.birth_death("λ", "min(k, c + 1)*μ")),
        (MarkovProcess.birth_death(1, "min(k, 40)"), MarkovProcess.birth_death(1, "min(k, 41)")),
        (PAIRS, MarkovProcess.from_rules({"k -> k + 2": 1, "k -> k - 1": 4})),
        (STREAKS, MarkovChain.from_rules({"k -> k + 1": "p^2", "k -> 0": "1 - p^2"})),
        (
            TANDEM,
            MarkovProcess.from_rules(
                {
                    "(i, j) -> (i + 1, j)": 1,
                    "(i, j) -> (i - 1, j + 1)": 3,
                    "(i, j) -> (i, j - 1)": 2,
                }
            ),
        ),
    ],
)
def test_the_law_of_another_model_fails_the_balance_equations(plant, model, other):
    plant(Stationary, law_of(other))
    with pytest.raises(UndecidedError, match=r"planted models .* balance equation at state"):
        model.subs().stationary()


@pytest.mark.parametrize("factor", [Rational(9, 10), Rational(11, 10)])
@pytest.mark.parametrize("model", [QUEUE, SERVERS, STREAKS])
def test_a_wrong_normalising_constant_is_stopped(plant, model, factor):
    def scaled(model, question):
        law = honest(model, question)
        return replace(law, entries=law.entries.scaled(factor, law.entries.region))

    plant(Stationary, scaled)
    with pytest.raises(UndecidedError, match="adds up to 1"):
        model.subs().stationary()


@pytest.mark.parametrize("start", [1, 7, "i", {1: 0.5, 3: 0.5}])
@pytest.mark.parametrize("model", [QUEUE, PAIRS])
@pytest.mark.parametrize("spoil", [lambda m: 2 * m, lambda m: m + 1 if m != 0 else m])
def test_a_wrong_mean_time_is_stopped(plant, model, start, spoil):
    plant(MeanHittingTime, lambda model, question: spoil(honest(model, question)))
    with pytest.raises(UndecidedError, match=r"first-step equation|boundary"):
        model.mean_hitting_time(0, start)


def test_a_harmonic_function_with_the_wrong_boundary_values_is_stopped(plant):
    ruin = MarkovChain.birth_death(0.5, 0.5, capacity="N")
    plant(HittingProbability, lambda model, question: honest(model, question) / 2)
    with pytest.raises(UndecidedError, match=r"first-step equation|boundary"):
        ruin.hitting_probability("N", "i", avoid=0)


@pytest.mark.parametrize("start", [2, "i"])
@pytest.mark.parametrize("wrong", [0, 1])
def test_each_case_of_an_answer_is_tested(plant, start, wrong):
    def spoiled(model, question):
        if not (answer := honest(model, question)).is_Piecewise:
            return answer
        cases = enumerate(answer.args)
        return Piecewise(*((h / 2 if n == wrong else h, when) for n, (h, when) in cases))

    plant(HittingProbability, spoiled)
    with pytest.raises(UndecidedError, match="planted models"):
        MarkovProcess.birth_death("λ", "μ").hitting_probability(0, start)


def test_gains_near_the_start_do_not_hide_losses_far_out():
    jumps = MarkovChain.from_rules({"0 -> m for m >= 1": "2^-m", "k -> k - 1 if k > 0": 1})
    # Each step down from k > 30 costs 10^12, and the mean number of them is 2^-29.
    reward = Piecewise((-(10**12), Symbol("k") > 30), (1, True))
    assert jumps.total_reward(reward, 1, 0) == 2 - (10**12 + 1) * Rational(1, 2**29)


def test_a_wrong_law_in_time_is_stopped(plant):
    plant(Probability, lambda model, question: exp(-2 * question.at))
    assert MarkovProcess.birth_death(2, 0).probability(0, 0, 1) == exp(-2)
    with pytest.raises(UndecidedError, match="forward equations"):
        MarkovProcess.birth_death(3, 0).probability(0, 0, "t")


def test_the_next_solver_answers_after_a_wrong_one(plant):
    plant(MeanHittingTime, lambda model, question: sympify(5), alone=False)
    assert simplify(QUEUE.mean_hitting_time(0, 1) - 1 / (mu - lam)) == 0


def test_a_right_solver_passes(plant):
    plant(MeanHittingTime, lambda model, question: sum(question.start) / (mu - lam))
    assert QUEUE.mean_hitting_time(0, 3) == 3 / (mu - lam)
