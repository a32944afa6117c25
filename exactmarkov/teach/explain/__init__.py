"""Worked derivations, by the route that a teacher would take.

Each piece of mathematics carries its value from the solver, so every displayed equation can be
tested. Importing the package registers its routes for each kind of model.
"""

from exactmarkov.teach.explain import (
    finite_balance,
    finite_hitting,
    finite_time,
    levels,
    line,
    line_paths,
    longrun,
    queues,
    renewal,
)

__all__ = [
    "finite_balance",
    "finite_hitting",
    "finite_time",
    "levels",
    "line",
    "line_paths",
    "longrun",
    "queues",
    "renewal",
]
