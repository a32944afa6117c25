"""exactmarkov beside its peers, on one question for each model."""

from functools import partial
from statistics import geometric_mean

import evolution
import solvers
from models import PROBLEMS
from stopwatch import measure

NOTICEABLE = 0.2  # seconds; where a peer needs less, the ratio does not count
WORST, MEAN = 2, 30


def _contests():
    for name, build in PROBLEMS.items():
        yield name, build, solvers.with_exactmarkov, solvers.peers(), solvers.is_right
    for name, build in evolution.MATRICES.items():
        peers = {"SymPy": evolution.with_sympy}
        yield name, build, evolution.with_exactmarkov, peers, evolution.is_right


def run(only, limit, alone):
    """Print a table, and say whether all answers are right and the goals are met."""
    columns = [] if alone else list(solvers.peers())
    print(f"| model | {' | '.join([*columns, 'exactmarkov', 'ratio'])} |")
    print("| --- |" + " ---: |" * (len(columns) + 2))
    ratios, right = {}, True
    for name, build, ours, peers, is_right in _contests():
        if only not in name:
            continue
        problem, best, laps = build(), limit, {}
        check = partial(is_right, problem)
        for peer in (peer for peer in columns if peer in peers):
            laps[peer] = measure(partial(peers[peer], problem), check, best)
            best = min(best, laps[peer].seconds or best)  # the next may stop once it has lost
        lap = measure(partial(ours, problem), check, limit)
        right &= not lap.trouble
        ratio = ""
        if lap.seconds and any(peer.seconds or peer.trouble[0] == ">" for peer in laps.values()):
            ratio = f"{'>' * (best == limit)}{best / lap.seconds:.1f}"
            if best >= NOTICEABLE:
                ratios[name] = best / lap.seconds
            else:
                ratio = f"({ratio})"
        cells = [name, *(laps.get(peer, "") for peer in columns), lap, ratio]
        print(f"| {' | '.join(map(str, cells))} |", flush=True)
    if not ratios:
        return right
    worst, mean = min(ratios, key=ratios.get), geometric_mean(ratios.values())
    print(
        f"\nWhere the best peer needs {NOTICEABLE} s or more ({len(ratios)} models): {mean:.1f} "
        f"times as fast in the geometric mean, and {ratios[worst]:.1f} times at worst ({worst})."
    )
    return right and ratios[worst] >= WORST and mean >= MEAN
