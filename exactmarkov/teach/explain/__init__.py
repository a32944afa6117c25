"""Worked derivations, by the route that a teacher would take.

Each piece of mathematics carries its value from the solver, so every displayed equation can be
tested. Importing the package registers its routes for each kind of model.
"""

from exactmarkov.teach.explain import (
    balance,
    elimination,
    finite_time,
    first_steps,
    levels,
    line,
    line_paths,
    longrun,
    passage,
    queues,
    relabelled,
    renewal,
    verdicts,
)

__all__ = [
    "balance",
    "elimination",
    "finite_time",
    "first_steps",
    "levels",
    "line",
    "line_paths",
    "longrun",
    "passage",
    "queues",
    "relabelled",
    "renewal",
    "verdicts",
]
