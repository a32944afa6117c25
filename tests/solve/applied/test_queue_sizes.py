"""Formulas in symbolic sizes hold where the sizes meet."""

from itertools import accumulate
from operator import mul

import pytest
import sympy as sp
from sympy import stats

from exactmarkov import queue
from exactmarkov.errors import InvalidModelError, NoClosedFormError


def found_by_arrivals(servers, room, population):
    steps = [sp.Rational(population - k, 2 * min(k + 1, servers)) for k in range(room)]
    rates = [w * (population - k) for k, w in enumerate(accumulate(steps, mul, initial=sp.S.One))]
    return [rate / sum(rates) for rate in rates]


def test_an_infinite_rate_is_refused():
    with pytest.raises(InvalidModelError, match="service rate must be finite"):
        queue("M/M/1", "λ", sp.oo)


@pytest.mark.parametrize(
    ("notation", "rates"),
    [("M/M/1", (1, "k*μ")), ("M/M/2/5", (1, {0: 1, ...: 2})), ("M/D/1", ("λ/(k + 1)", "μ"))],
)
def test_a_rate_in_the_number_present_is_not_taken_for_a_constant(notation, rates):
    with pytest.raises(NoClosedFormError, match="the number present"):
        queue(notation, *rates)


def test_k_is_a_constant_where_a_size_or_a_law_has_it():
    shape = stats.Gamma("S", sp.Symbol("k", positive=True), 1)
    loads = [queue("M/M/k", "k", 2), queue("M/Ek/1", "k", "2k"), queue("M/G/1", "1/(2k)", shape)]
    assert [model.utilization() for model in loads] == [sp.S.Half] * 3


@pytest.mark.parametrize("servers", [1, 2])
def test_arrivals_when_the_room_is_the_population(servers):
    model = queue(f"M/M/{servers}/K/N", 1, 2)
    law, blocking = model.seen_by_arrivals(), model.blocking_probability()
    for room, population in [(servers, servers), (3, 3), (servers, 4), (3, 4)]:
        expected = found_by_arrivals(servers, room, population)
        given = law.subs(K=room, N=population)
        assert [given[j] for j in range(room + 1)] == expected
        assert blocking.subs({"K": room, "N": population}).doit() == expected[-1]
