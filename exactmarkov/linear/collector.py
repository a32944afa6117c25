"""A pause of the garbage collector, for work that builds many containers and no cycles."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def uncollected() -> Iterator[None]:
    """Put off the search for cycles, which takes a third of the time of a large sparse model."""
    enabled = gc.isenabled()
    try:
        if enabled:  # else another thread may just have enabled it, and none would do so again
            gc.disable()
        yield
    finally:
        if enabled:
            gc.enable()
