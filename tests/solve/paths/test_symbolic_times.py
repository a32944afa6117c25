"""A formula in the times has the value of the paths at each, and none where the condition fails."""

import itertools
import random
from fractions import Fraction

import pytest
from oracles import paths
from sympy import Rational

from exactmarkov import MarkovChain, MarkovError, UndefinedError

HALF = Fraction(1, 2)
#: Periodic, reducible and nilpotent parts make a condition impossible at some times.
CHAINS = {
    "ruin": [[1, 0, 0, 0], [HALF, 0, HALF, 0], [0, HALF, 0, HALF], [0, 0, 0, 1]],
    "urn": [[0, 1, 0], [HALF, 0, HALF], [0, 1, 0]],
    "ring": [[0, 1, 0], [0, 0, 1], [1, 0, 0]],
    "ladder": [[HALF, HALF, 0], [0, 0, 1], [0, 0, 1]],
    "mixing": [[HALF, HALF, 0], [0, HALF, HALF], [HALF, HALF, 0]],
}
#: Each sentence, and on a path its value and its condition.
SENTENCES = {
    "P(X_1 = {a} | X_n = {b})": lambda x, a, b, n, m: (x[1] == a, x[n] == b),
    "P(X_n = {a} | X_{{n+m}} = {b})": lambda x, a, b, n, m: (x[n] == a, x[n + m] == b),
    "E[X_m | X_n = {b}]": lambda x, a, b, n, m: (x[m], x[n] == b),
    "P(X_{{n+1}} = {a} | T_2 = n)": lambda x, a, b, n, m: (
        x[n + 1] == a,
        x[n] == 2 and 2 not in x[:n],
    ),
    "P(X_n = {a} | T_2 > n)": lambda x, a, b, n, m: (x[n] == a, 2 not in x[: n + 1]),
    "E[T_2 | T_2 <= n]": lambda x, a, b, n, m: (x.index(2) if 2 in x else 0, 2 in x[: n + 1]),
}


def value_at(formula, **times):
    if formula is None:
        return None
    try:
        own = {symbol.name for symbol in formula.free_symbols}
        return formula.subs({name: x for name, x in times.items() if name in own})
    except MarkovError:
        return None


@pytest.mark.parametrize(("name", "sentence"), [*itertools.product(CHAINS, SENTENCES)])
def test_a_conditional_mean_at_each_time(name, sentence):
    rng, rows = random.Random(name + sentence), CHAINS[name]
    start, a, b = rng.choice([1, 1, 0]), rng.randrange(3), rng.choice([1, 2])
    try:
        formula = MarkovChain(rows).ask(sentence.format(a=a, b=b), start)
    except UndefinedError:
        formula = None
    weighted = list(paths.paths(rows, {start: Fraction(1)}, 7))
    for n, m in itertools.product(range(5), range(3)):
        seen = [(SENTENCES[sentence](path, a, b, n, m), chance) for path, chance in weighted]
        total = sum(chance * y for (y, holds), chance in seen if holds)
        mass = sum(chance for (_, holds), chance in seen if holds)
        got = value_at(formula, n=n, m=m)
        assert got is None if mass == 0 else (got - Rational(total / mass)).expand() == 0, (n, m)
