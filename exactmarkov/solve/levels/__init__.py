"""Methods for countable rules.

`methods.choose` picks one of a few general methods from the structure of the rules. Each solves
the defining equations identically, so an answer is proved and not guessed.
"""

from exactmarkov.solve.levels import classes, derived, hitting, longrun, rates  # noqa: F401  (they register their methods)
from exactmarkov.solve.levels.solver import LEVELS

__all__ = ["LEVELS"]
