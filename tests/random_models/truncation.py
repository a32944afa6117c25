"""What truncations say of a model that is given as plain Python.

Moves past the last level kept are lost. So a probability of hitting, or a total of a positive
reward, rises with the height to its true value, the minimal solution of its equations.
"""

import math
from functools import cached_property
from typing import NamedTuple

import networkx as nx
import numpy as np
from scipy.linalg import expm

HEIGHTS = (45, 90, 180)


class Estimate(NamedTuple):
    """Bounds on a value. They meet if the truncations have settled."""

    low: float = 0.0
    high: float = math.inf

    @classmethod
    def exactly(cls, value):
        return cls(value, value)

    @classmethod
    def of_rising(cls, values, most=math.inf):
        first, second, third = values
        if math.isnan(third):
            return cls()
        if third == math.inf or third - second <= 1e-10 * third:
            return cls.exactly(third)
        if most == math.inf and third - second > 1.5 * (second - first):  # it grows as a power
            return cls.exactly(math.inf)
        return cls(third, most)

    @property
    def settled(self):
        return self.low == self.high

    def admits(self, value):
        return self.low * (1 - 1e-7) - 1e-90 <= value <= self.high * (1 + 1e-7) + 1e-90

    def map(self, function, *others):
        """Apply a function to settled values."""
        every = (self, *others)
        if not all(estimate.settled for estimate in every):
            return Estimate()
        return Estimate.exactly(function(*(estimate.low for estimate in every)))


class Outcome(NamedTuple):
    """For each start: the chances of a hit, a sure miss and passing the height, and the reward."""

    hit: np.ndarray
    missed: np.ndarray
    lost: np.ndarray
    reward: np.ndarray


class Truncation:
    def __init__(self, states, moves):
        self.states = states
        self.index = {state: n for n, state in enumerate(states)}
        self.weights = np.zeros((len(states), len(states)))
        self.leaving = np.zeros(len(states))
        for state, row in self.index.items():
            for end, weight in moves(state):
                if end not in self.index:
                    self.leaving[row] += weight
                elif end != state:
                    self.weights[row, self.index[end]] += weight
        self.outcomes = {}
        self.outflow = self.weights.sum(axis=1) + self.leaving

    def until(self, target, avoid, rewards, discount=0.0):
        key = tuple(target), tuple(avoid), rewards.tobytes(), discount
        if key not in self.outcomes:
            self.outcomes[key] = self._eliminated(target, avoid, rewards, discount)
        return self.outcomes[key]

    @np.errstate(over="ignore", invalid="ignore")  # a mean time may pass the largest float
    def _eliminated(self, target, avoid, rewards, discount):
        """Eliminate the states from the top, without a subtraction (Grassmann, Taksar, Heyman)."""
        size, weights = len(self.states), self.weights.copy()
        ends = np.zeros((size, 5))  # an Outcome, and the chance of earning for ever
        ends[:, 1], ends[:, 2], ends[:, 3] = discount, self.leaving, rewards
        for states, column in ((target, 0), (avoid, 1)):
            for n in map(self.index.get, states):
                weights[n], ends[n] = 0, np.eye(5)[column]
        for n in reversed(range(size)):
            if (total := weights[n, :n].sum() + ends[n, :3].sum()) == 0:  # a closed class
                total, ends[n] = 1, [0, 1, 0, 0, ends[n, 3] > 0]
            weights[n, :n] /= total
            ends[n] /= total
            for m in np.flatnonzero(weights[:n, n]):
                weights[m, :n] += weights[m, n] * weights[n, :n]
                ends[m] += weights[m, n] * ends[n]
        for n in range(size):
            ends[n] += weights[n, :n] @ ends[:n]
        return Outcome(*ends.T[:3], np.where(ends[:, 4] > 0, np.inf, ends[:, 3]))

    def values(self, function):
        return np.array([float(function(state)) for state in self.states])


class Oracle:
    """The answers to questions, from truncations at three heights."""

    def __init__(self, model):
        self.model = model
        self.cuts = [Truncation(model.states(height), model.moves) for height in HEIGHTS]

    def _runs(self, start, target, avoid=(), reward=lambda state: 1, discount=0.0):
        """Return an Outcome for each height, from a dict of starts with their probabilities."""
        found = []
        for cut in self.cuts:
            rewards = reward(cut) if getattr(reward, "by_cut", False) else cut.values(reward)
            outcome = cut.until(target, avoid, rewards, discount)
            found.append(
                Outcome(*(sum(p * x[cut.index[s]] for s, p in start.items()) for x in outcome))
            )
        return found

    def chance(self, start, target, avoid=(), discount=0.0):
        runs = self._runs(start, target, avoid, discount=discount)
        hit, lost = runs[-1].hit, runs[-1].lost
        if lost <= 1e-9 * hit:
            return Estimate.exactly(hit)
        return Estimate.of_rising([run.hit for run in runs], hit + lost)

    def reward(self, start, target, reward):
        return Estimate.of_rising([run.reward for run in self._runs(start, target, (), reward)])

    def is_certain(self, start, target, avoid=()):
        """Say whether the target is surely hit, or None if the truncations do not show it."""
        _, before, last = self._runs(start, target, avoid)
        if last.missed > 0 or last.lost > before.lost * (1 - 1e-6):
            return False
        return True if last.lost <= 1e-6 * before.lost else None

    def can_explode(self, start):
        """Say whether a path can pass every height before a clock of rate 1 rings, or None."""
        _, before, last = self._runs(start, (), discount=1)
        if last.lost > before.lost * (1 - 1e-6) and last.lost > 0:
            return True
        return False if last.lost <= 1e-6 * before.lost else None

    def time(self, start, target, avoid=()):
        certain = self.is_certain(start, target, avoid)
        if certain is False:
            return Estimate.exactly(math.inf)
        mean = self.reward(start, target, lambda state: 1)
        return mean if certain else Estimate(mean.low)

    def _weighted(self, start, target, weight):
        """Return the total of a reward that is itself read from an Outcome."""

        def reward(cut):
            return weight(cut.until(target, (), np.ones(len(cut.states))))

        reward.by_cut = True
        return self.reward(start, target, reward)

    def conditional_time(self, start, target):
        chance = self.chance(start, target)
        if chance == Estimate.exactly(0):
            return None
        return self._weighted(start, target, lambda run: run.hit).map(lambda a, b: a / b, chance)

    def second_moment(self, start, target):
        """E[T²] is the total of the reward 2m, less 1 for each step of a chain."""
        mean = self.time(start, target)
        if not mean.settled or mean.low == math.inf:
            return Estimate(mean.low**2)
        doubled = self._weighted(start, target, lambda run: 2 * np.nan_to_num(run.reward, posinf=0))
        return doubled.map(lambda total: total - self.model.discrete * mean.low)

    def outflow(self, state):
        return self.cuts[-1].outflow[self.cuts[-1].index[state]]

    def next_states(self, state):
        cut = self.cuts[0]
        row = cut.weights[cut.index[state]]
        return {cut.states[n]: row[n] / row.sum() for n in np.flatnonzero(row)}

    def _leaves_far(self, state):
        """Say whether one jump can pass the lowest height with a chance that matters."""
        return self.cuts[0].leaving[self.cuts[0].index[state]] > 1e-11 * self.outflow(state)

    def return_chance(self, state):
        if not (rate := self.outflow(state)):
            return Estimate.exactly(1)
        if self._leaves_far(state):
            return Estimate()
        back = self.chance(self.next_states(state), [state])
        return Estimate(*(1 - rate * (1 - x) for x in back)) if self.model.discrete else back

    def cycle(self, state):
        """Return the mean time from one entry into a state to the next."""
        if self._leaves_far(state):
            return Estimate()
        back = self.time(self.next_states(state), [state])
        return Estimate(*(1 / self.outflow(state) + x for x in back))

    def share(self, state):
        """Return the stationary probability of a state in its own class."""
        if not (rate := self.outflow(state)):
            return Estimate.exactly(1)
        low, high = self.cycle(state)
        return Estimate(1 / (rate * high), 1 / (rate * low) if low else 1)

    def average(self, state, reward):
        """Return the mean of a reward in the steady state of a positive recurrent state."""
        if not (rate := self.outflow(state)):
            return Estimate.exactly(reward(state))
        earned = self.reward(self.next_states(state), [state], reward)
        return earned.map(lambda x, time: (reward(state) / rate + x) / time, self.cycle(state))

    def recurrences(self, state):
        """Return the kinds of recurrence that the truncations leave possible."""
        if not self.outflow(state):
            return {"positive recurrent"}
        certain, cycle = self.is_certain(self.next_states(state), [state]), self.cycle(state)
        kinds = {"positive recurrent", "null recurrent", "transient"}
        if certain is not None:
            kinds = kinds - {"transient"} if certain else {"transient"}
        if cycle.low == math.inf:
            kinds -= {"positive recurrent"}
        return kinds - {"null recurrent"} if cycle.high < math.inf else kinds

    def law_at(self, time, start, stops=()):
        """Return the law at a time, or None if it has spread too far or the rates are too stiff."""
        cut = self.cuts[0]
        generator = cut.weights - np.diag(cut.outflow)
        generator[[cut.index[state] for state in stops]] = 0
        if self.model.discrete:
            matrix = np.linalg.matrix_power(np.eye(len(generator)) + generator, time)
        elif cut.outflow.max() < 1e4:
            matrix = expm(generator * float(time))
        else:
            return None
        row = matrix[cut.index[start]]
        return dict(zip(cut.states, row, strict=True)) if row.sum() > 1 - 1e-11 else None

    @cached_property
    def graph(self):
        cut = self.cuts[1]
        graph = nx.DiGraph()
        graph.add_nodes_from(cut.states)
        graph.add_edges_from((cut.states[i], cut.states[j]) for i, j in np.argwhere(cut.weights))
        return graph

    def class_of(self, state):
        return (nx.descendants(self.graph, state) & nx.ancestors(self.graph, state)) | {state}

    def period(self, state):
        """Return the period of a state of a chain, or 0 if no path returns."""
        members = self.class_of(state)
        if any(self.outflow(member) < 1 - 1e-12 for member in members):
            return 1
        inside = self.graph.subgraph(members)
        depth = nx.single_source_shortest_path_length(inside, state)
        return math.gcd(*(depth[a] + 1 - depth[b] for a, b in inside.edges))
