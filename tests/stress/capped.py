"""Runs lines in a child process with capped memory, where a crash cannot end the tests."""

import json
import subprocess
import sys
from pathlib import Path

MEMORY = 3 << 30
GIVE_UP = 600  # seconds; it only keeps a hang from blocking the run


def outcomes(lines):
    """Return for each line the name of its MarkovError and the message, or "ok" and its print."""
    child = subprocess.run(
        [sys.executable, "-m", "stress.capped"],
        input=json.dumps(lines),
        cwd=Path(__file__).parents[1],
        capture_output=True,
        text=True,
        timeout=GIVE_UP,
    )
    found = [tuple(json.loads(row)) for row in child.stdout.splitlines()]
    assert len(found) == len(lines), f"{lines[len(found)][:300]}\n{child.stderr[-3000:]}"
    return dict(zip(lines, found, strict=True))


def _serve():
    import os

    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # each thread reserves memory
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    from stress.calls import namespace

    from exactmarkov import MarkovError, text

    os.chdir(Path(__file__).parents[2])
    names = namespace()
    for line in json.load(sys.stdin):
        try:
            outcome = "ok", text(eval(line, names))
        except MarkovError as error:
            outcome = type(error).__name__, str(error)
        print(json.dumps(outcome), flush=True)


if __name__ == "__main__":
    _serve()
