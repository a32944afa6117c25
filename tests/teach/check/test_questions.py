"""What the checker and the command take from a question's own class."""

import pickle

import pytest
from sympy import Expr, S

from exactmarkov import InvalidModelError, MarkovChain, MarkovProcess, cli, queue, solve
from exactmarkov.model.functions import StateFunction
from exactmarkov.solve import question
from exactmarkov.solve.arguments import Kind
from exactmarkov.solve.engine import SOLVERS, ask
from exactmarkov.solve.equations import FirstStep
from exactmarkov.solve.questions.hitting import TotalReward
from exactmarkov.solve.solver import Solver

SWITCH = MarkovChain({("S", "R"): "a", ("R", "S"): "b"})
LINE = MarkovProcess.birth_death("λ", "μ")
CYCLE = MarkovProcess({(0, 1): 1, (1, 2): 2, (2, 0): 5})


@pytest.fixture
def fare(monkeypatch):
    """Add a question: the cost of the way to a goal, at 3 for each step."""
    monkeypatch.setattr(question, "_PUBLIC", list(question._PUBLIC))
    price = StateFunction.constant(S(3))

    class Fare(question.Question[Expr], name="fare", what="the fare"):
        goal: list = question.argument(Kind.STATES)
        origin: dict | None = question.argument(Kind.START, default=None)

        def equations(self, model):
            return FirstStep(dict.fromkeys(self.goal, S.Zero), price)

    solver = Solver("fares", lambda model: model)
    solver.answers(Fare)(
        lambda model, q: ask(model, TotalReward(q.region, price, q.goal, q.origin))
    )
    monkeypatch.setattr(solve.engine, "SOLVERS", [*SOLVERS, solver])


@pytest.mark.usefixtures("fare")
def test_a_new_question_is_checked_by_its_own_arguments_and_equations():
    assert SWITCH.check.fare("3/a", "R", origin="S")
    assert SWITCH.check.fare({"S": "3/a"}, "R")
    assert SWITCH.check.fare({"S": "1/a"}, "R").equation[:2] == ("first-step", "S")
    line = LINE.assuming("λ < μ")
    assert line.check.fare("3i/(μ - λ)", 0, "i")
    assert line.check.fare("3i/μ", 0, "i").equation.name == "first-step"


@pytest.mark.usefixtures("fare")
def test_a_new_question_is_known_to_the_command(capsys):
    words = ["check", "examples/weather.toml", "fare"]
    assert cli.main([*words, "15/2", "rainy", "origin=sunny:1/2,rainy:1/2"]) == 0
    assert cli.main([*words, "15"]) == 1
    assert "write: fare GOAL [ORIGIN]" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("model", "answer", "discount", "sides"),
    [
        (SWITCH.subs(a=0.2, b=0.4), [1, 2], "1/2", (1, 1 + S(4) / 10 + S(2) / 10)),
        (MarkovProcess({("S", "R"): 3}), [1, 2], 2, (1, (1 + S(3) * 2) / (3 + 2))),
    ],
)
def test_the_discounted_equation_is_shown(model, answer, discount, sides):
    verdict = model.check.discounted_reward(answer, {"S": 1}, discount)
    assert verdict.equation == ("first-step", "S", *sides)


def test_formulas_are_taken_as_answers_and_revealed_with_their_condition():
    mean = LINE.stationary().mean()
    assert queue("M/M/1").check.mean_number(mean)
    assert not queue("M/M/1").check.mean_queue_length(mean)
    assert SWITCH.check.stationary(list(SWITCH.limit("S").values()))
    assert LINE.check.steps(["(μ - λ)*L = λ"], L=mean)
    verdict = pickle.loads(pickle.dumps(LINE.check.stationary(1, part="mean")))
    assert repr(verdict.reveal()) == "λ/(μ − λ), if λ < μ"


def test_a_derived_model_is_revealed_as_a_model():
    jumps = CYCLE.check.embedded("1, 0, 0; 0, 1, 0; 0, 0, 1").reveal()
    assert isinstance(jumps, MarkovChain)
    assert jumps.period() == 3
    assert queue("M/M/1").check.process("λ + μ", part=("holding_rate", 1))


@pytest.mark.parametrize(
    ("part", "message"),
    [
        ("plot", "not a part of this result; it has: condition"),
        ("expect", "takes one argument"),
        (("mean", 2), "takes no argument"),
        (["mean", "variance"], "not a part of this result$"),
    ],
)
def test_only_declared_parts_are_taken(part, message):
    with pytest.raises(InvalidModelError, match=message):
        LINE.check.stationary(1, part=part)
