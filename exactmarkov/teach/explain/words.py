"""The modules that give each kind of reason its words; importing this one registers them all."""

from exactmarkov.teach.explain import (  # noqa: F401
    balance,
    elimination,
    first_steps,
    fits,
    in_time,
    long_run,
    moments,
    passage,
    paths,
    queues,
    relabelled,
    renewal,
    reversible,
    verdicts,
    waits,
    walks,
)
from exactmarkov.teach.explain.page import write

__all__ = ["write"]
