"""One measurement in a process of its own, so that no cache or garbage carries over."""

import gc
import multiprocessing
import os
import resource
import signal
import sys
import time
from typing import NamedTuple


class Lap(NamedTuple):
    """Processor seconds and peak megabytes, or else a word for why there are none."""

    seconds: float | None
    megabytes: float = 0
    trouble: str = ""

    def __str__(self):
        return self.trouble or f"{self.seconds:.3f}"


def _processor_time():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.thread_time() + children.ru_utime + children.ru_stime


def _run(prepare, check, limit, pipe):
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Storm logs there
    try:
        call = prepare()
        gc.collect()
        signal.setitimer(signal.ITIMER_PROF, limit)  # ends the process, even inside C code
        before = _processor_time()
        answer = call()
        seconds = _processor_time() - before
        signal.setitimer(signal.ITIMER_PROF, 0)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        peak /= 2**20 if sys.platform == "darwin" else 2**10
        sys.set_int_max_str_digits(0)
        pipe.send(Lap(seconds, peak) if check(answer) else Lap(None, trouble="WRONG"))
    except Exception as error:
        pipe.send(Lap(None, trouble=type(error).__name__.removesuffix("Error")))


def measure(prepare, check, limit):
    """Time the call that `prepare` returns, for at most `limit` seconds, and check its answer."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    process = context.Process(target=_run, args=(prepare, check, limit, theirs))
    process.start()
    theirs.close()
    try:
        return ours.recv()
    except EOFError:
        process.join()
        return Lap(None, trouble=f">{limit:.2f}" if process.exitcode == -signal.SIGPROF else "dies")
    finally:
        process.join()
