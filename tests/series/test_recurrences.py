"""General solutions of recurrences, against their terms one by one."""

import pytest
import sympy as sp
from sympy import S

from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.series.recurrences import Recurrence, UnsolvedError, general_solution


@pytest.mark.parametrize(
    ("operator", "side"),
    [
        ({0: S(-6), 1: S(1), 2: S(1)}, K),
        ({0: S(1), 1: S(-2), 2: S(1)}, S.One),
        ({0: S(-1), 1: S(-1), 2: S(1)}, S.Zero),
        ({0: -K - 1, 1: K + 2}, 1 / (K + 1)),
        ({0: K + 1, 1: -2 * K - 3, 2: K + 2}, S.One),
    ],
)
def test_each_beginning_is_continued_as_the_recurrence_does(operator, side):
    system, order = [Recurrence({"f": operator}, {None: side})], max(operator)
    terms = general_solution(system, ["f"], S.Zero, S.Infinity, Region())["f"]
    values = [S(3), S(-2)][:order]
    for k in range(6):
        known = sum(operator[n].subs(K, k) * values[k + n] for n in range(order))
        values.append((side.subs(K, k) - known) / operator[order].subs(K, k))
    constants = {name: S.One if name is None else sp.Dummy() for name in terms}
    general = sum(constants[name] * term for name, term in terms.items())
    gaps = [general.subs(K, k).doit() - value for k, value in enumerate(values)]
    (fixed,) = sp.solve(gaps[:order], [c for c in constants.values() if c != 1], dict=True)
    assert [sp.simplify(gap.subs(fixed)) for gap in gaps] == [0] * len(gaps)


def test_the_recurrence_of_bessel_functions_is_refused():
    system = [Recurrence({"f": {0: S.One, 1: -2 * K - 2, 2: S.One}}, {})]
    with pytest.raises(UnsolvedError):
        general_solution(system, ["f"], S.Zero, S.Infinity, Region())
