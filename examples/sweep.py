"""Size a waiting room: solve one queue for each capacity, in parallel.

Run it with `python examples/sweep.py`. Models and answers pickle, so they pass to and from worker
processes as they are.
"""

from concurrent.futures import ProcessPoolExecutor
from operator import methodcaller

from exactmarkov import MarkovProcess, text

CAPACITIES = range(2, 13, 2)


def main():
    two_servers = MarkovProcess.birth_death(up="λ", down="min(k, 2)", capacity="N")
    models = [two_servers.subs(N=capacity) for capacity in CAPACITIES]
    with ProcessPoolExecutor() as pool:
        laws = list(pool.map(methodcaller("stationary"), models))
    for capacity, law in zip(CAPACITIES, laws, strict=True):
        lost = law.subs(λ="3/2")[capacity]
        print(f"capacity {capacity:2}: {text(lost)} ≈ {float(lost):.4f} of the arrivals are lost")


if __name__ == "__main__":
    main()
