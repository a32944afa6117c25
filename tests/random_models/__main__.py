"""The long run: `PYTHONPATH=tests python -m random_models truncations 0 1000`.

It prints each fault and each call that takes too long, and then the counts.
"""

import argparse
import signal
import sys
from collections import Counter
from contextlib import contextmanager

from random_models.sizes import against_numbers
from random_models.trials import FAULTS, across_ways, against_truncations
from tqdm import tqdm

from exactmarkov.solve import gate

TRIALS = {"truncations": against_truncations, "ways": across_ways, "sizes": against_numbers}


class OutOfTime(BaseException):
    pass


def _interrupt(*_):
    raise OutOfTime


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trial", choices=TRIALS)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int, help="the number of models")
    parser.add_argument("--seconds", type=float, default=10, help="of processor time for one call")
    options, counts = parser.parse_args(), Counter()
    signal.signal(signal.SIGPROF, _interrupt)
    rejection = gate.rejection  # which would else pass for a refusal
    gate.rejection = lambda *fault: AssertionError(rejection(*fault))

    @contextmanager
    def watch(call):
        signal.setitimer(signal.ITIMER_PROF, options.seconds, 0.5)
        try:
            yield
        except OutOfTime:
            counts["slow"] += 1
            print(f"slow, seed {seed}: {call}", flush=True)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)

    for seed in tqdm(range(options.first, options.first + options.count), disable=None):
        for outcome, report in TRIALS[options.trial](seed, watch):
            counts[outcome] += 1
            if outcome in FAULTS:
                print(f"{outcome}, seed {seed}: {report}", flush=True)
    print(f"{options.count} models:", ", ".join(f"{n} {name}" for name, n in counts.most_common()))
    return any(counts[name] for name in (*FAULTS, "slow"))


if __name__ == "__main__":
    sys.exit(main())
