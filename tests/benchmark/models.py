"""Families of finite models on the states 0, …, n - 1, each with one question."""

import math
import random
from collections import Counter
from itertools import permutations, product
from typing import NamedTuple

from sympy import Rational, S, Symbol, symbols

a, b, c, d, p = symbols("a b c d p")


class Problem(NamedTuple):
    """The mean time from `start` to `target`, or without a target the stationary law."""

    discrete: bool
    edges: dict
    target: int | None = None
    start: int = 0

    @property
    def size(self):
        return max(map(max, self.edges)) + 1

    @property
    def parameters(self):
        return sorted({s for w in set(self.edges.values()) for s in w.free_symbols}, key=str)


def _chain(counts, target=None, start=0):
    """Normalise rows of counts."""
    edges = {}
    for i, row in enumerate(counts):
        total = sum(row.values())
        edges |= {(i, j): Rational(count, total) for j, count in row.items()}
    return Problem(True, edges, target, start)


def _explored(discrete, first, moves, target=None):
    """Number the states as they are reached; `moves` yields pairs of a state and a weight."""
    order, number, edges = [first], {first: 0}, Counter()
    for state in order:
        for end, weight in moves(state):
            if end not in number:
                number[end] = len(order)
                order.append(end)
            edges[number[state], number[end]] += S.One * weight
    return Problem(discrete, dict(edges), number.get(target))


def full(n, digits=1, target=None):
    """Every transition is possible, with a random count of some digits."""
    draw = random.Random(1).randrange
    return _chain([{j: draw(1, 10**digits) for j in range(n)} for _ in range(n)], target)


def expander(n, rates=(1, 2, 3, 5, 7), target=None):
    """A cycle with two random chords from each state, which elimination fills in."""
    rng = random.Random(2)

    def moves(i):
        ends = {(i + 1) % n, rng.randrange(n), rng.randrange(n)} - {i}
        return [(j, rng.choice(rates)) for j in sorted(ends)]

    return _explored(False, 0, moves, target)


def board(n, jumps, reach):
    """Snakes and ladders: a die moves forwards, and a few squares lead somewhere else."""
    rng = random.Random(3)
    feet = rng.sample(range(7, n - 7, 7), jumps)
    leads = {i: rng.randint(max(i - reach, 0), min(i + reach, n)) for i in feet}
    rows = [Counter(leads.get(i + k, min(i + k, n)) for k in range(1, 7)) for i in range(n)]
    return _chain([*rows, {n: 1}], n)


def band(n):
    """Steps of up to three either way, with random weights."""
    draw = random.Random(6).randrange
    ends = (range(max(i - 3, 0), min(i + 4, n)) for i in range(n))
    return _chain([{j: draw(1, 10) for j in near} for near in ends])


def cycles(count, rates):
    """Like components that each go round their phases, independently."""

    def moves(phases):
        for k, phase in enumerate(phases):
            yield (*phases[:k], (phase + 1) % len(rates), *phases[k + 1 :]), rates[phase]

    return _explored(False, (0,) * count, moves)


def match(points, win):
    """Rallies until one side has some points and is two ahead."""

    def after(x, y):
        if max(x, y) >= points and abs(x - y) > 1:
            return "over"
        return (x - 1, y - 1) if min(x, y) >= points else (x, y)

    def moves(score):
        if score == "over":
            return [(score, 1)]
        x, y = score
        return [(after(x + 1, y), win), (after(x, y + 1), 1 - win)]

    return _explored(True, (0, 0), moves, "over")


def series(room, rates, until_full=False):
    """Queues in series with blocking; the rates are for arrivals and then for each server."""
    count = len(rates) - 1

    def moves(lengths):
        for k, rate in enumerate(rates):
            end = tuple(x + (i == k) - (i == k - 1) for i, x in enumerate(lengths))
            if min(end) >= 0 and max(end) <= room:
                yield end, rate

    return _explored(False, (0,) * count, moves, (room,) * count if until_full else None)


def machines(n, fail, repair, until_down=False):
    """Like machines, each up or down, that share one repairer, and a shock that stops two."""

    def moves(down):
        for k in range(n):
            yield down ^ {k}, repair * Rational(1, len(down)) if k in down else fail
        yield from ((down | set(pair), 1) for pair in permutations(set(range(n)) - down, 2))

    return _explored(False, frozenset(), moves, frozenset(range(n)) if until_down else None)


def token_ring(n, coin):
    """Herman's ring: a process that equals its neighbour tosses a coin, and the others copy."""

    def moves(bits):
        if bits == "stable":
            yield bits, 1
            return
        left = bits[-1:] + bits[:-1]
        options = [
            [(1, coin), (0, 1 - coin)] if x == y else [(y, 1)]
            for x, y in zip(bits, left, strict=True)
        ]
        for choice in product(*options):
            end, weights = zip(*choice, strict=True)
            tokens = sum(end[i] == end[i - 1] for i in range(n))
            yield "stable" if tokens == 1 else end, math.prod(weights)

    return _explored(True, (0,) * n, moves, "stable")


def line(n, up, target=None):
    """A walk between two reflecting ends."""
    edges = {(i, i + 1): up for i in range(n - 1)} | {(i + 1, i): 1 - up for i in range(n - 1)}
    return Problem(True, edges | {(0, 0): 1 - up, (n - 1, n - 1): up}, target)


def tree(n, rates=(1, 2, 3), target=None):
    """Each state hangs from a random earlier one."""
    rng, edges = random.Random(4), {}
    for i in range(1, n):
        parent = rng.randrange(i)
        edges |= {edge: S.One * rng.choice(rates) for edge in ((parent, i), (i, parent))}
    return Problem(False, edges, target)


def layers(n, width=1000):
    """An acyclic chain: each state leads to three random ones in the next layer."""
    rng = random.Random(5)
    firsts = ((i // width + 1) * width for i in range(n))
    rows = [Counter(min(first + rng.randrange(width), n) for _ in range(3)) for first in firsts]
    for row in rows[::3]:
        row[n] += 1
    return _chain([*rows, {n: 1}], n)


def all_symbols(n):
    """A symbol of its own for every rate."""
    return Problem(False, {(i, j): Symbol(f"r{i}x{j}") for i, j in permutations(range(n), 2)})


PROBLEMS = {
    "full 120": lambda: full(120),
    "full 120, hitting": lambda: full(120, target=1),
    "full 30, 60 digits": lambda: full(30, 60),
    "full 12, 1000 digits, hitting": lambda: full(12, 1000, 1),
    "expander 400": lambda: expander(400),
    "expander 800, hitting": lambda: expander(800, target=400),
    "expander 60, 1 symbol": lambda: expander(60, (a, 1, 2)),
    "expander 30, 2 symbols, hitting": lambda: expander(30, (a, b, 1), 15),
    "expander 16, 4 symbols": lambda: expander(16, (a, b, c, d)),
    "board 3000, hitting": lambda: board(3000, 60, 35),
    "board 2000, long snakes, hitting": lambda: board(2000, 40, 2000),
    "band 1000": lambda: band(1000),
    "match 40000, hitting": lambda: match(200, Rational(11, 20)),
    "layers 30000, hitting": lambda: layers(30_000, 100),
    "match 900, 1 symbol, hitting": lambda: match(30, p),
    "series 676": lambda: series(25, (2, 3, 4)),
    "series 512, three queues": lambda: series(7, (2, 3, 4, 5)),
    "series 81, 1 symbol, hitting": lambda: series(8, (a, 3, 4), True),
    "series 36, 2 symbols": lambda: series(5, (a, b, 1)),
    "series 25, 3 symbols, hitting": lambda: series(4, (a, b, c), True),
    "series 8, 4 symbols": lambda: series(1, (a, b, c, d)),
    "machines 256": lambda: machines(8, 2, 7),
    "machines 512, hitting": lambda: machines(9, 2, 7, True),
    "machines 32, 2 symbols": lambda: machines(5, a, b),
    "machines 64, 2 symbols, hitting": lambda: machines(6, a, b, True),
    "cycles 243, 3 symbols": lambda: cycles(5, (a, b, c)),
    "token ring 115, 1 symbol, hitting": lambda: token_ring(7, p),
    "line 5000": lambda: line(5000, Rational(3, 7)),
    "line 5000, hitting": lambda: line(5000, Rational(3, 7), 4999),
    "line 120, 1 symbol, hitting": lambda: line(120, p, 119),
    "tree 20000": lambda: tree(20_000),
    "tree 20000, hitting": lambda: tree(20_000, target=19_999),
    "tree 150, 3 symbols, hitting": lambda: tree(150, (a, b, c), 149),
    "all symbols 5": lambda: all_symbols(5),
}
