"""One random model, built in every way that fits it."""

import math
import re
from dataclasses import replace
from fractions import Fraction

from random_models.models import (
    ONE,
    Term,
    kind,
    on_a_line,
    random_queue,
    random_weights,
)


def _in_terms_of(term, level):
    return re.sub(r"\bk\b", f"({level})", term.text)


def _by_rules(base, moves, capacity):
    """Yield rules as they are, shifted by one either way, mirrored, and with an idle coordinate."""
    changes = [("k", 1, 0), ("k - 1", 1, 1), ("k + 1", 1, -1), ("-k", -1, 0)]
    for (level, side, offset), idle in [
        *((change, False) for change in changes),
        (changes[0], True),
    ]:
        pattern = "(k, h) -> (k + {}, h)" if idle else "k -> k + {}"
        rules = {
            pattern.format(side * step).replace("+ -", "- "): _in_terms_of(weight, level)
            for step, weight in moves.items()
        }
        ends = [f"{level} >= 0", f"{level} <= {capacity}" if capacity else "-oo < k < oo"]
        where = ", ".join(ends + ["0 <= h <= 0"] * idle)

        def label(k, phase, side=side, offset=offset, idle=idle):
            return (k, 0) if idle else side * k + offset

        call = f"{kind(base.discrete)}.from_rules({rules}, where={where!r})"
        yield replace(base, call=call, label=label, level=level)


def _by_tables(base, moves, capacity):
    """Yield the edges and the matrix, whose entries are the formulas at each state."""
    states, front = range(capacity + 1), kind(base.discrete)
    edges = {
        (k, k + step): _in_terms_of(weight, k)
        for k in states
        for step, weight in moves.items()
        if k + step in states
    }
    matrix = [[edges.get((i, j), "0") for j in states] for i in states]
    for i, row in enumerate(matrix):
        row[i] = f"{int(base.discrete)} - " + " - ".join(f"({entry})" for entry in row)
    yield replace(base, call=f"{front}({edges}, {list(states)})")
    yield replace(base, call=f"{front}({matrix})")


def _queue_weights(queue):
    """Return the weights of a queue's process as formulas, from its rates at the first states."""
    up, down = ([dict(queue.moves((k, 0))).get((k + d, 0), 0) for k in range(9)] for d in (1, -1))
    up, down = ([Fraction(rate).limit_denominator() for rate in rates] for rates in (up, down))
    servers = "k" if down[8] == 8 * down[1] else f"min(k, {max(down) / down[1]})"
    fewer = up[0] - up[1] if up[1] else 0
    return Term(f"max({up[0]} - {fewer}*k, 0)", None), Term(f"{down[1]}*{servers}", None)


def random_ways(rng):
    discrete, values, ways = rng.random() < 0.35, {}, []
    capacity = rng.choice([math.inf, rng.randint(2, 5)])
    if not discrete and rng.random() < 0.3:
        queue = random_queue(rng)
        capacity = max(queue.levels(99)) if len(queue.levels(99)) < 99 else math.inf
        ways.append(queue)
        up, down = _queue_weights(queue)
    else:
        up, down = random_weights(rng, discrete, values)
    moves = {1: up, -1: down}
    if not ways and rng.random() < 0.4:
        moves = {rng.choice([2, -2]): ONE.times(Term("1/5", None))} | {
            step: Term("2/5", None).times(rng.choice([ONE, weight]))
            for step, weight in moves.items()
        }
    base = on_a_line("", discrete, None, None, capacity, values)
    sizes = [None] if capacity == math.inf else [capacity, "N"]
    for size in sizes:
        sized = replace(base, values=values | {"N": capacity} if size == "N" else values)
        ways += _by_rules(sized, moves, size)
        if len(moves) == 2:
            call = f"{kind(discrete)}.birth_death({up.text!r}, {down.text!r}, {size or 'oo'!r})"
            ways.append(replace(sized, call=call))
    return ways if capacity == math.inf else [*_by_tables(base, moves, capacity), *ways]
