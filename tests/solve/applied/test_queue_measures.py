"""The measures of M/M/c/K/N, against sums over a law found from the balance equations."""

from functools import cache

import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from marks import slow
from oracles.birth_death import value

from exactmarkov import queue

a, b, c, K, N = sp.symbols("a b c K N")


def by_sums(arrival, service, servers, room, population):
    last = int(min(room, population, 400))
    offered = [
        arrival * (1 if population is sp.oo else int(population) - n) for n in range(last + 1)
    ]
    busy = [int(min(n, servers)) for n in range(last + 1)]
    weights = [1.0]
    for n in range(last):
        weights.append(weights[-1] * offered[n] / (service * busy[n + 1]))
    law = [weight / sum(weights) for weight in weights]
    coming = [chance * rate for chance, rate in zip(law, offered, strict=True)]
    admitted = sum(coming[:-1])
    present = sum(n * chance for n, chance in enumerate(law))
    waiting = present - sum(n * chance for n, chance in zip(busy, law, strict=True))
    return {
        "mean_number": present,
        "mean_queue_length": waiting,
        "mean_sojourn_time": present / admitted,
        "mean_waiting_time": waiting / admitted,
        "throughput": admitted,
        "blocking_probability": coming[-1] / sum(coming),
        "waiting_probability": sum(coming[n] for n in range(last) if n >= servers) / admitted,
        "utilization": admitted / (float(servers) * service),
        "mean_busy_period": (1 - law[0]) / coming[0],
    }


@cache
def measure(sizes, name):
    return getattr(queue("M/M/" + "/".join(map(str, sizes)), arrival=a, service=b), name)()


@pytest.mark.sweep
@pytest.mark.parametrize(
    "sizes",
    [(3,), (c,), (sp.oo,), (1, K), (c, c), (1, N, N), (N, N, N), (2, 3, 5), *slow((c, K))],
    ids=str,
)
@settings(max_examples=4)
@given(servers=st.integers(1, 3), spare=st.integers(0, 2), load=st.sampled_from([1, 2, 3]))
def test_measures_at_a_point(sizes, servers, spare, load):
    servers = sizes[0] if isinstance(sizes[0], int) else servers
    arrival = servers * (load if len(sizes) > 1 else 1)  # a load of 2 is the boundary ρ = 1
    point = {a: arrival, b: 2, c: servers, K: servers + spare, N: servers + spare}
    numbers = [sp.S(size).subs(point) for size in (*sizes, sp.oo, sp.oo)[:3]]
    for name, expected in by_sums(arrival, 2, *numbers).items():
        found = value(measure(sizes, name), point)
        assert found == pytest.approx(expected, abs=1e-9), name


def test_arrivals_see_the_queue_without_themselves():
    seen, smaller = queue("M/M/2/4/4").seen_by_arrivals(), queue("M/M/2/3/3").stationary()
    assert all(sp.cancel(seen[n] - smaller[n]) == 0 for n in range(4))


def test_a_share_of_time_has_one_sum():
    assert len(queue("M/M/1/N/N").utilization().atoms(sp.Sum)) == 1
