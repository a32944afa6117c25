"""The solver for models with rules, on which the generator acts on formulas."""

from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.countable import Countable
from exactmarkov.solve.solver import Solver

MOMENTS: Solver[BirthDeath | Countable] = Solver(
    "moment equations", lambda m: m if isinstance(m, BirthDeath | Countable) else None
)
