"""Large truncations in floating point, built from plain Python and not from the library's rules."""

import numpy as np


class Truncation:
    """The generator on some states; `moves(state)` yields (end, rate)."""

    def __init__(self, states, moves):
        self.index = {state: n for n, state in enumerate(states)}
        self.q = np.zeros((len(states), len(states)))
        for state, row in self.index.items():
            for end, rate in moves(state):
                if end in self.index:
                    self.q[row, self.index[end]] += rate
                    self.q[row, row] -= rate

    def stationary(self):
        system = np.vstack([self.q.T[1:], np.ones(len(self.q))])
        return dict(zip(self.index, np.linalg.solve(system, np.eye(len(self.q))[-1]), strict=True))

    def first_steps(self, given, reward=lambda state: 0, discount=0):
        """Solve (discount - Q)·x = reward, except where x is given."""
        system = discount * np.eye(len(self.q)) - self.q
        right = np.array([float(reward(state)) for state in self.index])
        for state, value in given.items():
            system[self.index[state]] = np.eye(len(self.q))[self.index[state]]
            right[self.index[state]] = value
        return dict(zip(self.index, np.linalg.solve(system, right), strict=True))
