"""Spectra of symbolic size, against NumPy's eigenvalues of the matrix of each small size."""

import pickle

import numpy as np
import pytest
import sympy as sp

from exactmarkov import Formula, MarkovChain, MarkovProcess, latex, text
from exactmarkov.errors import NoClosedFormError, UndecidedError, UndefinedError


def ring(kind, weights, **options):
    rules = {f"x -> mod(x + {step}, M)": weight for step, weight in weights.items()}
    return kind.from_rules(rules, where="x < M", **options)


def path(kind, up, down, from_bottom, from_top):
    rules = {"x -> x + 1 if 0 < x < M": up, "x -> x - 1 if 0 < x < M": down}
    rules |= {"0 -> 1": from_bottom, "x -> x - 1 if x = M": from_top}
    return kind.from_rules({rule: w for rule, w in rules.items() if w != 0}, where="x <= M")


def line(kind, rules, **options):
    return kind.from_rules(rules, where="x <= M", **options)


SAMPLED = "(a + (1 - a - b)*x/M)"
MODELS = {
    "ring": lambda: ring(MarkovChain, {1: "a", -1: "1 - a"}),
    "lazy ring": lambda: ring(MarkovChain, {1: "a", -1: "a"}, start=0),
    "biased lazy ring": lambda: ring(MarkovChain, {1: "a", -1: "b"}),
    "ring in thirds": lambda: ring(MarkovChain, {1: "1/3", -1: "1/3"}),
    "ring by guards": lambda: line(MarkovProcess, {"x -> x + 1": "a", "M -> 0": "a"}),
    "queue": lambda: MarkovProcess.birth_death("a", "b", capacity="M"),
    "walls": lambda: MarkovChain.from_rules(
        {"x -> x + 1": "a", "x -> x - 1": "a"}, where="-1 <= x <= M"
    ),
    "ruin": lambda: path(MarkovChain, "a", "b", 0, 0),
    "pushed": lambda: path(MarkovChain, "a", "b", "a + b", "a + b"),
    "pushed and absorbed": lambda: path(MarkovChain, "1/2", "1/2", 1, 0),
    "held and absorbed": lambda: path(MarkovProcess, "a", "a", 0, "a"),
    "held and pushed": lambda: path(MarkovChain, "a", "a", "a", "2a"),
    "machines": lambda: MarkovProcess.birth_death("(M - k)*a", "k*b", capacity="M"),
    "two urns": lambda: MarkovChain.birth_death("(1 - k/M)^2", "(k/M)^2", capacity="M"),
    "catastrophes": lambda: line(MarkovProcess, {"x -> x + 1": "(M - x)*a", "x -> 0": "b"}),
    "coalescent": lambda: line(MarkovProcess, {"x -> x - 1": "x*(x + 1)/2"}),
    "stages": lambda: MarkovChain.birth_death("a", 0, capacity="M"),
    "complete graph": lambda: line(MarkovProcess, {"x -> y for 0 <= y <= M": "a"}),
    "sampling": lambda: line(
        MarkovChain,
        {"x -> y for 0 <= y <= M": f"binomial(M, y)*{SAMPLED}^y*(1 - {SAMPLED})^(M - y)"},
        assume="a < 1 and b < 1",
    ),
}


def numbers(model, size, a, b):
    values = {"M": size, "a": a, "b": b}
    values = {x.name: values[x.name] for x in model.parameters}
    return values, np.linalg.eigvals(np.array(model.subs(values).matrix.tolist(), dtype=float))


def has_roots(spectrum, roots):
    mine = [complex(value) for value, count in spectrum.items() for _ in range(count)]
    return len(mine) == len(roots) and np.allclose(np.poly(mine), np.poly(roots))


@pytest.mark.sweep
@pytest.mark.parametrize("name", MODELS)
def test_each_size_has_the_eigenvalues_and_the_gap_of_its_matrix(name):
    model = MODELS[name]()
    spectrum, gap, is_chain = (
        model.eigenvalues(),
        model.spectral_gap(),
        isinstance(model, MarkovChain),
    )
    for point in [
        (1, "1/7", "1/5"),
        (2, "9/20", "1/2"),
        (3, "9/20", "1/2"),
        (4, "1/7", "1/5"),
        (5, "2/5", "1/2"),
    ]:
        values, roots = numbers(model, *point)
        assert has_roots(spectrum.subs(values), roots), point
        sizes = sorted(abs(roots) if is_chain else roots.real)[:-1]
        expected = is_chain - max(sizes, default=0 if is_chain else -np.inf)
        found = gap.subs(values) if isinstance(gap, Formula) else gap
        assert float(found) == pytest.approx(expected, abs=1e-9), point


def test_a_ring_with_long_steps_has_eigenvalues_but_no_gap():
    model = ring(MarkovProcess, {2: "a", -1: "b", -3: 1})
    for size in (1, 2, 3, 7):
        values, roots = numbers(model, size, 2, 3)
        assert has_roots(model.eigenvalues().subs(values), roots)
    with pytest.raises(NoClosedFormError, match="beyond the neighbours"):
        model.spectral_gap()


@pytest.mark.parametrize(
    "build",
    [
        lambda: path(MarkovChain, "a", "1 - a", 0, 1),
        lambda: MarkovProcess.birth_death("k*(M - k)", "k", capacity="M"),
        lambda: line(MarkovProcess, {"x -> x + 1": "x + 1", "x -> x - 1": "x"}),
        lambda: ring(MarkovProcess, {2: 1}, start=0),
    ],
)
def test_a_model_that_only_resembles_these_is_refused(build):
    with pytest.raises(NoClosedFormError, match="no formula"):
        build().eigenvalues()


def test_it_prints_its_range_and_keeps_clear_of_the_parameters():
    spectrum = MarkovProcess.birth_death("j*(M - k)", "k", capacity="M", state="k").eigenvalues()
    assert text(spectrum).endswith("for 0 ≤ k ≤ M") and r"0 \leq k \leq M" in latex(spectrum)
    assert list(spectrum.values()) == [1]
    assert sp.expand(next(iter(spectrum)).subs(k=2, j=3)) == -8
    assert pickle.loads(pickle.dumps(spectrum)) == spectrum
    with pytest.raises(UndefinedError):
        spectrum.subs(M=-1)


def test_check_calls_a_formula_wrong_only_if_it_misses_an_eigenvalue():
    check = ring(MarkovChain, {1: "1/2", -1: "1/2"}).check
    assert check.eigenvalues("cos(2*pi*j/M)")
    assert not check.eigenvalues("1 - 2j/M")
    with pytest.raises(UndecidedError, match="another way"):
        check.eigenvalues("cos(2*pi*(j - 1)/M)")


def test_a_step_to_the_opposite_state():
    rules = {"x -> mod(x + 1, 2M)": "a", "x -> mod(x + M, 2M)": "b"}
    model = MarkovProcess.from_rules(rules, where="x < 2M")
    for size in (1, 2, 3):
        values, roots = numbers(model, size, 1, 3)
        assert has_roots(model.eigenvalues().subs(values), roots)


def test_the_gap_of_a_long_path():
    assert MarkovProcess.birth_death(1, 4, capacity="M").spectral_gap().limit("M", sp.oo) == 1
    gap = MarkovProcess.birth_death(1, 1, capacity="M").spectral_gap()
    assert (gap * gap.free_symbols.pop() ** 2).limit("M", sp.oo) == sp.pi**2
