"""Start-up, very large models and some costly questions, each against a time."""

import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import partial
from itertools import permutations
from operator import methodcaller
from pathlib import Path

import models
import numpy as np
from solvers import all_values, model_of, satisfies_equations
from stopwatch import measure
from sympy import Rational

from exactmarkov import (
    BranchingProcess,
    MarkovChain,
    MarkovProcess,
    NoClosedFormError,
    TooLargeError,
    moments,
    numeric,
    patterns,
    queue,
)

_EXAMPLE = Path(__file__).parents[2] / "examples" / "mm1.toml"
_MEGABYTES = 1000
_CACHE = tempfile.TemporaryDirectory()


def _python(*arguments):
    """Return a run of Python that finds compiled modules, as it does after an installation."""
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": _CACHE.name}
    call = partial(subprocess.run, [sys.executable, *arguments], check=True, env=environment)
    call()
    return call


def _import(module):
    return min(
        measure(lambda: _python("-c", f"import {module}"), bool, 10).seconds for _ in "12345"
    )


def _large(build):
    """Return the preparation of a question for all states, and a check of its equations."""

    def prepare():
        problem = build()
        return lambda: (problem, all_values(problem))

    return prepare, lambda answer: satisfies_equations(*answer)


def _plain(call):
    return lambda: call, lambda _: True


def _printing():
    law = model_of(models.line(10_000, Rational(3, 7))).stationary()
    return lambda: (repr(law), law._repr_latex_())


def _six_symbols():
    return MarkovChain(dict(zip(permutations(range(3), 2), "abcdfg", strict=True)))


def _grid(answer, **values):
    """Return the preparation of `numeric` at 10,000 points, and a check that all have values."""

    def prepare():
        return partial(numeric(answer()), **values)

    return prepare, lambda found: found.size == 10_000 and np.isfinite(found).all()


def _span(low, high):
    return np.linspace(low, high, 10_000)


def _finite_queue():
    return queue("M/M/1/K").mean_number()


def _stages():
    return MarkovProcess({(0, 1): "a", (1, 2): "b", (2, 3): "c"}).probability(0, 3, "t")


def _erlang():
    return queue("M/M/c/c").blocking_probability()


def _asking(build, sentence):
    """Return the preparation of a sentence; the parser is built before the clock starts."""

    def prepare():
        MarkovChain([[1]]).ask("P_0(X_1 = 0)")
        return lambda: build().ask(sentence)

    return prepare, lambda _: True


def _of_rules(rules, where, question, kind=MarkovChain):
    """Return the preparation of a question with its model; the parser is built beforehand."""

    def prepare():
        MarkovChain([[1]]).ask("P_0(X_1 = 0)")
        return lambda: repr(question(kind.from_rules(rules, where=where)))

    return prepare, bool


def _printed(call):
    """Time a question from the building of its model until it is printed, but not the parser."""

    def prepare():
        MarkovProcess({(0, 1): "x + 1"})
        return lambda: repr(call())

    return prepare, bool


def _refused(call):
    def prepare():
        def run():
            with suppress(TooLargeError, NoClosedFormError):
                return call()

        return run

    return prepare, lambda answer: answer is None


def _switch():
    return MarkovChain([["1 - a", "a"], ["b", "1 - b"]])


def _machine():
    return MarkovProcess({("up", "down"): "λ", ("down", "up"): "μ"})


def _fair_ruin():
    return MarkovChain.birth_death({0: 0, ...: "1/2"}, {"N": 0, ...: "1/2"}, "N")


_WORD = "HTHHTTHTHTHHHTTHTHTH"
_UP = Rational(3, 7)
_RING = {"k -> mod(k + 1, N)": "p", "k -> mod(k - 1, N)": "1 - p"}
_UMBRELLAS = {"0 -> N": 1, "k -> N - k if k > 0": "1 - p", "k -> N - k + 1 if k > 0": "p"}
_STOCK = {"k -> k - 1": "λ", "k -> S if k <= s": "μ"}
_AGES = {"k -> k + 1": "p_k", "k -> 0": "1 - p_k"}
_WALK = {"k -> k + 1": "p", "k -> k - 1": "1 - p"}
_URN = {"k -> k + 1": "1 - k/N", "k -> k - 1": "k/N"}
_LAMPS = {"k -> N - k + m for 0 <= m <= k": "binomial(k, m)*p^m*(1 - p)^(k - m)"}
_DIE = {"k -> mod(k + m, N) for 1 <= m <= 6": "1/6"}
_GAMBLERS = {
    f"(a, b) -> (a + {x}, b + {y}) if a > 0 and b > 0 and a + b < N": "1/6"
    for x, y in [(1, -1), (-1, 1), (1, 0), (-1, 0), (0, 1), (0, -1)]
}
_HALVING = {"k -> floor(k/2)": "1/2", "k -> k + 1": "1/2"}
_LAW = methodcaller("stationary")
_ANY_SIZE = {
    "umbrellas, the law": (_UMBRELLAS, "k <= N", _LAW),
    "a biased ring, hitting": (_RING, "k < N", methodcaller("mean_hitting_time", 0)),
    "a biased ring, eigenvalues": (_RING, "k < N", methodcaller("eigenvalues")),
    "an (s, S) stock, the law": (_STOCK, "k <= S and s < S", _LAW, MarkovProcess),
    "ages with general p_k, the law": (_AGES, "k >= 0", _LAW),
    "a walk after n steps": (_WALK, "-oo < k < oo", methodcaller("probability", 0, "j", "n")),
    "Ehrenfest's urn, a variance at n": (_URN, "k <= N", methodcaller("ask", "Var_i(X_n)")),
}
_FITTED = {
    "lamps that are replaced, the law": (_LAMPS, "k <= N", _LAW),
    "a die on a ring, the law": (_DIE, "k < N", _LAW),
    "three gamblers, the duration": (_GAMBLERS, "a + b <= N", methodcaller("mean_absorption_time")),
}
_SECOND_COURSE = {
    "the wait in M/M/2": lambda: queue("M/M/2").waiting_time().survival("t"),
    "the wait in M/M/c": lambda: queue("M/M/c").waiting_time().survival("t"),
    "giving up in M/M/2+M": lambda: queue("M/M/2+M", 2, 1, patience=2).abandonment_probability(),
    "M/G/1 by two moments": lambda: queue("M/G/1", 1, moments("b", "v")).busy_period().variance(),
    "Borel's law": lambda: BranchingProcess("exp(-λ)*λ^k/k!").total_progeny(),
    "generation n": lambda: BranchingProcess("(1/2)^(k + 1)").distribution("n"),
    "a relative gain in M/M/1": lambda: MarkovProcess.birth_death("λ", "μ").relative_gain("k"),
    "an epidemic among 5": lambda: MarkovProcess.birth_death(
        "k*(5 - k)", "k", 5
    ).quasi_stationary(),
    "mixing in an urn of 20": lambda: MarkovChain.birth_death(
        "1/2 - k/40", "k/40", 20
    ).mixing_time(),
}
#: The preparation, the check and the seconds allowed.
TARGETS = {
    "grid, M/M/1/K": (*_grid(_finite_queue, K=10, λ=_span(0.5, 1.5), μ=1), 0.1),
    "grid, M/M/1/K beside ρ = 1": (
        *_grid(_finite_queue, K=10, λ=_span(1 - 1e-12, 1 + 1e-12), μ=1),
        0.1,
    ),
    "grid, ten million steps": (
        *_grid(
            lambda: MarkovChain({(0, 1): "a"}).probability(0, 0, "n"), a=_span(1e-8, 1e-6), n=1e7
        ),
        0.1,
    ),
    "grid, nearly equal rates": (*_grid(_stages, a=1, b=1 + 1e-9, c=1 + 2e-9, t=_span(0, 9)), 0.1),
    "grid, Erlang B with 100 servers": (*_grid(_erlang, c=100, λ=_span(50, 150), μ=1), 0.1),
    "grid, Erlang B with 1,000 servers": (*_grid(_erlang, c=1000, λ=_span(500, 1500), μ=1), 0.1),
    "the command on mm1.toml": (lambda: _python("-m", "exactmarkov", "solve", _EXAMPLE), bool, 1),
    "line of 10,000, stationary": (*_large(lambda: models.line(10_000, _UP)), 5),
    "line of 10,000, hitting": (*_large(lambda: models.line(10_000, _UP, 9_999)), 5),
    "tree of 10,000, stationary": (*_large(lambda: models.tree(10_000)), 5),
    "tree of 10,000, hitting": (*_large(lambda: models.tree(10_000, target=9_999)), 5),
    "acyclic of 100,000, hitting": (*_large(lambda: models.layers(100_000)), 5),
    "birth_death of 10,000, stationary": (
        *_plain(lambda: dict(MarkovProcess.birth_death(3, 4, 10_000).stationary().items())),
        5,
    ),
    "printing a law of 10,000 long fractions": (_printing, bool, 0.1),
    "Pⁿ of 3 states with 6 symbols": (*_plain(lambda: _six_symbols().transition_matrix("n")), 2),
    "spectral gap with complex roots, as a decimal": (
        *_plain(lambda: model_of(models.full(8)).spectral_gap().evalf()),
        1,
    ),
    "hitting time with size, start and target symbolic": (
        *_plain(lambda: MarkovChain.birth_death("p", "q", "N").mean_hitting_time("j", "i")),
        2,
    ),
    "ask, a state given a later one": (*_asking(_switch, "P_0(X_1 = 1 | X_3 = 0)"), 0.2),
    "ask, a covariance at two symbolic times": (
        *_asking(_switch, "Cov_stationary(X_n, X_{n+m})"),
        0.2,
    ),
    "ask, the variance of a down time": (
        *_asking(_machine, "Var_up(time(X(s) = down for s < t))"),
        0.2,
    ),
    "ask, the length of a game that is won": (*_asking(_fair_ruin, "E_i[T_N | T_N < T_0]"), 0.2),
    "ask, three times on 1,000 states": (
        *_asking(
            lambda: model_of(models.expander(1000)).embedded(),
            "P_0(X_50 < 500, X_100 = 40 | X_200 = 3)",
        ),
        2,
    ),
    "ask, a pattern of 20 letters": (
        *_asking(lambda: patterns({"H": "p", "T": "1 - p"}, [_WORD]), f"Var(T_{_WORD})"),
        2,
    ),
    "ask, refusing the cover time of 40 states": (
        *_refused(lambda: model_of(models.full(40)).ask("E_0[cover]")),
        2,
    ),
    **{f"general, {name}": (*_of_rules(*each), 1) for name, each in _ANY_SIZE.items()},
    **{f"general, fitted: {name}": (*_of_rules(*each), 5) for name, each in _FITTED.items()},
    "general, refusing a jump to k/2": (
        *_refused(lambda: MarkovChain.from_rules(_HALVING, where="k <= N").stationary()),
        5,
    ),
    **{f"second course, {name}": (*_printed(call), 0.2) for name, call in _SECOND_COURSE.items()},
    "second course, the wait in M/M/2000": (
        *_printed(lambda: queue("M/M/2000", 1990, 1).waiting_time().survival("t")),
        2,
    ),
    "second course, the same with symbolic rates": (
        *_printed(lambda: queue("M/M/2000").waiting_time().survival("t")),
        2,
    ),
    "diagram of a complete graph of 15": (
        *_plain(lambda: model_of(models.full(15)).diagram().tikz()),
        2,
    ),
}


def run(only, limit, alone):
    """Print a table, and say whether every target is met."""
    print("| task | seconds | target | peak MB |\n| --- | ---: | ---: | ---: |")
    met = True
    if only in "import exactmarkov":
        extra = _import("exactmarkov") - _import("sympy")
        print(f"| import exactmarkov, beyond import sympy | {extra:.3f} | 0.15 | |", flush=True)
        met = extra <= 0.15
    for name, (prepare, check, allowed) in TARGETS.items():
        if only in name:
            lap = measure(prepare, check, limit)
            print(f"| {name} | {lap} | {allowed} | {lap.megabytes:.0f} |", flush=True)
            met &= not lap.trouble and lap.seconds <= allowed and lap.megabytes <= _MEGABYTES
    return met
