"""Random rules with symbolic sizes: solve and then substitute, against substitute and then solve.

With numbers for its sizes a model is finite, or has plain levels, and is solved by other methods.
"""

import itertools
import random
from functools import partial

import sympy as sp
from random_models.trials import Finding

from exactmarkov import MarkovChain, MarkovProcess
from exactmarkov.errors import (
    InvalidModelError,
    MarkovError,
    NoClosedFormError,
    NotUniqueError,
    ParameterDependentError,
    UndecidedError,
    UndefinedError,
)

START, END = sp.symbols("i j")
MOVES = [
    *["k -> k + 1", "k -> k - 1"] * 4,
    *["k -> k + 2", "k -> k - 2", "k -> 0", "k -> N", "k -> 1", "k -> min(k + 2, N)"],
    *["k -> mod(k + 1, N + 1)", "k -> mod(k - 1, N + 1)", "k -> max(k - 2, 0)"],
    *["k -> N - k", "k -> N - k + 1", "0 -> N", "N -> 0", "k -> c", "k -> k + c"],
]
RANGES = {
    "k -> m for 0 <= m < k": ["1/k", "1/N", "2m/(N(N + 1))"],
    "k -> m for k < m <= N": ["1/(N - k)", "1/N"],
    "k -> m for 0 <= m <= N": ["1/(N + 1)", "1/2^(m + 1)"],
    "0 -> m for 1 <= m <= N": ["1/N"],
}
GUARDS = [
    *[""] * 8,
    *["k > 0", "k < N", "0 < k < N", "k <= c", "k > c", "k = c", "k >= 2"],
    *["mod(k, 2) = 0", "mod(k, 2) = 1"],
]
SHARES = [*["1"] * 6, "1/2", "2/3", "p", "1 - p", "k/N", "1 - k/N", "1/(k + 1)"]


def random_rules(draw):
    """Return rules whose weights add up to at most 1, the bounds on the states, and the start."""
    count, phases, rules = draw.choice([2, 2, 3, 3, 4]), draw.random() < 0.2, {}
    for _ in range(count):
        if draw.random() < 0.15:
            move = draw.choice(list(RANGES))
            share, guard = draw.choice(RANGES[move]), ""
        else:
            move, share, guard = draw.choice(MOVES), draw.choice(SHARES), draw.choice(GUARDS)
        if not move.startswith("k"):
            share, guard = ("1" if "k" in share else share), ""
        if phases:
            source, target = move.split(" -> ")
            target, *spread = target.split(" for ")
            ends = f"({source}, {draw.choice('01g')}) -> ({target}, {draw.choice('01')})"
            move = " for ".join([ends, *spread])
        rules[move + (f" if {guard}" if guard else "")] = f"({share})/{count + phases}"
    if not any("k" in rule.split("->")[0] for rule in rules):
        return random_rules(draw)  # no rule names the state
    if phases:
        rules["(k, g) -> (k, 1 - g)"] = f"1/{count + 1}"
    start = ((0, 0) if phases else 0) if draw.random() < 0.2 else None
    return rules, "k <= N" + " and g <= 1" * phases, start


def questions(draw, state):
    """Return some questions, each of a model and of values for the symbols N, i and j."""
    low, high = draw.choice([0, 0, 1]), draw.choice(["N", "N", "N", "j"])
    return {
        "stationary": lambda m, v: m.stationary()[state(v["j"])],
        "mean": lambda m, v: m.stationary().expect("k"),
        "is_irreducible": lambda m, v: m.is_irreducible(),
        "is_reversible": lambda m, v: m.is_reversible(),
        "period": lambda m, v: m.period(state(0)),
        "limit": lambda m, v: m.limit(state(0))[state(v["j"])],
        "return": lambda m, v: m.mean_return_time(state(low)),
        "hit": lambda m, v: m.hitting_probability(state(v[high]), start=state(v["i"])),
        "ruin": lambda m, v: m.hitting_probability(state(v["N"]), state(v["i"]), avoid=state(0)),
        "time": lambda m, v: m.mean_hitting_time(state(low))[state(v["i"])],
        "time up": lambda m, v: m.mean_hitting_time(state(v["N"]), start=state(0)),
        "variance": lambda m, v: m.hitting_time(state(0), start=state(v["N"])).variance(),
        "reward": lambda m, v: m.total_reward("k", state(v["N"]), start=state(v["i"])),
        "absorption": lambda m, v: m.mean_absorption_time(state(v["i"])),
    }


def _value(compute):
    """Return an exact value, or None where there is none."""
    try:
        value = sp.sympify(compute())
    except (UndefinedError, NotUniqueError):
        return None
    return None if value is sp.nan else value


def _substituted(answer, values):
    own = {s: values[s.name] for s in getattr(answer, "free_symbols", ())}
    if isinstance(answer, bool | int | sp.Basic):
        return sp.sympify(answer).subs(own).doit()
    condition = answer.condition.subs({s: values[s.name] for s in answer.condition.free_symbols})
    return answer.subs({s.name: x for s, x in own.items()}) if condition else sp.nan


def _agree(a, b):
    if not all(isinstance(x, sp.Expr) and x.is_finite for x in (a, b)):
        return a == b
    return a == b or abs(sp.N(a - b, 40)) < 1e-25


def _points(draw, names):
    """Yield values from the smallest sizes up, with a few states for each."""
    for size, other in itertools.product(
        [1, 2, 3, 4, 5, 6, 9], [1, 2, 3, 5] if "c" in names else [1]
    ):
        for p in (sp.Rational(1, 2), sp.Rational(2, 7))[: 1 + ("p" in names)]:
            states = [(draw.randint(0, size), draw.randint(0, size)) for _ in range(3)]
            yield {"N": size, "c": other, "p": p}, states


def against_numbers(seed, watch):
    draw = random.Random(seed)
    rules, where, start = random_rules(draw)
    kind = draw.choice([MarkovChain, MarkovProcess])
    subject = f"{kind.__name__}.from_rules({rules}, where={where!r}, start={start})"
    try:
        model = kind.from_rules(rules, where=where, start=start)
    except MarkovError as error:
        yield Finding("invalid", f"{subject}: {error}")
        return
    names = {symbol.name for symbol in model.parameters}
    state = (lambda k: (k, 0)) if "g" in where else (lambda k: k)
    general = {"N": sp.Symbol("N"), "i": START, "j": END}
    numbered = []
    for values, states in _points(draw, names):
        at = {s: values[s.name] for s in model.parameters}
        if model.domain.subs(at):
            numbered.append((model.subs(at), values, states))
    for name, question in questions(draw, state).items():
        with watch(f"{subject}: {name}"):
            yield _finding(
                f"{subject}: {name}", partial(question, model, general), question, numbered
            )


def _finding(report, ask, question, numbered):
    try:
        answer = ask()
    except (UndefinedError, NotUniqueError):
        answer = sp.nan
    except (NoClosedFormError, UndecidedError, ParameterDependentError, InvalidModelError) as error:
        return Finding("refused", f"{report}: {error}")
    except Exception as error:
        return Finding("crashed", f"{report}: {error!r}")
    for model, values, states in numbered:
        for i, j in states:
            point = values | {"i": i, "j": j}
            try:
                expected = _value(partial(question, model, point))
            except MarkovError:  # the start does not lead to these states
                continue
            found = _value(partial(_substituted, answer, point))
            has_no_condition = expected is None and isinstance(answer, sp.Number)
            if not (has_no_condition or _agree(found, expected)):
                return Finding("wrong", f"{report} at {point}: {found} for {expected}, in {answer}")
    return Finding("agreed", report)
