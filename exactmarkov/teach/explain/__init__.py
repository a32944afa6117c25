"""Worked derivations: each kind of reason that a solver gives, in a teacher's words.

Each piece of mathematics carries its value from the solver, so every displayed equation can be
tested.
"""

from exactmarkov.teach.explain import (  # noqa: F401  (they register their words with `write`)
    balance,
    elimination,
    first_steps,
    in_time,
    passage,
    queues,
    relabelled,
    renewal,
    verdicts,
)
