"""Each named mistake, made on paper on two unrelated models."""

from collections import Counter

import pytest

from exactmarkov import BranchingProcess, MarkovChain, MarkovProcess, queue
from exactmarkov.teach.check.mistakes import MISTAKES

OZ = MarkovChain([[0.5, 0.5, 0], [0.25, 0.25, 0.5], [1, 0, 0]])  # π = (1/2, 1/3, 1/6)
CYCLE = MarkovProcess({(0, 1): 1, (1, 2): 2, (2, 0): 5})  # p ∝ (1, 1/2, 1/5)
LINE = MarkovProcess.birth_death("λ", "μ")
POISSON = MarkovProcess.birth_death("λ", "k")
WALK = MarkovChain.birth_death({0: 1, ...: "1/4"}, "3/4")  # π = (1/3, 4/9, 4/27, …)
RUIN = MarkovChain.birth_death({0: 0, ...: "p"}, {"N": 0, ...: "1 - p"}, capacity="N")
TRY = MarkovChain({("try", "pass"): "p"})
FORK = MarkovChain({("s", "goal"): 0.25, ("s", "trap"): 0.25})
ILLNESS = MarkovProcess({("well", "ill"): "a", ("well", "dead"): "b", ("ill", "dead"): "c"})
DEATH = MarkovProcess.birth_death(0, "k*μ")
STAR = MarkovChain.random_walk([(0, 1), (0, 2)])
TURNS = MarkovChain({(0, 1): 1, (1, 2): 1, (2, 0): 1})
ROOM = MarkovProcess.birth_death("λ", "μ", capacity="K")
RACING = MarkovProcess.birth_death("3*4^k", "4^k")
DOUBLING = MarkovProcess.birth_death("λ*2^k", "μ*2^k")
SERVER, CLINIC = queue("M/M/1"), queue("M/M/2", 1, 1)  # L = 4/3 and Lq = 1/3
RHO = " where ρ = λ/μ"

SLIPS = [
    ("rounded", lambda: OZ.check.stationary([0.5, 0.33, 0.17])),
    ("rounded", lambda: POISSON.subs(λ=1).check.stationary("0.3679", entry=0)),
    ("special case", lambda: ROOM.check.stationary("(1 - ρ)ρ^j/(1 - ρ^(K+1))" + RHO)),
    ("special case", lambda: TRY.check.hitting_time("p(1-p)^(n-1)", "pass", "try")),
    ("< for ≤", lambda: LINE.check.classify("recurrent if λ < μ")),
    ("< for ≤", lambda: DOUBLING.check.classify({"irregular": "λ ≥ μ"})),
    ("not normalised", lambda: OZ.check.stationary([3, 2, 1])),
    ("not normalised", lambda: POISSON.check.stationary("λ^j/j!")),
    ("transposed", lambda: OZ.check.stationary(["1/3"] * 3)),
    ("transposed", lambda: ILLNESS.check.probability(0, "well", "ill", "t")),
    ("transposed", lambda: ROOM.check.stationary("1/(K + 1)")),
    ("transposed", lambda: TRY.check.matrix([["1 - p", 0], ["p", 1]])),
    ("state order", lambda: OZ.check.stationary("1/3, 1/6, 1/2")),
    ("state order", lambda: TRY.check.matrix([[1, 0], ["p", "1 - p"]])),
    ("embedded chain's law", lambda: CYCLE.check.stationary(["1/3"] * 3)),
    (
        "embedded chain's law",
        lambda: LINE.check.stationary({0: "(1 - ρ)/2", ...: "(1 - ρ²)ρ^(j-1)/2"}, rho="λ/μ"),
    ),
    ("process's law", lambda: CYCLE.check.embedded("10/17, 5/17, 2/17", part="stationary")),
    ("process's law", lambda: LINE.check.embedded("(1 - ρ)ρ^j" + RHO, part="stationary")),
    ("π·ν for π/ν", lambda: CYCLE.check.stationary("1/8, 2/8, 5/8")),
    ("π·ν for π/ν", lambda: POISSON.check.stationary("(λ + j)^2 * λ^j/j!/(e^λ * (4λ² + λ))")),
    ("ratio upside down", lambda: LINE.check.stationary("(1 - μ/λ)(μ/λ)^j")),
    (
        "ratio upside down",
        lambda: RUIN.check.hitting_probability("(1-r^i)/(1-r^N) where r = p/(1-p)", "N", "i"),
    ),
    ("ratio upside down", lambda: TRY.check.mean_hitting_time("p", "pass", "try")),
    ("off by one", lambda: LINE.check.stationary("(1 - ρ)ρ^(j-1)" + RHO)),
    ("off by one", lambda: TRY.check.probability("(1 - p)^(n-1)", "try", "try", "n")),
    ("off by one", lambda: POISSON.check.stationary("λ^(j+1)/((j+1)!(e^λ - 1))")),
    ("off by one", lambda: OZ.check.distribution([0.5, 0.5, 0], 2, 0)),
    ("boundary state forgotten", lambda: WALK.check.stationary("(4/3)(1/3)^j")),
    ("boundary state forgotten", lambda: WALK.check.stationary("(2/3)(1/3)^j")),
    ("boundary state forgotten", lambda: OZ.check.stationary({1: "2/3", 2: "1/3"})),
    ("return time for hitting time", lambda: OZ.check.mean_hitting_time(6, 2, 2)),
    ("return time for hitting time", lambda: CYCLE.check.mean_hitting_time([1.7, 0.7, 0.2], 0)),
    ("forgotten +1", lambda: TRY.check.mean_hitting_time("(1 - p)/p", "pass", "try")),
    ("forgotten +1", lambda: OZ.check.mean_return_time(5, 2)),
    ("jumps for time", lambda: CYCLE.check.mean_return_time(3, 0)),
    ("jumps for time", lambda: DEATH.check.mean_hitting_time("i", 0, "i")),
    ("not minimal", lambda: FORK.check.hitting_probability([0.75, 1, 0.5], "goal")),
    ("not minimal", lambda: MarkovProcess.birth_death(3, 1).check.hitting_probability(1, 0, "i")),
    ("conditional mean", lambda: FORK.check.mean_hitting_time(2, "goal", "s")),
    ("conditional mean", lambda: ILLNESS.check.mean_hitting_time("1/(a + b)", "ill", "well")),
    ("periodic chain", lambda: STAR.check.limit([0.5, 0.25, 0.25], 0)),
    ("periodic chain", lambda: WALK.check.limit({0: "1/3", ...: "4/3^(j+1)"}, 0)),
    ("one of several", lambda: FORK.check.stationary([0, 0.3, 0.7])),
    ("one of several", lambda: RUIN.check.stationary({0: 1})),
    ("irregular process", lambda: RACING.check.stationary("(3/4)^j/4")),
    ("irregular process", lambda: DOUBLING.check.stationary("(1 - ρ/2)(ρ/2)^j if ρ < 2" + RHO)),
    ("W for Wq", lambda: SERVER.check.mean_waiting_time("1/(μ - λ)")),
    ("W for Wq", lambda: SERVER.check.waiting_time("P(W > t) = e^(-(μ - λ)t)")),
    ("Wq for W", lambda: SERVER.check.mean_sojourn_time("λ/(μ(μ - λ))")),
    ("Wq for W", lambda: CLINIC.check.mean_sojourn_time("0.333", places=3)),
    ("L for Lq", lambda: SERVER.check.mean_queue_length("λ/(μ - λ)")),
    ("L for Lq", lambda: CLINIC.check.mean_queue_length("4/3")),
    ("Lq for L", lambda: SERVER.check.mean_number("λ²/(μ(μ - λ))")),
    ("Lq for L", lambda: CLINIC.check.mean_number("1/3")),
    ("complement", lambda: CLINIC.check.waiting_probability("2/3")),
    ("complement", lambda: TRY.check.ask("(1 - p)^2", "P_try(X_2 = pass)")),
    ("entry by entry", lambda: OZ.check.transition_matrix("1/4 1/4 0; 1/16 1/16 1/4; 1 0 0", 2)),
    ("entry by entry", lambda: TRY.check.probability("p^n", "try", "pass", "n")),
    ("the root 1", lambda: BranchingProcess({0: "1/4", 2: "3/4"}).check.extinction_probability(1)),
    ("the root 1", lambda: BranchingProcess({0: "q", 3: "1 - q"}).check.extinction_probability(1)),
    ("start and target swapped", lambda: CYCLE.check.mean_hitting_time("1/5", 2, 0)),
    (
        "start and target swapped",
        lambda: ILLNESS.check.hitting_probability("a/(a + b)", "well", "ill"),
    ),
]


@pytest.mark.parametrize(("name", "make"), SLIPS, ids=[name for name, _ in SLIPS])
def test_a_mistake_is_named(name, make):
    verdict = make()
    assert not verdict
    assert verdict.mistake == name


def test_every_mistake_is_tried_twice():
    tried = Counter(name for name, _ in SLIPS)
    assert all(tried[mistake.name] >= 2 for mistake in MISTAKES)


def test_a_slip_in_arithmetic_has_no_name():
    assert OZ.check.stationary([0.5, 0.4, 0.1]).mistake is None
    assert CYCLE.check.mean_hitting_time("4/3", 2, 0).mistake is None
    assert TURNS.check.limit([1, 0, 0], 0).mistake is None
    assert POISSON.check.stationary("2^-(j+1)").mistake is None
