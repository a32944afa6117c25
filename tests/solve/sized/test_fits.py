"""Fitted formulas, against dense algebra; and fits that must not be returned."""

from fractions import Fraction as F
from itertools import product
from math import comb

import pytest
import sympy as sp
from oracles.numbered import Numbered, at

from exactmarkov import (
    MarkovChain,
    MarkovProcess,
    NoClosedFormError,
    NotUniqueError,
    UndefinedError,
)
from exactmarkov.solve.fitted import samples

P = F(2, 7)
LAWS = {
    "a die on a ring": (
        {"k -> mod(k + m, N) for 1 <= m <= 3": "m/6"},
        "k < N",
        lambda N: Numbered(range(N), lambda k: [((k + m) % N, F(m, 6)) for m in (1, 2, 3)]),
    ),
    "a one-way torus": (
        {"(x, y) -> (mod(x + 1, N), y)": "p", "(x, y) -> (x, mod(y + 1, N))": "1 - p"},
        "x < N and y < N",
        lambda N: Numbered(
            product(range(N), repeat=2),
            lambda s: [(((s[0] + 1) % N, s[1]), P), ((s[0], (s[1] + 1) % N), 1 - P)],
        ),
    ),
    "lamps that are replaced": (
        {"k -> N - k + m for 0 <= m <= k": "binomial(k, m)*p^m*(1 - p)^(k - m)"},
        "k <= N",
        lambda N: Numbered(
            range(N + 1),
            lambda k: [(N - k + m, comb(k, m) * P**m * (1 - P) ** (k - m)) for m in range(k + 1)],
        ),
    ),
    "two stages with little room": (
        {"(a, b) -> (a + 1, b)": "1/N", "(a, b) -> (a - 1, b + 1)": "p*a/N"}
        | {"(a, b) -> (a, b - 1)": "b/N"},
        "a + b <= N",
        lambda N: Numbered(
            [s for s in product(range(N + 1), repeat=2) if sum(s) <= N],
            lambda s: [
                ((s[0] + 1, s[1]), 1),
                ((s[0] - 1, s[1] + 1), P * s[0]),
                ((s[0], s[1] - 1), s[1]),
            ],
        ),
    ),
}
URN = {
    "(a, b) -> (a - 1, b) if a > 0 and b > 0": "a/(a + b)",
    "(a, b) -> (a, b - 1) if a > 0 and b > 0": "b/(a + b)",
}


@pytest.mark.sweep
@pytest.mark.parametrize("name", LAWS)
def test_a_fitted_law_is_right_from_the_smallest_size_up(name):
    rules, where, numbered = LAWS[name]
    law = MarkovProcess.from_rules(rules, where=where).stationary()
    is_pair = "(" in next(iter(rules))[0]
    general = law["i", "j"] if is_pair else law["i"]
    for size in (1, 2, 3, 5):
        for state, chance in numbered(size).law().items():
            place = dict(zip("ij", state if is_pair else [state], strict=False))
            assert at(general, {"N": size, "p": P} | place) == chance


def test_three_gamblers():
    steps = [(1, -1), (-1, 1), (1, 0), (-1, 0), (0, 1), (0, -1)]
    playing = "if a > 0 and b > 0 and a + b < N"
    rules = {f"(a, b) -> (a + {x}, b + {y}) {playing}": "1/6" for x, y in steps}
    game = MarkovChain.from_rules(rules, where="a + b <= N")
    i, j, n = sp.symbols("i j N")
    found = game.mean_absorption_time(("i", "j")).expr
    found = found.xreplace({s: sp.Symbol(s.name) for s in found.free_symbols})
    assert sp.cancel(found - 3 * i * j * (n - i - j) / n) == 0  # Engel's formula


def test_an_urn_without_a_size_and_a_target_with_many_entrances():
    urn = MarkovChain.from_rules(URN)
    chance, time = urn.hitting_probability("a = 0", ("i", "j")), urn.mean_absorption_time()
    twin = Numbered(
        product(range(5), repeat=2),
        lambda s: [
            ((s[0] - 1, s[1]), F(s[0], sum(s) or 1)),
            ((s[0], s[1] - 1), F(s[1], sum(s) or 1)),
        ],
    )
    ends = [s for s in twin.states if 0 in s]
    chances, times = twin.first_step({s: int(s[0] == 0) for s in ends}), twin.time_to(ends)
    for i, j in twin.states:
        assert (at(chance, {"i": i, "j": j}), time[i, j]) == (chances[i, j], times[i, j])


def test_a_target_that_overlaps_what_is_to_be_avoided():
    chance = MarkovChain.from_rules(URN).hitting_probability("a = 0", ("i", "j"), avoid="b = 0")
    assert chance.subs(i=2, j=3) == F(3, 5)  # the last ball of all would be of the second colour
    with pytest.raises(UndefinedError):
        chance.subs(i=0, j=0)
    both = URN | {"(1, 1) -> (0, 0)": 1}
    with pytest.raises(NoClosedFormError):
        MarkovProcess.from_rules(both).hitting_probability("a = 0", ("i", "j"), avoid="b = 0")


def test_a_fit_with_harmonic_numbers_and_a_constant():
    falls = MarkovChain.from_rules({"k -> m for 0 <= m < k": "2(k - m)/(k(k + 1))"})
    reward = falls.total_reward("c*k + 1", 0, "i")
    twin = Numbered(range(9), lambda k: [(m, F(2 * (k - m), k * (k + 1))) for m in range(k)])
    expected = twin.first_step({0: 0}, lambda k: 3 * k + 1)
    assert {i: at(reward, {"c": 3, "i": i}) for i in twin.states} == expected
    assert "identically" in str(falls.explain.mean_hitting_time(0))


def test_a_fit_beside_a_phase_that_plays_no_part():
    rules = {"(k, g) -> (k + 1, g)": 1, "(k, g) -> (k - 1, g)": 1, "(k, g) -> (k, 1 - g)": "c"}
    ladder = MarkovProcess.from_rules(rules, where="k <= N and g <= 1")
    time = ladder.mean_hitting_time([("N", 0), ("N", 1)], (0, 0))
    assert [time.subs(N=n) for n in (1, 2, 9)] == [1, 1 + 2, 45]  # from k to k + 1 it is k + 1


def test_a_pattern_that_ends_beyond_the_samples_is_not_returned():
    late = {rule: f"({weight})*max(1, a - 40)" for rule, weight in URN.items()}
    with pytest.raises(NoClosedFormError):
        MarkovProcess.from_rules(late).mean_absorption_time(("i", "j"))
    rules = {"(x, y) -> (mod(x + 1, N), y)": "max(1, y - 40)*(x + 1)/(x + 1 + max(0, N - 50))"}
    rules["(x, y) -> (x, mod(y + 1, N))"] = "1"
    with pytest.raises(NoClosedFormError):
        MarkovProcess.from_rules(rules, where="x < N and y < N").stationary()


def test_a_solution_of_the_equations_that_is_not_the_only_one_is_not_returned():
    """From N = 50 on the rows are classes, though the uniform law still solves the equations."""
    rules = {"(x, y) -> (mod(x + 1, N), y)": 1, "(x, y) -> (x, mod(y + 1, N)) if N < 50": 1}
    with pytest.raises((NoClosedFormError, NotUniqueError)):
        MarkovProcess.from_rules(rules, where="x < N and y < N").stationary()


def test_a_wrong_fit_is_not_returned(monkeypatch):
    honest = samples.fit

    def wrong(variables, *rest):
        """Add what is 0 on all the samples."""
        found = honest(variables, *rest)
        return found and found + sp.prod(variables[0] - n for n in range(17))

    monkeypatch.setattr(samples, "fit", wrong)
    with pytest.raises(NoClosedFormError):
        MarkovChain.from_rules(URN).mean_absorption_time((30, 30 + sp.Symbol("j")))


def test_the_chances_in_a_range_of_moves_lie_between_0_and_1():
    rules = {"k -> k + m for 0 <= m <= N - k": "binomial(N - k, m)*p^m*(1 - p)^(N - k - m)"}
    domain = MarkovChain.from_rules(rules, where="k <= N").domain
    p, n = sorted(domain.free_symbols, key=lambda symbol: symbol.name != "p")
    assert [bool(domain.subs({n: 1, p: x})) for x in (0, P, 1)] == [False, True, False]
