"""The generator on formulas, against the weights of each numbered state."""

import pytest
import sympy as sp

from exactmarkov import MarkovChain, MarkovProcess
from exactmarkov.model.generator import Action

N = sp.Symbol("N")
SIZED = {
    "resampling": {"k -> j for 0 <= j <= N": "binomial(N, j)*(k/N)^j*(1 - k/N)^(N - j)"},
    "pairs leave": {"k -> k - 2": "k*(k - 1)/(2*N^2)", "k -> k + 1": "1/3"},
    "wheel": {"k -> mod(k + 2, N + 1)": "1/4", "k -> j for 0 <= j < k": "1/(2*k)"},
}


@pytest.mark.parametrize("name", SIZED)
@pytest.mark.parametrize("power", [0, 1, 2])
def test_it_agrees_with_the_matrix_of_each_size(name, power):
    model = MarkovChain.from_rules(SIZED[name], where="k <= N")
    action = Action(model._model, model._model.domain)
    (x,) = action.point
    function = x**power if power else sp.Piecewise((1, sp.Eq(x, 0)), (0, True))
    image = action(function)
    for size in (1, 2, 4):
        values = sp.Matrix([function.subs(x, k) for k in range(size + 1)])
        expected = model.subs(N=size).transition_matrix() * values - values
        assert [image.subs(x, k).subs(N, size) for k in range(size + 1)] == list(expected)


def test_a_weight_that_vanishes_at_the_boundary_needs_no_case():
    model = MarkovProcess.from_rules({"k -> k - 3": "k*(k - 1)*(k - 2)", "k -> k + 1": 5})
    action = Action(model._model, model._model.domain)
    (x,) = action.point
    assert sp.expand(action(x)) == sp.expand(5 - 3 * x * (x - 1) * (x - 2))
