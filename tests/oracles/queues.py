"""Queues in floats: a tagged customer on a truncation, and a simulation of single customers."""

import heapq
import math
import random
from dataclasses import dataclass

import numpy as np
from scipy.linalg import expm


@dataclass
class Line:
    """An M/M queue with the arrival rate `up(k)`, cut off at `room`."""

    up: object
    service: float
    servers: int
    room: int
    patience: float = 0.0

    def down(self, k):
        return min(k, self.servers) * self.service + max(k - self.servers, 0) * self.patience

    def law(self):
        weights = np.cumprod([1.0, *(self.up(k) / self.down(k + 1) for k in range(self.room))])
        return weights / weights.sum()

    def tagged(self, with_service):
        """Return the start and the generator on the places: in service, first in line, …."""
        admitted = np.array([self.up(k) * p for k, p in enumerate(self.law()[:-1])])
        admitted /= admitted.sum()
        start = np.array([admitted[: self.servers].sum(), *admitted[self.servers :]])
        generator = np.zeros((len(start), len(start)))
        generator[0, 0] = -self.service
        for place in range(1, len(start)):
            generator[place, place - 1] = self.down(self.servers + place - 1)
            generator[place, place] = -generator[place, place - 1] - self.patience
        return (start, generator) if with_service else (start[1:], generator[1:, 1:])

    def facts(self, with_service, t, s):
        """Return the tail and the density at t, the transform at s, and two moments."""
        start, generator = self.tagged(with_service)
        ones, unit = np.ones(len(start)), np.eye(len(start))
        later, green = start @ expm(generator * t), np.linalg.inv(-generator)
        transform = 1 - s * start @ np.linalg.solve(s * unit - generator, ones)
        moments = start @ green @ ones, 2 * start @ green @ green @ ones
        return [later @ ones, -later @ generator @ ones, transform, *moments]


def simulated(gap, service, servers, patience, customers, seed):
    """Return the wait, the stay and whether served, of each customer, in order of arrival."""
    rng, free, now, found = random.Random(seed), [0.0] * servers, 0.0, []
    for _ in range(customers):
        now += gap(rng)
        wait = max(free[0] - now, 0.0)
        limit = rng.expovariate(patience) if patience else math.inf
        if wait > limit:
            found.append((limit, limit, False))
        else:
            work = service(rng)
            heapq.heapreplace(free, now + wait + work)
            found.append((wait, wait + work, True))
    return np.array(found).T


def busy_periods(gap, service, count, seed):
    """Return the lengths of the busy periods of one server."""
    rng, lengths = random.Random(seed), []
    for _ in range(count):
        work, arrival = service(rng), gap(rng)
        while arrival < work:
            work, arrival = work + service(rng), arrival + gap(rng)
        lengths.append(work)
    return np.array(lengths)
