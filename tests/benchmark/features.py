"""Every feature, on a textbook model and on models 10 and 100 times its size."""

import pickle
from functools import partial

from models import line, series
from solvers import model_of
from stopwatch import measure
from sympy import Rational

SIZES = (4, 40, 400)
FAMILIES = {
    "walk": lambda n: line(n, Rational(3, 7)),
    "tandem": lambda n: series(round(n**0.5) - 1, (2, 3, 4)),
}


def _leaking(model, last):
    """Return the model in which the last state absorbs."""
    matrix = model.matrix.todok()
    return type(model)({(i, j): w for (i, j), w in matrix.items() if i not in (j, last)})


#: Each is timed on a new model, with the number of its last state.
FEATURES = {
    "print the model": lambda m, z: repr(m),
    "classify, period": lambda m, z: (m.classify(), m.period(), m.communicating_classes()),
    "is_reversible": lambda m, z: m.is_reversible(),
    "stationary, printed": lambda m, z: repr(m.stationary()),
    "limit": lambda m, z: m.limit(0),
    "average_reward": lambda m, z: m.average_reward("k"),
    "relative_gain": lambda m, z: m.relative_gain("k"),
    "asymptotic_variance": lambda m, z: m.asymptotic_variance("k"),
    "hitting_probability": lambda m, z: m.hitting_probability(z, avoid=0),
    "mean_hitting_time": lambda m, z: m.mean_hitting_time(z),
    "mean_return_time": lambda m, z: m.mean_return_time(z),
    "expected_visits": lambda m, z: _leaking(m, z).expected_visits(1, 0),
    "discounted_reward": lambda m, z: m.discounted_reward("k", "9/10"),
    "hitting_time, variance": lambda m, z: m.hitting_time(z, 0).variance(),
    "distribution at 10": lambda m, z: m.distribution(10, 0),
    "probability at n": lambda m, z: m.probability(0, z, "n"),
    "accumulated_reward at 10": lambda m, z: m.accumulated_reward("k", 10, 0),
    "eigenvalues": lambda m, z: m.eigenvalues(),
    "spectral_gap, as a decimal": lambda m, z: m.spectral_gap().evalf(),
    "mixing_time, as a decimal": lambda m, z: m.mixing_time().evalf(),
    "quasi_stationary, its rate": lambda m, z: _leaking(m, z).quasi_stationary().decay_rate.evalf(),
    "fundamental_matrix": lambda m, z: _leaking(m, z).fundamental_matrix(),
    "mean_first_passage_matrix": lambda m, z: m.mean_first_passage_matrix(),
    "kemeny_constant": lambda m, z: m.kemeny_constant(),
    "reversed": lambda m, z: m.reversed(),
    "censored to half": lambda m, z: m.censored(list(range(0, z, 2))),
    "sample_path": lambda m, z: m.sample_path(1000, 0, seed=1),
    "explain.stationary": lambda m, z: repr(m.explain.stationary()),
    "explain.mean_hitting_time": lambda m, z: repr(m.explain.mean_hitting_time(z, 0)),
    "check.stationary": lambda m, z: repr(m.check.stationary([Rational(1, z + 1)] * (z + 1))),
    "check.mean_hitting_time": lambda m, z: repr(m.check.mean_hitting_time(7, z, 0)),
    "diagram": lambda m, z: m.diagram().tikz(),
    "pickle": lambda m, z: pickle.loads(pickle.dumps((m, m.stationary()))),
}


def _prepared(feature, problem):
    last = problem.size - 1
    return lambda: feature(model_of(problem), last)


def run(only, limit, alone):
    """Print a table. The test suite, not this table, checks these answers."""
    problems = [(name, build(n)) for name, build in FAMILIES.items() for n in SIZES]
    print(f"| feature | {' | '.join(f'{name} {p.size}' for name, p in problems)} |")
    print("| --- |" + " ---: |" * len(problems))
    for name, feature in FEATURES.items():
        if only in name:
            calls = (partial(_prepared, feature, problem) for _, problem in problems)
            laps = (measure(call, lambda _: True, limit) for call in calls)
            print(f"| {name} | {' | '.join(map(str, laps))} |", flush=True)
    return True
