"""Solving with symbols and then substituting, against dense algebra on the numbered model."""

from fractions import Fraction as F

import pytest
import sympy as sp
from oracles.numbered import Numbered, at, grid

from exactmarkov import (
    MarkovChain,
    MarkovProcess,
    NoClosedFormError,
    NotUniqueError,
    ParameterDependentError,
)

P = [F(2, 7), F(1, 2)]
SIZES = [1, 2, 3, 4, 7]
#: The rules, the bounds, the values to try, and the numbered model.
MODELS = {
    "a ring": (
        {"k -> mod(k + 1, N)": "p", "k -> mod(k - 1, N)": "1 - p"},
        "k < N",
        {"N": SIZES, "p": P},
        lambda N, p: Numbered(range(N), lambda k: [((k + 1) % N, p), ((k - 1) % N, 1 - p)]),
    ),
    "umbrellas": (
        {"0 -> N": 1, "k -> N - k if k > 0": "1 - p", "k -> N - k + 1 if k > 0": "p"},
        "k <= N",
        {"N": SIZES, "p": P},
        lambda N, p: Numbered(
            range(N + 1), lambda k: [(N - k, 1 - p), (N - k + 1, p)] if k else [(N, 1)]
        ),
    ),
    "runs": (
        {"k -> k + 1": "p", "k -> 0": "1 - p"},
        "k <= N",
        {"N": SIZES, "p": P},
        lambda N, p: Numbered(range(N + 1), lambda k: [(k + 1, p), (0, 1 - p)]),
    ),
    "falls and a refill": (
        {"k -> m for 0 <= m < k": "1/k", "0 -> N": 1},
        "k <= N",
        {"N": SIZES},
        lambda N: Numbered(range(N + 1), lambda k: [(m, F(1, k)) for m in range(k)] or [(N, 1)]),
    ),
    "a threshold": (
        {"k -> k + 1": "1/2", "k -> 0 if k >= c": "1/3"},
        "k <= N and c <= N",
        {"N": SIZES, "c": [1, 2, 4]},
        lambda N, c: Numbered(range(N + 1), lambda k: [(k + 1, F(1, 2)), (0, F(k >= c, 3))]),
    ),
    "roots that are surds": (
        {"k -> k - 2": "1/5", "k -> k - 1": "2/5", "k -> k + 1": "2/5"},
        "k <= N",
        {"N": [1, 2, 3, 5]},
        lambda N: Numbered(
            range(N + 1), lambda k: [(k - 2, F(1, 5)), (k - 1, F(2, 5)), (k + 1, F(2, 5))]
        ),
    ),
}


def built(name, kind=MarkovChain):
    """Return a model, and its numbered twins with their values."""
    rules, where, values, numbered = MODELS[name]
    points = (x for x in grid(*values.items()) if x.get("c", 0) <= x["N"])
    return kind.from_rules(rules, where=where), [(x, numbered(**x)) for x in points]


@pytest.mark.sweep
@pytest.mark.parametrize("name", MODELS)
def test_a_law_is_right_from_the_smallest_size_up(name):
    model, twins = built(name)
    law = model.stationary()
    general, mean = law["j"], law.mean()
    for values, twin in twins:
        expected = twin.law()
        assert {j: at(general, values | {"j": j}) for j in twin.states} == expected
        assert at(mean, values) == sum(j * p for j, p in expected.items())


@pytest.mark.sweep
@pytest.mark.parametrize("name", MODELS)
def test_a_hitting_time_is_right_from_the_smallest_size_up(name):
    model, twins = built(name, MarkovProcess)
    general = model.mean_hitting_time(0, start="i")
    for values, twin in twins:
        assert {i: at(general, values | {"i": i}) for i in twin.states} == twin.time_to([0])


@pytest.mark.slow
def test_a_start_and_a_target_that_are_symbols_too():
    model, twins = built("a ring")
    general = model.mean_hitting_time("j", start="i")
    for values, twin in twins:
        for j in twin.states[::3]:
            found = {i: at(general, values | {"i": i, "j": j}) for i in twin.states}
            assert found == twin.time_to([j])


def test_a_variance_and_a_law_by_start():
    model, twins = built("runs")
    variance, means = model.hitting_time("N", 0).variance(), model.mean_hitting_time("N")
    for values, twin in twins:
        first = twin.time_to([values["N"]])
        second = twin.first_step({values["N"]: 0}, lambda k, first=first: 2 * first[k] - 1)
        assert at(variance, values) == second[0] - first[0] ** 2
        assert dict(means.subs(values).items()) == first


@pytest.mark.parametrize("name", ["a ring", "umbrellas"])
def test_a_few_steps_through_states_that_are_symbols(name):
    model, twins = built(name)
    back, mean = model.probability(0, 0, 4), model.distribution(3, 0).mean()
    for values, twin in twins:
        step = twin.generator + sp.eye(len(twin.states))
        assert at(back, values) == (step**4)[0, 0]
        assert at(mean, values) == (step**3)[0, :].dot(twin.states)


def test_a_threshold_on_infinitely_many_levels():
    rules = {
        "(k, 0) -> (k + 1, 0) if k < N - 1": "λ",
        "(k, 0) -> (k + 1, 1) if k = N - 1": "λ",
        "(k, 1) -> (k + 1, 1)": "λ",
        "(k, 1) -> (k - 1, 1) if k > 1": "μ",
        "(1, 1) -> (0, 0)": "μ",
    }
    law = MarkovProcess.from_rules(rules, where="g <= 1", start=(0, 0)).stationary()
    for size in (1, 2, 5):  # Heyman's N-policy adds (N − 1)/2 to the mean of M/M/1
        assert at(law.expect("k"), {"N": size, "lamda": 1, "mu": 3}) == F(size, 2)


def test_a_phase_that_the_lowest_level_never_enters():
    rules = {"(k, 1) -> (k + 1, 1)": "λ", "(k, 1) -> (k - 1, 1)": "μ"}
    rules |= {"(k, 1) -> (k, 0) if k > 0": "α", "(k, 0) -> (k, 1)": "β"}
    law = MarkovProcess.from_rules(rules, where="k <= N and g <= 1", start=(0, 1)).stationary()
    idle = at(law[0, 1], {"N": 2, "lamda": 1, "mu": 2, "alpha": 1, "beta": 3})
    assert idle == 1 / (1 + (1 + F(1, 3)) * (F(1, 2) + F(1, 4)))  # by detailed balance


@pytest.mark.slow
def test_runs_with_unspecified_chances():
    runs = MarkovChain.from_rules({"k -> k + 1": "p_k", "k -> 0": "1 - p_k"}, where="k <= N")
    time = runs.mean_hitting_time("N", 0).subs({"p_k": "1/(k + 2)"})
    for size in (1, 2, 5):
        twin = Numbered(range(size + 1), lambda k: [(k + 1, F(1, k + 2)), (0, F(k + 1, k + 2))])
        assert at(time, {"N": size}) == twin.time_to([size])[0]


def test_a_ring_with_unspecified_rates_prints_one_sum():
    ring = MarkovProcess.from_rules({"k -> mod(k + 1, N)": "ν_k"}, where="k < N")
    assert str(ring.mean_hitting_time(0, "i")) == "Σ_{k=i..N − 1} 1/ν_k if i ≥ 1; 0 otherwise"


def test_the_period_of_a_ring_depends_on_its_size():
    model, _ = built("a ring")
    with pytest.raises(ParameterDependentError, match=r"1 if .*= 1; 2 if mod\(N, 2\) = 0"):
        model.period()


def test_steps_of_two_make_two_classes():
    model = MarkovProcess.from_rules({"k -> k + 2": 1, "k -> k - 2": 2}, where="k <= N")
    assert model.is_irreducible() is False
    with pytest.raises(NotUniqueError):
        model.stationary()
    odd = Numbered(range(1, 8, 2), lambda k: [(k + 2, 1), (k - 2, 2)]).law()
    assert at(model.limit(1)[3], {"N": 7}) == odd[3]


def test_an_error_names_the_classes_of_the_general_size():
    rules = {
        "k -> k + 1 if k > 0": "1/4",
        "k -> k + 2 if k > 0": "1/4",
        "k -> k - 1 if k < N": "1/2",
    }
    with pytest.raises(NotUniqueError, match=r"2 closed classes, \{0\}, \{N\}"):
        MarkovChain.from_rules(rules, where="k <= N").classify()


def test_harmonic_numbers_of_halves_become_fractions():
    rules = {"k -> max(k - 2, 0) if k > 0": "1/2", "k -> k - 2": "(1 - k/N)/2"}
    time = MarkovProcess.from_rules(rules, where="k <= N").mean_hitting_time(1, start="i")
    assert time.subs(N=5, i=3) == 1 / (F(1, 2) + F(1, 5))


def test_products_are_worked_out_once_the_size_is_a_number():
    rules = {"k -> k + 1": "1/(k + 1)", "k -> m for 0 <= m < k": "1/N"}
    first = MarkovProcess.from_rules(rules, where="k <= N").stationary()[1]
    twin = Numbered(range(4), lambda k: [(k + 1, F(1, k + 1)), *((m, F(1, 3)) for m in range(k))])
    assert first.subs(N=3) == twin.law()[1]


def test_a_refusal_says_what_was_found_and_what_to_try():
    model = MarkovChain.from_rules({"k -> floor(k/2)": "1/2", "k -> k + 1": "1/2"}, where="k <= N")
    with pytest.raises(NoClosedFormError, match=r"a fraction of itself.*subs or truncated"):
        model.stationary()
