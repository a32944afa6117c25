"""A model with numbers for its sizes, given by a Python function and solved by dense algebra."""

from itertools import product

import sympy as sp


class Numbered:
    """`moves(state)` yields pairs of an end and a weight; those that end elsewhere do not count."""

    def __init__(self, states, moves):
        self.states = list(states)
        self.generator = sp.zeros(len(self.states))
        for n, state in enumerate(self.states):
            for end, weight in moves(state):
                if end in self.states:
                    self.generator[n, self.states.index(end)] += sp.Rational(weight)
                    self.generator[n, n] -= sp.Rational(weight)

    def law(self):
        (vector,) = self.generator.T.to_DM().to_field().nullspace().to_Matrix().tolist()
        return {state: x / sum(vector) for state, x in zip(self.states, vector, strict=True)}

    def first_step(self, given, reward=lambda state: 0):
        """Solve −Qx = reward at the states whose value is not given."""
        matrix, side = -self.generator, sp.Matrix([reward(state) for state in self.states])
        for n, state in enumerate(self.states):
            if state in given:
                matrix[n, :], side[n] = sp.eye(len(self.states))[n, :], given[state]
        values = matrix.to_DM().to_field().inv().to_Matrix() * side
        return dict(zip(self.states, values, strict=True))

    def time_to(self, targets):
        return self.first_step(dict.fromkeys(targets, 0), lambda state: 1)


def grid(*sides):
    """Yield the values of some named symbols, each from a list."""
    names, lists = zip(*sides, strict=True)
    return (dict(zip(names, values, strict=True)) for values in product(*lists))


def at(answer, values):
    """Put in those of the values that an answer has a symbol for."""
    own = {symbol.name for symbol in answer.free_symbols}
    if found := {name: value for name, value in values.items() if name in own}:
        answer = answer.subs(found)
    return sp.expand(sp.radsimp(sp.sympify(answer).doit()))
