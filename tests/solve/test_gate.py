"""The gate stops a wrong solver, whatever its place in the list."""

from dataclasses import replace

import pytest
from sympy import Piecewise, Rational, Symbol, exp, simplify, sympify

from exactmarkov import (
    BranchingProcess,
    MarkovChain,
    MarkovProcess,
    UndecidedError,
    closed_network,
    queue,
)
from exactmarkov.solve import engine, gate
from exactmarkov.solve.general import GENERAL
from exactmarkov.solve.paths import means
from exactmarkov.solve.questions.evolution import Probability
from exactmarkov.solve.questions.hitting import (
    ConditionalTime,
    HittingProbability,
    MeanHittingTime,
    TimeMoment,
    TimeVariance,
)
from exactmarkov.solve.questions.longrun import Stationary
from exactmarkov.solve.questions.moments import MeanAt
from exactmarkov.solve.questions.queues import AllBusy, Marginal
from exactmarkov.solve.questions.renewal import Extinction
from exactmarkov.solve.solver import Solution, Solver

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


def honest_solution(model, question):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(engine, "SOLVERS", HONEST)
        return engine.solve(model, question)


def honest(model, question):
    return honest_solution(model, question).value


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


def spoiling(spoil):
    """Return a method that changes the honest value, and keeps its witnesses."""

    def method(model, question):
        solution = honest_solution(model, question)
        return replace(solution, value=spoil(solution.value))

    return method


@pytest.mark.parametrize("start", [2, {1: 0.5, 3: 0.5}])
@pytest.mark.parametrize(("model", "target"), [(QUEUE, 0), (QUEUE, 4), (PAIRS, 0), (STREAKS, 4)])
@pytest.mark.parametrize(
    ("kind", "call"),
    [
        (TimeMoment, lambda model, *ends: model.hitting_time(*ends).moment(2)),
        (TimeVariance, lambda model, *ends: model.hitting_time(*ends).variance()),
        (ConditionalTime, lambda model, *ends: model.mean_hitting_time(*ends, conditional=True)),
    ],
)
def test_a_wrong_moment_or_conditional_mean_is_stopped(plant, kind, call, model, target, start):
    plant(kind, spoiling(lambda value: value + Rational(1, 100)))
    engine.SOLVERS.append(GENERAL)
    with pytest.raises(UndecidedError, match="first-step equations"):
        call(model, target, start)


@pytest.mark.parametrize("start", [3, None])
def test_a_conditional_mean_that_agrees_with_wrong_totals_is_stopped(plant, start):
    def doubled(model, question):
        solution = honest_solution(model, question)
        chance, total = solution.witnesses
        value = solution.value
        twice = (
            2 * value
            if start
            else replace(value, entries=value.entries.scaled(sympify(2), model.domain))
        )
        return Solution(twice, witnesses=[chance, lambda *at: 2 * total(*at)])

    plant(ConditionalTime, doubled)
    engine.SOLVERS.append(GENERAL)
    with pytest.raises(UndecidedError, match="first-step equation at state"):
        MarkovProcess.birth_death(3, 1).mean_hitting_time(0, start, conditional=True)


POISSON = BranchingProcess("exp(-λ)*λ^k/k!", assume="λ > 1")
TWINS = BranchingProcess({0: "1/5", 1: "1/5", 2: "3/5"})


@pytest.mark.parametrize("model", [POISSON, TWINS])
@pytest.mark.parametrize("spoil", [lambda q: q * Rational(99, 100), lambda q: sympify(1)])
@pytest.mark.parametrize("by", [None, 3])
def test_a_wrong_extinction_probability_is_stopped(plant, model, spoil, by):
    plant(Extinction, spoiling(spoil))
    with pytest.raises(UndecidedError, match="planted models"):
        model.extinction_probability(by)


@pytest.mark.parametrize("notation", ["D/M/1", "E2/M/1"])
@pytest.mark.parametrize("spoil", [lambda q: q * Rational(99, 100), lambda q: sympify(1)])
def test_a_wrong_root_of_a_queue_is_stopped(plant, notation, spoil):
    plant(AllBusy, spoiling(spoil))
    with pytest.raises(UndecidedError, match="planted models"):
        queue(notation, 1, 2).waiting_probability()


def test_a_wrong_law_in_a_closed_network_is_stopped(plant):
    def ring(*rates):
        return closed_network(rates, [[0, 1, 0], [0, 0, 1], [1, 0, 0]], "N")

    other = ring(1, 2, 4)._model
    plant(Marginal, lambda model, question: honest(other, question))
    assert ring(2, 4, 8).marginal(0).subs(N=1)[1] == Rational(4, 7)
    with pytest.raises(UndecidedError, match="product form"):
        ring(1, 2, 3).marginal(0)


@pytest.mark.parametrize(
    ("model", "asked", "other"),
    [
        (STREAKS, "E_i[X_n]", MarkovChain.from_rules({"k -> k + 1": "p/2", "k -> 0": "1 - p/2"})),
        (MarkovProcess.birth_death(1, "k"), "E_0[X(t)]", MarkovProcess.birth_death(1, "2*k")),
    ],
)
def test_the_mean_of_another_model_fails_the_backward_equations(plant, model, asked, other):
    plant(MeanAt, lambda _, question: honest(other._model, question))
    engine.SOLVERS.extend([*means.SOLVERS, GENERAL])
    with pytest.raises(UndecidedError, match="backward equations"):
        model.ask(asked)
