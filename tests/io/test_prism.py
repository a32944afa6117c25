"""PRISM models, with answers that are worked by hand."""

import io
import pickle

import pytest
import sympy as sp
from marks import slowly
from sympy import Rational as R

from exactmarkov import InvalidModelError, NoClosedFormError, TooLargeError, cli, limits, read

pytest.importorskip("stormpy")
RETRIES = "examples/retries.pm"
WALK = "dtmc module m s : [0..3] init 0; [] s<3 -> 0.5:(s'=s+1) + 0.5:(s'=0); endmodule"
MACHINES = """ctmc
const double lambda; const double e;
module first up1 : bool init true; [] up1 -> lambda:(up1'=false); [fix1] !up1 -> 3:(up1'=true);
endmodule
module second = first [up1=up2, fix1=fix2] endmodule
rewards "cost" !up1 & !up2 : 5; [fix1] true : e; endrewards
"""


def test_open_constants_are_parameters_and_names_serve_in_questions():
    model, p = pickle.loads(pickle.dumps(read(RETRIES, constants={"N": 2}))), sp.Symbol("p")
    assert (model.initial, model.parameters) == ((0, 0), (p,))
    assert sp.expand(model.hitting_probability(model.labels["sent"], model.initial)) == 2 * p - p**2
    fixed = model.subs(p="1/3")
    assert fixed.total_reward(fixed.rewards["attempts"], [], fixed.initial) == R(5, 3)
    assert fixed.ask("P(tries_2 = 2)") == R(4, 9)


def test_a_reward_on_an_action_of_a_process_counts_at_its_rate():
    model = read(io.StringIO(MACHINES)).subs({"λ": 1, "e": 7})  # each is down a quarter of the time
    assert model.average_reward(model.rewards["cost"]) == R(5, 16) + 7 * R(3, 4)
    with pytest.raises(NoClosedFormError, match="moves"):
        model.asymptotic_variance(model.rewards["cost"])


def test_the_meaning_is_that_of_prism():
    model = read(
        io.StringIO(
            """probabilistic formula off = x=0;
            module a x : [0..2]; [] off -> (x'=mod(x-3, 3) + 1); endmodule
            module b = a [x=y] endmodule
            rewards "both" x+y=2 : 7; endrewards"""
        )
    )
    assert model.ask("E[T_{(1, 1)}]") == 2
    assert model.average_reward(model.rewards["both"], model.initial) == 7  # in a deadlock


def test_a_model_that_may_start_anywhere_has_no_one_start():
    model = read(io.StringIO(WALK.replace("init 0", "") + " init true endinit"))
    assert model.mean_hitting_time("s = 3")[(0,)] == 14
    with pytest.raises(InvalidModelError, match="several initial states"):
        _ = model.initial


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("dtmc", "mdp", "decision process"),
        (" init 0;", ";", None),
        ("s<3", "s<4", "out-of-bounds"),
        ("0.5:(s'=0)", "1/s:(s'=0)", "divide by zero"),
        slowly("0.5:(s'=0)", "0.4:(s'=0)", "do not sum to one"),
        slowly("->", "=>", "Parsing error"),
        ("module m s : [0..3]", "const int N; module m s : [0..N]", "depend on N.*constants="),
    ],
)
def test_refusals(old, new, cause):
    text = WALK.replace(old, new) + ("" if cause else " init s<2 endinit")
    with pytest.raises(InvalidModelError, match=cause or "several initial states"):
        read(io.StringIO(text))


def test_storm_stops_at_the_limit_of_states(monkeypatch):
    monkeypatch.setattr(limits, "STATES", 1000)
    with pytest.raises(TooLargeError, match="1,000"):
        read(io.StringIO(WALK.replace("3", "2000000000")))


def test_the_command_takes_constants_and_names(capsys):
    words = [
        "ask",
        RETRIES,
        "hitting_probability",
        "sent",
        "init",
        "--set",
        "N=2",
        "--set",
        "p=1/3",
    ]
    assert cli.main(words) == 0
    assert "5/9" in capsys.readouterr().out
