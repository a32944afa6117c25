"""Time exactmarkov, and print Markdown tables. Exits with 1 on a wrong answer or a missed goal."""

import argparse
import os
import platform

import features
import race
import targets

PARTS = {"race": race, "targets": targets, "features": features}

parser = argparse.ArgumentParser("python tests/benchmark", description=__doc__)
parser.add_argument("part", nargs="?", choices=PARTS, help="by default, all three")
parser.add_argument("--only", default="", help="run the rows whose names hold this text")
parser.add_argument("--limit", type=float, default=10, help="processor seconds for one measurement")
parser.add_argument("--alone", action="store_true", help="leave out the peers")
options = parser.parse_args()

outcomes = []
for name in [options.part] if options.part else PARTS:
    outcomes.append(PARTS[name].run(options.only, options.limit, options.alone))
    print()
print(
    f"Python {platform.python_version()} on {platform.machine()}, {os.cpu_count()} cores, "
    f"load {os.getloadavg()[1]:.1f} over the last five minutes"
)
raise SystemExit(not all(outcomes))
