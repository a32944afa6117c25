"""Powers whose base is negative, or of a sign that the weights must settle."""

import pytest
import sympy as sp
from sympy import Rational as R

from exactmarkov import BranchingProcess, MarkovChain, MarkovProcess
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.errors import UndefinedError

p, r, z, lam, mu = sp.symbols("p r z lamda mu")


def allowed(model, **values):
    return bool(model.domain.subs({x: values.get(x.name, 1) for x in model.parameters}))


@pytest.mark.parametrize(
    ("law", "extinction"),
    [
        ("p*(1 - p)^k", R(1, 3)),
        ("2*p*(1 - 2*p)^k", 1),
        ("(1 - p)^k - (1 - p)^(k + 1)", R(1, 3)),
        ({0: "1/2", ...: "p*(1 - p)^(k - 1)/2"}, R(2, 3)),
    ],
)
def test_geometric_offspring(law, extinction):
    model = BranchingProcess(law)
    assert allowed(model, p=R(1, 4)) and not allowed(model, p=R(3, 2))
    assert model.extinction_probability().subs(p, R(1, 4)) == extinction


def test_geometric_batches():
    rules = {"k -> k + b for b >= 1": "λ*p*(1 - p)^(b - 1)", "k -> k - 1": "μ"}
    mean = MarkovProcess.from_rules(rules).stationary().mean()
    load, first, second = lam / (p * mu), 1 / p, (2 - p) / p**2
    assert sp.cancel(mean - load / (1 - load) * (first + second) / (2 * first)) == 0


def test_the_tail_of_a_law_with_a_negative_root():
    law = MarkovProcess.from_rules({"k -> k + 2": 1, "k -> k - 1": 3}).stationary()
    masses = [R(1, 3), R(1, 9)]  # across each cut, 3·p(k + 1) = p(k) + p(k - 1)
    while len(masses) < 6:
        masses.append((masses[-1] + masses[-2]) / 3)
    tail = law.probability("k >= r")
    for level in range(6):
        assert sp.expand(tail.subs(r, level)) == 1 - sum(masses[:level])


@pytest.mark.parametrize("jump", [3, 4])
def test_the_tail_of_a_law_with_complex_roots(jump):
    law = MarkovProcess.from_rules({f"k -> k + {jump}": 1, "k -> k - 1": 7}).stationary()
    masses = [1 - R(jump, 7)]
    while len(masses) < 300:
        masses.append(sum(masses[-jump:]) / 7)
    tail = law.probability("k >= r")
    assert [tail.subs(r, n) for n in range(6)] == [1 - sum(masses[:n]) for n in range(6)]
    assert float(law.probability("mod(k, 2) = 0")) == pytest.approx(float(sum(masses[::2])))


def test_a_generating_function_of_a_law_with_a_negative_root():
    law = MarkovProcess.from_rules({"k -> k + 2": 1, "k -> k - 1": 3}).stationary()
    mean = law.expect("z^k")  # 1/(3 - z - z²), by the equations of the cuts
    assert (mean.subs(z, R(6, 5)), mean.subs(z, 3)) == (R(25, 9), sp.oo)


def test_the_domain_is_where_an_alternating_rate_stays_positive():
    model = MarkovProcess.birth_death("2 + (-a)^k", 1)
    assert allowed(model, a=R(9, 10)) and not allowed(model, a=R(11, 10))
    assert not allowed(MarkovChain.birth_death("(1 - p)^(k + 1)", "p/2"), p=R(3, 2))
    assert not allowed(MarkovProcess.birth_death(1, "(1 - p)^-k"), p=1)


def test_the_domain_keeps_logarithms_and_roots_real():
    model = MarkovProcess.birth_death("-log(p - 1)", 1)
    assert [allowed(model, p=R(n, 2)) for n in (1, 3, 5)] == [False, True, False]


def test_an_alternating_mean_exists_only_where_it_converges():
    law = MarkovProcess.birth_death(1, 2).stationary()
    mean = law.expect("(-z)^k")
    assert mean.subs(z, R(3, 2)) == R(1, 2) / (1 + R(3, 4))
    with pytest.raises(UndefinedError, match="only if z < 2"):
        mean.subs(z, 3)
    with pytest.raises(UndefinedError, match="positive and negative terms"):
        law.expect("(1 - sqrt(20))^k")


def test_a_sign_is_not_lost_beside_a_root():
    n = sp.Symbol("n")
    power = (-1) ** n * 2 ** (n / 2)
    assert tidy(power, Region().declare([n], integer=True)).subs(n, 3) == -2 * sp.sqrt(2)


def test_an_alternating_sum_of_reciprocals_has_a_closed_form():
    law = MarkovProcess.birth_death("k + 1", "k + 3").stationary()  # 4/((k + 2)(k + 3))
    value = law.pgf(-1)
    assert not value.has(sp.Sum)
    assert sp.expand_log(value - (8 * sp.log(2) - 5)).expand() == 0
