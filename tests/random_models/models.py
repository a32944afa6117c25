"""Random models, each written twice: as text for the library, and as plain Python."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

import exactmarkov


class Term(NamedTuple):
    """A formula in k."""

    text: str
    value: Callable

    def times(self, other):
        return Term(f"({self.text})*({other.text})", lambda k: self.value(k) * other.value(k))


ONE = Term("1", lambda k: 1)
BOUNDED = [  # by 1
    Term("1/(k + 1)", lambda k: 1 / (k + 1)),
    Term("k/(k + 1)", lambda k: k / (k + 1)),
    Term("(k + 1)/(k + 3)", lambda k: (k + 1) / (k + 3)),
    Term("2^-k", lambda k: 2.0**-k),
    Term("min(k, 3)/3", lambda k: min(k, 3) / 3),
    Term("(1 + mod(k, 2))/2", lambda k: (1 + k % 2) / 2),
    Term("(k - 3)^2/(k + 3)^2", lambda k: (k - 3) ** 2 / (k + 3) ** 2),
]
UNBOUNDED = [
    Term("k", lambda k: k),
    Term("k + 1", lambda k: k + 1),
    Term("(k + 1)^2", lambda k: (k + 1) ** 2),
    Term("2^k", lambda k: 2.0**k),
    Term("max(k - 2, 0)", lambda k: max(k - 2, 0)),
    Term("(k - 14)^2", lambda k: (k - 14) ** 2),
]
ALWAYS = Term("", lambda k: True)
GUARDS = [
    Term("k > 0", lambda k: k > 0),
    Term("k > 1", lambda k: k > 1),
    Term("k >= 4", lambda k: k >= 4),
    Term("k < 3", lambda k: k < 3),
    Term("k < 16", lambda k: k < 16),
    Term("k != 2", lambda k: k != 2),
    Term("k = 0", lambda k: k == 0),
]
PERIODIC = [
    Term("mod(k, 2) = 0", lambda k: k % 2 == 0),
    Term("mod(k, 2) = 1", lambda k: k % 2 == 1),
    Term("mod(k, 3) != 0", lambda k: k % 3 != 0),
    Term("mod(k, 3) = 1", lambda k: k % 3 == 1),
]
RANGES = [  # weights of each of the k states below, whose sum is at most 1
    Term("1/(k + 1)", lambda k: 1 / (k + 1)),
    Term("1/(k + 1)^2", lambda k: 1 / (k + 1) ** 2),
    Term("1/((k + 1)*(k + 2)*(k + 3))", lambda k: 1 / ((k + 1) * (k + 2) * (k + 3))),
]
BATCHES = [  # weights of m = 1, 2, …, whose sum is at most 1
    Term("2^-m", lambda m: 2.0**-m),
    Term("2*3^-m", lambda m: 2 * 3.0**-m),
    Term("1/(2*m!)", lambda m: 1 / (2 * math.factorial(m))),
    Term("1/3 if m <= 3 else 0", lambda m: (m <= 3) / 3),
    Term("(m - 2)^2*3^-m", lambda m: (m - 2) ** 2 * 3.0**-m),
]


def shift(step):
    return Term(f"k + {step}".replace("+ -", "- "), lambda k: k + step)


def fall(step):
    return Term(f"max(k - {step}, 0)", lambda k: max(k - step, 0))


def reset(level):
    return Term(str(level), lambda k: level)


class Rule(NamedTuple):
    target: Term
    size: int = 1  # the constant in the weight
    shape: Term = ONE
    guard: Term = ALWAYS
    phases: tuple = (0, 0)
    batch: Term | None = None
    is_range: bool = False  # to each state from the target's to the one just below


@dataclass(frozen=True)
class Model:
    """`call` builds it; `values` are for its symbols; `label` gives the library's states."""

    call: str
    discrete: bool
    moves: Callable  # of a state (level, phase), to pairs (state, weight)
    levels: Callable  # below a height, the nearest to 0 first
    phases: int = 1
    values: dict = field(default_factory=dict)
    origin: tuple | None = None
    label: Callable = lambda level, phase: level
    level: str = "k"  # the level in the library's name for the state

    def build(self):
        return eval(self.call, vars(exactmarkov).copy())

    def states(self, height):
        return [(level, phase) for level in self.levels(height) for phase in range(self.phases)]


def kind(discrete):
    return "MarkovChain" if discrete else "MarkovProcess"


def constants(rng, sizes, discrete, values):
    """Return a Term for each size; a chain's are divided so that they sum to 1 at most."""
    whole = sum(sizes) + rng.choice([0, 0, 1]) if discrete else 1
    terms = []
    for size in sizes:
        number = Fraction(size, whole)
        text = str(number)
        if len(values) < 2 and whole != sum(sizes) and rng.random() < 0.15:
            values[text := "ab"[len(values)]] = number
        terms.append(Term(text, lambda k, number=number: float(number)))
    return terms


def any_shape(rng, discrete):
    return rng.choice(BOUNDED if discrete else BOUNDED + UNBOUNDED)


def any_guard(rng, chance=0.25):
    return rng.choice(GUARDS) if rng.random() < chance else ALWAYS


def walk(rng, discrete):
    """Constant weights, or constants times a common factor."""
    targets = [
        shift(rng.choice([1, 1, 2, 3])),
        rng.choice([shift(-1), shift(-1), shift(-2), fall(2), fall(3)]),
        *rng.sample(
            [shift(1), shift(2), shift(-1), shift(-2), reset(0), reset(2)], rng.randrange(3)
        ),
    ]
    factor = any_shape(rng, discrete) if rng.random() < 0.25 else ONE
    return [Rule(target, rng.randint(1, 6), factor, any_guard(rng, 0.15)) for target in targets]


def with_a_divisor(rng, discrete):
    """Jumps that keep the remainder, but perhaps at the lowest states."""
    d = rng.choice([2, 2, 3])
    if rng.random() < 0.35:
        return [
            rule._replace(target=shift(d * rule.target.value(0)))
            for rule in steps_of_one(rng, discrete)
        ]
    targets = [shift(d * rng.choice([1, 1, 2])), rng.choice([shift(-d), shift(-d), fall(d)])]
    rules = [Rule(target, rng.randint(1, 6), guard=any_guard(rng, 0.15)) for target in targets]
    extras = [Rule(shift(1), guard=GUARDS[-1]), Rule(reset(rng.randrange(3))), Rule(shift(-2 * d))]
    return rules + rng.sample(extras, rng.choice([0, 0, 1]))


def with_a_period(rng, discrete):
    rules = rng.choice([walk, walk, batches, steps_of_one])(rng, discrete)
    guards = rng.choice([PERIODIC[:2], PERIODIC[2:]])
    extra = Rule(shift(rng.choice([-2, -1, -1, 1])), rng.randint(1, 4), guard=rng.choice(guards))
    if rng.random() < 0.3:
        rules[0] = rules[0]._replace(guard=rng.choice(guards))
    return [*(rule._replace(shape=ONE) for rule in rules), extra]


def falling(rng, discrete):
    up = Rule(
        shift(1),
        rng.randint(1, 3),
        rng.choice([ONE, any_shape(rng, discrete)]),
        any_guard(rng, 0.1),
    )
    share = rng.choice(RANGES + [ONE] * (not discrete))
    lowest = reset(rng.choice([0, 0, 1, 2]))
    down = Rule(lowest, rng.randint(1, 3), share, any_guard(rng, 0.15), is_range=True)
    return [up, down, *[Rule(shift(3), guard=GUARDS[-1])] * (rng.random() < 0.2)]


def batches(rng, discrete):
    rules = [
        Rule(shift(0), rng.randint(1, 2), batch=rng.choice(BATCHES), guard=any_guard(rng)),
        Rule(shift(-1), rng.randint(1, 9), guard=any_guard(rng, 0.1)),
    ]
    return rules + [Rule(reset(0))] * (rng.random() < 0.3)


def phased(rng, discrete):
    count = rng.choice([2, 2, 3])
    pairs = [(i, (i + 1) % count) for i in range(count)][: rng.choice([1, 3, 3, 3])]
    pairs += [(i, i) for i in range(count)] + [tuple(rng.choices(range(count), k=2))]
    targets = [shift(0), shift(1), shift(1), shift(-1), shift(-1), shift(-1), reset(0)]
    return [
        Rule(rng.choice(targets), rng.randint(1, 4), guard=any_guard(rng, 0.15), phases=pair)
        for pair in pairs
    ]


def climbing(rng, discrete):
    targets = [shift(1), *rng.sample([reset(0), reset(0), reset(1), reset(3)], rng.randint(1, 2))]
    shapes = (rng.choice([ONE, any_shape(rng, discrete)]) for _ in targets)
    return [
        Rule(target, rng.randint(1, 3), shape, any_guard(rng, 0.15))
        for target, shape in zip(targets, shapes, strict=True)
    ]


def counting_down(rng, discrete):
    rules = [Rule(shift(-1), 2, rng.choice([ONE, any_shape(rng, discrete)]), any_guard(rng, 0.1))]
    for level in rng.sample(range(4), rng.randint(1, 2)):
        guard = Term(f"k = {level}", lambda k, level=level: k == level)
        batch = rng.choice(BATCHES) if rng.random() < 0.5 else None
        rules.append(Rule(shift(0 if batch else rng.randint(2, 6)), guard=guard, batch=batch))
    return rules


def linear(rng, discrete):
    if discrete:
        return walk(rng, discrete)
    each = UNBOUNDED[0]
    extras = [Rule(shift(1), rng.randint(1, 3), each), Rule(reset(0)), Rule(shift(2))]
    extras.append(Rule(shift(0), batch=rng.choice(BATCHES)))
    return [Rule(shift(1)), Rule(shift(-1), rng.randint(1, 4), each), *rng.sample(extras, 2)]


def steps_of_one(rng, discrete):
    return [
        Rule(shift(step), rng.randint(1, 5), rng.choice([ONE, any_shape(rng, discrete)]), guard)
        for step, guard in ((1, any_guard(rng)), (-1, any_guard(rng)))
    ]


def _written(rule, phases):
    if rule.is_range:
        guard = f" if {rule.guard.text}" if rule.guard.text else ""
        return f"k -> m for {rule.target.text} <= m < k{guard}"
    sides = ["k", rule.target.text + " + m" * bool(rule.batch)]
    if phases > 1:
        sides = [f"({side}, {phase})" for side, phase in zip(sides, rule.phases, strict=True)]
    spread = " for m >= 1" * bool(rule.batch)
    return " -> ".join(sides) + spread + (f" if {rule.guard.text}" if rule.guard.text else "")


FAMILIES = [walk, walk, batches, phased, climbing, counting_down, linear, steps_of_one]
FAMILIES += [with_a_divisor, with_a_period, falling]


def random_rules(rng):
    discrete, values = rng.random() < 0.35, {}
    family = rng.choice(FAMILIES)
    drawn = family(rng, discrete)
    phases = 1 + max(max(rule.phases) for rule in drawn)
    rules = {_written(rule, phases): rule for rule in drawn}
    sizes = constants(rng, [rule.size for rule in rules.values()], discrete, values)
    weights = {
        key: c.times(rule.shape) for c, (key, rule) in zip(sizes, rules.items(), strict=True)
    }
    plain = all(rule.shape is ONE and not (rule.batch or rule.is_range) for rule in drawn)
    lowest = rng.choice([0, 0, 0, 0, 1, *([-2, -math.inf] if plain and phases == 1 else [])])

    def moves(state):
        k, phase = state
        for key, rule in rules.items():
            if phase == rule.phases[0] and rule.guard.value(k):
                spread = (
                    [(m, rule.batch.value(m)) for m in range(1, 60)] if rule.batch else [(0, 1)]
                )
                if rule.is_range:
                    spread = [(m, 1) for m in range(k - rule.target.value(k))]
                for m, share in spread:
                    if (end := rule.target.value(k) + m) >= lowest:
                        yield (end, rule.phases[1]), weights[key].value(k) * share

    def levels(height):
        return sorted(range(max(lowest, -height), height), key=abs)

    def label(level, phase):
        return (level, phase) if phases > 1 else level

    texts = {
        key: (weights[key].times(rule.batch) if rule.batch else weights[key]).text
        for key, rule in rules.items()
    }
    where = "-oo < k < oo" if lowest == -math.inf else f"k >= {lowest}"
    where += f", 0 <= h < {phases}" * (phases > 1)
    origin = (rng.randint(1, 5), rng.randrange(phases)) if rng.random() < 0.2 else None
    start = f", start={label(*origin)}" if origin else ""
    call = f"{kind(discrete)}.from_rules({texts}, where={where!r}{start})"
    return Model(call, discrete, moves, levels, phases, values, origin, label)


def on_a_line(call, discrete, up, down, capacity, values):
    def moves(state):
        k, _ = state
        if k < capacity:
            yield (k + 1, 0), up(k)
        if k > 0:
            yield (k - 1, 0), down(k)

    return Model(call, discrete, moves, lambda height: range(min(height, capacity + 1)), 1, values)


def random_weights(rng, discrete, values):
    """Return the weights up and down of a birth-death model."""
    sizes = constants(rng, [rng.randint(1, 4), rng.randint(1, 5)], discrete, values)
    weights = [size.times(rng.choice([ONE, any_shape(rng, discrete)])) for size in sizes]
    if rng.random() < 0.35:
        side, level = rng.randrange(2), rng.randrange(4)
        if level and rng.random() < 0.4:
            values["c"] = level
        name = "c" if "c" in values else level
        change = rng.choice(
            [
                Term(f"0 if k = {name} else 1", lambda k: k != level),
                Term(f"1 if k < {name} else 1/2", lambda k: 1 if k < level else 1 / 2),
            ]
        )
        weights[side] = weights[side].times(change)
    return weights


def random_birth_death(rng):
    discrete, values = rng.random() < 0.4, {}
    up, down = random_weights(rng, discrete, values)
    capacity = rng.choice([math.inf, math.inf, rng.randint(1, 7)])
    size = ""
    if capacity < math.inf:
        values["N"], size = capacity, ", capacity='N'"
    call = f"{kind(discrete)}.birth_death({up.text!r}, {down.text!r}{size})"
    return on_a_line(call, discrete, up.value, down.value, capacity, values)


def random_queue(rng):
    """Return a queue's process; `call` without its last attribute builds the queue."""
    values, servers = {}, rng.choice([1, 1, 2, 3, math.inf])
    arrival, service = constants(rng, [rng.randint(1, 6), rng.randint(1, 4)], False, values)
    sizes = [servers]
    while servers < math.inf and len(sizes) < 3 and rng.random() < 0.55:
        sizes.append(sizes[-1] + rng.randrange(3))
    fields = []
    for letter, size in zip("cKN", sizes, strict=False):
        if size < math.inf and rng.random() < 0.35:
            values[letter] = size
        fields.append(letter if letter in values else "oo" if size == math.inf else str(size))
    _, room, population = [*sizes, math.inf, math.inf][:3]
    return on_a_line(
        f"queue('M/M/{'/'.join(fields)}', {arrival.text!r}, {service.text!r}).process",
        False,
        lambda k: arrival.value(k) * (1 if population == math.inf else population - k),
        lambda k: service.value(k) * min(k, servers),
        room,
        values,
    )


def random_model(rng):
    return rng.choice([random_rules] * 5 + [random_birth_death] * 2 + [random_queue])(rng)
