"""Random rules with bounded jumps and up to three phases agree with large truncations."""

import random

import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from marks import slow
from oracles.truncations import Truncation

from exactmarkov import MarkovProcess, UndefinedError

HEIGHT = 260


def draw(seed):
    """Return the number of phases, and the rate of each (phase, jump, next phase)."""
    rng = random.Random(seed)
    phases = rng.choice([1, 2, 2, 3, 3])
    rates = {(i, 0, (i + 1) % phases): rng.randint(1, 3) for i in range(phases) if phases > 1}
    rates |= {(0, 1, 0): rng.randint(1, 3), (phases - 1, -1, phases - 1): rng.randint(2, 9)}
    for _ in range(rng.randint(1, 5)):
        jump = rng.choice([-2, -1, -1, 1, 2] if phases < 3 else [-1, -1, 1])
        rates[rng.randrange(phases), jump, rng.randrange(phases)] = rng.randint(1, 4)
    return phases, rates


def drift(phases, rates):
    ring = Truncation(range(phases), lambda i: [(b, r) for (a, _, b), r in rates.items() if a == i])
    return sum(ring.stationary()[a] * jump * r for (a, jump, _), r in rates.items())


def compare(seed):
    phases, rates = draw(seed)
    rules = {f"(k, {a}) -> (k + {jump}, {b})": rate for (a, jump, b), rate in rates.items()}
    model = MarkovProcess.from_rules(rules, where=f"k >= 0, 0 <= i < {phases}")
    states = [(k, i) for k in range(HEIGHT) for i in range(phases)]
    near = Truncation(
        states, lambda s: [((s[0] + d, b), r) for (a, d, b), r in rates.items() if a == s[1]]
    )
    mean = drift(phases, rates)
    kind = (
        "null recurrent" if abs(mean) < 1e-9 else "transient" if mean > 0 else "positive recurrent"
    )
    assert model.classify().recurrence == kind
    close = pytest.approx
    if mean < 0 and abs(near.stationary()[HEIGHT - 3, 0]) < 1e-12:
        law, wanted = model.stationary(), near.stationary()
        for state in [(0, 0), (3, phases - 1)]:
            assert float(law[state]) == close(wanted[state], rel=1e-6)
        n = sp.Symbol("n")
        assert complex(sp.N(law[n, 0].subs(n, 7))) == close(wanted[7, 0], rel=1e-6)
        assert float(law.expect("k")) == close(sum(k * p for (k, _), p in wanted.items()), rel=1e-6)
        times = near.first_steps({(1, 0): 0}, lambda s: 1)
        assert float(model.mean_hitting_time((1, 0), (4, phases - 1))) == close(
            times[4, phases - 1], rel=1e-6
        )
    elif mean > 0.4:
        with pytest.raises(UndefinedError, match="transient"):
            model.stationary()
        chances = near.first_steps({(1, 0): 1} | {s: 0 for s in states if s[0] >= HEIGHT - 2})
        assert float(model.hitting_probability((1, 0), (3, 0))) == close(chances[3, 0], rel=1e-6)
        assert model.mean_hitting_time((1, 0), (3, 0)) is sp.oo


@pytest.mark.parametrize("count", [8, *slow(25)])
def test_random_rules_agree_with_large_truncations(count):
    settings(max_examples=count)(given(st.integers(0, 10**6))(compare))()
