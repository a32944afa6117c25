"""A progress bar for loops that turn out to be long, where somebody is watching."""

import sys
from collections.abc import Iterable, Iterator, Sized
from importlib.util import find_spec
from time import monotonic
from typing import Any, TypeVar

T = TypeVar("T")
PATIENCE = 1.5  # seconds that a loop runs before its bar appears


def tracked(items: Iterable[T], what: str, total: int | None = None) -> Iterator[T]:
    """Yield the items. The bar goes to standard error, and is wiped when the loop ends.

    Examples
    --------
    >>> sum(tracked(range(4), "adding"))
    6
    """
    due, rest = monotonic() + PATIENCE, iter(items)
    for done, item in enumerate(rest, 1):
        yield item
        if monotonic() >= due:
            total = len(items) if isinstance(items, Sized) else total
            if bar := _bar():
                rest = bar(rest, desc=what, total=total, initial=done, leave=False, unit=" steps")
            yield from rest
            return


def _bar() -> Any:
    """Return the kind of bar for a notebook or a terminal, and None anywhere else."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    in_notebook = hasattr(shell, "kernel")
    if in_notebook and find_spec("ipywidgets"):
        from tqdm import notebook

        return notebook.tqdm
    if in_notebook or (sys.stderr is not None and sys.stderr.isatty()):
        import tqdm

        return tqdm.tqdm
    return None
