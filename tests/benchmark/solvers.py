"""Each solver prepares its own input from a problem, and returns the call that is timed.

A call returns the mean time, or the stationary probability of state 0, as a SymPy value or as text.
"""

import sys
import tempfile
from functools import partial
from importlib.util import find_spec

import sympy as sp
from flint import nmod, nmod_mat
from sympy.polys.matrices import DomainMatrix

import exactmarkov

_PRIME = 2**62 - 57
_DENSE_CHECK = 1000  # states; a larger model, which has no symbols, is checked by its equations


def model_of(problem):
    return (exactmarkov.MarkovChain if problem.discrete else exactmarkov.MarkovProcess)(
        problem.edges
    )


def all_values(problem):
    model, target = model_of(problem), problem.target
    return dict((model.stationary() if target is None else model.mean_hitting_time(target)).items())


def with_exactmarkov(problem):
    if problem.target is None:
        return lambda: all_values(problem)[0]
    return lambda: model_of(problem).mean_hitting_time(problem.target, problem.start)


def _augmented(problem):
    """Return the defining equations as a sparse matrix, with the right side as its last column."""
    n, target = problem.size, problem.target
    rows = {i: {i: sp.S.Zero} for i in range(n)}
    for (i, j), weight in problem.edges.items():
        if i != j:
            equation, unknown = (j, i) if target is None else (i, j)
            rows[equation][unknown] = weight
            rows[i][i] -= weight
    if target is None:
        return rows | {0: dict.fromkeys(range(n + 1), sp.S.One)}
    return {i: {i: sp.S.One} if i == target else row | {n: -sp.S.One} for i, row in rows.items()}


def with_sympy(problem):
    n, rows = problem.size, _augmented(problem)

    def call():
        matrix = DomainMatrix.from_dict_sympy(n, n + 1, rows).to_field()
        column = matrix.rref()[0][:, n]
        return (column if problem.target is None else column[problem.start, :]).to_Matrix()[0]

    return call


def _explicit_format(problem):
    def number(value):
        return str(sp.expand(value)).replace(" ", "").replace("**", "^")

    rows = [{} for _ in range(problem.size)]
    for (i, j), weight in problem.edges.items():
        rows[i][j] = weight
    names = " ".join(map(str, problem.parameters))
    text = [
        f"@type: {'DTMC' if problem.discrete else 'CTMC'}",
        f"@value_type: {'parametric' if names else 'rational'}\n@parameters\n{names}",
        f"@reward_models\nclock\n@nr_states\n{len(rows)}\n@nr_choices\n{len(rows)}\n@model",
    ]
    for i, row in enumerate(rows):
        rate = "" if problem.discrete else f"!{number(sum(row.values()))} "
        labels = " init" * (i == problem.start) + " goal" * (i == (problem.target or 0))
        text.append(f"state {i} {rate}[1]{labels}\n\taction 0")
        text += [f"\t\t{j} : {number(row[j])}" for j in sorted(row)]
    return "\n".join([*text, ""])


def with_storm(problem, method=None):
    import stormpy

    sys.set_int_max_str_digits(0)
    settings = stormpy.environments.exact()
    if method:
        kind = getattr(stormpy.environments.EquationSolverType, method)
        settings.solver().set_linear_equation_solver_type(kind)
    symbolic = bool(problem.parameters)
    read = stormpy.build_model_from_drn[stormpy.RationalFunction if symbolic else stormpy.Rational]
    file = tempfile.NamedTemporaryFile("w", suffix=".drn")  # noqa: SIM115  (the call owns it)
    print(_explicit_format(problem), end="", file=file, flush=True)

    def call():
        model = read(file.name)
        if problem.target is None and not symbolic:
            return stormpy.analysis.compute_steady_state_distribution(model, environment=settings)[
                0
            ]
        query = 'LRA=? ["goal"]' if problem.target is None else 'R=? [F "goal"]'
        (formula,) = stormpy.parse_properties(query)
        return stormpy.model_checking(model, formula, environment=settings)[problem.start]

    return call


def peers():
    """Return the peers that are installed."""
    storm = {"Storm": with_storm, "Storm elim.": partial(with_storm, method="ELIMINATION")}
    return (storm if find_spec("stormpy") else {}) | {"SymPy": with_sympy}


def satisfies_equations(problem, values):
    """Put the values at all states into the defining equations, modulo a prime."""

    def residue(x):
        return x.p % _PRIME * pow(x.q % _PRIME, -1, _PRIME)

    x = {i: residue(value) for i, value in values.items()}
    gaps = dict.fromkeys(x, int(problem.target is not None))
    for (i, j), weight in problem.edges.items():
        if problem.target is None:
            gaps[i] -= x[i] * residue(weight)
            gaps[j] += x[i] * residue(weight)
        else:
            gaps[i] += (x[j] - x[i]) * residue(weight)
    gaps[problem.target] = sum(x.values()) - 1 if problem.target is None else x[problem.target]
    return not any(gap % _PRIME for gap in gaps.values())


def is_right(problem, answer):
    """Compare with a dense solve modulo a prime, with large numbers for the symbols."""
    if not isinstance(answer, sp.Expr):  # Storm's text may end in a decimal approximation
        answer = sp.sympify(str(answer).split(" [")[0])
    if problem.size > _DENSE_CHECK:
        values = all_values(problem)
        return satisfies_equations(problem, values) and answer == values[problem.start]
    point = {s.name: nmod(3, _PRIME) ** (1000 + 77 * k) for k, s in enumerate(problem.parameters)}

    def modular(value):
        if value.is_Rational:
            return nmod(value.p, _PRIME) / nmod(value.q, _PRIME)
        if value.is_Symbol:
            return point[value.name]
        if value.is_Pow:
            return modular(value.base) ** int(value.exp)
        first, *rest = map(modular, value.args)
        for part in rest:
            first = first + part if value.is_Add else first * part
        return first

    n = problem.size
    left, right = nmod_mat(n, n, _PRIME), nmod_mat(n, 1, _PRIME)
    for i, row in _augmented(problem).items():
        for j, entry in row.items():
            (right if j == n else left)[i, j % n] = modular(entry)
    return modular(answer) == left.solve(right)[problem.start, 0]
