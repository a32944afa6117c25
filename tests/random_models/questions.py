"""Every question of a model, as a line of Python, with what the truncations say of it."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

import networkx as nx
import sympy as sp
from random_models.truncation import Estimate

import exactmarkov

UNDEFINED, SEVERAL, REFUSED = "undefined", "several", "refused"
REFUSALS = (
    exactmarkov.NoClosedFormError,
    exactmarkov.UndecidedError,
    exactmarkov.TooLargeError,
    exactmarkov.ParameterDependentError,
)


class OneOf(frozenset):
    """The answers, other than numbers, that are possible. Empty if nothing is known."""

    @property
    def settled(self):
        return len(self) == 1

    def admits(self, value):
        return not self or value in self


class Either(NamedTuple):
    """An estimate, or else some words."""

    estimate: Estimate
    words: frozenset
    settled: bool = False

    def admits(self, value):
        return value in self.words if isinstance(value, str) else self.estimate.admits(value)


class Question(NamedTuple):
    """`line` has the fields of `written`; `states` fill `start`, `target` and `other`."""

    line: str
    states: dict
    expected: Callable  # of an Oracle


def written(question, model):
    """Return a question in one model's names, and the values of all the symbols."""
    fields, values = {"level": model.level}, dict(model.values)
    for name, state in question.states.items():
        label = model.label(*state)
        first, *rest = label if isinstance(label, tuple) else (label,)
        letter = {"start": "i", "target": "j", "other": "r"}[name]
        fields[name] = repr(label)
        fields[f"any_{name}"] = repr((letter, *rest) if rest else letter)
        values[letter] = first
    return question.line.format(**fields), values


def at_point(answer, values):
    """Put numbers in the place of symbols, by SymPy alone."""
    expr = sp.sympify(answer)
    return expr.subs({s: sp.Rational(values[s.name]) for s in expr.free_symbols}, simultaneous=True)


def number(answer, values):
    value = at_point(answer, values)
    value = value.replace(
        lambda e: isinstance(e, sp.Sum | sp.Product) and e.limits[-1][2].is_Integer,
        lambda e: e.doit(),
    )
    if value is sp.nan:
        return UNDEFINED
    digits = complex(sp.N(value, 16))
    assert abs(digits.imag) < 1e-15, f"{value} is not real"
    return digits.real if abs(digits.real) > 1e-90 else 0.0  # what is left of a hidden 0


def answer(line, built, values):
    """Return a float, a bool or a word."""

    def holds(condition):
        return bool(at_point(condition, values))

    def existing(law):
        if not holds(law.condition):
            raise exactmarkov.UndefinedError
        return law

    def has(states, state):
        return holds(states.contains(state)) if isinstance(states, sp.Set) else state in _at(states)

    def _at(states):
        return {at_point(s, values) if isinstance(s, sp.Expr) else s for s in states}

    def recurrence(verdict):
        kinds = ("positive recurrent", "null recurrent", "transient")
        (found,) = (kind for kind in kinds if holds(verdict.where(recurrence=kind)))
        return found

    names = {"m": built, "holds": holds, "existing": existing, "has": has, "recurrence": recurrence}
    try:
        result = eval(line, names)
        return result if isinstance(result, bool | str) else number(result, values)
    except exactmarkov.UndefinedError:
        return UNDEFINED
    except exactmarkov.NotUniqueError:
        return SEVERAL
    except REFUSALS:
        return REFUSED


def _from_each_start(call, states, expected):
    """Ask from a numbered start, from a symbol, and with no start."""
    for line in (
        f"{call}, start={{start}})",
        f"{call}, start={{any_start}})",
        f"{call})[{{start}}]",
    ):
        yield Question(line.replace("(, ", "("), states, expected)


def _reward(state):
    return state[0] ** 2 + 1


def hitting_questions(model, start, target, other):
    states, one = {"start": start, "target": target, "other": other}, {start: 1}
    mean = "m.mean_hitting_time({target}"

    def chance(o):
        return o.chance(one, [target])

    def time(o):
        return o.time(one, [target])

    def conditional(o):
        return o.conditional_time(one, [target]) or OneOf({UNDEFINED})

    def sojourn(o):
        return o.reward(one, [], lambda state: state == target)

    def visits(o):
        if model.discrete:
            return sojourn(o)
        return sojourn(o).map(lambda x: x * o.outflow(target)) if o.outflow(target) else chance(o)

    yield from _from_each_start("m.hitting_probability({target}", states, chance)
    yield from _from_each_start(mean, states, time)
    yield from _from_each_start(
        "m.total_reward('({level})^2 + 1', {target}",
        states,
        lambda o: o.reward(one, [target], _reward),
    )
    if other != target:
        yield from _from_each_start(
            "m.hitting_probability({target}, avoid={other}",
            states,
            lambda o: o.chance(one, [target], [other]),
        )
        yield from _from_each_start(
            "m.mean_hitting_time([{target}, {other}]",
            states,
            lambda o: o.time(one, [target, other]),
        )
    yield Question("m.hitting_probability({any_target}, {start})", states, chance)
    yield Question("m.mean_hitting_time({any_target}, {start})", states, time)
    yield Question(mean + ", {start}, conditional=True)", states, conditional)
    for begin in ("{start}", "{any_start}"):
        yield Question(f"m.expected_visits({{target}}, {begin})", states, visits)
    law = "m.hitting_time({target}, {start})"
    yield Question(law + ".probability()", states, chance)
    yield Question(law + ".moment(2)", states, lambda o: o.second_moment(one, [target]))
    yield Question(  # a chain's z is 1/(1 + s)
        law + (".pgf('1/2')" if model.discrete else ".laplace(1)"),
        states,
        lambda o: o.chance(one, [target], discount=1),
    )
    yield Question(law + ".cdf(3)", states, lambda o: _at_time(o, 3, start, target, [target]))


def _at_time(oracle, time, start, end, stops=()):
    law = oracle.law_at(time, start, stops)
    return Estimate() if law is None else Estimate(law[end] - 1e-10, law[end] + 1e-10)


def _closed_classes(oracle):
    """Return a state of each closed class that begins low down and that the origin leads to."""
    graph, origin = oracle.graph, oracle.model.origin
    if origin:
        graph = graph.subgraph(nx.descendants(graph, origin) | {origin})
    cut_off = (state for state, exits in graph.out_degree if not exits and abs(state[0]) >= 30)
    graph = nx.restricted_view(graph, list(cut_off), [])  # they would seem to drain every class
    firsts = (min(part, key=lambda s: abs(s[0])) for part in nx.attracting_components(graph))
    return [state for state in firsts if abs(state[0]) < 30]


def _steady(value):
    """Return what is expected of the one stationary law, given its value on a class."""

    def expected(oracle):
        kinds = {state: oracle.recurrences(state) for state in _closed_classes(oracle)[:3]}
        homes = [state for state, kind in kinds.items() if "positive recurrent" in kind]
        if any(len(kinds[state]) > 1 for state in homes):
            estimate = value(oracle, homes[0]) if len(homes) == 1 else Estimate()
            return Either(estimate, frozenset({UNDEFINED, SEVERAL}))
        if len(homes) == 1:
            return value(oracle, homes[0])
        return OneOf({SEVERAL if homes else UNDEFINED})

    return expected


def long_run_questions(model, start, target):
    states, law = {"start": start, "target": target}, "existing(m.stationary())"

    def share(o, home):
        return o.share(target) if target in o.class_of(home) else Estimate.exactly(0)

    def limit(o):
        chance, kept = o.chance({start: 1}, [target]), o.share(target)
        product = Estimate(chance.low * kept.low, chance.high * kept.high)
        ends = _closed_classes(o)
        sure = len(ends) == 1 and o.is_certain({start: 1}, ends) and o.share(ends[0]).low > 0
        return product if sure else Either(product, frozenset({UNDEFINED}))

    def return_time(o):
        if not o.outflow(target):
            return Estimate.exactly(1) if model.discrete else OneOf({UNDEFINED})
        scale = o.outflow(target) if model.discrete else 1
        return Estimate(*(scale * x for x in o.cycle(target)))

    for state in ("{target}", "{any_target}"):
        yield Question(f"{law}[{state}]", states, _steady(share))
        yield Question(f"m.return_probability({state})", states, lambda o: o.return_chance(target))
        yield Question(f"m.mean_return_time({state})", states, return_time)
    yield Question(
        law + ".expect('({level})^2 + 1')", states, _steady(lambda o, s: o.average(s, _reward))
    )
    yield Question(
        law + ".probability('{level} >= 2')",
        states,
        _steady(lambda o, home: o.average(home, lambda state: state[0] >= 2)),
    )
    yield Question("existing(m.time_average({start}))[{target}]", states, limit)
    yield Question(
        "recurrence(m.classify({target}))", states, lambda o: OneOf(o.recurrences(target))
    )
    for end in ("{target}", "{any_target}"):
        yield Question(
            f"m.probability({{start}}, {end}, 3)", states, lambda o: _at_time(o, 3, start, target)
        )


def structure_questions(model, start, target):
    states = {"start": start, "target": target}

    def irreducible(o):
        kept = nx.descendants(o.graph, model.origin) if model.origin else o.graph
        return OneOf({{s for s in kept if abs(s[0]) < 45} <= o.class_of(model.origin or start)})

    def transient(o):
        return OneOf({kind == "transient" for kind in o.recurrences(target)})

    def absorption(o):
        ends = [state for home in _closed_classes(o) for state in o.class_of(home)]
        return o.time({start: 1}, [s for s in ends if s in o.cuts[0].index])

    yield Question("holds(m.is_irreducible())", states, irreducible)
    yield Question("has(m.transient_states(), {target})", states, transient)
    yield Question(
        "has(m.absorbing_states(), {target})", states, lambda o: OneOf({not o.outflow(target)})
    )
    yield Question(
        "any(has(c, {start}) and has(c, {target}) for c in m.communicating_classes())",
        states,
        lambda o: OneOf({start in o.class_of(target)}),
    )
    yield from _from_each_start("m.mean_absorption_time(", states, absorption)
    if model.discrete:
        yield Question(
            "m.period({target})", states, lambda o: OneOf({o.period(target) or UNDEFINED})
        )


def process_questions(model, start, target):
    states = {"start": start, "target": target}

    def explosion(o):
        life = o.reward({start: 1}, [], lambda state: 1)
        return life if len(o.cuts[0].states) < len(o.cuts[1].states) else Estimate.exactly(math.inf)

    def irregular(o):
        return OneOf({o.can_explode({start: 1})} - {None})

    def jumps(o):
        homes = _closed_classes(o)
        if len(homes) != 1 or o.recurrences(homes[0]) != {"positive recurrent"}:
            return OneOf()
        sure = o.is_certain({start: 1}, homes) and homes[0] in o.class_of(o.cuts[1].states[-1])
        return o.average(homes[0], o.outflow) if sure else OneOf()

    for state in ("{target}", "{any_target}"):
        yield Question(
            f"m.holding_rate({state})", states, lambda o: Estimate.exactly(o.outflow(target))
        )
    yield from _from_each_start("m.mean_explosion_time(", states, explosion)
    yield Question("holds(m.classify({start}).where(irregular=True))", states, irregular)
    yield Question("m.transition_rate()", states, jumps)
    yield Question(
        "m.embedded().return_probability({target})", states, lambda o: o.return_chance(target)
    )


def queue_questions(model):
    """The measures of a queue, whose process the model is."""

    def mean(function):
        return lambda o: o.average((0, 0), lambda state: function(state[0]))

    def admitted(k):
        return sum(weight for (end, _), weight in model.moves((k, 0)) if end > k)

    yield Question("m.mean_number()", {}, mean(lambda k: k))
    yield Question("m.throughput()", {}, mean(admitted))
    yield Question(
        "m.mean_sojourn_time()",
        {},
        lambda o: mean(lambda k: k)(o).map(lambda a, b: a / b, mean(admitted)(o)),
    )
    yield Question("m.mean_busy_period()", {}, lambda o: o.time({(1, 0): 1}, [(0, 0)]))


def random_questions(rng, model, states):
    """Return every question, about some states that are drawn from a list."""
    start, target, other = rng.choices(states, k=3)
    return [
        *hitting_questions(model, start, target, other),
        *long_run_questions(model, start, target),
        *structure_questions(model, start, target),
        *(() if model.discrete else process_questions(model, start, target)),
    ]


def fractions(values):
    return {name: str(Fraction(value)) for name, value in values.items()}
