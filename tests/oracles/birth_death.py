"""Birth-death models solved with numbers, by routes that share no code with the library."""

from typing import NamedTuple

import mpmath
import numpy as np
import scipy.linalg
import sympy as sp

k = sp.Symbol("k")
KILLING = mpmath.mpf(10) ** -50  # makes each system regular, and its solution the minimal one
HUGE = 1e15


class Line(NamedTuple):
    """Weights by state. What goes up from the last state is lost."""

    up: list
    down: list

    @classmethod
    def of(cls, up, down, point, last, bounded):
        def weights(rate, states):
            table = rate if isinstance(rate, dict) else {...: rate}
            named = {sp.S(s).subs(point): v for s, v in table.items() if s is not ...}
            usual = sp.lambdify(k, sp.S(table[...]).subs(point), "mpmath")
            return [mpmath.mpf(named[s]) if s in named else usual(mpmath.mpf(s)) for s in states]

        with mpmath.workdps(90):
            ups = weights(up, range(last)) + ([0] if bounded else weights(up, [last]))
            return cls(ups, [0, *weights(down, range(1, last + 1))])

    def solve(self, ends, reward=lambda state: 0):
        """Return the mean reward until a state in `ends`, plus the value of that state."""
        with mpmath.workdps(90):
            rows, slope, offset = [], 0, 0
            for state, (up, down) in enumerate(zip(self.up, self.down, strict=True)):
                if state in ends:
                    slope, offset = 0, ends[state]
                else:
                    pivot = up + down * (1 - slope) + KILLING
                    slope, offset = up / pivot, (reward(state) + down * offset) / pivot
                rows.append((slope, offset))
            values = [0]
            for slope, offset in reversed(rows):
                values.append(slope * values[-1] + offset)
        return [float(value) if value < HUGE else np.inf for value in reversed(values[1:])]

    def chances(self, target, avoid=()):
        return self.solve(dict.fromkeys(avoid, 0) | dict.fromkeys(target, 1))

    def times(self, target):
        times = self.solve(dict.fromkeys(target, 0), lambda state: 1)
        pairs = zip(times, self.chances(target), strict=True)
        return [time if chance > 1 - 1e-12 else np.inf for time, chance in pairs]

    def times_given_a_hit(self, target, avoid=()):
        chances = self.chances(target, avoid)
        totals = self.solve(dict.fromkeys([*target, *avoid], 0), chances.__getitem__)
        return [total / h if h else None for total, h in zip(totals, chances, strict=True)]

    def generator(self):
        up, down = np.array(self.up, dtype=float), np.array(self.down, dtype=float)
        return np.diag(up[:-1], 1) + np.diag(down[1:], -1) - np.diag(up + down)

    def after(self, time, discrete):
        """Return the transition matrix over a time."""
        q = self.generator()
        if discrete:
            return np.linalg.matrix_power(np.eye(len(q)) + q, int(time))
        return scipy.linalg.expm(q * float(time))


def value(expr, point):
    """Evaluate an answer, in the branch that holds at a point."""
    point = {symbol: sp.S(number) for symbol, number in point.items()}
    if expr.is_Piecewise:
        expr = next(branch for branch, when in expr.args if when.xreplace(point))
    there = expr.xreplace(point)
    endless = any(node.limits[0][2] is sp.oo for node in there.atoms(sp.Sum))
    return float(sp.N(there if endless else there.doit(), 15))


def close(found, expected):
    return found == expected or abs(found - expected) <= 1e-8 * (1 + min(abs(expected), HUGE))
