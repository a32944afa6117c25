"""Worked derivations, by the route that a teacher would take.

Each piece of mathematics carries its value from the solver, so every displayed equation can be
tested. Importing the package registers its routes for each kind of model.
"""

from exactmarkov.explain import (
    countable,
    finite_balance,
    finite_hitting,
    finite_time,
    line,
    line_paths,
    shared,
)

__all__ = [
    "countable",
    "finite_balance",
    "finite_hitting",
    "finite_time",
    "line",
    "line_paths",
    "shared",
]
