"""Random questions about the path, each with its text and its value on one path.

The mean is then a sum over all the paths of a small chain. Nothing here uses the library.
"""

import math
import operator
from collections import namedtuple
from fractions import Fraction

INF = math.inf
#: Some text, and the function from a path to its value.
Piece = namedtuple("Piece", "text on")
RELATIONS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
LONG = 40  # steps, by which every path that counts is in its last cycle


class NoValue(Exception):
    """The formula has no value on this path."""


def any_chain(rng, size):
    """Return a matrix of any shape."""
    rows = []
    for _ in range(size):
        weights = [rng.choice([0, 0, 1, 2, 3]) for _ in range(size)]
        weights[rng.randrange(size)] += 1
        rows.append([Fraction(w, sum(weights)) for w in weights])
    return rows


def ending_chain(rng, size, rare):
    """Return a matrix whose paths move up to fixed cycles, and go back with a rare chance."""
    rows = [[Fraction(0)] * size for _ in range(size)]
    first = size - rng.choice([1, 2, 2, 3])
    ends = list(range(first, size))
    for i, j in zip(ends, rng.sample(ends, len(ends)), strict=True):
        rows[i][j] = Fraction(1)
    for i in range(first):
        weights = {j: rng.choice([0, 1, 2, 3]) for j in range(i + 1, size)}
        weights[i + 1] += 1
        back = rare * rng.choice([0, 1])
        rows[i][rng.randrange(i + 1)] = back
        for j, weight in weights.items():
            rows[i][j] = (1 - back) * weight / sum(weights.values())
    return rows


def paths(rows, start, length, least=0):
    """Yield each path with its probability, but for those that are less likely than `least`."""
    waiting = [((state,), chance) for state, chance in start.items()]
    while waiting:
        path, chance = waiting.pop()
        if len(path) > length:
            yield path, chance
            continue
        steps = enumerate(rows[path[-1]])
        waiting += [((*path, j), chance * p) for j, p in steps if chance * p > least]


class Questions:
    """Draws events and values. If `endless`, they may look at the whole path."""

    def __init__(self, rng, size, endless):
        self.rng, self.size, self.endless = rng, size, endless

    def some_states(self):
        return sorted(self.rng.sample(range(self.size), self.rng.choice([1, 2, 2])))

    def first_time(self):
        rng, states = self.rng, self.some_states()
        a, b = rng.randrange(self.size), rng.randrange(self.size)

        def first(test, since=0):
            return lambda x: next((k for k in range(since, len(x)) if test(x, k)), INF)

        listed = ", ".join(map(str, [*states, states[0]]))
        return rng.choice(
            [
                Piece(f"T_{{{listed}}}", first(lambda x, k: x[k] in states)),
                Piece(f"T_{{{listed}}}", first(lambda x, k: x[k] in states)),
                Piece(f"T+_{a}", first(lambda x, k: x[k] == a, 1)),
                Piece(f"T_{{k >= {a}}}", first(lambda x, k: x[k] >= a)),
                Piece(f"T_{{{a} -> {b}}}", first(lambda x, k: x[k - 1 : k + 1] == (a, b), 1)),
                Piece("cover", first(lambda x, k: len(set(x[: k + 1])) == self.size)),
            ]
        )

    def fixed_time(self):
        n = self.rng.randrange(4)
        return Piece(str(n), lambda x: n)

    def time(self):
        rng, fixed, first = self.rng, self.fixed_time(), self.first_time()
        stopped = Piece(f"min({first.text}, {fixed.text})", lambda x: min(first.on(x), fixed.on(x)))
        later = Piece(f"{first.text} + 1", lambda x: first.on(x) + 1)
        return rng.choice([fixed, fixed, stopped, *([first, first, later] * self.endless)])

    def state(self):
        time = self.time()

        def on(x):
            if time.on(x) == INF:
                raise NoValue
            return x[time.on(x)]

        return Piece(f"X_{{{time.text}}}", on)

    def body(self, is_event):
        """Return a formula in the index k, whose function also takes that."""
        a, b = self.rng.randrange(self.size), self.rng.randrange(self.size)
        events = [
            Piece(f"X_k = {a}", lambda x, k: x[k] == a),
            Piece(f"X_k > {a} or X_k = {b}", lambda x, k: x[k] > a or x[k] == b),
            Piece(f"X_k = {a} and X_{{k+1}} != {b}", lambda x, k: x[k] == a and x[k + 1] != b),
            Piece("X_{k+1} > X_k", lambda x, k: x[k + 1] > x[k]),
            Piece("X_k = X_1", lambda x, k: x[k] == x[1]),
        ]
        values = [
            Piece("X_k", lambda x, k: x[k]),
            Piece(f"(X_k - {a})^2", lambda x, k: (x[k] - a) ** 2),
            Piece("X_k*X_{k+1}", lambda x, k: x[k] * x[k + 1]),
            Piece(f"2 if X_k = {a} else 1", lambda x, k: 2 if x[k] == a else 1),
        ]
        return self.rng.choice(events if is_event else values)

    def along(self, name):
        rng, body = self.rng, self.body(name in ("count", "all", "any"))
        low, high, is_closed = rng.choice([0, 0, 1]), self.time(), rng.random() < 0.5
        if name in ("max", "min"):
            low, is_closed = 0, True
        span = f"{low} <= k {'<=' if is_closed else '<'} {high.text}"
        if self.endless and rng.random() < 0.2:
            span, high = f"k >= {low}", Piece("", lambda x: INF)
        combine = {"count": sum, "sum": sum, "all": all, "any": any, "max": max, "min": min}[name]

        def on(x):
            end = high.on(x) + is_closed
            values = [body.on(x, k) for k in range(low, min(end, len(x) - 1))]
            return INF if combine is sum and end == INF and any(values[-6:]) else combine(values)

        return Piece(f"{name}({body.text} for {span})", on)

    def quantity(self):
        kinds = ["state", "state", "count", "count", "sum", "max", "min"]
        kind = self.rng.choice(kinds + ["first"] * 3 * self.endless)
        return (
            self.state()
            if kind == "state"
            else self.first_time()
            if kind == "first"
            else self.along(kind)
        )

    def event(self, depth=2):
        rng = self.rng
        kind = rng.choice(
            ["level", "level", "level", "pair", "all", "any", *["and", "or", "not"] * depth]
        )
        if kind in ("all", "any"):
            return self.along(kind)
        if kind == "not":
            a = self.event(depth - 1)
            return Piece(f"not ({a.text})", lambda x: not a.on(x))
        if kind in ("and", "or"):
            a, b, join = self.event(depth - 1), self.event(depth - 1), all if kind == "and" else any
            return Piece(f"({a.text}) {kind} ({b.text})", lambda x: join([a.on(x), b.on(x)]))
        sign, a, b = rng.choice(list(RELATIONS)), self.quantity(), self.fixed_time()
        if kind == "pair":
            a, b = (self.first_time() if self.endless else self.quantity() for _ in "ab")
        return Piece(f"{a.text} {sign} {b.text}", lambda x: RELATIONS[sign](a.on(x), b.on(x)))

    def value(self):
        a, b, event = self.quantity(), self.quantity(), self.event(0)

        def times(one, other):
            return 0 if 0 in (one, other) else one * other

        return self.rng.choice(
            [
                a,
                a,
                Piece(f"({a.text})^2", lambda x: a.on(x) ** 2),
                Piece(f"{a.text} + 2*{b.text}", lambda x: a.on(x) + 2 * b.on(x)),
                Piece(f"{a.text} * {b.text}", lambda x: times(a.on(x), b.on(x))),
                Piece(f"{a.text} * ({event.text})", lambda x: times(a.on(x), event.on(x))),
                Piece(
                    f"(1/2)^({a.text})",
                    lambda x: 0 if a.on(x) == INF else Fraction(1, 2) ** a.on(x),
                ),
                Piece(f"max({a.text}, {b.text})", lambda x: max(a.on(x), b.on(x))),
            ]
        )

    def question(self):
        """Return the text, and the function from the weighted paths to the answer."""
        head = self.rng.choice(["P", "P", "E", "E", "Var"])
        value = self.event() if head == "P" else self.value()
        given = self.event(1) if self.rng.random() < 0.4 else None

        def answer(weighted):
            kept = [(x, p) for x, p in weighted if not given or given.on(x)]
            if not kept:
                raise NoValue
            values = [(value.on(x), p) for x, p in kept]
            if any(y == INF for y, _ in values):
                return INF
            mean, square = (
                sum(p * y**n for y, p in values) / sum(p for _, p in kept) for n in (1, 2)
            )
            return square - mean**2 if head == "Var" else mean

        return f"{head}({value.text}{f' | {given.text}' if given else ''})", answer
